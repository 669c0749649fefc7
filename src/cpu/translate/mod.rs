//! Compiles hot guest functions to WebAssembly functions that share the host's memory.
//!
//! `region` gathers a function's blocks into a graph, `layout` nests its loops, `liveness` drops dead work, and
//! `emit` writes the code. Guest calls are WebAssembly calls. Anything out of the ordinary, such as a failed memory
//! check, a system call or code that is not there, stores the registers and unwinds every frame back to `enter`.
//! Nothing is lost by that, because a function can be entered again at its loops, and after its calls if need be.

mod anchors;
mod emit;
mod layout;
mod liveness;
mod module;
mod pieces;
mod region;
mod targets;

use crate::check::{self, Tainted};
use crate::code::{BlockId, Cache, Entry, FunctionId, NO_BLOCK, Profile};
use crate::float::{FloatUnit, can_observe};
use crate::library;
use crate::machine::Machine;
use crate::memory::Memory;
use crate::op::{Exit, Op, Slot};
use crate::registers::{argument_slots, stack_pointer};
use anchors::{Anchors, SpanId};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use tabcc_platform::Target;
use targets::Targets;

/// Takes fuel, bytes of host stack, the values of `passed_slots`, the address that it is expected to return to, and
/// a label to start at. It gives the fuel that is left, or `UNWINDING`.
pub type Translated = extern "C" fn(i32, i32, u64, u64, u64, u64, u32) -> i32;

/// The registers that a function needs soonest. Engines pass five parameters in registers of their own.
fn passed_slots(target: Target) -> [Slot; 3] {
    let [first, second, _] = argument_slots(target);
    [stack_pointer(target), first, second]
}

/// The one function that translated code imports, as `env.library`.
pub type Library = unsafe extern "C" fn(usize, usize, u64, u64, u64) -> u64;

/// The host's WebAssembly engine. It keeps a table of translated functions, which modules import as `env.table`
/// along with the host's own memory as `env.memory`.
pub trait Jit {
    /// A free place in the table, other than 0.
    fn allocate(&self) -> u32;

    /// Instantiates a module and puts its exports, named `0`, `1` and so on, at these places.
    fn install(&self, module: &[u8], places: &[u32], library: Library) -> Option<Vec<Translated>>;

    fn release(&self, place: u32);
}

/// The most instructions that translated code runs between two looks at its fuel.
pub const MARGIN: u32 = 256;

const UNWINDING: i32 = i32::MIN;

/// A worker's stack is about half a megabyte.
const HOST_STACK: i32 = 256 << 10;

/// Heat is counted in interpreted instructions. Translating pays once interpreting has cost about as much.
const HOT: u32 = 12_000;
const HEAT_PER_INSTRUCTION_TRANSLATED: u32 = 250;
const HEAT_OF_LEAVING: u32 = 150;

/// A function with this share of its heat is translated along with a hot one, since each module has a fixed cost.
const WARM_SHARE: u32 = 3;

/// A machine interprets so many instructions before it loads the translator, which takes some milliseconds.
pub const HEAT_OF_LOADING: u32 = 150_000;

/// A way in after a call costs the function what it knows there, so only deep recursion and the like earn one.
const MANY_RETURNS: u32 = 200;

/// A function that is refused its whole frame this often checks only what it uses.
const MANY_REFUSALS: u32 = 100;

/// A translated function needs another way in if more than one in so many instructions is spent looking for one.
const TOLERABLE_DETOUR: u64 = 5_000;

/// What translated code leaves behind when it unwinds.
#[derive(Default)]
pub struct Handover {
    site: u32,
    fuel: i32,
}

impl Handover {
    pub fn fuel_left(&self) -> u32 {
        MARGIN.wrapping_add_signed(self.fuel)
    }
}

/// What translated code calls the host for.
enum Errand {
    Compute(Op),
    /// With the address of its instruction.
    Check(Op, u64),
}

