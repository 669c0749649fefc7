//! SSE4.2's string comparisons.

use crate::flags::{CARRY, OVERFLOW, SIGN, ZERO};
use crate::op::{mask, sign_extend};

/// Gives the match bits, with the flags from bit 16 up. Without a length, a string ends at its first zero.
pub fn compare_strings(control: u8, strings: [u128; 2], lengths: Option<[u64; 2]>) -> u64 {
    let size = 1 + (control & 1);
    let count = 16 / usize::from(size);
    let element = |which: usize, index: usize| {
        let bits = (strings[which] >> (8 * usize::from(size) * index)) as u64;
        if control & 2 != 0 { sign_extend(bits, size) } else { (bits & mask(size)) as i64 }
    };
    let [first, second] = [0, 1].map(|which| match lengths {
        Some(lengths) => (lengths[which] as i64).unsigned_abs().min(count as u64) as usize,
        None => (0..count).position(|index| element(which, index) == 0).unwrap_or(count),
    });
    let matches = |at: usize| match control >> 2 & 3 {
        0 => at < second && (0..first).any(|index| element(0, index) == element(1, at)),
        1 => {
            at < second
                && (0..first / 2)
                    .any(|pair| (element(0, 2 * pair)..=element(0, 2 * pair + 1)).contains(&element(1, at)))
        }
        2 if at < first && at < second => element(0, at) == element(1, at),
        2 => at >= first && at >= second,
        _ => (0..first.min(count - at)).all(|index| at + index < second && element(0, index) == element(1, at + index)),
    };
    let inverted = match control >> 4 & 3 {
        1 => count,
        3 => second,
        _ => 0,
    };
    let bits: u64 = (0..count).map(|at| u64::from(matches(at) != (at < inverted)) << at).sum();
    let flags = [(bits != 0, CARRY), (second < count, ZERO), (first < count, SIGN), (bits & 1 != 0, OVERFLOW)];
    bits | flags.iter().filter(|flag| flag.0).map(|flag| flag.1 << 16).sum::<u64>()
}
