//! ARMv8.0 with floating point and NEON, plus LSE atomics and CRC32.

mod instruction;
mod mnemonic;

pub use instruction::{Arrangement, Bank, Cond, Inst, Mem, Operand, Reg, Shift, Writeback};
pub use mnemonic::Mnemonic;
