//! The text of the macros that the target, the dialect and the command line define.

use crate::{MacroOption, Options};
use tabcc_platform::Target;
use tabcc_source::Standard;

/// Each is `NAME=value` and is defined as `__NAME__`. The compiler answers to gcc 12's extensions.
const COMMON: &str = "STDC=1;STDC_UTF_16=1;STDC_UTF_32=1;STDC_EMBED_NOT_FOUND=0;STDC_EMBED_FOUND=1;STDC_EMBED_EMPTY=2;\
    STDC_IEC_559=1;STDC_ISO_10646=201206L;tabcc=1;GNUC=12;GNUC_MINOR=2;GNUC_PATCHLEVEL=0;VERSION=\"tabcc\";ELF=1;linux=1;\
    gnu_linux=1;unix=1;LP64=1;CHAR_BIT=8;BIGGEST_ALIGNMENT=16;ORDER_LITTLE_ENDIAN=1234;ORDER_BIG_ENDIAN=4321;\
    ORDER_PDP_ENDIAN=3412;BYTE_ORDER=__ORDER_LITTLE_ENDIAN__;FLOAT_WORD_ORDER=__ORDER_LITTLE_ENDIAN__;\
    USER_LABEL_PREFIX=;REGISTER_PREFIX=;FINITE_MATH_ONLY=0;BITINT_MAXWIDTH=128;SIZEOF_SHORT=2;SIZEOF_INT=4;SIZEOF_LONG=8;\
    SIZEOF_LONG_LONG=8;SIZEOF_INT128=16;SIZEOF_POINTER=8;SIZEOF_FLOAT=4;SIZEOF_DOUBLE=8;SIZEOF_LONG_DOUBLE=16;\
    SIZEOF_SIZE_T=8;SIZEOF_PTRDIFF_T=8;SIZEOF_WCHAR_T=4;SIZEOF_WINT_T=4;SCHAR_MAX=0x7f;SHRT_MAX=0x7fff;INT_MAX=0x7fffffff;\
    LONG_MAX=0x7fffffffffffffffL;LONG_LONG_MAX=0x7fffffffffffffffLL;SCHAR_WIDTH=8;SHRT_WIDTH=16;INT_WIDTH=32;LONG_WIDTH=64;\
    LONG_LONG_WIDTH=64;SIZE_WIDTH=64;PTRDIFF_WIDTH=64;INTPTR_WIDTH=64;INTMAX_WIDTH=64;WCHAR_WIDTH=32;WINT_WIDTH=32;WINT_MIN=0U;\
    CHAR16_TYPE=short unsigned int;CHAR32_TYPE=unsigned int;FLT_RADIX=2;FLT_EVAL_METHOD=0;\
    FLT_MANT_DIG=24;FLT_DIG=6;FLT_DECIMAL_DIG=9;FLT_MIN_EXP=(-125);FLT_MAX_EXP=128;FLT_MIN_10_EXP=(-37);FLT_MAX_10_EXP=38;\
    FLT_MAX=0x1.fffffep127F;FLT_MIN=0x1p-126F;FLT_EPSILON=0x1p-23F;FLT_DENORM_MIN=0x1p-149F;\
    DBL_MANT_DIG=53;DBL_DIG=15;DBL_DECIMAL_DIG=17;DBL_MIN_EXP=(-1021);DBL_MAX_EXP=1024;DBL_MIN_10_EXP=(-307);\
    DBL_MAX_10_EXP=308;DBL_MAX=0x1.fffffffffffffp1023;DBL_MIN=0x1p-1022;DBL_EPSILON=0x1p-52;DBL_DENORM_MIN=0x1p-1074;\
    LDBL_MIN_EXP=(-16381);LDBL_MAX_EXP=16384;LDBL_MIN_10_EXP=(-4931);LDBL_MAX_10_EXP=4932;LDBL_MIN=0x1p-16382L;\
    DECIMAL_DIG=__LDBL_DECIMAL_DIG__;FLT_HAS_INFINITY=1;DBL_HAS_INFINITY=1;LDBL_HAS_INFINITY=1;FLT_HAS_QUIET_NAN=1;\
    DBL_HAS_QUIET_NAN=1;LDBL_HAS_QUIET_NAN=1;FLT_HAS_DENORM=1;DBL_HAS_DENORM=1;LDBL_HAS_DENORM=1";

