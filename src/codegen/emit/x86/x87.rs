//! The x87. Under the operands on its stack, its other registers hold values as any others do: `fld` copies from one,
//! and `fstp` to one even if that is empty.

use super::X86;
use crate::lir::{self, EXTENDED, Op};
use crate::machine::X87;
use tabcc_ir::Type;
use tabcc_isa::x86::Mnemonic::{self, *};
use tabcc_isa::x86::{Cond, Inst, Reg};

fn stacked(reg: lir::Reg, depth: u8) -> Reg {
    Reg::st(reg.0 as u8 - X87[0] + depth)
}

impl X86<'_, '_> {
    /// An instruction of type `F80`, or one that makes an integer of that.
    pub(super) fn x87(&mut self, inst: &lir::Inst, dst: Reg) {
        match (inst.op, inst.a) {
            (Op::X87Push(depth), lir::Operand::Reg(source)) => self.one(Fld, stacked(source, depth)),
            (Op::X87Free(depth), lir::Operand::Reg(full)) => self.one(Ffree, stacked(full, depth)),
            (Op::X87Pop(depth), _) => self.one(Fstp, stacked(inst.dst, depth)),
            (Op::Move | Op::Load(_) | Op::Store(_), source) => {
                match source {
                    lir::Operand::Reg(source) => self.one(Fld, stacked(source, 0)),
                    _ => self.one(Fld, self.memory(&inst.address, EXTENDED.into())),
                }
                match inst.dst {
                    lir::Reg::NONE => self.one(Fstp, self.memory(&inst.address, EXTENDED.into())),
                    dst => self.one(Fstp, stacked(dst, 1)),
                }
            }
            (Op::X87(Fstp, 0), _) => self.one(Fstp, Reg::st(0)),
            (Op::X87(mnemonic @ (Faddp | Fsubp | Fmulp | Fdivp), _), _) => self.two(mnemonic, Reg::st(1), Reg::st(0)),
            (Op::X87(mnemonic, 0), _) => self.put(Inst::nullary(mnemonic)),
            (Op::X87(mnemonic, size), _) => self.one(mnemonic, self.memory(&inst.address, size.into())),
            (Op::X87ToInteger { unsigned }, _) => self.x87_to_integer(inst, unsigned, dst),
            (Op::X87MakeUnsigned, _) => {
                let source = self.operand(inst, inst.a, 8);
                self.two(Mnemonic::Test, source, source);
                self.unless(Cond::Ns, |this| this.one(Fadd, this.memory(&inst.address, 4)));
            }
            (op, _) => unreachable!("{op:?} is not for the x87"),
        }
    }

    /// The x87 stores integers in the current rounding mode, so that is switched to truncation and back.
    fn x87_to_integer(&mut self, inst: &lir::Inst, unsigned: bool, dst: Reg) {
        const TRUNCATE: i32 = 0xc00;
        const TWO_TO_63: i32 = 0x5f00_0000;
        let at = |this: &Self, offset, size| this.memory(&inst.address.plus(offset), size);
        let (old_mode, new_mode, limit) = (at(self, 8, 2), at(self, 10, 2), at(self, 12, 4));
        let may_be_large = unsigned && inst.ty == Type::I64;
        self.one(Fnstcw, old_mode);
        self.one(Fnstcw, new_mode);
        self.two(Or, new_mode, TRUNCATE);
        if may_be_large {
            self.two(Mov, limit, TWO_TO_63);
            self.one(Fld, limit);
            self.two(Fcomip, Reg::st(0), Reg::st(1));
            self.unless(Cond::A, |this| this.one(Fsub, limit));
        }
        self.one(Fldcw, new_mode);
        self.one(Fistp, at(self, 0, if unsigned { 8 } else { inst.ty.size() }));
        self.one(Fldcw, old_mode);
        self.two(Mov, dst, at(self, 0, inst.ty.size()));
        if may_be_large {
            self.unless(Cond::A, |this| this.two(Btc, dst, 63));
        }
    }
}
