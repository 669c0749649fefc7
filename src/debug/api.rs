//! The debugger as JSON, for the package. `www/package/debug-types.ts` describes the answers.

use crate::Result;
use crate::debugger::{Debugger, Reason, State};
use crate::expression::Value;
use crate::format::Style;
use crate::motion::{Motion, Progress};
use crate::points::Interest;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tabcc_isa::Syntax;
use tabcc_linux::{Command, Ending, Job, Status, System, signal};
use tabcc_symbols::Address;

const MOST_FRAMES: usize = 200;
const MOST_BYTES: usize = 16 << 20;
/// How much is disassembled of code that is in no function.
const NAMELESS_CODE: u64 = 128;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Request {
    SetBreakpoint { location: String, condition: Option<String>, temporary: bool },
    Watch { expression: String, frame: usize },
    RemoveBreakpoint { id: u32 },
    Resume { motion: Motion, reverse: bool },
    Seek { time: u64 },
    ReverseToFree,
    Pause,
    Stop,
    SelectThread { id: u32 },
    Evaluate { expression: String, frame: usize },
    Picture,
    Registers { frame: usize },
    Disassemble { frame: usize },
    Threads,
}

pub struct Session {
    state: State,
    reason: Reason,
}

fn text(answer: impl Serialize) -> Result<String> {
    serde_json::to_string(&answer).map_err(|error| error.to_string())
}

/// An absent field is left out, and is not `null`.
fn without_nulls(mut object: Json) -> Json {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}

impl Session {
    /// `run` must then be called until it gives the first stop.
    #[inline(never)]
    pub fn start(system: &mut System, command: Command) -> Result<Box<Session>> {
        let state = State { heap: Some(Default::default()), ..State::start(system, command, false)? };
        Ok(Box::new(Session { state, reason: Reason::Entry }))
    }

    pub fn job(&mut self) -> &mut Job {
        &mut self.state.timeline.job
    }

    /// Carries on with the motion that is under way. It gives nothing once that has stopped.
    #[inline(never)]
    pub fn run(&mut self, system: &mut System, fuel: u64) -> Option<Status> {
        self.state.plan.as_ref()?;
        match (Debugger { state: &mut self.state, system }).run(fuel) {
            Progress::Waiting(status) => return Some(status),
            Progress::Stopped(reason) => self.reason = reason,
        }
        self.state.notices.clear();
        None
    }

    #[inline(never)]
    pub fn read_memory(&mut self, system: &mut System, address: u64, length: usize) -> Result<Vec<u8>> {
        if length > MOST_BYTES {
            return Err(format!("At most {MOST_BYTES} bytes can be read at once."));
        }
        Debugger { state: &mut self.state, system }.read(address, length)
    }

