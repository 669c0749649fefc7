//! Has `strlen` do the work of a loop that only looks for the end of a string.
//!
//! The counters are moved on by the string's length, and the loop's body then runs once, for its last iteration.

use super::counters::Context;
use super::linear::evaluate;
use crate::edit::{Replacements, add_at_end};
use crate::unit::Unit;
use tabcc_ir::flow::LoopId;
use tabcc_ir::*;

/// The address that a loop reads a byte from, and where it goes once that is zero, if it does nothing else.
fn scan_in(context: &Context, function: &Function, id: LoopId) -> Option<(Value, Block)> {
    let body = context.flow.loops.loops[id].header;
    let (&branch, work) = function.blocks[body].values.split_last()?;
    let Op::Branch { condition, then, otherwise, .. } = function.op(branch) else { return None };
    let Op::Load { access, address } = function.op(condition) else { return None };
    let is_idle =
        |&value: &Value| value == condition || function.op(value).is_pure() || context.counters.contains_key(&value);
    let is_scan = then == body && otherwise != body && access.stored.size() == 1 && !access.volatile;
    (is_scan && work.iter().all(is_idle)).then_some((address, otherwise))
}

fn call(function: &mut Function, block: Block, symbol: SymbolId, argument: Value, loc: Loc) -> Value {
    let pointer = Argument { ty: Type::I64, place: Place::Integer(0) };
    let signature = Signature { parameters: [pointer].into(), results: [pointer].into(), variadic: Variadic::No };
    let callee = function.add(Op::Address(symbol, 0), Type::I64, Loc::NONE);
    let call = function.calls.add(Call { callee, arguments: [argument].into(), signature });
    let of = add_at_end(function, block, Op::Call(call), Type::Void, loc);
    add_at_end(function, block, Op::Result { of, index: 0 }, Type::I64, loc)
}

pub fn replace_scans(unit: &Unit, function: &mut Function) -> bool {
    let Some(strlen) = unit.strlen else { return false };
    let context = Context::new(function);
    let scans: Vec<_> = context.shapes.ids().filter_map(|id| Some((id, scan_in(&context, function, id)?))).collect();
    if scans.is_empty() {
        return false;
    }
    let (linear, _) = context.survey(function, unit.options.target);
    let mut replacements = Replacements::default();
    for (id, (address, exit)) in scans {
        let Some((_, counter)) =
            linear.get(&address).map(|linear| context.counters[&linear.counter]).filter(|found| found.0 == id)
        else {
            continue;
        };
        let (body, preheader) = (context.flow.loops.loops[id].header, context.preheader(id));
        let (start, step) = evaluate(function, &linear, address, &counter, preheader);
        if function.integer(step) != Some(1) {
            continue;
        }
        let branch = function.terminator(body);
        let loc = function.instructions[branch].loc;
        let length = call(function, preheader, strlen, start, loc);
        for (phi, _) in function.phis_of(body).collect::<Vec<_>>() {
            let (ty, (_, counter)) = (function.ty(phi), context.counters[&phi]);
            let mut add = |op| add_at_end(function, preheader, op, ty, loc);
            let trips = if ty == Type::I32 { add(Op::Unary(UnaryOp::Truncate, length)) } else { length };
            let distance = add(Op::binary(BinaryOp::Multiply, trips, counter.step));
            replacements.set(phi, add(Op::binary(BinaryOp::Add, counter.start, distance)));
        }
        function.instructions[branch].op = Op::Jump(exit);
    }
    replacements.apply(function)
}
