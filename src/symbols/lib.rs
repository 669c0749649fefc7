//! A running program in its source's terms: functions, lines, frames, variables and types.
//!
//! Input: an address space and a thread's registers. The ELF files are found among the mappings, and their symbols,
//! frame tables and DWARF are each read on first use. Damaged information gives fewer answers, never an error.
//! Nothing here changes the program or knows about the kernel.

mod binary;
mod capture;
mod entries;
mod frames;
mod holders;
mod program;
mod report;
mod rules;
mod types;
mod variables;

pub use binary::{Binary, Symbol};
pub use capture::Steps;
pub use frames::{Frame, read_word};
pub use holders::Holder;
pub use program::{Module, Symbols};
pub use report::{Address, Call, Note, Object, Position, Report};
pub use types::{Encoding, Kind, Member, Type};
pub use variables::{Context, Function, Place, Variable};
