/* zstd: compresses text and expands it again. */
#include <stdio.h>
#include <string.h>
#include "random.h"
#include "zstd.h"

enum { SIZE = 8 << 20 };
static char text[SIZE], packed[SIZE], unpacked[SIZE];

int main(void) {
    fill_with_words((char *)text, SIZE);
    size_t packed_size = 0, size = 0;
    for (int level = 1; level <= 7; level += 3) {
        packed_size = ZSTD_compress(packed, sizeof packed, text, SIZE, level);
        size = ZSTD_decompress(unpacked, SIZE, packed, packed_size);
    }
    printf("%lu %d\n", (unsigned long)packed_size, size == SIZE && !memcmp(text, unpacked, SIZE));
}
