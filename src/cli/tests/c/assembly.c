/* Operands of inline assembly that take a particular place, number or spelling. */
#include "check.h"

#ifdef __x86_64__
#define JUMP "jmp"
#else
#define JUMP "b"
#endif

static volatile int one = 1;

/* A `+` operand counts twice, so the labels are 2 and 3. */
static int takes_first_label(int number) {
    asm goto(JUMP " %l2" : "+m"(number) : : : first, second);
second:
    return 0;
first:
    return 1;
}

int main(void) {
    CHECK(takes_first_label(one));
#ifdef __x86_64__
    int sum;
    asm("movzbl %h1, %0; addl %2, %0; addl %3, %0" : "=&Q"(sum) : "Q"(one << 9), "r"(one * 10), "Q"(one * 100));
    CHECK(sum == 112);
    long pair[2] = {3, 4}, upper;
    asm("movq %H1, %0" : "=r"(upper) : "o"(pair));
    asm("inc%z0 %0" : "+m"(upper));
    CHECK(upper == 5);
#endif
}
