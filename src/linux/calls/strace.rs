//! Prints system calls as strace does, one line when each returns.
//!
//! A row's format has a letter for each argument, and ends in `=` if the result is an address. Capitals `B`, `I`
//! and `S`, and `2`, are filled in by the call.

use super::table::Row;
use super::*;

const SHOWN_BYTES: usize = 32;

const OPEN_FLAGS: &[(u64, &str)] = &[
    (CREATE as u64, "O_CREAT"),
    (EXCLUSIVE as u64, "O_EXCL"),
    (NO_TERMINAL as u64, "O_NOCTTY"),
    (TRUNCATE as u64, "O_TRUNC"),
    (APPEND as u64, "O_APPEND"),
    (NON_BLOCKING as u64, "O_NONBLOCK"),
    (LARGE_FILE as u64, "O_LARGEFILE"),
    (NO_FOLLOW as u64, "O_NOFOLLOW"),
    (CLOSE_ON_EXEC as u64, "O_CLOEXEC"),
    (PATH_ONLY as u64, "O_PATH"),
    (DIRECTORY as u64, "O_DIRECTORY"),
];
const PROTECTIONS: &[(u64, &str)] = &[(1, "PROT_READ"), (2, "PROT_WRITE"), (4, "PROT_EXEC")];
const MAP_FLAGS: &[(u64, &str)] = &[
    (1, "MAP_SHARED"),
    (2, "MAP_PRIVATE"),
    (0x10, "MAP_FIXED"),
    (0x20, "MAP_ANONYMOUS"),
    (0x800, "MAP_DENYWRITE"),
    (0x4000, "MAP_NORESERVE"),
    (0x20000, "MAP_STACK"),
];

pub struct Trace {
    prefix: String,
    name: String,
    format: &'static str,
    arguments: [u64; 6],
    /// As they were before the call.
    shown: Vec<String>,
}

fn hexadecimal(value: u64) -> String {
    if value == 0 { "0".into() } else { format!("{value:#x}") }
}

fn flag_names(first: Option<&str>, value: u64, names: &[(u64, &str)]) -> String {
    let set = names.iter().filter(|(flag, _)| value & flag != 0).map(|row| row.1);
    let nameless = names.iter().fold(value, |rest, (flag, _)| rest & !flag);
    let words = first.into_iter().chain(set).map(String::from).chain((nameless != 0).then(|| hexadecimal(nameless)));
    words.collect::<Vec<_>>().join("|")
}

fn choice(value: u64, names: &str) -> String {
    names.split(' ').nth(value as u32 as usize).map_or_else(|| (value as i32).to_string(), String::from)
}

fn quoted(bytes: &[u8], cut: bool) -> String {
    let mut text = String::from('"');
    for (index, &byte) in bytes.iter().enumerate() {
        match b"\t\n\x0b\x0c\r\"\\".iter().position(|&special| special == byte) {
            Some(special) => text.extend(['\\', b"tnvfr\"\\"[special].into()]),
            None if (b' '..=b'~').contains(&byte) => text.push(byte.into()),
            None if bytes.get(index + 1).is_some_and(u8::is_ascii_digit) => text += &format!("\\{byte:03o}"),
            None => text += &format!("\\{byte:o}"),
        }
    }
    text + if cut { "\"..." } else { "\"" }
}

