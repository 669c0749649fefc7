//! The commands for breakpoints and watchpoints.

use super::Console;
use super::commands::first_word;
use crate::Result;
use crate::code::label;
use crate::locations::Location;
use crate::points::{Interest, Point, Target};
use tabcc_symbols::Symbols;

pub fn title(interest: Interest) -> &'static str {
    match interest {
        Interest::Changes => "Hardware watchpoint",
        Interest::Reads => "Hardware read watchpoint",
        Interest::Accesses => "Hardware access (read/write) watchpoint",
    }
}

fn split_condition(text: &str) -> (&str, Option<&str>) {
    let is_word = |&(at, _): &(usize, &str)| {
        (at == 0 || text[..at].ends_with([' ', '\t'])) && text[at + 2..].starts_with([' ', '\t', '('])
    };
    text.match_indices("if")
        .find(is_word)
        .map_or((text, None), |(at, _)| (text[..at].trim(), Some(text[at + 2..].trim())))
}

/// Whether a list such as `1 3-5` has a number. An empty one has them all.
pub fn numbers(list: &str) -> Result<impl Fn(u32) -> bool + use<>> {
    let range = |word: &str| {
        let (first, last) = word.split_once('-').unwrap_or((word, word));
        Some(first.parse::<u32>().ok()?..=last.parse().ok()?)
    };
    let ranges: Vec<_> =
        list.split_whitespace().map(range).collect::<Option<_>>().ok_or("Arguments must be numbers.")?;
    Ok(move |id| ranges.is_empty() || ranges.iter().any(|range| range.contains(&id)))
}

fn describe_address(symbols: &Symbols, address: u64) -> String {
    match symbols.position(address).zip(symbols.symbol_at(address)) {
        Some((position, (function, _))) => format!("{address:#018x} in {function} at {position}"),
        None => format!("{address:#018x}{}", label(symbols, address)),
    }
}

fn describe(point: &Point, symbols: &Symbols) -> String {
    let (kind, place) = match &point.target {
        Target::Code(location, addresses) => match addresses[..] {
            [] => ("breakpoint", format!("{:19}{location}", "<PENDING>")),
            [address] => ("breakpoint", describe_address(symbols, address)),
            _ => ("breakpoint", "<MULTIPLE>".into()),
        },
        Target::Data(watchpoint) => (
            ["hw watchpoint", "read watchpoint", "acc watchpoint"][watchpoint.interest as usize],
            format!("{:19}{}", "", watchpoint.expression),
        ),
    };
    let (fate, is_enabled) =
        (if point.is_temporary { "del" } else { "keep" }, if point.is_enabled { 'y' } else { 'n' });
    let mut text = format!("{:<8}{kind:14} {fate:5}{is_enabled:4}{place}", point.id);
    text.extend(point.condition.iter().map(|condition| format!("\n\tstop only if {condition}")));
    text.extend(
        (point.hits > 0).then(|| {
            format!("\n\tbreakpoint already hit {} time{}", point.hits, if point.hits == 1 { "" } else { "s" })
        }),
    );
    text.extend((point.hits_to_ignore > 0).then(|| format!("\n\tignore next {} hits", point.hits_to_ignore)));
    for (number, &address) in (1..).zip(point.addresses()).filter(|_| point.addresses().len() > 1) {
        text += &format!("\n{:28}y   {}", format!("{}.{number}", point.id), describe_address(symbols, address));
    }
    text
}

