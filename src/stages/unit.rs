//! Takes one source file through the stages, as far as the request needs.

use crate::expansion::{self, MacroUse, Phases, Preprocessed};
use crate::listing::Assembly;
use crate::syntax::{self, Layout, Node};
use crate::{Binary, Builder, Piece, Stage, text};
use serde::Serialize;
use std::rc::Rc;
use tabcc_assemble::{Assembler, Listing, ObjectBuilder, Placement};
use tabcc_driver::{Language, Outcome, Progress, derived_name};
use tabcc_elf::ElfFile;
use tabcc_platform::Bytes;
use tabcc_source::{Loc, Place, Range};

/// Later passes are left out once their text would pass this size.
const MOST_IR_BYTES: usize = 8 << 20;
/// About what a line's source adds to it.
const PLACE_BYTES: usize = 40;

#[derive(Serialize)]
struct Pass {
    function: String,
    pass: String,
    text: String,
    /// For each line.
    sources: Vec<Option<Place>>,
    /// The same, until they have been resolved.
    #[serde(skip)]
    locations: Vec<Loc>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unit {
    pub path: String,
    /// Whether a list reached its limit.
    is_cut: bool,
    calls: Vec<Range>,
    #[serde(skip_serializing_if = "Option::is_none")]
    phases: Option<Phases>,
    #[serde(skip_serializing_if = "Option::is_none")]
    macros: Option<Vec<MacroUse>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    preprocessed: Option<Preprocessed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tree: Option<Vec<Node>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    layouts: Option<Vec<Layout>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ir: Option<Vec<Pass>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assembly: Option<Assembly>,
    #[serde(skip_serializing_if = "Option::is_none")]
    object: Option<Binary>,
    /// The object's pieces with their sections, by offset in the section.
    #[serde(skip)]
    pub pieces: Vec<(Rc<str>, Piece)>,
}

impl Unit {
    pub fn new(path: &str) -> Unit {
        Unit { path: path.into(), ..Unit::default() }
    }
}

impl Builder<'_, '_> {
    /// Fills in the unit's products if it `is_shown`, and gives its object if the command `links`.
    pub(crate) fn unit(
        &mut self,
        unit: &mut Unit,
        language: Language,
        is_shown: bool,
        links: bool,
    ) -> Outcome<Option<Bytes>> {
        let request = self.request;
        let wants = |product: &str| is_shown && request.wants(product);
        let source = self.driver.read(&unit.path);
        self.collect_messages("command");
        let source = source.map_err(|_| self.fail(Stage::Command))?;
        if language != Language::Assembly {
            self.preprocess(unit, &source, language, &wants);
        }
        let needs_object = links || wants("object");
        let object = match language {
            Language::Assembly => self.assemble(unit, &source, wants("map")),
            Language::AssemblyWithMacros => {
                let expanded = self.expand_assembly(unit, source)?;
                self.assemble(unit, &expanded, wants("map"))
            }
            _ => {
                let (target, syntax) = (self.driver.options.codegen.target, self.driver.options.codegen.syntax);
                let mut object = ObjectBuilder::new(target, syntax);
                if wants("assembly") || wants("map") && needs_object {
                    let mut listing = Listing::new(target, syntax);
                    self.compile(unit, source.clone(), language, &mut listing, &wants)?;
                    let assembly =
                        Assembly::compiled(derived_name(&unit.path, "s"), listing.text(), &listing.origins, target);
                    if wants("map") && needs_object {
                        unit.pieces = self.pieces_of_listing(listing.text(), &assembly);
                    }
                    unit.assembly = Some(assembly);
                    if !needs_object {
                        return Ok(None);
                    }
                    // The listing would assemble to the same sections, but to symbols in another order than `cc` gives.
                    self.driver.compile(&unit.path, source, language, &mut object, &mut |_| {})?;
                    self.driver.invocation.stderr.clear();
                } else {
                    self.compile(unit, source, language, &mut object, &wants)?;
                }
                object.finish().map_err(|errors| self.driver.report_assembly(&errors))
            }
        };
        self.collect_messages("assembly");
        unit.assembly.take_if(|_| !wants("assembly"));
        let object = object.map_err(|_| self.fail(Stage::Object))?;
        if wants("object") {
            unit.object =
                Some(self.binary(derived_name(&unit.path, "o"), object.clone(), in_file(&object, &unit.pieces)));
        }
        Ok(Some(object.into()))
    }

    /// Any errors are met again, and reported, by the next stage.
    fn preprocess(&mut self, unit: &mut Unit, source: &Bytes, language: Language, wants: &dyn Fn(&str) -> bool) {
        let (driver, path) = (&mut self.driver, unit.path.as_str());
        if wants("preprocessed") {
            let name = derived_name(path, if language.is_c() { "i" } else { "s" });
            let (product, sources) = driver.with_tokens(path, source.clone(), language, |tokens, options| {
                Preprocessed::new(name, tokens, !options.no_line_markers, wants("map"))
            });
            unit.is_cut |= product.tokens.len() == crate::MOST_ITEMS;
            unit.preprocessed = (!sources.has_errors()).then_some(product);
        }
        if wants("macros") {
            unit.macros =
                Some(driver.with_tokens(path, source.clone(), language, |tokens, _| expansion::macro_uses(tokens)).0);
        }
        if wants("phases") {
            unit.phases =
                Some(driver.with_tokens(path, source.clone(), language, |tokens, _| Phases::new(source, tokens)).0);
        }
    }

