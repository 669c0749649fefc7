//! Encodes debugging information entries, inventing an abbreviation for each new shape.

use gimli::constants::*;
use rustc_hash::FxHashMap;
use tabcc_assemble::{Assembler, SectionKind, Symbol, Value, write_leb128};

const VERSION: i64 = 4;
/// The length, the version, the offset of the abbreviations and the size of an address.
const HEADER_SIZE: usize = 11;

#[derive(Clone, Copy)]
pub enum Attribute<'a> {
    /// Left out of the entry.
    Absent,
    Present,
    Text(&'a str),
    Number(u64),
    Signed(i64),
    /// The entry of the type with this number.
    Type(usize),
    /// `None` is address zero.
    Address(Option<Symbol>),
    /// The bytes between two labels.
    Length(Symbol, Symbol),
    /// A label in another debug section.
    Offset(Symbol),
    /// These three are location expressions. An indirect one reads the word in the frame.
    FrameBase,
    InFrame {
        offset: i32,
        is_indirect: bool,
    },
    At(Symbol),
}

impl Attribute<'_> {
    pub fn flag(is_set: bool) -> Self {
        if is_set { Attribute::Present } else { Attribute::Absent }
    }
}

/// Bytes that the assembler fills in.
enum Hole {
    Symbol(u8, Symbol),
    Length(Symbol, Symbol),
}

pub struct Entries {
    /// The starts of the sections that the unit refers to.
    pub lines: Symbol,
    pub ranges: Symbol,
    bytes: Vec<u8>,
    holes: Vec<(usize, Hole)>,
    type_references: Vec<(usize, usize)>,
    abbreviations: Vec<u8>,
    codes: FxHashMap<Vec<u8>, u64>,
}

impl Entries {
    pub fn new(assembler: &mut dyn Assembler) -> Entries {
        let (bytes, holes, type_references, abbreviations, codes) = Default::default();
        Entries {
            lines: assembler.symbol(".Ldebug_line0"),
            ranges: assembler.symbol(".Ldebug_ranges0"),
            bytes,
            holes,
            type_references,
            abbreviations,
            codes,
        }
    }

    /// The offset in the unit that the next entry will have.
    pub fn offset(&self) -> u32 {
        (HEADER_SIZE + self.bytes.len()) as u32
    }

    pub fn leaf(&mut self, tag: DwTag, attributes: &[(DwAt, Attribute)]) {
        self.add(tag, DW_CHILDREN_no, attributes);
    }

    /// Later entries are this one's children, until `close`.
    pub fn open(&mut self, tag: DwTag, attributes: &[(DwAt, Attribute)]) {
        self.add(tag, DW_CHILDREN_yes, attributes);
    }

    pub fn close(&mut self) {
        self.bytes.push(0);
    }

    fn add(&mut self, tag: DwTag, children: DwChildren, attributes: &[(DwAt, Attribute)]) {
        // Every standard tag, attribute and form that is used fits one byte of LEB128.
        let mut shape = vec![tag.0 as u8, children.0];
        for (name, value) in attributes {
            let form = match value {
                Attribute::Absent => continue,
                Attribute::Present => DW_FORM_flag_present,
                Attribute::Text(_) => DW_FORM_string,
                Attribute::Number(_) => DW_FORM_udata,
                Attribute::Signed(_) => DW_FORM_sdata,
                Attribute::Type(_) => DW_FORM_ref4,
                Attribute::Address(_) => DW_FORM_addr,
                Attribute::Length(..) => DW_FORM_data4,
                Attribute::Offset(_) => DW_FORM_sec_offset,
                Attribute::FrameBase | Attribute::InFrame { .. } | Attribute::At(_) => DW_FORM_exprloc,
            };
            shape.extend([name.0 as u8, form.0 as u8]);
        }
        let next = self.codes.len() as u64 + 1;
        let code = *self.codes.entry(shape).or_insert_with_key(|shape| {
            write_leb128(next as i64, false, 0, &mut self.abbreviations);
            self.abbreviations.extend(shape.iter().chain(&[0, 0]));
            next
        });
        write_leb128(code as i64, false, 0, &mut self.bytes);
        attributes.iter().for_each(|&(_, value)| self.value(value));
    }

