//! x87 arithmetic on normal numbers, rounded to nearest at full precision, in 64-bit words.
//! `soft` is many times slower in WebAssembly, and musl prints every `double` this way. `None` means that it is needed.

const BIAS: i32 = 0x3fff;
const TOP: u64 = 1 << 63;

/// The exponent is biased, and the significand's top bit is set.
#[derive(Clone, Copy)]
pub struct Ordinary {
    negative: bool,
    exponent: i32,
    significand: u64,
}

/// The bits of a result, and whether it is inexact.
pub type Rounded = Option<(u128, bool)>;

/// `high:low`, with the exponent that it would have if the top bit were set.
#[inline(always)]
fn round(negative: bool, mut exponent: i32, mut high: u64, mut low: u64) -> Rounded {
    if high == 0 {
        (high, low, exponent) = (Some(low).filter(|&low| low != 0)?, 0, exponent - 64);
    }
    let zeros = high.leading_zeros();
    (high, low) = (high << zeros | low >> 1 >> (63 - zeros), low << zeros);
    let (significand, carries) = high.overflowing_add((low | high & 1 > TOP).into());
    let exponent = exponent - zeros as i32;
    let head = u32::from(negative) << 15 | (exponent + i32::from(carries)) as u32;
    (1..2 * BIAS).contains(&exponent).then_some((u128::from(head) << 64 | u128::from(significand | TOP), low != 0))
}

#[inline(always)]
pub fn from_integer(value: i64) -> Rounded {
    round(value < 0, BIAS + 63, value.unsigned_abs(), 0)
}

impl Ordinary {
    #[inline(always)]
    pub fn new(bits: u128) -> Option<Ordinary> {
        let (negative, exponent, significand) = (bits >> 79 != 0, (bits >> 64) as i32 & 0x7fff, bits as u64);
        ((1..0x7fff).contains(&exponent) && significand >= TOP).then_some(Ordinary { negative, exponent, significand })
    }

    pub fn negated(self) -> Ordinary {
        Ordinary { negative: !self.negative, ..self }
    }

    #[inline(always)]
    pub fn plus(self, other: Ordinary) -> Rounded {
        let is_smaller = (self.exponent, self.significand) < (other.exponent, other.significand);
        let (large, small) = if is_smaller { (other, self) } else { (self, other) };
        let distance = large.exponent.abs_diff(small.exponent);
        let (high, low) = (small.significand.checked_shr(distance)?, small.significand << 1 << (63 - distance));
        if large.negative != small.negative {
            let difference = large.significand - high - u64::from(low != 0);
            return round(large.negative, large.exponent, difference, low.wrapping_neg());
        }
        match large.significand.overflowing_add(high) {
            (sum, true) => round(large.negative, large.exponent + 1, TOP | sum >> 1, sum << 63 | low >> 1),
            (sum, false) => round(large.negative, large.exponent, sum, low),
        }
    }

    #[inline(always)]
    pub fn times(self, other: Ordinary) -> Rounded {
        let (low, high) = self.significand.carrying_mul(other.significand, 0);
        round(self.negative != other.negative, self.exponent + other.exponent - BIAS + 1, high, low)
    }

    #[inline(always)]
    pub fn over(self, other: Ordinary) -> Rounded {
        let (is_below_one, divisor) = (self.significand < other.significand, other.significand);
        let dividend = u128::from(self.significand) << 63;
        let dividend = if is_below_one { dividend << 1 } else { dividend };
        let quotient = (dividend / u128::from(divisor)) as u64;
        let rest = (dividend as u64).wrapping_sub(quotient.wrapping_mul(divisor));
        // A quotient of two such numbers is never exactly halfway.
        let low = if rest > divisor - rest { u64::MAX } else { (rest != 0).into() };
        let exponent = self.exponent - other.exponent + BIAS - i32::from(is_below_one);
        round(self.negative != other.negative, exponent, quotient, low)
    }
}
