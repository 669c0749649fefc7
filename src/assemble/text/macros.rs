//! Directives that decide what text is read: macros, repeats, conditions and includes.

use super::cursor::{Cursor, Lower};
use super::{Outcome, Parser};
use crate::names::is_name_byte;
use crate::object::{Location, State};
use std::rc::Rc;
use tabcc_isa::Text;

pub struct Macro {
    pub name: String,
    parameters: Vec<Parameter>,
    body: Vec<u8>,
    location: Location,
}

struct Parameter {
    name: Vec<u8>,
    /// None if an argument is required.
    default: Option<Vec<u8>>,
    takes_rest: bool,
}

pub struct Condition {
    pub is_active: bool,
    /// Whether no later branch may be taken.
    is_settled: bool,
    pub location: Location,
}

/// An argument, without its quotes. It ends at a comma, or at a space between two operands.
fn argument<'a>(cursor: &mut Cursor<'a>) -> &'a [u8] {
    if cursor.peek() == b'"' {
        let start = cursor.at;
        if cursor.string().is_ok() {
            return &cursor.text[start + 1..cursor.at - 1];
        }
        cursor.at = start;
    }
    let (start, mut depth) = (cursor.at, 0u32);
    while let Some(&byte) = cursor.text.get(cursor.at) {
        match byte {
            b',' if depth == 0 => break,
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            b' ' | b'\t' => {
                let (before, after) = (cursor.text[cursor.at - 1], cursor.peek());
                if depth == 0
                    && (is_name_byte(before) || b")]'".contains(&before))
                    && (is_name_byte(after) || b"\"'%#([".contains(&after))
                {
                    break;
                }
                continue;
            }
            _ => {}
        }
        cursor.at += 1;
    }
    cursor.text[start..cursor.at].trim_ascii_end()
}

