//! The C library functions that the compiler knows: for `__builtin_` names, and for calls with no declaration.

use crate::{CONST, Linkage, List, Parameter, Parser, Signature, SymbolId, SymbolKind, Type};
use tabcc_source::{Loc, Name};

/// Names, then their result and parameters as letters that `letter_type` reads. A `.` stands for `...`.
const FUNCTIONS: &[(&str, &str)] = &[
    ("abort", "v"),
    ("exit _exit _Exit", "vi"),
    ("malloc alloca", "pz"),
    ("calloc aligned_alloc", "pzz"),
    ("realloc", "ppz"),
    ("free", "vp"),
    ("__clear_cache", "vpp"),
    ("_setjmp", "ip"),
    ("_longjmp", "vpi"),
    ("abs putchar toupper tolower ffs isalnum isalpha isdigit islower isprint isspace isupper isxdigit", "ii"),
    ("labs imaxabs", "ll"),
    ("llabs", "qq"),
    ("memcpy memmove mempcpy", "ppPz"),
    ("memset", "ppiz"),
    ("memcmp bcmp", "iPPz"),
    ("memchr", "pPiz"),
    ("bzero", "vpz"),
    ("bcopy", "vPpz"),
    ("strlen", "zS"),
    ("strnlen", "zSz"),
    ("strcpy stpcpy strcat", "ssS"),
    ("strncpy stpncpy strncat", "ssSz"),
    ("strcmp strcasecmp", "iSS"),
    ("strncmp strncasecmp", "iSSz"),
    ("strchr strrchr index rindex", "sSi"),
    ("strstr strpbrk", "sSS"),
    ("strspn strcspn", "zSS"),
    ("strdup", "sS"),
    ("strndup", "sSz"),
    ("puts", "iS"),
    ("fputs", "iSp"),
    ("fputc putc", "iip"),
    ("fwrite", "zPzzp"),
    ("printf scanf", "iS."),
    ("sprintf", "isS."),
    ("snprintf", "iszS."),
    ("fprintf fscanf", "ipS."),
    ("sscanf", "iSS."),
    ("vprintf", "iSV"),
    ("vsprintf", "isSV"),
    ("vsnprintf", "iszSV"),
    ("vfprintf", "ipSV"),
];

/// Each also has `float` and `long double` forms, which change the letters `d` and `c`.
const MATH: &[(&str, &str)] = &[
    (
        "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor lgamma log log10 log1p log2 \
      logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc",
        "dd",
    ),
    ("atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder", "ddd"),
    ("fma", "dddd"),
    ("ldexp scalbn", "ddi"),
    ("frexp modf", "ddp"),
    ("ilogb", "id"),
    ("lrint lround", "ld"),
    ("llrint llround", "qd"),
    ("cabs carg creal cimag", "dc"),
    ("conj cexp clog csqrt csin ccos cproj", "cc"),
    ("cpow", "ccc"),
];

/// The letters of a function's type, and the floating type that `d` stands for.
pub(crate) fn letters(name: &str) -> Option<(&'static str, Type)> {
    let find = |table: &[(&str, &'static str)], name: &str| {
        table.iter().find(|entry| entry.0.split(' ').any(|known| known == name)).map(|entry| entry.1)
    };
    let forms = [("", Type::DOUBLE), ("f", Type::FLOAT), ("l", Type::LONG_DOUBLE)];
    let math = || {
        forms.into_iter().find_map(|(suffix, ty)| {
            Some((find(MATH, name.strip_suffix(suffix).filter(|stem| !stem.is_empty())?)?, ty))
        })
    };
    find(FUNCTIONS, name).map(|letters| (letters, Type::DOUBLE)).or_else(math)
}

impl Parser<'_> {
    pub(crate) fn is_library_function(&self, name: Name) -> bool {
        letters(self.text(name)).is_some()
    }

    fn letter_type(&mut self, letter: u8, float: Type) -> Type {
        let types = &mut self.tree.types;
        match letter {
            b'i' => Type::INT,
            b'l' => Type::LONG,
            b'q' => Type::LONG_LONG,
            b'z' => Type::UNSIGNED_LONG,
            b'd' => float,
            b'c' => types.add(crate::Kind::Complex(float)),
            b'p' => Type::VOID_POINTER,
            b'P' => types.pointer_to(Type::VOID.with(CONST)),
            b's' => types.pointer_to(Type::CHAR),
            b'S' => types.pointer_to(Type::CHAR.with(CONST)),
            b'V' if types.is_array(types.va_list) => Type::VOID_POINTER,
            b'V' => types.va_list,
            _ => Type::VOID,
        }
    }

    pub(crate) fn library_type(&mut self, name: &str) -> Option<Type> {
        let (letters, float) = letters(name)?;
        let types: Vec<Type> =
            letters.trim_end_matches('.').bytes().map(|letter| self.letter_type(letter, float)).collect();
        let parameters = types[1..].iter().map(|&ty| Parameter { ty, symbol: None, loc: Loc::NONE });
        let parameters = List::append(&mut self.tree.types.parameters, parameters);
        Some(self.tree.types.function(Signature {
            result: types[0],
            parameters,
            is_variadic: letters.ends_with('.'),
            has_prototype: true,
        }))
    }

    /// Declares a function that the program has not.
    pub(crate) fn implicit_function(&mut self, name: Name, ty: Type, loc: Loc) -> SymbolId {
        let symbol = self.add_symbol(SymbolKind::Function, name, ty, loc);
        (self.tree[symbol].linkage, self.tree[symbol].is_implicit) = (Linkage::External, true);
        symbol
    }
}
