//! An AArch64 instruction as a value, with its operands as they are written in assembly.
//!
//! `Inst::new(Add, [x0.into(), x1.into(), x2.into(), Operand::Shift(Shift::Lsl, 3)])` is `add x0, x1, x2, lsl 3`.
//! The encoder accepts what GNU as does: `mov` with any immediate that one instruction can make, `add` and `cmp`
//! with a negative or a multiple of 4096, and `ldr` or `str` with an offset that only `ldur` or `stur` can hold.

use super::Mnemonic;
use crate::Value;

/// The letter that starts a register's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    B,
    H,
    S,
    D,
    Q,
    W,
    X,
}

/// In the general banks, number 31 is the zero register and 32 is the stack pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg {
    pub bank: Bank,
    pub number: u8,
}

impl Reg {
    pub const FP: Reg = Reg::x(29);
    pub const LR: Reg = Reg::x(30);
    pub const XZR: Reg = Reg::x(31);
    pub const WZR: Reg = Reg::w(31);
    pub const SP: Reg = Reg::x(32);

    pub const fn w(number: u8) -> Reg {
        Reg { bank: Bank::W, number }
    }

    pub const fn x(number: u8) -> Reg {
        Reg { bank: Bank::X, number }
    }

    /// `x` for 8 bytes and `w` for fewer.
    pub const fn gpr(number: u8, bytes: u8) -> Reg {
        if bytes == 8 { Reg::x(number) } else { Reg::w(number) }
    }

    /// `b`, `h`, `s`, `d` or `q`, for 1 to 16 bytes.
    pub const fn float(number: u8, bytes: u8) -> Reg {
        Reg { bank: [Bank::B, Bank::H, Bank::S, Bank::D, Bank::Q][bytes.trailing_zeros() as usize], number }
    }

    pub const fn is_general(self) -> bool {
        matches!(self.bank, Bank::W | Bank::X)
    }

    pub const fn bytes(self) -> u8 {
        [1, 2, 4, 8, 16, 4, 8][self.bank as usize]
    }
}

/// How a vector register is divided: `4s` has 4 lanes of 4 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Arrangement {
    pub lanes: u8,
    pub lane_bytes: u8,
}

impl Arrangement {
    pub const B16: Arrangement = Arrangement { lanes: 16, lane_bytes: 1 };
    pub const D2: Arrangement = Arrangement { lanes: 2, lane_bytes: 8 };

    pub const fn bytes(self) -> u8 {
        self.lanes * self.lane_bytes
    }
}

/// Shifts and extensions, each group in the order of its encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shift {
    Uxtb,
    Uxth,
    Uxtw,
    Uxtx,
    Sxtb,
    Sxth,
    Sxtw,
    Sxtx,
    Lsl,
    Lsr,
    Asr,
    Ror,
    /// Shifts ones in.
    Msl,
}

/// Condition codes, in the order of their encodings. `Cs` is also `hs`, and `Cc` is also `lo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Eq,
    Ne,
    Cs,
    Cc,
    Mi,
    Pl,
    Vs,
    Vc,
    Hi,
    Ls,
    Ge,
    Lt,
    Gt,
    Le,
    Al,
    Nv,
}

impl Cond {
    pub fn from_code(code: u8) -> Cond {
        use Cond::*;
        [Eq, Ne, Cs, Cc, Mi, Pl, Vs, Vc, Hi, Ls, Ge, Lt, Gt, Le, Al, Nv][code as usize & 15]
    }

