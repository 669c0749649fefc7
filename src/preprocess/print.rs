//! Text forms of the preprocessor's work: `-E`, `-dM` and the token dump.

use crate::define::Form;
use crate::lex::{Mode, scan_clean};
use crate::token::{LINE_START, PASTE_LEFT, SPACE_BEFORE, SPACING, STRINGIFY};
use crate::{Preprocessor, Token, TokenKind, literal};
use tabcc_source::{FileId, Loc, Names, SourceMap, Sources};

/// A longer run of blank lines becomes a line marker.
const MAX_BLANK_LINES: u32 = 8;

pub(crate) enum FileChange {
    Enter(FileId),
    /// Back to the line after the `#include` here.
    Return(Loc),
    /// `#line` takes effect here.
    Rename(Loc),
}

struct Printer {
    text: Vec<u8>,
    has_markers: bool,
    /// The place that the current output line stands for.
    file: String,
    line: u32,
}

impl Printer {
    fn end_line(&mut self) {
        if self.text.last().is_some_and(|&byte| byte != b'\n') {
            self.text.push(b'\n');
            self.line = self.line.wrapping_add(1);
        }
    }

    fn marker(&mut self, file: &str, line: u32, flags: &str, is_system: bool) {
        self.end_line();
        (self.file, self.line) = (file.into(), line);
        if self.has_markers {
            let system = if is_system { " 3" } else { "" };
            self.text.extend_from_slice(format!("# {line} {}{flags}{system}\n", literal::quote(file)).as_bytes());
        }
    }

    fn change_file(&mut self, change: FileChange, map: &SourceMap) {
        let (loc, lines_on, flags) = match change {
            FileChange::Enter(file) => {
                self.move_to(map.file(file).included_at, map);
                (map.file(file).start, 0, " 1")
            }
            FileChange::Return(directive) => (directive, 1, " 2"),
            FileChange::Rename(loc) => (loc, 0, ""),
        };
        if let Some(position) = map.position(loc) {
            self.marker(position.file, position.line.wrapping_add(lines_on), flags, map.is_system(loc));
        }
    }

    /// Starts a new output line that stands for the line of `loc`, and gives the column.
    fn move_to(&mut self, loc: Loc, map: &SourceMap) -> u32 {
        self.end_line();
        let Some(position) = map.position(loc) else { return 1 };
        match position.line.checked_sub(self.line) {
            Some(gap @ ..MAX_BLANK_LINES) if position.file == self.file => {
                self.text.extend(std::iter::repeat_n(b'\n', if self.has_markers { gap as usize } else { 0 }));
                self.line = position.line;
            }
            _ => self.marker(position.file, position.line, "", map.is_system(loc)),
        }
        position.column
    }
}

/// Whether two tokens would be read as something else with no space between them.
fn would_merge(left: Token, right: Token, names: &Names, mode: Mode) -> bool {
    use TokenKind::*;
    let left_text = left.spelling(names);
    if matches!(
        left.kind,
        LeftParen
            | RightParen
            | LeftBracket
            | RightBracket
            | LeftBrace
            | RightBrace
            | Comma
            | Semicolon
            | String
            | Character
            | Other
    ) || matches!(right.kind, LeftParen | RightParen | Comma | Semicolon)
        // Neighbours in a file were read apart once already. Neighbouring places in macros may be two expansions.
|| (!left.loc.is_in_macro() && left.loc.0 + left_text.len() as u32 == right.loc.0)
    {
        return false;
    }
    (left.kind == Dot && right.kind == Dot)
        || scan_clean(&[left_text, right.spelling(names)].concat(), mode).1 != left_text.len()
}

impl Preprocessor<'_> {
    /// The output of `-E`, or without line markers that of `-E -P`.
    pub fn text(&mut self, has_markers: bool) -> Vec<u8> {
        self.text_with(has_markers, &mut |_, _, _| {})
    }

    /// The same, showing `visit` each token and its offset in the text.
    pub fn text_with(&mut self, has_markers: bool, visit: &mut dyn FnMut(Token, usize, &Sources)) -> Vec<u8> {
        let mode = Mode::new(self.options);
        let mut printer = Printer { text: Vec::new(), has_markers, file: String::new(), line: 0 };
        printer.marker(&self.main_path, 1, "", false);
        self.file_changes = Some(Vec::new());
        let mut previous = Token::end(Loc::NONE);
        loop {
            let token = self.next_token();
            let (map, names) = (&self.sources.map, &self.sources.names);
            for change in self.file_changes.iter_mut().flat_map(std::mem::take) {
                printer.change_file(change, map);
            }
            if token.kind == TokenKind::End {
                printer.end_line();
                return printer.text;
            }
            if token.kind == TokenKind::Pragma {
                printer.move_to(token.loc, map);
                printer.text.extend_from_slice(b"#pragma ");
            } else if token.has(LINE_START) || previous.kind == TokenKind::Pragma {
                let column = printer.move_to(token.loc, map);
                // A `#` that a macro made must not look like a directive.
                let least = usize::from(token.kind == TokenKind::Hash && token.loc.is_in_macro());
                printer.text.extend(std::iter::repeat_n(b' ', (column as usize - 1).clamp(least, 200)));
            } else if token.has(SPACE_BEFORE) || (!mode.assembly && would_merge(previous, token, names, mode)) {
                printer.text.push(b' ');
            }
            visit(token, printer.text.len(), self.sources);
            printer.text.extend_from_slice(token.spelling(names));
            previous = token;
        }
    }

    /// Reads the whole input for its effects, as `-M` and `-dM` need.
    pub fn finish(&mut self) {
        while self.next_token().kind != TokenKind::End {}
    }

    /// The output of `-dM`: a `#define` for each macro that is defined at this point.
    pub fn definitions(&self) -> Vec<u8> {
        let (names, tokens) = (&self.sources.names, &self.macros.tokens);
        let mut text = Vec::new();
        for definition in self.macros.current().filter(|definition| !matches!(definition.form, Form::Special(_))) {
            let parameters = &tokens[definition.parameters as usize..definition.body as usize];
            let mut head = format!("#define {}", names.text(definition.name));
            if let Form::Function { is_variadic } = definition.form {
                let list = parameters.iter().map(|parameter| names.text(parameter.name)).collect::<Vec<_>>().join(",");
                head += &format!("({}{})", list.trim_end_matches("__VA_ARGS__"), if is_variadic { "..." } else { "" });
            }
            text.extend_from_slice((head + " ").as_bytes());
            for &token in &tokens[definition.body as usize..definition.end as usize] {
                let spelt = if token.kind == TokenKind::Parameter { parameters[token.name.index()] } else { token };
                let only_if = |flag, part: &'static [u8]| if token.has(flag) { part } else { b"" };
                let parts = [
                    only_if(SPACING, b" "),
                    only_if(STRINGIFY, b"#"),
                    spelt.spelling(names),
                    only_if(PASTE_LEFT, b" ##"),
                ];
                text.extend(parts.concat());
            }
            text.push(b'\n');
        }
        text
    }

    /// One line for each token that the parser would get, with its kind and place. System headers are left out.
    pub fn token_dump(&mut self) -> String {
        let mut text = String::new();
        loop {
            let token = self.next_token();
            let map = &self.sources.map;
            let kind = match token.kind {
                TokenKind::End => return text,
                _ if map.is_system(token.loc) => continue,
                kind => kind.class(),
            };
            if let Some(at) = map.position(token.loc) {
                text +=
                    &format!("{}:{}:{}\t{kind}\t{}\n", at.file, at.line, at.column, token.text(&self.sources.names));
            }
        }
    }
}
