//! Statements whose layout or cases mislead.

use crate::{ExprId, ExprKind, Kind, Parser, StmtId, StmtKind, SwitchId, report};
use tabcc_preprocess::TokenKind;
use tabcc_source::{Loc, Problem};

/// A switch draws no more warnings than this for the values that it leaves out.
const MOST_REPORTED: usize = 8;

impl Parser<'_> {
    /// The line of a location, how far that line is indented, and whether the location starts it.
    fn indentation(&self, loc: Loc) -> Option<(u32, usize, bool)> {
        let map = &self.input.sources.map;
        let (position, line) = (map.position(loc)?, map.line_text(loc));
        let blanks = &line[..line.len() - line.trim_ascii_start().len()];
        let width = blanks.iter().fold(0, |width, &byte| if byte == b'\t' { (width / 8 + 1) * 8 } else { width + 1 });
        Some((position.line, width, position.column as usize == blanks.len() + 1))
    }

    /// The first `{` of the current function whose `}` is indented less than it, and so probably belongs to another.
    pub(crate) fn unclosed_brace(&self) -> Option<Loc> {
        let function = self.tree[self.function.symbol?].loc;
        let blocks = self.tree.stmts.items.iter().filter(|stmt| {
            matches!(stmt.kind, StmtKind::Block(_)) && stmt.span.first > function && !stmt.span.first.is_in_macro()
        });
        let is_outdented = |span: &tabcc_source::Span| matches!((self.indentation(span.first), self.indentation(span.last)), (Some((_, open, _)), Some((_, close, true))) if close < open);
        blocks.map(|stmt| stmt.span).find(is_outdented).map(|span| span.first)
    }

    /// The body of `if`, `else`, `for` or `while` at `guard` has just been read, and no `else` follows.
    #[inline]
    pub(crate) fn lint_body(&mut self, word: &str, guard: Loc, body: StmtId) {
        if !matches!(self.tree[body].kind, StmtKind::Block(_))
            && (self.is_possible(Problem::MisleadingIndentation) || self.is_possible(Problem::EmptyBody))
        {
            self.lint_unbraced_body(word, guard, body);
        }
    }

    fn lint_unbraced_body(&mut self, word: &str, guard: Loc, body: StmtId) -> Option<()> {
        let (crate::Stmt { kind, span }, next) = (self.tree[body], self.token);
        let map = &self.input.sources.map;
        let is_empty = matches!(kind, StmtKind::Empty);
        if guard.is_in_macro() || matches!(next.kind, TokenKind::End) {
            return None;
        }
        let is_same_use = span.last.is_in_macro()
            && guard < map.expansion_site(span.last)
            && map.expansion_site(next.loc) <= map.expansion_end(span.last);
        if is_same_use && !is_empty && next.kind != TokenKind::Semicolon {
            report!(
                self,
                MultistatementMacros,
                span.last,
                "macro expands to multiple statements, and this '{word}' guards only the first"
            );
            return None;
        }
        let (guard_line, guard_indent, _) = self.indentation(guard)?;
        let ((body_line, body_indent, body_starts), (next_line, next_indent, next_starts)) =
            (self.indentation(span.first)?, self.indentation(next.loc)?);
        let site = map.expansion_site(span.first);
        let before = map.line_text(site).get(..map.position(site)?.column as usize - 1)?.trim_ascii_end();
        if is_empty
            && matches!(word, "if" | "else")
            && (before.ends_with(b"else")
                || before.ends_with(b")") && body_line == guard_line && !self.follows_macro(guard, site))
        {
            report!(self, EmptyBody, span.first, "this ';' is the whole body of the '{word}'")
                .replace(span.first, 1, "");
        }
        let map = &self.input.sources.map;
        let between = map.text_from(site).get(..map.expansion_site(next.loc).0.checked_sub(site.0)? as usize)?;
        let is_misleading = match next.kind {
            TokenKind::RightBrace | TokenKind::Semicolon => false,
            _ if between.contains(&b'#')
                || span.first.is_in_macro()
                || next.keyword == crate::syntax::keyword::Keyword::Else =>
            {
                false
            }
            _ if is_empty => {
                !body_starts && next_starts && (next_indent > guard_indent || next.kind == TokenKind::LeftBrace)
                    || (next_line == body_line && next.kind == TokenKind::LeftBrace)
            }
            _ if next_line == body_line => body_starts && body_line > guard_line,
            _ => body_starts && next_starts && next_indent == body_indent && body_indent > guard_indent,
        };
        if is_misleading {
            let note = format!("without braces, this '{word}' guards only one statement");
            let diagnostic = report!(
                self,
                MisleadingIndentation,
                next.loc,
                "this statement is laid out as if the '{word}' guarded it, but it does not"
            )
            .note(guard, note);
            if is_empty {
                diagnostic.note(span.first, "this ';' is the whole body".into()).replace(span.first, 1, "");
            }
        }
        None
    }

    /// Whether a macro that expanded to nothing stands between a condition and the `;` after it.
    fn follows_macro(&self, guard: Loc, semicolon: Loc) -> bool {
        let text = self
            .input
            .sources
            .map
            .text_from(guard)
            .get(..semicolon.0.saturating_sub(guard.0) as usize)
            .unwrap_or_default();
        let mut depth = 0;
        let close = text.iter().position(|&byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0 && byte == b')'
        });
        close.is_none_or(|close| !text[close + 1..].trim_ascii().is_empty())
    }

    /// An `if` with no `else` of its own has this body.
    pub(crate) fn lint_dangling_else(&mut self, guard: Loc, body: StmtId) {
        if let StmtKind::If(_, _, Some(_)) = self.tree[body].kind {
            report!(self, DanglingElse, guard, "suggest explicit braces to avoid ambiguous 'else'");
        }
    }

    /// The statement that comes last in some items, looking inside plain blocks.
    fn last_of(&self, items: &[StmtId]) -> Option<Loc> {
        items.iter().rev().find_map(|&item| match self.tree[item].kind {
            StmtKind::Empty => None,
            StmtKind::Block(inner) => self.last_of(&self.tree[inner]),
            _ => Some(self.tree[item].span.first),
        })
    }

    /// Control runs into the case label at `index`. `last` is the last statement in the text before it, however nested.
    pub(super) fn lint_fallthrough(&mut self, last: Loc, items: crate::List<StmtId>, index: usize) {
        let (tree, map) = (&self.tree, &self.input.sources.map);
        let (before, after) = tree[items].split_at(index);
        let next = after
            .iter()
            .map(|&item| tree[item].kind)
            .find(|kind| !matches!(kind, StmtKind::Label(_) | StmtKind::Empty));
        let leaves = matches!(
            next,
            None | Some(StmtKind::Break | StmtKind::Continue | StmtKind::Goto(_) | StmtKind::Return(None))
        );
        let label = tree[after[0]].span.first;
        let length = map.expansion_site(label).0.saturating_sub(map.expansion_site(last).0) as usize;
        let between =
            String::from_utf8_lossy(map.text_from(last).get(..length).unwrap_or_default()).to_ascii_lowercase();
        if leaves || between.contains("fall") && between.contains("thr") || between.contains("no break") {
            return;
        }
        // The `break` belongs where a macro is used, unless one use holds both the statement and the label.
        let written = [self.last_of(before).unwrap_or(last), label];
        let used = written.map(|loc| map.expansion_site(loc));
        let [statement, label] = if used[0] == used[1] { written } else { used };
        report!(self, ImplicitFallthrough, statement, "this statement may fall through")
            .note(label, "into this case; a 'break' may be missing".into());
    }

    /// The cases are in order.
    pub(crate) fn lint_switch(&mut self, value: ExprId, id: SwitchId, loc: Loc) {
        let (switch, ty) = (&self.tree.switches[id], self.tree[self.unconverted(value)].ty);
        let problem = if switch.default.is_some() { Problem::SwitchEnum } else { Problem::Switch };
        if switch.default.is_none() && self.is_possible(Problem::SwitchDefault) {
            report!(self, SwitchDefault, loc, "switch missing default case");
        }
        if self.wants(problem, loc) {
            for name in self.unhandled_enumerators(value, id).unwrap_or_default().into_iter().take(MOST_REPORTED) {
                self.report(
                    problem,
                    loc,
                    format!(
                        "enumeration value '{}' of {} not handled in switch",
                        self.text(name),
                        self.show(ty.unqualified())
                    ),
                );
            }
        }
    }

    /// `None` unless the switch is on an enum.
    pub(super) fn unhandled_enumerators(&self, value: ExprId, id: SwitchId) -> Option<Vec<tabcc_source::Name>> {
        let Kind::Enum(enumeration) = self.tree.types.kind(self.tree[self.unconverted(value)].ty) else { return None };
        let cases = &self.tree.switches[id].cases;
        let is_handled = |value| {
            cases[..cases.partition_point(|case| case.low <= value)].last().is_some_and(|case| value <= case.high)
        };
        let enumerators = self.tree.types.enums[enumeration].enumerators.iter().map(|&symbol| &self.tree[symbol]);
        Some(
            enumerators
                .filter(|symbol| {
                    !symbol.constant.and_then(|constant| self.tree.integer(constant)).is_some_and(is_handled)
                })
                .map(|symbol| symbol.name)
                .collect(),
        )
    }

    pub(crate) fn lint_return(&mut self, value: ExprId) {
        let mut pointer = self.unconverted(value);
        if let ExprKind::Binary(_, base, _) = self.tree[pointer].kind {
            pointer = base;
        }
        let Some(object) = self.addressed_object(pointer).filter(|_| self.tree.types.is_pointer(self.tree[value].ty))
        else {
            return;
        };
        if let ExprKind::Symbol(symbol) | ExprKind::CompoundLiteral(symbol, _) =
            self.tree[self.whole_object(object)].kind
            && let crate::Symbol { name, loc: declared, .. } = self.tree[symbol]
            && self.tree[symbol].is_automatic()
        {
            let what = if name.is_empty() {
                "a compound literal".into()
            } else {
                format!("local variable '{}'", self.text(name))
            };
            let crate::Expr { loc, span, .. } = self.tree[value];
            report!(self, ReturnLocalAddr, loc, "function returns address of {what}")
                .span(span)
                .note(declared, "it ends when the function returns".into());
        }
    }
}
