//! Blocks, branches, calls and returns.

use super::*;
use crate::translate::MARGIN;
use crate::translate::layout::Item;
use crate::translate::region::{Callee, End, Node};
use crate::translate::targets::{Target, Targets};
use std::mem::offset_of;

/// Where a function is in the table.
enum Place {
    Fixed(u32),
    InLocal(u32),
    /// Not needed, because it has this index in the module.
    Direct(u32),
}

impl<'a> Emitter<'a> {
    /// Every item but the first starts where a block ends, so any earlier one can branch to it.
    pub(super) fn items(&mut self, items: &[Item]) {
        let graph = self.graph;
        let start = |item: &Item| match *item {
            Item::Node(node) => node,
            Item::Loop(index, _) => graph.loops[index].header,
        };
        for item in items[1..].iter().rev() {
            self.wasm().block(BlockType::Empty);
            self.labels.push(Label::Forward(start(item)));
        }
        for (position, item) in items.iter().enumerate() {
            if position > 0 {
                self.close();
            }
            match item {
                Item::Node(node) => self.node(*node),
                Item::Loop(_, body) => {
                    self.wasm().loop_(BlockType::Empty);
                    self.labels.push(Label::Backward(start(item)));
                    self.items(body);
                    self.close();
                    self.wasm().unreachable();
                }
            }
        }
    }

    fn node(&mut self, id: NodeId) {
        let node = &self.graph.nodes[id];
        self.state = *self.arrivals[id].take().expect("layout puts a node after a branch to it");
        self.node = id;
        let length = node.addresses.len() as u32;
        if let Some(start) = node.enters {
            self.open_frame(id, start);
        }
        if let Some(pc) = node.stopping_place().filter(|_| node.checks_fuel || self.state.unchecked + length > MARGIN) {
            self.settle_fuel(0);
            self.leave_if(pc, node.live, Reason::Continue, |emitter| {
                _ = emitter.wasm().local_get(FUEL).i32_const(0).i32_lt_s()
            });
            self.state.unchecked = 0;
        }
        for (position, op) in node.ops.iter().enumerate() {
            self.position = position;
            self.follow_chains();
            if self.machine.is_checked() {
                self.check_operation(op);
            }
            self.operation(op);
        }
        self.state.cells &= self.graph.frame.lasting_cells;
        self.state.uncounted += length;
        self.state.unchecked += length;
        self.end(node);
    }

    fn end(&mut self, node: &'a Node) {
        let (live, next) = (node.live_at[node.addresses.len().max(1)], &node.successors[..]);
        match &node.end {
            End::Goto => self.go_to(next[0]),
            &End::Branch(slot) => self.branch(slot, next[0], next[1]),
            &End::Table(slot) => {
                if next.len() > 1 {
                    self.get(slot, Form::I32);
                    self.expect(false);
                    self.open_if();
                    self.get(slot, Form::I32);
                    self.branch_by_table(next);
                    self.close();
                }
                self.go_to(next[0]);
            }
            End::Switch(cases) => self.switch(cases, next),
            &End::Call(callee, return_address) => {
                self.call(callee, live, Some(return_address));
                self.wasm().local_set(FUEL);
                // Nothing takes a page back while translated code runs.
                self.state.pages = std::mem::take(&mut self.state).pages;
                self.leave_if(Some(return_address), 0, Reason::Continue, |emitter| {
                    emitter.wasm().local_get(FUEL).i32_const(0).i32_lt_s();
                });
                self.go_to(next[0]);
            }
            &End::TailCall(Callee { pc: None, caller, .. }) if self.graph.is_divisible => {
                self.pass_on(live, Reason::Missing(caller))
            }
            End::Leave(Some(pc), reason @ Reason::Missing(_)) if self.graph.is_divisible => {
                self.set_constant(Slot::EXIT, *pc);
                self.pass_on(live, reason.clone());
            }
            &End::TailCall(callee) => {
                self.call(callee, live, None);
                self.wasm().return_();
            }
            End::Return => {
                self.store_dirty(live & GUEST);
                self.settle_fuel(0);
                let is_unexpected = |emitter: &mut Self| {
                    emitter.get(Slot::EXIT, Form::I64);
                    emitter.wasm().local_get(EXPECTED).i64_ne();
                };
                if self.graph.resumes_calls {
                    is_unexpected(self);
                    self.open_if();
                    self.pass_on(0, Reason::Returned);
                    self.close();
                } else {
                    self.leave_if(None, 0, Reason::Returned, is_unexpected);
                }
                self.wasm().local_get(FUEL).return_();
            }
            End::Leave(pc, reason) => self.leave(*pc, live, reason.clone()),
        }
    }

    /// Whether a node has never run, as far as is known.
    fn is_cold(&self, node: NodeId) -> bool {
        let node = &self.graph.nodes[node];
        match node.end {
            End::Leave(..) => true,
            End::Call(..) => node.runs == 0,
            _ => node.runs == 0 && !node.addresses.is_empty(),
        }
    }

