//! Gives every byte of every included file, and of every macro expansion, a 32-bit location.
//! Files take ranges from 1 upwards. An expansion takes a range above `MACRO_BASE`, as long as the macro's body.
//! The tokens of a macro's arguments keep the locations where they were written.

use crate::Name;
use bytes::Bytes;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

const MACRO_BASE: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loc(pub u32);

impl Loc {
    pub const NONE: Loc = Loc(0);

    #[inline]
    pub fn is_none(self) -> bool {
        self == Loc::NONE
    }

    /// Whether this is a token of a macro's body, in one expansion of it.
    #[inline]
    pub fn is_in_macro(self) -> bool {
        self.0 >= MACRO_BASE
    }
}

/// A run of tokens: the locations of the first and of the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub first: Loc,
    pub last: Loc,
}

impl Span {
    #[inline]
    pub fn new(first: Loc, last: Loc) -> Span {
        Span { first, last }
    }

    #[inline]
    pub fn at(loc: Loc) -> Span {
        Span { first: loc, last: loc }
    }
}

/// One inclusion of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId(pub u32);

/// Where the user would say a location is, after `#line`. Lines and byte columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

/// The effect of `#line` or a line marker on the text from `offset`.
#[derive(Clone)]
struct LineMark {
    offset: u32,
    shift: u32,
    path: Rc<str>,
    is_system: bool,
}

#[derive(Clone)]
pub struct SourceFile {
    pub path: Rc<str>,
    pub text: Bytes,
    /// The location of the first byte.
    pub start: Loc,
    pub included_at: Loc,
    is_system: bool,
    line_starts: OnceCell<Vec<u32>>,
    /// The line that was found last. Look-ups mostly move forwards by a little.
    recent_line: Cell<usize>,
    marks: Vec<LineMark>,
}

impl SourceFile {
    /// How many locations a text takes. A main file has some to spare, so that an edit does not move its headers.
    fn room(&self, text: &[u8]) -> usize {
        (text.len() + 1).next_multiple_of(if self.included_at.is_none() { 1 << 20 } else { 1 })
    }

    pub fn has_room_for(&self, text: &[u8]) -> bool {
        self.room(text) == self.room(&self.text)
    }

    /// The physical line of an offset, from 0, and the offset at which that line starts.
    pub fn line_of(&self, offset: u32) -> (u32, u32) {
        let starts = self.line_starts.get_or_init(|| {
            let later = memchr::memchr_iter(b'\n', &self.text).map(|index| index as u32 + 1);
            std::iter::once(0).chain(later).collect()
        });
        let recent = self.recent_line.get();
        let near = starts.get(recent..recent + 16).filter(|near| (near[0]..near[15]).contains(&offset));
        let (skipped, candidates) = near.map_or((0, &starts[..]), |near| (recent, near));
        let line = skipped + candidates.partition_point(|&start| start <= offset) - 1;
        self.recent_line.set(line);
        (line as u32, starts[line])
    }

    /// The line that holds an offset, without its ending.
    pub fn line_text(&self, offset: u32) -> &[u8] {
        let rest = &self.text[self.line_of(offset).1 as usize..];
        let line = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
        line.strip_suffix(b"\r").unwrap_or(line)
    }

