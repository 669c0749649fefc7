#include "check.h"
#include <string.h>

static char trail[32];
static void note(const char *letter) { strncat(trail, letter, 1); }

static int leaves(int how) {
    __attribute__((cleanup(note))) char outer = 'a';
    for (;;) {
        __attribute__((cleanup(note))) char inner = 'b';
        if (how == 0) break;
        if (how == 1) goto out;
        return inner;
    }
out:
    return outer;
}

static int interpret(const char *code) {
    static const int offsets[] = {&&add - &&add, &&twice - &&add, &&done - &&add};
    int value = 0;
#define NEXT goto *(&&add + offsets[*code++ - '0'])
    NEXT;
add:
    value++;
    NEXT;
twice:
    value *= 2;
    NEXT;
done:
    return value;
}

static int constructed;
__attribute__((constructor(101))) static void first(void) { constructed = constructed * 10 + 1; }
__attribute__((constructor)) static void last(void) { constructed = constructed * 10 + 2; }

int target(void) { return 7; }
int another(void) __attribute__((alias("target")));
extern int absent(void) __attribute__((weak));

#pragma pack(push, 2)
struct two { char c; long l; };
#pragma pack(pop)
struct __attribute__((packed)) tight { char c; unsigned long bits : 61; int i; };
_Static_assert(sizeof(struct two) == 10 && sizeof(struct tight) == 13, "packing");

typedef int lanes __attribute__((vector_size(16)));
typedef float floats __attribute__((vector_size(16)));

static int is_odd(int value) {
#ifdef __x86_64__
    asm goto("testl $1, %0; jnz %l[odd]" : : "r"(value) : "cc" : odd);
#else
    asm goto("tbnz %w0, #0, %l[odd]" : : "r"(value) : : odd);
#endif
    return 0;
odd:
    return 1;
}

static long add(long sum, long amount) {
    _Bool is_zero;
#ifdef __x86_64__
    asm("addq %[amount], %[sum]" : [sum] "+r"(sum), "=@ccz"(is_zero) : [amount] "g"(amount));
#else
    asm("adds %[sum], %[sum], %[amount]" : [sum] "+r"(sum), "=@cceq"(is_zero) : [amount] "r"(amount));
#endif
    return is_zero ? -1 : sum;
}

static void *jump_buffer[5];
__attribute__((noinline)) static void jump(void) { __builtin_longjmp(jump_buffer, 1); }

int main(void) {
    CHECK(leaves(0) == 'a' && leaves(1) == 'a' && leaves(2) == 'b' && strcmp(trail, "bababa") == 0);
    CHECK(interpret("001012") == 10 && constructed == 12 && another() == 7 && !absent);
    CHECK(({ __auto_type x = 3; x * x; }) == 9 && (0 ?: 4) == 4);

    int calls = 0, ranges[6] = {[1 ... 4] = ++calls, [2] = 9};
    CHECK(calls == 1 && ranges[0] == 0 && ranges[2] == 9 && ranges[4] == 1);
    switch (calls + 'c') {
    case 'a' ... 'z': break;
    default: CHECK(0);
    }

    struct tight tight = {1, -1UL >> 4, 3};
    tight.bits++;
    CHECK(tight.c == 1 && tight.bits == 1UL << 60 && tight.i == 3);

    lanes a = {1, 2, 3, 4}, b = a * 2 + (a > 2);
    floats halves = __builtin_convertvector(__builtin_shuffle(a, b, (lanes){7, 0, 5, 2}), floats) / 2;
    CHECK(b[1] == 4 && b[3] == 7 && halves[0] == 3.5f && halves[3] == 1.5f && __builtin_shufflevector(a, b, 6, 1)[0] == 5);

    CHECK(is_odd(3) && !is_odd(4) && add(40, 2) == 42 && add(2, -2) == -1);
    if (!__builtin_setjmp(jump_buffer)) {
        jump();
        CHECK(0);
    }
}
