//! Which block or variable an address is in or near, in the program's terms.

use crate::Checker;
use crate::arena::{Block, Purpose};
use crate::text::bytes;
use crate::traces::Event;
use crate::variables::{Variable, read_text};
use std::ops::Range;
use tabcc_cpu::Machine;
use tabcc_symbols::{Address, Note, Object, Position};

/// A global is blamed for no access that is further than this before its start.
const FARTHEST_UNDERFLOW: u64 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Heap {
        is_freed: bool,
    },
    /// `is_first` says that no variable of its frame comes before it.
    Frame {
        has_returned: bool,
        is_first: bool,
    },
    /// A variable-length array, or a block from `alloca`.
    Dynamic {
        has_ended: bool,
    },
    Global,
    /// A variable that is not guarded.
    Other,
}

pub struct Culprit {
    pub range: Range<u64>,
    pub home: Home,
    /// A noun phrase, such as `a heap block of 40 bytes`.
    pub phrase: String,
    pub name: Option<String>,
    /// The function that declares it.
    pub function: Option<String>,
    pub notes: Vec<Note>,
}

impl Culprit {
    fn variable(name: &str, type_name: &str, declared: Option<Position>, range: Range<u64>, home: Home) -> Culprit {
        let size = bytes(range.end - range.start);
        let phrase = match (name, home) {
            ("", Home::Global) => format!("a string literal of {size}"),
            ("", _) => format!("a block of {size} from alloca"),
            _ if type_name.is_empty() => format!("'{name}' ({size})"),
            _ => format!("'{name}' ({type_name}, {size})"),
        };
        let message = if name.is_empty() { "it is made here".into() } else { format!("'{name}' is declared here") };
        let notes =
            declared.map(|position| Note { position: Some(position), ..Note::new("declared", message, Vec::new()) });
        let name = (!name.is_empty()).then(|| name.into());
        Culprit { range, home, phrase, name, function: None, notes: notes.into_iter().collect() }
    }

    pub fn object(&self) -> Object {
        Object { address: Address(self.range.start), size: self.range.end - self.range.start, name: self.name.clone() }
    }
}

/// An overflow is likelier than an underflow.
fn remoteness(range: &Range<u64>, address: u64) -> u64 {
    if address < range.start { 2 * (range.start - address) } else { (address + 1).saturating_sub(range.end) }
}

impl Checker {
    fn note(&self, role: &'static str, event: Event) -> Note {
        let stack = self.traces.describe(&self.symbols, event.trace);
        Note { instruction: Some(event.instruction), ..Note::new(role, format!("the block was {role} here"), stack) }
    }

    fn culprit_in_arena(&self, block: &Block, address: u64) -> Option<Culprit> {
        match block.purpose {
            Purpose::Heap { allocated, freed } => {
                let events = freed.map(|event| ("freed", event)).into_iter().chain([("allocated", allocated)]);
                Some(Culprit {
                    range: block.address..block.end(),
                    home: Home::Heap { is_freed: !block.is_live },
                    phrase: format!("a heap block of {}", bytes(block.size)),
                    name: None,
                    function: None,
                    notes: events.map(|(role, event)| self.note(role, event)).collect(),
                })
            }
            Purpose::Frame { layout, .. } => {
                let layout = self.variables.layout(layout);
                let variable =
                    layout.variables.iter().min_by_key(|variable| remoteness(&variable.range_in(block), address))?;
                let home = match variable.size {
                    Some(_) => Home::Frame { has_returned: !block.is_live, is_first: variable.offset == 0 },
                    None => Home::Dynamic { has_ended: !block.is_live },
                };
                let culprit = self.described(variable, variable.range_in(block), home);
                Some(Culprit { function: Some(layout.function.clone()), ..culprit })
            }
        }
    }

    fn described(&self, variable: &Variable, range: Range<u64>, home: Home) -> Culprit {
        let declared = (variable.declared.line > 0).then(|| variable.declared.clone());
        Culprit::variable(&variable.name, &variable.type_name, declared, range, home)
    }

    pub(super) fn culprit(&mut self, machine: &mut Machine, address: u64) -> Option<Culprit> {
        if self.arena.contains(address) {
            return self.culprit_in_arena(self.arena.nearest(address)?, address);
        }
        let near = self.variables.globals.iter();
        let near = near.filter(|global| {
            (global.range.start.saturating_sub(FARTHEST_UNDERFLOW)..global.gap_end).contains(&address)
        });
        if let Some(global) = near.min_by_key(|global| remoteness(&global.range, address)) {
            let variable = Variable::parse(&read_text(&mut machine.memory, global.description))?;
            return Some(self.described(&variable, global.range.clone(), Home::Global));
        }
        let holder = self.symbols.holder_of(&machine.registers, &mut machine.memory, address)?;
        let type_name = holder.type_name.unwrap_or_default().replace(" [", "[");
        let culprit = Culprit::variable(&holder.name, &type_name, holder.declared, holder.range, Home::Other);
        Some(Culprit { function: holder.function, ..culprit })
    }
}
