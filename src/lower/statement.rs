//! Function bodies and statements. Loops test at the bottom and every `return` goes to one exit, as in gcc's listings.

use crate::abi::Allocator;
use crate::call::Values;
use crate::sanitize::Scope;
use crate::{Lowering, Rvalue, Sanitizers};
use smallvec::SmallVec;
use tabcc_ir::{self as ir, BinaryOp, Block, Op, Stored, Value};
use tabcc_parse::{ExprId, Function, Id, Init, LabelId, Stmt, StmtId, StmtKind, Switch, SymbolId, Type};

/// Where `break` or `continue` goes, and how many guards and scoped variables are in scope there.
#[derive(Clone, Copy, Default)]
struct Exit {
    block: Block,
    guards: usize,
    scoped: usize,
}

/// The state of the function being lowered.
#[derive(Default)]
pub(crate) struct Frame {
    pub result: Type,
    /// Where the caller wants a result that goes in memory.
    pub result_address: Option<Value>,
    /// What the named parameters use, for `va_start`.
    pub named_arguments: Allocator,
    exit: Block,
    returns: Vec<(Block, Values)>,
    first_label: usize,
    labels: Vec<Option<Block>>,
    break_exit: Exit,
    continue_exit: Exit,
    /// The variables in scope that need work when they are left, outermost first.
    guards: Vec<SymbolId>,
    /// Under `-fsanitize=address`: the block of the guarded variables, and those of inner blocks that are in scope.
    pub guarded: Option<Value>,
    scoped: Vec<SymbolId>,
    /// How many blocks, and how many loops, are open.
    blocks: u32,
    loops: u32,
    /// Scope markers that wait for code that can be reached.
    markers: Vec<u32>,
    body: Option<StmtId>,
}

