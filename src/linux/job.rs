//! A running program with its descendants, and the host's ends of their standard streams.

use crate::abi::open::{POLL_IN, READ_ONLY, READ_WRITE, WRITE_ONLY};
use crate::clock::Clock;
use crate::fs::{Ledger, Node};
use crate::io::{Channel, Console, Descriptors, Locks, Network, Object, OpenFile, Writer};
use crate::process::{FIRST_PID, INIT, Life, Pid, Process, Thread, Wait};
use crate::signals::SignalInfo;
use crate::{Command, Ending, Host, Limits, Report, Stream, Tiering, signal};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use tabcc_cpu::memory::Account;

/// Dropping a job kills its processes.
pub struct Job {
    pub(crate) processes: BTreeMap<Pid, Process>,
    pub(crate) threads: BTreeMap<Pid, Thread>,
    pub(crate) last_pid: Pid,
    /// The thread whose turn it is, and how many more instructions it may run.
    pub(crate) turn: (Pid, u64),
    pub(crate) console: Rc<RefCell<Console>>,
    input: Option<Writer>,
    pub(crate) network: Network,
    pub(crate) locks: Locks,
    pub(crate) clock: Clock,
    pub(crate) limits: Limits,
    pub(crate) memory: Account,
    pub(crate) storage: Ledger,
    pub(crate) tiering: Tiering,
    pub(crate) strace: bool,
    pub(crate) count: bool,
    pub(crate) instructions: u64,
    pub(crate) tickets: u64,
    /// How many forks and clones have failed for the limit.
    pub(crate) refused_forks: u32,
    /// The unsupported system calls that have been reported.
    pub(crate) reported: Vec<u64>,
    /// Until the first program has been loaded.
    pub(crate) unstarted: Option<Command>,
    /// How the first process ended.
    pub(crate) ending: Option<Ending>,
    pub(crate) reports: Vec<Report>,
    pub(crate) report_count: usize,
    /// The thread whose supervisor is to be resumed once the kernel has yielded.
    pub(crate) supervisor_due: Option<Pid>,
}

impl Job {
    pub(crate) fn new(command: Command, directory: Node, host: &mut dyn Host) -> Job {
        let console = Rc::new(RefCell::new(Console::new(command.terminal)));
        let pipe = Channel::new();
        let terminal = OpenFile::new(Object::Terminal(console.clone()), READ_WRITE);
        let pipes = [
            OpenFile::new(Object::Pipe { reader: Some(pipe.reader()), writer: None, node: None }, READ_ONLY),
            OpenFile::new(Object::Output(console.clone(), Stream::Stdout), WRITE_ONLY),
            OpenFile::new(Object::Output(console.clone(), Stream::Stderr), WRITE_ONLY),
        ];
        let on_terminal = command.terminal.map_or([false; 3], |options| options.streams);
        let mut descriptors = Descriptors::default();
        for (number, pipe) in pipes.into_iter().enumerate() {
            descriptors.set(number, if on_terminal[number] { terminal.clone() } else { pipe }, false);
        }
        // A shell gives a command its own process group only when it has a terminal.
        let group = if command.terminal.is_some() { FIRST_PID } else { INIT };
        console.borrow_mut().foreground = group;
        Job {
            processes: [(FIRST_PID, Process::new(directory, descriptors, group, &command.limits))].into(),
            threads: [(FIRST_PID, Thread::new(FIRST_PID))].into(),
            last_pid: FIRST_PID,
            turn: (0, 0),
            console,
            input: (!on_terminal[0]).then(|| pipe.host_writer()),
            network: Network::default(),
            locks: Locks::default(),
            clock: Clock::new(command.seed, host),
            limits: command.limits,
            memory: Account::default(),
            storage: Ledger::default(),
            tiering: command.tiering,
            strace: command.strace,
            count: command.count,
            instructions: 0,
            tickets: 0,
            refused_forks: 0,
            reported: Vec::new(),
            unstarted: Some(command),
            ending: None,
            reports: Vec::new(),
            report_count: 0,
            supervisor_due: None,
        }
    }

    /// Adds to standard input. On a terminal these are keys, so byte 3 is Ctrl-C.
    pub fn write_input(&mut self, bytes: &[u8]) {
        if let Some(pipe) = &self.input {
            return pipe.append(bytes);
        }
        let signals = self.console.borrow_mut().receive(bytes);
        signals.into_iter().for_each(|signal| self.signal(signal));
    }

    pub fn close_input(&mut self) {
        self.input = None;
        self.console.borrow_mut().close();
    }

