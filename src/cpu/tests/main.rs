//! The processor on its own. Instructions are compared with real processors in pkg-tests/instructions.test.js.

use tabcc_cpu::memory::{Access, Backing, MemoryFault, PAGE, Protection, Refusal, Region};
use tabcc_cpu::{Fault, Machine, Registers, Slot, Stop};
use tabcc_platform::Target;

const CODE: u64 = 0x40_0000;
const DATA: u64 = 0x7fff_0000_0000;

fn load(target: Target, code: Vec<u8>) -> Box<Machine> {
    let mut machine = Machine::new();
    let end = (CODE + code.len() as u64).next_multiple_of(PAGE);
    machine.memory.map(CODE, Region::new(end, Protection::READ_EXECUTE, Backing::Copy(code.into())));
    machine.memory.map(DATA, Region::new(DATA + 2 * PAGE, Protection::READ_WRITE, Backing::Zeros));
    machine.registers = Registers::new(target);
    machine.registers.pc = CODE;
    machine
}

#[test]
fn a_store_across_a_page_boundary_happens_wholly_or_not_at_all() {
    // inc %rcx; mov %rcx, (%rax)
    let mut machine = load(Target::X86_64, b"\x48\xff\xc1\x48\x89\x08".into());
    machine.memory.protect(DATA + PAGE..DATA + 2 * PAGE, Protection::READ);
    machine.registers[Slot(0)] = DATA + PAGE - 4;
    let fault = MemoryFault { address: DATA + PAGE, access: Access::Write, refusal: Refusal::Forbidden };
    assert_eq!(machine.run(10), (1, Stop::Fault(Fault::Memory(fault))));
    let mut bytes = [9; 8];
    machine.memory.read(DATA + PAGE - 4, &mut bytes).unwrap();
    assert_eq!((machine.registers.pc, machine.registers[Slot(1)], bytes), (CODE + 3, 1, [0; 8]));
}

#[test]
fn a_prefix_is_obeyed_or_refused() {
    // jecxz 1f; hlt; 1: addr32 loop 2f; hlt; 2: fs lodsb
    let mut machine = load(Target::X86_64, b"\x67\xe3\x01\xf4\x67\xe2\x01\xf4\x64\xac".into());
    machine.registers[Slot(1)] = 1 << 32;
    assert!(matches!(machine.run(10), (2, Stop::Fault(Fault::Unsupported(_)))));
    assert_eq!(machine.registers[Slot(1)], 0xffff_ffff);
}

#[test]
fn fuel_runs_out_between_any_two_instructions() {
    // add x0, x0, 1; add x1, x1, 1; b .-8
    let mut machine = load(Target::Aarch64, [0x9100_0400u32, 0x9100_0421, 0x17ff_fffe].map(u32::to_le_bytes).concat());
    assert_eq!(machine.run(1000), (1000, Stop::OutOfFuel));
    assert_eq!((machine.registers[Slot(0)], machine.registers[Slot(1)], machine.registers.pc), (334, 333, CODE + 4));
}

#[test]
fn a_fork_keeps_its_own_copy_of_a_page() {
    let mut machine = load(Target::X86_64, vec![0x90]);
    machine.memory.write(DATA, b"old").unwrap();
    let mut other = machine.fork();
    machine.memory.write(DATA, b"new").unwrap();
    for expected in [b"old", b"new"] {
        let mut bytes = [0; 3];
        machine.exchange(&mut other);
        machine.memory.read(DATA, &mut bytes).unwrap();
        assert_eq!(&bytes, expected);
    }
}

#[test]
fn random_bytes_run_or_fault() {
    let mut state = 1u64;
    let mut random = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        state ^ state >> 32
    };
    for (target, step) in [(Target::X86_64, 1), (Target::Aarch64, 4)] {
        let mut machine = load(target, (0..150_000 * step).map(|_| random() as u8).collect());
        let mut ran = 0;
        for start in (0..150_000).map(|index| CODE + index * step) {
            for slot in (0..16).chain(18..96).map(Slot) {
                machine.registers[slot] = [random(), DATA + PAGE, u64::MAX, random() % 70][random() as usize % 4];
            }
            machine.registers.pc = start;
            ran += machine.run(4).0;
        }
        assert!(ran > 30_000, "{target:?} ran only {ran} instructions");
    }
}
