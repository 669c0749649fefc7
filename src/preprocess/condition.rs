//! Evaluates the expression of `#if`, in `intmax_t` and `uintmax_t` (C17 6.10.1).

use crate::literal::{self, Encoding, Number};
use crate::{Preprocessor, Token, TokenKind, report};
use tabcc_platform::Target;
use tabcc_source::{Loc, Standard};

const MAX_DEPTH: u32 = 256;

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value { bits: truth.into(), is_unsigned: false }
    }
}

type Outcome = Result<Value, (Loc, String)>;

struct Evaluator<'p, 'a> {
    preprocessor: &'p mut Preprocessor<'a>,
    token: Token,
    depth: u32,
}

impl Preprocessor<'_> {
    /// A faulty expression is reported and counts as 0.
    pub(crate) fn evaluate(&mut self, directive: Token, line: &[Token]) -> u64 {
        if line.is_empty() {
            report!(self, Directive, directive.loc, "#{} with no expression", directive.text(&self.sources.names));
            return 0;
        }
        let was_in_condition = std::mem::replace(&mut self.expansion.is_in_condition, true);
        self.push_isolated(line);
        let mut evaluator = Evaluator { token: self.next_token(), preprocessor: self, depth: 0 };
        let outcome = evaluator.expression(true).and_then(|value| match evaluator.token.kind {
            TokenKind::End => Ok(value),
            _ => evaluator.fail("missing binary operator"),
        });
        while evaluator.token.kind != TokenKind::End {
            evaluator.token = evaluator.preprocessor.next_unexpanded();
        }
        self.expansion.is_in_condition = was_in_condition;
        outcome.map_err(|(loc, message)| _ = report!(self, Directive, loc, "{message}")).map_or(0, |value| value.bits)
    }
}

impl Evaluator<'_, '_> {
    fn advance(&mut self) -> Token {
        let token = self.token;
        if token.kind != TokenKind::End {
            self.token = self.preprocessor.next_token();
        }
        token
    }

    fn accept(&mut self, kind: TokenKind) -> bool {
        self.token.kind == kind && self.advance().kind == kind
    }

    fn fail(&self, what: &str) -> Outcome {
        let message = match self.token.kind {
            TokenKind::End => format!("{what} at the end of #if"),
            _ => format!("{what} before token \"{}\"", self.token.text(&self.preprocessor.sources.names)),
        };
        Err((self.token.loc, message))
    }

    /// `is_live` is false in an operand that `&&`, `||` or `?:` skips.
    fn expression(&mut self, is_live: bool) -> Outcome {
        let mut value = self.conditional(is_live)?;
        while self.accept(TokenKind::Comma) {
            value = self.conditional(is_live)?;
        }
        Ok(value)
    }

    fn conditional(&mut self, is_live: bool) -> Outcome {
        let condition = self.binary(1, is_live)?;
        if !self.accept(TokenKind::Question) {
            return Ok(condition);
        }
        self.depth += 1;
        let holds = condition.bits != 0;
        let first = self.expression(is_live && holds)?;
        if !self.accept(TokenKind::Colon) {
            return self.fail("expected ':'");
        }
        let second = self.conditional(is_live && !holds)?;
        self.depth -= 1;
        Ok(Value {
            bits: if holds { first.bits } else { second.bits },
            is_unsigned: first.is_unsigned || second.is_unsigned,
        })
    }

    fn binary(&mut self, lowest: u8, is_live: bool) -> Outcome {
        use TokenKind::*;
        let mut left = self.unary(is_live)?;
        while self.token.kind.precedence() >= lowest {
            let operator = self.advance();
            let is_decided =
                (operator.kind == AmpAmp && left.bits == 0) || (operator.kind == PipePipe && left.bits != 0);
            let right = self.binary(operator.kind.precedence() + 1, is_live && !is_decided)?;
            let is_shift = matches!(operator.kind, ShiftLeft | ShiftRight);
            let is_unsigned = left.is_unsigned || (right.is_unsigned && !is_shift);
            let widen = |value: Value, is_unsigned| {
                if is_unsigned { i128::from(value.bits) } else { i128::from(value.bits as i64) }
            };
            let (a, b) =
                (widen(left, is_unsigned), widen(right, if is_shift { right.is_unsigned } else { is_unsigned }));
            let number = |result: i128| Value { bits: result as u64, is_unsigned };
            left = match operator.kind {
                Slash | Percent if b == 0 && is_live => return Err((operator.loc, "division by zero in #if".into())),
                Slash => number(a.checked_div(b).unwrap_or(0)),
                Percent => number(a.checked_rem(b).unwrap_or(0)),
                Star => number(a.wrapping_mul(b)),
                Plus => number(a + b),
                Minus => number(a - b),
                ShiftLeft | ShiftRight if (operator.kind == ShiftLeft) == (b >= 0) => number(a << b.abs().min(64)),
                ShiftLeft | ShiftRight => number(a >> b.abs().min(64)),
                Amp => number(a & b),
                Caret => number(a ^ b),
                Pipe => number(a | b),
                Less => (a < b).into(),
                Greater => (a > b).into(),
                LessEqual => (a <= b).into(),
                GreaterEqual => (a >= b).into(),
                EqualEqual => (a == b).into(),
                BangEqual => (a != b).into(),
                AmpAmp => (a != 0 && b != 0).into(),
                _ => (a != 0 || b != 0).into(),
            };
        }
        Ok(left)
    }

