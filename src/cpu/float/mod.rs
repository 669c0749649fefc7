//! Floating point, bit for bit as each processor does it, on every host.
//!
//! The host's own arithmetic is used when it provably gives the same result and flags: rounding is to nearest,
//! "inexact" is already raised or plainly need not be, and the result is an ordinary number. Everything else is done in integers.

mod estimate;
mod observers;
mod ordinary;
mod real;
mod soft;
mod transcendental;
mod x87;

pub(crate) use estimate::{reciprocal_of, reciprocal_root_of};
pub(crate) use observers::can_observe;
pub use soft::Rounding;
pub(crate) use x87::call_x87;
pub use x87::{X87, X87Op, X87Operand};

use crate::op::mask;
use real::Real;
use soft::{Environment, Float, Format, INEXACT, Rules};
use std::cmp::Ordering;
use tabcc_platform::Target;

/// Operands are `size` bytes wide unless a variant says otherwise. Comparisons give all ones or zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    /// `a * b + c`
    MulAdd,
    /// `a` if it is less than `b`, or else `b`.
    LessOrSecond,
    GreaterOrSecond,
    Min,
    Max,
    /// Prefers a number to a quiet NaN.
    MinNumber,
    MaxNumber,
    Equal,
    Less,
    LessOrEqual,
    Unordered,
    /// Raises what comparing would, and gives what to compare with `b`: `a`, unless flushing makes them equal.
    Comparand,
    SignallingComparand,
    /// These take `Conversion` options. The other side's size is in them.
    Resize,
    FromInteger,
    ToInteger,
    RoundToIntegral,
    /// AArch64's `fmulx`, `frecps`, `frsqrts`, `frecpe`, `frsqrte` and `frecpx`.
    MulExtended,
    ReciprocalStep,
    RootStep,
    ReciprocalEstimate,
    RootEstimate,
    ReciprocalExponent,
    /// x86-64's `rcpss` and `rsqrtss`, which need only be close and raise nothing.
    ApproximateReciprocal,
    ApproximateRoot,
}

#[derive(Clone, Copy, Default)]
pub struct Conversion {
    pub size: u8,
    pub unsigned: bool,
    /// Overrides the current mode.
    pub rounding: Option<Rounding>,
    pub fraction_bits: u8,
    /// For `RoundToIntegral`: leaves "inexact" alone.
    pub quiet: bool,
}

impl Conversion {
    pub fn sized(size: u8) -> Conversion {
        Conversion { size, ..Conversion::default() }
    }

    pub fn pack(self) -> i64 {
        let rounding = self.rounding.map_or(0xff, |rounding| rounding as u8);
        i64::from_le_bytes([self.size, self.unsigned.into(), rounding, self.fraction_bits, self.quiet.into(), 0, 0, 0])
    }

    pub fn unpack(options: i64) -> Conversion {
        let [size, unsigned, rounding, fraction_bits, quiet, ..] = options.to_le_bytes();
        let rounding = Rounding::from_code(rounding.into());
        Conversion { size, unsigned: unsigned != 0, rounding, fraction_bits, quiet: quiet != 0 }
    }
}

#[derive(Clone)]
pub struct FloatUnit {
    /// Results of smaller magnitude may come from the host: infinity if that is allowed now, and otherwise -1.
    pub(crate) double_limit: f64,
    pub(crate) single_limit: f32,
    environment: Environment,
    /// The bits of `mxcsr` or `fpcr` that are not flags.
    control: u32,
    /// AArch64's cumulative saturation flag.
    pub(crate) saturated: bool,
    pub x87: X87,
}

impl FloatUnit {
    pub fn new(target: Target) -> FloatUnit {
        let (rules, control) = if target == Target::X86_64 { (Rules::Sse, 0x1f80) } else { (Rules::Arm, 0) };
        FloatUnit {
            double_limit: -1.0,
            single_limit: -1.0,
            environment: Environment::new(rules),
            control,
            saturated: false,
            x87: X87::default(),
        }
    }

    /// Whether it rounds to nearest and keeps tiny numbers, as the host does.
    pub(crate) fn is_ordinary(&self) -> bool {
        let Environment { rounding, flush_inputs, flush_results, .. } = self.environment;
        rounding == Rounding::Nearest && !flush_inputs && !flush_results
    }

    /// `mxcsr`, or `fpcr` with `fpsr` in the upper half.
    pub fn state(&self) -> u64 {
        let flags = u64::from(self.environment.flags);
        if self.environment.rules == Rules::Sse {
            return u64::from(self.control) | flags;
        }
        let status = flags & 1 | flags >> 1 & 0x1e | (flags & 2) << 6 | u64::from(self.saturated) << 27;
        u64::from(self.control) | status << 32
    }

