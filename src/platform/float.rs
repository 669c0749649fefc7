//! The targets' floating-point numbers as bit patterns, with arithmetic that is the same on every host.
//! Every format fits in binary128, which serves as the common ground for conversions and comparisons.

use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Single,
    Double,
    /// The x87's 80 bits.
    Extended,
    Quad,
}

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
}

/// How much the result of an operation owes to the floating-point environment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accuracy {
    Exact,
    /// Another rounding mode may give another result.
    Rounded,
    /// It raises an exception that a program would test for.
    Exceptional,
}

/// Evaluates `$body` with `$F` as the format's type.
macro_rules! in_format {
    ($format:expr, $F:ident => $body:expr) => {
        match $format {
            Format::Single => {
                type $F = Single;
                $body
            }
            Format::Double => {
                type $F = Double;
                $body
            }
            Format::Extended => {
                type $F = X87DoubleExtended;
                $body
            }
            Format::Quad => {
                type $F = Quad;
                $body
            }
        }
    };
}

impl Format {
    pub fn size(self) -> u64 {
        [4, 8, 16, 16][self as usize]
    }

    /// The bits in the significand, counting the leading one.
    pub fn precision(self) -> u32 {
        [24, 53, 64, 113][self as usize]
    }

    pub fn sign_bit(self) -> u128 {
        1 << [31, 63, 79, 127][self as usize]
    }

    pub fn is_zero(self, bits: u128) -> bool {
        bits & !self.sign_bit() == 0
    }

    pub fn infinity(self) -> u128 {
        in_format!(self, F => F::INFINITY.to_bits())
    }

    pub fn smallest_normal(self) -> u128 {
        in_format!(self, F => F::smallest_normalized().to_bits())
    }

    pub fn nan(self, payload: u128, is_quiet: bool) -> u128 {
        let quiet_bit = 1 << (self.precision() - 2);
        let payload = payload & (quiet_bit - 1);
        self.infinity()
            | payload
            | if is_quiet {
                quiet_bit
            } else if payload == 0 {
                quiet_bit >> 1
            } else {
                0
            }
    }

    /// Reads well-formed digits.
    pub fn parse(self, digits: &str) -> u128 {
        in_format!(self, F => F::from_str_r(digits, Round::NearestTiesToEven).map_or(0, |parsed| parsed.value.to_bits()))
    }

    fn widen(self, bits: u128) -> Quad {
        in_format!(self, F => F::from_bits(bits).convert(&mut false).value)
    }

    pub fn convert(self, bits: u128, to: Format) -> u128 {
        if self == to {
            return bits;
        }
        let wide = self.widen(bits);
        in_format!(to, F => FloatConvert::<F>::convert(wide, &mut false).value.to_bits())
    }

    pub fn encode_integer(self, value: i128, is_signed: bool) -> u128 {
        let magnitude = if is_signed { value.unsigned_abs() } else { value as u128 };
        in_format!(self, F => F::from_u128(magnitude).value.to_bits())
            | if is_signed && value < 0 { self.sign_bit() } else { 0 }
    }

    /// Truncates, giving the nearest value in range and whether the number itself was.
    pub fn to_integer(self, bits: u128, width: u8, is_signed: bool) -> (i128, bool) {
        let wide = self.widen(bits);
        let StatusAnd { status, value } =
            if is_signed { wide.to_i128(width.into()) } else { wide.to_u128(width.into()).map(|value| value as i128) };
        (value, !status.contains(Status::INVALID_OP))
    }

    pub fn compare(self, left: u128, right: u128) -> Option<Ordering> {
        self.widen(left).partial_cmp(&self.widen(right))
    }

    /// One of the four operations, rounding to nearest.
    pub fn compute(self, op: Operation, left: u128, right: u128) -> (u128, Accuracy) {
        let StatusAnd { status, value } = in_format!(self, F => {
            let (left, right) = (F::from_bits(left), F::from_bits(right));
            let result = match op {
                Operation::Add => left + right,
                Operation::Subtract => left - right,
                Operation::Multiply => left * right,
                Operation::Divide => left / right,
            };
            result.map(F::to_bits)
        });
        // The sign of `x - x` depends on the rounding mode too.
        let cancels = matches!(op, Operation::Add | Operation::Subtract) && self.is_zero(value);
        let accuracy = match status {
            Status::OK if !cancels => Accuracy::Exact,
            Status::OK | Status::INEXACT => Accuracy::Rounded,
            _ => Accuracy::Exceptional,
        };
        (value, accuracy)
    }

    /// The value in decimal, to the precision of a `double`.
    pub fn describe(self, bits: u128) -> String {
        format!("{:?}", f64::from_bits(self.convert(bits, Format::Double) as u64))
    }
}
