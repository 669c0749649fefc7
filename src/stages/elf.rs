//! Any ELF file as data: what readelf, nm and objdump print, with the file offset of everything.

use crate::linking::file_offset;
use crate::{MOST_ITEMS, json, text};
use serde::Serialize;
use tabcc_assemble::Syntax;
use tabcc_elf::{ElfFile, abi, relocation_name};
use tabcc_inspect::{Disassembler, Item, NamedSymbol};
use tabcc_platform::{Bytes, Target};

#[derive(Serialize)]
struct Table {
    name: &'static str,
    offset: u64,
    size: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Section {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    flags: String,
    address: u64,
    offset: u64,
    size: u64,
    file_size: u64,
    alignment: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Segment {
    #[serde(rename = "type")]
    kind: String,
    permissions: String,
    address: u64,
    offset: u64,
    file_size: u64,
    memory_size: u64,
    sections: Vec<usize>,
}

#[derive(Serialize)]
struct Symbol {
    name: String,
    letter: char,
    kind: &'static str,
    binding: &'static str,
    section: Option<usize>,
    value: u64,
    size: u64,
    offset: Option<u64>,
}

#[derive(Serialize)]
struct Relocation {
    section: Option<usize>,
    address: u64,
    offset: Option<u64>,
    size: usize,
    #[serde(rename = "type")]
    kind: String,
    symbol: String,
    addend: i64,
}

#[derive(Serialize)]
struct Instruction {
    address: u64,
    offset: u64,
    size: usize,
    text: String,
}

#[derive(Serialize)]
struct Code {
    section: usize,
    label: String,
    instructions: Vec<Instruction>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Description {
    target: &'static str,
    kind: &'static str,
    entry: u64,
    interpreter: Option<String>,
    libraries: Vec<String>,
    headers: Vec<Table>,
    sections: Vec<Section>,
    segments: Vec<Segment>,
    symbols: Vec<Symbol>,
    relocations: Vec<Relocation>,
    code: Vec<Code>,
    is_cut: bool,
}

/// Gives JSON, or says what is wrong with the file.
#[inline(never)]
pub fn inspect(bytes: Bytes, is_intel: bool) -> Result<String, String> {
    let elf = &ElfFile::parse(bytes).map_err(|error| error.to_string())?;
    let (interpreter, header) = (elf.interpreter().map(text), &elf.header);
    let (symbols, relocations) = (symbols(elf), relocations(elf));
    let code = code(elf, if is_intel { Syntax::Intel } else { Syntax::Att });
    let instructions = code.iter().map(|code| code.instructions.len()).sum();
    let tables = [
        ("ELF header", 0, 1, 64),
        ("Program headers", header.segments_offset, header.segment_count, header.segment_size),
        ("Section headers", header.sections_offset, header.section_count, header.section_size),
    ];
    let table = |(name, offset, count, size): (_, _, u16, u16)| Table {
        name,
        offset,
        size: u64::from(count) * u64::from(size),
    };
    Ok(json(&Description {
        target: elf.target.triple(),
        kind: match header.kind {
            abi::ET_REL => "object",
            abi::ET_DYN if interpreter.is_none() => "library",
            _ => "executable",
        },
        entry: header.entry,
        interpreter,
        libraries: elf.dynamic_strings(abi::DT_NEEDED).map(text).collect(),
        headers: tables.into_iter().map(table).filter(|table| table.size != 0).collect(),
        sections: (0..elf.sections.len()).map(|index| section(elf, index)).collect(),
        segments: elf.segments.iter().map(|header| segment(elf, header)).collect(),
        is_cut: [symbols.len(), relocations.len(), instructions].contains(&MOST_ITEMS),
        symbols,
        relocations,
        code,
    }))
}

fn section(elf: &ElfFile, index: usize) -> Section {
    let header = &elf.sections[index];
    Section {
        name: text(elf.section_name(index)),
        kind: tabcc_inspect::section_type(header),
        flags: tabcc_inspect::section_flags(header),
        address: header.address,
        offset: header.offset,
        size: header.size,
        file_size: header.file_size(),
        alignment: header.alignment,
    }
}

fn segment(elf: &ElfFile, header: &tabcc_elf::Segment) -> Segment {
    let letter = |(flag, letter)| if header.flags.contains(flag) { letter } else { '-' };
    Segment {
        kind: tabcc_inspect::segment_type(header),
        permissions: [(abi::PF_R, 'r'), (abi::PF_W, 'w'), (abi::PF_X, 'x')].map(letter).iter().collect(),
        address: header.address,
        offset: header.offset,
        file_size: header.file_size,
        memory_size: header.memory_size,
        sections: (1..elf.sections.len())
            .filter(|&index| tabcc_inspect::is_in_segment(&elf.sections[index], header))
            .collect(),
    }
}

/// Where an address in a section is in the file, if it is there.
fn offset_in(elf: &ElfFile, section: usize, address: u64) -> Option<u64> {
    let header = elf.sections.get(section)?;
    address
        .checked_sub(header.address)
        .filter(|&within| within < header.file_size())
        .map(|within| header.offset + within)
}

/// A stripped file has only its dynamic symbols.
fn symbols(elf: &ElfFile) -> Vec<Symbol> {
    let all = tabcc_inspect::symbols(elf, elf.section_of_kind(abi::SHT_SYMTAB).is_none());
    let convert = |symbol: &NamedSymbol| {
        let (entry, section) = (&symbol.entry, symbol.entry.section_index());
        Symbol {
            name: symbol.versioned_name(),
            letter: symbol.class,
            kind: match entry.kind() {
                abi::STT_FUNC | abi::STT_GNU_IFUNC => "function",
                abi::STT_OBJECT | abi::STT_COMMON | abi::STT_TLS => "variable",
                _ => "label",
            },
            binding: match entry.binding() {
                abi::STB_LOCAL => "local",
                abi::STB_WEAK => "weak",
                _ => "global",
            },
            section,
            value: entry.value,
            size: entry.size,
            offset: section.and_then(|section| offset_in(elf, section, entry.value)),
        }
    };
    all.iter()
        .filter(|symbol| !symbol.is_structural() && symbol.mapping(elf).is_none())
        .take(MOST_ITEMS)
        .map(convert)
        .collect()
}

fn relocations(elf: &ElfFile) -> Vec<Relocation> {
    let mut found = Vec::new();
    let mut symbols = (usize::MAX, Vec::new());
    for (table, header) in elf.sections.iter().enumerate().filter(|(_, header)| header.kind == abi::SHT_RELA) {
        if symbols.0 != header.link as usize {
            symbols = (header.link as usize, tabcc_inspect::symbols_in(elf, header.link as usize));
        }
        let section =
            Some(header.info as usize).filter(|&section| elf.is_relocatable() && section < elf.sections.len());
        let entries = elf.relocations(table).take(MOST_ITEMS - found.len());
        found.extend(entries.map(|entry| Relocation {
            section,
            address: entry.offset,
            offset:
                section.map_or_else(|| file_offset(elf, entry.offset), |section| offset_in(elf, section, entry.offset)),
            size: field_size(elf.target, entry.kind),
            kind: relocation_name(elf.target, entry.kind),
            symbol: symbols.1.get(entry.symbol as usize).map(NamedSymbol::versioned_name).unwrap_or_default(),
            addend: entry.addend,
        }));
    }
    found
}

/// What the linker has no rule for is the loader's, and those fill in a pointer.
fn field_size(target: Target, kind: abi::RelocationType) -> usize {
    tabcc_link::relocation_size(target, kind).unwrap_or(8)
}

fn code(elf: &ElfFile, syntax: Syntax) -> Vec<Code> {
    let mut disassembler = Disassembler::new(elf);
    disassembler.syntax = syntax;
    let (mut code, mut count) = (Vec::<Code>::new(), 0);
    for (section, header) in elf.sections.iter().enumerate().filter(|(_, header)| header.has(abi::SHF_EXECINSTR)) {
        disassembler.walk(section, &mut |item| match (item, code.last_mut()) {
            _ if count == MOST_ITEMS => {}
            (Item::Label(_, name), _) => {
                let label = text(name.strip_prefix(b"<").and_then(|name| name.strip_suffix(b">")).unwrap_or(name));
                code.push(Code { section, label, instructions: Vec::new() });
            }
            (Item::Instruction(found), Some(last)) => {
                let offset = header.offset.wrapping_add(found.address.wrapping_sub(header.address));
                last.instructions.push(Instruction {
                    address: found.address,
                    offset,
                    size: found.bytes.len(),
                    text: text(found.text),
                });
                count += 1;
            }
            _ => {}
        });
    }
    code
}
