//! Whole-file access, which is all that a compiler, assembler or linker needs.

use bytes::Bytes;
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};

/// Paths use `/`. A relative one starts at the host's working directory.
pub trait Files {
    /// A host returns the same buffer for as long as it knows a file to be unchanged,
    /// so a cache may compare addresses before it compares contents.
    fn read(&mut self, path: &str) -> io::Result<Bytes>;

    /// Replaces the file as a whole.
    fn write(&mut self, path: &str, contents: Bytes, executable: bool) -> io::Result<()>;

    fn remove(&mut self, path: &str) -> io::Result<()>;

    /// The absolute name of an existing file or folder, the same however it was reached.
    fn canonical(&mut self, path: &str) -> io::Result<String>;

    /// The names in a folder, sorted.
    fn list(&mut self, folder: &str) -> io::Result<Vec<String>>;

    /// When a file or folder last changed, in nanoseconds. On a host with no clock, all are equally old.
    fn modified(&mut self, path: &str) -> io::Result<u64> {
        self.canonical(path).map(|_| 0)
    }
}

/// What follows the last `/`.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether a file that comes with no mode is taken to be executable: an ELF file, or a script.
pub fn is_executable(contents: &[u8]) -> bool {
    contents.starts_with(b"\x7fELF") || contents.starts_with(b"#!")
}

/// Words an error as `strerror` does, and alike on every host.
pub fn describe_error(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::NotFound => "No such file or directory".into(),
        ErrorKind::PermissionDenied => "Permission denied".into(),
        ErrorKind::IsADirectory => "Is a directory".into(),
        ErrorKind::NotADirectory => "Not a directory".into(),
        ErrorKind::ReadOnlyFilesystem => "Read-only file system".into(),
        ErrorKind::StorageFull => "No space left on device".into(),
        _ => error.to_string(),
    }
}

/// Makes `path` absolute from `directory`, resolving `.` and `..` by their spelling alone.
pub fn normalize_path(directory: &str, path: &str) -> String {
    let start = if path.starts_with('/') { "" } else { directory };
    let mut parts = Vec::new();
    for part in start.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    format!("/{}", parts.join("/"))
}

/// Files by absolute name, with `/` as the working directory. Folders exist where files do.
#[derive(Clone, Default)]
pub struct MemoryFiles(BTreeMap<String, Bytes>);

impl MemoryFiles {
    pub fn insert(&mut self, path: &str, contents: impl Into<Bytes>) {
        self.0.insert(normalize_path("/", path), contents.into());
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Bytes)> {
        self.0.iter().map(|(path, contents)| (path.as_str(), contents))
    }

    /// The paths of the files under an absolute folder, relative to it.
    fn under(&self, folder: &str) -> impl Iterator<Item = &str> {
        let prefix = format!("{}/", folder.trim_end_matches('/'));
        self.0.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }
}

impl Files for MemoryFiles {
    fn read(&mut self, path: &str) -> io::Result<Bytes> {
        self.0.get(&normalize_path("/", path)).cloned().ok_or(ErrorKind::NotFound.into())
    }

    fn write(&mut self, path: &str, contents: Bytes, _executable: bool) -> io::Result<()> {
        self.insert(path, contents);
        Ok(())
    }

    fn remove(&mut self, path: &str) -> io::Result<()> {
        self.0.remove(&normalize_path("/", path)).map(drop).ok_or(ErrorKind::NotFound.into())
    }

    fn canonical(&mut self, path: &str) -> io::Result<String> {
        let path = normalize_path("/", path);
        let exists = path == "/" || self.0.contains_key(&path) || self.under(&path).next().is_some();
        exists.then_some(path).ok_or(ErrorKind::NotFound.into())
    }

    fn list(&mut self, folder: &str) -> io::Result<Vec<String>> {
        let folder = self.canonical(folder)?;
        if self.0.contains_key(&folder) {
            return Err(ErrorKind::NotADirectory.into());
        }
        let mut names: Vec<String> =
            self.under(&folder).filter_map(|path| path.split('/').next()).map(Into::into).collect();
        names.sort();
        names.dedup();
        Ok(names)
    }
}
