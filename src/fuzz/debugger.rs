//! Arbitrary bytes as gdb's commands, and as a program's debugging information.

use crate::emulator::system_with;
use std::sync::LazyLock;
use tabcc_debug::{Gdb, Session};
use tabcc_toolbox::Toolbox;
use tabcc_toolbox::linux::{Command, Pause, Surroundings};
use tabcc_toolbox::platform::{Files, Invocation, MemoryFiles};

const FUEL: u64 = 20_000;
const MOST_SLICES: usize = 200;

/// Reads everything that a program's DWARF describes.
const TOUR: &str = "break visit\nbreak 12\nrun\nnext\nstep\nfinish\nwatch depth\ndelete\ncontinue\nbt full\ninfo frame\n\
    print shapes\nptype shape\nptype operation\nprint *list\nprint GREEN\nlist\nreverse-next\nreverse-step\ncontinue\ncontinue\n";

/// For x86-64 and for AArch64.
static PROGRAMS: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    ["--target=x86_64", "--target=aarch64"].map(|target| {
        let mut files = MemoryFiles::default();
        files.insert("a.c", include_str!("debugged.c"));
        let args = [target, "-g", "-w", "-nostdlib", "a.c", "-o", "a"].map(String::from);
        assert_eq!(Toolbox::default().run("cc", &args, &mut Invocation::new(&mut files)), Some(0));
        files.read("a").expect("it has been linked").into()
    })
});

fn command(arguments: Vec<String>) -> Command {
    Command { seed: Some(1), ..Command::new(arguments) }
}

/// Gives what gdb printed.
fn converse(program: Vec<u8>, typed: &[u8]) -> String {
    let (mut system, mut gdb) = (system_with(program), Gdb::start(&["/a".into()], None));
    let (input, output) = (typed.to_vec().into(), Default::default());
    let mut surroundings =
        Surroundings { command: command(Vec::new()), input, has_input_ended: true, is_interrupted: false, output };
    (0..MOST_SLICES).find(|_| matches!(gdb.resume(&mut system, &mut surroundings, FUEL), Pause::Exit(_)));
    surroundings.output.iter().map(|(_, bytes)| String::from_utf8_lossy(bytes)).collect()
}

pub fn run_commands(input: &[u8]) -> String {
    converse(PROGRAMS[input.len() % 2].clone(), &[b"break 13 if depth == 1\nrun\n", input].concat())
}

/// Each three bytes of the input are a place after the program's code, and a byte to put there.
pub fn damage_dwarf(input: &[u8]) -> String {
    let mut program = PROGRAMS[input.len() % 2].clone();
    let elf = tabcc_elf::ElfFile::parse(program.clone().into()).expect("it is our own");
    let is_described = |index: &usize| {
        [&b".debug"[..], b".eh_frame", b".symtab"].iter().any(|name| elf.section_name(*index).starts_with(name))
    };
    let sections = (0..elf.sections.len()).filter(is_described).map(|index| &elf.sections[index]);
    let places: Vec<u64> = sections.flat_map(|section| section.offset..section.offset + section.size).collect();
    for &[low, high, byte] in input.as_chunks().0 {
        program[places[usize::from(u16::from_le_bytes([low, high])) % places.len()] as usize] = byte;
    }
    let mut system = system_with(program.clone());
    let mut session = Session::start(&mut system, command(vec!["/a".into()])).expect("its segments are whole");
    for request in
        [r#"{"kind":"stop"}"#, r#"{"kind":"resume","motion":"continue","reverse":false}"#, r#"{"kind":"picture"}"#]
    {
        (0..MOST_SLICES).find(|_| session.run(&mut system, FUEL).is_none());
        session.answer(&mut system, request).ok();
    }
    converse(program, TOUR.as_bytes())
}

#[test]
fn mutated_commands_and_dwarf_cause_no_panic() {
    let sample = include_bytes!("cases/expressions/sample");
    assert!(run_commands(sample).contains("type = struct shape {") && damage_dwarf(&[]).contains("colour = GREEN"));
    let rounds = std::env::var("TABCC_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap());
    let mut state = 1_u64;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % below
    };
    for _ in 0..rounds {
        let mut commands = sample.to_vec();
        for _ in 0..1 + random(30) {
            let (from, to) = (random(sample.len() - 12), random(commands.len() - 3));
            let extremes = ["0xffffffffffffffff", "-9223372036854775807", "99999999", "1e999", "é", "(__int128)1<<127"];
            let piece = if random(4) == 0 {
                extremes[random(extremes.len())].as_bytes()
            } else {
                &sample[from..from + random(12)]
            };
            commands.splice(to..to + random(3), piece.iter().copied());
        }
        let damage: Vec<u8> = (0..3 + random(24)).map(|_| random(256) as u8).collect();
        assert!(std::panic::catch_unwind(|| run_commands(&commands)).is_ok(), "{}", String::from_utf8_lossy(&commands));
        assert!(std::panic::catch_unwind(|| damage_dwarf(&damage)).is_ok(), "{damage:?}");
    }
}
