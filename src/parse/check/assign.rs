//! Assignment, and the conversions that work as it does (C23 6.5.17).

use crate::{BinaryOp, CONST, Expr, ExprId, ExprKind, Kind, Parser, SymbolId, Type, VOLATILE, report};
use tabcc_source::{Diagnostic, Loc, Problem};

/// Why a value is converted, which decides how a message is worded.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Assignment,
    Initialization,
    Return,
    /// The position from 1, the function if it is named, and where the parameter is declared.
    Argument(usize, Option<SymbolId>, Loc),
}

impl Parser<'_> {
    #[inline]
    pub(crate) fn convert_for(&mut self, id: ExprId, ty: Type, purpose: Purpose) -> ExprId {
        let id = self.value(id);
        if self.is_possible(Problem::WriteStrings) {
            self.lint_writable_string(id, ty, purpose);
        }
        if self.tree[id].ty.index() == ty.index() { id } else { self.convert_checked(id, ty.unqualified(), purpose) }
    }

    fn lint_writable_string(&mut self, id: ExprId, ty: Type, purpose: Purpose) {
        if let ExprKind::Decay(array) = self.tree[id].kind
            && matches!(self.tree[array].kind, ExprKind::String(_))
            && self.tree.types.pointee(ty).is_some_and(|target| !target.has(CONST))
        {
            self.mismatch(Problem::WriteStrings, id, ty, purpose, "lets a string literal be written to");
        }
    }

    fn convert_checked(&mut self, id: ExprId, ty: Type, purpose: Purpose) -> ExprId {
        let (types, from) = (&self.tree.types, self.tree[id].ty);
        let is_valid = match (types.kind(ty), types.kind(from)) {
            (Kind::Error, _) | (_, Kind::Error) => true,
            _ if types.is_arithmetic(ty) && types.is_arithmetic(from) => {
                self.lint_conversion(id, ty);
                true
            }
            (Kind::Pointer(_) | Kind::NullPointer, _) if self.is_null_pointer_constant(id) => true,
            (Kind::Pointer(to), Kind::Pointer(given)) => {
                self.check_pointer_targets(id, ty, to, given, purpose);
                self.lint_allocation(id, to);
                true
            }
            (_, Kind::Pointer(_) | Kind::NullPointer) if types.is_bool(ty) => true,
            (Kind::Pointer(_), Kind::Integer(_) | Kind::Enum(_)) => {
                self.mismatch(Problem::IntConversion, id, ty, purpose, "makes pointer from integer without a cast");
                true
            }
            (Kind::Integer(_) | Kind::Enum(_), Kind::Pointer(_)) => {
                self.mismatch(Problem::IntConversion, id, ty, purpose, "makes integer from pointer without a cast");
                true
            }
            (Kind::Record(_), Kind::Record(_)) if self.compatible(ty, from.unqualified()) => true,
            (Kind::Record(record), _)
                if types.records[record].is_transparent && matches!(purpose, Purpose::Argument(..)) =>
            {
                let (span, first) = (
                    self.tree[id].span,
                    types.fields_of(&types.records[record]).first().map_or(Type::ERROR, |field| field.ty),
                );
                let union = self.union_from_member(id, ty, span).or_else(|| {
                    let member = self.convert_for(id, first, purpose);
                    self.union_from_member(member, ty, span)
                });
                return union.unwrap_or(id);
            }
            (Kind::Vector(a, m), Kind::Vector(b, n)) => {
                m == n && types.size(a) == types.size(b) && types.is_float(a) == types.is_float(b)
            }
            _ => false,
        };
        if is_valid {
            return self.convert(id, ty);
        }
        let Expr { loc, span, .. } = self.tree[id];
        if self.tree.types.is_void(from) {
            report!(self, IncompatibleTypes, loc, "void value not ignored as it ought to be").span(span);
        } else {
            self.mismatch(Problem::IncompatibleTypes, id, ty, purpose, "has incompatible types");
        }
        self.error_expr(loc)
    }

    fn check_pointer_targets(&mut self, id: ExprId, ty: Type, to: Type, given: Type, purpose: Purpose) {
        let types = &self.tree.types;
        let differ_in_sign = matches!((types.integer(to), types.integer(given)), (Some(a), Some(b))
            if a.bits == b.bits && (a.rank == b.rank || a.bits == 8) && a != b);
        let is_void = types.is_void(to) || types.is_void(given);
        if is_void && (types.is_function(to) || types.is_function(given)) {
            self.extension(self.tree[id].loc, None, "conversion between a function pointer and 'void *'");
        }
        if !is_void && !self.compatible_unqualified(to, given) {
            if !differ_in_sign {
                self.mismatch(Problem::IncompatiblePointerTypes, id, ty, purpose, "has an incompatible pointer type");
                return;
            }
            if self.wants(Problem::PointerSign, self.tree[id].loc) {
                self.mismatch(Problem::PointerSign, id, ty, purpose, "changes the signedness of the pointer's target");
            }
        }
        let dropped = given.qualifiers() & !to.qualifiers();
        if dropped & (CONST | VOLATILE) != 0 {
            let what = if dropped & CONST != 0 {
                "discards 'const' qualifier from pointer target type"
            } else {
                "discards 'volatile' qualifier from pointer target type"
            };
            self.mismatch(Problem::DiscardedQualifiers, id, ty, purpose, what);
        }
    }

    #[cold]
    fn mismatch(&mut self, problem: Problem, id: ExprId, ty: Type, purpose: Purpose, what: &str) -> &mut Diagnostic {
        let Expr { ty: given, loc, span, .. } = self.tree[id];
        let (from, to) = (self.show(given.unqualified()), self.show(ty));
        let action = match purpose {
            Purpose::Assignment => format!("assignment to {to} from {from}"),
            Purpose::Initialization => format!("initialization of {to} from {from}"),
            Purpose::Return => format!("returning {from} from a function with return type {to}"),
            Purpose::Argument(position, None, _) => format!("passing argument {position}"),
            Purpose::Argument(position, Some(function), _) => {
                format!("passing argument {position} of '{}'", self.text(self.tree[function].name))
            }
        };
        let fix = self.suggest_conversion(id, ty);
        let diagnostic = self.report(problem, loc, format!("{action} {what}")).span(span);
        if let Purpose::Argument(.., parameter) = purpose {
            diagnostic.note(parameter, format!("expected {to} but argument is of type {from}"));
        }
        fix.apply(diagnostic)
    }

    /// Checks that an operand may be stored to. `action` completes "… of read-only variable".
    pub(crate) fn check_modifiable(&mut self, target: ExprId, loc: Loc, action: &str) -> bool {
        let Expr { ty, span, kind, .. } = self.tree[target];
        let types = &self.tree.types;
        if ty.is_error() {
            return false;
        }
        if let Kind::Array(element, _) = types.kind(ty) {
            let advice = if types.size(element) == 1 {
                "copy a string with strcpy"
            } else {
                "copy its elements in a loop, or with memcpy"
            };
            report!(
                self,
                NotAssignable,
                loc,
                "{action} of an array: a whole array of type {} cannot be changed",
                self.show(ty)
            )
            .span(span)
            .advise(advice);
        } else if !self.is_lvalue(target) || types.is_function(ty) {
            let is_comparison =
                matches!(kind, ExprKind::Binary(..) | ExprKind::LogicalAnd(..) | ExprKind::LogicalOr(..));
            let is_plain = is_comparison && self.input.sources.map.text_from(loc).starts_with(b"=");
            let diagnostic = report!(self, NotAssignable, loc, "lvalue required as operand of {action}").span(span);
            if is_plain {
                diagnostic.advise("to compare, write '=='").replace(loc, 1, "==");
            }
        } else if !types.is_complete(ty) {
            report!(self, IncompleteType, loc, "{action} of an object of incomplete type {}", self.show(ty)).span(span);
        } else if self.has_const_part(ty) {
            let what = match kind {
                ExprKind::Symbol(symbol) => format!("variable '{}'", self.text(self.tree[symbol].name)),
                ExprKind::Member(_, field) => format!("member '{}'", self.text(types.fields[field].name)),
                _ => "location".into(),
            };
            report!(self, NotAssignable, loc, "{action} of read-only {what}").span(span);
        } else {
            return true;
        }
        false
    }

    pub(crate) fn assign(&mut self, target: ExprId, value: ExprId, loc: Loc) -> ExprId {
        if !self.check_modifiable(target, loc, "assignment") {
            return self.error_expr(loc);
        }

        let ty = self.tree[target].ty.unqualified();
        let value = self.convert_for(value, ty, Purpose::Assignment);
        self.add_expr(ExprKind::Assign(target, value), ty, loc, self.span_of(target, value))
    }

    /// Compound assignment, increment and decrement.
    pub(crate) fn update(
        &mut self,
        op: BinaryOp,
        target: ExprId,
        operand: ExprId,
        loc: Loc,
        is_postfix: bool,
    ) -> ExprId {
        let is_step = self.tree[operand].loc == loc;
        let action = if !is_step {
            "assignment"
        } else if op == BinaryOp::Add {
            "increment"
        } else {
            "decrement"
        };
        if !self.check_modifiable(target, loc, action) {
            return self.error_expr(loc);
        }
        let ty = self.tree[target].ty.unqualified();
        let mut old = self.add_expr_at(ExprKind::OldValue, ty, target);
        if self.tree.bit_field(target).is_some() {
            old = self.convert(old, self.promoted_type(target));
        }
        let operand = self.value(operand);
        let operand = self.promote_bit_field(operand);
        let stand_in = if self.is_constant(operand) {
            operand
        } else {
            self.add_expr_at(ExprKind::Operand, self.tree[operand].ty.unqualified(), operand)
        };
        let result = self.binary(op, old, stand_in, loc);
        let result = self.convert_for(result, ty, Purpose::Assignment);
        self.add_expr(ExprKind::Update { target, operand, result, is_postfix }, ty, loc, self.span_of(target, operand))
    }
}
