//! The kernel's side of the memory checker: it starts it, shows it system calls, and delivers what it finds.

use crate::abi::open::{APPEND, AT_CWD, WRITE_ONLY};
use crate::io::{Object, OpenFile};
use crate::kernel::Kernel;
use crate::{CheckOptions, View};
use std::rc::Rc;
use tabcc_check::{Argument, Finding};
use tabcc_cpu::{Registers, Slot};
use tabcc_platform::Files;

/// The sections by which `src/sysroot/sanitize` marks a program, and whether each asks for its memory to be checked.
pub const SANITIZER_MARKS: [(&str, bool); 2] = [("tabcc_address", true), ("tabcc_undefined", false)];

const MOST_BUFFERS: u64 = 1024;

impl Kernel<'_> {
    /// Checks the program that has just been loaded.
    #[inline(never)]
    pub fn start_checking(&mut self, options: CheckOptions) -> Result<(), String> {
        if let Some(path) = options.valgrind.as_ref().and_then(|valgrind| valgrind.log_file.as_ref()) {
            let path = path.replace("%p", &self.pid.to_string());
            let log = self.create_log(&path).ok_or_else(|| format!("its log {path} cannot be written"))?;
            self.process().check_log = Some(log);
        }
        let opening = tabcc_check::attach(self.machine, options)?;
        self.say(&opening);
        Ok(())
    }

    fn create_log(&mut self, path: &str) -> Option<Rc<OpenFile>> {
        let directory = self.process().directory.clone();
        View { tree: &mut self.system.tree, directory }.write(path, Default::default(), false).ok()?;
        Some(OpenFile::new(Object::Node(self.find(AT_CWD, path, true).ok()?), WRITE_ONLY | APPEND))
    }

    /// Writes to the process's standard error, or to its log. This never waits, and raises no signal.
    /// Gives the text as it was written.
    fn say(&mut self, text: &str) -> Option<String> {
        let valgrind = tabcc_check::options(self.machine).and_then(|options| options.valgrind.as_ref());
        let text = match valgrind {
            Some(valgrind) if valgrind.is_silent => return None,
            Some(_) => text.lines().map(|line| format!("=={}== {line}\n", self.pid)).collect(),
            None => text.to_owned(),
        };
        let file: Option<Rc<OpenFile>> = self.process().check_log.clone().or_else(|| self.file(2).ok());
        match file.as_ref().map(|file| (file, &file.object)) {
            Some((_, Object::Pipe { writer: Some(writer), .. })) => writer.append(text.as_bytes()),
            Some((file, Object::Node(_) | Object::Output(..)))
                if self.write_file(2, file, text.as_bytes(), None).is_ok() => {}
            _ => text.lines().for_each(|line| self.remark(line)),
        }
        Some(text)
    }

    fn announce(&mut self, Finding { mut report, is_shown, .. }: Finding) {
        self.quote_source(&mut report);
        if let Some(options) = tabcc_check::options(self.machine).filter(|_| is_shown) {
            report.printed = self.say(&tabcc_check::render(options, &report));
        }
        self.report(report);
    }

    /// Says whether the process is still alive.
    #[inline(never)]
    pub fn deliver_findings(&mut self) -> bool {
        let findings = tabcc_check::take_findings(self.machine);
        let is_fatal = findings.iter().any(|finding| finding.is_fatal);
        findings.into_iter().for_each(|finding| self.announce(finding));
        if is_fatal {
            self.exit_process(1 << 8);
        }
        !is_fatal
    }

    /// `format` is that of the call's row, as `strace` reads it. Says whether the process is still alive.
    #[inline(never)]
    pub fn check_system_call(&mut self, name: &'static str, format: &str, slots: [Slot; 6]) -> bool {
        let values = slots.map(|slot| self.machine.registers[slot]);
        for (index, letter) in format.bytes().take(values.len()).enumerate() {
            let (value, next) = (values[index], values.get(index + 1).copied().unwrap_or(0));
            // Callers leave junk in the arguments that a call may not need, and those have other letters.
            let mut arguments = match letter {
                b'a' | b'd' | b'g' | b'o' | b'O' => vec![Argument::Value(slots[index], 4)],
                b'l' | b'u' | b's' | b'b' | b'B' | b'S' => vec![Argument::Value(slots[index], 8)],
                _ => Vec::new(),
            };
            match letter {
                b's' => arguments.push(Argument::String(value)),
                b'b' => arguments.push(Argument::Buffer(value, next)),
                b'i' => arguments.extend(
                    (0..next.min(MOST_BUFFERS))
                        .filter_map(|entry| self.read_words(value.wrapping_add(16 * entry)).ok())
                        .map(|[address, length]| Argument::Buffer(address, length)),
                ),
                _ => {}
            }
            arguments.into_iter().for_each(|argument| tabcc_check::check_argument(self.machine, name, argument));
        }
        self.deliver_findings()
    }

    /// Looks for leaks as the process ends, and gives the status that it ends with.
    #[inline(never)]
    pub fn conclude_checking(&mut self, status: u32) -> u32 {
        // The child of a `vfork` has only borrowed its memory.
        let (pid, image) = (self.pid, self.process().image.clone());
        if self.job.processes.iter().any(|(&other, process)| other != pid && Rc::ptr_eq(&process.image, &image)) {
            return status;
        }
        let others = self.job.threads.iter().filter(|&(&tid, thread)| thread.process == pid && tid != self.tid);
        let others: Vec<Registers> = others.map(|(_, thread)| (*thread.registers).clone()).collect();
        let Some(conclusion) = tabcc_check::conclude(self.machine, &others, status & 0x7f != 0) else { return status };
        let [before, after] = conclusion.summary;
        self.say(&before);
        conclusion.leaks.into_iter().for_each(|leak| self.announce(leak));
        self.say(&after);
        conclusion.exit_code.map_or(status, |code| u32::from(code) << 8)
    }
}
