//! Symbols, relocations, the dynamic section, groups, and dumps of a section's contents.

use super::{Printer, entries};
use crate::command::{hex_row, name_in, printable, text};
use crate::symbol_table::{relocations_of, symbols_in};
use tabcc_elf::{Dynamic, ElfFile, abi, relocation_name, string_at};
use tabcc_isa::Text;
use tabcc_platform::Target;

pub const DYNAMIC_TAGS: &str = "0=NULL,1=NEEDED,2=PLTRELSZ,3=PLTGOT,4=HASH,5=STRTAB,6=SYMTAB,7=RELA,8=RELASZ,9=RELAENT,
    a=STRSZ,b=SYMENT,c=INIT,d=FINI,e=SONAME,f=RPATH,10=SYMBOLIC,14=PLTREL,15=DEBUG,16=TEXTREL,17=JMPREL,18=BIND_NOW,
    19=INIT_ARRAY,1a=FINI_ARRAY,1b=INIT_ARRAYSZ,1c=FINI_ARRAYSZ,1d=RUNPATH,1e=FLAGS,20=PREINIT_ARRAY,21=PREINIT_ARRAYSZ,
    23=RELRSZ,24=RELR,25=RELRENT,6ffffef5=GNU_HASH,6ffffef6=TLSDESC_PLT,6ffffef7=TLSDESC_GOT,6ffffff0=VERSYM,
    6ffffff9=RELACOUNT,6ffffffb=FLAGS_1,6ffffffc=VERDEF,6ffffffd=VERDEFNUM,6ffffffe=VERNEED,6fffffff=VERNEEDNUM";

/// What an entry's string is for, and the string.
pub fn dynamic_text(elf: &ElfFile, entry: Dynamic) -> Option<(&'static str, String)> {
    let role = name_in("1=Shared library,e=Library soname,f=Library rpath,1d=Library runpath", entry.tag.0 as u64)?;
    Some((role, text(string_at(elf.linked_strings(elf.section_of_kind(abi::SHT_DYNAMIC)?), entry.value)).into()))
}

fn flag_names(names: &'static str, flags: u64) -> String {
    (0..64).filter_map(|bit| name_in(names, flags & 1 << bit)).collect::<Vec<_>>().join(" ")
}

