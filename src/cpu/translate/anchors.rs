//! Chooses the span, if any, that an instruction's accesses are tested against. See `memory::spans`.
//!
//! The choice is a bet that the instruction keeps to the mappings that the interpreter has seen it use. When the test
//! fails, the span is lengthened if it can be. Otherwise the next translation uses the window's tables there.

use crate::code::Reach;
use crate::memory::{Anchor, Growth, MOST_SPANS, Memory};
use rustc_hash::FxHashSet;

/// An index among the window's spans.
pub type SpanId = usize;

#[derive(Default)]
pub struct Anchors {
    anchors: Vec<Anchor>,
    /// A bit for each span that has proved unable to cover its mappings.
    retired: u32,
    /// How often each has been chosen for a pointer that is not a stack frame's.
    votes: [u32; MOST_SPANS],
    /// The instructions that have lost the bet.
    strays: FxHashSet<u64>,
}

impl std::ops::Index<SpanId> for Anchors {
    type Output = Anchor;

    fn index(&self, span: SpanId) -> &Anchor {
        &self.anchors[span]
    }
}

impl Anchors {
    pub fn apply(&self, memory: &mut Memory) {
        memory.anchor_spans(self.anchors.iter().copied());
    }

    /// An instruction that has never run is taken to do as most others do.
    #[inline(never)]
    pub fn choose_for_pointer(&mut self, memory: &Memory, pc: u64, reach: Reach, writable: bool) -> Option<SpanId> {
        if reach.lowest > reach.highest {
            let candidates = self.anchors.iter().zip(self.votes).filter(|(anchor, _)| anchor.writable == writable);
            let (favourite, _) = candidates.max_by_key(|&(_, votes)| votes).filter(|&(_, votes)| votes > 0)?;
            return self.choose(memory, pc, Reach::only(favourite.start), writable);
        }
        self.choose(memory, pc, reach, writable).inspect(|&span| self.votes[span] += 1)
    }

    #[inline(never)]
    pub fn choose(&mut self, memory: &Memory, pc: u64, reach: Reach, writable: bool) -> Option<SpanId> {
        let Reach { lowest, highest } = reach;
        if self.strays.contains(&pc) {
            return None;
        }
        let run = memory.space().run_around(lowest, writable).filter(|run| highest < run.end)?;
        let suits = |anchor: &Anchor| anchor.writable == writable && (run.start..=lowest).contains(&anchor.start);
        let span = self.anchors.iter().position(suits).unwrap_or(self.anchors.len());
        if span == self.anchors.len() && span < MOST_SPANS {
            self.anchors.push(Anchor { start: memory.space().span_start(run, lowest), writable });
        }
        (span < MOST_SPANS && self.retired & 1 << span == 0).then_some(span)
    }

    /// Notes that a test has failed, at `pc` if it was of one instruction, and says whether that can be put right without translating again.
    pub fn mend(&mut self, memory: &mut Memory, span: SpanId, pc: Option<u64>) -> bool {
        match memory.lengthen_span(span) {
            Growth::Grown => return true,
            Growth::Whole => self.strays.extend(pc),
            Growth::Blocked => self.retired |= 1 << span,
        }
        false
    }
}
