//! Bytes to an instruction, by the rows of the table that share its opcode.

use super::form::{self, Form, Place, Spec};
use super::{Cond, Inst, Mem, Mnemonic, Operand, Prefix, Reg, RegClass, Segment};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The bytes end inside an instruction.
    Truncated,
    /// Not an instruction, or not one in the table.
    Invalid,
}

#[derive(Clone, Copy)]
pub struct Decoded {
    /// Its `prefix` may be one that the processor ignores, as in `rep ret`. Only `fs` and `gs` reach a `Mem`.
    pub inst: Inst,
    pub length: u8,
    pub(super) form: &'static Form,
    pub(super) prefixes: Prefixes,
    /// Whether the address has displacement bytes, even if they are zero.
    pub(super) has_displacement: bool,
}

impl Decoded {
    /// Whether a prefix makes addresses, and the count of `loop` and `jrcxz`, 32 bits wide.
    pub fn has_narrow_addresses(&self) -> bool {
        self.prefixes.address_size
    }

    /// Whether a prefix names `fs` or `gs`. That matters even where an address is implied.
    pub fn has_segment(&self) -> bool {
        self.prefixes.segment != Segment::None
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Prefixes {
    /// How many legacy prefixes start the instruction.
    pub count: u8,
    pub rex: u8,
    pub operand_size: bool,
    pub address_size: bool,
    /// The last of 0xf2 and 0xf3.
    pub repeat: u8,
    lock: bool,
    notrack: bool,
    segment: Segment,
}

const MAX_LENGTH: usize = 15;

struct Decoder<'a> {
    bytes: &'a [u8],
    position: usize,
    prefixes: Prefixes,
    has_displacement: bool,
    vvvv: u8,
    opcode: u8,
    modrm: u8,
    size: u8,
}

/// Decodes the instruction that starts `bytes`, which are at `address`.
pub fn decode(bytes: &[u8], address: u64) -> Result<Decoded, DecodeError> {
    let bytes = &bytes[..bytes.len().min(MAX_LENGTH)];
    let prefixes = Prefixes::default();
    let mut decoder =
        Decoder { bytes, position: 0, prefixes, has_displacement: false, vvvv: 0, opcode: 0, modrm: 0, size: 0 };
    decoder.instruction(address).map_err(|error| if bytes.len() == MAX_LENGTH { DecodeError::Invalid } else { error })
}

impl Decoder<'_> {
    #[inline]
    fn byte(&mut self) -> Result<u8, DecodeError> {
        self.position += 1;
        self.bytes.get(self.position - 1).copied().ok_or(DecodeError::Truncated)
    }

    #[inline]
    fn signed(&mut self, size: u8) -> Result<i64, DecodeError> {
        let bytes = self.bytes.get(self.position..self.position + size as usize).ok_or(DecodeError::Truncated)?;
        self.position += size as usize;
        Ok(match *bytes {
            [a] => a as i8 as i64,
            [a, b] => i16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
            _ => bytes.try_into().map_or(0, i64::from_le_bytes),
        })
    }

    /// Reads up to and including the opcode. Gives its map, and whether a VEX prefix chose that.
    #[inline]
    fn prefixes_and_opcode(&mut self) -> Result<(u8, bool), DecodeError> {
        let first = loop {
            let byte = self.byte()?;
            match byte {
                0x40..=0x4f => {
                    self.prefixes.rex = byte;
                    continue;
                }
                0x66 => self.prefixes.operand_size = true,
                0x67 => self.prefixes.address_size = true,
                0xf0 => self.prefixes.lock = true,
                0xf2 | 0xf3 => self.prefixes.repeat = byte,
                0x64 => self.prefixes.segment = Segment::Fs,
                0x65 => self.prefixes.segment = Segment::Gs,
                0x3e => self.prefixes.notrack = true,
                0x26 | 0x2e | 0x36 => {}
                _ => break byte,
            }
            // REX counts only just before the opcode.
            (self.prefixes.rex, self.prefixes.count) = (0, self.position as u8);
        };
        let (map, opcode) = match first {
            0x0f => match self.byte()? {
                0x38 => (2, self.byte()?),
                0x3a => (3, self.byte()?),
                opcode => (1, opcode),
            },
            0xc4 => {
                let (first, second) = (self.byte()?, self.byte()?);
                let Prefixes { rex, repeat, operand_size, .. } = self.prefixes;
                if first & 31 > 3 || second & 4 != 0 || rex != 0 || repeat != 0 || operand_size {
                    return Err(DecodeError::Invalid);
                }
                self.prefixes.rex = !first >> 5 | second >> 7 << 3;
                self.prefixes.operand_size = second & 3 == 1;
                self.prefixes.repeat = [0, 0, 0xf3, 0xf2][second as usize & 3];
                self.vvvv = !second >> 3 & 15;
                (first & 3, self.byte()?)
            }
            opcode => (0, opcode),
        };
        self.opcode = opcode;
        Ok((map, first == 0xc4))
    }

