//! Functions, the variables in their scopes, and where each variable is at a given moment.

use crate::entries::{Attribute, Entry, Reader};
use crate::rules::{ENCODING, general_register};
use crate::{Frame, Module, Position, Symbols, Type};
use gimli::constants::*;
use gimli::{EvaluationResult, LittleEndian, Location};
use std::ops::Range;
use std::rc::Rc;
use tabcc_cpu::memory::Memory;
use tabcc_cpu::{Registers, Slot};
use tabcc_platform::Target;

/// Bounds on what damaged DWARF can ask for.
const MOST_OPERATIONS: u32 = 1000;
const LARGEST_PIECE: u64 = 4096;
const DEEPEST_SCOPE: usize = 256;

/// What a variable's location depends on.
pub struct Context<'a> {
    pub symbols: &'a Symbols,
    pub frame: &'a Frame,
    pub registers: &'a Registers,
    pub memory: &'a mut Memory,
}

pub enum Place {
    Memory(u64),
    /// A general register, by the processor's number.
    Register(u8),
    /// It is computed, or in pieces.
    Bytes(Vec<u8>),
    OptimisedOut,
}

#[derive(Clone)]
pub struct Function {
    entry: Entry,
    module: Module,
}

#[derive(Clone)]
pub struct Variable {
    entry: Entry,
    module: Module,
    function: Option<Entry>,
    /// Whether the address that it was listed for is inside its block.
    pub is_in_scope: bool,
}

fn declared(entry: &Entry, module: &Module) -> Option<Position> {
    module.binary.position(entry.number(DW_AT_decl_file)? as u32, entry.number(DW_AT_decl_line)? as u32)
}

fn is_variable(entry: &Entry) -> bool {
    [DW_TAG_variable, DW_TAG_formal_parameter].contains(&entry.tag())
        && entry.has(DW_AT_name)
        && !entry.has(DW_AT_declaration)
}

impl Function {
    pub fn name(&self) -> Rc<str> {
        self.entry.name().unwrap_or_else(|| "??".into())
    }

    pub fn ty(&self) -> Type {
        Type::read(self.entry.clone())
    }

    pub fn declared(&self) -> Option<Position> {
        declared(&self.entry, &self.module)
    }

    /// An assembler describes its functions too, but they have no frame base and no prologue to skip.
    pub fn is_compiled(&self) -> bool {
        self.entry.has(DW_AT_frame_base)
    }

    /// The stretch that starts at its entry.
    pub fn code(&self) -> Range<u64> {
        self.entry.code().first().map_or(0..0, |code| self.module.moved(code))
    }

    /// Those of inner blocks come first, and each block's are in the order of their declarations.
    pub fn variables(&self, pc: u64) -> Vec<Variable> {
        let mut variables = Vec::new();
        self.collect(&self.entry, Some(pc.wrapping_sub(self.module.bias)), DEEPEST_SCOPE, &mut variables);
        variables
    }

    fn collect(&self, scope: &Entry, pc: Option<u64>, depth_left: usize, variables: &mut Vec<Variable>) {
        let is_block = |child: &Entry| [DW_TAG_lexical_block, DW_TAG_inlined_subroutine].contains(&child.tag());
        for block in scope.children().filter(|child| depth_left > 0 && is_block(child)) {
            let pc = pc.filter(|pc| block.code().iter().any(|code| code.contains(pc)));
            self.collect(&block, pc, depth_left - 1, variables);
        }
        variables.extend(scope.children().filter(is_variable).map(|entry| Variable {
            entry,
            module: self.module.clone(),
            function: Some(self.entry.clone()),
            is_in_scope: pc.is_some(),
        }));
    }

    /// Those of a function that was inlined into it count as locals.
    pub fn has_parameter(&self, variable: &Variable) -> bool {
        variable.entry.tag() == DW_TAG_formal_parameter
            && self.entry.children().any(|own| own.encloses(&variable.entry))
    }
}

impl Variable {
    pub fn name(&self) -> Rc<str> {
        self.entry.name().unwrap_or_default()
    }

    pub fn declared(&self) -> Option<Position> {
        declared(&self.entry, &self.module)
    }

    /// With the lengths that its variable-length arrays have now.
    pub fn ty(&self, context: &mut Context) -> Type {
        Type::of(&self.entry, &mut |range, name| {
            let Some(holder) = range.follow(name) else { return self.compute(range.get(name)?, context, true) };
            match self.locate(holder.get(DW_AT_location)?, context, true)? {
                Place::Memory(address) => crate::read_word(context.memory, address),
                Place::Register(number) => Some(context.frame.registers[usize::from(number)]),
                Place::Bytes(bytes) => bytes.first_chunk().copied().map(u64::from_le_bytes),
                Place::OptimisedOut => None,
            }
        })
    }

