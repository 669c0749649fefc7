//! Instantiates the translator's modules, and makes their functions callable from Rust and from each other.
//!
//! Translated functions call one another through a small table of their own, because an engine may copy every
//! table that a module imports. Its trampoline gets an element of this module's table, which is a Rust function pointer.

use js_sys::WebAssembly::{CompileError, Instance, LinkError, Module, Table};
use js_sys::{Function, Object, Reflect, Uint8Array};
use std::cell::{OnceCell, RefCell};
use tabcc_toolbox::linux::{Jit, Library, Trampoline};
use wasm_bindgen::prelude::*;

thread_local! {
    /// Elements of this module's table that nothing uses now. A table cannot shrink, so they outlive any one system.
    static SPARE_POINTERS: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

struct Functions {
    table: Table,
    /// What fills its free places.
    vacant: Function,
    trampoline: u32,
}

impl Drop for Functions {
    fn drop(&mut self) {
        // Emptying the element lets the engine free the table.
        own_table().set_raw(self.trampoline, &JsValue::NULL).ok();
        SPARE_POINTERS.with_borrow_mut(|spare| spare.push(self.trampoline));
    }
}

pub struct WasmJit {
    functions: OnceCell<Functions>,
    is_taken: RefCell<Vec<bool>>,
}

fn own_table() -> Table {
    wasm_bindgen::function_table().unchecked_into()
}

pub(crate) fn object(fields: &[(&str, &JsValue)]) -> Result<Object, JsValue> {
    let object = Object::new();
    fields.iter().try_for_each(|(name, value)| Reflect::set(&object, &(*name).into(), value).map(drop))?;
    Ok(object)
}

/// `None` if the engine has no room.
fn exports_of(module: &[u8], imports: &[(&str, &JsValue)]) -> Option<Object> {
    let instantiate =
        || Instance::new(&Module::new(&Uint8Array::from(module))?, &object(&[("env", &*object(imports)?)])?);
    match instantiate() {
        // An invalid module is our own fault, and must not pass for a slow machine.
        Err(error) if error.is_instance_of::<LinkError>() || error.is_instance_of::<CompileError>() => {
            wasm_bindgen::throw_val(error)
        }
        outcome => Some(outcome.ok()?.exports()),
    }
}

impl Functions {
    fn new(module: &[u8]) -> Option<Functions> {
        let exports = exports_of(module, &[("memory", &wasm_bindgen::memory())])?;
        let export = |name: &str| Reflect::get(&exports, &name.into()).ok();
        let trampoline = SPARE_POINTERS.with_borrow_mut(Vec::pop).or_else(|| own_table().grow(1).ok())?;
        own_table().set_raw(trampoline, &export("trampoline")?).ok()?;
        Some(Functions { table: export("table")?.into(), vacant: export("vacant")?.into(), trampoline })
    }
}

impl WasmJit {
    pub fn new() -> WasmJit {
        WasmJit { functions: OnceCell::new(), is_taken: RefCell::new(vec![true]) }
    }
}

impl Jit for WasmJit {
    fn create_table(&self, module: &dyn Fn() -> Vec<u8>) -> Option<Trampoline> {
        if self.functions.get().is_none() {
            self.functions.set(Functions::new(&module())?).ok();
        }
        // SAFETY: a function pointer is an index into the table, and calling it checks the signature.
        Some(unsafe { std::mem::transmute::<u32, Trampoline>(self.functions.get()?.trampoline) })
    }

    fn allocate(&self) -> u32 {
        let mut is_taken = self.is_taken.borrow_mut();
        let place = is_taken.iter().position(|&is_taken| !is_taken).unwrap_or_else(|| {
            is_taken.push(false);
            is_taken.len() - 1
        });
        is_taken[place] = true;
        place as u32
    }

    fn install(&self, module: &[u8], libraries: &[(&str, Library)]) -> bool {
        let install = || {
            let Functions { table, vacant, .. } = self.functions.get()?;
            while (table.length() as usize) < self.is_taken.borrow().len() {
                table.grow_with_value(table.length(), vacant.into()).ok()?;
            }
            let (memory, pointers) = (wasm_bindgen::memory(), own_table());
            let functions = libraries.iter().map(|&(_, library)| pointers.get(library as usize as u32).ok());
            let functions: Vec<Function> = functions.collect::<Option<_>>()?;
            let named = libraries.iter().zip(&functions).map(|(&(name, _), function)| (name, function.as_ref()));
            exports_of(module, &Vec::from_iter(named.chain([("memory", &memory), ("table", table)])))
        };
        install().is_some()
    }

    fn release(&self, place: u32) {
        self.is_taken.borrow_mut()[place as usize] = false;
        // Emptying the element lets the engine free the code.
        self.functions.get().map(|Functions { table, vacant, .. }| table.set(place, vacant));
    }
}