    pub fn set_state(&mut self, state: u64) {
        let set = |bit: u32| state >> bit & 1 != 0;
        let environment = &mut self.environment;
        let rounding = if environment.rules == Rules::Sse {
            self.control = state as u32 & 0xffc0;
            (environment.flags, environment.flush_inputs, environment.flush_results) =
                (state as u8 & 63, set(6), set(15));
            state >> 13 & 3
        } else {
            let status = (state >> 32) as u8;
            (self.control, self.saturated) = (state as u32 & 0x03c0_0000, set(32 + 27));
            environment.flags = status & 1 | (status & 0x1e) << 1 | status >> 6 & 2;
            (environment.flush_inputs, environment.flush_results, environment.default_nans) =
                (set(24), set(24), set(25));
            state >> 23 & 1 | state >> 21 & 2
        };
        environment.rounding = Rounding::from_code(rounding).unwrap_or(Rounding::Nearest);
        self.update_limits();
    }

    fn update_limits(&mut self) {
        let ordinary = self.is_ordinary() && self.environment.flags & INEXACT != 0;
        self.single_limit = if ordinary { f32::INFINITY } else { -1.0 };
        self.double_limit = self.single_limit.into();
    }

    #[inline]
    pub(crate) fn compute(&mut self, op: FloatOp, size: u8, options: i64, [a, b, c]: [u64; 3]) -> u64 {
        if (self.single_limit > 0.0 || (self.is_ordinary() && is_plainly_exact(op, size, a, b)))
            && let Some(result) = on_host(op, size, a, b, c)
        {
            return result;
        }
        let result = in_integers(&mut self.environment, op, size, options, [a, b, c]);
        self.update_limits();
        result
    }
}

/// The rounding error of `sum = a + b`.
fn sum_error(a: f64, b: f64, sum: f64) -> f64 {
    let from_b = sum - a;
    (a - (sum - from_b)) + (b - from_b)
}

/// Whether an ordinary result needs no rounding, as when the operands are small whole numbers.
fn is_plainly_exact(op: FloatOp, size: u8, a: u64, b: u64) -> bool {
    let value = |bits: u64| if size == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
    let is_exact_sum =
        |a: f64, b: f64| sum_error(a, b, a + b) == 0.0 && (size == 8 || f64::from((a + b) as f32) == a + b);
    match op {
        FloatOp::Add | FloatOp::Sub if value(a).is_infinite() || value(b).is_infinite() => true,
        FloatOp::Add => is_exact_sum(value(a), value(b)),
        FloatOp::Sub => is_exact_sum(value(a), -value(b)),
        // Each has at most half the digits.
        FloatOp::Mul => (a | b).trailing_zeros() >= if size == 4 { 12 } else { 27 },
        FloatOp::Comparand | FloatOp::SignallingComparand => true,
        _ => false,
    }
}

/// Adds, and makes an inexact sum odd so that rounding it again is as good as rounding once.
fn add_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let error = sum_error(a, b, sum);
    if error == 0.0 || sum.to_bits() & 1 != 0 {
        return sum;
    }
    if error > 0.0 { sum.next_up() } else { sum.next_down() }
}

/// A fused multiply-add from plain operations, for operands far from overflow and underflow.
fn mul_add(a: f64, b: f64, c: f64) -> Option<f64> {
    let moderate = |value: f64| value == 0.0 || (1e-100..1e100).contains(&value.abs());
    if !(moderate(a) && moderate(b) && moderate(c)) {
        return None;
    }
    let split = |value: f64| {
        let scaled = value * 134_217_729.0;
        let high = scaled - (scaled - value);
        (high, value - high)
    };
    let ((a_high, a_low), (b_high, b_low), product) = (split(a), split(b), a * b);
    let product_error = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
    let sum = product + c;
    Some(if product_error == 0.0 { sum } else { sum + add_to_odd(sum_error(product, c, sum), product_error) })
}

/// A double has over twice a float's precision, so computing in it and rounding again gives the same float.
#[inline]
fn on_host(op: FloatOp, size: u8, a: u64, b: u64, c: u64) -> Option<u64> {
    let value = |bits: u64| if size == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
    let (first, a, b) = (a & mask(size), value(a), value(b));
    let (result, zero_is_exact) = match op {
        FloatOp::Add => (a + b, true),
        FloatOp::Sub => (a - b, true),
        FloatOp::Mul => (a * b, a == 0.0 || b == 0.0),
        FloatOp::Div => (a / b, a == 0.0),
        FloatOp::Sqrt => (a.sqrt(), true),
        FloatOp::MulAdd if size == 4 => (add_to_odd(a * b, value(c)), true),
        FloatOp::MulAdd => (mul_add(a, b, value(c))?, true),
        FloatOp::Comparand | FloatOp::SignallingComparand if !a.is_nan() && !b.is_nan() => return Some(first),
        _ => return None,
    };
    let (least, most) =
        if size == 4 { (f32::MIN_POSITIVE.into(), f32::MAX.into()) } else { (f64::MIN_POSITIVE, f64::MAX) };
    let ordinary = (least < result.abs() && result.abs() <= most) || (result == 0.0 && zero_is_exact);
    let stays_infinite = result.is_infinite() && (a.is_infinite() || b.is_infinite());
    (ordinary || stays_infinite && matches!(op, FloatOp::Add | FloatOp::Sub))
        .then(|| if size == 4 { (result as f32).to_bits().into() } else { result.to_bits() })
}

