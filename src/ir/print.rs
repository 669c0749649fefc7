//! The IR as text, for people to read.

use crate::*;
use std::fmt::{Debug, Write};
use tabcc_source::Loc;

/// Where each line of `print_function` came from.
pub fn printed_locations(function: &Function) -> impl Iterator<Item = Loc> {
    let block = |&block: &Block| {
        let instructions = function.blocks[block].values.iter().map(|&value| function.instructions[value].loc);
        std::iter::once(Loc::NONE).chain(instructions)
    };
    let heading = std::iter::repeat_n(Loc::NONE, 1 + function.slots.len());
    heading.chain(function.layout.iter().flat_map(block)).chain([Loc::NONE])
}

pub fn print_function(module: &Module, function: &Function) -> String {
    let mut text = format!("function {} {{\n", module.symbols[function.symbol].name);
    for (index, slot) in function.slots.iter().enumerate() {
        let _ = writeln!(text, "    slot{index}: {} bytes", slot.size);
    }
    for &block in &function.layout {
        let _ = writeln!(text, "b{}:", block.0);
        for &value in &function.blocks[block].values {
            let mut operands = Vec::new();
            if let Op::Phi(phi) = function.op(value) {
                let input =
                    |&(from, input): &(Block, Value)| format!("[b{}: {}]", from.0, operand(module, function, input));
                operands.extend(function.phis[phi].iter().map(input));
            } else {
                function.for_each_operand(value, |used| operands.push(operand(module, function, used)));
            }
            match function.op(value) {
                Op::Switch(_, switch) => {
                    let Switch { cases, default } = &function.switches[switch];
                    operands.extend(cases.iter().map(|case| match case.low == case.high {
                        true => format!("[{}: b{}]", case.low, case.target.0),
                        false => format!("[{} ... {}: b{}]", case.low, case.high, case.target.0),
                    }));
                    operands.push(format!("b{}", default.0));
                }
                op if op.is_terminator() => {
                    function.for_each_successor(block, |to| operands.push(format!("b{}", to.0)))
                }
                Op::Parameter(n) | Op::Marker(n) | Op::Result { index: n, .. } => operands.push(n.to_string()),
                Op::Copy { size, .. } | Op::Clear { size, .. } => operands.push(size.to_string()),
                _ => {}
            }
            let result = match function.ty(value) {
                Type::Void => String::new(),
                ty => format!("v{}: {} = ", value.0, word(ty)),
            };
            let line = format!("    {result}{} {}", name(function.op(value)), operands.join(", "));
            let _ = writeln!(text, "{}", line.trim_end());
        }
    }
    text + "}\n"
}

/// A variant's name in snake case.
fn word(variant: impl Debug) -> String {
    let mut word = String::new();
    for letter in format!("{variant:?}").chars().take_while(char::is_ascii_alphanumeric) {
        if letter.is_ascii_uppercase() && !word.is_empty() {
            word.push('_');
        }
        word.push(letter.to_ascii_lowercase());
    }
    word
}

fn name(op: Op) -> String {
    match op {
        Op::Unary(op, _) => word(op),
        Op::Binary { op, .. } => word(op),
        Op::Vector { op, lane, .. } => format!("{}.{}", word(op), word(lane)),
        Op::Compare(condition, ..) => word(condition),
        Op::Frame(value) => word(value),
        Op::Load { access, .. } | Op::Store { access, .. } => {
            format!("{}{}.{}", if access.volatile { "volatile_" } else { "" }, word(op), word(access.stored))
        }
        _ => word(op),
    }
}

fn operand(module: &Module, function: &Function, value: Value) -> String {
    let with_offset = |name: String, offset| if offset == 0 { name } else { format!("{name}{offset:+}") };
    match (function.op(value), function.ty(value)) {
        (Op::Constant(bits), Type::F32 | Type::F64) => format!("{bits:#x}"),
        (Op::Constant(value), _) => value.to_string(),
        (Op::WideConstant(id), _) => format!("{:#x}", function.wide_constants[id]),
        (Op::Address(symbol, offset), _) => with_offset(format!("&{}", module.symbols[symbol].name), offset),
        (Op::SlotAddress(slot, offset), _) => with_offset(format!("&slot{}", slot.0), offset),
        _ => format!("v{}", value.0),
    }
}
