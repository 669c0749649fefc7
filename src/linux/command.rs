//! How a job is described, and what running it reports.

use tabcc_cpu::Tiering;
use tabcc_symbols::Report;

/// A program to start, with everything that it and its descendants may use.
#[derive(Clone, Debug)]
pub struct Command {
    /// The first is the program. Without a `/` it is looked for in the environment's `PATH`.
    pub arguments: Vec<String>,
    /// Entries of the form `NAME=value`.
    pub environment: Vec<String>,
    pub directory: String,
    /// Without a terminal, the three standard streams are pipes.
    pub terminal: Option<TerminalOptions>,
    /// Fixes the schedule, the clock and random bytes. Sleeping then takes no real time.
    pub seed: Option<u64>,
    pub limits: Limits,
    /// Prints each system call on standard error.
    pub strace: bool,
    /// Prints the number of instructions on standard error at the end.
    pub count: bool,
    pub tiering: Tiering,
    /// Runs the first program under the memory checker.
    pub check: Option<crate::CheckOptions>,
}

impl Command {
    pub fn new(arguments: Vec<String>) -> Command {
        Command {
            arguments,
            environment: vec!["PATH=/usr/bin:/bin".into()],
            directory: "/".into(),
            terminal: None,
            seed: None,
            limits: Limits::default(),
            strace: false,
            count: false,
            tiering: Tiering::default(),
            check: None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct TerminalOptions {
    pub columns: u16,
    pub rows: u16,
    /// Which of standard input, output and error are the terminal. The others are pipes.
    pub streams: [bool; 3],
    /// The host's own terminal echoes, edits lines and turns `\n` into `\r\n`, so ours must not.
    pub host_edits_lines: bool,
}

impl Default for TerminalOptions {
    fn default() -> Self {
        TerminalOptions { columns: 80, rows: 24, streams: [true; 3], host_edits_lines: false }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Bytes of memory, for all processes together.
    pub memory: u64,
    /// Processes and threads alive at once.
    pub processes: u32,
    /// Descriptors in one process.
    pub open_files: u32,
    /// Bytes in one file.
    pub file_size: u64,
    /// Bytes by which the job may grow the file tree.
    pub storage: u64,
    /// Bytes of standard output and error together.
    pub output: Option<u64>,
    pub instructions: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            memory: 512 << 20,
            processes: 256,
            open_files: 1024,
            file_size: 128 << 20,
            storage: 256 << 20,
            output: Some(64 << 20),
            instructions: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Also everything that the terminal shows.
    Stdout,
    Stderr,
}

/// Why `System::run` returned.
#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    /// The first process has ended, and no other can write any more output.
    Ended(Ending),
    /// The fuel is spent or output has piled up. Run again.
    Yielded,
    /// Nothing can happen until input arrives or, if there is a timeout, that many nanoseconds pass.
    WaitingForInput { timeout: Option<u64> },
    /// Nothing can happen for this many nanoseconds.
    Sleeping(u64),
    /// A mounted folder is fetching a file. Run again when it has it.
    Loading,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Exited(u8),
    Signalled {
        signal: u8,
        crash: Option<Box<Report>>,
    },
    /// The emulator ended the job, for a limit or a deadlock. The text says which.
    Aborted(String),
}

impl Ending {
    /// The status as a shell shows it.
    pub fn exit_code(&self) -> u8 {
        match self {
            Ending::Exited(code) => *code,
            Ending::Signalled { signal, .. } => 128 + signal,
            Ending::Aborted(_) => 128 + crate::abi::signal::KILL,
        }
    }

    /// One report for the user, if the ending needs one. It is not part of the job's output.
    pub fn message(&self) -> Option<String> {
        use crate::abi::signal::{INT, PIPE, description};
        match self {
            Ending::Exited(_) | Ending::Signalled { signal: INT | PIPE, .. } => None,
            Ending::Signalled { signal, crash: None } => Some(description(*signal)),
            Ending::Signalled { crash: Some(report), .. } => Some(report.to_string()),
            Ending::Aborted(reason) => Some(reason.clone()),
        }
    }
}
