//! Files in memory, and commands that run on them.

use crate::host::{self, JsAssets, JsHost};
use crate::process::Process;
use js_sys::Uint8Array;
use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use tabcc_toolbox::linux::{Command, System, TerminalOptions, View};
use tabcc_toolbox::platform::{Files, describe_error, normalize_path};
use tabcc_toolbox::{HOME, new_system};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(getter_with_clone)]
#[derive(Default)]
pub struct SpawnOptions {
    pub directory: String,
    /// Entries of the form `NAME=value`, added to the usual ones.
    pub environment: Vec<String>,
    pub terminal: bool,
    pub seed: Option<u32>,
}

#[wasm_bindgen]
impl SpawnOptions {
    #[wasm_bindgen(constructor)]
    pub fn new() -> SpawnOptions {
        SpawnOptions::default()
    }
}

#[wasm_bindgen]
pub struct Workspace(Rc<RefCell<System>>);

#[wasm_bindgen]
impl Workspace {
    #[wasm_bindgen(constructor)]
    pub fn new(index: &[u8], assets: JsAssets) -> Result<Workspace, JsError> {
        let mut system = new_system(Box::new(JsHost), host::jit(), &host::bundle(index, assets)?)?;
        system.files("/")?.create_folder(HOME)?;
        Ok(Workspace(Rc::new(RefCell::new(system))))
    }

    fn with_files<T>(&self, path: &str, action: impl FnOnce(&mut View) -> io::Result<T>) -> Result<T, JsError> {
        let result = self.0.borrow_mut().files(HOME).and_then(|mut files| action(&mut files));
        result.map_err(|error| JsError::new(&format!("{path}: {}", describe_error(&error))))
    }

    /// Makes any missing folders too.
    #[wasm_bindgen(js_name = writeFile)]
    pub fn write_file(&self, path: &str, contents: Vec<u8>, executable: bool) -> Result<(), JsError> {
        self.with_files(path, |files| {
            files.create_folder(&normalize_path(HOME, &format!("{path}/..")))?;
            files.write(path, contents.into(), executable)
        })
    }

    /// Gives nothing while the file's pack is being fetched.
    #[wasm_bindgen(js_name = readFile)]
    pub fn read_file(&self, path: &str) -> Result<Option<Uint8Array>, JsError> {
        self.with_files(path, |files| match files.read(path) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            contents => Ok(Some(Uint8Array::from(&contents?[..]))),
        })
    }

    #[wasm_bindgen(js_name = removeFile)]
    pub fn remove_file(&self, path: &str) -> Result<(), JsError> {
        self.with_files(path, |files| files.remove(path))
    }

    #[wasm_bindgen(js_name = listFiles)]
    pub fn list_files(&self, path: &str) -> Result<Vec<String>, JsError> {
        self.with_files(path, |files| files.list(path))
    }

    /// A program that cannot be started ends at once, with the status that a shell would give.
    pub fn spawn(&self, arguments: Vec<String>, options: SpawnOptions) -> Process {
        let mut command = Command::new(arguments);
        command.directory = normalize_path(HOME, &options.directory);
        command.environment.push(format!("HOME={HOME}"));
        for entry in options.environment {
            command.environment.retain(|old| old.split('=').next() != entry.split('=').next());
            command.environment.push(entry);
        }
        command.terminal = options.terminal.then(TerminalOptions::default);
        command.seed = options.seed.map(u64::from);
        match self.0.borrow_mut().spawn(command) {
            Ok(job) => Process::running(self.0.clone(), job),
            Err(error) => Process::finished(error.exit_code, Vec::new(), format!("{}\n", error.message).into_bytes()),
        }
    }
}
