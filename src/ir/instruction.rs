//! The instructions, and the types that they compute with.

use crate::{AsmId, Block, CallId, ListId, Loc, PhiId, Slot, SwitchId, SymbolId, Value, VectorOp, WideId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of an instruction that gives no value.
    Void,
    I32,
    /// Pointers too.
    I64,
    F32,
    F64,
    /// x87 extended precision, on x86-64 only.
    F80,
    /// 128 bits in a vector register: lanes for `Op::Vector`, a C vector being passed, or binary128, on which
    /// arithmetic is a call to the runtime.
    V128,
}

impl Type {
    pub fn is_integer(self) -> bool {
        matches!(self, Type::I32 | Type::I64)
    }

    pub fn size(self) -> u32 {
        match self {
            Type::Void => 0,
            Type::I32 | Type::F32 => 4,
            Type::I64 | Type::F64 => 8,
            Type::F80 | Type::V128 => 16,
        }
    }
}

/// How a value lies in memory. The narrow forms load as `I32`, and store an `I32`'s low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stored {
    I8,
    U8,
    I16,
    U16,
    I32,
    I64,
    F32,
    F64,
    F80,
    V128,
}

impl Stored {
    pub fn of(ty: Type) -> Stored {
        match ty {
            Type::I32 => Stored::I32,
            Type::I64 => Stored::I64,
            Type::F32 => Stored::F32,
            Type::F64 => Stored::F64,
            Type::F80 => Stored::F80,
            Type::V128 => Stored::V128,
            Type::Void => unreachable!("void is never in memory"),
        }
    }

    /// The unsigned integer of 1, 2, 4 or 8 bytes.
    pub fn integer(size: u32) -> Stored {
        match size {
            1 => Stored::U8,
            2 => Stored::U16,
            4 => Stored::I32,
            _ => Stored::I64,
        }
    }

    pub fn ty(self) -> Type {
        match self {
            Stored::I8 | Stored::U8 | Stored::I16 | Stored::U16 | Stored::I32 => Type::I32,
            Stored::I64 => Type::I64,
            Stored::F32 => Type::F32,
            Stored::F64 => Type::F64,
            Stored::F80 => Type::F80,
            Stored::V128 => Type::V128,
        }
    }

    pub fn size(self) -> u32 {
        match self {
            Stored::I8 | Stored::U8 => 1,
            Stored::I16 | Stored::U16 => 2,
            _ => self.ty().size(),
        }
    }

    /// What a load does to the bits that a store kept.
    pub fn extension(self) -> Option<UnaryOp> {
        match self {
            Stored::I8 => Some(UnaryOp::SignExtend8),
            Stored::U8 => Some(UnaryOp::ZeroExtend8),
            Stored::I16 => Some(UnaryOp::SignExtend16),
            Stored::U16 => Some(UnaryOp::ZeroExtend16),
            _ => None,
        }
    }
}

/// The C type of an access (C17 6.5p7): accesses of different classes never overlap.
/// `Any` is for characters, bit-fields, paths through a union, `may_alias`, pieces of aggregates and all doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AliasClass {
    Any,
    Short,
    Int,
    Long,
    Float,
    Double,
    Pointer,
}

/// An access may be unaligned, unless it is atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub stored: Stored,
    pub class: AliasClass,
    pub volatile: bool,
}

