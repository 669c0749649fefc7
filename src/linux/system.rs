//! The long-lived object that a host holds, and the jobs that it runs.

use crate::fs::{Kind, Tree, View};
use crate::{Command, Folder, Host, Jit, Status, Stream, Tools};
use std::io;

pub struct System {
    tree: Tree,
    host: Box<dyn Host>,
}

/// A running program with its descendants. Dropping it kills them.
pub struct Job {}

/// Why a program could not be started.
#[derive(Debug)]
pub struct SpawnError {
    /// Such as `./a.out: No such file or directory`.
    pub message: String,
    /// As a shell gives it: 127 for a missing program, otherwise 126.
    pub exit_code: u8,
}

impl System {
    pub fn new(mut host: Box<dyn Host>) -> System {
        System { tree: Tree::new(host.now()), host }
    }

    /// Turns on the translator. Only a WebAssembly host can.
    pub fn set_jit(&mut self, jit: Box<dyn Jit>) {}

    /// Puts a host folder at an absolute path, which is made if need be.
    pub fn mount(&mut self, path: &str, folder: Box<dyn Folder>, writable: bool) -> io::Result<()> {
        Ok(self.tree.mount(path, folder, writable)?)
    }

    /// Makes built-in programs appear in `/usr/bin`.
    pub fn install_tools(&mut self, names: &[&str], tools: Box<dyn Tools>) -> io::Result<()> {
        Ok(())
    }

    /// The file tree as `tabcc_platform::Files`, with relative paths starting at `directory`.
    pub fn files(&mut self, directory: &str) -> io::Result<View<'_>> {
        self.tree.now = self.host.now();
        let directory = self.tree.find(&self.tree.root.clone(), directory, true)?;
        Ok(View { tree: &mut self.tree, directory })
    }

    pub fn spawn(&mut self, command: Command) -> Result<Job, SpawnError> {
        Err(SpawnError { message: "the emulator cannot run programs yet".into(), exit_code: 126 })
    }

    /// Runs about `fuel` instructions at most.
    pub fn run(&mut self, job: &mut Job, fuel: u64) -> Status {
        Status::Yielded
    }
}

impl Job {
    /// Adds to standard input. On a terminal these are keys, so byte 3 is Ctrl-C.
    pub fn write_input(&mut self, bytes: &[u8]) {}

    pub fn close_input(&mut self) {}

    /// Whether some process is waiting for input, though others may be running.
    pub fn wants_input(&self) -> bool {
        false
    }

    /// What has been written since the last call, in order.
    pub fn take_output(&mut self) -> Vec<(Stream, Vec<u8>)> {
        Vec::new()
    }

    /// Signals the foreground process group. `signal::KILL` ends the whole job at the next `run`.
    pub fn signal(&mut self, signal: u8) {}

    pub fn resize_terminal(&mut self, columns: u16, rows: u16) {}

    pub fn instructions(&self) -> u64 {
        0
    }
}
