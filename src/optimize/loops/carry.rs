//! Carries in a register what one iteration stores and the next loads, as in `a[i] = a[i - 1] + b[i]`.

use super::Shape;
use super::counters::Context;
use super::linear::evaluate;
use crate::alias::{Aliases, LoopEffects};
use crate::edit::{Replacements, add_at_end, add_phi};
use crate::unit::Unit;
use tabcc_ir::*;

const MOST_STORES: usize = 4;

/// An access of a whole register, with its address as a base and an offset.
struct Element {
    access: Access,
    base: Value,
    offset: i64,
}

fn element(function: &Function, access: Access, address: Value) -> Option<Element> {
    let (base, offset) = function.as_offset(address);
    (!access.volatile && matches!(access.stored.size(), 4 | 8)).then_some(Element { access, base, offset })
}

pub fn carry_stores(unit: &Unit, function: &mut Function) -> bool {
    let context = Context::new(function);
    let (linear, _) = context.survey(function, unit.options.target);
    let aliases = Aliases::new(unit, function);
    let effects = LoopEffects::of_all(&aliases, function, &context.flow.loops);
    let mut replacements = Replacements::default();
    for id in context.shapes.ids() {
        let Some(Shape { preheader, latch: Some(latch) }) = context.shapes[id] else { continue };
        // Every iteration runs all of these two blocks, but for a last one that may stop short of the latch.
        let stores = function.blocks[latch].values.iter().filter_map(|&store| {
            let Op::Store { access, address, value } = function.op(store) else { return None };
            Some((element(function, access, address)?, address, value))
        });
        let header = context.flow.loops.loops[id].header;
        for (stored, address, value) in Vec::from_iter(stores.take(MOST_STORES)) {
            let Some(&(owner, counter)) = linear.get(&stored.base).map(|linear| &context.counters[&linear.counter])
            else {
                continue;
            };
            if owner != id
                || !effects[id].has_one_write_near(&aliases, &aliases.accessed(function, address, stored.access))
            {
                continue;
            }
            let (start, step) = evaluate(function, &linear, stored.base, &counter, preheader);
            let size = stored.access.stored.size().into();
            let Some(step) = function.integer(step).filter(|step| step.unsigned_abs() >= size) else { continue };
            let offset = stored.offset.wrapping_sub(step);
            let is_behind = |&load: &Value| {
                let Op::Load { access, address } = function.op(load) else { return false };
                element(function, access, address).is_some_and(|loaded| {
                    (loaded.access, loaded.base, loaded.offset) == (stored.access, stored.base, offset)
                })
            };
            let Some(load) = function.blocks[header].values.iter().copied().find(is_behind) else { continue };
            let Instruction { ty, loc, .. } = function.instructions[load];
            let offset = function.constant(Type::I64, offset);
            let address = add_at_end(function, preheader, Op::binary(BinaryOp::Add, start, offset), Type::I64, loc);
            let first = add_at_end(function, preheader, Op::Load { access: stored.access, address }, ty, loc);
            replacements.set(load, add_phi(function, header, ty, &[(preheader, first), (latch, value)]).0);
        }
    }
    replacements.apply(function)
}
