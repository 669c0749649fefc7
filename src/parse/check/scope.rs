//! What each name means at the current point: a table indexed by name, and a log that undoes a scope's bindings.

use crate::syntax::keyword::Keyword;
use crate::{LabelId, Parser, SymbolId, SymbolKind, Type};
use tabcc_source::Name;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScopeKind {
    Block,
    Prototype,
}

#[derive(Clone, Copy)]
pub(crate) struct Binding {
    symbol: SymbolId,
    depth: u16,
    is_typedef: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Entry {
    ordinary: Option<Binding>,
    pub keyword: Keyword,
    tag_depth: u16,
    /// `Type::ERROR` if there is none.
    tag: Type,
    pub label: Option<LabelId>,
    /// The function or variable with linkage, even where no declaration of it is in scope.
    pub linked: Option<SymbolId>,
    /// The latest variable of this name whose scope has ended.
    pub expired: Option<SymbolId>,
}

#[derive(Clone, Copy)]
enum Meaning {
    Ordinary(Option<Binding>),
    Tag(Type, u16),
    Label(Option<LabelId>),
}

#[derive(Clone, Default)]
pub(crate) struct Scopes {
    entries: Vec<Entry>,
    /// The meanings that the open scopes have hidden.
    hidden: Vec<(Name, Meaning)>,
    /// Each open scope but the file's, and where its part of `hidden` starts.
    open: Vec<(ScopeKind, usize)>,
    /// What the latest parameter list declared, for the function's body.
    parameters: Vec<(Name, Meaning)>,
    /// C23 lets a struct be defined again alike. This is the first definition, while the second is read.
    pub repeated_record: Option<Type>,
    /// The system headers that were searched for undeclared names.
    pub headers: Vec<(&'static str, tabcc_platform::Bytes)>,
}

impl Scopes {
    #[inline]
    pub fn entry(&mut self, name: Name) -> &mut Entry {
        if name.index() >= self.entries.len() {
            self.entries.resize(name.index() + 1024, Entry::default());
        }
        &mut self.entries[name.index()]
    }

    #[inline]
    pub fn keyword(&self, name: Name) -> Keyword {
        self.entries.get(name.index()).map_or(Keyword::None, |entry| entry.keyword)
    }

    #[inline]
    fn binding(&self, name: Name) -> Option<Binding> {
        self.entries.get(name.index())?.ordinary
    }

    #[inline]
    pub fn symbol(&self, name: Name) -> Option<SymbolId> {
        self.binding(name).map(|binding| binding.symbol)
    }

    pub fn symbol_in_current_scope(&self, name: Name) -> Option<SymbolId> {
        self.binding(name).filter(|binding| binding.depth == self.depth()).map(|binding| binding.symbol)
    }

    #[inline]
    pub fn is_typedef(&self, name: Name) -> bool {
        self.binding(name).is_some_and(|binding| binding.is_typedef)
    }

    pub fn is_global(&self, name: Name) -> bool {
        self.binding(name).is_some_and(|binding| binding.depth == 0)
    }

    pub fn linked(&self, name: Name) -> Option<SymbolId> {
        self.entries.get(name.index())?.linked
    }

    /// The type that a tag names, and whether the current scope declared it.
    pub fn tag(&self, name: Name) -> Option<(Type, bool)> {
        let entry = self.entries.get(name.index()).filter(|entry| !entry.tag.is_error())?;
        Some((entry.tag, entry.tag_depth == self.depth()))
    }

    /// The keywords and the ordinary identifiers in scope.
    pub fn visible(&self) -> impl Iterator<Item = (Name, Keyword, Option<SymbolId>)> {
        let all = (0..)
            .map(Name)
            .zip(&self.entries)
            .map(|(name, entry)| (name, entry.keyword, entry.ordinary.map(|binding| binding.symbol)));
        all.filter(|(_, keyword, symbol)| *keyword != Keyword::None || symbol.is_some())
    }

    fn depth(&self) -> u16 {
        self.open.len() as u16
    }

