//! Finds which slots matter where, and drops the operations whose results never do: above all, most flags.
//!
//! A value is dead if every path overwrites it before reading it. Translated code does not keep dead values, so
//! after it stops, a dead register may hold something older than the processor's would.
//!
//! No compiler passes flags through a return, so they count as dead there until the program is seen to do so:
//! see `watch_flags`.

use super::exits::Reason;
use super::region::{Callee, End, Graph, Node};
use crate::code::{BlockId, Cache, NO_BLOCK};
use crate::flags::FlagKind;
use crate::machine::Machine;
use crate::op::{Code, Exit, FLAG_SLOTS, Op, Slot, bit};
use crate::registers::{frame_pointer, stack_pointer};
use tabcc_platform::Target;

/// The slots that outlive an instruction.
pub const GUEST: u128 = bit(Slot::ZERO) - 1;

/// The operation without any work that nothing live needs.
fn trimmed(op: &Op, live: u128) -> Op {
    let keeps_carry = matches!(op.code, Code::SetFlags(FlagKind::Increment | FlagKind::Decrement));
    if keeps_carry && live & bit(Slot::CARRY) == 0 { Op { b: Slot::ZERO, ..*op } } else { *op }
}

fn step_back(op: &Op, live: u128) -> u128 {
    let op = &trimmed(op, live);
    if op.has_effect() || live & op.writes() != 0 { live & !op.writes() | op.reads() } else { live }
}

fn live_after_return(cache: &Cache) -> u128 {
    if cache.translations.flags_travel { GUEST } else { GUEST & !FLAG_SLOTS }
}

/// Called before a block runs for the first time. The code after a call is looked at before the call is made,
/// so a function that returns a result in the flags never runs without them.
pub fn watch_flags(machine: &mut Machine, cache: &mut Cache, id: BlockId) {
    let block = &cache.blocks[id as usize].block;
    let after = block.end();
    if block.exit.is_call()
        && !cache.translations.flags_travel
        && let Ok(returned_to) = machine.find_block(cache, after, NO_BLOCK)
        && reads_flags(machine, cache, returned_to, 2)
    {
        cache.translations.flags_travel = true;
        cache.translations.forget(&mut cache.blocks);
    }
}

/// Whether the code at an address reads the flags that it is reached with, as far as a few blocks tell.
fn reads_flags(machine: &mut Machine, cache: &mut Cache, id: BlockId, depth: u32) -> bool {
    let block = &cache.blocks[id as usize].block;
    let live_with =
        |after: u128| block.ops.iter().rfold(after | bit(Slot::EXIT), |live, op| step_back(op, live)) & FLAG_SLOTS != 0;
    let (reads, passes_on) = (live_with(GUEST & !FLAG_SLOTS), live_with(GUEST));
    let following = match block.exit {
        Exit::Jump(target) if passes_on && depth > 0 => vec![target],
        Exit::Branch(target) if passes_on && depth > 0 => vec![target, block.end()],
        _ => Vec::new(),
    };
    reads
        || following
            .into_iter()
            .any(|pc| machine.find_block(cache, pc, id).is_ok_and(|next| reads_flags(machine, cache, next, depth - 1)))
}

/// What may be live at code outside the function, judging by the next few blocks.
fn live_outside(cache: &Cache, pc: u64, depth: u32) -> u128 {
    let Some(&id) = cache.by_pc.get(&pc).filter(|_| depth > 0) else { return GUEST };
    let block = &cache.blocks[id as usize].block;
    let after = match block.exit {
        Exit::Jump(target) | Exit::Call(target) => live_outside(cache, target, depth - 1),
        Exit::Branch(target) => live_outside(cache, target, depth - 1) | live_outside(cache, block.end(), depth - 1),
        Exit::Return => live_after_return(cache),
        _ => GUEST,
    };
    block.ops.iter().rfold(after | bit(Slot::EXIT), |live, op| step_back(op, live)) & GUEST
}

