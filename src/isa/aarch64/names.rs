//! How registers, conditions and named options are spelled, for both the printer and the assembler's parser.

use super::form::{Kind, forms_of};
use super::{Arrangement, Bank, Cond, Inst, Mnemonic, Operand, Reg, Shift};
use crate::Text;

fn position(names: &[&str], name: &[u8]) -> Option<usize> {
    names.iter().position(|text| !text.is_empty() && text.as_bytes() == name)
}

fn small_number(digits: &[u8]) -> Option<u8> {
    match *digits {
        [ones @ b'0'..=b'9'] => Some(ones - b'0'),
        [tens @ b'1'..=b'3', ones @ b'0'..=b'9'] => Some((tens - b'0') * 10 + ones - b'0'),
        _ => None,
    }
}

const BANK_LETTERS: &[u8; 7] = b"bhsdqwx";

pub(super) fn lane_letter(lane_bytes: u8) -> u8 {
    BANK_LETTERS[lane_bytes.trailing_zeros() as usize]
}

impl Reg {
    pub fn write_name(self, out: &mut Vec<u8>) {
        match (self.bank, self.number) {
            (Bank::X, 32) => out.text("sp"),
            (Bank::W, 32) => out.text("wsp"),
            (Bank::X, 31) => out.text("xzr"),
            (Bank::W, 31) => out.text("wzr"),
            (bank, number) => {
                out.push(BANK_LETTERS[bank as usize]);
                out.unsigned(number.into());
            }
        }
    }

    /// Reads a lower-case name.
    pub fn from_name(name: &[u8]) -> Option<Reg> {
        Some(match name {
            b"sp" => Reg::SP,
            b"wsp" => Reg::w(32),
            b"xzr" => Reg::XZR,
            b"wzr" => Reg::WZR,
            b"fp" => Reg::FP,
            b"lr" => Reg::LR,
            b"ip0" => Reg::x(16),
            b"ip1" => Reg::x(17),
            _ => {
                let (letter, digits) = name.split_first()?;
                let number = small_number(digits)?;
                let index = BANK_LETTERS.iter().position(|bank| bank == letter)?;
                let bank = [Bank::B, Bank::H, Bank::S, Bank::D, Bank::Q, Bank::W, Bank::X][index];
                let reg = Reg { bank, number };
                (number < 32 - reg.is_general() as u8).then_some(reg)?
            }
        })
    }

    /// The number in a name such as `v12`.
    pub fn vector_from_name(name: &[u8]) -> Option<u8> {
        small_number(name.strip_prefix(b"v")?).filter(|&number| number < 32)
    }
}

impl Arrangement {
    /// Reads `4s`, or a bare `s` as no lanes.
    pub fn from_name(name: &[u8]) -> Option<Arrangement> {
        let (letter, digits) = name.split_last()?;
        let lane_bytes = 1 << BANK_LETTERS[..5].iter().position(|bank| bank == letter)?;
        let lanes = if digits.is_empty() { 0 } else { small_number(digits)? };
        (lanes <= 16 / lane_bytes).then_some(Arrangement { lanes, lane_bytes })
    }
}

const CONDITIONS: [&str; 16] =
    ["eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"];

impl Cond {
    pub fn name(self) -> &'static str {
        CONDITIONS[self as usize]
    }

    pub fn from_name(name: &[u8]) -> Option<Cond> {
        match name {
            b"hs" => Some(Cond::Cs),
            b"lo" => Some(Cond::Cc),
            _ => position(&CONDITIONS, name).map(|code| Cond::from_code(code as u8)),
        }
    }

    /// The other names that objdump lists in a comment.
    pub(super) fn synonyms(self) -> &'static [&'static str] {
        match self {
            Cond::Eq => &["none"],
            Cond::Ne => &["any"],
            Cond::Cs => &["hs", "nlast"],
            Cond::Cc => &["lo", "ul", "last"],
            Cond::Mi => &["first"],
            Cond::Pl => &["nfrst"],
            Cond::Hi => &["pmore"],
            Cond::Ls => &["plast"],
            Cond::Ge => &["tcont"],
            Cond::Lt => &["tstop"],
            _ => &[],
        }
    }
}

const SHIFTS: [&str; 13] =
    ["uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx", "lsl", "lsr", "asr", "ror", "msl"];

impl Shift {
    pub fn name(self) -> &'static str {
        SHIFTS[self as usize]
    }

    pub fn from_name(name: &[u8]) -> Option<Shift> {
        use Shift::*;
        position(&SHIFTS, name)
            .map(|index| [Uxtb, Uxth, Uxtw, Uxtx, Sxtb, Sxth, Sxtw, Sxtx, Lsl, Lsr, Asr, Ror, Msl][index])
    }
}

const BARRIERS: [&str; 16] =
    ["", "oshld", "oshst", "osh", "", "nshld", "nshst", "nsh", "", "ishld", "ishst", "ish", "", "ld", "st", "sy"];
