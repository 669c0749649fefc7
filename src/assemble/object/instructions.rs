//! Encodes instructions into the current section.

use super::{FixupKind, FragmentKind, ObjectBuilder};
use tabcc_elf::abi;
use tabcc_isa::x86::{FieldKind, Mnemonic, Operand};
use tabcc_isa::{EncodeError, Modifier, Value, aarch64, x86};

impl ObjectBuilder {
    #[inline]
    pub(crate) fn try_x86(&mut self, inst: &x86::Inst) -> Result<(), EncodeError> {
        if let (Mnemonic::J | Mnemonic::Jmp, [Operand::Target(target), Operand::None, _]) =
            (inst.mnemonic, &inst.operands)
        {
            let cond = (inst.mnemonic == Mnemonic::J).then_some(inst.cond);
            self.fragment(FragmentKind::Jump { cond, long: false }, *target);
            return Ok(());
        }
        x86::encode(inst, &mut self.encoding)?;
        if !self.encoding.fields().is_empty() {
            self.x86_fixups(inst.mnemonic);
        }
        // Copying a fixed size and trimming is quicker than copying the exact one.
        let data = &mut self.sections[self.current].data;
        let end = data.len() + self.encoding.length as usize;
        data.extend_from_slice(&self.encoding.buffer[..16]);
        data.truncate(end);
        Ok(())
    }

    fn x86_fixups(&mut self, mnemonic: Mnemonic) {
        use Mnemonic::*;
        // The linker may rewrite these not to go through the GOT.
        let via_got = match mnemonic {
            Mov | Call | Jmp | Test | Add | Or | Adc | Sbb | And | Sub | Xor | Cmp if self.encoding.has_rex => {
                abi::R_X86_64_REX_GOTPCRELX
            }
            Mov | Call | Jmp | Test | Add | Or | Adc | Sbb | And | Sub | Xor | Cmp => abi::R_X86_64_GOTPCRELX,
            _ => abi::R_X86_64_GOTPCREL,
        }
        .0 as u8;
        for index in 0..self.encoding.fields().len() {
            let x86::Field { value, offset, size, kind } = self.encoding.fields()[index];
            match kind {
                FieldKind::Absolute | FieldKind::SignExtended => {
                    self.fixup(offset, FixupKind::Data { size, signed: kind == FieldKind::SignExtended }, value);
                }
                FieldKind::RipRelative | FieldKind::Branch => {
                    let to_end = (self.encoding.length - offset) as i64;
                    let kind = FixupKind::Relative { size, is_branch: kind == FieldKind::Branch, via_got };
                    self.fixup(offset, kind, value.plus(-to_end));
                }
            }
        }
    }

    #[inline]
    pub(crate) fn try_aarch64(&mut self, inst: &aarch64::Inst) -> Result<(), EncodeError> {
        let (word, fixup) = match aarch64::encode(inst) {
            Ok((word, field)) => (word, field.map(|(field, value)| (FixupKind::Field(field), value))),
            Err(EncodeError::Range(index)) if waits_for_constant(&inst.operands[index as usize]) => {
                self.deferred.push(*inst);
                (0, Some((FixupKind::Deferred(self.deferred.len() as u32 - 1), Value::default())))
            }
            Err(error) => return Err(error),
        };
        self.instruction_word(word, fixup);
        Ok(())
    }

    #[inline]
    pub(crate) fn instruction_word(&mut self, word: u32, fixup: Option<(FixupKind, Value)>) {
        let section = &self.sections[self.current];
        if section.alignment < 4 || section.content_changes.last().is_none_or(|last| !last.1) {
            self.pad(4, u32::MAX, Some(0));
            self.mark_content(true);
        }
        if let Some((kind, value)) = fixup {
            self.fixup(0, kind, value);
        }
        self.sections[self.current].data.extend_from_slice(&word.to_le_bytes());
    }
}

fn waits_for_constant(operand: &aarch64::Operand) -> bool {
    use aarch64::{Mem, Operand};
    matches!(operand, Operand::Imm(value) | Operand::Mem(Mem { offset: value, .. })
        if value.symbol.is_some() && value.modifier == Modifier::None)
}
