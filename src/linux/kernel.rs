//! The kernel at work for one thread: access to that thread, its process and its memory.

use crate::abi::errno::*;
use crate::io::OpenFile;
use crate::process::{Call, Image, Pid, Process, Thread, Wait};
use crate::{Job, System, Tracer};
use std::rc::Rc;
use tabcc_cpu::Machine;
use tabcc_cpu::memory::{MemoryFault, PAGE};
use tabcc_platform::Target;

/// Why a system call has no value to return.
pub enum Halt {
    Error(Errno),
    Block(Wait),
    /// It has ended the thread or replaced its registers.
    NoReturn,
}

impl From<Errno> for Halt {
    fn from(errno: Errno) -> Halt {
        if errno == LOADING { Halt::Block(Wait::Loading) } else { Halt::Error(errno) }
    }
}

impl From<MemoryFault> for Halt {
    fn from(_: MemoryFault) -> Halt {
        Halt::Error(EFAULT)
    }
}

pub type Outcome<T = u64> = Result<T, Halt>;

pub fn fail<T>(errno: Errno) -> Outcome<T> {
    Err(errno.into())
}

pub fn require(condition: bool, errno: Errno) -> Result<(), Errno> {
    if condition { Ok(()) } else { Err(errno) }
}

pub struct Kernel<'a> {
    pub system: &'a mut System,
    pub machine: &'a mut Machine,
    pub job: &'a mut Job,
    /// The thread whose registers are in the machine, or 0.
    pub tid: Pid,
    pub pid: Pid,
    /// When processor time was last charged.
    pub charged_until: u64,
    pub tracer: Option<&'a mut dyn Tracer>,
}

impl<'a> Kernel<'a> {
    pub fn new(system: &'a mut System, machine: &'a mut Machine, job: &'a mut Job) -> Kernel<'a> {
        (machine.tiering, machine.memory.limit) = (job.tiering, job.limits.memory);
        Kernel { system, machine, job, tid: 0, pid: 0, charged_until: 0, tracer: None }
    }

    pub fn target(&self) -> Target {
        self.machine.registers.target
    }

    pub fn thread(&mut self) -> &mut Thread {
        self.job.threads.get_mut(&self.tid).expect("the running thread is alive")
    }

    pub fn process(&mut self) -> &mut Process {
        self.job.processes.get_mut(&self.pid).expect("the running process is alive")
    }

    pub fn call(&mut self) -> &mut Call {
        self.thread().call.get_or_insert_default()
    }

    pub fn limit(&mut self, resource: usize) -> u64 {
        self.process().limits[resource][0]
    }

    pub fn file(&mut self, descriptor: u64) -> Result<Rc<OpenFile>, Errno> {
        self.process().descriptors.get(descriptor)
    }

    /// Monotonic nanoseconds. It also brings processor time and the file tree's clock up to date.
    pub fn now(&mut self) -> u64 {
        let now = self.job.clock.now(&mut *self.system.host);
        let spent = now - std::mem::replace(&mut self.charged_until, now);
        if self.job.threads.contains_key(&self.tid) {
            self.thread().processor_time += spent;
            self.process().processor_time += spent;
        }
        self.system.tree.now = now.wrapping_add(self.job.clock.epoch);
        now
    }

    /// Removes the running thread, after charging its process for the time that it has used.
    pub fn take_own_thread(&mut self) -> Option<Thread> {
        self.now();
        self.job.threads.remove(&self.tid)
    }

    /// Makes a thread the running one. A number that no thread has just saves the last.
    pub fn switch_to(&mut self, tid: Pid) {
        if tid == self.tid {
            return;
        }
        self.now();
        if let Some(thread) = self.job.threads.get_mut(&self.tid) {
            std::mem::swap(&mut *thread.registers, &mut self.machine.registers);
        }
        self.tid = tid;
        let Some(thread) = self.job.threads.get_mut(&tid) else { return };
        std::mem::swap(&mut *thread.registers, &mut self.machine.registers);
        self.machine.registers[tabcc_cpu::Slot::MONITOR] *= u64::from(self.job.turn.0 == tid);
        self.pid = thread.process;
        let image = self.process().image.clone();
        self.load_image(Some(image));
    }

    pub fn load_image(&mut self, image: Option<Rc<Image>>) {
        self.system.load_image(self.machine, image);
    }

    pub fn read_bytes(&mut self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let mut bytes = vec![0; length];
        self.machine.memory.read(address, &mut bytes)?;
        Ok(bytes)
    }

    pub fn write_bytes(&mut self, address: u64, bytes: &[u8]) -> Result<(), Errno> {
        Ok(self.machine.memory.write(address, bytes)?)
    }

    pub fn read_words<const N: usize>(&mut self, address: u64) -> Result<[u64; N], Errno> {
        let mut words = [[0; 8]; N];
        self.machine.memory.read(address, words.as_flattened_mut())?;
        Ok(words.map(u64::from_le_bytes))
    }

    pub fn write_words(&mut self, address: u64, words: &[u64]) -> Result<(), Errno> {
        self.write_bytes(address, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    }

    /// Writes a result that the caller may decline with a null pointer.
    pub fn offer_words(&mut self, address: u64, words: &[u64]) -> Result<(), Errno> {
        if address == 0 { Ok(()) } else { self.write_words(address, words) }
    }

    pub fn read_int(&mut self, address: u64) -> Result<u32, Errno> {
        let mut bytes = [0; 4];
        self.machine.memory.read(address, &mut bytes)?;
        Ok(u32::from_le_bytes(bytes))
    }

    pub fn write_int(&mut self, address: u64, value: u32) -> Result<(), Errno> {
        self.write_bytes(address, &value.to_le_bytes())
    }

    /// The bytes before a zero, or `None` if there are at least `limit` of them.
    pub fn read_string(&mut self, address: u64, limit: usize) -> Result<Option<Vec<u8>>, Errno> {
        let mut text = Vec::new();
        while text.len() < limit {
            let at = address.wrapping_add(text.len() as u64);
            let piece = self.read_bytes(at, (PAGE - at % PAGE).min(256) as usize)?;
            let end = piece.iter().position(|&byte| byte == 0);
            text.extend(&piece[..end.unwrap_or(piece.len())]);
            if end.is_some() {
                break;
            }
        }
        Ok((text.len() < limit).then_some(text))
    }

    pub fn read_path(&mut self, address: u64) -> Result<String, Errno> {
        String::from_utf8(self.read_string(address, crate::fs::LONGEST_PATH)?.ok_or(ENAMETOOLONG)?).map_err(|_| EILSEQ)
    }

    /// Prints a line from the emulator itself on the job's standard error.
    pub fn remark(&mut self, line: &str) {
        self.job.console.borrow_mut().remark(line);
    }
}