impl From<Stored> for Access {
    fn from(stored: Stored) -> Access {
        Access { stored, class: AliasClass::Any, volatile: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// On integers and floats.
    Negate,
    Not,
    /// The four narrow extensions take and give `I32`.
    SignExtend8,
    ZeroExtend8,
    SignExtend16,
    ZeroExtend16,
    /// `I32` to `I64`.
    SignExtend32,
    ZeroExtend32,
    /// `I64` to `I32`.
    Truncate,
    /// The four conversions go between either integer type and `F32`, `F64` or `F80`.
    SignedToFloat,
    UnsignedToFloat,
    FloatToSigned,
    FloatToUnsigned,
    FloatToFloat,
    /// Between `I32` and `F32`, or `I64` and `F64`.
    Bitcast,
    /// On floats.
    Absolute,
    SquareRoot,
    /// The counts have the operand's type, and are undefined for zero.
    LeadingZeros,
    TrailingZeros,
    ByteSwap,
    /// `__builtin_constant_p`, as an `I32`. Only the optimiser sees it.
    IsConstant,
}

/// Both operands have the result's type, except that a shift's count may be either integer type.
/// The count is taken modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// These three work on floats too.
    Add,
    Subtract,
    Multiply,
    /// On signed integers, and on floats.
    Divide,
    DivideUnsigned,
    Remainder,
    RemainderUnsigned,
    /// The upper half of the product of two `I64`.
    MultiplyHigh,
    MultiplyHighUnsigned,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    RotateRight,
    /// On `F32` and `F64`, these two are `left < right ? left : right` and `left > right ? left : right`.
    Least,
    Greatest,
}

impl BinaryOp {
    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Multiply | MultiplyHigh | MultiplyHighUnsigned | And | Or | Xor)
    }

    pub fn is_shift(self) -> bool {
        use BinaryOp::*;
        matches!(self, ShiftLeft | ShiftRight | ShiftRightUnsigned | RotateRight)
    }

    pub fn is_division(self) -> bool {
        use BinaryOp::*;
        matches!(self, Divide | DivideUnsigned | Remainder | RemainderUnsigned)
    }
}

/// On floats the first six mean what C's operators do: only `NotEqual` holds for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// These four are for unsigned integers.
    Below,
    BelowEqual,
    Above,
    AboveEqual,
}

impl Condition {
    /// The condition with its operands exchanged.
    pub fn swapped(self) -> Condition {
        use Condition::*;
        [Equal, NotEqual, Greater, GreaterEqual, Less, LessEqual, Above, AboveEqual, Below, BelowEqual][self as usize]
    }

    /// The opposite condition on integers.
    pub fn inverted(self) -> Condition {
        use Condition::*;
        [NotEqual, Equal, GreaterEqual, Greater, LessEqual, Less, AboveEqual, Above, BelowEqual, Below][self as usize]
    }

    /// The same order on unsigned integers.
    pub fn unsigned(self) -> Condition {
        use Condition::*;
        [Equal, NotEqual, Below, BelowEqual, Above, AboveEqual].get(self as usize).copied().unwrap_or(self)
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Condition::Equal | Condition::NotEqual)
    }

    pub fn is_unsigned(self) -> bool {
        self as u8 >= Condition::Below as u8
    }
}

