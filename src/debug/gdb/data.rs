//! Prints values and types.

use super::Console;
use super::breakpoints::numbers;
use super::examine::Format;
use crate::Result;
use crate::expression::Value;
use crate::format::Style;
use tabcc_symbols::{Kind, Type};

struct Display {
    id: u32,
    /// With its format, if it has one.
    text: String,
    /// The entry of the function whose locals it uses.
    function: Option<u64>,
}

#[derive(Default)]
pub struct Displays {
    all: Vec<Display>,
    last_id: u32,
}

/// As `ptype` spells a type. `depth` is how many levels of named structs are opened.
fn expand(ty: &Type, name: &str, depth: i32, indent: usize) -> String {
    ty.declare(name, &mut |core| match core.written() {
        Kind::Typedef(_, meaning) if depth > 0 => Some(expand(meaning, "", depth, indent)),
        Kind::Tagged(keyword, _) if depth > 0 || depth == 0 && core.tag().is_none() => {
            let head = format!("{keyword} {}", core.tag().map_or_else(String::new, |tag| format!("{tag} ")));
            if *keyword == "enum" {
                let mut next = 0;
                let names = core.enumerators().into_iter().map(|(name, value)| {
                    if std::mem::replace(&mut next, value.wrapping_add(1)) == value {
                        name.to_string()
                    } else {
                        format!("{name} = {value}")
                    }
                });
                return Some(format!("{head}{{{}}}", names.collect::<Vec<_>>().join(", ")));
            }
            let margin = "    ".repeat(indent);
            let members = core.members().into_iter().map(|member| {
                let width = member.bits.map_or_else(String::new, |(_, width)| format!(" : {width}"));
                format!(
                    "{margin}    {}{width};\n",
                    expand(&member.ty, member.name.as_deref().unwrap_or(""), depth - 1, indent + 1)
                )
            });
            let body =
                if core.is_incomplete() { format!("{margin}    <incomplete type>\n") } else { members.collect() };
            Some(format!("{head}{{\n{body}{margin}}}"))
        }
        _ => None,
    })
}

impl Console<'_> {
    pub(super) fn evaluate(&mut self, text: &str) -> Result<Value> {
        let mut scope = self.scope()?;
        scope.evaluate(text).and_then(|value| scope.fetch(value))
    }

    pub(super) fn integer(&mut self, text: &str) -> Result<i64> {
        text.parse().or_else(|_| self.scope()?.address(text).map(|bits| bits as i64))
    }

    fn text_of(&mut self, value: &Value, letter: Option<char>) -> Result<String> {
        let style = Style { letter, names_pointer_type: true, ..self.settings.style };
        Ok(self.debugger()?.show(value, style))
    }

    /// Adds a value to the history.
    pub(super) fn print_result(&mut self, lead: &str, value: Value, letter: Option<char>) -> Result<()> {
        let text = self.text_of(&value, letter)?;
        let history = &mut self.debugger()?.state.variables.history;
        history.push(value);
        let number = history.len();
        say!(self, "{lead}${number} = {text}");
        Ok(())
    }

    fn formatted(&mut self, rest: &str) -> Result<(Value, Option<char>)> {
        let (format, text) = Format::parse(rest)?;
        if format.count.is_some() || format.size.is_some() || format.letter == Some('i') {
            return Err("Counts, sizes and the format \"i\" are meaningless here. Use \"x\".".into());
        }
        Ok((self.evaluate(if text.is_empty() { "$" } else { text })?, format.letter))
    }

    pub(super) fn print_value(&mut self, rest: &str, shows_void: bool) -> Result<()> {
        let (value, letter) = self.formatted(rest)?;
        if shows_void || !matches!(value.ty.kind(), Kind::Void) { self.print_result("", value, letter) } else { Ok(()) }
    }

    pub(super) fn output(&mut self, rest: &str) -> Result<()> {
        let text = self.formatted(rest).and_then(|(value, letter)| self.text_of(&value, letter))?;
        self.print(&text);
        Ok(())
    }

    pub(super) fn describe_type(&mut self, text: &str, is_expanded: bool) -> Result<()> {
        let (ty, is_type) = self.scope()?.type_of(if text.is_empty() { "$" } else { text })?;
        let text = match ty.written() {
            _ if is_expanded => expand(&ty, "", 1, 0),
            Kind::Typedef(_, meaning) if is_type => meaning.to_string(),
            _ => ty.to_string(),
        };
        say!(self, "type = {text}");
        Ok(())
    }

    pub(super) fn display(&mut self, text: &str) -> Result<()> {
        if text.is_empty() {
            return self.show_displays(0);
        }
        let mut scope = self.scope()?;
        scope.type_of(Format::parse(text)?.1)?;
        let function =
            scope.symbols().symbol_at(scope.frame.site()).filter(|_| scope.uses_locals).map(|(_, code)| code.start);
        let displays = &mut self.settings.displays;
        displays.last_id += 1;
        displays.all.push(Display { id: displays.last_id, text: text.into(), function });
        if self.settings.is_batch { Ok(()) } else { self.show_displays(self.settings.displays.last_id) }
    }

    pub(super) fn undisplay(&mut self, list: &str) -> Result<()> {
        numbers(list).map(|is_chosen| self.settings.displays.all.retain(|display| !is_chosen(display.id)))
    }

    pub(super) fn list_displays(&mut self) -> Result<()> {
        let rows: String = self
            .settings
            .displays
            .all
            .iter()
            .map(|display| format!("\n{}:   y  {}", display.id, display.text))
            .collect();
        match rows.is_empty() {
            true => say!(self, "There are no auto-display expressions now."),
            false => say!(self, "Auto-display expressions now in effect:\nNum Enb Expression{rows}"),
        }
        Ok(())
    }

    /// Those from a number on that make sense here.
    pub(super) fn show_displays(&mut self, first: u32) -> Result<()> {
        let site = self.selected()?.site();
        let here = self.debugger()?.state.symbols.symbol_at(site).map(|(_, code)| code.start);
        let shown = self
            .settings
            .displays
            .all
            .iter()
            .filter(|display| display.id >= first && (display.function.is_none() || display.function == here));
        for (id, text) in shown.map(|display| (display.id, display.text.clone())).collect::<Vec<_>>() {
            let (format, expression) = Format::parse(&text)?;
            if self.scope()?.type_of(expression).is_err() {
                continue;
            }
            if format.size.is_some() || format.count.is_some() || matches!(format.letter, Some('i' | 's')) {
                say!(self, "{id}: x{text}");
                self.examine(&text).unwrap_or_else(|error| say!(self, "<error: {error}>"));
            } else {
                let value = self.formatted(&text).and_then(|(value, letter)| self.text_of(&value, letter));
                say!(self, "{id}: {text} = {}", value.unwrap_or_else(|error| format!("<error: {error}>")));
            }
        }
        Ok(())
    }
}
