//! An instruction as text: as gcc writes it, or as objdump does.

use super::form::{Form, Kind};
use super::names::{lane_letter, option_name, write_system_register};
use super::{Arrangement, Bank, Cond, Inst, Mem, Mnemonic, Operand, Reg, Shift, Writeback};
use crate::text::NoSymbols;
use crate::{AddressWriter, EncodeError, SymbolNames, Text, Value};

/// Appends an instruction as gcc would write it, with no indent or newline.
pub fn print(inst: &Inst, names: &dyn SymbolNames, out: &mut Vec<u8>) -> Result<(), EncodeError> {
    let form = super::encode::form_of(inst)?;
    Printer { inst, dump: false, names, out }.instruction(form, &mut |distance, out| out.decimal(distance as i64));
    Ok(())
}

/// Appends the word at `address` as objdump would write it.
pub fn disassemble(word: u32, address: u64, write_address: AddressWriter, out: &mut Vec<u8>) {
    match super::decode::decode_form(word, address, true) {
        Some((inst, form)) => {
            Printer { inst: &inst, dump: true, names: &NoSymbols, out }.instruction(form, write_address)
        }
        None => {
            out.text(".inst\t0x");
            out.hex_digits(word.into(), 8);
            out.text(" ; undefined");
        }
    }
}

struct Printer<'a> {
    inst: &'a Inst,
    /// Whether to follow objdump.
    dump: bool,
    names: &'a dyn SymbolNames,
    out: &'a mut Vec<u8>,
}

