//! Address constants (C23 6.6), and the bytes of static objects.

use crate::{
    Base, BinaryOp, CONST, Data, Definition, Expr, ExprId, ExprKind, Flag, Init, Kind, LabelId, Parser, Reference,
};
use crate::{SymbolKind, Type, VOLATILE, report};
use std::cmp::Ordering;
use tabcc_source::Loc;

const MAX_DATA_SIZE: u64 = 1 << 28;
const MAX_DEPTH: u32 = 256;
/// The first byte under a reference, so that overwriting one is noticed without a search.
const REFERENCE_MARK: u8 = 0xa5;

/// An offset from an object, or from address zero.
#[derive(Clone, Copy)]
struct Address {
    base: Option<Base>,
    offset: i64,
    subtracted: Option<LabelId>,
}

impl Address {
    fn of(base: Base) -> Option<Address> {
        Some(Address { base: Some(base), offset: 0, subtracted: None })
    }

    fn plus(self, bytes: i64) -> Address {
        Address { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

impl Parser<'_> {
    /// The address of an lvalue, if it is fixed.
    fn location(&self, id: ExprId, depth: u32) -> Option<Address> {
        let (types, depth) = (&self.tree.types, depth.checked_sub(1)?);
        match self.tree[id].kind {
            ExprKind::Symbol(symbol) if self.tree[symbol].is_automatic() || self.tree[symbol].is_thread_local => None,
            ExprKind::Symbol(symbol) => Address::of(Base::Symbol(symbol)),
            ExprKind::String(string) => Address::of(Base::String(string)),
            ExprKind::Member(whole, field) => {
                Some(self.location(whole, depth)?.plus(types.fields[field].offset as i64))
            }
            ExprKind::ComplexPart(whole, part) => {
                Some(self.location(whole, depth)?.plus(i64::from(part) * types.size(self.tree[id].ty) as i64))
            }
            ExprKind::Dereference(pointer) => self.address(pointer, depth),
            ExprKind::Index(pointer, index) => Some(self.address(pointer, depth)?.plus(self.scaled(pointer, index)?)),
            _ => None,
        }
    }

    /// A constant that is added to a pointer or an integer, in bytes.
    fn scaled(&self, base: ExprId, index: ExprId) -> Option<i64> {
        let types = &self.tree.types;
        let stride = types
            .pointee(self.tree[base].ty)
            .map_or(Some(1), |target| (!types.is_variable_length(target)).then(|| types.size(target)))?;
        Some((self.tree.integer(index)? as i64).wrapping_mul(stride as i64))
    }

    /// The value of a pointer, or of an integer made from one, if it is fixed.
    fn address(&self, id: ExprId, depth: u32) -> Option<Address> {
        let (types, depth) = (&self.tree.types, depth.checked_sub(1)?);
        let Expr { kind, ty, .. } = self.tree[id];
        match kind {
            ExprKind::Integer { value, .. } => Some(Address { base: None, offset: value as i64, subtracted: None }),
            ExprKind::AddressOf(object) | ExprKind::Decay(object) => self.location(object, depth),
            ExprKind::LabelAddress(label) => Address::of(Base::Label(label)),
            ExprKind::Convert(operand) | ExprKind::Cast(operand) if types.is_pointer(ty) || types.is_integer(ty) => {
                self.address(operand, depth)
                    .filter(|address| types.size(ty) == 8 || (address.subtracted.is_some() && types.size(ty) < 8))
            }
            ExprKind::Binary(BinaryOp::Add, left, right) if self.is_constant(left) && !types.is_pointer(ty) => {
                Some(self.address(right, depth)?.plus(self.scaled(right, left)?))
            }
            ExprKind::Binary(BinaryOp::Add, left, right) => {
                Some(self.address(left, depth)?.plus(self.scaled(left, right)?))
            }
            ExprKind::Binary(BinaryOp::Subtract, left, right) if self.is_constant(right) => {
                Some(self.address(left, depth)?.plus(self.scaled(left, right)?.wrapping_neg()))
            }
            ExprKind::Difference(left, right) | ExprKind::Binary(BinaryOp::Subtract, left, right) => {
                let (a, b) = (self.address(left, depth)?, self.address(right, depth)?);
                let (offset, is_in_bytes) = (
                    a.offset.wrapping_sub(b.offset),
                    types.pointee(self.tree[left].ty).is_none_or(|target| types.size(target) == 1),
                );
                match (a.base, b.base) {
                    _ if a.subtracted.is_some() || b.subtracted.is_some() || !is_in_bytes => None,
                    _ if a.base == b.base => Some(Address { base: None, offset, subtracted: None }),
                    (Some(Base::Label(_)), Some(Base::Label(label))) => {
                        Some(Address { offset, subtracted: Some(label), ..a })
                    }
                    (_, None) => Some(Address { offset, ..a }),
                    _ => None,
                }
            }
            ExprKind::Conditional(condition, first, second) => {
                self.address(if self.known_truth(condition)? { first } else { second }, depth)
            }
            _ if self.needs_constant() && types.is_pointer(ty) => {
                let (_, references, offset) = self.constant_object(id, depth)?;
                let reference =
                    references.iter().find(|reference| reference.offset == offset && reference.subtracted.is_none())?;
                Some(Address::of(reference.base)?.plus(reference.addend))
            }
            _ => None,
        }
    }

    /// The value of a pointer such as `&((struct s *)0)->member`.
    pub(crate) fn absolute_address(&self, id: ExprId) -> Option<i64> {
        self.address(id, MAX_DEPTH).filter(|address| address.base.is_none()).map(|address| address.offset)
    }

    /// The bytes between two fixed addresses in one object.
    pub(crate) fn constant_distance(&self, left: ExprId, right: ExprId) -> Option<i64> {
        let (a, b) = (self.address(left, MAX_DEPTH)?, self.address(right, MAX_DEPTH)?);
        (a.base == b.base).then(|| a.offset.wrapping_sub(b.offset))
    }

    pub(crate) fn constant_order(&self, left: ExprId, right: ExprId) -> Option<Ordering> {
        let against_null =
            || Some(self.known_truth(left)?.cmp(&self.known_truth(right)?)).filter(|order| order.is_ne());
        self.constant_distance(left, right).map(|distance| distance.cmp(&0)).or_else(against_null)
    }

    /// Whether two fixed addresses are in different objects, and cannot be equal wherever the linker puts those.
    pub(crate) fn are_distinct(&self, left: ExprId, right: ExprId) -> Option<bool> {
        let (a, b) = (self.address(left, MAX_DEPTH)?, self.address(right, MAX_DEPTH)?);
        // The end of one object may be the start of the next.
        let is_inside = |Address { base, offset, .. }| match base {
            Some(Base::Symbol(symbol)) => {
                let size = self.tree.types.size(self.tree[symbol].ty).max(1);
                (offset as u64) < size && self.tree.attributes_of(symbol).alias.is_empty()
            }
            Some(Base::String(string)) => (offset as u64) < self.tree.strings[string].bytes.len().max(1) as u64,
            _ => false,
        };
        let may_coincide = match (a.base?, b.base?) {
            (Base::Symbol(a), Base::Symbol(b)) => {
                a == b || [a, b].iter().all(|&symbol| self.tree.attributes_of(symbol).has(Flag::Weak))
            }
            (Base::String(a), Base::String(b)) => {
                let (a, b) = (&self.tree.strings[a].bytes, &self.tree.strings[b].bytes);
                a.ends_with(b) || b.ends_with(a)
            }
            _ => false,
        };
        Some(is_inside(a) && is_inside(b) && !may_coincide)
    }

    /// Whether a condition is true, if that is known now. Addresses count only where a constant is required.
    #[inline]
    pub(crate) fn known_truth(&self, id: ExprId) -> Option<bool> {
        self.tree.truth(id).or_else(|| match self.needs_constant().then(|| self.address(id, MAX_DEPTH))?? {
            Address { base: None, offset, .. } => Some(offset != 0),
            Address { base: Some(Base::Symbol(symbol)), .. } if self.tree.attributes_of(symbol).has(Flag::Weak) => None,
            Address { subtracted, .. } => subtracted.is_none().then_some(true),
        })
    }

    /// The contents of the unchanging object that an lvalue lies in, and the lvalue's offset there.
    fn constant_object(&self, id: ExprId, depth: u32) -> Option<(&[u8], &[Reference], u64)> {
        let Address { base, offset, .. } = self.location(id, depth)?;
        let (offset, size) = (u64::try_from(offset).ok()?, self.tree.types.size(self.tree[id].ty));
        match base? {
            Base::String(string) => Some((&self.tree.strings[string].bytes[..], &[][..], offset))
                .filter(|found| offset + size <= found.0.len() as u64),
            Base::Symbol(symbol) => {
                let crate::Symbol { ty, name, definition: Definition::Data(data), kind: SymbolKind::Static, .. } =
                    self.tree[symbol]
                else {
                    return None;
                };
                let is_fixed = (ty.has(CONST) || name.is_empty())
                    && !ty.has(VOLATILE)
                    && !self.tree.attributes_of(symbol).has(Flag::Weak);
                let Data { bytes, references } = &self.tree.data[data];
                (is_fixed && offset + size <= self.tree.types.size(ty)).then_some((bytes, references, offset))
            }
            Base::Label(_) => None,
        }
    }

    /// The number in an lvalue that never changes.
    pub(crate) fn read_constant(&mut self, id: ExprId) -> Option<ExprId> {
        let ty = self.tree[id].ty.unqualified();
        if let ExprKind::Symbol(symbol) = self.tree[id].kind
            && let Some(constant) = self.tree[symbol].constant
        {
            return Some(self.folded_copy(constant, id));
        }
        let types = &self.tree.types;
        let (bytes, references, offset) =
            self.constant_object(id, MAX_DEPTH).filter(|_| types.is_real(ty) || types.is_pointer(ty))?;
        let bits = self.tree.bit_field(id);
        let size = bits.map_or_else(|| types.size(ty), |bits| bits.size.into());
        if references.iter().any(|reference| reference.offset < offset + size && offset < reference.offset + 8) {
            return None;
        }
        let word = (0..size).rev().fold(0, |word: u128, index| {
            word << 8 | u128::from(bytes.get((offset + index) as usize).copied().unwrap_or(0))
        });
        Some(match (types.integer(ty), bits) {
            (Some(integer), Some(bits)) => {
                self.folded(crate::Integer { bits: bits.width, ..integer }.wrap((word >> bits.shift) as i128), ty, id)
            }
            _ if types.is_float(ty) => self.folded_float(word, ty, id),
            _ => self.folded(word as i128, ty, id),
        })
    }

    /// Evaluates the initializer that is on `open_inits` from `start`.
    pub(crate) fn static_data(&mut self, start: usize, ty: Type, loc: Loc) -> Data {
        let mut data = Data::default();
        let last = self.open_inits[start..].iter().map(|init| init.offset).max().unwrap_or(0);
        let size = self.tree.types.size(ty).max(last);
        if size > MAX_DATA_SIZE
            && self.open_inits[start..].iter().any(|init| self.tree.truth(init.value) != Some(false))
        {
            report!(self, Limit, loc, "this initialized variable takes {size} bytes, and the limit is {MAX_DATA_SIZE}");
        }
        if size > MAX_DATA_SIZE {
            return data;
        }
        self.evaluated(crate::Evaluation::Static, |parser| {
            for index in start..parser.open_inits.len() {
                let init = parser.open_inits[index];
                if parser.write_value(init, &mut data).is_none()
                    && !parser.tree[init.value].ty.is_error()
                    && !init.ty.is_error()
                {
                    let Expr { loc, span, .. } = parser.tree[init.value];
                    report!(parser, NotConstant, loc, "initializer element is not constant").span(span);
                }
            }
        });
        data.references.sort_unstable_by_key(|reference| reference.offset);
        data
    }

    fn write_value(&self, init: Init, data: &mut Data) -> Option<()> {
        let (types, Init { offset, ty, bits, value }) = (&self.tree.types, init);
        let size = bits.map_or_else(|| types.size(ty), |bits| bits.size.into());
        let (start, end) = (offset as usize, (offset + size) as usize);
        let may_cover_reference = |&first: &u8| size > 8 || (first == REFERENCE_MARK && bits.is_none());
        if data.bytes.get(start).is_some_and(may_cover_reference) {
            data.references.retain(|reference| !(offset..offset + size).contains(&reference.offset));
        }
        if end > data.bytes.len() {
            data.bytes.resize(end, 0);
        }
        let target = &mut data.bytes[start..end];
        let mut copy = |source: &[u8]| {
            let length = source.len().min(target.len());
            target[..length].copy_from_slice(&source[..length]);
            target[length..].fill(0);
        };
        let number =
            self.tree.integer(value).map(|integer| integer as u128).or(self.tree.float(value).map(|float| float.1));
        match (self.tree[value].kind, number, bits) {
            (_, Some(number), None) => copy(&number.to_le_bytes()),
            (_, Some(number), Some(bits)) => {
                let mask = (u128::MAX >> (128 - u32::from(bits.width))) << bits.shift;
                for ((byte, mask), new) in
                    target.iter_mut().zip(mask.to_le_bytes()).zip((number << bits.shift).to_le_bytes())
                {
                    *byte = *byte & !mask | new & mask;
                }
            }
            (_, _, Some(_)) => return None,
            (ExprKind::String(string), ..) => copy(&self.tree.strings[string].bytes),
            (ExprKind::MakeComplex(real, imaginary), ..) => {
                let ty = self.tree[real].ty;
                self.write_value(Init { ty, value: real, ..init }, data)?;
                self.write_value(Init { ty, value: imaginary, offset: offset + size / 2, bits }, data)?;
            }
            (ExprKind::Cast(inner) | ExprKind::Convert(inner), ..)
                if !types.is_scalar(ty) && types.size(self.tree[inner].ty) == size =>
            {
                self.write_value(Init { value: inner, ty: self.tree[inner].ty, ..init }, data)?;
            }
            (ExprKind::Cast(inner) | ExprKind::Convert(inner), ..) if types.is_bool(ty) => {
                copy(&[self.known_truth(inner)?.into()])
            }
            (ExprKind::CompoundLiteral(_, parts), ..) => {
                self.tree[parts]
                    .iter()
                    .try_for_each(|part| self.write_value(Init { offset: offset + part.offset, ..*part }, data))?;
            }
            _ if types.is_pointer(ty) || types.is_integer(ty) => {
                let address = self.address(value, MAX_DEPTH)?;
                match address.base {
                    None => copy(&i128::from(address.offset).to_le_bytes()),
                    Some(base) => {
                        copy(&[REFERENCE_MARK]);
                        data.references.push(Reference {
                            offset,
                            base,
                            addend: address.offset,
                            subtracted: address.subtracted,
                            size: size as u8,
                        });
                    }
                }
            }
            _ => {
                let (bytes, references, from) = self.constant_object(value, MAX_DEPTH)?;
                copy(bytes.get(from as usize..).unwrap_or_default());
                let inside = references.iter().filter(|reference| (from..from + size).contains(&reference.offset));
                data.references.extend(
                    inside.map(|reference| Reference { offset: reference.offset - from + offset, ..*reference }),
                );
            }
        }
        Some(())
    }

    /// A `constexpr` object's initializer must not change in conversion (C23 6.7.2).
    pub(crate) fn check_exact_constants(&mut self, start: usize) {
        for index in start..self.open_inits.len() {
            let Init { value, ty, .. } = self.open_inits[index];
            let (ExprKind::Integer { origin: Some(written), .. } | ExprKind::Wide { origin: Some(written), .. }) =
                self.tree[value].kind
            else {
                continue;
            };
            let from = self.tree[written].ty;
            if !self.is_constant(written)
                || !self.tree.types.is_real(from)
                || matches!(self.tree.types.kind(ty), Kind::Complex(_))
            {
                continue;
            }
            let back = self.convert(value, from);
            let is_exact = match (self.tree.integer(written), self.tree.integer(value)) {
                (Some(before), Some(after)) => before == after,
                (None, Some(_)) => false,
                _ => {
                    (self.tree.integer(back), self.tree.float(back))
                        == (self.tree.integer(written), self.tree.float(written))
                }
            };
            if !is_exact {
                let Expr { loc, span, .. } = self.tree[value];
                report!(
                    self,
                    Initializer,
                    loc,
                    "'constexpr' initializer is not exactly representable in {}",
                    self.show(ty.unqualified())
                )
                .span(span);
            }
        }
    }
}
