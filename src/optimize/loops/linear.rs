//! Linear functions of a loop's counter, and strength reduction, which gives a costly one a counter of its own.

use super::Counter;
use super::counters::Context;
use crate::edit::{Replacements, add_at_end};
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use tabcc_ir::flow::{Flow, LoopId};
use tabcc_ir::*;
use tabcc_platform::Target;

/// A value that is a counter times something invariant, plus something invariant.
#[derive(Clone, Copy)]
pub(super) struct Linear {
    pub counter: Value,
    /// The operand that carries the counter.
    from: Value,
    /// The instructions that it takes each iteration, beyond one scale and one base, which an address does for nothing.
    cost: u32,
    is_scaled: bool,
    has_base: bool,
    length: u32,
}

pub(super) type Linears = FxHashMap<Value, Linear>;

impl Linear {
    /// After one more operation with something invariant, which may be a `constant`.
    fn then(self, op: BinaryOp, constant: Option<i64>, target: Target) -> Option<Linear> {
        let with_cost = |extra: u32| Linear { cost: self.cost + extra, ..self };
        Some(match (op, constant) {
            (BinaryOp::Add, Some(_)) => with_cost((self.has_base && target != Target::X86_64).into()),
            (BinaryOp::Add, _) => Linear { has_base: true, ..with_cost(self.has_base.into()) },
            (BinaryOp::Subtract, _) => with_cost(1),
            (BinaryOp::ShiftLeft, Some(count)) => {
                let extra = u32::from(self.has_base) + u32::from(self.is_scaled || count > 3);
                Linear { is_scaled: true, has_base: false, ..with_cost(extra) }
            }
            (BinaryOp::Multiply, _) => with_cost(2),
            _ => return None,
        })
    }
}

impl Context {
    /// A value in a loop as a linear one. `known` gives those that come before it.
    fn linear(
        &self,
        function: &Function,
        id: LoopId,
        value: Value,
        target: Target,
        known: impl Fn(Value) -> Option<Linear>,
    ) -> Option<Linear> {
        let is_narrow = function.ty(value) == Type::I32;
        match function.op(value) {
            Op::Phi(_) => {
                let plain =
                    Linear { counter: value, from: value, cost: 0, is_scaled: false, has_base: false, length: 0 };
                (self.counters.get(&value)?.1.no_wrap || !is_narrow).then_some(plain)
            }
            Op::Unary(UnaryOp::SignExtend32, from) => {
                // Widening spares a counter its extension.
                known(from).map(|inner| Linear { from, cost: inner.cost + u32::from(from != inner.counter), ..inner })
            }
            Op::Binary { op, no_wrap, left, right } if no_wrap || !is_narrow => {
                let (from, other) =
                    if known(left).is_none() && op.is_commutative() { (right, left) } else { (left, right) };
                let inner = known(from).filter(|_| self.is_invariant(id, other))?;
                Linear { from, cost: inner.cost + u32::from(is_narrow), ..inner }.then(
                    op,
                    function.integer(other),
                    target,
                )
            }
            _ => None,
        }
    }

    /// The linear values of the innermost loops, and among them the costly addresses that every iteration uses.
    pub fn survey(&self, function: &Function, target: Target) -> (Linears, Vec<(LoopId, Value)>) {
        const LONGEST_CHAIN: u32 = 8;
        let Flow { loops, dominators, .. } = &self.flow;
        let (mut linear, mut roots) = (Linears::default(), Vec::new());
        for &block in &dominators.order {
            let Some(id) = loops.innermost[block].filter(|&id| loops.loops[id].is_innermost) else { continue };
            let latch = self.shapes[id].and_then(|shape| shape.latch);
            let always_runs = latch.is_some_and(|latch| dominators.dominates(block, latch));
            for &value in &function.blocks[block].values {
                let known = |operand: Value| {
                    linear.get(&operand).copied().filter(|known| self.counters[&known.counter].0 == id)
                };
                if let Op::Load { address, .. } | Op::Store { address, .. } = function.op(value) {
                    let Some(whole) = known(address).filter(|whole| always_runs && whole.cost > 0) else { continue };
                    let has_offset = match function.op(address) {
                        Op::Binary { op: BinaryOp::Add, right, .. } => function.integer(right).is_some(),
                        _ => false,
                    };
                    roots.push((id, if has_offset { whole.from } else { address }));
                } else if let Some(found) = self.linear(function, id, value, target, known)
                    && found.length < LONGEST_CHAIN
                {
                    linear.insert(value, Linear { length: found.length + 1, ..found });
                }
            }
        }
        (linear, roots)
    }
}

/// Gives each costly linear function of a counter a counter of its own.
pub fn reduce_strength(unit: &Unit, function: &mut Function) -> bool {
    const MOST_NEW_COUNTERS: u32 = 4;
    let context = Context::new(function);
    let (linear, roots) = context.survey(function, unit.options.target);
    let mut replacements = Replacements::default();
    let mut added = Table::<LoopId, u32>::filled(context.shapes.len(), 0);
    for (id, root) in roots {
        let (_, counter) = context.counters[&linear[&root].counter];
        if added[id] < MOST_NEW_COUNTERS
            && replacements.get(root) == root
            && root != counter.phi
            && root != counter.next
        {
            added[id] += 1;
            let (start, step) = evaluate(function, &linear, root, &counter, context.preheader(id));
            replacements.set(root, context.add_counter(function, id, start, step, counter.next).0);
        }
    }
    replacements.apply(function)
}

/// Computes a linear value's first value and its step, in 64 bits, before its loop.
pub(super) fn evaluate(
    function: &mut Function,
    linear: &Linears,
    value: Value,
    counter: &Counter,
    preheader: Block,
) -> (Value, Value) {
    let wide = |function: &mut Function, value: Value| match function.ty(value) {
        Type::I32 => add_at_end(function, preheader, Op::Unary(UnaryOp::SignExtend32, value), Type::I64, Loc::NONE),
        _ => value,
    };
    if value == counter.phi {
        return (wide(function, counter.start), wide(function, counter.step));
    }
    let from = linear[&value].from;
    let (start, step) = evaluate(function, linear, from, counter, preheader);
    let Op::Binary { op, left, right, .. } = function.op(value) else { return (start, step) };
    let other = wide(function, if from == left { right } else { left });
    let mut apply = |operand| add_at_end(function, preheader, Op::binary(op, operand, other), Type::I64, Loc::NONE);
    (apply(start), if matches!(op, BinaryOp::Add | BinaryOp::Subtract) { step } else { apply(step) })
}
