//! What is kept about the functions of one program, and about their translations.

use super::anchors::Anchors;
use super::exits::{Fixed, Site};
use super::targets::Targets;
use super::tiering::{HOT, first_cost};
use super::{Errand, Jit, Trampoline};
use crate::check::Tainted;
use crate::code::{BlockId, FunctionId, Profile};
use crate::float::FloatUnit;
use crate::memory::Memory;
use crate::op::Slot;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::rc::Rc;

pub(super) struct Function {
    pub(super) pc: u64,
    pub(super) heat: u32,
    pub(super) threshold: u32,
    /// Its place in the table, or 0. Callers that were translated before it read this.
    pub(super) place: Box<Cell<u32>>,
    pub(super) size: u32,
    /// Whether translating it again would stop it giving up somewhere.
    pub(super) stale: bool,
    /// The instruction count when its heat was last zero.
    pub(super) cooled_at: u64,
    /// How often its frame has not been as `frames` took it to be.
    pub(super) refused_frames: u32,
    /// Whether it has run on a stack other than the one that it was translated on.
    pub(super) roams: bool,
    pub(super) meets_nans: bool,
    /// For a piece: the function that it is a part of. For one that has pieces: how near it is to being joined.
    pub(super) parent: Option<FunctionId>,
    pub(super) credit: Option<u32>,
    pub(super) entries: Vec<BlockId>,
}

/// Everything that translated code points at lives here, for as long as that code can run.
#[derive(Default)]
pub struct Translations {
    pub(super) functions: Vec<Function>,
    pub(super) by_pc: FxHashMap<u64, FunctionId>,
    pub(super) sites: Vec<Site>,
    pub(super) owed: Vec<(Slot, Fixed)>,
    /// The starts of functions, and all entries.
    pub(super) call_targets: Targets,
    pub(super) jump_targets: Targets,
    pub(super) errands: Vec<Rc<Errand>>,
    pub(super) jump_tables: Vec<Box<[u16]>>,
    /// The address and size of the window that the code was made for.
    window: (usize, usize),
    pub(super) anchors: Anchors,
    pub(super) jit: Option<Rc<dyn Jit>>,
    pub(super) trampoline: Option<Trampoline>,
    /// Whether the program carries flags through a return.
    pub(super) flags_travel: bool,
    /// Whether translated code must keep the floating-point flags and obey the rounding mode, once that is known.
    pub(super) floats_are_observed: Option<bool>,
    /// Whether a debugger has watched for reads, so that none may be done ahead of time.
    pub(super) reads_are_watched: bool,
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
                meets_nans: false,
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

    /// Whether a function may take the host's floating-point results, and give up if one is a NaN.
    pub(super) fn can_wait_for_nans(&self, id: FunctionId) -> bool {
        self.floats_are_observed == Some(false) && !self.functions[id as usize].meets_nans
    }

    /// Drops all translations if the window has moved, or if they may skip a read that is now watched.
    pub fn follow_window(&mut self, memory: &mut Memory, blocks: &mut [Profile]) {
        let now = (memory.window.base.addr(), memory.window.mask);
        let is_watched = memory.traps.watches.iter().any(|watch| watch.includes_reads);
        let is_first_watch = is_watched && !std::mem::replace(&mut self.reads_are_watched, true);
        if std::mem::replace(&mut self.window, now) != now || is_first_watch {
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

    pub(super) fn forget(&mut self, blocks: &mut [Profile]) {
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
