//! Reads every relocation that will be applied, before there are addresses, to learn what must be made for it:
//! GOT slots, PLT entries, copies of variables and relocations for the loader. Undefined symbols show up here.

use crate::liveness::is_identifier;
use crate::model::{Fate, Link, Marker, Place, Problem, SectionId, Site, SymbolId};
use crate::rules::{self, Encoding, Loading, Measure, Rule, Shortcut, Slot, Subject};
use rustc_hash::FxHashMap;
use tabcc_elf::{Relocation, abi, relocation_name};
use tabcc_platform::Target;

const MAX_ERRORS: usize = 20;

#[derive(Clone, Copy)]
pub enum Destination {
    Site(Site),
    /// The GOT word with this index.
    Got(u32),
    /// The symbol's own copy.
    Copy,
}

pub struct LoaderRelocation {
    pub destination: Destination,
    pub kind: Loading,
    pub symbol: SymbolId,
    pub addend: i64,
}

#[derive(Default)]
pub struct Tables {
    /// The index of each slot's first word.
    pub got_indices: FxHashMap<(SymbolId, Slot), u32>,
    /// What the linker writes in each word. The loader fills those with nothing.
    pub got: Vec<Option<(SymbolId, GotWord)>>,
    pub uses_got_base: bool,
    pub plt: Vec<SymbolId>,
    pub for_loader: Vec<LoaderRelocation>,
    /// Symbols that share the copy of an earlier one.
    pub copy_aliases: Vec<(SymbolId, SymbolId)>,
}

#[derive(Clone, Copy)]
pub enum GotWord {
    Value(Subject),
    /// An executable is always module 1.
    FirstModule,
}

impl<'a> Link<'a> {
    fn marker(&self, name: &'a [u8]) -> Option<Marker<'a>> {
        let has_section = |name: &&[u8]| {
            is_identifier(name)
                && self.sections.iter().any(|section| section.name == *name && section.fate == Fate::Live)
        };
        Some(match name {
            b"__ehdr_start" | b"__executable_start" | b"__dso_handle" => Marker::ImageStart,
            b"etext" | b"_etext" | b"__etext" => Marker::TextEnd,
            b"edata" | b"_edata" | b"__bss_start" => Marker::DataEnd,
            b"end" | b"_end" => Marker::ImageEnd,
            b"_GLOBAL_OFFSET_TABLE_" => Marker::Start(b".got"),
            b"_DYNAMIC" if self.is_dynamic() => Marker::Start(b".dynamic"),
            b"__preinit_array_start" => Marker::Start(b".preinit_array"),
            b"__preinit_array_end" => Marker::End(b".preinit_array"),
            b"__init_array_start" => Marker::Start(b".init_array"),
            b"__init_array_end" => Marker::End(b".init_array"),
            b"__fini_array_start" => Marker::Start(b".fini_array"),
            b"__fini_array_end" => Marker::End(b".fini_array"),
            _ => match name.strip_prefix(b"__start_") {
                Some(section) => Marker::Start(Some(section).filter(has_section)?),
                None => Marker::End(name.strip_prefix(b"__stop_").filter(has_section)?),
            },
        })
    }

    /// Defines the symbols that are the linker's to define, and settles which are the loader's.
    pub fn define_markers(&mut self) {
        for name in [&b"__bss_start"[..], b"_edata", b"_end"]
            .into_iter()
            .filter(|_| self.options.kind != crate::OutputKind::Shared)
        {
            let symbol = self.global(name);
            self[symbol].in_object = true;
        }
        for id in SymbolId::all(self) {
            if !self[id].is_in_output()
                && self[id].in_object
                && let Some(marker) = self.marker(self[id].name)
            {
                self.tables.uses_got_base |= marker == Marker::Start(b".got");
                let is_hidden =
                    self.is_shared() || matches!(marker, Marker::Start([b'.', ..]) | Marker::End([b'.', ..]));
                let symbol = &mut self[id];
                (symbol.place, symbol.binding, symbol.size) = (Place::Marker(marker), abi::STB_GLOBAL, 0);
                symbol.visibility = if is_hidden { abi::STV_HIDDEN } else { symbol.visibility };
            }
            if self.is_dynamic() {
                self[id].is_dynamic = self.is_left_to_loader(id);
            }
        }
    }

    fn is_left_to_loader(&self, id: SymbolId) -> bool {
        let (symbol, options) = (&self[id], self.options);
        match symbol.place {
            _ if symbol.is_local() || symbol.visibility != abi::STV_DEFAULT => false,
            Place::Shared => true,
            Place::Undefined => self.is_shared() && !(options.no_undefined && symbol.is_required),
            _ => {
                let is_bound = if symbol.kind == abi::STT_FUNC { options.binds_functions } else { options.binds_data };
                self.is_shared()
                    && (!is_bound || options.dynamic_list.iter().any(|name| name.as_bytes() == symbol.name))
            }
        }
    }

    pub fn scan(&mut self) {
        for id in SectionId::all(self) {
            if self[id].fate != Fate::Live || !self[id].is_loaded() {
                continue;
            }
            let relocations: Vec<Relocation> = self[id].relocations().collect();
            for relocation in &relocations {
                let (site, symbol) = (Site { section: id, offset: relocation.offset }, self.referent(id, relocation));
                if let (Err(reason), ..MAX_ERRORS) = (self.scan_one(site, relocation, symbol), self.errors.len()) {
                    let (kind, name) = (relocation_name(self.target, relocation.kind), self.symbol_name(symbol));
                    self.errors.push(format!("{}: relocation {kind} against `{name}' {reason}", self.site_name(site)));
                }
            }
        }
        // Only a library that lists no others can be sure to leave a symbol undefined.
        let lists_others = |link: &Self| {
            link.libraries
                .iter()
                .flat_map(|&library| link[library].object.elf.dynamic_strings(abi::DT_NEEDED))
                .any(|name| !name.starts_with(b"libc.so"))
        };
        for &symbol in &self.sought {
            let is_missing =
                self[symbol].place == Place::Undefined && self[symbol].in_library && !self[symbol].in_object;
            if is_missing && !self.is_shared() && !lists_others(self) {
                self.problems.push(Problem::Undefined(symbol, None));
            }
        }
    }

    /// The rule for a relocation, and any rewrite of its instruction that makes that rule apply.
    #[inline]
    pub fn plan(
        &self,
        section: SectionId,
        relocation: &Relocation,
        symbol: SymbolId,
    ) -> Result<Shortcut, &'static str> {
        let rule = rules::rule(self.target, relocation.kind).ok_or("is not supported")?;
        let data = self[section].data();
        if relocation.offset.saturating_add(rule.encoding.size() as u64) > data.len() as u64 {
            return Err("is outside its section");
        }
        let is_placed = matches!(self[symbol].place, Place::Section(_) | Place::Common | Place::Marker(_))
            && !self[symbol].is_dynamic;
        let is_plain = self.target == Target::Aarch64 || relocation.addend == -4;
        let shortcut = (is_placed && is_plain)
            .then(|| rules::shortcut(relocation.kind, &data[..relocation.offset as usize], !self.is_shared()));
        Ok(shortcut.flatten().unwrap_or((&[], 0, rule)))
    }

