//! The stack of texts being read: files, macro expansions and repeats. Each has had its comments blanked.

use super::cursor::Cursor;
use super::macros::Macro;
use super::{Outcome, Parser};
use crate::object::Location;
use std::ops::Range;
use std::rc::Rc;
use tabcc_platform::{Bytes, Target, describe_error};

/// Stands for a `;` that separates statements.
const SEPARATOR: u8 = 1;
const MAX_DEPTH: usize = 256;
/// The most text that macros, repeats and includes may add.
const MAX_EXPANDED: u64 = 64 << 20;

pub struct Input {
    pub text: Rc<Vec<u8>>,
    pub position: usize,
    line_start: usize,
    /// Where the next statement is.
    pub location: Location,
    first: Location,
    /// How many more times to read it.
    repeats: u64,
    /// The macro that it expands, and the line that used it.
    pub invocation: Option<(Rc<Macro>, u32)>,
    /// How many conditions were open when it began.
    pub conditions: usize,
}

impl Input {
    pub fn next_statement(&mut self) -> Option<(Range<usize>, Location)> {
        if self.position >= self.text.len() {
            self.repeats = self.repeats.checked_sub(1).filter(|_| !self.text.is_empty())?;
            (self.position, self.line_start, self.location) = (0, 0, self.first);
        }
        let start = self.position;
        let end =
            memchr::memchr2(b'\n', SEPARATOR, &self.text[start..]).map_or(self.text.len(), |length| start + length);
        let location = Location { column: (start - self.line_start) as u32 + 1, ..self.location };
        self.position = end + 1;
        if self.text.get(end) == Some(&b'\n') {
            self.line_start = end + 1;
            self.location.line = self.location.line.wrapping_add(1);
        }
        Some((start..end, location))
    }
}

fn is_line_marker(line: &[u8]) -> bool {
    let digits = line.iter().skip(2).take_while(|byte| byte.is_ascii_digit()).count();
    line.starts_with(b"# ") && digits > 0 && line[2 + digits..].starts_with(b" \"")
}

/// Blanks comments and marks separators, keeping every line and column where it was.
fn scrub(text: &mut [u8], target: Target) {
    const MATTERS: [bool; 256] = {
        let (mut table, bytes, mut index) = ([false; 256], b"\"'#/;", 0);
        while index < bytes.len() {
            table[bytes[index] as usize] = true;
            index += 1;
        }
        table
    };
    let line_end = |text: &[u8], at: usize| memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
    let mut at = 0;
    while let Some(skipped) = text.get(at..).and_then(|rest| rest.iter().position(|&byte| MATTERS[byte as usize])) {
        at += skipped;
        let starts_statement = || {
            text[..at]
                .iter()
                .rfind(|byte| !matches!(byte, b' ' | b'\t'))
                .is_none_or(|&byte| byte == b'\n' || byte == SEPARATOR)
        };
        let comment_end = match text[at..] {
            [b'#', ..] if starts_statement() && is_line_marker(&text[at..]) => {
                at = line_end(text, at);
                continue;
            }
            [b'#', ..] if target == Target::X86_64 || starts_statement() => line_end(text, at),
            [b'/', b'/', ..] => line_end(text, at),
            [b'/', b'*', ..] => {
                memchr::memmem::find(&text[at + 2..], b"*/").map_or(text.len(), |length| at + length + 4)
            }
            [b'"', ..] => {
                at += 1;
                while at < text.len() && !matches!(text[at], b'"' | b'\n') {
                    at += 1 + (text[at] == b'\\') as usize;
                }
                at += 1;
                continue;
            }
            [b'\'', first, ..] => {
                at += 2 + (first == b'\\') as usize;
                at += (text.get(at) == Some(&b'\'')) as usize;
                continue;
            }
            [byte, ..] => {
                text[at] = if byte == b';' { SEPARATOR } else { byte };
                at += 1;
                continue;
            }
            [] => break,
        };
        text[at..comment_end].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        at = comment_end;
    }
}

impl Parser<'_> {
    /// Starts on the text of a file.
    pub(super) fn open(&mut self, text: &[u8], location: Location) -> Outcome {
        let text = tabcc_platform::source_text(text.to_vec().into()).map_err(|reason| format!("the file {reason}"))?;
        let mut text = Vec::from(text);
        scrub(&mut text, self.builder.target);
        self.push(text, location, 1, None)
    }

    /// Reads a text `count` times before going on. A refusal ends the assembly, as it would only come again.
    pub(super) fn push(
        &mut self,
        text: Vec<u8>,
        location: Location,
        count: u64,
        invocation: Option<(Rc<Macro>, u32)>,
    ) -> Outcome {
        if !self.inputs.is_empty() {
            self.charge((text.len() as u64 + 8).saturating_mul(count))?;
        }
        if self.inputs.len() >= MAX_DEPTH {
            self.abandon();
            return Err(format!("macros, repeats and includes are nested too deeply: the limit is {MAX_DEPTH}"));
        }
        if let Some(repeats) = count.checked_sub(1) {
            let (text, conditions) = (Rc::new(text), self.conditions.len());
            self.inputs.push(Input {
                text,
                position: 0,
                line_start: 0,
                location,
                first: location,
                repeats,
                invocation,
                conditions,
            });
        }
        Ok(())
    }

    pub(super) fn charge(&mut self, bytes: u64) -> Outcome {
        self.expanded = self.expanded.saturating_add(bytes);
        if self.expanded <= MAX_EXPANDED {
            return Ok(());
        }
        self.abandon();
        Err(format!("macros, repeats and includes expand to too much text: the limit is {} MiB", MAX_EXPANDED >> 20))
    }

    pub(super) fn abandon(&mut self) {
        self.inputs.clear();
        self.conditions.clear();
    }

    /// `# line "file"`, as the preprocessor writes it.
    pub(super) fn line_marker(&mut self, cursor: &mut Cursor) -> Outcome {
        cursor.at += 1;
        let line = super::cursor::parse_digits(cursor.word(), 10).unwrap_or(0);
        if let (Ok(name), Some(input), 1..) = (cursor.string(), self.inputs.last_mut(), line) {
            input.location = Location {
                file: self.builder.input_number(&String::from_utf8_lossy(&name)),
                line: line as u32,
                column: 0,
            };
            self.has_markers = true;
        }
        Ok(())
    }

    /// Reads the file that a directive names.
    pub(super) fn read_named(&mut self, cursor: &mut Cursor) -> Outcome<(String, Bytes)> {
        let name = String::from_utf8_lossy(&cursor.string()?).into_owned();
        let (files, folders) = self.files.as_mut().ok_or("inline assembly cannot read files: put this in a .s file")?;
        let first = files.read(&name).map(|bytes| (name.clone(), bytes));
        first.or_else(|error| {
            let mut paths = folders.iter().map(|folder| format!("{folder}/{name}"));
            paths
                .find_map(|path| Some((files.read(&path).ok()?, path)).map(|(bytes, path)| (path, bytes)))
                .ok_or_else(|| format!("{name}: {}", describe_error(&error)))
        })
    }
}
