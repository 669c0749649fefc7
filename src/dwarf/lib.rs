//! Describes a compiled unit's functions, variables, scopes and types in DWARF 4, for `-g`.
//! Lines and frames are not here: the assembler builds them from `.loc` and `.cfi_*`.

mod entries;
mod types;

use entries::{Attribute, Entries};
use gimli::constants::*;
use rustc_hash::FxHashMap;
use tabcc_assemble::Symbol;
use tabcc_codegen::{FunctionLayout, Generator};
use tabcc_ir::{self as ir, Module};
use tabcc_parse::{Definition, Id, Linkage, StmtId, StmtKind, SymbolId, SymbolKind, Tree};
use tabcc_source::{Loc, Sources};

/// What was compiled, and what `Generator::finish` made of it.
pub struct Unit<'a> {
    pub tree: &'a Tree,
    pub sources: &'a Sources,
    pub module: &'a Module,
    pub layouts: &'a [FunctionLayout],
    /// The main file, and the folder that relative paths start from.
    pub path: &'a str,
    pub folder: &'a str,
}

struct Describer<'a, 'g> {
    unit: &'a Unit<'a>,
    generator: &'a mut Generator<'g>,
    entries: Entries,
    types: types::Queue,
    /// By symbol: where a local variable is, from the canonical frame address, or a static one's IR symbol.
    frame_offsets: FxHashMap<usize, (i32, bool)>,
    statics: FxHashMap<usize, ir::SymbolId>,
    markers: FxHashMap<u32, Symbol>,
}

/// Writes `.debug_info`, `.debug_abbrev` and `.debug_ranges`.
pub fn describe(unit: &Unit, generator: &mut Generator) {
    let Unit { tree, module, layouts, .. } = *unit;
    let origin = |symbol: ir::SymbolId| Some((module.symbols[symbol].origin? as usize, symbol));
    let mut describer = Describer {
        unit,
        entries: Entries::new(generator.assembler()),
        generator,
        types: types::Queue::default(),
        frame_offsets: layouts
            .iter()
            .flat_map(|layout| &layout.variables)
            .map(|&(variable, offset, is_indirect)| (variable as usize, (offset, is_indirect)))
            .collect(),
        statics: module.data.iter().filter_map(|data| origin(data.symbol)).collect(),
        markers: layouts.iter().flat_map(|layout| layout.markers.iter().copied()).collect(),
    };
    describer.generator.file_number(unit.path);
    let producer = format!("tabcc {}", tabcc_platform::VERSION);
    let attributes = [
        (DW_AT_producer, Attribute::Text(&producer)),
        (DW_AT_language, Attribute::Number(DW_LANG_C99.0.into())),
        (DW_AT_name, Attribute::Text(unit.path)),
        (DW_AT_comp_dir, Attribute::Text(unit.folder)),
        (DW_AT_low_pc, Attribute::Address(None)),
        (DW_AT_ranges, Attribute::Offset(describer.entries.ranges)),
        (DW_AT_stmt_list, Attribute::Offset(describer.entries.lines)),
    ];
    describer.entries.open(DW_TAG_compile_unit, &attributes);
    for symbol in tree.symbols.ids() {
        if tree[symbol].linkage != Linkage::None && describer.statics.contains_key(&symbol.index()) {
            describer.variable(symbol);
        } else if let (SymbolKind::Enumerator, false) =
            (tree[symbol].kind, unit.sources.map.is_system(tree[symbol].loc))
        {
            describer.types.reference(tree[symbol].ty);
        }
    }
    for layout in layouts {
        origin(layout.symbol).into_iter().for_each(|(symbol, _)| describer.function(SymbolId::new(symbol), layout));
    }
    describer.queued_types();
    describer.entries.close();
    let code: Vec<_> = layouts.iter().map(|layout| (layout.start, layout.end)).collect();
    describer.entries.write(describer.generator.assembler(), &describer.types.offsets, &code);
}

