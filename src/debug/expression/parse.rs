//! C's expressions, with gdb's additions: `$name`, `a@n`, `function::variable` and `{type} address`.

use super::tokens::{Token, tokenize};
use super::{Scope, Value, types};
use crate::Result;
use tabcc_symbols::{Kind, Type};

/// From the loosest. Assignment and `?:` are looser still.
const LEVELS: [&str; 11] = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "@", "+ -", "* / %"];

pub enum Expression {
    Literal(Value),
    Text(Vec<u8>),
    Name(String),
    /// A function, and one of its variables.
    Scoped(String, String),
    Dollar(String),
    /// Only for `sizeof`, `whatis` and `ptype`.
    Type(Type),
    Unary(&'static str, Box<Expression>),
    /// Also `,` and `[`.
    Binary(&'static str, Box<[Expression; 2]>),
    /// The operator is empty for plain assignment. `x++` gives the old value.
    Assign {
        operator: &'static str,
        operands: Box<[Expression; 2]>,
        gives_old: bool,
    },
    Conditional(Box<[Expression; 3]>),
    Member(Box<Expression>, String),
    Call(Box<Expression>, Vec<Expression>),
    Cast(Type, Box<Expression>),
}

struct Parser<'a, 'b> {
    scope: &'a Scope<'b>,
    tokens: &'a [(Token, &'a str)],
}

/// A list of one or more expressions, separated by commas. A type alone counts as one.
pub fn parse(text: &str, scope: &Scope) -> Result<Vec<Expression>> {
    let tokens = tokenize(text, scope.frame.target)?;
    let mut parser = Parser { scope, tokens: &tokens };
    let list = match parser.type_name()? {
        Some(ty) => vec![Expression::Type(ty)],
        None => parser.list()?,
    };
    if parser.tokens.is_empty() { Ok(list) } else { Err(parser.error()) }
}

pub fn sequence(list: Vec<Expression>) -> Expression {
    let joined = list.into_iter().reduce(|left, right| Expression::Binary(",", Box::new([left, right])));
    joined.unwrap_or(Expression::Type(Kind::Void.into()))
}

impl Parser<'_, '_> {
    fn error(&self) -> String {
        format!("A syntax error in expression, near `{}'.", self.tokens.first().map_or("", |token| token.1))
    }

    fn take<T>(&mut self, wanted: impl FnOnce(&Token) -> Option<T>) -> Option<T> {
        let found = wanted(&self.tokens.first()?.0)?;
        self.tokens = &self.tokens[1..];
        Some(found)
    }

