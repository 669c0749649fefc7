//! System calls. A call that cannot finish says what it waits for, and is run again when that may have happened.

mod descriptors;
mod futex;
mod memory;
mod paths;
mod poll;
mod processes;
mod procfs;
mod signals;
mod sockets;
mod strace;
mod table;
mod terminal;
mod time;
mod transfer;

use crate::abi::calls;
use crate::abi::errno::*;
use crate::abi::open::*;
use crate::io::{Object, OpenFile};
use crate::kernel::{Halt, Kernel, Outcome, fail, require};
use crate::process::{Pid, Wait, resource};
use crate::signal;
use crate::signals::{Verdict, action_flag};
use std::rc::Rc;
use tabcc_cpu::Slot;
use tabcc_platform::Target;

impl Kernel<'_> {
    /// Starts the call that the registers describe, or tries a blocked one again.
    pub fn system_call(&mut self) {
        if self.job.clock.seeded {
            // Otherwise the times of files would depend on when the host last ran out of fuel.
            self.now();
        }
        let (target, registers) = (self.target(), &mut self.machine.registers);
        let (number, slots) = match target {
            Target::X86_64 => {
                (registers[Slot(1)], registers[Slot(11)]) = (registers.pc, registers.status());
                (registers[Slot(0)], [7, 6, 2, 10, 8, 9].map(Slot))
            }
            Target::Aarch64 => (registers[Slot(8)], [0, 1, 2, 3, 4, 5].map(Slot)),
        };
        let (arguments, row) = (slots.map(|slot| registers[slot]), table::find(target, number));
        if let Some(row) = row.filter(|_| self.machine.is_checked() && self.thread().call.is_none())
            && !self.check_system_call(row.name, row.format, slots)
        {
            return;
        }
        let traced = self.job.strace.then(|| self.begin_trace(number, row, arguments));
        let outcome = match row {
            Some(row) => (row.run)(self, arguments),
            None => self.unsupported(number),
        };
        let (result, handler) = match outcome {
            Ok(value) => (Some(Ok(value)), None),
            Err(Halt::Error(errno)) => (Some(Err(errno)), None),
            Err(Halt::NoReturn) => return traced.into_iter().for_each(|trace| self.end_trace(trace, None)),
            Err(Halt::Block(wait)) => {
                let verdict = if matches!(wait, Wait::Vfork(..)) { self.fatal_signal() } else { self.next_signal() };
                let Verdict::Handle(info) = verdict else {
                    // Once continued, a reader may find that it is no longer in the foreground.
                    let stopped_reading = matches!((verdict, &wait), (Verdict::Halted, Wait::Files(_)));
                    let wait = if stopped_reading { Wait::Foreground } else { wait };
                    if self.job.threads.contains_key(&self.tid) {
                        (self.call().wait, self.call().woken) = (Some(wait), false);
                    }
                    return;
                };
                let restarts = self.process().action(info.signal).flags & action_flag::RESTART != 0
                    && self.call().deadline.is_none()
                    && row.is_some_and(|row| row.restarts());
                match self.call().progress {
                    0 => ((!restarts).then_some(Err(EINTR)), Some(info)),
                    moved => (Some(Ok(moved)), Some(info)),
                }
            }
        };
        if let Some(trace) = traced {
            self.end_trace(trace, Some(result));
        }
        self.thread().call = None;
        match result {
            Some(result) => {
                self.machine.registers[Slot(0)] = result.unwrap_or_else(|errno| u64::from(errno.0).wrapping_neg())
            }
            None => self.machine.registers.pc -= if target == Target::X86_64 { 2 } else { 4 },
        }
        match handler {
            Some(info) => _ = self.start_handler(info),
            None => self.thread().mask = self.thread().saved_mask.take().unwrap_or(self.thread().mask),
        }
    }

    /// A parent in `vfork` lends its stack to the child, so it can be killed but can run no handler.
    fn fatal_signal(&mut self) -> Verdict {
        if self.take_signal(signal::bit(signal::KILL)).is_some() {
            self.exit_process(signal::KILL.into());
        }
        Verdict::Undisturbed
    }

    fn unsupported(&mut self, number: u64) -> Outcome {
        const MOST_REPORTED: usize = 16;
        if !self.job.reported.contains(&number) && self.job.reported.len() < MOST_REPORTED {
            self.job.reported.push(number);
            let name = calls::name(self.target(), number)
                .map_or("unknown system call".into(), |name| format!("unsupported system call {name}"));
            self.remark(&format!("tabcc: {name} (number {}) fails with ENOSYS", number as i64));
        }
        fail(ENOSYS)
    }

    /// Blocks, unless the call has already waited for `timeout` nanoseconds.
    fn block_for(&mut self, timeout: Option<u64>, wait: Wait) -> Outcome<()> {
        let Some(timeout) = timeout else { return Err(Halt::Block(wait)) };
        let now = self.now();
        if *self.call().deadline.get_or_insert(now.saturating_add(timeout)) <= now {
            Ok(())
        } else {
            Err(Halt::Block(wait))
        }
    }

    fn install(&mut self, file: Rc<OpenFile>, flags: u32) -> Outcome {
        self.install_from(0, file, flags)
    }

    fn install_from(&mut self, lowest: usize, file: Rc<OpenFile>, flags: u32) -> Outcome {
        let limit = self.limit(resource::OPEN_FILES);
        let descriptors = &mut self.process().descriptors;
        let number = descriptors.lowest_free(lowest, limit)?;
        descriptors.set(number, file, flags & CLOSE_ON_EXEC != 0);
        Ok(number as u64)
    }

    /// Installs both or neither, and writes their numbers.
    fn install_pair(&mut self, address: u64, files: [Rc<OpenFile>; 2], flags: u32) -> Outcome {
        let limit = self.limit(resource::OPEN_FILES);
        let first = self.process().descriptors.lowest_free(0, limit)?;
        let second = self.process().descriptors.lowest_free(first + 1, limit)?;
        self.write_words(address, &[first as u64 | (second as u64) << 32])?;
        files.into_iter().try_fold(0, |_, file| self.install(file, flags).map(|_| 0))
    }
}

/// The result of a call that only succeeds or fails.
fn done(result: Result<(), Errno>) -> Outcome {
    result?;
    Ok(0)
}
