//! Register allocation: gives every virtual register of `lir` a physical one, or a slot.
//!
//! Instruction `i` reads at position `2i` and writes at `2i + 1`. `liveness` finds the positions at which each
//! register is live, `coalesce` joins those that moves connect, and `assign` places them, most valuable first.
//! What finds no place is spilled, which adds short-lived registers, and the steps run again.

mod assign;
mod coalesce;
mod latches;
mod liveness;
mod occupancy;
mod spill;
pub mod x87;

use crate::Options;
use crate::lir::{Code, Op, Reg};
use crate::prepare::Shape;
use liveness::Liveness;
use tabcc_ir::Table;

/// Keeps its memory from one function to the next.
#[derive(Default)]
pub struct Allocator {
    liveness: Liveness,
    assigned: Table<Reg, Reg>,
}

impl Allocator {
    pub fn allocate(&mut self, code: &mut Code, shape: &Shape, options: &Options) {
        let mut is_first_round = true;
        let saves = loop {
            self.liveness.compute(code, shape, options.target);
            if is_first_round {
                coalesce::coalesce(code, &mut self.liveness);
            }
            let outcome = assign::assign(code, &mut self.liveness, &mut self.assigned, options, is_first_round);
            if outcome.spilled.is_empty() {
                break outcome.saves;
            }
            spill::spill(code, &outcome.spilled, options.target);
            is_first_round = false;
        };
        if options.optimize {
            latches::move_before_branches(code, shape, &self.liveness, &self.assigned);
        }
        if !saves.is_empty() {
            spill::save_around_calls(code, saves);
        }
        for inst in &mut code.instructions {
            inst.map_registers(|reg| self.assigned[reg]);
            if inst.copied() == Some(inst.dst) {
                inst.op = Op::Nop;
            }
        }
    }
}
