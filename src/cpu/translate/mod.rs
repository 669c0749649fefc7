//! Compiles hot guest functions to WebAssembly functions that share the host's memory.
//!
//! `region` gathers a function's blocks into a graph, `layout` nests its loops, `liveness` drops dead work, and
//! `emit` writes the code. Guest calls are WebAssembly calls. Anything out of the ordinary, such as a failed memory
//! check, a system call or code that is not there, stores the registers and unwinds every frame back to `enter`.
//! Nothing is lost by that, because a function can be entered again at its loops, and after its calls if need be.

mod emit;
mod layout;
mod liveness;
mod module;
mod region;

use crate::check::{self, Tainted};
use crate::code::{BlockId, Cache, Entry, FunctionId, NO_BLOCK, Profile};
use crate::library;
use crate::machine::Machine;
use crate::memory::Window;
use crate::op::{Exit, Op, Slot};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

/// Takes fuel, bytes of host stack, the address that it is expected to return to, and a label to start at.
/// It gives the fuel that is left, or `UNWINDING`.
pub type Translated = extern "C" fn(i32, i32, u64, u32) -> i32;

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
const HEAT_PER_INSTRUCTION_TRANSLATED: u32 = 150;
const HEAT_OF_LEAVING: u32 = 60;

/// Functions this warm are translated along with a hot one, since each module has a fixed cost.
const WARM: u32 = 4_000;

/// A way in after a call costs the function what it knows there, so only deep recursion and the like earn one.
const MANY_RETURNS: u32 = 200;

const CALL_TARGETS: usize = 4096;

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
    /// The function lacks a block, or a destination of this block's indirect jump.
    Missing(BlockId),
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
    checks_whole_frames: bool,
    entries: Vec<BlockId>,
}

/// An entry in the table that indirect calls look in.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct CallTarget {
    pc: u64,
    place: u32,
}

fn call_target_index(pc: u64) -> usize {
    (pc >> 2) as usize % CALL_TARGETS
}

/// Everything that translated code points at lives here, for as long as that code can run.
#[derive(Default)]
pub struct Translations {
    functions: Vec<Function>,
    by_pc: FxHashMap<u64, FunctionId>,
    sites: Vec<Site>,
    call_targets: Vec<CallTarget>,
    errands: Vec<Rc<Errand>>,
    jump_tables: Vec<Box<[u16]>>,
    /// The address and size of the window that the code was made for.
    window: (usize, usize),
    jit: Option<Rc<dyn Jit>>,
    /// Whether the program carries flags through a return or an indirect jump or call.
    flags_travel: bool,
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
                checks_whole_frames: true,
                entries,
            });
            self.functions.len() as FunctionId - 1
        })
    }

    /// Adds to a function's heat, and says whether it is now hot.
    #[inline]
    pub fn warm(&mut self, id: FunctionId, heat: u32) -> bool {
        let function = &mut self.functions[id as usize];
        function.heat = function.heat.saturating_add(heat);
        function.heat > function.threshold
    }

    /// Drops all translations if the window has moved.
    pub fn follow_window(&mut self, window: &Window, blocks: &mut [Profile]) {
        let now = (window.base.addr(), window.mask);
        if std::mem::replace(&mut self.window, now) != now {
            self.forget(blocks);
        }
    }

    fn forget(&mut self, blocks: &mut [Profile]) {
        self.release();
        blocks.iter_mut().for_each(|profile| profile.entry = None);
        self.functions.iter_mut().for_each(|function| (function.threshold, function.size) = (HOT, 0));
        self.call_targets.clear();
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
        cache.translations.call_targets[call_target_index(pc)] = CallTarget { pc, place: entry.place };
    }
    machine.registers[Slot::EXIT] = pc;
    std::hint::black_box(std::ptr::from_mut(machine).expose_provenance());
    let left = (entry.function)((*fuel - MARGIN) as i32, HOST_STACK, NOWHERE, entry.label);
    if left != UNWINDING {
        (*fuel, machine.registers.pc) = (MARGIN.wrapping_add_signed(left), NOWHERE);
        return (NO_BLOCK, false);
    }
    let site = &cache.translations.sites[machine.handover.site as usize];
    let (id, pc) = (site.function, site.pc.unwrap_or(machine.registers[Slot::EXIT]));
    (*fuel, machine.registers.pc) = (machine.handover.fuel_left() - site.uncounted, pc);
    match site.reason.clone() {
        Reason::Continue => (NO_BLOCK, false),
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
            if blame(cache, id) {
                translate(machine, cache, id);
            }
            (NO_BLOCK, true)
        }
        Reason::Frame(pointer, offsets) => {
            let start = machine.registers[pointer].wrapping_add_signed(offsets.start.into());
            if !machine.memory.admit_for_writing(start, offsets.len() as u64) && blame(cache, id) {
                cache.translations.functions[id as usize].checks_whole_frames = false;
                translate(machine, cache, id);
            }
            (NO_BLOCK, true)
        }
        Reason::Missing(block) => {
            if blame(cache, id) {
                translate(machine, cache, id);
            }
            (block, false)
        }
        Reason::Calling(block) => {
            if let Some(&callee) = cache.translations.by_pc.get(&pc) {
                cache.translations.warm(callee, HEAT_OF_LEAVING);
            }
            (block, false)
        }
    }
}

