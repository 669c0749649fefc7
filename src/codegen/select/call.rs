//! Parameters, calls and returns: moves between virtual registers and the places that a signature names.

use super::Selector;
use crate::lir::{self, Address, Fixed, Inst, Operand, Origin, Reg};
use crate::machine::{R11, RAX, X17};
use smallvec::SmallVec;
use tabcc_ir::*;
use tabcc_isa::x86::Mnemonic;

impl Selector<'_, '_> {
    pub(super) fn parameter(&mut self, dst: Reg, index: u32) {
        let Argument { ty, place } = self.function.signature.parameters[index as usize];
        let incoming = |offset: u32| Address::at(Origin::IncomingArguments, offset as i32);
        self.push(match place {
            Place::Stack(offset) => Inst::load(Stored::of(ty), dst, incoming(offset)),
            Place::StackCopy { offset, .. } => Inst::load_address(dst, incoming(offset)),
            _ => Inst::moving(ty, dst, self.machine.argument(place).expect("the parameter is in a register")),
        });
    }

    /// The position of a call that ends the block, and whose results the function returns as they are.
    pub(super) fn tail_call(&self, values: &[Value]) -> Option<usize> {
        if !self.options.optimize || self.options.no_tail_calls || self.frame_is_shared || self.code.is_guarded {
            return None;
        }
        let function = self.function;
        let (&last, before) = values.split_last()?;
        let Op::Return(returned) = function.op(last) else { return None };
        let position = before.iter().rposition(|&value| !matches!(function.op(value), Op::Result { .. }))?;
        let Op::Call(call) = function.op(values[position]) else { return None };
        let (theirs, ours) = (&function.calls[call].signature, &function.signature);
        let passes_on = function.lists[returned].iter().zip(&ours.results).all(|(&value, wanted)| {
            matches!(function.op(value), Op::Result { of, index } if of == values[position] && theirs.results[index as usize] == *wanted)
        });
        let x87_results =
            |signature: &Signature| signature.results.iter().filter(|result| result.ty == Type::F80).count();
        let returns_twice = function.direct_callee(call).is_some_and(|id| self.module.symbols[id].returns_twice);
        let uses_stack =
            theirs.stack_size() > 0 || ours.parameters.iter().any(|p| matches!(p.place, Place::StackCopy { .. }));
        (passes_on && !uses_stack && !returns_twice && x87_results(theirs) == x87_results(ours)).then_some(position)
    }

    /// The `Result` with this index among those that follow a call or an `asm`, if anything uses it.
    pub(super) fn wanted_result(&self, following: &[Value], wanted: usize) -> Option<Value> {
        let results = following.iter().map_while(|&value| match self.function.op(value) {
            Op::Result { index, .. } => Some((value, index as usize)),
            _ => None,
        });
        results.filter(|&(value, index)| index == wanted && self.is_wanted(value)).map(|(value, _)| value).next()
    }

    pub(super) fn call(&mut self, value: Value, following: &[Value], is_tail: bool) {
        let Op::Call(id) = self.function.op(value) else { unreachable!() };
        let Call { callee, arguments, signature } = &self.function.calls[id];
        let mut fixed = Fixed::default();
        let mut moves = SmallVec::<(Reg, Value), 8>::new();
        for (&argument, parameter) in arguments.iter().zip(&signature.parameters) {
            match self.machine.argument(parameter.place) {
                Some(reg) => moves.push((reg, argument)),
                None => self.stack_argument(argument, *parameter),
            }
        }
        self.code.outgoing_size = self.code.outgoing_size.max(signature.stack_size());

        let mut inst = Inst::new(lir::Op::Nop, Type::I64);
        let direct = self.function.direct_callee(id);
        match direct {
            Some(symbol) => inst.address = self.symbol_address(symbol, 0, 1),
            // The epilogue restores other registers before a tail call jumps.
            None if is_tail => {
                let target = if self.is_x86 { R11 } else { X17 };
                moves.push((target, *callee));
                inst.a = target.into();
            }
            None => inst.a = self.reg(*callee).into(),
        }
        fixed.reads = self.fill_registers(&moves);
        if self.is_x86 && signature.variadic == Variadic::Yes {
            self.push(Inst::moving(Type::I32, RAX, Operand::Imm((fixed.reads >> 32).count_ones().into())));
            fixed.reads |= RAX.bit();
        }
        let plt = direct.is_some_and(|symbol| !self.output.binds_locally(&self.module.symbols[symbol]));
        inst.op = if is_tail { lir::Op::TailCall { plt } } else { lir::Op::Call { plt } };
        self.code.has_calls |= !is_tail;
        fixed.writes =
            signature.results.iter().filter_map(|result| self.machine.result(result.place)).map(Reg::bit).sum();
        self.push_fixed(inst, fixed);
        if is_tail {
            return;
        }
        for (index, result) in signature.results.iter().enumerate() {
            match (self.machine.result(result.place), self.wanted_result(following, index)) {
                (Some(reg), Some(value)) => {
                    let dst = self.home(value);
                    self.push(Inst::moving(result.ty, dst, reg));
                }
                (Some(_), None) => {}
                (None, value) => self.pop_extended(value, signature.results.len() - index),
            }
        }
    }

