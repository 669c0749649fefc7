//! The memory checker, in the interpreter. pkg-tests/checker.test.js runs the same programs translated.

use crate::support::{TARGETS, program, scratch, succeed, tabcc};
use std::path::{Path, PathBuf};
use std::process::Command;

const SANITIZE: &str = "-fsanitize=address,undefined";

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/checker").join(name)
}

fn build(label: &str, name: &str, target: &str, flags: &[&str]) -> PathBuf {
    let folder = scratch(&format!("checker-{label}-{target}{}", flags.concat()));
    succeed(tabcc(target).args(["-g", "-w", "-o", "program"]).args(flags).arg(source(name)).current_dir(&folder));
    folder
}

/// Gives the exit status, standard output and standard error.
fn run(folder: &Path, arguments: &[&str]) -> (i32, String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_tabcc")).args(arguments).current_dir(folder).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    (output.status.code().unwrap(), stdout, stderr)
}

/// Runs each case of `bugs.c` whose comment has `wanted`, and compares the first report with that comment.
fn find_bugs(folder: &Path, command: &[&str], wanted: &str) {
    let (text, mut case, mut count) = (std::fs::read_to_string(source("bugs.c")).unwrap(), None, 0);
    let mut failures = String::new();
    for (line, number) in text.lines().zip(1..) {
        case = line.strip_prefix("CASE(").and_then(|rest| rest.strip_suffix(") {")).or(case);
        let comment = line.split_once("; /* ").and_then(|(_, rest)| rest.strip_suffix(" */"));
        let Some((case, comment)) = case.zip(comment).filter(|(_, comment)| comment.contains(wanted)) else { continue };
        let (_, _, report) = run(folder, &[command, &["./program", case]].concat());
        let place = report.split("bugs.c:").nth(1).and_then(|rest| rest.split([':', ')']).next());
        if place != Some(&number.to_string()) || !comment.split("; ").take(2).all(|words| report.contains(words)) {
            failures += &format!("{case} should be at line {number}, with {comment}:\n{report}\n");
        }
        count += 1;
    }
    assert!(count >= 15 && failures.is_empty(), "{folder:?}\n{failures}");
}

#[test]
fn the_sanitizers_explain_each_bug() {
    for target in TARGETS {
        find_bugs(&build("sanitized", "bugs.c", target, &[SANITIZE]), &["run"], "");
        find_bugs(&build("sanitized", "bugs.c", target, &[SANITIZE, "-O2"]), &["run"], "flow;");
    }
}

#[test]
fn valgrind_explains_bugs_of_the_heap_and_of_unset_values() {
    for target in TARGETS {
        find_bugs(&build("plain", "bugs.c", target, &[]), &["valgrind", "-q", "--leak-check=full"], "; valgrind");
    }
}

#[test]
fn a_correct_program_draws_no_report() {
    let silent = (0, "correct\n".to_owned(), String::new());
    for (target, level) in TARGETS.into_iter().flat_map(|target| [(target, "-O0"), (target, "-O2")]) {
        assert_eq!(run(&build("correct", "correct.c", target, &[SANITIZE, level]), &["run", "program"]), silent);
        let folder = build("correct", "correct.c", target, &[level]);
        assert_eq!(run(&folder, &["valgrind", "-q", "--leak-check=full", "./program"]), silent);
    }
}

#[test]
fn exit_statuses_and_summaries_are_the_familiar_ones() {
    let folder = build("status", "bugs.c", "x86_64", &[]);
    let (status, _, text) =
        run(&folder, &["valgrind", "--leak-check=full", "--error-exitcode=9", "./program", "leaked_list"]);
    assert_eq!(status, 9);
    for line in [
        "    in use at exit: 48 bytes in 3 blocks",
        "  total heap usage: 3 allocs, 0 frees, 48 bytes allocated",
        "   definitely lost: 16 bytes in 1 blocks",
        "   indirectly lost: 32 bytes in 2 blocks",
        "ERROR SUMMARY: 1 errors from 1 contexts (suppressed: 0 from 0)",
    ] {
        assert!(text.contains(&format!("==1000== {line}\n")), "{line}:\n{text}");
    }
    assert_eq!(
        run(&folder, &["valgrind", "--log-file=log", "./program", "heap_write"]),
        (0, String::new(), String::new())
    );
    let log = std::fs::read_to_string(folder.join("log")).unwrap();
    assert!(log.contains("Invalid write of size 4") && log.contains("no leaks are possible"), "{log}");
    assert_eq!(run(&folder, &["valgrind", "--tool=helgrind", "./program"]).0, 1);

    let folder = build("status", "bugs.c", "x86_64", &[SANITIZE]);
    let statuses =
        ["heap_write", "leaked_list", "unset_sum", "add"].map(|case| run(&folder, &["run", "program", case]).0);
    assert_eq!(statuses, [1, 1, 1, 0]);
    assert_eq!(run(&folder, &["run", "--env", "ASAN_OPTIONS=detect_leaks=0", "program", "leaked_list"]).0, 0);
    let folder = build("status", "bugs.c", "x86_64", &["-fsanitize=undefined", "-fno-sanitize-recover=all"]);
    assert_eq!(run(&folder, &["run", "program", "add"]).0, 1);
}

#[test]
fn valgrind_does_not_vouch_for_a_heap_that_it_cannot_see() {
    let (status, _, text) =
        run(&build("stripped", "bugs.c", "x86_64", &["-s"]), &["valgrind", "./program", "heap_write"]);
    assert!(status != 0 && text.contains("it is stripped"), "{text}");

    let folder = scratch("checker-own-malloc");
    let source = "char heap[8]; void *malloc(unsigned long size) { return heap; } int main(void) { malloc(8); }";
    std::fs::write(folder.join("a.c"), source).unwrap();
    succeed(tabcc("x86_64").current_dir(&folder).arg("a.c"));
    let text = run(&folder, &["valgrind", "./a.out"]).2;
    assert!(text.contains("Leaks are unknown") && !text.contains("no leaks"), "{text}");
}

#[test]
fn a_sanitized_program_runs_on_linux_and_says_what_is_off() {
    for target in TARGETS {
        let folder = build("linux", "bugs.c", target, &[SANITIZE]);
        let errors = program(target, &folder.join("program"), 20).arg("add").output().unwrap().stderr;
        let errors = String::from_utf8_lossy(&errors);
        assert!(
            errors.contains("need tabcc's emulator") && errors.contains("runtime error: 2147483647 + 1"),
            "{errors}"
        );
        let folder = build("linux", "correct.c", target, &[SANITIZE]);
        assert_eq!(succeed(&mut program(target, &folder.join("program"), 20)), "correct\n");
    }
}

#[test]
fn does_not_promise_the_interface_of_address_sanitizer() {
    let macros = succeed(tabcc(TARGETS[0]).args([SANITIZE, "-dM", "-E"]).arg(source("bugs.c")));
    assert!(macros.contains("__tabcc__") && !macros.contains("__SANITIZE_ADDRESS__"));
}
