//! Prints values and types.

use super::Console;
use super::breakpoints::numbers;
use super::examine::Format;
use crate::Result;
use crate::expression::{Value, extend, types, unescape};
use crate::format::{Real, Style};
use tabcc_platform::float;
use tabcc_symbols::{Kind, Type};

/// For `%s`, and for a field's width and precision.
const LONGEST_STRING: usize = 1 << 16;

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

    pub(super) fn printf(&mut self, rest: &str) -> Result<()> {
        let (format, list) = unescape(rest.strip_prefix('"').ok_or("Bad format string")?, Some('"'));
        let list = list.ok_or("Bad format string, non-terminated '\"'")?.trim().trim_start_matches(',');
        let mut values = if list.is_empty() { Vec::new() } else { self.scope()?.evaluate_list(list)? }.into_iter();
        let (format, mut out) = (String::from_utf8_lossy(&format), String::new());
        let mut rest = &*format;
        while let Some((before, after)) = rest.split_once('%') {
            let end = after
                .find(|letter: char| !"-+ #.0123456789hlLzjt".contains(letter))
                .ok_or("Incomplete format specifier at end of format string")?;
            let mut letters = after[end..].chars();
            out += before;
            out += &match letters.next().unwrap_or('%') {
                '%' => "%".into(),
                letter => {
                    self.convert(&after[..end], letter, values.next().ok_or("Bad format string: too few arguments")?)?
                }
            };
            rest = letters.as_str();
        }
        if values.next().is_some() {
            return Err("Bad format string: too many arguments".into());
        }
        self.print(&(out + rest));
        Ok(())
    }

    /// One conversion of `printf`. `modifiers` is what stands between the `%` and the letter.
    fn convert(&mut self, modifiers: &str, letter: char, value: Value) -> Result<String> {
        let sizes = modifiers.trim_start_matches(['-', '+', ' ', '#', '0']).trim_end_matches(char::is_alphabetic);
        let flags = &modifiers[..modifiers.len() - modifiers.trim_start_matches(['-', '+', ' ', '#', '0']).len()];
        let size = |digits: &str| digits.parse().unwrap_or(0).min(LONGEST_STRING - 1);
        let (width, precision) = sizes
            .split_once('.')
            .map_or((size(sizes), None), |(width, precision)| (size(width), Some(size(precision))));
        let bits = if modifiers.contains(['l', 'z', 'j', 't']) || letter == 'p' {
            64
        } else {
            32 >> modifiers.matches('h').count().min(2)
        };
        let mut scope = self.scope()?;
        let text = if letter == 's'
            && value.ty.element().is_some_and(types::is_character)
            && value.ty.encoding().is_none()
        {
            let bytes = value.bytes().split(|&byte| byte == 0).next().unwrap_or_default();
            String::from_utf8_lossy(&bytes[..bytes.len().min(precision.unwrap_or(usize::MAX))]).into()
        } else {
            let number = scope.number(value)?;
            let (unsigned, digits) = (extend(number.integer() as u128, bits, false), precision.unwrap_or(0));
            match letter {
                'd' | 'i' => format!("{:0digits$}", extend(unsigned as u128, bits, true)),
                'u' => format!("{unsigned:0digits$}"),
                'o' => format!("{unsigned:0digits$o}"),
                'x' if !flags.contains('#') => format!("{unsigned:0digits$x}"),
                'x' | 'p' => format!("{unsigned:#x}"),
                'X' => format!("{unsigned:0digits$X}"),
                'c' => char::from(unsigned as u8).into(),
                'e' | 'f' | 'g' => Real::decode(number.float(float::Format::Quad), Some(float::Format::Quad))
                    .format(letter, precision.unwrap_or(6)),
                's' => match scope.debugger.read_string(number.integer() as u64, precision.unwrap_or(LONGEST_STRING)) {
                    (bytes, None) => String::from_utf8_lossy(&bytes).into(),
                    (_, Some(error)) => return Err(error),
                },
                _ => return Err(format!("Unrecognized format specifier '{letter}' in printf")),
            }
        };
        let sign = if text.starts_with('-') {
            "-"
        } else if flags.contains('+') && "diefg".contains(letter) {
            "+"
        } else {
            ""
        };
        let digits = text.strip_prefix(sign).unwrap_or(&text);
        Ok(match () {
            _ if flags.contains('-') => format!("{:<width$}", [sign, digits].concat()),
            _ if flags.contains('0') => format!("{sign}{digits:0>rest$}", rest = width.saturating_sub(sign.len())),
            _ => format!("{:>width$}", [sign, digits].concat()),
        })
    }
}
