// flags: -fstack-protector-all
/* Frames and registers under strain: huge, over-aligned and growing frames, spills, and values live across calls. */
#include <setjmp.h>
#include <stdint.h>
#include <string.h>
#include "check.h"

#define APART __attribute__((noinline))
static volatile int one = 1;
static _Thread_local long counters[3] = {1, 2, 3};

struct large { long values[40]; };
APART static long ends(int a, int b, int c, int d, int e, int f, int g, int h, int i, struct large large) {
    return a + b + c + d + e + f + g + h + i + large.values[0] + large.values[39];
}

APART static void frames(int length) {
    char huge[100000], growing[length];
    _Alignas(256) int aligned[3] = {1, 2, 3};
    memset(huge, 1, sizeof huge), memset(growing, 2, length);
    CHECK(ends(1, 1, 1, 1, 1, 1, 1, 1, huge[99999], (struct large){{[0] = 5, [39] = growing[length - 1]}}) == 16);
    CHECK((uintptr_t)&aligned[one - 1] % 256 == 0 && aligned[one + 1] == 3 && growing[0] == 2 && huge[0] == 1);
}

APART static void disturb(void) { counters[one]++; }

#define EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15) f(16) f(17) f(18) f(19)
#define DECLARE(n) long wide##n = one + n; int narrow##n = one - n; double real##n = one * n;
#define STEP(n) wide##n += narrow##n << one, narrow##n -= n / one, real##n += wide##n;
#define VERIFY(n) CHECK(wide##n == 1 + n + 2 * (10 - 55 * n) && narrow##n == 1 - 11 * n && real##n == 120 - 429 * n);

APART static void pressure(void) {
    EACH(DECLARE)
    for (int round = 0; round < 10 * one; round++) {
        EACH(STEP)
        if (round == 7) disturb();
    }
    EACH(VERIFY)
}

static long sum_to(long n) { return n == 0 ? 0 : n + sum_to(n - 1); }
static int swapped(int a, int b, int times) { return times ? swapped(b, a, times - 1) : a * 10 + b; }

int main(void) {
    static jmp_buf again;
    volatile int rounds = 0;
    if (setjmp(again) < 3) longjmp(again, ++rounds);
    frames(37 * one);
    pressure();
    CHECK(rounds == 3 && counters[1] == 3 && sum_to(1000 * one) == 500500 && swapped(1, 2, 5 * one) == 21);
}
