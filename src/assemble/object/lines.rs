//! Line numbers: collects `.file` and `.loc`, and writes `.debug_line` (DWARF 5, section 6.2).
//! The table is of version 5 if there is a file 0, which only that version has, and otherwise of version 4.

use super::section::{Position, write_leb128};
use super::{FixupKind, ObjectBuilder};
use crate::{Assembler, SectionKind};
use tabcc_isa::{Symbol, Value};

const COPY: u8 = 1;
const ADVANCE_PC: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const SET_FILE: u8 = 4;
const SET_COLUMN: u8 = 5;
const NEGATE_STMT: u8 = 6;
const SET_PROLOGUE_END: u8 = 10;
const END_SEQUENCE: [u8; 3] = [0, 1, 1];
const SET_ADDRESS: [u8; 3] = [0, 9, 2];
const LINE_BASE: i64 = -5;
const LINE_RANGE: i64 = 14;
const OPCODE_BASE: i64 = 13;
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const MAX_FILES: u32 = 1 << 16;

#[derive(Clone, Copy)]
pub struct Row {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    pub is_statement: bool,
    pub ends_prologue: bool,
}

#[derive(Default)]
pub struct Lines {
    /// Paths by their numbers. A number that was never given has an empty one.
    files: Vec<Vec<u8>>,
    /// The folder that file 0 was compiled in.
    folder: Vec<u8>,
    rows: Vec<(Position, Row)>,
    /// How many rows before the last share its address.
    pub view: i64,
    /// Whether the rows are those of an assembly source, which then needs a compilation unit too.
    pub describes_assembly: bool,
}

impl Lines {
    pub fn last_row(&self) -> Option<Row> {
        self.rows.last().map(|&(_, row)| row)
    }
}

impl ObjectBuilder {
    pub(crate) fn line_file(&mut self, number: u32, folder: &[u8], name: &[u8]) {
        if number >= MAX_FILES {
            return self.error(format!("the file number is too large: the limit is {}", MAX_FILES - 1));
        }
        let files = &mut self.lines.files;
        files.resize(files.len().max(number as usize + 1), Vec::new());
        if number == 0 {
            self.lines.folder = folder.into();
        }
        let is_whole = folder.is_empty() || folder == self.lines.folder || name.starts_with(b"/");
        files[number as usize] = if is_whole { name.into() } else { [folder, b"/", name].concat() };
    }

    pub(crate) fn line_row(&mut self, row: Row) {
        if self.lines.files.get(row.file as usize).is_none_or(Vec::is_empty) {
            return self.error(format!("no '.file' gives the file number {}", row.file));
        }
        let position = self.position();
        let same_address = self.lines.rows.last().is_some_and(|last| last.0 == position);
        self.lines.view = if same_address { self.lines.view + 1 } else { 0 };
        self.lines.rows.push((position, row));
    }

    pub(super) fn write_lines(&mut self) {
        let mut lines = std::mem::take(&mut self.lines);
        if lines.files.is_empty() {
            return;
        }
        let section = self.section(".debug_line", SectionKind::Unloaded);
        self.switch_to(section);
        if self.position().bytes != 0 && lines.rows.is_empty() {
            return;
        }
        let table = self.here();
        let mut program = self.line_header(&lines);
        let mut sequences = Vec::new();
        tabcc_platform::sort_by_key(&mut lines.rows, |(position, _)| position.section);
        for rows in lines.rows.chunk_by(|a, b| a.0.section == b.0.section) {
            program.extend(SET_ADDRESS);
            let start = self.label_at(rows[0].0);
            let end = self.sections[rows[0].0.section as usize].size();
            sequences.push((program.len(), start, end.wrapping_sub(self.offset(rows[0].0))));
            program.extend([0; 8]);
            self.line_sequence(rows, end, &mut program);
        }
        self.data(4, Value::number(program.len() as i64));
        let mut written = 0;
        for &(at, start, _) in &sequences {
            self.bytes(&program[written..at]);
            self.fixup(0, FixupKind::Data { size: 8, signed: false }, start.into());
            written = at;
        }
        self.bytes(&program[written..]);
        if let (true, Some(&(_, start, size))) = (lines.describes_assembly, sequences.first()) {
            self.write_assembly_unit(&lines.files[lines.rows[0].1.file as usize], table, start, size);
        }
    }

