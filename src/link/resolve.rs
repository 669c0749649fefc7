//! Reads the inputs from left to right and gives each global name one definition.
//! As in ld, an archive supplies only what is needed when it is reached.

use crate::OutputKind;
use crate::inputs::{Archive, Content, Object};
use crate::model::{Fate, File, FileId, Link, Place, Problem, Section, SectionId, Site, Symbol, SymbolId};
use tabcc_elf::{self as elf, abi};

/// How firmly a definition holds its name.
fn strength(place: Place, binding: abi::SymbolBind) -> u8 {
    match place {
        Place::Undefined => 0,
        Place::Shared => 1,
        _ if binding != abi::STB_GLOBAL => 2,
        Place::Common => 3,
        _ => 4,
    }
}

impl<'a> Link<'a> {
    pub fn resolve(&mut self) {
        let has_entry = self.options.entry.is_some()
            || matches!(self.options.kind, OutputKind::Executable | OutputKind::PositionIndependent);
        let wanted = self.options.wanted.iter().map(String::as_str).chain(has_entry.then(|| self.entry_name()));
        let aliased = self
            .options
            .definitions
            .iter()
            .map(|(_, meaning)| meaning.as_str())
            .filter(|meaning| number(meaning).is_none());
        for name in wanted.chain(aliased) {
            let symbol = self.global(name.as_bytes());
            self.need(symbol, None);
        }
        let files = &self.inputs.files;
        let mut first = 0;
        for run in files.chunk_by(|a, b| a.input.group.is_some() && a.input.group == b.input.group) {
            // For each archive, how much of `sought` it has seen, and which members it has given.
            let mut searches = vec![(0, Vec::new()); run.len()];
            for round in 0.. {
                let before = self.files.len();
                for ((input, file), search) in (first..).zip(run).zip(&mut searches) {
                    match &*file.content {
                        Content::Archive(archive) => self.search(input, archive, search),
                        Content::Object(object) if round == 0 => self.add_object(input, object, None),
                        Content::Shared(object) if round == 0 => self.add_library(input, object),
                        _ => {}
                    }
                }
                if run.len() == 1 || self.files.len() == before {
                    break;
                }
            }
            first += run.len();
        }
        self.apply_definitions();
        let is_static = self.options.kind == OutputKind::Executable && self.libraries.is_empty();
        if is_static
            && self
                .find("dlopen")
                .is_some_and(|symbol| self[symbol].file.is_some_and(|file| self[file].member.is_some()))
        {
            self.warnings.push(
                "warning: dlopen always fails in a static program: to load libraries, link with -rdynamic".into(),
            );
        }
    }

    pub fn global(&mut self, name: &'a [u8]) -> SymbolId {
        *self.globals.entry(name).or_insert_with(|| {
            self.symbols.push(Symbol::undefined(name));
            SymbolId(self.symbols.len() as u32 - 1)
        })
    }

    fn need(&mut self, id: SymbolId, file: Option<FileId>) {
        let symbol = &mut self[id];
        if symbol.place == Place::Undefined {
            symbol.file = symbol.file.or(file);
            if std::mem::replace(&mut symbol.binding, abi::STB_GLOBAL) == abi::STB_WEAK {
                self.sought.push(id);
            }
        }
    }

    fn search(&mut self, input: usize, archive: &'a Archive, (seen, taken): &mut (usize, Vec<bool>)) {
        taken.resize(archive.member_count(), false);
        let mut take = |link: &mut Self, position: usize, reason| {
            if !std::mem::replace(&mut taken[position], true) {
                link.lacks_members |= archive.lacks(position);
                match archive.member(position) {
                    Ok(member) if member.object.elf.target == link.target => {
                        link.add_object(input, &member.object, Some((&member.name, reason)))
                    }
                    Ok(member) => link
                        .errors
                        .push(format!("{}({}) is for another processor", link.inputs.files[input].name, member.name)),
                    Err(message) => link.errors.push(format!("{}: {message}", link.inputs.files[input].name)),
                }
            }
        };
        if self.inputs.files[input].input.whole_archive {
            (0..archive.member_count()).for_each(|position| take(self, position, None));
        }
        while let Some(&symbol) = self.sought.get(*seen) {
            *seen += 1;
            if let (Place::Undefined, Some(&position)) = (self[symbol].place, archive.index.get(self[symbol].name)) {
                take(self, position as usize, Some(symbol));
            }
        }
    }

