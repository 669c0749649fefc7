//! The vectors for each value that a loop computes, in lanes that are no wider than its uses and its range need.

use super::VECTOR;
use super::lanes::{Lanes, Vectors};
use super::ranges::{Range, extension};
use super::reductions::as_extreme;
use crate::simplify::reciprocal;
use tabcc_ir::VectorOp::*;
use tabcc_ir::*;

impl Lanes<'_> {
    fn range(&self, value: Value) -> Range {
        self.ranges.of(self.function, value)
    }

    /// The narrowest lane that holds a range and fills a vector.
    fn width_for(&self, range: Range) -> u32 {
        range.width().max(VECTOR / self.count)
    }

    fn lane(&self, value: Value, width: u32) -> Stored {
        let ty = self.function.ty(value);
        if ty.is_integer() { Stored::integer(width) } else { Stored::of(ty) }
    }

    fn zip(&mut self, op: VectorOp, lane: Stored, left: &[Value], right: &[Value]) -> Vectors {
        left.iter().zip(right).map(|(&left, &right)| self.op(op, lane, left, right)).collect()
    }

    /// With a count of bits for a shift, and otherwise the same number in every lane.
    fn with_constant(&mut self, op: VectorOp, width: u32, left: &[Value], number: i64) -> Vectors {
        let right =
            if op.is_shift() { self.function.constant(Type::I32, number) } else { self.numbered(width, |_| number) };
        self.zip(op, Stored::integer(width), left, &vec![right; left.len()])
    }

    /// Doubles the width of the lanes.
    fn interleave(&mut self, width: u32, low: &[Value], high: &[Value]) -> Vectors {
        let pairs = low.iter().zip(high).flat_map(|(&low, &high)| [(ZipLow, low, high), (ZipHigh, low, high)]);
        pairs.map(|(op, low, high)| self.op(op, Stored::integer(width), low, high)).collect()
    }

    fn narrow(&mut self, vectors: Vectors, from: u32, to: u32) -> Vectors {
        if from == to {
            return vectors;
        }
        let halved =
            vectors.chunks(2).map(|pair| self.op(Evens, Stored::integer(from / 2), pair[0], pair[1])).collect();
        self.narrow(halved, from / 2, to)
    }

    /// The low `width` bytes of a value, in each iteration.
    pub fn lanes(&mut self, value: Value, width: u32) -> Option<Vectors> {
        if let Some(known) = self.known.get(&(value, width)) {
            return Some(known.clone());
        }
        let ty = self.function.ty(value);
        (width <= ty.size() && ty.size() <= 8 && self.vectors_for(width) > 0).then_some(())?;
        let vectors = match self.survey.step(value) {
            Some(0) => vec![self.splat(value, width); self.vectors_for(width)],
            _ if ty.is_integer() && self.width_for(self.range(value)) < width => {
                let low = self.lanes(value, width / 2)?;
                let mut high = vec![self.numbered(width, |_| 0); low.len()];
                if self.range(value).may_be_negative() {
                    high = self.zip(Greater, Stored::integer(width / 2), &high, &low);
                }
                self.interleave(width / 2, &low, &high)
            }
            _ => self.compute(value, width)?,
        };
        self.known.insert((value, width), vectors.clone());
        Some(vectors)
    }

    fn compute(&mut self, value: Value, width: u32) -> Option<Vectors> {
        match self.function.op(value) {
            Op::Phi(_) if let Some(step) = self.survey.step(value) => Some(self.counter(value, step, width)),
            Op::Phi(_) | Op::Load { .. } => {
                self.lanes(value, 2 * width).map(|wide| self.narrow(wide, 2 * width, width))
            }
            Op::Unary(UnaryOp::FloatToSigned, _) if width < 4 => {
                self.compute(value, 4).map(|wide| self.narrow(wide, 4, width))
            }
            Op::Unary(UnaryOp::SignedToFloat, operand) => self.convert(SignedToFloat, operand, self.function.ty(value)),
            Op::Unary(UnaryOp::FloatToSigned, operand) => self.convert(FloatToSigned, operand, self.function.ty(value)),
            Op::Unary(UnaryOp::FloatToFloat, operand) => self.convert(FloatToFloat, operand, self.function.ty(value)),
            Op::Binary { op: op @ (BinaryOp::Least | BinaryOp::Greatest), left, right, .. } => {
                let (a, b, lane) = (self.lanes(left, width)?, self.lanes(right, width)?, self.lane(value, width));
                let mask = if op == BinaryOp::Least {
                    self.zip(Greater, lane, &b, &a)
                } else {
                    self.zip(Greater, lane, &a, &b)
                };
                Some(self.blend(&mask, &a, &b))
            }
            Op::Unary(op, operand) => self.unary(value, op, operand, width),
            Op::Binary { op, left, right, .. } => self.binary(value, op, left, right, width),
            Op::Compare(..) => {
                let (mask, is_inverted) = self.mask(value, width)?;
                Some(self.with_constant(if is_inverted { Add } else { And }, width, &mask, 1))
            }
            Op::Select { condition, then, otherwise } => {
                let both = self.range(then).union(self.range(otherwise));
                let (op, lane) = (as_extreme(self.function, value).map(|extreme| extreme.0), Stored::integer(width));
                let (a, b) = (self.lanes(then, width)?, self.lanes(otherwise, width)?);
                if let Some(op) = op.filter(|_| matches!(width, 2 | 4) && both.fits_signed(width)) {
                    return Some(self.zip(op, lane, &a, &b));
                }
                let (mask, is_inverted) = self.mask(condition, width)?;
                Some(if is_inverted { self.blend(&mask, &b, &a) } else { self.blend(&mask, &a, &b) })
            }
            _ => None,
        }
    }

    fn blend(&mut self, mask: &[Value], ones: &[Value], zeros: &[Value]) -> Vectors {
        let differences = self.zip(Xor, Stored::U8, ones, zeros);
        let changes = self.zip(And, Stored::U8, &differences, mask);
        self.zip(Xor, Stored::U8, &changes, zeros)
    }

    fn convert(&mut self, op: VectorOp, operand: Value, to: Type) -> Option<Vectors> {
        let from = self.function.ty(operand);
        (from != Type::I64 && to != Type::I64 && self.vectors_for(4) > 0).then_some(())?;
        let (lane, mut a) =
            (Stored::of(if op == SignedToFloat { to } else { from }), self.lanes(operand, from.size())?);
        if from.size() < to.size() {
            a = a.into_iter().flat_map(|all| [all, self.op(ZipHigh, Stored::I64, all, all)]).collect();
        }
        let converted = self.zip(op, lane, &a, &a);
        let joined = converted.chunks(2).map(|pair| self.op(ZipLow, Stored::I64, pair[0], pair[1]));
        Some(if from.size() > to.size() { joined.collect() } else { converted })
    }

    fn unary(&mut self, value: Value, op: UnaryOp, operand: Value, width: u32) -> Option<Vectors> {
        let (lane, sign) = (self.lane(value, width), i64::MIN >> (64 - 8 * width));
        let is_float = !lane.ty().is_integer();
        let a = self.lanes(operand, width)?;
        Some(match (op, extension(op)) {
            (_, Some((kept, _))) if width <= kept => a,
            (_, Some((kept, false))) => self.with_constant(And, width, &a, (1 << (8 * kept)) - 1),
            (_, Some((kept, true))) => {
                let raised = self.with_constant(ShiftLeft, width, &a, (8 * (width - kept)).into());
                self.with_constant(ShiftRight, width, &raised, (8 * (width - kept)).into())
            }
            (UnaryOp::Truncate, _) => a,
            (UnaryOp::Not, _) => self.with_constant(Xor, width, &a, -1),
            (UnaryOp::Negate, _) if is_float => self.with_constant(Xor, width, &a, sign),
            (UnaryOp::Negate, _) => {
                let zeros = vec![self.numbered(width, |_| 0); a.len()];
                self.zip(Subtract, lane, &zeros, &a)
            }
            (UnaryOp::Absolute, _) => self.with_constant(And, width, &a, !sign),
            (UnaryOp::SquareRoot, _) => self.zip(SquareRoot, lane, &a, &a),
            _ => return None,
        })
    }

    fn binary(&mut self, value: Value, op: BinaryOp, left: Value, right: Value, width: u32) -> Option<Vectors> {
        let (lane, constant) = (self.lane(value, width), self.function.integer(right));
        let op = match op {
            BinaryOp::Add => Add,
            BinaryOp::Subtract => Subtract,
            BinaryOp::And => And,
            BinaryOp::Or => Or,
            BinaryOp::Xor => Xor,
            BinaryOp::Multiply | BinaryOp::ShiftLeft if width == 1 => {
                return self.compute(value, 2).map(|wide| self.narrow(wide, 2, 1));
            }
            BinaryOp::Multiply if lane != Stored::I64 => Multiply,
            BinaryOp::Divide if !lane.ty().is_integer() => Divide,
            BinaryOp::ShiftLeft => {
                let count = constant.filter(|count| (1..8 * i64::from(width)).contains(count))?;
                let a = self.lanes(left, width)?;
                return Some(self.with_constant(ShiftLeft, width, &a, count));
            }
            BinaryOp::Divide | BinaryOp::DivideUnsigned => {
                return self.divide(op, left, constant.filter(|&divisor| divisor > 1)?, width);
            }
            BinaryOp::ShiftRight | BinaryOp::ShiftRightUnsigned => return self.shift_right(op, left, constant?, width),
            _ => return None,
        };
        let (a, b) = (self.lanes(left, width)?, self.lanes(right, width)?);
        Some(self.zip(op, lane, &a, &b))
    }

    /// Other than by a power of two, it takes a dividend so small that its product with a reciprocal fits 4 bytes.
    fn divide(&mut self, op: BinaryOp, dividend: Value, divisor: i64, width: u32) -> Option<Vectors> {
        let range = self.range(dividend);
        (op == BinaryOp::Divide || !range.may_be_negative()).then_some(())?;
        if divisor.count_ones() == 1 {
            return self.shift_right(BinaryOp::Divide, dividend, divisor.trailing_zeros().into(), width);
        }
        let largest = u32::try_from(range.0.unsigned_abs().max(range.1.unsigned_abs())).ok().filter(|_| width <= 4)?;
        let (multiplier, shift) = reciprocal(divisor as u64, largest.bit_width(), 1);
        (multiplier * u128::from(largest) < 1 << 31 && shift < 32).then_some(())?;
        let a = self.lanes(dividend, 4)?;
        let products = self.with_constant(Multiply, 4, &a, multiplier as i64);
        let mut quotients = self.with_constant(ShiftRight, 4, &products, shift.into());
        if range.may_be_negative() {
            let signs = self.with_constant(ShiftRight, 4, &a, 31);
            quotients = self.zip(Subtract, Stored::I32, &quotients, &signs);
        }
        Some(self.narrow(quotients, 4, width))
    }

    /// A shift, or a division by a power of two. It needs the whole of its operand.
    fn shift_right(&mut self, op: BinaryOp, operand: Value, count: i64, width: u32) -> Option<Vectors> {
        let range = self.range(operand);
        let is_signed = range.may_be_negative() && op != BinaryOp::ShiftRightUnsigned;
        let whole = if range.may_be_negative() && !is_signed {
            self.function.ty(operand).size()
        } else {
            self.width_for(range)
        };
        let whole = whole.max(width).max(2);
        let bits = 8 * i64::from(whole);
        ((1..bits).contains(&count) && !(is_signed && whole == 8)).then_some(())?;
        let mut a = self.lanes(operand, whole)?;
        if is_signed && op == BinaryOp::Divide {
            let signs = self.with_constant(ShiftRight, whole, &a, bits - 1);
            let bias = self.with_constant(ShiftRightUnsigned, whole, &signs, bits - count);
            a = self.zip(Add, Stored::integer(whole), &a, &bias);
        }
        let shifted = self.with_constant(if is_signed { ShiftRight } else { ShiftRightUnsigned }, whole, &a, count);
        Some(self.narrow(shifted, whole, width))
    }

    /// Lanes of ones where a condition holds or, if the flag is set, where it does not.
    fn mask(&mut self, condition: Value, width: u32) -> Option<(Vectors, bool)> {
        use Condition::{Above, AboveEqual, Below, BelowEqual, Less, LessEqual, NotEqual};
        let (relation, left, right) = self.function.as_comparison(condition);
        let is_less = matches!(relation, Less | LessEqual | Below | BelowEqual);
        let (relation, left, right) = if is_less { (relation.swapped(), right, left) } else { (relation, left, right) };
        let both = self.function.ty(left).is_integer().then(|| self.range(left).union(self.range(right)));
        let mut compared = both.map_or(self.function.ty(left).size(), |both| self.width_for(both));
        let lane = Some(self.lane(left, compared)).filter(|&lane| lane != Stored::I64)?;
        let (mut a, mut b) = (self.lanes(left, compared)?, self.lanes(right, compared)?);
        let is_unsigned = |both: Range| !both.fits_signed(compared) || both.may_be_negative() && relation.is_unsigned();
        if !relation.is_equality() && both.is_some_and(is_unsigned) {
            [a, b] = [a, b].map(|side| self.with_constant(Xor, compared, &side, 1 << (8 * compared - 1)));
        }
        let (mut mask, is_inverted) = match relation {
            Condition::Equal | NotEqual => (self.zip(Equal, lane, &a, &b), relation == NotEqual),
            Condition::Greater | Above => (self.zip(Greater, lane, &a, &b), false),
            Condition::GreaterEqual if both.is_none() => (self.zip(GreaterEqual, lane, &a, &b), false),
            Condition::GreaterEqual | AboveEqual | Less | LessEqual | Below | BelowEqual => {
                (self.zip(Greater, lane, &b, &a), true)
            }
        };
        while compared < width {
            (mask, compared) = (self.interleave(compared, &mask, &mask), 2 * compared);
        }
        Some((self.narrow(mask, compared, width), is_inverted))
    }
}
