//! AArch64: constants, memory, control flow and atomics. x16 and x17 are free for any sequence to use.

mod arithmetic;
mod frame;

use super::{Backend, Emitter};
use crate::lir::{self, Address, Op, Origin, Test, ThreadModel};
use tabcc_assemble::{Modifier, Symbol, Value};
use tabcc_ir::{AtomicOp, Condition, Loc, Stored, Type, fold};
use tabcc_isa::aarch64::Mnemonic::{self, *};
use tabcc_isa::aarch64::{Arrangement, Cond, Inst, Mem, Operand, Reg, Shift, is_move_immediate};

pub struct Aarch64<'a, 'b>(pub(super) Emitter<'a, 'b>);

const X16: Reg = Reg::x(16);
const X17: Reg = Reg::x(17);
/// No `lir` instruction is longer than this, so a function's length in them bounds a branch's distance.
const LONGEST_EXPANSION: usize = 32;

fn register(reg: lir::Reg, size: u32) -> Reg {
    if reg.is_vector() { Reg::float(reg.number(), size as u8) } else { Reg::gpr(reg.number(), size as u8) }
}

/// An operand that is a register, or zero.
fn source(operand: lir::Operand, size: u32) -> Reg {
    match operand {
        lir::Operand::Reg(reg) => register(reg, size),
        _ => Reg::gpr(31, size as u8),
    }
}

fn symbol_of(address: &Address) -> Value {
    let Origin::Symbol { symbol, .. } = address.origin else { unreachable!("the instruction names a symbol") };
    Value::from(symbol).plus(address.offset.into())
}

/// The byte, halfword or full form.
fn by_size(stored: Stored, forms: [Mnemonic; 3]) -> Mnemonic {
    forms[stored.size().ilog2().min(2) as usize]
}

impl Aarch64<'_, '_> {
    #[inline]
    fn put<const N: usize>(&mut self, mnemonic: Mnemonic, operands: [Operand; N]) {
        self.0.output.assembler.aarch64(&Inst::new(mnemonic, operands));
    }

    #[inline]
    fn two(&mut self, mnemonic: Mnemonic, a: impl Into<Operand>, b: impl Into<Operand>) {
        self.put(mnemonic, [a.into(), b.into()]);
    }

    #[inline]
    fn three(&mut self, mnemonic: Mnemonic, a: impl Into<Operand>, b: impl Into<Operand>, c: impl Into<Operand>) {
        self.put(mnemonic, [a.into(), b.into(), c.into()]);
    }

    fn integer(&mut self, dst: Reg, number: i64) {
        let bits = fold::unsigned(if dst.bytes() == 4 { Type::I32 } else { Type::I64 }, number);
        if is_move_immediate(bits, dst.bytes()) {
            return self.two(Mov, dst, number);
        }
        let halves = (0..dst.bytes() / 2).map(|index| (16 * index, (bits >> (16 * index)) as u16));
        let count = |wanted| halves.clone().filter(|half| half.1 == wanted).count();
        let filler = if count(0xffff) > count(0) { 0xffff } else { 0 };
        let mut mnemonic = if filler == 0 { Movz } else { Movn };
        for (shift, half) in halves.filter(|half| half.1 != filler) {
            let half = i64::from(if mnemonic == Movn { !half } else { half });
            self.three(mnemonic, dst, half, if shift == 0 { Operand::None } else { Operand::Shift(Shift::Lsl, shift) });
            mnemonic = Movk;
        }
    }

    /// `dst = base + offset`, where either register may be `sp`.
    fn add_offset(&mut self, dst: Reg, mut base: Reg, offset: i32) {
        let (mnemonic, size) = (if offset < 0 { Sub } else { Add }, offset.abs());
        if size >= 1 << 24 {
            self.integer(X17, size.into());
            return self.three(mnemonic, dst, base, X17);
        }
        for part in [size & !0xfff, size & 0xfff].into_iter().filter(|&part| part != 0) {
            self.three(mnemonic, dst, base, part);
            base = dst;
        }
        if base != dst {
            self.two(Mov, dst, base);
        }
    }

    /// The base register and offset of an address that names no symbol.
    #[inline]
    fn based(&self, address: &Address) -> (Reg, i32) {
        let frame = self.0.frame;
        match address.origin {
            Origin::None => (register(address.base, 8), address.offset),
            Origin::OutgoingArguments => (Reg::SP, address.offset),
            _ if self.0.code.has_dynamic_stack => {
                (Reg::FP, self.0.frame_offset(address) + frame.size - frame.outgoing_size)
            }
            _ => (Reg::SP, self.0.frame_offset(address) + frame.size),
        }
    }

    fn load_address(&mut self, dst: Reg, address: &Address) {
        if let Origin::Symbol { .. } = address.origin {
            self.two(Adrp, dst, symbol_of(address));
            return self.three(Add, dst, dst, symbol_of(address).with(Modifier::Lo12));
        }
        let (base, offset) = self.based(address);
        self.add_offset(dst, base, offset);
    }

