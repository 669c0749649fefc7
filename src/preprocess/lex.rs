//! Phases 1 to 3: bytes to preprocessing tokens, whose locations are offsets in the file.
//! Tokens are scanned in place. The rare one that touches a line splice or a trigraph is scanned again from a clean copy.

use crate::Options;
use crate::token::{LINE_START, SPACE_BEFORE, Token, TokenKind};
use tabcc_source::{Loc, Name, Names, Standard};

/// The options that change how text is split into tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mode {
    pub trigraphs: bool,
    pub assembly: bool,
    digit_separators: bool,
    unicode_prefixes: bool,
}

impl Mode {
    pub fn new(options: &Options) -> Mode {
        let dialect = options.dialect;
        Mode {
            trigraphs: options.trigraphs || (!dialect.gnu && dialect.standard < Standard::C23),
            assembly: options.assembly,
            digit_separators: dialect.standard >= Standard::C23,
            unicode_prefixes: dialect.gnu || dialect.standard >= Standard::C11,
        }
    }
}

/// Something to report that is no token.
#[derive(Clone, Copy)]
pub(crate) enum Notice {
    UnterminatedComment,
    NestedComment,
    ContinuedComment,
    Trigraph,
}

#[inline]
fn at(text: &[u8], index: usize) -> u8 {
    text.get(index).copied().unwrap_or(0)
}

static IS_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// The character that a trigraph at the start of `text` stands for.
pub(crate) fn trigraph(text: &[u8]) -> Option<u8> {
    let [b'?', b'?', third, ..] = text else { return None };
    b"=(/)'<!>-".iter().position(|byte| byte == third).map(|index| b"#[\\]^{|}~"[index])
}

pub(crate) fn first_trigraph(text: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'?', text).find(|&index| trigraph(&text[index..]).is_some())
}