    /// The size of the operation, if the prefixes and ModRM byte suit this row.
    #[inline]
    fn size_in(&self, form: &Form, vex: bool) -> Option<u8> {
        let Prefixes { rex, repeat, operand_size, .. } = self.prefixes;
        let selector = if repeat != 0 { repeat } else { 0x66 * operand_size as u8 };
        if form.has(form::VEX) != vex
            || (form.prefix != 0 || form.has(form::SSE | form::VEX)) && form.prefix != selector
        {
            return None;
        }
        if form.has(form::MODRM) {
            let is_register = self.modrm >= 0xc0;
            let extension_fits = match form.extension {
                0..8 => self.modrm >> 3 & 7 == form.extension || form.has(form::COND),
                form::NO_EXTENSION => true,
                whole => self.modrm == whole,
            };
            let mode_fits = form.operands.iter().all(|spec| match spec.place {
                Place::Mem => !is_register,
                Place::RegInRm | Place::XmmInRm | Place::St => is_register,
                Place::Segment => self.modrm >> 3 & 7 < 6,
                _ => true,
            });
            if !extension_fits || !mode_fits {
                return None;
            }
        } else if form.opcode == 0x90
            && (form.mnemonic == Mnemonic::Xchg) != (self.opcode != 0x90 || rex & 1 != 0 || selector == 0x66)
        {
            return None;
        }
        let size = match form.sizes() {
            0 => return Some(0),
            1 => 1,
            _ if form.has(form::SIZE_BIT) && self.opcode & 1 == 0 => 1,
            _ if rex & 8 != 0 => 8,
            sizes
                if operand_size && form.prefix != 0x66 && (sizes & 2 != 0 || form.operands[0].place == Place::None) =>
            {
                2
            }
            _ if form.has(form::DEFAULT_64) => 8,
            _ => 4,
        };
        (form.sizes() & size != 0).then_some(size)
    }

    #[inline]
    fn instruction(&mut self, address: u64) -> Result<Decoded, DecodeError> {
        let (map, vex) = self.prefixes_and_opcode()?;
        let modrm = self.bytes.get(self.position).copied();
        self.modrm = modrm.unwrap_or(0);
        let mut forms = form::forms_at(map, self.opcode);
        let found = forms.find_map(|form| Some((form, self.size_in(form, vex)?)));
        let (form, size) = found.ok_or(if modrm.is_some() { DecodeError::Invalid } else { DecodeError::Truncated })?;
        self.size = size;
        if form.has(form::MODRM) {
            self.byte()?;
        }
        let mut inst = Inst::nullary(form.mnemonic).sized(size);
        for (operand, spec) in inst.operands.iter_mut().zip(form.operands) {
            if spec.place == Place::None {
                break;
            }
            *operand = self.operand(spec, address)?;
        }
        if form.has(form::COND) {
            inst.cond = Cond::from_code(self.opcode);
        }
        inst.prefix = match self.prefixes.repeat {
            _ if self.prefixes.lock && !(form.has(form::LOCKABLE) && self.modrm < 0xc0) => {
                return Err(DecodeError::Invalid);
            }
            _ if self.prefixes.lock => Prefix::Lock,
            0xf3 if form.prefix != 0xf3 => Prefix::Rep,
            0xf2 if form.prefix != 0xf2 => Prefix::Repne,
            _ if self.prefixes.notrack && form.opcode == 0xff && matches!(form.extension, 2 | 4) => Prefix::Notrack,
            _ => Prefix::None,
        };
        let length = self.position as u8;
        Ok(Decoded { inst, length, form, prefixes: self.prefixes, has_displacement: self.has_displacement })
    }

