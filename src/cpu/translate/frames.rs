//! Follows the stack and frame pointers through a function, as distances from `Slot::FRAME`.
//!
//! Where a distance is the same on every path the pointer needs no local, and one test on the way in covers all the
//! accesses through it. The distances are only expectations, such as that a callee puts both pointers back: the code
//! compares a pointer with its distance wherever that does not follow from the instructions.

use super::convention::popped_by_return;
use super::region::{End, Graph, Node, NodeId};
use crate::code::Cache;
use crate::memory::PAGE;
use crate::op::{Code, Op, Slot};
use crate::registers::{frame_pointer, stack_pointer};
use std::ops::Range;
use tabcc_platform::{Target, sort_by_key};

/// Those of the stack pointer and the frame pointer.
pub type Distances = [Option<i32>; 2];

pub fn pointers(target: Target) -> [Slot; 2] {
    [stack_pointer(target), frame_pointer(target)]
}

/// What a function's entries test.
#[derive(Default)]
pub struct Frame {
    /// The offsets that it uses most, within the size of a page.
    pub extent: Range<i32>,
    /// An offset that is a multiple of 16, if any access needs to know.
    pub aligned_at: Option<i32>,
    /// The words of the extent that are loaded most, and a bit for each that is worth keeping from node to node.
    pub cells: Vec<Cell>,
    pub lasting_cells: u64,
}

#[derive(Clone, Copy)]
pub struct Cell {
    pub offset: i32,
    pub size: u8,
    pub is_float: bool,
}

/// An access at a known offset.
struct Use {
    node: NodeId,
    op: Op,
    offsets: Range<i32>,
    weight: u64,
}

/// A distance plus a constant, if that could still be in a frame.
pub fn moved(distance: i32, by: i64) -> Option<i32> {
    i32::try_from(by.checked_add(distance.into())?).ok().filter(|distance| distance.unsigned_abs() < 1 << 24)
}

#[derive(Clone, Default, PartialEq)]
struct Known {
    slots: Vec<(Slot, i32)>,
    /// Where the frame pointer has been saved, as by a callee that is copied in, and its distance.
    saved: Vec<(i32, i32)>,
}

impl Known {
    fn distance(&self, slot: Slot) -> Option<i32> {
        self.slots.iter().find(|known| known.0 == slot).map(|known| known.1)
    }

    fn address(&self, op: &Op) -> Option<i32> {
        moved(self.distance(op.a)?, op.imm)
    }

    fn set(&mut self, slot: Slot, distance: Option<i32>) {
        self.slots.retain(|known| known.0 != slot);
        self.slots.extend(distance.map(|distance| (slot, distance)));
    }

    fn step(&mut self, op: &Op, fp: Slot) {
        let address = self.address(op);
        match op.code {
            Code::Store => {
                self.saved.retain(|saved| Some(saved.0) != address);
                self.saved.extend(address.zip(self.distance(fp)).filter(|_| op.b == fp));
            }
            Code::Add if (op.size, op.b) == (8, Slot::ZERO) => self.set(op.d, address),
            Code::Load => {
                let restored = self.saved.extract_if(.., |saved| Some(saved.0) == address).next();
                self.set(op.d, restored.map(|saved| saved.1));
            }
            _ if op.writes() != 0 => self.set(op.d, None),
            _ => {}
        }
    }

    /// Goes through a node, showing each operation with what is known before it.
    fn pass(&mut self, node: &Node, target: Target, show: &mut dyn FnMut(&Known, &Op)) {
        let [sp, fp] = pointers(target);
        for op in &node.ops {
            show(self, op);
            self.step(op, fp);
        }
        self.slots.retain(|known| known.0 == sp || known.0 == fp);
        if matches!(node.end, End::Call(..)) {
            self.set(sp, self.distance(sp).and_then(|distance| moved(distance, popped_by_return(target).into())));
        }
    }

    /// Keeps what another path knows too, and says whether anything was lost.
    fn meet(&mut self, other: &Known) -> bool {
        let before = self.slots.len() + self.saved.len();
        self.slots.retain(|known| other.slots.contains(known));
        self.saved.retain(|saved| other.saved.contains(saved));
        self.slots.len() + self.saved.len() < before
    }
}

/// A piece starts in the middle of a function, so only the profile tells where its frame pointer is.
fn known_at_start(graph: &Graph, cache: &Cache, target: Target) -> Known {
    let ([sp, fp], start) = (pointers(target), &cache.blocks[graph.entries[0].0 as usize]);
    let mut known = Known::default();
    known.set(sp, Some(0));
    known.set(fp, start.frame_size.filter(|_| !start.is_called).map(i32::from));
    known
}

