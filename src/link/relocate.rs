//! Patches a section's bytes, now that everything has an address.

use crate::model::{Link, Place, SectionId, Site, SymbolId};
use crate::rules::{Encoding, Measure, Subject};
use tabcc_elf::{Relocation, relocation_name};
use tabcc_isa::aarch64::FieldError;
use tabcc_platform::Target;

const TRUNCATED: &str = "is truncated to fit: the symbol is too far away";

impl Link<'_> {
    /// Gives the first error, if there is one.
    pub fn relocate(&self, id: SectionId, bytes: &mut [u8]) -> Option<String> {
        self[id].relocations().find_map(|relocation| {
            let symbol = self.referent(id, &relocation);
            let reason = self.apply(id, &relocation, symbol, bytes).err()?;
            let (site, kind) =
                (Site { section: id, offset: relocation.offset }, relocation_name(self.target, relocation.kind));
            Some(format!("{}: relocation {kind} against `{}' {reason}", self.site_name(site), self.symbol_name(symbol)))
        })
    }

    #[inline]
    pub fn quantity(&self, subject: Subject, id: SymbolId) -> u64 {
        let (symbol, block) = (&self[id], &self.layout.thread_local);
        let in_module = symbol.address.wrapping_sub(block.address);
        match subject {
            Subject::Nothing => 0,
            Subject::Address => symbol.address,
            Subject::Call => self.plt_address(id).unwrap_or(symbol.address),
            Subject::Got(slot) => {
                self.layout.got + 8 * self.tables.got_indices.get(&(id, slot)).map_or(0, |&index| index as u64)
            }
            Subject::GotBase => self.layout.got,
            Subject::ModuleOffset => in_module,
            // The block ends at the thread pointer on x86-64, and starts 16 bytes after it on AArch64.
            Subject::ThreadOffset => match self.target {
                Target::X86_64 => in_module.wrapping_sub(block.memory_size.next_multiple_of(block.alignment.max(1))),
                Target::Aarch64 => in_module.wrapping_add(block.alignment.max(16)),
            },
            Subject::Size => symbol.size,
        }
    }

    #[inline]
    fn apply(
        &self,
        id: SectionId,
        relocation: &Relocation,
        symbol: SymbolId,
        bytes: &mut [u8],
    ) -> Result<(), &'static str> {
        let (rewrite, back, rule) = self.plan(id, relocation, symbol)?;
        let (section, offset) = (&self[id], relocation.offset as usize);
        if !rewrite.is_empty() {
            bytes[offset - back..][..rewrite.len()].copy_from_slice(rewrite);
        }
        let here = section.address + relocation.offset;
        let sum = match rule.subject {
            Subject::Nothing => return Ok(()),
            // Debug information for removed code points at 0, or at 1 where a pair of zeros would end a list.
            _ if !section.is_loaded() && self.is_removed(symbol) => {
                matches!(section.name, b".debug_ranges" | b".debug_loc").into()
            }
            // A branch to a weak symbol that is not there does nothing.
            Subject::Call
                if self.target == Target::Aarch64
                    && self[symbol].place == Place::Undefined
                    && !self[symbol].is_dynamic =>
            {
                here + 4
            }
            subject => self.quantity(subject, symbol).wrapping_add(relocation.addend as u64),
        };
        let value = match rule.measure {
            Measure::Whole => sum,
            Measure::FromHere => sum.wrapping_sub(here),
            Measure::PagesFromHere => (sum & !0xfff).wrapping_sub(here & !0xfff),
            Measure::FromGot => sum.wrapping_sub(self.layout.got),
            Measure::FromGotPage => sum.wrapping_sub(self.layout.got & !0xfff),
            Measure::Bits(from, count) => sum >> from & ((1 << count) - 1),
            Measure::Above(from) => sum >> from,
        } as i64;
        let field = &mut bytes[offset..offset + rule.encoding.size()];
        let excess = value >> (8 * field.len() - 1);
        let value = match rule.encoding {
            Encoding::Signed(_) if !matches!(excess, -1 | 0) => return Err(TRUNCATED),
            Encoding::Unsigned(_) if !matches!(excess, 0 | 1) => return Err(TRUNCATED),
            Encoding::Either(_) if !matches!(excess, -1..=1) => return Err(TRUNCATED),
            Encoding::Field(kind) => {
                match kind.fill(u32::from_le_bytes(std::array::from_fn(|byte| field[byte])), value) {
                    Ok(word) => word.into(),
                    Err(FieldError::OutOfRange) => return Err(TRUNCATED),
                    Err(FieldError::Misaligned) => {
                        return Err("is truncated to fit: the symbol is not aligned enough for this instruction");
                    }
                }
            }
            _ => value,
        };
        match field.len() {
            4 => field.copy_from_slice(&(value as u32).to_le_bytes()),
            size => field.copy_from_slice(&value.to_le_bytes()[..size]),
        }
        Ok(())
    }
}
