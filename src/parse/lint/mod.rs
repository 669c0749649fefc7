//! Warnings about valid C that is probably wrong. Nothing here changes the tree.
//! Most are checked as a construct is made. `flow` and `full_expression` walk each finished function.

mod call;
mod conversion;
mod declaration;
mod flow;
mod format;
mod full_expression;
mod operator;
mod statement;

use crate::{ExprId, ExprKind, Parser, Type, UnaryOp};

impl Parser<'_> {
    /// An expression without the conversions that the compiler added.
    fn unconverted(&self, mut id: ExprId) -> ExprId {
        loop {
            id = match self.tree[id].kind {
                ExprKind::Convert(inner) => inner,
                ExprKind::Integer { origin: Some(inner), .. } | ExprKind::Wide { origin: Some(inner), .. }
                    if self.is_constant(inner) =>
                {
                    inner
                }
                _ => return id,
            };
        }
    }

    /// The same, and for a constant, the expression that was folded.
    fn written(&self, id: ExprId) -> ExprId {
        let id = self.unconverted(id);
        match self.tree[id].kind {
            ExprKind::Integer { origin: Some(origin), .. } | ExprKind::Wide { origin: Some(origin), .. } => origin,
            _ => id,
        }
    }

    /// Whether an operator's node has parentheses around it, which widen its span beyond its first operand.
    fn is_parenthesized(&self, id: ExprId) -> bool {
        use ExprKind::*;
        let first = match self.tree[id].kind {
            Binary(_, _, right) if self.tree[right].span.first == self.tree[id].span.first => right,
            Binary(_, left, _) | LogicalAnd(left, _) | LogicalOr(left, _) | Assign(left, _) | Conditional(left, ..) => {
                left
            }
            _ => return self.tree[id].span.first != self.tree[id].loc,
        };
        self.tree[first].span.first != self.tree[id].span.first
    }

    /// Whether an expression can only be 0 or 1.
    fn is_truth_value(&self, id: ExprId) -> bool {
        let id = self.unconverted(id);
        match self.tree[id].kind {
            ExprKind::Binary(op, ..) => op.is_comparison() && self.tree[id].ty == Type::INT,
            ExprKind::LogicalAnd(..) | ExprKind::LogicalOr(..) | ExprKind::Unary(UnaryOp::Not, _) => true,
            _ => self.tree.types.is_bool(self.tree[id].ty),
        }
    }

    /// The enum that a value belongs to. An enumerator has type `int`, but belongs to its own.
    fn enum_of(&self, id: ExprId) -> Option<Type> {
        let id = self.written(id);
        let ty = self.tree[id].ty;
        matches!(self.tree.types.kind(ty), crate::Kind::Enum(id) if !self.tree.types.enums[id].tag.is_empty() || self.tree.types.alias(ty).is_some())
            .then_some(ty.unqualified())
    }

    /// Whether two expressions read the same variable, member or element.
    fn is_same_object(&self, mut left: ExprId, mut right: ExprId) -> bool {
        use ExprKind::*;
        loop {
            (left, right) = (self.unconverted(left), self.unconverted(right));
            let is_same_index = |a, b| match (self.tree[self.unconverted(a)].kind, self.tree[self.unconverted(b)].kind)
            {
                (Symbol(a), Symbol(b)) => a == b,
                _ => false,
            };
            (left, right) = match (self.tree[left].kind, self.tree[right].kind) {
                _ if self.tree[left].ty.has(crate::VOLATILE | crate::ATOMIC) => return false,
                (Symbol(a), Symbol(b)) => return a == b,
                (Member(a, first), Member(b, second)) if first == second => (a, b),
                (Index(a, i), Index(b, j)) if is_same_index(i, j) => (a, b),
                (Dereference(a), Dereference(b)) | (Decay(a), Decay(b)) => (a, b),
                _ => return false,
            };
        }
    }

    /// The object whose own address a pointer is, through any casts.
    fn addressed_object(&self, mut id: ExprId) -> Option<ExprId> {
        loop {
            id = match self.tree[id].kind {
                ExprKind::Convert(inner) | ExprKind::Cast(inner) if self.tree.types.is_pointer(self.tree[inner].ty) => {
                    inner
                }
                ExprKind::AddressOf(object) | ExprKind::Decay(object) => return Some(object),
                _ => return None,
            };
        }
    }
}
