//! Reads a file's tokens, carrying out the directives among them (C17 6.10).

use crate::lex::{Lexer, Mode};
use crate::print::FileChange;
use crate::token::{LINE_START, join};
use crate::{Preprocessor, Token, TokenKind, literal, report};
use tabcc_source::{Loc, Name, Problem, most_similar};

const MAX_EMBEDDED_BYTES: usize = 1 << 24;
const DIRECTIVES: &str =
    "include define undef if ifdef ifndef elif elifdef elifndef else endif line error warning pragma embed";

/// An open `#if`.
pub(crate) struct Conditional {
    pub loc: Loc,
    was_taken: bool,
    has_else: bool,
}

/// The parameters of `#embed`.
#[derive(Default)]
pub(crate) struct Embedding<'t> {
    pub limit: Option<usize>,
    prefix: &'t [Token],
    suffix: &'t [Token],
    if_empty: &'t [Token],
}

impl Preprocessor<'_> {
    /// The next token of the file or of one that it includes, after any directives.
    #[inline(never)]
    pub(crate) fn next_after_directives(&mut self) -> Token {
        loop {
            let token = self.peek_in_file();
            match token.kind {
                TokenKind::End if self.expansion.is_reading_arguments || !self.leave_file() => return token,
                TokenKind::End => {}
                TokenKind::Hash if token.has(LINE_START) => {
                    self.directive();
                    if let Some(token) = self.pending.pop() {
                        return token;
                    }
                }
                _ => {
                    self.frame.index += 1;
                    return token;
                }
            }
        }
    }

    /// Takes the tokens from the `#` to the end of its line.
    fn take_line(&mut self) -> Vec<Token> {
        let mut line = self.expansion.buffer();
        loop {
            line.push(self.frame.peek());
            self.frame.index += 1;
            if self.frame.peek().has(LINE_START) {
                return line;
            }
        }
    }

    fn directive(&mut self) {
        let is_first = self.frame.index == 0 && self.frame.is_first_batch;
        let line = self.take_line();
        if let [_, directive, ref rest @ ..] = line[..] {
            match self.sources.names.bytes(directive.name) {
                b"define" => self.define(directive, rest),
                b"undef" => {
                    if let Some(name) = self.sole_name(directive, rest) {
                        self.macros.set(name, None);
                    }
                }
                b"include" => self.include(directive, rest, false),
                b"include_next" => self.include(directive, rest, true),
                b"embed" => self.embed(directive, rest),
                word @ (b"if" | b"ifdef" | b"ifndef") => {
                    if is_first && word == b"ifndef" {
                        self.frame.guard = rest.first().map(|token| token.name);
                    }
                    let was_taken = self.condition_holds(directive, rest);
                    self.conditionals.push(Conditional { loc: directive.loc, was_taken, has_else: false });
                    if !was_taken {
                        self.skip_groups();
                    }
                }
                b"elif" | b"elifdef" | b"elifndef" | b"else" | b"endif" => {
                    if !self.next_group(directive, rest) {
                        self.skip_groups();
                    }
                }
                b"line" => self.line(directive, rest, false),
                word @ (b"error" | b"warning") => {
                    let problem = if word == b"error" { Problem::ErrorDirective } else { Problem::Cpp };
                    let text = join(&line[1..], &self.sources.names);
                    self.sources.report(problem, directive.loc, format!("#{}", String::from_utf8_lossy(&text)));
                }
                b"pragma" => self.pragma(&join(rest, &self.sources.names), line[0].loc),
                b"ident" | b"sccs" => {}
                _ if self.options.assembly => self.pending.extend(line.iter().rev()),
                _ if directive.kind == TokenKind::Number => self.line(directive, &line[1..], true),
                _ => self.unknown_directive(directive),
            }
        }
        self.expansion.recycle(line);
    }

    #[cold]
    fn unknown_directive(&mut self, directive: Token) {
        let word = directive.text(&self.sources.names);
        let message = format!("invalid preprocessing directive #{word}");
        match most_similar(&word, &mut DIRECTIVES.split(' ')) {
            Some(similar) => {
                let message = format!("{message}; did you mean #{similar}?");
                self.stop(Problem::Directive, directive.loc, message).replace(directive.loc, word.len(), similar)
            }
            None => self.sources.report(Problem::Directive, directive.loc, message).advise("a comment starts with //"),
        };
    }

    pub(crate) fn expect_end(&mut self, rest: &[Token], directive: Token) {
        if let Some(extra) = rest.first() {
            report!(
                self,
                EndifLabels,
                extra.loc,
                "extra tokens at end of #{} directive",
                directive.text(&self.sources.names)
            );
        }
    }

    pub(crate) fn macro_name(&mut self, directive: Token, line: &[Token]) -> Option<Name> {
        match line.first() {
            Some(token) if token.kind == TokenKind::Identifier => return Some(token.name),
            Some(token) => report!(self, Directive, token.loc, "macro names must be identifiers"),
            None => report!(
                self,
                Directive,
                directive.loc,
                "no macro name given in #{} directive",
                directive.text(&self.sources.names)
            ),
        };
        None
    }

    fn sole_name(&mut self, directive: Token, line: &[Token]) -> Option<Name> {
        let name = self.macro_name(directive, line)?;
        self.expect_end(&line[1..], directive);
        Some(name)
    }

    fn condition_holds(&mut self, directive: Token, line: &[Token]) -> bool {
        let wants_defined = match self.sources.names.bytes(directive.name) {
            b"ifdef" | b"elifdef" => true,
            b"ifndef" | b"elifndef" => false,
            _ => return self.evaluate(directive, line) != 0,
        };
        self.sole_name(directive, line).is_some_and(|name| self.macros.is_defined(name) == wants_defined)
    }

    /// Carries out `#elif`, `#else` or `#endif`, and says whether the text after it counts.
    fn next_group(&mut self, directive: Token, line: &[Token]) -> bool {
        let word = self.sources.names.text(directive.name);
        let (is_else, is_end) = (word == "else", word == "endif");
        let depth = self.conditionals.len();
        if depth <= self.frame.conditional_depth {
            report!(self, Directive, directive.loc, "#{word} without #if");
            return true;
        }
        let Conditional { loc, was_taken, has_else } = self.conditionals[depth - 1];
        if has_else && !is_end {
            report!(self, Directive, directive.loc, "#{word} after #else")
                .note(loc, "the conditional began here".into());
        }
        if is_else || is_end {
            self.expect_end(line, directive);
        }
        if depth == self.frame.conditional_depth + 1 && !(is_end && self.peek_in_file().kind == TokenKind::End) {
            self.frame.guard = None;
        }
        if is_end {
            self.conditionals.pop();
            return true;
        }
        let is_taken = !was_taken && (is_else || self.condition_holds(directive, line));
        if let Some(conditional) = self.conditionals.last_mut() {
            conditional.was_taken |= is_taken;
            conditional.has_else |= is_else;
        }
        is_taken
    }

    /// Skips to the next group that is taken, or past the `#endif`.
    fn skip_groups(&mut self) {
        let mut depth = 0;
        loop {
            let is_notable =
                |token: &Token| token.has(LINE_START) && matches!(token.kind, TokenKind::Hash | TokenKind::End);
            self.frame.index += self.frame.tokens[self.frame.index..].iter().position(is_notable).unwrap_or(0);
            if self.frame.peek().kind == TokenKind::End {
                if self.peek_in_file().kind == TokenKind::End {
                    return;
                }
                continue;
            }
            let directive = self.frame.tokens[self.frame.index + 1];
            match self.sources.names.bytes(directive.name) {
                _ if directive.has(LINE_START) => {}
                b"if" | b"ifdef" | b"ifndef" => depth += 1,
                b"endif" if depth > 0 => depth -= 1,
                b"elif" | b"elifdef" | b"elifndef" | b"else" | b"endif" if depth == 0 => {
                    let line = self.take_line();
                    let is_taken = self.next_group(line[1], &line[2..]);
                    self.expansion.recycle(line);
                    if is_taken {
                        return;
                    }
                    continue;
                }
                _ => {}
            }
            self.frame.index += 1;
        }
    }

    /// `#line 12 "name"`, or the marker `# 12 "name" flags` that `-E` writes.
    fn line(&mut self, directive: Token, line: &[Token], is_marker: bool) {
        let tokens = self.expand_line(line);
        let names = &self.sources.names;
        let Some(number) = tokens.first().and_then(|token| names.text(token.name).parse::<u32>().ok()) else {
            report!(self, Directive, directive.loc, "#line needs a line number");
            return;
        };
        let path = match tokens.get(1) {
            Some(token) if token.kind == TokenKind::String => {
                String::from_utf8_lossy(&literal::string_bytes(names.bytes(token.name))).into()
            }
            Some(token) => {
                report!(self, Directive, token.loc, "\"{}\" is not a valid filename", token.text(names));
                return;
            }
            None => self.sources.map.position(directive.loc).map_or("", |position| position.file).into(),
        };
        let has_system_flag = tokens.iter().skip(2).any(|token| names.bytes(token.name) == b"3");
        let is_system = if is_marker { has_system_flag } else { self.sources.map.is_system(directive.loc) };
        if let Some(next) = self.next_line(line.last().map_or(directive.loc, |last| last.loc)) {
            self.mark_line(next, number, path, is_system);
        }
    }

    /// Where the line after a token's starts. A comment or a splice may carry a line past a newline.
    pub(crate) fn next_line(&mut self, token: Loc) -> Option<Loc> {
        let (start, mut skipped) = (self.sources.map.expansion_site(token), self.expansion.buffer());
        let (text, mode) = (self.sources.map.text_from(start), Mode::new(self.options));
        let mut lexer = Lexer { text, position: 0, mode, names: &mut self.sources.names, notices: Vec::new() };
        lexer.read_lines(&mut skipped, 0);
        let line = &text[..lexer.position];
        self.expansion.recycle(skipped);
        (line.ends_with(b"\n") && !self.sources.is_stopped()).then(|| Loc(start.0 + line.len() as u32))
    }

    pub(crate) fn mark_line(&mut self, start: Loc, number: u32, path: std::rc::Rc<str>, is_system: bool) {
        self.sources.map.add_line_mark(self.frame.file, start, number, path, is_system);
        if let Some(changes) = &mut self.file_changes {
            changes.push(FileChange::Rename(start));
        }
    }

    /// Reads the parameters of `#embed` or `__has_embed`, or gives the one that is not understood.
    pub(crate) fn embedding<'t>(&mut self, mut tokens: &'t [Token]) -> Result<Embedding<'t>, Token> {
        let mut embedding = Embedding::default();
        while let [name, rest @ ..] = tokens {
            let (argument, rest) = parenthesized(rest).ok_or(*name)?;
            match self.sources.names.text(name.name).trim_matches('_') {
                "limit" => embedding.limit = Some(self.evaluate(*name, argument).try_into().unwrap_or(usize::MAX)),
                "prefix" => embedding.prefix = argument,
                "suffix" => embedding.suffix = argument,
                "if_empty" => embedding.if_empty = argument,
                _ => return Err(*name),
            }
            tokens = rest;
        }
        Ok(embedding)
    }

    /// C23 6.10.4.
    fn embed(&mut self, directive: Token, line: &[Token]) {
        let tokens = self.expand_line(line);
        let Some((name, parameters)) = self.header_name(&tokens, directive) else { return };
        let embedding = match self.embedding(parameters) {
            Ok(embedding) => embedding,
            Err(token) => {
                report!(self, Directive, token.loc, "unknown #embed parameter '{}'", token.text(&self.sources.names));
                return;
            }
        };
        let Some(found) = self.find(&name, false) else { return self.report_missing(&name) };
        let contents = self.headers.list[found.header].text.clone();
        let contents = &contents[..contents.len().min(embedding.limit.unwrap_or(usize::MAX))];
        if contents.len() > MAX_EMBEDDED_BYTES {
            self.stop(Problem::Limit, name.loc, format!("#embed passes the limit of {MAX_EMBEDDED_BYTES} bytes"));
        } else if contents.is_empty() {
            self.pending.extend(embedding.if_empty.iter().rev());
        } else {
            let numbers: Vec<Name> = (0..256).map(|byte| self.sources.names.intern_str(&byte.to_string())).collect();
            self.pending.extend(embedding.suffix.iter().rev());
            for &byte in contents.iter().rev() {
                self.pending.push(Token::new(TokenKind::Number, numbers[byte as usize], name.loc));
                self.pending.push(Token::new(TokenKind::Comma, Name::EMPTY, name.loc));
            }
            self.pending.pop();
            self.pending.extend(embedding.prefix.iter().rev());
        }
        if let Some(first) = self.pending.last_mut() {
            first.flags |= LINE_START;
        }
    }
}

/// Splits tokens that start with `(` into what the parentheses hold and what follows them.
pub(crate) fn parenthesized(tokens: &[Token]) -> Option<(&[Token], &[Token])> {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.kind == TokenKind::LeftParen) - i32::from(token.kind == TokenKind::RightParen);
        depth <= 0
    })?;
    (close > 0).then(|| (&tokens[1..close], &tokens[close + 1..]))
}
