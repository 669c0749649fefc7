//! Which functions of the WebAssembly module go in which part. Whatever is not named here is in the core.
//!
//! Any choice gives a correct program, since a part loads when it is first called. A bad one makes hello fetch more,
//! which `pkg-tests/download.test.js` notices. A function that the compiler inlines goes with its caller, so a
//! part's entry points are `#[inline(never)]`.

/// A part's name, and the Rust paths that it takes. The first match wins. A part named after a pack is fetched with it.
pub const PARTS: &[(&str, &[&str])] = &[
    ("debug", &["tabcc_debug"]),
    ("symbols", &["tabcc_symbols", "tabcc_linux::crash", "tabcc_linux::diagnose", "tabcc_elf::lines", "gimli::read"]),
    (
        "check",
        &[
            "tabcc_check",
            "tabcc_linux::check",
            "tabcc_cpu::check",
            "tabcc_cpu::translate::emit::shadows",
            "tabcc_lower::sanitize",
        ],
    ),
    ("grade", &["tabcc_grade"]),
    ("stages", &["tabcc_stages", "tabcc_preprocess::trace"]),
    ("make", &["tabcc_make"]),
    ("inspect", &["tabcc_inspect"]),
    ("optimize", &["tabcc_optimize"]),
    ("dwarf", &["tabcc_dwarf"]),
    (
        "translate",
        &[
            "tabcc_cpu::translate::batch",
            "tabcc_cpu::translate::emit",
            "tabcc_cpu::translate::frames",
            "tabcc_cpu::translate::layout",
            "tabcc_cpu::translate::module",
            "tabcc_cpu::translate::region",
            "tabcc_cpu::translate::vectors",
        ],
    ),
    ("float", &["tabcc_cpu::float", "tabcc_cpu::lift::x86::x87", "rustc_apfloat"]),
    (
        "text",
        &[
            "tabcc_assemble::text",
            "tabcc_assemble::listing",
            "tabcc_assemble::command",
            "tabcc_isa::x86::print",
            "tabcc_isa::aarch64::print",
            "tabcc_ir::print",
            "tabcc_parse::tree::outline",
            "tabcc_preprocess::print",
        ],
    ),
    (
        "unusual",
        &[
            "tabcc_link::explain",
            "tabcc_link::partial",
            "tabcc_link::report",
            "tabcc_linux::calls::sockets",
            "tabcc_linux::calls::strace",
            "tabcc_linux::io::socket",
            "tabcc_parse::check::suggest",
        ],
    ),
    ("x86_64-linux", &["tabcc_isa::x86", "tabcc_codegen::emit::x86", "tabcc_cpu::lift::x86"]),
    ("aarch64-linux", &["tabcc_isa::aarch64", "tabcc_codegen::emit::aarch64", "tabcc_cpu::lift::aarch64"]),
    (
        "compile",
        &[
            "tabcc_assemble",
            "tabcc_codegen",
            "tabcc_driver",
            "tabcc_link",
            "tabcc_lower",
            "tabcc_parse",
            "tabcc_preprocess",
        ],
    ),
];

/// The path at which a function is written, from its mangled name. For a method, that is where its `impl` block
/// stands, which a demangled name leaves out. The grammar is "v0" in the rustc book's chapter on symbol mangling.
fn written_path(symbol: &str) -> Option<Vec<&str>> {
    fn after_disambiguator(text: &str) -> &str {
        text.strip_prefix('s').and_then(|rest| rest.split_once('_')).map_or(text, |(_, rest)| rest)
    }
    let mut rest = symbol.strip_prefix("_R")?;
    while !rest.starts_with('C') {
        rest = match rest.split_at_checked(1)? {
            ("N", nested) => nested.get(1..)?,
            ("M" | "X", implementation) => after_disambiguator(implementation),
            ("I" | "Y", inner) => inner,
            _ => return None,
        };
    }
    rest = &rest[1..];
    let names = std::iter::from_fn(|| {
        let text = after_disambiguator(rest);
        let (digits, text) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit())?);
        let name;
        (name, rest) = text.strip_prefix('_').unwrap_or(text).split_at_checked(digits.parse().ok()?)?;
        Some(name)
    });
    Some(names.collect())
}

/// The part that a function's mangled name puts it in.
pub fn part_of(symbol: &str) -> Option<usize> {
    let path = written_path(symbol)?;
    let is_under = |prefix: &&str| path.starts_with(&Vec::from_iter(prefix.split("::")));
    PARTS.iter().position(|(_, prefixes)| prefixes.iter().any(is_under))
}
