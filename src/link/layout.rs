//! Gathers input sections into output sections and gives everything its address.
//! Invariant: sections never overlap, and a segment's offset and address agree within a page.
//! The order and the addresses are those of GNU ld, so that a reader's output looks like the textbook's.

use crate::dynamic::Synthetic;
use crate::model::{Fate, Link, Marker, Place, SectionId, SymbolId};
use rustc_hash::FxHashMap;
use tabcc_elf::{Header, Record, Relocation, SectionHeader, Segment, abi};
use tabcc_platform::Target;

const BASE_ADDRESS: u64 = 0x40_0000;
const MAX_FILE_SIZE: u64 = 1 << 30;

pub struct OutputSection<'a> {
    pub name: &'a [u8],
    pub header: SectionHeader,
    pub inputs: Vec<SectionId>,
    pub synthetic: Option<Synthetic>,
}

fn flag_if(holds: bool, flag: abi::ProgramFlags) -> abi::ProgramFlags {
    if holds { flag } else { abi::ProgramFlags(0) }
}

impl OutputSection<'_> {
    fn end(&self) -> u64 {
        self.header.address + self.header.size
    }

    fn is_thread_zeros(&self) -> bool {
        self.header.has(abi::SHF_TLS) && self.header.kind == abi::SHT_NOBITS
    }

    /// Sections are sorted by this. Up to `LAST_FIXED`, the writable ones change only while loading.
    fn rank(&self) -> u8 {
        let header = &self.header;
        match self.name {
            _ if !header.has(abi::SHF_ALLOC) => 40,
            b".interp" => 0,
            _ if header.kind == abi::SHT_NOTE && !header.has(abi::SHF_WRITE) => 1,
            b".hash" | b".dynsym" | b".dynstr" | b".rela.dyn" | b".rela.plt" => 2,
            _ if header.has(abi::SHF_TLS) => 20 + (header.kind == abi::SHT_NOBITS) as u8,
            b".preinit_array" => 22,
            b".init_array" => 23,
            b".fini_array" => 24,
            b".data.rel.ro" => 25,
            b".dynamic" => 26,
            b".got" => LAST_FIXED,
            b".got.plt" => 28,
            b".data" => 29,
            _ if header.kind == abi::SHT_NOBITS => 31,
            _ if header.has(abi::SHF_WRITE) => 30,
            b".init" => 10,
            b".plt" => 11,
            b".text" => 12,
            b".fini" => 14,
            _ if header.has(abi::SHF_EXECINSTR) => 13,
            b".rodata" => 15,
            b".eh_frame" => 17,
            _ => 16,
        }
    }
}

const FIRST_WRITABLE: u8 = 20;
const LAST_FIXED: u8 = 27;

#[derive(Default)]
pub struct Layout<'a> {
    /// A section's index in the file is one more than its position here.
    pub sections: Vec<OutputSection<'a>>,
    pub segments: Vec<Segment>,
    pub file_size: u64,
    pub base: u64,
    pub thread_local: Segment,
    pub got: u64,
    pub plt: u64,
}

impl Layout<'_> {
    pub fn position(&self, name: &[u8]) -> Option<usize> {
        self.sections.iter().position(|section| section.name == name)
    }

    pub fn header(&self, name: &[u8]) -> Option<&SectionHeader> {
        self.position(name).map(|position| &self.sections[position].header)
    }

    pub fn address(&self, name: &[u8]) -> u64 {
        self.header(name).map_or(0, |header| header.address)
    }
}

fn output_name(name: &[u8]) -> &[u8] {
    const FAMILIES: [&[u8]; 11] = [
        b".text",
        b".rodata",
        b".data.rel.ro",
        b".data",
        b".bss",
        b".tdata",
        b".tbss",
        b".init_array",
        b".fini_array",
        b".preinit_array",
        b".gcc_except_table",
    ];
    FAMILIES.into_iter().find(|family| is_in_family(name, family)).or_else(|| successor_of(name)).unwrap_or(name)
}

fn is_in_family(name: &[u8], family: &[u8]) -> bool {
    matches!(name.strip_prefix(family), Some([] | [b'.', ..]))
}

/// The array that has taken the place of `.ctors` or `.dtors`, which no C library reads now.
fn successor_of(name: &[u8]) -> Option<&'static [u8]> {
    [(b".ctors", b".init_array"), (b".dtors", b".fini_array")]
        .into_iter()
        .find_map(|(old, new)| is_in_family(name, old).then_some(&new[..]))
}

/// The number in `.init_array.00101`. Those with none run last, and `.ctors.65434` counts down.
fn priority(name: &[u8]) -> u32 {
    let digits = name.rsplit(|&byte| byte == b'.').next().and_then(|digits| str::from_utf8(digits).ok());
    let number = digits.and_then(|digits| digits.parse().ok());
    number
        .map_or(u32::MAX, |number| if successor_of(name).is_some() { 65535u32.saturating_sub(number) } else { number })
}

