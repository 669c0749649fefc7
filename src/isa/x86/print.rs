//! An instruction as text, in AT&T or Intel syntax: as gcc writes it, or as objdump does.

use super::decode::{Decoded, decode};
use super::form::{self, Form, Place, Spec};
use super::names::{ATT_NAMES, PREDICATES, size_keyword, suffix_letter, x87_suffixes};
use super::{Inst, Mem, Mnemonic, Operand, Prefix, Reg, Segment};
use crate::text::NoSymbols;
use crate::{AddressWriter, EncodeError, SymbolNames, Syntax, Text, Value};

/// Appends an instruction as gcc would write it, with no indent or newline.
pub fn print(inst: &Inst, syntax: Syntax, names: &dyn SymbolNames, out: &mut Vec<u8>) -> Result<(), EncodeError> {
    let (form, size) = super::encode::select(inst)?;
    out.text(match inst.prefix {
        Prefix::None => "",
        Prefix::Lock => "lock ",
        Prefix::Rep => "rep ",
        Prefix::Repne => "repnz ",
        Prefix::Notrack => "notrack ",
    });
    let mut printer = Printer { inst, form, size, intel: syntax == Syntax::Intel, dump: None, names, out };
    printer.mnemonic();
    if printer.shown_operands() > 0 {
        printer.out.push(b'\t');
        printer.operands(&mut |address, out| out.unsigned(address));
    }
    Ok(())
}

/// Appends the instruction that starts `bytes` as objdump would write it, and gives its length.
pub fn disassemble(
    bytes: &[u8],
    address: u64,
    syntax: Syntax,
    write_address: AddressWriter,
    out: &mut Vec<u8>,
) -> usize {
    let Ok(first) = decode(bytes, address) else {
        out.text("(bad)");
        return super::length::unknown_length(bytes).unwrap_or(1);
    };
    // objdump joins `fwait` to an x87 instruction after it.
    let waits = first.inst.mnemonic == Mnemonic::Fwait && matches!(bytes.get(1), Some(0xd8..=0xdf));
    let waited = if waits { decode(&bytes[1..], address.wrapping_add(1)).ok() } else { None };
    let decoded = waited.as_ref().unwrap_or(&first);
    let length = decoded.length as usize + waited.is_some() as usize;

    let (start, inst, intel) = (out.len(), &decoded.inst, syntax == Syntax::Intel);
    idle_prefixes(bytes, decoded, out);
    let mut printer =
        Printer { inst, form: decoded.form, size: inst.size, intel, dump: Some(decoded), names: &NoSymbols, out };
    printer.mnemonic();
    if waited.is_some() && printer.out[start..].starts_with(b"fn") && inst.mnemonic != Mnemonic::Fnop {
        printer.out.remove(start + 1);
    }
    let implied = inst.mnemonic.is_string() || inst.mnemonic == Mnemonic::Xlat;
    if implied || printer.shown_operands() > 0 {
        printer.out.resize(printer.out.len().max(start + 6) + 1, b' ');
        if implied { printer.string_operands() } else { printer.operands(write_address) }
    }
    for operand in &inst.operands {
        if let Operand::Mem(Mem { base: Some(Reg::RIP), displacement, .. }) = operand {
            out.text("        # ");
            write_address(address.wrapping_add(length as u64).wrapping_add(displacement.addend as u64), out);
        }
    }
    length
}

/// Names the prefixes that neither select the instruction nor show in its operands.
fn idle_prefixes(bytes: &[u8], decoded: &Decoded, out: &mut Vec<u8>) {
    let Decoded { inst, form, prefixes, .. } = decoded;
    let has_memory = || inst.operands.iter().any(|operand| matches!(operand, Operand::Mem(_)));
    let is_branch = || inst.mnemonic.is_branch() || inst.mnemonic == Mnemonic::Ret;
    let bytes = &bytes[..prefixes.count as usize];
    for (index, &byte) in bytes.iter().enumerate() {
        let is_last = !bytes[index + 1..].contains(&byte);
        out.text(match byte {
            _ if is_last && byte == form.prefix => "",
            0x66 if is_last && inst.size == 2 => "",
            0x64 | 0x65 | 0x67 if is_last && has_memory() => "",
            0x67 if is_last && inst.mnemonic == Mnemonic::Jrcxz => "",
            0x66 => "data16 ",
            0x67 => "addr32 ",
            0xf0 => "lock ",
            0xf2 if is_branch() => "bnd ",
            0xf2 => "repnz ",
            0xf3 if matches!(inst.mnemonic, Mnemonic::Movs | Mnemonic::Stos | Mnemonic::Lods) => "rep ",
            0xf3 => "repz ",
            0x3e if inst.prefix == Prefix::Notrack => "notrack ",
            0x26 => "es ",
            0x2e => "cs ",
            0x36 => "ss ",
            0x3e => "ds ",
            0x64 => "fs ",
            0x65 => "gs ",
            _ => "rex ",
        });
    }
    if prefixes.rex == 0x48 && (inst.size != 8 || form.has(form::DEFAULT_64)) {
        out.text("rex.W ");
    }
}

