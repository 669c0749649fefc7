//! Expressions (C23 6.5). Each rule gives its result as written: an array or function has not yet become a pointer.

use super::keyword::Keyword;
use crate::{
    BinaryOp, Evaluation, ExprId, ExprKind, List, Parsed, Parser, Recover, StmtKind, SymbolKind, Type, UnaryOp, report,
};
use tabcc_preprocess::TokenKind::{self, *};
use tabcc_source::{Loc, Name, Problem, Span, Standard};

/// The operation of a binary operator or of its assignment form.
fn binary_op(kind: TokenKind) -> Option<BinaryOp> {
    Some(match kind {
        Star | StarEqual => BinaryOp::Multiply,
        Slash | SlashEqual => BinaryOp::Divide,
        Percent | PercentEqual => BinaryOp::Remainder,
        Plus | PlusEqual | PlusPlus => BinaryOp::Add,
        Minus | MinusEqual | MinusMinus => BinaryOp::Subtract,
        ShiftLeft | ShiftLeftEqual => BinaryOp::ShiftLeft,
        ShiftRight | ShiftRightEqual => BinaryOp::ShiftRight,
        Amp | AmpEqual => BinaryOp::And,
        Caret | CaretEqual => BinaryOp::Xor,
        Pipe | PipeEqual => BinaryOp::Or,
        Less => BinaryOp::Less,
        Greater => BinaryOp::Greater,
        LessEqual => BinaryOp::LessEqual,
        GreaterEqual => BinaryOp::GreaterEqual,
        EqualEqual => BinaryOp::Equal,
        BangEqual => BinaryOp::NotEqual,
        _ => return None,
    })
}

