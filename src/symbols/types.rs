//! C types. Each is a finite tree: a struct's members and an enum's names are read only when they are asked for.

use crate::entries::Entry;
use gimli::constants::*;
use std::fmt;
use std::rc::Rc;

/// How many entries one type may be built from. Damaged DWARF can describe a type that contains itself.
const MOST_PARTS: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Signed,
    Unsigned,
    Boolean,
    Float,
    Complex,
}

#[derive(Clone)]
pub struct Definition(Entry);

pub enum Kind {
    Void,
    Base {
        name: Rc<str>,
        size: u64,
        encoding: Encoding,
    },
    Pointer(Type),
    Array(Type, Option<u64>),
    /// `struct`, `union` or `enum`.
    Tagged(&'static str, Definition),
    Typedef(Rc<str>, Type),
    Qualified(&'static str, Type),
    Function {
        result: Type,
        parameters: Vec<Type>,
        is_variadic: bool,
        has_prototype: bool,
    },
}

#[derive(Clone)]
pub struct Type(Rc<Kind>);

pub struct Member {
    pub name: Option<Rc<str>>,
    pub ty: Type,
    pub offset: u64,
    /// A bit-field's distance from the start of the byte at `offset`, and its width.
    pub bits: Option<(u8, u8)>,
}

/// Gives the value of an array bound that is known only at run time.
pub type Bounds<'a> = &'a mut dyn FnMut(&Entry, DwAt) -> Option<u64>;

struct TypeReader<'a> {
    bounds: Bounds<'a>,
    parts_left: u32,
}

impl TypeReader<'_> {
    fn type_of(&mut self, entry: &Entry) -> Type {
        entry.follow(DW_AT_type).map_or_else(|| Kind::Void.into(), |entry| self.read(entry))
    }

    fn read(&mut self, entry: Entry) -> Type {
        let Some(left) = self.parts_left.checked_sub(1) else { return Kind::Void.into() };
        self.parts_left = left;
        let name = || entry.name().unwrap_or_else(|| "?".into());
        #[allow(non_upper_case_globals)]
        let kind = match entry.tag() {
            DW_TAG_base_type => {
                let encoding = match DwAte(entry.number(DW_AT_encoding).unwrap_or(0) as u8) {
                    DW_ATE_signed | DW_ATE_signed_char => Encoding::Signed,
                    DW_ATE_boolean => Encoding::Boolean,
                    DW_ATE_float => Encoding::Float,
                    DW_ATE_complex_float => Encoding::Complex,
                    _ => Encoding::Unsigned,
                };
                let largest = if encoding == Encoding::Complex { 32 } else { 16 };
                let size = entry.number(DW_AT_byte_size).unwrap_or(1).clamp(1, largest);
                Kind::Base { name: shortest_spelling(&name()).into(), size, encoding }
            }
            DW_TAG_pointer_type => Kind::Pointer(self.type_of(&entry)),
            DW_TAG_typedef => Kind::Typedef(name(), self.type_of(&entry)),
            DW_TAG_const_type => Kind::Qualified("const", self.type_of(&entry)),
            DW_TAG_volatile_type => Kind::Qualified("volatile", self.type_of(&entry)),
            DW_TAG_restrict_type => Kind::Qualified("restrict", self.type_of(&entry)),
            DW_TAG_atomic_type => Kind::Qualified("_Atomic", self.type_of(&entry)),
            DW_TAG_structure_type => Kind::Tagged("struct", Definition(complete(entry))),
            DW_TAG_union_type => Kind::Tagged("union", Definition(complete(entry))),
            DW_TAG_enumeration_type => Kind::Tagged("enum", Definition(entry)),
            DW_TAG_array_type => return self.array(&entry),
            DW_TAG_subroutine_type | DW_TAG_subprogram => {
                let parameters = entry.children().filter(|child| child.tag() == DW_TAG_formal_parameter);
                Kind::Function {
                    result: self.type_of(&entry),
                    parameters: parameters.take(MOST_PARTS as usize).map(|child| self.type_of(&child)).collect(),
                    is_variadic: entry.children().any(|child| child.tag() == DW_TAG_unspecified_parameters),
                    has_prototype: entry.has(DW_AT_prototyped),
                }
            }
            _ => Kind::Void,
        };
        kind.into()
    }

