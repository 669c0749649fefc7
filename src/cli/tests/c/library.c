// flags: -w
/* The parts of the C library that the overlay replaces. */
#include <malloc.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include "check.h"

static void moves(void) {
    static unsigned char actual[2400], wanted[2400];
    for (size_t size = 0; size < 1100; size += size < 70 ? 1 : 205) {
        for (int distance = -35; distance <= 35; distance++) {
            for (size_t i = 0; i < size + 200; i++) actual[i] = wanted[i] = i * 7;
            for (size_t i = 0; i < size; i++) wanted[100 + distance + i] = (100 + i) * 7;
            CHECK(memmove(actual + 100 + distance, actual + 100, size) == actual + 100 + distance);
            CHECK(!memcmp(actual, wanted, size + 200));
        }
    }
}

/* One string ends where its memory does. */
static void comparisons(void) {
    char *pages = mmap(0, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(pages + 2 * 4096, 4096);
    for (int length = 0; length < 30; length++)
        for (int shift = 0; shift < 20; shift++) {
            char *left = pages + 2 * 4096 - length - 1, *right = pages + 4096 - shift;
            memset(pages, 1, 2 * 4096);
            memset(left, 0x81, length), memset(right, 0x81, length), left[length] = right[length] = 0;
            CHECK(!strcmp(left, right) && !strcmp(right, left) && !memcmp(left, right, length + 1));
            for (int at = length; at >= 0; at--) {
                right[at] = at % 3 ? 0xf0 : 1;
                int wanted = (unsigned char)left[at] - (unsigned char)right[at];
                CHECK(strcmp(left, right) == wanted && strcmp(right, left) == -wanted);
                CHECK(memcmp(left, right, length + 1) == wanted && !memcmp(left, right, at));
            }
        }
}

static char *naive_search(char *text, const char *wanted) {
    for (;; text++) {
        if (!strncmp(text, wanted, strlen(wanted))) return text;
        if (!*text) return NULL;
    }
}

/* Each string ends near where its memory does, and the bytes around it are those that are looked for. */
static void searches(void) {
    char *end = (char *)mmap(0, 2 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 4096, copy[99];
    munmap(end, 4096);
    for (size_t length = 0; length < 70; length++)
        for (int shift = 0; shift < 17; shift++) {
            char *text = end - length - 1 - shift;
            memset(end - 200, 0x90, 200), memset(text, 'a', length), text[-1] = text[length] = 0;
            CHECK(strlen(text) == length && strchr(text, 0) == text + length && !strchr(text, 0x90));
            CHECK(!memchr(text, 0, length) && memchr(text, 0, -1) == text + length && !memchr(end, 0, 0));
            CHECK(stpcpy(copy, text) == copy + length && !strcmp(copy, text) && !strstr(text, "\x90\x90"));
            for (size_t at = length; at--;) {
                text[at] = 0x90;
                CHECK(strchr(text, 0x190) == text + at && memchr(text, -0x70, length) == text + at);
                CHECK(!memchr(text, 0x90, at) && strstr(text, "a\x90") == (at ? text + at - 1 : NULL));
            }
        }
    for (int round = 0; round < 3000; round++) {
        int length = rand() % 900, rarity = 2 + rand() % 60, size = rand() % 40;
        char *text = end - length - 1;
        for (int i = 0; i < length; i++) text[i] = "ab"[rand() % rarity == 0];
        for (int i = 0; i < size; i++) copy[i] = "ab"[rand() % 9 == 0];
        text[length] = copy[size] = 0;
        CHECK(strstr(text, copy) == naive_search(text, copy));
    }
}

static void heap(void) {
    static struct { unsigned char *bytes; size_t size; } blocks[200];
    for (int round = 0; round < 40000; round++) {
        int n = rand() % 200;
        size_t size = 1 + rand() % (round % 500 == 0 ? 900000 : round % 4 ? 600 : 9000), old = blocks[n].size, alignment = 8 << rand() % 10;
        unsigned char *bytes = blocks[n].bytes;
        CHECK(!bytes || (bytes[0] == n && bytes[old / 2] == n && bytes[old - 1] == n));
        if (round % 3 == 0) {
            bytes = realloc(bytes, size);
            CHECK(!old || bytes[(old < size ? old : size) - 1] == n);
        } else {
            free(bytes);
            bytes = round % 7 ? calloc(size, 1) : aligned_alloc(alignment, size);
            CHECK(round % 7 ? !bytes[0] && !bytes[size - 1] : (uintptr_t)bytes % alignment == 0);
        }
        CHECK((uintptr_t)bytes % 16 == 0 && malloc_usable_size(bytes) >= size);
        blocks[n].bytes = memset(bytes, n, malloc_usable_size(bytes)), blocks[n].size = size;
    }
    volatile size_t too_much = -1;
    CHECK(!malloc(too_much) && !realloc(blocks[0].bytes, too_much));
}

static void double_free(size_t size) {
    int channel[2], status;
    char message[80] = "";
    CHECK(pipe(channel) == 0);
    if (fork() == 0) {
        void *volatile block = malloc(size);
        dup2(channel[1], 2);
        free(block);
        free(block);
        _exit(0);
    }
    wait(&status);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    CHECK(read(channel[0], message, sizeof message - 1) > 0 && strstr(message, "double free"));
}

struct entry { int key, position, padding; };
static int by_key(const void *a, const void *b) { return ((const struct entry *)a)->key - ((const struct entry *)b)->key; }

static void stable_sort(int count) {
    static struct entry entries[1000];
    for (int i = 0; i < count; i++) entries[i] = (struct entry){rand() % 20, i, 0};
    qsort(entries, count, sizeof *entries, by_key);
    for (int i = 1; i < count; i++) CHECK(entries[i - 1].key * count + entries[i - 1].position < entries[i].key * count + entries[i].position);
}

int main(void) {
    char text[40];
    snprintf(text, sizeof text, "%p %7p %p", NULL, NULL, (void *)0x1234);
    CHECK(!strcmp(text, "(nil)   (nil) 0x1234"));
    double_free(24), double_free(5000);
    moves();
    comparisons();
    searches();
    heap();
    double_free(24), double_free(5000);
    stable_sort(2), stable_sort(33), stable_sort(1000);
}
