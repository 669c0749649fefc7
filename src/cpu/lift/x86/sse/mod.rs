//! SSE through 4.2: moves, shuffles and floating point. `packed` has the integer arithmetic.

mod packed;

use super::*;
use crate::float::{Conversion, FloatOp, Rounding};
use crate::library::LaneOp;
use crate::lift::builder::Vector;

const ZERO: Slot = Slot::ZERO;

/// The bytes in a lane, from the letter that a name has for it.
fn size_of_letter(letter: u8) -> Option<u8> {
    b"bwdq".iter().position(|&known| known == letter).map(|log| 1 << log)
}

impl Lifter<'_> {
    /// A memory operand of fewer than 16 bytes is extended with zeros.
    fn vector(&mut self, index: usize) -> Vector {
        match self.inst.operands[index] {
            Operand::Reg(Reg { class: RegClass::Xmm, number }) => Slot::vector(number),
            Operand::Mem(Mem { size: 0 | 16, .. }) => {
                let address = self.vector_address(index);
                [self.load(8, address), self.load(8, address.plus(8))]
            }
            _ => [self.read(index), ZERO],
        }
    }

    fn vector_address(&mut self, index: usize) -> Source {
        use Mnemonic::*;
        let address = self.memory(index);
        if !matches!(
            self.inst.mnemonic,
            Movups | Movupd | Movdqu | Lddqu | Pcmpestri | Pcmpestrm | Pcmpistri | Pcmpistrm
        ) {
            self.check_alignment(16, address);
        }
        address
    }

    fn write_vector(&mut self, value: Vector) {
        match self.inst.operands[0] {
            Operand::Reg(Reg { class: RegClass::Xmm, number }) => self.set_vector(Slot::vector(number), value),
            Operand::Mem(Mem { size: 16, .. }) => {
                let address = self.vector_address(0);
                self.store(8, address, value[0]);
                self.store(8, address.plus(8), value[1]);
            }
            _ => self.write(0, value[0]),
        }
    }

    pub(super) fn sse(&mut self) -> Option<()> {
        use Mnemonic::*;
        let Inst { mnemonic, operands, .. } = self.inst;
        if !(Movups as u16..=Pcmpistrm as u16).contains(&(mnemonic as u16)) {
            return None;
        }
        let source = self.vector(1);
        let old = if self.is_memory(0) { [ZERO; 2] } else { self.vector(0) };
        let result = match mnemonic {
            Xorps | Xorpd | Pxor if operands[0] == operands[1] => [ZERO; 2],
            Comiss | Comisd | Ucomiss | Ucomisd => {
                let size = if matches!(mnemonic, Comiss | Ucomiss) { 4 } else { 8 };
                let check =
                    if matches!(mnemonic, Comiss | Comisd) { FloatOp::SignallingComparand } else { FloatOp::Comparand };
                let first = self.float(check, size, old[0], source[0]);
                self.set_flags(FlagKind::CompareX86Floats, size, first, source[0]);
                return Some(());
            }
            Ptest | Maskmovdqu | Pcmpestri | Pcmpestrm | Pcmpistri | Pcmpistrm => return self.packed_test(old, source),
            _ => self
                .shuffle(old, source)
                .or_else(|| self.convert(old, source))
                .or_else(|| self.packed(old, source))
                .or_else(|| self.arithmetic(old, source))?,
        };
        self.write_vector(result);
        Some(())
    }

    /// Builds a vector from lanes of 4 bytes.
    fn gather(&mut self, lanes: [(Vector, i64); 4]) -> Vector {
        let lanes = lanes.map(|(vector, index)| self.lane(vector, 4, index as u8 & 3));
        [0, 2].map(|low| self.lanes(LaneOp::ZipLow, 4, 0, lanes[low], lanes[low + 1]))
    }

    fn shuffle(&mut self, old: Vector, source: Vector) -> Option<Vector> {
        use Mnemonic::*;
        let (mnemonic, control) = (self.inst.mnemonic, self.immediate(2));
        let size = size_of_letter(*mnemonic.name_bytes().last()?).unwrap_or(4);
        let mut interleave = |half: usize, size: u8| {
            [LaneOp::ZipLow, LaneOp::ZipHigh].map(|op| self.lanes(op, size, 0, old[half], source[half]))
        };
        Some(match mnemonic {
            Punpcklbw | Punpckhbw => interleave((mnemonic == Punpckhbw).into(), 1),
            Punpcklwd | Punpckhwd => interleave((mnemonic == Punpckhwd).into(), 2),
            Punpckldq | Unpcklps => interleave(0, 4),
            Punpckhdq | Unpckhps => interleave(1, 4),
            Punpcklqdq | Unpcklpd | Movlhps => [old[0], source[0]],
            Punpckhqdq | Unpckhpd => [old[1], source[1]],
            Movups | Movupd | Movaps | Movapd | Movdqa | Movdqu | Lddqu | Movntps | Movntpd | Movntdq | Movntdqa => {
                source
            }
            Movss | Movsd if self.is_memory(0) || self.is_memory(1) => source,
            Movss => [self.op(Code::Merge, 4, old[0], source[0]), old[1]],
            Movsd | Movlps | Movlpd => [source[0], old[1]],
            Movhps | Movhpd if self.is_memory(0) => [source[1], ZERO],
            Movhps | Movhpd => [old[0], source[0]],
            Movhlps => [source[1], old[1]],
            Movd => [self.zero_extend(source[0], 4), ZERO],
            Movq => [source[0], ZERO],
            Movddup => [source[0]; 2],
            Movsldup => source.map(|half| self.lanes(LaneOp::ZipLow, 4, 0, half, half)),
            Movshdup => source.map(|half| self.lanes(LaneOp::ZipHigh, 4, 0, half, half)),
            Movmskps | Movmskpd | Pmovmskb => {
                let size = if mnemonic == Movmskpd { 8 } else { size };
                [self.lanes(LaneOp::SignBits, size, 0, source[0], source[1]), ZERO]
            }
            Shufpd => [old[control as usize & 1], source[control as usize >> 1 & 1]],
            Shufps | Pshufd => {
                let first = if mnemonic == Shufps { old } else { source };
                self.gather([(first, control), (first, control >> 2), (source, control >> 4), (source, control >> 6)])
            }
            Pshuflw | Pshufhw => {
                let indices =
                    (0..4).map(|lane| ((control >> (2 * lane) & 3) * 0x202 + 0x100) << (16 * lane)).sum::<i64>();
                let (mut result, half, indices) = (source, usize::from(mnemonic == Pshufhw), self.value(indices));
                result[half] = self.ternary(Code::Lanes(LaneOp::Lookup), 1, [source[half], ZERO, indices], 0);
                result
            }
            Pshufb => source.map(|half| {
                let indices = self.and(half, crate::op::repeated(0x8f, 1));
                self.ternary(Code::Lanes(LaneOp::Lookup), 1, [old[0], old[1], indices], 0)
            }),
            Palignr => self.window(&[source, old].concat(), control),
            Psrldq => self.builder.window(&old, self.immediate(1)),
            Pslldq if self.immediate(1) > 15 => [ZERO; 2],
            Pslldq => self.builder.window(&[ZERO, ZERO, old[0], old[1]], 16 - self.immediate(1)),
            Pinsrb | Pinsrw | Pinsrd | Pinsrq => self.with_lane(old, size, control as u8 % (16 / size), source[0]),
            Pextrb | Pextrw | Pextrd | Pextrq | Extractps => {
                [self.lane(source, size, control as u8 % (16 / size)), ZERO]
            }
            Insertps => {
                let value = if self.is_memory(1) { source[0] } else { self.lane(source, 4, (control >> 6) as u8) };
                let inserted = self.with_lane(old, 4, control as u8 >> 4 & 3, value);
                self.choose_lanes(4, control, [ZERO; 2], inserted)
            }
            Blendps => self.choose_lanes(4, control, source, old),
            Blendpd => self.choose_lanes(8, control, source, old),
            Pblendw => self.choose_lanes(2, control, source, old),
            Blendvps | Blendvpd | Pblendvb => [0, 1].map(|half| {
                let size = if mnemonic == Blendvpd { 8 } else { size };
                let negative =
                    self.lanes(LaneOp::Greater, size, crate::library::lanes::SIGNED, ZERO, Slot::vector(0)[half]);
                self.blend(negative, source[half], old[half])
            }),
            Andps | Andpd | Pand => [0, 1].map(|half| self.and(old[half], source[half])),
            Andnps | Andnpd | Pandn => [0, 1].map(|half| self.and_not(source[half], old[half])),
            Orps | Orpd | Por => [0, 1].map(|half| self.or(old[half], source[half])),
            Xorps | Xorpd | Pxor => [0, 1].map(|half| self.xor(old[half], source[half])),
            _ => return None,
        })
    }

    /// Takes a lane from `ones` if its bit in `choice` is set.
    fn choose_lanes(&mut self, size: u8, choice: i64, ones: Vector, zeros: Vector) -> Vector {
        [0, 1].map(|half| {
            let mask: u64 =
                (0..8).map(|byte| ((choice as u64 >> ((8 * half as u8 + byte) / size) & 1) * 0xff) << (8 * byte)).sum();
            self.blend(mask as i64, ones[half], zeros[half])
        })
    }

    fn convert(&mut self, old: Vector, source: Vector) -> Option<Vector> {
        use FloatOp::{FromInteger, Resize, ToInteger};
        use Mnemonic::*;
        let Inst { mnemonic, size: integer, .. } = self.inst;
        let rounding = mnemonic.name().starts_with("cvtt").then_some(Rounding::TowardZero);
        let (op, float, other) = match mnemonic {
            Cvtsi2ss => (FromInteger, 4, integer),
            Cvtsi2sd => (FromInteger, 8, integer),
            Cvtss2si | Cvttss2si => (ToInteger, 4, integer),
            Cvtsd2si | Cvttsd2si => (ToInteger, 8, integer),
            Cvtss2sd | Cvtps2pd => (Resize, 4, 8),
            Cvtsd2ss | Cvtpd2ps => (Resize, 8, 4),
            Cvtdq2ps => (FromInteger, 4, 4),
            Cvtdq2pd => (FromInteger, 8, 4),
            Cvtps2dq | Cvttps2dq => (ToInteger, 4, 4),
            Cvtpd2dq | Cvttpd2dq => (ToInteger, 8, 4),
            _ => return None,
        };
        let options = Conversion { rounding, ..Conversion::sized(other) }.pack();
        let one = |lifter: &mut Self, value: Slot| lifter.ternary(Code::Float(op), float, [value, ZERO, ZERO], options);
        Some(match mnemonic {
            Cvtsi2ss | Cvtsd2ss => {
                let value = one(self, source[0]);
                [self.op(Code::Merge, 4, old[0], value), old[1]]
            }
            Cvtdq2ps | Cvtps2dq | Cvttps2dq => source.map(|half| self.floats(op, 4, [half, ZERO, ZERO], options)),
            Cvtps2pd | Cvtdq2pd => [source[0], self.shr(source[0], 32)].map(|lane| one(self, lane)),
            Cvtpd2ps | Cvtpd2dq | Cvttpd2dq => {
                let [low, high] = source.map(|half| one(self, half));
                [self.lanes(LaneOp::ZipLow, 4, 0, low, high), ZERO]
            }
            _ => [one(self, source[0]), old[1]],
        })
    }

    /// The names of these end in `s` or `p` for scalar or packed, and then `s` or `d` for the size.
    fn arithmetic(&mut self, old: Vector, source: Vector) -> Option<Vector> {
        let name = self.inst.mnemonic.name();
        let (stem, suffix) = name.split_at(name.len() - 2);
        let (size, control) = (if suffix.ends_with('s') { 4 } else { 8 }, self.immediate(2));
        let (mut a, mut b, mut options) = (old, source, 0);
        let op = match stem {
            "add" | "hadd" => FloatOp::Add,
            "sub" | "hsub" => FloatOp::Sub,
            "mul" => FloatOp::Mul,
            "div" => FloatOp::Div,
            "min" => FloatOp::LessOrSecond,
            "max" => FloatOp::GreaterOrSecond,
            "sqrt" => FloatOp::Sqrt,
            "rcp" => FloatOp::ApproximateReciprocal,
            "rsqrt" => FloatOp::ApproximateRoot,
            "round" => FloatOp::RoundToIntegral,
            "cmp" => [FloatOp::Equal, FloatOp::Less, FloatOp::LessOrEqual, FloatOp::Unordered][control as usize & 3],
            "addsub" | "dp" => return Some(self.lane_by_lane(stem == "dp", size, old, source)),
            _ => return None,
        };
        match stem {
            "sqrt" | "rcp" | "rsqrt" | "round" => (a, b) = (source, [ZERO; 2]),
            "hadd" | "hsub" => (a, b) = self.pairs(size, old, source),
            _ => {}
        }
        if stem == "round" {
            let rounding = Rounding::from_code(control as u64 & 3).filter(|_| control & 4 == 0);
            options = Conversion { rounding, quiet: control & 8 != 0, ..Conversion::default() }.pack();
        }
        let inverted = stem == "cmp" && control & 4 != 0;
        if suffix.starts_with('s') {
            let result = self.ternary(Code::Float(op), size, [a[0], b[0], ZERO], options);
            let result = if inverted { self.not(result) } else { result };
            return Some([self.deposit(old[0], result, 0, 8 * i64::from(size)), old[1]]);
        }
        Some([0, 1].map(|half| {
            let result = self.floats(op, size, [a[half], b[half], ZERO], options);
            if inverted { self.not(result) } else { result }
        }))
    }

    /// `addsubps` and `dpps`, with their double forms.
    fn lane_by_lane(&mut self, dot_product: bool, size: u8, old: Vector, source: Vector) -> Vector {
        let control = self.immediate(2);
        let mut lanes: Vec<Slot> = Vec::new();
        for index in 0..16 / size {
            let (a, b) = (self.lane(old, size, index), self.lane(source, size, index));
            lanes.push(match dot_product {
                true if control >> (4 + index) & 1 == 0 => ZERO,
                true => self.float(FloatOp::Mul, size, a, b),
                false => self.float(if index % 2 == 0 { FloatOp::Sub } else { FloatOp::Add }, size, a, b),
            });
        }
        if !dot_product {
            return (0..).zip(lanes).fold([ZERO; 2], |vector, (index, lane)| self.with_lane(vector, size, index, lane));
        }
        while lanes.len() > 1 {
            lanes = lanes.chunks(2).map(|pair| self.float(FloatOp::Add, size, pair[0], pair[1])).collect();
        }
        let sum = self.broadcast(lanes[0], size);
        self.choose_lanes(size, control, [sum; 2], [ZERO; 2])
    }
}
