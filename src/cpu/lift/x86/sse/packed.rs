//! SSE's integer arithmetic and comparisons.

use super::*;
use crate::library::lanes::{CROSS, ROUND, SATURATE, SIGNED};

/// Most names are a stem and then a letter for the lane size.
const STEMS: &[(&str, LaneOp, i64)] = &[
    ("padd", LaneOp::Add, 0),
    ("padds", LaneOp::Add, SIGNED | SATURATE),
    ("paddus", LaneOp::Add, SATURATE),
    ("psub", LaneOp::Sub, 0),
    ("psubs", LaneOp::Sub, SIGNED | SATURATE),
    ("psubus", LaneOp::Sub, SATURATE),
    ("pmull", LaneOp::Mul, 0),
    ("pmulh", LaneOp::MulHigh, SIGNED),
    ("pmulhu", LaneOp::MulHigh, 0),
    ("pmulhrs", LaneOp::DoublingMulHigh, SIGNED | ROUND),
    ("pavg", LaneOp::HalvingAdd, ROUND),
    ("pcmpeq", LaneOp::Equal, 0),
    ("pcmpgt", LaneOp::Greater, SIGNED),
    ("pminu", LaneOp::Min, 0),
    ("pmins", LaneOp::Min, SIGNED),
    ("pmaxu", LaneOp::Max, 0),
    ("pmaxs", LaneOp::Max, SIGNED),
    ("psign", LaneOp::ApplySign, SIGNED),
    ("pabs", LaneOp::AbsoluteDifference, SIGNED),
    ("phadd", LaneOp::Add, 0),
    ("phadds", LaneOp::Add, SIGNED | SATURATE),
    ("phsub", LaneOp::Sub, 0),
    ("phsubs", LaneOp::Sub, SIGNED | SATURATE),
    ("psll", LaneOp::Shift, 0),
    ("psrl", LaneOp::Shift, 0),
    ("psra", LaneOp::Shift, SIGNED),
];

