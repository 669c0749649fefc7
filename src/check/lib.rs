//! The memory checker behind `-fsanitize` and `valgrind`.
//!
//! The processor follows undefined bits and forbidden bytes (`tabcc_cpu::check`). This crate decides which bytes those
//! are, by doing the work of `malloc`, the string functions and the sanitizers' hooks itself, and explains what the
//! processor finds. The kernel calls `attach`, collects with `take_findings`, and ends with `conclude`.
//!
//! Invariant: whatever decides how the program runs changes only inside `Machine::run`, so a run can be replayed.

mod arena;
mod explain;
mod heap;
mod leaks;
mod options;
mod services;
mod strings;
mod system_calls;
mod text;
mod traces;
mod variables;

pub use options::{Options, Valgrind, parse_valgrind};
pub use system_calls::{Argument, check_argument};

use arena::{Arena, Purpose};
use rustc_hash::FxHashSet;
use services::Services;
use tabcc_cpu::check::{self, Problem, Usage, Verdict};
use tabcc_cpu::memory::{Access, Memory, MemoryFault};
use tabcc_cpu::{Machine, Registers};
use tabcc_symbols::{Call, Report, Symbols};
use traces::Traces;
use variables::Variables;

/// A program that goes on after its errors is not told about more than this many.
const MOST_FINDINGS: usize = 100;

#[derive(Clone)]
pub struct Finding {
    pub report: Report,
    /// Whether the process must end here.
    pub is_fatal: bool,
    /// Whether it is printed, and counts towards the exit status.
    pub is_shown: bool,
}

/// What a process leaves to be said and done when it ends.
pub struct Conclusion {
    pub leaks: Vec<Finding>,
    /// What is printed before the leaks, and after them.
    pub summary: [String; 2],
    pub exit_code: Option<u8>,
}

/// A heap block, for a picture of memory.
pub struct HeapBlock {
    pub address: u64,
    pub size: u64,
    pub is_freed: bool,
    pub allocated: Vec<Call>,
}

#[derive(Clone)]
struct Checker {
    options: Options,
    symbols: Symbols,
    services: Services,
    arena: Arena,
    traces: Traces,
    variables: Variables,
    usage: heap::Usage,
    /// Those of the current `Machine::run`.
    findings: Vec<Finding>,
    /// The kind and the place of each error so far.
    contexts: FxHashSet<(&'static str, u64)>,
    errors: u64,
    /// The sanitizers look for leaks after `exit`, and not after `_exit` or a signal.
    is_exiting: bool,
}

impl check::Checker for Checker {
    fn duplicate(&self) -> Box<dyn check::Checker> {
        Box::new(self.clone())
    }

    fn resume(&mut self, machine: &mut Machine) {
        self.findings.clear();
        if let Some([address, size, flaw]) = machine.memory.take_trespass() {
            self.report_access(machine, explain::Trespass { address, size, access: Access::Write, flaw });
        }
    }

    fn service_at(&mut self, memory: &Memory, pc: u64) -> Option<u8> {
        self.services.at(&mut self.symbols, memory, pc)
    }

    fn serve(&mut self, machine: &mut Machine, service: u8, arguments: [u64; 3]) -> Result<u64, MemoryFault> {
        self.run_service(machine, service, arguments)
    }

    fn judge(&mut self, machine: &mut Machine, problem: Problem) -> bool {
        match problem {
            Problem::Forbidden { address, size, access, flaw } => {
                let is_whole_word = access == Access::Read && flaw > address && address.is_multiple_of(size);
                if is_whole_word && self.services.reads_whole_words(machine.registers.pc) {
                    return false;
                }
                self.report_access(machine, explain::Trespass { address, size, access, flaw });
            }
            // A test that `-fsanitize=undefined` added is no decision of the program's.
            Problem::Undefined { usage: Usage::Branch, .. }
                if self.services.undefined_handler.is_some_and(|handler| machine.branches_to_call(handler)) =>
            {
                return false;
            }
            Problem::Undefined { usage, origin } => self.report_undefined(machine, usage.into(), origin),
        }
        true
    }
}

impl Checker {
    /// Counts an error, and says whether it is the first of its kind at this place in the user's code.
    fn is_new(&mut self, machine: &mut Machine, kind: &'static str) -> bool {
        let trace = self.traces.capture(&mut self.symbols, machine);
        let place = self.traces.blamed(&self.symbols, trace);
        self.errors += 1;
        self.contexts.len() < MOST_FINDINGS && self.contexts.insert((kind, place))
    }

