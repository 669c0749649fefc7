/* Conversions between 128-bit integers and the floating types that the processor has. */

typedef unsigned __int128 u128;

/* Keeps the top 63 bits, and whether any below them is set, so that one conversion rounds correctly. */
#define FROM_INTEGER(name, type, integer)                                       \
    type name(integer x) {                                                      \
        int shift = 0;                                                          \
        while (x >> shift != (integer)(long)(x >> shift) || (x > 0 && (long)(x >> shift) < 0)) shift += 4; \
        long kept = x >> shift | ((x & (((u128)1 << shift) - 1)) != 0);         \
        return (type)kept * (type)(1UL << shift / 2) * (type)(1UL << shift / 2); \
    }

#define TO_INTEGER(signed_name, unsigned_name, type)                            \
    u128 unsigned_name(type x) {                                                \
        unsigned long high = x / 0x1p64f;                                       \
        return (u128)high << 64 | (unsigned long)(x - (type)high * 0x1p64f);    \
    }                                                                           \
    __int128 signed_name(type x) { return x < 0 ? -unsigned_name(-x) : unsigned_name(x); }

FROM_INTEGER(__floattisf, float, __int128)
FROM_INTEGER(__floattidf, double, __int128)
FROM_INTEGER(__floatuntisf, float, u128)
FROM_INTEGER(__floatuntidf, double, u128)
TO_INTEGER(__fixsfti, __fixunssfti, float)
TO_INTEGER(__fixdfti, __fixunsdfti, double)

#ifdef __x86_64__
/* Each half is exact in extended precision, so only the sum rounds. */
long double __floattixf(__int128 x) { return (long)(x >> 64) * 0x1p64L + (unsigned long)x; }
long double __floatuntixf(u128 x) { return (unsigned long)(x >> 64) * 0x1p64L + (unsigned long)x; }
TO_INTEGER(__fixxfti, __fixunsxfti, long double)
#endif
