//! Joins the halves of vector instructions, so that each takes one of the host's.
//!
//! Lifters work on 64 bits at a time. An instruction is joined if both halves of its result are computed alike, or if
//! it only moves bytes about. Scalar code moves whole registers too, so only nodes that compute with lanes are joined.

use super::emit::has_whole_form;
use super::region::Graph;
use crate::library::{LaneOp, lanes};
use crate::machine::Tiering;
use crate::op::{Code, HIGH_HALVES, Op, Slot, VECTOR_SLOTS, WholeOp, bit, mask, members};

/// A value within one instruction.
#[derive(Clone, Copy, PartialEq)]
enum Term {
    /// What a slot held at the start.
    Given(Slot),
    /// The result of the operation at this index.
    Made(usize),
}

/// Floating-point arithmetic is joined only if `floats` says that nothing but a NaN can differ from the host's result.
/// `Tiering::Always` joins all that it can, as it translates all that it can.
pub fn join_halves(graph: &mut Graph, floats: bool, tiering: Tiering) {
    let Graph { nodes, shuffles, .. } = graph;
    let uses_high_half = |op: &Op| (op.reads() | if op.a == Slot::ZERO { 0 } else { op.writes() }) & HIGH_HALVES != 0;
    for (id, node) in nodes.iter_mut().enumerate().filter(|(_, node)| node.ops.iter().any(uses_high_half)) {
        let instructions = || node.ops.chunk_by(|a, b| a.instruction == b.instruction);
        let join = |ops| Joiner { ops, floats, shuffles, joined: Vec::new(), loaded: None, free: 0 }.instruction();
        let joined: Vec<Option<Vec<Op>>> = instructions().map(join).collect();
        let has_lanes = tiering == Tiering::Always || joined.iter().flatten().flatten().any(computes_lanes);
        let is_loop = node.successors.contains(&id);
        let is_wanted =
            |ops: &&Vec<Op>| has_lanes || is_loop && ops.iter().any(Op::is_access) && ops.iter().all(only_moves);
        let chosen = instructions()
            .zip(&joined)
            .flat_map(|(old, new)| new.as_ref().filter(is_wanted).map_or(old, Vec::as_slice));
        node.ops = chosen.copied().collect();
    }
}

fn computes_lanes(op: &Op) -> bool {
    use WholeOp::*;
    matches!(op.code, Code::WholeLanes(_) | Code::WholeFloat(_) | Code::Whole(MulLow))
        || matches!(op.code, Code::Whole(Add | Sub)) && op.b != Slot::ZERO
}

fn only_moves(op: &Op) -> bool {
    !op.is_whole() || op.code == Code::Whole(WholeOp::Move)
}

struct Joiner<'a> {
    /// Those of one instruction.
    ops: &'a [Op],
    floats: bool,
    shuffles: &'a mut Vec<[u8; 16]>,
    joined: Vec<Op>,
    /// The indices of its two loads, and where they are joined.
    loaded: Option<([usize; 2], Slot)>,
    /// The next temporary.
    free: u8,
}

