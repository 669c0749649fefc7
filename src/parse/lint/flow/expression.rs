//! What each expression reads, sets, frees and calls.

use super::{Context, Flow};
use crate::{Builtin, ExprId, ExprKind, SymbolId, report};

/// Deeper operands are skipped, and what was known about variables is dropped.
const MAX_DEPTH: u32 = 200;

impl Flow<'_, '_> {
    pub(super) fn full_expression(&mut self, id: ExprId) {
        let outer = self.root.replace(id);
        self.expression(id);
        self.root = outer;
    }

    /// An lvalue that is assigned to, or whose address is taken.
    fn target(&mut self, id: ExprId, is_address: bool) {
        match self.parser.tree[id].kind {
            ExprKind::Symbol(variable) => {
                let bit = self.bit(variable);
                self.settle(bit);
                self.assigned |= bit;
                self.freed = self.freed.filter(|freed| freed.0 != variable);
            }
            ExprKind::ComplexPart(whole, _) => self.target(whole, false),
            ExprKind::Index(pointer, index) if is_address => {
                self.parser.lint_bounds(id, pointer, index, true);
                self.expression(pointer);
                self.expression(index);
            }
            _ => self.expression(id),
        }
    }

    #[inline]
    fn expression(&mut self, id: ExprId) {
        let crate::Expr { kind, loc, .. } = self.parser.tree[id];
        match kind {
            ExprKind::Integer { .. } => {}
            ExprKind::Symbol(variable) => self.read(variable, loc),
            _ if self.depth >= MAX_DEPTH => {
                self.forget();
                self.assigned = !0;
            }
            _ => {
                self.depth += 1;
                self.operator(id);
                self.depth -= 1;
            }
        }
    }

    fn operator(&mut self, id: ExprId) {
        use ExprKind::*;
        match self.parser.tree[id].kind {
            Cast(operand)
                if self.parser.tree.types.is_void(self.parser.tree[id].ty)
                    && matches!(self.parser.tree[operand].kind, Symbol(_)) => {}
            Dereference(pointer) => {
                self.use_pointer(pointer);
                self.expression(pointer);
            }
            Member(operand, _)
            | ComplexPart(operand, _)
            | Decay(operand)
            | Convert(operand)
            | Cast(operand)
            | Unary(_, operand) => self.expression(operand),
            AddressOf(object) => self.target(object, true),
            Binary(_, left, right) | Difference(left, right) | MakeComplex(left, right) => {
                self.expression(left);
                self.expression(right);
            }
            Index(pointer, index) => {
                if self.state.is_reachable {
                    self.parser.lint_bounds(id, pointer, index, false);
                }
                self.use_pointer(pointer);
                self.expression(pointer);
                self.expression(index);
            }
            kind @ (Assign(target, operand) | Update { target, operand, .. }) => {
                self.expression(operand);
                if let Assign(..) = kind {
                    self.target(target, false)
                } else {
                    self.expression(target)
                }
                if let (Symbol(variable), Some(root)) =
                    (self.parser.tree[target].kind, self.root.filter(|&root| root != id))
                {
                    self.parser.lint_sequence(root, id, variable);
                }
            }
            Comma(left, right) => {
                if !self.parser.tree[id].loc.is_in_macro()
                    && self.parser.tree[left].span.first == self.parser.tree[id].span.first
                    && self.parser.tree[left].loc < self.parser.tree[id].loc
                {
                    self.parser.lint_discarded(left);
                }
                self.expression(left);
                self.expression(right);
            }
            kind @ (LogicalAnd(left, right) | LogicalOr(left, right)) => {
                self.expression(left);
                let runs = self.parser.tree.truth(left).map(|truth| truth == matches!(kind, LogicalAnd(..)));
                self.choice(runs, right, None);
            }
            Conditional(condition, first, second) => {
                self.expression(condition);
                self.choice(self.parser.tree.truth(condition), first, Some(second));
            }
            Call(callee, arguments) => {
                self.expression(callee);
                (0..arguments.len()).for_each(|index| self.expression(self.parser.tree[arguments][index]));
                self.parser.tree.callee(callee).into_iter().for_each(|function| self.call(function, id));
            }
            Builtin(self::Builtin::Trap | self::Builtin::Unreachable, _) => self.stop(),
            Builtin(_, arguments) => {
                (0..arguments.len()).for_each(|index| self.expression(self.parser.tree[arguments][index]))
            }
            CompoundLiteral(_, inits) => {
                (0..inits.len()).for_each(|index| self.expression(self.parser.tree[inits][index].value))
            }
            Statements(items, value) => {
                let tracked = self.tracked.len();
                self.items(items);
                value.into_iter().for_each(|value| self.full_expression(value));
                self.tracked.truncate(tracked);
            }
            Error
            | Integer { .. }
            | Wide { .. }
            | String(_)
            | Symbol(_)
            | LabelAddress(_)
            | OldValue
            | Operand
            | SizeOf(..) => {}
        }
    }

    /// Operands of which one runs. Later code may test the same condition, so an assignment in either settles a variable.
    fn choice(&mut self, truth: Option<bool>, first: ExprId, second: Option<ExprId>) {
        let (entry, jumps) = (self.state, self.context.jumps);
        let after_first = self.arm(entry, truth != Some(false), |flow| flow.expression(first));
        let after_second =
            self.arm(entry, truth != Some(true), |flow| second.into_iter().for_each(|second| flow.expression(second)));
        self.join(entry, after_first, after_second, jumps);
        self.state.sometimes_unset &= entry.sometimes_unset;
    }

    fn call(&mut self, function: SymbolId, call: ExprId) {
        let parser = &mut *self.parser;
        if function == self.function && self.state.is_reachable && self.context == Context::default() {
            report!(
                parser,
                InfiniteRecursion,
                parser.tree[call].loc,
                "infinite recursion: every call of this function reaches this call"
            );
            self.context.jumps += 1;
        } else if parser.never_returns(function) {
            self.stop();
        } else {
            match (parser.input.sources.names.bytes(parser.tree[function].name), parser.tree[call].kind) {
                (b"free", ExprKind::Call(_, arguments)) if let [pointer] = parser.tree[arguments] => {
                    self.use_pointer(pointer);
                    self.freed = self.local_pointer(pointer).map(|variable| (variable, self.parser.tree[call].loc));
                }
                (name, _) if name.ends_with(b"setjmp") => self.forget(),
                _ => {}
            }
        }
    }

    fn local_pointer(&self, id: ExprId) -> Option<SymbolId> {
        let ExprKind::Symbol(variable) = self.parser.tree[self.parser.unconverted(id)].kind else { return None };
        Some(variable).filter(|&variable| {
            self.parser.tree[variable].is_automatic() && !self.parser.tree[variable].is_address_taken
        })
    }

    #[inline]
    fn use_pointer(&mut self, pointer: ExprId) {
        if let Some((variable, freed)) =
            self.freed.filter(|freed| self.state.is_reachable && self.local_pointer(pointer) == Some(freed.0))
        {
            let parser = &mut *self.parser;
            report!(
                parser,
                UseAfterFree,
                parser.tree[pointer].loc,
                "pointer '{}' used after 'free'",
                parser.text(parser.tree[variable].name)
            )
            .note(freed, "it was freed here".into());
            self.freed = None;
        }
    }
}
