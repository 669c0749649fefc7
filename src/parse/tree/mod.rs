//! The typed tree. Conversions are explicit, except that reading an lvalue has no node of its own.
//! Constants are folded, and remember the expression that they came from.

mod arena;
mod describe;
mod outline;
mod symbol;
mod types;

pub use arena::*;
pub use outline::Node;
pub use symbol::*;
pub use tabcc_platform::float::Format;
pub use types::*;

use tabcc_platform::Target;
use tabcc_source::{Loc, Name, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    /// `~`, which conjugates a complex number.
    Complement,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BinaryOp {
    Multiply,
    Divide,
    Remainder,
    /// A pointer is always the left operand, and the right one is then a `long` that counts elements.
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    And,
    Xor,
    Or,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        self >= BinaryOp::Less
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::ShiftLeft | BinaryOp::ShiftRight)
    }

    pub fn spelling(self) -> &'static str {
        ["*", "/", "%", "+", "-", "<<", ">>", "&", "^", "|", "<", ">", "<=", ">=", "==", "!="][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    Exchange,
    Add,
    Subtract,
    And,
    Or,
    Xor,
    Nand,
}

/// The builtins that cannot be said with other nodes. Every atomic one is sequentially consistent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Alloca,
    /// These take the addresses of their `va_list`s.
    VaStart,
    VaArg,
    VaCopy,
    /// `__builtin_expect`, with whether the value is likely to be true.
    Expect(bool),
    /// `__builtin_constant_p`, left for the optimiser. Its operand has no effects.
    IsConstant,
    Trap,
    Unreachable,
    /// Each takes the number of frames to go up.
    FrameAddress,
    ReturnAddress,
    CountLeadingZeros,
    CountTrailingZeros,
    CountOnes,
    SwapBytes,
    /// Takes two integers of any types and a pointer to a third.
    Overflow(BinaryOp),
    Absolute,
    CopySign,
    SignBit,
    /// (pointer) and (pointer, value).
    AtomicLoad,
    AtomicStore,
    /// (pointer, operand), giving the old value.
    AtomicUpdate(AtomicOp),
    /// (pointer, pointer to the expected value, new value), giving whether it was stored.
    AtomicCompareExchange,
    /// Whether other threads, and not only signal handlers, must see the order.
    AtomicFence(bool),
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    Error,
    /// An integer or pointer of up to 64 bits, extended as its type says.
    Integer {
        value: u64,
        origin: Option<ExprId>,
    },
    /// A wider integer, or the bits of a floating-point number.
    Wide {
        value: WideId,
        origin: Option<ExprId>,
    },
    String(StringId),
    Symbol(SymbolId),
    LabelAddress(LabelId),
    /// A member of a struct or union. `->` has a `Dereference` as its base.
    Member(ExprId, FieldId),
    Dereference(ExprId),
    /// A pointer and a `long`.
    Index(ExprId, ExprId),
    /// `__real__` is part 0 and `__imag__` is part 1.
    ComplexPart(ExprId, u8),
    CompoundLiteral(SymbolId, List<Init>),
    AddressOf(ExprId),
    /// An array or function, as a pointer.
    Decay(ExprId),
    /// A scalar converts to a vector by filling it. Otherwise a vector keeps its bits.
    Convert(ExprId),
    Cast(ExprId),
    MakeComplex(ExprId, ExprId),
    Unary(UnaryOp, ExprId),
    /// The operands have one type, except for shifts, pointers, and a real number beside a complex one.
    Binary(BinaryOp, ExprId, ExprId),
    /// The number of elements between two pointers.
    Difference(ExprId, ExprId),
    LogicalAnd(ExprId, ExprId),
    LogicalOr(ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    Comma(ExprId, ExprId),
    Assign(ExprId, ExprId),
    /// `+=`, `++` and their like. `result` computes the new value from `OldValue` and `Operand` alone.
    Update {
        target: ExprId,
        operand: ExprId,
        result: ExprId,
        is_postfix: bool,
    },
    OldValue,
    Operand,
    /// The callee is a pointer to a function.
    Call(ExprId, List<ExprId>),
    Builtin(Builtin, List<ExprId>),
    /// `sizeof`, which is left unfolded only for a variable-length array. The operand is not evaluated.
    SizeOf(Type, Option<ExprId>),
    /// `({ statements; value; })`.
    Statements(List<StmtId>, Option<ExprId>),
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// An lvalue keeps its qualifiers.
    pub ty: Type,
    /// The operator, or the only token.
    pub loc: Loc,
    /// The whole text, with any parentheses around it.
    pub span: Span,
}