impl<'a> Link<'a> {
    /// `.ctors` and `.dtors` ran in the opposite order to the arrays that they join.
    pub fn reverse_old_lists(&mut self) {
        for section in self.sections.iter_mut().filter(|section| successor_of(section.name).is_some()) {
            let (last, mut relocations) = ((section.data.len() as u64).wrapping_sub(8), Vec::new());
            for relocation in section.relocations() {
                Relocation { offset: last.wrapping_sub(relocation.offset), ..relocation }.write(&mut relocations);
            }
            section.replacement = Some(Box::new((section.data.rchunks(8).flatten().copied().collect(), relocations)));
        }
    }

    pub fn lay_out(&mut self) {
        let zeros = self.gather();
        self.place_sections();
        if self.layout.file_size > MAX_FILE_SIZE || self.layout.sections.len() > 60_000 {
            return self.errors.push("the output is too large: the limits are 1 GiB and 60,000 sections".into());
        }
        for (position, output) in self.layout.sections.iter().enumerate() {
            for &id in &output.inputs {
                let section = &mut self.sections[id.0 as usize];
                (section.output, section.address) = (position as u32, section.address + output.header.address);
            }
        }
        (self.layout.got, self.layout.plt) = (self.layout.address(b".got"), self.layout.address(b".plt"));
        for id in SymbolId::all(self) {
            let symbol = &self[id];
            self[id].address = match symbol.place {
                Place::Section(section) => self[section].address.wrapping_add(symbol.value),
                Place::Absolute => symbol.value,
                Place::Marker(marker) => self.marker_address(marker),
                Place::Shared if symbol.is_canonical => self.plt_address(id).unwrap_or(0),
                _ => 0,
            };
        }
        for (symbol, offset) in zeros {
            self[symbol].address = self.layout.address(b".bss") + offset;
        }
        for &(alias, original) in &self.tables.copy_aliases {
            self.symbols[alias.0 as usize].address = self[original].address;
        }
    }

    /// Builds and sizes the output sections, in order. Gives the offsets in `.bss` of the symbols placed there.
    fn gather(&mut self) -> Vec<(SymbolId, u64)> {
        let zeros =
            SectionHeader { kind: abi::SHT_NOBITS, flags: abi::SHF_ALLOC | abi::SHF_WRITE, ..SectionHeader::default() };
        let mut outputs = vec![OutputSection { name: b".bss", header: zeros, inputs: Vec::new(), synthetic: None }];
        let mut positions = FxHashMap::from_iter([(&b".bss"[..], 0)]);
        for id in SectionId::all(self).filter(|&id| self[id].fate == Fate::Live) {
            let (name, header) = (output_name(self[id].name), self[id].header);
            let position = *positions.entry(name).or_insert_with(|| {
                let header =
                    SectionHeader { kind: header.kind, entry_size: header.entry_size, ..SectionHeader::default() };
                outputs.push(OutputSection { name, header, inputs: Vec::new(), synthetic: None });
                outputs.len() - 1
            });
            let output = &mut outputs[position];
            output.inputs.push(id);
            output.header.flags |= header.flags & (abi::SHF_ALLOC | abi::SHF_WRITE | abi::SHF_EXECINSTR | abi::SHF_TLS);
            if header.kind != output.header.kind || header.kind == abi::SHT_X86_64_UNWIND {
                output.header.kind = abi::SHT_PROGBITS;
            }
        }
        outputs.iter_mut().for_each(|output| self.size_section(output));
        let mut zeros = Vec::new();
        for id in SymbolId::all(self) {
            let alignment = match self[id].place {
                Place::Common => self[id].value.clamp(1, 1 << 28).next_power_of_two(),
                Place::Copied if !self.tables.copy_aliases.iter().any(|&(alias, _)| alias == id) => {
                    1 << (self[id].value | 64).trailing_zeros()
                }
                _ => continue,
            };
            zeros.push((id, reserve(&mut outputs[0].header, self[id].size.min(1 << 40), alignment)));
        }
        self.plan_dynamic(&outputs);
        outputs.extend(self.synthetic_sections());
        // An empty section stays only if a symbol is in it.
        let mut has_symbol = vec![false; self.sections.len()];
        for section in
            SymbolId::all(self).filter(|&id| self[id].kind != abi::STT_SECTION).filter_map(|id| self.section_of(id))
        {
            has_symbol[section.0 as usize] = true;
        }
        outputs.retain(|output| {
            output.header.size != 0
                || output.name == b".bss" && !zeros.is_empty()
                || output.inputs.iter().any(|id| has_symbol[id.0 as usize])
        });
        tabcc_platform::sort_by_key(&mut outputs, OutputSection::rank);
        self.layout.sections = outputs;
        zeros
    }

