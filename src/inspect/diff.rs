//! `diff`: the lines in which two files differ, in GNU's normal and unified formats.

use crate::command::{Command, Outcome, Tool};
use imara_diff::{Algorithm, Diff, Hunk, InternedInput};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use tabcc_platform::Bytes;
use tabcc_platform::base_name;

pub const TOOL: Tool = Tool {
    name: "diff",
    failure: TROUBLE,
    operands: "FILE FILE",
    options: "u unified show three lines around each change, with - and +
        U context-lines= the same, with this many lines
        q brief say only whether the files differ
        s report-identical-files say so if they do not
        r recursive compare the folders inside two folders too
        N new-file take a missing file to be empty
        a text compare binary files as text
        i ignore-case ignore the case of letters
        w ignore-all-space ignore all white space
        b ignore-space-change ignore changes in the amount of white space
        Z ignore-trailing-space ignore white space at the end of a line
        B ignore-blank-lines ignore changes whose lines are all blank
        0 strip-trailing-cr ignore a carriage return at the end of a line",
    main,
};

const DIFFERENT: u8 = 1;
const TROUBLE: u8 = 2;

fn main(command: &mut Command) -> Outcome {
    match command.operands[..] {
        [old, new] => compare_paths(command, old, new, true),
        _ => Err("two files must be named".into()),
    }
}

fn within(folder: &str, path: &str) -> String {
    format!("{}/{}", folder.trim_end_matches('/'), base_name(path))
}

/// Whether `-N` has a path stand for an empty file or folder.
fn is_absent(command: &mut Command, path: &str) -> bool {
    command.has("N") && path != "-" && command.invocation.files.canonical(path).is_err()
}

/// `is_named` is false for what was found inside two folders.
fn compare_paths(command: &mut Command, old: &str, new: &str, is_named: bool) -> Outcome {
    let [olds, news] = [old, new].map(|path| command.invocation.files.list(path).ok());
    let absent = [old, new].map(|path| is_absent(command, path));
    match (&olds, &news) {
        _ if absent == [true; 2] => return command.read(old).map(drop),
        (None, None) => return compare_files(command, old, new, is_named),
        _ if olds.is_some() == news.is_some() || absent.contains(&true) => {}
        (Some(_), _) if is_named => return compare_files(command, &within(old, new), new, is_named),
        _ if is_named => return compare_files(command, old, &within(new, old), is_named),
        _ => {
            let [was, is] = [olds, news].map(|names| if names.is_some() { "directory" } else { "regular file" });
            put!(command.out(), "File {old} is a {was} while file {new} is a {is}\n");
            command.status = DIFFERENT;
            return Ok(());
        }
    }
    if !is_named && !command.has("r") {
        put!(command.out(), "Common subdirectories: {old} and {new}\n");
        return Ok(());
    }
    let [olds, news] = [olds, news].map(|names| BTreeSet::from_iter(names.unwrap_or_default()));
    for name in olds.union(&news) {
        if command.has("N") || olds.contains(name) == news.contains(name) {
            compare_paths(command, &within(old, name), &within(new, name), false)?;
        } else {
            put!(command.out(), "Only in {}: {name}\n", if olds.contains(name) { old } else { new });
            command.status = DIFFERENT;
        }
    }
    Ok(())
}

fn contents(command: &mut Command, path: &str) -> Result<Bytes, String> {
    match path {
        "-" => Ok(command.invocation.stdin.clone().into()),
        _ if is_absent(command, path) => Ok(Bytes::new()),
        _ => command.read(path),
    }
}

fn lines<'a>(command: &Command, text: &'a [u8]) -> Vec<Cow<'a, [u8]>> {
    let strips_returns = command.has("0");
    let stripped = |line: &'a [u8]| match line.strip_suffix(b"\r\n") {
        Some(rest) if strips_returns => [rest, b"\n"].concat().into(),
        _ => line.into(),
    };
    text.split_inclusive(|&byte| byte == b'\n').map(stripped).collect()
}

/// What of a line is compared.
fn essence<'a>(command: &Command, mut line: &'a [u8]) -> Cow<'a, [u8]> {
    let is_space = |byte: &u8| matches!(byte, b' ' | b'\t'..=b'\r');
    if command.has("wbZ") {
        line = &line[..line.iter().rposition(|byte| !is_space(byte)).map_or(0, |last| last + 1)];
    }
    if !command.has("iwb") {
        return line.into();
    }
    let mut kept = if command.has("i") { line.to_ascii_lowercase() } else { line.into() };
    if command.has("w") {
        kept.retain(|byte| !is_space(byte));
    } else if command.has("b") {
        kept.iter_mut().filter(|byte| is_space(byte)).for_each(|byte| *byte = b' ');
        kept.dedup_by(|a, b| (*a, *b) == (b' ', b' '));
    }
    kept.into()
}

/// A run of lines that differ, and whether `-B` says that it does not count.
struct Change {
    hunk: Hunk,
    is_ignored: bool,
}

