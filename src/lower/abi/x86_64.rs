//! The System V x86-64 ABI, section 3.2.3: each eightbyte of a value gets a class.

use super::{Class, Piece, Pieces};
use tabcc_ir as ir;
use tabcc_parse::{Format, Kind, Type, Types};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Eightbyte {
    Unused,
    Integer,
    Sse,
    SseUp,
    X87,
    X87Up,
    Memory,
}

use Eightbyte::*;

fn merge(first: Eightbyte, second: Eightbyte) -> Eightbyte {
    match (first, second) {
        _ if first == second => first,
        (Unused, other) | (other, Unused) => other,
        (Memory, _) | (_, Memory) => Memory,
        (Integer, _) | (_, Integer) => Integer,
        (X87 | X87Up, _) | (_, X87 | X87Up) => Memory,
        _ => Sse,
    }
}

/// The classes that a part at `offset` gives to the two eightbytes of its whole.
fn classes(types: &Types, ty: Type, offset: u64) -> [Eightbyte; 2] {
    let size = types.size(ty);
    let both = |first: [Eightbyte; 2], second: [Eightbyte; 2]| [merge(first[0], second[0]), merge(first[1], second[1])];
    let covering = |class, bits: std::ops::Range<u64>| {
        [0, 64].map(|start| if bits.start < start + 64 && start < bits.end { class } else { Unused })
    };
    let own = |class| covering(class, offset * 8..(offset + size) * 8);
    let merged = match types.kind(ty) {
        _ if size == 0 => return [Unused; 2],
        Kind::Array(element, _) | Kind::Complex(element) => {
            let offsets = (offset..offset + size).step_by(types.size(element) as usize);
            offsets.map(|offset| classes(types, element, offset)).fold([Unused; 2], both)
        }
        Kind::Record(record) => {
            let fields = types.fields_of(&types.records[record]).iter().map(|field| match field.bits {
                // gcc takes a union's bit-field for the smallest integer that holds it.
                Some(bits) if types.records[record].is_union => classes(
                    types,
                    Types::integer_of_size(u64::from(bits.width).next_power_of_two().div_ceil(8), false),
                    offset,
                ),
                Some(bits) if bits.width == 0 => [Unused; 2],
                Some(bits) => {
                    let first = (offset + field.offset) * 8 + u64::from(bits.shift);
                    covering(Integer, first..first + u64::from(bits.width))
                }
                None => classes(types, field.ty, offset + field.offset),
            });
            fields.fold([Unused; 2], both)
        }
        _ if !offset.is_multiple_of(types.natural_alignment(ty).into()) => return [Memory; 2],
        Kind::Float(Format::Extended) => return [X87, X87Up],
        Kind::Vector(element, 1) if types.is_float(element) => return [Memory; 2],
        Kind::Float(_) | Kind::Vector(..) if size == 16 => return [Sse, SseUp],
        Kind::Vector(..) if size < 8 => return own(Integer),
        Kind::Float(_) | Kind::Vector(..) => return own(Sse),
        _ => return own(Integer),
    };
    match merged {
        [Memory, _] | [_, Memory] => [Memory; 2],
        [first, X87Up] if first != X87 => [Memory; 2],
        [first, SseUp] if first != Sse => [first, Sse],
        _ => merged,
    }
}

pub(super) fn classify(types: &Types, ty: Type, is_result: bool) -> Class {
    let size = types.size(ty).min(32) as u32;
    let x87 = |offset| Piece { offset, size: 16, ty: ir::Type::F80 };
    if is_result && matches!(types.kind(ty), Kind::Complex(part) if types.kind(part) == Kind::Float(Format::Extended)) {
        return Class::Registers([x87(0), x87(16)].into_iter().collect());
    }
    let piece = |(offset, class): (u32, Eightbyte)| {
        let size = size.saturating_sub(offset).min(8);
        match class {
            Integer => Some(Piece::integer(offset, size)),
            Sse => Some(Piece { offset, size, ty: if size < 8 { ir::Type::F32 } else { ir::Type::F64 } }),
            _ => None,
        }
    };
    match if size > 16 { [Memory; 2] } else { classes(types, ty, 0) } {
        [X87, X87Up] if is_result => Class::Registers(Pieces::from([x87(0)])),
        [Memory | X87, _] => Class::Memory,
        [Sse, SseUp] => Class::Registers(Pieces::from([Piece { offset: 0, size, ty: ir::Type::V128 }])),
        classes => Class::Registers([0, 8].into_iter().zip(classes).filter_map(piece).collect()),
    }
}
