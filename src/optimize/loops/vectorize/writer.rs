//! Writes scalar code into a new block: copies of the old body's values as they are in one iteration, and arithmetic.

use super::survey::Survey;
use rustc_hash::FxHashMap;
use tabcc_ir::*;

#[derive(Clone)]
pub struct Writer {
    pub block: Block,
    pub loc: Loc,
    copies: FxHashMap<Value, Value>,
}

impl Writer {
    pub fn first_iteration(function: &Function, survey: &Survey, block: Block) -> Writer {
        let copies = survey.counters.iter().map(|counter| (counter.phi, counter.start)).collect();
        Writer { block, loc: function.instructions[function.terminator(survey.body)].loc, copies }
    }

    /// For another iteration, whose counters are yet to be assumed, in a block that this one's dominates.
    pub fn fork(&self, survey: &Survey, block: Block) -> Writer {
        let mut fork = Writer { block, ..self.clone() };
        fork.copies.retain(|&value, _| survey.step(value) == Some(0));
        fork
    }

    pub fn assume(&mut self, counter: Value, value: Value) {
        self.copies.insert(counter, value);
    }

    /// Of a value that has a step.
    pub fn copy(&mut self, function: &mut Function, survey: &Survey, value: Value) -> Value {
        if let Some(copy) = self.copies.get(&value).copied().or((!survey.contains(value)).then_some(value)) {
            return copy;
        }
        let mut operands = Vec::new();
        function.for_each_operand(value, |operand| operands.push(operand));
        operands.into_iter().for_each(|operand| _ = self.copy(function, survey, operand));
        let Instruction { op, ty, loc } = function.instructions[value];
        let copy = function.append(self.block, op, ty, loc);
        function.map_operands(copy, |operand| self.copies.get(&operand).copied().unwrap_or(operand));
        self.copies.insert(value, copy);
        copy
    }

    pub fn add(&self, function: &mut Function, op: Op, ty: Type) -> Value {
        function.append(self.block, op, ty, self.loc)
    }

    pub fn binary(&self, function: &mut Function, op: BinaryOp, left: Value, right: Value) -> Value {
        self.add(function, Op::binary(op, left, right), function.ty(left))
    }

    pub fn with_constant(&self, function: &mut Function, op: BinaryOp, left: Value, constant: i64) -> Value {
        let right = function.constant(function.ty(left), constant);
        self.binary(function, op, left, right)
    }

    /// Truncates, or extends with zeros.
    pub fn resize(&self, function: &mut Function, value: Value, ty: Type) -> Value {
        match (function.ty(value), ty) {
            (Type::I64, Type::I32) => self.add(function, Op::Unary(UnaryOp::Truncate, value), ty),
            (Type::I32, Type::I64) => self.add(function, Op::Unary(UnaryOp::ZeroExtend32, value), ty),
            _ => value,
        }
    }

    /// `start + step * times`
    pub fn advance(&self, function: &mut Function, start: Value, step: i64, times: Value) -> Value {
        let times = self.resize(function, times, function.ty(start));
        let distance = self.with_constant(function, BinaryOp::Multiply, times, step);
        self.binary(function, BinaryOp::Add, start, distance)
    }
}