impl Printer<'_> {
    pub fn dynamic(&mut self) {
        let Some(section) = self.elf.section_of_kind(abi::SHT_DYNAMIC) else {
            return self.out.text("\nThere is no dynamic section in this file.\n");
        };
        let (offset, count) = (self.elf.sections[section].offset, self.elf.dynamic().count() + 1);
        put!(
            self.out,
            "\nDynamic section at offset {offset:#x} contains {}:\n  Tag        Type                         Name/Value\n",
            entries(count)
        );
        for entry @ Dynamic { tag, value } in self.elf.dynamic().chain([Dynamic::default()]) {
            let name = name_in(DYNAMIC_TAGS, tag.0 as u64).unwrap_or("<unknown>");
            let shown = match (name, dynamic_text(self.elf, entry)) {
                (_, Some((role, text))) => format!("{role}: [{text}]"),
                ("PLTREL", _) => name_in(DYNAMIC_TAGS, value).unwrap_or("REL").into(),
                ("FLAGS", _) => flag_names("1=ORIGIN,2=SYMBOLIC,4=TEXTREL,8=BIND_NOW,10=STATIC_TLS", value),
                ("FLAGS_1", _) => {
                    format!("Flags: {}", flag_names("1=NOW,2=GLOBAL,8=NODELETE,80=ORIGIN,8000000=PIE", value))
                }
                ("BIND_NOW", _) => String::new(),
                _ if name.ends_with("SZ") || name.ends_with("ENT") => format!("{value} (bytes)"),
                _ if name.ends_with("NUM") || name.ends_with("COUNT") => value.to_string(),
                _ => format!("{value:#x}"),
            };
            put!(self.out, " {tag:#018x} {:20} {shown}\n", format!("({name})"));
        }
    }

    pub fn relocations(&mut self) {
        let tables = self.sections_of(abi::SHT_RELA);
        self.out.text(if tables.is_empty() { "\nThere are no relocations in this file.\n" } else { "" });
        let (mut symbols, mut loaded) = (Vec::new(), None);
        for table in tables {
            let (header, name, count) =
                (&self.elf.sections[table], self.name(table), self.elf.relocations(table).len());
            if loaded.replace(header.link) != Some(header.link) {
                symbols = symbols_in(self.elf, header.link as usize);
            }
            put!(
                self.out,
                "\nRelocation section '{name}' at offset {:#x} contains {}:\n",
                header.offset,
                entries(count)
            );
            self.out.text(match self.wide {
                true => "    Offset             Info             Type               Symbol's Value  Symbol's Name + Addend\n",
                false => "  Offset          Info           Type           Sym. Value    Sym. Name + Addend\n",
            });
            for relocation in self.elf.relocations(table) {
                let (info, kind) = (
                    (relocation.symbol as u64) << 32 | relocation.kind.0 as u64,
                    relocation_name(self.elf.target, relocation.kind),
                );
                match self.wide {
                    true => put!(self.out, "{:016x}  {info:016x} {kind:22}", relocation.offset),
                    false => put!(self.out, "{:012x}  {info:012x} {kind:17.17}", relocation.offset),
                }
                let (sign, addend) = (if relocation.addend < 0 { '-' } else { '+' }, relocation.addend.unsigned_abs());
                match symbols.get(relocation.symbol as usize).filter(|_| relocation.symbol != 0) {
                    Some(symbol) => {
                        let (name, versioned) = (self.fitted(&symbol.name, 22), symbol.versioned_name());
                        put!(
                            self.out,
                            " {:016x} {name}{} {sign} {addend:x}\n",
                            symbol.entry.value,
                            &versioned[symbol.name.len()..]
                        );
                    }
                    None => put!(self.out, "{:20}{}{addend:x}\n", "", if sign == '-' { "-" } else { "" }),
                }
            }
        }
    }

    pub fn unwind(&mut self) {
        self.out.text(match self.elf.target {
            Target::X86_64 => "No processor specific unwind information to decode\n",
            Target::Aarch64 => {
                "\nThe decoding of unwind sections for machine type AArch64 is not currently supported.\n"
            }
        });
    }

    pub fn symbols(&mut self, kind: abi::SectionType) {
        for table in self.sections_of(kind) {
            let (symbols, name) = (symbols_in(self.elf, table), self.name(table));
            put!(self.out, "\nSymbol table '{name}' contains {}:\n", entries(symbols.len()));
            self.out.text("   Num:    Value          Size Type    Bind   Vis      Ndx Name\n");
            for (index, symbol) in symbols.iter().enumerate() {
                let entry = symbol.entry;
                let size = if entry.size < 100_000 { entry.size.to_string() } else { format!("{:#x}", entry.size) };
                let kind =
                    name_in("0=NOTYPE,1=OBJECT,2=FUNC,3=SECTION,4=FILE,5=COMMON,6=TLS,a=IFUNC", entry.kind().0.into())
                        .unwrap_or("<unknown>");
                let binding =
                    name_in("0=LOCAL,1=GLOBAL,2=WEAK,a=UNIQUE", entry.binding().0.into()).unwrap_or("<unknown>");
                let visibility = ["DEFAULT", "INTERNAL", "HIDDEN", "PROTECTED"][entry.visibility().0 as usize];
                let section = name_in("0=UND,fff1=ABS,fff2=COM", entry.section.0.into())
                    .map_or_else(|| entry.section.to_string(), String::from);
                let mut version = symbol.versioned_name().split_off(symbol.name.len());
                version.extend(
                    symbol
                        .version
                        .as_ref()
                        .filter(|version| !version.is_own)
                        .map(|version| format!(" ({})", version.index)),
                );
                let name = self.fitted(&symbol.name, 21usize.abs_diff(version.len()));
                put!(
                    self.out,
                    "{index:6}: {:016x} {size:>5} {kind:7} {binding:6} {visibility:7} {section:>4} {name}{version}\n",
                    entry.value
                );
            }
        }
    }

    pub fn groups(&mut self) {
        let groups = self.sections_of(abi::SHT_GROUP);
        self.out.text(if groups.is_empty() { "\nThere are no section groups in this file.\n" } else { "" });
        let symbols = groups
            .first()
            .map(|&group| symbols_in(self.elf, self.elf.sections[group].link as usize))
            .unwrap_or_default();
        for group in groups {
            let (name, signature) = (
                self.name(group),
                symbols.get(self.elf.sections[group].info as usize).map_or("", |symbol| &symbol.name),
            );
            let members =
                self.elf.data(group).as_chunks().0.iter().skip(1).map(|&word| u32::from_le_bytes(word) as usize);
            put!(
                self.out,
                "\nCOMDAT group section [{group:5}] `{name}' [{signature}] contains {} sections:\n   [Index]    Name\n",
                members.len()
            );
            for member in members {
                put!(self.out, "   [{member:5}]   {}\n", text(self.elf.section_name(member)));
            }
        }
    }

    pub fn dump(&mut self, section: usize, as_strings: bool) {
        let (data, name) = (self.elf.data(section), self.name(section));
        if data.is_empty() {
            return put!(self.out, "Section '{name}' has no data to dump.\n");
        }
        put!(self.out, "\n{} dump of section '{name}':\n", if as_strings { "String" } else { "Hex" });
        if relocations_of(self.elf, section).is_some() {
            let note = if as_strings { "  Note" } else { " NOTE" };
            put!(
                self.out,
                "{note}: This section has relocations against it, but these have NOT been applied to this dump.\n"
            );
        }
        if as_strings {
            self.strings(data);
        } else {
            for (index, row) in data.chunks(16).enumerate() {
                put!(self.out, "  {:#010x} ", self.elf.sections[section].address.wrapping_add(16 * index as u64));
                hex_row(row, self.out);
                self.out.extend(printable(row).chain(*b"\n"));
            }
        }
        self.out.push(b'\n');
    }

    fn strings(&mut self, data: &[u8]) {
        let (mut at, before) = (0, self.out.len());
        while let Some(skipped) = data[at..].iter().position(|byte| (b' '..=b'~').contains(byte)) {
            let string = string_at(data, (at + skipped) as u64);
            put!(self.out, "  [{:6x}]  ", at + skipped);
            for (index, &byte) in string.iter().enumerate() {
                match byte {
                    b'\n' if index + 1 < string.len() => self.out.text("\\n\n            "),
                    b'\n' => self.out.text("\\n"),
                    ..b' ' => self.out.extend([b'^', byte + 0x40]),
                    _ => self.out.push(byte),
                }
            }
            self.out.push(b'\n');
            at += skipped + string.len();
        }
        self.out.text(if self.out.len() == before { "  No strings found in this section." } else { "" });
    }
}
