//! Turns each fixup into bytes if its value is known, and otherwise into a relocation for the linker.

use super::section::Fixup;
use super::symbols::Resolved;
use super::{FixupKind, ObjectBuilder};
use tabcc_elf::abi::{self, *};
use tabcc_isa::aarch64::{self, Field, FieldError};
use tabcc_isa::{Modifier, Symbol, Value};
use tabcc_platform::Target;

#[derive(Clone, Copy)]
pub enum Referent {
    Nothing,
    Symbol(Symbol),
    Section(u32),
}

/// A relocation whose symbol has no index yet.
pub struct Pending {
    pub offset: u32,
    pub kind: RelocationType,
    pub referent: Referent,
    pub addend: i64,
}

impl ObjectBuilder {
    pub(super) fn apply_fixups(&mut self) {
        for section in 0..self.sections.len() {
            self.current = section;
            for fixup in std::mem::take(&mut self.sections[section].fixups) {
                if let Err(message) = self.apply(&fixup) {
                    self.location = fixup.location;
                    self.error(message);
                }
            }
        }
    }

    fn apply(&mut self, fixup: &Fixup) -> Result<(), String> {
        let (offset, modifier) = (self.offset(fixup.position), fixup.value.modifier);
        let mut value = self.resolve(fixup.value)?;
        let mut kind = fixup.kind;
        if let Some(base) = value.base.take() {
            let (FixupKind::Data { size, .. }, true) = (kind, base.section == fixup.position.section) else {
                return Err("cannot subtract a symbol that is in another section".into());
            };
            value.addend = value.addend.wrapping_add(offset as i64 - self.offset(base) as i64);
            kind = FixupKind::Relative { size, is_branch: false, via_got: R_X86_64_GOTPCREL.0 as u8 };
        }
        let distance = match value.symbol {
            Some((symbol, Some(position)))
                if position.section == fixup.position.section && self.is_settled(symbol, modifier, false) =>
            {
                Some(value.addend.wrapping_add(self.offset(position) as i64 - offset as i64))
            }
            _ => None,
        };
        match (kind, value.as_number(), distance) {
            (FixupKind::Deferred(index), ..) => self.encode_deferred(index, offset),
            (FixupKind::Data { size, signed }, Some(number), _) => self.store(offset, size, number, signed),
            (FixupKind::Relative { size, .. }, _, Some(distance)) => self.store(offset, size, distance, true),
            (FixupKind::Field(field), _, Some(distance)) if field.is_relative() && field != Field::Adrp => {
                let at = offset as usize;
                let word = u32::from_le_bytes(std::array::from_fn(|byte| self.sections[self.current].data[at + byte]));
                let word = field.fill(word, distance).map_err(|error| match error {
                    FieldError::OutOfRange => "the label is too far away for this instruction",
                    FieldError::Misaligned => "the label is not at a multiple of 4 bytes: put '.balign 4' before it",
                })?;
                self.store(offset, 4, word.into(), false)
            }
            _ => self.add_relocation(offset, kind, modifier, value),
        }
    }

