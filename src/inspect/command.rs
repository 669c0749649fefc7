//! What the tools share as commands: options, `--help`, and reading the files that they name.

use std::borrow::Cow;
use std::fmt;
use std::io::Write;
use tabcc_elf::{ElfFile, archive};
use tabcc_platform::{Bytes, Invocation, VERSION, describe_error};

pub fn append(out: &mut Vec<u8>, text: fmt::Arguments) {
    // Writing to memory cannot fail.
    let _ = out.write_fmt(text);
}

pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

/// As C writes it: in decimal, in hexadecimal after `0x`, or in octal after `0`.
pub fn parse_number(text: &str) -> Option<u64> {
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&text[2..], 16),
        [b'0', ..] => u64::from_str_radix(text, 8),
        _ => text.parse(),
    }
    .ok()
}

pub type Outcome = Result<(), String>;

pub struct Tool {
    pub name: &'static str,
    /// The exit status after an error.
    pub failure: u8,
    pub operands: &'static str,
    /// One to a line: a letter, a long name that ends in `=` if the option takes a value, and what it does.
    /// An option that has only a long name has a digit for its letter.
    pub options: &'static str,
    pub main: fn(&mut Command) -> Outcome,
}

pub struct Command<'a, 'b> {
    tool: &'a Tool,
    args: &'a [String],
    given: Vec<(char, &'a str)>,
    pub operands: Vec<&'a str>,
    pub invocation: &'a mut Invocation<'b>,
    pub status: u8,
}

/// An ELF file that an operand names, or that is in an archive which it names.
pub struct Subject<'a> {
    pub elf: ElfFile,
    pub name: &'a str,
    pub archive: Option<&'a str>,
    /// Whether it is the first of its archive.
    pub is_first: bool,
}

impl Tool {
    fn options(&self) -> impl Iterator<Item = (char, &'static str, bool, &'static str)> {
        self.options.lines().filter_map(|line| {
            let (letter, rest) = line.trim().split_once(' ')?;
            let (long, meaning) = rest.split_once(' ')?;
            Some((letter.chars().next()?, long.trim_end_matches('='), long.ends_with('='), meaning))
        })
    }

    pub fn run(&self, args: &[String], invocation: &mut Invocation) -> u8 {
        let out = &mut invocation.stdout;
        if args.iter().any(|arg| arg == "--version") {
            put!(out, "{} (tabcc) {VERSION}\n", self.name);
            return 0;
        } else if args.iter().any(|arg| arg == "--help") {
            put!(out, "Usage: {} [options] {}\n", self.name, self.operands);
            for (letter, long, has_value, meaning) in self.options() {
                let short = if letter.is_ascii_digit() { "   ".into() } else { format!("-{letter},") };
                put!(out, "  {short} --{:24} {meaning}\n", [long, if has_value { "=VALUE" } else { "" }].concat());
            }
            return 0;
        }
        let mut command = Command { tool: self, args, given: Vec::new(), operands: Vec::new(), invocation, status: 0 };
        if let Err(message) = self.parse(args, &mut command).and_then(|()| (self.main)(&mut command)) {
            command.fail(message);
        }
        command.status
    }

    fn parse<'a>(&self, args: &'a [String], command: &mut Command<'a, '_>) -> Outcome {
        let mut args = args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            let unknown = || format!("unrecognized option '{arg}' (try --help)");
            let missing = || format!("option '{arg}' requires an argument");
            if arg == "--" {
                command.operands.extend(args.by_ref());
            } else if let Some(long) = arg.strip_prefix("--") {
                let (name, joined) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
                let (letter, _, has_value, _) = self.options().find(|option| option.1 == name).ok_or_else(unknown)?;
                command.given.push((
                    letter,
                    if has_value { joined.or_else(|| args.next()).ok_or_else(missing)? } else { joined.unwrap_or("") },
                ));
            } else if let Some(letters) = arg.strip_prefix('-').filter(|letters| !letters.is_empty()) {
                for (at, letter) in letters.char_indices() {
                    let option = self.options().find(|option| option.0 == letter && !letter.is_ascii_digit());
                    if option.ok_or_else(unknown)?.2 {
                        let joined = Some(&letters[at + 1..]).filter(|joined| !joined.is_empty());
                        command.given.push((letter, joined.or_else(|| args.next()).ok_or_else(missing)?));
                        break;
                    }
                    command.given.push((letter, ""));
                }
            } else {
                command.operands.push(arg);
            }
        }
        Ok(())
    }
}

