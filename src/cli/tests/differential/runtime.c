/* Prints the results of long double and 128-bit arithmetic, in every rounding mode. */
#include <fenv.h>
#include <stdio.h>
#include <string.h>

typedef unsigned __int128 u128;
static unsigned long state = 1;

static unsigned long next(void) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return state ^ state >> 29;
}

static u128 wide(void) {
    u128 high = next(), whole = high << 64 | next();
    whole >>= next() % 128;
    return whole << (next() % 4 ? 0 : next() % 128);
}

static long double real(void) {
    static const long double scales[] = {1, -1, 0x1p-60L, 0x1p-120L, 0x1p-16440L, -0x1p16300L, 0x1p-1100L, 0, 1 / 0.0L};
    volatile long double whole = wide() | 1;
    return whole * scales[next() % 9];
}

static void show(long double x) {
    unsigned long halves[2];
    memcpy(halves, &x, sizeof halves);
    if (x != x) printf(" nan");
    else printf(" %lx:%lx", __LDBL_MANT_DIG__ == 64 ? halves[1] & 0xffff : halves[1], halves[0]);
}

int main(void) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (int round = 0; round < 4000; round++) {
        fesetround(modes[round % 4]);
        volatile long double a = real(), b = round % 16 < 4 ? -a : real();
        volatile u128 m = wide(), n = wide() | 1;
        show(a + b), show(a - b), show(a * b), show(a / b), show((double)a), show((float)a);
        printf(" %d%d%d", a < b, a == b, a >= b);
        show((double)m), show((float)(__int128)m), show((__int128)m);
        printf(" %lx %lx %lx", (long)(m / n), (long)(m % n >> 40), (long)((__int128)m / (__int128)n));
        volatile u128 near = n * (unsigned long)wide() - round % 3, narrow = ~0ul << round % 64 >> round / 64 % 2;
        printf(" %lx %lx %lx %lx", (long)(near / n), (long)(near % n), (long)(m / narrow), (long)(m / narrow >> 64));
        if (a > -0x1p126L && a < 0x1p126L) printf(" %lx %lx", (long)((__int128)a >> 50), (long)(__int128)(double)a);
        puts("");
    }
}
