//! The commands by name, and those that are about gdb itself.

use super::Console;
use crate::Result;
use crate::expression::unescape;
use crate::motion::Motion;
use crate::points::Interest;

/// Its names with the full one first, and what it does with the rest of the line.
pub type Row = (&'static str, fn(&mut Console, &str) -> Result<()>);

/// By topic, for `help`.
const COMMANDS: [(&str, &[Row]); 6] = [
    (
        "Running",
        &[
            ("run r", |gdb, rest| gdb.run(rest, Some(Motion::Continue))),
            ("start", |gdb, rest| {
                gdb.add_breakpoint("main", true).and_then(|()| gdb.run(rest, Some(Motion::Continue)))
            }),
            ("starti", |gdb, rest| gdb.run(rest, None)),
            ("continue c cont fg", |gdb, rest| gdb.continue_past(rest)),
            ("next n", |gdb, rest| gdb.go(Motion::Next, false, rest)),
            ("step s", |gdb, rest| gdb.go(Motion::Step, false, rest)),
            ("nexti ni", |gdb, rest| gdb.go(Motion::Nexti, false, rest)),
            ("stepi si", |gdb, rest| gdb.go(Motion::Stepi, false, rest)),
            ("finish fin", |gdb, _| gdb.go(Motion::Finish, false, "")),
            ("until u", |gdb, rest| if rest.is_empty() { gdb.go(Motion::Until, false, "") } else { gdb.advance(rest) }),
            ("advance", |gdb, rest| gdb.advance(rest)),
            ("kill k", |gdb, _| gdb.kill()),
        ],
    ),
    (
        "Backwards",
        &[
            ("reverse-continue rc", |gdb, _| gdb.go(Motion::Continue, true, "")),
            ("reverse-next rn", |gdb, rest| gdb.go(Motion::Next, true, rest)),
            ("reverse-step rs", |gdb, rest| gdb.go(Motion::Step, true, rest)),
            ("reverse-nexti rni", |gdb, rest| gdb.go(Motion::Nexti, true, rest)),
            ("reverse-stepi rsi", |gdb, rest| gdb.go(Motion::Stepi, true, rest)),
            ("reverse-finish", |gdb, _| gdb.go(Motion::Finish, true, "")),
            ("reverse-to-free", |gdb, rest| gdb.reverse_to_free(rest)),
            ("record rec", |gdb, rest| gdb.record(rest)),
        ],
    ),
    (
        "Stopping",
        &[
            ("break b br", |gdb, rest| gdb.add_breakpoint(rest, false)),
            ("tbreak", |gdb, rest| gdb.add_breakpoint(rest, true)),
            ("watch wa", |gdb, rest| gdb.add_watchpoint(rest, Interest::Changes)),
            ("rwatch", |gdb, rest| gdb.add_watchpoint(rest, Interest::Reads)),
            ("awatch", |gdb, rest| gdb.add_watchpoint(rest, Interest::Accesses)),
            ("delete d del", |gdb, rest| gdb.delete(rest)),
            ("clear cl", |gdb, rest| gdb.clear(rest)),
            ("enable en", |gdb, rest| gdb.enable(rest, true)),
            ("disable dis disa", |gdb, rest| gdb.enable(rest, false)),
            ("condition", |gdb, rest| gdb.set_condition(rest)),
            ("ignore", |gdb, rest| gdb.ignore(rest)),
            ("commands", |gdb, rest| gdb.collect_commands(rest)),
        ],
    ),
    (
        "Stack",
        &[
            ("backtrace bt where", |gdb, rest| gdb.backtrace(rest)),
            ("frame f", |gdb, rest| gdb.select_frame(rest)),
            ("up", |gdb, rest| gdb.move_frame(rest, 1)),
            ("down", |gdb, rest| gdb.move_frame(rest, -1)),
            ("thread t", |gdb, rest| gdb.thread(rest)),
            ("list l", |gdb, rest| gdb.list(rest)),
        ],
    ),
    (
        "Data",
        &[
            ("print p inspect", |gdb, rest| gdb.print_value(rest, true)),
            ("call", |gdb, rest| gdb.print_value(rest, false)),
            ("output", |gdb, rest| gdb.output(rest)),
            ("printf", |gdb, rest| gdb.printf(rest)),
            ("display", |gdb, rest| gdb.display(rest)),
            ("undisplay", |gdb, rest| gdb.undisplay(rest)),
            ("whatis", |gdb, rest| gdb.describe_type(rest, false)),
            ("ptype", |gdb, rest| gdb.describe_type(rest, true)),
            ("x", |gdb, rest| gdb.examine(rest)),
            ("disassemble disas", |gdb, rest| gdb.disassemble(rest)),
            ("set", |gdb, rest| gdb.set(rest)),
            ("info i", |gdb, rest| gdb.info(rest)),
        ],
    ),
    (
        "Other",
        &[
            ("file", |gdb, rest| gdb.load(rest)),
            ("source", |gdb, rest| gdb.source(rest)),
            ("echo", |gdb, rest| gdb.echo(rest)),
            ("help h", |gdb, _| gdb.help()),
            ("quit q exit", |gdb, rest| gdb.quit(rest)),
        ],
    ),
];

/// An empty line runs these again with their arguments, and the next two without.
const REPEATED: &str = "continue next step nexti stepi finish until up down print call backtrace";
const CONTINUED: [&str; 2] = ["list", "x"];

pub fn full_name(row: &Row) -> &'static str {
    first_word(row.0).0
}

