//! The processor as the kernel sees it: load a thread and an address space, and run for so many instructions.
//!
//! Fuel is exact. Translated code stops a little early and the interpreter finishes the count, so a run ends at
//! the same instruction whichever of them did the work.

use crate::check::{self, Checker, Checking};
use crate::code::{BlockId, Cache, Entry, MOST_BLOCKS, NO_BLOCK, Profile, Program, Reach};
use crate::memory::{Account, Memory, MemoryFault, Space, Watched};
use crate::op::{Exit, Request, Slot};
use crate::registers::{Registers, frame_pointer};
use crate::translate::{self, Arrival, Handover, Jit, MARGIN};
use crate::{interpret, lift};
use std::rc::Rc;
use tabcc_platform::Target;

/// Why an instruction could not run. It has changed nothing, and the program counter still points at it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Memory(MemoryFault),
    Misaligned {
        address: u64,
        alignment: u8,
    },
    DivideByZero,
    DivideOverflow,
    /// Not an instruction that we know, or one that is defined to be illegal.
    Illegal {
        bytes: [u8; 4],
    },
    Unsupported(&'static str),
    Privileged(&'static str),
    Breakpoint,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    OutOfFuel,
    Request(Request),
    Fault(Fault),
}

/// When code is translated, on a host that can.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tiering {
    Never,
    #[default]
    WhenHot,
    /// Before it first runs. This is slow, and is for testing the translator.
    Always,
}

/// A process's memory while another's is loaded.
#[derive(Clone, Default)]
pub struct AddressSpace {
    space: Space,
    watched: Watched,
    program: Program,
    checker: Option<Box<dyn Checker>>,
}

impl AddressSpace {
    pub fn new(account: Account) -> AddressSpace {
        AddressSpace { space: Space::new(account), ..AddressSpace::default() }
    }

    pub fn space(&self) -> &Space {
        &self.space
    }
}

/// Translated code holds the addresses of its fields, so it lives in a box and never moves.
pub struct Machine {
    pub registers: Registers,
    pub memory: Memory,
    pub tiering: Tiering,
    pub jit: Option<Rc<dyn Jit>>,
    /// How many instructions the job has run. The kernel sets it, and `run` adds to it.
    pub instructions: u64,
    /// What that count will be when the fuel of this `run` is spent.
    pub(crate) deadline: u64,
    pub(crate) program: Program,
    pub(crate) checker: Option<Box<dyn Checker>>,
    pub(crate) checking: Checking,
    pub(crate) handover: Handover,
    /// Counts the calls of `run`.
    pub(crate) stretch: u32,
    /// How many more instructions are to be interpreted before anything is translated.
    patience: u32,
    pub(crate) staged: [u64; 3],
}

impl Machine {
    pub fn new() -> Box<Machine> {
        Box::new(Machine {
            registers: Registers::new(Target::X86_64),
            memory: Memory::default(),
            tiering: Tiering::default(),
            jit: None,
            instructions: 0,
            deadline: 0,
            program: Program::default(),
            checker: None,
            checking: Checking::default(),
            handover: Handover::default(),
            stretch: 0,
            patience: translate::HEAT_OF_LOADING,
            staged: [0; 3],
        })
    }

    /// Swaps the loaded address space with another.
    pub fn exchange(&mut self, other: &mut AddressSpace) {
        self.forget_changed_code();
        self.memory.exchange(&mut other.space, &mut other.watched);
        std::mem::swap(&mut self.program, &mut other.program);
        std::mem::swap(&mut self.checker, &mut other.checker);
    }

    pub fn fork(&mut self) -> AddressSpace {
        self.forget_changed_code();
        let program = if self.has_fixed_code() { self.program.clone() } else { Program::default() };
        AddressSpace { space: self.memory.fork(), watched: Watched::default(), program, checker: self.checker.clone() }
    }

    fn has_fixed_code(&self) -> bool {
        let mut code = self.memory.space().regions().filter(|(_, region)| region.protection.executable());
        code.all(|(_, region)| !region.protection.writable() && !region.is_shared())
    }

    /// Reuses what was learnt when the same files were last loaded at the same addresses.
    pub fn adopt(&mut self, program: &Program) {
        if self.has_fixed_code() {
            self.memory.forget_code();
            self.program = program.clone();
        }
    }

    fn forget_changed_code(&mut self) {
        if self.memory.code_changed {
            self.memory.forget_code();
            self.program = Program::default();
        }
    }

    /// Gives the number of instructions that ran, and why no more did.
    pub fn run(&mut self, fuel: u32) -> (u32, Stop) {
        let mut left = fuel;
        (self.stretch, self.deadline) = (self.stretch.wrapping_add(1), self.instructions + u64::from(fuel));
        if self.is_checked() {
            self.resume_checking(fuel);
        }
        let stop = loop {
            self.forget_changed_code();
            let program = self.program.variant(&self.memory.traps.breakpoints);
            let cache = &mut *program.0.borrow_mut();
            if cache.blocks.len() > MOST_BLOCKS {
                *cache = Cache::default();
            }
            if let Some(stop) = self.run_cached(cache, &mut left) {
                break stop;
            }
        };
        self.registers.paused_at = (stop == Stop::OutOfFuel).then_some(self.registers.pc);
        self.instructions += u64::from(fuel - left);
        (fuel - left, stop)
    }

