//! An instruction to its word, by the first row and size of the table that take it.

use super::form::{self, Form, Kind, Spec};
use super::immediate::{encode_float, encode_logical, encode_wide, expand_byte_mask, truncate};
use super::{Arrangement, Bank, Field, Inst, Mem, Mnemonic, Operand, Reg, Shift, Writeback};
use crate::{EncodeError, Modifier, Value};

/// Gives the word, and the field left zero in it if an operand names a symbol.
/// A label that is a plain number counts from the instruction.
pub fn encode(inst: &Inst) -> Result<(u32, Option<(Field, Value)>), EncodeError> {
    let mut encoder = Encoder { inst, word: 0, size: 0, q: false, pending: None };
    encoder.select()?;
    Ok((encoder.word, encoder.pending))
}

pub(super) fn form_of(inst: &Inst) -> Result<&'static Form, EncodeError> {
    Encoder { inst, word: 0, size: 0, q: false, pending: None }.select()
}

/// Why one operand does not fit, from the furthest to the closest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Miss {
    Count,
    Kind,
    Size,
    Address,
    Range,
}

type Bits = Result<u32, Miss>;

fn require(condition: bool, miss: Miss) -> Result<(), Miss> {
    if condition { Ok(()) } else { Err(miss) }
}

fn below(number: i64, limit: u32) -> Bits {
    u32::try_from(number).ok().filter(|&number| number < limit).ok_or(Miss::Range)
}

fn number(value: Value) -> Result<i64, Miss> {
    value.as_number().ok_or(Miss::Range)
}

/// A signed, scaled offset in a field of `width` bits.
fn signed_offset(value: Value, width: u32, size: u8) -> Bits {
    let offset = number(value)?;
    require(offset.trailing_zeros() >= size as u32, Miss::Range)?;
    Ok(below((offset >> size).wrapping_add(1 << (width - 1)), 1 << width)? ^ 1 << (width - 1))
}

fn split_byte(byte: u32) -> u32 {
    (byte >> 5) << 16 | (byte & 31) << 5
}

struct Encoder<'a> {
    inst: &'a Inst,
    word: u32,
    size: u8,
    q: bool,
    pending: Option<(Field, Value)>,
}

