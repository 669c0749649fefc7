//! Chooses a physical register for each live range, the most densely used first.

use super::liveness::{CallSite, Liveness, Range, Segment};
use crate::Options;
use crate::lir::{Code, Reg, RegSet};
use crate::machine::{Machine, RBP};
use tabcc_ir::{Table, Type};
use tabcc_platform::Target;

/// Keeps a very short range from outranking everything whatever its weight.
const LENGTH_BIAS: u32 = 40;
/// The push and pop that the first use of a callee-saved register costs.
const FIRST_USE_COST: f32 = 2.0;

#[derive(Default)]
pub struct Outcome {
    pub spilled: Vec<Reg>,
    /// Registers to store before a call and load after it, by the call's index.
    pub saves: Vec<(u32, Reg)>,
}

/// The indices of the calls that a segment is live across.
fn crossed(calls: &[CallSite], segment: Segment) -> std::ops::Range<usize> {
    if segment.end - segment.start < 3 {
        return 0..0;
    }
    let first = calls.partition_point(|call| 2 * call.instruction < segment.start);
    first..first + calls[first..].partition_point(|call| 2 * call.instruction + 1 < segment.end)
}

/// How often the range is live across a call, if it ever is.
fn call_frequency(calls: &[CallSite], range: &Range) -> Option<f32> {
    let before = |index: usize| index.checked_sub(1).map_or(0.0, |last| calls[last].running_frequency);
    let runs = range.segments.iter().map(|&segment| crossed(calls, segment)).filter(|run| !run.is_empty());
    runs.map(|run| (before(run.end) - before(run.start)) as f32).reduce(|a, b| a + b)
}

pub fn assign(
    code: &mut Code,
    liveness: &mut Liveness,
    assigned: &mut Table<Reg, Reg>,
    options: &Options,
    is_first_round: bool,
) -> Outcome {
    let Liveness { ranges, registers, occupancy, calls, .. } = liveness;
    let machine = Machine::of(options.target);
    assigned.clear();
    assigned.extend((0..Reg::FIRST_VIRTUAL).map(Reg));
    assigned.resize(code.registers.len(), Reg::NONE);
    if options.optimize || !is_first_round {
        registers.sort_by_cached_key(|&reg| {
            let length: u32 = ranges[reg].segments.iter().map(|segment| segment.end - segment.start).sum();
            let priority = match code.registers[reg] {
                info if info.is_temporary => f32::INFINITY,
                info if info.recipe.is_some() => ranges[reg].weight / 4.0 / (length + LENGTH_BIAS) as f32,
                _ => ranges[reg].weight / (length + LENGTH_BIAS) as f32,
            };
            !priority.to_bits()
        });
    }
    let reserved: RegSet = match options.target {
        Target::X86_64 if code.needs_frame_pointer => RBP.bit(),
        Target::X86_64 => 0,
        Target::Aarch64 => 0b11 << 16 | 0b111 << 29,
    };
    let mut outcome = Outcome::default();
    code.used = liveness.physical;
    for &reg in registers.iter() {
        let (range, info) = (&ranges[reg], code.registers[reg]);
        let taken = range.segments.iter().fold(reserved, |taken, &segment| taken | occupancy.taken(segment));
        let choose = |taken: RegSet| {
            let is_free = |hint: &Reg| hint.is_physical() && taken & hint.bit() == 0;
            let direct = range.hints.iter().map(|&hint| assigned[hint]);
            let indirect =
                range.hints.iter().filter(|&&hint| assigned[hint] == Reg::NONE).flat_map(|&hint| &ranges[hint].hints);
            let hinted = direct.chain(indirect.map(|&hint| assigned[hint])).find(is_free);
            hinted.or_else(|| machine.first_free(info.ty, taken))
        };
        let choice = match call_frequency(calls, range) {
            None => choose(taken),
            Some(frequency) => {
                let preserved = machine.preserved(info.ty);
                // A result is still on the x87's stack where a register would be loaded again.
                let saving_pays =
                    options.optimize && info.ty != Type::F80 && info.recipe.is_none() && 2.0 * frequency < range.weight;
                let saved = || choose(taken | machine.callee_saved).filter(|_| saving_pays);
                let new = || choose(taken | !preserved);
                let choice = choose(taken | !(preserved & code.used));
                let choice = if 2.0 * frequency < FIRST_USE_COST / 2.0 {
                    choice.or_else(saved).or_else(new)
                } else {
                    choice.or_else(new).or_else(saved)
                };
                if choice.is_some_and(|choice| preserved & choice.bit() == 0) {
                    let crossed = range.segments.iter().flat_map(|&segment| crossed(calls, segment));
                    outcome.saves.extend(crossed.map(|call| (calls[call].instruction, reg)));
                }
                choice
            }
        };
        match choice {
            Some(choice) => {
                assigned[reg] = choice;
                code.used |= choice.bit();
                range.segments.iter().for_each(|&segment| occupancy.take(segment, choice.bit()));
            }
            None => {
                assert!(!info.is_temporary, "an instruction needs more registers than there are");
                outcome.spilled.push(reg);
            }
        }
    }
    outcome
}
