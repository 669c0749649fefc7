//! What a name means in a frame: a variable, a function, an enumerator, a bare symbol, a register or a `$` variable.

use super::{Home, Scope, Value, types};
use crate::Result;
use crate::registers::{self, Register};
use std::collections::BTreeMap;
use tabcc_symbols::{Context, Encoding, Frame, Kind, Place, Type, Variable};

/// How far out `function::variable` looks for a call of the function.
const MOST_FRAMES: usize = 10_000;

/// The debugger's own variables, and the values that it has printed.
#[derive(Default)]
pub struct Variables {
    named: BTreeMap<String, Value>,
    pub history: Vec<Value>,
}

impl Variables {
    pub fn set(&mut self, name: &str, value: Value) {
        self.named.insert(name.into(), value);
    }

    /// `$` is the last value, `$$n` counts back from it and `$n` counts from the first.
    fn recall(&self, name: &str) -> Option<Result<Value>> {
        let count = self.history.len();
        let number = match name.strip_prefix('$') {
            Some("") => count.saturating_sub(1),
            Some(back) => count.saturating_sub(back.parse().ok()?),
            None if name.is_empty() => count,
            None => name.parse().ok()?,
        };
        Some(
            self.history
                .get(number.wrapping_sub(1))
                .cloned()
                .ok_or_else(|| format!("History has not yet reached ${number}.")),
        )
    }
}

impl Scope<'_> {
    /// The parameters and locals that are in scope, the innermost first.
    pub fn locals(&self) -> Vec<Variable> {
        let site = self.frame.site();
        let all = self.symbols().function_at(site).map_or_else(Vec::new, |function| function.variables(site));
        all.into_iter().filter(|variable| variable.is_in_scope).collect()
    }

    /// Also says whether it is a local.
    pub(super) fn variable(&self, name: &str) -> Option<(Variable, bool)> {
        let is_named = |variable: &Variable| *variable.name() == *name;
        let local = self.locals().into_iter().find(is_named).map(|local| (local, true));
        local.or_else(|| Some((self.symbols().globals(self.frame.site()).find(is_named)?, false)))
    }

    pub fn value_in(&mut self, variable: &Variable, frame: &Frame) -> Value {
        let registers = &self.debugger.state.registers();
        let (ty, place) = self.debugger.with_memory(|symbols, memory| {
            let context = &mut Context { symbols, frame, registers, memory };
            (variable.ty(context), variable.place(context))
        });
        match place {
            Place::Memory(address) => Value::at(ty, address),
            Place::Bytes(bytes) => Value::of(ty, &bytes),
            Place::OptimisedOut => Value { ty, home: Home::OptimisedOut, contents: None },
            Place::Register(number) => {
                let value = Value::of(ty, &frame.registers[usize::from(number)].to_le_bytes());
                Value { home: Home::Register(Register::General(number)), ..value }
            }
        }
    }

    pub(super) fn named(&mut self, name: &str) -> Result<Value> {
        if let Some((variable, is_local)) = self.variable(name) {
            let value = self.value_in(&variable, &self.frame.clone());
            self.uses_locals |=
                is_local && value.address().is_none_or(|address| self.symbols().module_at(address).is_none());
            return Ok(value);
        }
        let symbols = self.symbols();
        let function = symbols.functions().find(|function| *function.name() == *name);
        let function = function
            .filter(|function| function.is_compiled())
            .map(|function| Value::at(function.ty(), function.code().start));
        let enumerator =
            || symbols.enumerator(name, self.frame.site()).map(|(ty, value)| Value::integer(ty, value.into()));
        let bare = || {
            let (range, is_code) = symbols.symbols_named(name).next()?;
            let data = || Type::base(types::UNKNOWN_DATA, 1, Encoding::Unsigned);
            Some(Value::at(if is_code { types::function(types::library_result(name)) } else { data() }, range.start))
        };
        let constant = || match name {
            "NULL" => Some(Value::integer(Type::from(Kind::Void).pointer(), 0)),
            "true" | "false" => Some(Value::integer(types::int(), (name == "true").into())),
            _ => None,
        };
        let found = function.or_else(enumerator).or_else(bare).or_else(constant);
        found.ok_or_else(|| format!("No symbol \"{name}\" in current context."))
    }

    /// A variable of the innermost call of a function, or a static one of a function or a file.
    pub(super) fn scoped(&mut self, owner: &str, name: &str) -> Result<Value> {
        let missing = || format!("No symbol \"{name}\" in specified context.");
        let Some(function) = self.symbols().functions().find(|function| *function.name() == *owner) else {
            let is_in_file =
                |global: &Variable| global.declared().is_some_and(|at| crate::locations::is_file(&at, owner));
            let global = self.symbols().globals(0).find(|global| *global.name() == *name && is_in_file(global));
            return Ok(self.value_in(&global.ok_or_else(missing)?, &self.frame.clone()));
        };
        let frame = self.debugger.frames(MOST_FRAMES).into_iter().find(|frame| function.code().contains(&frame.site()));
        let variables = function.variables(frame.as_ref().map_or(function.code().start, Frame::site));
        let variable =
            variables.iter().find(|variable| variable.is_in_scope && *variable.name() == *name).ok_or_else(missing)?;
        let value = self.value_in(variable, frame.as_ref().unwrap_or(&self.frame.clone()));
        let is_static = value.address().is_some_and(|address| self.symbols().module_at(address).is_some());
        if frame.is_some() || is_static {
            Ok(value)
        } else {
            Err(format!("No frame is currently executing in block {owner}."))
        }
    }

    pub fn register(&self, name: &str) -> Option<Value> {
        let (register, ty) = registers::find(self.frame.target, name)?;
        let bits = register.read(&self.frame, &self.debugger.state.registers());
        Some(Value { home: Home::Register(register), ..Value::of(ty, &bits.to_le_bytes()) })
    }

    pub(super) fn dollar(&mut self, name: &str) -> Result<Value> {
        let variables = &self.debugger.state.variables;
        variables.recall(name).or_else(|| self.register(name).map(Ok)).unwrap_or_else(|| {
            let value = variables.named.get(name).cloned().unwrap_or_else(|| Value::of(Kind::Void.into(), &[]));
            Ok(Value { home: Home::Variable(name.into()), ..value })
        })
    }
}
