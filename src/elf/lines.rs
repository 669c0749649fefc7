//! Maps addresses to source lines, from a file's DWARF. Damaged debug information gives fewer lines, not an error.

use crate::{ElfFile, Symbol, abi};
use gimli::{EndianSlice, LittleEndian};
use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    pub path: &'a str,
    pub line: u32,
    pub discriminator: u32,
}

/// Holds until the next row's address.
pub struct LineRow {
    pub address: u64,
    pub file: u32,
    /// 0 past the end of a sequence.
    pub line: u32,
    discriminator: u32,
    /// Whether a debugger should stop here.
    pub is_statement: bool,
}

#[derive(Default)]
pub struct LineTable {
    /// Each with the place in it where the name that the compiler was given starts.
    paths: Vec<(String, usize)>,
    /// For each line program, its offset and the number of its first file.
    programs: Vec<(usize, u32)>,
    rows: Vec<LineRow>,
    is_relocatable: bool,
}

/// An object's sections all start at 0, so each gets an address range of its own.
fn spread(section: usize, offset: u64) -> u64 {
    ((section as u64) << 32).wrapping_add(offset)
}

fn relocated<'a>(file: &'a ElfFile, name: &str) -> Cow<'a, [u8]> {
    let Some(section) = file.section_named(name.as_bytes()) else { return Cow::default() };
    let mut data = Cow::from(file.data(section));
    let Some(table) =
        file.sections.iter().position(|table| table.kind == abi::SHT_RELA && table.info as usize == section)
    else {
        return data;
    };
    let symbols: Vec<Symbol> = file.symbols(file.sections[table].link as usize).map(|(symbol, _)| symbol).collect();
    for relocation in file.relocations(table) {
        let symbol = symbols.get(relocation.symbol as usize).copied().unwrap_or_default();
        let value = spread(symbol.section.0.into(), symbol.value).wrapping_add(relocation.addend as u64);
        let size = if matches!(relocation.kind, abi::R_X86_64_64 | abi::R_AARCH64_ABS64) { 8 } else { 4 };
        if let Some(field) = data.to_mut().get_mut(relocation.offset as usize..).and_then(|rest| rest.get_mut(..size)) {
            field.copy_from_slice(&value.to_le_bytes()[..size]);
        }
    }
    data
}

type Reader<'a> = EndianSlice<'a, LittleEndian>;

type Program<'a> = gimli::IncompleteLineProgram<Reader<'a>>;

fn join(parts: &[Option<Reader>]) -> String {
    parts.iter().flatten().fold(String::new(), |path, part| match part.to_string_lossy() {
        part if path.is_empty() || part.starts_with('/') => part.into(),
        part => format!("{}/{part}", path.trim_end_matches('/')),
    })
}

impl LineTable {
    /// With paths made absolute from the folder that each unit was compiled in.
    pub fn new(file: &ElfFile) -> LineTable {
        LineTable::read(file, |table, dwarf| {
            let mut units = dwarf.units();
            while let Ok(Some(header)) = units.next() {
                if let Ok(gimli::Unit { line_program: Some(program), comp_dir, .. }) = dwarf.unit(header) {
                    table.add_program(dwarf, program, comp_dir);
                }
            }
        })
    }

    /// For an object of one source file, with paths as the compiler was given them.
    /// It reads no units, which keeps most of the DWARF reader out of the linker.
    pub fn of_first_unit(file: &ElfFile) -> LineTable {
        LineTable::read(file, |table, dwarf| {
            if let Ok(program) = dwarf.debug_line.program(gimli::DebugLineOffset(0), 8, None, None) {
                table.add_program(dwarf, program, None);
            }
        })
    }

    fn read(file: &ElfFile, fill: fn(&mut LineTable, &gimli::Dwarf<Reader>)) -> LineTable {
        use gimli::SectionId::*;
        let mut table = LineTable { is_relocatable: file.is_relocatable(), ..LineTable::default() };
        let load = |id| match id {
            DebugInfo | DebugAbbrev | DebugLine | DebugLineStr | DebugStr | DebugStrOffsets | DebugAddr => {
                Ok(relocated(file, id.name()))
            }
            _ => Ok::<_, ()>(Cow::default()),
        };
        let sections = gimli::DwarfSections::load(load).unwrap_or_default();
        fill(&mut table, &sections.borrow(|section| EndianSlice::new(section, LittleEndian)));
        tabcc_platform::sort_by_key(&mut table.rows, |row| (row.address, row.line != 0));
        table
    }

    fn add_program<'a>(
        &mut self,
        dwarf: &gimli::Dwarf<Reader<'a>>,
        program: Program<'a>,
        compiled_in: Option<Reader<'a>>,
    ) -> Option<()> {
        let (header, first) = (program.header(), self.paths.len());
        self.programs.push((header.offset().0, first as u32));
        for index in 0..=header.file_names().len() as u64 {
            let text = |value| match value {
                gimli::AttributeValue::DebugLineStrRef(offset) => dwarf.line_string(offset).ok(),
                value => value.string_value(&dwarf.debug_str),
            };
            let file = header.file(index);
            let folder = file.filter(|file| file.directory_index() != 0).and_then(|file| text(file.directory(header)?));
            let name = file.and_then(|file| text(file.path_name()));
            let (path, given) = (join(&[compiled_in, folder, name]), join(&[folder, name]));
            let start = path.len().saturating_sub(given.len());
            self.paths.push((path, start));
        }
        let (mut rows, mut start) = (program.rows(), self.rows.len());
        while let Some((_, row)) = rows.next_row().ok()? {
            let address = row.address();
            let mut is_statement = row.is_stmt();
            while self.rows.len() > start && self.rows.last().is_some_and(|last| last.address == address) {
                is_statement |= self.rows.pop().is_some_and(|earlier| earlier.is_statement);
            }
            let line = row.line().filter(|_| !row.end_sequence()).map_or(0, |line| line.get() as u32);
            let file = (first as u32).wrapping_add(row.file_index() as u32);
            self.rows.push(LineRow { address, file, line, discriminator: row.discriminator() as u32, is_statement });
            if row.end_sequence() {
                // The linker leaves the lines of code that it removed at address 0.
                if self.rows[start].address == 0 {
                    self.rows.truncate(start);
                }
                start = self.rows.len();
            }
        }
        Some(())
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// By address.
    pub fn rows(&self) -> &[LineRow] {
        &self.rows
    }

    /// A row's path, and the end of it that the compiler was given.
    pub fn file(&self, file: u32) -> Option<(&str, &str)> {
        let (path, start) = self.paths.get(file as usize)?;
        Some((path, path.get(*start..)?))
    }

    /// The number here of file 0 of the line program at an offset.
    pub fn first_file(&self, program: usize) -> Option<u32> {
        self.programs.iter().find(|known| known.0 == program).map(|known| known.1)
    }

    /// The row that holds at an address of a linked file.
    pub fn row_at(&self, address: u64) -> Option<&LineRow> {
        self.rows[..self.rows.partition_point(|row| row.address <= address)].last().filter(|row| row.line != 0)
    }

    /// The line of an address. The section matters only in a relocatable object.
    pub fn find(&self, section: usize, address: u64) -> Option<Line<'_>> {
        let row = self.row_at(if self.is_relocatable { spread(section, address) } else { address })?;
        Some(Line { path: self.file(row.file)?.0, line: row.line, discriminator: row.discriminator })
    }
}
