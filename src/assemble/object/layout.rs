//! Sizes every fragment, then merges the fragments into their sections' bytes.
//!
//! Jumps start short and only ever grow. Each pass is linear and follows the one in GNU as, so that the same jumps
//! stay short. That takes a few passes, or a hundred for a megabyte of aligned loops. Past `MAX_PASSES` every jump is
//! made long.

use super::section::{Fixup, Position, padding, write_leb128, write_padding};
use super::{FixupKind, FragmentKind, ObjectBuilder};
use tabcc_elf::abi;
use tabcc_isa::x86;

const MAX_PASSES: usize = 1000;
const MAX_ROUNDS: usize = 32;
const SHORT_JUMP: u32 = 2;

/// Where a jump goes, if that is in its own section: the bytes and fragments before the place.
type Destination = Option<(i64, u32)>;

impl ObjectBuilder {
    pub(super) fn lay_out(&mut self) {
        // A LEB128 number may measure another section, so sections that have one go round again.
        let mut measuring = Vec::new();
        for section in 0..self.sections.len() {
            let mut kinds = self.sections[section].fragments.iter().map(|fragment| fragment.kind);
            if kinds.any(|kind| matches!(kind, FragmentKind::Leb128 { .. } | FragmentKind::Fill(_))) {
                measuring.push(section);
            }
            self.relax(section);
        }
        for _ in 0..MAX_ROUNDS {
            if measuring.iter().filter(|&&section| self.relax(section)).count() == 0 {
                return;
            }
        }
        self.error("the sizes of some directives depend on each other and never settle");
    }

    fn destination(&self, section: usize, index: usize) -> Destination {
        let fragment = &self.sections[section].fragments[index];
        let resolved = self.resolve(fragment.value).ok()?;
        let (symbol, position) = resolved.symbol?;
        let position = position.filter(|position| position.section as usize == section && resolved.base.is_none())?;
        let offset = (position.bytes as i64).wrapping_add(resolved.addend);
        self.is_settled(symbol, fragment.value.modifier, true).then_some((offset, position.fragments))
    }

    /// Gives whether any size changed.
    fn relax(&mut self, section: usize) -> bool {
        let count = self.sections[section].fragments.len();
        let destinations: Vec<Destination> = (0..count).map(|index| self.destination(section, index)).collect();
        // How many alignments come before each place. Growth before one may be absorbed by it.
        let mut regions = vec![0u32; count + 1];
        let (mut shift, mut changed) = (0u32, false);
        for (index, fragment) in self.sections[section].fragments.iter_mut().enumerate() {
            regions[index + 1] = regions[index] + matches!(fragment.kind, FragmentKind::Align { .. }) as u32;
            let old = fragment.size;
            match &mut fragment.kind {
                FragmentKind::Jump { cond, long } => {
                    *long |= destinations[index].is_none();
                    fragment.size = jump_size(*cond, *long);
                }
                FragmentKind::Align { log, limit, .. } => {
                    fragment.size = padding(fragment.at.wrapping_add(shift), *log, *limit)
                }
                _ => {}
            }
            changed |= old != fragment.size;
            shift = shift.wrapping_add(fragment.size);
            fragment.shift = shift;
        }
        let mut start = 0;
        for pass in 0..MAX_PASSES + MAX_ROUNDS {
            let Some(first) = self.grow(section, start, &destinations, &regions, pass >= MAX_PASSES) else { break };
            // Earlier jumps that are still short cannot reach as far as the change.
            let fragments = &self.sections[section].fragments;
            start = fragments.partition_point(|fragment| fragment.at.saturating_add(128) < fragments[first].at);
            changed = true;
        }
        changed
    }

