//! Conversions and casts (C23 6.3 and 6.5.5).

use crate::{
    CONST, Expr, ExprId, ExprKind, Format, Init, Integer, Kind, List, Parser, Rank, SymbolKind, Type, VOLATILE, report,
};
use tabcc_source::{Name, Problem, Span};

impl Parser<'_> {
    /// An operand as a value: an array or function becomes a pointer, and an object must have a size to be read.
    #[inline]
    pub(crate) fn value(&mut self, id: ExprId) -> ExprId {
        let ty = self.tree[id].ty;
        match self.tree.types.kind(ty) {
            Kind::Integer(_) | Kind::Pointer(_) | Kind::Float(_) if !ty.has(CONST) && !self.needs_constant() => id,
            _ => self.unusual_value(id),
        }
    }

    fn unusual_value(&mut self, id: ExprId) -> ExprId {
        let Expr { ty, loc, span, kind } = self.tree[id];
        let target = match self.tree.types.kind(ty) {
            Kind::Array(element, _) => element,
            Kind::Function(_) => ty,
            Kind::Record(_) | Kind::Enum(_) if !self.tree.types.is_complete(ty) && !self.is_constant(id) => {
                report!(self, IncompleteType, loc, "invalid use of undefined type {}", self.show(ty)).span(span);
                return self.error_expr(loc);
            }
            _ => {
                let is_constexpr = matches!(self.tree[self.whole_object(id)].kind, ExprKind::Symbol(symbol) if self.tree[symbol].is_constexpr);
                let is_wanted = (is_constexpr || self.needs_constant()) && !matches!(kind, ExprKind::Integer { .. });
                let Some(constant) = is_wanted.then(|| self.read_constant(id)).flatten() else { return id };
                if self.evaluation == crate::Evaluation::Constant && !is_constexpr {
                    report!(
                        self,
                        FoldingConstant,
                        loc,
                        "{} is not an integer constant expression; folding it is an extension",
                        self.quote(id)
                    );
                }
                return constant;
            }
        };
        self.note_address_taken(id);
        let pointer = self.tree.types.pointer_to(target);
        self.add_expr_at(ExprKind::Decay(id), pointer, id)
    }

    /// An expression whose value is not used.
    #[inline]
    pub(crate) fn discarded(&mut self, id: ExprId) -> ExprId {
        self.count_assignment(id, 1);
        self.value(id)
    }

    /// Counts an assignment whose value is not used, and so does not read its variable.
    #[inline]
    pub(crate) fn count_assignment(&mut self, id: ExprId, change: i32) {
        if let ExprKind::Assign(target, _) = self.tree[id].kind
            && let ExprKind::Symbol(symbol) = self.tree[self.whole_object(target)].kind
        {
            self.tree[symbol].assignments = self.tree[symbol].assignments.wrapping_add_signed(change);
        }
    }

    /// An expression that is compared with zero.
    #[inline]
    pub(crate) fn condition(&mut self, id: ExprId) -> ExprId {
        let id = self.value(id);
        let Expr { ty, loc, span, .. } = self.tree[id];
        if self.tree.types.is_scalar(ty) || ty.is_error() {
            self.lint_condition(id);
            return id;
        }
        report!(
            self,
            Operands,
            loc,
            "a value of type {} is used where a number or a pointer is required",
            self.show(ty)
        )
        .span(span);
        self.error_expr(loc)
    }

    /// Converts a value with no check.
    #[inline]
    pub(crate) fn convert(&mut self, id: ExprId, ty: Type) -> ExprId {
        let from = self.tree[id].ty;
        if from.index() == ty.index() { id } else { self.convert_other(id, ty.unqualified()) }
    }

    fn convert_other(&mut self, id: ExprId, ty: Type) -> ExprId {
        let from = self.tree[id].ty;
        if ty.is_error() {
            return self.error_expr(self.tree[id].loc);
        }
        if from.is_error() || self.tree.types.kind(from) == self.tree.types.kind(ty) {
            return id;
        }
        self.fold_conversion(id, ty, id).unwrap_or_else(|| self.add_expr_at(ExprKind::Convert(id), ty, id))
    }

    /// The width of the bit-field whose value an expression has.
    pub(crate) fn bit_field_width(&self, mut id: ExprId) -> Option<u8> {
        loop {
            id = match self.tree[id].kind {
                ExprKind::Assign(target, _)
                | ExprKind::Update { target, .. }
                | ExprKind::Comma(_, target)
                | ExprKind::Statements(_, Some(target)) => target,
                ExprKind::Integer { origin: Some(read), .. } if self.tree.bit_field(read).is_some() => read,
                _ => return self.tree.bit_field(id).map(|bits| bits.width),
            };
        }
    }

    fn promoted(&self, ty: Type) -> Type {
        match (self.tree.types.kind(ty), self.tree.types.integer(ty)) {
            (_, Some(integer)) if integer.rank < Rank::Int && integer.rank != Rank::BitPrecise => Type::INT,
            (Kind::Enum(id), _) => self.tree.types.enums[id].underlying,
            _ => ty.unqualified(),
        }
    }

    /// The type of an operand after the integer promotions.
    #[inline]
    pub(crate) fn promoted_type(&self, id: ExprId) -> Type {
        let ty = self.tree[id].ty;
        if ty == Type::INT {
            return ty;
        }
        match (self.bit_field_width(id), self.tree.types.integer(ty)) {
            (_, Some(Integer { rank: Rank::BitPrecise, .. })) => ty.unqualified(),
            (Some(..32), _) => Type::INT,
            (Some(32), Some(integer)) => crate::Types::integer_of_size(4, integer.is_signed),
            _ => self.promoted(ty),
        }
    }

    pub(crate) fn promote(&mut self, id: ExprId) -> ExprId {
        self.convert(id, self.promoted_type(id))
    }

    /// A bit-field's value as the type that it promotes to, for a copy that would not remember its width.
    pub(crate) fn promote_bit_field(&mut self, id: ExprId) -> ExprId {
        if self.bit_field_width(id).is_some() { self.promote(id) } else { id }
    }

    /// The default argument promotions.
    pub(crate) fn promoted_argument_type(&self, ty: Type) -> Type {
        if self.tree.types.kind(ty) == Kind::Float(Format::Single) { Type::DOUBLE } else { self.promoted(ty) }
    }

    /// The usual arithmetic conversions, on two real types that are already promoted.
    pub(crate) fn common_real_type(&mut self, left: Type, right: Type) -> Type {
        let types = &mut self.tree.types;
        match (types.kind(left), types.kind(right)) {
            (Kind::Float(a), Kind::Float(b)) => {
                if a >= b {
                    left
                } else {
                    right
                }
            }
            (Kind::Float(_), _) => left,
            (Kind::Integer(a), Kind::Integer(b)) => {
                let ((wider, high), low) = if (a.bits, a.rank, !a.is_signed) >= (b.bits, b.rank, !b.is_signed) {
                    ((left, a), b)
                } else {
                    ((right, b), a)
                };
                if high.is_signed && !low.is_signed && high.bits == low.bits {
                    types.plain_integer(Integer { is_signed: false, ..high })
                } else {
                    wider
                }
            }
            _ => right,
        }
    }

    /// The real type of an arithmetic operand: that of its parts, if it is complex.
    pub(crate) fn real_type(&self, id: ExprId) -> (Type, bool) {
        if let Kind::Complex(part) = self.tree.types.kind(self.tree[id].ty) {
            (part, true)
        } else {
            (self.promoted_type(id), false)
        }
    }

    /// The usual arithmetic conversions.
    #[inline]
    pub(crate) fn common_type(&mut self, left: ExprId, right: ExprId) -> Type {
        if self.tree[left].ty == Type::INT && self.tree[right].ty == Type::INT {
            return Type::INT;
        }
        let ((a, a_is_complex), (b, b_is_complex)) = (self.real_type(left), self.real_type(right));
        let real = self.common_real_type(a, b);
        if a_is_complex || b_is_complex { self.tree.types.add(Kind::Complex(real)) } else { real }
    }

    pub(crate) fn is_null_pointer_constant(&self, id: ExprId) -> bool {
        let (types, ty) = (&self.tree.types, self.tree[id].ty);
        let is_void_pointer = types.pointee(ty).is_some_and(|target| types.is_void(target) && target.qualifiers() == 0);
        types.kind(ty) == Kind::NullPointer
            || (self.tree.integer(id) == Some(0)
                && (types.is_integer(ty) || (is_void_pointer && !self.was_cast_from_pointer(id))))
    }

    fn was_cast_from_pointer(&self, constant: ExprId) -> bool {
        let ExprKind::Integer { origin: Some(origin), .. } = self.tree[constant].kind else { return false };
        matches!(self.tree[origin].kind, ExprKind::Cast(operand) if self.tree.types.is_pointer(self.tree[operand].ty))
    }

    pub(crate) fn cast(&mut self, operand: ExprId, ty: Type, span: Span) -> ExprId {
        let operand = self.value(operand);
        let types = &self.tree.types;
        let (from, ty, loc) = (self.tree[operand].ty, types.without_aligned_typedefs(ty).unqualified(), span.first);
        let is_bits = |ty| types.is_integer(ty) || matches!(types.kind(ty), Kind::Vector(..));
        let is_valid = match (types.kind(from), types.kind(ty)) {
            (Kind::Error, _) | (_, Kind::Error) => return self.error_expr(loc),
            (_, Kind::Void) => true,
            (Kind::Vector(..), _) | (_, Kind::Vector(..)) => {
                is_bits(from) && is_bits(ty) && types.size(from) == types.size(ty)
            }
            (Kind::Record(_), Kind::Record(_)) if self.compatible(from.unqualified(), ty) => true,
            (_, Kind::Record(id)) if types.records[id].is_union => match self.union_from_member(operand, ty, span) {
                Some(union) => return union,
                None => false,
            },
            (Kind::NullPointer, _) => types.is_pointer(ty) || types.is_bool(ty),
            (_, Kind::NullPointer) => self.is_null_pointer_constant(operand),
            (Kind::Pointer(_), _) => types.is_pointer(ty) || types.is_integer(ty),
            (_, Kind::Pointer(_)) => types.is_integer(from),
            _ => types.is_arithmetic(from) && types.is_arithmetic(ty) && types.is_complete(ty),
        };
        if !is_valid {
            report!(
                self,
                IncompatibleTypes,
                loc,
                "cannot convert a value of type {} to type {}",
                self.show(from),
                self.show(ty)
            )
            .span(span);
            return self.error_expr(loc);
        }
        self.check_pointer_cast(operand, ty, span);
        let node = self.add_expr(ExprKind::Cast(operand), ty, loc, span);
        if self.tree.types.is_pointer(from)
            && self.tree.types.is_integer(ty)
            && let Some(offset) = self.absolute_address(operand)
        {
            let is_bool = self.tree.types.is_bool(ty);
            return self.folded(if is_bool { (offset != 0).into() } else { offset.into() }, ty, node);
        }
        self.fold_conversion(operand, ty, node).unwrap_or(node)
    }

    fn check_pointer_cast(&mut self, operand: ExprId, ty: Type, span: Span) {
        let (types, from, loc) = (&self.tree.types, self.tree[operand].ty, span.first);
        let is_narrow =
            |ty| matches!(types.kind(ty), Kind::Integer(integer) if integer.bits != 64 && integer.rank != Rank::Bool);
        match (types.pointee(from), types.pointee(ty)) {
            (Some(_), None) if is_narrow(ty) => {
                _ = report!(self, PointerToIntCast, loc, "cast from pointer to integer of different size").span(span)
            }
            (None, Some(_)) if is_narrow(from) && !self.is_constant(operand) => {
                report!(self, IntToPointerCast, loc, "cast to pointer from integer of different size").span(span);
            }
            (Some(a), Some(b))
                if a.qualifiers() & !b.qualifiers() & (CONST | VOLATILE) != 0 && self.wants(Problem::CastQual, loc) =>
            {
                report!(
                    self,
                    CastQual,
                    loc,
                    "cast from {} discards a qualifier from the pointer's target",
                    self.show(from)
                )
                .span(span);
            }
            _ => {}
        }
    }

    /// GNU C makes a union from a value that has the type of one of its members.
    pub(crate) fn union_from_member(&mut self, value: ExprId, ty: Type, span: Span) -> Option<ExprId> {
        let given = self.tree[value].ty.unqualified();
        let fields = self.tree.types.fields_of(self.tree.types.record(ty)?);
        let field = *fields.iter().find(|field| self.compatible(field.ty.unqualified(), given))?;
        Some(self.literal_of(ty, &[Init { offset: field.offset, ty: field.ty, bits: field.bits, value }], span))
    }

    /// A compound literal made by the compiler.
    pub(crate) fn literal_of(&mut self, ty: Type, inits: &[Init], span: Span) -> ExprId {
        let symbol = self.add_symbol(SymbolKind::Local, Name::EMPTY, ty, span.first);
        let inits = List::append(&mut self.tree.inits, inits.iter().copied());
        let literal = self.add_expr(ExprKind::CompoundLiteral(symbol, inits), ty, span.first, span);
        self.add_expr_at(ExprKind::Cast(literal), ty, literal)
    }
}
