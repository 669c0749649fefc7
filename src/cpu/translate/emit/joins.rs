//! What holds where paths meet. The first path to arrive sets the terms, and later ones are brought into line.

use super::cells::cell_numbers;
use super::values::Known;
use super::*;
use crate::op::{HIGH_HALVES, VECTOR_SLOTS};
use crate::registers::stack_pointer;
use crate::translate::region::End;
use tabcc_platform::Target;

/// A loop that is larger than this many instructions keeps its registers in memory between iterations.
const LARGEST_TIGHT_LOOP: usize = 500;

/// About how many general and floating-point registers an engine can spare for a loop's variables. Any more would
/// only move from one place in memory to another.
const HOST_REGISTERS: [usize; 2] = [8, 13];

const MOST_CARRIED_CELLS: usize = 6;

/// How a loop uses its slots.
pub struct Habits {
    /// Whether it is worth keeping registers in locals from one iteration to the next.
    tight: bool,
    /// The slots that are worth a host register from one iteration to the next.
    favourites: u128,
    written: u128,
    /// The vector slots that it uses for one float each.
    singles: u128,
    /// Those that it uses both halves of at once.
    wholes: u128,
    /// The cells of the frame that are worth a host register.
    cells: u64,
    /// The slots that it uses as addresses.
    pub bases: u128,
}

/// The slots of which an operation works on more than a float.
fn read_whole(op: &Op) -> u128 {
    let is_wide = op.size == 8 && !op.is_move() || matches!(op.code, Code::FloatPair(_) | Code::Lanes(_));
    if is_wide { op.reads() } else { 0 }
}

impl Habits {
    pub fn of(graph: &Graph, index: usize, target: Target) -> Habits {
        let nodes = || graph.loops[index].members.iter().map(|&node| &graph.nodes[node]);
        let union = |slots: fn(&Op) -> u128| nodes().flat_map(|node| &node.ops).fold(0, |set, op| set | slots(op));
        let iterations =
            nodes().filter(|node| node.innermost_loop == Some(index)).map(|node| u64::from(node.runs)).max();
        let calls: u64 =
            nodes().filter(|node| matches!(node.end, End::Call(..))).map(|node| u64::from(node.runs)).sum();
        let mut readings = [0; Slot::COUNT];
        for node in nodes() {
            members(node.ops.iter().fold(0, |set, op| set | op.reads()))
                .for_each(|slot| readings[slot.index()] += u64::from(node.runs));
        }
        let iterations = iterations.unwrap_or(0);
        let tight =
            3 * calls <= iterations && nodes().map(|node| node.addresses.len()).sum::<usize>() <= LARGEST_TIGHT_LOOP;
        let is_often_read = |slot: &Slot| (if tight { 8 } else { 2 }) * readings[slot.index()] >= iterations.max(1);
        let header = &graph.nodes[graph.loops[index].header];
        let framed = frames::pointers(target).into_iter().zip(header.distances).filter(|(_, at)| at.is_some());
        let needed = header.needed & GUEST & !framed.map(|(slot, _)| bit(slot)).sum::<u128>();
        let wholes =
            union(|op| if op.is_whole() || op.size == 16 { op.reads() | op.writes() } else { 0 }) & VECTOR_SLOTS;
        // A low half stands for both, as they take one host register.
        let shared = needed & wholes & HIGH_HALVES & needed << 1;
        let mut ranked: Vec<Slot> = members(needed & !shared).filter(is_often_read).collect();
        tabcc_platform::sort_by_key(&mut ranked, |slot| !readings[slot.index()]);
        let best = |vectors: bool, count: usize| -> u128 {
            ranked.iter().filter(|&&slot| slot.is_vector() == vectors).take(count).map(|&slot| bit(slot)).sum()
        };
        let passed_on = if calls > 0 { needed & bit(stack_pointer(target)) } else { 0 };
        let loads = |number: &usize| -> u64 {
            nodes().filter(|node| node.loaded_cells & 1 << *number != 0).map(|node| u64::from(node.runs)).sum()
        };
        let candidates = if tight && header.distances != [None; 2] { graph.frame.lasting_cells } else { 0 };
        let mut cells: Vec<usize> =
            cell_numbers(candidates).filter(|number| 2 * loads(number) >= iterations.max(1)).collect();
        tabcc_platform::sort_by_key(&mut cells, |number| !loads(number));
        let has_singles =
            nodes().flat_map(|node| &node.ops).any(|op| matches!(op.code, Code::Float(_)) && op.size == 4);
        let vectors = best(true, HOST_REGISTERS[1]);
        Habits {
            wholes,
            cells: cells.into_iter().take(MOST_CARRIED_CELLS).map(|number| 1 << number).sum(),
            favourites: best(false, HOST_REGISTERS[0]) | vectors | shared & vectors << 1 | passed_on,
            tight,
            written: union(Op::writes),
            singles: if has_singles { VECTOR_SLOTS & !HIGH_HALVES & !union(read_whole) } else { 0 },
            bases: union(|op| if op.is_access() { bit(op.a) } else { 0 }),
        }
    }
}

