//! The sections that the linker makes itself: the GOT, the PLT, and what the loader reads.

use crate::layout::OutputSection;
use crate::model::{Link, Place, SymbolId};
use crate::rules::{Loading, Subject};
use crate::scan::{Destination, GotWord, LoaderRelocation};
use crate::{InputName, OutputKind};
use tabcc_elf::abi::*;
use tabcc_elf::{self as elf, Record, Relocation, SectionHeader, StringTable};
use tabcc_isa::aarch64::{Field, NOP};
use tabcc_platform::Target;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Synthetic {
    Interpreter,
    Hash,
    Symbols,
    Strings,
    Relocations,
    PltRelocations,
    Plt,
    Entries,
    Got,
    PltGot,
}

/// Each with its name, type, flags, to which `SHF_ALLOC` is added, alignment and entry size.
const SECTIONS: [(Synthetic, &str, SectionType, SectionFlags, u8, u8); 10] = [
    (Synthetic::Interpreter, ".interp", SHT_PROGBITS, SHF_ALLOC, 1, 0),
    (Synthetic::Hash, ".hash", SHT_HASH, SHF_ALLOC, 8, 4),
    (Synthetic::Symbols, ".dynsym", SHT_DYNSYM, SHF_ALLOC, 8, 24),
    (Synthetic::Strings, ".dynstr", SHT_STRTAB, SHF_ALLOC, 1, 0),
    (Synthetic::Relocations, ".rela.dyn", SHT_RELA, SHF_ALLOC, 8, 24),
    (Synthetic::PltRelocations, ".rela.plt", SHT_RELA, SHF_INFO_LINK, 8, 24),
    (Synthetic::Plt, ".plt", SHT_PROGBITS, SHF_EXECINSTR, 16, 16),
    (Synthetic::Entries, ".dynamic", SHT_DYNAMIC, SHF_WRITE, 8, 16),
    (Synthetic::Got, ".got", SHT_PROGBITS, SHF_WRITE, 8, 8),
    (Synthetic::PltGot, ".got.plt", SHT_PROGBITS, SHF_WRITE, 8, 8),
];

/// `.got.plt` starts with words for the loader's own use.
const RESERVED_WORDS: u64 = 3;
const PLT_ENTRY: u64 = 16;

