//! AArch64 arithmetic, comparisons and conversions.

use super::{Aarch64, register, source};
use crate::lir::{self, Op, Test};
use tabcc_ir::{BinaryOp, Condition, Stored, Type, UnaryOp};
use tabcc_isa::aarch64::Mnemonic::{self, *};
use tabcc_isa::aarch64::{Arrangement, Cond, Operand, Reg, Shift};

fn mnemonic(op: BinaryOp, ty: Type) -> Mnemonic {
    if !ty.is_integer() {
        return [Fadd, Fsub, Fmul, Fdiv][op as usize];
    }
    match op {
        BinaryOp::Add => Add,
        BinaryOp::Subtract => Sub,
        BinaryOp::Multiply => Mul,
        BinaryOp::Divide => Sdiv,
        BinaryOp::DivideUnsigned => Udiv,
        BinaryOp::MultiplyHigh => Smulh,
        BinaryOp::MultiplyHighUnsigned => Umulh,
        BinaryOp::And => And,
        BinaryOp::Or => Orr,
        BinaryOp::Xor => Eor,
        BinaryOp::ShiftLeft => Lsl,
        BinaryOp::ShiftRight => Asr,
        BinaryOp::ShiftRightUnsigned => Lsr,
        BinaryOp::RotateRight => Ror,
        BinaryOp::Remainder | BinaryOp::RemainderUnsigned | BinaryOp::Least | BinaryOp::Greatest => {
            unreachable!("selection rewrites {op:?}")
        }
    }
}

/// A second operand, and the shift that may follow it.
#[inline]
fn flexible(operand: lir::Operand, size: u32) -> [Operand; 2] {
    match operand {
        lir::Operand::Imm(number) => [number.into(), Operand::None],
        lir::Operand::Shifted(reg, shift, amount) => {
            let size = if matches!(shift, Shift::Sxtw | Shift::Uxtw) { 4 } else { size };
            [register(reg, size).into(), Operand::Shift(shift, amount)]
        }
        _ => [source(operand, size).into(), Operand::None],
    }
}

impl Aarch64<'_, '_> {
    #[inline]
    pub(super) fn arithmetic(&mut self, inst: &lir::Inst, dst: Reg) {
        let size = inst.ty.size();
        let (a, [b, shift]) = (source(inst.a, size), flexible(inst.b, size));
        match inst.op {
            Op::Binary(op) => self.put(mnemonic(op, inst.ty), [dst.into(), a.into(), b, shift]),
            Op::MultiplyAdd { subtract } => {
                self.put(if subtract { Msub } else { Madd }, [dst.into(), a.into(), b, register(inst.c, size).into()])
            }
            Op::Extract { start, width } => {
                self.put(Ubfx, [dst.into(), a.into(), i32::from(start).into(), i32::from(width).into()])
            }
            Op::Unary(op, from) => self.unary(op, dst, source(inst.a, from.size())),
            Op::Neon(mnemonic, lane) => self.neon(inst, mnemonic, lane),
            Op::Set(test) => {
                let cond = self.compare(inst, test);
                self.two(Cset, dst, cond);
            }
            Op::Select(test) => {
                let cond = self.compare(inst, test);
                self.put(
                    if dst.is_general() { Csel } else { Fcsel },
                    [dst.into(), register(inst.c, size).into(), register(inst.d, size).into(), cond.into()],
                );
            }
            op => unreachable!("{op:?} is not for AArch64"),
        }
    }

    fn neon(&mut self, inst: &lir::Inst, mnemonic: Mnemonic, lane: Stored) {
        let lane_bytes = lane.size() as u8;
        let shape = |is_narrow| Arrangement {
            lanes: 16 / lane_bytes,
            lane_bytes: if is_narrow { lane_bytes / 2 } else { lane_bytes },
        };
        let operand = |operand| match operand {
            lir::Operand::Reg(reg) if !reg.is_vector() => register(reg, lane.size()).into(),
            lir::Operand::Reg(reg) if mnemonic == Dup => Operand::Lane { number: reg.number(), lane_bytes, index: 0 },
            lir::Operand::Reg(reg) => Operand::Vector(reg.number(), shape(matches!(mnemonic, Fcvtl | Sshll))),
            lir::Operand::Imm(count) => count.into(),
            _ => Operand::None,
        };
        let dst = Operand::Vector(inst.dst.number(), shape(matches!(mnemonic, Fcvtn | Sqxtn)));
        self.put(mnemonic, [dst, operand(inst.a), operand(inst.b)]);
    }

    /// Sets the flags, and gives the condition under which the test holds.
    pub(super) fn compare(&mut self, inst: &lir::Inst, test: Test) -> Cond {
        let (is_float, size) = (!test.stored.ty().is_integer(), test.stored.size());
        let (a, [b, shift]) = (source(inst.a, size), flexible(inst.b, size));
        if is_float {
            let b = if inst.b == lir::Operand::Imm(0) { Operand::Float(0.0) } else { b };
            self.two(if test.condition.is_equality() { Fcmp } else { Fcmpe }, a, b);
        } else if !self.0.has_flags {
            self.three(if test.bits { Tst } else { Cmp }, a, b, shift);
        }
        match test.condition {
            Condition::Equal => Cond::Eq,
            Condition::NotEqual => Cond::Ne,
            // `lt` and `le` would also hold for a NaN.
            Condition::Less if is_float => Cond::Mi,
            Condition::LessEqual if is_float => Cond::Ls,
            Condition::Less => Cond::Lt,
            Condition::LessEqual => Cond::Le,
            Condition::Greater => Cond::Gt,
            Condition::GreaterEqual => Cond::Ge,
            Condition::Below => Cond::Cc,
            Condition::BelowEqual => Cond::Ls,
            Condition::Above => Cond::Hi,
            Condition::AboveEqual => Cond::Cs,
        }
    }

    fn unary(&mut self, op: UnaryOp, dst: Reg, a: Reg) {
        let mnemonic = match op {
            UnaryOp::Negate if dst.is_general() => Neg,
            UnaryOp::Negate => Fneg,
            UnaryOp::Not => Mvn,
            UnaryOp::SignExtend8 => Sxtb,
            UnaryOp::SignExtend16 => Sxth,
            UnaryOp::SignExtend32 => Sxtw,
            UnaryOp::ZeroExtend8 => return self.three(And, dst, a, 0xff),
            UnaryOp::ZeroExtend16 => return self.three(And, dst, a, 0xffff),
            UnaryOp::ZeroExtend32 | UnaryOp::Truncate => return self.two(Mov, Reg::w(dst.number), Reg::w(a.number)),
            UnaryOp::SignedToFloat => Scvtf,
            UnaryOp::UnsignedToFloat => Ucvtf,
            UnaryOp::FloatToSigned => Fcvtzs,
            UnaryOp::FloatToUnsigned => Fcvtzu,
            UnaryOp::FloatToFloat => Fcvt,
            UnaryOp::Bitcast => Fmov,
            UnaryOp::Absolute => Fabs,
            UnaryOp::SquareRoot => Fsqrt,
            UnaryOp::LeadingZeros => Clz,
            UnaryOp::TrailingZeros => {
                self.two(Rbit, dst, a);
                return self.two(Clz, dst, dst);
            }
            UnaryOp::ByteSwap => Rev,
            UnaryOp::IsConstant => unreachable!("the optimiser settles it"),
        };
        self.two(mnemonic, dst, a);
    }
}
