//! The x86-64 and AArch64 instruction sets: instructions as values, and one table each that encodes, decodes
//! and prints them. Nothing here knows about sections or files; a symbol is only an id.

pub mod aarch64;
mod mnemonics;
mod text;
mod value;
pub mod x86;

pub use text::{AddressWriter, SymbolNames, Syntax, Text};
pub use value::{Modifier, Symbol, Value};

/// Why no row of a table takes an instruction. Later variants came closer to a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EncodeError {
    OperandCount,
    /// The operand with this index is of a kind that the instruction does not take.
    Operand(u8),
    /// Each operand is of the right kind, but their sizes disagree or are not allowed.
    Size,
    AmbiguousSize,
    /// The number in the operand with this index cannot be encoded.
    Range(u8),
    /// The operand with this index is an address that the processor cannot form.
    Address(u8),
    /// `ah`, `bh`, `ch` or `dh` in an instruction that needs a REX prefix.
    HighByte,
    /// `lock` on an instruction that cannot take it.
    Lock,
}
