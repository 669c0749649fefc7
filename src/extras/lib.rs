//! The tools that building and running a program does not need: the inspection tools and make.
//!
//! In WebAssembly they are a second module, fetched on first use, so a caller reaches them only through messages.
//! A request goes in, the tool asks its questions about files, and a reply comes out. Every host takes this route.

mod client;
mod message;
mod server;

pub use client::{Link, Make, inspect};
pub use server::serve;
pub use tabcc_make::{Command, Finished, Step};

/// Spelt out, since asking `tabcc_inspect` would bring its code into the first module.
pub const INSPECTORS: [&str; 11] =
    ["addr2line", "ar", "ranlib", "file", "ldd", "nm", "objdump", "readelf", "size", "strings", "strip"];

/// Where the bundle has the second module.
pub const MODULE_PATH: &str = "/usr/lib/tabcc/extras.wasm";

/// Answers a question about files.
pub type Ask<'a> = &'a mut dyn FnMut(&[u8]) -> Vec<u8>;

#[test]
fn lists_every_inspector() {
    assert!(tabcc_inspect::tools().eq(INSPECTORS));
}
