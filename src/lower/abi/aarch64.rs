//! AAPCS64, section 6.8: homogeneous aggregates go in vector registers, other small ones in integer registers.

use super::{Class, Piece};
use tabcc_ir as ir;
use tabcc_parse::{Kind, Type, Types};

const MOST_MEMBERS: u64 = 4;

/// The one kind of member that a homogeneous aggregate has: its size, and whether it is a vector.
type Base = Option<(u64, bool)>;

/// Counts the members of a type, if they are all of one floating or short vector type with no padding.
fn members(types: &Types, ty: Type, base: &mut Base) -> Option<u64> {
    let size = types.size(ty);
    let count = match types.kind(ty) {
        Kind::Float(_) => (*base.get_or_insert((size, false)) == (size, false)).then_some(1)?,
        Kind::Vector(..) if size == 8 || size == 16 => {
            (*base.get_or_insert((size, true)) == (size, true)).then_some(1)?
        }
        Kind::Complex(part) => 2 * members(types, part, base)?,
        Kind::Array(element, tabcc_parse::Length::Fixed(length @ 1..)) => {
            members(types, element, base)?.checked_mul(length)?
        }
        Kind::Record(record) => {
            let record = &types.records[record];
            let mut fields = types
                .fields_of(record)
                .iter()
                .filter(|field| record.is_union || field.bits.is_none_or(|bits| bits.width > 0));
            fields.try_fold(0, |total: u64, field| {
                members(types, field.ty, base)
                    .map(|count| if record.is_union { total.max(count) } else { total + count })
            })?
        }
        _ => return None,
    };
    (count <= MOST_MEMBERS && size == count * base.map_or(0, |base| base.0)).then_some(count)
}

pub(super) fn classify(types: &Types, ty: Type) -> Class {
    let (size, mut base) = (types.size(ty), None);
    if let (Some(count @ 1..), Some((size, _))) = (members(types, ty, &mut base), base) {
        let ty = match size {
            4 => ir::Type::F32,
            8 => ir::Type::F64,
            _ => ir::Type::V128,
        };
        return Class::Registers(
            (0..count as u32).map(|index| Piece { offset: index * size as u32, size: size as u32, ty }).collect(),
        );
    }
    if size > 16 {
        return Class::Reference;
    }
    Class::Registers(
        (0..size as u32).step_by(8).map(|offset| Piece::integer(offset, (size as u32 - offset).min(8))).collect(),
    )
}

/// A composite's natural alignment is its members', whatever alignment it is given as a whole.
pub(super) fn argument_alignment(types: &Types, ty: Type) -> u32 {
    let Some(record) = types.record(ty) else { return types.natural_alignment(ty) };
    types.fields_of(record).iter().map(|field| field.alignment).max().unwrap_or(1)
}