#[inline(never)]
fn in_integers(unit: &mut Environment, op: FloatOp, size: u8, options: i64, operands: [u64; 3]) -> u64 {
    use FloatOp::*;
    let mut format = Format::of_size(size);
    let conversion = Conversion::unpack(options);
    let mut env = *unit;
    if matches!(op, Resize | ToInteger | RoundToIntegral) {
        env.rounding = conversion.rounding.unwrap_or(env.rounding);
    }
    // Mapping the array would copy each one several times.
    let mut operand = |index: usize| env.decode(if op == FromInteger { 0 } else { operands[index].into() }, format);
    let (a, b, c) = (operand(0), operand(1), operand(2));
    let all_if = |met: bool| Err(if met { mask(size) } else { 0 });
    let zero_times_infinity = (a.is_zero() && b.is_infinite()) || (a.is_infinite() && b.is_zero());
    let number = |value: i64| Float::Finite(Real::integer(value));
    let scaled =
        |value: Float, power: i32| if let Float::Finite(x) = value { Float::Finite(x.scaled(power)) } else { value };
    let result = match op {
        Add => Ok(env.add(a, b)),
        Sub => Ok(env.sub(a, b)),
        MulExtended if zero_times_infinity => Ok(number(if a.is_negative() == b.is_negative() { 2 } else { -2 })),
        Mul | MulExtended => Ok(env.mul(a, b)),
        Div => Ok(env.div(a, b)),
        Sqrt => Ok(env.sqrt(a)),
        MulAdd => Ok(env.mul_add(a, b, c)),
        LessOrSecond | GreaterOrSecond => {
            let wanted = if op == LessOrSecond { Ordering::Less } else { Ordering::Greater };
            env.flush_results = false;
            Ok(if env.compare(a, b, true) == Some(wanted) { a } else { b })
        }
        MinNumber | MaxNumber if a.is_nan() != b.is_nan() && !a.is_signalling() && !b.is_signalling() => {
            Ok(if a.is_nan() { b } else { a })
        }
        Min | Max | MinNumber | MaxNumber => Ok(env.propagate(&[a, b]).unwrap_or_else(|| {
            let less = a.compare(b) == Some(Ordering::Less) || (a.is_negative() && !b.is_negative());
            if less == matches!(op, Min | MinNumber) { a } else { b }
        })),
        Equal => all_if(env.compare(a, b, false).is_some_and(Ordering::is_eq)),
        Less => all_if(env.compare(a, b, true).is_some_and(Ordering::is_lt)),
        LessOrEqual => all_if(env.compare(a, b, true).is_some_and(Ordering::is_le)),
        Unordered => all_if(env.compare(a, b, false).is_none()),
        Comparand | SignallingComparand => {
            let equal = env.compare(a, b, op == SignallingComparand).is_some_and(Ordering::is_eq);
            Err(operands[usize::from(equal)] & mask(size))
        }
        Resize => {
            format = Format::of_size(conversion.size);
            Ok(env.propagate(&[a]).unwrap_or(a))
        }
        FromInteger => {
            let integer = match conversion.unsigned {
                true => Real::new(false, (operands[0] & mask(conversion.size)).into(), 0),
                false => Real::integer(crate::op::sign_extend(operands[0], conversion.size)),
            };
            Ok(Float::Finite(integer.scaled(-i32::from(conversion.fraction_bits))))
        }
        ToInteger => {
            Err(env.round_to_integer(scaled(a, conversion.fraction_bits.into()), conversion.size, !conversion.unsigned))
        }
        RoundToIntegral => Ok(env.round_to_integral(a, !conversion.quiet)),
        ReciprocalStep | RootStep => {
            let (constant, power) = if op == ReciprocalStep { (2, 0) } else { (3, -1) };
            let exact =
                if zero_times_infinity { number(constant) } else { env.mul_add(a.negated(), b, number(constant)) };
            Ok(scaled(exact, power))
        }
        ReciprocalEstimate => Ok(estimate::reciprocal(&mut env, a, format)),
        RootEstimate => Ok(estimate::reciprocal_root(&mut env, a)),
        ReciprocalExponent => env.propagate(&[a]).ok_or_else(|| estimate::reciprocal_exponent(operands[0], format)),
        ApproximateReciprocal | ApproximateRoot => {
            let mut quiet = Environment { flush_inputs: true, flush_results: true, ..Environment::new(Rules::Sse) };
            let a = quiet.decode(operands[0].into(), format);
            let divisor = if op == ApproximateRoot { quiet.sqrt(a) } else { a };
            let quotient = quiet.div(number(1), divisor);
            Err(quiet.encode(quotient, format) as u64)
        }
    };
    let bits = result.map_or_else(|bits| bits, |value| env.encode(value, format) as u64);
    unit.flags = env.flags;
    bits
}
