//! When a function is worth translating, or translating again.

use super::batch::translate;
use super::pieces;
use crate::code::{BlockId, Cache, FunctionId, Profile};
use crate::machine::Machine;

/// Heat is counted in interpreted instructions. Translating pays once interpreting has cost about as much.
pub const HOT: u32 = 12_000;
pub const HEAT_PER_INSTRUCTION_TRANSLATED: u32 = 250;
pub const HEAT_OF_LEAVING: u32 = 150;

/// A machine interprets so many instructions before it loads the translator, which takes some milliseconds.
pub const HEAT_OF_LOADING: u32 = 150_000;

/// A translated function needs another way in if more than one in so many instructions is spent looking for one.
const TOLERABLE_DETOUR: u64 = 5_000;

/// If one in so many is, and translating again would not help, the place starts a function of its own.
const INTOLERABLE_DETOUR: u64 = 32;

/// The heat that pays for a first translation, which gains more than a later one does.
pub fn first_cost(size: u32) -> u32 {
    size * HEAT_PER_INSTRUCTION_TRANSLATED / 2
}

/// Notes that a function gave up needlessly, and translates it again once it has done so often enough.
pub fn blame(machine: &mut Machine, cache: &mut Cache, id: FunctionId) {
    cache.translations.functions[id as usize].stale = true;
    if cache.translations.warm(id, HEAT_OF_LEAVING) {
        translate(machine, cache, id);
    }
}

/// Called at a block whose function is hot, with the instruction count.
pub fn translate_hot(machine: &mut Machine, cache: &mut Cache, block: BlockId, now: u64) {
    let Profile { owner, block: crate::lift::Block { pc, .. }, .. } = cache.blocks[block as usize];
    let function = &mut cache.translations.functions[owner as usize];
    // The block that the heat tips over at is a fair sample of where the interpreter spends its time.
    let detour = now.wrapping_sub(function.cooled_at) / u64::from(function.heat.max(1));
    let profile = &mut cache.blocks[block as usize];
    if detour < TOLERABLE_DETOUR && profile.is_far_from_entry && !std::mem::replace(&mut profile.is_lingered_in, true) {
        function.stale = true;
    }
    let is_due = function.place.get() == 0 || function.stale;
    if is_due {
        translate(machine, cache, owner);
    }
    let function = &mut cache.translations.functions[owner as usize];
    (function.heat, function.cooled_at) = (0, now);
    if !cache.is_covered(block) || !is_due && detour < INTOLERABLE_DETOUR {
        // Its function has no way to it, so it starts one of its own.
        let id = cache.translations.function_at(pc);
        cache.blocks[block as usize].owner = id;
        let parent = pieces::parent_for(cache, owner).filter(|&parent| parent != id);
        let function = &mut cache.translations.functions[id as usize];
        (function.parent, function.heat) = (parent, u32::MAX);
        translate(machine, cache, id);
    }
}
