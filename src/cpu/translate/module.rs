//! Wraps a batch of translated functions in a WebAssembly module.

use super::Translations;
use super::emit::{self, Linkage};
use super::region::Graph;
use crate::code::FunctionId;
use crate::machine::Machine;
use wasm_encoder::ValType::{I32, I64};
use wasm_encoder::{
    BranchHints, CodeSection, EntityType, ExportKind, ExportSection, FunctionSection, ImportSection, MemoryType,
    Module, NameMap, NameSection, RefType, TableType, TypeSection,
};

const WASM_PAGE: usize = 64 << 10;

pub const TRANSLATED_TYPE: u32 = 0;
const LIBRARY_TYPE: u32 = 1;

/// The imported function comes before the module's own.
pub const LIBRARY: u32 = 0;

pub fn write(
    machine: &Machine,
    translations: &mut Translations,
    graphs: &[(FunctionId, Graph)],
    places: &[u32],
) -> Vec<u8> {
    let mut types = TypeSection::new();
    types.ty().function([I32, I32, I64, I64, I64, I64, I32], [I32]);
    types.ty().function([I32, I32, I64, I64, I64], [I64]);
    // An access that is known to be in bounds cannot trap, so an engine is free to fold it or drop it.
    let minimum = (std::ptr::from_ref(machine).addr() + size_of::<Machine>()).div_ceil(WASM_PAGE) as u64;
    let mut imports = ImportSection::new();
    imports.import("env", "library", EntityType::Function(LIBRARY_TYPE));
    imports.import(
        "env",
        "memory",
        MemoryType { minimum, maximum: None, memory64: false, shared: false, page_size_log2: None },
    );
    imports.import(
        "env",
        "table",
        TableType { element_type: RefType::FUNCREF, table64: false, minimum: 0, maximum: None, shared: false },
    );
    let batch: Vec<Linkage> = (LIBRARY + 1..)
        .zip(graphs.iter().zip(places))
        .map(|(index, ((_, graph), &place))| Linkage { pc: graph.pc, index, place })
        .collect();
    let (mut functions, mut exports) = (FunctionSection::new(), ExportSection::new());
    let (mut hints, mut code) = (BranchHints::new(), CodeSection::new());
    for (number, (id, graph)) in graphs.iter().enumerate() {
        let (function, function_hints) = emit::function(machine, translations, *id, graph, &batch);
        functions.function(TRANSLATED_TYPE);
        exports.export(&number.to_string(), ExportKind::Func, batch[number].index);
        hints.function_hints(batch[number].index, function_hints);
        code.function(&function);
    }
    let mut module = Module::new();
    module.section(&types).section(&imports).section(&functions).section(&exports).section(&hints).section(&code);
    // Profilers show these.
    let (mut names, mut section) = (NameMap::new(), NameSection::new());
    batch.iter().for_each(|linkage| names.append(linkage.index, &format!("guest_{:x}", linkage.pc)));
    section.functions(&names);
    module.section(&section);
    module.finish()
}
