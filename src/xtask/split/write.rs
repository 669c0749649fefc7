//! Writes the core and the parts that a plan describes.

use super::plan::{Piece, Plan};
use super::read::Module;
use anyhow::{Context, Result};
use std::collections::{BTreeSet, HashMap};
use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, DataSection, ElementSection, Elements, EntityType, ExportKind, ExportSection,
    Function, FunctionSection, GlobalSection, GlobalType, ImportSection, MemorySection, NameMap, NameSection, RefType,
    TableSection, TableType, TypeSection, ValType,
};
use wasmparser::Payload;

/// For each part the core gains a global, which the part sets once it has been loaded.
const FLAG: GlobalType = GlobalType { val_type: ValType::I32, mutable: true, shared: false };

/// In bytes of read-only data.
const LONGEST_GAP: usize = 8;

/// Gives functions their indices in a new module. Types, tables, memories and globals keep theirs.
struct Renumbering(HashMap<u32, u32>);

impl Renumbering {
    fn new<'a>(functions: impl IntoIterator<Item = &'a u32>) -> Renumbering {
        Renumbering(functions.into_iter().copied().zip(0..).collect())
    }
}

impl Reencode for Renumbering {
    type Error = std::convert::Infallible;

    fn function_index(&mut self, function: u32) -> Result<u32, reencode::Error> {
        Ok(self.0[&function])
    }
}

pub struct Writer<'a> {
    pub module: &'a Module<'a>,
    pub plan: &'a Plan,
    pub keeps_names: bool,
}

