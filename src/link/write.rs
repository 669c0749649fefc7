//! Writes the executable or shared library that the layout describes.

use crate::layout::OutputSection;
use crate::model::{Link, Marker, Place, SymbolId};
use crate::rules::Subject;
use tabcc_elf::{self as elf, Header, Record, SectionHeader, SectionTable, Segment, SymbolTable, abi};
use tabcc_platform::Target;

impl Link<'_> {
    pub fn write(&mut self) -> Vec<u8> {
        let mut file = Vec::with_capacity(self.layout.file_size as usize + 48 * self.symbols.len() + 4096);
        file.resize(Header::SIZE, 0);
        self.layout.segments.iter().for_each(|segment| segment.write(&mut file));
        let (mut table, mut errors) = (SectionTable::default(), Vec::new());
        for output in &self.layout.sections {
            let (link, info) = output.synthetic.map_or((0, 0), |synthetic| self.synthetic_links(synthetic));
            table.add(output.name, SectionHeader { link, info, ..output.header });
            if output.header.kind != abi::SHT_NOBITS {
                self.write_section(output, &mut file, &mut errors);
            }
        }
        self.errors.extend(errors);
        if !self.options.strip_all {
            table.append_symbols(&self.symbol_table(), &mut file);
        }
        let header = Header {
            entry: self.entry_address(),
            segments_offset: Header::SIZE as u64,
            segment_size: Segment::SIZE as u16,
            segment_count: self.layout.segments.len() as u16,
            ..Header::new(self.target, if self.options.is_movable() { abi::ET_DYN } else { abi::ET_EXEC })
        };
        table.finish(header, &mut file);
        file
    }

    fn write_section(&self, output: &OutputSection, file: &mut Vec<u8>, errors: &mut Vec<String>) {
        let start = output.header.offset as usize;
        file.resize(start, 0);
        file.extend(output.synthetic.map(|synthetic| self.synthetic_bytes(synthetic)).unwrap_or_default());
        // The parts of `.init` run on into each other.
        let gap = if output.header.has(abi::SHF_EXECINSTR) && self.target == Target::X86_64 { 0x90 } else { 0 };
        for &id in &output.inputs {
            let at = start + (self[id].address - output.header.address) as usize;
            file.resize(at, gap);
            file.extend_from_slice(self[id].data());
            errors.extend(self.relocate(id, &mut file[at..]));
            file.resize(at + self[id].size() as usize, 0);
        }
        file.resize(start + output.header.size as usize, 0);
    }

    fn entry_address(&mut self) -> u64 {
        let name = self.entry_name();
        let symbol = self.find(name).filter(|&symbol| self[symbol].is_in_output()).map(|symbol| self[symbol].address);
        symbol.or(crate::resolve::number(name)).unwrap_or_else(|| {
            if self.is_shared() && self.options.entry.is_none() {
                return 0;
            }
            let text = self.layout.address(b".text");
            self.warnings.push(format!("warning: cannot find entry symbol {name}; defaulting to {text:016x}"));
            text
        })
    }

    /// A symbol as the output lists it, less its name.
    pub fn symbol_entry(&self, id: SymbolId) -> elf::Symbol {
        let symbol = &self[id];
        let sections = &self.layout.sections;
        let position = match symbol.place {
            Place::Section(section) => Some(self[section].output as usize),
            Place::Common | Place::Copied => self.layout.position(b".bss"),
            Place::Marker(Marker::Start(name) | Marker::End(name)) => self.layout.position(name).or(Some(0)),
            Place::Marker(_) => sections
                .iter()
                .rposition(|section| section.header.has(abi::SHF_ALLOC) && section.header.address <= symbol.address)
                .or(Some(0)),
            Place::Undefined | Place::Shared | Place::Absolute => None,
        };
        let (binding, section, size) = match symbol.place {
            Place::Undefined | Place::Shared => {
                (if symbol.is_required { abi::STB_GLOBAL } else { abi::STB_WEAK }, abi::SHN_UNDEF, 0)
            }
            _ => {
                let section = position
                    .filter(|_| !sections.is_empty())
                    .map_or(abi::SHN_ABS, |position| abi::SymbolSection::new(position as u32 + 1));
                (if symbol.is_hidden() { abi::STB_LOCAL } else { symbol.binding }, section, symbol.size)
            }
        };
        let value = if symbol.kind == abi::STT_TLS && symbol.is_in_output() {
            self.quantity(Subject::ModuleOffset, id)
        } else {
            symbol.address
        };
        let kind = if symbol.kind == abi::STT_GNU_IFUNC { abi::STT_FUNC } else { symbol.kind };
        elf::Symbol { size, other: symbol.visibility.into(), ..elf::Symbol::new(binding, kind, section, value) }
    }

    fn symbol_table(&self) -> SymbolTable {
        let mut table = SymbolTable::default();
        let (mut hidden, mut globals) = (Vec::new(), Vec::new());
        for id in SymbolId::all(self).filter(|&id| !self.is_removed(id)) {
            let symbol = &self[id];
            if !symbol.is_local() {
                if symbol.is_in_output() && symbol.is_hidden() {
                    hidden.push(id);
                } else if symbol.is_in_output() || symbol.dynamic_index != 0 {
                    globals.push(id);
                }
            } else if !symbol.name.is_empty() && symbol.kind != abi::STT_SECTION && !symbol.name.starts_with(b".L") {
                table.add(symbol.name, self.symbol_entry(id));
            }
        }
        // An unnamed file ends the symbols of the last real one.
        if !hidden.is_empty() {
            table.add(b"", elf::Symbol::new(abi::STB_LOCAL, abi::STT_FILE, abi::SHN_ABS, 0));
        }
        for id in hidden.into_iter().chain(globals) {
            table.add(self[id].name, self.symbol_entry(id));
        }
        table
    }
}
