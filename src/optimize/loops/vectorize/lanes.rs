//! Writes the new loop: its phis, its loads and stores in the old order, and its results. `arithmetic` does the rest.
//!
//! A value has a lane for each iteration, in the order of memory, and so takes more vectors the wider its lanes are.

use super::VECTOR;
use super::ranges::Ranges;
use super::survey::Survey;
use super::writer::Writer;
use crate::edit::add_phi;
use rustc_hash::FxHashMap;
use tabcc_ir::*;
use tabcc_platform::Target;

pub type Vectors = Vec<Value>;

pub struct Lanes<'a> {
    pub function: &'a mut Function,
    pub survey: &'a Survey,
    pub ranges: Ranges,
    /// These write before the loop, and in it for the first of its iterations.
    first: Writer,
    current: Writer,
    /// The iterations that are done at a time.
    pub count: u32,
    /// The low bytes of each value, by how many they are.
    pub known: FxHashMap<(Value, u32), Vectors>,
    constants: FxHashMap<u128, Value>,
}

impl<'a> Lanes<'a> {
    pub fn new(function: &'a mut Function, survey: &'a Survey, first: Writer, body: Block, count: u32) -> Self {
        let (ranges, current) = (Ranges::new(function, survey.body), first.fork(survey, body));
        Lanes {
            function,
            survey,
            ranges,
            first,
            current,
            count,
            known: FxHashMap::default(),
            constants: FxHashMap::default(),
        }
    }

    pub fn vectors_for(&self, width: u32) -> usize {
        (self.count * width / VECTOR) as usize
    }

    pub fn op(&mut self, op: VectorOp, lane: Stored, left: Value, right: Value) -> Value {
        self.current.add(self.function, Op::Vector { op, lane, left, right }, Type::V128)
    }

    /// `number` gives each lane from its position.
    pub fn numbered(&mut self, width: u32, number: impl Fn(u32) -> i64) -> Value {
        let lane = |index: u32| u128::from(number(index) as u64 & u64::MAX >> (64 - 8 * width)) << (8 * width * index);
        *self.constants.entry((0..VECTOR / width).map(lane).sum()).or_insert_with_key(|&bits| {
            let constant = Op::WideConstant(self.function.wide_constants.add(bits));
            self.function.add(constant, Type::V128, Loc::NONE)
        })
    }

    /// A vector of a value's low bytes as they are in the first iteration.
    pub fn splat(&mut self, value: Value, width: u32) -> Value {
        if let Op::Constant(bits) = self.function.op(value) {
            return self.numbered(width, |_| bits);
        }
        let (function, writer) = (&mut *self.function, &mut self.first);
        let mut scalar = writer.copy(function, self.survey, value);
        if width <= 4 {
            scalar = writer.resize(function, scalar, Type::I32);
        }
        if width < 4 {
            let mask = (1 << (8 * width)) - 1;
            let low = writer.with_constant(function, BinaryOp::And, scalar, mask);
            scalar = writer.with_constant(function, BinaryOp::Multiply, low, i64::from(u32::MAX) / mask);
        }
        let lane = Stored::of(function.ty(scalar));
        writer.add(function, Op::Vector { op: VectorOp::Splat, lane, left: scalar, right: scalar }, Type::V128)
    }

    fn add_phi(&mut self, start: Value) -> Value {
        add_phi(self.function, self.current.block, self.function.ty(start), &[(self.first.block, start)]).0
    }

    fn close_phi(&mut self, phi: Value, next: Value) {
        let Op::Phi(id) = self.function.op(phi) else { unreachable!("it comes from `add_phi`") };
        self.function.phis[id].push((self.current.block, next));
    }

    /// A counter, for a loop that computes with it.
    pub fn counter(&mut self, counter: Value, step: i64, width: u32) -> Vectors {
        let (lane, count, goes_down) = (Stored::integer(width), self.count, self.survey.goes_down);
        let start = self.splat(counter, width);
        let (phi, stride) = (self.add_phi(start), self.numbered(width, |_| step * i64::from(count)));
        let vectors = (0..count).step_by((VECTOR / width) as usize).map(|first| {
            let iteration = |index: u32| if goes_down { count - 1 - first - index } else { first + index };
            let offsets = self.numbered(width, |index| step * i64::from(iteration(index)));
            self.op(VectorOp::Add, lane, phi, offsets)
        });
        let vectors = vectors.collect();
        let next = self.op(VectorOp::Add, lane, phi, stride);
        self.close_phi(phi, next);
        vectors
    }

    /// Where each vector of an access is.
    fn addresses(&mut self, address: Value, width: u32) -> Vectors {
        let first = self.current.copy(self.function, self.survey, address);
        let lowest = if self.survey.goes_down { -i64::from((self.count - 1) * width) } else { 0 };
        let offsets = (lowest..).step_by(VECTOR as usize).take(self.vectors_for(width));
        offsets.map(|offset| self.current.with_constant(self.function, BinaryOp::Add, first, offset)).collect()
    }

