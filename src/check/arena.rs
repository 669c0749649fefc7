//! Where heap blocks and guarded frames live. All of it is forbidden, except the blocks that are in use.
//!
//! The arena is a row of spans, each cut into slots of one size. A slot starts with a gap, so blocks never touch.
//! What is known of a block is kept here, out of the program's reach. A slot that is released waits in a queue before
//! it is used again, so that stale pointers still point at forbidden bytes.
//! Copies share their spans until they change, which makes a fork or a snapshot cheap.

use crate::traces::Event;
use std::rc::Rc;
use tabcc_cpu::memory::shadow::FORBIDDEN;
use tabcc_cpu::memory::{Backing, Memory, PAGE, Protection, Region};

const BASE: u64 = 0x6020_0000_0000;

/// The kernel puts stacks and mappings above this.
pub const CEILING: u64 = BASE + (64 << 30);

/// Spans are multiples of this.
const CHUNK: u64 = 64 << 10;

/// A slot this large has its pages mapped afresh for each block, so those that are never touched cost nothing.
const LARGE: u64 = 256 << 10;

const SMALLEST_GAP: u64 = 32;

/// How many bytes of released heap blocks, and of frames, wait.
const QUEUE_SIZES: [u64; 2] = [16 << 20, 512 << 10];

#[derive(Clone, Copy)]
pub enum Purpose {
    Heap {
        allocated: Event,
        freed: Option<Event>,
    },
    /// `anchor` is a word on the real stack that holds the block's address for as long as its function runs.
    Frame {
        layout: u32,
        anchor: u64,
    },
}

#[derive(Clone, Copy)]
pub struct Block {
    pub address: u64,
    pub size: u64,
    pub purpose: Purpose,
    pub is_live: bool,
    /// The next in its queue or list of spare slots, or 0.
    next: u64,
}

impl Block {
    pub fn end(&self) -> u64 {
        self.address + self.size
    }
}

#[derive(Clone)]
struct Span {
    start: u64,
    slot_size: u32,
    class: u8,
    capacity: u32,
    /// The latest block of each slot that has ever been used.
    blocks: Vec<Block>,
}

#[derive(Clone, Copy, Default)]
struct Class {
    spare: u64,
    /// One more than the number of the span that is being filled.
    filling: u32,
}

#[derive(Clone, Copy, Default)]
struct Queue {
    first: u64,
    last: u64,
    bytes: u64,
}

#[derive(Clone)]
pub struct Arena {
    start: u64,
    /// The span of each chunk.
    chunks: Vec<u32>,
    spans: Vec<Rc<Span>>,
    classes: [Class; 128],
    queues: [Queue; 2],
}

/// The class and size of a slot with room for so many bytes and a gap: four classes for each doubling.
fn slot_for(bytes: u64) -> (u8, u64) {
    let needed = bytes + (bytes / 6).clamp(SMALLEST_GAP, 2 * PAGE);
    let shift = needed.ilog2().max(6) - 2;
    let units = (needed + (1 << shift) - 1) >> shift;
    ((4 * (shift - 4)) as u8 + units as u8, units << shift)
}

fn gap_in(slot_size: u64) -> u64 {
    ((slot_size / 8) & !15).clamp(SMALLEST_GAP, PAGE)
}

fn map(memory: &mut Memory, start: u64, end: u64, shadow: u8, committed: bool) {
    let region = Region::new(end, Protection::READ_WRITE, Backing::Zeros);
    memory.map(start, Region { name: Some("[heap]".into()), committed, shadow, ..region });
}

/// As the kernel has it for `mmap`.
fn can_promise(memory: &Memory, bytes: u64) -> bool {
    memory.space().committed().saturating_add(bytes) <= memory.limit / 16 * 15
}

impl Arena {
    /// In its low bits the arena starts past the program, as a heap would, so that the two share the window well.
    pub fn new(program_end: u64) -> Arena {
        let start = BASE + (program_end % (1 << 30)).next_multiple_of(1 << 20) + (1 << 20);
        let (chunks, spans, queues) = Default::default();
        Arena { start, chunks, spans, classes: [Class::default(); 128], queues }
    }

    pub fn contains(&self, address: u64) -> bool {
        address.wrapping_sub(self.start) / CHUNK < self.chunks.len() as u64
    }

    /// The numbers of the span and the slot that an address is in.
    #[inline]
    fn place(&self, address: u64) -> Option<(usize, usize)> {
        let number = *self.chunks.get(usize::try_from(address.wrapping_sub(self.start) / CHUNK).ok()?)? as usize;
        let span = &self.spans[number];
        Some((number, ((address - span.start) as u32 / span.slot_size) as usize))
    }

    /// The latest block of the slot that an address is in.
    #[inline]
    pub fn block_at(&self, address: u64) -> Option<&Block> {
        let (span, slot) = self.place(address)?;
        self.spans[span].blocks.get(slot)
    }

    fn block_mut(&mut self, address: u64) -> &mut Block {
        let (span, slot) = self.place(address).expect("it is the address of a block");
        &mut Rc::make_mut(&mut self.spans[span]).blocks[slot]
    }

