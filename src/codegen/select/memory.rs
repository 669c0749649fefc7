//! Loads, stores, block copies, atomics and the stack.

use super::Selector;
use crate::lir::{self, Address, Fixed, Inst, Operand, Origin, Reg};
use crate::machine::RAX;
use tabcc_ir::*;

/// Longer blocks are left to `memcpy` and `memset`.
const LONGEST_INLINE_BLOCK: u32 = 128;

/// Cuts a block into accesses, widest first.
fn pieces(size: u32) -> impl Iterator<Item = (u32, Stored)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let width = 1 << (size - offset).min(16).checked_ilog2()?;
        offset += width;
        Some((offset - width, if width == 16 { Stored::V128 } else { Stored::integer(width) }))
    })
}

impl Selector<'_, '_> {
    pub(super) fn memory(&mut self, op: Op, dst: Reg) {
        match op {
            Op::Load { access, address } => {
                let address = self.address(address, access.stored.size());
                self.push(Inst::load(access.stored, dst, address));
            }
            Op::Store { access, address, value } => {
                if !(self.is_x86 && !access.volatile && self.update_in_place(access.stored, address, value)) {
                    let (stored, value) = self.stored_operand(access.stored, value);
                    let address = self.address(address, stored.size());
                    self.push(Inst::store(stored, address, value));
                }
            }
            Op::Copy { to, from, size, .. } => {
                let (to, from) = (self.block_address(to), self.block_address(from));
                self.copy(to, from, size);
            }
            Op::Clear { to, size } => {
                let to = self.block_address(to);
                self.clear(to, size);
            }
            Op::Allocate(operand) | Op::RestoreStack(operand) => {
                (self.code.has_dynamic_stack, self.code.needs_frame_pointer) = (true, true);
                let (op, a) =
                    (if dst == Reg::NONE { lir::Op::RestoreStack } else { lir::Op::Allocate }, self.reg(operand));
                self.push(Inst::unary(op, Type::I64, dst, a));
            }
            Op::SaveStack => self.push(Inst { dst, ..Inst::new(lir::Op::SaveStack, Type::I64) }),
            Op::Fence { hardware: true } => self.push(Inst::new(lir::Op::Fence, Type::Void)),
            Op::Fence { hardware: false } => {}
            _ => self.atomic(op, dst),
        }
    }

    /// What to store for `value`. A float constant goes as its bits, and an extension that the store undoes is skipped.
    pub(super) fn stored_operand(&mut self, stored: Stored, mut value: Value) -> (Stored, Operand) {
        if let Op::Constant(bits) = self.function.op(value) {
            let size = stored.size();
            let bits = bits << (64 - 8 * size) >> (64 - 8 * size);
            if bits == 0 || self.is_x86 && i32::try_from(bits).is_ok() {
                return (Stored::integer(size), Operand::Imm(bits));
            }
        }
        value = self.without_extension(stored, value);
        (stored, self.reg(value).into())
    }

    fn without_extension(&self, stored: Stored, value: Value) -> Value {
        match (self.foldable(value), stored.size()) {
            (Op::Unary(UnaryOp::SignExtend8 | UnaryOp::ZeroExtend8, narrow), 1)
            | (Op::Unary(UnaryOp::SignExtend16 | UnaryOp::ZeroExtend16, narrow), 1 | 2) => narrow,
            _ => value,
        }
    }

    /// Selects `*address op= x` as one x86-64 instruction.
    fn update_in_place(&mut self, stored: Stored, address: Value, value: Value) -> bool {
        use BinaryOp::*;
        let result = if self.absorbable(value) == Op::Nop { value } else { self.without_extension(stored, value) };
        let Op::Binary { op: op @ (Add | Subtract | And | Or | Xor), left, right, .. } = self.absorbable(result) else {
            return false;
        };
        let is_old_value = |value| {
            self.absorbable_load(value).is_some_and(|(loaded, from)| {
                let same = from == address
                    || self.function.op(from).floats() && self.function.op(from) == self.function.op(address);
                same && loaded.size() == stored.size()
            })
        };
        let other = match (is_old_value(left), is_old_value(right)) {
            _ if !stored.ty().is_integer() => return false,
            (true, _) => right,
            (_, true) if op.is_commutative() => left,
            _ => return false,
        };
        let (_, b) = self.stored_operand(stored, other);
        let address = self.address(address, stored.size());
        self.push(Inst { b, address, ..Inst::new(lir::Op::Update(op, stored), stored.ty()) });
        true
    }

