//! Declarations (C23 6.7) and the translation unit (6.9).

use super::declarator::{Declarator, Derivation, Naming};
use super::keyword::Keyword;
use super::specifier::Specifiers;
use crate::{
    CONST, Definition, Evaluation, Init, Kind, Length, Linkage, List, Parsed, Parser, Recover, StmtKind, SymbolId,
};
use crate::{SymbolKind, Type, report};
use tabcc_preprocess::TokenKind::{self, Comma, Equal, LeftBrace, LeftParen, RightParen, Semicolon};
use tabcc_source::{Problem, Standard};

impl Parser<'_> {
    pub(crate) fn translation_unit(&mut self) {
        while !self.at(TokenKind::End) || self.continue_after_prelude() {
            if !self.at(TokenKind::End) && self.external_declaration().is_err() {
                self.recover();
                if self.accept(TokenKind::RightBrace) {
                    self.accept(Semicolon);
                }
            }
            self.array_lengths.clear();
        }
        if !self.input.sources.is_stopped() {
            self.finish_symbols();
            self.lint_static_symbols();
        }
    }

    fn external_declaration(&mut self) -> Parsed<()> {
        let token = self.token;
        let advice = match (token.kind, token.keyword) {
            (Semicolon, _) => {
                self.extension(token.loc, None, "an extra ';' outside of a function");
                return self.expect(Semicolon);
            }
            (_, Keyword::Asm) => return self.file_asm(),
            (_, Keyword::Extension) => return self.with_extensions(Self::external_declaration),
            (TokenKind::RightBrace, _) => "this '}' closes nothing; there is one too many, or a '{' is missing above",
            (LeftBrace, _) if self.input.sources.map.text_from(self.previous).starts_with(b";") => {
                "a function's definition has no ';' between its ')' and its '{'"
            }
            (_, keyword) if (Keyword::If..=Keyword::Return).contains(&keyword) => {
                "a statement must be inside a function; a '}' above may have ended the function early"
            }
            (TokenKind::Identifier, _)
                if !self.is_typedef_name(token)
                    && let Some(advice) = self.misplaced_line() =>
            {
                advice
            }
            _ => return self.declaration(),
        };
        self.syntax_error(Problem::Syntax, token.loc, "a declaration").advise(advice);
        if token.kind == TokenKind::Identifier {
            self.advance();
            while !self.token.starts_line && !self.at(TokenKind::End) {
                self.advance();
            }
            return Ok(());
        }
        if token.kind == TokenKind::Keyword {
            while !(self.at(TokenKind::End)
                || self.at(TokenKind::RightBrace)
                    && self.input.sources.map.position(self.token.loc).is_some_and(|at| at.column == 1))
            {
                self.advance();
            }
        }
        Err(Recover)
    }

    /// What is wrong with a line at file scope that starts with a name, if it is plainly no declaration.
    fn misplaced_line(&mut self) -> Option<&'static str> {
        let (name, next) = (self.token.name, self.peek().kind);
        let is_function = self.scopes.symbol(name).is_some_and(|symbol| self.tree[symbol].kind == SymbolKind::Function);
        match (self.text(name), next) {
            ("include", TokenKind::Less | TokenKind::String) | ("define", TokenKind::Identifier) => {
                Some("a directive starts with '#'")
            }
            (_, LeftParen) if is_function && !self.input.sources.warnings.permissive => {
                Some("a call must be inside a function, and a definition starts with its result's type")
            }
            _ => None,
        }
    }

    /// Reports an indented line straight after a function's head, and goes on as if its `{` were there.
    fn supply_opening_brace(&mut self) -> bool {
        let is_statement = self.token.starts_line
            && matches!(self.token.kind, TokenKind::Identifier | TokenKind::Keyword)
            && self.scopes.is_file();
        if !is_statement
            || self.lookahead.is_some()
            || self.input.sources.map.position(self.token.loc).is_none_or(|position| position.column == 1)
        {
            return false;
        }
        let loc = self.input.sources.map.after(self.previous);
        self.syntax_error(Problem::Syntax, loc, "'{' or ';'").insert(loc, " {");
        self.lookahead = Some(std::mem::replace(
            &mut self.token,
            super::cursor::Lexeme::new(LeftBrace, tabcc_source::Name::EMPTY, loc),
        ));
        true
    }

    /// Reads `__extension__` and then a rule, which draws no pedantic warnings.
    pub(super) fn with_extensions<T>(&mut self, rule: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.advance();
        self.function.extensions += 1;
        let result = self.nested(rule);
        self.function.extensions -= 1;
        result
    }

    pub(super) fn static_assertion(&mut self) -> Parsed<()> {
        let loc = self.advance();
        self.expect(LeftParen)?;
        let value = self.integer_constant("a static assertion")?;
        let message = if self.accept(Comma) { format!(": \"{}\"", self.string_text()?) } else { String::new() };
        self.expect(RightParen)?;
        if value == Some(0) {
            report!(self, ErrorDirective, loc, "static assertion failed{message}");
        }
        self.expect(Semicolon)
    }

    /// In a function, the statements that the declaration needs are added to the open block.
    pub(super) fn declaration(&mut self) -> Parsed<()> {
        if self.token.keyword == Keyword::StaticAssert {
            return self.static_assertion();
        }
        let lengths = self.array_lengths.len();
        let specifiers = self.specifiers()?;
        if self.accept(Semicolon) {
            if specifiers.attributes.has(crate::Flag::Fallthrough) {
                self.emit(StmtKind::Fallthrough, specifiers.loc);
            } else if !specifiers.is_tagged && !specifiers.is_implicit {
                report!(self, Extension, specifiers.loc, "useless type name in empty declaration");
            }
            return Ok(());
        }
        let next = (specifiers.is_tagged && self.token.starts_line && self.is_typedef_name(self.token))
            .then(|| self.peek().kind);
        if specifiers.is_tagged
            && (self.at(TokenKind::Keyword)
                || self.at(TokenKind::End)
                || matches!(next, Some(TokenKind::Identifier | TokenKind::Star)))
        {
            return self.expect(Semicolon);
        }
        let mut is_first = true;
        loop {
            let declarator = self.declarator(&specifiers, Naming::Required)?;
            if is_first
                && let Some(Derivation::Function(signature, _)) = declarator.nearest
                && (self.at(LeftBrace)
                    || (signature.has_prototype || signature.parameters.is_empty()) && self.supply_opening_brace()
                    || (!signature.has_prototype
                        && !signature.parameters.is_empty()
                        && self.starts_declaration(self.token)))
            {
                return self.function_definition(&specifiers, declarator);
            }
            if specifiers.is_implicit && specifiers.loc == declarator.loc && self.is_misplaced_statement(&declarator) {
                return Err(Recover);
            }
            if self.at(LeftBrace) && declarator.nearest.is_none() {
                let advice = if self.scopes.is_file() && !specifiers.is_tagged {
                    "a function's name is followed by its parameters, or by '(void)'"
                } else {
                    "an initial value follows '='"
                };
                self.syntax_error(Problem::Syntax, self.token.loc, "'(', '=' or ';'").advise(advice);
            }
            self.check_implicit_int(&specifiers, &declarator);
            self.emit_array_lengths(lengths);
            self.init_declarator(&specifiers, declarator)?;
            if !self.accept(Comma) {
                return self.expect(Semicolon);
            }
            is_first = false;
        }
    }

    /// Reports `count = 1;` at file scope, where `count` is already a variable.
    fn is_misplaced_statement(&mut self, declarator: &Declarator) -> bool {
        let is_statement =
            self.at(Equal) && self.dialect.standard > Standard::C89 && self.scopes.symbol(declarator.name).is_some();
        if is_statement {
            report!(
                self,
                Syntax,
                declarator.loc,
                "an assignment to '{}' must be inside a function",
                self.text(declarator.name)
            );
        }
        is_statement
    }

    pub(super) fn check_implicit_int(&mut self, specifiers: &Specifiers, declarator: &Declarator) {
        if specifiers.is_implicit {
            report!(
                self,
                ImplicitInt,
                declarator.loc,
                "type defaults to 'int' in declaration of '{}'",
                self.text(declarator.name)
            )
            .insert(specifiers.loc, "int ");
        }
    }

    /// Makes statements of the array lengths that are still to be evaluated.
    pub(super) fn emit_array_lengths(&mut self, start: usize) {
        for index in start..self.array_lengths.len() {
            let length = self.array_lengths[index];
            self.emit(StmtKind::Expr(length), self.tree[length].span.first);
        }
        self.array_lengths.truncate(start);
    }

    fn init_declarator(&mut self, specifiers: &Specifiers, mut declarator: Declarator) -> Parsed<()> {
        if let Some(Derivation::Function(signature, loc)) = declarator.nearest
            && !signature.has_prototype
            && !signature.parameters.is_empty()
        {
            report!(self, ImplicitInt, loc, "parameter names (without types) in function declaration");
        }
        if specifiers.is_constexpr {
            declarator.ty = self.tree.types.qualify(declarator.ty, CONST);
        }
        let is_static = self.scopes.is_file() || specifiers.storage == Keyword::Static || specifiers.is_constexpr;
        let evaluation = if is_static { Evaluation::Static } else { Evaluation::AtRunTime };
        let mut inferred = None;
        if specifiers.is_inferred {
            if declarator.nearest.is_some() || !self.accept(Equal) {
                report!(self, Declaration, declarator.loc, "an inferred type needs a plain name and an initializer");
                return Err(Recover);
            }
            let value = self.evaluated(evaluation, |parser| parser.assignment().map(|value| parser.value(value)))?;
            declarator.ty = self.tree[value].ty.unqualified().with(declarator.ty.qualifiers());
            inferred = Some(value);
        }
        let has_initializer = inferred.is_some() || self.accept(Equal);
        if is_static || (has_initializer && self.peek().kind != TokenKind::RightBrace) {
            declarator.ty = self.with_fixed_lengths(declarator.ty, declarator.loc);
        }
        let symbol = self.declare(specifiers, &declarator, has_initializer);
        let kind = self.tree[symbol].kind;
        if has_initializer && !matches!(kind, SymbolKind::Local | SymbolKind::Static) {
            report!(
                self,
                Declaration,
                declarator.loc,
                "'{}' is not a variable, so it cannot be initialized",
                self.text(declarator.name)
            );
            return Err(Recover);
        }
        if specifiers.is_constexpr && !has_initializer {
            report!(self, Declaration, declarator.loc, "'constexpr' requires an initializer");
        }
        let start = self.open_inits.len();
        if let Some(value) = inferred {
            self.open_inits.push(Init { offset: 0, ty: declarator.ty, bits: None, value });
        } else if has_initializer {
            let ty = self.tree[symbol].ty;
            let ty = self.evaluated(evaluation, |parser| parser.initializer(ty, declarator.loc));
            self.tree[symbol].ty = *ty.as_ref().unwrap_or(&Type::ERROR);
            ty?;
        }
        if kind == SymbolKind::Local || (kind == SymbolKind::Static && self.tree[symbol].linkage == Linkage::None) {
            self.require_storage(symbol);
        }
        let inits = has_initializer.then(|| self.finish_initializer(symbol, start)).flatten();
        if !self.scopes.is_file()
            && matches!(kind, SymbolKind::Local | SymbolKind::Static)
            && self.tree[symbol].linkage == Linkage::None
        {
            self.emit(StmtKind::Declare(symbol, inits), declarator.loc);
        }
        Ok(())
    }

    /// Gives a static object its data, or gives back the parts that initialize a local one.
    pub(super) fn finish_initializer(&mut self, symbol: SymbolId, start: usize) -> Option<List<Init>> {
        let crate::Symbol { ty, is_constexpr, kind, loc, .. } = self.tree[symbol];
        if let [Init { value, .. }] = self.open_inits[start..]
            && ty.qualifiers() == CONST
            && self.tree.types.is_scalar(ty)
            && self.is_constant(value)
            && !self.tree.attributes_of(symbol).has(crate::Flag::Weak)
        {
            self.tree[symbol].constant = Some(value);
        }
        if is_constexpr {
            self.check_exact_constants(start);
        }
        if kind == SymbolKind::Static {
            let data = self.static_data(start, ty, loc);
            self.open_inits.truncate(start);
            self.tree[symbol].definition = Definition::Data(self.tree.data.add(data));
            return None;
        }
        let size = self.tree.types.size(ty);
        if let Some(last) = self.open_inits[start..]
            .iter()
            .find(|init| init.offset + self.tree.types.size(init.ty) > size && init.bits.is_none())
            && !ty.is_error()
        {
            report!(
                self,
                Initializer,
                self.tree[last.value].loc,
                "non-static initialization of a flexible array member"
            );
        }
        Some(List::append(&mut self.tree.inits, self.open_inits.drain(start..)))
    }

    /// Checks that a variable which is being defined has a size.
    pub(crate) fn require_storage(&mut self, symbol: SymbolId) {
        let crate::Symbol { ty, name, loc, .. } = self.tree[symbol];
        if self.tree.types.is_complete(ty) {
            return self.check_object_size(symbol);
        }
        let name = self.text(name).to_owned();
        match self.tree.types.kind(ty) {
            Kind::Array(_, Length::Unknown) => report!(self, IncompleteType, loc, "array size missing in '{name}'"),
            Kind::Void => report!(self, IncompleteType, loc, "variable '{name}' declared void"),
            _ => report!(
                self,
                IncompleteType,
                loc,
                "storage size of '{name}' isn't known: {} is not defined",
                self.show(ty)
            ),
        };
        self.tree[symbol].ty = Type::ERROR;
    }
}
