//! The `Assembler` that builds an ELF object.
//!
//! Bytes go straight into their section. What has no size yet (an x86 jump, padding after one) is a `Fragment`
//! beside them, and what has no value yet is a `Fixup`. `finish` sizes the fragments (`layout`), adds the debug
//! sections (`frames`, `lines`), turns fixups into bytes or relocations (`relocate`) and writes the file (`write`).

mod frames;
mod instructions;
mod layout;
mod lines;
mod placements;
mod relocate;
mod section;
mod symbols;
mod write;

pub(crate) use lines::Row;
pub use placements::Placement;
pub use section::write_leb128;
pub(crate) use section::{FixupKind, FragmentKind, SectionSpec, parse_flags};
pub(crate) use symbols::{Operator, State};

use crate::names::Names;
use crate::{Assembler, Attribute, Cfi, Error, Section, SectionKind};
use rustc_hash::FxHashMap;
use section::SectionData;
use tabcc_elf::abi;
use tabcc_isa::{Symbol, Syntax, Value, aarch64, x86};
use tabcc_platform::Target;

/// Assembly stops after this many errors.
const MAX_ERRORS: usize = 50;

/// A place in the input. `file` indexes `ObjectBuilder::input_names`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Location {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

pub struct ObjectBuilder {
    pub(crate) target: Target,
    pub(crate) syntax: Syntax,
    pub(crate) names: Names,
    pub(crate) location: Location,
    pub(crate) input_names: Vec<String>,
    pub(crate) errors: Vec<Error>,
    /// Macros and the like, which last from one `asm` statement to the next.
    pub(crate) text_state: Option<Box<crate::text::State>>,
    pub(crate) lines: lines::Lines,
    /// Where each statement of a text started, if that is wanted.
    pub(crate) marks: Option<Vec<placements::Mark>>,
    source_names: Vec<Vec<u8>>,
    symbols: Vec<symbols::SymbolData>,
    expressions: Vec<(Operator, Value, Value)>,
    sizes: Vec<(Symbol, Value, Location)>,
    local_commons: Vec<(Symbol, u64, u64)>,
    sections: Vec<SectionData>,
    section_numbers: FxHashMap<(Vec<u8>, Option<Symbol>), Section>,
    current: usize,
    /// The bytes of padding and fill asked for so far.
    filled: u64,
    frames: frames::Frames,
    encoding: x86::Encoding,
    /// AArch64 instructions that wait for a constant.
    deferred: Vec<aarch64::Inst>,
}

impl ObjectBuilder {
    /// `syntax` is that of inline assembly.
    pub fn new(target: Target, syntax: Syntax) -> ObjectBuilder {
        let mut builder = ObjectBuilder {
            target,
            syntax,
            names: Names::default(),
            location: Location::default(),
            input_names: vec!["{standard input}".into()],
            errors: Vec::new(),
            text_state: None,
            lines: lines::Lines::default(),
            marks: None,
            source_names: Vec::new(),
            symbols: Vec::new(),
            expressions: Vec::new(),
            sizes: Vec::new(),
            local_commons: Vec::new(),
            sections: Vec::new(),
            section_numbers: FxHashMap::default(),
            current: 0,
            filled: 0,
            frames: frames::Frames::default(),
            encoding: x86::Encoding::default(),
            deferred: Vec::new(),
        };
        for name in [".text", ".data", ".bss"] {
            builder.declare_section(SectionSpec::named(name.as_bytes()));
        }
        builder
    }

    pub fn finish(self) -> Result<Vec<u8>, Vec<Error>> {
        self.finish_with(&mut Vec::new())
    }

    pub(crate) fn finish_with(mut self, placements: &mut Vec<Placement>) -> Result<Vec<u8>, Vec<Error>> {
        self.close_sections();
        for stage in [Self::lay_out, Self::write_lines, Self::write_frames, Self::flatten, Self::apply_fixups] {
            if self.errors.is_empty() {
                stage(&mut self);
            }
        }
        if let Some(marks) = self.marks.take().filter(|_| self.errors.is_empty()) {
            *placements = self.placements(&marks);
        }
        let file = if self.errors.is_empty() { self.write() } else { Vec::new() };
        if self.errors.is_empty() { Ok(file) } else { Err(self.errors) }
    }

    #[cold]
    pub(crate) fn error(&mut self, message: impl Into<String>) {
        if !self.has_given_up() {
            self.errors.push(self.located(message.into(), false));
        }
    }

    pub(crate) fn located(&self, message: String, is_warning: bool) -> Error {
        let Location { file, line, column } = self.location;
        Error {
            file: self.input_names[file as usize].clone(),
            line,
            column,
            message,
            excerpt: String::new(),
            is_warning,
        }
    }

    pub(crate) fn has_given_up(&self) -> bool {
        self.errors.len() >= MAX_ERRORS
    }

    pub(crate) fn input_number(&mut self, name: &str) -> u32 {
        let known = self.input_names.iter().rposition(|known| known == name);
        known.unwrap_or_else(|| {
            self.input_names.push(name.into());
            self.input_names.len() - 1
        }) as u32
    }

    pub(crate) fn add_source_name(&mut self, name: &[u8]) {
        self.source_names.push(name.into());
    }
}

