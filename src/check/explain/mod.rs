//! Turns what was found into reports: the sanitizers' name for the kind, and what happened in the program's terms.

mod culprit;

use crate::Checker;
use crate::services::Served;
use crate::text::bytes;
use crate::variables::read_text;
use culprit::{Culprit, Home};
use tabcc_cpu::Machine;
use tabcc_cpu::check::{Origin, Usage};
use tabcc_cpu::memory::Access;
use tabcc_cpu::memory::shadow::UNDEFINED;
use tabcc_symbols::{Address, Call, Note, Position, Report};

/// The kinds that `src/sysroot/sanitize/undefined.c` reports, in its order.
const UNDEFINED_BEHAVIOUR: [&str; 9] = [
    "signed-integer-overflow",
    "integer-divide-by-zero",
    "invalid-shift-exponent",
    "invalid-shift-base",
    "null-pointer-use",
    "misaligned-pointer-use",
    "out-of-bounds-index",
    "non-positive-vla-index",
    "unreachable-call",
];

const OVERLAPS: [&str; 5] = [
    "memcpy-param-overlap",
    "strcpy-param-overlap",
    "strncpy-param-overlap",
    "strcat-param-overlap",
    "strncat-param-overlap",
];

/// An access that reaches a forbidden byte, of which `flaw` is the first.
#[derive(Clone, Copy)]
pub struct Trespass {
    pub address: u64,
    pub size: u64,
    pub access: Access,
    pub flaw: u64,
}

/// What an undefined value was needed for.
#[derive(Clone, Copy)]
pub enum Use {
    Branch,
    Address,
    Arithmetic,
    Argument,
    String,
    SystemCall { name: &'static str, is_value: bool },
}

impl From<Usage> for Use {
    fn from(usage: Usage) -> Use {
        match usage {
            Usage::Branch => Use::Branch,
            Usage::Address => Use::Address,
            Usage::Arithmetic => Use::Arithmetic,
        }
    }
}

/// The library function that the user's code called, if that is where the stack ends.
fn library_function(stack: &[Call]) -> Option<&str> {
    let [called, caller, ..] = stack else { return None };
    called.function.as_deref().filter(|_| called.position.is_none() && caller.position.is_some())
}

fn kind_of(culprit: Option<&Culprit>, flaw: u64) -> &'static str {
    let Some(Culprit { range, home, .. }) = culprit else { return "heap-buffer-overflow" };
    match (*home, range.contains(&flaw)) {
        (Home::Heap { .. }, true) => "heap-use-after-free",
        (Home::Heap { .. }, false) => "heap-buffer-overflow",
        (Home::Frame { has_returned: true, .. }, _) => "stack-use-after-return",
        (Home::Frame { .. }, true) | (Home::Dynamic { has_ended: true }, _) => "stack-use-after-scope",
        (Home::Frame { is_first: true, .. }, _) if flaw < range.start => "stack-buffer-underflow",
        (Home::Frame { .. }, _) => "stack-buffer-overflow",
        (Home::Dynamic { .. }, _) => "dynamic-stack-buffer-overflow",
        (Home::Global | Home::Other, _) => "global-buffer-overflow",
    }
}

/// Where an access is, to follow `writes 4 bytes`.
fn whereabouts(culprit: &Culprit, Trespass { address, size, access, flaw }: Trespass) -> String {
    let (range, phrase) = (&culprit.range, &culprit.phrase);
    let function = culprit.function.as_deref().unwrap_or_default();
    let afterwards = match culprit.home {
        Home::Heap { is_freed: true } => " after it was freed".into(),
        Home::Frame { has_returned: true, .. } => format!(" after {function} has returned"),
        Home::Frame { .. } | Home::Dynamic { .. } if range.contains(&flaw) => {
            " after the block that declares it has ended".into()
        }
        _ => String::new(),
    };
    let preposition = if access == Access::Write { "to" } else { "from" };
    match address {
        _ if range.contains(&flaw) => format!("{preposition} {phrase}{afterwards}"),
        _ if address < range.start => format!("starting {} before {phrase}{afterwards}", bytes(range.start - address)),
        _ if address == range.start => format!("{preposition} {phrase}{afterwards}"),
        _ if address < range.end => {
            let excess = bytes(address.saturating_add(size) - range.end);
            format!("at offset {} of {phrase}, running {excess} past its end", address - range.start)
        }
        _ if address == range.end => format!("just past the end of {phrase}{afterwards}"),
        _ => format!("starting {} past the end of {phrase}{afterwards}", bytes(address - range.end)),
    }
}

