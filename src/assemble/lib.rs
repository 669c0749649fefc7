//! Instructions and data, as values or as GNU assembly text, to a relocatable ELF object.
//!
//! A code generator calls an [`Assembler`]. A [`Listing`] prints what it is given, and an [`ObjectBuilder`] encodes
//! it. [`assemble`] reads text and drives an `ObjectBuilder`, so both routes give the same bytes.

mod assembler;
mod command;
mod error;
mod listing;
mod names;
mod object;
mod text;

pub use assembler::{Assembler, Attribute, Cfi, Section, SectionKind};
pub use command::run;
pub use error::Error;
pub use listing::{Listing, Origin};
pub use object::{ObjectBuilder, Placement, write_leb128};
pub use tabcc_isa::{Modifier, Symbol, Syntax, Value};
pub use text::{Assembled, Options, assemble};
