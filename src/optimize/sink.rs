//! Moves a computation that only one arm of a branch needs into that arm.

use tabcc_ir::flow::Flow;
use tabcc_ir::*;

#[derive(Clone, Copy, PartialEq)]
enum Users {
    None,
    /// The nearest block that dominates them all.
    Under(Block),
}

pub fn sink(function: &mut Function) -> bool {
    const FURTHEST: usize = 8;
    if function.layout.len() < 3 {
        return false;
    }
    let Flow { graph, dominators, loops } = Flow::new(function);
    let mut users = Table::filled(function.instructions.len(), Users::None);
    let entry = function.entry();
    let note = |users: &mut Users, block: Block| {
        *users = Users::Under(match *users {
            Users::None => block,
            Users::Under(old) => {
                let mut above = std::iter::successors(Some(old), |&at| Some(dominators.parent[at])).take(FURTHEST);
                above.find(|&at| dominators.dominates(at, block)).unwrap_or(entry)
            }
        })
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
        values.retain(|&mut value| {
            let op = function.op(value);
            memory_changes |= !op.is_removable() && !op.is_terminator();
            let arm = match users[value] {
                Users::Under(target) if target != block && dominators.dominates(block, target) => {
                    // Only one step, into a block that nothing else leads to, so no store or iteration comes between.
                    let successors = graph.successors[block].iter().copied().take(2);
                    let mut arms = successors
                        .filter(|&arm| graph.predecessors[arm].len() == 1 && dominators.dominates(arm, target));
                    arms.next().filter(|&arm| loops.innermost[arm] == loops.innermost[block])
                }
                _ => None,
            };
            let is_movable = op.is_pure() && function.ty(value).is_integer()
                || matches!(op, Op::Load { access, .. } if !access.volatile && !memory_changes);
            let arm = arm.filter(|_| is_movable);
            if let Some(arm) = arm {
                let position = function.phis_of(arm).count();
                function.blocks[arm].values.insert(position, value);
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
