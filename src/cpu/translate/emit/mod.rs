//! Writes one function's code, in a single pass over its nodes in layout order.
//!
//! The registers' home is `Machine::registers`. Locals hold copies, and a slot is stored only when something
//! outside might look: at a call, on the way out, and where paths meet outside a tight loop.

mod access;
mod calls;
mod cells;
mod chains;
mod checks;
mod conditions;
mod control;
mod floats;
mod frame;
mod integers;
mod joins;
mod lanes;
mod shadows;
mod values;
mod wholes;
mod x87;

pub use wholes::has_whole_form;

use super::convention::{FUEL_SHIFT, LABEL_MASK, NOWHERE, UNWINDING};
use super::exits::{Fixed, Reason, Site};
use super::liveness::GUEST;
use super::region::{Graph, LABEL, NodeId};
use super::translations::Translations;
use super::{Errand, frames, module};
use crate::code::FunctionId;
use crate::machine::Machine;
use crate::op::{Code, Op, Slot, Source, bit, members};
use checks::Checked;
use joins::Habits;
use std::rc::Rc;
use values::{Form, State};
use wasm_encoder::{BlockType, BranchHint, Function, InstructionSink, MemArg, ValType};

/// The parameters, of which the last two are registers, and then the locals that every function has.
const FUEL: u32 = 0;
const FIRST_SP: u32 = 1;
const FRAME: u32 = 4;
const STACK_USE: u32 = 5;

/// The rows of `locals` are the slots, two for scratch, two for the x87, a spare for each register, and the cells.
const FIRST_OF_X87: usize = Slot::COUNT + 2;
const FIRST_SPARE: usize = FIRST_OF_X87 + 2;
const FIRST_CELL: usize = FIRST_SPARE + Slot::ZERO.index();

/// How to call a function of the same module.
pub struct Linkage {
    pub pc: u64,
    pub index: u32,
    pub place: u32,
}

/// What a branch can name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Label {
    Forward(NodeId),
    Backward(NodeId),
    /// Takes a site.
    Exit,
    /// Takes a site too, but goes on in whichever function has an entry for the address in `Slot::EXIT`, if any has.
    Onward,
    Other,
}

struct Emitter<'a> {
    machine: &'a Machine,
    translations: &'a mut Translations,
    id: FunctionId,
    graph: &'a Graph,
    batch: &'a [Linkage],
    code: Vec<u8>,
    hints: Vec<BranchHint>,
    labels: Vec<Label>,
    local_types: Vec<ValType>,
    /// By slot and form, with a last column for the host address. Zero is not made yet.
    locals: Vec<[u32; Form::ALL.len() + 1]>,
    state: State,
    /// What holds on arriving at each node that has been branched to.
    arrivals: Vec<Option<Box<State>>>,
    predecessors: Vec<u32>,
    habits: Vec<Habits>,
    /// What the entries have tested through `Slot::FRAME`.
    frame: Option<Checked>,
    /// The start of the span that they have tested it against.
    stack_span: Option<u64>,
    has_floats: bool,
    /// Whether locals have the x87's top and its occupied registers. That lasts only within a node.
    holds_x87: bool,
    /// Those of the current node that have not ended, last first.
    chains: Vec<chains::Chain>,
    /// The node and the index of the operation that are being written.
    node: NodeId,
    position: usize,
}

fn address_of<T>(place: &T) -> usize {
    std::ptr::from_ref(place).expose_provenance()
}

pub fn at(address: usize) -> MemArg {
    MemArg { offset: address as u64, align: 0, target: Default::default(), ordering: Default::default() }
}