impl Printer<'_> {
    fn instruction(&mut self, form: &Form, write_address: AddressWriter) {
        let inst = self.inst;
        self.mnemonic();
        let mut separator = "\t";
        for (spec, operand) in form.shape().operands.iter().zip(&inst.operands) {
            match operand {
                Operand::None => break,
                Operand::Cond(cond) if inst.mnemonic == Mnemonic::B => {
                    self.out.text(if self.dump || matches!(cond, Cond::Al | Cond::Nv) { "." } else { "" });
                    self.out.text(cond.name());
                    continue;
                }
                _ => self.out.text(separator),
            }
            separator = ", ";
            match (spec.kind, operand) {
                (Kind::Label(_), Operand::Imm(Value { symbol: None, addend, .. })) => {
                    write_address(*addend as u64, self.out)
                }
                _ => self.operand(spec.kind, operand),
            }
        }
        if self.dump {
            self.condition_comment();
        }
    }

    fn mnemonic(&mut self) {
        let Inst { mnemonic, acquire, release, .. } = *self.inst;
        let name = mnemonic.name_bytes();
        let has_size_letter = (acquire || release) && matches!(name.last(), Some(b'b' | b'h'));
        let (stem, size) = name.split_at(name.len() - has_size_letter as usize);
        self.out.extend_from_slice(stem);
        if acquire || release {
            self.out.text(["", "a", "l", "al"][acquire as usize + 2 * release as usize]);
            self.out.extend_from_slice(size);
        }
    }

    fn condition_comment(&mut self) {
        for operand in &self.inst.operands {
            let Operand::Cond(cond) = operand else { continue };
            let is_branch = self.inst.mnemonic == Mnemonic::B;
            for (index, synonym) in cond.synonyms().iter().enumerate() {
                match (index, is_branch) {
                    (0, true) => self.out.text("  // b."),
                    (_, true) => self.out.text(", b."),
                    (0, false) => self.out.extend(["\t// ", cond.name(), " = "].concat().bytes()),
                    (_, false) => self.out.text(", "),
                }
                self.out.text(synonym);
            }
        }
    }

    fn operand(&mut self, kind: Kind, operand: &Operand) {
        match *operand {
            Operand::None => {}
            Operand::Reg(reg) => reg.write_name(self.out),
            Operand::Imm(value) => self.immediate(kind, value),
            Operand::Float(float) => self.float(float),
            Operand::Shift(shift, amount) => {
                self.shift(shift, (amount != 0 || shift as u8 >= Shift::Lsl as u8).then_some(amount))
            }
            Operand::Mem(ref mem) => self.address(mem),
            Operand::Cond(cond) => self.out.text(cond.name()),
            Operand::Vector(number, arrangement) => self.vector(number, arrangement),
            Operand::Lane { number, lane_bytes, index } => {
                self.vector(number, Arrangement { lanes: 0, lane_bytes });
                self.lane_index(index);
            }
            Operand::List { first, count, arrangement } => self.list(first, count, arrangement),
            Operand::LaneList { first, count, lane_bytes, index } => {
                self.list(first, count, Arrangement { lanes: 0, lane_bytes });
                self.lane_index(index);
            }
            Operand::Pair(reg) => {
                reg.write_name(self.out);
                self.out.text(", ");
                Reg { number: reg.number + 1, ..reg }.write_name(self.out);
            }
            Operand::System(bits) => write_system_register(bits, self.out),
        }
    }

    fn decimal(&mut self, value: Value) {
        if self.dump {
            self.out.push(b'#');
        }
        self.out.value(value, self.names);
    }

    fn immediate(&mut self, kind: Kind, value: Value) {
        use Kind::*;
        let number = value.addend;
        match kind {
            Barrier | Prefetch | BranchTargets | CacheOperation => match option_name(self.inst.mnemonic, number as u32)
            {
                Some(name) => self.out.text(name),
                Option::None => {
                    self.out.text("#0x");
                    self.out.hex_digits(number as u64, 2);
                }
            },
            MoveZero | MoveNot | MoveLogical if self.dump => {
                self.out.text("#0x");
                let start = self.out.len();
                self.out.hex_digits(number as u64, 1);
                self.out.resize(start + 20, b' ');
                self.out.text("\t// #");
                let narrow = matches!(self.inst.operands[0], Operand::Reg(Reg { bank: Bank::W, .. }));
                self.out.decimal(if narrow { number as i32 as i64 } else { number });
            }
            Hex | Optional15 | AddImmediate | Logical | Move16 | SplitByte | ByteMask if self.dump => {
                self.out.push(b'#');
                self.out.hex(number as u64);
            }
            Move16 if value.symbol.is_none() => self.out.hex(number as u64),
            _ => self.decimal(value),
        }
    }

    /// Every float immediate is a whole number of 128ths, so seven decimal places are exact.
    fn float(&mut self, float: f64) {
        if float == 0.0 {
            return self.out.text("#0.0");
        }
        self.out.text(if self.dump { "#" } else { "" });
        self.out.text(if float < 0.0 { "-" } else { "" });
        let mut digits = Vec::new();
        digits.unsigned((float.abs() * 1e7) as u64);
        let exponent = digits.len() as i64 - 8;
        let significant = digits.iter().rposition(|&digit| digit != b'0').unwrap_or(0).max(1) + 1;
        digits.resize(if self.dump { 19 } else { significant }, b'0');
        digits.insert(1, b'.');
        self.out.extend(digits);
        self.out.text(if exponent < 0 { "e-" } else { "e+" });
        self.out.hex_digits(exponent.unsigned_abs(), 1 + self.dump as usize);
    }

    fn shift(&mut self, shift: Shift, amount: Option<u8>) {
        self.out.text(shift.name());
        if let Some(amount) = amount {
            self.out.push(b' ');
            self.decimal(Value::number(amount.into()));
        }
    }

    fn address(&mut self, mem: &Mem) {
        self.out.push(b'[');
        mem.base.write_name(self.out);
        if mem.writeback == Writeback::Post {
            self.out.push(b']');
        }
        if let Some(index) = mem.index {
            self.out.text(", ");
            index.write_name(self.out);
            if mem.extend != Shift::Lsl || mem.amount.is_some() {
                self.out.text(", ");
                self.shift(mem.extend, mem.amount);
            }
        } else if mem.offset != Value::number(0) || mem.writeback != Writeback::None {
            self.out.text(if mem.offset.symbol.is_some() { ", #" } else { ", " });
            self.decimal(mem.offset);
        }
        self.out.text(["]", "]!", ""][mem.writeback as usize]);
    }

    fn vector(&mut self, number: u8, arrangement: Arrangement) {
        self.out.push(b'v');
        self.out.unsigned(number.into());
        self.out.push(b'.');
        if arrangement.lanes != 0 {
            self.out.unsigned(arrangement.lanes.into());
        }
        self.out.push(lane_letter(arrangement.lane_bytes));
    }

    fn lane_index(&mut self, index: u8) {
        self.out.push(b'[');
        self.out.unsigned(index.into());
        self.out.push(b']');
    }

    fn list(&mut self, first: u8, count: u8, arrangement: Arrangement) {
        self.out.push(b'{');
        self.vector(first, arrangement);
        if count > 2 && first + count <= 32 {
            self.out.push(b'-');
            self.vector(first + count - 1, arrangement);
        } else {
            for offset in 1..count {
                self.out.text(", ");
                self.vector((first + offset) % 32, arrangement);
            }
        }
        self.out.push(b'}');
    }
}