    pub(super) fn copy(&mut self, to: Address, from: Address, size: u32) {
        if size > LONGEST_INLINE_BLOCK {
            let size = Inst::moving(Type::I64, Reg::NONE, Operand::Imm(size.into()));
            return self.call_library(
                "memcpy",
                [Inst::load_address(Reg::NONE, to), Inst::load_address(Reg::NONE, from), size],
            );
        }
        for (offset, stored) in pieces(size) {
            let piece = self.compute(Inst::load(stored, Reg::NONE, from.plus(offset)));
            self.push(Inst::store(stored, to.plus(offset), piece));
        }
    }

    fn clear(&mut self, to: Address, size: u32) {
        let number = |ty, number: u32| Inst::moving(ty, Reg::NONE, Operand::Imm(number.into()));
        if size > LONGEST_INLINE_BLOCK {
            return self.call_library(
                "memset",
                [Inst::load_address(Reg::NONE, to), number(Type::I32, 0), number(Type::I64, size)],
            );
        }
        let zeros = if size >= 16 { self.compute(number(Type::V128, 0)) } else { Reg::NONE };
        for (offset, stored) in pieces(size) {
            self.push(Inst::store(
                stored,
                to.plus(offset),
                if stored == Stored::V128 { zeros.into() } else { Operand::Imm(0) },
            ));
        }
    }

    fn atomic(&mut self, op: Op, dst: Reg) {
        let (op, stored, address, a, b) = match op {
            Op::AtomicLoad { stored, address } => (lir::Op::AtomicLoad(stored), stored, address, None, None),
            Op::AtomicStore { stored, address, value } => {
                (lir::Op::AtomicStore(stored), stored, address, Some(value), None)
            }
            Op::AtomicUpdate { op, stored, address, value } => {
                (lir::Op::AtomicUpdate(op, stored), stored, address, Some(value), None)
            }
            Op::CompareExchange { stored, address, expected, new } => {
                (lir::Op::CompareExchange(stored), stored, address, Some(expected), Some(new))
            }
            _ => unreachable!("{op:?} is selected elsewhere"),
        };
        let ty = stored.ty();
        let [a, b] = [a, b].map(|value| value.map_or(Operand::None, |value| self.reg(value).into()));
        let address = Address::based(self.reg(address));
        let old = self.code.new_register(ty);
        let inst = Inst { b, address, ..Inst::unary(op, ty, old, a) };
        match op {
            lir::Op::CompareExchange(_) if self.is_x86 => {
                self.push(Inst::moving(ty, RAX, a));
                let fixed = Fixed { reads: RAX.bit(), writes: RAX.bit(), scratch: 0 };
                self.push_fixed(Inst { a: Operand::None, dst: Reg::NONE, ..inst }, fixed);
                self.push(Inst::moving(ty, old, RAX));
            }
            _ => self.push(inst),
        }
        if dst != Reg::NONE {
            self.push(Inst::unary(stored.extension().map_or(lir::Op::Move, |op| lir::Op::Unary(op, ty)), ty, dst, old));
        }
    }

    pub(super) fn frame_value(&mut self, dst: Reg, kind: FrameValue) {
        let inst = match kind {
            FrameValue::IncomingArguments => Inst::load_address(dst, Address::at(Origin::IncomingArguments, 0)),
            FrameValue::RegisterSaveArea => {
                let size = 8 * self.machine.arguments.len() as u32 + 8 * 16;
                let area = self.code.register_save_area.unwrap_or_else(|| self.code.new_slot(size));
                self.code.register_save_area = Some(area);
                Inst::load_address(dst, Address::slot(area))
            }
            FrameValue::FrameAddress => {
                self.code.needs_frame_pointer = true;
                Inst { dst, ..Inst::new(lir::Op::FrameAddress, Type::I64) }
            }
            FrameValue::ThreadPointer => Inst { dst, ..Inst::new(lir::Op::ThreadPointer, Type::I64) },
        };
        self.push(inst);
    }
}
