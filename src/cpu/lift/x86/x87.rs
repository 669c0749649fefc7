//! The x87 instructions, and those that save and restore floating-point state.

use super::*;
use crate::float::{X87Op, X87Operand};

const MEMORY: u8 = X87Operand::MEMORY;
const NOTHING: [Slot; 2] = [Slot::ZERO; 2];

/// The words that `ReadWord` and `WriteWord` reach. The short tags have one bit for each register.
const CONTROL: u8 = 0;
const STATUS: u8 = 1;
const SHORT_TAGS: u8 = 3;

impl Lifter<'_> {
    fn unit(&mut self, op: X87Op, size: u8, [i, j]: [u8; 2], [a, b]: [Slot; 2]) -> Slot {
        self.ternary(Code::X87(op), size, [a, b, Slot::ZERO], i64::from(i) | i64::from(j) << 8)
    }

    fn perform(&mut self, op: X87Op, i: u8, j: u8) -> Slot {
        self.unit(op, 10, [i, j], NOTHING)
    }

    fn load_extended(&mut self, address: Source) -> [Slot; 2] {
        [self.load(8, address), self.load(2, address.plus(8))]
    }

    /// The number of a stack operand. One in memory is staged first.
    fn stacked(&mut self, index: usize, stage: X87Op, quiet: bool) -> u8 {
        match self.inst.operands[index] {
            Operand::Reg(register) => register.number,
            Operand::Mem(memory) => {
                let address = self.address(memory);
                let value =
                    if memory.size == 10 { self.load_extended(address) } else { [self.read(index), Slot::ZERO] };
                self.unit(stage, memory.size, [quiet.into(), 0], value);
                MEMORY
            }
            _ => 1,
        }
    }

    pub(super) fn x87(&mut self) -> Option<()> {
        use Mnemonic::*;
        use X87Op as Do;
        let Inst { mnemonic, operands, .. } = self.inst;
        let integer = matches!(mnemonic, Fild | Fiadd | Fimul | Ficom | Ficomp | Fisub | Fisubr | Fidiv | Fidivr);
        let (stage, last) =
            (if integer { Do::StageInteger } else { Do::StageFloat }, usize::from(operands[1] != Operand::None));
        let mut arithmetic = |op: X87Op| {
            let source = self.stacked(last, stage, false);
            let destination = if last == 1 { self.stacked(0, stage, false) } else { 0 };
            (op, destination, source)
        };
        let (op, i, j) = match mnemonic {
            Fadd | Faddp | Fiadd => arithmetic(Do::Add),
            Fsub | Fsubp | Fisub => arithmetic(Do::Sub),
            Fsubr | Fsubrp | Fisubr => arithmetic(Do::SubReversed),
            Fmul | Fmulp | Fimul => arithmetic(Do::Mul),
            Fdiv | Fdivp | Fidiv => arithmetic(Do::Div),
            Fdivr | Fdivrp | Fidivr => arithmetic(Do::DivReversed),
            Fld | Fild => (Do::Push, self.stacked(0, stage, true), 0),
            Fxch => (Do::Exchange, self.stacked(0, stage, false), 0),
            Ffree | Ffreep => (Do::Free, self.stacked(0, stage, false), 0),
            Fcom | Fcomp | Fcompp | Ficom | Ficomp => (Do::Compare, self.stacked(0, stage, false), 0),
            Fucom | Fucomp | Fucompp => (Do::Compare, self.stacked(0, stage, false), 1),
            Ftst => {
                self.unit(Do::StageInteger, 8, [0, 0], NOTHING);
                (Do::Compare, MEMORY, 0)
            }
            Fcomi | Fcomip => (Do::CompareToFlags, self.stacked(last, stage, false), 0),
            Fucomi | Fucomip => (Do::CompareToFlags, self.stacked(last, stage, false), 1),
            Fld1 | Fldl2t | Fldl2e | Fldpi | Fldlg2 | Fldln2 | Fldz => {
                (Do::PushConstant, (mnemonic as u16 - Fld1 as u16) as u8, 0)
            }
            Fchs => (Do::Negate, 0, 0),
            Fabs => (Do::Abs, 0, 0),
            Fxam => (Do::Examine, 0, 0),
            Fsqrt => (Do::Sqrt, 0, 0),
            Frndint => (Do::Round, 0, 0),
            Fscale => (Do::Scale, 0, 0),
            Fxtract => (Do::Extract, 0, 0),
            Fprem | Fprem1 => (Do::Remainder, (mnemonic == Fprem1).into(), 0),
            F2xm1 => (Do::Exp2MinusOne, 0, 0),
            Fyl2x | Fyl2xp1 => (Do::Log2, (mnemonic == Fyl2xp1).into(), 0),
            Fpatan => (Do::Atan, 0, 0),
            Fsin => (Do::Sine, 0, 0),
            Fcos => (Do::Cosine, 0, 0),
            Fsincos => (Do::SineAndCosine, 0, 0),
            Fptan => (Do::Tangent, 0, 0),
            Fincstp => (Do::Rotate, 1, 0),
            Fdecstp => (Do::Rotate, 7, 0),
            Fninit => (Do::Initialise, 0, 0),
            _ => return self.x87_transfer(),
        };
        let result = self.perform(op, i, j);
        if op == Do::CompareToFlags {
            self.set_flags(FlagKind::Bits, 8, result, 0);
        }
        let pops = match mnemonic {
            Fcompp | Fucompp => 2,
            Fincstp | Fdecstp => 0,
            _ => mnemonic.name().ends_with('p').into(),
        };
        (0..pops).for_each(|_| _ = self.perform(Do::Pop, 0, 0));
        Some(())
    }

    fn x87_transfer(&mut self) -> Option<()> {
        use Mnemonic::*;
        let (mnemonic, size, address) = (self.inst.mnemonic, self.size_of(0), self.memory(0));
        match mnemonic {
            Fst | Fstp if !self.is_memory(0) => {
                let (destination, always) = (self.stacked(0, X87Op::StageFloat, false), self.value(1));
                self.unit(X87Op::Copy, 10, [destination, 0], [always, Slot::ZERO]);
            }
            Fstp if size == 10 => {
                let parts = [0, 1].map(|part| self.perform(X87Op::ToFloat, part, 0));
                self.store(8, address, parts[0]);
                self.store(2, address.plus(8), parts[1]);
            }
            Fst | Fstp | Fist | Fistp | Fisttp => {
                let op = if matches!(mnemonic, Fst | Fstp) { X87Op::ToFloat } else { X87Op::ToInteger };
                let value = self.unit(op, size, [(mnemonic == Fisttp).into(), 0], NOTHING);
                self.write(0, value);
            }
            Fcmovb | Fcmove | Fcmovbe | Fcmovu | Fcmovnb | Fcmovne | Fcmovnbe | Fcmovnu => {
                let conds = [Cond::B, Cond::E, Cond::Be, Cond::P, Cond::Ae, Cond::Ne, Cond::A, Cond::Np];
                let met = self.condition(conds[mnemonic as usize - Fcmovb as usize]);
                let source = self.stacked(1, X87Op::StageFloat, false);
                self.unit(X87Op::Copy, 10, [0, source], [met, Slot::ZERO]);
            }
            Fnstcw | Fnstsw => {
                let word = self.perform(X87Op::ReadWord, if mnemonic == Fnstsw { STATUS } else { CONTROL }, 0);
                self.write(0, word);
            }
            Fldcw => {
                let word = self.read(0);
                self.write_word(CONTROL, word);
            }
            Fnclex => {
                let status = self.perform(X87Op::ReadWord, STATUS, 0);
                let cleared = self.and(status, 0x7f00);
                self.write_word(STATUS, cleared);
            }
            Emms => {
                let status = self.perform(X87Op::ReadWord, STATUS, 0);
                let at_bottom = self.and(status, !0x3800);
                self.write_word(STATUS, at_bottom);
                self.write_word(SHORT_TAGS, Slot::ZERO);
            }
            Fnstenv | Fnsave => self.save_environment(address, mnemonic == Fnsave),
            Fldenv | Frstor => {
                let words = [0, 4, 8].map(|offset| self.load(2, address.plus(offset)));
                if mnemonic == Frstor {
                    // Once both ends have been read, the loads between cannot fault.
                    self.load(2, address.plus(106));
                }
                (0..).zip(words).for_each(|(which, word)| self.write_word(which, word));
                if mnemonic == Frstor {
                    self.restore_registers(address.plus(28), 10);
                }
            }
            Stmxcsr => {
                let state = self.routine(Routine::ReadFloatState, 4, [Slot::ZERO; 3], 0);
                self.write(0, state);
            }
            Ldmxcsr => {
                let state = self.read(0);
                self.routine(Routine::WriteFloatState, 4, [state, Slot::ZERO, Slot::ZERO], 0);
            }
            Fxsave | Fxsave64 => self.save_all(address),
            Fxrstor | Fxrstor64 => self.restore_all(address),
            Fnop | Fwait => {}
            _ => return None,
        }
        if matches!(mnemonic, Fstp | Fistp | Fisttp) {
            self.perform(X87Op::Pop, 0, 0);
        }
        Some(())
    }

    fn write_word(&mut self, which: u8, word: Slot) {
        self.unit(X87Op::WriteWord, 2, [which, 0], [word, Slot::ZERO]);
    }

    fn save_registers(&mut self, address: Source, stride: i64) {
        for index in 0..8 {
            for (part, size) in [(0, 8), (1, stride as u8 - 8)] {
                let bits = self.perform(X87Op::ReadRegister, index, part);
                self.store(size, address.plus(stride * i64::from(index) + 8 * i64::from(part)), bits);
            }
        }
    }

    fn restore_registers(&mut self, address: Source, stride: i64) {
        for index in 0..8 {
            let value = self.load_extended(address.plus(stride * i64::from(index)));
            self.unit(X87Op::WriteRegister, 10, [index, 0], value);
        }
    }

    /// The addresses of the last instruction and operand are not kept, and are stored as zero.
    fn save_environment(&mut self, address: Source, with_registers: bool) {
        for which in 0..7 {
            let word = if which < 3 { self.perform(X87Op::ReadWord, which, 0) } else { Slot::ZERO };
            let padded = if which < 3 { self.or(word, -0x10000) } else { word };
            self.store(4, address.plus(4 * i64::from(which)), padded);
        }
        if with_registers {
            self.save_registers(address.plus(28), 10);
            self.perform(X87Op::Initialise, 0, 0);
        } else {
            let control = self.perform(X87Op::ReadWord, CONTROL, 0);
            let masked = self.or(control, 0x3f);
            self.write_word(CONTROL, masked);
        }
    }

    fn save_all(&mut self, address: Source) {
        self.check_alignment(16, address);
        for (offset, size, which) in [(0, 2, CONTROL), (2, 2, STATUS), (4, 4, SHORT_TAGS)] {
            let word = self.perform(X87Op::ReadWord, which, 0);
            self.store(size, address.plus(offset), word);
        }
        let state = self.routine(Routine::ReadFloatState, 4, [Slot::ZERO; 3], 0);
        let with_mask = self.or(state, 0xffff << 32);
        for (offset, value) in [(8, Slot::ZERO), (16, Slot::ZERO), (24, with_mask)] {
            self.store(8, address.plus(offset), value);
        }
        self.save_registers(address.plus(32), 16);
        (0..)
            .zip((0..16).flat_map(Slot::vector))
            .for_each(|(index, half)| self.store(8, address.plus(160 + 8 * index), half));
    }

    fn restore_all(&mut self, address: Source) {
        self.check_alignment(16, address);
        // Once both ends have been read, the loads between cannot fault.
        let (words, state) =
            ([0, 2, 4].map(|offset| self.load(2, address.plus(offset))), self.load(4, address.plus(24)));
        self.load(8, address.plus(408));
        [CONTROL, STATUS, SHORT_TAGS].into_iter().zip(words).for_each(|(which, word)| self.write_word(which, word));
        self.routine(Routine::WriteFloatState, 4, [state, Slot::ZERO, Slot::ZERO], 0);
        self.restore_registers(address.plus(32), 16);
        for (index, half) in (0..).zip((0..16).flat_map(Slot::vector)) {
            let value = self.load(8, address.plus(160 + 8 * index));
            self.set(half, value);
        }
    }
}
