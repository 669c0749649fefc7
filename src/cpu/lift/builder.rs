//! Collects the micro-operations of one instruction after another.
//! Lifters take a fresh temporary for every value; `finish_instruction` folds moves away and packs the rest.

use crate::flags::{Cond, FlagKind};
use crate::float::FloatOp;
use crate::library::{LaneOp, Routine};
use crate::op::{Code, Op, Slot, Source, mask, repeated};

const FIRST_VIRTUAL: u8 = Slot::COUNT as u8;

/// The halves of a 128-bit value, low first.
pub type Vector = [Slot; 2];

#[derive(Default)]
pub struct Builder {
    pub ops: Vec<Op>,
    start: usize,
    temporaries: u8,
}

macro_rules! binary_operations {
    ($($name:ident $code:ident)*) => {
        $(pub fn $name(&mut self, a: Slot, second: impl Into<Source>) -> Slot {
            self.op(Code::$code, 8, a, second)
        })*
    };
}

impl Builder {
    fn push(&mut self, code: Code, size: u8, [a, b, c]: [Slot; 3], imm: i64) -> Slot {
        let d = Slot(FIRST_VIRTUAL + self.temporaries);
        self.temporaries += 1;
        self.ops.push(Op { code, size, d, a, b, c, instruction: 0, imm });
        d
    }

    pub fn op(&mut self, code: Code, size: u8, a: Slot, second: impl Into<Source>) -> Slot {
        let Source { slot, imm } = second.into();
        self.push(code, size, [a, slot, Slot::ZERO], imm)
    }

    pub fn ternary(&mut self, code: Code, size: u8, operands: [Slot; 3], options: i64) -> Slot {
        self.push(code, size, operands, options)
    }

    binary_operations! { add Add sub Sub mul Mul and And or Or xor Xor shl Shl shr Shr sar Sar }

    /// A slot that holds the value, which may be the source's own.
    pub fn value(&mut self, source: impl Into<Source>) -> Slot {
        let Source { slot, imm } = source.into();
        if imm == 0 { slot } else { self.add(slot, imm) }
    }

    /// A temporary that keeps the value whatever happens to its source.
    pub fn copy(&mut self, slot: Slot) -> Slot {
        self.add(slot, 0)
    }

    pub fn set(&mut self, destination: Slot, source: impl Into<Source>) {
        let Source { slot, imm } = source.into();
        if (slot, imm) != (destination, 0) {
            self.ops.push(Op::new(Code::Add, 8, destination, slot, imm));
        }
    }

    pub fn set_vector(&mut self, [low, high]: Vector, [new_low, new_high]: Vector) {
        let new_high = if new_high == low { self.copy(new_high) } else { new_high };
        self.set(low, new_low);
        self.set(high, new_high);
    }

    pub fn not(&mut self, a: Slot) -> Slot {
        self.xor(a, -1)
    }

    pub fn and_not(&mut self, a: Slot, b: Slot) -> Slot {
        let inverted = self.not(b);
        self.and(a, inverted)
    }

    /// The bits of `ones` where the mask is set, and of `zeros` elsewhere.
    pub fn blend(&mut self, mask: impl Into<Source>, ones: Slot, zeros: Slot) -> Slot {
        let mask = mask.into();
        let inverse: Source = if mask.slot == Slot::ZERO { (!mask.imm).into() } else { self.not(mask.slot).into() };
        let (ones, zeros) = (self.and(ones, mask), self.and(zeros, inverse));
        self.or(ones, zeros)
    }

    pub fn zero_extend(&mut self, a: Slot, size: u8) -> Slot {
        use Code::*;
        let is_clean = |op: &Op| {
            op.d == a
                && match op.code {
                    Compare(_) | Condition(_) => true,
                    Load | LoadForUpdate | DivSigned | DivUnsigned => op.size <= size,
                    Add | Sub | Mul | And | Or | Xor | Select | Shl | Shr | Sar | Ror => op.size <= size,
                    _ => false,
                }
        };
        match size {
            8 => a,
            _ if a == Slot::ZERO || (a.0 >= FIRST_VIRTUAL && self.ops[self.start..].iter().any(is_clean)) => a,
            4 => self.op(Code::Add, 4, a, 0),
            _ => self.op(Code::And, 4, a, mask(size) as i64),
        }
    }