impl Encoder<'_> {
    #[inline]
    fn select(&mut self) -> Result<&'static Form, EncodeError> {
        let mut closest = (0, Miss::Count);
        for form in form::forms_of(self.inst.mnemonic) {
            let shape = form.shape();
            let mut allowed = shape.sizing.allowed;
            'sizes: while allowed != 0 {
                let choice = allowed.trailing_zeros() as u8;
                allowed &= allowed - 1;
                (self.size, self.q, self.pending) = (choice / 2, choice & 1 != 0, None);
                self.word = form.bits;
                for (index, (spec, operand)) in shape.operands.iter().zip(&self.inst.operands).enumerate() {
                    match self.operand(*spec, operand) {
                        Ok(bits) => self.word |= bits,
                        Err(miss) => {
                            closest = closest.max((index as u8, miss));
                            if miss <= Miss::Kind {
                                break 'sizes;
                            }
                            continue 'sizes;
                        }
                    }
                }
                let (acquire, release) = shape.order_bits();
                self.word |= shape.sizing.encode(self.size, self.q);
                self.word |= (acquire * self.inst.acquire as u32) | (release * self.inst.release as u32);
                return Ok(form);
            }
        }
        Err(match closest {
            (_, Miss::Count) => EncodeError::OperandCount,
            (index, Miss::Kind) => EncodeError::Operand(index),
            (_, Miss::Size) => EncodeError::Size,
            (index, Miss::Address) => EncodeError::Address(index),
            (index, Miss::Range) => EncodeError::Range(index),
        })
    }

    #[inline]
    fn operand(&mut self, spec: Spec, operand: &Operand) -> Bits {
        let place = |number: u32| if spec.at == form::TWICE { number << 5 | number << 16 } else { number << spec.at };
        match *operand {
            Operand::None => match spec.kind {
                Kind::None | Kind::LslSteps | Kind::Arithmetic | Kind::ArithmeticOrRotate | Kind::BranchTargets => {
                    Ok(0)
                }
                Kind::FixedLsl | Kind::Extend => self.shift(spec, Shift::Lsl, 0),
                Kind::Link => Ok(place(30)),
                Kind::Optional15 => Ok(place(15)),
                _ => Err(Miss::Count),
            },
            _ if spec.kind == Kind::None => Err(Miss::Count),
            Operand::Reg(reg) => self.register(spec, reg).map(place),
            Operand::Imm(value) => self.immediate(spec, value),
            Operand::Mem(ref mem) => self.address(spec, mem),
            Operand::Shift(shift, amount) => self.shift(spec, shift, amount as u32),
            Operand::Cond(cond) => match spec.kind {
                Kind::Cond => Ok(place(cond as u32)),
                Kind::InvertedCond if (cond as u32) < 14 => Ok(place(cond as u32 ^ 1)),
                _ => Err(Miss::Kind),
            },
            Operand::Float(float) => float_bits(spec, float),
            Operand::System(bits) if spec.kind == Kind::System => Ok(place(bits.into())),
            Operand::Pair(reg) if spec.kind == Kind::Pair && reg.number % 2 == 0 => {
                self.register(Spec { kind: Kind::General, ..spec }, reg).map(place)
            }
            _ => self.vector(spec, operand).map(|(number, bits)| place(number.into()) | bits),
        }
    }

    #[inline]
    fn register(&self, spec: Spec, reg: Reg) -> Bits {
        let size = spec.size_for(self.size);
        let right_size = match spec.kind {
            Kind::Scalar => {
                require(!reg.is_general(), Miss::Kind)?;
                return require(reg.bank as u8 == size, Miss::Size).map(|()| reg.number.into());
            }
            Kind::General | Kind::GeneralOrSp | Kind::SpPartner | Kind::Link => (reg.bank == Bank::X) == (size == 3),
            Kind::Extended => size == 3 || reg.bank == Bank::W,
            Kind::Tested => true,
            _ => return Err(Miss::Kind),
        };
        let excluded = if matches!(spec.kind, Kind::GeneralOrSp | Kind::SpPartner) { 31 } else { 32 };
        require(reg.is_general() && reg.number != excluded, Miss::Kind)?;
        require(right_size, Miss::Size).map(|()| reg.number.min(31).into())
    }

    fn wait_for(&mut self, field: Field, value: Value) -> Bits {
        self.pending = Some((field, value));
        Ok(0)
    }

    #[inline]
    fn immediate(&mut self, spec: Spec, value: Value) -> Bits {
        use Kind::*;
        if value.symbol.is_some() {
            let takes_number = (Hex..=FloatZero).contains(&spec.kind);
            return match (spec.kind, value.modifier) {
                (Label(field), _) => self.wait_for(field, value),
                (_, Modifier::None) if takes_number => Err(Miss::Range),
                (AddImmediate, modifier) => {
                    Ok(self.wait_for(Field::Add12, value)? | ((modifier == Modifier::TprelHi12) as u32) << 22)
                }
                (Move16, modifier) if modifier as u8 >= Modifier::AbsG0 as u8 => {
                    // The modifier chooses the halfword, so no shift may follow.
                    require(self.inst.operands[2] == Operand::None, Miss::Range)?;
                    let halfword = below((modifier as i64 - Modifier::AbsG0 as i64) / 2, 1 << (self.size - 1))?;
                    Ok(self.wait_for(Field::Move16, value)? | halfword << 21)
                }
                _ => Err(Miss::Kind),
            };
        }
        let number = value.addend;
        let width = 8u32 << (spec.size_for(self.size) & 3);
        let in_register = |number| truncate(number, width).ok_or(Miss::Range);
        let immr = (self.word >> 16 & 63) as i64;
        let field = match spec.kind {
            Hex | Decimal | Barrier | Prefetch | BranchTargets | CacheOperation | Optional15 => {
                below(number, 1 << spec.size)?
            }
            Zero => below(number, 1)?,
            AddImmediate => {
                // Adding a negative number is subtracting.
                self.word ^= ((number < 0) as u32) << 30;
                let has_shift = self.inst.operands.iter().any(|operand| matches!(operand, Operand::Shift(..)));
                match number.wrapping_abs() {
                    size if size >= 4096 && size % 4096 == 0 && !has_shift => below(size >> 12, 4096)? | 1 << 12,
                    size => below(size, 4096)?,
                }
            }
            Logical | MoveLogical => encode_logical(in_register(number)?, width).ok_or(Miss::Range)?,
            InvertedLogical => encode_logical(in_register(!number)?, width).ok_or(Miss::Range)?,
            Move16 => below(number, 1 << 16)?,
            MoveZero => encode_wide(in_register(number)?).ok_or(Miss::Range)?,
            MoveNot => encode_wide(in_register(!number)?).ok_or(Miss::Range)?,
            BitNumber | LaneLeftShift => below(number, width)?,
            TestedBit => {
                let is_wide = matches!(self.inst.operands[0], Operand::Reg(Reg { bank: Bank::X, .. }));
                let bit = below(number, 32 << is_wide as u32)?;
                (bit >> 5) << 12 | bit & 31
            }
            LeftShift => ((width - below(number, width)?) % width) << 6 | (width - 1 - number as u32),
            RightShift => below(number, width)? << 6 | (width - 1),
            InsertPosition => (width - below(number, width)?) % width,
            InsertWidth => below(number.wrapping_sub(1), if immr == 0 { width } else { immr as u32 })?,
            ExtractWidth => below(number.wrapping_sub(1), width - immr as u32)? + immr as u32,
            FractionBits => 63 - below(number.wrapping_sub(1), width)?,
            LaneRightShift => width - 1 - below(number.wrapping_sub(1), width)?,
            LaneWidth => below(number ^ width as i64, 1)?,
            ByteIndex => below(number, 8 << self.q as u32)?,
            SplitByte => return Ok(split_byte(below(number.wrapping_add(128), 384)?.wrapping_sub(128) & 255)),
            ByteMask => {
                let bits = (0..8).fold(0, |bits, byte| bits | ((number >> (8 * byte)) as u32 & 1) << byte);
                return require(expand_byte_mask(bits) == number as u64, Miss::Range).map(|()| split_byte(bits));
            }
            Label(field) => return field.fill(0, number).map_err(|_| Miss::Range),
            _ => return float_bits(spec, number as f64),
        };
        Ok(field << spec.at)
    }

    fn shift(&self, spec: Spec, shift: Shift, amount: u32) -> Bits {
        match (spec.kind, shift) {
            (Kind::FixedLsl, Shift::Lsl) => require(amount == spec.size as u32, Miss::Range).map(|()| 0),
            (Kind::LslSteps, Shift::Lsl) => {
                let limit = if spec.size == 12 { 24 } else { 8 << self.size };
                require(amount.is_multiple_of(spec.size as u32), Miss::Range)?;
                Ok((below(amount.into(), limit)? / spec.size as u32) << spec.at)
            }
            (Kind::Arithmetic, Shift::Lsl | Shift::Lsr | Shift::Asr)
            | (Kind::ArithmeticOrRotate, Shift::Lsl | Shift::Lsr | Shift::Asr | Shift::Ror) => {
                Ok((shift as u32 - Shift::Lsl as u32) << 22 | below(amount.into(), 8 << self.size)? << 10)
            }
            (Kind::Extend, _) if shift as u8 <= Shift::Lsl as u8 => {
                let narrow = self.inst.operands[1..]
                    .iter()
                    .any(|operand| matches!(operand, Operand::Reg(Reg { bank: Bank::W, .. })));
                let has_sp = self.inst.operands[..2]
                    .iter()
                    .any(|operand| matches!(operand, Operand::Reg(Reg { number: 32, .. })));
                require(shift != Shift::Lsl || has_sp, Miss::Size)?;
                let option = if shift == Shift::Lsl { 3 - narrow as u32 } else { shift as u32 };
                Ok(option << 13 | below(amount.into(), 5)? << 10)
            }
            (Kind::Msl, Shift::Msl) => require(amount == 8 || amount == 16, Miss::Range).map(|()| (amount / 16) << 12),
            _ => Err(Miss::Kind),
        }
    }

    #[inline]
    fn address(&mut self, spec: Spec, mem: &Mem) -> Bits {
        require(spec.kind >= Kind::Base, Miss::Kind)?;
        require(mem.base.bank == Bank::X && mem.base.number != 31, Miss::Address)?;
        let (base, size) = ((mem.base.number.min(31) as u32) << 5, spec.size_for(self.size));
        let can_write_back = self.inst.mnemonic != Mnemonic::Prfm;
        let rest = match (spec.kind, mem.index, mem.writeback) {
            (Kind::Address, None, Writeback::None) => match mem.offset.modifier {
                Modifier::None => match Field::Offset12(size).fill(1 << 24, number(mem.offset)?) {
                    Ok(bits) => bits,
                    Err(_) => signed_offset(mem.offset, 9, 0)? << 12,
                },
                _ => self.wait_for(Field::Offset12(size), mem.offset)? | 1 << 24,
            },
            (Kind::Address, None, Writeback::Pre) if can_write_back => signed_offset(mem.offset, 9, 0)? << 12 | 0xc00,
            (Kind::Address, None, Writeback::Post) if can_write_back => signed_offset(mem.offset, 9, 0)? << 12 | 0x400,
            (Kind::Address, Some(index), Writeback::None) if index.number < 32 => {
                let option = match (mem.extend, index.bank) {
                    (Shift::Lsl, Bank::X) => 3,
                    (Shift::Uxtw | Shift::Sxtw, Bank::W) | (Shift::Sxtx, Bank::X) => mem.extend as u32,
                    _ => return Err(Miss::Address),
                };
                let scaled = mem.amount == Some(size);
                require(scaled || mem.amount.unwrap_or(0) == 0, Miss::Range)?;
                0x20_0800 | (index.number as u32) << 16 | option << 13 | (scaled as u32) << 12
            }
            (Kind::Unscaled, None, Writeback::None) => signed_offset(mem.offset, 9, 0)? << 12,
            (Kind::PairAddress, None, writeback) => {
                [2, 3, 1][writeback as usize] << 23 | signed_offset(mem.offset, 7, size)? << 15
            }
            (Kind::PairOffset, None, Writeback::None) => signed_offset(mem.offset, 7, size)? << 15,
            (Kind::Base | Kind::StructureAddress, None, Writeback::None) => below(number(mem.offset)?, 1)?,
            (Kind::StructureAddress, None, Writeback::Post) => {
                require(number(mem.offset)? == super::decode::structure_bytes(self.inst), Miss::Range)?;
                0x9f_0000
            }
            (Kind::StructureAddress, Some(Reg { bank: Bank::X, number: number @ ..31 }), Writeback::Post) => {
                1 << 23 | (number as u32) << 16
            }
            _ => return Err(Miss::Address),
        };
        Ok(base | rest)
    }

    /// Gives the register's number, and any other bits.
    fn vector(&self, spec: Spec, operand: &Operand) -> Result<(u8, u32), Miss> {
        let size = spec.size_for(self.size);
        let arranged = |given: Arrangement, size: u8, bytes: u8| {
            require(given.lane_bytes == 1 << size && given.bytes() == bytes, Miss::Size)
        };
        let lane = |lane_bytes: u8, index: u8| {
            require(lane_bytes == 1 << self.size, Miss::Size)?;
            Ok(below(index.into(), 16 >> self.size)? << self.size)
        };
        let bytes = 8 << self.q as u8;
        match (spec.kind, *operand) {
            (Kind::Vector, Operand::Vector(number, given)) => arranged(given, size, bytes).map(|()| (number, 0)),
            (Kind::FullVector, Operand::Vector(number, given)) => arranged(given, size, 16).map(|()| (number, 0)),
            (Kind::TwoLanes, Operand::Vector(number, given)) => arranged(given, size, 2 << size).map(|()| (number, 0)),
            (Kind::Lane5, Operand::Lane { number, lane_bytes, index }) => Ok((number, lane(lane_bytes, index)? << 17)),
            (Kind::Lane4, Operand::Lane { number, lane_bytes, index }) => Ok((number, lane(lane_bytes, index)? << 11)),
            (Kind::TopLane, Operand::Lane { number, lane_bytes: 8, index: 1 }) => Ok((number, 0)),
            (Kind::LaneHlm, Operand::Lane { number, lane_bytes, index }) => {
                let offset = lane(lane_bytes, index)?;
                require(size > 1 || number < 16, Miss::Range)?;
                Ok((number, (offset >> 3) << 11 | (offset >> 1 & 3) << 20))
            }
            (Kind::TableList, Operand::List { first, count: count @ 1..=4, arrangement }) => {
                arranged(arrangement, 0, 16).map(|()| (first, (count as u32 - 1) << 13))
            }
            (Kind::AnyList, Operand::List { first, count: count @ 1..=4, arrangement }) => {
                arranged(arrangement, self.size, bytes).map(|()| (first, LIST_OPCODES[count as usize - 1] << 12))
            }
            (Kind::List, Operand::List { first, count, arrangement }) if count == spec.size => {
                arranged(arrangement, self.size, bytes).map(|()| (first, 0))
            }
            (Kind::LaneList, Operand::LaneList { first, count, lane_bytes, index }) if count == spec.size => {
                let offset = lane(lane_bytes, index)?;
                Ok((first, (offset >> 3) << 30 | (offset & 7) << 10))
            }
            _ => Err(Miss::Kind),
        }
    }
}

/// The opcodes of `ld1` and `st1` for one to four registers.
pub(super) const LIST_OPCODES: [u32; 4] = [7, 10, 6, 2];

fn float_bits(spec: Spec, float: f64) -> Bits {
    match spec.kind {
        Kind::Float => encode_float(float).map(|bits| bits << spec.at).ok_or(Miss::Range),
        Kind::SplitFloat => encode_float(float).map(split_byte).ok_or(Miss::Range),
        Kind::FloatZero => require(float.to_bits() == 0, Miss::Range).map(|()| 0),
        _ => Err(Miss::Kind),
    }
}
