//! `execve`: finds a program, checks it, and only then replaces the process's memory with it.

use crate::CheckOptions;
use crate::abi::errno::*;
use crate::check::SANITIZER_MARKS;
use crate::fs::{Kind, Node};
use crate::kernel::Kernel;
use crate::process::{FIRST_PID, Image, STACK_SIZE, USER};
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use std::rc::Rc;
use tabcc_cpu::memory::{Backing, PAGE, Protection, Region};
use tabcc_cpu::{AddressSpace, Program, Registers};
use tabcc_platform::{Bytes, Target};

// Modulo a gigabyte, the program is at the bottom and the mappings are just under the stack at the top, so they
// share the processor's window without overlapping.
pub const STACK_TOP: u64 = 0x7fff_ffff_f000;
pub const SIGNAL_RETURN_PAGE: u64 = 0x7fff_bf70_0000;
pub const MAPPINGS_TOP: u64 = SIGNAL_RETURN_PAGE;
pub const LOWEST_ADDRESS: u64 = 0x10000;
const POSITION_INDEPENDENT_BASE: u64 = 0x5555_4040_0000;

pub const MOST_ARGUMENT_BYTES: usize = (STACK_SIZE / 4) as usize;
const DEEPEST_SCRIPT: usize = 4;
const PROGRAMS_REMEMBERED: usize = 12;

pub struct ExecError {
    pub errno: Errno,
    /// What the number alone would not tell.
    pub reason: Option<String>,
}

impl From<Errno> for ExecError {
    fn from(errno: Errno) -> ExecError {
        ExecError { errno, reason: None }
    }
}

impl ExecError {
    pub fn describe(&self) -> String {
        self.reason.clone().unwrap_or_else(|| self.errno.words().1.into())
    }
}

fn refuse<T>(reason: impl std::fmt::Display) -> Result<T, ExecError> {
    Err(ExecError { errno: ENOEXEC, reason: Some(format!("cannot execute: {reason}")) })
}

pub type Strings = Vec<Vec<u8>>;

struct Elf {
    bytes: Bytes,
    name: Rc<str>,
    target: Target,
    relocatable: bool,
    entry: u64,
    headers_offset: u64,
    segments: Vec<ProgramHeader64<LE>>,
}

impl Elf {
    fn parse(bytes: Bytes, name: &str) -> Result<Elf, ExecError> {
        match bytes.get(..5) {
            Some(b"\x7fELF\x02") => {}
            Some(b"\x7fELF\x01") => return refuse("it is a 32-bit program, and only 64-bit ones are supported"),
            _ => return refuse("it is neither an ELF file nor a script that starts with #!"),
        }
        let Ok(header) = FileHeader64::<LE>::parse(&*bytes) else { return refuse("its ELF header is damaged") };
        let target = match header.e_machine(LE) {
            elf::EM_X86_64 => Target::X86_64,
            elf::EM_AARCH64 => Target::Aarch64,
            machine => return refuse(format!("it is for ELF machine {machine}, not x86-64 or AArch64")),
        };
        let relocatable = match header.e_type(LE) {
            elf::ET_EXEC => false,
            elf::ET_DYN => true,
            elf::ET_REL => return refuse("it is an object file, which must be linked first"),
            _ => return refuse("it is an ELF file but not a program"),
        };
        let segments = header.program_headers(LE, &*bytes).unwrap_or_default().to_vec();
        let (entry, headers_offset) = (header.e_entry(LE), header.e_phoff(LE));
        let elf = Elf { bytes, name: name.into(), target, relocatable, entry, headers_offset, segments };
        let is_sound = |segment: &ProgramHeader64<LE>| {
            let (address, size) = (segment.p_vaddr(LE), segment.p_memsz(LE));
            segment.data(LE, &*elf.bytes).is_ok_and(|data| data.len() as u64 <= size)
                && (segment.p_filesz(LE) == 0 || address % PAGE == segment.p_offset(LE) % PAGE)
                && address.checked_add(size).is_some_and(|end| end < 1 << 45)
                && (relocatable || address >= PAGE)
        };
        if elf.loads().next().is_none() || !elf.loads().all(is_sound) {
            return refuse("its segments are damaged or cut short");
        }
        Ok(elf)
    }