struct Printer<'a> {
    inst: &'a Inst,
    form: &'a Form,
    size: u8,
    intel: bool,
    /// Present for objdump's style.
    dump: Option<&'a Decoded>,
    names: &'a dyn SymbolNames,
    out: &'a mut Vec<u8>,
}

impl Printer<'_> {
    fn predicate(&self) -> Option<&'static str> {
        let Operand::Imm(value) = self.inst.operands[2] else { return None };
        let compares = self.form.opcode == 0xc2 && self.form.map == 1;
        PREDICATES.get(usize::try_from(value.as_number().filter(|_| compares)?).ok()?).copied()
    }

    fn shown_operands(&self) -> usize {
        let count = self.inst.operands.iter().take_while(|operand| !matches!(operand, Operand::None)).count();
        let hides_one = self.form.operands[1].place == Place::One && !(self.intel && self.dump.is_some());
        count - (hides_one || self.predicate().is_some()) as usize
    }

    fn mnemonic(&mut self) {
        use Mnemonic::*;
        let (form, att) = (self.form, !self.intel);
        let mut mnemonic = self.inst.mnemonic;
        match mnemonic {
            Movzx | Movsx | Movsxd if att && (mnemonic != Movsxd || self.size == 8) => {
                self.out.text(if mnemonic == Movzx { "movz" } else { "movs" });
                return self.out.extend([suffix_letter(form.operands[1].size), suffix_letter(self.size)]);
            }
            Cbw | Cwde | Cdqe | Cwd | Cdq | Cqo if att => {
                return self.out.text(ATT_NAMES.iter().find(|entry| entry.0 == mnemonic).map_or("", |entry| entry.1));
            }
            Jrcxz if self.dump.is_some_and(Decoded::has_narrow_addresses) => return self.out.text("jecxz"),
            Mov if form.has(form::ALIAS) => mnemonic = Movabs,
            _ if att && form.has(form::SWAPPED) => mnemonic = mnemonic.swapped(),
            _ => {}
        }
        let name = mnemonic.name_bytes();
        match self.predicate() {
            Some(predicate) => self.out.extend([&name[..3], predicate.as_bytes(), &name[3..]].concat()),
            None => self.out.extend_from_slice(name),
        }
        if form.has(form::COND) {
            self.out.text(self.inst.cond.name());
        } else if matches!(mnemonic, Rdssp | Incssp) || self.intel && self.dump.is_none() && mnemonic.is_string() {
            self.out.push(b"bwdq"[self.size.trailing_zeros() as usize]);
        } else if att && form.has(form::SIZED_MEM) {
            let suffix = x87_suffixes(mnemonic).iter().find(|suffix| suffix.1 == form.operands[0].size);
            self.out.text(suffix.map_or("", |suffix| suffix.0));
        } else if form.has(form::SUFFIX) && self.needs_suffix() {
            self.out.push(suffix_letter(self.size));
        }
    }

    /// gcc always writes a suffix in AT&T syntax. Otherwise there is one only where no operand shows the size.
    fn needs_suffix(&self) -> bool {
        let mut operands = self.form.operands.iter().zip(&self.inst.operands);
        match self.inst.mnemonic {
            _ if self.intel => {
                self.form.has(form::DEFAULT_64) && self.size == 2 && self.form.operands[0].size != form::SAME
            }
            _ if self.dump.is_none() => true,
            Mnemonic::Stos | Mnemonic::Lods | Mnemonic::Scas => false,
            _ if self.form.has(form::DEFAULT_64) && self.size == 8 => false,
            _ => !operands.any(|(spec, operand)| spec.size == form::SAME && matches!(operand, Operand::Reg(_))),
        }
    }

    fn operands(&mut self, write_address: AddressWriter) {
        let count = self.shown_operands();
        let reversed = !self.intel && self.inst.mnemonic != Mnemonic::Enter;
        for position in 0..count {
            if position > 0 {
                self.out.text(if self.dump.is_some() { "," } else { ", " });
            }
            let index = if reversed { count - 1 - position } else { position };
            let (spec, operand) = (self.form.operands[index], &self.inst.operands[index]);
            if !self.intel
                && spec.place == Place::RegOrMem
                && matches!(self.inst.mnemonic, Mnemonic::Call | Mnemonic::Jmp)
            {
                self.out.push(b'*');
            }
            match operand {
                Operand::None => {}
                Operand::Reg(_) if spec.place == Place::St0 => self.out.text(if self.intel { "st" } else { "%st" }),
                Operand::Reg(reg) => self.register(*reg),
                Operand::Imm(value) => self.immediate(*value, spec),
                Operand::Mem(mem) if self.intel => self.intel_memory(mem, spec),
                Operand::Mem(mem) => self.att_memory(mem),
                Operand::Target(Value { symbol: None, addend, .. }) => write_address(*addend as u64, self.out),
                Operand::Target(value) => self.out.value(*value, self.names),
            }
        }
    }

    fn string_operands(&mut self) {
        let (source, destination, accumulator) = (Some(("ds", Reg::RSI)), Some(("es", Reg::RDI)), None);
        let operands: &[_] = match self.inst.mnemonic {
            Mnemonic::Movs => &[destination, source],
            Mnemonic::Cmps => &[source, destination],
            Mnemonic::Stos => &[destination, accumulator],
            Mnemonic::Lods => &[accumulator, source],
            Mnemonic::Scas => &[accumulator, destination],
            _ => &[Some(("ds", Reg::RBX))],
        };
        for position in 0..operands.len() {
            if position > 0 {
                self.out.push(b',');
            }
            match operands[if self.intel { position } else { operands.len() - 1 - position }] {
                None => self.register(Reg::gpr(0, self.size)),
                Some((segment, base)) => {
                    if self.intel {
                        self.size_keyword(self.size.max(1))
                    } else {
                        self.out.push(b'%')
                    }
                    self.out.text(segment);
                    self.out.text(if self.intel { ":[" } else { ":(" });
                    self.register(base);
                    self.out.push(if self.intel { b']' } else { b')' });
                }
            }
        }
    }

    fn register(&mut self, reg: Reg) {
        if !self.intel {
            self.out.push(b'%');
        }
        reg.write_name(self.out);
    }

    fn immediate(&mut self, value: Value, spec: Spec) {
        if !self.intel {
            self.out.push(b'$');
        } else if value.symbol.is_some() {
            self.out.text("OFFSET FLAT:");
        }
        if self.dump.is_none() || spec.place == Place::One {
            return self.out.value(value, self.names);
        }
        let bytes = if spec.place == Place::Signed { self.size } else { spec.size };
        self.out.hex(value.addend as u64 & u64::MAX >> (64 - 8 * bytes));
    }

    fn segment(&mut self, segment: Segment) {
        if segment != Segment::None {
            self.register(Reg { class: super::RegClass::Segment, number: segment as u8 - 1 });
            self.out.push(b':');
        }
    }

    fn shows_displacement(&self, mem: &Mem) -> bool {
        mem.base.is_none() || self.dump.map_or(mem.displacement != Value::number(0), |dump| dump.has_displacement)
    }

    fn displacement(&mut self, value: Value, signed: bool) {
        if self.dump.is_none() {
            self.out.value(value, self.names);
        } else if signed && value.addend < 0 {
            self.out.push(b'-');
            self.out.hex(value.addend.unsigned_abs());
        } else {
            self.out.hex(value.addend as u64);
        }
    }

    fn att_memory(&mut self, mem: &Mem) {
        let has_registers = mem.base.is_some() || mem.index.is_some();
        self.segment(mem.segment);
        if self.shows_displacement(mem) {
            self.displacement(mem.displacement, has_registers);
        }
        if !has_registers {
            return;
        }
        self.out.push(b'(');
        if let Some(base) = mem.base {
            self.register(base);
        }
        if let Some(index) = mem.index {
            self.out.push(b',');
            self.register(index);
            if mem.scale != 1 || self.dump.is_some() {
                self.out.extend([b',', b'0' + mem.scale]);
            }
        }
        self.out.push(b')');
    }

    fn size_keyword(&mut self, size: u8) {
        if let Some(keyword) = size_keyword(size) {
            self.out.text(if self.inst.mnemonic == Mnemonic::Cmpxchg16b { "OWORD" } else { keyword });
            self.out.text(" PTR ");
        }
    }

    fn intel_memory(&mut self, mem: &Mem, spec: Spec) {
        if spec.place != Place::Absolute {
            self.size_keyword(spec.bytes(self.size));
        }
        self.segment(mem.segment);
        let symbolic = mem.displacement.symbol.is_some();
        if mem.base.is_none() && mem.index.is_none() {
            if mem.segment == Segment::None && !symbolic {
                self.out.text("ds:");
            }
            return self.displacement(mem.displacement, false);
        }
        if symbolic {
            self.displacement(mem.displacement, true);
        }
        self.out.push(b'[');
        if let Some(base) = mem.base {
            self.register(base);
        }
        if let Some(index) = mem.index {
            self.out.text(if mem.base.is_some() { "+" } else { "" });
            self.register(index);
            if mem.scale != 1 || mem.base.is_none() || self.dump.is_some() {
                self.out.extend([b'*', b'0' + mem.scale]);
            }
        }
        if !symbolic && self.shows_displacement(mem) {
            let signed = self.dump.is_none() || mem.base != Some(Reg::RIP);
            if !signed || mem.displacement.addend >= 0 {
                self.out.push(b'+');
            }
            self.displacement(mem.displacement, signed);
        }
        self.out.push(b']');
    }
}
