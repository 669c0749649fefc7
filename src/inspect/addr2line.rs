//! `addr2line`: the function and source line of each address.

use crate::command::{Command, Outcome, Tool, parse_number};
use crate::{NamedSymbol, symbols};
use tabcc_elf::{LineTable, abi};
use tabcc_platform::base_name;

pub const TOOL: Tool = Tool {
    name: "addr2line",
    failure: 1,
    operands: "address...",
    options: "e exe= the file to read (default a.out)
        j section= addresses are offsets in this section
        a addresses print each address
        f functions print each function
        s basenames leave out folders
        p pretty-print print one line for each address
        C demangle accepted: C names are not mangled",
    main,
};

/// An address in hexadecimal, or `symbol` or `symbol+offset`.
fn address_of(operand: &str, symbols: &[NamedSymbol]) -> Option<u64> {
    if let Ok(address) = u64::from_str_radix(operand.to_ascii_lowercase().trim_start_matches("0x"), 16) {
        return Some(address);
    }
    let (name, offset) = operand.split_once('+').unwrap_or((operand, "0"));
    Some(symbols.iter().find(|symbol| symbol.name == name)?.entry.value.wrapping_add(parse_number(offset)?))
}

fn main(command: &mut Command) -> Outcome {
    let elf = command.read_elf(command.value('e').unwrap_or("a.out"))?;
    let (lines, symbols) = (LineTable::new(&elf), symbols(&elf, false));
    let named = command
        .value('j')
        .map(|name| elf.section_named(name.as_bytes()).ok_or(format!("cannot find section {name}")))
        .transpose()?;
    let [with_address, with_function, short, pretty] = ["a", "f", "s", "p"].map(|letter| command.has(letter));
    if command.operands.is_empty() {
        return Err("no addresses".into());
    }
    for operand in command.operands.clone() {
        let out = command.out();
        let given = address_of(operand, &symbols).unwrap_or(0);
        let address = given.wrapping_add(named.map_or(0, |section| elf.sections[section].address));
        let holds = |section: &tabcc_elf::SectionHeader| {
            section.has(abi::SHF_ALLOC) && address.wrapping_sub(section.address) < section.size
        };
        let section = match named {
            Some(section) => (given < elf.sections[section].size).then_some(section),
            None => elf.sections.iter().position(holds),
        };
        let line = section.and_then(|section| lines.find(section, address));
        let is_before =
            |entry: &tabcc_elf::Symbol| entry.section_index() == section && section.is_some() && entry.value <= address;
        let candidates = symbols
            .iter()
            .filter(|symbol| is_before(&symbol.entry) && !symbol.is_structural() && symbol.mapping(&elf).is_none());
        let function = candidates.max_by_key(|symbol| symbol.entry.value);
        if with_address {
            put!(out, "{given:#018x}{}", if pretty { ": " } else { "\n" });
        }
        match function {
            _ if !with_function => {}
            Some(function) => put!(out, "{}{}", function.name, if pretty { " at " } else { "\n" }),
            None => put!(out, "??{}", if pretty { " " } else { "\n" }),
        }
        match line {
            Some(line) => {
                let path = if short { base_name(line.path) } else { line.path };
                let discriminator = if line.discriminator == 0 {
                    String::new()
                } else {
                    format!(" (discriminator {})", line.discriminator)
                };
                put!(out, "{path}:{}{discriminator}\n", line.line);
            }
            None => put!(out, "??:{}\n", if function.is_some() { '?' } else { '0' }),
        }
    }
    Ok(())
}
