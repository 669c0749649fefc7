//! Clocks, sleeping and timers.

use super::*;
use crate::clock::SECOND;
use crate::process::Timer;

/// Nanoseconds as seconds and a remainder in units of `unit` nanoseconds: a `timespec` or a `timeval`.
pub fn split(nanoseconds: u64, unit: u64) -> [u64; 2] {
    [nanoseconds / SECOND, nanoseconds % SECOND / unit]
}

pub fn join([seconds, fraction]: [u64; 2], unit: u64) -> Result<u64, Errno> {
    require(seconds as i64 >= 0 && fraction < SECOND / unit, EINVAL)?;
    Ok(seconds.saturating_mul(SECOND).saturating_add(fraction * unit).min(1 << 62))
}

impl Kernel<'_> {
    pub(super) fn read_timeout(&mut self, address: u64, unit: u64) -> Result<Option<u64>, Errno> {
        if address == 0 { Ok(None) } else { join(self.read_words(address)?, unit).map(Some) }
    }

    pub(super) fn clock_time(&mut self, clock: u64) -> Outcome {
        let now = self.now();
        Ok(match clock as i32 {
            0 | 5 | 8 | 11 => now.wrapping_add(self.job.clock.epoch),
            1 | 4 | 6 | 7 | 9 => now,
            2 => self.process().processor_time,
            3 => self.thread().processor_time,
            // The clock of a given thread or process.
            id @ ..0 if id & 4 != 0 => {
                let tid = Some(!(id >> 3) as Pid).filter(|&tid| tid != 0).unwrap_or(self.tid);
                self.job.threads.get(&tid).ok_or(EINVAL)?.processor_time
            }
            id @ ..0 => self.process_or_self(!(id >> 3) as u64)?.processor_time,
            _ => return fail(EINVAL),
        })
    }

    /// What is left of the call's timeout.
    pub(super) fn time_left(&mut self) -> Option<u64> {
        Some(self.call().deadline?.saturating_sub(self.now()))
    }

    pub(super) fn sleep(&mut self, clock: u64, flags: u64, time: u64, left: u64) -> Outcome {
        let (time, now, absolute) =
            (self.read_timeout(time, 1)?.ok_or(EFAULT)?, self.clock_time(clock)?, flags & 1 != 0);
        let result = self.block_for(Some(if absolute { time.saturating_sub(now) } else { time }), Wait::Signals(0));
        if let Some(remaining) = self.time_left().filter(|_| result.is_err() && self.is_interrupted() && !absolute) {
            self.offer_words(left, &split(remaining, 1))?;
        }
        result.map(|()| 0)
    }

    /// Gives the old timer's interval and time left, and starts a new one if given its own.
    fn exchange_timer(&mut self, which: usize, new: Option<[u64; 2]>) -> Result<[u64; 2], Errno> {
        let now = self.now();
        let process = self.process();
        let now = if which == 0 { now } else { process.processor_time };
        let timer = process.timers.get_mut(which).ok_or(EINVAL)?;
        let old = timer.map_or([0; 2], |timer| [timer.interval, timer.due.saturating_sub(now).max(1000)]);
        if let Some([interval, delay]) = new {
            *timer = (delay != 0).then_some(Timer { due: now.saturating_add(delay), interval });
            self.job.turn.1 = self.job.turn.1.min(if delay == 0 { u64::MAX } else { delay });
        }
        Ok(old)
    }

    pub(super) fn alarm(&mut self, seconds: u32) -> Outcome {
        let [_, left] = self.exchange_timer(0, Some([0, u64::from(seconds) * SECOND]))?;
        Ok(((left + SECOND / 2) / SECOND).max(left.min(1)))
    }

    pub(super) fn interval_timer(&mut self, which: u64, new: u64, old: u64) -> Outcome {
        let interval = self.read_timeout(new, 1000)?;
        let delay = self.read_timeout(if new == 0 { 0 } else { new.wrapping_add(16) }, 1000)?;
        let previous = self.exchange_timer(which as u32 as usize, interval.zip(delay).map(Into::into))?;
        done(self.offer_words(old, previous.map(|time| split(time, 1000)).as_flattened()))
    }

    pub(super) fn process_times(&mut self, address: u64) -> Outcome {
        const TICK: u64 = SECOND / 100;
        let (now, process) = (self.now(), self.process());
        let times = [process.processor_time / TICK, 0, process.children_time / TICK, 0];
        self.offer_words(address, &times)?;
        Ok(now / TICK)
    }

    /// As `struct rusage`. All time counts as user time.
    pub(super) fn write_usage(&mut self, address: u64, time: u64) -> Result<(), Errno> {
        let mut words = [0; 18];
        ([words[0], words[1]], words[4]) =
            (split(time, 1000), self.job.resident_bytes(self.machine.memory.space()) / 1024);
        self.offer_words(address, &words)
    }

    pub(super) fn resource_usage(&mut self, who: i32, address: u64) -> Outcome {
        let time = match who {
            -1 => self.process().children_time,
            0 | 1 => self.clock_time(2 + who as u64)?,
            _ => return fail(EINVAL),
        };
        done(self.write_usage(address, time))
    }
}
