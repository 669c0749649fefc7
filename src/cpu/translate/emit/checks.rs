//! The checks that make loads and stores safe.
//!
//! Every access is covered by one test, of a span (see `memory::spans`) or of the tables (see `memory::window`). A test
//! covers all that the rest of the block does through the same pointer, or a whole stack frame, and is remembered as
//! the pointer moves. No page is withdrawn while translated code is running, so a test that has passed stays true.

use super::values::Known;
use super::*;
use crate::code::Reach;
use crate::memory::{PAGE, REACH, Span};
use crate::translate::anchors::SpanId;
use crate::translate::region::Node;
use std::ops::Range;

/// Offsets beyond this are added to the pointer before it is checked.
const FARTHEST: i64 = 1 << 24;

/// Accesses through one pointer that are further apart than this are checked apart.
const WIDEST_GROUP: i32 = 512;

/// The bytes from `low` to `high`, counting from a slot's value, may be used. The byte at offset `n` is at
/// `host local + shift + n` in the window.
#[derive(Clone, Copy)]
pub struct Checked {
    low: i32,
    high: i32,
    shift: i32,
    writable: bool,
    /// Whether the bytes cannot be in the function's frame.
    is_apart: bool,
}

impl Checked {
    /// The same, for a value that is greater by `distance`.
    pub fn moved(self, distance: i64) -> Option<Checked> {
        let distance = i32::try_from(distance).ok().filter(|distance| distance.unsigned_abs() < 1 << 16)?;
        let moved =
            Checked { low: self.low - distance, high: self.high - distance, shift: self.shift + distance, ..self };
        (i64::from(moved.low).abs() < FARTHEST).then_some(moved)
    }

    /// Whether an access is known to miss the frame.
    pub fn keeps_apart(self, op: &Op) -> bool {
        self.is_apart && extent_of(op, 0).is_some_and(|extent| self.covers(&extent, false))
    }

    fn covers(self, offsets: &Range<i32>, write: bool) -> bool {
        self.low <= offsets.start && offsets.end <= self.high && (self.writable || !write)
    }
}

/// A test of a pointer that is yet to be written.
pub struct Test {
    pointer: Slot,
    span: Option<SpanId>,
    /// What holds if it passes.
    pub checked: Checked,
    /// Why the code gives up if it fails.
    pub reason: Reason,
}

fn writes_memory(op: &Op) -> bool {
    matches!(op.code, Code::Store | Code::LoadForUpdate | Code::Undefine)
}

fn extent_of(op: &Op, moved: i64) -> Option<Range<i32>> {
    let start = op.imm.checked_add(moved).filter(|start| start.unsigned_abs() < FARTHEST as u64)? as i32;
    Some(start..start + i32::from(op.size))
}

/// What a run of operations does through a pointer before it changes it by anything but a constant.
fn group(ops: &[Op], pointer: Slot) -> Option<(Range<i32>, bool)> {
    let (mut found, mut moved): (Option<(Range<i32>, bool)>, i64) = (None, 0);
    for op in ops {
        if op.is_access()
            && op.a == pointer
            && let Some(extent) = extent_of(op, moved)
        {
            let (all, write) = found.get_or_insert((extent.clone(), false));
            let wider = all.start.min(extent.start)..all.end.max(extent.end);
            if wider.len() <= WIDEST_GROUP as usize {
                (*all, *write) = (wider, *write || writes_memory(op));
            }
        }
        match op.code {
            _ if op.writes() & bit(pointer) == 0 => {}
            Code::Add if (op.size, op.a, op.b) == (8, pointer, Slot::ZERO) => moved = moved.saturating_add(op.imm),
            _ => break,
        }
    }
    found
}

/// The narrowest of `Span::WIDTHS` that holds so many bytes.
fn width_index(bytes: i32) -> usize {
    Span::WIDTHS.partition_point(|&width| width < bytes as u64)
}

/// A pointer is nearly always in the object that a small offset from it reaches, so the check saves adding that.
fn from_pointer(offsets: Range<i32>) -> Range<i32> {
    if (0..WIDEST_GROUP).contains(&offsets.start) { 0..offsets.end } else { offsets }
}

