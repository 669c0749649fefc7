//! Decides where each function goes.
//!
//! A function whose name has no part goes wherever it is called from: in the core if the core calls it, and
//! otherwise in every part that does. Code has no state, so copies are harmless.

use super::read::Module;
use std::collections::{BTreeMap, BTreeSet};

/// A function smaller than this is treated as having no part, so that a trifle does not cause a fetch.
const SMALLEST_MOVED: usize = 200;

#[derive(Default)]
pub struct Part {
    pub functions: BTreeSet<u32>,
    /// What it calls in the core, stubs included.
    pub imports: BTreeSet<u32>,
    /// Its functions that have stubs.
    pub entries: Vec<u32>,
}

pub struct Plan {
    /// The imports, the core's own functions and the stubs.
    pub core: BTreeSet<u32>,
    /// For each stub, its part and its place in the table.
    pub stubs: BTreeMap<u32, (usize, u32)>,
    pub parts: Vec<Part>,
}

impl Plan {
    pub fn new(module: &Module, part_count: usize, part_of: fn(&str) -> Option<usize>) -> Plan {
        let functions = &module.functions;
        let homes: Vec<Option<usize>> = (functions.iter())
            .map(|function| {
                let is_large = function.body.as_ref().is_some_and(|body| body.as_bytes().len() >= SMALLEST_MOVED);
                part_of(function.symbol).filter(|_| is_large)
            })
            .collect();
        let home = |function: u32| homes[function as usize];
        // Gives what is reached while `is_inside` holds, and the first functions beyond.
        let reach = |mut pending: Vec<u32>, is_inside: &dyn Fn(u32) -> bool| {
            let (mut inside, mut beyond) = (BTreeSet::new(), BTreeSet::new());
            while let Some(function) = pending.pop() {
                if !is_inside(function) {
                    beyond.insert(function);
                } else if inside.insert(function) {
                    pending.extend(&functions[function as usize].callees);
                }
            }
            (inside, beyond)
        };

        let imported = (0..).zip(functions).filter(|(_, function)| function.body.is_none()).map(|(index, _)| index);
        let (mut core, mut entries) =
            reach(imported.chain(module.roots.iter().copied()).collect(), &|function| home(function).is_none());
        let mut parts: Vec<Part> = (0..part_count)
            .map(|part| {
                let named = (0..functions.len() as u32).filter(|&function| home(function) == Some(part)).collect();
                let is_inside = |function| home(function).map_or(!core.contains(&function), |home| home == part);
                let (functions, imports) = reach(named, &is_inside);
                entries.extend(imports.iter().filter(|&&function| home(function).is_some()));
                Part { functions, imports, entries: Vec::new() }
            })
            .collect();

        let mut stubs = BTreeMap::new();
        for (number, part) in parts.iter_mut().enumerate() {
            part.entries = entries.iter().copied().filter(|&function| home(function) == Some(number)).collect();
            for &entry in &part.entries {
                stubs.insert(entry, (number, stubs.len() as u32));
            }
        }
        core.extend(entries);
        Plan { core, stubs, parts }
    }
}
