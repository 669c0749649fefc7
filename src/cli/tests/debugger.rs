//! `tabcc gdb` must say what GNU gdb says about the same x86-64 file, and the same again about its AArch64 twin.
//!
//! A script in `debugger/` starts with `# SOURCE [x86_64] [musl] [FLAG…]`. With `x86_64` it is about machine code.
//! Unless it has `musl`, it is also run on gcc's dynamically linked build.

use crate::support::{gcc, scratch, succeed, tabcc};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/debugger")
}

fn our_gdb() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tabcc"));
    command.arg("gdb");
    command
}

/// Replaces each run of digits that follows `lead`.
fn mask(text: &str, lead: &str, is_masked: impl Fn(&str) -> bool) -> String {
    let mut pieces = text.split(lead);
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |masked, piece| {
        let (digits, rest) =
            piece.split_at(piece.find(|letter: char| !letter.is_ascii_hexdigit()).unwrap_or(piece.len()));
        masked + lead + if is_masked(digits) { "N" } else { digits } + rest
    })
}

/// Standard output and then the errors, without what depends on the machine.
fn transcript(gdb: &mut Command, folder: &Path, program: &str, commands: &[&str]) -> String {
    gdb.current_dir(folder).stdin(Stdio::null()).env("LC_ALL", "C.UTF-8").args(["-nx", "-batch"]);
    let output = gdb.args(commands.iter().flat_map(|command| ["-ex", command])).arg(program).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let asides = ["[New ", "[Thread ", "[LWP ", "[Switching ", "Using host", "warning:", "Cause:", "Make breakpoint"];
    let lines = text.lines().filter(|line| !line.is_empty() && !asides.iter().any(|aside| line.starts_with(aside)));
    let text =
        lines.collect::<Vec<_>>().join("\n").replace(program, "PROGRAM").replace("Hardware watchpoint", "Watchpoint");
    mask(&mask(&text, "0x", |digits| digits.len() >= 4 && !digits.starts_with("ff")), "process ", |_| true)
}

/// Whether an instruction starts its line differs between targets.
fn source_level(text: &str) -> String {
    text.replace("0xN in ", "").replace("0xN\t", "")
}

fn judge(script: &Path, folder: &Path) -> Vec<String> {
    let (text, name) = (std::fs::read_to_string(script).unwrap(), script.file_stem().unwrap().to_str().unwrap());
    let lines: Vec<&str> = text.lines().collect();
    let (header, commands): (Vec<&str>, _) = (lines[0].split(' ').skip(1).collect(), &lines[1..]);
    let flags: Vec<&str> = header.iter().copied().filter(|&word| word != "x86_64" && word != "musl").collect();
    let build = |mut compiler: Command, label: &str| {
        let program = format!("{label}-{}", flags.concat().replace('.', ""));
        if !folder.join(&program).exists() {
            succeed(compiler.current_dir(folder).args(["-g", "-o", &program]).args(&flags));
        }
        program
    };
    let mut failures = Vec::new();
    let mut compare = |label: &str, expected: &str, found: &str| {
        let differences = expected.lines().chain([""]).zip(found.lines().chain([""])).filter(|pair| pair.0 != pair.1);
        failures.extend(
            differences.take(3).map(|(theirs, ours)| format!("{name}, {label}:\n  gdb:  {theirs}\n  ours: {ours}")),
        );
    };
    let program = build(tabcc("x86_64"), "x86");
    let expected = transcript(&mut Command::new("gdb"), folder, &program, commands);
    assert!(expected.lines().count() > 5, "{name}: {expected}");
    compare("x86-64", &expected, &transcript(&mut our_gdb(), folder, &program, commands));
    if !header.contains(&"x86_64") {
        let found = transcript(&mut our_gdb(), folder, &build(tabcc("aarch64"), "arm"), commands);
        compare("AArch64", &source_level(&expected), &source_level(&found));
    }
    if header.contains(&"musl") {
        return failures;
    }
    let program = build(gcc("x86_64"), "gcc");
    let mut with_glibc = our_gdb();
    with_glibc.args(["--read", "/lib", "--read", "/lib64"]);
    let expected = transcript(&mut Command::new("gdb"), folder, &program, commands);
    compare("gcc's file", &expected, &transcript(&mut with_glibc, folder, &program, commands));
    failures
}

#[test]
fn scripts_agree_with_gnu_gdb() {
    let (folder, mut scripts) = (scratch("debugger"), Vec::new());
    for path in std::fs::read_dir(cases()).unwrap().map(|entry| entry.unwrap().path()) {
        std::fs::copy(&path, folder.join(path.file_name().unwrap())).unwrap();
        scripts.extend(path.extension().is_some_and(|extension| extension == "gdb").then_some(path));
    }
    assert!(scripts.len() >= 20);
    let failures: Vec<String> = scripts.iter().flat_map(|script| judge(script, &folder)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
