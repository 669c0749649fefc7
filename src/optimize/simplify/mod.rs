//! One walk down the dominator tree that folds constants, applies algebra, numbers values, reuses loads
//! and settles branches. Equal constants become one value, so operands can be compared by identity.

mod algebra;
mod bits;
mod compare;
mod division;
mod library;
mod memory;
mod signs;

pub use division::reciprocal;

use crate::alias::{Aliases, LoopEffects};
use crate::edit::Replacements;
use crate::unit::Unit;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tabcc_ir::flow::{Flow, LoopId};
use tabcc_ir::*;

/// Rules build on each other no deeper than this.
const DEEPEST_REWRITE: u32 = 12;

struct Simplifier<'a> {
    unit: &'a Unit<'a>,
    function: &'a mut Function,
    flow: &'a Flow,
    aliases: Aliases<'a>,
    loop_effects: Table<LoopId, LoopEffects>,
    /// Division has become multiplication, which hides it from other passes.
    is_late: bool,
    replacements: Replacements,
    /// The value of each operation, and the block from which that holds.
    known: FxHashMap<(Op, Type), (Value, Block)>,
    /// Once it is late, the divisions that the function makes.
    quotients: FxHashSet<Op>,
    floors: FxHashMap<Value, signs::Floor>,
    memory: memory::Contents,
    block: Block,
    values: SmallVec<Value, 8>,
    loc: Loc,
    depth: u32,
    /// A branch was settled or a slot's address came to light.
    exposed: bool,
    has_lost_edges: bool,
}

/// Says whether that made more work for the other passes.
pub fn simplify(unit: &Unit, function: &mut Function, is_late: bool) -> bool {
    let flow = Flow::new(function);
    let has_lost_edges = flow.dominators.order.len() != function.layout.len();
    let aliases = Aliases::new(unit, function);
    let loop_effects = LoopEffects::of_all(&aliases, function, &flow.loops);
    let mut at_exit = Table::filled(function.blocks.len(), None);
    let known = FxHashMap::with_capacity_and_hasher(
        function.layout.iter().map(|&block| function.blocks[block].values.len()).sum(),
        Default::default(),
    );
    let is_quotient = |op: &Op| matches!(op, Op::Binary { op: BinaryOp::Divide | BinaryOp::DivideUnsigned, .. });
    let quotients =
        function.values().take_while(|_| is_late).map(|value| function.op(value)).filter(is_quotient).collect();
    let (replacements, memory, values, block) =
        (Replacements::default(), Default::default(), SmallVec::new(), function.entry());
    let mut simplifier = Simplifier {
        unit,
        function,
        flow: &flow,
        aliases,
        loop_effects,
        is_late,
        replacements,
        known,
        quotients,
        floors: FxHashMap::default(),
        memory,
        block,
        values,
        loc: Loc::NONE,
        depth: 0,
        exposed: false,
        has_lost_edges,
    };
    let mut is_reached = Table::filled(at_exit.len(), false);
    is_reached[block] = true;
    for block in flow.dominators.preorder() {
        // In a loop with two ways in, a block may be reached only from one that comes later.
        let is_reentered = |&from: &Block| {
            flow.dominators.rank[from] > flow.dominators.rank[block] && !flow.dominators.dominates(block, from)
        };
        if is_reached[block] || flow.graph.predecessors[block].iter().any(is_reentered) {
            simplifier.block = block;
            simplifier.enter_memory(&at_exit);
            simplifier.simplify_block(&at_exit);
            simplifier.function.for_each_successor(block, |successor| is_reached[successor] = true);
            at_exit[block] = Some(std::mem::take(&mut simplifier.memory));
        }
    }
    let exposed = simplifier.exposed;
    simplifier.finish();
    exposed
}

