//! Guest memory: exact page protection over a full 64-bit address space.
//! `Memory` is the address space that is running. It admits pages to the window as they are touched, and every
//! change to the mappings goes through it so that the window never grants more than the space allows.

mod frame;
mod journal;
pub mod shadow;
mod space;
mod spans;
mod window;

pub use frame::{Account, Frame};
pub use journal::Edit;
pub use space::{Backing, Protection, Region, SharedPages, Space};
pub(crate) use spans::{Anchor, Growth, MOST_SPANS, Span};
pub(crate) use window::{REACH, Window};

use crate::Traps;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::rc::Rc;

pub const PAGE: u64 = 4096;

/// Pages are admitted in aligned runs of this size, because leaving translated code for each one is slow.
const NEIGHBOURHOOD: u64 = 16 * PAGE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Execute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Unmapped,
    Forbidden,
    PastEndOfFile,
    /// The frames of the job would pass `Memory::limit`.
    OutOfMemory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryFault {
    pub address: u64,
    pub access: Access,
    pub refusal: Refusal,
}

/// The bytes of each writable page that instructions were decoded from.
pub(crate) type Watched = FxHashMap<u64, Range<u64>>;

pub struct Memory {
    pub(crate) window: Window,
    space: Space,
    watched: Watched,
    /// Set when decoded instructions may no longer match memory.
    pub(crate) code_changed: bool,
    /// The most that the space's account may hold, in bytes.
    pub limit: u64,
    pub(crate) traps: Traps,
    /// Set when the checker, whose work cannot be undone by a fault, may have written to watched bytes.
    pub(crate) has_tripped: bool,
}

fn page_of(address: u64) -> u64 {
    address & !(PAGE - 1)
}

impl Default for Memory {
    fn default() -> Memory {
        let (space, watched, traps) = Default::default();
        Memory {
            window: Window::new(),
            space,
            watched,
            code_changed: false,
            limit: u64::MAX,
            traps,
            has_tripped: false,
        }
    }
}

impl Memory {
    pub fn space(&self) -> &Space {
        &self.space
    }

    pub(crate) fn exchange(&mut self, space: &mut Space, watched: &mut Watched) {
        self.window.revoke_all();
        std::mem::swap(&mut self.space, space);
        std::mem::swap(&mut self.watched, watched);
    }

    /// A copy whose private pages part from ours as either side writes them.
    pub(crate) fn fork(&mut self) -> Space {
        self.window.revoke_all();
        self.space.clone()
    }

    /// Replaces whatever the range held.
    pub fn map(&mut self, start: u64, region: Region) {
        let range = start..region.end;
        self.unmap(range.clone());
        self.log(|| Edit::Map(start, region.clone()));
        self.space.insert(start, region);
        self.code_changed |= self.space.affects_code(range);
    }

    pub fn unmap(&mut self, range: Range<u64>) {
        self.log(|| Edit::Unmap(range.clone()));
        self.take_frames(range.clone());
        self.space.extract(range);
    }

    /// Forgets private changes, so that the pages read as they did when first mapped.
    pub fn discard(&mut self, range: Range<u64>) {
        self.log(|| Edit::Discard(range.clone()));
        self.take_frames(range);
    }

    fn take_frames(&mut self, range: Range<u64>) -> Vec<(u64, Rc<Frame>)> {
        self.code_changed |= self.space.affects_code(range.clone());
        let frames: Vec<_> = self.space.frames.extract_if(range, |_, _| true).collect();
        frames.iter().for_each(|&(page, _)| self.window.revoke(page));
        frames
    }

    pub fn protect(&mut self, range: Range<u64>, protection: Protection) {
        self.log(|| Edit::Protect(range.clone(), protection));
        self.space.frames.range(range.clone()).for_each(|(&page, _)| self.window.revoke(page));
        self.code_changed |= self.space.affects_code(range.clone());
        for (start, region) in self.space.extract(range.clone()) {
            self.space.insert(start, Region { protection, ..region });
        }
        self.code_changed |= self.space.affects_code(range);
    }

    /// Moves mappings with their contents to a free range.
    pub fn relocate(&mut self, range: Range<u64>, destination: u64) {
        self.log(|| Edit::Relocate(range.clone(), destination));
        let moved = |address: u64| address - range.start + destination;
        for (page, frame) in self.take_frames(range.clone()) {
            self.space.frames.insert(moved(page), frame);
        }
        for (start, region) in self.space.extract(range.clone()) {
            self.space.insert(moved(start), Region { end: moved(region.end), ..region });
        }
        self.code_changed |= self.space.affects_code(destination..moved(range.end));
    }

