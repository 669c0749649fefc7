//! Prints diagnostics as gcc does: the place, the message, the source line, a caret and any suggested text.

use crate::{Diagnostic, Edit, Loc, Severity, Sources};

/// A longer source line is cut to this many bytes around the caret.
const WIDEST_LINE: usize = 400;
const TAB_STOP: usize = 8;

const BOLD: &str = "01";
const RED: &str = "01;31";
const MAGENTA: &str = "01;35";
const CYAN: &str = "01;36";
const GREEN: &str = "32";

struct Renderer<'a> {
    sources: &'a Sources,
    colour: bool,
    text: String,
    /// The start of the file whose include trail was printed last.
    last_file: Loc,
}

impl Sources {
    pub fn render(&self, colour: bool) -> String {
        let mut renderer = Renderer { sources: self, colour, text: String::new(), last_file: Loc::NONE };
        let mut function = None;
        for diagnostic in &self.diagnostics {
            renderer.include_trail(self.shown(diagnostic.loc));
            if diagnostic.function != function
                && let Some(position) = self.map.position(diagnostic.loc)
            {
                function = diagnostic.function;
                let scope =
                    function.map_or("At top level".into(), |name| format!("In function '{}'", self.names.text(name)));
                renderer.text += &format!("{} {scope}:\n", renderer.paint(BOLD, &format!("{}:", position.file)));
            }
            renderer.diagnostic(diagnostic);
        }
        if self.diagnostics.last().is_some_and(|last| last.severity == Severity::Fatal) {
            renderer.text += "compilation terminated.\n";
        }
        renderer.text
    }
}

/// A line as a terminal shows it, and the screen column at which each of its bytes starts.
fn lay_out(line: &[u8]) -> (String, Vec<usize>) {
    let (mut shown, mut columns, mut column) = (String::new(), Vec::new(), 0);
    for chunk in line.utf8_chunks() {
        let valid = chunk.valid().chars().map(|character| (character, character.len_utf8()));
        for (character, bytes) in valid.chain(chunk.invalid().iter().map(|_| (char::REPLACEMENT_CHARACTER, 1))) {
            columns.extend(std::iter::repeat_n(column, bytes));
            let width = if character == '\t' { TAB_STOP - column % TAB_STOP } else { 1 };
            shown.extend(std::iter::repeat_n(if character.is_control() { ' ' } else { character }, width));
            column += width;
        }
    }
    columns.push(column);
    (shown, columns)
}

impl Renderer<'_> {
    fn paint(&self, colour: &str, text: &str) -> String {
        if self.colour { format!("\x1b[{colour}m{text}\x1b[m") } else { text.into() }
    }

    fn include_trail(&mut self, loc: Loc) {
        let map = &self.sources.map;
        let Some((mut file, _)) = map.locate(loc).filter(|(file, _)| file.start != self.last_file) else { return };
        self.last_file = file.start;
        let mut lines = Vec::new();
        while let (Some(position), Some((parent, _))) = (map.position(file.included_at), map.locate(file.included_at)) {
            lines.push(self.paint(BOLD, &format!("{}:{}", position.file, position.line)));
            file = parent;
        }
        lines.dedup();
        if !lines.is_empty() {
            self.text += &format!("In file included from {}:\n", lines.join(",\n                 from "));
        }
    }

    fn heading(&mut self, loc: Loc, colour: &str, label: &str, message: &str) {
        let position = self.sources.map.position(loc);
        let place = position.map_or("cc:".into(), |at| format!("{}:{}:{}:", at.file, at.line, at.column));
        self.text += &format!("{} {} {message}\n", self.paint(BOLD, &place), self.paint(colour, &format!("{label}:")));
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        let sources = self.sources;
        let colour = if diagnostic.severity == Severity::Warning { MAGENTA } else { RED };
        let caret = sources.shown(diagnostic.loc);
        let option = sources.option(diagnostic).map(|option| format!(" [{}]", self.paint(colour, &option)));
        self.heading(
            caret,
            colour,
            diagnostic.severity.label(),
            &(diagnostic.message.clone() + &option.unwrap_or_default()),
        );
        let extents: Vec<_> = diagnostic.spans.iter().map(|&span| sources.extent(span, diagnostic.loc)).collect();
        self.excerpt(caret, colour, &extents, &diagnostic.edits);
        for note in sources.notes(diagnostic) {
            let loc = sources.shown(note.loc);
            self.include_trail(loc);
            self.heading(if loc.is_none() { caret } else { loc }, CYAN, "note", &note.message);
            self.excerpt(loc, CYAN, &[], &[]);
        }
    }

    fn excerpt(&mut self, caret: Loc, colour: &str, extents: &[(Loc, Loc)], edits: &[Edit]) {
        let map = &self.sources.map;
        let Some(position) = map.position(caret) else { return };
        let line = map.line_text(caret);
        let cut = (position.column as usize - 1).saturating_sub(WIDEST_LINE / 2).min(line.len());
        let line = &line[cut..line.len().min(cut + WIDEST_LINE)];
        let start = caret.0 - (position.column - 1) + cut as u32;
        let (shown, columns) = lay_out(line);
        let column = |loc: Loc| columns[(loc.0.saturating_sub(start) as usize).min(line.len())];

        let mut marks = vec![' '; columns[line.len()] + 1];
        let is_insertion = edits.iter().any(|edit| edit.start == caret && edit.end == caret) && extents.is_empty();
        let token = (caret, if is_insertion { caret } else { map.after(caret) });
        for &(first, end) in extents.iter().chain([&token]).filter(|(first, end)| first <= end) {
            marks[column(first)..column(end)].fill('~');
        }
        marks[column(caret)] = '^';
        let marks = self.paint(colour, String::from_iter(marks).trim_end());
        let number = format!("{:5}", position.line);
        let margin = " ".repeat(number.len());
        self.text += &format!("{number} | {shown}\n{margin} | {marks}\n");

        let mut suggestion = String::new();
        for edit in edits.iter().filter(|edit| (start..=start + line.len() as u32).contains(&edit.start.0)) {
            let gap = column(edit.start).saturating_sub(suggestion.chars().count());
            let removal = "-".repeat(column(edit.end) - column(edit.start));
            suggestion += &(" ".repeat(gap) + if edit.text.is_empty() { &removal } else { edit.text.trim_end() });
        }
        if !suggestion.trim().is_empty() {
            self.text += &format!("{margin} | {}\n", self.paint(GREEN, &suggestion));
        }
    }
}
