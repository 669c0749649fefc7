//! Reads GNU assembly text, a statement at a time, and drives an `ObjectBuilder`.
//! An error ends its statement, and reading goes on with the next.

mod aarch64;
mod cursor;
mod data;
mod debug;
mod directives;
mod expression;
mod input;
mod macros;
mod x86;

use crate::object::{Location, Row};
use crate::{Assembler, Error, ObjectBuilder, Placement, Section};
use cursor::{Cursor, Lower};
use input::Input;
use rustc_hash::FxHashMap;
use tabcc_isa::{Symbol, Syntax};
use tabcc_platform::{Files, Target};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The syntax until a directive changes it.
    pub syntax: Syntax,
    /// Where `.include` and `.incbin` look, after the working directory.
    pub include_folders: Vec<String>,
    /// `--defsym`
    pub constants: Vec<(String, i64)>,
    /// `-g`: records the line of each instruction, unless the text has its own `.file` numbers.
    pub debug: bool,
    pub wants_placements: bool,
}

pub struct Assembled {
    /// Nothing, if there were errors.
    pub object: Option<Vec<u8>>,
    /// Warnings, then errors.
    pub messages: Vec<Error>,
    /// Where each statement's bytes went, if `Options::wants_placements` is set.
    pub placements: Vec<Placement>,
}

/// Assembles a whole file. `name` is for messages.
pub fn assemble(target: Target, name: &str, text: &[u8], options: &Options, files: &mut dyn Files) -> Assembled {
    let mut builder = ObjectBuilder::new(target, options.syntax);
    builder.input_names[0] = name.into();
    for (name, number) in &options.constants {
        builder.assign(name.as_bytes(), (*number).into());
    }
    builder.lines.describes_assembly = options.debug;
    builder.marks = options.wants_placements.then(Vec::new);
    let mut parser = Parser::new(&mut builder, State::default(), Some((files, &options.include_folders)));
    match parser.open(text, Location { file: 0, line: 1, column: 0 }) {
        Ok(()) => parser.run(),
        Err(message) => parser.builder.error(message),
    }
    let Parser { has_markers, warnings: mut messages, .. } = parser;
    let mut placements = Vec::new();
    let object = builder.finish_with(&mut placements).map_err(|errors| messages.extend(errors)).ok();
    for message in messages.iter_mut().filter(|message| message.file == name && message.line != 0 && !has_markers) {
        let line = text.split(|&byte| byte == b'\n').nth(message.line as usize - 1).filter(|line| line.len() <= 200);
        message.excerpt =
            String::from_utf8_lossy(line.unwrap_or_default()).trim_start_matches('\u{feff}').trim_end().into();
    }
    Assembled { object, messages, placements }
}

pub(crate) fn assemble_inline(builder: &mut ObjectBuilder, text: &[u8], file: &str, line: u32) {
    let state = builder.text_state.take().unwrap_or_default();
    let (outside, syntax) = (builder.location, builder.syntax);
    let place = Location { file: builder.input_number(file), line, column: 0 };
    let mut parser = Parser::new(builder, *state, None);
    parser.fixed_location = Some(place);
    match parser.open(text, place) {
        Ok(()) => parser.run(),
        Err(message) => parser.builder.error(message),
    }
    builder.text_state = Some(Box::new(parser.state));
    (builder.location, builder.syntax) = (outside, syntax);
}

/// A statement's result. The error is its message.
type Outcome<T = ()> = Result<T, String>;

/// What outlives one piece of text.
#[derive(Default)]
pub(crate) struct State {
    macros: FxHashMap<Vec<u8>, std::rc::Rc<macros::Macro>>,
    expansions: u32,
    /// For each numeric label, its last definition and the symbol that the next will have.
    numeric_labels: FxHashMap<i64, (Option<Symbol>, Option<Symbol>)>,
    /// From `.req` or `.set`: a name and the register's own.
    register_aliases: FxHashMap<Vec<u8>, Vec<u8>>,
    previous_section: Option<Section>,
    section_stack: Vec<(Section, Option<Section>)>,
    /// The offset while `.struct` is in effect.
    structure_offset: Option<i64>,
}

