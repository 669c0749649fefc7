/* musl compares a byte at a time. This takes eight, wherever that cannot reach into another page. */

#include <stdint.h>
#include <string.h>

typedef uint64_t __attribute__((may_alias, aligned(1))) word;
enum { PAGE = 4096 };

static int ends_page(const unsigned char *bytes) { return (uintptr_t)bytes % PAGE > PAGE - sizeof(word); }

int strcmp(const char *first, const char *second) {
    const unsigned char *left = (const void *)first, *right = (const void *)second;
    for (;;) {
        if (*left != *right || !*left) return *left - *right;
        left++, right++;
        for (; !ends_page(left) && !ends_page(right); left += sizeof(word), right += sizeof(word)) {
            word ours = *(const word *)left;
            /* The lowest bit of this is in the first byte that differs or is zero. */
            word stops = (ours ^ *(const word *)right) | ((ours - 0x0101010101010101) & ~ours & 0x8080808080808080);
            if (stops) return left[__builtin_ctzl(stops) / 8] - right[__builtin_ctzl(stops) / 8];
        }
    }
}

__asm__(".set __libc_strcmp, strcmp");
