//! The registers by name, and the parts of the calling conventions that a debugger needs.

use crate::Result;
use crate::debugger::Debugger;
use crate::expression::{Value, types};
use crate::format::Style;
use tabcc_cpu::{Registers, Slot, stack_pointer};
use tabcc_platform::Target;
use tabcc_symbols::{Encoding, Frame, Kind, Type};

/// By the processor's numbering, without the letters that give the size.
const X86_NAMES: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
const X86_FLAGS: [(u8, &str); 8] =
    [(0, "CF"), (2, "PF"), (4, "AF"), (6, "ZF"), (7, "SF"), (9, "IF"), (10, "DF"), (11, "OF")];
const ARM_FLAGS: [(u8, &str); 4] = [(28, "V"), (29, "C"), (30, "Z"), (31, "N")];

/// The name of the type of a flags register.
pub const FLAGS_TYPE: &str = "flags";

#[derive(Clone, Copy)]
pub enum Register {
    General(u8),
    Vector(u8),
    ProgramCounter,
    Flags,
    ThreadPointer,
}

/// The registers that take integer arguments.
pub fn argument_registers(target: Target) -> &'static [u8] {
    if target == Target::X86_64 { &[7, 6, 2, 1, 8, 9] } else { &[0, 1, 2, 3, 4, 5, 6, 7] }
}

/// At a function's entry.
pub fn argument(frame: &Frame, index: usize) -> u64 {
    frame.registers[usize::from(argument_registers(frame.target)[index])]
}

