//! `make` as a process of the emulated system, which runs its recipes there.

use tabcc_linux::{Finished, Step, Tool};
use tabcc_make::{Command, Make};
use tabcc_platform::Invocation;

pub struct MakeProcess(pub Make);

impl Tool for MakeProcess {
    fn resume(&mut self, invocation: &mut Invocation, finished: Option<Finished>) -> Step {
        let finished = finished.map(|Finished { wait_status, output }| tabcc_make::Finished { wait_status, output });
        match self.0.resume(invocation, finished) {
            tabcc_make::Step::Exit(status) => Step::Exit(status),
            tabcc_make::Step::ReadInput => Step::ReadInput,
            tabcc_make::Step::Run(Command { arguments, environment, directory, capture_output }) => {
                Step::Run { arguments, environment, directory, capture_output }
            }
        }
    }
}
