/* musl looks at eight bytes at a time, and at one near either end. */

#include <string.h>
#include "blocks.h"

size_t strlen(const char *text) { return distance_to(text, 0, 0, SIZE_MAX); }

__asm__(".set __libc_strlen, strlen");
