//! Checks the rules that `lib.rs` states, independently of the code that is meant to keep them.

use crate::flow::{Dominators, Graph};
use crate::*;

/// Names the first broken rule.
pub fn verify(function: &Function) -> Result<(), String> {
    let mut home = Table::filled(function.instructions.len(), None);
    for &block in &function.layout {
        let values = &function.blocks[block].values;
        if values.is_empty() {
            return Err(format!("{block:?} is empty"));
        }
        for (index, &value) in values.iter().enumerate() {
            let op = function.op(value);
            let previous = index.checked_sub(1).map(|index| (values[index], function.op(values[index])));
            let in_place = match (op, previous) {
                (Op::Phi(_), Some((_, previous))) => matches!(previous, Op::Phi(_)),
                (Op::Parameter(_), _) => {
                    block == function.entry() && previous.is_none_or(|p| matches!(p.1, Op::Parameter(_)))
                }
                (Op::Result { of, .. }, _) => previous.is_some_and(|p| p.0 == of || matches!(p.1, Op::Result { .. })),
                _ => !op.floats() && op.is_terminator() == (index + 1 == values.len()),
            };
            if !in_place || home[value].replace((block, index)).is_some() {
                return Err(format!("{value:?} is out of place in {block:?}"));
            }
        }
    }

    let graph = Graph::new(function);
    if !graph.predecessors[function.entry()].is_empty() {
        return Err("the entry has a predecessor".into());
    }
    let dominators = Dominators::new(&graph, function.entry());
    let available = |operand: Value, block: Block, index: usize| match home[operand] {
        Some((home, at)) => {
            if home == block {
                at < index
            } else {
                dominators.dominates(home, block)
            }
        }
        None => function.op(operand).floats(),
    };
    for &block in &dominators.order {
        for (index, &value) in function.blocks[block].values.iter().enumerate() {
            let mut sound = true;
            if let Op::Phi(phi) = function.op(value) {
                let inputs = &function.phis[phi];
                let mut sources: Vec<_> = inputs.iter().map(|input| input.0).collect();
                let mut predecessors = graph.predecessors[block].to_vec();
                sources.sort();
                predecessors.sort();
                sound =
                    sources == predecessors && inputs.iter().all(|&(from, input)| available(input, from, usize::MAX));
            } else {
                function.for_each_operand(value, |operand| sound &= available(operand, block, index));
            }
            if !sound {
                return Err(format!("{value:?} in {block:?} lacks an operand that dominates it"));
            }
            if !is_well_typed(function, value) {
                return Err(format!("{value:?} in {block:?} is badly typed"));
            }
        }
    }
    Ok(())
}

fn is_well_typed(function: &Function, value: Value) -> bool {
    let (ty, of) = (function.ty(value), |operand| function.ty(operand));
    let is_float = |ty| matches!(ty, Type::F32 | Type::F64 | Type::F80);
    let all_match =
        |values: &[Value], wanted: &[Argument]| values.iter().map(|&v| of(v)).eq(wanted.iter().map(|a| a.ty));
    match function.op(value) {
        Op::Phi(phi) => function.phis[phi].iter().all(|input| of(input.1) == ty),
        Op::Unary(op, operand) => {
            use UnaryOp::*;
            let from = of(operand);
            match op {
                Negate => from == ty && ty != Type::V128,
                IsConstant => ty == Type::I32,
                Not | LeadingZeros | TrailingZeros | ByteSwap => from == ty && ty.is_integer(),
                SignExtend8 | ZeroExtend8 | SignExtend16 | ZeroExtend16 => (from, ty) == (Type::I32, Type::I32),
                SignExtend32 | ZeroExtend32 => (from, ty) == (Type::I32, Type::I64),
                Truncate => (from, ty) == (Type::I64, Type::I32),
                SignedToFloat | UnsignedToFloat => from.is_integer() && is_float(ty),
                FloatToSigned | FloatToUnsigned => is_float(from) && ty.is_integer(),
                FloatToFloat => is_float(from) && is_float(ty) && from != ty,
                Bitcast => from.size() == ty.size() && from.is_integer() != ty.is_integer(),
                Absolute | SquareRoot => from == ty && is_float(ty),
            }
        }
        Op::Binary { op, left, right, .. } => {
            let allowed = match op {
                BinaryOp::Least | BinaryOp::Greatest => matches!(ty, Type::F32 | Type::F64),
                _ => ty.is_integer() || is_float(ty) && op as u8 <= BinaryOp::Divide as u8,
            };
            allowed && of(left) == ty && if op.is_shift() { of(right).is_integer() } else { of(right) == ty }
        }
        Op::Compare(condition, left, right) => {
            of(left) == of(right) && (of(left).is_integer() || is_float(of(left)) && !condition.is_unsigned())
        }
        Op::Select { condition, then, otherwise } => {
            of(condition).is_integer() && ty.is_integer() && of(then) == ty && of(otherwise) == ty
        }
        Op::Vector { op, lane, left, right } => {
            let types = match op {
                VectorOp::Splat => [Type::V128, lane.ty(), lane.ty()],
                VectorOp::First => [lane.ty(), Type::V128, Type::V128],
                _ if op.is_shift() => [Type::V128, Type::V128, Type::I32],
                _ => [Type::V128; 3],
            };
            [ty, of(left), of(right)] == types && (!op.is_shift() || function.integer(right).is_some())
        }
        Op::Load { access: Access { stored, .. }, address } | Op::AtomicLoad { stored, address } => {
            of(address) == Type::I64 && ty == stored.ty()
        }
        Op::Store { access: Access { stored, .. }, address, value }
        | Op::AtomicStore { stored, address, value }
        | Op::AtomicUpdate { stored, address, value, .. }
        | Op::CompareExchange { stored, address, new: value, .. } => {
            of(address) == Type::I64 && of(value) == stored.ty()
        }
        Op::Copy { to, from, .. } => of(to) == Type::I64 && of(from) == Type::I64,
        Op::Clear { to: a, .. } | Op::Allocate(a) | Op::RestoreStack(a) | Op::IndirectJump(a) => of(a) == Type::I64,
        Op::Branch { condition: a, .. } | Op::Switch(a, _) => of(a).is_integer(),
        Op::Call(call) => all_match(&function.calls[call].arguments, &function.calls[call].signature.parameters),
        Op::Return(list) => all_match(&function.lists[list], &function.signature.results),
        _ => true,
    }
}
