//! A Linux in memory, and the commands that run in it.

use crate::host::{self, JsAssets, JsHost};
use crate::process::Process;
use std::cell::RefCell;
use std::rc::Rc;
use tabcc_toolbox::linux::{Command, System, TerminalOptions};
use tabcc_toolbox::platform::normalize_path;
use tabcc_toolbox::{Bundle, HOME, Journal, Toolbox, new_sibling, new_system, set_limit, set_variable};
use wasm_bindgen::prelude::*;

/// A command and its settings.
#[wasm_bindgen]
pub struct Launch(pub(crate) Command);

#[wasm_bindgen]
impl Launch {
    /// `environment` has entries of the form `NAME=value`, which are added to the usual ones.
    #[wasm_bindgen(constructor)]
    pub fn new(arguments: Vec<String>, directory: &str, environment: Vec<String>, seed: Option<u32>) -> Launch {
        let mut command = Command::new(arguments);
        (command.directory, command.seed) = (normalize_path(HOME, directory), seed.map(u64::from));
        [format!("HOME={HOME}")].into_iter().chain(environment).for_each(|entry| set_variable(&mut command, entry));
        Launch(command)
    }

    #[wasm_bindgen(js_name = useTerminal)]
    pub fn use_terminal(&mut self, columns: u16, rows: u16) {
        self.0.terminal = Some(TerminalOptions { columns, rows, ..TerminalOptions::default() });
    }

    pub fn limit(&mut self, name: &str, value: f64) -> Result<(), JsError> {
        set_limit(&mut self.0.limits, name, value as u64)
            .map_err(|problem| JsError::new(&format!("tabcc: the {name} limit: {problem}")))
    }
}

#[wasm_bindgen]
pub struct Workspace {
    pub(crate) system: Rc<RefCell<System>>,
    pub(crate) bundle: Bundle,
    pub(crate) toolbox: Toolbox,
    pub(crate) journal: RefCell<Journal>,
}

impl Workspace {
    fn around(mut system: System, bundle: Bundle, toolbox: Toolbox) -> Result<Workspace, JsError> {
        system.files("/")?.create_folder(HOME)?;
        Ok(Workspace { system: Rc::new(RefCell::new(system)), bundle, toolbox, journal: RefCell::default() })
    }
}

#[wasm_bindgen]
impl Workspace {
    #[wasm_bindgen(constructor)]
    pub fn new(index: &[u8], assets: JsAssets) -> Result<Workspace, JsError> {
        let (bundle, toolbox) = (host::bundle(index, assets)?, Toolbox::default());
        Workspace::around(new_system(Box::new(JsHost), host::jit(), &bundle, &toolbox)?, bundle, toolbox)
    }

    /// A workspace with files of its own, which shares this one's processor, packs and caches.
    pub fn sibling(&self) -> Result<Workspace, JsError> {
        let system = new_sibling(&self.system.borrow(), Box::new(JsHost), &self.bundle, &self.toolbox)?;
        Workspace::around(system, self.bundle.clone(), self.toolbox.clone())
    }

    /// A program that cannot be started ends at once, with the status that a shell would give.
    pub fn spawn(&self, launch: Launch) -> Process {
        match self.system.borrow_mut().spawn(launch.0) {
            Ok(job) => Process::running(self.system.clone(), job),
            Err(error) => Process::finished(error.exit_code, Vec::new(), format!("{}\n", error.message).into_bytes()),
        }
    }
}
