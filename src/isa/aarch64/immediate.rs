//! The immediates that are not plain bit fields.

/// A value as a register of `width` bits holds it, if it fits as a signed or an unsigned number.
pub(super) fn truncate(value: i64, width: u32) -> Option<u64> {
    if width == 64 { Some(value as u64) } else { matches!(value >> 32, 0 | -1).then_some(value as u32 as u64) }
}

/// N:immr:imms for a repeated, rotated run of ones.
pub(super) fn encode_logical(value: u64, width: u32) -> Option<u32> {
    let value = if width == 32 { value << 32 | value & 0xffff_ffff } else { value };
    if value == 0 || value == u64::MAX {
        return None;
    }
    let rotation = (value & value.wrapping_add(1)).trailing_zeros() % 64;
    let normal = value.rotate_right(rotation);
    let ones = normal.trailing_ones();
    let period = normal.leading_zeros() + ones;
    (value.rotate_right(period) == value && period.is_power_of_two()).then(|| {
        (period >> 6) << 12
            | (rotation.wrapping_neg() & (period - 1)) << 6
            | ((period * 2).wrapping_neg() | (ones - 1)) & 63
    })
}

pub(super) fn decode_logical(bits: u32, width: u32) -> Option<u64> {
    let period = 1u32 << (bits >> 12 << 6 | !bits & 63).checked_ilog2()?;
    let ones = (bits & (period - 1)) + 1;
    if ones == period || period > width {
        return None;
    }
    let repeated = ((1u64 << ones) - 1).wrapping_mul(u64::MAX / (u64::MAX >> (64 - period)));
    Some(repeated.rotate_right(bits >> 6 & 63) & u64::MAX >> (64 - width))
}

/// hw:imm16 for a value with one non-zero halfword.
pub(super) fn encode_wide(value: u64) -> Option<u32> {
    let halfword = value.trailing_zeros() % 64 / 16;
    u16::try_from(value >> (16 * halfword)).ok().map(|bits| halfword << 16 | bits as u32)
}

pub(super) fn fits_move_wide(value: u64, width: u32) -> bool {
    encode_wide(value).or(encode_wide(!value & u64::MAX >> (64 - width))).is_some()
}

pub(super) fn decode_float(bits: u32) -> f64 {
    let exponent = if bits & 0x40 == 0 { 0x400 } else { 0x3fc };
    f64::from_bits(((bits >> 7) as u64) << 63 | exponent << 52 | ((bits & 63) as u64) << 48)
}

pub(super) fn encode_float(value: f64) -> Option<u32> {
    let bits = (value.to_bits() >> 56 & 0x80 | value.to_bits() >> 48 & 0x7f) as u32;
    (decode_float(bits) == value).then_some(bits)
}

/// Each bit of `bits` as a whole byte.
pub(super) fn expand_byte_mask(bits: u32) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|byte| (bits >> byte & 1) as u8 * 0xff))
}

/// Whether `and`, `orr`, `eor` and `tst` take this value, on a register of 4 or 8 bytes.
pub fn is_logical_immediate(value: u64, bytes: u8) -> bool {
    encode_logical(value, 8 * bytes as u32).is_some()
}

/// Whether one `mov` makes this value, in a register of 4 or 8 bytes.
pub fn is_move_immediate(value: u64, bytes: u8) -> bool {
    let width = 8 * bytes as u32;
    fits_move_wide(value & u64::MAX >> (64 - width), width) || is_logical_immediate(value, bytes)
}

/// Whether `fmov` takes this value.
pub fn is_float_immediate(value: f64) -> bool {
    encode_float(value).is_some()
}
