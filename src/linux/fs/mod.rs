//! The file tree that guests and tools share.
//!
//! Host folders are mounted as lazily filled caches: changes to names go to the host at once, and contents when a
//! file is closed or saved. A name is checked against the host each time that it is looked up. Every path is resolved
//! here, one name at a time, so `..` and symbolic links can only lead to other parts of this tree.

mod contents;
mod mount;
mod node;
mod survey;
mod view;

pub use node::{Device, Inode, Kind, Ledger, Mapping, Node};
pub use survey::{Content, Record};
pub use view::View;

use crate::abi::errno::*;
use crate::host::{Change, EntryKind, Folder};
use mount::{Mount, tell_host};
use node::Directory;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::{Rc, Weak};

const MOST_LINKS_FOLLOWED: u32 = 40;
const LONGEST_NAME: usize = 255;
pub const LONGEST_PATH: usize = 4096;

/// In nanoseconds.
const SAVE_DELAY: u64 = 50_000_000;
const SAVE_DELAY_PER_BYTE: u64 = 20;

/// What C libraries read to look up users and host names.
const ETC: [(&str, &str); 3] = [
    ("hosts", "127.0.0.1 localhost tabcc\n"),
    ("passwd", "root:x:0:0:root:/root:/bin/sh\nuser:x:1000:1000:user:/home/user:/bin/sh\n"),
    ("group", "root:x:0:\nuser:x:1000:\n"),
];

pub struct Tree {
    pub root: Node,
    last_number: u64,
    /// The wall-clock time of whoever is using the tree.
    pub now: u64,
    last_stamp: u64,
    unsaved: Vec<Weak<Inode>>,
    /// When to save even if the program is still busy, so that killing tabcc loses little.
    save_due: u64,
}

/// Where a path leads: a name in a directory, and what is there now.
pub struct Place {
    pub directory: Node,
    pub name: String,
    pub node: Option<Node>,
}

fn new_node(number: u64, kind: Kind, permissions: u32, time: u64) -> Node {
    Rc::new(Inode {
        number,
        kind,
        permissions: Cell::new(permissions),
        accessed: Cell::new(time),
        modified: Cell::new(time),
        names: RefCell::default(),
        mount: RefCell::default(),
        seen: RefCell::default(),
        unsaved: Cell::new(false),
        mappings: Rc::default(),
        charge: RefCell::default(),
    })
}

fn attach(directory: &Node, name: &str, node: &Node) -> Result<(), Errno> {
    node.names.borrow_mut().push((Rc::downgrade(directory), name.into()));
    directory.directory()?.entries.insert(name.into(), node.clone());
    Ok(())
}

fn detach(directory: &Node, name: &str) -> Result<(), Errno> {
    let node = directory.directory()?.entries.remove(name).ok_or(ENOENT)?;
    node.names.borrow_mut().retain(|entry| !(entry.0.as_ptr() == Rc::as_ptr(directory) && entry.1 == name));
    Ok(())
}

fn same_mount(a: &Inode, b: &Inode) -> bool {
    a.mount.borrow().as_ref().map(Rc::as_ptr) == b.mount.borrow().as_ref().map(Rc::as_ptr)
}

impl Tree {
    pub fn new(now: u64) -> Tree {
        let root = new_node(1, Kind::directory(), 0o755, now);
        root.names.borrow_mut().push((Weak::new(), String::new()));
        let mut tree = Tree { root, last_number: 1, now, last_stamp: 0, unsaved: Vec::new(), save_due: u64::MAX };
        let devices = [
            ("null", Device::Null),
            ("zero", Device::Zero),
            ("full", Device::Full),
            ("random", Device::Random),
            ("urandom", Device::Random),
            ("tty", Device::Terminal),
        ];
        for (name, device) in devices {
            tree.install(&format!("/dev/{name}"), Kind::Device(device), 0o666).expect("the tree is empty");
        }
        for path in ["/tmp", "/dev/shm"] {
            tree.install(path, Kind::directory(), 0o1777).expect("the tree is empty");
        }
        for (name, text) in ETC {
            tree.install(&format!("/etc/{name}"), Kind::file(text.as_bytes().into()), 0o644)
                .expect("the tree is empty");
        }
        tree
    }

