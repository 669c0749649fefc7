//! Make's line to its host. A request leaves the `async` code pending, and `Make::resume` serves it.

use crate::{Command, Finished, Step};
use std::cell::RefCell;
use std::rc::Rc;
use std::task::Poll;
use tabcc_platform::{Bytes, Files, Invocation, describe_error};

type FileOperation = fn(&mut dyn Files, &str) -> Reply;

pub enum Request {
    File(FileOperation, String),
    Step(Step),
}

pub enum Reply {
    Failed(String),
    Bytes(Bytes),
    Time(u64),
    Names(Vec<String>),
    Finished(Finished),
}

fn reply<T>(result: std::io::Result<T>, build: fn(T) -> Reply) -> Reply {
    result.map_or_else(|error| Reply::Failed(describe_error(&error)), build)
}

#[derive(Default)]
struct Shared {
    request: Option<Request>,
    reply: Option<Reply>,
    stdout: String,
    stderr: String,
    /// Where `-C` has led.
    directory: Option<String>,
}

#[derive(Clone, Default)]
pub struct Host(Rc<RefCell<Shared>>);

impl Host {
    pub fn answer(&self, reply: Reply) {
        self.0.borrow_mut().reply = Some(reply);
    }

    /// Moves what was printed to the invocation, and gives the request that is waiting.
    pub fn collect(&self, invocation: &mut Invocation) -> Option<Request> {
        let shared = &mut *self.0.borrow_mut();
        invocation.stdout.extend(std::mem::take(&mut shared.stdout).bytes());
        invocation.stderr.extend(std::mem::take(&mut shared.stderr).bytes());
        shared.request.take()
    }

    fn ask(&self, request: Request) -> impl Future<Output = Reply> {
        let mut shared = self.0.borrow_mut();
        (shared.request, shared.reply) = (Some(request), None);
        std::future::poll_fn(|_| self.0.borrow_mut().reply.take().map_or(Poll::Pending, Poll::Ready))
    }

    fn ask_about(&self, path: &str, operation: FileOperation) -> impl Future<Output = Reply> {
        let directory = self.0.borrow().directory.clone().filter(|_| !path.starts_with('/'));
        self.ask(Request::File(
            operation,
            directory.map_or_else(|| path.into(), |directory| format!("{directory}/{path}")),
        ))
    }

    pub fn print(&self, line: &str) {
        self.0.borrow_mut().stdout.extend([line, "\n"]);
    }

    pub fn complain(&self, line: &str) {
        self.0.borrow_mut().stderr.extend([line, "\n"]);
    }

    pub fn enter(&self, directory: String) {
        self.0.borrow_mut().directory = Some(directory);
    }

    /// `-` is standard input.
    pub async fn read(&self, path: &str) -> Result<Bytes, String> {
        let reply = match path {
            "-" => self.ask(Request::Step(Step::ReadInput)).await,
            _ => self.ask_about(path, |files, path| reply(files.read(path), Reply::Bytes)).await,
        };
        match reply {
            Reply::Bytes(bytes) => Ok(bytes),
            Reply::Finished(input) => Ok(input.output.into()),
            Reply::Failed(reason) => Err(reason),
            _ => Err(String::new()),
        }
    }

    pub async fn modified(&self, path: &str) -> Option<u64> {
        let Reply::Time(time) = self.ask_about(path, |files, path| reply(files.modified(path), Reply::Time)).await
        else {
            return None;
        };
        Some(time)
    }

    pub async fn list(&self, folder: &str) -> Vec<String> {
        let Reply::Names(names) = self.ask_about(folder, |files, path| reply(files.list(path), Reply::Names)).await
        else {
            return Vec::new();
        };
        names
    }

    pub async fn canonical(&self, path: &str) -> Option<String> {
        let operation: FileOperation = |files, path| reply(files.canonical(path), |path| Reply::Names(vec![path]));
        let Reply::Names(mut names) = self.ask_about(path, operation).await else { return None };
        names.pop()
    }

    pub async fn remove(&self, path: &str) {
        self.ask_about(path, |files, path| reply(files.remove(path), |()| Reply::Time(0))).await;
    }

    pub async fn run(&self, arguments: Vec<String>, environment: Vec<String>, capture_output: bool) -> Finished {
        let command = Command { arguments, environment, directory: self.0.borrow().directory.clone(), capture_output };
        let Reply::Finished(finished) = self.ask(Request::Step(Step::Run(command))).await else {
            return Finished::default();
        };
        finished
    }
}
