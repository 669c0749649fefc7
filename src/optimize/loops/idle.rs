//! Skips to the last iteration of a loop that only counts, up to a bound or to the end of a string.
//!
//! The counters are moved on before the loop, whose body then runs once.

use super::Counter;
use super::counters::Context;
use super::linear::{Linears, evaluate};
use crate::edit::{Replacements, add_at_end};
use crate::unit::Unit;
use tabcc_ir::BinaryOp::*;
use tabcc_ir::Condition::*;
use tabcc_ir::flow::LoopId;
use tabcc_ir::*;

/// A loop of one block with no effects, all of whose phis are counters.
struct Idle<'a> {
    function: &'a mut Function,
    context: &'a Context,
    id: LoopId,
    counters: Vec<Counter>,
    loc: Loc,
}

impl Idle<'_> {
    fn add(&mut self, op: Op, ty: Type) -> Value {
        add_at_end(self.function, self.context.preheader(self.id), op, ty, self.loc)
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.add(Op::binary(op, left, right), self.function.ty(left))
    }

    /// How often it goes round again while `tested relation bound`, as an unsigned number.
    fn repeats_to_bound(&mut self, relation: Condition, tested: Value, bound: Value) -> Option<Value> {
        let counter = *self.counters.iter().find(|counter| tested == counter.phi || tested == counter.next)?;
        let is_fixed = self.function.op(bound).floats() || self.context.is_invariant(self.id, bound);
        let step = self.function.integer(counter.step).filter(|_| is_fixed)?;
        let upwards = if step > 0 { relation } else { relation.swapped() };
        let must_end = match upwards {
            NotEqual | Less | Below if step.unsigned_abs() == 1 => true,
            Less | LessEqual => counter.no_wrap && step != 0,
            _ => false,
        };
        must_end.then_some(())?;
        let ty = self.function.ty(tested);
        let first = if tested == counter.phi { counter.start } else { self.binary(Add, counter.start, counter.step) };
        let length = if step > 0 { self.binary(Subtract, bound, first) } else { self.binary(Subtract, first, bound) };
        if upwards == NotEqual {
            return Some(length);
        }
        let [zero, one, stride] =
            [0, 1, fold::normalize(ty, step.wrapping_abs())].map(|bits| self.function.constant(ty, bits));
        let farthest = if upwards == LessEqual { length } else { self.binary(Subtract, length, one) };
        let steps = self.binary(DivideUnsigned, farthest, stride);
        let (then, condition) =
            (self.binary(Add, steps, one), self.add(Op::Compare(relation, first, bound), Type::I32));
        Some(self.add(Op::Select { condition, then, otherwise: zero }, ty))
    }

    /// The same while the byte that `tested` loads is not zero.
    fn repeats_to_terminator(&mut self, strlen: SymbolId, linears: &Linears, tested: Value) -> Option<Value> {
        let Op::Load { access: Access { stored: Stored::I8 | Stored::U8, .. }, address } = self.function.op(tested)
        else {
            return None;
        };
        let followed = linears.get(&address)?.counter;
        let counter = self.counters.iter().find(|counter| counter.phi == followed)?;
        let (start, step) = evaluate(self.function, linears, address, counter, self.context.preheader(self.id));
        (self.function.integer(step) == Some(1)).then_some(())?;
        let pointer = Argument { ty: Type::I64, place: Place::Integer(0) };
        let signature = Signature { parameters: [pointer].into(), results: [pointer].into(), variadic: Variadic::No };
        let callee = self.add(Op::Address(strlen, 0), Type::I64);
        let call = self.function.calls.add(Call { callee, arguments: [start].into(), signature });
        let of = self.add(Op::Call(call), Type::Void);
        Some(self.add(Op::Result { of, index: 0 }, Type::I64))
    }

    fn advance(&mut self, repeats: Value, replacements: &mut Replacements) {
        for Counter { phi, start, step, .. } in std::mem::take(&mut self.counters) {
            let times = match (self.function.ty(repeats), self.function.ty(phi)) {
                (Type::I64, Type::I32) => self.add(Op::Unary(UnaryOp::Truncate, repeats), Type::I32),
                (Type::I32, Type::I64) => self.add(Op::Unary(UnaryOp::ZeroExtend32, repeats), Type::I64),
                _ => repeats,
            };
            let distance = self.binary(Multiply, times, step);
            replacements.set(phi, self.binary(Add, start, distance));
        }
    }
}

pub fn skip_idle_loops(unit: &Unit, function: &mut Function) -> bool {
    let context = Context::new(function);
    let (mut replacements, mut linears) = (Replacements::default(), None);
    for id in context.shapes.ids() {
        let body = context.flow.loops.loops[id].header;
        let (&branch, work) = function.blocks[body].values.split_last().expect("a block has a terminator");
        let Instruction { op: Op::Branch { condition, then, otherwise, .. }, loc, .. } = function.instructions[branch]
        else {
            continue;
        };
        let is_idle = context.shapes[id].is_some_and(|shape| shape.latch == Some(body))
            && then != otherwise
            && work.iter().all(|&value| function.op(value).is_removable());
        let counters =
            function.phis_of(body).map(|(phi, _)| Some(context.counters.get(&phi)?.1)).collect::<Option<_>>();
        let Some(counters) = counters.filter(|_| is_idle) else { continue };
        let (relation, left, right) = function.as_comparison(condition);
        let (exit, relation) = if then == body { (otherwise, relation) } else { (then, relation.inverted()) };
        let strlen = unit.strlen.filter(|_| (relation, left) == (NotEqual, condition));
        let linears = linears.get_or_insert_with(|| context.survey(function, unit.options.target).0);
        let mut idle = Idle { function, context: &context, id, counters, loc };
        let repeats = (idle.repeats_to_bound(relation, left, right))
            .or_else(|| idle.repeats_to_bound(relation.swapped(), right, left))
            .or_else(|| idle.repeats_to_terminator(strlen?, linears, left));
        if let Some(repeats) = repeats {
            idle.advance(repeats, &mut replacements);
            function.instructions[branch].op = Op::Jump(exit);
        }
    }
    replacements.apply(function)
}
