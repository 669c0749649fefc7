/* Integer loops: a sieve, Collatz sequences, greatest common divisors and a longest common subsequence. */
#include <stdio.h>
#include "random.h"

enum { LIMIT = 8000000, LENGTH = 7000 };
static char composite[LIMIT], first[LENGTH], second[LENGTH];
static int rows[2][LENGTH + 1];

int main(void) {
    int primes = 0, longest = 0;
    for (int n = 2; n < LIMIT; n++) {
        if (composite[n]) continue;
        primes++;
        for (long multiple = (long)n * n; multiple < LIMIT; multiple += n) composite[multiple] = 1;
    }
    for (int start = 1; start < 800000; start++) {
        int steps = 0;
        for (long n = start; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
        if (steps > longest) longest = steps;
    }
    unsigned divisors = 0;
    for (int round = 0; round < 2000000; round++) {
        unsigned a = next_random(), b = next_random() | 1;
        while (b) {
            unsigned rest = a % b;
            a = b, b = rest;
        }
        divisors += a;
    }
    for (int i = 0; i < LENGTH; i++) first[i] = next_random() % 4, second[i] = next_random() % 4;
    for (int i = 1; i <= LENGTH; i++) {
        int *row = rows[i % 2], *above = rows[1 - i % 2];
        for (int j = 1; j <= LENGTH; j++)
            row[j] = first[i - 1] == second[j - 1] ? above[j - 1] + 1 : above[j] > row[j - 1] ? above[j] : row[j - 1];
    }
    printf("%d %d %u %d\n", primes, longest, divisors, rows[LENGTH % 2][LENGTH]);
}
