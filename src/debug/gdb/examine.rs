//! Memory and code without their types: `x` and `disassemble`.

use super::Console;
use crate::Result;
use crate::code::{label, symbol_at};
use crate::expression::{Value, types};
use crate::format::Style;

const MOST_UNITS: u64 = 100_000;

/// What may follow a command, as in `x/8xw`.
#[derive(Default)]
pub struct Format {
    pub count: Option<u64>,
    /// The count was negative: the units are those before the address.
    pub is_backward: bool,
    pub letter: Option<char>,
    pub size: Option<u64>,
}

/// Where `x` left off.
pub struct Examination {
    next: Option<u64>,
    count: u64,
    letter: char,
    size: u64,
}

impl Default for Examination {
    fn default() -> Examination {
        Examination { next: None, count: 1, letter: 'x', size: 4 }
    }
}

impl Format {
    /// Gives the rest of the text too.
    pub fn parse(text: &str) -> Result<(Format, &str)> {
        let Some(text) = text.strip_prefix('/') else { return Ok((Format::default(), text)) };
        let (is_backward, text) = text.strip_prefix('-').map_or((false, text), |text| (true, text));
        let (spelling, rest) =
            text.split_at(text.find(|letter: char| !letter.is_ascii_alphanumeric()).unwrap_or(text.len()));
        let letters = spelling.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let count = spelling[..spelling.len() - letters.len()].parse().ok().or(is_backward.then_some(1));
        let mut format = Format { count, is_backward, ..Format::default() };
        for letter in letters.chars() {
            match "bhwg".find(letter) {
                Some(power) => format.size = Some(1 << power),
                None if "xduotzcafsi".contains(letter) => format.letter = Some(letter),
                None => return Err(format!("Undefined output format \"{letter}\".")),
            }
        }
        Ok((format, rest.trim_start()))
    }
}

