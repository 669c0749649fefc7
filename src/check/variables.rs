//! The variables that `-fsanitize=address` guards. `src/lower/sanitize/address.rs` writes what is read here.
//!
//! Globals stay where they are, each followed by a gap. Locals whose address is taken move from the stack to a block
//! of the arena, which outlives their function long enough for a pointer to them to be caught.

use crate::Checker;
use crate::arena::{self, Block, Purpose};
use crate::services::Served;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use tabcc_cpu::memory::shadow::{DEFINED, FORBIDDEN, UNDEFINED};
use tabcc_cpu::memory::{Access, Memory, MemoryFault};
use tabcc_symbols::{Position, read_word};

const LONGEST_DESCRIPTION: u64 = 1 << 20;

/// Frames that `longjmp` has skipped are looked for once at least this many more have been entered than left.
const FEWEST_SWEPT: usize = 1000;

#[derive(Clone)]
pub struct Variable {
    /// In its frame.
    pub offset: u64,
    /// `None` for a variable-length array, which is a frame to itself.
    pub size: Option<u64>,
    /// Empty for a string literal and for `alloca`.
    pub name: String,
    pub type_name: String,
    pub declared: Position,
}

pub struct Layout {
    pub function: String,
    alignment: u64,
    pub variables: Vec<Variable>,
}

pub struct Global {
    pub range: Range<u64>,
    pub gap_end: u64,
    pub description: u64,
}

#[derive(Default)]
struct Layouts {
    numbers: FxHashMap<u64, u32>,
    all: Vec<Rc<Layout>>,
}

#[derive(Clone, Default)]
pub struct Variables {
    pub globals: Rc<[Global]>,
    /// Descriptions never change, so copies share them.
    layouts: Rc<RefCell<Layouts>>,
    live_frames: usize,
    next_sweep: usize,
}

pub fn read_text(memory: &mut Memory, address: u64) -> String {
    let bytes = (0..LONGEST_DESCRIPTION).map_while(|offset| {
        let mut byte = [0];
        memory.read(address.wrapping_add(offset), &mut byte).ok()?;
        Some(byte[0]).filter(|&byte| byte != 0)
    });
    String::from_utf8_lossy(&bytes.collect::<Vec<u8>>()).into_owned()
}

impl Variable {
    /// From its offset, size, name, type, line and file, with tabs between.
    pub fn parse(line: &str) -> Option<Variable> {
        let mut fields = line.splitn(6, '\t');
        let (offset, size) = (fields.next()?.parse::<u32>().ok()?.into(), fields.next()?.parse::<u32>().ok());
        let (name, type_name) = (fields.next()?.into(), fields.next()?.into());
        let (line, file) = (fields.next()?.parse().ok()?, fields.next()?);
        let declared = Position { file: file.into(), path: file.into(), line };
        Some(Variable { offset, size: size.map(u64::from), name, type_name, declared })
    }

    pub fn range_in(&self, frame: &Block) -> Range<u64> {
        let start = (frame.address + self.offset).min(frame.end());
        start..self.size.map_or(frame.end(), |size| frame.end().min(start + size))
    }
}

impl Layout {
    /// A line with the function's name and the frame's alignment, and then one for each variable.
    fn parse(text: &str) -> Layout {
        let mut lines = text.lines();
        let (function, alignment) = lines.next().and_then(|line| line.split_once('\t')).unwrap_or_default();
        let alignment = alignment.parse().ok().filter(|bytes: &u64| bytes.is_power_of_two()).unwrap_or(0).max(16);
        Layout { function: function.into(), alignment, variables: lines.filter_map(Variable::parse).collect() }
    }
}

impl Variables {
    /// Each entry of the table is an address, a size, the size of the gap, and the address of a description.
    pub fn add_globals(&mut self, memory: &mut Memory, table: Range<u64>) -> Result<(), MemoryFault> {
        let copy = |global: &Global| Global { range: global.range.clone(), ..*global };
        let mut globals: Vec<Global> = self.globals.iter().map(copy).collect();
        for entry in table.step_by(32) {
            let mut words = [[0; 8]; 4];
            memory.read(entry, words.as_flattened_mut())?;
            let [start, size, gap, description] = words.map(u64::from_le_bytes);
            let (end, gap) = (start.saturating_add(size), gap.min(1 << 16));
            memory.mark(end, gap, FORBIDDEN);
            globals.extend((description != 0).then(|| Global { range: start..end, gap_end: end + gap, description }));
        }
        self.globals = globals.into();
        Ok(())
    }

