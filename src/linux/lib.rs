//! A Linux for emulated programs: loader, processes, signals, files, terminal and sockets.
//!
//! A `System` lives as long as its host and owns the file tree. Each `spawn` makes a job: a first process and its
//! descendants, which share nothing with other jobs but files. The host drives a job with `run` and never blocks.

mod abi;
mod builtin;
mod calls;
mod check;
mod clock;
mod command;
mod crash;
mod diagnose;
mod frames;
mod fs;
mod host;
mod io;
mod job;
mod kernel;
mod loader;
mod process;
mod schedule;
mod signals;
mod supervisor;
mod system;
mod trace;

pub use abi::signal;
pub use command::{Command, Ending, Limits, Status, Stream, TerminalOptions};
pub use fs::{Content, Record, View};
pub use host::{Change, Entry, EntryKind, Finished, Folder, Host, Step, Tool, Tools};
pub use job::Job;
pub use process::{Image, Pid};
pub use supervisor::{Pause, Supervisor, Surroundings};
pub use system::{SpawnError, System};
pub use tabcc_check::{Options as CheckOptions, parse_valgrind};
pub use tabcc_cpu::{Fault, Jit, Library, Tiering, Trampoline};
pub use tabcc_symbols::Report;
pub use trace::{HeldSignals, Tracer};
