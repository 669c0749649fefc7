//! `brk`, `mmap` and their relatives.

use super::*;
use crate::fs::{Device, Kind, Mapping};
use crate::loader::{LOWEST_ADDRESS, MAPPINGS_TOP, STACK_TOP};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use tabcc_cpu::memory::{Account, Backing, Frame, PAGE, Protection, Region, SharedPages};

const SHARED: u64 = 1;
const FIXED: u64 = 0x10;
const ANONYMOUS: u64 = 0x20;
const NO_RESERVE: u64 = 0x4000;
const STACK: u64 = 0x20000;
const FIXED_IF_FREE: u64 = 0x100000;
const MOST_MAPPINGS: usize = 65530;

#[derive(Default)]
struct SharedZeros(RefCell<BTreeMap<u64, Rc<Frame>>>);

impl SharedPages for SharedZeros {
    fn identity(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    fn frame(&self, offset: u64, account: &Account) -> Option<Rc<Frame>> {
        Some(self.0.borrow_mut().entry(offset).or_insert_with(|| Frame::new(account, &[])).clone())
    }
}

fn pages(address: u64, length: u64) -> Result<Range<u64>, Errno> {
    require(address.is_multiple_of(PAGE), EINVAL)?;
    let end = length.checked_next_multiple_of(PAGE).and_then(|length| address.checked_add(length));
    Ok(address..end.filter(|&end| end <= STACK_TOP).ok_or(ENOMEM)?)
}

impl Kernel<'_> {
    /// Refusing here is what makes `malloc` return null, and not the job end, when a program asks for too much.
    fn promise(&mut self, bytes: u64) -> Result<(), Errno> {
        let limit = self.job.limits.memory / 16 * 15;
        let limit = limit.min(self.limit(resource::ADDRESS_SPACE));
        let space = self.machine.memory.space();
        require(space.committed().saturating_add(bytes) <= limit && space.region_count() < MOST_MAPPINGS, ENOMEM)
    }

    fn find_room(&self, length: u64) -> Result<u64, Errno> {
        self.machine
            .memory
            .space()
            .find_free(length, MAPPINGS_TOP)
            .filter(|&start| start >= LOWEST_ADDRESS)
            .ok_or(ENOMEM)
    }

    pub(super) fn set_break(&mut self, end: u64) -> u64 {
        let image = self.process().image.clone();
        let mut heap = image.heap.borrow_mut();
        if !(heap.start..MAPPINGS_TOP).contains(&end) {
            return heap.end;
        }
        let (old, new) = (heap.end.next_multiple_of(PAGE), end.next_multiple_of(PAGE));
        if new < old {
            self.machine.memory.unmap(new..old);
        } else if new > old {
            if self.promise(new - old).is_err() || !self.machine.memory.space().is_free(old..new) {
                return heap.end;
            }
            let region = Region::new(new, Protection::READ_WRITE, Backing::Zeros);
            self.machine.memory.map(old, Region { name: Some("[heap]".into()), committed: true, ..region });
        }
        heap.end = end;
        end
    }

