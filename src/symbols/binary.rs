//! One ELF file, at the addresses that it was linked for.

use crate::Position;
use crate::entries::Entries;
use crate::rules::Rules;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;
use tabcc_elf::{ElfFile, LineTable, abi};
use tabcc_platform::{Target, normalize_path};

pub struct Symbol {
    pub name: String,
    pub range: Range<u64>,
    pub is_code: bool,
    /// Its range is then a place in each thread's block.
    pub is_thread_local: bool,
}

pub struct Binary {
    pub elf: ElfFile,
    symbols: OnceCell<Vec<Symbol>>,
    lines: OnceCell<LineTable>,
    entries: OnceCell<Rc<Entries>>,
    pub(crate) rules: Rules,
}

/// Sorted by address, with the name that a user would know last among those of one address.
fn read_symbols(elf: &ElfFile) -> Vec<Symbol> {
    let Some(table) = elf.section_of_kind(abi::SHT_SYMTAB).or(elf.section_of_kind(abi::SHT_DYNSYM)) else {
        return Vec::new();
    };
    let is_named = |name: &[u8]| !name.is_empty() && !name.starts_with(b"$") && !name.starts_with(b".L");
    let mut found: Vec<_> = elf
        .symbols(table)
        .filter(|(symbol, name)| is_named(name) && !matches!(symbol.kind(), abi::STT_FILE | abi::STT_SECTION))
        .filter_map(|(symbol, name)| Some((symbol, name, elf.sections.get(symbol.section_index()?)?)))
        .collect();
    tabcc_platform::sort_by_key(&mut found, |(symbol, name, _)| {
        (symbol.value, symbol.size > 0, !symbol.is_local(), !name.starts_with(b"_"), !name.len())
    });
    let describe = |(symbol, name, section): &(tabcc_elf::Symbol, &[u8], &tabcc_elf::SectionHeader)| {
        // A label in hand-written assembly has no size, and reaches to the next.
        let next = found.get(found.partition_point(|other| other.0.value <= symbol.value));
        let reach = section.address.saturating_add(section.size).min(next.map_or(u64::MAX, |next| next.0.value));
        Symbol {
            name: String::from_utf8_lossy(name).into_owned(),
            range: symbol.value..if symbol.size == 0 { reach } else { symbol.value.saturating_add(symbol.size) },
            is_code: section.has(abi::SHF_EXECINSTR),
            is_thread_local: symbol.kind() == abi::STT_TLS,
        }
    };
    found.iter().map(describe).collect()
}

impl Binary {
    pub(crate) fn new(elf: ElfFile) -> Binary {
        let (symbols, lines, entries, rules) = Default::default();
        Binary { elf, symbols, lines, entries, rules }
    }

    pub fn symbols(&self) -> &[Symbol] {
        self.symbols.get_or_init(|| read_symbols(&self.elf))
    }

    pub(crate) fn symbol_at(&self, address: u64) -> Option<&Symbol> {
        let below = &self.symbols()[..self.symbols().partition_point(|symbol| symbol.range.start <= address)];
        below.iter().rfind(|symbol| !symbol.is_thread_local).filter(|symbol| address < symbol.range.end)
    }

    pub fn lines(&self) -> &LineTable {
        self.lines.get_or_init(|| LineTable::new(&self.elf))
    }

    /// A line of a file that `lines` numbers.
    pub fn position(&self, file: u32, line: u32) -> Option<Position> {
        let (path, file) = self.lines().file(file)?;
        Some(Position { file: file.into(), path: normalize_path("/", path), line })
    }

    pub(crate) fn entries(&self) -> &Rc<Entries> {
        self.entries.get_or_init(|| Rc::new(Entries::read(&self.elf, self.lines())))
    }

    /// How far an executable's thread-local block is from the thread pointer.
    pub(crate) fn thread_block_offset(&self) -> Option<u64> {
        let segment = self.elf.segments.iter().find(|segment| segment.kind == abi::PT_TLS)?;
        let aligned = |size: u64| size.checked_next_multiple_of(segment.alignment.max(1));
        match self.elf.target {
            Target::X86_64 => aligned(segment.memory_size).map(u64::wrapping_neg),
            Target::Aarch64 => aligned(16),
        }
    }
}
