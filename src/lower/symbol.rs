//! Decides what the unit defines, and gives each function, static object and string its IR symbol.

use crate::{Emit, Lowering, Sanitizers};
use rustc_hash::FxHashMap;
use tabcc_ir as ir;
use tabcc_parse::{
    CONST, Definition, Flag, Id, Kind, LabelId, Linkage, StringId, SymbolId, SymbolKind, Tree, VOLATILE, Visibility,
};
use tabcc_source::{Name, Problem};

const RETURN_TWICE: [&str; 7] = ["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "savectx", "vfork", "getcontext"];

pub(crate) struct Symbols<'a> {
    by_symbol: Vec<Option<ir::SymbolId>>,
    /// Several declarations can share an assembly name: `__builtin_memcpy` and `memcpy`, say.
    by_name: FxHashMap<Name, ir::SymbolId>,
    definitions: FxHashMap<Name, SymbolId>,
    strings: FxHashMap<(&'a [u8], u32), ir::SymbolId>,
    labels: FxHashMap<usize, ir::SymbolId>,
    /// Definitions that something refers to, in the order that it first did.
    wanted: Vec<SymbolId>,
    is_emitted: Vec<bool>,
    /// Numbers the static objects that have no linkage.
    unlinked: u32,
}

fn assembly_name(tree: &Tree, symbol: SymbolId) -> Name {
    let attributes = tree.attributes_of(symbol);
    let renamed = if attributes.has(Flag::WeakReference) { attributes.alias } else { attributes.assembly_name };
    if renamed.is_empty() { tree[symbol].name } else { renamed }
}

fn is_alias(tree: &Tree, symbol: SymbolId) -> bool {
    let attributes = tree.attributes_of(symbol);
    !attributes.alias.is_empty() && !attributes.has(Flag::WeakReference)
}

impl Symbols<'_> {
    pub fn new(tree: &Tree) -> Self {
        let defines = |&symbol: &SymbolId| {
            tree[symbol].linkage != Linkage::None
                && (tree[symbol].definition != Definition::None || is_alias(tree, symbol))
                && !tree.attributes_of(symbol).has(Flag::WeakReference)
        };
        Symbols {
            by_symbol: vec![None; tree.symbols.count()],
            by_name: FxHashMap::default(),
            definitions: tree
                .symbols
                .ids()
                .filter(defines)
                .map(|symbol| (assembly_name(tree, symbol), symbol))
                .collect(),
            strings: FxHashMap::default(),
            labels: FxHashMap::default(),
            wanted: Vec::new(),
            is_emitted: vec![false; tree.symbols.count()],
            unlinked: 0,
        }
    }
}