/// Other read-modify-write operations are loops around `CompareExchange`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Exchange,
    Add,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameValue {
    /// The address of `Place::Stack(0)` of this function's own arguments.
    IncomingArguments,
    /// In a variadic function, where the argument registers were saved: all the integer ones
    /// (6 or 8) at 8 bytes each, then all 8 vector ones at 16 bytes each.
    RegisterSaveArea,
    /// The frame pointer. On both targets it points at the caller's, with the return address after that.
    FrameAddress,
    ThreadPointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Floats. An `I32` is held sign-extended, and a float as its bits.
    Constant(i64),
    /// Floats. The bits of an `F80` or a `V128`.
    WideConstant(WideId),
    /// Floats. A symbol's address plus an offset; for a thread-local symbol, in the running thread.
    Address(SymbolId, i64),
    /// Floats. A slot's address plus an offset.
    SlotAddress(Slot, i64),

    /// What a deleted instruction becomes.
    Nop,
    /// An entry of `Signature::parameters`. These open the entry block.
    Parameter(u32),
    /// These open their block.
    Phi(PhiId),
    Unary(UnaryOp, Value),
    /// `no_wrap` says that signed overflow of this add, subtract, multiply or left shift is undefined.
    Binary {
        op: BinaryOp,
        no_wrap: bool,
        left: Value,
        right: Value,
    },
    /// Gives an `I32` that is 0 or 1.
    Compare(Condition, Value, Value),
    /// Between integers, on whether the integer `condition` is not zero.
    Select {
        condition: Value,
        then: Value,
        otherwise: Value,
    },
    Vector {
        op: VectorOp,
        lane: Stored,
        left: Value,
        right: Value,
    },
    Frame(FrameValue),

    Load {
        access: Access,
        address: Value,
    },
    Store {
        access: Access,
        address: Value,
        value: Value,
    },
    /// Between blocks of memory that are the same or apart. A large one becomes a call to `memcpy`.
    Copy {
        to: Value,
        from: Value,
        size: u32,
        volatile: bool,
    },
    Clear {
        to: Value,
        size: u32,
    },
    /// Takes an `I64` number of bytes from the stack, and gives their address, aligned to 16.
    Allocate(Value),
    SaveStack,
    RestoreStack(Value),

    /// Atomics are on integers and sequentially consistent. Narrow results are extended as by a load.
    AtomicLoad {
        stored: Stored,
        address: Value,
    },
    AtomicStore {
        stored: Stored,
        address: Value,
        value: Value,
    },
    /// Gives the old value.
    AtomicUpdate {
        op: AtomicOp,
        stored: Stored,
        address: Value,
        value: Value,
    },
    /// Gives the old value, and stores `new` if its stored bits were those of `expected`.
    CompareExchange {
        stored: Stored,
        address: Value,
        expected: Value,
        new: Value,
    },
    /// Without `hardware`, it only stops the compiler from moving accesses.
    Fence {
        hardware: bool,
    },

    /// Gives no value itself: a `Result` for each of `Call::results` follows it directly.
    Call(CallId),
    /// Likewise followed by a `Result` for each register output, numbered as operands are.
    /// An `asm goto` is followed by those, then by an `AsmBranch`.
    Asm(AsmId),
    Result {
        of: Value,
        index: u32,
    },
    /// A numbered point whose address the debug information wants, such as the start of a scope.
    Marker(u32),

    Jump(Block),
    /// On whether an integer is not zero. `likely` comes from `__builtin_expect`.
    Branch {
        condition: Value,
        then: Block,
        otherwise: Block,
        likely: Option<bool>,
    },
    Switch(Value, SwitchId),
    /// To an address, which is that of one of `Function::labels`.
    IndirectJump(Value),
    /// Goes on to `next`, unless the assembly jumped to one of its labels.
    AsmBranch {
        asm: AsmId,
        next: Block,
    },
    /// One value for each of `Signature::results`.
    Return(ListId),
    /// `__builtin_trap`.
    Trap,
    Unreachable,
}

impl Op {
    pub fn binary(op: BinaryOp, left: Value, right: Value) -> Op {
        Op::Binary { op, no_wrap: false, left, right }
    }

    #[inline]
    pub fn floats(&self) -> bool {
        matches!(self, Op::Constant(_) | Op::WideConstant(_) | Op::Address(..) | Op::SlotAddress(..))
    }

    #[inline]
    pub fn is_terminator(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Jump(_) | Branch { .. } | Switch(..) | IndirectJump(_) | AsmBranch { .. } | Return(_) | Trap | Unreachable
        )
    }

    /// Whether its value depends on its operands alone.
    #[inline]
    pub fn is_pure(&self) -> bool {
        use Op::*;
        matches!(self, Unary(..) | Binary { .. } | Compare(..) | Select { .. } | Vector { .. } | Frame(_))
    }

    /// Whether it may be dropped when nothing uses its value.
    #[inline]
    pub fn is_removable(&self) -> bool {
        match self {
            Op::Load { access, .. } => !access.volatile,
            Op::Nop | Op::Parameter(_) | Op::Phi(_) | Op::SaveStack | Op::Result { .. } => true,
            _ => self.is_pure() || self.floats(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub op: Op,
    pub ty: Type,
    pub loc: Loc,
}
