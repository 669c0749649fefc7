//! Preprocessing tokens.

use tabcc_source::{Loc, Name, Names};

macro_rules! token_kinds {
    ($($(#[$doc:meta])* $word:ident,)* ; $($punctuator:ident $spelling:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum TokenKind { $($(#[$doc])* $word,)* $($punctuator,)* }

        impl TokenKind {
            /// A punctuator's spelling. Other kinds give "".
            pub fn spelling(self) -> &'static str {
                match self {
                    $(TokenKind::$punctuator => $spelling,)*
                    _ => "",
                }
            }
        }
    };
}

token_kinds! {
    Identifier,
    /// An identifier that the parser has recognised. The preprocessor makes none.
    Keyword,
    Number,
    Character,
    String,
    /// `<stdio.h>`, where a directive expects one.
    HeaderName,
    /// A stray character, or a quote that is never closed.
    Other,
    /// A whole `#pragma`; the name is the text after that word.
    Pragma,
    /// The end of the input, or of an isolated run such as a macro's argument.
    End,
    /// In a macro's body, a parameter; the name is its index.
    Parameter,
    /// Marks where the named macro's expansion ends.
    EndOfMacro,
    /// An empty argument next to `##`.
    Placemarker,
    ;
    LeftParen "(" RightParen ")" LeftBracket "[" RightBracket "]" LeftBrace "{" RightBrace "}"
    Dot "." Arrow "->" Ellipsis "..." Comma "," Colon ":" Semicolon ";" Question "?" Hash "#" HashHash "##"
    PlusPlus "++" MinusMinus "--" Tilde "~" Bang "!"
    Star "*" Slash "/" Percent "%" Plus "+" Minus "-" ShiftLeft "<<" ShiftRight ">>"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" EqualEqual "==" BangEqual "!="
    Amp "&" Caret "^" Pipe "|" AmpAmp "&&" PipePipe "||"
    Equal "=" StarEqual "*=" SlashEqual "/=" PercentEqual "%=" PlusEqual "+=" MinusEqual "-="
    ShiftLeftEqual "<<=" ShiftRightEqual ">>=" AmpEqual "&=" CaretEqual "^=" PipeEqual "|="
}

impl TokenKind {
    /// The kind in a word, with all punctuators alike.
    pub fn class(self) -> &'static str {
        match self {
            TokenKind::Identifier => "identifier",
            TokenKind::Number => "number",
            TokenKind::Character => "character",
            TokenKind::String => "string",
            TokenKind::Pragma => "pragma",
            TokenKind::Other => "other",
            _ => "punctuator",
        }
    }

    /// How tightly a binary operator binds, from 1 for `||` to 10 for `*`. Other kinds give 0.
    #[inline]
    pub fn precedence(self) -> u8 {
        use TokenKind::*;
        match self {
            Star | Slash | Percent => 10,
            Plus | Minus => 9,
            ShiftLeft | ShiftRight => 8,
            Less | Greater | LessEqual | GreaterEqual => 7,
            EqualEqual | BangEqual => 6,
            Amp => 5,
            Caret => 4,
            Pipe => 3,
            AmpAmp => 2,
            PipePipe => 1,
            _ => 0,
        }
    }
}

pub(crate) const SPACE_BEFORE: u8 = 1;
pub(crate) const LINE_START: u8 = 2;
pub(crate) const SPACING: u8 = SPACE_BEFORE | LINE_START;
/// The name of a macro, met during that macro's own expansion (C17 6.10.3.4).
pub(crate) const NEVER_EXPAND: u8 = 4;
/// In a macro's body, the left operand of `##`.
pub(crate) const PASTE_LEFT: u8 = 8;
/// In a macro's body, the operand of `#`.
pub(crate) const STRINGIFY: u8 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Token {
    pub kind: TokenKind,
    pub(crate) flags: u8,
    /// The spelling. It is empty for a punctuator, unless that is a digraph.
    pub name: Name,
    pub loc: Loc,
}

impl Token {
    #[inline]
    pub fn new(kind: TokenKind, name: Name, loc: Loc) -> Token {
        Token { kind, flags: 0, name, loc }
    }

    #[inline]
    pub(crate) fn end(loc: Loc) -> Token {
        Token { kind: TokenKind::End, flags: LINE_START, name: Name::EMPTY, loc }
    }

    #[inline]
    pub(crate) fn has(self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    #[inline]
    pub fn starts_line(self) -> bool {
        self.has(LINE_START)
    }

    pub fn spelling(self, names: &Names) -> &[u8] {
        if self.name.is_empty() { self.kind.spelling().as_bytes() } else { names.bytes(self.name) }
    }

    /// The spelling, for a message.
    pub fn text(self, names: &Names) -> String {
        String::from_utf8_lossy(self.spelling(names)).into()
    }
}

/// Spells tokens with one space wherever the source had any.
pub(crate) fn join(tokens: &[Token], names: &Names) -> Vec<u8> {
    let mut text = Vec::new();
    for token in tokens {
        if token.has(SPACING) && !text.is_empty() {
            text.push(b' ');
        }
        text.extend_from_slice(token.spelling(names));
    }
    text
}
