//! Checks both tables against GNU objdump and GNU as, on seeded random encodings.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use tabcc_isa::{Symbol, SymbolNames, Syntax, Text, aarch64, x86};

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.next() as usize % choices.len()]
    }
}

struct NoNames;

impl SymbolNames for NoNames {
    fn write_name(&self, _: Symbol, _: &mut Vec<u8>) {}
}

fn scratch(name: &str) -> String {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("isa-{name}")).display().to_string()
}

fn run(program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).output().expect(program);
    let errors = String::from_utf8_lossy(&output.stderr);
    let errors: Vec<_> = errors.lines().filter(|line| !line.contains("Warning")).take(30).collect();
    assert!(output.status.success(), "{program}: {}", errors.join("\n"));
    String::from_utf8(output.stdout).unwrap()
}

/// What objdump prints for raw bytes, by address.
fn objdump(program: &str, name: &str, bytes: &[u8], options: &[&str]) -> BTreeMap<usize, String> {
    fs::write(scratch(name), bytes).unwrap();
    let text = run(program, &[&["-Dz", "-b", "binary", "--no-show-raw-insn", &scratch(name)], options].concat());
    let lines = text.lines().filter_map(|line| line.split_once(":\t"));
    lines.map(|(address, text)| (usize::from_str_radix(address.trim(), 16).unwrap(), text.into())).collect()
}

/// Checks that GNU as gives each line the bytes beside it.
fn assemble(prefix: &str, name: &str, heading: &str, cases: &[(String, Vec<u8>)]) {
    let lines: String = cases.iter().map(|(text, _)| format!("{text}\n.balign 16, 0\n")).collect();
    let path = scratch(name);
    fs::write(format!("{path}.s"), format!("{heading}\n{lines}")).unwrap();
    run(&format!("{prefix}as"), &[&format!("{path}.s"), "-o", &path]);
    run(&format!("{prefix}objcopy"), &["-O", "binary", "-j", ".text", &path]);
    let bytes = fs::read(&path).unwrap();
    let wrong = cases.iter().zip(bytes.chunks(16)).filter(|((_, ours), theirs)| !theirs.starts_with(ours));
    assert_none(wrong.map(|((text, ours), theirs)| format!("{text}: {ours:02x?}, not {theirs:02x?}")));
}

fn assert_none(differences: impl Iterator<Item = String>) {
    let all: Vec<_> = differences.collect();
    let sample: Vec<_> = all.iter().step_by(all.len() / 25 + 1).cloned().collect();
    assert!(all.is_empty(), "{} differences, such as:\n{}", all.len(), sample.join("\n"));
}

fn text(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut out = Vec::new();
    write(&mut out);
    String::from_utf8(out).unwrap()
}

/// Instructions of every mnemonic, as the encoder would write them.
fn x86_samples() -> Vec<(x86::Inst, Vec<u8>)> {
    let (mut random, mut counts, mut samples) = (Random(1), BTreeMap::new(), Vec::new());
    for _ in 0..3_000_000 {
        let mut bytes =
            random.pick::<&[u8]>(&[b"", b"", b"", b"\x66", b"\x66", b"\xf2", b"\xf3", b"\x64", b"\xf0"]).to_vec();
        bytes.extend(random.pick::<&[u8]>(&[b"", b"", b"", b"\x48", b"\x41", b"\x4c", b"\x47"]));
        bytes.extend(random.pick::<&[u8]>(&[
            b"",
            b"",
            b"\x0f",
            b"\x0f",
            b"\x0f\x38",
            b"\x0f\x3a",
            b"\xd9",
            b"\xc4\x62",
            b"\xc4\xe3",
        ]));
        bytes.extend(random.next().to_le_bytes().into_iter().chain(random.next().to_le_bytes()));
        let Ok(x86::Decoded { mut inst, .. }) = x86::decode(&bytes, 0) else { continue };
        if !inst.mnemonic.is_string() && inst.prefix != x86::Prefix::Lock {
            inst.prefix = x86::Prefix::None;
        }
        let kinds = inst.operands.map(|operand| format!("{operand:?}").as_bytes()[0]);
        let count = counts.entry((inst.mnemonic.name(), inst.size, kinds)).or_insert(0);
        *count += 1;
        if *count <= 12 {
            let mut encoding = x86::Encoding::default();
            assert_eq!(x86::encode(&inst, &mut encoding), Ok(()), "{inst:?} from {bytes:02x?}");
            samples.push((inst, encoding.bytes().to_vec()));
        }
    }
    samples
}

/// GNU as chooses for itself how to encode jumps, `int $3` and moves of segment registers.
fn has_one_encoding(inst: &x86::Inst) -> bool {
    use x86::{Operand, Reg, RegClass};
    let is_free =
        |operand: &Operand| matches!(operand, Operand::Target(_) | Operand::Reg(Reg { class: RegClass::Segment, .. }));
    inst.mnemonic != x86::Mnemonic::Int && !inst.operands.iter().any(is_free)
}