impl Writer<'_> {
    fn stub_table(&self) -> (u32, TableType) {
        let size = self.plan.stubs.len() as u64;
        let table = TableType {
            element_type: RefType::FUNCREF,
            table64: false,
            minimum: size,
            maximum: Some(size),
            shared: false,
        };
        (self.module.tables.len() as u32, table)
    }

    fn flag(&self, part: usize) -> u32 {
        (self.module.globals.len() + part) as u32
    }

    /// Besides functions, a part imports all of these, in order.
    fn shared_items(&self) -> Result<Vec<(String, ExportKind, u32, EntityType)>> {
        let (module, mut items) = (self.module, Vec::new());
        let tables = module.tables.iter().map(|&table| table.try_into()).chain([Ok(self.stub_table().1)]);
        for (index, table) in (0..).zip(tables) {
            items.push((format!("t{index}"), ExportKind::Table, index, EntityType::Table(table?)));
        }
        for (index, &memory) in (0..).zip(&module.memories) {
            items.push((format!("m{index}"), ExportKind::Memory, index, EntityType::Memory(memory.into())));
        }
        let globals = module.globals.iter().map(|&global| global.try_into());
        for (index, global) in (0..).zip(globals.chain(self.plan.parts.iter().map(|_| Ok(FLAG)))) {
            items.push((format!("g{index}"), ExportKind::Global, index, EntityType::Global(global?)));
        }
        Ok(items)
    }

    fn types(&self) -> Result<TypeSection> {
        let mut types = TypeSection::new();
        for signature in &self.module.signatures {
            types.ty().func_type(&signature.clone().try_into()?);
        }
        // The last is that of a part's start function.
        types.ty().function([], []);
        Ok(types)
    }

    fn stub(&self, function: u32, (part, place): (usize, u32), numbers: &Renumbering) -> Function {
        let signature = self.module.functions[function as usize].signature;
        let mut stub = Function::new([]);
        let mut code = stub.instructions();
        code.global_get(self.flag(part)).i32_eqz().if_(BlockType::Empty);
        code.i32_const(part as i32).call(numbers.0[&self.module.loader]).end();
        for parameter in 0..self.module.signatures[signature as usize].params().len() {
            code.local_get(parameter as u32);
        }
        code.i32_const(place as i32).call_indirect(self.stub_table().0, signature).end();
        stub
    }

    /// Imports first, and then in the order of their names, which puts similar code where a compressor can see it.
    fn ordered(&self, functions: &BTreeSet<u32>) -> Vec<u32> {
        let mut ordered = Vec::from_iter(functions.iter().copied());
        ordered.sort_by_key(|&index| {
            let function = &self.module.functions[index as usize];
            function.body.as_ref().map(|body| (function.name.as_str(), body.as_bytes().len()))
        });
        ordered
    }

    fn code(
        &self,
        functions: &[u32],
        part: Option<usize>,
        numbers: &mut Renumbering,
    ) -> Result<(FunctionSection, CodeSection)> {
        let (mut signatures, mut code) = (FunctionSection::new(), CodeSection::new());
        for &index in functions {
            let function = &self.module.functions[index as usize];
            let Some(body) = &function.body else { continue };
            signatures.function(function.signature);
            match self.plan.stubs.get(&index).filter(|(owner, _)| Some(*owner) != part) {
                Some(&place) => drop(code.function(&self.stub(index, place, numbers))),
                None => numbers.parse_function_body(&mut code, body.clone())?,
            }
        }
        Ok((signatures, code))
    }

    fn finish(&self, mut output: wasm_encoder::Module, functions: &[u32], numbers: &Renumbering) -> Vec<u8> {
        if self.keeps_names {
            let (mut section, mut names) = (NameSection::new(), NameMap::new());
            functions.iter().for_each(|old| names.append(numbers.0[old], &self.module.functions[*old as usize].name));
            section.functions(&names);
            output.section(&section);
        }
        output.finish()
    }

    /// What a part calls and lacks: first the stubs, which it copies to save a step, and then what it imports.
    fn outsiders(&self, part: &Piece) -> (BTreeSet<u32>, BTreeSet<u32>) {
        let callees = part.functions.iter().flat_map(|&function| &self.module.functions[function as usize].callees);
        let callees = callees.chain([&self.module.loader]).copied().filter(|callee| !part.functions.contains(callee));
        callees.partition(|callee| self.plan.stubs.contains_key(callee))
    }

    /// Fills the places that function pointers index, for the functions that a piece has.
    fn pointers(&self, has: &dyn Fn(u32) -> bool, numbers: &Renumbering) -> ElementSection {
        let (mut elements, wanted) = (ElementSection::new(), self.module.table.iter().filter(|entry| has(entry.1)));
        for run in Vec::from_iter(wanted).chunk_by(|before, after| before.0 + 1 == after.0) {
            let functions = Elements::Functions(run.iter().map(|entry| numbers.0[&entry.1]).collect());
            elements.active(None, &ConstExpr::i32_const(run[0].0 as i32), functions);
        }
        elements
    }

    /// Whether each byte of the memory's image is in a piece's constants.
    fn coverage<'p>(&self, pieces: impl IntoIterator<Item = &'p Piece>) -> Vec<bool> {
        let (mut covered, start) = (vec![false; self.module.memory.len()], self.module.memory_start);
        for range in pieces.into_iter().flat_map(|piece| &piece.constants) {
            covered.iter_mut().take(range.end - start).skip(range.start - start).for_each(|byte| *byte = true);
        }
        covered
    }

    /// Writes the bytes that are wanted. A short gap costs less to fill than to skip.
    fn data(&self, wanted: &[bool]) -> DataSection {
        let (mut data, offsets) = (DataSection::new(), Vec::from_iter((0..wanted.len()).filter(|&at| wanted[at])));
        for run in offsets.chunk_by(|before, after| after - before <= LONGEST_GAP + 1) {
            let address = ConstExpr::i32_const((self.module.memory_start + run[0]) as i32);
            data.active(0, &address, self.module.memory[run[0]..=run[run.len() - 1]].iter().copied());
        }
        data
    }

    fn core_data(&self) -> DataSection {
        let (own, others) = (self.coverage([&self.plan.core]), self.coverage(&self.plan.parts));
        self.data(&Vec::from_iter(own.iter().zip(others).map(|(&is_own, is_moved)| is_own || !is_moved)))
    }

    fn part_data(&self, part: &Piece) -> DataSection {
        self.data(&self.coverage([part]))
    }

    pub fn core(&self) -> Result<Vec<u8>> {
        let functions = self.ordered(&self.plan.core.functions);
        let (mut output, mut numbers) = (wasm_encoder::Module::new(), Renumbering::new(&functions));
        let (signatures, code) = self.code(&functions, None, &mut numbers)?;
        // Copies a section into a new one of its kind, to which more may be added.
        macro_rules! copy {
            ($kind:ty, $parse:ident, $reader:expr) => {{
                let mut section = <$kind>::new();
                numbers.$parse(&mut section, $reader.clone())?;
                section
            }};
        }
        for section in &self.module.sections {
            match section {
                Payload::TypeSection(_) => output.section(&self.types()?),
                Payload::ImportSection(imports) => output.section(&copy!(ImportSection, parse_import_section, imports)),
                Payload::FunctionSection(_) => output.section(&signatures),
                Payload::TableSection(tables) => {
                    output.section(copy!(TableSection, parse_table_section, tables).table(self.stub_table().1))
                }
                Payload::MemorySection(memories) => {
                    output.section(&copy!(MemorySection, parse_memory_section, memories))
                }
                Payload::GlobalSection(globals) => {
                    let mut globals = copy!(GlobalSection, parse_global_section, globals);
                    for _ in &self.plan.parts {
                        globals.global(FLAG, &ConstExpr::i32_const(0));
                    }
                    output.section(&globals)
                }
                Payload::ExportSection(exports) => {
                    let mut exports = copy!(ExportSection, parse_export_section, exports);
                    for (name, kind, index, _) in self.shared_items()? {
                        exports.export(&name, kind, index);
                    }
                    let wanted: BTreeSet<_> = self.plan.parts.iter().flat_map(|part| self.outsiders(part).1).collect();
                    for function in wanted {
                        exports.export(&format!("f{function:x}"), ExportKind::Func, numbers.0[&function]);
                    }
                    output.section(&exports)
                }
                Payload::ElementSection(_) => {
                    output.section(&self.pointers(&|function| self.plan.core.functions.contains(&function), &numbers))
                }
                Payload::CodeSectionStart { .. } => output.section(&code),
                Payload::DataSection(_) => output.section(&self.core_data()),
                Payload::StartSection { .. } | Payload::TagSection(_) => anyhow::bail!("a section cannot be split"),
                _ => continue,
            };
        }
        Ok(self.finish(output, &functions, &numbers))
    }

    pub fn part(&self, number: usize) -> Result<Vec<u8>> {
        let part = self.plan.parts.get(number).context("there is no such part")?;
        let (copied_stubs, imported) = self.outsiders(part);
        let functions = self.ordered(&(&part.functions | &copied_stubs));
        let mut numbers = Renumbering::new(imported.iter().chain(&functions));
        let mut imports = ImportSection::new();
        for function in &imported {
            let signature = self.module.functions[*function as usize].signature;
            imports.import("core", &format!("f{function:x}"), EntityType::Function(signature));
        }
        for (name, _, _, item) in self.shared_items()? {
            imports.import("core", &name, item);
        }

        let (mut signatures, mut code) = self.code(&functions, Some(number), &mut numbers)?;
        let mut start = Function::new([]);
        start.instructions().i32_const(1).global_set(self.flag(number)).end();
        signatures.function(self.module.signatures.len() as u32);
        code.function(&start);

        let is_own = |function| part.functions.contains(&function) && !self.plan.stubs.contains_key(&function);
        let mut elements = self.pointers(&is_own, &numbers);
        let stubs = Vec::from_iter(self.plan.stubs.iter().filter(|(_, (owner, _))| *owner == number));
        let first_place = stubs.first().map_or(0, |(_, (_, place))| *place);
        let entries = Elements::Functions(stubs.iter().map(|(entry, _)| numbers.0[entry]).collect());
        elements.active(Some(self.stub_table().0), &ConstExpr::i32_const(first_place as i32), entries);

        let mut output = wasm_encoder::Module::new();
        output.section(&self.types()?).section(&imports).section(&signatures);
        output.section(&wasm_encoder::StartSection { function_index: numbers.0.len() as u32 });
        output.section(&elements).section(&code).section(&self.part_data(part));
        Ok(self.finish(output, &functions, &numbers))
    }
}
