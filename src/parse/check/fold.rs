//! Makes expression nodes, and folds each one whose operands are constants.

use crate::{BinaryOp, Evaluation, Expr, ExprId, ExprKind, Kind, Parser, SymbolKind, Type, UnaryOp, report};
use std::cmp::Ordering;
use tabcc_platform::float::{Accuracy, Operation};
use tabcc_source::{Loc, Name, Span};

impl BinaryOp {
    /// The result of a comparison, where `None` stands for unordered operands.
    pub(crate) fn holds(self, order: Option<Ordering>) -> bool {
        match self {
            BinaryOp::Less => order.is_some_and(Ordering::is_lt),
            BinaryOp::Greater => order.is_some_and(Ordering::is_gt),
            BinaryOp::LessEqual => order.is_some_and(Ordering::is_le),
            BinaryOp::GreaterEqual => order.is_some_and(Ordering::is_ge),
            BinaryOp::Equal => order == Some(Ordering::Equal),
            _ => order != Some(Ordering::Equal),
        }
    }
}

impl Parser<'_> {
    #[inline]
    pub(crate) fn add_expr(&mut self, kind: ExprKind, ty: Type, loc: Loc, span: Span) -> ExprId {
        self.tree.exprs.add(Expr { kind, ty, loc, span })
    }

    /// A node in the place of another.
    #[inline]
    pub(crate) fn add_expr_at(&mut self, kind: ExprKind, ty: Type, place: ExprId) -> ExprId {
        self.tree.exprs.add(Expr { kind, ty, ..self.tree[place] })
    }

    #[inline]
    pub(crate) fn span_of(&self, first: ExprId, last: ExprId) -> Span {
        Span::new(self.tree[first].span.first, self.tree[last].span.last)
    }

    pub(crate) fn error_expr(&mut self, loc: Loc) -> ExprId {
        self.add_expr(ExprKind::Error, Type::ERROR, loc, Span::at(loc))
    }

    fn integer_kind(&mut self, value: i128, ty: Type, origin: Option<ExprId>) -> ExprKind {
        match self.tree.types.integer(ty) {
            Some(integer) if integer.bits > 64 => {
                ExprKind::Wide { value: self.tree.wides.add(integer.wrap(value) as u128), origin }
            }
            Some(integer) => ExprKind::Integer { value: integer.wrap(value) as u64, origin },
            None => ExprKind::Integer { value: value as u64, origin },
        }
    }

    pub(crate) fn integer_expr(&mut self, value: i128, ty: Type, span: Span) -> ExprId {
        let kind = self.integer_kind(value, ty, None);
        self.add_expr(kind, ty, span.first, span)
    }

    pub(crate) fn wide_expr(&mut self, bits: u128, ty: Type, span: Span) -> ExprId {
        let value = self.tree.wides.add(bits);
        self.add_expr(ExprKind::Wide { value, origin: None }, ty, span.first, span)
    }

    /// The integer constant that `origin` comes to.
    pub(crate) fn folded(&mut self, value: i128, ty: Type, origin: ExprId) -> ExprId {
        let kind = self.integer_kind(value, ty, Some(origin));
        self.add_expr_at(kind, ty, origin)
    }

    pub(crate) fn folded_float(&mut self, bits: u128, ty: Type, origin: ExprId) -> ExprId {
        let value = self.tree.wides.add(bits);
        self.add_expr_at(ExprKind::Wide { value, origin: Some(origin) }, ty, origin)
    }

    /// A constant's value, standing for `origin`.
    pub(crate) fn folded_copy(&mut self, constant: ExprId, origin: ExprId) -> ExprId {
        let kind = match self.tree[constant].kind {
            ExprKind::Integer { value, .. } => ExprKind::Integer { value, origin: Some(origin) },
            ExprKind::Wide { value, .. } => ExprKind::Wide { value, origin: Some(origin) },
            kind => kind,
        };
        self.add_expr_at(kind, self.tree[constant].ty, origin)
    }

    pub(crate) fn zero(&mut self, ty: Type, span: Span) -> ExprId {
        let zero = self.integer_expr(0, Type::INT, span);
        self.convert(zero, ty)
    }

    pub(crate) fn make_complex(&mut self, real: ExprId, imaginary: ExprId, span: Span) -> ExprId {
        let ty = self.tree.types.add(Kind::Complex(self.tree[real].ty.unqualified()));
        self.add_expr(ExprKind::MakeComplex(real, imaginary), ty, span.first, span)
    }

    /// Whether an expression is a number that is known now.
    #[inline]
    pub(crate) fn is_constant(&self, id: ExprId) -> bool {
        let is_real = |id: ExprId| matches!(self.tree[id].kind, ExprKind::Integer { .. } | ExprKind::Wide { .. });
        if let ExprKind::MakeComplex(real, imaginary) = self.tree[id].kind {
            is_real(real) && is_real(imaginary)
        } else {
            is_real(id)
        }
    }

    /// The parts of a complex constant. A real one has no second part.
    pub(crate) fn constant_parts(&self, id: ExprId) -> Option<(ExprId, Option<ExprId>)> {
        let parts = if let ExprKind::MakeComplex(real, imaginary) = self.tree[id].kind {
            (real, Some(imaginary))
        } else {
            (id, None)
        };
        self.is_constant(id).then_some(parts)
    }

    pub(crate) fn needs_constant(&self) -> bool {
        matches!(self.evaluation, Evaluation::Constant | Evaluation::Static)
    }

    /// Whether a result that is not exact must wait for run time, where the rounding mode is known.
    fn rounds_at_run_time(&self) -> bool {
        self.tree.uses_float_environment && self.evaluation == Evaluation::AtRunTime
    }

    pub(crate) fn fits(&self, value: i128, ty: Type) -> bool {
        self.tree.types.integer(ty).is_some_and(|integer| integer.wrap(value) == value)
    }

    /// Makes a hidden variable. Gives the assignment of a value to it, and the variable.
    pub(crate) fn temporary(&mut self, value: ExprId) -> (ExprId, ExprId) {
        let ty = self.tree[value].ty.unqualified();
        let symbol = self.add_symbol(SymbolKind::Local, Name::EMPTY, ty, self.tree[value].loc);
        let variable = self.add_expr_at(ExprKind::Symbol(symbol), ty, value);
        (self.add_expr_at(ExprKind::Assign(variable, value), ty, value), variable)
    }

    /// Gives an expression that evaluates an operand, and one that gives the same value again afterwards.
    pub(crate) fn evaluate_once(&mut self, operand: ExprId) -> (ExprId, ExprId) {
        let value = self.value(operand);
        let is_fixed = self.is_constant(value) || self.needs_constant() || self.tree[value].ty.is_error();
        if is_fixed { (value, value) } else { self.temporary(value) }
    }

    /// Converts a constant, unless the result is for the machine to decide. `origin` is the node that it stands for.
    pub(crate) fn fold_conversion(&mut self, operand: ExprId, ty: Type, origin: ExprId) -> Option<ExprId> {
        let (real, imaginary) = self.constant_parts(operand)?;
        let types = &self.tree.types;
        if types.is_bool(ty) {
            let is_true = self.tree.truth(real)? || imaginary.is_some_and(|part| self.tree.truth(part) == Some(true));
            return Some(self.folded(is_true.into(), ty, origin));
        }
        match (types.kind(ty), self.tree.float(real), types.integer(ty)) {
            (Kind::Complex(part), ..) => {
                let real = self.convert(real, part);
                let imaginary = match imaginary {
                    Some(imaginary) => self.convert(imaginary, part),
                    None => self.zero(part, self.tree[origin].span),
                };
                Some(self.add_expr_at(ExprKind::MakeComplex(real, imaginary), ty, origin))
            }
            (Kind::Float(to), Some((from, bits)), _) => {
                let converted = from.convert(bits, to);
                let must_wait = self.rounds_at_run_time() && to.convert(converted, from) != bits;
                (!must_wait).then(|| self.folded_float(converted, ty, origin))
            }
            (Kind::Float(to), None, _) => {
                let (value, is_signed) = (self.tree.integer(real)?, types.is_signed(self.tree[real].ty));
                let bits = to.encode_integer(value, is_signed);
                let must_wait = self.rounds_at_run_time() && to.to_integer(bits, 128, is_signed) != (value, true);
                (!must_wait).then(|| self.folded_float(bits, ty, origin))
            }
            (_, Some((from, bits)), Some(to)) => {
                let (value, fits) = from.to_integer(bits, to.bits, to.is_signed);
                (fits || !self.rounds_at_run_time()).then(|| self.folded(value, ty, origin))
            }
            (Kind::Integer(_) | Kind::Enum(_) | Kind::Pointer(_) | Kind::NullPointer, None, _) => {
                Some(self.folded(self.tree.integer(real)?, ty, origin))
            }
            _ => None,
        }
    }

    /// The value of simple arithmetic if `const` variables count as constants.
    pub(crate) fn refold(&mut self, id: ExprId, depth: u16) -> Option<ExprId> {
        let (Expr { kind, ty, loc, .. }, depth) = (self.tree[id], depth.checked_sub(1)?);
        let result = match kind {
            ExprKind::Symbol(symbol) => self.tree[symbol].constant?,
            ExprKind::Convert(operand) | ExprKind::Cast(operand) => {
                let operand = self.refold(operand, depth)?;
                self.convert(operand, ty)
            }
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.refold(left, depth)?, self.refold(right, depth)?);
                self.binary_node(op, left, right, ty, loc)
            }
            _ => id,
        };
        self.is_constant(result).then_some(result)
    }

    /// Makes a unary node whose operand is already converted.
    pub(crate) fn unary_node(&mut self, op: UnaryOp, operand: ExprId, ty: Type, loc: Loc) -> ExprId {
        let node = self.add_expr(ExprKind::Unary(op, operand), ty, loc, Span::new(loc, self.tree[operand].span.last));
        match (op, self.constant_parts(operand)) {
            (_, None) => node,
            (UnaryOp::Not, Some(_)) => {
                let truth = self.convert(operand, Type::BOOL);
                self.folded((self.tree.truth(truth) == Some(false)).into(), ty, node)
            }
            (_, Some((real, Some(imaginary)))) => {
                let part = self.tree[real].ty;
                let real = if op == UnaryOp::Negate { self.unary_node(op, real, part, loc) } else { real };
                let imaginary = self.unary_node(UnaryOp::Negate, imaginary, part, loc);
                self.add_expr_at(ExprKind::MakeComplex(real, imaginary), ty, node)
            }
            _ => match (self.tree.integer(operand), self.tree.float(operand)) {
                (Some(value), _) => {
                    self.folded(if op == UnaryOp::Negate { value.wrapping_neg() } else { !value }, ty, node)
                }
                (_, Some((format, bits))) => self.folded_float(bits ^ format.sign_bit(), ty, node),
                _ => node,
            },
        }
    }

    /// Makes a binary node whose operands are already converted.
    #[inline]
    pub(crate) fn binary_node(&mut self, op: BinaryOp, left: ExprId, right: ExprId, ty: Type, loc: Loc) -> ExprId {
        let node = self.add_expr(ExprKind::Binary(op, left, right), ty, loc, self.span_of(left, right));
        if self.is_constant(left) && self.is_constant(right) {
            self.fold_binary(op, left, right, node).unwrap_or(node)
        } else {
            node
        }
    }

    fn fold_binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, node: ExprId) -> Option<ExprId> {
        let ty = self.tree[node].ty;
        if let (Some(a), Some(b)) = (self.tree.integer(left), self.tree.integer(right)) {
            let value = self.fold_integers(op, a, b, self.tree[left].ty, node)?;
            return Some(self.folded(value, ty, node));
        }
        let (Some((format, a)), Some((_, b))) = (self.tree.float(left), self.tree.float(right)) else {
            return self.fold_complex(op, left, right, node);
        };
        if op.is_comparison() {
            return Some(self.folded(op.holds(format.compare(a, b)).into(), ty, node));
        }
        let operation = match op {
            BinaryOp::Add => Operation::Add,
            BinaryOp::Subtract => Operation::Subtract,
            BinaryOp::Multiply => Operation::Multiply,
            _ => Operation::Divide,
        };
        let (bits, accuracy) = format.compute(operation, a, b);
        let must_wait = match accuracy {
            Accuracy::Exact => false,
            Accuracy::Rounded => self.rounds_at_run_time(),
            Accuracy::Exceptional => self.evaluation == Evaluation::AtRunTime,
        };
        (!must_wait).then(|| self.folded_float(bits, ty, node))
    }

    fn fold_integers(&mut self, op: BinaryOp, a: i128, b: i128, operands: Type, node: ExprId) -> Option<i128> {
        let types = &self.tree.types;
        let (is_signed, bits) =
            types.integer(operands).map_or((false, 64), |integer| (integer.is_signed, integer.bits));
        let b = match types.pointee(operands) {
            Some(target) if !op.is_comparison() => {
                b * i128::from((!types.is_variable_length(target)).then(|| types.size(target))?)
            }
            _ => b,
        };
        let value = match op {
            BinaryOp::Add => a.wrapping_add(b),
            BinaryOp::Subtract => a.wrapping_sub(b),
            BinaryOp::Multiply => a.wrapping_mul(b),
            BinaryOp::Divide | BinaryOp::Remainder if b == 0 => {
                return (self.evaluation == Evaluation::Never).then_some(0);
            }
            BinaryOp::Divide if is_signed => a.wrapping_div(b),
            BinaryOp::Divide => (a as u128 / b as u128) as i128,
            BinaryOp::Remainder if is_signed => a.wrapping_rem(b),
            BinaryOp::Remainder => (a as u128 % b as u128) as i128,
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight if b < 0 => {
                return (self.evaluation == Evaluation::Never).then_some(0);
            }
            BinaryOp::ShiftLeft => return Some(if b < bits.into() { a << b } else { 0 }),
            BinaryOp::ShiftRight if is_signed => a >> b.min(127),
            BinaryOp::ShiftRight => (a as u128).checked_shr(b.min(128) as u32).unwrap_or(0) as i128,
            BinaryOp::And => a & b,
            BinaryOp::Xor => a ^ b,
            BinaryOp::Or => a | b,
            _ => return Some(op.holds(Some(if is_signed { a.cmp(&b) } else { (a as u128).cmp(&(b as u128)) })).into()),
        };
        if is_signed && !self.fits(value, operands) && self.evaluation != Evaluation::Never {
            let (Expr { loc, span, .. }, wrapped) = (self.tree[node], types.integer(operands)?.wrap(value));
            report!(
                self,
                Overflow,
                loc,
                "integer overflow in expression of type {} results in {wrapped}",
                self.show(operands)
            )
            .span(span);
        }
        Some(value)
    }

    /// Folds by the textbook formulas, so only where a constant is required or no infinity can arise from them.
    fn fold_complex(&mut self, op: BinaryOp, left: ExprId, right: ExprId, node: ExprId) -> Option<ExprId> {
        use BinaryOp::{Add, Divide, Equal, Multiply, NotEqual, Subtract};
        let ((a, b), (c, d)) = (self.constant_parts(left)?, self.constant_parts(right)?);
        let (part, Expr { ty, loc, .. }) = (self.tree[a].ty, self.tree[node]);
        let negated = d.map(|d| self.unary_node(UnaryOp::Negate, d, part, loc));
        let is_allowed = self.needs_constant();
        let mut compute =
            |op: BinaryOp, x, y| self.binary_node(op, x, y, if op.is_comparison() { ty } else { part }, loc);
        let (real, imaginary) = match (op, b, d) {
            (Equal | NotEqual, Some(b), Some(d)) => {
                let (first, second) = (compute(op, a, c), compute(op, b, d));
                return Some(self.logical(op == Equal, first, second, loc));
            }
            (Add | Subtract, Some(b), Some(d)) => (compute(op, a, c), compute(op, b, d)),
            (Add | Subtract, Some(b), None) => (compute(op, a, c), b),
            (Add | Subtract, None, Some(d)) => (compute(op, a, c), if op == Add { d } else { negated? }),
            (Multiply | Divide, Some(b), None) => (compute(op, a, c), compute(op, b, c)),
            (Multiply, None, Some(d)) => (compute(op, a, c), compute(op, a, d)),
            (Multiply | Divide, Some(b), Some(d)) if is_allowed => self.complex_product(op, [a, b, c, d], loc),
            _ => return None,
        };
        Some(self.add_expr_at(ExprKind::MakeComplex(real, imaginary), ty, node))
    }

    /// Multiplies or divides `a + bi` by `c + di`. The steps are in the widest format, where they do not overflow.
    fn complex_product(&mut self, op: BinaryOp, parts: [ExprId; 4], loc: Loc) -> (ExprId, ExprId) {
        use BinaryOp::{Add, Divide, Multiply, Subtract};
        let part = self.tree[parts[0]].ty;
        let wide = if self.tree.types.is_float(part) { Type::FLOAT128 } else { part };
        let [a, b, c, d] = parts.map(|operand| self.convert(operand, wide));
        let mut compute = |op, x, y| self.binary_node(op, x, y, wide, loc);
        let [ac, bd, bc, ad] = [(a, c), (b, d), (b, c), (a, d)].map(|(x, y)| compute(Multiply, x, y));
        let result = if op == Multiply {
            [compute(Subtract, ac, bd), compute(Add, bc, ad)]
        } else {
            let [cc, dd] = [c, d].map(|x| compute(Multiply, x, x));
            let norm = compute(Add, cc, dd);
            [compute(Add, ac, bd), compute(Subtract, bc, ad)].map(|x| compute(Divide, x, norm))
        };
        result.map(|value| self.convert(value, part)).into()
    }
}
