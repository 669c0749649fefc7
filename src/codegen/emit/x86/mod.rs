//! x86-64: operands, moves, control flow and atomics.

mod arithmetic;
mod frame;
mod x87;

use super::{Backend, Emitter};
use crate::lir::{self, Address, Op, Origin, Test, ThreadModel};
use tabcc_assemble::{Modifier, Symbol, Syntax, Value};
use tabcc_ir::{AtomicOp, Stored, Type};
use tabcc_isa::x86::Mnemonic::{self, *};
use tabcc_isa::x86::{Cond, Inst, Mem, Operand, Prefix, Reg, Segment};

pub struct X86<'a, 'b>(pub(super) Emitter<'a, 'b>);

fn register(reg: lir::Reg, size: u32) -> Reg {
    if reg.is_vector() { Reg::xmm(reg.number()) } else { Reg::gpr(reg.number(), size as u8) }
}

fn symbol_of(address: &Address) -> Symbol {
    let Origin::Symbol { symbol, .. } = address.origin else { unreachable!("the instruction names a symbol") };
    symbol
}

/// The `ss` or the `sd` form.
fn by_precision(ty: Type, single: Mnemonic, double: Mnemonic) -> Mnemonic {
    if ty == Type::F32 { single } else { double }
}

fn mover(stored: Stored) -> Mnemonic {
    match stored {
        Stored::F32 => Movss,
        Stored::F64 => Movsd,
        Stored::V128 => Movups,
        _ => Mov,
    }
}

fn thread_memory(offset: i32) -> Mem {
    Mem::absolute(offset).in_segment(Segment::Fs)
}

impl X86<'_, '_> {
    #[inline]
    fn put(&mut self, inst: Inst) {
        self.0.output.assembler.x86(&inst);
    }

    #[inline]
    fn one(&mut self, mnemonic: Mnemonic, operand: impl Into<Operand>) {
        self.put(Inst::unary(mnemonic, operand));
    }

    #[inline]
    fn two(&mut self, mnemonic: Mnemonic, dst: impl Into<Operand>, source: impl Into<Operand>) {
        self.put(Inst::binary(mnemonic, dst, source));
    }

    /// Writes instructions that are jumped over when `cond` holds.
    fn unless(&mut self, cond: Cond, write: impl FnOnce(&mut Self)) {
        let after = self.0.output.assembler.new_label();
        self.put(Inst::jump_if(cond, after));
        write(self);
        self.0.output.assembler.define(after);
    }

    /// Memory at an offset from the CFA.
    #[inline]
    fn in_frame(&self, offset: i32) -> Mem {
        match self.0.frame.has_frame_pointer {
            true => Mem::base(Reg::RBP, offset + 16),
            false => Mem::base(Reg::RSP, offset + self.0.frame.size),
        }
    }

    #[inline]
    fn memory(&self, address: &Address, size: u32) -> Mem {
        let memory = match address.origin {
            Origin::None => Mem::base(register(address.base, 8), address.offset),
            Origin::Symbol { symbol, .. } => Mem::rip(Value::from(symbol).plus(address.offset.into())),
            Origin::OutgoingArguments => Mem::base(Reg::RSP, address.offset),
            Origin::Slot(_) | Origin::IncomingArguments => self.in_frame(self.0.frame_offset(address)),
        };
        let memory = memory.sized(size as u8);
        if address.index == lir::Reg::NONE {
            memory
        } else {
            memory.indexed(register(address.index, 8), 1 << address.shift)
        }
    }

    #[inline]
    fn operand(&self, inst: &lir::Inst, operand: lir::Operand, size: u32) -> Operand {
        match operand {
            lir::Operand::Reg(reg) => register(reg, size).into(),
            lir::Operand::Imm(number) => number.into(),
            lir::Operand::Memory => self.memory(&inst.address, size).into(),
            _ => unreachable!("x86-64 has no such operand"),
        }
    }

    /// Makes `dst` hold `source`, if it does not.
    #[inline]
    fn copy(&mut self, dst: Reg, source: Operand) {
        if source != dst.into() {
            self.two(if dst.is_general() { Mov } else { Movaps }, dst, source);
        }
    }

