//! NEON's integer instructions and shuffles, in their vector and scalar forms.
//! A name is read as it is built: `s` or `u`, then `q` to saturate and `r` to round, a stem, and `2` for the top half.

use super::*;
use crate::library::lanes::{CROSS, ROUND, SATURATE, SIGNED};
use crate::op::repeated;

/// The stem of a name, and the options that its prefix asks for.
fn parse(name: &str) -> (&str, i64) {
    let mut stem = name.trim_end_matches('2');
    let mut options = 0;
    if !matches!(stem, "sub" | "shl" | "sli" | "sri" | "shrn" | "shll" | "subhn") {
        for (letter, option) in [('s', SIGNED), ('u', 0), ('q', SATURATE), ('r', ROUND)] {
            if let Some(rest) = stem.strip_prefix(letter) {
                (stem, options) = (rest, options | option);
            }
        }
    }
    (stem, options)
}

impl Lifter<'_> {
    pub(super) fn bytes_of(&self, index: usize) -> u8 {
        if let Operand::Vector(_, arrangement) = self.operand(index) {
            arrangement.bytes()
        } else {
            self.size_of(index)
        }
    }

    /// A lane or a constant is repeated to fill the vector. A scalar's other lanes are arbitrary.
    pub(super) fn vector(&mut self, index: usize) -> Vector {
        let size = self.size_of(0);
        match self.operand(index) {
            Operand::Vector(number, _) => Slot::vector(number),
            Operand::Lane { number, lane_bytes, index } => {
                let lane = self.lane(Slot::vector(number), lane_bytes, index);
                [if matches!(self.operand(0), Operand::Vector(..)) { self.broadcast(lane, lane_bytes) } else { lane };
                    2]
            }
            Operand::Float(value) => {
                let bits = if size == 4 { (value as f32).to_bits().into() } else { value.to_bits() };
                let bits = if self.bytes_of(0) > size { repeated(bits, size) } else { bits as i64 };
                [self.value(bits); 2]
            }
            _ => [self.register(index), ZERO],
        }
    }

    /// Like `vector`, with a scalar's other lanes cleared so that they cannot saturate.
    fn lanes_of(&mut self, index: usize) -> Vector {
        let (vector, size) = (self.vector(index), self.size_of(index));
        if let Operand::Reg(_) = self.operand(index) { [self.zero_extend(vector[0], size), ZERO] } else { vector }
    }

    pub(super) fn write_vector(&mut self, [low, high]: Vector) {
        match self.operand(0) {
            Operand::Vector(number, shape) => {
                self.set_vector(Slot::vector(number), [low, if shape.bytes() == 16 { high } else { ZERO }])
            }
            _ => self.write(0, low),
        }
    }

    /// Computes only the halves that the destination has.
    pub(super) fn write_halves(&mut self, mut compute: impl FnMut(&mut Self, usize) -> Option<Slot>) -> Option<()> {
        let low = compute(self, 0)?;
        let high = if self.bytes_of(0) == 16 { compute(self, 1)? } else { ZERO };
        self.write_vector([low, high]);
        Some(())
    }

    pub(super) fn write_narrowed(&mut self, value: Slot) {
        let old = self.vector(0);
        self.write_vector(if self.bytes_of(0) == 16 { [old[0], value] } else { [value, ZERO] });
    }

    /// The even and the odd lanes of the two sources put end to end.
    pub(super) fn operand_pairs(&mut self, size: u8) -> (Vector, Vector) {
        let (a, b) = (self.vector(1), self.vector(2));
        if self.bytes_of(0) == 16 { self.pairs(size, a, b) } else { self.pairs(size, [a[0], b[0]], [ZERO; 2]) }
    }

    pub(super) fn neon(&mut self) -> Option<()> {
        if self.permute().is_some() {
            return Some(());
        }
        let (stem, options) = parse(self.inst.mnemonic.name());
        let (to, from) = (self.size_of(0), self.size_of(1));
        let [old, a, b] = [0, 1, 2].map(|index| self.lanes_of(index));
        match stem {
            _ if stem.ends_with('v') || (stem == "addp" && self.operand(2) == Operand::None) => {
                self.reduce(stem, options, a)
            }
            "addp" | "maxp" | "minp" => {
                let (even, odd) = self.operand_pairs(to);
                self.write_halves(|lifter, half| {
                    lifter.elementwise(&stem[..3], options, to, [ZERO, even[half], odd[half]])
                })
            }
            "addlp" | "adalp" => self.write_halves(|lifter, half| {
                let sums = lifter.add_pairs_long(from, options, a[half]);
                Some(if stem == "adalp" { lifter.lanes(LaneOp::Add, to, 0, old[half], sums) } else { sums })
            }),
            _ if to < from => self.narrowing(stem, options, a, b),
            _ if to > from || stem.ends_with('w') => self.widening(stem, options, [old, a, b]),
            _ => self.write_halves(|lifter, half| lifter.elementwise(stem, options, to, [old[half], a[half], b[half]])),
        }
    }

    fn elementwise(&mut self, stem: &str, options: i64, size: u8, [old, a, b]: [Slot; 3]) -> Option<Slot> {
        let count = self.immediate(2);
        let mut lanes = |op: LaneOp, options: i64, a: Slot, b: Slot| self.builder.lanes(op, size, options, a, b);
        let value = match stem {
            _ if matches!(self.inst.mnemonic, Mnemonic::Suqadd | Mnemonic::Usqadd) => {
                lanes(LaneOp::AddMixed, options | SATURATE, old, a)
            }
            "add" => lanes(LaneOp::Add, options, a, b),
            "sub" => lanes(LaneOp::Sub, options, a, b),
            "mul" | "mla" | "mls" => lanes(LaneOp::Mul, 0, a, b),
            "pmul" => lanes(LaneOp::CarrylessMul, 0, a, b),
            "dmulh" => lanes(LaneOp::DoublingMulHigh, options, a, b),
            "hadd" => lanes(LaneOp::HalvingAdd, options, a, b),
            "hsub" => lanes(LaneOp::HalvingSub, options, a, b),
            "max" => lanes(LaneOp::Max, options, a, b),
            "min" => lanes(LaneOp::Min, options, a, b),
            "abd" | "aba" => lanes(LaneOp::AbsoluteDifference, options, a, b),
            "abs" => lanes(LaneOp::AbsoluteDifference, options | SIGNED, a, b),
            "neg" => lanes(LaneOp::Sub, options, ZERO, a),
            "cmeq" => lanes(LaneOp::Equal, 0, a, b),
            "cmgt" | "cmle" => lanes(LaneOp::Greater, SIGNED, a, b),
            "cmlt" | "cmge" => lanes(LaneOp::Greater, SIGNED, b, a),
            "cmhi" => lanes(LaneOp::Greater, 0, a, b),
            "cmhs" => lanes(LaneOp::Greater, 0, b, a),
            "clz" => lanes(LaneOp::LeadingZeros, 0, a, b),
            "cls" => lanes(LaneOp::LeadingSignBits, 0, a, b),
            "cnt" => lanes(LaneOp::CountOnes, 0, a, b),
            // `parse` takes the `r` of `urecpe` and `ursqrte` for a prefix.
            "ecpe" => lanes(LaneOp::ReciprocalEstimate, 0, a, b),
            "sqrte" => lanes(LaneOp::RootEstimate, 0, a, b),
            "shl" if !matches!(self.inst.operands[2], Operand::Imm(_)) => lanes(LaneOp::Shift, options, a, b),
            "shl" => self.shift_lanes(size, options, a, count),
            "shlu" => self.shift_lanes(size, options | CROSS, a, count),
            "shr" | "sra" => self.shift_lanes(size, options, a, -count),
            "sli" | "sri" => {
                let (count, moved) = match stem {
                    "sli" => (count, mask(size) << count),
                    _ => (-count, mask(size) >> (count - 1) >> 1),
                };
                let shifted = self.shift_lanes(size, 0, a, count);
                self.blend(repeated(moved, size), shifted, old)
            }
            "cmtst" => {
                let both = self.and(a, b);
                self.lanes(LaneOp::Greater, size, 0, both, ZERO)
            }
            _ => return None,
        };
        Some(match stem {
            "mla" | "aba" | "sra" => self.lanes(LaneOp::Add, size, 0, old, value),
            "mls" => self.lanes(LaneOp::Sub, size, 0, old, value),
            "cmle" | "cmge" | "cmhs" => self.not(value),
            _ => value,
        })
    }

    fn reduce(&mut self, stem: &str, options: i64, source: Vector) -> Option<()> {
        let (mut size, full) = (self.size_of(1), self.bytes_of(1) == 16);
        let mut halves = source;
        if stem == "addlv" {
            halves = source.map(|half| self.add_pairs_long(size, options, half));
            size *= 2;
        }
        let mut result =
            if full { self.elementwise(&stem[..3], options, size, [ZERO, halves[0], halves[1]])? } else { halves[0] };
        for bits in [32, 16, 8].into_iter().filter(|&bits| bits >= 8 * i64::from(size)) {
            let upper = self.shr(result, bits);
            result = self.elementwise(&stem[..3], options, size, [ZERO, result, upper])?;
        }
        self.write(0, result);
        Some(())
    }

    fn narrowing(&mut self, stem: &str, options: i64, a: Vector, b: Vector) -> Option<()> {
        let (size, count) = (self.size_of(1), self.immediate(2));
        let [low, high] = [0, 1].map(|half| match stem {
            "addhn" | "subhn" => {
                let result =
                    self.lanes(if stem == "addhn" { LaneOp::Add } else { LaneOp::Sub }, size, 0, a[half], b[half]);
                self.shift_lanes(size, options, result, -4 * i64::from(size))
            }
            "shrn" | "shrun" => self.shift_lanes(size, options & !SATURATE, a[half], -count),
            _ => a[half],
        });
        let narrowed = match options & SATURATE {
            0 => self.lanes(LaneOp::UnzipEven, size / 2, 0, low, high),
            _ => self.lanes(LaneOp::Narrow, size, options | if stem.ends_with("un") { CROSS } else { 0 }, low, high),
        };
        self.write_narrowed(narrowed);
        Some(())
    }

    fn widening(&mut self, stem: &str, options: i64, [old, a, b]: [Vector; 3]) -> Option<()> {
        let (size, top) = (self.size_of(0), usize::from(self.inst.mnemonic.name().ends_with('2')));
        if size == 16 {
            return None;
        }
        let signed = options & SIGNED;
        let a = if stem.ends_with('w') { a } else { self.widen(size / 2, signed, a[top]) };
        let b = if stem == "shll" { b } else { self.widen(size / 2, signed, b[top]) };
        self.write_halves(|lifter, half| match stem {
            "dmull" | "dmlal" | "dmlsl" => {
                let product = lifter.lanes(LaneOp::Mul, size, 0, a[half], b[half]);
                let doubled = lifter.lanes(LaneOp::Add, size, options, product, product);
                let op = if stem == "dmlal" { LaneOp::Add } else { LaneOp::Sub };
                Some(if stem == "dmull" { doubled } else { lifter.lanes(op, size, options, old[half], doubled) })
            }
            _ => lifter.elementwise(&stem[..stem.len() - 1], signed, size, [old[half], a[half], b[half]]),
        })
    }

    /// The instructions that move or combine bits without arithmetic.
    fn permute(&mut self) -> Option<()> {
        use Mnemonic::*;
        let (mnemonic, size, full) = (self.inst.mnemonic, self.size_of(0), self.bytes_of(0) == 16);
        let result = match (mnemonic, self.operand(0), self.operand(1)) {
            (Ins | Fmov, Operand::Lane { number, index, .. }, _) => {
                let value = self.vector(1)[0];
                let result = self.with_lane(Slot::vector(number), size, index, value);
                self.set_vector(Slot::vector(number), result);
                return Some(());
            }
            (Dup, Operand::Vector(..), Operand::Reg(register)) => [self.broadcast(slot_of(register), size); 2],
            (Dup | Umov, ..) => self.vector(1),
            (Smov, ..) => {
                let (lane, size) = (self.vector(1)[0], self.size_of(1));
                [self.sign_extend(lane, size); 2]
            }
            (Movi | Mvni | Orr | Bic, _, Operand::Imm(value)) => {
                let lane = match self.operand(2) {
                    Operand::Shift(Shift::Msl, amount) => !(!value.addend << amount),
                    Operand::Shift(_, amount) => value.addend << amount,
                    _ => value.addend,
                };
                let (bits, old) =
                    (repeated(if matches!(mnemonic, Mvni | Bic) { !lane } else { lane } as u64, size), self.vector(0));
                match mnemonic {
                    Orr => old.map(|half| self.or(half, bits)),
                    Bic => old.map(|half| self.and(half, bits)),
                    _ => [self.value(bits); 2],
                }
            }
            (Tbl | Tbx, _, Operand::List { first, count, .. }) => {
                let table: Vec<Slot> = (first..first + count).flat_map(Slot::vector).collect();
                let (old, indices) = (self.vector(0), self.vector(2));
                [0, 1].map(|half| {
                    let found = self.look_up(&table, indices[half]);
                    if mnemonic == Tbl {
                        return found;
                    }
                    let length = self.value(repeated(16 * u64::from(count), 1));
                    let within = self.lanes(LaneOp::Greater, 1, 0, length, indices[half]);
                    self.blend(within, found, old[half])
                })
            }
            (Ext, ..) => {
                let (a, b, offset) = (self.vector(1), self.vector(2), self.immediate(3));
                self.window(&if full { [a[0], a[1], b[0], b[1]] } else { [a[0], b[0], ZERO, ZERO] }, offset)
            }
            (Uzp1, ..) => self.operand_pairs(size).0,
            (Uzp2, ..) => self.operand_pairs(size).1,
            (Zip1 | Zip2, ..) => {
                let (a, b, half) = (self.vector(1), self.vector(2), usize::from(full && mnemonic == Zip2));
                let first = if mnemonic == Zip2 && !full { LaneOp::ZipHigh } else { LaneOp::ZipLow };
                [first, LaneOp::ZipHigh].map(|op| self.lanes(op, size, 0, a[half], b[half]))
            }
            (Trn1 | Trn2, ..) if size == 8 => [1, 2].map(|index| self.vector(index)[usize::from(mnemonic == Trn2)]),
            (Trn1 | Trn2 | And | Bic | Orr | Orn | Eor | Bsl | Bit | Bif | Not | Rbit | Rev16 | Rev32 | Rev64, ..) => {
                let [old, a, b] = [0, 1, 2].map(|index| self.vector(index));
                return self.write_halves(|lifter, half| Some(lifter.bitwise(size, [old[half], a[half], b[half]])));
            }
            _ => return None,
        };
        self.write_vector(result);
        Some(())
    }

    fn bitwise(&mut self, size: u8, [old, a, b]: [Slot; 3]) -> Slot {
        use Mnemonic::*;
        let bits = 8 * i64::from(size);
        match self.inst.mnemonic {
            And => self.and(a, b),
            Bic => self.and_not(a, b),
            Orr if a == b => a,
            Orr => self.or(a, b),
            Orn => {
                let inverted = self.not(b);
                self.or(a, inverted)
            }
            Eor => self.xor(a, b),
            Bsl => self.blend(old, a, b),
            Bit => self.blend(b, a, old),
            Bif => self.blend(b, old, a),
            Not => self.not(a),
            Rbit => self.reverse(a, 1, 1),
            Rev16 => self.reverse(a, 2, bits),
            Rev32 => self.reverse(a, 4, bits),
            Rev64 => self.reverse(a, 8, bits),
            mnemonic => {
                let (even, odd) = if mnemonic == Trn1 { (a, self.shl(b, bits)) } else { (self.shr(a, bits), b) };
                self.blend(repeated(mask(size), 2 * size), even, odd)
            }
        }
    }
}
