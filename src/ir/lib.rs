//! The SSA form that lies between C and the machine.
//! `lower` builds it, `optimize` rewrites it and `codegen` reads it, a `Function` at a time.
//!
//! - Values are scalars or `V128`. Aggregates, complex numbers and C's vectors live in `Slot`s, and a 128-bit integer
//!   is two values.
//! - Variables are slots too, until the optimiser promotes them. `Phi` joins the arms of `?:`, `&&` and `||`.
//! - `char` and `short` exist only in memory: loads extend them to `I32` and stores truncate.
//! - The calling convention is already applied: each argument and result names its `Place`.
//! - Constants and fixed addresses *float*: they belong to no block, and any instruction may use them.
//! - Every block ends in one terminator. A definition dominates its uses, among reachable blocks.

mod asm;
mod builder;
mod call;
pub mod flow;
pub mod fold;
pub mod frequency;
mod function;
mod ids;
mod instruction;
mod module;
mod print;
mod vector;
mod verify;

pub use asm::{AsmOperand, AsmPlace, InlineAsm};
pub use builder::Builder;
pub use call::{Argument, Call, Place, Signature, Variadic};
pub use function::{BlockData, Function, Inlining, SlotData, Switch, SwitchCase};
pub use ids::{AsmId, Block, CallId, Id, ListId, PhiId, Slot, SwitchId, SymbolId, Table, Value, WideId};
pub use instruction::{
    Access, AliasClass, AtomicOp, BinaryOp, Condition, FrameValue, Instruction, Op, Stored, Type, UnaryOp,
};
pub use module::{Data, Datum, Linkage, Module, Symbol, SymbolKind, Visibility};
pub use print::{print_function, printed_locations};
pub use tabcc_source::Loc;
pub use vector::VectorOp;
pub use verify::verify;