pub fn function(
    machine: &Machine,
    translations: &mut Translations,
    id: FunctionId,
    graph: &Graph,
    batch: &[Linkage],
) -> (Function, Vec<BranchHint>) {
    let mut predecessors = vec![0; graph.nodes.len()];
    super::layout::visit(&graph.order, &mut |node| {
        graph.nodes[node].successors.iter().for_each(|&to| predecessors[to] += 1)
    });
    let mut emitter = Emitter {
        frame: None,
        stack_span: None,
        holds_x87: false,
        chains: Vec::new(),
        has_floats: graph.nodes.iter().flat_map(|node| &node.ops).any(|op| matches!(op.code, Code::Float(_))),
        habits: (0..graph.loops.len()).map(|index| Habits::of(graph, index, machine.registers.target)).collect(),
        arrivals: graph.nodes.iter().map(|_| None).collect(),
        machine,
        translations,
        id,
        graph,
        batch,
        code: Vec::new(),
        hints: Vec::new(),
        labels: Vec::new(),
        local_types: vec![ValType::I64; 2],
        locals: vec![[0; _]; FIRST_CELL + graph.frame.cells.len()],
        state: State::default(),
        predecessors,
        node: 0,
        position: 0,
    };
    emitter.body();
    let stack_use = emitter.stack_use();
    let Emitter { code, mut hints, local_types, .. } = emitter;
    let mut function = Function::new_with_locals_types(local_types);
    function.instructions().i64_const(stack_use).local_set(STACK_USE);
    hints.iter_mut().for_each(|hint| hint.branch_func_offset += function.byte_len() as u32);
    function.raw(code);
    (function, hints)
}

