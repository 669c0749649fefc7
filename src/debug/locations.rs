//! Finds the instructions that `main`, `a.c:12` or `a.c:f` stand for.

use crate::Result;
use std::fmt;
use tabcc_symbols::{Position, Symbols};

#[derive(Clone)]
pub enum Location {
    Function { file: Option<String>, name: String },
    Line { file: String, line: u32 },
    Address(u64),
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Location::Function { name, .. } => formatter.write_str(name),
            Location::Line { file, line } => write!(formatter, "{file}:{line}"),
            Location::Address(address) => write!(formatter, "*{address:#x}"),
        }
    }
}

pub fn is_file(position: &Position, name: &str) -> bool {
    let tail = position.path.strip_suffix(name.trim_start_matches("./"));
    position.file == name || tail.is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}

/// The first line that some code of a file is on.
pub fn find_file(symbols: &Symbols, name: &str) -> Result<Position> {
    let mut files = symbols.modules().iter().flat_map(|module| {
        let mut last = None;
        let firsts = module.statements().filter(move |(_, row)| last.replace(row.file) != Some(row.file));
        firsts.filter_map(|(_, row)| module.binary.position(row.file, row.line))
    });
    files.find(|position| is_file(position, name)).ok_or_else(|| format!("No source file named {name}."))
}

/// Where a function's own statements start. Its parameters have been stored by then.
pub fn after_prologue(symbols: &Symbols, entry: u64) -> u64 {
    let Some((module, (_, code))) = symbols.module_at(entry).zip(symbols.symbol_at(entry)) else { return entry };
    let rows = module.binary.lines().rows();
    let later = &rows[rows.partition_point(|row| row.address <= entry.wrapping_sub(module.bias))..];
    let second = later.iter().find(|row| row.is_statement).map(|row| row.address.wrapping_add(module.bias));
    // A leaf may have no prologue, and then its first row is already its first statement.
    let follows_prologue = |second: &u64| code.contains(second) && !symbols.has_same_frame(entry, *second);
    second.filter(|second| follows_prologue(second) && symbols.row_at(entry).is_some()).unwrap_or(entry)
}

pub fn is_entry(symbols: &Symbols, pc: u64) -> bool {
    symbols.symbol_at(pc).is_some_and(|(_, code)| code.start == pc)
}

/// Hand-written assembly has lines but no prologue to skip.
fn first_statement(symbols: &Symbols, address: u64) -> u64 {
    let is_compiled = symbols.function_at(address).is_some_and(|function| function.is_compiled());
    if is_compiled && is_entry(symbols, address) { after_prologue(symbols, address) } else { address }
}

/// The lowest address in each function of the first line from `line` on that has any code.
fn line_addresses(symbols: &Symbols, file: &str, line: u32) -> Result<Vec<u64>> {
    find_file(symbols, file)?;
    let mut rows = Vec::new();
    for module in symbols.modules() {
        let mut known = None;
        for (address, row) in module.statements().filter(|(_, row)| row.line >= line) {
            let matches = || module.binary.position(row.file, 1).is_some_and(|position| is_file(&position, file));
            known = known.filter(|&(number, _)| number == row.file).or_else(|| Some((row.file, matches())));
            rows.extend((known == Some((row.file, true))).then_some((row.line, address)));
        }
    }
    let nearest = rows.iter().map(|row| row.0).min().ok_or_else(|| format!("No line {line} in file \"{file}\"."))?;
    let mut addresses: Vec<u64> = rows.into_iter().filter(|row| row.0 == nearest).map(|row| row.1).collect();
    addresses.dedup_by_key(|address| symbols.symbol_at(*address).map(|(_, code)| code.start));
    Ok(addresses)
}

impl Location {
    /// `here` is the file that a bare line number is in. An address is the caller's to evaluate.
    pub fn parse(text: &str, here: Option<&Position>) -> Result<Location> {
        let (file, rest) = match text.rsplit_once(':') {
            Some((file, rest)) => (Some(file.trim().trim_matches(['\'', '"']).to_owned()), rest.trim()),
            None => (None, text),
        };
        let Ok(number) = rest.parse::<i64>() else { return Ok(Location::Function { file, name: rest.into() }) };
        let base = here.filter(|_| rest.starts_with(['+', '-'])).map_or(0, |here| i64::from(here.line));
        let file = file.or(here.map(|here| here.file.clone())).ok_or("No symbol table is loaded.  Compile with -g.")?;
        Ok(Location::Line { file, line: base.saturating_add(number).clamp(1, u32::MAX.into()) as u32 })
    }

    /// Without skipping any prologue.
    pub fn starts(&self, symbols: &Symbols) -> Result<Vec<u64>> {
        match self {
            Location::Address(address) => Ok(vec![*address]),
            Location::Line { file, line } => line_addresses(symbols, file, *line),
            Location::Function { file, name } => {
                let is_wanted = |&entry: &u64| {
                    file.as_ref().is_none_or(|file| symbols.position(entry).is_some_and(|at| is_file(&at, file)))
                };
                let code = symbols.symbols_named(name).filter(|symbol| symbol.1);
                let mut entries: Vec<u64> = code.map(|(code, _)| code.start).filter(is_wanted).collect();
                // The C library has private functions with names such as `pop`, which the user cannot mean.
                if entries.iter().any(|&entry| symbols.row_at(entry).is_some()) {
                    entries.retain(|&entry| symbols.row_at(entry).is_some());
                }
                entries.dedup();
                if entries.is_empty() { Err(format!("Function \"{name}\" not defined.")) } else { Ok(entries) }
            }
        }
    }

    /// Where to stop.
    pub fn addresses(&self, symbols: &Symbols) -> Result<Vec<u64>> {
        let adjust = |start| if let Location::Address(_) = self { start } else { first_statement(symbols, start) };
        Ok(self.starts(symbols)?.into_iter().map(adjust).collect())
    }
}
