// flags: -std=c23 -Wall -Wextra
#include "check.h"
#include <limits.h>
#include <stdarg.h>
#include <stdbit.h>
#include <stdckdint.h>
#include <stddef.h>
#include <string.h>

static_assert(__STDC_VERSION__ == 202311L);
static_assert(HAS_TYPE(true, bool) && HAS_TYPE(nullptr, nullptr_t) && sizeof(nullptr) == 8);
static_assert(1'000'000 == 1000000 && 0b1010 == 10 && HAS_TYPE(u8'a', unsigned char) && INT_WIDTH == 32);
static_assert(__has_c_attribute(nodiscard) && !__has_c_attribute(no_such_thing));

constexpr int side = 4;
constexpr struct { int x; double y; } origin = {3, 0.5};
static int grid[side * origin.x];
static_assert(sizeof grid == 48);

enum small : unsigned char { tiny = 200 };
enum big { huge = 1UL << 40, little = 1 };
enum later : long;
static_assert(sizeof(enum small) == 1 && HAS_TYPE(tiny, unsigned char) && sizeof(little) == 8 && sizeof(enum later) == 8);

struct pair { int a, b; };
struct pair { int a, b; };

static const unsigned char self[] = {
#embed "c23.c" limit(8) suffix(, 0)
};

#define COUNT(...) (0 __VA_OPT__(+1))

[[nodiscard]] static int sum(...) {
    va_list list;
    va_start(list);
    int total = va_arg(list, int);
    total += va_arg(list, int);
    va_end(list);
    return total;
}

static int second(int, [[maybe_unused]] int unused, int value) { return value; }

static int *counter() { return &(static int){10}; }

static int falls(int n) {
    switch (n) {
    case 1:
        n++;
        [[fallthrough]];
    case 2:
        int doubled = n * 2;
        return doubled;
    default:
    }
    return 0;
}

int main() {
    auto fraction = 1.5f;
    const auto text = "text";
    typeof_unqual(text) other = text;
    other++;
    CHECK(HAS_TYPE(fraction, float) && *other == 'e');

    int *none = nullptr;
    nullptr_t null = nullptr;
    CHECK(none == null && !null && (bool)&none);

    struct pair empty = {};
    int length = 5, varying[length] = {};
    CHECK(empty.b == 0 && varying[4] == 0 && grid[0] == 0);

    CHECK(strcmp((const char *)self, "// flags") == 0 && COUNT() == 0 && COUNT(a, b) == 1);
    CHECK(sum(20, 22) == 42 && second(1, 2, 3) == 3 && falls(1) == 4 && falls(9) == 0);
    ++*counter();
    CHECK(*counter() == 11);

    unsigned char byte;
    long wide;
    CHECK(ckd_add(&byte, 200, 100) && byte == 44 && !ckd_sub(&wide, 0u, 1u) && wide == -1 && ckd_mul(&wide, LONG_MAX, 2));
    CHECK(stdc_leading_zeros((unsigned char)1) == 7 && stdc_trailing_ones(7u) == 3 && stdc_count_zeros((unsigned short)1) == 15);
    CHECK(stdc_bit_ceil(5ul) == 8 && stdc_bit_floor(5u) == 4 && stdc_first_leading_zero(0xf0000000u) == 5 && !stdc_has_single_bit(6u));
}