    pub(crate) fn find_block(&mut self, cache: &mut Cache, pc: u64, previous: BlockId) -> Result<BlockId, Fault> {
        match cache.by_pc.get(&pc) {
            Some(&id) => Ok(id),
            None => {
                let block = lift::lift(self.registers.target, &mut self.memory, pc)?;
                let block = if self.is_checked() { check::prepare(self, block) } else { block };
                Ok(cache.insert(block, previous))
            }
        }
    }

    /// Runs until it must stop, or gives `None` when the cache needs attention.
    fn run_cached(&mut self, cache: &mut Cache, fuel: &mut u32) -> Option<Stop> {
        let translating = self.jit.is_some() && self.tiering != Tiering::Never;
        let (mut previous, mut taken) = (NO_BLOCK, false);
        let mut arrival = Arrival::Ordinary;
        self.memory.window.grow_if_crowded();
        cache.translations.follow_window(&mut self.memory, &mut cache.blocks);
        cache.translations.follow_rounding(&self.registers.float, &mut cache.blocks);
        while *fuel > 0 && (arrival == Arrival::Refused || !self.is_interrupted()) {
            let pc = self.registers.pc;
            let mut id =
                cache.blocks.get(previous as usize).map_or(NO_BLOCK, |from| from.successors[usize::from(taken)]);
            if cache.blocks.get(id as usize).is_none_or(|guess| guess.block.pc != pc) {
                if cache.blocks.len() > MOST_BLOCKS {
                    return None;
                }
                id = match self.find_block(cache, pc, previous) {
                    Ok(id) => id,
                    Err(fault) => return Some(Stop::Fault(fault)),
                };
                cache.link(previous, taken, id);
            }
            if cache.blocks[id as usize].block.is_outdated(&mut self.memory) {
                self.memory.code_changed = true;
                return None;
            }
            if translating && cache.blocks[id as usize].runs == 0 && !cache.blocks[id as usize].covered {
                translate::watch_flags(self, cache, id);
            }
            if translating && arrival == Arrival::Returning {
                translate::note_orphaned_return(self, cache, id);
            }
            if translating
                && arrival != Arrival::Refused
                && *fuel > MARGIN
                && let Some(entry) = self.entry(cache, id, *fuel)
            {
                (previous, arrival) = translate::enter(self, cache, entry, fuel);
                taken = false;
                continue;
            }
            let Profile { block, runs, reaches, frame_size, .. } = &mut cache.blocks[id as usize];
            *runs = runs.saturating_add(1);
            if translating && reaches.is_empty() {
                *reaches = vec![[Reach::NOWHERE; 2]; block.length().into()];
                let fp = self.registers[frame_pointer(self.registers.target)];
                *frame_size = fp.wrapping_sub(self.registers.sp()).try_into().ok();
            }
            let count = u32::from(block.length()).min(*fuel) as u8;
            let outcome = if self.is_checked() {
                check::interpret(self, block, count, *fuel, &mut cache.translations.tainted, reaches)
            } else {
                let ops = if count == block.length() { &block.ops } else { block.prefix(count) };
                interpret::run(self, ops, reaches).map(|()| count)
            };
            let count = match outcome {
                Ok(count) => count,
                Err((instruction, fault)) => {
                    *fuel -= u32::from(instruction);
                    self.registers.pc = block.address(instruction);
                    return Some(Stop::Fault(fault));
                }
            };
            *fuel -= u32::from(count);
            let computed = self.registers[Slot::EXIT];
            (previous, taken) = (id, false);
            self.registers.pc = match block.exit {
                _ if count < block.length() => block.address(count),
                Exit::Jump(target) | Exit::Call(target) => target,
                Exit::Branch(_) if computed == 0 => block.end(),
                Exit::Branch(target) => {
                    taken = true;
                    target
                }
                Exit::JumpIndirect | Exit::CallIndirect | Exit::Return => computed,
                Exit::Request(request) => {
                    self.registers.pc = block.end();
                    return Some(Stop::Request(request));
                }
            };
            arrival = if block.exit == Exit::Return { Arrival::Returning } else { Arrival::Ordinary };
            if self.memory.code_changed || self.memory.window.is_crowded() {
                return None;
            }
        }
        Some(Stop::OutOfFuel)
    }

    /// The way into translated code at a block, translating first if that has become worthwhile.
    #[inline]
    fn entry(&mut self, cache: &mut Cache, id: BlockId, fuel: u32) -> Option<Entry> {
        let profile = &cache.blocks[id as usize];
        let eager = self.tiering == Tiering::Always && !profile.covered;
        let heat = profile.block.length().into();
        self.patience = self.patience.saturating_sub(heat);
        if profile.entry.is_none() && (cache.translations.warm(profile.owner, heat) && self.patience == 0 || eager) {
            translate::translate_hot(self, cache, id, self.deadline - u64::from(fuel));
        }
        cache.blocks[id as usize].entry
    }
}
