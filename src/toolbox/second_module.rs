//! Loads `src/extras-module` on first use, and passes messages to and from its memory.

use js_sys::{Function, Object, Reflect, Uint8Array, WebAssembly};
use std::cell::{Cell, RefCell};
use std::io;
use tabcc_platform::Files;
use wasm_bindgen::prelude::*;

type Ask = *mut dyn FnMut(&[u8]) -> Vec<u8>;

thread_local! {
    static EXPORTS: RefCell<Option<Object>> = const { RefCell::new(None) };
    /// Set only while `call` is on the stack.
    static ASK: Cell<Option<Ask>> = const { Cell::new(None) };
    static REPLY: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

fn export<T: JsCast>(name: &str) -> T {
    let found = EXPORTS.with_borrow(|exports| Reflect::get(exports.as_ref()?, &name.into()).ok());
    found.unwrap_or_default().unchecked_into()
}

fn view(address: u32, length: u32) -> Uint8Array {
    Uint8Array::new_with_byte_offset_and_length(&export::<WebAssembly::Memory>("memory").buffer(), address, length)
}

fn deliver(message: &[u8]) -> Result<(), JsValue> {
    let address = export::<Function>("inbox").call1(&JsValue::NULL, &(message.len() as u32).into())?;
    view(address.as_f64().unwrap_or(0.0) as i32 as u32, message.len() as u32).copy_from(message);
    Ok(())
}

fn instantiate(module: &[u8]) -> Result<Object, JsValue> {
    let ask = Closure::<dyn Fn(u32, u32) -> Result<(), JsValue>>::new(|address, length| {
        let ask = ASK.get().ok_or(JsValue::NULL)?;
        // SAFETY: the module runs only inside `call`, which owns the function and does not use it meanwhile.
        deliver(&unsafe { (*ask)(&view(address, length).to_vec()) })
    });
    let reply = Closure::<dyn Fn(u32, u32)>::new(|address, length| REPLY.set(view(address, length).to_vec()));
    let (imports, host) = (Object::new(), Object::new());
    Reflect::set(&host, &"ask".into(), &ask.into_js_value())?;
    Reflect::set(&host, &"reply".into(), &reply.into_js_value())?;
    Reflect::set(&imports, &"host".into(), &host)?;
    Ok(WebAssembly::Instance::new(&WebAssembly::Module::new(&Uint8Array::from(module))?, &imports)?.exports())
}

pub fn call(
    request: &[u8],
    files: &mut dyn Files,
    answer: fn(&[u8], &mut dyn Files) -> Vec<u8>,
) -> io::Result<Vec<u8>> {
    let failure = |error: JsValue| io::Error::other(String::from(error.unchecked_into::<Object>().to_string()));
    if EXPORTS.with_borrow(Option::is_none) {
        EXPORTS.set(Some(instantiate(&files.read(tabcc_extras::MODULE_PATH)?).map_err(failure)?));
    }
    let ask: tabcc_extras::Ask = &mut |question| answer(question, files);
    // SAFETY: this only hides the lifetime, and the pointer is withdrawn before that ends.
    ASK.set(Some(unsafe { std::mem::transmute::<tabcc_extras::Ask, Ask>(ask) }));
    let result = deliver(request).and_then(|()| export::<Function>("serve").call0(&JsValue::NULL));
    ASK.set(None);
    if result.is_err() {
        // A module that has trapped cannot be trusted again.
        EXPORTS.set(None);
    }
    result.map(|_| REPLY.take()).map_err(failure)
}
