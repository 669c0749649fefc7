//! Makes one register of two that a move connects and that are never live together, the busiest moves first.
//! Then it does the same for each short-lived operand that an instruction could overwrite.

use super::liveness::{Liveness, Segment};
use crate::lir::{Code, Op, Reg};
use tabcc_ir::{Table, Type};

/// In positions, of which an instruction has two.
const SHORT_LIFE: u32 = 12;

pub fn coalesce(code: &mut Code, liveness: &mut Liveness) {
    if liveness.copies.is_empty() && liveness.overwrites.is_empty() {
        return;
    }
    let Liveness { ranges, copies, overwrites, .. } = liveness;
    let mut leader: Table<Reg, Reg> = code.registers.ids().collect();
    copies.sort_by(|a, b| b.0.total_cmp(&a.0));
    let is_short = |reg: Reg| matches!(ranges[reg].segments[..], [only] if only.end - only.start <= SHORT_LIFE);
    overwrites.retain(|&(dst, source)| is_short(source) && code.registers[dst].ty == code.registers[source].ty);
    for (frequency, dst, source) in
        copies.iter().copied().chain(overwrites.iter().map(|&(dst, source)| (0.0, dst, source)))
    {
        let (mut large, mut small) = (find(&mut leader, dst), find(&mut leader, source));
        if ranges[large].segments.len() < ranges[small].segments.len() {
            (large, small) = (small, large);
        }
        if large != small {
            let is_constant = code.registers[large].recipe.is_some() || code.registers[small].recipe.is_some();
            if is_constant || overlap(&ranges[large].segments, &ranges[small].segments) {
                continue;
            }
            let absorbed = std::mem::take(&mut ranges[small]);
            let range = &mut ranges[large];
            for segment in absorbed.segments {
                range.segments.insert(range.segments.partition_point(|other| other.start < segment.start), segment);
            }
            range.weight += absorbed.weight;
            range.hints.extend(absorbed.hints);
            leader[small] = large;
            range.hints.retain(|hint| find(&mut leader, *hint) != large);
            range.hints.truncate(8);
            if code.registers[small].ty == Type::I64 {
                code.registers[large].ty = Type::I64;
            }
        }
        ranges[large].weight = (ranges[large].weight - 2.0 * frequency).max(frequency / 16.0);
    }
    liveness.registers.retain(|&reg| leader[reg] == reg);
    for &reg in &liveness.registers {
        ranges[reg].hints.iter_mut().for_each(|hint| *hint = find(&mut leader, *hint));
    }
    for inst in &mut code.instructions {
        inst.map_registers(|reg| find(&mut leader, reg));
        if inst.copied() == Some(inst.dst) && !inst.dst.is_physical() {
            *inst = crate::lir::Inst::new(Op::Nop, Type::Void);
        }
    }
}

#[inline]
fn find(leader: &mut Table<Reg, Reg>, mut reg: Reg) -> Reg {
    while leader[reg] != reg {
        leader[reg] = leader[leader[reg]];
        reg = leader[reg];
    }
    reg
}

fn overlap(large: &[Segment], small: &[Segment]) -> bool {
    small.iter().any(|segment| {
        large
            .get(large.partition_point(|other| other.end <= segment.start))
            .is_some_and(|other| other.start < segment.end)
    })
}
