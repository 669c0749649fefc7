//! Every system call that is implemented, by name. The letters tell `strace` how to print the arguments.

use super::*;
use crate::process::USER;
use std::sync::OnceLock;

pub struct Row {
    pub name: &'static str,
    pub format: &'static str,
    pub run: fn(&mut Kernel, [u64; 6]) -> Outcome,
}

impl Row {
    /// Whether `SA_RESTART` applies.
    pub fn restarts(&self) -> bool {
        !matches!(self.name, "pause" | "rt_sigsuspend" | "rt_sigtimedwait" | "poll" | "ppoll" | "select" | "pselect6")
    }
}

pub fn find(target: Target, number: u64) -> Option<&'static Row> {
    static FOUND: [[OnceLock<Option<&Row>>; 512]; 2] = [const { [const { OnceLock::new() }; 512] }; 2];
    let cell = FOUND[target as usize].get(usize::try_from(number).ok()?)?;
    *cell.get_or_init(|| calls::name(target, number).and_then(|name| ROWS.iter().find(|row| row.name == name)))
}

macro_rules! rows {
    ($kernel:ident; $($($name:ident)|+ $format:literal $arguments:tt => $body:expr;)*) => {
        &[$($(Row { name: stringify!($name), format: $format, run: rows!(@run $kernel $arguments $body) }),+),*]
    };
    (@run $kernel:ident ($($argument:pat),*) $body:expr) => {
        |#[allow(unused_variables)] $kernel, [$($argument,)* ..]| $body
    };
}

const FORK: u64 = signal::CHLD as u64;
const VFORK: u64 = FORK | processes::SHARE_MEMORY | processes::VFORK;

