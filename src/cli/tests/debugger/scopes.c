#include <stdlib.h>

const char *kept;

void keep(const char *text) { kept = text; }

int narrow(void) {
    typedef char number;
    struct box { number value; } box = {1};
    enum { LIMIT = 1 } limit = LIMIT;
    return box.value + limit;
}

int main(void) {
    typedef long number;
    struct box { number value; } box = {2};
    enum { LIMIT = 2 } limit = LIMIT;
    free(malloc(1));
    return narrow() + box.value + limit;
}
