//! Characters and strings, quoted as gdb quotes them.

use super::{MOST_ELEMENTS, MOST_REPEATS};

/// A character, or a byte that is not part of one.
type Letter = Result<char, u8>;

fn escape(letter: Letter, quote: char, out: &mut String) {
    match letter {
        Ok(letter) if letter == quote || letter == '\\' => out.extend(['\\', letter]),
        Ok(letter @ '\x07'..='\r') => out.extend(['\\', char::from(b"abtnvfr"[letter as usize - 7])]),
        Ok(letter) if !letter.is_control() => out.push(letter),
        Ok(letter) => letter.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| escape(Err(byte), quote, out)),
        Err(byte) => *out += &format!("\\{byte:03o}"),
    }
}

fn quoted(letters: &[Letter], quote: char) -> String {
    let mut text = String::from(quote);
    letters.iter().for_each(|&letter| escape(letter, quote, &mut text));
    text.push(quote);
    text
}

pub fn character(byte: u8) -> String {
    quoted(&[if byte.is_ascii() { Ok(byte.into()) } else { Err(byte) }], '\'')
}

/// A long run of one character is counted. `is_cut` says that the string goes on past these bytes.
pub fn string(bytes: &[u8], mut is_cut: bool) -> String {
    let chunks = bytes.utf8_chunks();
    let mut letters = chunks
        .flat_map(|chunk| chunk.valid().chars().map(Ok).chain(chunk.invalid().iter().copied().map(Err)))
        .peekable();
    let (mut pieces, mut plain, mut shown) = (Vec::new(), Vec::new(), 0);
    while shown < MOST_ELEMENTS
        && let Some(letter) = letters.next()
    {
        let count = 1 + std::iter::from_fn(|| letters.next_if_eq(&letter)).count();
        if count > MOST_REPEATS {
            pieces.extend((!plain.is_empty()).then(|| quoted(&std::mem::take(&mut plain), '"')));
            pieces.push(format!("{} <repeats {count} times>", quoted(&[letter], '\'')));
        } else {
            plain.extend(std::iter::repeat_n(letter, count));
        }
        shown += count;
    }
    is_cut |= letters.next().is_some();
    pieces.extend((!plain.is_empty() || pieces.is_empty()).then(|| quoted(&plain, '"')));
    pieces.join(", ") + if is_cut { "..." } else { "" }
}
