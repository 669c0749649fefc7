//! The tools that look inside objects, executables and archives, and `diff`. Their text is that of GNU's.
//!
//! [`run`] is any of them as a command. [`symbols`], [`Disassembler`], [`sizes`], [`dependencies`] and
//! [`describe`] give the same findings as data; headers, sections and relocations are in [`tabcc_elf::ElfFile`].

/// Appends formatted text to a `Vec<u8>`.
macro_rules! put {
    ($out:expr, $($format:tt)*) => { $crate::command::append($out, format_args!($($format)*)) };
}

mod addr2line;
mod addresses;
mod ar;
mod command;
mod diff;
mod disassembler;
mod file;
mod ldd;
mod nm;
mod objdump;
mod readelf;
mod size;
mod strings;
mod strip;
mod symbol_table;

pub use disassembler::{Disassembler, Instruction, Item};
pub use file::describe;
pub use ldd::{Dependency, dependencies};
pub use readelf::{is_in as is_in_segment, section_flags, section_type, segment_type};
pub use size::{Sizes, sizes};
pub use symbol_table::{NamedSymbol, symbols, symbols_in};

use command::Tool;
use tabcc_platform::Invocation;

const TOOLS: [&Tool; 12] = [
    &addr2line::TOOL,
    &ar::TOOL,
    &ar::RANLIB,
    &diff::TOOL,
    &file::TOOL,
    &ldd::TOOL,
    &nm::TOOL,
    &objdump::TOOL,
    &readelf::TOOL,
    &size::TOOL,
    &strings::TOOL,
    &strip::TOOL,
];

/// The names that `run` knows.
pub fn tools() -> impl Iterator<Item = &'static str> {
    TOOLS.iter().map(|tool| tool.name)
}

/// Runs a tool and gives its exit status, or nothing if there is no such tool. `args` do not include its name.
#[inline(never)]
pub fn run(tool: &str, args: &[String], invocation: &mut Invocation) -> Option<u8> {
    TOOLS.iter().find(|known| known.name == tool).map(|tool| tool.run(args, invocation))
}
