//! A macro's expansion, one replacement at a time.
//!
//! The expander only records what it replaced with what. The text between two steps is rebuilt here, by making
//! each replacement in turn in a copy of the tokens.

use crate::define::{Form, Macro, Special};
use crate::token::{SPACING, join};
use crate::{Preprocessor, Token, TokenKind};
use tabcc_source::{Loc, Name, Span};

/// Limits on the replacements that are recorded, on the steps of one use, and on the tokens of one step.
const MOST_REPLACEMENTS: usize = 20_000;
const MOST_STEPS: usize = 100;
const MOST_TOKENS: usize = 1000;

/// `before + old + after` becomes `before + new + after`.
pub struct MacroStep {
    pub name: Name,
    /// Where the macro is defined. A built-in one has no place.
    pub definition: Loc,
    pub before: Vec<u8>,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    pub after: Vec<u8>,
}

/// A macro as it is written in a file, and all the replacements that follow from it.
pub struct MacroUse {
    pub span: Span,
    pub steps: Vec<MacroStep>,
    /// Whether a limit ended the steps early.
    pub is_cut: bool,
}

pub(crate) struct Replacement {
    /// The use that it belongs to.
    outermost: Loc,
    is_in_argument: bool,
    definition: Loc,
    site: Span,
    /// The name, with any arguments as they were written.
    call: Vec<Token>,
    result: Vec<Token>,
}

impl Special {
    pub(crate) fn takes_no_operand(self) -> bool {
        use Special::*;
        matches!(self, File | FileName | BaseFile | Line | Counter | IncludeLevel | Date | Time)
    }
}

impl Preprocessor<'_> {
    /// Notes that `name` has been replaced by what is pending above the first `unreplaced` tokens.
    #[inline(never)]
    pub(crate) fn record(
        &mut self,
        name: Token,
        definition: &Macro,
        arguments: &[&[Token]],
        site: Span,
        unreplaced: usize,
    ) {
        let (outermost, is_in_argument) = (self.expansion.outermost.0, self.expansion.argument_depth > 0);
        let Some(trace) = self.trace.as_mut().filter(|trace| trace.len() < MOST_REPLACEMENTS) else { return };
        if self.expansion.is_in_condition || self.sources.map.is_system(outermost) {
            return;
        }
        let punctuator = |kind| Token::new(kind, Name::EMPTY, Loc::NONE);
        let mut call = vec![name];
        if let Form::Function { is_variadic } = definition.form {
            let given = arguments.len()
                - usize::from(is_variadic && arguments.len() > 1 && arguments[arguments.len() - 1].is_empty());
            for (index, argument) in arguments[..given].iter().enumerate() {
                call.push(punctuator(if index == 0 { TokenKind::LeftParen } else { TokenKind::Comma }));
                call.extend(argument.iter().take(MOST_TOKENS));
            }
            call.push(punctuator(TokenKind::RightParen));
        }
        let made = self.pending.get(unreplaced..).unwrap_or_default().iter().rev();
        let result = made.filter(|token| token.kind != TokenKind::EndOfMacro).take(MOST_TOKENS + 1).copied().collect();
        trace.push(Replacement { outermost, is_in_argument, definition: definition.loc, site, call, result });
    }

    /// Reads the whole input, and gives each use of a macro outside the system headers and `#if`.
    #[inline(never)]
    pub fn macro_uses(&mut self) -> Vec<MacroUse> {
        self.trace = Some(Vec::new());
        self.finish();
        let trace = self.trace.take().unwrap_or_default();
        let mut uses: Vec<_> = trace
            .chunk_by(|a, b| a.outermost == b.outermost)
            .filter_map(|replacements| self.replay(replacements))
            .collect();
        if let Some(last) = uses.last_mut() {
            last.is_cut |= trace.len() == MOST_REPLACEMENTS;
        }
        uses
    }

    fn replay(&self, replacements: &[Replacement]) -> Option<MacroUse> {
        // A macro's arguments are expanded before the macro itself is replaced.
        let first = replacements.iter().find(|replacement| !replacement.is_in_argument)?;
        let (mut tokens, mut span, mut steps) = (first.call.clone(), first.site, Vec::new());
        // A replacement that ends with a macro's name takes its arguments from the text after the use.
        for later in replacements.iter().filter(|later| !later.is_in_argument && !later.site.last.is_in_macro()) {
            if later.site.last > span.last {
                span.last = later.site.last;
                tokens.extend(&later.call[1..]);
            }
        }
        for replacement in replacements.iter().take(MOST_STEPS) {
            let Some(old) = find_call(&tokens, &replacement.call).filter(|_| tokens.len() <= MOST_TOKENS) else {
                break;
            };
            if replacement.result.len() > MOST_TOKENS {
                break;
            }
            let spell = |tokens: &[Token]| join(tokens, &self.sources.names);
            let spacing = tokens[old.start].flags & SPACING;
            let gap = |index: usize| {
                let is_spaced = index > 0 && tokens.get(index).is_some_and(|token| token.has(SPACING));
                if is_spaced { b" ".to_vec() } else { Vec::new() }
            };
            steps.push(MacroStep {
                name: replacement.call[0].name,
                definition: replacement.definition,
                before: [spell(&tokens[..old.start]), gap(old.start)].concat(),
                old: spell(&tokens[old.clone()]),
                new: spell(&replacement.result),
                after: [gap(old.end), spell(&tokens[old.end..])].concat(),
            });
            tokens.splice(old.clone(), replacement.result.iter().copied());
            if !replacement.result.is_empty() {
                tokens[old.start].flags = tokens[old.start].flags & !SPACING | spacing;
            }
        }
        Some(MacroUse { span, is_cut: steps.len() < replacements.len(), steps })
    }
}

/// The first place where the call's own name token stands, through its closing parenthesis if it has one.
fn find_call(tokens: &[Token], call: &[Token]) -> Option<std::ops::Range<usize>> {
    let has_arguments = call.len() > 1;
    let start = (0..tokens.len()).find(|&index| {
        (tokens[index].loc, tokens[index].name) == (call[0].loc, call[0].name)
            && (!has_arguments || tokens.get(index + 1).is_some_and(|next| next.kind == TokenKind::LeftParen))
    })?;
    let length = if has_arguments { crate::directive::parenthesized(&tokens[start + 1..])?.0.len() + 2 } else { 0 };
    Some(start..start + 1 + length)
}
