//! Drops from each `.eh_frame` the entries of functions that are not in the output.

use crate::model::{Fate, Link, SectionId};
use tabcc_elf::{Record, Relocation};

impl Link<'_> {
    pub fn trim_frames(&mut self) {
        for id in SectionId::all(self) {
            if self[id].name == b".eh_frame" && self[id].fate == Fate::Live {
                match self.trimmed(id) {
                    Some(replacement) => self[id].replacement = Some(Box::new(replacement)),
                    None => self.errors.push(format!("{}: its .eh_frame is damaged", self.file_name(self[id].file))),
                }
            }
        }
    }

    /// The data and relocations to keep.
    fn trimmed(&self, id: SectionId) -> Option<(Vec<u8>, Vec<u8>)> {
        let data = self[id].data;
        let word = |at: usize| Some(u32::from_le_bytes(*data.get(at..)?.first_chunk()?) as usize);
        let mut relocations: Vec<Relocation> = self[id].relocations().collect();
        tabcc_platform::sort_by_key(&mut relocations, |relocation| relocation.offset);
        let (mut kept, mut kept_relocations, mut rest) = (Vec::with_capacity(data.len()), Vec::new(), &relocations[..]);
        // The old and new offsets of each CIE.
        let mut commons = Vec::new();
        let (mut at, mut has_frames) = (0, false);
        while at < data.len() && word(at)? != 0 {
            let entry = data.get(at..)?.get(..word(at)?.checked_add(4)?).filter(|entry| entry.len() >= 8)?;
            let own =
                rest.split_off(..rest.partition_point(|relocation| relocation.offset < (at + entry.len()) as u64))?;
            let (start, to_common) = (kept.len(), word(at + 4)?);
            if to_common == 0 || own.first().is_some_and(|function| self.describes_live_code(id, function)) {
                kept.extend_from_slice(entry);
                if to_common == 0 {
                    commons.push((at, start));
                } else {
                    let &(_, common) =
                        commons.iter().rfind(|common| Some(common.0) == (at + 4).checked_sub(to_common))?;
                    kept[start + 4..start + 8].copy_from_slice(&((start + 4 - common) as u32).to_le_bytes());
                    has_frames = true;
                }
                for relocation in own {
                    Relocation { offset: relocation.offset - (at - start) as u64, ..*relocation }
                        .write(&mut kept_relocations);
                }
            }
            at += entry.len();
        }
        Some(if has_frames { (kept, kept_relocations) } else { Default::default() })
    }

    fn describes_live_code(&self, frames: SectionId, function: &Relocation) -> bool {
        let code = self.section_of(self.referent(frames, function));
        code.is_some_and(|code| self[code].fate == Fate::Live && self[code].file == self[frames].file)
    }
}
