//! Finds how each value of a loop changes from one iteration to the next, and whether the loop suits vectors.

use super::reductions::Reduction;
use crate::alias::Aliases;
use crate::edit::can_be_speculated;
use crate::loops::{Counter, Shape, counters};
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use tabcc_ir::*;

/// In instructions. Each pair of accesses is looked at.
const LARGEST_BODY: usize = 96;

/// How a value of the body changes, if that is by a constant.
#[derive(Clone, Copy)]
struct Stride {
    step: i64,
    /// The phi that it follows.
    counter: Option<Value>,
    /// Whether signed overflow on the way to it is undefined.
    no_wrap: bool,
    is_loaded: bool,
}

const UNIFORM: Stride = Stride { step: 0, counter: None, no_wrap: true, is_loaded: false };

/// The loop goes on while `tested relation bound`.
pub struct Test {
    pub relation: Condition,
    pub tested: Value,
    pub bound: Value,
    pub counter: Value,
}

/// A load or a store.
#[derive(Clone, Copy)]
pub struct Stream {
    pub address: Value,
    pub size: u32,
    pub step: i64,
}

pub struct Survey {
    pub preheader: Block,
    pub body: Block,
    pub exit: Block,
    pub counters: Vec<Counter>,
    pub reductions: Vec<Reduction>,
    pub test: Test,
    /// The values that are used after the loop.
    pub results: Vec<Value>,
    /// The pairs that may touch the same bytes, one of them a store, in the order of the body.
    pub rivals: Vec<[Stream; 2]>,
    pub narrowest_access: u32,
    pub goes_down: bool,
    strides: Strides,
}

/// Every value of the body has an entry.
#[derive(Default)]
struct Strides(FxHashMap<Value, Option<Stride>>);

impl Strides {
    fn of(&self, value: Value) -> Option<Stride> {
        self.0.get(&value).copied().unwrap_or(Some(UNIFORM))
    }

    fn derive(&self, function: &Function, value: Value) -> Option<Stride> {
        use BinaryOp::*;
        let (mut is_uniform, mut is_loaded) = (true, false);
        function.for_each_operand(value, |operand| {
            is_uniform &= self.of(operand).is_some_and(|stride| stride.step == 0);
            is_loaded |= self.of(operand).is_some_and(|stride| stride.is_loaded);
        });
        let stride = match function.op(value) {
            // It is loaded before the guard has ruled out a store to it, when what it holds may be no valid pointer.
            Op::Load { .. } if is_uniform && !is_loaded => return Some(Stride { is_loaded: true, ..UNIFORM }),
            _ if is_uniform && can_be_speculated(function, value, false) => UNIFORM,
            Op::Unary(UnaryOp::Truncate, from) => Stride { no_wrap: false, ..self.of(from)? },
            Op::Unary(UnaryOp::SignExtend32 | UnaryOp::ZeroExtend32, from) => self.of(from)?,
            Op::Binary { op, no_wrap, left, right } if function.ty(value).is_integer() => {
                let (a, b) = (self.of(left)?, self.of(right)?);
                let step = match (op, function.integer(right)) {
                    (Add, _) => a.step + b.step,
                    (Subtract, _) => a.step - b.step,
                    (Multiply, Some(factor)) => a.step.checked_mul(factor)?,
                    (ShiftLeft, Some(count @ 0..16)) => a.step << count,
                    _ => return None,
                };
                let (counter, no_wrap) = (a.counter.or(b.counter), no_wrap && a.no_wrap && b.no_wrap);
                (step != 0).then_some(Stride { step, counter, no_wrap, is_loaded })?
            }
            _ => return None,
        };
        Some(Stride { is_loaded, ..stride }).filter(Stride::is_modest)
    }

    /// The exit, and the test with the value that changes on its left.
    fn test(&self, function: &mut Function, body: Block) -> Option<(Block, Test)> {
        let Op::Branch { condition, then, otherwise, .. } = function.op(function.terminator(body)) else { return None };
        let (relation, left, right) = function.as_comparison(condition);
        let (exit, relation) = if then == body { (otherwise, relation) } else { (then, relation.inverted()) };
        let (relation, tested, bound) =
            if self.of(left)?.step == 0 { (relation.swapped(), right, left) } else { (relation, left, right) };
        let counter = self.of(tested)?.counter?;
        (exit != body && self.of(bound)?.step == 0).then_some((exit, Test { relation, tested, bound, counter }))
    }
}

