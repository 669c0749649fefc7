//! How each C type is held, and loads and stores of it.

use crate::{Lowering, Rvalue};
use tabcc_ir::{self as ir, Access, AliasClass, BinaryOp, Op, Stored, UnaryOp, Value};
use tabcc_parse::{ATOMIC, BitField, ExprKind, Format, Id, Init, Integer, Kind, Rank, SymbolId, Type, Types, VOLATILE};
use tabcc_platform::Target;

/// Which form of `Rvalue` a type has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Void,
    Scalar(Stored),
    /// An integer of more than 64 bits.
    Wide,
    /// With the type of the parts.
    Complex(Type),
    Memory,
}

/// An lvalue whose address has been computed.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub address: Value,
    pub ty: Type,
    pub bits: Option<BitField>,
    /// Reached through a union, or as a piece of something else.
    pub may_alias: bool,
}

impl Place {
    pub fn new(address: Value, ty: Type) -> Place {
        Place { address, ty, bits: None, may_alias: false }
    }

    /// Memory that is also read or written as another type.
    pub fn raw(address: Value, ty: Type) -> Place {
        Place { address, ty: ty.unqualified(), bits: None, may_alias: true }
    }
}

pub(crate) fn float_type(format: Format) -> ir::Type {
    [ir::Type::F32, ir::Type::F64, ir::Type::F80, ir::Type::V128][format as usize]
}

