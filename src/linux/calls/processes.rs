//! Making, ending and waiting for processes and threads, and their attributes.

use super::*;
use crate::loader::{MOST_ARGUMENT_BYTES, Strings};
use crate::process::{Image, Life, Process, Thread, USER};
use crate::signals::{CONTINUED_STATUS, SignalInfo};

pub const SHARE_MEMORY: u64 = 0x100;
const SHARE_FILES: u64 = 0x600;
const SHARE_HANDLERS: u64 = 0x800;
pub const VFORK: u64 = 0x4000;
const THREAD: u64 = 0x1_0000;
const SET_THREAD_POINTER: u64 = 0x8_0000;
const TELL_PARENT: u64 = 0x10_0000;
const CLEAR_AT_EXIT: u64 = 0x20_0000;
const TELL_CHILD: u64 = 0x100_0000;
const NAMESPACES: u64 = 0x7e02_0000;

const NO_HANG: u32 = 1;
const STOPPED: u32 = 2;
const EXITED: u32 = 4;
const CONTINUED: u32 = 8;
const NO_REAP: u32 = 0x100_0000;

/// There is one user, so an id may be set only to what it is.
pub fn keep_identity(ids: &[u64]) -> Outcome {
    done(require(ids.iter().all(|&id| id as u32 == USER as u32 || id as i32 == -1), EPERM))
}

