//! The long-lived object that a host holds.

use crate::abi::errno::{ENOENT, LOADING};
use crate::fs::{Kind, Tree, View};
use crate::kernel::Kernel;
use crate::process::Image;
use crate::{Command, Folder, Host, Jit, Job, Status, Tools};
use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;
use tabcc_cpu::{Machine, Program};
use tabcc_platform::Bytes;

pub struct System {
    pub(crate) tree: Tree,
    pub(crate) host: Box<dyn Host>,
    pub(crate) tools: Option<Box<dyn Tools>>,
    jit: Option<Rc<dyn Jit>>,
    pub(crate) processor: Rc<Processor>,
}

/// What systems that take turns on one thread can share.
#[derive(Default)]
pub(crate) struct Processor {
    /// Made on first use, because a host that only compiles should not pay for its memory.
    machine: Cell<Option<Box<Machine>>>,
    /// The image whose address space is in the machine.
    pub loaded: RefCell<Option<Rc<Image>>>,
    /// Executables that have run lately, the latest last.
    pub programs: RefCell<Vec<(Bytes, Program)>>,
}

/// Why a program could not be started.
#[derive(Debug)]
pub struct SpawnError {
    /// Such as `./a.out: No such file or directory`.
    pub message: String,
    /// As a shell gives it: 127 for a missing program, otherwise 126.
    pub exit_code: u8,
}

impl System {
    pub fn new(mut host: Box<dyn Host>) -> System {
        let tree = Tree::new(host.now());
        System { tree, host, tools: None, jit: None, processor: Rc::default() }
    }

    /// A system with files of its own and no tools, which shares this one's processor and translated code.
    pub fn sibling(&self, host: Box<dyn Host>) -> System {
        System { jit: self.jit.clone(), processor: self.processor.clone(), ..System::new(host) }
    }

    /// Turns on the translator. Only a WebAssembly host can.
    pub fn set_jit(&mut self, jit: Box<dyn Jit>) {
        self.jit = Some(jit.into());
    }

    /// Puts a host folder at an absolute path, which is made if need be.
    pub fn mount(&mut self, path: &str, folder: Box<dyn Folder>, writable: bool) -> io::Result<()> {
        Ok(self.tree.mount(path, folder, writable)?)
    }

    /// Makes built-in programs appear in `/usr/bin`.
    pub fn install_tools(&mut self, names: &[&str], tools: Box<dyn Tools>) -> io::Result<()> {
        self.tools = Some(tools);
        for &name in names {
            self.tree.install(&format!("/usr/bin/{name}"), Kind::Tool(name.into()), 0o555)?;
        }
        Ok(())
    }

    /// The file tree as `tabcc_platform::Files`, with relative paths starting at `directory`.
    pub fn files(&mut self, directory: &str) -> io::Result<View<'_>> {
        self.tree.now = self.host.now();
        let directory = self.tree.find(&self.tree.root.clone(), directory, true)?;
        Ok(View { tree: &mut self.tree, directory })
    }

    pub(crate) fn with_machine<T>(&mut self, action: impl FnOnce(&mut System, &mut Machine) -> T) -> T {
        let mut machine = self.processor.machine.take().unwrap_or_else(Machine::new);
        machine.jit = self.jit.clone();
        let result = action(self, &mut machine);
        self.processor.machine.set(Some(machine));
        result
    }

    fn with_kernel<T>(&mut self, job: &mut Job, action: impl FnOnce(&mut Kernel) -> T) -> T {
        self.with_machine(|system, machine| action(&mut Kernel::new(system, machine, job)))
    }

    pub(crate) fn load_image(&self, machine: &mut Machine, image: Option<Rc<Image>>) {
        let previous = self.processor.loaded.replace(image.clone());
        if previous.as_ref().map(Rc::as_ptr) != image.as_ref().map(Rc::as_ptr) {
            [previous, image].iter().flatten().for_each(|image| machine.exchange(&mut image.space.borrow_mut()));
        }
    }

    pub fn spawn(&mut self, command: Command) -> Result<Job, SpawnError> {
        let program = command.arguments.first().cloned().unwrap_or_default();
        let directory = self.tree.find(&self.tree.root.clone(), &command.directory, true).map_err(|error| {
            SpawnError { message: format!("{}: {}", command.directory, error.words().1), exit_code: 126 }
        })?;
        let mut job = Job::new(command, directory, &mut *self.host);
        match self.with_kernel(&mut job, |kernel| kernel.start_first_process()) {
            Err(error) if error.errno != LOADING => Err(SpawnError {
                message: format!("{program}: {}", error.describe()),
                exit_code: if error.errno == ENOENT { 127 } else { 126 },
            }),
            _ => Ok(job),
        }
    }

    /// Runs `fuel` instructions at most.
    pub fn run(&mut self, job: &mut Job, fuel: u64) -> Status {
        let status = self.with_kernel(job, |kernel| kernel.run(fuel));
        job.resume_supervisor(self, fuel);
        status
    }
}