impl Emitter<'_> {
    fn table(&self, write: bool) -> usize {
        let window = &self.machine.memory.window;
        address_of(if write { &window.writable[0] } else { &window.readable[0] })
    }

    /// Whether a span that starts at an address cannot meet that of the frame. None is longer than the window.
    pub(super) fn is_apart(&self, address: u64) -> bool {
        self.stack_span.is_some_and(|start| start.abs_diff(address) > self.machine.memory.window.mask as u64)
    }

    fn choose_span(&mut self, pc: u64, reach: Reach, write: bool) -> Option<SpanId> {
        self.translations.anchors.choose(&self.machine.memory, pc, reach, write)
    }

    fn plan_test(
        &self,
        pointer: Slot,
        offsets: Range<i32>,
        writable: bool,
        span: Option<SpanId>,
        reason: Reason,
    ) -> Test {
        let Range { start: low, end: high } = offsets;
        let mut checked = Checked { low, high, shift: -low, writable, is_apart: false };
        if let Some(span) = span {
            let (start, mask) = (self.translations.anchors[span].start, self.machine.memory.window.mask as u64);
            // Low in memory, the pointer is its own index in the window, and an access need not wait for any sum.
            // A temporary is a sum already, and is better made with the span's start taken off.
            let is_own_index =
                start <= mask && (-(PAGE as i32)..=start as i32).contains(&low) && bit(pointer) & GUEST != 0;
            checked.shift = if is_own_index { 0 } else { (start & mask) as i32 - low };
            checked.is_apart = self.is_apart(start);
            checked.high = low + Span::WIDTHS[width_index(high - low)] as i32;
        }
        Test { pointer, span, checked, reason }
    }

    /// For the instruction at `pc`, by what an access of a node has been seen to reach.
    fn plan_pointer_test(&mut self, node: &Node, op: &Op, pc: u64, offsets: Range<i32>, write: bool) -> Test {
        let reach = node.reaches[usize::from(op.instruction)][usize::from(op.code == Code::Store)];
        let span = self.translations.anchors.choose_for_pointer(&self.machine.memory, pc, reach, write);
        let reason = span.map_or(Reason::Interpret, |span| Reason::Outside(span, pc));
        self.plan_test(op.a, from_pointer(offsets), write, span, reason)
    }

    /// `None` if the function does not use its frame.
    pub(super) fn plan_frame_test(&mut self) -> Option<Test> {
        let extent = Some(self.graph.frame.extent.clone()).filter(|extent| !extent.is_empty())?;
        let roams = self.translations.functions[self.id as usize].roams;
        let stack = Reach::only(self.machine.registers.sp());
        let Some(span) = (!roams).then(|| self.choose_span(self.graph.pc, stack, true)).flatten() else {
            return Some(self.plan_test(Slot::FRAME, extent.clone(), true, None, Reason::Frame(extent)));
        };
        self.stack_span = Some(self.translations.anchors[span].start);
        // A span tests whole widths, and a stack has room below a frame but may end just above it.
        let low = extent.end - Span::WIDTHS[width_index(extent.len() as i32)] as i32;
        Some(self.plan_test(Slot::FRAME, low..extent.end, true, Some(span), Reason::FrameOutside(span)))
    }

    /// Pushes whether a test fails, and sets the pointer's host local for if it does not.
    pub(super) fn test_pointer(&mut self, &Test { pointer, span, checked, .. }: &Test) {
        let (first, host) = (self.scratch(0, Form::I64), self.host_local(pointer));
        let (window, Checked { low, high, shift, writable, .. }) = (&self.machine.memory.window, checked);
        let start = span.map_or(0, |span| self.translations.anchors[span].start);
        self.get(pointer, Form::I64);
        self.wasm().i64_const(i64::from(low) - start as i64).i64_add().local_tee(first);
        let Some(span) = span else {
            let table = self.table(writable);
            let mut wasm = self.wasm();
            wasm.i32_wrap_i64().i32_const(window.mask as i32).i32_and().local_tee(host);
            wasm.i32_const(PAGE.ilog2() as i32).i32_shr_u().i32_const(3).i32_shl().i64_load(at(table));
            wasm.local_get(first).i64_add().i64_const(REACH as i64 - i64::from(high - low)).i64_gt_u();
            return;
        };
        let limit = address_of(&window.spans[span].limits[width_index(high - low)]);
        self.wasm().i32_const(0).i64_load(at(limit)).i64_ge_u();
        if shift == 0 && start <= window.mask as u64 {
            self.get(pointer, Form::I32);
        } else {
            self.wasm().local_get(first).i32_wrap_i64();
        }
        self.wasm().local_set(host);
    }

    /// Pushes the index for an access at a constant address, and gives its offset.
    fn locate_constant(&mut self, pc: u64, address: u64, size: u8, write: bool) -> usize {
        let (page, window) = (address / PAGE * PAGE, &self.machine.memory.window);
        let (offset, within_page) = (address as usize & window.mask, address % PAGE + u64::from(size) <= PAGE);
        if !within_page || !self.state.pages.iter().any(|&known| known == (page, true) || known == (page, write)) {
            if let Some(span) = self.choose_span(pc, Reach::only(address), write).filter(|_| within_page) {
                let distance = address - self.translations.anchors[span].start;
                self.give_up_if(Reason::Outside(span, pc), |emitter| {
                    let length = at(address_of(&window.spans[span].length));
                    emitter.wasm().i32_const(0).i64_load(length).i64_const(distance as i64).i64_le_u();
                });
            } else {
                let entry = self.table(write) + offset / PAGE as usize * 8;
                self.give_up_if(Reason::Interpret, |emitter| {
                    let mut wasm = emitter.wasm();
                    wasm.i32_const(0).i64_load(at(entry)).i64_const(address as i64).i64_add();
                    wasm.i64_const((REACH - u64::from(size)) as i64).i64_gt_u();
                });
            }
            self.state.pages.push((page, write));
        }
        self.wasm().i32_const(0);
        window.base.expose_provenance() + offset
    }

    /// Checks an access if need be, pushes its index, and gives its offset.
    pub(super) fn locate(&mut self, op: &Op) -> usize {
        let (node, write) = (&self.graph.nodes[self.node], writes_memory(op));
        let pc = node.addresses[usize::from(op.instruction)];
        if let Some(base) = self.state[op.a].constant() {
            return self.locate_constant(pc, base.wrapping_add_signed(op.imm), op.size, write);
        }
        let Some(extent) = extent_of(op, 0) else {
            let pointer = self.compute(Code::Add, 8, Slot::SCRATCH[0], op.a, op.imm);
            return self.locate(&Op { a: pointer, imm: 0, ..*op });
        };
        let in_frame = self.state[op.a].distance().map(|distance| distance + extent.start..distance + extent.end);
        if let Some(offsets) = in_frame.filter(|offsets| self.frame.is_some_and(|frame| frame.covers(offsets, write))) {
            return self.locate_in_frame(offsets.start);
        }
        let checked = self.check_pointer(op, pc, &extent);
        self.locate_checked(op.a, checked, extent.start)
    }

    /// The same for an offset in the frame's extent.
    pub(super) fn locate_in_frame(&mut self, offset: i32) -> usize {
        self.locate_checked(Slot::FRAME, self.frame.expect("every entry tests the extent"), offset)
    }

    fn locate_checked(&mut self, pointer: Slot, checked: Checked, offset: i32) -> usize {
        let host = self.host_local(pointer);
        self.wasm().local_get(host);
        self.machine.memory.window.base.expose_provenance().wrapping_add_signed((checked.shift + offset) as isize)
    }

    fn check_pointer(&mut self, op: &Op, pc: u64, extent: &Range<i32>) -> Checked {
        let (node, write) = (&self.graph.nodes[self.node], writes_memory(op));
        if let Some(checked) = self.state[op.a].checked.filter(|checked| checked.covers(extent, write)) {
            return checked;
        }
        let later = group(&node.ops[self.position..], op.a).filter(|_| op.a != Slot::SCRATCH[0]);
        let (offsets, write) = later.unwrap_or((extent.clone(), write));
        let test = self.plan_pointer_test(node, op, pc, offsets, write);
        assert!(test.checked.covers(extent, write), "a test covers the access that it is made for");
        self.give_up_if(test.reason.clone(), |emitter| emitter.test_pointer(&test));
        *self.state[op.a].checked.insert(test.checked)
    }

    pub(super) fn test_alignment(&mut self, slot: Slot, offset: i64, size: u8) {
        self.get(slot, Form::I64);
        self.wasm().i32_wrap_i64().i32_const(offset as i32).i32_add().i32_const(i32::from(size) - 1).i32_and();
    }

    pub(super) fn check_alignment(&mut self, op: &Op) {
        let in_step = op.imm % i64::from(op.size) == 0;
        let from_aligned = self.state[op.a].distance().zip(self.graph.frame.aligned_at);
        let is_aligned =
            |(distance, at): (i32, i32)| op.imm.wrapping_add((distance - at).into()) % i64::from(op.size) == 0;
        if !(in_step && self.state[op.a].aligned || op.size <= 16 && from_aligned.is_some_and(is_aligned)) {
            self.give_up_if(Reason::Interpret, |emitter| emitter.test_alignment(op.a, op.imm, op.size));
            self.state[op.a].aligned |= in_step && op.size == 16;
        }
    }

    /// What both this path and the earlier ones have checked through a slot, with the host local as they have it.
    pub(super) fn share_check(&mut self, slot: Slot, terms: Checked) -> Option<Checked> {
        let ours = self.state[slot].checked?;
        let shared = Checked {
            low: ours.low.max(terms.low),
            high: ours.high.min(terms.high),
            writable: ours.writable && terms.writable,
            is_apart: ours.is_apart && terms.is_apart,
            ..terms
        };
        if shared.low >= shared.high {
            return None;
        }
        if ours.shift != terms.shift {
            // An index must not wrap below zero, and that of the earlier paths points at or before all they checked.
            if ours.shift < terms.shift {
                return None;
            }
            let host = self.host_local(slot);
            self.wasm().local_get(host).i32_const(ours.shift - terms.shift).i32_add().local_set(host);
        }
        Some(shared)
    }

    /// Checks once, on the way into a loop, a pointer that every iteration starts by using.
    pub(super) fn check_before_loop(&mut self, slot: Slot, header: NodeId, terms: &mut Known) {
        let node = &self.graph.nodes[header];
        let first = node.ops.iter().find(|op| op.is_access() && op.a == slot);
        let (Some(first), Some((offsets, write))) = (first, group(&node.ops, slot)) else { return };
        let pc = node.addresses[0];
        let test = self.plan_pointer_test(node, first, pc, offsets, write);
        let Checked { low, high, shift, writable, is_apart } = test.checked;
        if !self.state[slot]
            .checked
            .is_some_and(|ours| ours.covers(&(low..high), writable) && (ours.shift, ours.is_apart) == (shift, is_apart))
        {
            self.leave_if(Some(pc), node.live, test.reason.clone(), |emitter| emitter.test_pointer(&test));
        }
        terms.checked = Some(test.checked);
    }
}
