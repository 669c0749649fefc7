//! `diff`: the lines in which two files differ, in GNU's normal and unified formats.

use crate::command::{Command, Outcome, Tool};
use imara_diff::{Algorithm, Diff, Hunk, InternedInput};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use tabcc_platform::Bytes;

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

fn compare_paths(command: &mut Command, old: &str, new: &str, is_named: bool) -> Outcome {
    let within = |folder: &str, path: &str| {
        format!("{}/{}", folder.trim_end_matches('/'), path.rsplit('/').next().unwrap_or(path))
    };
    let [olds, news] = [old, new].map(|path| command.invocation.files.list(path).ok());
    match (olds, news) {
        (Some(_), None) if is_named => compare_files(command, &within(old, new), new, is_named),
        (None, Some(_)) if is_named => compare_files(command, old, &within(new, old), is_named),
        (None, None) => compare_files(command, old, new, is_named),
        _ if !is_named && !command.has("r") => {
            put!(command.out(), "Common subdirectories: {old} and {new}\n");
            Ok(())
        }
        (olds, news) => {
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
    }
}

fn contents(command: &mut Command, path: &str) -> Result<Bytes, String> {
    match path {
        "-" => Ok(command.invocation.stdin.clone().into()),
        _ if command.has("N") && command.invocation.files.canonical(path).is_err() => Ok(Bytes::new()),
        _ => command.read(path),
    }
}

/// What of a line is compared.
fn essence<'a>(command: &Command, line: &'a [u8]) -> Cow<'a, [u8]> {
    let line = if command.has("wbZ") { line.trim_ascii_end() } else { line };
    if !command.has("iwb0") {
        return line.into();
    }
    let mut kept = if command.has("i") { line.to_ascii_lowercase() } else { line.into() };
    if command.has("w") {
        kept.retain(|byte| !byte.is_ascii_whitespace());
    } else if command.has("b") {
        kept.iter_mut().filter(|byte| byte.is_ascii_whitespace()).for_each(|byte| *byte = b' ');
        kept.dedup_by(|a, b| (*a, *b) == (b' ', b' '));
    } else if command.has("0") && kept.ends_with(b"\r\n") {
        kept.remove(kept.len() - 2);
    }
    kept.into()
}

fn compare_files(command: &mut Command, old: &str, new: &str, is_named: bool) -> Outcome {
    let texts = [contents(command, old)?, contents(command, new)?];
    let is_binary = !command.has("a") && texts.iter().any(|text| text.contains(&0));
    let lines = texts.each_ref().map(|text| Vec::from_iter(text.split_inclusive(|&byte| byte == b'\n')));
    let mut hunks = Vec::new();
    if !is_binary {
        let mut input = InternedInput::default();
        input.update_before(lines[0].iter().map(|line| essence(command, line)));
        input.update_after(lines[1].iter().map(|line| essence(command, line)));
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_no_heuristic(&input);
        let is_blank =
            |side: usize, range: &Range<u32>| range.clone().all(|at| lines[side][at as usize].trim_ascii().is_empty());
        hunks.extend(
            diff.hunks().filter(|hunk| !(command.has("B") && is_blank(0, &hunk.before) && is_blank(1, &hunk.after))),
        );
    }
    if if is_binary { texts[0] == texts[1] } else { hunks.is_empty() } {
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
    let context = command.number('U')?.or(command.has("u").then_some(3));
    let mut printer = Printer { out: command.out(), lines };
    if !is_named {
        put!(printer.out, "diff {old} {new}\n");
    }
    match context {
        Some(context) => printer.unified([old, new], &hunks, context.min(1 << 30) as u32),
        None => printer.normal(&hunks),
    }
    Ok(())
}

struct Printer<'a> {
    out: &'a mut Vec<u8>,
    /// Of the old file and of the new.
    lines: [Vec<&'a [u8]>; 2],
}

impl Printer<'_> {
    fn print(&mut self, mark: &str, side: usize, range: Range<u32>) {
        for line in &self.lines[side][range.start as usize..range.end as usize] {
            let warning = if line.ends_with(b"\n") { "" } else { "\n\\ No newline at end of file\n" };
            self.out.extend([mark.as_bytes(), line, warning.as_bytes()].concat());
        }
    }

    fn normal(&mut self, hunks: &[Hunk]) {
        let span = |range: &Range<u32>| match range.len() {
            0 | 1 => range.end.to_string(),
            _ => format!("{},{}", range.start + 1, range.end),
        };
        for Hunk { before, after } in hunks {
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

    fn unified(&mut self, [old, new]: [&str; 2], hunks: &[Hunk], context: u32) {
        let span = |range: Range<u32>| match range.len() {
            1 => range.end.to_string(),
            length => format!("{},{length}", range.start + u32::from(length > 0)),
        };
        put!(self.out, "--- {old}\n+++ {new}\n");
        for group in hunks.chunk_by(|earlier, later| later.before.start - earlier.before.end <= 2 * context) {
            let (first, last) = (&group[0], &group[group.len() - 1]);
            let lead = context.min(first.before.start).min(first.after.start);
            let trail = context.min(self.lines[0].len() as u32 - last.before.end);
            let (mut at, end) = (first.before.start - lead, last.before.end + trail);
            put!(self.out, "@@ -{} +{} @@\n", span(at..end), span(first.after.start - lead..last.after.end + trail));
            for Hunk { before, after } in group {
                self.print(" ", 0, std::mem::replace(&mut at, before.end)..before.start);
                self.print("-", 0, before.clone());
                self.print("+", 1, after.clone());
            }
            self.print(" ", 0, at..end);
        }
    }
}
