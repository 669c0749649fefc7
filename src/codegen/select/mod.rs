//! Instruction selection: prepared IR to `lir`.
//!
//! It walks a function backwards. An instruction that is folded into its user, as an address or a comparison is,
//! never has its register asked for, and so is skipped when its turn comes.

mod address;
mod arithmetic;
mod asm;
mod call;
mod constant;
mod memory;
mod test;
mod vector;
mod x87;

use crate::lir::{self, Code, Fixed, Inst, Reg};
use crate::machine::{Machine, R11, RAX};
use crate::output::Output;
use crate::prepare::Shape;
use crate::{Options, StackProtector};
use rustc_hash::FxHashMap;
use tabcc_ir::flow::LoopId;
use tabcc_ir::*;
use tabcc_platform::Target;
use tabcc_source::Sources;

#[derive(Clone, Copy)]
struct ValueInfo {
    /// Set once something has asked for it. An `F80` that lives in a slot has the number of that instead.
    reg: Reg,
    uses: u32,
    block: Block,
    /// Two instructions share an epoch when they are in one block with no effect between them. Zero until seen.
    epoch: u32,
    /// Used by a phi or by earlier code in the layout, so it is computed whoever folds it.
    pinned: bool,
}

/// Memory that is kept from one function to the next.
#[derive(Default)]
pub struct Tables {
    values: Table<Value, ValueInfo>,
    /// Where the predecessors leave each phi's input.
    phi_inputs: Table<PhiId, Reg>,
    /// The moves, by the index of phi and input, that each block makes for its successors.
    phi_moves: Vec<(Block, Value, Value)>,
    /// Constants made ahead of loops, by the block that makes them.
    hoisted: FxHashMap<(Block, Op, Type), Reg>,
    pending: FxHashMap<Block, Vec<Inst>>,
    loop_calls: Table<LoopId, f32>,
    rank: Table<Block, u32>,
}

struct Selector<'a, 'b> {
    module: &'a Module,
    function: &'a Function,
    shape: &'a Shape,
    options: &'a Options,
    machine: &'static Machine,
    is_x86: bool,
    output: &'a mut Output<'b>,
    sources: &'a mut Sources,
    tables: &'a mut Tables,
    code: &'a mut Code,
    /// Whether a pointer into this frame may exist, which rules out tail calls.
    frame_is_shared: bool,
    block: Block,
    epoch: u32,
    loc: Loc,
}

pub fn select(
    module: &Module,
    function: &Function,
    shape: &Shape,
    output: &mut Output,
    sources: &mut Sources,
    tables: &mut Tables,
    code: &mut Code,
) {
    let options = output.options;
    code.clear();
    code.slots.extend(
        function.slots.iter().map(|&slot| SlotData { size: if options.optimize { 0 } else { slot.size }, ..slot }),
    );
    code.needs_frame_pointer = !options.omit_frame_pointer && options.target == Target::X86_64;
    let mut selector = Selector {
        module,
        function,
        shape,
        options,
        machine: Machine::of(options.target),
        is_x86: options.target == Target::X86_64,
        output,
        sources,
        tables,
        code,
        frame_is_shared: false,
        block: function.entry(),
        epoch: 0,
        loc: Loc::NONE,
    };
    selector.survey();
    for &block in function.layout.iter().rev() {
        selector.block(block);
    }
    code.instructions.reverse();
}

