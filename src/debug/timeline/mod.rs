//! A job, and one process of it that can be seen at any recorded time.
//!
//! The job itself only goes forwards. Going back makes a copy of the process's past, and running that copy
//! forwards leads back to the present. So output is not repeated, and files are not rolled back.

mod history;
mod probe;
mod recorder;

pub use history::Moment;
pub use probe::{Arrival, Probe, Touch};

use recorder::Recorder;
use std::ops::Range;
use tabcc_cpu::{Machine, Registers};
use tabcc_linux::{Job, Pid, Status, System};

/// A seek leaves snapshots on its way until it is this close, so that the next step back is quick.
const NEAR: u64 = 4096;

/// The checker may stop a run before its first instruction, but not again and again.
const MOST_STALLS: u32 = 16;

pub enum Halt {
    Arrival(Arrival),
    /// A thread is about to take this signal.
    Signal(Pid, u8),
    Report,
    Executed,
    Forked(Pid),
    MappedCode,
    /// Replay has come to the time that it was to run to.
    Reached,
    /// Replay has not done what the process did.
    Diverged,
    Host(Status),
}

pub struct Timeline {
    pub job: Job,
    pub recorder: Recorder,
    past: Option<Moment>,
    /// The times at which the process ran a function for the debugger. Nothing stops inside one.
    pub detours: Vec<Range<u64>>,
}

impl Timeline {
    pub fn new(system: &mut System, job: Job) -> Timeline {
        let mut timeline =
            Timeline { recorder: Recorder::new(&job, Job::FIRST_PID), job, past: None, detours: Vec::new() };
        timeline.settle(system, Job::FIRST_PID);
        timeline
    }

    /// Starts a new history, for another process or another program.
    pub fn follow(&mut self, system: &mut System, pid: Pid) {
        system.with_image(&self.recorder.present.image, |machine| machine.memory.stop_journal());
        (self.recorder, self.past) = (Recorder::new(&self.job, pid), None);
        self.detours.clear();
        self.settle(system, pid);
    }

    pub fn now(&self) -> &Moment {
        self.past.as_ref().unwrap_or(&self.recorder.present)
    }

    pub fn is_present(&self) -> bool {
        self.past.is_none()
    }

    pub fn probe(&mut self) -> &mut Probe {
        &mut self.recorder.probe
    }

    /// The earliest and latest times.
    pub fn bounds(&self) -> [u64; 2] {
        let end = self.recorder.present.time;
        [self.outside_detours(self.recorder.history.start().unwrap_or(end)), end]
    }

    fn outside_detours(&self, time: u64) -> u64 {
        self.detours.iter().fold(time, |time, detour| if detour.contains(&time) { detour.end } else { time })
    }

    /// When a thread began the last instruction that it ran before `time`.
    pub fn last_instruction(&self, tid: Pid, time: u64) -> Option<u64> {
        let time = self.detours.iter().rfold(time, |time, detour| if detour.end == time { detour.start } else { time });
        self.recorder.history.last_instruction(tid, time)
    }

    /// Brings the present up to date with the job, as seen by one thread.
    pub fn settle(&mut self, system: &mut System, tid: Pid) {
        let (image, job) = (self.recorder.present.image.clone(), &self.job);
        if let Some((_, registers)) = job.threads_in(&image).find(|thread| thread.0 == tid) {
            system.with_image(&image, |machine| self.recorder.catch_up(job, tid, registers, machine));
        }
    }

    pub fn set_registers(&mut self, system: &mut System, tid: Pid, registers: Registers) {
        self.job.set_registers(tid, registers);
        self.settle(system, tid);
    }

    /// Runs forwards, through the past if need be. It gives `Reached` on coming to the present.
    pub fn advance(&mut self, system: &mut System, fuel: u64) -> Halt {
        if self.past.is_none() {
            let status = system.run_traced(&mut self.job, fuel, &mut self.recorder);
            return self.recorder.halt.take().unwrap_or(Halt::Host(status));
        }
        let halt = self.replay(system, self.recorder.present.time, fuel);
        let present = &self.recorder.present;
        self.past.take_if(|past| (past.time, past.events) == (present.time, present.events));
        halt
    }

    /// Runs the past forwards, as far as `until` at most.
    pub fn replay(&mut self, system: &mut System, until: u64, fuel: u64) -> Halt {
        let Some(past) = &mut self.past else { return Halt::Reached };
        let (Recorder { history, probe, .. }, deadline) = (&mut self.recorder, past.time.saturating_add(fuel));
        let mut stalls = 0;
        system.with_image(&past.image.clone(), |machine| {
            loop {
                while let Some(event) = history.event(past.events).filter(|event| event.time <= past.time) {
                    probe.notice(&event.edits);
                    past.apply(event, &mut machine.memory);
                }
                let (tid, is_in_detour) = (past.running, self.detours.iter().any(|detour| detour.contains(&past.time)));
                let Some(registers) = past.threads.get_mut(&tid).filter(|_| stalls < MOST_STALLS) else {
                    return Halt::Diverged;
                };
                if !is_in_detour && let Some(arrival) = probe.arrive(tid, registers.pc) {
                    return Halt::Arrival(arrival);
                }
                if past.time >= until.min(deadline) {
                    return if past.time >= until { Halt::Reached } else { Halt::Host(Status::Yielded) };
                }
                let next_event = history.event(past.events).map_or(u64::MAX, |event| event.time);
                let fuel = (next_event.min(until).min(deadline) - past.time).min(u32::MAX.into()) as u32;
                std::mem::swap(registers, &mut machine.registers);
                let (count, _, arrival) = match is_in_detour {
                    true => Probe::default().run(tid, machine, fuel),
                    false => probe.run(tid, machine, fuel),
                };
                std::mem::swap(registers, &mut machine.registers);
                (past.time, stalls) = (past.time + u64::from(count), if count == 0 { stalls + 1 } else { 0 });
                if let Some(arrival) = arrival {
                    return Halt::Arrival(arrival);
                }
            }
        })
    }

    /// Moves towards a time within `bounds`, without stopping for anything. It gives `Reached` once there.
    pub fn seek(&mut self, system: &mut System, time: u64, fuel: u64) -> Halt {
        let time = self.outside_detours(time);
        self.probe().reset();
        let Some(snapshot) = self.recorder.history.snapshot_before(time).filter(|_| time < self.recorder.present.time)
        else {
            self.past = None;
            return Halt::Reached;
        };
        if self.past.as_ref().is_none_or(|past| !(snapshot.time..=time).contains(&past.time)) {
            self.past = Some(system.with_image(&snapshot.image, |machine| snapshot.copy(machine)));
        }
        let distance = time - self.now().time;
        let milestone = if distance > NEAR { time - distance / 16 } else { time };
        let probe = std::mem::take(self.probe());
        let halt = self.replay(system, milestone, fuel);
        *self.probe() = probe;
        if !matches!(halt, Halt::Reached) || milestone == time {
            return halt;
        }
        let snapshot = self.with_machine(system, |moment, machine| moment.copy(machine));
        let is_too_large = self.recorder.is_too_large(&self.job);
        self.recorder.history.add_snapshot(snapshot, &is_too_large);
        Halt::Host(Status::Yielded)
    }

    pub fn return_to_present(&mut self) {
        self.past = None;
        self.probe().reset();
    }

    pub fn with_machine<T>(&self, system: &mut System, action: impl FnOnce(&Moment, &mut Machine) -> T) -> T {
        system.with_image(&self.now().image, |machine| action(self.now(), machine))
    }
}
