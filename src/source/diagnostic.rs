//! One recorded problem, still in terms of locations.

use crate::{Loc, Name, Problem, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Warning,
    Error,
    Fatal,
}

impl Severity {
    pub fn label(self) -> &'static str {
        match self {
            Severity::Warning => "warning",
            Severity::Error => "error",
            Severity::Fatal => "fatal error",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Note {
    /// `Loc::NONE` for advice that belongs to the diagnostic's own place.
    pub loc: Loc,
    pub message: String,
}

/// Replaces the bytes from `start` up to `end`, which lie in one file.
#[derive(Clone, Debug)]
pub struct Edit {
    pub start: Loc,
    pub end: Loc,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub problem: Problem,
    pub severity: Severity,
    /// Where the caret goes.
    pub loc: Loc,
    pub message: String,
    pub function: Option<Name>,
    pub spans: Vec<Span>,
    pub notes: Vec<Note>,
    /// One suggested fix, whose edits apply together.
    pub edits: Vec<Edit>,
}

impl Diagnostic {
    pub(crate) fn new(problem: Problem, loc: Loc, message: String, function: Option<Name>) -> Self {
        let (spans, notes, edits) = Default::default();
        Diagnostic { problem, severity: Severity::Error, loc, message, function, spans, notes, edits }
    }

    pub fn span(&mut self, span: Span) -> &mut Self {
        self.spans.push(span);
        self
    }

    pub fn note(&mut self, loc: Loc, message: String) -> &mut Self {
        self.notes.push(Note { loc, message });
        self
    }

    /// A note with no place of its own.
    pub fn advise(&mut self, message: &str) -> &mut Self {
        self.note(Loc::NONE, message.into())
    }

    /// Suggests replacing `length` bytes. Text that came from a macro is left alone.
    pub fn replace(&mut self, start: Loc, length: usize, text: &str) -> &mut Self {
        if !start.is_in_macro() && !start.is_none() {
            self.edits.push(Edit { start, end: Loc(start.0 + length as u32), text: text.into() });
        }
        self
    }

    pub fn insert(&mut self, before: Loc, text: &str) -> &mut Self {
        self.replace(before, 0, text)
    }
}
