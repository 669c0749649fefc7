//! One run of a built-in tool. A tool is a function from arguments and an `Invocation` to an exit status.

use crate::Files;

pub struct Invocation<'a> {
    pub files: &'a mut dyn Files,
    /// All of standard input. The host fills it only for a command line that reads it.
    pub stdin: Vec<u8>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Whether standard error is a terminal that shows colour.
    pub colour: bool,
    /// Seconds since 1970, for `__DATE__` and `__TIME__`.
    pub now: u64,
}

impl<'a> Invocation<'a> {
    pub fn new(files: &'a mut dyn Files) -> Self {
        Invocation { files, stdin: Vec::new(), stdout: Vec::new(), stderr: Vec::new(), colour: false, now: 0 }
    }

    /// Reports `tool: error: message` and gives the status to exit with.
    pub fn fail(&mut self, tool: &str, message: impl std::fmt::Display) -> u8 {
        self.stderr.extend_from_slice(format!("{tool}: error: {message}\n").as_bytes());
        1
    }
}
