//! The ABI wants the x87's registers empty at each call and return. This frees those that may be full there.

use crate::lir::{Code, Inst, Op, Reg, RegSet};
use crate::machine::X87;
use crate::prepare::Shape;
use tabcc_ir::{Block, Function, Table, Type};

const ALL: RegSet = ((1 << X87.len()) - 1) << X87[0];

/// Those that may be full after an instruction.
fn after(inst: &Inst, full: RegSet) -> RegSet {
    match inst.op {
        _ if inst.is_call() => 0,
        Op::Move | Op::Load(_) | Op::X87Pop(_) if inst.ty == Type::F80 => full | inst.dst.bit(),
        _ => full,
    }
}

fn full_on_entering(code: &Code, shape: &Shape) -> Table<Block, RegSet> {
    let successors = &shape.graph.successors;
    let mut bodies: Table<Block, &[Inst]> = Table::filled(successors.len(), &[]);
    for body in code.instructions.chunk_by(|_, next| !matches!(next.op, Op::Label(_))) {
        if let Op::Label(block) = body[0].op {
            bodies[block] = body;
        }
    }
    let (mut entering, mut pending) = (Table::filled(successors.len(), 0), Vec::from_iter(successors.ids()));
    while let Some(block) = pending.pop() {
        let leaving = bodies[block].iter().fold(entering[block], |full, inst| after(inst, full));
        for &next in &successors[block] {
            if leaving & !entering[next] != 0 {
                entering[next] |= leaving;
                pending.push(next);
            }
        }
    }
    entering
}

pub fn free_registers(function: &Function, code: &mut Code, shape: &Shape) {
    if code.used & ALL == 0 {
        return;
    }
    let (entering, mut full) = (full_on_entering(code, shape), 0);
    let results = function.signature.results.iter().filter(|result| result.ty == Type::F80).count() as u8;
    for inst in std::mem::take(&mut code.instructions) {
        if let Op::Label(block) = inst.op {
            full = entering[block];
        }
        if inst.is_call() || matches!(inst.op, Op::Return | Op::TailCall { .. }) {
            let free = Op::X87Free(if inst.op == Op::Return { results } else { 0 });
            let freeing = |reg| Inst { loc: inst.loc, ..Inst::unary(free, Type::F80, Reg::NONE, reg) };
            code.instructions.extend(Reg::all_in(full).map(freeing));
        }
        full = after(&inst, full);
        code.instructions.push(inst);
    }
}
