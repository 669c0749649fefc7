//! Runs the native command over many files, on every core.

use crate::run;
use anyhow::Result;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tabcc_elf::archive;
use tabcc_platform::Target;

pub type Object = archive::Member;

pub struct Compiler {
    tabcc: PathBuf,
    pub target: Target,
    /// This target's scratch folder.
    pub work: PathBuf,
}

impl Compiler {
    pub fn new(tabcc: &Path, target: Target, work: &Path) -> Result<Compiler> {
        let work = work.join(target.triple());
        fs::create_dir_all(&work)?;
        // The bundle is what is being built, so the command is given an empty one.
        fs::write(work.join("index"), "")?;
        Ok(Compiler { tabcc: tabcc.into(), target, work })
    }

    pub fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(&self.tabcc);
        command.env("TABCC_SYSROOT", &self.work).args([name, &format!("--target={}", self.target.triple())]);
        command
    }

    /// Leaves a library or start file where `link` finds it.
    pub fn keep(&self, name: &str, contents: &[u8]) -> Result<()> {
        Ok(fs::write(self.work.join(name), contents)?)
    }

    /// Links all of the objects, between two lists of `ld` arguments.
    pub fn link(&self, label: &str, objects: &[Object], before: &[&str], after: &[&str]) -> Result<Vec<u8>> {
        let (input, output) = (format!("{label}.objects"), format!("{label}.linked"));
        self.keep(&input, &archive::write(objects))?;
        let whole = ["-o", &output, "--whole-archive", &input, "--no-whole-archive"];
        run(self.tool("ld").current_dir(&self.work).args(before).args(whole).args(after))?;
        Ok(fs::read(self.work.join(output))?)
    }

    /// Gives the objects in the order of the sources. `label` names the folder in which they are left.
    pub fn compile(&self, label: &str, sources: &[PathBuf], flags: &[&str]) -> Result<Vec<Object>> {
        // Names are unique within one source folder only, so each folder is compiled apart.
        let batches: Vec<_> = sources.chunk_by(|a, b| a.parent() == b.parent()).enumerate().collect();
        let compile = |&(number, batch): &(usize, &[PathBuf])| -> Result<(usize, Vec<Object>)> {
            let folder = self.work.join(format!("{label}/{number}"));
            fs::create_dir_all(&folder)?;
            run(self.tool("cc").current_dir(&folder).args(["-c", "-nostdinc"]).args(flags).args(batch))?;
            let object = |source: &PathBuf| {
                let name = format!("{}.o", source.file_stem().unwrap_or_default().to_string_lossy());
                Ok(Object { data: fs::read(folder.join(&name))?.into(), name })
            };
            Ok((number, batch.iter().map(object).collect::<Result<_>>()?))
        };
        let cores = std::thread::available_parallelism()?.get();
        let mut done = std::thread::scope(|scope| {
            let share = |core| batches.iter().skip(core).step_by(cores).map(compile).collect::<Vec<_>>();
            let workers: Vec<_> = (0..cores).map(|core| scope.spawn(move || share(core))).collect();
            workers
                .into_iter()
                .flat_map(|worker| worker.join().expect("a worker does not panic"))
                .collect::<Result<Vec<_>>>()
        })?;
        done.sort_by_key(|batch| batch.0);
        Ok(done.into_iter().flat_map(|batch| batch.1).collect())
    }
}