fn changes(command: &Command, lines: &[Vec<Cow<[u8]>>; 2]) -> Vec<Change> {
    let mut input = InternedInput::default();
    input.update_before(lines[0].iter().map(|line| essence(command, line)));
    input.update_after(lines[1].iter().map(|line| essence(command, line)));
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let is_blank = |side: usize, range: &Range<u32>| {
        range.clone().all(|at| matches!(*essence(command, &lines[side][at as usize]), [] | [b'\n']))
    };
    let is_ignored = |hunk: &Hunk| command.has("B") && is_blank(0, &hunk.before) && is_blank(1, &hunk.after);
    diff.hunks().map(|hunk| Change { is_ignored: is_ignored(&hunk), hunk }).collect()
}

/// The lines to show around each change, for the unified format.
fn context(command: &Command) -> Result<Option<u64>, String> {
    let of_unified = match command.value('u') {
        Some("") => Some(3),
        _ => command.number('u')?,
    };
    Ok(command.number('U')?.or(of_unified))
}

fn compare_files(command: &mut Command, old: &str, new: &str, is_named: bool) -> Outcome {
    let texts = [contents(command, old)?, contents(command, new)?];
    let is_binary = !command.has("a") && texts.iter().any(|text| text.contains(&0));
    let lines = texts.each_ref().map(|text| lines(command, text));
    let changes = if is_binary { Vec::new() } else { changes(command, &lines) };
    let are_alike = if is_binary { texts[0] == texts[1] } else { changes.iter().all(|change| change.is_ignored) };
    if are_alike {
        if command.has("s") {
            put!(command.out(), "Files {old} and {new} are identical\n");
        }
        return Ok(());
    }
    command.status = DIFFERENT;
    if is_binary || command.has("q") {
        let subject = if command.has("q") { "Files" } else { "Binary files" };
        put!(command.out(), "{subject} {old} and {new} differ\n");
        return Ok(());
    }
    if !is_named {
        let switches: String = command.switches().flat_map(|switch| [switch, " "]).collect();
        put!(command.out(), "diff {switches}{old} {new}\n");
    }
    let context = context(command)?;
    let mut printer = Printer { out: command.out(), lines };
    match context {
        Some(context) => printer.unified([old, new], &changes, context.min(1 << 30) as u32),
        None => printer.normal(&changes),
    }
    Ok(())
}

struct Printer<'a> {
    out: &'a mut Vec<u8>,
    /// Of the old file and of the new.
    lines: [Vec<Cow<'a, [u8]>>; 2],
}

impl Printer<'_> {
    fn print(&mut self, mark: &str, side: usize, range: Range<u32>) {
        for line in &self.lines[side][range.start as usize..range.end as usize] {
            let warning = if line.ends_with(b"\n") { "" } else { "\n\\ No newline at end of file\n" };
            self.out.extend([mark.as_bytes(), line, warning.as_bytes()].concat());
        }
    }

    fn normal(&mut self, changes: &[Change]) {
        let span = |range: &Range<u32>| match range.len() {
            0 | 1 => range.end.to_string(),
            _ => format!("{},{}", range.start + 1, range.end),
        };
        for Change { hunk: Hunk { before, after }, .. } in changes.iter().filter(|change| !change.is_ignored) {
            let action = if before.is_empty() {
                'a'
            } else if after.is_empty() {
                'd'
            } else {
                'c'
            };
            put!(self.out, "{}{action}{}\n", span(before), span(after));
            self.print("< ", 0, before.clone());
            put!(self.out, "{}", if action == 'c' { "---\n" } else { "" });
            self.print("> ", 1, after.clone());
        }
    }

    fn unified(&mut self, [old, new]: [&str; 2], changes: &[Change], context: u32) {
        let span = |range: Range<u32>| match range.len() {
            1 => range.end.to_string(),
            length => format!("{},{length}", range.start + u32::from(length > 0)),
        };
        put!(self.out, "--- {old}\n+++ {new}\n");
        // An ignored change is shown too if it falls among the lines around another.
        let are_near = |earlier: &Change, later: &Change| {
            later.hunk.before.start - earlier.hunk.before.end < if later.is_ignored { context } else { 2 * context + 1 }
        };
        for group in changes.chunk_by(are_near).filter(|group| group.iter().any(|change| !change.is_ignored)) {
            let (first, last) = (&group[0].hunk, &group[group.len() - 1].hunk);
            let lead = context.min(first.before.start).min(first.after.start);
            let trail = context.min(self.lines[0].len() as u32 - last.before.end);
            let (mut at, end) = (first.before.start - lead, last.before.end + trail);
            put!(self.out, "@@ -{} +{} @@\n", span(at..end), span(first.after.start - lead..last.after.end + trail));
            for Change { hunk: Hunk { before, after }, .. } in group {
                self.print(" ", 0, std::mem::replace(&mut at, before.end)..before.start);
                self.print("-", 0, before.clone());
                self.print("+", 1, after.clone());
            }
            self.print(" ", 0, at..end);
        }
    }
}
