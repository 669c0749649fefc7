//! Bounds on the integers of a loop's body. C computes with `int`, where narrower lanes would often do.

use rustc_hash::FxHashMap;
use tabcc_ir::*;

/// The least and the greatest that a value can be, taken as signed.
#[derive(Clone, Copy)]
pub struct Range(pub i64, pub i64);

impl Range {
    fn signed(bytes: u32) -> Range {
        Range(i64::MIN >> (64 - 8 * bytes), i64::MAX >> (64 - 8 * bytes))
    }

    fn unsigned(bytes: u32) -> Range {
        Range(0, (u64::MAX >> (64 - 8 * bytes)) as i64)
    }

    fn is_within(self, other: Range) -> bool {
        other.0 <= self.0 && self.1 <= other.1
    }

    pub fn union(self, other: Range) -> Range {
        Range(self.0.min(other.0), self.1.max(other.1))
    }

    pub fn may_be_negative(self) -> bool {
        self.0 < 0
    }

    pub fn fits_signed(self, bytes: u32) -> bool {
        self.is_within(Range::signed(bytes))
    }

    /// The fewest bytes that hold it, with a sign only if it may be negative.
    pub fn width(self) -> u32 {
        let fits = |&bytes: &u32| self.fits_signed(bytes) || self.is_within(Range::unsigned(bytes));
        [1, 2, 4].into_iter().find(fits).unwrap_or(8)
    }

    /// For an operation that is monotonic in each operand.
    fn combine(self, other: Range, op: fn(i64, i64) -> Option<i64>) -> Option<Range> {
        let corners = [op(self.0, other.0)?, op(self.0, other.1)?, op(self.1, other.0)?, op(self.1, other.1)?];
        corners.into_iter().map(|corner| Range(corner, corner)).reduce(Range::union)
    }
}

#[derive(Default)]
pub struct Ranges(FxHashMap<Value, Range>);

impl Ranges {
    pub fn new(function: &Function, body: Block) -> Ranges {
        let mut ranges = Ranges::default();
        for &value in function.blocks[body].values.iter().filter(|&&value| function.ty(value).is_integer()) {
            ranges.0.insert(value, ranges.of(function, value));
        }
        ranges
    }

    pub fn of(&self, function: &Function, value: Value) -> Range {
        let whole = Range::signed(function.ty(value).size());
        let derived = self.0.get(&value).copied().or_else(|| self.derive(function, value));
        derived.filter(|range| range.is_within(whole)).unwrap_or(whole)
    }

    fn derive(&self, function: &Function, value: Value) -> Option<Range> {
        use BinaryOp::*;
        // Outside the body it looks at one instruction only.
        let is_known = |operand| self.0.contains_key(&operand) || function.integer(operand).is_some();
        let of = |operand| {
            let is_leaf = matches!(function.op(operand), Op::Load { .. } | Op::Unary(..));
            if is_known(operand) || is_leaf && !matches!(function.op(value), Op::Unary(..)) {
                self.of(function, operand)
            } else {
                Range::signed(function.ty(operand).size())
            }
        };
        match function.op(value) {
            Op::Constant(number) => Some(Range(number, number)),
            Op::Load { access, .. } => Some(kept_by(access.stored.extension()?)?),
            Op::Unary(UnaryOp::Truncate, from) => Some(of(from)),
            Op::Unary(op, from) => kept_by(op).map(|kept| if of(from).is_within(kept) { of(from) } else { kept }),
            Op::Compare(..) => Some(Range(0, 1)),
            Op::Select { then, otherwise, .. } => Some(of(then).union(of(otherwise))),
            Op::Binary { op, left, right, .. } => {
                let (a, b) = (of(left), of(right));
                let count = function.integer(right).filter(|count| (0..32).contains(count));
                match op {
                    Add => a.combine(b, i64::checked_add),
                    Subtract => a.combine(b, i64::checked_sub),
                    Multiply => a.combine(b, i64::checked_mul),
                    DivideUnsigned if a.may_be_negative() => None,
                    Divide | DivideUnsigned if b.0 > 0 => a.combine(b, i64::checked_div),
                    ShiftLeft => a.combine(Range(1 << count?, 1 << count?), i64::checked_mul),
                    ShiftRightUnsigned if a.may_be_negative() => {
                        let most = fold::unsigned(function.ty(value), -1) >> count.filter(|&count| count > 0)?;
                        Some(Range(0, most as i64))
                    }
                    ShiftRight | ShiftRightUnsigned => Some(Range(a.0 >> count?, a.1 >> count?)),
                    And => [a, b].iter().filter(|side| side.0 >= 0).map(|side| side.1).min().map(|most| Range(0, most)),
                    Or | Xor if a.0 >= 0 && b.0 >= 0 => {
                        Some(Range(0, i64::MAX >> ((a.1 | b.1 | 1).leading_zeros() - 1)))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

/// The bytes that an extension keeps, and whether it takes them as signed.
pub fn extension(op: UnaryOp) -> Option<(u32, bool)> {
    use UnaryOp::*;
    let all = [ZeroExtend8, SignExtend8, ZeroExtend16, SignExtend16, ZeroExtend32, SignExtend32];
    all.into_iter().position(|known| known == op).map(|index| (1 << (index / 2), index % 2 == 1))
}

fn kept_by(op: UnaryOp) -> Option<Range> {
    extension(op).map(|(bytes, signed)| if signed { Range::signed(bytes) } else { Range::unsigned(bytes) })
}
