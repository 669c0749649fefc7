// flags: -Wall -Wextra -Wlogical-op -Wfloat-equal
#include <stdio.h>
#define BOTH(n) n++; n++ //! multistatement-macros

enum fruit { apple, pear, plum };
enum shade { dark };
int ready(void);

int operators(int n, unsigned u, unsigned char byte, char c, double d, int *p, enum fruit fruit) {
    int list[3] = {0};
    if (n = 1) n++; //! parentheses
    if ((n = 1) && (n & 1) == 0 && ((1 + 2) << 3) < n) n++;
    n = n & 1 == 0; //! parentheses
    n = n && u || c; //! parentheses
    n = !n == 2; //! logical-not-parentheses //! bool-compare
    n = n < u; //! sign-compare
    n = byte < u && (n & 7) < u && 3 < u;
    n = u >= 0; //! type-limits
    n = byte == -1; //! type-limits
    n = n == n; //! tautological-compare
    n = n != 1 || n != 2; //! logical-op
    n = n == 1 || 2; //! logical-op
    n = d == 0.1; //! float-equal
    n = fruit == dark; //! enum-compare
    n = n / 0 + (n << 32); //! div-by-zero //! shift-count-overflow
    n = 0 ? n / 0 : 2147483647 + 1; //! overflow
    byte = 256; //! overflow
    byte = -1;
    n = list[c] + list[3] + (&list[3] - p); //! char-subscripts //! array-bounds
    n = sizeof p / sizeof *p; //! sizeof-pointer-div
    n = n++ + 1; //! sequence-point
    list[n] = n++; //! sequence-point
    n == 1; //! unused-value
    ready; //! unused-value: add '()'
    *p++; //! unused-value
    if (ready) n++; //! address
    if (n); //! empty-body
    for (n = 0; n < 3; n++);
        u++; //! misleading-indentation
    while (ready());
    if (n) BOTH(n);
    if (n) if (u) n++; else u++; //! dangling-else
    switch (fruit) { //! switch: 'plum'
    case apple:
        n++; //! implicit-fallthrough
    case pear:
        n++;
    }
    switch (n) {
    case 0:
        n++;
        /* fall through */
    case 1:
    case 2:
        n++;
        __attribute__((fallthrough));
    default:
        n++;
    }
    return n + byte;
}
