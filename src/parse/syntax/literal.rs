//! Gives numbers, characters and strings their types, and joins adjacent strings (phase 6).

use crate::{ExprId, ExprKind, Integer, Kind, Length, Parsed, Parser, Rank, Type, report};
use tabcc_platform::Target;
use tabcc_preprocess::TokenKind;
use tabcc_preprocess::literal::{self, Encoding, Number};
use tabcc_source::{Loc, Name, Span, Standard};

impl Parser<'_> {
    pub(super) fn number(&mut self) -> ExprId {
        let (name, loc) = (self.token.name, self.advance());
        let spelling = self.input.sources.names.bytes(name);
        if spelling.len() <= 9
            && spelling.iter().all(u8::is_ascii_digit)
            && (spelling[0] != b'0' || spelling.len() == 1)
        {
            let value = spelling.iter().fold(0, |value, digit| value * 10 + u64::from(digit - b'0'));
            return self.add_expr(ExprKind::Integer { value, origin: None }, Type::INT, loc, Span::at(loc));
        }
        let (real, is_imaginary) = match literal::number(spelling) {
            Ok(Number::Integer(integer)) => {
                let ty = self.integer_literal_type(integer, loc);
                (self.integer_expr(integer.value as i128, ty, Span::at(loc)), integer.is_imaginary)
            }
            Ok(Number::Float { digits, suffix }) => {
                let rest = suffix.strip_prefix(['i', 'j']).or(suffix.strip_suffix(['i', 'j']));
                (self.float_literal(&digits, rest.unwrap_or(&suffix), loc), rest.is_some())
            }
            Err(message) => {
                report!(self, Literal, loc, "{message}");
                return self.error_expr(loc);
            }
        };
        let ty = self.tree[real].ty;
        if !is_imaginary || ty.is_error() {
            return real;
        }
        let zero = self.zero(ty, Span::at(loc));
        self.make_complex(zero, real, Span::at(loc))
    }

    /// The first type in the list of C23 6.4.4.2 that holds the value.
    fn integer_literal_type(&mut self, integer: literal::Integer, loc: Loc) -> Type {
        let needed = 128 - integer.value.leading_zeros();
        if integer.is_bit_precise {
            let bits = needed.max(1) + u32::from(!integer.is_unsigned);
            if bits <= 128 {
                return self.tree.types.plain_integer(Integer {
                    bits: bits as u8,
                    rank: Rank::BitPrecise,
                    is_signed: !integer.is_unsigned,
                });
            }
        }
        let allows_unsigned = integer.is_unsigned || !integer.is_decimal;
        let candidates = [
            (32, Type::INT, Type::UNSIGNED),
            (64, Type::LONG, Type::UNSIGNED_LONG),
            (64, Type::LONG_LONG, Type::UNSIGNED_LONG_LONG),
        ];
        for &(bits, signed, unsigned) in &candidates[usize::from(integer.longs)..] {
            if needed < bits && !integer.is_unsigned {
                return signed;
            }
            if needed <= bits && allows_unsigned {
                return unsigned;
            }
        }
        if needed == 64 {
            report!(self, Extension, loc, "integer constant is so large that it is unsigned");
        } else {
            report!(self, Literal, loc, "integer constant is too large for its type");
        }
        Type::UNSIGNED_LONG
    }

    fn float_literal(&mut self, digits: &str, suffix: &str, loc: Loc) -> ExprId {
        let ty = match suffix {
            "" | "d" | "f64" | "f32x" => Type::DOUBLE,
            "f" | "f32" => Type::FLOAT,
            "l" | "w" | "f64x" => Type::LONG_DOUBLE,
            "q" | "f128" => Type::FLOAT128,
            _ => Type::ERROR,
        };
        let Kind::Float(format) = self.tree.types.kind(ty) else {
            report!(self, Literal, loc, "invalid suffix \"{suffix}\" on floating constant");
            return self.error_expr(loc);
        };
        let bits = format.parse(digits);
        if bits == format.infinity() {
            report!(self, Overflow, loc, "floating constant exceeds range of {}", self.show(ty));
        }
        self.wide_expr(bits, ty, Span::at(loc))
    }

    fn unit_type(&self, encoding: Encoding) -> Type {
        match encoding {
            Encoding::Utf8 if self.dialect.standard >= Standard::C23 => Type::UNSIGNED_CHAR,
            Encoding::Plain | Encoding::Utf8 => Type::CHAR,
            Encoding::Utf16 => Type::UNSIGNED_SHORT,
            Encoding::Wide if self.tree.types.target == Target::X86_64 => Type::INT,
            Encoding::Utf32 | Encoding::Wide => Type::UNSIGNED,
        }
    }

    pub(super) fn character(&mut self) -> ExprId {
        let token = self.token.token();
        let (value, encoding) = literal::character(token, self.tree.types.is_signed(Type::CHAR), self.input.sources);
        let ty = if encoding == Encoding::Plain { Type::INT } else { self.unit_type(encoding) };
        self.advance();
        self.integer_expr(value.into(), ty, Span::at(token.loc))
    }

    /// The code units of one or more adjacent string literals, with no terminator.
    fn string_units(&mut self) -> Parsed<(Vec<u8>, Encoding)> {
        if !self.at(TokenKind::String) {
            return self.expected("string literal");
        }
        let (mut tokens, mut encoding) = (Vec::new(), Encoding::Plain);
        while self.at(TokenKind::String) {
            let own = Encoding::of(self.input.sources.names.bytes(self.token.name));
            if encoding == Encoding::Plain {
                encoding = own;
            } else if own != encoding && own != Encoding::Plain {
                report!(self, Literal, self.token.loc, "strings with different prefixes cannot be joined");
            }
            tokens.push(self.token.token());
            self.advance();
        }
        let mut bytes = Vec::new();
        for token in tokens {
            literal::append(token, encoding, &mut bytes, self.input.sources);
        }
        Ok((bytes, encoding))
    }

    pub(super) fn string(&mut self) -> Parsed<ExprId> {
        let first = self.token.loc;
        let (bytes, encoding) = self.string_units()?;
        Ok(self.string_expr(bytes, self.unit_type(encoding), self.since(first)))
    }

    pub(crate) fn string_expr(&mut self, mut bytes: Vec<u8>, unit: Type, span: Span) -> ExprId {
        let width = self.tree.types.size(unit) as usize;
        bytes.resize(bytes.len() + width, 0);
        let ty = self.tree.types.array_of(unit, Length::Fixed((bytes.len() / width) as u64));
        let string = self.tree.strings.add(crate::StringLiteral { bytes, unit_size: width as u8 });
        self.add_expr(ExprKind::String(string), ty, span.first, span)
    }

    pub(super) fn string_text(&mut self) -> Parsed<String> {
        Ok(String::from_utf8_lossy(&self.string_units()?.0).into())
    }

    pub(super) fn string_as_name(&mut self) -> Parsed<Name> {
        self.string_text().map(|text| self.intern(&text))
    }
}
