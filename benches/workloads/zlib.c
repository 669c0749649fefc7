/* zlib: compresses text and expands it again. */
#include <stdio.h>
#include <string.h>
#include "random.h"
#include "zlib.h"

enum { SIZE = 4 << 20 };
static unsigned char text[SIZE], packed[SIZE], unpacked[SIZE];

int main(void) {
    fill_with_words((char *)text, SIZE);
    uLongf packed_size = sizeof packed, size = SIZE;
    if (compress2(packed, &packed_size, text, SIZE, 6) || uncompress(unpacked, &size, packed, packed_size)) return 1;
    printf("%lu %d\n", (unsigned long)packed_size, size == SIZE && !memcmp(text, unpacked, SIZE));
}
