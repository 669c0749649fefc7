//! Replaces a branch around a little arithmetic with conditional moves.

use crate::edit::{can_be_speculated, place_at_end};
use tabcc_ir::flow::Graph;
use tabcc_ir::*;

/// The most instructions, conditional moves included, that are worth running to save a branch.
const BUDGET: usize = 5;

/// Floats have no conditional move on x86-64, but they have a minimum and a maximum.
fn choice(function: &Function, condition: Value, then: Value, otherwise: Value) -> Option<Op> {
    match function.ty(then) {
        Type::I32 | Type::I64 => Some(Op::Select { condition, then, otherwise }),
        Type::F32 | Type::F64 => match relation_between(function, condition, then, otherwise)? {
            Condition::Less => Some(Op::binary(BinaryOp::Least, then, otherwise)),
            Condition::Greater => Some(Op::binary(BinaryOp::Greatest, then, otherwise)),
            _ => None,
        },
        _ => None,
    }
}

/// A condition as `first relation second`.
pub fn relation_between(function: &Function, condition: Value, first: Value, second: Value) -> Option<Condition> {
    match function.op(condition) {
        Op::Compare(relation, left, right) if (left, right) == (first, second) => Some(relation),
        Op::Compare(relation, left, right) if (right, left) == (first, second) => Some(relation.swapped()),
        _ => None,
    }
}

pub fn convert_branches(function: &mut Function) -> bool {
    if function.phis.is_empty() {
        return false;
    }
    let graph = Graph::new(function);
    let mut changed = false;
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let branch = function.terminator(block);
        let Op::Branch { condition, then, otherwise, likely: None } = function.op(branch) else { continue };
        // An arm gives the block that the join's phis know it by, and the join.
        let follow = |arm: Block| match function.op(function.terminator(arm)) {
            Op::Jump(join)
                if graph.predecessors[arm].len() == 1 && function.labels.iter().all(|label| label.0 != arm) =>
            {
                (arm, join)
            }
            _ => (block, arm),
        };
        let ((first, join), (second, other_join)) = (follow(then), follow(otherwise));
        if join != other_join || first == second || graph.predecessors[join].len() > 16 {
            continue;
        }
        let work = |arm: Block| {
            if arm == block {
                &[][..]
            } else {
                function.blocks[arm].values.split_last().map_or(&[][..], |(_, work)| work)
            }
        };
        if work(first).len() + work(second).len() > BUDGET {
            continue;
        }
        let work = [work(first), work(second)].concat();
        let inputs = |phi| (function.phi_input(phi, first), function.phi_input(phi, second));
        let choices: Vec<_> =
            function.phis_of(join).map(|(_, phi)| (phi, inputs(phi))).filter(|(_, (a, b))| a != b).collect();
        let is_cheap = |&value: &Value| {
            function.ty(value).is_integer()
                && can_be_speculated(function, value, true)
                && !matches!(function.op(value), Op::Binary { op, .. } if op.is_division())
        };
        if work.len() + choices.len() > BUDGET
            || !work.iter().all(is_cheap)
            || choices.iter().any(|&(_, (then, otherwise))| choice(function, condition, then, otherwise).is_none())
        {
            continue;
        }

        for value in work {
            place_at_end(function, block, value);
        }
        for (phi, (then, otherwise)) in choices {
            let op = choice(function, condition, then, otherwise).expect("each has been tried");
            let choice = function.add(op, function.ty(then), function.instructions[branch].loc);
            place_at_end(function, block, choice);
            function.phis[phi].iter_mut().filter(|input| input.0 == first).for_each(|input| input.1 = choice);
        }
        function.edit_phis(join, |inputs| inputs.retain(|input| input.0 != second));
        function.rename_predecessor(join, first, block);
        function.instructions[branch].op = Op::Jump(join);
        for arm in [first, second].into_iter().filter(|&arm| arm != block) {
            function.blocks[arm].values.clear();
            function.append(arm, Op::Unreachable, Type::Void, Loc::NONE);
        }
        changed = true;
    }
    changed
}
