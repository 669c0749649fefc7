//! `-r`: joins objects into one object. Sections of one name are put end to end, and relocations stay.

use crate::layout::reserve;
use crate::model::{Fate, Link, Place, SectionId, SymbolId};
use rustc_hash::FxHashMap;
use tabcc_elf::{self as elf, ObjectSection, Relocation, SectionHeader, SymbolTable, abi};

impl Link<'_> {
    pub fn write_partial(&mut self) -> Vec<u8> {
        for section in self.sections.iter_mut().filter(|section| section.fate == Fate::Unused) {
            section.fate = Fate::Live;
        }
        self.trim_frames();
        let (mut outputs, mut positions) = (Vec::<ObjectSection>::new(), FxHashMap::default());
        for id in SectionId::all(self) {
            let section = &self[id];
            if section.fate != Fate::Live {
                continue;
            }
            let position = *positions.entry((section.name, section.group)).or_insert_with(|| {
                let header = SectionHeader {
                    size: 0,
                    link: 0,
                    flags: section.header.flags.without(abi::SHF_LINK_ORDER),
                    ..*section.header
                };
                outputs.push(ObjectSection { name: section.name.into(), header, ..ObjectSection::default() });
                outputs.len() - 1
            });
            let output = &mut outputs[position];
            let offset = reserve(
                &mut output.header,
                section.size(),
                if section.name == b".eh_frame" { 4 } else { section.header.alignment },
            );
            if section.header.kind != abi::SHT_NOBITS {
                if offset > 1 << 30 {
                    self.errors.push("the output is too large: the limit is 1 GiB".into());
                    return Vec::new();
                }
                output.header.kind = section.header.kind;
                output.data.resize(offset as usize, 0);
                output.data.extend_from_slice(section.data());
            }
            (self[id].output, self[id].address) = (position as u32, offset);
        }
        let (table, indices) = self.partial_symbols(outputs.len());
        for id in SectionId::all(self).filter(|&id| self[id].fate == Fate::Live) {
            let output = &mut outputs[self[id].output as usize];
            output.group = self[id].group.map_or(0, |symbol| indices[symbol.0 as usize]);
            output.relocations.extend(self[id].relocations().map(|relocation| {
                let symbol = self.referent(id, &relocation);
                let moved = self
                    .section_of(symbol)
                    .filter(|_| self[symbol].kind == abi::STT_SECTION)
                    .map_or(0, |section| self[section].address);
                let (offset, addend) =
                    (relocation.offset.wrapping_add(self[id].address), relocation.addend.wrapping_add(moved as i64));
                Relocation { offset, addend, symbol: indices[symbol.0 as usize], ..relocation }
            }));
        }
        elf::write_relocatable(self.target, &outputs, table).unwrap_or_else(|message| {
            self.errors.push(message.into());
            Vec::new()
        })
    }

    /// The table, and each symbol's index in it.
    fn partial_symbols(&self, section_count: usize) -> (SymbolTable, Vec<u32>) {
        let (mut table, mut indices) = (SymbolTable::default(), vec![0; self.symbols.len()]);
        for section in 1..=section_count {
            table.add(
                b"",
                elf::Symbol::new(abi::STB_LOCAL, abi::STT_SECTION, abi::SymbolSection::new(section as u32), 0),
            );
        }
        for local in [true, false] {
            for id in SymbolId::all(self).filter(|&id| self[id].is_local() == local && !self.is_removed(id)) {
                let symbol = &self[id];
                let (section, value) = match symbol.place {
                    Place::Section(section) => (
                        abi::SymbolSection::new(self[section].output + 1),
                        self[section].address.wrapping_add(symbol.value),
                    ),
                    Place::Common => (abi::SHN_COMMON, symbol.value),
                    Place::Absolute => (abi::SHN_ABS, symbol.value),
                    _ => (abi::SHN_UNDEF, 0),
                };
                let entry = elf::Symbol {
                    size: symbol.size,
                    other: symbol.visibility.into(),
                    ..elf::Symbol::new(symbol.binding, symbol.kind, section, value)
                };
                indices[id.0 as usize] = match symbol.place {
                    Place::Section(_) if symbol.kind == abi::STT_SECTION => section.0.into(),
                    Place::Absolute if symbol.name.is_empty() => 0,
                    _ => table.add(symbol.name, entry),
                };
            }
        }
        (table, indices)
    }
}