    /// The operand for an access of `size` bytes, after whatever must be put in x16 for it.
    #[inline]
    fn memory(&mut self, address: &Address, size: u32) -> Mem {
        match address.origin {
            Origin::Symbol { aligned: true, .. } => {
                self.two(Adrp, X16, symbol_of(address));
                return Mem::offset(X16, symbol_of(address).with(Modifier::Lo12));
            }
            Origin::Symbol { .. } => {}
            _ => {
                let ((base, offset), size) = (self.based(address), size as i32);
                if address.index != lir::Reg::NONE {
                    let index = register(address.index, if address.extend == Shift::Lsl { 8 } else { 4 });
                    return Mem::indexed(base, index, address.extend, address.shift);
                }
                if (-256..256).contains(&offset) || offset % size == 0 && (0..4096).contains(&(offset / size)) {
                    return Mem::offset(base, offset);
                }
            }
        }
        self.load_address(X16, address);
        Mem::offset(X16, 0)
    }

    fn access(&mut self, mnemonic: Mnemonic, reg: Reg, address: &Address, size: u32) {
        let memory = self.memory(address, size);
        self.two(mnemonic, reg, memory);
    }

    fn load_from_got(&mut self, dst: Reg, symbol: Value, page: Modifier, low: Modifier) {
        self.two(Adrp, dst, symbol.with(page));
        self.two(Ldr, dst, Mem::offset(dst, symbol.with(low)));
    }

    fn thread_address(&mut self, model: ThreadModel, dst: Reg, symbol: Value) {
        let offset = match model {
            ThreadModel::LocalExec => {
                self.two(Mrs, dst, Operand::TPIDR_EL0);
                self.put(
                    Add,
                    [dst.into(), dst.into(), symbol.with(Modifier::TprelHi12).into(), Operand::Shift(Shift::Lsl, 12)],
                );
                return self.three(Add, dst, dst, symbol.with(Modifier::TprelLo12Nc));
            }
            ThreadModel::InitialExec => {
                self.load_from_got(dst, symbol, Modifier::GotTprel, Modifier::GotTprelLo12);
                dst
            }
            ThreadModel::Dynamic => {
                let (x0, x1) = (Reg::x(0), Reg::x(1));
                self.two(Adrp, x0, symbol.with(Modifier::TlsDesc));
                self.two(Ldr, x1, Mem::offset(x0, symbol.with(Modifier::TlsDescLo12)));
                self.three(Add, x0, x0, symbol.with(Modifier::TlsDescLo12));
                let name = self.0.output.assembler.symbol_name(symbol.symbol.expect("a variable is named"));
                self.0.assembly(&format!(".tlsdesccall {name}"), Loc::NONE);
                self.put(Blr, [x1.into()]);
                x0
            }
        };
        self.two(Mrs, X16, Operand::TPIDR_EL0);
        self.three(Add, offset, offset, X16);
    }

    /// A loop of an exclusive load into `dst` and an exclusive store, which needs only ARMv8.0.
    fn exclusive(&mut self, inst: &lir::Inst, stored: Stored) {
        let size = inst.ty.size();
        let (old, a, place) =
            (register(inst.dst, size), source(inst.a, size), Mem::offset(register(inst.address.base, 8), 0));
        let (again, mut done) = (self.0.label_here(), None);
        self.two(by_size(stored, [Ldaxrb, Ldaxrh, Ldaxr]), old, place);
        let new = match inst.op {
            Op::AtomicUpdate(AtomicOp::Add, _) => {
                self.three(Add, Reg::gpr(16, size as u8), old, a);
                Reg::gpr(16, size as u8)
            }
            Op::CompareExchange(_) => {
                let extend = [Shift::Uxtb, Shift::Uxth].get(stored.size().ilog2() as usize);
                self.three(Cmp, old, a, extend.map_or(Operand::None, |&extend| Operand::Shift(extend, 0)));
                let differs = *done.insert(self.0.output.assembler.new_label());
                self.two(B, Cond::Ne, differs);
                source(inst.b, size)
            }
            _ => a,
        };
        self.three(by_size(stored, [Stlxrb, Stlxrh, Stlxr]), Reg::w(17), new, place);
        self.two(Cbnz, Reg::w(17), again);
        done.into_iter().for_each(|done| self.0.output.assembler.define(done));
    }

    /// Whether every place in the function is within `bytes` of every other.
    fn spans_at_most(&self, bytes: usize) -> bool {
        let assembly = self.0.code.assembly.len() * 1024;
        self.0.code.instructions.len() * LONGEST_EXPANSION + assembly < bytes
    }