    /// The header, less the length that starts it.
    fn line_header(&self, lines: &Lines) -> Vec<u8> {
        const ONLY_A_PATH: [u8; 3] = [1, 1, 0x08];
        let is_version_5 = !lines.files[0].is_empty();
        let mut rest = vec![1, 1, 1, LINE_BASE as u8, LINE_RANGE as u8, OPCODE_BASE as u8];
        rest.extend(OPERAND_COUNTS);
        if is_version_5 {
            rest.extend([&ONLY_A_PATH[..], &[1], &lines.folder, &[0], &ONLY_A_PATH].concat());
            write_leb128(lines.files.len() as i64, false, 0, &mut rest);
        } else {
            rest.push(0);
        }
        for path in &lines.files[!is_version_5 as usize..] {
            rest.extend_from_slice(if path.is_empty() { b"<unknown>" } else { path });
            rest.extend_from_slice(if is_version_5 { &[0] } else { &[0; 4] });
        }
        rest.extend((!is_version_5).then_some(0));
        let version: &[u8] = if is_version_5 { &[5, 0, 8, 0] } else { &[4, 0] };
        [version, &(rest.len() as u32).to_le_bytes(), &rest].concat()
    }

    fn line_sequence(&self, rows: &[(Position, Row)], end: u32, out: &mut Vec<u8>) {
        let operation = |opcode, operand: i64, out: &mut Vec<u8>| {
            out.push(opcode);
            write_leb128(operand, opcode == ADVANCE_LINE, 0, out);
        };
        let mut address = self.offset(rows[0].0);
        let mut last = Row { file: 1, line: 1, column: 0, is_statement: true, ends_prologue: false };
        for &(position, row) in rows {
            if row.file != last.file {
                operation(SET_FILE, row.file.into(), out);
            }
            if row.column != last.column {
                operation(SET_COLUMN, row.column.into(), out);
            }
            out.extend((row.is_statement != last.is_statement).then_some(NEGATE_STMT));
            out.extend(row.ends_prologue.then_some(SET_PROLOGUE_END));
            let next = self.offset(position);
            let (mut lines, mut bytes) = (row.line as i64 - last.line as i64, next.wrapping_sub(address) as i64);
            if !(LINE_BASE..LINE_BASE + LINE_RANGE).contains(&lines) {
                operation(ADVANCE_LINE, std::mem::take(&mut lines), out);
            }
            let special = |bytes| OPCODE_BASE + lines - LINE_BASE + LINE_RANGE * bytes;
            if special(bytes) > 255 {
                operation(ADVANCE_PC, std::mem::take(&mut bytes), out);
            }
            out.push(if (lines, bytes) == (0, 0) { COPY } else { special(bytes) as u8 });
            (address, last) = (next, row);
        }
        operation(ADVANCE_PC, end.wrapping_sub(address).into(), out);
        out.extend(END_SEQUENCE);
    }

    /// The least that a debugger needs to find the line table: a unit with a name and an address range.
    fn write_assembly_unit(&mut self, name: &[u8], table: Symbol, start: Symbol, size: u32) {
        // A compile_unit with no children: stmt_list, low_pc, high_pc, language and name.
        const ABBREVIATION: [u8; 16] =
            [1, 0x11, 0, 0x10, 0x17, 0x11, 0x01, 0x12, 0x06, 0x13, 0x05, 0x03, 0x08, 0, 0, 0];
        const ASSEMBLY_LANGUAGE: i32 = 0x8001;
        let section = self.section(".debug_abbrev", SectionKind::Unloaded);
        self.switch_to(section);
        let abbreviations = self.here();
        self.bytes(&ABBREVIATION);
        let section = self.section(".debug_info", SectionKind::Unloaded);
        self.switch_to(section);
        let fields: [(u8, Value); 8] = [
            (2, 4.into()),
            (4, abbreviations.into()),
            (1, 8.into()),
            (1, 1.into()),
            (4, table.into()),
            (8, start.into()),
            (4, Value::number(size.into())),
            (2, ASSEMBLY_LANGUAGE.into()),
        ];
        let length = fields.iter().map(|field| field.0 as usize).sum::<usize>() + name.len() + 1;
        self.data(4, Value::number(length as i64));
        for (size, value) in fields {
            self.data(size, value);
        }
        self.bytes(&[name, &[0]].concat());
    }
}
