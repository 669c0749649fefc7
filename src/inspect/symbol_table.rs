//! A file's symbols, with the names, versions and class letters that the tools show.

use crate::command::text;
use tabcc_elf::{ElfFile, Symbol, abi, string_at};
use tabcc_platform::Target;

#[derive(Clone, Debug)]
pub struct NamedSymbol {
    pub entry: Symbol,
    /// A section symbol has its section's name.
    pub name: String,
    pub version: Option<Version>,
    /// The letter that `nm` shows, such as `T` for a global in code.
    pub class: char,
}

#[derive(Clone, Debug)]
pub struct Version {
    pub name: String,
    pub index: u16,
    /// Whether this file defines the version, and whether as the symbol's default.
    pub is_own: bool,
    pub is_default: bool,
}

impl NamedSymbol {
    pub fn versioned_name(&self) -> String {
        match self.version.as_ref().filter(|version| version.name != self.name) {
            Some(version) => format!("{}{}{}", self.name, if version.is_default { "@@" } else { "@" }, version.name),
            None => self.name.clone(),
        }
    }

    /// Whether it names a file or a section.
    pub fn is_structural(&self) -> bool {
        matches!(self.entry.kind(), abi::STT_FILE | abi::STT_SECTION)
    }

    pub fn mapping(&self, elf: &ElfFile) -> Option<bool> {
        mapping(elf, self.name.as_bytes())
    }
}

/// AArch64 has symbols that mark where code (true) and data (false) start.
pub fn mapping(elf: &ElfFile, name: &[u8]) -> Option<bool> {
    match name {
        [b'$', kind @ (b'x' | b'd')] | [b'$', kind @ (b'x' | b'd'), b'.', ..] if elf.target == Target::Aarch64 => {
            Some(*kind == b'x')
        }
        _ => None,
    }
}

/// The ordinary or the dynamic symbols, less the null one that starts the table.
pub fn symbols(elf: &ElfFile, dynamic: bool) -> Vec<NamedSymbol> {
    let table = elf.section_of_kind(if dynamic { abi::SHT_DYNSYM } else { abi::SHT_SYMTAB });
    table.map_or_else(Vec::new, |table| symbols_in(elf, table).into_iter().skip(1).collect())
}

pub fn symbols_in(elf: &ElfFile, table: usize) -> Vec<NamedSymbol> {
    let is_versioned = |section: &usize| elf.sections[*section].link as usize == table;
    let indices =
        elf.section_of_kind(abi::SHT_GNU_VERSYM).filter(is_versioned).map_or(&[][..], |section| elf.data(section));
    let versions = versions(elf);
    let named = elf.symbols(table).enumerate().map(|(index, (entry, name))| {
        let name = if entry.kind() == abi::STT_SECTION && name.is_empty() {
            elf.section_name(entry.section.0.into())
        } else {
            name
        };
        let number = number_at::<2>(indices, 2 * index) as u16;
        let version = versions.iter().find(|version| version.index == number & 0x7fff && version.index > 1);
        let version =
            version.map(|version| Version { is_default: version.is_own && number < 0x8000, ..version.clone() });
        NamedSymbol { entry, name: text(name).into(), version, class: class(elf, &entry) }
    });
    named.collect()
}

/// A little-endian number of `N` bytes, or 0 past the end.
pub fn number_at<const N: usize>(bytes: &[u8], offset: usize) -> usize {
    let field = bytes.get(offset..).and_then(|rest| rest.get(..N)).unwrap_or_default();
    field.iter().rev().fold(0, |number, &byte| number << 8 | byte as usize)
}

/// The offsets in a list whose entries each hold, at `link`, the distance to the next.
pub fn chain(bytes: &[u8], first: usize, link: usize) -> impl Iterator<Item = usize> {
    let next = move |&at: &usize| {
        at.checked_add(Some(number_at::<4>(bytes, at.checked_add(link)?)).filter(|&step| step != 0)?)
    };
    std::iter::successors(Some(first), next).take_while(|&at| at < bytes.len()).take(1024)
}

pub fn versions(elf: &ElfFile) -> Vec<Version> {
    let mut versions = Vec::new();
    for (kind, is_own) in [(abi::SHT_GNU_VERNEED, false), (abi::SHT_GNU_VERDEF, true)] {
        let Some(section) = elf.section_of_kind(kind) else { continue };
        let data = elf.data(section);
        let mut add = |index_at, name_at| {
            let name = text(string_at(elf.linked_strings(section), number_at::<4>(data, name_at) as u64)).into();
            versions.push(Version { name, index: number_at::<2>(data, index_at) as u16, is_own, is_default: false });
        };
        for at in chain(data, 0, if is_own { 16 } else { 12 }) {
            if is_own {
                add(at + 4, at.saturating_add(number_at::<4>(data, at + 12)));
            } else {
                chain(data, at.saturating_add(number_at::<4>(data, at + 8)), 12)
                    .for_each(|need| add(need + 6, need + 8));
            }
        }
    }
    versions
}

fn class(elf: &ElfFile, symbol: &Symbol) -> char {
    let (is_weak, is_object) =
        (symbol.binding() == abi::STB_WEAK, matches!(symbol.kind(), abi::STT_OBJECT | abi::STT_COMMON));
    let letter = match (symbol.section, symbol.section_index().and_then(|index| elf.sections.get(index))) {
        (abi::SHN_COMMON, _) => 'C',
        (abi::SHN_UNDEF, _) if is_weak => return if is_object { 'v' } else { 'w' },
        (abi::SHN_UNDEF, _) => 'U',
        _ if symbol.kind() == abi::STT_GNU_IFUNC => return 'i',
        _ if is_weak => return if is_object { 'V' } else { 'W' },
        _ if symbol.binding() == abi::STB_GNU_UNIQUE => return 'u',
        (_, None) => 'a',
        (_, Some(section)) if section.has(abi::SHF_EXECINSTR) => 't',
        (_, Some(section)) if section.kind == abi::SHT_NOBITS => 'b',
        (_, Some(section)) if section.has(abi::SHF_ALLOC) && section.has(abi::SHF_WRITE) => 'd',
        (_, Some(section)) if section.has(abi::SHF_ALLOC) => 'r',
        _ if is_debug(elf.section_name(symbol.section.0.into())) => 'N',
        _ => 'n',
    };
    if symbol.is_local() { letter } else { letter.to_ascii_uppercase() }
}

pub fn is_debug(section_name: &[u8]) -> bool {
    [&b".debug"[..], b".zdebug", b".stab", b".gdb_index"].iter().any(|prefix| section_name.starts_with(prefix))
}

/// The sections that `objdump` and `size` count, which leaves out the tables that describe other sections.
pub fn content_sections(elf: &ElfFile) -> impl Iterator<Item = usize> {
    (1..elf.sections.len()).filter(|&index| {
        let section = &elf.sections[index];
        section.has(abi::SHF_ALLOC)
            || !matches!(section.kind, abi::SHT_NULL | abi::SHT_SYMTAB | abi::SHT_STRTAB | abi::SHT_RELA)
    })
}

/// The section that holds a section's relocations.
pub fn relocations_of(elf: &ElfFile, section: usize) -> Option<usize> {
    let applies = |index: usize| {
        let table = &elf.sections[index];
        table.kind == abi::SHT_RELA && table.info as usize == section && !table.has(abi::SHF_ALLOC)
    };
    // It almost always comes next.
    (section + 1..elf.sections.len()).chain(0..section).find(|&index| elf.is_relocatable() && applies(index))
}
