//! Random loops that invite the optimiser to reason about signs, sets, strings and earlier iterations, often wrongly.

use crate::kernels::{INTEGERS, Kernel, agree_with_gcc, pick};
use crate::support::seeds;
use fastrand::Rng;

const RELATIONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

/// Comparisons of `x` with constants that are near each other, and often near an end of its type.
fn membership(random: &mut Rng) -> String {
    let centre = pick(random, &["0", "0", "40", "-3", "127", "INT32_MAX", "INT32_MIN", "INT64_MIN", "UINT32_MAX"]);
    let (ty, spread) = (pick(random, &["int", "unsigned", "long", "uint64_t"]), [3, 20, 50][random.usize(..3)]);
    let near = |offset: String| format!("({ty})((uint64_t){centre} + {offset})");
    let mut offsets = Vec::from_iter((0..random.u32(2..7)).map(|_| random.i32(-spread..spread)));
    let choice = if random.u32(..4) == 0 {
        offsets.sort_unstable();
        offsets.dedup();
        let cases = String::from_iter(offsets.iter().map(|offset| format!("case {}: ", near(offset.to_string()))));
        format!("switch (x) {{ {cases} s = s * 5 + 1; }}")
    } else {
        let usual = [("==", "||"), ("!=", "&&")][random.usize(..2)];
        let is_mixed = random.bool();
        let mut test = |offset: &i32| {
            let (relation, joint) =
                if is_mixed { (pick(random, &RELATIONS), pick(random, &["&&", "||"])) } else { usual };
            format!("{joint} x {relation} {} ", near(offset.to_string()))
        };
        let tests = String::from_iter(offsets.iter().map(&mut test)).split_off(2);
        let action = pick(random, &["s = s * 5 + 1;", "a[i] ^= 1; else s += i;", "continue;", "break;", "s++;"]);
        format!("if ({tests}) {action}")
    };
    format!("{{ {ty} x = {}; {choice} }}", near(format!("(int8_t)b[i] % {}", spread + 2)))
}

/// `v` and `w` are small signed numbers that live through the loop.
fn signs(random: &mut Rng) -> String {
    let dividend = pick(
        random,
        &[
            "v",
            "v",
            "v - 1",
            "v + 2",
            "v - w",
            "w - v",
            "v * v",
            "v * w",
            "(long)v",
            "i - 1",
            "v % 5",
            "v >> 1",
            "v / 3",
            "k ? v : 1",
        ],
    );
    let bound = pick(random, &["0", "0", "-1", "-2", "1", "w", "i"]);
    let (relation, divisor) = (pick(random, &RELATIONS), pick(random, &["2", "2", "4", "7", "10"]));
    let guard =
        [format!("v {relation} {bound}"), format!("{bound} {relation} v"), format!("v % {divisor} == 0"), "1".into()];
    let step = pick(
        random,
        &[
            "v++",
            "v--",
            "v = (v + 1) % 8",
            "v = v / 2 + w % 3",
            "v = w, w = (int8_t)b[i]",
            "w = v > 3 ? 0 : v",
            "v = -v",
            "v >>= 1",
        ],
    );
    let quotient = format!("s = s * 3 + ({dividend}) {} {divisor}", pick(random, &["/", "%"]));
    format!("if ({}) {quotient}; {step};", guard[random.usize(..guard.len())])
}

/// A test for multiples, or a quotient with its remainder.
fn multiples(random: &mut Rng) -> String {
    let ty = pick(random, &["int", "unsigned", "long", "uint64_t"]);
    let divisor = pick(random, &["3", "6", "7", "40", "1000000007", "0x7ffffffe", "0x60000000", "-6"]);
    let multiple = format!("(uint64_t)(({ty})b[i] / {divisor}) * {divisor}");
    let x = pick(
        random,
        &["a[i]", &multiple, &multiple, "INT32_MIN + i", "INT32_MAX - i", "(uint64_t)INT64_MIN + i", "-i"],
    );
    let uses = [
        format!("if (x % {divisor} {}) s += i;", pick(random, &["", "== 0", "!= 0"])),
        format!("s = s * 3 + !(x % {divisor});"),
        "s = s * 3 + x % (k + 2); s ^= x / (k + 2);".into(),
    ];
    format!("{{ {ty} x = {x}; {} }}", uses[random.usize(..uses.len())])
}

