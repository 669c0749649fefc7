//! Gives a predecessor its own copy of a block: to thread jumps, to rotate loops, and to put a return after a call.

use crate::edit::{add_at_end, add_variable, can_be_copied, copy_op, homes};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tabcc_ir::flow::{Dominators, Graph, remove_unreachable};
use tabcc_ir::*;

/// Each copy edits the phis around it, so blocks with more predecessors than this are left alone.
const MOST_PREDECESSORS: usize = 64;

/// Copies each edge's target for its source. Values that are used beyond a copied block go through new slots,
/// which `promote` then removes. A copy uses its source's values directly, so no source may be copied later.
pub fn copy_targets(function: &mut Function, edges: &[(Block, Block)]) -> bool {
    if edges.is_empty() {
        return false;
    }
    let mut is_copied = Table::filled(function.blocks.len(), false);
    edges.iter().for_each(|edge| is_copied[edge.1] = true);
    pass_through_slots(function, &is_copied);
    for &(from, block) in edges {
        let copy = function.add_block();
        let renamed = append_copy(function, block, copy, from);
        function.layout.push(copy);
        function.map_targets(from, |target| if target == block { copy } else { target });
        function.edit_phis(block, |inputs| inputs.retain(|input| input.0 != from));
        let mut successors = SmallVec::<Block, 2>::new();
        function.for_each_successor(copy, |successor| successors.push(successor));
        successors.dedup();
        for successor in successors {
            function.edit_phis(successor, |inputs| {
                let original = inputs.iter().find(|input| input.0 == block).expect("the original leads here").1;
                inputs.push((copy, renamed.get(&original).copied().unwrap_or(original)));
            });
        }
    }
    remove_unreachable(function);
    true
}

/// Appends a copy of `block` to `to`, with each phi replaced by its input `from` one block. Maps old values to new.
fn append_copy(function: &mut Function, block: Block, to: Block, from: Block) -> FxHashMap<Value, Value> {
    let mut renamed = FxHashMap::default();
    for value in function.blocks[block].values.clone() {
        let Instruction { op, ty, loc } = function.instructions[value];
        let copy = match op {
            Op::Phi(phi) => function.phi_input(phi, from),
            Op::Marker(_) => continue,
            _ => {
                let op = copy_op(function, None, op);
                let copy = function.append(to, op, ty, loc);
                function.map_operands(copy, |operand| renamed.get(&operand).copied().unwrap_or(operand));
                copy
            }
        };
        renamed.insert(value, copy);
    }
    renamed
}

fn pass_through_slots(function: &mut Function, is_copied: &Table<Block, bool>) {
    let homes = homes(function);
    let mut variables: FxHashMap<Value, Value> = FxHashMap::default();
    let mut crossing = SmallVec::<Value, 4>::new();
    let crosses = |function: &Function, value: Value, used_in: Block| {
        homes.get(value.index()).is_some_and(|&home| is_copied[home] && home != used_in) && !function.op(value).floats()
    };
    let mut reload = |function: &mut Function, value: Value| {
        let ty = function.ty(value);
        let address = *variables.entry(value).or_insert_with(|| add_variable(function, ty));
        function.add(Op::Load { access: Stored::of(ty).into(), address }, ty, Loc::NONE)
    };
    let mut at_ends = Vec::new();
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let mut values = SmallVec::new();
        for value in std::mem::take(&mut function.blocks[block].values) {
            if let Op::Phi(phi) = function.op(value) {
                for index in 0..function.phis[phi].len() {
                    let (from, input) = function.phis[phi][index];
                    if crosses(function, input, from) {
                        function.phis[phi][index].1 = reload(function, input);
                        at_ends.push((from, function.phis[phi][index].1));
                    }
                }
            } else {
                function.for_each_operand(value, |operand| {
                    crossing.extend(crosses(function, operand, block).then_some(operand))
                });
                for old in crossing.drain(..) {
                    let load = reload(function, old);
                    function.map_operands(value, |operand| if operand == old { load } else { operand });
                    values.push(load);
                }
            }
            values.push(value);
        }
        function.blocks[block].values = values;
    }
    for (block, load) in at_ends {
        crate::edit::place_at_end(function, block, load);
    }
    // Stored last, after the loads above: those of a block's own values are never among them.
    let mut variables: Vec<_> = variables.into_iter().collect();
    variables.sort_unstable();
    for (value, address) in variables {
        let access = Stored::of(function.ty(value)).into();
        add_at_end(function, homes[value], Op::Store { access, address, value }, Type::Void, Loc::NONE);
    }
}

