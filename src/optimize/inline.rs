//! Replaces calls with the bodies of their functions, where those are small or have no other caller.

use crate::Level;
use crate::edit::{Replacements, copy_op};
use crate::unit::{Summary, Unit, for_each_mention, symbols_in};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::cell::RefCell;
use tabcc_ir::flow::{Flow, remove_unreachable};
use tabcc_ir::*;

/// A caller stops growing at this size, except by functions that must be inlined or are no larger than a call.
const LARGEST_CALLER: u32 = 3000;
/// Inlining keeps a callee's frame for the whole of its caller, which matters when that recurses.
const LARGEST_FRAME: u64 = 512;

/// New names for the labels whose addresses an `inline` function takes: one for each call that names the function.
pub struct SpareLabels(RefCell<FxHashMap<SymbolId, Vec<SymbolId>>>);

impl SpareLabels {
    pub fn reserve(module: &mut Module, functions: &[Function]) -> SpareLabels {
        let is_inline = |function: &&Function| matches!(function.inlining, Inlining::Hinted | Inlining::Always);
        let mut owners: FxHashMap<SymbolId, &Function> = (functions.iter().filter(is_inline))
            .filter(|function| !function.labels.is_empty())
            .map(|function| (function.symbol, function))
            .collect();
        let mut spare: FxHashMap<_, Vec<_>> = FxHashMap::default();
        if !owners.is_empty() {
            // A label that static data names must stay the only one.
            let in_data: FxHashSet<SymbolId> = module.data.iter().flat_map(symbols_in).collect();
            owners.retain(|_, owner| owner.labels.iter().all(|label| !in_data.contains(&label.1)));
            for function in functions {
                for_each_mention(function, |callee| {
                    for &(_, label) in owners.get(&callee).into_iter().flat_map(|owner| &owner.labels) {
                        let name = format!("{}.{}", module.symbols[label].name, module.symbols.len());
                        let copy = module.symbols.add(Symbol { name, ..module.symbols[label].clone() });
                        spare.entry(label).or_default().push(copy);
                    }
                });
            }
        }
        SpareLabels(RefCell::new(spare))
    }

    fn suffice_for(&self, callee: &Function) -> bool {
        callee.labels.iter().all(|label| self.0.borrow().get(&label.1).is_some_and(|spare| !spare.is_empty()))
    }

    fn take(&self, label: SymbolId) -> SymbolId {
        self.0.borrow_mut().get_mut(&label).and_then(Vec::pop).expect("there were enough")
    }
}

/// About how many machine instructions an operation takes.
pub fn size(function: &Function, op: Op) -> u32 {
    match op {
        Op::Call(call) => 2 + function.calls[call].arguments.len() as u32,
        Op::Switch(_, switch) => 3 + function.switches[switch].cases.len() as u32,
        Op::Copy { .. } | Op::Clear { .. } => 3,
        Op::Binary { op: BinaryOp::Add, right, .. }
            if function.ty(right) == Type::I64 && function.integer(right).is_some() =>
        {
            0
        }
        Op::Parameter(_)
        | Op::Phi(_)
        | Op::Result { .. }
        | Op::Jump(_)
        | Op::Return(_)
        | Op::Marker(_)
        | Op::Unreachable => 0,
        _ => 1,
    }
}

