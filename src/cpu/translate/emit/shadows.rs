//! Keeps taints and shadows up to date in the code of a checked program. See `check`.
//!
//! Taints always live in memory. An instruction that has never met one gives up if it does, so its results are known
//! to be defined, and most need no code at all. Any other has `check::assist` called when a taint is there.

use super::*;
use crate::check::{TAINTABLE, operands};
use crate::library::REFUSED;
use crate::memory::shadow;
use crate::op::repeated;
use crate::registers::stack_pointer;
use crate::translate::Errand;

impl Emitter<'_> {
    fn taint_home(&self, slot: Slot) -> MemArg {
        at(address_of(&self.machine.registers.taints[slot.index()]))
    }

    /// Those of a set that may have a taint.
    fn doubtful(&self, slots: u128) -> u128 {
        slots & TAINTABLE & !self.state.defined & !bit(stack_pointer(self.machine.registers.target))
    }

    /// Adds the taints of some slots to the word on the stack.
    fn add_taints(&mut self, slots: u128) {
        for slot in members(slots) {
            let home = self.taint_home(slot);
            self.wasm().i32_const(0).i64_load(home).i64_or();
        }
    }

    fn clear_taints(&mut self, slots: u128) {
        for slot in members(self.doubtful(slots)) {
            let home = self.taint_home(slot);
            self.wasm().i32_const(0).i64_const(0).i64_store(home);
        }
    }

    /// Checks an access, pushes its index, and gives the place of its shadow.
    fn locate_shadow(&mut self, op: &Op) -> usize {
        self.locate(op) + self.machine.memory.window.shadow_distance
    }

    /// Leaves in a local what keeps an access from being plain: any shadow for a load, a forbidden one for a store.
    fn load_flaws(&mut self, op: &Op) -> u32 {
        let (place, flaws) = (at(self.locate_shadow(op)), self.scratch(1, Form::I64));
        let mut wasm = self.wasm();
        match op.size {
            1 => wasm.i64_load8_u(place),
            2 => wasm.i64_load16_u(place),
            4 => wasm.i64_load32_u(place),
            _ => wasm.i64_load(place),
        };
        if op.code == Code::Store {
            wasm.i64_const(repeated(shadow::FORBIDDEN.into(), 1) & crate::op::mask(op.size) as i64).i64_and();
        }
        wasm.local_set(flaws);
        flaws
    }

    fn fill_shadows(&mut self, op: &Op, shadow: u8) {
        let (start, index, word) = (self.locate_shadow(op), self.scratch(0, Form::I32), repeated(shadow.into(), 1));
        let mut wasm = self.wasm();
        wasm.local_set(index);
        let mut done = 0;
        while done < usize::from(op.size) {
            let (place, size) = (at(start + done), 1 << (usize::from(op.size) - done).min(16).ilog2());
            match size {
                1 => wasm.local_get(index).i64_const(word).i64_store8(place),
                2 => wasm.local_get(index).i64_const(word).i64_store16(place),
                4 => wasm.local_get(index).i64_const(word).i64_store32(place),
                8 => wasm.local_get(index).i64_const(word).i64_store(place),
                _ => wasm.local_get(index).v128_const(i128::from_le_bytes([shadow; 16])).v128_store(place),
            };
            done += size;
        }
    }

    /// Calls `check::assist`, leaves its result in a local, and gives up if it does.
    fn assist(&mut self, op: &Op, pc: u64) -> u32 {
        let result = self.scratch(0, Form::I64);
        self.run_errand(Errand::Check(*op, pc), operands(op));
        self.wasm().local_set(result);
        self.give_up_if(Reason::Interpret, |emitter| {
            emitter.wasm().local_get(result).i64_const(REFUSED as i64).i64_eq();
        });
        result
    }

    /// Assists if the condition on the stack holds. The caller closes the `if`.
    fn assist_if(&mut self, op: &Op, pc: u64) {
        self.expect(false);
        self.open_if();
        let state = self.state.clone();
        self.assist(op, pc);
        self.state = state;
    }

    fn serve(&mut self, op: &Op, pc: u64) {
        self.store_dirty(op.reads());
        self.state.cells = 0;
        let (fuel, uncounted) = (address_of(&self.machine.handover.fuel), self.state.uncounted);
        self.wasm()
            .i32_const(0)
            .local_get(FUEL)
            .i64_const(i64::from(uncounted) << FUEL_SHIFT)
            .i64_sub()
            .i64_store(at(fuel));
        let result = self.assist(op, pc);
        self.wasm().local_get(result);
        self.set(op.d, Form::I64);
    }

    /// Comes before the code of the operation itself.
    #[inline(never)]
    pub(super) fn check_operation(&mut self, op: &Op) {
        let node = &self.graph.nodes[self.node];
        let pc = node.addresses.get(usize::from(op.instruction)).copied();
        // Nodes without instructions only steer.
        let Some(pc) = pc else { return };
        if op.code == Code::Serve {
            self.serve(op, pc);
        }
        if !self.machine.memory.is_shadowed() {
            return;
        }
        match op.code {
            Code::Serve => self.define(op.writes() & GUEST),
            Code::Undefine => self.fill_shadows(op, shadow::UNDEFINED),
            _ if self.translations.tainted.contains(&pc) => self.track_carefully(op, pc),
            _ => self.track_on_trust(op, pc),
        }
    }

    fn define(&mut self, slots: u128) {
        self.clear_taints(slots);
        self.state.defined |= slots & GUEST;
    }

    fn track_on_trust(&mut self, op: &Op, pc: u64) {
        // All that the rest of the instruction reads is tested before it changes anything.
        let rest = self.graph.nodes[self.node].ops[self.position..].iter();
        let rest = rest.take_while(|later| later.instruction == op.instruction && later.code != Code::Serve);
        let (inputs, _) =
            rest.fold((0, 0), |(read, written), op| (read | op.reads() & !written, written | op.writes()));
        let inputs = self.doubtful(inputs & GUEST);
        if inputs != 0 {
            self.give_up_if(Reason::Tainted, |emitter| {
                emitter.wasm().i64_const(0);
                emitter.add_taints(inputs);
                emitter.wasm().i64_const(0).i64_ne();
            });
            self.state.defined |= inputs;
        }
        if op.is_access() {
            let flaws = self.load_flaws(op);
            self.give_up_if(Reason::Tainted, |emitter| _ = emitter.wasm().local_get(flaws).i64_const(0).i64_ne());
        }
        match op.code {
            Code::Store => self.fill_shadows(op, shadow::DEFINED),
            Code::CopyRun | Code::FillRun | Code::UndefineRun => {
                self.clear_taints(op.reads() & !GUEST);
                self.assist(op, pc);
            }
            _ => {}
        }
        self.define(op.writes() & GUEST);
    }

    fn track_carefully(&mut self, op: &Op, pc: u64) {
        let inputs = self.doubtful(op.reads());
        if matches!(op.code, Code::CopyRun | Code::FillRun | Code::UndefineRun) {
            self.assist(op, pc);
        } else if inputs == 0 && !op.is_access() {
            return self.define(op.writes());
        } else {
            if op.is_access() {
                let flaws = self.load_flaws(op);
                self.wasm().local_get(flaws);
            } else {
                self.wasm().i64_const(0);
            }
            self.add_taints(inputs);
            self.wasm().i64_const(0).i64_ne();
            self.assist_if(op, pc);
            self.wasm().else_();
            if op.code == Code::Store {
                self.fill_shadows(op, shadow::DEFINED);
            }
            self.clear_taints(op.writes());
            self.close();
        }
        self.state.defined &= !op.writes();
    }
}
