//! What a system call is given must be defined, and must lie in memory that the program may use.

use crate::Checker;
use crate::explain::{Trespass, Use};
use tabcc_cpu::memory::shadow::FORBIDDEN;
use tabcc_cpu::memory::{Access, MemoryFault};
use tabcc_cpu::{Machine, Slot};

pub enum Argument {
    /// The low bytes of a register.
    Value(Slot, u8),
    /// An address and a length.
    Buffer(u64, u64),
    String(u64),
}

/// A bad address is left for the call itself to refuse.
#[inline(never)]
pub fn check_argument(machine: &mut Machine, call: &'static str, argument: Argument) {
    machine.with_checker(|checker: &mut Checker, machine| checker.check_argument(machine, call, argument).ok());
}

impl Checker {
    fn check_argument(
        &mut self,
        machine: &mut Machine,
        call: &'static str,
        argument: Argument,
    ) -> Result<(), MemoryFault> {
        let origin = match argument {
            _ if !self.options.checks_memory || self.is_doomed() => None,
            Argument::Value(slot, size) => machine.undefined_in(slot, size),
            Argument::String(address) => return self.scan(machine, address, u64::MAX, [0; 2]).map(drop),
            Argument::Buffer(address, size) => {
                if let Some(flaw) = machine.memory.first_flaw(address, size, Access::Read, FORBIDDEN)? {
                    self.report_access(machine, Trespass { address, size, access: Access::Read, flaw });
                    return Ok(());
                }
                machine.memory.first_flaw(address, size, Access::Read, u8::MAX)?.map(|flaw| machine.origin_at(flaw))
            }
        };
        if let Some(origin) = origin {
            let is_value = matches!(argument, Argument::Value(..));
            self.report_undefined(machine, Use::SystemCall { name: call, is_value }, origin);
        }
        Ok(())
    }
}
