//! The values of numbers, characters and strings (phase 5), which `#if` and the parser both need.

use crate::Token;
use tabcc_source::{Loc, Problem, Sources};

#[derive(Clone, Copy, Debug, Default)]
pub struct Integer {
    pub value: u128,
    pub is_decimal: bool,
    pub is_unsigned: bool,
    /// How many times the suffix says `l`.
    pub longs: u8,
    /// The suffix `wb`.
    pub is_bit_precise: bool,
    pub is_imaginary: bool,
}

#[derive(Clone, Debug)]
pub enum Number {
    Integer(Integer),
    /// The digits are well formed, and have no separators. The suffix is in lower case.
    Float {
        digits: String,
        suffix: String,
    },
}

/// Splits a preprocessing number (C23 6.4.4.2 and 6.4.4.3).
pub fn number(spelling: &[u8]) -> Result<Number, String> {
    let (radix, start) = match spelling {
        [b'0', b'x' | b'X', b'0'..=b'9' | b'a'..=b'f' | b'A'..=b'F' | b'.', ..] => (16, 2),
        [b'0', b'b' | b'B', b'0' | b'1', ..] => (2, 2),
        [b'0', ..] => (8, 0),
        _ => (10, 0),
    };
    let end = digits_end(spelling, start, radix);
    match spelling.get(end) {
        Some(b'.' | b'e' | b'E') if radix != 2 => return float(spelling, end, radix),
        Some(b'p' | b'P') if radix == 16 => return float(spelling, end, radix),
        _ => {}
    }
    let mut integer = Integer { is_decimal: radix == 10, ..Integer::default() };
    for digit in spelling[start..end].iter().filter(|&&byte| byte != b'\'').map(|&byte| char::from(byte)) {
        let base = if radix == 8 { "octal" } else { "binary" };
        let digit = digit.to_digit(radix).ok_or_else(|| format!("invalid digit \"{digit}\" in {base} constant"))?;
        let next = integer.value.checked_mul(radix.into()).and_then(|value| value.checked_add(digit.into()));
        integer.value = next.ok_or("integer constant is too large for any type")?;
    }
    let mut suffix = &spelling[end..];
    while !suffix.is_empty() {
        let is_sized = integer.longs > 0 || integer.is_bit_precise;
        match suffix {
            [b'u' | b'U', rest @ ..] if !integer.is_unsigned => (integer.is_unsigned, suffix) = (true, rest),
            [b'l', b'l', rest @ ..] | [b'L', b'L', rest @ ..] if !is_sized => (integer.longs, suffix) = (2, rest),
            [b'l' | b'L', rest @ ..] if !is_sized => (integer.longs, suffix) = (1, rest),
            [b'w', b'b', rest @ ..] | [b'W', b'B', rest @ ..] if !is_sized => {
                (integer.is_bit_precise, suffix) = (true, rest)
            }
            [b'i' | b'j' | b'I' | b'J', rest @ ..] if !integer.is_imaginary => {
                (integer.is_imaginary, suffix) = (true, rest)
            }
            _ => {
                return Err(format!(
                    "invalid suffix \"{}\" on integer constant",
                    String::from_utf8_lossy(&spelling[end..])
                ));
            }
        }
    }
    Ok(Number::Integer(integer))
}

fn digits_end(spelling: &[u8], start: usize, radix: u32) -> usize {
    let is_digit = |byte: &u8| if radix == 16 { byte.is_ascii_hexdigit() } else { byte.is_ascii_digit() };
    let mut end = start;
    while spelling.get(end).is_some_and(is_digit)
        || (end > start && spelling.get(end) == Some(&b'\'') && spelling.get(end + 1).is_some_and(is_digit))
    {
        end += 1;
    }
    end
}

fn float(spelling: &[u8], mut end: usize, radix: u32) -> Result<Number, String> {
    if spelling[end] == b'.' {
        end = digits_end(spelling, end + 1, radix);
    }
    if radix == 16 && spelling[2..end] == *b"." {
        return Err("no digits in hexadecimal floating constant".into());
    }
    if spelling.get(end).is_some_and(|letter| letter.eq_ignore_ascii_case(if radix == 16 { &b'p' } else { &b'e' })) {
        let start = end + 1 + usize::from(matches!(spelling.get(end + 1), Some(b'+' | b'-')));
        end = digits_end(spelling, start, 10);
        if end == start {
            return Err("exponent has no digits".into());
        }
    } else if radix == 16 {
        return Err("hexadecimal floating constants require an exponent".into());
    }
    let digits = spelling[..end].iter().filter(|&&byte| byte != b'\'').map(|&byte| char::from(byte)).collect();
    Ok(Number::Float { digits, suffix: String::from_utf8_lossy(&spelling[end..]).to_ascii_lowercase() })
}

/// What a literal's prefix selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Plain,
    Utf8,
    Utf16,
    Utf32,
    Wide,
}

impl Encoding {
    pub fn of(spelling: &[u8]) -> Encoding {
        match spelling {
            [b'u', b'8', ..] => Encoding::Utf8,
            [b'u', ..] => Encoding::Utf16,
            [b'U', ..] => Encoding::Utf32,
            [b'L', ..] => Encoding::Wide,
            _ => Encoding::Plain,
        }
    }

    /// The bytes in one code unit.
    pub fn width(self) -> usize {
        match self {
            Encoding::Plain | Encoding::Utf8 => 1,
            Encoding::Utf16 => 2,
            Encoding::Utf32 | Encoding::Wide => 4,
        }
    }

    fn push_unit(self, unit: u32, bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(&unit.to_le_bytes()[..self.width()]);
    }

