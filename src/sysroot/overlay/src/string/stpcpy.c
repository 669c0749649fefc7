/* musl copies a byte at a time unless both strings are aligned alike. strcpy and strcat come here. */

#include <string.h>

char *__stpcpy(char *restrict to, const char *restrict from) {
    size_t length = strlen(from);
    return (char *)memcpy(to, from, length + 1) + length;
}

weak_alias(__stpcpy, stpcpy);
