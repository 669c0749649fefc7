/* Memory that the optimiser must not assume is unchanged, and aggregates that it takes apart. */
#include <string.h>
#include "check.h"

#define APART __attribute__((noinline))
static volatile int one = 1;
int global;

APART static int through_pointer(int *pointer, int count) {
    for (int i = 0; i < count; i++) global += *pointer;
    return global;
}

APART static int through_bytes(int *number, unsigned char *bytes) {
    *number = 0x101;
    bytes[1] = 0;
    return *number;
}

APART static int guarded_load(const int *pointer, int count, int divisor) {
    int total = 0;
    for (int i = 0; i < count; i++) total += pointer && divisor ? *pointer / divisor : 1;
    return total;
}

APART static int backwards(long distance) {
    char bytes[10], *last = bytes + 9;
    bytes[5] = 1;
    last[-distance] = 2;
    return bytes[5];
}

APART static int through_many_indices(long i, long j, long k, long l, long m, long n) {
    int cells[2][2][2][2][2][2];
    cells[1][1][1][1][1][1] = 1;
    cells[i][j][k][l][m][n + 1] = 2;
    return cells[1][1][1][1][1][1];
}

/* Allocated memory takes the type of its last store. */
APART static float reads_new_type(void *memory, void *same) {
    *(int *)memory = 1;
    *(float *)same = 2;
    return *(float *)memory;
}

APART static int reads_old_type(void *memory, void *same) {
    *(int *)memory = 1;
    int number = *(int *)same;
    *(float *)memory = 2;
    return number;
}

union pun { double real; unsigned long bits; short parts[4]; float halves[2]; };
struct pair { signed char small; short middle; int large; };
static struct pair flipped(struct pair pair) { return (struct pair){-pair.small, -pair.middle, -pair.large}; }

int main(void) {
    int number, local[4] = {0}, *moving = local;
    global = 1;
    CHECK(through_pointer(&global, 4 * one) == 16);
    CHECK(through_bytes(&number, (unsigned char *)&number) == 1);
    CHECK(guarded_load(0, 3 * one, 0) == 3);
    while (moving < local + 3 * one) *moving++ = 7;
    CHECK(local[2] == 7 && local[3] == 0);
    CHECK(backwards(4 * one) == 2 && through_many_indices(one, one, one, one, one, one - 1) == 2);
    void *memory = malloc(4);
    CHECK(reads_new_type(memory, memory) == 2 && reads_old_type(memory, memory) == 1);

    union pun pun = {.real = -2.0 * one};
    pun.parts[1] = -1;
    CHECK(pun.bits == 0xc0000000ffff0000 && pun.halves[1] == -2.0f && pun.parts[3] == -0x4000);
    struct pair pair = flipped((struct pair){one, 300, 70000}), copy;
    memcpy(&copy, &pair, sizeof pair);
    CHECK(copy.small == -1 && copy.middle == -300 && copy.large == -70000);
}
