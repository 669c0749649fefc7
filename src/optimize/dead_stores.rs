//! Removes stores that nothing can read: those overwritten later in their block, and those to a slot that is never loaded.

use crate::alias::{Aliases, Base, Effect, Location};
use crate::unit::Unit;
use tabcc_ir::*;

const MOST_TRACKED: usize = 16;

/// With no class, since a later store may give allocated memory another type than the one read here.
fn read_by(aliases: &Aliases, function: &Function, op: Op) -> Option<Location> {
    let (address, size) = match op {
        Op::Load { access, address } => (address, access.stored.size()),
        Op::Copy { from, size, .. } => (from, size),
        _ => return None,
    };
    Some(aliases.location(function, address, size, AliasClass::Any))
}

pub fn remove(unit: &Unit, function: &mut Function) -> bool {
    let aliases = Aliases::new(unit, function);
    let mut is_read = Table::filled(function.slots.len(), false);
    for value in function.values() {
        if let Some(Location { object: Base::Slot(slot), .. }) = read_by(&aliases, function, function.op(value)) {
            is_read[slot] = true;
        }
    }
    let mut overwritten: Vec<Location> = Vec::new();
    let mut changed = false;
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        overwritten.clear();
        for index in (0..function.blocks[block].values.len()).rev() {
            let value = function.blocks[block].values[index];
            let op = function.op(value);
            let is_volatile =
                matches!(op, Op::Store { access: Access { volatile: true, .. }, .. } | Op::Copy { volatile: true, .. });
            match aliases.effect(function, op) {
                Effect::Writes(location) if !is_volatile => {
                    let is_unread =
                        aliases.is_private(&location) && matches!(location.object, Base::Slot(slot) if !is_read[slot]);
                    if is_unread || overwritten.iter().any(|later| later.covers(&location)) {
                        function.instructions[value].op = Op::Nop;
                        changed = true;
                        continue;
                    }
                    // A long double is stored without its padding.
                    if overwritten.len() < MOST_TRACKED
                        && !matches!(op, Op::Store { access: Access { stored: Stored::F80, .. }, .. })
                    {
                        overwritten.push(location);
                    }
                }
                _ if !op.is_removable() => overwritten.clear(),
                _ => {}
            }
            if let Some(read) = read_by(&aliases, function, op) {
                overwritten.retain(|later| !aliases.may_overlap(later, &read));
            }
        }
    }
    changed
}