    fn size_section(&mut self, output: &mut OutputSection) {
        if output.name.ends_with(b"_array") {
            tabcc_platform::sort_by_key(&mut output.inputs, |&id| priority(self[id].name));
        } else if output.name == b".comment" {
            let mut seen = Vec::new();
            output.inputs.retain(|&id| {
                let is_new = !seen.contains(&self[id].data);
                seen.extend(is_new.then_some(self[id].data));
                is_new
            });
        }
        let is_frames = output.name == b".eh_frame";
        for &id in &output.inputs {
            // A gap between frames would read as their end.
            let alignment = if is_frames { 4 } else { self[id].header.alignment };
            self[id].address = reserve(&mut output.header, self[id].size(), alignment);
        }
        if is_frames && output.header.size != 0 {
            output.header.size += 4;
            output.header.alignment = 8;
        }
        if !output.name.ends_with(b"_array") {
            output.header.entry_size = 0;
        }
    }

    /// The permissions of a section's segment. On AArch64, as in GNU ld, constants share the code's.
    fn permissions(&self, section: Option<&OutputSection>) -> abi::ProgramFlags {
        let has = |flag| section.is_some_and(|section| section.header.has(flag));
        let is_writable = section.is_some_and(|section| section.rank() >= FIRST_WRITABLE);
        let is_code = has(abi::SHF_EXECINSTR) || self.target == Target::Aarch64 && !is_writable;
        abi::PF_R | flag_if(is_writable, abi::PF_W) | flag_if(is_code, abi::PF_X)
    }

    fn place_sections(&mut self) {
        let page: u64 = if self.target == Target::X86_64 { 0x1000 } else { 0x1_0000 };
        let default_base =
            self.options.text_address.map_or(BASE_ADDRESS, |text| (text & !0xffff).saturating_sub(0x10_0000));
        let base = self.options.base_address.unwrap_or(if self.options.is_movable() { 0 } else { default_base });
        let mut sections = std::mem::take(&mut self.layout.sections);
        let loaded = sections.partition_point(|section| section.header.has(abi::SHF_ALLOC));
        let thread_local = sections.iter().filter(|section| section.header.has(abi::SHF_TLS));
        let thread_alignment = thread_local.map(|section| section.header.alignment).max().unwrap_or(1);
        let starts_segment = |sections: &[OutputSection], index: usize| {
            self.permissions(sections.get(index)) != self.permissions(sections[..index].last())
                || self.options.text_address.is_some() && sections[index].name == b".text"
        };
        let count = 1
            + (0..loaded).filter(|&index| starts_segment(&sections, index)).count()
            + self.other_segments(&sections, 0).len();
        let mut offset = (Header::SIZE + count * Segment::SIZE) as u64;
        let (mut address, mut loads) = (base + offset, Vec::new());
        let load = |flags, offset, address| Segment {
            kind: abi::PT_LOAD,
            flags,
            offset,
            address,
            alignment: page,
            ..Segment::default()
        };
        let mut segment = Segment { file_size: offset, memory_size: offset, ..load(self.permissions(None), 0, base) };
        for index in 0..loaded {
            let (is_new, flags) = (starts_segment(&sections, index), self.permissions(sections.get(index)));
            let ends_fixed = self.is_dynamic()
                && sections[index].rank() > LAST_FIXED
                && sections[..index].last().is_some_and(|last| last.rank() <= LAST_FIXED);
            let section = &mut sections[index];
            if is_new {
                // No page holds both code and something else.
                if self.target == Target::X86_64 && (flags | segment.flags).contains(abi::PF_X) {
                    offset = offset.next_multiple_of(page);
                }
                address = address.next_multiple_of(page) + offset % page;
                address = self
                    .options
                    .text_address
                    .filter(|&text| section.name == b".text" && text >= address)
                    .unwrap_or(address);
            }
            let alignment = if section.header.has(abi::SHF_TLS) { thread_alignment } else { section.header.alignment };
            let start = address.next_multiple_of(alignment.max(if ends_fixed { 0x1000 } else { 1 }));
            if is_new {
                offset += start.wrapping_sub(offset) % page;
                loads.push(std::mem::replace(&mut segment, load(flags, offset, start)));
                // `.tbss` takes no room, but what follows it must still lie inside the segment.
                address = start;
            }
            (section.header.address, section.header.offset) = (start, segment.offset + (start - segment.address));
            if !section.is_thread_zeros() {
                address = section.end();
                segment.memory_size = address - segment.address;
            }
            if section.header.kind != abi::SHT_NOBITS {
                segment.file_size = segment.memory_size;
                offset = segment.offset + segment.file_size;
            }
        }
        loads.push(segment);
        for section in &mut sections[loaded..] {
            section.header.offset = offset.next_multiple_of(section.header.alignment.max(1));
            offset = section.header.offset + section.header.file_size();
        }
        self.layout.base = base;
        let mut segments = self.other_segments(&sections, count);
        let first_load =
            segments.iter().take_while(|segment| matches!(segment.kind, abi::PT_PHDR | abi::PT_INTERP)).count();
        segments.splice(first_load..first_load, loads);
        segments.iter_mut().for_each(|segment| segment.physical_address = segment.address);
        self.layout.thread_local =
            segments.iter().copied().find(|segment| segment.kind == abi::PT_TLS).unwrap_or_default();
        (self.layout.sections, self.layout.segments, self.layout.file_size) = (sections, segments, offset);
    }

