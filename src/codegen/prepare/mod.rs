//! Brings a function's IR to what selection expects, and works out the shape of its control flow.
//! Afterwards no slot needs more than the stack's alignment, and every `Switch` is a jump table.

mod order;
mod switch;

use crate::Options;
use tabcc_ir::flow::{Flow, Graph, Loops};
use tabcc_ir::*;

const STACK_ALIGNMENT: u32 = 16;

pub struct Shape {
    pub graph: Graph,
    /// Only when optimising.
    pub heat: Option<Heat>,
}

pub struct Heat {
    pub loops: Loops,
    pub dominator: Table<Block, Block>,
    pub frequency: Table<Block, f32>,
}

impl Shape {
    #[inline]
    pub fn frequency(&self, block: Block) -> f32 {
        self.heat.as_ref().map_or(1.0, |heat| heat.frequency[block])
    }
}

pub fn prepare(function: &mut Function, options: &Options) -> Shape {
    realign_slots(function);
    if options.optimize || !function.switches.is_empty() {
        split_edges(function);
    }
    if !function.switches.is_empty() {
        switch::expand_all(function, options.optimize);
    }
    if !options.optimize {
        return Shape { graph: Graph::new(function), heat: None };
    }
    let flow = Flow::new(function);
    let frequency = frequency::estimate(function, &flow);
    function.layout = order::arrange(function, &flow, &frequency);
    Shape { graph: flow.graph, heat: Some(Heat { loops: flow.loops, dominator: flow.dominators.parent, frequency }) }
}

/// Enlarges each slot that wants more alignment than the stack has, and rounds its address up at run time.
fn realign_slots(function: &mut Function) {
    if function.slots.iter().all(|slot| slot.align <= STACK_ALIGNMENT) {
        return;
    }
    let mut computed = Vec::new();
    for value in function.instructions.ids() {
        let Op::SlotAddress(slot, offset) = function.op(value) else { continue };
        let align = i64::from(function.slots[slot].align);
        if align > STACK_ALIGNMENT.into() {
            let end = function.add(Op::SlotAddress(slot, align - 1), Type::I64, Loc::NONE);
            let (mask, offset) = (function.constant(Type::I64, -align), function.constant(Type::I64, offset));
            let start = function.add(Op::binary(BinaryOp::And, end, mask), Type::I64, Loc::NONE);
            function.instructions[value].op = Op::binary(BinaryOp::Add, start, offset);
            computed.extend([start, value]);
        }
    }
    for slot in function.slots.iter_mut().filter(|slot| slot.align > STACK_ALIGNMENT) {
        *slot =
            SlotData { size: slot.size.saturating_add(slot.align), align: STACK_ALIGNMENT, variable: None, ..*slot };
    }
    let entry = function.entry();
    let parameters =
        function.blocks[entry].values.iter().take_while(|&&value| matches!(function.op(value), Op::Parameter(_)));
    let position = parameters.count();
    function.blocks[entry].values.splice(position..position, computed);
}

/// Gives each edge from a branch or a switch to a block with phis a block of its own, to hold their moves.
fn split_edges(function: &mut Function) {
    if function.phis.is_empty() {
        return;
    }
    let mut layout = Vec::with_capacity(function.layout.len());
    let mut bridges = rustc_hash::FxHashMap::default();
    let mut targets = Vec::new();
    for block in std::mem::take(&mut function.layout) {
        layout.push(block);
        if !matches!(function.op(function.terminator(block)), Op::Branch { .. } | Op::Switch(..)) {
            continue;
        }
        function.for_each_successor(block, |target| targets.push(target));
        for target in targets.drain(..) {
            if function.phis_of(target).next().is_some() {
                bridges.entry((block, target)).or_insert_with(|| {
                    let bridge = function.add_block();
                    function.append(bridge, Op::Jump(target), Type::Void, Loc::NONE);
                    layout.push(bridge);
                    bridge
                });
            }
        }
        function.map_targets(block, |target| bridges.get(&(block, target)).copied().unwrap_or(target));
    }
    for &block in &layout {
        function.edit_phis(block, |inputs| {
            inputs.iter_mut().for_each(|input| input.0 = bridges.get(&(input.0, block)).copied().unwrap_or(input.0))
        });
    }
    function.layout = layout;
}
