//! A section while it is being filled: its bytes, and the fragments and fixups among them.

use super::{Location, ObjectBuilder};
use crate::{Assembler, Section};
use tabcc_elf::abi;
use tabcc_isa::{Symbol, Value, aarch64, x86};
use tabcc_platform::Target;

/// The most bytes of padding and fill in one object.
pub const MAX_FILL: u64 = 256 << 20;
const MAX_ZEROS_SECTION: u64 = (1 << 32) - 1;
const MAX_ALIGNMENT: u64 = 1 << 28;

#[derive(Clone)]
pub struct SectionSpec {
    pub name: Vec<u8>,
    pub kind: abi::SectionType,
    pub flags: abi::SectionFlags,
    pub entry_size: u64,
    pub group: Option<Symbol>,
}

impl SectionSpec {
    /// With the type and flags that its name implies.
    pub fn named(name: &[u8]) -> SectionSpec {
        let family = name.split(|&byte| byte == b'.').nth(1).filter(|_| name[0] == b'.').unwrap_or_default();
        let (kind, flags) = match family {
            b"text" | b"init" | b"fini" => (abi::SHT_PROGBITS, "ax"),
            b"data" => (abi::SHT_PROGBITS, "aw"),
            b"rodata" => (abi::SHT_PROGBITS, "a"),
            b"bss" => (abi::SHT_NOBITS, "aw"),
            b"tdata" => (abi::SHT_PROGBITS, "awT"),
            b"tbss" => (abi::SHT_NOBITS, "awT"),
            b"init_array" => (abi::SHT_INIT_ARRAY, "aw"),
            b"fini_array" => (abi::SHT_FINI_ARRAY, "aw"),
            b"preinit_array" => (abi::SHT_PREINIT_ARRAY, "aw"),
            b"note" if name != b".note.GNU-stack" => (abi::SHT_NOTE, ""),
            _ => (abi::SHT_PROGBITS, ""),
        };
        let entry_size = if family.ends_with(b"_array") && kind != abi::SHT_PROGBITS { 8 } else { 0 };
        SectionSpec {
            name: name.into(),
            kind,
            flags: parse_flags(flags.as_bytes()).unwrap_or_default(),
            entry_size,
            group: None,
        }
    }
}

/// Reads flags such as `aw`, or gives the letter that is not one.
pub fn parse_flags(letters: &[u8]) -> Result<abi::SectionFlags, u8> {
    letters.iter().try_fold(abi::SectionFlags(0), |flags, &letter| {
        Ok(flags
            | match letter {
                b'a' => abi::SHF_ALLOC,
                b'w' => abi::SHF_WRITE,
                b'x' => abi::SHF_EXECINSTR,
                b'M' => abi::SHF_MERGE,
                b'S' => abi::SHF_STRINGS,
                b'G' => abi::SHF_GROUP,
                b'T' => abi::SHF_TLS,
                b'R' => abi::SHF_GNU_RETAIN,
                b'e' => abi::SHF_EXCLUDE,
                _ => return Err(letter),
            })
    })
}

/// A place in a section: after so many plain bytes and so many fragments.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    pub section: u32,
    pub bytes: u32,
    pub fragments: u32,
}

#[derive(Clone, Copy)]
pub enum FragmentKind {
    Jump {
        cond: Option<x86::Cond>,
        long: bool,
    },
    /// With no `fill`, code gets no-ops.
    Align {
        log: u8,
        fill: Option<u8>,
        limit: u32,
    },
    Leb128 {
        signed: bool,
    },
    /// `value` bytes.
    Fill(u8),
}

pub struct Fragment {
    pub kind: FragmentKind,
    pub value: Value,
    /// The plain bytes before it.
    pub at: u32,
    pub size: u32,
    /// The total size of the fragments up to and including this one.
    pub shift: u32,
    pub location: Location,
}

#[derive(Clone, Copy)]
pub enum FixupKind {
    Data {
        size: u8,
        signed: bool,
    },
    /// An x86 displacement, counted from its own address. `via_got` is the type to use for `@GOTPCREL`.
    Relative {
        size: u8,
        is_branch: bool,
        via_got: u8,
    },
    Field(aarch64::Field),
    /// The instruction with this index in `ObjectBuilder::deferred`.
    Deferred(u32),
    /// A relocation of this type, which changes no bytes.
    Marker(abi::RelocationType),
}

pub struct Fixup {
    pub value: Value,
    pub position: Position,
    pub kind: FixupKind,
    pub location: Location,
}