impl Simplifier<'_> {
    fn simplify_block(&mut self, visited: &Table<Block, Option<memory::Contents>>) {
        self.learn_from_edge();
        for value in std::mem::take(&mut self.function.blocks[self.block].values) {
            let Instruction { op, ty, loc } = self.function.instructions[value];
            self.loc = loc;
            let result = match op {
                Op::Phi(phi) => self.phi(value, phi, visited),
                _ => {
                    self.resolve_operands(value);
                    match self.function.op(value) {
                        op if op.is_pure() => Some(self.number(op, ty, Some(value))),
                        op if op.is_terminator() => self.terminator(value, op),
                        Op::Call(call) if self.library_call(value, call) || self.repeated_call(value, call) => continue,
                        Op::Result { of, .. } if !matches!(self.function.op(of), Op::Call(_) | Op::Asm(_)) => Some(of),
                        op => self.access(value, op),
                    }
                }
            };
            match result {
                Some(result) if result != value => self.replacements.set(value, result),
                Some(_) => {}
                None => self.values.push(value),
            }
        }
        self.function.blocks[self.block].values = std::mem::take(&mut self.values);
    }

    fn resolve(&mut self, value: Value) -> Value {
        let value = self.replacements.get(value);
        let Instruction { op, ty, .. } = self.function.instructions[value];
        if op.floats() { self.known.entry((op, ty)).or_insert((value, Block(0))).0 } else { value }
    }

    #[inline]
    fn resolve_operands(&mut self, value: Value) {
        let mut operands = SmallVec::<Value, 8>::new();
        self.function.for_each_operand(value, |operand| operands.push(operand));
        operands.iter_mut().for_each(|operand| *operand = self.resolve(*operand));
        let mut operands = operands.into_iter();
        self.function.map_operands(value, |old| operands.next().unwrap_or(old));
    }

    /// Mends the phis, whose later inputs were not known when they were met, and drops those with one value or a twin.
    fn finish(mut self) {
        if self.has_lost_edges {
            flow::remove_unreachable(self.function);
        }
        let phis: Vec<_> = self
            .function
            .layout
            .iter()
            .flat_map(|&block| self.function.phis_of(block).map(move |phi| (block, phi)))
            .collect();
        let mut found = false;
        for &(_, (value, phi)) in phis.iter().chain(phis.iter().rev()) {
            self.resolve_operands(value);
            let mut inputs = self.function.phis[phi].iter().map(|input| input.1).filter(|&input| input != value);
            if let Some(only) = inputs
                .next()
                .filter(|&first| inputs.all(|input| input == first) && self.replacements.get(value) == value)
            {
                self.replacements.set(value, only);
                found = true;
            }
        }
        let mut twins = FxHashMap::default();
        for &(block, (value, phi)) in &phis {
            if let [first, second] = self.function.phis[phi][..]
                && self.replacements.get(value) == value
            {
                let twin = *twins.entry((block, first, second)).or_insert(value);
                self.replacements.set(value, twin);
                found |= twin != value;
            }
        }
        if found {
            self.replacements.apply(self.function);
        }
    }

    /// The one value that arrives by the edges that can be taken, if they agree.
    fn phi(&mut self, value: Value, phi: PhiId, visited: &Table<Block, Option<memory::Contents>>) -> Option<Value> {
        let mut only = None;
        for index in 0..self.function.phis[phi].len() {
            let (from, input) = self.function.phis[phi][index];
            let is_earlier = self.flow.dominators.rank[from] < self.flow.dominators.rank[self.block];
            if is_earlier && visited[from].is_none() {
                continue;
            }
            let input = self.resolve(input);
            if input != value && only.replace(input).is_some_and(|other| other != input) {
                return None;
            }
        }
        only
    }

    /// Notes the outcome of the branch that is the only way here.
    fn learn_from_edge(&mut self) {
        let [from] = self.flow.graph.predecessors[self.block][..] else { return };
        let Op::Branch { condition, then, otherwise, .. } = self.function.op(self.function.terminator(from)) else {
            return;
        };
        if then == otherwise {
            return;
        }
        let (relation, left, right) = self.as_comparison(condition);
        let is_integer = self.function.ty(left).is_integer();
        let holds = self.block == then;
        let mut facts = SmallVec::<(Condition, bool), 6>::from([(relation, holds)]);
        if is_integer {
            let truth = if holds { relation } else { relation.inverted() };
            self.note_floor(truth, left, right);
            facts = compare::implied(truth)
                .iter()
                .flat_map(|&implied| [(implied, true), (implied.inverted(), false)])
                .collect();
        }
        for (relation, holds) in facts {
            let outcome = self.constant(Type::I32, holds.into());
            self.known.insert((Op::Compare(relation, left, right), Type::I32), (outcome, self.block));
        }
    }

    fn as_comparison(&mut self, condition: Value) -> (Condition, Value, Value) {
        match self.function.op(condition) {
            Op::Compare(relation, left, right) => (relation, left, right),
            _ => (Condition::NotEqual, condition, self.constant(self.function.ty(condition), 0)),
        }
    }

    fn look_up(&self, op: Op, ty: Type) -> Option<Value> {
        self.known
            .get(&(op, ty))
            .filter(|known| self.flow.dominators.dominates(known.1, self.block))
            .map(|known| known.0)
    }

    /// Whether a branch on the way here has shown this.
    fn holds(&self, relation: Condition, left: Value, right: Value) -> bool {
        self.look_up(Op::Compare(relation, left, right), Type::I32).and_then(|known| self.function.integer(known))
            == Some(1)
    }

    /// Reduces a test to its plainest value. Says whether that is the opposite.
    fn truth(&mut self, mut condition: Value) -> (Value, bool) {
        let mut negated = false;
        loop {
            let (relation, left, right) = self.as_comparison(condition);
            if matches!(self.function.op(condition), Op::Address(..) | Op::SlotAddress(..)) {
                return (self.compare(relation, left, right), negated);
            }
            if let Some(outcome) = self
                .look_up(Op::Compare(relation, left, right), Type::I32)
                .filter(|&known| self.function.integer(known).is_some())
            {
                return (outcome, negated);
            }
            if let Some(cheaper) = self.zero_if_exact(condition) {
                condition = cheaper;
                continue;
            }
            if let Op::Unary(UnaryOp::SignExtend32 | UnaryOp::ZeroExtend32, narrow) = self.function.op(condition) {
                condition = narrow;
                continue;
            }
            if left == condition || !relation.is_equality() || self.function.integer(right) != Some(0) {
                return (condition, negated);
            }
            (condition, negated) = (left, negated ^ (relation == Condition::Equal));
        }
    }

    fn terminator(&mut self, value: Value, op: Op) -> Option<Value> {
        let target = match op {
            Op::Branch { condition, then, otherwise, likely } => {
                let (plain, negated) = self.truth(condition);
                let (then, otherwise) = if negated { (otherwise, then) } else { (then, otherwise) };
                self.function.instructions[value].op =
                    Op::Branch { condition: plain, then, otherwise, likely: likely.map(|likely| likely != negated) };
                self.function.integer(plain).map(|outcome| if outcome != 0 { then } else { otherwise })
            }
            Op::Switch(chosen, switch) => self.function.integer(chosen).map(|chosen| {
                let Switch { cases, default } = &self.function.switches[switch];
                let holds = |case: &&SwitchCase| {
                    chosen.wrapping_sub(case.low) as u64 <= case.high.wrapping_sub(case.low) as u64
                };
                cases.iter().find(holds).map_or(*default, |case| case.target)
            }),
            _ => None,
        };
        if let Some(target) = target {
            self.function.instructions[value].op = Op::Jump(target);
            (self.exposed, self.has_lost_edges) = (true, true);
        }
        None
    }

    /// The value of a pure operation: a simpler one, an earlier one, or else `existing` or a new instruction.
    fn number(&mut self, mut op: Op, ty: Type, existing: Option<Value>) -> Value {
        let is_pinned = self.unit.options.float_environment && fold::uses_float_environment(self.function, op, ty);
        if !is_pinned {
            if let Some(constant) = fold::constant(self.function, op, ty) {
                self.exposed |= matches!(constant, Op::SlotAddress(..));
                return self.floating(constant, ty);
            }
            op = self.canonical(op, ty);
            self.depth += 1;
            let simpler = if self.depth < DEEPEST_REWRITE { self.rewrite(op, ty) } else { None };
            self.depth -= 1;
            if let Some(simpler) = simpler {
                return simpler;
            }
        }
        // An operation that may wrap can stand in for one that may not, once that is all that it claims.
        let key = match op {
            Op::Binary { op, left, right, .. } => Op::binary(op, left, right),
            _ => op,
        };
        if let Some(earlier) = self.look_up(key, ty).filter(|_| !is_pinned) {
            if key == op && matches!(op, Op::Binary { .. }) {
                self.function.instructions[earlier].op = key;
            }
            return earlier;
        }
        let value = existing.unwrap_or_else(|| self.function.add(op, ty, self.loc));
        self.function.instructions[value].op = op;
        if ty == Type::I64 && !self.function.slots.is_empty() {
            self.aliases.note_escapes(self.function, value);
        }
        self.values.push(value);
        self.known.insert((key, ty), (value, self.block));
        value
    }

    fn floating(&mut self, op: Op, ty: Type) -> Value {
        self.known.entry((op, ty)).or_insert_with(|| (self.function.add(op, ty, Loc::NONE), Block(0))).0
    }

    fn constant(&mut self, ty: Type, bits: i64) -> Value {
        self.floating(Op::Constant(fold::normalize(ty, bits)), ty)
    }

    fn unary(&mut self, op: UnaryOp, ty: Type, operand: Value) -> Value {
        self.number(Op::Unary(op, operand), ty, None)
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.number(Op::binary(op, left, right), self.function.ty(left), None)
    }

    fn with_constant(&mut self, op: BinaryOp, left: Value, constant: i64) -> Value {
        let right = self.constant(self.function.ty(left), constant);
        self.binary(op, left, right)
    }

    fn compare(&mut self, relation: Condition, left: Value, right: Value) -> Value {
        self.number(Op::Compare(relation, left, right), Type::I32, None)
    }

    /// `value` as an operation on something and a constant.
    #[inline]
    fn split(&self, value: Value) -> Option<(BinaryOp, Value, i64)> {
        let Op::Binary { op, left, right, .. } = self.function.op(value) else { return None };
        Some((op, left, self.function.integer(right)?))
    }

    fn never_wraps(&self, value: Value) -> bool {
        matches!(self.function.op(value), Op::Binary { no_wrap: true, .. })
    }
}
