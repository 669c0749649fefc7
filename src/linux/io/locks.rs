//! Advisory file locks: `fcntl`'s on byte ranges, held by a process, and `flock`'s, held by an open file.

use super::OpenFile;
use crate::process::Pid;
use std::ops::Range;
use std::rc::Weak;

#[derive(Clone)]
pub enum Holder {
    Process(Pid),
    File(Weak<OpenFile>),
}

#[derive(Clone)]
pub struct Lock {
    pub inode: u64,
    pub holder: Holder,
    pub bytes: Range<u64>,
    pub exclusive: bool,
}

impl Lock {
    /// If the two are of one kind and overlap, whether they have one holder.
    fn overlap(&self, other: &Lock) -> Option<bool> {
        let same_holder = match (&self.holder, &other.holder) {
            (Holder::Process(a), Holder::Process(b)) => a == b,
            (Holder::File(a), Holder::File(b)) if a.strong_count() > 0 => a.ptr_eq(b),
            _ => return None,
        };
        let overlaps =
            self.inode == other.inode && self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end;
        overlaps.then_some(same_holder)
    }
}

#[derive(Default)]
pub struct Locks(Vec<Lock>);

impl Locks {
    pub fn obstacle(&self, wanted: &Lock) -> Option<&Lock> {
        self.0.iter().find(|held| held.overlap(wanted) == Some(false) && (held.exclusive || wanted.exclusive))
    }

    /// Clears the holder's locks from the range, and then takes it if `keep` is set.
    pub fn replace(&mut self, lock: Lock, keep: bool) {
        self.0.retain(|held| !matches!(&held.holder, Holder::File(file) if file.strong_count() == 0));
        let cut: Vec<Lock> = self.0.extract_if(.., |held| held.overlap(&lock) == Some(true)).collect();
        for held in cut {
            let remains = [held.bytes.start..lock.bytes.start, lock.bytes.end..held.bytes.end];
            self.0.extend(
                remains.into_iter().filter(|bytes| !bytes.is_empty()).map(|bytes| Lock { bytes, ..held.clone() }),
            );
        }
        self.0.extend(keep.then_some(lock));
    }

    pub fn release_process(&mut self, pid: Pid, inode: Option<u64>) {
        self.0.retain(|held| !matches!(held.holder, Holder::Process(holder) if holder == pid && inode.is_none_or(|inode| inode == held.inode)));
    }
}
