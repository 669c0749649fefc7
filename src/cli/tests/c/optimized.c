// flags: -std=gnu17
/* What a program can tell about the optimiser. */
#include "check.h"
#include <math.h>
#include <setjmp.h>

#ifdef __OPTIMIZE__
#define IS_OPTIMIZED 1
#else
#define IS_OPTIMIZED 0
#endif

int never_defined(void);
#define ONLY_IF_CONSTANT(n) (__builtin_constant_p(n) ? never_defined() : 7)

static inline int is_known(int n) { return __builtin_constant_p(n * 2 + 1); }

static inline void *place(void) {
here:
    return &&here;
}

__attribute__((noinline)) static void *first_place(void) { return place(); }
__attribute__((noinline)) static void *second_place(void) { return place(); }

static int jumps(int n) {
    jmp_buf buffer;
    return setjmp(buffer) ? 0 : ONLY_IF_CONSTANT(n);
}

__attribute__((noinline)) static _Complex long double turned(long double x, long double y) {
    return __builtin_complex(-y, x);
}

/* More values than the x87 has registers, some of them across calls. Any that were left there would overflow it. */
__attribute__((noinline)) static long double crowded(int rounds) {
    long double a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9;
    for (int round = 0; round < rounds; round++) {
        long double first = a;
        a = b, b = c + 1, c = d, d = e - 1, e = f, f = g * 2, g = h / 2, h = i, i = first > 4 ? first : -first;
        if (round % 4 == 3) {
            _Complex long double z = turned(a, b);
            a = __imag__ z, b = -__real__ z;
        }
    }
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * (long)i;
}

/* A counter that starts below zero, or that may wrap, is divided as a signed number. */
__attribute__((noinline)) static int halves(int end) {
    int total = 0;
    for (int i = -3; i < end; i++) total = total * 3 + i / 2 + (i + 2) % 4 + (i + 3) % 4;
    for (int i = 0, left = 3; left--; i = (int)(i + 0x50000001u)) total += i % 8;
    return total;
}

/* Unrolled, this is a row of small blocks with the same test, each of which is copied for the one before it. */
__attribute__((noinline)) static long same_tests(long sum, int n) {
    for (int y = -1; y <= 1; y++)
        for (int z = 2; z; z--)
            if ((y || z - 1) && n % 4 == 0) sum = sum * 3 + n / 3 % 4;
    return sum;
}

__attribute__((noinline)) static double least(double a, double b) { return a < b ? a : b; }
__attribute__((noinline)) static float greatest(float a, float b) { return a < b ? b : a; }

int main(int count, char **words) {
    int four = 4;
    CHECK(is_known(3) == IS_OPTIMIZED && __builtin_constant_p(four) == IS_OPTIMIZED && !is_known(count));
    CHECK(!__builtin_constant_p(four++) && four == 4 && !__builtin_constant_p(words[1 << 30]));
    CHECK(ONLY_IF_CONSTANT(count) == 7 && jumps(count) == 7);
    CHECK(__builtin_choose_expr(__builtin_constant_p(four), 1, 2) == 2);
    CHECK((first_place() != second_place()) == IS_OPTIMIZED);

    for (int round = 0; round < 9; round++) CHECK(crowded(18) == 285 && halves(4) == -1048);

    CHECK(same_tests(1, 4) == 364 && same_tests(1, 5) == 1);

    CHECK(least(1, 2) == 1 && least(NAN, 2) == 2 && isnan(least(1, NAN)) && signbit(least(0.0, -0.0)));
    CHECK(greatest(1, 2) == 2 && isnan(greatest(NAN, 2)) && greatest(1, NAN) == 1 && signbit(greatest(-0.0, 0.0)));

    volatile float half = -2.5f, large = 16777216.0f;
    CHECK(floor(half) == -3 && ceil(half) == -2 && round(half) == -3 && trunc(half) == -2 && rint(half) == -2);
    CHECK(floor(large) + 1 == 16777217.0);
}
