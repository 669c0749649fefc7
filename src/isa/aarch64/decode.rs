//! A word to an instruction, by the first row of the table whose fixed bits and operands allow it.

use super::form::{self, Form, Kind, Source, Spec};
use super::immediate::{decode_float, decode_logical, expand_byte_mask, fits_move_wide};
use super::{Arrangement, Cond, Field, Inst, Mem, Mnemonic, Operand, Reg, Shift, Writeback};

/// Decodes the word at `address`, never to an alias: `cmp` is `Subs`, `mov` is `Orr`, `Add`, `Movz` or `Movn`,
/// `lsl` is `Ubfm` or `Lslv`, `cset` is `Csinc`, `mul` on general registers is `Madd`, `stadd` is `Ldadd`, and
/// `bti` and `paciasp` are `Hint`. A shift of `lsl #0` and the `x30` of `ret` are `Operand::None`.
pub fn decode(word: u32, address: u64) -> Option<Inst> {
    decode_form(word, address, false).map(|(inst, _)| inst)
}

/// Decodes to the alias that a disassembler prefers.
pub fn decode_with_aliases(word: u32, address: u64) -> Option<Inst> {
    decode_form(word, address, true).map(|(inst, _)| inst)
}

pub(super) fn decode_form(word: u32, address: u64, aliases: bool) -> Option<(Inst, &'static Form)> {
    form::forms_matching(word).find_map(|form| {
        let shape = form.shape();
        // The only aliases sized by immh are those for a shift of zero.
        let excluded = !aliases || shape.sizing.source == Source::Immh && (word >> 19 & 15).count_ones() != 1;
        if shape.flags & form::ALIAS != 0 && excluded {
            return None;
        }
        let (size, q) = shape.sizing.decode(word)?;
        let (acquire, release) = shape.order_bits();
        let mut inst = Inst::nullary(form.mnemonic).ordered(word & acquire != 0, word & release != 0);
        let decoder = Decoder { word, size, q, address };
        for (index, spec) in shape.operands.into_iter().enumerate() {
            if spec.kind == Kind::None {
                break;
            }
            inst.operands[index] = decoder.operand(spec, &inst)?;
        }
        Some((inst, form))
    })
}

/// The bytes that a load or store of a register list moves.
pub(super) fn structure_bytes(inst: &Inst) -> i64 {
    let replicates = matches!(inst.mnemonic, Mnemonic::Ld1r | Mnemonic::Ld2r | Mnemonic::Ld3r | Mnemonic::Ld4r);
    match inst.operands[0] {
        Operand::List { count, arrangement, .. } if !replicates => count as i64 * arrangement.bytes() as i64,
        Operand::List { count, arrangement: Arrangement { lane_bytes, .. }, .. }
        | Operand::LaneList { count, lane_bytes, .. } => count as i64 * lane_bytes as i64,
        _ => 0,
    }
}

struct Decoder {
    word: u32,
    size: u8,
    q: bool,
    address: u64,
}

const EXTENSIONS: [Shift; 8] =
    [Shift::Uxtb, Shift::Uxth, Shift::Uxtw, Shift::Uxtx, Shift::Sxtb, Shift::Sxth, Shift::Sxtw, Shift::Sxtx];

fn arrangement(size: u8, bytes: u8) -> Arrangement {
    Arrangement { lanes: bytes >> size, lane_bytes: 1 << size }
}

fn shifted(shift: Shift, amount: u32) -> Operand {
    if shift == Shift::Lsl && amount == 0 { Operand::None } else { Operand::Shift(shift, amount as u8) }
}

impl Decoder {
    fn bits(&self, at: u8, width: u8) -> u32 {
        self.word >> at & ((1 << width) - 1)
    }

    fn signed(&self, at: u8, width: u8) -> i64 {
        ((self.word << (32 - at - width)) as i32 >> (32 - width)).into()
    }

    fn split_byte(&self) -> u32 {
        self.bits(16, 3) << 5 | self.bits(5, 5)
    }