struct Parser<'a> {
    builder: &'a mut ObjectBuilder,
    state: State,
    files: Option<(&'a mut dyn Files, &'a [String])>,
    inputs: Vec<Input>,
    conditions: Vec<macros::Condition>,
    /// The bytes that macros, repeats and includes have added.
    expanded: u64,
    nesting: u32,
    /// Where every error in inline assembly is reported.
    fixed_location: Option<Location>,
    has_markers: bool,
    warnings: Vec<Error>,
    /// Numeric labels that were used forwards, for reporting those that never come.
    forward_uses: Vec<(i64, Symbol, Location)>,
}

impl<'a> Parser<'a> {
    fn new(builder: &'a mut ObjectBuilder, state: State, files: Option<(&'a mut dyn Files, &'a [String])>) -> Self {
        Parser {
            builder,
            state,
            files,
            inputs: Vec::new(),
            conditions: Vec::new(),
            expanded: 0,
            nesting: 0,
            fixed_location: None,
            has_markers: false,
            warnings: Vec::new(),
            forward_uses: Vec::new(),
        }
    }

    /// For what GNU as accepts with a warning. In inline assembly it is an error, as it is in clang.
    fn warn(&mut self, message: String) -> Outcome {
        const MAX_WARNINGS: usize = 50;
        if self.fixed_location.is_some() {
            return Err(message);
        }
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(self.builder.located(message, true));
        }
        Ok(())
    }

    fn run(&mut self) {
        while let Some(input) = self.inputs.last_mut().filter(|_| !self.builder.has_given_up()) {
            let Some((range, location)) = input.next_statement() else {
                self.inputs.pop();
                continue;
            };
            let text = input.text.clone();
            let mut cursor = Cursor::new(&text[range]);
            if cursor.is_done() {
                continue;
            }
            let locate = |at: usize| Location { column: location.column + at as u32, ..location };
            self.builder.location = self.fixed_location.unwrap_or(locate(cursor.at));
            let start = self.builder.mark();
            let outcome = self.statement(&mut cursor);
            self.builder.end_mark(start);
            if let Err(mut message) = outcome {
                self.builder.location = self.fixed_location.unwrap_or(locate(cursor.at));
                if let Some((name, line)) = self.inputs.iter().find_map(|input| input.invocation.as_ref()) {
                    message += &format!(" (in macro '{}', used on line {line})", name.name);
                }
                self.builder.error(message);
            }
        }
        if let Some(condition) = self.conditions.last() {
            self.builder.location = condition.location;
            self.builder.error("this '.if' has no '.endif'");
        }
        for &(number, symbol, location) in self.forward_uses.iter().filter(|_| self.fixed_location.is_none()) {
            if matches!(self.builder.state(symbol), crate::object::State::Undefined) {
                self.builder.location = location;
                self.builder.error(format!("no label '{number}:' comes after '{number}f'"));
            }
        }
    }

    fn statement(&mut self, cursor: &mut Cursor) -> Outcome {
        let is_skipped = self.conditions.last().is_some_and(|condition| !condition.is_active);
        loop {
            match cursor.peek() {
                0 if cursor.is_done() => return Ok(()),
                b'#' => return self.line_marker(cursor),
                _ => {}
            }
            let start = cursor.at;
            let name = if cursor.peek().is_ascii_digit() { Some(cursor.word()) } else { cursor.symbol_name() };
            if is_skipped {
                if name.is_some() && cursor.eat(b':') {
                    continue;
                }
                return self.conditional(Lower::new(name.unwrap_or_default()).get(), cursor).unwrap_or(Ok(()));
            }
            let name = name.ok_or_else(|| cursor.expected("an instruction, a directive or a label"))?;
            if cursor.eat(b':') {
                self.label(name)?;
                continue;
            }
            let is_known = if cursor.eat(b'=') {
                cursor.eat(b'=');
                self.assignment(name, cursor).map(|()| true)
            } else {
                self.operation(name, cursor)
            }?;
            if !is_known {
                cursor.at = start;
                return Err(self.unknown(name));
            }
            return if cursor.is_done() { Ok(()) } else { Err(cursor.expected("the end of the line")) };
        }
    }

    /// Gives whether the name means anything.
    fn operation(&mut self, name: &[u8], cursor: &mut Cursor) -> Outcome<bool> {
        if !self.state.macros.is_empty()
            && let Some(definition) = self.state.macros.get(&name.to_ascii_lowercase())
        {
            return self.invoke(definition.clone(), cursor).map(|()| true);
        }
        let lower = Lower::new(name);
        if name.starts_with(b".") {
            return self.directive(lower.get(), cursor).transpose().map(|done| done.is_some());
        }
        if self.builder.target == Target::Aarch64 && cursor.peek() == b'.' && cursor.eat_word(".req") {
            return self.register_alias(name, cursor).map(|()| true);
        }
        if self.builder.lines.describes_assembly {
            let Location { file, line, .. } = self.builder.location;
            let name = self.builder.input_names[file as usize].clone();
            self.builder.line_file(file + 1, b"", name.as_bytes());
            self.builder.line_row(Row { file: file + 1, line, column: 0, is_statement: true, ends_prologue: false });
        }
        match self.builder.target {
            Target::X86_64 => self.x86_instruction(lower, cursor),
            Target::Aarch64 => self.aarch64_instruction(lower.get(), cursor),
        }
    }

    #[cold]
    fn unknown(&self, name: &[u8]) -> String {
        let (lower, text) = (name.to_ascii_lowercase(), String::from_utf8_lossy(name));
        let hint = match self.builder.target {
            _ if name.starts_with(b".") => return format!("unknown directive '{text}'"),
            _ if matches!(&lower[..], b"section" | b"global" | b"extern" | b"db" | b"bits") => {
                ": this looks like NASM, and the assembler reads GNU syntax, whose directives start with a dot"
            }
            Target::X86_64 if tabcc_isa::aarch64::parse_mnemonic(&lower).is_some() => {
                ": it is an AArch64 instruction, and the target is x86-64 (use --target=aarch64-linux)"
            }
            Target::X86_64
                if lower.starts_with(b"v") && tabcc_isa::x86::Spelling::parse(&lower[1..], Syntax::Att).is_some() =>
            {
                ": AVX is not supported"
            }
            Target::Aarch64 if tabcc_isa::x86::Spelling::parse(&lower, Syntax::Att).is_some() => {
                ": it is an x86-64 instruction, and the target is AArch64"
            }
            _ => "",
        };
        format!("unknown instruction '{text}'{hint}")
    }

    fn label(&mut self, name: &[u8]) -> Outcome {
        if let Some(offset) = self.state.structure_offset {
            self.builder.assign(name, offset.into());
            return Ok(());
        }
        let symbol = if name.first().is_some_and(u8::is_ascii_digit) {
            let number = cursor::parse_digits(name, 10).ok_or("a label that starts with a digit must be a number")?;
            let (last, next) = self.state.numeric_labels.entry(number).or_default();
            *last.insert(next.take().unwrap_or_else(|| self.builder.anonymous()))
        } else {
            self.builder.named(name)
        };
        self.builder.define(symbol);
        Ok(())
    }

    fn assignment(&mut self, name: &[u8], cursor: &mut Cursor) -> Outcome {
        if self.builder.target == Target::X86_64 && cursor.peek() == b'%' {
            return self.x86_register_alias(name, cursor);
        }
        let value = self.expression(cursor)?;
        if name == b"." {
            return self.move_to(value, 0);
        }
        self.builder.assign(name, value);
        Ok(())
    }
}