fn pays(
    unit: &Unit,
    caller: &Function,
    call: CallId,
    callee: &Function,
    summary: Summary,
    frequency: f32,
    caller_size: u32,
) -> bool {
    let call_size = size(caller, Op::Call(call));
    let level = unit.options.level;
    if callee.inlining == Inlining::Always {
        return true;
    }
    if unit.options.no_inlining
        || summary.frame_size > LARGEST_FRAME
        || unit.module.symbols[callee.symbol].section.is_some()
    {
        return false;
    }
    let constants =
        caller.calls[call].arguments.iter().filter(|&&argument| caller.op(argument).floats()).count() as u32;
    let allowance = match (level, callee.inlining) {
        _ if caller_size + summary.size > LARGEST_CALLER => 0,
        _ if unit.mentions[callee.symbol] == 1 && frequency > 0.005 => LARGEST_CALLER,
        (_, Inlining::Hinted) if summary.wants_constants && constants > 0 => 200,
        (Level::Basic, Inlining::Default) | (Level::Size, _) => 0,
        _ if frequency < 0.02 => 0,
        (_, Inlining::Hinted) => 70 + 10 * constants,
        (Level::MostSpeed, _) => 50 + 6 * constants,
        _ if frequency > 2.0 => 30 + 4 * constants,
        _ => 12 + 2 * constants,
    };
    // At -O1, as with gcc, a function that others may call stays a call.
    summary.size <= call_size + allowance
        && (level > Level::Basic
            || callee.inlining == Inlining::Hinted
            || unit.module.symbols[callee.symbol].linkage == Linkage::Internal)
}

/// Inlines a small recursive function into itself once, which spares most calls that would return at once.
pub fn inline_itself(unit: &Unit, function: &mut Function) -> bool {
    const LARGEST: u32 = 50;
    let symbol = function.symbol;
    let is_suitable = |summary: Summary| summary.can_be_inlined && summary.size <= LARGEST && summary.frame_size == 0;
    let is_recursive = || function.calls.ids().any(|call| function.direct_callee(call) == Some(symbol));
    if unit.options.no_inlining || !unit.summaries[symbol].is_some_and(is_suitable) || !is_recursive() {
        return false;
    }
    let body = Function { inlining: Inlining::Always, ..function.clone() };
    inline_with(unit, function, |callee| (callee == symbol).then_some(&body))
}

/// `functions` are the unit's, by the indices in `Unit::definitions`. Only those with a summary are read.
pub fn inline_calls(unit: &Unit, function: &mut Function, functions: &[Function]) -> bool {
    inline_with(unit, function, |callee| Some(&functions[unit.definitions[callee]? as usize]))
}

fn inline_with<'a>(unit: &Unit, function: &mut Function, body_of: impl Fn(SymbolId) -> Option<&'a Function>) -> bool {
    let candidate = |function: &Function, value: Value| {
        let Op::Call(call) = function.op(value) else { return None };
        let symbol = function.direct_callee(call)?;
        let summary = unit.summaries[symbol].filter(|summary| summary.can_be_inlined)?;
        let callee = body_of(symbol).filter(|callee| unit.spare_labels.suffice_for(callee))?;
        let (ours, theirs) = (&function.calls[call].signature, &callee.signature);
        (ours.parameters == theirs.parameters && ours.results == theirs.results).then_some((call, callee, summary))
    };
    if !function.values().any(|value| candidate(function, value).is_some()) {
        return false;
    }
    let frequency = frequency::estimate(function, &Flow::new(function));
    let mut total: u32 = function.values().map(|value| size(function, function.op(value))).sum();
    let mut replacements = Replacements::default();
    let mut last_part: Table<Block, Block> = function.blocks.ids().collect();
    let original = std::mem::take(&mut function.layout);
    for &block in &original {
        function.layout.push(block);
        let mut results: Option<(Value, SmallVec<Value, 4>)> = None;
        for value in std::mem::take(&mut function.blocks[block].values) {
            let chosen = candidate(function, value).filter(|&(call, callee, summary)| {
                pays(unit, function, call, callee, summary, frequency[block], total)
            });
            match (chosen, function.op(value), &results) {
                (Some((call, callee, summary)), ..) => {
                    total += summary.size;
                    let (after, returned) =
                        splice(unit, function, last_part[block], call, callee, function.instructions[value].loc);
                    (last_part[block], results) = (after, Some((value, returned)));
                }
                (_, Op::Result { of, index }, Some((call, returned))) if of == *call => {
                    replacements.set(value, returned[index as usize])
                }
                _ => function.blocks[last_part[block]].values.push(value),
            }
        }
    }
    if function.layout.len() == original.len() {
        return false;
    }
    for block in original {
        function.edit_phis(block, |inputs| inputs.iter_mut().for_each(|input| input.0 = last_part[input.0]));
    }
    replacements.apply(function);
    remove_unreachable(function);
    true
}

