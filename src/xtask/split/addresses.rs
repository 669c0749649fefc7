//! Finds whose addresses each function and each constant holds, from the relocations that the linker has kept.
//! The module's code has them only as numbers, which is why this reads the linker's output and not wasm-bindgen's.

use super::read::{Module, start_of};
use anyhow::{Context, Result, ensure};
use std::ops::Range;
use wasmparser::{KnownCustom, Linking, Payload, RelocationType, SymbolInfo};

#[derive(Clone, Copy)]
pub enum Item<'a> {
    /// By its symbol.
    Function(&'a str),
    /// An index of `Addresses::constants`.
    Constant(usize),
    /// Data that can change, and so must exist from the start.
    Variable,
}

#[derive(Default)]
pub struct Addresses<'a> {
    /// Where each piece of read-only data is in memory. Strings may overlap.
    pub constants: Vec<Range<usize>>,
    /// The first holds the address of the second.
    pub held: Vec<(Item<'a>, Item<'a>)>,
}

/// Items by the stretches of the file that they take.
struct Holders<'a>(Vec<(Range<u64>, Item<'a>)>);

impl<'a> Holders<'a> {
    /// All that start nearest before the offset, since identical constants may share their bytes.
    fn at(&self, offset: u64) -> impl Iterator<Item = Item<'a>> {
        let before = &self.0[..self.0.partition_point(|(range, _)| range.start <= offset)];
        let nearest = before.iter().rev().take_while(move |(range, _)| range.start == before[before.len() - 1].0.start);
        nearest.filter(move |(range, _)| range.contains(&offset)).map(|&(_, item)| item)
    }
}

fn holds_address(kind: RelocationType) -> bool {
    use RelocationType::*;
    !matches!(kind, FunctionIndexLeb | TypeIndexLeb | GlobalIndexLeb | GlobalIndexI32 | TableNumberLeb)
}

impl<'a> Addresses<'a> {
    pub fn find(linked: &Module<'a>) -> Result<Addresses<'a>> {
        let (mut segments, mut symbols, mut read_only, mut relocations) = (Vec::new(), Vec::new(), None, Vec::new());
        let (mut code_start, mut data_start) = (0, 0);
        for section in &linked.sections {
            match section {
                Payload::CodeSectionStart { unchecked_range, .. } => code_start = unchecked_range.start,
                Payload::DataSection(data) => {
                    (data_start, segments) = (data.range().start, data.clone().into_iter().collect::<Result<_, _>>()?)
                }
                Payload::CustomSection(custom) => match custom.as_known() {
                    KnownCustom::Reloc(reader) => relocations.push((custom.name(), reader)),
                    KnownCustom::Linking(linking) => {
                        for subsection in linking {
                            match subsection? {
                                Linking::SymbolTable(table) => symbols = table.into_iter().collect::<Result<_, _>>()?,
                                Linking::SegmentInfo(all) => {
                                    read_only = all.into_iter().position(|it| it.is_ok_and(|it| it.name == ".rodata"))
                                }
                                _ => {}
                            }
                        }
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        ensure!(!relocations.is_empty(), "the module was linked without --emit-relocs");

        let mut found = Addresses::default();
        let bodies =
            linked.functions.iter().filter_map(|it| Some((it.body.as_ref()?.range(), Item::Function(it.symbol))));
        let (mut holders, mut items) = (Holders(bodies.collect()), Vec::new());
        for symbol in symbols {
            items.push(match symbol {
                SymbolInfo::Func { index, .. } => Item::Function(linked.functions[index as usize].symbol),
                SymbolInfo::Data { symbol: Some(data), .. }
                    if Some(data.index as usize) == read_only && data.size > 0 =>
                {
                    let segment = &segments[data.index as usize];
                    let (address, item) =
                        (start_of(segment)? + data.offset as usize, Item::Constant(found.constants.len()));
                    let in_file = segment.range.end - segment.data.len() as u64 + u64::from(data.offset);
                    found.constants.push(address..address + data.size as usize);
                    holders.0.push((in_file..in_file + u64::from(data.size), item));
                    item
                }
                _ => Item::Variable,
            });
        }
        holders.0.sort_by_key(|(range, _)| range.start);

        for (name, reader) in relocations {
            let start = match name {
                "reloc.CODE" => code_start,
                "reloc.DATA" => data_start,
                _ => continue,
            };
            for relocation in reader.entries() {
                let relocation = Some(relocation?).filter(|relocation| holds_address(relocation.ty));
                let Some(relocation) = relocation else { continue };
                let target = *items.get(relocation.index as usize).context("a relocation has no symbol")?;
                let before = found.held.len();
                found.held.extend(holders.at(start + u64::from(relocation.offset)).map(|holder| (holder, target)));
                if found.held.len() == before {
                    found.held.push((Item::Variable, target));
                }
            }
        }
        Ok(found)
    }
}
