//! Unary and binary operations on values in registers.

use super::Selector;
use crate::lir::{self, Address, Fixed, Inst, Operand, Reg, Test};
use crate::machine::{R10, R11, RAX, RCX, RDX, XMM15};
use tabcc_ir::*;
use tabcc_isa::aarch64::{Shift, is_logical_immediate};

/// Whether AArch64's `add`, `sub` and `cmp` take the number or its negation.
pub fn is_add_immediate(number: i64) -> bool {
    let size = number.unsigned_abs();
    size < 1 << 12 || size.is_multiple_of(1 << 12) && size < 1 << 24
}

impl Selector<'_, '_> {
    /// The second operand of `op`, as an immediate, memory or a shifted register where the target allows.
    pub(super) fn second_operand(&mut self, op: BinaryOp, value: Value, address: &mut Address) -> Operand {
        use BinaryOp::*;
        let ty = self.function.ty(value);
        if let Some(number) = self.function.integer(value) {
            let fits = match op {
                _ if op.is_division() || matches!(op, MultiplyHigh | MultiplyHighUnsigned) => false,
                _ if self.is_x86 => i32::try_from(number).is_ok(),
                Add | Subtract => is_add_immediate(number),
                And | Or | Xor => is_logical_immediate(fold::unsigned(ty, number), ty.size() as u8),
                _ => false,
            };
            if fits {
                return Operand::Imm(number);
            }
        } else if self.is_x86 {
            return self.register_or_memory(value, address);
        } else if ty.is_integer()
            && matches!(op, Add | Subtract | And | Or | Xor)
            && let Some((operand, shift, amount)) = self.shifted(op, value)
        {
            return Operand::Shifted(self.reg(operand), shift, amount);
        }
        self.reg(value).into()
    }

    pub(super) fn register_or_memory(&mut self, value: Value, address: &mut Address) -> Operand {
        let Instruction { op, ty, .. } = self.function.instructions[value];
        *address = match (self.absorbable_load(value), op) {
            (Some((stored, from)), _) if stored == Stored::of(ty) => self.address(from, ty.size()),
            (_, Op::Constant(bits)) if !ty.is_integer() && bits != 0 && self.hoisting_place().is_none() => {
                self.pooled(op, ty)
            }
            _ => return self.reg(value).into(),
        };
        Operand::Memory
    }

    /// `value` as something that AArch64's `op` can shift or extend for itself.
    fn shifted(&self, op: BinaryOp, value: Value) -> Option<(Value, Shift, u8)> {
        let extends = matches!(op, BinaryOp::Add | BinaryOp::Subtract);
        if let Some((operand, amount)) = self.left_shift(self.nearby(value)) {
            let (operand, shift) =
                self.widened(operand).filter(|_| extends && amount <= 4).unwrap_or((operand, Shift::Lsl));
            return Some((operand, shift, amount));
        }
        let width = 8 * self.function.ty(value).size();
        let by = |count| self.function.integer(count).map(|count| (count as u32 % width) as u8);
        match self.nearby(value) {
            Op::Binary { op: BinaryOp::ShiftRight, left, right, .. } => Some((left, Shift::Asr, by(right)?)),
            Op::Binary { op: BinaryOp::ShiftRightUnsigned, left, right, .. } => Some((left, Shift::Lsr, by(right)?)),
            Op::Binary { op: BinaryOp::RotateRight, left, right, .. } if !extends => {
                Some((left, Shift::Ror, by(right)?))
            }
            _ => self.widened(value).filter(|_| extends).map(|(narrow, extend)| (narrow, extend, 0)),
        }
    }

    fn is_good_second_operand(&self, op: BinaryOp, value: Value) -> bool {
        match self.function.op(value) {
            Op::Constant(_) => true,
            _ if self.is_x86 => self.absorbable_load(value).is_some_and(|(stored, _)| stored.size() >= 4),
            _ => self.shifted(op, value).is_some(),
        }
    }

