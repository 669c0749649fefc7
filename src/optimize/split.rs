//! Splits small aggregates into a slot for each scalar, so that `promote` can take those into registers.
//! Accesses that overlap, as through a union or a struct passed in a register, share one integer slot.

use crate::edit::add_variable;
use smallvec::SmallVec;
use tabcc_ir::*;

const LARGEST_SLOT: u32 = 128;

#[derive(Clone, Copy)]
struct Piece {
    start: u32,
    stored: Stored,
}

impl Piece {
    fn end(self) -> u32 {
        self.start + self.stored.size()
    }
}

type Pieces = SmallVec<Piece, 4>;

/// The slot that holds all of `size` bytes at an address, and their offset.
pub fn inside(function: &Function, address: Value, size: u32) -> Option<(Slot, u32)> {
    let Op::SlotAddress(slot, offset) = function.op(address) else { return None };
    let offset = u32::try_from(offset).ok()?;
    (offset.checked_add(size)? <= function.slots[slot].size).then_some((slot, offset))
}

/// The scalar accesses to each slot that is used for nothing but plain accesses at fixed offsets, and the block operations.
fn survey(function: &Function) -> (Table<Slot, Option<Pieces>>, Vec<Value>) {
    let mut accesses: Table<Slot, _> =
        function.slots.iter().map(|slot| (slot.size <= LARGEST_SLOT).then(Pieces::new)).collect();
    let mut block_operations = Vec::new();
    for value in function.values() {
        let op = function.op(value);
        let (mut addresses, size, stored) = match op {
            Op::Load { access, address } | Op::Store { access, address, .. } if !access.volatile => {
                (1, access.stored.size(), Some((address, access.stored)))
            }
            Op::Copy { size, volatile: false, .. } => (2, size, None),
            Op::Clear { size, .. } => (1, size, None),
            _ => (0, 0, None),
        };
        if addresses > 0 && stored.is_none() {
            block_operations.push(value);
        }
        function.for_each_operand(value, |operand| {
            addresses -= 1;
            let Op::SlotAddress(slot, _) = function.op(operand) else { return };
            match (inside(function, operand, size).filter(|_| addresses >= 0), &mut accesses[slot], stored) {
                (None, known, _) => *known = None,
                (Some((_, start)), Some(known), Some((_, stored))) => note(known, Piece { start, stored }),
                _ => {}
            }
        });
    }
    (accesses, block_operations)
}

fn note(known: &mut Pieces, piece: Piece) {
    let is_same =
        |old: &&mut Piece| old.start == piece.start && old.end() == piece.end() && old.stored.ty() == piece.stored.ty();
    if known.iter_mut().find(is_same).is_none() {
        known.push(piece);
    }
}

/// Covers `size` bytes from `start` with the known pieces that fit, narrowest first, and integers between them.
fn cover(known: &[Piece], start: u32, size: u32) -> Pieces {
    let (mut pieces, mut at, end) = (Pieces::new(), start, start + size);
    while at < end {
        let fitting =
            known.iter().filter(|piece| piece.start == at && piece.end() <= end).min_by_key(|piece| piece.end());
        let room = known.iter().map(|piece| piece.start).filter(|&next| next > at).fold(end, u32::min) - at;
        let filler = || Stored::integer(1 << room.ilog2().min((at | 8).trailing_zeros()));
        // A long double's slot has padding that a copy of it as a number would not carry.
        let stored = fitting.map(|piece| piece.stored).filter(|&stored| stored != Stored::F80).unwrap_or_else(filler);
        pieces.push(Piece { start: at - start, stored });
        at += stored.size();
    }
    pieces
}

/// Joins overlapping accesses. Gives `None` if they cannot share a register.
fn partition(mut accesses: Pieces) -> Option<Pieces> {
    accesses.sort_unstable_by_key(|piece| (piece.start, std::cmp::Reverse(piece.end()), piece.stored as u8));
    let mut pieces = Pieces::new();
    for access in accesses {
        match pieces.last_mut().filter(|last| access.start < last.end()) {
            None => pieces.push(access),
            Some(last) if access.end() > last.end() || last.stored.size() > 8 => return None,
            Some(last) => last.stored = Stored::integer(last.stored.size()),
        }
    }
    Some(pieces)
}

