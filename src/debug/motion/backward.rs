//! Going backwards, by replaying ever longer stretches before the present one until one holds a place to stop.

use super::{Motion, Outcome, Plan};
use crate::Result;
use crate::debugger::{Debugger, Reason};
use crate::locations::{after_prologue, is_entry};
use crate::registers::argument;
use crate::timeline::{Arrival, Halt};
use tabcc_linux::Pid;
use tabcc_platform::Target;
use tabcc_symbols::Frame;

/// In instructions. Each later stretch is four times as long.
const FIRST_STRETCH: u64 = 2048;

/// What is looked for, besides the user's breakpoints and watchpoints.
#[derive(Clone, Copy)]
enum Quest {
    Nothing,
    /// The start of a line, in a frame that is no deeper than `base`.
    Line {
        base: u64,
    },
    /// The call that returns to `pc` with this stack pointer.
    Call {
        pc: u64,
        sp: u64,
    },
    /// The call that frees a block.
    Free {
        address: u64,
    },
}

/// A run of hits that count as one, as the statements of one line in one frame do.
#[derive(Clone, Copy)]
struct Run {
    /// The file, the line and the frame's base.
    key: (u32, u32, u64),
    time: u64,
    thread: Pid,
    /// Whether it cannot have begun earlier.
    is_whole: bool,
    is_entry: bool,
}

pub struct Search {
    quest: Quest,
    /// Where the quest's hits can be. It is sorted.
    addresses: Vec<u64>,
    thread: Pid,
    /// The stretch that is being replayed.
    start: u64,
    end: u64,
    is_replaying: bool,
    /// The last run in this stretch, and the first in the later ones.
    latest: Option<Run>,
    carried: Option<Run>,
    /// The last hit of one of the user's points.
    hit: Option<Seek>,
}

#[derive(Clone)]
pub struct Seek {
    time: u64,
    thread: Option<Pid>,
    then: Then,
}

#[derive(Clone)]
enum Then {
    Stop(Reason),
    /// It has come out of the top of a function, and goes on to the start of the line that called it.
    FindLine {
        is_over_calls: bool,
    },
    /// It has undone one instruction, and goes on to the call if that was a return to here.
    SkipCall {
        pc: u64,
        sp: u64,
    },
    /// It goes on out of any library function.
    FindUsersCall,
}

