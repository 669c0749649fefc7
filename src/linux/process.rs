//! Processes and threads, and what a thread can be waiting for.

use crate::builtin::Builtin;
use crate::fs::Node;
use crate::io::{Descriptors, OpenFile};
use crate::signals::{Action, SignalInfo};
use crate::{Fault, Limits};
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use tabcc_cpu::{AddressSpace, Registers};
use tabcc_platform::Target;

/// Processes and threads are numbered together, and a process has the number of its first thread.
pub type Pid = u32;

/// Stands for whatever started the job. It adopts orphans and reaps them.
pub const INIT: Pid = 1;
pub const FIRST_PID: Pid = 1000;
pub const USER: u64 = 1000;

pub const STACK_SIZE: u64 = 8 << 20;
pub const UNLIMITED: u64 = u64::MAX;

pub mod resource {
    pub const PROCESSOR_TIME: usize = 0;
    pub const FILE_SIZE: usize = 1;
    pub const STACK: usize = 3;
    pub const CORE: usize = 4;
    pub const PROCESSES: usize = 6;
    pub const OPEN_FILES: usize = 7;
    pub const ADDRESS_SPACE: usize = 9;
}

/// The memory of a process, which its threads and a `vfork` child share.
#[derive(Default)]
pub struct Image {
    /// Empty while it is loaded into the machine.
    pub space: RefCell<AddressSpace>,
    pub heap: RefCell<Range<u64>>,
    pub executable: String,
    pub command_line: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Life {
    Running,
    Stopped,
    /// Holds the status for `wait`.
    Zombie(u32),
}

#[derive(Clone, Copy)]
pub struct Timer {
    /// On the monotonic clock for the real timer, and in processor time for the others.
    pub due: u64,
    pub interval: u64,
}

pub struct Process {
    pub parent: Pid,
    pub group: Pid,
    pub session: Pid,
    pub life: Life,
    /// The status of a stop or a continuation that the parent has not waited for.
    pub unreported: Option<u32>,
    pub exit_signal: u8,
    pub image: Rc<Image>,
    pub descriptors: Descriptors,
    pub directory: Node,
    pub umask: u32,
    pub actions: [Action; 64],
    pub pending: Vec<SignalInfo>,
    /// Real, virtual and profiling.
    pub timers: [Option<Timer>; 3],
    /// Soft and hard, by resource.
    pub limits: [[u64; 2]; 16],
    pub processor_time: u64,
    pub children_time: u64,
    pub has_executed: bool,
    /// Where the memory checker writes, if not to standard error.
    pub check_log: Option<Rc<OpenFile>>,
    /// Set when it executes a program or exits, which is what a parent in `vfork` waits for.
    pub released: Rc<Cell<bool>>,
}

impl Process {
    pub fn new(directory: Node, descriptors: Descriptors, group: Pid, given: &Limits) -> Process {
        let mut limits = [[UNLIMITED; 2]; 16];
        limits[resource::FILE_SIZE] = [given.file_size; 2];
        limits[resource::STACK] = [STACK_SIZE; 2];
        limits[resource::CORE][0] = 0;
        limits[resource::PROCESSES] = [given.processes.into(); 2];
        limits[resource::OPEN_FILES] = [given.open_files.into(); 2];
        Process {
            parent: INIT,
            group,
            session: INIT,
            life: Life::Running,
            unreported: None,
            exit_signal: crate::signal::CHLD,
            image: Rc::default(),
            descriptors,
            directory,
            umask: 0o022,
            actions: [Action::default(); 64],
            pending: Vec::new(),
            timers: [None; 3],
            limits,
            processor_time: 0,
            children_time: 0,
            has_executed: false,
            check_log: None,
            released: Rc::default(),
        }
    }

    /// What a child of this process, whose number is `pid`, starts with.
    pub fn child(&self, pid: Pid, image: Rc<Image>) -> Process {
        Process {
            parent: pid,
            session: self.session,
            image,
            umask: self.umask,
            actions: self.actions,
            limits: self.limits,
            check_log: self.check_log.clone(),
            ..Process::new(self.directory.clone(), self.descriptors.clone(), self.group, &Limits::default())
        }
    }

    pub fn is_alive(&self) -> bool {
        !matches!(self.life, Life::Zombie(_))
    }
}

/// Names a futex word: an image or a shared mapping, and a place in it.
pub type FutexKey = (usize, u64);

/// Any wait also ends for a signal, or at the call's deadline.
#[derive(Clone)]
pub enum Wait {
    /// For any of these events, on a descriptor's file.
    Files(Vec<(u32, Rc<OpenFile>, u16)>),
    /// For `Call::woken`, which a child's change of state sets.
    Child(i32),
    /// For `Call::woken`. Waiters wake in the order of their tickets.
    Futex {
        key: FutexKey,
        address: u64,
        bits: u32,
        ticket: u64,
    },
    /// For one of these signals to be pending, even if it is blocked.
    Signals(u64),
    Vfork(Pid, Rc<Cell<bool>>),
    /// For `Call::woken`, which releasing any file lock sets.
    Lock,
    /// For the process to be continued.
    Foreground,
    /// For the host to fetch a file.
    Loading,
}

/// What a system call remembers while it is blocked. It is run again from the start each time it may get further.
#[derive(Default)]
pub struct Call {
    pub wait: Option<Wait>,
    pub deadline: Option<u64>,
    pub woken: bool,
    /// Bytes already moved.
    pub progress: u64,
    /// The descriptor's file, for an `open` that is waiting for the other end of a FIFO.
    pub opening: Option<Rc<OpenFile>>,
}

pub struct Thread {
    pub process: Pid,
    /// Out of date while the thread is loaded into the machine.
    pub registers: Box<Registers>,
    pub call: Option<Call>,
    pub builtin: Option<Box<Builtin>>,
    pub mask: u64,
    /// The mask to go back to when a call that replaced it is over.
    pub saved_mask: Option<u64>,
    pub pending: Vec<SignalInfo>,
    /// The signal that its last instruction raised, and why, until a handler takes it.
    pub fault: Option<(u8, Fault)>,
    pub alternate_stack: Range<u64>,
    /// Cleared and woken at exit.
    pub tid_address: u64,
    pub name: [u8; 16],
    pub instructions: u64,
    pub processor_time: u64,
}

impl Thread {
    pub fn new(process: Pid) -> Thread {
        Thread {
            process,
            registers: Box::new(Registers::new(Target::default())),
            call: None,
            builtin: None,
            mask: 0,
            saved_mask: None,
            pending: Vec::new(),
            fault: None,
            alternate_stack: 0..0,
            tid_address: 0,
            name: [0; 16],
            instructions: 0,
            processor_time: 0,
        }
    }

    pub fn wait(&self) -> Option<&Wait> {
        self.call.as_ref()?.wait.as_ref()
    }
}