    /// Moves values to physical registers, and gives the set of those.
    pub(super) fn fill_registers(&mut self, moves: &[(Reg, Value)]) -> lir::RegSet {
        let early: SmallVec<Option<Reg>, 8> =
            moves.iter().map(|&(_, value)| self.calls_loader(value).then(|| self.reg(value))).collect();
        // Last to first, as gcc does. Constants go after the rest, since they wait for nothing.
        for constants in [false, true] {
            for (&(reg, value), early) in moves.iter().zip(&early).rev() {
                match *early {
                    _ if self.function.op(value).floats() != constants => {}
                    Some(source) => self.push(Inst::moving(Type::I64, reg, source)),
                    None => self.move_to(reg, value),
                }
            }
        }
        moves.iter().fold(0, |set, (reg, _)| set | reg.bit())
    }

    fn stack_argument(&mut self, value: Value, Argument { ty, place }: Argument) {
        let outgoing = |offset: u32| Address::at(Origin::OutgoingArguments, offset as i32);
        match place {
            Place::StackCopy { offset, size } => {
                let from = self.block_address(value);
                self.copy(outgoing(offset), from, size);
            }
            Place::Stack(offset) if ty == Type::F80 => {
                self.push_extended(value, 0);
                self.x87(Mnemonic::Fstp, 10, outgoing(offset));
            }
            Place::Stack(offset) => {
                let (stored, value) = self.stored_operand(Stored::of(ty), value);
                self.push(Inst::store(stored, outgoing(offset), value));
            }
            _ => unreachable!("the argument is on the stack"),
        }
    }

    /// Calls a C library function whose integer arguments these instructions compute.
    pub(super) fn call_library(&mut self, name: &str, arguments: [Inst; 3]) {
        let mut reads = 0;
        for (inst, &number) in arguments.into_iter().zip(self.machine.arguments) {
            let dst = Reg(number.into());
            reads |= dst.bit();
            self.push(Inst { dst, ..inst });
        }
        let address = Address::at(Origin::Symbol { symbol: self.output.assembler.symbol(name), aligned: true }, 0);
        self.code.has_calls = true;
        self.push_fixed(
            Inst { address, ..Inst::new(lir::Op::Call { plt: true }, Type::I64) },
            Fixed { reads, ..Fixed::default() },
        );
    }

    pub(super) fn return_values(&mut self, results: ListId) {
        let mut moves = SmallVec::<(Reg, Value), 4>::new();
        let returned = self.function.lists[results].iter().zip(&self.function.signature.results);
        for (depth, (&value, result)) in returned.rev().enumerate() {
            match self.machine.result(result.place) {
                Some(reg) => moves.push((reg, value)),
                None => self.push_extended(value, depth),
            }
        }
        let reads = self.fill_registers(&moves);
        self.push_fixed(Inst::new(lir::Op::Return, Type::Void), Fixed { reads, ..Fixed::default() });
    }
}
