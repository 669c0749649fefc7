//! The pragmas that concern the preprocessor and diagnostics. The rest go to the parser, or to `-E`'s output.

use crate::{Preprocessor, Token, TokenKind, report};
use tabcc_source::{Level, Loc};

impl Preprocessor<'_> {
    pub(crate) fn pragma(&mut self, text: &[u8], loc: Loc) {
        let line = String::from_utf8_lossy(text);
        let words: Vec<&str> = line.split([' ', '(', ')', '"']).filter(|word| !word.is_empty()).collect();
        let quoted = line.split('"').nth(1).unwrap_or("");
        let sources = &mut *self.sources;
        match words[..] {
            ["once"] => return self.include_only_once(),
            ["push_macro", name] => {
                let name = sources.names.intern_str(name);
                return self.macros.saved.push((name, self.macros.get(name)));
            }
            ["pop_macro", name] => {
                let name = sources.names.intern_str(name);
                if let Some(index) = self.macros.saved.iter().rposition(|saved| saved.0 == name) {
                    let (_, definition) = self.macros.saved.remove(index);
                    self.macros.set(name, definition);
                }
                return;
            }
            ["GCC", "system_header"] => {
                if let Some(next) = self.next_line(loc)
                    && let Some(newline) = self.sources.map.position(Loc(next.0 - 1))
                {
                    self.mark_line(next, newline.line + 1, newline.file.into(), true);
                }
                return;
            }
            ["GCC", "error", ..] => _ = report!(self, ErrorDirective, loc, "{quoted}"),
            ["GCC", "warning", ..] => _ = report!(self, Cpp, loc, "{quoted}"),
            ["GCC" | "clang", "diagnostic", ref action @ ..] => match action {
                ["push"] => sources.warnings.push(),
                ["pop"] => sources.warnings.pop(loc, &sources.map),
                ["ignored", option] => sources.warnings.set_from(loc, option, Level::Ignored, &sources.map),
                ["warning", option] => sources.warnings.set_from(loc, option, Level::Warning, &sources.map),
                ["error", option] => sources.warnings.set_from(loc, option, Level::Error, &sources.map),
                _ => _ = report!(self, Pragmas, loc, "expected push, pop, or ignored, warning or error with an option"),
            },
            _ => {}
        }
        self.pending.push(Token::new(TokenKind::Pragma, self.sources.names.intern(text), loc));
    }
}
