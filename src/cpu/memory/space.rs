//! What one process has mapped, and the frames that it has touched.
//! Invariant: regions are whole pages and never overlap. A private frame with several owners is copied on write.

use super::{Account, Frame, PAGE};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use tabcc_platform::Bytes;

/// The bits are those of `mmap`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Protection(pub u8);

impl Protection {
    pub const NONE: Protection = Protection(0);
    pub const READ: Protection = Protection(1);
    pub const READ_WRITE: Protection = Protection(3);
    pub const READ_EXECUTE: Protection = Protection(5);

    pub fn readable(self) -> bool {
        self.0 != 0
    }

    pub fn writable(self) -> bool {
        self.0 & 2 != 0
    }

    pub fn executable(self) -> bool {
        self.0 & 4 != 0
    }
}

/// Pages that several mappings see at once.
pub trait SharedPages {
    /// The same for all mappings of the same pages.
    fn identity(&self) -> usize;

    /// The frame at a byte offset, or `None` past the end.
    fn frame(&self, offset: u64, account: &Account) -> Option<Rc<Frame>>;
}

#[derive(Clone)]
pub enum Backing {
    Zeros,
    /// A private copy of a file's contents.
    Copy(Bytes),
    Shared(Rc<dyn SharedPages>),
}

#[derive(Clone)]
pub struct Region {
    pub end: u64,
    pub protection: Protection,
    pub backing: Backing,
    /// Where in the backing the region starts.
    pub offset: u64,
    pub name: Option<Rc<str>>,
    /// Whether `protect` may make it writable.
    pub may_write: bool,
    /// Whether it counts towards `Space::committed`.
    pub committed: bool,
    /// What the shadows of its pages start as, in a checked process.
    pub shadow: u8,
}

impl Region {
    pub fn new(end: u64, protection: Protection, backing: Backing) -> Region {
        Region { end, protection, backing, offset: 0, name: None, may_write: true, committed: false, shadow: 0 }
    }

    pub fn is_shared(&self) -> bool {
        matches!(self.backing, Backing::Shared(_))
    }

    fn continues_as(&self, next: &Region) -> bool {
        matches!((&self.backing, &next.backing), (Backing::Zeros, Backing::Zeros))
            && (self.protection, &self.name, self.committed, self.shadow)
                == (next.protection, &next.name, next.committed, next.shadow)
    }
}

#[derive(Clone, Default)]
pub struct Space {
    regions: BTreeMap<u64, Region>,
    pub(super) frames: BTreeMap<u64, Rc<Frame>>,
    pub(super) account: Account,
    committed: u64,
    pub(super) is_shadowed: bool,
    pub(super) trespass: Option<[u64; 3]>,
    pub(super) journal: super::journal::Journal,
}

impl Space {
    pub fn new(account: Account) -> Space {
        Space { account, ..Space::default() }
    }

    pub fn regions(&self) -> impl DoubleEndedIterator<Item = (u64, &Region)> {
        self.regions.iter().map(|(&start, region)| (start, region))
    }

    pub fn region_count(&self) -> usize {
        self.regions.len()
    }

    pub fn region_at(&self, address: u64) -> Option<(u64, &Region)> {
        let (&start, region) = self.regions.range(..=address).next_back()?;
        (address < region.end).then_some((start, region))
    }

    /// The regions that overlap a range, from the highest down.
    pub fn overlapping(&self, range: Range<u64>) -> impl Iterator<Item = (u64, &Region)> {
        let below = self.regions.range(..range.end).rev();
        below.map(|(&start, region)| (start, region)).take_while(move |(_, region)| region.end > range.start)
    }

    /// Whether a region holds code, or is read-only and comes just after one that does, as a program's constants do.
    fn goes_with_code(&self, start: u64, region: &Region) -> bool {
        let is_code = |(_, region): (u64, &Region)| region.protection.executable();
        let is_data = region.protection == Protection::READ && !region.is_shared();
        region.protection.executable() || is_data && self.region_at(start.wrapping_sub(1)).is_some_and(is_code)
    }