impl<'a> Command<'a, '_> {
    /// Whether any of these options was given.
    pub fn has(&self, letters: &str) -> bool {
        self.given.iter().any(|option| letters.contains(option.0))
    }

    /// Of some options that overrule each other, the one that was given last.
    pub fn last_of(&self, letters: &str) -> Option<char> {
        self.given.iter().map(|option| option.0).rfind(|&letter| letters.contains(letter))
    }

    /// The arguments that are not operands, as they were typed.
    pub fn switches(&self) -> impl Iterator<Item = &'a str> {
        self.args
            .iter()
            .map(String::as_str)
            .filter(|&arg| !self.operands.iter().any(|&operand| std::ptr::eq(operand, arg)))
    }

    pub fn values(&self, letter: char) -> Vec<&'a str> {
        self.given.iter().filter(|option| option.0 == letter).map(|option| option.1).collect()
    }

    pub fn value(&self, letter: char) -> Option<&'a str> {
        self.values(letter).pop()
    }

    pub fn number(&self, letter: char) -> Result<Option<u64>, String> {
        self.value(letter).map(|value| parse_number(value).ok_or_else(|| format!("bad number: {value}"))).transpose()
    }

    pub fn out(&mut self) -> &mut Vec<u8> {
        &mut self.invocation.stdout
    }

    pub fn warn(&mut self, message: impl fmt::Display) {
        put!(&mut self.invocation.stderr, "{}: {message}\n", self.tool.name);
    }

    /// Reports an error, and lets the tool go on to its other files.
    pub fn fail(&mut self, message: impl fmt::Display) {
        self.invocation.fail(self.tool.name, message);
        self.status = self.tool.failure;
    }

    pub fn read(&mut self, path: &str) -> Result<Bytes, String> {
        self.invocation.files.read(path).map_err(|error| format!("'{path}': {}", describe_error(&error)))
    }

    pub fn write(&mut self, path: &str, bytes: Bytes, executable: bool) -> Outcome {
        self.invocation
            .files
            .write(path, bytes, executable)
            .map_err(|error| format!("'{path}': {}", describe_error(&error)))
    }

    pub fn read_elf(&mut self, path: &str) -> Result<ElfFile, String> {
        ElfFile::parse(self.read(path)?).map_err(|error| format!("{path}: {error}"))
    }

    /// Visits the operands, or `a.out` if there are none.
    pub fn each_path(&mut self, visit: &mut dyn FnMut(&mut Self, &'a str) -> Outcome) -> Outcome {
        for path in if self.operands.is_empty() { vec!["a.out"] } else { self.operands.clone() } {
            if let Err(message) = visit(self, path) {
                self.fail(message);
            }
        }
        Ok(())
    }

    pub fn each_object(&mut self, visit: &mut dyn FnMut(&mut Self, &Subject) -> Outcome) -> Outcome {
        self.each_path(&mut |command, path| {
            let data = command.read(path)?;
            let archive = archive::is_archive(&data).then_some(path);
            let members = match archive {
                Some(_) => archive::members(&data).map_err(|error| format!("{path}: {error}"))?,
                None => vec![archive::Member { name: path.into(), data }],
            };
            for (index, archive::Member { name, data }) in members.into_iter().enumerate() {
                match ElfFile::parse(data) {
                    Ok(elf) => visit(command, &Subject { elf, name: &name, archive, is_first: index == 0 })?,
                    Err(error) => command.fail(format!("{name}: {error}")),
                }
            }
            Ok(())
        })
    }
}

/// The name of a number, from a list of `number=name` separated by commas. Numbers are in hexadecimal.
pub fn name_in(list: &'static str, number: u64) -> Option<&'static str> {
    let mut entries = list.split(',').filter_map(|entry| entry.trim_start().split_once('='));
    entries.find(|(digits, _)| u64::from_str_radix(digits, 16) == Ok(number)).map(|(_, name)| name)
}

/// Up to sixteen bytes in groups of four.
pub fn hex_row(bytes: &[u8], out: &mut Vec<u8>) {
    use tabcc_isa::Text;
    for index in 0..16 {
        match bytes.get(index) {
            Some(&byte) => out.hex_digits(byte.into(), 2),
            None => out.text("  "),
        }
        out.extend((index % 4 == 3).then_some(b' '));
    }
}

pub fn printable(bytes: &[u8]) -> impl Iterator<Item = u8> {
    bytes.iter().map(|&byte| if (b' '..=b'~').contains(&byte) { byte } else { b'.' })
}
