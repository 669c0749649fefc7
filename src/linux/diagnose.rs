//! Puts limits and deadlocks into plain words.

use crate::abi::open::POLL_IN;
use crate::io::Object;
use crate::kernel::Kernel;
use crate::process::{Life, Pid, Wait};
use tabcc_cpu::Slot;

pub fn amount(bytes: u64) -> String {
    if bytes > 0 && bytes.is_multiple_of(1 << 20) { format!("{} MB", bytes >> 20) } else { format!("{bytes} bytes") }
}

impl Kernel<'_> {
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
