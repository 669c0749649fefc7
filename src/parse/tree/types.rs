//! C's types. A typedef is a copy of its type's entry with a name added, so `kind` never has to look through one.

use super::{Arena, EnumId, FieldId, Format, Id, List, RecordId, SignatureId, SymbolId};
use tabcc_platform::Target;
use tabcc_source::{Loc, Name};

/// An index in `Types`, above four bits of qualifiers. An array carries the qualifiers of its elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Type(u32);

pub type Qualifiers = u8;
pub const CONST: Qualifiers = 1;
pub const VOLATILE: Qualifiers = 2;
pub const RESTRICT: Qualifiers = 4;
pub const ATOMIC: Qualifiers = 8;

impl Type {
    /// The type of an expression that had an error. It draws no further ones.
    pub const ERROR: Type = Type::at(0);
    pub const VOID: Type = Type::at(1);
    pub const BOOL: Type = Type::at(2);
    pub const CHAR: Type = Type::at(3);
    pub const SIGNED_CHAR: Type = Type::at(4);
    pub const UNSIGNED_CHAR: Type = Type::at(5);
    pub const SHORT: Type = Type::at(6);
    pub const UNSIGNED_SHORT: Type = Type::at(7);
    pub const INT: Type = Type::at(8);
    pub const UNSIGNED: Type = Type::at(9);
    pub const LONG: Type = Type::at(10);
    pub const UNSIGNED_LONG: Type = Type::at(11);
    pub const LONG_LONG: Type = Type::at(12);
    pub const UNSIGNED_LONG_LONG: Type = Type::at(13);
    pub const INT128: Type = Type::at(14);
    pub const UNSIGNED_INT128: Type = Type::at(15);
    pub const FLOAT: Type = Type::at(16);
    pub const DOUBLE: Type = Type::at(17);
    pub const LONG_DOUBLE: Type = Type::at(18);
    pub const FLOAT128: Type = Type::at(19);
    pub const NULLPTR: Type = Type::at(20);
    pub const VOID_POINTER: Type = Type::at(21);

    const fn at(index: usize) -> Type {
        Type((index as u32) << 4)
    }

    #[inline]
    pub fn index(self) -> usize {
        (self.0 >> 4) as usize
    }

    #[inline]
    pub fn qualifiers(self) -> Qualifiers {
        self.0 as u8 & 15
    }

    #[inline]
    pub fn has(self, qualifiers: Qualifiers) -> bool {
        self.qualifiers() & qualifiers != 0
    }

    #[inline]
    pub fn unqualified(self) -> Type {
        Type(self.0 & !15)
    }

    /// Adds qualifiers to a type that is not an array.
    #[inline]
    pub const fn with(self, qualifiers: Qualifiers) -> Type {
        Type(self.0 | qualifiers as u32)
    }

    #[inline]
    pub fn is_error(self) -> bool {
        self.index() == 0
    }
}

/// Orders integer types of equal width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    BitPrecise,
    Bool,
    PlainChar,
    Char,
    Short,
    Int,
    Long,
    LongLong,
    Int128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    pub bits: u8,
    pub rank: Rank,
    pub is_signed: bool,
}

impl Integer {
    #[inline]
    pub fn size(self) -> u64 {
        u64::from(self.bits).next_power_of_two().div_ceil(8)
    }

