//! A file, directory, link or device.

use super::contents::Contents;
use super::mount::Mount;
use crate::abi::errno::*;
use crate::host::Entry;
use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};
use tabcc_cpu::memory::{Account, Frame, SharedPages};

pub type Node = Rc<Inode>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Device {
    Null,
    Zero,
    Full,
    Random,
    Terminal,
}

#[derive(Default)]
pub struct Directory {
    pub entries: BTreeMap<String, Node>,
    /// Whether the host may have names that `entries` lacks.
    pub partial: bool,
}

pub enum Kind {
    /// `Err` holds the size of a file that the host has not been asked for yet.
    File(RefCell<Result<Contents, u64>>),
    Directory(RefCell<Directory>),
    Link(String),
    Device(Device),
    Fifo,
    Socket,
    /// A program that is built into the host.
    Tool(String),
}

impl Kind {
    pub fn file(bytes: tabcc_platform::Bytes) -> Kind {
        Kind::File(RefCell::new(Ok(Contents::new(bytes))))
    }

    pub fn directory() -> Kind {
        Kind::Directory(RefCell::default())
    }
}

pub struct Inode {
    pub number: u64,
    pub kind: Kind,
    pub permissions: Cell<u32>,
    pub accessed: Cell<u64>,
    pub modified: Cell<u64>,
    /// Every directory entry that leads here.
    pub(super) names: RefCell<Vec<(Weak<Inode>, String)>>,
    pub(super) mount: RefCell<Option<Rc<Mount>>>,
    /// What the host last said of it, by which another program's changes are noticed.
    pub(super) seen: RefCell<Option<Entry>>,
    /// Whether the host's copy is out of date.
    pub(super) unsaved: Cell<bool>,
    /// Each shared mapping holds a clone.
    pub(super) mappings: Rc<()>,
    pub(super) charge: RefCell<Option<Charge>>,
}

/// Counts the bytes that a job has added to the tree and that are still there.
pub type Ledger = Rc<Cell<u64>>;

pub(super) struct Charge(Ledger, u64);

impl Drop for Charge {
    fn drop(&mut self) {
        self.0.set(self.0.get() - self.1);
    }
}

impl Inode {
    pub fn directory(&self) -> Result<RefMut<'_, Directory>, Errno> {
        match &self.kind {
            Kind::Directory(directory) => Ok(directory.borrow_mut()),
            _ => Err(ENOTDIR),
        }
    }

    pub fn is_directory(&self) -> bool {
        matches!(self.kind, Kind::Directory(_))
    }

    pub fn contents(&self) -> Result<RefMut<'_, Contents>, Errno> {
        let Kind::File(file) = &self.kind else { return Err(if self.is_directory() { EISDIR } else { EINVAL }) };
        if file.borrow().is_err() {
            let (mount, path) = self.origin().ok_or(EIO)?;
            let mut contents = Contents::new(mount.folder.borrow_mut().read(&path)?);
            contents.mark_saved();
            *file.borrow_mut() = Ok(contents);
        }
        RefMut::filter_map(file.borrow_mut(), |file| file.as_mut().ok()).map_err(|_| EIO)
    }

    /// Empties a file that the host has not been asked for, which then never needs reading.
    pub fn skip_reading(&self) {
        if let Kind::File(file) = &self.kind
            && file.borrow().is_err()
        {
            *file.borrow_mut() = Ok(Contents::new(Default::default()));
        }
    }

    pub fn size(&self) -> u64 {
        match &self.kind {
            Kind::File(file) => file.borrow().as_ref().map_or_else(|size| *size, Contents::size),
            Kind::Directory(_) => 4096,
            Kind::Link(text) => text.len() as u64,
            _ => 0,
        }
    }

    /// The type and permission bits of `st_mode`.
    pub fn mode(&self) -> u32 {
        let kind = match self.kind {
            Kind::File(_) | Kind::Tool(_) => 0o100000,
            Kind::Directory(_) => 0o040000,
            Kind::Link(_) => 0o120000,
            Kind::Device(_) => 0o020000,
            Kind::Fifo => 0o010000,
            Kind::Socket => 0o140000,
        };
        kind | self.permissions.get()
    }

    /// Checks read (4), write (2) and execute (1) permission. The one user owns every file.
    pub fn permit(&self, wanted: u32) -> Result<(), Errno> {
        if wanted & 2 != 0 && self.mount.borrow().as_ref().is_some_and(|mount| !mount.writable) {
            return Err(EROFS);
        }
        if self.permissions.get() >> 6 & wanted == wanted { Ok(()) } else { Err(EACCES) }
    }

    /// Makes a job answer for this node at a new size, if that keeps it within its limit.
    pub fn charge(&self, ledger: &Ledger, size: u64, limit: u64) -> Result<(), Errno> {
        const OVERHEAD: u64 = 1024;
        let mut charge = self.charge.borrow_mut();
        let paid = charge.as_ref().filter(|charge| Rc::ptr_eq(&charge.0, ledger)).map_or(0, |charge| charge.1);
        if size > self.size() && ledger.get() - paid + size + OVERHEAD > limit {
            return Err(ENOSPC);
        }
        ledger.set(ledger.get() + size + OVERHEAD);
        *charge = Some(Charge(ledger.clone(), size + OVERHEAD));
        Ok(())
    }

    pub fn link_count(&self) -> u64 {
        match self.directory() {
            Ok(directory) => 2 + directory.entries.values().filter(|node| node.is_directory()).count() as u64,
            Err(_) => self.names.borrow().len() as u64,
        }
    }

    pub fn parent(&self) -> Option<Node> {
        self.names.borrow().first()?.0.upgrade()
    }

    /// An absolute name, unless the node has been removed.
    pub fn path(&self) -> Option<String> {
        let mut parts = Vec::new();
        let mut entry = self.names.borrow().first()?.clone();
        while let Some(parent) = entry.0.upgrade() {
            parts.push(entry.1);
            entry = parent.names.borrow().first()?.clone();
        }
        parts.reverse();
        entry.1.is_empty().then(|| format!("/{}", parts.join("/")))
    }
}

/// A file that is mapped shared, and so may change at any time.
pub struct Mapping {
    node: Node,
    _token: Rc<()>,
}

impl Mapping {
    pub fn new(node: &Node) -> Rc<Mapping> {
        Rc::new(Mapping { node: node.clone(), _token: node.mappings.clone() })
    }
}

impl SharedPages for Mapping {
    fn identity(&self) -> usize {
        Rc::as_ptr(&self.node).addr()
    }

    fn frame(&self, offset: u64, account: &Account) -> Option<Rc<Frame>> {
        self.node.contents().ok()?.frame(offset, account)
    }
}
