//! What a job shows the host, and the terminal's line discipline.

use crate::process::Pid;
use crate::{Stream, TerminalOptions, signal};
use std::collections::VecDeque;

const INPUT_NEWLINE_TO_RETURN: u32 = 0o100;
const INPUT_IGNORE_RETURN: u32 = 0o200;
const INPUT_RETURN_TO_NEWLINE: u32 = 0o400;
const OUTPUT_RETURN_BEFORE_NEWLINE: u32 = 0o5;
const SIGNALS: u32 = 0o1;
const CANONICAL: u32 = 0o2;
const ECHO: u32 = 0o10;
const ECHO_NEWLINE: u32 = 0o100;
const NO_FLUSH: u32 = 0o200;
const STOP_BACKGROUND_OUTPUT: u32 = 0o400;
const ECHO_CONTROLS: u32 = 0o1000;

/// Places in `c_cc`.
const INTERRUPT: usize = 0;
const QUIT: usize = 1;
const ERASE: usize = 2;
const KILL: usize = 3;
const END_OF_FILE: usize = 4;
const TIME: usize = 5;
const MINIMUM: usize = 6;
const SUSPEND: usize = 10;
const ERASE_WORD: usize = 14;

const LONGEST_LINE: usize = 4095;
pub const SETTINGS_SIZE: usize = 36;

pub struct Console {
    output: Vec<(Stream, Vec<u8>)>,
    /// Bytes that the host has yet to take, and bytes ever written.
    pub unread: usize,
    pub written: u64,
    pub options: Option<TerminalOptions>,
    pub foreground: Pid,
    /// Rows, columns and the size in pixels.
    pub size: [u16; 4],
    /// The input, output, control and local modes.
    modes: [u32; 4],
    keys: [u8; 19],
    line: Vec<u8>,
    /// Input that can be read. In canonical mode each piece is a line, and an empty one is an end of file.
    ready: VecDeque<Vec<u8>>,
    closed: bool,
}

impl Console {
    pub fn new(options: Option<TerminalOptions>) -> Console {
        let TerminalOptions { rows, columns, .. } = options.unwrap_or_default();
        Console {
            output: Vec::new(),
            unread: 0,
            written: 0,
            options,
            foreground: 0,
            size: [rows, columns, 0, 0],
            modes: [0o42400, 0o5, 0o277, 0o105073],
            keys: *b"\x03\x1c\x7f\x15\x04\0\x01\0\x11\x13\x1a\0\x12\x0f\x17\x16\0\0\0",
            line: Vec::new(),
            ready: VecDeque::new(),
            closed: false,
        }
    }

    fn local(&self, mode: u32) -> bool {
        self.modes[3] & mode != 0
    }

    fn host_edits_lines(&self) -> bool {
        self.options.is_some_and(|options| options.host_edits_lines)
    }

    /// A host that edits lines leaves its terminal raw whenever ours is.
    fn host_echoes(&self) -> bool {
        self.host_edits_lines() && !self.is_raw()
    }

    pub fn is_raw(&self) -> bool {
        !self.local(CANONICAL) || !self.local(ECHO)
    }

    /// Whether a key could still send a signal.
    pub fn can_interrupt(&self) -> bool {
        self.options.is_some() && !self.closed
    }

    pub fn stops_background_output(&self) -> bool {
        self.local(STOP_BACKGROUND_OUTPUT)
    }

    pub fn emit(&mut self, stream: Stream, bytes: &[u8]) {
        self.unread += bytes.len();
        self.written += bytes.len() as u64;
        match self.output.last_mut() {
            Some((last, pending)) if *last == stream => pending.extend(bytes),
            _ => self.output.push((stream, bytes.to_vec())),
        }
    }

