//! How each statement changes what is reachable and what is unset.

use super::{Flow, State, Suspect};
use crate::{ExprId, StmtId, StmtKind, SwitchId, report};
use tabcc_source::Problem;

impl Flow<'_, '_> {
    fn discarded(&mut self, id: ExprId) {
        if self.state.is_reachable {
            self.parser.lint_discarded(id);
        }
        self.full_expression(id);
    }

    pub(super) fn items(&mut self, items: crate::List<StmtId>) {
        for index in 0..items.len() {
            let item = self.parser.tree[items][index];
            if let (StmtKind::Label(label), Some(last), true) =
                (self.parser.tree[item].kind, self.last_statement, self.state.is_reachable)
                && self.parser.tree[label].name.is_empty()
                && self.parser.is_possible(Problem::ImplicitFallthrough)
            {
                self.parser.lint_fallthrough(last, items, index);
            }
            self.statement(item);
        }
    }

    pub(super) fn statement(&mut self, id: StmtId) {
        let crate::Stmt { kind, span } = self.parser.tree[id];
        if !matches!(kind, StmtKind::Empty | StmtKind::Block(_) | StmtKind::Declare(_, None)) {
            self.last_statement = Some(span.first);
        }
        match kind {
            StmtKind::Empty => {}
            StmtKind::Fallthrough => self.last_statement = None,
            StmtKind::Expr(expression) => self.discarded(expression),
            StmtKind::Block(items) => {
                let tracked = self.tracked.len();
                self.items(items);
                self.tracked.truncate(tracked);
            }
            StmtKind::Declare(symbol, None) => self.track(symbol),
            StmtKind::Declare(_, Some(inits)) => {
                (0..inits.len()).for_each(|index| self.full_expression(self.parser.tree[inits][index].value))
            }
            StmtKind::If(..) => self.if_chain(id),
            StmtKind::Loop { condition, step, body } => self.repeat(condition, step, body, true),
            StmtKind::DoWhile(body, condition) => self.repeat(Some(condition), None, body, false),
            StmtKind::Switch(value, body, switch) => self.switch(value, body, switch),
            StmtKind::Label(label) => {
                let (label, entry) = (self.parser.tree[label], self.switch_entry);
                let unset = if !label.name.is_empty() {
                    0
                } else if self.state.is_reachable {
                    self.state.unset & entry.unset
                } else {
                    entry.unset
                };
                let is_reachable =
                    self.state.is_reachable || if label.name.is_empty() { entry.is_reachable } else { label.is_used };
                (self.state, self.last_statement, self.freed) =
                    (State { is_reachable, unset, sometimes_unset: 0 }, None, None);
                self.context.jumps += 1;
            }
            StmtKind::Goto(_) => self.stop(),
            StmtKind::Break | StmtKind::Continue => {
                *(if matches!(kind, StmtKind::Break) { &mut self.has_break } else { &mut self.has_continue }) |=
                    self.state.is_reachable;
                self.stop();
            }
            StmtKind::ComputedGoto(value) | StmtKind::Return(Some(value)) => {
                self.full_expression(value);
                self.has_return |= self.state.is_reachable && matches!(kind, StmtKind::Return(_));
                self.stop();
            }
            StmtKind::Return(None) => {
                self.has_return |= self.state.is_reachable;
                self.stop();
            }
            StmtKind::Asm(_) => {
                self.forget();
                self.assigned = !0;
            }
        }
    }

    fn if_chain(&mut self, first: StmtId) {
        let (mut open, mut rest, excused) = (Vec::new(), Some(first), self.excused);
        while let Some(StmtKind::If(condition, body, otherwise)) = rest.map(|id| self.parser.tree[id].kind) {
            self.full_expression(condition);
            let (entry, jumps, truth) = (self.state, self.context.jumps, self.parser.tree.truth(condition));
            open.push((entry, self.arm(entry, truth != Some(false), |flow| flow.statement(body)), jumps));
            self.state = if truth == Some(true) { State::default() } else { entry };
            (rest, self.excused) = (otherwise, entry.sometimes_unset);
            self.context.arms += 1;
        }
        rest.into_iter().for_each(|last| self.statement(last));
        self.context.arms -= open.len() as u32;
        (self.excused, self.freed) = (excused, None);
        for (entry, after_body, jumps) in open.into_iter().rev() {
            self.join(entry, after_body, self.state, jumps);
        }
    }

