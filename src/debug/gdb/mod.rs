//! The `gdb` command: a process of the emulated system, which reads commands and relays its program's streams.
//! Its words follow GNU gdb 13's, since courses quote them.

/// Prints a line.
macro_rules! say {
    ($console:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $console.print(&(line + "\n"))
    }};
}

mod breakpoints;
mod commands;
mod data;
mod examine;
mod info;
mod options;
mod printf;
mod running;
mod source;
mod stack;

pub use options::Options;

use crate::Result;
use crate::debugger::{Debugger, State};
use crate::format::Style;
use crate::motion::Progress;
use std::collections::{BTreeMap, VecDeque};
use tabcc_isa::Syntax;
use tabcc_linux::{Pause, Status, Stream, Supervisor, Surroundings, System};
use tabcc_platform::{Bytes, Files, describe_error};

/// How long a running program that also wants input waits for some, in nanoseconds.
const GLANCE: u64 = 1_000_000;

/// A file that sources itself would otherwise never end.
const DEEPEST_SCRIPT: usize = 32;
const LONGEST_COMMAND: usize = 1 << 16;

/// Commands that are waiting to be run. An error ends the rest of a script.
struct Script {
    lines: VecDeque<String>,
    /// A breakpoint's commands also end with the first that resumes the program.
    is_breakpoints: bool,
}

/// What the user has set and looked at.
#[derive(Default)]
struct Settings {
    program: String,
    /// As they are typed after `run`.
    arguments: String,
    is_batch: bool,
    scripts: Vec<Script>,
    /// What an empty line runs.
    repeat: String,
    /// The breakpoint whose `commands` are being read.
    collecting: Option<u32>,
    breakpoint_commands: BTreeMap<u32, Vec<String>>,
    /// The program is loaded at once, but counts as running only after `run`.
    is_started: bool,
    journey: running::Journey,
    /// The selected frame.
    depth: usize,
    displays: data::Displays,
    examination: examine::Examination,
    listing: source::Listing,
    style: Style,
    is_intel: bool,
    exit_status: Option<u8>,
    has_failed: bool,
    has_prompted: bool,
    /// The real computer's files, in which sources and scripts are looked for too.
    outside: Option<Box<dyn Files>>,
}

pub struct Gdb {
    /// Until it has started.
    options: Option<Result<Options>>,
    settings: Settings,
    state: Option<State>,
}

/// What every command can use.
struct Console<'a> {
    settings: &'a mut Settings,
    state: &'a mut Option<State>,
    system: &'a mut System,
    surroundings: &'a mut Surroundings,
}

impl Gdb {
    #[inline(never)]
    pub fn start(args: &[String], outside: Option<Box<dyn Files>>) -> Box<dyn Supervisor> {
        Box::new(Gdb {
            options: Some(Options::parse(args)),
            settings: Settings { outside, ..Settings::default() },
            state: None,
        })
    }
}

impl Supervisor for Gdb {
    fn resume(&mut self, system: &mut System, surroundings: &mut Surroundings, fuel: u64) -> Pause {
        let mut console = Console { settings: &mut self.settings, state: &mut self.state, system, surroundings };
        match self.options.take() {
            Some(Ok(options)) => console.begin(options),
            Some(Err(problem)) => {
                console.complain(&format!("gdb: {problem}"));
                return Pause::Exit(1);
            }
            None => {}
        }
        match (console.settings.exit_status, console.state.as_ref().is_some_and(|state| state.plan.is_some())) {
            (Some(status), _) => Pause::Exit(status),
            (None, true) => console.run_program(fuel),
            (None, false) => console.read_command(),
        }
    }
}