    pub(super) fn binary(&mut self, mut op: BinaryOp, ty: Type, dst: Reg, mut left: Value, mut right: Value) {
        use BinaryOp::*;
        let is_constant = |value| self.function.integer(value).is_some();
        if op.is_commutative()
            && (is_constant(left)
                || ty.is_integer() && self.is_good_second_operand(op, left) && !self.is_good_second_operand(op, right))
        {
            (left, right) = (right, left);
        }
        if let Some((_, count)) = self.left_shift(Op::binary(op, left, right)) {
            let a = self.reg(left);
            return self.push(Inst::binary(ShiftLeft, ty, dst, a, Operand::Imm(count.into())));
        }
        if op.is_shift() {
            return self.shift(op, ty, dst, left, right);
        }
        if matches!(op, Least | Greatest) && !self.is_x86 {
            let condition = if op == Least { Condition::Less } else { Condition::Greater };
            let (op, c, d) = (
                lir::Op::Select(Test { condition, stored: Stored::of(ty), bits: false }),
                self.reg(left),
                self.reg(right),
            );
            return self.push(Inst { b: d.into(), c, d, ..Inst::unary(op, ty, dst, c) });
        }
        if ty.is_integer() {
            let is_done = if self.is_x86 {
                self.x86_special(op, ty, dst, left, right)
            } else {
                self.aarch64_special(op, ty, dst, left, right)
            };
            if is_done {
                return;
            }
        }
        let (a, mut address) = (self.reg(left), Address::NONE);
        let mut b = self.second_operand(op, right, &mut address);
        if let (Add, Operand::Imm(number @ -0x7fff_ffff..0)) = (op, b) {
            (op, b) = (Subtract, Operand::Imm(-number));
        }
        self.push(Inst { address, ..Inst::binary(op, ty, dst, a, b) });
    }

    fn shift(&mut self, op: BinaryOp, ty: Type, dst: Reg, left: Value, count: Value) {
        let a = self.reg(left);
        if let Some(count) = self.function.integer(count) {
            return self.push(Inst::binary(op, ty, dst, a, Operand::Imm(count.rem_euclid((8 * ty.size()).into()))));
        }
        let count = self.reg(count);
        if !self.is_x86 {
            return self.push(Inst::binary(op, ty, dst, a, count));
        }
        self.push(Inst::moving(Type::I32, RCX, count));
        self.push_with_scratch(Inst::binary(op, ty, dst, a, RCX), &[RCX]);
    }

    /// Operations on rax and rdx, and sums and products that `lea` does in one step.
    fn x86_special(&mut self, op: BinaryOp, ty: Type, dst: Reg, left: Value, right: Value) -> bool {
        use BinaryOp::*;
        if op.is_division() || matches!(op, MultiplyHigh | MultiplyHighUnsigned) {
            let mut inst = Inst::new(lir::Op::Wide(op), ty);
            inst.b = self.register_or_memory(right, &mut inst.address);
            self.move_to(RAX, left);
            let scratch = if op.is_division() { RDX.bit() } else { 0 };
            self.push_fixed(inst, Fixed { reads: RAX.bit(), writes: RAX.bit() | RDX.bit(), scratch });
            self.push(Inst::moving(ty, dst, if matches!(op, Divide | DivideUnsigned) { RAX } else { RDX }));
            return true;
        }
        let is_scaled = |this: &Self, value| this.absorbable(value) != Op::Nop && this.scaled(value, 1).is_some();
        let address = match (op, self.function.integer(right), self.absorbable(left)) {
            (Multiply, Some(factor @ (3 | 5 | 9)), _) => {
                let reg = self.reg(left);
                Address { index: reg, shift: (factor - 1).trailing_zeros() as u8, ..Address::based(reg) }
            }
            (Add, None, _) if is_scaled(self, left) || is_scaled(self, right) => self.indexed(left, right, 0, 1),
            (Add, Some(offset @ -4096..4096), Op::Binary { op: Add, left, right, .. })
                if self.options.optimize
                    && !self.is_good_second_operand(Add, left)
                    && !self.is_good_second_operand(Add, right) =>
            {
                self.indexed(left, right, offset, 1)
            }
            _ => return false,
        };
        self.push(Inst { ty, ..Inst::load_address(dst, address) });
        true
    }

