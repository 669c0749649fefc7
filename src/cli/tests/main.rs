//! Tests of the native command. Those that link need the sysroot that `npm run build` makes.

mod abi;
mod checker;
mod crashes;
mod csmith;
mod debug_info;
mod debugger;
mod kernels;
mod language;
mod optimizer;
mod real_files;
mod saved_forms;
mod scalars;
mod support;
mod tools;
mod vectors;