/// The length of a line splice at the start of `text`. As in gcc, blanks may follow the backslash.
pub(crate) fn splice_length(text: &[u8], trigraphs: bool) -> Option<usize> {
    let backslash = match text {
        [b'\\', ..] => 1,
        [b'?', b'?', b'/', ..] if trigraphs => 3,
        _ => return None,
    };
    let end = backslash + text[backslash..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
    (at(text, end) == b'\n').then_some(end + 1)
}

/// Where the line splice that ends just before `end` starts.
fn splice_before(text: &[u8], end: usize, trigraphs: bool) -> Option<usize> {
    let mut line = text[..end].strip_suffix(b"\n")?;
    while let [rest @ .., b' ' | b'\t' | b'\r'] = line {
        line = rest;
    }
    line.strip_suffix(b"\\").or(line.strip_suffix(b"??/").filter(|_| trigraphs)).map(<[u8]>::len)
}

/// C17 annex D, less the invisible characters and full-width punctuation, which are only ever pasted by accident.
fn is_identifier_character(character: char) -> bool {
    matches!(character as u32,
        0xa8 | 0xaa | 0xaf | 0xb2..=0xb5 | 0xb7..=0xba | 0xbc..=0xbe | 0xc0..=0xd6 | 0xd8..=0xf6 | 0xf8..=0x37d
        | 0x37f..=0x167f | 0x1681..=0x180d | 0x180f..=0x1fff | 0x203f..=0x2040 | 0x2054 | 0x2070..=0x218f
        | 0x2460..=0x24ff | 0x2776..=0x2793 | 0x2c00..=0x2dff | 0x2e80..=0x2fff | 0x3004..=0x3007 | 0x3021..=0x302f
        | 0x3031..=0xd7ff | 0xf900..=0xfdcf | 0xfdf0..=0xfe44 | 0xfe47..=0xfefe | 0xff21..=0xff3a | 0xff41..=0xff5a
        | 0xff66..=0xfffc | 0x10000..=0xefffd)
}

/// Decodes UTF-8 or a universal character name at the start of `text`, and gives its length.
fn extended_character(text: &[u8]) -> Option<(char, usize)> {
    if let [b'\\', letter @ (b'u' | b'U'), digits @ ..] = text {
        let digits = digits.get(..if *letter == b'u' { 4 } else { 8 })?;
        let value = digits.iter().try_fold(0, |value, &digit| Some(value << 4 | char::from(digit).to_digit(16)?))?;
        return Some((char::from_u32(value)?, digits.len() + 2));
    }
    let character = text[..text.len().min(4)].utf8_chunks().next()?.valid().chars().next()?;
    Some((character, character.len_utf8()))
}

#[inline(always)]
fn word_end(text: &[u8], mut end: usize, mode: Mode) -> usize {
    loop {
        while IS_WORD[at(text, end) as usize] {
            end += 1;
        }
        match at(text, end) {
            b'$' if !mode.assembly => end += 1,
            b'\\' | 0x80.. => match extended_character(&text[end..]) {
                Some((character, length)) if is_identifier_character(character) => end += length,
                _ => return end,
            },
            _ => return end,
        }
    }
}

fn number_end(text: &[u8], mut end: usize, mode: Mode) -> usize {
    loop {
        end = word_end(text, end, mode);
        match at(text, end) {
            b'.' => {}
            b'+' | b'-' if matches!(text[end - 1], b'e' | b'E' | b'p' | b'P') => {}
            b'\'' if mode.digit_separators && IS_WORD[at(text, end + 1) as usize] => {}
            _ => return end,
        }
        end += 1;
    }
}

/// Scans a literal whose quote is at `open`. It stops short at a line splice, as an unclosed one.
fn quoted(text: &[u8], open: usize, mode: Mode) -> (TokenKind, usize) {
    let quote = text[open];
    let mut end = open + 1;
    while let Some(&byte) = text.get(end) {
        match byte {
            _ if byte == quote => {
                return (if quote == b'"' { TokenKind::String } else { TokenKind::Character }, end + 1);
            }
            b'\n' | b'\r' => break,
            b'\\' if splice_length(&text[end..], false).is_some() => return (TokenKind::Other, end),
            b'\\' if splice_length(&text[end + 1..], false).is_some() => return (TokenKind::Other, end),
            b'\\' => end += 2,
            _ => end += 1,
        }
    }
    (TokenKind::Other, if mode.assembly && end < text.len() { open + 1 } else { end.min(text.len()) })
}

/// A character that starts no token. Text in curly quotes stays in one piece, so that it draws one error.
fn stray_length(text: &[u8]) -> usize {
    let Some((character, length)) = extended_character(text) else { return 1 };
    let closers: &[char] = match character {
        '“' | '”' | '„' => &['”', '“', '"'],
        '‘' | '’' => &['’', '‘', '\''],
        _ => return length,
    };
    let line = &text[length..length + text[length..].iter().take(500).take_while(|&&byte| byte != b'\n').count()];
    let line = line.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let closer = line.char_indices().find(|(_, character)| closers.contains(character));
    length + closer.map_or(0, |(index, closer)| index + closer.len_utf8())
}

/// Scans the token at the start of `text`, which is not blank, and gives its length.
/// The opening of a comment comes back as `Placemarker`.
#[inline(always)]
fn scan(text: &[u8], mode: Mode) -> (TokenKind, usize) {
    use TokenKind::*;
    let second = at(text, 1);
    let or_assign = |plain, assign| if second == b'=' { (assign, 2) } else { (plain, 1) };
    match text[0] {
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
            let end = word_end(text, 1, mode);
            if end <= 2 && matches!(at(text, end), b'"' | b'\'') && !mode.assembly {
                let prefix = &text[..end];
                if prefix == b"L" || (mode.unicode_prefixes && matches!(prefix, b"u" | b"U" | b"u8")) {
                    return quoted(text, end, mode);
                }
            }
            (Identifier, end)
        }
        b'0'..=b'9' => (Number, number_end(text, 1, mode)),
        b'"' | b'\'' => quoted(text, 0, mode),
        b'(' => (LeftParen, 1),
        b')' => (RightParen, 1),
        b'[' => (LeftBracket, 1),
        b']' => (RightBracket, 1),
        b'{' => (LeftBrace, 1),
        b'}' => (RightBrace, 1),
        b',' => (Comma, 1),
        b';' => (Semicolon, 1),
        b'?' => (Question, 1),
        b'~' => (Tilde, 1),
        b':' if second == b'>' => (RightBracket, 2),
        b':' => (Colon, 1),
        b'.' if second.is_ascii_digit() => (Number, number_end(text, 1, mode)),
        b'.' if second == b'.' && at(text, 2) == b'.' => (Ellipsis, 3),
        b'.' => (Dot, 1),
        b'#' if second == b'#' => (HashHash, 2),
        b'#' => (Hash, 1),
        b'+' if second == b'+' => (PlusPlus, 2),
        b'+' => or_assign(Plus, PlusEqual),
        b'-' if second == b'>' => (Arrow, 2),
        b'-' if second == b'-' => (MinusMinus, 2),
        b'-' => or_assign(Minus, MinusEqual),
        b'*' => or_assign(Star, StarEqual),
        b'/' if second == b'*' || second == b'/' => (Placemarker, 2),
        b'/' => or_assign(Slash, SlashEqual),
        b'%' if second == b'>' => (RightBrace, 2),
        b'%' if text.starts_with(b"%:%:") => (HashHash, 4),
        b'%' if second == b':' => (Hash, 2),
        b'%' => or_assign(Percent, PercentEqual),
        b'&' if second == b'&' => (AmpAmp, 2),
        b'&' => or_assign(Amp, AmpEqual),
        b'|' if second == b'|' => (PipePipe, 2),
        b'|' => or_assign(Pipe, PipeEqual),
        b'^' => or_assign(Caret, CaretEqual),
        b'=' => or_assign(Equal, EqualEqual),
        b'!' => or_assign(Bang, BangEqual),
        b'<' if second == b'<' && at(text, 2) == b'=' => (ShiftLeftEqual, 3),
        b'<' if second == b'<' => (ShiftLeft, 2),
        b'<' if second == b':' => (LeftBracket, 2),
        b'<' if second == b'%' => (LeftBrace, 2),
        b'<' => or_assign(Less, LessEqual),
        b'>' if second == b'>' && at(text, 2) == b'=' => (ShiftRightEqual, 3),
        b'>' if second == b'>' => (ShiftRight, 2),
        b'>' => or_assign(Greater, GreaterEqual),
        _ => match word_end(text, 0, mode) {
            0 => (Other, stray_length(text)),
            end => (Identifier, end),
        },
    }
}

