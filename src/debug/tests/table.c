#include <stdlib.h>

struct bucket { int count; int *items[2]; } table[300];
void *opaque;
volatile long ticks;

int main(void) {
    table[250].items[1] = malloc(4);
    opaque = malloc(8);
    *(void **)opaque = malloc(12);
    malloc(16);
    for (;;) ticks++;
}