impl Kernel<'_> {
    fn trace_prefix(&self) -> String {
        if self.job.threads.len() > 1 { format!("[pid {:5}] ", self.tid) } else { String::new() }
    }

    pub fn trace_line(&mut self, line: &str) {
        self.remark(&(self.trace_prefix() + line));
    }

    fn show_bytes(&mut self, address: u64, length: u64) -> Option<String> {
        Some(quoted(
            &self.read_bytes(address, length.min(SHOWN_BYTES as u64) as usize).ok()?,
            length > SHOWN_BYTES as u64,
        ))
    }

    /// `next` is the following argument, and `moved` the most bytes of a buffer to show.
    fn show_argument(&mut self, letter: u8, value: u64, next: u64, moved: u64) -> Option<String> {
        Some(match letter {
            b'a' if value as u32 == AT_CWD as u32 => "AT_FDCWD".into(),
            b'a' | b'd' => (value as i32).to_string(),
            b'l' => (value as i64).to_string(),
            b'u' => value.to_string(),
            b'x' => hexadecimal(value),
            b'o' | b'm' => format!("0{:02o}", value as u32),
            b'g' if value == 0 => "0".into(),
            b'g' => signal::name(value as u8),
            b'w' => choice(value, "SEEK_SET SEEK_CUR SEEK_END"),
            b'H' => choice(value, "SIG_BLOCK SIG_UNBLOCK SIG_SETMASK"),
            b'F' => choice(value, "F_DUPFD F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK F_SETLK F_SETLKW"),
            b'T' => terminal::REQUESTS.iter().find(|row| row.0 == value as u32)?.1.into(),
            b'P' => flag_names((value == 0).then_some("PROT_NONE"), value, PROTECTIONS),
            b'M' => flag_names(None, value, MAP_FLAGS),
            b'O' => {
                let flags = u64::from(renumber(self.target(), value as u32));
                flag_names(Some(&choice(flags & 3, "O_RDONLY O_WRONLY O_RDWR")), flags & !3, OPEN_FLAGS)
            }
            _ if value == 0 => "NULL".into(),
            b's' => quoted(&self.read_string(value, crate::fs::LONGEST_PATH).ok()??, false),
            b'b' | b'B' => self.show_bytes(value, next.min(moved))?,
            b'v' => format!(
                "[{}]",
                self.read_strings(value).ok()?.iter().map(|text| quoted(text, false)).collect::<Vec<_>>().join(", ")
            ),
            b'2' => format!("[{}, {}]", self.read_int(value).ok()?, self.read_int(value + 4).ok()?),
            b't' => self
                .read_words(value)
                .map(|[seconds, fraction]| format!("{{tv_sec={seconds}, tv_nsec={fraction}}}"))
                .ok()?,
            b'S' => {
                let words: [u64; 7] = self.read_words(value).ok()?;
                let mode = words[if self.target() == Target::X86_64 { 3 } else { 2 }] as u32;
                let kind = choice((mode >> 12).into(), "0 IFO CHR 3 DIR 5 BLK 7 REG 9 LNK 11 SOCK");
                format!("{{st_mode=S_IF{kind}|0{:03o}, st_size={}, ...}}", mode & 0o7777, words[6])
            }
            b'i' | b'I' => {
                let mut left = moved;
                let buffers = self.buffers(value, next).ok()?.into_iter().map(|[address, length]| {
                    let shown = length.min(left);
                    left -= shown;
                    let base = self.show_argument(b'b', address, shown, shown).unwrap_or_else(|| hexadecimal(address));
                    format!("{{iov_base={base}, iov_len={length}}}")
                });
                format!("[{}]", buffers.collect::<Vec<_>>().join(", "))
            }
            _ => return None,
        })
    }

    pub(super) fn begin_trace(&mut self, number: u64, row: Option<&Row>, arguments: [u64; 6]) -> Trace {
        let name = calls::name(self.target(), number).map_or_else(|| format!("syscall_{number:#x}"), String::from);
        let format = row.map_or("xxxxxx", |row| row.format);
        let letters = format
            .bytes()
            .enumerate()
            .filter(|&(index, letter)| letter != b'=' && (letter != b'm' || arguments[index - 1] as u32 & CREATE != 0));
        let shown = letters.map(|(index, letter)| {
            let (value, next) = (arguments[index], arguments[(index + 1) % 6]);
            let letter = if b"BIS2".contains(&letter) { b'p' } else { letter };
            self.show_argument(letter, value, next, u64::MAX).unwrap_or_else(|| hexadecimal(value))
        });
        Trace { shown: shown.collect(), prefix: self.trace_prefix(), name, format, arguments }
    }

    /// `result` is `None` for a call that does not return, and `Some(None)` for one that will be restarted.
    pub(super) fn end_trace(&mut self, mut trace: Trace, result: Option<Option<Result<u64, Errno>>>) {
        if let Some(Some(Ok(moved))) = result {
            for (index, letter) in trace.format.bytes().enumerate().filter(|(_, letter)| b"BIS2".contains(letter)) {
                let filled = self.show_argument(letter, trace.arguments[index], trace.arguments[index + 1], moved);
                trace.shown[index] = filled.unwrap_or_else(|| hexadecimal(trace.arguments[index]));
            }
        }
        let outcome = match result {
            None if trace.name == "execve" => "0".into(),
            None => "?".into(),
            Some(None) => "? ERESTARTSYS (To be restarted if SA_RESTART is set)".into(),
            Some(Some(Ok(value))) if trace.format.ends_with('=') => hexadecimal(value),
            Some(Some(Ok(value))) => value.to_string(),
            Some(Some(Err(errno))) => format!("-1 {} ({})", errno.words().0, errno.words().1),
        };
        self.remark(&format!(
            "{:39} = {outcome}",
            format!("{}{}({})", trace.prefix, trace.name, trace.shown.join(", "))
        ));
        if trace.name.starts_with("exit") {
            self.remark(&format!("{}+++ exited with {} +++", trace.prefix, trace.arguments[0] as u8));
        }
    }
}
