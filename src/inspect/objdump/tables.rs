//! What objdump prints besides instructions.

use crate::command::{hex_row, name_in, printable, text};
use crate::readelf::{DYNAMIC_TAGS, SEGMENT_TYPES, dynamic_text};
use crate::symbol_table::{NamedSymbol, is_debug, relocations_of, symbols, symbols_in};
use std::ops::Range;
use tabcc_elf::{ElfFile, Relocation, abi, relocation_name};
use tabcc_isa::Text;
use tabcc_platform::Target;

fn chosen<'a>(names: &[(bool, &'a str)]) -> Vec<&'a str> {
    names.iter().filter(|name| name.0).map(|name| name.1).collect()
}

fn log(alignment: u64) -> u32 {
    alignment.checked_ilog2().unwrap_or(0)
}

pub fn summary(elf: &ElfFile, out: &mut Vec<u8>) {
    let has = |kind| elf.section_of_kind(kind).is_some();
    let flags = [
        (elf.is_relocatable() && has(abi::SHT_RELA), "HAS_RELOC", 0x1),
        (elf.header.kind == abi::ET_EXEC, "EXEC_P", 0x2),
        (has(abi::SHT_SYMTAB) || has(abi::SHT_DYNSYM), "HAS_SYMS", 0x10),
        (elf.header.kind == abi::ET_DYN, "DYNAMIC", 0x40),
        (!elf.segments.is_empty(), "D_PAGED", 0x100),
    ];
    let bits: u32 = flags.iter().filter(|flag| flag.0).map(|flag| flag.2).sum();
    put!(
        out,
        "architecture: {}, flags {bits:#010x}:\n",
        if elf.target == Target::X86_64 { "i386:x86-64" } else { "aarch64" }
    );
    put!(out, "{}\nstart address {:#018x}\n", chosen(&flags.map(|flag| (flag.0, flag.1))).join(", "), elf.header.entry);
}

pub fn segments(elf: &ElfFile, out: &mut Vec<u8>) {
    out.text(if elf.segments.is_empty() { "" } else { "\nProgram Header:\n" });
    for segment in &elf.segments {
        let name = name_in(SEGMENT_TYPES, segment.kind.0.into())
            .map_or_else(|| format!("{:#x}", segment.kind), |name| name.replace("GNU_", ""));
        put!(
            out,
            "{name:>8} off    {:#018x} vaddr {:#018x} paddr {:#018x}",
            segment.offset,
            segment.address,
            segment.physical_address
        );
        put!(
            out,
            " align 2**{}\n         filesz {:#018x} memsz {:#018x} flags ",
            log(segment.alignment),
            segment.file_size,
            segment.memory_size
        );
        out.extend(
            [(abi::PF_R, b'r'), (abi::PF_W, b'w'), (abi::PF_X, b'x')]
                .map(|(flag, letter)| if segment.flags.contains(flag) { letter } else { b'-' }),
        );
        out.push(b'\n');
    }
    for (index, entry) in elf.dynamic().enumerate() {
        out.text(if index == 0 { "\nDynamic Section:\n" } else { "" });
        let name = name_in(DYNAMIC_TAGS, entry.tag.0 as u64).map_or_else(|| format!("{:#x}", entry.tag), String::from);
        put!(
            out,
            "  {name:20} {}\n",
            dynamic_text(elf, entry).map_or_else(|| format!("{:#018x}", entry.value), |(_, text)| text)
        );
    }
    if elf.target == Target::Aarch64 {
        put!(out, "private flags = {:#x}:\n", elf.header.flags);
    }
}

pub fn sections(elf: &ElfFile, numbers: &[usize], sections: &[usize], wide: bool, out: &mut Vec<u8>) {
    const NARROW: usize = 13;
    let lengths = sections.iter().map(|&index| elf.section_name(index).len().min(1000));
    let width = if wide { lengths.fold(NARROW, usize::max) } else { NARROW };
    put!(out, "Sections:\nIdx {:width$} Size      VMA               LMA               File off  Algn", "Name");
    out.text(if wide { "  Flags\n" } else { "\n" });
    for (number, &index) in numbers.iter().zip(sections) {
        let (header, name) = (&elf.sections[index], elf.section_name(index));
        let (has_bytes, is_code, is_group) =
            (header.kind != abi::SHT_NOBITS, header.has(abi::SHF_EXECINSTR), header.kind == abi::SHT_GROUP);
        let is_loaded = has_bytes && header.has(abi::SHF_ALLOC);
        let flags = chosen(&[
            (has_bytes, "CONTENTS"),
            (header.has(abi::SHF_ALLOC), "ALLOC"),
            (is_loaded, "LOAD"),
            (relocations_of(elf, index).is_some(), "RELOC"),
            (!header.has(abi::SHF_WRITE), "READONLY"),
            (is_code, "CODE"),
            (is_loaded && !is_code, "DATA"),
            (is_debug(name), "DEBUGGING"),
            (header.has(abi::SHF_EXCLUDE), "EXCLUDE"),
            (is_debug(name), "OCTETS"),
            (header.has(abi::SHF_TLS), "THREAD_LOCAL"),
            (is_group, "GROUP"),
            (is_group, "LINK_ONCE_DISCARD"),
        ]);
        put!(
            out,
            "{number:3} {:width$} {:08x}  {:016x}  {2:016x}  {:08x}",
            text(name),
            header.size,
            header.address,
            header.offset
        );
        let gap = if wide { "  " } else { "\n                  " };
        put!(out, "  2**{}{gap}{}\n", log(header.alignment), flags.join(", "));
    }
}

