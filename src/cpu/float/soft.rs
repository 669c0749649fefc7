//! IEEE 754 arithmetic in integers, with each processor's own rules for NaNs, underflow and flushing.

use super::real::{POINT, Real, shift_right_sticky};
use crate::op::mask;
use std::cmp::Ordering;

/// Exception flags, in x86-64's positions.
pub const INVALID: u8 = 1;
pub const INPUT_FLUSHED: u8 = 2;
pub const DIVIDE_BY_ZERO: u8 = 4;
pub const OVERFLOW: u8 = 8;
pub const UNDERFLOW: u8 = 16;
pub const INEXACT: u8 = 32;

/// The first four are in x86-64's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Down,
    Up,
    TowardZero,
    NearestAway,
    Odd,
}

impl Rounding {
    pub fn from_code(code: u64) -> Option<Rounding> {
        use Rounding::*;
        [Nearest, Down, Up, TowardZero, NearestAway, Odd].get(code as usize).copied()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    Sse,
    X87,
    Arm,
}

#[derive(Clone, Copy)]
pub struct Format {
    pub exponent_bits: u32,
    /// The stored bits of the significand, which include the leading one only in the x87 format.
    pub stored_bits: u32,
    pub precision: u32,
}

impl Format {
    pub const EXTENDED: Format = Format { exponent_bits: 15, stored_bits: 64, precision: 64 };

    pub fn of_size(size: u8) -> Format {
        let (exponent_bits, stored_bits) = match size {
            2 => (5, 10),
            4 => (8, 23),
            8 => (11, 52),
            _ => return Format::EXTENDED,
        };
        Format { exponent_bits, stored_bits, precision: stored_bits + 1 }
    }

    pub fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    fn fraction_bits(self) -> u32 {
        self.stored_bits.min(63)
    }

    fn assemble(self, negative: bool, exponent: i32, significand: u64) -> u128 {
        let head = u64::from(negative) << self.exponent_bits | exponent as u64;
        match self.stored_bits {
            64 => u128::from(head) << 64 | u128::from(significand),
            bits => (head << bits | significand & ((1 << bits) - 1)).into(),
        }
    }

