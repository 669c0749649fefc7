//! The end that runs the tools.

use crate::message::{ERRORS, Reader, Writer};
use crate::{Ask, Command, Finished, Step};
use std::cell::RefCell;
use std::io;
use tabcc_make::Make;
use tabcc_platform::{Bytes, Files, Invocation};

thread_local! {
    /// The runs of make that have not ended, by the numbers that the client gave them.
    static RUNS: RefCell<Vec<(u64, Make)>> = const { RefCell::new(Vec::new()) };
}

struct RemoteFiles<'a>(Ask<'a>);

impl RemoteFiles<'_> {
    fn ask<T>(&mut self, question: Writer, read: fn(&mut Reader) -> T) -> io::Result<T> {
        let answer = self.0(&question.0);
        let mut answer = Reader(&answer);
        match answer.number().checked_sub(1) {
            None => Ok(read(&mut answer)),
            Some(error) => {
                Err(ERRORS.get(error as usize).map_or_else(|| io::Error::other(answer.text()), |&kind| kind.into()))
            }
        }
    }
}

fn question(operation: &str, path: &str) -> Writer {
    Writer::default().text(operation).text(path)
}

impl Files for RemoteFiles<'_> {
    fn read(&mut self, path: &str) -> io::Result<Bytes> {
        self.ask(question("read", path), |answer| Bytes::copy_from_slice(answer.bytes()))
    }

    fn write(&mut self, path: &str, contents: Bytes, executable: bool) -> io::Result<()> {
        self.ask(question("write", path).bytes(&contents).number(executable.into()), |_| ())
    }

    fn remove(&mut self, path: &str) -> io::Result<()> {
        self.ask(question("remove", path), |_| ())
    }

    fn canonical(&mut self, path: &str) -> io::Result<String> {
        self.ask(question("canonical", path), |answer| answer.text().into())
    }

    fn list(&mut self, folder: &str) -> io::Result<Vec<String>> {
        self.ask(question("list", folder), |answer| answer.texts())
    }

    fn modified(&mut self, path: &str) -> io::Result<u64> {
        self.ask(question("modified", path), |answer| answer.number())
    }
}

/// Takes one step of a tool. A request names it, and has its arguments and its input.
pub fn serve(request: &[u8], ask: Ask) -> Vec<u8> {
    let (mut request, mut files) = (Reader(request), RemoteFiles(ask));
    let (tool, arguments) = (request.text(), request.texts());
    let mut invocation = Invocation { stdin: request.bytes().into(), ..Invocation::new(&mut files) };
    let step = match tabcc_inspect::run(tool, &arguments, &mut invocation) {
        Some(status) => Step::Exit(status),
        None => resume_make(arguments, &mut request, &mut invocation),
    };
    let reply = Writer::default().bytes(&invocation.stdout).bytes(&invocation.stderr);
    match step {
        Step::Exit(status) => reply.text("exit").number(status.into()).0,
        Step::ReadInput => reply.text("input").0,
        Step::Run(Command { arguments, environment, directory, capture_output }) => {
            reply
                .text("run")
                .texts(&arguments)
                .texts(&environment)
                .texts(directory.as_slice())
                .number(capture_output.into())
                .0
        }
    }
}

fn resume_make(arguments: Vec<String>, request: &mut Reader, invocation: &mut Invocation) -> Step {
    let (number, environment, live) = (request.number(), request.texts(), request.texts());
    let finished = (request.number() != 0)
        .then(|| Finished { wait_status: request.number() as u32, output: request.bytes().into() });
    RUNS.with_borrow_mut(|runs| {
        // A run that was killed never reports its end.
        runs.retain(|run| live.contains(&run.0.to_string()));
        let known = runs.iter().position(|run| run.0 == number);
        let mut make = known.map_or_else(|| Make::new(arguments, environment), |position| runs.swap_remove(position).1);
        let step = make.resume(invocation, finished);
        runs.extend((!matches!(step, Step::Exit(_))).then_some((number, make)));
        step
    })
}
