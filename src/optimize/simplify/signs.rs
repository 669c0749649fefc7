//! Whether an integer can be negative, by the branches that lead here and the rule that signed sums do not overflow.

use super::Simplifier;
use smallvec::SmallVec;
use tabcc_ir::*;

const MOST_STEPS: u32 = 48;

/// From a block on, a value is at least `bound`, or else above it.
#[derive(Clone, Copy)]
pub struct Floor {
    bound: Value,
    is_strict: bool,
    from: Block,
}

struct Search<'a> {
    simplifier: &'a Simplifier<'a>,
    steps: u32,
    /// The phis that are being proved by induction, each with the least that it is taken to be.
    assumed: SmallVec<(Value, i64), 4>,
}

impl Simplifier<'_> {
    /// Notes a relation between integers that holds from this block on.
    pub(super) fn note_floor(&mut self, relation: Condition, left: Value, right: Value) {
        let (greater, bound) = match relation {
            Condition::Greater | Condition::GreaterEqual => (left, right),
            Condition::Less | Condition::LessEqual => (right, left),
            _ => return,
        };
        let is_strict = matches!(relation, Condition::Greater | Condition::Less);
        self.floors.insert(greater, Floor { bound, is_strict, from: self.block });
    }

    /// An extension should not go by this: only a signed one can be taken out of a loop.
    pub(super) fn is_non_negative_here(&self, value: Value) -> bool {
        Search { simplifier: self, steps: 0, assumed: SmallVec::new() }.least(value) >= Some(0)
    }
}

impl Search<'_> {
    fn least(&mut self, value: Value) -> Option<i64> {
        if let Some(&(_, least)) = self.assumed.iter().find(|assumption| assumption.0 == value) {
            return Some(least);
        }
        self.steps += 1;
        if self.steps > MOST_STEPS {
            return None;
        }
        // Beyond a phi are the values of earlier iterations, of which the branches that lead here say nothing.
        let guarded = if self.assumed.is_empty() { self.by_branches(value) } else { None };
        let known = guarded.filter(|&least| least >= 0).or_else(|| self.by_arithmetic(value));
        known.max(self.simplifier.is_non_negative(value).then_some(0))
    }

    fn by_branches(&mut self, value: Value) -> Option<i64> {
        let Simplifier { function, floors, flow, block, .. } = self.simplifier;
        if let Op::Binary { op: BinaryOp::Subtract, no_wrap: true, left, right } = function.op(value)
            && (self.simplifier.holds(Condition::GreaterEqual, left, right)
                || self.simplifier.holds(Condition::LessEqual, right, left))
        {
            return Some(0);
        }
        let floor = floors.get(&value).filter(|floor| flow.dominators.dominates(floor.from, *block))?;
        self.least(floor.bound)?.checked_add(floor.is_strict.into())
    }

    fn by_arithmetic(&mut self, value: Value) -> Option<i64> {
        use BinaryOp::*;
        let function = &*self.simplifier.function;
        match function.op(value) {
            Op::Constant(number) => Some(number),
            Op::Unary(UnaryOp::SignExtend32, narrow) => self.least(narrow),
            Op::Select { then, otherwise, .. } => Some(self.least(then)?.min(self.least(otherwise)?)),
            Op::Binary { op, no_wrap, left, right } => {
                let mut all_from_zero =
                    |operands: &[Value]| operands.iter().all(|&operand| self.least(operand) >= Some(0)).then_some(0);
                match op {
                    Add if no_wrap => self.least(left)?.checked_add(self.least(right)?),
                    Multiply if no_wrap && left == right => Some(0),
                    Multiply | ShiftLeft if no_wrap => all_from_zero(&[left, right]),
                    Divide => all_from_zero(&[left, right]),
                    Remainder | ShiftRight => all_from_zero(&[left]),
                    _ => None,
                }
            }
            Op::Phi(phi) if function.phis[phi].len() <= 3 => {
                let inputs = || function.phis[phi].iter().map(|input| input.1);
                let start = inputs().find_map(|input| function.integer(input)).filter(|&start| start != 0);
                start.into_iter().chain([0]).find(|&least| {
                    self.assumed.push((value, least));
                    let holds = inputs().all(|input| self.least(input) >= Some(least));
                    self.assumed.pop();
                    holds
                })
            }
            _ => None,
        }
    }
}