enum Entry {
    Number(u64),
    Address(&'static str),
    Size(&'static str),
    Symbol(SymbolId),
}

#[derive(Default)]
pub struct Dynamic {
    /// Each with the offset of its name.
    symbols: Vec<(SymbolId, u32)>,
    strings: StringTable,
    entries: Vec<(DynamicTag, Entry)>,
    interpreter: String,
}

/// The hash function of the System V ABI.
fn hash(name: &[u8]) -> u32 {
    name.iter().fold(0, |hash: u32, &byte| {
        let hash = (hash << 4).wrapping_add(byte.into());
        (hash ^ (hash >> 24 & 0xf0)) & 0x0fff_ffff
    })
}

impl<'a> Link<'a> {
    /// Chooses the dynamic symbols and entries. `outputs` are the sections that came from the inputs.
    pub fn plan_dynamic(&mut self, outputs: &[OutputSection]) {
        if !self.is_dynamic() {
            return;
        }
        let mut dynamic = Dynamic::default();
        let mut is_used = vec![false; self.symbols.len()];
        for symbol in
            self.tables.for_loader.iter().map(|relocation| relocation.symbol).chain(self.tables.plt.iter().copied())
        {
            is_used[symbol.0 as usize] = true;
        }
        for id in SymbolId::all(self) {
            if self[id].is_dynamic && is_used[id.0 as usize] || self.is_exported(id) && !self.is_removed(id) {
                dynamic.symbols.push((id, dynamic.strings.add(self[id].name)));
                self[id].dynamic_index = dynamic.symbols.len() as u32;
            }
        }
        let mut add_text =
            |tag, text: &[u8]| dynamic.entries.push((tag, Entry::Number(dynamic.strings.add(text).into())));
        for &library in &self.libraries {
            let file = &self.inputs.files[self[library].input];
            let is_needed = |symbol: &crate::model::Symbol| {
                symbol.file == Some(library) && symbol.in_object && symbol.place != Place::Undefined
            };
            if !file.input.as_needed || self.symbols.iter().any(is_needed) {
                let is_searched = matches!(file.input.name, InputName::Library(_));
                let name = if is_searched { tabcc_platform::base_name(&file.name) } else { &file.name };
                add_text(
                    DT_NEEDED,
                    self[library].object.elf.dynamic_strings(DT_SONAME).next().unwrap_or(name.as_bytes()),
                );
            }
        }
        if let Some(name) = &self.options.soname {
            add_text(DT_SONAME, name.as_bytes());
        }
        if !self.options.run_paths.is_empty() {
            add_text(DT_RUNPATH, self.options.run_paths.join(":").as_bytes());
        }
        self.plan_entries(outputs, &mut dynamic.entries);
        if !self.is_shared() {
            let musl = format!("/lib/ld-musl-{}.so.1", self.target.architecture());
            dynamic.interpreter = self.options.interpreter.clone().unwrap_or(musl);
        }
        self.dynamic = dynamic;
    }

    fn plan_entries(&self, outputs: &[OutputSection], entries: &mut Vec<(DynamicTag, Entry)>) {
        use Entry::{Address, Number, Size};
        for (tag, name) in [(DT_INIT, "_init"), (DT_FINI, "_fini")] {
            let symbol = self.find(name).filter(|&symbol| self[symbol].is_in_output() && !self.is_removed(symbol));
            entries.extend(symbol.map(|symbol| (tag, Entry::Symbol(symbol))));
        }
        for (name, tag, size_tag) in [
            (".preinit_array", DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ),
            (".init_array", DT_INIT_ARRAY, DT_INIT_ARRAYSZ),
            (".fini_array", DT_FINI_ARRAY, DT_FINI_ARRAYSZ),
        ] {
            if outputs.iter().any(|output| output.name == name.as_bytes() && output.header.size != 0) {
                entries.extend([(tag, Address(name)), (size_tag, Size(name))]);
            }
        }
        entries.extend([(DT_HASH, Address(".hash")), (DT_STRTAB, Address(".dynstr")), (DT_SYMTAB, Address(".dynsym"))]);
        entries.extend([(DT_STRSZ, Size(".dynstr")), (DT_SYMENT, Number(elf::Symbol::SIZE as u64))]);
        entries.extend((!self.is_shared()).then_some((DT_DEBUG, Number(0))));
        if !self.tables.plt.is_empty() {
            entries.extend([(DT_PLTGOT, Address(".got.plt")), (DT_PLTRELSZ, Size(".rela.plt"))]);
            entries.extend([(DT_PLTREL, Number(DT_RELA.0 as u64)), (DT_JMPREL, Address(".rela.plt"))]);
        }
        if !self.tables.for_loader.is_empty() {
            entries.extend([
                (DT_RELA, Address(".rela.dyn")),
                (DT_RELASZ, Size(".rela.dyn")),
                (DT_RELAENT, Number(Relocation::SIZE as u64)),
            ]);
        }
        entries
            .extend((self.options.kind == OutputKind::PositionIndependent).then_some((DT_FLAGS_1, Number(DF_1_PIE.0))));
        entries.push((DT_NULL, Number(0)));
    }

    /// Their sizes do not depend on addresses, so each is measured by building it early.
    pub fn synthetic_sections(&self) -> Vec<OutputSection<'a>> {
        let wanted = SECTIONS.iter().filter(|section| self.is_dynamic() || section.0 == Synthetic::Got);
        let sections = wanted.map(|&(synthetic, name, kind, flags, alignment, entry_size)| {
            let (flags, size) = (flags | SHF_ALLOC, self.synthetic_bytes(synthetic).len() as u64);
            let header = SectionHeader {
                kind,
                flags,
                size,
                alignment: alignment.into(),
                entry_size: entry_size.into(),
                ..SectionHeader::default()
            };
            OutputSection { name: name.as_bytes(), header, inputs: Vec::new(), synthetic: Some(synthetic) }
        });
        sections.collect()
    }

    /// The `link` and `info` of a synthetic section's header.
    pub fn synthetic_links(&self, synthetic: Synthetic) -> (u32, u32) {
        let index = |name: &str| self.layout.position(name.as_bytes()).map_or(0, |position| position as u32 + 1);
        match synthetic {
            Synthetic::Hash | Synthetic::Relocations => (index(".dynsym"), 0),
            Synthetic::PltRelocations => (index(".dynsym"), index(".got.plt")),
            Synthetic::Symbols => (index(".dynstr"), 1),
            Synthetic::Entries => (index(".dynstr"), 0),
            _ => (0, 0),
        }
    }

    pub fn plt_address(&self, symbol: SymbolId) -> Option<u64> {
        let header = if self.target == Target::X86_64 { 1 } else { 2 };
        self[symbol].plt.map(|index| self.layout.plt + PLT_ENTRY * (header + index as u64))
    }

    pub fn synthetic_bytes(&self, synthetic: Synthetic) -> Vec<u8> {
        let (mut out, dynamic, plt) = (Vec::new(), &self.dynamic, &self.tables.plt);
        let slots = self.layout.address(b".got.plt");
        let slot = |index: usize| slots + 8 * (RESERVED_WORDS + index as u64);
        match synthetic {
            Synthetic::Interpreter if dynamic.interpreter.is_empty() => {}
            Synthetic::Plt | Synthetic::PltGot if plt.is_empty() => {}
            Synthetic::Interpreter => out.extend(dynamic.interpreter.bytes().chain([0])),
            Synthetic::Hash => out.extend(self.hash_table().into_iter().flat_map(u32::to_le_bytes)),
            Synthetic::Strings => out.clone_from(&dynamic.strings.0),
            Synthetic::Symbols => {
                elf::Symbol::default().write(&mut out);
                dynamic
                    .symbols
                    .iter()
                    .for_each(|&(symbol, name)| elf::Symbol { name, ..self.symbol_entry(symbol) }.write(&mut out));
            }
            Synthetic::Relocations => {
                self.tables.for_loader.iter().for_each(|relocation| self.loader_relocation(relocation).write(&mut out))
            }
            Synthetic::PltRelocations => {
                let kind = Loading::JumpSlot.number(self.target);
                for (index, &symbol) in plt.iter().enumerate() {
                    Relocation { offset: slot(index), kind, symbol: self[symbol].dynamic_index, addend: 0 }
                        .write(&mut out);
                }
            }
            Synthetic::Plt => {
                (0..=plt.len()).for_each(|entry| self.write_plt_entry(entry.checked_sub(1), slots, &mut out))
            }
            Synthetic::Entries => {
                for (tag, entry) in &dynamic.entries {
                    let value = match *entry {
                        Entry::Number(number) => number,
                        Entry::Address(name) => self.layout.address(name.as_bytes()),
                        Entry::Size(name) => self.layout.header(name.as_bytes()).map_or(0, |header| header.size),
                        Entry::Symbol(symbol) => self[symbol].address,
                    };
                    elf::Dynamic { tag: *tag, value }.write(&mut out);
                }
            }
            Synthetic::Got => {
                let words = self.tables.got.iter().map(|word| match *word {
                    Some((symbol, GotWord::Value(subject))) => self.quantity(subject, symbol),
                    Some((_, GotWord::FirstModule)) => 1,
                    None => 0,
                });
                out.extend(words.flat_map(u64::to_le_bytes));
                out.resize(out.len().max(8 * self.tables.uses_got_base as usize), 0);
            }
            Synthetic::PltGot => {
                // Until it is bound, a slot leads to the code that asks the loader.
                let unbound = |&symbol| {
                    if self.target == Target::X86_64 {
                        self.plt_address(symbol).unwrap_or(0) + 6
                    } else {
                        self.layout.plt
                    }
                };
                let words = [self.layout.address(b".dynamic"), 0, 0].into_iter().chain(plt.iter().map(unbound));
                out.extend(words.flat_map(u64::to_le_bytes));
            }
        }
        out
    }

    fn hash_table(&self) -> Vec<u32> {
        let count = self.dynamic.symbols.len() + 1;
        let buckets = (count / 2) | 1;
        let mut table = vec![0; 2 + buckets + count];
        (table[0], table[1]) = (buckets as u32, count as u32);
        for (index, &(symbol, _)) in (1..).zip(&self.dynamic.symbols) {
            let bucket = 2 + hash(self[symbol].name) as usize % buckets;
            table[2 + buckets + index] = std::mem::replace(&mut table[bucket], index as u32);
        }
        table
    }

    fn loader_relocation(
        &self,
        &LoaderRelocation { destination, kind, symbol, addend }: &LoaderRelocation,
    ) -> Relocation {
        let offset = match destination {
            Destination::Site(site) => self[site.section].address + site.offset,
            Destination::Got(index) => self.layout.got + 8 * index as u64,
            Destination::Copy => self[symbol].address,
        };
        let (index, known) = match kind {
            Loading::Relative => (0, self[symbol].address),
            _ if self[symbol].is_dynamic => (self[symbol].dynamic_index, 0),
            Loading::Module => (0, 0),
            _ => (0, self.quantity(Subject::ModuleOffset, symbol)),
        };
        Relocation { offset, kind: kind.number(self.target), symbol: index, addend: addend.wrapping_add(known as i64) }
    }

    /// The standard lazy entry for a symbol, or with no index the one that they all lead to.
    fn write_plt_entry(&self, index: Option<usize>, slots: u64, out: &mut Vec<u8>) {
        let slot = slots + 8 * index.map_or(2, |index| RESERVED_WORDS + index as u64);
        if self.target == Target::X86_64 {
            let mut relative = |opcode: &[u8], target: u64| {
                let end = self.layout.plt + (out.len() + opcode.len() + 4) as u64;
                out.extend(opcode.iter().copied().chain((target.wrapping_sub(end) as u32).to_le_bytes()));
            };
            match index {
                None => {
                    relative(b"\xff\x35", slot - 8);
                    relative(b"\xff\x25", slot);
                    out.extend(b"\x0f\x1f\x40\0");
                }
                Some(index) => {
                    relative(b"\xff\x25", slot);
                    relative(&[&[0x68][..], &(index as u32).to_le_bytes(), &[0xe9]].concat(), self.layout.plt);
                }
            }
            return;
        }
        // stp x16, x30, [sp, -16]!
        out.extend(index.is_none().then_some(0xa9bf_7bf0u32.to_le_bytes()).into_iter().flatten());
        let pages = (slot & !0xfff).wrapping_sub((self.layout.plt + out.len() as u64) & !0xfff) as i64;
        let low = (slot & 0xfff) as i64;
        // adrp x16; ldr x17, [x16]; add x16, x16; br x17
        let words = [
            Field::Adrp.fill(0x9000_0010, pages),
            Field::Offset12(3).fill(0xf940_0211, low),
            Field::Add12.fill(0x9100_0210, low),
            Ok(0xd61f_0220),
        ];
        let padding = [NOP; 3].into_iter().filter(|_| index.is_none());
        out.extend(words.into_iter().map(Result::unwrap_or_default).chain(padding).flat_map(u32::to_le_bytes));
    }
}
