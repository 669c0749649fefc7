//! Lifts AArch64: operands, control flow and system instructions here, and each other family in its own file.

mod float;
mod integer;
mod memory;
mod neon;

use super::builder::{Builder, Vector};
use super::{Lifted, illegal};
use crate::flags::{self, Cond, FlagKind};
use crate::library::{LaneOp, Routine};
use crate::machine::Fault;
use crate::op::{Code, Exit, Request, Slot, Source, mask};
use std::ops::{Deref, DerefMut};
use tabcc_isa::aarch64::{self, Inst, Mnemonic, Operand, Reg, Shift, decode};

const ZERO: Slot = Slot::ZERO;
const LINK: Slot = Slot(30);
const SP: Slot = Slot(31);

/// `dc zva` clears this many bytes.
const ZERO_BLOCK: i64 = 64;

struct Lifter<'a> {
    builder: &'a mut Builder,
    inst: Inst,
    pc: u64,
}

impl Deref for Lifter<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        self.builder
    }
}

impl DerefMut for Lifter<'_> {
    fn deref_mut(&mut self) -> &mut Builder {
        self.builder
    }
}

pub fn lift(builder: &mut Builder, bytes: &[u8], pc: u64) -> Lifted {
    if !pc.is_multiple_of(4) {
        return Err(Some(Fault::Misaligned { address: pc, alignment: 4 }));
    }
    let word = bytes.first_chunk().ok_or(None)?;
    let inst = decode(u32::from_le_bytes(*word), pc).filter(|inst| inst.mnemonic != Mnemonic::Udf);
    Ok((4, Lifter { builder, inst: inst.ok_or(illegal(word))?, pc }.instruction()?))
}

fn slot_of(register: Reg) -> Slot {
    match register.number {
        number if !register.is_general() => Slot::vector(number)[0],
        31 => ZERO,
        32 => SP,
        number => Slot(number),
    }
}

