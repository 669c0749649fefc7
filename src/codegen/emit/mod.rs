//! Allocated `lir` to machine instructions. This file has what the targets share: the walk over a function,
//! its labels, jump tables and source lines.

mod aarch64;
mod flags;
mod x86;

use crate::frame::Frame;
use crate::lir::{Address, AsmPiece, Code, Inst, Op, Origin, Test};
use crate::output::Output;
use crate::prepare::Shape;
use crate::{FunctionLayout, Options};
use tabcc_assemble::{Attribute, Cfi, Section, SectionKind, Symbol};
use tabcc_ir::{self as ir, Block, Function, Loc, Module, SwitchId, Table};
use tabcc_platform::Target;
use tabcc_source::SourceMap;

/// What a target must write for itself.
trait Backend<'a, 'b: 'a> {
    fn shared(&mut self) -> &mut Emitter<'a, 'b>;
    fn prologue(&mut self);
    /// Undoes the prologue, short of returning.
    fn epilogue(&mut self);
    fn jump(&mut self, to: Symbol);
    /// Jumps if the instruction's test comes out as `wanted`.
    fn branch(&mut self, inst: &Inst, test: Test, wanted: bool, to: Symbol);
    fn instruction(&mut self, inst: &Inst);
    /// As an operand of inline assembly.
    fn spell_address(&mut self, address: Address) -> String;
}

struct Emitter<'a, 'b> {
    function: &'a Function,
    code: &'a Code,
    frame: &'a Frame,
    options: &'a Options,
    output: &'a mut Output<'b>,
    map: &'a SourceMap,
    /// Where a jump to each block should go: past any blocks that only jump.
    destination: Table<Block, Block>,
    labels: Table<Block, Option<Symbol>>,
    tables: Vec<(Symbol, SwitchId)>,
    markers: Vec<(u32, Symbol)>,
    /// Whether the flags already answer the test of the instruction that is being written.
    has_flags: bool,
    last_loc: Loc,
    last_line: (u32, u32),
}

pub fn emit(
    module: &Module,
    function: &Function,
    shape: &Shape,
    code: &Code,
    frame: &Frame,
    output: &mut Output,
    map: &SourceMap,
) -> Option<FunctionLayout> {
    let (options, declared) = (output.options, &module.symbols[function.symbol]);
    let start = output.symbol(module, function.symbol);
    match &declared.section {
        Some(name) => output.enter(name, SectionKind::Code),
        None if options.function_sections => output.enter(&format!(".text.{}", declared.name), SectionKind::Code),
        None => output.switch_to(Section::TEXT),
    }
    let usual_alignment = match options.target {
        _ if options.optimize && !options.for_size => 16,
        Target::X86_64 => 1,
        Target::Aarch64 => 4,
    };
    if declared.align.max(usual_alignment) > 1 {
        output.assembler.align(declared.align.max(usual_alignment).into());
    }
    output.declare(start, declared);
    output.assembler.attribute(start, Attribute::Function);
    output.assembler.define(start);

    let taken: Vec<_> = function.labels.iter().map(|&(block, id)| (block, output.symbol(module, id))).collect();
    let emitter = Emitter {
        function,
        code,
        frame,
        options,
        output,
        map,
        destination: destinations(function, code, options),
        labels: Table::filled(function.blocks.len(), None),
        tables: Vec::new(),
        markers: Vec::new(),
        has_flags: false,
        last_loc: Loc::NONE,
        last_line: (0, 0),
    };
    let mut emitter = match options.target {
        Target::X86_64 => body(x86::X86(emitter), shape, taken).0,
        Target::Aarch64 => body(aarch64::Aarch64(emitter), shape, taken).0,
    };

    let end = options.debug.then(|| emitter.label_here());
    emitter.output.assembler.size_to_here(start);
    emitter.jump_tables(&declared.name);
    let variables = code.slots.iter().zip(frame.slots.iter()).filter(|(slot, _)| slot.size > 0);
    end.map(|end| FunctionLayout {
        symbol: function.symbol,
        start,
        end,
        variables: variables.filter_map(|(slot, &offset)| Some((slot.variable?, offset, slot.is_indirect))).collect(),
        markers: emitter.markers,
    })
}

