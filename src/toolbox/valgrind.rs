//! `valgrind` reads its options, and then becomes the program that it was asked to check.

use tabcc_linux::{Finished, Step, Tool, parse_valgrind};
use tabcc_platform::Invocation;

pub struct Valgrind {
    pub arguments: Vec<String>,
    pub environment: Vec<String>,
}

impl Tool for Valgrind {
    fn resume(&mut self, invocation: &mut Invocation, _finished: Option<Finished>) -> Step {
        match parse_valgrind(&self.arguments) {
            Ok(options) => Step::Check { options, environment: self.environment.clone() },
            Err((status, text)) => {
                (if status == 0 { &mut invocation.stdout } else { &mut invocation.stderr }).extend(text.bytes());
                Step::Exit(status)
            }
        }
    }
}
