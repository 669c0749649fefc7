//! Futexes, which every lock, condition variable and join is built on.

use super::*;
use crate::process::FutexKey;
use tabcc_cpu::memory::Backing;

const WAIT: u32 = 0;
const WAKE: u32 = 1;
const REQUEUE: u32 = 3;
const COMPARE_AND_REQUEUE: u32 = 4;
const WAIT_FOR_BITS: u32 = 9;
const WAKE_BITS: u32 = 10;
const PRIVATE: u32 = 128;
const WALL_CLOCK: u32 = 256;

impl Kernel<'_> {
    fn futex_key(&mut self, address: u64) -> FutexKey {
        if let Some((start, region)) = self.machine.memory.space().region_at(address)
            && let Backing::Shared(pages) = &region.backing
        {
            return (pages.identity(), region.offset + (address - start));
        }
        (Rc::as_ptr(&self.process().image).addr(), address)
    }

    /// The calls that wait on a word, longest waiting first. A woken one waits until its thread has run.
    fn waiters(&mut self, address: u64, wanted: u32) -> impl Iterator<Item = &mut crate::process::Call> {
        let word = self.futex_key(address);
        let calls = self.job.threads.values_mut().filter_map(|thread| thread.call.as_mut());
        let tickets = calls.filter_map(|call| match call.wait {
            Some(Wait::Futex { key, bits, ticket, .. }) if key == word && bits & wanted != 0 => Some((ticket, call)),
            _ => None,
        });
        tickets.collect::<std::collections::BTreeMap<_, _>>().into_values()
    }

    fn sleepers(&mut self, address: u64, wanted: u32) -> impl Iterator<Item = &mut crate::process::Call> {
        self.waiters(address, wanted).filter(|call| !call.woken)
    }

    pub(super) fn wake_futex(&mut self, address: u64, most: u32, bits: u32) -> u64 {
        let count = self.sleepers(address, bits).take(most as usize).map(|call| call.woken = true).count();
        // Until a woken thread has run, its lock still counts it as waiting, and every unlock comes here in vain.
        if count == 0 && self.waiters(address, u32::MAX).any(|call| call.woken) {
            self.job.turn.1 = 0;
        }
        count as u64
    }

    pub(super) fn futex(
        &mut self,
        address: u64,
        operation: u32,
        value: u32,
        fourth: u64,
        other: u64,
        third: u32,
    ) -> Outcome {
        require(address.is_multiple_of(4), EINVAL)?;
        match operation & !(PRIVATE | WALL_CLOCK) {
            command @ (WAIT | WAIT_FOR_BITS) => {
                if self.call().woken {
                    return Ok(0);
                }
                let mut timeout = self.read_timeout(fourth, 1)?;
                if command == WAIT_FOR_BITS
                    && let Some(time) = timeout
                {
                    timeout = Some(time.saturating_sub(self.clock_time(u64::from(operation & WALL_CLOCK == 0))?));
                }
                let wait = match self.call().wait.clone() {
                    Some(wait) => wait,
                    None => {
                        require(self.read_int(address)? == value, EAGAIN)?;
                        self.job.tickets += 1;
                        let bits = if command == WAIT { u32::MAX } else { third };
                        Wait::Futex { key: self.futex_key(address), address, bits, ticket: self.job.tickets }
                    }
                };
                self.block_for(timeout, wait)?;
                fail(ETIMEDOUT)
            }
            WAKE => Ok(self.wake_futex(address, value, u32::MAX)),
            WAKE_BITS => Ok(self.wake_futex(address, value, third)),
            command @ (REQUEUE | COMPARE_AND_REQUEUE) => {
                require(command == REQUEUE || self.read_int(address)? == third, EAGAIN)?;
                let (mut count, destination) = (self.wake_futex(address, value, u32::MAX), self.futex_key(other));
                for call in self.sleepers(address, u32::MAX).take(fourth as u32 as usize) {
                    if let Some(Wait::Futex { key, address, .. }) = &mut call.wait {
                        (*key, *address, count) = (destination, other, count + 1);
                    }
                }
                Ok(count)
            }
            _ => fail(ENOSYS),
        }
    }
}
