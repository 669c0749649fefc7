//! Damaged programs must give diagnostics or valid IR, and never a panic.
//! `TABCC_CORPUS` names another folder of C files, and `TABCC_ROUNDS` how often each is damaged.

use std::{env, fs};
use tabcc_platform::{Bytes, MemoryFiles, Target};
use tabcc_preprocess::{Cache, Preprocessor};
use tabcc_source::{Dialect, Sources, Warnings};

const PRELUDE: &str =
    "#define CHECK(...) ((__VA_ARGS__) ? (void)0 : __builtin_trap())\n#define HAS_TYPE(...) 1\n#define I 1.0fi\n";
const INSERTIONS: &str = "( ) [ ] { } ; , * & = ... ? : . -> # ## 0 -1 1.5 2i \"s\" L\"s\" 'c' 0x7fffffffffffffff \\\n \n# void char \
    long double _Complex __int128 _Atomic volatile const static extern typedef struct union enum sizeof typeof auto case \
    goto && [*] [0] :0 :3 {} () _BitInt(70) nullptr constexpr __attribute__((packed)) __attribute__((vector_size(16))) \
    (void) (char*) ++ __real__";

/// Whether the source was accepted.
fn compile(source: &str, round: usize, cache: &mut Cache) -> bool {
    let dialect = Dialect::from_name(["gnu23", "gnu89", "gnu17"][round % 3]).unwrap();
    let options = tabcc_preprocess::Options { target: Target::ALL[round % 2], dialect, ..Default::default() };
    let mut warnings = Warnings::default();
    assert!(
        ["-Wall", "-Wextra", "-Wconversion", "-Wlogical-op", "-Wshadow"].iter().all(|option| warnings.apply(option))
    );
    warnings.permissive = true;
    let (mut sources, mut files, parse_options) = (Sources::new(warnings), MemoryFiles::default(), Default::default());
    let tokens = Preprocessor::new("a.c", Bytes::from(source.to_owned()), &options, &mut files, cache, &mut sources);
    let (tree, _) = tabcc_parse::parse(tokens, &parse_options);
    if !sources.has_errors() {
        let options = tabcc_lower::Options { debug: true, ..Default::default() };
        tabcc_lower::lower(&tree, &options, &mut sources, &mut |_, function, _| tabcc_ir::verify(function).unwrap());
        assert!(tree.dump(&sources).starts_with("TranslationUnitDecl"));
    }
    assert_eq!(sources.render(true).is_empty(), sources.reports().is_empty());
    !sources.has_errors()
}

fn damage(source: &str, below: &mut impl FnMut(usize) -> usize) -> String {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let characters: Vec<char> = source.chars().collect();
    let mut pieces: Vec<String> =
        characters.chunk_by(|&a, &b| is_word(a) && is_word(b)).map(String::from_iter).collect();
    let solid: Vec<usize> = (0..pieces.len()).filter(|&index| !pieces[index].trim().is_empty()).collect();
    let insertions: Vec<&str> = INSERTIONS.split(' ').collect();
    for _ in 0..=below(2) {
        let (at, other) = (solid[below(solid.len())], pieces[solid[below(solid.len())]].clone());
        pieces[at] = match below(4) {
            0 => String::new(),
            1 => other,
            2 => format!(" {} ", insertions[below(insertions.len())]),
            _ => format!(" {} {}", insertions[below(insertions.len())], pieces[at]),
        };
    }
    pieces.concat()
}

#[test]
fn damaged_programs_never_panic() {
    let corpus = env::var("TABCC_CORPUS").unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../cli/tests/c").into());
    let rounds = env::var("TABCC_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());
    let mut paths: Vec<_> = fs::read_dir(corpus).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| {
        path.extension().is_some_and(|extension| extension == "c") && fs::metadata(path).unwrap().len() < 8000
    });
    paths.sort();
    let mut state = rounds as u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    let (mut cache, mut accepted, mut failures) = (Cache::default(), 0, Vec::new());
    for path in paths {
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).replace("#include", "//");
        for round in 0..rounds {
            let source = PRELUDE.to_owned() + &damage(&text, &mut below);
            match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| compile(&source, round, &mut cache))) {
                Ok(is_accepted) => accepted += usize::from(is_accepted),
                Err(_) => {
                    let kept = format!("{}/damaged-{}.c", env!("CARGO_TARGET_TMPDIR"), failures.len());
                    fs::write(&kept, source).unwrap();
                    eprintln!("round {round} of {} is kept as {kept}", path.display());
                    failures.push(kept);
                    cache = Cache::default();
                }
            }
        }
    }
    assert!(failures.is_empty() && accepted > 0, "{} panics, {accepted} accepted", failures.len());
}
