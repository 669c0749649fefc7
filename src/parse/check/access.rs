//! The expressions that name objects: identifiers, members, subscripts, `*` and `&` (C23 6.5.2 to 6.5.4).

use crate::{CONST, Expr, ExprId, ExprKind, Kind, Parser, SymbolId, SymbolKind, VOLATILE, report};
use tabcc_source::{Loc, Name, Span};

impl Parser<'_> {
    #[inline]
    pub(crate) fn reference(&mut self, symbol: SymbolId, loc: Loc) -> ExprId {
        let ty = self.use_symbol(symbol, loc);
        let node = self.add_expr(ExprKind::Symbol(symbol), ty, loc, Span::at(loc));
        match self.tree[symbol].constant {
            Some(constant) if self.tree[symbol].kind == SymbolKind::Enumerator => self.folded_copy(constant, node),
            _ => node,
        }
    }

    pub(crate) fn is_lvalue(&self, mut id: ExprId) -> bool {
        loop {
            id = match self.tree[id].kind {
                ExprKind::Member(whole, _) | ExprKind::ComplexPart(whole, _) => whole,
                ExprKind::Symbol(_)
                | ExprKind::Dereference(_)
                | ExprKind::Index(..)
                | ExprKind::String(_)
                | ExprKind::CompoundLiteral(..) => return true,
                _ => return false,
            };
        }
    }

    /// The object that a member or an array's element is part of.
    pub(crate) fn whole_object(&self, mut id: ExprId) -> ExprId {
        loop {
            id = match self.tree[id].kind {
                ExprKind::Member(whole, _) | ExprKind::ComplexPart(whole, _) => whole,
                ExprKind::Index(pointer, _) if let ExprKind::Decay(array) = self.tree[pointer].kind => array,
                _ => return id,
            };
        }
    }

    pub(crate) fn note_address_taken(&mut self, id: ExprId) {
        if let ExprKind::Symbol(symbol) = self.tree[self.whole_object(id)].kind {
            self.tree[symbol].is_address_taken = true;
        }
    }

    pub(crate) fn address_of(&mut self, operand: ExprId, loc: Loc) -> ExprId {
        let Expr { ty, span, .. } = self.tree[operand];
        let is_register = matches!(self.tree[self.whole_object(operand)].kind, ExprKind::Symbol(symbol) if self.tree[symbol].is_register);
        let fault = match ty {
            _ if ty.is_error() => return operand,
            _ if !self.is_lvalue(operand) => "lvalue required as unary '&' operand",
            _ if self.tree.bit_field(operand).is_some() => "cannot take the address of a bit-field",
            _ if is_register => "cannot take the address of a register variable",
            _ => {
                self.note_address_taken(operand);
                let pointer = self.tree.types.pointer_to(ty);
                return self.add_expr(ExprKind::AddressOf(operand), pointer, loc, Span::new(loc, span.last));
            }
        };
        report!(self, Operands, loc, "{fault}").span(span);
        self.error_expr(loc)
    }

    pub(crate) fn dereference(&mut self, operand: ExprId, loc: Loc) -> ExprId {
        let operand = self.value(operand);
        let Expr { ty, span, .. } = self.tree[operand];
        if let Some(target) = self.tree.types.pointee(ty) {
            return self.add_expr(ExprKind::Dereference(operand), target, loc, span);
        }
        if !ty.is_error() {
            let is_power = !loc.is_in_macro() && self.input.sources.map.text_from(Loc(loc.0 - 1)).starts_with(b"**");
            let advice = if is_power && self.is_constant(operand) {
                "C has no '**'; use pow from <math.h>"
            } else {
                "only a pointer can be dereferenced"
            };
            report!(self, Operands, loc, "invalid type argument of unary '*' (have {})", self.show(ty.unqualified()))
                .span(span)
                .advise(advice);
        }
        self.error_expr(loc)
    }

    pub(crate) fn subscript(&mut self, mut base: ExprId, index: ExprId, loc: Loc) -> ExprId {
        let Expr { ty, span, .. } = self.tree[base];
        if let Kind::Vector(element, _) = self.tree.types.kind(ty) {
            self.note_address_taken(base);
            let pointer = self.tree.types.pointer_to(element.with(ty.qualifiers()));
            base = self.add_expr_at(ExprKind::Decay(base), pointer, base);
        }
        let (mut base, mut index) = (self.value(base), self.value(index));
        if self.tree.types.is_pointer(self.tree[index].ty) && self.tree.types.is_integer(self.tree[base].ty) {
            (base, index) = (index, base);
        }
        let (types, index_type, index_span) = (&self.tree.types, self.tree[index].ty, self.tree[index].span);
        match types.pointee(self.tree[base].ty) {
            _ if ty.is_error() || index_type.is_error() || self.tree[base].ty.is_error() => {}
            Some(element) if types.is_function(element) => {
                _ = report!(self, Operands, loc, "subscripted value is a function; a call needs '()'").span(span)
            }
            Some(element) if types.is_integer(index_type) => {
                self.check_stride(base, loc);
                self.lint_subscript(index);
                let index = self.convert(index, crate::Type::LONG);
                return self.add_expr(ExprKind::Index(base, index), element, loc, span);
            }
            Some(_) => {
                _ = report!(self, Operands, loc, "array subscript is not an integer (have {})", self.show(index_type))
                    .span(index_span)
            }
            None => {
                _ = report!(
                    self,
                    Operands,
                    loc,
                    "subscripted value is neither array nor pointer (have {})",
                    self.show(ty)
                )
                .span(span)
            }
        }
        self.error_expr(loc)
    }

    pub(crate) fn member(&mut self, operand: ExprId, is_arrow: bool, loc: Loc, name: Name, name_loc: Loc) -> ExprId {
        let mut base = operand;
        if is_arrow {
            base = self.value(operand);
            let Some(target) = self.tree.types.pointee(self.tree[base].ty) else {
                return self.not_a_record(base, is_arrow, loc, name);
            };
            base = self.add_expr(ExprKind::Dereference(base), target, loc, self.tree[base].span);
        }
        loop {
            let Expr { ty, span, .. } = self.tree[base];
            let Some(record) = self.tree.types.record(ty) else {
                return self.not_a_record(operand, is_arrow, loc, name);
            };
            let Some(id) = self.find_field(record, name) else {
                self.no_such_member(ty, name, name_loc);
                return self.error_expr(loc);
            };
            let field = self.tree.types.fields[id];
            let ty = self.tree.types.qualify(field.ty, ty.qualifiers() & (CONST | VOLATILE));
            base = self.add_expr(ExprKind::Member(base, id), ty, loc, span);
            if field.name == name {
                return base;
            }
        }
    }

    #[cold]
    fn not_a_record(&mut self, operand: ExprId, is_arrow: bool, loc: Loc, name: Name) -> ExprId {
        let (types, Expr { ty, span, .. }) = (&self.tree.types, self.tree[operand]);
        let (shown, text) = (self.show(ty.unqualified()), self.quote(operand));
        let target = types.pointee(ty);
        let points_to_record =
            |pointer: Option<crate::Type>| pointer.is_some_and(|target| types.record(target).is_some());
        if is_arrow && types.record(ty).is_some() {
            report!(self, Member, loc, "{text} has type {shown}, which is not a pointer; did you mean to use '.'?")
                .span(span)
                .replace(loc, 2, ".");
        } else if !is_arrow && points_to_record(target) {
            report!(self, Member, loc, "{text} is a pointer; did you mean to use '->'?")
                .span(span)
                .replace(loc, 1, "->");
        } else if points_to_record(target.and_then(|target| types.pointee(target))) {
            report!(
                self,
                Member,
                loc,
                "{text} is a pointer to a pointer; dereference it first, as in '(*p)->{}'",
                self.text(name)
            )
            .span(span);
        } else if !ty.is_error() {
            let asks_length = types.is_array(ty) && matches!(self.text(name), "length" | "size" | "len");
            let diagnostic = report!(
                self,
                Member,
                loc,
                "request for member '{}' in something not a structure or union (have {shown})",
                self.text(name)
            );
            if asks_length {
                diagnostic
                    .advise("an array does not know its length; use sizeof a / sizeof a[0], or strlen for a string");
            }
            diagnostic.span(span);
        }
        self.error_expr(loc)
    }
}
