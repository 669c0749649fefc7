//! One file as it stands after each of phases 1 to 3, for people to read. The compiler itself does all three at once.

use crate::lex::{Lexer, Mode, scan_clean, splice_length, trigraph};
use crate::{Options, TokenKind};
use tabcc_platform::Bytes;
use tabcc_source::Names;

/// The translation phases before directives (C17 5.1.1.2).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Line endings are newlines, and trigraphs are replaced.
    Characters,
    /// Lines that end in a backslash are joined.
    Splices,
    /// Comments are spaces.
    Comments,
}

pub struct PhaseText {
    pub text: Vec<u8>,
    /// For each line, the line of the file on which it starts.
    pub origins: Vec<u32>,
}

pub fn source_after(phase: Phase, text: Bytes, options: &Options) -> PhaseText {
    let (text, mut mode) = (tabcc_platform::source_text(text).unwrap_or_default(), Mode::new(options));
    let characters = replace_characters(&text, mode.trigraphs, phase >= Phase::Splices);
    mode.trigraphs = false;
    if phase < Phase::Comments { characters } else { strip_comments(&characters, mode) }
}

fn replace_characters(mut rest: &[u8], trigraphs: bool, splices: bool) -> PhaseText {
    let (mut result, mut line) = (PhaseText { text: Vec::new(), origins: vec![1] }, 1);
    while let Some(&byte) = rest.first() {
        let replaced = trigraph(rest).filter(|_| trigraphs);
        let splice = splice_length(rest, trigraphs).filter(|_| splices);
        if splice.is_none() && byte != b'\r' {
            result.text.push(replaced.unwrap_or(byte));
        }
        line += u32::from(splice.is_some() || byte == b'\n');
        result.origins.extend((byte == b'\n').then_some(line));
        rest = &rest[splice.unwrap_or(if replaced.is_some() { 3 } else { 1 })..];
    }
    result
}

fn strip_comments(PhaseText { text, origins }: &PhaseText, mode: Mode) -> PhaseText {
    let (mut names, mut tokens) = (Names::default(), Vec::new());
    Lexer { text, position: 0, mode, names: &mut names, notices: Vec::new() }.read_lines(&mut tokens, usize::MAX);
    let (mut result, mut end, mut line) = (PhaseText { text: Vec::new(), origins: vec![1] }, 0, 0);
    for token in tokens {
        let start = token.loc.0 as usize;
        let mut gap = &text[end.min(start)..start];
        while let Some(&byte) = gap.first() {
            let length = match gap {
                [b'/', b'*', body @ ..] => memchr::memmem::find(body, b"*/").map_or(gap.len(), |close| close + 4),
                [b'/', b'/', ..] => memchr::memchr(b'\n', gap).unwrap_or(gap.len()),
                _ => 1,
            };
            result.text.push(if byte == b'/' { b' ' } else { byte });
            line += memchr::memchr_iter(b'\n', &gap[..length]).count();
            result.origins.extend(origins.get(line).filter(|_| byte == b'\n'));
            gap = &gap[length..];
        }
        let length = match token.kind {
            TokenKind::Identifier => scan_clean(&text[start..], mode).1,
            _ => token.spelling(&names).len(),
        };
        end = start + length;
        result.text.extend_from_slice(&text[start..end]);
    }
    result
}
