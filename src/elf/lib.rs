//! 64-bit little-endian ELF files and `ar` archives, as plain records.
//! The assembler, the linker and the inspection tools all read and write them through this crate.

pub mod archive;
mod lines;
mod read;
mod records;
mod relocation_names;
mod write;

pub use lines::{Line, LineRow, LineTable};
pub use object::elf as abi;
pub use read::{ElfFile, ReadError, string_at};
pub use records::{Dynamic, Header, Record, Relocation, SectionHeader, Segment, Symbol};
pub use relocation_names::relocation_name;
pub use write::{ObjectSection, SectionTable, StringTable, SymbolTable, write_relocatable};
