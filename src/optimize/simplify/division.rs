//! Division by a constant, and tests for its multiples, as shifts and multiplications (Granlund and Montgomery).

use super::Simplifier;
use crate::Level;
use tabcc_ir::BinaryOp::*;
use tabcc_ir::*;

/// The smallest `(m, s)` for which `n * m >> s` is `n / divisor` for every n below `2^bits`, with `s` at least `least`.
pub fn reciprocal(divisor: u64, bits: u32, least: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let exact = |shift: u32| {
        let multiplier = (1u128 << shift) / divisor + 1;
        (multiplier * divisor - (1 << shift) <= 1 << (shift - bits)).then_some((multiplier, shift))
    };
    (least.max(bits)..128).find_map(exact).expect("a divisor below 2^63 has a reciprocal")
}

impl Simplifier<'_> {
    pub(super) fn divide(&mut self, op: BinaryOp, ty: Type, dividend: Value, constant: i64) -> Option<Value> {
        let is_signed = matches!(op, Divide | Remainder);
        if is_signed && constant > 0 && self.is_non_negative_here(dividend) {
            return Some(self.with_constant(
                if op == Divide { DivideUnsigned } else { RemainderUnsigned },
                dividend,
                constant,
            ));
        }
        let divisor = if is_signed { constant.unsigned_abs() } else { fold::unsigned(ty, constant) };
        match op {
            DivideUnsigned if divisor.is_power_of_two() => {
                return Some(self.with_constant(ShiftRightUnsigned, dividend, divisor.ilog2().into()));
            }
            RemainderUnsigned if divisor.is_power_of_two() => {
                return Some(self.with_constant(And, dividend, constant.wrapping_sub(1)));
            }
            Divide if constant > 0 && divisor.is_power_of_two() && self.has_clear_bits(dividend, constant - 1) => {
                return Some(self.with_constant(ShiftRight, dividend, divisor.ilog2().into()));
            }
            _ if !self.is_late || divisor < 2 || divisor >> (8 * ty.size() - 1) != 0 => return None,
            _ if self.unit.options.level == Level::Size && !divisor.is_power_of_two() => return None,
            _ => {}
        }
        let quotient = if is_signed {
            self.signed_quotient(ty, dividend, divisor)
        } else {
            self.unsigned_quotient(ty, dividend, divisor)
        };
        Some(match op {
            Divide if constant < 0 => self.unary(UnaryOp::Negate, ty, quotient),
            Divide | DivideUnsigned => quotient,
            _ => {
                let whole = self.with_constant(Multiply, quotient, divisor as i64);
                self.binary(Subtract, dividend, whole)
            }
        })
    }

    /// Something cheaper that is zero just when `remainder` is.
    pub(super) fn zero_if_exact(&mut self, remainder: Value) -> Option<Value> {
        let (op @ (Remainder | RemainderUnsigned), dividend, divisor @ 2..) = self.split(remainder)? else {
            return None;
        };
        if divisor.count_ones() == 1 {
            return Some(self.with_constant(And, dividend, divisor - 1));
        }
        (self.unit.options.level != Level::Size).then_some(())?;
        let (ty, twos) = (self.function.ty(dividend), divisor.trailing_zeros());
        let (all, odd) = (fold::unsigned(ty, -1), divisor as u64 >> twos);
        // Newton's method doubles the bits that are right. The product maps the multiples of `odd` to their quotients.
        let inverse = (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))));
        let below_zero = if op == Remainder { (all >> 1) / divisor as u64 } else { 0 };
        let last = if op == Remainder { 2 * below_zero } else { all / divisor as u64 };
        let product = self.with_constant(Multiply, dividend, inverse as i64);
        let from_zero = self.with_constant(Add, product, (below_zero << twos) as i64);
        let (rank, last) = (self.with_constant(RotateRight, from_zero, twos.into()), self.constant(ty, last as i64));
        Some(self.compare(Condition::Above, rank, last))
    }

    /// A remainder from the quotient, where that is computed too.
    pub(super) fn share_division(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let divide = Op::binary(if op == Remainder { Divide } else { DivideUnsigned }, left, right);
        self.quotients.contains(&divide).then(|| {
            let quotient = self.number(divide, self.function.ty(left), None);
            let whole = self.binary(Multiply, quotient, right);
            self.binary(Subtract, left, whole)
        })
    }

    /// Whether a branch on the way here has found them clear.
    fn has_clear_bits(&mut self, value: Value, mask: i64) -> bool {
        let ty = self.function.ty(value);
        let (mask, zero) = (self.constant(ty, mask), self.constant(ty, 0));
        self.look_up(Op::binary(And, value, mask), ty).is_some_and(|bits| self.holds(Condition::Equal, bits, zero))
    }

    fn unsigned_quotient(&mut self, ty: Type, dividend: Value, divisor: u64) -> Value {
        let most = 8 * ty.size() - u32::from(self.is_non_negative_here(dividend));
        let bits = (64 - self.possible_bits(dividend).leading_zeros()).clamp(1, most);
        if ty == Type::I32 {
            let wide = self.unary(UnaryOp::ZeroExtend32, Type::I64, dividend);
            let quotient = match reciprocal(divisor, bits, 0) {
                (multiplier, shift) if multiplier << bits >> 64 == 0 => {
                    let product = self.with_constant(Multiply, wide, multiplier as i64);
                    self.with_constant(ShiftRightUnsigned, product, shift.into())
                }
                _ => self.with_constant(MultiplyHighUnsigned, wide, (u64::MAX / divisor + 1) as i64),
            };
            return self.unary(UnaryOp::Truncate, ty, quotient);
        }
        let (multiplier, shift) = reciprocal(divisor, bits, 64);
        if multiplier >> 64 != 0 && divisor.is_multiple_of(2) {
            // A smaller dividend needs a smaller multiplier.
            let twos = divisor.trailing_zeros();
            let smaller = self.with_constant(ShiftRightUnsigned, dividend, twos.into());
            return self.unsigned_quotient(ty, smaller, divisor >> twos);
        }
        let high = self.with_constant(MultiplyHighUnsigned, dividend, multiplier as i64);
        if multiplier >> 64 == 0 {
            return self.with_constant(ShiftRightUnsigned, high, (shift - 64).into());
        }
        // The multiplier's 65th bit adds the dividend, which is done in halves so that the sum fits.
        let rest = self.binary(Subtract, dividend, high);
        let half = self.with_constant(ShiftRightUnsigned, rest, 1);
        let sum = self.binary(Add, half, high);
        self.with_constant(ShiftRightUnsigned, sum, (shift - 65).into())
    }

    fn signed_quotient(&mut self, ty: Type, dividend: Value, divisor: u64) -> Value {
        let width = i64::from(8 * ty.size());
        let sign = self.with_constant(ShiftRight, dividend, width - 1);
        if divisor.is_power_of_two() {
            let shift = i64::from(divisor.ilog2());
            let bias = self.with_constant(ShiftRightUnsigned, if shift == 1 { dividend } else { sign }, width - shift);
            let biased = self.binary(Add, dividend, bias);
            return self.with_constant(ShiftRight, biased, shift);
        }
        let floor = if ty == Type::I32 {
            let (multiplier, shift) = reciprocal(divisor, 31, 0);
            let wide = self.unary(UnaryOp::SignExtend32, Type::I64, dividend);
            let product = self.with_constant(Multiply, wide, multiplier as i64);
            let floor = self.with_constant(ShiftRight, product, shift.into());
            self.unary(UnaryOp::Truncate, ty, floor)
        } else {
            let (multiplier, shift) = reciprocal(divisor, 63, 64);
            let mut high = self.with_constant(MultiplyHigh, dividend, multiplier as i64);
            if multiplier >> 63 != 0 {
                high = self.binary(Add, high, dividend);
            }
            self.with_constant(ShiftRight, high, (shift - 64).into())
        };
        self.binary(Subtract, floor, sign)
    }
}