impl Lifter<'_> {
    fn operand(&self, index: usize) -> Operand {
        self.inst.operands.get(index).copied().unwrap_or_default()
    }

    /// A general register, or the low half of a vector register. Above its size, the bits are arbitrary.
    fn register(&self, index: usize) -> Slot {
        match self.operand(index) {
            Operand::Reg(register) | Operand::Pair(register) => slot_of(register),
            _ => ZERO,
        }
    }

    fn is_general(&self, index: usize) -> bool {
        matches!(self.operand(index), Operand::Reg(register) if register.is_general())
    }

    /// The bytes in a register, or in one of its lanes.
    fn size_of(&self, index: usize) -> u8 {
        match self.operand(index) {
            Operand::Reg(register) | Operand::Pair(register) => register.bytes(),
            Operand::Vector(_, arrangement) | Operand::List { arrangement, .. } => arrangement.lane_bytes,
            Operand::Lane { lane_bytes, .. } | Operand::LaneList { lane_bytes, .. } => lane_bytes,
            _ => 8,
        }
    }

    fn immediate(&self, index: usize) -> i64 {
        if let Operand::Imm(value) = self.operand(index) { value.addend } else { 0 }
    }

    fn write_general(&mut self, register: Slot, size: u8, value: impl Into<Source>) {
        let value = match value.into() {
            Source { slot: ZERO, imm } => (imm & mask(size) as i64).into(),
            Source { slot, imm: 0 } => self.zero_extend(slot, size).into(),
            value => value,
        };
        if register != ZERO {
            self.set(register, value);
        }
    }

    /// Writes a general or a scalar register, clearing the rest of it.
    fn write(&mut self, index: usize, value: impl Into<Source>) {
        let (register, size) = (self.register(index), self.size_of(index));
        self.write_general(register, size, value);
        if !self.is_general(index) {
            self.set(Slot(register.0 + 1), 0);
        }
    }

    fn holds(&mut self, index: usize) -> Slot {
        use Cond::*;
        match self.operand(index) {
            Operand::Cond(cond) if (cond as u8) < aarch64::Cond::Al as u8 => {
                self.condition([E, Ne, Ae, B, S, Ns, O, No, A, Be, Ge, L, G, Le][cond as usize])
            }
            _ => self.value(1),
        }
    }

    /// After a comparison, sets the flags to the instruction's `nzcv` unless its condition was `met` before.
    fn keep_flags_if(&mut self, met: Slot) {
        let mut bits = self.condition(Cond::B);
        for (cond, flag) in [(Cond::E, flags::ZERO), (Cond::S, flags::SIGN), (Cond::O, flags::OVERFLOW)] {
            let set = self.condition(cond);
            let placed = self.op(Code::Shl, 4, set, i64::from(flag.ilog2()));
            bits = self.op(Code::Or, 4, bits, placed);
        }
        let otherwise = flags::from_nzcv(self.immediate(2) as u64) as i64;
        let chosen = self.select(4, met, bits, otherwise);
        self.set_flags(FlagKind::Bits, 8, chosen, 0);
    }

    fn instruction(&mut self) -> Result<Option<Exit>, Fault> {
        use Mnemonic::*;
        let (mnemonic, first, size) = (self.inst.mnemonic, self.register(0), self.size_of(0));
        let (met, target) = match mnemonic {
            B if self.operand(1) == Operand::None => return Ok(Some(Exit::Jump(self.immediate(0) as u64))),
            B => (self.holds(0), self.immediate(1)),
            Cbz | Cbnz => {
                (self.compare(if mnemonic == Cbz { Cond::E } else { Cond::Ne }, size, first, 0), self.immediate(1))
            }
            Tbz | Tbnz => {
                let bit = 1i64 << self.immediate(1);
                let tested = self.op(Code::And, size, first, bit);
                (self.compare(if mnemonic == Tbz { Cond::E } else { Cond::Ne }, size, tested, 0), self.immediate(2))
            }
            Bl | Blr | Br | Ret => {
                if mnemonic != Bl {
                    let destination = if self.operand(0) == Operand::None { LINK } else { first };
                    self.set(Slot::EXIT, destination);
                }
                if matches!(mnemonic, Bl | Blr) {
                    self.builder.set(LINK, self.pc as i64 + 4);
                }
                return Ok(Some(match mnemonic {
                    Bl => Exit::Call(self.immediate(0) as u64),
                    Blr => Exit::CallIndirect,
                    Br => Exit::JumpIndirect,
                    _ => Exit::Return,
                }));
            }
            Svc => return Ok(Some(Exit::Request(Request::SystemCall))),
            Mrs if matches!(self.operand(1), Operand::System(0xdf01 | 0xdf02)) && first != ZERO => {
                return Ok(Some(Exit::Request(Request::Clock(first))));
            }
            Brk => return Err(Fault::Breakpoint),
            _ => {
                let known = self.system().or_else(|| self.memory()).or_else(|| self.integer());
                known.or_else(|| self.float()).or_else(|| self.neon()).ok_or(Fault::Unsupported(mnemonic.name()))?;
                return Ok(None);
            }
        };
        self.set(Slot::EXIT, met);
        Ok(Some(Exit::Branch(target as u64)))
    }

    fn system(&mut self) -> Option<()> {
        use Mnemonic::*;
        let source = self.register(1);
        let float_state = |lifter: &mut Self| lifter.routine(Routine::ReadFloatState, 8, [ZERO; 3], 0);
        match (self.inst.mnemonic, self.operand(0), self.operand(1)) {
            (Dc, Operand::Imm(operation), _) if operation.addend == 4 => {
                let block = self.and(source, -ZERO_BLOCK);
                (0..ZERO_BLOCK).step_by(8).for_each(|offset| self.store(8, Source::from(block).plus(offset), ZERO));
            }
            (Nop | Hint | Dmb | Dsb | Isb | Prfm | Prfum | Dc | Ic, ..) => {}
            (Clrex, ..) => self.set(Slot::MONITOR, 0),
            (Mrs, _, register) => {
                let value = match register {
                    Operand::TPIDR_EL0 => Slot::THREAD_POINTER,
                    Operand::FPCR | Operand::FPSR => {
                        let state = float_state(self);
                        self.field(state, if register == Operand::FPSR { 32 } else { 0 }, 32)
                    }
                    Operand::NZCV => [(Cond::S, 31), (Cond::E, 30), (Cond::Ae, 29), (Cond::O, 28)].into_iter().fold(
                        ZERO,
                        |bits, (cond, at)| {
                            let set = self.condition(cond);
                            self.deposit(bits, set, at, 1)
                        },
                    ),
                    // midr_el1, ctr_el0, dczid_el0, tpidrro_el0 and cntfrq_el0.
                    Operand::System(0xc000) => self.value(0x000f_0000),
                    Operand::System(0xd801) => self.value(0x8444_c004),
                    Operand::System(0xd807) => self.value(i64::from((ZERO_BLOCK / 4).ilog2())),
                    Operand::System(0xde83) => ZERO,
                    Operand::System(0xdf00) => self.value(1_000_000_000),
                    _ => return None,
                };
                self.write(0, value);
            }
            (Msr, Operand::TPIDR_EL0, _) => self.set(Slot::THREAD_POINTER, source),
            (Msr, register @ (Operand::FPCR | Operand::FPSR), _) => {
                let (state, status) = (float_state(self), register == Operand::FPSR);
                let state = self.deposit(state, source, if status { 32 } else { 0 }, 32);
                self.routine(Routine::WriteFloatState, 8, [state, ZERO, ZERO], 0);
            }
            (Msr, Operand::NZCV, _) => {
                let bits = [(30, 6, 2), (29, 0, 1), (28, 11, 1)].into_iter().fold(ZERO, |bits, (from, to, count)| {
                    let field = self.shr(source, from);
                    self.deposit(bits, field, to, count)
                });
                let bits = self.xor(bits, flags::CARRY as i64);
                self.set_flags(FlagKind::Bits, 8, bits, 0);
            }
            _ => return None,
        }
        Some(())
    }
}
