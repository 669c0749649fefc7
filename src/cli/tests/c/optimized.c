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

int main(int count, char **words) {
    int four = 4;
    CHECK(is_known(3) == IS_OPTIMIZED && __builtin_constant_p(four) == IS_OPTIMIZED && !is_known(count));
    CHECK(!__builtin_constant_p(four++) && four == 4 && !__builtin_constant_p(words[1 << 30]));
    CHECK(ONLY_IF_CONSTANT(count) == 7 && jumps(count) == 7);
    CHECK(__builtin_choose_expr(__builtin_constant_p(four), 1, 2) == 2);
    CHECK((first_place() != second_place()) == IS_OPTIMIZED);

    volatile float half = -2.5f, large = 16777216.0f;
    CHECK(floor(half) == -3 && ceil(half) == -2 && round(half) == -3 && trunc(half) == -2 && rint(half) == -2);
    CHECK(floor(large) + 1 == 16777217.0);
}
