//! The x87 register stack. Lifted code does the loads and stores, and everything else happens here.

use super::ordinary::{self, Ordinary};
use super::real::Real;
use super::soft::{DIVIDE_BY_ZERO, Environment, Float, Format, INEXACT, INVALID, Rounding, Rules};
use super::transcendental::{self, LN_2, LN_10, PI};
use crate::flags;
use crate::op::{Code, Op, sign_extend};
use crate::translate::{self, Errand};
use std::cmp::Ordering;

/// `i` and `j` are the two numbers in the options, and name stack registers unless a variant says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum X87Op {
    /// Makes the float or integer in `b:a` the operand `X87Operand::MEMORY`.
    StageFloat,
    StageInteger,
    /// Pushes `i`.
    Push,
    /// Pushes 1, log2(10), log2(e), pi, log10(2), ln(2) or 0, by `i`.
    PushConstant,
    Pop,
    /// `i = j`, if `a` is not zero.
    Copy,
    Exchange,
    Free,
    /// Adds `i` to the top of the stack.
    Rotate,
    /// `i = i ∘ j`
    Add,
    Sub,
    SubReversed,
    Mul,
    Div,
    DivReversed,
    /// Compares with `i`, quietly if `j` is 1, into the status word or as `rflags` bits.
    Compare,
    CompareToFlags,
    /// The top as `size` bytes of memory would hold it. For 10 bytes, `i` picks the low or high part.
    ToFloat,
    /// Truncates if `i` is 1.
    ToInteger,
    Negate,
    Abs,
    Examine,
    Sqrt,
    Round,
    Scale,
    Extract,
    /// IEEE's if `i` is 1, and otherwise C's `fmod`.
    Remainder,
    Exp2MinusOne,
    /// Of one more than the top if `i` is 1.
    Log2,
    Atan,
    Sine,
    Cosine,
    SineAndCosine,
    Tangent,
    /// Read or write word `i`: control, status, full tags or abridged tags.
    ReadWord,
    WriteWord,
    /// Read or write part `j` of register `i`, whatever its tag.
    ReadRegister,
    WriteRegister,
    Initialise,
}

pub struct X87Operand;

impl X87Operand {
    pub const MEMORY: u8 = 8;
}

const INDEFINITE: u128 = 0xffff_c000_0000_0000_0000;
const SIGN: u128 = 1 << 79;
const STACK_FAULT: u16 = 0x40;
const C0: u16 = 0x100;
const C1: u16 = 0x200;
const C2: u16 = 0x400;
const C3: u16 = 0x4000;

#[derive(Clone)]
pub struct X87 {
    /// By physical number. The last is the staged operand.
    pub(crate) registers: [u128; 9],
    pub(crate) top: u8,
    pub(crate) occupied: u8,
    control: u16,
    /// Without the top of the stack.
    status: u16,
}

impl Default for X87 {
    fn default() -> X87 {
        X87 { registers: [0; 9], top: 0, occupied: 0, control: 0x37f, status: 0 }
    }
}

/// A `Library` for errands that are the x87's.
pub(crate) unsafe extern "C" fn call_x87(machine: usize, errand: usize, a: u64, b: u64, _: u64) -> u64 {
    // SAFETY: this is a `Library`.
    match unsafe { translate::arguments(machine, errand) } {
        (machine, &Errand::Compute(Op { code: Code::X87(op), size, imm, .. })) => {
            machine.registers.float.x87.execute(op, size, imm, a, b)
        }
        _ => unreachable!("the emitter picks a library by its errand"),
    }
}

impl X87 {
    fn physical(&self, index: u8) -> usize {
        usize::from(self.top.wrapping_add(index) & 7)
    }

    #[inline(always)]
    fn bits(&mut self, index: u8) -> u128 {
        if index == X87Operand::MEMORY {
            return self.registers[8];
        }
        if self.occupied >> self.physical(index) & 1 == 0 {
            self.status |= STACK_FAULT | u16::from(INVALID);
            return INDEFINITE;
        }
        self.registers[self.physical(index)]
    }

    fn set(&mut self, index: u8, bits: u128) {
        self.occupied |= 1 << self.physical(index);
        self.registers[self.physical(index)] = bits;
    }

    fn push(&mut self, bits: u128) {
        self.top = self.physical(7) as u8;
        let overflow = self.occupied >> self.top & 1 != 0;
        self.status |= if overflow { STACK_FAULT | C1 | u16::from(INVALID) } else { 0 };
        self.set(0, if overflow { INDEFINITE } else { bits });
    }

    fn pop(&mut self) {
        self.occupied &= !(1 << self.top);
        self.top = self.physical(1) as u8;
    }

    fn set_conditions(&mut self, conditions: u16) {
        self.status = self.status & !(C0 | C1 | C2 | C3) | conditions;
    }

