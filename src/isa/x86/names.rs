//! How registers, conditions and mnemonics are spelled, for both the printer and the assembler's parser.

use super::form::{self, forms_of};
use super::{Cond, Mnemonic, Reg, RegClass};
use crate::{Syntax, Text};

const LEGACY: [&[u8; 2]; 8] = [b"ax", b"cx", b"dx", b"bx", b"sp", b"bp", b"si", b"di"];

impl Reg {
    /// Appends the name, without a `%`.
    pub fn write_name(self, out: &mut Vec<u8>) {
        let number = self.number as usize;
        match self.class {
            RegClass::Xmm => {
                out.text("xmm");
                out.unsigned(number as u64);
            }
            RegClass::St => out.extend([b's', b't', b'(', b'0' + self.number, b')']),
            RegClass::Segment => out.extend([b"ecsdfg"[number], b's']),
            RegClass::Rip => out.text("rip"),
            RegClass::HighByte => out.extend([LEGACY[number][0], b'h']),
            class if number >= 8 => {
                out.push(b'r');
                out.unsigned(number as u64);
                out.text(["b", "w", "d", ""][class as usize]);
            }
            RegClass::Byte if number < 4 => out.extend([LEGACY[number][0], b'l']),
            RegClass::Byte => out.extend([LEGACY[number][0], LEGACY[number][1], b'l']),
            RegClass::Word => out.extend(LEGACY[number]),
            RegClass::Dword => out.extend([b'e', LEGACY[number][0], LEGACY[number][1]]),
            RegClass::Qword => out.extend([b'r', LEGACY[number][0], LEGACY[number][1]]),
        }
    }

    /// Reads a lower-case name. `st` is `st(0)`.
    pub fn from_name(name: &[u8]) -> Option<Reg> {
        let legacy = |pair: [u8; 2], size| Some(Reg::gpr(LEGACY.iter().position(|name| **name == pair)? as u8, size));
        let number = |digits: &[u8]| match *digits {
            [digit @ b'0'..=b'9'] => Some(digit - b'0'),
            [b'1', digit @ b'0'..=b'5'] => Some(digit - b'0' + 10),
            _ => None,
        };
        match *name {
            [b'r', b'0'..=b'9', ..] => {
                let size = name.last().and_then(|last| b"bwd".iter().position(|letter| letter == last));
                let number = number(&name[1..name.len() - size.is_some() as usize]).filter(|&number| number >= 8)?;
                Some(Reg::gpr(number, size.map_or(8, |size| 1 << size)))
            }
            [b'r', b'i', b'p'] => Some(Reg::RIP),
            [b'r', a, b] => legacy([a, b], 8),
            [b'e', a, b] => legacy([a, b], 4),
            [b'x', b'm', b'm', ref digits @ ..] => number(digits).map(Reg::xmm),
            [a, b @ (b'p' | b'i'), b'l'] => legacy([a, b], 1),
            [a, b'l'] => legacy([a, b'x'], 1),
            [a, b'h'] => legacy([a, b'x'], 1).map(|reg| Reg { class: RegClass::HighByte, ..reg }),
            [b's', b't'] => Some(Reg::st(0)),
            [a, b's'] => Some(Reg { class: RegClass::Segment, number: b"ecsdfg".iter().position(|&b| a == b)? as u8 }),
            [a, b] => legacy([a, b], 2),
            _ => None,
        }
    }
}

const CONDITIONS: [&str; 16] = ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"];

impl Cond {
    pub fn name(self) -> &'static str {
        CONDITIONS[self as usize]
    }

    fn from_name(name: &[u8]) -> Option<Cond> {
        let plain = |name: &[u8]| match name {
            b"c" => Some(Cond::B),
            b"z" => Some(Cond::E),
            b"pe" => Some(Cond::P),
            b"po" => Some(Cond::Np),
            _ => CONDITIONS.iter().position(|text| text.as_bytes() == name).map(|code| Cond::from_code(code as u8)),
        };
        plain(name).or_else(|| plain(name.strip_prefix(b"n")?).map(Cond::inverted))
    }
}

