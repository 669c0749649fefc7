//! Integer variables that gather something from every iteration in a way whose order does not matter.

use crate::select::relation_between;
use tabcc_ir::*;

pub struct Reduction {
    pub phi: Value,
    pub start: Value,
    pub next: Value,
    /// Combines the results of two sets of iterations.
    pub op: VectorOp,
}

/// The operands of a signed minimum or maximum.
pub fn as_extreme(function: &Function, value: Value) -> Option<(VectorOp, Value, Value)> {
    let Op::Select { condition, then, otherwise } = function.op(value) else { return None };
    match relation_between(function, condition, then, otherwise)? {
        Condition::Less | Condition::LessEqual => Some((VectorOp::Least, then, otherwise)),
        Condition::Greater | Condition::GreaterEqual => Some((VectorOp::Greatest, then, otherwise)),
        _ => None,
    }
}

impl Reduction {
    /// Each value that depends on the phi must be the running result, with more gathered in by the same operation.
    pub fn find(function: &Function, phi: Value, body: Block, preheader: Block) -> Option<Reduction> {
        let Op::Phi(id) = function.op(phi) else { return None };
        // A comparison of the running result may only choose a minimum or a maximum.
        let (mut running, mut comparisons, mut found) = (vec![phi], Vec::new(), None);
        for &value in &function.blocks[body].values[function.phis_of(body).count()..] {
            let is_running = |operand: Value| running.contains(&operand);
            let mut depends = false;
            function
                .for_each_operand(value, |operand| depends |= is_running(operand) || comparisons.contains(&operand));
            let (op, left, right) = match function.op(value) {
                _ if !depends => continue,
                Op::Compare(..) => {
                    comparisons.push(value);
                    continue;
                }
                Op::Select { condition, .. } if comparisons.contains(&condition) => as_extreme(function, value)?,
                Op::Select { condition, then, otherwise } => {
                    (is_running(then) && is_running(otherwise) && !is_running(condition)).then_some(())?;
                    running.push(value);
                    continue;
                }
                Op::Binary { op: BinaryOp::Add, left, right, .. } => (VectorOp::Add, left, right),
                Op::Binary { op: BinaryOp::Subtract, left, right, .. } if is_running(left) => {
                    (VectorOp::Add, left, right)
                }
                Op::Binary { op: BinaryOp::And, left, right, .. } => (VectorOp::And, left, right),
                Op::Binary { op: BinaryOp::Or, left, right, .. } => (VectorOp::Or, left, right),
                Op::Binary { op: BinaryOp::Xor, left, right, .. } => (VectorOp::Xor, left, right),
                _ => return None,
            };
            let is_plain = is_running(left) != is_running(right)
                && [left, right].iter().all(|operand| !comparisons.contains(operand));
            (is_plain && *found.get_or_insert(op) == op).then_some(())?;
            running.push(value);
        }
        let (start, next, op) = (function.phi_input(id, preheader), function.phi_input(id, body), found?);
        let suits = match op {
            VectorOp::Least | VectorOp::Greatest => function.ty(phi) == Type::I32,
            _ => function.ty(phi).is_integer(),
        };
        (suits && running.contains(&next)).then_some(Reduction { phi, start, next, op })
    }

    /// How the start is gathered in at the end, unless it does no harm for every lane to begin with it.
    pub fn final_op(&self) -> Option<BinaryOp> {
        match self.op {
            VectorOp::Add => Some(BinaryOp::Add),
            VectorOp::Xor => Some(BinaryOp::Xor),
            _ => None,
        }
    }
}
