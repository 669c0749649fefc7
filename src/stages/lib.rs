//! What each stage of a `cc` command makes, as data, with the map from every stage back to the source.
//!
//! Input: a [`Request`], and the files. Output: JSON, whose types are in `www/package/compile-types.ts`, and the bytes of
//! the ELF files that it refers to. Only what is asked for is computed, and no file is written.
//! Invariant: each product is what `cc` itself would write for the same command.

mod elf;
mod expansion;
mod linking;
mod listing;
mod messages;
mod overlay;
mod syntax;
mod unit;

pub use elf::inspect;

use serde::Serialize;
use tabcc_driver::{Cache, Driver, Input, Outcome};
use tabcc_platform::{Bytes, Files, Invocation};
use tabcc_source::{Place, Range, Report, SourceMap, Span};
use unit::Unit;

/// The longest list of tokens, nodes or instructions.
const MOST_ITEMS: usize = 200_000;

#[derive(Default)]
pub struct Request {
    /// The arguments of `cc`. If they name no input, every source file in `files` is one.
    pub arguments: Vec<String>,
    /// Files that hide any others of the same names.
    pub files: Vec<(String, Bytes)>,
    /// The names of the products that are wanted.
    pub products: Vec<String>,
    /// The one source file whose products are wanted. The others are compiled only for a link.
    pub only: Option<String>,
    /// Seconds since 1970.
    pub now: u64,
}

impl Request {
    fn wants(&self, product: &str) -> bool {
        self.products.iter().any(|wanted| wanted == product)
    }
}

pub struct Answer {
    pub json: String,
    /// What each [`Binary::bytes`] refers to.
    pub binaries: Vec<Vec<u8>>,
}

/// The stages, by what they make.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
enum Stage {
    Command,
    Preprocessed,
    Assembly,
    Object,
    Executable,
}

/// Bytes of an ELF file that one line of assembly made.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct Piece {
    offset: u64,
    size: u64,
    assembly_line: Option<u32>,
    source: Option<Place>,
}

#[derive(Serialize)]
struct Binary {
    name: String,
    bytes: usize,
    map: Vec<Piece>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Compilation {
    target: Option<&'static str>,
    failed_stage: Option<Stage>,
    messages: String,
    diagnostics: Vec<Report>,
    units: Vec<Unit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    executable: Option<Binary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<linking::Story>,
}

struct Builder<'a, 'b> {
    driver: Driver<'a, 'b>,
    request: &'a Request,
    result: Compilation,
    binaries: Vec<Vec<u8>>,
}

#[inline(never)]
pub fn compile(request: &Request, files: &mut dyn Files, cache: &mut Cache) -> Answer {
    let mut files = overlay::Overlay::new(files, &request.files);
    let arguments = arguments(request, &mut files, cache);
    let mut invocation = Invocation { now: request.now, ..Invocation::new(&mut files) };
    let (result, binaries) = match Driver::new(&arguments, &mut invocation, cache) {
        Ok(driver) => {
            let mut builder = Builder { driver, request, result: Compilation::default(), binaries: Vec::new() };
            builder.build();
            (builder.result, builder.binaries)
        }
        Err(status) => {
            let messages = text(&[invocation.stdout, invocation.stderr].concat());
            let (failed_stage, diagnostics) =
                ((status != 0).then_some(Stage::Command), messages::read(&messages, "command"));
            (Compilation { failed_stage, diagnostics, messages, ..Compilation::default() }, Vec::new())
        }
    };
    Answer { json: json(&result), binaries }
}

fn arguments(request: &Request, files: &mut dyn Files, cache: &mut Cache) -> Vec<String> {
    let is_source = |path: &String| matches!(path.rsplit_once('.'), Some((_, "c" | "i" | "s" | "S")));
    let sources: Vec<String> = request.files.iter().map(|file| file.0.clone()).filter(is_source).collect();
    let names_input = sources.is_empty() || Driver::new(&request.arguments, &mut Invocation::new(files), cache).is_ok();
    let as_input = |path: String| if path.starts_with(['-', '@']) { format!("./{path}") } else { path };
    // Sources go first, so that a library among the flags comes after what uses it.
    sources.into_iter().filter(|_| !names_input).map(as_input).chain(request.arguments.iter().cloned()).collect()
}

impl Builder<'_, '_> {
    fn build(&mut self) {
        let options = &mut self.driver.options;
        (options.json_diagnostics, options.colour, options.dump_ir) = (false, Some(false), false);
        options.codegen.origins = self.request.wants("map");
        self.result.target = Some(options.codegen.target.triple());
        let links = options.last_stage == tabcc_driver::Stage::Link
            && (self.request.wants("executable") || self.request.wants("link"));
        let inputs = options.inputs.clone();
        self.collect_messages("command");
        let objects: Vec<_> = inputs.iter().map(|input| self.translate(input, links)).collect();
        if let (true, Ok(objects)) = (links, objects.into_iter().collect()) {
            self.link(objects);
        }
    }

    fn translate(&mut self, input: &Input, links: bool) -> Outcome<Option<Bytes>> {
        let Input::Source { path, language } = input else { return Ok(None) };
        let is_shown = self
            .request
            .only
            .as_ref()
            .is_none_or(|only| only.trim_start_matches("./") == path.trim_start_matches("./"));
        if !is_shown {
            // The driver may still have this object. Only a failure is worth the slower way, which finds its stage.
            let object = if links { self.driver.translate(input) } else { Ok(None) };
            if object.is_ok() {
                self.collect_messages("compile");
                return object;
            }
            self.driver.invocation.stderr.clear();
        }
        let mut unit = Unit::new(path);
        let object = self.unit(&mut unit, *language, is_shown, links);
        self.result.units.extend(is_shown.then_some(unit));
        object
    }

    /// Moves what has been printed into the result. Unless the compiler gave it as data too, it is read back.
    fn collect_messages(&mut self, kind: &'static str) {
        let printed = text(&std::mem::take(&mut self.driver.invocation.stderr));
        let reports = self.driver.reports.take().unwrap_or_else(|| messages::read(&printed, kind));
        self.result.diagnostics.extend(reports);
        self.result.messages += &printed;
    }

    fn fail(&mut self, stage: Stage) -> tabcc_driver::Failed {
        self.result.failed_stage = Some(self.result.failed_stage.map_or(stage, |earlier| earlier.min(stage)));
        tabcc_driver::Failed
    }

    fn binary(&mut self, name: String, bytes: Vec<u8>, map: Vec<Piece>) -> Binary {
        self.binaries.push(bytes);
        Binary { name, bytes: self.binaries.len() - 1, map }
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the products hold only text, numbers and lists")
}

/// The text of a span, or of the macro uses that made it.
fn range(map: &SourceMap, span: Span) -> Option<Range> {
    map.range((span.first, map.after(span.last)))
}