    /// A node that no directory holds.
    pub fn anonymous(&mut self, kind: Kind, permissions: u32) -> Node {
        self.last_number += 1;
        new_node(self.last_number, kind, permissions, self.now)
    }

    /// Describes something that is open but is not in the tree. The same `number` is the same inode each time.
    pub fn stand_in(&self, number: u64, kind: Kind) -> Node {
        new_node(1 << 30 | number, kind, 0o600, self.now)
    }

    /// Puts a node at an absolute path, making directories on the way, without telling any host.
    pub fn install(&mut self, path: &str, kind: Kind, permissions: u32) -> Result<Node, Errno> {
        let (folder, name) = path.rsplit_once('/').ok_or(EINVAL)?;
        let mut directory = self.root.clone();
        for name in folder.split('/').filter(|name| !name.is_empty()) {
            directory = match self.child(&directory, name)? {
                Some(child) => child,
                None => {
                    let child = self.anonymous(Kind::directory(), 0o755);
                    attach(&directory, name, &child)?;
                    child
                }
            };
        }
        let node = self.anonymous(kind, permissions);
        attach(&directory, name, &node)?;
        Ok(node)
    }

    /// Names that the tree already has at that place stay, and hide the host's.
    pub fn mount(&mut self, path: &str, folder: Box<dyn Folder>, writable: bool) -> Result<(), Errno> {
        let node = match self.find(&self.root.clone(), path, true) {
            Ok(node) => node,
            Err(_) => self.install(path, Kind::directory(), 0o755)?,
        };
        node.directory()?.partial = true;
        let path = node.path().ok_or(ENOENT)?;
        node.mount.replace(Some(Rc::new(Mount { folder: RefCell::new(folder), writable, path })));
        Ok(())
    }

    fn child(&mut self, directory: &Node, name: &str) -> Result<Option<Node>, Errno> {
        let known = directory.directory()?;
        match name {
            "." => return Ok(Some(directory.clone())),
            ".." => return Ok(Some(directory.parent().unwrap_or_else(|| directory.clone()))),
            _ if name.len() > LONGEST_NAME => return Err(ENAMETOOLONG),
            _ if !known.partial => return Ok(known.entries.get(name).cloned()),
            _ => {}
        }
        let node = known.entries.get(name).cloned();
        drop(known);
        match node {
            Some(node) if !same_mount(&node, directory) || node.refresh() => return Ok(Some(node)),
            Some(_) => detach(directory, name)?,
            None => {}
        }
        let Some((mount, path)) = directory.origin_of_child(name) else { return Ok(None) };
        if name.contains('\\') {
            // Some hosts would take it for several names.
            return Err(ENOENT);
        }
        let entry = match mount.folder.borrow_mut().entry(&path).map_err(Errno::from) {
            Err(ENOENT) => return Ok(None),
            entry => entry?,
        };
        let kind = match entry.kind.clone() {
            EntryKind::File => Kind::File(RefCell::new(Err(entry.size))),
            EntryKind::Directory => Kind::Directory(RefCell::new(Directory { partial: true, ..Directory::default() })),
            EntryKind::Link(text) => Kind::Link(text),
        };
        let node = self.anonymous(kind, 0);
        node.adopt(entry);
        node.mount.replace(Some(mount));
        attach(directory, name, &node)?;
        Ok(Some(node))
    }

    pub fn list(&mut self, directory: &Node) -> Result<Vec<(String, Node)>, Errno> {
        if directory.directory()?.partial
            && let Some((mount, path)) = directory.origin()
        {
            // Those that are known are looked up too, in case they have gone.
            let mut names: BTreeSet<String> = directory.directory()?.entries.keys().cloned().collect();
            names.extend(mount.folder.borrow_mut().list(&path)?);
            for name in names.iter().filter(|name| !name.contains('\\')) {
                self.child(directory, name)?;
            }
        }
        Ok(directory.directory()?.entries.iter().map(|(name, node)| (name.clone(), node.clone())).collect())
    }