    /// One pass from `start` on. Gives the first fragment whose size changed.
    fn grow(
        &mut self,
        section: usize,
        start: usize,
        destinations: &[Destination],
        regions: &[u32],
        all_long: bool,
    ) -> Option<usize> {
        let (mut shift, mut changed) =
            (self.sections[section].fragments[..start].last().map_or(0, |last| last.shift), None);
        for (index, destination) in destinations.iter().enumerate().skip(start) {
            let fragments = &self.sections[section].fragments;
            let fragment = &fragments[index];
            let (address, mut kind) = (fragment.at.wrapping_add(shift), fragment.kind);
            let size = match (&mut kind, *destination) {
                (FragmentKind::Jump { cond, long: long @ false }, Some((bytes, before))) => {
                    let mut target = bytes
                        .wrapping_add(before.checked_sub(1).map_or(0, |last| fragments[last as usize].shift.into()));
                    let end = address as i64 + SHORT_JUMP as i64;
                    if before as usize > index {
                        let stretch = shift as i64 - fragment.shift.wrapping_sub(fragment.size) as i64;
                        let moves = stretch <= 0 || regions[before as usize] == regions[index];
                        target = if moves { target.wrapping_add(stretch) } else { target.max(end) };
                    }
                    *long = all_long || i8::try_from(target.wrapping_sub(end)).is_err();
                    jump_size(*cond, *long)
                }
                (FragmentKind::Jump { .. }, _) => fragment.size,
                (FragmentKind::Align { log, limit, .. }, _) => padding(address, *log, *limit),
                (FragmentKind::Leb128 { signed }, _) => {
                    let mut bytes = Vec::new();
                    write_leb128(self.resolve_number(fragment.value).unwrap_or(0), *signed, 0, &mut bytes);
                    (bytes.len() as u32).max(if all_long { fragment.size } else { 0 })
                }
                (FragmentKind::Fill(_), _) => {
                    self.resolve_number(fragment.value).map_or(0, |count| count.clamp(0, i32::MAX.into()) as u32)
                }
            };
            let fragment = &mut self.sections[section].fragments[index];
            changed = changed.or((size != fragment.size).then_some(index));
            shift = shift.wrapping_add(size);
            (fragment.kind, fragment.size, fragment.shift) = (kind, size, shift);
        }
        changed
    }

    pub(super) fn flatten(&mut self) {
        for section in 0..self.sections.len() {
            if self.sections[section].fragments.is_empty() || self.sections[section].spec.kind == abi::SHT_NOBITS {
                continue;
            }
            let fragments = &self.sections[section].fragments;
            if !self.allow_fill(fragments.iter().map(|fragment| fragment.size as u64).sum()) {
                return;
            }
            let mut merged = Vec::with_capacity(self.sections[section].size() as usize);
            let plain = std::mem::take(&mut self.sections[section].data);
            let mut copied = 0;
            for index in 0..self.sections[section].fragments.len() {
                let at = self.sections[section].fragments[index].at as usize;
                merged.extend_from_slice(&plain[copied..at]);
                copied = at;
                if let Err(message) = self.write_fragment(section, index, &mut merged) {
                    self.location = self.sections[section].fragments[index].location;
                    self.error(message);
                }
            }
            merged.extend_from_slice(&plain[copied..]);
            self.sections[section].data = merged;
        }
    }

    fn write_fragment(&mut self, section: usize, index: usize, out: &mut Vec<u8>) -> Result<(), String> {
        let fragment = &self.sections[section].fragments[index];
        match fragment.kind {
            FragmentKind::Jump { cond, long } => {
                let end = out.len() as i64 + fragment.size as i64;
                let (opcode, length) = x86::jump_opcode(cond, long);
                out.extend(opcode.into_iter().take(length));
                let Some((bytes, fragments)) = self.destination(section, index) else {
                    let position = Position { section: section as u32, bytes: out.len() as u32, fragments: 0 };
                    let kind =
                        FixupKind::Relative { size: 4, is_branch: true, via_got: abi::R_X86_64_GOTPCREL.0 as u8 };
                    let fixup = Fixup { value: fragment.value.plus(-4), position, kind, location: fragment.location };
                    self.sections[section].fixups.push(fixup);
                    out.extend([0; 4]);
                    return Ok(());
                };
                let shift = self.sections[section].offset(Position { section: 0, bytes: 0, fragments });
                let distance = i32::try_from(bytes.wrapping_add(shift as i64 - end)).ok();
                let distance = distance
                    .filter(|&distance| long || i8::try_from(distance).is_ok())
                    .ok_or("the jump is out of range")?;
                if long { out.extend(distance.to_le_bytes()) } else { out.push(distance as u8) }
            }
            FragmentKind::Align { fill, .. } => write_padding(self.target, fragment.size, fill, out),
            FragmentKind::Leb128 { signed } => {
                write_leb128(self.resolve_number(fragment.value)?, signed, fragment.size, out)
            }
            FragmentKind::Fill(_) if self.resolve_number(fragment.value)? != fragment.size as i64 => {
                return Err("the number of bytes to skip is negative or too large".into());
            }
            FragmentKind::Fill(byte) => write_padding(self.target, fragment.size, Some(byte), out),
        }
        Ok(())
    }
}

fn jump_size(cond: Option<x86::Cond>, long: bool) -> u32 {
    if long { 5 + cond.is_some() as u32 } else { SHORT_JUMP }
}
