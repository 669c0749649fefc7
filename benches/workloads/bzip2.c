/* bzip2: compresses text and expands it again. */
#include <stdio.h>
#include <string.h>
#include "random.h"
#include "bzlib.h"

enum { SIZE = 3 << 20 };
static char text[SIZE], packed[SIZE], unpacked[SIZE];

int main(void) {
    fill_with_words((char *)text, SIZE);
    unsigned packed_size = sizeof packed, size = SIZE;
    if (BZ2_bzBuffToBuffCompress(packed, &packed_size, text, SIZE, 9, 0, 0)) return 1;
    if (BZ2_bzBuffToBuffDecompress(unpacked, &size, packed, packed_size, 0, 0)) return 1;
    printf("%lu %d\n", (unsigned long)packed_size, size == SIZE && !memcmp(text, unpacked, SIZE));
}