impl Lowering<'_> {
    pub(crate) fn function(&mut self, function: &Function, symbol: ir::SymbolId) {
        let (tree, body) = (self.tree, self.tree[function.body].span);
        let result = self.types.signatures[function.signature].result;
        self.frame = Frame {
            result,
            first_label: function.labels.start,
            labels: vec![None; function.labels.len()],
            ..Frame::default()
        };
        self.receive_parameters(function, symbol, body.first);
        (self.frame.exit, self.frame.body) = (self.code.new_block(), Some(function.body));
        for label in function.labels.clone().map(LabelId::new).filter(|&label| tree[label].is_address_taken) {
            let entry = (self.label(label), self.label_symbol(label));
            self.code.function.labels.push(entry);
        }
        self.statement(function.body);
        self.code.loc = body.last;
        if self.code.is_open() {
            self.return_value(None);
        }
        self.code.enter(self.frame.exit);
        let returns = std::mem::take(&mut self.frame.returns);
        // A constant is made where it is used. A phi keeps that on the line of `return 0;`, for the debugger to stop at.
        let has_own_line = |&value: &Value| self.options.optimize || !self.code.function.op(value).floats();
        let results = match &returns[..] {
            [] => return,
            [(_, only)] if only.iter().all(has_own_line) => only.clone(),
            [(_, first), ..] => {
                let phi = |(index, &sample): (usize, &Value)| {
                    let inputs: SmallVec<_, 8> =
                        returns.iter().map(|(block, values)| (*block, values[index])).collect();
                    self.code.phi(self.code.ty(sample), &inputs)
                };
                first.iter().enumerate().map(phi).collect()
            }
        };
        if let Some(frame) = self.frame.guarded {
            self.leave_frame(frame);
        }
        self.code.return_values(&results);
    }

    /// With no value, the result is zero: that is the rule for `main`, and harmless elsewhere.
    fn return_value(&mut self, value: Option<Rvalue>) {
        let value = value.unwrap_or_else(|| self.zero(self.frame.result));
        let results = self.send_result(value);
        self.leave_guards(0);
        self.frame.returns.push((self.code.block(), results));
        self.code.jump(self.frame.exit);
    }

    pub(crate) fn label(&mut self, label: LabelId) -> Block {
        *self.frame.labels[label.index() - self.frame.first_label].get_or_insert_with(|| self.code.new_block())
    }

    #[inline]
    fn mark(&mut self, marker: Option<u32>) {
        self.frame.markers.extend(marker);
        while self.code.is_open()
            && let Some(marker) = self.frame.markers.pop()
        {
            let loc = std::mem::take(&mut self.code.loc);
            self.code.push(Op::Marker(marker), ir::Type::Void);
            self.code.loc = loc;
        }
    }

    fn statement(&mut self, id: StmtId) {
        let tree = self.tree;
        let Stmt { kind, span } = tree[id];
        self.mark(None);
        self.code.loc = span.first;
        match kind {
            StmtKind::Empty | StmtKind::Fallthrough => {}
            StmtKind::Expr(expression) => self.effect(expression),
            StmtKind::Block(items) => {
                let outside = self.begin_scope();
                let is_marked =
                    self.options.debug && !self.options.optimize && tree.declares(items) && self.frame.body != Some(id);
                let [start, end] = tabcc_parse::scope_markers(id).map(|marker| is_marked.then_some(marker));
                self.mark(start);
                tree[items].iter().for_each(|&item| self.statement(item));
                self.code.loc = span.last;
                self.end_scope(outside);
                self.mark(end);
            }
            StmtKind::Declare(symbol, inits) => self.declare(symbol, inits.map(|inits| &tree[inits])),
            StmtKind::If(..) => self.if_chain(id),
            StmtKind::Loop { condition, step, body } => self.repeat(condition, step, body, true),
            StmtKind::DoWhile(body, condition) => self.repeat(Some(condition), None, body, false),
            StmtKind::Switch(value, body, switch) => self.switch(value, body, &tree.switches[switch]),
            StmtKind::Label(label) => {
                let block = self.label(label);
                self.code.enter(block);
                (0..self.frame.scoped.len())
                    .for_each(|index| self.change_scope(self.frame.scoped[index], Scope::Entered));
            }
            StmtKind::Goto(label) => {
                let guards = tree[label].guard.map_or(0, |innermost| self.shared_guards(innermost));
                let block = self.label(label);
                self.leave(Exit { guards, ..self.exit_to(block) });
            }
            StmtKind::ComputedGoto(target) => {
                let target = self.scalar(target);
                self.code.push(Op::IndirectJump(target), ir::Type::Void);
            }
            StmtKind::Break => self.leave(self.frame.break_exit),
            StmtKind::Continue => self.leave(self.frame.continue_exit),
            StmtKind::Return(value) => {
                let value = value.map(|value| self.value(value));
                self.code.loc = span.first;
                self.return_value(value);
            }
            StmtKind::Asm(asm) => self.assembly(&tree.asms[asm], span.first),
        }
    }

    pub(crate) fn statement_expression(&mut self, statements: &[StmtId], last: Option<ExprId>) -> Rvalue {
        let outside = self.begin_scope();
        statements.iter().for_each(|&statement| self.statement(statement));
        let mut value = last.map_or(Rvalue::None, |last| self.value(last));
        if let (Rvalue::Memory(_), Some(last)) = (value, last) {
            value = Rvalue::Memory(self.copy_of(value, self.tree[last].ty));
        }
        self.end_scope(outside);
        value
    }

    fn declare(&mut self, symbol: SymbolId, inits: Option<&[Init]>) {
        let ty = self.tree[symbol].ty;
        if !self.tree[symbol].is_automatic() {
            if !self.options.optimize || self.tree.attributes_of(symbol).has(tabcc_parse::Flag::Used) {
                self.global(symbol);
            }
            return;
        }
        let (slot, is_variable_length) = (self.local(symbol), self.types.is_variable_length(ty));
        if self.guards_memory() && !is_variable_length {
            self.open_scope_of(symbol, inits.is_some());
        }
        if is_variable_length {
            if self.checks(Sanitizers::ARRAY_LENGTH) {
                self.check_length(symbol);
            }
            let (stack, saved) = (self.code.push(Op::SaveStack, ir::Type::I64), self.code.offset(slot, 8));
            self.code.store(Stored::I64, saved, stack);
            let size = self.size(ty);
            let address = self.allocate_variable(Some(symbol), size, self.tree.alignment_of(symbol));
            self.code.store(Stored::I64, slot, address);
            if inits.is_some() {
                let arguments = [(address, Type::VOID_POINTER), (self.int(0), Type::INT), (size, Type::LONG)];
                self.call_routine("memset", &arguments.map(|(value, ty)| (Rvalue::Scalar(value), ty)), Type::VOID);
            }
        } else if let Some(inits) = inits {
            self.initialize(slot, ty, inits);
        }
        if is_variable_length || self.tree.attributes_of(symbol).cleanup.is_some() {
            self.frame.guards.push(symbol);
        }
    }

    /// A new frame is undefined already, but not on a loop's second turn, nor where the optimiser uses a register.
    fn open_scope_of(&mut self, symbol: SymbolId, is_initialized: bool) {
        let is_scoped = self.is_guarded(symbol) && self.frame.blocks > 1;
        if is_scoped || (!is_initialized && (self.frame.loops > 0 || self.options.optimize)) {
            self.change_scope(symbol, Scope::Declared);
        }
        self.frame.scoped.extend(is_scoped.then_some(symbol));
    }

    /// For a variable-length array, or without one for `alloca`.
    pub(crate) fn allocate_variable(&mut self, array: Option<SymbolId>, size: Value, alignment: u32) -> Value {
        if self.guards_memory() {
            self.allocate_guarded(array, size, alignment)
        } else {
            self.allocate(size, alignment)
        }
    }

    pub(crate) fn allocate(&mut self, size: Value, alignment: u32) -> Value {
        let slack = if alignment > 16 { i64::from(alignment) - 1 } else { 0 };
        let size = self.code.offset(size, slack);
        let address = self.code.push(Op::Allocate(size), ir::Type::I64);
        let address = self.code.offset(address, slack);
        if slack == 0 { address } else { self.with_constant(BinaryOp::And, address, !slack) }
    }

    /// How many of the guards in scope are also in scope where `innermost` is.
    fn shared_guards(&self, innermost: SymbolId) -> usize {
        let mut chain = std::iter::successors(Some(innermost), |&guard| self.tree[guard].outer_guard);
        chain.find_map(|guard| self.frame.guards.binary_search(&guard).ok()).map_or(0, |index| index + 1)
    }

    /// Runs the cleanups and frees the arrays of all but the first `kept` guards.
    fn leave_guards(&mut self, kept: usize) {
        for index in (kept..self.frame.guards.len()).rev() {
            let symbol = self.frame.guards[index];
            let (slot, is_variable_length) = (self.local(symbol), self.types.is_variable_length(self.tree[symbol].ty));
            if let Some(function) = self.tree.attributes_of(symbol).cleanup {
                let address = if is_variable_length { self.code.load(Stored::I64, slot) } else { slot };
                let (callee, signature) = (self.global(function), self.types.signature(self.tree[function].ty));
                let callee = self.code.address(callee);
                self.invoke(
                    callee,
                    &[(Rvalue::Scalar(address), Type::VOID_POINTER)],
                    signature.map_or(Type::VOID, |signature| signature.result),
                    false,
                );
            }
            if is_variable_length {
                if self.guards_memory() {
                    let array = self.code.load(Stored::I64, slot);
                    self.leave_frame(array);
                }
                let saved = self.code.offset(slot, 8);
                let stack = self.code.load(Stored::I64, saved);
                self.code.push(Op::RestoreStack(stack), ir::Type::Void);
            }
        }
    }

    #[inline]
    fn begin_scope(&mut self) -> Exit {
        self.frame.blocks += 1;
        self.exit_to(Block::default())
    }

    #[inline]
    fn end_scope(&mut self, outside: Exit) {
        self.frame.blocks -= 1;
        if self.frame.guards.len() > outside.guards || self.frame.scoped.len() > outside.scoped {
            self.leave_variables(outside);
            self.frame.guards.truncate(outside.guards);
            self.frame.scoped.truncate(outside.scoped);
        }
    }

    fn leave_variables(&mut self, exit: Exit) {
        self.leave_guards(exit.guards);
        (exit.scoped..self.frame.scoped.len())
            .for_each(|index| self.change_scope(self.frame.scoped[index], Scope::Ended));
    }

    fn leave(&mut self, exit: Exit) {
        self.leave_variables(exit);
        self.code.jump(exit.block);
    }

    fn exit_to(&self, block: Block) -> Exit {
        Exit { block, guards: self.frame.guards.len(), scoped: self.frame.scoped.len() }
    }

    fn if_chain(&mut self, first: StmtId) {
        let end = self.code.new_block();
        let mut rest = Some(first);
        while let Some(StmtKind::If(condition, body, otherwise)) = rest.map(|id| self.tree[id].kind) {
            let (then, next) = (self.code.new_block(), if otherwise.is_some() { self.code.new_block() } else { end });
            self.branch(condition, then, next, None);
            self.code.enter(then);
            self.statement(body);
            if otherwise.is_some() {
                self.code.jump(end);
                self.code.enter(next);
            }
            rest = otherwise;
        }
        rest.into_iter().for_each(|last| self.statement(last));
        self.code.enter(end);
    }

    fn repeat(&mut self, condition: Option<ExprId>, step: Option<ExprId>, body: StmtId, tests_first: bool) {
        let [top, test, end] = [(); 3].map(|()| self.code.new_block());
        let next = if step.is_some() { self.code.new_block() } else { test };
        let condition = condition.filter(|&condition| self.tree.truth(condition) != Some(true));
        if tests_first && condition.is_some() {
            self.code.jump(test);
        }
        self.code.enter(top);
        let outer = (self.frame.break_exit, self.frame.continue_exit);
        (self.frame.break_exit, self.frame.continue_exit) = (self.exit_to(end), self.exit_to(next));
        self.frame.loops += 1;
        self.statement(body);
        self.frame.loops -= 1;
        (self.frame.break_exit, self.frame.continue_exit) = outer;
        if let Some(step) = step {
            self.code.enter(next);
            self.code.loc = self.tree[step].loc;
            self.effect(step);
        }
        self.code.enter(test);
        match condition {
            Some(condition) => self.branch(condition, top, end, None),
            None => self.code.jump(top),
        }
        self.code.enter(end);
    }

    fn switch(&mut self, control: ExprId, body: StmtId, switch: &Switch) {
        let (value, end) = (self.value(control), self.code.new_block());
        let default = switch.default.map_or(end, |label| self.label(label));
        if let Rvalue::Scalar(value) = value {
            let held = |constant: i128, this: &Self| ir::fold::normalize(this.code.ty(value), constant as i64);
            let cases = switch.cases.iter().map(|case| ir::SwitchCase {
                low: held(case.low, self),
                high: held(case.high, self),
                target: self.label(case.label),
            });
            let cases = cases.collect();
            self.code.switch(value, ir::Switch { cases, default });
        } else {
            for case in &switch.cases {
                let wide = Type::UNSIGNED_INT128;
                let [low, extent] =
                    [case.low, case.high.wrapping_sub(case.low)].map(|constant| self.integer_constant(constant, wide));
                let distance = self.arithmetic(tabcc_parse::BinaryOp::Subtract, value, low, wide);
                let is_inside = self.compare(tabcc_parse::BinaryOp::LessEqual, distance, extent, wide);
                let (target, next) = (self.label(case.label), self.code.new_block());
                self.code.branch(is_inside, target, next, None);
                self.code.enter(next);
            }
            self.code.jump(default);
        }
        let exit = self.exit_to(end);
        let outer = std::mem::replace(&mut self.frame.break_exit, exit);
        self.statement(body);
        self.frame.break_exit = outer;
        self.code.enter(end);
    }
}
