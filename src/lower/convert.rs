//! Conversions between C's types, and constants of them.

use crate::memory::{Place, Shape, float_type};
use crate::{Lowering, Rvalue};
use tabcc_ir::{self as ir, BinaryOp, Condition, UnaryOp, Value};
use tabcc_parse::{Format, Integer, Kind, Rank, Type, Types};

/// How libgcc's routines name a format.
pub(crate) fn mode(format: Format) -> &'static str {
    ["s", "d", "x", "t"][format as usize]
}

const POINTER: Integer = Integer { bits: 64, rank: Rank::Long, is_signed: false };

impl Lowering<'_> {
    pub(crate) fn integer_constant(&mut self, value: i128, ty: Type) -> Rvalue {
        match self.shape(ty) {
            Shape::Scalar(stored) => Rvalue::Scalar(self.code.integer(stored.ty(), value as i64)),
            _ => Rvalue::Pair(self.long(value as i64), self.long((value >> 64) as i64)),
        }
    }

    /// Zero, or for an aggregate some memory. It also stands in where a value is undefined.
    pub(crate) fn zero(&mut self, ty: Type) -> Rvalue {
        let zero = self.code.constant(self.register_type(ty), 0);
        match self.shape(ty) {
            Shape::Void => Rvalue::None,
            Shape::Scalar(_) => Rvalue::Scalar(zero),
            Shape::Wide | Shape::Complex(_) => Rvalue::Pair(zero, zero),
            Shape::Memory => Rvalue::Memory(self.temporary(ty)),
        }
    }

    /// Moves an integer between `I32` and `I64`.
    #[inline]
    pub(crate) fn resize(&mut self, value: Value, is_signed: bool, to: ir::Type) -> Value {
        match to {
            _ if self.code.ty(value) == to => value,
            ir::Type::I32 => self.code.unary(UnaryOp::Truncate, to, value),
            _ => self.code.unary(if is_signed { UnaryOp::SignExtend32 } else { UnaryOp::ZeroExtend32 }, to, value),
        }
    }

    /// Extends `width` bits from bit `shift` to the whole of a register or a pair.
    pub(crate) fn extract_bits(&mut self, value: Rvalue, shift: u8, width: u8, is_signed: bool) -> Rvalue {
        let (shift, width) = (i64::from(shift), i64::from(width));
        let Rvalue::Scalar(value) = value else {
            let [left, right] = [128 - shift - width, 128 - width].map(|count| self.int(count));
            let raised = self.wide_shift(true, false, value.pair(), left);
            return self.wide_shift(false, is_signed, raised.pair(), right);
        };
        let size = i64::from(self.code.ty(value).size()) * 8;
        Rvalue::Scalar(if is_signed {
            let raised = self.with_constant(BinaryOp::ShiftLeft, value, size - shift - width);
            self.with_constant(BinaryOp::ShiftRight, raised, size - width)
        } else {
            let lowered = self.with_constant(BinaryOp::ShiftRightUnsigned, value, shift);
            if shift + width == size { lowered } else { self.with_constant(BinaryOp::And, lowered, !(-1 << width)) }
        })
    }

    /// Makes the upper bits of a register agree with a narrower integer type.
    #[inline]
    pub(crate) fn extend(&mut self, value: Value, ty: Type) -> Rvalue {
        match self.shape(ty) {
            _ if self.is_bit_precise(ty) => self.wrap_bit_precise(Rvalue::Scalar(value), ty),
            Shape::Scalar(stored) if let Some(extension) = stored.extension() => {
                Rvalue::Scalar(self.code.unary(extension, ir::Type::I32, value))
            }
            _ => Rvalue::Scalar(value),
        }
    }

    #[inline]
    pub(crate) fn wrap_bit_precise(&mut self, value: Rvalue, ty: Type) -> Rvalue {
        match self.types.kind(ty) {
            Kind::Integer(Integer { rank: Rank::BitPrecise, bits, is_signed }) => {
                self.extract_bits(value, 0, bits, is_signed)
            }
            _ => value,
        }
    }

    /// An integer that is not zero exactly when a scalar is not.
    #[inline]
    pub(crate) fn nonzero(&mut self, value: Rvalue, ty: Type) -> Value {
        match (value, self.shape(ty)) {
            (Rvalue::Scalar(value), _) if self.code.ty(value).is_integer() => value,
            (Rvalue::Pair(low, high), Shape::Wide) => self.code.binary(BinaryOp::Or, low, high),
            _ => {
                let zero = self.zero(ty);
                self.compare(tabcc_parse::BinaryOp::NotEqual, value, zero, ty)
            }
        }
    }

    pub(crate) fn compare_with_zero(&mut self, condition: Condition, value: Value) -> Value {
        if condition == Condition::NotEqual && matches!(self.code.function.op(value), ir::Op::Compare(..)) {
            return value;
        }
        let zero = self.code.integer(self.code.ty(value), 0);
        self.code.compare(condition, value, zero)
    }

    pub(crate) fn convert(&mut self, value: Rvalue, from: Type, to: Type) -> Rvalue {
        let types = self.types;
        let as_integer = |ty| types.integer(ty).or(types.is_pointer(ty).then_some(POINTER));
        match (types.kind(from), types.kind(to)) {
            (Kind::Pointer(_), Kind::Pointer(_)) => value,
            (_, Kind::Void) => Rvalue::None,
            _ if types.is_bool(to) => {
                let nonzero = self.nonzero(value, from);
                Rvalue::Scalar(self.compare_with_zero(Condition::NotEqual, nonzero))
            }
            _ if let (Some(source), Some(target)) = (as_integer(from), as_integer(to)) => {
                self.convert_integer(value, source, target, to)
            }
            (Kind::Complex(source), Kind::Complex(target)) => {
                let [real, imaginary] = <[Value; 2]>::from(value.pair())
                    .map(|part| self.convert(Rvalue::Scalar(part), source, target).single());
                Rvalue::Pair(real, imaginary)
            }
            (Kind::Complex(part), _) => self.convert(Rvalue::Scalar(value.single()), part, to),
            (_, Kind::Complex(part)) => {
                Rvalue::Pair(self.convert(value, from, part).single(), self.zero(part).single())
            }
            (Kind::Vector(..), _) | (_, Kind::Vector(..)) => self.reinterpret(value, from, to),
            (Kind::Float(source), Kind::Float(target)) => match (source, target) {
                _ if source == target => value,
                (Format::Quad, _) => self.call_routine(&format!("__trunctf{}f2", mode(target)), &[(value, from)], to),
                (_, Format::Quad) => self.call_routine(&format!("__extend{}ftf2", mode(source)), &[(value, from)], to),
                _ => Rvalue::Scalar(self.code.unary(UnaryOp::FloatToFloat, float_type(target), value.single())),
            },
            (Kind::Float(format), _) => self.float_to_integer(value, format, from, to),
            (_, Kind::Float(format)) => self.integer_to_float(value, format, from, to),
            _ => value,
        }
    }

    fn convert_integer(&mut self, value: Rvalue, source: Integer, target: Integer, to: Type) -> Rvalue {
        let keeps_value = if source.is_signed == target.is_signed {
            source.bits <= target.bits
        } else {
            target.is_signed && source.bits < target.bits
        };
        let register = if target.bits > 32 { ir::Type::I64 } else { ir::Type::I32 };
        let low = self.resize(value.single(), source.is_signed, register);
        if target.bits <= 64 {
            return if keeps_value { Rvalue::Scalar(low) } else { self.extend(low, to) };
        }
        let wide = match value {
            Rvalue::Pair(..) => value,
            _ if source.is_signed => Rvalue::Pair(low, self.with_constant(BinaryOp::ShiftRight, low, 63)),
            _ => Rvalue::Pair(low, self.long(0)),
        };
        if keeps_value { wide } else { self.wrap_bit_precise(wide, to) }
    }

    /// The standard type of at least 64 bits that a routine uses for an integer type, and libgcc's name for it.
    fn routine_integer(&self, ty: Type) -> (Type, &'static str) {
        let size = self.types.size(ty).max(8);
        (Types::integer_of_size(size, self.types.is_signed(ty)), if size > 8 { "ti" } else { "di" })
    }

    fn float_to_integer(&mut self, value: Rvalue, format: Format, from: Type, to: Type) -> Rvalue {
        let (size, is_signed) = (self.types.size(to), self.types.is_signed(to));
        if format == Format::Quad || size > 8 {
            let (wide, name) = self.routine_integer(to);
            let result = self.call_routine(
                &format!("__fix{}{}f{name}", if is_signed { "" } else { "uns" }, mode(format)),
                &[(value, from)],
                wide,
            );
            return self.convert(result, wide, to);
        }
        let op = if is_signed || size < 4 { UnaryOp::FloatToSigned } else { UnaryOp::FloatToUnsigned };
        let result = self.code.unary(op, self.register_type(to), value.single());
        self.extend(result, to)
    }

    fn integer_to_float(&mut self, value: Rvalue, format: Format, from: Type, to: Type) -> Rvalue {
        let (size, is_signed) = (self.types.size(from), self.types.is_signed(from));
        if format == Format::Quad || size > 8 {
            let (wide, name) = self.routine_integer(from);
            let value = self.convert(value, from, wide);
            return self.call_routine(
                &format!("__float{}{name}{}f", if is_signed { "" } else { "un" }, mode(format)),
                &[(value, wide)],
                to,
            );
        }
        let op = if is_signed || size < 4 { UnaryOp::SignedToFloat } else { UnaryOp::UnsignedToFloat };
        Rvalue::Scalar(self.code.unary(op, float_type(format), value.single()))
    }

    /// Makes a vector by computing each lane.
    pub(crate) fn build_vector(&mut self, ty: Type, lane: &mut dyn FnMut(&mut Self, i64) -> Rvalue) -> Rvalue {
        let result = self.temporary(ty);
        if let Kind::Vector(element, _) = self.types.kind(ty) {
            for offset in (0..self.types.size(ty) as i64).step_by(self.types.size(element) as usize) {
                let value = lane(self, offset);
                let address = self.code.offset(result, offset);
                self.store(Place::raw(address, element), value);
            }
        }
        Rvalue::Memory(result)
    }

    /// Reads the part of a value in memory that lies at an offset.
    pub(crate) fn load_part(&mut self, whole: Value, offset: i64, ty: Type) -> Rvalue {
        let address = self.code.offset(whole, offset);
        self.load(Place::raw(address, ty))
    }
}
