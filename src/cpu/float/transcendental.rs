//! The x87's transcendental functions, by series in 127 bits. They round correctly, as the processor nearly does.

use super::real::Real;
use super::soft::{DIVIDE_BY_ZERO, Environment, Float, Rounding, Rules};

pub const PI: Real = Real::new(false, 0xc90f_daa2_2168_c234_c4c6_628b_80dc_1cd1, -126);
pub const LN_2: Real = Real::new(false, 0xb172_17f7_d1cf_79ab_c9e3_b398_03f2_f6af, -128);
pub const LN_10: Real = Real::new(false, 0x935d_8ddd_aaa8_ac16_ea56_d62b_82d3_0a29, -126);
const ONE: Real = Real::integer(1);

/// Sums `term(0) + term(1) + …` until the terms stop mattering.
fn sum(mut term: impl FnMut(i64) -> Real) -> Real {
    let mut total = term(0);
    for index in 1..200 {
        let next = term(index);
        total = total + next;
        if next.is_zero() || next.exponent < total.exponent - 90 {
            break;
        }
    }
    total
}

/// `x + x³·sign/3 + x⁵/5 + …`, which is atanh or atan.
fn odd_series(x: Real, alternating: bool) -> Real {
    let (mut power, square) = (x, (x * x).signed(alternating));
    sum(|index| {
        let term = power / Real::integer(2 * index + 1);
        power = power * square;
        term
    })
}

/// `first + first·ratio/d(1) + first·ratio²/(d(1)·d(2)) + …`
fn factorial_series(first: Real, ratio: Real, divisor: fn(i64) -> i64) -> Real {
    let mut term = first;
    sum(|index| {
        if index > 0 {
            term = term * ratio / Real::integer(divisor(index));
        }
        term
    })
}

pub fn exp2_minus_one(value: Float) -> Float {
    match value {
        Float::Finite(x) if x.compare_magnitude(ONE).is_eq() => {
            Float::Finite(if x.negative { x.scaled(-1) } else { x })
        }
        Float::Finite(x) if !x.is_zero() && x.exponent < 0 => {
            Float::Finite(factorial_series(x * LN_2, x * LN_2, |index| index + 1))
        }
        Float::Infinite { negative: true } => Float::Finite(-ONE),
        _ => value,
    }
}

fn log2(x: Real) -> Real {
    let power = x.exponent + i32::from(x.significand >> 125 == 3);
    let near_one = x.scaled(-power);
    Real::integer(power.into()) + odd_series((near_one - ONE) / (near_one + ONE), false).scaled(1) / LN_2
}

/// `y * log2(x)`, or `y * log2(x + 1)`.
pub fn times_log2(env: &mut Environment, y: Float, x: Float, plus_one: bool) -> Float {
    let logarithm = match x {
        Float::Finite(x) if plus_one && x.is_zero() => Float::Finite(x),
        Float::Finite(x) if plus_one && x.exponent < -1 => {
            Float::Finite(odd_series(x / (x + Real::integer(2)), false).scaled(1) / LN_2)
        }
        Float::Finite(x) if plus_one => return times_log2(env, y, Float::Finite(x + ONE), false),
        _ if x.is_zero() => {
            env.flags |= if matches!(y, Float::Finite(y) if !y.is_zero()) { DIVIDE_BY_ZERO } else { 0 };
            Float::Infinite { negative: true }
        }
        _ if x.is_negative() => return env.invalid(),
        Float::Finite(x) => Float::Finite(log2(x).signed(x.exponent < 0)),
        _ => x,
    };
    env.mul(y, logarithm)
}

/// For a ratio from 0 to 1.
fn atan(ratio: Real) -> Real {
    if ratio.exponent < -1 {
        odd_series(ratio, true)
    } else {
        PI.scaled(-2) + odd_series((ratio - ONE) / (ratio + ONE), true)
    }
}

pub fn atan2(y: Float, x: Float) -> Float {
    let angle = match (y, x) {
        _ if y.is_zero() => Real::integer(0),
        (Float::Finite(y), Float::Finite(x)) if y.compare_magnitude(x).is_le() => atan((y / x).signed(false)),
        (Float::Finite(y), Float::Finite(x)) => PI.scaled(-1) - atan((x / y).signed(false)),
        (Float::Finite(_), _) => Real::integer(0),
        (_, Float::Finite(_)) => PI.scaled(-1),
        _ => PI.scaled(-2),
    };
    Float::Finite(if x.is_negative() { PI - angle } else { angle }.signed(y.is_negative()))
}

/// The sine and cosine of an angle below 2^63, reduced as the processor does it, with 66 bits of pi.
pub fn sine_and_cosine(angle: Real) -> (Real, Real) {
    if angle.is_zero() {
        return (angle, ONE);
    }
    let (high, low) = (Real::new(false, 0xc90f_daa2_2168_c234, -63), Real::new(false, 3, -65));
    let mut env = Environment { rounding: Rounding::Nearest, ..Environment::new(Rules::X87) };
    let quarters = env.round_to_integer(Float::Finite(angle / (high + low)), 8, true) as i64;
    let x = angle - high * Real::integer(quarters) - low * Real::integer(quarters);
    let sine = factorial_series(x, -(x * x), |index| 2 * index * (2 * index + 1));
    let cosine = factorial_series(ONE, -(x * x), |index| 2 * index * (2 * index - 1));
    [(sine, cosine), (cosine, -sine), (-sine, -cosine), (-cosine, sine)][quarters as usize & 3]
}