    /// Whether some process is waiting for input, though others may be running.
    pub fn wants_input(&self) -> bool {
        let starved = |(_, file, events): &(u32, Rc<OpenFile>, u16)| {
            events & POLL_IN != 0 && file.is_fed_by_host() && file.poll() & POLL_IN == 0
        };
        self.threads
            .values()
            .any(|thread| matches!(thread.wait(), Some(Wait::Files(files)) if files.iter().any(starved)))
    }

    /// Whether a program has turned off the terminal's echo or line editing. A host that edits lines should too.
    pub fn terminal_is_raw(&self) -> bool {
        self.console.borrow().is_raw()
    }

    /// What has been written since the last call, in order.
    pub fn take_output(&mut self) -> Vec<(Stream, Vec<u8>)> {
        self.console.borrow_mut().take_output()
    }

    /// Signals the foreground process group. `signal::KILL` ends the whole job at the next `run`.
    pub fn signal(&mut self, number: u8) {
        let group = self.console.borrow().foreground;
        match number {
            signal::KILL => self.end(Ending::Signalled { signal: number, crash: None }),
            signal::TSTP if self.would_suspend() => {}
            1..=signal::LAST => {
                _ = self.signal_where(SignalInfo::from_kernel(number), |_, process| process.group == group)
            }
            _ => {}
        }
    }

    /// Whether Ctrl-Z would stop the first process. Nothing here could continue it, so the host stops itself instead.
    pub fn would_suspend(&self) -> bool {
        let group = self.console.borrow().foreground;
        self.processes.get(&FIRST_PID).is_none_or(|first| first.group == group && first.stops_for(signal::TSTP))
    }

    pub fn resize_terminal(&mut self, columns: u16, rows: u16) {
        self.console.borrow_mut().size = [rows, columns, 0, 0];
        self.signal(signal::WINCH);
    }

    pub fn instructions(&self) -> u64 {
        self.instructions
    }

    /// The crashes of its processes and the checker's findings, in order. Of very many, the first and the last.
    pub fn reports(&self) -> &[Report] {
        &self.reports
    }

    /// How many reports there have been, kept or not.
    pub fn report_count(&self) -> usize {
        self.report_count
    }

    /// Kills every process at once.
    pub(crate) fn end(&mut self, ending: Ending) {
        if !self.threads.is_empty() {
            self.ending = Some(ending);
        }
        self.unstarted = None;
        self.threads.clear();
        self.processes.clear();
    }

    /// Ends the waits that `wanted` picks, by process and wait.
    pub(crate) fn wake(&mut self, wanted: impl Fn(Pid, &Wait) -> bool) {
        for thread in self.threads.values_mut() {
            if let Some(call) = &mut thread.call {
                call.woken |= call.wait.as_ref().is_some_and(|wait| wanted(thread.process, wait));
            }
        }
    }

    /// Tells a parent that its child has exited, stopped or continued.
    pub(crate) fn notify_parent(&mut self, pid: Pid, status: u32) {
        let child = &self.processes[&pid];
        let (parent, exited) = (child.parent, matches!(child.life, Life::Zombie(_)));
        let info = SignalInfo::about_child(if exited { child.exit_signal } else { signal::CHLD }, pid, status);
        let action = self.processes.get(&parent).map(|parent| parent.actions[usize::from(signal::CHLD - 1)]);
        if exited && action.is_none_or(|action| action.reaps_children()) {
            self.processes.remove(&pid);
        }
        if info.signal != 0 && action.is_some_and(|action| exited || action.hears_of_stops()) {
            self.send(parent, None, info);
        }
        self.wake(|process, wait| process == parent && matches!(wait, Wait::Child(_)));
    }

    /// Turns a process into a zombie with a status for `wait`.
    pub(crate) fn terminate(&mut self, pid: Pid, status: u32) {
        self.threads.retain(|_, thread| thread.process != pid);
        let Some(process) = self.processes.get_mut(&pid) else { return };
        (process.life, process.image, process.timers) = (Life::Zombie(status), Rc::default(), [None; 3]);
        process.descriptors = Descriptors::default();
        process.released.set(true);
        if pid == FIRST_PID {
            self.ending = Some(match status & 0x7f {
                0 => Ending::Exited((status >> 8) as u8),
                signal => Ending::Signalled { signal: signal as u8, crash: None },
            });
        }
        self.processes.retain(|_, child| child.parent != pid || child.is_alive());
        self.processes.values_mut().filter(|child| child.parent == pid).for_each(|child| child.parent = INIT);
        self.locks.release_process(pid, None);
        self.wake(|_, wait| matches!(wait, Wait::Lock));
        self.notify_parent(pid, status);
    }
}
