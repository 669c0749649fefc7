//! Decides where each function and each constant goes.
//!
//! One whose name has no part goes wherever it is used from: in the core if the core uses it, and otherwise in every
//! part that does. Neither has any state, so copies are harmless.

use super::addresses::{Addresses, Item};
use super::read::Module;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

/// A function smaller than this is treated as having no part, so that a trifle does not cause a fetch.
const SMALLEST_MOVED: usize = 200;

#[derive(Default)]
pub struct Piece {
    /// In the core, these include the imports and the stubs.
    pub functions: BTreeSet<u32>,
    pub constants: Vec<Range<usize>>,
}

pub struct Plan {
    pub core: Piece,
    pub parts: Vec<Piece>,
    /// For each stub, its part and its place in the table. A part's places are consecutive.
    pub stubs: BTreeMap<u32, (usize, u32)>,
}

/// What each node uses. The nodes are the functions, then the constants, and last a root that uses what must exist.
fn uses_of(module: &Module, addresses: &Addresses) -> Vec<Vec<u32>> {
    let (count, mut by_symbol) = (module.functions.len(), HashMap::<_, Vec<u32>>::new());
    let root = count + addresses.constants.len();
    let mut uses = vec![Vec::new(); root + 1];
    for (index, function) in (0..).zip(&module.functions) {
        by_symbol.entry(function.symbol).or_default().push(index);
        uses[index as usize].extend(&function.callees);
        uses[root].extend(function.body.is_none().then_some(index));
    }
    // wasm-bindgen renames a few functions. What they refer to stays in the core.
    let nodes = |item: Item| match item {
        Item::Function(symbol) => by_symbol.get(symbol).cloned().unwrap_or_else(|| vec![root as u32]),
        Item::Constant(index) => vec![(count + index) as u32],
        Item::Variable => vec![root as u32],
    };
    let mut is_held = vec![false; root + 1];
    for &(holder, target) in &addresses.held {
        let targets = nodes(target);
        targets.iter().for_each(|&target| is_held[target as usize] = true);
        nodes(holder).into_iter().for_each(|holder| uses[holder as usize].extend(&targets));
    }
    let unexplained = module.table.iter().map(|entry| entry.1).filter(|&function| !is_held[function as usize]);
    uses[root].extend(unexplained.chain(module.exported.iter().copied()));
    uses
}

impl Plan {
    pub fn new(module: &Module, addresses: &Addresses, part_count: usize, part_of: fn(&str) -> Option<usize>) -> Plan {
        let (functions, uses) = (&module.functions, uses_of(module, addresses));
        let homes: Vec<Option<usize>> = (functions.iter())
            .map(|function| {
                let is_large = function.body.as_ref().is_some_and(|body| body.as_bytes().len() >= SMALLEST_MOVED);
                part_of(function.symbol).filter(|_| is_large)
            })
            .collect();
        let home = |node: u32| homes.get(node as usize).copied().flatten();
        // Gives what is reached while `is_inside` holds, and the first nodes beyond.
        let reach = |mut pending: Vec<u32>, is_inside: &dyn Fn(u32) -> bool| {
            let (mut inside, mut beyond) = (BTreeSet::new(), BTreeSet::new());
            while let Some(node) = pending.pop() {
                if !is_inside(node) {
                    beyond.insert(node);
                } else if inside.insert(node) {
                    pending.extend(&uses[node as usize]);
                }
            }
            (inside, beyond)
        };
        let piece = |nodes: &BTreeSet<u32>| {
            let constant =
                |&node: &u32| addresses.constants.get((node as usize).checked_sub(functions.len())?).cloned();
            Piece {
                functions: nodes.range(..functions.len() as u32).copied().collect(),
                constants: nodes.iter().filter_map(constant).collect(),
            }
        };

        let (mut core, mut entries) = reach(vec![uses.len() as u32 - 1], &|node| home(node).is_none());
        let parts = (0..part_count)
            .map(|part| {
                let named = (0..functions.len() as u32).filter(|&function| home(function) == Some(part)).collect();
                let (nodes, beyond) =
                    reach(named, &|node| home(node).map_or(!core.contains(&node), |home| home == part));
                entries.extend(beyond.into_iter().filter(|&node| home(node).is_some()));
                piece(&nodes)
            })
            .collect();

        let by_part: BTreeSet<_> = entries.iter().filter_map(|&entry| Some((home(entry)?, entry))).collect();
        let stubs = (0..).zip(by_part).map(|(place, (part, entry))| (entry, (part, place))).collect();
        core.extend(entries);
        Plan { core: piece(&core), parts, stubs }
    }
}
