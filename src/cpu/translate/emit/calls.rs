//! Calls, returns and jumps from one function to another. See `convention`.

use super::*;
use crate::translate::convention::{MARGIN_AT_RETURN, STACK_IS_FULL, passed_slots, popped_by_return, stack_use};
use crate::translate::region::{Callee, End};
use crate::translate::targets::{Target, Targets};
use std::mem::offset_of;

/// Where a function is in the table.
#[derive(Clone, Copy)]
enum Place {
    Fixed(u32),
    InLocal(u32),
    /// Not needed, because it has this index in the module.
    Direct(u32),
}

impl Emitter<'_> {
    fn makes_calls(&self) -> bool {
        self.graph.nodes.iter().any(|node| matches!(node.end, End::Call(..)))
    }

    fn has_labels(&self) -> bool {
        self.graph.nodes[0].successors.len() > 1
    }

    /// An unoptimised frame has room for every local. The last frame of all goes uncounted.
    pub(super) fn stack_use(&self) -> i64 {
        if self.makes_calls() { stack_use(96 + 8 * self.local_types.len()) } else { 0 }
    }

    /// Replaces a word of fuel with whether either has run out.
    fn test_fuel_and_stack(&mut self) {
        self.wasm().i64_const(i64::MIN | STACK_IS_FULL).i64_and().i64_const(0).i64_ne();
    }

    pub(super) fn prologue(&mut self) {
        self.wasm().local_get(FIRST_SP).local_set(FRAME);
        self.set_in_frame(self.stack_pointer(), 0);
        for (slot, parameter) in passed_slots(self.machine.registers.target).into_iter().zip(FIRST_SP + 1..) {
            self.locals[slot.index()][Form::I64 as usize] = parameter;
            self.state[slot].forms = Form::I64.bit();
        }
        self.leave_if(Some(self.graph.pc), GUEST, Reason::Continue, |emitter| {
            emitter.wasm().local_get(FUEL);
            if emitter.makes_calls() {
                emitter.test_fuel_and_stack()
            } else {
                _ = emitter.wasm().i64_const(0).i64_lt_s()
            }
        });
        self.wasm().local_get(FUEL).local_get(STACK_USE).i64_add().local_set(FUEL);
        if self.has_labels() {
            self.wasm().local_get(FUEL).i32_wrap_i64().i32_const(LABEL_MASK as i32).i32_and();
            self.set(LABEL, Form::I32);
        }
    }

    /// Pushes the word of fuel as it is to be once this function's frame has gone.
    fn push_final_fuel(&mut self) {
        self.wasm().local_get(FUEL).local_get(STACK_USE).i64_sub();
    }

    /// Whether the stack pointer is sure to be so far from where the call began.
    fn is_balanced(&self, distance: i32) -> bool {
        !self.has_labels() && self.state[self.stack_pointer()].distance() == Some(distance)
    }

    fn test_balance(&mut self, distance: i32) {
        self.peek(self.stack_pointer(), Form::I64);
        self.wasm().i64_const(distance.into()).i64_sub().local_get(FIRST_SP).i64_ne();
    }

    pub(super) fn return_to_caller(&mut self, live: u128) {
        let (sp, popped) = (bit(self.stack_pointer()), popped_by_return(self.machine.registers.target));
        self.store_dirty(live & GUEST & !sp);
        self.settle_fuel(0);
        if self.state.unchecked > MARGIN_AT_RETURN {
            self.check_fuel(None, sp);
        }
        if self.graph.resumes_calls {
            let state = self.state.clone();
            self.test_balance(popped);
            self.open_if();
            self.pass_on(sp, Reason::Returned);
            self.close();
            self.state = state;
        } else if !self.is_balanced(popped) {
            self.leave_if(None, sp, Reason::Returned, |emitter| emitter.test_balance(popped));
        }
        self.push_final_fuel();
        self.get(Slot::EXIT, Form::I64);
        self.wasm().return_();
    }

    /// Goes on in whichever function has an entry for the address in `Slot::EXIT`, or else leaves.
    pub(super) fn pass_on(&mut self, live: u128, reason: Reason) {
        self.store_dirty(live & GUEST | bit(Slot::EXIT));
        self.settle_fuel(0);
        self.push_site(None, 0, reason);
        let depth = self.depth(Label::Onward);
        self.wasm().br(depth);
    }

    /// Pushes whether a table lacks the address in `Slot::EXIT`, and leaves its offset there in a local.
    fn look_up(&mut self, table: usize, offset: u32) {
        let (unused_bits, size) = (32 - Targets::COUNT.ilog2() as i32, size_of::<Target>() as i32);
        self.get(Slot::EXIT, Form::I32);
        self.wasm().i32_const(Targets::SCATTER as i32).i32_mul().i32_const(unused_bits).i32_shr_u();
        self.wasm().i32_const(size).i32_mul().local_tee(offset).i64_load(at(table));
        self.get(Slot::EXIT, Form::I64);
        self.wasm().i64_ne();
    }

    /// What follows `Label::Onward`. An entry with a label cannot refuse, so it must be given fuel and stack.
    pub(super) fn go_onward(&mut self) {
        let (table, offset) = (address_of(&self.translations.jump_targets.0[0]), self.scratch(0, Form::I32));
        let (exit, label) = (self.depth(Label::Exit), at(table + offset_of!(Target, label)));
        self.state = State::default();
        self.look_up(table, offset);
        self.wasm().br_if(exit);
        self.push_final_fuel();
        self.test_fuel_and_stack();
        self.wasm().br_if(exit);
        self.test_balance(0);
        self.wasm().local_get(offset).i32_load(label).i32_eqz().i32_and().br_if(exit);
        self.push_final_fuel();
        self.wasm().local_get(offset).i64_load32_u(label).i64_add().local_get(FIRST_SP);
        self.pass_registers();
        let mut wasm = self.wasm();
        wasm.local_get(offset).i32_load(at(table + offset_of!(Target, place)));
        wasm.return_call_indirect(0, module::TRANSLATED_TYPE);
    }

    /// Stores what the callee may need, and leaves if it has no translation.
    fn find_callee(&mut self, callee: Callee, live: u128) -> Place {
        let (place, sp) = (self.scratch(0, Form::I32), bit(self.stack_pointer()));
        self.store_dirty(live & GUEST & !sp);
        self.settle_fuel(0);
        let Some(pc) = callee.pc else {
            let table = address_of(&self.translations.call_targets.0[0]);
            let reason = if callee.jumped { Reason::Missing(callee.caller) } else { Reason::Calling(callee.caller) };
            self.leave_if(None, sp, reason, |emitter| emitter.look_up(table, place));
            self.wasm().local_get(place).i32_load(at(table + offset_of!(Target, place))).local_set(place);
            return Place::InLocal(place);
        };
        if let Some(linkage) = self.batch.iter().find(|linkage| linkage.pc == pc) {
            // Any other may be replaced by a later version.
            return if pc == self.graph.pc { Place::Direct(linkage.index) } else { Place::Fixed(linkage.place) };
        }
        let id = self.translations.function_at(pc);
        let cell = &*self.translations.functions[id as usize].place;
        if cell.get() != 0 {
            return Place::Fixed(cell.get());
        }
        let cell = address_of(cell);
        self.leave_if(Some(pc), sp, Reason::Calling(callee.caller), |emitter| {
            emitter.wasm().i32_const(0).i32_load(at(cell)).local_tee(place).i32_eqz();
        });
        Place::InLocal(place)
    }

    fn pass_registers(&mut self) {
        passed_slots(self.machine.registers.target).into_iter().for_each(|slot| self.peek(slot, Form::I64));
    }

    /// The word of fuel has been pushed.
    fn transfer(&mut self, place: Place, is_tail: bool) {
        self.peek(self.stack_pointer(), Form::I64);
        self.pass_registers();
        let mut wasm = self.wasm();
        match place {
            Place::Fixed(place) => _ = wasm.i32_const(place as i32),
            Place::InLocal(local) => _ = wasm.local_get(local),
            Place::Direct(_) => {}
        }
        match (place, is_tail) {
            (Place::Direct(index), true) => wasm.return_call(index),
            (Place::Direct(index), false) => wasm.call(index),
            (_, true) => wasm.return_call_indirect(0, module::TRANSLATED_TYPE),
            (_, false) => wasm.call_indirect(0, module::TRANSLATED_TYPE),
        };
    }

    pub(super) fn tail_call(&mut self, callee: Callee, live: u128) {
        let place = self.find_callee(callee, live);
        if !self.is_balanced(0) {
            let is_case = callee.jumped && self.state[self.stack_pointer()].distance() != Some(0);
            let reason = if is_case { Reason::Missing(callee.caller) } else { Reason::Continue };
            self.leave_if(callee.pc, bit(self.stack_pointer()), reason, |emitter| emitter.test_balance(0));
        }
        self.push_final_fuel();
        self.transfer(place, true);
    }

    pub(super) fn call(&mut self, callee: Callee, live: u128, return_address: u64) {
        let (place, sp) = (self.find_callee(callee, live), self.stack_pointer());
        if self.state[sp].distance().is_none() {
            self.hold(sp, Form::I64);
        }
        self.wasm().local_get(FUEL);
        self.transfer(place, false);
        let before = std::mem::take(&mut self.state);
        // Nothing takes a page back while translated code runs.
        (self.state[sp], self.state.pages, self.state.unchecked) = (before[sp], before.pages, MARGIN_AT_RETURN);
        self.set(Slot::EXIT, Form::I64);
        self.wasm().local_set(FUEL);
        self.compute(Code::Add, 8, sp, sp, i64::from(popped_by_return(self.machine.registers.target)));
        self.get(Slot::EXIT, Form::I64);
        self.wasm().i64_const(return_address as i64).i64_ne();
        self.expect(false);
        self.open_if();
        let exit = self.depth(Label::Exit);
        self.wasm().i32_const(0).local_get(FUEL).i64_const(UNWINDING).i64_eq().br_if(exit).drop();
        self.leave(None, bit(sp), Reason::Returned);
        self.close();
    }
}
