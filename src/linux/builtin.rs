//! Runs the host's built-in tools as processes, so that pipes, `wait` and signals treat them like any other.

use crate::abi::errno::*;
use crate::abi::open::{READ_ONLY, WRITE_ONLY};
use crate::fs::View;
use crate::io::{Channel, Object, OpenFile};
use crate::kernel::{Halt, Kernel, Outcome, fail};
use crate::loader::Strings;
use crate::process::{Life, Pid, Thread, Wait};
use crate::supervisor::Supervised;
use crate::{CheckOptions, Finished, Step, Tool};
use std::rc::Rc;
use tabcc_platform::Invocation;

pub enum Builtin {
    Tool(Session),
    Supervisor(Supervised),
    /// A child that has yet to execute its program.
    Launch {
        arguments: Vec<String>,
        environment: Vec<String>,
    },
}

pub struct Session {
    tool: Box<dyn Tool>,
    /// What is still to be written to standard output and error.
    unwritten: [Vec<u8>; 2],
    step: Option<Step>,
    /// Standard input, or the child's output, so far.
    collected: Vec<u8>,
    child: Option<(Pid, Option<Rc<OpenFile>>)>,
}

impl Kernel<'_> {
    pub fn start_builtin(&mut self, name: &str, arguments: Strings, environment: Strings) -> Result<(), Errno> {
        let texts = |list: &[Vec<u8>]| list.iter().map(|text| String::from_utf8_lossy(text).into_owned()).collect();
        let tools = self.system.tools.as_mut().ok_or(ENOEXEC)?;
        let arguments: Vec<String> = texts(arguments.get(1..).unwrap_or_default());
        if let Some(supervisor) = tools.start_supervisor(name, &arguments) {
            self.start_supervisor(supervisor, texts(&environment));
            return Ok(());
        }
        let tool = tools.start(name, arguments, texts(&environment));
        let session = Session { tool, unwritten: Default::default(), step: None, collected: Vec::new(), child: None };
        self.thread().builtin = Some(Box::new(Builtin::Tool(session)));
        Ok(())
    }

    pub fn resume_builtin(&mut self) {
        self.thread().call = None;
        self.catch_interrupt();
        if !self.deliver_signals() {
            return;
        }
        let Some(mut builtin) = self.thread().builtin.take() else { return };
        let outcome = match &mut *builtin {
            Builtin::Tool(session) => self.advance(session),
            Builtin::Supervisor(supervised) => self.serve(supervised),
            Builtin::Launch { arguments, environment } => self.launch(arguments, environment, None),
        };
        match outcome {
            Err(Halt::NoReturn) => return,
            Err(Halt::Error(_)) if self.deliver_signals() => return self.exit_process(1 << 8),
            Err(Halt::Error(_)) => return,
            Err(Halt::Block(wait)) => self.call().wait = Some(wait),
            Ok(()) => {}
        }
        self.thread().builtin = Some(builtin);
    }

    fn launch(&mut self, arguments: &[String], environment: &[String], check: Option<&CheckOptions>) -> Outcome<()> {
        match self.execute_from_path(arguments, environment, check) {
            Err(error) if error.errno == LOADING => return fail(LOADING),
            Err(error) => {
                let mut message =
                    format!("{}: {}\n", arguments.first().map_or("", String::as_str), error.describe()).into_bytes();
                self.write_out(2, &mut message).ok();
                self.exit_process(127 << 8);
            }
            Ok(()) => {}
        }
        Err(Halt::NoReturn)
    }

    pub fn write_out(&mut self, descriptor: u64, bytes: &mut Vec<u8>) -> Outcome<()> {
        while !bytes.is_empty() {
            let file = self.file(descriptor)?;
            let count = self.write_file(descriptor, &file, bytes, None)?;
            bytes.drain(..count);
        }
        Ok(())
    }

    fn read_to_end(&mut self, file: &Rc<OpenFile>, collected: &mut Vec<u8>) -> Outcome<()> {
        loop {
            let bytes = self.read_file(0, file, 1 << 16, None)?;
            if bytes.is_empty() {
                return Ok(());
            }
            crate::kernel::require((collected.len() as u64) < self.job.limits.file_size, EFBIG)?;
            collected.extend(bytes);
        }
    }

    /// Finishes the tool's last step, and has it take the next.
    fn advance(&mut self, session: &mut Session) -> Outcome<()> {
        self.write_out(1, &mut session.unwritten[0])?;
        self.write_out(2, &mut session.unwritten[1])?;
        let (mut input, mut finished) = (Vec::new(), None);
        match &session.step {
            None => {}
            Some(Step::Loading) => {
                session.step = None;
                return fail(LOADING);
            }
            &Some(Step::Exit(status)) => {
                self.exit_process(u32::from(status) << 8);
                return Err(Halt::NoReturn);
            }
            Some(Step::Check { options, environment }) => {
                let command = options.valgrind.as_ref().map_or(&[][..], |valgrind| &valgrind.command);
                return self.launch(command, environment, Some(options));
            }
            Some(Step::ReadInput) => {
                let file = self.file(0)?;
                self.read_to_end(&file, &mut session.collected)?;
                input = std::mem::take(&mut session.collected);
            }
            Some(Step::Run { arguments, environment, directory, capture_output }) => {
                if session.child.is_none() {
                    let launch = Builtin::Launch { arguments: arguments.clone(), environment: environment.clone() };
                    session.child = Some(self.start_child(launch, directory.as_deref(), *capture_output)?);
                }
                let Some((pid, pipe)) = &session.child else { return Ok(()) };
                if let Some(pipe) = pipe {
                    self.read_to_end(pipe, &mut session.collected)?;
                }
                let Life::Zombie(wait_status) = self.job.processes.get(pid).ok_or(ECHILD)?.life else {
                    return Err(Halt::Block(Wait::Child(*pid as i32)));
                };
                self.reap(*pid);
                session.child = None;
                finished = Some(Finished { wait_status, output: std::mem::take(&mut session.collected) });
            }
        }
        let now = self.now().wrapping_add(self.job.clock.epoch) / crate::clock::SECOND;
        let colour = self.file(2).is_ok_and(|file| matches!(file.object, Object::Terminal(_)));
        let directory = self.process().directory.clone();
        let mut files = View { tree: &mut self.system.tree, directory };
        let mut invocation = Invocation::new(&mut files);
        (invocation.stdin, invocation.colour, invocation.now) = (input, colour, now);
        session.step = Some(session.tool.resume(&mut invocation, finished));
        session.unwritten = [invocation.stdout, invocation.stderr];
        Ok(())
    }

    fn start_child(
        &mut self,
        launch: Builtin,
        directory: Option<&str>,
        capture: bool,
    ) -> Outcome<(Pid, Option<Rc<OpenFile>>)> {
        let (parent, pid) = (self.pid, self.allocate_pid()?);
        let mut child = self.process().child(parent, Rc::default());
        child.directory = self.find(crate::abi::open::AT_CWD, directory.unwrap_or("."), true)?;
        let pipe = capture.then(|| {
            let pipe = Channel::new();
            let writer = Object::Pipe { reader: None, writer: Some(pipe.writer()), node: None };
            child.descriptors.set(1, OpenFile::new(writer, WRITE_ONLY), false);
            OpenFile::new(Object::Pipe { reader: Some(pipe.reader()), writer: None, node: None }, READ_ONLY)
        });
        self.job.processes.insert(pid, child);
        self.job.threads.insert(pid, Thread { builtin: Some(Box::new(launch)), ..Thread::new(pid) });
        Ok((pid, pipe))
    }
}
