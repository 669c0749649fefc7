//! The engine's state, and the ways of looking at a stopped program that everything else builds on.

use crate::Result;
use crate::expression::{Scope, Value, Variables};
use crate::heap::Heap;
use crate::motion::Plan;
use crate::points::{Points, Sighting};
use crate::timeline::Timeline;
use tabcc_cpu::Registers;
use tabcc_cpu::memory::Memory;
use tabcc_linux::{Command, Ending, Pid, Report, System};
use tabcc_symbols::{Frame, Position, Symbols};

/// Why the program has stopped.
#[derive(Clone)]
pub enum Reason {
    Entry,
    Step,
    /// With what the function returned.
    Finish(Option<Value>),
    Breakpoint {
        id: u32,
        is_temporary: bool,
        /// Later breakpoints that were hit at the same place.
        others: Vec<u32>,
    },
    Watchpoint(Box<Sighting>),
    /// The frame of this watchpoint's variables has gone, and so has the watchpoint.
    OutOfScope(u32),
    Signal(u8, Option<Box<Report>>),
    Report(Box<Report>),
    Paused,
    HistoryStart,
    Exited(Ending),
    /// Something that the user must know of went wrong on the way.
    Failure(String),
}

/// Something that happened without stopping the program.
pub enum Notice {
    Detached(Pid),
    Attached(Pid),
    Executed(Pid, String),
}

pub struct State {
    pub timeline: Timeline,
    pub symbols: Symbols,
    pub points: Points,
    pub variables: Variables,
    /// Kept only for the memory picture, since it slows every `malloc`.
    pub heap: Option<Heap>,
    pub plan: Option<Plan>,
    pub thread: Pid,
    /// The signal, report or exit that the present is stopped at, which coming back to it meets again.
    pub standing: Option<(Pid, Reason)>,
    pub notices: Vec<Notice>,
    pub follows_child: bool,
}

/// The engine at work: its state, and the system that the host has lent it.
pub struct Debugger<'a> {
    pub state: &'a mut State,
    pub system: &'a mut System,
}

impl State {
    /// The plan is then to run until the program is loaded. With `is_in_shell`, that is the second program.
    pub fn start(system: &mut System, command: Command, is_in_shell: bool) -> Result<State> {
        let job = system.spawn(command).map_err(|error| error.message)?;
        let timeline = Timeline::new(system, job);
        Ok(State {
            thread: timeline.recorder.pid,
            timeline,
            symbols: Symbols::default(),
            points: Points::default(),
            variables: Variables::default(),
            heap: None,
            plan: Some(Plan::Launch { programs_to_skip: is_in_shell.into() }),
            standing: None,
            notices: Vec::new(),
            follows_child: false,
        })
    }

    /// How the run ended, if this is its end.
    pub fn ending(&self) -> Option<&Ending> {
        let Some((_, Reason::Exited(ending))) = &self.standing else { return None };
        self.timeline.is_present().then_some(ending)
    }

    /// After a deadlock or a limit the threads are still there to look at.
    pub fn has_exited(&self) -> bool {
        self.ending().is_some_and(|ending| !matches!(ending, Ending::Aborted(_)))
    }

    /// Those that are alive, each with its number from 1.
    pub fn threads(&self) -> Vec<(usize, Pid)> {
        let numbered = (1..).zip(self.timeline.recorder.threads_seen.iter().copied());
        numbered.filter(|(_, tid)| self.timeline.now().threads.contains_key(tid)).collect()
    }

    pub fn registers(&self) -> Registers {
        let now = self.timeline.now();
        let registers = now.threads.get(&self.thread).or(now.threads.get(&now.running));
        registers.cloned().unwrap_or_else(|| Registers::new(Default::default()))
    }

    pub fn innermost(&self) -> Frame {
        match self.timeline.now().threads.get(&self.thread) {
            Some(registers) => Frame::innermost(registers),
            None => Frame::innermost(&self.registers()),
        }
    }
}

impl Debugger<'_> {
    pub fn with_memory<T>(&mut self, action: impl FnOnce(&Symbols, &mut Memory) -> T) -> T {
        self.state.timeline.with_machine(self.system, |_, machine| action(&self.state.symbols, &mut machine.memory))
    }

    pub fn read(&mut self, address: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let read = self.with_memory(|_, memory| memory.read(address, &mut bytes));
        read.map(|()| bytes).map_err(|fault| format!("Cannot access memory at address {:#x}", fault.address))
    }

    pub fn frames(&mut self, most: usize) -> Vec<Frame> {
        let registers = self.state.registers();
        self.with_memory(|symbols, memory| symbols.frames(&registers, memory, most))
    }

    pub fn frame(&mut self, depth: usize) -> Result<Frame> {
        let frame = self.frames(depth.saturating_add(1)).into_iter().nth(depth);
        frame.ok_or_else(|| format!("No frame at level {depth}."))
    }

    pub fn caller(&mut self, frame: &Frame) -> Option<Frame> {
        self.with_memory(|symbols, memory| symbols.caller(frame, memory))
    }

    /// What tells one call of a function from another. A deeper frame has a lower one.
    pub fn base_of(&mut self, frame: &Frame) -> u64 {
        self.with_memory(|symbols, memory| symbols.frame_base(frame, memory)).unwrap_or(frame.sp())
    }

    pub fn scope(&mut self, frame: Frame) -> Scope<'_> {
        Scope::new(Debugger { state: self.state, system: self.system }, frame)
    }

    /// The frame's line, or else the start of `main`. A bare line number is in its file.
    pub fn current_position(&self, frame: &Frame) -> Option<Position> {
        let symbols = &self.state.symbols;
        let first = || symbols.modules().first()?.statements().next().map(|(address, _)| address);
        let main =
            || symbols.address_of("main").map(|main| crate::locations::after_prologue(symbols, main)).or_else(first);
        symbols.position(frame.site()).or_else(|| symbols.position(main()?))
    }

    /// After a program or a library has been loaded.
    pub fn read_symbols(&mut self) {
        let State { timeline, symbols, points, heap, .. } = &mut *self.state;
        timeline.with_machine(self.system, |_, machine| symbols.update(machine.memory.space()));
        points.resolve(symbols);
        heap.iter_mut().for_each(|heap| heap.find_allocator(symbols));
    }

    /// Only the present can be changed, and only while the process is alive.
    pub fn ensure_changeable(&self) -> Result<()> {
        let timeline = &self.state.timeline;
        if !timeline.is_present() {
            return Err("The past cannot be changed. Go forwards to the end of the history first.".into());
        }
        timeline.job.process_of(self.state.thread).map(drop).ok_or_else(|| "The program is not being run.".into())
    }
}
