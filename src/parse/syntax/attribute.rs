//! `__attribute__((…))` and `[[…]]`.

use super::keyword::Keyword;
use super::pragma::visibility;
use crate::{Attributes, Flag, FormatAttribute, FormatFamily, Kind, Parsed, Parser, SymbolKind, Type, Types, report};
use tabcc_preprocess::TokenKind::{self, Comma, LeftBracket, LeftParen, RightBracket, RightParen};
use tabcc_source::{Loc, Name};

const MAX_ALIGNMENT: i128 = 1 << 28;
const MAX_VECTOR_SIZE: i128 = 1 << 12;
const NO_PRIORITY: u16 = u16::MAX;

const WITH_ARGUMENTS: &str = "aligned section alias visibility constructor destructor cleanup format nonnull vector_size mode optimize no_sanitize";
/// These only inform an optimiser, a checker or another platform.
const HINTS: &str = "access alloc_align alloc_size artificial assume assume_aligned cdecl designated_init error \
    externally_visible fastcall flatten format_arg gcc_struct hot leaf malloc no_icf no_instrument_function no_reorder \
    no_sanitize_address no_sanitize_thread no_split_stack no_stack_protector noclone \
    nonstring noplt nothrow regparm reproducible retain returns_nonnull sentinel stack_protect stdcall sysv_abi \
    target tls_model unsequenced warning";
/// Ignoring one of these would change what the program does.
const REFUSED: &str = "scalar_storage_order ms_abi ms_struct naked ifunc interrupt ext_vector_type symver";

