//! The `info` commands.

use super::Console;
use super::commands::{Row, find, first_word};
use crate::Result;
use crate::code::{label, symbol_at};
use crate::registers;

pub const TOPICS: &[Row] = &[
    ("args", |gdb, _| gdb.frame_variables(true)),
    ("locals lo", |gdb, _| gdb.frame_variables(false)),
    ("breakpoints b", |gdb, _| gdb.list_points(false)),
    ("watchpoints", |gdb, _| gdb.list_points(true)),
    ("display", |gdb, _| gdb.list_displays()),
    ("frame f", |gdb, _| gdb.describe_frame()),
    ("stack s", |gdb, rest| gdb.backtrace(rest)),
    ("threads", |gdb, _| gdb.list_threads()),
    ("registers r", |gdb, rest| gdb.list_registers(rest)),
    ("functions", |gdb, rest| gdb.list_symbols(rest, true)),
    ("variables", |gdb, rest| gdb.list_symbols(rest, false)),
    ("symbol", |gdb, rest| gdb.describe_symbol(rest)),
    ("line", |gdb, rest| gdb.describe_line(rest)),
    ("record", |gdb, _| gdb.describe_history()),
];

impl Console<'_> {
    pub(super) fn info(&mut self, rest: &str) -> Result<()> {
        let (word, rest) = first_word(rest);
        find(TOPICS.iter(), word, "info ")?.1(self, rest)
    }

    fn frame_variables(&mut self, wants_parameters: bool) -> Result<()> {
        self.running("No frame selected.")?;
        self.selected().and_then(|frame| self.show_variables(&frame, wants_parameters, ""))
    }

    fn list_registers(&mut self, names: &str) -> Result<()> {
        self.running("The program has no registers now.")?;
        let frame = self.selected()?;
        let names: Vec<String> = names.split_whitespace().map(|name| name.trim_start_matches('$').into()).collect();
        let names = if names.is_empty() { registers::names(frame.target) } else { names };
        for (name, bits, text) in self.debugger()?.register_rows(frame, &names)? {
            say!(self, "{name:15}{bits:<#18x}  {text}");
        }
        Ok(())
    }

    fn describe_frame(&mut self) -> Result<()> {
        self.running("No stack.")?;
        let (frame, depth) = (self.selected()?, self.settings.depth);
        let arguments: Vec<String> =
            self.variables(&frame, true, true)?.into_iter().map(|(name, text)| format!("{name}={text}")).collect();
        let mut debugger = self.debugger()?;
        let counter = if frame.target == tabcc_platform::Target::X86_64 { "rip" } else { "pc" };
        let (base, caller) = (debugger.base_of(&frame), debugger.caller(&frame));
        let mut text = format!("Stack level {depth}, frame at {base:#x}:\n {counter} = {:#x}", frame.pc);
        text.extend(symbol_at(&debugger.state.symbols, frame.site()).map(|(name, _)| format!(" in {name}")));
        text.extend(debugger.state.symbols.position(frame.site()).map(|position| format!(" ({position})")));
        text.extend(caller.map(|caller| format!("; saved {counter} = {:#x}", caller.pc)));
        for (relation, other) in [("called by", depth + 1), ("caller of", depth.wrapping_sub(1))] {
            let other = (other <= depth + 1).then(|| debugger.frame(other).ok()).flatten();
            text.extend(other.map(|other| format!("\n {relation} frame at {:#x}", debugger.base_of(&other))));
        }
        let saved = debugger.with_memory(|symbols, memory| symbols.saved_registers(&frame, memory));
        let saved: Vec<String> = saved
            .into_iter()
            .map(|(number, at)| format!("{} at {at:#x}", registers::name(frame.target, number)))
            .collect();
        say!(
            self,
            "{text}\n args: {}\n Previous frame's sp is {base:#x}\n Saved registers:\n  {}",
            arguments.join(", "),
            saved.join(", ")
        );
        Ok(())
    }

    /// Those of the executable whose names contain some text.
    fn list_symbols(&mut self, part: &str, wants_code: bool) -> Result<()> {
        let symbols = &self.debugger()?.state.symbols;
        let rows = symbols.modules().iter().take(1).flat_map(|module| {
            let matching = module
                .binary
                .symbols()
                .iter()
                .filter(|symbol| symbol.is_code == wants_code && symbol.name.contains(part));
            matching.map(|symbol| format!("{:#018x}  {}\n", symbol.range.start.wrapping_add(module.bias), symbol.name))
        });
        let text: String = rows.collect();
        self.print(&text);
        Ok(())
    }

    fn describe_symbol(&mut self, text: &str) -> Result<()> {
        let address = self.integer(text)? as u64;
        match symbol_at(&self.debugger()?.state.symbols, address) {
            Some((name, range)) if range.start == address => say!(self, "{name}"),
            Some((name, range)) => say!(self, "{name} + {}", address - range.start),
            None => say!(self, "No symbol matches {text}."),
        }
        Ok(())
    }

    fn describe_line(&mut self, text: &str) -> Result<()> {
        let location = self.location(text)?;
        let symbols = &self.debugger()?.state.symbols;
        let address = location.starts(symbols)?.first().copied().unwrap_or(0);
        let ((start, _), position) =
            symbols.row_at(address).zip(symbols.position(address)).ok_or("No line number information available.")?;
        let (line, file, label) = (position.line, position.file, label(symbols, start));
        say!(self, "Line {line} of \"{file}\" starts at address {start:#x}{label}.");
        Ok(())
    }

    fn describe_history(&mut self) -> Result<()> {
        let timeline = &self.debugger()?.state.timeline;
        let ([first, last], now) = (timeline.bounds(), timeline.now().time);
        say!(
            self,
            "Lowest recorded instruction number is {first}.\nCurrent instruction number is {now}.\nHighest recorded instruction number is {last}."
        );
        Ok(())
    }
}
