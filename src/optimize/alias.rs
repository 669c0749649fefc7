//! Which accesses may touch the same memory.

use crate::unit::{Reading, Unit};
use tabcc_ir::*;

/// How far an address is followed back through additions.
const DEEPEST: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Slot(Slot),
    Symbol(SymbolId),
    Pointer(Value),
    /// What a call reads when it reads nothing.
    Nowhere,
}

/// `size` bytes at `base + offset`, somewhere inside `object`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub base: Base,
    pub offset: i64,
    pub size: u32,
    pub object: Base,
    class: AliasClass,
}

/// What an instruction may write.
pub enum Effect {
    Nothing,
    Writes(Location),
    /// Anything whose address others may have.
    Unknown,
}

impl Location {
    pub fn is_same(&self, other: &Location) -> bool {
        (self.base, self.offset, self.size) == (other.base, other.offset, other.size)
    }

    /// Whether what is known of this location serves a load of the other. Allocated memory takes the type of its
    /// last store (C17 6.5p6), and a store of another class is not seen to change this one.
    pub fn answers(&self, load: &Location) -> bool {
        self.is_same(load) && (self.class == load.class || self.class == AliasClass::Any)
    }

    pub fn covers(&self, other: &Location) -> bool {
        self.base == other.base
            && self.offset <= other.offset
            && other.offset + i64::from(other.size) <= self.offset + i64::from(self.size)
    }
}

fn fixed_base(function: &Function, value: Value) -> Option<(Base, i64)> {
    match function.op(value) {
        Op::SlotAddress(slot, offset) => Some((Base::Slot(slot), offset)),
        Op::Address(symbol, offset) => Some((Base::Symbol(symbol), offset)),
        _ => None,
    }
}

/// The slot or symbol that an address is a sum with, if there is one.
fn object_of(function: &Function, mut address: Value) -> Option<Base> {
    for _ in 0..DEEPEST {
        let Op::Binary { op: BinaryOp::Add, left, right, .. } = function.op(address) else { break };
        address = if fixed_base(function, right).is_some() { right } else { left };
    }
    fixed_base(function, address).map(|(base, _)| base)
}

pub struct Aliases<'a> {
    unit: &'a Unit<'a>,
    /// The slots that may be reached through a pointer that `object_of` cannot follow.
    escaped: Table<Slot, bool>,
}

impl<'a> Aliases<'a> {
    pub fn new(unit: &'a Unit<'a>, function: &Function) -> Self {
        let mut aliases = Aliases { unit, escaped: Table::filled(function.slots.len(), false) };
        if !function.slots.is_empty() {
            function.values().for_each(|value| aliases.note_escapes(function, value));
        }
        aliases
    }

    /// Marks the slots that an instruction hides from `object_of`. A pass that rewrites address arithmetic while it
    /// asks about addresses must call this for each new form.
    pub fn note_escapes(&mut self, function: &Function, value: Value) {
        let mut escape = |operand, unless: Option<Base>| {
            if let Some(Base::Slot(slot)) = object_of(function, operand).filter(|&object| Some(object) != unless) {
                self.escaped[slot] = true;
            }
        };
        match function.op(value) {
            Op::Load { .. } | Op::Copy { .. } | Op::Clear { .. } => {}
            Op::Store { value, .. } => escape(value, None),
            Op::Binary { op: BinaryOp::Add, .. } => {
                let followed = object_of(function, value);
                function.for_each_operand(value, |operand| escape(operand, followed))
            }
            _ => function.for_each_operand(value, |operand| escape(operand, None)),
        }
    }

    pub fn location(&self, function: &Function, address: Value, size: u32, class: AliasClass) -> Location {
        let near = Some(function.as_offset(address)).filter(|(_, offset)| offset.unsigned_abs() < 1 << 32);
        let (start, offset) = near.unwrap_or((address, 0));
        let original = |base| match base {
            Base::Symbol(symbol) => Base::Symbol(self.unit.module.symbols[symbol].alias_of.unwrap_or(symbol)),
            _ => base,
        };
        let (base, first) = fixed_base(function, start).unwrap_or((Base::Pointer(start), 0));
        Location {
            base: original(base),
            offset: first + offset,
            size,
            object: original(object_of(function, address).unwrap_or(base)),
            class,
        }
    }

    pub fn accessed(&self, function: &Function, address: Value, access: Access) -> Location {
        self.location(function, address, access.stored.size(), access.class)
    }

    /// What decides, with its arguments, the one result of a call that only reads. Its base is that of no access.
    pub fn read_by(&self, function: &Function, call: CallId) -> Option<Location> {
        let Call { callee, arguments, signature } = &function.calls[call];
        let base = Base::Pointer(*callee);
        let object = match self.unit.reading(function, call).filter(|_| signature.results.len() == 1)? {
            Reading::Nothing => Base::Nowhere,
            Reading::FirstArgument => self.location(function, *arguments.first()?, 0, AliasClass::Any).object,
            Reading::Anything => base,
        };
        Some(Location { base, offset: 0, size: 0, object, class: AliasClass::Any })
    }

