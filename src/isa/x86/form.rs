//! The shape of the table's rows, and the two indices over them, which are built at compile time.

use super::Mnemonic;
use super::table::GROUPS;

/// Where an operand is encoded, and so what it may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    None,
    /// ModRM.reg
    Reg,
    Xmm,
    Segment,
    /// ModRM.rm
    RegOrMem,
    /// A 32-bit register, or memory of the given size.
    WideRegOrMem,
    RegInRm,
    Mem,
    XmmOrMem,
    XmmInRm,
    St,
    /// The low bits of the opcode.
    RegInOpcode,
    /// VEX.vvvv
    RegInVex,
    /// Implied by the opcode.
    Accumulator,
    Cl,
    One,
    Xmm0,
    St0,
    /// After the rest: sign-extended to the operation's size, or not.
    Signed,
    Unsigned,
    Relative,
    /// A 64-bit address.
    Absolute,
}

/// An operand's size is the operation's.
pub const SAME: u8 = 0xff;
/// An immediate has the operation's size, but at most 4 bytes.
pub const AT_MOST_4: u8 = 0xfe;

#[derive(Clone, Copy)]
pub struct Spec {
    pub place: Place,
    /// Bytes, `SAME`, `AT_MOST_4`, or 0 for memory of no particular size.
    pub size: u8,
}

impl Spec {
    pub fn bytes(self, operation: u8) -> u8 {
        match self.size {
            SAME => operation,
            AT_MOST_4 => operation.min(4),
            size => size,
        }
    }
}

/// Kinds of operand, one bit each, for ruling a row out quickly.
pub mod kind {
    pub const NONE: u32 = 1;
    pub const GENERAL: u32 = 2;
    pub const XMM: u32 = 4;
    pub const MEM: u32 = 8;
    pub const IMM: u32 = 16;
    pub const TARGET: u32 = 32;
    pub const ST: u32 = 64;
    pub const SEGMENT: u32 = 128;
}

impl Place {
    const fn kinds(self) -> u32 {
        use Place::*;
        match self {
            None => kind::NONE,
            Reg | RegInRm | RegInOpcode | RegInVex | Accumulator | Cl => kind::GENERAL,
            Xmm | XmmInRm | Xmm0 => kind::XMM,
            Segment => kind::SEGMENT,
            RegOrMem | WideRegOrMem => kind::GENERAL | kind::MEM,
            Mem | Absolute => kind::MEM,
            XmmOrMem => kind::XMM | kind::MEM,
            St | St0 => kind::ST,
            One | Signed | Unsigned => kind::IMM,
            Relative => kind::TARGET,
        }
    }

    const fn is_in_modrm(self) -> bool {
        self as u8 >= Place::Reg as u8 && self as u8 <= Place::St as u8
    }
}

// A group's flags. The low four bits are the sizes that its operation may have.
pub const SIZES: u32 = 15;
/// The opcode's low bit is set for every size but a byte.
pub const SIZE_BIT: u32 = 1 << 4;
/// The size is 8 without REX.W.
pub const DEFAULT_64: u32 = 1 << 5;
/// The size is 4 when nothing says otherwise.
pub const DEFAULT_32: u32 = 1 << 6;
/// AT&T syntax adds a size suffix.
pub const SUFFIX: u32 = 1 << 7;
/// The opcode's low four bits are a condition.
pub const COND: u32 = 1 << 8;
pub const VEX: u32 = 1 << 9;
/// Another spelling of a row that the decoder prefers.
pub const ALIAS: u32 = 1 << 10;
/// Only the size of its memory operand tells the row from another.
pub const SIZED_MEM: u32 = 1 << 11;
/// AT&T syntax swaps `fsub` with `fsubr` and `fdiv` with `fdivr`.
pub const SWAPPED: u32 = 1 << 12;
pub const LOCKABLE: u32 = 1 << 13;
// Worked out from a group's operands.
pub const MODRM: u32 = 1 << 14;
pub const SSE: u32 = 1 << 15;

/// A row's ModRM.reg holds an operand. Otherwise it has a digit there, or from 0xc0 up a whole ModRM byte.
pub const NO_EXTENSION: u8 = 8;

/// Rows that take the same operands: a mnemonic, the opcode with its prefix and escapes, and an extension.
pub struct Group {
    pub flags: u32,
    pub operands: &'static [Spec],
    pub rows: &'static [(Mnemonic, u32, u8)],
}

#[derive(Clone, Copy)]
pub struct Form {
    /// For each operand, a byte of the kinds that it may be.
    pub kinds: u32,
    pub mnemonic: Mnemonic,
    pub flags: u16,
    pub operands: [Spec; 3],
    /// 0x66, 0xf2, 0xf3 or 0.
    pub prefix: u8,
    /// 0 for one-byte opcodes, then 0f, 0f38 and 0f3a.
    pub map: u8,
    pub opcode: u8,
    pub extension: u8,
}