impl Assembler for ObjectBuilder {
    fn symbol(&mut self, name: &str) -> Symbol {
        self.named(name.as_bytes())
    }

    fn new_label(&mut self) -> Symbol {
        let label = self.names.label();
        self.register(label)
    }

    fn symbol_name(&self, symbol: Symbol) -> String {
        self.names.spelling(symbol)
    }

    fn define(&mut self, symbol: Symbol) {
        self.give_state(symbol, State::Label(self.position()));
    }

    fn attribute(&mut self, symbol: Symbol, attribute: Attribute) {
        let data = &mut self.symbols[symbol.index()];
        match attribute {
            Attribute::Global if data.binding == Some(abi::STB_WEAK) => {}
            Attribute::Global => data.binding = Some(abi::STB_GLOBAL),
            Attribute::Weak => data.binding = Some(abi::STB_WEAK),
            Attribute::Local => data.binding = Some(abi::STB_LOCAL),
            Attribute::Hidden => data.visibility = abi::STV_HIDDEN,
            Attribute::Protected => data.visibility = abi::STV_PROTECTED,
            Attribute::Internal => data.visibility = abi::STV_INTERNAL,
            Attribute::Function => data.kind = abi::STT_FUNC,
            Attribute::Object => data.kind = abi::STT_OBJECT,
        }
    }

    fn size(&mut self, symbol: Symbol, bytes: u64) {
        self.set_size(symbol, Value::number(bytes as i64));
    }

    fn size_to_here(&mut self, symbol: Symbol) {
        let here = self.here();
        let size = self.subtract(here.into(), symbol.into());
        self.set_size(symbol, size);
    }

    fn common(&mut self, symbol: Symbol, bytes: u64, alignment: u64) {
        self.size(symbol, bytes);
        self.attribute(symbol, Attribute::Object);
        if !alignment.is_power_of_two() {
            self.error("alignment is not a power of 2");
        } else if self.symbols[symbol.index()].binding == Some(abi::STB_LOCAL) {
            self.local_commons.push((symbol, bytes, alignment));
        } else if !matches!(self.state(symbol), State::Common(_)) {
            self.give_state(symbol, State::Common(alignment));
        }
    }

    fn set(&mut self, symbol: Symbol, value: Value) {
        self.equate(symbol, value);
    }

    fn section(&mut self, name: &str, kind: SectionKind) -> Section {
        let (flags, has_bytes, entry_size) = kind.attributes();
        let mut spec = SectionSpec::named(name.as_bytes());
        spec.flags = parse_flags(flags.as_bytes()).unwrap_or_default();
        spec.entry_size = spec.entry_size.max(entry_size.into());
        if !has_bytes || spec.kind == abi::SHT_NOBITS {
            spec.kind = if has_bytes { abi::SHT_PROGBITS } else { abi::SHT_NOBITS };
        }
        self.declare_section(spec)
    }

    fn switch_to(&mut self, section: Section) {
        self.current = section.0 as usize;
    }

    fn align(&mut self, bytes: u64) {
        self.pad(bytes.max(1), u32::MAX, None);
    }

    fn align_within(&mut self, bytes: u64, limit: u32) {
        self.pad(bytes, limit, None);
    }

    fn data(&mut self, size: u8, value: Value) {
        match value.as_number() {
            Some(number) => self.bytes(&number.to_le_bytes()[..size as usize]),
            None => {
                self.fixup(0, FixupKind::Data { size, signed: false }, value);
                self.bytes(&[0; 8][..size as usize]);
            }
        }
    }

    fn difference(&mut self, size: u8, value: Value, base: Symbol) {
        let difference = self.subtract(value, base.into());
        self.data(size, difference);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        if self.sections[self.current].spec.kind != abi::SHT_NOBITS {
            self.mark_content(false);
            self.sections[self.current].data.extend_from_slice(bytes);
        } else {
            self.fill(bytes.len() as u64, &[bytes.iter().fold(0, |any, byte| any | byte)]);
        }
    }

    fn string(&mut self, bytes: &[u8]) {
        self.bytes(bytes);
    }

    fn zeros(&mut self, count: u64) {
        self.fill(count, &[0]);
    }

    fn x86(&mut self, instruction: &x86::Inst) {
        if let Err(error) = self.try_x86(instruction) {
            self.error(crate::error::describe(error, instruction.mnemonic.name(), &|index| index + 1));
        }
    }

    fn aarch64(&mut self, instruction: &aarch64::Inst) {
        if let Err(error) = self.try_aarch64(instruction) {
            self.error(crate::error::describe(error, instruction.mnemonic.name(), &|index| index + 1));
        }
    }

    fn inline_assembly(&mut self, text: &str, file: &str, line: u32) {
        crate::text::assemble_inline(self, text.as_bytes(), file, line);
    }

    fn cfi(&mut self, directive: Cfi) {
        self.frame_directive(directive);
    }

    fn source_name(&mut self, name: &str) {
        self.input_names[0] = name.into();
        self.add_source_name(name.as_bytes());
    }

    fn file(&mut self, number: u32, name: &str) {
        self.line_file(number, b"", name.as_bytes());
    }

    fn loc(&mut self, file: u32, line: u32, column: u32) {
        self.line_row(Row { file, line, column, is_statement: true, ends_prologue: false });
    }

    fn comment(&mut self, _text: &str) {}
}
