/* Constants that are not exact obey the rounding mode, except where a constant is required. */
#include "check.h"
#include <fenv.h>
#include <math.h>

#pragma STDC FENV_ACCESS ON

int main(void) {
    fesetround(FE_UPWARD);
    static double fixed = 1.0 / 3.0;
    double third = 1.0 / 3.0;
    CHECK(fixed == 0x1.5555555555555p-2 && third == 0x1.5555555555556p-2);
    CHECK((float)16777217 == 16777218 && (float)0x1.0000001p0 == 0x1.000002p0f);
    CHECK(1.0L + 0x1p-120L > 1);
    fesetround(FE_DOWNWARD);
    CHECK(signbit(1.0 - 1.0));
}
