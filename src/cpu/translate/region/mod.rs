//! Gathers the blocks of one function into a graph, with small callees copied in.
//!
//! It takes the blocks that have run and a few that have not. Copying a callee in needs no bookkeeping, because
//! all state is in the guest's own registers and stack: a return is only a jump whose destination is checked.

mod jump_tables;
mod switches;

use super::exits::Reason;
use super::frames::{Distances, Frame};
use super::layout::{Item, Loop};
use crate::code::{BlockId, Cache, NO_BLOCK, Reaches, is_near};
use crate::flags::Cond;
use crate::lift::Block;
use crate::machine::{Machine, Tiering};
use crate::op::{Code, Exit, Op, Slot};
use std::collections::{BTreeMap, VecDeque};

/// Sizes are in instructions.
const LARGEST_FUNCTION: u32 = 12_000;
const UNEXECUTED: u32 = 150;
const ALWAYS_INLINED: u32 = 56;
const INLINED_IN_LOOPS: u32 = 160;
const MOST_INLINED: u32 = 400;
const FEWEST_CALLS_INLINED: u32 = 24;
const DEEPEST_INLINING: u32 = 3;

pub type NodeId = usize;

#[derive(Clone, Copy)]
pub struct Callee {
    /// `None` if it is in `Slot::EXIT`.
    pub pc: Option<u64>,
    pub caller: BlockId,
    /// Whether it comes from a jump, which may only be a case of a switch that has not been seen yet.
    pub jumped: bool,
}

pub enum End {
    Goto,
    /// To the first successor unless the slot is zero.
    Branch(Slot),
    /// To the successor that the slot numbers.
    Table(Slot),
    /// To the successor that is listed at the index in the slot, or else to the last. Each starts at the address.
    Indexed(Slot, Vec<usize>, u64),
    /// To the successor for the address in `Slot::EXIT`, or else to the last.
    Switch(Vec<u64>),
    /// The callee is expected to return to this address, which is the successor.
    Call(Callee, u64),
    TailCall(Callee),
    Return,
    Leave(Option<u64>, Reason),
}

pub struct Node {
    pub ops: Vec<Op>,
    /// The address of each instruction.
    pub addresses: Vec<u64>,
    pub reaches: Vec<Reaches>,
    pub end: End,
    pub successors: Vec<NodeId>,
    pub runs: u32,
    /// The block that starts here, unless this is a copy.
    pub block: Option<BlockId>,
    pub checks_fuel: bool,
    /// Where the stack's pointers are expected to be at its start. Only a node with a stopping place has any.
    pub distances: Distances,
    /// The cells of the frame that it loads.
    pub loaded_cells: u64,
    /// For the first node of an entry: the one that it leads to.
    pub enters: Option<NodeId>,
    /// As in `Profile`.
    pub is_far_from_entry: bool,
    pub is_lingered_in: bool,
    pub innermost_loop: Option<usize>,
    /// The slots that matter at the start, and at the start of each instruction and at the end.
    pub live: u128,
    pub live_at: Vec<u128>,
    /// The slots that this function's own code may read before it writes them or makes a call.
    pub needed: u128,
}

impl Node {
    /// Where the interpreter could take over from its start, if anywhere: at an address, or else at `Slot::EXIT`.
    pub fn stopping_place(&self) -> Option<Option<u64>> {
        let next = if let End::Indexed(.., pc) = self.end { Some(pc) } else { None };
        let pc = self.addresses.first().copied().or(next);
        (pc.is_some() || matches!(self.end, End::Switch(_))).then_some(pc)
    }
}

#[derive(Default)]
pub struct Graph {
    /// The first is where the function starts: a table of its entries.
    pub nodes: Vec<Node>,
    pub order: Vec<Item>,
    pub loops: Vec<Loop>,
    pub entries: Vec<(BlockId, u32)>,
    /// Whether it is a piece, or is large enough to have them.
    pub is_divisible: bool,
    /// Whether it has entries after calls, since its frames are often unwound.
    pub resumes_calls: bool,
    pub covered: Vec<BlockId>,
    /// Nodes that follow a call or a system call, and switches with the blocks of their cases.
    pub resumptions: Vec<(NodeId, Vec<BlockId>)>,
    pub frame: Frame,
    /// For each byte of a result, its index among those of both operands.
    pub shuffles: Vec<[u8; 16]>,
    pub pc: u64,
}

/// Numbers the successor of a `Table`.
pub const LABEL: Slot = Slot::SCRATCH[4];