impl Selector<'_, '_> {
    /// Counts uses, numbers epochs and notes what the frame must hold.
    fn survey(&mut self) {
        let (function, tables) = (self.function, &mut *self.tables);
        let unseen = ValueInfo { reg: Reg::NONE, uses: 0, block: Block(0), epoch: 0, pinned: false };
        tables.values.reset(function.instructions.len(), unseen);
        tables.phi_inputs.reset(function.phis.len(), Reg::NONE);
        tables.rank.reset(function.blocks.len(), 0);
        tables.loop_calls.reset(self.shape.heat.as_ref().map_or(0, |heat| heat.loops.loops.len()), 0.0);
        tables.hoisted.clear();
        let mut epoch = 0;
        for (rank, &block) in (0..).zip(&function.layout) {
            tables.rank[block] = rank;
            epoch += 1;
            for &value in &function.blocks[block].values {
                let op = function.op(value);
                function.for_each_operand(value, |operand| {
                    tables.values[operand].uses += 1;
                    // A truncation is read from its operand's register, and needs none of its own.
                    let held = match function.op(operand) {
                        Op::Unary(UnaryOp::Truncate, wide) if !function.op(wide).floats() => wide,
                        _ => operand,
                    };
                    let is_early = tables.values[operand].epoch == 0 || matches!(op, Op::Phi(_));
                    tables.values[held].pinned |= is_early;
                    if let (true, Op::SlotAddress(slot, _)) = (self.options.optimize, function.op(operand)) {
                        self.code.slots[slot].size = function.slots[slot].size;
                        self.frame_is_shared = true;
                    }
                });
                (tables.values[value].block, tables.values[value].epoch) = (block, epoch);
                epoch += u32::from(!op.is_removable());
                match op {
                    Op::Phi(phi) => {
                        tables.phi_moves.extend(function.phis[phi].iter().map(|&(from, input)| (from, value, input)))
                    }
                    Op::Allocate(_) | Op::Frame(_) => self.frame_is_shared = true,
                    Op::Call(_) => {
                        let Some(heat) = &self.shape.heat else { continue };
                        heat.loops.around(block).for_each(|id| tables.loop_calls[id] += heat.frequency[block]);
                    }
                    _ => {}
                }
            }
        }
        tables.phi_moves.sort_unstable_by_key(|&(from, phi, _)| (tables.rank[from], std::cmp::Reverse(phi)));
        self.code.is_guarded = match self.options.stack_protector {
            StackProtector::None => false,
            StackProtector::Arrays => self.code.slots.iter().any(|slot| slot.has_array && slot.size > 0),
            StackProtector::All => true,
        };
        self.code.has_calls = self.code.is_guarded;
    }

    fn block(&mut self, block: Block) {
        self.block = block;
        let mut values = &self.function.blocks[block].values[..];
        if let Some(position) = self.tail_call(values) {
            self.backwards(values[position], |this| this.call(values[position], &[], true));
            values = &values[..position];
        }
        for (index, &value) in values.iter().enumerate().rev() {
            let op = self.function.op(value);
            if op.is_terminator() {
                self.backwards(value, |this| {
                    this.leave_block();
                    this.terminator(op);
                });
            } else if !op.is_removable() || self.is_wanted(value) {
                self.backwards(value, |this| this.instruction(value, &values[index + 1..]));
            }
        }
        self.push(Inst::new(lir::Op::Label(block), Type::Void));
    }

    /// Runs `select`, which pushes instructions in their true order, for the IR instruction `value`.
    #[inline]
    fn backwards(&mut self, value: Value, select: impl FnOnce(&mut Self)) {
        (self.epoch, self.loc) = (self.tables.values[value].epoch, self.function.instructions[value].loc);
        let start = self.code.instructions.len();
        select(self);
        self.code.instructions[start..].reverse();
    }

    /// Makes the constants of the loops ahead, and hands the successors' phis their inputs.
    fn leave_block(&mut self) {
        if !self.tables.pending.is_empty() {
            self.code.instructions.extend(self.tables.pending.remove(&self.block).unwrap_or_default());
        }
        while let Some((_, phi, input)) = self.tables.phi_moves.pop_if(|entry| entry.0 == self.block) {
            let carrier = self.phi_carrier(phi);
            match self.function.ty(phi) {
                Type::F80 if self.keeps_extended_in_slots() => self.copy_extended(input, Slot(carrier.0)),
                _ => self.move_to(carrier, input),
            }
        }
    }

    /// A phi's input arrives in a register of its own, so the moves of one edge cannot disturb each other.
    fn phi_carrier(&mut self, phi: Value) -> Reg {
        let Op::Phi(id) = self.function.op(phi) else { unreachable!() };
        if self.tables.phi_inputs[id] == Reg::NONE {
            self.tables.phi_inputs[id] = self.new_home(self.function.ty(phi));
        }
        self.tables.phi_inputs[id]
    }

    fn instruction(&mut self, value: Value, following: &[Value]) {
        let Instruction { op, ty, .. } = self.function.instructions[value];
        if self.is_x86 && self.extended(value) {
            return;
        }
        let dst = if ty == Type::Void { Reg::NONE } else { self.home(value) };
        match op {
            Op::Parameter(index) => self.parameter(dst, index),
            Op::Phi(_) => {
                let carrier = self.phi_carrier(value);
                self.push(Inst::moving(ty, dst, carrier));
            }
            Op::Unary(op, operand) => self.unary(op, ty, dst, operand),
            Op::Binary { op, left, right, .. } => self.binary(op, ty, dst, left, right),
            Op::Compare(condition, left, right) => self.set(dst, condition, left, right),
            Op::Select { condition, then, otherwise } => self.select(ty, dst, condition, then, otherwise),
            Op::Vector { op, lane, left, right } => self.vector(op, lane, dst, left, right),
            Op::Frame(kind) => self.frame_value(dst, kind),
            Op::Call(_) => self.call(value, following, false),
            Op::Asm(asm) => self.inline_assembly(asm, following),
            Op::Marker(number) => self.push(Inst::new(lir::Op::Marker(number), Type::Void)),
            Op::Nop | Op::Result { .. } => {}
            _ => self.memory(op, dst),
        }
    }

