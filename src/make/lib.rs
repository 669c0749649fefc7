//! A `make` that is compatible with GNU make 4.3 for what courses write. It runs one recipe at a time.
//!
//! It never blocks. [`Make::resume`] works until a command must run, and is called again with the result.
//! Inside, that is an `async` function whose only waits are requests to the host (see `host`).

mod builtin;
mod expand;
mod functions;
mod host;
mod implicit;
mod options;
mod parse;
mod recipe;
mod rules;
mod session;
mod update;
mod variables;
mod words;

use host::{Host, Reply, Request};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use tabcc_platform::Invocation;

pub enum Step {
    Exit(u8),
    /// Resume with all of standard input in the invocation.
    ReadInput,
    Run(Command),
}

pub struct Command {
    /// The first is to be found through `PATH`.
    pub arguments: Vec<String>,
    /// Each is `NAME=value`.
    pub environment: Vec<String>,
    pub directory: Option<String>,
    pub capture_output: bool,
}

#[derive(Default)]
pub struct Finished {
    /// As `waitpid` gives it.
    pub wait_status: u32,
    pub output: Vec<u8>,
}

pub struct Make {
    host: Host,
    work: Pin<Box<dyn Future<Output = u8>>>,
}

impl Make {
    /// `arguments` do not include the program's name.
    #[inline(never)]
    pub fn new(arguments: Vec<String>, environment: Vec<String>) -> Make {
        let host = Host::default();
        Make { work: Box::pin(session::main(host.clone(), arguments, environment)), host }
    }

    /// `finished` is the result of the last step, if that was `Step::Run`. Do not resume after `Step::Exit`.
    #[inline(never)]
    pub fn resume(&mut self, invocation: &mut Invocation, finished: Option<Finished>) -> Step {
        let mut reply = Reply::Finished(
            finished.unwrap_or_else(|| Finished { wait_status: 0, output: std::mem::take(&mut invocation.stdin) }),
        );
        loop {
            self.host.answer(reply);
            let progress = self.work.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            let request = self.host.collect(invocation);
            reply = match (progress, request) {
                (Poll::Ready(status), _) => return Step::Exit(status),
                (_, Some(Request::Step(step))) => return step,
                (_, Some(Request::File(operation, path))) => operation(invocation.files, &path),
                (_, None) => unreachable!("make waits only for its host"),
            };
        }
    }
}
