//! The low-level form: about one machine instruction each, on virtual registers, shared by both targets.
//!
//! It is not SSA: a phi has become moves. A physical register is live only within a block, between a move
//! and the instruction that needs it there. The upper half of a register that holds an `I32` is undefined.

use tabcc_assemble::Symbol;
use tabcc_ir::{self as ir, AtomicOp, BinaryOp, Block, Condition, Loc, Slot, Stored, SwitchId, Table, Type, UnaryOp};
use tabcc_isa::aarch64::{self, Shift};
use tabcc_isa::x86::Mnemonic;

ir::ids! {
    /// 0 to 31 are the integer registers as the target numbers them, and 32 to 63 the vector and x87 ones.
    /// The rest are virtual.
    Reg,
    FixedId,
}

/// The bytes of an `F80`.
pub const EXTENDED: u8 = 10;

/// A set of physical registers, a bit each.
pub type RegSet = u64;

impl Reg {
    pub const FIRST_VIRTUAL: u32 = 64;
    pub const NONE: Reg = Reg(u32::MAX);

    pub const fn vector(number: u8) -> Reg {
        Reg(32 + number as u32)
    }

    #[inline]
    pub fn is_physical(self) -> bool {
        self.0 < Reg::FIRST_VIRTUAL
    }

    pub fn is_vector(self) -> bool {
        self.0 >= 32
    }

    /// A physical register's number within its bank.
    pub fn number(self) -> u8 {
        self.0 as u8 & 31
    }

    #[inline]
    pub fn bit(self) -> RegSet {
        1 << self.0
    }

    pub fn all_in(set: RegSet) -> impl DoubleEndedIterator<Item = Reg> {
        (0..64 - set.leading_zeros()).map(Reg).filter(move |reg| set & reg.bit() != 0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    None,
    Slot(Slot),
    /// Never with a base or an index. `aligned` says that the address is a multiple of the access's size.
    Symbol {
        symbol: Symbol,
        aligned: bool,
    },
    IncomingArguments,
    OutgoingArguments,
}

/// `origin + base + offset + (extend(index) << shift)`, with either an origin or a base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub origin: Origin,
    pub base: Reg,
    pub index: Reg,
    pub shift: u8,
    /// `Lsl`, or on AArch64 `Sxtw` or `Uxtw`.
    pub extend: Shift,
    pub offset: i32,
}

impl Address {
    pub const NONE: Address = Address::at(Origin::None, 0);

    pub const fn at(origin: Origin, offset: i32) -> Address {
        Address { origin, base: Reg::NONE, index: Reg::NONE, shift: 0, extend: Shift::Lsl, offset }
    }

    pub fn slot(slot: Slot) -> Address {
        Address::at(Origin::Slot(slot), 0)
    }

    pub fn based(base: Reg) -> Address {
        Address { base, ..Address::NONE }
    }

