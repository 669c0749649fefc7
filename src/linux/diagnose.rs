//! Puts faults and deadlocks into plain words.

use crate::abi::open::POLL_IN;
use crate::io::Object;
use crate::kernel::Kernel;
use crate::loader::STACK_TOP;
use crate::process::{Life, Pid, STACK_SIZE, Wait};
use tabcc_cpu::memory::{Access, MemoryFault, PAGE, Refusal};
use tabcc_cpu::{Fault, Slot};
use tabcc_platform::Target;

pub fn amount(bytes: u64) -> String {
    if bytes > 0 && bytes.is_multiple_of(1 << 20) { format!("{} MB", bytes >> 20) } else { format!("{bytes} bytes") }
}

impl Kernel<'_> {
    pub fn describe_fault(&mut self, fault: Fault) -> String {
        let (sp, x86) = (self.machine.registers.sp(), self.target() == Target::X86_64);
        match fault {
            Fault::Memory(MemoryFault { address, access, refusal }) => {
                let beyond_stack = (STACK_TOP - STACK_SIZE).checked_sub(address).is_some_and(|by| by < 1 << 20);
                let reason = match (refusal, access) {
                    _ if address < PAGE => "a null pointer",
                    (_, Access::Read | Access::Write) if beyond_stack || address.abs_diff(sp) < PAGE => {
                        "stack overflow"
                    }
                    (Refusal::PastEndOfFile, _) => "past the end of the mapped file",
                    (Refusal::Forbidden, Access::Execute) => "memory that is not executable",
                    (Refusal::Forbidden, Access::Write) => "memory that is not writable",
                    (Refusal::Forbidden, Access::Read) => "memory that is not readable",
                    _ => "memory that is not mapped",
                };
                let action = ["read from", "write to", "jump to"][access as usize];
                format!("{action} address {address:#x} ({reason})")
            }
            Fault::Misaligned { address, alignment } => {
                let what = if !x86 && address == sp { "the stack pointer" } else { "address" };
                format!("{what} {address:#x} is not a multiple of {alignment}, as this instruction requires")
            }
            Fault::DivideByZero => "integer division by zero".into(),
            Fault::DivideOverflow => "the quotient of an integer division does not fit".into(),
            Fault::Illegal { bytes: [0x0f, 0x0b, ..] } if x86 => "ud2, which compilers emit for a trap".into(),
            Fault::Illegal { bytes } if x86 => {
                let hint = if matches!(bytes[0], 0xc4 | 0xc5 | 0x62) { " (AVX is not supported)" } else { "" };
                format!("unknown instruction starting {}{hint}", bytes.map(|byte| format!("{byte:02x}")).join(" "))
            }
            Fault::Illegal { bytes } => format!("unknown instruction {:#010x}", u32::from_le_bytes(bytes)),
            Fault::Unsupported(name) => format!("unsupported instruction {name}"),
            Fault::Privileged(name) => format!("privileged instruction {name}"),
            Fault::Breakpoint => "breakpoint instruction".into(),
        }
    }

    fn title(&self, tid: Pid) -> String {
        let pid = self.job.threads.get(&tid).map_or(tid, |thread| thread.process);
        match self.job.threads.values().filter(|thread| thread.process == pid).count() {
            0 | 1 if pid == tid => format!("process {pid}"),
            _ if pid == tid => format!("the main thread {tid}"),
            _ => format!("thread {tid}"),
        }
    }

    pub fn describe_deadlock(&mut self) -> String {
        const MOST_LISTED: usize = 32;
        let mut report = String::from("deadlock: everything is waiting, and nothing can wake it");
        let tids: Vec<Pid> = self.job.threads.keys().copied().collect();
        for &tid in tids.iter().take(MOST_LISTED) {
            report += &format!("\n  {} {}", self.title(tid), self.describe_wait(tid));
        }
        if tids.len() > MOST_LISTED {
            report += &format!("\n  and {} more", tids.len() - MOST_LISTED);
        }
        report
    }

    fn describe_wait(&mut self, tid: Pid) -> String {
        let thread = &self.job.threads[&tid];
        match thread.wait().cloned().filter(|_| self.job.processes[&thread.process].life == Life::Running) {
            None | Some(Wait::Foreground) => "is stopped".into(),
            Some(Wait::Child(pid @ 1..)) => format!("waits for process {pid} to end"),
            Some(Wait::Child(_)) => "waits for a child to end".into(),
            Some(Wait::Vfork(pid, _)) => format!("waits for process {pid} to execute a program"),
            Some(Wait::Signals(_)) => "waits for a signal".into(),
            Some(Wait::Lock | Wait::Loading) => "waits for a file lock".into(),
            Some(Wait::Futex { address, .. }) => self.describe_futex(tid, address),
            Some(Wait::Files(files)) => {
                let [(number, file, events)] = &files[..] else {
                    return format!("waits for any of {} descriptors", files.len());
                };
                let reading = events & POLL_IN != 0;
                let holders = self.job.processes.iter().filter(|(_, process)| {
                    process.descriptors.iter().any(|(_, other)| other.is_far_end_of(file, reading))
                });
                let holders: Vec<String> = holders.map(|(pid, _)| pid.to_string()).collect();
                let kind = if matches!(file.object, Object::Socket(_)) { "socket" } else { "pipe" };
                let waits =
                    format!("waits to {} the {kind} on descriptor {number}", if reading { "read" } else { "write" });
                match holders.is_empty() {
                    true => waits,
                    false => format!("{waits}, whose other end is open in process {}", holders.join(" and ")),
                }
            }
        }
    }

    /// Recognises what musl and glibc keep around the word that a thread sleeps on.
    fn describe_futex(&mut self, tid: Pid, address: u64) -> String {
        let pid = self.job.threads[&tid].process;
        let siblings = self.job.threads.iter().filter(|(other, thread)| thread.process == pid && **other != tid);
        let near_descriptor = |pointer: u64| pointer.abs_diff(address) < 200;
        let joined = siblings.into_iter().find(|(_, thread)| {
            thread.tid_address == address || near_descriptor(thread.registers[Slot::THREAD_POINTER])
        });
        if let Some((&other, _)) = joined {
            return format!("waits to join {}", self.title(other));
        }
        self.load_image(Some(self.job.processes[&pid].image.clone()));
        let words = [0, 8].map(|offset| self.read_int(address.wrapping_add(offset)).unwrap_or(0) & 0x3fff_ffff);
        // A checked mutex holds its owner, glibc's keeps it two words on, and our plain one has it above five bits.
        match words.into_iter().chain([words[0] >> 5]).find(|owner| self.job.threads.contains_key(owner)) {
            Some(owner) if owner == tid => format!("waits for the mutex at {address:#x}, which it holds itself"),
            Some(owner) => format!("waits for the mutex at {address:#x}, which {} holds", self.title(owner)),
            None => format!("waits on the lock, condition or semaphore at {address:#x}"),
        }
    }
}