impl Lowering<'_> {
    pub(crate) fn is_x86(&self) -> bool {
        self.types.target == Target::X86_64
    }

    #[inline]
    pub(crate) fn shape(&self, ty: Type) -> Shape {
        match self.types.kind(ty) {
            Kind::Integer(integer) => match (integer.bits, integer.is_signed) {
                (17..=32, _) => Shape::Scalar(Stored::I32),
                (33..=64, _) => Shape::Scalar(Stored::I64),
                (..=8, true) => Shape::Scalar(Stored::I8),
                (..=8, false) => Shape::Scalar(Stored::U8),
                (..=16, true) => Shape::Scalar(Stored::I16),
                (..=16, false) => Shape::Scalar(Stored::U16),
                _ => Shape::Wide,
            },
            Kind::Pointer(_) | Kind::NullPointer => Shape::Scalar(Stored::I64),
            Kind::Enum(id) => self.shape(self.types.enums[id].underlying),
            Kind::Float(format) => Shape::Scalar(Stored::of(float_type(format))),
            Kind::Complex(part) => Shape::Complex(part),
            Kind::Void | Kind::Error => Shape::Void,
            Kind::Array(..) | Kind::Vector(..) | Kind::Record(_) | Kind::Function(_) => Shape::Memory,
        }
    }

    /// The IR type of a scalar, of each half of a pair, or of an address.
    #[inline]
    pub(crate) fn register_type(&self, ty: Type) -> ir::Type {
        match self.shape(ty) {
            Shape::Scalar(stored) => stored.ty(),
            Shape::Complex(part) => self.register_type(part),
            _ => ir::Type::I64,
        }
    }

    #[inline]
    pub(crate) fn long(&mut self, value: i64) -> Value {
        self.code.integer(ir::Type::I64, value)
    }

    pub(crate) fn int(&mut self, value: i64) -> Value {
        self.code.integer(ir::Type::I32, value)
    }

    /// An operation whose right operand is a constant of the left one's type.
    pub(crate) fn with_constant(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        if right == 0 && op.is_shift() {
            return left;
        }
        let right = self.code.integer(self.code.ty(left), right);
        self.code.binary(op, left, right)
    }

    /// Room in the frame. Its size is rounded up, so that whole registers can be stored in it.
    pub(crate) fn temporary(&mut self, ty: Type) -> Value {
        let slot =
            self.code.new_slot(self.types.size(ty).max(1).next_multiple_of(8) as u32, self.types.alignment(ty).max(8));
        self.code.slot_address(slot)
    }

    /// Where a local variable is. For a variable-length array, that is its address, then the stack pointer from before it.
    #[inline]
    pub(crate) fn local(&mut self, symbol: SymbolId) -> Value {
        let slot = self.slot_of(symbol);
        if self.is_guarded(symbol) { self.code.load(Stored::I64, slot) } else { slot }
    }

    #[inline]
    pub(crate) fn slot_of(&mut self, symbol: SymbolId) -> Value {
        self.locals[symbol.index()].unwrap_or_else(|| self.new_local(symbol))
    }

    /// A parameter may arrive in whole registers.
    pub(crate) fn local_size(&self, symbol: SymbolId) -> u64 {
        let tabcc_parse::Symbol { ty, kind, .. } = self.tree[symbol];
        let is_gathered = kind == tabcc_parse::SymbolKind::Parameter && !matches!(self.shape(ty), Shape::Scalar(_));
        self.types.size(ty).max(1).next_multiple_of(if is_gathered { 8 } else { 1 })
    }

    fn new_local(&mut self, symbol: SymbolId) -> Value {
        let ty = self.tree[symbol].ty;
        let is_indirect = self.types.is_variable_length(ty) || self.is_guarded(symbol);
        let (size, align) =
            if is_indirect { (16, 8) } else { (self.local_size(symbol), self.variable_alignment(symbol)) };
        let slot = self.code.new_slot(size as u32, align);
        self.code.function.slots[slot].variable = Some(symbol.index() as u32);
        self.code.function.slots[slot].is_indirect = is_indirect;
        self.code.function.slots[slot].has_array = self.holds_array(ty);
        *self.locals[symbol.index()].insert(self.code.slot_address(slot))
    }

    fn holds_array(&self, ty: Type) -> bool {
        let has_array_member = |record| self.types.fields_of(record).iter().any(|field| self.types.is_array(field.ty));
        self.types.is_array(ty) || self.types.record(ty).is_some_and(has_array_member)
    }

    #[inline]
    fn access(&self, place: Place, stored: Stored) -> Access {
        let class = match stored {
            _ if !self.options.optimize
                || self.options.no_strict_aliasing
                || place.may_alias
                || self.types.may_alias(place.ty) =>
            {
                AliasClass::Any
            }
            Stored::I16 | Stored::U16 => AliasClass::Short,
            Stored::I32 => AliasClass::Int,
            Stored::I64 if self.types.is_pointer(place.ty) => AliasClass::Pointer,
            Stored::I64 => AliasClass::Long,
            Stored::F32 => AliasClass::Float,
            Stored::F64 => AliasClass::Double,
            _ => AliasClass::Any,
        };
        Access { stored, class, volatile: place.ty.has(VOLATILE) }
    }

    /// The two halves of a wide integer, or the parts of a complex number.
    fn halves(&mut self, place: Place, part: Type) -> [Place; 2] {
        let first = Place { ty: part.with(place.ty.qualifiers()), may_alias: true, ..place };
        [first, Place { address: self.code.offset(place.address, self.types.size(part) as i64), ..first }]
    }

    #[inline]
    pub(crate) fn load(&mut self, place: Place) -> Rvalue {
        match self.shape(place.ty) {
            Shape::Scalar(stored)
                if place.bits.is_none() && !place.ty.has(ATOMIC) && !self.is_bit_precise(place.ty) =>
            {
                Rvalue::Scalar(self.code.load(self.access(place, stored), place.address))
            }
            shape => self.load_unusual(place, shape),
        }
    }

    #[inline]
    pub(crate) fn is_bit_precise(&self, ty: Type) -> bool {
        matches!(self.types.kind(ty), Kind::Integer(Integer { rank: Rank::BitPrecise, .. }))
    }

    fn load_unusual(&mut self, place: Place, shape: Shape) -> Rvalue {
        if let Some(bits) = place.bits {
            return self.load_bit_field(place, bits);
        }
        let value = match shape {
            Shape::Void => return Rvalue::None,
            _ if place.ty.has(ATOMIC) && !self.types.is_array(place.ty) => {
                return self.atomic_load(place.address, place.ty.unqualified());
            }
            // Whatever takes a value from memory reads it plainly, so the volatile access is made here.
            Shape::Memory
                if place.ty.has(VOLATILE)
                    && matches!(self.types.kind(place.ty), Kind::Record(_) | Kind::Vector(..)) =>
            {
                let value = self.temporary(place.ty);
                self.copy(value, place.address, self.types.size(place.ty), true);
                return Rvalue::Memory(value);
            }
            Shape::Memory => return Rvalue::Memory(place.address),
            Shape::Scalar(stored) => Rvalue::Scalar(self.code.load(self.access(place, stored), place.address)),
            Shape::Wide | Shape::Complex(_) => {
                let part = if let Shape::Complex(part) = shape { part } else { Type::LONG };
                let [first, second] = self.halves(place, part).map(|half| self.load(half).single());
                Rvalue::Pair(first, second)
            }
        };
        self.wrap_bit_precise(value, place.ty)
    }

    #[inline]
    pub(crate) fn store(&mut self, place: Place, value: Rvalue) {
        match (self.shape(place.ty), value) {
            (Shape::Scalar(stored), Rvalue::Scalar(value)) if place.bits.is_none() && !place.ty.has(ATOMIC) => {
                self.code.store(self.access(place, stored), place.address, value);
            }
            (shape, _) => self.store_unusual(place, shape, value),
        }
    }

    fn store_unusual(&mut self, place: Place, shape: Shape, value: Rvalue) {
        match (shape, place.bits) {
            (_, Some(bits)) => self.store_bit_field(place, bits, value),
            _ if place.ty.has(ATOMIC) => self.atomic_store(place.address, place.ty.unqualified(), value),
            (Shape::Wide | Shape::Complex(_), _) => {
                let part = if let Shape::Complex(part) = shape { part } else { Type::LONG };
                let ([first, second], (a, b)) = (self.halves(place, part), value.pair());
                self.store(first, Rvalue::Scalar(a));
                self.store(second, Rvalue::Scalar(b));
            }
            (Shape::Memory, _) => {
                self.copy(place.address, value.single(), self.types.size(place.ty), place.ty.has(VOLATILE))
            }
            _ => {}
        }
    }

    pub(crate) fn copy(&mut self, to: Value, from: Value, size: u64, volatile: bool) {
        if size > 0 {
            self.code.push(Op::Copy { to, from, size: size as u32, volatile }, ir::Type::Void);
        }
    }

    fn clear(&mut self, to: Value, size: u64) {
        if size > 0 {
            self.code.push(Op::Clear { to, size: size as u32 }, ir::Type::Void);
        }
    }

    /// The address of a value, which is put in a temporary unless it is in memory already.
    pub(crate) fn in_memory(&mut self, value: Rvalue, ty: Type) -> Value {
        if let Rvalue::Memory(address) = value { address } else { self.copy_of(value, ty) }
    }

    pub(crate) fn copy_of(&mut self, value: Rvalue, ty: Type) -> Value {
        let address = self.temporary(ty);
        self.store(Place::raw(address, ty), value);
        address
    }

    /// Reads a value's bytes as another type of the same size.
    pub(crate) fn reinterpret(&mut self, value: Rvalue, from: Type, to: Type) -> Rvalue {
        match (value, self.shape(to)) {
            (Rvalue::Scalar(scalar), Shape::Scalar(stored)) if self.code.ty(scalar) == stored.ty() => {
                self.extend(scalar, to)
            }
            (Rvalue::Scalar(scalar), Shape::Scalar(stored)) if stored.size() <= 8 => {
                Rvalue::Scalar(self.code.unary(UnaryOp::Bitcast, stored.ty(), scalar))
            }
            _ => {
                let address = self.in_memory(value, from);
                self.load(Place::raw(address, to))
            }
        }
    }

    /// The offsets and sizes of the loads that cover `size` bytes.
    fn words(size: u32) -> impl Iterator<Item = (u32, u32)> {
        [8, 4, 2, 1].into_iter().filter(move |word| size & word != 0).map(move |word| (size & !(2 * word - 1), word))
    }

    /// Reads from 1 to 8 bytes as an unsigned integer, touching no others.
    pub(crate) fn load_bytes(&mut self, address: Value, size: u32, volatile: bool) -> Value {
        let mut result = None;
        for (offset, word) in Self::words(size) {
            let address = self.code.offset(address, offset.into());
            let mut part = self.code.load(Access { volatile, ..Stored::integer(word).into() }, address);
            if size > 4 && word < 8 {
                part = self.code.unary(UnaryOp::ZeroExtend32, ir::Type::I64, part);
            }
            let part = self.with_constant(BinaryOp::ShiftLeft, part, (offset * 8).into());
            result = Some(result.map_or(part, |lower| self.code.binary(BinaryOp::Or, lower, part)));
        }
        result.unwrap_or_else(|| self.int(0))
    }

    fn store_bytes(&mut self, address: Value, size: u32, value: Value, volatile: bool) {
        for (offset, word) in Self::words(size) {
            let address = self.code.offset(address, offset.into());
            let mut part = self.with_constant(BinaryOp::ShiftRightUnsigned, value, (offset * 8).into());
            if size > 4 && word < 8 {
                part = self.code.unary(UnaryOp::Truncate, ir::Type::I32, part);
            }
            self.code.store(Access { volatile, ..Stored::integer(word).into() }, address, part);
        }
    }

    /// The bytes around a bit-field, and the unsigned type that holds them.
    fn load_window(&mut self, place: Place, bits: BitField) -> (Rvalue, Type) {
        let (size, volatile) = (u32::from(bits.size), place.ty.has(VOLATILE));
        let low = self.load_bytes(place.address, size.min(8), volatile);
        let ty = Types::integer_of_size(size.max(4).next_power_of_two().into(), false);
        if size <= 8 {
            return (Rvalue::Scalar(low), ty);
        }
        let upper = self.code.offset(place.address, 8);
        let high = self.load_bytes(upper, size - 8, volatile);
        (Rvalue::Pair(low, self.resize(high, false, ir::Type::I64)), ty)
    }

    fn load_bit_field(&mut self, place: Place, bits: BitField) -> Rvalue {
        let (window, ty) = self.load_window(place, bits);
        let is_signed = self.types.is_signed(place.ty);
        let field = self.extract_bits(window, bits.shift, bits.width, is_signed);
        let held = Types::integer_of_size(self.types.size(ty), is_signed);
        if self.register_type(held) == self.register_type(place.ty)
            && (self.shape(held) == Shape::Wide) == (self.shape(place.ty) == Shape::Wide)
        {
            return field;
        }
        self.convert(field, held, place.ty)
    }

    fn store_bit_field(&mut self, place: Place, bits: BitField, value: Rvalue) {
        use tabcc_parse::BinaryOp::{And, Or, ShiftLeft};
        let (window, ty) = self.load_window(place, bits);
        let mask = (u128::MAX >> (128 - u32::from(bits.width))) as i128;
        let [mask, hole] = [mask, !(mask << bits.shift)].map(|constant| self.integer_constant(constant, ty));
        let value = self.convert(value, place.ty, ty);
        let mut field = self.arithmetic(And, value, mask, ty);
        if bits.shift > 0 {
            let shift = self.integer_constant(bits.shift.into(), Type::INT);
            field = self.arithmetic(ShiftLeft, field, shift, ty);
        }
        let kept = self.arithmetic(And, window, hole, ty);
        let (low, high) = self.arithmetic(Or, kept, field, ty).pair();
        let (size, volatile) = (u32::from(bits.size), place.ty.has(VOLATILE));
        self.store_bytes(place.address, size.min(8), low, volatile);
        if size > 8 {
            let (upper, high) = (
                self.code.offset(place.address, 8),
                self.resize(high, false, Stored::integer((size - 8).max(4).next_power_of_two()).ty()),
            );
            self.store_bytes(upper, size - 8, high, volatile);
        }
    }

    /// Gives a local object its initial value.
    pub(crate) fn initialize(&mut self, address: Value, ty: Type, inits: &[Init]) {
        let size = self.types.size(ty);
        let covers = |covered: u64, init: &Init| {
            (init.offset == covered && init.bits.is_none()).then(|| covered + self.types.size(init.ty))
        };
        let is_cleared = inits.iter().try_fold(0, covers) != Some(size);
        if is_cleared {
            self.clear(address, size);
        }
        let (mut reach, is_aggregate) = (0, !self.types.is_scalar(ty));
        for init in inits {
            let size = init.bits.map_or_else(|| self.types.size(init.ty), |bits| bits.size.into());
            let is_still_zero = is_cleared && init.offset >= reach;
            if is_still_zero && self.tree.integer(init.value) == Some(0) {
                continue;
            }
            reach = reach.max(init.offset + size);
            let value = self.value(init.value);
            let address = self.code.offset(address, init.offset as i64);
            if let ExprKind::String(string) = self.tree[init.value].kind {
                let length = size.min(self.tree.strings[string].bytes.len() as u64);
                self.copy(address, value.single(), length, false);
                let rest = self.code.offset(address, length as i64);
                self.clear(rest, if is_still_zero { 0 } else { size - length });
            } else {
                let ty = init.ty.unqualified().with((init.ty.qualifiers() | ty.qualifiers()) & VOLATILE);
                self.store(Place { address, ty, bits: init.bits, may_alias: is_aggregate }, value);
            }
        }
    }
}
