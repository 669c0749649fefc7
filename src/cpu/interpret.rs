//! Runs micro-operations one at a time. This is the reference for what each of them means.

use crate::code::{Reach, Reaches};
use crate::flags;
use crate::library;
use crate::machine::{Fault, Machine};
use crate::op::{Code, Op, Slot, mask, sign_extend};

/// On a fault, gives the index of the instruction that raised it. `reaches` may be empty if no profile is wanted.
#[inline]
pub fn run(machine: &mut Machine, ops: &[Op], reaches: &mut [Reaches]) -> Result<(), (u8, Fault)> {
    for op in ops {
        let registers = &mut machine.registers;
        let (a, size) = (registers[op.a], op.size);
        let second = registers[op.b].wrapping_add(op.imm as u64);
        let address = a.wrapping_add(op.imm as u64);
        let width = if size == 8 { u64::MAX } else { mask(4) };
        let count = || second as u32 & (8 * u32::from(size) - 1);
        let memory_fault = |fault| (op.instruction, Fault::Memory(fault));
        let mut noted = |is_store: bool| {
            if let Some(seen) = reaches.get_mut(usize::from(op.instruction)) {
                seen[usize::from(is_store)].include(Reach::only(address));
            }
            address
        };
        let result = match op.code {
            Code::Add => a.wrapping_add(second) & width,
            Code::Sub => a.wrapping_sub(second) & width,
            Code::Mul => a.wrapping_mul(second) & width,
            Code::And => a & second & width,
            Code::Or => (a | second) & width,
            Code::Xor => (a ^ second) & width,
            Code::Shl => (a << count()) & width,
            Code::Shr => (a & width) >> count(),
            Code::Sar => (sign_extend(a, size) >> count()) as u64 & width,
            Code::Ror if size == 8 => a.rotate_right(count()),
            Code::Ror => (a as u32).rotate_right(count()).into(),
            Code::MulHighUnsigned => a.carrying_mul(second, 0).1,
            Code::MulHighSigned => ((i128::from(a as i64) * i128::from(second as i64)) >> 64) as u64,
            Code::DivUnsigned => (a & width).checked_div(second & width).unwrap_or(0),
            Code::DivSigned if second & width == 0 => 0,
            Code::DivSigned => sign_extend(a, size).wrapping_div(sign_extend(second, size)) as u64 & width,
            Code::DivWideUnsigned | Code::DivWideSigned => {
                let fault = if second & mask(size) == 0 { Fault::DivideByZero } else { Fault::DivideOverflow };
                library::divide_wide(op.code == Code::DivWideSigned, size, registers[op.c], a, second)
                    .ok_or((op.instruction, fault))?
            }
            Code::LeadingZeros => u64::from((a & width).leading_zeros()) + 8 * u64::from(size) - 64,
            Code::TrailingZeros => (a | !width).trailing_zeros().into(),
            Code::CountOnes => (a & width).count_ones().into(),
            Code::SwapBytes => a.swap_bytes() >> (64 - 8 * size),
            Code::SignExtend => sign_extend(a, size) as u64,
            Code::Merge => a & !mask(size) | second & mask(size),
            Code::Compare(cond) => flags::compare(cond, size, a, second).into(),
            Code::Select => (if registers[op.c] != 0 { a } else { second }) & width,
            Code::Load => machine.memory.load(noted(false), size).map_err(memory_fault)?,
            Code::LoadSigned => {
                sign_extend(machine.memory.load(noted(false), size).map_err(memory_fault)?, size) as u64
            }
            Code::LoadForUpdate => {
                machine.memory.probe_store(noted(false), size).map_err(memory_fault)?;
                machine.memory.load(address, size).map_err(memory_fault)?
            }
            Code::Store => {
                machine.memory.store(noted(true), size, registers[op.b]).map_err(memory_fault)?;
                continue;
            }
            Code::CopyRun | Code::FillRun => {
                let operands = [a, second, registers[op.c]];
                library::move_run(&mut machine.memory, op, operands).map_err(memory_fault)?
            }
            Code::CheckAlignment if address & (u64::from(size) - 1) == 0 => continue,
            Code::CheckAlignment => return Err((op.instruction, Fault::Misaligned { address, alignment: size })),
            Code::Undefine | Code::UndefineRun | Code::Require | Code::Serve => continue,
            Code::Whole(_) | Code::WholeLanes(_) | Code::WholeFloat(_) => unreachable!(),
            Code::SetFlags(kind) => {
                registers[Slot::FLAG_KIND] = kind.with_size(size);
                registers[Slot::FLAG_A] = a;
                registers[Slot::FLAG_B] = second;
                continue;
            }
            Code::Condition(cond) => {
                flags::condition(cond, registers[Slot::FLAG_KIND], registers[Slot::FLAG_A], registers[Slot::FLAG_B])
                    .into()
            }
            Code::ReadFlags => {
                flags::evaluate(registers[Slot::FLAG_KIND], registers[Slot::FLAG_A], registers[Slot::FLAG_B])
            }
            Code::Float(_) | Code::FloatPair(_) | Code::Lanes(_) | Code::X87(_) | Code::Routine(_) => {
                let operands = [a, registers[op.b], registers[op.c]];
                library::call(machine, op, operands)
            }
        };
        machine.registers[op.d] = result;
    }
    Ok(())
}
