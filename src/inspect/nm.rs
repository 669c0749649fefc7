//! `nm`: lists symbols.

use crate::command::{Command, Outcome, Subject, Tool};
use crate::{NamedSymbol, symbols};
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
    let format = command.last_of("BPj").unwrap_or('B');
    let prefix = name_file(command, subject, format);
    let mut listed = symbols(&subject.elf, command.has("D"));
    if listed.is_empty() {
        command.warn(format!("{}: no symbols", subject.name));
    }
    let order = command.last_of("nvp0");
    select(command, subject, order, &mut listed);
    let (with_size, out) = (command.has("S"), command.out());
    for symbol in listed {
        let (entry, class, name) = (symbol.entry, symbol.class, symbol.versioned_name());
        let shows_size_alone = entry.section == abi::SHN_COMMON || order == Some('0') && !with_size;
        let value = if shows_size_alone { entry.size } else { entry.value };
        match (format, entry.size) {
            ('j', _) => put!(out, "{name}\n"),
            ('P', _) if !entry.is_defined() => put!(out, "{prefix}{name} {class}         \n"),
            ('P', 0) => put!(out, "{prefix}{name} {class} {value:x} \n"),
            ('P', size) => put!(out, "{prefix}{name} {class} {value:x} {size:x}\n"),
            _ if !entry.is_defined() => put!(out, "{prefix}{:16} {class} {name}\n", ""),
            (_, size @ 1..) if with_size => put!(out, "{prefix}{value:016x} {size:016x} {class} {name}\n"),
            _ => put!(out, "{prefix}{value:016x} {class} {name}\n"),
        }
    }
    Ok(())
}

/// Prints the file's heading if it needs one, and gives what goes before each of its symbols.
fn name_file(command: &mut Command, subject: &Subject, format: char) -> String {
    let (name, is_one_of_many) = (subject.name, command.operands.len() > 1);
    match (format, subject.archive, command.has("Ao")) {
        ('P', Some(archive), true) => return format!("{archive}[{name}]: "),
        ('P', None, true) => return format!("{name}: "),
        ('B', Some(archive), true) => return format!("{archive}:{name}:"),
        ('B', None, true) => return format!("{name}:"),
        ('P', Some(archive), _) => put!(command.out(), "{archive}[{name}]:\n"),
        ('P', None, _) if is_one_of_many => put!(command.out(), "{name}:\n"),
        ('B', Some(archive), _) if subject.is_first && is_one_of_many => {
            put!(command.out(), "\n{archive}:\n\n{name}:\n")
        }
        ('B', archive, _) if archive.is_some() || is_one_of_many => put!(command.out(), "\n{name}:\n"),
        _ => {}
    }
    String::new()
}

/// Keeps the symbols that the options ask for, in the order that the option `order` stands for.
fn select(command: &Command, subject: &Subject, order: Option<char>, listed: &mut Vec<NamedSymbol>) {
    let [all, global, undefined, defined] = ["a", "g", "u", "U"].map(|letter| command.has(letter));
    listed.retain(|symbol| {
        let entry = &symbol.entry;
        (all || !symbol.is_structural())
            && symbol.mapping(&subject.elf).is_none()
            && !(global && entry.is_local()
                || undefined && entry.is_defined()
                || defined && !entry.is_defined()
                || order == Some('0') && entry.size == 0)
    });
    if order == Some('p') {
        return;
    }
    let key = |entry: &tabcc_elf::Symbol| match order {
        Some('0') => Some(entry.size),
        _ => (order.is_some() && entry.is_defined()).then_some(entry.value),
    };
    tabcc_platform::sort_by(listed, |a, b| (key(&a.entry), &a.name).cmp(&(key(&b.entry), &b.name)));
    if command.has("r") {
        listed.reverse();
    }
}
