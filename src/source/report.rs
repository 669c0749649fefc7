//! Resolves diagnostics to files, lines and columns, for the API and `-fdiagnostics-format=json`.

use crate::{Diagnostic, Loc, Note, Severity, SourceMap, Sources, Span};
use serde::Serialize;

/// More macro expansions than this are left out of the middle of a trail.
const LONGEST_TRAIL: usize = 6;

/// Lines count from 1. Columns count bytes from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// The text from `start` up to, but not including, `end`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Range {
    pub start: Place,
    pub end: Place,
}

#[derive(Clone, Debug, Serialize)]
pub struct ReportNote {
    pub message: String,
    pub range: Option<Range>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ReportEdit {
    pub range: Range,
    pub text: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// `warning`, `error` or `fatal error`.
    pub severity: &'static str,
    /// The name of the `Problem`.
    pub kind: &'static str,
    pub option: Option<String>,
    pub message: String,
    pub explanation: &'static str,
    /// The token at the caret.
    pub range: Option<Range>,
    /// The operands involved.
    pub related: Vec<Range>,
    pub notes: Vec<ReportNote>,
    pub edits: Vec<ReportEdit>,
}

impl SourceMap {
    pub fn place(&self, loc: Loc) -> Option<Place> {
        self.position(loc).map(|at| Place { file: at.file.into(), line: at.line, column: at.column })
    }

    pub fn range(&self, (start, end): (Loc, Loc)) -> Option<Range> {
        Some(Range { start: self.place(start)?, end: self.place(end)? })
    }
}

impl Sources {
    /// Where a token is shown: where it is spelt, unless that is in a system header's macro.
    pub(crate) fn shown(&self, loc: Loc) -> Loc {
        self.map.spelling(self.outside_system_macros(loc))
    }

    fn outside_system_macros(&self, mut loc: Loc) -> Loc {
        while let Some(expansion) = self.map.expansion(loc).filter(|expansion| self.map.is_system(expansion.body)) {
            loc = expansion.call.first;
        }
        loc
    }

    /// The diagnostic's notes, after one for each macro that it lies in.
    pub(crate) fn notes(&self, diagnostic: &Diagnostic) -> Vec<Note> {
        let mut notes = Vec::new();
        let mut loc = self.outside_system_macros(diagnostic.loc);
        while let Some(expansion) = self.map.expansion(loc) {
            loc = expansion.call.first;
            notes.truncate(LONGEST_TRAIL - 1);
            notes.push(Note { loc, message: format!("in expansion of macro '{}'", self.names.text(expansion.name)) });
        }
        notes.extend_from_slice(&diagnostic.notes);
        notes
    }

    /// The bytes of a span, in the macro body that holds `caret` if it lies there too, or else in the file.
    pub(crate) fn extent(&self, span: Span, caret: Loc) -> (Loc, Loc) {
        let expansion = |loc| self.map.expansion(self.outside_system_macros(loc)).map(std::ptr::from_ref);
        if expansion(span.first) == expansion(caret)
            && expansion(span.last) == expansion(caret)
            && expansion(caret).is_some()
        {
            (self.shown(span.first), self.map.after(self.shown(span.last)))
        } else {
            (self.map.expansion_site(span.first), self.map.after(span.last))
        }
    }

    /// The option that controls a diagnostic, as gcc prints it in brackets.
    pub(crate) fn option(&self, diagnostic: &Diagnostic) -> Option<String> {
        let problem = diagnostic.problem;
        let promoted = diagnostic.severity != Severity::Warning && !self.warnings.is_error_by_default(problem);
        (!problem.is_error()).then(|| format!("-W{}{}", if promoted { "error=" } else { "" }, problem.name()))
    }

    pub fn reports(&self) -> Vec<Report> {
        let token = |loc| self.map.range((self.shown(loc), self.map.after(self.shown(loc))));
        let report = |diagnostic: &Diagnostic| Report {
            severity: diagnostic.severity.label(),
            kind: diagnostic.problem.name(),
            option: self.option(diagnostic),
            message: diagnostic.message.clone(),
            explanation: diagnostic.problem.explanation(),
            range: token(diagnostic.loc),
            related: diagnostic
                .spans
                .iter()
                .filter_map(|&span| self.map.range(self.extent(span, diagnostic.loc)))
                .collect(),
            notes: (self.notes(diagnostic).into_iter())
                .map(|note| ReportNote { range: token(note.loc), message: note.message })
                .collect(),
            edits: (diagnostic.edits.iter())
                .filter_map(|edit| {
                    Some(ReportEdit { range: self.map.range((edit.start, edit.end))?, text: edit.text.clone() })
                })
                .collect(),
        };
        self.diagnostics.iter().map(report).collect()
    }

    /// The reports as one line of JSON.
    pub fn render_json(&self) -> String {
        serde_json::to_string(&self.reports()).expect("reports hold only text and numbers") + "\n"
    }
}
