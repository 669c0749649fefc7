//! Checks the assembler against GNU as, its two `Assembler`s against each other, and its messages.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use tabcc_assemble::{
    Assembler, Attribute, Cfi, Listing, Modifier, ObjectBuilder, Options, SectionKind, Syntax, Value, assemble,
};
use tabcc_isa::x86::{Cond, Inst, Mem, Mnemonic, Reg};
use tabcc_platform::{MemoryFiles, Target};

fn scratch(name: &str) -> String {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("assemble-{name}")).display().to_string()
}

fn gnu(target: Target, tool: &str, arguments: &[&str]) -> String {
    let program = if target == Target::X86_64 || tool.starts_with("clang") {
        tool.into()
    } else {
        format!("aarch64-linux-gnu-{tool}")
    };
    let output = Command::new(&program).args(arguments).output().expect(&program);
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into()
}

fn ours(target: Target, text: &[u8]) -> Result<Vec<u8>, String> {
    let mut files = MemoryFiles::default();
    files.insert("self.s", ".include \"self.s\"");
    let result = assemble(target, "a.s", text, &Options::default(), &mut files);
    result.object.ok_or_else(|| result.messages.iter().map(|error| format!("{error}\n")).collect())
}

/// An object's code, data, relocations, symbols, frames and lines, less what two assemblers may choose differently.
fn meaning(target: Target, path: &str) -> Vec<String> {
    let headers = gnu(target, "objdump", &["-h", path]);
    let names = headers
        .split_whitespace()
        .filter(|word| [".data", ".rodata", ".tdata", ".init_array"].iter().any(|name| word.starts_with(name)));
    let data: String = names.map(|name| gnu(target, "objdump", &["-sr", "-j", name, path])).collect();
    let debug = gnu(target, "readelf", &["-W", "--debug-dump=frames-interp,decodedline", path]);
    let text = [gnu(target, "objdump", &["-dr", path]), data, gnu(target, "nm", &["-S", path])].concat();
    let frames =
        debug.lines().filter(|line| line.starts_with("00000000000") && !line.contains("FDE") && !line.contains("CIE"));
    let mut lines: Vec<&str> = debug
        .lines()
        .filter(|line| line.contains(" 0x"))
        .filter_map(|line| Some(line.split_once(' ')?.1.trim()))
        .collect();
    lines.sort();
    let text = text.lines().filter(|line| !line.contains("file format") && !line.ends_with("U _GLOBAL_OFFSET_TABLE_"));
    text.chain(frames).chain(lines).map(String::from).collect()
}

fn assert_like_gnu(target: Target, name: &str, text: &str) {
    let [source, their_object, our_object] =
        ["s", "gnu.o", "o"].map(|extension| scratch(&format!("{name}.{extension}")));
    fs::write(&source, text).unwrap();
    gnu(target, "as", &[&source, "-o", &their_object]);
    fs::write(&our_object, ours(target, text.as_bytes()).unwrap_or_else(|errors| panic!("{name}: {errors}"))).unwrap();
    let (ours, theirs) = (meaning(target, &our_object), meaning(target, &their_object));
    assert!(theirs.len() > 10);
    ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{name}"));
    assert_eq!(ours.len(), theirs.len(), "{name}");
}

#[test]
fn hand_written_text_matches_gnu_as() {
    for target in Target::ALL {
        assert_like_gnu(target, &format!("directives-{target:?}"), include_str!("directives.s"));
    }
    assert_like_gnu(Target::X86_64, "x86_64", include_str!("x86_64.s"));
    assert_like_gnu(Target::Aarch64, "aarch64", include_str!("aarch64.s"));
}

#[test]
fn compilers_output_matches_gnu_as() {
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sample.c");
    for (index, (target, compiler, flags)) in [
        (Target::X86_64, "gcc", "-O0 -g -fno-pie"),
        (Target::X86_64, "gcc", "-O3 -g -fPIC -msse4.2 -mbmi -mbmi2 -ffunction-sections"),
        (Target::X86_64, "gcc", "-O2 -masm=intel -fno-pie -fstack-protector-all"),
        (Target::X86_64, "gcc", "-Os -masm=intel -fPIC -fcf-protection"),
        (Target::X86_64, "clang-19", "-O2 -fno-addrsig"),
        (Target::X86_64, "clang-19", "-O1 -fno-addrsig -masm=intel"),
        (Target::Aarch64, "gcc", "-O0 -g -fno-pie"),
        (Target::Aarch64, "gcc", "-O3 -g -fPIC -march=armv8.1-a"),
        (Target::Aarch64, "clang-19", "-O2 -fno-addrsig --target=aarch64-linux-gnu"),
    ]
    .into_iter()
    .enumerate()
    {
        let arguments: Vec<&str> = flags.split(' ').chain(["-S", "-o-", sample]).collect();
        assert_like_gnu(target, &format!("compiled-{index}"), &gnu(target, compiler, &arguments));
    }
}

