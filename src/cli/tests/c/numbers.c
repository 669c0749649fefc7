#include "check.h"
#include <complex.h>
#include <limits.h>
#include <math.h>

typedef unsigned __int128 u128;
#define OPAQUE(value) ({ volatile __auto_type copy = (value); copy; })

static const double _Complex folded = (1 + 2 * I) * (3 - I) / 2;

int main(void) {
    u128 big = OPAQUE((u128)0x123456789abcdef0 << 64 | 0xfedcba9876543210);
    for (int count = 0; count < 128; count++) {
        u128 power = (u128)1 << count;
        CHECK(big >> count == big / power && big << count == big * power && (__int128)-power >> count == -1);
    }
    CHECK((double)OPAQUE((u128)1 << 100) == 0x1p100 && (__int128)OPAQUE(-0x1p90f) == -((__int128)1 << 90));

    __int128 signed_result, least = (u128)1 << 127;
    u128 unsigned_result;
    CHECK(__builtin_add_overflow(OPAQUE(least), -1, &signed_result) && !__builtin_sub_overflow(0, OPAQUE(least), &unsigned_result));
    CHECK(__builtin_mul_overflow(OPAQUE(least), -1, &signed_result) && !__builtin_mul_overflow(OPAQUE(least), -1, &unsigned_result));
    CHECK(__builtin_mul_overflow(big, big, &unsigned_result) && !__builtin_mul_overflow(big, 0, &signed_result));
    CHECK(__builtin_mul_overflow(OPAQUE(ULONG_MAX), ULONG_MAX, &signed_result) && __builtin_add_overflow_p(OPAQUE(INT_MAX), 1, 0));

    CHECK(__builtin_popcountl(OPAQUE(-2L)) == 63 && __builtin_clz(OPAQUE(1)) == 31 && __builtin_ffs(OPAQUE(0)) == 0);
    CHECK(__builtin_clrsb(OPAQUE(-1)) == 31 && __builtin_parity(OPAQUE(7)) && __builtin_bswap16(OPAQUE(0x1234)) == 0x3412);

    double _Complex z = OPAQUE(1 + 2 * I);
    CHECK(z * (3 - I) / 2 == folded && creal(folded) == 2.5 && ~z == 1 - 2 * I && 5 / z == conj(z) && cabs(3 + 4 * I) == 5);
    CHECK(cimag(OPAQUE(CMPLX(1, 0)) + INFINITY) == 0 && isinf(creal(OPAQUE(CMPLX(INFINITY, NAN)) * z)));
    long double _Complex wide = z;
    int _Complex whole = z;
    CHECK(wide * wide == -3 + 4 * I && whole * whole / whole == z);

    long double third = OPAQUE(1.0L) / 3;
    CHECK(third == 1.0L / 3 && third != 1.0 / 3 && __builtin_copysignl(third, -0.0) == -third && __builtin_signbit(-third));
    _Float128 quad = OPAQUE(1.0f128) / 3;
    CHECK(quad == 1.0f128 / 3 && (long double)quad == third && (int)(quad * 30.5) == 10 && -quad < third && (_Float128)OPAQUE(7) == 7);
    CHECK(__builtin_fpclassify(0, 1, 2, 3, 4, OPAQUE(1e-310)) == 3 && __builtin_isinf_sign(OPAQUE(-INFINITY)) == -1);
}
