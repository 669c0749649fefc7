//! Continuing and stepping. A thread is stepped an instruction at a time, and runs freely through any call.

use super::{Motion, Outcome, Plan};
use crate::Result;
use crate::debugger::{Debugger, Notice, Reason};
use crate::locations::{after_prologue, is_entry};
use crate::timeline::{Arrival, Halt};
use tabcc_linux::{Pid, Status};
use tabcc_platform::Target;
use tabcc_symbols::{Frame, Kind, Type, read_word};

const LONGEST_INSTRUCTION: u64 = 15;

/// A signal frame is larger than this, and no single instruction that leaves a function moves the stack so far.
const SMALLEST_SIGNAL_FRAME: u64 = 256;

/// A place to run to. A deeper call of the same function passes it with a lower stack pointer.
#[derive(Clone, Copy)]
struct Waypoint {
    pc: u64,
    sp: u64,
}

impl From<&Frame> for Waypoint {
    fn from(frame: &Frame) -> Waypoint {
        Waypoint { pc: frame.pc, sp: frame.sp() }
    }
}

/// What a stepped thread is in the middle of, on the way to its waypoint.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Passage {
    /// A stub that may lead to a function with lines.
    Stub,
    LongJump,
}

pub struct Course {
    motion: Motion,
    thread: Pid,
    waypoint: Option<Waypoint>,
    passage: Option<Passage>,
    /// Where the thread was before its last instruction.
    previous: Waypoint,
    /// The file and line that are being stepped.
    line: Option<(u32, u32)>,
    /// `Until` does not stop between the function's entry and here.
    start: u64,
    /// The waypoint is the body of a function that has been stepped into.
    ends_at_waypoint: bool,
    result: Option<Type>,
    long_jumps: Vec<u64>,
}

