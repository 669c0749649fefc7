//! What a debugger sees of a job. It stands between the scheduler and the processor, and decides nothing else.

use crate::kernel::Kernel;
use crate::process::{FIRST_PID, Image, Life, Pid};
use crate::signals::SignalInfo;
use crate::{Fault, Job, Report, Status, System};
use std::rc::Rc;
use tabcc_cpu::{AddressSpace, Machine, Registers, Stop};

/// Snapshots are charged to the job that they are of, which must not run out of memory for them.
const ROOM_FOR_SNAPSHOTS: u64 = 256 << 20;

pub trait Tracer {
    /// Asked before each of the kernel's steps, and so before any signal is delivered. Halting yields to the host.
    fn halts(&mut self, job: &Job) -> bool;

    /// Stands in for `Machine::run`, for every thread of the job.
    fn run(&mut self, job: &Job, tid: Pid, machine: &mut Machine, fuel: u32) -> (u32, Stop);
}

/// A thread's pending signals, the fault behind one, and its mask.
#[derive(Default)]
pub struct HeldSignals(Vec<SignalInfo>, Option<(u8, Fault)>, u64);

impl Image {
    /// Memory that belongs to no process.
    pub fn detached(space: AddressSpace) -> Rc<Image> {
        Rc::new(Image { space: space.into(), ..Image::default() })
    }
}

impl System {
    pub fn run_traced(&mut self, job: &mut Job, fuel: u64, tracer: &mut dyn Tracer) -> Status {
        self.with_machine(|system, machine| {
            let mut kernel = Kernel::new(system, machine, job);
            kernel.machine.memory.limit = 3 * kernel.job.limits.memory + ROOM_FOR_SNAPSHOTS;
            kernel.tracer = Some(tracer);
            kernel.run(fuel)
        })
    }

    /// Lends the processor with an image loaded. Its registers belong to no thread.
    pub fn with_image<T>(&mut self, image: &Rc<Image>, action: impl FnOnce(&mut Machine) -> T) -> T {
        self.with_machine(|system, machine| {
            system.load_image(machine, Some(image.clone()));
            machine.memory.limit = u64::MAX;
            action(machine)
        })
    }

    /// The report that a thread would give if it died now of a signal that is pending for it.
    pub fn foresee_crash(&mut self, job: &mut Job, tid: Pid, signal: u8) -> Option<Report> {
        let thread = job.threads.get(&tid)?;
        let info =
            *thread.pending.iter().chain(&job.processes[&thread.process].pending).find(|info| info.signal == signal)?;
        self.with_machine(|system, machine| {
            let mut kernel = Kernel::new(system, machine, job);
            kernel.switch_to(tid);
            let report = kernel.explain_crash(info);
            kernel.switch_to(0);
            report
        })
    }
}

impl Job {
    pub const FIRST_PID: Pid = FIRST_PID;

    /// The memory of a live process.
    pub fn image(&self, pid: Pid) -> Option<&Rc<Image>> {
        self.processes.get(&pid).filter(|process| process.is_alive()).map(|process| &process.image)
    }

    pub fn process_of(&self, tid: Pid) -> Option<Pid> {
        self.threads.get(&tid).map(|thread| thread.process)
    }

    /// The threads that run in an image. The running one's registers are in the machine, and not here.
    pub fn threads_in(&self, image: &Rc<Image>) -> impl Iterator<Item = (Pid, &Registers)> {
        let threads =
            self.threads.iter().filter(move |(_, thread)| Rc::ptr_eq(&self.processes[&thread.process].image, image));
        threads.map(|(&tid, thread)| (tid, &*thread.registers))
    }

    /// The child with the highest number.
    pub fn newest_child(&self, pid: Pid) -> Option<Pid> {
        self.processes.iter().rfind(|(_, child)| child.parent == pid).map(|(&child, _)| child)
    }

    /// How a process ended, as `waitpid` gives it, until it is reaped.
    pub fn wait_status(&self, pid: Pid) -> Option<u32> {
        if let Life::Zombie(status) = self.processes.get(&pid)?.life { Some(status) } else { None }
    }

    /// The set of signals that a thread will take when it next runs.
    pub fn signals_due(&self, tid: Pid) -> u64 {
        self.threads.get(&tid).map_or(0, |thread| self.pending_for(thread) & !thread.mask)
    }

    /// Sets aside the signals that are waiting for a thread, so that it can run something else first.
    pub fn hold_signals(&mut self, tid: Pid) -> HeldSignals {
        let thread = self.threads.get_mut(&tid);
        thread
            .map(|thread| HeldSignals(std::mem::take(&mut thread.pending), thread.fault.take(), thread.mask))
            .unwrap_or_default()
    }

    /// Any that it has been sent meanwhile are dropped.
    pub fn restore_signals(&mut self, tid: Pid, HeldSignals(pending, fault, mask): HeldSignals) {
        if let Some(thread) = self.threads.get_mut(&tid) {
            (thread.pending, thread.fault, thread.mask) = (pending, fault, mask);
        }
    }

    pub fn is_in_system_call(&self, tid: Pid) -> bool {
        self.threads.get(&tid).is_some_and(|thread| thread.call.is_some())
    }

    /// Abandons any system call that the thread is waiting in.
    pub fn set_registers(&mut self, tid: Pid, registers: Registers) {
        if let Some(thread) = self.threads.get_mut(&tid) {
            (*thread.registers, thread.call) = (registers, None);
        }
    }

    /// The bytes of all the pages that its processes, and any copies of them, hold.
    pub fn memory_in_use(&self) -> u64 {
        self.memory.bytes()
    }
}
