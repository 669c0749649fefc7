//! The shape of the table's rows, and the two indices over them, which are built at compile time.
//!
//! A row stands for one instruction at each of its sizes. A size is the log of the bytes in a register or lane.

use super::table::GROUPS;
use super::{Field, Mnemonic};

/// What an operand is, and so how it is encoded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    None,
    /// A general register where 31 is zero, or where it is `sp`.
    General,
    GeneralOrSp,
    /// The source of a `mov` in which either register is `sp`.
    SpPartner,
    /// A register that is `w` or `x` as the extension after it says.
    Extended,
    /// The register of `tbz`, which is `x` for the upper bits.
    Tested,
    /// `x30` unless another is given.
    Link,
    Pair,
    Scalar,
    /// A vector of 64 or 128 bits as Q says, of 128 bits, or of two lanes.
    Vector,
    FullVector,
    TwoLanes,
    /// A lane whose index is in imm5, in imm4, in H:L:M, or always 1.
    Lane5,
    Lane4,
    LaneHlm,
    TopLane,
    /// Register lists. `Spec::size` is the count of a `List` or `LaneList`.
    TableList,
    AnyList,
    List,
    LaneList,

    /// Plain fields, `Spec::size` bits wide, by how objdump prints them.
    Hex,
    Decimal,
    Barrier,
    Prefetch,
    BranchTargets,
    CacheOperation,
    /// A CRm that is 15 unless another is given.
    Optional15,
    System,
    Zero,
    AddImmediate,
    Logical,
    /// The immediate of a `bic` that is really an `and`.
    InvertedLogical,
    Move16,
    /// The immediates of `mov`.
    MoveZero,
    MoveNot,
    MoveLogical,
    /// A number below the register's width, in a 6-bit field.
    BitNumber,
    TestedBit,
    /// The operands of the bitfield aliases.
    LeftShift,
    RightShift,
    InsertPosition,
    InsertWidth,
    ExtractWidth,
    FractionBits,
    /// Shifts in immh:immb.
    LaneLeftShift,
    LaneRightShift,
    LaneWidth,
    ByteIndex,
    SplitByte,
    ByteMask,
    Float,
    SplitFloat,
    FloatZero,

    /// Optional shifts: by `Spec::size`, by a field times `Spec::size`, of a register, and so on.
    FixedLsl,
    LslSteps,
    Arithmetic,
    ArithmeticOrRotate,
    Extend,
    Msl,
    Cond,
    InvertedCond,
    Label(Field),

    /// `[xn]`
    Base,
    /// Any address that `ldr` takes.
    Address,
    Unscaled,
    PairAddress,
    PairOffset,
    StructureAddress,
}

/// An operand's size is the row's, or one more.
pub const SAME: u8 = 0x10;
pub const WIDE: u8 = 0x11;
/// A register goes in both Rn and Rm.
pub const TWICE: u8 = 31;

#[derive(Clone, Copy)]
pub struct Spec {
    pub kind: Kind,
    /// The lowest bit of its field.
    pub at: u8,
    pub size: u8,
}

impl Spec {
    #[inline]
    pub fn size_for(self, row: u8) -> u8 {
        if self.size >= SAME { row + (self.size - SAME) } else { self.size }
    }

    /// The bits that depend on the operand.
    const fn mask(self) -> u32 {
        use Kind::*;
        let register = if self.at == TWICE { 0x1f_03e0 } else { 31 << self.at };
        match self.kind {
            None | Zero | FloatZero | LaneWidth | FixedLsl => 0,
            General | GeneralOrSp | SpPartner | Extended | Tested | Link | Pair | Scalar => register,
            Vector | FullVector | TwoLanes | TopLane | List | Base => register,
            Lane5 => register | 0x1f_0000,
            Lane4 => register | 0x7800,
            LaneHlm => 0x3f_0800,
            TableList => register | 0x6000,
            AnyList => register | 0xf000,
            LaneList => register | 0x4000_1c00,
            Hex | Decimal | Barrier | Prefetch | BranchTargets | CacheOperation | Optional15 | System => {
                ((1 << self.size) - 1) << self.at
            }
            AddImmediate => 0x3f_fc00,
            Logical | InvertedLogical | MoveLogical => 0x7f_fc00,
            Move16 => 0x1f_ffe0,
            MoveZero | MoveNot => 0x7f_ffe0,
            BitNumber | InsertPosition | InsertWidth | ExtractWidth | FractionBits => 63 << self.at,
            TestedBit => 0x80f8_0000,
            LeftShift | RightShift => 0x3f_fc00,
            LaneLeftShift | LaneRightShift => 0x7f_0000,
            ByteIndex => 0x7800,
            SplitByte | ByteMask | SplitFloat => 0x7_03e0,
            Float => 0x1f_e000,
            LslSteps => (if self.size == 12 { 1 } else { 3 }) << self.at,
            Arithmetic | ArithmeticOrRotate => 0xc0_fc00,
            Extend => 0xfc00,
            Msl => 0x1000,
            Cond | InvertedCond => 15 << self.at,
            Label(field) => field.mask(),
            Address => 0x13f_ffe0,
            Unscaled => 0x1f_f3e0,
            PairAddress => 0x1bf_83e0,
            PairOffset => 0x3f_83e0,
            StructureAddress => 0x9f_03e0,
        }
    }
}

