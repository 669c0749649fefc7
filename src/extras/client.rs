//! The end that has the files.

use crate::message::{ERRORS, Reader, Writer};
use crate::{Command, Finished, Step};
use std::cell::RefCell;
use std::io;
use tabcc_platform::{Bytes, Files, Invocation, describe_error};

/// Carries a request to `serve`, and its questions to the function given. The files are for loading the module.
pub type Link = fn(&[u8], &mut dyn Files, fn(&[u8], &mut dyn Files) -> Vec<u8>) -> io::Result<Vec<u8>>;

fn answer(question: &[u8], files: &mut dyn Files) -> Vec<u8> {
    let (mut question, done) = (Reader(question), Writer::default().number(0));
    let (operation, path) = (question.text(), question.text());
    let result = match operation {
        "read" => files.read(path).map(|contents| done.bytes(&contents)),
        "write" => files.write(path, Bytes::copy_from_slice(question.bytes()), question.number() != 0).map(|()| done),
        "remove" => files.remove(path).map(|()| done),
        "canonical" => files.canonical(path).map(|path| done.text(&path)),
        "list" => files.list(path).map(|names| done.texts(&names)),
        _ => files.modified(path).map(|time| done.number(time)),
    };
    let failure = |error: io::Error| {
        let number = ERRORS.iter().position(|&kind| kind == error.kind()).unwrap_or(ERRORS.len());
        Writer::default().number(1 + number as u64).text(&error.to_string())
    };
    result.unwrap_or_else(failure).0
}

fn request(tool: &str, arguments: &[String], invocation: &Invocation) -> Writer {
    Writer::default().text(tool).texts(arguments).bytes(&invocation.stdin)
}

fn send(link: Link, tool: &str, request: Writer, invocation: &mut Invocation) -> Step {
    let reply = match link(&request.0, invocation.files, answer) {
        Ok(reply) => reply,
        Err(error) => {
            return Step::Exit(invocation.fail(tool, format!("the tool could not be run: {}", describe_error(&error))));
        }
    };
    let mut reply = Reader(&reply);
    invocation.stdout.extend_from_slice(reply.bytes());
    invocation.stderr.extend_from_slice(reply.bytes());
    match reply.text() {
        "exit" => Step::Exit(reply.number() as u8),
        "input" => Step::ReadInput,
        _ => Step::Run(Command {
            arguments: reply.texts(),
            environment: reply.texts(),
            directory: reply.texts().pop(),
            capture_output: reply.number() != 0,
        }),
    }
}

/// Runs one of `INSPECTORS`, and gives its exit status.
pub fn inspect(link: Link, tool: &str, arguments: &[String], invocation: &mut Invocation) -> u8 {
    if let Step::Exit(status) = send(link, tool, request(tool, arguments, invocation), invocation) { status } else { 1 }
}

thread_local! {
    /// The last number given to a run of make, and those of the runs that still exist.
    static RUNS: RefCell<(u64, Vec<String>)> = const { RefCell::new((0, Vec::new())) };
}

/// Stands for a `tabcc_make::Make` at the other end.
pub struct Make {
    number: u64,
    arguments: Vec<String>,
    environment: Vec<String>,
}

impl Make {
    pub fn new(arguments: Vec<String>, environment: Vec<String>) -> Make {
        RUNS.with_borrow_mut(|(last, live)| {
            *last += 1;
            live.push(last.to_string());
            Make { number: *last, arguments, environment }
        })
    }

    pub fn resume(&mut self, link: Link, invocation: &mut Invocation, finished: Option<Finished>) -> Step {
        let start = request("make", &self.arguments, invocation).number(self.number).texts(&self.environment);
        let start = RUNS.with_borrow(|(_, live)| start.texts(live)).number(finished.is_some().into());
        let Finished { wait_status, output } = finished.unwrap_or_default();
        send(link, "make", start.number(wait_status.into()).bytes(&output), invocation)
    }
}

impl Drop for Make {
    fn drop(&mut self) {
        RUNS.with_borrow_mut(|(_, live)| live.retain(|number| *number != self.number.to_string()));
    }
}