fn destinations(function: &Function, code: &Code, options: &Options) -> Table<Block, Block> {
    let mut destination: Table<Block, Block> = function.blocks.ids().collect();
    let mut opened = None;
    for inst in code.instructions.iter().rev().filter(|inst| inst.op != Op::Nop) {
        match (inst.op, opened) {
            // Unoptimised code keeps a `break` or a `goto`, for a debugger to stop on.
            (Op::Jump(target), _) => {
                opened = (options.optimize || !options.debug || inst.loc.is_none()).then_some(target)
            }
            (Op::Label(block), Some(target)) if block != function.entry() => {
                (destination[block], opened) = (destination[target], None);
            }
            _ => opened = None,
        }
    }
    function.labels.iter().for_each(|&(block, _)| destination[block] = block);
    // Each block points at one that pointed at itself when it was met, so these chains end.
    for block in function.blocks.ids() {
        while destination[block] != destination[destination[block]] {
            destination[block] = destination[destination[block]];
        }
    }
    destination
}

/// A block that only jumps to an address. A processor predicts that better from a copy at each jump to the block.
fn lone_indirect_jump(code: &Code) -> Option<(Block, &Inst)> {
    let mut backwards = code.instructions.iter().rev().filter(|inst| inst.op != Op::Nop);
    let jump = backwards.find(|inst| inst.op == Op::IndirectJump)?;
    let Op::Label(block) = backwards.next()?.op else { return None };
    Some((block, jump))
}

fn body<'a, 'b: 'a, B: Backend<'a, 'b>>(mut backend: B, shape: &Shape, mut taken: Vec<(Block, Symbol)>) -> B {
    let shared = backend.shared();
    let (function, code) = (shared.function, shared.code);
    shared.locate(function.loc);
    shared.cfi(Cfi::StartProc);
    let order: Vec<Block> =
        function.layout.iter().copied().filter(|&block| shared.destination[block] == block).collect();
    shared.name_jump_targets(&order);
    taken.sort_unstable();
    backend.prologue();
    let dispatcher = if taken.is_empty() { None } else { lone_indirect_jump(code) };

    let (mut position, mut is_skipped) = (0, false);
    let mut flags = flags::Flags::default();
    for inst in &code.instructions {
        let shared = backend.shared();
        shared.has_flags = shared.options.optimize && flags.pass(inst);
        let next = order.get(position).copied();
        match inst.op {
            Op::Label(block) => {
                is_skipped = next != Some(block);
                if !is_skipped {
                    position += 1;
                    shared.open_block(block, shape, &taken);
                }
            }
            _ if is_skipped => {}
            Op::Nop => {}
            Op::Marker(number) => {
                let label = shared.label_here();
                shared.markers.push((number, label));
            }
            Op::Jump(target) => {
                if let Some((_, jump)) = dispatcher
                    .filter(|dispatcher| dispatcher.0 == shared.destination[target] && Some(dispatcher.0) != next)
                {
                    backend.instruction(jump);
                } else if Some(shared.destination[target]) != next {
                    shared.locate(inst.loc);
                    let label = shared.label(target);
                    backend.jump(label);
                }
            }
            Op::Branch(test, then, otherwise) => {
                shared.locate(inst.loc);
                let wanted = Some(shared.destination[then]) != next;
                let (target, other) = if wanted { (then, otherwise) } else { (otherwise, then) };
                let (target, other) =
                    (shared.label(target), (Some(shared.destination[other]) != next).then(|| shared.label(other)));
                backend.branch(inst, test, wanted, target);
                other.into_iter().for_each(|other| backend.jump(other));
            }
            Op::Return | Op::TailCall { .. } => {
                shared.locate(inst.loc);
                let code_follows = next.is_some() && shared.has_frame();
                if code_follows {
                    shared.cfi(Cfi::RememberState);
                }
                backend.epilogue();
                backend.instruction(inst);
                if code_follows {
                    backend.shared().cfi(Cfi::RestoreState);
                }
            }
            Op::Asm(index) => {
                shared.locate(inst.loc);
                let spell = |piece: &AsmPiece| match *piece {
                    AsmPiece::Text(ref text) => text.clone(),
                    AsmPiece::Memory(address) => backend.spell_address(address),
                    AsmPiece::Label(block) => {
                        let label = backend.shared().label(block);
                        backend.shared().output.assembler.symbol_name(label)
                    }
                };
                let text: String = code.assembly[index as usize].iter().map(spell).collect();
                backend.shared().assembly(&text, inst.loc);
            }
            _ => {
                shared.locate(inst.loc);
                backend.instruction(inst);
            }
        }
    }
    backend.shared().cfi(Cfi::EndProc);
    backend
}

