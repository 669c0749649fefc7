/* qsort as a merge sort. It is several times faster than musl's, and leaves equal elements in order as glibc's does.
   musl's own sort, which needs no memory, takes over if there is none to be had. */

#define _BSD_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef int comparison(const void *, const void *);
typedef unsigned __attribute__((may_alias, aligned(1))) four_bytes;
typedef unsigned long __attribute__((may_alias, aligned(1))) eight_bytes;

static inline __attribute__((always_inline)) void merge(char *to, char *left, char *right, char *end, size_t size, comparison *compare) {
    char *middle = right, *start = left, *first = to;
    do {
        int takes_right = compare(left, right) > 0;
        char *from = takes_right ? right : left;
        if (size == 4) *(four_bytes *)to = *(four_bytes *)from;
        else if (size == 8) *(eight_bytes *)to = *(eight_bytes *)from;
        else memcpy(to, from, size);
        to += size, right += takes_right * size, left += size - takes_right * size;
    } while (left < middle && right < end);
    /* What is left of the right half is already in place. */
    if (left < middle) memcpy(to, left, middle - left);
    memcpy(start, first, right - start);
}

static void sort(char *base, size_t count, size_t size, comparison *compare, char *scratch) {
    size_t half = count / 2;
    char *right = base + half * size, *end = base + count * size;
    if (half > 1) sort(base, half, size, compare, scratch);
    if (count - half > 1) sort(right, count - half, size, compare, scratch);
    if (size == 4) merge(scratch, base, right, end, 4, compare);
    else if (size == 8) merge(scratch, base, right, end, 8, compare);
    else merge(scratch, base, right, end, size, compare);
}

static int compare_through(const void *a, const void *b, void *compare) { return ((comparison *)compare)(a, b); }

void qsort(void *base, size_t count, size_t size, comparison *compare) {
    _Alignas(16) char small[1024];
    if (count < 2 || size == 0) return;
    int saved_errno = errno;
    char *scratch = count * size <= sizeof small ? small : __libc_malloc(count * size);
    errno = saved_errno;
    if (scratch) sort(base, count, size, compare, scratch);
    else __qsort_r(base, count, size, compare_through, compare);
    if (scratch != small) __libc_free(scratch);
}
