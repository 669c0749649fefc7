//! `ioctl`, and the rules for which process group may use the terminal.

use super::*;
use crate::io::SETTINGS_SIZE;
use crate::process::INIT;
use crate::signals::SignalInfo;

pub const REQUESTS: [(u32, &str); 16] = [
    (0x5401, "TCGETS"),
    (0x5402, "TCSETS"),
    (0x5403, "TCSETSW"),
    (0x5404, "TCSETSF"),
    (0x5409, "TCSBRK"),
    (0x540a, "TCXONC"),
    (0x540b, "TCFLSH"),
    (0x540f, "TIOCGPGRP"),
    (0x5410, "TIOCSPGRP"),
    (0x5413, "TIOCGWINSZ"),
    (0x5414, "TIOCSWINSZ"),
    (0x541b, "FIONREAD"),
    (0x5421, "FIONBIO"),
    (0x5429, "TIOCGSID"),
    (0x5450, "FIONCLEX"),
    (0x5451, "FIOCLEX"),
];

impl Kernel<'_> {
    /// Stops a background group that uses the terminal, unless it has turned the signal away.
    pub(super) fn require_foreground(&mut self, number: u8) -> Outcome<()> {
        let (group, session) = (self.process().group, self.process().session);
        if group == self.job.console.borrow().foreground || session != INIT {
            return Ok(());
        }
        if self.thread().mask & signal::bit(number) != 0 || self.process().action(number).discards(number) {
            return Ok(require(number == signal::TTOU, EIO)?);
        }
        self.job.signal_where(SignalInfo::from_kernel(number), |_, process| process.group == group);
        Err(Halt::Block(Wait::Foreground))
    }

    /// `None` means that there is nothing yet.
    pub(super) fn read_terminal(&mut self, fd: u64, file: &Rc<OpenFile>, length: usize) -> Outcome<Option<Vec<u8>>> {
        self.require_foreground(signal::TTIN)?;
        let console = self.job.console.clone();
        let (readable, patience) = (console.borrow().is_readable(), console.borrow().patience());
        match patience {
            _ if readable => {}
            Some(_) => self.block_for(patience, Wait::Files(vec![(fd as u32, file.clone(), POLL_IN)]))?,
            None => return Ok(None),
        }
        Ok(Some(console.borrow_mut().read(length)))
    }

    pub(super) fn device_control(&mut self, fd: u64, request: u32, argument: u64) -> Outcome {
        let file = self.file(fd)?;
        let name = REQUESTS.iter().find(|row| row.0 == request).ok_or(ENOTTY)?.1;
        match (name, &file.object) {
            ("FIONBIO", _) => {
                let flag = if self.read_int(argument)? != 0 { NON_BLOCKING } else { 0 };
                file.flags.update(|flags| flags & !NON_BLOCKING | flag);
            }
            ("FIOCLEX" | "FIONCLEX", _) => self.process().descriptors.entry(fd)?.1 = name == "FIOCLEX",
            ("FIONREAD", object) => {
                let count = match object {
                    Object::Node(node) => node.size().saturating_sub(file.offset.get()) as usize,
                    Object::Pipe { reader: Some(reader), .. } => reader.channel.buffered(),
                    Object::Socket(socket) => socket.buffered(),
                    Object::Terminal(console) => console.borrow().buffered(),
                    _ => 0,
                };
                self.write_int(argument, count as u32)?;
            }
            (_, Object::Terminal(_)) => self.terminal_control(name, argument)?,
            _ => return fail(ENOTTY),
        }
        Ok(0)
    }

    fn terminal_control(&mut self, request: &str, argument: u64) -> Outcome<()> {
        if matches!(request, "TCSETS" | "TCSETSW" | "TCSETSF" | "TCFLSH" | "TIOCSPGRP") {
            self.require_foreground(signal::TTOU)?;
        }
        let console = self.job.console.clone();
        let mut console = console.borrow_mut();
        match request {
            "TCGETS" => self.write_bytes(argument, &console.settings())?,
            "TCSETS" | "TCSETSW" | "TCSETSF" => console.change_settings(&self.read_bytes(argument, SETTINGS_SIZE)?),
            "TIOCGPGRP" => self.write_int(argument, console.foreground)?,
            "TIOCGSID" => self.write_int(argument, INIT)?,
            "TIOCSPGRP" => {
                let group = self.read_int(argument)?;
                require(
                    self.job.processes.values().any(|member| (member.group, member.session) == (group, INIT)),
                    EPERM,
                )?;
                console.foreground = group;
            }
            "TIOCGWINSZ" => self.write_bytes(argument, console.size.map(u16::to_le_bytes).as_flattened())?,
            "TIOCSWINSZ" => {
                let [size] = self.read_words(argument)?;
                console.size = [0, 16, 32, 48].map(|shift| (size >> shift) as u16);
            }
            _ => {}
        }
        const FLUSH_OUTPUT: u64 = 1;
        if request == "TCSETSF" || (request == "TCFLSH" && argument != FLUSH_OUTPUT) {
            console.discard_input();
        }
        Ok(())
    }
}
