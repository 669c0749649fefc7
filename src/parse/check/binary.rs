//! The operators with two or three operands (C23 6.5.6 to 6.5.18).

use crate::{BinaryOp, Evaluation, Expr, ExprId, ExprKind, Kind, Parser, Type, Types, report};
use tabcc_source::Loc;

impl Parser<'_> {
    /// An operator that the program spells out.
    #[inline]
    pub(crate) fn written_binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) -> ExprId {
        let (left, right) = (self.value(left), self.value(right));
        self.lint_binary(op, left, right, loc);
        self.binary_on_values(op, left, right, loc)
    }

    pub(crate) fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) -> ExprId {
        let (left, right) = (self.value(left), self.value(right));
        self.binary_on_values(op, left, right, loc)
    }

    fn binary_on_values(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) -> ExprId {
        let (types, a, b) = (&self.tree.types, self.tree[left].ty, self.tree[right].ty);
        let result = if types.is_integer(a) && types.is_integer(b) {
            Some(self.integer_binary(op, left, right, loc))
        } else if types.is_pointer(a) || types.is_pointer(b) {
            self.pointer_binary(op, left, right, loc)
        } else if types.is_arithmetic(a) && types.is_arithmetic(b) {
            self.float_binary(op, left, right, loc)
        } else {
            self.vector_binary(op, left, right, loc)
        };
        result.unwrap_or_else(|| self.invalid_operands(op, left, right, loc))
    }

    #[cold]
    fn invalid_operands(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) -> ExprId {
        let (types, a, b) = (&self.tree.types, self.tree[left], self.tree[right]);
        if !a.ty.is_error() && !b.ty.is_error() {
            let is_string = |ty| types.pointee(ty).is_some_and(|target| types.kind(target) == types.kind(Type::CHAR));
            let advice = match op {
                BinaryOp::Remainder if types.is_real(a.ty) && types.is_real(b.ty) => {
                    "'%' is for integers; use fmod from <math.h>"
                }
                BinaryOp::Xor if types.is_real(a.ty) && types.is_real(b.ty) => {
                    "'^' is exclusive or, not a power; use pow from <math.h>"
                }
                BinaryOp::Add if is_string(a.ty) && is_string(b.ty) => {
                    "'+' does not join strings; use strcat or snprintf"
                }
                BinaryOp::And if is_string(a.ty) => "a ',' may be missing before the '&'",
                _ if op.is_comparison() && types.record(a.ty).is_some() => "structs are compared member by member",
                _ => "",
            };
            let (first, second) = (self.show(a.ty.unqualified()), self.show(b.ty.unqualified()));
            let diagnostic = report!(
                self,
                Operands,
                loc,
                "invalid operands to binary {} (have {first} and {second})",
                op.spelling()
            );
            diagnostic.span(a.span).span(b.span);
            if !advice.is_empty() {
                diagnostic.advise(advice);
            }
        }
        self.error_expr(loc)
    }

    #[inline]
    fn integer_binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) -> ExprId {
        let ty = if op.is_shift() { self.promoted_type(left) } else { self.common_type(left, right) };
        if op < BinaryOp::ShiftLeft {
            [left, right].into_iter().for_each(|operand| self.lint_operand_conversion(operand, ty));
        }
        let left = self.convert(left, ty);
        let right = if op.is_shift() { self.promote(right) } else { self.convert(right, ty) };
        if op.is_shift() || matches!(op, BinaryOp::Divide | BinaryOp::Remainder) {
            self.check_right_operand(op, ty, right, loc);
        }
        self.binary_node(op, left, right, if op.is_comparison() { Type::INT } else { ty }, loc)
    }

    fn check_right_operand(&mut self, op: BinaryOp, ty: Type, right: ExprId, loc: Loc) {
        let bits = self.tree.types.integer(ty).map_or(0, |integer| integer.bits);
        let direction = if op == BinaryOp::ShiftLeft { "left" } else { "right" };
        match self.tree.integer(right) {
            _ if self.evaluation == Evaluation::Never => {}
            Some(0) if !op.is_shift() => _ = report!(self, DivByZero, loc, "division by zero"),
            Some(..0) if op.is_shift() => {
                _ = report!(self, ShiftCountNegative, loc, "{direction} shift count is negative")
            }
            Some(count) if op.is_shift() && count >= bits.into() => {
                report!(
                    self,
                    ShiftCountOverflow,
                    loc,
                    "{direction} shift count {count} >= width of type {}",
                    self.show(ty)
                );
            }
            _ => {}
        }
    }

    /// At least one operand is floating or complex.
    fn float_binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) -> Option<ExprId> {
        use BinaryOp::{Add, Divide, Equal, Multiply, NotEqual, Subtract};
        let ty = self.common_type(left, right);
        let (mut left_type, mut right_type) = (ty, ty);
        match (op, self.tree.types.kind(ty)) {
            (Add | Subtract | Multiply | Divide, Kind::Complex(part)) => {
                if !self.real_type(left).1 && op != Divide {
                    left_type = part;
                } else if !self.real_type(right).1 {
                    right_type = part;
                }
            }
            (Add | Subtract | Multiply | Divide | Equal | NotEqual, _) => {}
            (_, Kind::Float(_)) if op.is_comparison() => {}
            _ => return None,
        }
        [left, right].into_iter().for_each(|operand| self.lint_operand_conversion(operand, ty));
        let (left, right) = (self.convert(left, left_type), self.convert(right, right_type));
        Some(self.binary_node(op, left, right, if op.is_comparison() { Type::INT } else { ty }, loc))
    }

    fn vector_binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) -> Option<ExprId> {
        let is_vector = |ty: &Type| matches!(self.tree.types.kind(*ty), Kind::Vector(..));
        let ty = [left, right].map(|operand| self.tree[operand].ty.unqualified()).into_iter().find(is_vector)?;
        let Kind::Vector(element, count) = self.tree.types.kind(ty) else { return None };
        let is_float = self.tree.types.is_float(element);
        if is_float
            && !op.is_comparison()
            && !matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide)
        {
            return None;
        }
        let mut as_vector = |operand: ExprId| {
            let (types, own) = (&self.tree.types, self.tree[operand].ty);
            let operand = match types.kind(own) {
                Kind::Vector(other, length)
                    if length == count
                        && types.size(other) == types.size(element)
                        && types.is_float(other) == is_float =>
                {
                    operand
                }
                _ if types.is_integer(own) || (is_float && types.is_float(own)) => self.convert(operand, element),
                _ => return None,
            };
            Some(self.convert(operand, ty))
        };
        let (left, right) = (as_vector(left)?, as_vector(right)?);
        let mask = Kind::Vector(Types::integer_of_size(self.tree.types.size(element), true), count);
        let result = if op.is_comparison() { self.tree.types.add(mask) } else { ty };
        Some(self.binary_node(op, left, right, result, loc))
    }

    fn pointer_binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) -> Option<ExprId> {
        let (types, a, b, span) =
            (&self.tree.types, self.tree[left].ty, self.tree[right].ty, self.span_of(left, right));
        let (pointer, index) = match (op, types.pointee(a), types.pointee(b)) {
            _ if op.is_comparison() => return self.compare_pointers(op, left, right, loc),
            (BinaryOp::Add | BinaryOp::Subtract, Some(_), None) if types.is_integer(b) => (left, right),
            (BinaryOp::Add, None, Some(_)) if types.is_integer(a) => (right, left),
            (BinaryOp::Subtract, Some(x), Some(y)) if self.compatible_unqualified(x, y) => {
                self.check_stride(left, loc);
                let node = self.add_expr(ExprKind::Difference(left, right), Type::LONG, loc, span);
                let elements = self
                    .constant_distance(left, right)
                    .and_then(|bytes| bytes.checked_div(self.tree.types.size(x) as i64));
                return Some(elements.map_or(node, |elements| self.folded(elements.into(), Type::LONG, node)));
            }
            _ => return None,
        };
        self.check_stride(pointer, loc);
        let index = self.convert(index, Type::LONG);
        let sum = self.binary_node(op, pointer, index, self.tree[pointer].ty.unqualified(), loc);
        self.tree[sum].span = span;
        Some(sum)
    }

    /// Checks that a pointer's target has a size to step by.
    pub(crate) fn check_stride(&mut self, pointer: ExprId, loc: Loc) {
        let (types, Expr { ty, span, .. }) = (&self.tree.types, self.tree[pointer]);
        match types.pointee(ty) {
            Some(target) if types.is_void(target) || types.is_function(target) => {
                report!(self, PointerArith, loc, "pointer of type {} used in arithmetic", self.show(ty));
            }
            Some(target) if !types.is_complete(target) => {
                report!(
                    self,
                    IncompleteType,
                    loc,
                    "arithmetic on a pointer to the incomplete type {}",
                    self.show(target)
                )
                .span(span);
            }
            _ => {}
        }
    }

    fn compare_pointers(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) -> Option<ExprId> {
        let (types, a, b) = (&self.tree.types, self.tree[left], self.tree[right]);
        let is_equality = matches!(op, BinaryOp::Equal | BinaryOp::NotEqual);
        let ty = if types.is_pointer(a.ty) { a.ty } else { b.ty };
        match (types.kind(a.ty), types.kind(b.ty)) {
            (Kind::Pointer(x), Kind::Pointer(y)) => {
                let is_void = is_equality && (types.is_void(x) || types.is_void(y));
                if !is_void && !self.compatible_unqualified(x, y) {
                    report!(
                        self,
                        DistinctPointerTypes,
                        loc,
                        "comparison of distinct pointer types {} and {} lacks a cast",
                        self.show(a.ty),
                        self.show(b.ty)
                    )
                    .span(a.span)
                    .span(b.span);
                }
            }
            (Kind::Pointer(_), Kind::Integer(_) | Kind::Enum(_))
            | (Kind::Integer(_) | Kind::Enum(_), Kind::Pointer(_)) => {
                let (pointer, integer) = if types.is_pointer(a.ty) { (left, right) } else { (right, left) };
                if !self.is_null_pointer_constant(integer) {
                    let fix = self.suggest_conversion(pointer, self.tree[integer].ty);
                    fix.apply(
                        report!(self, DistinctPointerTypes, loc, "comparison between pointer and integer")
                            .span(a.span)
                            .span(b.span),
                    );
                } else if !is_equality {
                    self.extension(loc, None, "an ordered comparison of a pointer with zero");
                }
            }
            _ if is_equality
                && [left, right]
                    .iter()
                    .all(|&side| types.is_pointer(self.tree[side].ty) || self.is_null_pointer_constant(side)) => {}
            _ => return None,
        }
        let left = if self.tree.types.is_pointer(a.ty) { left } else { self.convert(left, ty) };
        let right = if self.tree.types.is_pointer(b.ty) { right } else { self.convert(right, ty) };
        let node = self.binary_node(op, left, right, Type::INT, loc);
        if !self.needs_constant() {
            return Some(node);
        }
        let order = self.constant_order(left, right);
        let is_known = order.is_some() || (is_equality && self.are_distinct(left, right) == Some(true));
        Some(if is_known { self.folded(op.holds(order).into(), Type::INT, node) } else { node })
    }

    /// `&&` or `||`, on operands that `condition` has checked.
    pub(crate) fn logical(&mut self, is_and: bool, left: ExprId, right: ExprId, loc: Loc) -> ExprId {
        if self.tree[left].ty.is_error() || self.tree[right].ty.is_error() {
            return self.error_expr(loc);
        }
        let kind = if is_and { ExprKind::LogicalAnd(left, right) } else { ExprKind::LogicalOr(left, right) };
        let node = self.add_expr(kind, Type::INT, loc, self.span_of(left, right));
        let known = self
            .known_truth(left)
            .and_then(|first| if first == is_and { self.known_truth(right) } else { Some(first) });
        known.map_or(node, |truth| self.folded(truth.into(), Type::INT, node))
    }

    pub(crate) fn comma(&mut self, left: ExprId, right: ExprId, loc: Loc) -> ExprId {
        let right = self.value(right);
        self.add_expr(ExprKind::Comma(left, right), self.tree[right].ty.unqualified(), loc, self.span_of(left, right))
    }

    /// `?:`, on a condition that has been checked.
    pub(crate) fn choose(&mut self, condition: ExprId, first: ExprId, second: ExprId, loc: Loc) -> ExprId {
        let (first, second) = (self.value(first), self.value(second));
        let ty = self.arms_type(first, second, loc);
        if ty.is_error() || self.tree[condition].ty.is_error() {
            return self.error_expr(loc);
        }
        let (first, second) = (self.convert(first, ty), self.convert(second, ty));
        let node =
            self.add_expr(ExprKind::Conditional(condition, first, second), ty, loc, self.span_of(condition, second));
        match self.known_truth(condition).map(|truth| if truth { first } else { second }) {
            Some(chosen) if self.is_constant(chosen) => {
                let constant = self.folded_copy(chosen, node);
                self.tree[constant].ty = ty;
                constant
            }
            _ => node,
        }
    }

    fn arms_type(&mut self, first: ExprId, second: ExprId, loc: Loc) -> Type {
        let (types, a, b) = (&self.tree.types, self.tree[first].ty.unqualified(), self.tree[second].ty.unqualified());
        match (types.kind(a), types.kind(b)) {
            (Kind::Error, _) | (_, Kind::Error) => Type::ERROR,
            _ if types.is_arithmetic(a) && types.is_arithmetic(b) => self.common_type(first, second),
            (Kind::Void, Kind::Void) => Type::VOID,
            (Kind::Void, _) | (_, Kind::Void) => {
                self.extension(loc, None, "a conditional expression with only one void side");
                Type::VOID
            }
            (Kind::Pointer(_), _) if self.is_null_pointer_constant(second) => a,
            (_, Kind::Pointer(_)) if self.is_null_pointer_constant(first) => b,
            (Kind::Pointer(x), Kind::Pointer(y)) => {
                let target = if types.is_void(x) || types.is_void(y) {
                    Type::VOID
                } else if self.compatible_unqualified(x, y) {
                    self.composite(x, y)
                } else {
                    report!(
                        self,
                        IncompatiblePointerTypes,
                        loc,
                        "pointer type mismatch in conditional expression: {} and {}",
                        self.show(a),
                        self.show(b)
                    );
                    Type::VOID
                };
                let target = self.tree.types.qualify(target, x.qualifiers() | y.qualifiers());
                self.tree.types.pointer_to(target)
            }
            (Kind::Pointer(_), Kind::Integer(_) | Kind::Enum(_))
            | (Kind::Integer(_) | Kind::Enum(_), Kind::Pointer(_)) => {
                let pointer = if types.is_pointer(a) { a } else { b };
                report!(self, IntConversion, loc, "pointer/integer type mismatch in conditional expression");
                pointer
            }
            _ if self.compatible(a, b) => a,
            _ => {
                let spans = [first, second].map(|arm| self.tree[arm].span);
                report!(
                    self,
                    Operands,
                    loc,
                    "type mismatch in conditional expression: {} and {}",
                    self.show(a),
                    self.show(b)
                )
                .span(spans[0])
                .span(spans[1]);
                Type::ERROR
            }
        }
    }
}
