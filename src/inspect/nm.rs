//! `nm`: lists symbols.

use crate::command::{Command, Outcome, Subject, Tool};
use crate::symbols;
use tabcc_elf::abi;

pub const TOOL: Tool = Tool {
    name: "nm",
    failure: 1,
    operands: "[file...]",
    options: "a debug-syms include file and section symbols
        A print-file-name start each line with the file's name
        o print-file-names the same
        B bsd use the default format
        C demangle accepted: C names are not mangled
        D dynamic list the dynamic symbols
        g extern-only list only global symbols
        j just-symbols print only the names
        n numeric-sort sort by address
        v value-sort the same
        p no-sort keep the file's order
        P portability print name, class, address and size
        r reverse-sort reverse the order
        S print-size print sizes
        u undefined-only list only undefined symbols
        U defined-only list only defined symbols
        0 size-sort sort by size",
    main: |command| command.each_object(&mut list),
};

fn list(command: &mut Command, subject: &Subject) -> Outcome {
    let mut listed = symbols(&subject.elf, command.has("D"));
    let prefix = match subject.archive {
        _ if !command.has("Ao") => String::new(),
        Some(archive) => format!("{archive}:{}:", subject.name),
        None => format!("{}:", subject.name),
    };
    if prefix.is_empty() && (command.operands.len() > 1 || subject.archive.is_some()) {
        if let Some(archive) = subject.archive.filter(|_| subject.is_first && command.operands.len() > 1) {
            put!(command.out(), "\n{archive}:\n");
        }
        match subject.archive.filter(|_| command.has("P")) {
            Some(archive) => put!(command.out(), "{archive}[{}]:\n", subject.name),
            None => put!(command.out(), "\n{}:\n", subject.name),
        }
    }
    if listed.is_empty() {
        command.warn(format!("{}: no symbols", subject.name));
    }
    let [all, global, undefined, defined, by_size, with_size] =
        ["a", "g", "u", "U", "0", "S"].map(|letter| command.has(letter));
    listed.retain(|symbol| {
        let entry = &symbol.entry;
        (all || !symbol.is_structural())
            && symbol.mapping(&subject.elf).is_none()
            && !(global && entry.is_local()
                || undefined && entry.is_defined()
                || defined && !entry.is_defined()
                || by_size && entry.size == 0)
    });
    if !command.has("p") {
        let by_address = command.has("nv");
        let key = |entry: &tabcc_elf::Symbol| {
            if by_size { Some(entry.size) } else { (by_address && entry.is_defined()).then_some(entry.value) }
        };
        tabcc_platform::sort_by(&mut listed, |a, b| (key(&a.entry), &a.name).cmp(&(key(&b.entry), &b.name)));
        if command.has("r") {
            listed.reverse();
        }
    }
    let (only_names, portable) = (command.has("j"), command.has("P"));
    let out = command.out();
    for symbol in listed {
        let (entry, class, name) = (symbol.entry, symbol.class, symbol.versioned_name());
        let value = if entry.section == abi::SHN_COMMON || by_size && !with_size { entry.size } else { entry.value };
        match entry.size {
            _ if only_names => put!(out, "{name}\n"),
            _ if portable && !entry.is_defined() => put!(out, "{prefix}{name} {class}         \n"),
            0 if portable => put!(out, "{prefix}{name} {class} {value:x} \n"),
            size if portable => put!(out, "{prefix}{name} {class} {value:x} {size:x}\n"),
            _ if !entry.is_defined() => put!(out, "{prefix}{:16} {class} {name}\n", ""),
            size @ 1.. if with_size => put!(out, "{prefix}{value:016x} {size:016x} {class} {name}\n"),
            _ => put!(out, "{prefix}{value:016x} {class} {name}\n"),
        }
    }
    Ok(())
}
