/* IEEE binary128, which is _Float128 and AArch64's long double.
   It obeys the rounding mode and raises the exception flags.
   Every operation unpacks its operands, works on integers, and packs the result with one rounding. */

typedef unsigned __int128 u128;
typedef _Float128 quad;

enum { INVALID = 1, DIVIDED_BY_ZERO = 2, OVERFLOWED = 4, UNDERFLOWED = 8, INEXACT = 16 };
enum { TO_NEAREST, UPWARD, DOWNWARD, TOWARD_ZERO };
enum kind { ZERO, FINITE, INFINITE, QUIET_NAN, SIGNALLING_NAN };

/* A finite number is digits * 2^(exponent - 127), with the top bit of digits set. A NaN's digits are its payload. */
struct number {
    u128 digits;
    int exponent, negative;
    enum kind kind;
};

struct format {
    int fraction_bits, exponent_bits;
};

static const struct format SINGLE = {23, 8}, DOUBLE = {52, 11}, QUAD = {112, 15};

#define TOP ((u128)1 << 127)
#define PUN(to, from, value) (((union { from source; to result; }){value}).result)

/* By arithmetic, because the emulator is faster for a program that has no instruction to read the flags. */
static void raise(unsigned long flags) {
    volatile float zero = 0, one = 1, huge = 0x1p127f, tiny = 0x1p-126f, result;
    if (flags & INVALID) result = zero / zero;
    if (flags & DIVIDED_BY_ZERO) result = one / zero;
    if (flags & OVERFLOWED) result = huge * huge;
    if (flags & UNDERFLOWED) result = tiny * tiny;
    if (flags & INEXACT) result = one + tiny;
    (void)result;
}

#ifdef __x86_64__
/* MXCSR lists downward before upward. */
static int rounding_mode(void) {
    unsigned control;
    __asm__ volatile("stmxcsr %0" : "=m"(control));
    return (control >> 14 & 1) | (control >> 12 & 2);
}
#else
static int rounding_mode(void) {
    unsigned long control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control >> 22 & 3;
}
#endif

/* Shifts right, keeping in the lowest bit whether anything was lost. */
static u128 shift_sticky(u128 x, int count) {
    return count == 0 ? x : count >= 128 ? x != 0 : x >> count | (x << (128 - count) != 0);
}

static inline struct number finite(int negative, u128 digits, int exponent) {
    if (!digits) return (struct number){0, 0, negative, ZERO};
    int zeros = digits >> 64 ? __builtin_clzl(digits >> 64) : 64 + __builtin_clzl(digits);
    return (struct number){digits << zeros, exponent - zeros, negative, FINITE};
}

static inline struct number unpack(u128 bits, struct format format) {
    int limit = (1 << format.exponent_bits) - 1, field = bits >> format.fraction_bits & limit;
    int negative = bits >> (format.fraction_bits + format.exponent_bits);
    u128 fraction = bits << (128 - format.fraction_bits);
    if (field == limit) return (struct number){fraction, 0, negative, !fraction ? INFINITE : fraction & TOP ? QUIET_NAN : SIGNALLING_NAN};
    return field ? (struct number){TOP | fraction >> 1, field - limit / 2, negative, FINITE} : finite(negative, fraction, -(limit / 2));
}

static inline u128 pack(struct number x, struct format format) {
    int limit = (1 << format.exponent_bits) - 1, field = x.exponent + limit / 2;
    u128 sign = (u128)x.negative << (format.fraction_bits + format.exponent_bits);
    u128 infinity = (u128)limit << format.fraction_bits;
    if (x.kind == SIGNALLING_NAN) raise(INVALID);
    if (x.kind >= QUIET_NAN) return sign | infinity | (x.digits | TOP) >> (128 - format.fraction_bits);
    if (x.kind != FINITE) return x.kind == ZERO ? sign : sign | infinity;

    int tiny = field < 1, mode = rounding_mode();
    int away = mode == (x.negative ? DOWNWARD : UPWARD);
    u128 digits = tiny ? shift_sticky(x.digits, 1 - field) : x.digits;
    u128 lost = digits << (format.fraction_bits + 1);
    /* The leading digit adds one to the exponent field, and so does a carry out of the fraction. */
    u128 bits = ((u128)(tiny ? 0 : field - 1) << format.fraction_bits) + (digits >> (127 - format.fraction_bits));
    bits += mode == TO_NEAREST ? lost > TOP || (lost == TOP && bits & 1) : lost && away;
    if (field >= limit || bits >= infinity) {
        raise(OVERFLOWED | INEXACT);
        return sign | (mode == TO_NEAREST || away ? infinity : infinity - 1);
    }
    if (lost) raise(tiny ? UNDERFLOWED | INEXACT : INEXACT);
    return sign | bits;
}

