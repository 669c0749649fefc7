//! Function definitions (C23 6.9.2), and the labels and jumps inside them.

use super::declarator::{Declarator, Naming};
use super::specifier::Specifiers;
use crate::check::scope::ScopeKind;
use crate::{Definition, ExprId, Function, Id, Label, LabelId, List, Parameter, Parsed, Parser, Recover, Signature};
use crate::{SwitchId, SymbolId, SymbolKind, Type, report};
use tabcc_preprocess::TokenKind::{Comma, LeftBrace, Semicolon};
use tabcc_source::{Loc, Name, Standard};

/// The innermost `switch`.
#[derive(Clone, Copy)]
pub(crate) struct OpenSwitch {
    pub id: SwitchId,
    /// The promoted type of its value.
    pub ty: Type,
    pub guard: Option<SymbolId>,
}

#[derive(Default)]
pub(crate) struct State {
    pub symbol: Option<SymbolId>,
    pub parameters: Vec<SymbolId>,
    /// The array lengths in the parameter list that was read last.
    pub parameter_lengths: Vec<ExprId>,
    /// Old programs leave out the result type of a function that returns nothing.
    pub has_implicit_result: bool,
    pub is_in_loop: bool,
    pub switch: Option<OpenSwitch>,
    /// The innermost guard in scope.
    pub guard: Option<SymbolId>,
    /// Each `goto`, with the guard in scope at it.
    pub jumps: Vec<(LabelId, Option<SymbolId>, Loc)>,
    /// The object that `__func__` names, once it is used.
    pub name_object: Option<SymbolId>,
    /// How many `__extension__`s enclose the current token.
    pub extensions: u32,
}

