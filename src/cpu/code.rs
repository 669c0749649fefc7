//! What is known about a program's instructions: its lifted blocks, how often each has run, and its translations.
//! Processes that run the same program share one `Program`, so a fork or a second run starts warm.

use crate::lift::{Block, LONGEST_BLOCK};
use crate::op::{Exit, Op};
use crate::translate::Translations;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

pub type BlockId = u32;
pub type FunctionId = u32;

pub const NO_BLOCK: BlockId = BlockId::MAX;

/// Past this many blocks everything is forgotten, so that a guest cannot fill the host's memory with code.
pub const MOST_BLOCKS: usize = 200_000;

/// Whether an address is near enough to another to be in a jump table of the same function.
pub fn is_near(a: u64, b: u64) -> bool {
    a.abs_diff(b) < 1 << 17
}

/// Where translated code can be entered at the start of a block.
#[derive(Clone, Copy)]
pub struct Entry {
    /// Its place in the table of translated functions.
    pub place: u32,
    pub label: u32,
}

/// The addresses that the loads, or the stores, of one instruction have been seen to use.
#[derive(Clone, Copy)]
pub struct Reach {
    pub lowest: u64,
    pub highest: u64,
}

impl Reach {
    pub const NOWHERE: Reach = Reach { lowest: u64::MAX, highest: 0 };

    pub fn only(address: u64) -> Reach {
        Reach { lowest: address, highest: address }
    }

    #[inline(always)]
    pub fn include(&mut self, other: Reach) {
        *self = Reach { lowest: self.lowest.min(other.lowest), highest: self.highest.max(other.highest) };
    }
}

/// Of an instruction's loads, and of its stores.
pub type Reaches = [Reach; 2];

pub struct Profile {
    pub block: Block,
    /// The blocks that last followed this one, by whether its branch was taken.
    pub successors: [BlockId; 2],
    /// How often the interpreter has run it.
    pub runs: u32,
    /// For each instruction. It is empty until the block runs on a host that translates.
    pub reaches: Vec<Reaches>,
    /// How far the frame pointer was above the stack pointer when it first ran, if it was near.
    pub frame_size: Option<u16>,
    /// The function that its running time counts towards.
    pub owner: FunctionId,
    /// Where its indirect jump or call has gone.
    pub destinations: Vec<u64>,
    pub entry: Option<Entry>,
    /// Whether some translation contains it.
    pub covered: bool,
    pub is_called: bool,
    /// How often, in one stretch of fuel, a function has returned to it and found the calling frame unwound.
    pub orphaned_returns: (u32, u32),
    /// Whether that has ever been often.
    pub wants_entry: bool,
    /// Whether it is in a translated loop that has no entry, and whether the interpreter has spent too long there.
    pub is_far_from_entry: bool,
    pub is_lingered_in: bool,
}

impl Profile {
    /// Where its own function may go on after it.
    pub fn following(&self) -> Vec<u64> {
        match self.block.exit {
            Exit::Jump(target) => vec![target],
            Exit::Branch(target) => vec![self.block.end(), target],
            Exit::Call(_) | Exit::CallIndirect | Exit::Request(_) => vec![self.block.end()],
            Exit::JumpIndirect => self.destinations.clone(),
            Exit::Return => Vec::new(),
        }
    }
}

#[derive(Default)]
pub struct Cache {
    pub blocks: Vec<Profile>,
    pub by_pc: FxHashMap<u64, BlockId>,
    ordered: BTreeMap<u64, BlockId>,
    pub translations: Translations,
    /// The same code with sets of breakpoints, the latest last.
    pub variants: Vec<(Rc<[u64]>, Program)>,
}

#[derive(Clone, Default)]
pub struct Program(pub(crate) Rc<RefCell<Cache>>);

impl Cache {
    /// `previous` is the block that control came from, if the interpreter ran it.
    pub fn insert(&mut self, block: Block, previous: BlockId) -> BlockId {
        let (pc, id) = (block.pc, self.blocks.len() as BlockId);
        let owner = match self.blocks.get(previous as usize).map(|profile| (profile.block.exit, profile.owner)) {
            Some((Exit::Call(_) | Exit::CallIndirect, _)) => None,
            Some((Exit::Return, _)) | None => {
                self.below(pc).filter(|below| below.block.end() >= pc).map(|below| below.owner)
            }
            Some((_, owner)) => Some(owner),
        };
        let owner = owner.unwrap_or_else(|| self.translations.function_at(pc));
        self.translations.enlarge(owner, block.length());
        let successors = [NO_BLOCK; 2];
        self.blocks.push(Profile {
            block,
            successors,
            runs: 0,
            reaches: Vec::new(),
            frame_size: None,
            owner,
            destinations: Vec::new(),
            entry: None,
            covered: false,
            is_called: false,
            orphaned_returns: (0, 0),
            wants_entry: false,
            is_far_from_entry: false,
            is_lingered_in: false,
        });
        self.by_pc.insert(pc, id);
        self.ordered.insert(pc, id);
        id
    }

