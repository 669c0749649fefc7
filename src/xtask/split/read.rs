//! What splitting needs to know of a module: its functions, and what refers to each.

use anyhow::{Context, Result};
use std::collections::BTreeSet;
use wasmparser::{
    ConstExpr, Data, DataKind, Element, ElementItems, ElementKind, ExternalKind, FuncType, FunctionBody, GlobalType,
    KnownCustom, MemoryType, Name, Operator, Parser, Payload, TableType, TypeRef,
};

#[derive(Default)]
pub struct Function<'a> {
    /// As it is mangled, and as it is read.
    pub symbol: &'a str,
    pub name: String,
    pub signature: u32,
    /// An import has none.
    pub body: Option<FunctionBody<'a>>,
    pub callees: BTreeSet<u32>,
}

#[derive(Default)]
pub struct Module<'a> {
    pub sections: Vec<Payload<'a>>,
    pub signatures: Vec<FuncType>,
    pub functions: Vec<Function<'a>>,
    pub tables: Vec<TableType>,
    pub memories: Vec<MemoryType>,
    pub globals: Vec<GlobalType>,
    pub exported: Vec<u32>,
    /// The places of the first table, which function pointers index, and the function in each.
    pub table: Vec<(u32, u32)>,
    pub loader: u32,
    /// What memory starts as, from the address `memory_start`.
    pub memory: Vec<u8>,
    pub memory_start: usize,
}

fn constant(expression: &ConstExpr) -> Result<u32> {
    let Operator::I32Const { value } = expression.get_operators_reader().read()? else {
        anyhow::bail!("an offset is not a constant")
    };
    Ok(value as u32)
}

/// The address of a data segment.
pub fn start_of(segment: &Data) -> Result<usize> {
    let DataKind::Active { offset_expr, .. } = &segment.kind else { anyhow::bail!("a data segment is passive") };
    Ok(constant(offset_expr)? as usize)
}

impl<'a> Module<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Module<'a>> {
        let (mut module, mut bodies, mut loader) = (Module::default(), Vec::new(), None);
        for section in Parser::new(0).parse_all(bytes) {
            let section = section?;
            match &section {
                Payload::TypeSection(types) => {
                    module.signatures = types.clone().into_iter_err_on_gc_types().collect::<Result<_, _>>()?
                }
                Payload::ImportSection(imports) => {
                    for import in imports.clone().into_imports() {
                        let TypeRef::Func(signature) = import?.ty else {
                            anyhow::bail!("only functions may be imported")
                        };
                        module.functions.push(Function { signature, ..Function::default() });
                    }
                }
                Payload::FunctionSection(signatures) => {
                    for signature in signatures.clone() {
                        module.functions.push(Function { signature: signature?, ..Function::default() });
                    }
                }
                Payload::TableSection(tables) => {
                    module.tables = tables.clone().into_iter().map(|table| Ok(table?.ty)).collect::<Result<_>>()?
                }
                Payload::MemorySection(memories) => {
                    module.memories = memories.clone().into_iter().collect::<Result<_, _>>()?
                }
                Payload::GlobalSection(globals) => {
                    module.globals = globals.clone().into_iter().map(|global| Ok(global?.ty)).collect::<Result<_>>()?
                }
                Payload::ExportSection(exports) => {
                    for export in exports.clone() {
                        let export = export?;
                        module.exported.extend((export.kind == ExternalKind::Func).then_some(export.index));
                        loader = loader.or((export.name == "load_part").then_some(export.index));
                    }
                }
                Payload::ElementSection(elements) => {
                    for element in elements.clone() {
                        let Element { kind, items, .. } = element?;
                        let (
                            ElementKind::Active { table_index: None | Some(0), offset_expr },
                            ElementItems::Functions(all),
                        ) = (kind, items)
                        else {
                            anyhow::bail!("an element segment cannot be split")
                        };
                        for (place, function) in (constant(&offset_expr)?..).zip(all) {
                            module.table.push((place, function?));
                        }
                    }
                }
                Payload::DataSection(segments) => {
                    for segment in segments.clone() {
                        let segment = segment?;
                        let start = start_of(&segment)?;
                        if module.memory.is_empty() {
                            module.memory_start = start;
                        }
                        let offset = start.checked_sub(module.memory_start + module.memory.len());
                        module.memory.resize(module.memory.len() + offset.context("data is out of order")?, 0);
                        module.memory.extend(segment.data);
                    }
                }
                Payload::CodeSectionEntry(body) => bodies.push(body.clone()),
                Payload::CustomSection(custom) => module.read_names(custom.as_known())?,
                _ => {}
            }
            module.sections.push(section);
        }
        for (function, body) in module.functions.iter_mut().rev().zip(bodies.into_iter().rev()) {
            for operator in body.get_operators_reader()? {
                if let Operator::Call { function_index } | Operator::ReturnCall { function_index } = operator? {
                    function.callees.insert(function_index);
                }
            }
            function.body = Some(body);
        }
        module.loader = loader.context("the module does not export load_part")?;
        Ok(module)
    }

    fn read_names(&mut self, section: KnownCustom<'a>) -> Result<()> {
        let KnownCustom::Name(subsections) = section else { return Ok(()) };
        for subsection in subsections {
            let Name::Function(names) = subsection? else { continue };
            for naming in names {
                let naming = naming?;
                let function = &mut self.functions[naming.index as usize];
                (function.symbol, function.name) =
                    (naming.name, format!("{:#}", rustc_demangle::demangle(naming.name)));
            }
        }
        Ok(())
    }
}
