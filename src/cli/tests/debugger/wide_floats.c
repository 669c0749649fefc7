long double third = 1.0L / 3, vast = 1e4000L;
_Float128 seventh = 1.0f128 / 7;

int main(void) {
    return third > vast + seventh;
}
