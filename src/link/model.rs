//! The state of one link: its files, sections and symbols, each in one table and referred to by id.

use crate::inputs::{Inputs, Object};
use crate::{Options, OutputKind, dynamic, layout, scan};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::{Index, IndexMut};
use tabcc_elf::{Record, Relocation, SectionHeader, abi};
use tabcc_platform::Target;

macro_rules! ids {
    ($($id:ident in $table:ident: $type:ident;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl<'a> Index<$id> for Link<'a> {
            type Output = $type<'a>;
            fn index(&self, id: $id) -> &$type<'a> {
                &self.$table[id.0 as usize]
            }
        }

        impl<'a> IndexMut<$id> for Link<'a> {
            fn index_mut(&mut self, id: $id) -> &mut $type<'a> {
                &mut self.$table[id.0 as usize]
            }
        }

        impl $id {
            pub fn all(link: &Link) -> impl Iterator<Item = $id> + use<> {
                (0..link.$table.len() as u32).map($id)
            }
        }
    )*};
}

ids! {
    FileId in files: File;
    SectionId in sections: Section;
    SymbolId in symbols: Symbol;
}

/// An object, an archive member or a shared library that takes part.
pub struct File<'a> {
    pub object: &'a Object,
    /// Its position in `Inputs::files`.
    pub input: usize,
    /// For an archive member, its name and the symbol that it was taken for.
    pub member: Option<(&'a str, Option<SymbolId>)>,
    pub first_section: u32,
    /// By their indices in the object.
    pub symbols: Vec<SymbolId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// It is for the linker to read, or a second copy of a group.
    Dropped,
    Unused,
    Live,
}

pub struct Section<'a> {
    pub file: FileId,
    pub name: &'a [u8],
    pub header: &'a SectionHeader,
    pub data: &'a [u8],
    pub relocations: &'a [u8],
    /// Data and relocations that take the place of the object's.
    pub replacement: Option<Box<(Vec<u8>, Vec<u8>)>>,
    pub group: Option<SymbolId>,
    pub fate: Fate,
    /// From layout: its position in `Layout::sections`, and its address, which for debug sections is an offset.
    pub output: u32,
    pub address: u64,
}

impl Section<'_> {
    pub fn data(&self) -> &[u8] {
        self.replacement.as_ref().map_or(self.data, |replacement| &replacement.0)
    }

    pub fn size(&self) -> u64 {
        self.replacement.as_ref().map_or(self.header.size, |replacement| replacement.0.len() as u64)
    }

    pub fn relocations(&self) -> impl ExactSizeIterator<Item = Relocation> {
        Relocation::read_all(self.replacement.as_ref().map_or(self.relocations, |replacement| &replacement.1))
    }

    pub fn is_loaded(&self) -> bool {
        self.header.has(abi::SHF_ALLOC)
    }
}

