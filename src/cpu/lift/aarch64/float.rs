//! Floating point, scalar and vector.

use super::*;
use crate::float::{Conversion, FloatOp, Rounding};

impl Lifter<'_> {
    /// Applies an operation to a scalar, or to every lane of one half of a vector.
    fn apply(&mut self, op: FloatOp, size: u8, operands: [Slot; 3], options: i64) -> Slot {
        match self.operand(0) {
            Operand::Vector(..) => self.floats(op, size, operands, options),
            _ => self.ternary(Code::Float(op), size, operands, options),
        }
    }

    fn sign_bits(&self, size: u8) -> i64 {
        let sign = 1 << (8 * size - 1);
        if matches!(self.operand(0), Operand::Vector(..)) { crate::op::repeated(sign, size) } else { sign as i64 }
    }

    fn negate(&mut self, size: u8, value: Slot) -> Slot {
        self.builder.xor(value, self.sign_bits(size))
    }

    fn absolute(&mut self, size: u8, value: Slot) -> Slot {
        self.builder.and(value, !self.sign_bits(size))
    }

    pub(super) fn float(&mut self) -> Option<()> {
        use Mnemonic::*;
        let (mnemonic, size) = (self.inst.mnemonic, self.size_of(0));
        if !(mnemonic.name().starts_with('f') || matches!(mnemonic, Scvtf | Ucvtf)) {
            return None;
        }
        match mnemonic {
            Fcmp | Fcmpe | Fccmp | Fccmpe => {
                let met = matches!(mnemonic, Fccmp | Fccmpe).then(|| self.holds(3));
                let [a, b] = [0, 1].map(|index| {
                    let register = self.register(index);
                    met.map_or(register, |met| self.select(8, met, register, 0))
                });
                let check =
                    if matches!(mnemonic, Fcmp | Fccmp) { FloatOp::Comparand } else { FloatOp::SignallingComparand };
                let a = self.builder.float(check, size, a, b);
                self.set_flags(FlagKind::CompareArmFloats, size, a, b);
                met.into_iter().for_each(|met| self.keep_flags_if(met));
            }
            Fmov if matches!(self.operand(0), Operand::Lane { .. }) => return None,
            Fcsel => {
                let (met, a, b) = (self.holds(3), self.register(1), self.register(2));
                let chosen = self.select(size, met, a, b);
                self.write(0, chosen);
            }
            Fcvtl | Fcvtl2 | Fcvtn | Fcvtn2 | Fcvtxn | Fcvtxn2 | Fcvt => self.resize(),
            Faddp | Fmaxp | Fminp | Fmaxnmp | Fminnmp | Fmaxv | Fminv | Fmaxnmv | Fminnmv => {
                let op = binary_operation(&mnemonic.name()[..mnemonic.name().len() - 1])?;
                if let Operand::Vector(..) = self.operand(0) {
                    let (even, odd) = self.operand_pairs(size);
                    self.write_halves(|lifter, half| Some(lifter.floats(op, size, [even[half], odd[half], ZERO], 0)))?;
                } else {
                    let (source, count) = (self.vector(1), self.bytes_of(1) / size);
                    let mut lanes: Vec<Slot> = (0..count).map(|index| self.lane(source, size, index)).collect();
                    while lanes.len() > 1 {
                        lanes = lanes.chunks(2).map(|pair| self.builder.float(op, size, pair[0], pair[1])).collect();
                    }
                    self.write(0, lanes[0]);
                }
            }
            _ => {
                let operands = [0, 1, 2, 3].map(|index| self.vector(index));
                self.write_halves(|lifter, half| lifter.float_half(operands.map(|operand| operand[half])))?;
            }
        }
        Some(())
    }

    fn float_half(&mut self, [old, a, b, c]: [Slot; 4]) -> Option<Slot> {
        use Mnemonic::*;
        let (mnemonic, size) = (self.inst.mnemonic, self.size_of(0));
        let rounding = |letter: u8| Rounding::from_code(b"nmpza".iter().position(|&known| known == letter)? as u64);
        let (name, fraction_bits) = (mnemonic.name_bytes(), self.immediate(2) as u8);
        Some(match mnemonic {
            Fmov => a,
            Fneg => self.negate(size, a),
            Fabs => self.absolute(size, a),
            Fnmul => {
                let product = self.apply(FloatOp::Mul, size, [a, b, ZERO], 0);
                self.negate(size, product)
            }
            Fabd => {
                let difference = self.apply(FloatOp::Sub, size, [a, b, ZERO], 0);
                self.absolute(size, difference)
            }
            Fmadd | Fmsub | Fnmadd | Fnmsub | Fmla | Fmls => {
                let a = if matches!(mnemonic, Fmsub | Fnmadd | Fmls) { self.negate(size, a) } else { a };
                let addend = match mnemonic {
                    Fmla | Fmls => old,
                    Fnmadd | Fnmsub => self.negate(size, c),
                    _ => c,
                };
                self.apply(FloatOp::MulAdd, size, [a, b, addend], 0)
            }
            Fcmgt | Fcmge | Facgt | Facge => {
                let [a, b] = [a, b]
                    .map(|value| if matches!(mnemonic, Facgt | Facge) { self.absolute(size, value) } else { value });
                self.apply(
                    if matches!(mnemonic, Fcmgt | Facgt) { FloatOp::Less } else { FloatOp::LessOrEqual },
                    size,
                    [b, a, ZERO],
                    0,
                )
            }
            Frintn | Frintp | Frintm | Frintz | Frinta | Frintx | Frinti => {
                let conversion =
                    Conversion { rounding: rounding(name[5]), quiet: mnemonic != Frintx, ..Conversion::default() };
                self.apply(FloatOp::RoundToIntegral, size, [a, ZERO, ZERO], conversion.pack())
            }
            Scvtf | Ucvtf => {
                let conversion =
                    Conversion { unsigned: mnemonic == Ucvtf, fraction_bits, ..Conversion::sized(self.size_of(1)) };
                self.apply(FloatOp::FromInteger, size, [a, ZERO, ZERO], conversion.pack())
            }
            _ if name.starts_with(b"fcvt") => {
                let conversion = Conversion {
                    unsigned: name[5] == b'u',
                    rounding: rounding(name[4]),
                    fraction_bits,
                    ..Conversion::sized(size)
                };
                self.apply(FloatOp::ToInteger, self.size_of(1), [a, ZERO, ZERO], conversion.pack())
            }
            _ => self.apply(binary_operation(mnemonic.name())?, size, [a, b, ZERO], 0),
        })
    }

    fn resize(&mut self) {
        let (name, source, from, to) = (self.inst.mnemonic.name(), self.vector(1), self.size_of(1), self.size_of(0));
        let options =
            Conversion { rounding: name.contains('x').then_some(Rounding::Odd), ..Conversion::sized(to) }.pack();
        if let Operand::Reg(_) = self.operand(0) {
            let result = self.ternary(Code::Float(FloatOp::Resize), from, [source[0], ZERO, ZERO], options);
            return self.write(0, result);
        }
        let count = 16 / from.max(to);
        let first = if to > from && name.ends_with('2') { count } else { 0 };
        let result = (0..count).fold([ZERO; 2], |result, index| {
            let lane = self.lane(source, from, first + index);
            let resized = self.ternary(Code::Float(FloatOp::Resize), from, [lane, ZERO, ZERO], options);
            self.with_lane(result, to, index, resized)
        });
        if to > from { self.write_vector(result) } else { self.write_narrowed(result[0]) }
    }
}

fn binary_operation(name: &str) -> Option<FloatOp> {
    use FloatOp::*;
    const OPERATIONS: &[(&str, FloatOp)] = &[
        ("fadd", Add),
        ("fsub", Sub),
        ("fmul", Mul),
        ("fdiv", Div),
        ("fsqrt", Sqrt),
        ("fmax", Max),
        ("fmin", Min),
        ("fmaxnm", MaxNumber),
        ("fminnm", MinNumber),
        ("fmulx", MulExtended),
        ("fcmeq", Equal),
        ("fcmlt", Less),
        ("fcmle", LessOrEqual),
        ("frecps", ReciprocalStep),
        ("frsqrts", RootStep),
        ("frecpe", ReciprocalEstimate),
        ("frsqrte", RootEstimate),
        ("frecpx", ReciprocalExponent),
    ];
    OPERATIONS.iter().find(|row| row.0 == name).map(|row| row.1)
}
