//! What went wrong in a program, as data. Crashes and the checker's findings share it, and `Display` is the text.

use serde::{Serialize, Serializer};
use std::fmt;

/// JSON numbers cannot hold 64 bits, so an address is written as `"0x…"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address(pub u64);

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:#x}", self.0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Position {
    /// As the compiler was given it.
    pub file: String,
    /// Absolute.
    pub path: String,
    pub line: u32,
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

/// One line of a backtrace.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Call {
    pub pc: Address,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    /// How many calls in a row were made from here. Recursion gives more than one.
    pub count: u32,
    /// Whether it stands for the middle of a long stack, whose `count` calls are left out.
    #[serde(rename = "isGap", skip_serializing_if = "std::ops::Not::not")]
    pub is_gap: bool,
}

/// An earlier event or a place that explains a report.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Note {
    /// `allocated`, `freed`, `declared`, `read`, `created` or `hint`.
    pub role: &'static str,
    /// A whole phrase, such as `the block was freed`.
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    pub stack: Vec<Call>,
    /// For an event: how many instructions the job had run before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instruction: Option<u64>,
}

/// The heap block or variable that a report is about.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Object {
    pub address: Address,
    pub size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Report {
    /// Such as `null-dereference` or `heap-use-after-free`.
    pub kind: &'static str,
    /// What the text opens with, such as `Segmentation fault`.
    pub title: String,
    /// The cause in plain words.
    pub message: String,
    /// The user's own line: that of the innermost call that has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    /// The text of that line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<Object>,
    /// The innermost call first.
    pub stack: Vec<Call>,
    pub notes: Vec<Note>,
    /// What was written of it to the program's standard error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub printed: Option<String>,
}

fn blamed(stack: &[Call]) -> Option<Position> {
    stack.iter().find_map(|call| call.position.clone())
}

impl Note {
    pub fn new(role: &'static str, message: String, stack: Vec<Call>) -> Note {
        Note { role, message, position: blamed(&stack), stack, instruction: None }
    }
}

impl Report {
    pub fn new(kind: &'static str, title: String, message: String, stack: Vec<Call>) -> Report {
        Report { kind, title, message, position: blamed(&stack), stack, ..Report::default() }
    }

    #[inline(never)]
    pub fn to_json(reports: &[Report]) -> String {
        serde_json::to_string(reports).expect("reports are plain data")
    }
}

fn write_stack(formatter: &mut fmt::Formatter, stack: &[Call]) -> fmt::Result {
    let mut depth = 0;
    for Call { pc, function, position, count, is_gap } in stack {
        let function = function.as_deref().unwrap_or("??");
        match position {
            _ if *is_gap => write!(formatter, "\n    ... {count} more calls")?,
            Some(position) => write!(formatter, "\n    #{depth} {function} at {position}")?,
            None => write!(formatter, "\n    #{depth} {function} ({pc})")?,
        }
        if *count > 1 && !is_gap {
            write!(formatter, ", {count} times")?;
        }
        depth += count;
    }
    Ok(())
}

impl fmt::Display for Report {
    #[inline(never)]
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(position) = &self.position {
            write!(formatter, "{position}: ")?;
        }
        write!(formatter, "{}: {}", self.title, self.message)?;
        if let Some((position, source)) = self.position.as_ref().zip(self.source.as_ref()) {
            write!(formatter, "\n{:5} | {source}", position.line)?;
        }
        write_stack(formatter, &self.stack)?;
        for note in &self.notes {
            match &note.position {
                Some(position) => write!(formatter, "\n{position}: note: {}", note.message)?,
                None => write!(formatter, "\nnote: {}", note.message)?,
            }
            write_stack(formatter, &note.stack)?;
        }
        Ok(())
    }
}
