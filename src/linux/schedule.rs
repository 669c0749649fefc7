//! Takes threads in turn. A turn is counted in instructions, so a seeded job runs alike however it is fuelled.

use crate::clock::SECOND;
use crate::kernel::Kernel;
use crate::process::{Life, Pid, Thread, Wait, resource};
use crate::signals::SignalInfo;
use crate::{Ending, Job, Status, diagnose, signal};
use tabcc_cpu::memory::Space;
use tabcc_cpu::{Request, Stop};

/// Short enough that timers get a look in.
const LONGEST_TURN: u64 = 2_000_000;

/// For a thread that is alone and has no timer, since the end of a turn unwinds translated code.
const UNDISTURBED_TURN: u64 = 100_000_000;

/// A process that has been promised more memory than this is taken not to use it all.
const LARGEST_CHANGE: u64 = 64 << 20;

/// How much fuel a system call takes, so that a loop of them still returns to the host.
const CALL_FUEL: u64 = 500;

/// A program that ignores this many refusals is forking without end.
const MOST_REFUSED_FORKS: u32 = 10_000;

/// The host is asked to take the output once this much has piled up.
const OUTPUT_BATCH: usize = 256 << 10;

impl Job {
    fn can_run(&self, thread: &Thread, now: u64) -> bool {
        let process = &self.processes[&thread.process];
        let pending = self.pending_for(thread);
        if pending & signal::bit(signal::KILL) != 0 || process.life == Life::Stopped {
            return pending & signal::bit(signal::KILL) != 0;
        }
        let Some((call, wait)) = thread.call.as_ref().zip(thread.wait()) else { return true };
        let happened = match wait {
            Wait::Vfork(_, released) => return released.get(),
            Wait::Files(files) => files.iter().any(|(_, file, events)| file.poll() & events != 0),
            Wait::Signals(wanted) => pending & wanted != 0,
            Wait::Foreground => true,
            Wait::Child(_) | Wait::Futex { .. } | Wait::Lock | Wait::Loading => call.woken,
        };
        happened || pending & !thread.mask != 0 || call.deadline.is_some_and(|deadline| deadline <= now)
    }

    fn next_deadline(&self) -> Option<u64> {
        let running = |pid: &Pid| self.processes[pid].life == Life::Running;
        let sleepers = self.threads.values().filter(|thread| running(&thread.process));
        let timers = self.processes.values().filter_map(|process| Some(process.timers[0]?.due));
        sleepers.filter_map(|thread| thread.call.as_ref()?.deadline).chain(timers).min()
    }

    fn fire_timers(&mut self, now: u64) {
        let mut fired = Vec::new();
        for (&pid, process) in &mut self.processes {
            let ([soft, hard], seconds) =
                (&mut process.limits[resource::PROCESSOR_TIME], process.processor_time / SECOND);
            if seconds >= *soft {
                fired.push((pid, if seconds >= *hard { signal::KILL } else { signal::XCPU }));
                *soft = (*soft + 1).min(*hard);
            }
            let clocks =
                [(now, signal::ALRM), (process.processor_time, signal::VTALRM), (process.processor_time, signal::PROF)];
            for (timer, (time, signal)) in process.timers.iter_mut().zip(clocks) {
                if let Some(mut due) = timer.take_if(|timer| timer.due <= time) {
                    fired.push((pid, signal));
                    if due.interval != 0 {
                        due.due = time.saturating_add(due.interval - (time - due.due) % due.interval);
                        *timer = Some(due);
                    }
                }
            }
        }
        fired.into_iter().for_each(|(pid, signal)| self.send(pid, None, SignalInfo::from_kernel(signal)));
    }

    /// The translator brings pages in ahead of their use, so a seeded job must not learn how many it has.
    pub(crate) fn resident_bytes(&self, space: &Space) -> u64 {
        const LEAST: u64 = 1 << 20;
        if self.clock.seeded { LEAST + space.committed() } else { space.touched() }
    }

    /// Whether any process could still write to the host.
    fn holds_output(&self) -> bool {
        self.processes.values().any(|process| process.descriptors.iter().any(|(_, file)| file.reaches_host()))
    }

