//! Blocks and branches.

use super::*;
use crate::translate::MARGIN;
use crate::translate::layout::Item;
use crate::translate::region::{Callee, End, Node};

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
        (self.node, self.holds_x87) = (id, false);
        let length = node.addresses.len() as u32;
        if let Some(start) = node.enters {
            self.open_frame(id, start);
        }
        if let Some(pc) = node.stopping_place().filter(|_| node.checks_fuel || self.state.unchecked + length > MARGIN) {
            self.check_fuel(pc, node.live);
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

    pub(super) fn check_fuel(&mut self, pc: Option<u64>, live: u128) {
        self.settle_fuel(0);
        self.leave_if(pc, live, Reason::Continue, |emitter| _ = emitter.wasm().local_get(FUEL).i64_const(0).i64_lt_s());
        self.state.unchecked = 0;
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
                    self.branch_by_table(next, 0..next.len() - 1);
                    self.close();
                }
                self.go_to(next[0]);
            }
            End::Indexed(slot, numbers, _) => self.branch_on_index(*slot, numbers, next),
            End::Switch(cases) => self.switch(cases, next),
            &End::Call(callee, return_address) => {
                self.call(callee, live, return_address);
                self.go_to(next[0]);
            }
            &End::TailCall(Callee { pc: None, caller, .. }) if self.graph.is_divisible => {
                self.pass_on(live, Reason::Missing(caller))
            }
            End::Leave(Some(pc), reason @ Reason::Missing(_)) if self.graph.is_divisible => {
                self.set_constant(Slot::EXIT, *pc);
                self.pass_on(live, reason.clone());
            }
            &End::TailCall(callee) => self.tail_call(callee, live),
            End::Return => self.return_to_caller(live),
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
    fn branch_by_table(&mut self, targets: &[NodeId], numbers: impl Iterator<Item = usize>) {
        let depths: Vec<u32> = targets.iter().map(|&target| self.depth(Label::Forward(target))).collect();
        targets.iter().for_each(|&target| self.arrivals[target] = Some(Box::new(self.state.clone())));
        self.wasm().br_table(Vec::from_iter(numbers.map(|number| depths[number])), depths[depths.len() - 1]);
    }

    fn branch_on_index(&mut self, index: Slot, numbers: &[usize], targets: &[NodeId]) {
        if !self.state[index].narrow {
            let default = self.depth(Label::Forward(targets[targets.len() - 1]));
            self.get(index, Form::I64);
            self.wasm().i64_const(numbers.len() as i64).i64_ge_u();
            self.expect(false);
            self.wasm().br_if(default);
        }
        self.get(index, Form::I32);
        self.branch_by_table(targets, numbers.iter().copied());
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
        self.branch_by_table(targets, 0..cases.len());
    }
}