impl Debugger<'_> {
    pub(super) fn plan_backward(&mut self, motion: Motion, depth: usize) -> Result<Plan> {
        let (now, frame) = (self.state.timeline.now().time, self.state.innermost());
        let is_outside_lines = self.state.symbols.row_at(frame.pc).is_none();
        Ok(match motion {
            Motion::Stepi => self.instruction_before(now, self.state.thread, Then::Stop(Reason::Step)),
            Motion::Nexti => {
                self.instruction_before(now, self.state.thread, Then::SkipCall { pc: frame.pc, sp: frame.sp() })
            }
            Motion::Next | Motion::Step if self.is_compiled_entry(frame.pc) => self.instruction_before(
                now,
                self.state.thread,
                Then::FindLine { is_over_calls: motion == Motion::Next },
            ),
            Motion::Next => self.search_for_line(!(is_outside_lines && self.state.has_exited()), now),
            Motion::Step => self.search_for_line(false, now),
            Motion::Finish => {
                let caller = self.frame(depth + 1).map_err(|_| "\"finish\" not meaningful in the outermost frame.")?;
                self.search_for_call(&caller)
            }
            _ => self.search(Quest::Nothing, Vec::new(), now),
        })
    }

    pub fn begin_seek(&mut self, time: u64) -> Result<()> {
        let [first, last] = self.state.timeline.bounds();
        if !(first..=last).contains(&time) {
            return Err(format!("The history runs from {first} to {last}."));
        }
        self.state.plan = Some(Plan::Seek(Seek { time, thread: None, then: Then::Stop(Reason::Step) }));
        Ok(())
    }

    pub fn begin_reverse_to_free(&mut self, address: Option<u64>) -> Result<()> {
        let report = match &self.state.standing {
            Some((_, Reason::Report(report) | Reason::Signal(_, Some(report)))) => Some(&**report),
            _ => self.state.timeline.job.reports().last(),
        };
        let freed = report.filter(|report| report.notes.iter().any(|note| note.role == "freed"));
        let address = address.or(freed.and_then(|report| Some(report.object.as_ref()?.address.0)));
        let address = address.ok_or("There is no report about a freed block. Compile with -fsanitize=address.")?;
        let entries = ["free", "realloc"].into_iter().flat_map(|name| self.state.symbols.symbols_named(name));
        let entries = entries.map(|(code, _)| code.start).collect();
        self.state.plan = Some(self.search(Quest::Free { address }, entries, self.state.timeline.now().time));
        Ok(())
    }

    fn is_compiled_entry(&self, pc: u64) -> bool {
        let symbols = &self.state.symbols;
        is_entry(symbols, pc) && symbols.function_at(pc).is_some_and(|function| function.is_compiled())
    }

    fn history_start(&self) -> Seek {
        Seek { time: self.state.timeline.bounds()[0], thread: None, then: Then::Stop(Reason::HistoryStart) }
    }

    fn seek_before(&self, time: u64, thread: Pid, then: Then) -> Seek {
        let time = self.state.timeline.last_instruction(thread, time);
        time.map_or_else(|| self.history_start(), |time| Seek { time, thread: Some(thread), then })
    }

    fn instruction_before(&self, time: u64, thread: Pid, then: Then) -> Plan {
        Plan::Seek(self.seek_before(time, thread, then))
    }

    fn search(&self, quest: Quest, mut addresses: Vec<u64>, end: u64) -> Plan {
        addresses.sort_unstable();
        let (thread, start) =
            (self.state.thread, end.saturating_sub(FIRST_STRETCH).max(self.state.timeline.bounds()[0]));
        Plan::Backward(Search {
            quest,
            addresses,
            thread,
            start,
            end,
            is_replaying: false,
            latest: None,
            carried: None,
            hit: None,
        })
    }

    fn search_for_line(&mut self, is_over_calls: bool, end: u64) -> Plan {
        let frame = self.state.innermost();
        let base = if is_over_calls { self.base_of(&frame) } else { 0 };
        let symbols = &self.state.symbols;
        let own_code = symbols.function_at(frame.pc).filter(|_| is_over_calls).map(|function| function.code());
        let code = own_code.filter(|code| code.contains(&frame.pc)).unwrap_or(0..u64::MAX);
        let statements = symbols.modules().iter().flat_map(|module| module.statements()).map(|(address, _)| address);
        self.search(Quest::Line { base }, statements.filter(|address| code.contains(address)).collect(), end)
    }

    /// Only the address that really starts the call instruction is ever reached.
    fn search_for_call(&mut self, caller: &Frame) -> Plan {
        let lengths = if caller.target == Target::X86_64 { 2..=8 } else { 4..=4 };
        let addresses = lengths.map(|length| caller.pc.wrapping_sub(length)).collect();
        self.search(Quest::Call { pc: caller.pc, sp: caller.sp() }, addresses, self.state.timeline.now().time)
    }

    pub(super) fn go_backward(&mut self, mut search: Search, fuel: u64) -> Outcome {
        if search.start >= search.end {
            return Outcome::Go(Plan::Seek(self.history_start()));
        }
        let timeline = &mut self.state.timeline;
        let halt = match search.is_replaying {
            true => timeline.replay(self.system, search.end, fuel),
            false => timeline.seek(self.system, search.start, fuel),
        };
        match halt {
            Halt::Arrival(arrival) => self.consider(&mut search, arrival),
            Halt::Reached if search.is_replaying => return Outcome::Go(self.conclude(search)),
            Halt::Reached => {
                self.refresh_watchpoints();
                self.arm(&search.addresses, true);
                (self.state.timeline.probe().stepper, search.is_replaying) = (None, true);
            }
            Halt::Diverged => return self.diverged(),
            _ => {}
        }
        Outcome::Go(Plan::Backward(search))
    }

    fn consider(&mut self, search: &mut Search, mut arrival: Arrival) {
        let (time, thread) = (self.state.timeline.now().time, arrival.thread);
        // The end itself belongs to a later stretch, but the instruction that led to it is in this one.
        arrival.is_at_breakpoint &= time < search.end;
        self.state.thread = thread;
        let hit = self.hit(arrival, true).map(|reason| match reason {
            Reason::Watchpoint(mut sighting) => {
                std::mem::swap(&mut sighting.old, &mut sighting.new);
                self.seek_before(time, thread, Then::Stop(Reason::Watchpoint(sighting)))
            }
            reason => Seek { time, thread: Some(thread), then: Then::Stop(reason) },
        });
        if let Some(hit) = hit.filter(|hit| search.hit.as_ref().is_none_or(|later| later.time <= hit.time)) {
            search.hit = Some(hit);
        }
        if arrival.touch.is_some() {
            self.arm_watches();
        }
        let frame = self.state.innermost();
        if arrival.is_at_breakpoint
            && search.addresses.binary_search(&frame.pc).is_ok()
            && let Some(run) = self.run_at(search, &frame, time)
            && search.latest.is_none_or(|latest| latest.key != run.key || run.is_entry)
        {
            search.latest = Some(Run { is_whole: run.is_whole || search.latest.is_some(), ..run });
        }
    }

    /// The run that starts here, if this is a hit of the quest.
    fn run_at(&mut self, search: &Search, frame: &Frame, time: u64) -> Option<Run> {
        let thread = self.state.thread;
        let single = Run { key: (0, 0, time), time, thread, is_whole: true, is_entry: false };
        match search.quest {
            Quest::Free { address } => (argument(frame, 0) == address).then_some(single),
            _ if thread != search.thread => None,
            Quest::Call { pc, sp } => (frame.sp() == sp && frame.pc < pc).then_some(single),
            Quest::Line { base } => {
                let own_base = Some(self.base_of(frame)).filter(|&own| own >= base)?;
                let symbols = &self.state.symbols;
                if self.is_compiled_entry(frame.pc) {
                    // Without a prologue, the entry is also the start of the first line.
                    return Some(Run { is_entry: after_prologue(symbols, frame.pc) != frame.pc, ..single });
                }
                let line_at = |pc| symbols.row_at(pc).map(|(_, row)| (row.file, row.line));
                let (file, line) = line_at(frame.pc)?;
                Some(Run {
                    key: (file, line, own_base),
                    is_whole: line_at(frame.pc.wrapping_sub(1)) != Some((file, line)),
                    ..single
                })
            }
            Quest::Nothing => None,
        }
    }

    /// After a stretch: goes to what has been found, or on to the stretch before.
    fn conclude(&mut self, mut search: Search) -> Plan {
        let run = match (search.carried, search.latest.take()) {
            (Some(later), Some(latest)) if later.key != latest.key => Some(Run { is_whole: true, ..later }),
            (later, latest) => latest.or(later),
        };
        let first = self.state.timeline.bounds()[0];
        let is_last_stretch = search.start <= first;
        if let Some(hit) = search.hit.take_if(|hit| run.is_none_or(|run| run.time <= hit.time)) {
            return Plan::Seek(hit);
        }
        match (run.filter(|run| run.is_whole || is_last_stretch), search.quest) {
            (Some(run), Quest::Line { base }) if run.is_entry => {
                self.instruction_before(run.time, run.thread, Then::FindLine { is_over_calls: base != 0 })
            }
            (Some(run), Quest::Free { .. }) => self.instruction_before(run.time, run.thread, Then::FindUsersCall),
            (Some(run), _) => {
                Plan::Seek(Seek { time: run.time, thread: Some(run.thread), then: Then::Stop(Reason::Step) })
            }
            (None, _) => {
                let start = search.start.saturating_sub((search.end - search.start).saturating_mul(4)).max(first);
                Plan::Backward(Search { start, end: search.start, is_replaying: false, carried: run, ..search })
            }
        }
    }

    pub(super) fn go_to_time(&mut self, seek: Seek, fuel: u64) -> Outcome {
        match self.state.timeline.seek(self.system, seek.time, fuel) {
            Halt::Reached => {}
            Halt::Diverged => return self.diverged(),
            _ => return Outcome::Go(Plan::Seek(seek)),
        }
        if let Some((tid, standing)) = self.state.standing.clone().filter(|_| self.state.timeline.is_present()) {
            self.state.thread = tid;
            return Outcome::Stop(standing);
        }
        let now = self.state.timeline.now();
        self.state.thread = seek.thread.filter(|tid| now.threads.contains_key(tid)).unwrap_or(now.running);
        let caller = match seek.then {
            Then::Stop(reason) => return Outcome::Stop(reason),
            Then::FindLine { is_over_calls } => return Outcome::Go(self.search_for_line(is_over_calls, seek.time + 1)),
            Then::SkipCall { pc, sp } => {
                self.caller(&self.state.innermost()).filter(|caller| (caller.pc, caller.sp()) == (pc, sp))
            }
            Then::FindUsersCall => {
                let mut frames = self.frames(64).into_iter();
                frames.find(|frame| self.state.symbols.row_at(frame.site()).is_some()).filter(|frame| frame.is_calling)
            }
        };
        caller.map_or(Outcome::Stop(Reason::Step), |caller| Outcome::Go(self.search_for_call(&caller)))
    }
}