impl Console<'_> {
    fn begin(&mut self, options: Options) {
        if let Some(answer) = options.answer {
            self.settings.exit_status = Some(0);
            return self.print(&answer);
        }
        if !options.is_quiet {
            say!(self, "gdb (tabcc) {}. Type \"help\" for the commands.", tabcc_platform::VERSION);
        }
        let quoted = options.arguments.iter().map(|argument| running::quote(argument));
        (self.settings.is_batch, self.settings.arguments) = (options.is_batch, quoted.collect::<Vec<_>>().join(" "));
        let commands = options.program.map(|program| format!("file {program}")).into_iter().chain(options.commands);
        self.settings.scripts.extend(commands.rev().map(|line| Script { lines: [line].into(), is_breakpoints: false }));
    }

    /// Even at a stop there may be some, from a function that an expression has called.
    fn relay_output(&mut self) {
        self.surroundings.output.extend(self.state.iter_mut().flat_map(|state| state.timeline.job.take_output()));
    }

    fn print(&mut self, text: &str) {
        self.relay_output();
        self.surroundings.output.push_back((Stream::Stdout, text.into()));
    }

    fn complain(&mut self, message: &str) {
        self.surroundings.output.push_back((Stream::Stderr, format!("{message}\n").into()));
    }

    /// For remarks that a script does not want.
    fn chat(&mut self, line: &str) {
        if !self.settings.is_batch {
            say!(self, "{line}");
        }
    }

    fn debugger(&mut self) -> Result<Debugger<'_>> {
        let state = self.state.as_mut().ok_or("No executable file specified.\nUse the \"file\" command.")?;
        Ok(Debugger { state, system: self.system })
    }

    fn is_running(&self) -> bool {
        self.settings.is_started && self.state.as_ref().is_some_and(|state| !state.has_exited())
    }

    /// The debugger, if the program has been started and has not exited.
    fn running(&mut self, otherwise: &str) -> Result<Debugger<'_>> {
        if self.is_running() { self.debugger() } else { Err(otherwise.into()) }
    }

    fn syntax(&self) -> Syntax {
        if self.settings.is_intel { Syntax::Intel } else { Syntax::Att }
    }

    fn read_file(&mut self, path: &str) -> Result<Bytes> {
        let inside = self.system.files(&self.surroundings.command.directory).and_then(|mut files| files.read(path));
        let read = inside.or_else(|error| self.settings.outside.as_mut().map_or(Err(error), |files| files.read(path)));
        read.map_err(|error| format!("{path}: {}.", describe_error(&error)))
    }

    fn run_script(&mut self, lines: VecDeque<String>, is_breakpoints: bool) -> Result<()> {
        let nested = self.settings.scripts.iter().filter(|script| script.lines.len() != 1).count();
        if nested >= DEEPEST_SCRIPT {
            return Err(format!("Scripts may be nested at most {DEEPEST_SCRIPT} deep."));
        }
        self.settings.scripts.push(Script { lines, is_breakpoints });
        Ok(())
    }

    fn fail(&mut self, message: &str) {
        self.complain(message);
        self.settings.has_failed = true;
        self.settings.scripts.last_mut().into_iter().for_each(|script| script.lines.clear());
    }

    /// A whole line of input, or what there is at its end.
    fn take_line(&mut self) -> Option<Vec<u8>> {
        let Surroundings { input, has_input_ended, .. } = self.surroundings;
        let is_whole = *has_input_ended && !input.is_empty() || input.len() >= LONGEST_COMMAND;
        let length =
            input.iter().position(|&byte| byte == b'\n').map(|end| end + 1).or(is_whole.then_some(input.len()))?;
        Some(input.drain(..length).collect())
    }

    fn read_command(&mut self) -> Pause {
        if std::mem::take(&mut self.surroundings.is_interrupted) {
            self.complain("Quit");
            self.settings.scripts.clear();
            self.settings.has_prompted = false;
        }
        while self.settings.scripts.pop_if(|script| script.lines.is_empty()).is_some() {}
        if let Some(line) = self.settings.scripts.last_mut().and_then(|script| script.lines.pop_front()) {
            self.execute(&line);
            return Pause::Yield;
        }
        if self.settings.is_batch {
            return Pause::Exit(self.settings.has_failed.into());
        }
        if !std::mem::replace(&mut self.settings.has_prompted, true) {
            self.print(if self.settings.collecting.is_some() { ">" } else { "(gdb) " });
        }
        match self.take_line().map(|line| String::from_utf8_lossy(&line).into_owned()) {
            Some(line) if line.trim().is_empty() && self.settings.collecting.is_none() => {
                self.execute(&self.settings.repeat.clone())
            }
            Some(line) => self.execute(&line),
            None if self.surroundings.has_input_ended => self.execute("quit"),
            None => return Pause::Input { timeout: None },
        }
        self.settings.has_prompted = false;
        Pause::Yield
    }

    /// Gives the program one line at a time, since what follows may be a command. It says whether there was any.
    fn feed_program(&mut self) -> bool {
        let (line, is_terminal) =
            (self.take_line(), self.surroundings.command.terminal.is_some_and(|terminal| terminal.streams[0]));
        let Some(job) = self.state.as_mut().map(|state| &mut state.timeline.job) else { return false };
        match line {
            Some(line) => job.write_input(&line),
            None if !self.surroundings.has_input_ended => return false,
            // Ctrl-D ends one read, and not the session.
            None if is_terminal => {
                job.write_input(b"\x04");
                self.surroundings.has_input_ended = false;
            }
            None => job.close_input(),
        }
        true
    }

    fn run_program(&mut self, fuel: u64) -> Pause {
        let is_interrupted = std::mem::take(&mut self.surroundings.is_interrupted);
        let Ok(mut debugger) = self.debugger() else { return Pause::Yield };
        let progress = if is_interrupted { Progress::Stopped(debugger.pause()) } else { debugger.run(fuel) };
        let wants_input = debugger.state.timeline.is_present() && debugger.state.timeline.job.wants_input();
        self.relay_output();
        self.announce_notices();
        match progress {
            Progress::Stopped(reason) => self.stopped(reason).unwrap_or_else(|error| self.fail(&error)),
            Progress::Waiting(_) if wants_input && self.feed_program() => {}
            Progress::Waiting(Status::WaitingForInput { timeout }) if wants_input => return Pause::Input { timeout },
            Progress::Waiting(Status::WaitingForInput { timeout }) => return Pause::Sleep(timeout.unwrap_or(u64::MAX)),
            Progress::Waiting(Status::Sleeping(time)) => return Pause::Sleep(time),
            Progress::Waiting(Status::Loading) => return Pause::Loading,
            Progress::Waiting(_) if wants_input => return Pause::Input { timeout: Some(GLANCE) },
            Progress::Waiting(_) => {}
        }
        Pause::Yield
    }
}
