#include "check.h"
#include <fenv.h>
#include <math.h>

#pragma STDC FENV_ACCESS ON

volatile double nothing = NAN, one = 1, zero = 0;

#define COMPARE_QUIETLY(type) { \
    type nan = nothing, number = one; \
    CHECK(!__builtin_isgreater(nan, number) && !__builtin_islessequal(number, nan) && !__builtin_islessgreater(nan, 2)); \
    CHECK(__builtin_isunordered(number, nan) && !__builtin_isfinite(nan) && !__builtin_isnormal(nan) && !isless(nan, number)); \
    CHECK(__builtin_isless(number, 2) && __builtin_islessgreater(number, 0) && !__builtin_isunordered(number, 0)); \
    CHECK(__builtin_isfinite(number) && __builtin_isnormal(number) && !__builtin_islessgreater(number, 1)); \
}

__attribute__((noinline)) double guarded(double divisor, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        if (zero) sum += 1 / divisor;
    return sum;
}

int main(void) {
    static const int folded = __builtin_isgreater(2.0, 1.0) + __builtin_isunordered(1.0, NAN) + __builtin_isfinite(1.0);
    COMPARE_QUIETLY(float)
    COMPARE_QUIETLY(double)
    COMPARE_QUIETLY(long double)
    CHECK(folded == 3 && guarded(zero, 100) == 0 && !fetestexcept(FE_INVALID | FE_DIVBYZERO));
}
