//! Loads and stores, and the checks that make them safe.
//!
//! Every access is covered by one test of the window's tables (see `memory::window`). A test covers all that the
//! rest of the block does through the same pointer, or a whole stack frame, and is remembered as the pointer moves.
//! Nothing changes the tables while translated code is running, so a test that has passed stays true.

use super::values::{Known, is_vector, members};
use super::*;
use crate::float::FloatOp;
use crate::memory::{PAGE, REACH};
use crate::registers::{frame_pointer, stack_pointer};
use std::ops::Range;
use tabcc_platform::Target;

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
}

impl Checked {
    /// The same, for a value that is greater by `distance`.
    pub fn moved(self, distance: i64) -> Option<Checked> {
        let distance = i32::try_from(distance).ok().filter(|distance| distance.unsigned_abs() < 1 << 16)?;
        let moved =
            Checked { low: self.low - distance, high: self.high - distance, shift: self.shift + distance, ..self };
        (i64::from(moved.low).abs() < FARTHEST).then_some(moved)
    }

    fn covers(self, offsets: &Range<i32>, write: bool) -> bool {
        self.low <= offsets.start && offsets.end <= self.high && (self.writable || !write)
    }
}

/// The registers that point into the stack, and how far from them a function reaches.
pub struct Frames {
    pub pointers: u128,
    reach: i32,
}

impl Frames {
    pub fn of(graph: &Graph, target: Target, trusted: bool) -> Frames {
        const SLACK: u64 = 128;
        let (sp, fp) = (stack_pointer(target), frame_pointer(target));
        let ops = || graph.nodes.iter().flat_map(|node| &node.ops);
        let makes_frame = |op: &Op| op.code == Code::Add && (op.d, op.a, op.b) == (fp, sp, Slot::ZERO);
        let in_prologue = |op: &Op| target == Target::Aarch64 || (op.imm == 0 && op.instruction <= 2);
        let pointers = bit(sp) | if ops().any(|op| makes_frame(op) && in_prologue(op)) { bit(fp) } else { 0 };
        let offsets = ops().filter(|op| pointers & bit(op.a) != 0 && (op.is_access() || op.d == sp));
        let farthest = offsets.map(|op| op.imm.unsigned_abs()).max().unwrap_or(0);
        Frames {
            pointers: if trusted { pointers } else { 0 },
            reach: farthest.saturating_add(SLACK).min(PAGE / 2) as i32,
        }
    }

    fn extent(&self, slot: Slot) -> Option<Range<i32>> {
        (self.pointers & bit(slot) != 0).then_some(-self.reach..self.reach)
    }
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

/// A pointer is nearly always in the object that a small offset from it reaches, so the check saves adding that.
fn from_pointer(offsets: Range<i32>) -> Range<i32> {
    if (0..WIDEST_GROUP).contains(&offsets.start) { 0..offsets.end } else { offsets }
}

impl Emitter<'_> {
    fn table(&self, write: bool) -> usize {
        let window = &self.machine.memory.window;
        address_of(if write { &window.writable[0] } else { &window.readable[0] })
    }

    /// Pushes whether the window refuses these offsets from a slot, and sets its host local for if it does not.
    fn test_pointer(&mut self, slot: Slot, offsets: &Range<i32>, write: bool) {
        let (first, host, table) = (self.scratch(0, Form::I64), self.host_local(slot), self.table(write));
        let mask = self.machine.memory.window.mask as i32;
        self.get(slot, Form::I64);
        let mut wasm = self.wasm();
        if offsets.start != 0 {
            wasm.i64_const(offsets.start.into()).i64_add();
        }
        wasm.local_tee(first).i32_wrap_i64().i32_const(mask).i32_and().local_tee(host);
        wasm.i32_const(PAGE.ilog2() as i32).i32_shr_u().i32_const(3).i32_shl().i64_load(at(table));
        wasm.local_get(first).i64_add().i64_const((REACH - offsets.len() as u64) as i64).i64_gt_u();
    }