static struct number from_quad(quad x) { return unpack(PUN(u128, quad, x), QUAD); }
static quad to_quad(struct number x) { return PUN(quad, u128, pack(x, QUAD)); }

static quad special(int negative, enum kind kind) { return to_quad((struct number){0, 0, negative, kind}); }
static quad invalid(void) { return special(0, SIGNALLING_NAN); }
static int has_nan(struct number a, struct number b) { return a.kind >= QUIET_NAN || b.kind >= QUIET_NAN; }
static quad pass_nan(struct number a, struct number b) { return to_quad(a.kind >= b.kind ? a : b); }

static int is_smaller(struct number a, struct number b) {
    return a.kind != b.kind ? a.kind < b.kind : a.exponent != b.exponent ? a.exponent < b.exponent : a.digits < b.digits;
}

static quad add(quad x, quad y, int subtract) {
    struct number a = from_quad(x), b = from_quad(y);
    if (has_nan(a, b)) return pass_nan(a, b);
    b.negative ^= subtract;
    if (is_smaller(a, b)) {
        struct number larger = b;
        b = a, a = larger;
    }
    int opposed = a.negative != b.negative;
    if (opposed && !is_smaller(b, a)) return a.kind == INFINITE ? invalid() : special(rounding_mode() == DOWNWARD, ZERO);
    if (a.kind == INFINITE || b.kind == ZERO) return to_quad(a);
    u128 large = a.digits >> 1, small = shift_sticky(b.digits, 1 + a.exponent - b.exponent);
    return to_quad(finite(a.negative, opposed ? large - small : large + small, a.exponent + 1));
}

quad __addtf3(quad x, quad y) { return add(x, y, 0); }
quad __subtf3(quad x, quad y) { return add(x, y, 1); }
quad __negtf2(quad x) { return PUN(quad, u128, PUN(u128, quad, x) ^ TOP); }

quad __multf3(quad x, quad y) {
    struct number a = from_quad(x), b = from_quad(y);
    int negative = a.negative != b.negative;
    if (has_nan(a, b)) return pass_nan(a, b);
    if (a.kind == INFINITE || b.kind == INFINITE) return a.kind == ZERO || b.kind == ZERO ? invalid() : special(negative, INFINITE);
    unsigned long a_high = a.digits >> 64, a_low = a.digits, b_high = b.digits >> 64, b_low = b.digits;
    u128 low = (u128)a_low * b_low;
    u128 first = (u128)a_high * b_low + (low >> 64), second = (u128)a_low * b_high + (unsigned long)first;
    u128 high = (u128)a_high * b_high + (first >> 64) + (second >> 64);
    return to_quad(finite(negative, high | ((unsigned long)(second | low) != 0), a.exponent + b.exponent + 1));
}

quad __divtf3(quad x, quad y) {
    struct number a = from_quad(x), b = from_quad(y);
    int negative = a.negative != b.negative;
    if (has_nan(a, b)) return pass_nan(a, b);
    if (a.kind == b.kind && a.kind != FINITE) return invalid();
    if (a.kind == FINITE && b.kind == ZERO) raise(DIVIDED_BY_ZERO);
    if (a.kind != b.kind) return special(negative, a.kind > b.kind ? INFINITE : ZERO);
    u128 remainder = a.digits >> 1, divisor = b.digits >> 1, quotient = 0;
    for (int bit = 0; bit < 117; bit++, remainder <<= 1) {
        quotient <<= 1;
        if (remainder >= divisor) remainder -= divisor, quotient |= 1;
    }
    return to_quad(finite(negative, quotient | (remainder != 0), a.exponent - b.exponent + 11));
}

