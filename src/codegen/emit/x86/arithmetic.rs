//! x86-64 arithmetic, comparisons and conversions.

use super::{X86, by_precision, register};
use crate::lir::{self, Op, Test};
use crate::machine::{R10, R11, XMM15};
use tabcc_ir::{BinaryOp, Condition, Stored, Type, UnaryOp};
use tabcc_isa::x86::Mnemonic::{self, *};
use tabcc_isa::x86::{Cond, Inst, Mem, Operand, Reg};

fn mnemonic(op: BinaryOp, ty: Type) -> Mnemonic {
    let (integer, single, double) = match op {
        BinaryOp::Add => (Add, Addss, Addsd),
        BinaryOp::Subtract => (Sub, Subss, Subsd),
        BinaryOp::Multiply | BinaryOp::MultiplyHigh => (Imul, Mulss, Mulsd),
        BinaryOp::Divide | BinaryOp::Remainder => (Idiv, Divss, Divsd),
        BinaryOp::And => (And, Andps, Andpd),
        BinaryOp::Or => (Or, Orps, Orpd),
        BinaryOp::Xor => (Xor, Xorps, Xorpd),
        BinaryOp::Least => return by_precision(ty, Minss, Minsd),
        BinaryOp::Greatest => return by_precision(ty, Maxss, Maxsd),
        BinaryOp::DivideUnsigned | BinaryOp::RemainderUnsigned => return Div,
        BinaryOp::MultiplyHighUnsigned => return Mul,
        BinaryOp::ShiftLeft => return Sal,
        BinaryOp::ShiftRight => return Sar,
        BinaryOp::ShiftRightUnsigned => return Shr,
        BinaryOp::RotateRight => return Ror,
    };
    if ty.is_integer() { integer } else { by_precision(ty, single, double) }
}

impl X86<'_, '_> {
    #[inline]
    pub(super) fn arithmetic(&mut self, inst: &lir::Inst, dst: Reg) {
        match inst.op {
            Op::Binary(op) => self.binary(inst, op, dst),
            Op::Update(op, stored) => {
                self.two(
                    mnemonic(op, inst.ty),
                    self.memory(&inst.address, stored.size()),
                    self.operand(inst, inst.b, stored.size()),
                );
            }
            Op::Wide(op) => {
                match op {
                    BinaryOp::Divide | BinaryOp::Remainder => {
                        self.put(Inst::nullary(if inst.ty == Type::I32 { Cdq } else { Cqo }))
                    }
                    _ if op.is_division() => self.two(Xor, Reg::RDX.sized(4), Reg::RDX.sized(4)),
                    _ => {}
                }
                self.one(mnemonic(op, inst.ty), self.operand(inst, inst.b, inst.ty.size()));
            }
            Op::Unary(op, from) => self.unary(inst, op, from, dst),
            Op::Sse(mnemonic, control) => {
                let mut source = self.operand(inst, inst.a, 16);
                if inst.b != lir::Operand::None {
                    self.copy(dst, source);
                    source = self.operand(inst, inst.b, 16);
                }
                match control {
                    Some(control) => self.put(Inst::ternary(mnemonic, dst, source, i32::from(control))),
                    None => self.two(mnemonic, dst, source),
                }
            }
            Op::Set(test) => {
                let (cond, flag) = (self.compare(inst, test), dst.sized(1));
                self.put(Inst::unary(Set, flag).when(cond));
                if !test.stored.ty().is_integer() && test.condition.is_equality() {
                    let (parity, join) = if cond == Cond::E { (Cond::Np, And) } else { (Cond::P, Or) };
                    self.put(Inst::unary(Set, register(R11, 1)).when(parity));
                    self.two(join, flag, register(R11, 1));
                }
                self.two(Movzx, dst, flag);
            }
            Op::Select(test) => {
                let cond = self.compare(inst, test);
                let (cond, chosen, other) =
                    if inst.dst == inst.c { (cond.inverted(), inst.d, inst.c) } else { (cond, inst.c, inst.d) };
                self.copy(dst, register(other, inst.ty.size()).into());
                self.put(Inst::binary(Cmov, dst, register(chosen, inst.ty.size())).when(cond));
            }
            op => unreachable!("{op:?} is not for x86-64"),
        }
    }