/// What the end of a node reads, and what is live where it leaves the function.
fn ending(cache: &Cache, node: &Node) -> (u128, u128) {
    let leaving =
        |pc: Option<u64>| pc.map_or((bit(Slot::EXIT), live_after_return(cache)), |pc| (0, live_outside(cache, pc, 3)));
    match node.end {
        End::Goto => (0, 0),
        End::Branch(slot) | End::Table(slot) | End::Indexed(slot, ..) => (bit(slot), 0),
        End::Switch(_) => (bit(Slot::EXIT), 0),
        End::Call(Callee { pc: None, .. }, _) | End::TailCall(Callee { pc: None, .. }) => (bit(Slot::EXIT), GUEST),
        End::Leave(None, Reason::NewCallee(_)) => (bit(Slot::EXIT), GUEST),
        End::Call(callee, _) | End::TailCall(callee) => leaving(callee.pc),
        End::Return => leaving(None),
        End::Leave(pc, _) => leaving(pc),
    }
}

pub fn analyse(graph: &mut Graph, cache: &Cache, target: Target) {
    let sp = bit(stack_pointer(target));
    let frame = sp | bit(frame_pointer(target));
    // A signal may come at any moment, and its handler's frame goes below the stack pointer.
    let step_back = |op: &Op, live: u128| step_back(op, live) | sp;
    let endings: Vec<(u128, u128)> = graph.nodes.iter().map(|node| ending(cache, node)).collect();
    let mut order = Vec::new();
    super::layout::visit(&graph.order, &mut |node| order.push(node));
    // Only the frame's pointers are carried past a call.
    let at_end = |graph: &Graph, id: usize, of: fn(&Node) -> u128| {
        let carried = if matches!(graph.nodes[id].end, End::Call(..)) { frame } else { u128::MAX };
        graph.nodes[id].successors.iter().fold(endings[id].0, |set, &next| set | of(&graph.nodes[next]) & carried)
    };
    let live_at_end = |graph: &Graph, id: usize| at_end(graph, id, |node| node.live) | endings[id].1 | sp;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &id in order.iter().rev() {
            let mut sets = (live_at_end(graph, id), at_end(graph, id, |node| node.needed));
            let node = &mut graph.nodes[id];
            for op in node.ops.iter().rev() {
                if op.has_effect() || sets.0 & op.writes() != 0 {
                    sets = (
                        step_back(op, sets.0),
                        sets.1 & !op.writes() | trimmed(op, sets.0).reads() & !bit(Slot::CARRY),
                    );
                }
            }
            changed |= (node.live, node.needed) != sets;
            (node.live, node.needed) = sets;
        }
    }
    for id in order {
        let mut live = live_at_end(graph, id);
        if matches!(graph.nodes[id].end, End::Indexed(..)) {
            // A case has dropped the load from the table, which the interpreter would make if it took over there.
            graph.nodes[id].successors.clone().into_iter().for_each(|case| graph.nodes[case].live |= live);
        }
        let node = &mut graph.nodes[id];
        node.live_at = vec![live; node.addresses.len().max(1) + 1];
        let mut kept = Vec::with_capacity(node.ops.len());
        // Those of which more than the low byte is live. `setcc` need not keep the rest of any other.
        let mut wide = live;
        for op in node.ops.iter().rev() {
            if op.has_effect() || live & op.writes() != 0 {
                let keeps_nothing = (op.code, op.size) == (Code::Merge, 1) && wide & bit(op.d) == 0;
                let op = if keeps_nothing { Op { a: Slot::ZERO, ..*op } } else { trimmed(op, live) };
                let takes_low_byte = (op.code, op.b, op.imm) == (Code::And, Slot::ZERO, 0xff);
                wide = wide & !op.writes() | if takes_low_byte { 0 } else { op.reads() };
                kept.push(op);
            }
            live = step_back(op, live);
            node.live_at[usize::from(op.instruction)] = live;
        }
        kept.reverse();
        node.ops = kept;
    }
}