    /// Remainders, fused multiplications and bit-field extraction.
    fn aarch64_special(&mut self, op: BinaryOp, ty: Type, dst: Reg, left: Value, right: Value) -> bool {
        use BinaryOp::*;
        let product = |this: &Self, value| match this.absorbable(value) {
            op @ Op::Binary { op: Multiply, left, right, .. } if this.left_shift(op).is_none() => Some((left, right)),
            _ => None,
        };
        let (subtract, a, b, c) = match (op, product(self, left), product(self, right)) {
            (Remainder | RemainderUnsigned, ..) => {
                let (a, b) = (self.reg(left), self.reg(right));
                let divide = if op == Remainder { Divide } else { DivideUnsigned };
                (true, self.compute(Inst::binary(divide, ty, Reg::NONE, a, b)), b, a)
            }
            (Add | Subtract, _, Some((a, b))) => (op == Subtract, self.reg(a), self.reg(b), self.reg(left)),
            (Add, Some((a, b)), _) if self.function.integer(right).is_none() => {
                (false, self.reg(a), self.reg(b), self.reg(right))
            }
            (And, ..) => {
                let Op::Binary { op: ShiftRight | ShiftRightUnsigned, left: field, right: start, .. } =
                    self.nearby(left)
                else {
                    return false;
                };
                let (Some(mask @ 1..), Some(start @ 0..64)) =
                    (self.function.integer(right), self.function.integer(start))
                else {
                    return false;
                };
                let width = mask.trailing_ones();
                if mask >> width != 0 || start as u32 + width > 8 * ty.size() {
                    return false;
                }
                let field = self.reg(field);
                self.push(Inst::unary(lir::Op::Extract { start: start as u8, width: width as u8 }, ty, dst, field));
                return true;
            }
            _ => return false,
        };
        self.push(Inst { b: b.into(), c, ..Inst::unary(lir::Op::MultiplyAdd { subtract }, ty, dst, a) });
        true
    }

    /// Whether the machine instruction that computes an `I32` is one that clears the register's upper half.
    pub(super) fn has_clear_upper_half(&self, value: Value) -> bool {
        match self.function.op(value) {
            Op::Unary(op, _) => {
                matches!(op, UnaryOp::ZeroExtend8 | UnaryOp::ZeroExtend16 | UnaryOp::Not | UnaryOp::Negate)
            }
            Op::Binary { op, right, .. } => {
                !op.is_shift() || self.function.integer(right).is_some_and(|count| count % 32 != 0)
            }
            Op::Load { .. } => self.absorbable_load(value).is_none(),
            op => matches!(op, Op::Compare(..)),
        }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, ty: Type, dst: Reg, operand: Value) {
        use UnaryOp::*;
        let from = self.function.ty(operand);
        if let Some((stored, address)) = self.absorbable_load(operand) {
            let load = match (op, stored) {
                (SignExtend32, Stored::I8 | Stored::I16 | Stored::I32) => Some((stored, Type::I64)),
                (SignExtend32 | ZeroExtend32, Stored::U8 | Stored::U16) | (ZeroExtend32, _) => {
                    Some((stored, Type::I32))
                }
                (ZeroExtend8, Stored::I8 | Stored::U8) => Some((Stored::U8, ty)),
                (SignExtend8, Stored::I8 | Stored::U8) => Some((Stored::I8, ty)),
                _ => None,
            };
            if let Some((stored, ty)) = load {
                let address = self.address(address, stored.size());
                return self.push(Inst { ty, ..Inst::load(stored, dst, address) });
            }
        }
        let a = self.reg(operand);
        let inst = Inst::unary(lir::Op::Unary(op, from), ty, dst, a);
        match op {
            Truncate => self.push(Inst::moving(ty, dst, a)),
            ZeroExtend32 if self.has_clear_upper_half(operand) => self.push(Inst::moving(ty, dst, a)),
            _ if !self.is_x86 => self.push(inst),
            Negate | Absolute if !ty.is_integer() => {
                let sign = 1u128 << (8 * ty.size() - 1);
                let (op, mask) = if op == Negate { (BinaryOp::Xor, sign) } else { (BinaryOp::And, sign - 1) };
                let address = self.pooled_bits(16, mask);
                self.push(Inst { address, ..Inst::binary(op, ty, dst, a, Operand::Memory) });
            }
            UnsignedToFloat if from == Type::I32 => {
                let wide = self.compute(Inst::unary(lir::Op::Unary(ZeroExtend32, from), Type::I64, Reg::NONE, a));
                self.push(Inst::unary(lir::Op::Unary(SignedToFloat, Type::I64), ty, dst, wide));
            }
            UnsignedToFloat => self.push_with_scratch(inst, &[R10, R11]),
            FloatToUnsigned if ty == Type::I32 => {
                self.push(Inst::unary(lir::Op::Unary(FloatToSigned, from), Type::I64, dst, a))
            }
            FloatToUnsigned => {
                let two_to_63 = if from == Type::F32 { 0x5f00_0000 } else { 0x43e0 << 48 };
                let address = self.pooled(Op::Constant(two_to_63), from);
                self.push_with_scratch(Inst { address, ..inst }, &[XMM15]);
            }
            _ => self.push(inst),
        }
    }
}
