//! The state of one thread.

use crate::flags;
use crate::float::FloatUnit;
use crate::op::Slot;
use tabcc_platform::Target;

#[derive(Clone)]
pub struct Registers {
    pub(crate) slots: [u64; Slot::COUNT],
    /// In a checked program: the undefined bits of each slot, and where the thread last ran out of fuel.
    pub(crate) taints: [u64; Slot::COUNT],
    pub(crate) paused_at: Option<u64>,
    pub pc: u64,
    pub float: FloatUnit,
    pub target: Target,
}

impl std::ops::Index<Slot> for Registers {
    type Output = u64;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &u64 {
        &self.slots[slot.index()]
    }
}

impl std::ops::IndexMut<Slot> for Registers {
    #[inline(always)]
    fn index_mut(&mut self, slot: Slot) -> &mut u64 {
        &mut self.slots[slot.index()]
    }
}

pub fn stack_pointer(target: Target) -> Slot {
    Slot(if target == Target::X86_64 { 4 } else { 31 })
}

pub fn frame_pointer(target: Target) -> Slot {
    Slot(if target == Target::X86_64 { 5 } else { 29 })
}

/// Where a function finds its first three arguments.
pub fn argument_slots(target: Target) -> [Slot; 3] {
    if target == Target::X86_64 { [7, 6, 2] } else { [0, 1, 2] }.map(Slot)
}

impl Registers {
    pub fn new(target: Target) -> Registers {
        let (slots, float) = ([0; Slot::COUNT], FloatUnit::new(target));
        let mut registers = Registers { slots, taints: slots, paused_at: None, pc: 0, float, target };
        registers.set_status(0);
        registers
    }

    pub fn sp(&self) -> u64 {
        self[stack_pointer(self.target)]
    }

    pub fn set_sp(&mut self, value: u64) {
        let slot = stack_pointer(self.target);
        self[slot] = value;
    }

    /// `rflags` or `pstate`.
    pub fn status(&self) -> u64 {
        let bits = flags::evaluate(self[Slot::FLAG_KIND], self[Slot::FLAG_A], self[Slot::FLAG_B]);
        match self.target {
            Target::X86_64 => bits | self[Slot::DIRECTION] << 10 | 0x202,
            Target::Aarch64 => flags::to_nzcv(bits) << 28,
        }
    }

    pub fn set_status(&mut self, status: u64) {
        self[Slot::FLAG_KIND] = flags::FlagKind::Bits.with_size(8);
        match self.target {
            Target::X86_64 => (self[Slot::FLAG_A], self[Slot::DIRECTION]) = (status, status >> 10 & 1),
            Target::Aarch64 => self[Slot::FLAG_A] = flags::from_nzcv(status >> 28),
        }
    }

    /// Completes a `Request::Clock`. The counters of both targets tick once a nanosecond.
    pub fn supply_clock(&mut self, destination: Slot, nanoseconds: u64) {
        match self.target {
            Target::X86_64 => (self[Slot(0)], self[Slot(2)]) = (nanoseconds & 0xffff_ffff, nanoseconds >> 32),
            Target::Aarch64 => self[destination] = nanoseconds,
        }
    }
}
