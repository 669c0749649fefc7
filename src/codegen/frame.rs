//! Lays out a function's frame. Offsets count from the canonical frame address (CFA): the stack pointer before the call.
//!
//! ```text
//! x86-64:  CFA | return address | rbp | saved registers | guard | slots | outgoing arguments | rsp
//! AArch64: CFA | guard | slots | saved registers | x29, x30 | outgoing arguments | sp
//! ```

use crate::Options;
use crate::lir::{Code, Reg};
use crate::machine::{Machine, RBP};
use tabcc_ir::{Function, Slot, Table};
use tabcc_platform::Target;

const LARGEST_FRAME: u64 = 1 << 30;
const RED_ZONE: u64 = 128;

pub struct Frame {
    /// From the CFA down to the stack pointer, once the prologue is done.
    pub size: i32,
    pub outgoing_size: i32,
    pub has_frame_pointer: bool,
    /// The callee-saved registers that the function uses.
    pub saved: Vec<Reg>,
    pub slots: Table<Slot, i32>,
    pub guard: Option<i32>,
}

impl Frame {
    /// Gives `None` for a frame past the limit.
    pub fn new(function: &Function, code: &Code, options: &Options) -> Option<Frame> {
        let is_x86 = options.target == Target::X86_64;
        let has_frame_pointer = code.needs_frame_pointer || !is_x86 && code.has_calls;
        let implied = if is_x86 && has_frame_pointer { RBP.bit() } else { 0 };
        let saved: Vec<Reg> = Reg::all_in(code.used & Machine::of(options.target).callee_saved & !implied).collect();
        let pushed = if is_x86 { 8 * (1 + u64::from(has_frame_pointer) + saved.len() as u64) } else { 0 };

        let mut depth = pushed;
        let mut place = |size: u32, align: u32| {
            depth = (depth + u64::from(size)).next_multiple_of(align.max(1).into());
            -(depth.min(LARGEST_FRAME) as i32)
        };
        let guard = code.is_guarded.then(|| place(8, 8));
        let mut slots = Table::filled(code.slots.len(), 0);
        // Optimised code keeps its spills, which come last, nearest the stack pointer. A guard has the arrays next to it.
        for arrays in [true, false] {
            for slot in code.slots.ids() {
                let data = code.slots[slot];
                if (data.has_array && code.is_guarded) == arrays
                    && (data.size > 0 || function.slots.len() > slot.0 as usize && !options.optimize)
                {
                    slots[slot] = place(data.size, data.align);
                }
            }
        }
        let outgoing_size = u64::from(code.outgoing_size).next_multiple_of(16);
        let is_leaf = !code.has_calls && !code.has_dynamic_stack;
        let size = match options.target {
            Target::X86_64 if is_leaf && (depth == pushed || !options.no_red_zone && depth - pushed <= RED_ZONE) => {
                pushed
            }
            Target::X86_64 => depth.next_multiple_of(16) + outgoing_size,
            Target::Aarch64 => {
                (depth + 8 * saved.len() as u64 + 16 * u64::from(has_frame_pointer)).next_multiple_of(16)
                    + outgoing_size
            }
        };
        (size < LARGEST_FRAME).then_some(Frame {
            size: size as i32,
            outgoing_size: outgoing_size as i32,
            has_frame_pointer,
            saved,
            slots,
            guard,
        })
    }
}