    pub fn word(&self, which: u8) -> u16 {
        let tag = |index: usize| match (self.registers[index] >> 64 & 0x7fff, self.registers[index] as u64) {
            _ if self.occupied >> index & 1 == 0 => 3,
            (0, 0) => 1,
            (1..0x7fff, 0x8000_0000_0000_0000..) => 0,
            _ => 2,
        };
        match which {
            0 => self.control,
            1 => self.status | u16::from(self.top) << 11,
            2 => (0..8).map(|index| tag(index) << (2 * index)).sum(),
            _ => self.occupied.into(),
        }
    }

    pub fn set_word(&mut self, which: u8, word: u16) {
        match which {
            0 => self.control = word & 0x1f3f | 0x40,
            1 => (self.status, self.top) = (word & 0x477f, (word >> 11 & 7) as u8),
            2 => self.occupied = (0..8).map(|index| u8::from(word >> (2 * index) & 3 != 3) << index).sum(),
            _ => self.occupied = word as u8,
        }
    }

    /// A register by its place on the stack, whatever its tag.
    pub fn register(&mut self, index: u8) -> &mut u128 {
        &mut self.registers[self.physical(index)]
    }

    fn get(&mut self, env: &mut Environment, index: u8) -> Float {
        env.decode(self.bits(index), Format::EXTENDED)
    }

    fn put(&mut self, env: &mut Environment, index: u8, value: Float) {
        self.set(index, env.encode(value, Format::EXTENDED));
    }

    /// Stores a result at the precision that the control word asks for.
    fn put_rounded(&mut self, env: &mut Environment, index: u8, value: Float) {
        let precision = [24, 64, 53, 64][usize::from(self.control >> 8 & 3)];
        self.set(index, env.encode(value, Format { precision, ..Format::EXTENDED }));
    }

    #[inline(never)]
    pub(crate) fn execute(&mut self, op: X87Op, size: u8, options: i64, a: u64, b: u64) -> u64 {
        let numbers = [options as u8, (options >> 8) as u8];
        if self.perform_quickly(op, size, numbers, a).is_some() {
            return 0;
        }
        self.perform_and_record(op, size, numbers, [a, b])
    }

    #[inline(never)]
    fn perform_and_record(&mut self, op: X87Op, size: u8, numbers: [u8; 2], [a, b]: [u64; 2]) -> u64 {
        let mut env = Environment::new(Rules::X87);
        env.rounding = Rounding::from_code((self.control >> 10 & 3).into()).unwrap_or(env.rounding);
        let result = self.perform(&mut env, op, size, numbers, [a, b]);
        self.status |= u16::from(env.flags);
        result
    }

    #[inline(always)]
    fn perform_quickly(&mut self, op: X87Op, size: u8, [i, j]: [u8; 2], a: u64) -> Option<()> {
        use X87Op::*;
        if op == StageInteger {
            return ordinary::from_integer(sign_extend(a, size)).map(|(bits, _)| self.registers[8] = bits);
        }
        if !matches!(op, Add | Sub | SubReversed | Mul | Div | DivReversed) || self.control >> 8 & 15 != 3 {
            return None;
        }
        let (x, y) = (Ordinary::new(self.bits(i))?, Ordinary::new(self.bits(j))?);
        let (bits, is_inexact) = match op {
            Add => x.plus(y),
            Sub => x.plus(y.negated()),
            SubReversed => y.plus(x.negated()),
            Mul => x.times(y),
            Div => x.over(y),
            _ => y.over(x),
        }?;
        self.status |= u16::from(INEXACT) * u16::from(is_inexact);
        self.set(i, bits);
        Some(())
    }

