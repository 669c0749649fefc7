//! A folder on this computer's disk.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};
use tabcc_toolbox::linux::{Change, Entry, EntryKind, Folder};
use tabcc_toolbox::platform::Bytes;

pub struct RealFolder(pub PathBuf);

impl Folder for RealFolder {
    fn entry(&mut self, path: &str) -> io::Result<Entry> {
        let path = self.0.join(path);
        let metadata = fs::symlink_metadata(&path)?;
        let kind = match metadata.file_type() {
            kind if kind.is_file() => EntryKind::File,
            kind if kind.is_dir() => EntryKind::Directory,
            kind if kind.is_symlink() => EntryKind::Link(fs::read_link(&path)?.to_string_lossy().into_owned()),
            _ => return Err(ErrorKind::NotFound.into()),
        };
        let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
        Ok(Entry {
            kind,
            mode: metadata.permissions().mode() & 0o777,
            size: metadata.len(),
            modified,
            identity: metadata.ino(),
        })
    }

    fn list(&mut self, path: &str) -> io::Result<Vec<String>> {
        fs::read_dir(self.0.join(path))?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn read(&mut self, path: &str) -> io::Result<Bytes> {
        fs::read(self.0.join(path)).map(Bytes::from)
    }

    /// Modes lose their set-user-ID bits, which a guest must not hand out on the real disk.
    fn apply(&mut self, path: &str, change: Change) -> io::Result<()> {
        let path = self.0.join(path);
        match change {
            Change::Write { contents, mode, appends } => fs::OpenOptions::new()
                .write(true)
                .create(true)
                .append(appends)
                .truncate(!appends)
                .mode(mode & 0o777)
                .open(path)?
                .write_all(contents),
            Change::CreateDirectory { mode } => fs::DirBuilder::new().mode(mode & 0o777).create(path),
            Change::CreateSymbolicLink { text } => symlink(text, path),
            Change::CreateHardLink { existing } => fs::hard_link(self.0.join(existing), path),
            Change::RemoveFile => fs::remove_file(path),
            Change::RemoveDirectory => fs::remove_dir(path),
            Change::Rename { to } => fs::rename(path, self.0.join(to)),
            Change::SetMode(mode) => fs::set_permissions(path, fs::Permissions::from_mode(mode & 0o777)),
            Change::SetModified(time) => fs::File::open(path)?.set_modified(UNIX_EPOCH + Duration::from_nanos(time)),
        }
    }
}
