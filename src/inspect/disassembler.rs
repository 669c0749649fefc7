//! Walks a section as objdump does, and reports each label and instruction to a visitor.

use crate::addresses::Addresses;
use crate::symbol_table::{NamedSymbol, relocations_of, symbols_in};
use std::ops::Range;
use tabcc_elf::{ElfFile, Relocation, abi};
use tabcc_isa::{Syntax, Text, aarch64, x86};
use tabcc_platform::Target;

pub struct Instruction<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    /// Empty for the bytes of a variable among the code.
    pub text: &'a [u8],
    pub relocations: &'a [Relocation],
}

pub enum Item<'a> {
    /// An address, and its name in angle brackets.
    Label(u64, &'a [u8]),
    Instruction(Instruction<'a>),
    /// A run of zero bytes that is left out.
    Zeros,
}

pub struct Disassembler<'a> {
    elf: &'a ElfFile,
    addresses: Addresses<'a>,
    /// What an object's relocations name, by index.
    pub symbols: Vec<NamedSymbol>,
    pub syntax: Syntax,
    pub shows_zeros: bool,
    /// Whether to read even variables as instructions.
    pub decodes_everything: bool,
    pub range: Range<u64>,
    /// The one function to show.
    pub only: Option<&'a str>,
}

impl<'a> Disassembler<'a> {
    pub fn new(elf: &'a ElfFile) -> Self {
        let table = elf.section_of_kind(abi::SHT_SYMTAB).filter(|_| elf.is_relocatable());
        Disassembler {
            elf,
            addresses: Addresses::new(elf),
            symbols: table.map_or_else(Vec::new, |table| symbols_in(elf, table)),
            syntax: Syntax::Att,
            shows_zeros: false,
            decodes_everything: false,
            range: 0..u64::MAX,
            only: None,
        }
    }

    pub fn walk(&self, section: usize, visit: &mut dyn FnMut(Item)) {
        let (data, base) = (self.elf.data(section), self.elf.sections[section].address);
        let offset_of = |address: u64| address.saturating_sub(base).min(data.len() as u64) as usize;
        let mut relocations: Vec<Relocation> =
            relocations_of(self.elf, section).map_or_else(Vec::new, |table| self.elf.relocations(table).collect());
        tabcc_platform::sort_by_key(&mut relocations, |relocation| relocation.offset);
        let Some(shown) = self.only.map_or(Some(0..u64::MAX), |name| self.extent_of(name, section)) else { return };
        let (mut start, stop) =
            (offset_of(self.range.start.max(shown.start)), offset_of(self.range.end.min(shown.end)));
        let ends = self.addresses.labels_in(section).map(|label| offset_of(label.address).min(stop)).chain([stop]);
        let mut name = Vec::new();
        for end in ends {
            if end <= start {
                continue;
            }
            let address = base.wrapping_add(start as u64);
            let label = self.addresses.find(address, section, true);
            name.clear();
            self.addresses.write_name(address, label, section, &mut name);
            visit(Item::Label(address, &name));
            let is_variable = !self.decodes_everything
                && label.is_some_and(|label| label.kind == abi::STT_OBJECT && label.address <= address);
            self.walk_range(section, start..end, is_variable, &relocations, visit);
            start = end;
        }
    }

    /// A function covers its size, or else all up to the next function. Any other label reaches to the next.
    fn extent_of(&self, name: &str, section: usize) -> Option<Range<u64>> {
        let first = self.addresses.labels_in(section).find(|label| label.name == name)?;
        let is_function = first.kind == abi::STT_FUNC;
        if is_function && first.size > 0 {
            return Some(first.address..first.address.saturating_add(first.size));
        }
        let mut later = self.addresses.labels_in(section).filter(|label| label.address > first.address);
        let next = later.find(|label| !is_function || label.kind == abi::STT_FUNC);
        Some(first.address..next.map_or(u64::MAX, |label| label.address))
    }

    fn walk_range(
        &self,
        section: usize,
        range: Range<usize>,
        is_variable: bool,
        relocations: &[Relocation],
        visit: &mut dyn FnMut(Item),
    ) {
        let (data, base) = (&self.elf.data(section)[..range.end], self.elf.sections[section].address);
        let mut pending =
            &relocations[relocations.partition_point(|relocation| relocation.offset < range.start as u64)..];
        let (mut at, mut text) = (range.start, Vec::new());
        while at < range.end {
            let (rest, address) = (&data[at..], base.wrapping_add(at as u64));
            let room =
                pending.first().map_or(u64::MAX, |relocation| relocation.offset - at as u64).min(rest.len() as u64)
                    as usize;
            let zeros = if self.shows_zeros { 0 } else { rest[..room].iter().take_while(|&&byte| byte == 0).count() };
            if zeros >= 8 || zeros == rest.len() && zeros < 3 {
                visit(Item::Zeros);
                at += if zeros == rest.len() { zeros } else { zeros & !3 };
                continue;
            }
            text.clear();
            let length = match self.elf.target {
                _ if is_variable => rest.len().min(16),
                Target::X86_64 => x86::disassemble(
                    rest,
                    address,
                    self.syntax,
                    &mut |to, out| self.addresses.write(to, section, out),
                    &mut text,
                ),
                Target::Aarch64 => {
                    self.aarch64(section, rest, address, pending.first().filter(|_| room == 0), &mut text)
                }
            };
            at += length;
            let own;
            (own, pending) =
                pending.split_at(pending.iter().take_while(|relocation| relocation.offset < at as u64).count());
            visit(Item::Instruction(Instruction { address, bytes: &rest[..length], text: &text, relocations: own }));
        }
    }

    fn aarch64(
        &self,
        section: usize,
        bytes: &[u8],
        address: u64,
        relocation: Option<&Relocation>,
        out: &mut Vec<u8>,
    ) -> usize {
        let mappings = &self.addresses.mappings[section];
        let (before, after) = mappings.split_at(mappings.partition_point(|mapping| mapping.0 <= address));
        let is_code = self.decodes_everything
            || before.last().map_or(self.elf.sections[section].has(abi::SHF_EXECINSTR), |mapping| mapping.1);
        let (Some(&word), true) = (bytes.first_chunk(), is_code) else {
            let room =
                after.first().map_or(4, |mapping| mapping.0 - address).min(4 - address % 4).min(bytes.len() as u64);
            let size = if room == 3 { 2 - address % 2 } else { room } as usize;
            out.text([".byte\t0x", ".short\t0x", ".word\t0x"][size / 2]);
            bytes[..size].iter().rev().for_each(|&byte| out.hex_digits(byte.into(), 2));
            return size;
        };
        // An instruction that waits for the linker is shown as going to its symbol.
        let symbol = relocation.and_then(|relocation| self.symbols.get(relocation.symbol as usize));
        let mut write_address = |to: u64, out: &mut Vec<u8>| match symbol {
            Some(symbol) if !symbol.entry.is_defined() => put!(out, "{to:x} <{}>", symbol.name),
            _ => self.addresses.write(to.wrapping_add(symbol.map_or(0, |symbol| symbol.entry.value)), section, out),
        };
        aarch64::disassemble(
            u32::from_le_bytes(word),
            if symbol.is_some() { 0 } else { address },
            &mut write_address,
            out,
        );
        4
    }
}
