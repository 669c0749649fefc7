//! Instantiates the translator's modules, and makes their functions callable from Rust and from each other.
//!
//! Translated functions call one another through a small table of their own, because an engine may copy every
//! table that a module imports. Each also gets an element of this module's table, which is a Rust function pointer.

use js_sys::WebAssembly::{Instance, Module, Table};
use js_sys::{Function, Object, Reflect, Uint8Array};
use std::cell::{OnceCell, RefCell};
use tabcc_toolbox::linux::{Jit, Library, Translated};
use wasm_bindgen::prelude::*;

thread_local! {
    /// Elements of this module's table that nothing uses now. A table cannot shrink, so they outlive any one system.
    static SPARE_POINTERS: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

pub struct WasmJit {
    /// With the function that fills its free places.
    table: OnceCell<(Table, Function)>,
    /// The function pointer that goes with each place, or 0 if the place is free.
    pointers: RefCell<Vec<u32>>,
}

fn own_table() -> Table {
    wasm_bindgen::function_table().unchecked_into()
}

pub(crate) fn object(fields: &[(&str, &JsValue)]) -> Result<Object, JsValue> {
    let object = Object::new();
    fields.iter().try_for_each(|(name, value)| Reflect::set(&object, &(*name).into(), value).map(drop))?;
    Ok(object)
}

fn exports_of(module: &[u8], imports: &Object) -> Result<Object, JsValue> {
    Ok(Instance::new(&Module::new(&Uint8Array::from(module))?, &object(&[("env", imports)])?)?.exports())
}

impl WasmJit {
    pub fn new() -> WasmJit {
        WasmJit { table: OnceCell::new(), pointers: RefCell::new(vec![u32::MAX]) }
    }

    fn instantiate(&self, bytes: &[u8], places: &[u32], library: Library) -> Result<Vec<Translated>, JsValue> {
        let (own, pointers) = (own_table(), self.pointers.borrow());
        let (table, vacant) = self.table.get().ok_or(JsValue::NULL)?;
        while (table.length() as usize) < pointers.len() {
            table.grow_with_value(table.length(), vacant.into())?;
        }
        let library = own.get(library as usize as u32)?;
        let imports = object(&[("memory", &wasm_bindgen::memory()), ("table", table), ("library", &library)])?;
        let exports = exports_of(bytes, &imports)?;
        let install = |(index, &place): (u32, &u32)| {
            let (function, pointer): (Function, _) =
                (Reflect::get_u32(&exports, index)?.into(), pointers[place as usize]);
            table.set(place, &function)?;
            own.set(pointer, &function)?;
            // SAFETY: a function pointer is an index into the table, and calling it checks the signature.
            Ok(unsafe { std::mem::transmute::<u32, Translated>(pointer) })
        };
        (0..).zip(places).map(install).collect()
    }
}

impl Jit for WasmJit {
    fn create_table(&self, module: &dyn Fn() -> Vec<u8>) {
        if self.table.get().is_none()
            && let Ok(exports) = exports_of(&module(), &Object::new())
        {
            let export = |name: &str| Reflect::get(&exports, &name.into()).unwrap_throw();
            self.table.set((export("table").into(), export("vacant").into())).ok();
        }
    }

    fn allocate(&self) -> u32 {
        let mut pointers = self.pointers.borrow_mut();
        let place = pointers.iter().position(|&pointer| pointer == 0).unwrap_or_else(|| {
            pointers.push(0);
            pointers.len() - 1
        });
        pointers[place] =
            SPARE_POINTERS.with_borrow_mut(Vec::pop).unwrap_or_else(|| own_table().grow(1).unwrap_throw());
        place as u32
    }

    fn install(&self, module: &[u8], places: &[u32], library: Library) -> Option<Vec<Translated>> {
        match self.instantiate(module, places, library) {
            Ok(functions) => Some(functions),
            // An invalid module is our own fault, and must not pass for a slow machine.
            Err(error) if error.is_instance_of::<js_sys::WebAssembly::LinkError>() => wasm_bindgen::throw_val(error),
            Err(error) if error.is_instance_of::<js_sys::WebAssembly::CompileError>() => wasm_bindgen::throw_val(error),
            Err(_) => None,
        }
    }

    fn release(&self, place: u32) {
        let pointer = std::mem::take(&mut self.pointers.borrow_mut()[place as usize]);
        SPARE_POINTERS.with_borrow_mut(|spare| spare.push(pointer));
        // Emptying both elements lets the engine free the code.
        self.table.get().map(|(table, vacant)| table.set(place, vacant));
        own_table().set_raw(pointer, &JsValue::NULL).ok();
    }
}
