//! Runs the makefiles in `cases.txt` under our make and under GNU's, and compares what they print.
//!
//! A case starts with `=== name`. `--- file` starts one of its files, and each `$ line` is a run of make with those
//! arguments, or a shell command if it starts with `!`. `files:` lists empty files to create, oldest first.
//! Recipes start with `→`, which stands for a tab.

use std::fs;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};
use tabcc_make::{Finished, Make, Step};
use tabcc_platform::{Bytes, Files, Invocation, MemoryFiles};

struct Disk<'a>(&'a Path);

impl Files for Disk<'_> {
    fn read(&mut self, path: &str) -> io::Result<Bytes> {
        fs::read(self.0.join(path)).map(Bytes::from)
    }

    fn write(&mut self, path: &str, contents: Bytes, _: bool) -> io::Result<()> {
        fs::write(self.0.join(path), contents)
    }

    fn remove(&mut self, path: &str) -> io::Result<()> {
        fs::remove_file(self.0.join(path))
    }

    fn canonical(&mut self, path: &str) -> io::Result<String> {
        Ok(self.0.join(path).canonicalize()?.display().to_string())
    }

    fn list(&mut self, folder: &str) -> io::Result<Vec<String>> {
        let mut names: Vec<_> =
            fs::read_dir(self.0.join(folder))?.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        Ok(names)
    }

    fn modified(&mut self, path: &str) -> io::Result<u64> {
        Ok(fs::metadata(self.0.join(path))?.modified()?.duration_since(UNIX_EPOCH).unwrap().as_nanos() as u64)
    }
}

const ENVIRONMENT: [&str; 2] = ["PATH=/usr/bin:/bin", "FROM_OUTSIDE=outside"];

fn spawn(arguments: &[String], environment: &[String], folder: &Path) -> std::process::Output {
    let variables = environment.iter().map(|entry| entry.split_once('=').unwrap());
    Command::new(&arguments[0]).args(&arguments[1..]).env_clear().envs(variables).current_dir(folder).output().unwrap()
}

fn transcript(status: i32, stdout: &[u8], stderr: &[u8]) -> String {
    format!("{}-- stderr\n{}-- status {status}\n", String::from_utf8_lossy(stdout), String::from_utf8_lossy(stderr))
}

fn gnu(arguments: Vec<String>, folder: &Path) -> String {
    let output = spawn(&[vec!["make".into()], arguments].concat(), &ENVIRONMENT.map(String::from), folder);
    transcript(output.status.code().unwrap(), &output.stdout, &output.stderr)
}

fn ours(arguments: Vec<String>, folder: &Path) -> String {
    let (mut make, mut disk, mut finished) =
        (Make::new(arguments, ENVIRONMENT.map(String::from).into()), Disk(folder), None);
    let mut invocation = Invocation::new(&mut disk);
    loop {
        match make.resume(&mut invocation, finished.take()) {
            Step::Exit(status) => return transcript(status.into(), &invocation.stdout, &invocation.stderr),
            Step::ReadInput => {}
            Step::Run(command) => {
                let mut output = spawn(
                    &command.arguments,
                    &command.environment,
                    &folder.join(command.directory.unwrap_or_default()),
                );
                if !command.capture_output {
                    invocation.stdout.append(&mut output.stdout);
                }
                invocation.stderr.extend(output.stderr);
                finished = Some(Finished { wait_status: output.status.into_raw() as u32, output: output.stdout });
            }
        }
    }
}

fn play(case: &str, make: fn(Vec<String>, &Path) -> String) -> String {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("make");
    let _ = fs::remove_dir_all(&folder);
    let (mut file, mut age, mut printed) = ("Makefile", 0, String::new());
    let mut append = |name: &str, text: &str| {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, fs::read_to_string(&path).unwrap_or_default() + text).unwrap();
        age += 1;
        fs::File::open(path).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(1_000_000_000 + age)).unwrap();
    };
    for line in case.lines().skip(1) {
        if let Some(name) = line.strip_prefix("--- ") {
            file = name;
        } else if let Some(names) = line.strip_prefix("files: ") {
            names.split(' ').for_each(|name| append(name, ""));
        } else if let Some(command) = line.strip_prefix("$ ! ") {
            spawn(&["sh", "-c", command].map(String::from), &ENVIRONMENT.map(String::from), &folder);
        } else if line == "$" || line.starts_with("$ ") {
            let arguments = line[1..].split_whitespace().map(|word| word.replace('␣', " "));
            printed += &format!("{line}\n{}", make(arguments.collect(), &folder));
        } else {
            append(file, &format!("{}\n", line.replace('→', "\t")));
        }
    }
    printed
}