const X86_64: &str = "x86_64=1;amd64=1;WCHAR_TYPE=int;WCHAR_MAX=0x7fffffff;WCHAR_MIN=(-__WCHAR_MAX__ - 1);LDBL_MANT_DIG=64;\
    LDBL_DIG=18;LDBL_DECIMAL_DIG=21;LDBL_MAX=0x1.fffffffffffffffep16383L;LDBL_EPSILON=0x1p-63L;LDBL_DENORM_MIN=0x1p-16445L";

const AARCH64: &str = "aarch64=1;AARCH64EL=1;WCHAR_TYPE=unsigned int;WCHAR_MAX=0xffffffffU;WCHAR_MIN=0U;LDBL_MANT_DIG=113;\
    LDBL_DIG=33;LDBL_DECIMAL_DIG=36;LDBL_MAX=0x1.ffffffffffffffffffffffffffffp16383L;LDBL_EPSILON=0x1p-112L;\
    LDBL_DENORM_MIN=0x1p-16494L";

const UNADORNED: &str = "__linux 1;__unix 1;_LP64 1;__ATOMIC_RELAXED 0;__ATOMIC_CONSUME 1;__ATOMIC_ACQUIRE 2;\
    __ATOMIC_RELEASE 3;__ATOMIC_ACQ_REL 4;__ATOMIC_SEQ_CST 5;__GCC_HAVE_SYNC_COMPARE_AND_SWAP_1 1;\
    __GCC_HAVE_SYNC_COMPARE_AND_SWAP_2 1;__GCC_HAVE_SYNC_COMPARE_AND_SWAP_4 1;__GCC_HAVE_SYNC_COMPARE_AND_SWAP_8 1;\
    __GCC_ATOMIC_INT_LOCK_FREE 2;__GCC_ATOMIC_LONG_LOCK_FREE 2;__GCC_ATOMIC_POINTER_LOCK_FREE 2;\
    __GCC_ATOMIC_BOOL_LOCK_FREE 2;__GCC_ATOMIC_CHAR_LOCK_FREE 2;__GCC_ATOMIC_SHORT_LOCK_FREE 2;\
    __GCC_ATOMIC_LLONG_LOCK_FREE 2;__INT8_C(c) c;__INT16_C(c) c;__INT32_C(c) c;__INT64_C(c) c##L;__INTMAX_C(c) c##L;\
    __UINT8_C(c) c;__UINT16_C(c) c;__UINT32_C(c) c##U;__UINT64_C(c) c##UL;__UINTMAX_C(c) c##UL";

/// A type, its largest value, and the names that musl gives to it.
const INTEGER_TYPES: &[(&str, &str, &str)] = &[
    ("signed char", "0x7f", "INT8 INT_LEAST8 INT_FAST8"),
    ("unsigned char", "0xff", "UINT8 UINT_LEAST8 UINT_FAST8"),
    ("short int", "0x7fff", "INT16 INT_LEAST16"),
    ("short unsigned int", "0xffff", "UINT16 UINT_LEAST16"),
    ("int", "0x7fffffff", "INT32 INT_LEAST32 INT_FAST16 INT_FAST32 SIG_ATOMIC"),
    ("unsigned int", "0xffffffffU", "UINT32 UINT_LEAST32 UINT_FAST16 UINT_FAST32 WINT"),
    ("long int", "0x7fffffffffffffffL", "INT64 INT_LEAST64 INT_FAST64 INTPTR INTMAX PTRDIFF"),
    ("long unsigned int", "0xffffffffffffffffUL", "UINT64 UINT_LEAST64 UINT_FAST64 UINTPTR UINTMAX SIZE"),
];