    fn remember(&mut self, slot: Slot, offsets: Range<i32>, writable: bool) {
        self.state[slot].checked =
            Some(Checked { low: offsets.start, high: offsets.end, shift: -offsets.start, writable });
    }

    /// Pushes the index for an access at a constant address, and gives its offset.
    fn locate_constant(&mut self, address: u64, size: u8, write: bool) -> usize {
        let (page, window) = (address / PAGE * PAGE, &self.machine.memory.window);
        let (offset, within_page) = (address as usize & window.mask, address % PAGE + u64::from(size) <= PAGE);
        if !within_page || !self.state.pages.iter().any(|&known| known == (page, true) || known == (page, write)) {
            let entry = self.table(write) + offset / PAGE as usize * 8;
            self.give_up_if(Reason::Interpret, |emitter| {
                let mut wasm = emitter.wasm();
                wasm.i32_const(0).i64_load(at(entry)).i64_const(address as i64).i64_add();
                wasm.i64_const((REACH - u64::from(size)) as i64).i64_gt_u();
            });
            self.state.pages.push((page, write));
        }
        self.wasm().i32_const(0);
        window.base.expose_provenance() + offset
    }

    /// Checks an access if need be, pushes its index, and gives its offset.
    pub(super) fn locate(&mut self, op: &Op) -> usize {
        let write = writes_memory(op);
        if let Some(base) = self.state[op.a].constant {
            return self.locate_constant(base.wrapping_add_signed(op.imm), op.size, write);
        }
        let Some(extent) = extent_of(op, 0) else {
            let pointer = self.compute(Code::Add, 8, Slot::SCRATCH[0], op.a, op.imm);
            return self.locate(&Op { a: pointer, imm: 0, ..*op });
        };
        if !self.state[op.a].checked.is_some_and(|checked| checked.covers(&extent, write)) {
            let frame = self.frames.extent(op.a).filter(|frame| frame.start <= extent.start && extent.end <= frame.end);
            let reason = frame.clone().map_or(Reason::Interpret, |frame| Reason::Frame(op.a, frame));
            let later =
                || group(&self.graph.nodes[self.node].ops[self.position..], op.a).filter(|_| op.a != Slot::SCRATCH[0]);
            let (offsets, write) = frame.map(|frame| (frame, true)).or_else(later).unwrap_or((extent.clone(), write));
            let offsets = from_pointer(offsets);
            self.give_up_if(reason, |emitter| emitter.test_pointer(op.a, &offsets, write));
            self.remember(op.a, offsets, write);
        }
        let checked = self.state[op.a]
            .checked
            .filter(|checked| checked.covers(&extent, write))
            .expect("the access was just checked");
        let host = self.host_local(op.a);
        self.wasm().local_get(host);
        self.machine.memory.window.base.expose_provenance().wrapping_add_signed((checked.shift + extent.start) as isize)
    }

    /// Whether the next use of a loaded value is as a float.
    fn is_used_as_float(&self, slot: Slot, size: u8) -> bool {
        let mut later = self.graph.nodes[self.node].ops[self.position + 1..].iter();
        match later.find(|op| op.reads() & bit(slot) != 0) {
            Some(&Op { code: Code::Float(code), size: used, .. }) => code != FloatOp::FromInteger && used == size,
            Some(op) if op.code != Code::Store && !op.is_move() => false,
            _ => is_vector(slot) && (size == 4 || self.has_doubles),
        }
    }