    fn repeat(&mut self, condition: Option<ExprId>, step: Option<ExprId>, body: StmtId, tests_first: bool) {
        let outer = (self.has_break, self.has_continue, self.assigned);
        (self.has_break, self.has_continue, self.assigned) = (false, false, 0);
        let (truth, first_suspect, context) = (
            condition.map_or(Some(true), |condition| self.parser.tree.truth(condition)),
            self.suspects.len(),
            self.context,
        );
        condition.filter(|_| tests_first).into_iter().for_each(|condition| self.full_expression(condition));
        let entry = self.state;
        // A case at the top of a loop is there to be entered both ways.
        let before = self.last_statement.take();
        self.arm(entry, !(tests_first && truth == Some(false)), |flow| {
            flow.statement(body);
            if flow.has_continue {
                flow.freed = None;
                flow.state = State { is_reachable: true, unset: entry.unset & !flow.assigned, sometimes_unset: 0 };
            }
            step.into_iter().for_each(|step| flow.discarded(step));
            condition.filter(|_| !tests_first).into_iter().for_each(|condition| flow.full_expression(condition));
        });
        self.last_statement = self.last_statement.or(before);
        // A read that the first round can skip may get its value from an earlier round.
        let is_in_first_round =
            |suspect: &Suspect| suspect.context.arms <= context.arms + 1 && suspect.context.jumps == context.jumps;
        self.suspects
            .extract_if(first_suspect.., |suspect| self.assigned & suspect.bit != 0 && !is_in_first_round(suspect))
            .for_each(drop);
        let is_reachable =
            self.has_break || (truth != Some(true) && (self.state.is_reachable || (tests_first && entry.is_reachable)));
        let reported = self.suspects[first_suspect..].iter().fold(0, |all, suspect| all | suspect.bit);
        self.state = State { is_reachable, unset: entry.unset & !self.assigned & !reported, sometimes_unset: 0 };
        (self.has_break, self.has_continue, self.assigned) = (outer.0, outer.1, outer.2 | self.assigned);
    }

    fn switch(&mut self, value: ExprId, body: StmtId, switch: SwitchId) {
        self.full_expression(value);
        let (entry, outer) = (self.state, (self.has_break, self.switch_entry, self.assigned));
        (self.has_break, self.switch_entry, self.assigned, self.last_statement) = (false, entry, 0, None);
        if let StmtKind::Block(items) = self.parser.tree[body].kind
            && let Some(first) = self.parser.tree[items]
                .iter()
                .map(|&item| self.parser.tree[item])
                .find(|item| !matches!(item.kind, StmtKind::Declare(_, None) | StmtKind::Empty))
            && matches!(first.kind, StmtKind::Expr(_) | StmtKind::Declare(..) | StmtKind::Return(_))
        {
            let parser = &mut *self.parser;
            report!(parser, SwitchUnreachable, first.span.first, "statement will never be executed");
        }
        let end = self.arm(entry, false, |flow| flow.statement(body));
        let is_exhaustive = self.parser.tree.switches[switch].default.is_some()
            || self.parser.unhandled_enumerators(value, switch).is_some_and(|names| names.is_empty());
        let is_reachable = end.is_reachable || self.has_break || (entry.is_reachable && !is_exhaustive);
        self.state = State { is_reachable, unset: entry.unset & !self.assigned, sometimes_unset: 0 };
        (self.has_break, self.switch_entry, self.assigned) = (outer.0, outer.1, outer.2 | self.assigned);
        self.last_statement = self.last_statement.or(Some(self.parser.tree[value].loc));
    }
}