/// Those that `info registers` shows.
pub fn names(target: Target) -> Vec<String> {
    let numbered = |letter: char, numbers: std::ops::Range<u8>| numbers.map(move |number| format!("{letter}{number}"));
    match target {
        Target::X86_64 => {
            let named = ["rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "rsp"].map(String::from);
            named.into_iter().chain(numbered('r', 8..16)).chain(["rip".into(), "eflags".into()]).collect()
        }
        Target::Aarch64 => numbered('x', 0..31).chain(["sp", "pc", "cpsr"].map(String::from)).collect(),
    }
}

/// By the processor's number. On x86-64, 16 is the return address.
pub fn name(target: Target, number: u8) -> String {
    match (target, X86_NAMES.get(usize::from(number))) {
        (Target::Aarch64, _) => format!("x{number}"),
        (_, Some(core)) => format!("r{core}"),
        _ if number == 16 => "rip".into(),
        _ => format!("r{number}"),
    }
}

pub fn describe_flags(target: Target, bits: u64) -> String {
    let flags: &[(u8, &str)] = if target == Target::X86_64 { &X86_FLAGS } else { &ARM_FLAGS };
    let set: String = flags.iter().filter(|flag| bits >> flag.0 & 1 != 0).map(|flag| format!("{} ", flag.1)).collect();
    format!("[ {set}]")
}

fn x86_general(name: &str) -> Option<(u8, u64)> {
    let spellings = |number: u8| match X86_NAMES.get(usize::from(number)) {
        Some(core) => {
            [format!("r{core}"), format!("e{core}"), core.to_string(), format!("{}l", core.trim_end_matches('x'))]
        }
        None => ["", "d", "w", "b"].map(|suffix| format!("r{number}{suffix}")),
    };
    (0..16).find_map(|number| Some((number, 8 >> spellings(number).iter().position(|spelling| spelling == name)?)))
}

pub fn find(target: Target, name: &str) -> Option<(Register, Type)> {
    let numbered = |prefix: &str, count: u8| name.strip_prefix(prefix)?.parse().ok().filter(|&number| number < count);
    let (is_x86, data_pointer) = (target == Target::X86_64, Type::from(Kind::Void).pointer());
    let doubles = || Kind::Array(types::double(), Some(2)).into();
    Some(match (name, is_x86) {
        ("pc", _) | ("rip", true) => (Register::ProgramCounter, types::function(Kind::Void.into()).pointer()),
        ("sp", _) | ("rsp", true) => (Register::General(stack_pointer(target).0), data_pointer),
        ("fp", _) | ("rbp", true) => (Register::General(if is_x86 { 5 } else { 29 }), data_pointer),
        ("eflags", true) | ("cpsr", false) => (Register::Flags, Type::base(FLAGS_TYPE, 4, Encoding::Unsigned)),
        ("fs_base", true) | ("tpidr", false) => (Register::ThreadPointer, types::integer(8, true)),
        ("lr", false) => (Register::General(30), types::integer(8, true)),
        (_, true) if let Some(number) = numbered("xmm", 16) => (Register::Vector(number), doubles()),
        (_, true) => x86_general(name).map(|(number, size)| (Register::General(number), types::integer(size, true)))?,
        _ if let Some(number) = numbered("x", 31) => (Register::General(number), types::integer(8, true)),
        _ if let Some(number) = numbered("w", 31) => (Register::General(number), types::integer(4, true)),
        _ if let Some(number) = numbered("d", 32) => (Register::Vector(number), types::double()),
        _ if let Some(number) = numbered("s", 32) => (Register::Vector(number), types::float()),
        _ => (Register::Vector(numbered("v", 32)?), doubles()),
    })
}

fn vector(registers: &Registers, number: u8) -> u128 {
    let [low, high] = Slot::vector(number).map(|half| u128::from(registers[half]));
    low | high << 64
}

impl Register {
    pub fn read(self, frame: &Frame, registers: &Registers) -> u128 {
        match self {
            Register::General(number) => frame.registers[usize::from(number)].into(),
            Register::Vector(number) => vector(registers, number),
            Register::ProgramCounter => frame.pc.into(),
            Register::Flags => registers.status().into(),
            Register::ThreadPointer => registers[Slot::THREAD_POINTER].into(),
        }
    }

    pub fn write(self, registers: &mut Registers, bits: u128) {
        match self {
            Register::General(number) => registers[Slot(number)] = bits as u64,
            Register::Vector(number) => {
                let [low, high] = Slot::vector(number);
                (registers[low], registers[high]) = (bits as u64, (bits >> 64) as u64);
            }
            Register::ProgramCounter => registers.pc = bits as u64,
            Register::Flags => registers.set_status(bits as u64),
            Register::ThreadPointer => registers[Slot::THREAD_POINTER] = bits as u64,
        }
    }
}

/// Appends the offset and size of each scalar in a small type, and whether it is floating.
fn scalars(ty: &Type, offset: u64, depth_left: u8, out: &mut Vec<(u64, u64, bool)>) {
    const MOST: usize = 64;
    let Some(depth_left) = depth_left.checked_sub(1).filter(|_| out.len() < MOST) else { return };
    match (ty.kind(), ty.encoding()) {
        (Kind::Array(element, length), _) => (0..length.unwrap_or(0).min(MOST as u64)).for_each(|index| {
            scalars(element, offset.wrapping_add(index.wrapping_mul(element.size())), depth_left, out)
        }),
        (_, Some(Encoding::Complex)) => {
            out.extend([0, ty.size() / 2].map(|part| (offset.wrapping_add(part), ty.size() / 2, true)))
        }
        (_, Some(encoding)) => out.push((offset, ty.size(), encoding == Encoding::Float)),
        _ => ty
            .members()
            .iter()
            .for_each(|member| scalars(&member.ty, offset.wrapping_add(member.offset), depth_left, out)),
    }
}

impl Debugger<'_> {
    /// Each register's name, its bits and its value in its own type.
    pub fn register_rows(&mut self, frame: Frame, names: &[String]) -> Result<Vec<(String, u64, String)>> {
        let row = |name: &String| {
            let value = self.scope(frame.clone()).register(name).ok_or_else(|| format!("Invalid register `{name}'"))?;
            let letter = (value.ty.size() == 1).then_some('d');
            Ok((name.clone(), value.bits() as u64, self.show(&value, Style { letter, ..Style::default() })))
        };
        names.iter().map(row).collect()
    }

    /// What a function has just returned. A large struct on AArch64 is at an address that is no longer known.
    pub fn returned_value(&mut self, ty: Type) -> Option<Value> {
        let (mut registers, size, mut parts) = (self.state.registers(), ty.size(), Vec::new());
        scalars(&ty, 0, 4, &mut parts);
        let floats_of = |size: u64| parts.iter().all(|part| part.2 && part.1 == size);
        let mut bytes: Vec<u8> = match (registers.target, parts.first().map_or(0, |first| first.1)) {
            (Target::X86_64, 16) if floats_of(16) && (size == 16 || !ty.is_record()) => {
                (0..parts.len() as u8).flat_map(|index| registers.float.x87.register(index).to_le_bytes()).collect()
            }
            (Target::X86_64, _) if size > 16 => {
                return self.scope(self.state.innermost()).fetch(Value::at(ty, registers[Slot(0)])).ok();
            }
            (Target::X86_64, _) => {
                let (mut integers, mut vectors) =
                    ([0, 2].into_iter().map(Slot), (0..2).map(|number| Slot::vector(number)[0]));
                let is_floating = |word: u64| parts.iter().filter(|part| part.0 / 8 == word).all(|part| part.2);
                let slots = (0..2).filter_map(|word| if is_floating(word) { vectors.next() } else { integers.next() });
                slots.flat_map(|slot| registers[slot].to_le_bytes()).collect()
            }
            (Target::Aarch64, each @ 1..) if floats_of(each) && size / each <= 4 => (0..(size / each) as u8)
                .flat_map(|number| vector(&registers, number).to_le_bytes().into_iter().take(each as usize))
                .collect(),
            (Target::Aarch64, _) if size > 16 => return None,
            (Target::Aarch64, _) => {
                [0, 1].into_iter().flat_map(|number| registers[Slot(number)].to_le_bytes()).collect()
            }
        };
        bytes.resize(size.min(64) as usize, 0);
        Some(Value::of(ty, &bytes))
    }
}
