//! Checks the arguments of `printf` and `scanf` against their formats (C23 7.23.6).

use crate::{CONST, Expr, ExprId, ExprKind, Format, FormatAttribute, FormatFamily, Kind, Parser, Rank, Type, report};
use std::ops::Range;
use tabcc_source::{Loc, Problem};

const LENGTHS: [&str; 17] =
    ["hh", "h", "ll", "l", "j", "z", "t", "L", "q", "w8", "w16", "w32", "w64", "wf8", "wf16", "wf32", "wf64"];

/// One `%` conversion.
#[derive(Default)]
struct Conversion<'t> {
    /// Its bytes in the format, and where its length modifier starts.
    range: Range<usize>,
    length_start: usize,
    /// How many `int` arguments its width and precision take.
    stars: usize,
    width: Option<i128>,
    /// `%*d` in `scanf`.
    is_suppressed: bool,
    /// `%ms` in `scanf`.
    allocates: bool,
    is_positional: bool,
    length: &'t str,
    /// 0 if the format ends first.
    letter: u8,
}

fn read_conversion(text: &[u8], start: usize, is_scan: bool) -> Conversion<'static> {
    let count = |from: usize, allowed: &[u8]| text[from..].iter().take_while(|byte| allowed.contains(byte)).count();
    let mut at = start + 1 + count(start + 1, if is_scan { b"0123456789*$'" } else { b"0123456789*$'-+ #.I" });
    let options = &text[start + 1..at];
    let mut conversion = Conversion { is_positional: options.contains(&b'$'), ..Conversion::default() };
    if is_scan {
        conversion.is_suppressed = options.contains(&b'*');
        conversion.width = str::from_utf8(options).ok().and_then(|digits| digits.parse().ok());
        conversion.allocates = text.get(at) == Some(&b'm');
        at += usize::from(conversion.allocates);
    } else {
        conversion.stars = options.iter().filter(|&&byte| byte == b'*').count();
    }
    conversion.length = LENGTHS.into_iter().find(|length| text[at..].starts_with(length.as_bytes())).unwrap_or("");
    conversion.length_start = at;
    at += conversion.length.len();
    conversion.letter = text.get(at).copied().unwrap_or(0);
    if is_scan && conversion.letter == b'[' {
        let first = at + 1 + usize::from(text.get(at + 1) == Some(&b'^'));
        match text.iter().skip(first + 1).position(|&byte| byte == b']') {
            Some(close) => at = first + 1 + close,
            None => conversion.letter = 0,
        }
    }
    conversion.range = start..text.len().min(at + 1);
    conversion
}

