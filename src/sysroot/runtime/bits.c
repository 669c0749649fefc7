/* Bit counts that the baseline x86-64 has no instruction for. */

int __popcountdi2(unsigned long x) {
    x -= x >> 1 & 0x5555555555555555;
    x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
    return ((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

int __clrsbdi2(long x) { return __builtin_clzl((unsigned long)(x ^ x >> 63) << 1 | 1); }