    /// Reduces a value to this type's range, modulo its width.
    #[inline]
    pub fn wrap(self, value: i128) -> i128 {
        let unused = 128 - u32::from(self.bits);
        if self.is_signed { value << unused >> unused } else { ((value as u128) << unused >> unused) as i128 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Fixed(u64),
    Unknown,
    /// The hidden `size_t` variable that holds the number of elements.
    Variable(SymbolId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Error,
    Void,
    Integer(Integer),
    Enum(EnumId),
    Float(Format),
    Complex(Type),
    Pointer(Type),
    NullPointer,
    Array(Type, Length),
    Vector(Type, u32),
    Function(SignatureId),
    Record(RecordId),
}

/// A bit-field is `width` bits, `shift` bits up in the little-endian integer of `size` bytes at its offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitField {
    pub shift: u8,
    pub width: u8,
    pub size: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: Name,
    pub ty: Type,
    pub offset: u64,
    pub bits: Option<BitField>,
    pub alignment: u32,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Record {
    pub tag: Name,
    pub loc: Loc,
    pub is_union: bool,
    pub is_complete: bool,
    pub(crate) is_being_defined: bool,
    pub(crate) has_const_member: bool,
    pub is_transparent: bool,
    pub may_alias: bool,
    /// How deeply structs and arrays are nested in it.
    pub(crate) depth: u16,
    pub fields: List<Field>,
    pub size: u64,
    pub alignment: u32,
}

impl Record {
    pub fn field_ids(&self) -> impl DoubleEndedIterator<Item = FieldId> + use<> {
        self.fields.range().map(FieldId::new)
    }
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub tag: Name,
    pub loc: Loc,
    pub is_complete: bool,
    pub underlying: Type,
    pub enumerators: Vec<SymbolId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub ty: Type,
    /// Absent if the parameter has no name.
    pub symbol: Option<SymbolId>,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub result: Type,
    pub parameters: List<Parameter>,
    pub is_variadic: bool,
    pub has_prototype: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    kind: Kind,
    /// 0 for the natural one.
    alignment: u32,
    alias: Option<(Name, Type)>,
    /// The pointers to this type and to its `const` form, once made.
    pointers: [Type; 2],
    is_variably_modified: bool,
    may_alias: bool,
    /// How many derivations are stacked up in this type.
    depth: u16,
}

#[derive(Clone)]
pub struct Types {
    pub target: Target,
    entries: Vec<Entry>,
    pub records: Arena<RecordId, Record>,
    pub fields: Arena<FieldId, Field>,
    pub enums: Arena<EnumId, Enum>,
    pub signatures: Arena<SignatureId, Signature>,
    pub(crate) parameters: Vec<Parameter>,
    pub va_list: Type,
}

impl Types {
    pub(crate) fn new(target: Target, char_is_signed: bool) -> Types {
        let (entries, records, fields, enums, signatures, parameters) = Default::default();
        let mut types = Types { target, entries, records, fields, enums, signatures, parameters, va_list: Type::ERROR };
        let integer = |bits, rank, is_signed| Kind::Integer(Integer { bits, rank, is_signed });
        let first =
            [Kind::Error, Kind::Void, integer(1, Rank::Bool, false), integer(8, Rank::PlainChar, char_is_signed)];
        let sized = [
            (8, Rank::Char),
            (16, Rank::Short),
            (32, Rank::Int),
            (64, Rank::Long),
            (64, Rank::LongLong),
            (128, Rank::Int128),
        ];
        let integers =
            sized.into_iter().flat_map(|(bits, rank)| [integer(bits, rank, true), integer(bits, rank, false)]);
        let long_double = if target == Target::X86_64 { Format::Extended } else { Format::Quad };
        let floats = [Format::Single, Format::Double, long_double, Format::Quad].map(Kind::Float);
        for kind in first.into_iter().chain(integers).chain(floats).chain([Kind::NullPointer]) {
            types.add(kind);
        }
        types.pointer_to(Type::VOID);
        types
    }

    pub(crate) fn add(&mut self, kind: Kind) -> Type {
        let inner = match kind {
            Kind::Pointer(inner) | Kind::Array(inner, _) => inner,
            Kind::Function(signature) => self.signatures[signature].result,
            _ => Type::ERROR,
        };
        let is_variably_modified = matches!(kind, Kind::Array(_, Length::Variable(_)))
            || (!inner.is_error() && self.is_variably_modified(inner));
        let is_opaque = inner.is_error() || (matches!(kind, Kind::Pointer(_)) && self.record(inner).is_some());
        let mut depth = if is_opaque { 0 } else { self.depth(inner) };
        if let Kind::Function(signature) = kind {
            depth =
                self.parameters(signature).iter().fold(depth, |depth, parameter| depth.max(self.depth(parameter.ty)));
        }
        let depth = depth.saturating_add(1);
        self.entries.push(Entry {
            kind,
            alignment: 0,
            alias: None,
            pointers: [Type::ERROR; 2],
            is_variably_modified,
            may_alias: false,
            depth,
        });
        Type::at(self.entries.len() - 1)
    }

    /// A copy of a type under a typedef's name, or with another alignment, or both.
    pub(crate) fn variant(&mut self, ty: Type, name: Name, alignment: u32) -> Type {
        if ty.is_error() {
            return ty;
        }
        let entry = self.entries[ty.index()];
        let alias = if name.is_empty() { entry.alias } else { Some((name, ty)) };
        let alignment = if alignment == 0 { entry.alignment } else { alignment };
        self.entries.push(Entry { alias, alignment, pointers: [Type::ERROR; 2], ..entry });
        Type::at(self.entries.len() - 1).with(ty.qualifiers())
    }

    pub(crate) fn pointer_to(&mut self, target: Type) -> Type {
        let slot = usize::from(target.qualifiers());
        match self.entries[target.index()].pointers.get(slot) {
            _ if target.is_error() => target,
            Some(known) if !known.is_error() => *known,
            known => {
                let is_kept = known.is_some();
                let pointer = self.add(Kind::Pointer(target));
                if is_kept {
                    self.entries[target.index()].pointers[slot] = pointer;
                }
                pointer
            }
        }
    }

    pub(crate) fn array_of(&mut self, element: Type, length: Length) -> Type {
        if element.is_error() { element } else { self.add(Kind::Array(element, length)).with(element.qualifiers()) }
    }

    pub(crate) fn function(&mut self, signature: Signature) -> Type {
        let signature = self.signatures.add(signature);
        self.add(Kind::Function(signature))
    }

    #[inline]
    pub(crate) fn qualify(&mut self, ty: Type, qualifiers: Qualifiers) -> Type {
        match self.kind(ty) {
            _ if qualifiers & !ty.qualifiers() == 0 => ty,
            Kind::Array(element, length) => self.qualify_array(ty, element, length, qualifiers),
            Kind::Function(_) => ty,
            _ => ty.with(qualifiers),
        }
    }

    fn qualify_array(&mut self, array: Type, element: Type, length: Length, qualifiers: Qualifiers) -> Type {
        let element = self.qualify(element, qualifiers);
        let qualified = self.array_of(element, length);
        self.entries[qualified.index()].alignment = self.entries[array.index()].alignment;
        qualified
    }

    /// Removes all qualifiers, from an array's elements too.
    pub(crate) fn strip(&mut self, ty: Type) -> Type {
        match self.kind(ty) {
            Kind::Array(element, length) if ty.qualifiers() != 0 => {
                let element = self.strip(element);
                self.array_of(element, length)
            }
            _ => ty.unqualified(),
        }
    }

    #[inline]
    pub fn kind(&self, ty: Type) -> Kind {
        self.entries[ty.index()].kind
    }

    /// The typedef name that a type was written with, and the type that the name stands for.
    pub fn alias(&self, ty: Type) -> Option<(Name, Type)> {
        self.entries[ty.index()].alias
    }

    pub(crate) fn depth(&self, ty: Type) -> u16 {
        self.record(ty).map_or(self.entries[ty.index()].depth, |record| record.depth)
    }

    /// Whether an access through this type may touch an object of any other.
    #[inline]
    pub fn may_alias(&self, ty: Type) -> bool {
        self.entries[ty.index()].may_alias
    }

    pub(crate) fn set_may_alias(&mut self, ty: Type) {
        self.entries[ty.index()].may_alias = true;
    }

    #[inline]
    pub fn integer(&self, ty: Type) -> Option<Integer> {
        let kind = match self.kind(ty) {
            Kind::Enum(id) => self.kind(self.enums[id].underlying),
            kind => kind,
        };
        if let Kind::Integer(integer) = kind { Some(integer) } else { None }
    }

    /// The standard integer type of a size in bytes.
    pub fn integer_of_size(size: u64, is_signed: bool) -> Type {
        let signed = match size {
            1 => Type::SIGNED_CHAR,
            2 => Type::SHORT,
            4 => Type::INT,
            8 => Type::LONG,
            _ => Type::INT128,
        };
        Type::at(signed.index() + usize::from(!is_signed))
    }

    /// The type with this description and no typedef name.
    pub(crate) fn plain_integer(&mut self, integer: Integer) -> Type {
        match integer.rank {
            Rank::BitPrecise => self.add(Kind::Integer(integer)),
            Rank::Bool => Type::BOOL,
            Rank::PlainChar => Type::CHAR,
            rank => Type::at(
                Type::SIGNED_CHAR.index() + 2 * (rank as usize - Rank::Char as usize) + usize::from(!integer.is_signed),
            ),
        }
    }

    #[inline]
    pub fn is_integer(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Integer(_) | Kind::Enum(_))
    }

    #[inline]
    pub fn is_signed(&self, ty: Type) -> bool {
        self.integer(ty).is_some_and(|integer| integer.is_signed)
    }

    #[inline]
    pub fn is_bool(&self, ty: Type) -> bool {
        self.integer(ty).is_some_and(|integer| integer.rank == Rank::Bool)
    }

    #[inline]
    pub fn is_void(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Void)
    }

    #[inline]
    pub fn is_float(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Float(_))
    }

