/* musl looks at eight bytes at a time, and at one near either end. */

#include <string.h>
#include "blocks.h"

void *memchr(const void *start, int byte, size_t size) {
    size_t distance = size ? distance_to(start, byte, 0, size) : 0;
    return distance < size ? (char *)start + distance : NULL;
}

__asm__(".set __libc_memchr, memchr");