    /// Takes any of some punctuators, which are separated by spaces.
    fn accept(&mut self, choices: &str) -> Option<&'static str> {
        self.take(|token| match *token {
            Token::Punctuator(found) => choices.split(' ').any(|choice| choice == found).then_some(found),
            _ => None,
        })
    }

    fn expect(&mut self, punctuator: &str) -> Result<()> {
        self.accept(punctuator).map(drop).ok_or_else(|| self.error())
    }

    fn keyword(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        self.take(|token| choices.iter().copied().find(|choice| matches!(token, Token::Word(word) if word == choice)))
    }

    fn word(&mut self) -> Result<String> {
        self.take(|token| if let Token::Word(word) = token { Some(word.clone()) } else { None })
            .ok_or_else(|| self.error())
    }

    fn qualify(&mut self, ty: Type) -> Type {
        std::iter::from_fn(|| self.keyword(&["const", "volatile"]))
            .fold(ty, |ty, word| Kind::Qualified(word, ty).into())
    }

    fn specifier(&mut self) -> Result<Option<Type>> {
        let (scope, pc) = (self.scope, self.scope.frame.site());
        if let Some(qualifier) = self.keyword(&["const", "volatile"]) {
            return Ok(Some(Kind::Qualified(qualifier, self.specifier()?.ok_or_else(|| self.error())?).into()));
        }
        if let Some(keyword) = self.keyword(&["struct", "union", "enum"]) {
            let tag = self.word()?;
            return scope
                .symbols()
                .type_named(keyword, &tag, pc)
                .map(Some)
                .ok_or_else(|| format!("No {keyword} type named {tag}."));
        }
        let words: Vec<&str> = std::iter::from_fn(|| self.keyword(&types::WORDS)).collect();
        if !words.is_empty() {
            return Ok(Some(types::specified(&words, scope.frame.target)));
        }
        Ok(self.take(|token| match token {
            Token::Word(name) if scope.variable(name).is_none() => scope.symbols().type_named("", name, pc),
            _ => None,
        }))
    }

    fn type_name(&mut self) -> Result<Option<Type>> {
        let Some(core) = self.specifier()? else { return Ok(None) };
        self.declarator(core).map(Some)
    }

    /// An abstract declarator. The part in brackets applies last, so it is read after what follows it.
    fn declarator(&mut self, core: Type) -> Result<Type> {
        let mut ty = self.qualify(core);
        while self.accept("*").is_some() {
            ty = self.qualify(ty.pointer());
        }
        let [(Token::Punctuator("("), _), (Token::Punctuator("*"), _), ..] = self.tokens else {
            return self.suffixes(ty);
        };
        let (inner, mut depth) = (&self.tokens[1..], 0);
        let close = self.tokens.iter().position(|(token, _)| {
            depth +=
                i32::from(matches!(token, Token::Punctuator("("))) - i32::from(matches!(token, Token::Punctuator(")")));
            depth == 0
        });
        self.tokens = &self.tokens[close.ok_or_else(|| self.error())? + 1..];
        let outer = self.suffixes(ty)?;
        let after = std::mem::replace(&mut self.tokens, inner);
        let ty = self.declarator(outer)?;
        self.expect(")")?;
        self.tokens = after;
        Ok(ty)
    }

    /// Any number of `[length]`, or `(parameters)`.
    fn suffixes(&mut self, ty: Type) -> Result<Type> {
        match self.accept("[ (") {
            Some("[") => {
                let length = self
                    .take(|token| if let Token::Literal(length) = token { Some(length.bits() as u64) } else { None });
                self.expect("]")?;
                Ok(Kind::Array(self.suffixes(ty)?, length).into())
            }
            Some(_) if self.accept(")").is_some() => Ok(types::function(ty)),
            Some(_) => self.prototype(ty),
            None => Ok(ty),
        }
    }

    fn prototype(&mut self, result: Type) -> Result<Type> {
        let mut parameters = Vec::new();
        let is_variadic = loop {
            if self.accept("...").is_some() {
                break true;
            }
            parameters.push(self.type_name()?.ok_or_else(|| self.error())?);
            if self.accept(",").is_none() {
                break false;
            }
        };
        self.expect(")")?;
        parameters.retain(|parameter| !matches!(parameter.kind(), Kind::Void));
        Ok(Kind::Function { result, parameters, is_variadic, has_prototype: true }.into())
    }

    fn list(&mut self) -> Result<Vec<Expression>> {
        let mut list = vec![self.assignment()?];
        while self.accept(",").is_some() {
            list.push(self.assignment()?);
        }
        Ok(list)
    }

    fn assignment(&mut self) -> Result<Expression> {
        let left = self.binary(0)?;
        if self.accept("?").is_some() {
            let then = sequence(self.list()?);
            self.expect(":")?;
            return Ok(Expression::Conditional(Box::new([left, then, self.assignment()?])));
        }
        let Some(operator) = self.accept("= += -= *= /= %= &= |= ^= <<= >>=") else { return Ok(left) };
        let (operator, operands) = (&operator[..operator.len() - 1], Box::new([left, self.assignment()?]));
        Ok(Expression::Assign { operator, operands, gives_old: false })
    }

    fn binary(&mut self, loosest: usize) -> Result<Expression> {
        let mut left = self.unary()?;
        while let Some((level, operator)) =
            (loosest..LEVELS.len()).find_map(|level| Some((level, self.accept(LEVELS[level])?)))
        {
            left = Expression::Binary(operator, Box::new([left, self.binary(level + 1)?]));
        }
        Ok(left)
    }

    fn increment(&self, operator: &'static str, operand: Expression, gives_old: bool) -> Expression {
        let one = Expression::Literal(Value::of(types::int(), &1_i32.to_le_bytes()));
        Expression::Assign { operator: &operator[1..], operands: Box::new([operand, one]), gives_old }
    }

    /// A type in brackets, if that is what comes next.
    fn bracketed_type(&mut self, open: &str, close: &str) -> Result<Option<Type>> {
        let before = self.tokens;
        let ty = if self.accept(open).is_some() { self.type_name()? } else { None };
        match ty {
            Some(_) => self.expect(close)?,
            None => self.tokens = before,
        }
        Ok(ty)
    }

    fn unary(&mut self) -> Result<Expression> {
        let apply = |operator, operand| Expression::Unary(operator, Box::new(operand));
        if let Some(operator) = self.accept("- + ! ~ * &") {
            return Ok(apply(operator, self.unary()?));
        }
        if let Some(operator) = self.accept("++ --") {
            return self.unary().map(|operand| self.increment(operator, operand, false));
        }
        if self.keyword(&["sizeof"]).is_some() {
            let ty = self.bracketed_type("(", ")")?;
            return Ok(apply("sizeof", ty.map_or_else(|| self.unary(), |ty| Ok(Expression::Type(ty)))?));
        }
        if let Some(ty) = self.bracketed_type("{", "}")? {
            return Ok(apply("*", Expression::Cast(ty.pointer(), Box::new(self.unary()?))));
        }
        match self.bracketed_type("(", ")")? {
            Some(ty) => Ok(Expression::Cast(ty, Box::new(self.unary()?))),
            None => self.postfix(),
        }
    }

    fn postfix(&mut self) -> Result<Expression> {
        let mut operand = self.primary()?;
        while let Some(operator) = self.accept("[ ( . -> ++ --") {
            operand = match operator {
                "[" => {
                    let index = sequence(self.list()?);
                    self.expect("]").map(|()| Expression::Binary("[", Box::new([operand, index])))?
                }
                "(" if self.accept(")").is_some() => Expression::Call(Box::new(operand), Vec::new()),
                "(" => {
                    let arguments = self.list()?;
                    self.expect(")").map(|()| Expression::Call(Box::new(operand), arguments))?
                }
                "." | "->" => Expression::Member(Box::new(operand), self.word()?),
                _ => self.increment(operator, operand, true),
            };
        }
        Ok(operand)
    }

    fn primary(&mut self) -> Result<Expression> {
        if self.accept("(").is_some() {
            let inner = sequence(self.list()?);
            return self.expect(")").map(|()| inner);
        }
        let token = self.take(|token| match token.clone() {
            Token::Literal(value) => Some(Expression::Literal(value)),
            Token::Text(bytes) => Some(Expression::Text(bytes)),
            Token::Dollar(name) => Some(Expression::Dollar(name)),
            Token::Word(name) => Some(Expression::Name(name)),
            Token::Punctuator(_) => None,
        });
        match token.ok_or_else(|| self.error())? {
            Expression::Name(function) if self.accept("::").is_some() => Ok(Expression::Scoped(function, self.word()?)),
            primary => Ok(primary),
        }
    }
}