    pub fn place(&self, context: &mut Context) -> Place {
        let place = match (self.entry.get(DW_AT_location), self.entry.get(DW_AT_const_value)) {
            (Some(location), _) => self.locate(location, context, true),
            (_, Some(&Attribute::Number(number))) => Some(Place::Bytes(i128::from(number as i64).to_le_bytes().into())),
            (_, Some(Attribute::Bytes(bytes))) => Some(Place::Bytes(bytes.to_vec())),
            _ => self.thread_local_by_name(context).map(Place::Memory),
        };
        place.unwrap_or(Place::OptimisedOut)
    }

    /// Our compiler gives a thread-local variable no location, but it has a symbol.
    fn thread_local_by_name(&self, context: &Context) -> Option<u64> {
        let (name, mut symbols) = (self.name(), self.module.binary.symbols().iter());
        let symbol =
            symbols.find(|symbol| self.function.is_none() && symbol.is_thread_local && *symbol.name == *name)?;
        self.thread_local(symbol.range.start, context)
    }

    /// Only the executable's block is at a known distance from the thread pointer.
    fn thread_local(&self, offset: u64, context: &Context) -> Option<u64> {
        let executable = context.symbols.modules().first().filter(|first| first.extent == self.module.extent)?;
        let block = context.registers[Slot::THREAD_POINTER].wrapping_add(executable.binary.thread_block_offset()?);
        Some(block.wrapping_add(offset))
    }

    /// The value of an expression that gives a number and not a place.
    fn compute(&self, expression: &Attribute, context: &mut Context, may_use_frame_base: bool) -> Option<u64> {
        match self.locate(expression, context, may_use_frame_base)? {
            Place::Memory(value) => Some(value),
            Place::Register(number) => Some(context.frame.registers[usize::from(number)]),
            _ => None,
        }
    }

    fn locate(&self, location: &Attribute, context: &mut Context, may_use_frame_base: bool) -> Option<Place> {
        let pc = context.frame.site().wrapping_sub(self.module.bias);
        let code = match location {
            Attribute::Bytes(code) => code,
            Attribute::List(list) => &list.iter().find(|(range, _)| range.contains(&pc))?.1,
            _ => return None,
        };
        let mut evaluation = gimli::Expression(Reader::new(code, LittleEndian)).evaluation(ENCODING);
        evaluation.set_max_iterations(MOST_OPERATIONS);
        let mut state = evaluation.evaluate();
        loop {
            state = match state.ok()? {
                EvaluationResult::Complete => return assemble(&evaluation.result(), context),
                EvaluationResult::RequiresMemory { address, size, .. } => {
                    let mut bytes = [0; 8];
                    context.memory.read(address, bytes.get_mut(..size.into())?).ok()?;
                    evaluation.resume_with_memory(gimli::Value::Generic(u64::from_le_bytes(bytes)))
                }
                EvaluationResult::RequiresRegister { register, .. } => {
                    let value = context.frame.registers[usize::from(general_register(context.frame.target, register)?)];
                    evaluation.resume_with_register(gimli::Value::Generic(value))
                }
                EvaluationResult::RequiresFrameBase if may_use_frame_base => {
                    let base = self.function.as_ref()?.get(DW_AT_frame_base)?;
                    evaluation.resume_with_frame_base(self.compute(base, context, false)?)
                }
                EvaluationResult::RequiresCallFrameCfa => {
                    evaluation.resume_with_call_frame_cfa(context.symbols.frame_base(context.frame, context.memory)?)
                }
                EvaluationResult::RequiresRelocatedAddress(address) => {
                    evaluation.resume_with_relocated_address(address.wrapping_add(self.module.bias))
                }
                EvaluationResult::RequiresTls(offset) => {
                    evaluation.resume_with_tls(self.thread_local(offset, context)?)
                }
                _ => return None,
            };
        }
    }
}

fn register_bytes(register: gimli::Register, context: &Context) -> Option<Vec<u8>> {
    let frame = context.frame;
    if let Some(number) = general_register(frame.target, register) {
        return Some(frame.registers[usize::from(number)].to_le_bytes().into());
    }
    let vectors = if frame.target == Target::X86_64 { 17..33 } else { 64..96 };
    (vectors.contains(&register.0) && !frame.is_calling).then(|| {
        Slot::vector((register.0 - vectors.start) as u8).map(|half| context.registers[half].to_le_bytes()).concat()
    })
}

