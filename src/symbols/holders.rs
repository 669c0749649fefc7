//! Which variable, of which frame or global, holds an address.

use crate::{Context, Place, Position, Symbols, Variable};
use std::ops::Range;
use tabcc_cpu::Registers;
use tabcc_cpu::memory::Memory;

/// Variables of frames deeper than this are not looked at.
const MOST_FRAMES: usize = 10_000;

#[derive(Clone, Debug)]
pub struct Holder {
    pub name: String,
    /// Only the name and the range are known of a variable that has no DWARF.
    pub type_name: Option<String>,
    pub range: Range<u64>,
    /// The function that declares it.
    pub function: Option<String>,
    pub declared: Option<Position>,
    pub in_scope: bool,
}

fn holder(variable: &Variable, function: Option<&str>, context: &mut Context) -> Option<Holder> {
    let Place::Memory(start) = variable.place(context) else { return None };
    let ty = variable.ty(context);
    Some(Holder {
        name: variable.name().to_string(),
        type_name: Some(ty.to_string()),
        range: start..start.saturating_add(ty.size()),
        function: function.map(String::from),
        declared: variable.declared(),
        in_scope: variable.is_in_scope,
    })
}

impl Symbols {
    /// Every variable in memory: those of the thread's frames from the innermost, and then the globals.
    #[inline(never)]
    pub fn holders(&mut self, registers: &Registers, memory: &mut Memory) -> Vec<Holder> {
        self.update(memory.space());
        let (frames, mut holders) = (self.frames(registers, memory, MOST_FRAMES), Vec::new());
        for frame in &frames {
            let Some(function) = self.function_at(frame.site()) else { continue };
            let (name, context) = (function.name(), &mut Context { symbols: self, frame, registers, memory });
            holders.extend(
                function.variables(frame.site()).iter().filter_map(|local| holder(local, Some(&name), context)),
            );
        }
        let context = &mut Context { symbols: self, frame: &frames[0], registers, memory };
        holders.extend(self.globals(registers.pc).filter_map(|global| holder(&global, None, context)));
        let mut described: Vec<u64> = holders.iter().map(|holder| holder.range.start).collect();
        tabcc_platform::sort_by_key(&mut described, |&start| start);
        for module in self.modules() {
            let data = module.binary.symbols().iter().rev().filter(|symbol| !symbol.is_code && !symbol.is_thread_local);
            holders.extend(data.filter_map(|symbol| {
                let (name, range) = (symbol.name.clone(), module.moved(&symbol.range));
                let is_new = !range.is_empty() && described.binary_search(&range.start).is_err();
                is_new.then_some(Holder {
                    name,
                    type_name: None,
                    range,
                    function: None,
                    declared: None,
                    in_scope: true,
                })
            }));
        }
        holders
    }

    /// Blocks that are never live together may share their bytes, so a variable that is in scope is preferred.
    pub fn holder_of(&mut self, registers: &Registers, memory: &mut Memory, address: u64) -> Option<Holder> {
        let holders = self.holders(registers, memory).into_iter().filter(|holder| holder.range.contains(&address));
        holders.min_by_key(|holder| !holder.in_scope)
    }
}
