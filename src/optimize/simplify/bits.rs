//! What is known about an integer's bits, from the few instructions that made it.

use super::Simplifier;
use tabcc_ir::*;

const DEEPEST: u32 = 4;

impl Simplifier<'_> {
    /// The bits that may be set.
    pub(super) fn possible_bits(&self, value: Value) -> u64 {
        self.possible(value, DEEPEST)
    }

    fn possible(&self, value: Value, depth: u32) -> u64 {
        use BinaryOp::*;
        let Instruction { op, ty, .. } = self.function.instructions[value];
        let all = fold::unsigned(ty, -1);
        let of = |operand: Value| {
            if depth == 0 { fold::unsigned(self.function.ty(operand), -1) } else { self.possible(operand, depth - 1) }
        };
        let up_to = |largest: u64| u64::MAX.checked_shr(largest.leading_zeros()).unwrap_or(0);
        let count = |right| self.function.integer(right).map(|count| count as u32 % (8 * ty.size()));
        let is_positive = |bits: u64| bits <= all >> 1;
        all & match op {
            Op::Constant(bits) => bits as u64,
            Op::Compare(..) => 1,
            Op::Load { access, .. } if access.stored == Stored::U8 => 0xff,
            Op::Load { access, .. } if access.stored == Stored::U16 => 0xffff,
            Op::Unary(UnaryOp::ZeroExtend8, operand) => of(operand) & 0xff,
            Op::Unary(UnaryOp::ZeroExtend16, operand) => of(operand) & 0xffff,
            Op::Unary(UnaryOp::ZeroExtend32 | UnaryOp::Truncate, operand) => of(operand),
            Op::Select { then, otherwise, .. } => of(then) | of(otherwise),
            Op::Phi(phi) if self.function.phis[phi].len() <= 3 && depth > 1 => {
                self.function.phis[phi].iter().fold(0, |bits, input| bits | self.possible(input.1, 1))
            }
            Op::Binary { op, left, right, .. } => match (op, count(right)) {
                (And, _) => of(left) & of(right),
                (Or | Xor, _) => of(left) | of(right),
                (Add, _) => of(left).checked_add(of(right)).map_or(all, up_to),
                (ShiftLeft, Some(count)) => of(left) << count,
                (ShiftRightUnsigned, Some(count)) => of(left) >> count,
                (ShiftRightUnsigned, _) => up_to(of(left)),
                (DivideUnsigned, _) => {
                    up_to(of(left) / self.function.integer(right).map_or(1, |by| fold::unsigned(ty, by).max(1)))
                }
                (RemainderUnsigned, _) => up_to(of(right)),
                (ShiftRight, Some(count)) => {
                    Some(of(left)).filter(|&bits| is_positive(bits)).map_or(all, |bits| bits >> count)
                }
                _ => all,
            },
            _ => all,
        }
    }

    pub(super) fn is_non_negative(&self, value: Value) -> bool {
        self.possible_bits(value) >> (8 * self.function.ty(value).size() - 1) == 0
    }

    /// Whether an `I32` is already the sign extension of its low `bits`.
    pub(super) fn fits_signed(&self, value: Value, bits: u32) -> bool {
        match self.function.op(value) {
            Op::Unary(UnaryOp::SignExtend8, _) | Op::Load { access: Access { stored: Stored::I8, .. }, .. } => true,
            Op::Unary(UnaryOp::SignExtend16, _) | Op::Load { access: Access { stored: Stored::I16, .. }, .. } => {
                bits >= 16
            }
            _ => self.possible_bits(value) >> (bits - 1) == 0,
        }
    }

    /// A value with the same bits as `value` wherever `mask` is set, if a simpler one is at hand.
    pub(super) fn same_under(&self, value: Value, mask: u64) -> Option<Value> {
        use {BinaryOp::*, UnaryOp::*};
        match (self.function.op(value), self.split(value)) {
            (Op::Unary(SignExtend8 | ZeroExtend8, operand), _) if mask <= 0xff => Some(operand),
            (Op::Unary(SignExtend16 | ZeroExtend16, operand), _) if mask <= 0xffff => Some(operand),
            (_, Some((And, operand, kept))) if mask & !(kept as u64) == 0 => Some(operand),
            (Op::Binary { op: Or | Xor, left, right, .. }, _) if self.possible_bits(right) & mask == 0 => Some(left),
            (Op::Binary { op: Or | Xor, left, right, .. }, _) if self.possible_bits(left) & mask == 0 => Some(right),
            _ => None,
        }
    }
}