/// One part of an initializer. Later parts overwrite earlier ones, and what none covers is zero.
#[derive(Clone, Copy, Debug)]
pub struct Init {
    pub offset: u64,
    /// An array only when `value` is a string, which is cut or padded to fit.
    pub ty: Type,
    pub bits: Option<BitField>,
    pub value: ExprId,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind {
    Empty,
    Expr(ExprId),
    Block(List<StmtId>),
    /// A local variable comes into scope.
    Declare(SymbolId, Option<List<Init>>),
    If(ExprId, StmtId, Option<StmtId>),
    /// `while` and `for`. The first clause of `for` is in a block around the loop.
    Loop {
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
    },
    DoWhile(StmtId, ExprId),
    Switch(ExprId, StmtId, SwitchId),
    /// A named label, `case` or `default`. It stands before its statement, in a block.
    Label(LabelId),
    Goto(LabelId),
    ComputedGoto(ExprId),
    Break,
    Continue,
    Return(Option<ExprId>),
    Asm(AsmId),
    /// `[[fallthrough]];`.
    Fallthrough,
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Label {
    /// Empty for `case` and `default`.
    pub name: Name,
    pub loc: Loc,
    pub is_defined: bool,
    pub is_used: bool,
    pub is_address_taken: bool,
    /// The innermost guard in scope at the label. See `Symbol::outer_guard`.
    pub guard: Option<SymbolId>,
}

/// The values from `low` to `high`, as constants of the switch's promoted type.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub low: i128,
    pub high: i128,
    pub label: LabelId,
}

#[derive(Clone, Default)]
pub struct Switch {
    /// In order of value.
    pub cases: Vec<Case>,
    pub default: Option<LabelId>,
}

#[derive(Clone)]
pub struct StringLiteral {
    /// The code units, with the terminator.
    pub bytes: Vec<u8>,
    pub unit_size: u8,
}

#[derive(Clone)]
pub struct AsmOperand {
    pub name: Name,
    pub constraint: String,
    pub value: ExprId,
}

#[derive(Clone, Default)]
pub struct Asm {
    pub template: String,
    /// Whether there is a colon, so that `%` is special in the template.
    pub is_extended: bool,
    pub is_volatile: bool,
    pub outputs: Vec<AsmOperand>,
    pub inputs: Vec<AsmOperand>,
    pub clobbers: Vec<String>,
    pub labels: Vec<LabelId>,
}

#[derive(Clone)]
pub struct Function {
    pub symbol: SymbolId,
    pub parameters: Vec<SymbolId>,
    /// How the parameters arrive. An old-style definition gets them promoted.
    pub signature: SignatureId,
    pub body: StmtId,
    /// The indexes of this function's labels.
    pub labels: std::ops::Range<usize>,
    /// The indexes of the symbols that its body declares.
    pub symbols: std::ops::Range<usize>,
}

/// The numbers by which the code and the debug information refer to a block's start and end.
pub fn scope_markers(block: StmtId) -> [u32; 2] {
    [0, 1].map(|end| 2 * block.index() as u32 + end)
}

#[derive(Clone)]
pub struct Tree {
    pub types: Types,
    pub exprs: Arena<ExprId, Expr>,
    pub stmts: Arena<StmtId, Stmt>,
    pub symbols: Arena<SymbolId, Symbol>,
    pub attributes: Arena<AttributesId, Attributes>,
    pub functions: Arena<FunctionId, Function>,
    pub data: Arena<DataId, Data>,
    pub labels: Arena<LabelId, Label>,
    pub switches: Arena<SwitchId, Switch>,
    pub asms: Arena<AsmId, Asm>,
    pub wides: Arena<WideId, u128>,
    pub strings: Arena<StringId, StringLiteral>,
    /// `asm("…")` at file scope.
    pub file_asm: Vec<(Loc, String)>,
    pub(crate) expr_lists: Vec<ExprId>,
    pub(crate) stmt_lists: Vec<StmtId>,
    pub(crate) inits: Vec<Init>,
    /// Set by an option, or by `#pragma STDC FENV_ACCESS ON`, which the optimiser takes to hold for the whole unit.
    pub uses_float_environment: bool,
}

macro_rules! index_by {
    ($($id:ty => $field:ident: $item:ty,)*) => {$(
        impl std::ops::Index<$id> for Tree {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$field[id]
            }
        }

        impl std::ops::IndexMut<$id> for Tree {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id]
            }
        }
    )*};
}

index_by! {
    ExprId => exprs: Expr,
    StmtId => stmts: Stmt,
    SymbolId => symbols: Symbol,
    LabelId => labels: Label,
}

macro_rules! index_by_list {
    ($($field:ident: $item:ty,)*) => {$(
        impl std::ops::Index<List<$item>> for Tree {
            type Output = [$item];

            #[inline]
            fn index(&self, list: List<$item>) -> &[$item] {
                &self.$field[list.range()]
            }
        }
    )*};
}

index_by_list! {
    expr_lists: ExprId,
    stmt_lists: StmtId,
    inits: Init,
}

