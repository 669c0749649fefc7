//! Compares each tool's text with GNU's, on files that gcc built.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use tabcc_platform::{Files, Invocation, MemoryFiles};

struct Folder {
    path: PathBuf,
    prefix: &'static str,
    files: MemoryFiles,
}

impl Folder {
    fn new(name: &str, prefix: &'static str) -> Folder {
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("inspect-{name}-{prefix}"));
        let _ = fs::remove_dir_all(&path);
        fs::create_dir_all(&path).unwrap();
        fs::write(path.join("sample.c"), include_str!("sample.c")).unwrap();
        let mut folder = Folder { path, prefix, files: MemoryFiles::default() };
        for command in [
            "gcc -g -c sample.c -o plain.o",
            "gcc -O2 -fcommon -ffunction-sections -c sample.c -o an_optimised_object.o",
            "gcc plain.o -o program",
            "gcc -shared -fPIC -O1 sample.c -o library.so",
            "ar rcs both.a plain.o an_optimised_object.o",
        ] {
            folder.gnu(command);
        }
        for entry in fs::read_dir(&folder.path).unwrap().map(Result::unwrap) {
            folder.files.insert(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
        }
        folder
    }

    fn gnu(&self, command: &str) -> String {
        let words: Vec<&str> = command.split(' ').collect();
        let mut process = Command::new(format!("{}{}", self.prefix, words[0]));
        let output = process.args(&words[1..]).current_dir(&self.path).env("LC_ALL", "C").output().unwrap();
        assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into()
    }

    /// The status, standard output and standard error.
    fn ours(&mut self, command: &str) -> (u8, String, String) {
        let words: Vec<String> = command.split(' ').map(String::from).collect();
        let mut invocation = Invocation::new(&mut self.files);
        let status = tabcc_inspect::run(&words[0], &words[1..], &mut invocation).unwrap();
        (status, String::from_utf8_lossy(&invocation.stdout).into(), String::from_utf8_lossy(&invocation.stderr).into())
    }

    /// Copies one of our files to where the GNU tools see it.
    fn export(&mut self, name: &str) {
        fs::write(self.path.join(name), self.files.read(name).unwrap()).unwrap();
    }
}

const PREFIXES: [&str; 2] = ["", "aarch64-linux-gnu-"];

const ON_EVERY_FILE: &str = "nm,nm -S -n,nm -gr,nm -u,nm -A --size-sort,nm -P,size,size -A,size -xt,strings -n 6 -t x,readelf -h,\
    readelf -S,readelf -lW,readelf -sW,readelf -r,readelf -a,readelf -aW,readelf -x .text -p .comment,objdump -d,objdump -dr,\
    objdump -dw -M att --no-show-raw-insn,objdump -h,objdump -t,objdump -r,objdump -f,objdump -s -j .data -j .comment";

