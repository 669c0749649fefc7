//! Which bytes each statement of a text became, for a caller that maps an object back to its assembly.

use super::section::Position;
use super::{Location, ObjectBuilder};
use std::rc::Rc;
use tabcc_elf::abi;

/// A statement's bytes in a section that is loaded.
pub struct Placement {
    pub file: Rc<str>,
    pub line: u32,
    pub section: Rc<str>,
    pub offset: u32,
    pub size: u32,
}

/// A statement, and the positions before and after it.
pub type Mark = (Location, Position, Position);

impl ObjectBuilder {
    #[inline]
    pub(crate) fn mark(&self) -> Option<(Location, Position)> {
        self.marks.as_ref().map(|_| (self.location, self.position()))
    }

    #[inline]
    pub(crate) fn end_mark(&mut self, start: Option<(Location, Position)>) {
        let Some((location, start)) = start else { return };
        let end = self.position();
        if end.section == start.section && end != start {
            self.marks.get_or_insert_default().push((location, start, end));
        }
    }

    /// The sections must be laid out.
    #[inline(never)]
    pub(super) fn placements(&self, marks: &[Mark]) -> Vec<Placement> {
        let files: Vec<Rc<str>> = self.input_names.iter().map(|name| name.as_str().into()).collect();
        let names: Vec<Rc<str>> =
            self.sections.iter().map(|section| String::from_utf8_lossy(&section.spec.name).into()).collect();
        let loaded = marks.iter().filter(|(_, start, _)| self.sections[start.section as usize].has(abi::SHF_ALLOC));
        let placement = |&(location, start, end): &Mark| Placement {
            file: files[location.file as usize].clone(),
            line: location.line,
            section: names[start.section as usize].clone(),
            offset: self.offset(start),
            size: self.offset(end).wrapping_sub(self.offset(start)),
        };
        loaded.map(placement).filter(|placement| placement.size != 0).collect()
    }
}