impl Graph {
    pub fn add(&mut self, end: End, successors: Vec<NodeId>) -> NodeId {
        let (ops, addresses, reaches, live_at) = Default::default();
        self.nodes.push(Node {
            ops,
            addresses,
            reaches,
            end,
            successors,
            runs: 0,
            block: None,
            checks_fuel: false,
            distances: [None; 2],
            loaded_cells: 0,
            enters: None,
            is_far_from_entry: false,
            is_lingered_in: false,
            innermost_loop: None,
            live: 0,
            live_at,
            needed: 0,
        });
        self.nodes.len() - 1
    }

    /// An empty node on the way to another, so that a table's edge has somewhere to put its code.
    pub fn detour(&mut self, to: NodeId) -> NodeId {
        self.add(End::Goto, vec![to])
    }

    /// Gives the label of a new way in.
    pub fn add_entry(&mut self, to: NodeId) -> u32 {
        let detour = self.detour(to);
        self.nodes[detour].enters = Some(to);
        self.nodes[0].successors.push(detour);
        self.nodes[0].successors.len() as u32 - 1
    }

    /// A block that has run only in translated code has no count, but it must have run if one that it leads to has.
    fn infer_runs(&mut self) {
        let mut predecessors = vec![Vec::new(); self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate() {
            node.successors.iter().for_each(|&next| predecessors[next].push(id));
        }
        // Most nodes are made before those that they lead to, so one that was made later is taken to close a loop.
        for id in (0..self.nodes.len()).rev() {
            let earlier = || predecessors[id].iter().copied().filter(|&from| from < id);
            if self.nodes[id].runs > 0 && earlier().all(|from| self.nodes[from].runs == 0) {
                earlier().for_each(|from| self.nodes[from].runs = 1);
            }
        }
    }

    pub fn size(&self) -> u32 {
        self.nodes.iter().map(|node| node.addresses.len() as u32).sum()
    }
}

/// The blocks of a function, by address.
struct Body {
    pc: u64,
    blocks: BTreeMap<u64, BlockId>,
    size: u32,
}

/// One copy of a body in the graph.
struct Copy<'a> {
    body: &'a Body,
    nodes: BTreeMap<u64, NodeId>,
    pending: Vec<(NodeId, BlockId)>,
    /// For an inlined copy: the return address and its node.
    continuation: Option<(u64, NodeId)>,
    depth: u32,
    /// Each with its destinations.
    switches: Vec<(NodeId, Vec<u64>, BlockId)>,
}

struct Gatherer<'a> {
    machine: &'a mut Machine,
    cache: &'a mut Cache,
    graph: Graph,
    inlined: u32,
}

/// For a piece, `piece` is its own place in the table, or 0 if it has none yet.
pub fn gather(machine: &mut Machine, cache: &mut Cache, pc: u64, piece: Option<u32>) -> Option<Graph> {
    let unexecuted = if machine.tiering == Tiering::Always { LARGEST_FUNCTION } else { UNEXECUTED };
    let mut gatherer = Gatherer { machine, cache, graph: Graph { pc, ..Graph::default() }, inlined: 0 };
    let body =
        gatherer.explore(pc, LARGEST_FUNCTION, if piece.is_some() { UNEXECUTED / 3 } else { unexecuted }, piece)?;
    gatherer.graph.add(End::Table(LABEL), Vec::new());
    let start = gatherer.instantiate(&body, None, 0);
    let mut graph = gatherer.graph;
    graph.add_entry(start);
    // A piece starts in the middle of a call.
    let label = if piece.is_some() { graph.add_entry(start) } else { 0 };
    graph.infer_runs();
    (graph.entries, graph.covered) = (vec![(body.blocks[&pc], label)], body.blocks.into_values().collect());
    graph.is_divisible = piece.is_some() || graph.size() >= super::pieces::SMALLEST_PARENT;
    Some(graph)
}

