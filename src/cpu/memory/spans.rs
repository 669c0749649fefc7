//! Spans: runs of pages that are all in the window, so that one comparison checks an access.
//!
//! Most instructions keep to one part of memory, such as the stack, or the data and the heap after it. Translated code
//! tests those against a span, which takes a third of the work of the window's tables.
//! Invariant: the window grants every page of a span, in consecutive slots.

use super::{Memory, PAGE, Protection, Space, page_of};
use std::ops::Range;

pub const MOST_SPANS: usize = 16;

/// A span starts this far below the first page that has been used, since a stack grows downwards.
const HEADROOM: u64 = 256 << 10;

/// Untouched pages are brought in to lengthen a span: this many at a time, until it is this long.
const PAGES_AT_A_TIME: u32 = 256;
const LONGEST_FILLED: u64 = 48 << 20;

/// Where a span starts. Translated code has this as a constant.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Anchor {
    pub start: u64,
    pub writable: bool,
}

#[derive(Default)]
pub struct Span {
    pub anchor: Anchor,
    pub length: u64,
    /// For each of `WIDTHS`: that many bytes may be used at any offset that is less than this.
    pub limits: [u64; Span::WIDTHS.len()],
}

impl Span {
    /// Even the least is generous, so that one test serves all the members of a struct.
    pub const WIDTHS: [u64; 5] = [256, 512, 1024, 2048, PAGE];

    pub fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.anchor.start) < self.length
    }

    fn set_length(&mut self, length: u64) {
        (self.length, self.limits) = (length, Span::WIDTHS.map(|width| (length + 1).saturating_sub(width)));
    }

    /// Ends it before a page that the window no longer grants.
    pub(super) fn lose(&mut self, page: u64) {
        if self.holds(page) {
            self.set_length(page - self.anchor.start);
        }
    }
}

/// What came of trying to lengthen a span.
pub enum Growth {
    Grown,
    /// It reaches the end of its mappings already.
    Whole,
    /// The next page cannot be had cheaply, as when a fork shares it.
    Blocked,
}

impl Space {
    fn private_extent(&self, address: u64, writable: bool) -> Option<Range<u64>> {
        let allows = if writable { Protection::writable } else { Protection::readable };
        let (start, region) = self.region_at(address)?;
        (allows(region.protection) && !region.is_shared()).then_some(start..region.end)
    }

    /// The adjoining mappings around an address that one span could cover.
    pub(crate) fn run_around(&self, address: u64, writable: bool) -> Option<Range<u64>> {
        const MOST_MAPPINGS: usize = 8;
        let widened = |run: &Range<u64>| {
            let [below, above] = [run.start.wrapping_sub(1), run.end].map(|next| self.private_extent(next, writable));
            Some(below.map_or(run.start, |below| below.start)..above.map_or(run.end, |above| above.end))
                .filter(|wider| wider != run)
        };
        std::iter::successors(self.private_extent(address, writable), widened).take(MOST_MAPPINGS).last()
    }

    /// Where to start a span that is to reach an address in a run of mappings.
    pub(crate) fn span_start(&self, run: Range<u64>, address: u64) -> u64 {
        let first_used = self.touched_pages(run.start..address).next().unwrap_or(page_of(address));
        first_used.saturating_sub(HEADROOM).max(run.start)
    }
}

impl Memory {
    /// Gives the window's spans the anchors that some translated code was made for.
    pub(crate) fn anchor_spans(&mut self, anchors: impl Iterator<Item = Anchor>) {
        for (span, anchor) in self.window.spans.iter_mut().zip(anchors).filter(|(span, anchor)| span.anchor != *anchor)
        {
            *span = Span { anchor, ..Span::default() };
        }
    }

    pub(crate) fn lengthen_span(&mut self, index: usize) -> Growth {
        let Span { anchor: Anchor { start, writable }, length, .. } = self.window.spans[index];
        let (mut end, mut admitted) = (start + length, 0);
        while end == start || end as usize & self.window.mask != 0 {
            let is_granted = |memory: &Memory| memory.window.locate(end, 1, writable).is_some();
            let can_afford = end - start < LONGEST_FILLED && self.space.account.bytes() < self.limit / 2;
            if !is_granted(self) && admitted < PAGES_AT_A_TIME && can_afford {
                self.admit_if_there_is_room(end);
                admitted += 1;
            }
            if !is_granted(self) {
                break;
            }
            end += PAGE;
        }
        self.window.spans[index].set_length(end - start);
        match self.space.private_extent(end, writable) {
            _ if end - start > length => Growth::Grown,
            Some(_) => Growth::Blocked,
            None => Growth::Whole,
        }
    }
}
