//! A set of files in memory, and the ways in and out of a system or a real folder.

use std::collections::BTreeMap;
use std::io;
use tabcc_linux::{Content, EntryKind, Folder, System};
use tabcc_platform::{Bytes, Files, describe_error, is_executable};

const MOST_FILES: usize = 2000;
const MOST_BYTES: u64 = 64 << 20;

/// By relative path.
#[derive(Clone, Default, PartialEq)]
pub struct Tree {
    files: BTreeMap<String, Bytes>,
    /// A build may count on one that is empty.
    folders: Vec<String>,
    /// With their text. Only a build makes these.
    links: BTreeMap<String, String>,
}

/// Refuses a path that leads out of the working folder.
pub fn relative(path: &str) -> Result<String, String> {
    let names: Vec<&str> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    match path.starts_with('/') || names.is_empty() || names.contains(&"..") {
        true => Err(format!("\"{path}\" is not a path inside the working folder")),
        false => Ok(names.join("/")),
    }
}

/// Such as `.git`, and what macOS adds to a zip file.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name == "__MACOSX"
}

impl Tree {
    pub fn insert(&mut self, path: &str, contents: Bytes) -> Result<(), String> {
        relative(path).map(|path| drop(self.files.insert(path, contents)))
    }

    pub(crate) fn remove(&mut self, path: &str) {
        self.files.remove(path);
        self.links.remove(path);
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// The other's files replace any of these that are in their way.
    pub(crate) fn overlay(&mut self, other: &Tree) {
        let is_under = |path: &str, folder: &str| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
        self.files.retain(|own, _| !other.paths().any(|path| is_under(own, path) || is_under(path, own)));
        self.files.extend(other.files.clone());
    }

    /// A program that was handed in ready-made must not stand in for one that is built.
    pub(crate) fn without_binaries(mut self) -> Tree {
        self.files.retain(|_, contents| !contents.starts_with(b"\x7fELF") && !contents.starts_with(b"!<arch>\n"));
        self
    }

    /// Takes the files out of a folder that holds them all, as a zip of that folder leaves them, unless it `is_meant`.
    pub(crate) fn unwrapped(self, is_meant: &dyn Fn(&str) -> bool) -> Tree {
        let Some((folder, _)) = self.paths().next().and_then(|path| path.split_once('/')) else { return self };
        let prefix = format!("{folder}/");
        if is_meant(folder) || !self.paths().all(|path| path.starts_with(&prefix)) {
            return self;
        }
        let inner = |path: &str| path.strip_prefix(&prefix).map(String::from);
        let files = self.files.into_iter().filter_map(|(path, contents)| Some((inner(&path)?, contents))).collect();
        let folders = self.folders.iter().filter_map(|path| inner(path)).collect();
        Tree { files, folders, links: self.links }.unwrapped(is_meant)
    }

    pub(crate) fn contents(&self) -> impl Iterator<Item = &Bytes> {
        self.files.values()
    }

    pub fn install(&self, system: &mut System, folder: &str) -> io::Result<()> {
        let mut files = system.files("/")?;
        files.create_folder(folder)?;
        self.files.iter().try_for_each(|(path, contents)| {
            let path = format!("{folder}/{path}");
            files.create_folder(path.rsplit_once('/').map_or(folder, |(parent, _)| parent))?;
            files.write(&path, contents.clone(), is_executable(contents))
        })?;
        // These give way to any file that has been laid over them.
        self.folders.iter().for_each(|path| _ = files.create_folder(&format!("{folder}/{path}")));
        self.links.iter().for_each(|(path, text)| _ = files.create_symbolic_link(&format!("{folder}/{path}"), text));
        Ok(())
    }

    /// The files under a folder of a system. It follows no links.
    #[inline(never)]
    pub fn from_system(system: &mut System, folder: &str) -> Tree {
        let records = system.files("/").and_then(|mut files| files.survey(folder)).unwrap_or_default();
        let mut tree = Tree::default();
        for (path, record) in records {
            let Some(path) = path.strip_prefix(folder) else { continue };
            let path = path.trim_start_matches('/').to_owned();
            match record.content {
                Content::File(contents) => _ = tree.files.insert(path, contents),
                Content::Folder => tree.folders.push(path),
                Content::Link(text) => _ = tree.links.insert(path, text),
            }
        }
        tree
    }

    /// A submission: a folder, or one file. A link could lead to the answers, so none is followed.
    pub(crate) fn from_folder(folder: &mut dyn Folder, root: &str) -> Result<Tree, String> {
        let (mut tree, mut pending, mut entries, mut bytes) = (Tree::default(), vec![root.to_owned()], 0, 0);
        while let Some(path) = pending.pop() {
            let failed = |error: io::Error| format!("{path}: {}", describe_error(&error));
            let entry = match folder.entry(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                entry => entry.map_err(failed)?,
            };
            (entries, bytes) = (entries + 1, bytes + entry.size);
            if entries > MOST_FILES || bytes > MOST_BYTES {
                return Err(format!("it has more than {MOST_FILES} files or {} MB", MOST_BYTES >> 20));
            }
            match entry.kind {
                EntryKind::File => {
                    let name = Some(&path[root.len()..]).filter(|name| !name.is_empty()).unwrap_or(root);
                    tree.insert(name.trim_start_matches('/'), folder.read(&path).map_err(failed)?)?;
                }
                EntryKind::Directory => {
                    tree.folders.extend(relative(path[root.len()..].trim_start_matches('/')));
                    let names = folder.list(&path).map_err(failed)?.into_iter().filter(|name| !is_hidden(name));
                    pending.extend(names.map(|name| format!("{path}/{name}").trim_start_matches('/').to_owned()));
                }
                EntryKind::Link(_) => {}
            }
        }
        Ok(tree)
    }
}
