//! Where each virtual register is live, what it would cost to spill, and which registers it would like to share.

use super::occupancy::Occupancy;
use crate::lir::{Code, Inst, Op, Operand, Reg, RegSet};
use crate::prepare::Shape;
use smallvec::SmallVec;
use tabcc_ir::{BinaryOp, Block, Table, UnaryOp};
use tabcc_platform::Target;

/// The positions from `start` up to, and without, `end`.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Default)]
pub struct Range {
    /// In order and apart.
    pub segments: SmallVec<Segment, 2>,
    /// How often the register is read or written.
    pub weight: f32,
    /// Registers that would save a move by being this one, best first.
    pub hints: SmallVec<Reg, 4>,
    crosses_blocks: bool,
}

pub struct CallSite {
    pub instruction: u32,
    /// The summed frequency of the calls up to and with this one.
    pub running_frequency: f64,
}

#[derive(Default)]
pub struct Liveness {
    pub ranges: Table<Reg, Range>,
    /// The virtual registers, in the order in which they appear.
    pub registers: Vec<Reg>,
    /// Starts with what instructions demand of physical registers.
    pub occupancy: Occupancy,
    pub physical: RegSet,
    pub calls: Vec<CallSite>,
    /// Moves between virtual registers, as frequency, destination and source.
    pub copies: Vec<(f32, Reg, Reg)>,
    /// The same for the instructions of x86-64 that need a move unless they overwrite their operand.
    pub overwrites: Vec<(Reg, Reg)>,
    pub extents: Table<Block, Segment>,
    block_of: Vec<Block>,
}

/// Whether the instruction writes its destination before it reads anything but operand `a`.
fn reads_late(inst: &Inst, target: Target) -> bool {
    match inst.op {
        Op::Binary(op) => target == Target::X86_64 && (!op.is_commutative() || inst.b == Operand::Memory),
        Op::Sse(..) | Op::AtomicStore(_) | Op::AtomicUpdate(..) | Op::CompareExchange(_) => true,
        _ => false,
    }
}

impl Liveness {
    pub fn compute(&mut self, code: &mut Code, shape: &Shape, target: Target) {
        self.ranges.clear();
        self.ranges.resize_with(code.registers.len(), Range::default);
        self.registers.clear();
        self.calls.clear();
        self.copies.clear();
        self.overwrites.clear();
        self.block_of.clear();
        self.extents.reset(shape.graph.successors.len(), Segment { start: 0, end: 0 });
        self.occupancy.reset(2 * code.instructions.len());
        self.physical = 0;

        let (mut block, mut block_start, mut frequency, mut call_frequency) = (Block(0), 0, 1.0, 0.0);
        let mut crossing = Vec::new();
        // The position at which each physical register was last written or read.
        let mut last_seen = [0; 64];
        for (index, inst) in (0u32..).zip(&mut code.instructions) {
            let (read, write) = (2 * index, 2 * index + 1);
            if let Op::Label(label) = inst.op {
                (block, block_start, frequency) = (label, read, shape.frequency(label));
                self.extents[block].start = read;
            }
            self.extents[block].end = write + 1;
            self.block_of.push(block);
            if inst.is_call() {
                call_frequency += f64::from(frequency);
                self.calls.push(CallSite { instruction: index, running_frequency: call_frequency });
            }

            let fixed = code.fixed[inst.fixed];
            let (mut reads, mut writes) = (fixed.reads, fixed.writes);
            let late = reads_late(inst, target);
            let first_is_late = late && !matches!(inst.op, Op::Binary(_)) && target == Target::Aarch64;
            inst.for_each_use(|&mut reg, is_first| {
                if reg.is_physical() {
                    return reads |= reg.bit();
                }
                let end = if first_is_late || late && !is_first { write + 1 } else { write };
                let range = &mut self.ranges[reg];
                range.weight += frequency;
                match range.segments.last_mut() {
                    Some(last) if last.start >= block_start => last.end = last.end.max(end),
                    _ => {
                        if range.segments.is_empty() {
                            self.registers.push(reg);
                        }
                        range.segments.push(Segment { start: block_start, end });
                        if !std::mem::replace(&mut range.crosses_blocks, true) {
                            crossing.push(reg);
                        }
                    }
                }
            });
            if inst.dst.is_physical() {
                writes |= inst.dst.bit();
            } else if inst.dst != Reg::NONE {
                let range = &mut self.ranges[inst.dst];
                if range.segments.is_empty() {
                    self.registers.push(inst.dst);
                }
                range.weight += frequency;
                range.segments.push(Segment { start: write, end: write + 1 });
            }
            self.note_hints(inst, frequency, target);

            if reads | writes | fixed.scratch != 0 {
                self.physical |= reads | writes | fixed.scratch;
                self.occupancy.take_at(read as usize, fixed.scratch);
                self.occupancy.take_at(write as usize, fixed.scratch | writes);
                for reg in Reg::all_in(reads) {
                    let start = std::mem::replace(&mut last_seen[reg.0 as usize], read).max(block_start);
                    self.occupancy.take(Segment { start, end: write }, reg.bit());
                }
                Reg::all_in(writes).for_each(|reg| last_seen[reg.0 as usize] = write);
            }
        }
        self.extend_across_blocks(&crossing, shape);
    }

