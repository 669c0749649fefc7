//! The entries of types. A type gets a number when it is first mentioned, and its entry after the functions.

use crate::Describer;
use crate::entries::Attribute;
use gimli::constants::*;
use rustc_hash::FxHashMap;
use tabcc_parse::{CONST, EnumId, Id, Kind, Length, RESTRICT, Rank, RecordId, Type, VOLATILE};

#[derive(Default)]
pub struct Queue {
    numbers: FxHashMap<Type, usize>,
    types: Vec<Type>,
    /// Of the entries written so far.
    pub offsets: Vec<u32>,
}

impl Queue {
    pub fn reference(&mut self, ty: Type) -> usize {
        *self.numbers.entry(ty).or_insert_with(|| {
            self.types.push(ty);
            self.types.len() - 1
        })
    }
}

impl<'a> Describer<'a, '_> {
    /// DWARF 4 has no `_Atomic`, and says `void` by leaving the type out.
    pub(crate) fn type_of(&mut self, ty: Type) -> (DwAt, Attribute<'a>) {
        let types = &self.unit.tree.types;
        let inherited =
            types.alias(ty).map_or(if types.is_array(ty) { !0 } else { 0 }, |(_, meaning)| meaning.qualifiers());
        let ty = ty.unqualified().with(ty.qualifiers() & !inherited & (CONST | VOLATILE | RESTRICT));
        (DW_AT_type, if ty == Type::VOID { Attribute::Absent } else { Attribute::Type(self.types.reference(ty)) })
    }

    pub(crate) fn queued_types(&mut self) {
        while let Some(&ty) = self.types.types.get(self.types.offsets.len()) {
            self.types.offsets.push(self.entries.offset());
            self.type_entry(ty);
        }
    }

    fn type_entry(&mut self, ty: Type) {
        let types = &self.unit.tree.types;
        let size = (DW_AT_byte_size, Attribute::Number(types.size(ty)));
        let qualifiers =
            [(CONST, DW_TAG_const_type), (VOLATILE, DW_TAG_volatile_type), (RESTRICT, DW_TAG_restrict_type)];
        if let Some((bit, tag)) = qualifiers.into_iter().find(|&(bit, _)| ty.has(bit)) {
            let inner = self.type_of(ty.unqualified().with(ty.qualifiers() & !bit));
            return self.entries.leaf(tag, &[inner]);
        }
        if let Some((name, meaning)) = types.alias(ty) {
            let attributes = [self.name(name), self.type_of(meaning)];
            return self.entries.leaf(DW_TAG_typedef, &attributes);
        }
        let encoding = match types.kind(ty) {
            Kind::Pointer(target) => {
                let target = self.type_of(target);
                return self.entries.leaf(DW_TAG_pointer_type, &[size, target]);
            }
            Kind::NullPointer => return self.entries.leaf(DW_TAG_pointer_type, &[size]),
            Kind::Array(..) | Kind::Vector(..) => return self.array(ty),
            Kind::Record(record) => return self.record(record),
            Kind::Enum(enumeration) => return self.enumeration(enumeration),
            Kind::Function(id) => {
                let signature = types.signatures[id];
                let attributes =
                    [self.type_of(signature.result), (DW_AT_prototyped, Attribute::flag(signature.has_prototype))];
                self.entries.open(DW_TAG_subroutine_type, &attributes);
                for parameter in types.parameters(id) {
                    let ty = self.type_of(parameter.ty);
                    self.entries.leaf(DW_TAG_formal_parameter, &[ty]);
                }
                if signature.is_variadic || !signature.has_prototype {
                    self.entries.leaf(DW_TAG_unspecified_parameters, &[]);
                }
                return self.entries.close();
            }
            Kind::Integer(integer) => match (integer.rank, integer.is_signed) {
                (Rank::Bool, _) => DW_ATE_boolean,
                (Rank::PlainChar | Rank::Char, true) => DW_ATE_signed_char,
                (Rank::PlainChar | Rank::Char, false) => DW_ATE_unsigned_char,
                (_, true) => DW_ATE_signed,
                (_, false) => DW_ATE_unsigned,
            },
            Kind::Float(_) => DW_ATE_float,
            Kind::Complex(_) => DW_ATE_complex_float,
            Kind::Void | Kind::Error => DW_ATE_unsigned_char,
        };
        let name = types.spell(ty, &self.unit.sources.names);
        let name = name.strip_suffix(" _Complex").map_or(name.clone(), |part| format!("complex {part}"));
        self.entries.leaf(
            DW_TAG_base_type,
            &[(DW_AT_name, Attribute::Text(&name)), size, (DW_AT_encoding, Attribute::Number(encoding.0.into()))],
        );
    }

    fn array(&mut self, ty: Type) {
        let (element, count) = match self.unit.tree.types.kind(ty) {
            Kind::Vector(element, count) => (element, Attribute::Number(count.into())),
            Kind::Array(element, Length::Fixed(count)) => (element, Attribute::Number(count)),
            Kind::Array(element, Length::Variable(count))
                if let Some(&(offset, _)) = self.frame_offsets.get(&count.index()) =>
            {
                (element, Attribute::InFrame { offset, is_indirect: true })
            }
            Kind::Array(element, _) => (element, Attribute::Absent),
            _ => return,
        };
        let (element, index) = (self.type_of(element), self.type_of(Type::UNSIGNED_LONG));
        self.entries.open(DW_TAG_array_type, &[element]);
        self.entries.leaf(DW_TAG_subrange_type, &[index, (DW_AT_count, count)]);
        self.entries.close();
    }

    fn record(&mut self, id: RecordId) {
        let types = &self.unit.tree.types;
        let record = &types.records[id];
        let (tag, name) =
            (if record.is_union { DW_TAG_union_type } else { DW_TAG_structure_type }, self.name(record.tag));
        if !record.is_complete {
            return self.entries.leaf(tag, &[name, (DW_AT_declaration, Attribute::Present)]);
        }
        let [file, line] = self.place(record.loc);
        self.entries.open(tag, &[name, (DW_AT_byte_size, Attribute::Number(record.size)), file, line]);
        for field in types.fields_of(record).iter().filter(|field| field.bits.is_none() || !field.name.is_empty()) {
            let (offset, width) = match field.bits {
                Some(bits) => (
                    (DW_AT_data_bit_offset, Attribute::Number(field.offset * 8 + u64::from(bits.shift))),
                    Attribute::Number(bits.width.into()),
                ),
                None => ((DW_AT_data_member_location, Attribute::Number(field.offset)), Attribute::Absent),
            };
            let attributes = [self.name(field.name), self.type_of(field.ty), offset, (DW_AT_bit_size, width)];
            self.entries.leaf(DW_TAG_member, &attributes);
        }
        self.entries.close();
    }

    fn enumeration(&mut self, id: EnumId) {
        let tree = self.unit.tree;
        let enumeration = &tree.types.enums[id];
        let (size, [file, line]) =
            (Attribute::Number(tree.types.size(enumeration.underlying)), self.place(enumeration.loc));
        let attributes =
            [self.name(enumeration.tag), (DW_AT_byte_size, size), self.type_of(enumeration.underlying), file, line];
        self.entries.open(DW_TAG_enumeration_type, &attributes);
        for enumerator in enumeration.enumerators.iter().map(|&symbol| &tree[symbol]) {
            let value = enumerator.constant.and_then(|constant| tree.integer(constant)).unwrap_or(0);
            let value = u64::try_from(value).map_or(Attribute::Signed(value as i64), Attribute::Number);
            self.entries.leaf(DW_TAG_enumerator, &[self.name(enumerator.name), (DW_AT_const_value, value)]);
        }
        self.entries.close();
    }
}
