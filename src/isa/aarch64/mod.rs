//! ARMv8.0 with floating point and NEON, plus LSE atomics and CRC32.

mod decode;
mod encode;
mod field;
mod form;
mod immediate;
mod instruction;
mod mnemonic;
mod names;
mod print;
mod table;

pub use decode::{decode, decode_with_aliases};
pub use encode::encode;
pub use field::{Field, FieldError};
pub use immediate::{is_float_immediate, is_logical_immediate, is_move_immediate};
pub use instruction::{Arrangement, Bank, Cond, Inst, Mem, Operand, Reg, Shift, Writeback};
pub use mnemonic::Mnemonic;
pub use names::{named_operand, parse_mnemonic};
pub use print::{disassemble, print};

pub const NOP: u32 = 0xd503_201f;