impl Debugger<'_> {
    pub(super) fn plan_forward(&mut self, motion: Motion, depth: usize) -> Result<Plan> {
        let (innermost, frame) = (self.state.innermost(), self.frame(depth)?);
        let line = self.state.symbols.row_at(frame.site()).map(|(_, row)| (row.file, row.line));
        let waypoint = match motion {
            Motion::Finish => {
                Some(self.frame(depth + 1).map_err(|_| "\"finish\" not meaningful in the outermost frame.")?)
            }
            Motion::Advance(_) => self.caller(&frame),
            Motion::Next | Motion::Step | Motion::Until if line.is_none() => {
                Some(self.caller(&frame).ok_or("Cannot find bounds of current function")?)
            }
            Motion::Next | Motion::Until if depth > 0 => Some(frame.clone()),
            _ => None,
        };
        let symbols = &self.state.symbols;
        let result = symbols.function_at(frame.site()).and_then(|function| match function.ty().kind() {
            Kind::Function { result, .. } if !matches!(result.kind(), Kind::Void) => Some(result.clone()),
            _ => None,
        });
        let long_jumps = ["longjmp", "_longjmp", "siglongjmp"].into_iter().filter_map(|name| symbols.address_of(name));
        let course = Course {
            long_jumps: long_jumps.collect(),
            motion,
            thread: self.state.thread,
            waypoint: waypoint.as_ref().map(Waypoint::from),
            passage: None,
            previous: (&innermost).into(),
            line,
            start: frame.pc,
            ends_at_waypoint: false,
            result,
        };
        // A breakpoint on the very first instruction has yet to be hit.
        if self.state.timeline.now().time > 0 || self.state.points.all.iter().any(|point| point.hits > 0) {
            self.state.timeline.probe().park(course.thread, innermost.pc);
        }
        self.arm_course(&course);
        Ok(Plan::Forward(course))
    }

    /// After the user has changed the breakpoints in the middle of a motion.
    pub fn rearm(&mut self) {
        let plan = self.state.plan.take();
        if let Some(Plan::Forward(course)) = &plan {
            self.arm_course(course);
        }
        self.state.plan = plan;
    }

    fn arm_course(&mut self, course: &Course) {
        let mut own: Vec<u64> = course
            .waypoint
            .iter()
            .flat_map(|waypoint| course.long_jumps.iter().copied().chain([waypoint.pc]))
            .collect();
        let is_stepping = match &course.motion {
            Motion::Continue => false,
            Motion::Advance(addresses) => {
                own.extend(addresses);
                course.passage.is_some()
            }
            _ => course.waypoint.is_none() || course.passage.is_some(),
        };
        self.arm(&own, false);
        self.state.timeline.probe().stepper = is_stepping.then_some(course.thread);
    }

    pub(super) fn go_forward(&mut self, mut course: Course, fuel: u64) -> Outcome {
        let was_present = self.state.timeline.is_present();
        self.state.standing.take_if(|_| was_present);
        let halt = self.state.timeline.advance(self.system, fuel);
        let has_caught_up = !was_present && self.state.timeline.is_present();
        let reason = match halt {
            Halt::Arrival(arrival) => self.arrive(&mut course, arrival),
            Halt::Diverged => return self.diverged(),
            Halt::Host(Status::Ended(ending)) => Some(self.exited(ending)),
            Halt::Host(status) => return Outcome::Wait(Plan::Forward(course), status),
            halt => self.handle_news(&mut course, halt),
        };
        if has_caught_up && let Some((tid, standing)) = self.state.standing.clone() {
            self.state.thread = tid;
            return Outcome::Stop(standing);
        }
        if has_caught_up {
            self.arm_course(&course);
        }
        reason.map_or(Outcome::Go(Plan::Forward(course)), Outcome::Stop)
    }

    fn handle_news(&mut self, course: &mut Course, halt: Halt) -> Option<Reason> {
        let timeline = &mut self.state.timeline;
        let (pid, running) = (timeline.recorder.pid, timeline.now().running);
        match halt {
            Halt::Signal(tid, signal) => {
                let crash = self.system.foresee_crash(&mut timeline.job, tid, signal);
                return Some(self.stand(tid, Reason::Signal(signal, crash.map(Box::new))));
            }
            Halt::Report => {
                let report = Box::new(timeline.job.reports().last()?.clone());
                return Some(self.stand(running, Reason::Report(report)));
            }
            Halt::Executed => {
                self.state.points.restart();
                self.follow(pid, |program| Notice::Executed(pid, program));
                (course.motion, course.waypoint) = (Motion::Continue, None);
            }
            Halt::Forked(child) if self.state.follows_child => {
                self.follow(child, |_| Notice::Attached(child));
                course.thread = child;
            }
            Halt::Forked(child) => self.state.notices.push(Notice::Detached(child)),
            Halt::MappedCode => self.read_symbols(),
            _ => {}
        }
        self.arm_course(course);
        None
    }

    fn arrive(&mut self, course: &mut Course, arrival: Arrival) -> Option<Reason> {
        self.state.thread = arrival.thread;
        let has_new_traps = arrival.is_at_breakpoint && self.track_heap();
        if let Some(reason) = self.hit(arrival, false) {
            return Some(reason);
        }
        if arrival.touch.is_some() {
            self.arm_watches();
        }
        let before = (course.waypoint.map(|waypoint| waypoint.pc), course.passage);
        let reason = if arrival.thread == course.thread { self.steer(course, arrival) } else { None };
        if has_new_traps || before != (course.waypoint.map(|waypoint| waypoint.pc), course.passage) {
            self.arm_course(course);
        }
        reason
    }

    /// Decides what the stepped thread does next.
    fn steer(&mut self, course: &mut Course, arrival: Arrival) -> Option<Reason> {
        let frame = self.state.innermost();
        let previous = std::mem::replace(&mut course.previous, (&frame).into());
        if matches!(&course.motion, Motion::Advance(addresses) if addresses.contains(&frame.pc)) {
            return Some(Reason::Step);
        }
        match course.waypoint {
            Some(waypoint) => return self.approach(course, waypoint, &frame),
            None if !arrival.has_stepped => return None,
            None if course.motion == Motion::Stepi => return Some(Reason::Step),
            None => {}
        }
        match self.way_back(previous, &frame) {
            Some(back) if course.motion == Motion::Step && frame.sp() + SMALLEST_SIGNAL_FRAME > previous.sp => {
                (course.waypoint, course.passage) = (Some(back), Some(Passage::Stub));
                self.approach(course, back, &frame)
            }
            Some(back) => {
                course.waypoint = Some(back);
                None
            }
            None => self.judge_line(course, &frame),
        }
    }

    fn approach(&mut self, course: &mut Course, waypoint: Waypoint, frame: &Frame) -> Option<Reason> {
        let symbols = &self.state.symbols;
        let has_lines = symbols.row_at(frame.pc).is_some();
        let has_arrived = match course.passage {
            Some(Passage::Stub) if has_lines => {
                let body = after_prologue(symbols, frame.pc);
                (course.waypoint, course.passage, course.ends_at_waypoint) =
                    (Some(Waypoint { pc: body, sp: 0 }), None, true);
                body == frame.pc
            }
            Some(Passage::Stub) => {
                course.passage.take_if(|_| !crate::code::is_stub(symbols, frame.pc));
                false
            }
            Some(Passage::LongJump) => course.passage.take_if(|_| has_lines).is_some() && frame.sp() >= waypoint.sp,
            None if course.long_jumps.contains(&frame.pc) => {
                (course.passage, course.result) = (Some(Passage::LongJump), None);
                false
            }
            None => frame.pc == waypoint.pc && frame.sp() >= waypoint.sp,
        };
        if !has_arrived {
            return None;
        }
        course.waypoint = None;
        match course.motion {
            Motion::Finish => Some(Reason::Finish(course.result.take().and_then(|ty| self.returned_value(ty)))),
            Motion::Advance(_) => Some(Reason::Step),
            _ if course.ends_at_waypoint => Some(Reason::Step),
            _ => self.judge_line(course, frame),
        }
    }

    /// If the last instruction entered a function or a signal handler, where that will return to.
    fn way_back(&mut self, previous: Waypoint, frame: &Frame) -> Option<Waypoint> {
        let follows = |pc: u64| (1..=LONGEST_INSTRUCTION).contains(&pc.wrapping_sub(previous.pc));
        let link = match frame.target {
            Target::X86_64 if frame.sp().wrapping_add(8) == previous.sp => {
                self.with_memory(|_, memory| read_word(memory, frame.sp()))
            }
            Target::X86_64 => None,
            Target::Aarch64 => Some(frame.registers[30]).filter(|&link| link == previous.pc.wrapping_add(4)),
        };
        if let Some(pc) = link.filter(|&link| follows(link) && link != frame.pc) {
            return Some(Waypoint { pc, sp: previous.sp });
        }
        if frame.pc == previous.pc.wrapping_add(4) || follows(frame.pc) && frame.target == Target::X86_64 {
            return None;
        }
        if frame.sp().saturating_add(SMALLEST_SIGNAL_FRAME) <= previous.sp {
            return self.frames(3).iter().skip(1).find(|outer| !outer.is_calling).map(Waypoint::from);
        }
        // A tail call.
        let is_compiled = self.state.symbols.function_at(previous.pc).is_some_and(|function| function.is_compiled());
        let has_left = is_entry(&self.state.symbols, frame.pc) || crate::code::is_stub(&self.state.symbols, frame.pc);
        if is_compiled && has_left { self.caller(frame).as_ref().map(Waypoint::from) } else { None }
    }

    /// Stepping stops at the start of another line. Landing in the middle of one goes on to its end.
    fn judge_line(&mut self, course: &mut Course, frame: &Frame) -> Option<Reason> {
        if course.motion == Motion::Nexti {
            return Some(Reason::Step);
        }
        let symbols = &self.state.symbols;
        let Some((start, row)) = symbols.row_at(frame.pc) else {
            let is_leaving_handler = self.with_memory(|_, memory| frame.is_signal_return(memory));
            course.waypoint = is_leaving_handler.then(|| self.caller(frame)).flatten().as_ref().map(Waypoint::from);
            return course.waypoint.is_none().then_some(Reason::Step);
        };
        let line = Some((row.file, row.line));
        let is_looping = course.motion == Motion::Until
            && symbols.symbol_at(course.start).is_some_and(|(_, code)| (code.start..course.start).contains(&frame.pc));
        if start == frame.pc && row.is_statement && line != course.line && !is_looping {
            return Some(Reason::Step);
        }
        if start != frame.pc && !is_looping {
            course.line = line;
        }
        None
    }
}
