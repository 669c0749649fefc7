//! Flags. Setting them only names the operands, and when it is known what set them, a condition is a comparison.

use super::*;
use crate::flags::{self, Cond, FlagKind};

const A: Slot = Slot::FLAG_A;
const B: Slot = Slot::FLAG_B;
const ZERO: Slot = Slot::ZERO;

impl Emitter<'_> {
    pub(super) fn set_flags(&mut self, kind: FlagKind, op: &Op) {
        let floats = matches!(kind, FlagKind::CompareX86Floats | FlagKind::CompareArmFloats);
        let form =
            if floats { Form::float(op.size) } else { Form::integer(if kind == FlagKind::Bits { 4 } else { op.size }) };
        self.get(op.a, form);
        self.set(A, form);
        match self.second_constant(op) {
            // Nothing reads it, so whatever is in memory will do.
            _ if matches!(kind, FlagKind::Logic | FlagKind::Bits) => {
                self.set_constant(B, 0);
                self.state.dirty &= !bit(B);
            }
            Some(value) => self.set_constant(B, value),
            None => {
                self.get_second(op, form);
                self.set(B, form);
            }
        }
        self.set_constant(Slot::FLAG_KIND, kind.with_size(op.size));
    }

    pub(super) fn read_flags(&mut self, op: &Op) {
        if let (Code::Condition(cond), Some(kind)) = (op.code, self.state[Slot::FLAG_KIND].constant()) {
            let (kind, size) = FlagKind::from_slot(kind);
            if self.condition(cond, kind, size, op.d).is_some() {
                return;
            }
        }
        self.call_library(&Op { a: Slot::FLAG_KIND, b: A, c: B, ..*op });
        self.wasm().i32_wrap_i64();
        self.set(op.d, Form::I32);
    }

    fn condition(&mut self, cond: Cond, kind: FlagKind, size: u8, d: Slot) -> Option<Slot> {
        let (even, inverted) = (Cond::from_code(cond as u8 & !1), cond as u8 & 1 != 0);
        let [first, second, ..] = Slot::SCRATCH;
        let met = match (kind, even) {
            (FlagKind::CompareX86Floats | FlagKind::CompareArmFloats, _) => {
                return Some(self.compare_floats(cond, kind, size, d));
            }
            (FlagKind::Sub, _) if flags::is_comparison(cond) => {
                return Some(self.compute(Code::Compare(cond), size, d, A, B));
            }
            (FlagKind::Logic, _) if flags::is_comparison(cond) => {
                return Some(self.compute(Code::Compare(cond), size, d, A, 0));
            }
            (_, Cond::Be | Cond::L | Cond::Le) => {
                let mut met = self.flag(if even == Cond::Be { Cond::B } else { Cond::O }, kind, size, first)?;
                if even != Cond::Be {
                    let sign = self.flag(Cond::S, kind, size, second)?;
                    met = self.compute(Code::Xor, 4, first, met, sign);
                }
                if even != Cond::L {
                    let zero = self.flag(Cond::E, kind, size, second)?;
                    met = self.compute(Code::Or, 4, first, met, zero);
                }
                met
            }
            _ => self.flag(even, kind, size, first)?,
        };
        Some(if inverted {
            self.compute(Code::Compare(Cond::E), 4, d, met, 0)
        } else {
            self.compute(Code::Add, 4, d, met, 0)
        })
    }

    fn flag_result(&mut self, kind: FlagKind, size: u8) -> Option<Slot> {
        let (code, second): (Code, Source) = match kind {
            FlagKind::Logic | FlagKind::Result => return Some(A),
            FlagKind::Sub => (Code::Sub, B.into()),
            FlagKind::Add | FlagKind::AddInvertingCarry => (Code::Add, B.into()),
            FlagKind::Increment => (Code::Add, 1.into()),
            FlagKind::Decrement => (Code::Sub, 1.into()),
            FlagKind::MulSigned => (Code::Mul, B.into()),
            FlagKind::Shl => (Code::Shl, B.into()),
            FlagKind::Shr if size >= 4 => (Code::Shr, B.into()),
            FlagKind::Sar if size >= 4 => (Code::Sar, B.into()),
            _ => return None,
        };
        Some(self.compute(code, size.max(4), Slot::SCRATCH[2], A, second))
    }

    /// One flag, as 0 or 1.
    fn flag(&mut self, which: Cond, kind: FlagKind, size: u8, d: Slot) -> Option<Slot> {
        use FlagKind::*;
        let position = [flags::OVERFLOW, flags::CARRY, flags::ZERO, 0, flags::SIGN, flags::PARITY][which as usize / 2];
        let mut compare = |cond: Cond, a: Slot, b: Source| Some(self.compute(Code::Compare(cond), size, d, a, b));
        let largest = (crate::op::mask(size) >> 1) as i64;
        match (which, kind) {
            (_, Bits) | (Cond::B | Cond::O, Result) => {
                let isolated = self.compute(Code::And, 4, d, if kind == Bits { A } else { B }, position as i64);
                Some(self.compute(Code::Compare(Cond::Ne), 4, d, isolated, 0))
            }
            (Cond::B | Cond::O, Logic) => Some(ZERO),
            (Cond::B, Sub) => compare(Cond::B, A, B.into()),
            (Cond::B, Increment | Decrement) => compare(Cond::Ne, B, 0.into()),
            (Cond::O, Increment) => compare(Cond::E, A, largest.into()),
            (Cond::O, Decrement) => compare(Cond::E, A, (!largest).into()),
            (Cond::E | Cond::S, _) => {
                let result = self.flag_result(kind, size)?;
                Some(self.compute(Code::Compare(if which == Cond::E { Cond::E } else { Cond::L }), size, d, result, 0))
            }
            (Cond::B, Add | AddInvertingCarry) => {
                let sum = self.flag_result(kind, size)?;
                Some(self.compute(Code::Compare(if kind == Add { Cond::B } else { Cond::Ae }), size, d, sum, A))
            }
            (Cond::O, Sub | Add | AddInvertingCarry) => {
                let result = self.flag_result(kind, size)?;
                let other = self.compute(Code::Xor, size.max(4), d, if kind == Sub { A } else { result }, B);
                let changed = self.compute(Code::Xor, size.max(4), result, result, A);
                let both = self.compute(Code::And, size.max(4), d, other, changed);
                Some(self.compute(Code::Compare(Cond::L), size, d, both, 0))
            }
            _ => None,
        }
    }

    fn compare_floats(&mut self, cond: Cond, kind: FlagKind, size: u8, d: Slot) -> Slot {
        let [less, equal, greater, unordered] = kind.float_outcomes().map(|outcome| flags::holds(cond, outcome));
        let mut relation = |less: bool, equal: bool, greater: bool| self.relate([A, B], size, [less, equal, greater]);
        // Every relation is false for unordered operands, so a condition that is true for them is a negation.
        match [less, equal, greater].map(|outcome| outcome != unordered) {
            [true, equal, true] => {
                relation(true, equal, false);
                relation(false, false, true);
                self.wasm().i32_or();
            }
            [less, equal, greater] => relation(less, equal, greater),
        }
        if unordered {
            self.wasm().i32_eqz();
        }
        self.set(d, Form::I32);
        d
    }
}
