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
            "tabcc_cpu::translate::translate",
            "tabcc_cpu::translate::emit",
            "tabcc_cpu::translate::layout",
            "tabcc_cpu::translate::module",
            "tabcc_cpu::translate::region",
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
];

/// The part that a function's demangled name puts it in.
pub fn part_of(function: &str) -> Option<usize> {
    // A method of a trait is `<Type as Trait>::method`, and goes with its type.
    let path = function.trim_start_matches('<');
    let is_under = |prefix: &&str| path.strip_prefix(prefix).is_some_and(|rest| rest.starts_with("::"));
    PARTS.iter().position(|(_, paths)| paths.iter().any(is_under))
}
