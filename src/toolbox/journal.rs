//! Finds what has changed in a system's files, so that a host can keep a copy and tell its user.

use std::collections::BTreeMap;
use std::io;
use tabcc_linux::{Record, View};

#[derive(Default)]
pub struct Journal(BTreeMap<String, Record>);

impl Journal {
    /// What is new, different or gone (`None`) at or under an absolute path, since it was last looked at.
    pub fn changes(&mut self, files: &mut View, path: &str) -> io::Result<Vec<(String, Option<Record>)>> {
        // A file may have come with new folders above it.
        let mut folders = path.match_indices('/').skip(1).map(|(end, _)| &path[..end]);
        let path = folders.find(|folder| !self.0.contains_key(*folder)).unwrap_or(path);
        let found = files.survey(path)?;
        let folder = format!("{}/", path.trim_end_matches('/'));
        let under = self.0.range(folder.clone()..).take_while(|(known, _)| known.starts_with(&folder));
        let gone = self.0.get_key_value(path).into_iter().chain(under).filter(|(known, _)| !found.contains_key(*known));
        let mut changes: Vec<_> = gone.map(|(known, _)| (known.clone(), None)).collect();
        let is_changed = |(path, now): &(String, Record)| !self.0.get(path).is_some_and(|before| before.is_same(now));
        changes.extend(found.into_iter().filter(is_changed).map(|(path, now)| (path, Some(now))));
        for (path, record) in &changes {
            match record {
                Some(record) => self.0.insert(path.clone(), record.clone()),
                None => self.0.remove(path),
            };
        }
        Ok(changes)
    }
}
