/* Division by a constant must agree with the processor's, which a volatile divisor forces. */
#include <stdint.h>
#include "check.h"

static uint64_t state = 1;

static uint64_t sample(int round, uint64_t divisor) {
    state = state * 6364136223846793005 + 1442695040888963407;
    uint64_t edges[] = {0, -1, INT32_MAX, INT32_MIN, UINT32_MAX, INT64_MAX, INT64_MIN, divisor, state / divisor * divisor};
    return round % 2 ? state >> round % 61 : edges[round / 2 % 9] + round / 18 % 3 - 1;
}

#define TRY(type, divisor)                                                              \
    for (int round = 0; round < 300 && (type)(divisor) != 0; round++) {                 \
        volatile type hidden = (type)(divisor);                                         \
        type x = sample(round, divisor), small = x & 0xffff;                            \
        CHECK(x / (type)(divisor) == x / hidden && x % (type)(divisor) == x % hidden);  \
        CHECK(small / (type)(divisor) == small / hidden && (x % (type)(divisor) == 0) == (x % hidden == 0)); \
    }
#define NARROW(divisor) TRY(int32_t, divisor) TRY(uint32_t, divisor) WIDE(divisor)
#define WIDE(divisor) TRY(int64_t, divisor) TRY(uint64_t, divisor)

int main(void) {
    NARROW(1) NARROW(2) NARROW(3) NARROW(7) NARROW(10) NARROW(14) NARROW(64) NARROW(641) NARROW(1000000007)
    NARROW(28) NARROW(1000000000) WIDE(7L << 59)
    NARROW(-2) NARROW(-7) NARROW(INT32_MAX) NARROW(INT32_MIN) NARROW(0x80000001L)
    WIDE(1L << 40) WIDE(1000000000000000003) WIDE(INT64_MAX) WIDE(INT64_MIN) WIDE(0x4000000000000001) WIDE(-10000000000)
}