    pub(super) fn access(&mut self, op: &Op) {
        let place = at(self.locate(op));
        if op.code == Code::Store {
            let form = self.handiest_form(op.b, op.size);
            self.get(op.b, form);
            match (form, op.size) {
                (Form::I64, _) => self.wasm().i64_store(place),
                (Form::F64, _) => self.wasm().f64_store(place),
                (Form::F32, _) => self.wasm().f32_store(place),
                (_, 4) => self.wasm().i32_store(place),
                (_, 2) => self.wasm().i32_store16(place),
                _ => self.wasm().i32_store8(place),
            };
            return;
        }
        let signed = op.code == Code::LoadSigned;
        let form = match op.size {
            _ if signed => Form::I64,
            4 | 8 if self.is_used_as_float(op.d, op.size) => Form::float(op.size),
            size => Form::integer(size),
        };
        match (op.size, signed) {
            (1, false) => _ = self.wasm().i32_load8_u(place),
            (2, false) => _ = self.wasm().i32_load16_u(place),
            (1, true) => _ = self.wasm().i64_load8_s(place),
            (2, true) => _ = self.wasm().i64_load16_s(place),
            (4, true) => _ = self.wasm().i64_load32_s(place),
            _ => self.load(form, place),
        }
        self.set(op.d, form);
    }

    fn test_alignment(&mut self, slot: Slot, offset: i64, size: u8) {
        self.get(slot, Form::I64);
        self.wasm().i32_wrap_i64().i32_const(offset as i32).i32_add().i32_const(i32::from(size) - 1).i32_and();
    }

    pub(super) fn check_alignment(&mut self, op: &Op) {
        let in_step = op.imm % i64::from(op.size) == 0;
        if !(in_step && self.state[op.a].aligned) {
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

    /// Comparing the frame's pointers with what they were before a call is cheaper than checking them again.
    pub(super) fn recover_frame(&mut self, before: State, return_address: u64, needed: u128) {
        let target = self.machine.registers.target;
        for slot in members(self.frames.pointers & needed)
            .filter(|&slot| before[slot].checked.is_some() && before[slot].has(Form::I64))
        {
            let popped = if target == Target::X86_64 && slot == stack_pointer(target) { 8 } else { 0 };
            let kept = self.local(slot, Form::I64);
            self.wasm().local_get(kept).i64_const(popped).i64_add().local_set(kept);
            self.leave_if(Some(return_address), 0, Reason::Continue, |emitter| {
                emitter.peek(slot, Form::I64);
                emitter.wasm().local_get(kept).i64_ne();
            });
            let (checked, aligned) =
                (before[slot].checked.and_then(|checked| checked.moved(popped)), before[slot].aligned && popped == 0);
            self.state[slot] = Known { forms: Form::I64.bit(), checked, aligned, ..Known::default() };
        }
        self.state.pages = before.pages;
    }

    /// Checks once, on the way into a loop, a stack frame or a pointer that every iteration starts by using.
    pub(super) fn check_before_loop(&mut self, slot: Slot, header: NodeId, terms: &mut Known) {
        let node = &self.graph.nodes[header];
        let frame = self.frames.extent(slot);
        let reason = frame.clone().map_or(Reason::Interpret, |frame| Reason::Frame(slot, frame));
        let Some((offsets, write)) = frame.map(|frame| (frame, true)).or_else(|| group(&node.ops, slot)) else {
            return;
        };
        let offsets = from_pointer(offsets);
        let wanted = Checked { low: offsets.start, high: offsets.end, shift: -offsets.start, writable: write };
        if !self.state[slot].checked.is_some_and(|ours| ours.covers(&offsets, write) && ours.shift == wanted.shift) {
            self.leave_if(node.addresses.first().copied(), node.live, reason, |emitter| {
                emitter.test_pointer(slot, &offsets, write)
            });
        }
        terms.checked = Some(wanted);
        if self.machine.registers.target == Target::Aarch64 && slot == stack_pointer(Target::Aarch64) {
            if !self.state[slot].aligned {
                self.leave_if(node.addresses.first().copied(), node.live, Reason::Interpret, |emitter| {
                    emitter.test_alignment(slot, 0, 16)
                });
            }
            terms.aligned = true;
        }
    }
}