impl Parser<'_> {
    #[inline(always)]
    pub(crate) fn evaluated<T>(&mut self, evaluation: Evaluation, rule: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.evaluation, evaluation);
        let result = rule(self);
        self.evaluation = outer;
        result
    }

    /// Runs a rule for an operand that a constant condition may have ruled out.
    #[inline(always)]
    fn unless_ruled_out<T>(&mut self, is_ruled_out: bool, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.evaluated(if is_ruled_out { Evaluation::Never } else { self.evaluation }, rule)
    }

    pub(crate) fn expression(&mut self) -> Parsed<ExprId> {
        let mut left = self.assignment()?;
        while self.at(Comma) {
            let loc = self.advance();
            let right = self.assignment()?;
            let discarded = self.discarded(left);
            left = self.comma(discarded, right, loc);
        }
        Ok(left)
    }

    pub(crate) fn assignment(&mut self) -> Parsed<ExprId> {
        let target = self.conditional()?;
        let kind = self.token.kind;
        if kind < Equal {
            return Ok(target);
        }
        let loc = self.advance();
        if self.at(LeftBrace) {
            let advice = "a list in braces can only initialize a variable where it is declared";
            self.syntax_error(Problem::Syntax, self.token.loc, "expression").advise(advice);
            return Err(Recover);
        }
        let value = self.nested(Self::assignment)?;
        Ok(match binary_op(kind) {
            Some(op) => self.update(op, target, value, loc, false),
            None => self.assign(target, value, loc),
        })
    }

    /// Reads a constant expression of integer type. `None` means that an error has been reported.
    pub(crate) fn integer_constant(&mut self, what: &str) -> Parsed<Option<i128>> {
        Ok(self.typed_integer_constant(what)?.map(|(value, _)| value))
    }

    pub(super) fn typed_integer_constant(&mut self, what: &str) -> Parsed<Option<(i128, Type)>> {
        let value = self.evaluated(Evaluation::Constant, |parser| {
            parser.nested(Self::conditional).map(|value| parser.value(value))
        })?;
        let crate::Expr { ty, loc, span, .. } = self.tree[value];
        let constant = self.tree.integer(value).filter(|_| self.tree.types.is_integer(ty));
        if constant.is_none() && !ty.is_error() {
            report!(self, NotConstant, loc, "{what} must be an integer constant").span(span);
        }
        Ok(constant.map(|value| (value, ty)))
    }

    #[inline]
    fn conditional(&mut self) -> Parsed<ExprId> {
        let first = self.binary_operators(1)?;
        if self.at(Question) { self.conditional_chain(first) } else { Ok(first) }
    }

    fn conditional_chain(&mut self, mut last: ExprId) -> Parsed<ExprId> {
        let (mut arms, mut is_decided) = (Vec::new(), false);
        while self.at(Question) {
            let loc = self.advance();
            let (condition, chosen) = if self.at(Colon) {
                self.extension(loc, None, "'?:' without its middle operand");
                let shared = self.promote_bit_field(last);
                let (first, again) = self.evaluate_once(shared);
                (self.condition(first), again)
            } else {
                let condition = self.condition(last);
                let is_ruled_out = is_decided || self.tree.truth(condition) == Some(false);
                (condition, self.unless_ruled_out(is_ruled_out, |parser| parser.nested(Self::expression))?)
            };
            self.expect(Colon)?;
            is_decided |= self.tree.truth(condition) == Some(true);
            arms.push((condition, chosen, loc));
            last = self.unless_ruled_out(is_decided, |parser| parser.binary_operators(1))?;
        }
        Ok(arms
            .into_iter()
            .rfold(last, |otherwise, (condition, chosen, loc)| self.choose(condition, chosen, otherwise, loc)))
    }

    /// Precedence climbing over the operators that bind at least as tightly as `lowest`.
    fn binary_operators(&mut self, lowest: u8) -> Parsed<ExprId> {
        let mut left = self.unary()?;
        while self.token.kind.precedence() >= lowest {
            let (kind, loc) = (self.token.kind, self.advance());
            let tighter = |parser: &mut Self| parser.nested(|parser| parser.binary_operators(kind.precedence() + 1));
            left = match binary_op(kind) {
                Some(op) => {
                    let right = tighter(self)?;
                    self.written_binary(op, left, right, loc)
                }
                None => {
                    let left = self.condition(left);
                    let right = self.unless_ruled_out(self.tree.truth(left) == Some(kind == PipePipe), tighter)?;
                    let right = self.condition(right);
                    self.lint_logical(kind == AmpAmp, left, right, loc);
                    self.logical(kind == AmpAmp, left, right, loc)
                }
            };
        }
        Ok(left)
    }

    /// Unary operators and casts.
    fn unary(&mut self) -> Parsed<ExprId> {
        let first = match self.token.kind {
            Identifier => self.identifier_expression()?,
            Number => self.number(),
            Character => self.character(),
            String => self.string()?,
            LeftParen => {
                let open = self.advance();
                if self.starts_declaration(self.token) {
                    return self.nested(|parser| parser.cast_or_literal(open));
                }
                self.nested(|parser| parser.parenthesized(open))?
            }
            Amp | Star | Plus | Minus | Tilde | Bang | PlusPlus | MinusMinus | AmpAmp => {
                return self.nested(Self::prefix_operator);
            }
            Keyword => match self.token.keyword {
                Keyword::Sizeof | Keyword::Alignof => return self.nested(Self::size_query),
                Keyword::Real | Keyword::Imag => return self.nested(Self::prefix_operator),
                Keyword::Extension => return self.with_extensions(Self::unary),
                _ => self.nested(Self::keyword_expression)?,
            },
            _ => return self.expected("expression"),
        };
        self.postfix_operators(first)
    }

    fn prefix_operator(&mut self) -> Parsed<ExprId> {
        let (token, loc) = (self.token, self.advance());
        if token.kind == AmpAmp {
            self.extension(loc, None, "taking the address of a label");
            let label = self.label_reference()?;
            self.tree[label].is_address_taken = true;
            return Ok(self.add_expr(ExprKind::LabelAddress(label), Type::VOID_POINTER, loc, self.since(loc)));
        }
        let operand = self.unary()?;
        let result = match token.kind {
            Amp => self.address_of(operand, loc),
            Star => self.dereference(operand, loc),
            Plus => self.unary_plus(operand, loc),
            Minus => self.unary_op(UnaryOp::Negate, operand, loc),
            Tilde => self.unary_op(UnaryOp::Complement, operand, loc),
            Bang => self.unary_op(UnaryOp::Not, operand, loc),
            PlusPlus | MinusMinus => self.step(token.kind, operand, loc, false),
            _ => self.complex_part(operand, u8::from(token.keyword == Keyword::Imag), loc),
        };
        self.tree[result].span = self.since(loc);
        Ok(result)
    }

    fn step(&mut self, kind: TokenKind, target: ExprId, loc: Loc, is_postfix: bool) -> ExprId {
        let one = self.integer_expr(1, Type::INT, Span::at(loc));
        self.update(binary_op(kind).unwrap_or(BinaryOp::Add), target, one, loc, is_postfix)
    }

    #[inline]
    fn postfix_operators(&mut self, mut operand: ExprId) -> Parsed<ExprId> {
        while matches!(self.token.kind, LeftBracket | LeftParen | Dot | Arrow | PlusPlus | MinusMinus) {
            operand = self.postfix_operator(operand)?;
        }
        Ok(operand)
    }

    fn postfix_operator(&mut self, operand: ExprId) -> Parsed<ExprId> {
        let (kind, loc, first) = (self.token.kind, self.advance(), self.tree[operand].span.first);
        let result = match kind {
            LeftBracket => {
                let index = self.nested(Self::expression)?;
                self.close(RightBracket, loc)?;
                self.subscript(operand, index, loc)
            }
            LeftParen => {
                let start = self.arguments(loc)?;
                self.call(operand, start, self.since(first))
            }
            Dot | Arrow => {
                let (name, name_loc) = self.identifier()?;
                self.member(operand, kind == Arrow, loc, name, name_loc)
            }
            _ => self.step(kind, operand, loc, true),
        };
        self.tree[result].span = self.since(first);
        Ok(result)
    }

    /// Reads the arguments after the `(` at `open` onto `open_exprs`, and gives the index of the first.
    pub(super) fn arguments(&mut self, open: Loc) -> Parsed<usize> {
        let start = self.open_exprs.len();
        let mut has_more = !self.at(RightParen);
        while has_more {
            if self.starts_type_name(self.token) {
                let advice = "a call gives only values; their types belong in the function's declaration";
                self.syntax_error(Problem::Syntax, self.token.loc, "expression").advise(advice);
            }
            let argument = self.nested(Self::assignment).inspect_err(|_| self.open_exprs.truncate(start))?;
            self.open_exprs.push(argument);
            has_more = self.accept(Comma);
        }
        if matches!(self.token.kind, Identifier | Amp | String | Number) && !self.token.starts_line {
            let after = self.input.sources.map.after(self.previous);
            self.syntax_error(Problem::Syntax, after, "',' or ')'").insert(after, ",");
        }
        self.close(RightParen, open).inspect_err(|_| self.open_exprs.truncate(start)).map(|()| start)
    }

    #[inline]
    fn identifier_expression(&mut self) -> Parsed<ExprId> {
        let name = self.token.name;
        match self.scopes.symbol(name) {
            Some(symbol) if self.tree[symbol].kind == SymbolKind::Typedef => self.expected("expression"),
            Some(symbol) => {
                let loc = self.advance();
                Ok(self.reference(symbol, loc))
            }
            None => {
                let loc = self.advance();
                self.nested(|parser| parser.builtin(name, loc))
                    .map(|builtin| builtin.unwrap_or_else(|| self.undeclared(name, loc)))
            }
        }
    }

    fn parenthesized(&mut self, open: Loc) -> Parsed<ExprId> {
        let inner = if self.at(LeftBrace) { self.statement_expression(open)? } else { self.expression()? };
        self.close(RightParen, open)?;
        self.tree[inner].span = self.since(open);
        if let ExprKind::Integer { origin: Some(origin), .. } | ExprKind::Wide { origin: Some(origin), .. } =
            self.tree[inner].kind
        {
            self.tree[origin].span = self.since(open);
        }
        Ok(inner)
    }

    fn statement_expression(&mut self, open: Loc) -> Parsed<ExprId> {
        if self.function.symbol.is_none() {
            report!(self, Syntax, open, "braced-group within expression allowed only inside a function");
            return Err(Recover);
        }
        self.extension(open, None, "braced-groups within expressions");
        let evaluation = if self.evaluation == Evaluation::Never { Evaluation::Never } else { Evaluation::AtRunTime };
        let (items, span) = self
            .evaluated(evaluation, |parser| parser.in_block(|parser| parser.braced_items(parser.open_stmts.len())))?;
        let last =
            self.tree[items].iter().rev().find(|&&item| !matches!(self.tree[item].kind, StmtKind::Empty)).copied();
        let mut value = None;
        if let Some(last) = last
            && let StmtKind::Expr(expression) = self.tree[last].kind
        {
            self.tree[last].kind = StmtKind::Empty;
            value = Some(expression);
            self.count_assignment(expression, -1);
        }
        let ty = value.map_or(Type::VOID, |value| self.tree[value].ty.unqualified());
        Ok(self.add_expr(ExprKind::Statements(items, value), ty, open, span))
    }

    /// Reads on from the `(` of a cast or a compound literal.
    fn cast_or_literal(&mut self, open: Loc) -> Parsed<ExprId> {
        let lengths = self.array_lengths.len();
        let specifiers = self.specifiers()?;
        let ty = self.abstract_type(&specifiers)?;
        self.close(RightParen, open)?;
        let result = if self.at(LeftBrace) {
            let literal =
                self.compound_literal(ty, specifiers.storage == Keyword::Static || specifiers.is_constexpr, open)?;
            self.postfix_operators(literal)?
        } else {
            if specifiers.storage != Keyword::None || specifiers.is_implicit || specifiers.is_inferred {
                report!(self, Declaration, specifiers.loc, "a cast names a type and nothing else");
            }
            let operand = self.unary()?;
            self.cast(operand, ty, self.since(open))
        };
        Ok(self.after_array_lengths(lengths, result))
    }

    /// Makes an expression first evaluate the array lengths in its type name.
    pub(super) fn after_array_lengths(&mut self, start: usize, mut result: ExprId) -> ExprId {
        while self.array_lengths.len() > start
            && let Some(length) = self.array_lengths.pop()
        {
            result = self.comma(length, result, self.tree[result].loc);
        }
        result
    }

    fn compound_literal(&mut self, ty: Type, is_static: bool, open: Loc) -> Parsed<ExprId> {
        self.extension(open, Some(Standard::C99), "a compound literal");
        let is_static = is_static || self.evaluation == Evaluation::Static;
        let start = self.open_inits.len();
        let ty = self.evaluated(if is_static { Evaluation::Static } else { self.evaluation }, |parser| {
            parser.initializer(ty, open)
        })?;
        let symbol =
            self.add_symbol(if is_static { SymbolKind::Static } else { SymbolKind::Local }, Name::EMPTY, ty, open);
        self.check_object_size(symbol);
        let kind = self
            .finish_initializer(symbol, start)
            .map_or(ExprKind::Symbol(symbol), |inits| ExprKind::CompoundLiteral(symbol, inits));
        Ok(self.add_expr(kind, ty, open, self.since(open)))
    }

    /// `sizeof` and `_Alignof`.
    fn size_query(&mut self) -> Parsed<ExprId> {
        let (is_size, loc, lengths) = (self.token.keyword == Keyword::Sizeof, self.advance(), self.array_lengths.len());
        let next = self.at(LeftParen).then(|| self.peek());
        let (ty, operand) = self.evaluated(Evaluation::Never, |parser| {
            let operand = if next.is_some_and(|next| parser.starts_type_name(next)) {
                let open = parser.token.loc;
                let ty = parser.parenthesized_type()?;
                if !parser.at(LeftBrace) {
                    return Ok((ty, None));
                }
                let literal = parser.compound_literal(ty, false, open)?;
                parser.postfix_operators(literal)?
            } else {
                parser.unary()?
            };
            Ok((parser.tree[operand].ty, Some(operand)))
        })?;
        let result = if is_size {
            self.size_of(ty, operand, self.since(loc))
        } else {
            self.alignment_of(ty, operand, self.since(loc))
        };
        if self.tree.integer(result).is_some() {
            self.array_lengths.truncate(lengths);
        }
        Ok(self.after_array_lengths(lengths, result))
    }

    fn keyword_expression(&mut self) -> Parsed<ExprId> {
        let (keyword, span) = (self.token.keyword, Span::at(self.token.loc));
        let result = match keyword {
            Keyword::Generic => return self.generic_selection(),
            Keyword::True | Keyword::False => self.integer_expr((keyword == Keyword::True).into(), Type::BOOL, span),
            Keyword::Nullptr => self.integer_expr(0, Type::NULLPTR, span),
            Keyword::FunctionName => self.function_name(span.first),
            _ => return self.expected("expression"),
        };
        self.advance();
        Ok(result)
    }

    /// `__func__`.
    fn function_name(&mut self, loc: Loc) -> ExprId {
        let symbol = self.function.name_object.unwrap_or_else(|| {
            let name = self.function.symbol.map_or("", |function| self.text(self.tree[function].name));
            let bytes = [name.as_bytes(), &[0]].concat();
            let ty = self.tree.types.array_of(Type::CHAR.with(crate::CONST), crate::Length::Fixed(bytes.len() as u64));
            let name = self.intern("__func__");
            let symbol = self.add_symbol(SymbolKind::Static, name, ty, loc);
            self.tree[symbol].definition =
                crate::Definition::Data(self.tree.data.add(crate::Data { bytes, references: Vec::new() }));
            *self.function.name_object.insert(symbol)
        });
        self.reference(symbol, loc)
    }

    fn generic_selection(&mut self) -> Parsed<ExprId> {
        let loc = self.advance();
        self.extension(loc, Some(Standard::C11), "'_Generic'");
        self.expect(LeftParen)?;
        let control =
            self.evaluated(Evaluation::Never, |parser| parser.assignment().map(|control| parser.value(control)))?;
        let control = self.tree[control].ty.unqualified();
        let (mut chosen, mut default, mut seen) = (None, None, Vec::new());
        while self.accept(Comma) {
            let first = self.token.loc;
            let ty = if self.accept_keyword(Keyword::Default) { None } else { Some(self.type_name()?) };
            self.expect(Colon)?;
            let is_match = ty.is_some_and(|ty| self.compatible(ty, control));
            let value = self.unless_ruled_out(!is_match && (ty.is_some() || chosen.is_some()), Self::assignment)?;
            let is_repeated = match ty {
                Some(ty) => !ty.is_error() && seen.iter().any(|&earlier| self.compatible(earlier, ty)),
                None => default.replace(value).is_some(),
            };
            if is_repeated {
                report!(self, Redefinition, first, "'_Generic' has two associations for the same type");
            }
            seen.extend(ty.filter(|ty| !ty.is_error()));
            chosen = chosen.or(is_match.then_some(value));
        }
        self.expect(RightParen)?;
        let result = chosen.or(default).unwrap_or_else(|| {
            report!(
                self,
                IncompatibleTypes,
                loc,
                "'_Generic' selector of type {} is not compatible with any association",
                self.show(control)
            );
            self.error_expr(loc)
        });
        self.tree[result].span = self.since(loc);
        Ok(result)
    }

    pub(crate) fn expr_list(&mut self, items: &[ExprId]) -> List<ExprId> {
        List::append(&mut self.tree.expr_lists, items.iter().copied())
    }
}
