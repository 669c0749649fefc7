/* Complex multiplication and division, with the infinities that Annex G of the standard asks for. */

#define IS_NAN(x) ((x) != (x))
#define IS_INFINITE(x) (!IS_NAN(x) && IS_NAN((x) - (x)))
#define IS_FINITE(x) (!IS_NAN((x) - (x)))
#define SIGNED_LIKE(x, size) (__builtin_signbit(x) ? -(size) : (size))
/* An infinity becomes 1 and anything else 0, which leaves only the direction of an infinite number. */
#define DIRECTION(x) SIGNED_LIKE(x, IS_INFINITE(x) ? 1.0f : 0.0f)
#define NAN_AS_ZERO(x) (IS_NAN(x) ? SIGNED_LIKE(x, 0.0f) : (x))
#define INFINITE __builtin_inff()

#define RETURN(type, real, imaginary) \
    do {                              \
        _Complex type result;         \
        __real__ result = real;       \
        __imag__ result = imaginary;  \
        return result;                \
    } while (0)

#define MULTIPLY(name, type)                                                                             \
    _Complex type name(type a, type b, type c, type d) {                                                 \
        type x = a * c - b * d, y = a * d + b * c;                                                       \
        if (IS_NAN(x) && IS_NAN(y)) {                                                                    \
            int left = IS_INFINITE(a) || IS_INFINITE(b), right = IS_INFINITE(c) || IS_INFINITE(d);       \
            if (left || right || IS_INFINITE(a * c) || IS_INFINITE(b * d) || IS_INFINITE(a * d) ||       \
                IS_INFINITE(b * c)) {                                                                    \
                a = left ? DIRECTION(a) : NAN_AS_ZERO(a), b = left ? DIRECTION(b) : NAN_AS_ZERO(b);      \
                c = right ? DIRECTION(c) : NAN_AS_ZERO(c), d = right ? DIRECTION(d) : NAN_AS_ZERO(d);    \
                x = INFINITE * (a * c - b * d), y = INFINITE * (a * d + b * c);                          \
            }                                                                                            \
        }                                                                                                \
        RETURN(type, x, y);                                                                              \
    }

/* Smith's method: dividing through by the divisor's larger part avoids needless overflow. */
#define DIVIDE(name, type, wide)                                                                         \
    _Complex type name(type a, type b, type c, type d) {                                                 \
        type x, y;                                                                                       \
        if (sizeof(wide) > sizeof(type)) {                                                               \
            wide scale = (wide)c * c + (wide)d * d;                                                      \
            x = ((wide)a * c + (wide)b * d) / scale, y = ((wide)b * c - (wide)a * d) / scale;            \
        } else if ((c < 0 ? -c : c) < (d < 0 ? -d : d)) {                                                \
            type ratio = c / d, scale = c * ratio + d;                                                   \
            x = (a * ratio + b) / scale, y = (b * ratio - a) / scale;                                    \
        } else {                                                                                         \
            type ratio = d / c, scale = d * ratio + c;                                                   \
            x = (b * ratio + a) / scale, y = (b - a * ratio) / scale;                                    \
        }                                                                                                \
        if (IS_NAN(x) && IS_NAN(y)) {                                                                    \
            type size = INFINITE;                                                                        \
            if (c == 0 && d == 0) {                                                                      \
                RETURN(type, SIGNED_LIKE(c, size) * a, SIGNED_LIKE(c, size) * b);                        \
            } else if ((IS_INFINITE(a) || IS_INFINITE(b)) && IS_FINITE(c) && IS_FINITE(d)) {             \
                a = DIRECTION(a), b = DIRECTION(b);                                                      \
            } else if ((IS_INFINITE(c) || IS_INFINITE(d)) && IS_FINITE(a) && IS_FINITE(b)) {             \
                c = DIRECTION(c), d = DIRECTION(d), size = 0;                                            \
            }                                                                                            \
            x = size * (a * c + b * d), y = size * (b * c - a * d);                                      \
        }                                                                                                \
        RETURN(type, x, y);                                                                              \
    }

MULTIPLY(__mulsc3, float)
MULTIPLY(__muldc3, double)
DIVIDE(__divsc3, float, double)
DIVIDE(__divdc3, double, double)
#ifdef __x86_64__
MULTIPLY(__mulxc3, long double)
DIVIDE(__divxc3, long double, long double)
#endif
MULTIPLY(__multc3, _Float128)
DIVIDE(__divtc3, _Float128, _Float128)
