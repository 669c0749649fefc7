//! A running program shares the working directory with other programs, and neither loses the other's changes.

use crate::support::scratch;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

fn start(folder: &Path, arguments: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tabcc"));
    command.args(arguments).current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

#[test]
fn a_shell_sees_what_is_changed_outside_it() {
    let folder = scratch("outside");
    let write = |name: &str, text: &str| fs::write(folder.join(name), text).unwrap();
    ["edited", "removed", "replaced"].into_iter().for_each(|name| write(name, "old\n"));
    let mut shell = start(&folder, &["sh"]);
    let (mut input, mut output) = (shell.stdin.take().unwrap(), BufReader::new(shell.stdout.take().unwrap()).lines());
    let mut ask = |command: &str| {
        writeln!(input, "echo $({command})").unwrap();
        output.next().unwrap().unwrap()
    };
    assert_eq!(ask("cat *; mkdir made; echo one > log"), "old old old");
    write("edited", "newer\n");
    write("made/added", "added\n");
    write("log", "one\ntwo\n");
    ["removed", "replaced"].into_iter().for_each(|name| fs::remove_file(folder.join(name)).unwrap());
    fs::create_dir(folder.join("replaced")).unwrap();
    assert_eq!(ask("ls -p; cat edited made/added"), "edited log made/ replaced/ newer added");
    assert_eq!(ask("echo three >> log; cat log"), "one two three");
    drop(input);
    shell.wait().unwrap();
}

#[test]
fn runs_that_append_to_one_file_keep_every_line() {
    let folder = scratch("appending");
    let script = "exec >> log; i=0; while [ $i -lt 300 ]; do echo $i; echo $i >> log; i=$((i + 1)); done";
    for mut run in [(); 3].map(|()| start(&folder, &["sh", "-c", script])) {
        assert!(run.wait().unwrap().success());
    }
    assert_eq!(fs::read_to_string(folder.join("log")).unwrap().lines().count(), 1800);
}

#[test]
fn what_a_busy_program_has_written_outlives_it() {
    let (folder, begun) = (scratch("busy"), Instant::now());
    let mut run = start(&folder, &["sh", "-c", "exec > log; echo kept; while :; do :; done"]);
    let is_kept = || fs::read(folder.join("log")).is_ok_and(|text| text == b"kept\n");
    while !is_kept() && begun.elapsed() < Duration::from_secs(30) {
        std::thread::sleep(Duration::from_millis(20));
    }
    run.kill().and_then(|()| run.wait()).unwrap();
    assert!(is_kept());
}

#[test]
fn says_when_work_in_the_background_is_cut_short() {
    let errors = |script| start(&scratch("background"), &["sh", "-c", script]).wait_with_output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&errors("sleep 9 > out 2>&1 &")).contains("in the background"));
    assert_eq!(errors("sleep 9 > out 2>&1 & sleep 0.1; kill $!"), b"");
}