    /// Checks an access to one page and gives its frame, which is ours alone if it is private and to be written.
    fn resolve(&mut self, address: u64, access: Access) -> Result<(Rc<Frame>, bool), MemoryFault> {
        let fault = |refusal| MemoryFault { address, access, refusal };
        let page = page_of(address);
        let (_, region) = self.space.region_at(page).ok_or(fault(Refusal::Unmapped))?;
        let (protection, shared, shadow) = (region.protection, region.is_shared(), region.shadow);
        let allowed = match access {
            Access::Read => protection.readable(),
            Access::Write => protection.writable(),
            Access::Execute => protection.executable(),
        };
        if !allowed {
            return Err(fault(Refusal::Forbidden));
        }
        if self.space.account.bytes() > self.limit {
            return Err(fault(Refusal::OutOfMemory));
        }
        let mut frame = self.space.frame(page).ok_or(fault(Refusal::PastEndOfFile))?.clone();
        let mut exclusive = shared || Rc::strong_count(&frame) == 2;
        if access == Access::Write && !exclusive {
            frame = frame.duplicate(&self.space.account);
            self.space.frames.insert(page, frame.clone());
            self.window.revoke(page);
            exclusive = true;
        }
        if self.space.is_shadowed {
            frame.add_shadow(shadow);
        }
        Ok((frame, exclusive && protection.writable() && !self.watched.contains_key(&page)))
    }

    fn admit(&mut self, address: u64, access: Access) -> Result<Rc<Frame>, MemoryFault> {
        let page = page_of(address);
        let (frame, writable) = self.resolve(address, access)?;
        let first_touch = self.window.locate(page, 1, false).is_none();
        self.grant(page, &frame, writable);
        if first_touch {
            let first = page & !(NEIGHBOURHOOD - 1);
            (0..NEIGHBOURHOOD).step_by(PAGE as usize).for_each(|offset| self.admit_if_cheap(first + offset));
        }
        Ok(frame)
    }

    fn admit_if_cheap(&mut self, page: u64) {
        let zeros = || self.space.region_at(page).is_some_and(|(_, region)| matches!(region.backing, Backing::Zeros));
        if self.window.locate(page, 1, false).is_none() && (self.space.frames.contains_key(&page) || zeros()) {
            self.admit_if_there_is_room(page);
        }
    }

    fn admit_if_there_is_room(&mut self, page: u64) {
        if self.window.has_room(page, self.space.frames.get(&page))
            && let Ok((frame, writable)) = self.resolve(page, Access::Read)
        {
            self.grant(page, &frame, writable);
        }
    }

    fn grant(&mut self, page: u64, frame: &Rc<Frame>, writable: bool) {
        // The checker reaches shadows only through the window.
        if self.is_shadowed() || !self.traps.watches(page, PAGE, Access::Read) {
            self.window.grant(page, frame, writable && !self.traps.watches(page, PAGE, Access::Write));
        }
    }

    /// Admits up to a page's worth of bytes ahead of their use, and says whether the window now has them all.
    pub(crate) fn admit_for_writing(&mut self, address: u64, length: u64) -> bool {
        for end in [address, address.wrapping_add(length - 1)] {
            self.admit(end, Access::Write).ok();
        }
        self.window.locate(address, length, true).is_some()
    }

    /// Calls `visit` on each piece of a range in turn, with the piece's offset in the range.
    fn for_each_piece(
        &mut self,
        address: u64,
        length: usize,
        access: Access,
        mut visit: impl FnMut(usize, &mut [u8]),
    ) -> Result<(), MemoryFault> {
        let mut done = 0;
        while done < length {
            let at = address.wrapping_add(done as u64);
            let within = (at % PAGE) as usize;
            let size = (PAGE as usize - within).min(length - done);
            if let Some(host) = self.window.locate(at, size as u64, access == Access::Write) {
                // SAFETY: the window has just vouched for these bytes.
                visit(done, unsafe { std::slice::from_raw_parts_mut(host, size) });
            } else if self.traps.watches(at, size as u64, access) {
                return Err(MemoryFault { address: at, access, refusal: Refusal::Forbidden });
            } else {
                self.admit(at, access)?.with_bytes(|bytes| visit(done, &mut bytes[within..within + size]));
                if access == Access::Write
                    && let Some(code) = self.watched.get(&page_of(at))
                {
                    self.code_changed |= code.start < at + size as u64 && at < code.end;
                }
            }
            done += size;
        }
        Ok(())
    }

