//! The emulated processor: x86-64 and AArch64 user code, with exact faults and exact instruction counts.
//!
//! Each instruction set is lifted (`lift`) to the same micro-operations (`op`). The interpreter (`interpret`) runs
//! them and gathers a profile, and on a WebAssembly host the translator (`translate`) compiles the hot ones.
//! For a program that is being checked, `check` also follows which bits are defined.
//! Nothing here knows about system calls or files.

pub mod check;
mod code;
mod flags;
mod float;
mod interpret;
mod library;
mod lift;
mod machine;
pub mod memory;
mod op;
mod registers;
mod translate;
mod traps;

pub use code::Program;
pub use float::{FloatUnit, X87};
pub use machine::{AddressSpace, Fault, Machine, Stop, Tiering};
pub use op::{Request, Slot};
pub use registers::{Registers, argument_slots, frame_pointer, stack_pointer};
pub use translate::{Jit, Library, Trampoline};
pub use traps::{Trapped, Traps, Watch};
