//! `rep movs` and `rep stos`, up to a page at a time.

use crate::memory::{Memory, MemoryFault, PAGE, Window};
use crate::op::{Code, Op, repeated};

/// Below this many bytes, a loop is quicker than calling the engine's own copy.
const SHORT: usize = 256;

#[repr(C, packed)]
struct Unaligned(u64);

/// How many elements one step moves. It does not depend on what the window holds, so instruction counts do not.
#[inline]
pub fn step_length(op: &Op, [destination, source, most]: [u64; 3]) -> u64 {
    let mut room = PAGE - destination % PAGE;
    if op.code == Code::CopyRun {
        // A copy onto its own unread source must see what it has written.
        room = room.min(PAGE - source % PAGE).min(destination.wrapping_sub(source));
    }
    (room >> op.size.trailing_zeros()).max(1).min(most)
}

/// Fails if the window lacks a page. Translated code remembers what the window grants, so it may not admit any.
#[inline]
pub fn move_granted(window: &Window, op: &Op, operands: [u64; 3]) -> Option<u64> {
    let ([destination, source, _], count) = (operands, step_length(op, operands));
    let length = count as usize * usize::from(op.size);
    if count == 0 {
        return Some(0);
    }
    let to = window.locate(destination, length as u64, true)?;
    let from = if op.code == Code::CopyRun { Some(window.locate(source, length as u64, false)?) } else { None };
    let word = if from.is_none() { repeated(source, op.size) as u64 } else { 0 };
    // SAFETY: the window has vouched for both ranges. The volatile accesses keep the loops from becoming calls.
    unsafe {
        match from {
            Some(from) if length >= SHORT || count == 1 && op.size < 8 && from < to => to.copy_from(from, length),
            None if length >= SHORT && word == word.rotate_left(8) => to.write_bytes(word as u8, length),
            _ => {
                for at in (0..length & !7).step_by(8) {
                    let value = from.map_or(word, |from| from.add(at).cast::<u64>().read_unaligned());
                    to.add(at).cast::<Unaligned>().write_volatile(Unaligned(value));
                }
                for at in length & !7..length {
                    to.add(at).write_volatile(from.map_or((word >> (at % 8 * 8)) as u8, |from| from.add(at).read()));
                }
            }
        }
    }
    Some(count)
}

pub fn move_run(memory: &mut Memory, op: &Op, operands: [u64; 3]) -> Result<u64, MemoryFault> {
    if let Some(count) = move_granted(&memory.window, op, operands) {
        return Ok(count);
    }
    let ([destination, source, _], count, size) = (operands, step_length(op, operands), u64::from(op.size));
    for offset in (0..count).map(|index| index * size) {
        let value = if op.code == Code::CopyRun { memory.load(source.wrapping_add(offset), op.size)? } else { source };
        memory.store(destination.wrapping_add(offset), op.size, value)?;
    }
    Ok(count)
}
