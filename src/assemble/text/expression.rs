//! Expressions, with the operators and precedence of GNU as.

use super::cursor::{Cursor, parse_digits};
use super::{Outcome, Parser};
use crate::object::{Operator, State};
use rustc_apfloat::{Float, Round};
use tabcc_isa::{Modifier, Syntax, Value, x86};
use tabcc_platform::Target;

const MAX_NESTING: u32 = 200;
/// The precedence of the operators that bind more tightly than `+`.
pub const TERM: u8 = 4;

/// The operator that starts some text, with its length and precedence.
#[inline]
fn operator(text: &[u8]) -> Option<(Operator, usize, u8)> {
    use Operator::*;
    Some(match text {
        [b'+', ..] => (Add, 1, 3),
        [b'-', ..] => (Subtract, 1, 3),
        [b'*', ..] => (Multiply, 1, 5),
        [b'/', ..] => (Divide, 1, 5),
        [b'%', ..] => (Remainder, 1, 5),
        [b'<', b'<', ..] => (ShiftLeft, 2, 5),
        [b'>', b'>', ..] => (ShiftRight, 2, 5),
        [b'=', b'=', ..] => (Equal, 2, 2),
        [b'!', b'=', ..] | [b'<', b'>', ..] => (NotEqual, 2, 2),
        [b'<', b'=', ..] => (LessOrEqual, 2, 2),
        [b'>', b'=', ..] => (GreaterOrEqual, 2, 2),
        [b'<', ..] => (Less, 1, 2),
        [b'>', ..] => (Greater, 1, 2),
        [b'&', b'&', ..] => (BothTrue, 2, 1),
        [b'|', b'|', ..] => (EitherTrue, 2, 0),
        [b'|', ..] => (Or, 1, TERM),
        [b'&', ..] => (And, 1, TERM),
        [b'^', ..] => (Xor, 1, TERM),
        [b'!', ..] => (OrNot, 1, TERM),
        _ => return None,
    })
}

/// The bits of a floating-point number such as `-1.5e3`, `0f1.5` or `inf`.
pub fn float<F: Float>(cursor: &mut Cursor) -> Outcome<u128> {
    let text = cursor.take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'+' | b'-'));
    let digits = match text {
        [b'0', b'f' | b'd' | b'r' | b'F' | b'D' | b'R', digits @ ..] => digits,
        _ => text,
    };
    let digits = str::from_utf8(digits).ok().filter(|digits| digits.len() < 2000).unwrap_or_default();
    let number = F::from_str_r(digits, Round::NearestTiesToEven).map_err(|_| {
        cursor.at -= text.len();
        cursor.expected("a floating-point number")
    })?;
    Ok(number.value.to_bits())
}

