//! GNU `asm`, as a statement and at file scope.

use super::keyword::Keyword;
use crate::{Asm, AsmOperand, Parsed, Parser, StmtKind, report};
use tabcc_preprocess::TokenKind::{self, Colon, Comma, LeftBracket, LeftParen, RightBracket, RightParen};
use tabcc_source::Name;

impl Parser<'_> {
    pub(super) fn file_asm(&mut self) -> Parsed<()> {
        let loc = self.advance();
        self.expect(LeftParen)?;
        let text = self.string_text()?;
        self.tree.file_asm.push((loc, text));
        self.expect(RightParen)?;
        self.expect(TokenKind::Semicolon)
    }

    pub(super) fn asm_statement(&mut self) -> Parsed<StmtKind> {
        self.advance();
        let mut asm = Asm::default();
        while matches!(self.token.keyword, Keyword::Volatile | Keyword::Inline | Keyword::Goto) {
            asm.is_volatile |= self.token.keyword != Keyword::Inline;
            self.advance();
        }
        let open = self.token.loc;
        self.expect(LeftParen)?;
        asm.template = self.string_text()?;
        for section in 0..4 {
            if !self.accept(Colon) {
                break;
            }
            asm.is_extended = true;
            let mut has_more = !self.at(Colon) && !self.at(RightParen);
            while has_more {
                match section {
                    0 => asm.outputs.push(self.asm_operand(true)?),
                    1 => asm.inputs.push(self.asm_operand(false)?),
                    2 => asm.clobbers.push(self.string_text()?),
                    _ => asm.labels.push(self.label_reference()?),
                }
                has_more = self.accept(Comma);
            }
        }
        self.close(RightParen, open)?;
        asm.is_volatile |= asm.outputs.is_empty();
        Ok(StmtKind::Asm(self.tree.asms.add(asm)))
    }

    fn asm_operand(&mut self, is_output: bool) -> Parsed<AsmOperand> {
        let mut name = Name::EMPTY;
        if self.accept(LeftBracket) {
            name = self.identifier()?.0;
            self.expect(RightBracket)?;
        }
        let loc = self.token.loc;
        let constraint = self.string_text()?;
        self.expect(LeftParen)?;
        let mut value = self.expression()?;
        self.expect(RightParen)?;
        if is_output != constraint.starts_with(['=', '+']) {
            report!(self, Assembly, loc, "only an output's constraint starts with '=' or '+', and it must");
        }
        if is_output {
            if !self.tree.types.is_array(self.tree[value].ty) {
                self.check_modifiable(value, loc, "asm output");
            }
        } else if !constraint.chars().all(|letter| "moQV".contains(letter)) {
            value = self.value(value);
        }
        Ok(AsmOperand { name, constraint, value })
    }
}