    pub fn sign_extend(&mut self, a: Slot, size: u8) -> Slot {
        if size == 8 { a } else { self.op(Code::SignExtend, size, a, 0) }
    }

    pub fn extend(&mut self, a: Slot, size: u8, signed: bool) -> Slot {
        if signed { self.sign_extend(a, size) } else { self.zero_extend(a, size) }
    }

    /// Bits `from..from + count`, at the bottom.
    pub fn field(&mut self, a: Slot, from: i64, count: i64) -> Slot {
        let shifted = if from == 0 { a } else { self.shr(a, from) };
        if from + count == 64 { shifted } else { self.and(shifted, (u64::MAX >> (64 - count)) as i64) }
    }

    /// `a` with bits `from..from + count` replaced by the low bits of `value`.
    pub fn deposit(&mut self, a: Slot, value: Slot, from: i64, count: i64) -> Slot {
        match (from, count) {
            (0, 64) => value,
            (0, 8 | 16 | 32) => self.op(Code::Merge, count as u8 / 8, a, value),
            _ => {
                let place = (u64::MAX >> (64 - count) << from) as i64;
                let (kept, shifted) = (self.and(a, !place), self.shl(value, from));
                let inserted = self.and(shifted, place);
                self.or(kept, inserted)
            }
        }
    }

    /// Bits `count..count + 64` of `high:low`.
    pub fn funnel(&mut self, low: Slot, high: Slot, count: i64) -> Slot {
        if count == 0 {
            return low;
        }
        let (low, high) = (self.shr(low, count), self.shl(high, 64 - count));
        self.or(low, high)
    }

    /// The 16 bytes that start `offset` bytes into a run of words, with zeros past its end.
    pub fn window(&mut self, words: &[Slot], offset: i64) -> Vector {
        let word = |index: i64| words.get(index as usize).copied().unwrap_or(Slot::ZERO);
        [offset / 8, offset / 8 + 1].map(|index| self.funnel(word(index), word(index + 1), offset % 8 * 8))
    }

    /// Reverses the order of the `unit`-bit pieces within each group of `size` bytes.
    pub fn reverse(&mut self, mut a: Slot, size: u8, unit: i64) -> Slot {
        for width in [1, 2, 4, 8, 16, 32].into_iter().filter(|&width| width >= unit && width < 8 * i64::from(size)) {
            let pattern = (u64::MAX / ((1 << width) + 1)) as i64;
            let (down, up) = (self.shr(a, width), self.shl(a, width));
            a = self.blend(pattern, down, up);
        }
        a
    }

    pub fn lane(&mut self, vector: Vector, size: u8, index: u8) -> Slot {
        let bit = 8 * i64::from(size) * i64::from(index);
        self.field(vector[bit as usize / 64 % 2], bit % 64, 8 * i64::from(size))
    }

    pub fn with_lane(&mut self, mut vector: Vector, size: u8, index: u8, value: Slot) -> Vector {
        let bit = 8 * i64::from(size) * i64::from(index);
        let half = &mut vector[bit as usize / 64 % 2];
        *half = self.deposit(*half, value, bit % 64, 8 * i64::from(size));
        vector
    }

    pub fn broadcast(&mut self, a: Slot, size: u8) -> Slot {
        let lane = self.zero_extend(a, size);
        if size == 8 { lane } else { self.mul(lane, repeated(1, size)) }
    }

    pub fn compare(&mut self, cond: Cond, size: u8, a: Slot, second: impl Into<Source>) -> Slot {
        self.op(Code::Compare(cond), size, a, second)
    }

    pub fn select(&mut self, size: u8, condition: Slot, chosen: Slot, otherwise: impl Into<Source>) -> Slot {
        let Source { slot, imm } = otherwise.into();
        self.push(Code::Select, size, [chosen, slot, condition], imm)
    }

    pub fn load_as(&mut self, code: Code, size: u8, address: Source) -> Slot {
        self.push(code, size, [address.slot, Slot::ZERO, Slot::ZERO], address.imm)
    }

    pub fn load(&mut self, size: u8, address: Source) -> Slot {
        self.load_as(Code::Load, size, address)
    }

    pub fn store(&mut self, size: u8, address: Source, value: Slot) {
        self.ops.push(Op::new(Code::Store, size, Slot::EXIT, address.slot, Source { slot: value, imm: address.imm }));
    }