/// A place that the linker itself names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Marker<'a> {
    ImageStart,
    Start(&'a [u8]),
    End(&'a [u8]),
    TextEnd,
    DataEnd,
    ImageEnd,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place<'a> {
    Undefined,
    /// At `Symbol::value` within it.
    Section(SectionId),
    Absolute,
    /// `Symbol::value` is its alignment.
    Common,
    /// In the shared library that is `Symbol::file`.
    Shared,
    /// A shared library's variable that the executable holds, in `.bss`.
    Copied,
    Marker(Marker<'a>),
}

#[derive(Clone)]
pub struct Symbol<'a> {
    pub name: &'a [u8],
    pub place: Place<'a>,
    pub value: u64,
    pub size: u64,
    /// Who defines it, or else who first needed it.
    pub file: Option<FileId>,
    pub kind: abi::SymbolType,
    /// Of an undefined symbol, weak until a strong reference comes.
    pub binding: abi::SymbolBind,
    pub visibility: abi::SymbolVisibility,
    /// Whether an object mentions it, whether one needs it, and whether a shared library mentions it.
    pub in_object: bool,
    pub is_required: bool,
    pub in_library: bool,
    /// Whether the loader decides what it is.
    pub is_dynamic: bool,
    /// Whether its PLT entry stands as its address.
    pub is_canonical: bool,
    pub plt: Option<u32>,
    /// From layout.
    pub address: u64,
    pub dynamic_index: u32,
}

impl<'a> Symbol<'a> {
    pub fn undefined(name: &'a [u8]) -> Self {
        Symbol {
            name,
            place: Place::Undefined,
            value: 0,
            size: 0,
            file: None,
            kind: abi::STT_NOTYPE,
            binding: abi::STB_WEAK,
            visibility: abi::STV_DEFAULT,
            in_object: false,
            is_required: false,
            in_library: false,
            is_dynamic: false,
            is_canonical: false,
            plt: None,
            address: 0,
            dynamic_index: 0,
        }
    }

    pub fn is_local(&self) -> bool {
        self.binding == abi::STB_LOCAL
    }

    pub fn is_hidden(&self) -> bool {
        matches!(self.visibility, abi::STV_HIDDEN | abi::STV_INTERNAL)
    }

    pub fn is_in_output(&self) -> bool {
        !matches!(self.place, Place::Undefined | Place::Shared)
    }

    pub fn display(&self) -> String {
        String::from_utf8_lossy(self.name).into()
    }
}

/// A place in an input section.
#[derive(Clone, Copy)]
pub struct Site {
    pub section: SectionId,
    pub offset: u64,
}

pub enum Problem {
    Undefined(SymbolId, Option<Site>),
    /// A second definition, in this file and perhaps at this site.
    Multiple(SymbolId, FileId, Option<Site>),
}

pub struct Link<'a> {
    pub options: &'a Options,
    pub inputs: &'a Inputs<'a>,
    pub target: Target,
    pub files: Vec<File<'a>>,
    pub sections: Vec<Section<'a>>,
    pub symbols: Vec<Symbol<'a>>,
    pub globals: FxHashMap<&'a [u8], SymbolId>,
    pub groups: FxHashSet<&'a [u8]>,
    /// The symbols that archives are searched for, in the order that they were first needed.
    pub sought: Vec<SymbolId>,
    pub libraries: Vec<FileId>,
    pub tables: scan::Tables,
    pub dynamic: dynamic::Dynamic,
    pub layout: layout::Layout<'a>,
    pub problems: Vec<Problem>,
    pub errors: Vec<String>,
    /// A member was wanted that its archive does not reach to.
    pub lacks_members: bool,
    pub warnings: Vec<String>,
    pub trace: String,
}

impl<'a> Link<'a> {
    pub fn new(options: &'a Options, inputs: &'a Inputs<'a>) -> Self {
        Link {
            options,
            inputs,
            target: inputs.target,
            files: Vec::new(),
            sections: Vec::with_capacity(1024),
            symbols: Vec::with_capacity(1024),
            globals: FxHashMap::with_capacity_and_hasher(400, Default::default()),
            groups: FxHashSet::default(),
            sought: Vec::new(),
            libraries: Vec::new(),
            tables: scan::Tables::default(),
            dynamic: dynamic::Dynamic::default(),
            layout: layout::Layout::default(),
            problems: Vec::new(),
            errors: Vec::new(),
            lacks_members: false,
            warnings: Vec::new(),
            trace: String::new(),
        }
    }

    pub fn is_sound(&self) -> bool {
        self.errors.is_empty() && self.problems.is_empty()
    }

    /// Whether the output has a dynamic section.
    pub fn is_dynamic(&self) -> bool {
        self.options.is_movable() || !self.libraries.is_empty()
    }

    pub fn is_shared(&self) -> bool {
        self.options.kind == OutputKind::Shared
    }

    pub fn entry_name(&self) -> &'a str {
        self.options.entry.as_deref().unwrap_or("_start")
    }

    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.globals.get(name.as_bytes()).copied()
    }

    /// The symbol that a section's relocation names.
    #[inline]
    pub fn referent(&self, section: SectionId, relocation: &Relocation) -> SymbolId {
        self[self[section].file].symbols[relocation.symbol as usize]
    }

    /// Whether a symbol's section is not in the output.
    pub fn is_removed(&self, symbol: SymbolId) -> bool {
        matches!(self[symbol].place, Place::Section(section) if self[section].fate != Fate::Live)
    }

    pub fn file_name(&self, file: FileId) -> String {
        let name = &self.inputs.files[self[file].input].name;
        self[file].member.map_or_else(|| name.clone(), |(member, _)| format!("{name}({member})"))
    }

    /// Such as `a.o:(.text+0x1c)`.
    pub fn site_name(&self, site: Site) -> String {
        let section = &self[site.section];
        format!("{}:({}+{:#x})", self.file_name(section.file), String::from_utf8_lossy(section.name), site.offset)
    }

    /// A section symbol goes by its section's name.
    pub fn symbol_name(&self, symbol: SymbolId) -> String {
        match self[symbol].place {
            Place::Section(section) if self[symbol].kind == abi::STT_SECTION => {
                String::from_utf8_lossy(self[section].name).into()
            }
            _ => self[symbol].display(),
        }
    }
}
