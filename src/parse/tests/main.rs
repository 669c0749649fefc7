//! Each file in `cases/` says on each line what that line must draw, as `//! kind` or `//! kind: some words`.
//! No other line may draw anything. A first line of `// flags:` gives options, and `include/` has the system headers.

use std::fs;
use tabcc_platform::{Bytes, MemoryFiles};
use tabcc_preprocess::{Cache, Preprocessor};
use tabcc_source::{Dialect, Sources, Warnings};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

fn check(source: &str) -> (tabcc_parse::Tree, Sources) {
    check_with(source, &mut Cache::default(), "")
}

fn check_with(source: &str, cache: &mut Cache, extra_header: &str) -> (tabcc_parse::Tree, Sources) {
    let mut files = MemoryFiles::default();
    for entry in fs::read_dir(format!("{TESTS}/include")).unwrap().map(Result::unwrap) {
        files.insert(&format!("/include/{}", entry.file_name().display()), fs::read(entry.path()).unwrap());
    }
    files.insert("/include/extra.h", extra_header.to_owned());
    let mut options = tabcc_preprocess::Options { system_folders: vec!["/include".into()], ..Default::default() };
    let mut warnings = Warnings::default();
    for flag in source.lines().next().and_then(|line| line.strip_prefix("// flags:")).unwrap_or("").split_whitespace() {
        match flag.strip_prefix("-std=") {
            Some(name) => options.dialect = Dialect::from_name(name).unwrap(),
            None => assert!(warnings.apply(flag), "{flag}"),
        }
    }
    let (mut sources, parse_options) = (Sources::new(warnings), Default::default());
    let tokens = Preprocessor::new("a.c", Bytes::from(source.to_owned()), &options, &mut files, cache, &mut sources);
    let (tree, _) = tabcc_parse::parse(tokens, &parse_options);
    (tree, sources)
}

#[test]
fn cases_draw_exactly_their_diagnostics() {
    let (mut faults, mut checked) = (Vec::new(), 0);
    for path in fs::read_dir(format!("{TESTS}/cases")).unwrap().map(|entry| entry.unwrap().path()) {
        let (name, source) = (path.file_name().unwrap().display(), fs::read_to_string(&path).unwrap());
        let unannotated: Vec<&str> = source.lines().map(|line| line.split(" //! ").next().unwrap()).collect();
        let mut reports = check(&unannotated.join("\n")).1.reports();
        for (line, text) in (1..).zip(source.lines()) {
            for expected in text.split("//! ").skip(1) {
                let (kind, words) = expected.trim().split_once(": ").unwrap_or((expected.trim(), ""));
                let position = reports.iter().position(|report| {
                    let mut messages = report.notes.iter().map(|note| &note.message).chain([&report.message]);
                    report.kind == kind
                        && report.range.as_ref().unwrap().start.line == line
                        && messages.any(|message| message.contains(words))
                });
                match position {
                    Some(position) => drop(reports.remove(position)),
                    None => faults.push(format!("{name}:{line}: no {expected}")),
                }
                checked += 1;
            }
        }
        faults.extend(reports.iter().map(|report| {
            format!(
                "{name}:{}: unexpected {}: {}",
                report.range.as_ref().unwrap().start.line,
                report.kind,
                report.message
            )
        }));
    }
    assert!(faults.is_empty() && checked > 0, "{}", faults.join("\n"));
}

#[test]
fn a_warm_cache_changes_nothing() {
    let mut cache = Cache::default();
    let start = "#include <stdio.h>\n#include <extra.h>\n";
    let edits = [
        ("int a;", "int b = a;"),
        ("int a;", ""),
        ("int a;", "#include <string.h>\nlong a;"),
        ("int a;", "int puts;"),
        ("char a;", "int f(void) { return a + __LINE__; }"),
        ("int a;", "#define Q\n#include <stdlib.h>\nint n = RAND_MAX;"),
    ];
    for (header, rest) in edits.iter().flat_map(|edit| [edit; 3]).chain(&edits) {
        let source = format!("{start}{rest}");
        let [cold, warm] =
            [check_with(&source, &mut Cache::default(), header), check_with(&source, &mut cache, header)]
                .map(|(tree, sources)| tree.dump(&sources) + &sources.render(false));
        assert_eq!(cold, warm);
    }
}