impl<'a> Describer<'a, '_> {
    /// The attributes that say where something is declared.
    fn place(&mut self, loc: Loc) -> [(DwAt, Attribute<'a>); 2] {
        let position = self.unit.sources.map.position(loc);
        let number = |number: Option<u32>| number.map_or(Attribute::Absent, |number| Attribute::Number(number.into()));
        [
            (DW_AT_decl_file, number(position.map(|at| self.generator.file_number(at.file)))),
            (DW_AT_decl_line, number(position.map(|at| at.line))),
        ]
    }

    fn name(&self, name: tabcc_source::Name) -> (DwAt, Attribute<'a>) {
        (
            DW_AT_name,
            if name.is_empty() { Attribute::Absent } else { Attribute::Text(self.unit.sources.names.text(name)) },
        )
    }

    fn function(&mut self, id: SymbolId, layout: &FunctionLayout) {
        let (tree, symbol) = (self.unit.tree, &self.unit.tree[id]);
        let Definition::Function(function) = symbol.definition else { return };
        let (function, [file, line]) = (&tree.functions[function], self.place(symbol.loc));
        let signature = tree.types.signatures[function.signature];
        let attributes = [
            self.name(symbol.name),
            file,
            line,
            self.type_of(signature.result),
            (DW_AT_external, Attribute::flag(symbol.linkage == Linkage::External)),
            (DW_AT_prototyped, Attribute::flag(signature.has_prototype)),
            (DW_AT_low_pc, Attribute::Address(Some(layout.start))),
            (DW_AT_high_pc, Attribute::Length(layout.start, layout.end)),
            (DW_AT_frame_base, Attribute::FrameBase),
        ];
        self.entries.open(DW_TAG_subprogram, &attributes);
        function.parameters.iter().for_each(|&parameter| self.variable(parameter));
        if signature.is_variadic {
            self.entries.leaf(DW_TAG_unspecified_parameters, &[]);
        }
        if let StmtKind::Block(items) = tree[function.body].kind {
            tree[items].iter().for_each(|&item| self.statement(item, (layout.start, layout.end)));
        }
        self.entries.close();
    }

    /// Describes the variables in a statement. `code` bounds the enclosing scope.
    fn statement(&mut self, id: StmtId, code: (Symbol, Symbol)) {
        let (tree, mut rest) = (self.unit.tree, Some(id));
        while let Some(id) = rest.take() {
            match tree[id].kind {
                StmtKind::Declare(symbol, _) => self.variable(symbol),
                StmtKind::Block(items) if tree.declares(items) => {
                    let [start, end] = tabcc_parse::scope_markers(id).map(|marker| self.markers.get(&marker).copied());
                    let code = (start.unwrap_or(code.0), end.unwrap_or(code.1));
                    self.entries.open(
                        DW_TAG_lexical_block,
                        &[
                            (DW_AT_low_pc, Attribute::Address(Some(code.0))),
                            (DW_AT_high_pc, Attribute::Length(code.0, code.1)),
                        ],
                    );
                    tree[items].iter().for_each(|&item| self.statement(item, code));
                    self.entries.close();
                }
                StmtKind::Block(items) => tree[items].iter().for_each(|&item| self.statement(item, code)),
                StmtKind::If(_, body, otherwise) => {
                    self.statement(body, code);
                    rest = otherwise;
                }
                StmtKind::Loop { body, .. } | StmtKind::DoWhile(body, _) | StmtKind::Switch(_, body, _) => {
                    rest = Some(body)
                }
                _ => {}
            }
        }
    }

    /// A variable with no location shows as optimised out.
    fn variable(&mut self, id: SymbolId) {
        let symbol = &self.unit.tree[id];
        let location = match (self.frame_offsets.get(&id.index()), self.statics.get(&id.index())) {
            (Some(&(offset, is_indirect)), _) => Attribute::InFrame { offset, is_indirect },
            (_, Some(&data)) if !symbol.is_thread_local => {
                Attribute::At(self.generator.assembler().symbol(&self.unit.module.symbols[data].name))
            }
            _ => Attribute::Absent,
        };
        let [file, line] = self.place(symbol.loc);
        let is_external = (DW_AT_external, Attribute::flag(symbol.linkage == Linkage::External));
        let attributes =
            [self.name(symbol.name), file, line, self.type_of(symbol.ty), is_external, (DW_AT_location, location)];
        self.entries.leaf(
            if symbol.kind == SymbolKind::Parameter { DW_TAG_formal_parameter } else { DW_TAG_variable },
            &attributes,
        );
    }
}