const SIZE_KEYWORDS: [(u8, &str); 6] =
    [(1, "BYTE"), (2, "WORD"), (4, "DWORD"), (8, "QWORD"), (10, "TBYTE"), (16, "XMMWORD")];

/// The bytes that an Intel keyword such as `DWORD` stands for.
pub fn size_from_keyword(word: &[u8]) -> Option<u8> {
    let found = SIZE_KEYWORDS.iter().find(|(_, keyword)| keyword.as_bytes().eq_ignore_ascii_case(word));
    found.map(|&(size, _)| size).or(word.eq_ignore_ascii_case(b"oword").then_some(16))
}

pub(super) fn size_keyword(size: u8) -> Option<&'static str> {
    SIZE_KEYWORDS.iter().find(|(bytes, _)| *bytes == size).map(|&(_, keyword)| keyword)
}

pub(super) fn suffix_letter(size: u8) -> u8 {
    b"bwlq"[size.trailing_zeros() as usize & 3]
}

fn suffix_size(letter: u8) -> Option<u8> {
    b"bwlq".iter().position(|&suffix| suffix == letter).map(|index| 1 << index)
}

/// The suffixes of x87 instructions, with the size of the memory operand that each means.
pub(super) fn x87_suffixes(mnemonic: Mnemonic) -> &'static [(&'static str, u8)] {
    match mnemonic.name_bytes() {
        [b'f', b'i', ..] => &[("s", 2), ("l", 4), ("ll", 8), ("q", 8)],
        _ => &[("s", 4), ("l", 8), ("t", 10)],
    }
}

pub(super) const ATT_NAMES: [(Mnemonic, &str); 6] = [
    (Mnemonic::Cbw, "cbtw"),
    (Mnemonic::Cwde, "cwtl"),
    (Mnemonic::Cdqe, "cltq"),
    (Mnemonic::Cwd, "cwtd"),
    (Mnemonic::Cdq, "cltd"),
    (Mnemonic::Cqo, "cqto"),
];

/// The comparisons that `cmpps` and its kin can name, by their immediates.
pub(super) const PREDICATES: [&str; 8] = ["eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord"];

impl Mnemonic {
    /// The name that AT&T syntax gives an x87 subtraction or division whose destination is not `st(0)`.
    pub fn swapped(self) -> Mnemonic {
        use Mnemonic::*;
        let pairs = [(Fsub, Fsubr), (Fdiv, Fdivr), (Fsubp, Fsubrp), (Fdivp, Fdivrp)];
        pairs.iter().find_map(|&(a, b)| (self == a).then_some(b).or((self == b).then_some(a))).unwrap_or(self)
    }

    /// Whether a bare symbol as its operand is a destination, and not memory.
    pub fn is_branch(self) -> bool {
        forms_of(self)[0].operands[0].place == form::Place::Relative
    }

    pub fn is_string(self) -> bool {
        matches!(self, Mnemonic::Movs | Mnemonic::Cmps | Mnemonic::Stos | Mnemonic::Lods | Mnemonic::Scas)
    }
}

/// What the name of an instruction says. A size is 0 where it says nothing.
#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    pub mnemonic: Mnemonic,
    pub cond: Cond,
    pub size: u8,
    /// The size of the source of an extension, or of an x87 operand.
    pub memory_size: u8,
    /// The immediate that a name such as `cmpltsd` stands for.
    pub predicate: Option<u8>,
    /// `fstsw` and the like are `fwait` and then the instruction.
    pub waits: bool,
}

