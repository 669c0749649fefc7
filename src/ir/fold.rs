//! Evaluates instructions whose operands are constants.
//! It declines whatever would trap, raise an exception that a program may test, or differ between machines.

use crate::*;

/// Puts bits in the form that `Op::Constant` holds.
#[inline]
pub fn normalize(ty: Type, bits: i64) -> i64 {
    match ty {
        Type::I32 => i64::from(bits as i32),
        Type::F32 => i64::from(bits as u32),
        _ => bits,
    }
}

#[inline]
pub fn unsigned(ty: Type, value: i64) -> u64 {
    if ty == Type::I32 { u64::from(value as u32) } else { value as u64 }
}

/// The floating value or plain jump that `op` comes to, if its operands decide that.
#[inline]
pub fn constant(function: &Function, op: Op, ty: Type) -> Option<Op> {
    let bits = |value| match function.op(value) {
        Op::Constant(bits) => Some(bits),
        _ => None,
    };
    let result = match op {
        Op::Unary(op, operand) => unary(op, function.ty(operand), ty, bits(operand)?)?,
        Op::Binary { op, left, right, .. } => match (op, function.op(left), bits(right)?) {
            (_, Op::Constant(a), b) if ty.is_integer() => integer_binary(op, ty, a, b)?,
            (_, Op::Constant(a), b) => float_binary(op, ty, float(ty, a), float(ty, b))?,
            (BinaryOp::Add, Op::Address(symbol, a), b) => return Some(Op::Address(symbol, small_sum(a, b)?)),
            (BinaryOp::Add, Op::SlotAddress(slot, a), b) => return Some(Op::SlotAddress(slot, small_sum(a, b)?)),
            _ => return None,
        },
        Op::Compare(condition, left, right) => compare(condition, function.ty(left), bits(left)?, bits(right)?).into(),
        Op::Branch { condition, then, otherwise, .. } => {
            return Some(Op::Jump(if bits(condition)? != 0 { then } else { otherwise }));
        }
        _ => return None,
    };
    Some(Op::Constant(normalize(ty, result)))
}

/// Whether an operation may obey the rounding mode or raise a floating-point exception.
#[inline]
pub fn uses_float_environment(function: &Function, op: Op, ty: Type) -> bool {
    match op {
        Op::Unary(UnaryOp::Bitcast | UnaryOp::Negate | UnaryOp::Absolute, _) => false,
        Op::Unary(_, operand) => !ty.is_integer() || !function.ty(operand).is_integer(),
        _ => !ty.is_integer(),
    }
}

/// An offset stays small enough for any relocation or displacement.
fn small_sum(a: i64, b: i64) -> Option<i64> {
    a.checked_add(b).filter(|sum| sum.unsigned_abs() < 1 << 20)
}

