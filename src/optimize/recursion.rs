//! Turns a function's last call to itself into a loop, even where the result is then added to or multiplied.

use crate::edit::{add_at_end, add_variable};
use crate::unit::Unit;
use tabcc_ir::*;

/// A block that ends by returning the result of a call to its own function, perhaps combined with another value.
struct TailCall {
    block: Block,
    position: usize,
    call: CallId,
    combination: Option<(BinaryOp, Value)>,
}

/// What a block's end returns, looking through a jump to a block that does nothing else.
fn returned(function: &Function, block: Block) -> Option<Vec<Value>> {
    match function.op(function.terminator(block)) {
        Op::Return(list) => Some(function.lists[list].to_vec()),
        Op::Jump(next)
            if function.blocks[next].values.len() <= 3
                && function.phis_of(next).count() + 1 == function.blocks[next].values.len() =>
        {
            let Op::Return(list) = function.op(function.terminator(next)) else { return None };
            let arriving = |&value: &Value| {
                function.phis_of(next).find(|phi| phi.0 == value).map_or(value, |phi| function.phi_input(phi.1, block))
            };
            Some(function.lists[list].iter().map(arriving).collect())
        }
        _ => None,
    }
}

fn tail_call(function: &Function, block: Block) -> Option<TailCall> {
    let values = &function.blocks[block].values;
    let position = values.iter().rposition(|&value| matches!(function.op(value), Op::Call(_)))?;
    let Op::Call(call) = function.op(values[position]) else { return None };
    if function.direct_callee(call) != Some(function.symbol) || function.calls[call].signature != function.signature {
        return None;
    }
    let is_result = |value| matches!(function.op(value), Op::Result { .. });
    let combination = match (&values[position + 1..values.len() - 1], &returned(function, block)?[..]) {
        ([], []) => None,
        (&[result], &[value]) if result == value && is_result(result) => None,
        (&[result, last], &[value]) if last == value && is_result(result) && function.ty(last).is_integer() => {
            match function.op(last) {
                Op::Binary { op: op @ (BinaryOp::Add | BinaryOp::Multiply), left, right, .. }
                    if (left == result) != (right == result) =>
                {
                    Some((op, if left == result { right } else { left }))
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(TailCall { block, position, call, combination })
}

/// Leaves slots for `promote`.
pub fn loop_tail_calls(unit: &Unit, function: &mut Function) -> bool {
    let has_no_frame =
        unit.summaries[function.symbol].is_some_and(|summary| summary.frame_size == 0 && summary.can_be_inlined);
    let has_copies =
        function.signature.parameters.iter().any(|parameter| matches!(parameter.place, Place::StackCopy { .. }));
    if !has_no_frame || has_copies || !unit.is_final(function.symbol) || function.signature.results.len() > 1 {
        return false;
    }
    let mut calls: Vec<_> = function.layout.iter().filter_map(|&block| tail_call(function, block)).collect();
    let combining = calls.iter().find_map(|call| call.combination).map(|(op, operand)| (op, function.ty(operand)));
    calls.retain(|call| call.combination.is_none_or(|(op, _)| combining.is_some_and(|chosen| chosen.0 == op)));
    if calls.is_empty() {
        return false;
    }

    let store = |function: &mut Function, block, address, value| {
        add_at_end(
            function,
            block,
            Op::Store { access: Stored::of(function.ty(value)).into(), address, value },
            Type::Void,
            Loc::NONE,
        );
    };
    let (top, entry) = (function.entry(), function.add_block());
    let types: Vec<Type> = function.signature.parameters.iter().map(|parameter| parameter.ty).collect();
    let variables: Vec<Value> = types.iter().map(|&ty| add_variable(function, ty)).collect();
    let parameters: Vec<Value> =
        (0..).zip(&types).map(|(index, &ty)| function.append(entry, Op::Parameter(index), ty, Loc::NONE)).collect();
    function.append(entry, Op::Jump(top), Type::Void, Loc::NONE);
    function.layout.insert(0, entry);
    variables.iter().zip(parameters).for_each(|(&variable, parameter)| store(function, entry, variable, parameter));
    for value in function.blocks[top].values.clone() {
        if let Op::Parameter(index) = function.op(value) {
            function.instructions[value].op =
                Op::Load { access: Stored::of(function.ty(value)).into(), address: variables[index as usize] };
        }
    }

    let total = combining.map(|(op, ty)| {
        let (variable, identity) =
            (add_variable(function, ty), function.constant(ty, (op == BinaryOp::Multiply).into()));
        store(function, entry, variable, identity);
        (op, ty, variable)
    });
    let combine = |function: &mut Function, block, operand| {
        let (op, ty, address) = total.expect("some call combines its result");
        let so_far = add_at_end(function, block, Op::Load { access: Stored::of(ty).into(), address }, ty, Loc::NONE);
        (address, add_at_end(function, block, Op::binary(op, so_far, operand), ty, Loc::NONE))
    };
    for TailCall { block, position, call, combination } in calls {
        let loc = function.instructions[function.blocks[block].values[position]].loc;
        function.blocks[block].values.truncate(position);
        function.append(block, Op::Jump(top), Type::Void, loc);
        variables
            .iter()
            .zip(function.calls[call].arguments.clone())
            .for_each(|(&variable, argument)| store(function, block, variable, argument));
        if let Some((_, operand)) = combination {
            let (variable, value) = combine(function, block, operand);
            store(function, block, variable, value);
        }
    }
    flow::remove_unreachable(function);
    for block in function.layout.clone() {
        if let (Some(_), Op::Return(list)) = (total, function.op(function.terminator(block))) {
            function.lists[list][0] = combine(function, block, function.lists[list][0]).1;
        }
    }
    true
}