impl Checker {
    fn title(&self, sanitizer: &str, kind: &str, valgrinds: &str) -> String {
        if self.options.valgrind.is_some() { valgrinds.into() } else { format!("{sanitizer}Sanitizer: {kind}") }
    }

    fn add_about(&mut self, machine: &mut Machine, report: Report, address: u64, culprit: Option<Culprit>) {
        let (object, notes) = culprit.map(|culprit| (culprit.object(), culprit.notes)).unzip();
        let report = Report { address: Some(Address(address)), object, notes: notes.unwrap_or_default(), ..report };
        self.add(machine, report, true);
    }

    fn report_trespass(&mut self, machine: &mut Machine, trespass: Trespass, is_string: bool) {
        let Trespass { address, size, access, flaw } = trespass;
        let verb = if access == Access::Write { "write" } else { "read" };
        if !self.is_new(machine, verb) {
            return;
        }
        let (culprit, stack) =
            (self.culprit(machine, if flaw > address { flaw - 1 } else { flaw }), self.backtrace(machine));
        let kind = kind_of(culprit.as_ref(), flaw);
        let place = match &culprit {
            Some(culprit) if is_string && flaw > address => {
                format!("past the end of {}, which has no terminating '\\0'", culprit.phrase)
            }
            Some(culprit) => whereabouts(culprit, trespass),
            None => format!("at {address:#x}, which is in no block"),
        };
        let amount = if is_string { "a string".into() } else { bytes(size) };
        let message = match library_function(&stack) {
            Some(function) => format!("{function} {verb}s {amount} {place}"),
            None => format!("{verb} of {amount} {place}"),
        };
        let title =
            self.title("Address", kind, &format!("Invalid {verb} of size {}", if is_string { 1 } else { size }));
        self.add_about(machine, Report::new(kind, title, message, stack), flaw, culprit);
    }

    pub(crate) fn report_access(&mut self, machine: &mut Machine, trespass: Trespass) {
        self.report_trespass(machine, trespass, false);
    }

    pub(crate) fn report_string(&mut self, machine: &mut Machine, trespass: Trespass) {
        self.report_trespass(machine, trespass, true);
    }

    pub(crate) fn report_overlap(&mut self, machine: &mut Machine, to: u64, from: u64, length: u64) {
        if !self.is_new(machine, OVERLAPS[0]) {
            return;
        }
        let (culprit, stack) = (self.culprit(machine, to), self.backtrace(machine));
        let names =
            || stack.iter().take_while(|call| call.position.is_none()).filter_map(|call| call.function.as_deref());
        let kind_in = |name: &str| OVERLAPS.into_iter().find(|kind| kind.split('-').next() == Some(name));
        let kind = names().filter_map(kind_in).last().unwrap_or(OVERLAPS[0]);
        let function = library_function(&stack).or(kind.split('-').next()).unwrap_or_default();
        let within = culprit.as_ref().map_or_else(String::new, |culprit| format!(" within {}", culprit.phrase));
        let shared = bytes(length - to.abs_diff(from));
        let message = format!(
            "{function} copies {}{within}, and the source and destination share {shared}; memmove allows that",
            bytes(length)
        );
        let title = self.title(
            "Address",
            kind,
            &format!("Source and destination overlap in {function}({to:#x}, {from:#x}, {length})"),
        );
        self.add_about(machine, Report::new(kind, title, message, stack), to, culprit);
    }

    pub(crate) fn report_bad_free(&mut self, machine: &mut Machine, pointer: u64) {
        if !self.is_new(machine, "bad-free") {
            return;
        }
        let (culprit, stack) = (self.culprit(machine, pointer), self.backtrace(machine));
        let region = machine.memory.space().region_at(pointer).map(|(_, region)| region);
        let (kind, given) = match &culprit {
            Some(Culprit { home: Home::Heap { .. }, range, phrase, .. }) if pointer == range.start => {
                ("double-free", format!("{phrase} that has already been freed"))
            }
            Some(Culprit { home: Home::Heap { .. }, range, phrase, .. }) => {
                let side = if pointer < range.start { "before" } else { "past" };
                ("bad-free", format!("a pointer {} {side} the start of {phrase}", bytes(pointer.abs_diff(range.start))))
            }
            Some(Culprit { phrase, .. }) => {
                ("bad-free", format!("the address of {phrase}, which did not come from malloc"))
            }
            None => {
                let place = match region {
                    Some(region) if region.name.as_deref() == Some("[stack]") => " is on the stack and",
                    Some(region) if !region.protection.writable() => {
                        " is a constant's, such as a string literal's, and"
                    }
                    _ => "",
                };
                ("bad-free", format!("the address {pointer:#x}, which{place} did not come from malloc"))
            }
        };
        let function = library_function(&stack).or_else(|| stack.first()?.function.as_deref()).unwrap_or("free");
        let message = format!("{function} is given {given}");
        let title = self.title("Address", kind, "Invalid free() / delete / delete[] / realloc()");
        self.add_about(machine, Report::new(kind, title, message, stack), pointer, culprit);
    }

