//! Keeps a node and the host's file behind it in step, whichever of them changes.

use super::{Inode, Kind};
use crate::abi::errno::*;
use crate::host::{Change, Entry, EntryKind, Folder};
use std::cell::RefCell;
use std::rc::Rc;

pub struct Mount {
    pub folder: RefCell<Box<dyn Folder>>,
    pub writable: bool,
    /// The absolute path of the mount point.
    pub path: String,
}

pub fn tell_host(origin: Option<(Rc<Mount>, String)>, change: Change) -> Result<(), Errno> {
    match origin {
        Some((mount, _)) if !mount.writable => Err(EROFS),
        Some((mount, path)) => Ok(mount.folder.borrow_mut().apply(&path, change)?),
        None => Ok(()),
    }
}

impl Inode {
    /// The host folder that holds this node, and its path there.
    pub(super) fn origin(&self) -> Option<(Rc<Mount>, String)> {
        let mount = self.mount.borrow().clone()?;
        let path = self.path()?.strip_prefix(&mount.path)?.trim_start_matches('/').to_owned();
        Some((mount, path))
    }

    pub(super) fn origin_of_child(&self, name: &str) -> Option<(Rc<Mount>, String)> {
        self.origin().map(|(mount, path)| (mount, if path.is_empty() { name.into() } else { format!("{path}/{name}") }))
    }

    /// Gives nothing unless the host's file may differ from this node through another program's doing.
    fn ask_host(&self) -> Option<Result<Entry, Errno>> {
        let can_change = self.mount.borrow().as_ref()?.folder.borrow().can_change();
        if !can_change || self.unsaved.get() || self.is_mapped() {
            return None;
        }
        let (mount, path) = self.origin()?;
        Some(mount.folder.borrow_mut().entry(&path).map_err(Errno::from))
    }

    fn is_mapped(&self) -> bool {
        Rc::strong_count(&self.mappings) > 1
    }

    /// Takes in what other programs have done. Says whether the host still has something of this kind by this name.
    pub fn refresh(&self) -> bool {
        let entry = match self.ask_host() {
            Some(Ok(entry)) => entry,
            Some(Err(ENOENT | ENOTDIR)) => return false,
            _ => return true,
        };
        match (&self.kind, &entry.kind) {
            (Kind::Directory(_), EntryKind::Directory) => {}
            (Kind::Link(ours), EntryKind::Link(theirs)) if ours == theirs => {}
            (Kind::File(_), EntryKind::File) if self.seen.borrow().as_ref() == Some(&entry) => {}
            (Kind::File(file), EntryKind::File) => {
                // Whoever is reading a file that has been replaced goes on with the old one.
                let is_replaced = self.seen.borrow().as_ref().is_some_and(|seen| seen.identity != entry.identity);
                if is_replaced && file.borrow().is_ok() {
                    return false;
                }
                *file.borrow_mut() = Err(entry.size);
                self.adopt(entry);
            }
            _ => return false,
        }
        true
    }

    pub(super) fn adopt(&self, entry: Entry) {
        self.permissions.set(entry.mode & 0o7777);
        self.modified.set(entry.modified);
        self.seen.replace(Some(entry));
    }

    /// Follows a change of our own, so that it is not taken for another program's. One that appended meanwhile shows in the size.
    pub(super) fn note_own_change(&self) {
        self.seen.replace(self.ask_host().and_then(Result::ok).filter(|entry| entry.size == self.size()));
    }

    /// Brings the host's copy of a file up to date.
    pub fn save(&self) -> Result<(), Errno> {
        if self.unsaved.get() {
            let mut file = self.contents()?;
            let (contents, appends) = file.unsaved();
            self.write_to_host(contents, appends)?;
            file.mark_saved();
            drop(file);
            self.unsaved.set(self.is_mapped());
            self.note_own_change();
        }
        Ok(())
    }

    /// A file that is open for writing may have become read-only, and the host must open it again.
    fn write_to_host(&self, contents: &[u8], appends: bool) -> Result<(), Errno> {
        let mode = self.permissions.get() & 0o777;
        let is_unlocked = mode & 0o200 == 0 && tell_host(self.origin(), Change::SetMode(mode | 0o200)).is_ok();
        let written = tell_host(self.origin(), Change::Write { contents, mode, appends });
        if is_unlocked { written.and(tell_host(self.origin(), Change::SetMode(mode))) } else { written }
    }

    /// The contents go first, since writing them changes the time.
    fn change_status(&self, change: Change) -> Result<(), Errno> {
        self.refresh();
        self.save()?;
        tell_host(self.origin(), change)?;
        self.note_own_change();
        Ok(())
    }

    pub fn set_permissions(&self, permissions: u32) -> Result<(), Errno> {
        // A guest may not leave a set-user-id program on the host.
        self.change_status(Change::SetMode(permissions & 0o777))?;
        self.permissions.set(permissions);
        Ok(())
    }

    pub fn set_modified(&self, time: u64) -> Result<(), Errno> {
        if !matches!(self.kind, Kind::Link(_)) {
            self.change_status(Change::SetModified(time))?;
        }
        self.modified.set(time);
        Ok(())
    }
}