    fn compile(
        &mut self,
        unit: &mut Unit,
        source: Bytes,
        language: Language,
        assembler: &mut dyn Assembler,
        wants: &dyn Fn(&str) -> bool,
    ) -> Outcome<()> {
        let (path, mut ir_bytes) = (unit.path.clone(), 0);
        unit.ir = wants("ir").then(Vec::new);
        let mut watch = |progress: Progress| match (progress, &mut unit.ir) {
            (Progress::Parsed(tree, sources), _) => {
                unit.calls = if wants("map") { syntax::calls(tree, sources) } else { Vec::new() };
                unit.layouts = wants("layouts").then(|| syntax::layouts(tree, sources));
                unit.tree = wants("tree").then(|| syntax::nodes(tree, sources));
                unit.is_cut |= unit.tree.as_ref().is_some_and(|nodes| nodes.len() == crate::MOST_ITEMS);
            }
            (Progress::Pass(module, function, pass), Some(passes)) if ir_bytes < MOST_IR_BYTES => {
                let text = tabcc_ir::print_function(module, function);
                let locations = Vec::from_iter(tabcc_ir::printed_locations(function).filter(|_| wants("map")));
                ir_bytes += text.len() + PLACE_BYTES * locations.len();
                unit.is_cut |= ir_bytes >= MOST_IR_BYTES;
                passes.push(Pass {
                    function: module.symbols[function.symbol].name.to_string(),
                    pass: pass.into(),
                    text,
                    sources: Vec::new(),
                    locations,
                });
            }
            (Progress::Generated(sources), Some(passes)) => {
                for pass in passes {
                    pass.sources = pass.locations.iter().map(|&loc| sources.map.place(loc)).collect();
                }
            }
            _ => {}
        };
        self.driver.reports = Some(Vec::new());
        let outcome = self.driver.compile(&path, source.clone(), language, assembler, &mut watch);
        self.collect_messages("compile");
        outcome.map_err(|_| {
            // The parser pulls tokens as it goes, so only a run without it can tell whose error this was.
            let ((), sources) = self.driver.with_tokens(&path, source, language, |mut tokens, _| tokens.finish());
            unit.ir = None;
            self.fail(if sources.has_errors() { Stage::Preprocessed } else { Stage::Assembly })
        })
    }

    fn expand_assembly(&mut self, unit: &Unit, source: Bytes) -> Outcome<Vec<u8>> {
        let (expanded, sources) =
            self.driver
                .with_tokens(&unit.path, source, Language::AssemblyWithMacros, |mut tokens, _| tokens.text(true));
        self.driver.reports = Some(Vec::new());
        let outcome = self.driver.report(&sources);
        self.collect_messages("compile");
        outcome.map(|()| expanded).map_err(|_| self.fail(Stage::Preprocessed))
    }

    /// Assembles a file that the user wrote, whose lines are their own source.
    fn assemble(&mut self, unit: &mut Unit, assembly: &[u8], wants_map: bool) -> Outcome<Vec<u8>> {
        let driver = &mut self.driver;
        let target = driver.options.codegen.target;
        let options = tabcc_assemble::Options { wants_placements: wants_map, ..driver.assembler_options() };
        let assembled = tabcc_assemble::assemble(target, &unit.path, assembly, &options, driver.invocation.files);
        let is_as_written = unit.path.ends_with(".s");
        unit.assembly = Some(Assembly::written(&unit.path, text(assembly), target));
        unit.pieces = pieces(assembled.placements, |placement| {
            let source = Place { file: placement.file.to_string(), line: placement.line, column: 1 };
            ((is_as_written && source.file == unit.path).then_some(source.line), Some(source))
        });
        assembled.object.ok_or(driver.report_assembly(&assembled.messages))
    }

    /// Learns where each line's bytes go, by assembling the text. Its errors are left for the object to report.
    fn pieces_of_listing(&mut self, listing: &[u8], assembly: &Assembly) -> Vec<(Rc<str>, Piece)> {
        let options = tabcc_assemble::Options { wants_placements: true, ..Default::default() };
        let (target, files) = (self.driver.options.codegen.target, &mut *self.driver.invocation.files);
        let placements = tabcc_assemble::assemble(target, "", listing, &options, files).placements;
        pieces(placements, |placement| (Some(placement.line), assembly.source_of(placement.line).cloned()))
    }
}

/// `origin` gives a statement's line in the assembly, and its place in the source.
fn pieces(
    placements: Vec<Placement>,
    origin: impl Fn(&Placement) -> (Option<u32>, Option<Place>),
) -> Vec<(Rc<str>, Piece)> {
    let piece = |placement: Placement| {
        let (assembly_line, source) = origin(&placement);
        (
            placement.section,
            Piece { offset: placement.offset.into(), size: placement.size.into(), assembly_line, source },
        )
    };
    placements.into_iter().map(piece).collect()
}

/// The pieces by their offsets in the object file.
fn in_file(object: &[u8], pieces: &[(Rc<str>, Piece)]) -> Vec<Piece> {
    let Ok(elf) = ElfFile::parse(Bytes::copy_from_slice(object)) else { return Vec::new() };
    let stored = (0..elf.sections.len()).filter(|&index| elf.sections[index].file_size() != 0);
    let starts = stored.map(|index| (text(elf.section_name(index)), elf.sections[index].offset)).collect();
    moved(pieces, &starts)
}

/// Adds the start of its section to each piece, and sorts them. Pieces of other sections are left out.
pub fn moved(pieces: &[(Rc<str>, Piece)], starts: &rustc_hash::FxHashMap<String, u64>) -> Vec<Piece> {
    let place = |(section, piece): &(Rc<str>, Piece)| {
        Some(Piece { offset: starts.get(&**section)? + piece.offset, ..piece.clone() })
    };
    let mut placed: Vec<Piece> = pieces.iter().filter_map(place).collect();
    tabcc_platform::sort_by_key(&mut placed, |piece| piece.offset);
    placed
}
