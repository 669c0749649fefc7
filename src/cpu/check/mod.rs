//! The processor's part in checking a program: it follows which bits are undefined and which bytes may be used, and
//! tells a `Checker` when that matters. A program without a checker never comes here.
//!
//! Each slot has a taint, with a bit set for each undefined bit, and each byte of memory has a shadow
//! (`memory::shadow`). `instrument` adds a few operations to each block, `track` does for taints what an operation
//! does for values, and `taint` has the arithmetic. Translated code calls `track` only where it has met a taint.

mod instrument;
mod origins;
mod taint;
mod track;

pub use origins::Origin;
pub(crate) use taint::TAINTABLE;
pub(crate) use track::operands;

use crate::code::{Program, Reaches};
use crate::interpret;
use crate::lift::{self, Block};
use crate::machine::{Fault, Machine};
use crate::memory::{Access, Memory, MemoryFault};
use crate::op::{Code, Exit, Op, Slot};
use origins::Origins;
use rustc_hash::FxHashSet;
use std::any::Any;

/// Something that an instruction is about to do and should not.
#[derive(Clone, Copy, Debug)]
pub enum Problem {
    /// It reaches a forbidden byte, of which `flaw` is the first.
    Forbidden { address: u64, size: u64, access: Access, flaw: u64 },
    /// It needs a value that is undefined.
    Undefined { usage: Usage, origin: Origin },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Branch,
    Address,
    /// The x87 has no taints, so nothing undefined may enter it.
    Arithmetic,
}

/// What the checker wants the machine to do about the current instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    #[default]
    Continue,
    /// `Machine::run` returns early, as if out of fuel.
    StopAfter,
    StopBefore,
}

/// It belongs to an address space, and is copied with it.
pub trait Checker: Any {
    fn duplicate(&self) -> Box<dyn Checker>;

    /// Called at the start of each `Machine::run`.
    fn resume(&mut self, machine: &mut Machine);

    /// A number for the function that starts here, if the checker does its work instead.
    fn service_at(&mut self, memory: &Memory, pc: u64) -> Option<u8>;

    /// Gives the function's result. Only the general registers and the program counter are up to date.
    fn serve(&mut self, machine: &mut Machine, service: u8, arguments: [u64; 3]) -> Result<u64, MemoryFault>;

    /// Says whether the problem is a real one. If not, what is forbidden reads as undefined, and taints stay.
    fn judge(&mut self, machine: &mut Machine, problem: Problem) -> bool;
}

impl Clone for Box<dyn Checker> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

/// What the machine remembers while it runs checked code.
#[derive(Default)]
pub(crate) struct Checking {
    verdict: Verdict,
    origins: Origins,
    /// What came of a service that translated code began and could not go on from.
    served: Option<Result<u64, MemoryFault>>,
    /// What is left before the current instruction.
    fuel: u32,
}

/// The addresses of the instructions that have met a taint.
pub(crate) type Tainted = FxHashSet<u64>;

impl Machine {
    /// Puts the loaded address space under a checker. Without `shadows`, it only serves.
    pub fn attach(&mut self, checker: Box<dyn Checker>, shadows: bool) {
        (self.checker, self.program) = (Some(checker), Program::default());
        if shadows {
            self.memory.start_shadowing();
        }
    }

    pub fn is_checked(&self) -> bool {
        self.checker.is_some()
    }

    pub fn checker<C: Checker>(&self) -> Option<&C> {
        (self.checker.as_deref()? as &dyn Any).downcast_ref()
    }

    /// Lends out the checker together with the machine.
    pub fn with_checker<C: Checker, T>(&mut self, action: impl FnOnce(&mut C, &mut Machine) -> T) -> Option<T> {
        self.consult(|checker, machine| Some(action((checker as &mut dyn Any).downcast_mut()?, machine)))?
    }

    fn consult<T>(&mut self, action: impl FnOnce(&mut dyn Checker, &mut Machine) -> T) -> Option<T> {
        let mut checker = self.checker.take()?;
        let result = action(&mut *checker, self);
        self.checker = Some(checker);
        Some(result)
    }

    pub fn interrupt(&mut self, verdict: Verdict) {
        self.checking.verdict = self.checking.verdict.max(verdict);
    }

    /// During a service or a judgement, the number of instructions before the current one.
    pub fn now(&self) -> u64 {
        self.deadline - u64::from(self.checking.fuel)
    }

    /// Where the undefined bits among the low `size` bytes of a slot came from, if it has any.
    pub fn undefined_in(&self, slot: Slot, size: u8) -> Option<Origin> {
        (self.registers.taints[slot.index()] & crate::op::mask(size) != 0).then(|| self.checking.origins[slot])
    }

    /// Where the undefined bits of a byte came from.
    pub fn origin_at(&mut self, address: u64) -> Origin {
        let shadow = self.memory.piece(address, 1, Access::Read).map_or(0, |piece| piece.shadows[0]);
        self.checking.origins.of_byte(address, shadow, self.registers.pc)
    }