    #[inline]
    fn binary(&mut self, inst: &lir::Inst, op: BinaryOp, dst: Reg) {
        let size = inst.ty.size();
        let is_mask = !inst.ty.is_integer() && matches!(op, BinaryOp::And | BinaryOp::Xor);
        let second_size = if op.is_shift() {
            1
        } else if is_mask {
            16
        } else {
            size
        };
        let (mut a, mut b) = (self.operand(inst, inst.a, size), self.operand(inst, inst.b, second_size));
        if b == dst.into() && op.is_commutative() {
            (a, b) = (b, a);
        }
        let elsewhere = match a {
            Operand::Reg(source) if source != dst && inst.ty.is_integer() => Some(source.sized(8)),
            _ => None,
        };
        match (op, elsewhere, b) {
            (BinaryOp::Multiply, _, Operand::Imm(_)) => self.put(Inst::ternary(Imul, dst, a, b)),
            (BinaryOp::Add, Some(base), Operand::Reg(index)) => {
                self.two(Lea, dst, Mem::base(base, 0).indexed(index.sized(8), 1))
            }
            (BinaryOp::Add, Some(base), Operand::Imm(offset)) => self.two(Lea, dst, Mem::base(base, offset)),
            (BinaryOp::Subtract, Some(base), Operand::Imm(offset)) if offset.addend != i64::from(i32::MIN) => {
                self.two(Lea, dst, Mem::base(base, -offset.addend));
            }
            (BinaryOp::ShiftLeft, Some(base), Operand::Imm(count)) if count.addend == 1 => {
                self.two(Lea, dst, Mem::base(base, 0).indexed(base, 1));
            }
            _ => {
                self.copy(dst, a);
                self.two(mnemonic(op, inst.ty), dst, b);
            }
        }
    }

    /// Sets the flags, and gives the condition under which the test holds. A float's equality also needs parity.
    #[inline]
    pub(super) fn compare(&mut self, inst: &lir::Inst, test: Test) -> Cond {
        let (ty, size) = (test.stored.ty(), test.stored.size());
        let is_quiet = test.condition.is_equality();
        if test.stored == Stored::F80 {
            self.two(if is_quiet { Fucomip } else { Fcomip }, Reg::st(0), Reg::st(1));
            self.one(Fstp, Reg::st(0));
        } else if !self.0.has_flags {
            let (a, b) = (self.operand(inst, inst.a, size), self.operand(inst, inst.b, size));
            match (a, inst.b) {
                _ if test.bits && inst.b == lir::Operand::Memory => self.two(Mnemonic::Test, b, a),
                _ if test.bits => self.two(Mnemonic::Test, a, b),
                _ if !ty.is_integer() && is_quiet => self.two(by_precision(ty, Ucomiss, Ucomisd), a, b),
                _ if !ty.is_integer() => self.two(by_precision(ty, Comiss, Comisd), a, b),
                (Operand::Reg(_), lir::Operand::Imm(0)) => self.two(Mnemonic::Test, a, a),
                _ => self.two(Cmp, a, b),
            }
        }
        match if ty.is_integer() { test.condition } else { test.condition.unsigned() } {
            Condition::Equal => Cond::E,
            Condition::NotEqual => Cond::Ne,
            Condition::Less => Cond::L,
            Condition::LessEqual => Cond::Le,
            Condition::Greater => Cond::G,
            Condition::GreaterEqual => Cond::Ge,
            Condition::Below => Cond::B,
            Condition::BelowEqual => Cond::Be,
            Condition::Above => Cond::A,
            Condition::AboveEqual => Cond::Ae,
        }
    }

