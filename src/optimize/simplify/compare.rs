//! Identities of integer comparison.

use super::Simplifier;
use tabcc_ir::Condition::*;
use tabcc_ir::*;

/// The relations that hold between two integers when this one does.
pub fn implied(relation: Condition) -> &'static [Condition] {
    match relation {
        Equal => &[Equal, LessEqual, GreaterEqual],
        NotEqual => &[NotEqual],
        Less => &[Less, LessEqual, NotEqual],
        LessEqual => &[LessEqual],
        Greater => &[Greater, GreaterEqual, NotEqual],
        GreaterEqual => &[GreaterEqual],
        Below => &[Below, BelowEqual, NotEqual],
        BelowEqual => &[BelowEqual],
        Above => &[Above, AboveEqual, NotEqual],
        AboveEqual => &[AboveEqual],
    }
}

impl Simplifier<'_> {
    pub(super) fn rewrite_comparison(&mut self, relation: Condition, left: Value, right: Value) -> Option<Value> {
        let ty = self.function.ty(left);
        let outcome = match (self.function.op(left), self.function.op(right)) {
            _ if left == right => fold::compare(relation, ty, 0, 0),
            (Op::SlotAddress(a, from), Op::SlotAddress(b, to)) if a == b && from >= 0 && to >= 0 => {
                fold::compare(relation, ty, from, to)
            }
            (Op::SlotAddress(..), Op::Constant(0)) if relation.is_equality() => relation == NotEqual,
            (Op::Address(symbol, _), Op::Constant(0))
                if relation.is_equality() && self.unit.module.symbols[symbol].linkage != Linkage::Weak =>
            {
                relation == NotEqual
            }
            (Op::Unary(a @ (UnaryOp::SignExtend32 | UnaryOp::ZeroExtend32), left), Op::Unary(b, right)) if a == b => {
                return Some(self.compare(
                    if a == UnaryOp::ZeroExtend32 { relation.unsigned() } else { relation },
                    left,
                    right,
                ));
            }
            (_, Op::Constant(constant)) => return self.against_constant(relation, ty, left, constant),
            _ => return None,
        };
        Some(self.constant(Type::I32, outcome.into()))
    }

    fn against_constant(&mut self, relation: Condition, ty: Type, left: Value, constant: i64) -> Option<Value> {
        let possible = self.possible_bits(left);
        let is_ordered = relation.is_unsigned() || possible >> (8 * ty.size() - 1) == 0;
        let at = |value: u64| fold::compare(relation, ty, fold::normalize(ty, value as i64), constant);
        if relation.is_equality() && fold::unsigned(ty, constant) & !possible != 0
            || !relation.is_equality() && is_ordered && at(0) == at(possible)
        {
            return Some(
                self.constant(Type::I32, if relation.is_equality() { relation == NotEqual } else { at(0) }.into()),
            );
        }
        if possible == 1 && ty == Type::I32 {
            match (at(1), self.function.op(left)) {
                (true, _) => return Some(left),
                (false, Op::Compare(inner, a, b)) if self.function.ty(a).is_integer() => {
                    return Some(self.compare(inner.inverted(), a, b));
                }
                _ => {}
            }
        }
        let (relation, left, constant) = match self.function.op(left) {
            _ if matches!((relation, constant), (Above, 0) | (AboveEqual, 1)) => (NotEqual, left, 0),
            _ if matches!((relation, constant), (BelowEqual, 0) | (Below, 1)) => (Equal, left, 0),
            Op::Unary(UnaryOp::SignExtend32, narrow) if i32::try_from(constant).is_ok() => (relation, narrow, constant),
            Op::Unary(UnaryOp::ZeroExtend32, narrow) if u32::try_from(constant).is_ok() => {
                (relation.unsigned(), narrow, constant)
            }
            Op::Binary { op: BinaryOp::Subtract | BinaryOp::Xor, left, right, .. }
                if relation.is_equality() && constant == 0 =>
            {
                return Some(self.compare(relation, left, right));
            }
            _ if relation.is_equality() && constant == 0 => (relation, self.zero_if_exact(left)?, 0),
            _ => return None,
        };
        let constant = self.constant(self.function.ty(left), constant);
        Some(self.compare(relation, left, constant))
    }
}
