//! Names an address by the symbol before it, choosing among symbols as objdump does.

use crate::command::text;
use crate::symbol_table::{NamedSymbol, symbols, symbols_in};
use std::cmp::Reverse;
use tabcc_elf::{ElfFile, abi};
use tabcc_isa::{Text, aarch64, x86};
use tabcc_platform::Target;

pub struct Label {
    pub address: u64,
    pub section: usize,
    pub name: String,
    pub kind: abi::SymbolType,
    pub size: u64,
}

pub struct Addresses<'a> {
    elf: &'a ElfFile,
    /// By address, with the preferred name for each first.
    labels: Vec<Label>,
    /// For each section, positions in `labels`.
    by_section: Vec<Vec<u32>>,
    /// The places that the loader fills with a symbol's address, sorted.
    slots: Vec<(u64, NamedSymbol)>,
    /// For each section, where code and data start.
    pub mappings: Vec<Vec<(u64, bool)>>,
}

impl<'a> Addresses<'a> {
    pub fn new(elf: &'a ElfFile) -> Self {
        let mut listed =
            Some(symbols(elf, false)).filter(|listed| !listed.is_empty()).unwrap_or_else(|| symbols(elf, true));
        let mut mappings = vec![Vec::new(); elf.sections.len()];
        listed.retain(|symbol| {
            let section = symbol.entry.section_index().and_then(|section| mappings.get_mut(section));
            if let (Some(is_code), Some(section)) = (symbol.mapping(elf), section) {
                section.push((symbol.entry.value, is_code));
                return false;
            }
            let is_table = symbol.name.starts_with(".plt") || symbol.name.starts_with(".got");
            !symbol.name.is_empty()
                && (!symbol.is_structural() || is_table)
                && !matches!(symbol.entry.section, abi::SHN_UNDEF | abi::SHN_COMMON)
        });
        mappings.iter_mut().for_each(|section| tabcc_platform::sort_by_key(section, |mapping| mapping.0));
        let slots = loader_slots(elf);
        let mut addresses =
            Addresses { elf, labels: Vec::new(), by_section: vec![Vec::new(); elf.sections.len()], slots, mappings };
        listed.extend(addresses.plt_entries());
        tabcc_platform::sort_by(&mut listed, |a, b| preference(a).cmp(&preference(b)));
        for symbol in listed {
            let (address, section) = (symbol.entry.value, symbol.entry.section.0.into());
            if let Some(positions) = addresses.by_section.get_mut(section) {
                Vec::push(positions, addresses.labels.len() as u32);
            }
            addresses.labels.push(Label {
                address,
                section,
                kind: symbol.entry.kind(),
                size: symbol.entry.size,
                name: symbol.versioned_name(),
            });
        }
        addresses
    }

    fn slot(&self, address: u64) -> Option<&NamedSymbol> {
        self.slots
            .get(self.slots.partition_point(|slot| slot.0 < address))
            .filter(|slot| slot.0 == address)
            .map(|slot| &slot.1)
    }

    /// A symbol such as `puts@plt` for each entry that jumps through a slot.
    fn plt_entries(&self) -> Vec<NamedSymbol> {
        let mut entries = Vec::new();
        for section in
            [&b".plt"[..], b".plt.got", b".plt.sec"].into_iter().filter_map(|name| self.elf.section_named(name))
        {
            let header = &self.elf.sections[section];
            let size = if header.entry_size == 8 { 8 } else { 16 };
            for (index, code) in self.elf.data(section).chunks_exact(size).enumerate() {
                let address = header.address.wrapping_add((index * size) as u64);
                entries.extend(jump_slot(self.elf.target, code, address).and_then(|slot| self.slot(slot)).map(
                    |symbol| NamedSymbol {
                        entry: tabcc_elf::Symbol::new(
                            abi::STB_GLOBAL,
                            abi::STT_FUNC,
                            abi::SymbolSection::new(section as u32),
                            address,
                        ),
                        name: format!("{}@plt", symbol.name),
                        version: None,
                        class: 'T',
                    },
                ));
            }
        }
        entries
    }

    pub fn labels_in(&self, section: usize) -> impl Iterator<Item = &Label> {
        self.by_section[section].iter().map(|&position| &self.labels[position as usize])
    }

