//! Declaration specifiers (C23 6.7.1 to 6.7.6): the words before a declarator.

use super::cursor::Lexeme;
use super::keyword::Keyword;
use crate::{ATOMIC, Attributes, CONST, Evaluation, Flag, Integer, Kind, Parsed, Parser, Qualifiers, RESTRICT, Rank};
use crate::{SymbolKind, Type, VOLATILE, report};
use tabcc_preprocess::TokenKind;
use tabcc_source::{Loc, Standard};

#[derive(Clone, Copy)]
pub(crate) struct Specifiers {
    pub ty: Type,
    pub loc: Loc,
    /// `Typedef`, `Extern`, `Static`, `Auto`, `Register` or `None`.
    pub storage: Keyword,
    pub is_thread_local: bool,
    pub is_constexpr: bool,
    pub is_inline: bool,
    /// No type was named, so `ty` is `int`.
    pub is_implicit: bool,
    /// The type comes from the initializer, and `ty` holds only qualifiers.
    pub is_inferred: bool,
    /// The type was written with `struct`, `union` or `enum`.
    pub is_tagged: bool,
    /// The most that `_Alignas` asks for, which `attributes` has too.
    pub alignas: Option<u32>,
    pub attributes: Attributes,
}

/// The type keywords seen so far: a bit for each, and one more for a second `long`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Words(u16);

impl Words {
    const LONG_LONG: u16 = 1;

    const fn bit(keyword: Keyword) -> u16 {
        1 << keyword as u16
    }

    fn has(self, keyword: Keyword) -> bool {
        self.0 & Words::bit(keyword) != 0
    }

    /// False if the word is one too many.
    fn add(&mut self, keyword: Keyword) -> bool {
        let bit = if keyword == Keyword::Long && self.has(keyword) { Words::LONG_LONG } else { Words::bit(keyword) };
        let is_new = self.0 & bit == 0;
        self.0 |= bit;
        is_new
    }

    /// The type that the words name, leaving `_Complex` aside.
    fn real_type(self) -> Option<Type> {
        const fn bits(keywords: &[Keyword]) -> u16 {
            match keywords {
                [] => 0,
                [first, rest @ ..] => Words::bit(*first) | bits(rest),
            }
        }
        use Keyword::*;
        const TYPES: &[(u16, Type, Type)] = &[
            (0, Type::INT, Type::UNSIGNED),
            (bits(&[Char]), Type::SIGNED_CHAR, Type::UNSIGNED_CHAR),
            (bits(&[Long]), Type::LONG, Type::UNSIGNED_LONG),
            (bits(&[Short]), Type::SHORT, Type::UNSIGNED_SHORT),
            (bits(&[Long]) | Words::LONG_LONG, Type::LONG_LONG, Type::UNSIGNED_LONG_LONG),
            (bits(&[Int128]), Type::INT128, Type::UNSIGNED_INT128),
        ];
        const SIGNLESS: &[(u16, Type)] = &[
            (bits(&[Int]), Type::INT),
            (bits(&[Char]), Type::CHAR),
            (bits(&[Void]), Type::VOID),
            (bits(&[Double]), Type::DOUBLE),
            (bits(&[Float]), Type::FLOAT),
            (bits(&[Bool]), Type::BOOL),
            (bits(&[Long, Double]), Type::LONG_DOUBLE),
            (0, Type::DOUBLE),
        ];
        let words = self.0 & !bits(&[Complex]);
        if let Some(&(_, ty)) = SIGNLESS.iter().find(|entry| entry.0 == words) {
            return Some(ty);
        }
        let is_valid = !(self.has(Signed) && self.has(Unsigned) || self.has(Int) && words & bits(&[Char, Int128]) != 0);
        let entry = TYPES.iter().find(|entry| is_valid && entry.0 == words & !bits(&[Signed, Unsigned, Int]))?;
        Some(if self.has(Unsigned) { entry.2 } else { entry.1 })
    }
}

fn qualifier(keyword: Keyword) -> Qualifiers {
    match keyword {
        Keyword::Const => CONST,
        Keyword::Volatile => VOLATILE,
        Keyword::Restrict => RESTRICT,
        Keyword::Atomic => ATOMIC,
        _ => 0,
    }
}