    /// Whether the first process has left another behind, which it has not signalled.
    fn has_background_work(&self) -> bool {
        let is_left = |thread: &Thread| self.pending_for(thread) == 0;
        self.ending.is_some() && self.threads.values().any(is_left)
    }
}

impl Kernel<'_> {
    pub fn run(&mut self, fuel: u64) -> Status {
        self.now();
        self.job.wake(|_, wait| matches!(wait, Wait::Loading));
        let status = match self.start_first_process() {
            Ok(()) => self.take_turns(fuel),
            Err(error) if error.errno == crate::abi::errno::LOADING => Status::Loading,
            Err(error) => Status::Ended(Ending::Aborted(error.describe())),
        };
        self.switch_to(0);
        if status == Status::Yielded && !self.system.tree.is_save_due() {
            return status;
        }
        let failure = self.system.tree.save_all().err();
        let failure = failure.map(|(path, errno)| format!("cannot write {path}: {}", errno.words().1));
        let Status::Ended(ending) = status else {
            failure.into_iter().for_each(|failure| self.remark(&failure));
            return status;
        };
        let ending = failure.map_or(ending, Ending::Aborted);
        if self.job.has_background_work() {
            self.remark("a process that was still running in the background was ended with the program");
        }
        if std::mem::take(&mut self.job.count) {
            self.remark(&format!("{} instructions", self.job.instructions));
        }
        self.job.end(ending.clone());
        self.job.ending = Some(ending.clone());
        self.load_image(None);
        Status::Ended(ending)
    }

    fn take_turns(&mut self, mut fuel: u64) -> Status {
        loop {
            self.enforce_limits();
            if self.job.supervisor_due.is_some() || self.tracer.as_mut().is_some_and(|tracer| tracer.halts(self.job)) {
                return Status::Yielded;
            }
            if let Some(ending) = &self.job.ending
                && !self.job.holds_output()
            {
                return Status::Ended(ending.clone());
            }
            if fuel == 0 || self.job.console.borrow().unread >= OUTPUT_BATCH {
                return Status::Yielded;
            }
            let (tid, left) = self.job.turn;
            let goes_on =
                |thread: &Thread| thread.wait().is_none() && self.job.processes[&thread.process].life == Life::Running;
            if left > 0 && self.job.threads.get(&tid).is_some_and(goes_on) {
                self.switch_to(tid);
            } else if let Err(status) = self.begin_turn() {
                return status;
            }
            fuel = fuel.saturating_sub(self.step(fuel));
        }
    }

    fn enforce_limits(&mut self) {
        let (limits, written) = (self.job.limits, self.job.console.borrow().written);
        if let Some(limit) = limits.instructions.filter(|&limit| self.job.instructions >= limit) {
            self.job.end(Ending::Aborted(format!("stopped at the limit of {limit} instructions")));
        } else if let Some(limit) = limits.output.filter(|&limit| written > limit) {
            self.job.end(Ending::Aborted(format!("stopped at the output limit of {}", diagnose::amount(limit))));
        } else if self.job.refused_forks >= MOST_REFUSED_FORKS {
            let limit = limits.processes;
            self.job
                .end(Ending::Aborted(format!("stopped for forking again and again at the limit of {limit} processes")));
        }
    }

    /// Picks the next thread that can run, or says why none can.
    fn begin_turn(&mut self) -> Result<(), Status> {
        // A timer that wakes nobody must not keep a seeded job from ever returning to the host.
        let mut skips = 0..1000;
        let (tid, now) = loop {
            skips.next().ok_or(Status::Yielded)?;
            let now = self.now();
            self.job.fire_timers(now);
            let (threads, last) = (&self.job.threads, self.job.turn.0);
            let mut in_turn = threads.range(last + 1..).chain(threads.range(..=last));
            if let Some((&tid, _)) = in_turn.find(|(_, thread)| self.job.can_run(thread, now)) {
                break (tid, now);
            }
            self.switch_to(0);
            self.idle(now)?;
        };
        self.switch_to(tid);
        self.job.turn = (tid, self.turn_length(now));
        Ok(())
    }

    fn turn_length(&mut self, now: u64) -> u64 {
        let (pid, age) = (self.pid, self.thread().instructions);
        let has_timer = self.process().timers.iter().any(Option::is_some);
        let typical = match self.job.threads.values().filter(|thread| thread.process == pid).count() {
            _ if self.job.threads.len() == 1 && has_timer => LONGEST_TURN,
            _ if self.job.threads.len() == 1 => UNDISTURBED_TURN,
            // Changing process costs in proportion to its memory.
            1 => {
                (age / 8).clamp(50_000, LONGEST_TURN) + self.machine.memory.space().committed().min(LARGEST_CHANGE) / 16
            }
            // Young threads change often, so that even a short race shows.
            _ => (age / 16).clamp(2_000, LONGEST_TURN / 4),
        };
        let length = typical / 2 + self.job.clock.random() % typical;
        let until_deadline = self.job.next_deadline().filter(|&deadline| deadline > now).map(|deadline| deadline - now);
        length.min(until_deadline.unwrap_or(u64::MAX).max(1_000))
    }

    fn idle(&mut self, now: u64) -> Result<(), Status> {
        let job = &mut *self.job;
        let waits = || job.threads.values().filter_map(Thread::wait);
        let timeout = job.next_deadline().map(|deadline| deadline.saturating_sub(now));
        let awaits_keys = job.console.borrow().can_interrupt() && waits().any(|wait| matches!(wait, Wait::Signals(_)));
        if waits().any(|wait| matches!(wait, Wait::Loading)) {
            return Err(Status::Loading);
        }
        match timeout {
            Some(timeout) if job.clock.seeded => job.clock.advance(timeout),
            _ if job.wants_input() && job.ending.is_none() => return Err(Status::WaitingForInput { timeout }),
            Some(timeout) => return Err(Status::Sleeping(timeout)),
            None if awaits_keys && job.ending.is_none() => return Err(Status::WaitingForInput { timeout }),
            None => {
                return Err(Status::Ended(
                    job.ending.clone().unwrap_or_else(|| Ending::Aborted(self.describe_deadlock())),
                ));
            }
        }
        Ok(())
    }

    /// Runs the current thread until it next needs the kernel, and gives the fuel that this took.
    fn step(&mut self, fuel: u64) -> u64 {
        if self.thread().builtin.is_some() {
            self.resume_builtin();
            return 100 * CALL_FUEL;
        }
        if self.thread().call.is_some() {
            self.system_call();
            return CALL_FUEL;
        }
        if !self.deliver_signals() {
            return CALL_FUEL;
        }
        let budget = self.job.limits.instructions.map_or(u64::MAX, |limit| limit - self.job.instructions);
        let fuel = fuel.min(self.job.turn.1).min(budget).min(1 << 30) as u32;
        self.machine.instructions = self.job.instructions;
        let (count, stop) = match &mut self.tracer {
            Some(tracer) => tracer.run(self.job, self.tid, self.machine, fuel),
            None => self.machine.run(fuel),
        };
        let count = u64::from(count);
        self.job.instructions += count;
        self.job.turn.1 -= count;
        self.job.clock.advance(count);
        self.thread().instructions += count;
        if self.machine.is_checked() && !self.deliver_findings() {
            return count + CALL_FUEL;
        }
        match stop {
            Stop::OutOfFuel => return count,
            Stop::Request(Request::SystemCall) => self.system_call(),
            Stop::Request(Request::Clock(register)) => {
                let now = self.now();
                self.machine.registers.supply_clock(register, now);
            }
            Stop::Request(Request::Trap) => self.raise_fault(tabcc_cpu::Fault::Breakpoint),
            Stop::Fault(fault) => self.raise_fault(fault),
        }
        self.job.turn.1 = self.job.turn.1.saturating_sub(CALL_FUEL);
        self.job.clock.advance(CALL_FUEL);
        count + CALL_FUEL
    }
}
