//! Micro-operations: what both instruction sets are lifted to, and what the interpreter and translator run.
//!
//! An operation reads the slots `a`, `b` and `c` and writes `d`. Where a second operand is wanted it is `b + imm`.
//! Invariant: an instruction changes no guest state before its last operation that can fault, so it can always be
//! run again from its start.

use crate::flags::{Cond, FlagKind};
use crate::float::{FloatOp, X87Op};
use crate::library::{LaneOp, Routine};

/// One 64-bit cell of the register file. Those from 0 to 31 are general registers, in the processor's numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(pub u8);

impl Slot {
    pub const COUNT: usize = 128;
    /// x86-64's direction flag and `gs` base use numbers that it has no registers for.
    pub const DIRECTION: Slot = Slot(16);
    pub const GS: Slot = Slot(17);
    /// The last operation that set the flags, and its operands.
    pub const FLAG_KIND: Slot = Slot(96);
    pub const FLAG_A: Slot = Slot(97);
    pub const FLAG_B: Slot = Slot(98);
    pub const THREAD_POINTER: Slot = Slot(99);
    /// One more than the address that an exclusive load has claimed, or 0.
    pub const MONITOR: Slot = Slot(100);
    /// Holds nothing. In a set of slots it stands for the carry flag, which `inc` and `dec` work to keep.
    pub const CARRY: Slot = Slot(101);
    pub const ZERO: Slot = Slot(102);
    /// The condition or the destination of the block's exit. From here up, slots are dead between instructions.
    pub const EXIT: Slot = Slot(103);
    pub const TEMPORARIES: std::ops::Range<u8> = 104..122;
    /// In translated code, what the stack pointer was at the start of the function. See `translate::frames`.
    pub const FRAME: Slot = Slot(122);
    /// Kept for the translator's own expansions.
    pub const SCRATCH: [Slot; 5] = [Slot(123), Slot(124), Slot(125), Slot(126), Slot(127)];

    /// The low and high halves of a vector register.
    pub const fn vector(number: u8) -> [Slot; 2] {
        [Slot(32 + number % 32 * 2), Slot(33 + number % 32 * 2)]
    }

    /// Both halves of the vector that it is a half of.
    pub fn halves(self) -> [Slot; 2] {
        [Slot(self.0 & !1), Slot(self.0 | 1)]
    }

    /// The same as a set.
    pub fn whole(self) -> u128 {
        let [low, high] = self.halves();
        if self == Slot::ZERO { 0 } else { bit(low) | bit(high) }
    }

    pub fn is_vector(self) -> bool {
        (Slot::vector(0)[0].0..=Slot::vector(31)[1].0).contains(&self.0)
    }

    pub const fn index(self) -> usize {
        self.0 as usize % Slot::COUNT
    }
}

/// Integer operations are 4 or 8 bytes wide and zero-extend their result. Shift counts wrap at the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Sar,
    Ror,
    MulHighUnsigned,
    MulHighSigned,
    /// Division by zero gives zero, and overflow wraps.
    DivUnsigned,
    DivSigned,
    /// Divides `c:a` by `b`, and faults if the quotient does not fit. Any size.
    DivWideUnsigned,
    DivWideSigned,
    LeadingZeros,
    TrailingZeros,
    /// Of 2, 4 or 8 bytes.
    SwapBytes,
    CountOnes,
    /// From `size` bytes to 8.
    SignExtend,
    /// `a` with its low `size` bytes taken from the second operand.
    Merge,
    /// 1 if the condition holds after subtracting, or else 0. Any size, and only conditions that order or equate.
    Compare(Cond),
    /// `a` if `c` is not zero, or else the second operand.
    Select,
    /// The address of a load or a store is `a + imm`.
    Load,
    LoadSigned,
    /// Faults as a store would, so that the store that follows cannot.
    LoadForUpdate,
    /// Stores `b`.
    Store,
    /// One step of `rep movs` from `b`, or of `rep stos` with the value `b`, to `a`. It moves at most `c` elements,
    /// never past the end of a page, and gives how many it moved.
    CopyRun,
    FillRun,
    /// Faults unless `a + imm` is a multiple of `size`.
    CheckAlignment,
    SetFlags(FlagKind),
    /// 1 if the flags meet the condition, or else 0.
    Condition(Cond),
    /// The flags in the positions that `rflags` has them.
    ReadFlags,
    /// These four are only in checked programs. This one marks `size` bytes at `a + imm` as undefined.
    Undefine,
    /// Marks the bytes from `a + imm` up to `b + imm` as undefined.
    UndefineRun,
    /// `a` must be defined. It decides a branch if `imm` is 1, and is otherwise an address.
    Require,
    /// Has the checker do the work of the function at `imm`, which it knows as service number `size`.
    Serve,
    /// The rest call the library, which takes `imm` as options and not as part of an operand.
    Float(FloatOp),
    /// On two floats of 4 bytes side by side.
    FloatPair(FloatOp),
    Lanes(LaneOp),
    X87(X87Op),
    Routine(Routine),
    /// Only the translator has these three, and loads and stores of 16 bytes. They name each vector by its low half.
    Whole(WholeOp),
    WholeLanes(LaneOp),
    WholeFloat(FloatOp),
}

/// On both halves of a vector, each as `Code` would do it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WholeOp {
    Move,
    Add,
    Sub,
    /// Multiplies the low 4 bytes of each.
    MulLow,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    /// On lanes of `size` bytes.
    Sar,
    /// Picks bytes from both operands. `imm` is an index into `Graph::shuffles`.
    Shuffle,
}