    pub fn is_file(&self) -> bool {
        self.open.is_empty()
    }

    pub fn is_prototype(&self) -> bool {
        self.open.last().is_some_and(|scope| scope.0 == ScopeKind::Prototype)
    }

    /// Gives a name a meaning, and returns the one that it had.
    #[inline]
    fn exchange(&mut self, name: Name, meaning: Meaning) -> Meaning {
        use std::mem::replace;
        let entry = self.entry(name);
        match meaning {
            Meaning::Ordinary(binding) => Meaning::Ordinary(replace(&mut entry.ordinary, binding)),
            Meaning::Tag(ty, depth) => Meaning::Tag(replace(&mut entry.tag, ty), replace(&mut entry.tag_depth, depth)),
            Meaning::Label(label) => Meaning::Label(replace(&mut entry.label, label)),
        }
    }

    fn set(&mut self, name: Name, meaning: Meaning) {
        let hidden = self.exchange(name, meaning);
        if !self.is_file() {
            self.hidden.push((name, hidden));
        }
    }

    pub fn bind_tag(&mut self, name: Name, ty: Type) {
        self.set(name, Meaning::Tag(ty, self.depth()));
    }

    pub fn bind_label(&mut self, name: Name, label: LabelId) {
        self.set(name, Meaning::Label(Some(label)));
    }

    /// Binds a name that has no meaning, as if at file scope.
    pub fn bind_everywhere(&mut self, name: Name, symbol: SymbolId, is_typedef: bool) {
        self.entry(name).ordinary = Some(Binding { symbol, depth: 0, is_typedef });
    }

    #[inline]
    pub fn enter(&mut self, kind: ScopeKind) {
        self.open.push((kind, self.hidden.len()));
    }

    #[inline]
    pub fn leave(&mut self) {
        let Some((kind, start)) = self.open.pop() else { return };
        while self.hidden.len() > start
            && let Some((name, meaning)) = self.hidden.pop()
        {
            if let (Meaning::Ordinary(Some(binding)), ScopeKind::Block) = (self.exchange(name, meaning), kind) {
                self.entry(name).expired = Some(binding.symbol);
            }
        }
    }

    pub fn mark(&self) -> usize {
        self.hidden.len()
    }

    /// Where the current scope's bindings start.
    pub fn scope_mark(&self) -> usize {
        self.open.last().map_or(0, |scope| scope.1)
    }

    /// The symbols that the current scope has declared since `mark`.
    pub fn symbols_since(&self, mark: usize) -> impl Iterator<Item = SymbolId> {
        self.hidden[mark..]
            .iter()
            .filter(|hidden| matches!(hidden.1, Meaning::Ordinary(_)))
            .filter_map(|hidden| self.symbol(hidden.0))
    }

    pub fn remember_parameters(&mut self) {
        self.parameters.clear();
        for &(name, hidden) in &self.hidden[self.scope_mark()..] {
            let entry = &self.entries[name.index()];
            let meaning = if let Meaning::Tag(..) = hidden {
                Meaning::Tag(entry.tag, entry.tag_depth)
            } else {
                Meaning::Ordinary(entry.ordinary)
            };
            self.parameters.push((name, meaning));
        }
    }

    /// Repeats the remembered declarations in the current scope, which is as deep as the parameter list was.
    pub fn restore_parameters(&mut self) {
        for index in 0..self.parameters.len() {
            let (name, meaning) = self.parameters[index];
            self.set(name, meaning);
        }
    }
}

impl Parser<'_> {
    pub(crate) fn bind(&mut self, symbol: SymbolId) {
        let is_typedef = self.tree[symbol].kind == SymbolKind::Typedef;
        let binding = Binding { symbol, depth: self.scopes.depth(), is_typedef };
        self.scopes.set(self.tree[symbol].name, Meaning::Ordinary(Some(binding)));
    }

    #[inline]
    pub(crate) fn leave_block(&mut self) {
        self.lint_unused_locals();
        self.scopes.leave();
    }
}
