//! The tokens of one statement, read on demand. Every method skips the spaces before what it reads.

use super::Outcome;
use crate::names::is_name_byte;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a [u8],
    pub at: usize,
}

/// A word in lower case, on the stack. One too long for any keyword is empty.
#[derive(Clone, Copy)]
pub struct Lower([u8; 31], u8);

impl Lower {
    #[inline]
    pub fn new(word: &[u8]) -> Lower {
        let mut lower = Lower([0; 31], if word.len() < 32 { word.len() as u8 } else { 0 });
        lower.0.iter_mut().zip(word).for_each(|(to, from)| *to = from.to_ascii_lowercase());
        lower
    }

    #[inline]
    pub fn get(&self) -> &[u8] {
        &self.0[..self.1 as usize]
    }
}

/// Reads a number of up to 64 bits.
pub fn parse_digits(digits: &[u8], radix: u32) -> Option<i64> {
    let next = |number: u64, &digit: &u8| {
        number.checked_mul(radix.into())?.checked_add((digit as char).to_digit(radix)?.into())
    };
    digits.iter().try_fold(0, next).filter(|_| !digits.is_empty()).map(|number| number as i64)
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Cursor { text, at: 0 }
    }

    /// The next byte, or 0 at the end.
    #[inline]
    pub fn peek(&mut self) -> u8 {
        loop {
            match self.text.get(self.at) {
                Some(b' ' | b'\t' | b'\r' | 0x0c) => self.at += 1,
                byte => return byte.copied().unwrap_or(0),
            }
        }
    }

    #[inline]
    pub fn is_done(&mut self) -> bool {
        self.peek() == 0 && self.at >= self.text.len()
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// Takes everything that is left.
    pub fn finish(&mut self) -> &'a [u8] {
        self.take_while(|_| true).trim_ascii_end()
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        self.at += found as usize;
        found
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Outcome {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(&format!("'{}'", byte as char))) }
    }

    #[cold]
    pub fn expected(&mut self, what: &str) -> String {
        if self.is_done() {
            return format!("expected {what} at the end of the line");
        }
        let word = { *self }.word();
        let found = if word.is_empty() { &self.rest()[..1] } else { &word[..word.len().min(40)] };
        format!(
            "expected {what} before '{}'",
            String::from_utf8_lossy(found).escape_debug().to_string().replace("\\\"", "\"")
        )
    }

    #[inline]
    pub fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a [u8] {
        self.peek();
        let rest = self.rest();
        let length = rest.iter().position(|&byte| !accept(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Letters, digits, `_`, `.` and `$`. It may be empty.
    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        self.take_while(is_name_byte)
    }

    /// Takes a word if `read` makes something of it in lower case.
    #[inline]
    pub fn keyword<T>(&mut self, read: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = read(Lower::new(ahead.word()).get())?;
        *self = ahead;
        Some(found)
    }

    pub fn eat_word(&mut self, wanted: &str) -> bool {
        self.keyword(|word| (word == wanted.as_bytes()).then_some(())).is_some()
    }

    /// A word that does not start with a digit, or any text in quotes.
    #[inline]
    pub fn symbol_name(&mut self) -> Option<&'a [u8]> {
        match self.peek() {
            b'"' => {
                let name = &self.rest()[1..];
                let name = &name[..memchr::memchr(b'"', name).filter(|&length| length > 0)?];
                self.at += name.len() + 2;
                Some(name)
            }
            b'0'..=b'9' => None,
            _ => Some(self.word()).filter(|word| !word.is_empty()),
        }
    }

    pub fn required_name(&mut self) -> Outcome<&'a [u8]> {
        self.symbol_name().ok_or_else(|| self.expected("a name"))
    }

    /// One character of a string or a character constant, with its escape worked out.
    pub fn character(&mut self) -> Option<u8> {
        let (&first, rest) = self.rest().split_first()?;
        self.at += 1;
        if first != b'\\' {
            return Some(first);
        }
        let (radix, digits, most) = match rest.first()? {
            b'0'..=b'7' => (8, rest, 3),
            b'x' | b'X' => (16, &rest[1..], usize::MAX),
            &letter => {
                self.at += 1;
                return Some(
                    b"abtnvfr".iter().position(|&known| known == letter).map_or(letter, |index| 7 + index as u8),
                );
            }
        };
        self.at += rest.len() - digits.len();
        let values = digits.iter().take(most).map_while(|&digit| (digit as char).to_digit(radix));
        Some(
            values
                .inspect(|_| self.at += 1)
                .fold(0u8, |byte, digit| byte.wrapping_mul(radix as u8).wrapping_add(digit as u8)),
        )
    }

    pub fn string(&mut self) -> Outcome<Vec<u8>> {
        if !self.eat(b'"') {
            let hint = if self.rest().starts_with("“".as_bytes()) { ", with straight quotes," } else { "" };
            return Err(self.expected(&format!("a string{hint}")));
        }
        let mut bytes = Vec::with_capacity(self.rest().len().min(256));
        while !self.rest().starts_with(b"\"") {
            bytes.push(self.character().ok_or("missing terminating \" character")?);
        }
        self.at += 1;
        Ok(bytes)
    }
}