    /// The sanitizers end a program at its first bad access or bad free.
    fn add(&mut self, machine: &mut Machine, report: Report, is_grave: bool) {
        let is_fatal = is_grave && self.options.valgrind.is_none();
        machine.interrupt(if is_fatal { Verdict::StopBefore } else { Verdict::StopAfter });
        self.findings.push(Finding { report, is_fatal, is_shown: true });
    }

    /// It starts at the library function that the user's code called, where that is known.
    fn backtrace(&mut self, machine: &mut Machine) -> Vec<Call> {
        let mut stack = self.symbols.backtrace(&machine.registers, &mut machine.memory);
        stack.retain(|call| call.function.as_ref().is_none_or(|name| !name.starts_with(services::RUNTIME_PREFIX)));
        let user = stack.iter().position(|call| call.position.is_some());
        stack.split_off(user.unwrap_or(0).saturating_sub(1))
    }
}

/// Starts checking the program that has just been loaded, and gives what to print first.
#[inline(never)]
pub fn attach(machine: &mut Machine, options: Options) -> Result<String, String> {
    let mut symbols = Symbols::default();
    symbols.update(machine.memory.space());
    let program = symbols.modules().first().ok_or("it is not an ELF program")?;
    if let Some(obstacle) = services::obstacle(&symbols).filter(|_| options.valgrind.is_some()) {
        return Err(obstacle.into());
    }
    let (arena, shadows) = (Arena::new(program.extent.end), options.checks_memory);
    let text = text::opening(&options, symbols.modules().len() == 1 && services::has_own_malloc(&symbols));
    let (services, traces, variables, usage, findings, contexts) = Default::default();
    let checker = Checker {
        options,
        symbols,
        services,
        arena,
        traces,
        variables,
        usage,
        findings,
        contexts,
        errors: 0,
        is_exiting: false,
    };
    machine.attach(Box::new(checker), shadows);
    Ok(text)
}

pub fn options(machine: &Machine) -> Option<&Options> {
    Some(&machine.checker::<Checker>()?.options)
}

/// What has been found since the start of the last `Machine::run`.
#[inline(never)]
pub fn take_findings(machine: &mut Machine) -> Vec<Finding> {
    machine.with_checker(|checker: &mut Checker, _| std::mem::take(&mut checker.findings)).unwrap_or_default()
}

/// The lines that the user sees for a report.
#[inline(never)]
pub fn render(options: &Options, report: &Report) -> String {
    text::report(options, report)
}

/// Called as the process ends, with the registers of its other threads. `is_killed` says that a signal ends it.
#[inline(never)]
pub fn conclude(machine: &mut Machine, others: &[Registers], is_killed: bool) -> Option<Conclusion> {
    machine.with_checker(|checker: &mut Checker, machine| {
        let Options { checks_memory, finds_leaks, error_code, ref valgrind, .. } = checker.options;
        let looks = checks_memory && finds_leaks && (valgrind.is_some() || checker.is_exiting);
        let survey = looks.then(|| checker.survey(machine, others, is_killed));
        let leaks = survey.as_ref().map_or_else(Vec::new, |survey| checker.report_leaks(survey));
        let summary = text::summary(checker, survey.as_ref());
        let has_failed = checker.errors > 0 && !is_killed;
        Conclusion { leaks, summary, exit_code: error_code.filter(|_| has_failed) }
    })
}

/// The blocks in use and those lately freed, by address, or `None` if the process's heap is not being checked.
#[inline(never)]
pub fn blocks(machine: &Machine) -> Option<Vec<HeapBlock>> {
    let checker = machine.checker::<Checker>().filter(|checker| checker.options.checks_memory)?;
    let describe = |block: &arena::Block| match block.purpose {
        Purpose::Heap { allocated, .. } => Some(HeapBlock {
            address: block.address,
            size: block.size,
            is_freed: !block.is_live,
            allocated: checker.traces.describe(&checker.symbols, allocated.trace),
        }),
        Purpose::Frame { .. } => None,
    };
    Some(checker.arena.blocks().filter_map(describe).collect())
}
