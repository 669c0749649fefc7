//! Runs our compiler, gcc and the programs that they make.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const TARGETS: [&str; 2] = ["x86_64", "aarch64"];

/// An empty folder for one test.
pub fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

pub fn tabcc(target: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tabcc"));
    command.args(["cc", &format!("--target={target}-linux")]);
    command
}

pub fn gcc(target: &str) -> Command {
    Command::new(format!("{target}-linux-gnu-gcc"))
}

/// Runs an executable on the processor or under qemu, for at most this many seconds.
pub fn program(target: &str, path: &Path, seconds: u32) -> Command {
    let mut command = Command::new("timeout");
    command.arg(seconds.to_string());
    if target != std::env::consts::ARCH {
        command.arg(format!("qemu-{target}"));
    }
    command.arg(path);
    command
}

/// Gives the standard output of a command that must succeed.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(output.status.success(), "{command:?}: {}\n{stdout}{stderr}", output.status);
    stdout
}

/// The seeds of a short run, unless `TABCC_SEEDS=100..200` asks for others.
pub fn seeds(short: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("TABCC_SEEDS") else { return short };
    let (start, end) = range.split_once("..").expect("TABCC_SEEDS is START..END");
    start.parse().unwrap()..end.parse().unwrap()
}
