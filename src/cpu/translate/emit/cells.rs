//! Keeps copies of a frame's cells in locals. Every store still goes to memory, but a load need not wait for it.

use super::*;
use crate::translate::frames::Cell;

pub fn cell_numbers(set: u64) -> impl Iterator<Item = usize> {
    members(set.into()).map(Slot::index)
}

impl Emitter<'_> {
    fn cell_local(&mut self, number: usize) -> (u32, Form) {
        let Cell { size, is_float, .. } = self.graph.frame.cells[number];
        let form = if is_float { Form::float(size) } else { Form::integer(size) };
        (self.local_at(FIRST_CELL + number, form as usize), form)
    }

    fn offset_in_frame(&self, op: &Op) -> Option<i32> {
        frames::moved(self.state[op.a].distance()?, op.imm)
    }

    fn cell_of(&self, op: &Op) -> Option<usize> {
        let offset = self.offset_in_frame(op)?;
        self.graph.frame.cells.iter().position(|cell| (cell.offset, cell.size) == (offset, op.size))
    }

    /// Makes a cell's local up to date.
    pub(super) fn hold_cell(&mut self, number: usize) {
        if self.state.cells & 1 << number == 0 {
            let (local, form) = self.cell_local(number);
            let place = self.locate_in_frame(self.graph.frame.cells[number].offset);
            self.load(form, at(place));
            self.wasm().local_set(local);
            self.state.cells |= 1 << number;
        }
    }

    pub(super) fn load_from_cell(&mut self, op: &Op) -> Option<()> {
        let number = self.cell_of(op)?;
        let (local, mut form) = self.cell_local(number);
        self.hold_cell(number);
        self.wasm().local_get(local);
        if op.code == Code::LoadSigned && op.size == 4 {
            self.convert(std::mem::replace(&mut form, Form::I64), Form::I32);
            self.wasm().i64_extend_i32_s();
        }
        self.set(op.d, form);
        Some(())
    }

    /// Comes after the code of a store.
    pub(super) fn note_store(&mut self, op: &Op) {
        let (pointer, cells) = (self.state[op.a], &self.graph.frame.cells);
        if let Some(start) = self.offset_in_frame(op) {
            let overlaps =
                |cell: &Cell| cell.offset < start + i32::from(op.size) && start < cell.offset + i32::from(cell.size);
            cell_numbers(self.state.cells)
                .filter(|&number| overlaps(&cells[number]))
                .for_each(|number| self.state.cells ^= 1 << number);
        } else if let Some(base) = pointer.constant() {
            self.state.cells *= u64::from(self.is_apart(base.wrapping_add_signed(op.imm)));
        } else if !pointer.checked.is_some_and(|checked| checked.keeps_apart(op)) {
            self.state.cells = 0;
        }
        if let Some(number) = self.cell_of(op) {
            let (local, form) = self.cell_local(number);
            self.get(op.b, form);
            self.wasm().local_set(local);
            self.state.cells |= 1 << number;
        }
    }
}
