//! Links what gcc compiled and runs the result, on the real kernel or under qemu.
//! The programs need no C library. Dynamic ones use glibc's loader, so that our own is not the judge.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use tabcc_platform::{Files, Invocation, MemoryFiles, Target};

const START: &str = include_str!("start.c");

struct Project {
    target: Target,
    folder: PathBuf,
    files: MemoryFiles,
}

impl Project {
    fn new(name: &str, target: Target) -> Project {
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("link-{name}-{target:?}"));
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        let mut project = Project { target, folder, files: MemoryFiles::default() };
        project.compile("start", "-O1 -DSTATIC -fno-pie", START);
        project
    }

    /// Runs a GNU tool and takes in the file that it writes.
    fn gnu(&mut self, command: &str, output: &str) {
        let prefix = if self.target == Target::X86_64 { "" } else { "aarch64-linux-gnu-" };
        let result =
            Command::new("sh").args(["-c", &format!("{prefix}{command}")]).current_dir(&self.folder).output().unwrap();
        assert!(
            result.status.success() && result.stderr.is_empty(),
            "{command}: {}",
            String::from_utf8_lossy(&result.stderr)
        );
        self.files.insert(output, fs::read(self.folder.join(output)).unwrap());
    }

    fn compile(&mut self, name: &str, flags: &str, source: &'static str) {
        fs::write(self.folder.join(format!("{name}.c")), source).unwrap();
        self.files.insert(&format!("{name}.c"), source);
        self.gnu(&format!("gcc -w -c {flags} {name}.c"), &format!("{name}.o"));
    }

    /// Gives what it printed, as an error if it failed.
    fn link(&mut self, arguments: &str) -> Result<String, String> {
        let arguments: Vec<String> = arguments.split(' ').map(String::from).collect();
        let mut invocation = Invocation::new(&mut self.files);
        let status = tabcc_link::run(&arguments, &mut invocation);
        let printed = String::from_utf8_lossy(&[invocation.stdout, invocation.stderr].concat()).into();
        if status == 0 { Ok(printed) } else { Err(printed) }
    }

    fn status(&mut self, arguments: &str) -> i32 {
        assert_eq!(self.link(arguments), Ok(String::new()), "{arguments}");
        for (name, bytes) in self.files.iter().filter(|(name, _)| name.ends_with(".so") || *name == "/a.out") {
            fs::write(self.folder.join(&name[1..]), bytes).unwrap();
            fs::set_permissions(self.folder.join(&name[1..]), fs::Permissions::from_mode(0o755)).unwrap();
        }
        self.gnu("readelf -a --debug-dump=info,line,frames a.out > report", "report");
        let emulator = if self.target == Target::X86_64 { "" } else { "qemu-aarch64 -L /usr/aarch64-linux-gnu" };
        // The shell starts it, so that another thread's open copy of the file cannot make it busy.
        let script = format!("cp a.out program && {emulator} ./program");
        Command::new("sh").args(["-c", &script]).current_dir(&self.folder).status().unwrap().code().unwrap()
    }

    fn refusal(&mut self, arguments: &str, expected: &[&str]) {
        let message = self.link(arguments).expect_err(arguments);
        assert!(expected.iter().all(|part| message.contains(part)), "{message}");
        assert!(self.files.read("a.out").is_err());
    }
}