#[derive(Clone)]
enum Reason {
    /// Out of fuel or stack, or back from a call with an unexpected stack pointer.
    Continue,
    /// Returning to a frame that has been unwound.
    Returned,
    /// The next instruction needs the interpreter.
    Interpret,
    /// The next instruction has met a taint, or a forbidden byte, for the first time.
    Tainted,
    /// A check of a whole stack frame failed, though the program may not touch all of it.
    Frame(Slot, Range<i32>),
    /// An access is outside its span. The flag says that the test was of a whole stack frame.
    Outside(SpanId, bool),
    /// The function lacks a block, or a destination of this block's indirect jump.
    Missing(BlockId),
    /// A callee that was copied in lacks a block.
    MissingFromCopy,
    /// This block calls a function that has no translation yet.
    Calling(BlockId),
}

/// A place where translated code gives up.
struct Site {
    /// `None` if it is in `Slot::EXIT`.
    pc: Option<u64>,
    /// Instructions that have run and are not yet taken from the fuel.
    uncounted: u32,
    reason: Reason,
    function: FunctionId,
}

struct Function {
    pc: u64,
    heat: u32,
    threshold: u32,
    /// Its place in the table, or 0. Callers that were translated before it read this.
    place: Box<Cell<u32>>,
    size: u32,
    /// Whether translating it again would stop it giving up somewhere.
    stale: bool,
    /// The instruction count when its heat was last zero.
    cooled_at: u64,
    /// How often it has reached past the end of a stack by checking a whole frame at once.
    refused_frames: u32,
    /// Whether it has run on a stack other than the one that it was translated on.
    roams: bool,
    /// For a piece: the function that it is a part of. For one that has pieces: how near it is to being joined.
    parent: Option<FunctionId>,
    credit: Option<u32>,
    entries: Vec<BlockId>,
}

/// Everything that translated code points at lives here, for as long as that code can run.
#[derive(Default)]
pub struct Translations {
    functions: Vec<Function>,
    by_pc: FxHashMap<u64, FunctionId>,
    sites: Vec<Site>,
    /// The starts of functions, and all entries.
    call_targets: Targets,
    jump_targets: Targets,
    errands: Vec<Rc<Errand>>,
    jump_tables: Vec<Box<[u16]>>,
    /// The address and size of the window that the code was made for.
    window: (usize, usize),
    anchors: Anchors,
    jit: Option<Rc<dyn Jit>>,
    /// Whether the program carries flags through a return.
    flags_travel: bool,
    /// Whether translated code must keep the floating-point flags and obey the rounding mode, once that is known.
    floats_are_observed: Option<bool>,
    pub tainted: Tainted,
}

impl Translations {
    pub fn function_at(&mut self, pc: u64) -> FunctionId {
        *self.by_pc.entry(pc).or_insert_with(|| {
            let (place, entries) = Default::default();
            self.functions.push(Function {
                pc,
                heat: 0,
                threshold: HOT,
                place,
                size: 0,
                stale: false,
                cooled_at: 0,
                refused_frames: 0,
                roams: false,
                parent: None,
                credit: None,
                entries,
            });
            self.functions.len() as FunctionId - 1
        })
    }

    /// Notes that a function has so many more instructions, and so costs more to translate.
    pub fn enlarge(&mut self, id: FunctionId, length: u8) {
        let function = &mut self.functions[id as usize];
        if function.size == 0 {
            function.threshold = function.threshold.saturating_add(first_cost(length.into()));
        }
    }

    /// Adds to a function's heat, and says whether it is now hot.
    #[inline]
    pub fn warm(&mut self, id: FunctionId, heat: u32) -> bool {
        let function = &mut self.functions[id as usize];
        function.heat = function.heat.saturating_add(heat);
        function.heat > function.threshold
    }

    /// Drops all translations if the window has moved.
    pub fn follow_window(&mut self, memory: &mut Memory, blocks: &mut [Profile]) {
        let now = (memory.window.base.addr(), memory.window.mask);
        if std::mem::replace(&mut self.window, now) != now {
            self.forget(blocks);
        }
        self.anchors.apply(memory);
    }