    /// The block that an access to a forbidden byte was most likely meant for.
    pub fn nearest(&self, address: u64) -> Option<&Block> {
        let (span, slot) = self.place(address)?;
        let blocks = &self.spans[span].blocks;
        let slot = slot.min(blocks.len().checked_sub(1)?);
        let rank = |block: &&Block| match address {
            _ if address < block.address => (true, !block.is_live, 2 * (block.address - address)),
            _ if address >= block.end() => (true, !block.is_live, address - block.end()),
            _ => (false, false, 0),
        };
        blocks[slot.saturating_sub(1)..=slot].iter().min_by_key(rank)
    }

    /// By address.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.spans.iter().flat_map(|span| &span.blocks)
    }

    pub fn slot_count(&self) -> usize {
        self.spans.iter().map(|span| span.blocks.len()).sum()
    }

    fn add_span(&mut self, memory: &mut Memory, class: u8, slot_size: u64) -> Option<u32> {
        let start = self.start + self.chunks.len() as u64 * CHUNK;
        let size = (slot_size + gap_in(slot_size)).next_multiple_of(CHUNK);
        let committed = slot_size < LARGE;
        if start + size > CEILING || (committed && !can_promise(memory, size)) {
            return None;
        }
        map(memory, start, start + size, FORBIDDEN, committed);
        self.chunks.extend((0..size / CHUNK).map(|_| self.spans.len() as u32));
        let capacity = ((size - gap_in(slot_size)) / slot_size) as u32;
        self.spans.push(Rc::new(Span { start, slot_size: slot_size as u32, class, capacity, blocks: Vec::new() }));
        Some(self.spans.len() as u32)
    }

    /// The numbers of a span and of a slot in it that is spare, or is the next never to have been used.
    fn take_slot(&mut self, memory: &mut Memory, class: u8, slot_size: u64) -> Option<(usize, usize)> {
        let Class { spare, mut filling } = self.classes[usize::from(class)];
        if let Some((span, slot)) = self.place(spare) {
            self.classes[usize::from(class)].spare = self.spans[span].blocks[slot].next;
            return Some((span, slot));
        }
        let span = self.spans.get((filling as usize).wrapping_sub(1));
        if span.is_none_or(|span| span.blocks.len() == span.capacity as usize) {
            filling = self.add_span(memory, class, slot_size)?;
            self.classes[usize::from(class)].filling = filling;
        }
        Some((filling as usize - 1, self.spans[filling as usize - 1].blocks.len()))
    }

    /// Gives a block whose bytes all have this shadow, and whether they are known to be zero.
    pub fn allocate(
        &mut self,
        memory: &mut Memory,
        size: u64,
        alignment: u64,
        purpose: Purpose,
        shadow: u8,
    ) -> Option<(u64, bool)> {
        let room = size.max(1).checked_add(alignment.max(16) - 16).filter(|&room| room <= 1 << 31)?;
        let (class, slot_size) = slot_for(room);
        let is_large = slot_size >= LARGE;
        if is_large && !can_promise(memory, size) {
            return None;
        }
        let (span, slot) = self.take_slot(memory, class, slot_size)?;
        let span = Rc::make_mut(&mut self.spans[span]);
        let address = (span.start + slot as u64 * slot_size + gap_in(slot_size) + alignment - 1) & !(alignment - 1);
        let block = Block { address, size, purpose, is_live: true, next: 0 };
        match span.blocks.get_mut(slot) {
            Some(old) => *old = block,
            None => span.blocks.push(block),
        }
        if is_large {
            let end = block.end().next_multiple_of(PAGE).max(address + PAGE);
            map(memory, address, end, shadow, true);
            memory.mark(block.end(), end - block.end(), FORBIDDEN);
        } else if shadow != FORBIDDEN {
            memory.mark(address, size, shadow);
        }
        Some((address, is_large))
    }

    /// Forbids a live block, and keeps `purpose` as the last word on it.
    pub fn release(&mut self, memory: &mut Memory, address: u64, purpose: Purpose) {
        let block = self.block_mut(address);
        (block.is_live, block.purpose, block.next) = (false, purpose, 0);
        let (end, slot_size) = (block.end(), u64::from(self.span_of(address).slot_size));
        if slot_size >= LARGE {
            map(memory, address, end.next_multiple_of(PAGE).max(address + PAGE), FORBIDDEN, false);
        } else {
            memory.mark(address, end - address, FORBIDDEN);
        }
        let which = usize::from(matches!(purpose, Purpose::Frame { .. }));
        let mut queue = self.queues[which];
        match queue.first {
            0 => queue.first = address,
            _ => self.block_mut(queue.last).next = address,
        }
        (queue.last, queue.bytes) = (address, queue.bytes + slot_size);
        while queue.bytes > QUEUE_SIZES[which].min(memory.limit / 8) && queue.first != address {
            let (oldest, span) = (queue.first, self.span_of(queue.first));
            let class = usize::from(span.class);
            queue.bytes -= u64::from(span.slot_size);
            let spare = std::mem::replace(&mut self.classes[class].spare, oldest);
            queue.first = std::mem::replace(&mut self.block_mut(oldest).next, spare);
        }
        self.queues[which] = queue;
    }

    fn span_of(&self, block: u64) -> &Span {
        &self.spans[self.chunks[((block - self.start) / CHUNK) as usize] as usize]
    }
}
