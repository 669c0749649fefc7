//! What optimised code looks like, and our runtime's arithmetic beside gcc's.

use crate::support::{TARGETS, gcc, program, scratch, succeed, tabcc};

/// The instructions that a source compiles to at `-O2`, joined by semicolons.
fn instructions(name: &str, target: &str, flags: &[&str], source: &str) -> String {
    let path = scratch(&format!("optimizer-{name}")).join("a.c");
    std::fs::write(&path, source).unwrap();
    let listing = succeed(tabcc(target).args(["-O2", "-S", "-o", "-"]).args(flags).arg(path));
    let lines = listing.lines().filter_map(|line| line.strip_prefix('\t')).filter(|line| !line.starts_with('.'));
    lines.map(|line| line.replace('\t', " ")).collect::<Vec<_>>().join("; ")
}

#[test]
fn small_functions_read_as_expected() {
    for (source, x86_64, aarch64) in [
        ("int f(int a, int b) { return a + b; }", "leal (%rdi,%rsi), %eax; ret", "add w0, w0, w1; ret"),
        ("long f(long *p, long i) { return p[i]; }", "movq (%rdi,%rsi,8), %rax; ret", "ldr x0, [x0, x1, lsl 3]; ret"),
        ("int g(int); int f(int a) { return g(a); }", "jmp g@PLT", "b g"),
        ("void f(int *p) { *p = 1; *p = 0; }", "movl $0, (%rdi); ret", "str wzr, [x0]; ret"),
        (
            "struct p { int x, y; }; static int dot(struct p a) { return a.x * a.y; }
             int f(void) { int t = 0; for (int i = 0; i < 4; i++) t += dot((struct p){i, 2}); return t; }",
            "movl $12, %eax; ret",
            "mov w0, 12; ret",
        ),
    ] {
        assert_eq!(
            [x86_64, aarch64].map(String::from),
            TARGETS.map(|target| instructions("small", target, &[], source))
        );
    }
}

#[test]
fn costly_operations_are_replaced() {
    for (source, unwanted) in [
        ("unsigned f(unsigned n) { return n / 10; }", "div"),
        ("int f(int a, int b) { return a > b ? a : b; }", ".L"),
        ("int f(int a) { return a < 0 ? 0 : a > 255 ? 255 : a; }", ".L"),
        ("double f(double a, double b) { return a > b ? a : b; }", ".L"),
        ("void *memcpy(void *, const void *, unsigned long); void f(char *a, char *b) { memcpy(a, b, 24); }", "memcpy"),
        ("double pow(double, double); double f(double x) { return pow(x, 2); }", "pow"),
        ("int f(int n) { int sum = 0; for (; n > 0; n /= 8) sum += n % 8; return sum; }", "31"),
        ("int f(int c) { return c >= 48 && c <= 57; }", "57"),
        ("int f(int c) { return c == 32 || c == 9 || c == 13 || c == 44; }", "13"),
        (
            "long f(int n) { long sum = 0; for (int i = 0; i < 999; i++) for (int j = 0; j < 999; j++) sum += 2; return sum + n; }",
            ".L",
        ),
        ("char *strcpy(char *, const char *); void f(char *a) { strcpy(a, \"literal\"); }", "strcpy"),
        ("void f(unsigned n) { while (n--); }", "sub"),
        ("long factorial(long n) { return n < 2 ? 1 : n * factorial(n - 1); }", "factorial"),
    ] {
        for target in TARGETS {
            let code = instructions("costly", target, &[], source);
            assert!(code.contains("ret") && !code.contains(unwanted), "{source}\n{code}");
        }
    }
}

#[test]
fn no_work_is_done_twice() {
    let count = |wanted, source: &str| {
        let source = format!("unsigned long strlen(const char *); {source}");
        instructions("loops", "aarch64", &[], &source).matches(wanted).count()
    };
    let measuring =
        |body| format!("int f(char *s) {{ int n = 0; for (int i = 0; i < strlen(s); i++) {body}; return n; }}");
    assert_eq!(["n += s[i]", "s[i]++"].map(|body| count("strlen", &measuring(body))), [1, 2]);
    let scanning = |callee| {
        format!("int {callee}(const char *); int f(char *s) {{ int n = 0; {callee}(s); while (s[n]) n++; return n; }}")
    };
    assert_eq!(["puts", "own"].map(|callee| count("strlen", &scanning(callee))), [1, 0]);
    assert_eq!(count("div", "int f(int a, int b) { return a % b + a / b; }"), 1);
    // The first element is loaded before the loop, and no other is.
    let products = "void f(double *a) { for (int i = 1; i < 99; i++) a[i] = a[i - 1] * 3; }";
    assert_eq!([count("ldr", products), count("ldr d0, [x1]; fmov", products)], [1, 1]);
}

#[test]
fn vectors_follow_the_flags() {
    let source = "void f(float *a, float *b, int n) { for (int i = 0; i < n; i++) a[i] += b[i]; }";
    let flags = ["-g", "-fno-tree-vectorize", "-frounding-math", "-Os"];
    let has_vectors = |flag| instructions("vectors", "x86_64", &[flag], source).contains("addps");
    assert_eq!(flags.map(has_vectors), [true, false, false, false]);
}

#[test]
fn aliasing_follows_the_flag_and_volatile() {
    let loads = |flags: &[&str], source| instructions("aliasing", "aarch64", flags, source).matches("ldr").count();
    let punning = "int f(int *i, float *x) { *i = 1; *x = 0; return *i; }";
    assert_eq!([loads(&[], punning), loads(&["-fno-strict-aliasing"], punning)], [0, 1]);
    assert_eq!(loads(&[], "int f(volatile int *p) { *p; return *p + *p; }"), 3);
    let whole = "struct s { int a, b; }; int f(volatile struct s *p) { struct s x = *p, y = *p; return x.a - y.a; }";
    assert_eq!(instructions("aliasing", "aarch64", &[], whole).matches(", [x0]").count(), 2);
}

#[test]
fn runtime_arithmetic_agrees_with_gcc() {
    let (source, executable) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/differential/runtime.c"), scratch("runtime").join("a"));
    for target in TARGETS {
        let [theirs, ours] = [gcc(target), tabcc(target)].map(|mut compiler| {
            succeed(compiler.args(["-w", "-static", "-frounding-math", source, "-lm", "-o"]).arg(&executable));
            succeed(&mut program(target, &executable, 60))
        });
        assert_eq!(ours.lines().count(), 4000);
        ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{target}"));
    }
}
