//! What identifiers denote.

use super::{AttributesId, DataId, ExprId, FunctionId, LabelId, StringId, SymbolId, Type};
use tabcc_source::{Loc, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Local,
    Parameter,
    /// A variable with static or thread storage, wherever it is declared.
    Static,
    Function,
    Typedef,
    Enumerator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    None,
    Internal,
    External,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    None,
    /// A variable with no initializer, which is zero.
    Tentative,
    Data(DataId),
    Function(FunctionId),
}

#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    /// Empty for a compound literal or a temporary.
    pub name: Name,
    pub ty: Type,
    pub loc: Loc,
    pub kind: SymbolKind,
    pub linkage: Linkage,
    pub definition: Definition,
    pub is_thread_local: bool,
    pub is_register: bool,
    pub is_constexpr: bool,
    pub is_inline: bool,
    /// The body is for inlining only, and another file defines the function (C17 6.7.4).
    pub is_inline_only: bool,
    /// A declaration at file scope asks for an external definition.
    pub(crate) is_declared_external: bool,
    /// Declared by a call, or by an error, and not by the program.
    pub(crate) is_implicit: bool,
    /// A parameter that was written as an array.
    pub(crate) was_array: bool,
    pub is_address_taken: bool,
    pub attributes: Option<AttributesId>,
    /// The value of an enumerator, or of a `const` scalar with a constant initializer.
    pub constant: Option<ExprId>,
    /// Names with a variably modified type or a cleanup are guards: entering or leaving their scope takes work.
    /// Each links to the guard that was innermost when it was declared.
    pub outer_guard: Option<SymbolId>,
    /// How often the name is used, and how many of those uses only assign to it.
    pub uses: u32,
    pub(crate) assignments: u32,
    /// For warnings: a function's body was seen never to return, and a variable's number in the flow analysis.
    pub(crate) never_returns: bool,
    pub(crate) tracked_as: u8,
}

impl Symbol {
    pub(crate) fn new(kind: SymbolKind, name: Name, ty: Type, loc: Loc) -> Symbol {
        Symbol {
            name,
            ty,
            loc,
            kind,
            linkage: Linkage::None,
            definition: Definition::None,
            is_thread_local: false,
            is_register: false,
            is_constexpr: false,
            is_inline: false,
            is_inline_only: false,
            is_declared_external: false,
            is_implicit: false,
            was_array: false,
            is_address_taken: false,
            attributes: None,
            constant: None,
            outer_guard: None,
            uses: 0,
            assignments: 0,
            never_returns: false,
            tracked_as: 0,
        }
    }

    #[inline]
    pub fn is_automatic(&self) -> bool {
        matches!(self.kind, SymbolKind::Local | SymbolKind::Parameter)
    }
}

/// What an address constant points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Symbol(SymbolId),
    String(StringId),
    Label(LabelId),
}

/// An address stored in static data.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub offset: u64,
    pub base: Base,
    pub addend: i64,
    /// For `&&a - &&b`, the label `b`. Only such a difference can be narrower than 8 bytes.
    pub subtracted: Option<LabelId>,
    pub size: u8,
}

/// The initial contents of a static object.
#[derive(Clone, Default)]
pub struct Data {
    /// Zeros follow these bytes. A flexible array member can make them longer than the type.
    pub bytes: Vec<u8>,
    /// In order of offset.
    pub references: Vec<Reference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Packed,
    Weak,
    /// `weakref`: the symbol is another name for its `alias`, which need not exist.
    WeakReference,
    Used,
    Unused,
    NoReturn,
    NoInline,
    AlwaysInline,
    GnuInline,
    ReturnsTwice,
    Deprecated,
    NoDiscard,
    Fallthrough,
    Common,
    NoCommon,
    Const,
    Pure,
    Cold,
    TransparentUnion,
    MayAlias,
    /// From `optimize("no-strict-aliasing")` and `optimize("wrapv")`.
    NoStrictAliasing,
    WrapSigned,
    /// From `no_sanitize` with any of the checks of `-fsanitize=undefined`.
    NoSanitize,
    /// The alignment asked for cannot go below the type's: it is from `_Alignas`, or another declaration lacks it.
    KeepsAlignment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormatFamily {
    Printf,
    Scanf,
}

/// `format(printf, 1, 2)`. Positions count from 1, and `first` is 0 for a function that takes a `va_list`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FormatAttribute {
    pub family: FormatFamily,
    pub format: u8,
    pub first: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attributes {
    pub(crate) flags: u32,
    /// 0 if none is asked for.
    pub alignment: u32,
    pub section: Name,
    pub alias: Name,
    /// `asm("name")`: the symbol's name in the object file, or a local variable's register.
    pub assembly_name: Name,
    pub visibility: Option<Visibility>,
    /// The priorities, with 65535 for none given.
    pub constructor: Option<u16>,
    pub destructor: Option<u16>,
    pub cleanup: Option<SymbolId>,
    pub(crate) format: Option<FormatAttribute>,
    /// A bit for each parameter that must not be null.
    pub(crate) nonnull: u16,
    pub(crate) deprecation: Name,
    pub(crate) vector_size: u32,
    pub(crate) mode: Name,
}

impl Default for Attributes {
    fn default() -> Self {
        Attributes::NONE
    }
}

impl Attributes {
    pub const NONE: Attributes = Attributes {
        flags: 0,
        alignment: 0,
        section: Name::EMPTY,
        alias: Name::EMPTY,
        assembly_name: Name::EMPTY,
        visibility: None,
        constructor: None,
        destructor: None,
        cleanup: None,
        format: None,
        nonnull: 0,
        deprecation: Name::EMPTY,
        vector_size: 0,
        mode: Name::EMPTY,
    };

    #[inline]
    pub fn has(&self, flag: Flag) -> bool {
        self.flags & 1 << flag as u32 != 0
    }

    pub(crate) fn set(&mut self, flag: Flag) {
        self.flags |= 1 << flag as u32;
    }

    /// Adds what a later declaration says.
    pub(crate) fn merge(&mut self, later: &Attributes) {
        let newest = |earlier: Name, later: Name| if later.is_empty() { earlier } else { later };
        *self = Attributes {
            flags: self.flags | later.flags,
            alignment: self.alignment.max(later.alignment),
            section: newest(self.section, later.section),
            alias: newest(self.alias, later.alias),
            assembly_name: newest(self.assembly_name, later.assembly_name),
            visibility: later.visibility.or(self.visibility),
            constructor: later.constructor.or(self.constructor),
            destructor: later.destructor.or(self.destructor),
            cleanup: later.cleanup.or(self.cleanup),
            format: later.format.or(self.format),
            nonnull: self.nonnull | later.nonnull,
            deprecation: newest(self.deprecation, later.deprecation),
            vector_size: self.vector_size.max(later.vector_size),
            mode: newest(self.mode, later.mode),
        };
    }
}
