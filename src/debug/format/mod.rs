//! Values as gdb prints them.

mod real;
mod text;

pub use real::Real;

use crate::code::label;
use crate::debugger::Debugger;
use crate::expression::{Home, Number, Value, extend, little_endian, types};
use crate::registers::{FLAGS_TYPE, describe_flags};
use tabcc_cpu::memory::PAGE;
use tabcc_platform::Target;
use tabcc_symbols::{Encoding, Kind, Type};

const MOST_ELEMENTS: usize = 200;
/// A longer run of equal elements is counted.
const MOST_REPEATS: usize = 10;
const DEEPEST_NESTING: usize = 20;
/// Arrays of arrays multiply, so the whole has a limit too.
const LONGEST_TEXT: usize = 1 << 20;

#[derive(Clone, Copy, Default)]
pub struct Style {
    /// One of `xduotczaf`.
    pub letter: Option<char>,
    /// Puts each member of a struct on a line of its own.
    pub is_pretty: bool,
    /// Starts a pointer with its type, as `print` does.
    pub names_pointer_type: bool,
}

struct Printer<'a, 'b> {
    debugger: &'a mut Debugger<'b>,
    style: Style,
    target: Target,
    out: String,
}

fn enumerator(ty: &Type, value: i128) -> String {
    let enumerators = ty.enumerators();
    let bits_of = |own: i64| extend(own as u128, 8 * ty.size(), false);
    if let Some((name, _)) =
        enumerators.iter().find(|own| bits_of(own.1) == extend(value as u128, 8 * ty.size(), false))
    {
        return name.to_string();
    }
    let is_flags = enumerators.iter().all(|own| own.1 >= 0 && own.1.count_ones() <= 1);
    if !is_flags || value <= 0 {
        return value.to_string();
    }
    let set = || enumerators.iter().filter(|own| value & i128::from(own.1) != 0);
    let rest = set().fold(value, |rest, own| rest & !i128::from(own.1));
    let names = set().map(|own| own.0.to_string()).chain((rest != 0).then(|| format!("unknown: {rest:#x}")));
    format!("({})", names.collect::<Vec<_>>().join(" | "))
}

impl Debugger<'_> {
    /// The value must have been fetched.
    pub fn show(&mut self, value: &Value, style: Style) -> String {
        let target = self.state.innermost().target;
        let mut printer = Printer { debugger: self, style, target, out: String::new() };
        let is_pointer = matches!(value.ty.kind(), Kind::Pointer(_)) && value.contents.is_some();
        let is_plain_string = || matches!(value.ty.to_string().as_str(), "char *" | "const char *");
        if style.names_pointer_type && style.letter.is_none() && is_pointer && !is_plain_string() {
            printer.out = format!("({}) ", value.ty);
        }
        printer.value(value, 0);
        printer.out
    }

    /// The bytes before a zero, at most `most` of them, and the error that ended them early.
    pub fn read_string(&mut self, address: u64, most: usize) -> (Vec<u8>, Option<String>) {
        let mut bytes = Vec::new();
        while bytes.len() < most {
            let at = address.wrapping_add(bytes.len() as u64);
            let piece = match self.read(at, ((PAGE - at % PAGE) as usize).min(most - bytes.len())) {
                Ok(piece) => piece,
                Err(error) => return (bytes, Some(error)),
            };
            bytes.extend(piece.iter().take_while(|&&byte| byte != 0));
            if piece.contains(&0) {
                break;
            }
        }
        (bytes, None)
    }

    /// The string at an address, quoted, and how many bytes that covers.
    pub fn show_string(&mut self, address: u64) -> (String, u64) {
        let (bytes, error) = self.read_string(address, MOST_ELEMENTS + 1);
        let quoted = text::string(&bytes[..bytes.len().min(MOST_ELEMENTS)], bytes.len() > MOST_ELEMENTS);
        let text = match error {
            Some(error) => format!("{}<error: {error}>", if bytes.is_empty() { "" } else { &quoted }),
            None => quoted,
        };
        (text, (bytes.len() + 1).min(MOST_ELEMENTS) as u64)
    }
}

impl Printer<'_, '_> {
    fn value(&mut self, value: &Value, depth: usize) {
        let text = match value.ty.kind() {
            _ if matches!(value.home, Home::OptimisedOut) => "<optimized out>".into(),
            Kind::Void => "void".into(),
            Kind::Function { .. } => {
                let (ty, address) = (value.ty.to_string(), value.address().unwrap_or(0));
                let ty = if self.debugger.state.symbols.function_at(address).is_some() {
                    &ty
                } else {
                    "<text variable, no debug info>"
                };
                format!("{{{ty}}} {}", self.address(address))
            }
            _ if value.ty.is_incomplete() => "<incomplete type>".into(),
            _ if value.contents.is_none() => "<unavailable>".into(),
            _ if value.ty.encoding().is_some() => self.scalar(value),
            _ if depth >= DEEPEST_NESTING || self.out.len() > LONGEST_TEXT => "{...}".into(),
            Kind::Array(element, None | Some(0)) => {
                let pointer = Value::integer(element.pointer(), value.address().unwrap_or(0).into());
                self.scalar(&pointer)
            }
            Kind::Array(element, _)
                if types::is_character(element) && self.style.letter.is_none_or(|letter| letter == 's') =>
            {
                text::string(value.bytes().strip_suffix(&[0]).unwrap_or(value.bytes()), false)
            }
            Kind::Array(element, _) => return self.array(value, element, depth),
            _ => return self.record(value, depth),
        };
        self.out += &text;
    }