/* Gives the sign of x - y, or `unordered`. Only the tests for equality let a quiet NaN pass. */
static int compare(quad x, quad y, int unordered, enum kind offending) {
    struct number a = from_quad(x), b = from_quad(y);
    if (a.kind >= offending || b.kind >= offending) raise(INVALID);
    if (has_nan(a, b)) return unordered;
    if (a.kind == ZERO && b.kind == ZERO) return 0;
    int order = a.negative != b.negative ? 1 : is_smaller(b, a) - is_smaller(a, b);
    return a.negative ? -order : order;
}

int __eqtf2(quad x, quad y) { return compare(x, y, 1, SIGNALLING_NAN); }
int __netf2(quad x, quad y) { return compare(x, y, 1, SIGNALLING_NAN); }
int __lttf2(quad x, quad y) { return compare(x, y, 1, QUIET_NAN); }
int __letf2(quad x, quad y) { return compare(x, y, 1, QUIET_NAN); }
int __gttf2(quad x, quad y) { return compare(x, y, -1, QUIET_NAN); }
int __getf2(quad x, quad y) { return compare(x, y, -1, QUIET_NAN); }
int __unordtf2(quad x, quad y) { return compare(x, y, 2, SIGNALLING_NAN) == 2; }

quad __extendsftf2(float x) { return to_quad(unpack(PUN(unsigned, float, x), SINGLE)); }
quad __extenddftf2(double x) { return to_quad(unpack(PUN(unsigned long, double, x), DOUBLE)); }
float __trunctfsf2(quad x) { return PUN(float, unsigned, pack(from_quad(x), SINGLE)); }
double __trunctfdf2(quad x) { return PUN(double, unsigned long, pack(from_quad(x), DOUBLE)); }

#ifdef __x86_64__
/* The x87's format spells out the leading digit, which is set whenever the exponent field is not zero. */
static const struct format EXTENDED = {63, 15};
#define FRACTION(bits) ((unsigned long)(bits) << 1 >> 1)

quad __extendxftf2(long double x) {
    u128 bits = PUN(u128, long double, x);
    return to_quad(unpack((u128)(unsigned short)(bits >> 64) << 63 | FRACTION(bits), EXTENDED));
}

long double __trunctfxf2(quad x) {
    u128 bits = pack(from_quad(x), EXTENDED);
    return PUN(long double, u128, bits >> 63 << 64 | (u128)((bits >> 63 & 0x7fff) != 0) << 63 | FRACTION(bits));
}
#endif

quad __floatuntitf(u128 x) { return to_quad(finite(0, x, 127)); }
quad __floattitf(__int128 x) { return to_quad(finite(x < 0, x < 0 ? -(u128)x : (u128)x, 127)); }
quad __floatsitf(int x) { return __floattitf(x); }
quad __floatditf(long x) { return __floattitf(x); }
quad __floatunsitf(unsigned x) { return __floatuntitf(x); }
quad __floatunditf(unsigned long x) { return __floatuntitf(x); }

/* Truncates, and saturates as the processor's own conversions do. */
static u128 to_integer(quad x, int width, int is_signed) {
    struct number a = from_quad(x);
    if (a.kind == ZERO) return 0;
    u128 largest = ~(u128)0 >> (128 - width + is_signed), bound = !a.negative ? largest : is_signed ? largest + 1 : 0;
    int fits = a.kind == FINITE && a.exponent < 128;
    u128 whole = fits && a.exponent >= 0 ? a.digits >> (127 - a.exponent) : 0;
    if (!fits || whole > bound) {
        raise(INVALID);
        whole = bound;
    } else if (a.exponent < 0 || whole << (127 - a.exponent) != a.digits) {
        raise(INEXACT);
    }
    return a.negative ? -whole : whole;
}

int __fixtfsi(quad x) { return to_integer(x, 32, 1); }
long __fixtfdi(quad x) { return to_integer(x, 64, 1); }
__int128 __fixtfti(quad x) { return to_integer(x, 128, 1); }
unsigned __fixunstfsi(quad x) { return to_integer(x, 32, 0); }
unsigned long __fixunstfdi(quad x) { return to_integer(x, 64, 0); }
u128 __fixunstfti(quad x) { return to_integer(x, 128, 0); }
