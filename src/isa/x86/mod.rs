//! x86-64 through SSE4.2, with x87, POPCNT, LZCNT, MOVBE and BMI.

mod decode;
mod encode;
mod form;
mod instruction;
mod length;
mod mnemonic;
mod names;
mod print;
mod table;

pub use decode::{DecodeError, Decoded, decode};
pub use encode::{Encoding, Field, FieldKind, encode, jump_opcode, write_nops};
pub use instruction::{Cond, Inst, Mem, Operand, Prefix, Reg, RegClass, Segment};
pub use mnemonic::Mnemonic;
pub use names::{Spelling, size_from_keyword};
pub use print::{disassemble, print};