    fn branch(&mut self, condition: Slot, taken: NodeId, next: NodeId) {
        self.get_truth(condition);
        if self.is_cold(taken) != self.is_cold(next) {
            self.expect(self.is_cold(next));
        }
        let state = self.state.clone();
        if self.is_join(taken) {
            self.open_if();
            self.go_to(taken);
            self.close();
            self.state = state;
        } else {
            let depth = self.depth(Label::Forward(taken));
            self.wasm().br_if(depth);
            self.arrivals[taken] = Some(Box::new(state));
        }
        self.go_to(next);
    }

    /// Each target has no other predecessor. The last is the default.
    fn branch_by_table(&mut self, targets: &[NodeId]) {
        let mut depths: Vec<u32> = targets.iter().map(|&target| self.depth(Label::Forward(target))).collect();
        targets.iter().for_each(|&target| self.arrivals[target] = Some(Box::new(self.state.clone())));
        let default = depths.pop().unwrap_or(0);
        self.wasm().br_table(depths, default);
    }

    /// Looks the address up in a table that has an element for every place that an instruction could start.
    fn switch(&mut self, cases: &[u64], targets: &[NodeId]) {
        let (Some(&first), Some(&last)) = (cases.first(), cases.last()) else { return self.go_to(targets[0]) };
        let shift = cases.iter().map(|case| (case - first).trailing_zeros()).min().unwrap_or(0).min(4);
        let mut table = vec![cases.len() as u16; ((last - first) >> shift) as usize + 1].into_boxed_slice();
        cases.iter().zip(0..).for_each(|(case, number)| table[((case - first) >> shift) as usize] = number);
        let (index, default) = (self.scratch(0, Form::I64), self.depth(Label::Forward(targets[cases.len()])));
        self.get(Slot::EXIT, Form::I64);
        self.wasm().i64_const(first as i64).i64_sub().i64_const(shift.into()).i64_rotr().local_tee(index);
        self.wasm().i64_const(table.len() as i64).i64_ge_u();
        self.expect(false);
        self.wasm()
            .br_if(default)
            .local_get(index)
            .i32_wrap_i64()
            .i32_const(1)
            .i32_shl()
            .i32_load16_u(at(address_of(&table[0])));
        self.translations.jump_tables.push(table);
        self.branch_by_table(targets);
    }

    /// Goes on in whichever function has an entry for the address in `Slot::EXIT`, or else leaves.
    fn pass_on(&mut self, live: u128, reason: Reason) {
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

    /// What follows `Label::Onward`. An entry other than a function's start must be given enough fuel and stack.
    pub(super) fn go_onward(&mut self) {
        const LARGEST_FRAME: i32 = 8 << 10;
        let (table, offset) = (address_of(&self.translations.jump_targets.0[0]), self.scratch(0, Form::I32));
        self.state = State::default();
        self.look_up(table, offset);
        let (exit, frame_size) = (self.depth(Label::Exit), self.frame_size());
        let mut wasm = self.wasm();
        wasm.br_if(exit).local_get(STACK).i32_const(LARGEST_FRAME << LABEL_BITS).i32_sub();
        wasm.local_get(FUEL).i32_or().i32_const(0).i32_lt_s().br_if(exit);
        wasm.local_get(FUEL).local_get(STACK).i32_const(frame_size).i32_add();
        wasm.local_get(offset).i32_load(at(table + offset_of!(Target, label))).i32_add();
        self.pass_registers();
        let mut wasm = self.wasm();
        wasm.local_get(EXPECTED).local_get(offset).i32_load(at(table + offset_of!(Target, place)));
        wasm.return_call_indirect(0, module::TRANSLATED_TYPE);
    }

    /// Leaves if the callee has no translation.
    fn find_callee(&mut self, callee: Callee) -> Place {
        let (place, sp) = (self.scratch(0, Form::I32), bit(self.stack_pointer()));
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

    /// Without a return address of its own, the callee returns to our caller's.
    fn call(&mut self, callee: Callee, live: u128, return_address: Option<u64>) {
        self.store_dirty(live & GUEST & !bit(self.stack_pointer()));
        self.settle_fuel(0);
        let place = self.find_callee(callee);
        self.wasm().local_get(FUEL).local_get(STACK);
        self.pass_registers();
        let mut wasm = self.wasm();
        match return_address {
            Some(address) => wasm.i64_const(address as i64),
            None => wasm.local_get(EXPECTED),
        };
        match place {
            Place::Direct(index) => wasm.call(index),
            Place::Fixed(place) => wasm.i32_const(place as i32).call_indirect(0, module::TRANSLATED_TYPE),
            Place::InLocal(local) => wasm.local_get(local).call_indirect(0, module::TRANSLATED_TYPE),
        };
    }
}