impl Parser<'_> {
    #[inline]
    pub(crate) fn is_typedef_name(&self, token: Lexeme) -> bool {
        token.kind == TokenKind::Identifier && self.scopes.is_typedef(token.name)
    }

    #[inline]
    pub(crate) fn starts_type_name(&self, token: Lexeme) -> bool {
        (Keyword::Void..=Keyword::Attribute).contains(&token.keyword) || self.is_typedef_name(token)
    }

    #[inline]
    pub(crate) fn starts_declaration(&self, token: Lexeme) -> bool {
        (Keyword::Void..=Keyword::StaticAssert).contains(&token.keyword) || self.is_typedef_name(token)
    }

    /// Whether an undeclared name stands where only a type's name could.
    pub(crate) fn at_unknown_type(&mut self) -> bool {
        self.at(TokenKind::Identifier)
            && self.scopes.symbol(self.token.name).is_none_or(|symbol| self.tree[symbol].ty.is_error())
            && {
                let next = self.peek();
                (next.kind == TokenKind::Identifier && !next.starts_line) || next.kind == TokenKind::Star
            }
    }

    /// The qualifiers and attributes after `*` or `[`.
    pub(crate) fn qualifiers(&mut self, attributes: &mut Attributes) -> Parsed<Qualifiers> {
        let mut qualifiers = 0;
        loop {
            self.attributes(attributes)?;
            match qualifier(self.token.keyword) {
                0 => return Ok(qualifiers),
                bit => qualifiers |= bit,
            }
            self.advance();
        }
    }

    pub(crate) fn specifiers(&mut self) -> Parsed<Specifiers> {
        let mut specifiers = Specifiers {
            ty: Type::INT,
            loc: self.token.loc,
            storage: Keyword::None,
            is_thread_local: false,
            is_constexpr: false,
            is_inline: false,
            is_implicit: false,
            is_inferred: false,
            is_tagged: false,
            alignas: None,
            attributes: Attributes::NONE,
        };
        let (mut words, mut named, mut qualifiers, mut precise_bits) = (Words::default(), None, 0, 0);
        loop {
            let Lexeme { keyword, loc, name, .. } = self.token;
            let has_type = named.is_some() || words.0 != 0;
            let is_type_word =
                (Keyword::Void..=Keyword::UnsupportedType).contains(&keyword) && keyword != Keyword::Complex;
            if is_type_word && (named.is_some() || (has_type && keyword > Keyword::Complex)) {
                if specifiers.is_tagged && self.token.starts_line {
                    break;
                }
                report!(self, Declaration, loc, "two or more data types in declaration specifiers");
                (words, named) = (Words::default(), None);
            }
            let is_storage = (Keyword::Typedef..=Keyword::Static).contains(&keyword);
            if specifiers.is_tagged
                && is_storage
                && self.token.starts_line
                && (Keyword::Void..=Keyword::Enum).contains(&self.peek().keyword)
            {
                break;
            }
            match keyword {
                Keyword::None if self.at_attribute() => self.attributes(&mut specifiers.attributes)?,
                Keyword::None if has_type && words.0 != Words::bit(Keyword::Complex) => break,
                Keyword::None
                    if self.is_typedef_name(self.token) && (!has_type || self.text(name).starts_with("_Float")) =>
                {
                    named = self.scopes.symbol(name).map(|symbol| self.use_symbol(symbol, loc));
                    self.advance();
                }
                Keyword::None if !has_type && self.at_unknown_type() => {
                    named = Some(self.unknown_type(name, loc));
                    self.advance();
                }
                Keyword::Struct | Keyword::Union | Keyword::Enum => {
                    named = Some(self.nested(Self::tagged_type)?);
                    specifiers.is_tagged = true;
                }
                Keyword::Typeof | Keyword::TypeofUnqualified => named = Some(self.nested(Self::typeof_specifier)?),
                Keyword::Atomic if self.peek().kind == TokenKind::LeftParen => {
                    self.advance();
                    let (loc, ty) = (self.token.loc, self.parenthesized_type()?);
                    if ty.qualifiers() != 0 {
                        report!(self, Declaration, loc, "'_Atomic' applied to a qualified type");
                    }
                    named = Some(ty);
                    qualifiers |= ATOMIC;
                }
                Keyword::Alignas => {
                    let alignment = self.alignas_specifier()?;
                    specifiers.alignas = specifiers.alignas.max(Some(alignment));
                    specifiers.attributes.alignment = specifiers.attributes.alignment.max(alignment);
                    specifiers.attributes.set(crate::Flag::KeepsAlignment);
                }
                Keyword::Attribute => self.attributes(&mut specifiers.attributes)?,
                Keyword::BitInt => precise_bits = self.bit_precise_width()?,
                _ if keyword == Keyword::None || (keyword > Keyword::Noreturn && keyword != Keyword::Extension) => {
                    break;
                }
                _ => {
                    self.simple_specifier(&mut specifiers, &mut words, &mut named, &mut qualifiers);
                    self.advance();
                }
            }
        }
        let has_type = named.is_some() || words.0 != 0 || precise_bits != 0;
        specifiers.is_inferred |=
            !has_type && specifiers.storage == Keyword::Auto && self.dialect.standard >= Standard::C23;
        specifiers.is_implicit = !has_type && !specifiers.is_inferred;
        if has_type {
            specifiers.ty = self.combine(words, named, precise_bits, specifiers.loc);
        }
        specifiers.ty = self.apply_type_attributes(specifiers.ty, &mut specifiers.attributes, specifiers.loc);
        if qualifiers != 0 {
            specifiers.ty = self.add_qualifiers(specifiers.ty, qualifiers, specifiers.loc);
        }
        Ok(specifiers)
    }

    /// Takes note of a specifier that is one keyword.
    #[inline]
    fn simple_specifier(
        &mut self,
        specifiers: &mut Specifiers,
        words: &mut Words,
        named: &mut Option<Type>,
        qualifiers: &mut Qualifiers,
    ) {
        let Lexeme { keyword, loc, name, .. } = self.token;
        match keyword {
            Keyword::Const | Keyword::Volatile | Keyword::Restrict | Keyword::Atomic => {
                if *qualifiers & qualifier(keyword) != 0 && !loc.is_in_macro() {
                    report!(self, DuplicateDeclSpecifier, loc, "duplicate '{}' declaration specifier", self.text(name));
                }
                *qualifiers |= qualifier(keyword);
            }
            Keyword::Typedef | Keyword::Extern | Keyword::Static | Keyword::Auto | Keyword::Register => {
                if self.dialect.standard >= Standard::C23
                    && specifiers.storage != Keyword::None
                    && [keyword, specifiers.storage].contains(&Keyword::Auto)
                {
                    specifiers.is_inferred = true;
                } else if specifiers.storage != Keyword::None {
                    report!(self, Declaration, loc, "multiple storage classes in declaration specifiers");
                } else if (named.is_some() || words.0 != 0 || *qualifiers != 0) && keyword != Keyword::Auto {
                    report!(self, OldStyleDeclaration, loc, "'{}' is not at beginning of declaration", self.text(name));
                }
                if keyword != Keyword::Auto || specifiers.storage == Keyword::None {
                    specifiers.storage = keyword;
                }
            }
            Keyword::ThreadLocal => specifiers.is_thread_local = true,
            Keyword::Constexpr => specifiers.is_constexpr = true,
            Keyword::Inline => specifiers.is_inline = true,
            Keyword::Noreturn => specifiers.attributes.set(Flag::NoReturn),
            Keyword::AutoType => specifiers.is_inferred = true,
            Keyword::Extension => {}
            Keyword::UnsupportedType => {
                report!(self, Unsupported, loc, "the type '{}' is not supported", self.text(name));
                *named = Some(Type::ERROR);
            }
            _ if words.add(keyword) => {}
            _ => _ = report!(self, Declaration, loc, "one '{}' too many in declaration specifiers", self.text(name)),
        }
    }

    fn combine(&mut self, words: Words, named: Option<Type>, precise_bits: u8, loc: Loc) -> Type {
        let signs = Words::bit(Keyword::Signed) | Words::bit(Keyword::Unsigned);
        let real = match named {
            Some(ty) => (words.0 & !Words::bit(Keyword::Complex) == 0 && precise_bits == 0).then_some(ty),
            None if precise_bits != 0 => {
                let integer =
                    Integer { bits: precise_bits, rank: Rank::BitPrecise, is_signed: !words.has(Keyword::Unsigned) };
                let is_valid = words.0 & !signs == 0 && words.0 != signs && (precise_bits > 1 || !integer.is_signed);
                is_valid.then(|| self.tree.types.plain_integer(integer))
            }
            None => words.real_type(),
        };
        match real {
            Some(ty) if !words.has(Keyword::Complex) => ty,
            Some(ty)
                if self.tree.types.is_real(ty)
                    && self.tree.types.integer(ty).is_none_or(|integer| (8..=64).contains(&integer.bits)) =>
            {
                self.tree.types.add(Kind::Complex(ty))
            }
            _ => {
                report!(self, Declaration, loc, "these type specifiers cannot be combined");
                Type::ERROR
            }
        }
    }

    pub(crate) fn add_qualifiers(&mut self, ty: Type, qualifiers: Qualifiers, loc: Loc) -> Type {
        let types = &self.tree.types;
        if qualifiers & RESTRICT != 0 && !(types.is_pointer(ty) || types.is_array(ty) || ty.is_error()) {
            report!(self, Declaration, loc, "invalid use of 'restrict'");
        } else if qualifiers & ATOMIC != 0 && (types.is_array(ty) || types.is_function(ty)) {
            report!(self, Declaration, loc, "an array or function type cannot be '_Atomic'");
        }
        self.tree.types.qualify(ty, qualifiers)
    }

    fn bit_precise_width(&mut self) -> Parsed<u8> {
        let loc = self.advance();
        self.extension(loc, Some(Standard::C23), "'_BitInt'");
        self.expect(TokenKind::LeftParen)?;
        let bits = self.integer_constant("the width of '_BitInt'")?.unwrap_or(2);
        if !(1..=128).contains(&bits) {
            report!(self, Declaration, loc, "the width of '_BitInt' must be from 1 to 128");
        }
        self.expect(TokenKind::RightParen)?;
        Ok(bits.clamp(1, 128) as u8)
    }

    fn alignas_specifier(&mut self) -> Parsed<u32> {
        self.advance();
        let next = self.peek();
        if self.starts_type_name(next) {
            return self.parenthesized_type().map(|ty| self.tree.types.alignment(ty));
        }
        self.expect(TokenKind::LeftParen)?;
        let alignment = self.alignment_argument()?;
        self.expect(TokenKind::RightParen).map(|()| alignment)
    }

    fn typeof_specifier(&mut self) -> Parsed<Type> {
        let keeps_qualifiers = self.token.keyword == Keyword::Typeof;
        self.advance();
        let next = self.peek();
        let ty = if self.starts_type_name(next) {
            self.parenthesized_type()?
        } else {
            let open = self.token.loc;
            self.expect(TokenKind::LeftParen)?;
            let operand = self.evaluated(Evaluation::Never, Self::expression)?;
            self.close(TokenKind::RightParen, open)?;
            if self.tree.bit_field(operand).is_some() {
                report!(self, Declaration, open, "'typeof' applied to a bit-field");
            }
            let ty = self.tree[operand].ty;
            if self.tree.types.is_variably_modified(ty) {
                let evaluated = if self.tree.types.is_array(ty) { self.value(operand) } else { operand };
                self.array_lengths.push(evaluated);
            }
            ty
        };
        Ok(if keeps_qualifiers { ty } else { self.tree.types.strip(ty) })
    }

    /// The types that gcc predeclares.
    pub(crate) fn declare_builtin_types(&mut self) {
        self.tree.types.va_list = self.va_list_type();
        let types = [
            ("__builtin_va_list", self.tree.types.va_list),
            ("__int128_t", Type::INT128),
            ("__uint128_t", Type::UNSIGNED_INT128),
            ("_Float32", Type::FLOAT),
            ("_Float32x", Type::DOUBLE),
            ("_Float64", Type::DOUBLE),
            ("_Float64x", Type::LONG_DOUBLE),
            ("_Float128", Type::FLOAT128),
            ("__float128", Type::FLOAT128),
        ];
        for (spelling, ty) in types {
            let name = self.intern(spelling);
            let symbol = self.add_symbol(SymbolKind::Typedef, name, ty, Loc::NONE);
            self.bind(symbol);
        }
    }
}
