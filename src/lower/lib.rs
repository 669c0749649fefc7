//! Turns a typed tree without errors into IR, a function at a time.
//! Everything that the IR lacks is expanded here: aggregates, bit-fields, 128-bit integers, complex numbers,
//! vectors, and the calling conventions. What has no instruction is a call to a routine with libgcc's name.

mod abi;
mod arithmetic;
mod assembly;
mod atomic;
mod builtin;
mod call;
mod convert;
mod data;
mod expression;
mod memory;
mod sanitize;
mod statement;
mod symbol;
mod variadic;
mod wide;

pub use sanitize::Sanitizers;

use tabcc_ir::{self as ir, Builder, Value};
use tabcc_parse::{Tree, Types};
use tabcc_source::Sources;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Leaves out unused static functions and variables, and offers inline definitions for inlining.
    pub optimize: bool,
    /// A call to a function of the C library may become a call to a cheaper one.
    pub narrow_calls: bool,
    /// `-fwrapv`.
    pub wrap_signed: bool,
    /// `-fno-strict-aliasing`.
    pub no_strict_aliasing: bool,
    /// `-fcommon`.
    pub common: bool,
    /// `-fvisibility=`.
    pub visibility: ir::Visibility,
    /// `-g`: marks where each scope's code starts and ends, unless optimising.
    pub debug: bool,
    /// `-fsanitize=`, and those of its checks that `-fno-sanitize-recover` makes end the program.
    pub sanitizers: Sanitizers,
    pub fatal_sanitizers: Sanitizers,
}

/// Takes each function as it is finished. It is no longer called once an error has been reported.
pub type Emit<'a> = dyn FnMut(&ir::Module, &mut ir::Function, &mut Sources) + 'a;

/// Gives the symbols and data. Check `sources` for errors afterwards.
/// `SlotData::variable` and `Symbol::origin` are each the index of a `tabcc_parse::SymbolId`.
pub fn lower(tree: &Tree, options: &Options, sources: &mut Sources, emit: &mut Emit) -> ir::Module {
    let mut lowering = Lowering {
        tree,
        types: &tree.types,
        options: options.clone(),
        sources,
        module: ir::Module::default(),
        symbols: symbol::Symbols::new(tree),
        code: Builder::new(tree.uses_float_environment),
        locals: vec![None; tree.symbols.count()],
        frame: statement::Frame::default(),
        update: (Rvalue::None, Rvalue::None),
        spine: Vec::new(),
        depth: 0,
        texts: sanitize::Texts::default(),
    };
    lowering.unit(emit);
    lowering.module
}

/// The value of a C expression.
#[derive(Clone, Copy)]
enum Rvalue {
    None,
    /// An integer narrower than its register is extended as its type says.
    Scalar(Value),
    /// The low and high halves of a wide integer, or the parts of a complex number.
    Pair(Value, Value),
    /// The address of a struct, union, array or vector.
    Memory(Value),
}

impl Rvalue {
    /// The only value, or the address.
    #[inline]
    fn single(self) -> Value {
        self.pair().0
    }

    #[inline]
    fn pair(self) -> (Value, Value) {
        match self {
            Rvalue::Scalar(value) | Rvalue::Memory(value) => (value, value),
            Rvalue::Pair(first, second) => (first, second),
            Rvalue::None => unreachable!("the parser lets no void value be used"),
        }
    }
}

struct Lowering<'a> {
    tree: &'a Tree,
    types: &'a Types,
    /// As they apply to the current function.
    options: Options,
    sources: &'a mut Sources,
    module: ir::Module,
    symbols: symbol::Symbols<'a>,
    code: Builder,
    /// The address of each local variable's slot, by symbol.
    locals: Vec<Option<Value>>,
    frame: statement::Frame,
    /// What `OldValue` and `Operand` stand for.
    update: (Rvalue, Rvalue),
    /// The operators of the chains in progress, which are walked without recursion.
    spine: Vec<tabcc_parse::ExprId>,
    depth: u32,
    texts: sanitize::Texts,
}
