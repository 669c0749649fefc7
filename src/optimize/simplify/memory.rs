//! Keeps a short list of what memory is known to hold, so that a load can reuse an earlier load or store.
//! The result of a call that only reads is kept in the same way.

use super::Simplifier;
use crate::alias::{Effect, Location};
use tabcc_ir::*;

const MOST_TRACKED: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub struct Content {
    location: Location,
    /// Only its stored bits count.
    value: Value,
}

pub type Contents = Vec<Content>;

impl Simplifier<'_> {
    /// Starts a block with what all of its predecessors agree on, less what a loop may change.
    pub(super) fn enter_memory(&mut self, at_exit: &Table<Block, Option<Contents>>) {
        let (block, flow) = (self.block, self.flow);
        let is_earlier = |from: Block| flow.dominators.rank[from] < flow.dominators.rank[block];
        let predecessors = &flow.graph.predecessors[block];
        let mut arriving = predecessors.iter().filter_map(|&from| at_exit[from].as_ref());
        let mut contents = arriving.next().cloned().unwrap_or_default();
        arriving.for_each(|other| contents.retain(|content| other.contains(content)));
        if predecessors.iter().any(|&from| !is_earlier(from) && !flow.dominators.dominates(block, from)) {
            contents.clear();
        }
        if let Some(id) = flow.loops.innermost[block].filter(|&id| flow.loops.loops[id].header == block) {
            contents.retain(|content| !self.loop_effects[id].may_change(&self.aliases, &content.location));
        }
        self.memory = contents;
    }

    fn remember(&mut self, location: Location, value: Value) {
        if self.memory.len() == MOST_TRACKED {
            self.memory.remove(0);
        }
        self.memory.push(Content { location, value });
    }

    /// Adds a new instruction that touches memory.
    pub(super) fn perform(&mut self, op: Op, ty: Type) -> Value {
        let value = self.function.add(op, ty, self.loc);
        self.access(value, op).unwrap_or_else(|| {
            self.values.push(value);
            value
        })
    }

    /// Gives what stands for the instruction, if it need not stay. One that is simply dropped stands for itself.
    pub(super) fn access(&mut self, value: Value, op: Op) -> Option<Value> {
        match op {
            Op::Load { access, address } if !access.volatile => return self.load(value, access, address),
            Op::Result { of, .. }
                if let Op::Call(call) = self.function.op(of)
                    && let Some(location) = self.aliases.read_by(self.function, call) =>
            {
                self.remember(location, value)
            }
            Op::Copy { size: 0, .. } | Op::Clear { size: 0, .. } => return Some(value),
            Op::Copy { to, from, size: size @ (1 | 2 | 4 | 8), volatile: false } => {
                let access = Access::from(Stored::integer(size));
                let bits = self.perform(Op::Load { access, address: from }, access.stored.ty());
                self.perform(Op::Store { access, address: to, value: bits }, Type::Void);
                return Some(value);
            }
            _ => {}
        }
        let effect = self.aliases.effect(self.function, op);
        if !matches!(effect, Effect::Nothing) {
            self.memory.retain(|content| !self.aliases.may_change(&effect, &content.location));
        }
        if let (Op::Store { access: Access { volatile: false, .. }, value, .. }, Effect::Writes(location)) =
            (op, effect)
        {
            self.remember(location, value);
        }
        None
    }

    /// Replaces a call with the result of an earlier one that must agree with it, and says whether it did.
    pub(super) fn repeated_call(&mut self, value: Value, call: CallId) -> bool {
        let (function, Some(location)) = (&*self.function, self.aliases.read_by(self.function, call)) else {
            return false;
        };
        let Call { arguments, signature, .. } = &function.calls[call];
        let is_alike = |content: &&Content| {
            if content.location == location
                && let Op::Result { of, .. } = function.op(content.value)
                && let Op::Call(earlier) = function.op(of)
            {
                function.calls[earlier].arguments == *arguments && function.calls[earlier].signature == *signature
            } else {
                false
            }
        };
        self.memory.iter().find(is_alike).inspect(|earlier| self.replacements.set(value, earlier.value)).is_some()
    }

    fn load(&mut self, value: Value, access: Access, address: Value) -> Option<Value> {
        let ty = access.stored.ty();
        if let Op::Address(symbol, offset) = self.function.op(address)
            && let Some(constant) = self.unit.constant_at(symbol, offset, access.stored)
        {
            self.exposed |= matches!(constant, Op::Address(..));
            return Some(self.floating(constant, ty));
        }
        let location = self.aliases.accessed(self.function, address, access);
        let Some(&Content { value: known, .. }) =
            self.memory.iter().rfind(|content| content.location.answers(&location))
        else {
            self.remember(location, value);
            return None;
        };
        match access.stored.extension() {
            Some(extension) => Some(self.unary(extension, ty, known)),
            None if self.function.ty(known) == ty => Some(known),
            None => (ty.size() <= 8).then(|| self.unary(UnaryOp::Bitcast, ty, known)),
        }
    }
}
