//! Lays out structs and unions as the System V and AAPCS64 ABIs say.

use crate::syntax::declarator::MAX_TYPE_DEPTH;
use crate::{
    Attributes, BitField, CONST, Field, FieldId, Flag, Kind, Length, List, Parser, Record, RecordId, Type, Types,
    report,
};
use tabcc_platform::Target;
use tabcc_source::{Loc, Name};

const MAX_RECORD_BITS: u128 = 1 << 62;

/// A member as it is declared.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub name: Name,
    pub ty: Type,
    pub loc: Loc,
    pub width: Option<u8>,
    alignment: u32,
    is_packed: bool,
}

impl Member {
    pub fn new(name: Name, ty: Type, loc: Loc, attributes: &Attributes) -> Member {
        Member { name, ty, loc, width: None, alignment: attributes.alignment, is_packed: attributes.has(Flag::Packed) }
    }

    /// Finds the member's place at or after the bit `free`, by gcc's rules. `pack` is from `#pragma pack`.
    fn place(&self, free: u128, types: &Types, is_packed: bool, pack: Option<u32>) -> Placement {
        let (natural, type_bits) = (types.alignment(self.ty), u128::from(types.size(self.ty)) * 8);
        let limit = |alignment: u32| alignment.min(pack.unwrap_or(u32::MAX));
        let aligned = |alignment: u32| free.next_multiple_of(u128::from(alignment) * 8);
        let Some(width) = self.width.map(u128::from) else {
            let alignment = limit(if is_packed { 1 } else { natural }.max(self.alignment));
            return Placement { start: aligned(alignment), width: type_bits, alignment };
        };
        if width == 0 {
            let alignment = natural.max(self.alignment);
            return Placement { start: aligned(alignment), width, alignment };
        }
        // For a bit-field's alignment, the pragma overrules the attribute.
        let mut alignment = limit(if is_packed && pack.is_none() { 1 } else { natural }.max(self.alignment));
        let mut start = if self.alignment == 0 { free } else { aligned(limit(self.alignment)) };
        let unit = u128::from(natural) * 8;
        if !is_packed && width >= 8 && width.is_power_of_two() && free.is_multiple_of(width) {
            // It is an ordinary integer, which shows only if a typedef has changed its type's alignment.
            alignment = alignment.max(limit(width as u32 / 8));
        } else if !is_packed && pack.is_none() && (start % unit + width).div_ceil(unit) > type_bits / unit {
            start = start.next_multiple_of(unit);
        }
        Placement { start, width, alignment }
    }
}

/// Where a member lies, in bits, and the alignment in bytes that it asks of its record.
struct Placement {
    start: u128,
    width: u128,
    alignment: u32,
}

/// The bytes through which a bit-field is reached: the smallest aligned word inside the record, or else its own bytes.
fn window(first_bit: u64, width: u8, record_size: u64) -> (u64, BitField) {
    let (first, end) = (first_bit / 8, (first_bit + u64::from(width)).div_ceil(8));
    let mut words = [1, 2, 4, 8].into_iter().map(|size| (first - first % size, size));
    let (offset, size) =
        words.find(|(offset, size)| (end..=record_size).contains(&(offset + size))).unwrap_or((first, end - first));
    (offset, BitField { shift: (first_bit - offset * 8) as u8, width, size: size as u8 })
}

