/* Puts what the checks of -fsanitize=undefined find into words. src/lower/sanitize/undefined.rs calls it. */

#include "hooks.h"
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* That a program has this section tells the emulator to take its reports. */
__attribute__((section("tabcc_undefined"), used)) char __sanitize_undefined_mark;

enum kind { OVERFLOW, DIVIDE_BY_ZERO, SHIFT_EXPONENT, SHIFT_BASE, NULL_POINTER, MISALIGNED, INDEX, LENGTH, UNREACHABLE };

/* A problem is a kind, with these added and with an operator's character times OPERATOR. */
enum { KIND = 0xff, IS_FATAL = 0x100, OPERATOR = 0x10000 };

enum { MOST_REPORTS = 100 };

/* Each place is reported once. */
static int __sanitize_is_new(int kind, const char *place) {
    static struct { int kind; const char *place; } seen[MOST_REPORTS];
    static int count;
    for (int index = 0; index < count; index++)
        if (seen[index].kind == kind && seen[index].place == place) return 0;
    int index = count;
    if (index == MOST_REPORTS) return 0;
    seen[index].kind = kind, seen[index].place = place;
    count = index + 1;
    return 1;
}

void __sanitize_undefined(int problem, const char *place, const char *subject, long a, long b) {
    int kind = problem & KIND, operator = problem / OPERATOR, saved_errno = errno;
    /* An operand that was never set is reported as that, where the program depends on it. */
    if (!__sanitize_are_defined(a, b) || !__sanitize_is_new(kind, place)) return;
    char text[512];
#define SAY(...) snprintf(text, sizeof text, __VA_ARGS__)
    switch (kind) {
    case OVERFLOW:
        if (operator) SAY("%ld %c %ld cannot be represented in type %s", a, operator, b, subject);
        else SAY("the negation of %ld cannot be represented in type %s", a, subject);
        break;
    case DIVIDE_BY_ZERO: SAY("division by zero"); break;
    case SHIFT_EXPONENT:
        if (a < 0) SAY("shift exponent %ld is negative", a);
        else SAY("shift exponent %ld is too large for the %ld-bit type %s", a, b, subject);
        break;
    case SHIFT_BASE:
        if (a < 0) SAY("left shift of the negative value %ld", a);
        else SAY("left shift of %ld by %ld places cannot be represented in type %s", a, b, subject);
        break;
    case NULL_POINTER: SAY("access through %s, which is a null pointer", subject); break;
    case MISALIGNED: SAY("access through %s at the misaligned address %#lx, which must be a multiple of %ld", subject, a, b); break;
    case INDEX: SAY("index %ld is out of bounds for %s, whose indexes go from 0 to %ld", a, subject, b - 1); break;
    case LENGTH: SAY("the length of %s is %ld, and must be positive", subject, a); break;
    default: SAY("execution has reached a point that was declared unreachable");
    }
    __sanitize_report(kind, place, text);
    if (problem & IS_FATAL) _exit(1);
    errno = saved_errno;
}
