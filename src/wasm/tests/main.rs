//! The boundary, called as JavaScript calls it.
#![cfg(target_family = "wasm")]

use js_sys::{Array, Function, Uint8Array};
use tabcc_wasm::{JsAssets, Launch, Process, State, Workspace};
use wasm_bindgen::prelude::*;
use wasm_bindgen_test::wasm_bindgen_test;

const INDEX: &[u8] = b"@headers\n644 12 /usr/lib/tabcc/include/n.h\n";

/// Its one pack comes only when it is asked for a second time.
fn workspace() -> Workspace {
    let body =
        "let asked = 0; return { load: () => asked++ ? new TextEncoder().encode('#define N 7\\n') : undefined };";
    let assets: JsAssets = Function::new_no_args(body).call0(&JsValue::NULL).unwrap().unchecked_into();
    Workspace::new(INDEX, assets).unwrap()
}

fn spawn(workspace: &Workspace, command: &str) -> Process {
    workspace.spawn(Launch::new(command.split(' ').map(String::from).collect(), ".", Vec::new(), None))
}

/// Runs until the process does something other than yield.
fn settle(process: &mut Process) -> State {
    (0..100).map(|_| process.run(1_000_000)).find(|&state| state != State::Yielded).unwrap()
}

fn output(process: &mut Process) -> Vec<(String, String)> {
    let text = |bytes: JsValue| String::from_utf8(Uint8Array::from(bytes).to_vec()).unwrap();
    process
        .take_output()
        .iter()
        .map(|chunk| Array::from(&chunk))
        .map(|pair| (pair.get(0).as_string().unwrap(), text(pair.get(1))))
        .collect()
}

fn build(workspace: &Workspace, assembly: &str) {
    workspace.write_file("a.s", format!(".globl _start\n_start: {assembly}\n").into_bytes()).unwrap();
    let mut compiler = spawn(workspace, "cc -nostdlib a.s");
    assert_eq!((settle(&mut compiler), compiler.exit_code), (State::Ended, 0));
}

#[wasm_bindgen_test]
fn files_cross_unchanged() {
    let (workspace, bytes) = (workspace(), Vec::from_iter(0..=255));
    workspace.write_file("a folder/é", bytes.clone()).unwrap();
    assert_eq!(workspace.read_file("/home/user/a folder/é").unwrap().unwrap().to_vec(), bytes);
    assert_eq!(workspace.list_files("a folder", false).unwrap(), ["é"]);
    workspace.remove_file("a folder/é", false).unwrap();
    let error = js_sys::Error::from(JsValue::from(workspace.read_file("a folder/é").unwrap_err()));
    assert_eq!(error.message(), "a folder/é: No such file or directory");
}

#[wasm_bindgen_test]
fn a_tool_waits_for_its_pack() {
    let workspace = workspace();
    workspace.write_file("a.c", b"#include <n.h>\nN".to_vec()).unwrap();
    let mut process = spawn(&workspace, "cc -E -P a.c");
    assert_eq!((settle(&mut process), output(&mut process)), (State::Loading, vec![]));
    assert_eq!((settle(&mut process), output(&mut process)), (State::Ended, vec![("stdout".into(), "7\n".into())]));
}

#[wasm_bindgen_test]
fn a_read_returns_to_the_caller() {
    let workspace = workspace();
    build(
        &workspace,
        "mov $0, %eax; mov $0, %edi; mov %rsp, %rsi; mov $1, %edx; syscall; mov (%rsp), %dil; mov $60, %eax; syscall",
    );
    let mut process = spawn(&workspace, "./a.out");
    assert_eq!((settle(&mut process), process.wants_input()), (State::WaitingForInput, true));
    process.write_input(b"A");
    assert_eq!((settle(&mut process), process.exit_code), (State::Ended, 65));
}

#[wasm_bindgen_test]
fn an_endless_loop_yields_and_can_be_killed() {
    let workspace = workspace();
    build(&workspace, "inc %rax; jmp _start");
    let mut process = spawn(&workspace, "./a.out");
    assert_eq!([process.run(1_000_000), process.run(1_000_000)], [State::Yielded; 2]);
    process.kill(9);
    assert_eq!((settle(&mut process), process.exit_code, process.signal), (State::Ended, 137, Some(9)));
}

#[wasm_bindgen_test]
fn a_missing_program_is_a_result() {
    let mut process = spawn(&workspace(), "./absent");
    assert_eq!((process.run(1), process.exit_code), (State::Ended, 127));
    assert_eq!(output(&mut process)[0].0, "stderr");
}
