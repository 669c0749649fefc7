//! Random programs from csmith must print the checksum that gcc's build prints.

use crate::support::{TARGETS, gcc, program, scratch, seeds, succeed, tabcc};
use std::process::Command;

#[test]
fn agrees_with_gcc() {
    let folder = scratch("csmith");
    let (source, executable) = (folder.join("random.c"), folder.join("random"));
    let mut compared = 0;
    for seed in seeds(1..5) {
        succeed(Command::new("csmith").current_dir(&folder).args(["--seed", &seed.to_string(), "-o"]).arg(&source));
        let build = |mut compiler: Command| {
            succeed(compiler.args(["-w", "-static", "-I/usr/include/csmith", "-o"]).arg(&executable).arg(&source))
        };
        for target in TARGETS {
            build(gcc(target));
            let expected = program(target, &executable, 1).output().unwrap();
            // Some programs run for years.
            if !expected.status.success() {
                break;
            }
            for level in ["-O0", "-O1", "-O2", "-O3", "-Os"] {
                let mut compiler = tabcc(target);
                compiler.args([level, "-fpermissive"]);
                build(compiler);
                assert_eq!(
                    succeed(&mut program(target, &executable, 30)).as_bytes(),
                    expected.stdout,
                    "seed {seed}, {target} {level}"
                );
            }
            compared += 1;
        }
    }
    println!("{compared} pairs of a program and a target agree");
    assert!(compared > 0);
}
