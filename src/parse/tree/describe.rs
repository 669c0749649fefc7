//! Spells types as a program would.

use super::{ATOMIC, CONST, Format, Integer, Kind, Length, RESTRICT, Rank, Type, Types, VOLATILE};
use tabcc_platform::Target;
use tabcc_source::{Name, Names};

/// Parameter lists nested deeper than this are elided, since typedefs can double a type's spelling at each level.
const DEEPEST: u32 = 3;

impl Integer {
    pub fn spelling(self) -> String {
        let word = match self.rank {
            Rank::Bool => return "_Bool".into(),
            Rank::PlainChar => return "char".into(),
            Rank::Char if self.is_signed => "signed char",
            Rank::BitPrecise => &format!("_BitInt({})", self.bits),
            Rank::Char => "char",
            Rank::Short => "short",
            Rank::Int => "int",
            Rank::Long => "long",
            Rank::LongLong => "long long",
            Rank::Int128 => "__int128",
        };
        format!("{}{word}", if self.is_signed { "" } else { "unsigned " })
    }
}

impl Types {
    /// The type as it was written, with typedef names.
    pub fn spell(&self, ty: Type, names: &Names) -> String {
        self.declare(ty, String::new(), names, true, 0)
    }

    /// The type in quotes, followed by what its typedef names stand for.
    pub fn describe(&self, ty: Type, names: &Names) -> String {
        let (written, plain) = (self.spell(ty, names), self.declare(ty, String::new(), names, false, 0));
        if written == plain || plain.contains("<anonymous>") {
            format!("'{written}'")
        } else {
            format!("'{written}' {{aka '{plain}'}}")
        }
    }

    fn declare(&self, mut ty: Type, mut declarator: String, names: &Names, uses_aliases: bool, depth: u32) -> String {
        let words = |qualifiers: u8| -> String {
            let all = [(CONST, "const "), (VOLATILE, "volatile "), (RESTRICT, "restrict "), (ATOMIC, "_Atomic ")];
            all.iter().filter(|(bit, _)| qualifiers & bit != 0).map(|(_, word)| *word).collect()
        };
        let tagged = |keyword: &str, tag: Name| {
            format!("{keyword} {}", if tag.is_empty() { "<anonymous>" } else { names.text(tag) })
        };
        loop {
            let mut qualifiers = ty.qualifiers();
            let base = match (self.alias(ty).filter(|_| uses_aliases), self.kind(ty)) {
                (Some((name, meaning)), _) => {
                    qualifiers &= !meaning.qualifiers();
                    names.text(name).into()
                }
                (_, Kind::Pointer(target)) => {
                    declarator = format!("*{}{declarator}", words(qualifiers)).trim_end().into();
                    if (self.is_array(target) || self.is_function(target))
                        && !(uses_aliases && self.alias(target).is_some())
                    {
                        declarator = format!("({declarator})");
                    }
                    ty = target;
                    continue;
                }
                (_, Kind::Array(element, length)) => {
                    declarator += &match length {
                        Length::Fixed(count) => format!("[{count}]"),
                        Length::Unknown => "[]".into(),
                        Length::Variable(_) => "[*]".into(),
                    };
                    ty = element;
                    continue;
                }
                (_, Kind::Function(id)) => {
                    let signature = self.signatures[id];
                    let shown = self.parameters(id).iter().filter(|_| signature.has_prototype && depth < DEEPEST);
                    let mut list: Vec<String> = shown
                        .map(|parameter| self.declare(parameter.ty, String::new(), names, uses_aliases, depth + 1))
                        .collect();
                    if signature.is_variadic || depth >= DEEPEST {
                        list.push("...".into());
                    } else if list.is_empty() && signature.has_prototype {
                        list.push("void".into());
                    }
                    declarator += &format!("({})", list.join(", "));
                    ty = signature.result;
                    continue;
                }
                (_, Kind::Error) => "<error>".into(),
                (_, Kind::Void) => "void".into(),
                (_, Kind::NullPointer) => "nullptr_t".into(),
                (_, Kind::Integer(integer)) => integer.spelling(),
                (_, Kind::Float(Format::Single)) => "float".into(),
                (_, Kind::Float(Format::Double)) => "double".into(),
                (_, Kind::Float(Format::Quad)) if self.target == Target::X86_64 => "_Float128".into(),
                (_, Kind::Float(_)) => "long double".into(),
                (_, Kind::Complex(part)) => format!("{} _Complex", self.spell(part, names)),
                (_, Kind::Vector(element, count)) => format!("__vector({count}) {}", self.spell(element, names)),
                (_, Kind::Enum(id)) => tagged("enum", self.enums[id].tag),
                (_, Kind::Record(id)) => {
                    tagged(if self.records[id].is_union { "union" } else { "struct" }, self.records[id].tag)
                }
            };
            let gap = if declarator.is_empty() || declarator.starts_with('[') { "" } else { " " };
            return format!("{}{base}{gap}{declarator}", words(qualifiers));
        }
    }
}
