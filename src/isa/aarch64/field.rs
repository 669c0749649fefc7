//! The parts of an instruction that can wait for an address. The assembler and the linker both fill them here.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Jump26,
    Call26,
    Branch19,
    Literal19,
    Branch14,
    Adr,
    /// Takes the distance between two pages, in bytes.
    Adrp,
    Add12,
    /// The offset of a load or store of `1 << n` bytes.
    Offset12(u8),
    Move16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldError {
    OutOfRange,
    Misaligned,
}

impl Field {
    /// The lowest bit, the width, and how many low bits of the value are dropped.
    const fn layout(self) -> (u32, u32, u32) {
        match self {
            Field::Jump26 | Field::Call26 => (0, 26, 2),
            Field::Branch19 | Field::Literal19 => (5, 19, 2),
            Field::Branch14 => (5, 14, 2),
            Field::Adr => (3, 21, 0),
            Field::Adrp => (3, 21, 12),
            Field::Add12 => (10, 12, 0),
            Field::Offset12(size) => (10, 12, size as u32),
            Field::Move16 => (5, 16, 0),
        }
    }

    /// Whether the field holds a signed distance from the instruction.
    pub const fn is_relative(self) -> bool {
        !matches!(self, Field::Add12 | Field::Offset12(_) | Field::Move16)
    }

    /// `adr` and `adrp` keep their two lowest bits apart, at bit 29.
    const fn is_split(self) -> bool {
        matches!(self, Field::Adr | Field::Adrp)
    }

    pub(super) const fn mask(self) -> u32 {
        let (at, width, _) = self.layout();
        if self.is_split() { 0x60ff_ffe0 } else { ((1 << width) - 1) << at }
    }

    #[inline]
    pub fn fill(self, word: u32, value: i64) -> Result<u32, FieldError> {
        let (at, width, dropped) = self.layout();
        let kept = value >> dropped;
        if kept.wrapping_add((self.is_relative() as i64) << (width - 1)) >> width != 0 {
            return Err(FieldError::OutOfRange);
        }
        if kept << dropped != value {
            return Err(FieldError::Misaligned);
        }
        let bits = if self.is_split() {
            (kept as u32 & 3) << 29 | (kept as u32 & 0x1f_fffc) << 3
        } else {
            (kept as u32) << at
        };
        Ok(word & !self.mask() | bits & self.mask())
    }

    /// The distance in a relative field.
    pub(super) fn distance(self, word: u32) -> i64 {
        let (at, width, dropped) = self.layout();
        let bits = if self.is_split() { word >> 3 & !3 | word >> 29 & 3 } else { word >> at };
        (((bits << (32 - width)) as i32 >> (32 - width)) as i64) << dropped
    }
}