/// Ends `before` with a copy of the callee. Gives the block that follows it, and the results.
fn splice(
    unit: &Unit,
    function: &mut Function,
    before: Block,
    call: CallId,
    callee: &Function,
    loc: Loc,
) -> (Block, SmallVec<Value, 4>) {
    let mut arguments = function.calls[call].arguments.clone();
    for (argument, parameter) in arguments.iter_mut().zip(&callee.signature.parameters) {
        if let Place::StackCopy { size, .. } = parameter.place {
            let slot = function.slots.add(SlotData { size, align: 16, ..SlotData::default() });
            let to = function.add(Op::SlotAddress(slot, 0), Type::I64, loc);
            function.append(
                before,
                Op::Copy { to, from: std::mem::replace(argument, to), size, volatile: false },
                Type::Void,
                loc,
            );
        }
    }
    let mut blocks = Table::filled(callee.blocks.len(), before);
    callee.layout.iter().for_each(|&block| blocks[block] = function.add_block());
    let labels: Vec<_> = callee.labels.iter().map(|&(_, label)| (label, unit.spare_labels.take(label))).collect();
    let kept = callee.labels.iter().zip(&labels).map(|(&(block, _), &(_, copy))| (blocks[block], copy));
    function.labels.extend(kept);
    let mut slots = Table::filled(callee.slots.len(), None);
    let mut values = Table::filled(callee.instructions.len(), None);
    // Operands are copied when they are first met, which for a phi may be before their definitions.
    let mut copy_of = |function: &mut Function, value: Value| {
        *values[value].get_or_insert_with(|| {
            let Instruction { op, ty, loc } = callee.instructions[value];
            let op = match op {
                Op::Parameter(index) => return arguments[index as usize],
                Op::Address(symbol, offset) if let Some(label) = labels.iter().find(|label| label.0 == symbol) => {
                    Op::Address(label.1, offset)
                }
                Op::SlotAddress(slot, offset) => Op::SlotAddress(
                    *slots[slot]
                        .get_or_insert_with(|| function.slots.add(SlotData { variable: None, ..callee.slots[slot] })),
                    offset,
                ),
                _ => copy_op(function, Some(callee), op),
            };
            function.add(op, ty, loc)
        })
    };

    let after = function.add_block();
    let results: SmallVec<PhiId, 4> =
        callee.signature.results.iter().map(|_| function.phis.add(SmallVec::new())).collect();
    function.append(before, Op::Jump(blocks[callee.entry()]), Type::Void, loc);
    let mut operands = SmallVec::<Value, 8>::new();
    for &original in &callee.layout {
        let block = blocks[original];
        function.layout.push(block);
        for &value in callee.blocks[original]
            .values
            .iter()
            .filter(|&&value| !matches!(callee.op(value), Op::Parameter(_) | Op::Marker(_)))
        {
            callee.for_each_operand(value, |operand| operands.push(copy_of(function, operand)));
            let mut operands = operands.drain(..);
            if let Op::Return(_) = callee.op(value) {
                results.iter().zip(operands).for_each(|(&phi, result)| function.phis[phi].push((block, result)));
                function.append(block, Op::Jump(after), Type::Void, loc);
                continue;
            }
            let copy = copy_of(function, value);
            function.map_operands(copy, |_| operands.next().expect("a copy has the same operands"));
            function.blocks[block].values.push(copy);
            if callee.op(value).is_terminator() {
                function.map_targets(block, |target| blocks[target]);
            }
        }
        function.edit_phis(block, |inputs| inputs.iter_mut().for_each(|input| input.0 = blocks[input.0]));
    }
    function.layout.push(after);
    let types = callee.signature.results.iter().map(|result| result.ty);
    (
        after,
        results.into_iter().zip(types).map(|(phi, ty)| function.append(after, Op::Phi(phi), ty, Loc::NONE)).collect(),
    )
}
