//! The boundary between the toolbox and JavaScript. It converts values and adds no behaviour.
//! `Workspace` serves `createToolchain`, and `start_command` serves `npx tabcc`.
#![cfg(target_family = "wasm")]

mod computer;
mod debug;
mod files;
mod grade;
mod host;
mod jit;
mod parts;
mod process;
mod stages;
mod workspace;

pub use computer::start_command;
pub use host::JsAssets;
pub use process::{Process, State};
pub use workspace::{Launch, Workspace};

use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
}

#[wasm_bindgen]
pub fn version() -> String {
    tabcc_toolbox::platform::VERSION.into()
}
