//! Where each slot's value is at the point being written: in memory, in locals of one or more types, or a constant.

use super::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    I64,
    F64,
    /// These two hold only the low half.
    I32,
    F32,
    /// A double of which only the high half is right. Arithmetic on a float leaves that half alone.
    High,
    /// A lane of a local that the two halves of a vector share.
    Whole,
}

impl Form {
    pub const ALL: [Form; 6] = [Form::I64, Form::F64, Form::I32, Form::F32, Form::High, Form::Whole];

    pub fn integer(size: u8) -> Form {
        if size == 8 { Form::I64 } else { Form::I32 }
    }

    pub fn float(size: u8) -> Form {
        if size == 8 { Form::F64 } else { Form::F32 }
    }

    pub fn bit(self) -> u8 {
        1 << self as u8
    }

    /// Among the emitter's locals.
    pub fn row(self, slot: Slot) -> usize {
        if self == Form::Whole { slot.halves()[0] } else { slot }.index()
    }

    pub fn is_wide(self) -> bool {
        !matches!(self, Form::I32 | Form::F32)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Known {
    /// The forms whose locals are up to date.
    pub forms: u8,
    /// Whether the high half is zero.
    pub narrow: bool,
    /// Whether it is less than 256.
    pub is_byte: bool,
    /// Whether it is a multiple of 16.
    pub aligned: bool,
    pub fixed: Option<Fixed>,
    pub checked: Option<Checked>,
}

impl Known {
    pub fn has(&self, form: Form) -> bool {
        self.forms & form.bit() != 0
    }

    pub fn constant(&self) -> Option<u64> {
        if let Fixed::Constant(value) = self.fixed? { Some(value) } else { None }
    }

    pub fn distance(&self) -> Option<i32> {
        if let Fixed::InFrame(distance) = self.fixed? { Some(distance) } else { None }
    }

    /// A form at hand that another can be made from.
    fn origin(&self, wanted: Form) -> Option<Form> {
        let candidates = [wanted, Form::I32, Form::I64, Form::F32, Form::F64, Form::Whole].into_iter();
        candidates.into_iter().find(|&form| self.has(form) && (form.is_wide() || !wanted.is_wide() || self.narrow))
    }

    fn is_in_halves(&self) -> bool {
        self.has(Form::High) && self.origin(Form::I32).is_some()
    }

    pub fn is_at_hand(&self) -> bool {
        self.fixed.is_some() || self.is_in_halves() || self.origin(Form::I64).is_some()
    }
}

#[derive(Clone)]
pub struct State {
    /// The index of each slot in `known`. The first stands for all those of which nothing is known, so copies are small.
    indices: [u8; Slot::COUNT],
    known: Vec<Known>,
    /// The slots that have an element of their own.
    pub listed: u128,
    /// The slots whose memory is out of date. Each of them is at hand.
    pub dirty: u128,
    /// In a checked program, the slots whose taints are known to be zero.
    pub defined: u128,
    /// Instructions that have run and have not been taken from the fuel, and since the fuel was last looked at.
    pub uncounted: u32,
    pub unchecked: u32,
    /// A bit for each of the frame's cells whose local holds what its memory does.
    pub cells: u64,
    /// Constant page addresses that have been checked, and whether for writing.
    pub pages: Vec<(u64, bool)>,
}

impl Default for State {
    fn default() -> State {
        let mut state = State {
            indices: [0; Slot::COUNT],
            known: vec![Known::default()],
            listed: 0,
            dirty: 0,
            defined: 0,
            uncounted: 0,
            unchecked: 0,
            cells: 0,
            pages: Vec::new(),
        };
        state[Slot::ZERO] = Known { fixed: Some(Fixed::Constant(0)), narrow: true, ..Known::default() };
        state[Slot::FRAME].fixed = Some(Fixed::InFrame(0));
        state
    }
}

impl std::ops::Index<Slot> for State {
    type Output = Known;

    fn index(&self, slot: Slot) -> &Known {
        &self.known[usize::from(self.indices[slot.index()])]
    }
}

impl std::ops::IndexMut<Slot> for State {
    fn index_mut(&mut self, slot: Slot) -> &mut Known {
        if self.indices[slot.index()] == 0 {
            (self.indices[slot.index()], self.listed) = (self.known.len() as u8, self.listed | bit(slot));
            self.known.push(Known::default());
        }
        &mut self.known[usize::from(self.indices[slot.index()])]
    }
}

impl Emitter<'_> {
    pub(super) fn local_at(&mut self, row: usize, column: usize) -> u32 {
        if self.locals[row][column] == 0 {
            use ValType::*;
            self.local_types.push([I64, F64, I32, F32, F64, V128, I32][column]);
            self.locals[row][column] = FRAME - 1 + self.local_types.len() as u32;
        }
        self.locals[row][column]
    }

    pub(super) fn local(&mut self, slot: Slot, form: Form) -> u32 {
        self.local_at(form.row(slot), form as usize)
    }

    /// The local that goes with `Known::checked`.
    pub(super) fn host_local(&mut self, slot: Slot) -> u32 {
        self.local_at(slot.index(), Form::ALL.len())
    }

    /// One of two locals of each form that hold nothing between operations.
    pub(super) fn scratch(&mut self, which: usize, form: Form) -> u32 {
        self.local_at(Slot::COUNT + which, form as usize)
    }

    pub(super) fn home(&self, slot: Slot) -> MemArg {
        at(address_of(&self.machine.registers[slot]))
    }

    pub(super) fn push_constant(&mut self, value: u64, form: Form) {
        match form {
            Form::I64 => self.wasm().i64_const(value as i64),
            Form::I32 => self.wasm().i32_const(value as i32),
            Form::F64 | Form::High => self.wasm().f64_const(wasm_encoder::Ieee64::new(value)),
            Form::F32 => self.wasm().f32_const(wasm_encoder::Ieee32::new(value as u32)),
            Form::Whole => unreachable!("`hold_whole` makes it"),
        };
    }

    /// Reinterprets the top of the stack, cutting it or extending it with zeros.
    pub(super) fn convert(&mut self, from: Form, to: Form) {
        let [from, to] = [from, to].map(|form| if form == Form::High { Form::F64 } else { form });
        let mut wasm = self.wasm();
        match from {
            _ if from == to => return,
            Form::F64 => _ = wasm.i64_reinterpret_f64(),
            Form::F32 => _ = wasm.i32_reinterpret_f32(),
            _ => {}
        }
        match (from.is_wide(), to.is_wide()) {
            (true, false) => _ = wasm.i32_wrap_i64(),
            (false, true) => _ = wasm.i64_extend_i32_u(),
            _ => {}
        }
        match to {
            Form::F64 => _ = wasm.f64_reinterpret_i64(),
            Form::F32 => _ = wasm.f32_reinterpret_i32(),
            _ => {}
        }
    }

    pub(super) fn load(&mut self, form: Form, place: MemArg) {
        match form {
            Form::I64 => self.wasm().i64_load(place),
            Form::I32 => self.wasm().i32_load(place),
            Form::F64 | Form::High => self.wasm().f64_load(place),
            Form::F32 => self.wasm().f32_load(place),
            Form::Whole => self.wasm().v128_load(place),
        };
    }

    /// Pushes a slot's value without changing the state.
    pub(super) fn peek(&mut self, slot: Slot, form: Form) {
        let known = self.state[slot];
        match known.fixed {
            Some(Fixed::Constant(value)) => return self.push_constant(value, form),
            Some(Fixed::InFrame(distance)) => {
                self.wasm().local_get(FRAME).i64_const(distance.into()).i64_add();
                return self.convert(Form::I64, form);
            }
            None if form == Form::High && known.narrow => return self.push_constant(0, form),
            None if known.origin(form).is_none() && known.is_in_halves() => return self.join_halves(slot, form),
            None => {}
        }
        let Some(origin) = known.origin(form) else {
            self.wasm().i32_const(0);
            return self.load(form, self.home(slot));
        };
        let local = self.local(slot, origin);
        self.wasm().local_get(local);
        let half = slot.0 & 1;
        match (origin, form) {
            (Form::Whole, Form::I64) => _ = self.wasm().i64x2_extract_lane(half),
            (Form::Whole, Form::I32) => _ = self.wasm().i32x4_extract_lane(2 * half),
            (Form::Whole, Form::F32) => _ = self.wasm().f32x4_extract_lane(2 * half),
            (Form::Whole, _) => _ = self.wasm().f64x2_extract_lane(half),
            _ => self.convert(origin, form),
        }
    }

    fn join_halves(&mut self, slot: Slot, form: Form) {
        self.peek(slot, Form::High);
        self.wasm().i64_reinterpret_f64().i64_const(-1 << 32).i64_and();
        self.peek(slot, Form::I32);
        self.wasm().i64_extend_i32_u().i64_or();
        self.convert(Form::I64, form);
    }

    /// Pushes a slot's value, and keeps it in a local if it had to be loaded.
    pub(super) fn get(&mut self, slot: Slot, form: Form) {
        self.peek(slot, form);
        if self.state[slot].fixed.is_none() && self.state[slot].origin(form).is_none() {
            let local = self.local(slot, form);
            self.wasm().local_tee(local);
            self.state[slot].forms |= form.bit();
        }
    }

    /// Makes the local of a form up to date.
    pub(super) fn hold(&mut self, slot: Slot, form: Form) {
        if form == Form::Whole {
            self.hold_whole(slot);
        } else if !self.state[slot].has(form) {
            self.peek(slot, form);
            let local = self.local(slot, form);
            self.wasm().local_set(local);
            self.state[slot].forms |= form.bit();
        }
    }

    /// Pushes `b + imm`.
    pub(super) fn get_second(&mut self, op: &Op, form: Form) {
        if let Some(value) = self.second_constant(op) {
            return self.push_constant(value, form);
        }
        self.get(op.b, form);
        match form {
            _ if op.imm == 0 => {}
            Form::I64 => _ = self.wasm().i64_const(op.imm).i64_add(),
            _ => _ = self.wasm().i32_const(op.imm as i32).i32_add(),
        }
    }

    pub(super) fn second_constant(&self, op: &Op) -> Option<u64> {
        Some(self.state[op.b].constant()?.wrapping_add_signed(op.imm))
    }

    /// Pops a slot's new value. A narrow form stands for its extension with zeros.
    pub(super) fn set(&mut self, slot: Slot, form: Form) {
        let local = self.local(slot, form);
        self.wasm().local_set(local);
        self.state[slot] = Known { forms: form.bit(), narrow: !form.is_wide(), ..Known::default() };
        self.state.dirty |= bit(slot);
    }

    pub(super) fn set_constant(&mut self, slot: Slot, value: u64) {
        let (narrow, aligned) = (value >> 32 == 0, value.is_multiple_of(16));
        self.state[slot] = Known { fixed: Some(Fixed::Constant(value)), narrow, aligned, ..Known::default() };
        self.state.dirty |= bit(slot);
    }

    pub(super) fn set_in_frame(&mut self, slot: Slot, distance: i32) {
        self.state[slot] = Known { fixed: Some(Fixed::InFrame(distance)), ..Known::default() };
        self.state.dirty |= bit(slot);
    }

    /// Those of a set whose values are fixed.
    pub(super) fn fixed(&self, slots: u128) -> u128 {
        members(slots).filter(|&slot| self.state[slot].fixed.is_some()).map(bit).sum()
    }

    /// The form in which a slot crosses the points where paths meet.
    pub(super) fn usual_form(&self, slot: Slot) -> Form {
        match slot {
            LABEL => Form::I32,
            _ if slot.is_vector() && self.has_floats => Form::F64,
            _ => Form::I64,
        }
    }

    /// The form that is cheapest to push of those that have at least `size` bytes.
    pub(super) fn handiest_form(&self, slot: Slot, size: u8) -> Form {
        let (known, integer) = (self.state[slot], Form::integer(size));
        match known.origin(integer) {
            Some(Form::F64) if size == 8 => Form::F64,
            Some(Form::F32) if size == 4 => Form::F32,
            Some(Form::I64) if size == 4 && known.has(Form::F32) => Form::F32,
            None | Some(Form::Whole) if known.fixed.is_none() && size == 8 => self.usual_form(slot),
            _ => integer,
        }
    }

    pub(super) fn store_dirty(&mut self, wanted: u128) {
        for slot in members(self.state.dirty & wanted) {
            let (form, home) = (self.handiest_form(slot, 8), self.home(slot));
            if slot
                .halves()
                .iter()
                .all(|&half| self.state[half].has(Form::Whole) && self.state.dirty & wanted & bit(half) != 0)
            {
                if slot == slot.halves()[0] {
                    let local = self.local(slot, Form::Whole);
                    self.wasm().i32_const(0).local_get(local).v128_store(home);
                }
                continue;
            }
            self.wasm().i32_const(0);
            self.peek(slot, form);
            if form == Form::F64 {
                self.wasm().f64_store(home);
            } else {
                self.wasm().i64_store(home);
            }
        }
        self.state.dirty &= !wanted;
    }
}
