//! Setting up `Slot::FRAME` on the way in, and holding the stack's pointers to the distances that `frames` expects.

use super::values::Known;
use super::*;
use crate::registers::stack_pointer;

impl Emitter<'_> {
    pub(super) fn stack_pointer(&self) -> Slot {
        stack_pointer(self.machine.registers.target)
    }

    /// The pointers that matter at a node and are at a known distance there.
    pub(super) fn expected_at(&self, node: NodeId) -> impl Iterator<Item = (Slot, i32)> + use<> {
        let node = &self.graph.nodes[node];
        let wanted = node.needed | bit(self.stack_pointer());
        let all = frames::pointers(self.machine.registers.target).into_iter().zip(node.distances);
        all.filter_map(move |(slot, distance)| Some((slot, distance.filter(|_| wanted & bit(slot) != 0)?)))
    }

    /// Starts an entry. On arrival `FRAME` is the stack pointer that the call began with.
    pub(super) fn open_frame(&mut self, entry: NodeId, start: NodeId) {
        let (is_first, sp) = (entry == self.graph.nodes[0].successors[0], self.stack_pointer());
        let distances = if is_first { [Some(0), None] } else { self.graph.nodes[start].distances };
        if !is_first {
            self.wasm().local_get(FUEL).i64_const(!LABEL_MASK).i64_and().local_set(FUEL);
            self.state[sp] = Known::default();
            self.peek(sp, Form::I64);
            self.wasm().local_set(FRAME);
        }
        match distances {
            [Some(distance), _] => {
                self.wasm().local_get(FRAME).i64_const(distance.into()).i64_sub().local_set(FRAME);
                self.set_in_frame(sp, distance);
            }
            [None, distance] => {
                self.wasm().local_get(FRAME);
                self.set(sp, Form::I64);
                // No node with distances can be reached from one that has none.
                let Some(distance) = distance else { return };
                self.get(frames::pointers(self.machine.registers.target)[1], Form::I64);
                self.wasm().i64_const(distance.into()).i64_sub().local_set(FRAME);
            }
        }
        // Whoever enters by a label leaves the address in `Slot::EXIT`.
        let pc = is_first.then_some(self.graph.pc);
        if let Some(test) = self.plan_frame_test() {
            self.leave_if(pc, GUEST, test.reason.clone(), |emitter| emitter.test_pointer(&test));
            self.frame = Some(test.checked);
        }
        if let Some(offset) = self.graph.frame.aligned_at {
            self.leave_if(pc, GUEST, Reason::Astray, |emitter| emitter.test_alignment(Slot::FRAME, offset.into(), 16));
        }
    }

    /// Leaves unless the pointers are where a node expects them. Gives the set of them.
    pub(super) fn meet_expectations(&mut self, to: NodeId) -> u128 {
        let node = &self.graph.nodes[to];
        for (slot, distance) in self.expected_at(to) {
            if self.state[slot].distance() != Some(distance) {
                self.leave_if(node.stopping_place().flatten(), node.live, Reason::Astray, |emitter| {
                    emitter.peek(slot, Form::I64);
                    emitter.wasm().local_get(FRAME).i64_const(distance.into()).i64_add().i64_ne();
                });
                self.state[slot].fixed = Some(Fixed::InFrame(distance));
            }
        }
        self.expected_at(to).map(|(slot, _)| bit(slot)).sum()
    }
}
