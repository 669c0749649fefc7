//! Breakpoints and watchpoints. They change no guest memory, and cost nothing until code reaches one.
//!
//! An instruction with a breakpoint cannot be lifted, so each set of breakpoints has a cache of blocks of its own.
//! A watched page is kept out of the window, so its accesses take the slow path, which refuses the watched bytes.

use crate::code::Program;
use crate::machine::{Fault, Machine, Stop};
use crate::memory::{Access, MemoryFault, PAGE};
use std::ops::Range;
use std::rc::Rc;

/// How many sets of breakpoints a program keeps translated code for.
const MOST_VARIANTS: usize = 6;

#[derive(Clone)]
pub struct Watch {
    pub bytes: Range<u64>,
    pub includes_reads: bool,
}

#[derive(Clone, Default)]
pub struct Traps {
    /// Sorted.
    pub breakpoints: Rc<[u64]>,
    pub watches: Rc<[Watch]>,
}

impl Traps {
    pub fn breaks_at(&self, pc: u64) -> bool {
        self.breakpoints.binary_search(&pc).is_ok()
    }

    pub fn watches(&self, start: u64, length: u64, access: Access) -> bool {
        let overlaps = |bytes: &Range<u64>| bytes.start < start.saturating_add(length) && start < bytes.end;
        self.watches.iter().any(|watch| (watch.includes_reads || access == Access::Write) && overlaps(&watch.bytes))
    }
}

impl Program {
    pub(crate) fn variant(&self, breakpoints: &Rc<[u64]>) -> Program {
        if breakpoints.is_empty() {
            return self.clone();
        }
        let variants = &mut self.0.borrow_mut().variants;
        let known =
            variants.iter().rposition(|variant| Rc::ptr_eq(&variant.0, breakpoints) || variant.0 == *breakpoints);
        let program = known.map_or_else(Program::default, |index| variants.remove(index).1);
        variants.push((breakpoints.clone(), program.clone()));
        variants.drain(..variants.len().saturating_sub(MOST_VARIANTS));
        program
    }
}

/// Why `run_with_traps` returned.
pub enum Trapped {
    /// For one of `run`'s reasons, or before a breakpoint.
    No(Stop),
    /// The next instruction faults, or else touches watched bytes. Running it with no traps tells which.
    Before(MemoryFault),
    /// The last instruction may have touched watched bytes.
    After,
}

impl Machine {
    pub fn run_with_traps(&mut self, fuel: u32, traps: &Traps) -> (u32, Trapped) {
        for watch in traps.watches.iter() {
            let pages = (watch.bytes.start / PAGE * PAGE..watch.bytes.end).step_by(PAGE as usize);
            pages.for_each(|page| self.memory.window.revoke(page));
        }
        let none = std::mem::replace(&mut self.memory.traps, traps.clone());
        let (count, stop) = self.run(fuel);
        self.memory.traps = none;
        let trapped = match (stop, std::mem::take(&mut self.memory.has_tripped)) {
            (Stop::OutOfFuel, true) => Trapped::After,
            (Stop::Fault(Fault::Breakpoint), _) if traps.breaks_at(self.registers.pc) => Trapped::No(Stop::OutOfFuel),
            (Stop::Fault(Fault::Memory(fault)), _) if !traps.watches.is_empty() => Trapped::Before(fault),
            _ => return (count, Trapped::No(stop)),
        };
        self.registers.paused_at = Some(self.registers.pc);
        (count, trapped)
    }
}