    fn perform(&mut self, env: &mut Environment, op: X87Op, size: u8, [i, j]: [u8; 2], [a, b]: [u64; 2]) -> u64 {
        use X87Op::*;
        match op {
            StageFloat if size == 10 => self.registers[8] = u128::from(b as u16) << 64 | u128::from(a),
            StageFloat | StageInteger => {
                let value = match op {
                    StageFloat => env.decode(a.into(), Format::of_size(size)),
                    _ => Float::Finite(Real::integer(sign_extend(a, size))),
                };
                // A load quiets a signalling NaN, but arithmetic must still see that it was one.
                let value = if i == 1 { env.propagate(&[value]).unwrap_or(value) } else { value };
                self.registers[8] = env.encode(value, Format::EXTENDED);
            }
            Push => {
                let bits = self.bits(i);
                self.push(bits);
            }
            PushConstant => {
                let one = Real::integer(1);
                let constant = match i {
                    0 => one,
                    1 => LN_10 / LN_2,
                    2 => one / LN_2,
                    3 => PI,
                    4 => LN_2 / LN_10,
                    5 => LN_2,
                    _ => Real::integer(0),
                };
                self.push({ *env }.encode(Float::Finite(constant), Format::EXTENDED));
            }
            Pop => self.pop(),
            Copy if a == 0 && self.occupied >> self.physical(j) & 1 != 0 => {}
            Copy => {
                let bits = self.bits(j);
                self.set(i, bits);
            }
            Exchange => {
                let (first, second) = (self.bits(0), self.bits(i));
                self.set(0, second);
                self.set(i, first);
            }
            Free => self.occupied &= !(1 << self.physical(i)),
            Rotate => self.top = self.physical(i) as u8,
            Add | Sub | SubReversed | Mul | Div | DivReversed => {
                let (x, y) = (self.get(env, i), self.get(env, j));
                let result = match op {
                    Add => env.add(x, y),
                    Sub => env.sub(x, y),
                    SubReversed => env.sub(y, x),
                    Mul => env.mul(x, y),
                    Div => env.div(x, y),
                    _ => env.div(y, x),
                };
                self.put_rounded(env, i, result);
            }
            Compare | CompareToFlags => {
                let (x, y) = (self.get(env, 0), self.get(env, i));
                let outcome = env.compare(x, y, j == 0).map_or(3, |order| (order as i8 + 1) as usize);
                if op == CompareToFlags {
                    return flags::FlagKind::CompareX86Floats.float_outcomes()[outcome];
                }
                self.set_conditions([C0, C3, 0, C0 | C2 | C3][outcome]);
            }
            ToFloat if size == 10 => return (self.bits(0) >> (64 * i)) as u64,
            ToFloat => {
                let value = self.get(env, 0);
                let value = env.propagate(&[value]).unwrap_or(value);
                return env.encode(value, Format::of_size(size)) as u64;
            }
            ToInteger => {
                env.rounding = if i == 1 { Rounding::TowardZero } else { env.rounding };
                let value = self.get(env, 0);
                return env.round_to_integer(value, size, true);
            }
            Negate | Abs => {
                let bits = self.bits(0);
                self.set(0, if op == Negate { bits ^ SIGN } else { bits & !SIGN });
            }
            Examine => self.examine(),
            Sqrt => {
                let value = self.get(env, 0);
                let root = env.sqrt(value);
                self.put_rounded(env, 0, root);
            }
            Round | Exp2MinusOne => {
                let x = self.get(env, 0);
                let result = match op {
                    Round => env.round_to_integral(x, true),
                    _ => env.propagate(&[x]).unwrap_or_else(|| transcendental::exp2_minus_one(x)),
                };
                self.put(env, 0, result);
            }
            Scale | Remainder | Log2 | Atan => {
                let (x, y) = (self.get(env, 0), self.get(env, 1));
                if op == Remainder {
                    self.status &= !C2;
                }
                let result = env.propagate(&[x, y]).unwrap_or_else(|| match op {
                    Scale => scale(env, x, y),
                    Remainder => self.remainder(env, x, y, i == 1),
                    Log2 => transcendental::times_log2(env, y, x, i == 1),
                    _ => transcendental::atan2(y, x),
                });
                if matches!(op, Log2 | Atan) {
                    env.flags |= if matches!(result, Float::Finite(real) if !real.is_zero()) { INEXACT } else { 0 };
                    self.pop();
                }
                self.put(env, 0, result);
            }
            Extract => self.extract(env),
            Sine | Cosine | SineAndCosine | Tangent => self.trigonometry(env, op),
            ReadWord => return self.word(i).into(),
            WriteWord => self.set_word(i, a as u16),
            ReadRegister => return (*self.register(i) >> (64 * j)) as u64,
            WriteRegister => *self.register(i) = u128::from(b as u16) << 64 | u128::from(a),
            Initialise => *self = X87 { registers: self.registers, ..X87::default() },
        }
        0
    }

    fn examine(&mut self) {
        let bits = *self.register(0);
        let class = match (bits >> 64 & 0x7fff, bits as u64) {
            _ if self.occupied >> self.top & 1 == 0 => C3 | C0,
            (0, 0) => C3,
            (0, _) => C3 | C2,
            (_, ..0x8000_0000_0000_0000) => 0,
            (0x7fff, 0x8000_0000_0000_0000) => C2 | C0,
            (0x7fff, _) => C0,
            _ => C2,
        };
        self.set_conditions(class | if bits & SIGN != 0 { C1 } else { 0 });
    }

