//! An instruction to its bytes, by the first row of the table that takes it.
//! A field that holds a symbol is left zero and described, for the assembler to fill or relocate.

use super::form::{self, Form, Place, Spec, kind};
use super::{Cond, Inst, Mem, Mnemonic, Operand, Prefix, Reg, RegClass, Segment};
use crate::{EncodeError, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FieldKind {
    #[default]
    Absolute,
    /// The processor sign-extends it to 64 bits.
    SignExtended,
    /// Data, counted from the end of the instruction.
    RipRelative,
    /// A jump or call, counted from the end of the instruction.
    Branch,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Field {
    pub value: Value,
    pub offset: u8,
    pub size: u8,
    pub kind: FieldKind,
}

/// One encoded instruction. It is reused from call to call.
#[derive(Clone, Default)]
pub struct Encoding {
    /// Longer than any instruction, so that writers copy a fixed size and need no bounds checks.
    pub buffer: [u8; 32],
    pub length: u8,
    pub has_rex: bool,
    fields: [Field; 2],
    field_count: u8,
}

impl Encoding {
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length as usize]
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields[..self.field_count as usize]
    }

    #[inline]
    fn push(&mut self, byte: u8) {
        self.buffer[self.length as usize & 15] = byte;
        self.length += 1;
    }

    #[inline]
    fn push_value(&mut self, value: Value, size: u8, kind: FieldKind) {
        let mut number = value.addend;
        if value.symbol.is_some() || kind == FieldKind::Branch {
            self.fields[self.field_count as usize & 1] = Field { value, offset: self.length, size, kind };
            self.field_count += 1;
            number = 0;
        }
        let at = self.length as usize & 15;
        self.buffer[at..at + 8].copy_from_slice(&number.to_le_bytes());
        self.length += size;
    }
}

#[inline]
fn kind_of(operand: &Operand) -> u32 {
    use kind::*;
    match operand {
        Operand::None => NONE,
        Operand::Reg(reg) => {
            [GENERAL, GENERAL, GENERAL, GENERAL, GENERAL, XMM, ST, SEGMENT, TARGET | IMM][reg.class as usize]
        }
        Operand::Imm(_) => IMM,
        Operand::Mem(_) => MEM,
        Operand::Target(_) => TARGET,
    }
}

/// The row for an instruction, and the size of its operation.
#[inline]
pub(super) fn select(inst: &Inst) -> Result<(&'static Form, u8), EncodeError> {
    let [a, b, c] = &inst.operands;
    let kinds = kind_of(a) | kind_of(b) << 8 | kind_of(c) << 16;
    let mut closest = EncodeError::OperandCount;
    for form in form::forms_of(inst.mnemonic) {
        if kinds & !form.kinds == 0 {
            match fit(form, inst) {
                Ok(size) => return Ok((form, size)),
                Err(error) => closest = closest.max(error),
            }
        }
    }
    Err(closest.max(wrong_kind(inst.mnemonic, kinds)))
}

#[cold]
fn wrong_kind(mnemonic: Mnemonic, kinds: u32) -> EncodeError {
    const ABSENT: u32 = kind::NONE * 0x01_01_01;
    let same_count = form::forms_of(mnemonic).iter().filter(|form| (form.kinds ^ kinds) & ABSENT == 0);
    let wrong = same_count.map(|form| kinds & !form.kinds).filter(|&wrong| wrong != 0);
    wrong.map(|wrong| EncodeError::Operand(wrong.trailing_zeros() as u8 / 8)).max().unwrap_or(EncodeError::OperandCount)
}

/// Checks the sizes and values of operands whose kinds suit the row.
#[inline]
fn fit(form: &Form, inst: &Inst) -> Result<u8, EncodeError> {
    let mut size = if form.sizes() == 0 { 0 } else { inst.size };
    let mut unsized_memory = false;
    for (index, (spec, operand)) in form.operands.iter().zip(&inst.operands).enumerate() {
        let actual = match operand {
            Operand::Reg(reg) => {
                let allowed = match spec.place {
                    Place::Accumulator | Place::Xmm0 | Place::St0 => reg.number == 0 && reg.class != RegClass::HighByte,
                    Place::Cl => *reg == Reg::CL,
                    // The one-byte `xchg %eax, %eax` is `nop`, which does not clear the upper half.
                    Place::RegInOpcode => form.mnemonic != Mnemonic::Xchg || *reg != Reg::gpr(0, 4),
                    _ => true,
                };
                if !allowed {
                    return Err(EncodeError::Operand(index as u8));
                }
                match spec.place {
                    Place::XmmOrMem => continue,
                    Place::WideRegOrMem if reg.size() >= 4 => continue,
                    Place::WideRegOrMem => return Err(EncodeError::Size),
                    _ => reg.size(),
                }
            }
            Operand::Mem(mem) if spec.place == Place::Absolute && (mem.base.is_some() || mem.index.is_some()) => {
                return Err(EncodeError::Address(index as u8));
            }
            Operand::Mem(mem) if mem.size != 0 && spec.size != 0 => mem.size,
            Operand::Mem(_) => {
                unsized_memory = true;
                continue;
            }
            _ => continue,
        };
        if spec.size == form::SAME && size == 0 {
            size = actual;
        } else if actual != spec.bytes(size) {
            return Err(EncodeError::Size);
        }
    }
    if unsized_memory && form.has(form::SIZED_MEM) {
        return Err(EncodeError::AmbiguousSize);
    }
    if size == 0 {
        size = match form.sizes() {
            _ if form.has(form::DEFAULT_64) => 8,
            _ if form.has(form::DEFAULT_32) => 4,
            sizes if sizes.count_ones() <= 1 => sizes,
            _ => return Err(EncodeError::AmbiguousSize),
        };
    } else if form.sizes() & size == 0 || size == 10 {
        return Err(EncodeError::Size);
    }
    for (index, (spec, operand)) in form.operands.iter().zip(&inst.operands).enumerate() {
        if let Operand::Imm(value) = operand
            && !immediate_fits(*spec, *value, size)
        {
            return Err(EncodeError::Range(index as u8));
        }
    }
    Ok(size)
}

