//! An x86-64 instruction as a value. Operands are in Intel order, destination first, and sizes are in bytes.
//!
//! `Inst::binary(Mov, Mem::base(Reg::RBP, -4), Reg::RDI.sized(4))` is `movl %edi, -4(%rbp)`.

use super::Mnemonic;
use crate::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegClass {
    Byte,
    Word,
    Dword,
    Qword,
    /// `ah`, `ch`, `dh` and `bh`, numbered 0 to 3 like the registers that hold them.
    HighByte,
    Xmm,
    St,
    /// `es`, `cs`, `ss`, `ds`, `fs` and `gs`.
    Segment,
    Rip,
}

/// General registers are numbered as the processor has them: ax, cx, dx, bx, sp, bp, si, di, then r8 to r15.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg {
    pub class: RegClass,
    pub number: u8,
}

impl Reg {
    pub const RAX: Reg = Reg::gpr(0, 8);
    pub const RCX: Reg = Reg::gpr(1, 8);
    pub const RDX: Reg = Reg::gpr(2, 8);
    pub const RBX: Reg = Reg::gpr(3, 8);
    pub const RSP: Reg = Reg::gpr(4, 8);
    pub const RBP: Reg = Reg::gpr(5, 8);
    pub const RSI: Reg = Reg::gpr(6, 8);
    pub const RDI: Reg = Reg::gpr(7, 8);
    pub const CL: Reg = Reg::gpr(1, 1);
    pub const RIP: Reg = Reg { class: RegClass::Rip, number: 0 };

    /// A general register of 1, 2, 4 or 8 bytes.
    pub const fn gpr(number: u8, size: u8) -> Reg {
        let class = match size {
            1 => RegClass::Byte,
            2 => RegClass::Word,
            4 => RegClass::Dword,
            _ => RegClass::Qword,
        };
        Reg { class, number }
    }

    pub const fn xmm(number: u8) -> Reg {
        Reg { class: RegClass::Xmm, number }
    }

    pub const fn st(number: u8) -> Reg {
        Reg { class: RegClass::St, number }
    }

    /// The same general register at another size.
    pub const fn sized(self, size: u8) -> Reg {
        Reg::gpr(self.number, size)
    }

    pub const fn size(self) -> u8 {
        [1, 2, 4, 8, 1, 16, 10, 2, 8][self.class as usize]
    }

    pub const fn is_general(self) -> bool {
        self.class as u8 <= RegClass::HighByte as u8
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Segment {
    #[default]
    None,
    Es,
    Cs,
    Ss,
    Ds,
    Fs,
    Gs,
}

/// `segment:displacement(base, index, scale)`. With `Reg::RIP` as its base, a numeric displacement counts from
/// the end of the instruction. A 4-byte base or index makes the address 32 bits wide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mem {
    pub displacement: Value,
    pub base: Option<Reg>,
    pub index: Option<Reg>,
    /// 1, 2, 4 or 8, where there is an index.
    pub scale: u8,
    pub segment: Segment,
    /// The bytes accessed. It may be left 0 when the mnemonic or a register operand settles it.
    pub size: u8,
}

impl Mem {
    pub fn base(base: Reg, displacement: impl Into<Value>) -> Mem {
        Mem { base: Some(base), ..Mem::absolute(displacement) }
    }

    pub fn rip(target: impl Into<Value>) -> Mem {
        Mem::base(Reg::RIP, target)
    }

    pub fn absolute(address: impl Into<Value>) -> Mem {
        Mem { displacement: address.into(), scale: 1, ..Mem::default() }
    }

    pub fn indexed(self, index: Reg, scale: u8) -> Mem {
        Mem { index: Some(index), scale, ..self }
    }

    pub fn sized(self, size: u8) -> Mem {
        Mem { size, ..self }
    }

