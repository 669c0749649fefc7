// flags: -std=c23
#include "check.h"

static_assert(sizeof(_BitInt(7)) == 1 && sizeof(_BitInt(17)) == 4 && sizeof(_BitInt(65)) == 16);
static_assert(HAS_TYPE(3wb, _BitInt(3)) && HAS_TYPE(3uwb, unsigned _BitInt(2)) && HAS_TYPE(3wb + 7wb, _BitInt(4)));
static_assert(HAS_TYPE(3wb + 1, int) && (unsigned _BitInt(3))9 == 1);

struct fields { _BitInt(5) narrow : 3; unsigned _BitInt(100) wide : 90; };

[[gnu::noinline]] static unsigned _BitInt(100) square(unsigned _BitInt(100) x) { return x * x; }
[[gnu::noinline]] static _BitInt(12) negate(_BitInt(12) x) { return -x; }

int main() {
    volatile unsigned _BitInt(3) three = 7;
    three++;
    CHECK(three == 0 && (unsigned _BitInt(3))(three - 1uwb) == 7 && ~three == 7);
    volatile unsigned _BitInt(40) forty = 0xff'ffff'ffffuwb;
    CHECK(forty + 1uwb == 0 && forty << 36 == 0xf0'0000'0000 && (double)forty == 0xff'ffff'ffff);
    CHECK(square((unsigned _BitInt(100))1 << 50) == 0 && square(1uwb + ((unsigned _BitInt(100))1 << 50)) == (1L << 51) + 1);
    CHECK(negate(2047) == -2047 && (_BitInt(4))negate(-9) == -7);
    volatile _BitInt(70) seventy = -5;
    CHECK(seventy / 2 == -2 && seventy >> 69 == -1 && (unsigned _BitInt(70))seventy >> 69 == 1);
    struct fields fields = {-2, -1wb};
    CHECK(fields.narrow == -2 && fields.wide >> 89 == 1 && ++fields.wide == 0 && fields.narrow == -2);
}