impl Spelling {
    /// Reads a lower-case name. `movq`, `movsd` and `cmpsd` come back as the SSE instructions.
    pub fn parse(name: &[u8], syntax: Syntax) -> Option<Spelling> {
        if let Some(spelling) = Self::unsuffixed(name) {
            return Some(spelling);
        }
        let (&last, stem) = name.split_last()?;
        if let Some(size) = suffix_size(last).or((last == b'd').then_some(4))
            && let Some(spelling) = Self::unsuffixed(stem)
            && (forms_of(spelling.mnemonic).iter().any(|form| form.sizes() != 0) || spelling.mnemonic == Mnemonic::J)
            && (syntax == Syntax::Att && last != b'd'
                || spelling.mnemonic.is_string()
                || matches!(
                    spelling.mnemonic,
                    Mnemonic::Push | Mnemonic::Pushf | Mnemonic::Popf | Mnemonic::Rdssp | Mnemonic::Incssp
                ))
        {
            return Some(Spelling { size, ..spelling });
        }
        if let [b'm', b'o', b'v', kind @ (b's' | b'z'), from, ref to @ ..] = *name {
            let mnemonic = if kind == b's' { Mnemonic::Movsx } else { Mnemonic::Movzx };
            let (from, to) = if from == b'x' { (*to.first()?, &to[1..]) } else { (from, to) };
            let size = if let [to] = *to { suffix_size(to)? } else { to.is_empty().then_some(0)? };
            return Some(Spelling { size, memory_size: suffix_size(from)?, ..Self::plain(mnemonic) });
        }
        [1, 2].into_iter().find_map(|length| {
            let (stem, suffix) = name.split_at(name.len().checked_sub(length)?);
            let mnemonic = Mnemonic::from_name(stem).filter(|_| stem[0] == b'f')?;
            let &(_, memory_size) = x87_suffixes(mnemonic).iter().find(|(text, _)| text.as_bytes() == suffix)?;
            Some(Spelling { memory_size, ..Self::plain(mnemonic) })
        })
    }

    fn plain(mnemonic: Mnemonic) -> Spelling {
        Spelling { mnemonic, cond: Cond::O, size: 0, memory_size: 0, predicate: None, waits: false }
    }

    fn unsuffixed(name: &[u8]) -> Option<Spelling> {
        use Mnemonic::*;
        if let Some(mnemonic) = Mnemonic::from_name(name) {
            return (!matches!(mnemonic, J | Set | Cmov)).then(|| Self::plain(mnemonic));
        }
        let conditional = |mnemonic, cond| Some(Spelling { cond: Cond::from_name(cond)?, ..Self::plain(mnemonic) });
        let waiting = |mnemonic| Some(Spelling { waits: true, ..Self::plain(mnemonic) });
        match name {
            [b'j', cond @ ..] => conditional(J, cond),
            [b's', b'e', b't', cond @ ..] => conditional(Set, cond),
            [b'c', b'm', b'o', b'v', cond @ ..] => conditional(Cmov, cond),
            [b'c', b'm', b'p', predicate @ .., a, b] => {
                let predicate = PREDICATES.iter().position(|text| text.as_bytes() == predicate)? as u8;
                let mnemonic = Mnemonic::from_name(&[b'c', b'm', b'p', *a, *b])?;
                Some(Spelling { predicate: Some(predicate), ..Self::plain(mnemonic) })
            }
            b"fstsw" => waiting(Fnstsw),
            b"fstcw" => waiting(Fnstcw),
            b"fstenv" => waiting(Fnstenv),
            b"fsave" => waiting(Fnsave),
            b"fclex" => waiting(Fnclex),
            b"finit" => waiting(Fninit),
            b"wait" => Some(Self::plain(Fwait)),
            b"loopz" => Some(Self::plain(Loope)),
            b"loopnz" => Some(Self::plain(Loopne)),
            b"ud2a" => Some(Self::plain(Ud2)),
            b"xlatb" => Some(Self::plain(Xlat)),
            b"fcompi" => Some(Self::plain(Fcomip)),
            b"fucompi" => Some(Self::plain(Fucomip)),
            _ => ATT_NAMES.iter().find(|(_, text)| text.as_bytes() == name).map(|&(mnemonic, _)| Self::plain(mnemonic)),
        }
    }
}
