//! The AArch64 prologue and epilogue.

use super::{Aarch64, X16, X17, register};
use crate::lir::{self, Address, Origin};
use tabcc_assemble::{Cfi, Modifier};
use tabcc_ir::Place;
use tabcc_isa::aarch64::Mnemonic::{self, *};
use tabcc_isa::aarch64::{Cond, Mem, Reg};

const DWARF_FP: u8 = 29;
const DWARF_SP: u8 = 31;
/// The furthest that `stp` and `ldp` move the stack pointer.
const LONGEST_WRITEBACK: i32 = 504;

fn dwarf_number(reg: lir::Reg) -> u8 {
    reg.number() + if reg.is_vector() { 64 } else { 0 }
}

impl Aarch64<'_, '_> {
    /// The frame without its outgoing arguments, and whether the frame record's own push makes it.
    fn body_size(&self) -> (i32, bool) {
        let size = self.0.frame.size - self.0.frame.outgoing_size;
        (size, self.0.frame.has_frame_pointer && size <= LONGEST_WRITEBACK)
    }

    /// Stores or loads the callee-saved registers, which lie just above the frame record.
    fn transfer_saved(&mut self, single: Mnemonic, pair: Mnemonic) {
        let (frame, mut offset) = (self.0.frame, 16 * i32::from(self.0.frame.has_frame_pointer));
        for group in frame.saved.chunk_by(|a, b| a.is_vector() == b.is_vector()).flat_map(|bank| bank.chunks(2)) {
            match *group {
                [first, second] => {
                    self.three(pair, register(first, 8), register(second, 8), Mem::offset(Reg::SP, offset))
                }
                _ => self.two(single, register(group[0], 8), Mem::offset(Reg::SP, offset)),
            }
            for &reg in group {
                if single == Str {
                    self.0.cfi(Cfi::Offset(dwarf_number(reg), offset - self.body_size().0));
                }
                offset += 8;
            }
        }
    }

    pub(super) fn enter(&mut self) {
        let (frame, (size, is_pushed)) = (self.0.frame, self.body_size());
        if !is_pushed {
            self.add_offset(Reg::SP, Reg::SP, -size);
        }
        if frame.has_frame_pointer {
            self.three(
                Stp,
                Reg::FP,
                Reg::LR,
                if is_pushed { Mem::pre_index(Reg::SP, (-size).into()) } else { Mem::offset(Reg::SP, 0) },
            );
        }
        if size > 0 {
            self.0.cfi(Cfi::DefCfaOffset(size));
        }
        if frame.has_frame_pointer {
            self.0.cfi(Cfi::Offset(DWARF_FP, -size));
            self.0.cfi(Cfi::Offset(DWARF_FP + 1, 8 - size));
            self.two(Mov, Reg::FP, Reg::SP);
        }
        if self.stack_moves_again() {
            self.0.cfi(Cfi::DefCfaRegister(DWARF_FP));
        }
        self.transfer_saved(Str, Stp);
        self.add_offset(Reg::SP, Reg::SP, -frame.outgoing_size);

        if let Some(area) = self.0.code.register_save_area.map(Address::slot) {
            let parameters = &self.0.function.signature.parameters;
            let is_unnamed = |place| parameters.iter().all(|parameter| parameter.place != place);
            for n in (0..8).filter(|&n| is_unnamed(Place::Integer(n))) {
                self.access(Str, Reg::x(n), &area.plus(8 * u32::from(n)), 8);
            }
            for n in (0..8).filter(|&n| is_unnamed(Place::Vector(n))) {
                self.access(Str, Reg::float(n, 16), &area.plus(64 + 16 * u32::from(n)), 16);
            }
        }
        if let Some(guard) = frame.guard {
            self.load_guard(Reg::x(9));
            self.access(Str, Reg::x(9), &Address::at(Origin::IncomingArguments, guard), 8);
        }
    }

    fn stack_moves_again(&self) -> bool {
        self.0.frame.outgoing_size > 0 || self.0.code.has_dynamic_stack
    }

    fn load_guard(&mut self, dst: Reg) {
        let symbol = self.0.output.assembler.symbol("__stack_chk_guard");
        self.load_from_got(dst, symbol.into(), Modifier::Got, Modifier::GotLo12);
        self.two(Ldr, dst, Mem::offset(dst, 0));
    }

    pub(super) fn leave(&mut self) {
        let (frame, (size, is_pushed)) = (self.0.frame, self.body_size());
        if let Some(guard) = frame.guard {
            let (failure, intact) =
                (self.0.output.assembler.symbol("__stack_chk_fail"), self.0.output.assembler.new_label());
            self.access(Ldr, X16, &Address::at(Origin::IncomingArguments, guard), 8);
            self.load_guard(X17);
            self.two(Cmp, X16, X17);
            self.two(B, Cond::Eq, intact);
            self.put(Bl, [failure.into()]);
            self.0.output.assembler.define(intact);
        }
        if self.stack_moves_again() {
            self.two(Mov, Reg::SP, Reg::FP);
            self.0.cfi(Cfi::DefCfaRegister(DWARF_SP));
        }
        self.transfer_saved(Ldr, Ldp);
        if frame.has_frame_pointer {
            self.three(
                Ldp,
                Reg::FP,
                Reg::LR,
                if is_pushed { Mem::post_index(Reg::SP, size.into()) } else { Mem::offset(Reg::SP, 0) },
            );
            self.0.cfi(Cfi::Restore(DWARF_FP + 1));
            self.0.cfi(Cfi::Restore(DWARF_FP));
        }
        if !is_pushed {
            self.add_offset(Reg::SP, Reg::SP, size);
        }
        if size > 0 {
            self.0.cfi(Cfi::DefCfaOffset(0));
        }
    }
}
