//! Loads and stores. `checks` makes them safe.

use super::*;
use crate::float::FloatOp;

impl Emitter<'_> {
    /// Whether the next use of a loaded value is as a float.
    fn is_used_as_float(&self, slot: Slot, size: u8) -> bool {
        let mut later = self.graph.nodes[self.node].ops[self.position + 1..].iter();
        match later.find(|op| op.reads() & bit(slot) != 0) {
            Some(&Op { code: Code::Float(code), size: used, .. }) => code != FloatOp::FromInteger && used == size,
            Some(op) if op.code != Code::Store && !op.is_move() => false,
            _ => slot.is_vector() && (size == 4 || self.has_floats),
        }
    }

    pub(super) fn access(&mut self, op: &Op) {
        if op.code != Code::Store && self.load_from_cell(op).is_some() {
            return;
        }
        let place = at(self.locate(op));
        if op.size == 16 && op.code == Code::Store {
            self.get_whole(op.b);
            self.wasm().v128_store(place);
            return self.note_store(op);
        }
        if op.size == 16 {
            self.load(Form::Whole, place);
            return self.set_whole(op.d);
        }
        if op.code == Code::Store {
            let form = self.handiest_form(op.b, op.size);
            self.get(op.b, form);
            match (form, op.size) {
                (Form::I64, _) => self.wasm().i64_store(place),
                (Form::F64, _) => self.wasm().f64_store(place),
                (Form::F32, _) => self.wasm().f32_store(place),
                (_, 4) => self.wasm().i32_store(place),
                (_, 2) => self.wasm().i32_store16(place),
                _ => self.wasm().i32_store8(place),
            };
            return self.note_store(op);
        }
        let signed = op.code == Code::LoadSigned;
        let form = match op.size {
            _ if signed => Form::I64,
            4 | 8 if self.is_used_as_float(op.d, op.size) => Form::float(op.size),
            size => Form::integer(size),
        };
        match (op.size, signed) {
            (1, false) => _ = self.wasm().i32_load8_u(place),
            (2, false) => _ = self.wasm().i32_load16_u(place),
            (1, true) => _ = self.wasm().i64_load8_s(place),
            (2, true) => _ = self.wasm().i64_load16_s(place),
            (4, true) => _ = self.wasm().i64_load32_s(place),
            _ => self.load(form, place),
        }
        self.set(op.d, form);
        self.state[op.d].is_byte = (op.size, signed) == (1, false);
    }
}
