//! Moves computations later: into the one arm of a branch that needs them, and a counter's step to its first use.

use crate::edit::place_after_phis;
use tabcc_ir::flow::Flow;
use tabcc_ir::*;

fn is_step(function: &Function, op: Op) -> bool {
    let Op::Binary { op: BinaryOp::Add, left, right, .. } = op else { return false };
    matches!(function.op(left), Op::Phi(_)) && function.integer(right).is_some()
}

pub fn sink(function: &mut Function) -> bool {
    const FURTHEST: usize = 8;
    if function.layout.len() < 3 {
        return false;
    }
    let Flow { graph, dominators, loops } = Flow::new(function);
    // For each value, the nearest block that dominates all of its uses.
    let mut users = Table::filled(function.instructions.len(), None);
    let entry = function.entry();
    let note = |users: &mut Option<Block>, block: Block| {
        let old = users.unwrap_or(block);
        let mut above = std::iter::successors(Some(old), |&at| Some(dominators.parent[at])).take(FURTHEST);
        *users = Some(above.find(|&at| dominators.dominates(at, block)).unwrap_or(entry));
    };
    for &block in &function.layout {
        for (_, phi) in function.phis_of(block) {
            function.phis[phi].iter().for_each(|&(from, input)| note(&mut users[input], from));
        }
    }
    let mut changed = false;
    for &block in dominators.order.iter().rev() {
        let mut values = std::mem::take(&mut function.blocks[block].values);
        let mut memory_changes = false;
        values.reverse();
        values.retain(|&value| {
            let op = function.op(value);
            memory_changes |= !op.is_removable() && !op.is_terminator();
            let arm = match users[value] {
                Some(target) if target == block || !dominators.dominates(block, target) => None,
                Some(target) if is_step(function, op) && loops.innermost[target] == loops.innermost[block] => {
                    Some(target)
                }
                Some(target) => {
                    // Only one step, into a block that nothing else leads to, so no store or iteration comes between.
                    let successors = graph.successors[block].iter().copied().take(2);
                    let mut arms = successors
                        .filter(|&arm| graph.predecessors[arm].len() == 1 && dominators.dominates(arm, target));
                    arms.next().filter(|&arm| loops.innermost[arm] == loops.innermost[block])
                }
                None => None,
            };
            let is_movable = op.is_pure() && function.ty(value).is_integer()
                || matches!(op, Op::Load { access, .. } if !access.volatile && !memory_changes);
            let arm = arm.filter(|_| is_movable);
            if let Some(arm) = arm {
                place_after_phis(function, arm, value);
                changed = true;
            }
            if !matches!(op, Op::Phi(_)) {
                function.for_each_operand(value, |operand| note(&mut users[operand], arm.unwrap_or(block)));
            }
            arm.is_none()
        });
        values.reverse();
        function.blocks[block].values = values;
    }
    changed
}

/// A counter's old and new values can share a register only if the new one is made after the old one's last use.
pub fn delay_steps(function: &mut Function) -> bool {
    const MOST_WAITING: usize = 8;
    if function.phis.is_empty() {
        return false;
    }
    let mut changed = false;
    let mut waiting: Vec<Value> = Vec::new();
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let mut values = smallvec::SmallVec::new();
        for value in std::mem::take(&mut function.blocks[block].values) {
            // Selection folds these into their users, so they wait with the step that they read.
            let may_wait = match function.op(value) {
                Op::Unary(UnaryOp::Truncate, wide) => waiting.contains(&wide),
                op => is_step(function, op),
            };
            if may_wait && waiting.len() < MOST_WAITING {
                waiting.push(value);
                changed = true;
                continue;
            }
            let mut is_due = if function.op(value).is_terminator() { u32::MAX } else { 0 };
            function.for_each_operand(value, |operand| {
                is_due |= waiting.iter().position(|&other| other == operand).map_or(0, |index| 1 << index)
            });
            for index in (0..waiting.len()).rev() {
                if let (1, Op::Unary(_, wide)) = (is_due >> index & 1, function.op(waiting[index])) {
                    is_due |= waiting.iter().position(|&other| other == wide).map_or(0, |index| 1 << index);
                }
            }
            let mut index = 0;
            values.extend(waiting.extract_if(.., |_| {
                index += 1;
                is_due >> (index - 1) & 1 == 1
            }));
            values.push(value);
        }
        function.blocks[block].values = values;
    }
    changed
}
