//! Orders blocks so that loops are unbroken, likely successors fall through, and rare code comes last.

use tabcc_ir::flow::Flow;
use tabcc_ir::*;

/// A block is rare when it runs less than this often for each run of the loop or function around it.
const RARE: f32 = 0.02;

pub fn arrange(function: &Function, flow: &Flow, frequency: &Table<Block, f32>) -> Vec<Block> {
    let Flow { graph, dominators, loops } = flow;
    let is_forward = |from: Block, to: Block| dominators.rank[from] < dominators.rank[to];
    let mut waiting: Table<Block, usize> = function
        .blocks
        .ids()
        .map(|to| graph.predecessors[to].iter().filter(|&&from| is_forward(from, to)).count())
        .collect();

    // The blocks whose predecessors are placed, for the function and then for each loop.
    let mut ready = vec![Vec::new(); loops.loops.len() + 1];
    let level = |id: Option<flow::LoopId>| id.map_or(0, |id| id.index() + 1);
    let mut is_rare = Table::filled(function.blocks.len(), false);
    let (mut order, mut current) = (Vec::with_capacity(function.layout.len()), None);
    ready[0].push(function.entry());
    loop {
        let Some(block) = ready[level(current)].pop() else {
            let Some(id) = current else { break };
            current = loops.loops[id].parent;
            continue;
        };
        order.push(block);
        current = loops.innermost[block];
        is_rare[block] = block != function.entry()
            && graph.predecessors[block].iter().filter(|&&from| is_forward(from, block)).all(|&from| {
                let is_choice = matches!(function.op(function.terminator(from)), Op::Branch { .. });
                let stays = loops.innermost[from].is_none_or(|id| loops.contains(id, block));
                let ends = matches!(function.op(function.terminator(block)), Op::Unreachable | Op::Trap);
                is_rare[from] || is_choice && (stays || ends) && frequency[block] < frequency[from] * RARE
            });
        let mut successors = graph.successors[block].clone();
        successors.reverse();
        if let [a, b] = successors[..] {
            // Turning a branch round is worth it only for a clear favourite.
            if frequency[a] > 4.0 * frequency[b] && graph.predecessors[a].len() == 1 {
                successors.reverse();
            }
        }
        for to in successors.into_iter().filter(|&to| is_forward(block, to)) {
            waiting[to] -= 1;
            if waiting[to] == 0 {
                ready[level(loops.around(to).find(|&id| loops.loops[id].header != to))].push(to);
            }
        }
    }
    let (rare, mut order): (Vec<_>, Vec<_>) = order.into_iter().partition(|&block| is_rare[block]);
    order.extend(rare);
    order.extend(function.layout.iter().filter(|&&block| !dominators.is_reachable(block)));
    order
}
