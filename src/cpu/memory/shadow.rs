//! In a checked process every byte has a shadow, which says whether it may be used and which of its bits are undefined.
//!
//! The top bit of a shadow forbids the byte. The other seven are the byte's undefined bits, with its top two sharing
//! one, so that translated code needs a single load to know that all is well.

use super::{Access, Memory, MemoryFault, PAGE, page_of};
use crate::op::mask;
use std::slice::from_raw_parts_mut;

pub const DEFINED: u8 = 0;
pub const UNDEFINED: u8 = 0x7f;
pub const FORBIDDEN: u8 = 0x80;

/// Wholly undefined, because an undefined value was stored here. It borrows a pattern that programs do not make.
pub(crate) const COPIED: u8 = 0x55;

pub(crate) fn from_taint(taint: u64) -> [u8; 8] {
    let encode = |bits: u8| match bits & 0x3f | bits & bits >> 1 & 0x40 {
        UNDEFINED => COPIED,
        COPIED => COPIED - 1,
        shadow => shadow,
    };
    let mut shadows = taint.to_le_bytes();
    if taint != 0 {
        shadows.iter_mut().for_each(|bits| *bits = encode(*bits));
    }
    shadows
}

pub(crate) fn to_taint(shadows: [u8; 8], forbidden_is_undefined: bool) -> u64 {
    let decode = |shadow: u8| match shadow {
        FORBIDDEN.. if !forbidden_is_undefined => 0,
        FORBIDDEN.. | COPIED => 0xff,
        _ => shadow | (shadow & 0x40) << 1,
    };
    if shadows == [DEFINED; 8] { 0 } else { u64::from_le_bytes(shadows.map(decode)) }
}

/// The index of the first shadow that has any of these bits.
pub fn find(shadows: &[u8], bits: u8) -> Option<usize> {
    let is_clear = |word: &&[u8; 8]| u64::from_le_bytes(**word) & u64::from_le_bytes([bits; 8]) == 0;
    let clear = 8 * shadows.as_chunks().0.iter().take_while(is_clear).count();
    shadows[clear..].iter().position(|shadow| shadow & bits != 0).map(|index| clear + index)
}

/// As `slice::fill`, which in WebAssembly is a slow call however short the slice.
pub fn fill(bytes: &mut [u8], value: u8) {
    const LONG: usize = 256;
    let word = std::hint::black_box(u64::from(value) * 0x0101_0101_0101_0101).to_le_bytes();
    match bytes.last_chunk_mut() {
        Some(last) => *last = word,
        None => return bytes.iter_mut().for_each(|byte| *byte = std::hint::black_box(value)),
    }
    if bytes.len() < LONG { bytes.as_chunks_mut().0.fill(word) } else { bytes.fill(value) }
}

/// What is forbidden stays so, and passes for defined when it is copied.
fn overwrite(shadows: &mut [u8], new: impl Iterator<Item = u8>) {
    for (shadow, new) in shadows.iter_mut().zip(new).filter(|(shadow, _)| **shadow < FORBIDDEN) {
        *shadow = if new < FORBIDDEN { new } else { DEFINED };
    }
}

/// Part of one page.
pub struct Piece<'a> {
    pub bytes: &'a mut [u8],
    pub shadows: &'a mut [u8],
}

impl Memory {
    pub fn is_shadowed(&self) -> bool {
        self.space.is_shadowed
    }

    pub(crate) fn start_shadowing(&mut self) {
        self.window.revoke_all();
        self.window.add_shadows();
        self.space.is_shadowed = true;
    }

