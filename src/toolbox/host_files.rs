//! The files that a tool sees when it is run from a real command line: the computer's own, and the bundle's.

use crate::Bundle;
use std::io::{self, ErrorKind};
use tabcc_linux::{Change, EntryKind, Folder};
use tabcc_platform::{Bytes, Files, SYSROOT, normalize_path};

pub struct HostFiles {
    /// The computer's root folder.
    pub root: Box<dyn Folder>,
    pub bundle: Bundle,
    pub directory: String,
}

impl HostFiles {
    /// The folder that holds a path, and the path within it. The computer resolves `..` itself, as links require.
    fn locate(&mut self, path: &str) -> (&mut dyn Folder, String) {
        match path.strip_prefix('/') {
            Some(_) if path.starts_with(SYSROOT) => (&mut self.bundle, normalize_path("/", path)[1..].into()),
            Some(path) => (&mut *self.root, path.into()),
            None => (&mut *self.root, format!("{}/{path}", self.directory).trim_start_matches('/').into()),
        }
    }
}

impl Files for HostFiles {
    fn read(&mut self, path: &str) -> io::Result<Bytes> {
        let (folder, path) = self.locate(path);
        folder.read(&path)
    }

    fn write(&mut self, path: &str, contents: Bytes, executable: bool) -> io::Result<()> {
        let (folder, path) = self.locate(path);
        // A new file gets its mode, and can replace a program that is running.
        if executable && folder.entry(&path).is_ok_and(|entry| entry.kind == EntryKind::File) {
            folder.apply(&path, Change::RemoveFile)?;
        }
        let mode = if executable { 0o755 } else { 0o644 };
        folder.apply(&path, Change::Write { contents: &contents, mode, appends: false })
    }

    fn remove(&mut self, path: &str) -> io::Result<()> {
        let (folder, path) = self.locate(path);
        // A device, such as /dev/null, has no entry and must stay.
        folder.entry(&path)?;
        folder.apply(&path, Change::RemoveFile)
    }

    fn canonical(&mut self, path: &str) -> io::Result<String> {
        const MOST_LINKS: usize = 40;
        let mut path = normalize_path(&self.directory, path);
        for _ in 0..MOST_LINKS {
            let (folder, inner) = self.locate(&path);
            let EntryKind::Link(text) = folder.entry(&inner)?.kind else { return Ok(path) };
            path = normalize_path(&format!("{path}/.."), &text);
        }
        Err(ErrorKind::InvalidInput.into())
    }

    fn list(&mut self, path: &str) -> io::Result<Vec<String>> {
        let (folder, path) = self.locate(path);
        let mut names = folder.list(&path)?;
        names.sort();
        Ok(names)
    }

    fn modified(&mut self, path: &str) -> io::Result<u64> {
        let target = self.canonical(path)?;
        let (folder, path) = self.locate(&target);
        Ok(folder.entry(&path)?.modified)
    }
}