pub fn split_slots(function: &mut Function) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let (mut accesses, block_operations) = survey(function);
    let plans = plan_block_operations(function, &mut accesses, &block_operations);
    let mut layouts: Table<Slot, Vec<(Piece, Value)>> = Table::filled(function.slots.len(), Vec::new());
    for slot in accesses.ids() {
        let Some(known) =
            accesses[slot].take().filter(|known| known.len() > 1 || known.iter().any(|piece| piece.start > 0))
        else {
            continue;
        };
        let pieces = partition(known).unwrap_or_default();
        layouts[slot] = pieces.into_iter().map(|piece| (piece, add_variable(function, piece.stored.ty()))).collect();
    }
    if plans.is_empty() && layouts.iter().all(Vec::is_empty) {
        return false;
    }

    let mut rewriter = Rewriter { function, layouts, values: SmallVec::new(), loc: Loc::NONE };
    for position in 0..rewriter.function.layout.len() {
        let block = rewriter.function.layout[position];
        for value in std::mem::take(&mut rewriter.function.blocks[block].values) {
            rewriter.loc = rewriter.function.instructions[value].loc;
            match plans.get(&value) {
                Some(pieces) => rewriter.block_operation(value, pieces),
                None => rewriter.access(value),
            }
        }
        rewriter.function.blocks[block].values = std::mem::take(&mut rewriter.values);
    }
    true
}

/// Cuts each copy or clearing of a splittable slot into pieces, and counts those among the slot's accesses.
fn plan_block_operations(
    function: &Function,
    accesses: &mut Table<Slot, Option<Pieces>>,
    operations: &[Value],
) -> rustc_hash::FxHashMap<Value, Pieces> {
    let ends = |accesses: &Table<Slot, Option<Pieces>>, value: Value| {
        let (to, from, size) = match function.op(value) {
            Op::Copy { to, from, size, .. } => (to, from, size),
            Op::Clear { to, size } => (to, to, size),
            _ => unreachable!(),
        };
        ([to, from].map(|address| inside(function, address, size).filter(|&(slot, _)| accesses[slot].is_some())), size)
    };
    // Fields pass along chains of copies in both directions, so that a temporary is cut as its neighbours are.
    for &value in operations.iter().chain(operations.iter().rev()) {
        let ([Some(a), Some(b)], size) = ends(accesses, value) else { continue };
        for ((from, from_start), (to, to_start)) in [(a, b), (b, a)] {
            for piece in accesses[from]
                .clone()
                .into_iter()
                .flatten()
                .filter(|piece| piece.start >= from_start && piece.end() <= from_start + size)
            {
                accesses[to]
                    .iter_mut()
                    .for_each(|known| note(known, Piece { start: piece.start - from_start + to_start, ..piece }));
            }
        }
    }
    let mut plans = rustc_hash::FxHashMap::default();
    for &value in operations {
        let (ends, size) = ends(accesses, value);
        let Some(&(slot, start)) = ends.iter().flatten().next() else { continue };
        let pieces = cover(accesses[slot].as_deref().unwrap_or_default(), start, size);
        for (slot, start) in ends.into_iter().flatten() {
            let known = accesses[slot].as_mut().expect("an end is a splittable slot");
            pieces.iter().for_each(|piece| note(known, Piece { start: start + piece.start, ..*piece }));
        }
        plans.insert(value, pieces);
    }
    plans
}

struct Rewriter<'a> {
    function: &'a mut Function,
    /// The pieces of each split slot, each with its new slot's address.
    layouts: Table<Slot, Vec<(Piece, Value)>>,
    values: SmallVec<Value, 8>,
    loc: Loc,
}

