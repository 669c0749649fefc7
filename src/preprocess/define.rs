//! The table of macros, and `#define`.

use crate::directive::parenthesized;
use crate::token::{PASTE_LEFT, SPACE_BEFORE, SPACING, STRINGIFY};
use crate::{Feature, Preprocessor, Token, TokenKind, report};
use std::num::NonZeroU32;
use tabcc_source::{Loc, Name, Names};

const MAX_PARAMETERS: usize = 4096;

/// A macro whose expansion is computed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Special {
    File,
    FileName,
    BaseFile,
    Line,
    Counter,
    IncludeLevel,
    Date,
    Time,
    Timestamp,
    Pragma,
    HasInclude,
    HasIncludeNext,
    HasEmbed,
    Has(Feature),
}

const SPECIALS: &[(&str, Special)] = &[
    ("__FILE__", Special::File),
    ("__FILE_NAME__", Special::FileName),
    ("__BASE_FILE__", Special::BaseFile),
    ("__LINE__", Special::Line),
    ("__COUNTER__", Special::Counter),
    ("__INCLUDE_LEVEL__", Special::IncludeLevel),
    ("__DATE__", Special::Date),
    ("__TIME__", Special::Time),
    ("__TIMESTAMP__", Special::Timestamp),
    ("_Pragma", Special::Pragma),
    ("__has_include", Special::HasInclude),
    ("__has_include_next", Special::HasIncludeNext),
    ("__has_embed", Special::HasEmbed),
    ("__has_builtin", Special::Has(Feature::Builtin)),
    ("__has_attribute", Special::Has(Feature::Attribute)),
    ("__has_c_attribute", Special::Has(Feature::StandardAttribute)),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Object,
    Function { is_variadic: bool },
    Special(Special),
}

#[derive(Clone, Copy)]
pub(crate) struct Macro {
    pub name: Name,
    pub loc: Loc,
    pub form: Form,
    /// Indexes in `Macros::tokens`: the parameters, then the body.
    pub parameters: u32,
    pub body: u32,
    pub end: u32,
    /// Where the body is written, and how far it reaches. Its tokens' locations are offsets from there.
    pub body_loc: Loc,
    pub body_size: u32,
    /// Whether the body has no parameters or operators, and so is its own expansion.
    pub is_plain: bool,
    pub is_expanding: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct MacroId(NonZeroU32);

#[derive(Clone)]
pub(crate) struct Macros {
    by_name: Vec<Option<MacroId>>,
    definitions: Vec<Macro>,
    pub tokens: Vec<Token>,
    /// `#pragma push_macro`.
    pub saved: Vec<(Name, Option<MacroId>)>,
    pub defined: Name,
    pub va_opt: Name,
    va_args: Name,
}

impl std::ops::Index<MacroId> for Macros {
    type Output = Macro;

    #[inline]
    fn index(&self, id: MacroId) -> &Macro {
        &self.definitions[id.0.get() as usize - 1]
    }
}

impl Macros {
    pub fn new(names: &mut Names) -> Macros {
        let [defined, va_opt, va_args] = ["defined", "__VA_OPT__", "__VA_ARGS__"].map(|word| names.intern_str(word));
        let (definitions, tokens) = (Vec::with_capacity(1024), Vec::with_capacity(4096));
        let mut macros = Macros {
            by_name: vec![None; names.count()],
            definitions,
            tokens,
            saved: Vec::new(),
            defined,
            va_opt,
            va_args,
        };
        for &(name, special) in SPECIALS {
            macros.add(macros.blank(names.intern_str(name), Loc::NONE, Form::Special(special)));
        }
        macros
    }

    fn blank(&self, name: Name, loc: Loc, form: Form) -> Macro {
        let end = self.tokens.len() as u32;
        Macro {
            name,
            loc,
            form,
            parameters: end,
            body: end,
            end,
            body_loc: loc,
            body_size: 0,
            is_plain: true,
            is_expanding: false,
        }
    }

    #[inline]
    pub fn get(&self, name: Name) -> Option<MacroId> {
        self.by_name.get(name.index()).copied().flatten()
    }

    #[inline]
    pub fn is_defined(&self, name: Name) -> bool {
        self.get(name).is_some()
    }

    pub fn set(&mut self, name: Name, id: Option<MacroId>) {
        if name.index() >= self.by_name.len() {
            self.by_name.resize(name.index() + 1024, None);
        }
        self.by_name[name.index()] = id;
    }

    fn add(&mut self, definition: Macro) {
        self.definitions.push(definition);
        self.set(definition.name, NonZeroU32::new(self.definitions.len() as u32).map(MacroId));
    }

    /// Marks a macro as being expanded, and gives the token that will undo that.
    #[inline]
    pub fn enter(&mut self, id: MacroId) -> Token {
        self.definitions[id.0.get() as usize - 1].is_expanding = true;
        Token::new(TokenKind::EndOfMacro, Name(id.0.get() - 1), Loc::NONE)
    }

    #[inline]
    pub fn leave(&mut self, marker: Token) {
        self.definitions[marker.name.index()].is_expanding = false;
    }

    /// The macros that are defined now, oldest first.
    pub fn current(&self) -> impl Iterator<Item = &Macro> {
        self.definitions
            .iter()
            .filter(|&definition| self.get(definition.name).is_some_and(|id| std::ptr::eq(&self[id], definition)))
    }