    fn general(&self, number: u8, size: u8) -> Reg {
        if size == 1 && self.prefixes.rex == 0 && number >= 4 {
            return Reg { class: RegClass::HighByte, number: number - 4 };
        }
        Reg::gpr(number, size)
    }

    #[inline]
    fn operand(&mut self, spec: Spec, address: u64) -> Result<Operand, DecodeError> {
        let size = spec.bytes(self.size);
        let rex = self.prefixes.rex;
        let (reg, rm) = (self.modrm >> 3 & 7 | (rex & 4) << 1, self.modrm & 7 | (rex & 1) << 3);
        Ok(Operand::Reg(match spec.place {
            Place::Reg => self.general(reg, size),
            Place::Xmm => Reg::xmm(reg),
            Place::Segment => Reg { class: RegClass::Segment, number: reg & 7 },
            Place::RegOrMem | Place::WideRegOrMem | Place::Mem | Place::XmmOrMem if self.modrm < 0xc0 => {
                return Ok(self.memory()?.sized(size).into());
            }
            Place::RegOrMem | Place::RegInRm | Place::Mem => self.general(rm, size),
            Place::WideRegOrMem => Reg::gpr(rm, 4),
            Place::XmmOrMem | Place::XmmInRm => Reg::xmm(rm),
            Place::St => Reg::st(rm & 7),
            Place::RegInOpcode => self.general(self.opcode & 7 | (rex & 1) << 3, size),
            Place::RegInVex => Reg::gpr(self.vvvv, size),
            Place::Accumulator => Reg::gpr(0, size),
            Place::Cl => Reg::CL,
            Place::Xmm0 => Reg::xmm(0),
            Place::St0 => Reg::st(0),
            Place::None => return Ok(Operand::None),
            Place::One => return Ok(Operand::imm(1)),
            Place::Signed => return self.signed(size).map(Operand::imm),
            Place::Unsigned => return Ok(Operand::imm(self.signed(size)? & ((1 << (8 * size)) - 1))),
            Place::Relative => {
                let distance = self.signed(size)? + self.position as i64;
                return Ok(Operand::target(distance.wrapping_add(address as i64)));
            }
            Place::Absolute => {
                let address = if self.prefixes.address_size { self.signed(4)? & 0xffff_ffff } else { self.signed(8)? };
                return Ok(Mem::absolute(address).sized(size).in_segment(self.prefixes.segment).into());
            }
        }))
    }

    #[inline]
    fn memory(&mut self) -> Result<Mem, DecodeError> {
        let width = if self.prefixes.address_size { 4 } else { 8 };
        let rex = self.prefixes.rex;
        let mut mem = Mem::absolute(0).in_segment(self.prefixes.segment);
        let has_sib = self.modrm & 7 == 4;
        let mut base = self.modrm & 7;
        if has_sib {
            let sib = self.byte()?;
            let index = sib >> 3 & 7 | (rex & 2) << 2;
            if index != 4 {
                mem = mem.indexed(Reg::gpr(index, width), 1 << (sib >> 6));
            }
            base = sib & 7;
        }
        let displacement_size = if self.modrm < 0x40 && base == 5 {
            mem.base = (!has_sib).then_some(Reg::RIP);
            4
        } else {
            mem.base = Some(Reg::gpr(base | (rex & 1) << 3, width));
            [0, 1, 4, 0][self.modrm as usize >> 6]
        };
        if displacement_size != 0 {
            mem.displacement.addend = self.signed(displacement_size)?;
            self.has_displacement = true;
        }
        Ok(mem)
    }
}
