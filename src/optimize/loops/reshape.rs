//! Rotation, which moves a loop's test to its end, and the complete unrolling of short loops.

use super::{counters, shaped};
use crate::Level;
use crate::duplicate::{append_copy, copy_targets};
use crate::edit::{Replacements, can_be_copied};
use crate::inline::size;
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use tabcc_ir::*;

fn block_size(function: &Function, block: Block) -> u32 {
    function.blocks[block].values.iter().map(|&value| size(function, function.op(value))).sum()
}

/// Copies the test at the top of each loop to before it. Leaves slots for `promote`.
pub fn rotate(function: &mut Function) -> bool {
    const LARGEST_TEST: u32 = 16;
    let (flow, shapes) = shaped(function);
    let mut edges = Vec::new();
    for id in flow.loops.loops.ids() {
        let (header, Some(shape)) = (flow.loops.loops[id].header, shapes[id]) else { continue };
        let leaves = |block: Block| flow.graph.successors[block].iter().any(|&next| !flow.loops.contains(id, next));
        if leaves(header)
            && !shape.latch.is_some_and(leaves)
            && block_size(function, header) <= LARGEST_TEST
            && can_be_copied(function, header)
        {
            edges.push((shape.preheader, header));
        }
    }
    copy_targets(function, &edges)
}

/// Replaces each loop of one block that runs a small, fixed number of times with that many copies.
pub fn unroll(unit: &Unit, function: &mut Function) -> bool {
    let (most_trips, largest) = if unit.options.level == Level::MostSpeed { (16, 200) } else { (8, 64) };
    let (flow, shapes) = shaped(function);
    let mut replacements = Replacements::default();
    let mut changed = false;
    for id in flow.loops.loops.ids() {
        let body = flow.loops.loops[id].header;
        let Some(shape) = shapes[id].filter(|shape| shape.latch == Some(body) && can_be_copied(function, body)) else {
            continue;
        };
        let Op::Branch { condition, then, otherwise, .. } = function.op(function.terminator(body)) else { continue };
        let (relation, tested, bound) = function.as_comparison(condition);
        let bound = function.integer(bound);
        let trips = counters(function, body, shape, |_| true).into_iter().find_map(|counter| {
            let (ty, start, step, bound) =
                (function.ty(tested), function.integer(counter.start)?, function.integer(counter.step)?, bound?);
            let first = if tested == counter.phi {
                start
            } else {
                (tested == counter.next).then_some(start.wrapping_add(step))?
            };
            let goes_on = |trip: i64| {
                fold::compare(relation, ty, fold::normalize(ty, first.wrapping_add(step.wrapping_mul(trip))), bound)
                    == (then == body)
            };
            (0..most_trips).find(|&trip| !goes_on(trip)).map(|last| last as u32 + 1)
        });
        let Some(trips) = trips.filter(|trips| trips * block_size(function, body).saturating_sub(3) <= largest) else {
            continue;
        };

        // All but the last iteration go before the block, which then runs once with its own names.
        let phis: Vec<_> = function.phis_of(body).collect();
        let mut current: FxHashMap<PhiId, Value> =
            phis.iter().map(|&(_, phi)| (phi, function.phi_input(phi, shape.preheader))).collect();
        let jump = function.blocks[shape.preheader].values.pop();
        for _ in 1..trips {
            let renamed = append_copy(function, body, shape.preheader, |_, phi| current[&phi]);
            function.blocks[shape.preheader].values.pop();
            for &(_, phi) in &phis {
                let next = function.phi_input(phi, body);
                current.insert(phi, renamed.get(&next).copied().unwrap_or(next));
            }
        }
        function.blocks[shape.preheader].values.extend(jump);
        phis.iter().for_each(|&(value, phi)| replacements.set(value, current[&phi]));
        let branch = function.terminator(body);
        function.instructions[branch].op = Op::Jump(if then == body { otherwise } else { then });
        changed = true;
    }
    replacements.apply(function);
    changed
}
