//! `readelf`: an ELF file's records, as they are.

mod extras;
mod headers;
mod tables;

pub use extras::notes;
pub use headers::{SEGMENT_TYPES, is_in, section_flags, section_type, segment_type};
pub use tables::{DYNAMIC_TAGS, dynamic_text};

use crate::command::{Command, Outcome, Subject, Tool, text};
use tabcc_elf::ElfFile;

pub const TOOL: Tool = Tool {
    name: "readelf",
    failure: 1,
    operands: "file...",
    options: "a all the same as -h -l -S -g -d -r -s -I -V -n
        h file-header show the ELF header
        l program-headers show the segments
        0 segments the same
        S section-headers show the sections
        1 sections the same
        e headers the same as -h -l -S
        g section-groups show the section groups
        s syms show the symbol tables
        2 symbols the same
        3 dyn-syms show the dynamic symbol table
        r relocs show the relocations
        d dynamic show the dynamic section
        I histogram show the lengths of the hash table's chains
        V version-info show the symbol versions
        n notes show the notes
        x hex-dump= dump this section as bytes
        p string-dump= dump this section as strings
        W wide do not shorten names to fit 80 columns
        C demangle accepted: C names are not mangled",
    main,
};

struct Printer<'a> {
    elf: &'a ElfFile,
    wide: bool,
    /// Whether the ELF header was shown, which makes some headings shorter.
    after_header: bool,
    out: &'a mut Vec<u8>,
}

impl Printer<'_> {
    /// A name cut to a width, unless the output is wide.
    fn fitted(&self, name: &str, width: usize) -> String {
        if self.wide || name.chars().count() <= width {
            name.into()
        } else {
            name.chars().take(width.saturating_sub(5)).chain("[...]".chars()).collect()
        }
    }

    fn name(&self, section: usize) -> String {
        text(self.elf.section_name(section)).into()
    }

    fn sections_of(&self, kind: tabcc_elf::abi::SectionType) -> Vec<usize> {
        (0..self.elf.sections.len()).filter(|&index| self.elf.sections[index].kind == kind).collect()
    }
}

fn entries(count: usize) -> String {
    format!("{count} {}", if count == 1 { "entry" } else { "entries" })
}

fn main(command: &mut Command) -> Outcome {
    if command.operands.is_empty() || !command.has("ahl0S1egs23rdIVnxp") {
        return Err("give a file, and an option that says what to show (try --help)".into());
    }
    command.each_object(&mut show)
}

fn show(command: &mut Command, subject: &Subject) -> Outcome {
    let (elf, mut out) = (&subject.elf, Vec::new());
    match subject.archive {
        Some(archive) => put!(&mut out, "\nFile: {archive}({})\n", subject.name),
        None if command.operands.len() > 1 => put!(&mut out, "\nFile: {}\n", subject.name),
        None => {}
    }
    let mut printer = Printer { elf, wide: command.has("W"), after_header: command.has("ahe"), out: &mut out };
    type Part = fn(&mut Printer);
    let parts: [(&str, Part); 11] = [
        ("ahe", |printer| printer.file_header()),
        ("aS1e", |printer| printer.section_headers()),
        ("ag", |printer| printer.groups()),
        ("al0e", |printer| printer.program_headers()),
        ("ad", |printer| printer.dynamic()),
        ("ar", |printer| printer.relocations()),
        ("a", |printer| printer.unwind()),
        ("as23", |printer| printer.symbols(tabcc_elf::abi::SHT_DYNSYM)),
        ("as2", |printer| printer.symbols(tabcc_elf::abi::SHT_SYMTAB)),
        ("aI", |printer| printer.histograms()),
        ("aV", |printer| printer.versions()),
    ];
    parts.into_iter().filter(|part| command.has(part.0)).for_each(|part| part.1(&mut printer));
    for (letter, name) in ['x', 'p']
        .into_iter()
        .flat_map(|letter| command.values(letter).into_iter().map(move |name| (letter, name)))
        .collect::<Vec<_>>()
    {
        match name.parse().ok().filter(|&index| index < elf.sections.len()).or(elf.section_named(name.as_bytes())) {
            Some(section) => printer.dump(section, letter == 'p'),
            None => command.warn(format!("Warning: Section '{name}' was not dumped because it does not exist")),
        }
    }
    if command.has("an") {
        printer.notes();
    }
    command.out().append(&mut out);
    Ok(())
}
