//! Turns each slot that is only ever loaded and stored whole into SSA values.
//! A phi goes where definitions meet (the iterated dominance frontier), if the variable is live there.

use crate::edit::{Replacements, zero};
use smallvec::SmallVec;
use tabcc_ir::flow::{Blocks, Dominators, Graph};
use tabcc_ir::*;

#[derive(Clone, Default)]
struct Variable {
    /// How it is first loaded. Its values are kept extended that way.
    stored: Option<Stored>,
    is_loaded: bool,
    is_in_memory: bool,
    defined_in: Blocks,
    /// The blocks that load it before they store it.
    live_into: Blocks,
}

fn survey(function: &Function) -> Table<Slot, Variable> {
    let mut variables = Table::filled(function.slots.len(), Variable::default());
    for &block in &function.layout {
        for &value in &function.blocks[block].values {
            let op = function.op(value);
            let mut access = match op {
                Op::Load { access, .. } | Op::Store { access, .. } if !access.volatile => Some(access.stored),
                _ => None,
            };
            function.for_each_operand(value, |operand| {
                let access = access.take();
                let Op::SlotAddress(slot, offset) = function.op(operand) else { return };
                let variable = &mut variables[slot];
                let agrees = |stored: &Stored| {
                    variable.stored.is_none_or(|old| old.size() == stored.size() && old.ty() == stored.ty())
                };
                let Some(stored) = access.filter(|stored| offset == 0 && agrees(stored)) else {
                    return variable.is_in_memory = true;
                };
                if !variable.is_loaded {
                    variable.stored = Some(stored);
                }
                let is_load = matches!(op, Op::Load { .. });
                variable.is_loaded |= is_load;
                if variable.defined_in.last() != Some(&block) {
                    let blocks = if is_load { &mut variable.live_into } else { &mut variable.defined_in };
                    if blocks.last() != Some(&block) {
                        blocks.push(block);
                    }
                }
            });
        }
    }
    variables.iter_mut().filter(|variable| variable.is_in_memory).for_each(|variable| variable.stored = None);
    variables
}

fn frontiers(graph: &Graph, dominators: &Dominators) -> Table<Block, Blocks> {
    let mut frontiers = Table::filled(graph.successors.len(), Blocks::new());
    for &join in dominators.order.iter().filter(|&&block| graph.predecessors[block].len() > 1) {
        for &(mut block) in &graph.predecessors[join] {
            while block != dominators.parent[join] && frontiers[block].last() != Some(&join) {
                frontiers[block].push(join);
                block = dominators.parent[block];
            }
        }
    }
    frontiers
}

/// The variables that need a phi, by block.
fn place_phis(
    variables: &Table<Slot, Variable>,
    graph: &Graph,
    dominators: &Dominators,
) -> Table<Block, SmallVec<Slot, 2>> {
    let (frontiers, count) = (frontiers(graph, dominators), graph.successors.len());
    let mut phis = Table::filled(count, SmallVec::new());
    // Each holds the last variable for which it was true.
    let [mut defines, mut is_live] = [(); 2].map(|()| Table::<Block, _>::filled(count, None));
    let mut pending = Vec::new();
    for slot in variables.ids() {
        let Variable { stored: Some(_), defined_in, live_into, .. } = &variables[slot] else { continue };
        if matches!(defined_in[..], [only] if live_into.iter().all(|&block| block != only && dominators.dominates(only, block)))
        {
            continue;
        }
        defined_in.iter().for_each(|&block| defines[block] = Some(slot));
        pending.extend_from_slice(live_into);
        while let Some(block) = pending.pop() {
            if is_live[block].replace(slot) != Some(slot) {
                pending.extend(graph.predecessors[block].iter().filter(|&&before| defines[before] != Some(slot)));
            }
        }
        pending.extend_from_slice(defined_in);
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block] {
                if is_live[join] == Some(slot) && phis[join].last() != Some(&slot) {
                    phis[join].push(slot);
                    pending.push(join);
                }
            }
        }
    }
    phis
}

pub fn promote(function: &mut Function) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let variables = survey(function);
    if variables.iter().all(|variable| variable.stored.is_none()) {
        return false;
    }
    let graph = Graph::new(function);
    let dominators = Dominators::new(&graph, function.entry());
    let phis = place_phis(&variables, &graph, &dominators);
    let type_of = |slot: Slot| variables[slot].stored.map_or(Type::Void, Stored::ty);
    for &block in &dominators.order {
        let made: SmallVec<Value, 4> = phis[block]
            .iter()
            .map(|&slot| {
                let phi = function.phis.add(SmallVec::new());
                function.add(Op::Phi(phi), type_of(slot), Loc::NONE)
            })
            .collect();
        function.blocks[block].values.insert_from_slice_copy(0, &made);
    }

    let mut replacements = Replacements::default();
    // Each variable's definitions along the path from the entry, with their blocks.
    let mut definitions = Table::<Slot, SmallVec<(Block, Value), 2>>::filled(variables.len(), SmallVec::new());
    for block in dominators.preorder() {
        let current = |function: &mut Function, stack: &mut SmallVec<(Block, Value), 2>, slot| {
            while stack.last().is_some_and(|last| !dominators.dominates(last.0, block)) {
                stack.pop();
            }
            stack.last().map_or_else(|| zero(function, type_of(slot)), |last| last.1)
        };
        for (index, &slot) in phis[block].iter().enumerate() {
            definitions[slot].push((block, function.blocks[block].values[index]));
        }
        for index in 0..function.blocks[block].values.len() {
            let value = function.blocks[block].values[index];
            let op = function.op(value);
            let (Op::Load { access, address } | Op::Store { access, address, .. }) = op else { continue };
            let Op::SlotAddress(slot, _) = function.op(address) else { continue };
            let Some(kept) = variables[slot].stored else { continue };
            let (source, extension) = match op {
                Op::Store { value, .. } => (value, kept.extension()),
                _ => (
                    current(function, &mut definitions[slot], slot),
                    access.stored.extension().filter(|_| access.stored != kept),
                ),
            };
            match extension {
                Some(extension) => {
                    (function.instructions[value].op, function.instructions[value].ty) =
                        (Op::Unary(extension, source), Type::I32)
                }
                None => replacements.set(value, source),
            }
            if matches!(op, Op::Store { .. }) {
                definitions[slot].push((block, value));
            }
        }
        for &successor in &graph.successors[block] {
            for (index, &slot) in phis[successor].iter().enumerate() {
                let Op::Phi(phi) = function.op(function.blocks[successor].values[index]) else { unreachable!() };
                let input = current(function, &mut definitions[slot], slot);
                function.phis[phi].push((block, input));
            }
        }
    }
    replacements.apply(function);
    true
}
