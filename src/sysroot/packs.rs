//! Writes the bundle, in the format that `tabcc_toolbox::Bundle` describes.

use crate::{files_in, fresh_folder};
use anyhow::Result;
use std::fs;
use std::path::Path;

#[derive(Default)]
pub struct Packs {
    index: String,
    packs: Vec<(String, Vec<u8>)>,
}

impl Packs {
    /// Later files go into this pack, which a host fetches as a whole when it first reads one of them.
    pub fn start(&mut self, name: &str) {
        self.index += &format!("@{name}\n");
        self.packs.push((name.into(), Vec::new()));
    }

    pub fn file(&mut self, path: &str, contents: &[u8], executable: bool) {
        self.index += &format!("{} {} {path}\n", if executable { 755 } else { 644 }, contents.len());
        self.packs.last_mut().expect("a pack has been started").1.extend_from_slice(contents);
    }

    pub fn link(&mut self, path: &str, text: &str) {
        self.index += &format!("-> {text} {path}\n");
    }

    pub fn folder(&mut self, path: &str, real: &Path) -> Result<()> {
        for file in files_in(real)? {
            self.file(&format!("{path}/{file}"), &fs::read(real.join(&file))?, false);
        }
        Ok(())
    }

    pub fn write(self, folder: &Path) -> Result<()> {
        fresh_folder(folder)?;
        for (name, contents) in self.packs {
            fs::write(folder.join(name), contents)?;
        }
        Ok(fs::write(folder.join("index"), self.index)?)
    }
}
