//! Small tools that the passes share.

use tabcc_ir::*;

/// Values that stand for others, until `apply` rewrites their uses.
#[derive(Default)]
pub struct Replacements(Vec<Value>);

impl Replacements {
    pub fn set(&mut self, old: Value, new: Value) {
        self.0.extend((self.0.len()..=old.index()).map(Value::new));
        self.0[old.index()] = new;
    }

    #[inline]
    pub fn get(&mut self, value: Value) -> Value {
        let mut last = value;
        while let Some(&next) = self.0.get(last.index()).filter(|&&next| next != last) {
            last = next;
        }
        if last != value {
            self.0[value.index()] = last;
        }
        last
    }

    /// Also takes the replaced instructions out of their blocks.
    pub fn apply(mut self, function: &mut Function) -> bool {
        if self.0.is_empty() {
            return false;
        }
        for position in 0..function.layout.len() {
            let block = function.layout[position];
            let mut values = std::mem::take(&mut function.blocks[block].values);
            values.retain(|value| self.get(*value) == *value);
            values.iter().for_each(|&value| function.map_operands(value, |operand| self.get(operand)));
            function.blocks[block].values = values;
        }
        true
    }
}

/// The block of each instruction. A floating value has the entry, which dominates everything.
pub fn homes(function: &Function) -> Table<Value, Block> {
    let mut homes = Table::filled(function.instructions.len(), function.entry());
    for &block in &function.layout {
        function.blocks[block].values.iter().for_each(|&value| homes[value] = block);
    }
    homes
}

/// Puts an instruction just before a block's terminator.
pub fn place_at_end(function: &mut Function, block: Block, value: Value) -> Value {
    let values = &mut function.blocks[block].values;
    values.insert(values.len() - 1, value);
    value
}

pub fn place_after_phis(function: &mut Function, block: Block, value: Value) {
    let position = function.phis_of(block).count();
    function.blocks[block].values.insert(position, value);
}

pub fn add_at_end(function: &mut Function, block: Block, op: Op, ty: Type, loc: Loc) -> Value {
    let op = fold::constant(function, op, ty).unwrap_or(op);
    let value = function.add(op, ty, loc);
    if op.floats() { value } else { place_at_end(function, block, value) }
}

pub fn add_phi(function: &mut Function, block: Block, ty: Type, inputs: &[(Block, Value)]) -> (Value, PhiId) {
    let phi = function.phis.add(inputs.into());
    let value = function.add(Op::Phi(phi), ty, Loc::NONE);
    function.blocks[block].values.insert(0, value);
    (value, phi)
}

/// A variable for `promote` to turn into phis: the way that a pass repairs SSA form.
pub fn add_variable(function: &mut Function, ty: Type) -> Value {
    let slot = function.slots.add(SlotData { size: ty.size(), align: ty.size(), ..SlotData::default() });
    function.add(Op::SlotAddress(slot, 0), Type::I64, Loc::NONE)
}

pub fn zero(function: &mut Function, ty: Type) -> Value {
    let op = if ty.size() > 8 { Op::WideConstant(function.wide_constants.add(0)) } else { Op::Constant(0) };
    function.add(op, ty, Loc::NONE)
}

/// Copies an instruction's operation into `to`, with side tables of its own and the same operands.
/// `from` is `None` within one function.
pub fn copy_op(to: &mut Function, from: Option<&Function>, op: Op) -> Op {
    macro_rules! copied {
        ($table:ident[$id:expr]) => {{
            let entry = from.unwrap_or(to).$table[$id].to_owned();
            to.$table.add(entry)
        }};
    }
    match op {
        Op::WideConstant(id) => Op::WideConstant(copied!(wide_constants[id])),
        Op::Phi(id) => Op::Phi(copied!(phis[id])),
        Op::Call(id) => Op::Call(copied!(calls[id])),
        Op::Asm(id) => Op::Asm(copied!(asms[id])),
        Op::Switch(value, id) => Op::Switch(value, copied!(switches[id])),
        Op::Return(id) => Op::Return(copied!(lists[id])),
        _ => op,
    }
}

/// Whether a block's instructions may appear twice. Assembly may define labels.
pub fn can_be_copied(function: &Function, block: Block) -> bool {
    function.labels.iter().all(|label| label.0 != block)
        && function.blocks[block]
            .values
            .iter()
            .all(|&value| !matches!(function.op(value), Op::Asm(_) | Op::IndirectJump(_) | Op::Switch(..)))
}

/// Whether an instruction may run where the program would not have run it.
pub fn can_be_speculated(function: &Function, value: Value, float_environment: bool) -> bool {
    let is_float = |value| !function.ty(value).is_integer();
    match function.op(value) {
        Op::Binary { op, right, .. } if op.is_division() && !is_float(value) => {
            function.integer(right).is_some_and(|divisor| divisor != 0 && divisor != -1)
        }
        Op::Binary { left: operand, .. } | Op::Unary(_, operand) | Op::Compare(_, operand, _) => {
            !float_environment || !is_float(value) && !is_float(operand)
        }
        op => op.is_pure(),
    }
}

/// Renumbers a function's instructions, blocks and slots without the deleted ones, so that later passes' tables are small.
pub fn compact(function: &mut Function) {
    let (mut values, mut blocks) =
        (Table::filled(function.instructions.len(), None), Table::filled(function.blocks.len(), Block(0)));
    let mut kept = Table::default();
    (0..).zip(&function.layout).for_each(|(index, &block)| blocks[block] = Block(index));
    let placed: Vec<Value> = function.values().collect();
    placed.iter().for_each(|&value| values[value] = Some(kept.add(function.instructions[value])));
    let old = std::mem::replace(&mut function.instructions, kept);
    let mut floating = Vec::new();
    for value in function.instructions.ids() {
        function.map_operands(value, |operand| {
            *values[operand].get_or_insert_with(|| {
                floating.push(old[operand]);
                Value::new(placed.len() + floating.len() - 1)
            })
        });
    }
    function.instructions.extend(floating);
    function.blocks = function.layout.iter().map(|&block| std::mem::take(&mut function.blocks[block])).collect();
    function.layout = function.blocks.ids().collect();
    function.labels.iter_mut().for_each(|label| label.0 = blocks[label.0]);
    for block in function.blocks.ids() {
        function.blocks[block].values.iter_mut().for_each(|value| *value = values[*value].expect("it was placed"));
        function.map_targets(block, |target| blocks[target]);
        function.edit_phis(block, |inputs| inputs.iter_mut().for_each(|input| input.0 = blocks[input.0]));
    }
    let mut slots = Table::filled(function.slots.len(), None);
    let (old_slots, old_calls, mut old_phis) =
        (std::mem::take(&mut function.slots), std::mem::take(&mut function.calls), std::mem::take(&mut function.phis));
    for instruction in function.instructions.iter_mut() {
        match &mut instruction.op {
            Op::SlotAddress(slot, _) => {
                *slot = *slots[*slot].get_or_insert_with(|| function.slots.add(old_slots[*slot]))
            }
            Op::Call(call) => *call = function.calls.add(old_calls[*call].clone()),
            Op::Phi(phi) => *phi = function.phis.add(std::mem::take(&mut old_phis[*phi])),
            _ => {}
        }
    }
}