    fn store(&mut self, offset: u32, size: u8, number: i64, signed: bool) -> Result<(), String> {
        if size < 8 && !(-1..=!signed as i64).contains(&(number >> (8 * size - 1))) {
            return Err(format!("the value {number} does not fit in a field of {} bits", 8 * size));
        }
        let bytes = &number.to_le_bytes()[..size as usize];
        self.sections[self.current].data[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn encode_deferred(&mut self, index: u32, offset: u32) -> Result<(), String> {
        let mut inst = self.deferred[index as usize];
        for operand in &mut inst.operands {
            if let aarch64::Operand::Imm(value) | aarch64::Operand::Mem(aarch64::Mem { offset: value, .. }) = operand {
                *value = Value::number(self.resolve_number(*value)?);
            }
        }
        let (word, _) = aarch64::encode(&inst)
            .map_err(|error| crate::error::describe(error, inst.mnemonic.name(), &|index| index + 1))?;
        self.store(offset, 4, word.into(), false)
    }

    fn add_relocation(
        &mut self,
        offset: u32,
        kind: FixupKind,
        modifier: Modifier,
        value: Resolved,
    ) -> Result<(), String> {
        use Modifier::*;
        let (mut referent, mut addend) = (Referent::Nothing, value.addend);
        if let Some((symbol, position)) = value.symbol {
            let by_address = matches!(modifier, None | Plt | Lo12 | Page) || modifier as u8 >= AbsG0 as u8;
            // A linker that merges constants finds each by the symbol, and adds the rest afterwards.
            let mergeable =
                position.is_some_and(|position| self.sections[position.section as usize].has(abi::SHF_MERGE));
            match position {
                Some(position)
                    if by_address
                        && self.is_settled(symbol, None, false)
                        && !(mergeable && (addend != 0 || matches!(kind, FixupKind::Relative { .. }))) =>
                {
                    referent = Referent::Section(position.section);
                    addend = addend.wrapping_add(self.offset(position).into());
                }
                Option::None
                    if self.names.lasting(symbol).is_none() && self.symbols[symbol.index()].binding.is_none() =>
                {
                    return Err(format!("local label '{}' is not defined", self.names.spelling(symbol)));
                }
                _ => {
                    referent = Referent::Symbol(symbol);
                    self.symbols[symbol.index()].in_relocation = true;
                    if !by_address && !matches!(modifier, GotPcRel | GotOff | Got | GotLo12 | GotPageLo15) {
                        self.set_kind(symbol, abi::STT_TLS);
                    }
                }
            }
        }
        let kind = match self.target {
            Target::X86_64 => x86_type(kind, modifier, matches!(referent, Referent::Symbol(_))),
            Target::Aarch64 => aarch64_type(kind, modifier),
        };
        let kind = kind.ok_or_else(|| match modifier {
            None => self.not_constant(value),
            _ => format!("the relocation '{}' cannot be used here", modifier.name()),
        })?;
        self.sections[self.current].relocations.push(Pending { offset, kind, referent, addend });
        Ok(())
    }
}

fn x86_type(kind: FixupKind, modifier: Modifier, names_symbol: bool) -> Option<RelocationType> {
    use FixupKind::{Data, Relative};
    use Modifier::*;
    Some(match (kind, modifier) {
        (Data { size: 4, signed: true }, None) => R_X86_64_32S,
        (Data { size, .. }, None) => [R_X86_64_8, R_X86_64_16, R_X86_64_32, R_X86_64_64][size.ilog2() as usize],
        (Data { size: 4, .. }, TpOff) => R_X86_64_TPOFF32,
        (Data { size: 8, .. }, TpOff) => R_X86_64_TPOFF64,
        (Data { size: 4, .. }, DtpOff) => R_X86_64_DTPOFF32,
        (Data { size: 8, .. }, DtpOff) => R_X86_64_DTPOFF64,
        (Data { size: 8, .. }, GotOff) => R_X86_64_GOTOFF64,
        (Data { size: 4, .. }, GotPcRel) => R_X86_64_GOTPCREL,
        (Relative { size: 4, is_branch: true, .. }, None) | (Relative { size: 4, .. }, Plt) if names_symbol => {
            R_X86_64_PLT32
        }
        (Relative { size, .. }, None | Plt) => {
            [R_X86_64_PC8, R_X86_64_PC16, R_X86_64_PC32, R_X86_64_PC64][size.ilog2() as usize]
        }
        (Relative { size: 4, via_got, .. }, GotPcRel) => RelocationType(via_got.into()),
        (Relative { size: 4, .. }, GotTpOff) => R_X86_64_GOTTPOFF,
        (Relative { size: 4, .. }, TlsGd) => R_X86_64_TLSGD,
        (Relative { size: 4, .. }, TlsLd) => R_X86_64_TLSLD,
        _ => return Option::None,
    })
}

fn aarch64_type(kind: FixupKind, modifier: Modifier) -> Option<RelocationType> {
    use Field::*;
    use Modifier::*;
    let field = match (kind, modifier) {
        (FixupKind::Field(field), _) => field,
        (FixupKind::Marker(kind), _) => return Some(kind),
        (FixupKind::Data { size: size @ 2.., .. }, None) => {
            return Some(RelocationType(R_AARCH64_ABS64.0 + 3 - size.ilog2()));
        }
        (FixupKind::Relative { size: size @ 2.., .. }, None) => {
            return Some(RelocationType(R_AARCH64_PREL64.0 + 3 - size.ilog2()));
        }
        _ => return Option::None,
    };
    Some(match (field, modifier) {
        (Jump26, None) => R_AARCH64_JUMP26,
        (Call26, None) => R_AARCH64_CALL26,
        (Branch19, None) => R_AARCH64_CONDBR19,
        (Literal19, None) => R_AARCH64_LD_PREL_LO19,
        (Literal19, Got) => R_AARCH64_GOT_LD_PREL19,
        (Branch14, None) => R_AARCH64_TSTBR14,
        (Adr, None) => R_AARCH64_ADR_PREL_LO21,
        (Adrp, None | Page) => R_AARCH64_ADR_PREL_PG_HI21,
        (Adrp, Got) => R_AARCH64_ADR_GOT_PAGE,
        (Adrp, GotTprel) => R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21,
        (Adrp, TlsDesc) => R_AARCH64_TLSDESC_ADR_PAGE21,
        (Add12, Lo12) => R_AARCH64_ADD_ABS_LO12_NC,
        (Add12, TprelHi12) => R_AARCH64_TLSLE_ADD_TPREL_HI12,
        (Add12, TprelLo12) => R_AARCH64_TLSLE_ADD_TPREL_LO12,
        (Add12, TprelLo12Nc) => R_AARCH64_TLSLE_ADD_TPREL_LO12_NC,
        (Add12, TlsDescLo12) => R_AARCH64_TLSDESC_ADD_LO12,
        (Offset12(0), Lo12) => R_AARCH64_LDST8_ABS_LO12_NC,
        (Offset12(4), Lo12) => R_AARCH64_LDST128_ABS_LO12_NC,
        (Offset12(size), Lo12) => RelocationType(R_AARCH64_LDST16_ABS_LO12_NC.0 + size as u32 - 1),
        (Offset12(3), GotLo12) => R_AARCH64_LD64_GOT_LO12_NC,
        (Offset12(3), GotPageLo15) => R_AARCH64_LD64_GOTPAGE_LO15,
        (Offset12(3), GotTprelLo12) => R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC,
        (Offset12(3), TlsDescLo12) => R_AARCH64_TLSDESC_LD64_LO12,
        (Move16, _) => RelocationType(R_AARCH64_MOVW_UABS_G0.0 + (modifier as u32 - AbsG0 as u32)),
        _ => return Option::None,
    })
}
