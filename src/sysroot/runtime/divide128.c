/* Division of 128-bit integers, which neither processor has. */

typedef unsigned __int128 u128;

/* The quotient of high:low, which fits in a word because high < divisor. */
static unsigned long divide_words(unsigned long high, unsigned long low, unsigned long divisor) {
#ifdef __x86_64__
    __asm__("divq %2" : "+a"(low), "+d"(high) : "r"(divisor) : "cc");
    return low;
#else
    /* Long division in 32-bit digits. With the divisor's top bit set, a guess is at most 2 too large. */
    int shift = __builtin_clzl(divisor);
    unsigned long quotient = 0, rest = ((u128)high << 64 | low) << shift >> 64;
    divisor <<= shift, low <<= shift;
    for (int step = 0; step < 2; step++, low <<= 32) {
        u128 part = (u128)rest << 32 | low >> 32;
        unsigned long digit = rest / (divisor >> 32);
        while ((u128)digit * divisor > part) digit--;
        rest = part - digit * divisor;
        quotient = quotient << 32 | digit;
    }
    return quotient;
#endif
}

u128 __udivmodti4(u128 dividend, u128 divisor, u128 *remainder) {
    unsigned long high = dividend >> 64, word = divisor;
    u128 quotient;
    if (divisor >> 64) {
        /* The divisor's top 64 bits give a quotient that is right, or 1 too large. */
        int shift = __builtin_clzl(divisor >> 64);
        quotient = divide_words(high >> 1, dividend >> 1, divisor << shift >> 64) >> (63 - shift);
        quotient -= quotient != 0;
        quotient += dividend - quotient * divisor >= divisor;
    } else if (!high || !word) {
        /* A zero divisor comes here too, and traps wherever a 64-bit one does. */
        quotient = (unsigned long)dividend / word;
    } else if (high < word) {
        quotient = divide_words(high, dividend, word);
    } else {
        quotient = (u128)(high / word) << 64 | divide_words(high % word, dividend, word);
    }
    if (remainder) *remainder = dividend - quotient * divisor;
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
