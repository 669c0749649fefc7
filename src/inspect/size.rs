//! `size`: how much code and data a file has.

use crate::command::{Command, Outcome, Tool, text};
use crate::symbol_table::content_sections;
use tabcc_elf::{ElfFile, abi};

pub const TOOL: Tool = Tool {
    name: "size",
    failure: 1,
    operands: "[file...]",
    options: "A sysv list each section
        B berkeley print text, data and bss (the default)
        0 format= sysv or berkeley
        d decimal print decimal numbers (the default)
        x hex print hexadecimal numbers
        t totals add a line of totals",
    main,
};

/// `text` counts constants too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sizes {
    pub text: u64,
    pub data: u64,
    pub bss: u64,
}

impl Sizes {
    fn add(&mut self, elf: &ElfFile) {
        for section in elf.sections.iter().filter(|section| section.has(abi::SHF_ALLOC)) {
            let total = match section.kind {
                _ if section.has(abi::SHF_EXECINSTR) || !section.has(abi::SHF_WRITE) => &mut self.text,
                abi::SHT_NOBITS => &mut self.bss,
                _ => &mut self.data,
            };
            *total = total.wrapping_add(section.size);
        }
    }
}

pub fn sizes(elf: &ElfFile) -> Sizes {
    let mut sizes = Sizes::default();
    sizes.add(elf);
    sizes
}

fn main(command: &mut Command) -> Outcome {
    let by_section = match (command.last_of("AB0"), command.value('0').unwrap_or("")) {
        (Some('0'), format) if format.starts_with(['s', 'S']) => true,
        (Some('0'), format) if !format.starts_with(['b', 'B']) => return Err(format!("unknown format: {format}")),
        (letter, _) => letter == Some('A'),
    };
    let is_hex = command.last_of("dx") == Some('x');
    let number = |number: u64| if is_hex { format!("{number:#x}") } else { number.to_string() };
    let row = |Sizes { text, data, bss }, name: &str, out: &mut Vec<u8>| {
        let sum = u64::wrapping_add(text, data).wrapping_add(bss);
        put!(out, "{:>7}\t{:>7}\t{:>7}\t{sum:7}\t{sum:7x}\t{name}\n", number(text), number(data), number(bss));
    };
    let (mut totals, mut heading) = (Sizes::default(), "   text\t   data\t    bss\t    dec\t    hex\tfilename\n");
    command.each_object(&mut |command, subject| {
        let (elf, out) = (&subject.elf, command.out());
        let origin = subject.archive.map(|archive| format!(" (ex {archive})")).unwrap_or_default();
        if !by_section {
            put!(out, "{}", std::mem::take(&mut heading));
            totals.add(elf);
            row(sizes(elf), &[subject.name, &origin].concat(), out);
            return Ok(());
        }
        let mut rows = vec![["section".into(), "size".into(), "addr".into()]];
        let mut total = 0u64;
        for index in content_sections(elf) {
            total = total.wrapping_add(elf.sections[index].size);
            rows.push([
                text(elf.section_name(index)).into(),
                number(elf.sections[index].size),
                number(elf.sections[index].address),
            ]);
        }
        let width = |column: usize| rows.iter().map(|row: &[String; 3]| row[column].len()).max().unwrap_or(0).min(1000);
        let (names, sizes, addresses) = (width(0), width(1).max(number(total).len()), width(2));
        put!(out, "{}  {origin}:\n", subject.name);
        rows.iter()
            .for_each(|[name, size, address]| put!(out, "{name:names$}   {size:>sizes$}   {address:>addresses$}\n"));
        put!(out, "{:names$}   {:>sizes$}\n\n\n", "Total", number(total));
        Ok(())
    })?;
    if command.has("t") && !by_section {
        row(totals, "(TOTALS)", command.out());
    }
    Ok(())
}
