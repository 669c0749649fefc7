//! What the emulator asks of the program that embeds it. Nothing else leads out of the sandbox.

use crate::Supervisor;
use std::io::{self, ErrorKind};
use tabcc_platform::{Bytes, Invocation};

/// A job with a seed uses neither of these.
pub trait Host {
    /// Nanoseconds since 1970.
    fn now(&mut self) -> u64;
    fn fill_random(&mut self, bytes: &mut [u8]);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Directory,
    /// A symbolic link, with its text.
    Link(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub kind: EntryKind,
    /// Permission bits, such as `0o644`.
    pub mode: u32,
    pub size: u64,
    /// Nanoseconds since 1970.
    pub modified: u64,
    /// Differs for a file that has taken another's name, as an inode number does.
    pub identity: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    /// Replaces a file's contents in place, or `appends` to them. A missing file is created with `mode`.
    Write {
        contents: &'a [u8],
        mode: u32,
        appends: bool,
    },
    CreateDirectory {
        mode: u32,
    },
    CreateSymbolicLink {
        text: &'a str,
    },
    CreateHardLink {
        existing: &'a str,
    },
    RemoveFile,
    RemoveDirectory,
    Rename {
        to: &'a str,
    },
    SetMode(u32),
    /// Nanoseconds since 1970.
    SetModified(u64),
}

/// A folder that the host lends to the file tree. Contents are remembered for as long as their entry stays the same.
///
/// Paths are relative to the folder, with `/` between names, and `""` is the folder itself. The emulator resolves
/// `.`, `..` and symbolic links on its own, so a path never contains one and the host never follows one.
pub trait Folder {
    /// Describes a name as `lstat` does. Devices, pipes and sockets should be reported as not found.
    fn entry(&mut self, path: &str) -> io::Result<Entry>;

    fn list(&mut self, path: &str) -> io::Result<Vec<String>>;

    /// `ErrorKind::WouldBlock` means that the host is fetching the file: the job reports `Status::Loading`.
    fn read(&mut self, path: &str) -> io::Result<Bytes>;

    /// Whether another program may change it. If not, each entry is asked for only once.
    fn can_change(&self) -> bool {
        true
    }

    /// Never called on a read-only mount.
    fn apply(&mut self, _path: &str, _change: Change) -> io::Result<()> {
        Err(ErrorKind::ReadOnlyFilesystem.into())
    }
}

/// The programs that are built into the host, which guests start with `execve` like any other.
pub trait Tools {
    /// `name` is one of those installed, `arguments` follow the program's name, and `environment` holds `NAME=value`.
    fn start(&mut self, name: &str, arguments: Vec<String>, environment: Vec<String>) -> Box<dyn Tool>;

    /// Asked first, for the few that run a job of their own.
    fn start_supervisor(&mut self, _name: &str, _arguments: &[String]) -> Option<Box<dyn Supervisor>> {
        None
    }
}

/// A running built-in program. It is a process like any other, and is resumed until it exits.
pub trait Tool {
    /// What it leaves in the invocation's `stdout` and `stderr` is written before the step is taken.
    /// `finished` is the result of the previous step, if that was `Step::Run`.
    fn resume(&mut self, invocation: &mut Invocation, finished: Option<Finished>) -> Step;
}

pub enum Step {
    Exit(u8),
    /// A file gave `ErrorKind::WouldBlock`. Resumes when the host has had a chance to fetch it.
    Loading,
    /// Resumes with all of standard input in the invocation.
    ReadInput,
    /// Becomes the program that the options name, under the memory checker.
    Check {
        options: crate::CheckOptions,
        environment: Vec<String>,
    },
    /// Runs a child, found through `PATH`, and waits for it.
    Run {
        arguments: Vec<String>,
        environment: Vec<String>,
        directory: Option<String>,
        capture_output: bool,
    },
}

pub struct Finished {
    /// As `waitpid` gives it. A program that could not be started exits with 127.
    pub wait_status: u32,
    pub output: Vec<u8>,
}
