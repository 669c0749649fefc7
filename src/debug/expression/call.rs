//! Calls one of the program's functions from an expression. The program then goes on as if it had not.

use super::parse::Expression;
use super::{Scope, Value, types};
use crate::Result;
use crate::debugger::Debugger;
use crate::registers::{Register, argument_registers};
use crate::timeline::{Halt, Probe};
use tabcc_cpu::{Registers, Slot};
use tabcc_linux::{Status, signal};
use tabcc_platform::Target;
use tabcc_symbols::{Encoding, Kind, Type};

/// The host waits for the call, so it must not run for ever.
const MOST_INSTRUCTIONS: u64 = 200_000_000;
const MOST_SLICES: u32 = 100_000;

/// Leaves room for a leaf function's variables.
const RED_ZONE: u64 = 128;
const VECTOR_ARGUMENTS: u8 = 8;

impl Scope<'_> {
    /// `cast` stands for the result of a function that has no DWARF.
    pub(super) fn call(
        &mut self,
        function: &Expression,
        arguments: &[Expression],
        cast: Option<&Type>,
    ) -> Result<Value> {
        if let Some(value) = self.string_function(function, arguments)? {
            return Ok(value);
        }
        let function = self.value_of(function)?;
        let ty = function.ty.element().unwrap_or(&function.ty).clone();
        let Kind::Function { result, parameters, is_variadic, has_prototype } = ty.kind() else {
            return Err("Cannot perform a call on a value that is not a function.".into());
        };
        if arguments.len() < parameters.len() || arguments.len() > parameters.len() && *has_prototype && !is_variadic {
            return Err(format!(
                "Too {} arguments in function call.",
                if arguments.len() < parameters.len() { "few" } else { "many" }
            ));
        }
        let address = self.number(function)?.integer() as u64;
        let result =
            if types::is_named(result, types::UNKNOWN_RESULT) { cast } else { Some(result) }.ok_or_else(|| {
                let name = self.symbols().symbol_at(address).map_or("it", |symbol| symbol.0);
                format!("'{name}' has unknown return type; cast the call to its declared return type")
            })?;
        let mut values = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let value = self.value_of(argument)?;
            let promoted =
                if value.ty.encoding() == Some(Encoding::Float) { types::double() } else { types::integer(8, true) };
            // The user's own function may keep a string, which then goes on the heap. Any other goes on the stack.
            let may_be_kept = index < parameters.len() && self.symbols().address_of("malloc").is_some();
            let is_for_stack = matches!(argument, Expression::Text(_)) && !may_be_kept;
            let value =
                if is_for_stack { value } else { self.convert(value, parameters.get(index).unwrap_or(&promoted))? };
            values.push(self.fetch(value)?);
        }
        if self.is_dry { Ok(Value::at(result.clone(), 0)) } else { self.invoke(address, &values, result) }
    }

    /// Conditions often use these, so they are worked out here. That is quick, and can be done in the past too.
    fn string_function(&mut self, function: &Expression, arguments: &[Expression]) -> Result<Option<Value>> {
        let (Expression::Name(name) | Expression::Dollar(name)) = function else { return Ok(None) };
        let is_users = |scope: &Scope| scope.symbols().functions().any(|function| *function.name() == **name);
        Ok(Some(match (name.as_str(), arguments) {
            ("strlen" | "strcmp", _) if is_users(self) => return Ok(None),
            ("strlen" | "_strlen", [text]) => {
                Value::integer(types::integer(8, false), self.string(text)?.len() as i128)
            }
            ("_streq", [left, right]) => {
                Value::integer(types::int(), (self.string(left)? == self.string(right)?).into())
            }
            ("strcmp", [left, right]) => {
                let [left, right] = [self.string(left)?, self.string(right)?].map(|text| text.into_iter().chain([0]));
                let mut differences = left.zip(right).map(|(left, right)| i128::from(left) - i128::from(right));
                Value::integer(types::int(), differences.find(|&difference| difference != 0).unwrap_or(0))
            }
            _ => return Ok(None),
        }))
    }

    fn string(&mut self, expression: &Expression) -> Result<Vec<u8>> {
        let value = self.value_of(expression)?;
        if self.is_dry || value.address().is_none() && matches!(value.ty.kind(), Kind::Array(..)) {
            return Ok(value.bytes().iter().copied().take_while(|&byte| byte != 0).collect());
        }
        let address = self.number(value)?.integer() as u64;
        let (bytes, error) = self.debugger.read_string(address, super::LARGEST_VALUE as usize);
        self.reads.push(address..address.saturating_add(bytes.len() as u64 + 1));
        error.map_or(Ok(bytes), Err)
    }

    /// For a string that is to outlive the expression.
    pub(super) fn copy_to_heap(&mut self, value: Value) -> Result<u64> {
        if self.is_dry {
            return Ok(0);
        }
        let malloc =
            self.symbols().address_of("malloc").ok_or("This needs the program to have a function \"malloc\".")?;
        let size = Value::integer(types::integer(8, false), value.ty.size().into());
        let address = self.invoke(malloc, std::slice::from_ref(&size), &size.ty)?.bits() as u64;
        self.write(address, value.bytes()).map(|()| address)
    }

    /// Passes the arguments in registers, with any strings on the stack.
    fn prepare(
        &mut self,
        registers: &mut Registers,
        arguments: &[Value],
        result: &Type,
        return_address: u64,
    ) -> Result<()> {
        let (target, mut sp) = (registers.target, registers.sp().wrapping_sub(RED_ZONE));
        let (mut integers, mut vectors) = (argument_registers(target).iter(), 0..VECTOR_ARGUMENTS);
        let unsupported =
            || "Only functions whose arguments are numbers and pointers in registers can be called.".to_owned();
        if result.is_record() && result.size() > 16 {
            return Err("A function that returns a large struct cannot be called.".into());
        }
        for argument in arguments {
            let bits = match (argument.ty.kind(), argument.ty.encoding()) {
                (Kind::Array(..), _) => {
                    sp = sp.wrapping_sub(argument.ty.size());
                    self.write(sp, argument.bytes()).map(|()| sp)?
                }
                (_, None | Some(Encoding::Complex)) => return Err(unsupported()),
                _ if argument.ty.size() > 8 => return Err(unsupported()),
                (_, Some(Encoding::Float)) => {
                    Register::Vector(vectors.next().ok_or_else(unsupported)?).write(registers, argument.bits());
                    continue;
                }
                _ => argument.as_integer() as u64,
            };
            registers[Slot(*integers.next().ok_or_else(unsupported)?)] = bits;
        }
        sp &= !15;
        if target == Target::X86_64 {
            (sp, registers[Slot(0)]) = (sp.wrapping_sub(8), vectors.start.into());
            self.write(sp, &return_address.to_le_bytes())?;
        } else {
            registers[Slot(30)] = return_address;
        }
        registers.set_sp(sp);
        Ok(())
    }

    fn invoke(&mut self, function: u64, arguments: &[Value], result: &Type) -> Result<Value> {
        self.ensure_changeable()?;
        let state = &*self.debugger.state;
        let (thread, saved, start) = (state.thread, state.registers(), state.timeline.now().time);
        if start == 0 {
            return Err("You can't do that without a process to debug.".into());
        }
        if state.timeline.job.is_in_system_call(thread) {
            return Err("A function cannot be called during a system call.".into());
        }
        // The program's entry point never runs again, so it can stand for the caller.
        let entry =
            self.symbols().modules().first().map_or(0, |first| first.binary.elf.header.entry.wrapping_add(first.bias));
        let mut registers = saved.clone();
        self.prepare(&mut registers, arguments, result, entry)?;
        registers.pc = function;
        let timeline = &mut self.debugger.state.timeline;
        let (held, announced) = (timeline.job.hold_signals(thread), timeline.recorder.announced_signals);
        timeline.set_registers(self.debugger.system, thread, registers);
        let strangers = timeline.probe().strangers.clone();
        let probe = std::mem::replace(timeline.probe(), Probe::with_strangers(strangers));
        let outcome = self.run_to(entry, start);
        self.debugger.state.thread = thread;
        let value = outcome
            .map(|()| self.debugger.returned_value(result.clone()).filter(|_| !matches!(result.kind(), Kind::Void)));
        let timeline = &mut self.debugger.state.timeline;
        *timeline.probe() = probe;
        timeline.job.restore_signals(thread, held);
        timeline.recorder.announced_signals = announced;
        timeline.set_registers(self.debugger.system, thread, saved);
        timeline.detours.push(start..timeline.now().time);
        Ok(value?.unwrap_or_else(|| Value::of(Kind::Void.into(), &[])))
    }

    fn run_to(&mut self, entry: u64, start: u64) -> Result<()> {
        let (thread, debugger) = (self.debugger.state.thread, &mut self.debugger);
        let arm = |debugger: &mut Debugger| {
            let allocator = debugger.state.heap.iter().flat_map(|heap| heap.breakpoints());
            let mut breakpoints: Vec<u64> = allocator.chain([entry]).collect();
            breakpoints.sort_unstable();
            debugger.state.timeline.probe().traps.breakpoints = breakpoints.into();
        };
        arm(debugger);
        for _ in 0..MOST_SLICES {
            let timeline = &mut debugger.state.timeline;
            let Some(fuel @ 1..) = MOST_INSTRUCTIONS.checked_sub(timeline.now().time - start) else { break };
            let problem = match timeline.advance(debugger.system, fuel.min(1 << 21)) {
                Halt::Arrival(arrival) => {
                    debugger.state.thread = arrival.thread;
                    if arrival.thread == thread && debugger.state.innermost().pc == entry {
                        return Ok(());
                    }
                    if debugger.track_heap() {
                        arm(debugger);
                    }
                    continue;
                }
                Halt::Host(Status::Yielded) | Halt::MappedCode | Halt::Forked(_) => continue,
                Halt::Signal(_, number) => format!("received {}", signal::name(number)),
                Halt::Host(Status::Ended(_)) | Halt::Executed => "ended the program".into(),
                Halt::Report => "made a memory error".into(),
                _ => "had to wait".into(),
            };
            return Err(format!("The function {problem}, so the call was abandoned."));
        }
        Err("The function ran for too long, so the call was abandoned.".into())
    }
}
