//! The request's files laid over the host's. Nothing that is written reaches the host.

use std::io;
use tabcc_platform::{Bytes, Files, MemoryFiles, normalize_path};

pub struct Overlay<'a> {
    host: &'a mut dyn Files,
    own: MemoryFiles,
    directory: String,
}

impl<'a> Overlay<'a> {
    pub fn new(host: &'a mut dyn Files, files: &[(String, Bytes)]) -> Self {
        let (directory, mut own) = (host.canonical(".").unwrap_or_default(), MemoryFiles::default());
        for (path, contents) in files {
            own.insert(&normalize_path(&directory, path), contents.clone());
        }
        Overlay { host, own, directory }
    }

    fn absolute(&self, path: &str) -> String {
        normalize_path(&self.directory, path)
    }
}

impl Files for Overlay<'_> {
    fn read(&mut self, path: &str) -> io::Result<Bytes> {
        self.own.read(&self.absolute(path)).or_else(|_| self.host.read(path))
    }

    fn write(&mut self, path: &str, contents: Bytes, executable: bool) -> io::Result<()> {
        self.own.write(&self.absolute(path), contents, executable)
    }

    fn remove(&mut self, path: &str) -> io::Result<()> {
        self.own.remove(&self.absolute(path))
    }

    fn canonical(&mut self, path: &str) -> io::Result<String> {
        self.host.canonical(path).or_else(|_| self.own.canonical(&self.absolute(path)))
    }

    fn list(&mut self, folder: &str) -> io::Result<Vec<String>> {
        let Ok(mut names) = self.own.list(&self.absolute(folder)) else { return self.host.list(folder) };
        names.extend(self.host.list(folder).unwrap_or_default());
        tabcc_platform::sort_by(&mut names, Ord::cmp);
        names.dedup();
        Ok(names)
    }

    fn modified(&mut self, path: &str) -> io::Result<u64> {
        self.own.modified(&self.absolute(path)).or_else(|_| self.host.modified(path))
    }
}
