//! Appends instructions to a function, in the order of the source.
//! It folds constants and fixed addresses, so callers need not look for them.

use crate::*;
use smallvec::SmallVec;

#[derive(Default)]
pub struct Builder {
    pub function: Function,
    /// Given to each new instruction.
    pub loc: Loc,
    /// The program may change the rounding mode or test for exceptions, so floating arithmetic is not folded.
    float_environment: bool,
    /// `None` after a terminator.
    current: Option<Block>,
}

impl Builder {
    pub fn new(float_environment: bool) -> Builder {
        Builder { float_environment, ..Builder::default() }
    }

    /// Starts a new function in the memory of the last, and gives its parameters.
    pub fn start(&mut self, symbol: SymbolId, signature: Signature, loc: Loc) -> SmallVec<Value, 8> {
        self.function.clear();
        (self.function.symbol, self.function.loc, self.loc, self.current) = (symbol, loc, loc, None);
        let parameters = (0..).zip(&signature.parameters).map(|(n, p)| self.push(Op::Parameter(n), p.ty)).collect();
        self.block();
        self.function.signature = signature;
        parameters
    }

    pub fn new_block(&mut self) -> Block {
        self.function.add_block()
    }

    /// Lays `block` out next and continues in it. An open block falls through to it.
    pub fn enter(&mut self, block: Block) {
        self.jump(block);
        self.function.layout.push(block);
        self.current = Some(block);
    }

    /// Whether the current block still lacks its terminator.
    pub fn is_open(&self) -> bool {
        self.current.is_some()
    }

    /// The current block. Code after a terminator gets an unreachable one, which later stages drop.
    #[inline]
    pub fn block(&mut self) -> Block {
        self.current.unwrap_or_else(|| {
            let block = self.new_block();
            self.enter(block);
            block
        })
    }

    /// Adds any instruction, unfolded.
    #[inline]
    pub fn push(&mut self, op: Op, ty: Type) -> Value {
        if op.floats() {
            return self.function.add(op, ty, self.loc);
        }
        let block = self.block();
        if op.is_terminator() {
            self.current = None;
        }
        self.function.append(block, op, ty, self.loc)
    }

    #[inline]
    fn push_folded(&mut self, op: Op, ty: Type) -> Value {
        let is_pinned = self.float_environment && fold::uses_float_environment(&self.function, op, ty);
        let op = fold::constant(&self.function, op, ty).filter(|_| !is_pinned).unwrap_or(op);
        self.push(op, ty)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn integer(&mut self, ty: Type, value: i64) -> Value {
        self.function.constant(ty, value)
    }

    /// A constant of any type, from its bits.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        if ty.size() <= 8 {
            return self.function.constant(ty, bits as i64);
        }
        let id = self.function.wide_constants.add(bits);
        self.push(Op::WideConstant(id), ty)
    }

    pub fn address(&mut self, symbol: SymbolId) -> Value {
        self.push(Op::Address(symbol, 0), Type::I64)
    }

    pub fn new_slot(&mut self, size: u32, align: u32) -> Slot {
        self.function.slots.add(SlotData { size, align, ..SlotData::default() })
    }

    pub fn slot_address(&mut self, slot: Slot) -> Value {
        self.push(Op::SlotAddress(slot, 0), Type::I64)
    }

    pub fn offset(&mut self, address: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return address;
        }
        let bytes = self.integer(Type::I64, bytes);
        self.binary(BinaryOp::Add, address, bytes)
    }

    pub fn unary(&mut self, op: UnaryOp, ty: Type, operand: Value) -> Value {
        self.push_folded(Op::Unary(op, operand), ty)
    }

    /// Arithmetic that wraps.
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.arithmetic(op, false, left, right)
    }

    pub fn arithmetic(&mut self, op: BinaryOp, no_wrap: bool, left: Value, right: Value) -> Value {
        match (op, self.function.integer(right)) {
            (BinaryOp::Add, Some(0)) | (BinaryOp::Multiply | BinaryOp::Divide, Some(1)) => left,
            _ => self.push_folded(Op::Binary { op, no_wrap, left, right }, self.ty(left)),
        }
    }

    pub fn compare(&mut self, condition: Condition, left: Value, right: Value) -> Value {
        self.push_folded(Op::Compare(condition, left, right), Type::I32)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        match self.function.integer(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None => self.push(Op::Select { condition, then, otherwise }, self.ty(then)),
        }
    }

    pub fn load(&mut self, access: impl Into<Access>, address: Value) -> Value {
        let access = access.into();
        self.push(Op::Load { access, address }, access.stored.ty())
    }

    pub fn store(&mut self, access: impl Into<Access>, address: Value, value: Value) {
        self.push(Op::Store { access: access.into(), address, value }, Type::Void);
    }

    /// Use it straight after `enter`. Inputs from blocks that do not in fact lead here are ignored.
    pub fn phi(&mut self, ty: Type, inputs: &[(Block, Value)]) -> Value {
        let phi = self.function.phis.add(inputs.into());
        self.push(Op::Phi(phi), ty)
    }

    /// Gives the results.
    pub fn call(&mut self, call: Call) -> SmallVec<Value, 4> {
        let results = call.signature.results.clone();
        let id = self.function.calls.add(call);
        let of = self.push(Op::Call(id), Type::Void);
        (0..).zip(results).map(|(index, result)| self.push(Op::Result { of, index }, result.ty)).collect()
    }

    /// Gives each operand's register output, if it has one. After `asm goto`, continues in a new block.
    pub fn asm(&mut self, assembly: InlineAsm) -> Vec<Option<Value>> {
        let outputs: Vec<_> = assembly.operands.iter().map(|operand| operand.output).collect();
        let jumps = !assembly.labels.is_empty();
        let asm = self.function.asms.add(assembly);
        let of = self.push(Op::Asm(asm), Type::Void);
        let results = (0..).zip(outputs).map(|(index, ty)| Some(self.push(Op::Result { of, index }, ty?))).collect();
        if jumps {
            let next = self.new_block();
            self.push(Op::AsmBranch { asm, next }, Type::Void);
            self.enter(next);
        }
        results
    }

    /// Does nothing after a terminator.
    pub fn jump(&mut self, target: Block) {
        if self.is_open() {
            self.push(Op::Jump(target), Type::Void);
        }
    }

    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block, likely: Option<bool>) {
        self.push_folded(Op::Branch { condition, then, otherwise, likely }, Type::Void);
    }

    /// Gives the switch, whose cases may be filled in later through `function.switches`.
    pub fn switch(&mut self, value: Value, switch: Switch) -> SwitchId {
        let id = self.function.switches.add(switch);
        self.push(Op::Switch(value, id), Type::Void);
        id
    }

    pub fn return_values(&mut self, results: &[Value]) {
        let list = self.function.lists.add(results.into());
        self.push(Op::Return(list), Type::Void);
    }

    /// Closes the last block and drops what cannot run. The function is then valid.
    pub fn finish(&mut self) -> &mut Function {
        if self.is_open() {
            self.push(Op::Unreachable, Type::Void);
        }
        flow::remove_unreachable(&mut self.function);
        &mut self.function
    }
}