#[test]
fn jumps_relax_as_in_gnu_as() {
    let mut state = 7u64;
    let mut random = |limit: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % limit
    };
    let lines = (0..4000).map(|label: u64| {
        let (target, padding) = ((label + random(24)).saturating_sub(12).min(3999), random(5));
        let alignment = ["", "", "", "", "", ".p2align 4,,10", ".p2align 3"][random(7) as usize];
        format!(
            "{alignment}\n.L{label}: {} .L{target}\n.rept {padding}; addq $1, %rax; .endr\n",
            ["jmp", "jne"][random(2) as usize]
        )
    });
    assert_like_gnu(Target::X86_64, "jumps", &lines.collect::<String>());
}

fn small_program(out: &mut dyn Assembler) {
    let (main, puts, text, label) = (out.symbol("main"), out.symbol("puts"), out.symbol(".LC0"), out.new_label());
    out.source_name("a.c");
    out.file(1, "a.c");
    out.attribute(main, Attribute::Global);
    out.attribute(main, Attribute::Function);
    out.define(main);
    out.cfi(Cfi::StartProc);
    out.loc(1, 3, 5);
    out.x86(&Inst::unary(Mnemonic::Push, Reg::RBP));
    out.cfi(Cfi::DefCfaOffset(16));
    out.x86(&Inst::binary(Mnemonic::Lea, Reg::RDI, Mem::rip(text)));
    out.x86(&Inst::binary(Mnemonic::Cmp, Mem::base(Reg::RBP, -4).sized(4), 300));
    out.x86(&Inst::jump_if(Cond::Le, label));
    out.inline_assembly(&format!("1: pause; jmp 1b; jmp {}", out.symbol_name(label)), "a.c", 4);
    out.x86(&Inst::call(puts.with(Modifier::Plt)));
    out.align_within(16, 10);
    out.define(label);
    out.cfi(Cfi::EndProc);
    out.size_to_here(main);
    let constants = out.section(".rodata", SectionKind::ReadOnly);
    out.switch_to(constants);
    out.define(text);
    out.string(b"a\"\\\n\xff1\0");
    out.difference(4, label.into(), text);
    out.data(8, Value::from(main).plus(-2));
}

#[test]
fn a_listing_assembles_to_the_same_object() {
    for syntax in [Syntax::Att, Syntax::Intel] {
        let (mut listing, mut builder) =
            (Listing::new(Target::X86_64, syntax), ObjectBuilder::new(Target::X86_64, syntax));
        small_program(&mut listing);
        small_program(&mut builder);
        let text = listing.finish();
        assert_eq!(ours(Target::X86_64, &text), Ok(builder.finish().unwrap()));
        assert_like_gnu(Target::X86_64, &format!("listing-{syntax:?}"), str::from_utf8(&text).unwrap());
    }
}

#[test]
fn reads_files_as_editors_save_them() {
    let clean = ours(Target::X86_64, b"f: nop\n.ascii \"x\"\nret\n");
    assert_eq!(ours(Target::X86_64, b"\xef\xbb\xbff: nop # caf\xe9\r\n\x0c.ascii \"x\"\r\nret"), clean);
}