#[test]
fn resolves_symbols_as_ld_does() {
    for target in Target::ALL {
        let mut project = Project::new("symbols", target);
        let main = "int shared[2], a(void), absent(void) __attribute__((weak));
            __attribute__((weak)) int replaced(void) { return 100; }
            int main(void) { shared[1] = 1; return a() + replaced() + (absent ? absent() : 0); }";
        project.compile("main", "-g -fcommon", main);
        project.compile(
            "a",
            "-fcommon -fPIC",
            "int shared[64], b(void); int a(void) { return b() + shared[1] + shared[63]; }",
        );
        project.compile(
            "b",
            "-fno-plt",
            "int c(void); int b(void) { return c() + 2; } int replaced(void) { return 10; }",
        );
        project.compile("c", "-fno-pie", "int c(void) { return 4; }");
        project.compile("absent", "", "int absent(void) { return 50; }");
        project.compile("wrap", "", "int __real_c(void); int __wrap_c(void) { return __real_c() * 2; }");
        project.gnu("ar rcs libone.a c.o a.o absent.o", "libone.a");
        project.gnu("ar rcS libtwo.a b.o", "libtwo.a");
        project.refusal("start.o main.o -L. -lone -ltwo", &["undefined reference to `c'", "put -lone after"]);
        assert_eq!(project.status("start.o main.o -L. -lone -ltwo -lone"), 17);
        assert_eq!(project.status("start.o main.o -L. --start-group -ltwo -lone --end-group --gc-sections"), 17);
        assert_eq!(project.status("start.o main.o b.o --whole-archive libone.a"), 67);
        assert_eq!(project.status("start.o main.o a.o b.o c.o wrap.o --wrap=c -s"), 21);
        project.link("-r main.o a.o b.o -o part.o").unwrap();
        assert_eq!(project.status("start.o part.o c.o"), 17);
        let printed = project.link("start.o main.o b.o libone.a -y c -M").unwrap();
        assert!(printed.starts_with("ld: b.o: reference to c\nld: libone.a(c.o): definition of c\n"), "{printed}");
        assert!(printed.contains("libone.a(a.o)                 main.o (a)\n"), "{printed}");
    }
}

