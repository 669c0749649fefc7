//! Folds address arithmetic into the targets' addressing modes.

use super::Selector;
use crate::lir::{Address, Origin};
use crate::prepare::Heat;
use tabcc_ir::*;
use tabcc_isa::aarch64::Shift;

/// Offsets stay this small, so that adding a frame's size cannot overflow.
const LARGEST_OFFSET: u64 = 1 << 24;

impl Selector<'_, '_> {
    /// The cheapest way to reach `size` bytes at `value`.
    pub(super) fn address(&mut self, value: Value, size: u32) -> Address {
        let (value, offset) = self.peel_offset(value, 0);
        if let Op::Binary { op: BinaryOp::Add, left, right, .. } = self.in_same_loop(value) {
            let is_variable = self.function.integer(left).is_none() && self.function.integer(right).is_none();
            if is_variable && (self.is_x86 || offset == 0) {
                return self.indexed(left, right, offset, size);
            }
        }
        self.unindexed(value, offset, size)
    }

    /// The instruction, if it is in this block or elsewhere in the same innermost loop.
    fn in_same_loop(&self, value: Value) -> Op {
        let shares = |heat: &Heat| {
            let here = heat.loops.innermost[self.block];
            here.is_some_and(|id| heat.loops.loops[id].is_innermost)
                && here == heat.loops.innermost[self.tables.values[value].block]
        };
        if self.shape.heat.as_ref().is_some_and(shares) { self.foldable(value) } else { self.nearby(value) }
    }

    /// An address with no index, to which small offsets may be added.
    pub(super) fn block_address(&mut self, value: Value) -> Address {
        let (value, offset) = self.peel_offset(value, 0);
        match self.function.op(value) {
            Op::Address(..) if !self.is_x86 => Address { offset: offset as i32, ..Address::based(self.reg(value)) },
            _ => self.unindexed(value, offset, 1),
        }
    }

    fn peel_offset(&self, mut value: Value, mut offset: i64) -> (Value, i64) {
        while let Op::Binary { op: BinaryOp::Add, left, right, .. } = self.foldable(value) {
            let limit = if self.is_x86 { LARGEST_OFFSET } else { 1 << 15 };
            let sum = self.function.integer(right).and_then(|bytes| bytes.checked_add(offset));
            let Some(sum) = sum.filter(|sum| sum.unsigned_abs() < limit) else { break };
            (value, offset) = (left, sum);
        }
        (value, offset)
    }

    fn unindexed(&mut self, value: Value, offset: i64, size: u32) -> Address {
        match self.function.op(value) {
            Op::SlotAddress(slot, start) => Address::at(Origin::Slot(slot), (start + offset) as i32),
            // AArch64 needs an `adrp` for each access, so a loop keeps the address in a register.
            Op::Address(id, start)
                if self.output.is_near(&self.module.symbols[id])
                    && (self.is_x86 || self.hoisting_place().is_none()) =>
            {
                self.symbol_address(id, start + offset, size)
            }
            _ => Address { offset: offset as i32, ..Address::based(self.reg(value)) },
        }
    }

    pub(super) fn indexed(&mut self, left: Value, right: Value, offset: i64, size: u32) -> Address {
        let is_index = |this: &Self, value| this.scaled(value, size).is_some() || this.widened(value).is_some();
        let swap = self.function.op(right).floats() || is_index(self, left) && !is_index(self, right);
        let (base, index) = if swap { (right, left) } else { (left, right) };
        let (index, shift) = self.scaled(index, size).unwrap_or((index, 0));
        let (index, extend) = self.widened(index).unwrap_or((index, Shift::Lsl));
        let (base, offset) = if self.is_x86 && self.function.ty(base) == Type::I64 {
            self.peel_offset(base, offset)
        } else {
            (base, offset)
        };
        let start = match self.function.op(base) {
            Op::SlotAddress(..) if self.is_x86 => self.unindexed(base, offset, size),
            _ => Address { offset: offset as i32, ..Address::based(self.reg(base)) },
        };
        Address { index: self.reg(index), shift, extend, ..start }
    }

    /// `value` as `x << n`.
    pub(super) fn left_shift(&self, op: Op) -> Option<(Value, u8)> {
        let Op::Binary { op, left, right, .. } = op else { return None };
        let (constant, width) = (self.function.integer(right)?, 8 * self.function.ty(left).size());
        match op {
            BinaryOp::ShiftLeft => Some((left, (constant as u32 % width) as u8)),
            BinaryOp::Multiply if constant > 0 && constant.count_ones() == 1 => {
                Some((left, constant.trailing_zeros() as u8))
            }
            _ => None,
        }
    }

    pub(super) fn scaled(&self, value: Value, size: u32) -> Option<(Value, u8)> {
        let fits = |shift: u8| shift <= 3 && self.is_x86 || !self.is_x86 && 1u64 << shift == u64::from(size);
        self.left_shift(self.foldable(value)).filter(|&(_, shift)| fits(shift))
    }

    /// AArch64 can extend a 32-bit operand as it uses it.
    pub(super) fn widened(&self, value: Value) -> Option<(Value, Shift)> {
        match self.foldable(value) {
            _ if self.is_x86 => None,
            Op::Unary(_, narrow) if self.absorbable_load(narrow).is_some() => None,
            Op::Unary(UnaryOp::SignExtend32, narrow) => Some((narrow, Shift::Sxtw)),
            Op::Unary(UnaryOp::ZeroExtend32, narrow) => Some((narrow, Shift::Uxtw)),
            _ => None,
        }
    }
}
