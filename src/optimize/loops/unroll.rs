//! Replaces each innermost loop that runs a small, fixed number of times with that many copies.

use super::{Shape, block_size, counters, shaped};
use crate::Level;
use crate::edit::{Replacements, can_be_copied, copy_op};
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use tabcc_ir::flow::LoopId;
use tabcc_ir::*;

pub fn unroll(unit: &Unit, function: &mut Function) -> bool {
    let (most_trips, largest) = if unit.options.level == Level::MostSpeed { (16, 200) } else { (8, 80) };
    let (flow, shapes) = shaped(function);
    let mut bodies: Table<LoopId, Vec<Block>> = Table::filled(shapes.len(), Vec::new());
    for &block in &flow.dominators.order {
        flow.loops.innermost[block].into_iter().for_each(|id| bodies[id].push(block));
    }
    let mut replacements = Replacements::default();
    let mut changed = false;
    for id in shapes.ids().filter(|&id| flow.loops.loops[id].is_innermost) {
        let Some(shape @ Shape { preheader, latch: Some(latch) }) = shapes[id] else { continue };
        let (blocks, header) = (&bodies[id], flow.loops.loops[id].header);
        let leads_on = |block: Block| {
            let is_later = |next: Block| flow.dominators.rank[next] > flow.dominators.rank[block];
            flow.graph.successors[block].iter().all(|&next| flow.loops.contains(id, next) && is_later(next))
        };
        let is_plain =
            blocks.iter().all(|&block| can_be_copied(function, block) && (block == latch || leads_on(block)));
        let Op::Branch { then, otherwise, .. } = function.op(function.terminator(latch)) else { continue };
        let exit = if then == header { otherwise } else { then };
        if !is_plain || flow.loops.contains(id, exit) {
            continue;
        }
        let size = blocks.iter().map(|&block| block_size(function, block)).sum::<u32>().saturating_sub(3);
        let Some(trips) = count_trips(function, header, shape, most_trips).filter(|trips| trips * size <= largest)
        else {
            continue;
        };

        // All but the last iteration go before the loop, which then runs once with its own names.
        let phis: Vec<_> = function.phis_of(header).collect();
        let mut current: Vec<Value> = phis.iter().map(|&(_, phi)| function.phi_input(phi, preheader)).collect();
        let mut way_in = preheader;
        for _ in 1..trips {
            let mut renamed = phis.iter().map(|phi| phi.0).zip(current).collect();
            let copies = copy_blocks(function, blocks, &mut renamed);
            let next = phis.iter().map(|&(_, phi)| function.phi_input(phi, latch));
            current = next.map(|next| renamed.get(&next).copied().unwrap_or(next)).collect();
            jump(function, way_in, copies[&header]);
            way_in = copies[&latch];
        }
        jump(function, way_in, header);
        jump(function, latch, exit);
        phis.iter().zip(current).for_each(|(&(phi, _), value)| replacements.set(phi, value));
        changed = true;
    }
    replacements.apply(function);
    changed
}

fn jump(function: &mut Function, from: Block, to: Block) {
    let terminator = function.terminator(from);
    function.instructions[terminator].op = Op::Jump(to);
}

fn count_trips(function: &mut Function, header: Block, shape: Shape, most: i64) -> Option<u32> {
    let Op::Branch { condition, then, .. } = function.op(function.terminator(shape.latch?)) else { return None };
    let (relation, tested, bound) = function.as_comparison(condition);
    let (ty, bound) = (function.ty(tested), function.integer(bound)?);
    let counters = counters(function, header, shape, |_| true);
    let counter = counters.iter().find(|counter| tested == counter.phi || tested == counter.next)?;
    let (start, step) = (function.integer(counter.start)?, function.integer(counter.step)?);
    let first = if tested == counter.phi { start } else { start.wrapping_add(step) };
    let goes_on = |trip: i64| {
        let value = fold::normalize(ty, first.wrapping_add(step.wrapping_mul(trip)));
        fold::compare(relation, ty, value, bound) == (then == header)
    };
    (0..most).find(|&trip| !goes_on(trip)).map(|last| last as u32 + 1)
}

/// The blocks are in an order where each value comes before its uses. Those that are in `renamed` already are left out.
fn copy_blocks(
    function: &mut Function,
    blocks: &[Block],
    renamed: &mut FxHashMap<Value, Value>,
) -> FxHashMap<Block, Block> {
    let copies: FxHashMap<Block, Block> = blocks.iter().map(|&block| (block, function.add_block())).collect();
    for block in blocks {
        let copy = copies[block];
        for value in function.blocks[*block].values.clone() {
            let Instruction { op, ty, loc } = function.instructions[value];
            if !renamed.contains_key(&value) && !matches!(op, Op::Marker(_)) {
                let op = copy_op(function, None, op);
                let new = function.append(copy, op, ty, loc);
                function.map_operands(new, |operand| renamed.get(&operand).copied().unwrap_or(operand));
                renamed.insert(value, new);
            }
        }
        function.edit_phis(copy, |inputs| inputs.iter_mut().for_each(|input| input.0 = copies[&input.0]));
        function.map_targets(copy, |target| copies.get(&target).copied().unwrap_or(target));
        function.layout.push(copy);
    }
    copies
}