    #[inline]
    fn scan_one(&mut self, site: Site, relocation: &Relocation, id: SymbolId) -> Result<(), &'static str> {
        let (.., rule) = self.plan(site.section, relocation, id)?;
        let symbol = &self[id];
        if !symbol.is_in_output() && !symbol.is_dynamic && symbol.is_required {
            self.problems.push(Problem::Undefined(id, Some(site)));
            return Ok(());
        } else if self.is_removed(id) {
            return Err("refers to a section that was discarded");
        } else if symbol.kind == abi::STT_GNU_IFUNC && symbol.is_in_output() {
            return Err("names an indirect function (ifunc), and those are not supported");
        }
        let is_thread_local = match symbol.place {
            Place::Section(section) => self[section].header.has(abi::SHF_TLS),
            _ => symbol.kind == abi::STT_TLS,
        };
        let wants_thread_local =
            !matches!(rule.subject, Subject::Address | Subject::Call | Subject::Got(Slot::Address) | Subject::GotBase);
        if is_thread_local != wants_thread_local
            && symbol.place != Place::Undefined
            && !matches!(rule.subject, Subject::Nothing | Subject::Size)
        {
            return Err("has a symbol that is thread-local in one file and not in another");
        }
        self.tables.uses_got_base |=
            rule.subject == Subject::GotBase || matches!(rule.measure, Measure::FromGot | Measure::FromGotPage);
        match rule.subject {
            Subject::Call if self[id].is_dynamic => self.add_plt(id),
            Subject::Got(slot) => self.add_slot(id, slot),
            Subject::ThreadOffset if self.is_shared() || self[id].is_dynamic => return Err(NEEDS_PIC),
            Subject::Address if self.is_dynamic() => return self.scan_address(site, relocation, id, rule),
            _ => {}
        }
        Ok(())
    }

    /// Whether a symbol's address depends on where the output is loaded.
    fn moves(&self, symbol: SymbolId) -> bool {
        self.options.is_movable() && !matches!(self[symbol].place, Place::Undefined | Place::Absolute)
    }

    fn scan_address(
        &mut self,
        site: Site,
        relocation: &Relocation,
        symbol: SymbolId,
        rule: Rule,
    ) -> Result<(), &'static str> {
        let is_dynamic = self[symbol].is_dynamic;
        let is_pointer = rule.measure == Measure::Whole && rule.encoding == Encoding::Either(8);
        if is_pointer && self[site.section].header.has(abi::SHF_WRITE) && (is_dynamic || self.moves(symbol)) {
            let kind = if is_dynamic { Loading::Absolute } else { Loading::Relative };
            self.tables.for_loader.push(LoaderRelocation {
                destination: Destination::Site(site),
                kind,
                symbol,
                addend: relocation.addend,
            });
            return Ok(());
        }
        let is_absolute = matches!(rule.measure, Measure::Whole | Measure::Above(_) | Measure::Bits(_, 16));
        if is_absolute && self.moves(symbol) || is_dynamic && self.is_shared() {
            return Err(if self.is_shared() {
                NEEDS_PIC
            } else {
                "can not be used when making a PIE object; recompile with -fPIE"
            });
        }
        if self[symbol].place == Place::Shared {
            if matches!(self[symbol].kind, abi::STT_FUNC | abi::STT_GNU_IFUNC) {
                self[symbol].is_canonical = true;
                self.add_plt(symbol);
            } else {
                self.add_copy(symbol);
            }
        }
        Ok(())
    }

    fn add_plt(&mut self, symbol: SymbolId) {
        if self[symbol].plt.is_none() {
            self[symbol].plt = Some(self.tables.plt.len() as u32);
            self.tables.plt.push(symbol);
        }
    }

    /// Moves a library's variable into the executable, under all of its names.
    fn add_copy(&mut self, symbol: SymbolId) {
        let (file, value) = (self[symbol].file, self[symbol].value);
        for other in SymbolId::all(self) {
            if self[other].place == Place::Shared && (self[other].file, self[other].value) == (file, value) {
                self[other].place = Place::Copied;
                self.tables.copy_aliases.extend((other != symbol).then_some((other, symbol)));
            }
        }
        self.tables.for_loader.push(LoaderRelocation {
            destination: Destination::Copy,
            kind: Loading::Copy,
            symbol,
            addend: 0,
        });
    }

    fn add_slot(&mut self, symbol: SymbolId, slot: Slot) {
        if self.tables.got_indices.contains_key(&(symbol, slot)) {
            return;
        }
        self.tables.got_indices.insert((symbol, slot), self.tables.got.len() as u32);
        let is_dynamic = self[symbol].is_dynamic;
        let is_elsewhere = is_dynamic || self.is_shared();
        let module = if is_elsewhere { Err(Loading::Module) } else { Ok(GotWord::FirstModule) };
        let (value, zero) = (|subject| Ok(GotWord::Value(subject)), Ok(GotWord::Value(Subject::Nothing)));
        let words: &[Result<GotWord, Loading>] = match slot {
            Slot::Address if is_dynamic => &[Err(Loading::GlobalData)],
            Slot::Address if self.moves(symbol) => &[Err(Loading::Relative)],
            Slot::Address => &[value(Subject::Address)],
            Slot::ThreadOffset if is_elsewhere => &[Err(Loading::ThreadOffset)],
            Slot::ThreadOffset => &[value(Subject::ThreadOffset)],
            Slot::ModuleAndOffset if is_dynamic => &[module, Err(Loading::ModuleOffset)],
            Slot::ModuleAndOffset => &[module, value(Subject::ModuleOffset)],
            Slot::Module => &[module, zero],
            Slot::Descriptor => &[Err(Loading::Descriptor), zero],
        };
        for &word in words {
            if let Err(kind) = word {
                let destination = Destination::Got(self.tables.got.len() as u32);
                self.tables.for_loader.push(LoaderRelocation { destination, kind, symbol, addend: 0 });
            }
            self.tables.got.push(word.ok().map(|word| (symbol, word)));
        }
    }
}

const NEEDS_PIC: &str = "can not be used when making or using a shared object; recompile with -fPIC";
