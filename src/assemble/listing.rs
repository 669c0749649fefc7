//! The `Assembler` that prints GNU assembly, laid out as gcc lays it out.

use crate::names::Names;
use crate::{Assembler, Attribute, Cfi, Section, SectionKind};
use rustc_hash::FxHashMap;
use tabcc_isa::{EncodeError, Symbol, SymbolNames, Syntax, Text, Value, aarch64, x86};
use tabcc_platform::Target;

/// The source position of the text from `offset` on.
pub struct Origin {
    pub offset: usize,
    pub file: String,
    pub line: u32,
    pub column: u32,
}

pub struct Listing {
    pub origins: Vec<Origin>,
    target: Target,
    syntax: Syntax,
    names: Names,
    out: Vec<u8>,
    /// The line that selects each section.
    sections: Vec<String>,
    section_numbers: FxHashMap<String, Section>,
    current: Option<Section>,
}

impl Listing {
    pub fn new(target: Target, syntax: Syntax) -> Listing {
        let names = [".text", ".data", ".bss"];
        let mut listing = Listing {
            origins: Vec::new(),
            target,
            syntax,
            names: Names::default(),
            out: Vec::new(),
            sections: names.map(String::from).into(),
            section_numbers: names.into_iter().map(String::from).zip((0..).map(Section)).collect(),
            current: None,
        };
        if target == Target::X86_64 && syntax == Syntax::Intel {
            listing.out.text("\t.intel_syntax noprefix\n");
        }
        listing
    }

    pub fn finish(self) -> Vec<u8> {
        self.out
    }

    /// The text so far, so that a caller can tell which lines each of its calls wrote.
    pub fn text(&self) -> &[u8] {
        &self.out
    }

    fn line(&mut self, directive: &str, operands: impl FnOnce(&mut Vec<u8>, &Names)) {
        self.out.push(b'\t');
        self.out.text(directive);
        operands(&mut self.out, &self.names);
        self.out.push(b'\n');
    }

    fn numbers(&mut self, directive: &str, separator: &str, numbers: &[i64]) {
        self.line(directive, |out, _| {
            for (index, &number) in numbers.iter().enumerate() {
                out.text(if index == 0 { "" } else { separator });
                out.decimal(number);
            }
        });
    }

    fn about(&mut self, directive: &str, symbol: Symbol, rest: &str) {
        self.line(directive, |out, names| {
            names.write_name(symbol, out);
            out.text(rest);
        });
    }

    fn data_directive(&self, size: u8) -> &'static str {
        let directives = match self.target {
            Target::X86_64 => [".byte\t", ".value\t", ".long\t", ".quad\t"],
            Target::Aarch64 => [".byte\t", ".hword\t", ".word\t", ".xword\t"],
        };
        directives[size.trailing_zeros() as usize]
    }

    fn comment_marker(&self) -> &'static str {
        if self.target == Target::X86_64 { "# " } else { "// " }
    }

    /// `@` starts a comment in some ARM assemblers.
    fn type_marker(&self) -> char {
        if self.target == Target::X86_64 { '@' } else { '%' }
    }
}

/// An instruction with no encoding is a fault in its maker. The listing must then fail to assemble.
fn mark_failure(result: Result<(), EncodeError>, name: &str, out: &mut Vec<u8>) {
    if let Err(error) = result {
        out.text(".error ");
        quoted(crate::error::describe(error, name, &|index| index + 1).as_bytes(), out);
    }
}

fn quoted(bytes: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            b'\n' => out.text("\\n"),
            b'\t' => out.text("\\t"),
            b'\r' => out.text("\\r"),
            b' '..=b'~' => out.push(byte),
            _ => out.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        }
    }
    out.push(b'"');
}

impl Assembler for Listing {
    fn symbol(&mut self, name: &str) -> Symbol {
        self.names.named(name.as_bytes())
    }

    fn new_label(&mut self) -> Symbol {
        self.names.label()
    }

    fn symbol_name(&self, symbol: Symbol) -> String {
        self.names.spelling(symbol)
    }

    fn define(&mut self, symbol: Symbol) {
        self.names.write_name(symbol, &mut self.out);
        self.out.text(":\n");
    }

    fn attribute(&mut self, symbol: Symbol, attribute: Attribute) {
        match attribute {
            Attribute::Global if self.target == Target::X86_64 => self.about(".globl\t", symbol, ""),
            Attribute::Global => self.about(".global\t", symbol, ""),
            Attribute::Weak => self.about(".weak\t", symbol, ""),
            Attribute::Local => self.about(".local\t", symbol, ""),
            Attribute::Hidden => self.about(".hidden\t", symbol, ""),
            Attribute::Protected => self.about(".protected\t", symbol, ""),
            Attribute::Internal => self.about(".internal\t", symbol, ""),
            Attribute::Function => self.about(".type\t", symbol, &format!(", {}function", self.type_marker())),
            Attribute::Object => self.about(".type\t", symbol, &format!(", {}object", self.type_marker())),
        }
    }

    fn size(&mut self, symbol: Symbol, bytes: u64) {
        self.about(".size\t", symbol, &format!(", {bytes}"));
    }

    fn size_to_here(&mut self, symbol: Symbol) {
        self.about(".size\t", symbol, &format!(", .-{}", self.names.spelling(symbol)));
    }

    fn common(&mut self, symbol: Symbol, bytes: u64, alignment: u64) {
        self.about(".comm\t", symbol, &format!(",{bytes},{alignment}"));
    }

    fn set(&mut self, symbol: Symbol, value: Value) {
        self.line(".set\t", |out, names| {
            names.write_name(symbol, out);
            out.push(b',');
            out.value(value, names);
        });
    }