    fn add_file(&mut self, input: usize, object: &'a Object, member: Option<(&'a str, Option<SymbolId>)>) -> FileId {
        self.files.push(File { object, input, member, first_section: self.sections.len() as u32, symbols: Vec::new() });
        let file = FileId(self.files.len() as u32 - 1);
        if self.options.traces_files {
            self.trace += &(self.file_name(file) + "\n");
        }
        file
    }

    fn add_object(&mut self, input: usize, object: &'a Object, member: Option<(&'a str, Option<SymbolId>)>) {
        let file = self.add_file(input, object, member);
        let first = self[file].first_section;
        let has_compressed = object.elf.sections.iter().any(|header| header.has(abi::SHF_COMPRESSED));
        for (index, header) in object.elf.sections.iter().enumerate() {
            let name = object.elf.section_name(index);
            let has_content = match header.kind {
                abi::SHT_PROGBITS
                | abi::SHT_NOBITS
                | abi::SHT_INIT_ARRAY
                | abi::SHT_FINI_ARRAY
                | abi::SHT_PREINIT_ARRAY => true,
                abi::SHT_NOTE => name != b".note.gnu.property",
                kind => kind == abi::SHT_X86_64_UNWIND && name == b".eh_frame",
            };
            let is_stripped =
                (self.options.strip_all || self.options.strip_debug || has_compressed) && name.starts_with(b".debug");
            let is_kept = has_content && !is_stripped && !header.has(abi::SHF_EXCLUDE);
            self.sections.push(Section {
                file,
                name,
                header,
                data: object.elf.data(index),
                relocations: Some(object.relocation_sections[index] as usize)
                    .filter(|&table| table != 0)
                    .map_or(&[], |table| object.elf.data(table)),
                replacement: None,
                group: None,
                fate: if is_kept { Fate::Unused } else { Fate::Dropped },
                output: 0,
                address: 0,
            });
        }
        let grouped = self.drop_repeated_groups(object, first);
        let symbols = object.symbols().map(|(entry, name)| self.add_symbol(file, entry, name));
        self[file].symbols = symbols.collect();
        for (section, signature) in grouped {
            self[section].group = self[file].symbols.get(signature).copied();
        }
    }

    /// Gives the members of the groups that are new, each with the index of its group's symbol.
    fn drop_repeated_groups(&mut self, object: &'a Object, first: u32) -> Vec<(SectionId, usize)> {
        let mut kept = Vec::new();
        for (index, header) in
            object.elf.sections.iter().enumerate().filter(|(_, header)| header.kind == abi::SHT_GROUP)
        {
            let mut words = object.elf.data(index).as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
            let (Some(abi::GRP_COMDAT), Some((symbol, name))) =
                (words.next().map(abi::GroupFlags), object.symbol(header.info as usize))
            else {
                continue;
            };
            let is_new = self.groups.insert(if name.is_empty() {
                object.elf.section_name(symbol.section.0.into())
            } else {
                name
            });
            for member in words
                .filter(|&member| (member as usize) < object.elf.sections.len())
                .map(|member| SectionId(first + member))
            {
                if is_new { kept.push((member, header.info as usize)) } else { self[member].fate = Fate::Dropped }
            }
        }
        kept
    }

    fn add_symbol(&mut self, file: FileId, entry: &elf::Symbol, name: &'a [u8]) -> SymbolId {
        let mut place = match entry.section {
            abi::SHN_UNDEF if !entry.is_local() => Place::Undefined,
            abi::SHN_COMMON => Place::Common,
            _ => entry
                .section_index()
                .map_or(Place::Absolute, |index| Place::Section(SectionId(self[file].first_section + index as u32))),
        };
        if entry.is_local() {
            let (value, size, kind) = (entry.value, entry.size, entry.kind());
            self.symbols.push(Symbol {
                place,
                value,
                size,
                kind,
                file: Some(file),
                binding: abi::STB_LOCAL,
                ..Symbol::undefined(name)
            });
            return SymbolId(self.symbols.len() as u32 - 1);
        }
        if matches!(place, Place::Section(section) if self[section].fate == Fate::Dropped) {
            place = Place::Undefined;
        }
        let id = self.global(if place == Place::Undefined { self.unwrapped(name) } else { name });
        let symbol = &mut self[id];
        symbol.in_object = true;
        // The most restrictive visibility wins. In order they are default, protected, hidden and internal.
        symbol.visibility = [symbol.visibility, entry.visibility()]
            .into_iter()
            .filter(|&visibility| visibility != abi::STV_DEFAULT)
            .min()
            .unwrap_or(abi::STV_DEFAULT);
        symbol.is_required |= entry.binding() != abi::STB_WEAK;
        self.declare(id, file, entry, place);
        id
    }

    /// What a reference means under `--wrap`.
    fn unwrapped(&self, name: &'a [u8]) -> &'a [u8] {
        let position = |name: &[u8]| self.options.wrapped.iter().position(|wrapped| wrapped.as_bytes() == name);
        match position(name) {
            Some(position) => self.inputs.wrappers[position].as_bytes(),
            None => name.strip_prefix(b"__real_").filter(|real| position(real).is_some()).unwrap_or(name),
        }
    }

    fn add_library(&mut self, input: usize, object: &'a Object) {
        if self.libraries.iter().any(|&library| std::ptr::eq(self[library].object, object)) {
            return;
        }
        let file = self.add_file(input, object, None);
        self.libraries.push(file);
        // A symbol with an old version has the top bit of its version set.
        let versions = object.elf.data(object.elf.section_of_kind(abi::SHT_GNU_VERSYM).unwrap_or(0));
        for (index, (entry, name)) in object.symbols().enumerate() {
            if !entry.is_local() && versions.get(2 * index + 1).is_none_or(|high| high & 0x80 == 0) {
                let id = self.global(name);
                self[id].in_library = true;
                self.declare(id, file, entry, if entry.is_defined() { Place::Shared } else { Place::Undefined });
            }
        }
    }

    /// Weighs a file's mention of a global symbol against those before it.
    fn declare(&mut self, id: SymbolId, file: FileId, entry: &elf::Symbol, place: Place<'a>) {
        if self.options.traced_symbols.iter().any(|traced| traced.as_bytes() == self[id].name) {
            let what = if place == Place::Undefined { "reference to" } else { "definition of" };
            self.trace += &format!("ld: {}: {what} {}\n", self.file_name(file), self[id].display());
        }
        let allows_multiple = self.options.allow_multiple_definitions;
        let symbol = &mut self[id];
        let binding = if entry.binding() == abi::STB_GLOBAL { abi::STB_GLOBAL } else { abi::STB_WEAK };
        match (strength(place, binding), strength(symbol.place, symbol.binding)) {
            (0, 0) if binding == abi::STB_GLOBAL => {
                if entry.kind() == abi::STT_TLS {
                    symbol.kind = abi::STT_TLS;
                }
                self.need(id, Some(file));
            }
            (3, 3) => (symbol.size, symbol.value) = (symbol.size.max(entry.size), symbol.value.max(entry.value)),
            (4, 4) if !allows_multiple => {
                let site = if let Place::Section(section) = place {
                    Some(Site { section, offset: entry.value })
                } else {
                    None
                };
                self.problems.push(Problem::Multiple(id, file, site));
            }
            (new, old) if new > old => {
                (symbol.place, symbol.file, symbol.binding) = (place, Some(file), binding);
                (symbol.value, symbol.size, symbol.kind) = (entry.value, entry.size, entry.kind());
            }
            _ => {}
        }
    }

    fn apply_definitions(&mut self) {
        for (name, meaning) in &self.options.definitions {
            let original = match (number(meaning), self.find(meaning)) {
                (Some(value), _) => Symbol { place: Place::Absolute, value, ..Symbol::undefined(b"") },
                (_, Some(original)) if self[original].is_in_output() => self[original].clone(),
                _ => return self.errors.push(format!("--defsym: `{meaning}' is not a number or a defined symbol")),
            };
            let symbol = self.global(name.as_bytes());
            self[symbol] = Symbol { name: name.as_bytes(), binding: abi::STB_GLOBAL, in_object: true, ..original };
        }
    }
}

pub fn number(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |digits| u64::from_str_radix(digits, 16).ok())
}
