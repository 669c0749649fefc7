//! The tree as the toolchain sees it: whole files, from a working directory.

use super::contents::Contents;
use super::{Kind, Node, Tree};
use crate::abi::errno::*;
use std::io;
use tabcc_platform::{Bytes, Files};

pub struct View<'a> {
    pub(crate) tree: &'a mut Tree,
    pub(crate) directory: Node,
}

impl View<'_> {
    /// Makes a folder and any that are missing above it.
    pub fn create_folder(&mut self, path: &str) -> io::Result<()> {
        let ends = path.match_indices('/').map(|(index, _)| index).chain([path.len()]);
        for end in ends.filter(|&end| end > 0) {
            let place = self.tree.locate(&self.directory, &path[..end], true)?;
            match &place.node {
                Some(node) => drop(node.directory()?),
                None => drop(self.tree.create(&place, Kind::directory(), 0o755)?),
            }
        }
        Ok(())
    }

    pub fn create_symbolic_link(&mut self, path: &str, text: &str) -> io::Result<()> {
        let place = self.tree.locate(&self.directory, path, false)?;
        self.tree.create(&place, Kind::Link(text.into()), 0o777)?;
        Ok(())
    }

    /// Describes what a path leads to, following links.
    pub fn entry(&mut self, path: &str) -> io::Result<crate::Entry> {
        let node = self.tree.find(&self.directory, path, true)?;
        let kind = if node.is_directory() { crate::EntryKind::Directory } else { crate::EntryKind::File };
        Ok(crate::Entry {
            kind,
            mode: node.permissions.get(),
            size: node.size(),
            modified: node.modified.get(),
            identity: node.number,
        })
    }
}

impl Files for View<'_> {
    fn read(&mut self, path: &str) -> io::Result<Bytes> {
        let node = self.tree.find(&self.directory, path, true)?;
        node.permit(4)?;
        Ok(if matches!(node.kind, Kind::Device(_)) { Bytes::new() } else { node.contents()?.whole() })
    }

    fn write(&mut self, path: &str, contents: Bytes, executable: bool) -> io::Result<()> {
        let place = self.tree.locate(&self.directory, path, true)?;
        let node = match &place.node {
            Some(node) => node.clone(),
            None => self.tree.create(&place, Kind::file(Bytes::new()), 0o644)?,
        };
        node.permit(2)?;
        match &node.kind {
            Kind::File(file) => *file.borrow_mut() = Ok(Contents::new(contents)),
            Kind::Device(_) => return Ok(()),
            Kind::Directory(_) => return Err(EISDIR.into()),
            _ => return Err(EACCES.into()),
        }
        self.tree.touch(&node);
        Ok(if executable { node.set_permissions(node.permissions.get() | 0o111) } else { node.save() }?)
    }

    fn remove(&mut self, path: &str) -> io::Result<()> {
        let place = self.tree.locate(&self.directory, path, false)?;
        Ok(self.tree.remove(&place)?)
    }

    fn modified(&mut self, path: &str) -> io::Result<u64> {
        Ok(self.entry(path)?.modified)
    }

    fn canonical(&mut self, path: &str) -> io::Result<String> {
        Ok(self.tree.find(&self.directory, path, true)?.path().ok_or(ENOENT)?)
    }

    fn list(&mut self, folder: &str) -> io::Result<Vec<String>> {
        let node = self.tree.find(&self.directory, folder, true)?;
        Ok(self.tree.list(&node)?.into_iter().map(|(name, _)| name).collect())
    }
}
