//! 128-bit integers, as pairs of 64-bit halves, and the arithmetic that checks for overflow.

use crate::arithmetic::{condition, instruction};
use crate::{Lowering, Rvalue};
use tabcc_ir::BinaryOp::{
    Add, And, Multiply, MultiplyHighUnsigned, Or, ShiftLeft, ShiftRight, ShiftRightUnsigned, Subtract, Xor,
};
use tabcc_ir::{self as ir, Condition, Value};
use tabcc_parse::{BinaryOp, Type};

type Halves = (Value, Value);

impl Lowering<'_> {
    /// Whether one unsigned half is below another, as an `I64`.
    fn carry(&mut self, left: Value, right: Value) -> Value {
        let is_below = self.code.compare(Condition::Below, left, right);
        self.resize(is_below, false, ir::Type::I64)
    }

    pub(crate) fn wide_arithmetic(&mut self, op: BinaryOp, left: Rvalue, right: Rvalue, is_signed: bool) -> Rvalue {
        let ((a, a_high), (b, b_high)) = (left.pair(), right.pair());
        match op {
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => {
                self.wide_shift(op == BinaryOp::ShiftLeft, is_signed, (a, a_high), b)
            }
            BinaryOp::Divide | BinaryOp::Remainder => {
                let name = format!(
                    "__{}{}ti3",
                    if is_signed { "" } else { "u" },
                    if op == BinaryOp::Divide { "div" } else { "mod" }
                );
                self.call_routine(&name, &[(left, Type::INT128), (right, Type::INT128)], Type::INT128)
            }
            BinaryOp::Multiply => {
                let mut high = self.code.binary(MultiplyHighUnsigned, a, b);
                for (low, other_high) in [(a, b_high), (b, a_high)] {
                    if self.code.function.integer(other_high) != Some(0) {
                        let cross = self.code.binary(Multiply, low, other_high);
                        high = self.code.binary(Add, high, cross);
                    }
                }
                Rvalue::Pair(self.code.binary(Multiply, a, b), high)
            }
            _ => {
                let op = instruction(op, false);
                let (low, high) = (self.code.binary(op, a, b), self.code.binary(op, a_high, b_high));
                let carry = match op {
                    Add => self.carry(low, a),
                    Subtract => self.carry(a, b),
                    _ => return Rvalue::Pair(low, high),
                };
                Rvalue::Pair(low, self.code.binary(op, high, carry))
            }
        }
    }

    pub(crate) fn wide_shift(&mut self, is_left: bool, is_signed: bool, (low, high): Halves, count: Value) -> Rvalue {
        // Bits move from the `source` half into the `target` half. The IR takes each count modulo 64.
        let (source, target) = if is_left { (low, high) } else { (high, low) };
        let (along, against) = if is_left { (ShiftLeft, ShiftRightUnsigned) } else { (ShiftRightUnsigned, ShiftLeft) };
        let (is_arithmetic, near) = (is_signed && !is_left, self.with_constant(And, count, 63));
        let shifted = self.code.binary(if is_arithmetic { ShiftRight } else { along }, source, near);
        let is_far = self.with_constant(And, count, 64);
        let merged = if self.code.function.integer(is_far) == Some(64) {
            shifted
        } else {
            let (once, rest) = (self.with_constant(against, source, 1), self.with_constant(Xor, near, 63));
            let (crossing, kept) = (self.code.binary(against, once, rest), self.code.binary(along, target, near));
            self.code.binary(Or, kept, crossing)
        };
        let fill = if is_arithmetic { self.with_constant(ShiftRight, high, 63) } else { self.long(0) };
        let (source, target) = (self.code.select(is_far, fill, shifted), self.code.select(is_far, shifted, merged));
        if is_left { Rvalue::Pair(source, target) } else { Rvalue::Pair(target, source) }
    }

    pub(crate) fn wide_compare(
        &mut self,
        op: BinaryOp,
        (a, a_high): Halves,
        (b, b_high): Halves,
        is_signed: bool,
    ) -> Value {
        let (by_low, by_high) = (
            self.code.compare(condition(op, false), a, b),
            self.code.compare(condition(op, is_signed), a_high, b_high),
        );
        match op {
            BinaryOp::Equal => self.code.binary(And, by_low, by_high),
            BinaryOp::NotEqual => self.code.binary(Or, by_low, by_high),
            _ => {
                let is_tied = self.code.compare(Condition::Equal, a_high, b_high);
                self.code.select(is_tied, by_low, by_high)
            }
        }
    }

    /// Computes exactly, and gives the result wrapped to `ty` and whether that changed it.
    pub(crate) fn checked(&mut self, op: BinaryOp, operands: [(Rvalue, Type); 2], ty: Type) -> (Rvalue, Value) {
        let widest = [operands[0].1, operands[1].1, ty].map(|ty| self.types.size(ty)).into_iter().max().unwrap_or(16);
        let wide = if widest <= 4 { Type::UNSIGNED_LONG } else { Type::UNSIGNED_INT128 };
        let [a, b] = operands.map(|(value, ty)| self.convert(value, ty, wide));
        let exact = self.arithmetic(op, a, b, wide);
        let result = self.convert(exact, wide, ty);
        let again = self.convert(result, ty, wide);
        let differs = self.compare(BinaryOp::NotEqual, exact, again, wide);
        if widest <= 8 {
            return (result, differs);
        }
        // 128 bits are not exact here, so a third word is worked out, which must be the result's sign.
        let [a_sign, b_sign, sign] = [(a, operands[0].1), (b, operands[1].1), (again, ty)].map(|(value, ty)| {
            if self.types.is_signed(ty) { self.with_constant(ShiftRight, value.pair().1, 63) } else { self.long(0) }
        });
        let top = if op == BinaryOp::Multiply {
            self.product_top([(a, a_sign), (b, b_sign)])
        } else {
            let (lesser, greater) = if op == BinaryOp::Add { (exact, a) } else { (a, b) };
            let carry = self.compare(BinaryOp::Less, lesser, greater, wide);
            let (carry, signs) =
                (self.resize(carry, false, ir::Type::I64), self.code.binary(instruction(op, false), a_sign, b_sign));
            self.code.binary(instruction(op, false), signs, carry)
        };
        let top_differs = self.code.compare(Condition::NotEqual, top, sign);
        (result, self.code.binary(Or, differs, top_differs))
    }

    /// The third word of a product: 0 or -1 if its magnitude fits in 128 bits, and otherwise 1.
    fn product_top(&mut self, factors: [(Rvalue, Value); 2]) -> Value {
        let wide = Type::UNSIGNED_INT128;
        let [a, b] = factors.map(|(value, sign)| {
            let flipped = self.arithmetic(BinaryOp::Xor, value, Rvalue::Pair(sign, sign), wide);
            self.arithmetic(BinaryOp::Subtract, flipped, Rvalue::Pair(sign, sign), wide)
        });
        let (product, has_a, zero, one) =
            (self.arithmetic(BinaryOp::Multiply, a, b, wide), self.nonzero(a, wide), self.long(0), self.long(1));
        let divisor = Rvalue::Pair(self.code.select(has_a, a.single(), one), a.pair().1);
        let quotient = self.arithmetic(BinaryOp::Divide, product, divisor, wide);
        let (is_lost, has_product) = (self.compare(BinaryOp::NotEqual, quotient, b, wide), self.nonzero(product, wide));
        let sign = self.code.binary(Xor, factors[0].1, factors[1].1);
        let sign = self.code.select(has_product, sign, zero);
        let top = self.code.select(is_lost, one, sign);
        self.code.select(has_a, top, zero)
    }
}