    pub fn read(&mut self, address: u64, buffer: &mut [u8]) -> Result<(), MemoryFault> {
        self.for_each_piece(address, buffer.len(), Access::Read, |at, piece| {
            buffer[at..at + piece.len()].copy_from_slice(piece)
        })
    }

    /// Writes on the kernel's behalf. It stops at the first page that refuses.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryFault> {
        self.log(|| Edit::Write(address, bytes.into()));
        if self.is_shadowed() {
            self.define(address, bytes.len() as u64);
        }
        self.store_bytes(address, bytes)
    }

    /// Leaves the shadows alone.
    pub(crate) fn store_bytes(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryFault> {
        self.for_each_piece(address, bytes.len(), Access::Write, |at, piece| {
            piece.copy_from_slice(&bytes[at..at + piece.len()])
        })
    }

    /// Loads 1, 2, 4 or 8 bytes.
    #[inline(always)]
    pub fn load(&mut self, address: u64, size: u8) -> Result<u64, MemoryFault> {
        let Some(host) = self.window.locate(address, size.into(), false) else {
            return self.load_slowly(address, size);
        };
        // SAFETY: the window has just vouched for these bytes.
        Ok(unsafe {
            match size {
                8 => host.cast::<u64>().read_unaligned(),
                4 => host.cast::<u32>().read_unaligned().into(),
                2 => host.cast::<u16>().read_unaligned().into(),
                _ => host.read().into(),
            }
        })
    }

    #[cold]
    fn load_slowly(&mut self, address: u64, size: u8) -> Result<u64, MemoryFault> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes[..size as usize])?;
        Ok(u64::from_le_bytes(bytes))
    }

    #[inline(always)]
    pub fn store(&mut self, address: u64, size: u8, value: u64) -> Result<(), MemoryFault> {
        let Some(host) = self.window.locate(address, size.into(), true) else {
            return self.store_slowly(address, size, value);
        };
        // SAFETY: the window has just vouched for these bytes.
        unsafe {
            match size {
                8 => host.cast::<u64>().write_unaligned(value),
                4 => host.cast::<u32>().write_unaligned(value as u32),
                2 => host.cast::<u16>().write_unaligned(value as u16),
                _ => host.write(value as u8),
            }
        }
        Ok(())
    }

    /// Faults as a store would, without storing.
    #[inline(always)]
    pub(crate) fn probe_store(&mut self, address: u64, size: u8) -> Result<(), MemoryFault> {
        match self.window.locate(address, size.into(), true) {
            Some(_) => Ok(()),
            None => self.for_each_piece(address, size.into(), Access::Write, |_, _| {}),
        }
    }

    #[cold]
    fn store_slowly(&mut self, address: u64, size: u8, value: u64) -> Result<(), MemoryFault> {
        // A store that straddles two pages happens wholly or not at all.
        self.probe_store(address, size)?;
        self.store_bytes(address, &value.to_le_bytes()[..size as usize])
    }

    /// Reads as many instruction bytes as may be executed, and says why it stopped short.
    pub(crate) fn fetch(&mut self, address: u64, buffer: &mut [u8]) -> (usize, Option<MemoryFault>) {
        let mut done = 0;
        while done < buffer.len() {
            let at = address.wrapping_add(done as u64);
            let within = (at % PAGE) as usize;
            let size = (PAGE as usize - within).min(buffer.len() - done);
            match self.resolve(at, Access::Execute) {
                Ok((frame, _)) => {
                    frame.with_bytes(|bytes| buffer[done..][..size].copy_from_slice(&bytes[within..][..size]))
                }
                Err(fault) => return (done, Some(fault)),
            }
            done += size;
        }
        (done, None)
    }

    /// Arranges for `code_changed` to be set when a store reaches these instruction bytes.
    pub(crate) fn watch(&mut self, code: Range<u64>) {
        for page in (page_of(code.start)..code.end).step_by(PAGE as usize) {
            if self.space.region_at(page).is_some_and(|(_, region)| region.protection.writable()) {
                let known = self.watched.entry(page).or_insert(code.clone());
                *known = known.start.min(code.start)..known.end.max(code.end);
                self.window.revoke(page);
            }
        }
    }

    pub(crate) fn forget_code(&mut self) {
        self.watched.clear();
        self.code_changed = false;
    }
}
