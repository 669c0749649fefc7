//! What passes know about the rest of the translation unit: its call graph, its constants and its other functions.

use crate::inline::SpareLabels;
use crate::{Level, Options};
use tabcc_ir::*;

/// What is known of a function once it has been simplified.
#[derive(Clone, Copy)]
pub struct Summary {
    pub size: u32,
    pub frame_size: u64,
    pub can_be_inlined: bool,
    /// It uses `__builtin_constant_p`, so it was written to shrink when given constants.
    pub wants_constants: bool,
    /// It changes no memory that its caller can see.
    pub only_reads: bool,
}

/// The memory that the result of a call depends on, where the call changes none.
#[derive(Clone, Copy)]
pub enum Reading {
    Nothing,
    /// The object that the first argument points into.
    FirstArgument,
    Anything,
}

/// These never set `errno` in musl. Each has a form for `float` too.
const MATHEMATICS: [&str; 22] = [
    "acos", "asin", "atan", "atan2", "cbrt", "ceil", "cos", "exp", "exp2", "floor", "fmax", "fmin", "fmod", "hypot",
    "log", "log10", "log2", "pow", "round", "sin", "tan", "tanh",
];

pub struct Unit<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    /// The index of each function's body, and of each object's data.
    pub definitions: Table<SymbolId, Option<u32>>,
    pub summaries: Table<SymbolId, Option<Summary>>,
    /// How often code or data names each symbol.
    pub mentions: Table<SymbolId, u32>,
    pub spare_labels: SpareLabels,
    /// If loops may become calls of it.
    pub strlen: Option<SymbolId>,
}

pub fn for_each_mention(function: &Function, mut action: impl FnMut(SymbolId)) {
    for value in function.values() {
        function.for_each_operand(value, |operand| {
            if let Op::Address(symbol, _) = function.op(operand) {
                action(symbol);
            }
        });
    }
}

pub fn symbols_in(data: &Data) -> impl Iterator<Item = SymbolId> {
    data.contents
        .iter()
        .flat_map(|datum| match *datum {
            Datum::Address(symbol, _) => [Some(symbol), None],
            Datum::Difference { left, right, .. } => [Some(left), Some(right)],
            _ => [None, None],
        })
        .flatten()
}

/// The symbols that must exist whatever the unit's own code does.
fn roots(module: &Module) -> impl Iterator<Item = SymbolId> {
    let is_visible = |&id: &SymbolId| module.symbols[id].linkage != Linkage::Internal || module.symbols[id].is_used;
    let listed = module.constructors.iter().chain(&module.destructors).map(|entry| entry.0);
    module
        .symbols
        .ids()
        .filter(is_visible)
        .chain(listed)
        .chain(module.symbols.iter().filter_map(|symbol| symbol.alias_of))
}

/// Only for a unit that plainly uses the C library, since one that is linked without it may have no `strlen`.
fn declare_strlen(module: &mut Module) -> Option<SymbolId> {
    let is_imported = |symbol: &Symbol| {
        !symbol.is_defined && symbol.kind == SymbolKind::Function && symbol.linkage == Linkage::External
    };
    if let Some(known) = module.symbols.ids().find(|&id| module.symbols[id].name == "strlen") {
        return is_imported(&module.symbols[known]).then_some(known);
    }
    let is_sign = |symbol: &Symbol| is_imported(symbol) && ["printf", "puts", "malloc"].contains(&&*symbol.name);
    let strlen = Symbol { name: "strlen".into(), kind: SymbolKind::Function, ..Symbol::default() };
    module.symbols.iter().any(is_sign).then(|| module.symbols.add(strlen))
}