    /// A signal handler can change how its thread rounds with no instruction made for that.
    pub fn follow_rounding(&mut self, unit: &FloatUnit, blocks: &mut [Profile]) {
        if !unit.is_ordinary() && self.floats_are_observed.replace(true) == Some(false) {
            self.forget(blocks);
        }
    }

    fn forget(&mut self, blocks: &mut [Profile]) {
        self.release();
        self.anchors = Anchors::default();
        blocks.iter_mut().for_each(|profile| profile.entry = None);
        self.functions.iter_mut().for_each(|function| (function.threshold, function.size) = (HOT, 0));
        (self.call_targets, self.jump_targets) = Default::default();
    }

    fn release(&mut self) {
        let places = self.functions.iter().map(|function| function.place.take()).filter(|&place| place != 0);
        places.for_each(|place| self.jit.iter().for_each(|jit| jit.release(place)));
    }
}

impl Drop for Translations {
    fn drop(&mut self) {
        self.release();
    }
}

/// The heat that pays for a first translation, which gains more than a later one does.
fn first_cost(size: u32) -> u32 {
    size * HEAT_PER_INSTRUCTION_TRANSLATED / 2
}

unsafe extern "C" fn call_library(machine: usize, errand: usize, a: u64, b: u64, c: u64) -> u64 {
    // SAFETY: `enter` exposed the machine and does not use it during the call, and `errands` keeps the errand.
    let (machine, errand) =
        unsafe { (&mut *std::ptr::with_exposed_provenance_mut(machine), &*std::ptr::with_exposed_provenance(errand)) };
    match errand {
        Errand::Compute(op) => library::call(machine, op, [a, b, c]),
        Errand::Check(op, pc) => check::assist(machine, op, *pc, [a, b, c]).unwrap_or(library::REFUSED),
    }
}

/// Runs translated code until it unwinds. Gives the block that it came from, if that is worth recording, and
/// whether the next instruction is one that it could not run.
pub fn enter(machine: &mut Machine, cache: &mut Cache, entry: Entry, fuel: &mut u32) -> (BlockId, bool) {
    const NOWHERE: u64 = 1 << 63 | 1;
    let pc = machine.registers.pc;
    if entry.label == 0 {
        cache.translations.call_targets.insert(pc, entry);
    }
    cache.translations.jump_targets.insert(pc, entry);
    machine.registers[Slot::EXIT] = pc;
    std::hint::black_box(std::ptr::from_mut(machine).expose_provenance());
    let [sp, first, second] = passed_slots(machine.registers.target).map(|slot| machine.registers[slot]);
    let left = (entry.function)((*fuel - MARGIN) as i32, HOST_STACK, sp, first, second, NOWHERE, entry.label);
    if left != UNWINDING {
        (*fuel, machine.registers.pc) = (MARGIN.wrapping_add_signed(left), NOWHERE);
        return (NO_BLOCK, false);
    }
    let site = &cache.translations.sites[machine.handover.site as usize];
    let (id, pc) = (site.function, site.pc.unwrap_or(machine.registers[Slot::EXIT]));
    (*fuel, machine.registers.pc) = (machine.handover.fuel_left() - site.uncounted, pc);
    match site.reason.clone() {
        Reason::Continue => {
            if *fuel < MARGIN {
                pieces::sample(machine, cache, id);
            }
            (NO_BLOCK, false)
        }
        Reason::Returned => {
            let profile = cache.by_pc.get(&pc).map(|&block| &mut cache.blocks[block as usize]);
            if let Some(profile) = profile.filter(|profile| profile.covered && profile.entry.is_none()) {
                let (count, stretch) = profile.orphaned_returns;
                let count = if stretch == machine.stretch { count + 1 } else { 1 };
                profile.orphaned_returns = (count, machine.stretch);
                if count >= MANY_RETURNS && !std::mem::replace(&mut profile.wants_entry, true) {
                    cache.translations.functions[profile.owner as usize].stale = true;
                }
            }
            (NO_BLOCK, false)
        }
        Reason::Interpret => (NO_BLOCK, true),
        Reason::Tainted => {
            cache.translations.tainted.insert(pc);
            blame(machine, cache, id);
            (NO_BLOCK, true)
        }
        Reason::Frame(pointer, offsets) => {
            let start = machine.registers[pointer].wrapping_add_signed(offsets.start.into());
            if !machine.memory.admit_for_writing(start, offsets.len() as u64) {
                cache.translations.functions[id as usize].refused_frames += 1;
                blame(machine, cache, id);
            }
            (NO_BLOCK, true)
        }
        Reason::Outside(span, is_frame) => {
            if !cache.translations.anchors.mend(&mut machine.memory, span, pc) {
                cache.translations.functions[id as usize].roams |= is_frame;
                blame(machine, cache, id);
            }
            (NO_BLOCK, true)
        }
        Reason::Missing(block) => {
            pieces::miss(machine, cache, id, pc);
            (block, false)
        }
        Reason::MissingFromCopy => {
            blame(machine, cache, id);
            (NO_BLOCK, false)
        }
        Reason::Calling(block) => {
            if let Some(&callee) = cache.translations.by_pc.get(&pc) {
                cache.translations.warm(callee, HEAT_OF_LEAVING);
            }
            (block, false)
        }
    }
}

