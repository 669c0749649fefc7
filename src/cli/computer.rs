//! This computer's clock, terminal and copy of the bundle.

use crate::folder::RealFolder;
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};
use tabcc_toolbox::command_line::Computer;
use tabcc_toolbox::linux::{Folder, Host, Jit};
use tabcc_toolbox::platform::Bytes;
use tabcc_toolbox::{Assets, Bundle, INDEX_NAME};

pub struct ThisComputer;

impl Computer for ThisComputer {
    fn folder(&self, path: &str) -> Box<dyn Folder> {
        Box::new(RealFolder(path.into()))
    }

    fn host(&self) -> Box<dyn Host> {
        Box::new(ThisComputer)
    }

    fn jit(&self) -> Option<Box<dyn Jit>> {
        None
    }

    fn directory(&self) -> String {
        std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn terminals(&self) -> [bool; 3] {
        [io::stdin().is_terminal(), io::stdout().is_terminal(), io::stderr().is_terminal()]
    }

    fn read_input(&self) -> Vec<u8> {
        let mut input = Vec::new();
        let _ = io::stdin().read_to_end(&mut input);
        input
    }
}

impl Host for ThisComputer {
    fn now(&mut self) -> u64 {
        SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64
    }

    fn fill_random(&mut self, bytes: &mut [u8]) {
        getrandom::fill(bytes).expect("the system gives random bytes");
    }
}

struct Packs(PathBuf);

impl Assets for Packs {
    fn load(&self, name: &str) -> io::Result<Bytes> {
        // A link reads a few pages of a pack, and copying all of it would be most of the link's time.
        // SAFETY: a pack is never changed in place. The build removes the old files and writes new ones.
        unsafe { memmap2::Mmap::map(&std::fs::File::open(self.0.join(name))?) }.map(Bytes::from_owner)
    }
}

/// The build leaves the bundle in `target/sysroot`, beside the folder that holds this program.
pub fn bundle() -> io::Result<Bundle> {
    let packs = Packs(match std::env::var_os("TABCC_SYSROOT") {
        Some(folder) => folder.into(),
        None => std::env::current_exe()?.with_file_name("../sysroot"),
    });
    let missing = |error| {
        io::Error::other(format!(
            "no C library in {}: {error}\nRun `npm run build`, or set TABCC_SYSROOT.",
            packs.0.display()
        ))
    };
    Bundle::new(&packs.load(INDEX_NAME).map_err(missing)?, Box::new(packs))
}
