//! What every tool shares: the machine it builds for, and the files and streams its host lends it.
//! Nothing here touches a disk, a clock or a terminal.

mod files;
pub mod float;
mod invocation;
mod sort;
mod target;
mod text;

pub use bytes::Bytes;
pub use files::{Files, MemoryFiles, base_name, describe_error, is_executable, normalize_path};
pub use invocation::Invocation;
pub use sort::{sort_by, sort_by_key};
pub use target::Target;
pub use text::source_text;

/// The version that every tool reports.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Where tools see the bundled headers and libraries, on every host.
pub const SYSROOT: &str = "/usr/lib/tabcc";

/// Where a course's own `include` and `lib/TRIPLE` folders are looked for. It is a link to the emulated system's
/// `/usr/local`, and leads nowhere on a real computer, whose own headers belong to another C library.
pub const LOCAL: &str = "/usr/lib/tabcc/local";
