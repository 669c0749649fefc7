//! The arithmetic unary operators, `sizeof` and `_Alignof` (C23 6.5.4).

use crate::{Expr, ExprId, ExprKind, Kind, Parser, Type, UnaryOp, report};
use tabcc_source::{Loc, Span};

impl Parser<'_> {
    #[cold]
    fn wrong_operand(&mut self, operator: &str, operand: ExprId, loc: Loc) -> ExprId {
        let Expr { ty, span, .. } = self.tree[operand];
        if !ty.is_error() {
            report!(
                self,
                Operands,
                loc,
                "wrong type argument to unary {operator} (have {})",
                self.show(ty.unqualified())
            )
            .span(span);
        }
        self.error_expr(loc)
    }

    pub(crate) fn unary_plus(&mut self, operand: ExprId, loc: Loc) -> ExprId {
        let operand = self.value(operand);
        let (types, ty) = (&self.tree.types, self.promoted_type(operand));
        if !types.is_arithmetic(ty) && !matches!(types.kind(ty), Kind::Vector(..)) {
            return self.wrong_operand("'+'", operand, loc);
        }
        self.cast(operand, ty, Span::new(loc, self.tree[operand].span.last))
    }

    pub(crate) fn unary_op(&mut self, op: UnaryOp, operand: ExprId, loc: Loc) -> ExprId {
        if op == UnaryOp::Not {
            let operand = self.condition(operand);
            if self.tree[operand].ty.is_error() {
                return operand;
            }
            let node = self.unary_node(op, operand, Type::INT, loc);
            return self
                .known_truth(operand)
                .filter(|_| !self.is_constant(node))
                .map_or(node, |truth| self.folded((!truth).into(), Type::INT, node));
        }
        let operand = self.value(operand);
        let (types, ty) = (&self.tree.types, self.promoted_type(operand));
        let is_valid = match types.kind(ty) {
            Kind::Integer(_) | Kind::Complex(_) => true,
            Kind::Vector(element, _) => op == UnaryOp::Negate || types.is_integer(element),
            Kind::Float(_) => op == UnaryOp::Negate,
            _ => false,
        };
        if !is_valid {
            return self.wrong_operand(if op == UnaryOp::Negate { "'-'" } else { "'~'" }, operand, loc);
        }
        if op == UnaryOp::Complement {
            self.lint_complement(operand, loc);
        }
        let operand = self.convert(operand, ty);
        self.unary_node(op, operand, ty, loc)
    }

    /// `__real__` and `__imag__`.
    pub(crate) fn complex_part(&mut self, operand: ExprId, part: u8, loc: Loc) -> ExprId {
        let Expr { ty, span, .. } = self.tree[operand];
        match (self.tree.types.kind(ty), self.constant_parts(operand)) {
            (_, Some((real, Some(imaginary)))) => self.folded_copy(if part == 0 { real } else { imaginary }, operand),
            (Kind::Complex(real), _) => self.add_expr(
                ExprKind::ComplexPart(operand, part),
                real.with(ty.qualifiers() & !crate::ATOMIC),
                loc,
                span,
            ),
            _ if !self.tree.types.is_real(ty) => self.wrong_operand("'__real__' or '__imag__'", operand, loc),
            _ if part == 0 => operand,
            (_, constant) => {
                let zero = self.zero(ty, span);
                if constant.is_some() { zero } else { self.comma(operand, zero, loc) }
            }
        }
    }

    fn is_measurable(&mut self, operator: &str, ty: Type, operand: Option<ExprId>, span: Span) -> bool {
        let types = &self.tree.types;
        if operand.is_some_and(|operand| self.tree.bit_field(operand).is_some()) {
            report!(self, Operands, span.first, "'{operator}' applied to a bit-field").span(span);
        } else if types.is_void(ty) || types.is_function(ty) {
            report!(self, PointerArith, span.first, "invalid application of '{operator}' to {}", self.show(ty))
                .span(span);
            return true;
        } else if !types.is_complete(ty) {
            report!(
                self,
                IncompleteType,
                span.first,
                "invalid application of '{operator}' to incomplete type {}",
                self.show(ty)
            )
            .span(span);
        } else {
            return !ty.is_error();
        }
        false
    }

    pub(crate) fn size_of(&mut self, ty: Type, operand: Option<ExprId>, span: Span) -> ExprId {
        let loc = span.first;
        if !self.is_measurable("sizeof", ty, operand, span) {
            return self.error_expr(loc);
        }
        if let Some(ExprKind::Symbol(symbol)) = operand.map(|operand| self.tree[operand].kind)
            && self.tree[symbol].was_array
        {
            let crate::Symbol { name, loc: declared, .. } = self.tree[symbol];
            report!(
                self,
                SizeofArrayArgument,
                loc,
                "'sizeof' on array function parameter '{}' will return size of {}",
                self.text(name),
                self.show(ty)
            )
            .span(span)
            .note(declared, "the parameter is declared as an array, but it is a pointer".into());
        }
        let node = self.add_expr(ExprKind::SizeOf(ty, operand), Type::UNSIGNED_LONG, loc, span);
        match operand {
            _ if !self.tree.types.is_variable_length(ty) => {
                self.folded(self.tree.types.size(ty).into(), Type::UNSIGNED_LONG, node)
            }
            Some(operand) => {
                let evaluated = self.value(operand);
                self.comma(evaluated, node, loc)
            }
            None => node,
        }
    }

    pub(crate) fn alignment_of(&mut self, mut ty: Type, operand: Option<ExprId>, span: Span) -> ExprId {
        while let (Kind::Array(element, crate::Length::Unknown), Some(_)) = (self.tree.types.kind(ty), operand) {
            ty = element;
        }
        if !self.is_measurable("_Alignof", ty, operand, span) {
            return self.error_expr(span.first);
        }
        let alignment = match operand.map(|operand| self.tree[operand].kind) {
            Some(ExprKind::Symbol(symbol)) => self.tree.alignment_of(symbol),
            Some(ExprKind::Member(_, field)) => self.tree.types.fields[field].alignment,
            _ => self.tree.types.alignment(ty),
        };
        self.integer_expr(alignment.into(), Type::UNSIGNED_LONG, span)
    }
}
