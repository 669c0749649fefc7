//! A record of the changes that the kernel makes to an address space, so that a debugger can make them again.

use super::{Memory, Protection, Region};
use std::ops::Range;

pub enum Edit {
    Write(u64, Box<[u8]>),
    Map(u64, Region),
    Unmap(Range<u64>),
    Discard(Range<u64>),
    Protect(Range<u64>, Protection),
    Relocate(Range<u64>, u64),
}

/// A copy of an address space keeps no journal.
#[derive(Default)]
pub(super) struct Journal(Option<Vec<Edit>>);

impl Clone for Journal {
    fn clone(&self) -> Journal {
        Journal(None)
    }
}

impl Memory {
    pub fn start_journal(&mut self) {
        self.space.journal.0 = Some(Vec::new());
    }

    /// Gives the edits since it was started.
    pub fn stop_journal(&mut self) -> Vec<Edit> {
        self.space.journal.0.take().unwrap_or_default()
    }

    pub(super) fn log(&mut self, edit: impl FnOnce() -> Edit) {
        if let Some(edits) = &mut self.space.journal.0 {
            edits.push(edit());
        }
    }

    pub fn redo(&mut self, edit: &Edit) {
        match edit {
            Edit::Write(address, bytes) => drop(self.write(*address, bytes)),
            Edit::Map(start, region) => self.map(*start, region.clone()),
            Edit::Unmap(range) => self.unmap(range.clone()),
            Edit::Discard(range) => self.discard(range.clone()),
            Edit::Protect(range, protection) => self.protect(range.clone(), *protection),
            Edit::Relocate(range, destination) => self.relocate(range.clone(), *destination),
        }
    }
}