    /// `None` unless it was built with `-fsanitize`, and then whether its memory is to be checked.
    fn sanitizers(&self) -> Option<bool> {
        let sections = FileHeader64::<LE>::parse(&*self.bytes).ok()?.sections(LE, &*self.bytes).ok()?;
        let has = |name: &str| sections.section_by_name(LE, name.as_bytes()).is_some();
        SANITIZER_MARKS.iter().find(|mark| has(mark.0)).map(|mark| mark.1)
    }

    fn find(&self, kind: elf::ProgramType) -> Option<&ProgramHeader64<LE>> {
        self.segments.iter().find(|segment| segment.p_type(LE) == kind)
    }

    fn loads(&self) -> impl Iterator<Item = &ProgramHeader64<LE>> {
        self.segments.iter().filter(|segment| segment.p_type(LE) == elf::PT_LOAD && segment.p_memsz(LE) > 0)
    }

    fn end(&self) -> u64 {
        self.loads().map(|segment| segment.p_vaddr(LE) + segment.p_memsz(LE)).max().unwrap_or(0).next_multiple_of(PAGE)
    }

    fn headers_address(&self) -> u64 {
        let first = self.loads().next().map_or(0, |first| first.p_vaddr(LE).wrapping_sub(first.p_offset(LE)));
        self.find(elf::PT_PHDR).map_or(first.wrapping_add(self.headers_offset), |headers| headers.p_vaddr(LE))
    }
}

fn protection_of(elf::ProgramFlags(flags): elf::ProgramFlags) -> Protection {
    Protection((flags >> 2 & 1 | flags & 2 | (flags & 1) << 2) as u8)
}