impl Parser<'_> {
    /// Appends a body with each `\name` replaced.
    fn substitute(&mut self, mut body: &[u8], bindings: &[(&[u8], &[u8])], out: &mut Vec<u8>) -> Outcome {
        while let Some(at) = memchr::memchr(b'\\', body) {
            out.extend_from_slice(&body[..at]);
            body = &body[at + 1..];
            let name = &body[..body.iter().take_while(|&&byte| is_name_byte(byte)).count()];
            if let Some((_, value)) = bindings.iter().find(|binding| binding.0 == name) {
                self.charge(value.len() as u64)?;
                out.extend_from_slice(value);
                body = &body[name.len()..];
            } else if let Some(rest) = body.strip_prefix(b"()") {
                body = rest;
            } else if let Some(rest) = body.strip_prefix(b"@") {
                out.unsigned(self.state.expansions.into());
                body = rest;
            } else {
                out.push(b'\\');
            }
        }
        out.extend_from_slice(body);
        Ok(())
    }

    /// Takes the statements up to the directive that closes a macro or a repeat.
    fn body(&mut self, is_macro: bool) -> Outcome<(Vec<u8>, Location)> {
        let input = self.inputs.last_mut().ok_or("there is no more text")?;
        let (start, location, mut depth) = (input.position, input.location, 0);
        while input.position < input.text.len()
            && let Some((range, _)) = input.next_statement()
        {
            let mut cursor = Cursor::new(&input.text[range.clone()]);
            let mut word = cursor.word();
            while cursor.eat(b':') {
                word = cursor.word();
            }
            match (is_macro, Lower::new(word).get()) {
                (true, b".macro") | (false, b".rept" | b".irp" | b".irpc") => depth += 1,
                (true, b".endm") | (false, b".endr") if depth > 0 => depth -= 1,
                (true, b".endm") | (false, b".endr") => {
                    let end = range.start + cursor.text[..cursor.at].trim_ascii_end().len() - word.len();
                    return Ok((input.text[start..end].to_vec(), location));
                }
                _ => {}
            }
        }
        Err(if is_macro { "this '.macro' has no '.endm'" } else { "this repeat has no '.endr'" }.into())
    }

    fn define_macro(&mut self, cursor: &mut Cursor) -> Outcome {
        let (body, location) = self.body(true)?;
        let name = cursor.required_name()?;
        let mut parameters = Vec::new();
        while cursor.eat(b',') || !cursor.is_done() {
            let name = cursor.required_name()?.to_vec();
            let qualifier = if cursor.eat(b':') { cursor.word() } else { b"" };
            let default = if cursor.eat(b'=') { argument(cursor) } else { b"" };
            parameters.push(Parameter {
                name,
                default: (qualifier != b"req").then(|| default.into()),
                takes_rest: qualifier == b"vararg",
            });
        }
        let definition = Rc::new(Macro { name: String::from_utf8_lossy(name).into(), parameters, body, location });
        match self.state.macros.insert(name.to_ascii_lowercase(), definition) {
            Some(old) => Err(format!("macro '{}' is already defined", old.name)),
            None => Ok(()),
        }
    }

    pub(super) fn invoke(&mut self, definition: Rc<Macro>, cursor: &mut Cursor) -> Outcome {
        let Macro { name, parameters, .. } = &*definition;
        let mut bindings: Vec<(&[u8], &[u8])> =
            parameters.iter().map(|parameter| (&parameter.name[..], &[][..])).collect();
        let mut next = 0;
        while !cursor.is_done() {
            let mut ahead = *cursor;
            let word = ahead.word();
            if let Some(index) =
                parameters.iter().position(|parameter| parameter.name == word).filter(|_| ahead.eat(b'='))
            {
                (*cursor, next) = (ahead, index);
            }
            let parameter = parameters.get(next).ok_or_else(|| format!("too many arguments for macro '{name}'"))?;
            bindings[next].1 = if parameter.takes_rest { cursor.finish() } else { argument(cursor) };
            next += 1;
            cursor.eat(b',');
        }
        for (binding, parameter) in bindings.iter_mut().zip(parameters).filter(|(binding, _)| binding.1.is_empty()) {
            let missing = || format!("macro '{name}' needs a value for '{}'", String::from_utf8_lossy(&parameter.name));
            binding.1 = parameter.default.as_ref().ok_or_else(missing)?;
        }
        let mut text = Vec::new();
        self.substitute(&definition.body, &bindings, &mut text)?;
        self.state.expansions += 1;
        self.push(text, definition.location, 1, Some((definition, self.builder.location.line)))
    }

    /// `.irp` over arguments, or `.irpc` over characters.
    fn repeat_over(&mut self, characters: bool, cursor: &mut Cursor) -> Outcome {
        let (body, location) = self.body(false)?;
        let name = cursor.required_name()?;
        let mut values = Vec::new();
        while cursor.eat(b',') || !cursor.is_done() {
            let value = argument(cursor);
            if characters { values.extend(value.chunks(1)) } else { values.push(value) }
        }
        values.resize(values.len().max(1), b"");
        self.charge(body.len() as u64 * values.len() as u64)?;
        let mut text = Vec::new();
        for value in values {
            self.substitute(&body, &[(name, value)], &mut text)?;
            text.extend((!text.ends_with(b"\n")).then_some(b'\n'));
        }
        self.push(text, location, 1, None)
    }

    fn test(&mut self, kind: &[u8], cursor: &mut Cursor) -> Outcome<bool> {
        Ok(match kind {
            b"def" | b"ndef" | b"notdef" => {
                let symbol = self.builder.names.find(cursor.required_name()?);
                symbol.is_some_and(|symbol| !matches!(self.builder.state(symbol), State::Undefined)) == (kind == b"def")
            }
            b"b" | b"nb" => cursor.finish().is_empty() == (kind == b"b"),
            b"c" | b"nc" | b"eqs" | b"nes" => {
                let first = argument(cursor);
                cursor.expect(b',')?;
                (first == argument(cursor)) == (kind[0] != b'n')
            }
            b"" | b"ne" => self.constant(cursor)? != 0,
            b"eq" => self.constant(cursor)? == 0,
            b"gt" => self.constant(cursor)? > 0,
            b"ge" => self.constant(cursor)? >= 0,
            b"lt" => self.constant(cursor)? < 0,
            b"le" => self.constant(cursor)? <= 0,
            _ => return Err(format!("unknown directive '.if{}'", String::from_utf8_lossy(kind))),
        })
    }

    /// The directives that count even in text that is being skipped.
    pub(super) fn conditional(&mut self, name: &[u8], cursor: &mut Cursor) -> Option<Outcome> {
        let kind: &[u8] = match name {
            [b'.', b'i', b'f', kind @ ..] => {
                let is_settled = self.conditions.last().is_some_and(|outer| !outer.is_active);
                self.conditions.push(Condition { is_active: false, is_settled, location: self.builder.location });
                kind
            }
            b".else" | b".elseif" | b".endif" => b"",
            _ => return None,
        };
        let Some(mut condition) = self.conditions.pop() else {
            return Some(Err(format!("'{}' has no '.if' before it", String::from_utf8_lossy(name))));
        };
        let holds = match name {
            b".endif" => return Some(Ok(())),
            _ if condition.is_settled => Ok(false),
            b".else" => Ok(true),
            _ => self.test(kind, cursor),
        };
        if condition.is_settled {
            cursor.finish();
        }
        condition.is_active = holds == Ok(true);
        condition.is_settled |= holds != Ok(false);
        self.conditions.push(condition);
        Some(holds.map(drop))
    }

    pub(super) fn expansion_directive(&mut self, name: &[u8], cursor: &mut Cursor) -> Option<Outcome> {
        Some(match name {
            b".macro" => self.define_macro(cursor),
            b".purgem" => cursor.required_name().map(|name| drop(self.state.macros.remove(&name.to_ascii_lowercase()))),
            b".exitm" => match self.inputs.iter().rposition(|input| input.invocation.is_some()) {
                Some(index) => {
                    self.conditions.truncate(self.inputs[index].conditions);
                    self.inputs.truncate(index);
                    Ok(())
                }
                None => Err("'.exitm' is outside a macro".into()),
            },
            b".rept" => self.body(false).and_then(|(body, location)| {
                let count = u64::try_from(self.constant(cursor)?).map_err(|_| "the count is negative")?;
                self.push(body, location, count, None)
            }),
            b".irp" | b".irpc" => self.repeat_over(name == b".irpc", cursor),
            b".endm" => Err("'.endm' has no '.macro' before it".into()),
            b".endr" => Err("'.endr' has no '.rept' or '.irp' before it".into()),
            b".include" => self.read_named(cursor).and_then(|(path, text)| {
                let file = self.builder.input_number(&path);
                self.open(&text, Location { file, line: 1, column: 0 })
            }),
            b".end" => {
                self.abandon();
                Ok(())
            }
            _ => return self.conditional(name, cursor),
        })
    }
}
