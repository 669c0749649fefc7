//! The calls that send signals and say how to receive them.

use super::*;
use crate::signals::{Action, SignalInfo, UNBLOCKABLE};

/// Zero is allowed, since `kill` uses it to ask whether a process exists.
fn signal_number(argument: u64) -> Result<u8, Errno> {
    u8::try_from(argument as u32).ok().filter(|&number| number <= signal::LAST).ok_or(EINVAL)
}

impl Kernel<'_> {
    pub(super) fn set_action(&mut self, number: u64, new: u64, old: u64) -> Outcome {
        let number = signal_number(number)?;
        require(number != 0 && (new == 0 || signal::bit(number) & UNBLOCKABLE == 0), EINVAL)?;
        let previous = self.process().action(number);
        if new != 0 {
            let [handler, flags, restorer, mask] = self.read_words(new)?;
            let action = Action { handler, flags, restorer, mask: mask & !UNBLOCKABLE };
            self.process().actions[usize::from(number - 1)] = action;
            if action.discards(number) {
                self.job.drop_pending(self.pid, signal::bit(number));
            }
        }
        done(self.offer_words(old, &[previous.handler, previous.flags, previous.restorer, previous.mask]))
    }

    pub(super) fn change_mask(&mut self, how: u32, new: u64, old: u64) -> Outcome {
        let previous = self.thread().mask;
        if new != 0 {
            let [set] = self.read_words(new)?;
            self.thread().mask = [previous | set, previous & !set, set].get(how as usize).ok_or(EINVAL)? & !UNBLOCKABLE;
        }
        done(self.offer_words(old, &[previous]))
    }

    pub(super) fn mask_during_call(&mut self, address: u64) -> Outcome<()> {
        if address != 0 && self.thread().saved_mask.is_none() {
            let [mask] = self.read_words(address)?;
            let thread = self.thread();
            thread.saved_mask = Some(std::mem::replace(&mut thread.mask, mask & !UNBLOCKABLE));
        }
        Ok(())
    }

    pub(super) fn pending_signals(&mut self, set: u64) -> Outcome {
        let thread = &self.job.threads[&self.tid];
        let pending = self.job.pending_for(thread) & thread.mask;
        done(self.write_words(set, &[pending]))
    }

    pub(super) fn await_signal(&mut self, set: u64, info: u64, timeout: u64) -> Outcome {
        let (wanted, timeout) = (self.read_words::<1>(set)?[0] & !UNBLOCKABLE, self.read_timeout(timeout, 1)?);
        let Some(taken) = self.take_signal(wanted) else {
            self.block_for(timeout, Wait::Signals(wanted))?;
            return fail(EAGAIN);
        };
        self.offer_words(info, &taken.words())?;
        Ok(taken.signal.into())
    }

    pub(super) fn return_from_handler(&mut self) -> Outcome {
        if self.pop_frame().is_err() {
            self.exit_process(signal::SEGV.into());
        }
        Err(Halt::NoReturn)
    }

    pub(super) fn set_alternate_stack(&mut self, new: u64, old: u64) -> Outcome {
        const IN_USE: u64 = 1;
        const DISABLE: u64 = 2;
        const SMALLEST: u64 = 2048;
        let previous = self.alternate_stack_words();
        if new != 0 {
            let [start, flags, size] = self.read_words(new)?;
            require(previous[1] != IN_USE, EPERM)?;
            require(flags & DISABLE != 0 || size >= SMALLEST, ENOMEM)?;
            self.thread().alternate_stack =
                if flags & DISABLE != 0 { 0..0 } else { start..start.checked_add(size).ok_or(EINVAL)? };
        }
        done(self.offer_words(old, &previous))
    }

    pub(super) fn kill(&mut self, which: i32, number: u64) -> Outcome {
        let (sender, own_group) = (self.pid, self.process().group);
        let info = SignalInfo::from_process(signal_number(number)?, SignalInfo::USER, sender);
        let found = self.job.signal_where(info, |pid, process| match which {
            -1 => pid != sender,
            0 => process.group == own_group,
            1.. => pid == which as Pid,
            _ => process.group == which.unsigned_abs(),
        });
        done(require(found, if which as Pid == crate::process::INIT { EPERM } else { ESRCH }))
    }

    pub(super) fn kill_thread(&mut self, pid: Option<Pid>, tid: Pid, number: u64) -> Outcome {
        let info = SignalInfo::from_process(signal_number(number)?, SignalInfo::THREAD_KILL, self.pid);
        let owner =
            self.job.threads.get(&tid).map(|thread| thread.process).filter(|&owner| pid.is_none_or(|pid| pid == owner));
        let owner = owner.ok_or(ESRCH)?;
        if info.signal != 0 {
            self.job.send(owner, Some(tid), info);
        }
        Ok(0)
    }

    pub(super) fn queue_signal(&mut self, wanted: Pid, number: u64, info: u64) -> Outcome {
        let [_, code, sender, value] = self.read_words(info)?;
        let info = SignalInfo { signal: signal_number(number)?, code: code as i32, details: [sender, value] };
        done(require(self.job.signal_where(info, |pid, _| pid == wanted), ESRCH))
    }
}
