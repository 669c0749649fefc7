//! The x87 operations that only move a value, which most are. The library does the rest, and any stack fault.

use super::*;
use crate::float::{X87, X87Op, X87Operand};

impl<'a> Emitter<'a> {
    fn unit(&self) -> &'a X87 {
        &self.machine.registers.float.x87
    }

    /// Where a half of a register is, given 16 times its physical number as the index.
    fn half(&self, half: u8) -> MemArg {
        at(address_of(&self.unit().registers) + 8 * usize::from(half))
    }

    /// The locals for the top of the stack and for the set of occupied registers. Memory is kept up to date too.
    fn stack_words(&mut self) -> [u32; 2] {
        let locals = [0, 1].map(|row| self.local_at(FIRST_OF_X87 + row, Form::I32 as usize));
        if !std::mem::replace(&mut self.holds_x87, true) {
            for (word, local) in [&self.unit().top, &self.unit().occupied].into_iter().zip(locals) {
                self.wasm().i32_const(0).i32_load8_u(at(address_of(word))).local_set(local);
            }
        }
        locals
    }

    /// Leaves a register's physical number in a local.
    fn find_register(&mut self, index: u8, local: u32) {
        let [top, _] = self.stack_words();
        self.wasm().local_get(top).i32_const(index.into()).i32_add().i32_const(7).i32_and().local_set(local);
    }

    /// Pushes 1 if a register holds a value, and otherwise 0.
    fn test_register(&mut self, local: u32) {
        let [_, occupied] = self.stack_words();
        self.wasm().local_get(occupied).local_get(local).i32_shr_u().i32_const(1).i32_and();
    }

    fn mark_register(&mut self, local: u32, is_occupied: bool) {
        let ([_, occupied], home) = (self.stack_words(), at(address_of(&self.unit().occupied)));
        let mut wasm = self.wasm();
        wasm.i32_const(0).local_get(occupied).i32_const(1).local_get(local).i32_shl();
        if is_occupied {
            wasm.i32_or()
        } else {
            wasm.i32_const(-1).i32_xor().i32_and()
        };
        wasm.local_tee(occupied).i32_store8(home);
    }

    fn copy_register(&mut self, to: u32, from: u32) {
        for half in [0, 1].map(|half| self.half(half)) {
            let mut wasm = self.wasm();
            wasm.local_get(to).i32_const(4).i32_shl();
            wasm.local_get(from).i32_const(4).i32_shl().i64_load(half).i64_store(half);
        }
        self.mark_register(to, true);
    }

    fn set_top(&mut self, local: u32) {
        let ([top, _], home) = (self.stack_words(), at(address_of(&self.unit().top)));
        self.wasm().i32_const(0).local_get(local).local_tee(top).i32_store8(home);
    }

    /// Has the library do the operation unless the condition on the stack holds. The caller closes the `if`.
    fn otherwise_in_library(&mut self, op: &Op) {
        self.wasm().i32_eqz();
        self.expect(false);
        self.open_if();
        self.call_library(op);
        let result = self.scratch(0, Form::I64);
        self.wasm().local_set(result);
        self.holds_x87 = false;
        self.stack_words();
        self.wasm().else_();
    }

    pub(super) fn x87(&mut self, code: X87Op, op: &Op) {
        let (index, result) = (op.imm as u8, self.scratch(0, Form::I64));
        let (register, source) = (self.scratch(0, Form::I32), self.scratch(1, Form::I32));
        let halves = [0, 1].map(|half| self.half(half));
        match code {
            X87Op::StageFloat if op.size == 10 => {
                let staged = 16 * i32::from(X87Operand::MEMORY);
                for (half, (slot, bits)) in halves.into_iter().zip([(op.a, -1), (op.b, 0xffff)]) {
                    self.wasm().i32_const(staged);
                    self.get(slot, Form::I64);
                    self.wasm().i64_const(bits).i64_and().i64_store(half);
                }
            }
            X87Op::Push => {
                self.find_register(7, register);
                self.test_register(register);
                self.wasm().i32_eqz();
                if index == X87Operand::MEMORY {
                    self.wasm().i32_const(index.into()).local_set(source);
                } else {
                    self.find_register(index, source);
                    self.test_register(source);
                    self.wasm().i32_and();
                }
                self.otherwise_in_library(op);
                self.copy_register(register, source);
                self.set_top(register);
                self.close();
            }
            X87Op::Copy if self.state[op.a].constant() == Some(1) => {
                self.find_register(index, register);
                self.find_register((op.imm >> 8) as u8, source);
                self.test_register(source);
                self.otherwise_in_library(op);
                self.copy_register(register, source);
                self.close();
            }
            X87Op::Free => {
                self.find_register(index, register);
                self.mark_register(register, false);
            }
            X87Op::Pop => {
                self.find_register(0, register);
                self.mark_register(register, false);
                self.find_register(1, register);
                self.set_top(register);
            }
            X87Op::ToFloat if op.size == 10 => {
                self.find_register(0, register);
                self.test_register(register);
                self.otherwise_in_library(op);
                self.wasm()
                    .local_get(register)
                    .i32_const(4)
                    .i32_shl()
                    .i64_load(halves[usize::from(index)])
                    .local_set(result);
                self.close();
                self.wasm().local_get(result);
                return self.set(op.d, Form::I64);
            }
            _ => {
                self.call_library(op);
                self.holds_x87 = false;
                return self.set(op.d, Form::I64);
            }
        }
        self.set_constant(op.d, 0);
    }
}