    pub fn layout(&self, number: u32) -> Rc<Layout> {
        self.layouts.borrow().all[number as usize].clone()
    }

    fn number_of(&self, memory: &mut Memory, description: u64) -> u32 {
        let Layouts { numbers, all } = &mut *self.layouts.borrow_mut();
        *numbers.entry(description).or_insert_with(|| {
            all.push(Rc::new(Layout::parse(&read_text(memory, description))));
            all.len() as u32 - 1
        })
    }
}

/// Whether a block is a frame whose function has neither returned nor been jumped out of, as far as can be told.
pub fn is_running(memory: &mut Memory, block: &Block) -> bool {
    let Purpose::Frame { anchor, .. } = block.purpose else { return false };
    block.is_live
        && read_word(memory, anchor) == Some(block.address)
        && memory.first_flaw(anchor, 8, Access::Read, u8::MAX) == Ok(None)
}

impl Checker {
    /// Gives the place for a frame's variables. The real stack has room for them at `anchor`, which will do if need be.
    pub(crate) fn enter(&mut self, memory: &mut Memory, description: u64, anchor: u64, size: u64) -> Served {
        // A program that lends a stack of its own, to a signal handler say, may expect to find its variables there.
        if anchor < arena::CEILING {
            return Ok(anchor);
        }
        // A stack that has overflowed must fault here, before anything has changed.
        memory.first_flaw(anchor, 8, Access::Write, 0)?;
        if self.variables.live_frames > self.variables.next_sweep + FEWEST_SWEPT {
            self.sweep_frames(memory);
        }
        let number = self.variables.number_of(memory, description);
        let (layout, purpose) = (self.variables.layout(number), Purpose::Frame { layout: number, anchor });
        let Some((address, _)) = self.arena.allocate(memory, size, layout.alignment, purpose, UNDEFINED) else {
            return Ok(anchor);
        };
        for pair in layout.variables.windows(2) {
            let (end, next) = (size.min(pair[0].offset + pair[0].size.unwrap_or(0)), size.min(pair[1].offset));
            memory.mark(address + end, next.saturating_sub(end), FORBIDDEN);
        }
        // A watchpoint refuses the quick way.
        memory.store(anchor, 8, address).or_else(|_| {
            let bytes = address.to_le_bytes();
            memory.change(anchor, 8, |at, piece| {
                piece.bytes.copy_from_slice(&bytes[at as usize..][..piece.shadows.len()])
            })
        })?;
        memory.mark(anchor, 8, DEFINED);
        self.variables.live_frames += 1;
        Ok(address)
    }

    pub(crate) fn leave(&mut self, memory: &mut Memory, frame: u64) {
        if let Some(&Block { address, is_live: true, purpose: purpose @ Purpose::Frame { .. }, .. }) =
            self.arena.block_at(frame)
        {
            self.arena.release(memory, address, purpose);
            self.variables.live_frames -= 1;
        }
    }

    fn sweep_frames(&mut self, memory: &mut Memory) {
        let is_frame = |block: &&Block| block.is_live && matches!(block.purpose, Purpose::Frame { .. });
        let abandoned = self.arena.blocks().filter(is_frame).filter(|block| !is_running(memory, block));
        for frame in abandoned.map(|block| block.address).collect::<Vec<_>>() {
            self.leave(memory, frame);
        }
        self.variables.next_sweep = 2 * self.variables.live_frames + self.arena.slot_count() / 8;
    }

    /// `change` is 0 where a variable is declared, 1 where a jump may enter its block, and 2 where that block ends.
    pub(crate) fn change_scope(&mut self, memory: &mut Memory, address: u64, size: u64, change: u64) -> Served {
        match change {
            1 if memory.first_flaw(address, 1, Access::Read, FORBIDDEN)?.is_none() => {}
            0 | 1 => memory.mark(address, size, UNDEFINED),
            // Nothing would ever permit the real stack again.
            _ if matches!(self.arena.block_at(address), Some(Block { purpose: Purpose::Frame { .. }, .. })) => {
                memory.mark(address, size, FORBIDDEN)
            }
            _ => {}
        }
        Ok(0)
    }
}
