//! `-fsanitize=address`. The emulator checks every access, so all that is needed here is room around each variable.
//!
//! A function's locals whose address is taken are laid out, with gaps, in one block that the runtime provides.
//! The slot of each then holds its address, as that of a variable-length array does.
//! `src/check/variables.rs` reads the descriptions.

use super::Sanitizers;
use crate::Lowering;
use tabcc_ir::{self as ir, Datum, Stored, Value};
use tabcc_parse::{Function, Id, SymbolId, SymbolKind, Type};
use tabcc_source::Loc;

/// The runtime finds the table of globals by the name of its section.
const GLOBALS_SECTION: &str = "tabcc_address";

/// What happens to a variable, in the runtime's numbering.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    Declared,
    /// A jump may have come from outside its block.
    Entered,
    Ended,
}

fn gap_after(size: u64) -> u64 {
    (size / 4).clamp(32, 1024)
}

impl Lowering<'_> {
    #[inline]
    pub(crate) fn guards_memory(&self) -> bool {
        self.options.sanitizers.has(Sanitizers::ADDRESS)
    }

    #[inline]
    pub(crate) fn is_guarded(&self, id: SymbolId) -> bool {
        let symbol = &self.tree[id];
        self.guards_memory()
            && symbol.is_address_taken
            && !symbol.name.is_empty()
            && !self.types.is_variable_length(symbol.ty)
    }

    /// One line of a description. What has no name is a string literal, or comes from `alloca`.
    fn describe_variable(&self, offset: u64, size: Option<u64>, variable: Option<SymbolId>, loc: Loc) -> String {
        let (names, symbol) = (&self.sources.names, variable.map(|id| &self.tree[id]));
        let name = symbol.map_or("", |symbol| names.text(symbol.name));
        let type_name = symbol.map_or_else(String::new, |symbol| self.types.spell(symbol.ty, names));
        let position =
            self.sources.map.position(self.sources.map.expansion_site(symbol.map_or(loc, |symbol| symbol.loc)));
        let (line, file) = position.map_or((0, ""), |position| (position.line, position.file));
        format!(
            "{offset}\t{}\t{name}\t{type_name}\t{line}\t{file}",
            size.map_or_else(String::new, |size| size.to_string())
        )
    }

    fn enter_frame(&mut self, variables: &str, alignment: u32, room: Value, size: Value) -> Value {
        let function = self.sources.function.map_or("", |name| self.sources.names.text(name));
        let layout = self.text(format!("{function}\t{alignment}{variables}"));
        self.call_runtime("__sanitize_enter", &[layout, room, size], Type::VOID_POINTER).single()
    }

    /// Places a function's guarded variables, and gives their block if there are any.
    #[inline(never)]
    pub(crate) fn guard_frame(&mut self, function: &Function) -> Option<Value> {
        let locals = function.symbols.clone().map(SymbolId::new).filter(|&id| self.tree[id].kind == SymbolKind::Local);
        let (mut placed, mut description, mut end, mut next, mut alignment) = (Vec::new(), String::new(), 0, 0u64, 16);
        for id in function.parameters.iter().copied().chain(locals).filter(|&id| self.is_guarded(id)) {
            let (size, own_alignment) = (self.local_size(id), self.variable_alignment(id).max(16));
            let offset = next.next_multiple_of(own_alignment.into());
            description += &format!("\n{}", self.describe_variable(offset, Some(size), Some(id), Loc::default()));
            (end, next, alignment) = (offset + size, offset + size + gap_after(size), alignment.max(own_alignment));
            placed.push((id, offset));
        }
        placed.first()?;
        let room = self.code.new_slot(end.max(8) as u32, alignment);
        let (room, size) = (self.code.slot_address(room), self.long(end as i64));
        let frame = self.enter_frame(&description, alignment, room, size);
        for (id, offset) in placed {
            let (slot, address) = (self.slot_of(id), self.code.offset(frame, offset as i64));
            self.code.store(Stored::I64, slot, address);
        }
        Some(frame)
    }

    #[inline(never)]
    pub(crate) fn leave_frame(&mut self, frame: Value) {
        self.call_runtime("__sanitize_leave", &[frame], Type::VOID);
    }

    /// A variable-length array, or without one a block for `alloca`.
    #[inline(never)]
    pub(crate) fn allocate_guarded(&mut self, array: Option<SymbolId>, size: Value, alignment: u32) -> Value {
        // The runtime keeps a word in the room on the real stack.
        let room = self.code.offset(size, 8);
        let room = self.allocate(room, alignment);
        let description = format!("\n{}", self.describe_variable(0, None, array, self.code.loc));
        self.enter_frame(&description, alignment, room, size)
    }

    #[inline(never)]
    pub(crate) fn change_scope(&mut self, variable: SymbolId, change: Scope) {
        if self.code.is_open() {
            let arguments =
                [self.local(variable), self.long(self.local_size(variable) as i64), self.long(change as i64)];
            self.call_runtime("__sanitize_scope", &arguments, Type::VOID);
        }
    }

    /// Puts a gap after each static object, and lists them all for the runtime.
    #[inline(never)]
    pub(crate) fn guard_globals(&mut self) {
        let long = |value: u64| Datum::Integer { size: 8, value: value as i64 };
        let mut table = Vec::new();
        for index in 0..self.module.data.len() {
            let ir::Data { symbol: id, size, .. } = self.module.data[index];
            let symbol = &self.module.symbols[id];
            let is_plain = symbol.kind == ir::SymbolKind::Object && symbol.section.is_none();
            let is_ours = matches!(symbol.linkage, ir::Linkage::Internal | ir::Linkage::External);
            if is_plain && is_ours && !symbol.name.starts_with(".Lsanitize") {
                let variable = symbol.origin.map(|origin| SymbolId::new(origin as usize));
                let description = self.text_symbol(self.describe_variable(0, Some(size), variable, Loc::default()));
                table.extend([
                    Datum::Address(id, 0),
                    long(size),
                    long(gap_after(size)),
                    Datum::Address(description, 0),
                ]);
                self.module.data[index].size += gap_after(size);
            }
        }
        // The first object of each section has no other's gap before it, so it gets one of its own.
        for (is_constant, filler) in [(false, 0), (false, 1), (true, 1)] {
            let symbol = ir::Symbol { align: 16, is_constant, ..ir::Symbol::default() };
            let fence = self.add_data(symbol, gap_after(0), vec![long(filler)]);
            self.module.data.rotate_right(1);
            table.extend([Datum::Address(fence, 0), long(0), long(gap_after(0)), long(0)]);
        }
        let symbol =
            ir::Symbol { align: 8, is_used: true, section: Some(GLOBALS_SECTION.into()), ..ir::Symbol::default() };
        self.add_data(symbol, 8 * table.len() as u64, table);
    }
}
