//! Signal numbers, which are the same on both targets.

pub const INT: u8 = 2;
pub const QUIT: u8 = 3;
pub const ILL: u8 = 4;
pub const TRAP: u8 = 5;
pub const ABRT: u8 = 6;
pub const BUS: u8 = 7;
pub const FPE: u8 = 8;
pub const KILL: u8 = 9;
pub const SEGV: u8 = 11;
pub const PIPE: u8 = 13;
pub const ALRM: u8 = 14;
pub const TERM: u8 = 15;
pub const CHLD: u8 = 17;
pub const CONT: u8 = 18;
pub const STOP: u8 = 19;
pub const TSTP: u8 = 20;
pub const TTIN: u8 = 21;
pub const TTOU: u8 = 22;
pub const URG: u8 = 23;
pub const XCPU: u8 = 24;
pub const XFSZ: u8 = 25;
pub const VTALRM: u8 = 26;
pub const PROF: u8 = 27;
pub const WINCH: u8 = 28;
pub const FIRST_REAL_TIME: u8 = 32;
pub const LAST: u8 = 64;

const NAMES: [(&str, &str); 31] = [
    ("SIGHUP", "Hangup"),
    ("SIGINT", "Interrupt"),
    ("SIGQUIT", "Quit"),
    ("SIGILL", "Illegal instruction"),
    ("SIGTRAP", "Trace/breakpoint trap"),
    ("SIGABRT", "Aborted"),
    ("SIGBUS", "Bus error"),
    ("SIGFPE", "Floating point exception"),
    ("SIGKILL", "Killed"),
    ("SIGUSR1", "User defined signal 1"),
    ("SIGSEGV", "Segmentation fault"),
    ("SIGUSR2", "User defined signal 2"),
    ("SIGPIPE", "Broken pipe"),
    ("SIGALRM", "Alarm clock"),
    ("SIGTERM", "Terminated"),
    ("SIGSTKFLT", "Stack fault"),
    ("SIGCHLD", "Child exited"),
    ("SIGCONT", "Continued"),
    ("SIGSTOP", "Stopped (signal)"),
    ("SIGTSTP", "Stopped"),
    ("SIGTTIN", "Stopped (tty input)"),
    ("SIGTTOU", "Stopped (tty output)"),
    ("SIGURG", "Urgent I/O condition"),
    ("SIGXCPU", "CPU time limit exceeded"),
    ("SIGXFSZ", "File size limit exceeded"),
    ("SIGVTALRM", "Virtual timer expired"),
    ("SIGPROF", "Profiling timer expired"),
    ("SIGWINCH", "Window changed"),
    ("SIGIO", "I/O possible"),
    ("SIGPWR", "Power failure"),
    ("SIGSYS", "Bad system call"),
];

pub fn name(signal: u8) -> String {
    NAMES.get(usize::from(signal).wrapping_sub(1)).map_or_else(|| format!("SIGRT_{}", signal % 32), |row| row.0.into())
}

/// As `strsignal` words it.
pub fn description(signal: u8) -> String {
    let row = NAMES.get(usize::from(signal).wrapping_sub(1));
    row.map_or_else(|| format!("Real-time signal {}", signal % 32), |row| row.1.into())
}

/// The signal's bit in a mask.
pub const fn bit(signal: u8) -> u64 {
    1 << (signal - 1)
}
