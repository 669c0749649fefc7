//! Moves what does not change in a loop to before it, and carries memory that only the loop itself changes in a register.

use super::shaped;
use crate::alias::{Aliases, Location, LoopEffects};
use crate::edit::{add_at_end, add_variable, can_be_speculated, homes, place_at_end};
use crate::unit::Unit;
use smallvec::SmallVec;
use tabcc_ir::flow::LoopId;
use tabcc_ir::*;

/// A location whose loads read a slot instead, and whose stores write the slot too.
struct Mirror {
    location: Location,
    stored: Stored,
    variable: Value,
}

const MOST_MIRRORS: usize = 6;

/// Leaves slots for `promote`.
pub fn hoist(unit: &Unit, function: &mut Function) -> bool {
    let (flow, shapes) = shaped(function);
    let (loops, frequency) = (&flow.loops, frequency::estimate(function, &flow));
    let aliases = Aliases::new(unit, function);
    let effects = LoopEffects::of_all(&aliases, function, loops);
    let mut homes = homes(function);
    let mut mirrors: Table<LoopId, Vec<Mirror>> = loops.loops.iter().map(|_| Vec::new()).collect();
    let mut has_block_writes = Table::filled(loops.loops.len(), false);
    for value in function.values().filter(|&value| matches!(function.op(value), Op::Copy { .. } | Op::Clear { .. })) {
        loops.around(homes[value]).for_each(|id| has_block_writes[id] = true);
    }
    let mut changed = false;
    for &block in flow.dominators.order.iter().filter(|&&block| loops.innermost[block].is_some()) {
        // Until something may end the program, a header's instructions are sure to run once its loop is entered.
        let mut sure_in = loops.innermost[block].filter(|&id| loops.loops[id].header == block);
        let mut kept = SmallVec::new();
        for value in std::mem::take(&mut function.blocks[block].values) {
            let op = function.op(value);
            let read = match op {
                Op::Load { access, address } if !access.volatile => Some(aliases.accessed(function, address, access)),
                Op::Call(call) => aliases.read_by(function, call),
                Op::Result { of, .. } if homes[of] != block => {
                    homes[value] = homes[of];
                    place_at_end(function, homes[of], value);
                    continue;
                }
                _ => None,
            };
            let is_harmless = match &read {
                Some(location) => aliases.is_readable(function, location),
                None => can_be_speculated(function, value, unit.options.float_environment),
            };
            let preheader_of = |id: LoopId| {
                let mut is_ready = is_harmless
                    || sure_in == Some(id) && (read.is_some() || op.is_pure() && function.ty(value).is_integer());
                function.for_each_operand(value, |operand| is_ready &= !loops.contains(id, homes[operand]));
                shapes[id].filter(|_| is_ready).map(|shape| shape.preheader)
            };
            let is_unchanged =
                |&id: &LoopId| read.as_ref().is_none_or(|location| !effects[id].may_change(&aliases, location));
            let pays = |&preheader: &Block| frequency[block] > 1.5 * frequency[preheader];
            if op.is_pure() || read.is_some() {
                if let Some(preheader) =
                    loops.around(block).take_while(is_unchanged).map_while(preheader_of).last().filter(pays)
                {
                    place_at_end(function, preheader, value);
                    (homes[value], changed) = (preheader, true);
                    continue;
                }
                let id = loops.innermost[block].expect("the block is in a loop");
                if let (Some(location), Op::Load { access, .. }, Some(preheader)) =
                    (read, op, preheader_of(id).filter(pays))
                    && access.stored.size() >= 4
                    && mirrors[id].len() < MOST_MIRRORS
                    && !has_block_writes[id]
                    && loops.loops[id].is_innermost
                    && effects[id].only_replace(&aliases, &location)
                    && mirrors[id].iter().all(|mirror| !mirror.location.is_same(&location))
                {
                    let variable = load_into_variable(function, preheader, value, access);
                    homes.resize(function.instructions.len(), preheader);
                    mirrors[id].push(Mirror { location, stored: access.stored, variable });
                    changed = true;
                }
            }
            kept.push(value);
            sure_in = sure_in.filter(|_| {
                op.is_removable() || matches!(op, Op::Store { access: Access { volatile: false, .. }, .. })
            });
        }
        function.blocks[block].values = kept;
    }
    for &block in &flow.dominators.order {
        if let Some(id) = loops.innermost[block].filter(|&id| !mirrors[id].is_empty()) {
            use_mirrors(&aliases, function, block, &mirrors[id]);
        }
    }
    changed
}

/// Repeats a load at the end of a block, and gives the address of a new slot that holds the result.
fn load_into_variable(function: &mut Function, block: Block, load: Value, access: Access) -> Value {
    let Instruction { op, ty, loc } = function.instructions[load];
    let (value, address) = (add_at_end(function, block, op, ty, loc), add_variable(function, ty));
    add_at_end(function, block, Op::Store { access, address, value }, Type::Void, loc);
    address
}

fn use_mirrors(aliases: &Aliases, function: &mut Function, block: Block, mirrors: &[Mirror]) {
    for value in std::mem::take(&mut function.blocks[block].values) {
        function.blocks[block].values.push(value);
        let Instruction { op, loc, .. } = function.instructions[value];
        let (Op::Load { access, address } | Op::Store { access, address, .. }) = op else { continue };
        let location = aliases.accessed(function, address, access);
        let Some(mirror) = mirrors.iter().find(|mirror| mirror.location.is_same(&location)) else { continue };
        let (plain, address) = (Access::from(access.stored), mirror.variable);
        match op {
            Op::Store { value, .. } => {
                function.append(block, Op::Store { access: plain, address, value }, Type::Void, loc);
            }
            _ if !access.volatile && access.stored == mirror.stored && mirror.location.answers(&location) => {
                function.instructions[value].op = Op::Load { access: plain, address }
            }
            _ => {}
        }
    }
}
