//! Reads the table of a `switch` ahead of time, so that translated code can branch on the index itself.
//!
//! The table must be in memory that cannot change unless the program's code is forgotten too.

use crate::interpret;
use crate::lift::Block;
use crate::machine::Machine;
use crate::op::{Code, Op, Slot, bit, members};

const MOST_CASES: u64 = 512;

/// Each case gets a copy of the instructions from the load to the jump.
const LONGEST_TAIL: u8 = 6;

pub struct JumpTable {
    pub index: Slot,
    /// The position of the operation that loads an element. `index` is read at the start of its instruction.
    pub load: usize,
    /// The element and the destination for each index. The table may in truth be shorter, which does no harm.
    pub cases: Vec<(u64, u64)>,
}

/// The operations that some slots depend on, and the slots that those in turn need.
fn dependencies(ops: &[Op], mut slots: u128) -> (Vec<Op>, u128) {
    let mut found = Vec::new();
    for op in ops.iter().rev() {
        if op.writes() & slots != 0 {
            slots = slots & !op.writes() | op.reads();
            found.push(*op);
        }
    }
    found.reverse();
    (found, slots)
}

fn are_pure(ops: &[Op]) -> bool {
    !ops.iter().any(Op::has_effect)
}

/// `block` ends in an indirect jump. The table is taken to end at the first destination that is not `is_near`.
pub fn read(machine: &mut Machine, block: &Block, is_near: &dyn Fn(u64) -> bool) -> Option<JumpTable> {
    let load = block.ops.iter().rposition(Op::is_access).filter(|&at| block.ops[at].code != Code::Store)?;
    let (element, head) = (block.ops[load], block.prefix(block.ops[load].instruction));
    let (after, needed) = dependencies(&block.ops[load + 1..], bit(Slot::EXIT));
    let (before, inputs) = dependencies(&block.ops[head.len()..load], needed & !element.writes() | element.reads());
    let is_constant = |slot: &Slot| matches!(dependencies(head, bit(*slot)), (ops, 0) if are_pure(&ops));
    let mut variables = members(inputs).filter(|slot| !is_constant(slot));
    let index = variables.next().filter(|_| variables.next().is_none())?;
    if !are_pure(&before) || !are_pure(&after) || block.length() - element.instruction > LONGEST_TAIL {
        return None;
    }
    let (constants, _) = dependencies(head, inputs & !bit(index));
    let saved = machine.registers.slots;
    let mut case = |number: u64| {
        interpret::run(machine, &constants, &mut []).ok()?;
        machine.registers[index] = number;
        interpret::run(machine, &before, &mut []).ok()?;
        let address = machine.registers[element.a].wrapping_add_signed(element.imm);
        if !machine.memory.space().is_constant(address, element.size.into()) {
            return None;
        }
        interpret::run(machine, &[element], &mut []).ok()?;
        let value = machine.registers[element.d];
        interpret::run(machine, &after, &mut []).ok()?;
        Some((value, machine.registers[Slot::EXIT])).filter(|&(_, destination)| is_near(destination))
    };
    let cases = (0..MOST_CASES).map_while(&mut case).collect();
    machine.registers.slots = saved;
    Some(JumpTable { index, load, cases })
}