impl Joiner<'_> {
    fn instruction(mut self) -> Option<Vec<Op>> {
        let ops = self.ops;
        let written = ops.iter().fold(0, |set, op| set | op.writes()) & VECTOR_SLOTS;
        let accesses: Vec<usize> = (0..ops.len()).filter(|&index| ops[index].is_access()).collect();
        let (before, after) = self.addressing(accesses.first().copied().unwrap_or(ops.len()))?;
        let highest = before.iter().chain(&after).map(|op| op.d.0).fold(Slot::TEMPORARIES.start, u8::max);
        (self.joined, self.free) = (before, (highest + 1).next_multiple_of(2));
        if let [first, second] = accesses[..] {
            let (low, high) = (ops[first], ops[second]);
            let is_adjacent =
                self.term(first, low.a) == self.term(second, high.a) && low.imm.wrapping_add(8) == high.imm;
            (is_adjacent && low.code == high.code && (low.size, high.size) == (8, 8)).then_some(())?;
            match low.code {
                Code::Load => self.loaded = Some(([first, second], self.push(Op { size: 16, ..low })?)),
                Code::Store if written == 0 => {
                    let value = self.join([self.term(first, low.b), self.term(second, high.b)])?;
                    self.joined.push(Op { size: 16, b: value, ..low });
                    return Some([self.joined, after].concat());
                }
                _ => return None,
            }
        }
        let register = Slot(members(written).next()?.0 & !1);
        (written & !register.whole() == 0 && accesses.len() == 2 * usize::from(self.loaded.is_some())).then_some(())?;
        let value = self.join([register, Slot(register.0 + 1)].map(|half| self.term(ops.len(), half)))?;
        self.joined.push(Op { d: register, ..self.whole(WholeOp::Move, value, Slot::ZERO, 0) });
        Some([self.joined, after].concat())
    }

    /// The operations that have nothing to do with vectors, before an index and from it. Any others must write only
    /// vectors and temporaries.
    fn addressing(&self, at: usize) -> Option<(Vec<Op>, Vec<Op>)> {
        let (mut of_vectors, mut before, mut after) = (VECTOR_SLOTS, Vec::new(), Vec::new());
        for (index, op) in self.ops.iter().enumerate() {
            if op.is_access() || (op.reads() & of_vectors | op.writes() & VECTOR_SLOTS) != 0 {
                let is_private = op.writes() == 0 || op.d.is_vector() || Slot::TEMPORARIES.contains(&op.d.0);
                (is_private && (!op.is_access() || bit(op.a) & of_vectors == 0)).then_some(())?;
                of_vectors |= op.writes();
            } else {
                of_vectors &= !op.writes();
                if index < at { &mut before } else { &mut after }.push(*op);
            }
        }
        Some((before, after))
    }

    /// What a slot holds just before an index.
    fn term(&self, index: usize, slot: Slot) -> Term {
        match self.ops[..index].iter().rposition(|op| op.writes() & bit(slot) != 0) {
            Some(made) if self.ops[made].is_move() => self.term(made, self.ops[made].a),
            made => made.map_or(Term::Given(slot), Term::Made),
        }
    }

    fn whole(&self, code: WholeOp, a: Slot, b: Slot, imm: i64) -> Op {
        Op { code: Code::Whole(code), size: 8, a, b, c: Slot::ZERO, imm, ..self.ops[0] }
    }

    /// Gives the temporary that the result is in.
    fn push(&mut self, op: Op) -> Option<Slot> {
        let d = Some(Slot(self.free)).filter(|d| Slot::TEMPORARIES.contains(&d.0))?;
        self.free += 2;
        self.joined.push(Op { d, ..op });
        Some(d)
    }

    /// The low half of a register or a temporary that holds both halves.
    fn join(&mut self, halves: [Term; 2]) -> Option<Slot> {
        match (halves, self.loaded) {
            ([Term::Given(Slot::ZERO), Term::Given(Slot::ZERO)], _) => return Some(Slot::ZERO),
            ([Term::Given(low), Term::Given(high)], _) if bit(high) & HIGH_HALVES != 0 && low.0 + 1 == high.0 => {
                return Some(low);
            }
            (_, Some((loads, slot))) if halves == loads.map(Term::Made) => return Some(slot),
            _ => {}
        }
        // A shift is cheaper than a shuffle that takes zeros from a second vector.
        let shuffle = self.shuffle(halves);
        if let ([Term::Made(low), Term::Made(high)], None | Some((_, [_, Slot::ZERO]))) = (halves, shuffle) {
            let (length, free) = (self.joined.len(), self.free);
            if let Some(result) = self.alike([low, high]) {
                return Some(result);
            }
            self.joined.truncate(length);
            self.free = free;
        }
        let (order, [a, b]) = shuffle?;
        self.shuffles.push(order);
        self.push(self.whole(WholeOp::Shuffle, a, b, self.shuffles.len() as i64 - 1))
    }

    fn operand(&mut self, indices: [usize; 2], which: fn(&Op) -> Slot) -> Option<Slot> {
        self.join(indices.map(|index| self.term(index, which(&self.ops[index]))))
    }

    /// For halves that come from the same operation.
    fn alike(&mut self, indices: [usize; 2]) -> Option<Slot> {
        let [op, high] = indices.map(|index| self.ops[index]);
        ((op.code, op.size, op.imm, op.c, high.c) == (high.code, high.size, high.imm, Slot::ZERO, Slot::ZERO))
            .then_some(())?;
        let [a, b] = match op.code {
            Code::Lanes(LaneOp::Narrow) => indices
                .map(|index| self.join([self.ops[index].a, self.ops[index].b].map(|slot| self.term(index, slot)))),
            Code::Mul => [|op: &Op| op.a, |op: &Op| op.b].map(|which| {
                let [low, high] =
                    indices.map(|index| self.before_zero_extension(self.term(index, which(&self.ops[index]))));
                self.join([low?, high?])
            }),
            _ => [self.operand(indices, |op| op.a), self.operand(indices, |op| op.b)],
        };
        let code = match op.code {
            Code::Lanes(code) => Code::WholeLanes(code),
            Code::Float(code) if self.floats && op.size == 8 => Code::WholeFloat(code),
            Code::FloatPair(code) if self.floats => Code::WholeFloat(code),
            _ if op.size != 8 || op.imm != 0 && op.b != Slot::ZERO => return None,
            Code::Add => Code::Whole(WholeOp::Add),
            Code::Sub => Code::Whole(WholeOp::Sub),
            Code::Mul => Code::Whole(WholeOp::MulLow),
            Code::And => Code::Whole(WholeOp::And),
            Code::Or => Code::Whole(WholeOp::Or),
            Code::Xor => Code::Whole(WholeOp::Xor),
            Code::Shl if op.b == Slot::ZERO => Code::Whole(WholeOp::Shl),
            Code::Shr if op.b == Slot::ZERO => Code::Whole(WholeOp::Shr),
            _ => return None,
        };
        let mut whole = Op { code, a: a?, b: b?, ..op };
        if let (Code::Lanes(LaneOp::Shift), Term::Made(made)) = (op.code, self.term(indices[0], op.b)) {
            // Both halves have been joined, so they have the same counts.
            let counts = Some(self.ops[made])
                .filter(|made| (made.code, made.a, made.b) == (Code::Add, Slot::ZERO, Slot::ZERO))?;
            let count = -i64::from(counts.imm as i8);
            let is_uniform = counts.imm == crate::op::repeated(counts.imm as u64, op.size);
            (op.imm == lanes::SIGNED && is_uniform && (1..8 * i64::from(op.size)).contains(&count)).then_some(())?;
            whole = Op { size: op.size, ..self.whole(WholeOp::Sar, whole.a, Slot::ZERO, count) };
        }
        self.push(Some(whole).filter(has_whole_form)?)
    }

    fn before_zero_extension(&self, term: Term) -> Option<Term> {
        let Term::Made(index) = term else { return None };
        let op = self.ops[index];
        ((op.code, op.size, op.b, op.imm) == (Code::Add, 4, Slot::ZERO, 0)).then(|| self.term(index, op.a))
    }

    /// For halves whose every byte is zero or comes from one of two vectors.
    fn shuffle(&self, halves: [Term; 2]) -> Option<([u8; 16], [Slot; 2])> {
        let mut sources = Vec::new();
        let [low, high] = halves.map(|half| self.trace(half, &mut sources));
        let numbers = (u128::from(high?) << 64 | u128::from(low?)).to_le_bytes();
        if numbers.contains(&0) {
            sources.push(Slot::ZERO);
        }
        let order = numbers.map(|number| number.checked_sub(1).unwrap_or(16));
        (sources.len() <= 2).then_some((order, [sources[0], sources[sources.len() - 1]]))
    }

    /// Computes a term as if the bytes of the sources held their own numbers, from 1.
    fn trace(&self, term: Term, sources: &mut Vec<Slot>) -> Option<u64> {
        let mut numbered = |half: u8| {
            let position = sources.iter().position(|source| source.0 == half & !1).unwrap_or(sources.len());
            sources.extend((position == sources.len()).then_some(Slot(half & !1)));
            let first = 16 * position as u8 + 8 * (half & 1) + 1;
            Some(u64::from_le_bytes(std::array::from_fn(|byte| first + byte as u8)))
        };
        let (index, op) = match (term, self.loaded) {
            (Term::Given(Slot::ZERO), _) => return Some(0),
            (Term::Given(half), _) => return numbered(half.is_vector().then_some(half.0)?),
            (Term::Made(index), Some((loads, slot))) if loads.contains(&index) => {
                return numbered(slot.0 + u8::from(index == loads[1]));
            }
            (Term::Made(index), _) => (index, self.ops[index]),
        };
        let [a, b] = [op.a, op.b].map(|slot| self.trace(self.term(index, slot), sources));
        let (a, b, is_constant) = (a?, b?, op.b == Slot::ZERO);
        let is_by_bytes = op.imm.to_le_bytes().iter().all(|byte| matches!(byte, 0 | 0xff));
        let is_apart = a.to_le_bytes().iter().zip(b.to_le_bytes()).all(|(&a, b)| a == 0 || b == 0);
        use LaneOp::{UnzipEven, UnzipOdd, ZipHigh, ZipLow};
        match (op.code, op.size, op.imm) {
            (Code::Shl, 8, count @ 0..64) if is_constant && count % 8 == 0 => Some(a << count),
            (Code::Shr, 8, count @ 0..64) if is_constant && count % 8 == 0 => Some(a >> count),
            (Code::And, size, bits) if is_constant && is_by_bytes => Some(a & bits as u64 & mask(size)),
            (Code::Add | Code::Or, size, 0) if is_apart => Some((a | b) & mask(size)),
            (Code::Merge, size, 0) => Some(a & !mask(size) | b & mask(size)),
            (Code::Lanes(code @ (ZipLow | ZipHigh | UnzipEven | UnzipOdd)), size, 0) => {
                Some(lanes::compute(code, size, 0, [a, b, 0], &mut false))
            }
            _ => None,
        }
    }
}
