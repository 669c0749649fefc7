//! Puts the moves on a loop's closing edge before its branch where it can, so that the branch goes straight to the top.

use super::liveness::{Liveness, Segment};
use crate::lir::{Code, Inst, Op, Reg};
use crate::prepare::Shape;
use tabcc_ir::{Table, Type};

pub fn move_before_branches(code: &mut Code, shape: &Shape, liveness: &Liveness, assigned: &Table<Reg, Reg>) {
    for index in 0..code.instructions.len() {
        let [Inst { op: Op::Branch(_, then, otherwise), .. }, Inst { op: Op::Label(edge), .. }, ref rest @ ..] =
            code.instructions[index..]
        else {
            continue;
        };
        let moves =
            rest.iter().take_while(|inst| inst.op == Op::Nop || inst.op == Op::Move && inst.ty != Type::F80).count();
        let Some(Op::Jump(top)) = rest.get(moves).map(|inst| inst.op) else { continue };
        let is_own_edge = (edge == then) != (edge == otherwise) && shape.graph.predecessors[edge].len() == 1;
        if !is_own_edge || liveness.extents[top].start > 2 * index as u32 {
            continue;
        }
        let start = liveness.extents[if edge == then { otherwise } else { then }].start;
        let mut needed = liveness.occupancy.taken(Segment { start, end: start + 1 });
        { code.instructions[index] }.for_each_use(|reg, _| needed |= assigned[*reg].bit());
        let is_harmless = |inst: &Inst| {
            inst.op == Op::Nop
                || needed & assigned[inst.dst].bit() == 0
                || inst.copied().is_some_and(|source| assigned[source] == assigned[inst.dst])
        };
        if rest[..moves].iter().all(is_harmless) {
            code.instructions[index..index + 2 + moves].rotate_left(2);
        }
    }
}