/// Where a row keeps its size.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Fixed,
    /// One bit, for 4 or 8 bytes.
    Bit(u8),
    /// Bit 22, for 8 or 4 bytes.
    Inverted,
    /// Both sf and N.
    Bitfield,
    Bits(u8),
    /// Bits 30 and 31, for 4, 8 or 16 bytes.
    FromWord,
    /// The same for 1 to 8 bytes, with bit 23 for 16.
    FloatLoad,
    /// The highest set bit of immh, or the lowest of imm5.
    Immh,
    Imm5,
    /// The opcode and size of a load or store of one lane.
    LaneAccess,
}

#[derive(Clone, Copy)]
pub struct Sizing {
    pub source: Source,
    /// Bit `2 * size + Q` is set for each that is allowed. Q is encoded only if some odd bit is.
    pub allowed: u16,
}

impl Sizing {
    pub const fn has_q(self) -> bool {
        self.allowed & 0xaaaa != 0
    }

    const fn mask(self) -> u32 {
        (self.has_q() as u32) << 30
            | match self.source {
                Source::Fixed => 0,
                Source::Bit(at) => 1 << at,
                Source::Inverted => 1 << 22,
                Source::Bitfield => 0x8040_0000,
                Source::Bits(at) => 3 << at,
                Source::FromWord => 3 << 30,
                Source::FloatLoad => 0xc080_0000,
                Source::Immh => 15 << 19,
                Source::Imm5 => 31 << 16,
                Source::LaneAccess => 0xc400,
            }
    }

    #[inline]
    pub fn encode(self, size: u8, q: bool) -> u32 {
        let size = size as u32;
        (q as u32) << 30
            | match self.source {
                Source::Fixed => 0,
                Source::Bit(at) => (size & 1) << at,
                Source::Inverted => (!size & 1) << 22,
                Source::Bitfield => (size & 1) * 0x8040_0000,
                Source::Bits(at) => size << at,
                Source::FromWord => (size - 2) << 30,
                Source::FloatLoad => size << 30 | (size >> 2) << 23,
                Source::Immh => 1 << (19 + size),
                Source::Imm5 => 1 << (16 + size),
                Source::LaneAccess => [0, 0x4000, 0x8000, 0x8400][size as usize & 3],
            }
    }

    #[inline]
    pub fn decode(self, word: u32) -> Option<(u8, bool)> {
        let size = match self.source {
            Source::Fixed => self.allowed.trailing_zeros() / 2,
            Source::Bit(at) => 2 + (word >> at & 1),
            Source::Inverted => 3 - (word >> 22 & 1),
            Source::Bitfield => (word >> 31 == word >> 22 & 1).then_some(2 + (word >> 31))?,
            Source::Bits(at) => word >> at & 3,
            Source::FromWord => 2 + (word >> 30),
            Source::FloatLoad => word >> 30 | (word >> 23 & 1) << 2,
            Source::Immh => (word >> 19 & 15).checked_ilog2()?,
            Source::Imm5 => (word >> 16 | 16).trailing_zeros(),
            Source::LaneAccess => [0, 1, 2 + (word >> 10 & 1), 7][word as usize >> 14 & 3],
        };
        let q = self.has_q() && word >> 30 & 1 != 0;
        (self.allowed >> (2 * size + q as u32) & 1 != 0).then_some((size as u8, q))
    }
}

/// A preferred spelling of a later row.
pub const ALIAS: u8 = 1;
/// A spelling that no disassembly uses.
pub const ENCODE_ONLY: u8 = 2;
/// Where an atomic keeps its order: bits 23 and 22, bit 22 alone for release, or bits 22 and 15.
pub const ORDERED: u8 = 4;
pub const RELEASE_ONLY: u8 = 8;
pub const ORDERED_CAS: u8 = 16;

/// Rows that take the same operands: each a mnemonic and its fixed bits.
pub struct Group {
    pub shape: Shape,
    pub rows: &'static [(Mnemonic, u32)],
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub sizing: Sizing,
    pub flags: u8,
    pub operands: [Spec; 4],
}

