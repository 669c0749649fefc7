//! `long double` on x86-64. Each value lives in a slot, and is on the x87 stack only during one operation.

use super::Selector;
use crate::lir::{self, Address, Inst, Origin, Reg};
use tabcc_ir::*;
use tabcc_isa::x86::Mnemonic::{self, *};

const EXTENDED: u8 = 10;

impl Selector<'_, '_> {
    pub(super) fn x87(&mut self, mnemonic: Mnemonic, size: u8, address: Address) {
        self.push(Inst { address, ..Inst::new(lir::Op::X87(mnemonic, size), Type::F80) });
    }

    pub(super) fn push_extended(&mut self, value: Value) {
        let address = match (self.function.op(value), self.absorbable_load(value)) {
            (op @ Op::WideConstant(_), _) => self.pooled(op, Type::F80),
            (_, Some((_, address))) => self.address(address, 16),
            _ => Address::slot(Slot(self.home(value).0)),
        };
        self.x87(Fld, EXTENDED, address);
    }

    /// Pops st(0) into a value's slot, or drops it.
    pub(super) fn pop_extended(&mut self, value: Option<Value>) {
        match value.map(|value| Slot(self.home(value).0)) {
            Some(slot) => self.x87(Fstp, EXTENDED, Address::slot(slot)),
            None => self.x87(Fstp, 0, Address::NONE),
        }
    }

    pub(super) fn copy_extended(&mut self, value: Value, to: Slot) {
        self.push_extended(value);
        self.x87(Fstp, EXTENDED, Address::slot(to));
    }

    /// Selects the instruction if it makes, stores or converts an `F80`.
    #[inline]
    pub(super) fn extended(&mut self, value: Value) -> bool {
        let Instruction { op, ty, .. } = self.function.instructions[value];
        match op {
            Op::Result { .. } => return false,
            _ if ty == Type::F80 => {
                self.compute_extended(value, op);
                self.pop_extended(Some(value));
            }
            Op::Store { access: Access { stored: Stored::F80, .. }, address, value } => {
                self.push_extended(value);
                let address = self.address(address, 16);
                self.x87(Fstp, EXTENDED, address);
            }
            Op::Unary(op, operand) if self.function.ty(operand) == Type::F80 => {
                let (dst, address) = (self.home(value), Address::slot(self.code.new_slot(16)));
                self.push_extended(operand);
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
                let carrier = Slot(self.phi_carrier(value).0);
                self.x87(Fld, EXTENDED, Address::slot(carrier));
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
                self.push_extended(left);
                self.push_extended(right);
                self.x87([Faddp, Fsubp, Fmulp, Fdivp][op as usize], 0, Address::NONE);
            }
            Op::Unary(op @ (UnaryOp::Negate | UnaryOp::Absolute | UnaryOp::SquareRoot), operand) => {
                self.push_extended(operand);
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