#[test]
fn text_matches_binutils() {
    let mut differences = Vec::new();
    for prefix in PREFIXES {
        let mut folder = Folder::new("text", prefix);
        let files = ["plain.o", "an_optimised_object.o", "program", "library.so", "both.a"];
        let mut commands: Vec<String> =
            ON_EVERY_FILE.split(',').flat_map(|command| files.map(|file| format!("{command} {file}"))).collect();
        // GNU names a library's own slots and its descriptor stub by accidents of its symbol table.
        commands.retain(|command| !(command.starts_with("objdump -d") && command.ends_with(".so")));
        let others = "objdump -dS plain.o,objdump -dl plain.o,objdump -x plain.o,objdump -T program,objdump -d --disassemble=main program,\
            nm -D library.so,ar tv both.a,addr2line -afp -e plain.o 0 0x24 0x10000,readelf -p .rodata plain.o,\
            nm -PA both.a,nm -P plain.o both.a,nm -j both.a,nm -pn plain.o,size -AB -xd plain.o,objdump -hw plain.o,\
            objdump -sr -j .text --start-address=010 --stop-address=0x3e plain.o,addr2line -f -e plain.o main+4 0X24,\
            ar t both.a an_optimised_object.o plain.o";
        commands.extend(others.split(',').map(String::from));
        commands.extend(prefix.is_empty().then(|| "objdump -d -M intel program".into()));
        for command in commands {
            let (ours, theirs) = (folder.ours(&command).1, folder.gnu(&command));
            if let Some(line) =
                ours.lines().chain(["(end)"]).zip(theirs.lines().chain(["(end)"])).find(|(ours, theirs)| ours != theirs)
            {
                differences.push(format!("{prefix}{command}\n  ours:   {:?}\n  theirs: {:?}", line.0, line.1));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn an_unknown_instruction_does_not_put_the_listing_out_of_step() {
    let mut folder = Folder::new("unknown", "");
    let source = "vaddps %ymm1, %ymm2, %ymm3; vmovdqu 0x50(%rax), %ymm0; vzeroupper; vpshufd $1, 8(%r8,%rcx,4), %ymm9
        vpermq $3, 0(%rip), %ymm1; vmovdqu64 64(%rsp), %zmm17; kmovd %k1, %eax; paddb %mm0, %mm1; pshufw $2, (%rax), %mm1
        emms; aesenc %xmm9, %xmm2; pclmulqdq $0, %xmm1, %xmm2; xbegin .; xabort $1; xsave 64(%rsp); rdrand %rax
        in $3, %al; fbld 4(%rax); ret\n";
    fs::write(folder.path.join("new.s"), source).unwrap();
    folder.gnu("as new.s -o new.o");
    folder.files.insert("new.o", fs::read(folder.path.join("new.o")).unwrap());
    let starts = |text: String| Vec::from_iter(text.lines().map(|line| line.split('\t').next().unwrap().to_owned()));
    assert_eq!(starts(folder.ours("objdump -dw new.o").1), starts(folder.gnu("objdump -dw new.o")));
}

#[test]
fn one_function_is_disassembled_with_its_own_labels() {
    let mut folder = Folder::new("function", "");
    fs::write(folder.path.join("f.s"), ".type f, @function; f: nop; again: jmp again; .size f, . - f; g: ret\n")
        .unwrap();
    folder.gnu("as f.s -o f.o");
    folder.files.insert("f.o", fs::read(folder.path.join("f.o")).unwrap());
    assert_eq!(folder.ours("objdump --disassemble=f f.o").1, folder.gnu("objdump --disassemble=f f.o"));
}

#[test]
fn diff_misses_no_difference() {
    let mut folder = Folder::new("diff", "");
    for (path, text) in [("a/f", "1\n"), ("a/g/h", "2\n"), ("b/f", "1\n \n"), ("b/g", "2\n")] {
        folder.files.insert(path, text.as_bytes().to_vec());
    }
    let mixed = "diff -rB a/f b/f\n1a2\n>  \nFile a/g is a directory while file b/g is a regular file\n";
    assert_eq!(folder.ours("diff -rB a b"), (1, mixed.into(), String::new()));
    assert_eq!(folder.ours("diff -N a/g none").1, "diff -N a/g/h none/h\n1d0\n< 2\n");
    assert_eq!(folder.ours("diff --unified=0 a/f b/f").1, "--- a/f\n+++ b/f\n@@ -1,0 +2 @@\n+ \n");
    assert_eq!(folder.ours("diff -N none neither").0, 2);
}

#[test]
fn bad_usage_has_the_status_of_gnus_tool() {
    let mut folder = Folder::new("usage", "");
    for (command, status) in [("diff --bogus", 2), ("diff -U", 2), ("objdump plain.o", 2), ("objdump --bogus", 1)] {
        assert_eq!(folder.ours(command).0, status, "{command}");
    }
}

#[test]
fn archives_are_those_of_gnu_ar() {
    let mut folder = Folder::new("ar", "");
    assert_eq!(folder.ours("ar rv ours.a plain.o an_optimised_object.o").1, "a - plain.o\na - an_optimised_object.o\n");
    assert_eq!(folder.files.read("ours.a").unwrap(), folder.files.read("both.a").unwrap());
    folder.ours("ar -d ours.a plain.o");
    assert_eq!(folder.ours("ar t ours.a").1, "an_optimised_object.o\n");
    for (path, text) in [("a/x", "1"), ("b/x", "2")] {
        folder.files.insert(path, text.as_bytes().to_vec());
    }
    folder.ours("ar rc twins.a a/x");
    folder.ours("ar r twins.a a/x b/x");
    assert_eq!([folder.ours("ar p twins.a").1, folder.ours("ar p twins.a x").1], ["12", "1"]);
}

#[test]
fn stripped_files_still_link_and_run() {
    let mut folder = Folder::new("strip", "");
    assert!(folder.ours("file program").1.ends_with("with debug_info, not stripped\n"));
    assert_eq!(folder.ours("strip -R .data program").0, 1);
    folder.ours("strip program");
    folder.ours("strip -g plain.o");
    assert!(folder.ours("file program").1.ends_with(", stripped\n"));
    assert!(!folder.ours("readelf -S plain.o").1.contains(".debug"));
    folder.export("program");
    folder.export("plain.o");
    folder.gnu("gcc plain.o -o relinked");
    for program in ["program", "relinked"] {
        assert_eq!(Command::new(folder.path.join(program)).output().unwrap().stdout, b"one\ttab\n");
    }
}

#[test]
fn names_kinds_and_dependencies() {
    let mut folder = Folder::new("kinds", "");
    assert_eq!(folder.ours("file -b sample.c both.a").1, "C source, ASCII text\ncurrent ar archive\n");
    assert!(folder.ours("ldd program").1.starts_with("\tlibc.so.6 => not found\n"));
    assert_eq!(folder.ours("ldd plain.o"), (1, String::new(), "\tnot a dynamic executable\n".into()));
    assert_eq!(folder.ours("nm sample.c").2, "nm: error: sample.c: file format not recognized\n");
}

#[test]
fn damaged_files_get_a_message_or_a_listing() {
    let mut state = 1u64;
    let mut random = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    for prefix in PREFIXES {
        let mut folder = Folder::new("damaged", prefix);
        for round in 0..600 {
            let mut bytes = folder.files.read(["plain.o", "library.so", "both.a"][round % 3]).unwrap().to_vec();
            for _ in 0..30 {
                let at = [random(bytes.len()), random(2000), bytes.len() - 1 - random(2000)][random(3)];
                bytes[at] = [0, 0xff, 0x80, random(256) as u8][random(4)];
            }
            folder.files.insert("damaged", bytes);
            for tool in [
                "nm -S",
                "readelf -a",
                "objdump -xsdSlRT",
                "size -A",
                "strip -g -o out",
                "file",
                "ldd",
                "addr2line -f 10 -e",
            ] {
                let (status, _, errors) = folder.ours(&format!("{tool} damaged"));
                assert!(status == 0 || !errors.is_empty(), "{tool}");
            }
        }
    }
}