/// A loop that only counts.
fn idle(random: &mut Rng) -> String {
    let (ty, step) = (pick(random, &["int", "unsigned", "long", "uint64_t"]), pick(random, &["1", "1", "3"]));
    let (sign, relations) = if random.bool() { ("+", ["<", "<=", "!="]) } else { ("-", [">", ">=", "!="]) };
    let relation = pick(random, &relations);
    let (start, end) = if relation == "!=" {
        ("50".into(), format!("50 {sign} 3 * (k + 1)"))
    } else {
        ("i + 9".to_owned(), "k + 20".into())
    };
    let (test, next) = (format!("j {relation} {end}"), format!("j {sign}= {step}, total += w, low += 3"));
    let repeat =
        [format!("while ({test}) {next};"), format!("do {next}; while ({test});"), "while (j--) total += w;".into()];
    format!(
        "{{ {ty} j = {start}; long total = 0; unsigned low = i; {} s = s * 3 + j + total + low; }}",
        repeat[random.usize(..repeat.len())]
    )
}

fn memory(random: &mut Rng) -> String {
    let (array, other) = (pick(random, &["a", "a", "b"]), pick(random, &["a", "b", "c"]));
    let (offset, start) = (pick(random, &["- 1", "- 1", "+ 1", "- 2"]), pick(random, &["0", "0", "k", "i"]));
    match random.u32(..9) {
        0..3 => format!("{array}[i] = {array}[i {offset}] / 2 + {other}[i] / 4;"),
        3 => format!("s = s * 3 + strlen(text + {start});"),
        4 => format!("s = s * 3 + peek({array}, {start}) + peek({other}, {start});"),
        5 => format!("{{ int j = {start}; while (text[j]) j += {}; s = s * 3 + j; }}", pick(random, &["1", "1", "2"])),
        6 => format!("{{ char *p = text + {start}; while (*p++) w++; s += p - text; w %= 9; }}"),
        7 => format!("if (k > 5) text[i % 32 + 2] = {};", pick(random, &["0", "1"])),
        _ => format!("if ({array}[i] > 3 && i % 2 == 0) s++;"),
    }
}

fn kernel(random: &mut Rng) -> Kernel {
    let statement = |random: &mut Rng| [membership, signs, multiples, idle, memory, memory][random.usize(..6)](random);
    let repeated = |random: &mut Rng| {
        let short = "for (int y = -1; y <= 1; y++)";
        let heads = ["", "", "", short, &format!("{short} for (int z = 2; z; z--) if (y || z - 1)")];
        format!("{} {{ {} }}", pick(random, &heads), statement(random))
    };
    let statements = String::from_iter((0..random.u32(1..4)).map(|_| repeated(random)));
    let head = pick(
        random,
        &[
            "i = 0; i < n; i++",
            "i = 1; i <= n; i++",
            "i = n; i > 0; i--",
            "i = 0; i + 1 < n; i++",
            "i = k; i + 2 < n; i += 2",
            "i = 0; i < (int)strlen(text); i++",
        ],
    );
    let (text, start) = (pick(random, &["own", "(char *)c"]), pick(random, &["0", "1", "-1", "5", "k", "k - 4"]));
    let body = format!(
        "uint64_t s = 0; int i, v = {start}, w = k; char own[64] = \"some words of its own\", *text = {text};
         memset(text + 40, 0, 20);
         for ({head}) {{ {statements} }}
         return s * 1000 + i + v;"
    );
    Kernel {
        first: pick(random, &INTEGERS),
        second: pick(random, &["uint8_t", "unsigned", "uint64_t"]),
        counter: "int",
        body,
    }
}

#[test]
fn random_loops_agree_with_gcc() {
    seeds(1..4).for_each(|seed| _ = agree_with_gcc("scalars", seed, kernel));
}
