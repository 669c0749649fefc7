//! The tools together, through the shell: musl's loader, make, and objects from gcc.

use crate::support::{TARGETS, gcc, program, scratch, succeed, tabcc};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn project(name: &str, files: &[(&str, &str)]) -> PathBuf {
    let folder = scratch(name);
    files.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    folder
}

#[track_caller]
fn shell(folder: &Path, script: &str) -> String {
    succeed(Command::new(env!("CARGO_BIN_EXE_tabcc")).current_dir(folder).args(["sh", "-ec", script]))
}

const LIBRARY: &str = r#"#include <stdio.h>
int total = 1;
__thread int per_thread = 10;
static __thread int own = 100;
__attribute__((constructor)) static void loaded(void) { fputs("loaded ", stdout); }
int add(int n) { return total += n + per_thread + own++; }
"#;

const LINKED: &str = r#"#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
extern int total, add(int);
extern __thread int per_thread;
static void *other(void *function) { return (void *)(long)((int (*)(int))function)(0); }
int main(void) {
    pthread_t thread;
    per_thread = 20;
    add(2);
    pthread_create(&thread, 0, other, add);
    pthread_join(thread, 0);
    free(malloc(100));
    fprintf(stdout, "%d\n", total);
}
"#;

const OPENED: &str = r#"#include <dlfcn.h>
#include <stdio.h>
int main(void) {
    int (*add)(int) = (int (*)(int))dlsym(dlopen("./libadd.so", RTLD_NOW), "add");
    printf("%d\n", add(2));
}
"#;

#[test]
fn shared_libraries_work_with_our_loader() {
    for target in TARGETS {
        let folder =
            project(&format!("shared-{target}"), &[("add.c", LIBRARY), ("linked.c", LINKED), ("opened.c", OPENED)]);
        let cc = format!("cc --target={target}-linux");
        for level in ["-O0", "-O2"] {
            shell(&folder, &format!("{cc} {level} -shared -fPIC add.c -o libadd.so"));
            for flags in ["", "-fPIE -pie", "-pie", "-fPIC"] {
                let script = format!("{cc} {level} {flags} linked.c -L. -ladd '-Wl,-rpath,$ORIGIN'; ./a.out");
                assert_eq!(shell(&folder, &script), "loaded 233\n", "{script}");
            }
            assert_eq!(shell(&folder, &format!("{cc} {level} opened.c -ldl; ./a.out")), "loaded 113\n");
        }
    }
}

#[test]
fn objects_built_for_glibc_link() {
    let source = r#"#define _FILE_OFFSET_BITS 64
        #include <stdatomic.h>
        #include <stdio.h>
        atomic_long wide = 5;
        _Atomic signed char narrow = -1;
        int main(void) {
            signed char expected = -1;
            int swapped = atomic_compare_exchange_strong(&narrow, &expected, 7);
            wide += 2, wide &= ~1, wide |= 8, wide ^= 1;
            printf("%d %d %ld %d\n", swapped, atomic_exchange(&narrow, 0), wide, !fopen("absent", "r"));
        }"#;
    for target in TARGETS {
        let folder = project(&format!("glibc-object-{target}"), &[("a.c", source)]);
        succeed(gcc(target).current_dir(&folder).args(["-O2", "-c", "a.c"]));
        succeed(tabcc(target).current_dir(&folder).arg("a.o"));
        assert_eq!(succeed(&mut program(target, &folder.join("a.out"), 10)), "1 7 15 1\n");
    }
}

#[test]
fn make_runs_recipes_in_the_emulated_system() {
    let makefile = "all:\n\t@mkdir -p sub && cp hello.c sub\n\t@$(MAKE) -s -C sub hello\n\t@sub/hello | tr a-z A-Z; echo $(shell ls *.c)\n";
    let folder = project(
        "make",
        &[("Makefile", makefile), ("hello.c", "int puts(const char *); int main(void) { puts(\"hi\"); }")],
    );
    assert_eq!(
        shell(&folder, "make; make --no-print-directory -C sub hello"),
        "HI\nhello.c\nmake: 'hello' is up to date.\n"
    );
}

#[test]
fn tools_read_pipes() {
    let script =
        "echo 'int answer = 0x64636261;' | cc -S -xc -o- - | as -o a.o; nm a.o; strings -n 4 < a.o | grep abcd";
    assert_eq!(shell(&scratch("pipes"), script), "0000000000000000 D answer\nabcd\n");
}

#[test]
fn the_utilities_run() {
    let script = "printf 'b 2\\na 1\\nb 2\\n' > f; sort f | uniq -c | sed 's/^ *//' | cut -d' ' -f1,2; head -1 f; tail -n1 f | od -An -c
        cp f g; cmp f g; mv g h; chmod 600 h; ls -l h | cut -c1-10; rm h; grep -c b f; env A=1 printenv A; xxd -p f; wc -l < f
        sleep 9 & kill $!; wait $! || echo $?";
    let expected = "1 a\n2 b\nb 2\n   b       2  \\n\n-rw-------\n2\n1\n6220320a6120310a6220320a\n3\n143\n";
    assert_eq!(shell(&scratch("utilities"), script), expected);
}

#[test]
fn our_libc_disassembles_as_in_gnu_objdump() {
    for target in TARGETS {
        let folder = scratch(&format!("libc-{target}"));
        shell(&folder, &format!("cp /usr/lib/tabcc/{target}-linux/lib/libc.a ."));
        let ours =
            succeed(Command::new(env!("CARGO_BIN_EXE_tabcc")).current_dir(&folder).args(["objdump", "-dr", "libc.a"]));
        let theirs =
            succeed(Command::new(format!("{target}-linux-gnu-objdump")).current_dir(&folder).args(["-dr", "libc.a"]));
        ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
        assert!(ours.len() == theirs.len() && ours.lines().count() > 50_000);
    }
}

#[test]
fn diff_prints_what_gnu_diff_does() {
    let numbers = |changed: fn(u32) -> String| (1..30).map(changed).collect::<String>();
    let old = numbers(|n| format!("line {n}\n"));
    let new = numbers(|n| match n {
        1 | 12 | 13 => String::new(),
        5 => "LINE 5\n".into(),
        8 => "line  8 \r\n".into(),
        21 => "line 21\n\n".into(),
        29 => "more\nline 29".into(),
        _ => format!("line {n}\n"),
    });
    let folder = project("diff", &[("a", &old), ("b", &new), ("empty", ""), ("zero", "\0")]);
    shell(&folder, "mkdir -p x/in y/in; cp a zero x; cp a x/in; cp b y/in/a; cp a y");
    let flags = ["", "-u", "-U0", "-U 9", "-q", "-i", "-w", "-b", "-B", "-Z"].map(|flag| format!("{flag} a b"));
    let others = [
        "-s a a",
        "empty b",
        "-u a empty",
        "a zero",
        "- b <a",
        "a absent",
        "-N absent a",
        "b y/in/a",
        "-rq x y",
        "a x",
    ];
    for arguments in flags.iter().map(String::as_str).chain(others) {
        let script = format!("(diff {arguments} 2>errors || echo status $?) | sed '/^[-+][-+][-+] /s/\t.*//'");
        let theirs = succeed(Command::new("sh").current_dir(&folder).args(["-c", &script]));
        assert_eq!(shell(&folder, &script), theirs, "diff {arguments}");
    }
}