impl Parser<'_> {
    /// The type that a conversion prints or stores, and whether the argument is a pointer to it.
    fn converted_type(&self, conversion: &Conversion, is_scan: bool) -> Option<(Type, bool)> {
        let is_pointer = is_scan || conversion.letter == b'n';
        let (signed, unsigned) = match conversion.length {
            "hh" | "w8" | "wf8" if is_pointer => (Type::SIGNED_CHAR, Type::UNSIGNED_CHAR),
            "h" | "w16" if is_pointer => (Type::SHORT, Type::UNSIGNED_SHORT),
            "ll" | "q" | "L" => (Type::LONG_LONG, Type::UNSIGNED_LONG_LONG),
            "l" | "j" | "z" | "t" | "w64" | "wf64" => (Type::LONG, Type::UNSIGNED_LONG),
            _ => (Type::INT, Type::UNSIGNED),
        };
        Some(match (conversion.letter, conversion.length) {
            (b'd' | b'i' | b'n', _) => (signed, is_pointer),
            (b'u' | b'o' | b'x' | b'X' | b'b' | b'B', _) => (unsigned, is_pointer),
            (letter, length) if b"aAeEfFgG".contains(&letter) => match length {
                "" if is_scan => (Type::FLOAT, true),
                "" | "l" => (Type::DOUBLE, is_scan),
                "L" => (Type::LONG_DOUBLE, is_scan),
                _ => return None,
            },
            (b'c', "" | "l") | (b'C', "") if !is_scan => (Type::INT, false),
            (b'[', _) if !is_scan => return None,
            (b'c' | b's' | b'[', "") => (Type::CHAR, true),
            (b'c' | b's' | b'[', "l") | (b'S' | b'C', "") => (Type::INT, true),
            (b'p', "") => (Type::VOID_POINTER, is_scan),
            _ => return None,
        })
    }

    /// As in gcc, signedness does not matter.
    fn suits_format(&self, given: Type, wanted: Type) -> bool {
        let types = &self.tree.types;
        match (types.integer(given), types.integer(wanted)) {
            (Some(a), Some(b)) => a.rank == b.rank || (a.bits, b.bits) == (8, 8) && a.rank != Rank::BitPrecise,
            _ if types.is_pointer(wanted) => types.is_pointer(given),
            _ => given.is_error() || types.kind(given) == types.kind(wanted),
        }
    }

    /// The length modifier and letter that suit an argument.
    fn suitable_conversion(&self, given: Type, letter: u8, is_scan: bool) -> Option<String> {
        let types = &self.tree.types;
        let ty = if is_scan { types.pointee(given)? } else { given };
        let is_size = std::iter::successors(types.alias(ty), |alias| types.alias(alias.1))
            .any(|alias| self.text(alias.0) == "size_t");
        let (length, letters) = match (types.kind(ty), types.integer(ty)) {
            (_, Some(integer)) if integer.rank == Rank::PlainChar && is_scan => ("", "cs"),
            (_, Some(integer)) => {
                let length = match integer.rank {
                    _ if is_size => "z",
                    Rank::Char => "hh",
                    Rank::Short => "h",
                    Rank::Int => "",
                    Rank::Long => "l",
                    Rank::LongLong => "ll",
                    _ => return None,
                };
                (length, if integer.is_signed { "dioxX" } else { "uoxX" })
            }
            (Kind::Float(Format::Double), _) if is_scan => ("l", "feEgGaAF"),
            (Kind::Float(Format::Single | Format::Double), _) => ("", "feEgGaAF"),
            (Kind::Float(_), _) => ("L", "feEgGaAF"),
            (Kind::Pointer(target), _) if !is_scan => {
                ("", if types.is_integer(target) && types.size(target) == 1 { "sp" } else { "p" })
            }
            _ => return None,
        };
        Some(format!(
            "{length}{}",
            char::from(if letters.as_bytes().contains(&letter) { letter } else { letters.as_bytes()[0] })
        ))
    }

    /// Where a byte of a format is written, if the source before it has only simple escapes.
    fn place_in_literal(&self, literal: Loc, offset: usize) -> Option<Loc> {
        let source = Some(self.input.sources.map.text_from(literal))
            .filter(|source| !literal.is_in_macro() && source.starts_with(b"\""))?;
        let at = (0..offset).try_fold(1, |at, _| match source.get(at..)? {
            [b'\\', b'a'..=b't' | b'v' | b'\\' | b'"' | b'\'', ..] => Some(at + 2),
            [b'\\' | b'"', ..] => None,
            _ => Some(at + 1),
        })?;
        (source.get(at) != Some(&b'"')).then_some(Loc(literal.0 + at as u32))
    }

    pub(super) fn lint_format(&mut self, attribute: FormatAttribute, arguments: &[ExprId]) {
        let Some(&format) = arguments.get(usize::from(attribute.format).wrapping_sub(1)) else { return };
        let (literal, is_scan) = (self.tree[format].loc, attribute.family == FormatFamily::Scanf);
        let mut position = usize::from(attribute.first).wrapping_sub(1);
        let Some(text) = self.literal_bytes(format).map(<[u8]>::to_vec) else {
            if attribute.first != 0 && !matches!(self.tree[self.unconverted(format)].kind, ExprKind::Conditional(..)) {
                let problem =
                    if position >= arguments.len() { Problem::FormatSecurity } else { Problem::FormatNonliteral };
                self.report(problem, literal, "format is not a string literal, so it cannot be checked".into());
            }
            return;
        };
        if text.is_empty() {
            report!(self, FormatZeroLength, literal, "zero-length format string");
        }
        let mut at = 0;
        while let Some(start) = memchr::memchr(b'%', &text[at..]).map(|found| at + found) {
            let conversion = read_conversion(&text, start, is_scan);
            at = conversion.range.end;
            if conversion.is_positional {
                return;
            }
            if conversion.letter == b'%' || (conversion.letter == b'm' && !is_scan) {
                continue;
            }
            let (spelt, loc) = (
                String::from_utf8_lossy(&text[conversion.range.clone()]).escape_debug().to_string(),
                self.place_in_literal(literal, start).unwrap_or(literal),
            );
            let Some((ty, is_pointer)) = self.converted_type(&conversion, is_scan) else {
                report!(self, Format, loc, "'{spelt}' is not a valid conversion in a format")
                    .advise("a '%' that stands for itself is written '%%'");
                return;
            };
            if attribute.first == 0 || conversion.is_suppressed {
                continue;
            }
            let ty = if conversion.allocates { self.tree.types.pointer_to(ty) } else { ty };
            for (wanted, is_pointer) in
                std::iter::repeat_n((Type::INT, false), conversion.stars).chain([(ty, is_pointer)])
            {
                let whole = if is_pointer { self.tree.types.pointer_to(wanted) } else { wanted };
                let Some(&argument) = arguments.get(position) else {
                    report!(self, Format, loc, "format '{spelt}' expects a matching {} argument", self.show(whole));
                    return;
                };
                position += 1;
                let Expr { ty: given, span, .. } = self.tree[argument];
                let compared = if is_pointer { self.tree.types.pointee(given) } else { Some(given) };
                if compared.is_some_and(|compared| self.suits_format(compared, wanted)) || given.is_error() {
                    self.lint_scan_target(&conversion, argument, is_scan, loc);
                    continue;
                }
                let object = self.unconverted(argument);
                let lacks_ampersand = is_scan && !self.tree.types.is_pointer(given) && self.is_lvalue(object);
                let better = self
                    .suitable_conversion(given, conversion.letter, is_scan)
                    .filter(|_| conversion.stars == 0 && loc != literal && conversion.letter != b'[');
                let shown = self.show(if lacks_ampersand { self.tree[object].ty } else { given }.unqualified());
                let diagnostic = report!(
                    self,
                    Format,
                    loc,
                    "format '{spelt}' expects argument of type {}, but argument {position} has type {shown}",
                    self.show(whole)
                );
                diagnostic.span(span);
                if lacks_ampersand {
                    diagnostic.advise("scanf needs the variable's address; put '&' before it").insert(span.first, "&");
                } else if let Some(better) = better {
                    diagnostic.replace(
                        Loc(loc.0 + (conversion.length_start - start) as u32),
                        at - conversion.length_start,
                        &better,
                    );
                }
            }
        }
        if let Some(&extra) = arguments.get(position) {
            let Expr { loc, span, .. } = self.tree[extra];
            report!(self, FormatExtraArgs, loc, "too many arguments for format").span(span);
        }
    }

    /// An argument of the right type may still be no place to store into.
    fn lint_scan_target(&mut self, conversion: &Conversion, argument: ExprId, is_scan: bool, loc: Loc) {
        if !is_scan {
            return;
        }
        let span = self.tree[argument].span;
        let needed = conversion.width.unwrap_or(1) + 1;
        if self.tree.types.pointee(self.tree[argument].ty).is_some_and(|target| target.has(CONST))
            || self.literal_bytes(argument).is_some()
        {
            report!(self, Format, loc, "writing into constant object {}", self.quote(argument)).span(span);
        } else if let Some(room) = self
            .room_at(argument)
            .filter(|&room| matches!(conversion.letter, b's' | b'[') && !conversion.allocates && room < needed)
        {
            report!(
                self,
                FormatOverflow,
                loc,
                "this conversion can write {needed} bytes, with the final '\\0', into a region of size {room}"
            )
            .span(span);
        }
    }
}