static ROWS: &[Row] = rows! { k;
    read "dBu" (fd, buffer, length) => k.read(fd, &[[buffer, length]], None);
    write "dbu" (fd, buffer, length) => k.write(fd, &[[buffer, length]], None);
    pread64 "dBul" (fd, buffer, length, offset) => k.read(fd, &[[buffer, length]], Some(offset));
    pwrite64 "dbul" (fd, buffer, length, offset) => k.write(fd, &[[buffer, length]], Some(offset));
    readv "dId" (fd, list, count) => k.buffers(list, count).and_then(|list| k.read(fd, &list, None));
    writev "did" (fd, list, count) => k.buffers(list, count).and_then(|list| k.write(fd, &list, None));
    preadv "dIdl" (fd, list, count, offset) => k.buffers(list, count).and_then(|list| k.read(fd, &list, Some(offset)));
    pwritev "didl" (fd, list, count, offset) => k.buffers(list, count).and_then(|list| k.write(fd, &list, Some(offset)));
    sendfile "ddpu" (to, from, offset, length) => k.send_file(to, from, offset, length);
    lseek "dlw" (fd, offset, whence) => k.seek(fd, offset, whence);
    close "d" (fd) => k.close(fd);
    dup "d" (fd) => k.control(fd, 0, 0);
    dup2 "dd" (from, to) => k.duplicate(from, to, None);
    dup3 "ddx" (from, to, flags) => k.duplicate(from, to, Some(flags as u32));
    fcntl "dFx" (fd, command, argument) => k.control(fd, command as u32, argument);
    ioctl "dTp" (fd, request, argument) => k.device_control(fd, request as u32, argument);
    flock "dd" (fd, operation) => k.lock_whole_file(fd, operation);
    pipe "2" (ends) => k.make_pipe(ends, 0);
    pipe2 "2x" (ends, flags) => k.make_pipe(ends, flags as u32);
    fsync | fdatasync | syncfs "d" (fd) => k.synchronize(fd);
    sync "" () => done(k.system.tree.save_all().map_err(|failure| failure.1));
    fadvise64 "dlld" (fd) => done(k.file(fd).map(drop));
    ftruncate "dl" (fd, size) => k.writable_node(fd).and_then(|node| k.truncate(&node, size));
    fallocate "ddll" (fd, mode, offset, length) => k.allocate(fd, mode, offset, length);
    getdents64 "dpu" (fd, buffer, length) => k.read_directory(fd, buffer, length);
    memfd_create "sx" (_, flags) => k.open_anonymous(READ_WRITE | if flags & 1 != 0 { CLOSE_ON_EXEC } else { 0 }, 0o777);
    poll "pud" (list, count, timeout) => k.poll(list, count, u64::try_from(timeout as i32).ok().map(|ms| ms * 1_000_000));
    ppoll "pupp" (list, count, timeout, mask) => k.poll_masked(list, count, timeout, mask);
    select "dpppp" (count, read, write, except, timeout) => k.select(count, [read, write, except], timeout, 1000, 0);
    pselect6 "dppppp" (count, read, write, except, timeout, mask) => k.select(count, [read, write, except], timeout, 1, mask);

    open "sOm" (path, flags, mode) => k.open(AT_CWD, path, renumber(k.target(), flags as u32), mode);
    openat "asOm" (at, path, flags, mode) => k.open(at, path, renumber(k.target(), flags as u32), mode);
    creat "so" (path, mode) => k.open(AT_CWD, path, WRITE_ONLY | CREATE | TRUNCATE, mode);
    stat "sS" (path, status) => k.status_at(AT_CWD, path, status, 0);
    lstat "sS" (path, status) => k.status_at(AT_CWD, path, status, AT_NO_FOLLOW);
    fstat "dS" (fd, status) => k.status_of_descriptor(fd, status);
    newfstatat "asSx" (at, path, status, flags) => k.status_at(at, path, status, flags);
    statfs "sp" (path, status) => k.node_at(AT_CWD, path, 0).and_then(|_| k.file_system_status(status));
    fstatfs "dp" (fd, status) => k.file(fd).map_err(Halt::from).and_then(|_| k.file_system_status(status));
    access "so" (path, mode) => done(k.node_at(AT_CWD, path, 0)?.permit(mode as u32 & 7));
    faccessat "aso" (at, path, mode) => done(k.node_at(at, path, 0)?.permit(mode as u32 & 7));
    faccessat2 "asox" (at, path, mode, flags) => done(k.node_at(at, path, flags)?.permit(mode as u32 & 7));
    truncate "sl" (path, size) => k.truncate_path(path, size);
    mkdir "so" (path, mode) => k.make_node(AT_CWD, path, mode & 0o7777 | 0o040000);
    mkdirat "aso" (at, path, mode) => k.make_node(at, path, mode & 0o7777 | 0o040000);
    mknod "so" (path, mode) => k.make_node(AT_CWD, path, mode);
    mknodat "aso" (at, path, mode) => k.make_node(at, path, mode);
    rmdir "s" (path) => k.unlink(AT_CWD, path, AT_REMOVE_DIRECTORY);
    unlink "s" (path) => k.unlink(AT_CWD, path, 0);
    unlinkat "asx" (at, path, flags) => k.unlink(at, path, flags);
    rename "ss" (from, to) => k.rename([AT_CWD, from], [AT_CWD, to], 0);
    renameat "asas" (from_at, from, to_at, to) => k.rename([from_at, from], [to_at, to], 0);
    renameat2 "asasx" (from_at, from, to_at, to, flags) => k.rename([from_at, from], [to_at, to], flags as u32);
    link "ss" (from, to) => k.link([AT_CWD, from], [AT_CWD, to], 0);
    linkat "asasx" (from_at, from, to_at, to, flags) => k.link([from_at, from], [to_at, to], flags);
    symlink "ss" (text, path) => k.make_link(text, AT_CWD, path);
    symlinkat "sas" (text, at, path) => k.make_link(text, at, path);
    readlink "sBu" (path, buffer, length) => k.read_link(AT_CWD, path, buffer, length);
    readlinkat "asBu" (at, path, buffer, length) => k.read_link(at, path, buffer, length);
    chmod "so" (path, mode) => done(k.node_at(AT_CWD, path, 0)?.set_permissions(mode as u32 & 0o7777));
    fchmodat "aso" (at, path, mode) => done(k.node_at(at, path, 0)?.set_permissions(mode as u32 & 0o7777));
    fchmod "do" (fd, mode) => done(k.file(fd)?.node().map_or(Ok(()), |node| node.set_permissions(mode as u32 & 0o7777)));
    chown | lchown "sdd" (path, user, group) => k.node_at(AT_CWD, path, AT_NO_FOLLOW).and(processes::keep_identity(&[user, group]));
    fchownat "asddx" (at, path, user, group, flags) => k.node_at(at, path, flags).and(processes::keep_identity(&[user, group]));
    fchown "ddd" (fd, user, group) => done(k.file(fd).map(drop)).and(processes::keep_identity(&[user, group]));
    utimensat "aspx" (at, path, times, flags) => k.set_times(at, path, times, flags);
    chdir "s" (path) => k.node_at(AT_CWD, path, 0).and_then(|node| k.change_directory(node));
    fchdir "d" (fd) => { let node = k.file(fd)?.node().cloned().ok_or(ENOTDIR)?; k.change_directory(node) };
    getcwd "Bu" (buffer, length) => k.current_directory(buffer, length);
    umask "o" (mask) => Ok(std::mem::replace(&mut k.process().umask, mask as u32 & 0o777).into());

    brk "p=" (end) => Ok(k.set_break(end));
    mmap "puPMdx=" (address, length, protection, flags, fd, offset) => k.map(address, length, protection, flags, fd, offset);
    munmap "pu" (address, length) => k.unmap(address, length);
    mprotect "puP" (address, length, protection) => k.protect(address, length, protection);
    mremap "puuxp=" (address, length, new_length, flags, to) => k.remap(address, length, new_length, flags, to);
    madvise "pud" (address, length, advice) => k.advise(address, length, advice);
    msync "pux" (address, length) => k.advise(address, length, 0).and(done(k.system.tree.save_all().map_err(|failure| failure.1)));
    mlock | munlock | mlockall | munlockall | membarrier "" () => Ok(0);

    fork "" () => k.clone_task(FORK, 0, [0; 3]);
    vfork "" () => k.clone_task(VFORK, 0, [0; 3]);
    clone "xpppp" (flags, stack, parent, a, b) => k.clone_task(flags, stack, if k.target() == Target::X86_64 { [parent, a, b] } else { [parent, b, a] });
    execve "svp" (path, arguments, environment) => k.execve(path, arguments, environment);
    exit "d" (status) => k.exit_thread(status as u8);
    exit_group "d" (status) => { k.exit_process(u32::from(status as u8) << 8); Err(Halt::NoReturn) };
    wait4 "dpxp" (pid, status, options, usage) => k.wait4(pid as i32, status, options as u32, usage);
    waitid "ddpxp" (kind, id, info, options, usage) => k.wait_id(kind as u32, id as i32, info, options as u32, usage);
    getpid "" () => Ok(k.pid.into());
    gettid "" () => Ok(k.tid.into());
    getppid "" () => Ok(k.process().parent.into());
    getpgrp "" () => Ok(k.process().group.into());
    getpgid "d" (pid) => Ok(k.process_or_self(pid)?.group.into());
    getsid "d" (pid) => Ok(k.process_or_self(pid)?.session.into());
    setpgid "dd" (pid, group) => k.set_group(pid as i32, group as i32);
    setsid "" () => k.new_session();
    getuid | geteuid | getgid | getegid "" () => Ok(USER);
    getresuid | getresgid "ppp" (a, b, c) => done([a, b, c].into_iter().try_for_each(|id| k.write_int(id, USER as u32)));
    setuid | setgid "d" (id) => processes::keep_identity(&[id]);
    setreuid | setregid "dd" (a, b) => processes::keep_identity(&[a, b]);
    setresuid | setresgid "ddd" (a, b, c) => processes::keep_identity(&[a, b, c]);
    getgroups "dp" () => Ok(0);
    getpriority "dd" () => Ok(20);
    setpriority "ddd" () => Ok(0);
    getrlimit "dp" (resource, old) => k.resource_limit(0, resource, 0, old);
    setrlimit "dp" (resource, new) => k.resource_limit(0, resource, new, 0);
    prlimit64 "ddpp" (pid, resource, new, old) => k.resource_limit(pid, resource, new, old);
    prctl "dx" (option, argument) => k.process_control(option as u32, argument);
    arch_prctl "xp" (option, argument) => k.segment_control(option as u32, argument);
    set_tid_address "p" (address) => { k.thread().tid_address = address; Ok(k.tid.into()) };
    futex "pddppx" (address, operation, value, timeout, other, third) => k.futex(address, operation as u32, value as u32, timeout, other, third as u32);
    sched_yield "" () => { k.job.turn.1 = 0; Ok(0) };
    sched_getaffinity "dup" (_, _, mask) => done(k.write_words(mask, &[1])).and(Ok(8));
    sched_setaffinity | sched_getscheduler | sched_get_priority_max | sched_get_priority_min "d" () => Ok(0);
    sched_getparam "dp" (_, parameters) => done(k.write_int(parameters, 0));
    getcpu "pp" (cpu, node) => done([cpu, node].into_iter().filter(|&address| address != 0).try_for_each(|at| k.write_int(at, 0)));
    uname "p" (names) => k.system_names(names);
    sysinfo "p" (info) => k.system_info(info);
    getrandom "Bux" (buffer, length) => k.random_bytes(buffer, length);

    rt_sigaction "gppu" (signal, new, old) => k.set_action(signal, new, old);
    rt_sigprocmask "Hppu" (how, new, old) => k.change_mask(how as u32, new, old);
    rt_sigpending "pu" (set) => k.pending_signals(set);
    rt_sigsuspend "pu" (mask) => k.mask_during_call(mask).and(Err(Halt::Block(Wait::Signals(0))));
    rt_sigtimedwait "pppu" (set, info, timeout) => k.await_signal(set, info, timeout);
    rt_sigreturn "" () => k.return_from_handler();
    rt_sigqueueinfo "dgp" (pid, signal, info) => k.queue_signal(pid as Pid, signal, info);
    sigaltstack "pp" (new, old) => k.set_alternate_stack(new, old);
    pause "" () => Err(Halt::Block(Wait::Signals(0)));
    kill "dg" (pid, signal) => k.kill(pid as i32, signal);
    tkill "dg" (tid, signal) => k.kill_thread(None, tid as Pid, signal);
    tgkill "ddg" (pid, tid, signal) => k.kill_thread(Some(pid as Pid), tid as Pid, signal);

    clock_gettime "dp" (clock, time) => k.clock_time(clock).and_then(|now| done(k.write_words(time, &time::split(now, 1))));
    clock_getres "dp" (clock, time) => k.clock_time(clock).and_then(|_| done(k.offer_words(time, &[0, 1])));
    gettimeofday "pp" (time) => k.clock_time(0).and_then(|now| done(k.offer_words(time, &time::split(now, 1000))));
    time "p" (time) => k.clock_time(0).and_then(|now| { let [seconds, _] = time::split(now, 1); k.offer_words(time, &[seconds])?; Ok(seconds) });
    times "p" (times) => k.process_times(times);
    getrusage "dp" (who, usage) => k.resource_usage(who as i32, usage);
    nanosleep "tp" (length, left) => k.sleep(1, 0, length, left);
    clock_nanosleep "ddtp" (clock, flags, length, left) => k.sleep(clock, flags, length, left);
    alarm "d" (seconds) => k.alarm(seconds as u32);
    getitimer "dp" (which, old) => k.interval_timer(which, 0, old);
    setitimer "dpp" (which, new, old) => k.interval_timer(which, new, old);

    socket "ddd" (domain, kind, protocol) => k.make_socket(domain, kind as u32, protocol);
    socketpair "ddd2" (domain, kind, protocol, ends) => k.make_socket_pair(domain, kind as u32, protocol, ends);
    bind "dpd" (fd, address, length) => k.bind(fd, address, length);
    listen "dd" (fd) => k.listen(fd);
    accept "dpp" (fd, address, length) => k.accept(fd, address, length, 0);
    accept4 "dppx" (fd, address, length, flags) => k.accept(fd, address, length, flags as u32);
    connect "dpd" (fd, address, length) => k.connect(fd, address, length);
    shutdown "dd" (fd, how) => k.shut_down(fd, how as u32);
    getsockname "dpp" (fd, address, length) => k.socket_name(fd, address, length, false);
    getpeername "dpp" (fd, address, length) => k.socket_name(fd, address, length, true);
    sendto "dbuxpd" (fd, buffer, length, flags, to, size) => k.send(fd, &[[buffer, length]], flags, [to, size]);
    recvfrom "dBuxpp" (fd, buffer, length, flags, from, size) => k.receive(fd, &[[buffer, length]], flags, [from, size]);
    sendmsg "dpx" (fd, message, flags) => k.transfer_message(fd, message, flags, true);
    recvmsg "dpx" (fd, message, flags) => k.transfer_message(fd, message, flags, false);
    setsockopt "dddpd" (fd, level, name, value, length) => k.set_socket_option(fd, [level as u32, name as u32], value, length);
    getsockopt "dddpp" (fd, level, name, value, length) => k.socket_option(fd, [level as u32, name as u32], value, length);

    // C libraries try these and then do without, so failing is not worth a remark.
    clone3 | rseq | set_robust_list | get_robust_list | statx | close_range | copy_file_range "" () => fail(ENOSYS);
    getxattr | lgetxattr | fgetxattr | listxattr | llistxattr | flistxattr "" () => fail(EOPNOTSUPP);
};
