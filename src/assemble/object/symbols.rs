//! What each symbol stands for, and arithmetic on values.
//!
//! An expression that cannot be worked out yet becomes an anonymous symbol, so that every operand is a `Value`.

use super::ObjectBuilder;
use super::section::Position;
use tabcc_elf::abi;
use tabcc_isa::{Modifier, Symbol, Value};

#[derive(Clone, Copy, Default)]
pub enum State {
    #[default]
    Undefined,
    Label(Position),
    Constant(i64),
    /// An index into `ObjectBuilder::expressions`.
    Expression(u32),
    /// With its alignment.
    Common(u64),
}

#[derive(Clone, Copy, Default)]
pub struct SymbolData {
    pub state: State,
    pub binding: Option<abi::SymbolBind>,
    pub kind: abi::SymbolType,
    pub visibility: abi::SymbolVisibility,
    pub in_relocation: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Or,
    OrNot,
    And,
    Xor,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    BothTrue,
    EitherTrue,
}

impl Operator {
    /// A true comparison is -1, as in GNU as.
    fn apply(self, left: i64, right: i64) -> Result<i64, String> {
        let shift = u32::try_from(right).unwrap_or(u32::MAX);
        Ok(match self {
            Operator::Divide | Operator::Remainder if right == 0 => return Err("division by zero".into()),
            Operator::Add => left.wrapping_add(right),
            Operator::Subtract => left.wrapping_sub(right),
            Operator::Multiply => left.wrapping_mul(right),
            Operator::Divide => left.wrapping_div(right),
            Operator::Remainder => left.wrapping_rem(right),
            Operator::ShiftLeft => left.checked_shl(shift).unwrap_or(0),
            Operator::ShiftRight => (left as u64).checked_shr(shift).unwrap_or(0) as i64,
            Operator::Or => left | right,
            Operator::OrNot => left | !right,
            Operator::And => left & right,
            Operator::Xor => left ^ right,
            Operator::Equal => -i64::from(left == right),
            Operator::NotEqual => -i64::from(left != right),
            Operator::Less => -i64::from(left < right),
            Operator::LessOrEqual => -i64::from(left <= right),
            Operator::Greater => -i64::from(left > right),
            Operator::GreaterOrEqual => -i64::from(left >= right),
            Operator::BothTrue => (left != 0 && right != 0).into(),
            Operator::EitherTrue => (left != 0 || right != 0).into(),
        })
    }
}

/// A value after layout: `symbol + addend - base`.
#[derive(Clone, Copy, Default)]
pub struct Resolved {
    /// The symbol that a relocation would name, and where it is if this object defines it.
    pub symbol: Option<(Symbol, Option<Position>)>,
    pub addend: i64,
    pub base: Option<Position>,
}

impl Resolved {
    pub fn as_number(self) -> Option<i64> {
        (self.symbol.is_none() && self.base.is_none()).then_some(self.addend)
    }
}

/// Bounds the work on one expression, which also catches a symbol defined in terms of itself.
const MAX_STEPS: u32 = 256;

impl ObjectBuilder {
    #[inline]
    pub(super) fn register(&mut self, symbol: Symbol) -> Symbol {
        if self.symbols.len() < self.names.count() {
            self.symbols.push(SymbolData::default());
        }
        symbol
    }

    pub(crate) fn named(&mut self, name: &[u8]) -> Symbol {
        let symbol = self.names.named(name);
        self.register(symbol)
    }

    pub(crate) fn anonymous(&mut self) -> Symbol {
        let symbol = self.names.anonymous();
        self.register(symbol)
    }

    pub(super) fn label_at(&mut self, position: Position) -> Symbol {
        let symbol = self.anonymous();
        self.symbols[symbol.index()].state = State::Label(position);
        symbol
    }

    /// `.`
    pub(crate) fn here(&mut self) -> Symbol {
        self.label_at(self.position())
    }

    pub(crate) fn state(&self, symbol: Symbol) -> State {
        self.symbols[symbol.index()].state
    }

