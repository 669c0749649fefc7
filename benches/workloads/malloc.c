/* Allocation: trees that are built and freed, and blocks of mixed sizes and lifetimes. */
#include <stdio.h>
#include <stdlib.h>
#include "random.h"

struct tree { struct tree *left, *right; };

static struct tree *build(int depth) {
    struct tree *tree = malloc(sizeof *tree);
    tree->left = depth ? build(depth - 1) : NULL;
    tree->right = depth ? build(depth - 1) : NULL;
    return tree;
}

static long destroy(struct tree *tree) {
    long count = 1 + (tree->left ? destroy(tree->left) + destroy(tree->right) : 0);
    free(tree);
    return count;
}

int main(void) {
    static unsigned char *blocks[4096];
    long total = 0;
    for (int round = 0; round < 400; round++) total += destroy(build(14));
    for (int round = 0; round < 3000000; round++) {
        unsigned choice = next_random(), size = 1 + choice / 4096 % (round % 16 ? 200 : 5000);
        unsigned char **block = &blocks[choice % 4096];
        if (*block) total += **block;
        if (round % 5) free(*block), *block = NULL;
        *block = realloc(*block, size);
        **block = size;
    }
    printf("%ld\n", total);
}