    /// The label for an address that is mentioned in a section. With `within`, it must be one of that section's.
    pub fn find(&self, address: u64, section: usize, within: bool) -> Option<&Label> {
        let header = &self.elf.sections[section];
        if within || self.elf.is_relocatable() && address.wrapping_sub(header.address) < header.size {
            let positions = &self.by_section[section];
            let label = |index: usize| positions.get(index).map(|&position| &self.labels[position as usize]);
            let count = |limit: &dyn Fn(u64) -> bool| {
                positions.partition_point(|&position| limit(self.labels[position as usize].address))
            };
            let nearest = label(count(&|start| start <= address).saturating_sub(1))?.address;
            return label(count(&|start| start < nearest));
        }
        let nearest =
            self.labels.get(self.labels.partition_point(|label| label.address <= address).saturating_sub(1))?.address;
        let mut equals = self.labels[self.labels.partition_point(|label| label.address < nearest)..]
            .iter()
            .take_while(|label| label.address == nearest);
        equals.clone().find(|label| label.section == section).or(equals.next())
    }

    /// `<name+0x10>`, by the section's name if there is no label.
    pub fn write_name(&self, address: u64, label: Option<&Label>, section: usize, out: &mut Vec<u8>) {
        let section_name = || text(self.elf.section_name(section));
        out.push(b'<');
        let start = match label {
            Some(label) => {
                out.text(&label.name);
                label.address
            }
            None => {
                out.text(&section_name());
                self.elf.sections[section].address
            }
        };
        if start != address {
            out.push(if start < address { b'+' } else { b'-' });
            out.hex(start.abs_diff(address));
        }
        out.push(b'>');
    }

    /// `401010 <name+0x10>`
    pub fn write(&self, address: u64, section: usize, out: &mut Vec<u8>) {
        if self.labels.is_empty() {
            return out.hex(address);
        }
        out.hex_digits(address, 1);
        out.push(b' ');
        let label = self.find(address, section, false);
        match self.slot(address).filter(|_| label.is_none_or(|label| label.address != address)) {
            Some(symbol) => {
                let version = if symbol.version.is_none() && self.elf.section_of_kind(abi::SHT_GNU_VERSYM).is_some() {
                    "@Base"
                } else {
                    ""
                };
                let (mut name, entry) = (symbol.versioned_name(), symbol.entry);
                name.extend([if entry.is_defined() && !version.is_empty() { "@" } else { "" }, version]);
                let start = if entry.is_defined() { entry.value } else { address };
                let label = Label { address: start, section, name, kind: entry.kind(), size: entry.size };
                self.write_name(address, Some(&label), section, out);
            }
            None => self.write_name(address, label, section, out),
        }
    }
}

fn loader_slots(elf: &ElfFile) -> Vec<(u64, NamedSymbol)> {
    let mut slots = Vec::new();
    for (index, table) in elf.sections.iter().enumerate() {
        if table.kind == abi::SHT_RELA && table.has(abi::SHF_ALLOC) {
            let named = symbols_in(elf, table.link as usize);
            for relocation in elf.relocations(index).filter(|relocation| relocation.symbol != 0) {
                slots.extend(named.get(relocation.symbol as usize).map(|symbol| (relocation.offset, symbol.clone())));
            }
        }
    }
    tabcc_platform::sort_by_key(&mut slots, |slot| slot.0);
    slots
}

fn preference(symbol: &NamedSymbol) -> impl Ord {
    let entry = &symbol.entry;
    let kind = (symbol.is_structural(), entry.kind() != abi::STT_FUNC, entry.kind() != abi::STT_OBJECT);
    (
        entry.value,
        kind,
        entry.is_local(),
        entry.binding() != abi::STB_GLOBAL,
        Reverse(entry.size),
        symbol.name.starts_with('.'),
        &symbol.name,
    )
}

/// The address that a PLT entry loads its destination from.
fn jump_slot(target: Target, code: &[u8], address: u64) -> Option<u64> {
    if target == Target::Aarch64 {
        let mut words = code.as_chunks().0.iter().map(|&word| aarch64::decode(u32::from_le_bytes(word), address));
        let (aarch64::Operand::Imm(page), aarch64::Operand::Mem(load)) =
            (words.next()??.operands[1], words.next()??.operands[1])
        else {
            return None;
        };
        return Some(page.addend.wrapping_add(load.offset.addend) as u64);
    }
    let first = x86::decode(code, address).ok()?;
    let skipped = if first.inst.mnemonic == x86::Mnemonic::Endbr64 { first.length as usize } else { 0 };
    let jump = x86::decode(&code[skipped..], address).ok().filter(|jump| jump.inst.mnemonic == x86::Mnemonic::Jmp)?;
    let x86::Operand::Mem(slot) = jump.inst.operands[0] else { return None };
    Some(address.wrapping_add((skipped + jump.length as usize) as u64).wrapping_add(slot.displacement.addend as u64))
}
