//! The product, as every host sees it: the built-in tools, the bundled files and the emulator, put together.
//! `command_line` is `tabcc TOOL ARGS…` on a real computer, and `new_system` is a Linux in memory.

mod bundle;
pub mod command_line;
mod grading;
mod host_files;
mod journal;
mod make;
mod run;
mod settings;
mod system;
mod tools;
mod valgrind;

pub use bundle::{Assets, Bundle, INDEX_NAME};
pub use grading::{open_batch, systems_like};
pub use journal::Journal;
pub use settings::{set_limit, set_variable};
pub use system::{HOME, new_sibling, new_system};
pub use tabcc_grade as grade;
pub use tabcc_linux as linux;
pub use tabcc_platform as platform;
pub use tools::Toolbox;
