//! Arbitrary bytes as a program, and as machine code.

use std::cell::LazyCell;
use tabcc_isa::{Syntax, aarch64, x86};
use tabcc_toolbox::linux::{Command, Host, Status, System};
use tabcc_toolbox::platform::Files;

const FUEL: u64 = 2000;
const ADDRESS: u64 = 0x40_0000;
const HEADERS: u64 = 64 + 56;

struct StillHost;

impl Host for StillHost {
    fn now(&mut self) -> u64 {
        0
    }

    fn fill_random(&mut self, _: &mut [u8]) {}
}

thread_local! {
    static FIRST: LazyCell<System> = LazyCell::new(|| System::new(Box::new(StillHost)));
}

/// The program is `/a`.
pub fn system_with(program: Vec<u8>) -> System {
    let mut system = FIRST.with(|first| first.sibling(Box::new(StillHost)));
    system.files("/").and_then(|mut files| files.write("a", program.into(), true)).expect("the root is writable");
    system
}

pub fn run(program: Vec<u8>) {
    let mut system = system_with(program);
    let mut command = Command { seed: Some(1), ..Command::new(vec!["/a".into()]) };
    command.limits.instructions = Some(FUEL);
    if let Ok(mut job) = system.spawn(command) {
        (0..8).find(|_| system.run(&mut job, FUEL) != Status::Yielded);
    }
}

/// An executable with one segment, which may be read, written and run.
fn executable(code: &[u8], is_x86: bool) -> Vec<u8> {
    let size = HEADERS + code.len() as u64;
    let identity = u64::from_le_bytes(*b"\x7fELF\x02\x01\x01\0");
    let kind = 2 | (if is_x86 { 62 } else { 183 }) << 16 | 1 << 32;
    let header = [identity, 0, kind, ADDRESS + HEADERS, 64, 0, 64 << 32 | 56 << 48, 1];
    let segment = [1 | 7 << 32, 0, ADDRESS, ADDRESS, size, size, 4096];
    header.into_iter().chain(segment).flat_map(u64::to_le_bytes).chain(code.iter().copied()).collect()
}

pub fn decode_and_run(code: &[u8], is_x86: bool) {
    let mut text = Vec::new();
    for start in 0..code.len() {
        if is_x86 {
            for syntax in [Syntax::Att, Syntax::Intel] {
                x86::disassemble(&code[start..], ADDRESS, syntax, &mut |_, _| {}, &mut text);
            }
        } else if let Some(word) = code[start..].first_chunk() {
            aarch64::disassemble(u32::from_le_bytes(*word), ADDRESS, &mut |_, _| {}, &mut text);
        }
    }
    run(executable(code, is_x86));
}
