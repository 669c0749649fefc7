//! Feeds arbitrary bytes to each parser. Any result will do, but a panic or a hang is a fault.
//! `scripts/fuzz.sh` links this with libFuzzer. The test runs `cases/TARGET/*`: samples, and inputs that once were faults.

mod debugger;
mod emulator;

use std::sync::LazyLock;
use tabcc_toolbox::Toolbox;
use tabcc_toolbox::platform::{Invocation, MemoryFiles};

/// Picks a variant by the input's length, so that any file can be a seed.
fn pick<T: Copy>(input: &[u8], choices: &[T]) -> T {
    choices[input.len() % choices.len()]
}

/// Runs command lines on one file. Gives up after one that fails, unless it starts with `-`.
fn run_tools(name: &str, input: &[u8], lines: &[&str]) {
    let mut files = MemoryFiles::default();
    files.insert(name, input.to_vec());
    for line in lines {
        let words: Vec<String> = line.trim_start_matches('-').split_whitespace().map(String::from).collect();
        let status = Toolbox::default().run(&words[0], &words[1..], &mut Invocation::new(&mut files));
        if status.expect("the tool exists") != 0 && !line.starts_with('-') {
            return;
        }
    }
}

fn make(input: &[u8]) {
    const MOST_COMMANDS: usize = 100;
    let mut files = MemoryFiles::default();
    files.insert("Makefile", input.to_vec());
    files.insert("a.c", Vec::new());
    let (mut make, mut finished) = (tabcc_make::Make::new(Vec::new(), Vec::new()), None);
    for _ in 0..MOST_COMMANDS {
        finished = match make.resume(&mut Invocation::new(&mut files), finished) {
            tabcc_make::Step::Exit(_) => return,
            tabcc_make::Step::ReadInput => None,
            tabcc_make::Step::Run(_) => Some(Default::default()),
        };
    }
}

pub fn fuzz(target: &str, input: &[u8]) {
    let machine = pick(input, &["--target=x86_64", "--target=aarch64"]);
    match target {
        "preprocessor" => {
            let flags = pick(input, &["-std=c89", "-std=gnu17 -dM", "-std=c23 -Wall -Wundef"]);
            run_tools("a.c", input, &[&format!("cc -E {flags} a.c")])
        }
        "c" => {
            let flags =
                pick(input, &["-g -Wall -Wextra -Wconversion", "-O2 -std=gnu89 -fpermissive", "-O3 -std=gnu23"]);
            run_tools("a.c", input, &[&format!("cc -c {machine} {flags} a.c")])
        }
        "assembler" => run_tools("a.s", input, &[&format!("as {machine} a.s")]),
        "linker" => run_tools("a.o", input, &[pick(input, &["ld a.o -Map=map", "ld -shared a.o", "ld -r a.o a.o"])]),
        "elf" => {
            run_tools("a", input, &["-readelf -aW a", "-objdump -drsth a", "-nm a", "-size a", "-file a", "strip a"]);
            emulator::run(input.to_vec());
        }
        "instructions" => emulator::decode_and_run(input, machine.ends_with("x86_64")),
        "expressions" => drop(debugger::run_commands(input)),
        "dwarf" => drop(debugger::damage_dwarf(input)),
        "make" => make(input),
        _ => panic!("there is no fuzz target named {target}"),
    }
}

/// # Safety
/// `data` must point to `size` bytes, as it does when libFuzzer calls.
#[unsafe(export_name = "LLVMFuzzerTestOneInput")]
pub unsafe extern "C" fn test_one_input(data: *const u8, size: usize) -> i32 {
    static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("TABCC_FUZZ").unwrap_or_default());
    // SAFETY: see above.
    fuzz(&TARGET, unsafe { std::slice::from_raw_parts(data, size) });
    0
}

#[test]
fn saved_inputs_cause_no_panic() {
    let entries = |folder: &std::path::Path| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for folder in entries(concat!(env!("CARGO_MANIFEST_DIR"), "/cases").as_ref()) {
        for case in entries(&folder) {
            println!("{}", case.display());
            let mut input = std::fs::read(&case).unwrap();
            // Six lengths meet every variant.
            for _ in 0..6 {
                fuzz(&folder.file_name().unwrap().to_string_lossy(), &input);
                input.push(b'\n');
            }
            count += 1;
        }
    }
    assert!(count > 0);
}
