//! One walk over a finished function, in the order of its text, that knows whether each point can be reached
//! and which variables have no value there. It stays silent wherever it cannot be sure.

use crate::{Builtin, ExprId, ExprKind, Flag, Function, Id, Parser, StmtId, StmtKind, SwitchId, SymbolId, report};
use tabcc_source::{Loc, Problem};

/// Deeper operands are skipped, and what was known about variables is dropped.
const MAX_DEPTH: u32 = 200;

/// A set of the variables in `Flow::tracked`.
type Variables = u64;

#[derive(Clone, Copy, Default)]
struct State {
    is_reachable: bool,
    /// No path to here has given these a value.
    unset: Variables,
    /// One outcome of an earlier `if` leaves these unset, and then surely comes here.
    sometimes_unset: Variables,
}

/// How conditional a point is: the arms that enclose it, and the jumps that come before it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Context {
    arms: u32,
    jumps: u32,
}

struct Suspect {
    variable: SymbolId,
    bit: Variables,
    loc: Loc,
    is_certain: bool,
    context: Context,
}

struct Flow<'p, 'a> {
    parser: &'p mut Parser<'a>,
    function: SymbolId,
    state: State,
    context: Context,
    /// The scalars in scope that were declared with no initializer. A variable's bit is its position.
    tracked: Vec<SymbolId>,
    /// Those assigned to since the innermost loop or switch began.
    assigned: Variables,
    /// Those whose doubt arose outside the current arm, which may be guarding against it.
    excused: Variables,
    /// Reads of unset variables, which a later part of a loop can still explain.
    suspects: Vec<Suspect>,
    /// The state in which the innermost switch goes to its cases.
    switch_entry: State,
    has_break: bool,
    has_continue: bool,
    has_return: bool,
    /// The last statement, unless a label or `[[fallthrough]]` has come since.
    last_statement: Option<Loc>,
    /// The local pointer that every path to here has just freed, and where.
    freed: Option<(SymbolId, Loc)>,
    /// The full expression being walked.
    root: Option<ExprId>,
    depth: u32,
}

impl Parser<'_> {
    pub(crate) fn lint_function(&mut self, function: &Function) {
        let crate::Symbol { name, loc, .. } = self.tree[function.symbol];
        if self.input.sources.warnings.silent
            || self.input.sources.has_errors()
            || self.input.sources.map.is_system(loc)
        {
            return;
        }
        let mut flow = Flow {
            parser: self,
            function: function.symbol,
            state: State { is_reachable: true, ..State::default() },
            context: Context::default(),
            tracked: Vec::new(),
            assigned: 0,
            excused: 0,
            suspects: Vec::new(),
            switch_entry: State::default(),
            has_break: false,
            has_continue: false,
            has_return: false,
            last_statement: None,
            freed: None,
            root: None,
            depth: 0,
        };
        flow.statement(function.body);
        let Flow { state, suspects, has_return, .. } = flow;
        for Suspect { variable, loc, is_certain, .. } in suspects {
            let (name, declared) = (self.text(self.tree[variable].name), self.tree[variable].loc);
            let note = format!("'{name}' was declared here, with no initial value");
            match is_certain {
                true => report!(self, Uninitialized, loc, "'{name}' is used uninitialized"),
                false => report!(self, MaybeUninitialized, loc, "'{name}' may be used uninitialized"),
            }
            .note(declared, note);
        }
        let (result, end) = (self.tree.types.signatures[function.signature].result, self.tree[function.body].span.last);
        self.tree[function.symbol].never_returns = !state.is_reachable && !has_return;
        if self.tree.attributes_of(function.symbol).has(Flag::NoReturn) {
            if state.is_reachable || has_return {
                report!(self, NoreturnReturns, end, "'noreturn' function does return");
            }
        } else if state.is_reachable
            && !self.tree.types.is_void(result)
            && self.text(name) != "main"
            && !self.function.has_implicit_result
        {
            report!(self, ReturnType, end, "control reaches end of non-void function");
        }
    }

    fn never_returns(&self, function: SymbolId) -> bool {
        let symbol = &self.tree[function];
        symbol.never_returns
            || self.tree.attributes_of(function).has(Flag::NoReturn)
            || (symbol.definition == crate::Definition::None
                && matches!(self.input.sources.names.bytes(symbol.name), b"exit" | b"abort" | b"_exit"))
    }
}

impl Flow<'_, '_> {
    fn stop(&mut self) {
        (self.state, self.freed) = (State::default(), None);
        self.context.jumps += 1;
    }

    fn forget(&mut self) {
        (self.state.unset, self.state.sometimes_unset) = (0, 0);
    }

    /// Walks code that runs only sometimes, from the state `entry`, and gives the state after it.
    fn arm(&mut self, entry: State, is_possible: bool, walk: impl FnOnce(&mut Self)) -> State {
        let excused = std::mem::replace(&mut self.excused, entry.sometimes_unset);
        self.state = if is_possible { entry } else { State::default() };
        self.context.arms += 1;
        walk(self);
        self.context.arms -= 1;
        (self.excused, self.freed) = (excused, None);
        self.state
    }

