//! The part of the tree that exists only in memory, as plain values that a host can keep and put back.

use super::{Kind, Node, View};
use std::collections::BTreeMap;
use std::io;
use tabcc_platform::Bytes;

#[derive(Clone, Debug)]
pub enum Content {
    Folder,
    File(Bytes),
    /// A symbolic link, with its text.
    Link(String),
}

#[derive(Clone, Debug)]
pub struct Record {
    pub content: Content,
    pub mode: u32,
    pub modified: u64,
}

impl Record {
    /// A file that has not been written keeps its buffer, so no bytes need comparing.
    pub fn is_same(&self, other: &Record) -> bool {
        self.mode == other.mode
            && match (&self.content, &other.content) {
                (Content::Folder, Content::Folder) => true,
                (Content::File(a), Content::File(b)) => std::ptr::eq(&**a, &**b) && self.modified == other.modified,
                (Content::Link(a), Content::Link(b)) => a == b,
                _ => false,
            }
    }
}

impl View<'_> {
    /// Everything at or under a path, by absolute name. Mounted folders, devices, pipes and sockets are left out.
    pub fn survey(&mut self, path: &str) -> io::Result<BTreeMap<String, Record>> {
        let place = self.tree.locate(&self.directory, path, false)?;
        let start = tabcc_platform::normalize_path(&place.directory.path().unwrap_or_default(), &place.name);
        let mut pending: Vec<(String, Node)> = place.node.map(|node| (start, node)).into_iter().collect();
        let mut found = BTreeMap::new();
        while let Some((path, node)) = pending.pop() {
            let content = match &node.kind {
                _ if node.mount.borrow().is_some() => continue,
                Kind::File(_) => Content::File(node.contents()?.whole()),
                Kind::Link(text) => Content::Link(text.clone()),
                Kind::Directory(_) => {
                    let folder = path.trim_end_matches('/');
                    let children = self.tree.list(&node)?.into_iter();
                    pending.extend(children.map(|(name, child)| (format!("{folder}/{name}"), child)));
                    Content::Folder
                }
                _ => continue,
            };
            found.insert(path, Record { content, mode: node.permissions.get(), modified: node.modified.get() });
        }
        Ok(found)
    }

    /// Puts back what `survey` found at an absolute path, whatever the permissions on the way.
    pub fn restore(&mut self, path: &str, record: Record) -> io::Result<()> {
        let node = match record.content {
            Content::File(bytes) => self.tree.install(path, Kind::file(bytes), record.mode)?,
            Content::Link(text) => self.tree.install(path, Kind::Link(text), record.mode)?,
            Content::Folder => match self.tree.find(&self.directory, path, false) {
                Ok(existing) => existing,
                Err(_) => self.tree.install(path, Kind::directory(), record.mode)?,
            },
        };
        node.modified.set(record.modified);
        Ok(())
    }
}
