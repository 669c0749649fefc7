//! The tokens of an expression.

use super::types;
use super::value::Value;
use crate::Result;
use tabcc_platform::Target;

/// It also bounds how deep the parser and the evaluator recurse.
const MOST_TOKENS: usize = 256;

/// Each comes before any that it starts with.
const PUNCTUATORS: &str = "... <<= >>= -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= :: \
    + - * / % & | ^ ~ ! < > = ? : , . ( ) [ ] { } @";

#[derive(Clone)]
pub enum Token {
    Literal(Value),
    Text(Vec<u8>),
    Word(String),
    /// What follows a `$`.
    Dollar(String),
    Punctuator(&'static str),
}

fn exponent_letter(number: &str) -> char {
    if matches!(number.as_bytes(), [b'0', b'x' | b'X', ..]) { 'p' } else { 'e' }
}

fn real_number(text: &str, target: Target) -> Option<Value> {
    let (digits, ty) = match text.split_at(text.len() - 1) {
        (digits, "f") => (digits, types::float()),
        (digits, "l") => (digits, types::long_double()),
        _ => (text, types::double()),
    };
    let is_valid = match digits.strip_prefix("0x").and_then(|digits| digits.split_once('p')) {
        Some((mantissa, exponent)) => {
            let mantissa = mantissa.replacen('.', "", 1);
            !mantissa.is_empty()
                && mantissa.bytes().all(|digit| digit.is_ascii_hexdigit())
                && exponent.parse::<i16>().is_ok()
        }
        None => digits.parse::<f64>().is_ok(),
    };
    let format = types::float_format(&ty, target).ok()?;
    is_valid.then(|| Value::integer(ty, format.parse(digits) as i128))
}

fn number(text: &str, target: Target) -> Option<Value> {
    let text = text.to_ascii_lowercase();
    if text.contains(['.', exponent_letter(&text)]) {
        return real_number(&text, target);
    }
    let (digits, suffix) = text.split_at(text.trim_end_matches(['u', 'l']).len());
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] => (&digits[2..], 2),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let (size, is_signed) = [(4, true), (4, false), (8, true), (8, false)].into_iter().find(|&(size, is_signed)| {
        let is_allowed =
            if is_signed { !suffix.contains('u') } else { suffix.contains('u') || radix != 10 || size == 8 };
        is_allowed
            && (size == 8 || !suffix.contains('l'))
            && u128::from(value) >> (8 * size - u64::from(is_signed)) == 0
    })?;
    Some(Value::integer(types::integer(size, is_signed), value.into()))
}

/// Reads up to a closing quote, or else to the end, and gives the bytes and what follows the quote.
pub fn unescape(text: &str, quote: Option<char>) -> (Vec<u8>, Option<&str>) {
    let (mut bytes, mut letters) = (Vec::new(), text.chars());
    while let Some(letter) = letters.next() {
        let rest = letters.as_str();
        if Some(letter) == quote {
            return (bytes, Some(rest));
        }
        if letter != '\\' {
            bytes.extend(letter.encode_utf8(&mut [0; 4]).bytes());
            continue;
        }
        let (digits, radix, most) = rest.strip_prefix('x').map_or((rest, 8, 3), |digits| (digits, 16, 2));
        let count = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        if let Ok(code) = u32::from_str_radix(&digits[..count], radix) {
            bytes.push(code as u8);
            letters = digits[count..].chars();
        } else if let Some(letter) = letters.next() {
            let control = "abtnvfr".find(letter).map(|index| 7 + index as u8).or((letter == 'e').then_some(27));
            bytes.extend(control.map_or(letter, char::from).encode_utf8(&mut [0; 4]).bytes());
        }
    }
    (bytes, None)
}

fn word_length(text: &str) -> usize {
    text.find(|letter: char| !letter.is_alphanumeric() && letter != '_' && letter != '$').unwrap_or(text.len())
}

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let continues = |&at: &usize| match bytes[at] {
        b'+' | b'-' => char::from(bytes[at - 1]).eq_ignore_ascii_case(&exponent_letter(text)),
        byte => byte.is_ascii_alphanumeric() || byte == b'.',
    };
    1 + (1..bytes.len()).take_while(continues).count()
}

fn token(text: &str, target: Target) -> Result<(Token, &str)> {
    Ok(match text.as_bytes() {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let (digits, rest) = text.split_at(number_length(text));
            (Token::Literal(number(digits, target).ok_or_else(|| format!("Invalid number \"{digits}\"."))?), rest)
        }
        [b'"', ..] => match unescape(&text[1..], Some('"')) {
            (bytes, Some(rest)) => (Token::Text(bytes), rest),
            _ => return Err("Unterminated string in expression.".into()),
        },
        [b'\'', ..] => match unescape(&text[1..], Some('\'')) {
            (bytes, Some(rest)) if bytes.len() == 1 => (Token::Literal(Value::of(types::char(target), &bytes)), rest),
            (name, Some(rest)) => (Token::Word(String::from_utf8_lossy(&name).into()), rest),
            _ => return Err("Unmatched single quote.".into()),
        },
        _ => match text.split_at(word_length(text)) {
            ("", _) => {
                let punctuator = PUNCTUATORS.split(' ').find(|punctuator| text.starts_with(punctuator));
                let invalid = || format!("Invalid character '{}' in expression.", text.chars().next().unwrap_or(' '));
                punctuator.map(|found| (Token::Punctuator(found), &text[found.len()..])).ok_or_else(invalid)?
            }
            (word, rest) => (
                word.strip_prefix('$').map_or_else(|| Token::Word(word.into()), |name| Token::Dollar(name.into())),
                rest,
            ),
        },
    })
}

/// Each token comes with the text from its start on.
pub fn tokenize(text: &str, target: Target) -> Result<Vec<(Token, &str)>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim());
    while !rest.is_empty() {
        if tokens.len() == MOST_TOKENS {
            return Err(format!("An expression may have at most {MOST_TOKENS} tokens."));
        }
        let (token, after) = token(rest, target)?;
        tokens.push((token, rest));
        rest = after.trim_start();
    }
    Ok(tokens)
}
