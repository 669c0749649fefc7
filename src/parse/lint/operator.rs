//! Operators that do not do what they seem to.

use crate::BinaryOp::{self, *};
use crate::{Evaluation, Expr, ExprId, ExprKind, Flag, Parser, SymbolKind, UnaryOp, report};
use tabcc_source::{Loc, Problem};

impl Parser<'_> {
    /// The operands are values, not yet converted.
    #[inline]
    pub(crate) fn lint_binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) {
        if self.is_possible(Problem::Parentheses) || (Less..Equal).contains(&op) {
            self.lint_grouping(op, left, right, loc);
        }
        match op {
            _ if self.evaluation == Evaluation::Never => {}
            _ if op.is_comparison() => self.lint_comparison(op, left, right, loc),
            Divide => self.lint_size_division(left, right, loc),
            Xor => self.lint_power(left, right, loc),
            ShiftLeft
                if self.tree.integer(left).is_some_and(|value| value < 0)
                    && self.tree.types.is_signed(self.tree[left].ty) =>
            {
                report!(self, ShiftNegativeValue, loc, "left shift of negative value");
            }
            _ => {}
        }
    }

    fn suggest_parentheses(&mut self, problem: Problem, around: ExprId, loc: Loc, message: String) {
        let span = self.tree[around].span;
        let end = self.input.sources.map.after(span.last);
        let diagnostic = self.report(problem, loc, message).span(span);
        if !span.first.is_in_macro() && !loc.is_in_macro() {
            diagnostic.insert(span.first, "(").insert(end, ")");
        }
    }

    fn lint_grouping(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) {
        for operand in [left, right].map(|operand| self.written(operand)) {
            let ExprKind::Binary(inner, ..) = self.tree[operand].kind else { continue };
            let is_sum = matches!(inner, Add | Subtract);
            let is_doubtful = match op {
                ShiftLeft | ShiftRight => is_sum,
                And | Xor | Or => is_sum || inner.is_comparison() || ((And..op).contains(&inner)),
                _ => op.is_comparison() && inner.is_comparison(),
            };
            if !is_doubtful || self.is_parenthesized(operand) {
                continue;
            }
            if op.is_comparison() && op < Equal {
                let spans = [left, right].map(|side| self.tree[side].span);
                report!(
                    self,
                    ChainedComparison,
                    loc,
                    "comparisons like 'X<=Y<=Z' do not have their mathematical meaning"
                )
                .span(spans[0])
                .span(spans[1])
                .advise("the first comparison gives 0 or 1; write 'X <= Y && Y <= Z'");
            } else {
                let message =
                    format!("suggest parentheses around '{}' in operand of '{}'", inner.spelling(), op.spelling());
                self.suggest_parentheses(Problem::Parentheses, operand, loc, message);
            }
        }
        if let ExprKind::Unary(UnaryOp::Not, negated) = self.tree[left].kind
            && !self.is_parenthesized(left)
            && !self.is_truth_value(negated)
            && !self.is_truth_value(right)
        {
            if op.is_comparison() && self.tree.integer(right) != Some(0) {
                self.suggest_parentheses(
                    Problem::LogicalNotParentheses,
                    left,
                    loc,
                    "logical not is only applied to the left hand side of comparison".into(),
                );
            } else if op == And {
                self.suggest_parentheses(
                    Problem::Parentheses,
                    left,
                    loc,
                    "suggest parentheses around operand of '!' or change '&' to '&&'".into(),
                );
            }
        }
    }

    fn lint_comparison(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) {
        let (types, a, b) = (&self.tree.types, self.tree[left].ty, self.tree[right].ty);
        if types.is_pointer(a) || types.is_pointer(b) {
            return self.lint_pointer_comparison(op, left, right, loc);
        }
        if types.is_float(a) || types.is_float(b) {
            if op >= Equal && self.is_possible(Problem::FloatEqual) {
                report!(self, FloatEqual, loc, "comparing floating-point with '==' or '!=' is unsafe");
            }
            return;
        }
        if !types.is_integer(a) || !types.is_integer(b) {
            return;
        }
        let spans = [left, right].map(|side| self.tree[side].span);
        let is_spelt_out = !loc.is_in_macro() && !spans[0].first.is_in_macro() && !spans[1].first.is_in_macro();
        if self.is_possible(Problem::TautologicalCompare) && is_spelt_out && self.is_same_object(left, right) {
            report!(
                self,
                TautologicalCompare,
                loc,
                "self-comparison always evaluates to {}",
                op.holds(Some(std::cmp::Ordering::Equal))
            );
        }
        if self.is_possible(Problem::EnumCompare)
            && let (Some(first), Some(second)) = (self.enum_of(left), self.enum_of(right))
            && self.tree.types.kind(first) != self.tree.types.kind(second)
        {
            report!(self, EnumCompare, loc, "comparison between {} and {}", self.show(first), self.show(second));
        }
        if self.is_possible(Problem::SignCompare) {
            self.lint_signs(op, left, right, loc);
        }
        if (self.is_possible(Problem::TypeLimits) || self.is_possible(Problem::BoolCompare)) && !loc.is_in_macro() {
            self.lint_limits(op, left, right, loc);
        }
    }

    fn lint_signs(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) {
        let common = self.common_type(left, right);
        let is_signed = |side: ExprId| self.tree.types.is_signed(self.promoted_type(side));
        let (signed, unsigned) = if is_signed(left) { (left, right) } else { (right, left) };
        if self.tree.types.is_signed(common) || !is_signed(signed) || self.range(signed).0 >= 0 {
            return;
        }
        let signed_limit = self.type_range(common).1 / 2;
        if op < Equal || self.range(unsigned).1 > signed_limit {
            let ([a, b], spans) = (
                [left, right].map(|side| self.show(self.tree[side].ty.unqualified())),
                [left, right].map(|side| self.tree[side].span),
            );
            report!(self, SignCompare, loc, "comparison of integer expressions of different signedness: {a} and {b}")
                .span(spans[0])
                .span(spans[1]);
        }
    }

    /// A comparison with a constant that the other operand's type decides.
    fn lint_limits(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) {
        let (variable, constant, is_swapped) = match (self.tree.integer(left), self.tree.integer(right)) {
            (None, Some(constant)) => (left, constant, false),
            (Some(constant), None) => (right, constant, true),
            _ => return,
        };
        let (ty, common) = (self.tree[variable].ty, self.common_type(left, right));
        let is_truth = self.is_truth_value(variable);
        let (low, high) = if is_truth { (0, 1) } else { self.type_range(ty) };
        let is_narrow = is_truth || self.tree.types.size(ty) < self.tree.types.size(common);
        let is_unsigned_test = low == 0 && constant == 0 && op < Equal;
        let is_chained =
            matches!(self.tree[variable].kind, ExprKind::Binary(..)) && is_truth && !self.is_parenthesized(variable);
        if !(is_unsigned_test || is_narrow && self.fits(low, common) && self.fits(constant, common))
            || is_chained
            || matches!(self.tree.types.kind(ty), crate::Kind::Enum(_))
        {
            return;
        }
        let outcome =
            |value: i128| op.holds(Some(if is_swapped { constant.cmp(&value) } else { value.cmp(&constant) }));
        if outcome(low) == outcome(high) && outcome(low) == outcome(constant.clamp(low, high)) {
            let (always, span) = (outcome(low), self.tree[variable].span);
            match is_truth {
                true => report!(
                    self,
                    BoolCompare,
                    loc,
                    "comparison of constant '{constant}' with boolean expression is always {always}"
                ),
                false => report!(
                    self,
                    TypeLimits,
                    loc,
                    "comparison is always {always} due to the limited range of {}",
                    self.show(ty.unqualified())
                ),
            }
            .span(span);
        }
    }

    fn lint_pointer_comparison(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) {
        for (side, other) in [(left, right), (right, left)] {
            let ExprKind::Decay(array) = self.tree[side].kind else { continue };
            let is_array =
                matches!(self.tree[other].kind, ExprKind::Decay(_)) && self.tree.types.is_array(self.tree[array].ty);
            let is_literal =
                matches!(self.tree[array].kind, ExprKind::String(_)) && self.tree.types.is_pointer(self.tree[other].ty);
            if is_literal && !self.is_null_pointer_constant(other) && !loc.is_in_macro() {
                let (first, last) = (self.tree[left].span, self.tree[right].span);
                let [between, end] = [first.last, last.last].map(|token| self.input.sources.map.after(token));
                let gap = self.input.sources.map.expansion_site(last.first).0.saturating_sub(between.0) as usize;
                report!(
                    self,
                    StringCompare,
                    loc,
                    "comparison with string literal compares addresses, not characters; use strcmp"
                )
                .span(first)
                .span(last)
                .insert(first.first, "strcmp(")
                .replace(between, gap, ", ")
                .insert(end, &format!(") {} 0", op.spelling()));
                return;
            }
            if is_array && op >= Equal && !loc.is_in_macro() {
                report!(
                    self,
                    Address,
                    loc,
                    "comparison between two arrays compares their addresses; use strcmp or memcmp for their contents"
                );
                return;
            }
        }
        if op >= Equal
            && self.is_possible(Problem::Address)
            && self.is_null_pointer_constant(right)
            && !loc.is_in_macro()
        {
            self.lint_never_null(left);
        }
    }

    fn lint_never_null(&mut self, pointer: ExprId) {
        let Expr { kind: ExprKind::AddressOf(object) | ExprKind::Decay(object), loc, span, .. } = self.tree[pointer]
        else {
            return;
        };
        let ExprKind::Symbol(symbol) = self.tree[object].kind else { return };
        if !self.tree.attributes_of(symbol).has(Flag::Weak) && !loc.is_in_macro() {
            let is_function = self.tree[symbol].kind == SymbolKind::Function;
            let diagnostic = report!(
                self,
                Address,
                loc,
                "the address of '{}' will never be NULL",
                self.text(self.tree[symbol].name)
            )
            .span(span);
            if is_function {
                diagnostic.advise("to call the function, add '()'");
            }
        }
    }

    fn lint_power(&mut self, left: ExprId, right: ExprId, loc: Loc) {
        let decimal = |id: ExprId| {
            let Expr { kind: ExprKind::Integer { value, origin: None }, loc, .. } = self.tree[id] else { return None };
            (!loc.is_in_macro() && matches!(self.input.sources.map.text_from(loc), [b'1'..=b'9', ..])).then_some(value)
        };
        if let (Some(base @ (2 | 10)), Some(exponent)) = (decimal(left), decimal(right)) {
            report!(
                self,
                XorUsedAsPow,
                loc,
                "result of '{base}^{exponent}' is {}; '^' is exclusive or, not a power",
                base ^ exponent
            );
        }
    }

    fn lint_size_division(&mut self, left: ExprId, right: ExprId, loc: Loc) {
        let size = |side| {
            if let ExprKind::SizeOf(ty, operand) = self.tree[self.written(side)].kind {
                Some((ty, operand))
            } else {
                None
            }
        };
        if let (Some((pointer, Some(operand))), Some((element, _))) = (size(left), size(right))
            && self
                .tree
                .types
                .pointee(pointer)
                .is_some_and(|target| self.compatible(target.unqualified(), element.unqualified()))
            && !matches!(self.tree[operand].kind, ExprKind::Symbol(symbol) if self.tree[symbol].was_array)
        {
            report!(
                self,
                SizeofPointerDiv,
                loc,
                "dividing the size of the pointer {} does not give the number of array elements",
                self.quote(operand)
            );
        }
    }

    /// A value that is used as true or false.
    #[inline]
    pub(crate) fn lint_condition(&mut self, id: ExprId) {
        let Expr { kind, loc, .. } = self.tree[id];
        match kind {
            ExprKind::Assign(_, value) if !self.is_parenthesized(id) => {
                let problem =
                    if self.is_constant(value) { Problem::AssignmentAsCondition } else { Problem::Parentheses };
                let span = self.tree[id].span;
                self.report(
                    problem,
                    loc,
                    "'=' assigns, and its result is used as a truth value; did you mean '=='?".into(),
                )
                .span(span)
                .replace(loc, 1, "==")
                .advise("if the assignment is meant, put it in parentheses");
            }
            ExprKind::AddressOf(_) | ExprKind::Decay(_) => self.lint_never_null(id),
            ExprKind::Binary(op @ (Multiply | ShiftLeft), ..)
                if !loc.is_in_macro() && self.tree.types.is_signed(self.tree[id].ty) =>
            {
                report!(
                    self,
                    IntInBoolContext,
                    loc,
                    "'{}' in boolean context, did you mean '{}'?",
                    op.spelling(),
                    if op == Multiply { "&&" } else { "<" }
                );
            }
            _ => {}
        }
    }

    #[inline]
    pub(crate) fn lint_logical(&mut self, is_and: bool, left: ExprId, right: ExprId, loc: Loc) {
        if !is_and && self.is_possible(Problem::Parentheses) {
            for operand in [left, right] {
                if matches!(self.tree[operand].kind, ExprKind::LogicalAnd(..)) && !self.is_parenthesized(operand) {
                    self.suggest_parentheses(
                        Problem::Parentheses,
                        operand,
                        self.tree[operand].loc,
                        "suggest parentheses around '&&' within '||'".into(),
                    );
                }
            }
        }
        if !loc.is_in_macro() && self.is_possible(Problem::LogicalOp) {
            self.lint_logical_operands(is_and, left, right, loc);
        }
    }

    fn lint_logical_operands(&mut self, is_and: bool, left: ExprId, right: ExprId, loc: Loc) {
        let word = if is_and { "and" } else { "or" };
        if self.tree.integer(right).is_some_and(|value| value != 0 && value != 1)
            && !self.is_constant(left)
            && !self.tree[right].loc.is_in_macro()
        {
            report!(self, LogicalOp, loc, "logical '{word}' applied to non-boolean constant")
                .advise("each side needs its own comparison");
        }
        let test = |id: ExprId| match self.tree[id].kind {
            ExprKind::Binary(op, variable, constant)
                if op.is_comparison() && !self.tree[constant].loc.is_in_macro() =>
            {
                Some((op, variable, self.tree.integer(constant)?))
            }
            _ => None,
        };
        if let (Some((first, a, m)), Some((second, b, n))) = (test(left), test(right))
            && self.is_same_object(a, b)
        {
            let outcome =
                |value: i128| [first.holds(Some(value.cmp(&m))), second.holds(Some(value.cmp(&n)))].contains(&!is_and);
            if [m, n].into_iter().flat_map(|edge| [edge.saturating_sub(1), edge, edge.saturating_add(1)]).all(outcome) {
                report!(self, LogicalOp, loc, "logical '{word}' of these tests is always {}", !is_and);
            }
        }
    }

    pub(crate) fn lint_complement(&mut self, operand: ExprId, loc: Loc) {
        if self.is_truth_value(operand) && !loc.is_in_macro() {
            report!(self, BoolOperation, loc, "'~' on a boolean expression; did you mean '!'?").replace(loc, 1, "!");
        }
    }

    #[inline]
    pub(crate) fn lint_subscript(&mut self, index: ExprId) {
        let Expr { ty, loc, span, .. } = self.tree[index];
        if self.is_possible(Problem::CharSubscripts)
            && self.tree.types.kind(ty) == self.tree.types.kind(crate::Type::CHAR)
            && !self.is_constant(index)
        {
            report!(self, CharSubscripts, loc, "array subscript has type 'char'").span(span);
        }
    }
}
