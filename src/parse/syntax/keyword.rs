//! The keywords, and the dialects that have them.

use crate::Parser;
use tabcc_source::Standard;

/// Those from `Void` to `Attribute` can start a type name, and those up to `StaticAssert` a declaration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Keyword {
    #[default]
    None,
    Void,
    Bool,
    Char,
    Short,
    Int,
    Long,
    Signed,
    Unsigned,
    Int128,
    BitInt,
    Float,
    Double,
    Complex,
    Struct,
    Union,
    Enum,
    Typeof,
    TypeofUnqualified,
    AutoType,
    UnsupportedType,
    Const,
    Volatile,
    Restrict,
    Atomic,
    Alignas,
    Attribute,
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
    ThreadLocal,
    Constexpr,
    Inline,
    Noreturn,
    StaticAssert,
    Extension,
    Asm,
    Label,
    If,
    Else,
    Switch,
    Case,
    Default,
    While,
    Do,
    For,
    Goto,
    Continue,
    Break,
    Return,
    Sizeof,
    Alignof,
    Generic,
    Real,
    Imag,
    True,
    False,
    Nullptr,
    FunctionName,
}

const ALWAYS: &[(Keyword, &str)] = {
    use Keyword::*;
    &[
        (Void, "void"),
        (Bool, "_Bool"),
        (Char, "char"),
        (Short, "short"),
        (Int, "int"),
        (Long, "long"),
        (Signed, "signed __signed __signed__"),
        (Unsigned, "unsigned"),
        (Int128, "__int128"),
        (BitInt, "_BitInt"),
        (Float, "float"),
        (Double, "double"),
        (Complex, "_Complex __complex __complex__"),
        (Struct, "struct"),
        (Union, "union"),
        (Enum, "enum"),
        (Typeof, "__typeof __typeof__"),
        (TypeofUnqualified, "__typeof_unqual __typeof_unqual__"),
        (AutoType, "__auto_type"),
        (UnsupportedType, "_Imaginary _Decimal32 _Decimal64 _Decimal128 _Float16 __fp16 __bf16"),
        (Const, "const __const __const__"),
        (Volatile, "volatile __volatile __volatile__"),
        (Restrict, "__restrict __restrict__"),
        (Atomic, "_Atomic"),
        (Alignas, "_Alignas"),
        (Attribute, "__attribute __attribute__"),
        (Typedef, "typedef"),
        (Extern, "extern"),
        (Static, "static"),
        (Auto, "auto"),
        (Register, "register"),
        (ThreadLocal, "_Thread_local __thread"),
        (Inline, "__inline __inline__"),
        (Noreturn, "_Noreturn"),
        (StaticAssert, "_Static_assert"),
        (Extension, "__extension__"),
        (Asm, "__asm __asm__"),
        (Label, "__label__"),
        (If, "if"),
        (Else, "else"),
        (Switch, "switch"),
        (Case, "case"),
        (Default, "default"),
        (While, "while"),
        (Do, "do"),
        (For, "for"),
        (Goto, "goto"),
        (Continue, "continue"),
        (Break, "break"),
        (Return, "return"),
        (Sizeof, "sizeof"),
        (Alignof, "_Alignof __alignof __alignof__"),
        (Generic, "_Generic"),
        (Real, "__real __real__"),
        (Imag, "__imag __imag__"),
        (FunctionName, "__func__ __FUNCTION__ __PRETTY_FUNCTION__"),
    ]
};

const FROM_C23: &[(Keyword, &str)] = {
    use Keyword::*;
    &[
        (Bool, "bool"),
        (Typeof, "typeof"),
        (TypeofUnqualified, "typeof_unqual"),
        (Alignas, "alignas"),
        (Alignof, "alignof"),
        (ThreadLocal, "thread_local"),
        (Constexpr, "constexpr"),
        (StaticAssert, "static_assert"),
        (True, "true"),
        (False, "false"),
        (Nullptr, "nullptr"),
    ]
};

const FROM_C99: &[(Keyword, &str)] = &[(Keyword::Inline, "inline"), (Keyword::Restrict, "restrict")];
const GNU: &[(Keyword, &str)] = &[(Keyword::Inline, "inline"), (Keyword::Asm, "asm"), (Keyword::Typeof, "typeof")];

impl Parser<'_> {
    pub(crate) fn declare_keywords(&mut self) {
        let standard = self.dialect.standard;
        let lists = [
            (true, ALWAYS),
            (standard >= Standard::C99, FROM_C99),
            (standard >= Standard::C23, FROM_C23),
            (self.dialect.gnu, GNU),
        ];
        for (keyword, spellings) in lists.into_iter().filter(|list| list.0).flat_map(|list| list.1) {
            for spelling in spellings.split(' ') {
                let name = self.intern(spelling);
                self.scopes.entry(name).keyword = *keyword;
            }
        }
    }
}
