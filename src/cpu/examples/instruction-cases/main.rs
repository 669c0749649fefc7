//! Prints assembly with a case for every form of every instruction that the emulator runs, for
//! `pkg-tests/emulator/instructions.c`. Forms are found by feeding seeded random bytes to the decoders.
//!
//! Usage: `instruction-cases x86_64|aarch64 SEED`

mod aarch64;
mod x86;

use std::collections::BTreeMap;

/// What the driver must know about a case. It has the same fields.
#[derive(Default)]
struct Case {
    text: String,
    bytes: Vec<u8>,
    /// The registers that must point `displacement` bytes before the scratch memory, and those that must be small.
    pointers: u32,
    small: u32,
    displacement: i64,
    undefined_flags: u32,
    options: u32,
}

const ALIGNED: u32 = 1;
/// Its x87 operands are ordinary numbers between -1 and 1.
const MODERATE: u32 = 2;
/// Processors differ in the last bits, so results are compared as floats of lower precision.
const APPROXIMATE: u32 = 4;
const SETS_X87_CONDITIONS: u32 = 8;
const SAVES_ENVIRONMENT: u32 = 16;

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}

/// Keeps one of the candidates for each form, each with the same chance.
struct Forms {
    chosen: BTreeMap<(u16, u64), (u64, Case)>,
    random: Random,
}

impl Forms {
    fn offer(&mut self, mnemonic: u16, shape: u64, make: impl FnOnce() -> Case) {
        let (seen, case) = self.chosen.entry((mnemonic, shape)).or_default();
        *seen += 1;
        if self.random.next().is_multiple_of(*seen) {
            *case = make();
        }
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let mut random = Random(arguments[2].parse().expect("the seed is a number"));
    let mut forms = Forms { chosen: BTreeMap::new(), random: Random(random.next()) };
    let wrapper = if arguments[1] == "x86_64" {
        x86::find(&mut forms, &mut random)
    } else {
        aarch64::find(&mut forms, &mut random)
    };
    println!("{wrapper}\n.section .note.GNU-stack,\"\",%progbits\n.data\n.globl cases\n.balign 8\ncases:");
    for (number, (_, case)) in forms.chosen.values().enumerate() {
        let Case { text, bytes, pointers, small, displacement, undefined_flags, options } = case;
        let bytes = bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(",");
        println!(
            ".text\ncase{number}: before\n.byte {bytes}\nafter\n.section .rodata\ntext{number}: .asciz {text:?}\n.data"
        );
        println!(
            ".quad case{number}, text{number}, {displacement}\n.long {pointers}, {small}, {undefined_flags}, {options}"
        );
    }
    println!(".quad 0");
}