    fn extract(&mut self, env: &mut Environment) {
        let value = self.get(env, 0);
        let (exponent, significand) = match value {
            _ if value.is_zero() => {
                env.flags |= DIVIDE_BY_ZERO;
                (Float::Infinite { negative: true }, value)
            }
            Float::Finite(x) => (Float::Finite(Real::integer(x.exponent.into())), Float::Finite(x.scaled(-x.exponent))),
            _ => env.propagate(&[value]).map_or((Float::Infinite { negative: false }, value), |nan| (nan, nan)),
        };
        self.put(env, 0, exponent);
        self.push(env.encode(significand, Format::EXTENDED));
    }

    /// Reduces fully in one step, so it never asks to be repeated.
    fn remainder(&mut self, env: &mut Environment, x: Float, y: Float, nearest: bool) -> Float {
        let (x, y) = match (x, y) {
            _ if x.is_infinite() || y.is_zero() => return env.invalid(),
            (Float::Finite(x), Float::Finite(y)) if x.exponent >= y.exponent - 1 => (x, y),
            _ => {
                self.set_conditions(0);
                return x;
            }
        };
        let (divisor, mut rest, mut quotient) = (y.significand >> 62, x.significand >> 63, 0u64);
        for step in 0..x.exponent - y.exponent + 2 {
            rest <<= u32::from(step > 0);
            quotient = quotient << 1 | u64::from(rest >= divisor);
            rest -= if rest >= divisor { divisor } else { 0 };
        }
        let above_half =
            (2 * rest).cmp(&divisor).then(if quotient & 1 == 1 { Ordering::Greater } else { Ordering::Less });
        let overshoots = nearest && above_half.is_gt();
        quotient = quotient.wrapping_add(overshoots.into());
        self.set_conditions(
            [C1, C3, C0].iter().enumerate().map(|(bit, flag)| (quotient >> bit & 1) as u16 * flag).sum(),
        );
        Float::Finite(Real::new(
            x.negative != overshoots,
            if overshoots { divisor - rest } else { rest },
            y.exponent - 64,
        ))
    }

    fn trigonometry(&mut self, env: &mut Environment, op: X87Op) {
        let angle = self.get(env, 0);
        self.status &= !C2;
        let (first, second) = match angle {
            Float::Finite(x) if x.exponent >= 63 => return self.status |= C2,
            Float::Finite(x) => {
                let (sine, cosine) = transcendental::sine_and_cosine(x);
                let (first, second) = match op {
                    X87Op::Cosine => (cosine, cosine),
                    X87Op::Tangent if !cosine.is_zero() => (sine / cosine, Real::integer(1)),
                    _ => (sine, cosine),
                };
                (Float::Finite(first), Float::Finite(second))
            }
            _ => [env.propagate(&[angle]).unwrap_or_else(|| env.invalid()); 2].into(),
        };
        self.put(env, 0, first);
        if matches!(op, X87Op::SineAndCosine | X87Op::Tangent) {
            self.push(env.encode(second, Format::EXTENDED));
        }
    }
}

fn scale(env: &mut Environment, value: Float, power: Float) -> Float {
    match (value, power) {
        (_, Float::Infinite { negative }) => env.mul(value, if negative { Float::zero(false) } else { power }),
        (Float::Finite(x), Float::Finite(y)) => {
            let mut truncating = Environment { rounding: Rounding::TowardZero, ..Environment::new(Rules::Arm) };
            let magnitude = truncating.round_to_integer(Float::Finite(y.signed(false)), 2, false) as i32;
            Float::Finite(x.scaled(if y.negative { -magnitude } else { magnitude }))
        }
        _ => value,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_way_agrees_with_the_general_one() {
        use X87Op::*;
        let mut state = 1_u64;
        let mut next = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            state ^ state >> 29
        };
        let mut quick_results = 0;
        for round in 0..300_000 {
            let mut quick = X87::default();
            for _ in 0..2 {
                // Runs of equal bits make ties and cancellation, and the ends of the range overflow.
                let significand = [next(), next() << (next() % 64), !(next() >> (next() % 64)), 0][next() as usize % 4];
                let exponent =
                    [0x3fe0, 0x3fe0, 0x3fe0, 0, 0x7fba][next() as usize % 5] + ((next() % 70) >> (next() % 7));
                quick.push(u128::from(exponent | next() & 0x8000) << 64 | u128::from(significand | 1 << 63));
            }
            let (mut general, mut env) = (quick.clone(), Environment::new(Rules::X87));
            let (op, a) =
                ([Add, Sub, SubReversed, Mul, Div, DivReversed, StageInteger][round % 7], next() >> (round % 64));
            if quick.perform_quickly(op, 8, [0, 1], a).is_some() {
                general.perform(&mut env, op, 8, [0, 1], [a, 0]);
                assert_eq!((quick.registers, quick.status), (general.registers, env.flags.into()), "round {round}");
                quick_results += 1;
            }
        }
        assert!(quick_results > 150_000);
    }
}
