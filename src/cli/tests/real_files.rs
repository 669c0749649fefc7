//! A running program shares the working directory with other programs, and neither loses the other's changes.

use crate::support::scratch;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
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
    writeln!(input, "exec 3< edited").unwrap();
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
    write("next", "a longer text\nin another file\n");
    assert_eq!(ask("read line <&3; echo $line"), "newer");
    fs::rename(folder.join("next"), folder.join("edited")).unwrap();
    assert_eq!(ask("cat <&3; head -n 1 edited"), "a longer text");
    drop(input);
    shell.wait().unwrap();
}

#[test]
fn runs_that_append_to_one_file_keep_every_line() {
    let folder = scratch("appending");
    let script = "exec >> log; i=0; while [ $i -lt 300 ]; do echo $i; echo $i >> log; i=$((i + 1)); done";
    for run in [(); 3].map(|()| start(&folder, &["sh", "-c", script])) {
        let output = run.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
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
fn files_reach_the_disk_in_order_and_with_their_modes() {
    let folder = scratch("order");
    let script = "echo 1 | cat > first; echo 2 > second; umask 222; echo kept > locked";
    assert!(start(&folder, &["sh", "-c", script]).wait().unwrap().success());
    let [first, second, locked] = ["first", "second", "locked"].map(|name| fs::metadata(folder.join(name)).unwrap());
    assert!(first.modified().unwrap() <= second.modified().unwrap());
    assert!(locked.permissions().readonly() && locked.len() == 5);
}

#[test]
fn a_program_in_a_granted_folder_is_run_and_left_alone() {
    let (folder, granted) = (scratch("granting"), scratch("granted"));
    let program = granted.join("program");
    fs::write(&program, "#!/bin/sh\nexit 7\n").unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).unwrap();
    for option in ["--read", "--write"] {
        let arguments = ["run", option, granted.to_str().unwrap(), program.to_str().unwrap()];
        assert_eq!(start(&folder, &arguments).wait().unwrap().code(), Some(7));
        assert_eq!(fs::metadata(&program).unwrap().mode() & 0o777, 0o700);
    }
}

#[test]
fn a_private_program_stays_private_when_it_is_stripped() {
    let folder = scratch("stripping");
    let program = folder.join("a.out");
    fs::write(folder.join("a.c"), "int main(void) {}").unwrap();
    for arguments in [&["strip", "a.out"][..], &["sh", "-c", "strip a.out"]] {
        assert!(start(&folder, &["cc", "a.c"]).wait().unwrap().success());
        fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).unwrap();
        let size = fs::metadata(&program).unwrap().len();
        assert!(start(&folder, arguments).wait().unwrap().success());
        let stripped = fs::metadata(&program).unwrap();
        assert_eq!((stripped.mode() & 0o777, stripped.len() < size), (0o700, true));
    }
}

#[test]
fn says_when_work_in_the_background_is_cut_short() {
    let errors = |script| start(&scratch("background"), &["sh", "-c", script]).wait_with_output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&errors("sleep 9 > out 2>&1 &")).contains("in the background"));
    assert_eq!(errors("sleep 9 > out 2>&1 & sleep 0.1; kill $!"), b"");
}
