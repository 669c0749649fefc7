//! Translates a hot function and the warm ones into one module, and tells the interpreter of their entries.

use super::region::{self, Graph};
use super::tiering::{HEAT_PER_INSTRUCTION_TRANSLATED, HOT, first_cost};
use super::translations::Function;
use super::{LIBRARIES, frames, layout, liveness, module, vectors};
use crate::code::{Cache, Entry, FunctionId, Profile};
use crate::float::can_observe;
use crate::machine::{Machine, Tiering};

/// A function with this share of its heat is translated along with a hot one, since each module has a fixed cost.
const WARM_SHARE: u32 = 3;

/// A function whose frame is refused this often treats its stack pointer as it does any other.
const MANY_REFUSALS: u32 = 100;

#[inline(never)]
pub fn translate(machine: &mut Machine, cache: &mut Cache, hot: FunctionId) {
    let Some(jit) = machine.jit.clone() else { return };
    let translations = &mut cache.translations;
    translations.jit = Some(jit.clone());
    translations
        .floats_are_observed
        .get_or_insert_with(|| can_observe(machine.memory.space(), machine.registers.target));
    translations.call_targets.prepare();
    translations.jump_targets.prepare();
    let is_warm = |function: &Function| function.place.get() == 0 && function.heat > function.threshold / WARM_SHARE;
    let chosen = (0..).zip(&translations.functions).filter(|(id, function)| *id == hot || is_warm(function));
    let chosen: Vec<FunctionId> = chosen.map(|(id, _)| id).collect();
    let graphs: Vec<(FunctionId, Graph)> =
        chosen.into_iter().filter_map(|id| Some((id, prepare(machine, cache, id, id == hot)?))).collect();
    if graphs.is_empty() {
        return;
    }
    let Some(trampoline) = jit.create_table(&module::table) else { return machine.tiering = Tiering::Never };
    cache.translations.trampoline = Some(trampoline);
    let old_place = |cache: &Cache, id: FunctionId| cache.translations.functions[id as usize].place.get();
    let place_for = |id| Some(old_place(cache, id)).filter(|&place| place != 0).unwrap_or_else(|| jit.allocate());
    let places: Vec<u32> = graphs.iter().map(|&(id, _)| place_for(id)).collect();
    let bytes = module::write(machine, &mut cache.translations, &graphs, &places);
    cache.translations.anchors.apply(&mut machine.memory);
    if !jit.install(&bytes, &LIBRARIES) {
        let unused = graphs.iter().zip(places).filter(|((id, _), _)| old_place(cache, *id) == 0);
        unused.for_each(|(_, place)| jit.release(place));
        return machine.tiering = Tiering::Never;
    }
    for ((id, graph), place) in graphs.into_iter().zip(places) {
        publish(cache, id, graph, place);
    }
}

/// Gives a graph that is ready to be written, unless the function turns out not to be worth it yet.
fn prepare(machine: &mut Machine, cache: &mut Cache, id: FunctionId, is_hot: bool) -> Option<Graph> {
    let Function { pc, parent, ref place, .. } = cache.translations.functions[id as usize];
    let (piece, target) = (parent.map(|_| place.get()), machine.registers.target);
    let graph = region::gather(machine, cache, pc, piece);
    let function = &mut cache.translations.functions[id as usize];
    let size = graph.as_ref().map_or(0, Graph::size);
    // How large a piece is shows only now.
    if piece == Some(0) && function.heat < first_cost(size) {
        function.threshold = first_cost(size) * if is_hot { 1 } else { WARM_SHARE };
        return None;
    }
    // If it has not grown then translating did not help, and should not soon be tried again.
    function.threshold = if size > function.size {
        HOT + size * HEAT_PER_INSTRUCTION_TRANSLATED
    } else {
        function.threshold.saturating_mul(2)
    };
    (function.heat, function.stale, function.size, function.credit) = (0, false, size, None);
    let mut graph = graph?;
    let has_frame = function.refused_frames < MANY_REFUSALS;
    if !machine.is_checked() {
        vectors::join_halves(&mut graph, cache.translations.can_wait_for_nans(id), machine.tiering);
    }
    if has_frame {
        frames::analyse(&mut graph, cache, target);
    }
    let mut graph = layout::arrange(graph)?;
    liveness::analyse(&mut graph, cache, target);
    Some(graph)
}

fn publish(cache: &mut Cache, id: FunctionId, graph: Graph, place: u32) {
    let function = &mut cache.translations.functions[id as usize];
    function.place.set(place);
    for old in std::mem::replace(&mut function.entries, graph.entries.iter().map(|entry| entry.0).collect()) {
        let Profile { entry, block, .. } = &mut cache.blocks[old as usize];
        entry.take_if(|entry| entry.place == place);
        cache.translations.jump_targets.remove(block.pc);
    }
    for (block, label) in graph.entries {
        cache.split_at(block);
        let (Profile { entry, block, .. }, translations) = (&mut cache.blocks[block as usize], &mut cache.translations);
        let starts_piece =
            translations.by_pc.get(&block.pc).is_some_and(|&id| translations.functions[id as usize].parent.is_some());
        // Callers learn of a function only by its start being entered as such.
        if entry.is_none_or(|entry| entry.label != 0 || starts_piece) {
            translations.jump_targets.insert(block.pc, *entry.insert(Entry { place, label }));
        }
    }
    for node in &graph.nodes {
        if let Some(block) = node.block {
            cache.blocks[block as usize].is_far_from_entry = node.is_far_from_entry;
        }
    }
    graph.covered.into_iter().for_each(|block| cache.blocks[block as usize].covered = true);
}
