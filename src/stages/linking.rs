//! The link, and its story: which file supplied each symbol, why each archive member came in, and what was patched.

use crate::{Builder, Piece, Stage, unit};
use rustc_hash::FxHashMap;
use serde::Serialize;
use tabcc_elf::{ElfFile, abi};
use tabcc_link::{Report, SectionPart};
use tabcc_platform::{Bytes, SYSROOT};
use tabcc_source::Place;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Need {
    symbol: String,
    /// An index in `Story::files`.
    supplier: Option<usize>,
    status: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Reason {
    symbol: String,
    needed_by: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct File {
    name: String,
    archive: Option<String>,
    is_bundled: bool,
    reason: Option<Reason>,
    needs: Vec<Need>,
    /// The bytes that it adds to the program in memory.
    size: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Patch {
    file: usize,
    section: String,
    address: u64,
    offset: Option<u64>,
    #[serde(rename = "type")]
    kind: String,
    symbol: String,
    symbol_address: u64,
    addend: i64,
    before: Vec<u8>,
    after: Vec<u8>,
    source: Option<Place>,
}

#[derive(Serialize)]
pub struct Story {
    command: Vec<String>,
    files: Vec<File>,
    patches: Vec<Patch>,
}

impl Builder<'_, '_> {
    pub(crate) fn link(&mut self, objects: Vec<Option<Bytes>>) {
        let (command, memory) = self.driver.linker_command(objects);
        let driver = &mut self.driver;
        let mut options = match tabcc_link::parse_arguments(&command, driver.invocation.files) {
            Ok(options) => options,
            Err(message) => {
                driver.invocation.fail("ld", message);
                self.collect_messages("link");
                self.fail(Stage::Executable);
                return;
            }
        };
        options.wants_report = self.request.wants("link") || self.request.wants("map");
        let linked = tabcc_link::link(&options, &memory, &mut driver.cache.libraries, driver.invocation.files);
        driver.invocation.stderr.extend(linked.messages.bytes());
        self.collect_messages("link");

        let report = linked.report.unwrap_or_default();
        let elf = linked.bytes.and_then(|bytes| ElfFile::parse(bytes.into()).ok());
        let map = elf.as_ref().map_or_else(Vec::new, |elf| self.map(elf, &report));
        if self.request.wants("link") {
            let compiled: Vec<&str> = memory.iter().map(|object| object.path.as_str()).collect();
            let name = |word: String| {
                if compiled.contains(&word.as_str()) { tabcc_driver::derived_name(&word, "o") } else { word }
            };
            let command = std::iter::once("ld".into()).chain(command.into_iter().map(name)).collect();
            let index = report.files.iter().map(String::as_str).zip(0..).collect();
            let patches = elf.as_ref().map_or_else(Vec::new, |elf| patches(&report, &index, elf, &map));
            self.result.link = Some(Story { command, files: files(&report, &index, &name), patches });
        }
        match elf {
            None => _ = self.fail(Stage::Executable),
            Some(elf) if self.request.wants("executable") => {
                self.result.executable = Some(self.binary(options.output, elf.bytes.into(), map));
            }
            Some(_) => {}
        }
    }

    /// Every unit's pieces, by their offsets in the output.
    fn map(&self, elf: &ElfFile, report: &Report) -> Vec<Piece> {
        let mut map = Vec::new();
        for unit in &self.result.units {
            let own = loaded_parts(report).filter(|part| part.file == unit.path);
            let starts = own.filter_map(|part| Some((part.name.clone(), file_offset(elf, part.address)?))).collect();
            map.extend(unit::moved(&unit.pieces, &starts));
        }
        tabcc_platform::sort_by_key(&mut map, |piece| piece.offset);
        map
    }
}

fn loaded_parts(report: &Report) -> impl Iterator<Item = &SectionPart> {
    report.sections.iter().filter(|section| section.address != 0).flat_map(|section| &section.parts)
}

pub fn file_offset(elf: &ElfFile, address: u64) -> Option<u64> {
    elf.segments.iter().filter(|segment| segment.kind == abi::PT_LOAD).find_map(|segment| {
        let within = address.checked_sub(segment.address).filter(|&within| within < segment.file_size)?;
        segment.offset.checked_add(within)
    })
}

/// `object_name` turns a source file's name into its object's.
fn files(report: &Report, index: &FxHashMap<&str, usize>, object_name: &dyn Fn(String) -> String) -> Vec<File> {
    let short = |path: &str| if path.starts_with(SYSROOT) { tabcc_platform::base_name(path) } else { path }.to_owned();
    let file = |path: &String| {
        let member = path.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
        File {
            name: member.map_or_else(|| object_name(short(path)), |(_, member)| member.into()),
            archive: member.map(|(archive, _)| short(archive)),
            is_bundled: path.starts_with(SYSROOT),
            reason: None,
            needs: Vec::new(),
            size: 0,
        }
    };
    let mut files: Vec<File> = report.files.iter().map(file).collect();
    let find = |name: &String| index.get(name.as_str()).copied();
    for inclusion in report.inclusions.iter().filter(|inclusion| !inclusion.symbol.is_empty()) {
        let reason = Reason { symbol: inclusion.symbol.clone(), needed_by: find(&inclusion.needed_by) };
        files[index[inclusion.member.as_str()]].reason = Some(reason);
    }
    for reference in &report.references {
        let supplier = reference.supplier.as_ref().and_then(find);
        let status = match (supplier, &reference.supplier) {
            (Some(_), _) => "supplied",
            (None, Some(_)) => "linker",
            (None, None) if reference.is_weak => "optional",
            (None, None) => "missing",
        };
        files[index[reference.file.as_str()]].needs.push(Need { symbol: reference.symbol.clone(), supplier, status });
    }
    for part in loaded_parts(report) {
        find(&part.file).into_iter().for_each(|file| files[file].size += part.size);
    }
    files
}

fn patches(report: &Report, index: &FxHashMap<&str, usize>, elf: &ElfFile, map: &[Piece]) -> Vec<Patch> {
    let source = |offset: u64| {
        let piece = map.get(map.partition_point(|piece| piece.offset + piece.size <= offset))?;
        piece.source.clone().filter(|_| piece.offset <= offset)
    };
    let mut patches = Vec::new();
    for (part, &file) in loaded_parts(report).filter_map(|part| Some((part, index.get(part.file.as_str())?))) {
        patches.extend(part.relocations.iter().map(|relocation| {
            let offset = file_offset(elf, relocation.address);
            Patch {
                file,
                section: part.name.clone(),
                address: relocation.address,
                offset,
                kind: relocation.kind.clone(),
                symbol: relocation.symbol.clone(),
                symbol_address: relocation.symbol_address,
                addend: relocation.addend,
                before: relocation.before.clone(),
                after: relocation.after.clone(),
                source: offset.and_then(source),
            }
        }));
    }
    patches
}
