//! The operations that are too long to spell out in micro-operations. The interpreter and translated code both
//! call `call`, so they cannot disagree. None of them faults.

pub mod lanes;
mod runs;
mod text;

pub use lanes::LaneOp;
pub use runs::{move_run, step_length};

use crate::flags;
use crate::machine::Machine;
use crate::op::{Code, Op, mask, sign_extend};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    /// The bits of `a` named by `b` gathered at the bottom, or the reverse.
    ExtractBits,
    DepositBits,
    /// Folds `size` bytes of `b` into `a`, with the options as the reversed polynomial.
    Crc,
    /// Leaf `a`, subleaf `b`, and the options pick eax, ebx, ecx or edx.
    Cpuid,
    /// Rotates `a` left by `b` through the carry `c`. Option 1 gives the carry that comes out.
    RotateThroughCarry,
    /// `FloatUnit::state`.
    ReadFloatState,
    WriteFloatState,
    /// Keeps `b:a` and a length `c` for `CompareStrings`.
    StageString,
    /// Compares the staged string with `b:a`, of length `c` if bit 8 of the options is set.
    CompareStrings,
}

/// What a run or a division gives translated code when the interpreter must take over.
pub const REFUSED: u64 = u64::MAX;

#[inline]
pub fn call(machine: &mut Machine, op: &Op, operands: [u64; 3]) -> u64 {
    let [a, b, c] = operands;
    let float = &mut machine.registers.float;
    match op.code {
        Code::Float(code) => float.compute(code, op.size, op.imm, operands),
        Code::FloatPair(code) => {
            let mut half =
                |shift: u32| float.compute(code, 4, op.imm, operands.map(|operand| operand >> shift & mask(4)));
            half(0) | half(32) << 32
        }
        Code::Lanes(code) => lanes::compute(code, op.size, op.imm, operands, &mut float.saturated),
        Code::X87(code) => float.x87.execute(code, op.size, op.imm, a, b),
        Code::Routine(routine) => run(machine, routine, op.size, op.imm, operands),
        Code::Condition(cond) => flags::condition(cond, a, b, c).into(),
        Code::ReadFlags => flags::evaluate(a, b, c),
        Code::CopyRun | Code::FillRun => runs::move_granted(&machine.memory.window, op, operands).unwrap_or(REFUSED),
        _ => divide_wide(op.code == Code::DivWideSigned, op.size, c, a, b).unwrap_or(REFUSED),
    }
}

/// The quotient of `high:low`, if it fits.
pub fn divide_wide(signed: bool, size: u8, high: u64, low: u64, divisor: u64) -> Option<u64> {
    let (low, bits) = (low & mask(size), 8 * u32::from(size));
    if !signed {
        let (high, divisor) = (high & mask(size), divisor & mask(size));
        return (high < divisor).then(|| ((u128::from(high) << bits | u128::from(low)) / u128::from(divisor)) as u64);
    }
    let dividend = i128::from(sign_extend(high, size)) << bits | i128::from(low);
    let quotient = match i64::try_from(dividend) {
        Ok(dividend) => dividend.checked_div(sign_extend(divisor, size))?,
        Err(_) => dividend.checked_div(sign_extend(divisor, size).into())?.try_into().ok()?,
    };
    (sign_extend(quotient as u64, size) == quotient).then_some(quotient as u64 & mask(size))
}

#[inline(never)]
fn run(machine: &mut Machine, routine: Routine, size: u8, options: i64, [a, b, c]: [u64; 3]) -> u64 {
    let positions = || (0..8 * u32::from(size)).filter(|bit| b >> bit & 1 != 0).enumerate();
    let float = &mut machine.registers.float;
    match routine {
        Routine::ExtractBits => positions().map(|(to, from)| (a >> from & 1) << to).sum(),
        Routine::DepositBits => positions().map(|(from, to)| (a >> from & 1) << to).sum(),
        Routine::Crc => {
            (0..8 * size).fold(a & mask(4) ^ b & mask(size), |crc, _| crc >> 1 ^ ((crc & 1) * options as u64))
        }
        Routine::Cpuid => cpuid(a as u32, b as u32)[options as usize].into(),
        Routine::RotateThroughCarry => {
            let width = 8 * u32::from(size) + 1;
            let (value, count) = (u128::from(c) << (width - 1) | u128::from(a & mask(size)), b as u32 % width);
            let rotated = value << count | value >> (width - count);
            if options == 1 { (rotated >> (width - 1)) as u64 & 1 } else { rotated as u64 & mask(size) }
        }
        Routine::ReadFloatState | Routine::WriteFloatState => {
            if routine == Routine::WriteFloatState {
                float.set_state(a);
            }
            float.state()
        }
        Routine::StageString => {
            machine.staged = [a, b, c];
            0
        }
        Routine::CompareStrings => {
            let [low, high, length] = machine.staged;
            let strings = [u128::from(high) << 64 | u128::from(low), u128::from(b) << 64 | u128::from(a)];
            text::compare_strings(options as u8, strings, (options & 0x100 != 0).then_some([length, c]))
        }
    }
}

/// An AMD processor at level x86-64-v2, with MOVBE, LZCNT, BMI and ADX, and without AVX.
fn cpuid(leaf: u32, subleaf: u32) -> [u32; 4] {
    let text = |bytes: &[u8; 16]| [0, 1, 2, 3].map(|index| u32::from_le_bytes(bytes.as_chunks().0[index]));
    let [_, ebx, ecx, edx] = text(b"    AuthcAMDenti");
    match leaf {
        0 => [7, ebx, ecx, edx],
        1 => [0x0010_0f42, 0x0001_0800, 0x80d8_2201, 0x078b_a97f],
        7 if subleaf == 0 => [0, 0x0008_0108, 0, 0],
        0x8000_0000 => [0x8000_0008, ebx, ecx, edx],
        0x8000_0001 => [0x0010_0f42, 0, 0x121, 0x2810_0800],
        0x8000_0002 => text(b"tabcc emulator\0\0"),
        0x8000_0005 => [0, 0, 0x2008_0140, 0x2008_0140],
        0x8000_0006 => [0, 0, 0x0200_6140, 0x0080_8140],
        0x8000_0008 => [0x3030, 0, 0, 0],
        _ => [0; 4],
    }
}
