/* musl compares a byte at a time. This takes eight. */

#include <stdint.h>
#include <string.h>

typedef uint64_t __attribute__((may_alias, aligned(1))) word;

int memcmp(const void *first, const void *second, size_t size) {
    const unsigned char *left = first, *right = second;
    for (; size >= sizeof(word); size -= sizeof(word), left += sizeof(word), right += sizeof(word)) {
        word difference = *(const word *)left ^ *(const word *)right;
        if (difference) return left[__builtin_ctzl(difference) / 8] - right[__builtin_ctzl(difference) / 8];
    }
    for (; size; size--, left++, right++)
        if (*left != *right) return *left - *right;
    return 0;
}

__asm__(".set __libc_memcmp, memcmp");