    fn hole(&mut self, size: usize, hole: Option<Hole>) {
        self.holes.extend(hole.map(|hole| (self.bytes.len(), hole)));
        self.bytes.resize(self.bytes.len() + size, 0);
    }

    fn value(&mut self, value: Attribute) {
        match value {
            Attribute::Absent | Attribute::Present => {}
            Attribute::Text(text) => self.bytes.extend(text.bytes().chain([0])),
            Attribute::Number(number) => write_leb128(number as i64, false, 0, &mut self.bytes),
            Attribute::Signed(number) => write_leb128(number, true, 0, &mut self.bytes),
            Attribute::Type(number) => {
                self.type_references.push((self.bytes.len(), number));
                self.hole(4, None);
            }
            Attribute::Address(symbol) => self.hole(8, symbol.map(|symbol| Hole::Symbol(8, symbol))),
            Attribute::Length(start, end) => self.hole(4, Some(Hole::Length(start, end))),
            Attribute::Offset(symbol) => self.hole(4, Some(Hole::Symbol(4, symbol))),
            Attribute::FrameBase => self.bytes.extend([1, DW_OP_call_frame_cfa.0]),
            Attribute::InFrame { offset, is_indirect } => {
                let start = self.bytes.len();
                self.bytes.extend([0, DW_OP_fbreg.0]);
                write_leb128(offset.into(), true, 0, &mut self.bytes);
                self.bytes.extend(is_indirect.then_some(DW_OP_deref.0));
                self.bytes[start] = (self.bytes.len() - start - 1) as u8;
            }
            Attribute::At(symbol) => {
                self.bytes.extend([9, DW_OP_addr.0]);
                self.hole(8, Some(Hole::Symbol(8, symbol)));
            }
        }
    }

    /// `types` has the offset of each type's entry, and `code` the bounds of each function.
    pub fn write(mut self, assembler: &mut dyn Assembler, types: &[u32], code: &[(Symbol, Symbol)]) {
        for &(at, number) in &self.type_references {
            self.bytes[at..at + 4].copy_from_slice(&types[number].to_le_bytes());
        }
        let (abbreviations, info) = (assembler.symbol(".Ldebug_abbrev0"), assembler.symbol(".Ldebug_info0"));
        let start = |assembler: &mut dyn Assembler, name, label| {
            let section = assembler.section(name, SectionKind::Unloaded);
            assembler.switch_to(section);
            assembler.define(label);
        };
        start(assembler, ".debug_info", info);
        assembler.data(4, Value::number(i64::from(self.offset()) - 4));
        assembler.data(2, Value::number(VERSION));
        assembler.data(4, abbreviations.into());
        assembler.data(1, Value::number(8));
        let mut written = 0;
        for (at, hole) in self.holes {
            assembler.bytes(&self.bytes[written..at]);
            written = at
                + match hole {
                    Hole::Symbol(size, symbol) => {
                        assembler.data(size, symbol.into());
                        usize::from(size)
                    }
                    Hole::Length(start, end) => {
                        assembler.difference(4, end.into(), start);
                        4
                    }
                };
        }
        assembler.bytes(&self.bytes[written..]);
        start(assembler, ".debug_abbrev", abbreviations);
        self.abbreviations.push(0);
        assembler.bytes(&self.abbreviations);
        start(assembler, ".debug_ranges", self.ranges);
        code.iter().flat_map(|&(start, end)| [start, end]).for_each(|label| assembler.data(8, label.into()));
        assembler.zeros(16);
        start(assembler, ".debug_line", self.lines);
    }
}
