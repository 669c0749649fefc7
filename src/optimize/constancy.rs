//! Answers "no" to each `__builtin_constant_p` whose operand has not become a constant.

use crate::edit::Replacements;
use tabcc_ir::*;

/// Branches on the answers go too, since what they guard may compile only for a constant.
pub fn settle(function: &mut Function) -> bool {
    let is_question = |&value: &Value| matches!(function.op(value), Op::Unary(UnaryOp::IsConstant, _));
    let mut answers = Replacements::default();
    for question in function.values().filter(is_question).collect::<Vec<_>>() {
        answers.set(question, function.add(Op::Constant(0), Type::I32, Loc::NONE));
    }
    if !answers.apply(function) {
        return false;
    }
    for position in 0..function.layout.len() {
        let last = function.terminator(function.layout[position]);
        if let Some(jump) = fold::constant(function, function.op(last), Type::Void) {
            function.instructions[last].op = jump;
        }
    }
    crate::cleanup::cleanup(function);
    true
}
