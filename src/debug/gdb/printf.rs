//! The `printf` command: a format and expressions in, bytes out.

use super::Console;
use crate::Result;
use crate::expression::{Number, Value, extend, types, unescape};
use crate::format::Real;
use tabcc_linux::Stream;
use tabcc_platform::float::Format;

/// For `%s`, and for a field's width and precision.
const LONGEST_STRING: usize = 1 << 16;

struct Conversion<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// Of an integer argument.
    bits: u64,
    letter: char,
}

impl<'a> Conversion<'a> {
    /// `modifiers` is what stands between the `%` and the letter.
    fn parse(modifiers: &'a str, letter: char) -> Conversion<'a> {
        let sizes = modifiers.trim_start_matches(['-', '+', ' ', '#', '0']);
        let size =
            |digits: &str| digits.trim_end_matches(char::is_alphabetic).parse().unwrap_or(0).min(LONGEST_STRING - 1);
        let is_long = modifiers.contains(['l', 'z', 'j', 't']) || letter == 'p';
        Conversion {
            flags: &modifiers[..modifiers.len() - sizes.len()],
            width: size(sizes.split('.').next().unwrap_or_default()),
            precision: sizes.split_once('.').map(|(_, precision)| size(precision)),
            bits: if is_long { 64 } else { 32 >> modifiers.matches('h').count().min(2) },
            letter,
        }
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative { "-" } else { ["+", " "].into_iter().find(|sign| self.flags.contains(sign)).unwrap_or("") }
    }

    /// Fills the field. Zeros go between the prefix and the body.
    fn pad(&self, prefix: &str, body: &[u8], takes_zeros: bool) -> Vec<u8> {
        let fill = |byte| vec![byte; self.width.saturating_sub(prefix.len() + body.len())];
        match self.flags {
            flags if flags.contains('-') => [prefix.as_bytes(), body, &fill(b' ')].concat(),
            flags if flags.contains('0') && takes_zeros => [prefix.as_bytes(), &fill(b'0'), body].concat(),
            _ => [&fill(b' '), prefix.as_bytes(), body].concat(),
        }
    }

    fn integer(&self, value: i128) -> Vec<u8> {
        let value = extend(value as u128, self.bits, matches!(self.letter, 'd' | 'i'));
        let (is_marked, least) = (value != 0 && self.flags.contains('#'), self.precision.unwrap_or(1));
        let (prefix, digits) = match self.letter {
            'p' if value == 0 => return self.pad("", b"(nil)", false),
            'p' => ("0x", format!("{value:x}")),
            'x' => (if is_marked { "0x" } else { "" }, format!("{value:x}")),
            'X' => (if is_marked { "0X" } else { "" }, format!("{value:X}")),
            'o' => ("", format!("{}{value:o}", if is_marked { "0" } else { "" })),
            'u' => ("", value.to_string()),
            _ => (self.sign(value < 0), value.unsigned_abs().to_string()),
        };
        let digits = if value == 0 { "" } else { &digits };
        self.pad(prefix, format!("{digits:0>least$}").as_bytes(), self.precision.is_none())
    }

    fn real(&self, number: Number) -> Vec<u8> {
        let real = Real::decode(number.float(Format::Quad), Some(Format::Quad));
        let text = real.format(self.letter.to_ascii_lowercase(), self.precision.unwrap_or(6));
        let text = if self.letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text };
        // `print` shows a NaN's bits, and `printf` does not.
        let digits = text.trim_start_matches('-').split('(').next().unwrap_or_default().as_bytes();
        self.pad(self.sign(text.starts_with('-')), digits, digits.first().is_some_and(u8::is_ascii_digit))
    }
}

impl Console<'_> {
    pub(super) fn printf(&mut self, rest: &str) -> Result<()> {
        let (format, list) = unescape(rest.strip_prefix('"').ok_or("Bad format string")?, Some('"'));
        let list = list.ok_or("Bad format string, non-terminated '\"'")?.trim().trim_start_matches(',');
        let mut values = if list.is_empty() { Vec::new() } else { self.scope()?.evaluate_list(list)? }.into_iter();
        let (format, mut out) = (String::from_utf8_lossy(&format), Vec::new());
        let mut rest = &*format;
        while let Some((before, after)) = rest.split_once('%') {
            let mut letters = after.trim_start_matches(|letter| "-+ #.0123456789hlLzjt".contains(letter)).chars();
            let modifiers = &after[..after.len() - letters.as_str().len()];
            out.extend(before.bytes());
            match letters.next().ok_or("Incomplete format specifier at end of format string")? {
                '%' => out.push(b'%'),
                letter => {
                    let value = values.next().ok_or("Bad format string: too few arguments")?;
                    out.extend(self.convert(&Conversion::parse(modifiers, letter), value)?);
                }
            }
            rest = letters.as_str();
        }
        if values.next().is_some() {
            return Err("Bad format string: too many arguments".into());
        }
        out.extend(rest.bytes());
        self.relay_output();
        self.surroundings.output.push_back((Stream::Stdout, out));
        Ok(())
    }

    fn convert(&mut self, conversion: &Conversion, value: Value) -> Result<Vec<u8>> {
        let (mut scope, most) = (self.scope()?, conversion.precision.unwrap_or(LONGEST_STRING));
        let is_text = value.ty.element().is_some_and(types::is_character) && value.ty.encoding().is_none();
        let bytes = match conversion.letter {
            'd' | 'i' | 'u' | 'o' | 'x' | 'X' | 'p' => return Ok(conversion.integer(scope.number(value)?.integer())),
            'e' | 'f' | 'g' | 'E' | 'G' => return Ok(conversion.real(scope.number(value)?)),
            'c' => vec![scope.number(value)?.integer() as u8],
            's' if is_text => value.bytes().iter().copied().take(most).take_while(|&byte| byte != 0).collect(),
            's' => {
                let address = scope.number(value)?.integer() as u64;
                let (bytes, error) = scope.debugger.read_string(address, most);
                error.map_or(Ok(bytes), Err)?
            }
            letter => return Err(format!("Unrecognized format specifier '{letter}' in printf")),
        };
        Ok(conversion.pad("", &bytes, false))
    }
}