impl Kernel<'_> {
    pub fn allocate_pid(&mut self) -> Result<Pid, Errno> {
        let zombies = self.job.processes.values().filter(|process| !process.is_alive()).count();
        let has_room = ((self.job.threads.len() + zombies) as u64) < self.limit(resource::PROCESSES);
        self.job.refused_forks += u32::from(!has_room);
        require(has_room, EAGAIN)?;
        self.job.last_pid = self.job.last_pid.checked_add(1).filter(|&pid| pid < 1 << 30).ok_or(EAGAIN)?;
        Ok(self.job.last_pid)
    }

    pub(super) fn clone_task(
        &mut self,
        flags: u64,
        stack: u64,
        [for_parent, for_child, thread_pointer]: [u64; 3],
    ) -> Outcome {
        let has = |flag: u64| flags & flag != 0;
        if let Some(Wait::Vfork(child, released)) = self.call().wait.clone() {
            return if released.get() { Ok(child.into()) } else { Err(Halt::Block(Wait::Vfork(child, released))) };
        }
        require(!has(NAMESPACES), EPERM)?;
        // Only threads can share descriptors or handlers, and they share everything.
        let everything = SHARE_MEMORY | SHARE_FILES | SHARE_HANDLERS;
        require(
            if has(THREAD) { flags & everything == everything } else { !has(SHARE_FILES | SHARE_HANDLERS) },
            EINVAL,
        )?;
        require(flags as u8 <= signal::LAST, EINVAL)?;
        let (pid, tid) = (self.pid, self.allocate_pid()?);
        let mut thread = Thread::new(if has(THREAD) { pid } else { tid });
        (thread.mask, thread.name) = (self.thread().mask, self.thread().name);
        *thread.registers = self.machine.registers.clone();
        thread.registers[Slot(0)] = 0;
        if stack != 0 {
            thread.registers.set_sp(stack);
        }
        if has(SET_THREAD_POINTER) {
            thread.registers[Slot::THREAD_POINTER] = thread_pointer;
        }
        thread.tid_address = if has(CLEAR_AT_EXIT) { for_child } else { 0 };
        if has(TELL_PARENT) {
            self.write_int(for_parent, tid)?;
        }
        let own = self.process().image.clone();
        let mut image = own.clone();
        if !has(SHARE_MEMORY) {
            let (executable, command_line) = (own.executable.clone(), own.command_line.clone());
            image =
                Rc::new(Image { space: self.machine.fork().into(), heap: own.heap.clone(), executable, command_line });
            thread.alternate_stack = self.thread().alternate_stack.clone();
        }
        if has(TELL_CHILD) {
            self.load_image(Some(image.clone()));
            self.write_int(for_child, tid).ok();
            self.load_image(Some(own));
        }
        self.job.threads.insert(tid, thread);
        // The turn was measured out for a thread that had fewer to share with.
        self.job.turn.1 = self.job.turn.1.min(1_000 + self.job.clock.random() % 20_000);
        if !has(THREAD) {
            let child = Process { exit_signal: flags as u8, ..self.process().child(pid, image) };
            let released = child.released.clone();
            self.job.processes.insert(tid, child);
            if has(VFORK) {
                return Err(Halt::Block(Wait::Vfork(tid, released)));
            }
        }
        Ok(tid.into())
    }

    pub(super) fn read_strings(&mut self, list: u64) -> Result<Strings, Errno> {
        const LONGEST_ARGUMENT: usize = 128 << 10;
        let (mut strings, mut total) = (Vec::new(), 0);
        while list != 0
            && let [address @ 1..=u64::MAX] = self.read_words(list.wrapping_add(8 * strings.len() as u64))?
        {
            let text = self.read_string(address, LONGEST_ARGUMENT)?.ok_or(E2BIG)?;
            total += text.len() + 9;
            require(total <= MOST_ARGUMENT_BYTES, E2BIG)?;
            strings.push(text);
        }
        Ok(strings)
    }

    pub(super) fn execve(&mut self, path: u64, arguments: u64, environment: u64) -> Outcome {
        let (path, arguments, environment) =
            (self.read_path(path)?, self.read_strings(arguments)?, self.read_strings(environment)?);
        self.execute(&path, arguments, environment).map_err(|error| error.errno)?;
        Err(Halt::NoReturn)
    }

    pub fn exit_process(&mut self, status: u32) {
        let status = if self.machine.is_checked() { self.conclude_checking(status) } else { status };
        self.now();
        if self.job.strace && status & 0x7f != 0 {
            self.trace_line(&format!("+++ killed by {} +++", signal::name(status as u8)));
        }
        // Saved any later, they would seem newer than what is made from them. `save_all` reports a failure.
        let written = self.process().descriptors.iter().filter(|(_, file)| file.is_writable());
        written.filter_map(|(_, file)| file.node()).for_each(|node| _ = node.save());
        self.job.terminate(self.pid, status);
    }

    pub(super) fn exit_thread(&mut self, code: u8) -> Outcome {
        let (pid, address) = (self.pid, self.thread().tid_address);
        if address != 0 && self.write_int(address, 0).is_ok() {
            self.wake_futex(address, 1, u32::MAX);
        }
        if self.job.threads.values().filter(|thread| thread.process == pid).count() == 1 {
            self.exit_process(u32::from(code) << 8);
        }
        self.take_own_thread();
        Err(Halt::NoReturn)
    }

    pub fn reap(&mut self, pid: Pid) {
        let time = self.job.processes.remove(&pid).map_or(0, |child| child.processor_time + child.children_time);
        self.process().children_time += time;
    }

    /// `which` is as `waitpid` takes it. Gives the child and its status.
    fn wait_for_child(&mut self, which: i32, options: u32, usage: u64) -> Outcome<Option<(Pid, u32)>> {
        let (parent, own_group) = (self.pid, self.process().group);
        let is_wanted = |(pid, child): &(&Pid, &mut Process)| {
            child.parent == parent
                && match which {
                    -1 => true,
                    0 => child.group == own_group,
                    1.. => **pid == which as Pid,
                    _ => child.group == which.unsigned_abs(),
                }
        };
        let mut children = self.job.processes.iter_mut().filter(is_wanted).peekable();
        children.peek().ok_or(ECHILD)?;
        let changed = children.find_map(|(&pid, child)| {
            let (status, kind) = match (child.life, child.unreported) {
                (Life::Zombie(status), _) => (status, EXITED),
                (_, status) => (status?, if status == Some(CONTINUED_STATUS) { CONTINUED } else { STOPPED }),
            };
            (options & kind != 0).then(|| {
                child.unreported.take_if(|_| options & NO_REAP == 0);
                (pid, status, kind, child.processor_time)
            })
        });
        let Some((pid, status, kind, time)) = changed else {
            return if options & NO_HANG != 0 { Ok(None) } else { Err(Halt::Block(Wait::Child(which))) };
        };
        if kind == EXITED && options & NO_REAP == 0 {
            self.reap(pid);
        }
        self.write_usage(usage, time)?;
        Ok(Some((pid, status)))
    }

    pub(super) fn wait4(&mut self, which: i32, status_address: u64, options: u32, usage: u64) -> Outcome {
        let Some((pid, status)) = self.wait_for_child(which, options | EXITED, usage)? else { return Ok(0) };
        if status_address != 0 {
            self.write_int(status_address, status)?;
        }
        Ok(pid.into())
    }

    pub(super) fn wait_id(&mut self, kind: u32, id: i32, info: u64, options: u32, usage: u64) -> Outcome {
        require(options & (EXITED | STOPPED | CONTINUED) != 0, EINVAL)?;
        let which = *[-1, id, id.wrapping_neg()].get(kind as usize).ok_or(EINVAL)?;
        let found = self.wait_for_child(which, options, usage)?;
        done(self.offer_words(
            info,
            &found.map_or([0; 16], |(pid, status)| SignalInfo::about_child(signal::CHLD, pid, status).words()),
        ))
    }

    pub(super) fn process_or_self(&mut self, pid: u64) -> Result<&mut Process, Errno> {
        self.job.processes.get_mut(&if pid as Pid == 0 { self.pid } else { pid as Pid }).ok_or(ESRCH)
    }

    pub(super) fn set_group(&mut self, pid: i32, group: i32) -> Outcome {
        require(group >= 0, EINVAL)?;
        let (caller, session) = (self.pid, self.process().session);
        let pid = if pid == 0 { caller } else { pid as Pid };
        let group = if group == 0 { pid } else { group as Pid };
        let exists = group == pid
            || self.job.processes.values().any(|member| (member.group, member.session) == (group, session));
        let process = self
            .job
            .processes
            .get_mut(&pid)
            .filter(|process| pid == caller || process.parent == caller)
            .ok_or(ESRCH)?;
        require(pid == caller || !process.has_executed, EACCES)?;
        require(exists && process.session == session && session != pid, EPERM)?;
        process.group = group;
        Ok(0)
    }

    pub(super) fn new_session(&mut self) -> Outcome {
        let pid = self.pid;
        require(self.job.processes.values().all(|process| process.group != pid), EPERM)?;
        (self.process().group, self.process().session) = (pid, pid);
        Ok(pid.into())
    }

    pub(super) fn resource_limit(&mut self, pid: u64, resource: u64, new: u64, old: u64) -> Outcome {
        let new: Option<[u64; 2]> = if new == 0 { None } else { Some(self.read_words(new)?) };
        let limit = self.process_or_self(pid)?.limits.get_mut(resource as u32 as usize).ok_or(EINVAL)?;
        let previous = *limit;
        if let Some([soft, hard]) = new {
            require(soft <= hard, EINVAL)?;
            require(hard <= previous[1], EPERM)?;
            *limit = [soft, hard];
        }
        done(self.offer_words(old, &previous))
    }

    /// `prctl`, of which only the thread's name is kept.
    pub(super) fn process_control(&mut self, option: u32, argument: u64) -> Outcome {
        match option {
            15 => {
                let text = self.read_string(argument, 4096)?.ok_or(EINVAL)?;
                self.thread().name =
                    std::array::from_fn(|index| text.get(index).copied().filter(|_| index < 15).unwrap_or(0));
                Ok(0)
            }
            16 => {
                let name = self.thread().name;
                done(self.write_bytes(argument, &name))
            }
            _ => fail(EINVAL),
        }
    }

    /// `arch_prctl`
    pub(super) fn segment_control(&mut self, option: u32, argument: u64) -> Outcome {
        match option {
            0x1001 => self.machine.registers[Slot::GS] = argument,
            0x1002 => self.machine.registers[Slot::THREAD_POINTER] = argument,
            0x1003 => self.write_words(argument, &[self.machine.registers[Slot::THREAD_POINTER]])?,
            0x1004 => self.write_words(argument, &[self.machine.registers[Slot::GS]])?,
            _ => return fail(EINVAL),
        }
        Ok(0)
    }

    pub(super) fn system_names(&mut self, address: u64) -> Outcome {
        let names = ["Linux", "tabcc", "6.1.0", "#1 tabcc", self.target().architecture(), "(none)"];
        done(self.write_bytes(address, names.map(|name| format!("{name:\0<65}")).concat().as_bytes()))
    }

    pub(super) fn system_info(&mut self, address: u64) -> Outcome {
        let (uptime, total) = (self.now() / crate::clock::SECOND, self.job.limits.memory);
        let (free, tasks) =
            (total.saturating_sub(self.machine.memory.space().committed()), self.job.threads.len() as u64);
        done(self.write_words(address, &[uptime, 0, 0, 0, total, free, 0, 0, 0, 0, tasks, 0, 0, 1]))
    }
}
