//! Wraps a batch of translated functions in a WebAssembly module.

use super::LIBRARIES;
use super::emit::{self, Linkage};
use super::region::Graph;
use super::translations::Translations;
use crate::code::FunctionId;
use crate::machine::Machine;
use wasm_encoder::ValType::{I32, I64};
use wasm_encoder::{
    BranchHints, CodeSection, ConstExpr, ElementSection, Elements, EntityType, ExportKind, ExportSection, Function,
    FunctionSection, HeapType, ImportSection, MemoryType, Module, NameMap, NameSection, RefType, TableSection,
    TableType, TypeSection,
};

const WASM_PAGE: usize = 64 << 10;

pub const TRANSLATED_TYPE: u32 = 0;
const LIBRARY_TYPE: u32 = 1;
const TRAMPOLINE_TYPE: u32 = 2;

const TABLE_ELEMENT: RefType = RefType { nullable: false, heap_type: HeapType::Concrete(TRANSLATED_TYPE) };

fn types() -> TypeSection {
    let mut types = TypeSection::new();
    types.ty().function([I64; 4], [I64; 2]);
    types.ty().function([I32, I32, I64, I64, I64], [I64]);
    types.ty().function([I32, I64, I64, I64, I64, I32], [I64]);
    types
}

fn table_type(minimum: u32) -> TableType {
    TableType { element_type: TABLE_ELEMENT, table64: false, minimum: minimum.into(), maximum: None, shared: false }
}

fn memory_type(minimum: u64) -> MemoryType {
    MemoryType { minimum, maximum: None, memory64: false, shared: false, page_size_log2: None }
}

/// Rust cannot take two results from a function.
fn trampoline() -> Function {
    const ADDRESS: u32 = 2;
    let mut function = Function::new([]);
    let mut wasm = function.instructions();
    (1..=5).for_each(|parameter| _ = wasm.local_get(parameter));
    wasm.call_indirect(0, TRANSLATED_TYPE).local_set(ADDRESS);
    wasm.local_get(0).local_get(ADDRESS).i64_store(emit::at(0)).end();
    function
}

/// Only a module can make a table whose elements have one type, which spares each call through it a check.
pub fn table() -> Vec<u8> {
    let (mut imports, mut functions, mut tables) = (ImportSection::new(), FunctionSection::new(), TableSection::new());
    let (mut exports, mut code, mut vacant) = (ExportSection::new(), CodeSection::new(), Function::new([]));
    vacant.instructions().unreachable().end();
    let mut module = Module::new();
    module.section(&types()).section(imports.import("env", "memory", memory_type(0)));
    module.section(functions.function(TRANSLATED_TYPE).function(TRAMPOLINE_TYPE));
    module.section(tables.table_with_init(table_type(1), &ConstExpr::ref_func(0)));
    exports.export("table", ExportKind::Table, 0).export("vacant", ExportKind::Func, 0);
    module.section(exports.export("trampoline", ExportKind::Func, 1));
    module.section(code.function(&vacant).function(&trampoline()));
    module.finish()
}

pub fn write(
    machine: &Machine,
    translations: &mut Translations,
    graphs: &[(FunctionId, Graph)],
    places: &[u32],
) -> Vec<u8> {
    // An access that is known to be in bounds cannot trap, so an engine is free to fold it or drop it.
    let minimum = (std::ptr::from_ref(machine).addr() + size_of::<Machine>()).div_ceil(WASM_PAGE) as u64;
    let mut imports = ImportSection::new();
    for (name, _) in LIBRARIES {
        imports.import("env", name, EntityType::Function(LIBRARY_TYPE));
    }
    imports.import("env", "memory", memory_type(minimum));
    let older = translations.functions.iter().map(|function| function.place.get());
    imports.import("env", "table", table_type(older.chain(places.iter().copied()).max().unwrap_or(0) + 1));
    let batch: Vec<Linkage> = (LIBRARIES.len() as u32..)
        .zip(graphs.iter().zip(places))
        .map(|(index, ((_, graph), &place))| Linkage { pc: graph.pc, index, place })
        .collect();
    let (mut functions, mut elements) = (FunctionSection::new(), ElementSection::new());
    let (mut hints, mut code) = (BranchHints::new(), CodeSection::new());
    for (number, (id, graph)) in graphs.iter().enumerate() {
        let (function, function_hints) = emit::function(machine, translations, *id, graph, &batch);
        functions.function(TRANSLATED_TYPE);
        let Linkage { index, place, .. } = batch[number];
        let element = Elements::Expressions(TABLE_ELEMENT, vec![ConstExpr::ref_func(index)].into());
        elements.active(Some(0), &ConstExpr::i32_const(place as i32), element);
        hints.function_hints(index, function_hints);
        code.function(&function);
    }
    let mut module = Module::new();
    module.section(&types()).section(&imports).section(&functions).section(&elements).section(&hints).section(&code);
    // Profilers show these.
    let (mut names, mut section) = (NameMap::new(), NameSection::new());
    batch.iter().for_each(|linkage| names.append(linkage.index, &format!("guest_{:x}", linkage.pc)));
    section.functions(&names);
    module.section(&section);
    module.finish()
}
