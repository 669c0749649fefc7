/* A correct program that does what a checker could mistake for bugs. Each part runs often enough to be translated. */

#define _GNU_SOURCE
#include "../c/check.h"
#include <alloca.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

struct padded { char tag; long value; unsigned low : 3, middle : 20, high : 2; float unused; };
struct odd { char bytes[3]; };

static struct padded make(long value) {
    struct padded made;
    made.tag = 'p', made.value = value, made.middle = value;
    return made;
}

static int by_value(const void *a, const void *b) { return ((struct padded *)a)->value - ((struct padded *)b)->value; }
static int first_of(struct odd odd) { return *(char *)memchr(odd.bytes, 7, 1); }

static void copies_of_unset_bytes(void) {
    struct padded *all = malloc(40 * sizeof *all);
    for (int i = 0; i < 40; i++) all[i] = make(i * 7 % 40);
    all = realloc(all, 50 * sizeof *all);
    qsort(all, 40, sizeof *all, by_value);
    CHECK(all[39].value == 39 && all[5].middle == 5 && all[0].tag == 'p');
    struct odd odd;
    odd.bytes[0] = 7;
    CHECK(first_of(odd) == 7);
    free(all);
}

static void strings_of_exact_size(int size) {
    char *text = malloc(size), *copy = malloc(size);
    wchar_t wide[40];
    memset(text, 'x', size - 1), text[size - 1] = 0;
    CHECK(strlcpy(copy, text, 99) == size - 1 && memccpy(copy, text, 0, 99) == copy + size);
    CHECK(mbstowcs(wide, text, 40) == size - 1 && !strstr(text, "xxxxxy") && strcspn(text, "ab") == size - 1);
    CHECK(strncpy(copy, "", size) && !copy[size - 1] && !strrchr(text, 'y'));
    free(text), free(copy);
}

static int jumps_into_blocks(int choice) {
    int total = 0;
    for (int turn = 0; turn < 3; turn++) {
        switch (choice) {
            int skipped[2];
        case 0: skipped[0] = 1; goto shared;
        default: skipped[0] = 2;
        shared: total += skipped[0];
        }
        if (turn == 1) goto inside;
        {
            int later[1];
        inside:
            later[0] = turn, total += later[0];
            if (turn == 0) continue;
        }
    }
    return total;
}

static jmp_buf escape;

static void dive(int depth) {
    char name[8], *more = alloca(depth + 1), varying[depth + 1];
    snprintf(name, sizeof name, "%d", depth), more[depth] = varying[depth] = name[0];
    if (depth == 9) longjmp(escape, more[depth]);
    if (depth < 20) dive(depth + 1);
}

static double sum(int count, ...) {
    va_list list;
    double total = 0;
    va_start(list, count);
    while (count--) total += va_arg(list, double);
    va_end(list);
    return total;
}

static void forget(int **pointer) { free(*pointer); }

static void edges(int n) {
    int values[3] = {1, 2, 3}, grid[2][n], *end = &values[3], *nothing = NULL;
    __attribute__((cleanup(forget))) int *owned = calloc(1, sizeof *owned);
    _Alignas(64) char aligned[3];
    struct hack { int count; char text[1]; } *hack = malloc(sizeof *hack + 8);
    hack->text[5] = 1, grid[1][n - 1] = 4;
    CHECK(end[-1] + *owned + grid[1][n - 1] + hack->text[5] == 8 && &*nothing == NULL && (uintptr_t)aligned % 64 == 0);
    CHECK((size_t)&((struct padded *)nothing)->value == 8 && UINT_MAX + n == n - 1 && (INT_MIN + n) >> 31 == -1);
    CHECK(sum(2, 1.5, sqrt(n * n)) == n + 1.5 && strtold("2.5", NULL) == 2.5L);
    free(hack);
}

static volatile sig_atomic_t caught;

static void handle(int number) {
    char text[16];
    caught += snprintf(text, sizeof text, "%d", number) == 2;
}

static void *work(void *argument) {
    for (int i = 0; i < 20; i++) copies_of_unset_bytes();
    return strdup(argument);
}

static void *kept;

int main(void) {
    for (int turn = 0; turn < 150; turn++) {
        copies_of_unset_bytes();
        strings_of_exact_size(turn % 33 + 1);
        CHECK(jumps_into_blocks(turn % 2) == 6 + turn % 2 * 3);
        edges(turn + 1);
        if (!setjmp(escape)) dive(0);
    }
    signal(SIGUSR1, handle), raise(SIGUSR1);
    pthread_t threads[2];
    void *result;
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, work, "done");
    for (int i = 0; i < 2; i++) pthread_join(threads[i], &result), free(result);
    int status;
    char *inherited = calloc(1, 1 << 20);
    if (fork() == 0) inherited[5] = 1, free(inherited), exit(7);
    CHECK(wait(&status) > 0 && WEXITSTATUS(status) == 7 && inherited[5] == 0 && caught == 1);
    volatile size_t too_much = SIZE_MAX / 4;
    CHECK(!malloc(too_much) && errno == ENOMEM && !calloc(too_much, 8) && !realloc(inherited, too_much));
    CHECK(posix_memalign(&kept, 4096, 10) == 0 && (uintptr_t)kept % 4096 == 0);
    free(inherited);
    return puts("correct") < 0;
}