/// The value of an `F32` or `F64` constant.
pub fn float(ty: Type, bits: i64) -> f64 {
    if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

/// The bits of a result that is an ordinary number, and so raised nothing but perhaps "inexact".
fn ordinary(ty: Type, value: f64) -> Option<i64> {
    match ty {
        Type::F32 if value == 0.0 || (value as f32).is_normal() => Some((value as f32).to_bits().into()),
        Type::F64 if value == 0.0 || value.is_normal() => Some(value.to_bits() as i64),
        _ => None,
    }
}

fn unary(op: UnaryOp, from: Type, to: Type, a: i64) -> Option<i64> {
    let width = from.size() * 8;
    let sign = 1 << (width - 1);
    Some(match op {
        UnaryOp::Negate if from.is_integer() => a.wrapping_neg(),
        UnaryOp::Negate => a ^ sign,
        UnaryOp::Absolute => a & !sign,
        UnaryOp::Not => !a,
        UnaryOp::SignExtend8 => (a as i8).into(),
        UnaryOp::ZeroExtend8 => (a as u8).into(),
        UnaryOp::SignExtend16 => (a as i16).into(),
        UnaryOp::ZeroExtend16 => (a as u16).into(),
        UnaryOp::ZeroExtend32 => (a as u32).into(),
        UnaryOp::SignExtend32 | UnaryOp::Truncate | UnaryOp::Bitcast => a,
        UnaryOp::SignedToFloat if to == Type::F32 => (a as f32).to_bits().into(),
        UnaryOp::SignedToFloat => ordinary(to, a as f64)?,
        UnaryOp::UnsignedToFloat if to == Type::F32 => (unsigned(from, a) as f32).to_bits().into(),
        UnaryOp::UnsignedToFloat => ordinary(to, unsigned(from, a) as f64)?,
        UnaryOp::FloatToSigned | UnaryOp::FloatToUnsigned => {
            let (value, limit) = (float(from, a), (1u64 << (to.size() * 8 - 1)) as f64);
            let range = if op == UnaryOp::FloatToSigned { -limit..limit } else { 0.0..2.0 * limit };
            range.contains(&value).then_some(if value < 0.0 { value as i64 } else { value as u64 as i64 })?
        }
        UnaryOp::FloatToFloat => ordinary(to, float(from, a))?,
        UnaryOp::SquareRoot => ordinary(to, float(from, a).sqrt())?,
        UnaryOp::LeadingZeros | UnaryOp::TrailingZeros if a == 0 => return None,
        UnaryOp::LeadingZeros => (unsigned(from, a).leading_zeros() - (64 - width)).into(),
        UnaryOp::TrailingZeros => a.trailing_zeros().into(),
        UnaryOp::ByteSwap => a.swap_bytes() >> (64 - width),
        UnaryOp::IsConstant => 1,
    })
}

pub fn integer_binary(op: BinaryOp, ty: Type, a: i64, b: i64) -> Option<i64> {
    let (width, ua, ub) = (ty.size() * 8, unsigned(ty, a), unsigned(ty, b));
    let count = b as u32 % width;
    let overflows = b == -1 && a == i64::MIN >> (64 - width);
    let result = match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Subtract => a.wrapping_sub(b),
        BinaryOp::Multiply => a.wrapping_mul(b),
        BinaryOp::Divide | BinaryOp::Remainder if overflows => return None,
        BinaryOp::Divide => a.checked_div(b)?,
        BinaryOp::Remainder => a.checked_rem(b)?,
        BinaryOp::DivideUnsigned => ua.checked_div(ub)? as i64,
        BinaryOp::RemainderUnsigned => ua.checked_rem(ub)? as i64,
        BinaryOp::MultiplyHigh => ((i128::from(a) * i128::from(b)) >> 64) as i64,
        BinaryOp::MultiplyHighUnsigned => ((u128::from(ua) * u128::from(ub)) >> 64) as i64,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::ShiftLeft => a << count,
        BinaryOp::ShiftRight => a >> count,
        BinaryOp::ShiftRightUnsigned => (ua >> count) as i64,
        BinaryOp::RotateRight if ty == Type::I32 => (a as u32).rotate_right(count).into(),
        BinaryOp::RotateRight => a.rotate_right(count),
        BinaryOp::Least | BinaryOp::Greatest => return None,
    };
    Some(normalize(ty, result))
}

/// Binary64 has over twice the digits of binary32, so rounding twice gives a float's right result.
fn float_binary(op: BinaryOp, ty: Type, a: f64, b: f64) -> Option<i64> {
    let (result, may_underflow) = match op {
        BinaryOp::Add => (a + b, false),
        BinaryOp::Subtract => (a - b, false),
        BinaryOp::Multiply => (a * b, a != 0.0 && b != 0.0),
        BinaryOp::Least => (if a < b { a } else { b }, false),
        BinaryOp::Greatest => (if a > b { a } else { b }, false),
        _ => (a / b, a != 0.0),
    };
    ordinary(ty, result).filter(|_| !(may_underflow && result == 0.0))
}

pub fn compare(condition: Condition, ty: Type, a: i64, b: i64) -> bool {
    use Condition::*;
    let order = match (ty.is_integer(), condition.is_unsigned()) {
        (false, _) => float(ty, a).partial_cmp(&float(ty, b)),
        (true, true) => Some(unsigned(ty, a).cmp(&unsigned(ty, b))),
        (true, false) => Some(a.cmp(&b)),
    };
    order.map_or(condition == NotEqual, |order| match condition {
        Equal => order.is_eq(),
        NotEqual => order.is_ne(),
        Less | Below => order.is_lt(),
        LessEqual | BelowEqual => order.is_le(),
        Greater | Above => order.is_gt(),
        GreaterEqual | AboveEqual => order.is_ge(),
    })
}