    /// Whether either way out of the branch at the program counter goes straight on to call `function`.
    pub fn branches_to_call(&mut self, function: u64) -> bool {
        const MOST_JUMPS: usize = 4;
        let (target, pc) = (self.registers.target, self.registers.pc);
        let Ok(branch @ Block { exit: Exit::Branch(taken), .. }) = lift::lift(target, &mut self.memory, pc) else {
            return false;
        };
        [taken, branch.end()].into_iter().any(|start| {
            let exits = std::iter::successors(Some(Exit::Jump(start)), |exit| match *exit {
                Exit::Jump(pc) => Some(lift::lift(target, &mut self.memory, pc).ok()?.exit),
                _ => None,
            });
            exits.take(MOST_JUMPS).any(|exit| exit == Exit::Call(function))
        })
    }

    /// The result of a guest function that has no arguments, no branches and no effects.
    pub fn evaluate(&mut self, function: u64) -> Option<u64> {
        let block = lift::lift(self.registers.target, &mut self.memory, function).ok()?;
        let saved = self.registers.clone();
        let has_returned = block.exit == Exit::Return && interpret::run(self, &block.ops, &mut []).is_ok();
        has_returned.then_some(std::mem::replace(&mut self.registers, saved)[Slot(0)])
    }

    #[inline(never)]
    pub(crate) fn resume_checking(&mut self, fuel: u32) {
        // The kernel has been at the registers, unless they are as the last run left them.
        if self.registers.paused_at.take() != Some(self.registers.pc) {
            self.registers.taints.fill(0);
        }
        (self.checking.verdict, self.checking.fuel) = (Verdict::Continue, fuel);
        self.consult(|checker, machine| checker.resume(machine));
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.is_checked() && (self.checking.verdict != Verdict::Continue || self.memory.has_tripped)
    }
}

#[inline(never)]
pub(crate) fn prepare(machine: &mut Machine, block: Block) -> Block {
    let target = machine.registers.target;
    match machine.consult(|checker, machine| checker.service_at(&machine.memory, block.pc)).flatten() {
        Some(service) => instrument::service(target, block.pc, service),
        None if machine.memory.is_shadowed() => instrument::block(target, block),
        None => block,
    }
}

fn serve(machine: &mut Machine, op: &Op, arguments: [u64; 3]) -> Result<u64, MemoryFault> {
    machine.registers.pc = op.imm as u64;
    let result = machine.consult(|checker, machine| checker.serve(machine, op.size, arguments));
    result.expect("only checked programs have services")
}

/// Runs the first `count` instructions of a block, or fewer if the checker interrupts, and gives how many ran.
#[inline(never)]
pub(crate) fn interpret(
    machine: &mut Machine,
    block: &Block,
    count: u8,
    fuel: u32,
    tainted: &mut Tainted,
    reaches: &mut [Reaches],
) -> Result<u8, (u8, Fault)> {
    for ops in block.prefix(count).chunk_by(|first, second| first.instruction == second.instruction) {
        let instruction = ops[0].instruction;
        let (pc, fault) = (block.address(instruction), |fault| (instruction, Fault::Memory(fault)));
        (machine.registers.pc, machine.checking.fuel) = (pc, fuel - u32::from(instruction));
        for op in ops {
            let values = operands(op).map(|slot| machine.registers[slot]);
            let mut served = None;
            if op.code == Code::Serve {
                let begun = machine.checking.served.take();
                served = Some(begun.unwrap_or_else(|| serve(machine, op, values)).map_err(fault)?);
            } else if machine.memory.is_shadowed() && track::operation(machine, op, values).map_err(fault)? {
                tainted.insert(pc);
            }
            if machine.checking.verdict == Verdict::StopBefore {
                return Ok(instruction);
            }
            match served {
                Some(result) => (machine.registers[op.d], machine.registers.taints[op.d.index()]) = (result, 0),
                None => interpret::run(machine, std::slice::from_ref(op), reaches)?,
            }
        }
        if machine.is_interrupted() {
            return Ok(instruction + 1);
        }
    }
    Ok(count)
}

/// Does the checking for an operation of translated code, or gives `None` if the interpreter must take over.
/// That code remembers what the window has granted, so it cannot go on once anything is withdrawn.
#[inline(never)]
pub(crate) fn assist(machine: &mut Machine, op: &Op, pc: u64, values: [u64; 3]) -> Option<u64> {
    let withdrawals = machine.memory.window.withdrawals;
    let is_undisturbed = |machine: &Machine| machine.memory.window.withdrawals == withdrawals;
    if op.code == Code::Serve {
        machine.checking.fuel = machine.handover.fuel_left();
        let result = serve(machine, op, values);
        let goes_on = is_undisturbed(machine) && !machine.is_interrupted() && !machine.memory.code_changed;
        let usable = result.ok().filter(|&result| goes_on && result != crate::library::REFUSED);
        machine.checking.served = usable.is_none().then_some(result);
        return usable;
    }
    machine.registers.pc = pc;
    if track::inspect(machine, op, values).ok()?.is_some() || !is_undisturbed(machine) {
        return None;
    }
    track::propagate(machine, op, values, false).ok()?;
    is_undisturbed(machine).then_some(0)
}