fn assemble(pieces: &[gimli::Piece<Reader>], context: &mut Context) -> Option<Place> {
    match pieces {
        [gimli::Piece { location: Location::Address { address }, .. }] => return Some(Place::Memory(*address)),
        [gimli::Piece { location: Location::Register { register }, .. }]
            if let Some(number) = general_register(context.frame.target, *register) =>
        {
            return Some(Place::Register(number));
        }
        _ => {}
    }
    let mut whole = Vec::new();
    for piece in pieces {
        let size = piece.size_in_bits.map(|bits| (bits / 8).min(LARGEST_PIECE) as usize);
        let mut bytes = match piece.location {
            Location::Register { register } => register_bytes(register, context)?,
            Location::Value { value } => value.to_u64(u64::MAX).ok()?.to_le_bytes().into(),
            Location::Bytes { value } => value.to_vec(),
            Location::Address { address } => {
                let mut bytes = vec![0; size?];
                context.memory.read(address, &mut bytes).ok().map(|()| bytes)?
            }
            _ => return None,
        };
        bytes.resize(size.unwrap_or(bytes.len()), 0);
        whole.extend(bytes);
    }
    Some(Place::Bytes(whole))
}

impl Symbols {
    pub fn function_at(&self, pc: u64) -> Option<Function> {
        let module = self.module_at(pc)?;
        Some(Function {
            entry: module.binary.entries().function_at(pc.wrapping_sub(module.bias))?,
            module: module.clone(),
        })
    }

    pub fn functions(&self) -> impl Iterator<Item = Function> {
        self.modules().iter().flat_map(|module| {
            let defined = module.binary.entries().with_tag(DW_TAG_subprogram).filter(|entry| !entry.code().is_empty());
            defined.map(|entry| Function { entry, module: module.clone() })
        })
    }

    /// Every unit, with the one that holds `pc` first.
    fn units(&self, pc: u64) -> Vec<(&Module, Entry)> {
        let units =
            self.modules().iter().flat_map(|module| module.binary.entries().units().map(move |unit| (module, unit)));
        let (mut units, here): (Vec<_>, _) = (units.collect(), self.function_at(pc));
        if let Some(own) = here.and_then(|function| units.iter().position(|(_, unit)| unit.encloses(&function.entry))) {
            units[..=own].rotate_right(1);
        }
        units
    }

    /// Those of the unit that holds `pc` come first.
    pub fn globals(&self, pc: u64) -> impl Iterator<Item = Variable> {
        self.units(pc).into_iter().flat_map(|(module, unit)| {
            let variable = |entry| Variable { entry, module: module.clone(), function: None, is_in_scope: true };
            unit.children().filter(is_variable).map(variable)
        })
    }

    /// The entries with a tag, the nearest to `pc` first.
    fn declarations(&self, tag: DwTag, pc: u64) -> impl Iterator<Item = Entry> {
        let mut scopes: Vec<Entry> = self.units(pc).into_iter().take(1).map(|(_, unit)| unit).collect();
        if let Some(Function { entry, module }) = self.function_at(pc) {
            let holds_pc = |block: &Entry| block.code().iter().any(|code| module.moved(code).contains(&pc));
            scopes.extend(std::iter::successors(Some(entry), |scope| scope.children().find(holds_pc)));
        }
        let near = scopes.into_iter().rev().flat_map(|scope| scope.children());
        let all = self.modules().iter().flat_map(move |module| module.binary.entries().with_tag(tag));
        near.filter(move |entry| entry.tag() == tag).chain(all)
    }

    /// `keyword` is `struct`, `union`, `enum`, or else empty for a typedef.
    pub fn type_named(&self, keyword: &str, name: &str, pc: u64) -> Option<Type> {
        let tag = match keyword {
            "struct" => DW_TAG_structure_type,
            "union" => DW_TAG_union_type,
            "enum" => DW_TAG_enumeration_type,
            _ => DW_TAG_typedef,
        };
        self.declarations(tag, pc).find(|entry| entry.name().as_deref() == Some(name)).map(Type::read)
    }

    pub fn enumerator(&self, name: &str, pc: u64) -> Option<(Type, i64)> {
        self.declarations(DW_TAG_enumeration_type, pc).map(Type::read).find_map(|ty| {
            let (_, value) = ty.enumerators().into_iter().find(|enumerator| *enumerator.0 == *name)?;
            Some((ty, value))
        })
    }
}