impl Shape {
    pub const fn new(sizing: Sizing, flags: u8, given: &[Spec]) -> Shape {
        let mut operands = [Spec { kind: Kind::None, at: 0, size: 0 }; 4];
        operands.split_at_mut(given.len()).0.copy_from_slice(given);
        Shape { sizing, flags, operands }
    }

    /// The bits for acquire and release.
    pub const fn order_bits(&self) -> (u32, u32) {
        match self.flags & (ORDERED | RELEASE_ONLY | ORDERED_CAS) {
            ORDERED => (1 << 23, 1 << 22),
            RELEASE_ONLY => (0, 1 << 22),
            ORDERED_CAS => (1 << 22, 1 << 15),
            _ => (0, 0),
        }
    }

    const fn fixed_bits(&self) -> u32 {
        let ([a, b, c, d], (acquire, release)) = (self.operands, self.order_bits());
        !(self.sizing.mask() | a.mask() | b.mask() | c.mask() | d.mask() | acquire | release)
    }
}

#[derive(Clone, Copy)]
pub struct Form {
    pub bits: u32,
    pub mask: u32,
    pub mnemonic: Mnemonic,
    group: u16,
}

impl Form {
    #[inline]
    pub fn shape(&self) -> &'static Shape {
        &INDEX.shapes[self.group as usize]
    }
}

const FORM_COUNT: usize = {
    let (mut count, mut group) = (0, 0);
    while group < GROUPS.len() {
        count += GROUPS[group].rows.len();
        group += 1;
    }
    count
};

/// The decoder starts from bits 24 to 29.
const KEY_SHIFT: u32 = 24;
const KEYS: usize = 64;

struct Index {
    shapes: [Shape; GROUPS.len()],
    /// Sorted by mnemonic, and otherwise in the table's order.
    forms: [Form; FORM_COUNT],
    mnemonic_starts: [u16; Mnemonic::ALL.len() + 2],
    /// Positions in `forms`, sorted by key, and otherwise in the table's order.
    by_key: [u16; FORM_COUNT + 64],
    key_starts: [u16; KEYS + 2],
}

static INDEX: Index = {
    let mut index = Index {
        shapes: [GROUPS[0].shape; GROUPS.len()],
        forms: [Form { bits: 0, mask: 0, mnemonic: Mnemonic::Nop, group: 0 }; FORM_COUNT],
        mnemonic_starts: [0; Mnemonic::ALL.len() + 2],
        by_key: [0; FORM_COUNT + 64],
        key_starts: [0; KEYS + 2],
    };
    // Two counting sorts: the first pass counts, and the second places.
    let mut pass = 0;
    while pass < 2 {
        let mut group = 0;
        while group < GROUPS.len() {
            let Group { shape, rows } = GROUPS[group];
            index.shapes[group] = shape;
            let (mask, mut row) = (shape.fixed_bits(), 0);
            while row < rows.len() {
                let (mnemonic, bits) = rows[row];
                assert!(bits & !mask == 0, "a row sets bits that belong to its operands");
                let position = index.mnemonic_starts[mnemonic as usize + 2 - pass];
                index.mnemonic_starts[mnemonic as usize + 2 - pass] += 1;
                if pass == 1 {
                    index.forms[position as usize] = Form { bits, mask, mnemonic, group: group as u16 };
                }
                let mut key = 0;
                while key < KEYS && shape.flags & ENCODE_ONLY == 0 {
                    if (key as u32 ^ bits >> KEY_SHIFT) & mask >> KEY_SHIFT & (KEYS as u32 - 1) == 0 {
                        if pass == 1 {
                            index.by_key[index.key_starts[key + 1] as usize] = position;
                        }
                        index.key_starts[key + 2 - pass] += 1;
                    }
                    key += 1;
                }
                row += 1;
            }
            group += 1;
        }
        if pass == 0 {
            crate::mnemonics::accumulate(&mut index.mnemonic_starts);
            crate::mnemonics::accumulate(&mut index.key_starts);
        }
        pass += 1;
    }
    index
};

pub fn forms_of(mnemonic: Mnemonic) -> &'static [Form] {
    let starts = &INDEX.mnemonic_starts[mnemonic as usize..];
    &INDEX.forms[starts[0] as usize..starts[1] as usize]
}

/// The rows whose fixed bits match.
pub fn forms_matching(word: u32) -> impl Iterator<Item = &'static Form> {
    let starts = &INDEX.key_starts[(word >> KEY_SHIFT) as usize % KEYS..];
    let candidates = INDEX.by_key[starts[0] as usize..starts[1] as usize].iter();
    candidates.map(|&position| &INDEX.forms[position as usize]).filter(move |form| word & form.mask == form.bits)
}
