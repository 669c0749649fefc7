/* Objects that ask for a section, old lists of constructors, and arguments aligned beyond the stack. */
#include <stdarg.h>
#include "check.h"

__attribute__((section("mixed"))) const int constant = 1;
__attribute__((section("mixed"))) volatile int variable = 2;

/* With no `.tdata`, this opens the writable segment. */
_Thread_local _Alignas(4096) char zeros[8];

/* These are not aligned for their types. */
char odd __attribute__((section(".bss.odd")));
long unaligned __attribute__((section(".bss.odd"), aligned(1)));
long double unaligned_real __attribute__((section(".bss.odd"), aligned(1)));

static int order;
static void first(void) { order = order * 10 + 1; }
static void second(void) { order = order * 10 + 2; }
static void third(void) { order = order * 10 + 3; }
__attribute__((constructor(200))) static void between(void) { order = order * 10 + 9; }
__attribute__((section(".ctors"), used, aligned(8))) static void (*plain[])(void) = {third, second};
__attribute__((section(".ctors.65434"), used)) static void (*early)(void) = first;

struct wide { _Alignas(32) long first; long second; };
struct wider { _Alignas(64) long only; };

__attribute__((noinline)) static long sum(int count, ...) {
    va_list list;
    va_start(list, count);
    struct wide wide = va_arg(list, struct wide);
    struct wider wider = va_arg(list, struct wider);
    va_end(list);
    return wide.first + wide.second + wider.only;
}

__attribute__((noinline)) static long sum_below(int bytes) {
    volatile char room[bytes];
    room[0] = 0;
    return sum(2, (struct wide){1, 2}, (struct wider){4}) + room[0];
}

int main(void) {
    variable += constant;
    unaligned_real += unaligned += variable;
    CHECK(unaligned_real == 3 && (long)&unaligned - (long)&odd == 1);
    CHECK(variable == 3 && order == 1923 && !zeros[7] && (long)zeros % 4096 == 0);
    for (int bytes = 16; bytes <= 64; bytes += 16) CHECK(sum_below(bytes) == 7);
}
