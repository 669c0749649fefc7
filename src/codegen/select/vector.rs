//! Operations on lanes, with SSE2 or NEON.

use super::Selector;
use crate::lir::{self, Inst, Operand, Reg};
use tabcc_ir::VectorOp::*;
use tabcc_ir::*;
use tabcc_isa::{aarch64, x86};

/// The instruction for lanes of 1, 2, 4 and 8 bytes, and then for `F32` and `F64`.
fn sse_form(op: VectorOp, lane: Stored) -> x86::Mnemonic {
    use x86::Mnemonic::*;
    let forms = match op {
        VectorOp::Add => [Paddb, Paddw, Paddd, Paddq, Addps, Addpd],
        Subtract => [Psubb, Psubw, Psubd, Psubq, Subps, Subpd],
        Multiply => [Ud2, Pmullw, Pmuludq, Ud2, Mulps, Mulpd],
        Divide => [Ud2, Ud2, Ud2, Ud2, Divps, Divpd],
        SquareRoot => [Ud2, Ud2, Ud2, Ud2, Sqrtps, Sqrtpd],
        Equal => [Pcmpeqb, Pcmpeqw, Pcmpeqd, Ud2, Cmpps, Cmppd],
        Greater | GreaterEqual => [Pcmpgtb, Pcmpgtw, Pcmpgtd, Ud2, Cmpps, Cmppd],
        ShiftLeft => [Ud2, Psllw, Pslld, Psllq, Ud2, Ud2],
        ShiftRight => [Ud2, Psraw, Psrad, Ud2, Ud2, Ud2],
        ShiftRightUnsigned => [Ud2, Psrlw, Psrld, Psrlq, Ud2, Ud2],
        ZipLow => [Punpcklbw, Punpcklwd, Punpckldq, Punpcklqdq, Ud2, Ud2],
        ZipHigh => [Punpckhbw, Punpckhwd, Punpckhdq, Punpckhqdq, Ud2, Ud2],
        VectorOp::And => [Pand; 6],
        VectorOp::Or => [Por; 6],
        VectorOp::Xor => [Pxor; 6],
        Least => [Pminsw; 6],
        Greatest => [Pmaxsw; 6],
        SignedToFloat => [Ud2, Ud2, Ud2, Ud2, Cvtdq2ps, Cvtdq2pd],
        FloatToSigned => [Ud2, Ud2, Ud2, Ud2, Cvttps2dq, Cvttpd2dq],
        FloatToFloat => [Ud2, Ud2, Ud2, Ud2, Cvtps2pd, Cvtpd2ps],
        Evens | Splat | First => [Ud2; 6],
    };
    let form = forms[lane.size().ilog2() as usize + if lane.ty().is_integer() { 0 } else { 2 }];
    assert!(form != Ud2, "the IR allows only lanes that SSE2 has");
    form
}

fn neon_form(op: VectorOp, lane: Stored) -> aarch64::Mnemonic {
    use aarch64::Mnemonic::*;
    let either = |integer, float| if lane.ty().is_integer() { integer } else { float };
    match op {
        VectorOp::Add => either(Add, Fadd),
        Subtract => either(Sub, Fsub),
        Multiply => either(Mul, Fmul),
        Divide => Fdiv,
        SquareRoot => Fsqrt,
        VectorOp::And => And,
        Or => Orr,
        Xor => Eor,
        Least => Smin,
        Greatest => Smax,
        Equal => either(Cmeq, Fcmeq),
        Greater => either(Cmgt, Fcmgt),
        GreaterEqual => Fcmge,
        ShiftLeft => Shl,
        ShiftRight => Sshr,
        ShiftRightUnsigned => Ushr,
        ZipLow => Zip1,
        ZipHigh => Zip2,
        Evens => Uzp1,
        SignedToFloat => Scvtf,
        FloatToSigned => Fcvtzs,
        FloatToFloat if lane == Stored::F32 => Fcvtl,
        FloatToFloat => Fcvtn,
        Splat | First => Dup,
    }
}

/// The operand of `pshufd` or `shufps` that picks these lanes.
const fn picking([a, b, c, d]: [u8; 4]) -> Option<u8> {
    Some(a | b << 2 | c << 4 | d << 6)
}

impl Selector<'_, '_> {
    pub(super) fn vector(&mut self, op: VectorOp, lane: Stored, dst: Reg, mut left: Value, mut right: Value) {
        // SSE overwrites its first operand.
        let is_spare = |value| matches!(self.function.op(value), Op::Phi(_)) || self.absorbable(value) != Op::Nop;
        if op.is_commutative() && (!is_spare(left) && is_spare(right) || matches!(self.function.op(right), Op::Phi(_)))
        {
            (left, right) = (right, left);
        }
        let a = self.reg(left);
        if op == First {
            let float = if lane.size() == 4 { Type::F32 } else { Type::F64 };
            return self.push(Inst::unary(lir::Op::Unary(UnaryOp::Bitcast, float), lane.ty(), dst, a));
        }
        let b = match self.function.integer(right) {
            _ if matches!(op, SquareRoot | SignedToFloat | FloatToSigned | FloatToFloat | Splat) => Operand::None,
            Some(count) => Operand::Imm(count),
            None => self.reg(right).into(),
        };
        let result = if self.is_x86 {
            self.sse_sequence(op, lane, a, b, self.repeats_lane(right))
        } else {
            self.neon_sequence(op, lane, a, b)
        };
        self.push(Inst::moving(Type::V128, dst, result));
    }

