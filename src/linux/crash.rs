//! Explains why a program died of a signal that it brought on itself.

use crate::kernel::Kernel;
use crate::loader::STACK_TOP;
use crate::process::{FIRST_PID, STACK_SIZE};
use crate::signals::SignalInfo;
use crate::{Ending, View, signal};
use tabcc_cpu::memory::{Access, MemoryFault, PAGE, Refusal};
use tabcc_cpu::{Fault, Slot};
use tabcc_platform::{Files, Target};
use tabcc_symbols::{Address, Call, Note, Report, Symbols, read_word};

/// The signals whose default is to dump core, other than the two that come from a key or a limit.
const CRASHES: [u8; 6] = [signal::SEGV, signal::BUS, signal::ILL, signal::FPE, signal::TRAP, signal::ABRT];

/// A program that forks children to crash must not fill memory with their reports.
const MOST_REPORTS: usize = 100;
const LONGEST_QUOTE: usize = 200;

/// A function that is on the stack this many times has recursed.
const DEEP_RECURSION: u32 = 8;

/// The kind, and the cause in words.
type Cause = (&'static str, String);

fn is_in(stack: &[Call], names: &[&str]) -> bool {
    let mut library = stack.iter().take_while(|call| call.position.is_none());
    library.any(|call| call.function.as_deref().is_some_and(|name| names.contains(&name)))
}

fn stack_overflow(stack: &[Call]) -> Cause {
    let depth: u32 = stack.iter().map(|call| call.count).sum();
    let times = |name: &str| -> u32 {
        stack.iter().filter(|call| call.function.as_deref() == Some(name)).map(|call| call.count).sum()
    };
    let most_called = stack.iter().rev().filter_map(|call| call.function.as_deref()).max_by_key(|name| times(name));
    let words = match most_called.filter(|name| times(name) >= DEEP_RECURSION) {
        Some(name) => format!("stack overflow from runaway recursion in '{name}', {depth} calls deep"),
        None if depth > 1000 => format!("stack overflow from runaway recursion, {depth} calls deep"),
        None => "stack overflow: the local variables are too large for the stack".into(),
    };
    ("stack-overflow", words)
}

fn sent_to_itself(number: u8, stack: &[Call]) -> Cause {
    const ALLOCATOR: [&str; 6] = ["misuse", "free_slowly", "allocate_slowly", "malloc", "realloc", "free"];
    let (kind, words) = match number {
        signal::ABRT if is_in(stack, &["__assert_fail"]) => ("assertion-failure", "an assertion failed"),
        signal::ABRT if is_in(stack, &ALLOCATOR) => (
            "heap-corruption",
            "the allocator found a block that was freed twice, was never allocated, or was written past its end",
        ),
        signal::ABRT if is_in(stack, &["abort"]) => ("abort", "the program called abort"),
        _ => return ("signal", format!("the program sent itself {}", signal::name(number))),
    };
    (kind, words.into())
}

/// Advice for a fault inside a function that has no lines of its own.
fn library_hint(stack: &[Call]) -> Option<String> {
    let called = stack[..stack.iter().position(|call| call.position.is_some())?].last()?.function.as_deref()?;
    Some(match called.ends_with("scanf") {
        true => format!("the fault is inside '{called}', which needs the address of each variable: is an '&' missing?"),
        false => format!("the fault is inside '{called}': check the pointers that this line passes to it"),
    })
}

impl Kernel<'_> {
    /// Records a crash or a finding of the checker. It prints nothing.
    pub fn report(&mut self, mut report: Report) {
        self.quote_source(&mut report);
        self.job.report_count += 1;
        // The newest is always kept, since it may be what ended the job.
        self.job.reports.truncate(MOST_REPORTS - 1);
        self.job.reports.push(report);
    }

    pub fn quote_source(&mut self, report: &mut Report) {
        let Some(position) = report.position.as_ref().filter(|_| report.source.is_none()) else { return };
        let directory = self.system.tree.root.clone();
        let text = View { tree: &mut self.system.tree, directory }.read(&position.path).unwrap_or_default();
        let line = text.split(|&byte| byte == b'\n').nth(position.line.saturating_sub(1) as usize).unwrap_or_default();
        let line = String::from_utf8_lossy(line);
        let shown = line.chars().filter(|&letter| letter == '\t' || !letter.is_control() && letter != '\u{feff}');
        report.source = Some(shown.take(LONGEST_QUOTE).collect()).filter(|line: &String| !line.is_empty());
    }

    /// Kills the running process. The first process's crash is the job's ending, and any other is told at once.
    pub fn die_of(&mut self, info: SignalInfo) {
        let crash = if CRASHES.contains(&info.signal) { self.explain_crash(info) } else { None };
        let (is_first, has_room) = (self.pid == FIRST_PID, self.job.report_count < MOST_REPORTS);
        self.exit_process(info.signal.into());
        let Some(mut crash) = crash else { return };
        if is_first {
            self.job.ending = Some(Ending::Signalled { signal: info.signal, crash: Some(Box::new(crash.clone())) });
        } else if has_room {
            let text = format!("{crash}\n");
            text.lines().for_each(|line| self.remark(line));
            crash.printed = Some(text);
        }
        self.report(crash);
    }

    /// Gives nothing for a signal from another process.
    #[inline(never)]
    pub fn explain_crash(&mut self, info: SignalInfo) -> Option<Report> {
        let fault = self.thread().fault.filter(|fault| fault.0 == info.signal).map(|fault| fault.1);
        let is_own = info.code <= 0 && info.details[0] as u32 == self.pid && CRASHES.contains(&info.signal);
        if fault.is_none() && !is_own {
            return None;
        }
        let mut symbols = Symbols::default();
        let mut stack = symbols.backtrace(&self.machine.registers, &mut self.machine.memory);
        let (kind, message) = match fault {
            _ if is_in(&stack, &["__stack_chk_fail"]) => {
                ("stack-smashing", "a local array was written past its end, which the stack protector noticed".into())
            }
            Some(Fault::Memory(MemoryFault { address, .. }) | Fault::Misaligned { address, .. })
                if address == self.machine.registers.pc && self.has_returned_to(address) =>
            {
                // What is left of the stack would only mislead.
                stack.truncate(1);
                let words = format!("a function returned to {address:#x}: its return address was overwritten");
                ("corrupt-return-address", words + ", probably by writing past the end of a local array")
            }
            Some(Fault::Memory(fault)) => self.memory_cause(fault, &symbols, &stack),
            Some(fault) => self.instruction_cause(fault),
            None => sent_to_itself(info.signal, &stack),
        };
        let mut hints = Vec::new();
        let mut report = Report::new(kind, signal::description(info.signal), message, stack);
        if let Some(Fault::Memory(MemoryFault { address, .. }) | Fault::Misaligned { address, .. }) = fault {
            report.address = Some(Address(address));
            hints.extend(
                library_hint(&report.stack)
                    .filter(|_| kind != "stack-overflow" && address != self.machine.registers.pc),
            );
        }
        let has_earlier_cause =
            matches!(kind, "heap-corruption" | "stack-smashing" | "bad-address" | "corrupt-return-address");
        if has_earlier_cause && !self.machine.is_checked() {
            hints.push("compile with -g -fsanitize=address to find the first bad access".into());
        } else if symbols.modules().first().is_some_and(|executable| executable.binary.lines().is_empty()) {
            hints.push("compile with -g to see the file and line".into());
        }
        report.notes = hints.into_iter().map(|hint| Note::new("hint", hint, Vec::new())).collect();
        self.quote_source(&mut report);
        Some(report)
    }

    fn memory_cause(&mut self, fault: MemoryFault, symbols: &Symbols, stack: &[Call]) -> Cause {
        let MemoryFault { address, access, refusal } = fault;
        let (sp, bottom) = (self.machine.registers.sp(), STACK_TOP - STACK_SIZE);
        // A frame that is larger than the stack can be touched anywhere between the stack pointer and the stack.
        let is_beyond_stack = bottom.wrapping_sub(sp) < 1 << 36 && (sp..bottom).contains(&address);
        let is_at_stack_end = bottom.wrapping_sub(address) < 1 << 20 || address.abs_diff(sp) < PAGE;
        let (kind, reason) = match (refusal, access) {
            (_, Access::Execute) if address < PAGE => ("null-dereference", "a null function pointer".into()),
            _ if address < PAGE => ("null-dereference", "a null pointer".into()),
            (_, Access::Read | Access::Write) if is_beyond_stack || is_at_stack_end && address < STACK_TOP => {
                return stack_overflow(stack);
            }
            (Refusal::PastEndOfFile, _) => ("bad-address", "past the end of the mapped file".into()),
            (Refusal::Forbidden, Access::Execute) => ("not-executable", "memory that is not executable".into()),
            (Refusal::Forbidden, Access::Write) => ("write-to-read-only", self.describe_read_only(address, symbols)),
            (Refusal::Forbidden, Access::Read) => ("bad-address", "memory that is not readable".into()),
            _ if address.wrapping_sub(STACK_TOP) < 1 << 20 => ("bad-address", "past the top of the stack".into()),
            _ if address.wrapping_sub(self.process().image.heap.borrow().end) < 1 << 20 => {
                ("bad-address", "past the end of the heap and the global variables".into())
            }
            _ => ("bad-address", "memory that is not mapped".into()),
        };
        let action = ["read from", "write to", "jump to"][access as usize];
        (kind, format!("{action} address {address:#x} ({reason})"))
    }

    /// A return leaves its address just below the stack on x86-64, and in the link register on AArch64.
    fn has_returned_to(&mut self, address: u64) -> bool {
        let (registers, memory) = (&self.machine.registers, &mut self.machine.memory);
        if registers.target == Target::Aarch64 {
            return registers[Slot(30)] == address;
        }
        // Unused stack is zeros, so a call through a null pointer would look the same.
        let was_called = read_word(memory, registers.sp())
            .is_some_and(|top| memory.space().region_at(top).is_some_and(|(_, region)| region.protection.executable()));
        !was_called && read_word(memory, registers.sp().wrapping_sub(8)) == Some(address)
    }

    fn describe_read_only(&mut self, address: u64, symbols: &Symbols) -> String {
        let is_in_constants = symbols.module_at(address).is_some_and(|module| {
            let (elf, address) = (&module.binary.elf, address.wrapping_sub(module.bias));
            let constants = elf.section_named(b".rodata").map(|index| &elf.sections[index]);
            constants.is_some_and(|section| address.wrapping_sub(section.address) < section.size)
        });
        let is_code = |name| symbols.symbols_named(name).any(|(_, is_code)| is_code);
        match symbols.symbol_at(address) {
            Some((name, _)) if is_code(name) => format!("the code of '{name}'"),
            Some((name, _)) if !name.starts_with('_') => {
                format!("'{}', which is const", name.split('.').next().unwrap_or(name))
            }
            _ if is_in_constants => "a string literal, which cannot be changed".into(),
            _ => "memory that is not writable".into(),
        }
    }

    fn instruction_cause(&self, fault: Fault) -> Cause {
        let (sp, x86) = (self.machine.registers.sp(), self.target() == Target::X86_64);
        let illegal = |words| ("illegal-instruction", words);
        match fault {
            Fault::Misaligned { address, alignment } => {
                let what = if !x86 && address == sp { "the stack pointer" } else { "address" };
                let words =
                    format!("{what} {address:#x} is not a multiple of {alignment}, as this instruction requires");
                ("misaligned-access", words)
            }
            Fault::DivideByZero => ("division-by-zero", "integer division by zero".into()),
            Fault::DivideOverflow => ("division-overflow", "the quotient of an integer division does not fit".into()),
            Fault::Illegal { bytes: [0x0f, 0x0b, ..] } if x86 => {
                ("trap", "ud2, which compilers emit for a trap".into())
            }
            Fault::Illegal { bytes } if x86 => {
                let hint = if matches!(bytes[0], 0xc4 | 0xc5 | 0x62) { " (AVX is not supported)" } else { "" };
                illegal(format!(
                    "unknown instruction starting {}{hint}",
                    bytes.map(|byte| format!("{byte:02x}")).join(" ")
                ))
            }
            Fault::Illegal { bytes } => illegal(format!("unknown instruction {:#010x}", u32::from_le_bytes(bytes))),
            Fault::Unsupported(name) => illegal(format!("unsupported instruction {name}")),
            Fault::Privileged(name) => illegal(format!("privileged instruction {name}")),
            _ => ("trap", "breakpoint instruction".into()),
        }
    }
}