impl Emitter<'_, '_> {
    /// Gives a label to each block that is reached other than by falling through, numbered in layout order.
    fn name_jump_targets(&mut self, order: &[Block]) {
        let mut is_target = Table::filled(self.labels.len(), false);
        for (position, &block) in order.iter().enumerate() {
            let terminator = self.function.op(self.function.terminator(block));
            let mut falls_to =
                order.get(position + 1).filter(|_| matches!(terminator, ir::Op::Jump(_) | ir::Op::Branch { .. }));
            if !matches!(terminator, ir::Op::IndirectJump(_)) {
                self.function.for_each_successor(block, |target| {
                    let target = self.destination[target];
                    is_target[target] |= falls_to.take_if(|next| **next == target).is_none();
                });
            }
        }
        for &block in order.iter().filter(|&&block| is_target[block]) {
            self.labels[block] = Some(self.output.assembler.new_label());
        }
    }

    fn open_block(&mut self, block: Block, shape: &Shape, taken: &[(Block, Symbol)]) {
        let starts_hot_loop = shape.heat.as_ref().is_some_and(|heat| {
            let is_header = heat.loops.innermost[block]
                .is_some_and(|id| heat.loops.loops[id].header == block && heat.loops.loops[id].is_innermost);
            is_header && heat.frequency[block] > 2.0
        });
        if starts_hot_loop && !self.options.for_size && self.options.target == Target::X86_64 {
            self.output.assembler.align_within(16, 10);
        }
        let named = taken[taken.partition_point(|label| label.0 < block)..].iter().take_while(|label| label.0 == block);
        for label in named.map(|label| label.1).chain(self.labels[block]) {
            self.output.assembler.define(label);
        }
    }

    fn label(&self, block: Block) -> Symbol {
        self.labels[self.destination[block]].expect("every jump's target has a label")
    }

    fn label_here(&mut self) -> Symbol {
        let label = self.output.assembler.new_label();
        self.output.assembler.define(label);
        label
    }

    fn has_frame(&self) -> bool {
        self.frame.size > if self.options.target == Target::X86_64 { 8 } else { 0 }
    }

    /// An address in the frame, as an offset from the CFA.
    #[inline]
    fn frame_offset(&self, address: &Address) -> i32 {
        match address.origin {
            Origin::Slot(slot) => self.frame.slots[slot] + address.offset,
            _ => address.offset,
        }
    }

    #[inline]
    fn cfi(&mut self, directive: Cfi) {
        if !self.options.no_unwind_tables {
            self.output.assembler.cfi(directive);
        }
    }

    fn assembly(&mut self, text: &str, loc: Loc) {
        let (file, line) =
            self.map.position(loc).map_or(("<inline assembly>", 1), |position| (position.file, position.line));
        self.output.assembler.inline_assembly(text, file, line);
    }

    /// Says which source line the next instructions come from, when that changes.
    #[inline]
    fn locate(&mut self, loc: Loc) {
        if !(self.options.debug || self.options.verbose || self.options.origins)
            || loc.is_none()
            || std::mem::replace(&mut self.last_loc, loc) == loc
        {
            return;
        }
        let Some(position) = self.map.position(loc) else { return };
        if self.options.origins {
            self.output.assembler.origin(position.file, position.line, position.column);
        }
        let file = if self.options.debug { self.output.file_number(position.file) } else { 0 };
        // The body's first instruction gets a row even on the prologue's line: gdb puts breakpoints there.
        let is_prologue = loc == self.function.loc;
        if std::mem::replace(&mut self.last_line, (file, if is_prologue { !position.line } else { position.line }))
            == self.last_line
        {
            return;
        }
        if self.options.verbose {
            let text = String::from_utf8_lossy(self.map.line_text(loc));
            self.output.assembler.comment(&format!("{}:{}: {}", position.file, position.line, text.trim_end()));
        }
        if self.options.debug {
            self.output.assembler.loc(file, position.line, position.column);
        }
    }

    /// Gives the label of a table that `jump_tables` will write.
    fn jump_table(&mut self, switch: SwitchId) -> Symbol {
        let label = self.output.assembler.new_label();
        self.tables.push((label, switch));
        label
    }

    /// Each entry is four bytes: its target's distance from the table.
    fn jump_tables(&mut self, function_name: &str) {
        for (table, switch) in std::mem::take(&mut self.tables) {
            let name =
                if self.options.function_sections { format!(".rodata.{function_name}") } else { ".rodata".into() };
            self.output.enter(&name, SectionKind::ReadOnly);
            self.output.assembler.align(4);
            self.output.assembler.define(table);
            let (switch, mut index) = (&self.function.switches[switch], 0);
            for case in &switch.cases {
                while index <= case.high {
                    let target = self.label(if index < case.low { switch.default } else { case.target });
                    self.output.assembler.difference(4, target.into(), table);
                    index += 1;
                }
            }
        }
    }
}