    /// The sign with the exponent, and the stored significand.
    fn take_apart(self, value: u128) -> (u32, u64) {
        match self.stored_bits {
            64 => ((value >> 64) as u32, value as u64),
            bits => ((value as u64 >> bits) as u32, value as u64 & ((1 << bits) - 1)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Float {
    Finite(Real),
    Infinite {
        negative: bool,
    },
    /// The payload is aligned to the left, so its top bit says that it is quiet.
    Nan {
        negative: bool,
        payload: u64,
    },
}

use Float::*;

const QUIET: u64 = 1 << 63;

impl Float {
    pub const fn zero(negative: bool) -> Float {
        Finite(Real::new(negative, 0, 0))
    }

    pub fn is_nan(self) -> bool {
        matches!(self, Nan { .. })
    }

    pub fn is_signalling(self) -> bool {
        matches!(self, Nan { payload, .. } if payload & QUIET == 0)
    }

    pub fn is_zero(self) -> bool {
        matches!(self, Finite(real) if real.is_zero())
    }

    pub fn is_infinite(self) -> bool {
        matches!(self, Infinite { .. })
    }

    pub fn is_negative(self) -> bool {
        let (Finite(Real { negative, .. }) | Infinite { negative } | Nan { negative, .. }) = self;
        negative
    }

    pub fn negated(mut self) -> Float {
        let (Finite(Real { negative, .. }) | Infinite { negative } | Nan { negative, .. }) = &mut self;
        *negative = !*negative;
        self
    }

    pub fn compare(self, other: Float) -> Option<Ordering> {
        let magnitude = match (self, other) {
            (Nan { .. }, _) | (_, Nan { .. }) => return None,
            _ if self.is_zero() && other.is_zero() => return Some(Ordering::Equal),
            _ if self.is_negative() != other.is_negative() => Ordering::Greater,
            (Finite(a), Finite(b)) => a.compare_magnitude(b),
            _ => self.is_infinite().cmp(&other.is_infinite()),
        };
        Some(if self.is_negative() { magnitude.reverse() } else { magnitude })
    }
}

/// The modes that arithmetic obeys, and the flags that it has raised.
#[derive(Clone, Copy)]
pub struct Environment {
    pub rules: Rules,
    pub rounding: Rounding,
    pub flags: u8,
    pub flush_inputs: bool,
    pub flush_results: bool,
    pub default_nans: bool,
}

impl Environment {
    pub fn new(rules: Rules) -> Environment {
        let rounding = Rounding::Nearest;
        Environment { rules, rounding, flags: 0, flush_inputs: false, flush_results: false, default_nans: false }
    }

    pub fn decode(&mut self, bits: u128, format: Format) -> Float {
        let (head, stored) = format.take_apart(bits);
        let (negative, exponent) = (head >> format.exponent_bits & 1 != 0, head as i32 & (2 * format.bias() + 1));
        let one = 1 << format.fraction_bits();
        if format.stored_bits == 64 && exponent != 0 && stored & one == 0 {
            return self.invalid();
        }
        if exponent == 2 * format.bias() + 1 {
            let payload = stored << (64 - format.fraction_bits());
            return if payload == 0 { Infinite { negative } } else { Nan { negative, payload } };
        }
        if exponent == 0 && stored != 0 && self.flush_inputs && format.precision > 11 {
            self.flags |= if self.rules == Rules::Arm { INPUT_FLUSHED } else { 0 };
            return Float::zero(negative);
        }
        let magnitude = if exponent == 0 { stored } else { stored | one };
        Finite(Real::new(negative, magnitude.into(), exponent.max(1) - format.bias() - format.fraction_bits() as i32))
    }

    /// Drops the low bits of a magnitude, and says whether any was set.
    fn round_off(&self, value: Real, dropped: u32) -> (u128, bool) {
        let guarded = shift_right_sticky(value.significand, dropped - 2);
        let (kept, rest) = (guarded >> 2, guarded & 3);
        let up = match self.rounding {
            Rounding::Nearest => rest > 2 || (rest == 2 && kept & 1 != 0),
            Rounding::NearestAway => rest >= 2,
            Rounding::Down => rest != 0 && value.negative,
            Rounding::Up => rest != 0 && !value.negative,
            Rounding::TowardZero => false,
            Rounding::Odd => rest != 0 && kept & 1 == 0,
        };
        (kept + u128::from(up), rest != 0)
    }

    pub fn encode(&mut self, value: Float, format: Format) -> u128 {
        let (top, one) = (2 * format.bias() + 1, 1 << format.fraction_bits());
        let real = match value {
            Infinite { negative } => return format.assemble(negative, top, one),
            Nan { negative, payload } => {
                return format.assemble(negative, top, one | payload >> (64 - format.fraction_bits()));
            }
            Finite(real) if real.is_zero() => return format.assemble(real.negative, 0, 0),
            Finite(real) => real,
        };
        let (lowest, dropped) = (1 - format.bias(), POINT as u32 + 1 - format.precision);
        let largest = u128::from(u64::MAX >> (64 - format.precision));
        let rounds_to_normal = || real.exponent == lowest - 1 && self.round_off(real, dropped).0 > largest;
        let tiny = real.exponent < lowest && (self.rules == Rules::Arm || !rounds_to_normal());
        if tiny && self.flush_results && format.precision > 11 {
            self.flags |= if self.rules == Rules::Arm { UNDERFLOW } else { UNDERFLOW | INEXACT };
            return format.assemble(real.negative, 0, 0);
        }
        let mut exponent = real.exponent.max(lowest);
        let (mut kept, inexact) = self.round_off(real, dropped + exponent.abs_diff(real.exponent));
        if kept > largest {
            (kept, exponent) = (kept >> 1, exponent + 1);
        }
        if inexact {
            self.flags |= if tiny { UNDERFLOW | INEXACT } else { INEXACT };
        }
        if exponent > format.bias() {
            self.flags |= OVERFLOW | INEXACT;
            let outward = if real.negative { Rounding::Down } else { Rounding::Up };
            if [Rounding::Nearest, Rounding::NearestAway, outward].contains(&self.rounding) {
                return format.assemble(real.negative, top, one);
            }
            (kept, exponent) = (largest, format.bias());
        }
        let significand = (kept as u64) << (format.fraction_bits() + 1 - format.precision);
        format.assemble(real.negative, if significand & one == 0 { 0 } else { exponent + format.bias() }, significand)
    }

    pub fn default_nan(&self) -> Float {
        Nan { negative: self.rules != Rules::Arm, payload: QUIET }
    }

    pub fn invalid(&mut self) -> Float {
        self.flags |= INVALID;
        self.default_nan()
    }

    /// The result of an operation if any of its operands is a NaN.
    pub fn propagate(&mut self, operands: &[Float]) -> Option<Float> {
        let mut nans = operands.iter().filter_map(|&operand| match operand {
            Nan { negative, payload } => Some((payload, !negative)),
            _ => None,
        });
        let signalling = nans.clone().find(|nan| nan.0 & QUIET == 0);
        self.flags |= if signalling.is_some() { INVALID } else { 0 };
        let (payload, positive) = match self.rules {
            Rules::Sse => nans.next(),
            Rules::X87 => nans.max(),
            Rules::Arm => signalling.or(nans.next()),
        }?;
        Some(if self.default_nans { self.default_nan() } else { Nan { negative: !positive, payload: payload | QUIET } })
    }

    pub fn add(&mut self, a: Float, b: Float) -> Float {
        self.propagate(&[a, b]).unwrap_or_else(|| match (a, b) {
            (Finite(x), Finite(y)) => match x + y {
                sum if sum.is_zero() && x.negative != y.negative => Float::zero(self.rounding == Rounding::Down),
                sum => Finite(sum),
            },
            (Finite(_), _) => b,
            (_, Infinite { negative }) if negative != a.is_negative() => self.invalid(),
            _ => a,
        })
    }

    pub fn sub(&mut self, a: Float, b: Float) -> Float {
        self.add(a, if b.is_nan() { b } else { b.negated() })
    }

    pub fn mul(&mut self, a: Float, b: Float) -> Float {
        self.propagate(&[a, b]).unwrap_or_else(|| match (a, b) {
            (Finite(x), Finite(y)) => Finite(x * y),
            _ if a.is_zero() || b.is_zero() => self.invalid(),
            _ => Infinite { negative: a.is_negative() != b.is_negative() },
        })
    }

    pub fn div(&mut self, a: Float, b: Float) -> Float {
        let negative = a.is_negative() != b.is_negative();
        self.propagate(&[a, b]).unwrap_or_else(|| match (a, b) {
            (Finite(x), Finite(y)) if !y.is_zero() => Finite(x / y),
            (Finite(x), Finite(_)) if !x.is_zero() => {
                self.flags |= DIVIDE_BY_ZERO;
                Infinite { negative }
            }
            (Finite(_), Infinite { .. }) => Float::zero(negative),
            (Infinite { .. }, Finite(_)) => Infinite { negative },
            _ => self.invalid(),
        })
    }

    /// `a * b + c` with one rounding, by AArch64's rules.
    pub fn mul_add(&mut self, a: Float, b: Float, c: Float) -> Float {
        if !c.is_signalling() && ((a.is_zero() && b.is_infinite()) || (a.is_infinite() && b.is_zero())) {
            return self.invalid();
        }
        self.propagate(&[c, a, b]).unwrap_or_else(|| {
            let product = self.mul(a, b);
            self.add(product, c)
        })
    }

    pub fn sqrt(&mut self, a: Float) -> Float {
        self.propagate(&[a]).unwrap_or_else(|| match a {
            _ if a.is_zero() => a,
            _ if a.is_negative() => self.invalid(),
            Finite(x) => Finite(x.sqrt()),
            _ => a,
        })
    }

    pub fn round_to_integral(&mut self, a: Float, signal_inexact: bool) -> Float {
        self.propagate(&[a]).unwrap_or_else(|| match a {
            Finite(x) if x.exponent < 100 && !x.is_zero() => {
                let (magnitude, inexact) = self.round_off(x, POINT.abs_diff(x.exponent));
                self.flags |= if inexact && signal_inexact { INEXACT } else { 0 };
                Finite(Real::new(x.negative, magnitude, 0))
            }
            _ => a,
        })
    }

    /// Out of range, x86-64 gives the most negative integer and AArch64 saturates.
    pub fn round_to_integer(&mut self, a: Float, size: u8, signed: bool) -> u64 {
        let all = i128::from(mask(size));
        let (least, most) = if signed { (!(all >> 1), all >> 1) } else { (0, all) };
        let (magnitude, inexact) = match a {
            Finite(x) if x.exponent < 100 => self.round_off(x, POINT.abs_diff(x.exponent)),
            _ => (1 << 100, false),
        };
        let value = if a.is_negative() { -(magnitude as i128) } else { magnitude as i128 };
        let result = if (least..=most).contains(&value) {
            self.flags |= if inexact { INEXACT } else { 0 };
            value
        } else {
            self.flags |= INVALID;
            match self.rules {
                Rules::Arm if a.is_nan() => 0,
                Rules::Arm => value.clamp(least, most),
                _ => least,
            }
        };
        (result & all) as u64
    }

    /// Raises what comparing does: a signalling comparison objects to any NaN.
    pub fn compare(&mut self, a: Float, b: Float, signalling: bool) -> Option<Ordering> {
        let order = a.compare(b);
        if (signalling && order.is_none()) || a.is_signalling() || b.is_signalling() {
            self.flags |= INVALID;
        }
        order
    }
}
