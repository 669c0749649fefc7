//! A file's DWARF entries, read once into one tree with the attributes that a debugger uses.

use gimli::constants::*;
use gimli::{AttributeValue, EndianSlice, LittleEndian};
use std::ops::Range;
use std::rc::Rc;
use tabcc_elf::{ElfFile, LineTable};

pub type Reader<'a> = EndianSlice<'a, LittleEndian>;

/// Longer lists of ranges or locations are cut, since any number of entries may share one.
const LONGEST_LIST: usize = 1024;

/// How many entries may stand between a function's copy and its declaration.
const LONGEST_ORIGIN_CHAIN: usize = 4;

pub enum Attribute {
    Number(u64),
    Text(Rc<str>),
    /// An entry's offset in `.debug_info`.
    Reference(usize),
    Bytes(Box<[u8]>),
    /// Location expressions, each for a range of code.
    List(Vec<(Range<u64>, Box<[u8]>)>),
}

struct Stored {
    offset: usize,
    tag: DwTag,
    /// The index after its last descendant.
    end: usize,
    attributes: Vec<(DwAt, Attribute)>,
    code: Vec<Range<u64>>,
}

#[derive(Default)]
pub struct Entries {
    /// In the order of their offsets.
    stored: Vec<Stored>,
    /// Each range of each function's code, sorted, with its entry.
    functions: Vec<(Range<u64>, usize)>,
}

struct UnitReader<'a, 'b> {
    dwarf: &'b gimli::Dwarf<Reader<'a>>,
    unit: gimli::Unit<Reader<'a>>,
    first_file: Option<u32>,
}

impl<'a> UnitReader<'a, '_> {
    fn attribute(&self, attribute: gimli::Attribute<Reader<'a>>) -> Option<Attribute> {
        let (dwarf, unit, value) = (self.dwarf, &self.unit, attribute.value());
        Some(match value {
            AttributeValue::Flag(is_set) => Attribute::Number(is_set.into()),
            AttributeValue::Encoding(encoding) => Attribute::Number(encoding.0.into()),
            AttributeValue::Sdata(number) => Attribute::Number(number as u64),
            AttributeValue::FileIndex(file) => Attribute::Number(file.checked_add(self.first_file?.into())?),
            AttributeValue::UnitRef(offset) => {
                Attribute::Reference(unit.header.debug_info_offset()?.0.checked_add(offset.0)?)
            }
            AttributeValue::DebugInfoRef(offset) => Attribute::Reference(offset.0),
            AttributeValue::Block(bytes) | AttributeValue::Exprloc(gimli::Expression(bytes)) => {
                Attribute::Bytes(bytes.slice().into())
            }
            AttributeValue::LocationListsRef(_) | AttributeValue::DebugLocListsIndex(_) => {
                let mut list = dwarf.attr_locations(unit, value).ok()??;
                let locations = std::iter::from_fn(|| list.next().ok()?).take(LONGEST_LIST);
                Attribute::List(locations.map(|at| (at.range.begin..at.range.end, at.data.0.slice().into())).collect())
            }
            _ => match value.udata_value() {
                Some(number) => Attribute::Number(number),
                None => Attribute::Text(dwarf.attr_string(unit, value).ok()?.to_string_lossy().into()),
            },
        })
    }

    /// The linker leaves the code that it removed at address 0.
    fn code(&self, entry: &gimli::DebuggingInformationEntry<Reader<'a>>) -> Option<Vec<Range<u64>>> {
        let value = |name| entry.attr_value(name);
        if let Some(list) = value(DW_AT_ranges) {
            let mut list = self.dwarf.attr_ranges(&self.unit, list).ok()??;
            let ranges = std::iter::from_fn(|| list.next().ok()?).take(LONGEST_LIST);
            return Some(ranges.filter(|range| range.begin != 0).map(|range| range.begin..range.end).collect());
        }
        let address = |value| self.dwarf.attr_address(&self.unit, value).ok()?;
        let (start, end) = (address(value(DW_AT_low_pc)?).filter(|&start| start != 0)?, value(DW_AT_high_pc)?);
        let end = address(end).or_else(|| start.checked_add(end.udata_value()?))?;
        Some(std::iter::once(start..end).collect())
    }

    fn read(&self, stored: &mut Vec<Stored>) {
        let base = self.unit.header.debug_info_offset().map_or(0, |offset| offset.0);
        let (mut cursor, mut open) = (self.unit.entries(), Vec::new());
        while let Ok(Some(entry)) = cursor.next_dfs() {
            let (index, depth) = (stored.len(), (entry.depth().max(0) as usize).min(open.len()));
            open.drain(depth..).for_each(|closed: usize| stored[closed].end = index);
            open.push(index);
            let attributes = (entry.attrs().iter())
                .filter_map(|attribute| Some((attribute.name(), self.attribute(*attribute)?)))
                .collect();
            let code = self.code(entry).unwrap_or_default();
            stored.push(Stored { offset: base + entry.offset().0, tag: entry.tag(), end: 0, attributes, code });
        }
        let end = stored.len();
        open.into_iter().for_each(|closed| stored[closed].end = end);
    }
}