    /// Gives the next value of each counter, or `None` if there is no vector for something.
    pub fn write_body(&mut self) -> Option<FxHashMap<Value, Value>> {
        let survey = self.survey;
        let phis: Vec<Value> = survey.counters.iter().map(|counter| self.add_phi(counter.start)).collect();
        survey.counters.iter().zip(&phis).for_each(|(counter, &phi)| self.current.assume(counter.phi, phi));
        for reduction in &survey.reductions {
            let width = self.function.ty(reduction.phi).size();
            let start = if reduction.final_op().is_some() {
                self.numbered(width, |_| 0)
            } else {
                self.splat(reduction.start, width)
            };
            let phis = (0..self.vectors_for(width)).map(|_| self.add_phi(start)).collect();
            self.known.insert((reduction.phi, width), phis);
        }
        for value in self.function.blocks[survey.body].values.clone() {
            let Instruction { op, loc, .. } = self.function.instructions[value];
            let (Op::Load { access, address } | Op::Store { access, address, .. }) = op else { continue };
            let (width, access) = (access.stored.size(), Access { stored: Stored::V128, ..access });
            self.current.loc = loc;
            if let Op::Store { value, .. } = op {
                for (value, address) in self.lanes(value, width)?.into_iter().zip(self.addresses(address, width)) {
                    self.current.add(self.function, Op::Store { access, address, value }, Type::Void);
                }
            } else if survey.step(value).is_none() {
                let addresses = self.addresses(address, width).into_iter();
                let loads =
                    addresses.map(|address| self.current.add(self.function, Op::Load { access, address }, Type::V128));
                self.known.insert((value, width), loads.collect());
            }
        }
        for reduction in &survey.reductions {
            let width = self.function.ty(reduction.phi).size();
            self.current.loc = self.function.instructions[reduction.next].loc;
            let pairs = self.lanes(reduction.phi, width)?.into_iter().zip(self.lanes(reduction.next, width)?);
            pairs.for_each(|(phi, next)| self.close_phi(phi, next));
        }
        self.current.loc = self.first.loc;
        let steps = survey.counters.iter().zip(phis).map(|(counter, phi)| {
            let stride = survey.step(counter.phi)? * i64::from(self.count);
            let (ty, no_wrap) = (self.function.ty(phi), counter.no_wrap);
            let right = self.function.constant(ty, stride);
            let next = self.current.add(self.function, Op::Binary { op: BinaryOp::Add, no_wrap, left: phi, right }, ty);
            self.close_phi(phi, next);
            Some((counter.phi, next))
        });
        steps.collect()
    }

    /// Whether the new body is clearly shorter than the iterations that it stands for.
    pub fn pays(&self, target: Target) -> bool {
        let (function, survey) = (&*self.function, self.survey);
        let cost = |&value: &Value| match function.op(value) {
            Op::Vector { op: VectorOp::Multiply, lane: Stored::I32, .. } if target == Target::X86_64 => 5,
            Op::Vector { op: VectorOp::Evens | VectorOp::Least | VectorOp::Greatest, .. }
                if target == Target::X86_64 =>
            {
                3
            }
            Op::Vector { .. } | Op::Load { .. } | Op::Store { .. } => 1,
            Op::Phi(_) => 0,
            _ => u32::from(survey.step(value).is_none()),
        };
        // Stepping, testing and branching.
        const OVERHEAD: u32 = 2;
        let [old, new] =
            [survey.body, self.current.block].map(|block| function.blocks[block].values.iter().map(cost).sum::<u32>());
        4 * (new + OVERHEAD) <= 3 * self.count * (old + OVERHEAD)
    }

    /// Folds the lanes of each reduction in a block after the loop, and gives the results by their phis.
    pub fn finish(mut self, behind: Block) -> (Writer, FxHashMap<Value, Value>) {
        self.current.block = behind;
        let results = self.survey.reductions.iter().map(|reduction| {
            let ty = self.function.ty(reduction.phi);
            let (lane, vectors) = (Stored::of(ty), self.known[&(reduction.next, ty.size())].clone());
            let mut all = vectors[1..].iter().fold(vectors[0], |all, &more| self.op(reduction.op, lane, all, more));
            let high = self.op(VectorOp::ZipHigh, Stored::I64, all, all);
            all = self.op(reduction.op, lane, all, high);
            if ty == Type::I32 {
                let bits = self.function.constant(Type::I32, 32);
                let second = self.op(VectorOp::ShiftRightUnsigned, Stored::I64, all, bits);
                all = self.op(reduction.op, lane, all, second);
            }
            let result =
                self.current.add(self.function, Op::Vector { op: VectorOp::First, lane, left: all, right: all }, ty);
            let with_start = |op| self.current.binary(self.function, op, result, reduction.start);
            (reduction.phi, reduction.final_op().map_or(result, with_start))
        });
        let results = results.collect();
        (self.first, results)
    }
}
