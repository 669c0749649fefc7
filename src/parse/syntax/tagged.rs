//! Struct, union and enum specifiers (C23 6.7.3.2 and 6.7.3.3).

use super::declarator::Naming;
use super::keyword::Keyword;
use crate::check::layout::Member;
use crate::{
    Attributes, Enum, EnumId, Flag, Kind, Length, Parsed, Parser, Record, RecordId, SymbolKind, Type, Types, report,
};
use tabcc_preprocess::TokenKind::{self, Colon, Comma, LeftBrace, RightBrace, Semicolon};
use tabcc_source::{Loc, Name, Span, Standard};

/// The constants of one enum, and a range that holds them and zero.
#[derive(Default)]
struct Enumerators {
    symbols: Vec<crate::SymbolId>,
    low: i128,
    high: i128,
}

impl Parser<'_> {
    pub(super) fn tagged_type(&mut self) -> Parsed<Type> {
        let keyword = self.token.keyword;
        let mut loc = self.advance();
        let mut attributes = Attributes::NONE;
        self.attributes(&mut attributes)?;
        let mut tag = Name::EMPTY;
        if self.at(TokenKind::Identifier) {
            (tag, loc) = self.identifier()?;
        }
        let next = (keyword == Keyword::Enum && self.at(Colon)).then(|| self.peek());
        let fixed =
            if next.is_some_and(|next| self.starts_type_name(next)) { Some(self.underlying_type()?) } else { None };
        let is_definition = self.at(LeftBrace);
        if tag.is_empty() && !is_definition {
            return self.expected("a name or '{'");
        }
        let ty = self.find_or_declare_tag(keyword, tag, loc, is_definition);
        match self.tree.types.kind(ty) {
            Kind::Record(id) if is_definition => self.record_body(ty, id, attributes)?,
            Kind::Enum(id) => {
                if let Some(fixed) = fixed {
                    (self.tree.types.enums[id].underlying, self.tree.types.enums[id].is_complete) = (fixed, true);
                }
                if is_definition {
                    self.enum_body(ty, id, fixed, attributes)?;
                }
            }
            _ => {}
        }
        Ok(ty)
    }

    fn underlying_type(&mut self) -> Parsed<Type> {
        let loc = self.advance();
        self.extension(loc, Some(Standard::C23), "an enum with a fixed type");
        let ty = self.specifiers()?.ty.unqualified();
        if matches!(self.tree.types.kind(ty), Kind::Integer(_)) {
            return Ok(ty);
        }
        report!(self, Declaration, loc, "an enum's underlying type must be an integer type");
        Ok(Type::INT)
    }

    fn find_or_declare_tag(&mut self, keyword: Keyword, tag: Name, loc: Loc, is_definition: bool) -> Type {
        let declares = is_definition || self.at(Semicolon);
        if let Some((ty, is_current)) = self.scopes.tag(tag)
            && (is_current || !declares)
        {
            let types = &self.tree.types;
            let (found, earlier, is_defined) = match types.kind(ty) {
                Kind::Record(id) => {
                    let record = &types.records[id];
                    (
                        if record.is_union { Keyword::Union } else { Keyword::Struct },
                        record.loc,
                        record.is_complete || record.is_being_defined,
                    )
                }
                Kind::Enum(id) => (Keyword::Enum, types.enums[id].loc, !types.enums[id].enumerators.is_empty()),
                _ => return ty,
            };
            if found != keyword {
                report!(self, Redefinition, loc, "'{}' defined as wrong kind of tag", self.text(tag))
                    .note(earlier, "originally declared here".into());
            } else if !(is_definition && is_defined) {
                return ty;
            } else if self.dialect.standard < Standard::C23 || keyword == Keyword::Enum {
                report!(self, Redefinition, loc, "redefinition of {}", self.show(ty))
                    .note(earlier, "originally defined here".into());
            } else {
                self.scopes.repeated_record = Some(ty);
            }
        } else if self.scopes.is_prototype() && !tag.is_empty() {
            report!(
                self,
                Extension,
                loc,
                "'{}' is first declared inside a parameter list, so it is a new type that nothing outside can name",
                self.text(tag)
            );
        }
        let types = &mut self.tree.types;
        let kind = match keyword {
            Keyword::Enum => Kind::Enum(types.enums.add(Enum {
                tag,
                loc,
                is_complete: false,
                underlying: Type::UNSIGNED,
                enumerators: Vec::new(),
            })),
            _ => Kind::Record(types.records.add(Record {
                tag,
                loc,
                is_union: keyword == Keyword::Union,
                ..Record::default()
            })),
        };
        let ty = types.add(kind);
        if !tag.is_empty() {
            self.scopes.bind_tag(tag, ty);
        }
        ty
    }

    fn record_body(&mut self, ty: Type, id: RecordId, mut attributes: Attributes) -> Parsed<()> {
        let repeated = self.scopes.repeated_record.take();
        let open = self.advance();
        self.tree.types.records[id].is_being_defined = true;
        let mut members = Vec::new();
        while !self.at(RightBrace) && !self.at(TokenKind::End) {
            if self.member_declaration(&mut members).is_err() {
                self.recover();
            }
        }
        // As in gcc, the `#pragma pack` that counts is the one in force at the closing brace.
        let pack = self.pragmas.pack;
        self.close(RightBrace, open)?;
        self.attributes(&mut attributes)?;
        if members.is_empty() {
            self.extension(open, None, "a struct or union with no members");
        }
        self.define_record(ty, id, &members, &attributes, pack);
        if let Some(earlier) = repeated
            && !self.compatible(earlier, ty)
        {
            report!(
                self,
                Redefinition,
                self.tree.types.records[id].loc,
                "redefinition of {} with other members",
                self.show(ty)
            );
        }
        Ok(())
    }

    fn member_declaration(&mut self, members: &mut Vec<Member>) -> Parsed<()> {
        if self.accept(Semicolon) {
            return Ok(());
        }
        if self.token.keyword == Keyword::StaticAssert {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        if specifiers.is_implicit && specifiers.loc == self.token.loc {
            return self.expected("a member's type");
        }
        if specifiers.storage != Keyword::None
            || specifiers.is_inline
            || specifiers.is_thread_local
            || specifiers.is_inferred
        {
            report!(self, Declaration, specifiers.loc, "a member cannot have a storage class");
        }
        if self.accept(Semicolon) {
            if specifiers.is_tagged && self.tree.types.record(specifiers.ty).is_some_and(|record| record.tag.is_empty())
            {
                self.extension(specifiers.loc, Some(Standard::C11), "an unnamed struct or union");
                members.push(Member::new(Name::EMPTY, specifiers.ty, specifiers.loc, &specifiers.attributes));
            } else if !specifiers.is_tagged {
                report!(self, Declaration, specifiers.loc, "declaration does not declare anything");
            }
            return Ok(());
        }
        loop {
            let mut declarator =
                self.declarator(&specifiers, if self.at(Colon) { Naming::Abstract } else { Naming::Required })?;
            let width = if self.accept(Colon) { self.integer_constant("a bit-field's width")? } else { None };
            if width.is_some() && specifiers.alignas.is_some() {
                report!(self, Declaration, declarator.loc, "'_Alignas' cannot be used on a bit-field");
            }
            self.attributes(&mut declarator.attributes)?;
            let ty = self.with_fixed_lengths(declarator.ty, declarator.loc);
            let mut member = Member::new(declarator.name, ty, declarator.loc, &declarator.attributes);
            self.check_member(&mut member, width);
            members.push(member);
            if self.at(TokenKind::Equal) {
                report!(
                    self,
                    Declaration,
                    self.token.loc,
                    "a member cannot have an initial value; give it when a variable is declared"
                );
                self.last_error = self.token.loc;
            }
            if !self.accept(Comma) {
                return self.expect(Semicolon);
            }
        }
    }

    fn check_member(&mut self, member: &mut Member, width: Option<i128>) {
        let Member { ty, loc, .. } = *member;
        let types = &self.tree.types;
        let fault = match (width, types.integer(ty)) {
            _ if ty.is_error() => return,
            _ if types.is_function(ty) => "is declared as a function",
            _ if types.is_variably_modified(ty) => "has a variable size, which is not supported",
            _ if !types.is_complete(ty) && !matches!(types.kind(ty), Kind::Array(_, Length::Unknown)) => {
                "has incomplete type"
            }
            (None, _) => return,
            (Some(_), None) => "is a bit-field, so it must have an integer type",
            _ if ty.qualifiers() & crate::ATOMIC != 0 => "is a bit-field, so it cannot be '_Atomic'",
            (Some(..0), _) => "has a negative width",
            (Some(0), _) if !member.name.is_empty() => "has zero width",
            (Some(width), Some(integer)) if width > integer.bits.into() => "is wider than its type",
            (Some(width), _) => return member.width = Some(width as u8),
        };
        let contains_itself = types.record(ty).is_some_and(|record| record.is_being_defined);
        let name = if member.name.is_empty() { "<anonymous>" } else { self.text(member.name) };
        let diagnostic = report!(self, Declaration, loc, "field '{name}' {fault}");
        if contains_itself {
            diagnostic
                .advise("a struct cannot contain itself, but it can hold a pointer to its own type")
                .insert(loc, "*");
        }
        member.ty = Type::ERROR;
    }

    fn enum_body(&mut self, ty: Type, id: EnumId, fixed: Option<Type>, mut attributes: Attributes) -> Parsed<()> {
        let open = self.advance();
        let mut list = Enumerators::default();
        let body = self.enumerators(ty, fixed.is_some(), &mut list).and_then(|()| self.close(RightBrace, open));
        let Enumerators { symbols, low, high } = list;
        if body.is_err() {
            self.skip_past(LeftBrace, RightBrace);
        }
        self.attributes(&mut attributes)?;
        let smallest = if attributes.has(Flag::Packed) || self.options.short_enums { 1 } else { 4 };
        let mut candidates =
            [1, 2, 4, 8].into_iter().filter(|&size| size >= smallest).map(|size| Types::integer_of_size(size, low < 0));
        let underlying =
            fixed.or(candidates.find(|&ty| self.fits(low, ty) && self.fits(high, ty))).unwrap_or(Type::LONG);
        let underlying = self.apply_type_attributes(underlying, &mut attributes, open);
        (self.tree.types.enums[id].underlying, self.tree.types.enums[id].is_complete) = (underlying, true);
        let keeps_int =
            self.dialect.standard < Standard::C23 || (self.fits(low, Type::INT) && self.fits(high, Type::INT));
        for &symbol in &symbols {
            if let Some(constant) = self.tree[symbol].constant
                && !(keeps_int && self.tree[constant].ty == Type::INT)
            {
                self.tree[constant].ty = ty;
            }
        }
        self.tree.types.enums[id].enumerators = symbols;
        Ok(())
    }

    /// Until the list ends, a value that does not fit `int` keeps the type that it was written with (C23 6.7.3.3).
    fn enumerators(&mut self, ty: Type, is_fixed: bool, list: &mut Enumerators) -> Parsed<()> {
        let (mut value, mut written) = (0, Type::INT);
        loop {
            let (name, loc) = self.identifier()?;
            let mut attributes = Attributes::NONE;
            self.attributes(&mut attributes)?;
            if self.accept(TokenKind::Equal)
                && let Some((given, ty)) = self.typed_integer_constant("an enumerator's value")?
            {
                let types = &self.tree.types;
                (value, written) = (given, Types::integer_of_size(types.size(ty).min(8), types.is_signed(ty)));
            }
            let candidates = if is_fixed { [ty; 4] } else { [Type::INT, written, Type::LONG, Type::UNSIGNED_LONG] };
            let own_type = candidates.into_iter().find(|&ty| self.fits(value, ty)).unwrap_or_else(|| {
                report!(
                    self,
                    Declaration,
                    loc,
                    "the value of '{}' is outside the range of its enum's type",
                    self.text(name)
                );
                Type::INT
            });
            let symbol = self.declare_unlinked(SymbolKind::Enumerator, name, ty, loc, &attributes);
            self.tree[symbol].constant = Some(self.integer_expr(value, own_type, Span::at(loc)));
            list.symbols.push(symbol);
            (list.low, list.high) = (list.low.min(value), list.high.max(value));
            value = value.wrapping_add(1);
            if !self.accept(Comma) || self.at(RightBrace) {
                return Ok(());
            }
        }
    }
}
