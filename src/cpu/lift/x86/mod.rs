//! Lifts x86-64: operands and control flow here, and each family of instructions in its own file.

mod bits;
mod integer;
mod sse;
mod strings;
mod x87;

use super::builder::Builder;
use super::{Lifted, illegal};
use crate::flags::{self, Cond, FlagKind};
use crate::library::Routine;
use crate::machine::Fault;
use crate::op::{Code, Exit, Request, Slot, Source};
use std::ops::{Deref, DerefMut};
use tabcc_isa::x86::{DecodeError, Inst, Mem, Mnemonic, Operand, Reg, RegClass, Segment, decode};

const RAX: Slot = Slot(0);
const RCX: Slot = Slot(1);
const RDX: Slot = Slot(2);
const RBX: Slot = Slot(3);
const RSP: Slot = Slot(4);
const RBP: Slot = Slot(5);
const RSI: Slot = Slot(6);
const RDI: Slot = Slot(7);

struct Lifter<'a> {
    builder: &'a mut Builder,
    inst: Inst,
    pc: u64,
    next: u64,
    /// 4 or 8: the bytes in an address, and in the count of `loop` and `jrcxz`.
    address_size: u8,
    /// The memory operand's address, once it has been worked out.
    address: Option<Source>,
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
    let decoded = decode(bytes, pc).map_err(|error| (error == DecodeError::Invalid).then(|| illegal(bytes)))?;
    let (inst, is_narrow) = (decoded.inst, decoded.has_narrow_addresses());
    if inst.mnemonic == Mnemonic::Ud2 {
        return Err(Some(illegal(&bytes[..2])));
    }
    if (is_narrow || decoded.has_segment())
        && (inst.mnemonic.is_string() || matches!(inst.mnemonic, Mnemonic::Xlat | Mnemonic::Maskmovdqu))
    {
        return Err(Some(Fault::Unsupported("with fs, gs or addr32 on an implied address")));
    }
    let (next, address_size) = (pc + u64::from(decoded.length), if is_narrow { 4 } else { 8 });
    Ok((decoded.length, Lifter { builder, inst, pc, next, address_size, address: None }.instruction()?))
}