    /// Where two arms meet. `jumps` is the count from before them.
    fn join(&mut self, entry: State, first: State, second: State, jumps: u32) {
        self.state = match (first.is_reachable, second.is_reachable) {
            (true, true) => {
                let old = entry.sometimes_unset & first.sometimes_unset & second.sometimes_unset;
                let new = entry.unset & (first.sometimes_unset | second.sometimes_unset | (first.unset ^ second.unset));
                State { is_reachable: true, unset: first.unset & second.unset, sometimes_unset: old | new }
            }
            (true, false) => first,
            _ => second,
        };
        if self.context.jumps != jumps {
            self.state.sometimes_unset = 0;
        }
    }

    fn full_expression(&mut self, id: ExprId) {
        let outer = self.root.replace(id);
        self.expression(id);
        self.root = outer;
    }

    fn discarded(&mut self, id: ExprId) {
        if self.state.is_reachable {
            self.parser.lint_discarded(id);
        }
        self.full_expression(id);
    }

    fn items(&mut self, items: crate::List<StmtId>) {
        for index in 0..items.len() {
            let item = self.parser.tree[items][index];
            if let (StmtKind::Label(label), Some(last), true) =
                (self.parser.tree[item].kind, self.last_statement, self.state.is_reachable)
                && self.parser.tree[label].name.is_empty()
                && self.parser.is_possible(Problem::ImplicitFallthrough)
            {
                self.fallthrough(last, items, index);
            }
            self.statement(item);
        }
    }

    /// Control runs from the statement at `last` into the case label at `index`.
    fn fallthrough(&mut self, last: Loc, items: crate::List<StmtId>, index: usize) {
        let (tree, map) = (&self.parser.tree, &self.parser.input.sources.map);
        let next = tree[items][index..]
            .iter()
            .map(|&item| tree[item].kind)
            .find(|kind| !matches!(kind, StmtKind::Label(_) | StmtKind::Empty));
        let label = tree[tree[items][index]].span.first;
        let length = map.expansion_site(label).0.saturating_sub(map.expansion_site(last).0) as usize;
        let between =
            String::from_utf8_lossy(map.text_from(last).get(..length).unwrap_or_default()).to_ascii_lowercase();
        let is_explained = between.contains("fall") && between.contains("thr") || between.contains("no break");
        if !is_explained
            && !matches!(
                next,
                None | Some(StmtKind::Break | StmtKind::Continue | StmtKind::Goto(_) | StmtKind::Return(None))
            )
        {
            let parser = &mut *self.parser;
            report!(parser, ImplicitFallthrough, last, "this statement may fall through")
                .note(label, "into this case; a 'break' may be missing".into());
        }
    }

    fn statement(&mut self, id: StmtId) {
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

    fn track(&mut self, id: SymbolId) {
        let (tree, symbol) = (&self.parser.tree, &self.parser.tree[id]);
        let is_plain = symbol.is_automatic() && symbol.attributes.is_none() && !symbol.ty.has(crate::VOLATILE);
        if is_plain && tree.types.is_scalar(symbol.ty) && self.tracked.len() < Variables::BITS as usize {
            let bit = 1 << self.tracked.len();
            self.tracked.push(id);
            self.parser.tree[id].tracked_as = self.tracked.len() as u8;
            self.state.unset |= if self.state.is_reachable { bit } else { 0 };
            self.state.sometimes_unset &= !bit;
            self.switch_entry.unset &= !bit;
            self.assigned &= !bit;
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
        self.arm(entry, !(tests_first && truth == Some(false)), |flow| {
            flow.statement(body);
            if flow.has_continue {
                flow.freed = None;
                flow.state = State { is_reachable: true, unset: entry.unset & !flow.assigned, sometimes_unset: 0 };
            }
            step.into_iter().for_each(|step| flow.discarded(step));
            condition.filter(|_| !tests_first).into_iter().for_each(|condition| flow.full_expression(condition));
        });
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

    #[inline]
    fn bit(&self, variable: SymbolId) -> Variables {
        let position = usize::from(self.parser.tree[variable].tracked_as).wrapping_sub(1);
        if self.tracked.get(position).is_some_and(|tracked| tracked.index() == variable.index()) {
            1 << position
        } else {
            0
        }
    }

    fn settle(&mut self, bit: Variables) {
        self.state.unset &= !bit;
        self.state.sometimes_unset &= !bit;
    }

    #[inline]
    fn read(&mut self, variable: SymbolId, loc: Loc) {
        let bit = self.bit(variable);
        if bit & (self.state.unset | self.state.sometimes_unset & !self.excused) != 0 {
            if self.suspects.iter().rev().take(64).all(|suspect| suspect.variable != variable) {
                self.suspects.push(Suspect {
                    variable,
                    bit,
                    loc,
                    is_certain: self.state.unset & bit != 0,
                    context: self.context,
                });
            }
            self.settle(bit);
        }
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