    pub fn check_alignment(&mut self, size: u8, address: Source) {
        self.ops.push(Op::new(Code::CheckAlignment, size, Slot::EXIT, address.slot, address.imm));
    }

    pub fn set_flags(&mut self, kind: FlagKind, size: u8, a: Slot, second: impl Into<Source>) {
        self.ops.push(Op::new(Code::SetFlags(kind), size, Slot::EXIT, a, second));
    }

    /// Leaves the flags alone if `condition` is zero.
    pub fn set_flags_if(&mut self, condition: Slot, kind: FlagKind, size: u8, a: Slot, b: Slot) {
        let kind = self.value(kind.with_size(size) as i64);
        for (slot, value) in [(Slot::FLAG_KIND, kind), (Slot::FLAG_A, a), (Slot::FLAG_B, b)] {
            let chosen = self.select(8, condition, value, slot);
            self.set(slot, chosen);
        }
    }

    pub fn condition(&mut self, cond: Cond) -> Slot {
        self.op(Code::Condition(cond), 8, Slot::ZERO, 0)
    }

    pub fn read_flags(&mut self) -> Slot {
        self.op(Code::ReadFlags, 8, Slot::ZERO, 0)
    }

    /// `a + b + carry`, or `a - b - carry`. With `invert_carry` given, it sets the flags.
    pub fn add_with_carry(
        &mut self,
        size: u8,
        [a, b, carry]: [Slot; 3],
        subtract: bool,
        invert_carry: Option<bool>,
    ) -> Slot {
        let code = if subtract { Code::Sub } else { Code::Add };
        let partial = self.op(code, size.max(4), a, b);
        let result = self.op(code, size.max(4), partial, carry);
        let Some(invert_carry) = invert_carry else { return result };
        let (differing, changed) = (self.xor(a, b), self.xor(a, result));
        let carries_in = self.xor(differing, result);
        let overflows = if subtract { self.and(changed, differing) } else { self.and_not(changed, differing) };
        let carries_out = self.xor(carries_in, overflows);
        let carry = self.compare(if invert_carry { Cond::Ge } else { Cond::L }, size, carries_out, 0);
        let overflow = self.compare(Cond::L, size, overflows, 0);
        let (overflow, auxiliary) = (self.shl(overflow, 11), self.and(carries_in, 0x10));
        let bits = self.or(carry, overflow);
        let bits = self.or(bits, auxiliary);
        self.set_flags(FlagKind::Result, size, result, bits);
        result
    }

    pub fn float(&mut self, op: FloatOp, size: u8, a: Slot, b: Slot) -> Slot {
        self.push(Code::Float(op), size, [a, b, Slot::ZERO], 0)
    }

    /// On every float in 64 bits.
    pub fn floats(&mut self, op: FloatOp, size: u8, operands: [Slot; 3], options: i64) -> Slot {
        self.push(if size == 4 { Code::FloatPair(op) } else { Code::Float(op) }, size, operands, options)
    }

    pub fn lanes(&mut self, op: LaneOp, size: u8, options: i64, a: Slot, b: Slot) -> Slot {
        match (op, size) {
            (LaneOp::ZipLow | LaneOp::UnzipEven, 8) => a,
            (LaneOp::ZipHigh | LaneOp::UnzipOdd, 8) => b,
            (LaneOp::ZipLow | LaneOp::UnzipEven, 4) => self.deposit(a, b, 32, 32),
            (LaneOp::ZipHigh | LaneOp::UnzipOdd, 4) => {
                let high = self.shr(a, 32);
                self.deposit(b, high, 0, 32)
            }
            (LaneOp::Add, 8) if options <= 1 => self.add(a, b),
            (LaneOp::Sub, 8) if options <= 1 => self.sub(a, b),
            _ => self.push(Code::Lanes(op), size, [a, b, Slot::ZERO], options),
        }
    }

    /// The even and the odd lanes of `second:first`.
    pub fn pairs(&mut self, size: u8, first: Vector, second: Vector) -> (Vector, Vector) {
        let unzip = |op| [first, second].map(|[low, high]| self.lanes(op, size, 0, low, high));
        [LaneOp::UnzipEven, LaneOp::UnzipOdd].map(unzip).into()
    }

