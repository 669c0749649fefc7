//! A function: its instructions, blocks and slots, and ways to walk them.

use crate::*;
use smallvec::SmallVec;

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub symbol: SymbolId,
    pub signature: Signature,
    /// The opening brace, to which the prologue belongs.
    pub loc: Loc,
    pub inlining: Inlining,
    /// An inline definition that may be inlined, while the real one is in another unit. It is never emitted.
    pub is_inline_only: bool,
    pub instructions: Table<Value, Instruction>,
    pub blocks: Table<Block, BlockData>,
    /// The blocks in use, in the order in which they are emitted. The first is the entry, which nothing jumps to.
    pub layout: Vec<Block>,
    pub slots: Table<Slot, SlotData>,
    /// The blocks whose address is taken, each with its `SymbolKind::Label`.
    pub labels: Vec<(Block, SymbolId)>,
    pub calls: Table<CallId, Call>,
    /// One input for each distinct predecessor.
    pub phis: Table<PhiId, SmallVec<(Block, Value), 2>>,
    pub switches: Table<SwitchId, Switch>,
    pub asms: Table<AsmId, InlineAsm>,
    pub lists: Table<ListId, SmallVec<Value, 4>>,
    pub wide_constants: Table<WideId, u128>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    #[default]
    Default,
    /// Declared `inline`.
    Hinted,
    Always,
    Never,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub values: SmallVec<Value, 8>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SlotData {
    pub size: u32,
    pub align: u32,
    /// The front end's number for the variable that lives here, for debug information.
    pub variable: Option<u32>,
    /// It holds the variable's address, and not the variable.
    pub is_indirect: bool,
    /// Holds an array, so `-fstack-protector` guards the frame.
    pub has_array: bool,
}

#[derive(Clone, Debug)]
pub struct Switch {
    /// In any order, and apart.
    pub cases: Vec<SwitchCase>,
    pub default: Block,
}

impl Switch {
    /// Whether some cases, in signed order, are best told from the default by a bit of one word.
    pub fn suits_bit_test(cases: &[SwitchCase]) -> bool {
        let [first, _, .., last] = cases else { return false };
        last.high.abs_diff(first.low) < 64 && cases.iter().all(|case| case.target == first.target)
    }
}

/// The values from `low` up to `high`, held as `Op::Constant` holds them. For an unsigned switch the range may wrap.
#[derive(Clone, Copy, Debug)]
pub struct SwitchCase {
    pub low: i64,
    pub high: i64,
    pub target: Block,
}

/// Applies `$visit` to a shared or a mutable reference to each operand.
macro_rules! each_operand {
    ($function:ident, $value:ident, $visit:ident, $($mutable:tt)?) => {
        match &$($mutable)? $function.instructions[$value].op {
            Op::Unary(_, a)
            | Op::Load { address: a, .. }
            | Op::Clear { to: a, .. }
            | Op::Allocate(a)
            | Op::RestoreStack(a)
            | Op::AtomicLoad { address: a, .. }
            | Op::Result { of: a, .. }
            | Op::Branch { condition: a, .. }
            | Op::Switch(a, _)
            | Op::IndirectJump(a) => $visit(a),
            Op::Binary { left: a, right: b, .. }
            | Op::Vector { left: a, right: b, .. }
            | Op::Compare(_, a, b)
            | Op::Store { address: a, value: b, .. }
            | Op::Copy { to: a, from: b, .. }
            | Op::AtomicStore { address: a, value: b, .. }
            | Op::AtomicUpdate { address: a, value: b, .. } => {
                $visit(a);
                $visit(b);
            }
            Op::Select { condition: a, then: b, otherwise: c }
            | Op::CompareExchange { address: a, expected: b, new: c, .. } => {
                $visit(a);
                $visit(b);
                $visit(c);
            }
            Op::Phi(phi) => {
                for (_, input) in &$($mutable)? $function.phis[*phi] {
                    $visit(input);
                }
            }
            Op::Call(call) => {
                let call = &$($mutable)? $function.calls[*call];
                $visit(&$($mutable)? call.callee);
                for argument in &$($mutable)? call.arguments {
                    $visit(argument);
                }
            }
            Op::Asm(asm) => {
                for operand in &$($mutable)? $function.asms[*asm].operands {
                    if let Some(input) = &$($mutable)? operand.input {
                        $visit(input);
                    }
                }
            }
            Op::Return(list) => {
                for result in &$($mutable)? $function.lists[*list] {
                    $visit(result);
                }
            }
            _ => {}
        }
    };
}

/// Likewise for the successors that a terminator names, which an indirect jump does not.
macro_rules! each_target {
    ($function:ident, $value:ident, $visit:ident, $($mutable:tt)?) => {
        match &$($mutable)? $function.instructions[$value].op {
            Op::Jump(target) => $visit(target),
            Op::Branch { then, otherwise, .. } => {
                $visit(then);
                $visit(otherwise);
            }
            Op::Switch(_, switch) => {
                let switch = &$($mutable)? $function.switches[*switch];
                for case in &$($mutable)? switch.cases {
                    $visit(&$($mutable)? case.target);
                }
                $visit(&$($mutable)? switch.default);
            }
            Op::AsmBranch { asm, next } => {
                $visit(next);
                for label in &$($mutable)? $function.asms[*asm].labels {
                    $visit(label);
                }
            }
            _ => {}
        }
    };
}