    pub(super) fn map(
        &mut self,
        address: u64,
        length: u64,
        protection: u64,
        flags: u64,
        fd: u64,
        offset: u64,
    ) -> Outcome {
        require(length != 0 && flags & 3 != 0 && offset.is_multiple_of(PAGE) && offset as i64 >= 0, EINVAL)?;
        let (length, shared) = (pages(0, length)?.end, flags & SHARED != 0);
        let zeros = if shared { Backing::Shared(Rc::new(SharedZeros::default())) } else { Backing::Zeros };
        let mut region = Region::new(0, Protection(protection as u8 & 7), zeros);
        if flags & ANONYMOUS == 0 {
            let file = self.file(fd)?;
            let node = file
                .node()
                .filter(|node| matches!(node.kind, Kind::File(_) | Kind::Device(Device::Zero)))
                .ok_or(ENODEV)?;
            region.may_write = !shared || file.is_writable();
            require(file.is_readable() && (region.may_write || !region.protection.writable()), EACCES)?;
            if let Kind::File(_) = node.kind {
                let bytes = node.contents()?.whole();
                region.backing = if shared { Backing::Shared(Mapping::new(node)) } else { Backing::Copy(bytes) };
                (region.offset, region.name) = (offset, node.path().map(Rc::from));
                if shared && region.may_write {
                    self.system.tree.keep_saving(node);
                }
            }
        }
        region.committed = region.protection.writable() && flags & (NO_RESERVE | STACK) == 0;
        self.promise(if region.committed { length } else { 0 })?;
        let fixed = flags & (FIXED | FIXED_IF_FREE) != 0;
        let is_free = |range: &Range<u64>| self.machine.memory.space().is_free(range.clone());
        let start = match pages(if fixed { address } else { address / PAGE * PAGE }, length) {
            Ok(range) if fixed && range.start < LOWEST_ADDRESS => return fail(EPERM),
            Ok(range) if flags & FIXED != 0 || (range.start >= LOWEST_ADDRESS && is_free(&range)) => range.start,
            wanted if fixed => return fail(wanted.err().unwrap_or(EEXIST)),
            _ => self.find_room(length)?,
        };
        self.machine.memory.map(start, Region { end: start + length, ..region });
        Ok(start)
    }

    pub(super) fn unmap(&mut self, address: u64, length: u64) -> Outcome {
        require(length != 0, EINVAL)?;
        self.machine.memory.unmap(pages(address, length).map_err(|_| EINVAL)?);
        Ok(0)
    }

    pub(super) fn protect(&mut self, address: u64, length: u64, protection: u64) -> Outcome {
        let (range, protection, space) =
            (pages(address, length)?, Protection(protection as u8 & 7), self.machine.memory.space());
        require(space.is_mapped(range.clone()) && space.region_count() < MOST_MAPPINGS, ENOMEM)?;
        require(
            !protection.writable() || space.overlapping(range.clone()).all(|(_, region)| region.may_write),
            EACCES,
        )?;
        self.machine.memory.protect(range, protection);
        Ok(0)
    }

    pub(super) fn remap(&mut self, address: u64, length: u64, new_length: u64, flags: u64, wanted: u64) -> Outcome {
        const MAY_MOVE: u64 = 1;
        const MOVE_TO: u64 = 3;
        require(length != 0 && new_length != 0 && matches!(flags, 0 | MAY_MOVE | MOVE_TO), EINVAL)?;
        let (old, new_length) = (pages(address, length)?, pages(0, new_length)?.end);
        let (start, region) =
            self.machine.memory.space().region_at(address).filter(|found| found.1.end >= old.end).ok_or(EFAULT)?;
        let (region, kept) = (region.clone(), new_length.min(old.end - address));
        self.promise(if region.committed { new_length - kept } else { 0 })?;
        let fits = |grown: Range<u64>| grown.end <= old.end || self.machine.memory.space().is_free(old.end..grown.end);
        let destination = match flags {
            MOVE_TO => {
                let range = pages(wanted, new_length)?;
                require(wanted >= LOWEST_ADDRESS && (range.end <= address || old.end <= wanted), EINVAL)?;
                self.machine.memory.unmap(range);
                wanted
            }
            _ if pages(address, new_length).is_ok_and(fits) => address,
            MAY_MOVE => self.find_room(new_length)?,
            _ => return fail(ENOMEM),
        };
        let memory = &mut self.machine.memory;
        memory.unmap(address + kept..old.end);
        if destination != address {
            memory.relocate(address..address + kept, destination);
        }
        if new_length > kept {
            let offset = region.offset + (address - start) + kept;
            memory.map(destination + kept, Region { end: destination + new_length, offset, ..region });
        }
        Ok(destination)
    }

    pub(super) fn advise(&mut self, address: u64, length: u64, advice: u64) -> Outcome {
        const DONT_NEED: u64 = 4;
        let range = pages(address, length)?;
        require(self.machine.memory.space().is_mapped(range.clone()), ENOMEM)?;
        if advice == DONT_NEED {
            self.machine.memory.discard(range);
        }
        Ok(0)
    }
}
