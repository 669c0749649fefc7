//! Assembly text, with the source of each run of lines, and the lines that a reader can do without.

use crate::text;
use rustc_hash::FxHashSet;
use serde::Serialize;
use tabcc_assemble::Origin;
use tabcc_platform::Target;
use tabcc_source::Place;

/// Directives that put bytes in a section, or reserve them.
const DATA: &str = "byte value short hword word long int quad xword dword octa float double ascii asciz string zero space \
                    skip fill comm lcomm inst incbin";

/// Lines count from 1, and `last` is included.
#[derive(Serialize)]
struct Run {
    first: u32,
    last: u32,
    source: Place,
}

#[derive(Serialize)]
pub struct Assembly {
    name: String,
    text: String,
    map: Vec<Run>,
    /// First and last lines of directives, debug sections and labels that nothing shown refers to.
    housekeeping: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Instruction,
    Data,
    Label,
    Comment,
    Housekeeping,
}

fn kinds(text: &str, target: Target) -> Vec<Kind> {
    let mut is_loaded = true;
    let classify = |line: &str| {
        let (first, rest) = line.trim().split_once([' ', '\t']).unwrap_or((line.trim(), ""));
        match first {
            ".text" | ".data" | ".bss" => is_loaded = true,
            ".section" => {
                is_loaded = ![".debug", ".note", ".comment"].iter().any(|name| rest.trim_start().starts_with(name))
            }
            _ => {}
        }
        match first.strip_prefix('.') {
            _ if !is_loaded || matches!(first, "" | "#APP" | "#NO_APP") => Kind::Housekeeping,
            _ if first == "#" && rest.starts_with(|letter: char| letter.is_ascii_digit()) => Kind::Housekeeping,
            _ if first.starts_with("//") || first.starts_with('#') && target == Target::X86_64 => Kind::Comment,
            _ if first.ends_with(':') && rest.is_empty() => Kind::Label,
            Some(name) if DATA.split_whitespace().any(|data| data == name) => Kind::Data,
            Some(_) if !first.ends_with(':') => Kind::Housekeeping,
            _ => Kind::Instruction,
        }
    };
    let mut kinds: Vec<Kind> = text.lines().map(classify).collect();

    let users = text
        .lines()
        .zip(&kinds)
        .filter(|(line, kind)| matches!(kind, Kind::Instruction | Kind::Data) && line.contains(".L"));
    let used: FxHashSet<&str> = users
        .flat_map(|(line, _)| line.split(|letter: char| !letter.is_alphanumeric() && !"._".contains(letter)))
        .collect();
    for (line, kind) in text.lines().map(str::trim).zip(&mut kinds) {
        if *kind == Kind::Label && line.starts_with(".L") && !used.contains(line.trim_end_matches(':')) {
            *kind = Kind::Housekeeping;
        }
    }
    kinds
}

impl Assembly {
    fn new(name: String, text: String, kinds: &[Kind], map: Vec<Run>) -> Assembly {
        let (mut housekeeping, mut first) = (Vec::new(), 1);
        for run in kinds.chunk_by(|a, b| (*a == Kind::Housekeeping) == (*b == Kind::Housekeeping)) {
            housekeeping.extend((run[0] == Kind::Housekeeping).then_some((first, first + run.len() as u32 - 1)));
            first += run.len() as u32;
        }
        Assembly { name, text, map, housekeeping }
    }

    /// The compiler's listing. An origin lasts until the next, or to the end of its function.
    pub fn compiled(name: String, listing: &[u8], origins: &[Origin], target: Target) -> Assembly {
        let text = text(listing);
        let kinds = kinds(&text, target);
        let (mut map, mut origins) = (Vec::<Run>::new(), origins.iter().peekable());
        let (mut offset, mut current, mut is_new) = (0, None, false);
        for (number, (line, &kind)) in (1..).zip(listing.split_inclusive(|&byte| byte == b'\n').zip(&kinds)) {
            while let Some(origin) = origins.next_if(|origin| origin.offset <= offset) {
                (current, is_new) = (Some(origin), true);
            }
            offset += line.len();
            current.take_if(|_| line.starts_with(b"\t.size\t"));
            let Some(origin) = current.filter(|_| kind == Kind::Instruction) else { continue };
            match map.last_mut().filter(|run| !is_new && run.last + 1 == number) {
                Some(run) => run.last = number,
                None => {
                    let source = Place { file: origin.file.clone(), line: origin.line, column: origin.column };
                    map.push(Run { first: number, last: number, source });
                }
            }
            is_new = false;
        }
        Assembly::new(name, text, &kinds, map)
    }

    /// Assembly that the user wrote. After the preprocessor, its line markers say where each line was.
    pub fn written(path: &str, text: String, target: Target) -> Assembly {
        let kinds = kinds(&text, target);
        let (mut map, mut source) = (Vec::new(), Place { file: path.into(), line: 1, column: 1 });
        for (number, (line, kind)) in (1..).zip(text.lines().zip(&kinds)) {
            let marker = line.strip_prefix("# ").and_then(|rest| rest.split_once(" \""));
            if let Some((Ok(line), Some((file, _)))) = marker.map(|(line, rest)| (line.parse(), rest.rsplit_once('"')))
            {
                source = Place { file: file.into(), line, column: 1 };
                continue;
            }
            if matches!(kind, Kind::Instruction | Kind::Data) {
                map.push(Run { first: number, last: number, source: source.clone() });
            }
            source.line = source.line.wrapping_add(1);
        }
        Assembly::new(tabcc_driver::derived_name(path, "s"), text, &kinds, map)
    }

    pub fn source_of(&self, line: u32) -> Option<&Place> {
        let run = self.map.get(self.map.partition_point(|run| run.last < line))?;
        (run.first <= line).then_some(&run.source)
    }
}