    #[inline]
    pub(super) fn give_state(&mut self, symbol: Symbol, state: State) {
        match self.state(symbol) {
            State::Undefined => self.symbols[symbol.index()].state = state,
            _ => self.error(format!("symbol '{}' is already defined", self.names.spelling(symbol))),
        }
    }

    pub(crate) fn set_kind(&mut self, symbol: Symbol, kind: abi::SymbolType) {
        self.symbols[symbol.index()].kind = kind;
    }

    pub(crate) fn set_size(&mut self, symbol: Symbol, size: Value) {
        self.sizes.push((symbol, size, self.location));
    }

    pub(super) fn equate(&mut self, symbol: Symbol, value: Value) {
        let state =
            value.as_number().map_or_else(|| self.expression(Operator::Add, value, Value::default()), State::Constant);
        self.give_state(symbol, state);
    }

    /// `.set`, which may give a name a new value. Earlier uses keep the old one.
    pub(crate) fn assign(&mut self, name: &[u8], value: Value) {
        let mut symbol = self.named(name);
        match self.state(symbol) {
            State::Constant(_) | State::Expression(_) => {
                let old = &mut self.symbols[symbol.index()];
                let data = SymbolData { state: State::Undefined, binding: old.binding.take(), ..*old };
                symbol = self.names.replace(symbol);
                self.symbols.push(data);
            }
            State::Undefined | State::Label(_) | State::Common(_) => {}
        }
        self.equate(symbol, value);
    }

    fn expression(&mut self, operator: Operator, left: Value, right: Value) -> State {
        self.expressions.push((operator, left, right));
        State::Expression(self.expressions.len() as u32 - 1)
    }

    fn postpone(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        let symbol = self.anonymous();
        self.symbols[symbol.index()].state = self.expression(operator, left, right);
        symbol.into()
    }

    /// The label that a symbol is, or is another name for, and its distance from that label.
    fn label_behind(&self, symbol: Symbol) -> Option<(Position, i64)> {
        let label = |symbol| if let State::Label(position) = self.state(symbol) { Some(position) } else { None };
        let State::Expression(index) = self.state(symbol) else { return Some((label(symbol)?, 0)) };
        let (operator, left, right) = self.expressions[index as usize];
        (operator == Operator::Add && right == Value::default()).then_some((label(left.symbol?)?, left.addend))
    }

    /// Whether a value will be a plain number, even if it is not known yet.
    pub(crate) fn is_absolute(&self, mut value: Value) -> bool {
        for _ in 0..MAX_STEPS {
            let Some(symbol) = value.symbol else { return true };
            let State::Expression(index) = self.state(symbol) else { break };
            match self.expressions[index as usize] {
                (Operator::Add, left, _) => value = left,
                _ => return true,
            }
        }
        false
    }

    pub(super) fn subtract(&mut self, left: Value, right: Value) -> Value {
        let difference = left.addend.wrapping_sub(right.addend);
        let Some(base) = right.symbol else { return Value { addend: difference, ..left } };
        if let (Some((end, past_end)), Some((start, past_start))) =
            (left.symbol.and_then(|end| self.label_behind(end)), self.label_behind(base))
            && (end.section, end.fragments) == (start.section, start.fragments)
        {
            let distance = (end.bytes as i64 - start.bytes as i64).wrapping_add(past_end).wrapping_sub(past_start);
            return Value::number(difference.wrapping_add(distance));
        }
        self.postpone(Operator::Subtract, left, right).with(left.modifier)
    }

    pub(crate) fn combine(&mut self, operator: Operator, left: Value, right: Value) -> Result<Value, String> {
        Ok(match (operator, left.as_number(), right.as_number()) {
            (_, Some(left), Some(right)) => Value::number(operator.apply(left, right)?),
            (Operator::Add, Some(number), None) => right.plus(number),
            (Operator::Add, None, Some(number)) => left.plus(number),
            (Operator::Subtract, ..) => self.subtract(left, right),
            _ => self.postpone(operator, left, right),
        })
    }

    #[inline]
    pub(super) fn resolve(&self, value: Value) -> Result<Resolved, String> {
        match value.symbol.map(|symbol| (symbol, self.state(symbol))) {
            Some((symbol, State::Label(position))) => {
                Ok(Resolved { symbol: Some((symbol, Some(position))), addend: value.addend, base: None })
            }
            _ => self.resolve_within(value, &mut { MAX_STEPS }),
        }
    }

