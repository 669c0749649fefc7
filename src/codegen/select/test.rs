//! Comparisons, fused with the branch, choice or flag that they decide.

use super::Selector;
use crate::lir::{self, Address, Inst, Operand, Reg, Test};
use crate::machine::R11;
use tabcc_ir::*;

/// A test with its operands, in an instruction that still lacks its operation.
type Question = (Test, Inst);

impl Selector<'_, '_> {
    pub(super) fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        let ((test, inst), negated) = self.truth(condition, true);
        let (then, otherwise) = if negated { (otherwise, then) } else { (then, otherwise) };
        self.push(Inst { op: lir::Op::Branch(test, then, otherwise), ..inst });
    }

    pub(super) fn set(&mut self, dst: Reg, condition: Condition, left: Value, right: Value) {
        let (test, inst) = self.comparison(condition, left, right);
        let inst = Inst { op: lir::Op::Set(test), ty: Type::I32, dst, ..inst };
        match self.needs_parity(condition, left) {
            true => self.push_with_scratch(inst, &[R11]),
            false => self.push(inst),
        }
    }

    pub(super) fn select(&mut self, ty: Type, dst: Reg, condition: Value, then: Value, otherwise: Value) {
        let (then, otherwise) = (self.reg(then), self.reg(otherwise));
        let ((test, inst), negated) = self.truth(condition, false);
        let (c, d) = if negated { (otherwise, then) } else { (then, otherwise) };
        self.push(Inst { op: lir::Op::Select(test), ty, dst, c, d, ..inst });
    }

    /// On x86-64 a float's equality takes two flags.
    fn needs_parity(&self, condition: Condition, operand: Value) -> bool {
        self.is_x86 && condition.is_equality() && !self.function.ty(operand).is_integer()
    }

    /// Asks whether `value` is not zero or, where it says so, the opposite.
    fn truth(&mut self, mut value: Value, allows_parity: bool) -> (Question, bool) {
        let mut negated = false;
        while let Op::Compare(condition, left, right) = self.foldable(value) {
            if !allows_parity && self.needs_parity(condition, left) {
                break;
            }
            if !(condition.is_equality() && self.function.integer(right) == Some(0)) {
                return (self.comparison(condition, left, right), negated);
            }
            (value, negated) = (left, negated ^ (condition == Condition::Equal));
        }
        (self.against_constant(Condition::NotEqual, value, 0), negated)
    }

    fn comparison(&mut self, mut condition: Condition, mut left: Value, mut right: Value) -> Question {
        let ty = self.function.ty(left);
        let must_swap = match self.is_x86 && !ty.is_integer() {
            // Only "above" and "above or equal" are false for a NaN.
            true => matches!(condition, Condition::Less | Condition::LessEqual),
            false => matches!(self.function.op(left), Op::Constant(_)),
        };
        if must_swap {
            (condition, left, right) = (condition.swapped(), right, left);
        }
        let (test, mut inst) = (Test { condition, stored: Stored::of(ty), bits: false }, Inst::new(lir::Op::Nop, ty));
        if ty == Type::F80 {
            self.push_extended(right, 0);
            self.push_extended(left, 1);
            return (test, inst);
        }
        inst.b = match self.function.op(right) {
            Op::Constant(0) if !self.is_x86 && !ty.is_integer() => Operand::Imm(0),
            _ => self.second_operand(BinaryOp::Subtract, right, &mut inst.address),
        };
        if let (Operand::Imm(number), true) = (inst.b, ty.is_integer()) {
            return self.against_constant(condition, left, number);
        }
        inst.a = match inst.b {
            Operand::Reg(_) if self.is_x86 && ty.is_integer() => self.register_or_memory(left, &mut inst.address),
            _ => self.reg(left).into(),
        };
        (test, inst)
    }

    /// `number` is one that the target's comparison takes.
    fn against_constant(&mut self, condition: Condition, mut value: Value, number: i64) -> Question {
        let ty = self.function.ty(value);
        let mut test = Test { condition, stored: Stored::of(ty), bits: false };
        let mut inst = Inst { b: Operand::Imm(number), ..Inst::new(lir::Op::Nop, ty) };
        if let (0, true, Op::Binary { op: BinaryOp::And, left, right, .. }) =
            (number, condition.is_equality(), self.absorbable(value))
        {
            (test.bits, value) = (true, left);
            inst.b = self.second_operand(BinaryOp::And, right, &mut inst.address);
        }
        if let (true, Operand::Imm(number), Some((stored, address))) =
            (self.is_x86, inst.b, self.absorbable_load(value))
        {
            let (fits, is_unsigned) = match stored {
                Stored::I8 => (i8::try_from(number).is_ok(), false),
                Stored::U8 => (u8::try_from(number).is_ok(), true),
                Stored::I16 => (i16::try_from(number).is_ok(), false),
                Stored::U16 => (u16::try_from(number).is_ok(), true),
                _ => (true, false),
            };
            if fits {
                test.stored = stored;
                if is_unsigned {
                    test.condition = condition.unsigned();
                }
                inst.address = self.address(address, stored.size());
                return (test, Inst { a: Operand::Memory, ..inst });
            }
        }
        debug_assert!(inst.b == Operand::Memory || inst.address == Address::NONE);
        (test, Inst { a: self.reg(value).into(), ..inst })
    }
}
