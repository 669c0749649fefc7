//! Removes what does nothing: unused values, unreachable and empty blocks, and jumps from a block to its only successor.

use crate::edit::Replacements;
use tabcc_ir::flow::{Graph, remove_unreachable};
use tabcc_ir::*;

pub fn cleanup(function: &mut Function) -> bool {
    let blocks = function.layout.len();
    if blocks > 1 {
        remove_unreachable(function);
    }
    let removed = remove_unused(function);
    if function.layout.len() > 1 {
        join_blocks(function);
    }
    removed || function.layout.len() != blocks
}

fn remove_unused(function: &mut Function) -> bool {
    let mut is_needed = Table::filled(function.instructions.len(), false);
    let mut pending: Vec<Value> = function.values().filter(|&value| !function.op(value).is_removable()).collect();
    pending.iter().for_each(|&value| is_needed[value] = true);
    while let Some(value) = pending.pop() {
        function.for_each_operand(value, |operand| {
            if !std::mem::replace(&mut is_needed[operand], true) {
                pending.push(operand);
            }
        });
    }
    let mut changed = false;
    for &block in &function.layout {
        let values = &mut function.blocks[block].values;
        let length = values.len();
        values.retain(|value| is_needed[*value]);
        changed |= values.len() != length;
    }
    changed
}

fn join_blocks(function: &mut Function) {
    let Graph { predecessors, .. } = Graph::new(function);
    let mut is_fixed = Table::filled(function.blocks.len(), false);
    function.labels.iter().for_each(|label| is_fixed[label.0] = true);
    is_fixed[function.entry()] = true;
    let mut replacements = Replacements::default();
    // The block that each has become a part of.
    let mut merged_into: Table<Block, Block> = function.blocks.ids().collect();

    for position in 0..function.layout.len() {
        let block = function.layout[position];
        while let Some(Op::Jump(next)) = function.blocks[block].values.last().map(|&last| function.op(last)) {
            if next == block || is_fixed[next] || predecessors[next].len() != 1 {
                break;
            }
            let mut moved = std::mem::take(&mut function.blocks[next].values);
            moved.retain(|value| {
                let Op::Phi(phi) = function.op(*value) else { return true };
                replacements.set(*value, function.phis[phi][0].1);
                false
            });
            function.blocks[block].values.pop();
            function.blocks[block].values.extend(moved);
            merged_into[next] = block;
        }
    }
    let blocks = &function.blocks;
    function.layout.retain(|&block| !blocks[block].values.is_empty());
    let mut survivor = |mut block: Block| {
        while merged_into[block] != block {
            merged_into[block] = merged_into[merged_into[block]];
            block = merged_into[block];
        }
        block
    };
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        function.edit_phis(block, |inputs| inputs.iter_mut().for_each(|input| input.0 = survivor(input.0)));
    }
    replacements.apply(function);
    bypass_empty_blocks(function, &is_fixed);
}

/// An empty block before phis stays, since it tells their inputs apart and will hold their moves.
fn bypass_empty_blocks(function: &mut Function, is_fixed: &Table<Block, bool>) {
    let mut destination: Table<Block, Block> = function.blocks.ids().collect();
    let mut found = false;
    for &block in function.layout.iter().rev().filter(|&&block| !is_fixed[block]) {
        let Op::Jump(mut target) = function.op(function.blocks[block].values[0]) else { continue };
        while destination[target] != target {
            target = destination[target];
        }
        if function.phis_of(target).next().is_none() {
            destination[block] = target;
            found |= target != block;
        }
    }
    if !found {
        return;
    }
    function.layout.retain(|&block| destination[block] == block);
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        function.map_targets(block, |mut target| {
            while destination[target] != target {
                target = destination[target];
            }
            target
        });
        let terminator = function.terminator(block);
        if let Op::Branch { then, otherwise, .. } = function.op(terminator)
            && then == otherwise
        {
            function.instructions[terminator].op = Op::Jump(then);
        }
    }
}
