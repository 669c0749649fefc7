//! Identities of arithmetic. The canonical form has a constant on the right and outermost, where addressing modes take it.

use super::Simplifier;
use tabcc_ir::BinaryOp::*;
use tabcc_ir::UnaryOp::*;
use tabcc_ir::*;

impl Simplifier<'_> {
    pub(super) fn canonical(&mut self, op: Op, ty: Type) -> Op {
        let is_constant = |value| matches!(self.function.op(value), Op::Constant(_));
        match op {
            Op::Binary { op, no_wrap, left, right } if op.is_commutative() && is_constant(left) => {
                Op::Binary { op, no_wrap, left: right, right: left }
            }
            Op::Compare(relation, left, right) if is_constant(left) => Op::Compare(relation.swapped(), right, left),
            Op::Binary { op, no_wrap, left, right } => {
                let (op, no_wrap, constant) = match (op, self.function.integer(right)) {
                    (Subtract, Some(number)) => {
                        (Add, no_wrap && fold::normalize(ty, number.wrapping_neg()) != number, number.wrapping_neg())
                    }
                    (Multiply, Some(factor @ 2..)) if factor.count_ones() == 1 => {
                        (ShiftLeft, no_wrap, factor.trailing_zeros().into())
                    }
                    (_, Some(count)) if op.is_shift() => (op, no_wrap, count & i64::from(8 * ty.size() - 1)),
                    _ => return Op::Binary { op, no_wrap, left, right },
                };
                Op::Binary { op, no_wrap, left, right: self.constant(ty, constant) }
            }
            _ => op,
        }
    }

    pub(super) fn rewrite(&mut self, op: Op, ty: Type) -> Option<Value> {
        match op {
            Op::Unary(op, operand) => self.rewrite_unary(op, ty, operand),
            Op::Binary { op, left, right, .. } if !ty.is_integer() => self.rewrite_float(op, ty, left, right),
            Op::Binary { op, no_wrap, left, right } => match self.function.integer(right) {
                Some(constant) => self.rewrite_with_constant(op, no_wrap, ty, left, constant),
                None => self.rewrite_binary(op, no_wrap, ty, left, right),
            },
            Op::Compare(relation, left, right) if self.function.ty(left).is_integer() => {
                self.rewrite_comparison(relation, left, right)
            }
            Op::Select { condition, then, otherwise } => self.rewrite_select(ty, condition, then, otherwise),
            _ => None,
        }
    }

    fn exact(&mut self, op: BinaryOp, no_wrap: bool, left: Value, right: Value) -> Value {
        self.number(Op::Binary { op, no_wrap, left, right }, self.function.ty(left), None)
    }

    /// Dividing by a power of two is multiplying by its exact reciprocal.
    fn rewrite_float(&mut self, op: BinaryOp, ty: Type, left: Value, right: Value) -> Option<Value> {
        let (Divide, Op::Constant(bits)) = (op, self.function.op(right)) else { return None };
        let divisor = fold::float(ty, bits);
        if divisor.to_bits() << 12 != 0 || !(1e-30..1e30).contains(&divisor.abs()) {
            return None;
        }
        let bits =
            if ty == Type::F32 { (1.0 / divisor as f32).to_bits().into() } else { (1.0 / divisor).to_bits() as i64 };
        Some(self.with_constant(Multiply, left, bits))
    }

    fn rewrite_unary(&mut self, op: UnaryOp, ty: Type, operand: Value) -> Option<Value> {
        let inner = self.function.op(operand);
        let low_bits = match op {
            SignExtend8 | ZeroExtend8 => 8,
            SignExtend16 | ZeroExtend16 => 16,
            Truncate => 32,
            _ => 0,
        };
        if let Some(simpler) = (low_bits > 0).then(|| self.same_under(operand, (1 << low_bits) - 1)).flatten() {
            return Some(self.unary(op, ty, simpler));
        }
        Some(match (op, inner) {
            (Negate, Op::Unary(Negate, value))
            | (Not, Op::Unary(Not, value))
            | (Bitcast, Op::Unary(Bitcast, value)) => value,
            (Truncate, Op::Unary(SignExtend32 | ZeroExtend32, value)) => value,
            (ZeroExtend8 | ZeroExtend16, _) if self.possible_bits(operand) >> low_bits == 0 => operand,
            (SignExtend8 | SignExtend16, _) if self.fits_signed(operand, low_bits) => operand,
            (ZeroExtend32, Op::Unary(Truncate, value)) if self.possible_bits(value) >> 32 == 0 => value,
            (SignExtend32, _) if self.is_non_negative(operand) => self.unary(ZeroExtend32, ty, operand),
            (UnsignedToFloat, _) if self.is_non_negative(operand) => self.unary(SignedToFloat, ty, operand),
            // So that `a[i + 1]` shares its address with `a[i]`.
            (SignExtend32, Op::Binary { op: Add, no_wrap: true, left, right })
                if self.function.integer(right).is_some() =>
            {
                let (left, right) = (self.unary(op, ty, left), self.unary(op, ty, right));
                self.exact(Add, true, left, right)
            }
            (Truncate, Op::Binary { op: inner @ (Add | Subtract | Multiply | And | Or | Xor), left, right, .. })
                if [left, right].iter().all(|&side| {
                    matches!(self.function.op(side), Op::Constant(_) | Op::Unary(SignExtend32 | ZeroExtend32, _))
                }) =>
            {
                let (left, right) = (self.unary(op, ty, left), self.unary(op, ty, right));
                self.binary(inner, left, right)
            }
            _ => return None,
        })
    }

    fn rewrite_with_constant(
        &mut self,
        op: BinaryOp,
        no_wrap: bool,
        ty: Type,
        left: Value,
        constant: i64,
    ) -> Option<Value> {
        let (width, mask) = (i64::from(8 * ty.size()), fold::unsigned(ty, constant));
        match (op, constant) {
            (Add | Or | Xor | ShiftLeft | ShiftRight | ShiftRightUnsigned | RotateRight, 0)
            | (Multiply | Divide | DivideUnsigned, 1) => return Some(left),
            (Multiply, 0) | (Remainder | RemainderUnsigned, 1) => return Some(self.constant(ty, 0)),
            (Or, -1) => return Some(self.constant(ty, -1)),
            (Xor, -1) => return Some(self.unary(Not, ty, left)),
            (Multiply, -1) => return Some(self.unary(Negate, ty, left)),
            (ShiftRight, _) if self.is_non_negative(left) => {
                return Some(self.with_constant(ShiftRightUnsigned, left, constant));
            }
            (And | ShiftRightUnsigned, _) => {
                let (possible, wanted) =
                    (self.possible_bits(left), if op == And { mask } else { fold::unsigned(ty, -1 << constant) });
                if possible & wanted == 0 {
                    return Some(self.constant(ty, 0));
                }
                if op == And && possible & !mask == 0 {
                    return Some(left);
                }
                if let Some(simpler) = self.same_under(left, wanted) {
                    return Some(self.with_constant(op, simpler, constant));
                }
                if let (And, Type::I32, 0xff | 0xffff) = (op, ty, constant) {
                    return Some(self.unary(if constant == 0xff { ZeroExtend8 } else { ZeroExtend16 }, ty, left));
                }
                if let (And, Type::I64, 0xffff_ffff) = (op, ty, constant) {
                    let low = self.unary(Truncate, Type::I32, left);
                    return Some(self.unary(ZeroExtend32, ty, low));
                }
            }
            _ if op.is_division() => return self.divide(op, ty, left, constant),
            _ => {}
        }
        let (inner, operand, first) = self.split(left)?;
        Some(match (inner, op) {
            (Add, Add) | (Multiply, Multiply) | (And, And) | (Or, Or) | (Xor, Xor) => {
                let both = fold::integer_binary(op, ty, first, constant)?;
                let is_exact =
                    op == Add && no_wrap && self.never_wraps(left) && first.checked_add(constant) == Some(both);
                let both = self.constant(ty, both);
                self.exact(op, is_exact, operand, both)
            }
            (ShiftLeft, ShiftLeft) | (ShiftRight, ShiftRight) | (ShiftRightUnsigned, ShiftRightUnsigned)
                if first + constant < width =>
            {
                self.with_constant(op, operand, first + constant)
            }
            (ShiftLeft, ShiftRightUnsigned) if first == constant => {
                self.with_constant(And, operand, (fold::unsigned(ty, -1) >> constant) as i64)
            }
            (ShiftLeft, ShiftRight) if first == constant && self.never_wraps(left) => operand,
            (Add, ShiftLeft | Multiply)
                if ty == Type::I64
                    && first.unsigned_abs() < 1 << 16
                    && mask < if op == Multiply { 1 << 15 } else { 15 } =>
            {
                let scaled = self.with_constant(op, operand, constant);
                self.with_constant(Add, scaled, fold::integer_binary(op, ty, first, constant)?)
            }
            _ => return None,
        })
    }

    fn rewrite_binary(&mut self, op: BinaryOp, no_wrap: bool, ty: Type, left: Value, right: Value) -> Option<Value> {
        let (first, second) = (self.function.op(left), self.function.op(right));
        let width = i64::from(8 * ty.size());
        Some(match (op, first, second) {
            (And | Or, ..) if left == right => left,
            (Subtract | Xor, ..) if left == right => self.constant(ty, 0),
            (Subtract, Op::Constant(0), _) => self.unary(Negate, ty, right),
            (Add, _, Op::Unary(Negate, value)) => self.binary(Subtract, left, value),
            (Subtract, _, Op::Unary(Negate, value)) => self.binary(Add, left, value),
            (Subtract, Op::Binary { op: Add, left: a, right: b, .. }, _) if a == right || b == right => {
                if a == right {
                    b
                } else {
                    a
                }
            }
            (Subtract, Op::SlotAddress(a, from), Op::SlotAddress(b, to)) if a == b => self.constant(ty, from - to),
            (Subtract, Op::Address(a, from), Op::Address(b, to)) if a == b => self.constant(ty, from - to),
            (Divide | Remainder, ..) if self.is_non_negative(left) && self.is_non_negative(right) => {
                self.binary(if op == Divide { DivideUnsigned } else { RemainderUnsigned }, left, right)
            }
            (Remainder | RemainderUnsigned, ..) => self.share_division(op, left, right)?,
            // The processors mask a count themselves.
            _ if op.is_shift() => {
                let count = match second {
                    Op::Unary(SignExtend32 | ZeroExtend32 | Truncate, count) => count,
                    _ => self.same_under(right, width as u64 - 1)?,
                };
                self.exact(op, no_wrap, left, count)
            }
            (
                Or | Xor | Add,
                Op::Binary { op: a, left: value, right: a_count, .. },
                Op::Binary { op: b, left: same, right: b_count, .. },
            ) if value == same
                && matches!((a, b), (ShiftLeft, ShiftRightUnsigned) | (ShiftRightUnsigned, ShiftLeft)) =>
            {
                let is_complement = |count, other| match (self.function.op(count), self.function.integer(other)) {
                    (Op::Constant(count), Some(other)) => count + other == width,
                    (Op::Binary { op: Subtract, left, right, .. }, _) => {
                        op == Or && right == other && self.function.integer(left) == Some(width)
                    }
                    (negation, _) => op == Or && negation == Op::Unary(Negate, other),
                };
                if !is_complement(a_count, b_count) && !is_complement(b_count, a_count) {
                    return None;
                }
                self.binary(RotateRight, value, if a == ShiftLeft { b_count } else { a_count })
            }
            (Add, ..) if ty == Type::I64 && !no_wrap => {
                let offset =
                    |value| self.split(value).filter(|&(op, _, offset)| op == Add && offset.unsigned_abs() < 1 << 24);
                let (left, right, offset) = match (offset(left), offset(right)) {
                    (Some((_, left, offset)), _) => (left, right, offset),
                    (_, Some((_, right, offset))) => (left, right, offset),
                    _ => return None,
                };
                let sum = self.binary(Add, left, right);
                self.with_constant(Add, sum, offset)
            }
            _ => return None,
        })
    }

    fn rewrite_select(&mut self, ty: Type, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
        let (plain, negated) = self.truth(condition);
        let (then, otherwise) = if negated { (otherwise, then) } else { (then, otherwise) };
        let relation =
            match (self.function.integer(plain), self.function.integer(then), self.function.integer(otherwise)) {
                (Some(outcome), ..) => return Some(if outcome != 0 { then } else { otherwise }),
                _ if then == otherwise => return Some(then),
                (_, Some(1), Some(0)) => Condition::NotEqual,
                (_, Some(0), Some(1)) => Condition::Equal,
                _ if let Some(count) = self.count_if(Condition::NotEqual, plain, then, otherwise) => {
                    return Some(count);
                }
                _ if let Some(count) = self.count_if(Condition::Equal, plain, otherwise, then) => return Some(count),
                _ => {
                    return (plain != condition)
                        .then(|| self.number(Op::Select { condition: plain, then, otherwise }, ty, None));
                }
            };
        Some(self.flag(ty, relation, plain))
    }

    /// 1 if `tested relation 0`, and otherwise 0.
    fn flag(&mut self, ty: Type, relation: Condition, tested: Value) -> Value {
        let zero = self.constant(self.function.ty(tested), 0);
        let flag = self.compare(relation, tested, zero);
        if ty == Type::I64 { self.unary(ZeroExtend32, ty, flag) } else { flag }
    }

    /// `tested relation 0 ? more : count` as a sum, if `more` adds at most one to `count`.
    fn count_if(&mut self, relation: Condition, tested: Value, more: Value, count: Value) -> Option<Value> {
        let Op::Binary { op: Add, no_wrap, left, right: step } = self.function.op(more) else { return None };
        (left == count && self.possible_bits(step) == 1).then(|| {
            let flag = self.flag(self.function.ty(count), relation, tested);
            let step = self.binary(And, flag, step);
            self.exact(Add, no_wrap, count, step)
        })
    }
}
