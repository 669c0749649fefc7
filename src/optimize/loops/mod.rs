//! Passes over natural loops, and the shape that they share: one block leading in, and counters.

mod carry;
mod counters;
mod hoist;
mod idle;
mod linear;
mod rotate;
mod unroll;
mod vectorize;

pub use carry::carry_stores;
pub use counters::{merge_counters, widen_counters};
pub use hoist::hoist;
pub use idle::skip_idle_loops;
pub use linear::reduce_strength;
pub use rotate::rotate;
pub use unroll::unroll;
pub use vectorize::vectorize;

use crate::inline::size;
use smallvec::SmallVec;
use tabcc_ir::flow::{Flow, LoopId};
use tabcc_ir::*;

/// Quick, and never wrongly false: every cycle has an edge that goes back in the layout.
pub fn has_loops(function: &Function) -> bool {
    let (mut is_behind, mut found) = (Table::filled(function.blocks.len(), false), false);
    for &block in &function.layout {
        is_behind[block] = true;
        function.for_each_successor(block, |successor| found |= is_behind[successor]);
    }
    found
}

fn block_size(function: &Function, block: Block) -> u32 {
    function.blocks[block].values.iter().map(|&value| size(function, function.op(value))).sum()
}

/// The block that is the only way into a loop and leads nowhere else, and the only one that goes round again.
#[derive(Clone, Copy)]
struct Shape {
    preheader: Block,
    latch: Option<Block>,
}

/// Gives a preheader to each loop that can have one.
fn shaped(function: &mut Function) -> (Flow, Table<LoopId, Option<Shape>>) {
    let ways_in = |flow: &Flow, header: Block| -> (SmallVec<Block, 2>, SmallVec<Block, 2>) {
        flow.graph.predecessors[header].iter().copied().partition(|&from| !flow.dominators.dominates(header, from))
    };
    let is_preheader = |function: &Function, entries: &[Block]| matches!(entries, &[only] if matches!(function.op(function.terminator(only)), Op::Jump(_)));
    let mut flow = Flow::new(function);
    let blocks = function.layout.len();
    for header in flow.loops.loops.iter().map(|data| data.header) {
        let (entries, _) = ways_in(&flow, header);
        if is_preheader(function, &entries) || function.labels.iter().any(|label| label.0 == header) {
            continue;
        }
        let preheader = function.add_block();
        function.layout.push(preheader);
        entries
            .iter()
            .for_each(|&entry| function.map_targets(entry, |target| if target == header { preheader } else { target }));
        for (value, phi) in function.phis_of(header).collect::<Vec<_>>() {
            let (outer, mut inner): (SmallVec<_, _>, SmallVec<_, _>) =
                function.phis[phi].iter().copied().partition(|input| !flow.dominators.dominates(header, input.0));
            let start = match outer[..] {
                [(_, only)] => only,
                _ => {
                    let joined = function.phis.add(outer);
                    function.append(preheader, Op::Phi(joined), function.ty(value), Loc::NONE)
                }
            };
            inner.push((preheader, start));
            function.phis[phi] = inner;
        }
        function.append(preheader, Op::Jump(header), Type::Void, Loc::NONE);
    }
    if function.layout.len() != blocks {
        flow = Flow::new(function);
    }
    let shape = |header| {
        let (entries, latches) = ways_in(&flow, header);
        is_preheader(function, &entries)
            .then(|| Shape { preheader: entries[0], latch: (latches.len() == 1).then(|| latches[0]) })
    };
    let shapes = flow.loops.loops.iter().map(|data| shape(data.header)).collect();
    (flow, shapes)
}

/// A phi to which each iteration adds the same amount.
#[derive(Clone, Copy)]
struct Counter {
    phi: Value,
    start: Value,
    next: Value,
    step: Value,
    no_wrap: bool,
}

fn counters(function: &Function, header: Block, shape: Shape, is_invariant: impl Fn(Value) -> bool) -> Vec<Counter> {
    let counter = |(phi, id): (Value, PhiId)| {
        let next = function.phi_input(id, shape.latch?);
        let Op::Binary { op: BinaryOp::Add, no_wrap, left, right: step } = function.op(next) else { return None };
        (left == phi && function.ty(phi).is_integer() && is_invariant(step)).then(|| Counter {
            phi,
            start: function.phi_input(id, shape.preheader),
            next,
            step,
            no_wrap,
        })
    };
    function.phis_of(header).filter_map(counter).collect()
}