pub struct SectionData {
    pub spec: SectionSpec,
    pub alignment: u64,
    pub data: Vec<u8>,
    /// The size of a section with no bytes in the file.
    pub zeros: u32,
    pub fragments: Vec<Fragment>,
    pub fixups: Vec<Fixup>,
    pub relocations: Vec<super::relocate::Pending>,
    /// On AArch64, where code and data start. The flag is set for code.
    pub content_changes: Vec<(Position, bool)>,
    /// The constants of `ldr x0, =value` that have no place yet, with their sizes and labels.
    pub literals: Vec<(Value, u8, Symbol)>,
}

impl SectionData {
    #[inline]
    pub fn offset(&self, position: Position) -> u32 {
        let shift = position.fragments.checked_sub(1).map_or(0, |last| self.fragments[last as usize].shift);
        position.bytes.wrapping_add(shift)
    }

    pub fn size(&self) -> u32 {
        (self.data.len() as u32 + self.zeros).wrapping_add(self.fragments.last().map_or(0, |last| last.shift))
    }

    pub fn has(&self, flag: abi::SectionFlags) -> bool {
        self.spec.flags.intersects(flag)
    }
}

pub fn padding(offset: u32, log: u8, limit: u32) -> u32 {
    Some(offset.wrapping_neg() & ((1 << log) - 1)).filter(|&padding| padding <= limit).unwrap_or(0)
}

pub fn write_padding(target: Target, count: u32, fill: Option<u8>, out: &mut Vec<u8>) {
    let count = count as usize;
    match (fill, target) {
        (Some(byte), _) => out.resize(out.len() + count, byte),
        (None, Target::X86_64) => x86::write_nops(count, out),
        (None, Target::Aarch64) => {
            out.resize(out.len() + count % 4, 0);
            out.extend(aarch64::NOP.to_le_bytes().repeat(count / 4));
        }
    }
}

/// Appends a LEB128 number, drawn out to `width` bytes if it is shorter.
pub fn write_leb128(mut number: i64, signed: bool, width: u32, out: &mut Vec<u8>) {
    for written in 1.. {
        let low = number as u8 & 0x7f;
        number = if signed { number >> 7 } else { (number as u64 >> 7) as i64 };
        if written >= width && number == if signed { -i64::from(low >> 6) } else { 0 } {
            return out.push(low);
        }
        out.push(low | 0x80);
    }
}

impl ObjectBuilder {
    /// A section keeps the type and flags that it was first given.
    pub(crate) fn declare_section(&mut self, spec: SectionSpec) -> Section {
        *self.section_numbers.entry((spec.name.clone(), spec.group)).or_insert_with(|| {
            self.sections.push(SectionData {
                spec,
                alignment: 1,
                data: Vec::new(),
                zeros: 0,
                fragments: Vec::new(),
                fixups: Vec::new(),
                relocations: Vec::new(),
                content_changes: Vec::new(),
                literals: Vec::new(),
            });
            Section(self.sections.len() as u32 - 1)
        })
    }

    pub(crate) fn current_section(&self) -> Section {
        Section(self.current as u32)
    }

    #[inline]
    pub(super) fn position(&self) -> Position {
        let section = &self.sections[self.current];
        let bytes = section.data.len() as u32 + section.zeros;
        Position { section: self.current as u32, bytes, fragments: section.fragments.len() as u32 }
    }

    /// The offset of a position, once its section is laid out.
    #[inline]
    pub(super) fn offset(&self, position: Position) -> u32 {
        self.sections[position.section as usize].offset(position)
    }

    /// A label for the start of the current section.
    pub(crate) fn section_start(&mut self) -> Symbol {
        self.label_at(Position { section: self.current as u32, ..Position::default() })
    }

    /// Records a fixup for a field that will start `ahead` bytes from here.
    #[inline]
    pub(crate) fn fixup(&mut self, ahead: u8, kind: FixupKind, value: Value) {
        let mut position = self.position();
        position.bytes += ahead as u32;
        self.sections[self.current].fixups.push(Fixup { value, position, kind, location: self.location });
    }

    #[inline]
    pub(crate) fn fragment(&mut self, kind: FragmentKind, value: Value) {
        let at = self.position().bytes;
        self.sections[self.current].fragments.push(Fragment {
            kind,
            value,
            at,
            size: 0,
            shift: 0,
            location: self.location,
        });
    }

    /// Notes whether code or data comes next, for AArch64's mapping symbols.
    #[inline]
    pub(super) fn mark_content(&mut self, is_code: bool) {
        let section = &self.sections[self.current];
        if self.target == Target::Aarch64
            && section.has(abi::SHF_EXECINSTR)
            && section.content_changes.last().is_none_or(|last| last.1 != is_code)
        {
            let position = self.position();
            self.sections[self.current].content_changes.push((position, is_code));
        }
    }

