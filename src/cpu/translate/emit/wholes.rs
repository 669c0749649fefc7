//! Operations on both halves of a vector at once, which `vectors` makes.

use super::lanes::{Instruction, lane_instruction};
use super::values::Known;
use super::*;
use crate::float::{Conversion, FloatOp};
use crate::library::LaneOp;
use crate::library::lanes::{CROSS, SATURATE, SIGNED};
use crate::op::WholeOp;

fn instruction(op: &Op) -> Option<Instruction> {
    use {FloatOp as Float, LaneOp as Lane};
    macro_rules! one {
        ($name:ident) => {
            |wasm| wasm.$name()
        };
    }
    let by_size = |single: Instruction, double: Instruction| if op.size == 4 { single } else { double };
    Some(match op.code {
        Code::WholeLanes(Lane::Narrow) => match (op.size, op.imm ^ (SIGNED | SATURATE)) {
            (2, 0) => one!(i8x16_narrow_i16x8_s),
            (4, 0) => one!(i16x8_narrow_i32x4_s),
            (2, CROSS) => one!(i8x16_narrow_i16x8_u),
            (4, CROSS) => one!(i16x8_narrow_i32x4_u),
            _ => return None,
        },
        Code::WholeLanes(
            code @ (Lane::Add | Lane::Sub | Lane::Mul | Lane::Equal | Lane::Greater | Lane::Min | Lane::Max),
        ) => lane_instruction(code, op)?,
        Code::WholeFloat(Float::FromInteger) if (op.size, op.imm) == (4, Conversion::sized(4).pack()) => {
            one!(f32x4_convert_i32x4_s)
        }
        Code::WholeFloat(code) if op.imm == 0 => match code {
            Float::Add => by_size(one!(f32x4_add), one!(f64x2_add)),
            Float::Sub => by_size(one!(f32x4_sub), one!(f64x2_sub)),
            Float::Mul => by_size(one!(f32x4_mul), one!(f64x2_mul)),
            Float::Div => by_size(one!(f32x4_div), one!(f64x2_div)),
            Float::Sqrt => by_size(one!(f32x4_sqrt), one!(f64x2_sqrt)),
            Float::Equal => by_size(one!(f32x4_eq), one!(f64x2_eq)),
            Float::Less => by_size(one!(f32x4_lt), one!(f64x2_lt)),
            Float::LessOrEqual => by_size(one!(f32x4_le), one!(f64x2_le)),
            _ => return None,
        },
        Code::Whole(code) => match code {
            WholeOp::Add => one!(i64x2_add),
            WholeOp::Sub => one!(i64x2_sub),
            WholeOp::MulLow => one!(i64x2_extmul_low_i32x4_u),
            WholeOp::And => one!(v128_and),
            WholeOp::Or => one!(v128_or),
            WholeOp::Xor => one!(v128_xor),
            WholeOp::Shl => one!(i64x2_shl),
            WholeOp::Shr => one!(i64x2_shr_u),
            WholeOp::Sar => match op.size {
                1 => one!(i8x16_shr_s),
                2 => one!(i16x8_shr_s),
                _ => by_size(one!(i32x4_shr_s), one!(i64x2_shr_s)),
            },
            WholeOp::Move | WholeOp::Shuffle => |wasm| wasm,
        },
        _ => return None,
    })
}

pub fn has_whole_form(op: &Op) -> bool {
    instruction(op).is_some()
}

fn joined(low: u64, high: u64) -> i128 {
    (u128::from(high) << 64 | u128::from(low)) as i128
}

impl Emitter<'_> {
    /// Makes a register's `Form::Whole` local up to date for both halves.
    pub(super) fn hold_whole(&mut self, half: Slot) {
        let (halves, local) = (half.halves(), self.local(half, Form::Whole));
        let [low, high] = halves.map(|half| self.state[half]);
        match (low.has(Form::Whole), high.has(Form::Whole), low.constant().zip(high.constant())) {
            (true, true, _) => return,
            (.., Some((low, high))) => _ = self.wasm().v128_const(joined(low, high)),
            _ if !low.is_at_hand() && !high.is_at_hand() => {
                self.wasm().i32_const(0);
                self.load(Form::Whole, self.home(halves[0]));
            }
            (is_low_there, is_high_there, _) => {
                if is_low_there || is_high_there {
                    self.wasm().local_get(local);
                } else {
                    self.peek(halves[0], Form::I64);
                    self.wasm().i64x2_splat();
                }
                let missing = u8::from(!is_high_there);
                self.peek(halves[usize::from(missing)], Form::I64);
                self.wasm().i64x2_replace_lane(missing);
            }
        }
        self.wasm().local_set(local);
        halves.into_iter().for_each(|half| self.state[half].forms |= Form::Whole.bit());
    }

    pub(super) fn get_whole(&mut self, low: Slot) {
        if low == Slot::ZERO {
            self.wasm().v128_const(0);
            return;
        }
        self.hold_whole(low);
        let local = self.local(low, Form::Whole);
        self.wasm().local_get(local);
    }

    pub(super) fn set_whole(&mut self, low: Slot) {
        let local = self.local(low, Form::Whole);
        self.wasm().local_set(local);
        low.halves()
            .into_iter()
            .for_each(|half| self.state[half] = Known { forms: Form::Whole.bit(), ..Known::default() });
        self.state.dirty |= low.whole();
    }

    pub(super) fn whole(&mut self, op: &Op) {
        const EVEN_WORDS: [u8; 16] = [0, 1, 2, 3, 8, 9, 10, 11, 0, 1, 2, 3, 8, 9, 10, 11];
        self.get_whole(op.a);
        match op.code {
            Code::Whole(WholeOp::Move) | Code::WholeFloat(FloatOp::Sqrt | FloatOp::FromInteger) => {}
            Code::Whole(WholeOp::Shl | WholeOp::Shr | WholeOp::Sar) => _ = self.wasm().i32_const(op.imm as i32),
            Code::Whole(WholeOp::Shuffle) => {
                let order = self.graph.shuffles[op.imm as usize];
                self.get_whole(op.b);
                self.wasm().i8x16_shuffle(order);
            }
            Code::Whole(WholeOp::MulLow) => {
                self.wasm().v128_const(0).i8x16_shuffle(EVEN_WORDS);
                self.get_whole(op.b);
                self.wasm().v128_const(0).i8x16_shuffle(EVEN_WORDS);
            }
            Code::Whole(_) if op.b == Slot::ZERO => _ = self.wasm().v128_const(joined(op.imm as u64, op.imm as u64)),
            _ => self.get_whole(op.b),
        }
        instruction(op).expect("`vectors` has asked")(&mut self.wasm());
        if chains::passes_nans(op) && !self.is_deferred() {
            let result = self.scratch(0, Form::Whole);
            self.wasm().local_set(result);
            self.give_up_if(Reason::NotANumber, |emitter| {
                let mut wasm = emitter.wasm();
                wasm.local_get(result).local_get(result);
                if op.size == 4 { wasm.f32x4_ne() } else { wasm.f64x2_ne() }.v128_any_true();
            });
            self.wasm().local_get(result);
        }
        self.set_whole(op.d);
    }
}