    /// Whether only this function's own accesses, by name, can reach it.
    pub fn is_private(&self, location: &Location) -> bool {
        matches!(location.object, Base::Slot(slot) if self.escaped.get(slot.index()) == Some(&false))
    }

    pub fn is_constant(&self, location: &Location) -> bool {
        match location.object {
            Base::Symbol(symbol) => self.unit.module.symbols[symbol].is_constant,
            object => object == Base::Nowhere,
        }
    }

    pub fn may_overlap(&self, a: &Location, b: &Location) -> bool {
        if a.base == b.base {
            return a.offset < b.offset + i64::from(b.size) && b.offset < a.offset + i64::from(a.size);
        }
        self.may_meet(a, b)
    }

    /// Whether they may overlap when each is anywhere in its object.
    pub fn may_meet(&self, a: &Location, b: &Location) -> bool {
        let are_apart = match (a.object, b.object) {
            (Base::Pointer(_), _) | (_, Base::Pointer(_)) => {
                self.is_private(a) || self.is_private(b) || self.is_constant(a) || self.is_constant(b)
            }
            _ => a.object != b.object,
        };
        !are_apart && (a.class == b.class || a.class == AliasClass::Any || b.class == AliasClass::Any)
    }

    pub fn may_change(&self, effect: &Effect, location: &Location) -> bool {
        match effect {
            Effect::Nothing => false,
            Effect::Writes(written) => self.may_overlap(written, location),
            Effect::Unknown => !self.is_private(location) && !self.is_constant(location),
        }
    }

    #[inline]
    pub fn effect(&self, function: &Function, op: Op) -> Effect {
        match op {
            Op::Store { access, address, .. } => Effect::Writes(self.accessed(function, address, access)),
            Op::Copy { to, size, .. } | Op::Clear { to, size } => {
                Effect::Writes(self.location(function, to, size, AliasClass::Any))
            }
            Op::Call(call) if self.unit.reading(function, call).is_some() => Effect::Nothing,
            Op::Load { .. } | Op::Marker(_) => Effect::Nothing,
            _ if op.is_removable() || op.is_terminator() => Effect::Nothing,
            _ => Effect::Unknown,
        }
    }

    /// Whether reading it can never fault.
    pub fn is_readable(&self, function: &Function, location: &Location) -> bool {
        let size = match location.base {
            Base::Slot(slot) => Some(function.slots[slot].size.into()),
            Base::Symbol(symbol) => self.unit.object_size(symbol),
            Base::Pointer(_) | Base::Nowhere => None,
        };
        size.is_some_and(|size| location.offset >= 0 && location.offset as u64 + u64::from(location.size) <= size)
    }
}

/// Everything that the blocks of a loop may write.
#[derive(Default)]
pub struct LoopEffects {
    effects: Vec<Effect>,
    is_past_counting: bool,
}

impl LoopEffects {
    pub fn of_all(aliases: &Aliases, function: &Function, loops: &flow::Loops) -> Table<flow::LoopId, LoopEffects> {
        const MOST: usize = 32;
        let mut all: Table<_, _> = loops.loops.iter().map(|_| LoopEffects::default()).collect();
        for &block in function.layout.iter().filter(|&&block| loops.innermost[block].is_some()) {
            for &value in &function.blocks[block].values {
                let written = match aliases.effect(function, function.op(value)) {
                    Effect::Nothing => continue,
                    Effect::Writes(location) => Some(location),
                    Effect::Unknown => None,
                };
                for id in loops.around(block) {
                    let known: &mut LoopEffects = &mut all[id];
                    known.is_past_counting |= known.effects.len() == MOST;
                    if !known.is_past_counting {
                        known.effects.push(written.map_or(Effect::Unknown, Effect::Writes));
                    }
                }
            }
        }
        all
    }

    pub fn may_change(&self, aliases: &Aliases, location: &Location) -> bool {
        !aliases.is_constant(location) && self.is_past_counting
            || self.effects.iter().any(|effect| aliases.may_change(effect, location))
    }

    /// Whether just one write can reach the location's object, and no call may end the program.
    pub fn has_one_write_near(&self, aliases: &Aliases, location: &Location) -> bool {
        let is_near =
            |effect: &&Effect| !matches!(effect, Effect::Writes(written) if !aliases.may_meet(written, location));
        !self.is_past_counting && self.effects.iter().filter(is_near).count() == 1
    }

    /// Whether the only writes that can touch the location are to exactly it.
    pub fn only_replace(&self, aliases: &Aliases, location: &Location) -> bool {
        let is_exact = |effect: &Effect| matches!(effect, Effect::Writes(written) if written.is_same(location));
        !self.is_past_counting
            && self.effects.iter().all(|effect| is_exact(effect) || !aliases.may_change(effect, location))
    }
}