impl Parser<'_> {
    pub(crate) fn define_record(
        &mut self,
        ty: Type,
        id: RecordId,
        members: &[Member],
        attributes: &Attributes,
        pack: Option<u32>,
    ) {
        let mut record = self.tree.types.records[id];
        self.check_flexible_members(members, record.is_union);
        let types = &self.tree.types;
        let mut fields = Vec::with_capacity(members.len());
        let mut end: u128 = 0;
        record.alignment = attributes.alignment.max(1);
        for member in members {
            let is_packed = member.is_packed || attributes.has(Flag::Packed);
            let Placement { start, width, alignment } =
                member.place(if record.is_union { 0 } else { end }, types, is_packed, pack);
            if member.width.is_none() || !member.name.is_empty() || types.target == Target::Aarch64 {
                record.alignment = record.alignment.max(alignment);
            }
            end = end.max(start + width).min(MAX_RECORD_BITS);
            record.has_const_member |= self.has_const_part(member.ty);
            record.depth = record.depth.max(types.depth(member.ty).saturating_add(1));
            fields.push(Field {
                name: member.name,
                ty: member.ty,
                offset: start as u64,
                bits: None,
                alignment,
                loc: member.loc,
            });
        }
        record.size = (end.div_ceil(8) as u64).next_multiple_of(record.alignment.into());
        for (field, member) in fields.iter_mut().zip(members) {
            (field.offset, field.bits) = match member.width.map(|width| window(field.offset, width, record.size)) {
                Some((offset, bits)) => (offset, Some(bits)),
                None => (field.offset / 8, None),
            };
            if field.bits.is_some_and(|bits| bits.size > 16) {
                report!(
                    self,
                    Unsupported,
                    field.loc,
                    "a packed bit-field that spans more than 16 bytes is not supported"
                );
            }
        }
        if end == MAX_RECORD_BITS {
            report!(self, Limit, record.loc, "type {} is too large", self.show(ty));
        }
        if record.depth > MAX_TYPE_DEPTH {
            self.exceed_limit(record.loc, format!("a type is nested deeper than the limit of {MAX_TYPE_DEPTH} levels"));
        }
        record.fields = List::append(&mut self.tree.types.fields.items, fields);
        (record.is_complete, record.is_being_defined) = (true, false);
        (record.is_transparent, record.may_alias) =
            (attributes.has(Flag::TransparentUnion), attributes.has(Flag::MayAlias));
        self.tree.types.records[id] = record;
        self.check_duplicate_members(&record);
    }

    pub(crate) fn has_const_part(&self, ty: Type) -> bool {
        match self.tree.types.kind(ty) {
            Kind::Array(element, _) => self.has_const_part(element),
            Kind::Record(id) if self.tree.types.records[id].has_const_member => true,
            _ => ty.has(CONST),
        }
    }

    fn check_flexible_members(&mut self, members: &[Member], is_union: bool) {
        for (index, member) in members.iter().enumerate() {
            if let Kind::Array(_, Length::Unknown) = self.tree.types.kind(member.ty)
                && (is_union || index == 0 || index + 1 < members.len())
            {
                report!(
                    self,
                    Declaration,
                    member.loc,
                    "flexible array member '{}' must end a struct that has other members",
                    self.text(member.name)
                );
            }
        }
    }

    /// The named members, with those of unnamed structs and unions.
    pub(crate) fn member_names(&self, record: &Record, names: &mut Vec<(Name, Loc)>) {
        for field in self.tree.types.fields_of(record) {
            match self.tree.types.record(field.ty) {
                _ if !field.name.is_empty() => names.push((field.name, field.loc)),
                Some(inner) => self.member_names(inner, names),
                None => {}
            }
        }
    }

    fn check_duplicate_members(&mut self, record: &Record) {
        let mut names = Vec::new();
        self.member_names(record, &mut names);
        names.sort_unstable();
        for pair in names.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            report!(self, Redefinition, pair[1].1, "duplicate member '{}'", self.text(pair[0].0));
        }
    }

    /// The field of this name, or the unnamed one that holds it.
    pub(crate) fn find_field(&self, record: &Record, name: Name) -> Option<FieldId> {
        let types = &self.tree.types;
        let holds = |field: &Field| {
            field.name.is_empty() && types.record(field.ty).is_some_and(|inner| self.find_field(inner, name).is_some())
        };
        let position = types.fields_of(record).iter().position(|field| field.name == name || holds(field))?;
        Some(crate::Id::new(record.fields.range().start + position))
    }

    pub(crate) fn va_list_type(&mut self) -> Type {
        let (pointer, is_x86) = (Type::VOID_POINTER, self.tree.types.target == Target::X86_64);
        let members: &[(&str, Type)] = if is_x86 {
            &[
                ("gp_offset", Type::UNSIGNED),
                ("fp_offset", Type::UNSIGNED),
                ("overflow_arg_area", pointer),
                ("reg_save_area", pointer),
            ]
        } else {
            &[
                ("__stack", pointer),
                ("__gr_top", pointer),
                ("__vr_top", pointer),
                ("__gr_offs", Type::INT),
                ("__vr_offs", Type::INT),
            ]
        };
        let members: Vec<Member> = members
            .iter()
            .map(|&(name, ty)| Member::new(self.intern(name), ty, Loc::NONE, &Attributes::NONE))
            .collect();
        let tag = self.intern(if is_x86 { "__va_list_tag" } else { "__va_list" });
        let id = self.tree.types.records.add(Record { tag, ..Record::default() });
        let ty = self.tree.types.add(Kind::Record(id));
        self.define_record(ty, id, &members, &Attributes::NONE, None);
        if is_x86 { self.tree.types.array_of(ty, Length::Fixed(1)) } else { ty }
    }
}
