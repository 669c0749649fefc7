/* Bit and byte utilities (C23 7.18). */
#ifndef _STDBIT_H
#define _STDBIT_H

#include <stddef.h>
#include <stdint.h>

#define __STDC_VERSION_STDBIT_H__ 202311L
#define __STDC_ENDIAN_LITTLE__ __ORDER_LITTLE_ENDIAN__
#define __STDC_ENDIAN_BIG__ __ORDER_BIG_ENDIAN__
#define __STDC_ENDIAN_NATIVE__ __BYTE_ORDER__

#define __STDC_BITS(T, S) \
    static __inline unsigned stdc_bit_width_##S(T __x) { return __x ? 64 - __builtin_clzll(__x) : 0; } \
    static __inline unsigned stdc_leading_zeros_##S(T __x) { return 8 * sizeof __x - stdc_bit_width_##S(__x); } \
    static __inline unsigned stdc_leading_ones_##S(T __x) { return stdc_leading_zeros_##S(~__x); } \
    static __inline unsigned stdc_trailing_zeros_##S(T __x) { return __x ? __builtin_ctzll(__x) : 8 * sizeof __x; } \
    static __inline unsigned stdc_trailing_ones_##S(T __x) { return stdc_trailing_zeros_##S(~__x); } \
    static __inline unsigned stdc_first_leading_one_##S(T __x) { return __x ? stdc_leading_zeros_##S(__x) + 1 : 0; } \
    static __inline unsigned stdc_first_leading_zero_##S(T __x) { return stdc_first_leading_one_##S(~__x); } \
    static __inline unsigned stdc_first_trailing_one_##S(T __x) { return __builtin_ffsll(__x); } \
    static __inline unsigned stdc_first_trailing_zero_##S(T __x) { return stdc_first_trailing_one_##S(~__x); } \
    static __inline unsigned stdc_count_ones_##S(T __x) { return __builtin_popcountll(__x); } \
    static __inline unsigned stdc_count_zeros_##S(T __x) { return stdc_count_ones_##S(~__x); } \
    static __inline _Bool stdc_has_single_bit_##S(T __x) { return __x && !(__x & (__x - 1)); } \
    static __inline T stdc_bit_floor_##S(T __x) { return __x ? (T)1 << (stdc_bit_width_##S(__x) - 1) : 0; } \
    static __inline T stdc_bit_ceil_##S(T __x) { return __x > 1 ? stdc_bit_floor_##S(__x - 1) << 1 : 1; }

__STDC_BITS(unsigned char, uc)
__STDC_BITS(unsigned short, us)
__STDC_BITS(unsigned int, ui)
__STDC_BITS(unsigned long, ul)
__STDC_BITS(unsigned long long, ull)
#undef __STDC_BITS

#define __stdc_generic(name, x) \
    _Generic((x), \
        unsigned char: name##_uc, unsigned _BitInt(8): name##_uc, \
        unsigned short: name##_us, unsigned _BitInt(16): name##_us, \
        unsigned int: name##_ui, unsigned _BitInt(32): name##_ui, \
        unsigned long: name##_ul, unsigned _BitInt(64): name##_ul, \
        unsigned long long: name##_ull)(x)

#define stdc_leading_zeros(x) __stdc_generic(stdc_leading_zeros, x)
#define stdc_leading_ones(x) __stdc_generic(stdc_leading_ones, x)
#define stdc_trailing_zeros(x) __stdc_generic(stdc_trailing_zeros, x)
#define stdc_trailing_ones(x) __stdc_generic(stdc_trailing_ones, x)
#define stdc_first_leading_zero(x) __stdc_generic(stdc_first_leading_zero, x)
#define stdc_first_leading_one(x) __stdc_generic(stdc_first_leading_one, x)
#define stdc_first_trailing_zero(x) __stdc_generic(stdc_first_trailing_zero, x)
#define stdc_first_trailing_one(x) __stdc_generic(stdc_first_trailing_one, x)
#define stdc_count_zeros(x) __stdc_generic(stdc_count_zeros, x)
#define stdc_count_ones(x) __stdc_generic(stdc_count_ones, x)
#define stdc_has_single_bit(x) __stdc_generic(stdc_has_single_bit, x)
#define stdc_bit_width(x) __stdc_generic(stdc_bit_width, x)
#define stdc_bit_floor(x) __stdc_generic(stdc_bit_floor, x)
#define stdc_bit_ceil(x) __stdc_generic(stdc_bit_ceil, x)

#endif
