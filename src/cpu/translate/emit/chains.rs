//! Chains of floating-point arithmetic, in a program where only a NaN can differ from the host's result.
//!
//! A NaN passes through arithmetic, so only the last result of a chain is tested. A chain changes no memory, and the
//! earlier values of the registers that it writes are kept, at home or in spare locals. If it has to give up, the
//! interpreter can therefore start again from its first instruction.

use super::values::Known;
use super::*;
use crate::float::FloatOp;
use crate::op::WholeOp;
use std::ops::Range;

pub struct Chain {
    /// Indices of operations. The first starts an instruction.
    pub positions: Range<usize>,
    /// Those whose results are tested only through a later one.
    pub deferred: Vec<usize>,
    pub written: u128,
    /// Those of them that were dirty at the start, with what was known then.
    earlier: Vec<(Slot, Known)>,
}

pub fn passes_nans(op: &Op) -> bool {
    use FloatOp::*;
    matches!(op.code, Code::Float(Add | Sub | Mul | Div | Sqrt) | Code::WholeFloat(Add | Sub | Mul | Div | Sqrt))
        && op.size >= 4
}

fn can_be_undone(op: &Op) -> bool {
    passes_nans(op) || !op.has_effect() || matches!(op.code, Code::Load | Code::LoadSigned | Code::CheckAlignment)
}

/// The next operation that is sure to give a NaN if the one at `position` does.
fn consumer(ops: &[Op], position: usize) -> Option<usize> {
    let (size, mut holders) = (ops[position].size, ops[position].writes());
    let is_whole = ops[position].is_whole();
    for (later, op) in ops.iter().enumerate().skip(position + 1).take_while(|(_, op)| can_be_undone(op)) {
        let [has_a, has_b] = [op.a, op.b].map(|slot| {
            let all = if is_whole { slot.whole() } else { bit(slot) };
            op.is_whole() == is_whole && all != 0 && holders & all == all
        });
        if passes_nans(op)
            && op.size == size
            && (has_a || has_b && !matches!(op.code, Code::Float(FloatOp::Sqrt) | Code::WholeFloat(FloatOp::Sqrt)))
        {
            return Some(later);
        }
        let copies = (op.is_move() || op.code == Code::Whole(WholeOp::Move)) && has_a
            || (op.code, op.size, op.imm) == (Code::Merge, size, 0) && has_b;
        holders = holders & !op.writes() | if copies { op.writes() } else { 0 };
    }
    None
}

/// The chains of a node, last first.
pub fn find(ops: &[Op]) -> Vec<Chain> {
    let mut chains: Vec<Chain> = Vec::new();
    for (position, op) in ops.iter().enumerate().filter(|(_, op)| passes_nans(op)) {
        let start = ops.partition_point(|earlier| earlier.instruction < op.instruction);
        let Some(last) = consumer(ops, position).filter(|_| ops[start..position].iter().all(can_be_undone)) else {
            continue;
        };
        match chains.last_mut().filter(|chain| chain.positions.end > start) {
            Some(chain) => {
                chain.positions.end = chain.positions.end.max(last + 1);
                chain.deferred.push(position);
            }
            None => chains.push(Chain {
                positions: start..last + 1,
                deferred: vec![position],
                written: 0,
                earlier: Vec::new(),
            }),
        }
    }
    for chain in &mut chains {
        chain.written = ops[chain.positions.clone()].iter().fold(0, |set, op| set | op.writes());
    }
    chains.reverse();
    chains
}

impl Emitter<'_> {
    /// The chain that the current operation is in.
    pub(super) fn chain(&self) -> Option<&Chain> {
        self.chains.last().filter(|chain| chain.positions.contains(&self.position))
    }

    /// Whether the current operation's result is tested only through a later one.
    pub(super) fn is_deferred(&self) -> bool {
        self.chain().is_some_and(|chain| chain.deferred.contains(&self.position))
    }

    /// Comes before the code of each operation.
    pub(super) fn follow_chains(&mut self) {
        let (node, position) = (&self.graph.nodes[self.node], self.position);
        if position == 0 {
            let is_safe = self.translations.can_wait_for_nans(self.id) && !self.machine.is_checked();
            self.chains = if is_safe { find(&node.ops) } else { Vec::new() };
        }
        self.chains.pop_if(|chain| chain.positions.end == position);
        if let Some(chain) = self.chain().filter(|chain| chain.positions.start == position) {
            let unsaved = self.state.dirty & chain.written & node.live_at[usize::from(node.ops[position].instruction)];
            // Two halves may share a local.
            let is_shared = |half: &Slot| half.halves().iter().any(|&half| self.state[half].has(Form::Whole));
            let unsaved = members(unsaved & GUEST).filter(is_shared).fold(unsaved, |set, half| set | half.whole());
            let earlier = members(unsaved & GUEST).map(|slot| (slot, self.set_aside(slot))).collect();
            self.chains.last_mut().expect("it has just been found").earlier = earlier;
        }
    }

    fn set_aside(&mut self, slot: Slot) -> Known {
        let known = self.state[slot];
        for form in Form::ALL.into_iter().filter(|&form| known.has(form)) {
            let (source, spare) = (self.local(slot, form), self.local_at(FIRST_SPARE + form.row(slot), form as usize));
            self.wasm().local_get(source).local_set(spare);
        }
        known
    }

    /// Leaves with the registers as they were at the start of the current chain.
    pub(super) fn leave_chain(&mut self, pc: u64, live: u128, reason: Reason) {
        let Chain { written, earlier, .. } = self.chain().expect("there is one");
        let (written, earlier, state) = (*written, earlier.clone(), self.state.clone());
        self.state.dirty &= !written;
        for &(slot, known) in &earlier {
            (self.state[slot], self.state.dirty) = (known, self.state.dirty | bit(slot));
            self.locals.swap(slot.index(), FIRST_SPARE + slot.index());
        }
        self.leave(Some(pc), live, reason);
        earlier.iter().for_each(|(slot, _)| self.locals.swap(slot.index(), FIRST_SPARE + slot.index()));
        self.state = state;
    }
}
