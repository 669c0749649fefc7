//! Integer vector operations on 64 bits at a time. Lifters build the 128-bit instructions of both targets from these.

use crate::float::{reciprocal_of, reciprocal_root_of};
use crate::op::{mask, sign_extend};

/// Options. Operands are unsigned, and results wrap, unless these say otherwise.
pub const SIGNED: i64 = 1;
pub const SATURATE: i64 = 2;
pub const ROUND: i64 = 4;
/// Saturates to the range of the other signedness than the operands have.
pub const CROSS: i64 = 8;

/// `size` is the width of a source lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneOp {
    Add,
    Sub,
    Mul,
    MulHigh,
    DoublingMulHigh,
    CarrylessMul,
    HalvingAdd,
    HalvingSub,
    /// Adds `b` taken with the other signedness.
    AddMixed,
    AbsoluteDifference,
    Equal,
    Greater,
    Min,
    Max,
    /// Left by the signed low byte of `b`, so right if that is negative.
    Shift,
    /// `a` times the sign of `b`.
    ApplySign,
    LeadingZeros,
    LeadingSignBits,
    CountOnes,
    ReciprocalEstimate,
    RootEstimate,
    /// Interleaves the lanes from the low or the high half of `a` and `b`.
    ZipLow,
    ZipHigh,
    /// Every other lane of `b:a`.
    UnzipEven,
    UnzipOdd,
    /// The low or high half of `a`, in lanes twice as wide.
    WidenLow,
    WidenHigh,
    /// `b:a`, in lanes half as wide.
    Narrow,
    /// The top bit of each lane of `b:a`.
    SignBits,
    /// The bytes of `b:a` that `c` names, with zero for an index past 15.
    Lookup,
}

#[inline(never)]
pub fn compute(op: LaneOp, size: u8, options: i64, [a, b, c]: [u64; 3], saturated: &mut bool) -> u64 {
    use LaneOp::*;
    let (bits, count, signed) = (8 * u32::from(size), 8 / u32::from(size), options & SIGNED != 0);
    let lane_as = |index: u32, signed: bool| {
        let word = if index < count { a >> (index * bits) } else { b >> ((index - count) * bits) };
        if signed { i128::from(sign_extend(word, size)) } else { i128::from(word & mask(size)) }
    };
    let lane = |index: u32| lane_as(index, signed);
    let result_bits = match op {
        WidenLow | WidenHigh => 2 * bits,
        Narrow => bits / 2,
        SignBits => return (0..2 * count).map(|index| u64::from(lane_as(index, true) < 0) << index).sum(),
        _ => bits,
    };
    let span = 1i128 << result_bits;
    let (least, most) = if signed != (options & CROSS != 0) { (-span / 2, span / 2 - 1) } else { (0, span - 1) };
    let round = i128::from(options & ROUND != 0);
    let mut result = 0;
    for index in 0..64 / result_bits {
        let (x, y) = (lane(index), lane(index % count + count));
        let left_aligned = (x as u64) << (64 - bits);
        let mut value = match op {
            Add => x + y,
            Sub => x - y,
            Mul => x.wrapping_mul(y),
            MulHigh => (x * y) >> bits,
            DoublingMulHigh => (2 * x * y + (round << (bits - 1))) >> bits,
            CarrylessMul => (0..bits).fold(0, |product, bit| product ^ ((y >> bit & 1) * (x << bit))),
            HalvingAdd => (x + y + round) >> 1,
            HalvingSub => (x - y) >> 1,
            AddMixed => x + lane_as(index + count, !signed),
            AbsoluteDifference => (x - y).abs(),
            Equal => -i128::from(x == y),
            Greater => -i128::from(x > y),
            Min => x.min(y),
            Max => x.max(y),
            Shift => match y as i8 {
                left @ 0.. if left as u32 >= bits => x.signum() << bits,
                left @ 0.. => x << left,
                right => ((x >> (right.unsigned_abs() - 1)) + round) >> 1,
            },
            ApplySign => x * y.signum(),
            LeadingZeros => left_aligned.leading_zeros().min(bits).into(),
            LeadingSignBits => (left_aligned ^ left_aligned << 1).leading_zeros().min(bits - 1).into(),
            CountOnes => left_aligned.count_ones().into(),
            ReciprocalEstimate if x >> 31 != 0 => (reciprocal_of(x as u64 >> 23) << 23).into(),
            RootEstimate if x >> 30 != 0 => (reciprocal_root_of(x as u64 >> 23) << 23).into(),
            ReciprocalEstimate | RootEstimate => -1,
            ZipLow => lane(index / 2 + index % 2 * count),
            ZipHigh => lane((index + count) / 2 + (index + count) % 2 * count),
            UnzipEven => lane(2 * index),
            UnzipOdd => lane(2 * index + 1),
            WidenLow | Narrow | SignBits => x,
            WidenHigh => lane(index + count / 2),
            Lookup => match (c >> (8 * index)) as u8 {
                position @ ..16 => lane(position.into()),
                _ => 0,
            },
        };
        if options & SATURATE != 0 && !(least..=most).contains(&value) {
            value = value.clamp(least, most);
            *saturated = true;
        }
        result |= ((value & (span - 1)) as u64) << (index * result_bits);
    }
    result
}