    fn constant(&mut self, dst: lir::Reg, ty: Type, number: i64) {
        let (narrow, wide) = (register(dst, 4), register(dst, 8));
        match number {
            _ if dst.is_vector() => self.two(Pxor, wide, wide),
            0 if self.0.options.optimize => self.two(Xor, narrow, narrow),
            _ if ty == Type::I32 || u32::try_from(number).is_ok() => self.two(Mov, narrow, number as i32),
            _ => self.two(if i32::try_from(number).is_ok() { Mov } else { Movabs }, wide, number),
        }
    }

    fn thread_address(&mut self, model: ThreadModel, dst: lir::Reg, symbol: Symbol) {
        let dst = register(dst, 8);
        if model != ThreadModel::Dynamic {
            self.two(Mov, dst, thread_memory(0));
        }
        match model {
            ThreadModel::LocalExec => self.two(Lea, dst, Mem::base(dst, symbol.with(Modifier::TpOff))),
            ThreadModel::InitialExec => self.two(Add, dst, Mem::rip(symbol.with(Modifier::GotTpOff))),
            // The prefixes pad the sequence to the length that lets a linker rewrite it.
            ThreadModel::Dynamic => {
                let helper = self.0.output.assembler.symbol("__tls_get_addr");
                self.0.output.assembler.bytes(&[0x66]);
                self.two(Lea, Reg::RDI, Mem::rip(symbol.with(Modifier::TlsGd)));
                self.0.output.assembler.bytes(&[0x66, 0x66, 0x48]);
                self.put(Inst::call(helper.with(Modifier::Plt)));
            }
        }
    }

    fn transfer(&mut self, mnemonic: Mnemonic, inst: &lir::Inst, plt: bool) {
        match inst.a {
            lir::Operand::Reg(target) => self.one(mnemonic, register(target, 8)),
            _ => self.one(
                mnemonic,
                Operand::target(symbol_of(&inst.address).with(if plt { Modifier::Plt } else { Modifier::None })),
            ),
        }
    }

    fn exchange(&mut self, inst: &lir::Inst, stored: Stored, mnemonic: Mnemonic, prefix: Prefix) {
        self.copy(register(inst.dst, inst.ty.size()), self.operand(inst, inst.a, inst.ty.size()));
        self.put(
            Inst::binary(mnemonic, self.memory(&inst.address, stored.size()), register(inst.dst, stored.size()))
                .prefixed(prefix),
        );
    }
}

impl<'a, 'b> Backend<'a, 'b> for X86<'a, 'b> {
    fn shared(&mut self) -> &mut Emitter<'a, 'b> {
        &mut self.0
    }

    fn prologue(&mut self) {
        self.enter();
    }

    fn epilogue(&mut self) {
        self.leave();
    }

    fn jump(&mut self, to: Symbol) {
        self.put(Inst::jump(to));
    }

    fn branch(&mut self, inst: &lir::Inst, test: Test, wanted: bool, to: Symbol) {
        let cond = self.compare(inst, test);
        let cond = if wanted { cond } else { cond.inverted() };
        match cond {
            Cond::E if !test.stored.ty().is_integer() => self.unless(Cond::P, |this| this.put(Inst::jump_if(cond, to))),
            Cond::Ne if !test.stored.ty().is_integer() => {
                [Cond::P, cond].into_iter().for_each(|cond| self.put(Inst::jump_if(cond, to)))
            }
            _ => self.put(Inst::jump_if(cond, to)),
        }
    }

