//! Everything in a unit but its functions: objects, constants, aliases and constructors.

use crate::output::Output;
use rustc_hash::FxHashMap;
use tabcc_assemble::{Attribute, Section, SectionKind, Value};
use tabcc_ir::{Data, Datum, Linkage, Module, SymbolId, SymbolKind};

pub fn emit(module: &Module, output: &mut Output) {
    let kinds = kinds_of_named_sections(module);
    for data in &module.data {
        object(module, data, &kinds, output);
    }
    for (size, bits, symbol) in std::mem::take(&mut output.constants) {
        output.enter(&format!(".rodata.cst{size}"), SectionKind::Constants(size));
        output.assembler.align(size.into());
        output.assembler.define(symbol);
        for word in 0..size / 4 {
            output.assembler.data(4, Value::from((bits >> (32 * word)) as i32));
        }
    }
    function_array(module, ".init_array", &module.constructors, output);
    function_array(module, ".fini_array", &module.destructors, output);
    for id in module.symbols.ids() {
        if let Some(original) = module.symbols[id].alias_of {
            let (alias, original) = (output.symbol(module, id), output.symbol(module, original));
            output.declare(alias, &module.symbols[id]);
            output.assembler.set(alias, original.into());
        }
    }
    for id in module.symbols.ids() {
        if !module.symbols[id].is_defined && output.is_referenced(id) {
            let symbol = output.symbol(module, id);
            output.declare(symbol, &module.symbols[id]);
        }
    }
    for text in &module.assembly {
        output.switch_to(Section::TEXT);
        output.assembler.inline_assembly(text, "<inline assembly>", 1);
        output.assembler.switch_to(Section::TEXT);
    }
    output.enter(".note.GNU-stack", SectionKind::Unloaded);
}

fn function_array(module: &Module, name: &str, functions: &[(SymbolId, Option<u16>)], output: &mut Output) {
    for &(function, priority) in functions {
        output.enter(&priority.map_or(name.into(), |priority| format!("{name}.{priority:05}")), SectionKind::Data);
        let symbol = output.symbol(module, function);
        output.assembler.align(8);
        output.assembler.data(8, symbol.into());
    }
}

/// A section keeps the flags that it is first given, so those must suit every object in it.
fn kinds_of_named_sections(module: &Module) -> FxHashMap<&str, SectionKind> {
    let mut kinds = FxHashMap::default();
    for data in &module.data {
        let Some(name) = module.symbols[data.symbol].section.as_deref() else { continue };
        let own = home(module, data).1;
        let shared = kinds.entry(name).or_insert(own);
        if *shared != own {
            let is_thread_local = matches!(own, SectionKind::ThreadData | SectionKind::ThreadZeros);
            *shared = if is_thread_local { SectionKind::ThreadData } else { SectionKind::Data };
        }
    }
    kinds
}

/// Whether a section's name says that it takes no room in the file.
fn is_for_zeros(name: &str) -> bool {
    name.starts_with('.') && matches!(name.split('.').nth(1), Some("bss" | "tbss"))
}

/// The section that gcc would choose.
fn home(module: &Module, data: &Data) -> (&'static str, SectionKind) {
    let declared = &module.symbols[data.symbol];
    let is_zero = || declared.section.as_deref().is_none_or(is_for_zeros) && data.contents.iter().all(Datum::is_zero);
    let holds_address = || data.contents.iter().any(|datum| matches!(datum, Datum::Address(..)));
    match declared.kind {
        SymbolKind::ThreadLocal if is_zero() => (".tbss", SectionKind::ThreadZeros),
        SymbolKind::ThreadLocal => (".tdata", SectionKind::ThreadData),
        _ if declared.section.is_some() && is_zero() => (".bss", SectionKind::Zeros),
        _ if declared.is_constant && holds_address() => (".data.rel.ro", SectionKind::Data),
        _ if declared.is_constant => (".rodata", SectionKind::ReadOnly),
        _ if is_zero() => (".bss", SectionKind::Zeros),
        _ => (".data", SectionKind::Data),
    }
}

fn object(module: &Module, data: &Data, kinds: &FxHashMap<&str, SectionKind>, output: &mut Output) {
    let declared = &module.symbols[data.symbol];
    let symbol = output.symbol(module, data.symbol);
    let (is_named, align) = (!declared.name.starts_with(".L"), u64::from(declared.align.max(1)));
    output.declare(symbol, declared);
    if declared.linkage == Linkage::Common {
        return output.assembler.common(symbol, data.size, align);
    }
    let (name, kind) = home(module, data);
    match &declared.section {
        Some(name) => output.enter(name, kinds[name.as_str()]),
        None if output.options.data_sections && is_named => output.enter(&format!("{name}.{}", declared.name), kind),
        None => output.enter(name, kind),
    }
    if align > 1 {
        output.assembler.align(align);
    }
    if is_named {
        output.assembler.attribute(symbol, Attribute::Object);
        output.assembler.size(symbol, data.size);
    }
    output.assembler.define(symbol);
    let mut left = data.size;
    if !matches!(kind, SectionKind::Zeros | SectionKind::ThreadZeros) {
        for datum in &data.contents {
            left = left.saturating_sub(datum.size());
            match *datum {
                Datum::Integer { size, value } => output.assembler.data(size, value.into()),
                Datum::Bytes(ref bytes) => output.assembler.string(bytes),
                Datum::Zeros(count) => output.assembler.zeros(count),
                Datum::Address(id, offset) => {
                    let target = output.symbol(module, id);
                    output.assembler.data(8, Value::from(target).plus(offset));
                }
                Datum::Difference { size, left, right, addend } => {
                    let (left, right) = (output.symbol(module, left), output.symbol(module, right));
                    output.assembler.difference(size, Value::from(left).plus(addend), right);
                }
            }
        }
    }
    if left > 0 {
        output.assembler.zeros(left);
    }
}