pub(crate) fn built_in(options: &Options) -> String {
    let dialect = options.dialect;
    let is_x86 = options.target == Target::X86_64;
    let version = match dialect.standard {
        Standard::C89 => "",
        Standard::C99 => "STDC_VERSION=199901L",
        Standard::C11 => "STDC_VERSION=201112L",
        Standard::C17 => "STDC_VERSION=201710L",
        Standard::C23 => "STDC_VERSION=202311L",
    };
    let only_if = |condition: bool, macros| if condition { macros } else { "" };
    let adorned = [
        COMMON,
        if is_x86 { X86_64 } else { AARCH64 },
        if options.assembly { "ASSEMBLER=1" } else { version },
        if options.freestanding { "STDC_HOSTED=0" } else { "STDC_HOSTED=1" },
        if options.gnu89_inline || dialect.standard == Standard::C89 {
            "GNUC_GNU_INLINE=1"
        } else {
            "GNUC_STDC_INLINE=1"
        },
        only_if(!dialect.gnu, "STRICT_ANSI=1"),
        only_if(!options.char_is_signed(), "CHAR_UNSIGNED=1"),
    ];
    let unadorned = [
        UNADORNED,
        if is_x86 { "__x86_64 1;__amd64 1" } else { "__ARM_ARCH 8;__ARM_64BIT_STATE 1;__ARM_ARCH_ISA_A64 1" },
        only_if(dialect.gnu, "linux 1;unix 1"),
    ];
    let mut text = String::with_capacity(10_000);
    let mut define = |parts: &[&str]| {
        text.push_str("#define ");
        parts.iter().for_each(|part| text.push_str(part));
        text.push('\n');
    };
    for (name, value) in adorned.iter().flat_map(|list| list.split(';')).filter_map(|entry| entry.split_once('=')) {
        define(&["__", name, "__ ", value]);
    }
    unadorned.iter().flat_map(|list| list.split_terminator(';')).for_each(|entry| define(&[entry]));
    for (spelling, largest, names) in INTEGER_TYPES {
        for name in names.split(' ') {
            define(&["__", name, "_TYPE__ ", spelling]);
            define(&["__", name, "_MAX__ ", largest]);
        }
    }
    text
}

pub(crate) fn command_line(options: &Options) -> String {
    let macros = options.macros.iter().map(|option| match option {
        MacroOption::Define(text) => {
            let (name, value) = text.split_once('=').unwrap_or((text, "1"));
            format!("#define {name} {}\n\n", value.lines().next().unwrap_or(""))
        }
        MacroOption::Undefine(name) => format!("#undef {name}\n"),
    });
    macros.chain(options.forced_includes.iter().map(|path| format!("#include \"{path}\"\n"))).collect()
}

const DAY: u64 = 86_400;

/// Such as `Jan  9`, and the year.
fn day_and_year(seconds: u64) -> (String, u32) {
    let (mut day, mut month, mut year) = (seconds / DAY, 0, 1970u32);
    loop {
        let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let length = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if day < length || year > 9999 {
            return (format!("{} {:2}", &"JanFebMarAprMayJunJulAugSepOctNovDec"[month * 3..][..3], day + 1), year);
        }
        (day, month, year) = (day - length, (month + 1) % 12, year + u32::from(month == 11));
    }
}

fn time_of_day(seconds: u64) -> String {
    format!("{:02}:{:02}:{:02}", seconds % DAY / 3600, seconds / 60 % 60, seconds % 60)
}

/// `__DATE__`, in UTC.
pub(crate) fn date(now: u64) -> String {
    let (day, year) = day_and_year(now);
    format!("\"{day} {year}\"")
}

/// `__TIME__`, in UTC.
pub(crate) fn time(now: u64) -> String {
    format!("\"{}\"", time_of_day(now))
}

/// `__TIMESTAMP__`, in UTC, for a file that last changed then.
pub(crate) fn timestamp(seconds: u64) -> String {
    let (day, year) = day_and_year(seconds);
    let weekday = &"ThuFriSatSunMonTueWed"[(seconds / DAY % 7) as usize * 3..][..3];
    format!("\"{weekday} {day} {} {year}\"", time_of_day(seconds))
}
