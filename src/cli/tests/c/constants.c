// flags: -Wno-override-init
/* The types and values of constants, initializers that overwrite, and layout. gcc agrees on each. */
#include "check.h"

enum { HIGH = 1u << 31, REST = ~HIGH, SIZE = sizeof HIGH };
_Static_assert(REST == 0x7fffffff && SIZE == 4 && sizeof HIGH == 4, "");

_Static_assert(HAS_TYPE(1 ? (void *)(char *)0 : (int *)0, void *), "");

#pragma pack(push, outer, 1)
#pragma pack(push, 0x2)
struct __attribute__((packed)) both { int bits : 3; };
#pragma pack(pop, outer)
struct unpacked { char c; long l; };
struct late { char c;
#pragma pack(1)
    long l; };
#pragma pack()
_Static_assert(sizeof(struct both) == 2 && sizeof(struct unpacked) == 16 && sizeof(struct late) == 9, "");

typedef int loose __attribute__((aligned(2)));
_Static_assert(_Alignof(struct { loose whole : 32; }) == 4, "");
_Static_assert(sizeof(struct { char c; int : 0 __attribute__((aligned(8))); char d[8]; }) == 16, "");

static const struct { unsigned bits : 3; } one = {1};
static int is_negative = one.bits - 2 < 0;
static _Complex double quotient = (1e200 + 1e200i) / (1e200 + 1e200i);

union either { char c; int i; };
static struct point { int x, y; } points[3] = {[1] = {1, 2}, [0 ... 2] = {3}};
static union either ranged[2] = {[1].i = -1, [0 ... 1].c = 1};
static struct { int k; union either u; } elided = {.u.i = -1, .k = 1, 2};
static struct { union { struct point p; long l; } u; } braced = {.u.l = -1, .u = {{1, 2}}, .u.p.y = 3};

#define ALIGNED(bytes) __attribute__((aligned(bytes)))
typedef int strict ALIGNED(32);
static int *ALIGNED(32) *outer, (ALIGNED(32) *grouped), lowered ALIGNED(2);
extern int redeclared ALIGNED(2);
int redeclared;
_Static_assert(__alignof__(outer) == 8 && __alignof__(*outer) == 32 && __alignof__(*grouped) == 32, "");
_Static_assert(__alignof__(lowered) == 2 && __alignof__(redeclared) == 4 && __alignof__((strict)lowered) == 4, "");
_Static_assert(__builtin_isinff(1e300) && !__builtin_isinf(1e400L) && !__builtin_finite(1e400L), "");

static int are_apart = &lowered != &redeclared && !(&points[1].x == &lowered) && (void *)"a" != (void *)"b";

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wexcess-initializers"
static struct { int none[0]; int b, c; } roomless = {1, 2};
static struct { int : 3; } nameless[] = {1, 2};
#pragma GCC diagnostic pop

int main(void) {
    CHECK(are_apart && roomless.b == 2 && roomless.c == 0 && sizeof nameless == 2 * sizeof *nameless);
    CHECK(is_negative && (one.bits ?: 0) - 2 < 0 && ({ one.bits; }) - 2 < 0);
    CHECK(quotient == 1 && __builtin_add_overflow_p(4, 4, one.bits) && !__builtin_add_overflow_p(4, 3, one.bits));
    CHECK(points[1].y == 0 && ranged[1].i == 1 && elided.u.i == 2 && braced.u.p.x == 1);

    union { struct point p; char c; } firsts[2] = {[0 ... 1] = {.c = 1}, [1].p.y = 2};
    union { char c; struct point p; } seconds[2] = {[0 ... 1] = {.p.x = 1}, [1].p.y = 2};
    CHECK(firsts[1].p.x == 0 && seconds[1].p.x == 1);

    int calls = 0;
    struct point copies[3] = {[0 ... 2] = {++calls, 5}};
    CHECK(!__builtin_types_compatible_p(int[++calls], int));
    int after = calls;
    CHECK(after == 1 && copies[2].x == 1 && copies[2].y == 5);
}
