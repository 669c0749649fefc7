//! Loads a part of this module's code. The build moves parts out, and leaves calls to `load_part` in their place.

use crate::jit::object;
use js_sys::Function;
use js_sys::WebAssembly::Instance;
use std::cell::OnceCell;
use wasm_bindgen::prelude::*;

thread_local! {
    static SOURCE: OnceCell<Function> = const { OnceCell::new() };
}

#[wasm_bindgen(js_name = setPartSource)]
pub fn set_part_source(
    #[wasm_bindgen(unchecked_param_type = "(part: number) => WebAssembly.Module")] source: Function,
) {
    SOURCE.with(|known| known.set(source).ok());
}

/// A browser has no way to do this at once, and a script that has not warmed up takes several times as long.
#[wasm_bindgen]
pub fn gunzip(bytes: &[u8]) -> Option<Vec<u8>> {
    // The build writes no optional fields.
    const HEADER: usize = 10;
    miniz_oxide::inflate::decompress_to_vec(bytes.get(HEADER..)?).ok()
}

/// A part installs its own functions as it is instantiated. Nothing can go on without them, so a failure unwinds.
#[unsafe(no_mangle)]
extern "C" fn load_part(part: u32) {
    let load = || {
        let module = SOURCE.with(|source| source.get().ok_or(JsValue::NULL)?.call1(&JsValue::NULL, &part.into()))?;
        Instance::new(module.unchecked_ref(), &object(&[("core", &wasm_bindgen::exports())])?)
    };
    if let Err(error) = load() {
        wasm_bindgen::throw_val(error);
    }
}
