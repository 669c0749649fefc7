//! What mostly glibc's programs have: hash statistics, symbol versions and notes.

use super::{Printer, entries};
use crate::command::{name_in, text};
use crate::symbol_table::{Version, chain, number_at, versions};
use std::borrow::Cow;
use tabcc_elf::{ElfFile, abi, string_at};
use tabcc_isa::Text;

pub struct Note<'a> {
    pub owner: &'a [u8],
    pub kind: abi::NoteType,
    pub data: &'a [u8],
}

impl Note<'_> {
    /// What an `NT_GNU_ABI_TAG` holds.
    pub fn kernel_version(&self) -> String {
        [4, 8, 12].map(|at| number_at::<4>(self.data, at).to_string()).join(".")
    }
}

/// The notes in a section, if it is one of notes.
pub fn notes(elf: &ElfFile, section: usize) -> impl Iterator<Item = Note<'_>> {
    let header = elf.sections[section];
    let mut rest = if header.kind == abi::SHT_NOTE { elf.data(section) } else { &[] };
    let padded = move |size: usize| size.checked_next_multiple_of(if header.alignment == 8 { 8 } else { 4 });
    std::iter::from_fn(move || {
        let [owner_size, data_size, kind] = [0, 4, 8].map(|at| number_at::<4>(rest, at));
        let (owner, after) = (rest.get(12..)?.get(..owner_size)?, rest.get(padded(12 + owner_size)?..)?);
        let note = Note { owner: string_at(owner, 0), kind: abi::NoteType(kind as u32), data: after.get(..data_size)? };
        rest = after.get(padded(data_size)?..).unwrap_or_default();
        Some(note)
    })
}

fn percent(part: usize, whole: usize) -> String {
    let tenths = (part as u64 * 2000 / whole.max(1) as u64).div_ceil(2);
    format!("{:3}.{}%", tenths / 10, tenths % 10)
}

/// A section about symbol versions, read by the offsets of its fields.
struct VersionRecords<'a> {
    data: &'a [u8],
    strings: &'a [u8],
}

fn record_offset(at: usize) -> String {
    if at == 0 { "000000".into() } else { format!("{at:#06x}") }
}

impl VersionRecords<'_> {
    fn half(&self, at: usize) -> usize {
        number_at::<2>(self.data, at)
    }

    fn word(&self, at: usize) -> usize {
        number_at::<4>(self.data, at)
    }

    fn string(&self, at: usize) -> Cow<'_, str> {
        text(string_at(self.strings, self.word(at) as u64))
    }

    fn flags(&self, at: usize) -> &'static str {
        name_in("1=BASE,2=WEAK", self.half(at) as u64).unwrap_or("none")
    }

    fn print_indices(&self, known: &[Version], out: &mut Vec<u8>) {
        let count = self.data.len() / 2;
        for index in 0..count {
            let entry = self.half(2 * index);
            let (number, hidden) = (entry & 0x7fff, if entry >= 0x8000 { 'h' } else { ' ' });
            let version =
                known.iter().find(|version| version.index as usize == number).map_or("", |version| &version.name);
            let name = format!("({})", name_in("0=*local*,1=*global*", entry as u64).unwrap_or(version));
            let start = if index % 4 == 0 { format!("  {index:03x}:") } else { String::new() };
            let end = if index % 4 == 3 || index + 1 == count { "\n" } else { "" };
            put!(out, "{start}{number:4x}{hidden}{name:13}{end}");
        }
    }

    fn print_needs(&self, out: &mut Vec<u8>) {
        for at in chain(self.data, 0, 12) {
            let (version, count, file) = (self.half(at), self.half(at + 2), self.string(at + 4));
            put!(out, "  {}: Version: {version}  File: {file}  Cnt: {count}\n", record_offset(at));
            for at in chain(self.data, at.saturating_add(self.word(at + 8)), 12) {
                let (flags, version, name) = (self.flags(at + 4), self.half(at + 6), self.string(at + 8));
                put!(out, "  {}:   Name: {name}  Flags: {flags}  Version: {version}\n", record_offset(at));
            }
        }
    }

    fn print_definitions(&self, out: &mut Vec<u8>) {
        for at in chain(self.data, 0, 16) {
            let (revision, flags, index, count) =
                (self.half(at), self.flags(at + 2), self.half(at + 4), self.half(at + 6));
            put!(out, "  {}: Rev: {revision}  Flags: {flags}  Index: {index}  Cnt: {count}  ", record_offset(at));
            for (parent, at) in chain(self.data, at.saturating_add(self.word(at + 12)), 4).enumerate() {
                let role =
                    if parent == 0 { "Name".into() } else { format!("  {}: Parent {parent}", record_offset(at)) };
                put!(out, "{role}: {}\n", self.string(at));
            }
        }
    }
}

