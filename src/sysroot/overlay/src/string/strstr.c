/* musl moves on by at most the length of what it looks for. This skips to where the first two bytes of that are. */

#define _GNU_SOURCE
#include <string.h>
#include "blocks.h"

/* Stops at the end of the text or at a `first` byte, and never passes one that has `second` after it.
   The memory checker does the work of this function. */
hidden __attribute__((noinline)) const char *__find_pair(const char *text, int first, int second) {
    const uint64_t last = (uint64_t)1 << (sizeof(block) - 1) * MARK_BITS;
    size_t skipped = (uintptr_t)text % sizeof(block);
    const block *next = (const block *)((uintptr_t)text - skipped);
    block firsts = repeated(first), seconds = repeated(second), zeros = {0};
    for (;; text = (const char *)++next, skipped = 0) {
        uint64_t pairs = matches(*next, firsts) & (matches(*next, seconds) >> MARK_BITS | last);
        uint64_t marks = (pairs | matches(*next, zeros)) >> skipped * MARK_BITS;
        if (marks) return text + (unsigned)__builtin_ctzl(marks) / MARK_BITS;
    }
}

/* Takes linear time whatever the strings, and reads not much more of the text than it needs. */
static char *search_steadily(const char *text, const char *wanted) {
    for (size_t length = strlen(wanted), limit = 4 * length;; limit *= 2) {
        size_t available = strnlen(text, limit);
        char *found = memmem(text, available, wanted, length);
        if (found || available < limit) return found;
    }
}

char *strstr(const char *text, const char *wanted) {
    if (!wanted[0]) return (char *)text;
    if (!wanted[1]) return strchr(text, wanted[0]);
    size_t compared = 0;
    for (const char *at = text; *(at = __find_pair(at, wanted[0], wanted[1])); at++) {
        size_t same = 1;
        while (wanted[same] && at[same] == wanted[same]) same++;
        if (!wanted[same]) return (char *)at;
        if ((compared += same) > 2 * (size_t)(at - text) + 256) return search_steadily(at, wanted);
    }
    return NULL;
}