#[test]
fn runs_constructors_and_thread_locals() {
    let main =
        "extern __thread int theirs; __thread long mine = 5; __thread char zeros[100] __attribute__((aligned(64)));
        extern int __start_numbers[], __stop_numbers[]; static int order;
        static int number __attribute__((section(\"numbers\"), used)) = 7;
        __attribute__((constructor)) static void last(void) { order = order * 4 + 3; }
        __attribute__((constructor(200))) static void second(void) { order = order * 4 + 2; }
        __attribute__((constructor(101))) static void first(void) { order = order * 4 + 1; }
        int main(void) { return order + mine + theirs + zeros[99] + (long)zeros % 64 + __stop_numbers[-1]; }";
    for target in Target::ALL {
        let mut project = Project::new("startup", target);
        project.compile("theirs", "", "__thread int theirs = 3;");
        for flags in ["-fno-pie", "-fPIE -O2", "-fPIC -O1 -ffunction-sections -fdata-sections"] {
            project.compile("main", flags, main);
            assert_eq!(project.status("start.o main.o theirs.o --gc-sections"), 27 + 15, "{flags}");
        }
    }
}

#[test]
fn removes_what_is_unused_or_repeated() {
    let grouped = r#"__asm__(".section .data.once,\"awG\",%progbits,once,comdat; .globl once; once: .long 9; .text");"#;
    for target in Target::ALL {
        let mut project = Project::new("unused", target);
        let main =
            "extern int once, nowhere(void); int unused(void) { return nowhere(); } int main(void) { return once; }";
        project.compile("main", "-g -ffunction-sections", main);
        project.compile("once", "", grouped);
        project.compile("again", "", grouped);
        project.refusal("start.o main.o once.o", &["main.c:1:59: error: undefined reference to `nowhere'"]);
        assert_eq!(project.status("start.o main.o once.o again.o --gc-sections"), 9);
    }
}

#[test]
fn shared_libraries_load() {
    let library = "int counter = 1; __thread int per_thread = 2; static __thread int own = 3; int from_program(void);
        int replaceable(void) { return 100; } static int values[] = {4}; int *pointer = values;
        int work(void) { return ++counter + per_thread + own++ + *pointer + replaceable() + from_program(); }
        void *address(void) { return work; }";
    let main = "extern int counter, work(void); extern __thread int per_thread; void *address(void);
        int (*saved)(void) = work; int replaceable(void) { return 5; } int from_program(void) { return 6; }
        int main(void) { counter = 10; per_thread++; int sum = saved(); return sum + counter + (address() == work); }";
    for (target, loader) in
        [(Target::X86_64, "/lib64/ld-linux-x86-64.so.2"), (Target::Aarch64, "/lib/ld-linux-aarch64.so.1")]
    {
        let mut project = Project::new("shared", target);
        project.gnu(
            &format!("gcc -print-file-name={} | xargs -I{{}} cp {{}} loader", loader.rsplit('/').next().unwrap()),
            "loader",
        );
        project.gnu("gcc -print-file-name=libc.so.6 | xargs -I{} cp {} glibc", "glibc");
        project.compile("start", "-O1 -fPIE", START);
        project.compile("work", "-fno-pie", library);
        project.refusal("-shared work.o", &["recompile with -fPIC"]);
        project.compile("work", "-fPIC -O1", library);
        project.link("-shared work.o loader -o libwork.so").unwrap();
        for (flags, mode) in [("-fno-pie", "-no-pie"), ("-fPIE", "-pie"), ("-fPIC -O2", "-pie")] {
            project.compile("main", flags, main);
            let arguments = format!(
                "{mode} start.o main.o -L. -lwork glibc loader -rpath $ORIGIN -dynamic-linker {loader} --gc-sections"
            );
            assert_eq!(project.status(&arguments), 11 + 3 + 3 + 4 + 5 + 6 + 11 + 1, "{flags}");
        }
    }
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let mut project = Project::new("errors", Target::X86_64);
    project.compile("app", "", "int area(int);\nint main(void) {\n    /* area */\n    return area(2);\n}\n");
    project.compile("private", "", "static int area(int n) { return n; }");
    project.compile("near", "", "int arae(int n) { return n; }");
    let place = "ld: app.o: in function `main':\napp.c:4:12: error: undefined reference to `area'\n    4 |     return area(2);\n";
    project.refusal("start.o app.o private.o", &[place, "private.c defines `area' as static"]);
    project.refusal("start.o app.o near.o private.c", &["private.c: file format not recognized"]);
    project.files.remove("private.c").unwrap();
    project.refusal("start.o app.o near.o", &["did you mean `arae'?"]);
    project.compile("shapes", "", "\nint area(int n) { return n; }");
    project.refusal("start.o app.o -o app", &["shapes.c defines `area' but is not on the command line"]);
    project.compile("again", "", "int area(int n) { return n; }");
    project.refusal(
        "start.o app.o shapes.o again.o",
        &["again.c:1:5: error: multiple definition of `area'", "shapes.c:2:5: note: first"],
    );
    project.refusal("start.o shapes.o", &["undefined reference to `main'", "to compile without linking, use -c"]);
    project.compile("inline", "", "inline int one(void) { return 1; }\nint main(void) { return one(); }");
    project.refusal("start.o inline.o", &["write `static inline'"]);
    project.refusal("start.o -lnothing", &["cannot find -lnothing"]);
    project.refusal("--target=aarch64-linux start.o", &["start.o is for x86_64, and this link is for aarch64"]);
    project.refusal("start.o -T script.ld", &["linker scripts are not supported"]);
}

#[test]
fn damaged_objects_never_panic() {
    let rounds = std::env::var("TABCC_FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let mut state = 5u64;
    let mut random = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    for target in Target::ALL {
        let mut project = Project::new("damaged", target);
        project.compile(
            "main",
            "-g -fPIC -fcommon",
            "int n; __thread int t = 1; int *p = &n; int main(void) { return *p + t; }",
        );
        let (object, mut linked) = (project.files.read("main.o").unwrap(), 0);
        for round in 0..rounds {
            let mut bytes = object.to_vec();
            for _ in 0..4 {
                let at = random(bytes.len());
                bytes[at] = [0, 0xff, 0x80, random(256) as u8][random(4)];
            }
            project.files.insert("main.o", bytes);
            linked += project
                .link(["start.o main.o --gc-sections -M", "-shared main.o", "-r main.o start.o"][round % 3])
                .is_ok() as usize;
        }
        assert!(linked > 0 && linked < rounds);
    }
}

#[test]
fn a_warning_can_be_made_fatal() {
    let mut project = Project::new("fatal", Target::X86_64);
    project.compile("entryless", "-O1", "int answer(void) { return 42; }");
    assert!(project.link("entryless.o").unwrap().contains("cannot find entry symbol"));
    assert!(project.link("--fatal-warnings entryless.o").is_err());
    assert!(project.link("--fatal-warnings -e answer entryless.o").is_ok());
}