    /// At most `most` bytes, up to the end of their page. They may be changed only if `access` is a write.
    #[inline]
    pub fn piece(&mut self, address: u64, most: u64, access: Access) -> Result<Piece<'_>, MemoryFault> {
        assert!(self.is_shadowed(), "only a checked process has shadows");
        let size = most.min(PAGE - address % PAGE) as usize;
        if self.window.locate(address, size as u64, access == Access::Write).is_none() {
            self.admit(address, access)?;
            self.has_tripped |= self.traps.watches(address, size as u64, access);
            self.code_changed |= access == Access::Write && self.watched.contains_key(&page_of(address));
        }
        let host = self.window.base.wrapping_add(address as usize & self.window.mask);
        // SAFETY: an admitted page is at its place in the window, and its shadow is too.
        let (bytes, shadows) = unsafe {
            (from_raw_parts_mut(host, size), from_raw_parts_mut(host.add(self.window.shadow_distance), size))
        };
        Ok(Piece { bytes, shadows })
    }

    /// The shadows of a short range that is in the window already, as nearly every one is.
    #[inline(always)]
    fn shadows_at_hand(&mut self, address: u64, length: u64, access: Access) -> Option<&mut [u8]> {
        if length > PAGE || !self.is_shadowed() {
            return None;
        }
        let host = self.window.locate(address, length, access == Access::Write)?;
        // SAFETY: the window has just vouched for these bytes, and has their shadows.
        Some(unsafe { from_raw_parts_mut(host.add(self.window.shadow_distance), length as usize) })
    }

    /// Visits a range piece by piece, each with its offset, until the visitor gives something.
    #[inline]
    pub fn search<T>(
        &mut self,
        address: u64,
        length: u64,
        access: Access,
        mut visit: impl FnMut(u64, Piece) -> Option<T>,
    ) -> Result<Option<T>, MemoryFault> {
        let mut done = 0;
        while done < length {
            let piece = self.piece(address.wrapping_add(done), length - done, access)?;
            let size = piece.bytes.len() as u64;
            if let Some(found) = visit(done, piece) {
                return Ok(Some(found));
            }
            done += size;
        }
        Ok(None)
    }

    /// Changes a range piece by piece, each with its offset.
    #[inline]
    pub fn change(&mut self, address: u64, length: u64, mut visit: impl FnMut(u64, Piece)) -> Result<(), MemoryFault> {
        let visit = |offset, piece: Piece| {
            visit(offset, piece);
            None::<()>
        };
        self.search(address, length, Access::Write, visit).map(drop)
    }

    /// The address of the first byte whose shadow has any of these bits.
    #[inline]
    pub fn first_flaw(
        &mut self,
        address: u64,
        length: u64,
        access: Access,
        bits: u8,
    ) -> Result<Option<u64>, MemoryFault> {
        if let Some(shadows) = self.shadows_at_hand(address, length, access) {
            return Ok(find(shadows, bits).map(|index| address + index as u64));
        }
        self.search(address, length, access, |offset, piece| Some(address + offset + find(piece.shadows, bits)? as u64))
    }

    /// Sets the shadows of whatever is mapped in a range, even if it is read-only.
    pub fn mark(&mut self, mut address: u64, length: u64, shadow: u8) {
        if let Some(shadows) = self.shadows_at_hand(address, length, Access::Write) {
            return fill(shadows, shadow);
        }
        let end = address.saturating_add(length);
        while address < end {
            let access = self.piece(address, 1, Access::Write).map_or(Access::Read, |_| Access::Write);
            if let Ok(piece) = self.piece(address, end - address, access) {
                piece.shadows.fill(shadow);
            }
            address = page_of(address).saturating_add(PAGE);
        }
    }

    /// Those past `size` are defined.
    pub(crate) fn load_shadows(&mut self, address: u64, size: u8) -> Result<[u8; 8], MemoryFault> {
        let mut shadows = [DEFINED; 8];
        if let Some(&mut word) = self.shadows_at_hand(address, 8, Access::Read).and_then(<[u8]>::first_chunk_mut) {
            return Ok((u64::from_le_bytes(word) & mask(size)).to_le_bytes());
        }
        self.search(address, size.into(), Access::Read, |offset, piece| {
            shadows[offset as usize..].iter_mut().zip(piece.shadows).for_each(|(to, from)| *to = *from);
            None::<()>
        })?;
        Ok(shadows)
    }

    pub(crate) fn store_shadows(&mut self, address: u64, shadows: &[u8]) -> Result<(), MemoryFault> {
        if let Some(old) = self.shadows_at_hand(address, shadows.len() as u64, Access::Write) {
            overwrite(old, shadows.iter().copied());
            return Ok(());
        }
        let visit = |offset, piece: Piece| overwrite(piece.shadows, shadows[offset as usize..].iter().copied());
        self.change(address, shadows.len() as u64, visit)
    }

    /// Both ranges are at most a page long.
    pub(crate) fn copy_shadows(&mut self, to: u64, from: u64, length: u64) -> Result<(), MemoryFault> {
        let mut shadows = Vec::new();
        self.search(from, length, Access::Read, |_, piece| {
            shadows.extend_from_slice(piece.shadows);
            None::<()>
        })?;
        self.store_shadows(to, &shadows)
    }

    /// As `memmove`, with the shadows. `is_permitted` says that neither range has a forbidden byte.
    pub fn copy(&mut self, to: u64, from: u64, length: u64, is_permitted: bool) -> Result<(), MemoryFault> {
        let is_backwards = to.wrapping_sub(from) < length;
        for done in (0..length).step_by(PAGE as usize) {
            let size = (length - done).min(PAGE);
            let offset = if is_backwards { length - done - size } else { done };
            let (to, from) = (to.wrapping_add(offset), from.wrapping_add(offset));
            match self.window.locate(to, size, true).zip(self.window.locate(from, size, false)) {
                Some((to, from)) if is_permitted && self.is_shadowed() => {
                    for plane in [0, self.window.shadow_distance] {
                        // SAFETY: the window has just vouched for these bytes, and has their shadows.
                        unsafe { to.add(plane).copy_from(from.add(plane), size as usize) };
                    }
                }
                _ => {
                    let mut bytes = vec![0; size as usize];
                    self.read(from, &mut bytes)?;
                    self.copy_shadows(to, from, size)?;
                    self.store_bytes(to, &bytes)?;
                }
            }
        }
        Ok(())
    }

    /// What the kernel writes is defined. If it was forbidden, `trespass` tells the checker.
    #[inline(never)]
    pub(super) fn define(&mut self, address: u64, length: u64) {
        if let Ok(Some(flaw)) = self.first_flaw(address, length, Access::Write, FORBIDDEN) {
            self.space.trespass.get_or_insert([address, length, flaw]);
        }
        self.change(address, length, |_, piece| overwrite(piece.shadows, std::iter::repeat(DEFINED))).ok();
    }

    /// The address and length of a write by the kernel, and the first forbidden byte in it.
    pub fn take_trespass(&mut self) -> Option<[u64; 3]> {
        self.space.trespass.take()
    }
}
