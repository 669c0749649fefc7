//! `malloc` and its family.

use crate::Checker;
use crate::arena::{Block, Purpose};
use crate::services::Served;
use crate::traces::Event;
use tabcc_cpu::Machine;
use tabcc_cpu::memory::shadow::{self, DEFINED, UNDEFINED};

const OUT_OF_MEMORY: u32 = 12;
const INVALID_ARGUMENT: u32 = 22;

/// The sanitizers fill the start of a new block with this, so that a program cannot lean on its being zero.
const JUNK: u8 = 0xbe;
const MOST_JUNK: u64 = 4096;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub allocations: u64,
    pub frees: u64,
    pub bytes: u64,
}

impl Checker {
    fn fail(&self, machine: &mut Machine, errno: u32) -> Served {
        if let Some(address) = self.services.errno_location.and_then(|function| machine.evaluate(function)) {
            machine.memory.change(address, 4, |_, piece| piece.bytes.copy_from_slice(&errno.to_le_bytes()))?;
        }
        Ok(0)
    }

    fn add_block(&mut self, machine: &mut Machine, size: u64, alignment: u64, shadow: u8, allocated: Event) -> Served {
        let purpose = Purpose::Heap { allocated, freed: None };
        let Some((address, is_zero)) = self.arena.allocate(&mut machine.memory, size, alignment, purpose, shadow)
        else {
            return self.fail(machine, OUT_OF_MEMORY);
        };
        (self.usage.allocations, self.usage.bytes) = (self.usage.allocations + 1, self.usage.bytes + size);
        let (filler, length) = match shadow {
            DEFINED if !is_zero => (0, size),
            UNDEFINED if self.options.valgrind.is_none() => (JUNK, size.min(MOST_JUNK)),
            _ => (0, 0),
        };
        machine.memory.change(address, length, |_, piece| shadow::fill(piece.bytes, filler))?;
        Ok(address)
    }

    pub(crate) fn allocate(&mut self, machine: &mut Machine, size: u64, alignment: u64) -> Served {
        if alignment & alignment.wrapping_sub(1) != 0 {
            return self.fail(machine, INVALID_ARGUMENT);
        }
        let event = self.traces.event(&mut self.symbols, machine);
        self.add_block(machine, size, alignment.max(16), UNDEFINED, event)
    }

    pub(crate) fn allocate_zeros(&mut self, machine: &mut Machine, size: u64) -> Served {
        let event = self.traces.event(&mut self.symbols, machine);
        self.add_block(machine, size, 16, DEFINED, event)
    }

    /// The live heap block that starts at an address, and when it was allocated. Anything else is reported.
    fn owned(&mut self, machine: &mut Machine, pointer: u64) -> Option<(u64, Event)> {
        match self.arena.block_at(pointer) {
            Some(&Block { address, size, is_live: true, purpose: Purpose::Heap { allocated, .. }, .. })
                if address == pointer =>
            {
                Some((size, allocated))
            }
            _ => {
                self.report_bad_free(machine, pointer);
                None
            }
        }
    }

    fn remove_block(&mut self, machine: &mut Machine, address: u64, allocated: Event, freed: Event) {
        self.arena.release(&mut machine.memory, address, Purpose::Heap { allocated, freed: Some(freed) });
        self.usage.frees += 1;
    }

    pub(crate) fn free(&mut self, machine: &mut Machine, pointer: u64) {
        if pointer != 0
            && let Some((_, allocated)) = self.owned(machine, pointer)
        {
            let event = self.traces.event(&mut self.symbols, machine);
            self.remove_block(machine, pointer, allocated, event);
        }
    }

    /// The block always moves, so that a pointer to its old place is always caught.
    pub(crate) fn reallocate(&mut self, machine: &mut Machine, pointer: u64, size: u64) -> Served {
        if pointer == 0 {
            return self.allocate(machine, size, 16);
        }
        let Some((old_size, allocated)) = self.owned(machine, pointer) else { return Ok(0) };
        let event = self.traces.event(&mut self.symbols, machine);
        let moved = self.add_block(machine, size, 16, UNDEFINED, event)?;
        if moved != 0 {
            machine.memory.copy(moved, pointer, size.min(old_size), true)?;
            self.remove_block(machine, pointer, allocated, event);
        }
        Ok(moved)
    }
}