    fn near_branch(&mut self, inst: &lir::Inst, test: Test, wanted: bool, to: Symbol) {
        let (ty, a) = (test.stored.ty(), source(inst.a, test.stored.size()));
        let condition = if wanted { test.condition } else { test.condition.inverted() };
        let reaches = self.spans_at_most(1 << 15);
        match (inst.b, test.bits, condition) {
            _ if !ty.is_integer() => {}
            (lir::Operand::Imm(0), false, Condition::Equal) => return self.two(Cbz, a, to),
            (lir::Operand::Imm(0), false, Condition::NotEqual) => return self.two(Cbnz, a, to),
            (lir::Operand::Imm(0), false, Condition::Less | Condition::GreaterEqual) if reaches => {
                return self.three(
                    if condition == Condition::Less { Tbnz } else { Tbz },
                    a,
                    8 * ty.size() as i32 - 1,
                    to,
                );
            }
            (lir::Operand::Imm(mask), true, _) if reaches && fold::unsigned(ty, mask).is_power_of_two() => {
                return self.three(
                    if condition == Condition::Equal { Tbz } else { Tbnz },
                    a,
                    mask.trailing_zeros() as i32,
                    to,
                );
            }
            _ => {}
        }
        let cond = self.compare(inst, test);
        self.two(B, if wanted { cond } else { cond.inverted() }, to);
    }
}

impl<'a, 'b> Backend<'a, 'b> for Aarch64<'a, 'b> {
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
        self.put(B, [to.into()]);
    }

    fn branch(&mut self, inst: &lir::Inst, test: Test, wanted: bool, to: Symbol) {
        if self.spans_at_most(1 << 20) {
            return self.near_branch(inst, test, wanted, to);
        }
        let after = self.0.output.assembler.new_label();
        self.near_branch(inst, test, !wanted, after);
        self.jump(to);
        self.0.output.assembler.define(after);
    }

    #[inline]
    fn instruction(&mut self, inst: &lir::Inst) {
        let size = inst.ty.size().max(4);
        let (dst, a) = (register(inst.dst, size), source(inst.a, size));
        let whole = |reg: Reg| Operand::Vector(reg.number, Arrangement::B16);
        match inst.op {
            Op::Move => match (inst.a, inst.ty) {
                (lir::Operand::Imm(number), Type::I32 | Type::I64) => self.integer(dst, number),
                (lir::Operand::Imm(0), _) => self.two(Movi, Operand::Vector(dst.number, Arrangement::D2), 0),
                (lir::Operand::Imm(bits), ty) => self.two(Fmov, dst, Operand::Float(fold::float(ty, bits))),
                (_, Type::V128) => self.two(Mov, whole(dst), whole(a)),
                (_, ty) => self.two(if ty.is_integer() { Mov } else { Fmov }, dst, a),
            },
            Op::Load(stored) => {
                let mnemonic = match stored {
                    Stored::I8 => Ldrsb,
                    Stored::I16 => Ldrsh,
                    Stored::I32 if inst.ty == Type::I64 => Ldrsw,
                    _ => by_size(stored, [Ldrb, Ldrh, Ldr]),
                };
                self.access(mnemonic, dst, &inst.address, stored.size());
            }
            Op::Store(stored) => self.access(by_size(stored, [Strb, Strh, Str]), a, &inst.address, stored.size()),
            Op::LoadAddress => self.load_address(dst, &inst.address),
            Op::LoadFromGot => self.load_from_got(dst, symbol_of(&inst.address), Modifier::Got, Modifier::GotLo12),
            Op::ThreadAddress(model) => self.thread_address(model, dst, symbol_of(&inst.address)),
            Op::ThreadPointer => self.two(Mrs, dst, Operand::TPIDR_EL0),
            Op::FrameAddress => self.two(Mov, dst, Reg::FP),
            Op::Allocate => {
                self.three(Sub, X16, Reg::SP, a);
                self.three(And, Reg::SP, X16, -16);
                self.add_offset(dst, Reg::SP, self.0.frame.outgoing_size);
            }
            Op::SaveStack => self.two(Mov, dst, Reg::SP),
            Op::RestoreStack => self.two(Mov, Reg::SP, a),
            Op::AtomicLoad(stored) => self.access(by_size(stored, [Ldarb, Ldarh, Ldar]), dst, &inst.address, 1),
            Op::AtomicStore(stored) => self.access(by_size(stored, [Stlrb, Stlrh, Stlr]), a, &inst.address, 1),
            Op::AtomicUpdate(_, stored) | Op::CompareExchange(stored) => self.exclusive(inst, stored),
            Op::Fence => self.put(Dmb, [Operand::ISH]),
            Op::Call { .. } if inst.a == lir::Operand::None => self.put(Bl, [symbol_of(&inst.address).into()]),
            Op::TailCall { .. } if inst.a == lir::Operand::None => self.put(B, [symbol_of(&inst.address).into()]),
            Op::Call { .. } => self.put(Blr, [a.into()]),
            Op::TailCall { .. } | Op::IndirectJump => self.put(Br, [a.into()]),
            Op::JumpTable(switch) => {
                let symbol = self.0.jump_table(switch);
                self.load_address(X16, &Address::at(Origin::Symbol { symbol, aligned: true }, 0));
                self.two(Ldrsw, X17, Mem::indexed(X16, a, Shift::Lsl, 2));
                self.three(Add, X16, X16, X17);
                self.put(Br, [X16.into()]);
            }
            Op::Return => self.put(Ret, []),
            Op::Trap => self.put(Brk, [1000.into()]),
            _ => self.arithmetic(inst, dst),
        }
    }

    fn spell_address(&mut self, address: Address) -> String {
        format!("[x{}]", address.base.number())
    }
}