    pub fn widen(&mut self, size: u8, options: i64, a: Slot) -> Vector {
        match size {
            4 if options == 0 => [self.zero_extend(a, 4), self.shr(a, 32)],
            4 => [self.sign_extend(a, 4), self.sar(a, 32)],
            _ => [LaneOp::WidenLow, LaneOp::WidenHigh].map(|op| self.lanes(op, size, options, a, Slot::ZERO)),
        }
    }

    /// Adds each lane to its neighbour, in lanes twice as wide.
    pub fn add_pairs_long(&mut self, size: u8, options: i64, a: Slot) -> Slot {
        let bits = 8 * i64::from(size);
        let raised = self.shift_lanes(2 * size, 0, a, bits);
        let [even, odd] = [raised, a].map(|lanes| self.shift_lanes(2 * size, options, lanes, -bits));
        self.lanes(LaneOp::Add, 2 * size, 0, even, odd)
    }

    /// Shifts every lane left by a constant, or right if it is negative.
    pub fn shift_lanes(&mut self, size: u8, options: i64, a: Slot, count: i64) -> Slot {
        let bits = 8 * i64::from(size);
        match count {
            0 if options <= 1 => a,
            _ if options == 0 && count.abs() >= bits => Slot::ZERO,
            _ if options == 0 => {
                let (shifted, kept) = match count {
                    1.. => (self.shl(a, count), mask(size) << count),
                    _ => (self.shr(a, -count), mask(size) >> -count),
                };
                self.and(shifted, repeated(kept, size))
            }
            _ => {
                let counts = self.value(repeated(count as u64, size));
                self.lanes(LaneOp::Shift, size, options, a, counts)
            }
        }
    }

    pub fn routine(&mut self, routine: Routine, size: u8, operands: [Slot; 3], options: i64) -> Slot {
        self.push(Code::Routine(routine), size, operands, options)
    }

    pub fn abandon_instruction(&mut self) {
        self.ops.truncate(self.start);
        self.temporaries = 0;
    }

    pub fn finish_instruction(&mut self, instruction: u8) {
        let mut index = self.start;
        while index < self.ops.len() {
            if !self.fold_move(index) {
                index += 1;
            }
        }
        let ops = &mut self.ops[self.start..];
        let mut free: u128 = Slot::TEMPORARIES.map(|slot| 1 << slot).sum();
        let mut homes = [None; Slot::COUNT];
        // Going backwards, a temporary takes a slot at its last use and gives it up where it is made.
        let mut take = |slot: &mut Slot, made_here: bool| {
            let Some(number) = slot.0.checked_sub(FIRST_VIRTUAL) else { return };
            let home = *homes[usize::from(number)].get_or_insert(free.trailing_zeros() as u8);
            assert!(home < FIRST_VIRTUAL, "an instruction needs too many temporaries");
            free = if made_here { free | 1 << home } else { free & !(1 << home) };
            *slot = Slot(home);
        };
        for op in ops.iter_mut().rev() {
            op.instruction = instruction;
            take(&mut op.d, true);
            [&mut op.a, &mut op.b, &mut op.c].into_iter().for_each(|slot| take(slot, false));
        }
        self.start = self.ops.len();
        self.temporaries = 0;
    }

    /// Has a value computed straight into the register that the operation at `index` moves it to.
    fn fold_move(&mut self, index: usize) -> bool {
        let Op { d: register, a: temporary, .. } = self.ops[index];
        if !self.ops[index].is_move() || temporary.0 < FIRST_VIRTUAL || register.0 >= FIRST_VIRTUAL {
            return false;
        }
        let Some(made) = (self.start..index).find(|&at| self.ops[at].d == temporary) else { return false };
        let is_flag = crate::op::bit(register) & crate::op::FLAG_SLOTS != 0;
        let writes = |op: &Op| op.d == register && register != Slot::EXIT;
        let interferes = |op: &Op| op.can_fault() || writes(op) || [op.a, op.b, op.c].contains(&register);
        if is_flag || self.ops[made + 1..index].iter().any(interferes) || self.ops[index + 1..].iter().any(writes) {
            return false;
        }
        self.ops.remove(index);
        for op in &mut self.ops[made..] {
            for slot in [&mut op.d, &mut op.a, &mut op.b, &mut op.c] {
                *slot = if *slot == temporary { register } else { *slot };
            }
        }
        true
    }
}