fn sign_extend(number: i64, bytes: u8) -> i64 {
    let unused = 64 - 8 * bytes as u32;
    number << unused >> unused
}

/// Whether a number fits in so many bytes, as either a signed or an unsigned one.
fn fits_either(number: i64, bytes: u8) -> bool {
    bytes == 8 || sign_extend(number, bytes) == number || number >> (8 * bytes) == 0
}

#[inline]
fn immediate_fits(spec: Spec, value: Value, size: u8) -> bool {
    match (spec.place, value.as_number()) {
        (Place::One, number) => number == Some(1),
        (Place::Unsigned, number) => number.is_none_or(|number| fits_either(number, spec.size)),
        (_, None) => spec.size != 1,
        (_, Some(number)) => {
            fits_either(number, size) && sign_extend(number, size) == sign_extend(number, spec.bytes(size))
        }
    }
}

const REX: u8 = 0x40;
const REX_W: u8 = 8;

pub fn encode(inst: &Inst, out: &mut Encoding) -> Result<(), EncodeError> {
    let (form, size) = select(inst)?;
    let mut opcode = form.opcode + (form.has(form::SIZE_BIT) && size != 1) as u8;
    if form.has(form::COND) {
        opcode += inst.cond as u8;
    }
    let mut rex = if size == 8 && !form.has(form::DEFAULT_64) { REX_W } else { 0 };
    let mut modrm = if form.extension >= 0xc0 { form.extension } else { (form.extension & 7) << 3 };
    let (mut vvvv, mut high_byte, mut memory) = (0, false, None);
    for (index, (spec, operand)) in form.operands.iter().zip(&inst.operands).enumerate() {
        match operand {
            Operand::Reg(reg) => {
                let mut number = reg.number;
                match reg.class {
                    RegClass::Byte if number >= 4 => rex |= REX,
                    RegClass::HighByte => (number, high_byte) = (number + 4, true),
                    _ => {}
                }
                let (low, high) = (number & 7, number >> 3);
                match spec.place {
                    Place::Reg | Place::Xmm | Place::Segment => (modrm, rex) = (modrm | low << 3, rex | high << 2),
                    Place::RegInOpcode => (opcode, rex) = (opcode + low, rex | high),
                    Place::RegInVex => vvvv = number,
                    Place::Accumulator | Place::Cl | Place::Xmm0 | Place::St0 => {}
                    _ => (modrm, rex) = (modrm | 0xc0 | low, rex | high),
                }
            }
            Operand::Mem(mem) => {
                rex |=
                    mem.base.map_or(0, |base| base.number >> 3) | mem.index.map_or(0, |index| index.number >> 3 << 1);
                memory = Some((mem, index as u8, spec.place == Place::Absolute));
            }
            _ => {}
        }
    }
    if high_byte && rex != 0 {
        return Err(EncodeError::HighByte);
    }

    (out.length, out.field_count, out.has_rex) = (0, 0, rex != 0);
    let mut narrow_address = false;
    if let Some((mem, index, absolute)) = memory {
        narrow_address = check_address(mem, index, absolute || inst.mnemonic == Mnemonic::Lea && size < 8)?;
        if mem.segment != Segment::None {
            out.push([0, 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65][mem.segment as usize]);
        }
    }
    if narrow_address {
        out.push(0x67);
    }
    if size == 2 {
        out.push(0x66);
    }
    if inst.prefix != Prefix::None {
        if inst.prefix == Prefix::Lock && !(form.has(form::LOCKABLE) && memory.is_some()) {
            return Err(EncodeError::Lock);
        }
        out.push([0, 0xf0, 0xf3, 0xf2, 0x3e][inst.prefix as usize]);
    }
    push_escapes(form, rex, vvvv, out);
    out.push(opcode);
    match memory {
        Some((mem, _, true)) => out.push_value(mem.displacement, 8, FieldKind::Absolute),
        Some((mem, ..)) => push_address(mem, modrm, narrow_address, out),
        None if form.has(form::MODRM) => out.push(modrm),
        None => {}
    }
    for (spec, operand) in form.operands.iter().zip(&inst.operands) {
        match operand {
            Operand::Imm(value) if spec.place != Place::One => {
                let bytes = spec.bytes(size);
                let extended = spec.place == Place::Signed && bytes < size;
                out.push_value(*value, bytes, if extended { FieldKind::SignExtended } else { FieldKind::Absolute });
            }
            Operand::Target(value) => out.push_value(*value, spec.size, FieldKind::Branch),
            _ => {}
        }
    }
    Ok(())
}