#[test]
fn prints_what_gnu_make_prints() {
    let cases: Vec<&str> = include_str!("cases.txt").split("=== ").skip(1).collect();
    assert!(cases.len() >= 30);
    let differences = cases.iter().filter_map(|case| {
        let (ours, theirs) = (play(case, ours), play(case, gnu));
        (ours != theirs).then(|| format!("=== {}\n{ours}=== GNU's\n{theirs}", case.lines().next().unwrap()))
    });
    let differences: String = differences.collect();
    assert!(differences.is_empty(), "{differences}");
}

fn in_memory(makefile: &[u8]) -> String {
    let mut files = MemoryFiles::default();
    files.insert("Makefile", makefile.to_vec());
    let mut invocation = Invocation::new(&mut files);
    let Step::Exit(status) = Make::new(vec!["-n".into()], Vec::new()).resume(&mut invocation, None) else {
        panic!("it ran a command")
    };
    transcript(status.into(), &invocation.stdout, &invocation.stderr)
}

#[test]
fn explains_spaces_where_a_tab_belongs() {
    assert!(
        in_memory(b"all:\n    echo hi\n").contains("Makefile:2: *** missing separator: this line starts with spaces")
    );
}

#[test]
fn names_what_it_does_not_support() {
    for line in ["private A = 1", "all: private export A = 1", ".EXTRA_PREREQS = a", ".RECIPEPREFIX = >"] {
        assert!(in_memory(line.as_bytes()).contains("is not supported"), "{line}");
    }
}

#[test]
fn reads_files_as_editors_save_them() {
    assert_eq!(
        in_memory(b"\xef\xbb\xbfA = 1 \\\r\n 2\r\nall:\r\n\techo $(A)"),
        in_memory(b"A = 1 2\nall:\n\techo $(A)\n")
    );
    assert!(in_memory(b"\xff\xfea\0").contains("UTF-16"));
}

#[test]
fn refuses_endless_expansion() {
    assert!(in_memory(b"f = $(call f)\nall: ; $(call f)").contains("nested more than"));
    assert!(in_memory(b"include Makefile").contains("nested more than"));
    let doublings: String = (0..60).map(|level| format!("A{} := $(A{level})$(A{level})\n", level + 1)).collect();
    assert!(in_memory(format!("A0 = x\n{doublings}").as_bytes()).contains("MiB of text"));
}

#[test]
fn mangled_makefiles_never_panic() {
    let rounds = std::env::var("TABCC_FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let mut state = 9u64;
    let mut random = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    let cases: Vec<&str> =
        include_str!("cases.txt").split("=== ").filter_map(|case| Some(case.split_once('\n')?.1)).collect();
    let mut succeeded = 0;
    for round in 0..rounds {
        let lines =
            cases[round % cases.len()].lines().filter(|line| !line.starts_with("$ ") && !line.starts_with("files:"));
        let mut text: Vec<char> = lines.flat_map(|line| line.chars().chain(['\n'])).chain(['\n']).collect();
        for _ in 0..3 {
            let (at, marks) =
                (random(text.len()), ['$', '(', ')', ':', '=', '%', '\\', ';', '#', '\n', '→', ',', 'é', '|', '[']);
            text[at] = marks[random(marks.len())];
        }
        let mut files = MemoryFiles::default();
        files.insert("Makefile", String::from_iter(text).replace('→', "\t"));
        let (mut make, mut invocation) = (Make::new(vec!["-k".into()], Vec::new()), Invocation::new(&mut files));
        succeeded += loop {
            if let Step::Exit(status) = make.resume(&mut invocation, Some(Finished::default())) {
                break (status == 0) as usize;
            }
        };
    }
    assert!(succeeded > 0 && succeeded < rounds);
}
