//! ELF's fixed-size records, with their fields in file order.

use crate::abi::*;
use object::Wrap;
use tabcc_platform::Target;

pub trait Record: Sized {
    const SIZE: usize;
    /// Reads from the first `SIZE` bytes.
    fn read(bytes: &[u8]) -> Self;
    fn write(&self, out: &mut Vec<u8>);

    fn read_all(bytes: &[u8]) -> impl ExactSizeIterator<Item = Self> {
        (0..bytes.len() / Self::SIZE).map(|index| Self::read(&bytes[index * Self::SIZE..]))
    }
}

macro_rules! records {
    ($($name:ident { $($(#[$doc:meta])* $field:ident: $type:ty),* })*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name { $($(#[$doc])* pub $field: $type),* }

        impl Record for $name {
            const SIZE: usize = 0 $(+ size_of::<$type>())*;

            #[inline]
            fn read(bytes: &[u8]) -> Self {
                let mut rest = &bytes[..Self::SIZE];
                $name { $($field: <$type>::from_inner(<$type as Wrap>::Inner::from_le_bytes(take(&mut rest)))),* }
            }

            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                out.reserve(Self::SIZE);
                $(out.extend_from_slice(&self.$field.into_inner().to_le_bytes());)*
            }
        }
    )*};
}

#[inline]
fn take<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
    let (first, rest) = bytes.split_first_chunk().expect("a record has the size of its fields");
    *bytes = rest;
    *first
}

records! {
    Header {
        /// The two halves of `e_ident`.
        ident: u64, more_ident: u64,
        kind: FileType, machine: Machine, version: u32, entry: u64, segments_offset: u64, sections_offset: u64, flags: u32,
        size: u16, segment_size: u16, segment_count: u16, section_size: u16, section_count: u16, names_section: u16
    }
    SectionHeader {
        name: u32, kind: SectionType, flags: SectionFlags, address: u64, offset: u64, size: u64, link: u32, info: u32,
        alignment: u64, entry_size: u64
    }
    Segment {
        kind: ProgramType, flags: ProgramFlags, offset: u64, address: u64, physical_address: u64, file_size: u64,
        memory_size: u64, alignment: u64
    }
    Symbol { name: u32, info: SymbolInfo, other: SymbolOther, section: SymbolSection, value: u64, size: u64 }
    Relocation { offset: u64, kind: RelocationType, symbol: u32, addend: i64 }
    Dynamic { tag: DynamicTag, value: u64 }
}

impl Header {
    pub fn new(target: Target, kind: FileType) -> Header {
        Header {
            ident: u64::from_le_bytes(*b"\x7fELF\x02\x01\x01\0"),
            kind,
            machine: if target == Target::X86_64 { EM_X86_64 } else { EM_AARCH64 },
            version: 1,
            size: Header::SIZE as u16,
            ..Header::default()
        }
    }
}

impl SectionHeader {
    /// Whether it has any of these `SHF_` flags.
    pub fn has(&self, flags: SectionFlags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn file_size(&self) -> u64 {
        if self.kind == SHT_NOBITS { 0 } else { self.size }
    }
}

impl Symbol {
    pub fn new(binding: SymbolBind, kind: SymbolType, section: SymbolSection, value: u64) -> Symbol {
        Symbol { info: binding | kind, section, value, ..Symbol::default() }
    }

    pub fn binding(&self) -> SymbolBind {
        self.info.st_bind()
    }

    pub fn kind(&self) -> SymbolType {
        self.info.st_type()
    }

    pub fn visibility(&self) -> SymbolVisibility {
        self.other.visibility()
    }

    pub fn is_local(&self) -> bool {
        self.binding() == STB_LOCAL
    }

    pub fn is_defined(&self) -> bool {
        self.section != SHN_UNDEF
    }

    /// The index of its section, unless it is undefined, absolute or common.
    pub fn section_index(&self) -> Option<usize> {
        self.section.index().map(usize::from)
    }
}
