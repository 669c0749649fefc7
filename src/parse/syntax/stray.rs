//! Characters that are no part of C, most of them pasted from a word processor or a slide.

use crate::{Parser, report};
use tabcc_preprocess::Token;

/// What a pasted character is called, and the ASCII that it stands in for.
fn look_alike(character: char) -> Option<(&'static str, &'static str)> {
    Some(match character {
        '“' | '”' | '„' => ("a curly quote", "\""),
        '‘' | '’' | '´' | '`' => ("a curly quote", "'"),
        '–' | '—' | '−' | '‐' | '‑' => ("a typographic dash", "-"),
        '\u{a0}' | '\u{202f}' => ("a no-break space", " "),
        '\u{2000}'..='\u{200a}' | '\u{3000}' => ("a typographic space", " "),
        '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{ad}' => {
            ("an invisible character", "")
        }
        '×' | '∗' => ("a multiplication sign", "*"),
        '÷' => ("a division sign", "/"),
        '≤' => ("a mathematical sign", "<="),
        '≥' => ("a mathematical sign", ">="),
        '≠' => ("a mathematical sign", "!="),
        '→' => ("an arrow", "->"),
        '…' => ("an ellipsis", "..."),
        '\u{37e}' => ("a Greek question mark", ";"),
        '；' => ("a full-width character", ";"),
        '，' => ("a full-width character", ","),
        '（' => ("a full-width character", "("),
        '）' => ("a full-width character", ")"),
        _ => return None,
    })
}

impl Parser<'_> {
    /// Reports a character that is no token, and says whether the parser can do without it.
    pub(super) fn stray(&mut self, token: Token) -> bool {
        let bytes = self.input.sources.names.bytes(token.name);
        let text = String::from_utf8_lossy(bytes).into_owned();
        let Some(first) = text.trim_start_matches(['L', 'u', 'U', '8']).chars().next() else { return false };
        if let Some((description, meant)) = look_alike(first) {
            let code = first as u32;
            let diagnostic = match meant {
                "" => {
                    report!(self, StrayCharacter, token.loc, "stray {description} (U+{code:04X}) in program; delete it")
                }
                " " => report!(
                    self,
                    StrayCharacter,
                    token.loc,
                    "{description} (U+{code:04X}) is not a space in C; type an ordinary one"
                ),
                _ => report!(
                    self,
                    StrayCharacter,
                    token.loc,
                    "'{first}' (U+{code:04X}) is {description}; C needs {meant} here"
                ),
            };
            let fixed: String = text
                .chars()
                .map(|part| look_alike(part).filter(|found| found.1 == meant).map_or(part.into(), |_| meant.to_owned()))
                .collect();
            diagnostic.replace(token.loc, text.len(), &fixed);
            return meant.trim().is_empty();
        }
        match first {
            '"' | '\'' => {
                let diagnostic = report!(self, Unterminated, token.loc, "missing terminating {first} character");
                if text.contains(['”', '“', '’']) {
                    diagnostic.advise("a curly quote cannot close it");
                }
            }
            char::REPLACEMENT_CHARACTER => {
                let byte = bytes[0];
                report!(self, StrayCharacter, token.loc, "stray '\\{byte:o}' in program")
                    .advise("the file is not saved as UTF-8");
            }
            _ if first.is_control() => {
                _ = report!(self, StrayCharacter, token.loc, "stray '\\{:o}' in program", first as u32)
            }
            _ => _ = report!(self, StrayCharacter, token.loc, "stray '{first}' in program"),
        }
        false
    }
}