impl Emitter<'_> {
    pub(super) fn is_in_tight_loop(&self, node: NodeId) -> bool {
        self.graph.nodes[node].innermost_loop.is_some_and(|index| self.habits[index].tight)
    }

    fn loop_headed_by(&self, node: NodeId) -> Option<usize> {
        self.graph.nodes[node].innermost_loop.filter(|&index| self.graph.loops[index].header == node)
    }

    pub(super) fn is_join(&self, node: NodeId) -> bool {
        self.predecessors[node] > 1
    }

    /// Writes whatever an edge needs, and the branch itself.
    pub(super) fn go_to(&mut self, to: NodeId) {
        self.state.dirty &= self.graph.nodes[to].live;
        let framed = self.meet_expectations(to);
        if !self.is_join(to) {
            self.arrivals[to] = Some(Box::new(self.state.clone()));
        } else if let Some(index) = self.loop_headed_by(to) {
            self.enter_loop(index, to, framed);
        } else {
            self.join(to, framed);
        }
        let label = if self.labels.contains(&Label::Backward(to)) { Label::Backward(to) } else { Label::Forward(to) };
        let depth = self.depth(label);
        self.wasm().br(depth);
    }

    pub(super) fn settle_fuel(&mut self, uncounted: u32) {
        let difference = std::mem::replace(&mut self.state.uncounted, uncounted).wrapping_sub(uncounted) as i32;
        if difference != 0 {
            self.wasm().local_get(FUEL).i64_const(i64::from(difference) << FUEL_SHIFT).i64_sub().local_set(FUEL);
        }
    }

    /// Holds a slot as every path to a node is to, and gives the forms.
    fn hold_for(&mut self, node: NodeId, slot: Slot) -> u8 {
        let forms = self.forms_at(node, slot);
        Form::ALL.into_iter().filter(|form| forms & form.bit() != 0).for_each(|form| self.hold(slot, form));
        forms
    }

    fn forms_at(&self, node: NodeId, slot: Slot) -> u8 {
        match self.graph.nodes[node].innermost_loop {
            Some(index) if self.habits[index].wholes & bit(slot) != 0 => Form::Whole.bit(),
            Some(index) if self.habits[index].singles & bit(slot) != 0 => Form::F32.bit() | Form::High.bit(),
            _ => self.usual_form(slot).bit(),
        }
    }

    /// Stores what may not stay dirty, and puts what may in its usual local unless every path has it in the frame.
    fn conform(&mut self, to: NodeId, dirty: u128, framed: u128, uncounted: u32) {
        self.store_dirty(!dirty);
        members(dirty & !framed).for_each(|slot| _ = self.hold_for(to, slot));
        self.settle_fuel(uncounted);
    }

    fn join(&mut self, to: NodeId, framed: u128) {
        let node = &self.graph.nodes[to];
        let carried = match node.innermost_loop.filter(|&index| self.habits[index].tight) {
            Some(index) => {
                // What the next iteration overwrites need only be stored on the way out.
                let header = &self.graph.nodes[self.graph.loops[index].header];
                node.needed & !header.needed | node.live & !header.live | self.habits[index].favourites
            }
            None => 0,
        };
        let earlier = self.arrivals[to].take();
        let (dirty, uncounted) = match &earlier {
            Some(terms) => (terms.dirty, terms.uncounted),
            None => {
                let sp = framed & bit(self.stack_pointer());
                (self.state.dirty & carried & !framed | sp | node.live & !GUEST, self.state.uncounted)
            }
        };
        self.conform(to, dirty, framed, uncounted);
        for slot in members(node.needed & !framed) {
            let forms = self.forms_at(to, slot);
            if self.state[slot].is_at_hand() && earlier.as_ref().is_none_or(|terms| terms[slot].forms & forms == forms)
            {
                self.hold_for(to, slot);
            }
        }
        let mut terms = earlier.unwrap_or_else(|| Box::new(self.state.clone()));
        terms.dirty = dirty;
        for slot in members(terms.listed) {
            let (ours, theirs) = (self.state[slot], terms[slot]);
            let checked =
                theirs.checked.filter(|_| node.needed & bit(slot) != 0).and_then(|terms| self.share_check(slot, terms));
            terms[slot] = Known {
                forms: ours.forms & theirs.forms,
                narrow: ours.narrow && theirs.narrow,
                is_byte: ours.is_byte && theirs.is_byte,
                aligned: ours.aligned && theirs.aligned,
                fixed: ours.fixed.filter(|_| ours.fixed == theirs.fixed),
                checked,
            };
        }
        terms.defined &= self.state.defined;
        terms.cells &= self.state.cells;
        terms.pages.retain(|page| self.state.pages.contains(page));
        terms.unchecked = terms.unchecked.max(self.state.unchecked);
        self.arrivals[to] = Some(terms);
    }

    /// A loop's terms are fixed before its body is written, so they come from its habits and not from any path.
    fn enter_loop(&mut self, index: usize, header: NodeId, framed: u128) {
        let (node, habits) = (&self.graph.nodes[header], &self.habits[index]);
        let temporaries = node.live & !GUEST;
        let held = temporaries | habits.favourites;
        let changing = if habits.tight { held & habits.written } else { 0 };
        let dirty = temporaries | changing | framed & bit(self.stack_pointer());
        let fixed_bases = if node.addresses.is_empty() { 0 } else { held & habits.bases & !habits.written };
        let mut terms = State::default();
        (terms.dirty, terms.unchecked, terms.cells) = (dirty, self.state.unchecked, habits.cells);
        cell_numbers(terms.cells).for_each(|number| self.hold_cell(number));
        self.expected_at(header).for_each(|(slot, distance)| terms[slot].fixed = Some(Fixed::InFrame(distance)));
        self.conform(header, dirty, framed, 0);
        members(held).for_each(|slot| terms[slot].forms = self.hold_for(header, slot));
        self.state.dirty &= dirty;
        members(fixed_bases).for_each(|slot| self.check_before_loop(slot, header, &mut terms[slot]));
        // Nothing takes a page back, so what holds on every way in holds on the way round.
        terms.pages = self.state.pages.clone();
        terms.pages.retain(|page| self.arrivals[header].as_ref().is_none_or(|earlier| earlier.pages.contains(page)));
        terms.unchecked = terms.unchecked.max(self.arrivals[header].as_ref().map_or(0, |earlier| earlier.unchecked));
        self.arrivals[header] = Some(Box::new(terms));
    }
}
