// flags: -Wall -Wextra
#include "check.h"
#include <pthread.h>
#include <stdatomic.h>

enum { ROUNDS = 20000 };
struct triple { long a, b, c; };

static atomic_int counter;
static _Atomic double total;
static _Atomic struct triple large;
static atomic_flag lock = ATOMIC_FLAG_INIT;
static long guarded;
static _Thread_local int own = 5;

static void *work(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        counter++;
        total += 0.5;
        own++;
        struct triple seen = large, next;
        do next = (struct triple){seen.a + 1, seen.b + 2, seen.c + 3};
        while (!atomic_compare_exchange_weak(&large, &seen, next));
        while (atomic_flag_test_and_set(&lock)) {}
        guarded++;
        atomic_flag_clear(&lock);
    }
    CHECK(own == 5 + ROUNDS);
    return unused;
}

int main(void) {
    pthread_t other;
    CHECK(pthread_create(&other, NULL, work, NULL) == 0);
    work(NULL);
    pthread_join(other, NULL);
    CHECK(counter == 2 * ROUNDS && total == ROUNDS && guarded == 2 * ROUNDS && atomic_load(&large).c == 6 * ROUNDS);

    _Atomic signed char small = 127;
    CHECK(++small == -128 && (small *= 0.5) == -64 && atomic_fetch_or(&small, 1) == -64 && small-- == -63);
    int numbers[4], *_Atomic cursor = numbers;
    CHECK(atomic_fetch_add(&cursor, 2) == numbers && cursor++ == numbers + 2 && cursor == numbers + 3);
    _Atomic long double extended = 1;
    CHECK((extended *= 3) == 3 && atomic_exchange(&extended, 4) == 3 && extended == 4);

    short plain = -3, expected = 0;
    CHECK(!__atomic_compare_exchange_n(&plain, &expected, 1, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) && expected == -3);
    CHECK(__sync_val_compare_and_swap(&plain, -3, 6) == -3 && __sync_nand_and_fetch(&plain, 3) == -3);
    CHECK(__atomic_sub_fetch(&plain, 2, __ATOMIC_RELAXED) == -5 && __sync_lock_test_and_set(&plain, 1) == -5);
}
