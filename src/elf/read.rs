//! Reads an ELF file's headers and checks that every section lies inside it, so that later accesses cannot fail.

use crate::{Dynamic, Header, Record, Relocation, SectionHeader, Segment, Symbol, abi};
use std::fmt;
use tabcc_platform::{Bytes, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadError {
    NotElf,
    /// 32-bit, big-endian, or for another processor.
    OtherMachine,
    Damaged(&'static str),
}

impl fmt::Display for ReadError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            ReadError::NotElf => formatter.write_str("file format not recognized"),
            ReadError::OtherMachine => {
                formatter.write_str("file format not supported: only x86-64 and AArch64 ELF files are")
            }
            ReadError::Damaged(what) => write!(formatter, "file is truncated or damaged: {what}"),
        }
    }
}

#[derive(Clone)]
pub struct ElfFile {
    pub bytes: Bytes,
    pub target: Target,
    pub header: Header,
    pub sections: Vec<SectionHeader>,
    pub segments: Vec<Segment>,
}

fn range(bytes: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(size).ok()?)
}

fn table<R: Record>(bytes: &[u8], offset: u64, count: u16, size: u16) -> Option<Vec<R>> {
    if count == 0 {
        return Some(Vec::new());
    }
    let bytes = range(bytes, offset, count as u64 * R::SIZE as u64).filter(|_| size as usize == R::SIZE)?;
    Some(R::read_all(bytes).collect())
}

/// The zero-terminated string at an offset in a table, or an empty one if the offset is outside it.
pub fn string_at(table: &[u8], offset: u64) -> &[u8] {
    let rest = usize::try_from(offset).ok().and_then(|offset| table.get(offset..)).unwrap_or_default();
    &rest[..memchr::memchr(0, rest).unwrap_or(rest.len())]
}

impl ElfFile {
    pub fn parse(bytes: Bytes) -> Result<ElfFile, ReadError> {
        use ReadError::*;
        if !bytes.starts_with(&abi::ELFMAG) {
            return Err(NotElf);
        }
        let header = Header::read(bytes.get(..Header::SIZE).ok_or(Damaged("the ELF header is cut short"))?);
        let target = match (abi::FileClass(bytes[4]), abi::DataEncoding(bytes[5]), header.machine) {
            (abi::ELFCLASS64, abi::ELFDATA2LSB, abi::EM_X86_64) => Target::X86_64,
            (abi::ELFCLASS64, abi::ELFDATA2LSB, abi::EM_AARCH64) => Target::Aarch64,
            _ => return Err(OtherMachine),
        };
        if header.section_count == 0 && header.sections_offset != 0 {
            return Err(Damaged("it has more than 65,279 sections, which is the limit"));
        }
        let sections: Vec<SectionHeader> =
            table(&bytes, header.sections_offset, header.section_count, header.section_size)
                .ok_or(Damaged("the section headers are outside the file"))?;
        let segments = table(&bytes, header.segments_offset, header.segment_count, header.segment_size)
            .ok_or(Damaged("the program headers are outside the file"))?;
        if sections
            .iter()
            .any(|section| section.file_size() != 0 && range(&bytes, section.offset, section.size).is_none())
        {
            return Err(Damaged("a section is outside the file"));
        }
        Ok(ElfFile { bytes, target, header, sections, segments })
    }

    pub fn is_relocatable(&self) -> bool {
        self.header.kind == abi::ET_REL
    }

    /// Whether it is a position-independent executable, and not a library.
    pub fn is_pie(&self) -> bool {
        self.dynamic().any(|entry| entry.tag == abi::DT_FLAGS_1 && entry.value & abi::DF_1_PIE.0 != 0)
    }

    /// The contents of a section. They are empty if it has none or does not exist.
    #[inline]
    pub fn data(&self, section: usize) -> &[u8] {
        self.sections
            .get(section)
            .and_then(|header| range(&self.bytes, header.offset, header.file_size()))
            .unwrap_or_default()
    }

    pub fn segment_data(&self, segment: &Segment) -> &[u8] {
        range(&self.bytes, segment.offset, segment.file_size).unwrap_or_default()
    }

    pub fn section_name(&self, section: usize) -> &[u8] {
        let offset = self.sections.get(section).map_or(u64::MAX, |header| header.name.into());
        string_at(self.data(self.header.names_section.into()), offset)
    }

    pub fn section_named(&self, name: &[u8]) -> Option<usize> {
        (1..self.sections.len()).find(|&section| self.section_name(section) == name)
    }

    pub fn section_of_kind(&self, kind: abi::SectionType) -> Option<usize> {
        self.sections.iter().position(|section| section.kind == kind)
    }

    /// The string table that a section's `link` names.
    pub fn linked_strings(&self, section: usize) -> &[u8] {
        self.sections.get(section).map_or(&[], |header| self.data(header.link as usize))
    }

    /// The symbols in a `SHT_SYMTAB` or `SHT_DYNSYM` section, with their names.
    pub fn symbols(&self, section: usize) -> impl ExactSizeIterator<Item = (Symbol, &[u8])> {
        let strings = self.linked_strings(section);
        Symbol::read_all(self.data(section)).map(move |symbol| (symbol, string_at(strings, symbol.name.into())))
    }

    pub fn relocations(&self, section: usize) -> impl ExactSizeIterator<Item = Relocation> {
        Relocation::read_all(self.data(section))
    }

    /// The entries of the dynamic section, before its terminator.
    pub fn dynamic(&self) -> impl Iterator<Item = Dynamic> {
        let bytes = self.section_of_kind(abi::SHT_DYNAMIC).map_or(&[][..], |section| self.data(section));
        Dynamic::read_all(bytes).take_while(|entry| entry.tag != abi::DT_NULL)
    }

    /// The strings of the dynamic entries with this tag, such as `DT_NEEDED`.
    pub fn dynamic_strings(&self, tag: abi::DynamicTag) -> impl Iterator<Item = &[u8]> {
        let strings = self.section_of_kind(abi::SHT_DYNAMIC).map_or(&[][..], |section| self.linked_strings(section));
        self.dynamic().filter(move |entry| entry.tag == tag).map(move |entry| string_at(strings, entry.value))
    }

    pub fn interpreter(&self) -> Option<&[u8]> {
        let segment = self.segments.iter().find(|segment| segment.kind == abi::PT_INTERP)?;
        Some(string_at(self.segment_data(segment), 0))
    }
}
