//! Instructions and data, as values or as GNU assembly text, to a relocatable ELF object.
//!
//! A code generator calls an [`Assembler`]. There are two:
//! `Listing::new(target, syntax)`, whose `finish()` gives the text as `Vec<u8>`, and
//! `ObjectBuilder::new(target, syntax)`, whose `finish()` gives `Result<Vec<u8>, Vec<Error>>`.
//! `assemble(target, file_name, text, &Options, &mut dyn Files)` gives the same result for a whole `.s` file.
//! An `Error` displays as `file:line:column: error: message`.

mod assembler;

pub use assembler::{Assembler, Attribute, Cfi, Section, SectionKind};
pub use tabcc_isa::{Modifier, Symbol, Syntax, Value};
