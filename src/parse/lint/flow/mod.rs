//! One walk over a finished function, in the order of its text, that knows whether each point can be reached
//! and which variables have no value there. It stays silent wherever it cannot be sure.

mod expression;
mod statement;

use crate::{ExprId, Flag, Function, Id, Parser, SymbolId, report};
use tabcc_source::Loc;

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
}