    /// `earlier` has the operands before this one.
    #[inline]
    fn operand(&self, spec: Spec, earlier: &Inst) -> Option<Operand> {
        use Kind::*;
        let size = spec.size_for(self.size);
        let number = match spec.at {
            form::TWICE => (self.bits(5, 5) == self.bits(16, 5)).then_some(self.bits(5, 5))?,
            at => self.bits(at, 5),
        } as u8;
        let general = |number, wide: bool| Reg::gpr(number, 4 << wide as u8);
        let or_sp = number + (number == 31) as u8;
        let (bytes, lane_bytes) = (8 << self.q as u8, 1 << self.size);
        let lane = |number, offset: u32| Operand::Lane { number, lane_bytes, index: offset as u8 >> self.size };
        let list = |count, arrangement| Operand::List { first: number, count, arrangement };
        Some(match spec.kind {
            General => general(number, size == 3).into(),
            SpPartner if number != 31 && self.bits(0, 5) != 31 => return Option::None,
            GeneralOrSp | SpPartner => general(or_sp, size == 3).into(),
            Extended => general(number, size == 3 && self.bits(13, 2) == 3).into(),
            Tested => general(number, self.word >> 31 != 0).into(),
            Link if number == 30 => Operand::None,
            Link => Reg::x(number).into(),
            Pair => number.is_multiple_of(2).then(|| Operand::Pair(general(number, size == 3)))?,
            Scalar => Reg::float(number, 1 << size).into(),
            Vector => Operand::Vector(number, arrangement(size, bytes)),
            FullVector => Operand::Vector(number, arrangement(size, 16)),
            TwoLanes => Operand::Vector(number, arrangement(size, 2 << size)),
            Lane5 => lane(number, self.bits(17, 4)),
            Lane4 => lane(number, self.bits(11, 4)),
            LaneHlm if size == 3 && self.bits(21, 1) != 0 => return Option::None,
            LaneHlm => {
                lane(if size == 1 { number & 15 } else { number }, self.bits(11, 1) << 3 | self.bits(20, 2) << 1)
            }
            TopLane => lane(number, 8),
            TableList => list(self.bits(13, 2) as u8 + 1, Arrangement::B16),
            AnyList => {
                let count = super::encode::LIST_OPCODES.iter().position(|&opcode| opcode == self.bits(12, 4))? + 1;
                list(count as u8, arrangement(self.size, bytes))
            }
            List => list(spec.size, arrangement(self.size, bytes)),
            LaneList => {
                let offset = (self.bits(30, 1) << 3 | self.bits(10, 3)) as u8;
                let index = (offset % lane_bytes == (self.size == 3) as u8).then_some(offset >> self.size)?;
                Operand::LaneList { first: number, count: spec.size, lane_bytes, index }
            }
            System => (self.bits(20, 1) != 0).then(|| Operand::System(self.bits(5, 16) as u16))?,
            BranchTargets if self.bits(6, 2) == 0 => Operand::None,
            Optional15 if self.bits(8, 4) == 15 => Operand::None,
            CacheOperation if super::names::option_name(earlier.mnemonic, self.bits(8, 4)).is_none() => {
                return Option::None;
            }
            Float => Operand::Float(decode_float(self.bits(13, 8))),
            SplitFloat => Operand::Float(decode_float(self.split_byte())),
            FloatZero => Operand::Float(0.0),
            FixedLsl => shifted(Shift::Lsl, spec.size.into()),
            LslSteps => {
                let amount = self.bits(spec.at, if spec.size == 12 { 1 } else { 2 }) * spec.size as u32;
                (amount < 8 << self.size).then(|| shifted(Shift::Lsl, amount))?
            }
            Arithmetic | ArithmeticOrRotate => {
                let shift = [Shift::Lsl, Shift::Lsr, Shift::Asr, Shift::Ror][self.bits(22, 2) as usize];
                let valid = self.bits(10, 6) < 8 << size && (shift != Shift::Ror || spec.kind == ArithmeticOrRotate);
                valid.then(|| shifted(shift, self.bits(10, 6)))?
            }
            Extend => {
                let has_sp =
                    earlier.operands.iter().any(|operand| matches!(operand, Operand::Reg(Reg { number: 32, .. })));
                let option = self.bits(13, 3) as u8;
                let shift = if has_sp && option == size { Shift::Lsl } else { EXTENSIONS[option as usize] };
                (self.bits(10, 3) <= 4).then(|| shifted(shift, self.bits(10, 3)))?
            }
            Msl => Operand::Shift(Shift::Msl, 8 << self.bits(12, 1)),
            Kind::Cond => self::Cond::from_code(number).into(),
            InvertedCond => (number & 15 < 14).then(|| self::Cond::from_code(number ^ 1).into())?,
            Label(field) => {
                let origin = if field == Field::Adrp { self.address & !0xfff } else { self.address };
                Operand::imm((origin as i64).wrapping_add(field.distance(self.word)))
            }
            Base | Address | Unscaled | PairAddress | PairOffset | StructureAddress => {
                self.address(spec.kind, size, Reg::x(or_sp), earlier)?.into()
            }
            _ => Operand::imm(self.immediate(spec)? as i64),
        })
    }