    #[inline]
    fn note_hints(&mut self, inst: &Inst, frequency: f32, target: Target) {
        let (Operand::Reg(source), dst) = (inst.a, inst.dst) else { return };
        match inst.op {
            Op::Move => {
                if !dst.is_physical() && !source.is_physical() {
                    self.copies.push((frequency, dst, source));
                }
                self.ranges[dst].hints.insert(0, source);
                self.ranges[source].hints.insert(0, dst);
                for reg in [dst, source] {
                    self.ranges[reg].hints.truncate(4);
                }
            }
            // x86-64 overwrites its first operand.
            Op::Binary(_)
            | Op::Sse(..)
            | Op::Unary(UnaryOp::Negate | UnaryOp::Not | UnaryOp::ByteSwap | UnaryOp::SignExtend32, _)
                if target == Target::X86_64 =>
            {
                self.share(dst, source);
                let has_three_operands = match inst.op {
                    Op::Binary(BinaryOp::Add | BinaryOp::Multiply) => inst.ty.is_integer() && inst.b != Operand::Memory,
                    op => matches!(op, Op::Unary(UnaryOp::SignExtend32, _)),
                };
                if !has_three_operands && !dst.is_physical() && !source.is_physical() {
                    self.overwrites.push((dst, source));
                }
                if let (Op::Binary(op), Operand::Reg(other)) = (inst.op, inst.b)
                    && op.is_commutative()
                {
                    self.share(dst, other);
                }
            }
            Op::Select(_) if target == Target::X86_64 => {
                [inst.d, inst.c].into_iter().for_each(|arm| self.share(dst, arm))
            }
            _ => {}
        }
    }

    fn share(&mut self, a: Reg, b: Reg) {
        for (reg, hint) in [(a, b), (b, a)] {
            if self.ranges[reg].hints.len() < 4 {
                self.ranges[reg].hints.push(hint);
            }
        }
    }

    /// Follows each register backwards from the blocks that it is live into, as far as its definitions.
    fn extend_across_blocks(&mut self, crossing: &[Reg], shape: &Shape) {
        if crossing.is_empty() {
            return;
        }
        // For each block, the register being followed and the index of its last segment there.
        let mut last_in = Table::<Block, _>::filled(self.extents.len(), (Reg::NONE, 0));
        let mut live_into = Vec::new();
        for &reg in crossing {
            let segments = &mut self.ranges[reg].segments;
            for (index, segment) in segments.iter().enumerate() {
                let block = self.block_of[segment.start as usize / 2];
                last_in[block] = (reg, index);
                if segment.start == self.extents[block].start {
                    live_into.push(block);
                }
            }
            while let Some(block) = live_into.pop() {
                for &before in &shape.graph.predecessors[block] {
                    if last_in[before].0 == reg {
                        segments[last_in[before].1].end = self.extents[before].end;
                    } else {
                        last_in[before] = (reg, segments.len());
                        segments.push(self.extents[before]);
                        live_into.push(before);
                    }
                }
            }
            segments.sort_unstable_by_key(|segment| segment.start);
            // Only where a block starts: elsewhere a new segment is a new value, which a call does not have to keep.
            segments.dedup_by(|next, last| {
                let joins = last.end == next.start && next.start % 2 == 0;
                if joins {
                    last.end = next.end;
                }
                joins
            });
        }
    }
}