    #[inline(never)]
    pub fn answer(&mut self, system: &mut System, request: &str) -> Result<String> {
        let request = serde_json::from_str(request).map_err(|error| error.to_string())?;
        let debugger = &mut Debugger { state: &mut self.state, system };
        match request {
            Request::SetBreakpoint { location, condition, temporary } => {
                let frame = debugger.state.innermost();
                let here = debugger.current_position(&frame);
                let location = debugger.location(location.trim(), frame, here.as_ref())?;
                let point = debugger.add_breakpoint(location, condition.as_deref(), temporary)?;
                let (id, address) = (point.id, point.addresses().first().copied());
                debugger.rearm();
                text(without_nulls(
                    json!({ "id": id, "position": address.and_then(|pc| debugger.state.symbols.position(pc)) }),
                ))
            }
            Request::Watch { expression, frame } => {
                let frame = debugger.frame(frame)?;
                let id = debugger.add_watchpoint(&expression, None, Interest::Changes, frame)?.id;
                debugger.rearm();
                text(json!({ "id": id }))
            }
            Request::RemoveBreakpoint { id } => {
                debugger.state.points.remove(id);
                text(())
            }
            Request::Resume { motion, reverse } => debugger.begin(motion, reverse, 0).and_then(text),
            Request::Seek { time } => debugger.begin_seek(time).and_then(text),
            Request::ReverseToFree => debugger.begin_reverse_to_free(None).and_then(text),
            Request::Pause => {
                if debugger.state.plan.is_some() {
                    self.reason = debugger.pause();
                }
                text(())
            }
            Request::Stop => text(debugger.stop_view(&self.reason)),
            Request::SelectThread { id } => {
                debugger
                    .state
                    .threads()
                    .iter()
                    .find(|thread| thread.1 == id)
                    .ok_or_else(|| format!("Unknown thread {id}."))?;
                debugger.select_thread(id);
                text(debugger.stop_view(&self.reason))
            }
            Request::Evaluate { expression, frame } => {
                let frame = debugger.frame(frame)?;
                let mut scope = debugger.scope(frame);
                let value = scope.evaluate(&expression).and_then(|value| scope.fetch(value))?;
                text(debugger.value_view(&expression, value))
            }
            Request::Picture => text(debugger.picture()),
            Request::Registers { frame } => {
                let frame = debugger.frame(frame)?;
                let rows = debugger.register_rows(frame.clone(), &crate::registers::names(frame.target))?;
                let view = |(name, bits, text)| json!({ "name": name, "value": Address(bits), "text": text });
                text(rows.into_iter().map(view).collect::<Json>())
            }
            Request::Disassemble { frame } => {
                let site = debugger.frame(frame)?.site();
                let code = crate::code::symbol_at(&debugger.state.symbols, site)
                    .map_or(site..site.saturating_add(NAMELESS_CODE), |symbol| symbol.1);
                let listing = debugger.disassemble(code, Syntax::Att)?.into_iter().map(|(address, text, _)| {
                    without_nulls(json!({ "address": Address(address), "text": text, "position": debugger.state.symbols.position(address) }))
                });
                text(listing.collect::<Json>())
            }
            Request::Threads => {
                let frame = |tid| tabcc_symbols::Frame::innermost(&debugger.state.timeline.now().threads[&tid]);
                let threads = debugger.state.threads().into_iter().filter(|_| !debugger.state.has_exited());
                text(
                    threads
                        .map(|(_, tid)| json!({ "id": tid, "frame": debugger.frame_view(&frame(tid)) }))
                        .collect::<Json>(),
                )
            }
        }
    }
}

impl Debugger<'_> {
    fn exit_view(&self, ending: &Ending) -> Json {
        let (signal, reports) = (
            if let Ending::Signalled { signal, .. } = ending { Some(signal) } else { None },
            self.state.timeline.job.reports(),
        );
        let reports = (!reports.is_empty()).then_some(reports);
        without_nulls(
            json!({ "exitCode": ending.exit_code(), "signal": signal, "report": ending.message(), "reports": reports }),
        )
    }

    fn stop_view(&mut self, reason: &Reason) -> Json {
        let mut show = |value: &Option<Value>| {
            value.as_ref().map_or("<unreadable>".into(), |value| self.show(value, Style::default()))
        };
        let mut view = match reason {
            Reason::Entry => json!({ "reason": "entry" }),
            Reason::Step => json!({ "reason": "step" }),
            Reason::Finish(None) => json!({ "reason": "finish" }),
            Reason::Finish(value) => json!({ "reason": "finish", "value": { "new": show(value) } }),
            Reason::Breakpoint { id, .. } => json!({ "reason": "breakpoint", "breakpoint": id }),
            Reason::Watchpoint(seen) => {
                json!({ "reason": "watchpoint", "breakpoint": seen.id, "value": { "old": show(&seen.old), "new": show(&seen.new) } })
            }
            Reason::OutOfScope(id) => json!({ "reason": "watchpoint", "breakpoint": id }),
            Reason::Signal(number, report) => {
                json!({ "reason": "signal", "signal": signal::name(*number), "report": report })
            }
            Reason::Report(report) => json!({ "reason": "report", "report": report }),
            Reason::Paused => json!({ "reason": "paused" }),
            Reason::HistoryStart => json!({ "reason": "history-start" }),
            Reason::Exited(ending) => json!({ "reason": "exited", "exit": self.exit_view(ending) }),
            Reason::Failure(message) => json!({ "reason": "paused", "problem": message }),
        };
        let frames = if self.state.has_exited() { Vec::new() } else { self.frames(MOST_FRAMES) };
        view["frames"] = frames.iter().map(|frame| json!(self.frame_view(frame))).collect();
        view["time"] = self.state.timeline.now().time.into();
        view["history"] = json!(self.state.timeline.bounds());
        view["thread"] = self.state.thread.into();
        without_nulls(view)
    }
}
