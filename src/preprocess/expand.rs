//! Macro replacement (C17 6.10.3). An expansion is pushed back in front of the input and read again.
//! A marker after it re-enables its macro, and an `End` after an argument keeps that argument's expansion to itself.

use crate::define::{Form, Macro, MacroId, Special};
use crate::directive::parenthesized;
use crate::lex::{Mode, name_of, scan_clean};
use crate::token::{LINE_START, NEVER_EXPAND, PASTE_LEFT, SPACE_BEFORE, SPACING, STRINGIFY};
use crate::{Preprocessor, Token, TokenKind, literal, predefined, report};
use std::ops::Range;
use tabcc_source::{Loc, Name, Problem, Span};

/// Limits on the tokens that one use of a macro makes, counting every step, and that all uses make.
const MAX_TOKENS_PER_USE: usize = 1 << 22;
const MAX_TOKENS: usize = 1 << 26;
const MAX_ARGUMENT_DEPTH: usize = 256;
const MAX_SPELLING_BYTES: usize = 1 << 28;

#[derive(Default)]
pub(crate) struct State {
    pub is_reading_arguments: bool,
    pub is_in_condition: bool,
    pub argument_depth: usize,
    tokens_made: usize,
    /// The outermost use of a macro, and the value of `tokens_made` when it began.
    pub outermost: (Loc, usize),
    pub counter: u32,
    spare_buffers: Vec<Vec<Token>>,
    /// The arguments of the calls in progress, outermost first.
    arguments: Vec<Argument>,
}

impl State {
    pub fn buffer(&mut self) -> Vec<Token> {
        self.spare_buffers.pop().unwrap_or_default()
    }

    pub fn recycle(&mut self, mut buffer: Vec<Token>) {
        buffer.clear();
        self.spare_buffers.push(buffer);
    }
}

/// Ranges in `Call::tokens`.
struct Argument {
    written: Range<usize>,
    expanded: Option<Range<usize>>,
}

struct Call {
    definition: Macro,
    /// The location of the body's first token in this expansion.
    base: Option<Loc>,
    site: Span,
    tokens: Vec<Token>,
    /// The index of the first argument in `State::arguments`.
    first_argument: usize,
    /// Nothing was given for `...`, not even an empty argument.
    omits_variadic: bool,
}

impl Call {
    #[inline]
    fn place(&self, token: Token) -> Loc {
        self.base.map_or(self.site.first, |base| Loc(base.0 + token.loc.0))
    }
}