/// Notes that a function gave up needlessly, and translates it again once it has done so often enough.
fn blame(machine: &mut Machine, cache: &mut Cache, id: FunctionId) {
    cache.translations.functions[id as usize].stale = true;
    if cache.translations.warm(id, HEAT_OF_LEAVING) {
        translate(machine, cache, id);
    }
}

/// Called before a block runs for the first time. The code after a call is looked at before the call is made,
/// so a function that returns a result in the flags never runs without them.
pub fn watch_flags(machine: &mut Machine, cache: &mut Cache, id: BlockId) {
    let block = &cache.blocks[id as usize].block;
    let after = block.end();
    if matches!(block.exit, Exit::Call(_) | Exit::CallIndirect)
        && !cache.translations.flags_travel
        && let Ok(returned_to) = machine.find_block(cache, after, NO_BLOCK)
        && liveness::reads_flags(machine, cache, returned_to, 2)
    {
        cache.translations.flags_travel = true;
        cache.translations.forget(&mut cache.blocks);
    }
}

/// Called at a block whose function is hot, with the instruction count.
pub fn translate_hot(machine: &mut Machine, cache: &mut Cache, block: BlockId, now: u64) {
    let Profile { owner, block: crate::lift::Block { pc, .. }, .. } = cache.blocks[block as usize];
    let function = &mut cache.translations.functions[owner as usize];
    // The block that the heat tips over at is a fair sample of where the interpreter spends its time.
    let is_wasteful = u64::from(function.heat) * TOLERABLE_DETOUR > now.wrapping_sub(function.cooled_at);
    let profile = &mut cache.blocks[block as usize];
    if is_wasteful && profile.is_far_from_entry && !std::mem::replace(&mut profile.is_lingered_in, true) {
        function.stale = true;
    }
    if function.place.get() == 0 || function.stale {
        translate(machine, cache, owner);
    }
    let function = &mut cache.translations.functions[owner as usize];
    (function.heat, function.cooled_at) = (0, now);
    if !cache.is_covered(block) {
        // It cannot be reached from the start of its function, so it starts one of its own.
        let id = cache.translations.function_at(pc);
        cache.blocks[block as usize].owner = id;
        let parent = pieces::parent_for(cache, owner).filter(|&parent| parent != id);
        let function = &mut cache.translations.functions[id as usize];
        (function.parent, function.heat) = (parent, u32::MAX);
        translate(machine, cache, id);
    }
}