const PREFETCHES: [&str; 22] = [
    "pldl1keep",
    "pldl1strm",
    "pldl2keep",
    "pldl2strm",
    "pldl3keep",
    "pldl3strm",
    "",
    "",
    "plil1keep",
    "plil1strm",
    "plil2keep",
    "plil2strm",
    "plil3keep",
    "plil3strm",
    "",
    "",
    "pstl1keep",
    "pstl1strm",
    "pstl2keep",
    "pstl2strm",
    "pstl3keep",
    "pstl3strm",
];

/// The names of an instruction's options, by their encodings.
fn options(mnemonic: Mnemonic) -> &'static [&'static str] {
    match mnemonic {
        Mnemonic::Dmb | Mnemonic::Dsb | Mnemonic::Isb => &BARRIERS,
        Mnemonic::Prfm | Mnemonic::Prfum => &PREFETCHES,
        Mnemonic::Bti => &["", "c", "j", "jc"],
        Mnemonic::Ic => &["", "", "", "", "", "ivau"],
        Mnemonic::Dc => &["", "", "", "", "zva", "", "", "", "", "", "cvac", "cvau", "cvap", "cvadp", "civac"],
        _ => &[],
    }
}

pub(super) fn option_name(mnemonic: Mnemonic, encoding: u32) -> Option<&'static str> {
    options(mnemonic).get(encoding as usize).copied().filter(|name| !name.is_empty())
}

const SYSTEM_REGISTERS: [(&str, u16); 14] = [
    ("nzcv", 0xda10),
    ("daif", 0xda11),
    ("fpcr", 0xda20),
    ("fpsr", 0xda21),
    ("tpidr_el0", 0xde82),
    ("tpidrro_el0", 0xde83),
    ("ctr_el0", 0xd801),
    ("dczid_el0", 0xd807),
    ("cntfrq_el0", 0xdf00),
    ("cntpct_el0", 0xdf01),
    ("cntvct_el0", 0xdf02),
    ("midr_el1", 0xc000),
    ("mpidr_el1", 0xc005),
    ("currentel", 0xc212),
];

/// The parts of a name such as `s3_3_c13_c0_2`: each a prefix, its lowest bit and its width.
const SYSTEM_PARTS: [(&str, u16, u16); 5] = [("s", 14, 2), ("", 11, 3), ("c", 7, 4), ("c", 3, 4), ("", 0, 3)];

pub(super) fn write_system_register(bits: u16, out: &mut Vec<u8>) {
    if let Some((name, _)) = SYSTEM_REGISTERS.iter().find(|entry| entry.1 == bits) {
        return out.text(name);
    }
    for (prefix, at, width) in SYSTEM_PARTS {
        out.text(prefix);
        out.unsigned((bits >> at & ((1 << width) - 1)).into());
        out.text(if at == 0 { "" } else { "_" });
    }
}

fn system_register(name: &[u8]) -> Option<u16> {
    if let Some(&(_, bits)) = SYSTEM_REGISTERS.iter().find(|entry| entry.0.as_bytes() == name) {
        return Some(bits);
    }
    let mut parts = name.splitn(5, |&byte| byte == b'_');
    SYSTEM_PARTS.iter().try_fold(0, |bits, &(prefix, at, width)| {
        let number = small_number(parts.next()?.strip_prefix(prefix.as_bytes())?)? as u16;
        (number >> width == 0).then_some(bits | number << at)
    })
}

/// Reads a lower-case word that means something only as operand `index` of this instruction:
/// a condition, an option or a system register.
pub fn named_operand(mnemonic: Mnemonic, index: usize, name: &[u8]) -> Option<Operand> {
    match forms_of(mnemonic)[0].shape().operands.get(index)?.kind {
        Kind::Cond | Kind::InvertedCond => Cond::from_name(name).map(Operand::Cond),
        Kind::System => system_register(name).map(Operand::System),
        Kind::Barrier | Kind::Optional15 | Kind::Prefetch | Kind::BranchTargets | Kind::CacheOperation => {
            position(options(mnemonic), name).map(|encoding| Operand::imm(encoding as i64))
        }
        _ => None,
    }
}

/// Reads a lower-case name into an instruction. Only a conditional branch comes with an operand.
pub fn parse_mnemonic(name: &[u8]) -> Option<Inst> {
    if let Some(mnemonic) = Mnemonic::from_name(name) {
        return Some(Inst::nullary(mnemonic));
    }
    if let [b'b', b'.', cond @ ..] | [b'b', cond @ ..] = name {
        return Cond::from_name(cond).map(|cond| Inst::unary(Mnemonic::B, cond));
    }
    let (stem, size) = name.split_at(name.len() - matches!(name.last(), Some(b'b' | b'h')) as usize);
    [("al", true, true), ("a", true, false), ("l", false, true)].into_iter().find_map(|(order, acquire, release)| {
        let mnemonic = Mnemonic::from_name(&[stem.strip_suffix(order.as_bytes())?, size].concat())?;
        let (acquire_bit, release_bit) = forms_of(mnemonic)[0].shape().order_bits();
        (release_bit != 0 && (acquire_bit != 0 || !acquire)).then(|| Inst::nullary(mnemonic).ordered(acquire, release))
    })
}
