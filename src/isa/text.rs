//! What both printers share. They append to bytes, since `std::fmt` would be most of a disassembler's time.

use crate::{Modifier, Symbol, Value};

/// Only x86-64 has two syntaxes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Att,
    Intel,
}

/// Spells symbols for a printer.
pub trait SymbolNames {
    fn write_name(&self, symbol: Symbol, out: &mut Vec<u8>);
}

/// Writes an address in a disassembly, usually as `401000 <main+0x10>`.
pub type AddressWriter<'a> = &'a mut dyn FnMut(u64, &mut Vec<u8>);

/// Appends text and numbers to a buffer.
pub trait Text {
    fn text(&mut self, text: &str);
    fn unsigned(&mut self, number: u64);
    fn decimal(&mut self, number: i64);
    /// Lower-case digits with no `0x`, zero-padded to `width`.
    fn hex_digits(&mut self, number: u64, width: usize);
    fn hex(&mut self, number: u64);
    /// `symbol@modifier+addend`, `:modifier:symbol+addend` or a number in decimal.
    fn value(&mut self, value: Value, names: &dyn SymbolNames);
}

impl Text for Vec<u8> {
    #[inline]
    fn text(&mut self, text: &str) {
        self.extend_from_slice(text.as_bytes());
    }

    fn unsigned(&mut self, number: u64) {
        if number >= 10 {
            self.unsigned(number / 10);
        }
        self.push(b'0' + (number % 10) as u8);
    }

    fn decimal(&mut self, number: i64) {
        if number < 0 {
            self.push(b'-');
        }
        self.unsigned(number.unsigned_abs());
    }

    fn hex_digits(&mut self, number: u64, width: usize) {
        let digits = (16 - number.leading_zeros() as usize / 4).max(width).clamp(1, 16);
        self.extend((0..digits).rev().map(|place| b"0123456789abcdef"[(number >> (4 * place)) as usize & 15]));
    }

    fn hex(&mut self, number: u64) {
        self.text("0x");
        self.hex_digits(number, 1);
    }

    fn value(&mut self, value: Value, names: &dyn SymbolNames) {
        let Some(symbol) = value.symbol else { return self.decimal(value.addend) };
        if !value.modifier.is_suffix() {
            self.push(b':');
            self.text(value.modifier.name());
            self.push(b':');
        }
        names.write_name(symbol, self);
        if value.modifier.is_suffix() && value.modifier != Modifier::None {
            self.push(b'@');
            self.text(value.modifier.name());
        }
        if value.addend > 0 {
            self.push(b'+');
        }
        if value.addend != 0 {
            self.decimal(value.addend);
        }
    }
}

/// The names for a disassembly, whose values are all numbers.
pub(crate) struct NoSymbols;

impl SymbolNames for NoSymbols {
    fn write_name(&self, _: Symbol, _: &mut Vec<u8>) {}
}
