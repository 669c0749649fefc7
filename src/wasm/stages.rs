//! Each stage of a build, and any ELF file, as data.

use crate::host::JsHost;
use crate::workspace::Workspace;
use js_sys::{Array, Uint8Array};
use tabcc_stages::Request;
use tabcc_toolbox::HOME;
use tabcc_toolbox::linux::Host;
use tabcc_toolbox::platform::{describe_error, normalize_path};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
impl Workspace {
    /// Gives the JSON and then each binary that it refers to, or nothing while a pack is being fetched.
    #[wasm_bindgen(unchecked_return_type = "[string, ...Uint8Array<ArrayBuffer>[]] | undefined")]
    pub fn compile(
        &self,
        arguments: Vec<String>,
        directory: &str,
        paths: Vec<String>,
        contents: Vec<Uint8Array>,
        products: Vec<String>,
        only: Option<String>,
    ) -> Result<Option<Array>, JsError> {
        let files = paths.into_iter().zip(contents.iter().map(|contents| contents.to_vec().into())).collect();
        let request = Request { arguments, files, products, only, now: JsHost.now() / 1_000_000_000 };
        let mut system = self.system.borrow_mut();
        let files = system.files(&normalize_path(HOME, directory));
        let mut files = files.map_err(|error| JsError::new(&format!("{directory}: {}", describe_error(&error))))?;
        self.bundle.take_waiting();
        let answer = tabcc_stages::compile(&request, &mut files, &mut self.toolbox.0.borrow_mut());
        let binaries = answer.binaries.iter().map(|bytes| JsValue::from(Uint8Array::from(&bytes[..])));
        Ok((!self.bundle.take_waiting()).then(|| [answer.json.as_str().into()].into_iter().chain(binaries).collect()))
    }
}

#[wasm_bindgen(js_name = inspectElf)]
pub fn inspect_elf(bytes: Vec<u8>, is_intel: bool) -> Result<String, JsError> {
    tabcc_stages::inspect(bytes.into(), is_intel).map_err(|problem| JsError::new(&problem))
}
