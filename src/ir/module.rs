//! What a translation unit holds besides code: its symbols and its data.

use crate::{SymbolId, Table};

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub symbols: Table<SymbolId, Symbol>,
    pub data: Vec<Data>,
    /// Assembly at file scope.
    pub assembly: Vec<String>,
    /// Functions to run before and after `main`, each with its priority if it has one.
    pub constructors: Vec<(SymbolId, Option<u16>)>,
    pub destructors: Vec<(SymbolId, Option<u16>)>,
}

#[derive(Clone, Debug, Default)]
pub struct Symbol {
    /// As the assembler sees it: `main`, `count.0` for a static local, `.LC0` for a literal.
    pub name: String,
    pub kind: SymbolKind,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// Whether this unit defines it, earlier or later. Known before any code refers to it.
    pub is_defined: bool,
    /// Makes this another name for a symbol of this unit.
    pub alias_of: Option<SymbolId>,
    pub section: Option<String>,
    /// For data always, and for a function that asks; otherwise zero.
    pub align: u32,
    /// Data that the program never writes.
    pub is_constant: bool,
    /// `__attribute__((used))`: kept even if nothing refers to it.
    pub is_used: bool,
    /// `setjmp`, `vfork` and their kin.
    pub returns_twice: bool,
    /// The front end's number for the function or variable, for debug information.
    pub origin: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    #[default]
    Object,
    ThreadLocal,
    /// A C label whose address is taken: see `Function::labels`. Its name starts with `.L` and a letter.
    Label,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    Internal,
    #[default]
    External,
    Weak,
    /// A tentative definition under `-fcommon`.
    Common,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Hidden,
    Protected,
    Internal,
}

/// An object's definition. What `contents` leaves of `size` is zero.
#[derive(Clone, Debug)]
pub struct Data {
    pub symbol: SymbolId,
    pub size: u64,
    pub contents: Vec<Datum>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Datum {
    /// Of 1, 2, 4 or 8 bytes. Floats are their bits.
    Integer {
        size: u8,
        value: i64,
    },
    /// Printed as a string.
    Bytes(Vec<u8>),
    Zeros(u64),
    /// Eight bytes.
    Address(SymbolId, i64),
    /// `&&a - &&b`.
    Difference {
        size: u8,
        left: SymbolId,
        right: SymbolId,
        addend: i64,
    },
}

impl Datum {
    pub fn size(&self) -> u64 {
        match self {
            Datum::Integer { size, .. } | Datum::Difference { size, .. } => u64::from(*size),
            Datum::Bytes(bytes) => bytes.len() as u64,
            Datum::Zeros(size) => *size,
            Datum::Address(..) => 8,
        }
    }

    pub fn is_zero(&self) -> bool {
        match self {
            Datum::Integer { value, .. } => *value == 0,
            Datum::Bytes(bytes) => bytes.iter().all(|&byte| byte == 0),
            Datum::Zeros(_) => true,
            Datum::Address(..) | Datum::Difference { .. } => false,
        }
    }
}
