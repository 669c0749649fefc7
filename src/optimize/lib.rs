//! Passes over the IR. Input: a unit's functions and its module. Output: the functions that are still needed.

use tabcc_ir::{Function, Module};
use tabcc_platform::Target;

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
    /// `memcpy` and its kin are ordinary functions.
    pub no_builtins: bool,
    /// The rounding mode may change, so floating-point arithmetic stays where it is.
    pub rounding_math: bool,
}

pub struct Optimizer<'a> {
    _options: &'a Options,
    functions: Vec<Function>,
}

impl<'a> Optimizer<'a> {
    pub fn new(options: &'a Options) -> Self {
        Optimizer { _options: options, functions: Vec::new() }
    }

    pub fn add(&mut self, function: &Function) {
        self.functions.push(function.clone());
    }

    pub fn finish(self, _module: &mut Module) -> Vec<Function> {
        self.functions
    }
}

/// Runs the verifier, for a `debug_assert`.
pub fn check(module: &Module, function: &Function, after: &str) -> bool {
    if let Err(fault) = tabcc_ir::verify(function) {
        panic!("after {after}: {fault}\n{}", tabcc_ir::print_function(module, function));
    }
    true
}
