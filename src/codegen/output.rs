//! The assembler, with what a whole unit shares: its symbols, constants and source file numbers.

use crate::Options;
use rustc_hash::FxHashMap;
use tabcc_assemble::{Assembler, Attribute, Section, SectionKind, Symbol};
use tabcc_ir::{self as ir, Id, Linkage, Module, SymbolId, SymbolKind, Visibility};
use tabcc_platform::Target;

pub struct Output<'a> {
    pub assembler: &'a mut dyn Assembler,
    pub options: &'a Options,
    symbols: Vec<Option<Symbol>>,
    /// Floating constants by size and bits, in order of first use.
    pub constants: Vec<(u8, u128, Symbol)>,
    constant_symbols: FxHashMap<(u8, u128), Symbol>,
    files: Vec<String>,
    section: Section,
}

impl<'a> Output<'a> {
    pub fn new(assembler: &'a mut dyn Assembler, options: &'a Options) -> Self {
        let (symbols, constants, constant_symbols, files) = Default::default();
        Output { assembler, options, symbols, constants, constant_symbols, files, section: Section::TEXT }
    }

    #[inline]
    pub fn symbol(&mut self, module: &Module, id: SymbolId) -> Symbol {
        if self.symbols.len() <= id.index() {
            self.symbols.resize(module.symbols.len(), None);
        }
        *self.symbols[id.index()].get_or_insert_with(|| self.assembler.symbol(&module.symbols[id].name))
    }

    pub fn is_referenced(&self, id: SymbolId) -> bool {
        self.symbols.get(id.index()).is_some_and(Option::is_some)
    }

    pub fn constant(&mut self, size: u8, bits: u128) -> Symbol {
        *self.constant_symbols.entry((size, bits)).or_insert_with(|| {
            let symbol = self.assembler.symbol(&format!(".LF{}", self.constants.len()));
            self.constants.push((size, bits, symbol));
            symbol
        })
    }

    pub fn file_number(&mut self, path: &str) -> u32 {
        let index = self.files.iter().position(|known| known == path).unwrap_or_else(|| {
            self.files.push(path.into());
            self.assembler.file(self.files.len() as u32, path);
            self.files.len() - 1
        });
        index as u32 + 1
    }

    pub fn switch_to(&mut self, section: Section) {
        if std::mem::replace(&mut self.section, section) != section {
            self.assembler.switch_to(section);
        }
    }

    pub fn enter(&mut self, name: &str, kind: SectionKind) {
        let section = self.assembler.section(name, kind);
        self.switch_to(section);
    }

    /// States a symbol's binding and visibility.
    pub fn declare(&mut self, symbol: Symbol, declared: &ir::Symbol) {
        match declared.linkage {
            Linkage::Internal => return,
            Linkage::Weak => self.assembler.attribute(symbol, Attribute::Weak),
            Linkage::External if declared.is_defined => self.assembler.attribute(symbol, Attribute::Global),
            Linkage::External | Linkage::Common => {}
        }
        match declared.visibility {
            Visibility::Default => {}
            Visibility::Hidden => self.assembler.attribute(symbol, Attribute::Hidden),
            Visibility::Protected => self.assembler.attribute(symbol, Attribute::Protected),
            Visibility::Internal => self.assembler.attribute(symbol, Attribute::Internal),
        }
    }

    /// Whether the symbol will be in the same executable or library as the code that refers to it.
    pub fn binds_locally(&self, symbol: &ir::Symbol) -> bool {
        symbol.linkage == Linkage::Internal
            || symbol.is_defined && !self.options.pic
            || symbol.visibility != Visibility::Default && (symbol.is_defined || symbol.linkage != Linkage::Weak)
    }

    /// Whether code may address the symbol relative to itself. An x86-64 executable gets a copy of a library's object.
    pub fn is_near(&self, symbol: &ir::Symbol) -> bool {
        let is_copied = self.options.target == Target::X86_64 && !self.options.pic && symbol.linkage != Linkage::Weak;
        symbol.kind != SymbolKind::ThreadLocal
            && (self.binds_locally(symbol) || is_copied && symbol.kind == SymbolKind::Object)
    }
}
