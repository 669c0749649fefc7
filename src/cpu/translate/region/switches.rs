//! Indirect jumps within a function: a branch on the index where the table can be read, or else on the address.

use super::jump_tables::{self, JumpTable};
use super::*;
use crate::code::Profile;

impl Gatherer<'_> {
    /// Gives nothing if the jump goes anywhere else, or if another shares its table.
    pub(super) fn read_table(&mut self, body: &Body, id: BlockId) -> Option<JumpTable> {
        if self.machine.is_checked() || self.cache.translations.reads_are_watched {
            return None;
        }
        let Profile { block, destinations, .. } = &self.cache.blocks[id as usize];
        let table = jump_tables::read(self.machine, block, &|pc| is_near(body.pc, pc))?;
        let is_case = |pc: &u64| table.cases.iter().any(|case| case.1 == *pc);
        let mut others = body.blocks.values().map(|&id| &self.cache.blocks[id as usize]);
        let is_shared = others.any(|other| other.block.end() != block.end() && other.destinations.iter().any(is_case));
        (destinations.iter().all(is_case) && !is_shared).then_some(table)
    }

    /// Moves the end of a node into a copy for each case, where the element is a constant, and one for any other index.
    pub(super) fn branch_on_index(&mut self, copy: &mut Copy, id: NodeId, block: BlockId, table: JumpTable) {
        let node = &mut self.graph.nodes[id];
        let (load, runs) = (node.ops[table.load], node.runs);
        let (kept, split) = (node.ops.partition_point(|op| op.instruction < load.instruction), load.instruction.into());
        let (mut ops, addresses, reaches) =
            (node.ops.split_off(kept), node.addresses.split_off(split), node.reaches.split_off(split));
        ops.iter_mut().for_each(|op| op.instruction -= load.instruction);
        let add_tail = |graph: &mut Graph, next: NodeId, runs: u32| {
            let id = graph.detour(next);
            let tail = &mut graph.nodes[id];
            (tail.ops, tail.addresses, tail.reaches, tail.runs) =
                (ops.clone(), addresses.clone(), reaches.clone(), runs);
            id
        };
        let (mut taken, mut successors) = (Vec::new(), Vec::new());
        for &(element, pc) in &table.cases {
            if let Some(&case) = copy.body.blocks.get(&pc).filter(|_| !taken.contains(&(element, pc))) {
                let next = self.node_at(copy, pc, block);
                let tail = add_tail(&mut self.graph, next, runs.min(self.cache.blocks[case as usize].runs));
                self.graph.nodes[tail].ops[table.load - kept] =
                    Op::new(Code::Add, 8, load.d, Slot::ZERO, element as i64);
                taken.push((element, pc));
                successors.push(tail);
            }
        }
        let elsewhere = self.tail_call(copy, Callee { pc: None, caller: block, jumped: true });
        successors.push(add_tail(&mut self.graph, elsewhere, 0));
        let number = |case: &(u64, u64)| taken.iter().position(|other| other == case).unwrap_or(taken.len());
        let mut numbers: Vec<usize> = table.cases.iter().map(number).collect();
        while numbers.pop_if(|number| *number == taken.len()).is_some() {}
        (self.graph.nodes[id].end, self.graph.nodes[id].successors) =
            (End::Indexed(table.index, numbers, addresses[0]), successors);
    }

    /// Jumps with a destination in common share one table, as the many jumps of a threaded interpreter do.
    pub(super) fn switch(&mut self, copy: &mut Copy, id: BlockId) -> NodeId {
        let profile = &self.cache.blocks[id as usize];
        let is_case = |pc: &u64| copy.body.blocks.contains_key(pc) && is_near(copy.body.pc, *pc);
        let (mut cases, runs): (Vec<u64>, _) =
            (profile.destinations.iter().copied().filter(is_case).collect(), profile.runs);
        let is_threaded =
            |switch: &(NodeId, Vec<u64>, BlockId)| switch.1.iter().any(|&case| self.is_straight_line(case, id));
        let shared = copy.switches.iter().position(|switch| cases.iter().any(|case| switch.1.contains(case)));
        let index = shared.or_else(|| copy.switches.iter().position(is_threaded)).unwrap_or_else(|| {
            copy.switches.push((self.graph.add(End::Goto, Vec::new()), Vec::new(), id));
            copy.switches.len() - 1
        });
        let (node, all, _) = &mut copy.switches[index];
        all.append(&mut cases);
        all.sort_unstable();
        all.dedup();
        self.graph.nodes[*node].runs += runs;
        *node
    }

    /// Whether a block is the same jump as the one that a case starts with, or ends in.
    fn is_straight_line(&self, case: u64, id: BlockId) -> bool {
        let end = |id: BlockId| self.cache.blocks[id as usize].block.end();
        self.cache.by_pc.get(&case).is_some_and(|&first| end(first) == end(id))
    }

    pub(super) fn finish_switches(&mut self, copy: &mut Copy) {
        for (node, cases, caller) in std::mem::take(&mut copy.switches) {
            let mut successors: Vec<NodeId> = cases.iter().map(|pc| self.graph.detour(copy.nodes[pc])).collect();
            successors.push(self.tail_call(copy, Callee { pc: None, caller, jumped: true }));
            if copy.continuation.is_none() {
                self.graph.resumptions.push((node, cases.iter().map(|pc| copy.body.blocks[pc]).collect()));
            }
            (self.graph.nodes[node].end, self.graph.nodes[node].successors) = (End::Switch(cases), successors);
        }
    }
}