    /// Resolves all of a path but its last name, and that too if it is a link and `follow` is set.
    pub fn locate(&mut self, start: &Node, path: &str, follow: bool) -> Result<Place, Errno> {
        if path.is_empty() {
            return Err(ENOENT);
        }
        let names = |path: &str| path.rsplit('/').filter(|name| !name.is_empty()).map(String::from).collect::<Vec<_>>();
        let wants_directory = path.ends_with('/');
        let mut directory = if path.starts_with('/') { self.root.clone() } else { start.clone() };
        let mut pending = names(path);
        let mut followed = 0;
        loop {
            let name = pending.pop().unwrap_or_else(|| ".".into());
            directory.directory()?;
            directory.permit(1)?;
            let node = self.child(&directory, &name)?;
            if let Some(Kind::Link(text)) = node.as_ref().map(|node| &node.kind)
                && (follow || wants_directory || !pending.is_empty())
            {
                followed += 1;
                if followed > MOST_LINKS_FOLLOWED {
                    return Err(ELOOP);
                }
                if text.starts_with('/') {
                    directory = self.root.clone();
                }
                pending.extend(names(text));
            } else if !pending.is_empty() {
                directory = node.ok_or(ENOENT)?;
            } else if wants_directory && node.as_ref().is_some_and(|node| !node.is_directory()) {
                return Err(ENOTDIR);
            } else {
                return Ok(Place { directory, name, node });
            }
        }
    }

    pub fn find(&mut self, start: &Node, path: &str, follow: bool) -> Result<Node, Errno> {
        self.locate(start, path, follow)?.node.ok_or(ENOENT)
    }

    fn prepare_entry(&self, place: &Place) -> Result<(), Errno> {
        if place.directory.path().ok_or(ENOENT)?.len() + place.name.len() >= LONGEST_PATH {
            return Err(ENAMETOOLONG);
        }
        if place.name.contains('\\') && place.directory.mount.borrow().is_some() {
            return Err(EINVAL);
        }
        place.directory.permit(2)?;
        place.directory.modified.set(self.now);
        Ok(())
    }

    pub fn create(&mut self, place: &Place, kind: Kind, permissions: u32) -> Result<Node, Errno> {
        if place.node.is_some() {
            return Err(EEXIST);
        }
        self.prepare_entry(place)?;
        let mode = permissions & 0o777;
        let change = match &kind {
            Kind::File(_) => Some(Change::Write { contents: &[], mode, appends: true }),
            Kind::Directory(_) => Some(Change::CreateDirectory { mode }),
            Kind::Link(text) => Some(Change::CreateSymbolicLink { text }),
            _ => None,
        };
        let on_host = change.is_some();
        if let Some(change) = change {
            tell_host(place.directory.origin_of_child(&place.name), change)?;
        }
        let node = self.anonymous(kind, permissions);
        node.modified.set(self.stamp());
        attach(&place.directory, &place.name, &node)?;
        if on_host && let Some(mount) = place.directory.mount.borrow().clone() {
            node.mount.replace(Some(mount));
            node.directory().into_iter().for_each(|mut directory| directory.partial = true);
            node.contents().into_iter().for_each(|mut contents| contents.mark_saved());
            node.note_own_change();
        }
        Ok(node)
    }

    pub fn link(&mut self, node: &Node, place: &Place) -> Result<(), Errno> {
        match () {
            _ if place.node.is_some() => return Err(EEXIST),
            _ if node.is_directory() => return Err(EPERM),
            _ if !same_mount(node, &place.directory) => return Err(EXDEV),
            _ => self.prepare_entry(place)?,
        }
        if let Some((_, existing)) = node.origin() {
            tell_host(place.directory.origin_of_child(&place.name), Change::CreateHardLink { existing: &existing })?;
        }
        attach(&place.directory, &place.name, node)
    }

    /// Checks that an entry may go, and reads a file that is still open while the host has it.
    fn prepare_removal(&mut self, place: &Place, node: &Node) -> Result<(), Errno> {
        if node.is_directory() {
            if matches!(place.name.as_str(), "." | "..") || !same_mount(node, &place.directory) {
                return Err(EBUSY);
            }
            if !self.list(node)?.is_empty() {
                return Err(ENOTEMPTY);
            }
        } else if matches!(node.kind, Kind::File(_)) && Rc::strong_count(node) > 2 {
            // One that cannot be read may still be removed.
            node.contents().ok();
        }
        self.prepare_entry(place)
    }