#[inline(never)]
pub(crate) fn scan_clean(text: &[u8], mode: Mode) -> (TokenKind, usize) {
    scan(text, mode)
}

/// The `Name` of a token that `scan` found.
#[inline(always)]
pub(crate) fn name_of(kind: TokenKind, spelling: &[u8], names: &mut Names) -> Name {
    use TokenKind::*;
    let is_digraph = || {
        matches!(kind, LeftBracket | RightBracket | LeftBrace | RightBrace | Hash | HashHash)
            && matches!(spelling[0], b'<' | b'%' | b':')
    };
    if kind <= Other || (spelling.len() > 1 && is_digraph()) { names.intern(spelling) } else { Name::EMPTY }
}

/// Spells universal character names in UTF-8, so that both forms are one identifier.
fn normalize_identifier(mut spelling: &[u8]) -> Vec<u8> {
    let mut result = String::new();
    while let Some((character, length)) = extended_character(spelling) {
        result.push(character);
        spelling = &spelling[length..];
    }
    result.into_bytes()
}

pub(crate) struct Lexer<'a> {
    pub text: &'a [u8],
    pub position: usize,
    pub mode: Mode,
    pub names: &'a mut Names,
    pub notices: Vec<(usize, Notice)>,
}

impl Lexer<'_> {
    /// Appends whole lines until there are `wanted` tokens, then an `End` token.
    pub fn read_lines(&mut self, tokens: &mut Vec<Token>, wanted: usize) {
        let (text, mode) = (self.text, self.mode);
        let mut position = self.position;
        let mut flags = LINE_START;
        let mut in_directive = false;
        while let Some(&byte) = text.get(position) {
            if byte <= b' ' {
                position += 1;
                match byte {
                    b'\n' if tokens.len() >= wanted => break,
                    b'\n' => (flags, in_directive) = (LINE_START, false),
                    b' ' | b'\t'..=b'\r' | 0 => flags |= SPACE_BEFORE,
                    _ => {
                        let name = self.names.intern(&[byte]);
                        tokens.push(Token { kind: TokenKind::Other, flags, name, loc: Loc(position as u32 - 1) });
                        flags = 0;
                    }
                }
                while at(text, position) == b' ' {
                    position += 1;
                }
                continue;
            }
            let rest = &text[position..];
            let (mut kind, mut length) = scan(rest, mode);
            let mut name = Name::EMPTY;
            if in_directive
                && byte == b'<'
                && let Some(header) = self.header_name_length(rest, tokens)
            {
                (kind, length) = (TokenKind::HeaderName, header);
            }
            let may_be_split = at(rest, length) == b'\\' || (kind == TokenKind::Dot && at(rest, 2) == b'\\');
            if may_be_split || mode.trigraphs || byte == b'\\' {
                if let Some(splice) = splice_length(rest, mode.trigraphs) {
                    position += splice;
                    continue;
                }
                if kind != TokenKind::HeaderName {
                    (kind, length, name) = self.scan_split(rest);
                    if mode.trigraphs
                        && let Some(offset) = first_trigraph(&rest[..length])
                    {
                        self.notices.push((position + offset, Notice::Trigraph));
                    }
                }
            }
            if kind == TokenKind::Placemarker {
                position = self.comment_end(position, position + length);
                flags |= SPACE_BEFORE;
                continue;
            }
            if name.is_empty() {
                let known = self.names.count();
                name = name_of(kind, &rest[..length], self.names);
                if kind == TokenKind::Identifier && name.index() >= known {
                    name = self.without_escapes(name);
                }
            }
            in_directive |= kind == TokenKind::Hash;
            tokens.push(Token { kind, flags, name, loc: Loc(position as u32) });
            flags = 0;
            position += length;
        }
        self.position = position;
        tokens.push(Token::end(Loc(position as u32)));
    }

    /// Looks at a spelling only when it is new, so a spelling with escapes must not stay interned.
    fn without_escapes(&mut self, name: Name) -> Name {
        if !self.names.bytes(name).contains(&b'\\') {
            return name;
        }
        let normal = normalize_identifier(self.names.bytes(name));
        self.names.forget_last();
        self.names.intern(&normal)
    }

    #[cold]
    fn header_name_length(&self, text: &[u8], tokens: &[Token]) -> Option<usize> {
        let [.., before, last] = tokens else { return None };
        let is_expected = match (before.kind, last.kind) {
            (TokenKind::Hash, _) => matches!(self.names.bytes(last.name), b"include" | b"include_next" | b"embed"),
            (_, TokenKind::LeftParen) => {
                matches!(self.names.bytes(before.name), b"__has_include" | b"__has_include_next" | b"__has_embed")
            }
            _ => false,
        };
        let end = is_expected.then(|| memchr::memchr2(b'>', b'\n', text))??;
        (text[end] == b'>').then_some(end + 1)
    }

    /// Scans a token from a copy without splices or trigraphs, which grows until it holds the whole token.
    #[cold]
    fn scan_split(&mut self, text: &[u8]) -> (TokenKind, usize, Name) {
        const LOOKAHEAD: usize = 10;
        let (mut clean, mut ends, mut position) = (Vec::new(), Vec::new(), 0);
        loop {
            let wanted = 2 * (clean.len() + LOOKAHEAD);
            while clean.len() < wanted && position < text.len() {
                if let Some(splice) = splice_length(&text[position..], self.mode.trigraphs) {
                    position += splice;
                    continue;
                }
                let replaced = trigraph(&text[position..]).filter(|_| self.mode.trigraphs);
                clean.push(replaced.unwrap_or(text[position]));
                position += if replaced.is_some() { 3 } else { 1 };
                ends.push(position);
            }
            let (kind, length) = scan_clean(&clean, self.mode);
            if length + LOOKAHEAD <= clean.len() || position == text.len() {
                let spelling = &clean[..length];
                let name = match kind {
                    TokenKind::Identifier => self.names.intern(&normalize_identifier(spelling)),
                    _ => name_of(kind, spelling, self.names),
                };
                return (kind, ends[length - 1], name);
            }
        }
    }

    /// Finds the end of the comment that opens at `start` and whose text begins at `body`.
    fn comment_end(&mut self, start: usize, body: usize) -> usize {
        let (text, trigraphs) = (self.text, self.mode.trigraphs);
        if text[body - 1] == b'/' {
            for newline in memchr::memchr_iter(b'\n', &text[body..]).map(|index| body + index) {
                if splice_before(text, newline + 1, trigraphs).is_none() {
                    return newline;
                }
                self.notices.push((start, Notice::ContinuedComment));
            }
            return text.len();
        }
        for slash in memchr::memchr_iter(b'/', &text[body..]).map(|index| body + index) {
            let mut before = slash;
            while let Some(splice) = splice_before(text, before, trigraphs) {
                before = splice;
            }
            if before > body && text[before - 1] == b'*' {
                return slash + 1;
            }
            if at(text, slash + 1) == b'*' && at(text, slash + 2) != b'/' {
                self.notices.push((slash, Notice::NestedComment));
            }
        }
        self.notices.push((start, Notice::UnterminatedComment));
        text.len()
    }
}
