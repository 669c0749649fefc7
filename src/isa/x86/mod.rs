//! x86-64 through SSE4.2, with x87, POPCNT, LZCNT, MOVBE and BMI.

mod instruction;
mod mnemonic;

pub use instruction::{Cond, Inst, Mem, Operand, Prefix, Reg, RegClass, Segment};
pub use mnemonic::Mnemonic;
