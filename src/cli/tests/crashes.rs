//! Every crash leads with the user's own line and names its cause, on both targets.

use crate::support::{TARGETS, scratch, succeed, tabcc};
use std::process::Command;

/// Each line that crashes ends in its letter and in words that its report has.
const SOURCE: &str = r#"#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
const int table[2] = {1, 2};
int forever(int n) { return forever(n + 1) + 1; } // r runaway recursion in 'forever'
int wide(void) { int cells[5000000]; return cells[0] = 1; } // w too large for the stack
void handle(int number) { *(int *)8 = number; } // h <signal handler called>
void smash(void) { char name[8]; memset(name, 'A', 100); }
void outer(void) { smash(); }
int main(int count, char **words) {
    void (*nothing)(void) = 0;
    char *literal = "text", *block = malloc(8);
    switch (*words[1]) {
    case 'r': return forever(0);
    case 'w': return wide();
    case 'h': signal(SIGUSR1, handle); return raise(SIGUSR1);
    case 's': outer(); return 0;
    case 'a': assert(count == 5); // a an assertion failed
    case 'n': nothing(); // n a null function pointer
    case 'm': memcpy(nothing, words, count * 100); // m inside 'memcpy'
    case 'i': sscanf("12", "%d", 4096L * count); // i is an '&' missing?
    case 'l': *literal = 'T'; // l a string literal
    case 'c': *(int *)table = 3; // c 'table', which is const
    case 'f': free(block); free(block); // f freed twice
    case 'k': if (fork() == 0) *(char *)nothing = 0; wait(0); // k a null pointer
    }
}
"#;

#[test]
fn crashes_are_explained() {
    let folder = scratch("crashes");
    std::fs::write(folder.join("a.c"), SOURCE).unwrap();
    for target in TARGETS {
        succeed(tabcc(target).current_dir(&folder).args(["-g", "-w", "a.c"]));
        let report = |letter: &str| {
            let mut tabcc = Command::new(env!("CARGO_BIN_EXE_tabcc"));
            let output = tabcc.current_dir(&folder).args(["run", "a.out", letter]).output().unwrap();
            assert_eq!(output.stdout, b"");
            String::from_utf8(output.stderr).unwrap()
        };
        for (index, line) in SOURCE.lines().enumerate() {
            let Some((letter, words)) = line.split_once("// ").and_then(|(_, comment)| comment.split_once(' ')) else {
                continue;
            };
            let (report, lead) = (report(letter), format!("a.c:{}: ", index + 1));
            let is_explained =
                report.lines().any(|first| first.starts_with(&lead)) && report.contains(&format!("| {line}\n"));
            assert!(
                is_explained && report.replace(line, "").contains(words) && report.contains(" main at a.c:"),
                "{target}: {report}"
            );
        }
        assert!(report("s").contains("returned to 0x4141414141414141: its return address was overwritten"));
    }
}
