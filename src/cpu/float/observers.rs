//! Whether a program could ever look at its floating-point flags, or change how it rounds.
//! Few can, and translated code for the rest need not keep the flags.

use crate::memory::{Backing, Space};
use tabcc_platform::Target;

/// It errs towards yes: any bytes that look like such an instruction count, as does code that is not from a file.
pub fn can_observe(space: &Space, target: Target) -> bool {
    let mut code = space.regions().filter(|(_, region)| region.protection.executable());
    code.any(|(start, region)| {
        let (Backing::Copy(file), false) = (&region.backing, region.protection.writable()) else { return true };
        let rest = usize::try_from(region.offset).ok().and_then(|offset| file.get(offset..)).unwrap_or_default();
        let bytes = &rest[..(rest.len() as u64).min(region.end - start) as usize];
        match target {
            Target::X86_64 => has_x86_observer(bytes),
            Target::Aarch64 => bytes.as_chunks().0.iter().any(|&word| is_arm_observer(u32::from_le_bytes(word))),
        }
    })
}

/// `fxsave`, `fxrstor`, `ldmxcsr` or `stmxcsr`.
fn has_x86_observer(bytes: &[u8]) -> bool {
    memchr::memchr_iter(0xae, bytes).any(|at| {
        matches!(bytes.get(at.wrapping_sub(1)..at + 2), Some(&[0x0f, _, operand]) if operand < 0xc0 && operand & 0x20 == 0)
    })
}

/// `msr fpcr`, `msr fpsr` or `mrs fpsr`.
fn is_arm_observer(word: u32) -> bool {
    matches!(word & !0x1f, 0xd51b_4400 | 0xd51b_4420 | 0xd53b_4420)
}