impl Gatherer<'_> {
    fn is_other_function(&self, pc: u64, own: u64) -> bool {
        pc != own && self.cache.by_pc.get(&pc).is_some_and(|&id| self.cache.blocks[id as usize].is_called)
    }

    /// A loop is left to the interpreter until there is a profile to translate it by.
    fn closes_unexecuted_loop(&self, block: &Block) -> bool {
        let (Exit::Branch(target) | Exit::Jump(target)) = block.exit else { return false };
        let has_run = self.cache.by_pc.get(&target).is_some_and(|&id| self.cache.blocks[id as usize].runs > 0);
        target < block.end() && !has_run && self.machine.tiering != Tiering::Always
    }

    fn explore(&mut self, pc: u64, largest: u32, mut unexecuted: u32, piece: Option<u32>) -> Option<Body> {
        let mut body = Body { pc, blocks: BTreeMap::new(), size: 0 };
        let (mut queue, mut cold) = (VecDeque::from([(pc, NO_BLOCK)]), VecDeque::new());
        while body.size <= largest
            && let Some(((next, from), is_cold)) =
                queue.pop_front().map(|item| (item, false)).or_else(|| Some((cold.pop_front()?, true)))
        {
            if body.blocks.contains_key(&next) || self.is_other_function(next, pc) {
                continue;
            }
            let Ok(id) = self.machine.find_block(self.cache, next, from) else { continue };
            let profile = &self.cache.blocks[id as usize];
            let is_in_another = next != pc && piece.zip(profile.entry).is_some_and(|(own, entry)| entry.place != own);
            if is_in_another || profile.block.shared_source.is_some() {
                continue;
            }
            let (block, length) = (&profile.block, u32::from(profile.block.length()));
            // A block may have run in translated code alone. A copy must be small, so it takes that chance.
            let has_run = profile.runs > 0 || (profile.covered && largest == LARGEST_FUNCTION);
            if !has_run && next != pc {
                if !is_cold {
                    cold.push_back((next, from));
                    continue;
                }
                // A call that is never made would still cost the loop around it its registers.
                if length > unexecuted.min(largest - body.size)
                    || block.exit.is_call()
                    || matches!(block.exit, Exit::Request(_))
                    || self.closes_unexecuted_loop(block)
                {
                    continue;
                }
                unexecuted -= length;
            }
            body.blocks.insert(next, id);
            body.size += length;
            let is_own = |&to: &u64| block.exit != Exit::JumpIndirect || is_near(body.pc, to);
            queue.extend(profile.following().into_iter().filter(is_own).map(|target| (target, id)));
        }
        (!body.blocks.is_empty()).then_some(body)
    }

    fn instantiate(&mut self, body: &Body, continuation: Option<(u64, NodeId)>, depth: u32) -> NodeId {
        let mut copy =
            Copy { body, nodes: BTreeMap::new(), pending: Vec::new(), continuation, depth, switches: Vec::new() };
        let start = self.node_at(&mut copy, body.pc, NO_BLOCK);
        loop {
            while let Some((node, block)) = copy.pending.pop() {
                self.fill(&mut copy, node, block);
            }
            // A switch is finished last, when every jump that shares it has been seen.
            let unvisited = |pc: &u64| !copy.nodes.contains_key(pc);
            let cases: Vec<u64> =
                copy.switches.iter().flat_map(|switch| &switch.1).copied().filter(unvisited).collect();
            if cases.is_empty() {
                break;
            }
            cases.into_iter().for_each(|pc| _ = self.node_at(&mut copy, pc, NO_BLOCK));
        }
        self.finish_switches(&mut copy);
        start
    }

    fn tail_call(&mut self, copy: &Copy, callee: Callee) -> NodeId {
        match copy.continuation {
            Some((pc, node)) => self.graph.add(End::Call(callee, pc), vec![node]),
            None => self.graph.add(End::TailCall(callee), Vec::new()),
        }
    }

    fn node_at(&mut self, copy: &mut Copy, pc: u64, from: BlockId) -> NodeId {
        match copy.body.blocks.get(&pc) {
            Some(&block) => *copy.nodes.entry(pc).or_insert_with(|| {
                let node = self.graph.add(End::Goto, Vec::new());
                copy.pending.push((node, block));
                node
            }),
            None if self.is_other_function(pc, copy.body.pc) => {
                self.tail_call(copy, Callee { pc: Some(pc), caller: from, jumped: false })
            }
            None if copy.continuation.is_some() => {
                self.graph.add(End::Leave(Some(pc), Reason::MissingFromCopy), Vec::new())
            }
            None => self.graph.add(End::Leave(Some(pc), Reason::Missing(NO_BLOCK)), Vec::new()),
        }
    }

    /// Goes one way if `Slot::EXIT` holds an address, and another if not.
    fn guard(&mut self, pc: u64, then: NodeId, otherwise: NodeId) -> NodeId {
        let node = self.graph.add(End::Branch(Slot::SCRATCH[0]), vec![then, otherwise]);
        self.graph.nodes[node].ops.push(Op::new(Code::Compare(Cond::E), 8, Slot::SCRATCH[0], Slot::EXIT, pc as i64));
        node
    }

    fn fill(&mut self, copy: &mut Copy, node: NodeId, id: BlockId) {
        let profile = &self.cache.blocks[id as usize];
        let (block, runs) = (&profile.block, profile.runs);
        self.graph.nodes[node].is_lingered_in = profile.is_lingered_in && copy.continuation.is_none();
        let whole = block.length() - u8::from(matches!(block.exit, Exit::Request(_)));
        // Blocks overlap where a jump lands in the middle of one.
        let cut = (1..block.length()).find(|&index| copy.body.blocks.contains_key(&block.address(index)));
        let count = cut.unwrap_or(whole);
        let (after, end, exit) =
            (block.address(count), block.end(), cut.map_or(block.exit, |cut| Exit::Jump(block.address(cut))));
        let filled = &mut self.graph.nodes[node];
        (filled.ops, filled.addresses) =
            (block.prefix(count).to_vec(), (0..count).map(|index| block.address(index)).collect());
        filled.reaches = self.cache.reaches(id);
        (filled.runs, filled.block) = (runs, copy.continuation.is_none().then_some(id));
        let successor = match exit {
            Exit::Jump(target) => self.node_at(copy, target, id),
            Exit::Branch(target) => {
                let successors = [target, end].map(|pc| self.node_at(copy, pc, id)).into();
                (self.graph.nodes[node].end, self.graph.nodes[node].successors) = (End::Branch(Slot::EXIT), successors);
                return;
            }
            Exit::JumpIndirect => match self.read_table(copy.body, id) {
                Some(table) => return self.branch_on_index(copy, node, id, table),
                None => self.switch(copy, id),
            },
            Exit::Call(_) | Exit::CallIndirect => self.call(copy, id, end),
            Exit::Return => match copy.continuation {
                Some((pc, next)) => {
                    let elsewhere = self.graph.add(End::Leave(None, Reason::Continue), Vec::new());
                    self.guard(pc, next, elsewhere)
                }
                None => self.graph.add(End::Return, Vec::new()),
            },
            Exit::Request(_) => {
                if let Some(&next) = copy.body.blocks.get(&end).filter(|_| copy.continuation.is_none()) {
                    let resumed = self.node_at(copy, end, id);
                    self.graph.resumptions.push((resumed, vec![next]));
                }
                self.graph.add(End::Leave(Some(after), Reason::Interpret), Vec::new())
            }
        };
        self.graph.nodes[node].successors = vec![successor];
    }

    /// A recursive function gains from one copy inside itself, and from none elsewhere.
    fn is_worth_copying(&self, body: &Body, depth: u32) -> bool {
        let recurses = body.blocks.values().any(|&id| self.cache.blocks[id as usize].block.exit == Exit::Call(body.pc));
        !recurses || (body.pc == self.graph.pc && depth == 0)
    }

    fn call(&mut self, copy: &mut Copy, id: BlockId, return_address: u64) -> NodeId {
        let next = self.node_at(copy, return_address, id);
        if let Some(&block) = copy.body.blocks.get(&return_address).filter(|_| copy.continuation.is_none())
            && self.cache.blocks[block as usize].wants_entry
        {
            self.graph.resumptions.push((next, vec![block]));
            self.graph.resumes_calls = true;
        }
        let profile = &self.cache.blocks[id as usize];
        let direct = if let Exit::Call(pc) = profile.block.exit { Some(pc) } else { None };
        let likely = direct.or(profile.destinations.first().copied().filter(|_| profile.destinations.len() == 1));
        let (runs, entered) = (profile.runs, self.cache.blocks[copy.body.blocks[&copy.body.pc] as usize].runs);
        let largest = match runs / entered.max(1) {
            _ if runs < FEWEST_CALLS_INLINED || runs < entered / 4 || copy.depth == DEEPEST_INLINING => 0,
            0 | 1 => ALWAYS_INLINED,
            _ => INLINED_IN_LOOPS,
        };
        let largest = largest.min(MOST_INLINED.saturating_sub(self.inlined));
        let body = likely
            .filter(|_| largest > 0)
            .and_then(|pc| self.explore(pc, largest, largest / 4, None))
            .filter(|body| body.size <= largest && self.is_worth_copying(body, copy.depth));
        let inlined = body.map(|body| {
            self.inlined += body.size;
            (body.pc, self.instantiate(&body, Some((return_address, next)), copy.depth + 1))
        });
        match inlined {
            Some((_, start)) if direct.is_some() => start,
            Some((pc, start)) => {
                let elsewhere = self.graph.add(End::Leave(None, Reason::NewCallee(id)), Vec::new());
                self.guard(pc, start, elsewhere)
            }
            None => {
                let callee = Callee { pc: direct, caller: id, jumped: false };
                let call = self.graph.add(End::Call(callee, return_address), vec![next]);
                self.graph.nodes[call].runs = runs;
                call
            }
        }
    }
}
