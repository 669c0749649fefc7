//! `strip`: removes debug information and symbols. An object keeps the symbols that its relocations need.

use crate::command::{Command, Outcome, Tool};
use crate::symbol_table::{content_sections, is_debug, mapping, relocations_of};
use tabcc_elf::{
    self as elf, ElfFile, Header, ObjectSection, Record, SectionHeader, SectionTable, Segment, SymbolTable, abi,
    archive,
};
use tabcc_platform::Bytes;

pub const TOOL: Tool = Tool {
    name: "strip",
    failure: 1,
    operands: "file...",
    options: "s strip-all remove all symbols (the default)
        g strip-debug remove only debug information
        S debug the same
        d no-debug the same
        x discard-all remove local symbols
        0 strip-unneeded remove the symbols that no link needs
        K keep-symbol= keep this symbol
        R remove-section= also remove this section, which must not be a loaded one
        o output= write here, and leave the input as it is",
    main,
};

fn main(command: &mut Command) -> Outcome {
    if command.operands.is_empty() || command.has("o") && command.operands.len() > 1 {
        return Err("give at least one file, and only one with -o".into());
    }
    command.each_path(&mut |command, path| {
        let bytes = command.read(path)?;
        let name_error = |error: &dyn std::fmt::Display| format!("{path}: {error}");
        let (stripped, executable) = if archive::is_archive(&bytes) {
            let mut members = archive::members(&bytes).map_err(|error| name_error(&error))?;
            for member in &mut members {
                if let Ok(elf) = ElfFile::parse(member.data.clone()) {
                    member.data = strip(&elf, command).map_err(|error| name_error(&error))?;
                }
            }
            (archive::write(&members).into(), false)
        } else {
            let elf = ElfFile::parse(bytes).map_err(|error| name_error(&error))?;
            (strip(&elf, command).map_err(|error| name_error(&error))?, !elf.is_relocatable())
        };
        // A file that is stripped in place keeps its mode.
        command.write(command.value('o').unwrap_or(path), stripped, executable && command.has("o"))
    })
}

/// The sections that stay, and their new numbers.
struct Survivors<'a> {
    elf: &'a ElfFile,
    kept: Vec<usize>,
    /// By old index, with 0 for a section that goes.
    numbers: Vec<u32>,
}

impl Survivors<'_> {
    fn renumber(&self, index: u32) -> u32 {
        self.numbers.get(index as usize).copied().unwrap_or(0)
    }

    fn header(&self, index: usize) -> SectionHeader {
        let header = self.elf.sections[index];
        let info = if header.has(abi::SHF_INFO_LINK) { self.renumber(header.info) } else { header.info };
        SectionHeader { link: self.renumber(header.link), info, ..header }
    }
}

fn strip(elf: &ElfFile, command: &Command) -> Result<Bytes, &'static str> {
    let removed = command.values('R');
    let mut survivors = Survivors { elf, kept: Vec::new(), numbers: vec![0; elf.sections.len()] };
    for index in content_sections(elf) {
        let (header, name) = (&elf.sections[index], elf.section_name(index));
        let (is_loaded, is_named) = (header.has(abi::SHF_ALLOC), removed.iter().any(|named| named.as_bytes() == name));
        if is_loaded && is_named {
            return Err("a section that is loaded cannot be removed");
        }
        // Tables of symbol indices would go stale.
        let is_stale = header.kind.0 >= abi::SHT_LOOS
            && elf.sections.get(header.link as usize).is_some_and(|table| table.kind == abi::SHT_SYMTAB);
        if is_loaded || !(is_named || is_debug(name) || is_stale || header.kind == abi::SHT_GROUP) {
            survivors.kept.push(index);
            survivors.numbers[index] = survivors.kept.len() as u32;
        }
    }
    if elf.is_relocatable() { write_object(&survivors, command) } else { Ok(write_program(&survivors, command)) }
}

