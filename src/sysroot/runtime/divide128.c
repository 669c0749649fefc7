/* Division of 128-bit integers, which neither processor has. */

typedef unsigned __int128 u128;

u128 __udivmodti4(u128 dividend, u128 divisor, u128 *remainder) {
    u128 quotient = 0;
    if (!((dividend | divisor) >> 64) || !divisor) {
        /* A zero divisor comes here too, and traps wherever a 64-bit one does. */
        quotient = (unsigned long)dividend / (unsigned long)divisor;
        dividend -= quotient * divisor;
    } else if (dividend >= divisor) {
        int divisor_zeros = divisor >> 64 ? __builtin_clzl(divisor >> 64) : 64 + __builtin_clzl(divisor);
        int shift = divisor_zeros - __builtin_clzl(dividend >> 64);
        for (divisor <<= shift; shift >= 0; shift--, divisor >>= 1) {
            quotient <<= 1;
            if (dividend >= divisor) {
                dividend -= divisor;
                quotient |= 1;
            }
        }
    }
    if (remainder) *remainder = dividend;
    return quotient;
}

u128 __udivti3(u128 a, u128 b) { return __udivmodti4(a, b, 0); }

u128 __umodti3(u128 a, u128 b) {
    __udivmodti4(a, b, &a);
    return a;
}

static u128 magnitude(__int128 x) { return x < 0 ? -(u128)x : (u128)x; }

__int128 __divti3(__int128 a, __int128 b) {
    u128 quotient = __udivti3(magnitude(a), magnitude(b));
    return (a < 0) != (b < 0) ? -quotient : quotient;
}

__int128 __modti3(__int128 a, __int128 b) {
    u128 remainder = __umodti3(magnitude(a), magnitude(b));
    return a < 0 ? -remainder : remainder;
}

__int128 __divmodti4(__int128 a, __int128 b, __int128 *remainder) {
    __int128 quotient = __divti3(a, b);
    *remainder = (u128)a - (u128)quotient * b;
    return quotient;
}