impl Console<'_> {
    pub(super) fn examine(&mut self, rest: &str) -> Result<()> {
        let (format, expression) = Format::parse(rest)?;
        let last = &self.settings.examination;
        let letter = format.letter.unwrap_or(last.letter);
        let size = match letter {
            'a' => 8,
            'f' => format.size.or(Some(last.size)).filter(|&size| size == 4).unwrap_or(8),
            'c' | 's' => format.size.unwrap_or(1),
            _ => format.size.unwrap_or(last.size),
        };
        let count = format.count.unwrap_or(if rest.is_empty() { last.count } else { 1 }).min(MOST_UNITS);
        let mut address = match expression {
            "" => last.next.ok_or("Argument required (starting display address).")?,
            _ => self.integer(expression)? as u64,
        };
        if format.is_backward {
            address = self.units_before(address, count, letter, size)?;
        }
        let first = address;
        let per_line = match (letter, size) {
            ('s' | 'i', _) => 1,
            ('a', _) | (_, 8) => 2,
            ('c', _) | (_, 1 | 2) => 8,
            _ => 4,
        };
        for index in 0..count {
            if index % per_line == 0 {
                let (marker, label) = (
                    if letter == 'i' { self.marker(address)? } else { "" },
                    label(&self.debugger()?.state.symbols, address),
                );
                self.print(&format!("{marker}{address:#x}{label}:"));
            }
            self.print("\t");
            let (text, length) = self.unit(address, letter, size)?;
            self.print(&format!("{text}{}", if (index + 1) % per_line == 0 || index + 1 == count { "\n" } else { "" }));
            address = address.wrapping_add(length);
        }
        let (next, count) = if format.is_backward { (first, 1) } else { (address, count) };
        self.settings.examination = Examination { next: Some(next), count, letter, size };
        Ok(())
    }

    /// Where the last so many units before an address start.
    fn units_before(&mut self, mut address: u64, count: u64, letter: char, size: u64) -> Result<u64> {
        let (syntax, mut left) = (self.syntax(), count as usize);
        let mut debugger = self.debugger()?;
        match letter {
            // Instructions can be told apart only from the start of their function.
            'i' => {
                while left > 0 {
                    let (_, code) = symbol_at(&debugger.state.symbols, address.wrapping_sub(1))
                        .ok_or("No function contains specified address.")?;
                    let listing = debugger.disassemble(code.start..address, syntax)?;
                    address = listing.iter().rev().nth(left - 1).map_or(code.start, |instruction| instruction.0);
                    left = left.saturating_sub(listing.len().max(1));
                }
            }
            // As in GNU gdb, each null before the address opens a string.
            's' => {
                while left > 0
                    && let Ok(byte) = debugger.read(address.wrapping_sub(1), 1)
                {
                    left -= usize::from(byte == [0]);
                    address -= u64::from(left > 0);
                }
            }
            _ => address = address.wrapping_sub(count * size),
        }
        Ok(address)
    }

    /// The text of one unit of memory, and its length.
    fn unit(&mut self, address: u64, letter: char, size: u64) -> Result<(String, u64)> {
        let syntax = self.syntax();
        let mut debugger = self.debugger()?;
        let ty = match (letter, size) {
            ('i', _) => return debugger.instruction_at(address, syntax),
            ('s', _) => return Ok(debugger.show_string(address)),
            ('f', 4) => types::float(),
            ('f', _) => types::double(),
            _ => types::integer(size, true),
        };
        let value = Value::of(ty, &debugger.read(address, size as usize)?);
        let text =
            debugger.show(&value, Style { letter: Some(if letter == 'x' { 'z' } else { letter }), ..Style::default() });
        Ok((if letter == 't' { format!("{text:0>width$}", width = 8 * size as usize) } else { text }, size))
    }

    fn marker(&mut self, address: u64) -> Result<&'static str> {
        Ok(if self.is_running() && self.selected()?.pc == address { "=> " } else { "   " })
    }

    pub(super) fn disassemble(&mut self, rest: &str) -> Result<()> {
        let (flags, rest) = rest.strip_prefix('/').map_or(("", rest), super::commands::first_word);
        let (title, range, is_function) = match rest.split_once(',') {
            Some((start, end)) => {
                let (start, offset) = (self.integer(start.trim())? as u64, self.integer(end.trim())? as u64);
                let end = if end.trim().starts_with('+') { start.saturating_add(offset) } else { offset };
                (format!("from {start:#x} to {end:#x}"), start..end, false)
            }
            None => {
                let address = if rest.is_empty() {
                    self.running("No frame selected.").map(drop).and(self.selected())?.site()
                } else {
                    self.integer(rest)? as u64
                };
                let (name, code) = symbol_at(&self.debugger()?.state.symbols, address)
                    .ok_or("No function contains specified address.")?;
                (format!("for function {name}"), code, true)
            }
        };
        let (syntax, mut last_line) = (self.syntax(), None);
        let listing = self.debugger()?.disassemble(range.clone(), syntax)?;
        say!(self, "Dump of assembler code {title}:");
        for (address, text, length) in listing {
            let mut debugger = self.debugger()?;
            let place = if is_function {
                format!(" <+{}>", address - range.start)
            } else {
                label(&debugger.state.symbols, address)
            };
            let bytes = debugger
                .read(address, length as usize)?
                .into_iter()
                .map(|byte| format!("{byte:02x}"))
                .collect::<Vec<_>>()
                .join(" ");
            let position = debugger.state.symbols.position(address).filter(|_| flags.contains(['s', 'm']));
            if let Some(position) =
                position.filter(|position| last_line.replace(position.clone()).as_ref() != Some(position))
            {
                self.show_line(position);
            }
            say!(
                self,
                "{}{address:#018x}{place}:\t{}{text}",
                self.marker(address)?,
                if flags.contains('r') { bytes + "\t" } else { String::new() }
            );
        }
        say!(self, "End of assembler dump.");
        Ok(())
    }
}
