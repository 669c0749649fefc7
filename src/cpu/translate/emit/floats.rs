//! Floating point. The host computes the result, and the library is asked only if it might not be the guest's:
//! a NaN, an infinity or a tiny number, or any at all while `FloatUnit`'s limits say so. In a program that cannot
//! observe its flags or change its rounding, only a NaN might not be.

use super::*;
use crate::float::{Conversion, FloatOp, Rounding};

/// Writes the 4-byte or the 8-byte instruction.
macro_rules! sized {
    ($emitter:ident, $size:expr, $single:ident, $double:ident) => {
        if $size == 8 {
            $emitter.wasm().$double();
        } else {
            $emitter.wasm().$single();
        }
    };
}

/// What must be so for the host's result to stand.
enum Proviso {
    Nothing,
    /// The result is not a NaN.
    Number,
    /// The result is finite.
    Finite,
    /// The result is finite and not tiny.
    Normal,
    /// The sum of the first two operands is finite, so neither is a NaN.
    Ordered,
    /// The operand is below this in magnitude, and is not negative if the flag is set.
    Within(f64, bool),
}

impl Proviso {
    fn when_unobserved(self, code: FloatOp) -> Proviso {
        use FloatOp::*;
        match (code, self) {
            (LessOrSecond | GreaterOrSecond | Equal | Less | LessOrEqual, _) => Proviso::Nothing,
            (Comparand | SignallingComparand | FromInteger, _) => Proviso::Nothing,
            (Add | Sub | Mul | Div | Sqrt | Resize | RoundToIntegral, _) => Proviso::Number,
            (_, strict) => strict,
        }
    }
}