pub fn symbol_table(elf: &ElfFile, dynamic: bool, only: Option<&[usize]>, out: &mut Vec<u8>) {
    let listed = symbols(elf, dynamic);
    put!(
        out,
        "{}SYMBOL TABLE:\n{}",
        if dynamic { "DYNAMIC " } else { "" },
        if listed.is_empty() { "no symbols\n" } else { "" }
    );
    let is_versioned = elf.section_of_kind(abi::SHT_GNU_VERSYM).is_some();
    for symbol in listed.iter().filter(|symbol| {
        symbol.mapping(elf).is_none() && only.is_none_or(|only| only.contains(&symbol.entry.section.0.into()))
    }) {
        let entry = symbol.entry;
        let (section, value, size) = match entry.section {
            abi::SHN_UNDEF => ("*UND*".into(), entry.value, entry.size),
            abi::SHN_ABS => ("*ABS*".into(), entry.value, entry.size),
            abi::SHN_COMMON => ("*COM*".into(), entry.size, entry.value),
            index => (text(elf.section_name(index.0.into())), entry.value, entry.size),
        };
        let scope = match entry.binding() {
            abi::STB_LOCAL => "l ",
            abi::STB_WEAK => " w",
            abi::STB_GNU_UNIQUE => "u ",
            _ if matches!(entry.section, abi::SHN_UNDEF | abi::SHN_COMMON) => "  ",
            _ => "g ",
        };
        let indirect = if entry.kind() == abi::STT_GNU_IFUNC { 'i' } else { ' ' };
        let table = if symbol.is_structural() {
            'd'
        } else if dynamic {
            'D'
        } else {
            ' '
        };
        let kind = name_in("1=O,2=F,4=f,5=O", entry.kind().0.into()).unwrap_or(" ");
        put!(out, "{value:016x} {scope}  {indirect}{table}{kind} {section}\t{size:016x}");
        match &symbol.version {
            Some(version) if !version.is_default => put!(out, " {:12}", format!("({})", version.name)),
            Some(version) => put!(out, "  {:11}", version.name),
            None if is_versioned => put!(out, "  {:11}", if dynamic && !entry.is_local() { "Base" } else { "" }),
            None => {}
        }
        put!(out, "{} {}\n", ["", " .internal", " .hidden", " .protected"][entry.visibility().0 as usize], symbol.name);
    }
    out.text("\n\n");
}

/// `name+0x10`, with at least so many digits.
pub fn relocation_target(relocation: &Relocation, symbols: &[NamedSymbol], digits: usize) -> String {
    let symbol = symbols.get(relocation.symbol as usize).filter(|_| relocation.symbol != 0);
    let name = symbol.map_or_else(|| "*ABS*".into(), NamedSymbol::versioned_name);
    match relocation.addend {
        0 => name,
        addend => format!("{name}{}0x{:0digits$x}", if addend < 0 { '-' } else { '+' }, addend.unsigned_abs()),
    }
}

fn relocation_records(elf: &ElfFile, tables: &[usize], range: &Range<u64>, out: &mut Vec<u8>) {
    out.text("\nOFFSET           TYPE              VALUE\n");
    for &table in tables {
        let symbols = symbols_in(elf, elf.sections[table].link as usize);
        for relocation in elf.relocations(table).filter(|relocation| range.contains(&relocation.offset)) {
            let (kind, target) =
                (relocation_name(elf.target, relocation.kind), relocation_target(&relocation, &symbols, 16));
            put!(out, "{:016x} {kind:16}  {target}\n", relocation.offset);
        }
    }
    out.text("\n\n");
}

pub fn relocations(elf: &ElfFile, section: usize, range: &Range<u64>, out: &mut Vec<u8>) {
    if let Some(table) = relocations_of(elf, section) {
        put!(out, "RELOCATION RECORDS FOR [{}]:", text(elf.section_name(section)));
        relocation_records(elf, &[table], range, out);
    }
}

pub fn dynamic_relocations(elf: &ElfFile, range: &Range<u64>, out: &mut Vec<u8>) {
    let is_dynamic =
        |&index: &usize| elf.sections[index].kind == abi::SHT_RELA && elf.sections[index].has(abi::SHF_ALLOC);
    let tables: Vec<usize> = (0..elf.sections.len()).filter(is_dynamic).collect();
    out.text("DYNAMIC RELOCATION RECORDS");
    if tables.is_empty() { out.text(" (none)\n\n") } else { relocation_records(elf, &tables, range, out) }
}

pub fn contents(elf: &ElfFile, section: usize, range: &Range<u64>, out: &mut Vec<u8>) {
    let (whole, address) = (elf.data(section), elf.sections[section].address);
    let [start, end] = [range.start, range.end].map(|limit| limit.saturating_sub(address).min(whole.len() as u64));
    let (data, base) = (whole.get(start as usize..end as usize).unwrap_or_default(), address.wrapping_add(start));
    if data.is_empty() {
        return;
    }
    put!(out, "Contents of section {}:\n", text(elf.section_name(section)));
    let digits = (16 - base.wrapping_add(data.len() as u64 - 1).leading_zeros() as usize / 4).max(4);
    for (index, row) in data.chunks(16).enumerate() {
        put!(out, " {:0digits$x} ", base.wrapping_add(16 * index as u64));
        hex_row(row, out);
        out.push(b' ');
        out.extend(printable(row).chain([b' '; 16]).take(16).chain(*b"\n"));
    }
}