impl Lowering<'_> {
    pub(crate) fn unit(&mut self, emit: &mut Emit) {
        let tree = self.tree;
        self.module.assembly = tree.file_asm.iter().map(|(_, text)| text.clone()).collect();
        for symbol in tree.symbols.ids().filter(|&symbol| tree[symbol].linkage != Linkage::None) {
            if (tree[symbol].kind == SymbolKind::Static || is_alias(tree, symbol)) && self.is_always_emitted(symbol) {
                self.global(symbol);
            }
        }
        for function in tree.functions.ids() {
            let symbol = tree.functions[function].symbol;
            if tree[symbol].definition == Definition::Function(function)
                && (self.is_always_emitted(symbol) || self.symbols.by_symbol[symbol.index()].is_some())
            {
                self.define(symbol, emit);
            }
        }
        let mut next = 0;
        while let Some(&symbol) = self.symbols.wanted.get(next) {
            self.define(symbol, emit);
            next += 1;
        }
        if self.guards_memory() {
            self.guard_globals();
        }
    }

    fn is_always_emitted(&self, id: SymbolId) -> bool {
        let (symbol, attributes) = (&self.tree[id], self.tree.attributes_of(id));
        let is_kept = attributes.has(Flag::Used) || attributes.constructor.is_some() || attributes.destructor.is_some();
        let is_plain_static = !symbol.is_inline && !symbol.is_constexpr && !self.options.optimize;
        (symbol.definition != Definition::None || is_alias(self.tree, id))
            && !symbol.is_inline_only
            && !attributes.has(Flag::WeakReference)
            && (symbol.linkage == Linkage::External || is_kept || is_plain_static)
    }

    fn define(&mut self, symbol: SymbolId, emit: &mut Emit) {
        let id = self.global(symbol);
        if std::mem::replace(&mut self.symbols.is_emitted[symbol.index()], true) {
            return;
        }
        let (tree, attributes) = (self.tree, self.tree.attributes_of(symbol));
        if is_alias(tree, symbol) {
            return self.define_alias(symbol, id);
        }
        let Definition::Function(function) = tree[symbol].definition else { return self.define_data(symbol, id) };
        let is_inline_only = !self.module.symbols[id].is_defined;
        if is_inline_only && !self.options.optimize {
            return;
        }
        let priority = |priority: u16| (id, Some(priority).filter(|&priority| priority != u16::MAX));
        self.module.constructors.extend(attributes.constructor.map(priority));
        self.module.destructors.extend(attributes.destructor.map(priority));
        self.sources.function = Some(tree[symbol].name);
        let options = self.options.clone();
        self.options.no_strict_aliasing |= attributes.has(Flag::NoStrictAliasing);
        self.options.wrap_signed |= attributes.has(Flag::WrapSigned);
        if attributes.has(Flag::NoSanitize) {
            self.options.sanitizers = self.options.sanitizers.with(Sanitizers::UNDEFINED, false);
        }
        if self.options.wrap_signed {
            self.options.sanitizers = self.options.sanitizers.with(Sanitizers::OVERFLOW, false);
        }
        // The program goes on after a report, with the result that wrapping gives.
        self.options.wrap_signed |= self.checks(Sanitizers::OVERFLOW);
        self.function(&tree.functions[function], id);
        self.options = options;
        if !self.sources.has_errors() {
            let function = self.code.finish();
            function.is_inline_only = is_inline_only;
            function.inlining = match () {
                _ if attributes.has(Flag::NoInline) => ir::Inlining::Never,
                _ if attributes.has(Flag::AlwaysInline) => ir::Inlining::Always,
                _ if tree[symbol].is_inline => ir::Inlining::Hinted,
                _ => ir::Inlining::Default,
            };
            emit(&self.module, function, self.sources);
        }
        self.sources.function = None;
    }

    fn define_alias(&mut self, symbol: SymbolId, id: ir::SymbolId) {
        let tree = self.tree;
        let mut chain = std::iter::successors(Some(symbol), |&alias| {
            self.symbols.definitions.get(&tree.attributes_of(alias).alias).copied()
        });
        match chain.by_ref().take(256).find(|&target| !is_alias(tree, target)) {
            Some(target) => self.module.symbols[id].alias_of = Some(self.global(target)),
            None => {
                let [name, target] =
                    [tree[symbol].name, tree.attributes_of(symbol).alias].map(|name| self.sources.names.text(name));
                let message = format!("'{name}' is an alias of '{target}', which this file does not define");
                self.sources.report(Problem::Attribute, tree[symbol].loc, message);
            }
        }
    }

    /// The symbol of a function or static object. Asking for it makes its definition be emitted.
    #[inline]
    pub(crate) fn global(&mut self, symbol: SymbolId) -> ir::SymbolId {
        self.symbols.by_symbol[symbol.index()].unwrap_or_else(|| {
            let id = self.first_mention(symbol);
            *self.symbols.by_symbol[symbol.index()].insert(id)
        })
    }

    fn first_mention(&mut self, id: SymbolId) -> ir::SymbolId {
        let (name, is_linked) = (assembly_name(self.tree, id), self.tree[id].linkage != Linkage::None);
        match (self.symbols.definitions.get(&name), self.symbols.by_name.get(&name)) {
            _ if !is_linked => {}
            (Some(&definition), _) if definition != id => return self.global(definition),
            (_, Some(&known)) => return known,
            _ => {}
        }
        let mut symbol = self.describe(id);
        let text = self.sources.names.text(name);
        symbol.name = if is_linked || !self.tree.attributes_of(id).assembly_name.is_empty() {
            text.into()
        } else {
            self.symbols.unlinked += 1;
            format!("{}.{}", if text.is_empty() { "__compound_literal" } else { text }, self.symbols.unlinked - 1)
        };
        symbol.returns_twice |= RETURN_TWICE.contains(&text);
        if self.symbols.definitions.get(&name) == Some(&id) || !is_linked {
            self.symbols.wanted.push(id);
        }
        let result = self.module.symbols.add(symbol);
        if is_linked {
            self.symbols.by_name.insert(name, result);
        }
        result
    }

    /// All but the name.
    fn describe(&self, id: SymbolId) -> ir::Symbol {
        let (symbol, attributes) = (&self.tree[id], self.tree.attributes_of(id));
        let is_function = symbol.kind == SymbolKind::Function;
        // With no inliner at work, a function that must be inlined gets a private copy instead.
        let is_private_copy =
            symbol.is_inline_only && attributes.has(Flag::AlwaysInline) && symbol.definition != Definition::None;
        let has_definition = symbol.definition != Definition::None && !attributes.has(Flag::WeakReference);
        let is_defined = is_alias(self.tree, id) || (has_definition && (!symbol.is_inline_only || is_private_copy));
        let may_be_common = symbol.definition == Definition::Tentative
            && !symbol.is_thread_local
            && attributes.section.is_empty()
            && attributes.alias.is_empty();
        let linkage = match () {
            _ if attributes.has(Flag::WeakReference) => ir::Linkage::Weak,
            _ if is_defined && (symbol.linkage != Linkage::External || is_private_copy) => ir::Linkage::Internal,
            _ if attributes.has(Flag::Weak) => ir::Linkage::Weak,
            _ if may_be_common
                && (self.options.common || attributes.has(Flag::Common))
                && !attributes.has(Flag::NoCommon) =>
            {
                ir::Linkage::Common
            }
            _ => ir::Linkage::External,
        };
        let visibility = match attributes.visibility {
            _ if linkage == ir::Linkage::Internal => ir::Visibility::Default,
            None if is_defined => self.options.visibility,
            None | Some(Visibility::Default) => ir::Visibility::Default,
            Some(Visibility::Hidden) => ir::Visibility::Hidden,
            Some(Visibility::Protected) => ir::Visibility::Protected,
        };
        let kind = match () {
            _ if is_function => ir::SymbolKind::Function,
            _ if symbol.is_thread_local => ir::SymbolKind::ThreadLocal,
            _ => ir::SymbolKind::Object,
        };
        ir::Symbol {
            kind,
            linkage,
            visibility,
            is_defined,
            section: (!attributes.section.is_empty()).then(|| self.sources.names.text(attributes.section).into()),
            align: if is_function { attributes.alignment } else { self.variable_alignment(id) },
            is_constant: !is_function && symbol.ty.has(CONST) && !symbol.ty.has(VOLATILE),
            is_used: attributes.has(Flag::Used),
            returns_twice: attributes.has(Flag::ReturnsTwice),
            origin: Some(id.index() as u32),
            ..ir::Symbol::default()
        }
    }

    /// The x86-64 ABI aligns every array variable of 16 bytes or more to 16. It does no harm on AArch64.
    pub(crate) fn variable_alignment(&self, symbol: SymbolId) -> u32 {
        let (ty, attributes) = (self.tree[symbol].ty, self.tree.attributes_of(symbol));
        let is_large_array = matches!(self.types.kind(ty), Kind::Array(..)) && self.types.size(ty) >= 16;
        let is_raised = is_large_array && attributes.alignment == 0 && attributes.section.is_empty();
        self.tree.alignment_of(symbol).max(if is_raised { 16 } else { 1 })
    }

    /// A support routine, or a C library function that the compiler calls by itself.
    pub(crate) fn routine(&mut self, text: &str) -> ir::SymbolId {
        let name = self.sources.names.intern_str(text);
        if let Some(&definition) = self.symbols.definitions.get(&name) {
            return self.global(definition);
        }
        let symbol = || ir::Symbol { name: text.into(), kind: ir::SymbolKind::Function, ..ir::Symbol::default() };
        *self.symbols.by_name.entry(name).or_insert_with(|| self.module.symbols.add(symbol()))
    }

    /// Equal literals share a symbol.
    pub(crate) fn string(&mut self, string: StringId) -> ir::SymbolId {
        let tree = self.tree;
        let (bytes, align) = (&tree.strings[string].bytes[..], tree.strings[string].unit_size.into());
        let number = self.symbols.strings.len();
        *self.symbols.strings.entry((bytes, align)).or_insert_with(|| {
            let name = format!(".LC{number}");
            let symbol = ir::Symbol {
                name,
                linkage: ir::Linkage::Internal,
                is_defined: true,
                align,
                is_constant: true,
                ..ir::Symbol::default()
            };
            let symbol = self.module.symbols.add(symbol);
            self.module.data.push(ir::Data {
                symbol,
                size: bytes.len() as u64,
                contents: vec![ir::Datum::Bytes(bytes.into())],
            });
            symbol
        })
    }

    pub(crate) fn label_symbol(&mut self, label: LabelId) -> ir::SymbolId {
        *self.symbols.labels.entry(label.index()).or_insert_with(|| {
            let name = format!(".Llabel{}", label.index());
            self.module.symbols.add(ir::Symbol {
                name,
                kind: ir::SymbolKind::Label,
                linkage: ir::Linkage::Internal,
                is_defined: true,
                ..ir::Symbol::default()
            })
        })
    }
}