#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub code: Code,
    pub size: u8,
    pub d: Slot,
    pub a: Slot,
    pub b: Slot,
    pub c: Slot,
    /// Which instruction of its block this belongs to.
    pub instruction: u8,
    pub imm: i64,
}

impl Op {
    pub fn new(code: Code, size: u8, d: Slot, a: Slot, second: impl Into<Source>) -> Op {
        let Source { slot: b, imm } = second.into();
        Op { code, size, d, a, b, c: Slot::ZERO, instruction: 0, imm }
    }

    pub fn is_move(&self) -> bool {
        self.code == Code::Add && self.size == 8 && self.b == Slot::ZERO && self.imm == 0
    }

    pub fn is_whole(&self) -> bool {
        matches!(self.code, Code::Whole(_) | Code::WholeLanes(_) | Code::WholeFloat(_))
    }

    pub fn is_access(&self) -> bool {
        matches!(self.code, Code::Load | Code::LoadSigned | Code::LoadForUpdate | Code::Store | Code::Undefine)
    }

    pub fn can_fault(&self) -> bool {
        use Code::*;
        self.is_access() || matches!(self.code, CopyRun | FillRun | CheckAlignment | DivWideUnsigned | DivWideSigned)
    }

    pub fn is_library_call(&self) -> bool {
        use Code::*;
        matches!(self.code, Float(_) | FloatPair(_) | Lanes(_) | X87(_) | Routine(_))
    }

    /// Whether it must run even if nothing reads its result.
    pub fn has_effect(&self) -> bool {
        self.can_fault()
            || self.is_library_call()
            || matches!(self.code, Code::UndefineRun | Code::Require | Code::Serve)
    }

    pub fn reads(&self) -> u128 {
        match self.code {
            Code::Condition(Cond::B | Cond::Ae | Cond::Be | Cond::A) | Code::ReadFlags => FLAG_SLOTS,
            Code::Condition(_) => FLAG_SLOTS & !bit(Slot::CARRY),
            // The checker may walk the stack.
            Code::Serve => u32::MAX.into(),
            Code::Store if self.size == 16 => bit(self.a) & !bit(Slot::ZERO) | self.b.whole(),
            _ if self.is_whole() => self.a.whole() | self.b.whole(),
            _ => (bit(self.a) | bit(self.b) | bit(self.c)) & !bit(Slot::ZERO),
        }
    }

    pub fn writes(&self) -> u128 {
        match self.code {
            Code::SetFlags(_) => FLAG_SLOTS,
            Code::Store | Code::CheckAlignment | Code::Undefine | Code::UndefineRun | Code::Require => 0,
            Code::Load if self.size == 16 => self.d.whole(),
            _ if self.is_whole() => self.d.whole(),
            _ => bit(self.d),
        }
    }
}

/// A slot's place in a set of slots.
pub const fn bit(slot: Slot) -> u128 {
    // WebAssembly would call a routine to shift 128 bits.
    const BITS: [u128; Slot::COUNT] = {
        let (mut bits, mut index) = ([0; Slot::COUNT], 0);
        while index < Slot::COUNT {
            bits[index] = 1 << index;
            index += 1;
        }
        bits
    };
    BITS[slot.index()]
}

pub fn members(mut set: u128) -> impl Iterator<Item = Slot> {
    std::iter::from_fn(move || {
        let slot = (set != 0).then(|| Slot(set.trailing_zeros() as u8))?;
        set &= set - 1;
        Some(slot)
    })
}

pub const VECTOR_SLOTS: u128 = (u64::MAX as u128) << Slot::vector(0)[0].0;
pub const HIGH_HALVES: u128 = 0xaaaa_aaaa_aaaa_aaaa << Slot::vector(0)[0].0;
pub const FLAG_SLOTS: u128 = bit(Slot::FLAG_KIND) | bit(Slot::FLAG_A) | bit(Slot::FLAG_B) | bit(Slot::CARRY);

/// A second operand or an address: a slot plus a constant.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub slot: Slot,
    pub imm: i64,
}

impl Source {
    pub fn plus(self, offset: i64) -> Source {
        Source { imm: self.imm.wrapping_add(offset), ..self }
    }
}

impl From<Slot> for Source {
    fn from(slot: Slot) -> Source {
        Source { slot, imm: 0 }
    }
}

impl From<i64> for Source {
    fn from(imm: i64) -> Source {
        Source { slot: Slot::ZERO, imm }
    }
}

/// How a block ends. Conditions and computed destinations are in `Slot::EXIT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Jump(u64),
    /// Goes on to the next instruction if the condition is zero.
    Branch(u64),
    JumpIndirect,
    Call(u64),
    CallIndirect,
    Return,
    Request(Request),
}

impl Exit {
    pub fn is_call(self) -> bool {
        matches!(self, Exit::Call(_) | Exit::CallIndirect)
    }
}

/// What an instruction asks of the kernel. The program counter has moved past it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    SystemCall,
    /// Answered with `Registers::supply_clock`. It holds the register to fill on AArch64.
    Clock(Slot),
    /// `int3`
    Trap,
}

/// The low `size` bytes set.
pub const fn mask(size: u8) -> u64 {
    u64::MAX >> (64 - 8 * size as u32)
}

pub const fn sign_extend(value: u64, size: u8) -> i64 {
    let unused = 64 - 8 * size as u32;
    (value << unused) as i64 >> unused
}

/// The low `size` bytes of a value, in every lane.
pub fn repeated(value: u64, size: u8) -> i64 {
    const ONES: [u64; 4] = [0x0101_0101_0101_0101, 0x0001_0001_0001_0001, 0x0000_0001_0000_0001, 1];
    (value & mask(size)).wrapping_mul(ONES[size.trailing_zeros() as usize % 4]) as i64
}
