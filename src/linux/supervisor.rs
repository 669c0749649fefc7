//! Runs a built-in program that has a job of its own, as the debugger has.
//!
//! It needs the whole `System`, which the kernel is using. So the kernel yields, and `System::run` resumes it.

use crate::builtin::Builtin;
use crate::io::Object;
use crate::kernel::{Halt, Kernel, Outcome};
use crate::process::Wait;
use crate::{Command, Job, Stream, System, TerminalOptions, signal};
use std::collections::VecDeque;

pub trait Supervisor {
    /// Works for about `fuel` instructions at most.
    fn resume(&mut self, system: &mut System, surroundings: &mut Surroundings, fuel: u64) -> Pause;
}

/// A supervisor's side of its process.
pub struct Surroundings {
    /// What its own job should inherit. The arguments are empty.
    pub command: Command,
    /// What has been read from standard input and not yet taken.
    pub input: VecDeque<u8>,
    pub has_input_ended: bool,
    /// Set by `SIGINT`, which does not kill it.
    pub is_interrupted: bool,
    /// Written before it is next resumed.
    pub output: VecDeque<(Stream, Vec<u8>)>,
}

/// When to resume. Times are in nanoseconds, and `SIGINT` ends any wait.
#[derive(Clone, Copy)]
pub enum Pause {
    Exit(u8),
    Yield,
    Input { timeout: Option<u64> },
    Sleep(u64),
    Loading,
}

pub struct Supervised {
    supervisor: Box<dyn Supervisor>,
    surroundings: Surroundings,
    pause: Pause,
    deadline: Option<u64>,
}

impl Kernel<'_> {
    pub fn start_supervisor(&mut self, supervisor: Box<dyn Supervisor>, environment: Vec<String>) {
        let streams =
            [0, 1, 2].map(|number| self.file(number).is_ok_and(|file| matches!(file.object, Object::Terminal(_))));
        let [rows, columns, ..] = self.job.console.borrow().size;
        let command = Command {
            environment,
            directory: self.process().directory.path().unwrap_or_default(),
            terminal: streams.contains(&true).then_some(TerminalOptions {
                columns,
                rows,
                streams,
                host_edits_lines: true,
            }),
            seed: self.job.clock.seeded.then(|| self.job.clock.random()),
            limits: self.job.limits,
            tiering: self.job.tiering,
            ..Command::new(Vec::new())
        };
        let (input, output) = Default::default();
        let surroundings = Surroundings { command, input, has_input_ended: false, is_interrupted: false, output };
        let supervised = Supervised { supervisor, surroundings, pause: Pause::Yield, deadline: None };
        self.thread().builtin = Some(Box::new(Builtin::Supervisor(supervised)));
    }

    pub fn catch_interrupt(&mut self) {
        if matches!(self.thread().builtin.as_deref(), Some(Builtin::Supervisor(_)))
            && self.take_signal(signal::bit(signal::INT)).is_some()
            && let Some(Builtin::Supervisor(supervised)) = self.thread().builtin.as_deref_mut()
        {
            supervised.surroundings.is_interrupted = true;
        }
    }

    /// Does what the supervisor last asked for, and then has it resumed.
    pub fn serve(&mut self, supervised: &mut Supervised) -> Outcome<()> {
        let surroundings = &mut supervised.surroundings;
        while let Some((stream, bytes)) = surroundings.output.front_mut() {
            self.write_out(if *stream == Stream::Stdout { 1 } else { 2 }, bytes)?;
            surroundings.output.pop_front();
        }
        let (wait, timeout) = match supervised.pause {
            Pause::Exit(status) => {
                self.exit_process(u32::from(status) << 8);
                return Err(Halt::NoReturn);
            }
            Pause::Loading => {
                supervised.pause = Pause::Yield;
                return Err(Halt::Block(Wait::Loading));
            }
            Pause::Yield => (None, None),
            Pause::Sleep(time) => (Some(Wait::Signals(0)), Some(time)),
            Pause::Input { timeout } => (self.read_input(surroundings), timeout),
        };
        let now = self.now();
        supervised.deadline = supervised.deadline.or(timeout.map(|timeout| now.saturating_add(timeout)));
        if let Some(wait) = wait
            && !surroundings.is_interrupted
            && supervised.deadline.is_none_or(|deadline| now < deadline)
        {
            self.call().deadline = supervised.deadline;
            return Err(Halt::Block(wait));
        }
        (supervised.deadline, self.job.supervisor_due) = (None, Some(self.tid));
        // It runs no instructions here, so nothing else would end its turn.
        self.job.turn.1 = 0;
        Ok(())
    }

    /// Gives what to wait for, if there is nothing to read yet.
    fn read_input(&mut self, surroundings: &mut Surroundings) -> Option<Wait> {
        match self.file(0).map_err(Halt::from).and_then(|file| self.read_file(0, &file, 1 << 16, None)) {
            Err(Halt::Block(wait)) => return Some(wait),
            Ok(bytes) if !bytes.is_empty() => surroundings.input.extend(bytes),
            _ => surroundings.has_input_ended = true,
        }
        None
    }
}

impl Job {
    pub(crate) fn resume_supervisor(&mut self, system: &mut System, fuel: u64) {
        let thread = self.supervisor_due.take().and_then(|tid| self.threads.get_mut(&tid));
        if let Some(Builtin::Supervisor(supervised)) = thread.and_then(|thread| thread.builtin.as_deref_mut()) {
            supervised.pause = supervised.supervisor.resume(system, &mut supervised.surroundings, fuel);
        }
    }
}
