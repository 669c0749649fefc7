//! The common vector operations, as WebAssembly's own. The library does the rest.

use super::*;
use crate::library::LaneOp;
use crate::library::lanes::SIGNED;

pub type Instruction = for<'a, 'b> fn(&'a mut InstructionSink<'b>) -> &'a mut InstructionSink<'b>;

pub fn lane_instruction(code: LaneOp, op: &Op) -> Option<Instruction> {
    use LaneOp::*;
    macro_rules! by_size {
        ($($name:ident)*) => {{
            let choices: [Instruction; 3] = [$(|wasm| wasm.$name()),*];
            choices[op.size.ilog2() as usize]
        }};
    }
    if op.size == 8 || op.imm & !SIGNED != 0 {
        return None;
    }
    let (size, signed) = (op.size, op.imm == SIGNED);
    Some(match code {
        Add => by_size!(i8x16_add i16x8_add i32x4_add),
        Sub => by_size!(i8x16_sub i16x8_sub i32x4_sub),
        Mul if size > 1 => by_size!(unreachable i16x8_mul i32x4_mul),
        Equal => by_size!(i8x16_eq i16x8_eq i32x4_eq),
        Greater if signed => by_size!(i8x16_gt_s i16x8_gt_s i32x4_gt_s),
        Greater => by_size!(i8x16_gt_u i16x8_gt_u i32x4_gt_u),
        Min if signed => by_size!(i8x16_min_s i16x8_min_s i32x4_min_s),
        Min => by_size!(i8x16_min_u i16x8_min_u i32x4_min_u),
        Max if signed => by_size!(i8x16_max_s i16x8_max_s i32x4_max_s),
        Max => by_size!(i8x16_max_u i16x8_max_u i32x4_max_u),
        WidenLow | WidenHigh if signed => {
            by_size!(i16x8_extend_low_i8x16_s i32x4_extend_low_i16x8_s i64x2_extend_low_i32x4_s)
        }
        WidenLow | WidenHigh => {
            by_size!(i16x8_extend_low_i8x16_u i32x4_extend_low_i16x8_u i64x2_extend_low_i32x4_u)
        }
        SignBits => by_size!(i8x16_bitmask i16x8_bitmask i32x4_bitmask),
        CountOnes if size == 1 => |wasm| wasm.i8x16_popcnt(),
        Lookup => |wasm| wasm.i8x16_swizzle(),
        ZipLow | ZipHigh | UnzipEven | UnzipOdd => |wasm| wasm,
        _ => return None,
    })
}

impl Emitter<'_> {
    fn get_vector(&mut self, low: Slot, high: Option<Slot>) {
        if Some(low.halves()) == high.map(|high| [low, high]) && self.state[low].has(Form::Whole) {
            return self.get_whole(low);
        }
        self.get(low, Form::I64);
        self.wasm().i64x2_splat();
        if let Some(high) = high {
            self.get(high, Form::I64);
            self.wasm().i64x2_replace_lane(1);
        }
    }

    pub(super) fn lanes(&mut self, code: LaneOp, op: &Op) -> Option<()> {
        use LaneOp::*;
        let (instruction, size) = (lane_instruction(code, op)?, op.size);
        self.get_vector(op.a, matches!(code, SignBits | Lookup | UnzipEven | UnzipOdd).then_some(op.b));
        match code {
            WidenLow | WidenHigh | SignBits | CountOnes => {}
            Lookup => self.get_vector(op.c, None),
            _ => self.get_vector(op.b, None),
        }
        let mut wasm = self.wasm();
        let shuffle = |lane: fn(u8, u8) -> u8| {
            std::array::from_fn(|byte| lane(byte as u8 / size, 16 / size) * size + byte as u8 % size)
        };
        match code {
            ZipLow | ZipHigh => wasm.i8x16_shuffle(shuffle(|lane, count| lane / 2 + lane % 2 * count)),
            UnzipEven => wasm.i8x16_shuffle(shuffle(|lane, _| 2 * lane)),
            UnzipOdd => wasm.i8x16_shuffle(shuffle(|lane, _| 2 * lane + 1)),
            _ => instruction(&mut wasm),
        };
        if code != SignBits {
            wasm.i64x2_extract_lane(matches!(code, ZipHigh | WidenHigh).into());
        }
        self.set(op.d, if code == SignBits { Form::I32 } else { Form::I64 });
        Some(())
    }
}
