/* Hot functions whose frames and arithmetic break, late in the run, what the translator has come to expect. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#define APART __attribute__((noinline))
enum { ROUNDS = 5000 };

static long elsewhere, *volatile target = &elsewhere;

/* The pointer is a variable's own address in the last rounds. */
APART static long aliased(int round) {
    long total = round, *pointer = round < ROUNDS - 5 ? target : &total;
    for (int i = 0; i < 9; i++) {
        total += i;
        *pointer += 3;
        total ^= round;
    }
    return total;
}

APART static long overlapping(int round) {
    volatile union { long whole; int halves[2]; char bytes[8]; double number; } word = {round};
    long total = 0;
    for (int i = 0; i < 4; i++) {
        word.halves[1] = word.halves[0] - i;
        total += word.whole;
        word.bytes[round % 8]++;
        total += word.halves[1];
        word.bytes[3] = -1;
        total += word.halves[0];
        word.number = i;
        total ^= word.whole >> 20;
    }
    return total;
}

APART static long copied_over(int round) {
    struct { long first, middle[40], last; } ours = {1, {0}, 2}, theirs = {round, {0}, -round};
    long total = 0;
    for (int i = 0; i < 3; i++) {
        total += ours.first + 2 * ours.last;
        ours = theirs;
        total += ours.first++;
    }
    return total;
}

APART static long growing(int round) {
    long total = 0;
    for (int i = 0; i < 3; i++) {
        volatile long *block = alloca(8 + round % 64), sized[1 + round % 5];
        *block = sized[0] = round + i;
        total += *block + sized[0] + overlapping(i);
    }
    return total;
}

APART static long wide(int round) {
    volatile long low = round, array[3000], high = 7;
    array[0] = low, array[1500] = high, array[2999] = round % 9;
    return array[0] + array[1500] + array[2999] + low * high;
}

static void *all(void *total) {
    for (int round = 0; round < ROUNDS; round++)
        *(long *)total += aliased(round) + overlapping(round) + copied_over(round) + growing(round) + wide(round);
    return 0;
}

/* It calls nothing, so unoptimised code never reads the stack pointer that it has lowered. */
APART static long leaf(long rounds) {
    long kept[600], total = 0;
    for (int i = 0; i < 600; i++) kept[i] = i;
    for (long i = 0; i < rounds; i++) total += kept[i % 600];
    return total;
}

static void scribble(int signal) {
    volatile char junk[8000];
    for (int i = 0; i < 8000; i++) junk[i] = signal;
}

APART static void mix(double *out, float *single, const double *in) {
    *out = (in[0] - in[1]) * in[2] + (in[3] * in[4] - *out * 0.5) / in[5];
    *single = (*single * 0.5f - (float)in[5]) * 0.25f + 1;
}

static void numbers(void) {
    union { unsigned long bits; double number; } odd[] = {{0x7ff0000000000001}, {0xfff8000000000abc}, {0x7ff0ul << 48}};
    double in[] = {1, 2, 3, 4, 5, 6}, out = 0;
    float single = 0;
    for (int round = 0; round < ROUNDS; round++) mix(&out, &single, in);
    printf("%a %a\n", out, single);
    unsigned long hash = 0, bits;
    for (int round = 0; round < 2000; round++) {
        double spoilt[] = {1, 2, 3, 4, 5, 6};
        spoilt[round % 6] = odd[round / 6 % 3].number, spoilt[round / 18 % 6] = odd[round / 108 % 3].number;
        out = single = 1;
        mix(&out, &single, spoilt);
        memcpy(&bits, &out, 8);
        hash = hash * 31 + bits + (single != single);
    }
    printf("%lx\n", hash);
}

APART static void blend(float *out, const float *a, const float *b, int count) {
    for (int i = 0; i < count; i++) out[i] = (a[i] + 1) * 0.5f - b[i] / 3;
}

/* Optimised code has this loop in vectors, and one lane meets a NaN once it is hot. */
static void lanes(void) {
    union { unsigned bits[64]; float numbers[64]; } a, out;
    float b[64];
    unsigned long hash = 0;
    for (int round = 0; round < 6000; round++) {
        for (int i = 0; i < 64; i++) a.numbers[i] = round % 7 + i, b[i] = i;
        if (round > 4000) a.bits[round % 61] = round % 3 ? 0x7f800001 + round : 0x7f800000, b[round % 61] = 1 / 0.0f;
        blend(out.numbers, a.numbers, b, 64);
        for (int i = 0; i < 64; i++) hash = hash * 31 + out.bits[i];
    }
    printf("%lx\n", hash);
}

/* Each case is first taken late, after the others are hot. */
APART static long switched(int rounds) {
    float single = 0;
    long total = 1;
    for (int i = 0; i < rounds; i++) {
        switch (i % (1 + i / 4000)) {
        case 0: total += i; break;
        case 1: total ^= __builtin_bswap32(i); break;
        case 2: total -= __builtin_bswap16(total); break;
        case 4: single = single * 0.5f + (float)total; /* fall through */
        case 5: total += (total < i) - (total > 3 * i); break;
        case 6: total = __builtin_bswap64(total) >> 20; break;
        case 7: total += single > i; break;
        default: total /= 3;
        }
    }
    return total;
}

int main(void) {
    long totals[2] = {0};
    pthread_t thread;
    numbers();
    lanes();
    printf("%ld\n", switched(44000));
    all(&totals[0]);
    pthread_create(&thread, 0, all, &totals[1]);
    pthread_join(thread, 0);
    signal(SIGALRM, scribble);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, 0);
    printf("%ld %ld %ld\n", totals[0], totals[1], leaf(300000));
}