    pub fn plus(self, bytes: u32) -> Address {
        Address { offset: self.offset + bytes as i32, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    None,
    Reg(Reg),
    /// For a float, its bits.
    Imm(i64),
    /// What is at the instruction's `address`. Only x86-64 computes on memory.
    Memory,
    /// AArch64's shifted or extended register.
    Shifted(Reg, Shift, u8),
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg)
    }
}

/// A question about operands `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    pub condition: Condition,
    /// Narrower than `I32` only for an operand in memory. `F80` operands are on the x87 stack, `a` on top.
    pub stored: Stored,
    /// Compares `a & b` with zero.
    pub bits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadModel {
    LocalExec,
    InitialExec,
    /// Calls the loader, and leaves the address in the first result register.
    Dynamic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Nop,
    /// Opens a block.
    Label(Block),
    Marker(u32),
    Move,
    /// Extends to the instruction's type. `I32` into `I64` extends the sign.
    Load(Stored),
    Store(Stored),
    /// `address op= b`
    Update(BinaryOp, Stored),
    LoadAddress,
    /// These two take their symbol from `address`.
    LoadFromGot,
    ThreadAddress(ThreadModel),
    ThreadPointer,
    FrameAddress,
    /// From an operand of this type.
    Unary(UnaryOp, Type),
    Binary(BinaryOp),
    /// x86-64's division or full multiplication of rax by `b`, into rax and rdx.
    Wide(BinaryOp),
    /// AArch64's `c + a * b` or `c - a * b`.
    MultiplyAdd {
        subtract: bool,
    },
    /// AArch64's `ubfx`.
    Extract {
        start: u8,
        width: u8,
    },
    /// `a op b` on lanes, with an immediate that some instructions take as well. Without `b` it is `op a`.
    Sse(Mnemonic, Option<u8>),
    /// The lane is the wider one, for an instruction that widens or narrows.
    Neon(aarch64::Mnemonic, Stored),
    Set(Test),
    /// `test ? c : d`
    Select(Test),
    /// An x87 instruction, on this many bytes at `address` if that is not zero.
    X87(Mnemonic, u8),
    /// Pushes `a` on the x87's stack, or pops the top into `dst`. The stack has so many operands on it before that.
    X87Push(u8),
    X87Pop(u8),
    /// Marks `a` as empty, under so many operands.
    X87Free(u8),
    /// Pops st(0), truncated, into an integer. `address` is 16 bytes of scratch.
    X87ToInteger {
        unsigned: bool,
    },
    /// Adds 2^64, which is at `address`, to st(0) if `a` is negative.
    X87MakeUnsigned,
    Allocate,
    SaveStack,
    RestoreStack,
    /// Atomics leave narrow results unextended. On x86-64, `CompareExchange` works on rax in place of `a` and `dst`.
    AtomicLoad(Stored),
    AtomicStore(Stored),
    AtomicUpdate(AtomicOp, Stored),
    CompareExchange(Stored),
    Fence,
    /// To `a`, or else to the symbol in `address`.
    Call {
        plt: bool,
    },
    TailCall {
        plt: bool,
    },
    /// An index into `Code::assembly`.
    Asm(u32),
    Jump(Block),
    Branch(Test, Block, Block),
    /// On an index that is known to be in the table.
    JumpTable(SwitchId),
    IndirectJump,
    Return,
    Trap,
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub dst: Reg,
    pub a: Operand,
    pub b: Operand,
    pub c: Reg,
    pub d: Reg,
    pub address: Address,
    pub fixed: FixedId,
    pub loc: Loc,
}

impl Inst {
    #[inline]
    pub fn new(op: Op, ty: Type) -> Inst {
        let (none, no_operand) = (Reg::NONE, Operand::None);
        let (address, fixed, loc) = (Address::NONE, FixedId(0), Loc::NONE);
        Inst { op, ty, dst: none, a: no_operand, b: no_operand, c: none, d: none, address, fixed, loc }
    }

    #[inline]
    pub fn unary(op: Op, ty: Type, dst: Reg, a: impl Into<Operand>) -> Inst {
        Inst { dst, a: a.into(), ..Inst::new(op, ty) }
    }

    #[inline]
    pub fn binary(op: BinaryOp, ty: Type, dst: Reg, a: impl Into<Operand>, b: impl Into<Operand>) -> Inst {
        Inst { b: b.into(), ..Inst::unary(Op::Binary(op), ty, dst, a) }
    }

    #[inline]
    pub fn moving(ty: Type, dst: Reg, source: impl Into<Operand>) -> Inst {
        Inst::unary(Op::Move, ty, dst, source)
    }

    #[inline]
    pub fn load(stored: Stored, dst: Reg, address: Address) -> Inst {
        Inst { dst, address, ..Inst::new(Op::Load(stored), stored.ty()) }
    }

    #[inline]
    pub fn store(stored: Stored, address: Address, value: impl Into<Operand>) -> Inst {
        Inst { a: value.into(), address, ..Inst::new(Op::Store(stored), stored.ty()) }
    }