    /// Writes to the terminal.
    pub fn show(&mut self, bytes: &[u8]) {
        if self.modes[1] & OUTPUT_RETURN_BEFORE_NEWLINE != OUTPUT_RETURN_BEFORE_NEWLINE || self.host_edits_lines() {
            return self.emit(Stream::Stdout, bytes);
        }
        self.emit(Stream::Stdout, &bytes.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]));
    }

    pub fn remark(&mut self, line: &str) {
        let returns = self.options.is_some_and(|options| options.streams[2] && !options.host_edits_lines);
        self.emit(Stream::Stderr, format!("{line}{}\n", if returns { "\r" } else { "" }).as_bytes());
    }

    pub fn take_output(&mut self) -> Vec<(Stream, Vec<u8>)> {
        self.unread = 0;
        std::mem::take(&mut self.output)
    }

    /// As the kernel's `struct termios`.
    pub fn settings(&self) -> Vec<u8> {
        self.modes.iter().flat_map(|mode| mode.to_le_bytes()).chain([0]).chain(self.keys).collect()
    }

    pub fn change_settings(&mut self, settings: &[u8]) {
        self.modes = std::array::from_fn(|index| u32::from_le_bytes(settings.as_chunks().0[index]));
        self.keys.copy_from_slice(&settings[17..SETTINGS_SIZE]);
        if !self.local(CANONICAL) && !self.line.is_empty() {
            self.finish_line();
        }
    }

    pub fn discard_input(&mut self) {
        self.line.clear();
        self.ready.clear();
    }

    pub fn close(&mut self) {
        self.closed = true;
        self.finish_line();
    }

    fn finish_line(&mut self) {
        self.ready.push_back(std::mem::take(&mut self.line));
    }

    fn shows_as_caret(&self, key: u8) -> bool {
        self.local(ECHO_CONTROLS) && key.is_ascii_control() && !matches!(key, b'\n' | b'\t')
    }

    fn echo(&mut self, key: u8) {
        if !self.host_echoes() && (self.local(ECHO) || (key == b'\n' && self.local(ECHO_NEWLINE))) {
            if self.shows_as_caret(key) { self.show(&[b'^', key ^ 0x40]) } else { self.show(&[key]) }
        }
    }

    /// Rubs out whole UTF-8 characters for as long as their first byte is wanted.
    fn erase_while(&mut self, mut wanted: impl FnMut(u8) -> bool) {
        while let Some(start) =
            self.line.iter().rposition(|byte| byte & 0xc0 != 0x80).filter(|&at| wanted(self.line[at]))
        {
            let columns = 1 + usize::from(self.shows_as_caret(self.line[start]));
            self.line.truncate(start);
            if self.local(ECHO) && !self.host_edits_lines() {
                self.show(&b"\x08 \x08".repeat(columns));
            }
        }
    }

    /// Takes keys, and gives the signals that they raise.
    pub fn receive(&mut self, typed: &[u8]) -> Vec<u8> {
        let mut signals = Vec::new();
        if self.closed {
            return signals;
        }
        for &key in typed {
            let key = match key {
                b'\r' if self.modes[0] & INPUT_IGNORE_RETURN != 0 => continue,
                b'\r' if self.modes[0] & INPUT_RETURN_TO_NEWLINE != 0 => b'\n',
                b'\n' if self.modes[0] & INPUT_NEWLINE_TO_RETURN != 0 => b'\r',
                _ => key,
            };
            let is = |place: usize| key != 0 && self.keys[place] == key;
            let raised = [(INTERRUPT, signal::INT), (QUIT, signal::QUIT), (SUSPEND, signal::TSTP)]
                .into_iter()
                .find(|row| is(row.0));
            if let Some((_, signal)) = raised.filter(|_| self.local(SIGNALS)) {
                signals.push(signal);
                if !self.local(NO_FLUSH) {
                    self.discard_input();
                }
                self.echo(key);
            } else if !self.local(CANONICAL) {
                self.ready.push_back(vec![key]);
                self.echo(key);
            } else if is(ERASE) {
                let mut first = true;
                self.erase_while(|_| std::mem::take(&mut first));
            } else if is(KILL) {
                self.erase_while(|_| true);
            } else if is(ERASE_WORD) {
                self.erase_while(|byte| byte == b' ');
                self.erase_while(|byte| byte != b' ');
            } else if is(END_OF_FILE) {
                self.finish_line();
            } else if key == b'\n' || self.line.len() < LONGEST_LINE {
                self.line.push(key);
                self.echo(key);
                if key == b'\n' {
                    self.finish_line();
                }
            }
        }
        signals
    }

    pub fn buffered(&self) -> usize {
        self.ready.iter().map(Vec::len).sum()
    }

    pub fn is_readable(&self) -> bool {
        self.closed
            || if self.local(CANONICAL) {
                !self.ready.is_empty()
            } else {
                self.buffered() >= self.keys[MINIMUM].max(1).into()
            }
    }

    /// How many nanoseconds a read waits before it gives what there is, if that is limited.
    pub fn patience(&self) -> Option<u64> {
        (!self.local(CANONICAL) && self.keys[MINIMUM] == 0).then(|| u64::from(self.keys[TIME]) * 100_000_000)
    }

    pub fn read(&mut self, length: usize) -> Vec<u8> {
        let mut taken = Vec::new();
        while let Some(mut piece) = self.ready.pop_front() {
            let rest = piece.split_off(piece.len().min(length - taken.len()));
            taken.extend(piece);
            if !rest.is_empty() {
                self.ready.push_front(rest);
            }
            if self.local(CANONICAL) || taken.len() == length {
                break;
            }
        }
        taken
    }
}
