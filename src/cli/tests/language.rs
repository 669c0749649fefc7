//! Each program in `c/` checks itself and exits with 0. Its first line may give flags, as `// flags: -std=c23`.

use crate::support::{TARGETS, program, scratch, succeed, tabcc};
use std::fs;

#[test]
fn programs_pass_on_both_targets() {
    let executable = scratch("language").join("program");
    let files =
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/c")).unwrap().map(|entry| entry.unwrap().path());
    let sources: Vec<_> = files.filter(|path| path.extension().is_some_and(|extension| extension == "c")).collect();
    assert!(!sources.is_empty());
    for source in sources {
        let text = fs::read_to_string(&source).unwrap();
        let flags = text.lines().next().and_then(|line| line.strip_prefix("// flags:")).unwrap_or("");
        for (target, level) in TARGETS.into_iter().flat_map(|target| [(target, "-O0"), (target, "-O2")]) {
            succeed(
                tabcc(target)
                    .args([level, "-g", "-Werror"])
                    .args(flags.split_whitespace())
                    .arg(&source)
                    .arg("-o")
                    .arg(&executable),
            );
            succeed(&mut program(target, &executable, 20));
        }
    }
}

#[test]
fn a_section_named_bss_takes_no_room() {
    let folder = scratch("bss");
    fs::write(folder.join("a.c"), "char large[1 << 20] __attribute__((section(\".bss.large\")));").unwrap();
    succeed(tabcc(TARGETS[0]).current_dir(&folder).args(["-c", "a.c"]));
    assert!(fs::metadata(folder.join("a.o")).unwrap().len() < 4096);
}

#[test]
fn shows_each_stage() {
    let folder = scratch("stages");
    fs::write(folder.join("a.c"), "#define N 1\\\n2\nint x = N; // twelve\n").unwrap();
    let show = |flags: &[&str]| succeed(tabcc(TARGETS[0]).current_dir(&folder).args(flags).arg("a.c"));
    assert_eq!(show(&["-fdump-phase=3"]), "#define N 12\nint x = N;  \n");
    assert!(show(&["-Xclang", "-dump-tokens"]).contains("a.c:3:9\tnumber\t12\n"));
    assert_eq!(show(&["-Xclang", "-ast-dump"]), "TranslationUnitDecl\n`-VarDecl <line:3:5> x 'int'\n");
}
