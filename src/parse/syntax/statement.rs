//! Statements (C23 6.8).

use super::function::OpenSwitch;
use super::keyword::Keyword;
use crate::check::assign::Purpose;
use crate::check::scope::ScopeKind;
use crate::{
    Attributes, Case, ExprId, Flag, LabelId, List, Parsed, Parser, Recover, Stmt, StmtId, StmtKind, Switch, Type,
    report,
};
use tabcc_preprocess::TokenKind::{self, Colon, LeftBrace, LeftParen, RightBrace, RightParen, Semicolon};
use tabcc_source::{Loc, Name, Problem, Span, Standard};

impl Parser<'_> {
    #[inline]
    fn add_stmt(&mut self, kind: StmtKind, first: Loc) -> StmtId {
        self.tree.stmts.add(Stmt { kind, span: self.since(first) })
    }

    /// Adds a statement to the open block.
    pub(super) fn emit(&mut self, kind: StmtKind, first: Loc) {
        if !self.scopes.is_file() {
            let statement = self.add_stmt(kind, first);
            self.open_stmts.push(statement);
        }
    }

    fn close_list(&mut self, start: usize) -> List<StmtId> {
        List::append(&mut self.tree.stmt_lists, self.open_stmts.drain(start..))
    }

    /// Runs a rule in a block scope of its own.
    #[inline(always)]
    pub(super) fn in_block<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let guard = self.function.guard;
        self.scopes.enter(ScopeKind::Block);
        let result = self.nested(rule);
        self.leave_block();
        self.function.guard = guard;
        result
    }

    /// Reads `{ … }` in the current scope. The list takes in the open statements from `start`.
    pub(super) fn braced_items(&mut self, start: usize) -> Parsed<(List<StmtId>, Span)> {
        let open = self.token.loc;
        self.expect(LeftBrace)?;
        while self.accept_keyword(Keyword::Label) {
            self.local_labels()?;
        }
        let mut has_statement = false;
        while !self.at(RightBrace) && !self.at(TokenKind::End) {
            if self.block_item(&mut has_statement).is_err() {
                self.recover();
            }
        }
        let items = self.close_list(start);
        self.close(RightBrace, open)?;
        Ok((items, self.since(open)))
    }

    fn local_labels(&mut self) -> Parsed<()> {
        loop {
            let (name, loc) = self.identifier()?;
            let label = self.new_label(name, loc);
            self.scopes.bind_label(name, label);
            if !self.accept(TokenKind::Comma) {
                return self.expect(Semicolon);
            }
        }
    }

    fn at_declaration(&mut self) -> bool {
        match self.token.keyword {
            Keyword::Extension => {
                let next = self.peek();
                self.starts_declaration(next)
            }
            Keyword::None if self.at(TokenKind::Identifier) => {
                self.is_typedef_name(self.token) || self.at_unknown_type()
            }
            Keyword::None => self.at_attribute(),
            _ => self.starts_declaration(self.token),
        }
    }

    fn block_item(&mut self, has_statement: &mut bool) -> Parsed<()> {
        if self.label()? {
            if self.at(RightBrace) || (self.starts_declaration(self.token) && !self.at_attribute()) {
                self.extension(self.token.loc, Some(Standard::C23), "a label without a statement after it");
            }
            return Ok(());
        }
        if !self.at_declaration() {
            *has_statement = true;
            let statement = self.unlabelled_statement()?;
            self.open_stmts.push(statement);
            return Ok(());
        }
        if *has_statement && !self.at_attribute() {
            if self.wants(Problem::DeclarationAfterStatement, self.token.loc) {
                report!(self, DeclarationAfterStatement, self.token.loc, "ISO C90 forbids mixed declarations and code");
            }
            self.extension(self.token.loc, Some(Standard::C99), "a declaration after a statement");
        }
        if self.token.keyword == Keyword::Extension {
            self.with_extensions(Self::declaration)
        } else {
            self.declaration()
        }
    }

    /// Reads one label into the open block, if one stands here.
    #[inline]
    fn label(&mut self) -> Parsed<bool> {
        let first = self.token.loc;
        let keyword = self.token.keyword;
        let label = match keyword {
            Keyword::Case | Keyword::Default => self.case_label()?,
            Keyword::None if self.at(TokenKind::Identifier) && self.peek().kind == Colon => self.goto_label()?,
            _ => return Ok(false),
        };
        let guard = self.function.guard;
        self.tree[label] = crate::Label { is_defined: true, guard, loc: first, ..self.tree[label] };
        self.emit(StmtKind::Label(label), first);
        Ok(true)
    }

    fn goto_label(&mut self) -> Parsed<LabelId> {
        let (name, loc) = self.identifier()?;
        self.advance();
        let label = self.named_label(name, loc);
        if self.tree[label].is_defined {
            let earlier = self.tree[label].loc;
            report!(self, Redefinition, loc, "duplicate label '{}'", self.text(name))
                .note(earlier, "previous definition is here".into());
        }
        if self.token.keyword == Keyword::Attribute {
            let mut attributes = Attributes::NONE;
            self.attributes(&mut attributes)?;
            self.tree[label].is_used |= attributes.has(Flag::Unused);
        }
        Ok(label)
    }

    fn case_label(&mut self) -> Parsed<LabelId> {
        let is_default = self.token.keyword == Keyword::Default;
        let loc = self.advance();
        let mut range = None;
        if !is_default {
            let low = self.integer_constant("a case label")?;
            let high = if self.accept(TokenKind::Ellipsis) {
                self.extension(self.previous, None, "a range in a case label");
                self.integer_constant("a case label")?
            } else {
                low
            };
            range = low.zip(high);
        }
        self.expect(Colon)?;
        let label = self.new_label(Name::EMPTY, loc);
        let Some(OpenSwitch { id, ty, guard }) = self.function.switch else {
            report!(
                self,
                Jump,
                loc,
                "{} label not within a switch statement",
                if is_default { "'default'" } else { "case" }
            );
            return Ok(label);
        };
        self.check_jump(guard, self.function.guard, loc);
        if let (Some((low, high)), Some(integer)) = (range, self.tree.types.integer(ty)) {
            let (low, high) = (integer.wrap(low), integer.wrap(high));
            if low <= high {
                self.tree.switches[id].cases.push(Case { low, high, label });
            } else {
                report!(self, Extension, loc, "empty range specified");
            }
        } else if is_default && let Some(earlier) = self.tree.switches[id].default.replace(label) {
            let earlier = self.tree[earlier].loc;
            report!(self, Redefinition, loc, "multiple default labels in one switch")
                .note(earlier, "this is the first".into());
        }
        Ok(label)
    }

    /// The body of `if`, `else`, a loop or `switch`.
    fn secondary_block(&mut self) -> Parsed<StmtId> {
        if self.at(LeftBrace) {
            return self.compound_statement();
        }
        self.in_block(|parser| {
            let (start, first) = (parser.open_stmts.len(), parser.token.loc);
            while parser.label()? {}
            let mut attributes = Attributes::NONE;
            parser.attributes(&mut attributes)?;
            if parser.starts_declaration(parser.token) {
                let advice = "a declaration cannot be the whole body of a statement; put braces around it";
                parser.syntax_error(Problem::Syntax, parser.token.loc, "expression").advise(advice);
                return Err(Recover);
            }
            let statement = parser.unlabelled_statement()?;
            if attributes.has(Flag::Fallthrough) && matches!(parser.tree[statement].kind, StmtKind::Empty) {
                parser.tree[statement].kind = StmtKind::Fallthrough;
            }
            if parser.open_stmts.len() == start {
                return Ok(statement);
            }
            parser.open_stmts.push(statement);
            let items = parser.close_list(start);
            Ok(parser.add_stmt(StmtKind::Block(items), first))
        })
    }

    fn compound_statement(&mut self) -> Parsed<StmtId> {
        let (items, span) = self.in_block(|parser| parser.braced_items(parser.open_stmts.len()))?;
        Ok(self.tree.stmts.add(Stmt { kind: StmtKind::Block(items), span }))
    }

    fn unlabelled_statement(&mut self) -> Parsed<StmtId> {
        let first = self.token.loc;
        let kind = match self.token.keyword {
            Keyword::None if self.at(LeftBrace) => return self.compound_statement(),
            Keyword::None if self.at(Semicolon) => StmtKind::Empty,
            Keyword::If => return self.in_block(Self::if_statement),
            Keyword::Switch => return self.in_block(Self::switch_statement),
            Keyword::While => return self.in_block(Self::while_statement),
            Keyword::For => return self.in_block(Self::for_statement),
            Keyword::Do => self.in_block(Self::do_statement)?,
            Keyword::Goto => self.goto_statement()?,
            Keyword::Return => self.return_statement()?,
            Keyword::Asm => self.asm_statement()?,
            Keyword::Break => {
                if !self.function.is_in_loop && self.function.switch.is_none() {
                    report!(self, Jump, first, "break statement not within loop or switch");
                }
                self.advance();
                StmtKind::Break
            }
            Keyword::Continue => {
                if !self.function.is_in_loop {
                    report!(self, Jump, first, "continue statement not within a loop");
                }
                self.advance();
                StmtKind::Continue
            }
            Keyword::Else => {
                let advice =
                    "without braces an 'if' controls one statement, and a ';' after its condition counts as that one";
                report!(self, Syntax, first, "'else' without a previous 'if'").advise(advice);
                self.advance();
                return self.secondary_block();
            }
            _ => {
                let expression = self.expression()?;
                StmtKind::Expr(self.discarded(expression))
            }
        };
        self.expect(Semicolon)?;
        Ok(self.add_stmt(kind, first))
    }

    /// Reads what stands in parentheses after `if`, `while`, `for` or `switch`.
    /// After an error there it goes on to the body, whose own errors are real ones.
    fn header<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let open = self.token.loc;
        let result = self
            .expect(LeftParen)
            .and_then(|()| rule(self))
            .and_then(|value| self.close(RightParen, open).map(|()| value));
        if result.is_err() {
            while !self.at(LeftBrace)
                && !self.at(RightBrace)
                && (!self.token.starts_line || self.token.loc == self.last_error)
            {
                if self.at(TokenKind::End) {
                    return Err(Recover);
                }
                self.advance();
            }
            self.last_error = self.token.loc;
        } else if matches!(self.token.kind, TokenKind::AmpAmp | TokenKind::PipePipe) {
            self.syntax_error(Problem::Syntax, self.token.loc, "a statement")
                .advise("the whole condition goes inside one pair of parentheses");
            self.advance();
            self.skip_rest_of_condition();
        }
        Ok(result.ok())
    }

    fn skip_rest_of_condition(&mut self) {
        while self.accept(LeftParen) {
            self.skip_past(LeftParen, RightParen);
            if !self.accept(TokenKind::AmpAmp) {
                self.accept(TokenKind::PipePipe);
            }
        }
    }

    fn condition_expression(&mut self) -> Parsed<ExprId> {
        let expression = self.expression()?;
        Ok(self.condition(expression))
    }

    fn parenthesized_condition(&mut self) -> Parsed<ExprId> {
        Ok(self.header(Self::condition_expression)?.unwrap_or_else(|| self.error_expr(self.previous)))
    }

    fn if_statement(&mut self) -> Parsed<StmtId> {
        let mut arms = Vec::new();
        let mut rest = loop {
            let first = self.advance();
            let condition = self.parenthesized_condition()?;
            let body = self.secondary_block()?;
            if !self.accept_keyword(Keyword::Else) {
                self.lint_body("if", first, body);
                if arms.is_empty() {
                    self.lint_dangling_else(first, body);
                }
                break self.add_stmt(StmtKind::If(condition, body, None), first);
            }
            if self.token.keyword != Keyword::If {
                let (keyword, otherwise) = (self.previous, self.secondary_block()?);
                self.lint_body("else", keyword, otherwise);
                break self.add_stmt(StmtKind::If(condition, body, Some(otherwise)), first);
            }
            arms.push((first, condition, body));
        };
        for (first, condition, body) in arms.into_iter().rev() {
            rest = self.add_stmt(StmtKind::If(condition, body, Some(rest)), first);
        }
        Ok(rest)
    }

    fn loop_body(&mut self) -> Parsed<StmtId> {
        let was_in_loop = std::mem::replace(&mut self.function.is_in_loop, true);
        let body = self.secondary_block();
        self.function.is_in_loop = was_in_loop;
        body
    }

    fn while_statement(&mut self) -> Parsed<StmtId> {
        let first = self.advance();
        let condition = Some(self.parenthesized_condition()?);
        let body = self.loop_body()?;
        self.lint_body("while", first, body);
        Ok(self.add_stmt(StmtKind::Loop { condition, step: None, body }, first))
    }

    fn do_statement(&mut self) -> Parsed<StmtKind> {
        self.advance();
        let body = self.loop_body()?;
        if !self.accept_keyword(Keyword::While) {
            return self.expected("'while'");
        }
        Ok(StmtKind::DoWhile(body, self.parenthesized_condition()?))
    }

    fn for_statement(&mut self) -> Parsed<StmtId> {
        let (start, first) = (self.open_stmts.len(), self.advance());
        let (condition, step) = self.header(Self::for_clauses)?.unwrap_or_default();
        let body = self.loop_body()?;
        self.lint_body("for", first, body);
        self.emit(StmtKind::Loop { condition, step, body }, first);
        let items = self.close_list(start);
        Ok(self.add_stmt(StmtKind::Block(items), first))
    }

    fn for_clauses(&mut self) -> Parsed<(Option<ExprId>, Option<ExprId>)> {
        let first = self.token.loc;
        if self.at_declaration() {
            let symbols = self.scopes.mark();
            self.declaration()?;
            self.check_loop_declarations(symbols, first);
        } else if !self.accept(Semicolon) {
            let expression = self.expression()?;
            let expression = self.discarded(expression);
            self.emit(StmtKind::Expr(expression), first);
            self.expect(Semicolon)?;
        }
        let condition = if self.at(Semicolon) { None } else { Some(self.condition_expression()?) };
        self.expect(Semicolon)?;
        let step = if self.at(RightParen) { None } else { Some(self.expression()?) };
        Ok((condition, step.map(|step| self.discarded(step))))
    }

    /// C17 6.8.5, paragraph 3, which C23 drops.
    fn check_loop_declarations(&mut self, mark: usize, loc: Loc) {
        let is_automatic = |symbol: crate::SymbolId| {
            self.tree[symbol].kind == crate::SymbolKind::Local || self.tree[symbol].ty.is_error()
        };
        if self.dialect.standard == Standard::C89 {
            report!(self, Declaration, loc, "'for' loop initial declarations are only allowed from C99 on");
        } else if self.dialect.standard < Standard::C23 && !self.scopes.symbols_since(mark).all(is_automatic) {
            report!(self, Declaration, loc, "a 'for' loop can declare only automatic variables");
        }
    }

    fn switch_statement(&mut self) -> Parsed<StmtId> {
        let first = self.advance();
        let value = self.header(Self::expression)?.unwrap_or_else(|| self.error_expr(first));
        let mut value = self.value(value);
        let crate::Expr { ty, loc, span, .. } = self.tree[value];
        if !self.tree.types.is_integer(ty) && !ty.is_error() {
            report!(self, Operands, loc, "switch quantity not an integer: it has type {}", self.show(ty)).span(span);
            value = self.error_expr(loc);
        }
        let value = self.promote(value);
        let id = self.tree.switches.add(Switch::default());
        let outer =
            self.function.switch.replace(OpenSwitch { id, ty: self.tree[value].ty, guard: self.function.guard });
        let body = self.secondary_block();
        self.function.switch = outer;
        self.tree.switches[id].cases.sort_unstable_by_key(|case| (case.low, case.label));
        for index in 1..self.tree.switches[id].cases.len() {
            let [before, after] = [index - 1, index].map(|index| self.tree.switches[id].cases[index]);
            if after.low <= before.high {
                let [earlier, later] =
                    [before.label.min(after.label), before.label.max(after.label)].map(|label| self.tree[label].loc);
                report!(self, Redefinition, later, "duplicate case value {}", after.low)
                    .note(earlier, "previously used here".into());
            }
        }
        self.lint_switch(value, id, first);
        Ok(self.add_stmt(StmtKind::Switch(value, body?, id), first))
    }

    fn goto_statement(&mut self) -> Parsed<StmtKind> {
        let loc = self.advance();
        if self.accept(TokenKind::Star) {
            self.extension(loc, None, "a computed goto");
            let target = self.expression()?;
            let ty = self.tree.types.pointer_to(Type::VOID.with(crate::CONST));
            return Ok(StmtKind::ComputedGoto(self.convert_for(target, ty, Purpose::Initialization)));
        }
        let label = self.label_reference()?;
        self.function.jumps.push((label, self.function.guard, loc));
        Ok(StmtKind::Goto(label))
    }

    fn return_statement(&mut self) -> Parsed<StmtKind> {
        let loc = self.advance();
        let result = self.result_type();
        let is_void = self.tree.types.is_void(result);
        if self.at(Semicolon) {
            if !is_void && !result.is_error() && self.dialect.standard > Standard::C89 {
                report!(
                    self,
                    ReturnMismatch,
                    loc,
                    "'return' with no value, in function returning {}",
                    self.show(result)
                );
            }
            return Ok(StmtKind::Return(None));
        }
        let value = self.expression()?;
        if !is_void {
            let value = self.convert_for(value, result, Purpose::Return);
            self.lint_return(value);
            return Ok(StmtKind::Return(Some(value)));
        }
        let crate::Expr { ty, span, .. } = self.tree[value];
        if self.tree.types.is_void(ty) {
            self.extension(loc, None, "'return' with an expression in a function returning void");
        } else if !ty.is_error() {
            report!(self, ReturnMismatch, loc, "'return' with a value, in function returning void").span(span);
        }
        let value = self.value(value);
        Ok(StmtKind::Return(Some(self.convert(value, Type::VOID))))
    }
}
