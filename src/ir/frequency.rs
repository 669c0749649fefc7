//! Guesses how often each block runs, for each time that its function is called.

use crate::flow::Flow;
use crate::*;

const LOOP_TRIPS: f32 = 8.0;
const CEILING: f32 = 1e12;

pub fn estimate(function: &Function, flow: &Flow) -> Table<Block, f32> {
    let Flow { graph, dominators, loops } = flow;
    let mut frequency = Table::filled(function.blocks.len(), 0.0f32);
    frequency[function.entry()] = 1.0;
    for &block in &dominators.order {
        let around = loops.innermost[block];
        if around.is_some_and(|id| loops.loops[id].header == block) {
            frequency[block] = (frequency[block] * LOOP_TRIPS).min(CEILING);
        }
        let leaves = |to: Block| around.filter(|&id| !loops.contains(id, to));
        let odds = |to: Block| odds(function, block, to) * if leaves(to).is_some() { 1.0 / LOOP_TRIPS } else { 1.0 };
        let total: f32 = graph.successors[block].iter().map(|&to| odds(to)).sum();
        for &to in graph.successors[block].iter().filter(|&&to| dominators.rank[to] > dominators.rank[block]) {
            let mut share = frequency[block] * odds(to) / total;
            // A loop is left no more often than it is entered.
            if let Some(outermost) = loops.around(block).take_while(|&id| !loops.contains(id, to)).last() {
                share = share.min(frequency[loops.loops[outermost].header] / LOOP_TRIPS);
            }
            frequency[to] += share.max(1e-9);
        }
    }
    frequency
}

/// How the edge compares with an unremarkable one.
fn odds(function: &Function, from: Block, to: Block) -> f32 {
    if matches!(function.op(function.terminator(to)), Op::Unreachable | Op::Trap) {
        return 0.001;
    }
    match function.op(function.terminator(from)) {
        Op::Branch { then, likely: Some(likely), .. } if (to == then) != likely => 0.01,
        Op::Branch { condition, then, likely: None, .. } => match function.op(condition) {
            Op::Compare(Condition::Equal, ..) if to == then => 0.6,
            Op::Compare(Condition::NotEqual, ..) if to != then => 0.6,
            _ => 1.0,
        },
        _ => 1.0,
    }
}
