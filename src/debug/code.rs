//! Instructions and addresses as text.

use crate::Result;
use crate::debugger::Debugger;
use std::ops::Range;
use tabcc_inspect::{Disassembler, Item};
use tabcc_isa::{Syntax, aarch64, x86};
use tabcc_platform::Target;
use tabcc_symbols::Symbols;

const LONGEST_INSTRUCTION: usize = 15;

/// The section of stubs that holds an address.
fn stub_section(symbols: &Symbols, address: u64) -> Option<usize> {
    let module = symbols.module_at(address)?;
    let (elf, address) = (&module.binary.elf, address.wrapping_sub(module.bias));
    let holds = |&index: &usize| address.wrapping_sub(elf.sections[index].address) < elf.sections[index].size;
    (0..elf.sections.len()).filter(holds).find(|&index| elf.section_name(index).starts_with(b".plt"))
}

/// Whether an address is in the procedure linkage table.
pub fn is_stub(symbols: &Symbols, address: u64) -> bool {
    stub_section(symbols, address).is_some()
}

/// As `Symbols::symbol_at`, with names such as `puts@plt` too.
pub fn symbol_at(symbols: &Symbols, address: u64) -> Option<(String, Range<u64>)> {
    let Some((module, section)) = symbols.module_at(address).zip(stub_section(symbols, address)) else {
        return symbols.symbol_at(address).map(|(name, range)| (name.into(), range));
    };
    let (mut found, mut end) = (None, u64::MAX);
    Disassembler::new(&module.binary.elf).walk(section, &mut |item| match item {
        Item::Label(start, name) if start.wrapping_add(module.bias) <= address => {
            found = Some((
                String::from_utf8_lossy(name).trim_matches(['<', '>']).to_owned(),
                start.wrapping_add(module.bias),
            ));
        }
        Item::Label(start, _) => end = end.min(start.wrapping_add(module.bias)),
        _ => {}
    });
    found
        .filter(|(name, _)| name.ends_with("@plt"))
        .map(|(name, start)| (name, start..end.min(start.saturating_add(16))))
}

/// Such as ` <main+4>`, or nothing.
pub fn label(symbols: &Symbols, address: u64) -> String {
    match symbol_at(symbols, address) {
        Some((name, range)) if range.start == address => format!(" <{name}>"),
        Some((name, range)) => format!(" <{name}+{}>", address - range.start),
        None => String::new(),
    }
}

impl Debugger<'_> {
    /// Gives its text and its length.
    pub fn instruction_at(&mut self, address: u64, syntax: Syntax) -> Result<(String, u64)> {
        let is_x86 = self.state.innermost().target == Target::X86_64;
        let mut lengths = if is_x86 { 2..=LONGEST_INSTRUCTION } else { 4..=4 }.rev();
        let bytes = match lengths.find_map(|length| self.read(address, length).ok()) {
            Some(bytes) => bytes,
            None => self.read(address, if is_x86 { 1 } else { 4 })?,
        };
        let (symbols, mut text) = (&self.state.symbols, Vec::new());
        let write_address =
            &mut |to: u64, out: &mut Vec<u8>| out.extend(format!("{to:#x}{}", label(symbols, to)).bytes());
        let length = match bytes.first_chunk().filter(|_| !is_x86) {
            Some(&word) => {
                aarch64::disassemble(u32::from_le_bytes(word), address, write_address, &mut text);
                4
            }
            None => x86::disassemble(&bytes, address, syntax, write_address, &mut text),
        };
        Ok((String::from_utf8_lossy(&text).trim_end().into(), length.max(1) as u64))
    }

    /// The instructions that start in a range, each with its address and length.
    pub fn disassemble(&mut self, range: Range<u64>, syntax: Syntax) -> Result<Vec<(u64, String, u64)>> {
        const MOST_INSTRUCTIONS: usize = 100_000;
        let (mut address, mut listing) = (range.start, Vec::new());
        while address < range.end && listing.len() < MOST_INSTRUCTIONS {
            let (text, length) = self.instruction_at(address, syntax)?;
            listing.push((address, text, length));
            address = address.saturating_add(length);
        }
        Ok(listing)
    }
}