impl Rewriter<'_> {
    fn push(&mut self, op: Op, ty: Type) -> Value {
        let op = fold::constant(self.function, op, ty).unwrap_or(op);
        let value = self.function.add(op, ty, self.loc);
        if !op.floats() {
            self.values.push(value);
        }
        value
    }

    fn with_constant(&mut self, op: BinaryOp, left: Value, constant: i64) -> Value {
        let ty = self.function.ty(left);
        let right = self.function.constant(ty, constant);
        self.push(Op::binary(op, left, right), ty)
    }

    fn block_operation(&mut self, operation: Value, pieces: &[Piece]) {
        for &Piece { start, stored } in pieces {
            let (to, value) = match self.function.op(operation) {
                Op::Copy { to, from, .. } => {
                    let address = self.with_constant(BinaryOp::Add, from, start.into());
                    let load = self.function.add(Op::Load { access: stored.into(), address }, stored.ty(), self.loc);
                    self.access(load);
                    (to, load)
                }
                Op::Clear { to, .. } => (to, crate::edit::zero(self.function, stored.ty())),
                _ => unreachable!(),
            };
            let address = self.with_constant(BinaryOp::Add, to, start.into());
            let store = self.function.add(Op::Store { access: stored.into(), address, value }, Type::Void, self.loc);
            self.access(store);
        }
    }

    /// The piece that holds an access, its slot, and the access's distance into it in bits.
    fn piece_for(&self, address: Value) -> Option<(Stored, Value, i64)> {
        let Op::SlotAddress(slot, offset) = self.function.op(address) else { return None };
        let &(piece, home) =
            self.layouts.get(slot.index())?.iter().rfind(|(piece, _)| i64::from(piece.start) <= offset)?;
        Some((piece.stored, home, 8 * (offset - i64::from(piece.start))))
    }

    /// Appends an instruction, redirected to its piece if it is an access to a split slot.
    fn access(&mut self, value: Value) {
        let op = self.function.op(value);
        let (Op::Load { access, address } | Op::Store { access, address, .. }) = op else {
            return self.values.push(value);
        };
        let Some((whole, home, shift)) = self.piece_for(address) else { return self.values.push(value) };
        let (part, load_whole) = (access.stored, Op::Load { access: whole.into(), address: home });
        let is_whole = part.size() == whole.size() && part.ty() == whole.ty();
        let integer = Stored::integer(part.size()).ty();
        self.function.instructions[value].op = match op {
            Op::Load { .. } if is_whole => Op::Load { access, address: home },
            Op::Store { value, .. } if is_whole => Op::Store { access, address: home, value },
            Op::Store { value: mut bits, .. } => {
                if integer != part.ty() {
                    bits = self.push(Op::Unary(UnaryOp::Bitcast, bits), integer);
                }
                if part.size() < whole.size() {
                    let mask = (1i64 << (8 * part.size())) - 1;
                    if integer != whole.ty() {
                        bits = self.push(Op::Unary(UnaryOp::ZeroExtend32, bits), Type::I64);
                    }
                    bits = self.with_constant(BinaryOp::And, bits, mask);
                    bits = self.with_constant(BinaryOp::ShiftLeft, bits, shift);
                    let old = self.push(load_whole, whole.ty());
                    let kept = self.with_constant(BinaryOp::And, old, !(mask << shift));
                    bits = self.push(Op::binary(BinaryOp::Or, kept, bits), whole.ty());
                }
                Op::Store { access: whole.into(), address: home, value: bits }
            }
            _ => {
                let mut bits = self.push(load_whole, whole.ty());
                bits = self.with_constant(BinaryOp::ShiftRightUnsigned, bits, shift);
                if integer != whole.ty() {
                    bits = self.push(Op::Unary(UnaryOp::Truncate, bits), Type::I32);
                }
                match part.extension() {
                    Some(extension) => Op::Unary(extension, bits),
                    None if integer != part.ty() => Op::Unary(UnaryOp::Bitcast, bits),
                    None => Op::binary(BinaryOp::Or, bits, bits),
                }
            }
        };
        self.values.push(value);
    }
}
