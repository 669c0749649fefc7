//! The preprocessor's work: its output with a map of tokens, each macro's steps, and the early phases.

use crate::{MOST_ITEMS, range, text};
use serde::Serialize;
use tabcc_platform::Bytes;
use tabcc_preprocess::literal::{self, Encoding};
use tabcc_preprocess::{Phase, Preprocessor, TokenKind, source_after};
use tabcc_source::{Loc, Place, Range, Sources};

const MOST_LITERALS: usize = 500;

/// Its line counts from 1, and its column counts bytes from 1.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Token {
    kind: &'static str,
    text: String,
    line: u32,
    column: u32,
    source: Option<Place>,
    is_from_macro: bool,
}

/// The lines that one `#include` in the main file brought, with their markers.
#[derive(Serialize)]
struct Include {
    header: String,
    first: u32,
    last: u32,
}

#[derive(Serialize)]
pub struct Preprocessed {
    name: String,
    text: String,
    includes: Vec<Include>,
    /// Those from outside the system headers.
    pub tokens: Vec<Token>,
}

impl Preprocessed {
    pub fn new(name: String, mut input: Preprocessor, has_markers: bool, wants_tokens: bool) -> Preprocessed {
        let mut found = Vec::new();
        let output = input.text_with(has_markers, &mut |token, offset, sources| {
            if wants_tokens && found.len() < MOST_ITEMS && !sources.map.is_system(token.loc) {
                found.push((token, offset));
            }
        });
        let Sources { map, names, .. } = &*input.sources;
        let (mut line, mut line_start, mut read) = (1, 0, 0);
        let locate = |(token, offset): (tabcc_preprocess::Token, usize)| {
            for newline in (read..offset).filter(|&at| output[at] == b'\n') {
                (line, line_start) = (line + 1, newline + 1);
            }
            read = offset;
            let (column, source) = ((offset - line_start + 1) as u32, map.place(token.loc));
            Token {
                kind: token.kind.class(),
                text: token.text(names),
                line,
                column,
                source,
                is_from_macro: token.loc.is_in_macro(),
            }
        };
        let (tokens, text) = (found.into_iter().map(locate).collect(), text(&output));
        Preprocessed { name, includes: includes(&text), text, tokens }
    }
}

/// Follows the line markers, whose flag 1 enters a file and 2 returns from it.
fn includes(text: &str) -> Vec<Include> {
    let (mut found, mut depth) = (Vec::<Include>::new(), 0u32);
    for (number, line) in (1..).zip(text.lines()) {
        let marker = line.strip_prefix("# ").and_then(|rest| rest.split_once(" \"")?.1.rsplit_once('"'));
        match marker {
            Some((header, flags)) if flags.starts_with(" 1") => {
                found.extend((depth == 0).then(|| Include { header: header.into(), first: number, last: number }));
                depth += 1;
            }
            Some((_, flags)) if flags.starts_with(" 2") => {
                depth = depth.saturating_sub(1);
                found.last_mut().into_iter().for_each(|include| include.last = number);
            }
            _ => {}
        }
    }
    found
}

#[derive(Serialize)]
struct Step {
    name: String,
    definition: Option<String>,
    before: String,
    old: String,
    new: String,
    after: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MacroUse {
    range: Range,
    steps: Vec<Step>,
    is_cut: bool,
}

/// The `#define` line, with any lines that continue it.
fn definition(sources: &Sources, loc: Loc) -> Option<String> {
    let rest = Some(sources.map.text_from(loc)).filter(|rest| !rest.is_empty())?;
    let mut lines = Vec::new();
    for line in rest.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii) {
        lines.push(text(line.strip_suffix(b"\\").unwrap_or(line).trim_ascii()));
        if !line.ends_with(b"\\") {
            break;
        }
    }
    Some(format!("#define {}", lines.join(" ")))
}

pub fn macro_uses(mut input: Preprocessor) -> Vec<MacroUse> {
    let (uses, sources) = (input.macro_uses(), &*input.sources);
    let step = |step: &tabcc_preprocess::MacroStep| Step {
        name: sources.names.text(step.name).into(),
        definition: definition(sources, step.definition),
        before: text(&step.before),
        old: text(&step.old),
        new: text(&step.new),
        after: text(&step.after),
    };
    let convert = |found: &tabcc_preprocess::MacroUse| {
        let steps = found.steps.iter().map(step).collect();
        Some(MacroUse { range: range(&sources.map, found.span)?, steps, is_cut: found.is_cut })
    };
    uses.iter().filter_map(convert).collect()
}

#[derive(Serialize)]
struct LiteralPart {
    text: String,
    bytes: Vec<u8>,
}

/// A character constant, or a run of string literals that becomes one array.
#[derive(Serialize)]
struct Literal {
    source: Option<Place>,
    parts: Vec<LiteralPart>,
    /// The whole array with its terminator, for a string.
    joined: Option<Vec<u8>>,
}

/// The main file after each of phases 1 to 3, and what phases 5 and 6 make of its literals.
#[derive(Serialize)]
pub struct Phases {
    characters: String,
    splices: String,
    comments: String,
    /// For each line of those three, the line of the file on which it starts.
    origins: [Vec<u32>; 3],
    literals: Vec<Literal>,
}

impl Phases {
    pub fn new(source: &Bytes, mut input: Preprocessor) -> Phases {
        let phases = [Phase::Characters, Phase::Splices, Phase::Comments]
            .map(|phase| source_after(phase, source.clone(), input.options));
        let [characters, splices, comments] = phases.each_ref().map(|phase| text(&phase.text));
        let (mut literals, mut token) = (Vec::new(), input.next_token());
        while token.kind != TokenKind::End && literals.len() < MOST_LITERALS {
            let mut run = vec![token];
            token = input.next_token();
            while run[0].kind == TokenKind::String && token.kind == TokenKind::String {
                run.push(std::mem::replace(&mut token, input.next_token()));
            }
            if matches!(run[0].kind, TokenKind::String | TokenKind::Character)
                && !input.sources.map.is_system(run[0].loc)
            {
                literals.push(Literal::new(&run, input.sources));
            }
        }
        Phases { characters, splices, comments, origins: phases.map(|phase| phase.origins), literals }
    }
}

impl Literal {
    fn new(run: &[tabcc_preprocess::Token], sources: &Sources) -> Literal {
        let spellings = run.iter().map(|token| token.spelling(&sources.names));
        let encoding = spellings
            .clone()
            .map(Encoding::of)
            .find(|&encoding| encoding != Encoding::Plain)
            .unwrap_or(Encoding::Plain);
        let parts: Vec<_> = spellings
            .map(|spelling| LiteralPart { text: text(spelling), bytes: literal::units(spelling, encoding) })
            .collect();
        let units = parts.iter().flat_map(|part| part.bytes.iter().copied()).chain(vec![0; encoding.width()]);
        let joined = (run[0].kind == TokenKind::String).then(|| units.collect());
        Literal { source: sources.map.place(run[0].loc), parts, joined }
    }
}