impl<'a> Unit<'a> {
    pub fn new(module: &'a mut Module, functions: &[Function], options: &'a Options) -> Self {
        let spare_labels = SpareLabels::reserve(module, functions);
        let strlen = if options.no_builtins || options.level < Level::Speed { None } else { declare_strlen(module) };
        let count = module.symbols.len();
        let (mut definitions, mut mentions) = (Table::filled(count, None), Table::filled(count, 0));
        for (index, function) in (0..).zip(functions) {
            definitions[function.symbol] = Some(index);
            for_each_mention(function, |symbol| mentions[symbol] += 1);
        }
        for (index, data) in (0..).zip(&module.data) {
            definitions[data.symbol] = Some(index);
        }
        // Two, so that neither looks like a function's only call.
        module.data.iter().flat_map(symbols_in).chain(roots(module)).for_each(|symbol| mentions[symbol] += 2);
        Unit { module, options, definitions, summaries: Table::filled(count, None), mentions, spare_labels, strlen }
    }

    fn body(&self, symbol: SymbolId) -> Option<usize> {
        self.definitions[symbol]
            .filter(|_| self.module.symbols[symbol].kind == SymbolKind::Function)
            .map(|index| index as usize)
    }

    /// The indices of the functions, each after those that it names, except around a cycle.
    pub fn callees_first(&self, functions: &[Function]) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), vec![false; functions.len()]);
        let mut pending: Vec<_> = (0..functions.len()).rev().map(|index| (index, false)).collect();
        while let Some((index, is_ready)) = pending.pop() {
            if is_ready {
                order.push(index);
            } else if !std::mem::replace(&mut seen[index], true) {
                pending.push((index, true));
                for_each_mention(&functions[index], |symbol| {
                    pending.extend(self.body(symbol).map(|callee| (callee, false)))
                });
            }
        }
        order
    }

    pub fn needed(&self, functions: &[Function]) -> Table<SymbolId, bool> {
        let mut needed = Table::filled(self.module.symbols.len(), false);
        let mut pending: Vec<_> = roots(self.module).collect();
        while let Some(symbol) = pending.pop() {
            match (std::mem::replace(&mut needed[symbol], true), self.body(symbol), self.definitions[symbol]) {
                (false, Some(index), _) if !functions[index].is_inline_only => {
                    for_each_mention(&functions[index], |used| pending.push(used))
                }
                (false, None, Some(index)) => pending.extend(symbols_in(&self.module.data[index as usize])),
                _ => {}
            }
        }
        // A table of labels outlives its function only if something else names it.
        for function in
            functions.iter().filter(|function| function.labels.iter().any(|label| needed[label.1])).collect::<Vec<_>>()
        {
            needed[function.symbol] = true;
        }
        needed
    }

    /// Whether the definition in this unit is the one that the program will use.
    pub fn is_final(&self, id: SymbolId) -> bool {
        let symbol = &self.module.symbols[id];
        match symbol.linkage {
            Linkage::Internal => true,
            Linkage::External => !self.options.pic || symbol.visibility != Visibility::Default || !symbol.is_defined,
            Linkage::Weak | Linkage::Common => false,
        }
    }

    pub fn summarize(&mut self, function: &Function) {
        if !self.is_final(function.symbol) && function.inlining != Inlining::Always {
            return;
        }
        let can_be_inlined = function.inlining != Inlining::Never;
        let mut summary = Summary {
            size: 0,
            frame_size: 0,
            can_be_inlined,
            wants_constants: false,
            only_reads: !function.is_inline_only,
        };
        let mut is_used = Table::filled(function.slots.len(), false);
        for value in function.values() {
            let op = function.op(value);
            summary.size += crate::inline::size(function, op);
            function.for_each_operand(value, |operand| {
                if let Op::SlotAddress(slot, _) = function.op(operand) {
                    is_used[slot] = true;
                }
            });
            summary.wants_constants |= matches!(op, Op::Unary(UnaryOp::IsConstant, _));
            summary.can_be_inlined &= !matches!(op, Op::Allocate(_) | Op::IndirectJump(_))
                && !matches!(op, Op::Frame(kind) if kind != FrameValue::ThreadPointer);
            summary.only_reads &= match op {
                Op::Call(call) => self.reading(function, call).is_some(),
                // Through the frame it can tell one call from another.
                Op::Frame(FrameValue::FrameAddress) => false,
                Op::Store { address, access, .. } => {
                    !access.volatile && matches!(function.op(address), Op::SlotAddress(..))
                }
                _ => op.is_removable() || op.is_terminator() || matches!(op, Op::Marker(_)),
            };
        }
        summary.frame_size =
            function.slots.ids().filter(|&slot| is_used[slot]).map(|slot| u64::from(function.slots[slot].size)).sum();
        self.summaries[function.symbol] = Some(summary);
    }

    /// The name of the C library function that a call is to, if it is to one.
    pub fn library_name(&self, function: &Function, call: CallId) -> Option<&'a str> {
        let symbol = &self.module.symbols[function.direct_callee(call)?];
        (!self.options.no_builtins && !symbol.is_defined).then_some(&symbol.name)
    }

    /// `None` if the call may do more than read.
    pub fn reading(&self, function: &Function, call: CallId) -> Option<Reading> {
        if self.summaries[function.direct_callee(call)?].is_some_and(|summary| summary.only_reads) {
            return Some(Reading::Anything);
        }
        match self.library_name(function, call)? {
            "strlen" | "strchr" | "strrchr" | "memchr" => Some(Reading::FirstArgument),
            "strcmp" | "strncmp" | "strstr" | "memcmp" => Some(Reading::Anything),
            "isalnum" | "isalpha" | "isdigit" | "islower" | "ispunct" | "isspace" | "isupper" | "tolower"
            | "toupper" => Some(Reading::Anything),
            _ if self.options.float_environment => None,
            name => MATHEMATICS.contains(&name.strip_suffix('f').unwrap_or(name)).then_some(Reading::Nothing),
        }
    }

    fn data(&self, symbol: SymbolId) -> Option<&'a Data> {
        let index = self.definitions[symbol].filter(|_| self.module.symbols[symbol].kind != SymbolKind::Function)?;
        self.is_final(symbol).then(|| &self.module.data[index as usize])
    }

    /// The size of an object that is certain to exist.
    pub fn object_size(&self, symbol: SymbolId) -> Option<u64> {
        self.data(symbol).map(|data| data.size)
    }

    /// The floating value that a load from a constant object gives, if it is near the object's start.
    pub fn constant_at(&self, symbol: SymbolId, offset: i64, stored: Stored) -> Option<Op> {
        const MOST_STEPS: usize = 256;
        let data = self.data(symbol).filter(|_| self.module.symbols[symbol].is_constant && stored.size() <= 8)?;
        let (mut offset, size) = (u64::try_from(offset).ok()?, stored.size() as usize);
        for datum in data.contents.iter().take(MOST_STEPS) {
            if offset >= datum.size() {
                offset -= datum.size();
                continue;
            }
            let (mut bytes, range) = ([0; 8], offset as usize..offset as usize + size);
            match datum {
                _ if offset + size as u64 > datum.size() => return None,
                &Datum::Address(target, addend) => {
                    return (stored == Stored::I64 && addend.abs() < 1 << 20).then_some(Op::Address(target, addend));
                }
                Datum::Integer { value, .. } => bytes[..size].copy_from_slice(&value.to_le_bytes()[range]),
                Datum::Bytes(contents) => bytes[..size].copy_from_slice(&contents[range]),
                Datum::Zeros(_) => {}
                Datum::Difference { .. } => return None,
            }
            let bits = i64::from_le_bytes(bytes);
            return Some(Op::Constant(match stored {
                Stored::I8 => (bits as i8).into(),
                Stored::I16 => (bits as i16).into(),
                _ => fold::normalize(stored.ty(), bits),
            }));
        }
        None
    }
}