/// The first word, and the rest without its spaces.
pub fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    let (word, rest) = text.split_at(
        text.find(|letter: char| !letter.is_alphanumeric() && letter != '-' && letter != '_').unwrap_or(text.len()),
    );
    (word, rest.trim_start())
}

/// By any of its names, or by enough of the full one. `kind` is empty, or such as `info `.
pub fn find<'a>(rows: impl Iterator<Item = &'a Row> + Clone, word: &str, kind: &str) -> Result<&'a Row> {
    let named = rows.clone().find(|row| row.0.split(' ').any(|name| name == word));
    let candidates: Vec<&Row> = rows.filter(|row| !word.is_empty() && full_name(row).starts_with(word)).collect();
    match (named, &candidates[..]) {
        (Some(row), _) | (None, &[row]) => Ok(row),
        (None, []) => Err(format!("Undefined {kind}command: \"{word}\".  Try \"help\".")),
        _ => Err(format!(
            "Ambiguous {kind}command \"{word}\": {}.",
            candidates.into_iter().map(full_name).collect::<Vec<_>>().join(", ")
        )),
    }
}

impl Console<'_> {
    pub(super) fn execute(&mut self, line: &str) {
        let line = line.trim_start_matches('\u{feff}').trim();
        if let Some(id) = self.settings.collecting {
            self.settings.collecting.take_if(|_| line == "end");
            return self
                .settings
                .breakpoint_commands
                .entry(id)
                .or_default()
                .extend((line != "end").then(|| line.into()));
        }
        if line.is_empty() || line.starts_with('#') {
            return;
        }
        let (word, rest) = first_word(line);
        self.settings.has_failed = false;
        let outcome = find(COMMANDS.iter().flat_map(|topic| topic.1), word, "").and_then(|row| {
            let name = full_name(row);
            let is_repeated = REPEATED.split(' ').any(|repeated| name.trim_start_matches("reverse-") == repeated);
            self.settings.repeat = if is_repeated {
                line
            } else if CONTINUED.contains(&name) {
                name
            } else {
                ""
            }
            .into();
            row.1(self, rest)
        });
        self.relay_output();
        outcome.unwrap_or_else(|error| self.fail(&error));
    }

    fn help(&mut self) -> Result<()> {
        for (topic, rows) in COMMANDS.into_iter().chain([("info", super::info::TOPICS)]) {
            say!(self, "{topic}:");
            for line in rows.chunks(4) {
                say!(
                    self,
                    "  {}",
                    line.iter().map(|row| format!("{:24}", row.0.replace(' ', ", "))).collect::<String>().trim_end()
                );
            }
        }
        Ok(())
    }

    fn quit(&mut self, rest: &str) -> Result<()> {
        let status = if rest.is_empty() { 0 } else { self.integer(rest)? as u8 };
        self.settings.exit_status = Some(status);
        Ok(())
    }

    fn echo(&mut self, rest: &str) -> Result<()> {
        self.print(&String::from_utf8_lossy(&unescape(rest, None).0));
        Ok(())
    }

    fn source(&mut self, path: &str) -> Result<()> {
        let text = self.read_file(path)?;
        // The last line keeps the script on the stack while it runs, so that nesting is counted.
        self.run_script(String::from_utf8_lossy(&text).lines().chain(["", ""]).map(String::from).collect(), false)
    }

    fn set(&mut self, rest: &str) -> Result<()> {
        let (name, value) = first_word(rest);
        let choice = |choices: [&str; 2], value: &str| {
            choices
                .iter()
                .position(|&choice| choice == value)
                .map(|index| index == 1)
                .ok_or_else(|| format!("\"{}\" or \"{}\" expected.", choices[1], choices[0]))
        };
        match (name, first_word(value)) {
            ("var" | "variable", _) => drop(self.evaluate(value)?),
            ("args", _) => self.settings.arguments = value.into(),
            ("env" | "environment", (variable, value)) => {
                let entry = format!("{variable}={}", value.trim_start_matches(['=', ' ']));
                let environment = &mut self.surroundings.command.environment;
                environment.retain(|old| old.split('=').next() != Some(variable));
                environment.push(entry);
            }
            ("print", ("pretty", value)) => {
                self.settings.style.is_pretty = value.is_empty() || choice(["off", "on"], value)?
            }
            ("disassembly-flavor", _) => self.settings.is_intel = choice(["att", "intel"], value)?,
            ("follow-fork-mode", _) => self.debugger()?.state.follows_child = choice(["parent", "child"], value)?,
            // It never pages, wraps, asks or colours, and it is always ready to wait for a library.
            (
                "pagination"
                | "confirm"
                | "height"
                | "width"
                | "style"
                | "debuginfod"
                | "breakpoint"
                | "can-use-hw-watchpoints",
                _,
            ) if !value.starts_with('=') => {}
            _ if !rest.contains(['=', '+', '(']) => return Err(format!("The setting \"{rest}\" is not supported.")),
            _ => drop(self.evaluate(rest)?),
        }
        Ok(())
    }
}
