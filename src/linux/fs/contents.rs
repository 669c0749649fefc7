//! The bytes of a regular file. Pages that are mapped shared are the truth for their part of the file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use tabcc_cpu::memory::{Account, Frame, PAGE};
use tabcc_platform::Bytes;

enum Storage {
    /// Handed out whole, and so the same buffer until it is next written.
    Frozen(Bytes),
    Growing(Vec<u8>),
}

pub struct Contents {
    storage: Storage,
    mapped: BTreeMap<usize, Rc<Frame>>,
    /// The length of the host's copy, while all that has changed since comes after it.
    saved: Option<usize>,
}

const PAGE_SIZE: usize = PAGE as usize;

impl Contents {
    pub fn new(bytes: Bytes) -> Contents {
        Contents { storage: Storage::Frozen(bytes), mapped: BTreeMap::new(), saved: None }
    }

    /// Records that the host has all of this.
    pub fn mark_saved(&mut self) {
        self.mapped.retain(|_, frame| Rc::strong_count(frame) > 1);
        self.saved = self.mapped.is_empty().then(|| self.stored().len());
    }

    /// What the host lacks, and whether that only adds to what it has.
    pub fn unsaved(&mut self) -> (&[u8], bool) {
        let saved = self.saved;
        (self.read(saved.unwrap_or(0) as u64, usize::MAX), saved.is_some())
    }

    fn stored(&self) -> &[u8] {
        match &self.storage {
            Storage::Frozen(bytes) => bytes,
            Storage::Growing(bytes) => bytes,
        }
    }

    fn edit(&mut self) -> &mut Vec<u8> {
        if let Storage::Frozen(bytes) = &mut self.storage {
            self.storage = Storage::Growing(std::mem::take(bytes).into());
        }
        let Storage::Growing(bytes) = &mut self.storage else { unreachable!() };
        bytes
    }

    pub fn size(&self) -> u64 {
        self.stored().len() as u64
    }

    /// Copies between the stored bytes and the mapped pages that overlap a range.
    fn exchange(&mut self, range: Range<usize>, copy: fn(stored: &mut [u8], mapped: &mut [u8])) {
        let pages = self.mapped.range(range.start / PAGE_SIZE * PAGE_SIZE..range.end);
        for (start, frame) in pages.map(|(&start, frame)| (start, frame.clone())).collect::<Vec<_>>() {
            let (from, to) = (range.start.max(start), range.end.min(start + PAGE_SIZE));
            frame.with_bytes(|page| copy(&mut self.edit()[from..to], &mut page[from - start..to - start]));
        }
    }

    pub fn read(&mut self, offset: u64, length: usize) -> &[u8] {
        let start = offset.min(self.size()) as usize;
        let range = start..start + length.min(self.stored().len() - start);
        self.exchange(range.clone(), |stored, mapped| stored.copy_from_slice(mapped));
        &self.stored()[range]
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        let range = offset..offset + bytes.len();
        self.saved.take_if(|saved| offset < *saved);
        let stored = self.edit();
        stored.resize(stored.len().max(range.end), 0);
        stored[range.clone()].copy_from_slice(bytes);
        self.exchange(range, |stored, mapped| mapped.copy_from_slice(stored));
    }

    pub fn resize(&mut self, size: usize) {
        self.saved.take_if(|saved| size <= *saved);
        let old_size = self.stored().len();
        if size > old_size {
            self.edit().resize(size, 0);
        }
        self.exchange(size.min(old_size)..size.max(old_size), |_, mapped| mapped.fill(0));
        match size {
            0 => self.storage = Storage::Growing(Vec::new()),
            _ => self.edit().truncate(size),
        }
    }

    pub fn whole(&mut self) -> Bytes {
        self.read(0, usize::MAX);
        self.mapped.retain(|_, frame| Rc::strong_count(frame) > 1);
        let bytes = match &mut self.storage {
            Storage::Frozen(bytes) => bytes.clone(),
            Storage::Growing(bytes) => std::mem::take(bytes).into(),
        };
        self.storage = Storage::Frozen(bytes.clone());
        bytes
    }

    pub fn frame(&mut self, offset: u64, account: &Account) -> Option<Rc<Frame>> {
        if offset >= self.size() {
            return None;
        }
        self.saved = None;
        let start = offset as usize;
        if !self.mapped.contains_key(&start) {
            let frame = Frame::new(account, self.read(offset, PAGE_SIZE));
            self.mapped.insert(start, frame);
        }
        self.mapped.get(&start).cloned()
    }
}
