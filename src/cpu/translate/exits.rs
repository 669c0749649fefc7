//! Entering translated code, and acting on the reason that it gives for leaving.

use super::anchors::SpanId;
use super::convention::{FUEL_SHIFT, MARGIN, NOWHERE, UNWINDING, passed_slots, popped_by_return};
use super::pieces;
use super::tiering::{HEAT_OF_LEAVING, blame};
use crate::code::{BlockId, Cache, Entry, FunctionId, NO_BLOCK};
use crate::machine::Machine;
use crate::op::Slot;
use std::ops::Range;

/// A way in after a call costs the function what it knows there, so only deep recursion and the like earn one.
const MANY_RETURNS: u32 = 1_000;

/// What translated code leaves behind when it unwinds.
#[derive(Default)]
pub struct Handover {
    pub(super) site: u32,
    pub(super) fuel: i64,
    /// The value of `Slot::FRAME`.
    pub(super) frame: u64,
}

impl Handover {
    pub fn fuel_left(&self) -> u32 {
        fuel_in(self.fuel)
    }
}

fn fuel_in(word: i64) -> u32 {
    MARGIN.wrapping_add((word >> FUEL_SHIFT) as u32)
}

/// A value that is known when the code is written, and so needs no local.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fixed {
    Constant(u64),
    /// This far from `Slot::FRAME`.
    InFrame(i32),
}

#[derive(Clone)]
pub enum Reason {
    /// Out of fuel or stack.
    Continue,
    /// Returning to a frame that has been unwound.
    Returned,
    /// The next instruction needs the interpreter.
    Interpret,
    /// The next instruction has met a taint, or a forbidden byte, for the first time.
    Tainted,
    /// A check of these offsets in the frame failed, though the program may not touch them all.
    Frame(Range<i32>),
    /// The stack or frame pointer is not where `frames` took it to be.
    Astray,
    /// The access of the instruction at this address is outside its span.
    Outside(SpanId, u64),
    /// The same for the whole frame.
    FrameOutside(SpanId),
    /// A chain of arithmetic has ended in a NaN.
    NotANumber,
    /// The function lacks a block, or a destination of this block's indirect jump.
    Missing(BlockId),
    /// A callee that was copied in lacks a block.
    MissingFromCopy,
    /// This block calls a function other than the one that was copied in.
    NewCallee(BlockId),
    /// This block calls a function that has no translation yet.
    Calling(BlockId),
}

/// A place where translated code gives up.
pub struct Site {
    /// `None` if it is in `Slot::EXIT`.
    pub pc: Option<u64>,
    /// Instructions that have run and are not yet taken from the fuel.
    pub uncounted: u32,
    /// In `Translations::owed`: the registers that the code leaves for the host to store, which keeps it short.
    pub owed: Range<usize>,
    pub reason: Reason,
    pub function: FunctionId,
}

/// How control has come to the next instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    Ordinary,
    /// By a return that no translated caller was waiting for.
    Returning,
    /// Translated code could not run it, so the interpreter must.
    Refused,
}

