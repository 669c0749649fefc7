//! Which bits of an operation's result are undefined, given those of its operands.
//! A bit may wrongly pass for defined. It should be called undefined only if it could really differ.

use crate::flags;
use crate::float::{Conversion, FloatOp};
use crate::library::{LaneOp, Routine, lanes};
use crate::op::{Code, Op, Slot, bit, mask, sign_extend};

/// The slots whose taints are kept.
pub const TAINTABLE: u128 = !(bit(Slot::ZERO) | bit(Slot::CARRY) | bit(Slot::FLAG_KIND));

fn all_if(condition: bool) -> u64 {
    if condition { u64::MAX } else { 0 }
}

/// The lowest undefined bit and all above it.
fn upwards(taint: u64) -> u64 {
    taint | taint.wrapping_neg()
}

/// Every lane of `size` bytes that has any undefined bit.
fn whole_lanes(taint: u64, size: u8) -> u64 {
    (0..8 / size).map(|index| mask(size) << (8 * size * index)).filter(|lane| taint & lane != 0).sum()
}

/// Whether a test of two values can go either way. It tries the settings of their undefined bits that are most
/// likely to matter: the extremes, as integers and as floats, and those nearest to the other value.
fn is_doubtful([a, b]: [u64; 2], [taint_a, taint_b]: [u64; 2], size: u8, test: impl Fn(u64, u64) -> bool) -> bool {
    let sign = 1 << (8 * size - 1);
    let settings = |value: u64, taint: u64, other: u64| {
        let patterns =
            [0, u64::MAX, sign, !sign, !(sign >> 7), !(sign | sign >> 7), !0x80, other, other.wrapping_neg()];
        patterns
            .into_iter()
            .take(if taint == 0 { 1 } else { usize::MAX })
            .map(move |bits| value & !taint | bits & taint)
    };
    let actual = test(a, b);
    settings(a, taint_a, b).any(|a| settings(b, taint_b, a).any(|b| test(a, b) != actual))
}

/// For an operation that does not touch memory. `values` and `taints` are those of `track::operands`.
pub fn of_result(op: &Op, values: [u64; 3], taints: [u64; 3]) -> u64 {
    let ([a, b, c], [taint_a, taint_b, taint_c], size) = (values, taints, op.size);
    let (second, width) = (b.wrapping_add(op.imm as u64), if size == 8 { u64::MAX } else { mask(4) });
    let taint_b = if op.imm == 0 || op.is_library_call() { taint_b } else { upwards(taint_b) };
    let (either, count) = (taint_a | taint_b, second as u32 & (8 * u32::from(size) - 1));
    let ([least_a, least_b], [most_a, most_b]) = ([a & !taint_a, second & !taint_b], [a | taint_a, second | taint_b]);
    let is_itself = op.a == op.b && (op.imm == 0 || op.is_library_call());
    match op.code {
        Code::Sub | Code::Xor | Code::Compare(_) | Code::Lanes(LaneOp::Sub | LaneOp::Equal) if is_itself => 0,
        Code::Add => (either | least_a.wrapping_add(least_b) ^ most_a.wrapping_add(most_b)) & width,
        Code::Sub => (either | least_a.wrapping_sub(most_b) ^ most_a.wrapping_sub(least_b)) & width,
        Code::Mul => {
            let scaled = |taint: u64, other: u64| taint.checked_shl(other.trailing_zeros()).unwrap_or(0);
            upwards(scaled(taint_a, most_b) | scaled(taint_b, most_a)) & width
        }
        Code::And => either & most_a & most_b & width,
        Code::Or => either & !least_a & !least_b & width,
        Code::Xor => either & width,
        Code::Shl | Code::Shr | Code::Sar | Code::Ror if taint_b & 63 != 0 => width,
        Code::Shl => (taint_a << count) & width,
        Code::Shr => (taint_a & width) >> count,
        Code::Sar => (sign_extend(taint_a, size) >> count) as u64 & width,
        Code::Ror if size == 8 => taint_a.rotate_right(count),
        Code::Ror => (taint_a as u32).rotate_right(count).into(),
        Code::MulHighUnsigned | Code::MulHighSigned | Code::DivUnsigned | Code::DivSigned => {
            all_if(either & width != 0) & width
        }
        Code::DivWideUnsigned | Code::DivWideSigned => all_if((either | taint_c) & mask(size) != 0) & mask(size),
        Code::LeadingZeros => all_if((least_a & width).leading_zeros() != (most_a & width).leading_zeros()) & 0x7f,
        Code::TrailingZeros => all_if((least_a & width).trailing_zeros() != (most_a & width).trailing_zeros()) & 0x7f,
        Code::CountOnes => all_if(taint_a & width != 0) & 0x7f,
        Code::SwapBytes => taint_a.swap_bytes() >> (64 - 8 * size),
        Code::SignExtend => sign_extend(taint_a, size) as u64,
        Code::Merge => taint_a & !mask(size) | taint_b & mask(size),
        Code::Compare(cond) => {
            is_doubtful([a, second], [taint_a, taint_b], size, |a, b| flags::compare(cond, size, a, b)).into()
        }
        Code::Select if taint_c != 0 && c & !taint_c == 0 => (either | a ^ second) & width,
        Code::Select => (if c != 0 { taint_a } else { taint_b }) & width,
        Code::Condition(cond) => {
            let size = flags::FlagKind::from_slot(a).1;
            is_doubtful([b, c], [taint_b, taint_c], size, |b, c| flags::condition(cond, a, b, c)).into()
        }
        Code::ReadFlags => flags::evaluate(a, least_b, c & !taint_c) ^ flags::evaluate(a, most_b, c | taint_c),
        Code::Float(code) => of_float(code, op, either | taint_c),
        Code::FloatPair(_) => whole_lanes(either | taint_c, 4),
        Code::Lanes(code) => of_lanes(code, op, c, taints),
        Code::Routine(Routine::Cpuid | Routine::ReadFloatState | Routine::WriteFloatState) => 0,
        Code::Routine(_) => all_if((either | taint_c) & mask(size) != 0) & width,
        _ => 0,
    }
}

fn of_float(code: FloatOp, op: &Op, taint: u64) -> u64 {
    let other = Conversion::unpack(op.imm).size;
    let (from, to) = match code {
        FloatOp::FromInteger => (other, op.size),
        FloatOp::Resize | FloatOp::ToInteger => (op.size, other),
        _ => (op.size, op.size),
    };
    all_if(taint & mask(from) != 0) & mask(to)
}

fn of_lanes(code: LaneOp, op: &Op, indexes: u64, [taint_a, taint_b, _]: [u64; 3]) -> u64 {
    use LaneOp::*;
    match code {
        ZipLow | ZipHigh | UnzipEven | UnzipOdd | WidenLow | WidenHigh | Narrow | SignBits | Lookup => {
            lanes::compute(code, op.size, op.imm & lanes::SIGNED, [taint_a, taint_b, indexes], &mut false)
        }
        _ => whole_lanes(taint_a | taint_b, op.size),
    }
}
