//! The bundled headers, libraries and programs. They come in packs, so that a host fetches only what is used.
//!
//! A pack is its files end to end. The index has a line `@name` for each pack, then `mode size path` for each of
//! its files, in order, with the mode in octal. A symbolic link is `-> text path`.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::rc::Rc;
use tabcc_linux::{Entry, EntryKind, Folder};
use tabcc_platform::Bytes;

pub const INDEX_NAME: &str = "index";

pub trait Assets {
    /// A pack, by name. `ErrorKind::WouldBlock` means that the host has started to fetch it.
    fn load(&self, name: &str) -> io::Result<Bytes>;

    /// Whether the code of the compiler, assembler and linker is at hand. If not, the host starts to fetch it.
    fn has_compiler(&self) -> bool {
        true
    }
}

enum Item {
    File { pack: usize, start: usize, size: usize, mode: u32 },
    Link(String),
}

struct Contents {
    assets: Box<dyn Assets>,
    packs: Vec<(String, RefCell<Option<Bytes>>)>,
    items: BTreeMap<String, Item>,
    is_waiting: Cell<bool>,
}

/// A read-only view of one folder of the bundle. Clones share what has been loaded.
#[derive(Clone)]
pub struct Bundle {
    contents: Rc<Contents>,
    /// Absolute, with no final `/`.
    root: String,
}

impl Bundle {
    pub fn new(index: &[u8], assets: Box<dyn Assets>) -> io::Result<Bundle> {
        let (mut packs, mut items, mut start) = (Vec::new(), Vec::new(), 0);
        let mut read = |line: &str| {
            if let Some(name) = line.strip_prefix('@') {
                packs.push((name.to_owned(), RefCell::default()));
                start = 0;
                return Some(());
            }
            let (mode, rest) = line.split_once(' ')?;
            let (detail, path) = rest.split_once(' ')?;
            let item = if mode == "->" {
                Item::Link(detail.into())
            } else {
                let (size, mode) = (detail.parse().ok()?, u32::from_str_radix(mode, 8).ok()?);
                start += size;
                Item::File { pack: packs.len().checked_sub(1)?, start: start - size, size, mode }
            };
            items.push((path.to_owned(), item));
            Some(())
        };
        String::from_utf8_lossy(index)
            .lines()
            .try_for_each(&mut read)
            .ok_or_else(|| io::Error::other("the index of bundled files is damaged"))?;
        let contents = Contents { assets, packs, items: items.into_iter().collect(), is_waiting: Cell::new(false) };
        Ok(Bundle { contents: Rc::new(contents), root: String::new() })
    }

    /// The view of an absolute folder.
    pub fn at(&self, root: &str) -> Bundle {
        Bundle { contents: self.contents.clone(), root: root.into() }
    }

    pub fn has_compiler(&self) -> bool {
        self.contents.assets.has_compiler()
    }

    /// Whether a read has had to wait for a pack since the last call.
    pub fn take_waiting(&self) -> bool {
        self.contents.is_waiting.take()
    }

    fn absolute(&self, path: &str) -> String {
        if path.is_empty() { self.root.clone() } else { format!("{}/{path}", self.root) }
    }

    fn under(&self, folder: &str) -> impl Iterator<Item = &str> {
        let prefix = format!("{}/", self.absolute(folder));
        self.contents.items.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }
}

impl Folder for Bundle {
    fn can_change(&self) -> bool {
        false
    }

    fn entry(&mut self, path: &str) -> io::Result<Entry> {
        let (kind, mode, size) = match self.contents.items.get(&self.absolute(path)) {
            Some(&Item::File { size, mode, .. }) => (EntryKind::File, mode, size),
            Some(Item::Link(text)) => (EntryKind::Link(text.clone()), 0o777, text.len()),
            None if path.is_empty() || self.under(path).next().is_some() => (EntryKind::Directory, 0o755, 0),
            None => return Err(ErrorKind::NotFound.into()),
        };
        Ok(Entry { kind, mode, size: size as u64, modified: 0, identity: 0 })
    }

    fn list(&mut self, path: &str) -> io::Result<Vec<String>> {
        let mut names: Vec<String> =
            self.under(path).filter_map(|path| path.split('/').next()).map(Into::into).collect();
        names.sort();
        names.dedup();
        Ok(names)
    }

    fn read(&mut self, path: &str) -> io::Result<Bytes> {
        let contents = &*self.contents;
        let Some(&Item::File { pack, start, size, .. }) = contents.items.get(&self.absolute(path)) else {
            return Err(ErrorKind::NotFound.into());
        };
        let (name, loaded) = &contents.packs[pack];
        let pack = loaded.take().map_or_else(|| contents.assets.load(name), Ok);
        let pack = pack.inspect_err(|error| {
            contents.is_waiting.set(contents.is_waiting.get() || error.kind() == ErrorKind::WouldBlock)
        })?;
        let file = pack.get(start..start + size).map(|file| pack.slice_ref(file));
        loaded.replace(Some(pack));
        file.ok_or_else(|| io::Error::other(format!("the bundled pack '{name}' is damaged")))
    }
}
