//! Calls and signatures, with the calling convention already applied.

use crate::{Type, Value};
use smallvec::SmallVec;

/// Where an argument or a result travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The nth integer register of the arguments (rdi, rsi, rdx, rcx, r8, r9; x0 to x7) or results (rax, rdx; x0, x1).
    Integer(u8),
    /// xmm n or v n.
    Vector(u8),
    /// A result in st(n).
    X87(u8),
    /// AArch64's x8, which points at the memory for a large result.
    ResultAddress,
    /// A scalar at this offset among the stack arguments.
    Stack(u32),
    /// An aggregate copied there. The value is its address, in the caller and in the callee.
    StackCopy { offset: u32, size: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    pub ty: Type,
    pub place: Place,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub parameters: SmallVec<Argument, 4>,
    pub results: SmallVec<Argument, 2>,
    pub variadic: Variadic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Variadic {
    #[default]
    No,
    /// Also for a call with no prototype: x86-64 then says in al how many vector registers carry arguments.
    Yes,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// An `Op::Address` makes a direct call.
    pub callee: Value,
    /// One for each of the signature's parameters, which here include the variable ones.
    pub arguments: SmallVec<Value, 4>,
    pub signature: Signature,
}

impl Signature {
    /// The bytes of stack that the arguments take.
    pub fn stack_size(&self) -> u32 {
        let end = |argument: &Argument| match argument.place {
            Place::Stack(offset) => offset + argument.ty.size(),
            Place::StackCopy { offset, size } => offset + size,
            _ => 0,
        };
        self.parameters.iter().map(end).max().unwrap_or(0)
    }
}