impl Parser<'_> {
    #[inline]
    pub(super) fn expression(&mut self, cursor: &mut Cursor) -> Outcome<Value> {
        self.binary(cursor, 0)
    }

    /// An expression whose value must be known now.
    pub(super) fn constant(&mut self, cursor: &mut Cursor) -> Outcome<i64> {
        cursor.peek();
        let start = cursor.at;
        self.expression(cursor)?.as_number().ok_or_else(|| {
            cursor.at = start;
            "a constant that is already defined is needed here".into()
        })
    }

    /// A constant after a comma, where both are optional.
    pub(super) fn optional_constant(&mut self, cursor: &mut Cursor) -> Outcome<Option<i64>> {
        if cursor.eat(b',') && !matches!(cursor.peek(), b',' | 0) { self.constant(cursor).map(Some) } else { Ok(None) }
    }

    pub(super) fn binary(&mut self, cursor: &mut Cursor, lowest: u8) -> Outcome<Value> {
        let mut left = self.unary(cursor)?;
        while !matches!(cursor.peek(), 0 | b',' | b'(' | b']')
            && let Some((operator, length, precedence)) =
                operator(cursor.rest()).or_else(|| self.named_operator(*cursor)).filter(|found| found.2 >= lowest)
        {
            let mut after = Cursor { at: cursor.at + length, ..*cursor };
            // In `[4*rax]` the product belongs to the address.
            if self.is_intel() && operator == Operator::Multiply && { after }.keyword(x86::Reg::from_name).is_some() {
                break;
            }
            let right = self.binary(&mut after, precedence + 1);
            *cursor = after;
            left = self.builder.combine(operator, left, right?)?;
        }
        Ok(left)
    }

    /// Intel syntax has words for some operators.
    fn named_operator(&self, mut cursor: Cursor) -> Option<(Operator, usize, u8)> {
        let names = [("shl", "<<"), ("shr", ">>"), ("mod", "%"), ("and", "&"), ("or", "|"), ("xor", "^")];
        let (name, symbol) = names.into_iter().find(|(name, _)| self.is_intel() && cursor.eat_word(name))?;
        operator(symbol.as_bytes()).map(|(operator, _, precedence)| (operator, name.len(), precedence))
    }

    pub(super) fn is_intel(&self) -> bool {
        self.builder.target == Target::X86_64 && self.builder.syntax == Syntax::Intel
    }

    fn unary(&mut self, cursor: &mut Cursor) -> Outcome<Value> {
        let mut first = cursor.peek();
        match first {
            b'n' | b'N' if self.is_intel() && cursor.eat_word("not") => first = b'~',
            b'0'..=b'9' => return self.number(cursor),
            b'\'' => {
                cursor.at += 1;
                let character = cursor.character().ok_or("expected a character after the quote")?;
                cursor.at += cursor.rest().starts_with(b"'") as usize;
                return Ok(Value::number(character.into()));
            }
            b'(' | b'-' | b'+' | b'~' | b'!' => cursor.at += 1,
            _ => return self.symbol_value(cursor),
        }
        if self.nesting >= MAX_NESTING {
            return Err(format!("the expression is nested too deeply: the limit is {MAX_NESTING}"));
        }
        self.nesting += 1;
        let inner = if first == b'(' { self.expression(cursor) } else { self.unary(cursor) };
        self.nesting -= 1;
        match first {
            b'(' => inner.and_then(|inner| cursor.expect(b')').map(|()| inner)),
            b'-' => self.builder.combine(Operator::Subtract, 0.into(), inner?),
            b'~' => self.builder.combine(Operator::Xor, (-1).into(), inner?),
            b'!' => {
                let is_zero = self.builder.combine(Operator::Equal, 0.into(), inner?)?;
                self.builder.combine(Operator::And, 1.into(), is_zero)
            }
            _ => inner,
        }
    }

    fn number(&mut self, cursor: &mut Cursor) -> Outcome<Value> {
        let word = cursor.word();
        let number = match word {
            [b'0', b'x' | b'X', digits @ ..] => parse_digits(digits, 16),
            [b'0', b'b' | b'B', digits @ ..] if !digits.is_empty() => parse_digits(digits, 2),
            [digits @ .., direction @ (b'b' | b'f')] => match parse_digits(digits, 10) {
                Some(label) => return self.numeric_label(label, *direction == b'f'),
                None => None,
            },
            [digits @ .., b'h' | b'H'] if self.is_intel() => parse_digits(digits, 16),
            _ => {
                // C's suffixes come through from headers.
                let length = word.iter().rposition(|byte| !b"uUlL".contains(byte)).unwrap_or(0) + 1;
                parse_digits(&word[..length], if word[0] == b'0' { 8 } else { 10 })
            }
        };
        number.map(Value::number).ok_or_else(|| {
            cursor.at -= word.len();
            format!("'{}' is not an integer that fits in 64 bits", String::from_utf8_lossy(word))
        })
    }

    fn numeric_label(&mut self, number: i64, forwards: bool) -> Outcome<Value> {
        let (last, next) = self.state.numeric_labels.entry(number).or_default();
        if !forwards {
            return last.map(Value::from).ok_or_else(|| format!("no label '{number}:' comes before '{number}b'"));
        }
        let symbol = *next.get_or_insert_with(|| {
            let symbol = self.builder.anonymous();
            self.forward_uses.push((number, symbol, self.builder.location));
            symbol
        });
        Ok(symbol.into())
    }

    fn symbol_value(&mut self, cursor: &mut Cursor) -> Outcome<Value> {
        let name = cursor.symbol_name().ok_or_else(|| cursor.expected("an expression"))?;
        if name == b"." || name == b"$" && self.is_intel() {
            return Ok(self.state.structure_offset.map_or_else(|| self.builder.here().into(), Value::number));
        }
        let symbol = self.builder.named(name);
        if cursor.rest().starts_with(b"@") {
            cursor.at += 1;
            let modifier = cursor.keyword(Modifier::from_name).filter(|modifier| modifier.is_suffix());
            return modifier
                .map(|modifier| symbol.with(modifier))
                .ok_or_else(|| cursor.expected("a relocation such as PLT"));
        }
        Ok(if let State::Constant(number) = self.builder.state(symbol) { number.into() } else { symbol.into() })
    }
}
