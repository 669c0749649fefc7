//! `objdump`: disassembly, and the tables of a file as BFD presents them.

mod listing;
mod tables;

use crate::command::{Command, Outcome, Subject, Tool, text};
use crate::symbol_table::content_sections;
use tabcc_platform::Target;

pub const TOOL: Tool = Tool {
    name: "objdump",
    failure: 1,
    operands: "[file...]",
    options: "d disassemble disassemble the code, or with =NAME one function
        D disassemble-all disassemble every section
        S source show source lines among the instructions
        l line-numbers show files and line numbers
        M disassembler-options= intel or att
        r reloc show relocations
        R dynamic-reloc show the loader's relocations
        s full-contents dump the contents of sections
        t syms show the symbol table
        T dynamic-syms show the dynamic symbol table
        h section-headers show the sections
        5 headers the same
        f file-headers show the file's summary
        p private-headers show the segments and the dynamic section
        x all-headers the same as -f -p -h -t -r
        j section= show only this section
        w wide do not break long lines
        z disassemble-zeroes do not skip runs of zeros
        C demangle accepted: C names are not mangled
        0 no-show-raw-insn leave out the bytes of instructions
        1 show-raw-insn show them (the default)
        2 no-addresses leave out the addresses of instructions
        3 start-address= leave out what is before this address
        4 stop-address= leave out what is from this address on",
    main,
};

fn main(command: &mut Command) -> Outcome {
    if !command.has("dDSrRstTh5fpx") {
        command.fail("give at least one of -d, -D, -S, -r, -R, -s, -t, -T, -h, -f, -p and -x (try --help)");
        command.status = 2;
        return Ok(());
    }
    let mut unseen = command.values('j');
    command.each_object(&mut |command, subject| {
        unseen.retain(|name| subject.elf.section_named(name.as_bytes()).is_none());
        dump(command, subject)
    })?;
    for name in unseen {
        command.fail(format!("section '{name}' mentioned in a -j option, but not found in any input file"));
    }
    Ok(())
}

fn dump(command: &mut Command, subject: &Subject) -> Outcome {
    let (elf, named) = (&subject.elf, command.values('j'));
    let is_chosen = |&(_, index): &(usize, usize)| named.is_empty() || named.contains(&&*text(elf.section_name(index)));
    let (numbers, sections): (Vec<usize>, Vec<usize>) = content_sections(elf).enumerate().filter(is_chosen).unzip();
    if let Some(archive) = subject.archive.filter(|_| subject.is_first) {
        put!(command.out(), "In archive {archive}:\n");
    }
    let format = if elf.target == Target::X86_64 { "elf64-x86-64" } else { "elf64-littleaarch64" };
    put!(command.out(), "\n{}:     file format {format}\n", subject.name);
    if command.has("x") {
        put!(command.out(), "{}\n", subject.name);
    }
    if command.has("fx") {
        tables::summary(elf, command.out());
    }
    if command.has("px") {
        tables::segments(elf, command.out());
    }
    put!(command.out(), "\n");
    if command.has("h5x") {
        tables::sections(elf, &numbers, &sections, command.has("w"), command.out());
    }
    for (letters, dynamic) in [("tx", false), ("T", true)] {
        if command.has(letters) {
            tables::symbol_table(elf, dynamic, (!named.is_empty()).then_some(&sections[..]), command.out());
        }
    }
    let is_dynamic = elf.dynamic().next().is_some();
    if command.has("RT") && !is_dynamic {
        command.fail(format!("{}: not a dynamic object", subject.name));
    }
    let range = command.number('3')?.unwrap_or(0)..command.number('4')?.unwrap_or(u64::MAX);
    let disassembles = command.has("dDS");
    if command.has("rx") && !disassembles {
        sections.iter().for_each(|&section| tables::relocations(elf, section, &range, command.out()));
    }
    if command.has("R") && !disassembles && is_dynamic {
        tables::dynamic_relocations(elf, &range, command.out());
    }
    if command.has("s") {
        sections.iter().for_each(|&section| tables::contents(elf, section, &range, command.out()));
    }
    if disassembles { listing::print(command, elf, &sections, range) } else { Ok(()) }
}
