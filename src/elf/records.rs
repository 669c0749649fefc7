//! ELF's fixed-size records, with their fields in file order.

use crate::abi;
use tabcc_platform::Target;

pub trait Record: Sized {
    const SIZE: usize;
    /// Reads from exactly `SIZE` bytes.
    fn read(bytes: &[u8]) -> Self;
    fn write(&self, out: &mut Vec<u8>);

    fn read_all(bytes: &[u8]) -> impl ExactSizeIterator<Item = Self> {
        bytes.chunks_exact(Self::SIZE).map(Self::read)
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
                $name { $($field: <$type>::from_le_bytes(take(&mut rest))),* }
            }

            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                out.reserve(Self::SIZE);
                $(out.extend_from_slice(&self.$field.to_le_bytes());)*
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
        /// The 16 bytes of `e_ident`.
        ident: u128,
        kind: u16, machine: u16, version: u32, entry: u64, segments_offset: u64, sections_offset: u64, flags: u32,
        size: u16, segment_size: u16, segment_count: u16, section_size: u16, section_count: u16, names_section: u16
    }
    SectionHeader {
        name: u32, kind: u32, flags: u64, address: u64, offset: u64, size: u64, link: u32, info: u32, alignment: u64,
        entry_size: u64
    }
    Segment {
        kind: u32, flags: u32, offset: u64, address: u64, physical_address: u64, file_size: u64, memory_size: u64,
        alignment: u64
    }
    Symbol { name: u32, info: u8, other: u8, section: u16, value: u64, size: u64 }
    Relocation { offset: u64, kind: u32, symbol: u32, addend: i64 }
    Dynamic { tag: u64, value: u64 }
}

impl Header {
    pub fn new(target: Target, kind: u16) -> Header {
        Header {
            ident: u128::from_le_bytes(*b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0"),
            kind,
            machine: if target == Target::X86_64 { abi::EM_X86_64 } else { abi::EM_AARCH64 },
            version: 1,
            size: Header::SIZE as u16,
            ..Header::default()
        }
    }
}

impl SectionHeader {
    /// Whether it has any of these `SHF_` flags.
    pub fn has(&self, flags: u32) -> bool {
        self.flags & flags as u64 != 0
    }

    pub fn file_size(&self) -> u64 {
        if self.kind == abi::SHT_NOBITS { 0 } else { self.size }
    }
}

impl Symbol {
    pub fn new(binding: u8, kind: u8, section: u16, value: u64) -> Symbol {
        Symbol { info: binding << 4 | kind, section, value, ..Symbol::default() }
    }

    pub fn binding(&self) -> u8 {
        self.info >> 4
    }

    pub fn kind(&self) -> u8 {
        self.info & 15
    }

    pub fn visibility(&self) -> u8 {
        self.other & 3
    }

    pub fn is_local(&self) -> bool {
        self.binding() == abi::STB_LOCAL
    }

    pub fn is_defined(&self) -> bool {
        self.section != abi::SHN_UNDEF
    }

    /// The index of its section, unless it is undefined, absolute or common.
    pub fn section_index(&self) -> Option<usize> {
        (1..abi::SHN_LORESERVE).contains(&self.section).then_some(self.section as usize)
    }
}
