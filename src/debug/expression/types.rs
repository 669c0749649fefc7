//! C's own types, and its rules for mixing them.

use crate::Result;
use tabcc_platform::Target;
use tabcc_platform::float::Format;
use tabcc_symbols::{Encoding, Kind, Type};

/// The name of the type of a variable that has a symbol and no DWARF.
pub const UNKNOWN_DATA: &str = "<data variable, no debug info>";
/// The name of what such a function returns.
pub const UNKNOWN_RESULT: &str = "<unknown return type>";

pub const WORDS: [&str; 11] =
    ["void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "_Bool", "__int128"];

pub fn integer(size: u64, is_signed: bool) -> Type {
    let name = ["char", "short", "int", "long", "__int128"][size.max(1).ilog2().min(4) as usize];
    match is_signed {
        true => Type::base(name, size, Encoding::Signed),
        false => Type::base(&format!("unsigned {name}"), size, Encoding::Unsigned),
    }
}

pub fn int() -> Type {
    integer(4, true)
}

pub fn char(target: Target) -> Type {
    Type::base("char", 1, if target == Target::X86_64 { Encoding::Signed } else { Encoding::Unsigned })
}

pub fn float() -> Type {
    Type::base("float", 4, Encoding::Float)
}

pub fn double() -> Type {
    Type::base("double", 8, Encoding::Float)
}

pub fn long_double() -> Type {
    Type::base("long double", 16, Encoding::Float)
}

/// Of a floating type, or of each part of a complex one. On x86-64, only its name tells `_Float128` from `long double`.
pub fn float_format(ty: &Type, target: Target) -> Result<Format> {
    let is_quad = target == Target::Aarch64 || matches!(ty.kind(), Kind::Base { name, .. } if name.ends_with("128"));
    match ty.size() >> u8::from(ty.encoding() == Some(Encoding::Complex)) {
        0..=2 => Err("Arithmetic on _Float16 is not supported.".into()),
        3..=4 => Ok(Format::Single),
        5..=8 => Ok(Format::Double),
        _ => Ok(if is_quad { Format::Quad } else { Format::Extended }),
    }
}

pub fn function(result: Type) -> Type {
    Kind::Function { result, parameters: Vec::new(), is_variadic: false, has_prototype: false }.into()
}

pub fn is_named(ty: &Type, wanted: &str) -> bool {
    matches!(ty.kind(), Kind::Base { name, .. } if **name == *wanted)
}

pub fn is_character(ty: &Type) -> bool {
    matches!(ty.kind(), Kind::Base { size: 1, encoding: Encoding::Signed | Encoding::Unsigned, .. })
        && !is_named(ty, UNKNOWN_DATA)
}

/// The type that some of `WORDS` specify.
pub fn specified(words: &[&str], target: Target) -> Type {
    let has = |word| words.contains(&word);
    let is_signed = !has("unsigned");
    match () {
        _ if has("void") => Kind::Void.into(),
        _ if has("_Bool") => Type::base("_Bool", 1, Encoding::Boolean),
        _ if has("float") => float(),
        _ if has("double") && has("long") => long_double(),
        _ if has("double") => double(),
        _ if has("char") && has("signed") => Type::base("signed char", 1, Encoding::Signed),
        _ if has("char") && is_signed => char(target),
        _ if has("char") => integer(1, false),
        _ if has("short") => integer(2, is_signed),
        _ if has("__int128") => integer(16, is_signed),
        _ => match (words.iter().filter(|&&word| word == "long").count(), is_signed) {
            (0, _) => integer(4, is_signed),
            (1, _) => integer(8, is_signed),
            (_, true) => Type::base("long long", 8, Encoding::Signed),
            (_, false) => Type::base("unsigned long long", 8, Encoding::Unsigned),
        },
    }
}

/// The usual arithmetic conversions.
pub fn common(left: &Type, right: &Type) -> Type {
    let rank = |ty: &Type| match ty.encoding() {
        Some(Encoding::Float) => (true, ty.size(), false),
        encoding => (false, ty.size().max(4), encoding == Some(Encoding::Unsigned) && ty.size() >= 4),
    };
    match rank(left).max(rank(right)) {
        (true, ..) => if rank(left) >= rank(right) { left } else { right }.clone(),
        (_, size, is_unsigned) => integer(size, !is_unsigned),
    }
}

/// What the C library's best-known functions return, since it has no DWARF.
pub fn library_result(name: &str) -> Type {
    match name {
        "strlen" => integer(8, false),
        "malloc" | "calloc" | "realloc" => Type::from(Kind::Void).pointer(),
        "free" => Kind::Void.into(),
        "strcmp" | "strncmp" | "memcmp" | "atoi" | "abs" | "printf" | "puts" | "putchar" | "fflush" | "getpid" => int(),
        _ => Type::base(UNKNOWN_RESULT, 1, Encoding::Signed),
    }
}