    /// Counts bytes that the input asks for but does not contain. Gives whether they are within the limit.
    pub(super) fn allow_fill(&mut self, bytes: u64) -> bool {
        let allowed = bytes <= MAX_FILL - self.filled;
        if allowed {
            self.filled += bytes;
        } else {
            self.error(format!(
                "{bytes} more bytes would make the object too large: the limit is {} MiB",
                MAX_FILL >> 20
            ));
        }
        allowed
    }

    /// Repeats a pattern.
    pub(crate) fn fill(&mut self, count: u64, pattern: &[u8]) {
        let bytes = count.saturating_mul(pattern.len() as u64);
        let section = &mut self.sections[self.current];
        if section.spec.kind != abi::SHT_NOBITS {
            if bytes != 0 && self.allow_fill(bytes) {
                self.mark_content(false);
                self.sections[self.current].data.extend(pattern.repeat(count as usize));
            }
        } else if bytes != 0 && pattern.iter().any(|&byte| byte != 0) {
            self.refuse_contents();
        } else if bytes > MAX_ZEROS_SECTION - section.size() as u64 {
            self.error(format!("{bytes} more bytes would make the section too large: the limit is 4 GiB"));
        } else {
            section.zeros += bytes as u32;
        }
    }

    pub(super) fn refuse_contents(&mut self) {
        let name = String::from_utf8_lossy(&self.sections[self.current].spec.name).into_owned();
        self.error(format!("attempt to store a non-zero value in section '{name}', which holds only zeros"));
    }

    pub(crate) fn pad(&mut self, alignment: u64, limit: u32, fill: Option<u8>) {
        if !alignment.is_power_of_two() {
            return self.error("alignment is not a power of 2");
        } else if alignment > MAX_ALIGNMENT {
            return self.error(format!("alignment is too large: the limit is {MAX_ALIGNMENT} bytes"));
        }
        let (offset, log) = (self.position().bytes, alignment.trailing_zeros() as u8);
        let section = &mut self.sections[self.current];
        section.alignment = section.alignment.max(alignment);
        let fill = if section.has(abi::SHF_EXECINSTR) { fill.filter(|&byte| byte != 0x90) } else { fill.or(Some(0)) };
        let count = padding(offset, log, limit);
        if !section.fragments.is_empty() {
            if log != 0 {
                self.fragment(FragmentKind::Align { log, fill, limit }, Value::default());
            }
        } else if let Some(byte) = fill {
            self.fill(count.into(), &[byte]);
        } else if count != 0 && self.allow_fill(count.into()) {
            self.mark_content(true);
            write_padding(self.target, count, None, &mut self.sections[self.current].data);
        }
    }

    pub(crate) fn leb128(&mut self, value: Value, signed: bool) {
        match value.as_number() {
            Some(number) => write_leb128(number, signed, 0, &mut self.sections[self.current].data),
            None => self.fragment(FragmentKind::Leb128 { signed }, value),
        }
    }

    /// The label of a constant in the section's next literal pool.
    pub(crate) fn literal(&mut self, value: Value, size: u8) -> Symbol {
        const MAX_SHARED: usize = 1024;
        let mut recent = self.sections[self.current].literals.iter().rev().take(MAX_SHARED);
        if let Some(&(.., label)) = recent.find(|literal| (literal.0, literal.1) == (value, size)) {
            return label;
        }
        let label = self.anonymous();
        self.sections[self.current].literals.push((value, size, label));
        label
    }

    pub(crate) fn place_literals(&mut self) {
        let literals = std::mem::take(&mut self.sections[self.current].literals);
        for wanted in [4, 8] {
            for &(value, size, label) in literals.iter().filter(|literal| literal.1 == wanted) {
                self.pad(size.into(), u32::MAX, Some(0));
                self.define(label);
                self.data(size, value);
            }
        }
    }

    /// Adds what waits for the end of the input.
    pub(super) fn close_sections(&mut self) {
        self.switch_to(Section::BSS);
        for (symbol, bytes, alignment) in std::mem::take(&mut self.local_commons) {
            self.align(alignment);
            self.define(symbol);
            self.zeros(bytes);
        }
        for section in 0..self.sections.len() {
            self.current = section;
            self.place_literals();
            let section = &self.sections[section];
            if section.spec.kind == abi::SHT_NOBITS && !(section.data.is_empty() && section.fixups.is_empty()) {
                self.location = Location::default();
                self.refuse_contents();
            }
        }
    }
}