    fn mark_at(&self, offset: u32) -> Option<&LineMark> {
        self.marks[..self.marks.partition_point(|mark| mark.offset <= offset)].last()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Expansion {
    start: u32,
    /// Where the macro's body is written.
    pub body: Loc,
    /// The macro's name at the place of use, up to any closing parenthesis.
    pub call: Span,
    pub name: Name,
}

#[derive(Clone, Default)]
pub struct SourceMap {
    files: Vec<SourceFile>,
    expansions: Vec<Expansion>,
    expanded_size: u32,
}

impl SourceMap {
    /// Adds one inclusion of a file, unless all the files together would pass 2 GiB.
    pub fn add_file(&mut self, path: Rc<str>, text: Bytes, included_at: Loc, is_system: bool) -> Option<FileId> {
        let start = self.files.last().map_or(1, |last| last.start.0 + last.room(&last.text) as u32);
        if u64::from(start) + text.len() as u64 >= u64::from(MACRO_BASE) {
            return None;
        }
        let (line_starts, recent_line, marks) = Default::default();
        let start = Loc(start);
        self.files.push(SourceFile { path, text, start, included_at, is_system, line_starts, recent_line, marks });
        Some(FileId(self.files.len() as u32 - 1))
    }

    /// Gives the location that the first byte of `body` has in a new expansion, while any are left.
    #[inline]
    pub fn add_expansion(&mut self, name: Name, call: Span, body: Loc, size: u32) -> Option<Loc> {
        let start = MACRO_BASE + self.expanded_size;
        self.expanded_size = start.checked_add(size)? - MACRO_BASE;
        self.expansions.push(Expansion { start, body, call, name });
        Some(Loc(start))
    }

    /// Makes the line that starts at `loc` be `line` of `path`.
    pub fn add_line_mark(&mut self, file: FileId, loc: Loc, line: u32, path: Rc<str>, is_system: bool) {
        let file = &mut self.files[file.0 as usize];
        let offset = loc.0 - file.start.0;
        let shift = line.wrapping_sub(file.line_of(offset).0 + 1);
        file.marks.push(LineMark { offset, shift, path, is_system });
    }

    /// Puts in an edited text that the file has room for.
    pub fn replace_text(&mut self, id: FileId, text: Bytes) {
        let file = &mut self.files[id.0 as usize];
        (file.text, file.line_starts, file.recent_line) = (text, OnceCell::new(), Cell::new(0));
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    pub fn expansions(&self) -> &[Expansion] {
        &self.expansions
    }

    /// The innermost expansion that produced a location.
    pub fn expansion(&self, loc: Loc) -> Option<&Expansion> {
        if !loc.is_in_macro() {
            return None;
        }
        self.expansions[..self.expansions.partition_point(|expansion| expansion.start <= loc.0)].last()
    }

    /// Where a token's characters are: for a macro's token, in the `#define`.
    pub fn spelling(&self, loc: Loc) -> Loc {
        self.expansion(loc).map_or(loc, |expansion| Loc(expansion.body.0 + (loc.0 - expansion.start)))
    }

    /// The outermost use of the macro that produced a token, or else the token itself.
    pub fn expansion_site(&self, mut loc: Loc) -> Loc {
        while let Some(expansion) = self.expansion(loc) {
            loc = expansion.call.first;
        }
        loc
    }

    /// Like `expansion_site`, but the last token of that use.
    pub fn expansion_end(&self, mut loc: Loc) -> Loc {
        while let Some(expansion) = self.expansion(loc) {
            loc = expansion.call.last;
        }
        loc
    }

    /// The file and offset of a location's expansion site.
    pub fn locate(&self, loc: Loc) -> Option<(&SourceFile, u32)> {
        let loc = self.expansion_site(loc);
        let file = self.files[..self.files.partition_point(|file| file.start <= loc)].last()?;
        Some((file, loc.0 - file.start.0))
    }

    /// The position of a location's expansion site, as debug information and `__LINE__` give it.
    pub fn position(&self, loc: Loc) -> Option<Position<'_>> {
        let (file, offset) = self.locate(loc)?;
        let (line, line_start) = file.line_of(offset);
        let (path, shift) = file.mark_at(offset).map_or((&file.path, 0), |mark| (&mark.path, mark.shift));
        Some(Position { file: path, line: (line + 1).wrapping_add(shift), column: offset - line_start + 1 })
    }

    pub fn is_system(&self, loc: Loc) -> bool {
        self.locate(loc).is_some_and(|(file, at)| file.mark_at(at).map_or(file.is_system, |mark| mark.is_system))
    }

    /// The source line that holds a location's expansion site.
    pub fn line_text(&self, loc: Loc) -> &[u8] {
        self.locate(loc).map_or(&[], |(file, offset)| file.line_text(offset))
    }

    /// The text from a location's expansion site to the end of its file.
    pub fn text_from(&self, loc: Loc) -> &[u8] {
        self.locate(loc).map_or(&[], |(file, offset)| &file.text[offset as usize..])
    }

    /// The location just after a token, or after the macro use that produced it.
    pub fn after(&self, loc: Loc) -> Loc {
        let loc = self.expansion_end(loc);
        Loc(loc.0 + token_length(self.text_from(loc)) as u32)
    }

    /// A key that sorts locations in the order that the preprocessor reaches them.
    pub(crate) fn reading_order(&self, mut loc: Loc) -> Vec<u32> {
        let mut key = Vec::new();
        while let Some((file, offset)) = self.locate(loc) {
            key.insert(0, file.start.0 + offset);
            loc = file.included_at;
        }
        key
    }
}

/// Measures a token well enough to underline it.
fn token_length(text: &[u8]) -> usize {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80;
    let is_number = text.first().is_some_and(u8::is_ascii_digit);
    if let Some(space) = text.strip_prefix("\u{a0}".as_bytes()) {
        return text.len() - space.len();
    }
    let word = text.iter().take_while(|&&byte| is_word(byte) || (is_number && byte == b'.')).count();
    if let Some(&quote @ (b'"' | b'\'')) = text.get(word)
        && matches!(&text[..word], b"" | b"L" | b"u" | b"U" | b"u8")
    {
        let mut end = word + 1;
        while let Some(&byte) = text.get(end).filter(|&&byte| byte != b'\n' && byte != b'\r') {
            end += if byte == b'\\' { 2 } else { 1 };
            if byte == quote {
                break;
            }
        }
        return end.min(text.len());
    }
    match text {
        _ if word > 0 => word,
        [] | [b'\n' | b'\r', ..] => 0,
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'.', b'.', b'.', ..] => 3,
        [first, b'=', ..] if b"+-*/%&|^<>=!".contains(first) => 2,
        [first, second, ..] if first == second && b"+-&|<>#".contains(first) => 2,
        [b'-', b'>', ..] => 2,
        _ => 1,
    }
}
