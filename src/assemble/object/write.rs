//! Builds the symbol table, in the order that GNU as uses, and hands the sections to the ELF writer.

use super::relocate::Referent;
use super::{Location, ObjectBuilder, State};
use tabcc_elf::{self as elf, ObjectSection, Relocation, SectionHeader, SymbolTable, abi};
use tabcc_isa::Symbol;

impl ObjectBuilder {
    pub(super) fn write(&mut self) -> Vec<u8> {
        let mut table = SymbolTable::default();
        for name in &self.source_names {
            table.add(name, elf::Symbol::new(abi::STB_LOCAL, abi::STT_FILE, abi::SHN_ABS, 0));
        }
        let section_symbols = self.add_section_symbols(&mut table);
        let indices = self.add_symbols(&mut table);
        let mut sections = Vec::with_capacity(self.sections.len());
        for section in std::mem::take(&mut self.sections) {
            let header = SectionHeader {
                kind: section.spec.kind,
                flags: section.spec.flags,
                size: section.size().into(),
                alignment: section.alignment,
                entry_size: section.spec.entry_size,
                ..SectionHeader::default()
            };
            let relocations = section.relocations.iter().map(|pending| {
                let symbol = match pending.referent {
                    Referent::Nothing => 0,
                    Referent::Symbol(symbol) => indices[symbol.index()],
                    Referent::Section(section) => section_symbols[section as usize],
                };
                Relocation { offset: pending.offset.into(), kind: pending.kind, symbol, addend: pending.addend }
            });
            let (relocations, group) =
                (relocations.collect(), section.spec.group.map_or(0, |group| indices[group.index()]));
            sections.push(ObjectSection { name: section.spec.name, header, data: section.data, relocations, group });
        }
        elf::write_relocatable(self.target, &sections, table).unwrap_or_else(|message| {
            self.location = Location::default();
            self.error(message);
            Vec::new()
        })
    }

    /// Adds a symbol for each section that a relocation names, and AArch64's mapping symbols.
    fn add_section_symbols(&self, table: &mut SymbolTable) -> Vec<u32> {
        let mut indices = vec![0; self.sections.len()];
        for pending in self.sections.iter().flat_map(|section| &section.relocations) {
            if let Referent::Section(section) = pending.referent {
                indices[section as usize] = 1;
            }
        }
        for (number, (section, index)) in self.sections.iter().zip(&mut indices).enumerate() {
            let local =
                |kind, value| elf::Symbol::new(abi::STB_LOCAL, kind, abi::SymbolSection::new(number as u32 + 1), value);
            if *index != 0 {
                *index = table.add(b"", local(abi::STT_SECTION, 0));
            }
            for &(position, is_code) in &section.content_changes {
                table.add(if is_code { b"$x" } else { b"$d" }, local(abi::STT_NOTYPE, section.offset(position).into()));
            }
        }
        indices
    }

    /// Gives the index in the table of every symbol that is there.
    fn add_symbols(&mut self, table: &mut SymbolTable) -> Vec<u32> {
        for group in self.sections.iter().filter_map(|section| section.spec.group) {
            let data = &mut self.symbols[group.index()];
            data.in_relocation = true;
            if matches!(data.state, State::Undefined) && data.binding.is_none() {
                data.state = State::Constant(0);
            }
        }
        let mut listed = Vec::new();
        for (index, data) in self.symbols.iter().enumerate() {
            let symbol = Symbol::from_index(index);
            let is_declared = data.binding.is_some() || !matches!(data.state, State::Undefined);
            if data.in_relocation
                || data.binding == Some(abi::STB_GLOBAL)
                || is_declared && self.names.lasting(symbol).is_some()
            {
                listed.push(symbol);
            }
        }
        self.location = Location::default();
        let mut entries = Vec::with_capacity(listed.len());
        for symbol in listed {
            match self.entry(symbol) {
                Ok(entry) => entries.extend(entry),
                Err(message) => self.error(message),
            }
        }
        let (mut indices, mut name) = (vec![0; self.symbols.len()], Vec::new());
        for local in [true, false] {
            for &(symbol, entry, _) in entries.iter().filter(|entry| entry.1.is_local() == local) {
                name.clear();
                self.names.write_plain(symbol, &mut name);
                indices[symbol.index()] = table.add(&name, entry);
            }
        }
        for (symbol, size, location) in std::mem::take(&mut self.sizes) {
            self.location = location;
            match self.resolve_number(size) {
                Ok(size) if indices[symbol.index()] != 0 => {
                    table.symbols[indices[symbol.index()] as usize].size = size as u64
                }
                Ok(_) => {}
                Err(message) => self.error(message),
            }
        }
        // An alias has the type and size of what it names, unless it was given its own.
        for (alias, _, original) in entries {
            let original = table.symbols[indices[original.index()] as usize];
            let entry = &mut table.symbols[indices[alias.index()] as usize];
            if entry.kind() == abi::STT_NOTYPE {
                entry.info = entry.binding() | original.kind();
            }
            entry.size = if entry.size == 0 { original.size } else { entry.size };
        }
        indices
    }

    /// A symbol, its entry, and the symbol that it is another name for. An alias of an undefined symbol has none.
    fn entry(&self, symbol: Symbol) -> Result<Option<(Symbol, elf::Symbol, Symbol)>, String> {
        let data = self.symbols[symbol.index()];
        let (mut kind, mut original) = (data.kind, symbol);
        let (section, value) = match data.state {
            State::Undefined => (abi::SHN_UNDEF, 0),
            State::Common(alignment) => (abi::SHN_COMMON, alignment),
            _ => {
                let resolved = self.resolve(symbol.into())?;
                match (resolved.symbol, resolved.base) {
                    (None, None) => (abi::SHN_ABS, resolved.addend as u64),
                    (Some((_, Some(position))), None) => {
                        if let State::Expression(index) = data.state {
                            let (_, named, _) = self.expressions[index as usize];
                            original = named.symbol.filter(|_| named.addend == 0).unwrap_or(symbol);
                        }
                        if self.sections[position.section as usize].has(abi::SHF_TLS) {
                            kind = abi::STT_TLS;
                        }
                        (
                            abi::SymbolSection::new(position.section + 1),
                            resolved.addend.wrapping_add(self.offset(position).into()) as u64,
                        )
                    }
                    _ if data.binding == Some(abi::STB_GLOBAL) => return Err(self.not_constant(resolved)),
                    _ => return Ok(None),
                }
            }
        };
        let binding = match (data.binding, section) {
            (None | Some(abi::STB_LOCAL), abi::SHN_UNDEF | abi::SHN_COMMON) => abi::STB_GLOBAL,
            (binding, _) => binding.unwrap_or(abi::STB_LOCAL),
        };
        Ok(Some((
            symbol,
            elf::Symbol { other: data.visibility.into(), ..elf::Symbol::new(binding, kind, section, value) },
            original,
        )))
    }
}
