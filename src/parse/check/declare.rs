//! Enters declarations, and joins those of one function or variable (C23 6.2.2, 6.7 and 6.9).

use crate::syntax::declarator::Declarator;
use crate::syntax::keyword::Keyword;
use crate::syntax::specifier::Specifiers;
use crate::{Attributes, Definition, Flag, Kind, Length, Linkage, Parser, Symbol, SymbolId, SymbolKind, Type, report};
use tabcc_source::{Loc, Name, Standard};

/// Code reaches its data and its frame with 32-bit offsets.
const MAX_OBJECT_SIZE: u64 = (1 << 31) - (1 << 24);

impl Parser<'_> {
    pub(crate) fn add_symbol(&mut self, kind: SymbolKind, name: Name, ty: Type, loc: Loc) -> SymbolId {
        self.tree.symbols.add(Symbol::new(kind, name, ty, loc))
    }

    #[inline]
    pub(crate) fn add_attributes(&mut self, symbol: SymbolId, attributes: &Attributes) {
        match self.tree[symbol].attributes {
            _ if *attributes == Attributes::NONE => {}
            Some(id) => self.tree.attributes[id].merge(attributes),
            None => self.tree[symbol].attributes = Some(self.tree.attributes.add(*attributes)),
        }
    }

    /// Counts a use of a name, and gives its type.
    #[inline]
    pub(crate) fn use_symbol(&mut self, symbol: SymbolId, loc: Loc) -> Type {
        self.tree[symbol].uses += 1;
        let attributes = self.tree.attributes_of(symbol);
        if attributes.has(Flag::Deprecated) {
            let reason = if attributes.deprecation.is_empty() {
                String::new()
            } else {
                format!(": {}", self.text(attributes.deprecation))
            };
            report!(self, Deprecated, loc, "'{}' is deprecated{reason}", self.text(self.tree[symbol].name));
        }
        self.tree[symbol].ty
    }

    /// `is_definition` says that an initializer or a body follows.
    pub(crate) fn declare(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        is_definition: bool,
    ) -> SymbolId {
        let Declarator { name, loc, ty, ref attributes, .. } = *declarator;
        let (storage, is_file, is_function) =
            (specifiers.storage, self.scopes.is_file(), self.tree.types.is_function(ty));
        let is_static = storage == Keyword::Static;
        let fault = match storage {
            Keyword::Typedef if is_definition && is_function => "is a typedef, so it cannot have a body",
            Keyword::Typedef if specifiers.is_thread_local => "is a typedef, so it cannot be thread-local",
            Keyword::Typedef => "",
            Keyword::Auto | Keyword::Register if is_function => "is a function, so it cannot be 'auto' or 'register'",
            Keyword::Static if is_function && !is_file => "is declared inside a function, so it cannot be 'static'",
            _ if is_function && (specifiers.is_thread_local || specifiers.is_constexpr) => {
                "is a function, and cannot have this storage class"
            }
            Keyword::Register if is_file && !attributes.assembly_name.is_empty() => {
                "is a global register variable, which is not supported"
            }
            Keyword::Auto | Keyword::Register if is_file && !specifiers.is_inferred => {
                "is at file scope, so it cannot be 'auto' or 'register'"
            }
            Keyword::Extern if !is_file && is_definition && !is_function => "has both 'extern' and an initializer",
            Keyword::Static | Keyword::Extern if self.tree.types.is_variable_length(ty) => {
                "is not automatic, so its size must be a constant"
            }
            Keyword::Extern if !is_function && self.tree.types.is_variably_modified(ty) => {
                "is 'extern', so the sizes in its type must be constants"
            }
            Keyword::None | Keyword::Auto | Keyword::Register if specifiers.is_thread_local && !is_file => {
                "is thread-local, so it must be 'static' or 'extern'"
            }
            _ if specifiers.is_inline && !is_function && !ty.is_error() => {
                "is not a function, so it cannot be 'inline'"
            }
            _ => "",
        };
        if !fault.is_empty() {
            report!(self, Declaration, loc, "'{}' {fault}", self.text(name));
        }
        if storage == Keyword::Typedef {
            return self.declare_typedef(declarator);
        }
        if is_file || is_function || storage == Keyword::Extern {
            return self.declare_linked(specifiers, declarator, is_definition);
        }
        let kind = if is_static || specifiers.is_constexpr { SymbolKind::Static } else { SymbolKind::Local };
        let id = self.declare_unlinked(kind, name, ty, loc, attributes);
        let symbol = &mut self.tree.symbols[id];
        (symbol.is_thread_local, symbol.is_constexpr) = (specifiers.is_thread_local, specifiers.is_constexpr);
        symbol.is_register = storage == Keyword::Register;
        if kind == SymbolKind::Static {
            symbol.definition = Definition::Tentative;
        } else if let Some(function) = attributes.cleanup {
            self.check_cleanup(function, id);
        }
        id
    }

    /// Gives a name whose declaration had a syntax error a meaning, so that its uses draw no more errors.
    pub(crate) fn declare_failed(&mut self, name: Name, loc: Loc) {
        if !name.is_empty() && self.scopes.symbol_in_current_scope(name).is_none() {
            let symbol = self.add_symbol(SymbolKind::Local, name, Type::ERROR, loc);
            self.bind(symbol);
        }
    }

    fn check_cleanup(&mut self, function: SymbolId, variable: SymbolId) {
        let (types, loc) = (&self.tree.types, self.tree[variable].loc);
        let Some(signature) = types.signature_id(self.tree[function].ty) else { return };
        match *types.parameters(signature) {
            [parameter] if types.is_pointer(parameter.ty) => {
                let reference = self.reference(variable, loc);
                let address = self.address_of(reference, loc);
                self.convert_for(
                    address,
                    parameter.ty,
                    super::assign::Purpose::Argument(1, Some(function), parameter.loc),
                );
            }
            [] if !types.signatures[signature].has_prototype => {}
            _ => _ = report!(self, Attribute, loc, "a cleanup function takes one pointer, to the variable"),
        }
    }

    fn declare_typedef(&mut self, declarator: &Declarator) -> SymbolId {
        let Declarator { name, loc, ty, ref attributes, .. } = *declarator;
        if let Some(earlier) =
            self.scopes.symbol_in_current_scope(name).filter(|&earlier| self.tree[earlier].kind == SymbolKind::Typedef)
        {
            let Symbol { ty: earlier_type, loc: earlier_loc, .. } = self.tree[earlier];
            if !self.compatible(earlier_type, ty) && !earlier_loc.is_none() {
                self.report_conflict(earlier, ty, loc);
            }
            return earlier;
        }
        if let (Kind::Record(id), true) = (self.tree.types.kind(ty), attributes.has(Flag::TransparentUnion)) {
            self.tree.types.records[id].is_transparent = true;
        }
        let named = self.tree.types.variant(ty, name, attributes.alignment);
        if attributes.has(Flag::MayAlias) {
            self.tree.types.set_may_alias(named);
        }
        self.declare_unlinked(SymbolKind::Typedef, name, named, loc, attributes)
    }

    pub(crate) fn declare_unlinked(
        &mut self,
        kind: SymbolKind,
        name: Name,
        ty: Type,
        loc: Loc,
        attributes: &Attributes,
    ) -> SymbolId {
        if let Some(earlier) = self.scopes.symbol_in_current_scope(name) {
            if ty.is_error() {
                return self.add_symbol(kind, name, ty, loc);
            }
            self.report_redeclaration(earlier, kind, loc);
        } else if self.is_possible(tabcc_source::Problem::Shadow) && !self.scopes.is_prototype() {
            self.lint_shadow(name, loc);
        }
        let symbol = self.add_symbol(kind, name, ty, loc);
        self.add_attributes(symbol, attributes);
        self.bind(symbol);
        let has_cleanup = kind == SymbolKind::Local && attributes.cleanup.is_some();
        if has_cleanup || (kind != SymbolKind::Parameter && self.tree.types.is_variably_modified(ty)) {
            self.tree[symbol].outer_guard = self.function.guard.replace(symbol);
        }
        symbol
    }

    #[cold]
    fn report_redeclaration(&mut self, earlier: SymbolId, kind: SymbolKind, loc: Loc) {
        let Symbol { name, ty, loc: earlier_loc, kind: earlier_kind, .. } = self.tree[earlier];
        if ty.is_error() {
            return;
        }
        let is_variable = |kind| matches!(kind, SymbolKind::Local | SymbolKind::Static | SymbolKind::Parameter);
        let name = self.text(name);
        let diagnostic = if kind == earlier_kind || (is_variable(kind) && is_variable(earlier_kind)) {
            report!(self, Redefinition, loc, "redefinition of '{name}'")
        } else {
            report!(self, Redefinition, loc, "'{name}' redeclared as different kind of symbol")
        };
        diagnostic.note(earlier_loc, "the previous declaration is here".into());
    }

    #[cold]
    fn report_conflict(&mut self, earlier: SymbolId, ty: Type, loc: Loc) {
        let Symbol { name, ty: earlier_type, loc: earlier_loc, is_implicit, .. } = self.tree[earlier];
        let how = if is_implicit { "implicit " } else { "" };
        let note = format!("previous {how}declaration of '{}' with type {}", self.text(name), self.show(earlier_type));
        let is_library = self.input.sources.map.is_system(earlier_loc);
        let diagnostic =
            report!(self, ConflictingTypes, loc, "conflicting types for '{}'; have {}", self.text(name), self.show(ty));
        diagnostic.note(earlier_loc, note);
        if is_library {
            diagnostic.advise("the C library already uses this name; choose another");
        }
    }

    fn declare_linked(&mut self, specifiers: &Specifiers, declarator: &Declarator, is_definition: bool) -> SymbolId {
        let Declarator { name, loc, ty, ref attributes, .. } = *declarator;
        let (storage, is_file) = (specifiers.storage, self.scopes.is_file());
        let kind = if self.tree.types.is_function(ty) { SymbolKind::Function } else { SymbolKind::Static };
        let is_static = storage == Keyword::Static || specifiers.is_constexpr;
        let in_scope = self.scopes.symbol_in_current_scope(name);
        if let Some(earlier) = in_scope.filter(|&earlier| self.tree[earlier].linkage == Linkage::None) {
            self.report_redeclaration(earlier, kind, loc);
        }
        let inherits_linkage = storage == Keyword::Extern || (kind == SymbolKind::Function && !is_static);
        let earlier = self
            .scopes
            .linked(name)
            .filter(|&earlier| self.redeclare(earlier, specifiers, declarator, inherits_linkage, is_definition));
        let id = earlier.unwrap_or_else(|| {
            let id = self.add_symbol(kind, name, ty, loc);
            self.tree[id].linkage = if is_static { Linkage::Internal } else { Linkage::External };
            (self.tree[id].is_thread_local, self.tree[id].is_constexpr) =
                (specifiers.is_thread_local, specifiers.is_constexpr);
            self.scopes.entry(name).linked = Some(id);
            if let Some(&visibility) = self.pragmas.visibility.last() {
                self.add_attributes(id, &Attributes { visibility: Some(visibility), ..Attributes::NONE });
            }
            id
        });
        if earlier.is_some() && (self.tree.attributes_of(id).alignment == 0) != (attributes.alignment == 0) {
            let mut kept = Attributes::NONE;
            kept.set(Flag::KeepsAlignment);
            self.add_attributes(id, &kept);
        }
        self.add_attributes(id, attributes);
        let is_gnu_inline = self.is_gnu_inline(id);
        let symbol = &mut self.tree[id];
        if is_definition || symbol.is_implicit {
            (symbol.loc, symbol.is_implicit) = (loc, false);
        }
        if kind == SymbolKind::Function {
            let is_extern = storage == Keyword::Extern;
            symbol.is_inline |= specifiers.is_inline;
            if is_gnu_inline {
                symbol.is_declared_external |= if specifiers.is_inline { !is_extern } else { is_definition };
            } else {
                symbol.is_declared_external |= is_file && (is_extern || !specifiers.is_inline);
            }
            symbol.is_inline_only =
                symbol.is_inline && symbol.linkage == Linkage::External && !symbol.is_declared_external;
        } else if is_file && storage != Keyword::Extern && symbol.definition == Definition::None {
            symbol.definition = Definition::Tentative;
        }
        if in_scope != Some(id) {
            self.bind(id);
        }
        id
    }

    /// Whether `inline` has its meaning from before C99, in which `extern inline` is the form that defines nothing.
    fn is_gnu_inline(&self, function: SymbolId) -> bool {
        self.dialect.standard == Standard::C89
            || self.input.options.gnu89_inline
            || self.tree.attributes_of(function).has(Flag::GnuInline)
    }

    /// Joins a declaration to an earlier one of the same name. False if it must stand alone.
    fn redeclare(
        &mut self,
        id: SymbolId,
        specifiers: &Specifiers,
        declarator: &Declarator,
        inherits_linkage: bool,
        is_definition: bool,
    ) -> bool {
        let (earlier, Declarator { name, loc, ty, .. }) = (self.tree[id], *declarator);
        let (is_function, is_static) =
            (self.tree.types.is_function(ty), specifiers.storage == Keyword::Static || specifiers.is_constexpr);
        if ty.is_error() || earlier.ty.is_error() || (earlier.is_implicit && self.input.sources.has_errors()) {
            return false;
        }
        if is_function != (earlier.kind == SymbolKind::Function) {
            self.report_redeclaration(id, if is_function { SymbolKind::Function } else { SymbolKind::Static }, loc);
            return false;
        }
        let is_old_style_definition = matches!(earlier.definition, Definition::Function(_)) || is_definition;
        if self.compatible(earlier.ty, ty)
            && (!is_old_style_definition || self.agree_in_arity(earlier, ty, is_definition))
        {
            self.tree[id].ty = self.composite(earlier.ty, ty);
        } else if earlier.is_implicit
            && (self.is_library_function(name)
                || self.tree.types.signature(ty).is_some_and(|new| self.tree.types.is_void(new.result)))
        {
            report!(
                self,
                Extension,
                loc,
                "conflicting types for '{}', which a call declared implicitly",
                self.text(name)
            );
            self.tree[id].ty = ty;
        } else {
            self.report_conflict(id, ty, loc);
            return false;
        }
        let is_defined = matches!(earlier.definition, Definition::Data(_) | Definition::Function(_));
        let is_replaceable = earlier.is_inline_only && self.is_gnu_inline(id);
        let is_hidden = self.scopes.symbol(name).is_some_and(|visible| self.tree[visible].linkage == Linkage::None);
        let fault = match earlier.linkage {
            _ if is_definition && is_defined && !is_replaceable => {
                self.report_redeclaration(id, earlier.kind, loc);
                return false;
            }
            Linkage::External if is_static && (earlier.is_implicit || is_replaceable) => {
                self.tree[id].linkage = Linkage::Internal;
                return true;
            }
            Linkage::External if is_static => "is static here, but was not before",
            Linkage::Internal if !is_static && (!inherits_linkage || (is_hidden && !is_function)) => {
                "was static before, but is not here"
            }
            _ if earlier.is_thread_local != specifiers.is_thread_local => {
                "is thread-local in only one of its declarations"
            }
            _ => return true,
        };
        report!(self, ConflictingTypes, loc, "'{}' {fault}", self.text(name))
            .note(earlier.loc, "the previous declaration is here".into());
        true
    }

    /// A definition with `()` has no parameters, unlike a declaration with `()`.
    fn agree_in_arity(&self, earlier: Symbol, ty: Type, is_definition: bool) -> bool {
        let (Some(old), Some(new)) = (self.tree.types.signature(earlier.ty), self.tree.types.signature(ty)) else {
            return true;
        };
        let (defined, declared) = if is_definition { (new, old) } else { (old, new) };
        defined.has_prototype || !declared.has_prototype || defined.parameters.len() == declared.parameters.len()
    }

    pub(crate) fn check_object_size(&mut self, symbol: SymbolId) {
        let Symbol { ty, name, loc, .. } = self.tree[symbol];
        let size = self.tree.types.size(ty);
        if size > MAX_OBJECT_SIZE {
            report!(
                self,
                Limit,
                loc,
                "'{}' takes {size} bytes, and the limit for one variable is {MAX_OBJECT_SIZE}",
                self.text(name)
            );
            self.tree[symbol].ty = Type::ERROR;
        }
    }

    /// What can be settled only at the end of the translation unit.
    pub(crate) fn finish_symbols(&mut self) {
        for (name, alias, loc) in std::mem::take(&mut self.pragmas.weak) {
            let known = self.scopes.linked(name).or_else(|| {
                let target = self.tree[self.scopes.linked(alias)?];
                Some(
                    self.tree
                        .symbols
                        .add(Symbol { linkage: Linkage::External, ..Symbol::new(target.kind, name, target.ty, loc) }),
                )
            });
            let mut attributes = Attributes { alias, ..Attributes::NONE };
            attributes.set(Flag::Weak);
            known.into_iter().for_each(|symbol| self.add_attributes(symbol, &attributes));
        }
        for id in self.tree.symbols.ids() {
            let symbol = self.tree[id];
            if symbol.linkage == Linkage::None {
                continue;
            }
            if symbol.definition == Definition::Tentative {
                if let Kind::Array(element, Length::Unknown) = self.tree.types.kind(symbol.ty) {
                    report!(
                        self,
                        Extension,
                        symbol.loc,
                        "array '{}' assumed to have one element",
                        self.text(symbol.name)
                    );
                    self.tree[id].ty = self.tree.types.array_of(element, Length::Fixed(1));
                }
                self.require_storage(id);
            }
        }
    }
}