impl Entries {
    pub fn read(elf: &ElfFile, lines: &LineTable) -> Entries {
        let section = |id: gimli::SectionId| {
            let data = elf.section_named(id.name().as_bytes()).map_or(&[][..], |section| elf.data(section));
            Ok::<_, ()>(Reader::new(data, LittleEndian))
        };
        let (dwarf, mut entries) = (gimli::Dwarf::load(section).unwrap_or_default(), Entries::default());
        let mut units = dwarf.units();
        while let Ok(Some(header)) = units.next() {
            let Ok(unit) = dwarf.unit(header) else { continue };
            let program = unit.line_program.as_ref().map(|program| program.header().offset().0);
            let first_file = program.and_then(|program| lines.first_file(program));
            UnitReader { dwarf: &dwarf, unit, first_file }.read(&mut entries.stored);
        }
        for (index, entry) in entries.stored.iter().enumerate().filter(|(_, entry)| entry.tag == DW_TAG_subprogram) {
            entries.functions.extend(entry.code.iter().map(|range| (range.clone(), index)));
        }
        tabcc_platform::sort_by_key(&mut entries.functions, |function| function.0.start);
        entries
    }

    fn entry(self: &Rc<Self>, index: usize) -> Entry {
        Entry { entries: self.clone(), index }
    }

    fn siblings(self: &Rc<Self>, indexes: Range<usize>) -> impl Iterator<Item = Entry> + use<> {
        let (entries, mut next) = (self.clone(), indexes.start);
        std::iter::from_fn(move || {
            let entry = (next < indexes.end).then(|| entries.entry(next))?;
            next = entry.stored().end;
            Some(entry)
        })
    }

    pub fn units(self: &Rc<Self>) -> impl Iterator<Item = Entry> + use<> {
        self.siblings(0..self.stored.len())
    }

    /// At any depth.
    pub fn with_tag(self: &Rc<Self>, tag: DwTag) -> impl Iterator<Item = Entry> {
        (0..self.stored.len()).filter(move |&index| self.stored[index].tag == tag).map(|index| self.entry(index))
    }

    pub fn function_at(self: &Rc<Self>, pc: u64) -> Option<Entry> {
        let (code, index) =
            self.functions[..self.functions.partition_point(|function| function.0.start <= pc)].last()?;
        code.contains(&pc).then(|| self.entry(*index))
    }
}

#[derive(Clone)]
pub struct Entry {
    pub entries: Rc<Entries>,
    index: usize,
}

impl Entry {
    fn stored(&self) -> &Stored {
        &self.entries.stored[self.index]
    }

    pub fn tag(&self) -> DwTag {
        self.stored().tag
    }

    pub fn code(&self) -> &[Range<u64>] {
        &self.stored().code
    }

    pub fn children(&self) -> impl Iterator<Item = Entry> + use<> {
        self.entries.siblings(self.index + 1..self.stored().end)
    }

    /// Whether the other is this or one of its descendants.
    pub fn encloses(&self, other: &Entry) -> bool {
        Rc::ptr_eq(&self.entries, &other.entries) && (self.index..self.stored().end).contains(&other.index)
    }

    fn index_of(&self, attribute: &Attribute) -> Option<usize> {
        let Attribute::Reference(offset) = attribute else { return None };
        self.entries.stored.binary_search_by_key(offset, |entry| entry.offset).ok()
    }

    /// Its own attribute, or that of the declaration that it completes.
    pub fn get(&self, name: DwAt) -> Option<&Attribute> {
        let mut entry = self.stored();
        for _ in 0..LONGEST_ORIGIN_CHAIN {
            let own = |name| entry.attributes.iter().find(|attribute| attribute.0 == name).map(|found| &found.1);
            if own(name).is_some() || name == DW_AT_declaration {
                return own(name);
            }
            entry = &self.entries.stored[self.index_of(own(DW_AT_abstract_origin).or(own(DW_AT_specification))?)?];
        }
        None
    }

    pub fn has(&self, name: DwAt) -> bool {
        self.get(name).is_some()
    }

    pub fn number(&self, name: DwAt) -> Option<u64> {
        if let Attribute::Number(number) = self.get(name)? { Some(*number) } else { None }
    }

    pub fn name(&self) -> Option<Rc<str>> {
        if let Attribute::Text(text) = self.get(DW_AT_name)? { Some(text.clone()) } else { None }
    }

    pub fn follow(&self, name: DwAt) -> Option<Entry> {
        Some(self.entries.entry(self.index_of(self.get(name)?)?))
    }
}