    /// Whether a change to the mappings of a range outdates what is known about the code.
    pub(super) fn affects_code(&self, range: Range<u64>) -> bool {
        self.overlapping(range).any(|(start, region)| self.goes_with_code(start, region))
    }

    /// Whether some bytes can change only by a change that `affects_code`.
    pub(crate) fn is_constant(&self, address: u64, length: u64) -> bool {
        self.region_at(address).is_some_and(|(start, region)| {
            let is_fixed = !region.protection.writable() && !region.is_shared();
            is_fixed && length <= region.end - address && self.goes_with_code(start, region)
        })
    }

    pub fn is_free(&self, range: Range<u64>) -> bool {
        self.overlapping(range).next().is_none()
    }

    pub fn is_mapped(&self, range: Range<u64>) -> bool {
        let overlap = |(start, region): (u64, &Region)| region.end.min(range.end) - start.max(range.start);
        self.overlapping(range.clone()).map(overlap).sum::<u64>() == range.end - range.start
    }

    /// The highest free stretch of `length` bytes that ends at or below `ceiling`.
    pub fn find_free(&self, length: u64, ceiling: u64) -> Option<u64> {
        let mut top = ceiling;
        for (start, region) in self.overlapping(0..ceiling) {
            if top.saturating_sub(region.end) >= length {
                break;
            }
            top = start;
        }
        top.checked_sub(length)
    }

    /// The bytes that the process has been promised.
    pub fn committed(&self) -> u64 {
        self.committed
    }

    pub fn touched(&self) -> u64 {
        self.frames.len() as u64 * PAGE
    }

    /// The pages of a range that have been used.
    pub fn touched_pages(&self, range: Range<u64>) -> impl Iterator<Item = u64> {
        self.frames.range(range).map(|(&page, _)| page)
    }

    fn split(&mut self, address: u64) {
        if let Some((&start, region)) = self.regions.range_mut(..address).next_back()
            && region.end > address
        {
            let upper = Region { offset: region.offset + (address - start), ..region.clone() };
            region.end = address;
            self.regions.insert(address, upper);
        }
    }

    fn join(&mut self, address: u64) {
        if let Some(upper) = self.regions.get(&address)
            && let Some((&start, lower)) = self.regions.range(..address).next_back()
            && lower.end == address
            && lower.continues_as(upper)
        {
            let joined = Region { end: upper.end, ..lower.clone() };
            self.regions.remove(&address);
            self.regions.insert(start, joined);
        }
    }

    /// The range must be free.
    pub(super) fn insert(&mut self, start: u64, region: Region) {
        let end = region.end;
        self.committed += if region.committed { end - start } else { 0 };
        self.regions.insert(start, region);
        self.join(end);
        self.join(start);
    }

    /// Takes out the regions of a range, leaving its frames.
    pub(super) fn extract(&mut self, range: Range<u64>) -> Vec<(u64, Region)> {
        self.split(range.start);
        self.split(range.end);
        let removed: Vec<_> = self.regions.extract_if(range, |_, _| true).collect();
        self.committed -= removed.iter().filter(|(_, r)| r.committed).map(|(start, r)| r.end - start).sum::<u64>();
        removed
    }

    /// The frame of a mapped page, made on first touch. `None` is a page past the end of its file.
    pub(super) fn frame(&mut self, page: u64) -> Option<&Rc<Frame>> {
        if !self.frames.contains_key(&page) {
            let (start, region) = self.region_at(page)?;
            let offset = region.offset + (page - start);
            let frame = match &region.backing {
                Backing::Zeros => Frame::new(&self.account, &[]),
                Backing::Copy(bytes) => {
                    let rest = bytes.get(usize::try_from(offset).ok()?..).filter(|rest| !rest.is_empty())?;
                    Frame::new(&self.account, &rest[..rest.len().min(PAGE as usize)])
                }
                Backing::Shared(pages) => pages.frame(offset, &self.account)?,
            };
            self.frames.insert(page, frame);
        }
        self.frames.get(&page)
    }
}