/// Notes that a function gave up needlessly, and says whether it has done so often enough to be translated again.
fn blame(cache: &mut Cache, id: FunctionId) -> bool {
    cache.translations.functions[id as usize].stale = true;
    cache.translations.warm(id, HEAT_OF_LEAVING)
}

/// Called before a block runs for the first time. The code after a call is looked at before the call is made,
/// so a function that returns a result in the flags never runs without them.
pub fn watch_flags(machine: &mut Machine, cache: &mut Cache, id: BlockId, previous: BlockId) {
    let exit_of = |id: BlockId| cache.blocks.get(id as usize).map(|profile| profile.block.exit);
    let jumped_to = matches!(exit_of(previous), Some(Exit::JumpIndirect | Exit::CallIndirect)).then_some(id);
    let calls = matches!(exit_of(id), Some(Exit::Call(_) | Exit::CallIndirect));
    let after = cache.blocks[id as usize].block.end();
    let returned_to = calls.then(|| machine.find_block(cache, after, NO_BLOCK).ok()).flatten();
    if !cache.translations.flags_travel
        && jumped_to.into_iter().chain(returned_to).any(|id| liveness::reads_flags(machine, cache, id, 2))
    {
        cache.translations.flags_travel = true;
        cache.translations.forget(&mut cache.blocks);
    }
}

/// Called at a block whose function is hot.
pub fn translate_hot(machine: &mut Machine, cache: &mut Cache, block: BlockId) {
    let Profile { owner, block: crate::lift::Block { pc, .. }, .. } = cache.blocks[block as usize];
    let function = &mut cache.translations.functions[owner as usize];
    if function.place.get() == 0 || function.stale {
        translate(machine, cache, owner);
    }
    cache.translations.functions[owner as usize].heat = 0;
    if !cache.is_covered(block) {
        // It cannot be reached from the start of its function, so it starts one of its own.
        let id = cache.translations.function_at(pc);
        cache.blocks[block as usize].owner = id;
        translate(machine, cache, id);
    }
}

fn translate(machine: &mut Machine, cache: &mut Cache, hot: FunctionId) {
    let Some(jit) = machine.jit.clone() else { return };
    let translations = &mut cache.translations;
    translations.jit = Some(jit.clone());
    // No address with the low bits of entry 0 is all ones, and likewise for the others.
    let vacant = |index: usize| CallTarget { pc: !((index as u64) << 2), place: 0 };
    translations.call_targets.extend((translations.call_targets.len()..CALL_TARGETS).map(vacant));
    let is_warm = |function: &Function| function.place.get() == 0 && function.heat > WARM && function.threshold == HOT;
    let batch: Vec<FunctionId> = (0..)
        .zip(&translations.functions)
        .filter(|(id, function)| *id == hot || is_warm(function))
        .map(|row| row.0)
        .collect();
    let mut graphs = Vec::new();
    for id in batch {
        let pc = cache.translations.functions[id as usize].pc;
        let graph = region::gather(machine, cache, pc).and_then(layout::arrange);
        let function = &mut cache.translations.functions[id as usize];
        let size = graph.as_ref().map_or(0, |graph| graph.size());
        // If it has not grown then translating did not help, and should not soon be tried again.
        function.threshold = if size > function.size {
            HOT + size * HEAT_PER_INSTRUCTION_TRANSLATED
        } else {
            function.threshold.saturating_mul(2)
        };
        (function.heat, function.stale, function.size) = (0, false, size);
        graphs.extend(graph.map(|graph| (id, graph)));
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
            cache.blocks[old as usize].entry.take_if(|entry| entry.place == place);
        }
        for (block, label) in graph.entries {
            cache.split_at(block);
            let entry = &mut cache.blocks[block as usize].entry;
            // Callers learn of a function only by its start being entered as such.
            if entry.is_none_or(|entry| entry.label != 0) {
                *entry = Some(Entry { function: translated, place, label });
            }
        }
        graph.covered.into_iter().for_each(|block| cache.blocks[block as usize].covered = true);
    }
}
