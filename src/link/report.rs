//! What a link did, as data for a drawing and as the text of `-Map`.

use crate::model::{Fate, FileId, Link, Place, SectionId, SymbolId};
use std::fmt::Write;
use tabcc_elf::{abi, relocation_name};

/// Why an archive member is in the output.
#[derive(Clone, Debug)]
pub struct Inclusion {
    pub member: String,
    /// The symbol that it was taken for, and the first file to need that. Both are empty under `--whole-archive`.
    pub symbol: String,
    pub needed_by: String,
}

/// A symbol that a file uses and does not define.
#[derive(Clone, Debug)]
pub struct Reference {
    pub file: String,
    pub symbol: String,
    /// The file that defines it. It is empty if the linker does, and absent if nothing does.
    pub supplier: Option<String>,
    pub is_weak: bool,
}

#[derive(Clone, Debug)]
pub struct AppliedRelocation {
    pub address: u64,
    pub kind: String,
    pub symbol: String,
    pub symbol_address: u64,
    pub addend: i64,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

/// An input section.
#[derive(Clone, Debug)]
pub struct SectionPart {
    pub name: String,
    pub file: String,
    pub address: u64,
    pub size: u64,
    /// The global symbols that it supplies, by address.
    pub symbols: Vec<(u64, String)>,
    pub relocations: Vec<AppliedRelocation>,
}

#[derive(Clone, Debug)]
pub struct PlacedSection {
    pub name: String,
    pub address: u64,
    pub size: u64,
    pub parts: Vec<SectionPart>,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub inputs: Vec<String>,
    /// The objects, archive members and shared libraries that take part, in order.
    pub files: Vec<String>,
    pub inclusions: Vec<Inclusion>,
    pub references: Vec<Reference>,
    pub discarded: Vec<SectionPart>,
    pub sections: Vec<PlacedSection>,
}

impl Link<'_> {
    #[inline(never)]
    pub fn report(&self, output: Option<&[u8]>) -> Report {
        let resolved = Report {
            inputs: self.inputs.files.iter().map(|file| file.name.clone()).collect(),
            files: FileId::all(self).map(|file| self.file_name(file)).collect(),
            inclusions: self.inclusions(),
            references: FileId::all(self).flat_map(|file| self.references(file)).collect(),
            ..Report::default()
        };
        let Some(output) = output else { return resolved };
        let mut supplied = vec![Vec::new(); self.sections.len()];
        for id in SymbolId::all(self).filter(|&id| !self[id].is_local() && !self.is_removed(id)) {
            if let Some(section) = self.section_of(id) {
                supplied[section.0 as usize].push((self[id].address, self[id].display()));
            }
        }
        let mut part = |id: SectionId| {
            let (section, mut symbols) = (&self[id], std::mem::take(&mut supplied[id.0 as usize]));
            tabcc_platform::sort_by_key(&mut symbols, |symbol| symbol.0);
            let (name, file) = (String::from_utf8_lossy(section.name).into(), self.file_name(section.file));
            SectionPart {
                name,
                file,
                address: section.address,
                size: section.size(),
                symbols,
                relocations: self.applied(id, output),
            }
        };
        let unused = SectionId::all(self).filter(|&id| self[id].fate == Fate::Unused && self[id].size() != 0);
        let discarded = unused.map(&mut part).collect();
        let sections = self.layout.sections.iter().map(|section| PlacedSection {
            name: String::from_utf8_lossy(section.name).into(),
            address: section.header.address,
            size: section.header.size,
            parts: section.inputs.iter().filter(|&&id| self[id].size() != 0).map(|&id| part(id)).collect(),
        });
        Report { discarded, sections: sections.collect(), ..resolved }
    }