impl Printer<'_> {
    pub fn histograms(&mut self) {
        for (kind, title) in [(abi::SHT_HASH, ""), (abi::SHT_GNU_HASH, "`.gnu.hash' ")] {
            let Some(data) = self.elf.section_of_kind(kind).map(|section| self.elf.data(section)) else { continue };
            let word = |index: usize| number_at::<4>(data, index.saturating_mul(4));
            let (words, buckets) = (data.len() / 4, word(0).min(data.len() / 4));
            let first = if kind == abi::SHT_HASH { 2 } else { 4 + 2 * word(2).min(words) };
            let link = |symbol: usize| word((first + buckets).saturating_add(symbol));
            let next = |&symbol: &usize| match kind {
                abi::SHT_HASH => Some(link(symbol)),
                _ => (link(symbol.wrapping_sub(word(1))) & 1 == 0).then(|| symbol.saturating_add(1)),
            };
            let mut counts = vec![0];
            for bucket in 0..buckets {
                let length = std::iter::successors(Some(word(first + bucket)), next)
                    .take_while(|&symbol| symbol != 0)
                    .take(words.min(1000))
                    .count();
                counts.resize(counts.len().max(length + 1), 0);
                counts[length] += 1;
            }
            let total: usize = counts.iter().enumerate().map(|(length, count)| length * count).sum();
            if total == 0 && kind == abi::SHT_GNU_HASH {
                continue;
            }
            put!(
                self.out,
                "\nHistogram for {title}bucket list length (total of {buckets} bucket{}):\n",
                if buckets == 1 { "" } else { "s" }
            );
            self.out.text(" Length  Number     % of total  Coverage\n");
            let mut covered = 0;
            for (length, &count) in counts.iter().enumerate() {
                covered += length * count;
                let coverage = if length == 0 { String::new() } else { format!("    {}", percent(covered, total)) };
                put!(self.out, "{length:7}  {count:<10} ({}){coverage}\n", percent(count, buckets));
            }
        }
    }

    pub fn versions(&mut self) {
        let (elf, known, before) = (self.elf, versions(self.elf), self.out.len());
        for (section, header) in elf.sections.iter().enumerate() {
            let Some(title) = name_in("6ffffffd=definition,6ffffffe=needs,6fffffff=symbols", header.kind.0.into())
            else {
                continue;
            };
            let (data, name, linked) = (elf.data(section), self.name(section), self.name(header.link as usize));
            let count = if header.kind == abi::SHT_GNU_VERSYM { data.len() / 2 } else { header.info as usize };
            put!(self.out, "\nVersion {title} section '{name}' contains {}:\n", entries(count));
            put!(
                self.out,
                " Addr: {:#018x}  Offset: {:#010x}  Link: {} ({linked})\n",
                header.address,
                header.offset,
                header.link
            );
            let records = VersionRecords { data, strings: elf.linked_strings(section) };
            match header.kind {
                abi::SHT_GNU_VERSYM => records.print_indices(&known, self.out),
                abi::SHT_GNU_VERNEED => records.print_needs(self.out),
                _ => records.print_definitions(self.out),
            }
        }
        self.out.text(if self.out.len() == before { "\nNo version information found in this file.\n" } else { "" });
    }

    pub fn notes(&mut self) {
        const KINDS: &str =
            "1=NT_GNU_ABI_TAG (ABI version tag),3=NT_GNU_BUILD_ID (unique build ID bitstring),5=NT_GNU_PROPERTY_TYPE_0";
        for section in self.sections_of(abi::SHT_NOTE) {
            let name = self.name(section);
            put!(self.out, "\nDisplaying notes found in: {name}\n  Owner                Data size \tDescription\n");
            for note in notes(self.elf, section) {
                let known = name_in(KINDS, note.kind.0.into()).filter(|_| note.owner == b"GNU");
                let kind = known.map_or_else(|| format!("Unknown note type: ({:#010x})", note.kind), String::from);
                put!(
                    self.out,
                    "  {:20} {:#010x}\t{kind}{}",
                    text(note.owner),
                    note.data.len(),
                    if self.wide { '\t' } else { '\n' }
                );
                match known.map(|_| (note.kind, number_at::<4>(note.data, 0), number_at::<4>(note.data, 8))) {
                    Some((abi::NT_GNU_ABI_TAG, ..)) => put!(self.out, "    OS: Linux, ABI: {}", note.kernel_version()),
                    Some((abi::NT_GNU_BUILD_ID, ..)) => {
                        self.out.text("    Build ID: ");
                        note.data.iter().for_each(|&byte| self.out.hex_digits(byte.into(), 2));
                    }
                    Some((_, 0xc000_8002, 1)) => self.out.text("      Properties: x86 ISA needed: x86-64-baseline"),
                    Some((_, 0xc000_0002, 3)) => self.out.text("      Properties: x86 feature: IBT, SHSTK"),
                    _ => {
                        self.out.text("   description data: ");
                        note.data.iter().for_each(|byte| put!(self.out, "{byte:02x} "));
                    }
                }
                self.out.push(b'\n');
            }
        }
    }
}