/// Applies every suggested edit.
fn mended(source: &str) -> String {
    let mut edits: Vec<_> = check(source).1.reports().into_iter().flat_map(|report| report.edits).collect();
    edits.sort_by_key(|edit| (edit.range.start.line, edit.range.start.column));
    let offset = |place: &tabcc_source::Place| {
        source.split_inclusive('\n').take(place.line as usize - 1).map(str::len).sum::<usize>() + place.column as usize
            - 1
    };
    let mut text = source.to_owned();
    edits
        .iter()
        .rev()
        .for_each(|edit| text.replace_range(offset(&edit.range.start)..offset(&edit.range.end), &edit.text));
    text
}

#[test]
fn suggested_edits_mend_the_program() {
    let wrap = |body: &str| {
        format!(
            "#include <stdio.h>\n#include <string.h>\nstruct s {{ int m; }} v, *p;\nvoid f(int n, double d, char *t) {{\n{body}\n}}\n"
        )
    };
    for (wrong, right) in [
        ("puts(“hi”);", "puts(\"hi\");"),
        ("n\u{a0}= 1;", "n = 1;"),
        ("n = n – 1;", "n = n - 1;"),
        ("n = v->m + p.m", "n = v.m + p->m;"),
        ("printf(\"\\t%5d %s\", d, n);", "printf(\"\\t%5f %d\", d, n);"),
        ("scanf(\"%d%f\", n, &d);", "scanf(\"%d%lf\", &n, &d);"),
        ("n = t == \"yes\";", "n = strcmp(t, \"yes\") == 0;"),
        ("char c = \"a\"; s w;", "char c = 'a'; struct s w;"),
    ] {
        assert_eq!(mended(&wrap(wrong)), wrap(right));
    }
    assert_eq!(mended("void f(void) { puts(\"\"); }"), "#include <stdio.h>\nvoid f(void) { puts(\"\"); }");
}

#[test]
fn renders_as_gcc_does() {
    let text = check("#define HALF(x) (x / 2)\nint f(int *p) {\n\treturn HALF(p);\n}\n").1.render(false);
    let expected = "a.c: In function 'f':
a.c:1:20: error: invalid operands to binary / (have 'int *' and 'int')
    1 | #define HALF(x) (x / 2)
      |                    ^ ~
a.c:3:9: note: in expansion of macro 'HALF'
    3 |         return HALF(p);
      |                ^~~~
";
    assert_eq!(text, expected);
}

#[test]
fn dumps_the_tree() {
    let (tree, sources) = check("long f(char c) { return c + 1; }");
    let expected = "TranslationUnitDecl
`-FunctionDecl <line:1:6> f 'long (char)'
  |-ParmVarDecl <line:1:13> c 'char'
  `-CompoundStmt <line:1:16>
    `-ReturnStmt <line:1:18>
      `-ImplicitCastExpr <line:1:25> 'long'
        `-BinaryOperator <line:1:25> 'int' '+'
          |-ImplicitCastExpr <line:1:25> 'int'
          | `-DeclRefExpr <line:1:25> 'char' c
          `-IntegerLiteral <line:1:29> 'int' 1
";
    assert_eq!(tree.dump(&sources), expected);
}

#[test]
fn limits_nesting_but_not_chains() {
    let many = |text: &str| text.repeat(20_000);
    let body = |text: String| format!("// flags: -Wall -Wextra\nint f(int n) {{ {text} }}");
    let errors = |source: String| {
        let run = move || {
            check(&source)
                .1
                .reports()
                .into_iter()
                .filter(|report| report.severity != "warning")
                .map(|report| report.kind)
                .collect::<Vec<_>>()
        };
        std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap()
    };
    for nested in [
        many("("),
        many("{"),
        many("-"),
        many("if (n) "),
        many("f("),
        many("(int)"),
        many("n = "),
        many("sizeof "),
        many("({"),
        many("struct {"),
        many("typeof("),
        many("n ? "),
    ] {
        assert_eq!(errors(body(nested.clone())), ["limit"], "{}", &nested[..10]);
    }
    assert_eq!(errors(format!("int x{};", many("[1]"))), ["limit"]);
    assert_eq!(errors(format!("int x = {};", many("{"))), ["limit"]);
    for chain in [many("if (n) n++; else "), many("n + "), many("n && "), many("n, "), many("n ? 1 : ")] {
        assert_eq!(errors(body(format!("{chain} n; return n;"))), [""; 0]);
    }
}