impl<'a> Emitter<'a> {
    fn wasm(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.code)
    }

    fn body(&mut self) {
        self.wasm().block(BlockType::Result(ValType::I32));
        self.labels.push(Label::Exit);
        self.prologue();
        self.arrivals[0] = Some(Box::new(self.state.clone()));
        if self.graph.is_divisible || self.graph.resumes_calls {
            self.wasm().block(BlockType::Result(ValType::I32));
            self.labels.push(Label::Onward);
            self.items(&self.graph.order);
            self.wasm().unreachable();
            self.close();
            self.go_onward();
        } else {
            self.items(&self.graph.order);
            self.wasm().unreachable();
        }
        self.wasm().end();
        self.unwind();
    }

    /// What follows `Label::Exit`. Only the innermost function's site counts.
    fn unwind(&mut self) {
        let (site, handover) = (self.scratch(0, Form::I32), &self.machine.handover);
        let mut wasm = self.wasm();
        wasm.local_set(site).local_get(FUEL).i64_const(UNWINDING).i64_ne().if_(BlockType::Empty);
        wasm.i32_const(0).local_get(site).i32_store(at(address_of(&handover.site)));
        wasm.i32_const(0).local_get(FUEL).i64_store(at(address_of(&handover.fuel)));
        wasm.i32_const(0).local_get(FRAME).i64_store(at(address_of(&handover.frame)));
        wasm.end().i64_const(UNWINDING).i64_const(NOWHERE as i64).end();
    }

    /// Says how the branch that is written next will usually go.
    fn expect(&mut self, taken: bool) {
        self.hints.push(BranchHint { branch_func_offset: self.code.len() as u32, branch_hint_value: taken.into() });
    }

    fn depth(&self, label: Label) -> u32 {
        self.labels.iter().rev().position(|&open| open == label).expect("layout opens a label before its branches")
            as u32
    }

    fn open_block(&mut self) {
        self.wasm().block(BlockType::Empty);
        self.labels.push(Label::Other);
    }

    fn open_if(&mut self) {
        self.wasm().if_(BlockType::Empty);
        self.labels.push(Label::Other);
    }

    fn close(&mut self) {
        self.wasm().end();
        self.labels.pop();
    }

    /// The host is to store the dirty slots of `owed`, which are fixed.
    fn push_site(&mut self, pc: Option<u64>, owed: u128, reason: Reason) {
        let Translations { sites, owed: all, .. } = &mut *self.translations;
        let (site, first) = (sites.len(), all.len());
        all.extend(members(owed).filter_map(|slot| Some((slot, self.state[slot].fixed?))));
        sites.push(Site { pc, uncounted: self.state.uncounted, owed: first..all.len(), reason, function: self.id });
        self.wasm().i32_const(site as i32);
    }

    /// The slots whose homes must be brought up to date on leaving.
    fn unsaved(&self, pc: Option<u64>, live: u128) -> u128 {
        self.state.dirty & (live & GUEST | if pc.is_none() { bit(Slot::EXIT) } else { 0 })
    }

    /// It leaves the state as it was, so it may be on a side path.
    fn leave(&mut self, pc: Option<u64>, live: u128, reason: Reason) {
        let (dirty, unsaved) = (self.state.dirty, self.unsaved(pc, live));
        let owed = self.fixed(unsaved);
        self.store_dirty(unsaved & !owed);
        self.state.dirty = dirty;
        self.push_site(pc, owed, reason);
        let depth = self.depth(Label::Exit);
        self.wasm().br(depth);
    }

    fn leave_if(&mut self, pc: Option<u64>, live: u128, reason: Reason, condition: impl FnOnce(&mut Self)) {
        let unsaved = self.unsaved(pc, live);
        if self.fixed(unsaved) == unsaved {
            self.push_site(pc, unsaved, reason);
            condition(self);
            let depth = self.depth(Label::Exit);
            self.expect(false);
            self.wasm().br_if(depth).drop();
            return;
        }
        condition(self);
        self.expect(false);
        self.open_if();
        self.leave(pc, live, reason);
        self.close();
    }

    /// If the condition holds, has the interpreter run the current instruction, or its chain, from the start.
    fn give_up_if(&mut self, reason: Reason, condition: impl FnOnce(&mut Self)) {
        let node = &self.graph.nodes[self.node];
        let (start, undone) = self.chain().map_or((self.position, 0), |chain| (chain.positions.start, chain.written));
        let instruction = usize::from(node.ops[start].instruction);
        if !self.is_in_tight_loop(self.node) {
            // These must be stored sooner or later, and doing it now keeps the ways out small.
            let rewritten = node.ops[self.position..].iter().fold(undone, |set, op| set | op.writes());
            let lasting = self.state.dirty & GUEST & !rewritten & node.live_at[node.addresses.len()];
            self.store_dirty(lasting & !self.fixed(lasting));
        }
        self.state.uncounted += instruction as u32;
        let (pc, live) = (node.addresses[instruction], node.live_at[instruction]);
        if self.chain().is_some() {
            condition(self);
            self.expect(false);
            self.open_if();
            self.leave_chain(pc, live, reason);
            self.close();
        } else {
            self.leave_if(Some(pc), live, reason, condition);
        }
        self.state.uncounted -= instruction as u32;
    }

    /// Pushes what the library makes of an operation. It leaves the state as it was, so it may be on a side path.
    fn call_library(&mut self, op: &Op) {
        self.run_errand(Errand::Compute(*op), [op.a, op.b, op.c]);
    }

    fn run_errand(&mut self, errand: Errand, operands: [Slot; 3]) {
        let library = errand.library();
        let kept = Rc::new(errand);
        let (machine, pointer) = (address_of(self.machine), address_of(&*kept));
        self.translations.errands.push(kept);
        self.wasm().i32_const(machine as i32).i32_const(pointer as i32);
        operands.into_iter().for_each(|slot| self.peek(slot, Form::I64));
        self.wasm().call(library);
    }

    fn operation(&mut self, op: &Op) {
        match op.code {
            Code::Load | Code::LoadSigned | Code::LoadForUpdate | Code::Store => self.access(op),
            Code::Undefine | Code::UndefineRun | Code::Require | Code::Serve => {}
            Code::CheckAlignment => self.check_alignment(op),
            Code::SetFlags(kind) => self.set_flags(kind, op),
            Code::Condition(_) | Code::ReadFlags => self.read_flags(op),
            Code::Float(code) => self.float(code, op),
            Code::FloatPair(code) => self.float_pair(code, op),
            Code::Whole(_) | Code::WholeLanes(_) | Code::WholeFloat(_) => self.whole(op),
            Code::Lanes(code) if self.lanes(code, op).is_some() => {}
            Code::X87(code) => self.x87(code, op),
            Code::Lanes(_) | Code::Routine(_) => {
                self.call_library(op);
                self.set(op.d, Form::I64);
            }
            Code::CopyRun | Code::FillRun => {
                self.state.cells = 0;
                let result = self.scratch(0, Form::I64);
                self.get(op.c, Form::I64);
                self.wasm().local_tee(result).i64_const(0).i64_ne();
                self.open_if();
                self.call_library(op);
                self.wasm().local_set(result);
                self.close();
                self.give_up_if(Reason::Interpret, |emitter| {
                    emitter.wasm().local_get(result).i64_const(crate::library::REFUSED as i64).i64_eq();
                });
                self.wasm().local_get(result);
                self.set(op.d, Form::I64);
            }
            _ => self.integer(op),
        }
    }

    /// Writes an operation of the emitter's own making.
    fn compute(&mut self, code: Code, size: u8, d: Slot, a: Slot, second: impl Into<Source>) -> Slot {
        self.operation(&Op::new(code, size, d, a, second));
        d
    }
}
