//! AArch64's reciprocal estimates, whose every bit the architecture fixes.

use super::real::{POINT, Real};
use super::soft::{DIVIDE_BY_ZERO, Environment, Float, Format};

/// Takes 256 to 511, standing for a half up to one, and gives 256 to 511, standing for one up to two.
pub fn reciprocal_of(scaled: u64) -> u64 {
    ((1 << 19) / (2 * scaled + 1)).div_ceil(2)
}

/// Takes 128 to 511, standing for a quarter up to one.
pub fn reciprocal_root_of(scaled: u64) -> u64 {
    let middle = if scaled < 256 { 2 * scaled + 1 } else { 2 * (scaled | 1) };
    (((1 << 28) - 1) / middle).isqrt().div_ceil(2)
}

fn leading_bits(value: Real, count: i32) -> u64 {
    (value.significand >> (POINT + 1 - count)) as u64
}

pub fn reciprocal(env: &mut Environment, value: Float, format: Format) -> Float {
    match value {
        Float::Finite(x) if !x.is_zero() => {
            let estimate = reciprocal_of(leading_bits(x, 9));
            // A result too large or too small for the format is left for rounding to deal with.
            let scale = (-x.exponent - 9).min(format.bias());
            Float::Finite(Real::new(x.negative, estimate.into(), scale))
        }
        _ => env.div(Float::Finite(Real::integer(1)), value),
    }
}

pub fn reciprocal_root(env: &mut Environment, value: Float) -> Float {
    env.propagate(&[value]).unwrap_or_else(|| match value {
        _ if value.is_zero() => {
            env.flags |= DIVIDE_BY_ZERO;
            Float::Infinite { negative: value.is_negative() }
        }
        _ if value.is_negative() => env.invalid(),
        Float::Finite(x) => {
            let estimate = reciprocal_root_of(leading_bits(x, 8 + (x.exponent & 1)));
            Float::Finite(Real::new(false, estimate.into(), -(x.exponent >> 1) - 9))
        }
        _ => Float::zero(false),
    })
}

pub fn reciprocal_exponent(bits: u64, format: Format) -> u64 {
    let all = (1 << format.exponent_bits) - 1;
    let exponent = bits >> format.stored_bits & all;
    let sign = bits >> format.stored_bits & (all + 1);
    (sign | if exponent == 0 { all - 1 } else { !exponent & all }) << format.stored_bits
}