    pub fn inverted(self) -> Cond {
        Cond::from_code(self as u8 ^ 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writeback {
    /// `[base, offset]`
    None,
    /// `[base, offset]!`
    Pre,
    /// `[base], offset`
    Post,
}

/// An address. It adds either `offset` or an extended and shifted `index` to its base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mem {
    pub offset: Value,
    pub base: Reg,
    pub index: Option<Reg>,
    /// `Lsl`, `Uxtw`, `Sxtw` or `Sxtx`.
    pub extend: Shift,
    /// How far the index is shifted, if that is written.
    pub amount: Option<u8>,
    pub writeback: Writeback,
}

impl Mem {
    pub fn offset(base: Reg, offset: impl Into<Value>) -> Mem {
        Mem { offset: offset.into(), base, index: None, extend: Shift::Lsl, amount: None, writeback: Writeback::None }
    }

    pub fn pre_index(base: Reg, offset: i64) -> Mem {
        Mem { writeback: Writeback::Pre, ..Mem::offset(base, offset) }
    }

    pub fn post_index(base: Reg, offset: i64) -> Mem {
        Mem { writeback: Writeback::Post, ..Mem::offset(base, offset) }
    }

    pub fn indexed(base: Reg, index: Reg, extend: Shift, amount: u8) -> Mem {
        Mem { index: Some(index), extend, amount: (amount != 0).then_some(amount), ..Mem::offset(base, 0) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Operand {
    #[default]
    None,
    Reg(Reg),
    /// An immediate or a label. The decoder gives a label as an absolute address. The named options of `dmb`,
    /// `prfm`, `bti`, `dc` and `ic` are immediates too, holding their encodings.
    Imm(Value),
    Float(f64),
    /// Applies to the operand before it.
    Shift(Shift, u8),
    Mem(Mem),
    Cond(Cond),
    /// `v3.4s`
    Vector(u8, Arrangement),
    /// `v3.s[1]`
    Lane {
        number: u8,
        lane_bytes: u8,
        index: u8,
    },
    /// `{v3.4s, v4.4s}`; the numbers wrap from 31 to 0.
    List {
        first: u8,
        count: u8,
        arrangement: Arrangement,
    },
    /// `{v3.s, v4.s}[1]`
    LaneList {
        first: u8,
        count: u8,
        lane_bytes: u8,
        index: u8,
    },
    /// An even register and the one after it, for `casp`.
    Pair(Reg),
    /// A system register, as bits 5 to 20 of `mrs` hold it.
    System(u16),
}

impl Operand {
    pub const NZCV: Operand = Operand::System(0xda10);
    pub const FPCR: Operand = Operand::System(0xda20);
    pub const FPSR: Operand = Operand::System(0xda21);
    pub const TPIDR_EL0: Operand = Operand::System(0xde82);
    /// A barrier's option.
    pub const ISH: Operand = Operand::Imm(Value::number(11));

    pub fn imm(value: impl Into<Value>) -> Operand {
        Operand::Imm(value.into())
    }
}

macro_rules! operand_from {
    ($($source:ty => $build:path),*) => {
        $(impl From<$source> for Operand {
            fn from(source: $source) -> Operand {
                $build(source)
            }
        })*
    };
}

operand_from!(Reg => Operand::Reg, Mem => Operand::Mem, Cond => Operand::Cond, Value => Operand::Imm,
    crate::Symbol => Operand::imm, i64 => Operand::imm, i32 => Operand::imm);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inst {
    pub mnemonic: Mnemonic,
    pub acquire: bool,
    pub release: bool,
    pub operands: [Operand; 4],
}

impl Inst {
    pub fn new<const N: usize>(mnemonic: Mnemonic, given: [Operand; N]) -> Inst {
        let mut operands = [Operand::None; 4];
        operands[..N].copy_from_slice(&given);
        Inst { mnemonic, acquire: false, release: false, operands }
    }

    pub fn nullary(mnemonic: Mnemonic) -> Inst {
        Inst::new(mnemonic, [])
    }

    pub fn unary(mnemonic: Mnemonic, a: impl Into<Operand>) -> Inst {
        Inst::new(mnemonic, [a.into()])
    }

    pub fn binary(mnemonic: Mnemonic, a: impl Into<Operand>, b: impl Into<Operand>) -> Inst {
        Inst::new(mnemonic, [a.into(), b.into()])
    }

    pub fn ternary(mnemonic: Mnemonic, a: impl Into<Operand>, b: impl Into<Operand>, c: impl Into<Operand>) -> Inst {
        Inst::new(mnemonic, [a.into(), b.into(), c.into()])
    }

    /// Sets the memory order of an LSE atomic.
    pub fn ordered(self, acquire: bool, release: bool) -> Inst {
        Inst { acquire, release, ..self }
    }
}