impl Parser<'_> {
    pub(super) fn function_definition(&mut self, specifiers: &Specifiers, mut declarator: Declarator) -> Parsed<()> {
        let Declarator { name, loc, .. } = declarator;
        let Some(mut signature) = self.tree.types.signature(declarator.ty) else { return Err(Recover) };
        if !self.scopes.is_file() {
            let is_unindented =
                self.input.sources.map.position(specifiers.loc).is_some_and(|position| position.column == 1);
            let unclosed = self.unclosed_brace().unwrap_or(Loc::NONE);
            let diagnostic = report!(
                self,
                Unsupported,
                loc,
                "nested functions are not supported: '{}' is defined inside another function",
                self.text(name)
            );
            if is_unindented {
                let advice = if unclosed.is_none() {
                    "a '}' is probably missing above"
                } else {
                    "by the indentation, this '{' lacks its '}'"
                };
                diagnostic.note(unclosed, advice.into());
                self.last_error = self.token.loc;
                self.input.abandon_input();
            }
            self.declare(specifiers, &declarator, false);
            return Err(Recover);
        }
        if specifiers.is_implicit {
            report!(self, ImplicitInt, loc, "return type defaults to 'int'").insert(specifiers.loc, "int ");
        }
        if !signature.has_prototype {
            report!(self, OldStyleDefinition, loc, "old-style function definition");
            self.scopes.enter(ScopeKind::Block);
            self.scopes.restore_parameters();
            let parameters = self.old_style_declarations(signature, name);
            self.scopes.remember_parameters();
            self.scopes.leave();
            signature.parameters = parameters?;
            declarator.ty = self.tree.types.function(signature);
        }
        self.lint_definition(
            name,
            signature,
            specifiers.storage != super::keyword::Keyword::Static && !specifiers.is_inline,
            loc,
        );
        declarator.attributes.merge(&self.pragmas.optimize);
        let symbol = self.declare(specifiers, &declarator, true);
        self.input.sources.function = Some(name);
        let parameters = self.define_parameters(signature, loc);
        let parameter_lengths = std::mem::take(&mut self.function.parameter_lengths);
        self.function =
            State { symbol: Some(symbol), parameters, extensions: self.function.extensions, ..State::default() };
        self.function.has_implicit_result = specifiers.is_implicit;
        let (first_label, first_symbol) = (self.tree.labels.count(), self.tree.symbols.count());
        self.scopes.enter(ScopeKind::Block);
        self.scopes.restore_parameters();
        let start = self.open_stmts.len();
        self.array_lengths = parameter_lengths;
        self.emit_array_lengths(0);
        let body = self
            .braced_items(start)
            .map(|(items, span)| self.tree.stmts.add(crate::Stmt { kind: crate::StmtKind::Block(items), span }));
        self.leave_block();
        let labels = first_label..self.tree.labels.count();
        self.check_labels(labels.clone());
        if let (Ok(body), Some(signature)) = (&body, self.tree.types.signature_id(declarator.ty)) {
            let parameters = std::mem::take(&mut self.function.parameters);
            let symbols = first_symbol..self.tree.symbols.count();
            let function = Function { symbol, parameters, signature, body: *body, labels, symbols };
            self.lint_function(&function);
            self.tree[symbol].definition = Definition::Function(self.tree.functions.add(function));
        }
        (self.function.symbol, self.input.sources.function) = (None, None);
        body.map(drop)
    }

    /// Reads the declarations between `)` and `{`, and gives the types in which the arguments arrive.
    fn old_style_declarations(&mut self, signature: Signature, function: Name) -> Parsed<List<Parameter>> {
        while !self.at(LeftBrace) {
            let specifiers = self.specifiers()?;
            loop {
                let declarator = self.declarator(&specifiers, Naming::Parameter)?;
                let ty = self.parameter_type(&specifiers, &declarator);
                match self
                    .scopes
                    .symbol(declarator.name)
                    .filter(|&symbol| self.tree[symbol].kind == SymbolKind::Parameter)
                {
                    Some(symbol) if self.tree[symbol].is_implicit => {
                        (self.tree[symbol].ty, self.tree[symbol].is_implicit) = (ty, false)
                    }
                    _ if declarator.name.is_empty() && specifiers.is_tagged => {}
                    _ if declarator.name.is_empty() => return self.expected("a parameter's declaration or '{'"),
                    _ => {
                        _ = report!(
                            self,
                            Declaration,
                            declarator.loc,
                            "'{}' is not a parameter that still needs a type",
                            self.text(declarator.name)
                        )
                    }
                }
                if !self.accept(Comma) {
                    break;
                }
            }
            self.expect(Semicolon)?;
        }
        self.function.parameter_lengths = std::mem::take(&mut self.array_lengths);
        let prototype = self.scopes.linked(function).and_then(|symbol| self.tree.types.signature(self.tree[symbol].ty));
        let prototype = prototype
            .filter(|prototype| prototype.has_prototype)
            .unwrap_or(Signature { parameters: List::default(), ..signature });
        let mut parameters = self.tree.types.parameters[signature.parameters.range()].to_vec();
        for (index, parameter) in parameters.iter_mut().enumerate() {
            let Some(symbol) = parameter.symbol else { continue };
            let crate::Symbol { ty, name, is_implicit, loc, .. } = self.tree[symbol];
            if is_implicit {
                report!(self, ImplicitInt, loc, "type of '{}' defaults to 'int'", self.text(name)).insert(loc, "int ");
            }
            // As in gcc, an earlier prototype decides how a narrow parameter is passed.
            let declared =
                self.tree.types.parameters[prototype.parameters.range()].get(index).map(|declared| declared.ty);
            let is_as_declared =
                declared.is_some_and(|declared| self.compatible(declared.unqualified(), ty.unqualified()));
            parameter.ty = if is_as_declared { ty } else { self.promoted_argument_type(ty) };
        }
        Ok(List::append(&mut self.tree.types.parameters, parameters))
    }

    fn define_parameters(&mut self, signature: Signature, loc: Loc) -> Vec<SymbolId> {
        if !self.tree.types.is_complete(signature.result) && !self.tree.types.is_void(signature.result) {
            report!(self, IncompleteType, loc, "return type {} is an incomplete type", self.show(signature.result));
        }
        let mut symbols = Vec::with_capacity(signature.parameters.len());
        for index in signature.parameters.range() {
            let Parameter { ty, symbol, loc } = self.tree.types.parameters[index];
            let symbol = symbol.unwrap_or_else(|| {
                self.extension(loc, Some(Standard::C23), "a definition to omit a parameter's name");
                self.add_symbol(SymbolKind::Parameter, Name::EMPTY, ty, loc)
            });
            self.require_storage(symbol);
            symbols.push(symbol);
        }
        symbols
    }

    pub(crate) fn result_type(&self) -> Type {
        self.function
            .symbol
            .and_then(|symbol| self.tree.types.signature(self.tree[symbol].ty))
            .map_or(Type::ERROR, |signature| signature.result)
    }

    pub(super) fn new_label(&mut self, name: Name, loc: Loc) -> LabelId {
        self.tree.labels.add(Label {
            name,
            loc,
            is_defined: false,
            is_used: false,
            is_address_taken: false,
            guard: None,
        })
    }

    /// The label of this name in the current function, which is made at its first mention.
    pub(super) fn named_label(&mut self, name: Name, loc: Loc) -> LabelId {
        self.scopes.entry(name).label.unwrap_or_else(|| {
            let label = self.new_label(name, loc);
            *self.scopes.entry(name).label.insert(label)
        })
    }

    /// Reads the name of a label that is jumped to, or whose address is taken.
    pub(super) fn label_reference(&mut self) -> Parsed<LabelId> {
        let (name, loc) = self.identifier()?;
        if self.function.symbol.is_none() {
            report!(self, Jump, loc, "label '{}' referenced outside of any function", self.text(name));
            return Err(Recover);
        }
        let label = self.named_label(name, loc);
        self.tree[label].is_used = true;
        Ok(label)
    }

    fn check_labels(&mut self, labels: std::ops::Range<usize>) {
        for label in labels.map(LabelId::new) {
            let Label { name, loc, is_defined, is_used, .. } = self.tree[label];
            self.scopes.entry(name).label = None;
            if is_used && !is_defined {
                report!(self, Jump, loc, "label '{}' used but not defined", self.text(name));
            } else if !is_used && !name.is_empty() {
                let is_default = self.function.symbol.is_some()
                    && tabcc_source::most_similar(self.text(name), &mut ["default"].into_iter()).is_some();
                let diagnostic = report!(self, UnusedLabel, loc, "label '{}' defined but not used", self.text(name));
                if is_default {
                    diagnostic.advise("did you mean 'default'?");
                }
            }
        }
        for (label, guard, loc) in std::mem::take(&mut self.function.jumps) {
            self.check_jump(guard, self.tree[label].guard, loc);
        }
    }

    /// No jump may enter the scope of a name with a variably modified type (C23 6.8.7.2).
    pub(super) fn check_jump(&mut self, mut from: Option<SymbolId>, mut to: Option<SymbolId>, loc: Loc) {
        while let Some(entered) = to.filter(|_| to != from) {
            if let Some(left) = from.filter(|&left| left > entered) {
                from = self.tree[left].outer_guard;
                continue;
            }
            let crate::Symbol { ty, name, loc: declared, outer_guard, .. } = self.tree[entered];
            if self.tree.types.is_variably_modified(ty) {
                let note = format!("'{}' declared here", self.text(name));
                report!(self, Jump, loc, "jump into scope of identifier with variably modified type")
                    .note(declared, note);
                return;
            }
            to = outer_guard;
        }
    }
}