impl Tree {
    pub(crate) fn new(target: Target, char_is_signed: bool) -> Tree {
        Tree {
            uses_float_environment: false,
            types: Types::new(target, char_is_signed),
            exprs: Arena::default(),
            stmts: Arena::default(),
            symbols: Arena::default(),
            attributes: Arena::default(),
            functions: Arena::default(),
            data: Arena::default(),
            labels: Arena::default(),
            switches: Arena::default(),
            asms: Arena::default(),
            wides: Arena::default(),
            strings: Arena::default(),
            file_asm: Vec::new(),
            expr_lists: Vec::new(),
            stmt_lists: Vec::new(),
            inits: Vec::new(),
        }
    }

    /// The value of an integer or pointer constant. An `unsigned __int128` may come back negative.
    #[inline]
    pub fn integer(&self, id: ExprId) -> Option<i128> {
        let Expr { kind, ty, .. } = self[id];
        match kind {
            ExprKind::Integer { value, .. } if self.types.is_signed(ty) => Some((value as i64).into()),
            ExprKind::Integer { value, .. } => Some(value.into()),
            ExprKind::Wide { value, .. } if self.types.is_integer(ty) => Some(self.wides[value] as i128),
            _ => None,
        }
    }

    /// The format and bits of a floating-point constant.
    pub fn float(&self, id: ExprId) -> Option<(Format, u128)> {
        match (self[id].kind, self.types.kind(self[id].ty)) {
            (ExprKind::Wide { value, .. }, Kind::Float(format)) => Some((format, self.wides[value])),
            _ => None,
        }
    }

    /// Whether a constant is true, if it is one.
    #[inline]
    pub fn truth(&self, id: ExprId) -> Option<bool> {
        match self[id].kind {
            ExprKind::Integer { value, .. } => Some(value != 0),
            ExprKind::Wide { value, .. } => {
                Some(self.float(id).map_or(self.wides[value] != 0, |(format, bits)| !format.is_zero(bits)))
            }
            _ => None,
        }
    }

    /// Whether a block has variables of its own.
    pub fn declares(&self, items: List<StmtId>) -> bool {
        self[items].iter().any(|&item| matches!(self[item].kind, StmtKind::Declare(..)))
    }

    pub fn attributes_of(&self, symbol: SymbolId) -> &Attributes {
        self[symbol].attributes.map_or(&Attributes::NONE, |id| &self.attributes[id])
    }

    pub fn alignment_of(&self, symbol: SymbolId) -> u32 {
        let attributes = self.attributes_of(symbol);
        match attributes.alignment {
            asked @ 1.. if !attributes.has(Flag::KeepsAlignment) => asked,
            asked => self.types.alignment(self[symbol].ty).max(asked),
        }
    }

    /// The bit-field that an expression names, if it names one.
    #[inline]
    pub fn bit_field(&self, id: ExprId) -> Option<BitField> {
        match self[id].kind {
            ExprKind::Member(_, field) => self.types.fields[field].bits,
            _ => None,
        }
    }

    /// The function that a callee expression names directly.
    pub fn callee(&self, callee: ExprId) -> Option<SymbolId> {
        let (ExprKind::Decay(function) | ExprKind::AddressOf(function)) = self[callee].kind else { return None };
        match self[function].kind {
            ExprKind::Symbol(symbol) if self[symbol].kind == SymbolKind::Function => Some(symbol),
            _ => None,
        }
    }

    /// Calls `visit` on each operand, in the order of the source. Statements inside the expression are not entered.
    pub fn each_operand(&self, id: ExprId, visit: &mut dyn FnMut(ExprId)) {
        use ExprKind::*;
        match self[id].kind {
            Error
            | Integer { .. }
            | Wide { .. }
            | String(_)
            | Symbol(_)
            | LabelAddress(_)
            | OldValue
            | Operand
            | SizeOf(..) => {}
            Member(a, _)
            | Dereference(a)
            | ComplexPart(a, _)
            | AddressOf(a)
            | Decay(a)
            | Convert(a)
            | Cast(a)
            | Unary(_, a) => visit(a),
            Index(a, b)
            | MakeComplex(a, b)
            | Binary(_, a, b)
            | Difference(a, b)
            | LogicalAnd(a, b)
            | LogicalOr(a, b)
            | Comma(a, b)
            | Assign(a, b)
            | Update { target: a, operand: b, .. } => [a, b].into_iter().for_each(visit),
            Conditional(a, b, c) => [a, b, c].into_iter().for_each(visit),
            CompoundLiteral(_, inits) => self[inits].iter().for_each(|init| visit(init.value)),
            Call(callee, arguments) => std::iter::once(callee).chain(self[arguments].iter().copied()).for_each(visit),
            Builtin(_, arguments) => self[arguments].iter().copied().for_each(visit),
            Statements(_, value) => value.into_iter().for_each(visit),
        }
    }
}