#[inline]
fn push_escapes(form: &Form, rex: u8, vvvv: u8, out: &mut Encoding) {
    if form.has(form::VEX) {
        let implied = [0, 0x66, 0xf3, 0xf2].iter().position(|&prefix| prefix == form.prefix).unwrap_or(0) as u8;
        out.push(0xc4);
        out.push(!rex << 5 | form.map);
        out.push((rex & REX_W) << 4 | (!vvvv & 15) << 3 | implied);
        return;
    }
    if form.prefix != 0 {
        out.push(form.prefix);
    }
    if rex != 0 {
        out.push(REX | rex);
    }
    if form.map != 0 {
        out.push(0x0f);
        if form.map > 1 {
            out.push(if form.map == 2 { 0x38 } else { 0x3a });
        }
    }
}

/// Gives whether the address is 32 bits wide. `any_displacement` is for uses that do not sign-extend it.
#[inline]
fn check_address(mem: &Mem, operand: u8, any_displacement: bool) -> Result<bool, EncodeError> {
    let class = mem.base.or(mem.index).map_or(RegClass::Qword, |reg| reg.class);
    let valid = match mem.index {
        None => matches!(class, RegClass::Qword | RegClass::Dword | RegClass::Rip),
        Some(index) => {
            matches!(class, RegClass::Qword | RegClass::Dword)
                && index.class == class
                && index.number != 4
                && matches!(mem.scale, 1 | 2 | 4 | 8)
        }
    };
    if !valid {
        return Err(EncodeError::Address(operand));
    }
    let displacement = mem.displacement.addend;
    let fits = i32::try_from(displacement).is_ok() || class == RegClass::Dword && fits_either(displacement, 4);
    if fits || any_displacement { Ok(class == RegClass::Dword) } else { Err(EncodeError::Range(operand)) }
}

#[inline]
fn push_address(mem: &Mem, modrm: u8, narrow: bool, out: &mut Encoding) {
    let scaled_index =
        mem.index.map_or(4 << 3, |index| (mem.scale.trailing_zeros() as u8) << 6 | (index.number & 7) << 3);
    let kind = if narrow { FieldKind::Absolute } else { FieldKind::SignExtended };
    match mem.base {
        None => {
            out.push(modrm | 4);
            out.push(scaled_index | 5);
            out.push_value(mem.displacement, 4, kind);
        }
        Some(Reg::RIP) => {
            out.push(modrm | 5);
            out.push_value(mem.displacement, 4, FieldKind::RipRelative);
        }
        Some(base) => {
            let base = base.number & 7;
            let (mode, size) = match mem.displacement.as_number().map(|number| number as i32) {
                Some(0) if base != 5 => (0, 0),
                Some(-128..=127) => (0x40, 1),
                _ => (0x80, 4),
            };
            if mem.index.is_some() || base == 4 {
                out.push(modrm | mode | 4);
                out.push(scaled_index | base);
            } else {
                out.push(modrm | mode | base);
            }
            out.push_value(mem.displacement, size, kind);
        }
    }
}

/// The bytes before the displacement of a direct jump, which has 4 bytes if `long` and otherwise 1.
pub fn jump_opcode(cond: Option<Cond>, long: bool) -> ([u8; 2], usize) {
    let form = &form::forms_of(if cond.is_some() { Mnemonic::J } else { Mnemonic::Jmp })[!long as usize];
    let opcode = form.opcode + cond.map_or(0, |cond| cond as u8);
    if form.map == 0 { ([opcode, 0], 1) } else { ([0x0f, opcode], 2) }
}

/// Fills a gap in code with the long no-ops that GNU as uses.
pub fn write_nops(count: usize, out: &mut Vec<u8>) {
    const NOPS: [&[u8]; 11] = [
        b"\x90",
        b"\x66\x90",
        b"\x0f\x1f\0",
        b"\x0f\x1f\x40\0",
        b"\x0f\x1f\x44\0\0",
        b"\x66\x0f\x1f\x44\0\0",
        b"\x0f\x1f\x80\0\0\0\0",
        b"\x0f\x1f\x84\0\0\0\0\0",
        b"\x66\x0f\x1f\x84\0\0\0\0\0",
        b"\x66\x2e\x0f\x1f\x84\0\0\0\0\0",
        b"\x66\x66\x2e\x0f\x1f\x84\0\0\0\0\0",
    ];
    let mut left = count;
    while left > 0 {
        let nop = NOPS[left.min(NOPS.len()) - 1];
        out.extend_from_slice(nop);
        left -= nop.len();
    }
}