impl Kernel<'_> {
    pub fn start_first_process(&mut self) -> Result<(), ExecError> {
        let Some(command) = self.job.unstarted.clone() else { return Ok(()) };
        self.now();
        self.switch_to(FIRST_PID);
        let result = self.execute_from_path(&command.arguments, &command.environment, command.check.as_ref());
        self.switch_to(0);
        self.job.unstarted.take_if(|_| result.is_ok());
        result
    }

    /// As `execvp` does, and then starts the memory checker if it is given options.
    pub fn execute_from_path(
        &mut self,
        arguments: &[String],
        environment: &[String],
        check: Option<&CheckOptions>,
    ) -> Result<(), ExecError> {
        let program = arguments.first().ok_or(ENOENT)?;
        let folders = environment.iter().find_map(|entry| entry.strip_prefix("PATH=")).unwrap_or("/usr/bin:/bin");
        let mut candidates =
            folders.split(':').map(|folder| format!("{}/{program}", if folder.is_empty() { "." } else { folder }));
        let path = match program.contains('/') {
            true => program.clone(),
            false => candidates.find(|path| self.find_executable(path).is_ok()).ok_or(ENOENT)?,
        };
        let strings = |texts: &[String]| texts.iter().map(|text| text.clone().into_bytes()).collect();
        self.execute(&path, strings(arguments), strings(environment))?;
        let is_loaded = self.job.threads.get(&self.tid).is_some_and(|thread| thread.builtin.is_none());
        let Some(options) = check.filter(|_| is_loaded) else { return Ok(()) };
        let refuse = |reason| ExecError { errno: ENOEXEC, reason: Some(format!("cannot be checked: {reason}")) };
        self.start_checking(options.clone()).map_err(refuse)
    }

    fn find_executable(&mut self, path: &str) -> Result<Node, Errno> {
        let node = self.find(crate::abi::open::AT_CWD, path, true)?;
        crate::kernel::require(matches!(node.kind, Kind::File(_) | Kind::Tool(_)), EACCES)?;
        node.permit(1)?;
        Ok(node)
    }

    /// A missing interpreter is named, because "No such file" would seem to be about the program.
    fn find_interpreter(&mut self, path: &str, role: &str) -> Result<Node, ExecError> {
        let explain = |errno: Errno| ExecError {
            errno,
            reason: Some(format!("cannot run its {role} {path}: {}", errno.words().1)),
        };
        self.find_executable(path).map_err(explain)
    }

    pub fn execute(&mut self, path: &str, mut arguments: Strings, environment: Strings) -> Result<(), ExecError> {
        let (mut node, mut current) = (self.find_executable(path)?, path.to_owned());
        for _ in 0..=DEEPEST_SCRIPT {
            if let Kind::Tool(name) = &node.kind {
                self.replace_image(path, &node, &arguments);
                return Ok(self.start_builtin(name, arguments, environment)?);
            }
            let bytes = node.contents()?.whole();
            let Some(script) = bytes.strip_prefix(b"#!") else {
                return self.execute_elf(
                    path,
                    &node,
                    Elf::parse(bytes, &node.path().unwrap_or(current))?,
                    arguments,
                    environment,
                );
            };
            let line = String::from_utf8_lossy(
                script[..script.len().min(254)].split(|&byte| byte == b'\n').next().unwrap_or(&[]),
            );
            let line = line.trim_matches([' ', '\t']);
            if line.ends_with('\r') {
                return refuse("its #! line ends in a carriage return, as files saved on Windows do");
            }
            let (interpreter, option) = line.split_once([' ', '\t']).unwrap_or((line, ""));
            let words = [interpreter, option.trim_start(), &current].into_iter().filter(|word| !word.is_empty());
            arguments.splice(..arguments.len().min(1), words.map(Vec::from));
            (node, current) = (self.find_interpreter(interpreter, "interpreter")?, interpreter.into());
        }
        Err(ELOOP.into())
    }

    /// The point of no return.
    fn replace_image(&mut self, path: &str, node: &Node, arguments: &Strings) {
        let image = Rc::new(Image {
            space: AddressSpace::new(self.job.memory.clone()).into(),
            executable: node.path().unwrap_or_default(),
            command_line: arguments.iter().flat_map(|argument| argument.iter().chain(&[0])).copied().collect(),
            ..Image::default()
        });
        self.load_image(Some(image.clone()));
        let (pid, old) = (self.pid, self.take_own_thread());
        self.job.threads.retain(|_, thread| thread.process != pid);
        let mut thread = crate::process::Thread::new(pid);
        (thread.mask, thread.pending) = old.map(|old| (old.mask, old.pending)).unwrap_or_default();
        thread.name[..15].iter_mut().zip(tabcc_platform::base_name(path).bytes()).for_each(|(to, from)| *to = from);
        self.job.threads.insert(pid, thread);
        (self.tid, self.job.turn.0) = (pid, pid);
        let process = self.process();
        (process.image, process.has_executed) = (image, true);
        process.actions = process.actions.map(|action| action.after_exec());
        process.check_log = None;
        process.released.set(true);
        for descriptor in process.descriptors.closed_on_exec() {
            self.close(descriptor).ok();
        }
    }

    fn execute_elf(
        &mut self,
        path: &str,
        node: &Node,
        elf: Elf,
        arguments: Strings,
        environment: Strings,
    ) -> Result<(), ExecError> {
        let loader = match elf.find(elf::PT_INTERP).and_then(|segment| segment.interpreter(LE, &*elf.bytes).ok()?) {
            Some(name) => {
                let name = String::from_utf8_lossy(name);
                let bytes = self.find_interpreter(&name, "dynamic loader")?.contents()?.whole();
                Some(Elf::parse(bytes, &name)?)
            }
            None => None,
        };
        if loader.as_ref().is_some_and(|loader| loader.target != elf.target || !loader.relocatable) {
            return refuse("its dynamic loader is not one for its target");
        }
        if arguments.iter().chain(&environment).map(|text| text.len() + 9).sum::<usize>() > MOST_ARGUMENT_BYTES {
            return Err(E2BIG.into());
        }
        self.replace_image(path, node, &arguments);
        let base = if elf.relocatable { POSITION_INDEPENDENT_BASE } else { 0 };
        self.map_segments(&elf, base);
        self.process().image.heap.replace(base + elf.end()..base + elf.end());
        self.map_stack(&elf);
        let loader_base = loader.as_ref().map_or(0, |loader| (MAPPINGS_TOP - loader.end()) & !0xffff);
        match &loader {
            Some(loader) => self.map_segments(loader, loader_base),
            None => self.recall_program(&elf.bytes),
        }
        self.machine.registers = Registers::new(elf.target);
        self.machine.registers.pc =
            loader.map_or(base.wrapping_add(elf.entry), |loader| loader_base.wrapping_add(loader.entry));
        let check = elf.sanitizers().map(|checks_memory| CheckOptions::of_sanitizers(checks_memory, &environment));
        if self.fill_stack(&elf, [base, loader_base], path, [arguments, environment]).is_err()
            || check.is_some_and(|options| self.start_checking(options).is_err())
        {
            self.exit_process(crate::signal::KILL.into());
        }
        Ok(())
    }

    fn recall_program(&mut self, bytes: &Bytes) {
        let mut programs = self.system.processor.programs.borrow_mut();
        let same = |known: &Bytes| std::ptr::eq(&**known, &**bytes) || known == bytes;
        let known = programs.iter().position(|(known, _)| same(known));
        let program = known.map_or_else(Program::default, |at| programs.remove(at).1);
        self.machine.adopt(&program);
        programs.push((bytes.clone(), program));
        if programs.len() > PROGRAMS_REMEMBERED {
            programs.remove(0);
        }
    }

    fn map_segments(&mut self, elf: &Elf, base: u64) {
        for segment in elf.loads() {
            let (address, offset, stored) = (base + segment.p_vaddr(LE), segment.p_offset(LE), segment.p_filesz(LE));
            let (start, end) = (address / PAGE * PAGE, (address + segment.p_memsz(LE)).next_multiple_of(PAGE));
            let protection = protection_of(segment.p_flags(LE));
            self.machine.memory.map(start, Region::new(end, protection, Backing::Zeros));
            if stored > 0 {
                let visible = if stored < segment.p_memsz(LE) { (offset + stored) as usize } else { elf.bytes.len() };
                let region = Region::new(
                    (address + stored).next_multiple_of(PAGE),
                    protection,
                    Backing::Copy(elf.bytes.slice(..visible)),
                );
                self.machine
                    .memory
                    .map(start, Region { offset: offset / PAGE * PAGE, name: Some(elf.name.clone()), ..region });
            }
        }
    }

    fn map_stack(&mut self, elf: &Elf) {
        let flags =
            elf.find(elf::PT_GNU_STACK).map_or(elf::PF_R, |segment| segment.p_flags(LE)) | elf::PF_R | elf::PF_W;
        let stack = Region::new(STACK_TOP, protection_of(flags), Backing::Zeros);
        self.machine.memory.map(STACK_TOP - STACK_SIZE, Region { name: Some("[stack]".into()), ..stack });
        // The system call rt_sigreturn, for handlers that come without a restorer.
        let code: &[u8] = match elf.target {
            Target::X86_64 => b"\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05",
            Target::Aarch64 => b"\x68\x11\x80\xd2\x01\x00\x00\xd4",
        };
        let page = Region::new(SIGNAL_RETURN_PAGE + PAGE, Protection::READ_EXECUTE, Backing::Copy(code.into()));
        self.machine.memory.map(SIGNAL_RETURN_PAGE, Region { name: Some("[sigpage]".into()), ..page });
    }

    fn fill_stack(
        &mut self,
        elf: &Elf,
        [base, loader_base]: [u64; 2],
        path: &str,
        lists: [Strings; 2],
    ) -> Result<(), Errno> {
        let random = self.job.clock.random_bytes(16, &mut *self.system.host);
        let extras = [random, elf.target.architecture().into(), path.into()];
        let texts = || lists.iter().flatten().chain(&extras);
        let start = STACK_TOP - 8 - texts().map(|text| text.len() as u64 + 1).sum::<u64>();
        self.write_bytes(start, &texts().flat_map(|text| text.iter().chain(&[0])).copied().collect::<Vec<u8>>())?;
        let mut addresses =
            texts().scan(start, |next, text| Some(std::mem::replace(next, *next + text.len() as u64 + 1)));
        let mut words = vec![lists[0].len() as u64];
        for list in &lists {
            words.extend(addresses.by_ref().take(list.len()).chain([0]));
        }
        // AT_RANDOM, AT_PLATFORM and AT_EXECFN.
        words.extend([25, 15, 31].into_iter().zip(addresses).flat_map(<[u64; 2]>::from));
        let auxiliary = [
            [3, base.wrapping_add(elf.headers_address())],
            [4, size_of::<ProgramHeader64<LE>>() as u64],
            [5, elf.segments.len() as u64],
            [6, PAGE],
            [7, loader_base],
            [9, base.wrapping_add(elf.entry)],
            [11, USER],
            [12, USER],
            [13, USER],
            [14, USER],
            // AT_HWCAP: on AArch64, floating point, NEON, CRC32 and LSE.
            [16, if elf.target == Target::X86_64 { 0x078b_a97f } else { 0x183 }],
            [17, 100],
            [23, 0],
            [0, 0],
        ];
        words.extend(auxiliary.as_flattened());
        let sp = (start - 8 * words.len() as u64) & !15;
        self.machine.registers.set_sp(sp);
        self.write_words(sp, &words)
    }
}
