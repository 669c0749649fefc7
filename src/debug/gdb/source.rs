//! Shows source lines.

use super::Console;
use crate::Result;
use crate::locations::{Location, find_file};
use std::ops::Range;
use tabcc_symbols::Position;

const LINES_LISTED: u32 = 10;

#[derive(Default)]
pub struct Listing {
    /// The last line that was shown.
    current: Option<Position>,
    /// What `list` last showed, unless the program has stopped since.
    listed: Option<Range<u32>>,
}

impl Listing {
    pub fn file(&self) -> Option<Position> {
        self.current.clone()
    }
}

fn around(line: u32) -> Range<u32> {
    let first = line.saturating_sub(LINES_LISTED / 2).max(1);
    first..first.saturating_add(LINES_LISTED)
}

impl Console<'_> {
    /// A program may have been built elsewhere, so its files are also looked for by the names that it was given.
    pub(super) fn source_lines(&mut self, file: &Position) -> Result<Vec<String>> {
        let bytes = self.read_file(&file.path).or_else(|_| self.read_file(&file.file))?;
        Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines().map(String::from).collect())
    }

    pub(super) fn show_line(&mut self, position: Position) {
        let line =
            self.source_lines(&position).map(|lines| lines.into_iter().nth((position.line as usize).wrapping_sub(1)));
        say!(
            self,
            "{}\t{}",
            position.line,
            line.map_or_else(|error| error, |line| line.unwrap_or(format!("in {}", position.file)))
        );
        self.settings.listing = Listing { current: Some(position), listed: None };
    }

    fn position_of(&mut self, text: &str) -> Result<Position> {
        let location = self.location(text)?;
        let symbols = &self.debugger()?.state.symbols;
        match location {
            Location::Line { file, line } => Ok(Position { line, ..find_file(symbols, &file)? }),
            location => location
                .starts(symbols)?
                .first()
                .and_then(|&start| symbols.position(start))
                .ok_or_else(|| format!("No line number known for {location}.")),
        }
    }

    pub(super) fn list(&mut self, rest: &str) -> Result<()> {
        let frame = self.selected()?;
        let here = self.settings.listing.file().or(self.debugger()?.current_position(&frame));
        let here = here.ok_or("No symbol table is loaded.  Compile with -g.")?;
        let before = |end: u32| end.saturating_sub(LINES_LISTED).max(1)..end;
        let after = |first: u32| first..first.saturating_add(LINES_LISTED);
        let (file, lines) = match (
            rest.split_once(',').map(|(first, last)| (first.trim(), last.trim())),
            self.settings.listing.listed.clone(),
        ) {
            (None, Some(listed)) if rest.is_empty() || rest == "+" => (here, after(listed.end)),
            (None, None) if rest.is_empty() && !self.settings.is_started => {
                (here.clone(), around(here.line.saturating_sub(LINES_LISTED - 1)))
            }
            (None, None) if rest.is_empty() || rest == "+" => (here.clone(), around(here.line)),
            (None, listed) if rest == "-" => (here.clone(), before(listed.unwrap_or(around(here.line)).start)),
            (None, _) => self.position_of(rest).map(|at| (at.clone(), around(at.line)))?,
            (Some(("", last)), _) => {
                self.position_of(last).map(|at| (at.clone(), before(at.line.saturating_add(1))))?
            }
            (Some((first, "")), _) => self.position_of(first).map(|at| (at.clone(), after(at.line)))?,
            (Some((first, last)), _) => {
                let first = self.position_of(first)?;
                (first.clone(), first.line..self.position_of(last)?.line.saturating_add(1))
            }
        };
        let text = self.source_lines(&file)?;
        if lines.start as usize > text.len() {
            return Err(format!("Line number {} out of range; {} has {} lines.", lines.start, file.file, text.len()));
        }
        let lines = lines.start..lines.end.min(text.len() as u32 + 1);
        lines.clone().for_each(|line| say!(self, "{line}\t{}", text[line as usize - 1]));
        self.settings.listing = Listing { current: Some(file), listed: Some(lines) };
        Ok(())
    }
}
