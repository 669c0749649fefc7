//! The call stacks at which blocks were allocated and freed, each kept once.

use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;
use tabcc_cpu::Machine;
use tabcc_symbols::{Call, Steps, Symbols};

const DEPTH: usize = 12;

/// Past this many, new stacks are cut to their innermost calls, so that recursion cannot fill the host's memory.
const MOST_DEEP_TRACES: usize = 200_000;
const SHALLOW_DEPTH: usize = 3;

pub type TraceId = u32;

#[derive(Clone, Copy)]
pub struct Event {
    pub trace: TraceId,
    /// How many instructions the job had run before it.
    pub instruction: u64,
}

#[derive(Default)]
struct Store {
    ids: FxHashMap<Rc<[u64]>, TraceId>,
    traces: Vec<Rc<[u64]>>,
    steps: Steps,
}

/// It only grows, so copies share it.
#[derive(Clone, Default)]
pub struct Traces(Rc<RefCell<Store>>);

impl Traces {
    pub fn capture(&self, symbols: &mut Symbols, machine: &mut Machine) -> TraceId {
        let Store { ids, traces, steps } = &mut *self.0.borrow_mut();
        let depth = if traces.len() < MOST_DEEP_TRACES { DEPTH } else { SHALLOW_DEPTH };
        let mut room = [0; DEPTH];
        let count = symbols.capture(steps, &machine.registers, &mut machine.memory, &mut room[..depth]);
        ids.get(&room[..count]).copied().unwrap_or_else(|| {
            traces.push(room[..count].into());
            ids.insert(traces[traces.len() - 1].clone(), traces.len() as TraceId - 1);
            traces.len() as TraceId - 1
        })
    }

    pub fn event(&self, symbols: &mut Symbols, machine: &mut Machine) -> Event {
        Event { trace: self.capture(symbols, machine), instruction: machine.now() }
    }

    pub fn describe(&self, symbols: &Symbols, id: TraceId) -> Vec<Call> {
        symbols.describe(&self.0.borrow().traces[id as usize])
    }

    /// The innermost address that has a source line. Without lines, the whole stack stands for the place.
    pub fn blamed(&self, symbols: &Symbols, id: TraceId) -> u64 {
        let store = self.0.borrow();
        store.traces[id as usize].iter().copied().find(|&pc| symbols.row_at(pc).is_some()).unwrap_or(id.into())
    }
}
