//! Runs several iterations of a loop at once, in the lanes of vectors.
//!
//! `survey` says whether a loop of one block has a form that allows it, `guard` tests what can be known only at run
//! time, and `lanes` writes the new body. The old loop stays, for the iterations that are left over and for when the
//! guard fails. Floating-point arithmetic is never reordered, so every result is what the old loop gives.
//!
//! ```text
//! guard ─┬─ body ─ behind ─┬──────────────────────┬─ joined
//!        └──── refused ────┴─ resumed ─ old body ─┘
//! ```

mod arithmetic;
mod guard;
mod lanes;
mod ranges;
mod reductions;
mod survey;
mod writer;

use super::{Shape, shaped};
use crate::alias::Aliases;
use crate::edit::{add_phi, homes};
use crate::unit::Unit;
use guard::Trips;
use lanes::Lanes;
use rustc_hash::FxHashMap;
use survey::Survey;
use tabcc_ir::*;
use writer::Writer;

/// The bytes in a vector.
const VECTOR: u32 = 16;

pub fn vectorize(unit: &Unit, function: &mut Function) -> bool {
    let (flow, shapes) = shaped(function);
    let is_one_block = |(data, shape): (&flow::Loop, &Option<Shape>)| {
        shape.filter(|shape| shape.latch == Some(data.header)).map(|shape| (data.header, shape))
    };
    let candidates: Vec<(Block, Shape)> = flow.loops.loops.iter().zip(shapes.iter()).filter_map(is_one_block).collect();
    if candidates.is_empty() {
        return false;
    }
    let (homes, aliases) = (homes(function), Aliases::new(unit, function));
    let mut is_used_elsewhere = Table::filled(homes.len(), false);
    for value in function.values() {
        function.for_each_operand(value, |operand| is_used_elsewhere[operand] |= homes[operand] != homes[value]);
    }
    let surveys: Vec<Survey> = candidates
        .into_iter()
        .filter_map(|(body, shape)| Survey::new(unit, function, &aliases, body, shape, &is_used_elsewhere))
        .collect();
    let (mut results, blocks) = (FxHashMap::default(), function.layout.len());
    for survey in &surveys {
        // A loop over wide elements may still compute with `int`.
        let mut units = [survey.narrowest_access, 4].into_iter().filter(|&lane| lane <= survey.narrowest_access);
        if let Some(joined) = units.find_map(|lane| rewrite(unit, function, survey, VECTOR / lane)) {
            results.extend(joined);
        }
    }
    for block in if results.is_empty() { Vec::new() } else { function.layout.clone() } {
        for value in function.blocks[block].values.clone() {
            function.map_operands(value, |operand| match results.get(&operand) {
                Some(&Joined { phi, block: joined }) if block != joined && block != homes[operand] => phi,
                _ => operand,
            });
        }
    }
    function.layout.len() != blocks
}

/// What stands for a value of the old body once either loop has finished.
struct Joined {
    phi: Value,
    block: Block,
}

/// Does `count` iterations at a time, if that can be done and pays. Until that is known it writes only to new blocks.
fn rewrite(unit: &Unit, function: &mut Function, survey: &Survey, count: u32) -> Option<Vec<(Value, Joined)>> {
    let [guard, body, behind, refused, resumed, joined] = std::array::from_fn(|_| function.add_block());
    let mut first = Writer::first_iteration(function, survey, guard);
    let Trips { blocks, all, in_vectors } = guard::write(function, survey, &mut first, count, refused)?;

    let mut lanes = Lanes::new(function, survey, first, body, count);
    let steps = lanes.write_body()?;
    lanes.pays(unit.options.target).then_some(())?;
    let (first, mut finals) = lanes.finish(behind);
    let mut last = first.fork(survey, behind);
    for counter in &survey.counters {
        let end = first.advance(function, counter.start, survey.step(counter.phi)?, in_vectors);
        finals.insert(counter.phi, end);
        let before_end = last.binary(function, BinaryOp::Subtract, end, counter.step);
        last.assume(counter.phi, before_end);
    }
    let goes_on = Op::Compare(Condition::NotEqual, steps[&survey.test.counter], finals[&survey.test.counter]);
    let goes_on = function.append(body, goes_on, Type::I32, first.loc);

    let mut results = Vec::new();
    for &value in &survey.results {
        let reduction = survey.reductions.iter().find(|reduction| reduction.next == value);
        let result = reduction.map_or_else(|| last.copy(function, survey, value), |reduction| finals[&reduction.phi]);
        let (phi, _) = add_phi(function, joined, function.ty(value), &[(survey.body, value), (behind, result)]);
        results.push((value, Joined { phi, block: joined }));
    }
    for (value, phi) in function.phis_of(survey.body).collect::<Vec<_>>() {
        let inputs = [(refused, function.phi_input(phi, survey.preheader)), (behind, finals[&value])];
        let (start, _) = add_phi(function, resumed, function.ty(value), &inputs);
        function.phis[phi].retain(|input| input.0 != survey.preheader);
        function.phis[phi].push((resumed, start));
    }
    let is_done = last.add(function, Op::Compare(Condition::Equal, in_vectors, all), Type::I32);
    let branch = |condition, then, otherwise| Op::Branch { condition, then, otherwise, likely: None };
    function.layout.push(guard);
    function.layout.extend(blocks);
    function.append(first.block, Op::Jump(body), Type::Void, first.loc);
    for (block, end) in [
        (body, branch(goes_on, body, behind)),
        (behind, branch(is_done, joined, resumed)),
        (refused, Op::Jump(resumed)),
        (resumed, Op::Jump(survey.body)),
        (joined, Op::Jump(survey.exit)),
    ] {
        function.append(block, end, Type::Void, first.loc);
        function.layout.push(block);
    }
    function.map_targets(survey.preheader, |_| guard);
    function.map_targets(survey.body, |target| if target == survey.exit { joined } else { target });
    function.rename_predecessor(survey.exit, survey.body, joined);
    Some(results)
}
