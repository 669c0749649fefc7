//! Moves the program. `begin` makes a plan, and `run` carries it out until it stops or the host is needed.

mod backward;
mod forward;

use crate::Result;
use crate::debugger::{Debugger, Notice, Reason};
use crate::timeline::Halt;
use backward::{Search, Seek};
use forward::Course;
use serde::Deserialize;
use tabcc_cpu::Traps;
use tabcc_linux::{Ending, Pid, Status};

/// What a halt costs, in instructions.
const HALT_FUEL: u64 = 200;

#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Motion {
    Continue,
    Next,
    Step,
    Finish,
    Stepi,
    Nexti,
    /// As `Next`, but a jump back to the top of a loop does not stop it.
    #[serde(skip)]
    Until,
    /// To any of these addresses, or else out of the frame.
    #[serde(skip)]
    Advance(Vec<u64>),
}

pub enum Plan {
    Launch { programs_to_skip: u8 },
    Forward(Course),
    Backward(Search),
    Seek(Seek),
}

pub enum Progress {
    Stopped(Reason),
    /// Never `Ended`.
    Waiting(Status),
}

/// What one go at a plan comes to.
enum Outcome {
    Go(Plan),
    Wait(Plan, Status),
    Stop(Reason),
}

impl Debugger<'_> {
    /// `depth` is the frame that `Finish` leaves, and that `Next` and `Step` go on in.
    pub fn begin(&mut self, motion: Motion, is_backward: bool, depth: usize) -> Result<()> {
        if self.state.ending().is_some() && !is_backward {
            return Err("The program is not being run.".into());
        }
        if self.state.timeline.recorder.shares_memory && is_backward {
            return Err("A process has no history while it has a writable shared mapping.".into());
        }
        self.refresh_watchpoints();
        let plan = if is_backward { self.plan_backward(motion, depth)? } else { self.plan_forward(motion, depth)? };
        self.state.plan = Some(plan);
        Ok(())
    }

    /// Makes the plan stop where it is.
    pub fn pause(&mut self) -> Reason {
        self.state.plan = None;
        let (timeline, thread) = (&self.state.timeline, self.state.thread);
        let is_alive = |tid: &Pid| timeline.job.process_of(*tid).is_some() || !timeline.is_present();
        let threads = [timeline.now().running, thread].into_iter().chain(timeline.now().threads.keys().copied());
        let thread = { threads }.find(is_alive).unwrap_or(thread);
        self.select_thread(thread);
        Reason::Paused
    }

    pub fn select_thread(&mut self, tid: Pid) {
        self.state.thread = tid;
        if self.state.timeline.is_present() {
            self.state.timeline.settle(self.system, tid);
        }
    }

    pub fn run(&mut self, fuel: u64) -> Progress {
        let mut left = fuel;
        while left > 0 {
            let before = self.state.timeline.now().time;
            let outcome = match self.state.plan.take() {
                None => Outcome::Stop(Reason::Paused),
                Some(Plan::Launch { programs_to_skip }) => self.launch(programs_to_skip, left),
                Some(Plan::Forward(course)) => self.go_forward(course, left),
                Some(Plan::Backward(search)) => self.go_backward(search, left),
                Some(Plan::Seek(seek)) => self.go_to_time(seek, left),
            };
            match outcome {
                Outcome::Go(plan) => self.state.plan = Some(plan),
                Outcome::Wait(plan, status) => {
                    self.state.plan = Some(plan);
                    return Progress::Waiting(status);
                }
                Outcome::Stop(reason) => {
                    self.state.points.note(&reason);
                    return Progress::Stopped(reason);
                }
            }
            left = left.saturating_sub(self.state.timeline.now().time.saturating_sub(before) + HALT_FUEL);
        }
        Progress::Waiting(Status::Yielded)
    }

    fn launch(&mut self, programs_to_skip: u8, fuel: u64) -> Outcome {
        let timeline = &mut self.state.timeline;
        let is_loaded = !timeline.now().image.executable.is_empty();
        if is_loaded && programs_to_skip == 0 {
            self.read_symbols();
            return Outcome::Stop(Reason::Entry);
        }
        match timeline.advance(self.system, fuel) {
            Halt::Executed => {
                timeline.follow(self.system, timeline.recorder.pid);
                Outcome::Go(Plan::Launch { programs_to_skip: programs_to_skip - u8::from(is_loaded) })
            }
            Halt::Host(Status::Ended(ending)) => Outcome::Stop(self.exited(ending)),
            Halt::Host(status) => Outcome::Wait(Plan::Launch { programs_to_skip }, status),
            _ => Outcome::Go(Plan::Launch { programs_to_skip }),
        }
    }

    /// Sets the traps: the user's, and those of a plan.
    pub fn arm(&mut self, own: &[u64], is_backward: bool) {
        let state = &mut *self.state;
        let allocator = state
            .heap
            .iter()
            .filter(|_| state.timeline.is_present() && !is_backward)
            .flat_map(|heap| heap.breakpoints());
        let mut breakpoints: Vec<u64> =
            state.points.addresses(is_backward).chain(own.iter().copied()).chain(allocator).collect();
        breakpoints.sort_unstable();
        breakpoints.dedup();
        state.timeline.probe().traps =
            Traps { breakpoints: breakpoints.into(), watches: state.points.watches().collect() };
    }

    /// After a watchpoint has looked again, and may have followed a pointer elsewhere.
    fn arm_watches(&mut self) {
        self.state.timeline.probe().traps.watches = self.state.points.watches().collect();
    }

    /// Starts again with another process, or another program.
    fn follow(&mut self, pid: Pid, notice: impl FnOnce(String) -> Notice) {
        let state = &mut *self.state;
        state.timeline.follow(self.system, pid);
        state.notices.push(notice(state.timeline.now().image.executable.clone()));
        (state.thread, state.heap) = (pid, state.heap.take().map(|_| Default::default()));
        self.read_symbols();
        self.refresh_watchpoints();
    }

    fn exited(&mut self, ending: Ending) -> Reason {
        let recorder = &self.state.timeline.recorder;
        let ending = match recorder.wait_status.filter(|_| recorder.pid != tabcc_linux::Job::FIRST_PID) {
            Some(status) if status & 0x7f == 0 => Ending::Exited((status >> 8) as u8),
            Some(status) => Ending::Signalled { signal: status as u8 & 0x7f, crash: None },
            None => ending,
        };
        self.stand(recorder.present.running, Reason::Exited(ending))
    }

    /// Stops the present at something that stays true of it.
    fn stand(&mut self, tid: Pid, reason: Reason) -> Reason {
        self.select_thread(tid);
        self.state.standing = Some((tid, reason.clone()));
        reason
    }

    fn diverged(&mut self) -> Outcome {
        self.state.timeline.return_to_present();
        self.state.thread = self.state.timeline.now().running;
        Outcome::Stop(Reason::Failure("The history could not be replayed, so the program is back at its end.".into()))
    }
}
