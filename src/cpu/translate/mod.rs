//! Compiles hot guest functions to WebAssembly functions that share the host's memory.
//!
//! `tiering` says when, and `batch` runs the stages: `region` gathers a function's blocks into a graph, `vectors` joins
//! the halves of vector instructions, `frames` follows the stack pointer, `layout` nests the loops, `liveness` drops
//! dead work, and `emit` writes the code.
//!
//! Guest calls are WebAssembly calls. Anything out of the ordinary, such as a failed memory check, a system call or code
//! that is not there, stores the registers and unwinds every frame back to `exits`. Nothing is lost by that, because a
//! function can be entered again at its loops, and after its calls if need be.

mod anchors;
mod batch;
mod convention;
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
mod vectors;

pub use convention::{MARGIN, Trampoline};
pub use exits::{Arrival, Handover, enter, note_orphaned_return};
pub use liveness::watch_flags;
pub use tiering::{HEAT_OF_LOADING, translate_hot};
pub use translations::Translations;

use crate::check;
use crate::library;
use crate::machine::Machine;
use crate::op::{Code, Op};

/// A function that translated code imports: from the machine, an errand and three operands.
pub type Library = unsafe extern "C" fn(usize, usize, u64, u64, u64) -> u64;

/// The host's WebAssembly engine. It keeps a table of translated functions, which modules import as `env.table`
/// along with the host's own memory as `env.memory`.
pub trait Jit {
    /// Instantiates the module that defines the table, unless that has been done. It imports the memory, and exports
    /// `table`, `vacant` for the places not in use, and `trampoline`.
    fn create_table(&self, module: &dyn Fn() -> Vec<u8>) -> Option<Trampoline>;

    /// A free place in the table, other than 0.
    fn allocate(&self) -> u32;

    /// Instantiates a module, which fills its own places and imports these from `env`. It says whether the engine had
    /// room.
    fn install(&self, module: &[u8], libraries: &[(&str, Library)]) -> bool;

    fn release(&self, place: u32);
}

/// What translated code calls the host for.
pub(crate) enum Errand {
    Compute(Op),
    /// With the address of its instruction.
    Check(Op, u64),
}

/// The imported functions, which come before a module's own.
const LIBRARIES: [(&str, Library); 2] = [("library", call_library), ("x87", crate::float::call_x87)];

impl Errand {
    /// An index in `LIBRARIES`. Each step from one part of the host's code to another is slow, so the x87 has a way
    /// straight to its own.
    fn library(&self) -> u32 {
        matches!(self, Errand::Compute(Op { code: Code::X87(_), .. })).into()
    }
}

/// # Safety
/// They must be the first arguments of a `Library`.
#[inline(always)]
pub(crate) unsafe fn arguments<'a>(machine: usize, errand: usize) -> (&'a mut Machine, &'a Errand) {
    // SAFETY: `enter` exposed the machine and does not use it during the call, and `errands` keeps the errand.
    unsafe { (&mut *std::ptr::with_exposed_provenance_mut(machine), &*std::ptr::with_exposed_provenance(errand)) }
}

unsafe extern "C" fn call_library(machine: usize, errand: usize, a: u64, b: u64, c: u64) -> u64 {
    // SAFETY: this is a `Library`.
    match unsafe { arguments(machine, errand) } {
        (machine, Errand::Compute(op)) => library::call(machine, op, [a, b, c]),
        (machine, Errand::Check(op, pc)) => check::assist(machine, op, *pc, [a, b, c]).unwrap_or(library::REFUSED),
    }
}