impl Console<'_> {
    /// With no text, it is where the selected frame is.
    pub(super) fn location(&mut self, text: &str) -> Result<Location> {
        let (frame, listed) = (self.selected()?, self.settings.listing.file());
        if text.is_empty() {
            return self.running("No default breakpoint location now selected.").map(|_| Location::Address(frame.pc));
        }
        let mut debugger = self.debugger()?;
        let here = debugger.current_position(&frame);
        debugger.location(text, frame, if text.starts_with(['+', '-']) { here } else { listed.or(here) }.as_ref())
    }

    pub(super) fn add_breakpoint(&mut self, text: &str, is_temporary: bool) -> Result<()> {
        let (text, condition) = split_condition(text);
        let location = self.location(text)?;
        let mut debugger = self.debugger()?;
        let point = debugger.add_breakpoint(location, condition, is_temporary)?;
        let (id, addresses) = (point.id, point.addresses().to_vec());
        let place = match addresses[..] {
            [] => format!("({text}) pending."),
            [address] => match debugger.state.symbols.position(address) {
                Some(position) => format!("at {address:#x}: file {}, line {}.", position.file, position.line),
                None => format!("at {address:#x}"),
            },
            [address, ..] => format!("at {address:#x}: {text}. ({} locations)", addresses.len()),
        };
        say!(self, "{} {id} {place}", if is_temporary { "Temporary breakpoint" } else { "Breakpoint" });
        Ok(())
    }

    pub(super) fn add_watchpoint(&mut self, text: &str, interest: Interest) -> Result<()> {
        let (expression, condition) = split_condition(text);
        let expression = match first_word(expression) {
            ("-l" | "-location", place) => {
                let value = self.scope()?.evaluate(place)?;
                format!(
                    "*({}) {:#x}",
                    value.ty.pointer(),
                    value.address().ok_or("Attempt to take address of value not located in memory.")?
                )
            }
            _ => expression.into(),
        };
        let frame = self.selected()?;
        let id = self.debugger()?.add_watchpoint(&expression, condition, interest, frame)?.id;
        say!(self, "{} {id}: {expression}", title(interest));
        Ok(())
    }

    /// A single number must exist.
    fn chosen(&mut self, list: &str) -> Result<impl Fn(u32) -> bool + use<>> {
        let list = list.trim_start_matches("breakpoints").trim();
        if let Ok(id) = list.parse() {
            self.debugger()?.state.points.get(id)?;
        }
        numbers(list)
    }

    pub(super) fn delete(&mut self, list: &str) -> Result<()> {
        if let ("display", list) = first_word(list) {
            return self.undisplay(list);
        }
        let is_chosen = self.chosen(list)?;
        self.debugger()?.state.points.all.retain(|point| !is_chosen(point.id));
        Ok(())
    }

    pub(super) fn clear(&mut self, text: &str) -> Result<()> {
        let location = self.location(text)?;
        let state = self.debugger()?.state;
        let addresses = location.addresses(&state.symbols)?;
        let cleared = state
            .points
            .all
            .extract_if(.., |point| point.addresses().iter().any(|address| addresses.contains(address)));
        match &cleared.map(|point| point.id.to_string()).collect::<Vec<_>>()[..] {
            [] => return Err(format!("No breakpoint at {location}.")),
            ids => self.chat(&format!("Deleted breakpoint {}", ids.join(" "))),
        }
        Ok(())
    }

    pub(super) fn enable(&mut self, list: &str, is_enabled: bool) -> Result<()> {
        let is_chosen = self.chosen(list)?;
        let points = &mut self.debugger()?.state.points.all;
        points.iter_mut().filter(|point| is_chosen(point.id)).for_each(|point| point.is_enabled = is_enabled);
        Ok(())
    }

    /// The point whose number the text starts with, and the rest.
    fn numbered<'t>(&mut self, text: &'t str) -> Result<(&mut Point, &'t str)> {
        let (number, rest) = first_word(text);
        let id = number.parse().map_err(|_| "Argument required (breakpoint number).")?;
        Ok((self.debugger()?.state.points.get(id)?, rest))
    }

    pub(super) fn set_condition(&mut self, text: &str) -> Result<()> {
        let (point, condition) = self.numbered(text)?;
        let (id, addresses, condition) =
            (point.id, point.addresses().to_vec(), (!condition.is_empty()).then_some(condition));
        self.debugger()?.check_condition(condition, &addresses)?;
        self.numbered(text)?.0.condition = condition.map(String::from);
        if condition.is_none() {
            self.chat(&format!("Breakpoint {id} now unconditional."));
        }
        Ok(())
    }

    pub(super) fn ignore(&mut self, text: &str) -> Result<()> {
        let count = self.numbered(text)?.1;
        let count = self.integer(count)?.clamp(0, u32::MAX.into()) as u32;
        let point = self.numbered(text)?.0;
        let id = point.id;
        point.hits_to_ignore = count;
        self.chat(&format!("Will ignore next {count} crossings of breakpoint {id}."));
        Ok(())
    }

    pub(super) fn collect_commands(&mut self, number: &str) -> Result<()> {
        let last = self.debugger()?.state.points.last_id.to_string();
        let id = self.numbered(if number.is_empty() { &last } else { number })?.0.id;
        self.settings.breakpoint_commands.remove(&id);
        self.settings.collecting = Some(id);
        self.chat(&format!("Type commands for breakpoint {id}, one per line.\nEnd with a line saying just \"end\"."));
        Ok(())
    }

    pub(super) fn list_points(&mut self, only_watchpoints: bool) -> Result<()> {
        let state = self.debugger()?.state;
        let points =
            state.points.all.iter().filter(|point| !only_watchpoints || matches!(point.target, Target::Data(_)));
        let rows: Vec<(u32, String)> = points.map(|point| (point.id, describe(point, &state.symbols))).collect();
        match rows.is_empty() {
            true => say!(self, "No {}watchpoints.", if only_watchpoints { "" } else { "breakpoints or " }),
            false => say!(self, "Num     Type           Disp Enb Address            What"),
        }
        for (id, row) in rows {
            let commands = self.settings.breakpoint_commands.get(&id).into_iter().flatten();
            say!(self, "{row}{}", commands.map(|command| format!("\n        {command}")).collect::<String>());
        }
        Ok(())
    }
}
