//! Follows what the flags hold within a block, so that choices on the same integers share one comparison.

use crate::lir::{Inst, Op, Operand, Test};
use tabcc_ir::Stored;

#[derive(Default)]
pub struct Flags {
    /// The operands and the form of the last comparison, while the operands are unchanged.
    compared: Option<(Operand, Operand, Stored, bool)>,
}

impl Flags {
    /// Moves past an instruction, and says whether its test had been answered before it.
    pub fn pass(&mut self, inst: &Inst) -> bool {
        let before = self.compared;
        self.compared = match (inst.op, inst.a, inst.b) {
            (
                Op::Select(Test { stored, bits, .. })
                | Op::Set(Test { stored, bits, .. })
                | Op::Branch(Test { stored, bits, .. }, ..),
                Operand::Reg(_),
                Operand::Reg(_) | Operand::Imm(_),
            ) if stored.ty().is_integer() => Some((inst.a, inst.b, stored, bits)),
            (Op::Nop | Op::LoadAddress, ..) | (Op::Move, Operand::Reg(_), _) => before,
            _ => None,
        };
        let is_answered = before.is_some() && before == self.compared;
        self.compared.take_if(|&mut (a, b, ..)| [a, b].contains(&inst.dst.into()));
        is_answered
    }
}