    #[inline]
    fn immediate(&self, spec: Spec) -> Option<u64> {
        use Kind::*;
        let width = 8u32 << (spec.size_for(self.size) & 3);
        let (immr, imms) = (self.bits(16, 6), self.bits(10, 6));
        let in_register = immr < width && imms < width;
        let small = match spec.kind {
            Zero => 0,
            AddImmediate => self.bits(10, 12),
            Logical | InvertedLogical => return decode_logical(self.bits(10, 13), width),
            MoveLogical => {
                let value = decode_logical(self.bits(10, 13), width)?;
                return (self.bits(0, 5) == 31 || !fits_move_wide(value, width)).then_some(value);
            }
            Move16 => self.bits(5, 16),
            MoveZero | MoveNot => {
                let (bits, shift, inverts) = (self.bits(5, 16) as u64, 16 * self.bits(21, 2), spec.kind == MoveNot);
                let preferred =
                    shift < width && (bits != 0 || shift == 0) && !(inverts && width == 32 && bits == 0xffff);
                return preferred
                    .then(|| if inverts { !(bits << shift) & u64::MAX >> (64 - width) } else { bits << shift });
            }
            BitNumber => Some(self.bits(spec.at, 6)).filter(|&bit| bit < width)?,
            TestedBit => self.bits(31, 1) << 5 | self.bits(19, 5),
            LeftShift => (in_register && imms + 1 == immr).then(|| width - immr)?,
            RightShift => (in_register && imms == width - 1).then_some(immr)?,
            InsertPosition => (in_register && imms < immr).then(|| width - immr)?,
            InsertWidth => imms + 1,
            ExtractWidth => (in_register && imms >= immr).then(|| imms - immr + 1)?,
            FractionBits => Some(64 - imms).filter(|&bits| bits <= width)?,
            LaneLeftShift => self.bits(16, 7) - width,
            LaneRightShift => 2 * width - self.bits(16, 7),
            LaneWidth => width,
            ByteIndex => Some(self.bits(11, 4)).filter(|&index| index < 8 || self.q)?,
            SplitByte => self.split_byte(),
            ByteMask => return Some(expand_byte_mask(self.split_byte())),
            _ => self.bits(spec.at, spec.size),
        };
        Some(small.into())
    }

    #[inline]
    fn address(&self, kind: Kind, size: u8, base: Reg, earlier: &Inst) -> Option<Mem> {
        let rm = self.bits(16, 5) as u8;
        let can_write_back = earlier.mnemonic != Mnemonic::Prfm;
        Some(match kind {
            Kind::Address if self.bits(24, 1) != 0 => Mem::offset(base, (self.bits(10, 12) as i64) << size),
            Kind::Address => match (self.bits(21, 1), self.bits(10, 2)) {
                (0, 1) if can_write_back => Mem::post_index(base, self.signed(12, 9)),
                (0, 3) if can_write_back => Mem::pre_index(base, self.signed(12, 9)),
                (1, 2) if self.bits(14, 1) != 0 => {
                    let option = self.bits(13, 3) as usize;
                    let extend = if option == 3 { Shift::Lsl } else { EXTENSIONS[option] };
                    let amount = (self.bits(12, 1) != 0).then_some(size);
                    Mem { amount, ..Mem::indexed(base, Reg::gpr(rm, 4 << (option & 1)), extend, 0) }
                }
                _ => return None,
            },
            Kind::Unscaled => Mem::offset(base, self.signed(12, 9)),
            Kind::PairAddress | Kind::PairOffset => {
                let writeback = match self.bits(23, 2) {
                    0 if kind == Kind::PairAddress => return None,
                    1 => Writeback::Post,
                    3 => Writeback::Pre,
                    _ => Writeback::None,
                };
                Mem { writeback, ..Mem::offset(base, self.signed(15, 7) << size) }
            }
            Kind::StructureAddress if self.bits(23, 1) == 0 => (rm == 0).then(|| Mem::offset(base, 0))?,
            Kind::StructureAddress if rm == 31 => Mem::post_index(base, structure_bytes(earlier)),
            Kind::StructureAddress => Mem { index: Some(Reg::x(rm)), ..Mem::post_index(base, 0) },
            _ => Mem::offset(base, 0),
        })
    }
}
