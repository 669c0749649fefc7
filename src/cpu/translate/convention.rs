//! How translated functions call one another.
//!
//! A function takes a word of fuel, the stack pointer and the values of `passed_slots`. It gives back the word and the
//! address that it returned to, and by doing so vouches that the stack pointer is where a return should leave it. So
//! the stack pointer's home is out of date while translated code runs. An entry with a label is the exception: there
//! the home is right, and the parameter is the stack pointer that the call began with.

use crate::op::Slot;
use crate::registers::argument_slots;
use tabcc_platform::Target;

/// From the lowest bit, the word has the label to start at, the host stack that is in use, and the fuel.
pub const LABEL_BITS: u32 = 11;
pub const LABEL_MASK: i64 = (1 << LABEL_BITS) - 1;
pub const FUEL_SHIFT: u32 = LABEL_BITS + 12;

/// This bit is set once 256 KB are in use. A worker's stack is about twice that.
pub const STACK_IS_FULL: i64 = 1 << (FUEL_SHIFT - 1);

/// What so many bytes of the host's stack add to the word.
pub const fn stack_use(bytes: usize) -> i64 {
    (bytes.div_ceil(128) as i64) << LABEL_BITS
}

/// The word and the address that a function gives when it has not returned, but has filled in the `Handover`.
pub const UNWINDING: i64 = i64::MIN;
pub const NOWHERE: u64 = 1 << 63 | 1;

/// The most instructions that translated code runs between two looks at its fuel, and the most of those that may
/// come before a return.
pub const MARGIN: u32 = 256;
pub const MARGIN_AT_RETURN: u32 = 96;

/// The registers that a function needs soonest. Their homes are up to date as well.
pub fn passed_slots(target: Target) -> [Slot; 2] {
    let [first, second, _] = argument_slots(target);
    [first, second]
}

/// How far a return moves the stack pointer.
pub fn popped_by_return(target: Target) -> i32 {
    if target == Target::X86_64 { 8 } else { 0 }
}

/// Calls the function at a place in the table, and stores the address that it gives.
pub type Trampoline = extern "C" fn(&mut u64, i64, u64, u64, u64, u32) -> i64;
