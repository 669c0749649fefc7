//! Checks that need to know how an expression is used.

use crate::{ATOMIC, BinaryOp, Expr, ExprId, ExprKind, Flag, Kind, Length, Parser, SymbolId, VOLATILE, report};
use tabcc_source::Problem;

/// A larger expression is not searched for unsequenced changes.
const MOST_NODES: usize = 100;

impl Parser<'_> {
    /// An expression whose value is thrown away.
    pub(super) fn lint_discarded(&mut self, id: ExprId) {
        use ExprKind::*;
        let Expr { kind, ty, loc, span } = self.tree[id];
        match kind {
            Call(callee, _) => {
                if let Some(function) =
                    self.tree.callee(callee).filter(|&function| self.tree.attributes_of(function).has(Flag::NoDiscard))
                {
                    report!(
                        self,
                        UnusedResult,
                        loc,
                        "ignoring return value of '{}'",
                        self.text(self.tree[function].name)
                    )
                    .span(span);
                }
            }
            _ if loc.is_in_macro() || ty.has(VOLATILE | ATOMIC) || self.tree.types.is_void(ty) => {}
            Binary(BinaryOp::Equal, ..) => {
                report!(self, UnusedValue, loc, "statement with no effect: '==' compares; did you mean '='?")
                    .span(span)
                    .replace(loc, 2, "=");
            }
            Decay(_) if self.tree.callee(id).is_some() => {
                let end = self.input.sources.map.after(span.last);
                report!(self, UnusedValue, loc, "statement with no effect: to call {}, add '()'", self.quote(id))
                    .span(span)
                    .insert(end, "()");
            }
            Dereference(pointer) if matches!(self.tree[pointer].kind, Update { is_postfix: true, .. }) => {
                report!(self, UnusedValue, loc, "value computed is not used")
                    .span(span)
                    .advise("'*p++' moves the pointer; '(*p)++' changes what it points to");
            }
            Integer { .. }
            | Wide { .. }
            | Symbol(_)
            | Member(..)
            | Dereference(_)
            | Index(..)
            | AddressOf(_)
            | Decay(_)
            | Unary(..)
            | Binary(..)
            | Difference(..) => {
                report!(self, UnusedValue, loc, "value computed is not used").span(span);
            }
            _ => {}
        }
    }

    /// An element that is read or written, or with `is_address` only pointed to.
    #[inline]
    pub(super) fn lint_bounds(&mut self, element: ExprId, pointer: ExprId, index: ExprId, is_address: bool) {
        let (ExprKind::Decay(array), Some(index)) = (self.tree[pointer].kind, self.tree.integer(index)) else { return };
        let Expr { kind, ty, .. } = self.tree[array];
        let Kind::Array(_, Length::Fixed(length)) = self.tree.types.kind(ty) else { return };
        // A short array at the end of a struct is the old way to write a flexible one.
        let may_be_flexible = !matches!(kind, ExprKind::Symbol(_)) && length <= 1 || self.ends_allocated_struct(array);
        let Expr { loc, span, .. } = self.tree[element];
        if (index < 0 || (index >= i128::from(length) + i128::from(is_address) && !may_be_flexible))
            && !loc.is_in_macro()
        {
            let declared =
                if let ExprKind::Symbol(symbol) = kind { self.tree[symbol].loc } else { tabcc_source::Loc::NONE };
            let side = if index < 0 { "before the start" } else { "past the end" };
            report!(
                self,
                ArrayBounds,
                loc,
                "array index {index} is {side} of {}, which has {length} elements",
                self.quote(array)
            )
            .span(span)
            .note(declared, format!("its indexes run from 0 to {}", length.saturating_sub(1)));
        }
    }

    fn ends_allocated_struct(&self, array: ExprId) -> bool {
        let ExprKind::Member(whole, field) = self.tree[array].kind else { return false };
        let is_last = self
            .tree
            .types
            .record(self.tree[whole].ty)
            .is_some_and(|record| record.is_union || record.field_ids().next_back() == Some(field));
        is_last && !matches!(self.tree[self.whole_object(whole)].kind, ExprKind::Symbol(_))
    }

    /// The nodes of an expression, if it is small and has no operator that orders its operands.
    fn unsequenced_nodes(&self, root: ExprId) -> Option<Vec<ExprId>> {
        use ExprKind::*;
        let (mut nodes, mut next) = (vec![root], 0);
        while let Some(&id) = nodes.get(next) {
            if nodes.len() > MOST_NODES
                || matches!(
                    self.tree[id].kind,
                    LogicalAnd(..) | LogicalOr(..) | Conditional(..) | Comma(..) | Statements(..) | CompoundLiteral(..)
                )
            {
                return None;
            }
            if !matches!(self.tree[id].kind, AddressOf(object) if matches!(self.tree[object].kind, Symbol(_))) {
                self.tree.each_operand(id, &mut |operand| nodes.push(operand));
            }
            next += 1;
        }
        Some(nodes)
    }

    /// A variable is changed at `change`, somewhere inside the full expression `root`.
    pub(super) fn lint_sequence(&mut self, root: ExprId, change: ExprId, variable: SymbolId) {
        let loc = self.tree[change].loc;
        let Some((all, inside)) = self
            .wants(Problem::SequencePoint, loc)
            .then(|| self.unsequenced_nodes(root).zip(self.unsequenced_nodes(change)))
            .flatten()
        else {
            return;
        };
        let is_variable = |id: ExprId| matches!(self.tree[id].kind, ExprKind::Symbol(symbol) if symbol == variable);
        let uses = |nodes: &[ExprId]| nodes.iter().filter(|&&id| is_variable(id)).count();
        // A call finishes with its arguments before its result is stored.
        let stores_result = matches!(self.tree[root].kind, ExprKind::Assign(target, _) if is_variable(target))
            && all.iter().any(|&id| matches!(self.tree[id].kind, ExprKind::Call(..)));
        if uses(&all) > uses(&inside) + usize::from(stores_result) {
            let span = self.tree[root].span;
            report!(
                self,
                SequencePoint,
                loc,
                "operation on '{}' may be undefined",
                self.text(self.tree[variable].name)
            )
            .span(span);
        }
    }
}
