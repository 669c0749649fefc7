//! What a code generator calls: one method for each kind of line in an assembly file.
//!
//! No call fails. An implementation keeps its errors until it is finished. Output starts in `.text`.

use tabcc_isa::{Symbol, Value, aarch64, x86};

/// A section that `Assembler::section` has declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Section(pub(crate) u32);

impl Section {
    pub const TEXT: Section = Section(0);
    pub const DATA: Section = Section(1);
    pub const BSS: Section = Section(2);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    /// `"ax"`
    Code,
    /// `"aw"`
    Data,
    /// `"a"`
    ReadOnly,
    /// `"aw",@nobits`
    Zeros,
    /// `"awT"`
    ThreadData,
    /// `"awT",@nobits`
    ThreadZeros,
    /// `"aM"`: constants of this many bytes.
    Constants(u8),
    /// `""`: debug information and notes, which are not loaded.
    Unloaded,
}

impl SectionKind {
    /// The flags as `.section` spells them, whether the section has bytes in the file, and the size of an entry.
    pub(crate) fn attributes(self) -> (&'static str, bool, u8) {
        match self {
            SectionKind::Code => ("ax", true, 0),
            SectionKind::Data => ("aw", true, 0),
            SectionKind::ReadOnly => ("a", true, 0),
            SectionKind::Zeros => ("aw", false, 0),
            SectionKind::ThreadData => ("awT", true, 0),
            SectionKind::ThreadZeros => ("awT", false, 0),
            SectionKind::Constants(size) => ("aM", true, size),
            SectionKind::Unloaded => ("", true, 0),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    Global,
    Weak,
    Local,
    Hidden,
    Protected,
    Internal,
    /// `.type name, @function`
    Function,
    /// `.type name, @object`. In a thread-local section that makes a TLS symbol.
    Object,
}

/// The `.cfi_*` directives. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cfi {
    StartProc,
    EndProc,
    DefCfa(u8, i32),
    DefCfaRegister(u8),
    DefCfaOffset(i32),
    AdjustCfaOffset(i32),
    /// The register is saved at this offset from the CFA.
    Offset(u8, i32),
    Restore(u8),
    Undefined(u8),
    SameValue(u8),
    Register(u8, u8),
    RememberState,
    RestoreState,
}

pub trait Assembler {
    /// Finds or adds a symbol. This hashes the name, so keep the result. Names that start with `.L` stay out of
    /// the object's symbol table.
    fn symbol(&mut self, name: &str) -> Symbol;
    /// A fresh local label: `.L1`, `.L2` and so on. It costs no string.
    fn new_label(&mut self) -> Symbol;
    /// How inline assembly refers to a symbol or label.
    fn symbol_name(&self, symbol: Symbol) -> String;
    /// `symbol:`
    fn define(&mut self, symbol: Symbol);
    fn attribute(&mut self, symbol: Symbol, attribute: Attribute);
    /// `.size symbol, bytes`
    fn size(&mut self, symbol: Symbol, bytes: u64);
    /// `.size symbol, .-symbol`
    fn size_to_here(&mut self, symbol: Symbol);
    /// `.comm`. After `Attribute::Local` it reserves space in `.bss`.
    fn common(&mut self, symbol: Symbol, bytes: u64, alignment: u64);
    /// `.set symbol, value`
    fn set(&mut self, symbol: Symbol, value: Value);

    /// Finds or declares a section, and does not switch to it. Names such as `.init_array` imply their ELF type.
    fn section(&mut self, name: &str, kind: SectionKind) -> Section;
    fn switch_to(&mut self, section: Section);
    /// Pads to a multiple of `bytes`, a power of two, with no-ops in code and zeros elsewhere.
    fn align(&mut self, bytes: u64);
    /// `.p2align n,,limit`: pads only if that takes at most `limit` bytes.
    fn align_within(&mut self, bytes: u64, limit: u32);

    /// `.byte`, `.short`, `.long` or `.quad`, for a `size` of 1, 2, 4 or 8.
    fn data(&mut self, size: u8, value: Value);
    /// The same for `value - base`, where `base` is in the current section or in `value`'s.
    fn difference(&mut self, size: u8, value: Value, base: Symbol);
    /// `.byte` lines.
    fn bytes(&mut self, bytes: &[u8]);
    /// Exactly these bytes, as `.string` if the last is zero and as `.ascii` if not.
    fn string(&mut self, bytes: &[u8]);
    fn zeros(&mut self, count: u64);

    fn x86(&mut self, instruction: &x86::Inst);
    fn aarch64(&mut self, instruction: &aarch64::Inst);
    /// Text from an `asm` statement, with its operands filled in. Errors in it are blamed on `file` and `line`.
    fn inline_assembly(&mut self, text: &str, file: &str, line: u32);

    /// Builds `.eh_frame`.
    fn cfi(&mut self, directive: Cfi);
    /// `.file "name"`, which names the object's source in its symbol table.
    fn source_name(&mut self, name: &str);
    /// `.file number "name"`, from 1 up. With `loc` it builds `.debug_line`, whose table starts at offset 0:
    /// to refer to it, define a label in that section and put nothing there.
    fn file(&mut self, number: u32, name: &str);
    /// `.loc`: the source position of the instructions that follow.
    fn loc(&mut self, file: u32, line: u32, column: u32);
    /// The same to the column, for a caller that maps a listing to its source. It writes nothing.
    fn origin(&mut self, _file: &str, _line: u32, _column: u32) {}

    /// A comment on a line of its own.
    fn comment(&mut self, text: &str);
}
