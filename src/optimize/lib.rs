//! Passes over the IR. Input: a unit's functions and its module. Output: the functions that are still needed.
//!
//! Callees are simplified before their callers, and inlined into them. Loops are left until that is done.
//! Every pass keeps the IR valid, and takes time near linear in the size of a function.

mod alias;
mod cleanup;
mod constancy;
mod dead_stores;
mod duplicate;
mod edit;
mod indirect;
mod inline;
mod loops;
mod membership;
mod promote;
mod recursion;
mod select;
mod simplify;
mod sink;
mod split;
mod unit;

use tabcc_ir::{Function, Module, Op};
use tabcc_platform::Target;
use unit::Unit;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    #[default]
    None,
    /// `-O1` and `-Og`
    Basic,
    /// `-Os`
    Size,
    /// `-O2`
    Speed,
    /// `-O3`
    MostSpeed,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub level: Level,
    pub target: Target,
    /// Another library may replace this unit's exported functions and objects.
    pub pic: bool,
    pub no_inlining: bool,
    pub no_vectors: bool,
    /// `memcpy` and its kin are ordinary functions.
    pub no_builtins: bool,
    /// The program may set the rounding mode or test the exception flags, so floating-point arithmetic stays where it is.
    pub float_environment: bool,
}

/// Sees a function after each pass that changed it, with the pass's name.
pub type Observer<'a> = dyn FnMut(&Module, &Function, &str) + 'a;

/// Gives the functions that are still needed, in their order, and drops the module's unused data.
pub fn optimize(
    module: &mut Module,
    mut functions: Vec<Function>,
    options: &Options,
    observer: &mut Observer,
) -> Vec<Function> {
    let mut unit = Unit::new(module, &functions, options);
    for index in unit.callees_first(&functions) {
        let mut function = std::mem::take(&mut functions[index]);
        if !has_hidden_edges(unit.module, &function) {
            let mut passes = Passes { unit: &unit, function: &mut function, observer };
            passes.run("dispatch", |_, function| indirect::share_indirect_jumps(function));
            passes.tidy();
            if passes.run("inline", |unit, function| inline::inline_calls(unit, function, &functions)) {
                passes.tidy();
            }
            unit.summarize(&function);
        }
        functions[index] = function;
    }
    // Each function has been inlined wherever it will be, so its operands are as constant as they will get.
    for function in &mut functions {
        let can_tidy = !has_hidden_edges(unit.module, function);
        let mut passes = Passes { unit: &unit, function, observer };
        if passes.run("constancy", |_, function| constancy::settle(function)) && can_tidy {
            passes.tidy();
        }
    }
    let needed = unit.needed(&functions);
    functions.retain(|function| needed[function.symbol] && !function.is_inline_only);
    for function in functions.iter_mut().filter(|function| !has_hidden_edges(unit.module, function)) {
        Passes { unit: &unit, function, observer }.finish();
    }
    module.data.retain(|data| needed[data.symbol]);
    functions
}

/// `longjmp` and `asm goto` arrive where no edge can carry a value, so their functions keep variables in memory.
fn has_hidden_edges(module: &Module, function: &Function) -> bool {
    function.asms.iter().any(|asm| !asm.labels.is_empty())
        || function
            .calls
            .iter()
            .any(|call| matches!(function.op(call.callee), Op::Address(id, _) if module.symbols[id].returns_twice))
}

struct Passes<'a, 'b> {
    unit: &'a Unit<'a>,
    function: &'a mut Function,
    observer: &'a mut Observer<'b>,
}

impl Passes<'_, '_> {
    /// A pass says whether it changed anything.
    fn run(&mut self, name: &str, pass: impl FnOnce(&Unit, &mut Function) -> bool) -> bool {
        let changed = pass(self.unit, self.function);
        debug_assert!(check(self.unit.module, self.function, name));
        if changed {
            (self.observer)(self.unit.module, self.function, name);
        }
        changed
    }

    fn promote(&mut self) -> bool {
        self.run("split", |_, function| split::split_slots(function))
            | self.run("promote", |_, function| promote::promote(function))
    }

    /// Says whether another round is likely to find more.
    fn simplify(&mut self, is_late: bool) -> bool {
        let mut exposed = false;
        self.run("simplify", |unit, function| {
            exposed = simplify::simplify(unit, function, is_late);
            true
        });
        self.run("cleanup", |_, function| cleanup::cleanup(function));
        exposed
    }

    fn tidy(&mut self) {
        const MOST_ROUNDS: usize = 4;
        self.promote();
        for round in 1.. {
            let exposed = self.simplify(false);
            if round == 1 {
                edit::compact(self.function);
            }
            if round == MOST_ROUNDS {
                break;
            }
            let threaded = self.run("thread", |_, function| duplicate::thread_jumps(function));
            if !(self.promote() || exposed || threaded) {
                break;
            }
        }
    }

    /// For a pass that removes inner loops, which may leave it the loops around them.
    fn run_outwards(&mut self, name: &str, pass: fn(&Unit, &mut Function) -> bool) {
        for _ in 0..3 {
            if !self.run(name, pass) {
                break;
            }
            self.tidy();
        }
    }

    fn finish(&mut self) {
        let level = self.unit.options.level;
        if level >= Level::Size && self.run("loop-recursion", recursion::loop_tail_calls) {
            self.tidy();
        }
        if level >= Level::Speed && self.run("inline-recursion", inline::inline_itself) {
            self.tidy();
        }
        if level >= Level::Size && self.run("membership", |_, function| membership::join_tests(function)) {
            self.run("cleanup", |_, function| cleanup::cleanup(function));
        }
        // Each round may leave the arm of an outer branch straight.
        for _ in 0..3 {
            if !self.run("select", |_, function| select::convert_branches(function)) {
                break;
            }
            self.run("cleanup", |_, function| cleanup::cleanup(function));
        }
        if loops::has_loops(self.function) {
            if level != Level::Size && self.run("rotate", |_, function| loops::rotate(function)) {
                self.promote();
                self.simplify(false);
                if self.run("merge-counters", |_, function| loops::merge_counters(function)) {
                    self.simplify(false);
                }
            }
            if level >= Level::Speed {
                self.run_outwards("unroll", loops::unroll);
            }
            if self.run("hoist", loops::hoist) {
                self.promote();
            }
            self.run_outwards("idle", loops::skip_idle_loops);
            if level >= Level::Speed && !self.unit.options.no_vectors && self.run("vectorize", loops::vectorize) {
                self.tidy();
            }
            if level >= Level::Speed
                && self.run("carry", loops::carry_stores) | self.run("reduce", loops::reduce_strength)
            {
                self.run("cleanup", |_, function| cleanup::cleanup(function));
            }
            self.run("widen", |_, function| loops::widen_counters(function));
        }
        self.simplify(true);
        if self.run("dead-stores", dead_stores::remove) {
            self.run("cleanup", |_, function| cleanup::cleanup(function));
        }
        self.run("sink", |_, function| sink::sink(function) | sink::delay_steps(function));
        if level >= Level::Size {
            self.run("return", |_, function| duplicate::expose_tail_calls(function));
        }
    }
}

/// Runs the verifier, for a `debug_assert`.
pub fn check(module: &Module, function: &Function, after: &str) -> bool {
    if let Err(fault) = tabcc_ir::verify(function) {
        panic!("after {after}: {fault}\n{}", tabcc_ir::print_function(module, function));
    }
    true
}