    #[inline]
    pub fn is_real(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Integer(_) | Kind::Enum(_) | Kind::Float(_))
    }

    #[inline]
    pub fn is_arithmetic(&self, ty: Type) -> bool {
        self.is_real(ty) || matches!(self.kind(ty), Kind::Complex(_))
    }

    #[inline]
    pub fn is_pointer(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Pointer(_) | Kind::NullPointer)
    }

    #[inline]
    pub fn is_scalar(&self, ty: Type) -> bool {
        self.is_arithmetic(ty) || self.is_pointer(ty)
    }

    #[inline]
    pub fn is_array(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Array(..))
    }

    #[inline]
    pub fn is_function(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Function(_))
    }

    #[inline]
    pub fn pointee(&self, ty: Type) -> Option<Type> {
        if let Kind::Pointer(target) = self.kind(ty) { Some(target) } else { None }
    }

    #[inline]
    pub fn record(&self, ty: Type) -> Option<&Record> {
        if let Kind::Record(id) = self.kind(ty) { Some(&self.records[id]) } else { None }
    }

    pub fn fields_of(&self, record: &Record) -> &[Field] {
        &self.fields.items[record.fields.range()]
    }

    /// The signature of a function, or of the function that a pointer points to.
    pub fn signature_id(&self, ty: Type) -> Option<SignatureId> {
        if let Kind::Function(id) = self.kind(self.pointee(ty).unwrap_or(ty)) { Some(id) } else { None }
    }

    pub fn signature(&self, ty: Type) -> Option<Signature> {
        self.signature_id(ty).map(|id| self.signatures[id])
    }

    pub fn parameters(&self, signature: SignatureId) -> &[Parameter] {
        &self.parameters[self.signatures[signature].parameters.range()]
    }

    #[inline]
    pub fn is_variably_modified(&self, ty: Type) -> bool {
        self.entries[ty.index()].is_variably_modified
    }

    /// Whether the size is known only at run time.
    #[inline]
    pub fn is_variable_length(&self, mut ty: Type) -> bool {
        while let Kind::Array(element, length) = self.kind(ty) {
            if matches!(length, Length::Variable(_)) {
                return true;
            }
            ty = element;
        }
        false
    }

    pub fn is_complete(&self, ty: Type) -> bool {
        match self.kind(ty) {
            Kind::Void | Kind::Array(_, Length::Unknown) => false,
            Kind::Record(id) => self.records[id].is_complete,
            Kind::Enum(id) => self.enums[id].is_complete,
            _ => true,
        }
    }

    /// As in GNU C, `void` and functions have size 1. An array without a fixed length has size 0.
    pub fn size(&self, ty: Type) -> u64 {
        match self.kind(ty) {
            Kind::Error | Kind::Void | Kind::Function(_) => 1,
            Kind::Integer(integer) => integer.size(),
            Kind::Enum(id) => self.size(self.enums[id].underlying),
            Kind::Float(format) => format.size(),
            Kind::Complex(part) => 2 * self.size(part),
            Kind::Pointer(_) | Kind::NullPointer => 8,
            Kind::Array(element, Length::Fixed(count)) => self.size(element).saturating_mul(count),
            Kind::Array(..) => 0,
            Kind::Vector(element, count) => self.size(element) * u64::from(count),
            Kind::Record(id) => self.records[id].size,
        }
    }

    pub fn alignment(&self, ty: Type) -> u32 {
        let stated = self.entries[ty.index()].alignment;
        let alignment = if stated != 0 { stated } else { self.natural_alignment(ty) };
        match ty.has(ATOMIC).then(|| self.size(ty)) {
            Some(size @ (2 | 4 | 8 | 16)) if !self.is_array(ty) => alignment.max(size as u32),
            _ => alignment,
        }
    }

    /// The type behind any typedefs that change its alignment.
    pub(crate) fn without_aligned_typedefs(&self, mut ty: Type) -> Type {
        while let Entry { alignment: 1.., alias: Some((_, original)), .. } = self.entries[ty.index()] {
            ty = original;
        }
        ty
    }

    /// The alignment without what a typedef's attribute asks for.
    pub fn natural_alignment(&self, ty: Type) -> u32 {
        match self.kind(ty) {
            Kind::Complex(element) | Kind::Array(element, _) => self.alignment(element),
            Kind::Record(id) => self.records[id].alignment.max(1),
            Kind::Vector(..) if self.target == Target::Aarch64 => self.size(ty).min(16) as u32,
            Kind::Integer(Integer { rank: Rank::BitPrecise, .. }) if self.target == Target::X86_64 => {
                self.size(ty).min(8) as u32
            }
            _ => self.size(ty) as u32,
        }
    }
}
