//! Compares output with what was expected, and says how they differ.

use regex_lite::Regex;
use tabcc_platform::Bytes;

/// In characters, and in lines.
const LONGEST_QUOTE: usize = 120;
const MOST_LINES_QUOTED: usize = 8;
const LINES_OF_CONTEXT: usize = 2;

pub enum Rule {
    Equals(Bytes),
    /// A text file, which cannot say whether the spaces that end its lines and the newlines that end it were meant.
    Lines(String),
    Contains(String),
    Matches(Regex),
}

pub struct Expectation {
    pub rule: Rule,
    pub ignores_case: bool,
    /// Any run of spaces, tabs and newlines then equals any other, and those at either end are dropped.
    pub ignores_spaces: bool,
}

/// In quotes, with what is invisible made plain. A long line is shown from a little before `column`.
fn quote(line: &str, column: usize) -> String {
    let skipped = if column < LONGEST_QUOTE / 2 { 0 } else { column - LONGEST_QUOTE / 4 };
    let mut text = String::from(if skipped > 0 { "...\"" } else { "\"" });
    let mut letters = line.chars().skip(skipped);
    for letter in letters.by_ref().take(LONGEST_QUOTE) {
        let is_plain = letter == ' '
            || !(letter.is_control() || letter.is_whitespace() || "\\\"\u{feff}\u{200b}".contains(letter));
        if is_plain { text.push(letter) } else { text.extend(letter.escape_default()) }
    }
    text + if letters.next().is_some() { "\"..." } else { "\"" }
}

/// The start of a text, as indented lines.
pub fn excerpt(text: &str) -> String {
    let mut lines = text.split_inclusive('\n');
    let shown: String = lines.by_ref().take(MOST_LINES_QUOTED).map(|line| format!("\n  {}", quote(line, 0))).collect();
    match lines.count() {
        0 if shown.is_empty() => " nothing".into(),
        0 => shown,
        more => format!("{shown}\n  and {more} more lines"),
    }
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn without_trailing_spaces(text: &str) -> String {
    text.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

fn line_difference(expected: &str, found: &str) -> String {
    let [wanted, given] = [expected, found].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let same = wanted.iter().zip(&given).take_while(|pair| pair.0 == pair.1).count();
    let [wanted_line, given_line] = [&wanted, &given].map(|lines| lines.get(same).copied());
    let column = wanted_line
        .unwrap_or("")
        .chars()
        .zip(given_line.unwrap_or("").chars())
        .take_while(|pair| pair.0 == pair.1)
        .count();
    let mut text = format!("The first difference is on line {}.", same + 1);
    text.extend(
        wanted[same.saturating_sub(LINES_OF_CONTEXT)..same]
            .iter()
            .map(|line| format!("\n            {}", quote(line, 0))),
    );
    for (label, line) in [("expected:", wanted_line), ("found:   ", given_line)] {
        text += &format!("\n  {label} {}", line.map_or("the end".into(), |line| quote(line, column)));
    }
    text + match () {
        _ if expected.trim_end_matches('\n') == found.trim_end_matches('\n') => {
            "\nOnly the newlines at the end differ."
        }
        _ if expected.split_whitespace().collect::<String>() == found.split_whitespace().collect::<String>() => {
            "\nOnly spaces and newlines differ."
        }
        _ if expected.to_lowercase() == found.to_lowercase() => "\nOnly capital letters differ.",
        _ => "",
    }
}

fn byte_difference(expected: &[u8], found: &[u8]) -> String {
    let same = expected.iter().zip(found).take_while(|pair| pair.0 == pair.1).count();
    let [wanted, given] =
        [expected, found].map(|bytes| bytes.get(same).map_or("the end".into(), |byte| format!("{byte:#04x}")));
    format!(
        "The first difference is at byte {same}: expected {wanted}, found {given}.\nExpected {} bytes, found {}.",
        expected.len(),
        found.len()
    )
}

impl Expectation {
    fn simplify(&self, text: &str) -> String {
        let text = if self.ignores_spaces { squeeze(text) } else { text.into() };
        if self.ignores_case { text.to_lowercase() } else { text }
    }

    /// Gives nothing if it is met.
    pub fn difference(&self, bytes: &[u8]) -> Option<String> {
        let found = String::from_utf8_lossy(bytes);
        match &self.rule {
            Rule::Contains(part) => (!self.simplify(&found).contains(&self.simplify(part)))
                .then(|| format!("Expected it to contain {}, but found{}", quote(part, 0), excerpt(&found))),
            Rule::Matches(pattern) => {
                (!pattern.is_match(&if self.ignores_spaces { squeeze(&found) } else { found.to_string() }))
                    .then(|| format!("Expected it to match /{pattern}/, but found{}", excerpt(&found)))
            }
            Rule::Equals(expected) => self.exact_difference(expected, bytes),
            Rule::Lines(text) => {
                let ended = [bytes, if bytes.last().is_some_and(|&last| last != b'\n') { b"\n" } else { b"" }].concat();
                self.exact_difference(text.as_bytes(), &ended)?;
                self.exact_difference(without_trailing_spaces(text).as_bytes(), &ended)
            }
        }
    }

    fn exact_difference(&self, expected: &[u8], found: &[u8]) -> Option<String> {
        match (str::from_utf8(expected).ok().filter(|text| !text.contains('\0')), str::from_utf8(found)) {
            _ if expected == found => None,
            (Some(text), Ok(found)) => {
                let (wanted, given) = (self.simplify(text), self.simplify(found));
                (wanted != given).then(|| line_difference(&wanted, &given))
            }
            (Some(text), Err(_)) => Some(line_difference(text, &String::from_utf8_lossy(found))),
            (None, _) => Some(byte_difference(expected, found)),
        }
    }
}
