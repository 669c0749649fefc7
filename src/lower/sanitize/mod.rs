//! `-fsanitize`: calls to the runtime in `src/sysroot/sanitize`, and the descriptions that they pass.

mod address;
mod undefined;

pub(crate) use address::Scope;

use crate::{Lowering, Rvalue};
use rustc_hash::FxHashMap;
use tabcc_ir::{self as ir, Value};
use tabcc_parse::Type;

/// A set of checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sanitizers(u16);

impl Sanitizers {
    pub const NONE: Sanitizers = Sanitizers(0);
    pub const OVERFLOW: Sanitizers = Sanitizers(1);
    pub const DIVIDE_BY_ZERO: Sanitizers = Sanitizers(1 << 1);
    pub const SHIFT_EXPONENT: Sanitizers = Sanitizers(1 << 2);
    pub const SHIFT_BASE: Sanitizers = Sanitizers(1 << 3);
    pub const NULL: Sanitizers = Sanitizers(1 << 4);
    pub const ALIGNMENT: Sanitizers = Sanitizers(1 << 5);
    pub const BOUNDS: Sanitizers = Sanitizers(1 << 6);
    pub const ARRAY_LENGTH: Sanitizers = Sanitizers(1 << 7);
    pub const UNREACHABLE: Sanitizers = Sanitizers(1 << 8);
    /// All of those. The bit of each is its number in the runtime.
    pub const UNDEFINED: Sanitizers = Sanitizers(0x1ff);
    /// The emulator's checks of the heap, of leaks and of uninitialised values, which need only the runtime.
    pub const HEAP: Sanitizers = Sanitizers(1 << 9);
    /// Gaps around variables.
    pub const ADDRESS: Sanitizers = Sanitizers(1 << 10);

    /// By gcc's and clang's names.
    pub fn named(name: &str) -> Option<Sanitizers> {
        Some(match name {
            "address" | "memory" => Self::ADDRESS.with(Self::HEAP, true),
            "leak" => Self::HEAP,
            "undefined" => Self::UNDEFINED,
            "signed-integer-overflow" => Self::OVERFLOW,
            "integer-divide-by-zero" => Self::DIVIDE_BY_ZERO,
            "shift" => Self::SHIFT_EXPONENT.with(Self::SHIFT_BASE, true),
            "shift-exponent" => Self::SHIFT_EXPONENT,
            "shift-base" => Self::SHIFT_BASE,
            "null" => Self::NULL,
            "alignment" => Self::ALIGNMENT,
            "bounds" | "array-bounds" => Self::BOUNDS,
            "vla-bound" => Self::ARRAY_LENGTH,
            "unreachable" => Self::UNREACHABLE,
            "all" => Sanitizers(u16::MAX),
            _ => return None,
        })
    }

    pub fn with(self, others: Sanitizers, is_on: bool) -> Sanitizers {
        Sanitizers(if is_on { self.0 | others.0 } else { self.0 & !others.0 })
    }

    /// Whether it has any of the others.
    #[inline]
    pub fn has(self, others: Sanitizers) -> bool {
        self.0 & others.0 != 0
    }
}

/// What a unit has written for the runtime.
#[derive(Default)]
pub(crate) struct Texts(FxHashMap<String, ir::SymbolId>);

impl Lowering<'_> {
    fn add_data(&mut self, symbol: ir::Symbol, size: u64, contents: Vec<ir::Datum>) -> ir::SymbolId {
        let name = format!(".Lsanitize{}", self.module.data.len());
        let symbol =
            self.module.symbols.add(ir::Symbol { name, linkage: ir::Linkage::Internal, is_defined: true, ..symbol });
        self.module.data.push(ir::Data { symbol, size, contents });
        symbol
    }

    fn text_symbol(&mut self, text: String) -> ir::SymbolId {
        if let Some(&known) = self.texts.0.get(&text) {
            return known;
        }
        let bytes = [text.as_bytes(), &[0]].concat();
        let symbol = ir::Symbol { align: 1, is_constant: true, ..ir::Symbol::default() };
        let symbol = self.add_data(symbol, bytes.len() as u64, vec![ir::Datum::Bytes(bytes)]);
        *self.texts.0.entry(text).or_insert(symbol)
    }

    fn text(&mut self, text: String) -> Value {
        let symbol = self.text_symbol(text);
        self.code.address(symbol)
    }

    /// Every argument is 64 bits wide.
    fn call_runtime(&mut self, name: &str, arguments: &[Value], result: Type) -> Rvalue {
        let arguments: Vec<_> = arguments.iter().map(|&value| (Rvalue::Scalar(value), Type::LONG)).collect();
        self.call_routine(name, &arguments, result)
    }
}
