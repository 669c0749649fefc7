//! Finite numbers with 127 bits of precision: enough to hold any product of two significands exactly, and to round
//! every other result correctly, because bits that are shifted out stay behind as a sticky lowest bit.

use std::cmp::Ordering;

/// `significand * 2^(exponent - 126)`, with bit 126 of the significand set unless it is zero.
#[derive(Clone, Copy, Debug)]
pub struct Real {
    pub negative: bool,
    pub exponent: i32,
    pub significand: u128,
}

pub const POINT: i32 = 126;

/// By halves, like `shift_left`, since WebAssembly would call a routine to shift 128 bits.
#[inline(always)]
pub fn shift_right_sticky(value: u128, count: u32) -> u128 {
    let (high, low) = ((value >> 64) as u64, value as u64);
    let shifted_out = |word: u64, count: u32| word << 1 << (63 - count);
    let (high, low, lost) = match count {
        0..64 => (high >> count, low >> count | shifted_out(high, count), shifted_out(low, count)),
        64..128 => (0, high >> (count - 64), shifted_out(high, count - 64) | low),
        _ => (0, 0, high | low),
    };
    (high as u128) << 64 | (low | u64::from(lost != 0)) as u128
}

#[inline(always)]
const fn shift_left(value: u128, count: u32) -> u128 {
    let (high, low) = ((value >> 64) as u64, value as u64);
    match count {
        0..64 => ((high << count | low >> 1 >> (63 - count)) as u128) << 64 | (low << count) as u128,
        _ => ((low << (count - 64)) as u128) << 64,
    }
}

impl Real {
    /// `magnitude * 2^scale`
    #[inline(always)]
    pub const fn new(negative: bool, magnitude: u128, scale: i32) -> Real {
        let zeros = magnitude.leading_zeros();
        let significand = if zeros == 0 { magnitude >> 1 | magnitude & 1 } else { shift_left(magnitude, zeros - 1) };
        let exponent = if magnitude == 0 { i32::MIN / 4 } else { scale + 127 - zeros as i32 };
        Real { negative, exponent, significand }
    }

    pub const fn integer(value: i64) -> Real {
        Real::new(value < 0, value.unsigned_abs() as u128, 0)
    }

    pub fn is_zero(self) -> bool {
        self.significand == 0
    }

    pub fn signed(self, negative: bool) -> Real {
        Real { negative, ..self }
    }

    pub fn scaled(self, power: i32) -> Real {
        if self.is_zero() { self } else { Real { exponent: self.exponent + power, ..self } }
    }

    pub fn compare_magnitude(self, other: Real) -> Ordering {
        (self.exponent, self.significand).cmp(&(other.exponent, other.significand))
    }

    pub fn sqrt(self) -> Real {
        let odd = self.exponent & 1;
        let (mut radicand, mut root, mut remainder) = (self.significand << odd, 0u128, 0u128);
        const BITS: i32 = 68;
        for _ in 0..BITS {
            remainder = remainder << 2 | radicand >> 126;
            radicand <<= 2;
            let trial = root << 2 | 1;
            root <<= 1;
            if remainder >= trial {
                remainder -= trial;
                root |= 1;
            }
        }
        Real::new(self.negative, root << 1 | u128::from(remainder != 0), (self.exponent - odd) / 2 - BITS)
    }
}

impl std::ops::Neg for Real {
    type Output = Real;

    fn neg(self) -> Real {
        self.signed(!self.negative)
    }
}

impl std::ops::Add for Real {
    type Output = Real;

    fn add(self, other: Real) -> Real {
        let (large, small) = if self.compare_magnitude(other).is_lt() { (other, self) } else { (self, other) };
        let aligned = shift_right_sticky(small.significand, large.exponent.abs_diff(small.exponent));
        let sum =
            if large.negative == small.negative { large.significand + aligned } else { large.significand - aligned };
        Real::new(large.negative, sum, large.exponent - POINT)
    }
}

impl std::ops::Sub for Real {
    type Output = Real;

    fn sub(self, other: Real) -> Real {
        std::ops::Add::add(self, -other)
    }
}

impl std::ops::Mul for Real {
    type Output = Real;

    fn mul(self, other: Real) -> Real {
        let (low, high) = (self.significand << 1).carrying_mul(other.significand << 1, 0);
        Real::new(self.negative != other.negative, high | u128::from(low != 0), self.exponent + other.exponent - POINT)
    }
}

impl std::ops::Div for Real {
    type Output = Real;

    /// The divisor must not be zero.
    fn div(self, other: Real) -> Real {
        let (mut quotient, mut remainder, mut divisor) = (0u128, self.significand, other.significand);
        if divisor.trailing_zeros() >= 63 {
            divisor >>= 63;
            quotient = remainder / divisor;
            remainder = (remainder - quotient * divisor) << 62;
            let rest = remainder / divisor;
            (quotient, remainder) = (quotient << 62 | rest, remainder - rest * divisor);
        } else {
            for _ in 0..POINT {
                let fits = remainder >= divisor;
                quotient = quotient << 1 | u128::from(fits);
                remainder = (remainder - if fits { divisor } else { 0 }) << 1;
            }
        }
        let magnitude = quotient << 1 | u128::from(remainder != 0);
        Real::new(self.negative != other.negative, magnitude, self.exponent - other.exponent - POINT)
    }
}
