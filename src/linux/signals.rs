//! Sending and delivering signals. `frames` has what a handler finds on its stack.

use crate::abi::signal::*;
use crate::kernel::Kernel;
use crate::process::{Life, Pid, Process, Thread, USER};
use crate::{Ending, Fault, Job, diagnose};
use tabcc_cpu::memory::{MemoryFault, Refusal};
use tabcc_platform::Target;

pub const UNBLOCKABLE: u64 = bit(KILL) | bit(STOP);
const STOPPING: u64 = bit(STOP) | bit(TSTP) | bit(TTIN) | bit(TTOU);
const IGNORED_BY_DEFAULT: u64 = bit(CHLD) | bit(CONT) | bit(URG) | bit(WINCH);
const SYNCHRONOUS: u64 = bit(SEGV) | bit(BUS) | bit(ILL) | bit(FPE) | bit(TRAP);
const MOST_QUEUED: usize = 1024;

pub const CONTINUED_STATUS: u32 = 0xffff;

const DEFAULT: u64 = 0;
const IGNORE: u64 = 1;

pub mod action_flag {
    pub const NO_CHILD_STOP: u64 = 1;
    pub const NO_CHILD_WAIT: u64 = 2;
    pub const RESTORER: u64 = 0x0400_0000;
    pub const ON_STACK: u64 = 0x0800_0000;
    pub const RESTART: u64 = 0x1000_0000;
    pub const NO_DEFER: u64 = 0x4000_0000;
    pub const RESET: u64 = 0x8000_0000;
}

#[derive(Clone, Copy, Default)]
pub struct Action {
    pub handler: u64,
    pub flags: u64,
    pub restorer: u64,
    pub mask: u64,
}

impl Action {
    pub fn is_handled(self) -> bool {
        self.handler > IGNORE
    }

    pub fn discards(self, signal: u8) -> bool {
        self.handler == IGNORE || (self.handler == DEFAULT && bit(signal) & IGNORED_BY_DEFAULT != 0)
    }

    pub fn reaps_children(self) -> bool {
        self.handler == IGNORE || self.flags & action_flag::NO_CHILD_WAIT != 0
    }

    pub fn hears_of_stops(self) -> bool {
        self.flags & action_flag::NO_CHILD_STOP == 0
    }

    pub fn after_exec(self) -> Action {
        Action { handler: if self.is_handled() { DEFAULT } else { self.handler }, ..Action::default() }
    }
}

#[derive(Clone, Copy)]
pub struct SignalInfo {
    pub signal: u8,
    pub code: i32,
    /// The first two words of the union: the sender and a value or status, or a faulting address.
    pub details: [u64; 2],
}

impl SignalInfo {
    pub const USER: i32 = 0;
    pub const THREAD_KILL: i32 = -6;
    const KERNEL: i32 = 0x80;

    pub fn from_kernel(signal: u8) -> SignalInfo {
        SignalInfo { signal, code: SignalInfo::KERNEL, details: [0; 2] }
    }

    pub fn from_process(signal: u8, code: i32, sender: Pid) -> SignalInfo {
        SignalInfo { signal, code, details: [u64::from(sender) | USER << 32, 0] }
    }

    pub fn about_child(signal: u8, child: Pid, status: u32) -> SignalInfo {
        let (code, value) = match status & 0xff {
            _ if status == CONTINUED_STATUS => (6, CONT.into()),
            0 => (1, status >> 8),
            0x7f => (5, status >> 8),
            signal => (2, signal),
        };
        SignalInfo { signal, code, details: [u64::from(child) | USER << 32, value.into()] }
    }

    /// As `siginfo_t`.
    pub fn words(self) -> [u64; 16] {
        let mut words = [0; 16];
        words[..4].copy_from_slice(&[self.signal.into(), (self.code as u32).into(), self.details[0], self.details[1]]);
        words
    }
}

impl Process {
    pub fn action(&self, signal: u8) -> Action {
        self.actions[usize::from(signal - 1)]
    }

    pub fn stops_for(&self, signal: u8) -> bool {
        self.action(signal).handler == DEFAULT && bit(signal) & STOPPING != 0
    }
}