    /// What still holds the value. A place on the real stack may since have gone to another variable.
    fn holder_of(&mut self, machine: &mut Machine, origin: Origin) -> Option<Culprit> {
        let culprit =
            self.culprit(machine, origin.address).filter(|culprit| culprit.range.contains(&origin.address))?;
        let is_undefined =
            machine.memory.first_flaw(origin.address, 1, Access::Read, UNDEFINED).is_ok_and(|flaw| flaw.is_some());
        (culprit.home != Home::Other || is_undefined).then_some(culprit)
    }

    pub(crate) fn report_undefined(&mut self, machine: &mut Machine, usage: Use, origin: Origin) {
        const KIND: &str = "use-of-uninitialized-value";
        if !self.options.finds_undefined || !self.is_new(machine, KIND) {
            return;
        }
        let (culprit, stack) = (self.holder_of(machine, origin), self.backtrace(machine));
        let (library, decides) =
            (library_function(&stack), "Conditional jump or move depends on uninitialised value(s)".to_owned());
        let (valgrinds, action) = match (usage, library) {
            (Use::SystemCall { name, is_value }, _) => (
                format!(
                    "Syscall param {name} {} uninitialised byte(s)",
                    if is_value { "contains" } else { "points to" }
                ),
                format!("the system call {name} is given"),
            ),
            (Use::String, _) => (decides, format!("{} reads a string with", library.unwrap_or("the C library"))),
            (Use::Address, None) => ("Use of uninitialised value of size 8".into(), "an address is made from".into()),
            (Use::Argument, _) | (_, Some(_)) => (decides, format!("{} uses", library.unwrap_or("the C library"))),
            (Use::Branch, None) => (decides, "a decision depends on".into()),
            (Use::Arithmetic, None) => (decides, "long double arithmetic uses".into()),
        };
        let source = culprit.as_ref().map_or_else(String::new, |Culprit { range, phrase, .. }| {
            match origin.address - range.start {
                0 => format!(", from {phrase}"),
                offset => format!(", from offset {offset} of {phrase}"),
            }
        });
        let message = format!("{action} a value that was never set{source}");
        let mut report = Report::new(KIND, self.title("Memory", KIND, &valgrinds), message, stack);
        if let Some(position) =
            self.symbols.position(origin.pc).filter(|position| Some(position) != report.position.as_ref())
        {
            let note = Note::new("read", "the value was first read here".into(), Vec::new());
            report.notes.push(Note { position: Some(position), ..note });
        }
        if let Some(culprit) = culprit {
            (report.address, report.object) = (Some(Address(origin.address)), Some(culprit.object()));
            report.notes.extend(culprit.notes);
        }
        self.add(machine, report, false);
    }

    /// The runtime of `-fsanitize=undefined` has written the message. Its reports leave the exit status alone.
    pub(crate) fn report_undefined_behaviour(
        &mut self,
        machine: &mut Machine,
        [kind, place, message]: [u64; 3],
    ) -> Served {
        let kind = UNDEFINED_BEHAVIOUR.get(kind as u32 as usize).copied().unwrap_or("undefined-behavior");
        let [place, message] = [place, message].map(|address| read_text(&mut machine.memory, address));
        let mut report = Report::new(kind, format!("runtime error: {kind}"), message, self.backtrace(machine));
        let mut fields = place.rsplitn(3, ':').skip(1);
        if let Some((line, file)) = fields.next().and_then(|line| line.parse().ok()).zip(fields.next())
            && report.position.as_ref().is_none_or(|known| known.line != line)
        {
            let path = report.position.map_or_else(|| file.into(), |known| known.path);
            report.position = Some(Position { file: file.into(), path, line });
        }
        self.add(machine, report, false);
        Ok(0)
    }
}
