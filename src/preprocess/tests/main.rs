//! The preprocessor through its public interface.

use tabcc_platform::{Bytes, MemoryFiles};
use tabcc_preprocess::{Cache, Options, Phase, Preprocessor, source_after};
use tabcc_source::{Dialect, Sources};

fn run(source: &str, options: &Options, cache: &mut Cache, markers: bool) -> (String, String) {
    let mut files = MemoryFiles::default();
    files.insert("/sys/guarded.h", "#ifndef G\n#define G\nguarded\n#endif\n");
    files.insert("/sys/next.h", "inner\n");
    files.insert("/first/next.h", "outer\n#include_next <next.h>\n");
    files.insert("/once.h", "#pragma once\nonce\n");
    files.insert("/data.bin", "AB");
    let options = Options { system_folders: vec!["/first".into(), "/sys".into()], ..options.clone() };
    let mut sources = Sources::default();
    let text = Preprocessor::new("a.c", Bytes::from(source.to_owned()), &options, &mut files, cache, &mut sources)
        .text(markers);
    (String::from_utf8(text).unwrap(), sources.render(false))
}

#[track_caller]
fn check_in(dialect: &str, source: &str, expected: &str) {
    let options = Options { dialect: Dialect::from_name(dialect).unwrap(), ..Options::default() };
    let (text, messages) = run(source, &options, &mut Cache::default(), false);
    assert_eq!(messages, "");
    assert_eq!(text.split_whitespace().collect::<Vec<_>>().join(" "), expected);
}

#[track_caller]
fn check(source: &str, expected: &str) {
    check_in("gnu23", source, expected);
}

#[track_caller]
fn refused(source: &str, words: &str) {
    let (_, messages) = run(source, &Options::default(), &mut Cache::default(), false);
    assert!(messages.contains(words), "{messages}");
}

#[test]
fn rescans_without_recursing() {
    check("#define a a b\n#define b a\na b", "a a a b");
    check("#define f(x) x*g\n#define g(x) f(x)\nf(2)(9)", "2*9*g");
    check("#define id(x) x\n#define self id(self)\nid(self) id\n(1) id", "self 1 id");
}

#[test]
fn stringifies_and_pastes() {
    check("#define s(x) #x\ns( a  \"b\\n\"\n'\"' <: )", r#""a \"b\\n\" '\"' <:""#);
    check("#define j(a,b,c) a##b##c\nj(1,,3) j(,,) j(+,=,) j(L,,'a')", "13 += L'a'");
    check("#define minus -\n-minus", "- -");
    check("#define plus() +\nplus()plus()", "+ +");
    check("#define s(x) #x\n#define f(x) s([ x])\nf()", "\"[ ]\"");
}

#[test]
fn expands_variadic_macros() {
    check("#define f(a,...) g(a,##__VA_ARGS__)\nf(1) f(1,2,3)", "g(1) g(1,2,3)");
    check("#define f(a,...) g(a,##__VA_ARGS__)\n#define h(...) g(0,##__VA_ARGS__)\nf(1,) h()", "g(1,) g(0)");
    check_in("c11", "#define h(...) g(0,##__VA_ARGS__)\nh()", "g(0,)");
    check("#define e\n#define f(a,...) g(a __VA_OPT__(,) __VA_ARGS__)\nf(1,e)f(1,2)", "g(1 )g(1 , 2)");
    check("#define f(a,...) #__VA_OPT__(a) x##__VA_OPT__(a)##y\nf(p) f(p,1)", "\"\" xy \"p\" xpy");
}

#[test]
fn evaluates_conditions() {
    check("#if u'a' - 98 > 0 && L'\\xffffffff' < 0\nyes\n#endif", "yes");
    check("#if -1 < 0u\nno\n#elif 0 && 1/0\nno\n#elifndef X\nyes\n#else\nno\n#endif", "yes");
    check("#if 0\n#if 1\ndon't\n#endif\n#elif 'a' == 97 && 1'0 == 10 && (1 ? -1 : 0u) > 0\nyes\n#endif", "yes");
    check("#if __has_include(<next.h>) && !__has_include(\"no.h\")\nyes\n#endif", "yes");
}

#[test]
fn joins_lines_anywhere() {
    check("\u{feff}#def\\\r\nine X 1\\\n2 /\\\n* *\\\n/\r\nX \"a\\\\\nn\" .\\\n.. \\u00e9 é", "12 \"a\\n\" ... é é");
    check_in("c99", "??=define A(x) x??(0??)\nA(b) // ??/\nhidden", "b[0]");
}

#[test]
fn numbers_the_line_after_the_whole_directive() {
    check("#line 50 /*\n*/\n__LINE__\n#line 60 \\\n\n__LINE__", "50 60");
}

#[test]
fn predefines_what_gcc_does() {
    check("__INT64_C(1) __UINT32_C(2) __TIMESTAMP__", "1L 2U \"Thu Jan 1 00:00:00 1970\"");
}

#[test]
fn includes_files() {
    check("#include <guarded.h>\n#include <guarded.h>\n#undef G\n#include <guarded.h>", "guarded guarded");
    check("#include <next.h>\n#include \"once.h\"\n#include \"./once.h\"", "outer inner once");
    check("#embed \"data.bin\" prefix(0,) suffix(,1)\n#embed \"data.bin\" limit(0) if_empty(9)", "0,65,66,1 9");
}

#[test]
fn marks_lines_alike_with_a_warm_cache() {
    let mut cache = Cache::default();
    for _ in 0..2 {
        let (text, _) =
            run("a\n#include <guarded.h>\n#line 40 \"b.c\"\n__LINE__", &Options::default(), &mut cache, true);
        assert_eq!(text, "# 1 \"a.c\"\na\n# 1 \"/sys/guarded.h\" 1 3\n\n\nguarded\n# 3 \"a.c\" 2\n# 40 \"b.c\"\n40\n");
    }
}

#[test]
fn shows_the_early_phases() {
    let text = Bytes::from("a\\\r\nb/* c */\"/*\" // d\n");
    assert_eq!(source_after(Phase::Splices, text.clone(), &Options::default()).text, b"ab/* c */\"/*\" // d\n");
    assert_eq!(source_after(Phase::Comments, text, &Options::default()).text, b"ab \"/*\"  \n");
    let origins = |phase| source_after(phase, "a\\\r\nb\nc /*\n*/ d\n\ne".into(), &Options::default()).origins;
    assert_eq!(origins(Phase::Splices), [1, 3, 4, 5, 6]);
    assert_eq!(origins(Phase::Comments), [1, 3, 5, 6]);
}

#[test]
fn refuses_bad_input() {
    refused("#include <guardde.h>", "did you mean 'guarded.h'");
    refused("#if 1\n", "a.c:1:2: error: unterminated conditional");
    refused("#define f(a) a\nf(1,2)", "takes 1 argument, but is given 2");
    refused("/* open", "unterminated comment");
    let doublings: String = (0..60).map(|n| format!("#define X{}(a) X{n}(a a)\n", n + 1)).collect();
    refused(&format!("{doublings}X60(1)"), "passes the limit");
    refused(&format!("#define f(x) x\n{}1{}", "f(".repeat(400), ")".repeat(400)), "nested deeper");
}