    fn unary(&mut self, inst: &lir::Inst, op: UnaryOp, from: Type, dst: Reg) {
        let (ty, source) = (inst.ty, self.operand(inst, inst.a, from.size()));
        let part = |this: &Self, size| this.operand(inst, inst.a, size);
        match op {
            UnaryOp::IsConstant => unreachable!("the optimiser settles it"),
            UnaryOp::Negate | UnaryOp::Not | UnaryOp::ByteSwap => {
                self.copy(dst, source);
                self.one(
                    if op == UnaryOp::Negate {
                        Neg
                    } else if op == UnaryOp::Not {
                        Not
                    } else {
                        Bswap
                    },
                    dst,
                );
            }
            UnaryOp::SignExtend8 => self.two(Movsx, dst, part(self, 1)),
            UnaryOp::ZeroExtend8 => self.two(Movzx, dst, part(self, 1)),
            UnaryOp::SignExtend16 => self.two(Movsx, dst, part(self, 2)),
            UnaryOp::ZeroExtend16 => self.two(Movzx, dst, part(self, 2)),
            UnaryOp::SignExtend32 if dst == Reg::RAX && source == dst.sized(4).into() => self.put(Inst::nullary(Cdqe)),
            UnaryOp::SignExtend32 => self.two(Movsxd, dst, source),
            UnaryOp::ZeroExtend32 => self.two(Mov, dst.sized(4), source),
            UnaryOp::SignedToFloat => self.signed_to_float(ty, dst, source),
            UnaryOp::UnsignedToFloat => self.unsigned_to_float(ty, dst, source),
            UnaryOp::FloatToSigned => self.two(by_precision(from, Cvttss2si, Cvttsd2si), dst, source),
            UnaryOp::FloatToUnsigned => {
                let (two_to_63, rest) = (self.memory(&inst.address, from.size()), register(XMM15, 16));
                let truncate = by_precision(from, Cvttss2si, Cvttsd2si);
                self.two(Movaps, rest, source);
                self.two(by_precision(from, Comiss, Comisd), rest, two_to_63);
                self.unless(Cond::B, |this| this.two(mnemonic(BinaryOp::Subtract, from), rest, two_to_63));
                self.two(truncate, dst, rest);
                self.unless(Cond::B, |this| this.two(Btc, dst, 63));
            }
            UnaryOp::FloatToFloat => self.two(by_precision(from, Cvtss2sd, Cvtsd2ss), dst, source),
            UnaryOp::Bitcast => self.two(if ty.size() == 4 { Movd } else { Movq }, dst, source),
            UnaryOp::SquareRoot => {
                self.copy(dst, source);
                self.two(by_precision(ty, Sqrtss, Sqrtsd), dst, dst);
            }
            UnaryOp::LeadingZeros => {
                self.two(Bsr, dst, source);
                self.two(Xor, dst, 8 * ty.size() as i32 - 1);
            }
            // An older processor runs this as `bsf`, which agrees with it on every operand but zero.
            UnaryOp::TrailingZeros => self.two(Tzcnt, dst, source),
            UnaryOp::Truncate | UnaryOp::Absolute => unreachable!("selection rewrites {op:?}"),
        }
    }

    /// The conversion keeps the rest of its destination, so clearing that first spares a wait for its old value.
    fn signed_to_float(&mut self, ty: Type, dst: Reg, source: Operand) {
        self.two(Pxor, dst, dst);
        self.two(by_precision(ty, Cvtsi2ss, Cvtsi2sd), dst, source);
    }

    /// A large number is halved, keeping its lowest bit for the rounding, then converted and doubled.
    fn unsigned_to_float(&mut self, ty: Type, dst: Reg, source: Operand) {
        let (number, low_bit) = (register(R11, 8), register(R10, 8));
        self.two(Mov, number, source);
        self.two(Mnemonic::Test, source, source);
        self.unless(Cond::Ns, |this| {
            this.two(Mov, low_bit, source);
            this.two(And, low_bit.sized(4), 1);
            this.two(Shr, number, 1);
            this.two(Or, number, low_bit);
        });
        self.signed_to_float(ty, dst, number.into());
        self.two(Mnemonic::Test, source, source);
        self.unless(Cond::Ns, |this| this.two(mnemonic(BinaryOp::Add, ty), dst, dst));
    }
}
