//! Induction variables: drops those that only shadow another, and widens `int` counters that index arrays.

use super::{Counter, Shape, counters, shaped};
use crate::edit::{Replacements, add_at_end, add_phi, homes, place_after_phis};
use rustc_hash::FxHashMap;
use tabcc_ir::flow::{Flow, LoopId};
use tabcc_ir::*;

pub(super) struct Context {
    pub flow: Flow,
    pub shapes: Table<LoopId, Option<Shape>>,
    homes: Table<Value, Block>,
    /// By their phis.
    pub counters: FxHashMap<Value, (LoopId, Counter)>,
}

impl Context {
    pub fn new(function: &mut Function) -> Context {
        let (flow, shapes) = shaped(function);
        let mut context = Context { flow, shapes, homes: homes(function), counters: FxHashMap::default() };
        for id in context.shapes.ids() {
            let Some(shape) = context.shapes[id] else { continue };
            let found =
                counters(function, context.flow.loops.loops[id].header, shape, |value| context.is_invariant(id, value));
            context.counters.extend(found.into_iter().map(|counter| (counter.phi, (id, counter))));
        }
        context
    }

    pub fn is_invariant(&self, id: LoopId, value: Value) -> bool {
        self.homes.get(value.index()).is_some_and(|&home| !self.flow.loops.contains(id, home))
    }

    pub fn preheader(&self, id: LoopId) -> Block {
        self.shapes[id].expect("a counter's loop has a shape").preheader
    }

    /// Adds a 64-bit counter to a loop, stepped just before `beside` is. Gives its phi and its next value.
    pub fn add_counter(
        &self,
        function: &mut Function,
        id: LoopId,
        start: Value,
        step: Value,
        beside: Value,
    ) -> (Value, Value) {
        let Some(Shape { preheader, latch: Some(latch) }) = self.shapes[id] else {
            unreachable!("a counter's loop has a latch")
        };
        let (value, phi) = add_phi(function, self.flow.loops.loops[id].header, Type::I64, &[(preheader, start)]);
        let next = function.add(Op::binary(BinaryOp::Add, value, step), Type::I64, function.instructions[beside].loc);
        let values = &mut function.blocks[self.homes[beside]].values;
        values.insert(values.iter().position(|&other| other == beside).expect("a value is in its home"), next);
        function.phis[phi].push((latch, next));
        (value, next)
    }
}

/// Rotating a loop that tests `i + 1` makes that the counter, and `i` a phi one step behind it. This has `i` count again.
pub fn merge_counters(function: &mut Function) -> bool {
    let context = Context::new(function);
    let mut replacements = Replacements::default();
    for id in context.shapes.ids() {
        let Some(Shape { preheader, latch: Some(latch) }) = context.shapes[id] else { continue };
        let header = context.flow.loops.loops[id].header;
        for (behind, phi) in function.phis_of(header).collect::<Vec<_>>() {
            let Some(&(owner, ahead)) = context.counters.get(&function.phi_input(phi, latch)) else { continue };
            let start = function.phi_input(phi, preheader);
            let (is_a_step_on, no_wrap) =
                match (function.op(ahead.start), [start, ahead.step].map(|value| function.integer(value))) {
                    (Op::Constant(sum), [Some(start), Some(step)]) => (start.checked_add(step) == Some(sum), true),
                    (Op::Binary { op: BinaryOp::Add, no_wrap, left, right }, _) => {
                        ((left, right) == (start, ahead.step), no_wrap)
                    }
                    _ => continue,
                };
            if owner == id && is_a_step_on && replacements.get(ahead.phi) == ahead.phi {
                let sum = Op::Binary {
                    op: BinaryOp::Add,
                    no_wrap: no_wrap && ahead.no_wrap,
                    left: behind,
                    right: ahead.step,
                };
                let sum = function.add(sum, function.ty(behind), function.instructions[ahead.next].loc);
                replacements.set(ahead.phi, sum);
                place_after_phis(function, header, sum);
            }
        }
    }
    replacements.apply(function)
}

/// A counter that cannot overflow needs no sign extension if it is kept in 64 bits. Its 32-bit uses take the low half.
pub fn widen_counters(function: &mut Function) -> bool {
    let context = Context::new(function);
    let mut extensions = Vec::new();
    for value in function.values() {
        if let Op::Unary(UnaryOp::SignExtend32, narrow) = function.op(value)
            && let Some(&(id, counter)) = context.counters.get(&narrow)
            && counter.no_wrap
            && context.flow.loops.contains(id, context.homes[value])
        {
            extensions.push((id, counter, value));
        }
    }
    let mut replacements = Replacements::default();
    let mut widened = FxHashMap::default();
    for (id, counter, extension) in extensions {
        let wide = *widened.entry(counter.phi).or_insert_with(|| {
            let [start, step] = [counter.start, counter.step].map(|narrow| {
                add_at_end(
                    function,
                    context.preheader(id),
                    Op::Unary(UnaryOp::SignExtend32, narrow),
                    Type::I64,
                    Loc::NONE,
                )
            });
            let (wide, next) = context.add_counter(function, id, start, step, counter.next);
            function.instructions[counter.next].op = Op::Unary(UnaryOp::Truncate, next);
            let low = function.add(Op::Unary(UnaryOp::Truncate, wide), Type::I32, Loc::NONE);
            place_after_phis(function, context.homes[counter.phi], low);
            replacements.set(counter.phi, low);
            wide
        });
        replacements.set(extension, wide);
    }
    replacements.apply(function)
}
