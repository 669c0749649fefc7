//! IR to machine instructions, for both targets and every optimisation level.
//! Input: functions one at a time, then the module. Output: calls to an `Assembler`.
//!
//! Each function goes through `prepare` (still IR), `select` (to the low-level form of `lir`), `allocate`
//! (registers), `frame` (stack layout) and `emit`. Only the last is written once for each target.

mod allocate;
mod data;
mod emit;
mod frame;
mod lir;
mod machine;
mod output;
mod prepare;
mod select;

use output::Output;
use tabcc_assemble::{Assembler, Symbol, Syntax};
use tabcc_ir::{Function, Module, SymbolId};
use tabcc_platform::Target;
use tabcc_source::Sources;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub target: Target,
    /// Which arm of `{att|intel}` inline assembly takes.
    pub syntax: Syntax,
    pub optimize: bool,
    pub for_size: bool,
    /// Code for a shared library. Without it, code still suits a position-independent executable.
    pub pic: bool,
    pub omit_frame_pointer: bool,
    pub no_red_zone: bool,
    pub no_tail_calls: bool,
    pub no_unwind_tables: bool,
    pub stack_protector: StackProtector,
    pub function_sections: bool,
    pub data_sections: bool,
    /// Emits `.loc` lines, and keeps a `FunctionLayout` for each function.
    pub debug: bool,
    /// Quotes each source line above its instructions.
    pub verbose: bool,
    /// Tells the assembler where each instruction comes from. It changes nothing in the output.
    pub origins: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StackProtector {
    #[default]
    None,
    Arrays,
    All,
}

/// Where a function and its variables ended up, for the debug information.
pub struct FunctionLayout {
    pub symbol: SymbolId,
    pub start: Symbol,
    pub end: Symbol,
    /// Each `SlotData::variable` that has storage, with its offset from the canonical frame address.
    /// The flag is `SlotData::is_indirect`.
    pub variables: Vec<(u32, i32, bool)>,
    /// The label of each `Op::Marker` that survived.
    pub markers: Vec<(u32, Symbol)>,
}

pub struct Generator<'a> {
    output: Output<'a>,
    code: lir::Code,
    selection: select::Tables,
    allocator: allocate::Allocator,
    layouts: Vec<FunctionLayout>,
}

impl<'a> Generator<'a> {
    pub fn new(assembler: &'a mut dyn Assembler, options: &'a Options) -> Self {
        Generator {
            output: Output::new(assembler, options),
            code: Default::default(),
            selection: Default::default(),
            allocator: Default::default(),
            layouts: Vec::new(),
        }
    }

    /// Spoils the function. Faults in inline assembly, and frames that are too large, are reported to `sources`.
    pub fn function(&mut self, module: &Module, function: &mut Function, sources: &mut Sources) {
        let options = self.output.options;
        let shape = prepare::prepare(function, options);
        select::select(module, function, &shape, &mut self.output, sources, &mut self.selection, &mut self.code);
        self.allocator.allocate(&mut self.code, &shape, options);
        if options.target == Target::X86_64 {
            allocate::x87::free_registers(function, &mut self.code, &shape);
        }
        let Some(frame) = frame::Frame::new(function, &self.code, options) else {
            let message = "the local variables of this function take more than the limit of 1 GiB".into();
            sources.report(tabcc_source::Problem::Limit, function.loc, message);
            return;
        };
        self.layouts.extend(emit::emit(module, function, &shape, &self.code, &frame, &mut self.output, &sources.map));
    }

    /// The number that `.file` gave a source file, declaring it if need be.
    pub fn file_number(&mut self, path: &str) -> u32 {
        self.output.file_number(path)
    }

    /// Emits the data, and whatever the code referred to.
    pub fn finish(&mut self, module: &Module) -> Vec<FunctionLayout> {
        data::emit(module, &mut self.output);
        std::mem::take(&mut self.layouts)
    }

    pub fn assembler(&mut self) -> &mut dyn Assembler {
        self.output.assembler
    }
}