    /// C17 6.10.3, paragraph 2.
    fn are_identical(&self, first: &Macro, second: &Macro) -> bool {
        let shape = |definition: &Macro| {
            let tokens = &self.tokens[definition.parameters as usize..definition.end as usize];
            tokens.iter().map(|token| (token.kind, token.name, token.flags))
        };
        first.form == second.form && shape(first).eq(shape(second))
    }
}

impl Preprocessor<'_> {
    /// The names of the macros that are defined now, for suggestions.
    pub fn macro_names(&self) -> Vec<Name> {
        self.macros.current().map(|definition| definition.name).collect()
    }

    pub(crate) fn define(&mut self, directive: Token, line: &[Token]) {
        let Some(name) = self.macro_name(directive, line) else { return };
        let mut definition = self.macros.blank(name, line[0].loc, Form::Object);
        let parsed = match line.get(1) {
            _ if name == self.macros.defined => Err((line[0].loc, "\"defined\" cannot be used as a macro name")),
            Some(open) if open.kind == TokenKind::LeftParen && !open.has(SPACING) => {
                self.parameters(&mut definition, &line[1..])
            }
            _ => Ok(&line[1..]),
        };
        if let Err((loc, message)) = parsed.and_then(|body| self.body(&mut definition, body)) {
            report!(self, Directive, loc, "{message}");
            return;
        }
        if let Some(old) = self.macros.get(name).map(|id| self.macros[id])
            && !self.macros.are_identical(&old, &definition)
        {
            let diagnostic =
                report!(self, MacroRedefined, definition.loc, "\"{}\" redefined", self.sources.names.text(name));
            if !old.loc.is_none() {
                diagnostic.note(old.loc, "this is the location of the previous definition".into());
            }
        }
        self.macros.add(definition);
    }

    /// Stores the parameters that follow the `(` at the start of `line`, and gives the body.
    fn parameters<'t>(
        &mut self,
        definition: &mut Macro,
        line: &'t [Token],
    ) -> Result<&'t [Token], (Loc, &'static str)> {
        use TokenKind::{Comma, Ellipsis, Identifier};
        let (list, body) = parenthesized(line).ok_or((line[0].loc, "missing ')' in macro parameter list"))?;
        let mut is_variadic = false;
        for (index, parameter) in list.split(|token| token.kind == Comma).filter(|_| !list.is_empty()).enumerate() {
            let loc = parameter.first().unwrap_or(&line[0]).loc;
            let name = match parameter {
                _ if is_variadic => return Err((loc, "'...' must be the last macro parameter")),
                _ if index >= MAX_PARAMETERS => return Err((loc, "the macro passes the limit of 4096 parameters")),
                [Token { kind: Identifier, name, .. }]
                | [Token { kind: Identifier, name, .. }, Token { kind: Ellipsis, .. }] => *name,
                [Token { kind: Ellipsis, .. }] => self.macros.va_args,
                _ => return Err((loc, "expected a parameter name; a macro's parameters have no types")),
            };
            is_variadic = parameter.last().is_some_and(|last| last.kind == Ellipsis);
            if self.macros.tokens[definition.parameters as usize..].iter().any(|earlier| earlier.name == name) {
                return Err((loc, "duplicate macro parameter"));
            }
            self.macros.tokens.push(Token::new(Identifier, name, loc));
        }
        definition.form = Form::Function { is_variadic };
        Ok(body)
    }

    /// Stores a body, with parameters as indexes and `#` and `##` as flags on their operands.
    fn body(&mut self, definition: &mut Macro, body: &[Token]) -> Result<(), (Loc, &'static str)> {
        let macros = &mut self.macros;
        let (parameters, start) = (definition.parameters as usize, macros.tokens.len());
        if let (Some(first), Some(last)) = (body.first(), body.last()) {
            (definition.body_loc, definition.body_size) = (first.loc, last.loc.0 - first.loc.0 + 1);
            if let Some(paste) = [first, last].into_iter().find(|token| token.kind == TokenKind::HashHash) {
                return Err((paste.loc, "'##' cannot appear at either end of a macro expansion"));
            }
        }
        for (index, mut token) in body.iter().copied().enumerate() {
            let is_va_opt = token.name == macros.va_opt && definition.form == Form::Function { is_variadic: true };
            if is_va_opt && parenthesized(&body[index + 1..]).is_none() {
                return Err((token.loc, "__VA_OPT__ must be followed by its text in parentheses"));
            }
            if token.kind == TokenKind::Identifier
                && let Some(position) =
                    macros.tokens[parameters..start].iter().position(|other| other.name == token.name)
            {
                (token.kind, token.name) = (TokenKind::Parameter, Name(position as u32));
            }
            let is_operand = is_va_opt || token.kind == TokenKind::Parameter;
            definition.is_plain &= !is_operand && token.kind != TokenKind::HashHash;
            token.flags &= if index == 0 { 0 } else { SPACE_BEFORE };
            token.loc.0 -= definition.body_loc.0;
            match macros.tokens[start..].last_mut() {
                Some(left) if token.kind == TokenKind::HashHash => left.flags |= PASTE_LEFT,
                Some(hash) if hash.kind == TokenKind::Hash && is_operand && !hash.has(PASTE_LEFT) => {
                    *hash = Token { flags: hash.flags | STRINGIFY, loc: hash.loc, ..token };
                }
                _ => macros.tokens.push(token),
            }
        }
        (definition.body, definition.end) = (start as u32, macros.tokens.len() as u32);
        match macros.tokens[start..].iter().find(|token| token.kind == TokenKind::Hash) {
            Some(hash) if definition.form != Form::Object && !self.options.assembly => {
                Err((Loc(definition.body_loc.0 + hash.loc.0), "'#' is not followed by a macro parameter"))
            }
            _ => Ok(()),
        }
    }
}
