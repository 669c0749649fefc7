//! Reads messages in gcc's form back as diagnostics, for the tools that only print theirs.

use tabcc_source::{Place, Range, Report, ReportNote};

const SEVERITIES: [&str; 4] = ["fatal error", "error", "warning", "note"];

/// Splits `place: severity: message`, in which the place may be missing.
fn heading(line: &str) -> Option<(&str, &'static str, &str)> {
    let is_excerpt = line.trim_start_matches(|letter: char| letter == ' ' || letter.is_ascii_digit()).starts_with('|');
    let mut starts = std::iter::once(0).chain(line.match_indices(": ").map(|(at, _)| at + 2)).filter(|_| !is_excerpt);
    starts.find_map(|at| {
        let after = |severity| Some((severity, line[at..].strip_prefix(severity)?.strip_prefix(": ")?));
        SEVERITIES
            .into_iter()
            .find_map(after)
            .map(|(severity, message)| (&line[..at.saturating_sub(2)], severity, message))
    })
}

/// `file:line:column` or `file:line`, as a range of no length.
fn range(place: &str) -> Option<Range> {
    fn split(text: &str) -> Option<(&str, u32)> {
        text.rsplit_once(':').and_then(|(rest, number)| Some((rest, number.parse().ok()?)))
    }
    let (rest, last) = split(place)?;
    let (file, line, column) = split(rest).map_or((rest, last, 1), |(file, line)| (file, line, last));
    let start = Place { file: file.into(), line, column };
    Some(Range { end: start.clone(), start })
}

fn explanation(message: &str) -> &'static str {
    match message {
        _ if message.contains("undefined reference") => {
            "The name was declared, so it compiled, but the linker found its definition in no file or library."
        }
        _ if message.contains("multiple definition") => {
            "A function or variable may be declared in many files, but only one of them may define it."
        }
        _ => "",
    }
}

pub fn read(messages: &str, kind: &'static str) -> Vec<Report> {
    let mut reports: Vec<Report> = Vec::new();
    for (place, severity, message) in messages.lines().filter_map(heading) {
        let range = range(place);
        if severity == "note" {
            reports
                .last_mut()
                .into_iter()
                .for_each(|last| last.notes.push(ReportNote { message: message.into(), range: range.clone() }));
            continue;
        }
        let is_from_tool = range.is_some() || matches!(place, "" | "cc" | "ld");
        let option = message
            .strip_suffix(']')
            .and_then(|rest| rest.rsplit_once(" ["))
            .filter(|(_, option)| option.starts_with("-W"));
        let message = option.map_or(message, |(message, _)| message);
        reports.push(Report {
            severity,
            kind,
            option: option.map(|(_, option)| option.into()),
            message: if is_from_tool { message.into() } else { format!("{place}: {message}") },
            explanation: explanation(message),
            range,
            related: Vec::new(),
            notes: Vec::new(),
            edits: Vec::new(),
        });
    }
    reports
}