    pub fn in_segment(self, segment: Segment) -> Mem {
        Mem { segment, ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Operand {
    #[default]
    None,
    Reg(Reg),
    /// Decoded immediates are sign-extended, except shift counts, selectors and the like, which are unsigned.
    Imm(Value),
    Mem(Mem),
    /// Where a direct jump or call goes. The decoder gives an absolute address.
    Target(Value),
}

impl Operand {
    pub fn imm(value: impl Into<Value>) -> Operand {
        Operand::Imm(value.into())
    }

    pub fn target(value: impl Into<Value>) -> Operand {
        Operand::Target(value.into())
    }
}

impl From<Reg> for Operand {
    fn from(register: Reg) -> Operand {
        Operand::Reg(register)
    }
}

impl From<Mem> for Operand {
    fn from(memory: Mem) -> Operand {
        Operand::Mem(memory)
    }
}

impl From<i64> for Operand {
    fn from(number: i64) -> Operand {
        Operand::imm(number)
    }
}

impl From<i32> for Operand {
    fn from(number: i32) -> Operand {
        Operand::imm(number)
    }
}

/// Condition codes, in the order of their encodings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Cond {
    #[default]
    O,
    No,
    B,
    Ae,
    E,
    Ne,
    Be,
    A,
    S,
    Ns,
    P,
    Np,
    L,
    Ge,
    Le,
    G,
}

impl Cond {
    pub fn from_code(code: u8) -> Cond {
        use Cond::*;
        [O, No, B, Ae, E, Ne, Be, A, S, Ns, P, Np, L, Ge, Le, G][code as usize & 15]
    }

    pub fn inverted(self) -> Cond {
        Cond::from_code(self as u8 ^ 1)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Prefix {
    #[default]
    None,
    Lock,
    /// `rep`, which is `repe` before `cmps` and `scas`.
    Rep,
    Repne,
    Notrack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub mnemonic: Mnemonic,
    pub cond: Cond,
    pub prefix: Prefix,
    /// The size of an integer operation, as an AT&T suffix gives it. It may be left 0 when the operands settle it.
    /// The decoder fills it in, and every `Mem::size`.
    pub size: u8,
    /// x87 arithmetic on registers names both, as Intel's manual does: `fsubp st(1), st(0)`.
    pub operands: [Operand; 3],
}

impl Inst {
    pub fn nullary(mnemonic: Mnemonic) -> Inst {
        Inst::ternary(mnemonic, Operand::None, Operand::None, Operand::None)
    }

    pub fn unary(mnemonic: Mnemonic, operand: impl Into<Operand>) -> Inst {
        Inst::ternary(mnemonic, operand, Operand::None, Operand::None)
    }

    pub fn binary(mnemonic: Mnemonic, destination: impl Into<Operand>, source: impl Into<Operand>) -> Inst {
        Inst::ternary(mnemonic, destination, source, Operand::None)
    }

    pub fn ternary(mnemonic: Mnemonic, a: impl Into<Operand>, b: impl Into<Operand>, c: impl Into<Operand>) -> Inst {
        Inst { mnemonic, cond: Cond::O, prefix: Prefix::None, size: 0, operands: [a.into(), b.into(), c.into()] }
    }

    pub fn jump(target: impl Into<Value>) -> Inst {
        Inst::unary(Mnemonic::Jmp, Operand::target(target))
    }

    pub fn jump_if(cond: Cond, target: impl Into<Value>) -> Inst {
        Inst::unary(Mnemonic::J, Operand::target(target)).when(cond)
    }

    pub fn call(target: impl Into<Value>) -> Inst {
        Inst::unary(Mnemonic::Call, Operand::target(target))
    }

    /// Gives `J`, `Set` or `Cmov` its condition.
    pub fn when(self, cond: Cond) -> Inst {
        Inst { cond, ..self }
    }

    pub fn sized(self, size: u8) -> Inst {
        Inst { size, ..self }
    }

    pub fn prefixed(self, prefix: Prefix) -> Inst {
        Inst { prefix, ..self }
    }
}