impl Stride {
    fn is_modest(&self) -> bool {
        self.step.unsigned_abs() < 1 << 16
    }
}

impl Survey {
    pub fn new(
        unit: &Unit,
        function: &mut Function,
        aliases: &Aliases,
        body: Block,
        shape: Shape,
        is_used_elsewhere: &Table<Value, bool>,
    ) -> Option<Survey> {
        let values = function.blocks[body].values.split_last()?.1.to_vec();
        (values.len() <= LARGEST_BODY).then_some(())?;
        let counters = counters(function, body, shape, |step| function.integer(step).is_some_and(|step| step != 0));
        let (mut strides, mut reductions, mut accesses) = (Strides::default(), Vec::new(), Vec::new());
        for &value in &values {
            let Instruction { op, ty, .. } = function.instructions[value];
            let stride = match (op, counters.iter().find(|counter| counter.phi == value)) {
                (_, Some(&Counter { step, no_wrap, .. })) => {
                    let stride = Stride { step: function.integer(step)?, counter: Some(value), no_wrap, ..UNIFORM };
                    Some(stride.is_modest().then_some(stride)?)
                }
                (Op::Phi(_), _) => {
                    reductions.push(Reduction::find(function, value, body, shape.preheader)?);
                    None
                }
                (Op::Load { access, address } | Op::Store { access, address, .. }, _) if !access.volatile => {
                    let stream = Stream { address, size: access.stored.size(), step: strides.of(address)?.step };
                    let stride = strides.derive(function, value);
                    (stride.is_some() || stream.step.unsigned_abs() == u64::from(stream.size)).then_some(())?;
                    // A store may give allocated memory a new type, so it must not pass any access that came before it.
                    let stores = ty == Type::Void;
                    let class = if stores { AliasClass::Any } else { access.class };
                    let [as_earlier, as_later] =
                        [class, access.class].map(|class| aliases.location(function, address, stream.size, class));
                    accesses.push((stream, stores, as_earlier, as_later));
                    stride
                }
                _ if unit.options.float_environment && fold::uses_float_environment(function, op, ty) => return None,
                _ if op.is_pure() => strides.derive(function, value),
                _ => return None,
            };
            strides.0.insert(value, stride);
        }
        let (exit, test) = strides.test(function, body)?;
        let results: Vec<Value> = values.into_iter().filter(|&value| is_used_elsewhere[value]).collect();
        let is_known_afterwards =
            |&value: &Value| strides.of(value).is_some() || reductions.iter().any(|reduction| reduction.next == value);
        results.iter().all(is_known_afterwards).then_some(())?;

        let moving = || accesses.iter().map(|access| access.0).filter(|stream| stream.step != 0);
        let goes_down = moving().next()?.step < 0;
        moving().all(|stream| (stream.step < 0) == goes_down && stream.size <= 8).then_some(())?;
        let narrowest_access = moving().map(|stream| stream.size).min()?;
        let mut rivals = Vec::new();
        for (index, (later, stores, _, location)) in accesses.iter().enumerate() {
            let earlier = accesses[..index].iter().filter(|other| *stores || other.1);
            rivals.extend(earlier.filter(|other| aliases.may_meet(&other.2, location)).map(|other| [other.0, *later]));
        }
        let preheader = shape.preheader;
        Some(Survey {
            preheader,
            body,
            exit,
            counters,
            reductions,
            test,
            results,
            rivals,
            narrowest_access,
            goes_down,
            strides,
        })
    }

    pub fn contains(&self, value: Value) -> bool {
        self.strides.0.contains_key(&value)
    }

    /// What each iteration adds to a value, if that is a constant.
    pub fn step(&self, value: Value) -> Option<i64> {
        Some(self.strides.of(value)?.step)
    }

    /// Whether an extension to 64 bits keeps its step only so long as its operand does not wrap.
    pub fn may_jump(&self, function: &Function, value: Value) -> bool {
        let moving = self.strides.of(value).filter(|stride| stride.step != 0);
        moving.is_some_and(|stride| match function.op(value) {
            Op::Unary(UnaryOp::SignExtend32, _) => !stride.no_wrap,
            op => matches!(op, Op::Unary(UnaryOp::ZeroExtend32, _)),
        })
    }
}
