//! The ELF files of one process, and lookups by address and by name across them.

use crate::{Binary, Position};
use std::ops::Range;
use std::rc::Rc;
use tabcc_cpu::memory::{Backing, PAGE, Region, Space};
use tabcc_elf::{ElfFile, LineRow, abi};

/// A file as it is loaded.
#[derive(Clone)]
pub struct Module {
    pub binary: Rc<Binary>,
    pub path: Rc<str>,
    /// What its addresses have been moved by.
    pub bias: u64,
    pub extent: Range<u64>,
}

#[derive(Clone, Default)]
pub struct Symbols {
    /// By address, so the executable is first.
    modules: Rc<[Module]>,
}

impl Module {
    /// The start of each statement that begins a line or a part of one.
    pub fn statements(&self) -> impl Iterator<Item = (u64, &LineRow)> {
        let rows = self.binary.lines().rows().iter().filter(|row| row.is_statement && row.line != 0);
        rows.map(|row| (row.address.wrapping_add(self.bias), row))
    }

    pub(crate) fn moved(&self, range: &Range<u64>) -> Range<u64> {
        range.start.wrapping_add(self.bias)..range.end.wrapping_add(self.bias)
    }
}

impl Symbols {
    /// Catches up with the files that are mapped. Those that it knows already are not read again.
    #[inline(never)]
    pub fn update(&mut self, space: &Space) {
        let mut modules: Vec<Module> = Vec::new();
        for (start, region) in space.regions().filter(|(_, region)| region.protection.executable()) {
            if modules.last().is_none_or(|last| !last.extent.contains(&start)) {
                modules.extend(self.load(start, region));
            }
        }
        self.modules = modules.into();
    }

    fn load(&self, start: u64, region: &Region) -> Option<Module> {
        let (Backing::Copy(bytes), Some(path)) = (&region.backing, &region.name) else { return None };
        let is_same = |known: &&Module| std::ptr::eq(&*known.binary.elf.bytes, &**bytes);
        let binary = match self.modules.iter().find(is_same) {
            Some(known) => known.binary.clone(),
            None => Rc::new(Binary::new(ElfFile::parse(bytes.clone()).ok()?)),
        };
        let loads = || binary.elf.segments.iter().filter(|segment| segment.kind == abi::PT_LOAD);
        let code = loads()
            .rfind(|segment| segment.flags.contains(abi::PF_X) && segment.offset / PAGE * PAGE <= region.offset)?;
        let bias = start.wrapping_sub(code.address.wrapping_sub(code.offset).wrapping_add(region.offset));
        let end = loads().map(|segment| segment.address.saturating_add(segment.memory_size)).max()?;
        let extent = loads().next()?.address.wrapping_add(bias)..end.wrapping_add(bias);
        Some(Module { binary, path: path.clone(), bias, extent })
    }

    pub fn modules(&self) -> &[Module] {
        &self.modules
    }

    pub fn module_at(&self, address: u64) -> Option<&Module> {
        self.modules.iter().find(|module| module.extent.contains(&address))
    }

    /// Each symbol of that name, with whether it is code.
    pub fn symbols_named(&self, name: &str) -> impl Iterator<Item = (Range<u64>, bool)> {
        self.modules.iter().flat_map(move |module| {
            let named =
                module.binary.symbols().iter().filter(move |symbol| symbol.name == name && !symbol.is_thread_local);
            named.map(|symbol| (module.moved(&symbol.range), symbol.is_code))
        })
    }

    pub fn address_of(&self, name: &str) -> Option<u64> {
        self.symbols_named(name).next().map(|(range, _)| range.start)
    }

    /// The name and extent of the function or variable that holds an address.
    pub fn symbol_at(&self, address: u64) -> Option<(&str, Range<u64>)> {
        let module = self.module_at(address)?;
        let symbol = module.binary.symbol_at(address.wrapping_sub(module.bias))?;
        Some((&symbol.name, module.moved(&symbol.range)))
    }

    /// The row of the line table that holds an address, with where it starts.
    pub fn row_at(&self, pc: u64) -> Option<(u64, &LineRow)> {
        let module = self.module_at(pc)?;
        let row = module.binary.lines().row_at(pc.wrapping_sub(module.bias))?;
        Some((row.address.wrapping_add(module.bias), row))
    }

    pub fn position(&self, pc: u64) -> Option<Position> {
        let (_, row) = self.row_at(pc)?;
        self.module_at(pc)?.binary.position(row.file, row.line)
    }
}
