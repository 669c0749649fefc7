//! A large function grows by pieces, because translating it again for each new path would take quadratic time.
//!
//! A piece is a function of its own, from a block that its parent lacks up to the entries of others. They pass control
//! by tail calls, so to a caller they are one function. That costs about as much as a call, so a parent that runs
//! for long enough is translated again, whole.

use super::batch::translate;
use super::tiering::{HEAT_OF_LEAVING, blame};
use crate::code::{Cache, FunctionId};
use crate::machine::Machine;

/// In instructions.
pub const SMALLEST_PARENT: u32 = 1_000;

/// A family is joined once its credit reaches its parent's size. Each time that the fuel runs out in it earns some.
const CREDIT_IN_PARENT: u32 = 10;
const CREDIT_IN_PIECE: u32 = 200;

/// The function that is to have a piece for what `id` lacks, if it is not simply to be translated again.
pub fn parent_for(cache: &Cache, id: FunctionId) -> Option<FunctionId> {
    let function = &cache.translations.functions[id as usize];
    (function.size >= SMALLEST_PARENT).then_some(function.parent.unwrap_or(id))
}

/// Notes that a function has lacked the block at `pc`.
pub fn miss(machine: &mut Machine, cache: &mut Cache, lacking: FunctionId, pc: u64) {
    let (family, profile) =
        (parent_for(cache, lacking), cache.by_pc.get(&pc).map(|&block| &cache.blocks[block as usize]));
    let is_divisible = family.or(cache.translations.functions[lacking as usize].parent).is_some();
    if is_divisible && profile.is_some_and(|profile| profile.entry.is_some()) {
        return;
    }
    let is_part = profile.is_some_and(|profile| !profile.is_called);
    let Some(parent) = family else { return blame(machine, cache, lacking) };
    let id = cache.translations.function_at(pc);
    cache.translations.functions[id as usize].parent = Some(parent).filter(|&parent| is_part && parent != id);
    if cache.translations.warm(id, HEAT_OF_LEAVING) {
        translate(machine, cache, id);
    }
    cache.translations.functions[parent as usize].credit.get_or_insert(0);
}

/// Notes that the fuel has run out in a function.
pub fn sample(machine: &mut Machine, cache: &mut Cache, id: FunctionId) {
    let functions = &mut cache.translations.functions;
    let (id, earned) = functions[id as usize].parent.map_or((id, CREDIT_IN_PARENT), |parent| (parent, CREDIT_IN_PIECE));
    let parent = &mut functions[id as usize];
    parent.credit = parent.credit.map(|credit| credit + earned);
    if parent.credit.is_some_and(|credit| credit >= parent.size) {
        translate(machine, cache, id);
    }
}
