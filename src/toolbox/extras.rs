//! Reaches the inspection tools and make: by a call natively, and through their own module in WebAssembly.

use crate::Bundle;
use tabcc_extras::{Command, Make};
use tabcc_linux::{Finished, Step, Tool};
use tabcc_platform::Invocation;

#[cfg(not(target_arch = "wasm32"))]
pub const LINK: tabcc_extras::Link =
    |request, files, answer| Ok(tabcc_extras::serve(request, &mut |question| answer(question, files)));
#[cfg(target_arch = "wasm32")]
pub const LINK: tabcc_extras::Link = crate::second_module::call;

/// `make` as a process of the emulated system, which runs its recipes there.
pub struct MakeProcess(pub Make, pub Bundle);

impl Tool for MakeProcess {
    fn resume(&mut self, invocation: &mut Invocation, finished: Option<Finished>) -> Step {
        self.1.take_waiting();
        if invocation.files.read(tabcc_extras::MODULE_PATH).is_err() && self.1.take_waiting() {
            return Step::Loading;
        }
        let finished = finished.map(|Finished { wait_status, output }| tabcc_extras::Finished { wait_status, output });
        match self.0.resume(LINK, invocation, finished) {
            tabcc_extras::Step::Exit(status) => Step::Exit(status),
            tabcc_extras::Step::ReadInput => Step::ReadInput,
            tabcc_extras::Step::Run(Command { arguments, environment, directory, capture_output }) => {
                Step::Run { arguments, environment, directory, capture_output }
            }
        }
    }
}
