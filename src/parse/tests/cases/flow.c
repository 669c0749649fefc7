// flags: -Wall
#include <stdlib.h>

int next(int *);
static void die(void) { exit(1); }

int unset(int n) {
    int sum, count, best, *pointer, some;
    for (int i = 0; i < n; i++) {
        sum += i; //! uninitialized: 'sum'
        if (i % 2) count++; //! uninitialized: 'count'
        if (i > best) best = i; //! uninitialized: 'best'
    }
    *pointer = 1; //! uninitialized
    if (n) some = 1;
    return sum + count + some; //! maybe-uninitialized: 'some'
}

int set(int n) {
    int previous, read, both, guarded, chosen, total = 0;
    for (int i = 0; i < n; i++) {
        if (i > 0) total += previous;
        previous = i;
    }
    next(&read);
    if (n) both = 1; else both = 2;
    if (n > 1) guarded = 1;
    if (n > 1) total += guarded;
    switch (n) {
    case 0: chosen = 1; break;
    default: die();
    }
    return total + read + both + chosen;
}

int falls_off(int n) {
    while (n) return 1;
} //! return-type

int ends(int n) {
    if (n > 5) die();
    else if (n > 4) return 1;
    else for (;;) switch (n) { default: break; }
}

int forever(int n) { return n * forever(n - 1); } //! infinite-recursion
int factorial(int n) { return n ? n * factorial(n - 1) : 1; }

int *local(void) {
    int list[2];
    return &list[1]; //! return-local-addr
}
