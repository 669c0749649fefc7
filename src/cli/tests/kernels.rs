//! Runs random functions over arrays, as we and as gcc compile them.

use crate::support::{TARGETS, gcc, program, scratch, succeed, tabcc};
use fastrand::Rng;
use std::fmt::Write;
use std::path::PathBuf;

pub const KERNELS: usize = 60;
pub const INTEGERS: [&str; 9] =
    ["int8_t", "uint8_t", "int16_t", "uint16_t", "int", "int", "unsigned", "long", "uint64_t"];

/// Each kernel gets arrays of every length up to 40, apart and then overlapping by every amount up to 20.
const DRIVER: &str = r#"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static uint64_t state = 1, hash;
static uint64_t next(void) { return state = state * 6364136223846793005 + 1442695040888963407; }
__attribute__((noinline)) static unsigned peek(const void *p, int i) { return ((const uint8_t *)p)[i] + i; }
#define FILL(T, p) T *p = malloc(128 * sizeof(T)); \
    for (volatile int i = 0; i < 128; i++) p[i] = (T)0.5 != 0 ? (T)(next() >> 54) / 8 : (T)((long)next() >> next() % 60)
#define DRAIN(p) for (volatile size_t i = 0; i < 128 * sizeof *p; i++) hash = hash * 31 + ((uint8_t *)p)[i]; free(p)
#define TRY(f, A, B) for (int n = 0; n < 82; n++) { \
        FILL(A, a); FILL(A, b); FILL(B, c); \
        hash = hash * 31 + f(a + 32, n > 40 ? a + n - 29 : b + 32, c + 32, n > 40 ? 37 : n, next() >> 60); \
        DRAIN(a); DRAIN(b); DRAIN(c); \
    } \
    printf(#f " %lx\n", hash), hash = 0
"#;

pub fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

/// The body of `uint64_t f(first *a, first *b, second *c, counter n, int k)`.
pub struct Kernel {
    pub first: &'static str,
    pub second: &'static str,
    pub counter: &'static str,
    pub body: String,
}

/// Gives the source that it tried.
pub fn agree_with_gcc(name: &str, seed: u64, kernel: fn(&mut Rng) -> Kernel) -> PathBuf {
    let folder = scratch(name);
    let (source, executable) = (folder.join("loops.c"), folder.join("loops"));
    let (mut random, mut text, mut calls) = (Rng::with_seed(seed), DRIVER.to_owned(), String::new());
    for number in 0..KERNELS {
        let Kernel { first, second, counter, body } = kernel(&mut random);
        let parameters = format!("{first} *a, {first} *b, {second} *c, {counter} n, int k");
        writeln!(text, "__attribute__((noinline)) uint64_t f{number}({parameters}) {{ {body} }}").unwrap();
        writeln!(calls, "TRY(f{number}, {first}, {second});").unwrap();
    }
    std::fs::write(&source, format!("{text} int main(void) {{ {calls} }}")).unwrap();
    let host = std::env::consts::ARCH;
    succeed(gcc(host).args(["-w", "-ffp-contract=off", "-frounding-math", "-o"]).arg(&executable).arg(&source));
    let expected = succeed(&mut program(host, &executable, 20));
    for target in TARGETS {
        succeed(tabcc(target).args(["-w", "-O2", "-o"]).arg(&executable).arg(&source));
        let ours = succeed(&mut program(target, &executable, 20));
        assert_eq!(ours.lines().count(), KERNELS);
        ours.lines().zip(expected.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "seed {seed}, {target}"));
    }
    source
}
