//! What the stages of one compilation share: interned names, source locations and diagnostics.
//! A stage records problems in `Sources` and carries on; the driver renders them at the end.

mod diagnostic;
mod dialect;
mod map;
mod names;
mod problem;
mod render;
mod report;
mod similar;
mod warnings;

pub use diagnostic::{Diagnostic, Edit, Note, Severity};
pub use dialect::{Dialect, Standard};
pub use map::{Expansion, FileId, Loc, Position, SourceFile, SourceMap, Span};
pub use names::{Name, Names};
pub use problem::Problem;
pub use report::{Place, Range, Report, ReportEdit, ReportNote};
pub use similar::most_similar;
pub use warnings::{Level, Warnings};

/// Compilation stops after this many errors, and later warnings than this are dropped.
const MAX_ERRORS: usize = 50;
const MAX_DIAGNOSTICS: usize = 10_000;

#[derive(Default)]
pub struct Sources {
    pub names: Names,
    pub map: SourceMap,
    pub warnings: Warnings,
    pub diagnostics: Vec<Diagnostic>,
    /// The function being compiled, which new diagnostics name.
    pub function: Option<Name>,
    errors: usize,
    stopped: bool,
    /// Takes the notes and edits of a diagnostic that is not shown.
    discarded: Option<Diagnostic>,
}

impl Sources {
    pub fn new(warnings: Warnings) -> Self {
        Sources { warnings, ..Sources::default() }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether a fatal error, or too many errors, ended the compilation.
    pub fn is_stopped(&self) -> bool {
        self.stopped
    }

    /// Whether a report would be shown. Ask before any costly check.
    #[inline]
    pub fn is_enabled(&self, problem: Problem, loc: Loc) -> bool {
        self.warnings.is_possible(problem) && self.severity(problem, loc).is_some()
    }

    fn severity(&self, problem: Problem, loc: Loc) -> Option<Severity> {
        if problem.is_error() {
            return Some(Severity::Error);
        }
        // A system macro such as NULL can be the operand of the user's own mistake.
        let blamed = if problem.is_permissive() { self.map.expansion_site(loc) } else { self.map.spelling(loc) };
        if problem != Problem::Cpp && self.map.is_system(blamed) {
            return None;
        }
        match self.warnings.level_at(problem, loc, &self.map) {
            Level::Ignored => None,
            Level::Warning => Some(Severity::Warning),
            Level::Error => Some(Severity::Error),
        }
    }

    /// Records a problem, if it is enabled. Ranges, notes and edits are added to the result.
    pub fn report(&mut self, problem: Problem, loc: Loc, message: String) -> &mut Diagnostic {
        let severity = self.severity(problem, loc);
        self.record(severity, problem, loc, message)
    }

    /// Records an error after which compilation cannot go on.
    pub fn fatal(&mut self, problem: Problem, loc: Loc, message: String) -> &mut Diagnostic {
        self.record(Some(Severity::Fatal), problem, loc, message)
    }

    /// Stands in for a diagnostic that would only repeat an earlier one.
    pub fn discard(&mut self) -> &mut Diagnostic {
        self.record(None, Problem::Syntax, Loc::NONE, String::new())
    }

    fn record(&mut self, severity: Option<Severity>, problem: Problem, loc: Loc, message: String) -> &mut Diagnostic {
        let mut diagnostic = Diagnostic::new(problem, loc, message, self.function);
        let has_room = |severity: &Severity| *severity != Severity::Warning || self.diagnostics.len() < MAX_DIAGNOSTICS;
        let Some(severity) = severity.filter(has_room).filter(|_| !self.stopped) else {
            return self.discarded.insert(diagnostic);
        };
        diagnostic.severity = severity;
        if severity != Severity::Warning {
            self.errors += 1;
            if self.errors >= self.warnings.max_errors.unwrap_or(MAX_ERRORS) {
                diagnostic.note(Loc::NONE, format!("stopping after {} errors", self.errors));
                self.stopped = true;
            }
            self.stopped |= severity == Severity::Fatal;
        }
        let index = self.diagnostics.len();
        self.diagnostics.push(diagnostic);
        &mut self.diagnostics[index]
    }
}