    pub(super) fn resolve_number(&self, value: Value) -> Result<i64, String> {
        let resolved = self.resolve(value)?;
        resolved.as_number().ok_or_else(|| self.not_constant(resolved))
    }

    pub(super) fn not_constant(&self, resolved: Resolved) -> String {
        match resolved.symbol {
            Some((symbol, None)) => {
                format!("'{}' is undefined, and a constant is needed here", self.names.spelling(symbol))
            }
            Some((symbol, _)) => {
                format!("'{}' is an address, and a constant is needed here", self.names.spelling(symbol))
            }
            None => "a constant is needed here".into(),
        }
    }

    fn resolve_within(&self, value: Value, steps: &mut u32) -> Result<Resolved, String> {
        let plain = Resolved { addend: value.addend, ..Resolved::default() };
        let Some(symbol) = value.symbol else { return Ok(plain) };
        let index = match self.state(symbol) {
            State::Undefined | State::Common(_) => return Ok(Resolved { symbol: Some((symbol, None)), ..plain }),
            State::Label(position) => return Ok(Resolved { symbol: Some((symbol, Some(position))), ..plain }),
            State::Constant(number) => return Ok(Resolved { addend: number.wrapping_add(value.addend), ..plain }),
            State::Expression(index) => index,
        };
        *steps = steps.checked_sub(1).ok_or_else(|| {
            format!(
                "'{}' is defined in terms of itself, or through more than {MAX_STEPS} steps",
                self.names.spelling(symbol)
            )
        })?;
        let (operator, left, right) = self.expressions[index as usize];
        let (left, right) = (self.resolve_within(left, steps)?, self.resolve_within(right, steps)?);
        let mut result = self.apply_resolved(operator, left, right)?;
        // An alias is a symbol in its own right, with its own binding.
        if let (Some((_, Some(position))), None) = (result.symbol, result.base)
            && !self.names.is_anonymous(symbol)
        {
            let bytes = position.bytes.wrapping_add(result.addend as u32);
            result = Resolved { symbol: Some((symbol, Some(Position { bytes, ..position }))), ..Resolved::default() };
        }
        Ok(Resolved { addend: result.addend.wrapping_add(value.addend), ..result })
    }

    fn apply_resolved(&self, operator: Operator, left: Resolved, right: Resolved) -> Result<Resolved, String> {
        let addend = operator.apply(left.addend, right.addend)?;
        match (operator, left.as_number(), right.as_number(), right.symbol) {
            (_, Some(_), Some(_), _) | (Operator::Add | Operator::Subtract, _, Some(_), _) => {
                Ok(Resolved { addend, ..left })
            }
            (Operator::Add, Some(_), ..) => Ok(Resolved { addend, ..right }),
            (Operator::Subtract, _, _, Some((_, Some(start)))) if left.base.is_none() && right.base.is_none() => {
                Ok(match left.symbol {
                    Some((_, Some(end))) if end.section == start.section => {
                        let distance = self.offset(end) as i64 - self.offset(start) as i64;
                        Resolved { addend: addend.wrapping_add(distance), ..Resolved::default() }
                    }
                    _ => Resolved { addend, base: Some(start), ..left },
                })
            }
            _ => Err(self.not_constant(if right.as_number().is_none() { right } else { left })),
        }
    }

    /// Whether a reference to a symbol in this object may be settled here, with no relocation.
    pub(super) fn is_settled(&self, symbol: Symbol, modifier: Modifier, is_jump: bool) -> bool {
        let data = &self.symbols[symbol.index()];
        match (data.binding, modifier) {
            _ if data.kind == abi::STT_GNU_IFUNC => false,
            (None | Some(abi::STB_LOCAL), Modifier::None | Modifier::Plt) => true,
            (Some(abi::STB_GLOBAL), Modifier::None) => is_jump,
            (Some(abi::STB_GLOBAL), Modifier::Plt) => is_jump && data.visibility != abi::STV_DEFAULT,
            _ => false,
        }
    }
}
