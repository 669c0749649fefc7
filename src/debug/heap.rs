//! Which heap blocks exist at each time, learnt by stopping at the allocator's functions and at their returns.

use crate::debugger::Debugger;
use crate::registers::argument;
use std::collections::BTreeMap;
use tabcc_linux::Pid;
use tabcc_symbols::Symbols;

/// Past this many blocks the heap is no longer followed, and the program runs at full speed.
const MOST_BLOCKS: usize = 200_000;

/// How far out the user's own line is looked for.
const MOST_LIBRARY_FRAMES: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Function {
    Allocate,
    AllocateArray,
    AllocateAligned,
    Reallocate,
    Free,
}

const FUNCTIONS: [(&str, Function); 5] = [
    ("malloc", Function::Allocate),
    ("calloc", Function::AllocateArray),
    ("aligned_alloc", Function::AllocateAligned),
    ("realloc", Function::Reallocate),
    ("free", Function::Free),
];

/// A time, and the innermost call then that has a line.
#[derive(Clone, Copy)]
pub struct Occasion {
    pub time: u64,
    pub site: Option<u64>,
}

pub struct Block {
    pub address: u64,
    pub size: u64,
    pub allocated: Occasion,
    pub freed: Option<Occasion>,
    /// Whether the user's code asked for it directly, as it does not for the buffer of a `FILE`.
    pub is_users: bool,
}

/// A call that has yet to return. Any that it makes itself are ignored.
struct Request {
    thread: Pid,
    return_address: u64,
    sp: u64,
    size: u64,
    replaces: u64,
    site: Option<u64>,
    is_users: bool,
}

#[derive(Default)]
pub struct Heap {
    /// Oldest first.
    pub blocks: Vec<Block>,
    /// The time from which blocks are not known.
    pub abandoned: Option<u64>,
    live: BTreeMap<u64, usize>,
    entries: Vec<(u64, Function)>,
    /// They stay as breakpoints, since each new set of those costs a new translation.
    return_addresses: Vec<u64>,
    requests: Vec<Request>,
}

impl Heap {
    pub fn find_allocator(&mut self, symbols: &Symbols) {
        let entries = |(name, function)| symbols.symbols_named(name).map(move |(code, _)| (code.start, function));
        self.entries = FUNCTIONS.into_iter().flat_map(entries).collect();
    }

    pub fn breakpoints(&self) -> impl Iterator<Item = u64> {
        let all = self.entries.iter().map(|entry| entry.0).chain(self.return_addresses.iter().copied());
        all.filter(|_| self.abandoned.is_none())
    }

    fn free(&mut self, address: u64, occasion: Occasion) {
        self.live.remove(&address).into_iter().for_each(|index| self.blocks[index].freed = Some(occasion));
    }

    fn complete(&mut self, request: Request, address: u64, time: u64) {
        let occasion = Occasion { time, site: request.site };
        if address != 0 || request.size == 0 {
            self.free(request.replaces, occasion);
        }
        if address != 0 {
            self.free(address, Occasion { time, site: None });
            self.live.insert(address, self.blocks.len());
            self.blocks.push(Block {
                address,
                size: request.size,
                allocated: occasion,
                freed: None,
                is_users: request.is_users,
            });
        }
        self.abandoned = (self.blocks.len() >= MOST_BLOCKS).then_some(time);
    }
}

impl Debugger<'_> {
    /// Notes what the selected thread is doing to the heap, and says whether the breakpoints have changed.
    pub fn track_heap(&mut self) -> bool {
        let (frame, thread, time) = (self.state.innermost(), self.state.thread, self.state.timeline.now().time);
        let is_present = self.state.timeline.is_present();
        let Some(heap) = self.state.heap.as_mut().filter(|heap| is_present && heap.abandoned.is_none()) else {
            return false;
        };
        if let Some(index) = heap.requests.iter().position(|request| request.thread == thread) {
            if (heap.requests[index].return_address, heap.requests[index].sp) == (frame.pc, frame.sp()) {
                let request = heap.requests.swap_remove(index);
                heap.complete(request, frame.registers[0], time);
            }
            return heap.abandoned.is_some();
        }
        let Some(&(_, function)) = heap.entries.iter().find(|entry| entry.0 == frame.pc) else { return false };
        let Some(caller) = self.caller(&frame) else { return false };
        let has_line = |symbols: &Symbols, site: u64| symbols.row_at(site).is_some();
        let is_users = has_line(&self.state.symbols, caller.site());
        let frames = if is_users { vec![caller.clone()] } else { self.frames(MOST_LIBRARY_FRAMES) };
        let site = frames.iter().map(|frame| frame.site()).find(|&site| has_line(&self.state.symbols, site));
        let (Some(heap), [first, second]) = (&mut self.state.heap, [0, 1].map(|index| argument(&frame, index))) else {
            return false;
        };
        let (size, replaces) = match function {
            Function::Allocate => (first, 0),
            Function::AllocateArray => (first.saturating_mul(second), 0),
            Function::AllocateAligned => (second, 0),
            Function::Reallocate => (second, first),
            Function::Free => {
                heap.free(first, Occasion { time: time + 1, site });
                return false;
            }
        };
        heap.requests.push(Request {
            thread,
            return_address: caller.pc,
            sp: caller.sp(),
            size,
            replaces,
            site,
            is_users,
        });
        let is_new = !heap.return_addresses.contains(&caller.pc);
        heap.return_addresses.extend(is_new.then_some(caller.pc));
        is_new
    }
}
