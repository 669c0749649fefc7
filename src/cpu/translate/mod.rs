//! Compiles hot guest functions to WebAssembly functions that share the host's memory.
//!
//! `tiering` says when, and `batch` runs the stages: `region` gathers a function's blocks into a graph, `frames` follows
//! its stack pointer, `layout` nests its loops, `liveness` drops dead work, and `emit` writes the code.
//!
//! Guest calls are WebAssembly calls. Anything out of the ordinary, such as a failed memory check, a system call or code
//! that is not there, stores the registers and unwinds every frame back to `exits`. Nothing is lost by that, because a
//! function can be entered again at its loops, and after its calls if need be.

mod anchors;
mod batch;
mod emit;
mod exits;
mod frames;
mod layout;
mod liveness;
mod module;
mod pieces;
mod region;
mod targets;
mod tiering;
mod translations;

pub use exits::{Handover, enter};
pub use liveness::watch_flags;
pub use tiering::{HEAT_OF_LOADING, translate_hot};
pub use translations::Translations;

use crate::check;
use crate::library;
use crate::op::{Op, Slot};
use crate::registers::{argument_slots, stack_pointer};
use tabcc_platform::Target;

/// Takes fuel, room on the host's stack with a label to start at (see `LABEL_BITS`), the values of `passed_slots`, and
/// the address that it is expected to return to. It gives the fuel that is left, or `UNWINDING`.
pub type Translated = extern "C" fn(i32, i32, u64, u64, u64, u64) -> i32;

/// The label is in the low bits of the second parameter, and the bytes of host stack are above it.
const LABEL_BITS: u32 = 12;

/// The registers that a function needs soonest. Engines pass five parameters in registers of their own. The stack
/// pointer is passed in no other way, so its home is out of date while translated code runs.
fn passed_slots(target: Target) -> [Slot; 3] {
    let [first, second, _] = argument_slots(target);
    [stack_pointer(target), first, second]
}

/// The one function that translated code imports, as `env.library`.
pub type Library = unsafe extern "C" fn(usize, usize, u64, u64, u64) -> u64;

/// The host's WebAssembly engine. It keeps a table of translated functions, which modules import as `env.table`
/// along with the host's own memory as `env.memory`.
pub trait Jit {
    /// Instantiates the module that defines the table. It exports `table`, and `vacant` for the places not in use.
    fn create_table(&self, module: &dyn Fn() -> Vec<u8>);

    /// A free place in the table, other than 0.
    fn allocate(&self) -> u32;

    /// Instantiates a module and puts its exports, named `0`, `1` and so on, at these places.
    fn install(&self, module: &[u8], places: &[u32], library: Library) -> Option<Vec<Translated>>;

    fn release(&self, place: u32);
}

/// The most instructions that translated code runs between two looks at its fuel.
pub const MARGIN: u32 = 256;

const UNWINDING: i32 = i32::MIN;

/// A worker's stack is about half a megabyte.
const HOST_STACK: i32 = 256 << 10;

/// What translated code calls the host for.
enum Errand {
    Compute(Op),
    /// With the address of its instruction.
    Check(Op, u64),
}

unsafe extern "C" fn call_library(machine: usize, errand: usize, a: u64, b: u64, c: u64) -> u64 {
    // SAFETY: `enter` exposed the machine and does not use it during the call, and `errands` keeps the errand.
    let (machine, errand) =
        unsafe { (&mut *std::ptr::with_exposed_provenance_mut(machine), &*std::ptr::with_exposed_provenance(errand)) };
    match errand {
        Errand::Compute(op) => library::call(machine, op, [a, b, c]),
        Errand::Check(op, pc) => check::assist(machine, op, *pc, [a, b, c]).unwrap_or(library::REFUSED),
    }
}