fn translate(machine: &mut Machine, cache: &mut Cache, hot: FunctionId) {
    let Some(jit) = machine.jit.clone() else { return };
    let translations = &mut cache.translations;
    translations.jit = Some(jit.clone());
    translations
        .floats_are_observed
        .get_or_insert_with(|| can_observe(machine.memory.space(), machine.registers.target));
    translations.call_targets.prepare();
    translations.jump_targets.prepare();
    let is_warm = |function: &Function| function.place.get() == 0 && function.heat > function.threshold / WARM_SHARE;
    let batch: Vec<FunctionId> = (0..)
        .zip(&translations.functions)
        .filter(|(id, function)| *id == hot || is_warm(function))
        .map(|row| row.0)
        .collect();
    let mut graphs = Vec::new();
    for id in batch {
        let Function { pc, parent, ref place, .. } = cache.translations.functions[id as usize];
        let piece = parent.map(|_| place.get());
        let graph = region::gather(machine, cache, pc, piece).and_then(layout::arrange);
        let function = &mut cache.translations.functions[id as usize];
        let size = graph.as_ref().map_or(0, |graph| graph.size());
        // How large a piece is shows only now.
        if piece == Some(0) && function.heat < first_cost(size) {
            function.threshold = first_cost(size) * if id == hot { 1 } else { WARM_SHARE };
            continue;
        }
        // If it has not grown then translating did not help, and should not soon be tried again.
        function.threshold = if size > function.size {
            HOT + size * HEAT_PER_INSTRUCTION_TRANSLATED
        } else {
            function.threshold.saturating_mul(2)
        };
        (function.heat, function.stale, function.size, function.credit) = (0, false, size, None);
        graphs.extend(graph.map(|graph| (id, graph)));
    }
    if graphs.is_empty() {
        return;
    }
    let functions = &cache.translations.functions;
    let places: Vec<u32> = graphs
        .iter()
        .map(|&(id, _)| {
            Some(functions[id as usize].place.get()).filter(|&place| place != 0).unwrap_or_else(|| jit.allocate())
        })
        .collect();
    graphs.iter_mut().for_each(|(_, graph)| liveness::analyse(graph, cache, machine.registers.target));
    let bytes = module::write(machine, &mut cache.translations, &graphs, &places);
    cache.translations.anchors.apply(&mut machine.memory);
    let Some(installed) = jit.install(&bytes, &places, call_library) else {
        let unused = graphs
            .iter()
            .zip(places)
            .filter(|((id, _), _)| cache.translations.functions[*id as usize].place.get() == 0);
        unused.for_each(|(_, place)| jit.release(place));
        return machine.tiering = crate::Tiering::Never;
    };
    for (((id, graph), place), translated) in graphs.into_iter().zip(places).zip(installed) {
        let function = &mut cache.translations.functions[id as usize];
        function.place.set(place);
        for old in std::mem::replace(&mut function.entries, graph.entries.iter().map(|entry| entry.0).collect()) {
            let Profile { entry, block, .. } = &mut cache.blocks[old as usize];
            entry.take_if(|entry| entry.place == place);
            cache.translations.jump_targets.remove(block.pc);
        }
        for (block, label) in graph.entries {
            cache.split_at(block);
            let Profile { entry, block, .. } = &mut cache.blocks[block as usize];
            // Callers learn of a function only by its start being entered as such.
            let is_piece = |pc| {
                cache
                    .translations
                    .by_pc
                    .get(&pc)
                    .is_some_and(|&id| cache.translations.functions[id as usize].parent.is_some())
            };
            if entry.is_none_or(|entry| entry.label != 0 || is_piece(block.pc)) {
                cache
                    .translations
                    .jump_targets
                    .insert(block.pc, *entry.insert(Entry { function: translated, place, label }));
            }
        }
        for node in &graph.nodes {
            node.block
                .into_iter()
                .for_each(|block| cache.blocks[block as usize].is_far_from_entry = node.is_far_from_entry);
        }
        graph.covered.into_iter().for_each(|block| cache.blocks[block as usize].covered = true);
    }
}
