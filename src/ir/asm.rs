//! Inline assembly, with each constraint already reduced to one choice.

use crate::{Block, Type, Value};

#[derive(Clone, Debug, Default)]
pub struct InlineAsm {
    /// With every `%[name]` turned into a number. Labels are numbered after the operands.
    pub template: String,
    /// Assembly with no colon, in which `%` stands for itself.
    pub is_basic: bool,
    pub operands: Vec<AsmOperand>,
    /// Register names as written, `"memory"` and `"cc"`.
    pub clobbers: Vec<String>,
    pub labels: Vec<Block>,
}

#[derive(Clone, Debug)]
pub struct AsmOperand {
    pub place: AsmPlace,
    /// What goes in, if anything: a `+` operand has both this and `output`. For `Memory`, always the address.
    pub input: Option<Value>,
    /// The type of the `Op::Result` that a register output gives. Memory operands have none.
    pub output: Option<Type>,
    /// The size of the C operand, which picks among al, ax, eax and rax.
    pub size: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AsmPlace {
    /// Any integer register. The value is `I32` or `I64`.
    Integer,
    /// x86-64's `Q`: rax, rbx, rcx or rdx, whose second byte has a name.
    HighByte,
    /// Any vector register. The value is `F32`, `F64` or `V128`.
    Vector,
    /// A register by name, from a letter such as `a` or `D`, or from `register int x asm("r10")`.
    Fixed(String),
    /// st(n), for `t` and `u`. The value is `F80`.
    X87(u8),
    Memory,
    /// The input is an `Op::Constant` or an `Op::Address`.
    Immediate,
    /// An input that shares the place of this output operand.
    Tied(u32),
}
