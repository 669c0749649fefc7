//! The x86-64 prologue and epilogue.

use super::{X86, register, thread_memory};
use crate::lir::{self, Address};
use crate::machine::{Machine, R11};
use tabcc_assemble::{Cfi, Modifier};
use tabcc_ir::Place;
use tabcc_isa::x86::{Cond, Inst, Mnemonic::*, Reg};
use tabcc_platform::Target;

const DWARF_RBP: u8 = 6;
const DWARF_RSP: u8 = 7;
/// Where the C library keeps the stack guard, from the thread pointer.
const GUARD_OFFSET: i32 = 40;

fn dwarf_number(reg: lir::Reg) -> u8 {
    [0, 2, 1, 3, 7, 6, 4, 5].get(usize::from(reg.number())).copied().unwrap_or(reg.number())
}

impl X86<'_, '_> {
    /// The stack pointer is now this far below the CFA.
    fn stack_is_at(&mut self, depth: i32) {
        if !self.0.frame.has_frame_pointer {
            self.0.cfi(Cfi::DefCfaOffset(depth));
        }
    }

    pub(super) fn enter(&mut self) {
        let (frame, mut depth) = (self.0.frame, 8);
        if frame.has_frame_pointer {
            depth = 16;
            self.one(Push, Reg::RBP);
            self.0.cfi(Cfi::DefCfaOffset(depth));
            self.0.cfi(Cfi::Offset(DWARF_RBP, -depth));
            self.two(Mov, Reg::RBP, Reg::RSP);
            self.0.cfi(Cfi::DefCfaRegister(DWARF_RBP));
        }
        for &reg in frame.saved.iter().rev() {
            depth += 8;
            self.one(Push, register(reg, 8));
            self.stack_is_at(depth);
            self.0.cfi(Cfi::Offset(dwarf_number(reg), -depth));
        }
        if frame.size > depth {
            self.two(Sub, Reg::RSP, frame.size - depth);
            self.stack_is_at(frame.size);
        }
        if let Some(area) = self.0.code.register_save_area {
            self.save_variable_arguments(Address::slot(area));
        }
        if let Some(guard) = frame.guard {
            self.two(Mov, register(R11, 8), thread_memory(GUARD_OFFSET));
            self.two(Mov, self.in_frame(guard), register(R11, 8));
        }
    }

    fn save_variable_arguments(&mut self, area: Address) {
        let is_named = |place| self.0.function.signature.parameters.iter().any(|parameter| parameter.place == place);
        let vectors: Vec<u8> = (0..8).filter(|&n| !is_named(Place::Vector(n))).collect();
        let integers: Vec<u8> = (0..6).filter(|&n| !is_named(Place::Integer(n))).collect();
        for n in integers {
            let number = Machine::of(Target::X86_64).arguments[usize::from(n)];
            self.two(Mov, self.memory(&area.plus(8 * u32::from(n)), 8), Reg::gpr(number, 8));
        }
        self.two(Test, Reg::RAX.sized(1), Reg::RAX.sized(1));
        self.unless(Cond::E, |this| {
            for n in vectors {
                this.two(Movaps, this.memory(&area.plus(48 + 16 * u32::from(n)), 16), Reg::xmm(n));
            }
        });
    }

    pub(super) fn leave(&mut self) {
        let frame = self.0.frame;
        if let Some(guard) = frame.guard {
            let failure = self.0.output.assembler.symbol("__stack_chk_fail");
            self.two(Mov, register(R11, 8), self.in_frame(guard));
            self.two(Sub, register(R11, 8), thread_memory(GUARD_OFFSET));
            self.unless(Cond::E, |this| this.put(Inst::call(failure.with(Modifier::Plt))));
        }
        let mut depth = 8 * (1 + i32::from(frame.has_frame_pointer) + frame.saved.len() as i32);
        let has_moved = frame.size > depth || self.0.code.has_dynamic_stack;
        let uses_leave = frame.has_frame_pointer && has_moved && frame.saved.is_empty();
        if self.0.code.has_dynamic_stack && !uses_leave {
            self.two(Lea, Reg::RSP, self.in_frame(-depth));
        } else if has_moved && !uses_leave {
            self.two(Add, Reg::RSP, frame.size - depth);
            self.stack_is_at(depth);
        }
        for &reg in &frame.saved {
            depth -= 8;
            self.one(Pop, register(reg, 8));
            self.stack_is_at(depth);
        }
        if frame.has_frame_pointer {
            self.put(if uses_leave { Inst::nullary(Leave) } else { Inst::unary(Pop, Reg::RBP) });
            self.0.cfi(Cfi::DefCfa(DWARF_RSP, 8));
        }
    }
}
