//! Starting and moving the program, and saying where it has stopped.

use super::Console;
use super::commands::first_word;
use crate::Result;
use crate::debugger::{Notice, Reason, State};
use crate::expression::{Value, types};
use crate::format::Style;
use crate::motion::Motion;
use crate::points::{Interest, Sighting};
use tabcc_linux::{Command, Ending, Pid, signal};
use tabcc_platform::normalize_path;

/// The command that is moving the program.
#[derive(Default)]
pub struct Journey {
    /// What is done next if all goes well: a motion, whether backwards, and how many times.
    remaining: Option<(Motion, bool, u64)>,
    /// The thread, and its frame's base and function. A step that ends in the same ones prints only its line.
    origin: Option<(Pid, u64, Option<u64>)>,
    last_breakpoint: Option<u32>,
}

fn is_plain(text: &str) -> bool {
    text.chars().all(|letter| letter.is_alphanumeric() || "-_./=:,+%@ ".contains(letter))
}

/// As one word for the shell.
pub fn quote(word: &str) -> String {
    if is_plain(word) && !word.is_empty() && !word.contains(' ') {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', "'\\''"))
    }
}

impl Console<'_> {
    /// Redirections and quotes are the shell's work, as in GNU gdb.
    fn spawn(&mut self, arguments: &str) -> Result<()> {
        let program = self.settings.program.clone();
        let words = match is_plain(arguments) {
            true => [program].into_iter().chain(arguments.split_whitespace().map(String::from)).collect(),
            false => vec!["/bin/sh".into(), "-c".into(), format!("exec {} {arguments}", quote(&program))],
        };
        let command = Command { arguments: words, ..self.surroundings.command.clone() };
        let mut state = State::start(self.system, command, !is_plain(arguments))?;
        if let Some(old) = self.state.take() {
            (state.points, state.variables, state.symbols, state.follows_child) =
                (old.points, old.variables, old.symbols, old.follows_child);
            state.points.restart();
        }
        *self.state = Some(state);
        (self.settings.is_started, self.settings.journey) = (false, Journey::default());
        Ok(())
    }

    pub(super) fn load(&mut self, program: &str) -> Result<()> {
        self.settings.program = normalize_path(&self.surroundings.command.directory, program);
        self.spawn("")?;
        self.chat(&format!("Reading symbols from {program}..."));
        Ok(())
    }

    /// With no motion, it stops at the first instruction.
    pub(super) fn run(&mut self, arguments: &str, motion: Option<Motion>) -> Result<()> {
        self.debugger()?;
        if !arguments.is_empty() {
            self.settings.arguments = arguments.into();
        }
        self.chat(format!("Starting program: {} {}", self.settings.program, self.settings.arguments).trim_end());
        self.spawn(&self.settings.arguments.clone())?;
        (self.settings.is_started, self.settings.journey.remaining) = (true, motion.map(|motion| (motion, false, 1)));
        Ok(())
    }

    pub(super) fn kill(&mut self) -> Result<()> {
        let pid = self.running("The program is not being run.")?.state.timeline.recorder.pid;
        say!(self, "[Inferior 1 (process {pid}) killed]");
        self.spawn("")
    }

    fn whereabouts(&mut self) -> Result<(Pid, u64, Option<u64>)> {
        let mut debugger = self.debugger()?;
        let frame = debugger.state.innermost();
        Ok((
            debugger.state.thread,
            debugger.base_of(&frame),
            debugger.state.symbols.symbol_at(frame.pc).map(|(_, code)| code.start),
        ))
    }

    /// Whatever moves the program starts here.
    fn set_off(&mut self) -> Result<()> {
        if !self.settings.is_started {
            return Err("The program is not being run.".into());
        }
        self.settings.scripts.pop_if(|script| script.is_breakpoints);
        (self.settings.journey.origin, self.settings.journey.remaining) = (Some(self.whereabouts()?), None);
        Ok(())
    }

    pub(super) fn go(&mut self, motion: Motion, is_backward: bool, count: &str) -> Result<()> {
        let count = if count.is_empty() { 1 } else { self.integer(count)?.max(1) as u64 };
        self.travel(motion, is_backward, count)
    }

    fn travel(&mut self, motion: Motion, is_backward: bool, count: u64) -> Result<()> {
        self.set_off()?;
        let depth = self.settings.depth;
        let mut debugger = self.debugger()?;
        let frame = debugger.frame(depth)?;
        debugger.begin(motion.clone(), is_backward, depth)?;
        let symbols = &debugger.state.symbols;
        let lineless = symbols
            .symbol_at(frame.site())
            .filter(|_| symbols.row_at(frame.site()).is_none())
            .map(|symbol| symbol.0.to_owned());
        match (&motion, is_backward, lineless) {
            (Motion::Finish, ..) => {
                let header = self.frame_header(&frame)?;
                self.chat(&format!(
                    "Run {} #{depth:<3}{header}",
                    if is_backward { "back to call of" } else { "till exit from" }
                ));
            }
            (Motion::Next | Motion::Step, false, Some(name)) => {
                say!(self, "Single stepping until exit from function {name},\nwhich has no line number information.");
            }
            _ => {}
        }
        self.settings.journey.remaining = (count > 1).then_some((motion, is_backward, count - 1));
        Ok(())
    }

    /// `continue N` passes the breakpoint that it is at N − 1 more times.
    pub(super) fn continue_past(&mut self, count: &str) -> Result<()> {
        if let Some(id) = self.settings.journey.last_breakpoint.filter(|_| !count.is_empty()) {
            let count = self.integer(count)?.max(1) - 1;
            self.ignore(&format!("{id} {count}"))?;
        }
        self.go(Motion::Continue, false, "")?;
        self.chat("Continuing.");
        Ok(())
    }

    pub(super) fn advance(&mut self, location: &str) -> Result<()> {
        let location = self.location(location)?;
        let addresses = location.addresses(&self.debugger()?.state.symbols)?;
        self.go(Motion::Advance(addresses), false, "")?;
        self.settings.journey.origin = None;
        Ok(())
    }

    pub(super) fn reverse_to_free(&mut self, pointer: &str) -> Result<()> {
        let address = if pointer.is_empty() { None } else { Some(self.integer(pointer)? as u64) };
        self.set_off()?;
        self.settings.journey.origin = None;
        self.debugger()?.begin_reverse_to_free(address)
    }

    /// Everything is recorded anyway, so only `record goto` has anything to do.
    pub(super) fn record(&mut self, rest: &str) -> Result<()> {
        let [first, last] = self.debugger()?.state.timeline.bounds();
        let time = match first_word(rest) {
            ("" | "full" | "stop", _) => return Ok(()),
            ("goto", "begin" | "start") => first,
            ("goto", "end") => last,
            ("goto", time) => self.integer(time)? as u64,
            _ => return Err(format!("Undefined record command: \"{rest}\".")),
        };
        self.set_off()?;
        self.settings.journey.origin = None;
        self.debugger()?.begin_seek(time)
    }

    pub(super) fn announce_notices(&mut self) {
        for notice in self.state.as_mut().map(|state| std::mem::take(&mut state.notices)).unwrap_or_default() {
            match notice {
                Notice::Detached(child) => say!(self, "[Detaching after fork from child process {child}]"),
                Notice::Attached(child) => say!(self, "[Attaching after fork to child process {child}]"),
                Notice::Executed(pid, program) => say!(self, "process {pid} is executing new program: {program}"),
            }
        }
    }

    pub(super) fn stopped(&mut self, reason: Reason) -> Result<()> {
        let (remaining, origin) = (self.settings.journey.remaining.take(), self.settings.journey.origin.take());
        self.settings.depth = 0;
        self.settings.journey.last_breakpoint = None;
        match (&reason, &remaining) {
            (Reason::Entry, _) if !self.settings.is_started => return Ok(()),
            (Reason::Entry, Some((motion, ..))) => return self.go(motion.clone(), false, ""),
            (Reason::Step, Some((motion, is_backward, count))) => {
                return self.travel(motion.clone(), *is_backward, *count);
            }
            (Reason::Exited(ending), _) => return self.announce_exit(ending),
            _ => {}
        }
        let (hit, mut commands) = (reason.points_hit(), std::collections::VecDeque::new());
        let mut is_silent = !hit.is_empty();
        for id in hit {
            let mut lines = self.settings.breakpoint_commands.get(&id).into_iter().flatten().cloned().peekable();
            is_silent &= lines.next_if(|line| line == "silent").is_some();
            commands.extend(lines);
        }
        if !is_silent {
            self.announce(&reason, origin)?;
        }
        self.run_script(commands, true)
    }

    fn announce_exit(&mut self, ending: &Ending) -> Result<()> {
        let state = self.debugger()?.state;
        let pid = state.timeline.recorder.pid;
        if let &Ending::Exited(code) = ending {
            state.variables.set("_exitcode", Value::integer(types::int(), code.into()));
        }
        match ending {
            Ending::Exited(0) => say!(self, "[Inferior 1 (process {pid}) exited normally]"),
            Ending::Exited(code) => say!(self, "[Inferior 1 (process {pid}) exited with code 0{code:o}]"),
            &Ending::Signalled { signal, .. } => {
                let (name, words) = (signal::name(signal), signal::description(signal));
                say!(self, "\nProgram terminated with signal {name}, {words}.\nThe program no longer exists.");
            }
            Ending::Aborted(reason) => {
                say!(self, "\n{reason}\nThe program cannot go on, but it can still be looked at.")
            }
        }
        Ok(())
    }

    fn announce(&mut self, reason: &Reason, origin: Option<(Pid, u64, Option<u64>)>) -> Result<()> {
        let here = self.whereabouts()?;
        let name = tabcc_platform::base_name(&self.settings.program).to_owned();
        let threads = &self.debugger()?.state.timeline.recorder.threads_seen;
        let number = threads.iter().position(|&tid| tid == here.0).filter(|_| threads.len() > 1);
        let thread = number.map(|index| format!("Thread {} \"{name}\"", index + 1));
        if thread.is_some() && origin.is_some_and(|origin| origin.0 != here.0) {
            say!(self, "[Switching to Thread {}]", here.0);
        }
        let hit = thread.as_ref().map_or_else(String::new, |thread| format!("{thread} hit "));
        let received = |number| {
            format!(
                "\n{} received signal {}, {}.",
                thread.as_deref().unwrap_or("Program"),
                signal::name(number),
                signal::description(number)
            )
        };
        match reason {
            Reason::Breakpoint { id, is_temporary, .. } => {
                self.settings.journey.last_breakpoint = Some(*id);
                self.print(&format!(
                    "\n{hit}{} {id}, ",
                    if *is_temporary { "Temporary breakpoint" } else { "Breakpoint" }
                ));
            }
            Reason::Watchpoint(sighting) => self.announce_sighting(sighting, &hit)?,
            Reason::OutOfScope(id) => {
                say!(
                    self,
                    "\nWatchpoint {id} deleted because the program has left the block in\nwhich its expression is valid."
                );
            }
            Reason::Signal(number, _) => say!(self, "{}", received(*number)),
            Reason::Paused => say!(self, "{}", received(signal::INT)),
            Reason::Report(report) => say!(self, "\nThe checker found {}.", report.kind),
            Reason::HistoryStart => say!(self, "\nNo more reverse-execution history."),
            Reason::Entry => say!(self, "\nProgram stopped."),
            Reason::Failure(message) => self.complain(message),
            _ => {}
        }
        self.show_stop(!matches!(reason, Reason::Step) || origin != Some(here))?;
        match reason {
            Reason::Finish(Some(value)) => self.print_result("Value returned is ", value.clone(), None)?,
            Reason::Signal(_, Some(report)) => self.complain(&format!("Cause: {}.", report.message)),
            Reason::Report(report) if report.notes.iter().any(|note| note.role == "freed") => {
                self.chat("Type \"reverse-to-free\" to go back to where the block was freed.");
            }
            _ => {}
        }
        self.show_displays(0)
    }

    fn announce_sighting(&mut self, sighting: &Sighting, hit: &str) -> Result<()> {
        let Sighting { id, expression, interest, has_changed, old, new } = sighting;
        let style = Style { names_pointer_type: true, ..self.settings.style };
        let mut debugger = self.debugger()?;
        let [old, new] = [old, new].map(|value: &Option<Value>| {
            value.as_ref().map_or("<unreadable>".into(), |value| debugger.show(value, style))
        });
        say!(self, "\n{hit}{} {id}: {expression}\n", super::breakpoints::title(*interest));
        match *has_changed && *interest != Interest::Reads {
            true => say!(self, "Old value = {old}\nNew value = {new}"),
            false => say!(self, "Value = {new}"),
        }
        Ok(())
    }
}
