//! A job's time and chance: the host's, or fixed by a seed.

use crate::Host;

pub const SECOND: u64 = 1_000_000_000;

/// A seeded job starts at the first moment of 2024.
const SEEDED_EPOCH: u64 = 1_704_067_200 * SECOND;

/// What the monotonic clock shows when a job starts.
const UPTIME: u64 = 1000 * SECOND;

pub struct Clock {
    pub seeded: bool,
    /// The wall-clock time at which the monotonic clock showed zero.
    pub epoch: u64,
    now: u64,
    generator: u64,
}

impl Clock {
    pub fn new(seed: Option<u64>, host: &mut dyn Host) -> Clock {
        let start = if seed.is_some() { SEEDED_EPOCH } else { host.now() };
        Clock {
            seeded: seed.is_some(),
            epoch: start.wrapping_sub(UPTIME),
            now: UPTIME,
            generator: seed.unwrap_or(start),
        }
    }

    /// Monotonic nanoseconds.
    pub fn now(&mut self, host: &mut dyn Host) -> u64 {
        if !self.seeded {
            self.now = self.now.max(host.now().wrapping_sub(self.epoch));
        }
        self.now
    }

    /// A seeded clock moves only by this: one nanosecond an instruction, and at once through a sleep.
    pub fn advance(&mut self, nanoseconds: u64) {
        if self.seeded {
            self.now = self.now.saturating_add(nanoseconds);
        }
    }

    /// SplitMix64
    pub fn random(&mut self) -> u64 {
        self.generator = self.generator.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.generator ^ self.generator >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn random_bytes(&mut self, length: usize, host: &mut dyn Host) -> Vec<u8> {
        let mut bytes = vec![0; length];
        // Browsers give at most 64 KiB at a time.
        for chunk in bytes.chunks_mut(if self.seeded { 8 } else { 65536 }) {
            match self.seeded {
                true => chunk.copy_from_slice(&self.random().to_le_bytes()[..chunk.len()]),
                false => host.fill_random(chunk),
            }
        }
        bytes
    }
}