    fn terminator(&mut self, op: Op) {
        let (op, target) = match op {
            Op::Jump(target) | Op::AsmBranch { next: target, .. } => (lir::Op::Jump(target), None),
            Op::Branch { condition, then, otherwise, .. } => return self.branch(condition, then, otherwise),
            Op::Return(results) => return self.return_values(results),
            Op::Switch(index, table) => (lir::Op::JumpTable(table), Some(index)),
            Op::IndirectJump(target) => (lir::Op::IndirectJump, Some(target)),
            Op::Trap => (lir::Op::Trap, None),
            _ => return,
        };
        let mut inst = Inst::new(op, Type::I64);
        if let Some(target) = target {
            inst.a = self.reg(target).into();
        }
        match op {
            lir::Op::JumpTable(_) if self.is_x86 => {
                self.push_fixed(inst, Fixed { reads: 0, writes: RAX.bit(), scratch: R11.bit() });
            }
            _ => self.push(inst),
        }
    }

    #[inline]
    fn push(&mut self, inst: Inst) {
        self.code.instructions.push(Inst { loc: self.loc, ..inst });
    }

    fn push_fixed(&mut self, inst: Inst, fixed: Fixed) {
        let fixed = self.code.fixed.add(fixed);
        self.push(Inst { fixed, ..inst });
    }

    fn push_with_scratch(&mut self, inst: Inst, scratch: &[Reg]) {
        self.push_fixed(inst, Fixed { scratch: scratch.iter().map(|reg| reg.bit()).sum(), ..Fixed::default() });
    }

    /// Pushes an instruction with a new register as its destination.
    fn compute(&mut self, inst: Inst) -> Reg {
        let dst = self.code.new_register(inst.ty);
        self.push(Inst { dst, ..inst });
        dst
    }

    #[inline]
    fn is_wanted(&self, value: Value) -> bool {
        let info = &self.tables.values[value];
        info.reg != Reg::NONE || info.pinned
    }

    fn new_home(&mut self, ty: Type) -> Reg {
        if ty == Type::F80 && self.keeps_extended_in_slots() {
            Reg(self.code.new_slot(16).0)
        } else {
            self.code.new_register(ty)
        }
    }

    /// The register that an instruction computes into.
    #[inline]
    fn home(&mut self, value: Value) -> Reg {
        if self.tables.values[value].reg == Reg::NONE {
            self.tables.values[value].reg = self.new_home(self.function.ty(value));
        }
        self.tables.values[value].reg
    }

    /// A register that holds the value at this point.
    #[inline]
    fn reg(&mut self, value: Value) -> Reg {
        match self.foldable(value) {
            op if op.floats() => self.constant_register(value),
            Op::Unary(UnaryOp::Truncate, wide) if !self.function.op(wide).floats() => self.home(wide),
            Op::Unary(UnaryOp::ZeroExtend32, narrow) if self.options.optimize && self.has_clear_upper_half(narrow) => {
                let reg = self.home(narrow);
                // A spill must now keep all of it.
                self.code.registers[reg].ty = Type::I64;
                reg
            }
            _ => self.home(value),
        }
    }

    fn move_to(&mut self, dst: Reg, value: Value) {
        if self.function.op(value).floats() {
            return self.materialize(dst, value);
        }
        let source = self.reg(value);
        self.push(Inst::moving(self.function.ty(value), dst, source));
    }

    /// The instruction, if a user may compute it afresh from its operands.
    #[inline]
    fn foldable(&self, value: Value) -> Op {
        let op = self.function.op(value);
        if self.tables.values[value].pinned && !op.floats() { Op::Nop } else { op }
    }

    /// The instruction, if it is in this block.
    #[inline]
    fn nearby(&self, value: Value) -> Op {
        if self.tables.values[value].block == self.block { self.foldable(value) } else { Op::Nop }
    }

    /// The instruction, if folding it here leaves nothing of it.
    #[inline]
    fn absorbable(&self, value: Value) -> Op {
        if self.tables.values[value].uses == 1 { self.nearby(value) } else { Op::Nop }
    }

    /// The access and address of a load that may be done here instead.
    #[inline]
    fn absorbable_load(&self, value: Value) -> Option<(Stored, Value)> {
        match self.absorbable(value) {
            Op::Load { access, address } if !access.volatile && self.tables.values[value].epoch == self.epoch => {
                Some((access.stored, address))
            }
            _ => None,
        }
    }
}