/// Whether a block's branch is decided once its phis have their inputs from `from`.
fn is_decided(function: &Function, block: Block, condition: Value, from: Block) -> bool {
    let arriving = |value: Value| match function.phis_of(block).find(|phi| phi.0 == value) {
        Some((_, phi)) => function.phi_input(phi, from),
        None => value,
    };
    let is_constant = |value| matches!(function.op(arriving(value)), Op::Constant(_));
    match function.op(condition) {
        Op::Compare(_, left, right) if is_constant(left) && is_constant(right) => true,
        // An inlined function's result, which this then branches on directly.
        Op::Phi(_) if matches!(function.op(arriving(condition)), Op::Compare(..)) => arriving(condition) != condition,
        _ => {
            is_constant(condition)
                || matches!(function.op(function.terminator(from)), Op::Branch { condition: earlier, .. } if earlier == condition)
        }
    }
}

/// Lets a predecessor that already decides a small block's branch go straight to its outcome.
pub fn thread_jumps(function: &mut Function) -> bool {
    const LARGEST: usize = 5;
    if function.layout.len() < 3 {
        return false;
    }
    let graph = Graph::new(function);
    let mut edges = Vec::new();
    for &block in &function.layout {
        let Op::Branch { condition, .. } = function.op(function.terminator(block)) else { continue };
        let predecessors = &graph.predecessors[block];
        if (2..=MOST_PREDECESSORS).contains(&predecessors.len())
            && function.blocks[block].values.len() - function.phis_of(block).count() <= LARGEST
            && graph.successors[block].iter().all(|&next| graph.predecessors[next].len() <= 4 * MOST_PREDECESSORS)
            && can_be_copied(function, block)
        {
            edges.extend(
                predecessors
                    .iter()
                    .filter(|&&from| is_decided(function, block, condition, from))
                    .map(|&from| (from, block)),
            );
        }
    }
    if !edges.is_empty() {
        // Copying a loop's header would give the loop a second way in.
        let dominators = Dominators::new(&graph, function.entry());
        edges.retain(|&(_, block)| {
            graph.predecessors[block].iter().all(|&from| dominators.rank[from] < dominators.rank[block])
        });
        tabcc_platform::sort_by_key(&mut edges, |edge| dominators.rank[edge.1]);
    }
    copy_targets(function, &edges)
}

/// Gives a block that ends in a call its own return, so that the call can become a jump.
pub fn expose_tail_calls(function: &mut Function) -> bool {
    let mut changed = false;
    loop {
        let is_bare = |block: Block| function.phis_of(block).count() + 1 == function.blocks[block].values.len();
        let mut edges = Vec::new();
        for &block in &function.layout {
            let Op::Jump(target) = function.op(function.terminator(block)) else { continue };
            let last = function.blocks[block].values.iter().rev().nth(1).map(|&value| function.op(value));
            if matches!(function.op(function.terminator(target)), Op::Return(_))
                && matches!(last, Some(Op::Call(_) | Op::Result { .. } | Op::Phi(_)))
                && (is_bare(block) || !matches!(last, Some(Op::Phi(_))))
                && is_bare(target)
                && edges.len() < MOST_PREDECESSORS
                && function.labels.iter().all(|label| label.0 != target)
            {
                edges.push((block, target));
            }
        }
        if edges.is_empty() || changed && edges.len() == MOST_PREDECESSORS {
            return changed;
        }
        for (block, target) in edges {
            function.blocks[block].values.pop();
            append_copy(function, target, block, block);
        }
        remove_unreachable(function);
        changed = true;
    }
}