impl Form {
    pub const fn has(&self, flag: u32) -> bool {
        self.flags as u32 & flag != 0
    }

    pub const fn sizes(&self) -> u8 {
        (self.flags as u32 & SIZES) as u8
    }

    const EMPTY: Form = Form {
        kinds: 0,
        mnemonic: Mnemonic::Nop,
        flags: 0,
        operands: [Spec { place: Place::None, size: 0 }; 3],
        prefix: 0,
        map: 0,
        opcode: 0,
        extension: 0,
    };

    const fn new(group: &Group, (mnemonic, bytes, extension): (Mnemonic, u32, u8)) -> Form {
        let (prefix, map) = match (bytes >> 8).to_be_bytes() {
            [_, _, prefix, 0x0f] => (prefix, 1),
            [_, prefix, 0x0f, 0x38] => (prefix, 2),
            [_, prefix, 0x0f, 0x3a] => (prefix, 3),
            [_, _, _, prefix] => (prefix, 0),
        };
        let mut form = Form { mnemonic, prefix, map, opcode: bytes as u8, extension, ..Form::EMPTY };
        let mut flags = group.flags | if extension == NO_EXTENSION { 0 } else { MODRM };
        let mut index = 0;
        while index < 3 {
            if index < group.operands.len() {
                form.operands[index] = group.operands[index];
            }
            let place = form.operands[index].place;
            form.kinds |= place.kinds() << (8 * index);
            flags |= if place.is_in_modrm() { MODRM } else { 0 };
            flags |= if place.kinds() & kind::XMM != 0 { SSE } else { 0 };
            index += 1;
        }
        form.flags = flags as u16;
        form
    }

    /// How many opcodes in a row decode as this form.
    const fn opcodes(&self) -> usize {
        if self.has(ALIAS) {
            0
        } else if self.has(COND) {
            16
        } else if matches!(self.operands[0].place, Place::RegInOpcode) {
            8
        } else if self.has(SIZE_BIT) {
            2
        } else {
            1
        }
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

/// The forms sorted by mnemonic, and otherwise in the table's order.
struct ByMnemonic {
    forms: [Form; FORM_COUNT],
    starts: [u16; Mnemonic::ALL.len() + 2],
}

static BY_MNEMONIC: ByMnemonic = {
    let mut index = ByMnemonic { forms: [Form::EMPTY; FORM_COUNT], starts: [0; Mnemonic::ALL.len() + 2] };
    // A counting sort: the first pass counts, and the second places.
    let mut pass = 0;
    while pass < 2 {
        let mut group = 0;
        while group < GROUPS.len() {
            let mut row = 0;
            while row < GROUPS[group].rows.len() {
                let slot = GROUPS[group].rows[row].0 as usize + 2 - pass;
                if pass == 1 {
                    index.forms[index.starts[slot] as usize] = Form::new(&GROUPS[group], GROUPS[group].rows[row]);
                }
                index.starts[slot] += 1;
                row += 1;
            }
            group += 1;
        }
        if pass == 0 {
            crate::mnemonics::accumulate(&mut index.starts);
        }
        pass += 1;
    }
    index
};

pub fn forms_of(mnemonic: Mnemonic) -> &'static [Form] {
    let starts = &BY_MNEMONIC.starts[mnemonic as usize..];
    &BY_MNEMONIC.forms[starts[0] as usize..starts[1] as usize]
}

/// Positions in `BY_MNEMONIC`, sorted by map and opcode. Those with a prefix come first, as they are more specific.
struct ByOpcode {
    forms: [u16; 2 * FORM_COUNT],
    starts: [u16; 4 * 256 + 2],
}

static BY_OPCODE: ByOpcode = {
    let mut index = ByOpcode { forms: [0; 2 * FORM_COUNT], starts: [0; 4 * 256 + 2] };
    // Count, then place those with a prefix, then place the rest.
    let mut pass = 0;
    while pass < 3 {
        let mut position = 0;
        while position < FORM_COUNT {
            let form = &BY_MNEMONIC.forms[position];
            let mut offset = 0;
            while offset < form.opcodes() {
                let key = form.map as usize * 256 + form.opcode as usize + offset;
                if pass == 0 {
                    index.starts[key + 2] += 1;
                } else if (pass == 1) == (form.prefix != 0) {
                    index.forms[index.starts[key + 1] as usize] = position as u16;
                    index.starts[key + 1] += 1;
                }
                offset += 1;
            }
            position += 1;
        }
        if pass == 0 {
            crate::mnemonics::accumulate(&mut index.starts);
        }
        pass += 1;
    }
    index
};

pub fn forms_at(map: u8, opcode: u8) -> impl Iterator<Item = &'static Form> {
    let starts = &BY_OPCODE.starts[map as usize * 256 + opcode as usize..];
    BY_OPCODE.forms[starts[0] as usize..starts[1] as usize].iter().map(|&at| &BY_MNEMONIC.forms[at as usize])
}
