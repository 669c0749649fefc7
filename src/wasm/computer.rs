//! The real computer, as Node lends it to `npx tabcc`.

use crate::host::{self, JsAssets, JsHost, io_error};
use crate::process::Process;
use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::rc::Rc;
use tabcc_toolbox::command_line::{self, Computer, Started};
use tabcc_toolbox::linux::{Change, Entry, EntryKind, Folder, Host, Jit};
use tabcc_toolbox::platform::Bytes;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const COMPUTER: &str = "
/** Paths are absolute and times are in milliseconds. Failures are thrown as Node's `fs` throws them. */
export interface Computer {
  directory(): string;
  isTerminal(descriptor: number): boolean;
  readInput(): Uint8Array;
  /** As `lstat` gives it. */
  entry(path: string): { mode: number; size: number; mtimeMs: number; ino: number } | undefined;
  readLink(path: string): string;
  list(path: string): string[];
  read(path: string): Uint8Array;
  write(path: string, contents: Uint8Array, mode: number, appends: boolean): void;
  createDirectory(path: string, mode: number): void;
  createSymbolicLink(text: string, path: string): void;
  createHardLink(existing: string, path: string): void;
  removeFile(path: string): void;
  removeDirectory(path: string): void;
  rename(from: string, to: string): void;
  setMode(path: string, mode: number): void;
  setModified(path: string, time: number): void;
}";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "Computer")]
    #[derive(Clone)]
    pub type JsComputer;
    type Stats;

    #[wasm_bindgen(method, js_name = directory)]
    fn working_directory(this: &JsComputer) -> String;
    #[wasm_bindgen(method, js_name = isTerminal)]
    fn is_terminal(this: &JsComputer, descriptor: u32) -> bool;
    #[wasm_bindgen(method, js_name = readInput)]
    fn whole_input(this: &JsComputer) -> Vec<u8>;
    #[wasm_bindgen(method, catch)]
    fn entry(this: &JsComputer, path: &str) -> Result<Option<Stats>, JsValue>;
    #[wasm_bindgen(method, catch, js_name = readLink)]
    fn read_link(this: &JsComputer, path: &str) -> Result<String, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn list(this: &JsComputer, path: &str) -> Result<Vec<String>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn read(this: &JsComputer, path: &str) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn write(this: &JsComputer, path: &str, contents: &[u8], mode: u32, appends: bool) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = createDirectory)]
    fn create_directory(this: &JsComputer, path: &str, mode: u32) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = createSymbolicLink)]
    fn create_symbolic_link(this: &JsComputer, text: &str, path: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = createHardLink)]
    fn create_hard_link(this: &JsComputer, existing: &str, path: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = removeFile)]
    fn remove_file(this: &JsComputer, path: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = removeDirectory)]
    fn remove_directory(this: &JsComputer, path: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn rename(this: &JsComputer, from: &str, to: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = setMode)]
    fn set_mode(this: &JsComputer, path: &str, mode: u32) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = setModified)]
    fn set_modified(this: &JsComputer, path: &str, time: f64) -> Result<(), JsValue>;

    #[wasm_bindgen(method, getter)]
    fn mode(this: &Stats) -> u32;
    #[wasm_bindgen(method, getter)]
    fn size(this: &Stats) -> f64;
    #[wasm_bindgen(method, getter, js_name = mtimeMs)]
    fn modified(this: &Stats) -> f64;
    #[wasm_bindgen(method, getter)]
    fn ino(this: &Stats) -> f64;
}

#[wasm_bindgen(js_name = startCommand)]
pub fn start_command(
    arguments: Vec<String>,
    computer: &JsComputer,
    index: &[u8],
    assets: JsAssets,
) -> Result<Process, JsError> {
    Ok(match command_line::start(&arguments, computer, host::bundle(index, assets)?) {
        Started::Finished { status, stdout, stderr } => Process::finished(status, stdout, stderr),
        Started::Running(system, job) => Process::running(Rc::new(RefCell::new(*system)), *job),
    })
}

impl Computer for JsComputer {
    fn folder(&self, path: &str) -> Box<dyn Folder> {
        Box::new(RealFolder { computer: self.clone(), root: path.trim_end_matches('/').into() })
    }

    fn host(&self) -> Box<dyn Host> {
        Box::new(JsHost)
    }

    fn jit(&self) -> Option<Box<dyn Jit>> {
        host::jit()
    }

    fn directory(&self) -> String {
        self.working_directory()
    }

    fn terminals(&self) -> [bool; 3] {
        [0, 1, 2].map(|descriptor| self.is_terminal(descriptor))
    }

    fn read_input(&self) -> Vec<u8> {
        self.whole_input()
    }
}

struct RealFolder {
    computer: JsComputer,
    root: String,
}

impl RealFolder {
    fn absolute(&self, path: &str) -> String {
        format!("{}/{path}", self.root)
    }
}

impl Folder for RealFolder {
    fn entry(&mut self, path: &str) -> io::Result<Entry> {
        let path = self.absolute(path);
        let stats = self.computer.entry(&path).map_err(io_error)?.ok_or(ErrorKind::NotFound)?;
        let kind = match stats.mode() & 0o170000 {
            0o100000 => EntryKind::File,
            0o040000 => EntryKind::Directory,
            0o120000 => EntryKind::Link(self.computer.read_link(&path).map_err(io_error)?),
            _ => return Err(ErrorKind::NotFound.into()),
        };
        Ok(Entry {
            kind,
            mode: stats.mode() & 0o777,
            size: stats.size() as u64,
            modified: (stats.modified() * 1e6) as u64,
            identity: stats.ino() as u64,
        })
    }

    fn list(&mut self, path: &str) -> io::Result<Vec<String>> {
        self.computer.list(&self.absolute(path)).map_err(io_error)
    }

    fn read(&mut self, path: &str) -> io::Result<Bytes> {
        self.computer.read(&self.absolute(path)).map(Bytes::from).map_err(io_error)
    }

    /// Modes lose their set-user-ID bits, which a guest must not hand out on the real disk.
    fn apply(&mut self, path: &str, change: Change) -> io::Result<()> {
        let (computer, path) = (&self.computer, &self.absolute(path));
        match change {
            Change::Write { contents, mode, appends } => computer.write(path, contents, mode & 0o777, appends),
            Change::CreateDirectory { mode } => computer.create_directory(path, mode & 0o777),
            Change::CreateSymbolicLink { text } => computer.create_symbolic_link(text, path),
            Change::CreateHardLink { existing } => computer.create_hard_link(&self.absolute(existing), path),
            Change::RemoveFile => computer.remove_file(path),
            Change::RemoveDirectory => computer.remove_directory(path),
            Change::Rename { to } => computer.rename(path, &self.absolute(to)),
            Change::SetMode(mode) => computer.set_mode(path, mode & 0o777),
            Change::SetModified(time) => computer.set_modified(path, time as f64 / 1e6),
        }
        .map_err(io_error)
    }
}