impl Emitter<'_> {
    /// Pushes whether the first of two floats is less than, equal to or greater than the second, as asked.
    pub(super) fn relate(&mut self, operands: [Slot; 2], size: u8, wanted: [bool; 3]) {
        if wanted == [false; 3] {
            return self.push_constant(0, Form::I32);
        }
        operands.into_iter().for_each(|slot| self.get(slot, Form::float(size)));
        match wanted {
            [true, false, _] => sized!(self, size, f32_lt, f64_lt),
            [true, true, _] => sized!(self, size, f32_le, f64_le),
            [_, false, true] => sized!(self, size, f32_gt, f64_gt),
            [_, true, true] => sized!(self, size, f32_ge, f64_ge),
            _ => sized!(self, size, f32_eq, f64_eq),
        }
    }

    /// Keeps a negation or an absolute value out of the integer registers.
    pub(super) fn change_sign(&mut self, op: &Op, bits: u64) -> Option<()> {
        let known = self.state[op.a];
        let size = if known.has(Form::F64) && op.size == 8 {
            8
        } else {
            (known.has(Form::F32) && known.narrow).then_some(4)?
        };
        let sign = 1 << (8 * size - 1);
        let negates = (op.code == Code::Xor && bits == sign)
            .then_some(true)
            .or((op.code == Code::And && bits == !sign).then_some(false))?;
        self.get(op.a, Form::float(size));
        match negates {
            true => sized!(self, size, f32_neg, f64_neg),
            false => sized!(self, size, f32_abs, f64_abs),
        }
        self.set(op.d, Form::float(size));
        Some(())
    }

    pub(super) fn float_pair(&mut self, code: FloatOp, op: &Op) {
        let [a, b, c, low, _] = Slot::SCRATCH;
        let single = Op { code: Code::Float(code), size: 4, ..*op };
        self.float(code, &Op { d: low, ..single });
        for (high, whole) in [(a, op.a), (b, op.b), (c, op.c)] {
            self.compute(if whole == Slot::ZERO { Code::And } else { Code::Shr }, 8, high, whole, 32);
        }
        self.float(code, &Op { d: a, a, b, c, ..single });
        self.compute(Code::Shl, 8, a, a, 32);
        self.compute(Code::Or, 8, op.d, a, low);
    }

    pub(super) fn float(&mut self, code: FloatOp, op: &Op) {
        let Some((form, proviso)) = self.on_host(code, op) else {
            self.call_library(op);
            return self.set(op.d, Form::I64);
        };
        let is_observed = self.translations.floats_are_observed != Some(false);
        let proviso = if is_observed { proviso } else { proviso.when_unobserved(code) };
        if matches!(proviso, Proviso::Nothing) || self.is_deferred() {
            return self.set(op.d, form);
        }
        let result = self.scratch(0, form);
        self.wasm().local_set(result);
        if self.chain().is_some() {
            self.give_up_if(Reason::NotANumber, |emitter| {
                emitter.test_for_number(result, form);
                emitter.wasm().i32_eqz();
            });
            self.wasm().local_get(result);
            return self.set(op.d, form);
        }
        self.open_block();
        if matches!(proviso, Proviso::Number) {
            self.test_for_number(result, form);
            self.expect(true);
            self.wasm().br_if(0);
        } else {
            self.test_magnitude(op, form, proviso, is_observed);
        }
        self.call_library(op);
        self.convert(Form::I64, form);
        self.wasm().local_set(result);
        self.close();
        self.wasm().local_get(result);
        self.set(op.d, form);
    }

    /// Pushes whether a local is not a NaN. On x86-64 a test for equality would take two branches.
    fn test_for_number(&mut self, local: u32, form: Form) {
        self.wasm().local_get(local).local_get(local);
        sized!(self, if form.is_wide() { 8 } else { 4 }, f32_le, f64_le);
    }

    /// Branches out of the open block if the host's result stands.
    fn test_magnitude(&mut self, op: &Op, form: Form, proviso: Proviso, is_observed: bool) {
        let result = self.scratch(0, form);
        let size = match proviso {
            Proviso::Finite | Proviso::Normal if form.is_wide() => 8,
            Proviso::Finite | Proviso::Normal => 4,
            _ => op.size,
        };
        let (float, constant) =
            (Form::float(size), |value: f64| if size == 8 { value.to_bits() } else { (value as f32).to_bits().into() });
        let magnitude = self.scratch(1, float);
        match proviso {
            Proviso::Within(..) => self.peek(op.a, float),
            Proviso::Ordered => {
                [op.a, op.b].into_iter().for_each(|slot| self.peek(slot, float));
                sized!(self, size, f32_add, f64_add);
            }
            _ => _ = self.wasm().local_get(result),
        }
        sized!(self, size, f32_abs, f64_abs);
        self.wasm().local_set(magnitude);
        self.open_block();
        let insist = |emitter: &mut Self| {
            emitter.wasm().i32_eqz();
            emitter.expect(false);
            emitter.wasm().br_if(0);
        };
        match proviso {
            Proviso::Normal => {
                self.wasm().local_get(magnitude);
                self.push_constant(
                    constant(if size == 8 { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() }),
                    float,
                );
                sized!(self, size, f32_gt, f64_gt);
                self.expect(true);
                self.wasm().if_(BlockType::Result(ValType::I32)).i32_const(1).else_();
                self.test_for_exact_zero(op);
                self.wasm().end();
                insist(self);
            }
            Proviso::Within(bound, unsigned) => {
                self.wasm().local_get(magnitude);
                self.push_constant(constant(bound), float);
                sized!(self, size, f32_lt, f64_lt);
                insist(self);
                if unsigned {
                    self.relate([op.a, Slot::ZERO], size, [false, true, true]);
                    insist(self);
                }
            }
            _ => {}
        }
        let unit = &self.machine.registers.float;
        let limit = if size == 8 { address_of(&unit.double_limit) } else { address_of(&unit.single_limit) };
        self.wasm().local_get(magnitude);
        if is_observed {
            self.wasm().i32_const(0);
            self.load(float, at(limit));
        } else {
            self.push_constant(constant(f64::INFINITY), float);
        }
        sized!(self, size, f32_lt, f64_lt);
        self.expect(true);
        self.wasm().br_if(1);
        self.close();
    }

    /// Pushes whether a tiny result is a zero that came from a zero operand, and so has not underflowed.
    fn test_for_exact_zero(&mut self, op: &Op) {
        let operands: &[Slot] = match op.code {
            Code::Float(FloatOp::Mul) => &[op.a, op.b],
            Code::Float(FloatOp::Div | FloatOp::Resize) => &[op.a],
            _ => &[],
        };
        self.wasm().i32_const(0);
        for &slot in operands {
            self.peek(slot, Form::float(op.size));
            self.push_constant(0, Form::float(op.size));
            sized!(self, op.size, f32_eq, f64_eq);
            self.wasm().i32_or();
        }
    }

    /// Pushes the host's result, if it can compute one.
    fn on_host(&mut self, code: FloatOp, op: &Op) -> Option<(Form, Proviso)> {
        use FloatOp::*;
        let (size, float, integer) = (op.size, Form::float(op.size), Form::integer(op.size));
        if matches!(code, Resize | FromInteger | ToInteger | RoundToIntegral) {
            return self.convert_on_host(code, op, Conversion::unpack(op.imm));
        }
        if code == MulAdd {
            [op.a, op.b, op.c].into_iter().for_each(|slot| self.hold(slot, float));
            let operands = [op.a, op.b, op.c].map(|slot| self.local(slot, float));
            if size == 4 {
                self.fuse_singles(operands)
            } else {
                self.fuse_doubles(operands)
            }
            return Some((float, Proviso::Normal));
        }
        let mut both = || [op.a, op.b].into_iter().for_each(|slot| self.get(slot, float));
        match code {
            Add | Sub | Mul | Div | Min | Max | MinNumber | MaxNumber | LessOrSecond | GreaterOrSecond => both(),
            Sqrt => self.get(op.a, float),
            Equal | Less | LessOrEqual => self.push_constant(u64::MAX, integer),
            Unordered | Comparand | SignallingComparand => {
                [op.a, op.b].into_iter().for_each(|slot| self.hold(slot, float))
            }
            _ => return None,
        }
        match code {
            Add => sized!(self, size, f32_add, f64_add),
            Sub => sized!(self, size, f32_sub, f64_sub),
            Mul => sized!(self, size, f32_mul, f64_mul),
            Div => sized!(self, size, f32_div, f64_div),
            Sqrt => sized!(self, size, f32_sqrt, f64_sqrt),
            Min | MinNumber => sized!(self, size, f32_min, f64_min),
            Max | MaxNumber => sized!(self, size, f32_max, f64_max),
            LessOrSecond | GreaterOrSecond => {
                self.relate([op.a, op.b], size, [code == LessOrSecond, false, code == GreaterOrSecond]);
                self.wasm().select();
            }
            Equal | Less | LessOrEqual => {
                self.push_constant(0, integer);
                self.relate([op.a, op.b], size, [code != Equal, code != Less, false]);
                self.wasm().select();
            }
            Unordered => self.push_constant(0, integer),
            _ => self.get(op.a, float),
        }
        Some(match code {
            Add | Sub | Sqrt => (float, Proviso::Finite),
            Mul | Div => (float, Proviso::Normal),
            Equal | Less | LessOrEqual | Unordered => (integer, Proviso::Ordered),
            _ => (float, Proviso::Ordered),
        })
    }

    /// Pushes `a * b + c`, or a NaN where rounding twice might matter: when the double is midway between two floats.
    fn fuse_singles(&mut self, [a, b, c]: [u32; 3]) {
        let sum = self.scratch(1, Form::F64);
        let mut wasm = self.wasm();
        wasm.local_get(a).f64_promote_f32().local_get(b).f64_promote_f32().f64_mul();
        wasm.local_get(c).f64_promote_f32().f64_add().local_tee(sum).f32_demote_f64().f32_const(f32::NAN.into());
        wasm.local_get(sum)
            .i64_reinterpret_f64()
            .i32_wrap_i64()
            .i32_const(3)
            .i32_shl()
            .i32_const(i32::MIN)
            .i32_ne()
            .select();
    }

    /// Pushes `a * b + c` from the exact errors of the product and the sum. It pushes a NaN if the product is too
    /// small for that, or if the two errors together are so round a number that they may have become a tie.
    fn fuse_doubles(&mut self, [a, b, c]: [u32; 3]) {
        let [first, second, product, sum, product_error] = Slot::SCRATCH.map(|slot| self.local(slot, Form::F64));
        let mut wasm = self.wasm();
        for (whole, high) in [(a, first), (b, second)] {
            wasm.local_get(whole).f64_const(134_217_729.0.into()).f64_mul().local_tee(high);
            wasm.local_get(high).local_get(whole).f64_sub().f64_sub().local_set(high);
        }
        wasm.local_get(first)
            .local_get(second)
            .f64_mul()
            .local_get(a)
            .local_get(b)
            .f64_mul()
            .local_tee(product)
            .f64_sub();
        wasm.local_get(first).local_get(b).local_get(second).f64_sub().f64_mul().f64_add();
        wasm.local_get(a).local_get(first).f64_sub().local_get(second).f64_mul().f64_add();
        wasm.local_get(a).local_get(first).f64_sub().local_get(b).local_get(second).f64_sub().f64_mul().f64_add();
        wasm.local_set(product_error);
        let (sum_error, errors) = (first, second);
        wasm.local_get(product).local_get(c).f64_add().local_tee(sum).local_get(product).f64_sub().local_set(errors);
        wasm.local_get(product).local_get(sum).local_get(errors).f64_sub().f64_sub();
        wasm.local_get(c).local_get(errors).f64_sub().f64_add().local_tee(sum_error);
        wasm.local_get(product_error).f64_add().local_tee(errors).local_get(sum).f64_add().f64_const(f64::NAN.into());
        wasm.local_get(errors).i64_reinterpret_f64().i32_wrap_i64().i32_const(0).i32_ne();
        for error in [sum_error, product_error] {
            wasm.local_get(error).f64_const(0.0.into()).f64_eq().i32_or();
        }
        wasm.local_get(product).f64_abs().f64_const(1e-200.into()).f64_gt();
        for factor in [a, b] {
            wasm.local_get(factor).f64_const(0.0.into()).f64_eq().i32_or();
        }
        wasm.i32_and().select();
    }

    fn convert_on_host(&mut self, code: FloatOp, op: &Op, conversion: Conversion) -> Option<(Form, Proviso)> {
        let (size, float, Conversion { size: other, unsigned, rounding, fraction_bits, .. }) =
            (op.size, Form::float(op.size), conversion);
        if fraction_bits != 0 || size == 2 || other == 2 || rounding == Some(Rounding::Odd) {
            return None;
        }
        if code == FloatOp::FromInteger {
            self.get(op.a, Form::integer(other));
            match (other, unsigned) {
                (4, false) => sized!(self, size, f32_convert_i32_s, f64_convert_i32_s),
                (4, true) => sized!(self, size, f32_convert_i32_u, f64_convert_i32_u),
                (_, false) => sized!(self, size, f32_convert_i64_s, f64_convert_i64_s),
                (_, true) => sized!(self, size, f32_convert_i64_u, f64_convert_i64_u),
            }
            return Some((float, Proviso::Finite));
        }
        self.get(op.a, float);
        if code == FloatOp::Resize {
            sized!(self, size, f64_promote_f32, f32_demote_f64);
            return Some((Form::float(other), if other == 8 { Proviso::Finite } else { Proviso::Normal }));
        }
        match rounding {
            Some(Rounding::TowardZero) if code == FloatOp::ToInteger => {}
            Some(Rounding::TowardZero) => sized!(self, size, f32_trunc, f64_trunc),
            Some(Rounding::NearestAway) => {
                // With a whole half, the number just below one would round up.
                let almost_half = if size == 8 { 0.5_f64.to_bits() } else { 0.5_f32.to_bits().into() } - 1;
                self.push_constant(almost_half, float);
                self.get(op.a, float);
                sized!(self, size, f32_copysign, f64_copysign);
                sized!(self, size, f32_add, f64_add);
                sized!(self, size, f32_trunc, f64_trunc);
            }
            Some(Rounding::Down) => sized!(self, size, f32_floor, f64_floor),
            Some(Rounding::Up) => sized!(self, size, f32_ceil, f64_ceil),
            _ => sized!(self, size, f32_nearest, f64_nearest),
        }
        if code == FloatOp::RoundToIntegral {
            return Some((float, Proviso::Finite));
        }
        match other {
            4 => sized!(self, size, i32_trunc_sat_f32_s, i32_trunc_sat_f64_s),
            _ => sized!(self, size, i64_trunc_sat_f32_s, i64_trunc_sat_f64_s),
        }
        Some((Form::integer(other), Proviso::Within((crate::op::mask(other) >> 1) as f64, unsigned)))
    }
}