impl Lifter<'_> {
    fn offset(&mut self, memory: Mem) -> Source {
        let mut imm = memory.displacement.addend;
        let base = match memory.base {
            Some(Reg::RIP) => {
                imm = imm.wrapping_add(self.next as i64);
                None
            }
            base => base.map(|base| Slot(base.number)),
        };
        let index = memory.index.map(|index| match memory.scale {
            0 | 1 => Slot(index.number),
            scale => self.shl(Slot(index.number), i64::from(scale.ilog2())),
        });
        let slot = match (base, index) {
            (Some(base), Some(index)) => self.add(base, index),
            (base, index) => base.or(index).unwrap_or(Slot::ZERO),
        };
        if self.address_size == 4 { self.op(Code::Add, 4, slot, imm).into() } else { Source { slot, imm } }
    }

    fn address(&mut self, memory: Mem) -> Source {
        let address = self.address.unwrap_or_else(|| {
            let offset = self.offset(memory);
            match memory.segment {
                Segment::Fs if offset.slot == Slot::ZERO => Source { slot: Slot::THREAD_POINTER, ..offset },
                Segment::Fs => Source { slot: self.add(offset.slot, Slot::THREAD_POINTER), ..offset },
                Segment::Gs => Source { slot: self.add(offset.slot, Slot::GS), ..offset },
                _ => offset,
            }
        });
        *self.address.insert(address)
    }

    /// The address of an operand that can only be in memory.
    fn memory(&mut self, index: usize) -> Source {
        match self.inst.operands[index] {
            Operand::Mem(memory) => self.address(memory),
            _ => 0.into(),
        }
    }

    fn size_of(&self, index: usize) -> u8 {
        match self.inst.operands[index] {
            Operand::Reg(register) => register.size(),
            Operand::Mem(memory) => memory.size,
            _ => self.inst.size,
        }
    }

    fn is_memory(&self, index: usize) -> bool {
        matches!(self.inst.operands[index], Operand::Mem(_))
    }

    fn immediate(&self, index: usize) -> i64 {
        match self.inst.operands[index] {
            Operand::Imm(value) | Operand::Target(value) => value.addend,
            _ => 0,
        }
    }

    /// Above the operand's size, the bits are arbitrary.
    fn source_as(&mut self, index: usize, load: Code) -> Source {
        match self.inst.operands[index] {
            Operand::Reg(Reg { class: RegClass::HighByte, number }) => self.shr(Slot(number), 8).into(),
            Operand::Reg(Reg { class: RegClass::Xmm, number }) => Slot::vector(number)[0].into(),
            Operand::Reg(Reg { class: RegClass::Segment, number }) => {
                [0, 0x33, 0x2b, 0, 0, 0, 0, 0][usize::from(number)].into()
            }
            Operand::Reg(register) => Slot(register.number).into(),
            Operand::Mem(memory) => {
                let address = self.address(memory);
                self.load_as(load, memory.size, address).into()
            }
            _ => self.immediate(index).into(),
        }
    }

    fn source(&mut self, index: usize) -> Source {
        self.source_as(index, Code::Load)
    }

    fn read(&mut self, index: usize) -> Slot {
        let source = self.source(index);
        self.value(source)
    }

    /// Reads an operand that will be written back. Nothing can fault after this.
    fn read_for_update(&mut self, index: usize) -> Slot {
        self.source_as(index, Code::LoadForUpdate).slot
    }

    fn write_register(&mut self, register: Slot, size: u8, value: impl Into<Source>) {
        let value = match (size, value.into()) {
            (8, value) => value,
            (4, Source { slot: Slot::ZERO, imm }) => (imm & 0xffff_ffff).into(),
            (4, Source { slot, imm: 0 }) => self.zero_extend(slot, 4).into(),
            (4, Source { slot, imm }) => self.op(Code::Add, 4, slot, imm).into(),
            (_, value) => self.op(Code::Merge, size, register, value).into(),
        };
        self.set(register, value);
    }

    fn write(&mut self, index: usize, value: impl Into<Source>) {
        match self.inst.operands[index] {
            Operand::Reg(Reg { class: RegClass::HighByte, number }) => {
                let value = self.value(value);
                let merged = self.deposit(Slot(number), value, 8, 8);
                self.set(Slot(number), merged);
            }
            Operand::Reg(register) => self.write_register(Slot(register.number), register.size(), value),
            _ => {
                let (address, value, size) = (self.memory(index), self.value(value), self.size_of(index));
                self.store(size, address, value);
            }
        }
    }

    fn push(&mut self, size: u8, value: impl Into<Source>) {
        let (value, top) = (self.value(value), Source::from(RSP).plus(-i64::from(size)));
        self.store(size, top, value);
        self.set(RSP, top);
    }

    /// The flags with those in `replaced` taken from `bits`.
    fn flags_with(&mut self, replaced: u64, bits: Slot) -> Slot {
        let old = self.read_flags();
        self.blend(replaced as i64, bits, old)
    }

    fn replace_flags(&mut self, replaced: u64, bits: Slot) {
        let all = self.flags_with(replaced, bits);
        self.set_flags(FlagKind::Bits, 8, all, 0);
    }

    fn branch(&mut self, condition: Slot) -> Exit {
        self.set(Slot::EXIT, condition);
        Exit::Branch(self.immediate(0) as u64)
    }

    fn instruction(&mut self) -> Result<Option<Exit>, Fault> {
        use Mnemonic::*;
        let Inst { mnemonic, size, cond, operands, .. } = self.inst;
        let direct = matches!(operands[0], Operand::Target(_)).then_some(self.immediate(0) as u64);
        Ok(Some(match mnemonic {
            Jmp | Call => {
                let target = direct.is_none().then(|| self.read(0));
                let target = target.map(|target| if target == RSP { self.copy(RSP) } else { target });
                if mnemonic == Call {
                    self.push(8, self.next as i64);
                }
                if let Some(target) = target {
                    self.set(Slot::EXIT, target);
                }
                match mnemonic {
                    Call => direct.map_or(Exit::CallIndirect, Exit::Call),
                    _ => direct.map_or(Exit::JumpIndirect, Exit::Jump),
                }
            }
            Ret => {
                let (target, released) = (self.load(8, RSP.into()), 8 + self.immediate(0));
                self.set(Slot::EXIT, target);
                self.set(RSP, Source::from(RSP).plus(released));
                Exit::Return
            }
            J => {
                let met = self.condition(cond);
                self.branch(met)
            }
            Jrcxz => {
                let met = self.builder.compare(Cond::E, self.address_size, RCX, 0);
                self.branch(met)
            }
            Loop | Loope | Loopne => {
                self.write_register(RCX, self.address_size, Source::from(RCX).plus(-1));
                let mut met = self.compare(Cond::Ne, 8, RCX, 0);
                if mnemonic != Loop {
                    let flag = self.condition(if mnemonic == Loope { Cond::E } else { Cond::Ne });
                    met = self.and(met, flag);
                }
                self.branch(met)
            }
            Movs | Cmps | Stos | Lods | Scas => return Ok(self.string()),
            Syscall => Exit::Request(Request::SystemCall),
            Rdtsc | Rdtscp => {
                if mnemonic == Rdtscp {
                    self.set(RCX, 0);
                }
                Exit::Request(Request::Clock(RAX))
            }
            Int3 => Exit::Request(Request::Trap),
            Int if self.immediate(0) == 3 => Exit::Request(Request::Trap),
            Int if self.immediate(0) == 0x80 => return Err(Fault::Unsupported("int $0x80, the 32-bit system call")),
            Hlt | Cli | Sti | Int => return Err(Fault::Privileged(mnemonic.name())),
            _ => {
                let known = self.integer().or_else(|| self.bits()).or_else(|| self.stack_and_state(mnemonic, size));
                known.or_else(|| self.sse()).or_else(|| self.x87()).ok_or(Fault::Unsupported(mnemonic.name()))?;
                return Ok(None);
            }
        }))
    }

    fn stack_and_state(&mut self, mnemonic: Mnemonic, size: u8) -> Option<()> {
        use Mnemonic::*;
        let popped = Source::from(RSP).plus(size.into());
        match mnemonic {
            Push => {
                let value = self.source(0);
                self.push(size, value);
            }
            Pop => {
                let value = self.load(size, RSP.into());
                if let Operand::Mem(memory) = self.inst.operands[0] {
                    let moved = if memory.base == Some(Reg::RSP) { size.into() } else { 0 };
                    let address = self.address(memory).plus(moved);
                    self.store(size, address, value);
                }
                self.set(RSP, popped);
                if !self.is_memory(0) {
                    self.write(0, value);
                }
            }
            Pushf => {
                let (flags, direction) = (self.read_flags(), self.shl(Slot::DIRECTION, 10));
                let status = self.or(flags, direction);
                self.push(size, Source::from(status).plus(0x202));
            }
            Popf => {
                let status = self.load(size, RSP.into());
                let direction = self.field(status, 10, 1);
                self.set_flags(FlagKind::Bits, 8, status, 0);
                self.set(Slot::DIRECTION, direction);
                self.set(RSP, popped);
            }
            Enter if self.immediate(1) == 0 => {
                let frame = Source::from(RSP).plus(-self.immediate(0));
                self.push(8, RBP);
                self.set(RBP, RSP);
                self.set(RSP, frame);
            }
            Leave => {
                let saved = self.load(8, RBP.into());
                self.set(RSP, Source::from(RBP).plus(8));
                self.set(RBP, saved);
            }
            Clc | Stc | Cmc => {
                let carry =
                    if mnemonic == Cmc { self.condition(Cond::Ae) } else { self.value(i64::from(mnemonic == Stc)) };
                self.replace_flags(flags::CARRY, carry);
            }
            Cld | Std => self.set(Slot::DIRECTION, i64::from(mnemonic == Std)),
            Lahf => {
                let flags = self.read_flags();
                let status = self.or(flags, 2);
                let merged = self.deposit(RAX, status, 8, 8);
                self.set(RAX, merged);
            }
            Sahf => {
                let bits = self.shr(RAX, 8);
                self.replace_flags(0xff, bits);
            }
            Cpuid => {
                let values = [0, 1, 2, 3].map(|which| self.routine(Routine::Cpuid, 4, [RAX, RCX, Slot::ZERO], which));
                [RAX, RBX, RCX, RDX].into_iter().zip(values).for_each(|(register, value)| self.set(register, value));
            }
            Nop | Pause | Endbr64 | Rdssp | Lfence | Mfence | Sfence | Prefetchnta | Prefetcht0 | Prefetcht1
            | Prefetcht2 | Prefetchw => {}
            Clflush => drop(self.read(0)),
            _ => return None,
        }
        Some(())
    }
}