    fn references(&self, file: FileId) -> impl Iterator<Item = Reference> {
        let elf = &self[file].object.elf;
        let table = elf.section_of_kind(abi::SHT_SYMTAB).filter(|_| elf.is_relocatable());
        let entries = table.into_iter().flat_map(|table| elf.symbols(table)).zip(&self[file].symbols);
        entries.filter(|((entry, name), _)| !entry.is_defined() && !name.is_empty()).map(move |((entry, _), &id)| {
            let supplier = match self[id].place {
                Place::Undefined => None,
                Place::Marker(_) => Some(String::new()),
                _ => Some(self[id].file.map(|supplier| self.file_name(supplier)).unwrap_or_default()),
            };
            let is_weak = entry.binding() == abi::STB_WEAK;
            Reference { file: self.file_name(file), symbol: self[id].display(), supplier, is_weak }
        })
    }

    fn inclusions(&self) -> Vec<Inclusion> {
        let mut first_users = vec![None; self.symbols.len()];
        for file in FileId::all(self) {
            self[file].symbols.iter().for_each(|symbol| _ = first_users[symbol.0 as usize].get_or_insert(file));
        }
        let members = FileId::all(self).filter_map(|file| Some((file, self[file].member?.1)));
        let inclusion = |(file, reason): (FileId, Option<SymbolId>)| {
            let user = reason.and_then(|symbol| first_users[symbol.0 as usize]).filter(|&user| user != file);
            let symbol = reason.map(|symbol| self[symbol].display()).unwrap_or_default();
            Inclusion {
                member: self.file_name(file),
                symbol,
                needed_by: user.map(|user| self.file_name(user)).unwrap_or_default(),
            }
        };
        members.map(inclusion).collect()
    }

    fn applied(&self, id: SectionId, output: &[u8]) -> Vec<AppliedRelocation> {
        let section = &self[id];
        let placed = self
            .layout
            .sections
            .get(section.output as usize)
            .filter(|_| section.fate == Fate::Live && section.header.has(abi::SHF_ALLOC));
        let applied = section.relocations().filter_map(|relocation| {
            let (header, symbol, address) =
                (placed?.header, self.referent(id, &relocation), section.address + relocation.offset);
            let size = crate::rules::rule(self.target, relocation.kind)?.encoding.size();
            Some(AppliedRelocation {
                address,
                kind: relocation_name(self.target, relocation.kind),
                symbol: self.symbol_name(symbol),
                symbol_address: self[symbol].address,
                addend: relocation.addend,
                before: section.data().get(relocation.offset as usize..)?.get(..size)?.into(),
                after: output
                    .get((header.offset + address.checked_sub(header.address)?) as usize..)?
                    .get(..size)?
                    .into(),
            })
        });
        applied.collect()
    }
}

/// Pads a name to its column, or ends the line if the name is too long for that.
fn column(name: &str, width: usize) -> String {
    if name.len() < width { format!("{name:width$}") } else { format!("{name}\n{:width$}", "") }
}

impl Report {
    /// The link map, laid out as GNU ld's is.
    pub fn map(&self) -> String {
        let mut out = String::new();
        let write_part = |part: &SectionPart, out: &mut String| {
            let _ = writeln!(
                out,
                "{}{:#018x} {:#10x} {}",
                column(&format!(" {}", part.name), 16),
                part.address,
                part.size,
                part.file
            );
            part.symbols
                .iter()
                .for_each(|(address, name)| _ = writeln!(out, "{:16}{address:#018x}{:16}{name}", "", ""));
        };
        if !self.inclusions.is_empty() {
            out += "Archive member included to satisfy reference by file (symbol)\n\n";
            for Inclusion { member, symbol, needed_by } in &self.inclusions {
                let reason = if symbol.is_empty() { "--whole-archive" } else { symbol };
                let _ = writeln!(out, "{}{}", column(member, 30), format!("{needed_by} ({reason})").trim_start());
            }
        }
        if !self.discarded.is_empty() {
            out += "\nDiscarded input sections\n\n";
            self.discarded.iter().for_each(|part| write_part(part, &mut out));
        }
        out += "\nLinker script and memory map\n\n";
        self.inputs.iter().for_each(|input| _ = writeln!(out, "LOAD {input}"));
        for section in &self.sections {
            let _ = writeln!(out, "\n{}{:#018x} {:#10x}", column(&section.name, 16), section.address, section.size);
            section.parts.iter().for_each(|part| write_part(part, &mut out));
        }
        out
    }
}
