//! The JSON interface, on a program that gcc has built. pkg-tests/debug.test.js tests it through the package.

use serde_json::{Value, json};
use tabcc_debug::Session;
use tabcc_linux::{Command, Host, System};
use tabcc_platform::Files;

struct StoppedClock;

impl Host for StoppedClock {
    fn now(&mut self) -> u64 {
        1 << 60
    }

    fn fill_random(&mut self, _bytes: &mut [u8]) {}
}

fn ask(session: &mut Session, system: &mut System, request: Value) -> Value {
    serde_json::from_str(&session.answer(system, &request.to_string()).unwrap()).unwrap()
}

#[test]
fn a_running_program_can_be_watched_and_only_its_leak_is_unreachable() {
    let output = concat!(env!("CARGO_TARGET_TMPDIR"), "/table");
    let arguments = ["-g", "-w", "-fno-builtin", "-static", "tests/table.c", "-o", output];
    assert!(std::process::Command::new("x86_64-linux-gnu-gcc").args(arguments).status().unwrap().success());
    let system = &mut System::new(Box::new(StoppedClock));
    system.files("/").unwrap().write("table", std::fs::read(output).unwrap().into(), true).unwrap();
    let session = &mut *Session::start(system, Command::new(vec!["/table".into()])).unwrap();
    let stops = |session: &mut Session, system: &mut System| (0..50).any(|_| session.run(system, 100_000).is_none());
    assert!(stops(session, system));
    ask(session, system, json!({ "kind": "resume", "motion": "continue", "reverse": false }));
    assert!(!stops(session, system));
    ask(session, system, json!({ "kind": "watch", "expression": "ticks", "frame": 0 }));
    assert!(stops(session, system));

    let picture = ask(session, system, json!({ "kind": "picture" }));
    let lost = picture["heap"].as_array().unwrap().iter().filter(|block| block["isReachable"] == false);
    assert_eq!(lost.map(|block| &block["size"]).collect::<Vec<_>>(), [16]);
}
