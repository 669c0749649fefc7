//! Splits one WebAssembly module into a core and parts that load on first call.
//!
//! The core keeps the memory, the variables, the tables and the exports. For each function of a part that is used from
//! outside it, the core has a stub, which loads the part if need be and calls through a table. A part imports what
//! it needs from the core. When it is instantiated it fills its places in the tables, and writes the constants that
//! only parts use.

mod addresses;
mod plan;
mod read;
mod write;

use anyhow::Result;

pub struct Pieces {
    pub core: Vec<u8>,
    pub parts: Vec<Vec<u8>>,
}

/// `linked` is the module as it was before wasm-bindgen, with its relocations.
/// `part_of` places a function by its symbol. The module must export `load_part`, which takes a part's number.
pub fn split(
    bytes: &[u8],
    linked: &[u8],
    parts: usize,
    part_of: fn(&str) -> Option<usize>,
    keeps_names: bool,
) -> Result<Pieces> {
    let module = read::Module::parse(bytes)?;
    let plan = plan::Plan::new(&module, &addresses::Addresses::find(&read::Module::parse(linked)?)?, parts, part_of);
    let writer = write::Writer { module: &module, plan: &plan, keeps_names };
    let pieces =
        Pieces { core: writer.core()?, parts: (0..parts).map(|part| writer.part(part)).collect::<Result<_>>()? };
    for piece in pieces.parts.iter().chain([&pieces.core]) {
        wasmparser::validate(piece)?;
    }
    Ok(pieces)
}