fn bare(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

fn flag(name: &str) -> Option<Flag> {
    Some(match name {
        "packed" => Flag::Packed,
        "weak" => Flag::Weak,
        "weakref" => Flag::WeakReference,
        "used" => Flag::Used,
        "unused" | "maybe_unused" => Flag::Unused,
        "noreturn" | "_Noreturn" => Flag::NoReturn,
        "noinline" | "noipa" => Flag::NoInline,
        "always_inline" => Flag::AlwaysInline,
        "gnu_inline" => Flag::GnuInline,
        "returns_twice" => Flag::ReturnsTwice,
        "deprecated" => Flag::Deprecated,
        "nodiscard" | "warn_unused_result" => Flag::NoDiscard,
        "fallthrough" => Flag::Fallthrough,
        "common" => Flag::Common,
        "nocommon" => Flag::NoCommon,
        "const" => Flag::Const,
        "pure" => Flag::Pure,
        "cold" => Flag::Cold,
        "transparent_union" => Flag::TransparentUnion,
        "may_alias" => Flag::MayAlias,
        "no_sanitize_undefined" => Flag::NoSanitize,
        _ => return None,
    })
}

pub(super) fn exists(name: &str) -> bool {
    let name = bare(name);
    flag(name).is_some() || is_listed(WITH_ARGUMENTS, name) || is_listed(HINTS, name)
}

pub(super) fn is_standard(name: &str) -> bool {
    is_listed("deprecated fallthrough maybe_unused nodiscard noreturn _Noreturn reproducible unsequenced", bare(name))
}

impl Parser<'_> {
    /// Obeys or refuses the options of `optimize` that change what a program means.
    pub(super) fn apply_optimize(&mut self, options: &str, loc: Loc, into: &mut Attributes) {
        for option in options.split([',', '"', ' ', '(', ')']).map(|option| option.trim_start_matches("-f")) {
            match option.split('=').next().unwrap_or(option) {
                "no-strict-aliasing" => into.set(Flag::NoStrictAliasing),
                "wrapv" | "no-strict-overflow" => into.set(Flag::WrapSigned),
                "rounding-math" | "trapping-math" => self.tree.uses_float_environment = true,
                "trapv" | "short-enums" | "pack-struct" | "single-precision-constant" => {
                    _ = report!(self, Unsupported, loc, "'{option}' is not supported as an option of 'optimize'")
                }
                _ => {}
            }
        }
    }

    #[inline]
    pub(crate) fn at_attribute(&mut self) -> bool {
        self.token.keyword == Keyword::Attribute || (self.at(LeftBracket) && self.peek().kind == LeftBracket)
    }

    /// Reads any attributes that stand here.
    #[inline]
    pub(crate) fn attributes(&mut self, into: &mut Attributes) -> Parsed<()> {
        while self.at_attribute() {
            self.attribute_list(into)?;
        }
        Ok(())
    }

    fn attribute_list(&mut self, into: &mut Attributes) -> Parsed<()> {
        let (open, close) =
            if self.accept_keyword(Keyword::Attribute) { (LeftParen, RightParen) } else { (LeftBracket, RightBracket) };
        self.expect(open)?;
        self.expect(open)?;
        loop {
            if matches!(self.token.kind, TokenKind::Identifier | TokenKind::Keyword) {
                let mut name = self.token;
                self.advance();
                if self.accept(TokenKind::Colon) {
                    self.expect(TokenKind::Colon)?;
                    name = self.token;
                    self.advance();
                }
                self.nested(|parser| parser.attribute(name.name, name.loc, into))?;
            }
            if !self.accept(Comma) {
                self.expect(close)?;
                return self.expect(close);
            }
        }
    }

    fn attribute(&mut self, name: Name, loc: Loc, into: &mut Attributes) -> Parsed<()> {
        let name = bare(self.text(name)).to_owned();
        let has_arguments = self.accept(LeftParen) && !self.accept(RightParen);
        if let Some(flag) = flag(&name) {
            into.set(flag);
        }
        match (name.as_str(), has_arguments) {
            ("aligned", false) => into.alignment = into.alignment.max(16),
            ("aligned", true) => into.alignment = into.alignment.max(self.alignment_argument()?),
            ("section", true) => into.section = self.string_as_name()?,
            ("alias" | "weakref", true) => into.alias = self.string_as_name()?,
            ("deprecated", true) => into.deprecation = self.string_as_name()?,
            ("mode", true) => into.mode = self.identifier()?.0,
            ("visibility", true) => {
                into.visibility = visibility(&self.string_text()?);
                if into.visibility.is_none() {
                    report!(
                        self,
                        Attribute,
                        loc,
                        "visibility must be \"default\", \"hidden\", \"protected\" or \"internal\""
                    );
                }
            }
            ("constructor" | "destructor", _) => {
                let priority = if has_arguments {
                    self.integer_constant("a priority")?.map_or(0, |value| value as u16)
                } else {
                    NO_PRIORITY
                };
                *(if name == "constructor" { &mut into.constructor } else { &mut into.destructor }) = Some(priority);
            }
            ("cleanup", true) => {
                let (function, loc) = self.identifier()?;
                into.cleanup =
                    self.scopes.symbol(function).filter(|&symbol| self.tree[symbol].kind == SymbolKind::Function);
                match into.cleanup {
                    Some(symbol) => self.tree[symbol].uses += 1,
                    None => _ = report!(self, Attribute, loc, "cleanup argument not a function"),
                }
            }
            ("vector_size", true) => match self.integer_constant("a vector's size")? {
                Some(size @ 1..=MAX_VECTOR_SIZE) => into.vector_size = size as u32,
                _ => _ = report!(self, Attribute, loc, "a vector's size must be from 1 to {MAX_VECTOR_SIZE} bytes"),
            },
            ("format", true) => into.format = self.format_attribute()?,
            ("nonnull", false) => into.nonnull = u16::MAX,
            ("optimize" | "no_sanitize" | "nonnull", true) => loop {
                self.listed_argument(&name, loc, into)?;
                if !self.accept(Comma) {
                    break;
                }
            },
            (name, _) => {
                if is_listed(REFUSED, name) {
                    report!(self, Unsupported, loc, "the '{name}' attribute is not supported");
                } else if is_listed(WITH_ARGUMENTS, name) {
                    report!(self, Attribute, loc, "the '{name}' attribute needs an argument");
                } else if !exists(name) {
                    report!(self, Attributes, loc, "'{name}' attribute directive ignored");
                }
                if has_arguments {
                    self.skip_past(LeftParen, RightParen);
                }
                return Ok(());
            }
        }
        if has_arguments { self.expect(RightParen) } else { Ok(()) }
    }

    /// One argument of an attribute that takes any number.
    fn listed_argument(&mut self, name: &str, loc: Loc, into: &mut Attributes) -> Parsed<()> {
        match name {
            "optimize" if self.at(TokenKind::String) => {
                let options = self.string_text()?;
                self.apply_optimize(&options, loc, into);
            }
            "optimize" => _ = self.integer_constant("a level")?,
            "no_sanitize" => {
                if !self.string_text()?.split(',').all(|check| is_listed("address memory thread", check)) {
                    into.set(Flag::NoSanitize);
                }
            }
            _ => {
                if let Some(position @ 1..=16) = self.integer_constant("a parameter's position")? {
                    into.nonnull |= 1 << (position - 1);
                }
            }
        }
        Ok(())
    }

    fn format_attribute(&mut self) -> Parsed<Option<FormatAttribute>> {
        let (name, _) = self.identifier()?;
        let family = match bare(self.text(name)).trim_start_matches("gnu_") {
            "printf" => Some(FormatFamily::Printf),
            "scanf" => Some(FormatFamily::Scanf),
            _ => None,
        };
        let mut positions = [0; 2];
        for position in &mut positions {
            self.expect(Comma)?;
            *position = self.integer_constant("a parameter's position")?.unwrap_or(0) as u8;
        }
        Ok(family.map(|family| FormatAttribute { family, format: positions[0], first: positions[1] }))
    }

    pub(crate) fn alignment_argument(&mut self) -> Parsed<u32> {
        let loc = self.token.loc;
        match self.integer_constant("an alignment")?.unwrap_or(0) {
            alignment @ 0..=MAX_ALIGNMENT if alignment.count_ones() <= 1 => Ok(alignment as u32),
            alignment => {
                report!(
                    self,
                    Attribute,
                    loc,
                    "requested alignment {alignment} is not a power of 2 up to {MAX_ALIGNMENT}"
                );
                Ok(0)
            }
        }
    }

    /// Applies `mode` and `vector_size`, which change the type at the root of a declaration, and forgets them.
    #[inline]
    pub(crate) fn apply_type_attributes(&mut self, ty: Type, attributes: &mut Attributes, loc: Loc) -> Type {
        if attributes.mode.is_empty() && attributes.vector_size == 0 { ty } else { self.resize(ty, attributes, loc) }
    }

    #[cold]
    fn resize(&mut self, original: Type, attributes: &mut Attributes, loc: Loc) -> Type {
        let (mode, size) =
            (std::mem::take(&mut attributes.mode), u64::from(std::mem::take(&mut attributes.vector_size)));
        let types = &self.tree.types;
        let integer =
            |size| types.is_integer(original).then(|| Types::integer_of_size(size, types.is_signed(original)));
        let float = |ty| types.is_float(original).then_some(ty);
        let resized = match bare(self.text(mode)) {
            "" => Some(original.unqualified()),
            "QI" | "byte" => integer(1),
            "HI" => integer(2),
            "SI" => integer(4),
            "DI" | "word" | "pointer" => integer(8),
            "TI" => integer(16),
            "SF" => float(Type::FLOAT),
            "DF" => float(Type::DOUBLE),
            "XF" => float(Type::LONG_DOUBLE),
            "TF" => float(Type::FLOAT128),
            _ => None,
        };
        let Some(ty) = resized else {
            report!(self, Attribute, loc, "mode '{}' does not apply to {}", self.text(mode), self.show(original));
            return Type::ERROR;
        };
        let element = types.size(ty).max(1);
        if size == 0 {
            return ty.with(original.qualifiers());
        }
        if !types.is_real(ty) || types.is_bool(ty) || size % element != 0 || !(size / element).is_power_of_two() {
            report!(self, Attribute, loc, "{size} bytes cannot be a vector of {}", self.show(ty));
            return Type::ERROR;
        }
        self.tree.types.add(Kind::Vector(ty, (size / element) as u32)).with(original.qualifiers())
    }
}
