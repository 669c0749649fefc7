//! Counts a loop's iterations before it starts, and tests that vectors would give the same result.

use super::survey::{Stream, Survey, Test};
use super::writer::Writer;
use tabcc_ir::BinaryOp::*;
use tabcc_ir::Condition::*;
use tabcc_ir::*;

/// Tests of overlap that must wait for run time.
const MOST_TESTS: usize = 6;

pub struct Trips {
    /// Those of the guard, after its first. The last is left open, for when every test has passed.
    pub blocks: Vec<Block>,
    /// How many iterations there are, and how many of them fill whole vectors.
    pub all: Value,
    pub in_vectors: Value,
}

struct Guard<'a> {
    function: &'a mut Function,
    survey: &'a Survey,
    writer: &'a mut Writer,
    refused: Block,
    blocks: Vec<Block>,
}

/// `writer` is for the first iteration. A test that fails goes to `refused`.
pub fn write(
    function: &mut Function,
    survey: &Survey,
    writer: &mut Writer,
    count: u32,
    refused: Block,
) -> Option<Trips> {
    let mut guard = Guard { function, survey, writer, refused, blocks: Vec::new() };
    let repeats = guard.count_repeats()?;
    let trips = guard.with_constant(Add, repeats, 1);
    guard.require_constant(AboveEqual, trips, count.into());
    guard.forbid_wrapping(repeats);
    let mut tests = 0;
    for &[earlier, later] in &survey.rivals {
        tests += usize::from(guard.keep_apart(earlier, later, trips, count)?);
        (tests <= MOST_TESTS).then_some(())?;
    }
    let in_vectors = guard.with_constant(And, trips, -i64::from(count));
    Some(Trips { blocks: guard.blocks, all: trips, in_vectors })
}

/// How far one address is past another, if they are sums of the same terms but for constants.
fn distance(function: &Function, from: Value, to: Value, depth: u32) -> Option<i64> {
    let ((from, start), (to, end)) = (function.as_offset(from), function.as_offset(to));
    let rest = match (function.op(from), function.op(to)) {
        _ if from == to => 0,
        (Op::Address(a, start), Op::Address(b, end)) if a == b => end - start,
        (Op::SlotAddress(a, start), Op::SlotAddress(b, end)) if a == b => end - start,
        (Op::Binary { op: Add, left: a, right: b, .. }, Op::Binary { op: Add, left, right, .. }) if depth > 0 => {
            distance(function, a, left, depth - 1)?.wrapping_add(distance(function, b, right, depth - 1)?)
        }
        _ => return None,
    };
    Some(rest.wrapping_add(end).wrapping_sub(start))
}

impl Guard<'_> {
    fn first(&mut self, value: Value) -> Value {
        self.writer.copy(self.function, self.survey, value)
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.writer.binary(self.function, op, left, right)
    }

    fn with_constant(&mut self, op: BinaryOp, left: Value, constant: i64) -> Value {
        self.writer.with_constant(self.function, op, left, constant)
    }

    fn compare(&mut self, relation: Condition, left: Value, right: Value) -> Value {
        self.writer.add(self.function, Op::Compare(relation, left, right), Type::I32)
    }

    fn require(&mut self, relation: Condition, left: Value, right: Value) {
        let holds = self.compare(relation, left, right);
        self.insist(holds);
    }

    fn insist(&mut self, condition: Value) {
        let then = self.function.add_block();
        self.writer.add(
            self.function,
            Op::Branch { condition, then, otherwise: self.refused, likely: Some(true) },
            Type::Void,
        );
        self.writer.block = then;
        self.blocks.push(then);
    }

    fn require_constant(&mut self, relation: Condition, left: Value, constant: i64) {
        let right = self.function.constant(self.function.ty(left), constant);
        self.require(relation, left, right);
    }

    /// How often the loop goes round again, as an `I64`. What it tests must land exactly on its limit.
    fn count_repeats(&mut self) -> Option<Value> {
        let Test { relation, tested, bound, counter } = self.survey.test;
        let step = self.survey.step(tested)?;
        // The new loop ends when the counter has a certain value, so that must not come round twice.
        (step.unsigned_abs().is_power_of_two() && self.survey.step(counter)?.abs() <= step.abs()).then_some(())?;
        let (start, bound) = (self.first(tested), self.first(bound));
        let upwards = if step > 0 { relation } else { relation.swapped() };
        let limit = match upwards {
            NotEqual | Less | Below => bound,
            LessEqual | BelowEqual => self.with_constant(Add, bound, step),
            _ => return None,
        };
        let (low, high) = if step > 0 { (start, limit) } else { (limit, start) };
        if upwards != NotEqual {
            self.require(if upwards.is_unsigned() { Below } else { Less }, low, high);
        }
        let length = self.binary(Subtract, high, low);
        let (length, stride) = (self.writer.resize(self.function, length, Type::I64), step.abs());
        let excess = self.with_constant(And, length, stride - 1);
        self.require_constant(Equal, excess, 0);
        Some(self.with_constant(ShiftRightUnsigned, length, stride.trailing_zeros().into()))
    }

    /// Each extension must be as far on at the last iteration as its step says.
    fn forbid_wrapping(&mut self, repeats: Value) {
        for value in self.function.blocks[self.survey.body].values.clone() {
            let (Op::Unary(extension, narrow), Some(step)) = (self.function.op(value), self.survey.step(value)) else {
                continue;
            };
            if self.survey.may_jump(self.function, value) {
                let [narrow, wide] = [narrow, value].map(|value| {
                    let start = self.first(value);
                    self.writer.advance(self.function, start, step, repeats)
                });
                let extended = self.writer.add(self.function, Op::Unary(extension, narrow), Type::I64);
                self.require(Equal, extended, wide);
                self.require_constant(Below, repeats, 1 << 32);
            }
        }
    }

    /// The new body makes the earlier access for `count` iterations before it makes the later one for any.
    /// Says whether it takes a test to know that this changes nothing, or `None` if it does change something.
    fn keep_apart(&mut self, earlier: Stream, later: Stream, trips: Value, count: u32) -> Option<bool> {
        let (from, to) = if self.survey.goes_down { (later, earlier) } else { (earlier, later) };
        let reach = u64::from(count * earlier.size) - 1;
        if earlier.step == later.step {
            if let Some(ahead) = distance(self.function, from.address, to.address, 3) {
                return (ahead.wrapping_sub(1) as u64 >= reach).then_some(false);
            }
            let (from, to) = (self.first(from.address), self.first(to.address));
            let ahead = self.binary(Subtract, to, from);
            let gap = self.with_constant(Add, ahead, -1);
            self.require_constant(AboveEqual, gap, reach as i64);
            return Some(true);
        }
        let [(a_start, a_end), (b_start, b_end)] = [earlier, later].map(|stream| self.extent(stream, trips));
        let (is_before, is_after) =
            (self.compare(BelowEqual, a_end, b_start), self.compare(BelowEqual, b_end, a_start));
        let are_apart = self.binary(Or, is_before, is_after);
        self.insist(are_apart);
        Some(true)
    }

    /// The start and the end of all that an access touches.
    fn extent(&mut self, Stream { address, size, step }: Stream, trips: Value) -> (Value, Value) {
        let first = self.first(address);
        let past_first = self.with_constant(Add, first, size.into());
        match step {
            0 => (first, past_first),
            1.. => (first, self.writer.advance(self.function, first, step, trips)),
            _ => (self.writer.advance(self.function, past_first, step, trips), past_first),
        }
    }
}