    #[inline]
    fn instruction(&mut self, inst: &lir::Inst) {
        let size = inst.ty.size();
        let dst = register(inst.dst, size);
        match inst.op {
            Op::Move | Op::Load(_) | Op::Store(_) if inst.ty == Type::F80 => self.x87(inst, dst),
            Op::X87(..) | Op::X87Push(_) | Op::X87Pop(_) | Op::X87Free(_) => self.x87(inst, dst),
            Op::X87ToInteger { .. } | Op::X87MakeUnsigned => self.x87(inst, dst),
            Op::Move => match inst.a {
                lir::Operand::Imm(number) => self.constant(inst.dst, inst.ty, number),
                source => self.copy(dst, self.operand(inst, source, size)),
            },
            Op::Load(stored) => {
                let mnemonic = match stored {
                    Stored::I8 | Stored::I16 => Movsx,
                    Stored::U8 | Stored::U16 => Movzx,
                    Stored::I32 if inst.ty == Type::I64 => Movsxd,
                    _ => mover(stored),
                };
                self.two(mnemonic, dst, self.memory(&inst.address, stored.size()));
            }
            Op::Store(stored) => self.two(
                mover(stored),
                self.memory(&inst.address, stored.size()),
                self.operand(inst, inst.a, stored.size()),
            ),
            Op::LoadAddress => self.two(Lea, dst, self.memory(&inst.address, 0)),
            Op::LoadFromGot => self.two(Mov, dst, Mem::rip(symbol_of(&inst.address).with(Modifier::GotPcRel))),
            Op::ThreadAddress(model) => self.thread_address(model, inst.dst, symbol_of(&inst.address)),
            Op::ThreadPointer => self.two(Mov, dst, thread_memory(0)),
            Op::FrameAddress => self.two(Mov, dst, Reg::RBP),
            Op::Allocate => {
                self.two(Sub, Reg::RSP, self.operand(inst, inst.a, 8));
                self.two(And, Reg::RSP, -16);
                self.two(Lea, dst, Mem::base(Reg::RSP, self.0.frame.outgoing_size));
            }
            Op::SaveStack => self.two(Mov, dst, Reg::RSP),
            Op::RestoreStack => self.two(Mov, Reg::RSP, self.operand(inst, inst.a, 8)),
            Op::AtomicLoad(stored) => self.instruction(&lir::Inst { op: Op::Load(stored), ..*inst }),
            Op::AtomicStore(stored) | Op::AtomicUpdate(AtomicOp::Exchange, stored) => {
                self.exchange(inst, stored, Xchg, Prefix::None)
            }
            Op::AtomicUpdate(AtomicOp::Add, stored) => self.exchange(inst, stored, Xadd, Prefix::Lock),
            Op::CompareExchange(stored) => {
                let (place, new) =
                    (self.memory(&inst.address, stored.size()), self.operand(inst, inst.b, stored.size()));
                self.put(Inst::binary(Cmpxchg, place, new).prefixed(Prefix::Lock));
            }
            Op::Fence => self.put(Inst::nullary(Mfence)),
            Op::Call { plt } => self.transfer(Call, inst, plt),
            Op::TailCall { plt } => self.transfer(Jmp, inst, plt),
            Op::IndirectJump => self.transfer(Jmp, inst, false),
            Op::JumpTable(switch) => {
                let (table, entry) = (self.0.jump_table(switch), register(crate::machine::R11, 8));
                let lir::Operand::Reg(index) = inst.a else { unreachable!() };
                self.two(Lea, entry, Mem::rip(table));
                self.two(Movsxd, Reg::RAX, Mem::base(entry, 0).indexed(register(index, 8), 4).sized(4));
                self.two(Add, Reg::RAX, entry);
                self.one(Jmp, Reg::RAX);
            }
            Op::Return => self.put(Inst::nullary(Ret)),
            Op::Trap => self.put(Inst::nullary(Ud2)),
            _ => self.arithmetic(inst, dst),
        }
    }

    fn spell_address(&mut self, address: Address) -> String {
        let memory = self.memory(&address, 0);
        let mut base = Vec::new();
        memory.base.expect("every address has a base").write_name(&mut base);
        let (base, offset) = (String::from_utf8_lossy(&base), memory.displacement.addend);
        let displacement = match memory.displacement.symbol {
            Some(symbol) => format!("{}{offset:+}", self.0.output.assembler.symbol_name(symbol)),
            None => offset.to_string(),
        };
        if self.0.options.syntax == Syntax::Att {
            format!("{displacement}(%{base})")
        } else {
            format!("{displacement}[{base}]")
        }
    }
}
