//! A program under the debugger. Requests and answers are JSON, and a motion is driven as a process is.

use crate::process::{State, chunks_of, progress};
use crate::workspace::{Launch, Workspace};
use js_sys::Array;
use std::cell::RefCell;
use std::rc::Rc;
use tabcc_debug::Session;
use tabcc_toolbox::linux::System;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Debuggee {
    session: Box<Session>,
    system: Rc<RefCell<System>>,
    /// Milliseconds.
    #[wasm_bindgen(readonly)]
    pub delay: Option<f64>,
}

fn error(message: String) -> JsError {
    JsError::new(&message)
}

#[wasm_bindgen]
impl Workspace {
    pub fn debug(&self, launch: Launch) -> Result<Debuggee, JsError> {
        let session = Session::start(&mut self.system.borrow_mut(), launch.0).map_err(error)?;
        Ok(Debuggee { session, system: self.system.clone(), delay: None })
    }
}

#[wasm_bindgen]
impl Debuggee {
    pub fn answer(&mut self, request: &str) -> Result<String, JsError> {
        self.session.answer(&mut self.system.borrow_mut(), request).map_err(error)
    }

    #[wasm_bindgen(js_name = readMemory)]
    pub fn read_memory(&mut self, address: u64, length: usize) -> Result<Vec<u8>, JsError> {
        self.session.read_memory(&mut self.system.borrow_mut(), address, length).map_err(error)
    }

    /// `Ended` means that the motion has stopped.
    pub fn run(&mut self, fuel: u32) -> State {
        let status = self.session.run(&mut self.system.borrow_mut(), fuel.into());
        let state;
        (state, self.delay) = status.as_ref().map_or((State::Ended, None), progress);
        state
    }

    #[wasm_bindgen(js_name = takeOutput, unchecked_return_type = "['stdout' | 'stderr', Uint8Array][]")]
    pub fn take_output(&mut self) -> Array {
        chunks_of(self.session.job().take_output())
    }

    #[wasm_bindgen(js_name = wantsInput)]
    pub fn wants_input(&mut self) -> bool {
        self.session.job().wants_input()
    }

    #[wasm_bindgen(js_name = writeInput)]
    pub fn write_input(&mut self, bytes: &[u8]) {
        self.session.job().write_input(bytes);
    }

    #[wasm_bindgen(js_name = closeInput)]
    pub fn close_input(&mut self) {
        self.session.job().close_input();
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.session.job().resize_terminal(columns, rows);
    }

    pub fn kill(&mut self, signal: u8) {
        self.session.job().signal(signal);
    }
}