fn set_of(queue: &[SignalInfo]) -> u64 {
    queue.iter().fold(0, |set, info| set | bit(info.signal))
}

impl Job {
    /// The signals that a thread could take, blocked or not. As in Linux, a signal to the process interrupts the
    /// main thread unless that blocks it.
    pub(crate) fn pending_for(&self, thread: &Thread) -> u64 {
        let mut shared = set_of(&self.processes[&thread.process].pending);
        if shared != 0
            && let Some(main) = self.threads.get(&thread.process).filter(|&main| !std::ptr::eq(main, thread))
        {
            shared &= main.mask | UNBLOCKABLE;
        }
        shared | set_of(&thread.pending)
    }

    pub(crate) fn drop_pending(&mut self, pid: Pid, signals: u64) {
        let threads =
            self.threads.values_mut().filter(|thread| thread.process == pid).map(|thread| &mut thread.pending);
        for queue in threads.chain(self.processes.get_mut(&pid).map(|process| &mut process.pending)) {
            queue.retain(|info| bit(info.signal) & signals == 0);
        }
    }

    /// Sends to a process, or to one of its threads.
    pub(crate) fn send(&mut self, pid: Pid, tid: Option<Pid>, info: SignalInfo) {
        let signal = info.signal;
        if bit(signal) & STOPPING != 0 || signal == CONT {
            self.drop_pending(pid, if signal == CONT { STOPPING } else { bit(CONT) });
        }
        if let Some(process) =
            self.processes.get_mut(&pid).filter(|process| signal == CONT && process.life == Life::Stopped)
        {
            (process.life, process.unreported) = (Life::Running, Some(CONTINUED_STATUS));
            self.notify_parent(pid, CONTINUED_STATUS);
        }
        let Some(process) = self.processes.get_mut(&pid).filter(|process| process.is_alive()) else { return };
        let thread = self.threads.get_mut(&tid.unwrap_or(pid));
        if process.action(signal).discards(signal)
            && thread.as_ref().is_none_or(|thread| thread.mask & bit(signal) == 0)
        {
            return;
        }
        let queue = thread.filter(|_| tid.is_some()).map_or(&mut process.pending, |thread| &mut thread.pending);
        if (signal >= FIRST_REAL_TIME && queue.len() < MOST_QUEUED)
            || queue.iter().all(|queued| queued.signal != signal)
        {
            queue.push(info);
        }
    }

    /// Says whether any process was picked. Signal 0 only asks that.
    pub(crate) fn signal_where(&mut self, info: SignalInfo, wanted: impl Fn(Pid, &Process) -> bool) -> bool {
        let picked: Vec<Pid> =
            self.processes.iter().filter(|(pid, process)| wanted(**pid, process)).map(|(&pid, _)| pid).collect();
        picked.iter().filter(|_| info.signal != 0).for_each(|&pid| self.send(pid, None, info));
        !picked.is_empty()
    }
}

/// What became of a thread once the signals that need no handler were acted on.
pub enum Verdict {
    Undisturbed,
    Handle(SignalInfo),
    /// It was killed or stopped.
    Halted,
}