    fn neon(&mut self, mnemonic: aarch64::Mnemonic, lane: Stored, a: Reg, b: Operand) -> Reg {
        self.compute(Inst { b, ..Inst::unary(lir::Op::Neon(mnemonic, lane), Type::V128, Reg::NONE, a) })
    }

    fn neon_sequence(&mut self, op: VectorOp, lane: Stored, a: Reg, b: Operand) -> Reg {
        use aarch64::Mnemonic::{Sqxtn, Sshll};
        let form = neon_form(op, lane);
        match (op, lane) {
            (And | Or | Xor, _) => self.neon(form, Stored::U8, a, b),
            (FloatToFloat, _) => self.neon(form, Stored::F64, a, b),
            (SignedToFloat, Stored::F64) => {
                let wide = self.neon(Sshll, lane, a, Operand::Imm(0));
                self.neon(form, lane, wide, b)
            }
            (FloatToSigned, Stored::F64) => {
                let wide = self.neon(form, lane, a, b);
                self.neon(Sqxtn, lane, wide, b)
            }
            _ => self.neon(form, lane, a, b),
        }
    }

    /// Whether a vector's lanes of 4 bytes are known to be all the same.
    fn repeats_lane(&self, value: Value) -> bool {
        match self.function.op(value) {
            Op::WideConstant(id) => {
                self.function.wide_constants[id].rotate_left(32) == self.function.wide_constants[id]
            }
            op => matches!(op, Op::Vector { op: Splat, lane: Stored::I32, .. }),
        }
    }

    fn sse(&mut self, mnemonic: x86::Mnemonic, control: Option<u8>, a: Reg, b: impl Into<Operand>) -> Reg {
        self.compute(Inst { b: b.into(), ..Inst::unary(lir::Op::Sse(mnemonic, control), Type::V128, Reg::NONE, a) })
    }

    fn sse_sequence(&mut self, op: VectorOp, lane: Stored, a: Reg, b: Operand, b_repeats: bool) -> Reg {
        use x86::Mnemonic::*;
        const EVENS: Option<u8> = picking([0, 2, 0, 2]);
        match (op, lane, b) {
            (Splat, ..) => {
                let (float, lanes) = if lane.size() == 4 { (Type::F32, [0; 4]) } else { (Type::F64, [0, 1, 0, 1]) };
                let as_float = Inst::unary(lir::Op::Unary(UnaryOp::Bitcast, lane.ty()), float, Reg::NONE, a);
                let scalar = if lane.ty().is_integer() { self.compute(as_float) } else { a };
                self.sse(Pshufd, picking(lanes), scalar, Operand::None)
            }
            // SSE2 multiplies only the even lanes, into 8 bytes each.
            (Multiply, Stored::I32, Operand::Reg(b)) => {
                let mut odd_lanes = |all| self.sse(Pshufd, picking([1, 1, 3, 3]), all, Operand::None);
                let (odd_a, odd_b) = (odd_lanes(a), if b_repeats { b } else { odd_lanes(b) });
                let (even, odd) = (self.sse(Pmuludq, None, a, b), self.sse(Pmuludq, None, odd_a, odd_b));
                let shuffled = self.sse(Shufps, EVENS, even, odd);
                self.sse(Pshufd, picking([0, 2, 1, 3]), shuffled, Operand::None)
            }
            (Least | Greatest, Stored::I32, Operand::Reg(b)) => {
                let (is_greater, differences) = (self.sse(Pcmpgtd, None, a, b), self.sse(Pxor, None, a, b));
                let changes = self.sse(Pand, None, is_greater, differences);
                self.sse(Pxor, None, changes, if op == Least { a } else { b })
            }
            (Evens, Stored::I32, _) => self.sse(Shufps, EVENS, a, b),
            // Packing saturates, so each wide lane is first made the extension of its low half.
            (Evens, _, Operand::Reg(b)) => {
                let [up, down, pack] =
                    if lane == Stored::U8 { [Psllw, Psraw, Packsswb] } else { [Pslld, Psrad, Packssdw] };
                let bits = Operand::Imm(8 * i64::from(lane.size()));
                let [a, b] = [a, b].map(|wide| {
                    let raised = self.sse(up, None, wide, bits);
                    self.sse(down, None, raised, bits)
                });
                self.sse(pack, None, a, b)
            }
            // The predicates are "equal", "less" and "less or equal".
            (Equal | Greater | GreaterEqual, Stored::F32 | Stored::F64, Operand::Reg(b)) => {
                self.sse(sse_form(op, lane), Some(op as u8 - Equal as u8), b, a)
            }
            _ => self.sse(sse_form(op, lane), None, a, b),
        }
    }
}