    /// The segments that describe memory and do not load it, when there are `count` segments in all.
    fn other_segments(&self, sections: &[OutputSection], count: usize) -> Vec<Segment> {
        let span = |kind, flags, belongs: &dyn Fn(&OutputSection) -> bool| {
            let mut members =
                sections.iter().filter(|section| belongs(section)).map(|section| section.header).peekable();
            let SectionHeader { offset, address, .. } = *members.peek()?;
            Some(members.fold(
                Segment { kind, flags, offset, address, alignment: 1, ..Segment::default() },
                |segment, header| {
                    let memory_size = (header.address + header.size).wrapping_sub(address);
                    let file_size = if header.kind == abi::SHT_NOBITS { segment.file_size } else { memory_size };
                    Segment { memory_size, file_size, alignment: segment.alignment.max(header.alignment), ..segment }
                },
            ))
        };
        let (read, write) = (abi::PF_R, abi::PF_R | abi::PF_W);
        let interpreter = span(abi::PT_INTERP, read, &|section| section.name == b".interp");
        let (offset, size) = (Header::SIZE as u64, (count * Segment::SIZE) as u64);
        let address = self.layout.base + offset;
        let headers = Segment {
            kind: abi::PT_PHDR,
            flags: read,
            offset,
            address,
            file_size: size,
            memory_size: size,
            alignment: 8,
            physical_address: 0,
        };
        let flags = write | flag_if(self.options.executable_stack, abi::PF_X);
        let is_fixed = |section: &OutputSection| {
            self.is_dynamic() && (FIRST_WRITABLE..=LAST_FIXED).contains(&section.rank()) && !section.is_thread_zeros()
        };
        let fixed = span(abi::PT_GNU_RELRO, read, &is_fixed).map(|segment| {
            let has_more =
                sections.iter().any(|section| section.rank() > LAST_FIXED && section.header.has(abi::SHF_ALLOC));
            let end = (segment.address + segment.memory_size).next_multiple_of(if has_more { 0x1000 } else { 1 });
            Segment { memory_size: end - segment.address, alignment: 1, ..segment }
        });
        let segments = [
            interpreter.map(|_| headers),
            interpreter,
            span(abi::PT_DYNAMIC, write, &|section| section.name == b".dynamic"),
            span(abi::PT_NOTE, read, &|section| section.rank() == 1),
            span(abi::PT_TLS, read, &|section| section.header.has(abi::SHF_TLS) && section.header.has(abi::SHF_ALLOC)),
            Some(Segment { kind: abi::PT_GNU_STACK, flags, alignment: 16, ..Segment::default() }),
            fixed,
        ];
        segments.into_iter().flatten().collect()
    }

    fn marker_address(&self, marker: Marker) -> u64 {
        let last_end = |belongs: fn(&OutputSection) -> bool| {
            let mut loaded = self
                .layout
                .sections
                .iter()
                .filter(|section| section.header.has(abi::SHF_ALLOC) && !section.is_thread_zeros());
            loaded.rfind(|section| belongs(section)).map_or(self.layout.base, OutputSection::end)
        };
        match marker {
            Marker::ImageStart => self.layout.base,
            Marker::Start(name) => self.layout.header(name).map_or(self.layout.base, |header| header.address),
            Marker::End(name) => {
                self.layout.header(name).map_or(self.layout.base, |header| header.address + header.size)
            }
            Marker::TextEnd => last_end(|section| section.header.has(abi::SHF_EXECINSTR)),
            Marker::DataEnd => last_end(|section| section.header.kind != abi::SHT_NOBITS),
            Marker::ImageEnd => last_end(|_| true).next_multiple_of(8),
        }
    }
}

/// Makes room at the end of a section, and gives the offset.
pub fn reserve(header: &mut SectionHeader, size: u64, alignment: u64) -> u64 {
    let offset = header.size.next_multiple_of(alignment.max(1));
    (header.size, header.alignment) = (offset + size, header.alignment.max(alignment).max(1));
    offset
}