    fn unary(&mut self, is_live: bool) -> Outcome {
        use TokenKind::*;
        let token = self.token;
        if self.depth >= MAX_DEPTH {
            return Err((token.loc, format!("#if is nested deeper than the limit of {MAX_DEPTH}")));
        }
        if !matches!(token.kind, LeftParen | Plus | Minus | Tilde | Bang) {
            let value = self.operand(is_live)?;
            self.advance();
            return Ok(value);
        }
        self.advance();
        self.depth += 1;
        let value = if token.kind == LeftParen { self.expression(is_live)? } else { self.unary(is_live)? };
        self.depth -= 1;
        match token.kind {
            LeftParen if !self.accept(RightParen) => self.fail("missing ')'"),
            Minus => Ok(Value { bits: value.bits.wrapping_neg(), ..value }),
            Tilde => Ok(Value { bits: !value.bits, ..value }),
            Bang => Ok((value.bits == 0).into()),
            _ => Ok(value),
        }
    }

    /// The value of the operand that starts at the current token, which is left at the operand's last.
    fn operand(&mut self, is_live: bool) -> Outcome {
        let token = self.token;
        let preprocessor = &mut *self.preprocessor;
        let spelling = preprocessor.sources.names.bytes(token.name);
        match token.kind {
            TokenKind::Number => match literal::number(spelling).map_err(|message| (token.loc, message))? {
                Number::Integer(integer) if !integer.is_imaginary => Ok(Value {
                    bits: integer.value as u64,
                    is_unsigned: integer.is_unsigned || integer.value > i64::MAX as u128,
                }),
                _ => Err((token.loc, "floating constant in preprocessor expression".into())),
            },
            TokenKind::Character => {
                let is_signed = preprocessor.options.char_is_signed();
                let (value, encoding) = literal::character(token, is_signed, preprocessor.sources);
                Ok(match encoding {
                    Encoding::Plain => {
                        Value { bits: value as u64, is_unsigned: !is_signed && (0..256).contains(&value) }
                    }
                    Encoding::Wide if preprocessor.options.target == Target::X86_64 => {
                        Value { bits: value as i32 as u64, is_unsigned: false }
                    }
                    _ => Value { bits: value as u64, is_unsigned: true },
                })
            }
            TokenKind::Identifier if token.name == preprocessor.macros.defined => self.defined(),
            TokenKind::Identifier if spelling == b"true" && preprocessor.options.dialect.standard >= Standard::C23 => {
                Ok(true.into())
            }
            TokenKind::Identifier => {
                if is_live && preprocessor.sources.is_enabled(tabcc_source::Problem::Undef, token.loc) {
                    let name = token.text(&preprocessor.sources.names);
                    report!(preprocessor, Undef, token.loc, "\"{name}\" is not defined, evaluates to 0");
                }
                Ok(false.into())
            }
            _ => self.fail("expected a value"),
        }
    }

    fn defined(&mut self) -> Outcome {
        self.token = self.preprocessor.next_unexpanded();
        let has_parentheses = self.token.kind == TokenKind::LeftParen;
        if has_parentheses {
            self.token = self.preprocessor.next_unexpanded();
        }
        if self.token.kind != TokenKind::Identifier {
            return self.fail("operator \"defined\" requires an identifier");
        }
        let is_defined = self.preprocessor.macros.is_defined(self.token.name);
        if has_parentheses {
            self.token = self.preprocessor.next_unexpanded();
            if self.token.kind != TokenKind::RightParen {
                return self.fail("missing ')' after \"defined\"");
            }
        }
        Ok(is_defined.into())
    }
}
