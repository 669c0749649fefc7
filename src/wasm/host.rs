//! What every JavaScript host provides: a clock, random bytes and the bundle's packs.

use std::io::{self, ErrorKind};
use tabcc_toolbox::linux::{Host, Jit};
use tabcc_toolbox::platform::Bytes;
use tabcc_toolbox::{Assets, Bundle};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const ASSETS: &str = "
export interface Assets {
  /** A pack's bytes, or undefined while they are being fetched. */
  load(name: string): Uint8Array | undefined;
  /** False while the compiler's code is being fetched. */
  hasCompiler(): boolean;
}";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "Assets")]
    pub type JsAssets;

    #[wasm_bindgen(method, catch, js_name = load)]
    fn load_pack(this: &JsAssets, name: &str) -> Result<Option<Vec<u8>>, JsValue>;

    #[wasm_bindgen(method, js_name = hasCompiler)]
    fn has_compiler_code(this: &JsAssets) -> bool;

    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn milliseconds_running() -> f64;

    #[wasm_bindgen(thread_local_v2, js_namespace = performance, js_name = timeOrigin)]
    static TIME_ORIGIN: f64;

    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
    fn fill_random(bytes: &mut [u8]);
}

/// An exception from JavaScript, keeping the kind of one from Node's `fs`.
pub fn io_error(exception: JsValue) -> io::Error {
    let field = |name: &str| js_sys::Reflect::get(&exception, &name.into()).ok().and_then(|value| value.as_string());
    match field("code").as_deref() {
        Some("ENOENT") => ErrorKind::NotFound,
        Some("EACCES" | "EPERM") => ErrorKind::PermissionDenied,
        Some("EEXIST") => ErrorKind::AlreadyExists,
        Some("EISDIR") => ErrorKind::IsADirectory,
        Some("ENOTDIR") => ErrorKind::NotADirectory,
        Some("ENOTEMPTY") => ErrorKind::DirectoryNotEmpty,
        Some("EROFS") => ErrorKind::ReadOnlyFilesystem,
        Some("ENOSPC") => ErrorKind::StorageFull,
        _ => return io::Error::other(field("message").unwrap_or_default()),
    }
    .into()
}

impl Assets for JsAssets {
    fn load(&self, name: &str) -> io::Result<Bytes> {
        self.load_pack(name).map_err(io_error)?.map(Bytes::from).ok_or(ErrorKind::WouldBlock.into())
    }

    fn has_compiler(&self) -> bool {
        self.has_compiler_code()
    }
}

pub fn bundle(index: &[u8], assets: JsAssets) -> Result<Bundle, JsError> {
    Ok(Bundle::new(index, Box::new(assets))?)
}

pub fn jit() -> Option<Box<dyn Jit>> {
    Some(Box::new(crate::jit::WasmJit::new()))
}

pub struct JsHost;

impl Host for JsHost {
    fn now(&mut self) -> u64 {
        TIME_ORIGIN.with(|&origin| (origin * 1e6) as u64) + (milliseconds_running() * 1e6) as u64
    }

    fn fill_random(&mut self, bytes: &mut [u8]) {
        const MOST_AT_ONCE: usize = 65536;
        bytes.chunks_mut(MOST_AT_ONCE).for_each(fill_random);
    }
}
