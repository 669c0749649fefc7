//! `tabcc_extras::serve` as a WebAssembly module of its own. `src/toolbox/extras.rs` is the other side.
//! The host puts a message where `inbox` says, and reads ours from the address and length that it is called with.

#![cfg(target_arch = "wasm32")]

use std::cell::RefCell;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Leaves the answer in the inbox.
    safe fn ask(question: *const u8, length: usize);
    safe fn reply(message: *const u8, length: usize);
}

thread_local! {
    static INBOX: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

#[unsafe(no_mangle)]
pub extern "C" fn inbox(length: usize) -> *mut u8 {
    INBOX.with_borrow_mut(|inbox| {
        inbox.resize(length, 0);
        inbox.as_mut_ptr()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn serve() {
    let message = tabcc_extras::serve(&INBOX.take(), &mut |question| {
        ask(question.as_ptr(), question.len());
        INBOX.take()
    });
    reply(message.as_ptr(), message.len());
}
