//! The builtins on integers and floating-point numbers.

use super::Call;
use crate::BinaryOp::{self, *};
use crate::{Builtin, ExprId, ExprKind, Format, Integer, Kind, Parser, Rank, Type, UnaryOp};
use tabcc_source::Span;

#[derive(Clone, Copy)]
pub(super) enum Number {
    /// The stem of a function on the bits of an unsigned type.
    Bits(&'static str, Type),
    /// `sadd_overflow` and its kin have a type, and `add_overflow` has none.
    Overflow(BinaryOp, Option<Type>),
    OverflowTest(BinaryOp),
    /// The stem of a function on a floating type.
    Float(&'static str, Type),
    Compare(&'static str),
    StringLength,
}

pub(super) fn classify(name: &str) -> Option<Number> {
    let split = |stems: &'static str, suffixes: &[(&str, Type)]| {
        stems
            .split(' ')
            .find_map(|stem| Some((stem, suffixes.iter().find(|suffix| name.strip_prefix(stem) == Some(suffix.0))?.1)))
    };
    let integers = [("", Type::UNSIGNED), ("l", Type::UNSIGNED_LONG), ("ll", Type::UNSIGNED_LONG_LONG)];
    let widths = [("16", Type::UNSIGNED_SHORT), ("32", Type::UNSIGNED), ("64", Type::UNSIGNED_LONG)];
    let floats = [
        ("", Type::DOUBLE),
        ("f", Type::FLOAT),
        ("l", Type::LONG_DOUBLE),
        ("q", Type::FLOAT128),
        ("f128", Type::FLOAT128),
    ];
    if let Some((stem, ty)) = split("clz ctz popcount parity ffs clrsb", &integers).or_else(|| split("bswap", &widths))
    {
        return Some(Number::Bits(stem, ty));
    }
    let float_stems =
        "inf huge_val nan nans fabs copysign signbit isnan isinf isinf_sign isfinite finite isnormal fpclassify";
    if let Some((stem, ty)) = split(float_stems, &floats) {
        return Some(Number::Float(stem, ty));
    }
    if let Some((stem, _)) =
        split("isgreater isgreaterequal isless islessequal islessgreater isunordered", &floats[..1])
    {
        return Some(Number::Compare(stem));
    }
    let Some((operation, suffix)) = name.split_once("_overflow") else {
        return (name == "strlen").then_some(Number::StringLength);
    };
    let (word, op) =
        [("add", Add), ("sub", Subtract), ("mul", Multiply)].into_iter().find(|(word, _)| operation.contains(word))?;
    let ty = match (operation.split_once(word)?, suffix) {
        (("", ""), "") => return Some(Number::Overflow(op, None)),
        (("", ""), "_p") => return Some(Number::OverflowTest(op)),
        (("s", length), "") => {
            [("", Type::INT), ("l", Type::LONG), ("ll", Type::LONG_LONG)].iter().find(|entry| entry.0 == length)?.1
        }
        (("u", length), "") => integers.iter().find(|entry| entry.0 == length)?.1,
        _ => return None,
    };
    Some(Number::Overflow(op, Some(ty)))
}

impl Parser<'_> {
    /// `None` if the arguments do not fit.
    pub(super) fn number_builtin(&mut self, number: Number, call: &Call) -> Option<ExprId> {
        let span = call.span;
        match (number, &call.arguments[..]) {
            (Number::Bits(stem, ty), [_]) => {
                let operand = self.builtin_argument(call, 0, ty);
                Some(self.bits_builtin(stem, operand, ty, span))
            }
            (Number::Overflow(op, Some(ty)), [_, _, _]) => {
                let pointer = self.tree.types.pointer_to(ty);
                let arguments = [
                    self.builtin_argument(call, 0, ty),
                    self.builtin_argument(call, 1, ty),
                    self.builtin_argument(call, 2, pointer),
                ];
                self.overflow(op, arguments, span)
            }
            (Number::Overflow(op, None), &[left, right, result]) => self.overflow(op, [left, right, result], span),
            (Number::OverflowTest(op), &[left, right, sample]) => {
                // A bit-field stands for a type of its own width.
                let sample = match (self.bit_field_width(sample), self.tree.types.integer(self.tree[sample].ty)) {
                    (Some(bits), Some(integer)) => {
                        let ty = self.tree.types.plain_integer(Integer { bits, rank: Rank::BitPrecise, ..integer });
                        self.convert(sample, ty)
                    }
                    _ => sample,
                };
                let (first, variable) = self.temporary(sample);
                let result = self.address_of(variable, span.first);
                let test = self.overflow(op, [left, right, result], span)?;
                Some(self.comma(first, test, span.first))
            }
            (Number::Float(stem, ty), _) => self.float_builtin(stem, ty, call),
            (Number::Compare(stem), &[left, right]) => self.quiet_comparison(stem, left, right, span),
            (Number::StringLength, &[string]) => {
                if let Some(text) = self.literal_bytes(string) {
                    return Some(self.integer_expr(text.len() as i128, Type::UNSIGNED_LONG, span));
                }
                self.call_library("strlen", &[string], span)
            }
            _ => None,
        }
    }

    /// The characters of a plain string literal, up to the first null.
    pub(crate) fn literal_bytes(&self, mut id: ExprId) -> Option<&[u8]> {
        while let ExprKind::Convert(inner) | ExprKind::Decay(inner) = self.tree[id].kind {
            id = inner;
        }
        match (self.tree[id].kind, self.tree.types.kind(self.tree[id].ty)) {
            (ExprKind::String(string), Kind::Array(unit, _)) if self.tree.types.size(unit) == 1 => {
                self.tree.strings[string].bytes.split(|&byte| byte == 0).next()
            }
            _ => None,
        }
    }

    fn overflow(&mut self, op: BinaryOp, arguments: [ExprId; 3], span: Span) -> Option<ExprId> {
        let (types, [left, right, result]) = (&self.tree.types, arguments.map(|argument| self.tree[argument].ty));
        let target = types.pointee(result).filter(|&target| !target.has(crate::CONST) && !types.is_bool(target))?;
        [left, right, target]
            .iter()
            .all(|&ty| types.is_integer(ty))
            .then(|| self.builtin_node(Builtin::Overflow(op), &arguments, Type::BOOL, span))
    }

    fn count(&mut self, builtin: Builtin, operand: ExprId, span: Span) -> ExprId {
        let ty = self.tree[operand].ty.unqualified();
        let result = if builtin == Builtin::SwapBytes { ty } else { Type::INT };
        let node = self.builtin_node(builtin, &[operand], result, span);
        let Some(value) = self.tree.integer(operand).map(|value| value as u64) else { return node };
        let unused = 64 - 8 * self.tree.types.size(ty) as u32;
        let folded = match builtin {
            Builtin::CountLeadingZeros => (value.leading_zeros() - unused).into(),
            Builtin::CountTrailingZeros => value.trailing_zeros().min(64 - unused).into(),
            Builtin::CountOnes => value.count_ones().into(),
            _ => value.swap_bytes() >> unused,
        };
        self.folded(folded.into(), result, node)
    }

    fn with_constant(&mut self, op: BinaryOp, left: ExprId, right: i128, span: Span) -> ExprId {
        let right = self.integer_expr(right, Type::INT, span);
        self.binary(op, left, right, span.first)
    }

    fn bits_builtin(&mut self, stem: &str, operand: ExprId, ty: Type, span: Span) -> ExprId {
        match stem {
            "clz" => self.count(Builtin::CountLeadingZeros, operand, span),
            "ctz" => self.count(Builtin::CountTrailingZeros, operand, span),
            "popcount" => self.count(Builtin::CountOnes, operand, span),
            "bswap" => self.count(Builtin::SwapBytes, operand, span),
            "parity" => {
                let ones = self.count(Builtin::CountOnes, operand, span);
                self.with_constant(And, ones, 1, span)
            }
            "ffs" => {
                let (first, again) = self.evaluate_once(operand);
                let zeros = self.count(Builtin::CountTrailingZeros, again, span);
                let (position, none) = (self.with_constant(Add, zeros, 1, span), self.zero(Type::INT, span));
                self.choose(first, position, none, span.first)
            }
            _ => {
                // The first bit that differs from its neighbour ends the run of sign bits.
                let (first, again) = self.evaluate_once(operand);
                let shifted = self.with_constant(ShiftLeft, again, 1, span);
                let changes = self.binary(Xor, first, shifted, span.first);
                let changes = self.with_constant(Or, changes, 1, span);
                let changes = self.convert(changes, ty);
                self.count(Builtin::CountLeadingZeros, changes, span)
            }
        }
    }

    pub(crate) fn sign_builtin(&mut self, builtin: Builtin, operands: &[ExprId], span: Span) -> ExprId {
        let ty = if builtin == Builtin::SignBit { Type::INT } else { self.tree[operands[0]].ty.unqualified() };
        let node = self.builtin_node(builtin, operands, ty, span);
        let (Some((format, first)), Some((_, last))) =
            (self.tree.float(operands[0]), self.tree.float(operands[operands.len() - 1]))
        else {
            return node;
        };
        let sign = format.sign_bit();
        match builtin {
            Builtin::SignBit => self.folded((first & sign != 0).into(), ty, node),
            Builtin::Absolute => self.folded_float(first & !sign, ty, node),
            _ => self.folded_float(first & !sign | last & sign, ty, node),
        }
    }

    fn float_builtin(&mut self, stem: &str, ty: Type, call: &Call) -> Option<ExprId> {
        let (Kind::Float(format), span) = (self.tree.types.kind(ty), call.span) else { return None };
        Some(match (stem, &call.arguments[..]) {
            ("inf" | "huge_val", []) => self.wide_expr(format.infinity(), ty, span),
            ("nan" | "nans", &[text]) => {
                let payload = match self.literal_bytes(text)? {
                    [] => 0,
                    digits
                        if let Ok(tabcc_preprocess::literal::Number::Integer(integer)) =
                            tabcc_preprocess::literal::number(digits) =>
                    {
                        integer.value
                    }
                    _ => return None,
                };
                self.wide_expr(format.nan(payload, stem == "nan"), ty, span)
            }
            ("fabs", [_]) | ("copysign", [_, _]) => {
                let operands: Vec<ExprId> =
                    (0..call.arguments.len()).map(|index| self.builtin_argument(call, index, ty)).collect();
                self.sign_builtin(if stem == "fabs" { Builtin::Absolute } else { Builtin::CopySign }, &operands, span)
            }
            (_, &[ref classes @ .., operand]) if classes.len() == if stem == "fpclassify" { 5 } else { 0 } => {
                // `isinf` takes any floating type, but `isinff` and `finite` have a prototype.
                let has_prototype = ty != Type::DOUBLE || stem == "finite";
                let operand = if has_prototype { self.builtin_argument(call, classes.len(), ty) } else { operand };
                let Kind::Float(format) = self.tree.types.kind(self.tree[operand].ty) else { return None };
                self.classification(stem, operand, format, classes, span)?
            }
            _ => return None,
        })
    }

    fn classification(
        &mut self,
        stem: &str,
        operand: ExprId,
        format: Format,
        classes: &[ExprId],
        span: Span,
    ) -> Option<ExprId> {
        let (ty, loc) = (self.tree[operand].ty.unqualified(), span.first);
        if stem == "signbit" {
            return Some(self.sign_builtin(Builtin::SignBit, &[operand], span));
        }
        let (first, again) = self.evaluate_once(operand);
        let (infinity, smallest) =
            (self.wide_expr(format.infinity(), ty, span), self.wide_expr(format.smallest_normal(), ty, span));
        let [first_size, size] = [first, again].map(|value| self.sign_builtin(Builtin::Absolute, &[value], span));
        Some(match stem {
            "isnan" => self.binary(NotEqual, first, again, loc),
            "isfinite" | "finite" => self.quiet_comparison("isless", first_size, infinity, span)?,
            "isinf" | "isinf_sign" => {
                let negative = self.unary_node(UnaryOp::Negate, infinity, ty, loc);
                let (above, below) =
                    (self.binary(Equal, first, infinity, loc), self.binary(Equal, again, negative, loc));
                self.binary(Subtract, above, below, loc)
            }
            "isnormal" => {
                let (is_finite, is_large) = (
                    self.quiet_comparison("isless", first_size, infinity, span)?,
                    self.binary(GreaterEqual, size, smallest, loc),
                );
                self.logical(true, is_finite, is_large, loc)
            }
            "fpclassify" => {
                let tests = [
                    self.binary(NotEqual, first, again, loc),
                    self.binary(Equal, size, infinity, loc),
                    self.binary(GreaterEqual, size, smallest, loc),
                    again,
                ];
                tests
                    .into_iter()
                    .zip(classes)
                    .rfold(classes[4], |otherwise, (test, &class)| self.choose(test, class, otherwise, loc))
            }
            _ => return None,
        })
    }

    fn quiet_comparison(&mut self, stem: &str, left: ExprId, right: ExprId, span: Span) -> Option<ExprId> {
        let loc = span.first;
        if ![left, right].iter().all(|&operand| self.tree.types.is_real(self.tree[operand].ty)) {
            return None;
        }
        // Only `==` and `!=` raise nothing for a NaN, so they decide whether the comparison is made.
        let ((first_a, a), (first_b, b)) = (self.evaluate_once(left), self.evaluate_once(right));
        let [a_is_number, b_is_number] =
            [(first_a, a), (first_b, b)].map(|(first, again)| self.binary(Equal, first, again, loc));
        let is_ordered = self.binary(And, a_is_number, b_is_number, loc);
        let op = match stem {
            "isgreater" => Greater,
            "isgreaterequal" => GreaterEqual,
            "isless" => Less,
            "islessequal" => LessEqual,
            "islessgreater" => NotEqual,
            _ => return Some(self.with_constant(Xor, is_ordered, 1, span)),
        };
        let holds = self.binary(op, a, b, loc);
        Some(self.logical(true, is_ordered, holds, loc))
    }
}