#[test]
fn errors_name_the_place_and_the_cause() {
    use Target::{Aarch64, X86_64};
    let nested = format!(".byte {}1", "(".repeat(100_000));
    for (target, text, message) in [
        (
            X86_64,
            "nop\n  mvo %eax, %ebx",
            "a.s:2:3: error: unknown instruction 'mvo'\n    2 |   mvo %eax, %ebx\n      |   ^",
        ),
        (X86_64, "movl %eax, $1", "a.s:1:12: error: operand 2 of 'movl' is of a kind"),
        (X86_64, "movq %eax, %rbx", "operand size mismatch for 'movq'"),
        (X86_64, ".intel_syntax\nmov [rax], 1", "ambiguous operand size"),
        (X86_64, "inc (%rax)\nbad", "a.s:1:1: warning: 'inc' has no size suffix"),
        (X86_64, ".byte 256\nbad", "warning: the value 256 does not fit in 8 bits"),
        (X86_64, "addb $300, %al", "a.s:1:6: error: the number in operand 1 of 'addb' is out of range"),
        (X86_64, "mov (%rax), (%rbx)", "too many memory references"),
        (X86_64, "mov eax, 1", ".intel_syntax noprefix"),
        (X86_64, "mov %ah, %sil", "REX prefix"),
        (X86_64, "lea (%rax,%rsp), %rax", "not a valid address"),
        (X86_64, "ldr x0, [x1]", "it is an AArch64 instruction"),
        (X86_64, "a: nop\na: nop", "a.s:2:1: error: symbol 'a' is already defined"),
        (X86_64, "nop\njmp 1f", "a.s:2:1: error: no label '1:' comes after '1f'"),
        (X86_64, "jmp .Lgone", "local label '.Lgone' is not defined"),
        (X86_64, "a = b\nb = a\n.long a", "defined in terms of itself"),
        (X86_64, ".bss\n.byte 1", "non-zero value in section '.bss'"),
        (X86_64, ".macro m\nbad\n.endm\nm", "a.s:2:1: error: unknown instruction 'bad' (in macro 'm', used on line 4)"),
        (X86_64, "# 7 \"b.S\"\nbad", "b.S:7:1: error"),
        (X86_64, ".if 1\nnop", "has no '.endif'"),
        (X86_64, ".macro m\nm\n.endm\nm", "nested too deeply"),
        (X86_64, ".include \"self.s\"", "nested too deeply"),
        (X86_64, &nested, "nested too deeply"),
        (X86_64, ".rept 2000000000\n.quad 1\n.endr", "the limit is 64 MiB"),
        (X86_64, ".data\n.space 68719476736, 1", "the limit is 256 MiB"),
        (
            Aarch64,
            "mov x0, #0x12345",
            "a.s:1:9: error: the number in operand 2 of 'mov' is out of range: use 'ldr' with '='",
        ),
        (Aarch64, "add x0, w1, x2", "operand size mismatch"),
        (Aarch64, "movz w0, :abs_g2:far", "out of range"),
        (Aarch64, "movk x0, :abs_g1_nc:far, lsl 32", "out of range"),
        (Aarch64, "add x0, x1", "wrong number of operands"),
        (Aarch64, "mov x31, x0", "'x31' is not a register"),
        (Aarch64, "mov x0, never", "'never' is undefined"),
        (Aarch64, "cbz x0, far\n.space 1 << 21\nfar:", "too far away"),
    ] {
        let errors = ours(target, text.as_bytes()).expect_err(message);
        assert!(errors.contains(message), "{errors}");
    }
}

#[test]
fn mangled_text_never_panics() {
    let rounds = std::env::var("TABCC_FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let mut state = 3u64;
    let mut random = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    let sources = [
        (Target::X86_64, include_str!("x86_64.s")),
        (Target::Aarch64, include_str!("aarch64.s")),
        (Target::Aarch64, include_str!("directives.s")),
    ];
    let extremes = [
        "0x7fffffffffffffff",
        "-0x8000000000000000",
        "0x80000000",
        "-1",
        "0",
        ".",
        "later",
        "\\",
        "\"",
        "'",
        "é",
        "",
        "\n",
    ];
    let mut accepted = 0;
    for round in 0..rounds {
        let (target, source) = sources[round % 3];
        let mut tokens: Vec<&str> = source
            .split_inclusive(|character: char| !character.is_ascii_alphanumeric())
            .flat_map(|token| <[&str; 2]>::from(token.split_at(token.len() - 1)))
            .collect();
        for _ in 0..1 + random(3) {
            let at = random(tokens.len());
            tokens[at] = [tokens[random(tokens.len())], extremes[random(extremes.len())]][random(2)];
        }
        accepted += ours(target, tokens.concat().as_bytes()).is_ok() as usize;
    }
    assert!(accepted > 0 && accepted < rounds);
}