    pub fn x87(mnemonic: Mnemonic, size: u8, address: Address) -> Inst {
        Inst { address, ..Inst::new(Op::X87(mnemonic, size), Type::F80) }
    }

    pub fn load_address(dst: Reg, address: Address) -> Inst {
        Inst { dst, address, ..Inst::new(Op::LoadAddress, Type::I64) }
    }

    /// Visits each register that is read, saying whether it belongs to operand `a`.
    #[inline(always)]
    pub fn for_each_use(&mut self, mut visit: impl FnMut(&mut Reg, bool)) {
        if let Operand::Reg(reg) = &mut self.a {
            visit(reg, true);
        }
        if let Operand::Reg(reg) | Operand::Shifted(reg, ..) = &mut self.b {
            visit(reg, false);
        }
        for reg in [&mut self.c, &mut self.d, &mut self.address.base, &mut self.address.index] {
            if *reg != Reg::NONE {
                visit(reg, false);
            }
        }
    }

    #[inline(always)]
    pub fn map_registers(&mut self, mut map: impl FnMut(Reg) -> Reg) {
        self.for_each_use(|reg, _| *reg = map(*reg));
        if self.dst != Reg::NONE {
            self.dst = map(self.dst);
        }
    }

    /// The source of a move between registers.
    #[inline]
    pub fn copied(&self) -> Option<Reg> {
        match (self.op, self.a) {
            (Op::Move, Operand::Reg(source)) => Some(source),
            _ => None,
        }
    }

    pub fn is_call(&self) -> bool {
        matches!(self.op, Op::Call { .. } | Op::ThreadAddress(ThreadModel::Dynamic))
    }
}

/// The physical registers that an instruction needs without naming them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fixed {
    pub reads: RegSet,
    pub writes: RegSet,
    /// Spoilt before the operands are read, so none may be there.
    pub scratch: RegSet,
}

/// Inline assembly, with its registers and numbers filled in.
pub enum AsmPiece {
    Text(String),
    Memory(Address),
    Label(Block),
}

#[derive(Clone, Copy)]
pub struct RegInfo {
    pub ty: Type,
    /// An index into `Code::recipes`, for a constant that is made again and not spilled.
    pub recipe: Option<u32>,
    /// Carries a spilled value to or from one instruction, and so cannot be spilled itself.
    pub is_temporary: bool,
}

/// One function.
#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Inst>,
    pub registers: Table<Reg, RegInfo>,
    pub recipes: Vec<Inst>,
    /// The first entry is empty.
    pub fixed: Table<FixedId, Fixed>,
    pub assembly: Vec<Vec<AsmPiece>>,
    /// The function's own slots, then those that code generation adds. An unused one has no size.
    pub slots: Table<Slot, ir::SlotData>,
    pub register_save_area: Option<Slot>,
    pub outgoing_size: u32,
    pub has_calls: bool,
    pub has_dynamic_stack: bool,
    pub needs_frame_pointer: bool,
    pub is_guarded: bool,
    /// The physical registers in use, once they are allocated.
    pub used: RegSet,
}

impl Code {
    pub fn clear(&mut self) {
        self.instructions.clear();
        self.registers
            .reset(Reg::FIRST_VIRTUAL as usize, RegInfo { ty: Type::Void, recipe: None, is_temporary: false });
        self.recipes.clear();
        self.fixed.reset(1, Fixed::default());
        self.assembly.clear();
        self.slots.clear();
        (self.register_save_area, self.outgoing_size, self.used) = (None, 0, 0);
        (self.has_calls, self.has_dynamic_stack, self.needs_frame_pointer) = (false, false, false);
    }

    #[inline]
    pub fn new_register(&mut self, ty: Type) -> Reg {
        self.registers.add(RegInfo { ty, recipe: None, is_temporary: false })
    }

    pub fn new_slot(&mut self, size: u32) -> Slot {
        self.slots.add(ir::SlotData { size, align: size.min(16), ..Default::default() })
    }
}
