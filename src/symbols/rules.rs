//! What a file's call frame information says about finding a function's caller, cached by address.

use crate::entries::Reader;
use gimli::{CfaRule, LittleEndian, Operation, RegisterRule, UnwindSection};
use rustc_hash::FxHashMap;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use tabcc_elf::ElfFile;
use tabcc_platform::Target;

pub const ENCODING: gimli::Encoding = gimli::Encoding { address_size: 8, format: gimli::Format::Dwarf32, version: 5 };

/// The register that holds the return address. x86-64 has none, so it gets a spare number.
pub fn link_register(target: Target) -> u8 {
    if target == Target::X86_64 { 16 } else { 30 }
}

/// From DWARF's number for a general register to the processor's.
pub fn general_register(target: Target, register: gimli::Register) -> Option<u8> {
    match (target, register.0) {
        (Target::X86_64, number @ 0..8) => Some([0, 2, 1, 3, 6, 7, 5, 4][usize::from(number)]),
        (Target::X86_64, number @ 8..=16) | (Target::Aarch64, number @ 0..32) => Some(number as u8),
        _ => None,
    }
}

/// An offset from a register, or else from the canonical frame address.
#[derive(Clone, Copy, PartialEq)]
pub struct Offset(pub Option<u8>, pub i64);

pub struct Rule {
    /// The canonical frame address: the stack pointer before the call.
    pub base: Offset,
    /// Whether that is instead stored there, as in a function that realigns the stack.
    pub is_indirect: bool,
    /// Where the caller's registers are.
    pub saved: Vec<(u8, Offset)>,
    pub is_outermost: bool,
}

#[derive(Default)]
pub struct Rules {
    /// The start of each function, with the offset of its description.
    index: OnceCell<Vec<(u64, usize)>>,
    known: RefCell<FxHashMap<u64, Option<Rc<Rule>>>>,
}

struct Table<'a> {
    section: gimli::EhFrame<Reader<'a>>,
    bases: gimli::BaseAddresses,
    target: Target,
}

impl<'a> Table<'a> {
    fn new(elf: &'a ElfFile) -> Option<Table<'a>> {
        let index = elf.section_named(b".eh_frame")?;
        let mut section = gimli::EhFrame::new(elf.data(index), LittleEndian);
        section.set_address_size(8);
        section.set_vendor(if elf.target == Target::Aarch64 { gimli::Vendor::AArch64 } else { gimli::Vendor::Default });
        let bases = gimli::BaseAddresses::default().set_eh_frame(elf.sections[index].address);
        Some(Table { section, bases, target: elf.target })
    }

    fn function(&self, offset: usize) -> Option<gimli::FrameDescriptionEntry<Reader<'a>>> {
        self.section.fde_from_offset(&self.bases, offset.into(), gimli::EhFrame::cie_from_offset).ok()
    }

    fn index(&self) -> Vec<(u64, usize)> {
        let (mut index, mut entries) = (Vec::new(), self.section.entries(&self.bases));
        while let Ok(Some(entry)) = entries.next() {
            if let gimli::CieOrFde::Fde(partial) = entry
                && let Ok(function) = partial.parse(gimli::EhFrame::cie_from_offset)
            {
                index.push((function.initial_address(), function.offset()));
            }
        }
        tabcc_platform::sort_by_key(&mut index, |function| function.0);
        index
    }

    /// Compilers write one kind of expression: a register and an offset, and perhaps a load from there.
    fn expression(&self, expression: &gimli::UnwindExpression<usize>) -> Option<(Offset, bool)> {
        let mut operations = expression.get(&self.section).ok()?.operations(ENCODING);
        let Operation::RegisterOffset { register, offset, .. } = operations.next().ok()?? else { return None };
        let place = Offset(Some(general_register(self.target, register)?), offset);
        match operations.next().ok()? {
            None => Some((place, false)),
            Some(Operation::Deref { .. }) => Some((place, true)),
            Some(_) => None,
        }
    }

    fn rule(&self, function: usize, pc: u64) -> Option<Rule> {
        let (function, mut context) = (self.function(function)?, gimli::UnwindContext::new());
        let row = function.unwind_info_for_address(&self.section, &self.bases, &mut context, pc).ok()?;
        let (base, is_indirect) = match row.cfa() {
            &CfaRule::RegisterAndOffset { register, offset } => {
                (Offset(Some(general_register(self.target, register)?), offset), false)
            }
            CfaRule::Expression(expression) => self.expression(expression)?,
        };
        let saved = row.registers().filter_map(|(register, rule)| {
            let place = match rule {
                &RegisterRule::Offset(offset) => Offset(None, offset),
                RegisterRule::Expression(expression) => self.expression(expression)?.0,
                _ => return None,
            };
            Some((general_register(self.target, *register)?, place))
        });
        let saved: Vec<_> = saved.collect();
        let is_outermost = self.target == Target::X86_64 && saved.iter().all(|saved| saved.0 != 16);
        Some(Rule { base, is_indirect, saved, is_outermost })
    }
}

impl Rules {
    pub fn at(&self, elf: &ElfFile, pc: u64) -> Option<Rc<Rule>> {
        let find = || {
            let table = Table::new(elf)?;
            let index = self.index.get_or_init(|| table.index());
            let &(_, function) = index[..index.partition_point(|function| function.0 <= pc)].last()?;
            table.rule(function, pc).map(Rc::new)
        };
        self.known.borrow_mut().entry(pc).or_insert_with(find).clone()
    }
}