impl Lifter<'_> {
    pub(super) fn packed(&mut self, old: Vector, source: Vector) -> Option<Vector> {
        let name = self.inst.mnemonic.name();
        let (stem, size) = (&name[..name.len() - 1], size_of_letter(*name.as_bytes().last()?)?);
        let Some(&(_, op, options)) = STEMS.iter().find(|row| row.0 == stem) else {
            return self.packed_widening(size, old, source);
        };
        let (a, b) = match op {
            LaneOp::Shift if matches!(self.inst.operands[1], Operand::Imm(_)) => {
                let count = self.immediate(1).min(64) * if stem == "psll" { 1 } else { -1 };
                return Some(old.map(|half| self.shift_lanes(size, options, half, count)));
            }
            LaneOp::Shift => {
                let small = self.compare(Cond::B, 8, source[0], 64);
                let count = self.select(8, small, source[0], 64);
                let count = if stem == "psll" { count } else { self.sub(ZERO, count) };
                (old, [self.broadcast(count, size); 2])
            }
            LaneOp::AbsoluteDifference => ([ZERO; 2], source),
            _ if stem.starts_with("ph") => self.pairs(size, old, source),
            _ => (old, source),
        };
        Some([0, 1].map(|half| self.lanes(op, size, options, a[half], b[half])))
    }

    /// `size` is that of the result's lanes.
    fn packed_widening(&mut self, size: u8, old: Vector, source: Vector) -> Option<Vector> {
        use Mnemonic::*;
        let mnemonic = self.inst.mnemonic;
        Some(match mnemonic {
            Packsswb | Packssdw | Packuswb | Packusdw => {
                let options = SIGNED | SATURATE | if matches!(mnemonic, Packuswb | Packusdw) { CROSS } else { 0 };
                [old, source].map(|[low, high]| self.lanes(LaneOp::Narrow, 2 * size, options, low, high))
            }
            Pmuludq | Pmuldq => [0, 1].map(|half| {
                let [a, b] = [old, source].map(|vector| self.extend(vector[half], 4, mnemonic == Pmuldq));
                self.mul(a, b)
            }),
            Pmaddwd | Pmaddubsw => [0, 1].map(|half| {
                let (first_sign, sum) = if mnemonic == Pmaddwd { (SIGNED, 0) } else { (0, SIGNED | SATURATE) };
                let (a, b) = (self.widen(size / 2, first_sign, old[half]), self.widen(size / 2, SIGNED, source[half]));
                let [low, high] = [0, 1].map(|part| self.lanes(LaneOp::Mul, size, 0, a[part], b[part]));
                let [even, odd] = [LaneOp::UnzipEven, LaneOp::UnzipOdd].map(|op| self.lanes(op, size, 0, low, high));
                self.lanes(LaneOp::Add, size, sum, even, odd)
            }),
            Psadbw => [0, 1].map(|half| {
                let differences = self.lanes(LaneOp::AbsoluteDifference, 1, 0, old[half], source[half]);
                [1, 2, 4].into_iter().fold(differences, |sums, size| self.add_pairs_long(size, 0, sums))
            }),
            Mpsadbw => {
                let control = self.immediate(2);
                (0..4).fold([ZERO; 2], |sums, step| {
                    let byte = self.lane(source, 1, (4 * (control & 3) + step) as u8);
                    let (bytes, sliding) = (self.broadcast(byte, 1), self.window(&old, (control & 4) + step)[0]);
                    let differences = self.lanes(LaneOp::AbsoluteDifference, 1, 0, sliding, bytes);
                    let wide = self.widen(1, 0, differences);
                    [0, 1].map(|half| self.add(sums[half], wide[half]))
                })
            }
            Phminposuw => {
                let (mut least, mut position) = (self.lane(source, 2, 0), ZERO);
                for index in 1..8 {
                    let lane = self.lane(source, 2, index);
                    let kept = self.compare(Cond::Be, 4, least, lane);
                    (least, position) =
                        (self.select(4, kept, least, lane), self.select(4, kept, position, i64::from(index) << 16));
                }
                [self.or(least, position), ZERO]
            }
            _ if mnemonic.name().starts_with("pmov") => {
                let name = mnemonic.name_bytes();
                let (options, from) = (if name[4] == b's' { SIGNED } else { 0 }, size_of_letter(name[6])?);
                let steps = [1, 2, 4].into_iter().filter(|step| (from..size).contains(step));
                steps.fold(source, |vector, step| self.widen(step, options, vector[0]))
            }
            _ => return None,
        })
    }

    /// The instructions that do not write their first operand.
    pub(super) fn packed_test(&mut self, old: Vector, source: Vector) -> Option<()> {
        use Mnemonic::*;
        let (mnemonic, control) = (self.inst.mnemonic, self.immediate(2));
        match mnemonic {
            Ptest => {
                let (both, only) =
                    ([0, 1].map(|h| self.and(source[h], old[h])), [0, 1].map(|h| self.and_not(source[h], old[h])));
                let (both, only) = (self.or(both[0], both[1]), self.or(only[0], only[1]));
                let (zero, carry) = (self.select(8, both, ZERO, flags::ZERO as i64), self.compare(Cond::E, 8, only, 0));
                let bits = self.or(zero, carry);
                self.set_flags(FlagKind::Bits, 8, bits, 0);
            }
            Maskmovdqu => {
                let places = [0, 8].map(|offset| Source::from(RDI).plus(offset));
                let present = places.map(|place| self.load_as(Code::LoadForUpdate, 8, place));
                for half in 0..2 {
                    let chosen = self.lanes(LaneOp::Greater, 1, SIGNED, ZERO, source[half]);
                    let merged = self.blend(chosen, old[half], present[half]);
                    self.store(8, places[half], merged);
                }
            }
            _ => {
                let explicit = matches!(mnemonic, Pcmpestri | Pcmpestrm);
                let lengths = [RAX, RDX].map(|length| if explicit { self.sign_extend(length, 4) } else { ZERO });
                self.routine(Routine::StageString, 8, [old[0], old[1], lengths[0]], 0);
                let options = control | i64::from(explicit) << 8;
                let result = self.routine(Routine::CompareStrings, 8, [source[0], source[1], lengths[1]], options);
                let (matches, bits, size) =
                    (self.zero_extend(result, 2), self.shr(result, 16), 1 + (control as u8 & 1));
                self.set_flags(FlagKind::Bits, 8, bits, 0);
                if matches!(mnemonic, Pcmpestri | Pcmpistri) {
                    let zeros = self.op(
                        if control & 0x40 == 0 { Code::TrailingZeros } else { Code::LeadingZeros },
                        4,
                        matches,
                        0,
                    );
                    let position = if control & 0x40 == 0 { zeros } else { self.xor(zeros, 31) };
                    let index = self.select(4, matches, position, i64::from(16 / size));
                    self.set(RCX, index);
                } else if control & 0x40 == 0 {
                    self.set_vector(Slot::vector(0), [matches, ZERO]);
                } else {
                    let lowest_bits = self.value(crate::op::repeated(1, size));
                    let masks = [matches, self.shr(matches, i64::from(8 / size))].map(|bits| {
                        let spread = self.routine(Routine::DepositBits, 8, [bits, lowest_bits, ZERO], 0);
                        self.mul(spread, crate::op::mask(size) as i64)
                    });
                    self.set_vector(Slot::vector(0), masks);
                }
            }
        }
        Some(())
    }
}