    /// Whether a translation has the block, or one that it is the tail of, as a block that resumes a run may be.
    pub fn is_covered(&mut self, id: BlockId) -> bool {
        let pc = self.blocks[id as usize].block.pc;
        let below = self.ordered.range(..=pc).rev().map(|(_, &id)| &self.blocks[id as usize]);
        let covered = below.take_while(|profile| profile.block.end() > pc).any(|profile| profile.covered);
        self.blocks[id as usize].covered = covered;
        covered
    }

    /// What each instruction of a block has reached, whether it ran as part of that block or of one that overlaps it.
    #[inline(never)]
    pub fn reaches(&self, id: BlockId) -> Vec<Reaches> {
        let block = &self.blocks[id as usize].block;
        let mut all = vec![[Reach::NOWHERE; 2]; block.length().into()];
        if !block.ops.iter().any(Op::is_access) {
            return all;
        }
        let nearby = self.ordered.range(block.pc.saturating_sub(LONGEST_BLOCK as u64)..block.end());
        for other in nearby.map(|(_, &id)| &self.blocks[id as usize]).filter(|other| other.block.end() > block.pc) {
            for (&end, seen) in other.block.ends.iter().zip(&other.reaches) {
                let end = (other.block.pc + u64::from(end)).wrapping_sub(block.pc);
                if let Some(index) = block.ends.iter().position(|&ours| u64::from(ours) == end) {
                    (0..2).for_each(|kind| all[index][kind].include(seen[kind]));
                }
            }
        }
        all
    }

    /// Ends the blocks that run on through the start of another, so that the interpreter passes its entry.
    pub fn split_at(&mut self, id: BlockId) {
        let pc = self.blocks[id as usize].block.pc;
        self.blocks[id as usize].reaches = self.reaches(id);
        let nearby = self.ordered.range(pc.saturating_sub(LONGEST_BLOCK as u64)..pc);
        for &other in nearby.map(|(_, other)| other) {
            let Profile { block, destinations, runs, .. } = &mut self.blocks[other as usize];
            let Some(count) = (1..block.length()).find(|&index| block.address(index) == pc) else { continue };
            let (ops, ends) = (block.prefix(count).into(), block.ends[..count.into()].into());
            *block = Block { pc: block.pc, ops, ends, exit: Exit::Jump(pc), shared_source: block.shared_source.take() };
            let (destinations, runs) = (std::mem::take(destinations), *runs);
            let tail = &mut self.blocks[id as usize];
            tail.runs = tail.runs.saturating_add(runs);
            tail.destinations.extend(destinations);
            tail.destinations.sort_unstable();
            tail.destinations.dedup();
        }
    }

    /// Records that control has passed from one block to another.
    pub fn link(&mut self, from: BlockId, taken: bool, to: BlockId) {
        const MOST_DESTINATIONS: usize = 512;
        let pc = self.blocks[to as usize].block.pc;
        let Some(profile) = self.blocks.get_mut(from as usize) else { return };
        profile.successors[usize::from(taken)] = to;
        let (start, exit, destinations) = (profile.block.pc, profile.block.exit, &mut profile.destinations);
        if matches!(exit, Exit::JumpIndirect | Exit::CallIndirect)
            && destinations.len() < MOST_DESTINATIONS
            && let Err(place) = destinations.binary_search(&pc)
        {
            destinations.insert(place, pc);
        }
        let is_call = match exit {
            // A far one is a tail call, as from a procedure linkage table, unless it is `longjmp`.
            Exit::JumpIndirect => !is_near(start, pc) && !self.follows_call(pc),
            _ => exit.is_call(),
        };
        if is_call && !std::mem::replace(&mut self.blocks[to as usize].is_called, true) {
            let function = self.translations.function_at(pc);
            self.give_blocks(to, function);
        }
    }

    fn below(&self, pc: u64) -> Option<&Profile> {
        self.ordered.range(..pc).next_back().map(|(_, &id)| &self.blocks[id as usize])
    }

    fn follows_call(&self, pc: u64) -> bool {
        self.below(pc).is_some_and(|below| below.block.end() == pc && below.block.exit.is_call())
    }

    /// A function that was first reached by a tail call has had its blocks counted as those of its caller.
    fn give_blocks(&mut self, start: BlockId, function: FunctionId) {
        let mut pending = vec![start];
        while let Some(id) = pending.pop() {
            let profile = &mut self.blocks[id as usize];
            if (id == start || !profile.is_called) && std::mem::replace(&mut profile.owner, function) != function {
                pending.extend(profile.following().iter().filter_map(|pc| self.by_pc.get(pc)));
            }
        }
    }
}
