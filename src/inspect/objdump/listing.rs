//! Prints a disassembly, with relocations and source lines among the instructions.

use super::tables::relocation_target;
use crate::command::{Command, Outcome, printable, text};
use crate::{Disassembler, Instruction, Item};
use std::ops::Range;
use tabcc_elf::{ElfFile, LineTable, abi, relocation_name};
use tabcc_isa::{Syntax, Text};
use tabcc_platform::{Files, Invocation, Target, base_name};

/// How many lines before its first a function's source is shown with.
const CONTEXT: u32 = 5;

pub fn print(command: &mut Command, elf: &ElfFile, sections: &[usize], range: Range<u64>) -> Outcome {
    let mut disassembler = Disassembler::new(elf);
    for option in command.values('M').into_iter().flat_map(|options| options.split(',')) {
        match option {
            "intel" | "intel-mnemonic" => disassembler.syntax = Syntax::Intel,
            "att" | "att-mnemonic" => disassembler.syntax = Syntax::Att,
            "x86-64" => {}
            _ => return Err(format!("unrecognised disassembler option: {option}")),
        }
    }
    disassembler.range = range;
    disassembler.only = command.value('d').filter(|name| !name.is_empty());
    (disassembler.shows_zeros, disassembler.decodes_everything) = (command.has("z"), command.has("D"));
    let [every_section, with_relocations, wide, no_addresses] =
        ["Dj", "rx", "w", "2"].map(|letters| command.has(letters));
    let no_bytes = command.last_of("01") == Some('0');
    let lines = if command.has("Sl") { LineTable::new(elf) } else { LineTable::default() };
    let mut source =
        Source { shows_text: command.has("S"), shows_numbers: command.has("l"), files: Vec::new(), last: None };
    let Invocation { stdout: out, files, .. } = command.invocation;
    for &section in sections {
        let (header, size) = (&elf.sections[section], elf.data(section).len());
        let end = header.address.wrapping_add(header.size);
        if size == 0
            || !(every_section || header.has(abi::SHF_EXECINSTR))
            || end <= disassembler.range.start
            || header.address >= disassembler.range.end
        {
            continue;
        }
        put!(out, "\nDisassembly of section {}:\n", text(elf.section_name(section)));
        out.reserve(size * 14);
        // Leading zeros are dropped four at a time, and one always stays.
        let width = 16 - ((end.leading_zeros() as usize / 4).saturating_sub(1) & !3);
        let layout = Layout { target: elf.target, width: (!no_addresses).then_some(width), wide, no_bytes };
        disassembler.walk(section, &mut |item| match item {
            Item::Label(address, name) => {
                out.push(b'\n');
                if !no_addresses {
                    out.hex_digits(address, 16);
                    out.push(b' ');
                }
                out.extend(name.iter().chain(b":\n"));
                if source.shows_numbers && name.iter().all(|byte| !b"+-".contains(byte)) {
                    put!(out, "{}():\n", text(&name[1..name.len() - 1]));
                }
            }
            Item::Zeros => out.text("\t...\n"),
            Item::Instruction(instruction) => {
                if let Some(line) = lines.find(section, instruction.address) {
                    source.show(line, *files, out);
                }
                layout.instruction(&instruction, out);
                for relocation in instruction.relocations.iter().filter(|_| with_relocations) {
                    if wide {
                        out.pop();
                    }
                    let (kind, target) = (
                        relocation_name(elf.target, relocation.kind),
                        relocation_target(relocation, &disassembler.symbols, 1),
                    );
                    put!(out, "{}{:x}: {kind}\t{target}\n", if wide { "\t" } else { "\t\t\t" }, relocation.offset);
                }
            }
        });
    }
    Ok(())
}

struct Layout {
    target: Target,
    /// Of an address, if those are shown.
    width: Option<usize>,
    wide: bool,
    no_bytes: bool,
}

impl Layout {
    fn address(&self, address: u64, out: &mut Vec<u8>) {
        if let Some(width) = self.width {
            let digits = (16 - address.leading_zeros() as usize / 4).max(1);
            out.resize(out.len() + width.saturating_sub(digits), b' ');
            out.hex_digits(address, 1);
            out.push(b':');
        }
        out.push(b'\t');
    }

    fn bytes(&self, bytes: &[u8], out: &mut Vec<u8>) {
        for unit in bytes.chunks(if self.target == Target::X86_64 { 1 } else { 4 }) {
            unit.iter().rev().for_each(|&byte| out.hex_digits(byte.into(), 2));
            out.push(b' ');
        }
    }

    fn instruction(&self, &Instruction { address, bytes, text, .. }: &Instruction, out: &mut Vec<u8>) {
        self.address(address, out);
        let (per_line, columns) = match (text.is_empty(), self.target) {
            (true, _) => (16, 52),
            (_, Target::X86_64) => (7, 21),
            (_, Target::Aarch64) => (4, 9),
        };
        let (first, rest) = bytes.split_at(if self.wide { bytes.len() } else { bytes.len().min(per_line) });
        if !self.no_bytes {
            let start = out.len();
            self.bytes(first, out);
            out.resize(out.len().max(start + columns), b' ');
            out.extend((!text.is_empty()).then_some(b'\t'));
        }
        if text.is_empty() {
            out.extend(printable(bytes))
        } else {
            out.extend_from_slice(text)
        }
        for (line, bytes) in (1..).zip(rest.chunks(per_line)).filter(|_| !self.no_bytes) {
            out.push(b'\n');
            self.address(address.wrapping_add(line * per_line as u64), out);
            self.bytes(bytes, out);
        }
        out.push(b'\n');
    }
}

struct SourceFile {
    path: String,
    lines: Vec<Vec<u8>>,
    last: u32,
    furthest: u32,
}

struct Source<'a> {
    shows_text: bool,
    shows_numbers: bool,
    files: Vec<SourceFile>,
    last: Option<tabcc_elf::Line<'a>>,
}

impl<'a> Source<'a> {
    fn show(&mut self, place: tabcc_elf::Line<'a>, files: &mut dyn Files, out: &mut Vec<u8>) {
        let tabcc_elf::Line { path, line, discriminator } = place;
        if self.last.replace(place) == Some(place) {
            return;
        }
        match discriminator {
            _ if !self.shows_numbers => {}
            0 => put!(out, "{path}:{line}\n"),
            _ => put!(out, "{path}:{line} (discriminator {discriminator})\n"),
        }
        if !self.shows_text {
            return;
        }
        let position = self.files.iter().position(|file| file.path == path).unwrap_or_else(|| {
            // The file may have been compiled in another folder, or on another machine.
            let bytes = files.read(path).or_else(|_| files.read(base_name(path))).unwrap_or_default();
            let lines = bytes
                .split_inclusive(|&byte| byte == b'\n')
                .map(|line| line.iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect());
            self.files.push(SourceFile { path: path.into(), lines: lines.collect(), last: 0, furthest: 0 });
            self.files.len() - 1
        });
        let file = &mut self.files[position];
        if std::mem::replace(&mut file.last, line) != line {
            let first = line.saturating_sub(CONTEXT).max(file.furthest.saturating_add(1)).min(line);
            for text in file.lines.iter().take(line as usize).skip(first.saturating_sub(1) as usize) {
                out.extend(text.iter().chain(b"\n"));
            }
            file.furthest = file.furthest.max(line);
        }
    }
}
