//! Declarators and type names (C23 6.7.7 and 6.7.8).
//! A declarator is read into a list of derivations, nearest the name first, which is then applied backwards.

use super::keyword::Keyword;
use super::specifier::Specifiers;
use crate::check::scope::ScopeKind;
use crate::{Attributes, Evaluation, ExprId, ExprKind, Kind, Length, List, Parameter, Parsed, Parser, Qualifiers};
use crate::{Signature, SymbolKind, Type, report};
use tabcc_preprocess::TokenKind::{self, Comma, LeftBracket, LeftParen, RightBracket, RightParen, Star};
use tabcc_source::{Loc, Name, Problem, Standard};

/// Functions on types recurse, so a type may stack up only this many derivations.
pub(crate) const MAX_TYPE_DEPTH: u16 = 256;
const MAX_TYPE_SIZE: u64 = i64::MAX as u64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    Required,
    Abstract,
    /// A parameter, which may have a name.
    Parameter,
}

#[derive(Clone, Copy)]
pub(crate) enum Derivation {
    Pointer(Qualifiers),
    /// `[*]` has no length but `is_variable`.
    Array {
        length: Option<ExprId>,
        is_variable: bool,
        qualifiers: Qualifiers,
        loc: Loc,
    },
    /// The result is still to be filled in.
    Function(Signature, Loc),
    /// `aligned` after a `*` or a `(` applies to the type so far, and not to what is declared.
    Aligned(u32),
}

#[derive(Clone, Copy)]
pub(crate) struct Declarator {
    pub name: Name,
    pub loc: Loc,
    pub ty: Type,
    pub attributes: Attributes,
    /// The derivation nearest the name.
    pub nearest: Option<Derivation>,
}