    pub fn remove(&mut self, place: &Place) -> Result<(), Errno> {
        let node = place.node.as_ref().ok_or(ENOENT)?;
        self.prepare_removal(place, node)?;
        if node.mount.borrow().is_some() {
            let change = if node.is_directory() { Change::RemoveDirectory } else { Change::RemoveFile };
            tell_host(place.directory.origin_of_child(&place.name), change)?;
        }
        detach(&place.directory, &place.name)
    }

    pub fn rename(&mut self, from: &Place, to: &Place) -> Result<(), Errno> {
        let node = from.node.as_ref().ok_or(ENOENT)?;
        if [from, to].iter().any(|place| matches!(place.name.as_str(), "." | "..")) {
            return Err(EBUSY);
        }
        // A FIFO or a socket is only ever in memory, even in a real folder.
        let on_host = !matches!(node.kind, Kind::Fifo | Kind::Socket);
        if !same_mount(&from.directory, &to.directory) || (on_host && !same_mount(node, &from.directory)) {
            return Err(EXDEV);
        }
        if std::iter::successors(Some(to.directory.clone()), |node| node.parent()).any(|above| Rc::ptr_eq(&above, node))
        {
            return Err(EINVAL);
        }
        match &to.node {
            Some(old) if Rc::ptr_eq(old, node) => return Ok(()),
            Some(old) if old.is_directory() && !node.is_directory() => return Err(EISDIR),
            Some(old) if !old.is_directory() && node.is_directory() => return Err(ENOTDIR),
            Some(old) => self.prepare_removal(to, old)?,
            None => self.prepare_entry(to)?,
        }
        self.prepare_entry(from)?;
        if on_host && let Some((_, to)) = to.directory.origin_of_child(&to.name) {
            tell_host(from.directory.origin_of_child(&from.name), Change::Rename { to: &to })?;
        }
        match to.node {
            Some(_) if on_host => detach(&to.directory, &to.name)?,
            Some(_) => self.remove(to)?,
            None => {}
        }
        detach(&from.directory, &from.name)?;
        attach(&to.directory, &to.name, node)
    }

    /// The time for a change to a file. Each seeded job's clock starts afresh, but `make` must see changes in order.
    pub fn stamp(&mut self) -> u64 {
        self.last_stamp = self.now.max(self.last_stamp + 1);
        self.last_stamp
    }

    /// Records that a file's contents have changed.
    pub fn touch(&mut self, node: &Node) {
        node.modified.set(self.stamp());
        self.keep_saving(node);
    }

    /// Has the file written to its host by `save_all`, and again each time for as long as it is mapped.
    pub fn keep_saving(&mut self, node: &Node) {
        if node.mount.borrow().is_some() && !node.unsaved.replace(true) {
            self.unsaved.retain(|known| known.strong_count() > 0 && known.as_ptr() != Rc::as_ptr(node));
            self.save_later(node);
        }
    }

    /// A larger file waits longer, so that saving stays a small part of a run.
    fn save_later(&mut self, node: &Node) {
        self.unsaved.push(Rc::downgrade(node));
        self.save_due = self.save_due.min(self.now + SAVE_DELAY + node.size() * SAVE_DELAY_PER_BYTE);
    }

    pub fn is_save_due(&self) -> bool {
        self.now >= self.save_due
    }

    /// Writes changed files to their hosts, and gives the first that could not be written.
    pub fn save_all(&mut self) -> Result<(), (String, Errno)> {
        let mut result = Ok(());
        self.save_due = u64::MAX;
        for node in std::mem::take(&mut self.unsaved).iter().filter_map(Weak::upgrade) {
            match node.save() {
                Ok(()) if node.unsaved.get() => self.save_later(&node),
                Ok(()) => {}
                Err(errno) => {
                    node.unsaved.set(false);
                    result = result.and(Err((node.path().unwrap_or_default(), errno)));
                }
            }
        }
        result
    }
}
