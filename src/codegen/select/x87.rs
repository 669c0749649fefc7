//! `long double` on x86-64. A value is pushed on the x87's stack only for one operation. In between it lives in a slot
//! or, in optimised code, in one of the x87's registers under those operands.

use super::Selector;
use crate::lir::{self, Address, EXTENDED, Inst, Origin, Reg};
use tabcc_ir::*;
use tabcc_isa::x86::Mnemonic::{self, *};

impl Selector<'_, '_> {
    pub(super) fn x87(&mut self, mnemonic: Mnemonic, size: u8, address: Address) {
        self.push(Inst::x87(mnemonic, size, address));
    }

    /// Inline assembly may do anything to the x87.
    pub(super) fn keeps_extended_in_slots(&self) -> bool {
        !self.options.optimize || !self.function.asms.is_empty()
    }

    /// `depth` counts the operands that are on the stack already.
    pub(super) fn push_extended(&mut self, value: Value, depth: usize) {
        let address = match (self.function.op(value), self.absorbable_load(value)) {
            (op @ Op::WideConstant(_), _) if self.keeps_extended_in_slots() || self.hoisting_place().is_none() => {
                self.pooled(op, Type::F80)
            }
            (_, Some((_, address))) => self.address(address, 16),
            _ => {
                let home = self.reg(value);
                return self.push_from(home, depth);
            }
        };
        self.x87(Fld, EXTENDED, address);
    }

    fn push_from(&mut self, home: Reg, depth: usize) {
        match self.keeps_extended_in_slots() {
            true => self.x87(Fld, EXTENDED, Address::slot(Slot(home.0))),
            false => self.push(Inst::unary(lir::Op::X87Push(depth as u8), Type::F80, Reg::NONE, home)),
        }
    }

    /// Pops st(0) into a value's home, or drops it. `depth` counts it too.
    pub(super) fn pop_extended(&mut self, value: Option<Value>, depth: usize) {
        match value.map(|value| self.home(value)) {
            Some(home) if self.keeps_extended_in_slots() => self.x87(Fstp, EXTENDED, Address::slot(Slot(home.0))),
            Some(dst) => self.push(Inst { dst, ..Inst::new(lir::Op::X87Pop(depth as u8), Type::F80) }),
            None => self.x87(Fstp, 0, Address::NONE),
        }
    }

    pub(super) fn copy_extended(&mut self, value: Value, to: Slot) {
        self.push_extended(value, 0);
        self.x87(Fstp, EXTENDED, Address::slot(to));
    }

    /// Selects the instruction if it makes, stores or converts an `F80`.
    #[inline]
    pub(super) fn extended(&mut self, value: Value) -> bool {
        let Instruction { op, ty, .. } = self.function.instructions[value];
        match op {
            Op::Result { .. } => return false,
            Op::Phi(_) if !self.keeps_extended_in_slots() => return false,
            _ if ty == Type::F80 => {
                self.compute_extended(value, op);
                self.pop_extended(Some(value), 1);
            }
            Op::Store { access: Access { stored: Stored::F80, .. }, address, value } => {
                self.push_extended(value, 0);
                let address = self.address(address, 16);
                self.x87(Fstp, EXTENDED, address);
            }
            Op::Unary(op, operand) if self.function.ty(operand) == Type::F80 => {
                let (dst, address) = (self.home(value), Address::slot(self.code.new_slot(16)));
                self.push_extended(operand, 0);
                if op == UnaryOp::FloatToFloat {
                    self.x87(Fstp, ty.size() as u8, address);
                    self.push(Inst::load(Stored::of(ty), dst, address));
                } else {
                    let op = lir::Op::X87ToInteger { unsigned: op == UnaryOp::FloatToUnsigned };
                    self.push(Inst { dst, address, ..Inst::new(op, ty) });
                }
            }
            _ => return false,
        }
        true
    }

    /// Leaves the value in st(0).
    fn compute_extended(&mut self, value: Value, op: Op) {
        match op {
            Op::Phi(_) => {
                let carrier = self.phi_carrier(value);
                self.push_from(carrier, 0);
            }
            Op::Parameter(index) => {
                let Place::Stack(offset) = self.function.signature.parameters[index as usize].place else {
                    unreachable!()
                };
                self.x87(Fld, EXTENDED, Address::at(Origin::IncomingArguments, offset as i32));
            }
            Op::Load { address, .. } => {
                let address = self.address(address, 16);
                self.x87(Fld, EXTENDED, address);
            }
            Op::Binary { op, left, right, .. } => {
                self.push_extended(left, 0);
                self.push_extended(right, 1);
                self.x87([Faddp, Fsubp, Fmulp, Fdivp][op as usize], 0, Address::NONE);
            }
            Op::Unary(op @ (UnaryOp::Negate | UnaryOp::Absolute | UnaryOp::SquareRoot), operand) => {
                self.push_extended(operand, 0);
                let mnemonic = match op {
                    UnaryOp::Negate => Fchs,
                    UnaryOp::Absolute => Fabs,
                    _ => Fsqrt,
                };
                self.x87(mnemonic, 0, Address::NONE);
            }
            Op::Unary(op, operand) => self.convert_to_extended(op, operand),
            _ => unreachable!("{op:?} gives no long double"),
        }
    }

    fn convert_to_extended(&mut self, op: UnaryOp, operand: Value) {
        let (mut ty, mut source) = (self.function.ty(operand), self.reg(operand));
        let may_look_negative = op == UnaryOp::UnsignedToFloat && ty == Type::I64;
        if op == UnaryOp::UnsignedToFloat && ty == Type::I32 {
            source = self.compute(Inst::unary(lir::Op::Unary(UnaryOp::ZeroExtend32, ty), Type::I64, Reg::NONE, source));
            ty = Type::I64;
        }
        let scratch = Address::slot(self.code.new_slot(8));
        self.push(Inst::store(Stored::of(ty), scratch, source));
        self.x87(if ty.is_integer() { Fild } else { Fld }, ty.size() as u8, scratch);
        if may_look_negative {
            let two_to_64 = self.pooled_bits(4, 0x5f80_0000);
            self.push(Inst { address: two_to_64, ..Inst::unary(lir::Op::X87MakeUnsigned, ty, Reg::NONE, source) });
        }
    }
}
