//! What an operation does to taints and shadows. It is done just before the operation itself.

use super::{Problem, TAINTABLE, Usage, Verdict, taint};
use crate::library::step_length;
use crate::machine::Machine;
use crate::memory::{Access, MemoryFault, shadow};
use crate::op::{Code, Op, Slot, bit, sign_extend};
use crate::registers::stack_pointer;

/// The stack pointer falls further than this only on its way to another stack.
const LARGEST_FRAME: u64 = 8 << 20;

pub fn operands(op: &Op) -> [Slot; 3] {
    match op.code {
        Code::Condition(_) | Code::ReadFlags => [Slot::FLAG_KIND, Slot::FLAG_A, Slot::FLAG_B],
        _ => [op.a, op.b, op.c],
    }
}

fn taints(machine: &Machine, op: &Op) -> [u64; 3] {
    let ([a, b, c], taints) = (operands(op), &machine.registers.taints);
    [taints[a.index()], taints[b.index()], taints[c.index()]]
}

/// Has any problem judged, and says whether the operation met a taint.
pub fn operation(machine: &mut Machine, op: &Op, values: [u64; 3]) -> Result<bool, MemoryFault> {
    let (had_taint, mut is_tolerated) = (taints(machine, op) != [0; 3], false);
    if let Some(problem) = inspect(machine, op, values)? {
        is_tolerated = machine.consult(|checker, machine| checker.judge(machine, problem)) == Some(false);
        if machine.checking.verdict == Verdict::StopBefore {
            return Ok(had_taint);
        }
        // One mistake is reported once, and not again for everything that was computed from it.
        if !is_tolerated && matches!(problem, Problem::Undefined { .. }) {
            machine.registers.taints.fill(0);
        }
    }
    Ok(propagate(machine, op, values, is_tolerated)? != 0 || had_taint)
}

/// Changes nothing, but faults if the operation would.
pub fn inspect(machine: &mut Machine, op: &Op, values: [u64; 3]) -> Result<Option<Problem>, MemoryFault> {
    let needed: &[(Slot, Usage)] = match op.code {
        Code::Load | Code::LoadSigned | Code::LoadForUpdate | Code::Store => &[(op.a, Usage::Address)],
        Code::CopyRun => &[(op.a, Usage::Address), (op.b, Usage::Address), (op.c, Usage::Branch)],
        Code::FillRun => &[(op.a, Usage::Address), (op.c, Usage::Branch)],
        Code::Require => &[(op.a, if op.imm == 0 { Usage::Address } else { Usage::Branch })],
        Code::X87(_) => &[(op.a, Usage::Arithmetic), (op.b, Usage::Arithmetic)],
        _ => return Ok(None),
    };
    for &(slot, usage) in needed {
        if let Some(origin) = machine.undefined_in(slot, 8) {
            return Ok(Some(Problem::Undefined { usage, origin }));
        }
    }
    let (address, size) = (values[0].wrapping_add_signed(op.imm), u64::from(op.size));
    let mut reach = |address, size, access| {
        let flaw = machine.memory.first_flaw(address, size, access, shadow::FORBIDDEN)?;
        Ok(flaw.map(|flaw| Problem::Forbidden { address, size, access, flaw }))
    };
    match op.code {
        Code::Load | Code::LoadSigned | Code::LoadForUpdate => reach(address, size, Access::Read),
        Code::Store => reach(address, size, Access::Write),
        Code::FillRun => reach(address, size * step_length(op, values), Access::Write),
        Code::CopyRun => {
            let length = size * step_length(op, values);
            Ok(reach(values[1], length, Access::Read)?.or(reach(address, length, Access::Write)?))
        }
        _ => Ok(None),
    }
}

/// Gives the taint of the result.
pub fn propagate(machine: &mut Machine, op: &Op, values: [u64; 3], is_tolerated: bool) -> Result<u64, MemoryFault> {
    let (taints, address, size) = (taints(machine, op), values[0].wrapping_add_signed(op.imm), op.size);
    let mut origin = None;
    let taint = match op.code {
        Code::Load | Code::LoadSigned | Code::LoadForUpdate => {
            let shadows = machine.memory.load_shadows(address, size)?;
            let taint = shadow::to_taint(shadows, is_tolerated);
            if taint != 0 {
                let first = taint.trailing_zeros() as usize / 8;
                let pc = machine.registers.pc;
                origin = Some(machine.checking.origins.of_byte(address + first as u64, shadows[first], pc));
            }
            if op.code == Code::LoadSigned { sign_extend(taint, size) as u64 } else { taint }
        }
        Code::Store => return store(machine, address, size, op.b).map(|()| 0),
        Code::FillRun => {
            let offsets = (0..step_length(op, values)).map(|index| index * u64::from(size));
            offsets.into_iter().try_for_each(|offset| store(machine, address + offset, size, op.b))?;
            0
        }
        Code::CopyRun => {
            machine.memory.copy_shadows(address, values[1], u64::from(size) * step_length(op, values))?;
            0
        }
        Code::Undefine | Code::UndefineRun => {
            let length = if op.code == Code::Undefine { size.into() } else { values[1].wrapping_sub(values[0]) };
            machine.memory.mark(address, if length <= LARGEST_FRAME { length } else { 0 }, shadow::UNDEFINED);
            return Ok(0);
        }
        Code::SetFlags(_) => {
            set(machine, Slot::FLAG_A, taints[0], machine.checking.origins[op.a]);
            set(machine, Slot::FLAG_B, taints[1], machine.checking.origins[op.b]);
            return Ok(0);
        }
        _ if taints == [0; 3] => 0,
        _ => taint::of_result(op, values, taints),
    };
    if op.writes() & TAINTABLE & !bit(stack_pointer(machine.registers.target)) != 0 {
        // A merge keeps the junk above a small value, which is less to blame than that value.
        let order = if op.code == Code::Merge { [1, 0, 2] } else { [0, 1, 2] };
        let source = operands(op)[order.into_iter().find(|&index| taints[index] != 0).unwrap_or(0)];
        set(machine, op.d, taint, origin.unwrap_or(machine.checking.origins[source]));
    }
    Ok(taint)
}

fn set(machine: &mut Machine, slot: Slot, taint: u64, origin: super::Origin) {
    machine.registers.taints[slot.index()] = taint;
    if taint != 0 {
        machine.checking.origins[slot] = origin;
    }
}

fn store(machine: &mut Machine, address: u64, size: u8, value: Slot) -> Result<(), MemoryFault> {
    if let Some(origin) = machine.undefined_in(value, size) {
        machine.checking.origins.store(address, size, origin);
    }
    let shadows = shadow::from_taint(machine.registers.taints[value.index()]);
    machine.memory.store_shadows(address, &shadows[..size.into()])
}