impl Preprocessor<'_> {
    /// The next token, with macros expanded. After the last one, `End` for ever.
    #[inline(always)]
    pub fn next_token(&mut self) -> Token {
        let token = self.next_unexpanded();
        if token.kind == TokenKind::Identifier && self.macros.is_defined(token.name) {
            self.expand(token)
        } else {
            token
        }
    }

    #[inline(always)]
    pub(crate) fn next_unexpanded(&mut self) -> Token {
        while let Some(token) = self.pending.pop() {
            if token.kind != TokenKind::EndOfMacro {
                return token;
            }
            self.macros.leave(token);
        }
        let token = self.frame.peek();
        if matches!(token.kind, TokenKind::Hash | TokenKind::End) {
            return self.next_after_directives();
        }
        self.frame.index += 1;
        token
    }

    /// Replaces macros until the first token is not one.
    #[inline(never)]
    fn expand(&mut self, mut token: Token) -> Token {
        while token.kind == TokenKind::Identifier
            && !token.has(NEVER_EXPAND)
            && let Some(id) = self.macros.get(token.name)
        {
            if self.macros[id].is_expanding {
                token.flags |= NEVER_EXPAND;
                break;
            }
            if self.pending.is_empty() {
                self.expansion.outermost = (token.loc, self.expansion.tokens_made);
            }
            if !self.replace(token, id) {
                break;
            }
            let spacing = token.flags & SPACING;
            token = self.next_unexpanded();
            token.flags |= spacing;
        }
        token
    }

    /// Expands tokens apart from what follows them, and appends the result.
    fn expand_isolated(&mut self, into: &mut Vec<Token>) {
        loop {
            let token = self.next_token();
            if token.kind == TokenKind::End {
                return;
            }
            into.push(token);
        }
    }

    /// Makes `tokens` the next input, with an `End` after them.
    pub(crate) fn push_isolated(&mut self, tokens: &[Token]) {
        self.pending.push(Token::end(tokens.last().map_or(Loc::NONE, |last| last.loc)));
        self.pending.extend(tokens.iter().rev());
    }

    pub(crate) fn expand_line(&mut self, line: &[Token]) -> Vec<Token> {
        let mut tokens = Vec::new();
        self.push_isolated(line);
        self.expand_isolated(&mut tokens);
        tokens
    }

    fn next_is_left_paren(&mut self) -> bool {
        while let Some(marker) = self.pending.pop_if(|token| token.kind == TokenKind::EndOfMacro) {
            self.macros.leave(marker);
        }
        self.pending.last().copied().unwrap_or_else(|| self.peek_in_file()).kind == TokenKind::LeftParen
    }

    /// Pushes the replacement of the macro that `name` names. False if the name is to stay.
    fn replace(&mut self, name: Token, id: MacroId) -> bool {
        let definition = self.macros[id];
        let first_argument = self.expansion.arguments.len();
        let mut call = Call {
            definition,
            base: None,
            site: Span::at(name.loc),
            tokens: Vec::new(),
            first_argument,
            omits_variadic: false,
        };
        match definition.form {
            Form::Special(special) => {
                let is_replaced = self.replace_special(name, special);
                if self.trace.is_some() && special.takes_no_operand() {
                    self.record(name, &definition, &[], call.site, self.pending.len() - 1);
                }
                return is_replaced;
            }
            Form::Function { .. } if !self.next_is_left_paren() => return false,
            Form::Function { is_variadic } => {
                call.tokens = self.expansion.buffer();
                if !self.read_arguments(&mut call, is_variadic) {
                    self.expansion.arguments.truncate(first_argument);
                    self.pending.push(Token { kind: TokenKind::Other, name: Name::EMPTY, ..name });
                    return true;
                }
            }
            Form::Object => {}
        }
        let (body, unreplaced) = (definition.body as usize..definition.end as usize, self.pending.len());
        if !body.is_empty() {
            call.base = self.sources.map.add_expansion(name.name, call.site, definition.body_loc, definition.body_size);
            if definition.is_plain {
                self.expansion.tokens_made += body.len();
                self.pending.push(self.macros.enter(id));
                self.pending.extend(
                    self.macros.tokens[body].iter().rev().map(|&token| Token { loc: call.place(token), ..token }),
                );
            } else {
                let mut result = self.expansion.buffer();
                self.substitute(&mut call, body, &mut result);
                self.expansion.tokens_made += result.len();
                self.pending.push(self.macros.enter(id));
                self.pending.extend(result.iter().rev().filter(|token| token.kind != TokenKind::Placemarker));
                self.expansion.recycle(result);
            }
        }
        if self.trace.is_some() {
            let arguments = self.expansion.arguments[first_argument..].iter();
            let written: Vec<_> = arguments.map(|argument| &call.tokens[argument.written.clone()]).collect();
            self.record(name, &definition, &written, call.site, unreplaced);
        }
        if definition.form != Form::Object {
            self.expansion.arguments.truncate(first_argument);
            self.expansion.recycle(call.tokens);
        }
        self.is_within_limits(0);
        true
    }

    /// Stops the compilation if `more` tokens would be too many.
    #[inline]
    fn is_within_limits(&mut self, more: usize) -> bool {
        let State { tokens_made, outermost: (loc, before), .. } = self.expansion;
        let limit = match tokens_made + more {
            made if made - before > MAX_TOKENS_PER_USE => format!("{MAX_TOKENS_PER_USE} tokens from one use"),
            made if made > MAX_TOKENS => format!("{MAX_TOKENS} tokens in one file"),
            _ if self.sources.names.size() > MAX_SPELLING_BYTES => format!("{MAX_SPELLING_BYTES} bytes of text"),
            _ => return true,
        };
        self.stop(Problem::Limit, loc, format!("macro expansion passes the limit of {limit}"));
        false
    }

    fn read_arguments(&mut self, call: &mut Call, is_variadic: bool) -> bool {
        let wanted = (call.definition.body - call.definition.parameters) as usize;
        let was_reading = std::mem::replace(&mut self.expansion.is_reading_arguments, true);
        let (mut depth, mut start, mut given) = (0, 0, 0);
        self.next_unexpanded();
        let close = loop {
            let mut token = self.next_unexpanded();
            match token.kind {
                TokenKind::End => break token,
                TokenKind::RightParen if depth == 0 => break token,
                TokenKind::RightParen => depth -= 1,
                TokenKind::LeftParen => depth += 1,
                TokenKind::Comma if depth == 0 && !(is_variadic && given + 1 == wanted) => {
                    self.expansion.arguments.push(Argument { written: start..call.tokens.len(), expanded: None });
                    (start, given) = (call.tokens.len(), given + 1);
                    continue;
                }
                TokenKind::Identifier if self.macros.get(token.name).is_some_and(|id| self.macros[id].is_expanding) => {
                    token.flags |= NEVER_EXPAND;
                }
                _ => {}
            }
            if token.has(LINE_START) {
                token.flags = token.flags & !LINE_START | SPACE_BEFORE;
            }
            call.tokens.push(token);
        };
        self.expansion.is_reading_arguments = was_reading;
        self.expansion.arguments.push(Argument { written: start..call.tokens.len(), expanded: None });
        given += usize::from(wanted > 0 || given > 0 || !call.tokens.is_empty());
        call.site.last = close.loc;
        let name = |this: &Self| this.sources.names.text(call.definition.name).to_owned();
        if close.kind == TokenKind::End {
            let message = format!("unterminated argument list invoking macro \"{}\"", name(self));
            self.stop(Problem::MacroUse, call.site.first, message);
            return false;
        }
        // `F()` could be either for `F(...)`, and only the standard says that it has an argument.
        call.omits_variadic = given < wanted || (wanted == 1 && call.tokens.is_empty() && self.options.dialect.gnu);
        if is_variadic && given + 1 == wanted {
            self.expansion.arguments.push(Argument { written: 0..0, expanded: None });
        } else if given != wanted {
            let plural = if wanted == 1 { "" } else { "s" };
            report!(
                self,
                MacroUse,
                call.site.first,
                "macro \"{}\" takes {wanted} argument{plural}, but is given {given}",
                name(self)
            )
            .span(call.site)
            .note(call.definition.loc, "the macro is defined here".into());
            return false;
        }
        true
    }

    fn expanded_argument(&mut self, call: &mut Call, index: usize) -> Range<usize> {
        let Argument { written, expanded } = &self.expansion.arguments[call.first_argument + index];
        if let Some(expanded) = expanded {
            return expanded.clone();
        }
        let mut range = written.clone();
        let is_macro = |token: &Token| token.kind == TokenKind::Identifier && self.macros.is_defined(token.name);
        if call.tokens[range.clone()].iter().any(is_macro) {
            if self.expansion.argument_depth >= MAX_ARGUMENT_DEPTH {
                let message = format!("macro calls are nested deeper than the limit of {MAX_ARGUMENT_DEPTH}");
                self.stop(Problem::Limit, call.site.first, message);
                return 0..0;
            }
            self.expansion.tokens_made += range.len();
            if self.sources.is_stopped() || !self.is_within_limits(0) {
                return 0..0;
            }
            self.push_isolated(&call.tokens[range]);
            let start = call.tokens.len();
            self.expansion.argument_depth += 1;
            self.expand_isolated(&mut call.tokens);
            self.expansion.argument_depth -= 1;
            range = start..call.tokens.len();
        }
        self.expansion.arguments[call.first_argument + index].expanded = Some(range.clone());
        range
    }

    /// Appends part of a body with its parameters replaced and its `#` and `##` applied.
    fn substitute(&mut self, call: &mut Call, body: Range<usize>, result: &mut Vec<Token>) {
        let is_variadic = call.definition.form == Form::Function { is_variadic: true };
        let last_parameter = (call.definition.body - call.definition.parameters).wrapping_sub(1) as usize;
        let mut follows_paste = false;
        let mut index = body.start;
        while index < body.end {
            let token = self.macros.tokens[index];
            let (start, loc) = (result.len(), call.place(token));
            let mut pastes_next = token.has(PASTE_LEFT);
            index += 1;
            if token.kind == TokenKind::Parameter {
                let parameter = token.name.index();
                let range = if follows_paste || token.has(PASTE_LEFT | STRINGIFY) {
                    self.expansion.arguments[call.first_argument + parameter].written.clone()
                } else {
                    self.expanded_argument(call, parameter)
                };
                let follows_comma = result.last().is_some_and(|last| last.kind == TokenKind::Comma);
                if follows_paste && follows_comma && is_variadic && parameter == last_parameter {
                    // GNU C: `, ## __VA_ARGS__` pastes nothing, and drops the comma if there are no arguments.
                    result.truncate(start - usize::from(call.omits_variadic));
                    result.extend_from_slice(&call.tokens[range]);
                    follows_paste = pastes_next && !result.is_empty();
                    continue;
                }
                if !self.is_within_limits(start + range.len()) {
                    return;
                }
                result.extend_from_slice(&call.tokens[range]);
            } else if is_variadic && token.name == self.macros.va_opt {
                let length = parenthesized(&self.macros.tokens[index..body.end]).map_or(0, |(inside, _)| inside.len());
                if !self.expanded_argument(call, last_parameter).is_empty() {
                    self.substitute(call, index + 1..index + 1 + length, result);
                }
                index += length + 2;
                pastes_next = self.macros.tokens.get(index - 1).is_some_and(|close| close.has(PASTE_LEFT));
            } else {
                result.push(Token { flags: 0, loc, ..token });
            }
            if token.has(STRINGIFY) {
                let string = self.stringify(result.get(start..).unwrap_or_default(), loc);
                result.truncate(start);
                result.push(string);
            }
            if result.len() <= start {
                result.push(Token::new(TokenKind::Placemarker, Name::EMPTY, loc));
            }
            let start = start.min(result.len() - 1);
            // An empty argument leaves the space before it to the next token.
            let emptied = result[..start].last().filter(|last| last.kind == TokenKind::Placemarker);
            let spacing = (token.flags | emptied.map_or(0, |last| last.flags)) & SPACE_BEFORE;
            result[start].flags = result[start].flags & !SPACING | spacing;
            if follows_paste
                && start > 0
                && let Some(pasted) = self.paste(result[start - 1], result[start])
            {
                result[start - 1] = pasted;
                result.remove(start);
            }
            follows_paste = pastes_next;
        }
    }

    fn stringify(&mut self, tokens: &[Token], loc: Loc) -> Token {
        let mut text = vec![b'"'];
        for token in tokens.iter().filter(|token| token.kind != TokenKind::Placemarker) {
            if token.has(SPACING) && text.len() > 1 {
                text.push(b' ');
            }
            let is_literal = matches!(token.kind, TokenKind::String | TokenKind::Character);
            for &byte in token.spelling(&self.sources.names) {
                if byte == b'"' || (byte == b'\\' && is_literal) {
                    text.push(b'\\');
                }
                text.push(byte);
            }
        }
        if text.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
            text.pop();
        }
        text.push(b'"');
        Token::new(TokenKind::String, self.sources.names.intern(&text), loc)
    }

    fn paste(&mut self, left: Token, right: Token) -> Option<Token> {
        let flags = left.flags & SPACING;
        match (left.kind, right.kind) {
            (_, TokenKind::Placemarker) => return Some(left),
            (TokenKind::Placemarker, _) => return Some(Token { flags: right.flags & !SPACING | flags, ..right }),
            _ => {}
        }
        let names = &mut self.sources.names;
        let text = [left.spelling(names), right.spelling(names)].concat();
        let (kind, length) = if text.is_empty() { return None } else { scan_clean(&text, Mode::new(self.options)) };
        if length == text.len() && kind != TokenKind::Placemarker {
            return Some(Token { kind, flags, name: name_of(kind, &text, names), loc: left.loc });
        }
        if !self.options.assembly {
            let (left_text, right_text) = (left.text(names), right.text(names));
            report!(
                self,
                MacroUse,
                left.loc,
                "pasting \"{left_text}\" and \"{right_text}\" does not give a valid preprocessing token"
            );
        }
        None
    }

    /// Reads `( … )` after an operator such as `_Pragma`.
    fn operand(&mut self, operator: Token) -> Vec<Token> {
        let (mut tokens, mut depth) = (Vec::new(), 0);
        if !self.next_is_left_paren() || self.expansion.argument_depth >= MAX_ARGUMENT_DEPTH {
            report!(self, MacroUse, operator.loc, "missing '(' after \"{}\"", operator.text(&self.sources.names));
            return tokens;
        }
        self.expansion.argument_depth += 1;
        loop {
            let token = self.next_token();
            depth += i32::from(token.kind == TokenKind::LeftParen) - i32::from(token.kind == TokenKind::RightParen);
            if token.kind == TokenKind::End {
                let message = format!("missing ')' after \"{}\"", operator.text(&self.sources.names));
                self.stop(Problem::MacroUse, operator.loc, message);
            }
            if depth == 0 || token.kind == TokenKind::End {
                self.expansion.argument_depth -= 1;
                return tokens.into_iter().skip(1).collect();
            }
            tokens.push(token);
        }
    }

    fn replace_special(&mut self, name: Token, special: Special) -> bool {
        self.cache.read_clock |= matches!(special, Special::Date | Special::Time | Special::Timestamp);
        let position = self.sources.map.position(name.loc);
        let file = position.map_or("", |position| position.file);
        let text = match special {
            Special::File => literal::quote(file),
            Special::FileName => literal::quote(tabcc_platform::base_name(file)),
            Special::BaseFile => literal::quote(&self.main_path),
            Special::Line => position.map_or(0, |position| position.line).to_string(),
            Special::IncludeLevel => self.outer_frames.len().to_string(),
            Special::Date => predefined::date(self.options.now),
            Special::Time => predefined::time(self.options.now),
            Special::Timestamp => {
                let modified = self.files.modified(&self.sources.map.file(self.frame.file).path);
                predefined::timestamp(modified.map_or(self.options.now, |nanoseconds| nanoseconds / 1_000_000_000))
            }
            Special::Counter => {
                self.expansion.counter += 1;
                (self.expansion.counter - 1).to_string()
            }
            Special::Pragma if self.expansion.argument_depth > 0 => return false,
            Special::Pragma => {
                match self.operand(name)[..] {
                    [string] if string.kind == TokenKind::String => {
                        self.pragma(&literal::destringize(self.sources.names.bytes(string.name)), name.loc);
                    }
                    _ => _ = report!(self, MacroUse, name.loc, "_Pragma takes a parenthesized string literal"),
                }
                return true;
            }
            Special::Has(feature) => {
                let operand = self.operand(name);
                let word = operand.last().map_or("", |last| self.sources.names.text(last.name));
                let feature = if operand.len() > 1 { crate::Feature::Attribute } else { feature };
                (self.options.has_feature)(feature, word).to_string()
            }
            Special::HasInclude | Special::HasIncludeNext | Special::HasEmbed => {
                if !self.expansion.is_in_condition {
                    report!(self, MacroUse, name.loc, "\"{}\" used outside of #if", name.text(&self.sources.names));
                }
                self.probe_file(name, special).unwrap_or(0).to_string()
            }
        };
        let kind = if text.starts_with('"') { TokenKind::String } else { TokenKind::Number };
        self.pending.push(Token::new(kind, self.sources.names.intern_str(&text), name.loc));
        true
    }

    /// The value of `__has_include` or `__has_embed`, if it is not 0.
    fn probe_file(&mut self, operator: Token, special: Special) -> Option<u32> {
        let operand = self.operand(operator);
        let (name, parameters) = self.header_name(&operand, operator)?;
        let limit = self.embedding(parameters).ok()?.limit;
        let found = self.find(&name, special == Special::HasIncludeNext)?;
        let is_empty = limit == Some(0) || self.headers.list[found.header].text.is_empty();
        Some(if special == Special::HasEmbed && is_empty { 2 } else { 1 })
    }
}