    fn array(&mut self, value: &Value, element: &Type, depth: usize) {
        let size = element.size().clamp(1, u32::MAX.into()) as usize;
        let (mut elements, mut shown) = (value.bytes().chunks_exact(size).enumerate().peekable(), 0);
        self.out.push('{');
        while shown < MOST_ELEMENTS
            && let Some((index, bytes)) = elements.next()
        {
            self.out += if index > 0 { ", " } else { "" };
            self.value(&value.part(element.clone(), (index * size) as u64), depth + 1);
            let count = 1 + elements.clone().take_while(|next| next.1 == bytes).count();
            if count > MOST_REPEATS {
                self.out += &format!(" <repeats {count} times>");
                elements.nth(count - 2);
            }
            shown += if count > MOST_REPEATS { MOST_REPEATS } else { 1 };
        }
        self.out += if elements.peek().is_some() { "...}" } else { "}" };
    }

    fn record(&mut self, value: &Value, depth: usize) {
        let members = value.ty.members();
        let new_line = |indent: usize| format!("\n{}", "  ".repeat(indent));
        self.out += if members.is_empty() { "{<No data fields>" } else { "{" };
        for (index, member) in members.iter().enumerate() {
            self.out += if index > 0 { "," } else { "" };
            self.out += &if self.style.is_pretty { new_line(depth + 1) } else { " ".repeat(index.min(1)) };
            self.out.extend(member.name.iter().map(|name| format!("{name} = ")));
            self.value(&value.member(member), depth + 1);
        }
        self.out.extend(self.style.is_pretty.then(|| new_line(depth)));
        self.out.push('}');
    }

    fn address(&self, address: u64) -> String {
        format!("{address:#x}{}", label(&self.debugger.state.symbols, address))
    }

    fn real(&self, bytes: &[u8], ty: &Type) -> String {
        let real = Real::decode(little_endian(bytes), types::float_format(ty, self.target).ok());
        real.format('g', real.precision)
    }

    fn scalar(&mut self, value: &Value) -> String {
        let (ty, number) = (&value.ty, value.as_integer());
        if let Some(letter) = self.style.letter.filter(|&letter| letter != 's') {
            return self.lettered(value, letter);
        }
        match (ty.kind(), ty.encoding()) {
            (Kind::Pointer(target), _) if types::is_character(target) && number != 0 => {
                format!("{} {}", self.address(number as u64), self.debugger.show_string(number as u64).0)
            }
            (Kind::Pointer(_), _) => self.address(number as u64),
            (Kind::Tagged(..), _) => enumerator(ty, number),
            (_, Some(Encoding::Float)) => self.real(value.bytes(), &value.ty),
            (_, Some(Encoding::Complex)) => {
                let (real, imaginary) = value.bytes().split_at(value.bytes().len() / 2);
                format!("{} + {}i", self.real(real, ty), self.real(imaginary, ty))
            }
            (_, Some(Encoding::Boolean)) if number <= 1 => (number == 1).to_string(),
            _ if types::is_named(ty, FLAGS_TYPE) => describe_flags(self.target, number as u64),
            _ if types::is_character(ty) => format!("{number} {}", text::character(number as u8)),
            (_, Some(Encoding::Signed)) => number.to_string(),
            _ => (number as u128).to_string(),
        }
    }

    fn lettered(&mut self, value: &Value, letter: char) -> String {
        let (size, is_float) = (value.ty.size().min(16), value.ty.encoding() == Some(Encoding::Float));
        let bits = value.bits();
        match letter {
            'x' => format!("{bits:#x}"),
            'z' => format!("{bits:#0width$x}", width = 2 + 2 * size as usize),
            'o' if bits != 0 => format!("0{bits:o}"),
            't' => format!("{bits:b}"),
            'd' => extend(bits, 8 * size, true).to_string(),
            'a' => self.address(bits as u64),
            'c' => {
                let format = types::float_format(&value.ty, self.target).ok().filter(|_| is_float);
                let bits = format.map_or(bits, |format| Number::Float(format, bits).integer() as u128);
                let is_signed = value.ty.encoding() != Some(Encoding::Unsigned);
                format!("{} {}", extend(bits, 8, is_signed), text::character(bits as u8))
            }
            'f' if is_float || matches!(size, 4 | 8) => self.real(value.bytes(), &value.ty),
            'f' => value.as_integer().to_string(),
            _ => bits.to_string(),
        }
    }
}