/// What is known at the start of each node that can be reached.
fn solve(graph: &Graph, start: Known, target: Target) -> Vec<Option<Known>> {
    let mut all: Vec<Option<Known>> = vec![None; graph.nodes.len()];
    let mut spread = |from: NodeId, known: Known| {
        if all[from].is_some() {
            return;
        }
        all[from] = Some(known);
        let mut pending = vec![from];
        while let Some(id) = pending.pop() {
            let mut known = all[id].clone().unwrap_or_default();
            known.pass(&graph.nodes[id], target, &mut |_, _| {});
            for &next in &graph.nodes[id].successors {
                match &mut all[next] {
                    Some(earlier) => pending.extend(earlier.meet(&known).then_some(next)),
                    unseen => {
                        *unseen = Some(known.clone());
                        pending.push(next);
                    }
                }
            }
        }
    };
    spread(0, start);
    // No edge leads to the code after a system call.
    graph.resumptions.iter().for_each(|&(node, _)| spread(node, Known::default()));
    all
}

/// The lowest or the highest page's worth of the offsets that are used.
fn busiest_extent(uses: &[Use]) -> Range<i32> {
    let cover = |limits: Range<i32>| {
        let inside = uses.iter().filter(|used| used.is_within(&limits)).map(|used| (used.offsets.clone(), used.weight));
        inside.reduce(|(a, weight), (b, more)| (a.start.min(b.start)..a.end.max(b.end), weight + more))
    };
    let lowest = uses.iter().map(|used| used.offsets.start).min().unwrap_or(0);
    let highest = uses.iter().map(|used| used.offsets.end).max().unwrap_or(0);
    let candidates = [lowest..lowest + PAGE as i32, highest - PAGE as i32..highest];
    candidates.into_iter().filter_map(cover).max_by_key(|covered| covered.1).unwrap_or_default().0
}

impl Use {
    fn is_within(&self, limits: &Range<i32>) -> bool {
        limits.start <= self.offsets.start && self.offsets.end <= limits.end
    }
}

/// Optimised code has a frame because it has run out of registers, and the host has fewer. There a cell lasts only if it
/// holds a return address. Unoptimised code is known by how much of it loads from the frame.
fn choose_cells(graph: &mut Graph, mut uses: Vec<Use>, target: Target) {
    const MOST_CELLS: usize = 32;
    const INSTRUCTIONS_PER_LOAD: u64 = 5;
    let is_load = |used: &&Use| used.op.code != Code::Store && used.op.code != Code::Undefine;
    let weight_of_loads = |uses: &[Use]| -> u64 { uses.iter().filter(is_load).map(|used| used.weight).sum() };
    uses.retain(|used| matches!(used.op.size, 4 | 8) && used.is_within(&graph.frame.extent));
    let key = |used: &Use| (used.offsets.start as u64) << 8 | u64::from(used.op.size);
    sort_by_key(&mut uses, key);
    let mut groups: Vec<&[Use]> = uses.chunk_by(|a, b| key(a) == key(b)).filter(|group| group.len() > 1).collect();
    sort_by_key(&mut groups, |group| !weight_of_loads(group));
    // On x86-64 unoptimised code keeps a frame pointer, and optimised code spills a good deal too.
    let is_variable = |used: &&Use| target == Target::Aarch64 || used.op.a == frame_pointer(target);
    let reloads = groups.iter().flat_map(|group| group.iter().filter(is_load)).filter(is_variable);
    let work: u64 = graph.nodes.iter().map(|node| (u64::from(node.runs) + 1) * node.addresses.len() as u64).sum();
    let is_unoptimised = reloads.map(|used| used.weight).sum::<u64>() * INSTRUCTIONS_PER_LOAD > work;
    for (number, group) in groups.into_iter().take(MOST_CELLS).enumerate() {
        let is_float = group.iter().any(|used| used.op.d.is_vector() || used.op.b.is_vector());
        let is_returned_to = group.iter().any(|used| used.op.d == Slot::EXIT && used.op.code == Code::Load);
        graph.frame.cells.push(Cell { offset: group[0].offsets.start, size: group[0].op.size, is_float });
        graph.frame.lasting_cells |= u64::from(is_unoptimised || is_returned_to) << number;
        group.iter().filter(is_load).for_each(|used| graph.nodes[used.node].loaded_cells |= 1 << number);
    }
}

pub fn analyse(graph: &mut Graph, cache: &Cache, target: Target) {
    let all = solve(graph, known_at_start(graph, cache, target), target);
    let (mut uses, mut aligned_at) = (Vec::new(), None);
    for (id, (node, known)) in graph.nodes.iter_mut().zip(all).enumerate() {
        let Some(mut known) = known else { continue };
        if node.stopping_place().is_some() {
            node.distances = pointers(target).map(|slot| known.distance(slot));
        }
        let weight = u64::from(node.runs) + 1;
        known.pass(node, target, &mut |known, &op| match known.address(&op) {
            Some(at) if op.is_access() => uses.push(Use { node: id, op, offsets: at..at + i32::from(op.size), weight }),
            Some(at) if (op.code, op.size) == (Code::CheckAlignment, 16) => _ = aligned_at.get_or_insert(at),
            _ => {}
        });
    }
    graph.frame = Frame { extent: busiest_extent(&uses), aligned_at, ..Frame::default() };
    choose_cells(graph, uses, target);
}
