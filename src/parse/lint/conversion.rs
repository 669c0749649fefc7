//! Implicit conversions that change a value, and the range of values that an integer expression can have.

use crate::{BinaryOp, Evaluation, Expr, ExprId, ExprKind, Format, Kind, Parser, Type, report};
use tabcc_source::Problem;

/// How far `range` looks into an expression.
const DEPTH: u32 = 6;

type Range = (i128, i128);

fn range_of_bits(bits: u8, is_signed: bool) -> Range {
    let high = i128::MAX >> (127 - (bits - u8::from(is_signed)).min(127));
    (if is_signed { -high - 1 } else { 0 }, high)
}

impl Parser<'_> {
    pub(super) fn type_range(&self, ty: Type) -> Range {
        self.tree
            .types
            .integer(ty)
            .map_or((i128::MIN, i128::MAX), |integer| range_of_bits(integer.bits, integer.is_signed))
    }

    /// The least and greatest value, as far as the operators show.
    pub(super) fn range(&self, id: ExprId) -> Range {
        self.range_within(id, DEPTH)
    }

    fn range_within(&self, id: ExprId, depth: u32) -> Range {
        let (Expr { kind, ty, .. }, inner) = (self.tree[id], |id| self.range_within(id, depth - 1));
        let whole = self.type_range(ty);
        let (low, high) = match kind {
            _ if let Some(value) = self.tree.integer(id) => (value, value),
            _ if let Some(width) = self.tree.bit_field(id).map(|bits| bits.width) => range_of_bits(width, whole.0 < 0),
            _ if self.is_truth_value(id) => (0, 1),
            _ if depth == 0 => whole,
            ExprKind::Convert(operand)
            | ExprKind::Cast(operand)
            | ExprKind::Comma(_, operand)
            | ExprKind::Assign(_, operand) => inner(operand),
            ExprKind::Conditional(_, first, second) => {
                let (a, b) = (inner(first), inner(second));
                (a.0.min(b.0), a.1.max(b.1))
            }
            ExprKind::Binary(op, left, right) => match (op, inner(left), inner(right)) {
                (BinaryOp::And, (0.., a), (0.., b)) => (0, a.min(b)),
                (BinaryOp::And, (0.., high), _) | (BinaryOp::And, _, (0.., high)) => (0, high),
                (BinaryOp::Or | BinaryOp::Xor, (0.., a), (0.., b)) => {
                    (0, i128::MAX >> (a.max(b).max(1).leading_zeros() - 1))
                }
                (BinaryOp::Remainder, (low, _), (1.., divisor)) => (if low < 0 { 1 - divisor } else { 0 }, divisor - 1),
                (BinaryOp::Divide, (low, high), (divisor @ 1.., _)) => {
                    ((low / divisor).min(0), (high / divisor).max(0))
                }
                (BinaryOp::ShiftRight, (low, high), (count, _)) => {
                    (low.min(0) >> count.clamp(0, 127), high.max(0) >> count.clamp(0, 127))
                }
                (BinaryOp::ShiftLeft, (0.., high), (0.., count @ ..64)) => (0, high.saturating_mul(1 << count)),
                (BinaryOp::Add, a, b) => (a.0.saturating_add(b.0), a.1.saturating_add(b.1)),
                (BinaryOp::Multiply, (0.., a), (0.., b)) => (0, a.saturating_mul(b)),
                _ => whole,
            },
            _ => whole,
        };
        if whole.0 <= low && high <= whole.1 { (low, high) } else { whole }
    }

    /// As in gcc, arithmetic on operands that all fit the target is taken to fit too.
    fn stays_within(&self, id: ExprId, target: Range, depth: u32) -> bool {
        let (low, high) = self.range(id);
        (target.0 <= low && high <= target.1)
            || matches!(self.tree[id].kind, ExprKind::Binary(op, left, right)
                if depth > 0 && self.stays_within(left, target, depth - 1) && (op.is_shift() || self.stays_within(right, target, depth - 1)))
    }

    /// A conversion between arithmetic types, as if by assignment.
    pub(crate) fn lint_conversion(&mut self, id: ExprId, to: Type) {
        let (types, Expr { ty: from, loc, span, .. }) = (&self.tree.types, self.tree[id]);
        if types.is_bool(to) || self.evaluation == Evaluation::Never {
            return;
        }
        let (problem, effect) = match (types.kind(from), types.kind(to), types.integer(to)) {
            (Kind::Integer(_) | Kind::Enum(_), _, Some(target)) if let Some(value) = self.tree.integer(id) => {
                let (wrapped, flipped) =
                    (target.wrap(value), crate::Integer { is_signed: !target.is_signed, ..target }.wrap(value));
                if wrapped == value {
                    return self.lint_enum_conversion(id, to);
                }
                (
                    if flipped == value { Problem::SignConversion } else { Problem::Overflow },
                    format!("changes value from {value} to {wrapped}"),
                )
            }
            (Kind::Float(format), _, Some(target)) if let Some((_, bits)) = self.tree.float(id) => {
                let (value, is_in_range) = format.to_integer(bits, target.bits, target.is_signed);
                if format
                    .compare(format.encode_integer(value, target.is_signed), bits)
                    .is_some_and(std::cmp::Ordering::is_eq)
                {
                    return;
                }
                (
                    if is_in_range { Problem::FloatConversion } else { Problem::Overflow },
                    format!("changes value from {} to {value}", format.describe(bits)),
                )
            }
            _ if !self.is_possible(Problem::FloatConversion)
                && !self.is_possible(Problem::SignConversion)
                && !self.is_possible(Problem::Conversion) =>
            {
                return self.lint_enum_conversion(id, to);
            }
            (Kind::Integer(_) | Kind::Enum(_), _, Some(_)) if self.stays_within(id, self.type_range(to), DEPTH) => {
                return self.lint_enum_conversion(id, to);
            }
            (Kind::Integer(_) | Kind::Enum(_), _, Some(_)) if types.size(from) <= types.size(to) => {
                (Problem::SignConversion, "may change the sign of the result".into())
            }
            (Kind::Integer(_) | Kind::Enum(_), _, Some(_)) => (Problem::Conversion, "may change value".into()),
            (Kind::Float(_), _, Some(_)) => (Problem::FloatConversion, "may change value".into()),
            (Kind::Float(source), Kind::Float(target), _) if target < source => {
                if self
                    .tree
                    .float(id)
                    .is_some_and(|(_, bits)| target.convert(source.convert(bits, target), source) == bits)
                {
                    return;
                }
                (Problem::FloatConversion, "may change value".into())
            }
            (Kind::Integer(_) | Kind::Enum(_), Kind::Float(format), _)
                if self.range(id).1 >> format.precision() > 0 && !self.is_constant(id) =>
            {
                (Problem::Conversion, "may change value".into())
            }
            _ => return,
        };
        if self.wants(problem, loc) {
            let message = format!("conversion from {} to {} {effect}", self.show(from.unqualified()), self.show(to));
            self.report(problem, loc, message).span(span);
        }
    }

    fn lint_enum_conversion(&mut self, id: ExprId, to: Type) {
        if let target @ Kind::Enum(_) = self.tree.types.kind(to)
            && let Some(from) = self.enum_of(id).filter(|&from| self.tree.types.kind(from) != target)
        {
            report!(
                self,
                EnumConversion,
                self.tree[id].loc,
                "implicit conversion from {} to {}",
                self.show(from),
                self.show(to)
            );
        }
    }

    /// An operand of arithmetic is converted to the common type.
    #[inline]
    pub(crate) fn lint_operand_conversion(&mut self, id: ExprId, to: Type) {
        let (types, Expr { ty: from, loc, .. }) = (&self.tree.types, &self.tree[id]);
        if self.is_possible(Problem::SignConversion) && types.is_integer(*from) {
            self.lint_conversion(id, to);
        } else if self.is_possible(Problem::DoublePromotion)
            && types.kind(*from) == Kind::Float(Format::Single)
            && types.kind(to) == Kind::Float(Format::Double)
        {
            report!(self, DoublePromotion, *loc, "implicit conversion from 'float' to 'double'");
        }
    }
}