/// Runs translated code until it unwinds. Gives the block that it came from, if that is worth recording.
pub fn enter(machine: &mut Machine, cache: &mut Cache, entry: Entry, fuel: &mut u32) -> (BlockId, Arrival) {
    let pc = machine.registers.pc;
    if entry.label == 0 {
        cache.translations.call_targets.insert(pc, entry);
    }
    cache.translations.jump_targets.insert(pc, entry);
    machine.registers[Slot::EXIT] = pc;
    std::hint::black_box(std::ptr::from_mut(machine).expose_provenance());
    let (target, mut returned_to) = (machine.registers.target, NOWHERE);
    let [first, second] = passed_slots(target).map(|slot| machine.registers[slot]);
    let word = i64::from(*fuel - MARGIN) << FUEL_SHIFT | i64::from(entry.label);
    let sp = if entry.label == 0 { machine.registers.sp() } else { NOWHERE };
    let trampoline = cache.translations.trampoline.expect("an entry is in a table");
    let left = trampoline(&mut returned_to, word, sp, first, second, entry.place);
    if left != UNWINDING {
        (*fuel, machine.registers.pc) = (fuel_in(left), returned_to);
        machine.registers.set_sp(sp.wrapping_add_signed(popped_by_return(target).into()));
        return (NO_BLOCK, Arrival::Returning);
    }
    let site = &cache.translations.sites[machine.handover.site as usize];
    for &(slot, value) in &cache.translations.owed[site.owed.clone()] {
        machine.registers[slot] = match value {
            Fixed::Constant(value) => value,
            Fixed::InFrame(offset) => machine.handover.frame.wrapping_add_signed(offset.into()),
        };
    }
    machine.registers.pc = site.pc.unwrap_or(machine.registers[Slot::EXIT]);
    *fuel = machine.handover.fuel_left() - site.uncounted;
    let (id, reason) = (site.function, site.reason.clone());
    let outcome = match reason {
        Reason::Missing(block) | Reason::NewCallee(block) | Reason::Calling(block) => (block, Arrival::Ordinary),
        Reason::Continue | Reason::MissingFromCopy => (NO_BLOCK, Arrival::Ordinary),
        Reason::Returned => (NO_BLOCK, Arrival::Returning),
        _ => (NO_BLOCK, Arrival::Refused),
    };
    learn(machine, cache, id, reason, *fuel);
    outcome
}

/// Makes it less likely that a function will leave for this reason again.
fn learn(machine: &mut Machine, cache: &mut Cache, id: FunctionId, reason: Reason, fuel: u32) {
    let pc = machine.registers.pc;
    match reason {
        Reason::Continue if fuel < MARGIN => pieces::sample(machine, cache, id),
        Reason::Continue | Reason::Interpret | Reason::Returned => {}
        Reason::Tainted => {
            cache.translations.tainted.insert(pc);
            blame(machine, cache, id);
        }
        Reason::Frame(offsets) => {
            let start = machine.handover.frame.wrapping_add_signed(offsets.start.into());
            if !machine.memory.admit_for_writing(start, offsets.len() as u64) {
                refuse_frame(machine, cache, id);
            }
        }
        Reason::Astray => refuse_frame(machine, cache, id),
        Reason::Outside(span, pc) => {
            if !cache.translations.anchors.mend(&mut machine.memory, span, Some(pc)) {
                blame(machine, cache, id);
            }
        }
        Reason::FrameOutside(span) => {
            if !cache.translations.anchors.mend(&mut machine.memory, span, None) {
                cache.translations.functions[id as usize].roams = true;
                blame(machine, cache, id);
            }
        }
        Reason::NotANumber => {
            cache.translations.functions[id as usize].meets_nans = true;
            blame(machine, cache, id);
        }
        Reason::Missing(_) => pieces::miss(machine, cache, id, pc),
        Reason::MissingFromCopy | Reason::NewCallee(_) => blame(machine, cache, id),
        Reason::Calling(_) => {
            if let Some(&callee) = cache.translations.by_pc.get(&pc) {
                cache.translations.warm(callee, HEAT_OF_LEAVING);
            }
        }
    }
}

fn refuse_frame(machine: &mut Machine, cache: &mut Cache, id: FunctionId) {
    cache.translations.functions[id as usize].refused_frames += 1;
    blame(machine, cache, id);
}

pub fn note_orphaned_return(machine: &Machine, cache: &mut Cache, to: BlockId) {
    let profile = &mut cache.blocks[to as usize];
    if !profile.covered || profile.entry.is_some() {
        return;
    }
    let (count, stretch) = profile.orphaned_returns;
    let count = if stretch == machine.stretch { count + 1 } else { 1 };
    profile.orphaned_returns = (count, machine.stretch);
    if count >= MANY_RETURNS && !std::mem::replace(&mut profile.wants_entry, true) {
        cache.translations.functions[profile.owner as usize].stale = true;
    }
}
