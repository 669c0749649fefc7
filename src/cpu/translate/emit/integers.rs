//! Integer operations.

use super::values::Known;
use super::*;
use crate::flags::Cond;
use crate::op::mask;

/// Writes the 32-bit or the 64-bit instruction.
macro_rules! either {
    ($emitter:ident, $wide:expr, $narrow_name:ident, $wide_name:ident) => {
        if $wide {
            $emitter.wasm().$wide_name();
        } else {
            $emitter.wasm().$narrow_name();
        }
    };
}

impl Emitter<'_> {
    /// Pushes something that is zero just when the slot is.
    pub(super) fn get_truth(&mut self, slot: Slot) {
        if self.state[slot].narrow {
            return self.get(slot, Form::I32);
        }
        self.get(slot, Form::I64);
        self.wasm().i64_const(0).i64_ne();
    }

    fn fold(&self, op: &Op) -> Option<u64> {
        let (a, b) = (self.state[op.a].constant()?, self.second_constant(op)?);
        let value = match op.code {
            Code::Add => a.wrapping_add(b),
            Code::And => a & b,
            Code::Or => a | b,
            Code::Xor => a ^ b,
            _ => return None,
        };
        Some(value & mask(op.size))
    }

    /// Copies the low `size` bytes in whatever forms they are at hand.
    fn copy(&mut self, to: Slot, from: Slot, size: u8) {
        let wanted = |form: &Form| *form != Form::Whole && (size == 8 || !form.is_wide());
        if !Form::ALL.iter().filter(|form| wanted(form)).any(|&form| self.state[from].has(form))
            || (size == 8 && (!self.state[from].is_at_hand() || self.state[from].has(Form::Whole)))
        {
            self.hold(from, self.handiest_form(from, size));
        }
        let Known { narrow, is_byte, .. } = self.state[from];
        let mut known = Known { narrow: size == 4 || narrow, is_byte, ..Known::default() };
        for form in Form::ALL.into_iter().filter(wanted) {
            if self.state[from].has(form) {
                let (source, destination) = (self.local(from, form), self.local(to, form));
                self.wasm().local_get(source).local_set(destination);
                known.forms |= form.bit();
            }
        }
        self.state[to] = known;
        self.state.dirty |= bit(to);
    }

    /// Adds a constant, keeping what is known about the result as a pointer.
    fn offset(&mut self, op: &Op, distance: i64) {
        if let Some(distance) = self.state[op.a].distance().and_then(|old| frames::moved(old, distance)) {
            return self.set_in_frame(op.d, distance);
        }
        let Known { checked, aligned, .. } = self.state[op.a];
        if distance == 0 {
            self.copy(op.d, op.a, 8);
        } else {
            self.get(op.a, Form::I64);
            self.wasm().i64_const(distance).i64_add();
            self.set(op.d, Form::I64);
        }
        let checked = checked.and_then(|checked| checked.moved(distance));
        if checked.is_some() && op.d != op.a {
            let (source, destination) = (self.host_local(op.a), self.host_local(op.d));
            self.wasm().local_get(source).local_set(destination);
        }
        (self.state[op.d].checked, self.state[op.d].aligned) = (checked, aligned && distance % 16 == 0);
    }

    pub(super) fn integer(&mut self, op: &Op) {
        let (wide, form) = (op.size == 8, Form::integer(op.size));
        if let Some(value) = self.fold(op) {
            return self.set_constant(op.d, value);
        }
        match (op.code, self.second_constant(op)) {
            (Code::Add, Some(distance)) if wide => return self.offset(op, distance as i64),
            (Code::Add, Some(0)) => return self.copy(op.d, op.a, 4),
            (Code::And, Some(0xff)) if self.state[op.a].is_byte => return self.copy(op.d, op.a, 4),
            (Code::And | Code::Xor, Some(bits)) if self.change_sign(op, bits).is_some() => return,
            (Code::Compare(cond), _) => return self.compare(cond, op),
            (Code::Select, _) => return self.select(op),
            (Code::Merge, _) => return self.merge(op),
            (Code::SwapBytes, _) => return self.swap_bytes(op),
            (Code::MulHighUnsigned | Code::MulHighSigned, _) => return self.multiply_high(op),
            (Code::DivUnsigned | Code::DivSigned, _) => return self.divide(op),
            (Code::DivWideUnsigned | Code::DivWideSigned, _) => return self.divide_wide(op),
            (Code::SignExtend, _) => {
                self.get(op.a, Form::I32);
                self.extend_top(op.size, true);
                self.wasm().i64_extend_i32_s();
                return self.set(op.d, Form::I64);
            }
            _ => {}
        }
        self.get(op.a, form);
        if !matches!(op.code, Code::LeadingZeros | Code::TrailingZeros | Code::CountOnes) {
            self.get_second(op, form);
        }
        match op.code {
            Code::Add => either!(self, wide, i32_add, i64_add),
            Code::Sub => either!(self, wide, i32_sub, i64_sub),
            Code::Mul => either!(self, wide, i32_mul, i64_mul),
            Code::And => either!(self, wide, i32_and, i64_and),
            Code::Or => either!(self, wide, i32_or, i64_or),
            Code::Xor => either!(self, wide, i32_xor, i64_xor),
            Code::Shl => either!(self, wide, i32_shl, i64_shl),
            Code::Shr => either!(self, wide, i32_shr_u, i64_shr_u),
            Code::Sar => either!(self, wide, i32_shr_s, i64_shr_s),
            Code::Ror => either!(self, wide, i32_rotr, i64_rotr),
            Code::LeadingZeros => either!(self, wide, i32_clz, i64_clz),
            Code::TrailingZeros => either!(self, wide, i32_ctz, i64_ctz),
            _ => either!(self, wide, i32_popcnt, i64_popcnt),
        }
        self.set(op.d, form);
    }

    /// Extends the low bytes of the 32-bit value on the stack.
    fn extend_top(&mut self, size: u8, signed: bool) {
        match (size, signed) {
            (4.., _) => {}
            (1, true) => _ = self.wasm().i32_extend8_s(),
            (_, true) => _ = self.wasm().i32_extend16_s(),
            _ => _ = self.wasm().i32_const(mask(size) as i32).i32_and(),
        }
    }

    fn compare(&mut self, cond: Cond, op: &Op) {
        let (wide, form, signed) = (op.size == 8, Form::integer(op.size), cond as u8 >= Cond::L as u8);
        self.get(op.a, form);
        self.extend_top(op.size, signed);
        self.get_second(op, form);
        self.extend_top(op.size, signed);
        match cond {
            Cond::E => either!(self, wide, i32_eq, i64_eq),
            Cond::Ne => either!(self, wide, i32_ne, i64_ne),
            Cond::B => either!(self, wide, i32_lt_u, i64_lt_u),
            Cond::Ae => either!(self, wide, i32_ge_u, i64_ge_u),
            Cond::Be => either!(self, wide, i32_le_u, i64_le_u),
            Cond::A => either!(self, wide, i32_gt_u, i64_gt_u),
            Cond::L => either!(self, wide, i32_lt_s, i64_lt_s),
            Cond::Ge => either!(self, wide, i32_ge_s, i64_ge_s),
            Cond::Le => either!(self, wide, i32_le_s, i64_le_s),
            _ => either!(self, wide, i32_gt_s, i64_gt_s),
        }
        self.set(op.d, Form::I32);
        self.state[op.d].is_byte = true;
    }

    fn select(&mut self, op: &Op) {
        let floats = op.imm == 0 && [op.a, op.b].iter().all(|&slot| self.state[slot].has(Form::float(op.size)));
        let form = if floats { Form::float(op.size) } else { Form::integer(op.size) };
        self.get(op.a, form);
        self.get_second(op, form);
        self.get_truth(op.c);
        self.wasm().select();
        self.set(op.d, form);
    }

    fn merge(&mut self, op: &Op) {
        let form = if self.state[op.a].narrow { Form::I32 } else { Form::I64 };
        let is_byte = |slot: Slot| self.state[slot].is_byte || self.state[slot].constant() == Some(0);
        if op.imm == 0 && is_byte(op.a) && self.state[op.b].is_byte {
            return self.copy(op.d, op.b, 4);
        }
        if op.size == 4 && op.imm == 0 {
            return if form == Form::I32 { self.copy(op.d, op.b, 4) } else { self.merge_halves(op) };
        }
        self.get(op.a, form);
        self.push_constant(!mask(op.size), form);
        either!(self, form.is_wide(), i32_and, i64_and);
        self.get_second(op, Form::I32);
        self.extend_top(op.size, false);
        self.convert(Form::I32, form);
        either!(self, form.is_wide(), i32_or, i64_or);
        self.set(op.d, form);
    }

    fn merge_halves(&mut self, op: &Op) {
        self.peek(op.a, Form::High);
        self.copy(op.d, op.b, 4);
        let high = self.local(op.d, Form::High);
        self.wasm().local_set(high);
        self.state[op.d].forms |= Form::High.bit();
        self.state[op.d].narrow = false;
    }

    /// WebAssembly can only do this to a vector, which is worth the trip for eight bytes.
    fn swap_bytes(&mut self, op: &Op) {
        let form = Form::integer(op.size);
        self.get(op.a, form);
        if op.size < 8 {
            self.wasm().i32_const(0x00ff_00ff).i32_and().i32_const(8).i32_rotr();
            self.get(op.a, form);
            self.wasm().i32_const(8).i32_rotl().i32_const(0x00ff_00ff).i32_and().i32_or();
            self.wasm().i32_const(32 - 8 * i32::from(op.size)).i32_shr_u();
            return self.set(op.d, form);
        }
        let order = std::array::from_fn(|byte| 7 - byte as u8 % 8);
        self.wasm().i64x2_splat().v128_const(0).i8x16_shuffle(order).i64x2_extract_lane(0);
        self.set(op.d, form);
    }

    /// From four products of halves. With the high halves signed, the same sum gives the signed result.
    fn multiply_high(&mut self, op: &Op) {
        let (signed, middle) = (op.code == Code::MulHighSigned, self.scratch(0, Form::I64));
        let shift_down = |emitter: &mut Self| {
            emitter.wasm().i64_const(32);
            either!(emitter, signed, i64_shr_u, i64_shr_s);
        };
        let product = |emitter: &mut Self, high: [bool; 2]| {
            for (slot, high) in [op.a, op.b].into_iter().zip(high) {
                emitter.get(slot, Form::I64);
                if high { shift_down(emitter) } else { _ = emitter.wasm().i32_wrap_i64().i64_extend_i32_u() }
            }
            emitter.wasm().i64_mul();
        };
        product(self, [false, false]);
        self.wasm().i64_const(32).i64_shr_u();
        product(self, [true, false]);
        self.wasm().i64_add().local_tee(middle).i32_wrap_i64().i64_extend_i32_u();
        product(self, [false, true]);
        self.wasm().i64_add();
        shift_down(self);
        self.wasm().local_get(middle);
        shift_down(self);
        product(self, [true, true]);
        self.wasm().i64_add().i64_add();
        self.set(op.d, Form::I64);
    }

    /// Pushes whether WebAssembly might trap on dividing by a slot: it is 0, or it is -1 and signed.
    fn test_divisor(&mut self, op: &Op, signed: bool) {
        let (wide, form) = (op.size == 8, Form::integer(op.size));
        self.get(op.b, form);
        self.push_constant(signed.into(), form);
        either!(self, wide, i32_add, i64_add);
        self.push_constant(signed.into(), form);
        either!(self, wide, i32_le_u, i64_le_u);
    }

    fn push_quotient(&mut self, op: &Op, signed: bool) {
        [op.a, op.b].into_iter().for_each(|slot| self.peek(slot, Form::integer(op.size)));
        match signed {
            true => either!(self, op.size == 8, i32_div_s, i64_div_s),
            false => either!(self, op.size == 8, i32_div_u, i64_div_u),
        }
    }

    fn open_value_if(&mut self, form: Form) {
        self.expect(false);
        self.wasm().if_(BlockType::Result(if form.is_wide() { ValType::I64 } else { ValType::I32 }));
    }

    fn divide(&mut self, op: &Op) {
        let (signed, form) = (op.code == Code::DivSigned, Form::integer(op.size));
        self.hold(op.a, form);
        self.test_divisor(op, signed);
        self.open_value_if(form);
        // By 0 or -1, the quotient is the product.
        [op.a, op.b].into_iter().for_each(|slot| self.peek(slot, form));
        either!(self, op.size == 8, i32_mul, i64_mul);
        self.wasm().else_();
        self.push_quotient(op, signed);
        self.wasm().end();
        self.set(op.d, form);
    }

    /// The usual dividend is only as wide as the divisor. The library does any other, and the interpreter faults.
    fn divide_wide(&mut self, op: &Op) {
        let (signed, wide, form) = (op.code == Code::DivWideSigned, op.size == 8, Form::integer(op.size));
        let quotient = self.scratch(1, Form::I64);
        [op.a, op.b, op.c].into_iter().for_each(|slot| self.hold(slot, form));
        if op.size < 4 {
            self.wasm().i32_const(1);
        } else {
            self.get(op.c, form);
            self.get(if signed { op.a } else { Slot::ZERO }, form);
            self.push_constant(8 * u64::from(op.size) - 1, form);
            either!(self, wide, i32_shr_s, i64_shr_s);
            either!(self, wide, i32_ne, i64_ne);
            self.test_divisor(op, signed);
            self.wasm().i32_or();
        }
        self.open_value_if(form);
        self.labels.push(Label::Other);
        let state = self.state.clone();
        self.call_library(op);
        self.wasm().local_set(quotient);
        self.give_up_if(Reason::Interpret, |emitter| {
            emitter.wasm().local_get(quotient).i64_const(crate::library::REFUSED as i64).i64_eq();
        });
        self.state = state;
        self.wasm().local_get(quotient);
        self.convert(Form::I64, form);
        self.wasm().else_();
        self.push_quotient(op, signed);
        self.close();
        self.set(op.d, form);
    }
}
