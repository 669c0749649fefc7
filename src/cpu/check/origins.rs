//! Where undefined values came from. Only operations that meet a taint do any work here.

use crate::memory::shadow;
use crate::op::Slot;
use std::ops::{Index, IndexMut};

/// How many stores of undefined values are remembered.
const STORES: usize = 4096;

/// The first read of a value that was never set.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub address: u64,
    pub pc: u64,
}

#[derive(Default)]
pub struct Origins {
    /// Both are empty until something is undefined.
    slots: Vec<Origin>,
    stores: Vec<(u64, Origin)>,
}

impl Index<Slot> for Origins {
    type Output = Origin;

    fn index(&self, slot: Slot) -> &Origin {
        self.slots.get(slot.index()).unwrap_or(&Origin { address: 0, pc: 0 })
    }
}

impl IndexMut<Slot> for Origins {
    fn index_mut(&mut self, slot: Slot) -> &mut Origin {
        self.slots.resize(Slot::COUNT, Origin::default());
        &mut self.slots[slot.index()]
    }
}

impl Origins {
    /// A store is remembered under each group of four bytes that it touches.
    pub fn store(&mut self, address: u64, size: u8, origin: Origin) {
        self.stores.resize(STORES, Default::default());
        for group in address / 4..=(address + u64::from(size) - 1) / 4 {
            self.stores[group as usize % STORES] = (group, origin);
        }
    }

    /// For an undefined byte that the instruction at `pc` reads.
    pub fn of_byte(&self, address: u64, shadow: u8, pc: u64) -> Origin {
        match self.stores.get((address / 4) as usize % STORES) {
            Some(&(group, origin)) if group == address / 4 && shadow == shadow::COPIED => origin,
            _ => Origin { address, pc },
        }
    }
}
