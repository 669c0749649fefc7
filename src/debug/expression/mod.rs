//! Evaluates C expressions in a frame of the stopped program.

mod call;
mod evaluate;
mod names;
mod parse;
mod tokens;
pub mod types;
mod value;

pub use names::Variables;
pub use tokens::unescape;
pub use value::{Home, Number, Value, extend, little_endian};

use crate::Result;
use crate::debugger::Debugger;
use crate::registers::Register;
use parse::{Expression, parse, sequence};
use std::ops::Range;
use tabcc_symbols::{Encoding, Frame, Kind, Symbols, Type};

/// In bytes. The length of an array that has yet to be made can be anything.
const LARGEST_VALUE: u64 = 16 << 20;

pub struct Scope<'a> {
    pub debugger: Debugger<'a>,
    pub frame: Frame,
    /// The memory that has been read.
    pub reads: Vec<Range<u64>>,
    pub uses_locals: bool,
    /// Whether assignments and calls are allowed.
    pub may_change: bool,
    /// Only types are wanted: memory reads as zeros, and nothing is changed.
    is_dry: bool,
}

impl<'a> Scope<'a> {
    pub fn new(debugger: Debugger<'a>, frame: Frame) -> Scope<'a> {
        Scope { debugger, frame, reads: Vec::new(), uses_locals: false, may_change: true, is_dry: false }
    }

    pub fn symbols(&self) -> &Symbols {
        &self.debugger.state.symbols
    }

    pub fn evaluate(&mut self, text: &str) -> Result<Value> {
        self.value_of(&sequence(parse(text, self)?))
    }

    /// Each of some expressions that are separated by commas, fetched.
    pub fn evaluate_list(&mut self, text: &str) -> Result<Vec<Value>> {
        parse(text, self)?.iter().map(|item| self.value_of(item).and_then(|value| self.fetch(value))).collect()
    }

    /// Also says whether the text named a type, and not a value.
    pub fn type_of(&mut self, text: &str) -> Result<(Type, bool)> {
        let expression = sequence(parse(text, self)?);
        Ok((self.dry_type(&expression)?, matches!(expression, Expression::Type(_))))
    }

    fn dry_type(&mut self, expression: &Expression) -> Result<Type> {
        if let Expression::Type(ty) = expression {
            return Ok(ty.clone());
        }
        let was_dry = std::mem::replace(&mut self.is_dry, true);
        let value = self.value_of(expression);
        self.is_dry = was_dry;
        Ok(value?.ty)
    }

    pub fn holds(&mut self, text: &str) -> Result<bool> {
        let value = self.evaluate(text)?;
        self.is_true(value)
    }

    fn is_true(&mut self, value: Value) -> Result<bool> {
        Ok(self.number(value)?.is_true())
    }

    /// An array or a function stands for its address.
    pub fn address(&mut self, text: &str) -> Result<u64> {
        let value = self.evaluate(text)?;
        Ok(self.number(value)?.integer() as u64)
    }

    fn read(&mut self, address: u64, size: u64) -> Result<Vec<u8>> {
        if size > LARGEST_VALUE {
            return Err(format!("value requires {size} bytes, which is more than max-value-size"));
        }
        if self.is_dry {
            return Ok(vec![0; size as usize]);
        }
        self.reads.push(address..address.saturating_add(size));
        self.debugger.read(address, size as usize)
    }

    /// Gives the value its contents, unless it is a function or has been optimised out.
    pub fn fetch(&mut self, value: Value) -> Result<Value> {
        let contents = match (&value.contents, &value.home) {
            _ if types::is_named(&value.ty, types::UNKNOWN_DATA) => {
                let name = value
                    .address()
                    .and_then(|address| self.symbols().symbol_at(address))
                    .map_or("it", |symbol| symbol.0);
                return Err(format!("'{name}' has unknown type; cast it to its declared type"));
            }
            _ if matches!(value.ty.kind(), Kind::Function { .. }) => return Ok(value),
            (Some(_), _) | (_, Home::OptimisedOut) => return Ok(value),
            (_, &Home::Memory(address)) => Some(self.read(address, value.ty.size())?.into()),
            (_, &Home::Bits(address, shift, width)) => {
                Value::field(&value.ty, &self.read(address, (shift + width).div_ceil(8).into())?, shift, width).contents
            }
            _ => return Err("no such vector element".into()),
        };
        Ok(Value { contents, ..value })
    }

    /// Turns an array or a function into a pointer.
    fn decay(&mut self, value: Value) -> Result<Value> {
        let pointer = match value.ty.kind() {
            Kind::Array(element, _) => element.pointer(),
            Kind::Function { .. } => value.ty.pointer(),
            _ => return Ok(value),
        };
        Ok(Value::integer(pointer, address_of(&value)?.into()))
    }

    pub fn number(&mut self, value: Value) -> Result<Number> {
        let value = self.decay(value).and_then(|value| self.fetch(value))?;
        match value.ty.encoding() {
            _ if value.contents.is_none() && !self.is_dry => Err("value has been optimized out".into()),
            Some(Encoding::Float) => {
                let format = types::float_format(&value.ty, self.frame.target)?;
                // What follows the sign is padding.
                Ok(Number::Float(format, value.bits() & (format.sign_bit() | (format.sign_bit() - 1))))
            }
            None | Some(Encoding::Complex) => Err("Argument to arithmetic operation not a number or boolean.".into()),
            _ => Ok(Number::Integer(value.as_integer())),
        }
    }

    fn ensure_changeable(&self) -> Result<()> {
        if self.may_change {
            self.debugger.ensure_changeable()
        } else {
            Err("This expression may not change the program.".into())
        }
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        self.ensure_changeable()?;
        let written = self.debugger.with_memory(|_, memory| memory.write(address, bytes));
        self.debugger.select_thread(self.debugger.state.thread);
        written.map_err(|fault| format!("Cannot access memory at address {:#x}", fault.address))
    }

    fn write_register(&mut self, register: Register, value: &Value) -> Result<()> {
        self.ensure_changeable()?;
        let state = &mut *self.debugger.state;
        if self.frame.is_calling || state.timeline.job.is_in_system_call(state.thread) {
            return Err("Only the registers of the innermost frame can be set, and not during a system call.".into());
        }
        let mut registers = state.registers();
        let mask = extend(u128::MAX, value.ty.size().saturating_mul(8), false) as u128;
        let bits = register.read(&self.frame, &registers) & !mask | value.bits();
        register.write(&mut registers, bits);
        self.frame = Frame::innermost(&registers);
        state.timeline.set_registers(self.debugger.system, state.thread, registers);
        Ok(())
    }

    fn assign(&mut self, place: &Value, value: Value) -> Result<Value> {
        let value = if let Home::Variable(_) = place.home { value } else { self.convert(value, &place.ty)? };
        let mut value = self.fetch(value)?;
        match &place.home {
            Home::Nowhere | Home::OptimisedOut => return Err("Left operand of assignment is not an lvalue.".into()),
            _ if self.is_dry => {}
            Home::Variable(name) => self.debugger.state.variables.set(name, value.clone()),
            &Home::Memory(address) => self.write(address, value.bytes())?,
            &Home::Register(register) => self.write_register(register, &value)?,
            &Home::Bits(address, shift, width) => {
                let (old, mask) =
                    (self.read(address, (shift + width).div_ceil(8).into())?, ((1 << width) - 1) << shift);
                let new = (little_endian(&old) & !mask | value.bits() << shift & mask).to_le_bytes();
                self.write(address, &new[..old.len()])?;
                value = Value::field(&place.ty, &new, shift, width);
            }
        }
        Ok(Value { home: place.home.clone(), ..value })
    }
}

fn address_of(value: &Value) -> Result<u64> {
    value.address().ok_or_else(|| "Attempt to take address of value not located in memory.".into())
}
