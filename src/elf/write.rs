//! Builds string tables, symbol tables and section tables, and from them a relocatable object laid out as GNU's are.

use crate::{Header, Record, Relocation, SectionHeader, Symbol, abi};
use tabcc_platform::Target;

pub struct StringTable(pub Vec<u8>);

impl Default for StringTable {
    fn default() -> Self {
        StringTable(vec![0])
    }
}

impl StringTable {
    pub fn add(&mut self, text: &[u8]) -> u32 {
        if text.is_empty() {
            return 0;
        }
        let offset = self.0.len() as u32;
        self.0.extend_from_slice(text);
        self.0.push(0);
        offset
    }
}

/// Local symbols must all be added before the others.
pub struct SymbolTable {
    pub symbols: Vec<Symbol>,
    pub names: StringTable,
}

impl Default for SymbolTable {
    fn default() -> Self {
        SymbolTable { symbols: vec![Symbol::default()], names: StringTable::default() }
    }
}

impl SymbolTable {
    pub fn add(&mut self, name: &[u8], symbol: Symbol) -> u32 {
        self.symbols.push(Symbol { name: self.names.add(name), ..symbol });
        self.symbols.len() as u32 - 1
    }

    pub fn first_global(&self) -> u32 {
        self.symbols.partition_point(Symbol::is_local) as u32
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.symbols.len() * Symbol::SIZE);
        self.symbols.iter().for_each(|symbol| symbol.write(&mut bytes));
        bytes
    }
}

/// The section headers of a file that is being written.
pub struct SectionTable {
    pub headers: Vec<SectionHeader>,
    names: StringTable,
}

impl Default for SectionTable {
    fn default() -> Self {
        SectionTable { headers: vec![SectionHeader::default()], names: StringTable::default() }
    }
}

fn pad(file: &mut Vec<u8>, alignment: u64) {
    file.resize(file.len().next_multiple_of(alignment.clamp(1, 4096) as usize), 0);
}

impl SectionTable {
    /// Lists a section whose contents are already placed.
    pub fn add(&mut self, name: &[u8], header: SectionHeader) {
        self.headers.push(SectionHeader { name: self.names.add(name), ..header });
    }

    /// Lists a section and puts its contents at the end of the file.
    pub fn append(&mut self, name: &[u8], header: SectionHeader, data: &[u8], file: &mut Vec<u8>) {
        pad(file, header.alignment);
        let size = if header.kind == abi::SHT_NOBITS { header.size } else { data.len() as u64 };
        self.add(name, SectionHeader { offset: file.len() as u64, size, ..header });
        file.extend_from_slice(data);
    }

    pub fn append_symbols(&mut self, table: &SymbolTable, file: &mut Vec<u8>) {
        let header = SectionHeader {
            kind: abi::SHT_SYMTAB,
            link: self.headers.len() as u32 + 1,
            info: table.first_global(),
            alignment: 8,
            entry_size: Symbol::SIZE as u64,
            ..SectionHeader::default()
        };
        self.append(b".symtab", header, &table.to_bytes(), file);
        self.append(b".strtab", strings_header(), &table.names.0, file);
    }

    /// Appends the section names and headers, and writes the ELF header over the start of the file.
    pub fn finish(mut self, header: Header, file: &mut Vec<u8>) {
        let name = self.names.add(b".shstrtab");
        self.headers.push(SectionHeader {
            name,
            offset: file.len() as u64,
            size: self.names.0.len() as u64,
            ..strings_header()
        });
        file.extend_from_slice(&self.names.0);
        pad(file, 8);
        let header = Header {
            sections_offset: file.len() as u64,
            section_size: SectionHeader::SIZE as u16,
            section_count: self.headers.len() as u16,
            names_section: self.headers.len() as u16 - 1,
            ..header
        };
        self.headers.iter().for_each(|section| section.write(file));
        let mut start = Vec::new();
        header.write(&mut start);
        file[..Header::SIZE].copy_from_slice(&start);
    }
}