#[test]
fn x86_matches_binutils() {
    let samples = x86_samples();
    let seen: HashSet<_> = samples.iter().map(|(inst, _)| inst.mnemonic).collect();
    assert!(seen.len() + 12 > x86::Mnemonic::ALL.len(), "only {} mnemonics", seen.len());
    // A no-op after each keeps objdump from joining `fwait` to the next.
    let code: Vec<u8> = samples.iter().flat_map(|(_, bytes)| [bytes, &b"\x90"[..]].concat()).collect();
    for (syntax, name) in [(Syntax::Att, "att"), (Syntax::Intel, "intel")] {
        let theirs = objdump("objdump", name, &code, &["-m", "i386:x86-64", "-M", name]);
        assert_none(theirs.iter().filter_map(|(&at, theirs)| {
            let ours =
                text(|out| _ = x86::disassemble(&code[at..], at as u64, syntax, &mut |to, out| out.hex(to), out));
            (ours != *theirs).then(|| format!("{ours}  |  {theirs}"))
        }));
        let listed = samples.iter().filter(|(inst, _)| has_one_encoding(inst));
        let cases: Vec<_> = listed
            .map(|(inst, bytes)| (text(|out| x86::print(inst, syntax, &NoNames, out).unwrap()), bytes.clone()))
            .collect();
        assemble("", name, &format!(".{name}_syntax {}", if name == "att" { "" } else { "noprefix" }), &cases);
    }
}

fn aarch64_samples() -> Vec<u32> {
    let (mut random, mut counts, mut samples) = (Random(2), BTreeMap::new(), Vec::new());
    for _ in 0..6_000_000 {
        let mut word = random.next() as u32;
        // Aliases and system instructions need fields of all ones or all zeros.
        for at in [0, 5, 10, 16] {
            word = random.pick(&[word, word, word, word | 31 << at, word & !(31 << at)]);
        }
        if random.next().is_multiple_of(64) {
            word = word & 0xfff | random.pick(&[0xd503_2000, 0xd503_3000, 0xd50b_7000]);
        }
        if random.next().is_multiple_of(16) {
            word = word & 0x70d1_f3ff | 0x0e20_0800;
        }
        let Some(inst) = aarch64::decode_with_aliases(word, 0) else { continue };
        let count = counts.entry((inst.mnemonic.name(), word >> 23)).or_insert(0);
        *count += 1;
        let is_rare_name = match inst.mnemonic {
            aarch64::Mnemonic::Hint | aarch64::Mnemonic::Mrs | aarch64::Mnemonic::Msr => true,
            aarch64::Mnemonic::Dsb => word & 0x300 == 0,
            _ => false,
        };
        if *count <= 16 && !is_rare_name {
            samples.push(word);
        }
    }
    samples.extend([0xd53b_d040, 0xd51b_4401, 0xd53b_4202, 0xd503_2fff]);
    samples
}

#[test]
fn aarch64_matches_binutils() {
    let words = aarch64_samples();
    let code: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let theirs = objdump("aarch64-linux-gnu-objdump", "aarch64", &code, &["-m", "aarch64"]);
    assert_none(theirs.iter().filter_map(|(&at, theirs)| {
        let ours = text(|out| aarch64::disassemble(words[at / 4], at as u64, &mut |to, out| out.hex(to), out));
        // objdump refuses an `ldpsw` whose result the architecture leaves open.
        (ours != *theirs && !(ours.starts_with("ldpsw") && theirs.ends_with("undefined")))
            .then(|| format!("{ours}  |  {theirs}"))
    }));

    let decoded = words.iter().flat_map(|&word| [aarch64::decode(word, 0), aarch64::decode_with_aliases(word, 0)]);
    let instructions: Vec<_> = decoded.map(Option::unwrap).collect();
    let seen: HashSet<_> = instructions.iter().map(|inst| inst.mnemonic).collect();
    let missing: Vec<_> = aarch64::Mnemonic::ALL.iter().filter(|mnemonic| !seen.contains(mnemonic)).collect();
    assert!(missing.len() < 5, "never decoded: {missing:?}");
    let case = |inst| {
        let (word, _) = aarch64::encode(inst).unwrap_or_else(|error| panic!("{inst:?}: {error:?}"));
        (text(|out| aarch64::print(inst, &NoNames, out).unwrap()), word.to_le_bytes().to_vec())
    };
    let cases: Vec<_> = instructions.iter().filter(|inst| inst.mnemonic != aarch64::Mnemonic::Adrp).map(case).collect();
    assemble("aarch64-linux-gnu-", "aarch64", ".arch armv8.5-a+crc+crypto", &cases);
}