    fn push_character(self, character: char, bytes: &mut Vec<u8>) {
        match self.width() {
            1 => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            2 => character.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| self.push_unit(unit.into(), bytes)),
            _ => self.push_unit(character.into(), bytes),
        }
    }
}

fn between_quotes(spelling: &[u8]) -> &[u8] {
    let open = spelling.iter().position(|byte| matches!(byte, b'"' | b'\'')).unwrap_or(0);
    &spelling[open + 1..spelling.len() - 1]
}

/// Appends a literal's code units, little-endian, and gives the last thing that was wrong with it.
fn decode(spelling: &[u8], encoding: Encoding, bytes: &mut Vec<u8>) -> Option<(Problem, String)> {
    let (mut text, mut fault) = (between_quotes(spelling), None);
    loop {
        let (plain, escape) = text.split_at(memchr::memchr(b'\\', text).unwrap_or(text.len()));
        if encoding.width() == 1 {
            bytes.extend_from_slice(plain);
        } else {
            for chunk in plain.utf8_chunks() {
                chunk.valid().chars().for_each(|character| encoding.push_character(character, bytes));
                chunk.invalid().iter().for_each(|&byte| encoding.push_unit(byte.into(), bytes));
            }
        }
        let [_, letter, rest @ ..] = escape else { return fault };
        let (radix, most, digits) = match letter {
            b'0'..=b'7' => (8, 3, &escape[1..]),
            b'x' => (16, usize::MAX, rest),
            b'u' => (16, 4, rest),
            b'U' => (16, 8, rest),
            _ => {
                let known = b"abefnrtvE\\'\"?".iter().position(|known| known == letter);
                if known.is_none() {
                    fault = Some((
                        Problem::UnknownEscape,
                        format!("unknown escape sequence: '\\{}'", letter.escape_ascii()),
                    ));
                }
                encoding.push_unit(
                    known.map_or(*letter, |index| b"\x07\x08\x1b\x0c\n\r\t\x0b\x1b\\'\"?"[index]).into(),
                    bytes,
                );
                text = rest;
                continue;
            }
        };
        let values = digits.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
        let (count, value) = values.fold((0, 0u64), |(count, value), digit| {
            (count + 1, value.saturating_mul(radix.into()) | u64::from(digit))
        });
        text = &digits[count..];
        if matches!(letter, b'u' | b'U') {
            match char::from_u32(value as u32).filter(|_| count == most) {
                Some(character) => encoding.push_character(character, bytes),
                None => fault = Some((Problem::Literal, "invalid universal character name".into())),
            }
            continue;
        }
        if count == 0 {
            fault = Some((Problem::Literal, "\\x used with no following hex digits".into()));
        } else if value >> (8 * encoding.width()) != 0 {
            fault = Some((Problem::Extension, "escape sequence out of range".into()));
        }
        encoding.push_unit(value as u32, bytes);
    }
}

/// Appends the code units of a string or character token, little-endian and with no terminator.
pub fn append(token: Token, encoding: Encoding, bytes: &mut Vec<u8>, sources: &mut Sources) {
    if let Some((problem, message)) = decode(sources.names.bytes(token.name), encoding, bytes) {
        sources.report(problem, token.loc, message);
    }
}

/// The code units that a string or character literal stands for, whatever is wrong with it.
pub fn units(spelling: &[u8], encoding: Encoding) -> Vec<u8> {
    let mut bytes = Vec::new();
    decode(spelling, encoding, &mut bytes);
    bytes
}

pub(crate) fn string_bytes(spelling: &[u8]) -> Vec<u8> {
    units(spelling, Encoding::Plain)
}

/// The value of a character constant. That of a prefixed one is its code unit, still to be converted to its type.
pub fn character(token: Token, char_is_signed: bool, sources: &mut Sources) -> (i64, Encoding) {
    let spelling = sources.names.bytes(token.name);
    if let [b'\'', byte @ 0..0x80, b'\''] = *spelling {
        return (byte.into(), Encoding::Plain);
    }
    let (encoding, length) = (Encoding::of(spelling), spelling.len() as u32);
    let mut bytes = Vec::new();
    append(token, encoding, &mut bytes, sources);
    let value = match bytes[..] {
        [] => {
            let diagnostic = sources.report(Problem::Literal, token.loc, "empty character constant".into());
            diagnostic.advise("a space is ' ', and the end of a string is '\\0'");
            0
        }
        [byte] if encoding == Encoding::Plain && char_is_signed => i64::from(byte as i8),
        _ if bytes.len() == encoding.width() => bytes.iter().rfold(0, |value, &byte| value << 8 | i64::from(byte)),
        _ if encoding == Encoding::Plain => {
            let message = if bytes.len() > 4 {
                "character constant too long for its type"
            } else {
                "multi-character character constant"
            };
            let diagnostic = sources.report(Problem::Multichar, token.loc, message.into());
            diagnostic.advise("a string goes in double quotes").replace(token.loc, 1, "\"");
            diagnostic.replace(Loc(token.loc.0.saturating_add(length - 1)), 1, "\"");
            bytes.iter().fold(0, |value: i32, &byte| value << 8 | i32::from(byte)).into()
        }
        _ => {
            sources.report(Problem::Literal, token.loc, "character constant too long for its type".into());
            0
        }
    };
    (value, encoding)
}

/// Spells text as a string literal.
pub(crate) fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// The text of `_Pragma`'s operand (C17 6.10.9).
pub(crate) fn destringize(spelling: &[u8]) -> Vec<u8> {
    let mut bytes = between_quotes(spelling).iter().copied().peekable();
    let mut next =
        || bytes.next().map(|byte| bytes.next_if(|next| byte == b'\\' && matches!(next, b'"' | b'\\')).unwrap_or(byte));
    std::iter::from_fn(&mut next).collect()
}
