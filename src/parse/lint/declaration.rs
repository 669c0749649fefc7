//! Declarations that are unused, hidden or ill-matched.

use crate::{Definition, Flag, Linkage, Parser, Signature, Symbol, SymbolId, SymbolKind, Type, VOLATILE, report};
use tabcc_source::{Loc, Name, Problem};

impl Parser<'_> {
    /// Called as a block's scope ends.
    #[inline]
    pub(crate) fn lint_unused_locals(&mut self) {
        let is_wanted = [Problem::UnusedVariable, Problem::UnusedButSetVariable, Problem::UnusedParameter]
            .iter()
            .any(|&problem| self.is_possible(problem));
        if self.scopes.mark() > self.scopes.scope_mark() && is_wanted && !self.input.sources.has_errors() {
            let is_unread = |&id: &SymbolId| {
                self.tree[id].uses == self.tree[id].assignments && self.tree[id].linkage == Linkage::None
            };
            for id in self.scopes.symbols_since(self.scopes.scope_mark()).filter(is_unread).collect::<Vec<_>>() {
                self.report_unused(id);
            }
        }
    }

    fn report_unused(&mut self, id: SymbolId) {
        let (Symbol { name, loc, kind, uses, ty, .. }, attributes) = (self.tree[id], self.tree.attributes_of(id));
        let is_excused = attributes.has(Flag::Unused)
            || attributes.has(Flag::Used)
            || attributes.cleanup.is_some()
            || attributes.constructor.or(attributes.destructor).is_some();
        let name = self.text(name);
        match (kind, uses) {
            _ if is_excused || (uses > 0 && ty.has(VOLATILE)) => return,
            (SymbolKind::Parameter, 0) => report!(self, UnusedParameter, loc, "unused parameter '{name}'"),
            (SymbolKind::Parameter, _) => {
                report!(self, UnusedButSetParameter, loc, "parameter '{name}' set but not used")
            }
            (SymbolKind::Local | SymbolKind::Static, 0) => {
                report!(self, UnusedVariable, loc, "unused variable '{name}'")
            }
            (SymbolKind::Local | SymbolKind::Static, _) => {
                report!(self, UnusedButSetVariable, loc, "variable '{name}' set but not used")
            }
            (SymbolKind::Typedef, _) => {
                report!(self, UnusedLocalTypedefs, loc, "typedef '{name}' locally defined but not used")
            }
            (SymbolKind::Function, _) => report!(self, UnusedFunction, loc, "'{name}' defined but not used"),
            (SymbolKind::Enumerator, _) => return,
        };
    }

    /// Called at the end of the translation unit.
    pub(crate) fn lint_static_symbols(&mut self) {
        let aliased: Vec<Name> = self
            .tree
            .attributes
            .items
            .iter()
            .map(|attributes| attributes.alias)
            .filter(|alias| !alias.is_empty())
            .collect();
        for id in self.tree.symbols.ids() {
            let Symbol { linkage: Linkage::Internal, name, loc, kind, uses, ty, definition, is_inline, .. } =
                self.tree[id]
            else {
                continue;
            };
            let is_in_header =
                || self.input.sources.map.locate(loc).is_some_and(|(file, _)| !file.included_at.is_none());
            if self.input.sources.has_errors() || !self.tree.attributes_of(id).alias.is_empty() {
                continue;
            }
            if kind == SymbolKind::Function && definition == Definition::None {
                match uses {
                    0 => {
                        report!(self, UnusedFunction, loc, "'{}' declared 'static' but never defined", self.text(name))
                    }
                    _ => report!(self, Extension, loc, "'{}' is static and used, but never defined", self.text(name)),
                };
            } else if uses == 0 && !is_inline {
                let is_excused =
                    ty.has(VOLATILE) || (ty.has(crate::CONST) && is_in_header()) || aliased.contains(&name);
                if !is_excused {
                    self.report_unused(id);
                }
            }
        }
    }

    /// A name is about to be declared in a block.
    pub(crate) fn lint_shadow(&mut self, name: Name, loc: Loc) {
        let Some(hidden) = self.scopes.symbol(name).map(|symbol| self.tree[symbol]) else { return };
        let what = match hidden.kind {
            _ if hidden.ty.is_error() || self.input.sources.map.is_system(hidden.loc) => return,
            SymbolKind::Function => return,
            SymbolKind::Parameter => "a parameter",
            _ if self.scopes.is_global(name) => "a global declaration",
            _ => "a previous local",
        };
        report!(self, Shadow, loc, "declaration of '{}' shadows {what}", self.text(name))
            .note(hidden.loc, "shadowed declaration is here".into());
    }

    /// A function is about to be defined.
    pub(crate) fn lint_definition(&mut self, name: Name, signature: Signature, is_external: bool, loc: Loc) {
        if self.is_possible(Problem::Shadow) {
            for index in signature.parameters.range() {
                let parameter = self.tree.types.parameters[index];
                parameter.symbol.into_iter().for_each(|symbol| self.lint_shadow(self.tree[symbol].name, parameter.loc));
            }
        }
        let earlier = self.scopes.linked(name).map(|symbol| self.tree[symbol]);
        if self.input.sources.names.bytes(name) == b"main" && !self.input.options.freestanding {
            self.lint_main(signature, loc);
        } else if is_external
            && earlier.is_none()
            && (self.is_possible(Problem::MissingPrototypes) || self.is_possible(Problem::MissingDeclarations))
        {
            let problem = if self.wants(Problem::MissingPrototypes, loc) {
                Problem::MissingPrototypes
            } else {
                Problem::MissingDeclarations
            };
            self.report(problem, loc, format!("no previous prototype for '{}'", self.text(name)));
        }
    }

    fn lint_main(&mut self, signature: Signature, loc: Loc) {
        let types = &self.tree.types;
        let is_strings = |ty| {
            types
                .pointee(ty)
                .and_then(|inner| types.pointee(inner))
                .is_some_and(|unit| types.kind(unit) == types.kind(Type::CHAR))
        };
        let has_usual_parameters = match &types.parameters[signature.parameters.range()] {
            [] => true,
            [count, lists @ ..] => {
                types.is_integer(count.ty)
                    && (1..=2).contains(&lists.len())
                    && lists.iter().all(|list| is_strings(list.ty))
            }
        };
        if !self.compatible(signature.result, Type::INT) {
            report!(self, Main, loc, "return type of 'main' is not 'int'");
        }
        if !has_usual_parameters {
            report!(self, Main, loc, "'main' takes no parameters, or 'int argc, char **argv'");
        }
    }
}
