//! The tables in which translated code looks up an address that it wants to call or to jump to.

use crate::code::Entry;

#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Target {
    pub pc: u64,
    pub place: u32,
    pub label: u32,
}

/// A direct-mapped cache of entries. It never moves once it is filled.
#[derive(Default)]
pub struct Targets(pub Vec<Target>);

impl Targets {
    pub const COUNT: usize = 8192;

    /// An address's index is the top bits of its low half times this.
    pub const SCATTER: u32 = 0x9e37_79b1;

    fn index(pc: u64) -> usize {
        ((pc as u32).wrapping_mul(Self::SCATTER) >> (32 - Self::COUNT.ilog2())) as usize
    }

    /// Its address is not one that would be looked for there.
    fn vacant(index: usize) -> Target {
        Target { pc: (index == 0).into(), place: 0, label: 0 }
    }

    pub fn prepare(&mut self) {
        self.0.extend((self.0.len()..Self::COUNT).map(Self::vacant));
    }

    pub fn insert(&mut self, pc: u64, Entry { place, label, .. }: Entry) {
        self.0[Self::index(pc)] = Target { pc, place, label };
    }

    pub fn remove(&mut self, pc: u64) {
        self.0[Self::index(pc)] = Self::vacant(Self::index(pc));
    }
}