    fn section(&mut self, name: &str, kind: SectionKind) -> Section {
        if let Some(&section) = self.section_numbers.get(name) {
            return section;
        }
        let (flags, has_bytes, entry_size) = kind.attributes();
        let implied = [".init_array", ".fini_array", ".preinit_array"].iter().any(|array| name.starts_with(array));
        let is_plain = name.bytes().all(|byte| crate::names::is_name_byte(byte) || byte == b'-');
        let mut line = if is_plain { format!(".section\t{name}") } else { format!(".section\t\"{name}\"") };
        if name != ".rodata" {
            line += &format!(",\"{flags}\"");
            if !implied {
                line += &format!(",{}{}", self.type_marker(), if has_bytes { "progbits" } else { "nobits" });
            }
            if entry_size != 0 {
                line += &format!(",{entry_size}");
            }
        }
        let section = Section(self.sections.len() as u32);
        self.sections.push(line);
        self.section_numbers.insert(name.into(), section);
        section
    }

    fn switch_to(&mut self, section: Section) {
        if self.current.replace(section) != Some(section) {
            self.out.extend(["\t", &self.sections[section.0 as usize], "\n"].concat().bytes());
        }
    }

    fn align(&mut self, bytes: u64) {
        match self.target {
            _ if bytes <= 1 => {}
            Target::X86_64 => self.numbers(".align ", "", &[bytes as i64]),
            Target::Aarch64 => self.numbers(".align\t", "", &[bytes.trailing_zeros().into()]),
        }
    }

    fn align_within(&mut self, bytes: u64, limit: u32) {
        self.numbers(".p2align ", ",,", &[bytes.trailing_zeros().into(), limit.into()]);
    }

    fn data(&mut self, size: u8, value: Value) {
        self.line(self.data_directive(size), |out, names| out.value(value, names));
    }

    fn difference(&mut self, size: u8, value: Value, base: Symbol) {
        self.line(self.data_directive(size), |out, names| {
            out.value(value, names);
            out.push(b'-');
            names.write_name(base, out);
        });
    }

    fn bytes(&mut self, bytes: &[u8]) {
        for row in bytes.chunks(16) {
            self.numbers(".byte\t", ",", &row.iter().map(|&byte| byte.into()).collect::<Vec<i64>>());
        }
    }

    fn string(&mut self, bytes: &[u8]) {
        match bytes.strip_suffix(&[0]) {
            Some(text) => self.line(".string\t", |out, _| quoted(text, out)),
            None => self.line(".ascii\t", |out, _| quoted(bytes, out)),
        }
    }

    fn zeros(&mut self, count: u64) {
        if count != 0 {
            self.line(".zero\t", |out, _| out.unsigned(count));
        }
    }

    fn x86(&mut self, instruction: &x86::Inst) {
        let syntax = self.syntax;
        self.line("", |out, names| {
            mark_failure(x86::print(instruction, syntax, names, out), instruction.mnemonic.name(), out)
        });
    }

    fn aarch64(&mut self, instruction: &aarch64::Inst) {
        self.line("", |out, names| {
            mark_failure(aarch64::print(instruction, names, out), instruction.mnemonic.name(), out)
        });
    }

    fn inline_assembly(&mut self, text: &str, _file: &str, _line: u32) {
        self.out.extend(["#APP\n\t", text, "\n#NO_APP\n"].concat().bytes());
        // The text may have left another section selected.
        self.current = None;
    }

    fn cfi(&mut self, directive: Cfi) {
        let (name, numbers): (_, &[i64]) = match directive {
            Cfi::StartProc => (".cfi_startproc", &[]),
            Cfi::EndProc => (".cfi_endproc", &[]),
            Cfi::DefCfa(register, offset) => (".cfi_def_cfa ", &[register.into(), offset.into()]),
            Cfi::DefCfaRegister(register) => (".cfi_def_cfa_register ", &[register.into()]),
            Cfi::DefCfaOffset(offset) => (".cfi_def_cfa_offset ", &[offset.into()]),
            Cfi::AdjustCfaOffset(offset) => (".cfi_adjust_cfa_offset ", &[offset.into()]),
            Cfi::Offset(register, offset) => (".cfi_offset ", &[register.into(), offset.into()]),
            Cfi::Restore(register) => (".cfi_restore ", &[register.into()]),
            Cfi::Undefined(register) => (".cfi_undefined ", &[register.into()]),
            Cfi::SameValue(register) => (".cfi_same_value ", &[register.into()]),
            Cfi::Register(register, holder) => (".cfi_register ", &[register.into(), holder.into()]),
            Cfi::RememberState => (".cfi_remember_state", &[]),
            Cfi::RestoreState => (".cfi_restore_state", &[]),
        };
        self.numbers(name, ", ", numbers);
    }

    fn source_name(&mut self, name: &str) {
        self.line(".file\t", |out, _| quoted(name.as_bytes(), out));
    }

    fn file(&mut self, number: u32, name: &str) {
        self.line(&format!(".file {number} "), |out, _| quoted(name.as_bytes(), out));
    }

    fn loc(&mut self, file: u32, line: u32, column: u32) {
        self.numbers(".loc ", " ", &[file.into(), line.into(), column.into()]);
    }

    fn origin(&mut self, file: &str, line: u32, column: u32) {
        self.origins.push(Origin { offset: self.out.len(), file: file.into(), line, column });
    }

    fn comment(&mut self, text: &str) {
        for line in text.lines() {
            self.out.extend([self.comment_marker(), line, "\n"].concat().bytes());
        }
    }
}
