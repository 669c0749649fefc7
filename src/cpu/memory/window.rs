//! The one stretch of host memory through which running code reaches guest memory.
//!
//! The window is a direct-mapped cache of pages: a guest address lives at `address & mask`. Two tables, for reading
//! and for writing, say which guest page each slot may be used as. An entry is minus the address `REACH` bytes before
//! the end of what is accessible from that page on, so the single test `address + entry <= REACH - size` checks the
//! permission, all 64 address bits and any crossing into the next page.
//!
//! All processes take turns in the same window, so its addresses are constants in translated code.

use super::{Frame, MOST_SPANS, PAGE, Span};
use std::mem::MaybeUninit;
use std::rc::{Rc, Weak};

pub(crate) const REACH: u64 = 2 * PAGE;

/// The host reserves address space lazily, but a browser on a small device may refuse a large memory.
const FIRST_SIZE: usize = if cfg!(target_family = "wasm") { 64 << 20 } else { LARGEST_SIZE };
const LARGEST_SIZE: usize = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Grant {
    page: u64,
    writable: bool,
}

#[derive(Default)]
struct Slot {
    frame: Weak<Frame>,
    grant: Option<Grant>,
    listed: bool,
}

/// Slots are described in groups, made on first use, so that an idle window costs nothing.
const GROUP: usize = 256;

pub(crate) struct Window {
    _storage: Vec<MaybeUninit<u8>>,
    pub base: *mut u8,
    pub mask: usize,
    /// From a byte to its shadow, or 0 until a checked process has run.
    pub shadow_distance: usize,
    pub readable: Vec<u64>,
    pub writable: Vec<u64>,
    pub spans: [Span; MOST_SPANS],
    groups: Vec<Vec<Slot>>,
    granted: Vec<usize>,
    /// How often two pages of the running process have competed for a slot.
    conflicts: u32,
    /// Counts the grants that have been taken back.
    pub withdrawals: u32,
}

impl Window {
    pub fn new() -> Window {
        Window::at_most(FIRST_SIZE, false)
    }

    fn at_most(size: usize, has_shadows: bool) -> Window {
        [size, 1 << 20].into_iter().find_map(|size| Window::with_size(size, has_shadows)).expect("a little memory")
    }

    fn with_size(size: usize, has_shadows: bool) -> Option<Window> {
        // A processor takes a load to depend on a store that is a multiple of a page away.
        let shadow_distance = if has_shadows { size + PAGE as usize / 2 } else { 0 };
        let mut storage: Vec<MaybeUninit<u8>> = Vec::new();
        storage.try_reserve_exact(size + shadow_distance + PAGE as usize).ok()?;
        let start = storage.as_mut_ptr().cast::<u8>();
        let slots = size / PAGE as usize;
        let mut window = Window {
            base: start.wrapping_add(start.align_offset(PAGE as usize)),
            _storage: storage,
            mask: size - 1,
            shadow_distance,
            readable: vec![0; slots],
            writable: vec![0; slots],
            spans: Default::default(),
            groups: (0..slots / GROUP).map(|_| Vec::new()).collect(),
            granted: Vec::new(),
            conflicts: 0,
            withdrawals: 0,
        };
        window.publish(0);
        window.publish(1);
        Some(window)
    }

    pub fn is_crowded(&self) -> bool {
        self.conflicts >= 64
    }

    /// Moves to a larger window if the running process no longer fits. Every translation is then out of date.
    pub fn grow_if_crowded(&mut self) {
        if !self.is_crowded() {
            return;
        }
        self.conflicts = 0;
        let size = Some(self.mask + 1).filter(|&size| size < LARGEST_SIZE);
        if let Some(larger) = size.and_then(|size| Window::with_size(size * 4, self.shadow_distance != 0)) {
            self.move_into(larger);
        }
    }

    pub fn add_shadows(&mut self) {
        if self.shadow_distance == 0 {
            self.move_into(Window::at_most(self.mask + 1, true));
        }
    }

    fn move_into(&mut self, mut larger: Window) {
        for slot in self.groups.iter().flatten() {
            if let (Some(frame), Some(grant)) = (slot.frame.upgrade(), slot.grant) {
                frame.park();
                larger.grant(grant.page, &frame, grant.writable);
            }
        }
        *self = larger;
    }