impl Kernel<'_> {
    /// Takes the most urgent pending signal of a set.
    pub fn take_signal(&mut self, wanted: u64) -> Option<SignalInfo> {
        let pending = self.job.pending_for(self.job.threads.get(&self.tid)?) & wanted;
        let (thread, process) = (self.job.threads.get_mut(&self.tid)?, self.job.processes.get_mut(&self.pid)?);
        let urgent = [bit(KILL), SYNCHRONOUS, u64::MAX].into_iter().map(|set| pending & set).find(|&set| set != 0)?;
        let signal = urgent.trailing_zeros() as u8 + 1;
        [&mut thread.pending, &mut process.pending]
            .into_iter()
            .find_map(|queue| queue.iter().position(|info| info.signal == signal).map(|index| queue.remove(index)))
    }

    /// Whether a signal is about to end the running thread's wait.
    pub fn is_interrupted(&self) -> bool {
        let thread = &self.job.threads[&self.tid];
        self.job.pending_for(thread) & !thread.mask != 0
    }

    pub fn next_signal(&mut self) -> Verdict {
        let unblocked = !self.thread().mask;
        while let Some(info) = self.take_signal(unblocked) {
            let (signal, action) = (info.signal, self.process().action(info.signal));
            if self.job.strace {
                self.trace_line(&format!("--- {} ---", name(signal)));
            }
            if action.is_handled() {
                return Verdict::Handle(info);
            }
            if self.process().stops_for(signal) {
                let status = u32::from(signal) << 8 | 0x7f;
                (self.process().life, self.process().unreported) = (Life::Stopped, Some(status));
                self.job.notify_parent(self.pid, status);
                return Verdict::Halted;
            }
            if !action.discards(signal) {
                self.die_of(info);
                return Verdict::Halted;
            }
        }
        Verdict::Undisturbed
    }

    /// Says whether the thread may go on running.
    pub fn deliver_signals(&mut self) -> bool {
        loop {
            match self.next_signal() {
                Verdict::Handle(info) if self.start_handler(info) => {}
                Verdict::Undisturbed => return true,
                _ => return false,
            }
        }
    }

    /// Says whether the process survived.
    pub fn start_handler(&mut self, info: SignalInfo) -> bool {
        let action = self.process().action(info.signal);
        let thread = self.thread();
        let interrupted_mask = thread.saved_mask.take().unwrap_or(thread.mask);
        if self.push_frame(info, action, interrupted_mask).is_err() {
            self.die_of(SignalInfo::from_kernel(SEGV));
            return false;
        }
        let itself = if action.flags & action_flag::NO_DEFER == 0 { bit(info.signal) } else { 0 };
        self.thread().mask |= (action.mask | itself) & !UNBLOCKABLE;
        if action.flags & action_flag::RESET != 0 {
            self.process().actions[usize::from(info.signal - 1)].handler = DEFAULT;
        }
        self.thread().fault = None;
        true
    }

    /// Signals the running thread for something that it did.
    pub fn raise(&mut self, signal: u8) {
        self.job.send(self.pid, Some(self.tid), SignalInfo::from_process(signal, SignalInfo::USER, self.pid));
    }

    pub fn raise_fault(&mut self, fault: Fault) {
        let (pc, x86) = (self.machine.registers.pc, self.target() == Target::X86_64);
        let protection_fault = (SEGV, SignalInfo::KERNEL, 0);
        let (signal, code, address) = match fault {
            Fault::Memory(MemoryFault { address, refusal, .. }) => match refusal {
                Refusal::OutOfMemory => {
                    let limit = diagnose::amount(self.job.limits.memory);
                    return self.job.end(Ending::Aborted(format!("stopped at the memory limit of {limit}")));
                }
                _ if x86 && !matches!(address as i64 >> 47, 0 | -1) => protection_fault,
                Refusal::Unmapped => (SEGV, 1, address),
                Refusal::Forbidden => (SEGV, 2, address),
                Refusal::PastEndOfFile => (BUS, 2, address),
            },
            Fault::Misaligned { address, .. } if !x86 => (BUS, 1, address),
            Fault::Misaligned { .. } | Fault::Privileged(_) => protection_fault,
            Fault::DivideByZero | Fault::DivideOverflow => (FPE, 1, pc),
            Fault::Illegal { .. } | Fault::Unsupported(_) => (ILL, if x86 { 2 } else { 1 }, pc),
            Fault::Breakpoint if x86 => (TRAP, SignalInfo::KERNEL, 0),
            Fault::Breakpoint => (TRAP, 1, pc),
        };
        self.thread().fault = Some((signal, fault));
        // A fault cannot be put off: the instruction would only fault again.
        if self.thread().mask & bit(signal) != 0 || !self.process().action(signal).is_handled() {
            self.thread().mask &= !bit(signal);
            self.process().actions[usize::from(signal - 1)] = Action::default();
        }
        self.thread().pending.insert(0, SignalInfo { signal, code, details: [address, 0] });
        if self.tracer.is_none() {
            self.deliver_signals();
        }
    }
}