impl Parser<'_> {
    pub(crate) fn type_name(&mut self) -> Parsed<Type> {
        self.nested(|parser| {
            if parser.at(TokenKind::Identifier) && !parser.is_typedef_name(parser.token) {
                parser.unknown_type(parser.token.name, parser.token.loc);
                parser.last_error = parser.token.loc;
            }
            if !parser.starts_type_name(parser.token) {
                return parser.expected("a type");
            }
            let specifiers = parser.specifiers()?;
            if specifiers.storage != Keyword::None || specifiers.is_inferred {
                report!(parser, Declaration, specifiers.loc, "a type name cannot have a storage class");
            }
            parser.abstract_type(&specifiers)
        })
    }

    pub(crate) fn abstract_type(&mut self, specifiers: &Specifiers) -> Parsed<Type> {
        let Declarator { ty, attributes, .. } = self.declarator(specifiers, Naming::Abstract)?;
        Ok(if attributes.alignment == 0 { ty } else { self.tree.types.variant(ty, Name::EMPTY, attributes.alignment) })
    }

    pub(crate) fn parenthesized_type(&mut self) -> Parsed<Type> {
        let open = self.token.loc;
        self.expect(LeftParen)?;
        let ty = self.type_name()?;
        self.close(RightParen, open).map(|()| ty)
    }

    /// Reads a declarator, and any `asm` name and attributes after it.
    pub(crate) fn declarator(&mut self, specifiers: &Specifiers, naming: Naming) -> Parsed<Declarator> {
        let mut declarator = Declarator {
            name: Name::EMPTY,
            loc: self.token.loc,
            ty: specifiers.ty,
            attributes: specifiers.attributes,
            nearest: None,
        };
        let start = self.derivations.len();
        self.derive(&mut declarator, naming, start).inspect_err(|_| {
            self.derivations.truncate(start);
            if naming == Naming::Required {
                self.declare_failed(declarator.name, declarator.loc);
            }
        })?;
        if naming == Naming::Required && self.accept_keyword(Keyword::Asm) {
            self.expect(LeftParen)?;
            declarator.attributes.assembly_name = self.string_as_name()?;
            self.expect(RightParen)?;
        }
        self.attributes(&mut declarator.attributes)?;
        declarator.ty = self.apply_type_attributes(declarator.ty, &mut declarator.attributes, declarator.loc);
        declarator.nearest = self.nearest_derivation(start);
        while self.derivations.len() > start
            && let Some(derivation) = self.derivations.pop()
        {
            declarator.ty = self.apply(derivation, &declarator);
            if self.tree.types.depth(declarator.ty) > MAX_TYPE_DEPTH {
                return Err(self.exceed_limit(
                    declarator.loc,
                    format!("a type is nested deeper than the limit of {MAX_TYPE_DEPTH} levels"),
                ));
            }
        }
        if let Some(alignment) = specifiers.alignas {
            self.check_alignas(alignment, specifiers, &declarator, naming);
        }
        Ok(declarator)
    }

    /// C17 6.7.5
    fn check_alignas(&mut self, alignment: u32, specifiers: &Specifiers, declarator: &Declarator, naming: Naming) {
        let place = match specifiers.storage {
            Keyword::Typedef => "a typedef",
            Keyword::Register => "a 'register' variable",
            _ if naming == Naming::Parameter => "a parameter",
            _ if self.tree.types.is_function(declarator.ty) => "a function",
            _ => {
                let natural = self.tree.types.alignment(declarator.ty);
                if (1..natural).contains(&alignment) {
                    report!(
                        self,
                        Declaration,
                        declarator.loc,
                        "'_Alignas' cannot reduce this type's alignment of {natural}"
                    );
                }
                return;
            }
        };
        report!(self, Declaration, declarator.loc, "'_Alignas' cannot be used on {place}");
    }

    fn nearest_derivation(&self, start: usize) -> Option<Derivation> {
        self.derivations[start..].iter().copied().find(|derivation| !matches!(derivation, Derivation::Aligned(_)))
    }

    /// Reads what follows a `*`, and gives its qualifiers, or what follows a `(`, which has none.
    fn derive_inner(
        &mut self,
        declarator: &mut Declarator,
        naming: Naming,
        start: usize,
        is_pointer: bool,
    ) -> Parsed<Qualifiers> {
        let own = std::mem::take(&mut declarator.attributes.alignment);
        self.attributes(&mut declarator.attributes)?;
        let qualifiers = if is_pointer { self.qualifiers(&mut declarator.attributes)? } else { 0 };
        let alignment = std::mem::replace(&mut declarator.attributes.alignment, own);
        self.nested(|parser| parser.derive(declarator, naming, start))?;
        if alignment != 0 {
            self.derivations.push(Derivation::Aligned(alignment));
        }
        Ok(qualifiers)
    }

    fn derive(&mut self, declarator: &mut Declarator, naming: Naming, start: usize) -> Parsed<()> {
        self.attributes(&mut declarator.attributes)?;
        if self.accept(Star) {
            let qualifiers = self.derive_inner(declarator, naming, start, true)?;
            self.derivations.push(Derivation::Pointer(qualifiers));
            return Ok(());
        }
        if self.at(TokenKind::Identifier) && naming != Naming::Abstract {
            (declarator.name, declarator.loc) = self.identifier()?;
        } else if self.at(LeftParen) && (naming == Naming::Required || self.opens_inner_declarator(naming)) {
            let open = self.advance();
            self.derive_inner(declarator, naming, start, false)?;
            self.close(RightParen, open)?;
        } else if naming == Naming::Required {
            return self.expected_declarator();
        }
        loop {
            if self.at(LeftBracket) {
                self.attributes(&mut declarator.attributes)?;
            }
            let derivation = match self.token.kind {
                LeftBracket => {
                    self.array_suffix(naming == Naming::Parameter && self.nearest_derivation(start).is_none())?
                }
                LeftParen => {
                    let may_be_defined = naming == Naming::Required && self.nearest_derivation(start).is_none();
                    self.nested(|parser| parser.function_suffix(may_be_defined))?
                }
                _ => return Ok(()),
            };
            self.derivations.push(derivation);
        }
    }

    #[cold]
    fn expected_declarator(&mut self) -> Parsed<()> {
        let token = self.token;
        let word = self.text(token.name).to_owned();
        let expansion =
            self.input.sources.map.expansion(token.loc).map(|expansion| self.text(expansion.name).to_owned());
        let diagnostic = self.syntax_error(Problem::Syntax, token.loc, "identifier or '('");
        match (token.kind, expansion) {
            (TokenKind::Number | TokenKind::String, Some(name)) => {
                diagnostic.advise(&format!("'{name}' is a macro, so it cannot also name a variable"))
            }
            (TokenKind::Number, None) if word.ends_with(char::is_alphabetic) => {
                diagnostic.advise("a name cannot start with a digit")
            }
            (TokenKind::Keyword, _) => diagnostic.advise(&format!("'{word}' is a keyword, so it cannot be a name")),
            (LeftBracket, _) => diagnostic.advise("the brackets go after the name, as in 'int values[10]'"),
            _ => diagnostic,
        };
        Err(crate::Recover)
    }

    /// Whether `(` groups a declarator, rather than opening a parameter list.
    fn opens_inner_declarator(&mut self, naming: Naming) -> bool {
        let next = self.peek();
        matches!(next.kind, Star | LeftParen | LeftBracket)
            || next.keyword == Keyword::Attribute
            || (next.kind == TokenKind::Identifier && naming == Naming::Parameter && !self.is_typedef_name(next))
    }

    fn array_suffix(&mut self, becomes_pointer: bool) -> Parsed<Derivation> {
        let loc = self.advance();
        let mut is_static = self.accept_keyword(Keyword::Static);
        let qualifiers = self.qualifiers(&mut { Attributes::NONE })?;
        is_static |= self.accept_keyword(Keyword::Static);
        if (is_static || qualifiers != 0) && !becomes_pointer {
            report!(self, Declaration, loc, "static or type qualifiers in non-parameter array declarator");
        }
        let is_variable =
            self.at(Star) && self.peek().kind == RightBracket && self.scopes.is_prototype() && self.accept(Star);
        let mut length = None;
        if !self.at(RightBracket) {
            let evaluation = if self.scopes.is_file() { Evaluation::Constant } else { Evaluation::AtRunTime };
            length =
                Some(self.evaluated(evaluation, |parser| {
                    parser.nested(Self::assignment).map(|length| parser.value(length))
                })?);
        }
        self.close(RightBracket, loc)?;
        Ok(Derivation::Array { length, is_variable, qualifiers, loc })
    }

    fn function_suffix(&mut self, may_be_defined: bool) -> Parsed<Derivation> {
        let open = self.advance();
        let lengths = self.array_lengths.len();
        let may_be_defined = may_be_defined && self.scopes.is_file();
        self.scopes.enter(ScopeKind::Prototype);
        let signature = self.parameter_list();
        if may_be_defined {
            self.scopes.remember_parameters();
            self.function.parameter_lengths = self.array_lengths.split_off(lengths);
        }
        self.array_lengths.truncate(lengths);
        self.scopes.leave();
        let signature = signature?;
        self.close(RightParen, open)?;
        Ok(Derivation::Function(signature, open))
    }

    fn parameter_list(&mut self) -> Parsed<Signature> {
        let is_old_style = self.dialect.standard < Standard::C23
            && (self.at(RightParen)
                || (self.at(TokenKind::Identifier)
                    && !self.is_typedef_name(self.token)
                    && matches!(self.peek().kind, Comma | RightParen)));
        let mut signature = Signature {
            result: Type::ERROR,
            parameters: List::default(),
            is_variadic: false,
            has_prototype: !is_old_style,
        };
        let mut parameters = Vec::new();
        while !(parameters.is_empty() && self.at(RightParen)) {
            if !is_old_style && self.accept(TokenKind::Ellipsis) {
                if parameters.is_empty() && self.dialect.standard < Standard::C23 {
                    report!(
                        self,
                        Declaration,
                        self.previous,
                        "ISO C requires a named argument before '...' before C23"
                    );
                }
                signature.is_variadic = true;
                break;
            }
            parameters.push(if is_old_style { self.old_style_parameter()? } else { self.parameter()? });
            if !self.accept(Comma) {
                break;
            }
        }
        if let Some(void) = parameters.iter().find(|parameter| self.tree.types.is_void(parameter.ty)).copied() {
            if parameters.len() > 1 || void.symbol.is_some() || void.ty.qualifiers() != 0 || signature.is_variadic {
                report!(self, Declaration, void.loc, "'void' must be the only parameter, with no name");
                parameters.iter_mut().for_each(|parameter| parameter.ty = Type::ERROR);
            } else {
                parameters.clear();
            }
        }
        signature.parameters = List::append(&mut self.tree.types.parameters, parameters);
        Ok(signature)
    }

    fn old_style_parameter(&mut self) -> Parsed<Parameter> {
        let (name, loc) = self.identifier()?;
        let symbol = self.declare_unlinked(SymbolKind::Parameter, name, Type::INT, loc, &Attributes::NONE);
        self.tree[symbol].is_implicit = true;
        Ok(Parameter { ty: Type::INT, symbol: Some(symbol), loc })
    }

    fn parameter(&mut self) -> Parsed<Parameter> {
        if !self.starts_declaration(self.token) && !self.at_attribute() && !self.at_unknown_type() {
            let is_name = self.at(TokenKind::Identifier);
            let diagnostic = self.syntax_error(Problem::Syntax, self.token.loc, "a parameter's type");
            if is_name {
                diagnostic.advise("each parameter needs its own type, as in '(int a, int b)'");
            }
            return Err(crate::Recover);
        }
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers, Naming::Parameter)?;
        self.check_implicit_int(&specifiers, &declarator);
        let ty = self.parameter_type(&specifiers, &declarator);
        let symbol = (!declarator.name.is_empty()).then(|| {
            let symbol = self.declare_unlinked(
                SymbolKind::Parameter,
                declarator.name,
                ty,
                declarator.loc,
                &declarator.attributes,
            );
            self.tree[symbol].is_register = specifiers.storage == Keyword::Register;
            self.tree[symbol].was_array = self.tree.types.is_array(declarator.ty);
            symbol
        });
        Ok(Parameter { ty, symbol, loc: if symbol.is_some() { declarator.loc } else { specifiers.loc } })
    }

    /// Arrays and functions are passed as pointers.
    pub(super) fn parameter_type(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Type {
        if !matches!(specifiers.storage, Keyword::None | Keyword::Register)
            || specifiers.is_thread_local
            || specifiers.is_inferred
        {
            report!(self, Declaration, declarator.loc, "storage class specified for parameter");
        }
        let types = &mut self.tree.types;
        match (types.kind(declarator.ty), declarator.nearest) {
            (Kind::Array(element, _), Some(Derivation::Array { qualifiers, .. })) => {
                types.pointer_to(element).with(qualifiers)
            }
            (Kind::Array(element, _), _) => types.pointer_to(element),
            (Kind::Function(_), _) => types.pointer_to(declarator.ty),
            _ => declarator.ty,
        }
    }

    fn apply(&mut self, derivation: Derivation, declarator: &Declarator) -> Type {
        let ty = declarator.ty;
        match derivation {
            Derivation::Pointer(qualifiers) => self.tree.types.pointer_to(ty).with(qualifiers),
            Derivation::Aligned(alignment) => self.tree.types.variant(ty, Name::EMPTY, alignment),
            Derivation::Array { length, is_variable, loc, .. } => {
                let types = &self.tree.types;
                if types.is_function(ty) || !types.is_complete(ty) {
                    let is_array = types.is_array(ty);
                    let diagnostic = report!(
                        self,
                        IncompleteType,
                        declarator.loc,
                        "an array cannot have elements of type {}",
                        self.show(ty)
                    );
                    if is_array {
                        diagnostic.advise("every dimension but the first needs its length");
                    }
                    return Type::ERROR;
                }
                let length = match length {
                    Some(length) => self.array_length(length, ty),
                    None if is_variable => Some(Length::Variable(self.add_symbol(
                        SymbolKind::Local,
                        Name::EMPTY,
                        Type::UNSIGNED_LONG,
                        loc,
                    ))),
                    None => Some(Length::Unknown),
                };
                length.map_or(Type::ERROR, |length| self.tree.types.array_of(ty, length))
            }
            Derivation::Function(signature, loc) => {
                let mut result = ty.unqualified();
                if self.tree.types.is_function(ty) || self.tree.types.is_array(ty) {
                    report!(
                        self,
                        Declaration,
                        declarator.loc,
                        "a function cannot return {}; return a pointer instead",
                        self.show(ty)
                    );
                    result = Type::ERROR;
                } else if ty.has(crate::CONST | crate::VOLATILE) {
                    report!(self, IgnoredQualifiers, declarator.loc, "type qualifiers ignored on function return type");
                }
                if !signature.has_prototype && self.is_possible(Problem::StrictPrototypes) {
                    report!(self, StrictPrototypes, loc, "function declaration isn't a prototype");
                }
                self.tree.types.function(Signature { result, ..signature })
            }
        }
    }

    /// Where an array cannot vary in length, clang takes a length made of `const` variables for a constant.
    pub(crate) fn with_fixed_lengths(&mut self, ty: Type, loc: Loc) -> Type {
        let Kind::Array(element, mut length) = self.tree.types.kind(ty) else { return ty };
        if !self.tree.types.is_variable_length(ty) {
            return ty;
        }
        if let Length::Variable(symbol) = length
            && let Some(count @ 1..0x8000_0000) =
                self.tree[symbol].constant.and_then(|constant| self.tree.integer(constant))
        {
            report!(self, FoldingConstant, loc, "variable length array folded to constant array as an extension");
            length = Length::Fixed(count as u64);
        }
        let element = self.with_fixed_lengths(element, loc);
        self.tree.types.array_of(element, length)
    }

    fn array_length(&mut self, length: ExprId, element: Type) -> Option<Length> {
        let crate::Expr { ty, loc, span, .. } = self.tree[length];
        let fault = match self.tree.integer(length) {
            _ if ty.is_error() => return None,
            _ if !self.tree.types.is_integer(ty) => "has non-integer type",
            Some(..0) => "is negative",
            Some(count) if count.saturating_mul(self.tree.types.size(element).max(1).into()) > MAX_TYPE_SIZE.into() => {
                "is too large"
            }
            Some(count) => {
                if count == 0 {
                    self.extension(loc, None, "an array of size zero");
                }
                return Some(Length::Fixed(count as u64));
            }
            None if self.scopes.is_file() && self.evaluation != Evaluation::Never => {
                "must be a constant outside a function"
            }
            None => {
                report!(self, Vla, loc, "variable length array is used").span(span);
                self.extension(loc, Some(Standard::C99), "a variable length array");
                let count = self.convert(length, Type::UNSIGNED_LONG);
                let (assignment, variable) = self.temporary(count);
                self.array_lengths.push(assignment);
                let ExprKind::Symbol(symbol) = self.tree[variable].kind else { return None };
                self.tree[symbol].constant = self.refold(count, MAX_TYPE_DEPTH);
                return Some(Length::Variable(symbol));
            }
        };
        report!(self, Declaration, loc, "size of array {fault}").span(span);
        None
    }
}
