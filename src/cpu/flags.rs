//! Condition flags, kept lazily as the last operation that set them.
//! Both targets use x86-64's meanings: AArch64's carry is stored inverted, and its conditions then map one to one.

use crate::op::{mask, sign_extend};

pub const CARRY: u64 = 1;
pub const PARITY: u64 = 4;
pub const AUXILIARY: u64 = 0x10;
pub const ZERO: u64 = 0x40;
pub const SIGN: u64 = 0x80;
pub const OVERFLOW: u64 = 0x800;
pub const ALL: u64 = CARRY | PARITY | AUXILIARY | ZERO | SIGN | OVERFLOW;

pub use tabcc_isa::x86::Cond;

/// What the operands `a` and `b` mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagKind {
    /// `a` is the flags themselves.
    Bits,
    Sub,
    Add,
    AddInvertingCarry,
    /// `a` is the result, and carry and overflow are clear.
    Logic,
    /// `a` is the result, and `b` holds the carry, auxiliary and overflow bits.
    Result,
    /// `a` is the operand, and `b` the carry to keep.
    Increment,
    Decrement,
    /// `b` is a count from 1 to 63.
    Shl,
    Shr,
    Sar,
    MulSigned,
    CompareX86Floats,
    CompareArmFloats,
}

impl FlagKind {
    /// The value of `Slot::FLAG_KIND`.
    pub const fn with_size(self, size: u8) -> u64 {
        self as u64 | ((size - 1) as u64) << 4
    }

    pub fn from_slot(value: u64) -> (FlagKind, u8) {
        use FlagKind::*;
        #[rustfmt::skip]
        const KINDS: [FlagKind; 16] = [
            Bits, Sub, Add, AddInvertingCarry, Logic, Result, Increment, Decrement, Shl, Shr, Sar, MulSigned,
            CompareX86Floats, CompareArmFloats, Bits, Bits,
        ];
        (KINDS[value as usize & 15], (value >> 4 & 7) as u8 + 1)
    }

    /// The flags when the first float is less than, equal to, greater than and unordered with the second.
    pub fn float_outcomes(self) -> [u64; 4] {
        match self {
            FlagKind::CompareX86Floats => [CARRY, ZERO, 0, ZERO | PARITY | CARRY],
            _ => [SIGN | CARRY, ZERO, 0, OVERFLOW],
        }
    }
}

pub fn evaluate(kind: u64, a: u64, b: u64) -> u64 {
    use FlagKind::*;
    let (kind, size) = FlagKind::from_slot(kind);
    let top = |value: u64| value >> (8 * size - 1) & 1 != 0;
    let (x, y, count) = (a & mask(size), b & mask(size), b.wrapping_sub(1) & 63);
    let add = |y: u64| {
        let sum = x.wrapping_add(y) & mask(size);
        (sum, sum < x, top((sum ^ x) & (sum ^ y)), x ^ y ^ sum)
    };
    let sub = |y: u64| {
        let difference = x.wrapping_sub(y);
        (difference, x < y, top((x ^ y) & (x ^ difference)), x ^ y ^ difference)
    };
    let (result, carry, overflow, auxiliary) = match kind {
        Bits => return a & ALL,
        CompareX86Floats | CompareArmFloats => {
            let value = |bits: u64| if size == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
            return kind.float_outcomes()
                [value(a).partial_cmp(&value(b)).map_or(3, |order| (order as i8 + 1) as usize)];
        }
        Sub => sub(y),
        Add => add(y),
        AddInvertingCarry => (add(y).0, !add(y).1, add(y).2, 0),
        Logic => (x, false, false, 0),
        Result => (x, b & CARRY != 0, b & OVERFLOW != 0, b),
        Increment => (add(1).0, b != 0, add(1).2, add(1).3),
        Decrement => (sub(1).0, b != 0, sub(1).2, sub(1).3),
        Shl => (x << count << 1, top(x << count), top(x << count) != top(x << count << 1), 0),
        Shr => (x >> count >> 1, x >> count & 1 != 0, top(x >> count), 0),
        Sar => ((sign_extend(x, size) >> count >> 1) as u64, sign_extend(x, size) >> count & 1 != 0, false, 0),
        MulSigned => {
            let (product, wrapped) = sign_extend(x, size).overflowing_mul(sign_extend(y, size));
            let lost = wrapped || product != sign_extend(product as u64, size);
            (product as u64, lost, lost, 0)
        }
    };
    let flag = |set: bool, bit: u64| if set { bit } else { 0 };
    flag(carry, CARRY)
        | flag((result as u8).count_ones().is_multiple_of(2), PARITY)
        | auxiliary & AUXILIARY
        | flag(result & mask(size) == 0, ZERO)
        | flag(top(result), SIGN)
        | flag(overflow, OVERFLOW)
}

pub fn holds(cond: Cond, flags: u64) -> bool {
    let less = (flags & SIGN != 0) != (flags & OVERFLOW != 0);
    let met = match cond as u8 >> 1 {
        0 => flags & OVERFLOW != 0,
        1 => flags & CARRY != 0,
        2 => flags & ZERO != 0,
        3 => flags & (CARRY | ZERO) != 0,
        4 => flags & SIGN != 0,
        5 => flags & PARITY != 0,
        6 => less,
        _ => less || flags & ZERO != 0,
    };
    met != (cond as u8 & 1 != 0)
}

/// Whether the condition orders or equates two integers.
pub fn is_comparison(cond: Cond) -> bool {
    !matches!(cond as u8 >> 1, 0 | 4 | 5)
}

#[inline(always)]
pub fn compare(cond: Cond, size: u8, a: u64, b: u64) -> bool {
    let unused = 64 - 8 * u32::from(size);
    let (a, b) = (a << unused, b << unused);
    let met = match cond as u8 >> 1 {
        1 => a < b,
        2 => a == b,
        3 => a <= b,
        6 => (a as i64) < b as i64,
        _ => a as i64 <= b as i64,
    };
    met != (cond as u8 & 1 != 0)
}

#[inline(always)]
pub fn condition(cond: Cond, kind: u64, a: u64, b: u64) -> bool {
    match FlagKind::from_slot(kind) {
        (FlagKind::Sub, size) if is_comparison(cond) => compare(cond, size, a, b),
        (FlagKind::Logic, size) if is_comparison(cond) => compare(cond, size, a, 0),
        _ => holds(cond, evaluate(kind, a, b)),
    }
}

/// Converts to the four bits of AArch64's `nzcv`.
pub fn to_nzcv(flags: u64) -> u64 {
    (flags >> 4 & 0xc) | (!flags & CARRY) << 1 | flags >> 11 & 1
}

pub fn from_nzcv(nzcv: u64) -> u64 {
    (nzcv & 0xc) << 4 | (!nzcv >> 1 & 1) | (nzcv & 1) << 11
}
