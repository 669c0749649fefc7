//! What each relocation type computes and where it puts the result, from the two processor supplements.

use tabcc_elf::abi::*;
use tabcc_isa::aarch64::Field;
use tabcc_platform::Target;

/// What the GOT holds for a symbol.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Address,
    /// Its offset from the thread pointer.
    ThreadOffset,
    /// Two words for `__tls_get_addr`: its module and its offset there, or its module and 0.
    ModuleAndOffset,
    Module,
    /// Two words that the loader fills.
    Descriptor,
}

/// The quantity that the addend is added to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Nothing,
    Address,
    /// The address, or that of its PLT entry.
    Call,
    Got(Slot),
    GotBase,
    ThreadOffset,
    ModuleOffset,
    Size,
}

/// What is done to the sum.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Whole,
    FromHere,
    PagesFromHere,
    FromGot,
    FromGotPage,
    /// So many bits from this one up, with no check on the rest.
    Bits(u8, u8),
    /// Everything from this bit up.
    Above(u8),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// So many bytes, which must hold the value as a signed number, as an unsigned one, or as either.
    Signed(u8),
    Unsigned(u8),
    Either(u8),
    Field(Field),
}

impl Encoding {
    pub fn size(self) -> usize {
        match self {
            Encoding::Signed(size) | Encoding::Unsigned(size) | Encoding::Either(size) => size as usize,
            Encoding::Field(_) => 4,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Rule {
    pub subject: Subject,
    pub measure: Measure,
    pub encoding: Encoding,
}

#[inline]
pub fn rule(target: Target, kind: RelocationType) -> Option<Rule> {
    let (subject, measure, encoding) = match target {
        _ if kind.0 == 0 => (Subject::Nothing, Measure::Whole, Encoding::Either(0)),
        Target::X86_64 => x86_64(kind)?,
        Target::Aarch64 => aarch64(kind)?,
    };
    Some(Rule { subject, measure, encoding })
}

fn x86_64(kind: RelocationType) -> Option<(Subject, Measure, Encoding)> {
    use {Encoding::*, Measure::*, Subject::*};
    Some(match kind {
        R_X86_64_64 => (Address, Whole, Either(8)),
        R_X86_64_32 => (Address, Whole, Unsigned(4)),
        R_X86_64_32S => (Address, Whole, Signed(4)),
        R_X86_64_16 => (Address, Whole, Either(2)),
        R_X86_64_8 => (Address, Whole, Either(1)),
        R_X86_64_PC64 => (Address, FromHere, Signed(8)),
        R_X86_64_PC32 => (Address, FromHere, Signed(4)),
        R_X86_64_PC16 => (Address, FromHere, Signed(2)),
        R_X86_64_PC8 => (Address, FromHere, Signed(1)),
        R_X86_64_PLT32 => (Call, FromHere, Signed(4)),
        R_X86_64_GOTPCREL | R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX => (Got(Slot::Address), FromHere, Signed(4)),
        R_X86_64_GOTPC32 => (GotBase, FromHere, Signed(4)),
        R_X86_64_GOTPC64 => (GotBase, FromHere, Signed(8)),
        R_X86_64_GOTOFF64 => (Address, FromGot, Signed(8)),
        R_X86_64_GOT64 => (Got(Slot::Address), FromGot, Signed(8)),
        R_X86_64_PLTOFF64 => (Call, FromGot, Signed(8)),
        R_X86_64_TPOFF32 => (ThreadOffset, Whole, Signed(4)),
        R_X86_64_TPOFF64 => (ThreadOffset, Whole, Signed(8)),
        R_X86_64_DTPOFF32 => (ModuleOffset, Whole, Signed(4)),
        R_X86_64_DTPOFF64 => (ModuleOffset, Whole, Signed(8)),
        R_X86_64_GOTTPOFF => (Got(Slot::ThreadOffset), FromHere, Signed(4)),
        R_X86_64_TLSGD => (Got(Slot::ModuleAndOffset), FromHere, Signed(4)),
        R_X86_64_TLSLD => (Got(Slot::Module), FromHere, Signed(4)),
        R_X86_64_SIZE32 => (Size, Whole, Unsigned(4)),
        R_X86_64_SIZE64 => (Size, Whole, Either(8)),
        _ => return None,
    })
}

fn aarch64(kind: RelocationType) -> Option<(Subject, Measure, Encoding)> {
    use {Field::*, Measure::*, Subject::*};
    const LOW: Measure = Bits(0, 12);
    let (subject, measure, field) = match kind {
        R_AARCH64_ABS64 | R_AARCH64_ABS32 | R_AARCH64_ABS16 => {
            return Some((Address, Whole, Encoding::Either(8 >> (kind.0 - R_AARCH64_ABS64.0))));
        }
        R_AARCH64_PREL64 | R_AARCH64_PREL32 | R_AARCH64_PREL16 => {
            return Some((Address, FromHere, Encoding::Either(8 >> (kind.0 - R_AARCH64_PREL64.0))));
        }
        _ if (R_AARCH64_MOVW_UABS_G0..=R_AARCH64_MOVW_UABS_G3).contains(&kind) => {
            let index = (kind.0 - R_AARCH64_MOVW_UABS_G0.0) as u8;
            (Address, if index & 1 == 0 { Above(index / 2 * 16) } else { Bits(index / 2 * 16, 16) }, Move16)
        }
        R_AARCH64_LD_PREL_LO19 => (Address, FromHere, Literal19),
        R_AARCH64_ADR_PREL_LO21 => (Address, FromHere, Adr),
        R_AARCH64_ADR_PREL_PG_HI21 | R_AARCH64_ADR_PREL_PG_HI21_NC => (Address, PagesFromHere, Adrp),
        R_AARCH64_ADD_ABS_LO12_NC => (Address, LOW, Add12),
        R_AARCH64_LDST8_ABS_LO12_NC => (Address, LOW, Offset12(0)),
        R_AARCH64_LDST16_ABS_LO12_NC => (Address, LOW, Offset12(1)),
        R_AARCH64_LDST32_ABS_LO12_NC => (Address, LOW, Offset12(2)),
        R_AARCH64_LDST64_ABS_LO12_NC => (Address, LOW, Offset12(3)),
        R_AARCH64_LDST128_ABS_LO12_NC => (Address, LOW, Offset12(4)),
        R_AARCH64_TSTBR14 => (Call, FromHere, Branch14),
        R_AARCH64_CONDBR19 => (Call, FromHere, Branch19),
        R_AARCH64_JUMP26 | R_AARCH64_CALL26 => (Call, FromHere, Call26),
        R_AARCH64_GOT_LD_PREL19 => (Got(Slot::Address), FromHere, Literal19),
        R_AARCH64_ADR_GOT_PAGE => (Got(Slot::Address), PagesFromHere, Adrp),
        R_AARCH64_LD64_GOT_LO12_NC => (Got(Slot::Address), LOW, Offset12(3)),
        R_AARCH64_LD64_GOTPAGE_LO15 => (Got(Slot::Address), FromGotPage, Offset12(3)),
        R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21 => (Got(Slot::ThreadOffset), PagesFromHere, Adrp),
        R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC => (Got(Slot::ThreadOffset), LOW, Offset12(3)),
        R_AARCH64_TLSLE_ADD_TPREL_HI12 => (ThreadOffset, Above(12), Add12),
        R_AARCH64_TLSLE_ADD_TPREL_LO12 => (ThreadOffset, Above(0), Add12),
        R_AARCH64_TLSLE_ADD_TPREL_LO12_NC => (ThreadOffset, LOW, Add12),
        R_AARCH64_TLSDESC_ADR_PAGE21 => (Got(Slot::Descriptor), PagesFromHere, Adrp),
        R_AARCH64_TLSDESC_LD64_LO12 => (Got(Slot::Descriptor), LOW, Offset12(3)),
        R_AARCH64_TLSDESC_ADD_LO12 => (Got(Slot::Descriptor), LOW, Add12),
        R_AARCH64_TLSDESC_CALL => (Nothing, Whole, Add12),
        _ => return None,
    };
    Some((subject, measure, Encoding::Field(field)))
}

/// A rewrite of an instruction whose symbol turns out not to need the GOT: the bytes to write, how far before
/// the relocation they start, and the rule to apply after.
pub type Shortcut = (&'static [u8], usize, Rule);

/// `before` is the section up to the relocation. The symbol must be one whose place in the output is known.
#[inline]
pub fn shortcut(kind: RelocationType, before: &[u8], is_executable: bool) -> Option<Shortcut> {
    let direct = Rule { subject: Subject::Address, measure: Measure::FromHere, encoding: Encoding::Signed(4) };
    let thread = |subject, measure| Rule { subject, measure, encoding: Encoding::Field(Field::Move16) };
    Some(match (kind, before) {
        // mov to lea, and an indirect call or jump to a direct one.
        (R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX, [.., 0x8b, _]) => (b"\x8d", 2, direct),
        (R_X86_64_GOTPCRELX, [.., 0xff, 0x15]) => (b"\x67\xe8", 2, direct),
        (R_X86_64_GOTPCRELX, [.., 0xff, 0x25]) => (b"\x90\xe9", 2, direct),
        _ if !is_executable => return None,
        // A call through a descriptor to movz x0, movk x0 and two no-ops.
        (R_AARCH64_TLSDESC_ADR_PAGE21, _) => (b"\0\0\xa0\xd2", 0, thread(Subject::ThreadOffset, Measure::Above(16))),
        (R_AARCH64_TLSDESC_LD64_LO12, _) => (b"\0\0\x80\xf2", 0, thread(Subject::ThreadOffset, Measure::Bits(0, 16))),
        (R_AARCH64_TLSDESC_ADD_LO12 | R_AARCH64_TLSDESC_CALL, _) => {
            (b"\x1f\x20\x03\xd5", 0, thread(Subject::Nothing, Measure::Whole))
        }
        _ => return None,
    })
}

/// The relocations that the loader applies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loading {
    Relative,
    Absolute,
    GlobalData,
    JumpSlot,
    Copy,
    Module,
    ModuleOffset,
    ThreadOffset,
    Descriptor,
}

impl Loading {
    pub fn number(self, target: Target) -> RelocationType {
        let (x86_64, aarch64) = match self {
            Loading::Relative => (R_X86_64_RELATIVE, R_AARCH64_RELATIVE),
            Loading::Absolute => (R_X86_64_64, R_AARCH64_ABS64),
            Loading::GlobalData => (R_X86_64_GLOB_DAT, R_AARCH64_GLOB_DAT),
            Loading::JumpSlot => (R_X86_64_JUMP_SLOT, R_AARCH64_JUMP_SLOT),
            Loading::Copy => (R_X86_64_COPY, R_AARCH64_COPY),
            Loading::Module => (R_X86_64_DTPMOD64, R_AARCH64_TLS_DTPMOD),
            Loading::ModuleOffset => (R_X86_64_DTPOFF64, R_AARCH64_TLS_DTPREL),
            Loading::ThreadOffset => (R_X86_64_TPOFF64, R_AARCH64_TLS_TPREL),
            Loading::Descriptor => (R_X86_64_TLSDESC, R_AARCH64_TLSDESC),
        };
        if target == Target::X86_64 { x86_64 } else { aarch64 }
    }
}
