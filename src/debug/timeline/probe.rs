//! Decides where running stops. The present and the past use the same one, so they stop at the same places.

use tabcc_cpu::memory::{Access, Edit, MemoryFault};
use tabcc_cpu::{Machine, Stop, Trapped, Traps};
use tabcc_linux::Pid;

/// A thread is about to run an instruction, and there is something to look at.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub thread: Pid,
    pub is_at_breakpoint: bool,
    /// It has run the one instruction that it was to run.
    pub has_stepped: bool,
    pub touch: Option<Touch>,
}

#[derive(Clone, Copy)]
pub enum Touch {
    /// An instruction reached watched bytes from this address.
    Access(u64, Access),
    /// The kernel or the checker may have changed some.
    Change,
}

#[derive(Default)]
pub struct Probe {
    pub traps: Traps,
    /// The thread that runs one instruction at a time.
    pub stepper: Option<Pid>,
    /// The children of `vfork`, which run in the same memory and never stop.
    pub strangers: Vec<Pid>,
    has_stepped: bool,
    touch: Option<Touch>,
    /// Threads that have already arrived at the instruction that they are at.
    parked: Vec<(Pid, u64)>,
}

impl Probe {
    /// One that has no traps.
    pub fn with_strangers(strangers: Vec<Pid>) -> Probe {
        Probe { strangers, ..Probe::default() }
    }

    /// Forgets how things stood, after a jump in time.
    pub fn reset(&mut self) {
        (self.has_stepped, self.touch) = (false, None);
        self.parked.clear();
    }

    pub fn park(&mut self, tid: Pid, pc: u64) {
        self.has_stepped = false;
        self.parked.retain(|parked| parked.0 != tid);
        self.parked.push((tid, pc));
    }

    pub fn notice(&mut self, edits: &[Edit]) {
        let touches = |edit: &Edit| match edit {
            Edit::Write(address, bytes) => self.traps.watches(*address, bytes.len() as u64, Access::Write),
            _ => !self.traps.watches.is_empty(),
        };
        self.touch = self.touch.or(edits.iter().any(touches).then_some(Touch::Change));
    }

    pub fn arrive(&mut self, tid: Pid, pc: u64) -> Option<Arrival> {
        let is_at_breakpoint = self.traps.breaks_at(pc) && !self.parked.contains(&(tid, pc));
        let has_stepped = self.has_stepped && self.stepper == Some(tid);
        if !(is_at_breakpoint || has_stepped || self.touch.is_some()) || self.strangers.contains(&tid) {
            return None;
        }
        let still_owed = self.has_stepped && !has_stepped;
        self.park(tid, pc);
        self.has_stepped = still_owed;
        Some(Arrival { thread: tid, is_at_breakpoint, has_stepped, touch: self.touch.take() })
    }

    /// A touch is reported at once, before another thread can be taken for its author.
    pub fn run(&mut self, tid: Pid, machine: &mut Machine, fuel: u32) -> (u32, Stop, Option<Arrival>) {
        let is_stepper = self.stepper == Some(tid);
        let (mut count, trapped) = if is_stepper || self.traps.breaks_at(machine.registers.pc) {
            machine.run_with_traps(1, &Traps { watches: self.traps.watches.clone(), ..Traps::default() })
        } else {
            machine.run_with_traps(fuel, &self.traps)
        };
        let stop = match trapped {
            Trapped::No(stop) => stop,
            Trapped::After => {
                self.touch = Some(Touch::Change);
                Stop::OutOfFuel
            }
            Trapped::Before(MemoryFault { address, access, .. }) => {
                let (one, stop) = machine.run(1);
                (count, self.touch) = (count + one, (one > 0).then_some(Touch::Access(address, access)));
                stop
            }
        };
        if count > 0 {
            self.parked.retain(|parked| parked.0 != tid);
            self.has_stepped |= is_stepper;
        }
        let is_touched = self.touch.is_some() && stop == Stop::OutOfFuel;
        (count, stop, if is_touched { self.arrive(tid, machine.registers.pc) } else { None })
    }
}
