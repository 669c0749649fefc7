//! Random loops over arrays, of the kind that the optimiser puts in vectors, must compute what gcc's do.

use crate::kernels::{INTEGERS, KERNELS, Kernel, agree_with_gcc, pick};
use crate::support::{seeds, succeed, tabcc};
use fastrand::Rng;

fn element(random: &mut Rng) -> String {
    format!("{}[i{}]", pick(random, &["a", "b", "c"]), pick(random, &["", "", "", "", " + 1", " + 4", " + k"]))
}

/// No operation can overflow: `wide` is the unsigned type that it is done in.
fn integer(random: &mut Rng, wide: &str, depth: u32) -> String {
    if depth == 0 {
        let constant = random.i32(-40..300).to_string();
        let (first, second) = (element(random), element(random));
        return pick(random, &[&first, &first, &first, &second, &second, &constant, "k", "i", "b[3]"]).into();
    }
    let [x, y, z] = [(); 3].map(|()| {
        let depth = random.u32(..depth);
        integer(random, wide, depth)
    });
    let relation = pick(random, &["<", "<=", ">", ">=", "==", "!="]);
    match random.u32(..13) {
        0..4 => format!("(({wide}){x} {} {y})", pick(random, &["+", "+", "-", "*"])),
        4 => format!("({x} {} {y})", pick(random, &["&", "|", "^"])),
        5 => format!("({x} {} {})", pick(random, &[">>", "/"]), 1 << random.u32(..5)),
        11 => format!("(({})({x}) / {})", pick(random, &INTEGERS[..4]), random.u32(3..300)),
        6 => format!("(({wide}){x} << {})", random.u32(1..18)),
        7 => format!("({})({x})", pick(random, &INTEGERS)),
        8 => format!("({x} {relation} {y})"),
        9 => format!("({{ __auto_type p = {x}; __auto_type q = {y}; p {relation} q ? p : q; }})"),
        10 => format!("({{ __auto_type p = {y}; __auto_type q = {z}; {x} {relation} 9 ? p : q; }})"),
        _ => format!("({}({wide}){x})", pick(random, &["~", "-"])),
    }
}

fn float(random: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        let element = element(random);
        return pick(random, &[&element, &element, &element, "1.5f", "(float)k", "(float)(int)i"]).into();
    }
    let (x, y) = (float(random, depth - 1), float(random, 0));
    match random.u32(..9) {
        0..3 => format!("({x} {} {y})", pick(random, &["+", "-"])),
        3 => format!("({x} * {})", pick(random, &["0.3f", "0.3"])),
        6 => format!(
            "({{ __auto_type p = {y}; p = p < 99 ? p : 99; p = p > -99 ? p : -99; ({})(int)p; }})",
            pick(random, &["float", "double", "int8_t"])
        ),
        7 | 8 => format!(
            "({{ __auto_type p = {x}; typeof(p) q = {y}; {} ? p : q; }})",
            pick(random, &["p < q", "p > q", "q > p", "p >= q"])
        ),
        4 => format!("({x} / 7)"),
        _ => format!("(-{x})"),
    }
}

fn kernel(random: &mut Rng) -> Kernel {
    let is_float = random.u32(..5) == 0;
    let first = pick(random, if is_float { &["float", "double"] } else { &INTEGERS });
    let second =
        if random.bool() { first } else { pick(random, if is_float { &["float", "double"] } else { &INTEGERS }) };
    let wide = pick(random, &["unsigned", "unsigned", "unsigned", "uint64_t"]);
    let (counter, total) = (pick(random, &["int", "unsigned", "long", "size_t"]), pick(random, &["int", wide]));
    let gather = pick(random, &["+=", "-=", "^=", "|=", "&="]);
    let mut body = String::new();
    for _ in 0..random.u32(1..3) {
        let (place, depth) = (element(random), random.u32(..4));
        let value = if is_float { float(random, depth) } else { integer(random, wide, depth.min(2)) };
        let relation = pick(random, &["<", ">", "<=", "!="]);
        body += &match random.u32(..6) {
            0 if is_float => format!("s += {value} {relation} {place};"),
            0 | 1 if !is_float && total == "int" => format!("{{ int x = {value}; if (x {relation} s) s = x; }}"),
            0 if !is_float => format!("{{ {total} x = {value}; if ({place} {relation} 5) s {gather} x; }}"),
            1 | 2 if !is_float && total != "int" => format!("s {gather} {value};"),
            _ => format!("{place} = {value};"),
        };
    }
    let head = pick(
        random,
        &[
            "i = 0; i < n; i++",
            "i = 0; i < n; i++",
            "i = 2; i <= n; i++",
            "i = 0; i != n; i++",
            "i = n; i > 0; i--",
            "i = n; i-- != 0;",
            "i = 0; i < 32; i++",
            "i = 0; b != end; a++, b++, c++",
        ],
    );
    let body = format!(
        "{total} s = 77 * k; {counter} i; {first} *end = b + n; for ({head}) {{ {body} }} return s * 3ul + {};",
        pick(random, &["0", "i", "(end - b)"])
    );
    Kernel { first, second, counter, body }
}

#[test]
fn random_loops_agree_with_gcc() {
    for seed in seeds(1..4) {
        let source = agree_with_gcc("vectors", seed, kernel);
        let listing = succeed(tabcc("aarch64").args(["-w", "-O2", "-S", "-o", "-"]).arg(&source));
        let in_vectors = listing.split("%function").filter(|function| function.contains("\tq")).count();
        assert!(in_vectors > KERNELS / 3, "seed {seed} has only {in_vectors} loops in vectors");
    }
}
