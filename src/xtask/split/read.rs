//! What splitting needs to know of a module: its functions, and what refers to each.

use anyhow::{Context, Result};
use std::collections::BTreeSet;
use wasmparser::{
    ElementItems, ExternalKind, FuncType, FunctionBody, GlobalType, KnownCustom, MemoryType, Name, Operator, Parser,
    Payload, TableType, TypeRef,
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
    /// The functions that are exported or in a table.
    pub roots: Vec<u32>,
    pub loader: u32,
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
                        module.roots.extend((export.kind == ExternalKind::Func).then_some(export.index));
                        loader = loader.or((export.name == "load_part").then_some(export.index));
                    }
                }
                Payload::ElementSection(elements) => {
                    for element in elements.clone() {
                        let ElementItems::Functions(functions) = element?.items else {
                            anyhow::bail!("a table is filled with expressions")
                        };
                        module.roots.extend(functions.into_iter().collect::<Result<Vec<_>, _>>()?);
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