fn write_object(survivors: &Survivors, command: &Command) -> Result<Bytes, &'static str> {
    let elf = survivors.elf;
    let mut sections: Vec<ObjectSection> =
        survivors.kept.iter().map(|&index| object_section(elf, index, survivors.header(index))).collect();
    for (index, group) in elf.sections.iter().enumerate().filter(|(_, section)| section.kind == abi::SHT_GROUP) {
        let members = elf.data(index).as_chunks().0.iter().skip(1).map(|&word| u32::from_le_bytes(word));
        for position in members.filter_map(|member| survivors.renumber(member).checked_sub(1)) {
            sections[position as usize].group = group.info;
        }
    }
    let mut needed = sections
        .iter()
        .flat_map(|section| section.relocations.iter().map(|relocation| relocation.symbol).chain([section.group]));
    let (symbols, indices) = kept_symbols(survivors, command, &mut needed);
    let reindex = |symbol: u32| indices.get(symbol as usize).copied().unwrap_or(0);
    for section in &mut sections {
        section.group = reindex(section.group);
        section.relocations.iter_mut().for_each(|relocation| relocation.symbol = reindex(relocation.symbol));
    }
    elf::write_relocatable(elf.target, &sections, symbols).map(Bytes::from)
}

/// The segments stay as they are, and the rest is written anew after them.
fn write_program(survivors: &Survivors, command: &Command) -> Bytes {
    let elf = survivors.elf;
    let headers_end = elf.header.segments_offset.saturating_add((elf.segments.len() * Segment::SIZE) as u64);
    let ends = elf.segments.iter().map(|segment| segment.offset.saturating_add(segment.file_size));
    let end = ends.fold(headers_end.max(Header::SIZE as u64), u64::max).min(elf.bytes.len() as u64);
    let (mut file, mut table) = (elf.bytes[..end as usize].to_vec(), SectionTable::default());
    for &index in &survivors.kept {
        match survivors.header(index) {
            header if header.has(abi::SHF_ALLOC) => table.add(elf.section_name(index), header),
            header => table.append(elf.section_name(index), header, elf.data(index), &mut file),
        }
    }
    let (symbols, _) = kept_symbols(survivors, command, &mut std::iter::empty());
    if symbols.symbols.len() > 1 {
        table.append_symbols(&symbols, &mut file);
    }
    table.finish(elf.header, &mut file);
    file.into()
}

fn object_section(elf: &ElfFile, index: usize, header: SectionHeader) -> ObjectSection {
    let relocations = relocations_of(elf, index).map_or_else(Vec::new, |table| elf.relocations(table).collect());
    ObjectSection { name: elf.section_name(index).into(), header, data: elf.data(index).into(), relocations, group: 0 }
}

/// The new table, and each old symbol's index in it.
fn kept_symbols(
    survivors: &Survivors,
    command: &Command,
    needed: &mut dyn Iterator<Item = u32>,
) -> (SymbolTable, Vec<u32>) {
    let elf = survivors.elf;
    let old = elf.symbols(elf.section_of_kind(abi::SHT_SYMTAB).unwrap_or(0));
    let (mut table, mut indices) = (SymbolTable::default(), vec![0; old.len()]);
    for symbol in needed.filter(|&symbol| symbol != 0 && (symbol as usize) < old.len()) {
        indices[symbol as usize] = 1;
    }
    let keeps_globals = !command.has("s") && (command.has("gSdx") || command.has("0") && elf.is_relocatable());
    let (keeps_locals, named) = (keeps_globals && !command.has("x0"), command.values('K'));
    for ((symbol, name), index) in old.zip(&mut indices).skip(1) {
        let section = symbol
            .section_index()
            .map_or(symbol.section, |section| abi::SymbolSection::new(survivors.renumber(section as u32)));
        let is_wanted = if symbol.is_local() && mapping(elf, name).is_none() {
            keeps_locals && !matches!(symbol.kind(), abi::STT_FILE | abi::STT_SECTION)
        } else {
            keeps_globals
        };
        let is_kept = *index != 0 || is_wanted || named.iter().any(|named| named.as_bytes() == name);
        *index = if is_kept && (section != abi::SHN_UNDEF || !symbol.is_defined()) {
            table.add(name, elf::Symbol { section, ..symbol })
        } else {
            0
        };
    }
    (table, indices)
}