impl Function {
    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.instructions[value].op
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.instructions[value].ty
    }

    /// The value of an integer constant.
    #[inline]
    pub fn integer(&self, value: Value) -> Option<i64> {
        match self.instructions[value] {
            Instruction { op: Op::Constant(constant), ty: Type::I32 | Type::I64, .. } => Some(constant),
            _ => None,
        }
    }

    /// A value as another plus a constant, which may be zero.
    #[inline]
    pub fn as_offset(&self, value: Value) -> (Value, i64) {
        let Op::Binary { op: BinaryOp::Add, left, right, .. } = self.op(value) else { return (value, 0) };
        self.integer(right).map_or((value, 0), |offset| (left, offset))
    }

    /// Makes an instruction that is not yet in any block.
    #[inline]
    pub fn add(&mut self, op: Op, ty: Type, loc: Loc) -> Value {
        self.instructions.add(Instruction { op, ty, loc })
    }

    /// Makes an instruction at the end of a block.
    #[inline]
    pub fn append(&mut self, block: Block, op: Op, ty: Type, loc: Loc) -> Value {
        let value = self.add(op, ty, loc);
        self.blocks[block].values.push(value);
        value
    }

    #[inline]
    pub fn constant(&mut self, ty: Type, bits: i64) -> Value {
        self.add(Op::Constant(fold::normalize(ty, bits)), ty, Loc::NONE)
    }

    /// Any other condition is compared with a new zero.
    pub fn as_comparison(&mut self, condition: Value) -> (Condition, Value, Value) {
        match self.op(condition) {
            Op::Compare(relation, left, right) => (relation, left, right),
            _ => (Condition::NotEqual, condition, self.constant(self.ty(condition), 0)),
        }
    }

    /// Makes a block that is not yet in the layout.
    pub fn add_block(&mut self) -> Block {
        self.blocks.add(BlockData::default())
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        *self.blocks[block].values.last().expect("a block ends in a terminator")
    }

    /// The phis that open a block.
    pub fn phis_of(&self, block: Block) -> impl Iterator<Item = (Value, PhiId)> {
        self.blocks[block].values.iter().map_while(|&value| match self.op(value) {
            Op::Phi(phi) => Some((value, phi)),
            _ => None,
        })
    }

    pub fn phi_input(&self, phi: PhiId, from: Block) -> Value {
        self.phis[phi].iter().find(|input| input.0 == from).expect("a phi has an input for each predecessor").1
    }

    /// Edits the inputs of each phi of a block.
    pub fn edit_phis(&mut self, block: Block, mut edit: impl FnMut(&mut SmallVec<(Block, Value), 2>)) {
        for &value in &self.blocks[block].values {
            let Op::Phi(phi) = self.instructions[value].op else { break };
            edit(&mut self.phis[phi]);
        }
    }

    /// Tells the phis of `block` that the edge from `old` now comes from `new`.
    pub fn rename_predecessor(&mut self, block: Block, old: Block, new: Block) {
        self.edit_phis(block, |inputs| {
            inputs.iter_mut().filter(|input| input.0 == old).for_each(|input| input.0 = new)
        });
    }

    /// The symbol that a call names, if it is direct.
    pub fn direct_callee(&self, call: CallId) -> Option<SymbolId> {
        match self.op(self.calls[call].callee) {
            Op::Address(symbol, 0) => Some(symbol),
            _ => None,
        }
    }

    #[inline]
    pub fn for_each_operand(&self, value: Value, mut action: impl FnMut(Value)) {
        let mut visit = |operand: &Value| action(*operand);
        each_operand!(self, value, visit,)
    }

    #[inline]
    pub fn map_operands(&mut self, value: Value, mut map: impl FnMut(Value) -> Value) {
        let mut visit = |operand: &mut Value| *operand = map(*operand);
        each_operand!(self, value, visit, mut)
    }

    /// Visits a successor once for each time that it is named.
    #[inline]
    pub fn for_each_successor(&self, block: Block, mut action: impl FnMut(Block)) {
        let terminator = self.terminator(block);
        let mut visit = |target: &Block| action(*target);
        if let Op::IndirectJump(_) = self.op(terminator) {
            self.labels.iter().for_each(|label| visit(&label.0));
        }
        each_target!(self, terminator, visit,)
    }

    /// Redirects a block's terminator. The caller mends the phis.
    pub fn map_targets(&mut self, block: Block, mut map: impl FnMut(Block) -> Block) {
        let terminator = self.terminator(block);
        let mut visit = |target: &mut Block| *target = map(*target);
        each_target!(self, terminator, visit, mut)
    }

    /// Every instruction that is in a block, in layout order.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.layout.iter().flat_map(|&block| self.blocks[block].values.iter().copied())
    }

    /// Empties the function, keeping its memory for the next one.
    pub fn clear(&mut self) {
        self.inlining = Inlining::Default;
        self.is_inline_only = false;
        self.instructions.clear();
        self.blocks.clear();
        self.layout.clear();
        self.slots.clear();
        self.labels.clear();
        self.calls.clear();
        self.phis.clear();
        self.switches.clear();
        self.asms.clear();
        self.lists.clear();
        self.wide_constants.clear();
    }
}