fn strings_header() -> SectionHeader {
    SectionHeader { kind: abi::SHT_STRTAB, alignment: 1, ..SectionHeader::default() }
}

/// A section of a relocatable object. Symbols and `link` number these from 1, in the order given.
#[derive(Default)]
pub struct ObjectSection {
    pub name: Vec<u8>,
    pub header: SectionHeader,
    pub data: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// The symbol that names its COMDAT group, or 0.
    pub group: u32,
}

/// Fails if there are more sections than an ELF header can count.
pub fn write_relocatable(
    target: Target,
    sections: &[ObjectSection],
    mut symbols: SymbolTable,
) -> Result<Vec<u8>, &'static str> {
    let mut groups: Vec<u32> = sections.iter().map(|section| section.group).filter(|&group| group != 0).collect();
    tabcc_platform::sort_by(&mut groups, Ord::cmp);
    groups.dedup();
    let mut members = vec![abi::GRP_COMDAT.0.to_le_bytes().to_vec(); groups.len()];
    let (mut indices, mut next) = (vec![0], groups.len() as u32 + 1);
    for section in sections {
        let end = next + 1 + !section.relocations.is_empty() as u32;
        if let Ok(group) = groups.binary_search(&section.group) {
            members[group].extend((next..end).flat_map(u32::to_le_bytes));
        }
        indices.push(std::mem::replace(&mut next, end));
    }
    let symbols_index = next;
    if symbols_index + 3 > abi::SHN_LORESERVE as u32 {
        return Err("the object would have more than 65,279 sections, which is the limit");
    }
    let renumber = |section: usize| indices.get(section).copied().unwrap_or(0);
    for symbol in &mut symbols.symbols {
        symbol.section =
            symbol.section_index().map_or(symbol.section, |section| abi::SymbolSection::new(renumber(section)));
    }

    let contents =
        sections.iter().map(|section| section.data.len() + Relocation::SIZE * section.relocations.len() + 256);
    let mut file = Vec::with_capacity(
        contents.sum::<usize>() + Symbol::SIZE * symbols.symbols.len() + symbols.names.0.len() + 512,
    );
    file.resize(Header::SIZE, 0);
    let mut table = SectionTable::default();
    let linked = SectionHeader { link: symbols_index, ..SectionHeader::default() };
    for (&info, members) in groups.iter().zip(&members) {
        let header = SectionHeader { kind: abi::SHT_GROUP, info, alignment: 4, entry_size: 4, ..linked };
        table.append(b".group", header, members, &mut file);
    }
    for section in sections {
        let in_group = if section.group != 0 { abi::SHF_GROUP } else { abi::SectionFlags(0) };
        let flags = section.header.flags.without(abi::SHF_GROUP) | in_group;
        let header = SectionHeader { flags, link: renumber(section.header.link as usize), ..section.header };
        table.append(&section.name, header, &section.data, &mut file);
        if !section.relocations.is_empty() {
            let header = SectionHeader {
                kind: abi::SHT_RELA,
                flags: abi::SHF_INFO_LINK | in_group,
                size: (Relocation::SIZE * section.relocations.len()) as u64,
                info: table.headers.len() as u32 - 1,
                alignment: 8,
                entry_size: Relocation::SIZE as u64,
                ..linked
            };
            table.add(&[b".rela", &section.name[..]].concat(), header);
        }
    }
    table.append_symbols(&symbols, &mut file);
    for (section, &index) in sections.iter().zip(&indices[1..]).filter(|(section, _)| !section.relocations.is_empty()) {
        pad(&mut file, 8);
        table.headers[index as usize + 1].offset = file.len() as u64;
        section.relocations.iter().for_each(|relocation| relocation.write(&mut file));
    }
    table.finish(Header::new(target, abi::ET_REL), &mut file);
    Ok(file)
}