    /// Where an access lands, if the tables allow it.
    #[inline(always)]
    pub fn locate(&self, address: u64, size: u64, write: bool) -> Option<*mut u8> {
        let offset = address as usize & self.mask;
        let table = if write { &self.writable } else { &self.readable };
        // SAFETY: the tables have an entry for every page under the mask.
        let entry = unsafe { *table.get_unchecked(offset / PAGE as usize) };
        (address.wrapping_add(entry) <= REACH - size).then(|| self.base.wrapping_add(offset))
    }

    fn index(&self, page: u64) -> usize {
        (page as usize & self.mask) / PAGE as usize
    }

    fn slot(&mut self, index: usize) -> &mut Slot {
        let group = &mut self.groups[index / GROUP];
        group.resize_with(GROUP, Slot::default);
        &mut group[index % GROUP]
    }

    fn grant_at(&self, index: usize) -> Option<Grant> {
        self.groups.get(index / GROUP)?.get(index % GROUP)?.grant
    }

    /// Whether the page could be granted without moving any other frame.
    pub fn has_room(&mut self, page: u64, frame: Option<&Rc<Frame>>) -> bool {
        let index = self.index(page);
        let address = self.base.wrapping_add(index * PAGE as usize);
        let tenant = self.slot(index).frame.upgrade().filter(|tenant| tenant.location() == address);
        match frame {
            Some(frame) => frame.location() == address || (tenant.is_none() && frame.location().is_null()),
            None => tenant.is_none(),
        }
    }

    pub fn grant(&mut self, page: u64, frame: &Rc<Frame>, writable: bool) {
        let index = self.index(page);
        let address = self.base.wrapping_add(index * PAGE as usize);
        if let Some(old) = self.grant_at(index).filter(|old| old.page != page || (old.writable && !writable)) {
            self.conflicts += u32::from(old.page != page);
            self.withdraw(index);
        }
        if frame.location() != address {
            self.evict(index);
            if !frame.location().is_null() {
                let other = (frame.location() as usize - self.base as usize) / PAGE as usize;
                self.withdraw(other);
                self.evict(other);
            }
            self.slot(index).frame = Rc::downgrade(frame);
        }
        // SAFETY: no other frame is in the slot, and `evict` or `drop` parks this one before the slot goes.
        unsafe { frame.move_to(address, self.shadow_distance) };
        let slot = self.slot(index);
        slot.grant = Some(Grant { page, writable });
        if !std::mem::replace(&mut slot.listed, true) {
            self.granted.push(index);
        }
        self.publish(index);
        self.publish(index.saturating_sub(1));
    }

    fn evict(&mut self, index: usize) {
        let address = self.base.wrapping_add(index * PAGE as usize);
        let tenant = std::mem::take(&mut self.slot(index).frame).upgrade();
        if let Some(frame) = tenant.filter(|frame| frame.location() == address) {
            frame.park();
        }
    }

    fn withdraw(&mut self, index: usize) {
        if let Some(Grant { page, .. }) = self.slot(index).grant.take() {
            self.spans.iter_mut().for_each(|span| span.lose(page));
            self.withdrawals = self.withdrawals.wrapping_add(1);
            self.publish(index);
            self.publish(index.saturating_sub(1));
        }
    }

    pub fn revoke(&mut self, page: u64) {
        let index = self.index(page);
        if self.grant_at(index).is_some_and(|grant| grant.page == page) {
            self.withdraw(index);
        }
    }

    pub fn revoke_all(&mut self) {
        for index in std::mem::take(&mut self.granted) {
            self.withdraw(index);
            self.slot(index).listed = false;
        }
    }

    /// Derives a slot's table entries from its grant and its successor's.
    fn publish(&mut self, index: usize) {
        let (this, next) = (self.grant_at(index), self.grant_at(index + 1));
        // Zero refuses every address but those of the first two pages, which need an entry that pushes them out.
        let refusal = if index < 2 { REACH } else { 0 };
        let entry = |write: bool| match this.filter(|grant| grant.writable || !write) {
            Some(Grant { page, .. }) => {
                let continues = next.is_some_and(|next| next.page == page + PAGE && (next.writable || !write));
                (if continues { 0 } else { PAGE }).wrapping_sub(page)
            }
            None => refusal,
        };
        self.readable[index] = entry(false);
        self.writable[index] = entry(true);
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        let range = self.base..self.base.wrapping_add(self.mask);
        for frame in self.groups.iter().flatten().filter_map(|slot| slot.frame.upgrade()) {
            if range.contains(&frame.location()) {
                frame.park();
            }
        }
    }
}
