//! The C library's routines that work a word at a time. Done here, they touch exactly the bytes that they should,
//! and a report can say how many the caller asked for.

use crate::Checker;
use crate::explain::{Trespass, Use};
use crate::services::Served;
use tabcc_cpu::Machine;
use tabcc_cpu::memory::shadow::{self, DEFINED, FORBIDDEN};
use tabcc_cpu::memory::{Access, MemoryFault};

impl Checker {
    /// Says whether every byte of a range may be used, and reports it if not.
    fn permit(&mut self, machine: &mut Machine, address: u64, size: u64, access: Access) -> Result<bool, MemoryFault> {
        let Some(flaw) = machine.memory.first_flaw(address, size, access, FORBIDDEN)? else { return Ok(true) };
        if !self.is_doomed() {
            self.report_access(machine, Trespass { address, size, access, flaw });
        }
        Ok(false)
    }

    pub(crate) fn copy(&mut self, machine: &mut Machine, to: u64, from: u64, length: u64, may_overlap: bool) -> Served {
        let is_permitted =
            self.permit(machine, from, length, Access::Read)? & self.permit(machine, to, length, Access::Write)?;
        // Compilers copy a struct onto itself with `memcpy`.
        if is_permitted && !may_overlap && to != from && to.abs_diff(from) < length {
            self.report_overlap(machine, to, from, length);
        }
        if !self.is_doomed() {
            machine.memory.copy(to, from, length, is_permitted)?;
        }
        Ok(to)
    }

    pub(crate) fn fill(&mut self, machine: &mut Machine, to: u64, byte: u8, length: u64) -> Served {
        let is_permitted = self.permit(machine, to, length, Access::Write)?;
        machine.memory.change(to, if self.is_doomed() { 0 } else { length }, |_, piece| {
            piece.bytes.fill(byte);
            match is_permitted {
                true => piece.shadows.fill(DEFINED),
                false => piece.shadows.iter_mut().for_each(|shadow| *shadow &= FORBIDDEN),
            }
        })?;
        Ok(to)
    }

    /// How many bytes come before either of two, up to a limit. Each that is looked at must be permitted and defined.
    pub(crate) fn scan(&mut self, machine: &mut Machine, start: u64, limit: u64, [one, other]: [u8; 2]) -> Served {
        let (mut undefined, mut forbidden) = (None, None);
        let found = machine.memory.search(start, limit, Access::Read, |offset, piece| {
            let found = memchr::memchr2(one, other, piece.bytes);
            let shadows = &piece.shadows[..found.map_or(piece.bytes.len(), |index| index + 1)];
            if let Some(index) = shadow::find(shadows, u8::MAX) {
                let address = |index: usize| start + offset + index as u64;
                undefined = undefined.or((shadows[index] < FORBIDDEN && forbidden.is_none()).then(|| address(index)));
                forbidden = forbidden.or(shadow::find(shadows, FORBIDDEN).map(address));
            }
            found.map(|index| offset + index as u64)
        });
        if let Some(address) = undefined {
            let origin = machine.origin_at(address);
            self.report_undefined(machine, Use::String, origin);
        }
        if let Some(flaw) = forbidden {
            self.report_string(
                machine,
                Trespass { address: start, size: flaw + 1 - start, access: Access::Read, flaw },
            );
        }
        Ok(found?.unwrap_or(limit))
    }

    /// As `strcmp`, or with `length` as `memcmp`. The bytes up to the first difference must be permitted and defined.
    pub(crate) fn compare(&mut self, machine: &mut Machine, sides: [u64; 2], length: Option<u64>) -> Served {
        let (mut count, mut outcome) = (0, Ok(0));
        while Some(count) != length && outcome == Ok(0) {
            let [left, right] = sides.map(|start| machine.memory.load(start.wrapping_add(count), 1));
            outcome = left.and_then(|left| Ok(left.wrapping_sub(right?) as u32 as u64));
            count += u64::from(outcome.is_ok());
            if length.is_none() && left == Ok(0) {
                break;
            }
        }
        for start in sides {
            if length.is_none() {
                self.scan(machine, start, count, [0; 2])?;
            } else if self.permit(machine, start, count, Access::Read)?
                && let Some(address) = machine.memory.first_flaw(start, count, Access::Read, u8::MAX)?
            {
                let origin = machine.origin_at(address);
                self.report_undefined(machine, Use::Argument, origin);
            }
        }
        outcome
    }

    /// As `stpcpy`, or with `room` as `stpncpy`.
    pub(crate) fn copy_string(&mut self, machine: &mut Machine, to: u64, from: u64, room: Option<u64>) -> Served {
        let errors = self.errors;
        let length = self.scan(machine, from, room.unwrap_or(u64::MAX), [0; 2])?;
        let (copied, written) = ((length + 1).min(room.unwrap_or(u64::MAX)), room.unwrap_or(length + 1));
        let is_permitted = self.permit(machine, to, written, Access::Write)? && self.errors == errors;
        if is_permitted && to.abs_diff(from) < copied {
            self.report_overlap(machine, to, from, copied);
        }
        if !self.is_doomed() {
            machine.memory.copy(to, from, copied, is_permitted)?;
            machine.memory.change(to + copied, written - copied, |_, piece| {
                piece.bytes.fill(0);
                piece.shadows.iter_mut().for_each(|shadow| *shadow &= FORBIDDEN);
            })?;
        }
        Ok(to + length)
    }
}
