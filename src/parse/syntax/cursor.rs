//! The current token, and what happens when it is the wrong one.

use super::keyword::Keyword;
use crate::{Parsed, Parser, Recover, Type, report};
use tabcc_preprocess::{Token, TokenKind};
use tabcc_source::{Diagnostic, Loc, Name, Problem, Span, Standard};

/// Brackets, statements and unary operators, counted together. A browser worker's stack holds this with room to spare.
const MAX_DEPTH: u32 = 400;

/// A token after phase 7 has recognised keywords.
#[derive(Clone, Copy)]
pub(crate) struct Lexeme {
    pub kind: TokenKind,
    pub keyword: Keyword,
    pub starts_line: bool,
    pub name: Name,
    pub loc: Loc,
}

impl Lexeme {
    pub fn new(kind: TokenKind, name: Name, loc: Loc) -> Lexeme {
        Lexeme { kind, keyword: Keyword::None, starts_line: false, name, loc }
    }

    pub fn token(self) -> Token {
        Token::new(self.kind, self.name, self.loc)
    }
}

impl Parser<'_> {
    /// Reads the next token into `self.token`. It is built in place, since this is the hottest path of all.
    #[inline(never)]
    fn fetch(&mut self) {
        let token = self.input.next_token();
        if matches!(token.kind, TokenKind::Pragma | TokenKind::Other) {
            self.token = self.fetch_after_oddity(token);
            return;
        }
        self.token = self.recognize(token);
    }

    #[inline(always)]
    fn recognize(&self, token: Token) -> Lexeme {
        let keyword = self.scopes.keyword(token.name);
        let kind = if keyword == Keyword::None { token.kind } else { TokenKind::Keyword };
        Lexeme { kind, keyword, starts_line: token.starts_line(), name: token.name, loc: token.loc }
    }

    #[cold]
    fn fetch_after_oddity(&mut self, mut token: Token) -> Lexeme {
        loop {
            match token.kind {
                TokenKind::Pragma => self.pragma(token),
                TokenKind::Other if self.stray(token) => {}
                _ => return self.recognize(token),
            }
            token = self.input.next_token();
        }
    }

    /// Moves on, and gives the location of the token that was current.
    #[inline(never)]
    pub(crate) fn advance(&mut self) -> Loc {
        self.previous = self.token.loc;
        match self.lookahead {
            Some(token) => (self.token, self.lookahead) = (token, None),
            None => self.fetch(),
        }
        self.previous
    }

    /// The token after the current one.
    pub(crate) fn peek(&mut self) -> Lexeme {
        self.lookahead.unwrap_or_else(|| {
            let current = self.token;
            self.fetch();
            *self.lookahead.insert(std::mem::replace(&mut self.token, current))
        })
    }

    #[inline]
    pub(crate) fn at(&self, kind: TokenKind) -> bool {
        self.token.kind == kind
    }

    #[inline]
    pub(crate) fn accept(&mut self, kind: TokenKind) -> bool {
        let is_there = self.at(kind);
        if is_there {
            self.advance();
        }
        is_there
    }

    #[inline]
    pub(crate) fn accept_keyword(&mut self, keyword: Keyword) -> bool {
        self.token.keyword == keyword && self.accept(TokenKind::Keyword)
    }

    #[inline]
    pub(crate) fn expect(&mut self, kind: TokenKind) -> Parsed<()> {
        if self.accept(kind) { Ok(()) } else { self.missing(kind, Loc::NONE) }
    }

    /// Expects the bracket that matches the one at `open`.
    #[inline]
    pub(crate) fn close(&mut self, kind: TokenKind, open: Loc) -> Parsed<()> {
        if self.accept(kind) { Ok(()) } else { self.missing(kind, open) }
    }

    /// Reports a missing punctuator where it belongs, and goes on as if it were there when that is surely right.
    #[cold]
    fn missing(&mut self, kind: TokenKind, open: Loc) -> Parsed<()> {
        use TokenKind::*;
        let (next, wanted) = (self.token, kind.spelling());
        let is_certain = match kind {
            Semicolon => next.starts_line || matches!(next.kind, RightBrace | Keyword),
            RightParen => next.kind == LeftBrace || (next.kind == Semicolon && !next.loc.is_in_macro()),
            _ => false,
        };
        let stray_semicolon =
            self.input.sources.map.expansion(next.loc).filter(|_| next.kind == Semicolon).map(|found| found.name);
        let follows_previous =
            matches!(kind, Semicolon | RightParen | RightBracket | Colon) && stray_semicolon.is_none();
        let loc = if follows_previous && !self.previous.is_in_macro() || is_certain {
            self.input.sources.map.after(self.previous)
        } else {
            next.loc
        };
        let problem = if kind == Semicolon { Problem::MissingSemicolon } else { Problem::Syntax };
        let opener = match kind {
            RightParen => '(',
            RightBracket => '[',
            _ => '{',
        };
        let unclosed = (kind == RightBrace).then(|| self.unclosed_brace()).flatten();
        let diagnostic = self.syntax_error(problem, loc, &format!("'{wanted}'"));
        if is_certain {
            diagnostic.insert(loc, wanted);
        }
        if let Some(brace) = unclosed {
            diagnostic.note(brace, "by the indentation, this is the '{' that lacks its '}'".into());
        } else if !open.is_none() && stray_semicolon.is_none() {
            diagnostic.note(open, format!("to match this '{opener}'"));
        }
        if is_certain && next.kind != Other { Ok(()) } else { Err(Recover) }
    }

    /// Reports that something else was expected before the current token, unless that token has had its error.
    #[cold]
    pub(crate) fn syntax_error(&mut self, problem: Problem, loc: Loc, wanted: &str) -> &mut Diagnostic {
        let token = self.token;
        if token.kind == TokenKind::Other || std::mem::replace(&mut self.last_error, token.loc) == token.loc {
            return self.input.sources.discard();
        }
        let text = token.token().text(&self.input.sources.names);
        let (loc, place) = match token.kind {
            TokenKind::End => (self.input.sources.map.after(self.previous), "at end of input".into()),
            TokenKind::Identifier | TokenKind::Keyword => (loc, format!("before '{text}'")),
            TokenKind::Number => (loc, "before numeric constant".into()),
            TokenKind::String => (loc, "before string constant".into()),
            TokenKind::Character => (loc, format!("before {text}")),
            _ => (loc, format!("before '{text}' token")),
        };
        let map = &self.input.sources.map;
        let culprit =
            map.expansion(token.loc).filter(|_| matches!(token.kind, TokenKind::Semicolon | TokenKind::Equal));
        let culprit =
            culprit.map(|expansion| (self.text(expansion.name).to_owned(), map.spelling(token.loc), expansion.body));
        let is_last = |spelt| {
            map.text_from(spelt)
                .iter()
                .skip(1)
                .find(|byte| !b" \t\r".contains(byte))
                .is_none_or(|byte| b"\n/".contains(byte))
        };
        let culprit = culprit
            .filter(|&(_, spelt, body)| if token.kind == TokenKind::Equal { spelt == body } else { is_last(spelt) });
        let meant = match (map.text_from(self.previous).first(), text.as_str()) {
            (_, "and") => Some((token.loc, 3, "&&")),
            (_, "or") => Some((token.loc, 2, "||")),
            (Some(b'='), ">" | "<") if self.previous.0 + 1 == token.loc.0 => {
                Some((self.previous, 2, if text == ">" { ">=" } else { "<=" }))
            }
            (Some(b'<'), ">") if self.previous.0 + 1 == token.loc.0 => Some((self.previous, 2, "!=")),
            _ => None,
        };
        let diagnostic = self.report(problem, loc, format!("expected {wanted} {place}"));
        if let Some((start, length, operator)) = meant {
            diagnostic.advise(&format!("C spells this operator '{operator}'")).replace(start, length, operator);
        }
        if let Some((name, spelt, _)) = culprit {
            diagnostic
                .advise(&format!("the '{text}' is part of the macro {name}; a #define takes no '{text}'"))
                .replace(spelt, 1, "");
        }
        diagnostic
    }

    #[cold]
    pub(crate) fn expected<T>(&mut self, wanted: &str) -> Parsed<T> {
        self.syntax_error(Problem::Syntax, self.token.loc, wanted);
        Err(Recover)
    }

    pub(crate) fn identifier(&mut self) -> Parsed<(Name, Loc)> {
        if self.at(TokenKind::Identifier) { Ok((self.token.name, self.advance())) } else { self.expected("identifier") }
    }

    /// Skips to the end of the statement or declaration that had a syntax error.
    #[cold]
    pub(crate) fn recover(&mut self) {
        // Skipping code in silence would compile it wrongly.
        if !self.input.sources.has_errors() {
            report!(self, Syntax, self.token.loc, "this construct is not understood");
        }
        let mut depth = 0;
        loop {
            match self.token.kind {
                TokenKind::End => return self.last_error = self.token.loc,
                TokenKind::RightBrace if depth == 0 => return,
                TokenKind::Semicolon if depth == 0 && !self.token.loc.is_in_macro() => {
                    self.advance();
                    return;
                }
                TokenKind::Keyword if depth == 0 && self.token.starts_line && self.token.loc != self.last_error => {
                    return;
                }
                TokenKind::LeftBrace => depth += 1,
                TokenKind::RightBrace if depth == 1 => {
                    self.advance();
                    self.accept(TokenKind::Semicolon);
                    return;
                }
                TokenKind::RightBrace => depth -= 1,
                _ => {}
            }
            self.advance();
        }
    }

    /// Skips tokens up to and past the bracket that closes one already read.
    pub(crate) fn skip_past(&mut self, open: TokenKind, close: TokenKind) {
        let mut depth = 1;
        while depth > 0 && !self.at(TokenKind::End) {
            depth += i32::from(self.at(open)) - i32::from(self.at(close));
            self.advance();
        }
    }

    /// Runs one level of a recursive rule.
    #[inline(always)]
    pub(crate) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    #[cold]
    pub(crate) fn too_deep(&mut self) -> Recover {
        self.exceed_limit(self.token.loc, format!("nesting is deeper than the limit of {MAX_DEPTH} levels"))
    }

    #[cold]
    pub(crate) fn exceed_limit(&mut self, loc: Loc, message: String) -> Recover {
        self.input.stop(Problem::Limit, loc, message);
        (self.token, self.lookahead) = (Lexeme::new(TokenKind::End, Name::EMPTY, Loc::NONE), None);
        Recover
    }

    #[cold]
    pub(crate) fn report(&mut self, problem: Problem, loc: Loc, message: String) -> &mut Diagnostic {
        if self.input.sources.is_stopped() {
            self.input.abandon_input();
        }
        self.input.sources.report(problem, loc, message)
    }

    #[inline]
    pub(crate) fn is_possible(&self, problem: Problem) -> bool {
        self.input.sources.warnings.is_possible(problem)
    }

    #[inline]
    pub(crate) fn wants(&self, problem: Problem, loc: Loc) -> bool {
        self.input.sources.is_enabled(problem, loc)
    }

    /// Under `-pedantic`, remarks on a GNU extension, or on a feature that came with the standard `since`.
    #[inline]
    pub(crate) fn extension(&mut self, loc: Loc, since: Option<Standard>, feature: &str) {
        if self.wants(Problem::Pedantic, loc)
            && self.function.extensions == 0
            && since.is_none_or(|since| self.dialect.standard < since)
        {
            let before = since.map_or(String::new(), |since| format!(" before {since:?}"));
            report!(self, Pedantic, loc, "ISO C does not allow {feature}{before}");
        }
    }

    /// The tokens from `first` to the last one read.
    #[inline]
    pub(crate) fn since(&self, first: Loc) -> Span {
        Span::new(first, self.previous)
    }

    pub(crate) fn text(&self, name: Name) -> &str {
        self.input.sources.names.text(name)
    }

    pub(crate) fn intern(&mut self, spelling: &str) -> Name {
        self.input.sources.names.intern_str(spelling)
    }

    /// A type in quotes, for a message.
    pub(crate) fn show(&self, ty: Type) -> String {
        self.tree.types.describe(ty, &self.input.sources.names)
    }
}
