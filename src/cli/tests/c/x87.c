/* The x87's registers are empty at every call and return, by whichever path it is reached. */
#include "check.h"

#define APART __attribute__((noinline)) static

APART void expect_empty(void) {
#ifdef __x86_64__
    unsigned short environment[14];
    __asm__ volatile("fnstenv %0; fldenv %0" : "=m"(environment));
    CHECK(environment[4] == 0xffff);
#endif
}

static volatile long double source = 3, sink;

APART long double on_one_path(int path) {
    if (path & 1) sink = source * source + source;
    if (path & 2) expect_empty();
    return path & 4 ? source / 4 - source : 0;
}

APART void round_a_loop(int rounds) {
    long double sum = 0;
    for (int i = 0; i < rounds; i++) {
        if (i % 3 == 2) expect_empty();
        if (i % 2) sum = sum * source + source;
    }
    sink = sum;
}

APART void by_jumps(int path) {
    static void *const labels[] = {&&computing, &&calling, &&leaving};
    sink = source - source / 8;
    goto *labels[path % 3];
computing:
    switch (path) {
    case 0: sink = source * 5; break;
    case 3: sink = source + 7; /* fall through */
    case 6: expect_empty(); break;
    case 9: return;
    }
calling:
    expect_empty();
leaving:;
}

int main(void) {
    for (volatile int path = 0; path < 12; path++) {
        CHECK(on_one_path(path) == (path & 4 ? -2.25L : 0));
        expect_empty();
        round_a_loop(path);
        expect_empty();
        by_jumps(path);
        expect_empty();
    }
}
