//! The x86-64 and AArch64 instruction sets: instructions as values, and one table each that encodes, decodes
//! and prints them. Nothing here knows about sections or files; a symbol is only an id.

pub mod aarch64;
mod mnemonics;
mod value;
pub mod x86;

pub use value::{Modifier, Symbol, Value};