    fn array(&mut self, entry: &Entry) -> Type {
        let ranges: Vec<Entry> = entry.children().take(self.parts_left as usize).collect();
        self.parts_left -= ranges.len() as u32;
        ranges.iter().rev().fold(self.type_of(entry), |element, range| {
            let mut bound = |name| range.number(name).or_else(|| (self.bounds)(range, name));
            let length = bound(DW_AT_count).or_else(|| Some(bound(DW_AT_upper_bound)?.wrapping_add(1)));
            Kind::Array(element, length).into()
        })
    }
}

/// A struct that one unit only declares may be defined in another.
fn complete(entry: Entry) -> Entry {
    let defines = |other: &Entry| !other.has(DW_AT_declaration) && other.name() == entry.name();
    let definition = entry.has(DW_AT_declaration).then(|| entry.entries.with_tag(entry.tag()).find(defines));
    definition.flatten().unwrap_or(entry)
}

/// gcc writes `long unsigned int` for `unsigned long`.
fn shortest_spelling(name: &str) -> &str {
    match name {
        "short int" => "short",
        "long int" => "long",
        "long long int" => "long long",
        "short unsigned int" => "unsigned short",
        "long unsigned int" => "unsigned long",
        "long long unsigned int" => "unsigned long long",
        name => name,
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Type {
        Type(Rc::new(kind))
    }
}

impl Type {
    pub(crate) fn read(entry: Entry) -> Type {
        TypeReader { bounds: &mut |_, _| None, parts_left: MOST_PARTS }.read(entry)
    }

    /// The type of a variable or member.
    pub(crate) fn of(entry: &Entry, bounds: Bounds) -> Type {
        TypeReader { bounds, parts_left: MOST_PARTS }.type_of(entry)
    }

    pub fn base(name: &str, size: u64, encoding: Encoding) -> Type {
        Kind::Base { name: name.into(), size, encoding }.into()
    }

    pub fn pointer(&self) -> Type {
        Kind::Pointer(self.clone()).into()
    }

    /// As it was written.
    pub fn written(&self) -> &Kind {
        &self.0
    }

    /// Under its typedefs and qualifiers.
    pub fn kind(&self) -> &Kind {
        match &*self.0 {
            Kind::Typedef(_, inner) | Kind::Qualified(_, inner) => inner.kind(),
            kind => kind,
        }
    }

    pub fn size(&self) -> u64 {
        match self.kind() {
            Kind::Base { size, .. } => *size,
            Kind::Pointer(_) => 8,
            Kind::Array(element, length) => element.size().saturating_mul(length.unwrap_or(0)),
            Kind::Tagged("enum", Definition(entry)) => entry.number(DW_AT_byte_size).unwrap_or(4).clamp(1, 8),
            Kind::Tagged(_, Definition(entry)) => entry.number(DW_AT_byte_size).unwrap_or(0),
            _ => 1,
        }
    }

    /// How a number, a pointer or an enum is stored.
    pub fn encoding(&self) -> Option<Encoding> {
        match self.kind() {
            Kind::Base { encoding, .. } => Some(*encoding),
            Kind::Pointer(_) => Some(Encoding::Unsigned),
            Kind::Tagged("enum", _) if self.enumerators().iter().any(|(_, value)| *value < 0) => Some(Encoding::Signed),
            Kind::Tagged("enum", _) => Some(Encoding::Unsigned),
            _ => None,
        }
    }

    pub fn is_record(&self) -> bool {
        matches!(self.kind(), Kind::Tagged("struct" | "union", _))
    }

    pub fn is_incomplete(&self) -> bool {
        matches!(self.kind(), Kind::Tagged(_, Definition(entry)) if entry.has(DW_AT_declaration))
    }

    /// What a pointer points at, or what an array holds.
    pub fn element(&self) -> Option<&Type> {
        if let Kind::Pointer(element) | Kind::Array(element, _) = self.kind() { Some(element) } else { None }
    }

    fn parts(&self, tag: DwTag) -> impl Iterator<Item = Entry> {
        let entry = if let Kind::Tagged(_, Definition(entry)) = self.kind() { Some(entry) } else { None };
        entry.into_iter().flat_map(Entry::children).filter(move |child| child.tag() == tag)
    }

    pub fn members(&self) -> Vec<Member> {
        let member = |entry: Entry| {
            let (ty, offset) = (Type::of(&entry, &mut |_, _| None), entry.number(DW_AT_data_member_location));
            let Some(width) = entry.number(DW_AT_bit_size).map(|width| width.clamp(1, 64)) else {
                return Member { name: entry.name(), ty, offset: offset.unwrap_or(0), bits: None };
            };
            // Before DWARF 4, bits were counted from the top of a storage unit.
            let first = entry.number(DW_AT_data_bit_offset).unwrap_or_else(|| {
                let end = offset.unwrap_or(0).wrapping_add(entry.number(DW_AT_byte_size).unwrap_or(ty.size()));
                end.wrapping_mul(8).wrapping_sub(entry.number(DW_AT_bit_offset).unwrap_or(0)).wrapping_sub(width)
            });
            Member { name: entry.name(), ty, offset: first / 8, bits: Some((first as u8 % 8, width as u8)) }
        };
        self.parts(DW_TAG_member).map(member).collect()
    }

    pub fn enumerators(&self) -> Vec<(Rc<str>, i64)> {
        let enumerator = |entry: Entry| Some((entry.name()?, entry.number(DW_AT_const_value)? as i64));
        self.parts(DW_TAG_enumerator).filter_map(enumerator).collect()
    }

    /// The tag of a struct, union or enum.
    pub fn tag(&self) -> Option<Rc<str>> {
        if let Kind::Tagged(_, Definition(entry)) = self.kind() { entry.name() } else { None }
    }

    /// Spells a declaration of `name`. `specify` may replace the spelling of the type at its core.
    pub fn declare(&self, name: &str, specify: &mut dyn FnMut(&Type) -> Option<String>) -> String {
        let before = |word: &str, rest: &str| if rest.is_empty() { word.into() } else { format!("{word} {rest}") };
        let grouped = || if name.starts_with('*') { format!("({name})") } else { name.into() };
        match self.written() {
            Kind::Pointer(target) => target.declare(&format!("*{name}"), specify),
            Kind::Array(element, Some(length)) => element.declare(&format!("{}[{length}]", grouped()), specify),
            Kind::Array(element, None) => element.declare(&format!("{}[]", grouped()), specify),
            Kind::Qualified(word, inner) => match inner.written() {
                Kind::Pointer(_) => inner.declare(&format!(" {}", before(word, name)), specify),
                _ => Some(inner.declare(name, specify))
                    .map(|text| if text.starts_with(&format!("{word} ")) { text } else { before(word, &text) })
                    .unwrap_or_default(),
            },
            Kind::Function { result, parameters, is_variadic, has_prototype } => {
                let mut list: Vec<String> = parameters.iter().map(Type::to_string).collect();
                if *has_prototype && (*is_variadic || list.is_empty()) {
                    list.push(if *is_variadic { "..." } else { "void" }.into());
                }
                result.declare(&format!("{}({})", grouped(), list.join(", ")), specify)
            }
            core => {
                let specifier = specify(self).unwrap_or_else(|| match core {
                    Kind::Base { name, .. } | Kind::Typedef(name, _) => name.to_string(),
                    Kind::Tagged(keyword, _) => format!("{keyword} {}", self.tag().as_deref().unwrap_or("{...}")),
                    _ => "void".into(),
                });
                before(&specifier, name)
            }
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.declare("", &mut |_| None))
    }
}
